//! The leaves of a formula's tree: symbols, spaces, and text that KaTeX's fonts lack.

use std::sync::Arc;
use std::vec::IntoIter;

use kurbo::{Affine, Rect};
use ratex_font::{FontId, get_char_metrics};
use ratex_layout::FallbackGlyphMetrics;
use ratex_layout::spacing::MathClass;
use ratex_parser::{Mode, ParseNode};

use super::fonts;
use super::marks::Kind;
use super::script::{FLAG, LINE_END};
use super::spacing::{Item, ORDINARY, Role, kern};
use super::tree::{Look, Rewriter};
use crate::typeset::text::{self, Align, Setting, TextStyle};
use crate::vector::Shape;

/// Stand-ins are numbered from the start of a plane for private use.
const FIRST_STAND_IN: u32 = 0xf0000;
/// The text fonts' letters are larger than KaTeX's at the same size.
const INSET_SIZE: f64 = 0.9;

fn character_of(text: &str, mode: Mode) -> char {
    let mode = if mode == Mode::Math { ratex_font::Mode::Math } else { ratex_font::Mode::Text };
    let known = ratex_font::get_symbol(text, mode).and_then(|symbol| symbol.codepoint);
    let first = text.chars().next().unwrap_or(' ');
    if ratex_font::font_and_metric_for_mathematical_alphanumeric(first.into()).is_some() {
        return first;
    }
    known.unwrap_or(first)
}

/// Chinese and Japanese have no spaces, and a line may end before any letter.
fn is_ideograph(node: &ParseNode) -> bool {
    node.symbol_text().is_some_and(|text| text.starts_with(|first| matches!(first, '\u{3041}'..='\u{9fff}')))
}

