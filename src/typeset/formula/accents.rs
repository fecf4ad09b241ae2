//! Accents that do not stretch, placed by rule 12 of The TeXbook's appendix G.
//!
//! RaTeX sets a bar too high, and scripts beside the accent and not beside its letter.

use ratex_font::{FontId, get_char_metrics};
use ratex_layout::LayoutBox;
use ratex_layout::layout_box::BoxContent;
use ratex_parser::{Mode, ParseNode};

use super::marks::{Kind, marked};
use super::spacing::{Item, ORDINARY, group, kern, length, strut};
use super::tree::{Look, Rewriter};
use crate::base::Flaw;

/// The fonts' accents are drawn for a letter this high, in ems.
const X_HEIGHT: f64 = 0.431;

pub(super) struct Accented {
    /// It has no width, and goes before the base.
    pub accent: ParseNode,
    pub base: Item,
}

impl Accented {
    pub fn into_item(self) -> Item {
        Item::new(group(vec![self.accent, self.base.into_node()]), ORDINARY, None)
    }
}

/// How far right of its middle an accent sits, if the box is one glyph.
fn skew(mut laid: &LayoutBox) -> Option<f64> {
    loop {
        match &laid.content {
            BoxContent::HBox(children) if children.len() == 1 => laid = &children[0],
            BoxContent::Glyph { font_id, char_code } => {
                return Some(get_char_metrics(*font_id, *char_code).map_or(0.0, |metrics| metrics.skew));
            }
            _ => return None,
        }
    }
}

impl Rewriter<'_> {
    /// `None` for any other node. Only a single letter is left as the base, for scripts to go by.
    pub fn accented(&mut self, node: &mut ParseNode, look: Look) -> Result<Option<Accented>, Flaw> {
        let ParseNode::Accent { label, base, is_stretchy: None | Some(false), .. } = node else {
            return Ok(None);
        };
        let symbol = ratex_font::get_text_symbol(label).or_else(|| ratex_font::get_math_symbol(label));
        let is_plain = !matches!(&**label, r"\c" | r"\textcircled" | r"\dddot" | r"\ddddot");
        let Some(character) = symbol.and_then(|symbol| symbol.codepoint).filter(|_| is_plain) else {
            return Ok(None);
        };
        let (own, is_text) = (self.command, base.mode() == Mode::Text);
        let base = Item { role: ORDINARY, ..self.item(base, look)? };
        let laid = self.laid_out(std::slice::from_ref(&base.node), look);
        // An accent that is typed with its letter, as in `é`, has no command.
        let is_typed = self.script.text(own) != label && !self.script.text(self.reached).is_ascii();
        let font = look.face.font(character, is_text, false).unwrap_or(FontId::MainRegular);
        let mark = self.mark(if is_typed { self.reached } else { own }, label, Kind::Whole, look);
        let (sign, width) = match get_char_metrics(font, character.into()).filter(|_| label != r"\vec") {
            Some(size) => {
                self.marks[mark].kind = Kind::Glyph(font, character);
                let body = self.stand_in((size.width, size.height, size.depth)).into();
                let dy = length((laid.height - X_HEIGHT).max(0.0) + size.depth, "em");
                (ParseNode::RaiseBox { mode: Mode::Math, dy, body, loc: None }, size.width)
            }
            // RaTeX draws the arrow as a path, which it centres on what it is over.
            None => {
                let (mode, label, base) = (Mode::Math, label.clone(), strut(laid.height, 0.0).into());
                (ParseNode::Accent { mode, label, is_stretchy: None, is_shifty: None, base, loc: None }, 0.0)
            }
        };
        let start = (laid.width - width) / 2.0 + skew(&laid).unwrap_or(0.0);
        let accent = group(vec![kern(start, "em"), marked(sign, mark), kern(-start - width, "em")]);
        Ok(Some(match skew(&laid) {
            Some(_) => Accented { accent, base },
            None => Accented { accent: group(Vec::new()), base: Accented { accent, base }.into_item() },
        }))
    }
}
