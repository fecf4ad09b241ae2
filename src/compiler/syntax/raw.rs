//! Strings between backticks, in which nothing is an escape.
//!
//! One whose opening backtick ends its line is a *block*: its first and last line breaks and the margin that its
//! lines share are layout, and no part of its value.

use std::ops::Range;

/// How many backticks open the string that `text` starts with. Two alone are an empty string.
pub(super) fn fence(text: &str) -> usize {
    match backticks(text) {
        2 => 1,
        count => count,
    }
}

fn backticks(text: &str) -> usize {
    text.len() - text.trim_start_matches('`').len()
}

/// The length of the contents that `text` starts with, if they have an end.
pub(super) fn length(text: &str, fence: usize) -> Option<usize> {
    let run = text.find(&"`".repeat(fence))?;
    let length = if fence == 1 { run } else { run + backticks(&text[run..]) - fence };
    // With one backtick left out, the next string's first would end this one, and all after would be inside out.
    let starts_value = |next: char| !next.is_whitespace() && !")]},;:.+^=!<>[{/".contains(next);
    let opens_another = text[length + fence..].starts_with(starts_value) && text[..length].contains('\n');
    (!opens_another).then_some(length)
}

fn is_blank(line: &str) -> bool {
    line.trim_start_matches([' ', '\t', '\r']).is_empty()
}

fn is_block(contents: &str) -> bool {
    contents.split_once('\n').is_some_and(|(first, _)| is_blank(first))
}

/// Where each line of the value is in the contents.
pub(super) fn lines(contents: &str) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (end, _) in contents.match_indices('\n') {
        lines.push(start..start + contents[start..end].trim_end_matches('\r').len());
        start = end + 1;
    }
    if !is_block(contents) {
        lines.push(start..contents.len());
        return lines;
    }
    lines.remove(0);
    lines.extend((!is_blank(&contents[start..])).then_some(start..contents.trim_end_matches('\r').len()));
    let written = lines.iter().map(|line| &contents[line.clone()]).filter(|line| !is_blank(line));
    let margins = written.map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let margin = margins.reduce(|a, b| &a[..a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()]);
    let width = margin.map_or(usize::MAX, str::len);
    lines.into_iter().map(|line| line.start + width.min(line.len())..line.end).collect()
}

pub(super) fn value(contents: &str) -> String {
    lines(contents).into_iter().map(|line| &contents[line]).collect::<Vec<_>>().join("\n")
}

/// The same string, with a block's lines one `step` in from `margin`, and its closing backtick at the margin.
pub(super) fn indented(string: &str, margin: &str, step: &str) -> String {
    let (fence, rest) = string.split_at(fence(string));
    let contents = &rest[..rest.len() - fence.len()];
    if !is_block(contents) {
        return format!("{fence}{}{fence}", value(contents));
    }
    let mut text = format!("{fence}\n");
    for line in lines(contents).into_iter().map(|line| &contents[line]) {
        if !line.is_empty() {
            text.extend([margin, step, line]);
        }
        text.push('\n');
    }
    text + margin + fence
}