impl Rewriter<'_> {
    pub fn symbol(&mut self, mut node: ParseNode, look: Look) -> Item {
        let (mode, role) = match &node {
            ParseNode::Atom { family, mode, .. } => (*mode, Role::of_family(*family)),
            ParseNode::OpToken { mode, .. } => (*mode, Role::Atom(MathClass::Op)),
            ParseNode::SpacingNode { text, mode, .. } => {
                let role = if matches!(&**text, " " | r"\ ") { Role::Gap } else { Role::Space };
                let width = look.face.space().filter(|_| *mode == Mode::Text);
                return Item::new(width.map_or(node, |width| kern(width, "em")), role, None);
            }
            other => (other.mode(), ORDINARY),
        };
        let (ParseNode::Atom { text, loc, .. }
        | ParseNode::MathOrd { text, loc, .. }
        | ParseNode::TextOrd { text, loc, .. }
        | ParseNode::OpToken { text, loc, .. }
        | ParseNode::AccentToken { text, loc, .. }) = &mut node
        else {
            return Item::new(node, role, None);
        };
        let ligature =
            [("--", "–"), ("---", "—"), ("``", "“"), ("''", "”")].into_iter().find(|it| it.0 == text);
        let mut token = self.written(loc);
        if let Some((typed, joined)) = ligature {
            token = (self.reached..self.script.entries.len()).find(|&at| self.script.text(at) == &typed[..1]);
            *text = joined.to_owned();
        }
        let last = token.map(|first| first + ligature.map_or(0, |(typed, _)| typed.len() - 1));
        self.reached = last.unwrap_or(self.reached);
        let mark = self.mark(token.unwrap_or(self.command), text, Kind::Whole, look);
        self.marks[mark].range.end = self.script.range(last.unwrap_or(self.command)).end;
        let character = character_of(text, mode);
        self.marks[mark].character = Some(character);
        let font = look.face.font(character, mode == Mode::Text, role != ORDINARY);
        // Italic words have no room added between their letters.
        if font == Some(FontId::MainItalic) && character.is_ascii_alphanumeric() {
            node = ParseNode::TextOrd { mode: Mode::Text, text: character.into(), loc: None };
        }
        let node = match font.map(|font| (font, fonts::command_for(font))) {
            None => node,
            Some((_, Some(font))) => {
                ParseNode::Font { mode, font: font.into(), body: node.into(), loc: None }
            }
            Some((font, None)) => {
                self.marks[mark].kind = Kind::Glyph(font, character);
                let size = get_char_metrics(font, character.into()).map(|it| (it.width, it.height, it.depth));
                self.stand_in(size.unwrap_or_default())
            }
        };
        Item::new(node, role, Some(mark))
    }

    pub fn stand_in(&mut self, (width, height, depth): (f64, f64, f64)) -> ParseNode {
        let character = char::from_u32(FIRST_STAND_IN + self.stand_ins.len() as u32).unwrap_or('?');
        Arc::make_mut(&mut self.stand_ins).insert(character, FallbackGlyphMetrics { width, height, depth });
        ParseNode::TextOrd { mode: Mode::Text, text: character.into(), loc: None }
    }

    pub fn is_foreign(&self, node: &ParseNode) -> bool {
        let (ParseNode::TextOrd { text, mode, .. } | ParseNode::MathOrd { text, mode, .. }) = node else {
            return false;
        };
        let character = character_of(text, *mode);
        let styled = ratex_font::font_and_metric_for_mathematical_alphanumeric(character.into());
        let is_lacking = || match mode {
            Mode::Text => get_char_metrics(FontId::MainRegular, character.into()).is_none(),
            Mode::Math => false,
        } || fonts::outline(FontId::MainRegular, character).is_none();
        // KaTeX's degree sign has the width of a capital.
        let is_lacking = || is_lacking() || character == '°';
        !text.is_ascii()
            && ![FLAG, LINE_END].contains(&&**text)
            && styled.is_none()
            && (is_lacking() || text.chars().count() > 1)
    }

    /// Sets `first` as text, together with the like that follow it, as their shapes and their order depend on each other.
    pub fn foreign(
        &mut self,
        first: ParseNode,
        rest: &mut IntoIter<ParseNode>,
        look: Look,
        items: &mut Vec<Item>,
    ) {
        let runs_leftwards =
            first.symbol_text().is_some_and(|text| text.starts_with(super::directions::is_leftward_letter));
        let may_wrap = self.script.is_prose && (!runs_leftwards || self.wraps_leftwards);
        if may_wrap && is_ideograph(&first) {
            items.push(Item::new(kern(0.0, "em"), Role::Gap, None));
        }
        let mut run = vec![first];
        loop {
            match rest.as_slice() {
                [next, ..] if self.is_foreign(next) && !(may_wrap && is_ideograph(next)) => {
                    run.extend(rest.next())
                }
                [ParseNode::SpacingNode { text, .. }, next, ..]
                    if text == " " && !may_wrap && self.is_foreign(next) =>
                {
                    run.extend(rest.next());
                }
                _ => break,
            }
        }
        // Each token, by where it starts in the string.
        let (mut string, mut tokens) = (String::new(), Vec::new());
        for node in &run {
            if let ParseNode::TextOrd { loc, .. } | ParseNode::MathOrd { loc, .. } = node {
                self.reached = self.written(loc).unwrap_or(self.reached);
                tokens.push((string.len(), self.written(loc).unwrap_or(self.command)));
            }
            string += node.symbol_text().unwrap_or_default();
        }
        let (font, bold, italic) = (self.style.font.clone(), look.face.is_bold(), look.face.is_italic);
        let Setting { shape: set, width, missing } = &*text::setting(
            &string,
            &TextStyle { align: Align::Left, bold, italic, font, ..TextStyle::default() },
        );
        let unseen: Vec<char> = missing.iter().copied().filter(|it| !self.missing.contains(it)).collect();
        self.missing.extend(unseen);
        let place = Affine::scale(INSET_SIZE) * Affine::translate((0.0, -set.baseline.unwrap_or(0.0)));
        let mut shape = Shape::clone(set).transformed(place);
        for source in shape.parts.iter_mut().filter_map(|part| part.source.as_mut()) {
            let at = tokens.partition_point(|(start, _)| *start <= source.range.start);
            source.range = self.script.range(tokens[at.saturating_sub(1)].1);
        }
        let ink = shape.bounds().unwrap_or(Rect::ZERO);
        let node = self.stand_in((INSET_SIZE * width, ink.y1.max(0.0), (-ink.y0).max(0.0)));
        let mark = self.mark(tokens[0].1, &string, Kind::Inset(shape), look);
        self.marks[mark].character = string.chars().next();
        items.push(Item::new(node, ORDINARY, Some(mark)));
    }
}
