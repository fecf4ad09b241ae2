//! Lays a diagnostic out as text. miette draws the excerpts of source; this decides what they show.

use std::fmt::{self, Write};

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents, ThemeCharacters, ThemeStyles,
};

use super::style::{Style, adopt_colors, printable};
use crate::base::{Diagnostic, Label, Sources, Span};

/// The most lines given to the calls that led to an error.
const MOST_CALLS: usize = 12;
const MOST_COUNTED: usize = 100;
/// Labels at most this many lines apart share an excerpt.
const NEARBY_LINES: usize = 4;

impl Diagnostic {
    /// Ends with a line end.
    pub fn render(&self, sources: &Sources, style: Style) -> String {
        let style = Style { width: style.width.max(40), ..style };
        let (word, color) = if self.is_error() { ("error", "1;31") } else { ("warning", "1;33") };
        let message = wrap(&self.message, word.len() + 2, style.width);
        let mut text = format!("{}: {}\n", style.paint(color, word), style.paint("1", &message));
        for labels in group(&self.labels, sources) {
            text += &Excerpt::new(&labels, sources, style.width).draw(self.is_error(), style);
        }
        for call in call_chain(&self.calls, sources) {
            text += &format!("  {}\n", printable(&call));
        }
        if let Some(hint) = &self.hint {
            text += &format!("  {}: {}\n", style.paint("1;36", "hint"), wrap(hint, 8, style.width));
        }
        text
    }
}

/// Breaks lines between words, but not within `code`. Lines after the first are indented.
pub(crate) fn wrap(text: &str, indent: usize, width: usize) -> String {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        let mut in_code = false;
        let between_words = |character| {
            in_code ^= character == '`';
            character == ' ' && !in_code
        };
        for word in printable(paragraph).split_inclusive(between_words) {
            if !line.is_empty() && indent + line.chars().count() + word.trim_end().chars().count() > width {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
            }
            match word.char_indices().nth(4 * width) {
                Some((cut, _)) => line += &format!("{}… ", &word[..cut]),
                None => line += word,
            }
        }
        lines.push(line);
    }
    lines.join(&format!("\n{:indent$}", ""))
}

/// Splits labels into those that can share an excerpt. The first label stays the first.
fn group<'a>(labels: &'a [Label], sources: &Sources) -> Vec<Vec<&'a Label>> {
    let mut groups: Vec<Vec<&Label>> = Vec::new();
    for label in labels {
        let is_near = |other: &&Label| {
            other.span.file == label.span.file
                && sources.position(other.span).0.abs_diff(sources.position(label.span).0) <= NEARBY_LINES
        };
        match groups.iter_mut().find(|group| group.iter().any(is_near)) {
            Some(group) => group.push(label),
            None => groups.push(vec![label]),
        }
    }
    groups
}

/// A line for each call, with repeats of one call or of a short cycle of calls folded.
fn call_chain(calls: &[Label], sources: &Sources) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = calls;
    while !rest.is_empty() {
        let repeats =
            |period: usize| rest.chunks(period).take_while(|cycle| **cycle == rest[..period]).count();
        let cycles = (1..=rest.len().min(4)).map(|period| (period, repeats(period)));
        let (period, times) = cycles.into_iter().find(|(_, times)| *times > 2).unwrap_or((1, 1));
        for call in &rest[..period] {
            let what = if call.text.is_empty() { "in this call" } else { &call.text };
            lines.push(format!("{}: {what}", sources.place(call.span)));
        }
        if times > 1 {
            let which = if period == 1 { "that call".to_owned() } else { format!("those {period} calls") };
            // A very long chain has been cut short by whoever collected it, so its count would be wrong.
            let count = if calls.len() > MOST_COUNTED { "many".to_owned() } else { (times - 1).to_string() };
            lines.push(format!("… and {which} {count} more times"));
        }
        rest = &rest[period * times..];
    }
    if lines.len() > MOST_CALLS {
        lines.splice(MOST_CALLS - 4..lines.len() - 3, ["… and more calls".to_owned()]);
    }
    lines
}

/// A few lines of one file, cut to fit the width, with labels placed in what is left.
#[derive(Debug)]
struct Excerpt {
    name: String,
    text: String,
    /// Counted from 1, like `position`.
    first_line: usize,
    /// The line and column of the first label in the file.
    position: (usize, usize),
    labels: Vec<LabeledSpan>,
}

