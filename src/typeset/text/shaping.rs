//! Turns a paragraph into clusters of glyphs, in the order of the source.
//!
//! parley finds directions (UAX 9), scripts and the places where a line may break (UAX 14). Each grapheme goes to the first
//! face that can show it, and harfrust, a port of HarfBuzz, shapes each run of one face, script and direction.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use harfrust::{Buffer, Tag};
use icu_properties::PropertyNamesShort;
use icu_properties::props::Script;
use parley_engine::{Analysis, AnalysisDataSources, AnalysisOptions, Analyzer, CharInfo};

use super::TextStyle;
use super::face::{Cut, Face};

const FIGURE_SPACE: char = '\u{2007}';
const AS_TEXT: char = '\u{fe0e}';
const AS_EMOJI: char = '\u{fe0f}';

/// Lengths are in ems.
#[derive(Clone)]
pub(super) struct Placed {
    pub id: u32,
    /// Where the pen is, from its cluster's left edge.
    pub pen: f64,
    /// From the pen.
    pub offset: (f64, f64),
    pub is_mark: bool,
}

/// Glyphs and graphemes that belong together, and that no line break may part.
#[derive(Clone)]
pub(super) struct Cluster {
    /// Among those of the whole string.
    pub graphemes: Range<usize>,
    pub first: char,
    pub cut: Arc<Cut>,
    pub glyphs: Vec<Placed>,
    pub advance: f64,
    /// Odd from right to left.
    pub level: u8,
    pub may_start_line: bool,
}

#[derive(Clone, Copy)]
struct Character {
    value: char,
    /// In the paragraph.
    byte: usize,
    grapheme: usize,
    info: CharInfo,
    level: u8,
    script: Script,
    face: usize,
}

pub(super) struct Shaper<'a> {
    style: &'a TextStyle,
    faces: Vec<(&'a Arc<Face>, OnceCell<Arc<Cut>>)>,
    buffer: Buffer,
    pub missing: Vec<char>,
}

impl<'a> Shaper<'a> {
    pub fn new(style: &'a TextStyle) -> Shaper<'a> {
        let faces = style.font.in_order(style.weight(), style.italic);
        let faces = faces.into_iter().map(|face| (face, OnceCell::new())).collect();
        Shaper { style, faces, buffer: Buffer::new(), missing: Vec::new() }
    }

    pub fn first_face(&self) -> &'a Face {
        self.faces[0].0
    }

    fn cut(&self, face: usize) -> Arc<Cut> {
        let (face, cut) = &self.faces[face];
        cut.get_or_init(|| Cut::of(face, self.style.weight(), self.style.italic)).clone()
    }

    /// The clusters of `text`, and its own level. It is made of `graphemes`, which are numbered from `first`.
    pub fn paragraph(&mut self, text: &str, graphemes: &[&str], first: usize) -> (Vec<Cluster>, u8) {
        let mut analysis = Analysis::new();
        Analyzer::new().analyze(
            text,
            &AnalysisOptions::default(),
            &mut analysis,
            &AnalysisDataSources::default(),
        );
        let (infos, own_level) = (analysis.char_info(), analysis.paragraph_level().to_u8());
        // Digits, marks and punctuation take the script of what comes before them.
        let is_real =
            |script: &Script| ![Script::Common, Script::Inherited, Script::Unknown].contains(script);
        let mut script = infos.iter().map(|info| info.script).find(is_real).unwrap_or(Script::Latin);
        let owners = (first..).zip(graphemes).flat_map(|(at, grapheme)| grapheme.chars().map(move |_| at));
        let mut characters = Vec::with_capacity(infos.len());
        for (at, (((byte, value), grapheme), &info)) in text.char_indices().zip(owners).zip(infos).enumerate()
        {
            script = Some(info.script).filter(is_real).unwrap_or(script);
            let level = analysis.bidi_levels().get(at).map_or(own_level, |level| level.to_u8());
            characters.push(Character { value, byte, grapheme, info, level, script, face: 0 });
        }
        let mut before = 0;
        for grapheme in characters.chunk_by_mut(|a, b| a.grapheme == b.grapheme) {
            self.choose_faces(grapheme, before);
            before = grapheme[0].face;
        }
        let is_tabular = self.style.tabular;
        let stands_alone = |it: &Character| it.value.is_control() || is_tabular && is_figure(it.value);
        let runs = characters.chunk_by(|a, b| {
            let is_parted =
                a.grapheme != b.grapheme && (a.script != b.script || stands_alone(a) || stands_alone(b));
            (a.face, a.level) == (b.face, b.level) && !is_parted
        });
        let mut clusters = Vec::with_capacity(graphemes.len());
        runs.for_each(|run| self.run(text, run, &mut clusters));
        (clusters, own_level)
    }

