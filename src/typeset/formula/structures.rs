//! The branches of a formula's tree: fractions, scripts, roots, brackets, tables and the rest.

use ratex_layout::spacing::MathClass;
use ratex_parser::functions::FUNCTIONS;
use ratex_parser::parse_node::{ArrayTag, Measurement, ProofBranch};
use ratex_parser::{Mode, ParseNode};
use ratex_types::math_style::MathStyle;

use super::accents::Accented;
use super::marks::{self, Kind};
use super::script::FLAG;
use super::spacing::{Item, ORDINARY, Role, group, kern, length, spaced};
use super::tree::{Look, Rewriter};
use super::{MOST_EMS, mistakes};
use crate::base::Flaw;

/// How far a root's index reaches over its sign, with the 0.05 em that RaTeX adds, in the index's ems.
const INDEX_OVERLAP: f64 = 2.0 * (5.0 / 18.0 + 0.05);

impl Rewriter<'_> {
    pub fn structure(&mut self, mut node: ParseNode, look: Look) -> Result<Item, Flaw> {
        if let Some(accented) = self.accented(&mut node, look)? {
            return Ok(accented.into_item());
        }
        let (own, name) = (self.command, node.type_name());
        let whole = |this: &mut Self, name: &str| Some(this.mark(own, name, Kind::Whole, look));
        let (role, mark) = match &mut node {
            ParseNode::SupSub { .. } => return self.scripted(node, look),
            ParseNode::GenFrac { numer, denom, left_delim, right_delim, bar_size, .. } => {
                self.measure(bar_size.iter())?;
                let own = self.infix(numer).unwrap_or(own);
                let open = self.bracket(own, left_delim.as_deref().unwrap_or("."), look)?;
                self.child(numer, look.with(MathStyle::numerator))?;
                let bar = self.mark(own, name, Kind::Whole, look);
                self.child(denom, look.with(MathStyle::denominator))?;
                let close = self.bracket(own, right_delim.as_deref().unwrap_or("."), look)?;
                self.marks[bar].kind = Kind::Bracketed { open, close };
                (ORDINARY, Some(bar))
            }
            ParseNode::Sqrt { body, index, .. } => {
                if let Some(index) = index {
                    let item = self.item(index, Look { style: MathStyle::ScriptScript, ..look })?;
                    **index = group(vec![item.into_node(), kern(-INDEX_OVERLAP, "em")]);
                }
                let sign = self.mark(own, name, Kind::Several, look);
                self.child(body, look.with(MathStyle::cramped))?;
                (ORDINARY, Some(sign))
            }
            ParseNode::LeftRight { body, left, right, .. } => {
                return self.bracketed(std::mem::take(body), [left.clone(), right.clone()], look);
            }
            ParseNode::DelimSizing { delim, mclass, .. } => {
                (Role::named(mclass), Some(self.bracket(self.delimiter_after(own), delim, look)?))
            }
            ParseNode::Middle { delim, .. } => {
                (Role::Fence, Some(self.bracket(self.delimiter_after(own), delim, look)?))
            }
            ParseNode::Accent { label, base, .. }
            | ParseNode::AccentUnder { label, base, .. }
            | ParseNode::HorizBrace { label, base, .. } => {
                self.child(base, look)?;
                let mark = self.mark(own, label, Kind::Whole, look);
                (if name == "horizBrace" { Role::Atom(MathClass::Inner) } else { ORDINARY }, Some(mark))
            }
            ParseNode::Overline { body, .. } | ParseNode::Underline { body, .. } => {
                self.child(body, look)?;
                (ORDINARY, whole(self, name))
            }
            ParseNode::Op { name, symbol, body, suppress_base_shift, .. } => {
                // Only one character is moved to the axis, and the fonts' operators are on it. This also takes away the room
                // that RaTeX adds over and under limits.
                let is_character = matches!(body.as_deref(), Some([only]) if only.is_symbol_node());
                *suppress_base_shift = Some(*suppress_base_shift == Some(true) || !is_character);
                let kind = if *symbol { Kind::Whole } else { Kind::Several };
                let mark = self.mark(own, name.as_deref().unwrap_or_default(), kind, look);
                body.iter_mut().try_for_each(|body| self.list(body, look))?;
                (Role::Atom(MathClass::Op), Some(mark))
            }
            ParseNode::OperatorName { body, always_handle_sup_sub, limits, .. } => {
                for letter in body.iter_mut() {
                    if let ParseNode::Atom { text, loc, .. } = letter
                        && matches!(&**text, "-" | "*")
                    {
                        *letter =
                            ParseNode::TextOrd { mode: Mode::Text, text: text.clone(), loc: loc.clone() };
                    }
                }
                self.list(body, Look { face: look.face.with("mathrm"), ..look })?;
                node = ParseNode::Op {
                    mode: Mode::Math,
                    limits: *always_handle_sup_sub,
                    always_handle_sup_sub: Some(*limits),
                    suppress_base_shift: Some(true),
                    parent_is_sup_sub: false,
                    symbol: false,
                    name: None,
                    body: Some(std::mem::take(body)),
                    loc: None,
                };
                (Role::Atom(MathClass::Op), whole(self, name))
            }
            ParseNode::MClass { mclass, body, .. } | ParseNode::Pmb { mclass, body, .. } => {
                self.list(body, look)?;
                (Role::named(mclass), None)
            }
            ParseNode::Enclose { .. } => return self.enclosure(node, look),
            ParseNode::XArrow { label, body, below, .. } => {
                let arrow = whole(self, label);
                [body]
                    .into_iter()
                    .chain(below)
                    .try_for_each(|label| self.child(label, look.with(MathStyle::superscript)))?;
                (Role::Atom(MathClass::Rel), arrow)
            }
            ParseNode::Array { body, row_gaps, arraystretch, tags, is_cd, .. } => {
                let stretch = length((*arraystretch - 1.0) * body.len() as f64, "em");
                self.measure(row_gaps.iter().flatten().chain([&stretch]))?;
                let mut tags = tags.iter_mut().flatten();
                for row in body {
                    for cell in row {
                        // A diagram's arrows are told from its objects by their kind of node.
                        *cell = match self.item(cell, look)? {
                            arrow if is_cd.is_some() && matches!(arrow.node, ParseNode::CdArrow { .. }) => {
                                arrow.node
                            }
                            other => other.into_node(),
                        };
                    }
                    if let Some(ArrayTag::Explicit(tag)) = tags.next() {
                        self.tag(tag, look)?;
                    }
                }
                (ORDINARY, Some(self.mark(own, name, Kind::Several, look)))
            }
            ParseNode::CdArrow { label_above, label_below, .. } => {
                label_above.iter_mut().chain(label_below).try_for_each(|label| self.child(label, look))?;
                (ORDINARY, whole(self, name))
            }
            ParseNode::ProofTree { tree, .. } => {
                self.proof(tree, look)?;
                (ORDINARY, Some(self.mark(own, name, Kind::Several, look)))
            }
            ParseNode::Tag { tag, .. } => {
                self.tag(tag, look)?;
                tag.insert(0, kern(2.0, "em"));
                (Role::Fence, None)
            }
            ParseNode::Phantom { body, .. } => {
                self.list(body, look)?;
                (ORDINARY, None)
            }
            ParseNode::RaiseBox { body, dy, .. } => {
                self.measure([&*dy])?;
                self.child(body, look)?;
                (ORDINARY, None)
            }
            ParseNode::VPhantom { body, .. }
            | ParseNode::Smash { body, .. }
            | ParseNode::Lap { body, .. }
            | ParseNode::VCenter { body, .. } => {
                self.child(body, look)?;
                (ORDINARY, None)
            }
            ParseNode::Rule { width, height, shift, .. } => {
                self.measure([&*width, &*height].into_iter().chain(shift.iter()))?;
                (ORDINARY, whole(self, name))
            }
            ParseNode::Kern { dimension, .. } => {
                self.measure([&*dimension])?;
                (Role::Space, None)
            }
            ParseNode::Cr { .. } => (Role::LineEnd, None),
            ParseNode::Verb { .. } => (ORDINARY, Some(self.mark(own, name, Kind::Several, look))),
            ParseNode::IncludeGraphics { .. } => return Err(mistakes::unsupported(self.script.range(own))),
            _ => (Role::Space, None),
        };
        Ok(Item::new(node, role, mark))
    }

    /// RaTeX builds a tall bracket from as many pieces as it takes, and nothing else bounds how many.
    fn measure<'m>(&mut self, lengths: impl IntoIterator<Item = &'m Measurement>) -> Result<(), Flaw> {
        for Measurement { number, unit } in lengths {
            self.ems += number.abs()
                * match &**unit {
                    "sp" => 1.0 / 65536.0,
                    "mu" | "pt" | "bp" | "dd" | "nd" => 0.1,
                    "mm" | "ex" => 0.4,
                    "cm" => 3.0,
                    "in" => 7.0,
                    _ => 1.0,
                };
        }
        if self.ems <= MOST_EMS { Ok(()) } else { Err(mistakes::too_large(self.script.range(self.command))) }
    }

    fn scripted(&mut self, mut node: ParseNode, look: Look) -> Result<Item, Flaw> {
        let ParseNode::SupSub { base, sup, sub, .. } = &mut node else {
            return Ok(Item::new(node, ORDINARY, None));
        };
        let mut nothing = group(Vec::new());
        let written = base.as_deref_mut().unwrap_or(&mut nothing);
        let (accent, item) = match self.accented(written, look)? {
            Some(Accented { accent, base }) => (Some(accent), base),
            None => (None, self.item(written, look)?),
        };
        let after_base = self.reached;
        for (sign, script, look) in
            [("_", sub, look.with(MathStyle::subscript)), ("^", sup, look.with(MathStyle::superscript))]
        {
            script.iter_mut().try_for_each(|script| self.script_of(script, sign, after_base, look))?;
        }
        // RaTeX places scripts by what their base is, so the mark goes round both.
        *base = Some(item.node.into());
        let base = Item::new(node, item.role, item.mark);
        Ok(match accent {
            Some(accent) => Accented { accent, base }.into_item(),
            None => base,
        })
    }

    /// A script with no braces has no flag, and a prime or a `²` no place. Their tokens are the next after the base's.
    fn script_of(
        &mut self,
        script: &mut ParseNode,
        sign: &str,
        after_base: usize,
        look: Look,
    ) -> Result<(), Flaw> {
        let (tokens, outer) = (self.script, self.command);
        let (mut depth, mut least) = (0, 0);
        let mut level = (after_base + 1..tokens.entries.len()).filter(|&at| {
            depth += i32::from(tokens.text(at) == "{") - i32::from(tokens.text(at) == "}");
            least = least.min(depth);
            depth == least && !matches!(tokens.text(at), " " | "}")
        });
        if let ParseNode::OrdGroup { body, loc: None, .. } = script {
            let is_script = |&at: &usize| {
                let first =
                    tokens.text(at).chars().next().and_then(ratex_parser::unicode_sup_sub::unicode_sub_sup);
                first.map_or(sign == "^" && tokens.text(at) == "'", |(_, is_sub)| is_sub == (sign == "_"))
            };
            let mut typed = level.filter(is_script);
            let mut items = Vec::new();
            for node in std::mem::take(body) {
                self.command = if node.is_symbol_node() { typed.next().unwrap_or(outer) } else { outer };
                items.extend(self.items(vec![node], look)?);
            }
            *body = spaced(items);
        } else {
            // The sign may be inside a macro, which then has no flag either.
            let is_macro = |at: usize| {
                let is_own =
                    !matches!(tokens.text(at - 1), FLAG | "^" | "_") && !tokens.text(at).ends_with("limits");
                is_own && tokens.entries[at].token.is_command()
            };
            let start = level.find(|&at| tokens.text(at) == sign || is_macro(at));
            let command = start.and_then(|at| if tokens.text(at) == sign { level.next() } else { Some(at) });
            self.command = command.unwrap_or(outer);
            self.child(script, look)?;
        }
        self.command = outer;
        Ok(())
    }

    /// The token of the `\over` that ends a numerator.
    fn infix(&self, numerator: &ParseNode) -> Option<usize> {
        let ParseNode::OrdGroup { body, .. } = numerator else { return None };
        let is_infix =
            |at: &usize| FUNCTIONS.get(self.script.text(*at)).is_some_and(|function| function.infix);
        self.flagged(body.last()?).filter(is_infix)
    }

    fn enclosure(&mut self, mut node: ParseNode, look: Look) -> Result<Item, Flaw> {
        let own = self.command;
        let ParseNode::Enclose { label, background_color, border_color, body, .. } = &mut node else {
            return Ok(Item::new(node, ORDINARY, None));
        };
        for (name, color) in [("background", background_color), ("border", border_color)] {
            if let Some(color) = color {
                let look = Look { color: Some(self.color(color)?), ..look };
                *color = marks::written(self.mark(own, name, Kind::Whole, look));
            }
        }
        // A stroke through one symbol is steeper, and RaTeX tells that only of a bare one.
        if let ParseNode::OrdGroup { body: inside, .. } = &mut **body
            && inside.len() == 1
            && inside[0].is_symbol_node()
        {
            **body = inside.remove(0);
        }
        let inner = self.item(body, look)?;
        let mut mark = self.mark(own, label, Kind::Whole, look);
        match inner.mark {
            Some(symbol)
                if label.ends_with("cancel")
                    && inner.node.is_symbol_node()
                    && matches!(self.marks[symbol].kind, Kind::Whole) =>
            {
                self.marks[symbol].kind = Kind::Struck(mark);
                (**body, mark) = (inner.node, symbol);
            }
            _ => **body = inner.into_node(),
        }
        let role = if label == r"\centernot" { Role::Atom(MathClass::Rel) } else { ORDINARY };
        Ok(Item::new(node, role, Some(mark)))
    }

    fn tag(&mut self, tag: &mut Vec<ParseNode>, look: Look) -> Result<(), Flaw> {
        let outer = self.command;
        let written = (self.reached..self.script.entries.len()).find(|&at| self.script.text(at) == r"\tag");
        self.command = written.unwrap_or(outer);
        self.list(tag, look)?;
        self.command = outer;
        Ok(())
    }

    fn proof(&mut self, branch: &mut ProofBranch, look: Look) -> Result<(), Flaw> {
        branch.premises.iter_mut().try_for_each(|premise| self.proof(premise, look))?;
        let labels = branch.left_label.iter_mut().chain(&mut branch.right_label);
        labels.chain([&mut branch.conclusion]).try_for_each(|list| self.list(list, look))
    }
}
