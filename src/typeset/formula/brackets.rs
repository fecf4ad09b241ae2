//! Brackets that grow, sized by rule 19 of The TeXbook's appendix G.
//!
//! RaTeX would make them at least as tall as what they hold, which is often a size too large.

use ratex_font::FontId;
use ratex_layout::spacing::MathClass;
use ratex_parser::functions::FUNCTIONS;
use ratex_parser::{Mode, ParseNode};

use super::marks::{Kind, MarkId, marked};
use super::spacing::{Item, Role, group, kern, strut};
use super::tree::{Look, Rewriter};
use super::{fonts, mistakes};
use crate::base::Flaw;

/// TeX's `\delimiterfactor`, and in ems its `\delimitershortfall`, `\nulldelimiterspace` and axis.
const FACTOR: f64 = 0.901;
const SHORTFALL: f64 = 0.5;
const NULL_SPACE: f64 = 0.12;
const AXIS: f64 = 0.25;
/// All that can grow, and the `.` that is none.
const BRACKETS: &str = ".()[]{}<>⟨⟩⌊⌋⌈⌉⟮⟯⎰⎱/\\|∣∥↑↓↕⇑⇓⇕";

impl Rewriter<'_> {
    pub fn bracketed(
        &mut self,
        mut body: Vec<ParseNode>,
        [left, right]: [String; 2],
        look: Look,
    ) -> Result<Item, Flaw> {
        let (own, mode) = (self.command, Mode::Math);
        let (first, last) = match self.script.partner(own, r"\left", r"\right") {
            Some(right) => (self.delimiter_after(own), self.delimiter_after(right)),
            None => (own, self.script.partner(own, r"\begin", r"\end").unwrap_or(own)),
        };
        let open = self.bracket(first, &left, look)?;
        self.list(&mut body, look)?;
        let close = self.bracket(last, &right, look)?;
        self.reached = self.reached.max(last);
        let inner = group(vec![group(body)]);
        let laid = self.laid_out(std::slice::from_ref(&inner), look);
        let reach = (laid.height - AXIS).max(laid.depth + AXIS);
        let half = (FACTOR * reach).max(reach - SHORTFALL / 2.0);
        // The brackets see a strut of the right size, and what is outside them one of the true size.
        let flat =
            ParseNode::Smash { mode, body: inner.into(), smash_height: true, smash_depth: true, loc: None };
        let body = vec![strut(half + AXIS, half - AXIS), flat];
        let [before, after] =
            [&left, &right].map(|side| kern(if side == "." { NULL_SPACE } else { 0.0 }, "em"));
        let grown = ParseNode::LeftRight { mode, body, left, right, right_color: None, loc: None };
        let grown = marked(grown, self.mark(own, "", Kind::Bracketed { open, close }, look));
        let all = group(vec![before, grown, after, strut(laid.height, laid.depth)]);
        Ok(Item::new(all, Role::Atom(MathClass::Inner), None))
    }

    /// The token of the bracket that a command such as `\left` takes, or else the command's own.
    pub fn delimiter_after(&self, command: usize) -> usize {
        let is_own = FUNCTIONS.get(self.script.text(command)).is_some_and(|function| function.num_args == 1);
        let next =
            (command + 1..self.script.entries.len()).find(|&at| !matches!(self.script.text(at), " " | "{"));
        next.filter(|_| is_own).unwrap_or(command)
    }

    /// However it is built, it is like the plain one.
    pub fn bracket(&mut self, token: usize, delimiter: &str, look: Look) -> Result<MarkId, Flaw> {
        let mark = self.mark(token, delimiter, Kind::Whole, look);
        let character = ratex_font::get_math_symbol(delimiter).and_then(|symbol| symbol.codepoint);
        match character.or(delimiter.chars().next()) {
            Some(character) if BRACKETS.contains(character) => {
                self.marks[mark].likeness = fonts::likeness(FontId::MainRegular, character);
            }
            Some(_) => return Err(mistakes::no_bracket(self.script.range(token))),
            None => {}
        }
        Ok(mark)
    }
}