impl Excerpt {
    fn new(labels: &[&Label], sources: &Sources, width: usize) -> Excerpt {
        let file = sources.file(labels[0].span.file);
        let spans: Vec<_> = labels.iter().map(|label| first_line_of(label.span, &file.text)).collect();
        let first = spans.iter().map(|span| span.start as usize).min().unwrap_or(0);
        let last = spans.iter().map(|span| span.start as usize).max().unwrap_or(0);
        let mut start = file.text[..first].rfind('\n').map_or(0, |end| end + 1);
        let mut excerpt = Excerpt {
            name: printable(&file.name),
            text: String::new(),
            first_line: sources.position(Span::new(spans[0].file, first, first)).0,
            position: sources.position(spans[0]),
            labels: Vec::new(),
        };
        let mut placed = vec![0..0; spans.len()];
        for line in file.text[start..].split('\n') {
            let on_line =
                |index: &usize| (start..=start + line.len()).contains(&(spans[*index].start as usize));
            let here: Vec<usize> = (0..spans.len()).filter(on_line).collect();
            let focus: Vec<usize> = here.iter().map(|index| spans[*index].start as usize - start).collect();
            let (shown, offsets) = clip(line.trim_end_matches('\r'), &focus, width - 10);
            let moved = |offset: u32| {
                let index = offsets.partition_point(|(old, _)| start + old < offset as usize);
                excerpt.text.len() + offsets.get(index).map_or(shown.len(), |(_, new)| *new)
            };
            for index in here {
                placed[index] = moved(spans[index].start)..moved(spans[index].end);
            }
            // The space gives a label at the end of the line something to point at.
            excerpt.text += &format!("{shown} \n");
            start += line.len() + 1;
            if start > last {
                break;
            }
        }
        for (index, (label, range)) in labels.iter().zip(placed).enumerate() {
            let text = (!label.text.is_empty()).then(|| printable(&label.text));
            let range = range.start..range.end.max(excerpt.text.ceil_char_boundary(range.start + 1));
            let new =
                if index == 0 { LabeledSpan::new_primary_with_span } else { LabeledSpan::new_with_span };
            excerpt.labels.push(new(text, range));
        }
        excerpt
    }

    fn draw(&self, is_error: bool, style: Style) -> String {
        let mut styles = if style.color { ThemeStyles::ansi() } else { ThemeStyles::none() };
        if style.color {
            // miette colours labels in the order of the text.
            let fault = if is_error { styles.error } else { styles.warning }.bold();
            let mut labels = self.labels.clone();
            labels.sort_by_key(LabeledSpan::offset);
            styles.highlights =
                labels.iter().map(|label| if label.primary() { fault } else { styles.help }).collect();
            styles.link = styles.help;
        }
        let characters = ThemeCharacters { underline: '━', underbar: '┯', ..ThemeCharacters::unicode() };
        let handler = GraphicalReportHandler::new_themed(GraphicalTheme { characters, styles });
        let mut drawn = String::new();
        // Writing to a string cannot fail, and every label lies in the excerpt.
        let _ = handler.with_context_lines(1).render_report(&mut drawn, self);
        // The first line is miette's own heading.
        adopt_colors(&drawn).lines().skip(1).fold(String::new(), |text, line| text + line.trim_end() + "\n")
    }
}

/// A span of several lines is shown by its first, and one at the very end by the end of the last line.
fn first_line_of(span: Span, text: &str) -> Span {
    let start = text.floor_char_boundary(span.start as usize).min(text.trim_end().len());
    let covered = &text[start..text.floor_char_boundary(span.end as usize).max(start)];
    Span::new(span.file, start, start + covered.lines().next().unwrap_or_default().len())
}

/// Keeps about `room` characters of a line, around the offsets in `focus`. Also gives the old and the
/// new offset of each character kept.
fn clip(line: &str, focus: &[usize], room: usize) -> (String, Vec<(usize, usize)>) {
    let length = line.chars().count();
    // A line that is only a little too long reads better wrapped by the terminal than cut.
    let share = if length <= room + 20 { length } else { room / focus.len().max(1) };
    let window = |offset: &usize| {
        let column = line[..line.floor_char_boundary(*offset)].chars().count();
        let start = column.saturating_sub(share / 3).min(length - share);
        start..start + share
    };
    let windows: Vec<_> = if focus.is_empty() { &[0] } else { focus }.iter().map(window).collect();
    let (mut shown, mut offsets, mut skipping) = (String::new(), Vec::new(), false);
    for (column, (offset, character)) in line.char_indices().enumerate() {
        let is_kept = windows.iter().any(|window| window.contains(&column));
        if is_kept {
            offsets.push((offset, shown.len()));
            shown += &printable(character.encode_utf8(&mut [0; 4]));
        } else if !skipping {
            shown.push('…');
        }
        skipping = !is_kept;
    }
    (shown, offsets)
}

impl SourceCode for Excerpt {
    /// miette asks with context for the lines to draw, and without for the place to name.
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        context: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (line, column) = if context == 0 { self.position } else { (self.first_line, 1) };
        let (name, bytes, lines) = (self.name.clone(), self.text.as_bytes(), self.text.lines().count());
        let span = (0, bytes.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(name, bytes, span, line - 1, column - 1, lines)))
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_char('.')
    }
}

impl std::error::Error for Excerpt {}

impl miette::Diagnostic for Excerpt {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}