    /// `before` is the face of the grapheme before.
    fn choose_faces(&mut self, grapheme: &mut [Character], before: usize) {
        let is_seen = |it: &Character| !it.info.is_default_ignorable() && !it.value.is_control();
        if !grapheme.iter().any(is_seen) {
            return grapheme.iter_mut().for_each(|it| it.face = before);
        }
        let has = |value: char| grapheme.iter().any(|it| it.value == value);
        let looks_like_emoji =
            grapheme.iter().any(|it| it.info.is_emoji_presentation() || it.value == '\u{20e3}');
        let is_emoji = grapheme[0].info.is_emoji() && !has(AS_TEXT) && (has(AS_EMOJI) || looks_like_emoji);
        let (count, colored) = (self.faces.len(), if is_emoji { self.faces.len() } else { 0 });
        let order: Vec<usize> =
            (0..colored).filter(|at| self.faces[*at].0.is_colored).chain(0..count).collect();
        for &at in &order {
            let face = self.faces[at].0;
            if grapheme.iter().all(|it| !is_seen(it) || face.has(it.value)) || self.can_make(at, grapheme) {
                return grapheme.iter_mut().for_each(|it| it.face = at);
            }
        }
        // The built-in font's box stands for what is missing. Its two faces are the last before the emoji.
        let built_in = self.faces.iter().filter(|(face, _)| !face.is_emoji).count() - 2;
        let mut face = before;
        for character in grapheme {
            if is_seen(character) {
                let found = order.iter().copied().find(|at| self.faces[*at].0.has(character.value));
                if found.is_none() && !self.missing.contains(&character.value) {
                    self.missing.push(character.value);
                }
                face = found.unwrap_or(built_in);
            }
            character.face = face;
        }
    }

    /// Whether a face shows a grapheme by composing it or taking it apart, so that both spellings of `é` get the same face.
    fn can_make(&mut self, face: usize, grapheme: &[Character]) -> bool {
        if matches!(grapheme, [only] if only.value.is_ascii()) {
            return false;
        }
        self.buffer.clear();
        grapheme.iter().for_each(|it| self.buffer.push(it.value.into(), 0));
        self.cut(face).shape(&mut self.buffer, tag(grapheme[0].script), false, false);
        self.buffer.glyph_infos().iter().all(|info| info.glyph_id != 0)
    }

    fn run(&mut self, text: &str, run: &[Character], clusters: &mut Vec<Cluster>) {
        let (first, last) = (run[0], run[run.len() - 1]);
        let (cut, is_rtl, start) = (self.cut(first.face), first.level % 2 == 1, clusters.len());
        let cluster = |from: &Character| Cluster {
            graphemes: from.grapheme..last.grapheme + 1,
            first: from.value,
            cut: cut.clone(),
            glyphs: Vec::new(),
            advance: 0.0,
            level: from.level,
            may_start_line: from.info.is_soft_wrap_opportunity(),
        };
        if first.value.is_control() {
            return clusters.push(cluster(&first));
        }
        let is_figure = self.style.tabular && is_figure(first.value);
        self.buffer.clear();
        for grapheme in run.chunk_by(|a, b| a.grapheme == b.grapheme) {
            let at = run.partition_point(|it| it.byte < grapheme[0].byte);
            grapheme.iter().for_each(|it| self.buffer.push(it.value.into(), at as u32));
        }
        // Arabic joins across a change of face.
        self.buffer.set_pre_context(&text[..first.byte]);
        self.buffer.set_post_context(&text[last.byte + last.value.len_utf8()..]);
        // The rules of the script round an emoji must not part its sequence.
        let script = if cut.face.is_emoji { Script::Common } else { first.script };
        cut.shape(&mut self.buffer, tag(script), is_rtl, is_figure);
        let glyphs: Vec<_> = self.buffer.glyph_infos().iter().zip(self.buffer.glyph_positions()).collect();
        let widening = if cut.face.is_monospace { 0.0 } else { cut.thickening };
        for glyphs in glyphs.chunk_by(|(a, _), (b, _)| a.cluster == b.cluster) {
            let mut made = cluster(&run[glyphs[0].0.cluster as usize]);
            for (info, position) in glyphs {
                let [x, y, advance] = [position.x_offset, position.y_offset, position.x_advance]
                    .map(|it| f64::from(it) * cut.unit);
                // A mark is placed from the pen on one side of its letter or on the other.
                let is_mark = position.x_advance == 0;
                let shift = if is_mark && !is_rtl { -widening } else { widening };
                made.glyphs.push(Placed {
                    id: info.glyph_id,
                    pen: made.advance,
                    offset: (x + shift, y),
                    is_mark,
                });
                made.advance += if is_mark { 0.0 } else { advance + 2.0 * widening };
            }
            clusters.push(made);
        }
        let made = &mut clusters[start..];
        made.sort_by_key(|cluster| cluster.graphemes.start);
        for at in 1..made.len() {
            made[at - 1].graphemes.end = made[at].graphemes.start;
        }
        if is_figure && let [only] = made {
            let width = self.digit_width(&cut) + 2.0 * widening;
            only.glyphs.iter_mut().for_each(|glyph| glyph.pen += (width - only.advance) / 2.0);
            only.advance = width;
        }
    }

    fn digit_width(&mut self, cut: &Cut) -> f64 {
        let width = |digit: char| {
            self.buffer.clear();
            self.buffer.push(digit.into(), 0);
            cut.shape(&mut self.buffer, tag(Script::Latin), false, true);
            self.buffer.glyph_positions().iter().map(|it| f64::from(it.x_advance) * cut.unit).sum()
        };
        *cut.digit_width.get_or_init(|| ('0'..='9').map(width).fold(0.0, f64::max))
    }

    /// One character on its own, such as the hyphen that ends a line.
    pub fn single(&mut self, character: &str) -> Option<Cluster> {
        self.paragraph(character, &[character], 0).0.pop()
    }
}

fn is_figure(character: char) -> bool {
    character.is_ascii_digit() || character == FIGURE_SPACE
}

fn tag(script: Script) -> Option<harfrust::Script> {
    let name = PropertyNamesShort::<Script>::new().get(script)?;
    harfrust::Script::from_iso15924_tag(Tag::new(name.as_bytes().try_into().ok()?))
}
