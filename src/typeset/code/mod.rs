//! Listings of programs as shapes, with a part for each token.

mod grammars;
mod tokens;

use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex};

pub(crate) use grammars::{Grammar, names};
use kurbo::Affine;

use super::text::{self, Align, Font, Setting, TextStyle};
use crate::base::Recent;
use crate::base::threads::lock;
use crate::geometry::color::Color;
use crate::vector::{Brush, Ink, Part, Piece, Shape, Source, SourceKind};

/// In ems.
const LINE_HEIGHT: f64 = 1.4;
/// In spaces.
const TAB_WIDTH: f64 = 4.0;
const NUMBER_GAP: f64 = 2.0;
/// The opacity of the lines that are out of focus.
const DIMMED: f64 = 0.3;

/// What a stretch of code is, as far as its colour goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Plain,
    Keyword,
    Function,
    Type,
    Constant,
    String,
    Comment,
    Removed,
}

/// Stretches in order. What none covers is plain.
pub(crate) type Classes = Vec<(Range<usize>, Class)>;

#[derive(Clone, Copy)]
pub(crate) enum Language {
    Bundled(Grammar),
    /// One that has a lexer of its own, with its name.
    Lexed(&'static str, fn(&str) -> Classes),
}

pub(crate) struct Style {
    pub language: Language,
    /// Which side of the block is at x = 0.
    pub align: Align,
    pub has_numbers: bool,
    pub font: Font,
}

impl Class {
    /// Each is of middle lightness, and leans to the pen's colour, which stands out from the background.
    fn ink(self) -> Ink {
        let (rgb, of_pen) = match self {
            Class::Plain => return Brush::PEN.ink,
            Class::Keyword => (0xc052e8, 0.25),
            Class::Function => (0x2b88f8, 0.25),
            Class::Type => (0x00a2ac, 0.25),
            Class::Constant => (0xe47412, 0.25),
            Class::String => (0x36a43e, 0.25),
            Class::Comment => (0x7c838e, 0.15),
            Class::Removed => (0xf04848, 0.25),
        };
        let channels = u32::to_be_bytes(rgb << 8 | 0xff).map(|byte| f64::from(byte) / 255.0);
        Ink::Solid { color: Color::from_slice(&channels), of_pen }
    }
}

/// In ems, and centred on y = 0. Listings in use are set once.
pub(crate) fn set(source: &Arc<str>, style: &Style) -> Arc<Setting> {
    type Key = (Arc<str>, &'static str, Align, bool, u64);
    static CACHE: LazyLock<Mutex<Recent<Key, Arc<Setting>>>> =
        LazyLock::new(|| Mutex::new(Recent::new(32 << 20)));
    let name = match style.language {
        Language::Bundled(grammar) => grammar.name(),
        Language::Lexed(name, _) => name,
    };
    let key = (source.clone(), name, style.align, style.has_numbers, style.font.key());
    if let Some(known) = lock(&CACHE).get(&key) {
        return known;
    }
    let made = Arc::new(lay_out(source, style));
    lock(&CACHE).insert(key, made.clone(), source.len() + 56 * made.shape.size());
    made
}

/// The line that each part was set from, counted from 1. Parts that come from no string are on none.
pub(crate) fn lines(shape: &Shape) -> impl Iterator<Item = Option<usize>> {
    let mut known: Option<(&Arc<str>, Vec<usize>)> = None;
    shape.parts.iter().map(move |part| {
        let Source { whole, range, .. } = part.source.as_ref()?;
        known.take_if(|(last, _)| !Arc::ptr_eq(last, whole));
        let (_, ends) =
            known.get_or_insert_with(|| (whole, whole.match_indices('\n').map(|(at, _)| at).collect()));
        Some(1 + ends.partition_point(|end| *end < range.start))
    })
}

/// With all other lines than these faint.
pub(crate) fn focused(shape: &Shape, is_wanted: impl Fn(usize) -> bool) -> Shape {
    let mut dimmed = shape.clone();
    let others = dimmed.parts.iter_mut().zip(lines(shape)).filter(|(_, line)| !line.is_some_and(&is_wanted));
    others
        .flat_map(|(part, _)| &mut part.pieces)
        .flat_map(Piece::brushes_mut)
        .for_each(|it| it.opacity *= DIMMED);
    dimmed
}

struct Listing<'a> {
    source: &'a Arc<str>,
    style: TextStyle,
    shape: Shape,
    missing: Vec<char>,
}

impl Listing<'_> {
    /// Adds a token that starts at (x, y), and gives its width.
    fn add(&mut self, word: &str, range: Range<usize>, class: Class, (x, y): (f64, f64)) -> f64 {
        let Setting { shape, width, missing } = &*text::setting(word, &self.style);
        let unseen: Vec<char> = missing.iter().copied().filter(|it| !self.missing.contains(it)).collect();
        self.missing.extend(unseen);
        let mut token = Shape::clone(shape).transformed(Affine::translate((x, y)));
        let mut pieces: Vec<Piece> = token.parts.drain(..).flat_map(|part| part.pieces).collect();
        let brushes = pieces.iter_mut().flat_map(Piece::brushes_mut);
        brushes.filter(|brush| brush.ink == Brush::PEN.ink).for_each(|brush| brush.ink = class.ink());
        // A line's number is like no number in the code.
        let likeness = Some(xxhash_rust::xxh3::xxh3_64_with_seed(word.as_bytes(), range.is_empty().into()));
        let source = Some(Source { whole: self.source.clone(), range, kind: SourceKind::Code });
        token.parts.push(Part { pieces, source, likeness, ..Part::default() });
        self.shape.append(token, None);
        *width
    }
}

fn lay_out(source: &Arc<str>, style: &Style) -> Setting {
    let classes = match style.language {
        Language::Bundled(grammar) => grammar.classes(source),
        Language::Lexed(_, classes) => classes(source),
    };
    let text_style = TextStyle { align: Align::Left, font: style.font.clone(), ..TextStyle::default() };
    let digit = text::setting("0", &text_style);
    let (space, count) = (digit.width, source.lines().count());
    let shape = Shape { baseline: digit.shape.baseline, ..Shape::default() };
    let mut listing = Listing { source, style: text_style, shape, missing: Vec::new() };
    let digits = |number: usize| number.to_string().len() as f64;
    let margin = if style.has_numbers { (digits(count) + NUMBER_GAP) * space } else { 0.0 };
    let mut tokens = tokens::split(source, &classes).into_iter().peekable();
    let (mut start, mut width) = (0, 0.0_f64);
    for (row, line) in source.split_inclusive('\n').enumerate() {
        let y = -(row as f64) * LINE_HEIGHT;
        if style.has_numbers {
            let x = (digits(count) - digits(row + 1)) * space;
            listing.add(&(row + 1).to_string(), start..start, Class::Comment, (x, y));
        }
        let (mut at, mut x) = (start, 0.0);
        start += line.len();
        while let Some((range, class)) = tokens.next_if(|(range, _)| range.start < start) {
            for blank in source[at..range.start].chars() {
                let stop = ((x / space + 0.5) / TAB_WIDTH).floor() + 1.0;
                x = if blank == '\t' { stop * TAB_WIDTH * space } else { x + space };
            }
            at = range.end;
            x += listing.add(&source[range.clone()], range, class, (margin + x, y));
        }
        width = width.max(margin + x);
    }
    let to_pen =
        Affine::translate((style.align.left(width), count.saturating_sub(1) as f64 * LINE_HEIGHT / 2.0));
    Setting { shape: Arc::new(listing.shape.transformed(to_pen)), width, missing: listing.missing }
}
