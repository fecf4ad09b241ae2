//! The space between the atoms of a list, by rules 5, 6 and 20 of The TeXbook's appendix G.
//!
//! RaTeX would see only ordinary atoms in a marked list, and so adds none of its own.

use ratex_layout::spacing::{MathClass, atom_spacing};
use ratex_parser::parse_node::{AtomFamily, Measurement, StyleStr};
use ratex_parser::{Mode, ParseNode};

use super::marks::{MarkId, marked};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Atom(MathClass),
    /// Its neighbours are spaced as if it were not there.
    Space,
    /// A space where a line of prose may end.
    Gap,
    /// A `\middle`, which has no space round it.
    Fence,
    LineEnd,
}

pub(super) const ORDINARY: Role = Role::Atom(MathClass::Ord);

/// A command that holds for the rest of its group, without making an atom of it.
#[derive(Clone, Copy)]
pub(super) enum Switch {
    Style(StyleStr),
    Size(u8),
}

pub(super) struct Item {
    pub node: ParseNode,
    pub role: Role,
    /// Of what the node draws itself.
    pub mark: Option<MarkId>,
    /// From the inside out.
    pub switches: Vec<Switch>,
}

impl Item {
    pub fn new(node: ParseNode, role: Role, mark: Option<MarkId>) -> Item {
        Item { node, role, mark, switches: Vec::new() }
    }

    pub fn into_node(self) -> ParseNode {
        match self.mark {
            _ if self.role == Role::LineEnd => self.node,
            Some(mark) => switched(marked(self.node, mark), &self.switches),
            None => switched(self.node, &self.switches),
        }
    }
}

impl Role {
    pub fn of_family(family: AtomFamily) -> Role {
        Role::Atom(match family {
            AtomFamily::Bin => MathClass::Bin,
            AtomFamily::Close => MathClass::Close,
            AtomFamily::Inner => MathClass::Inner,
            AtomFamily::Open => MathClass::Open,
            AtomFamily::Punct => MathClass::Punct,
            AtomFamily::Rel => MathClass::Rel,
        })
    }

    pub fn named(class: &str) -> Role {
        Role::Atom(match class {
            "mop" => MathClass::Op,
            "mbin" => MathClass::Bin,
            "mclose" => MathClass::Close,
            "minner" => MathClass::Inner,
            "mopen" => MathClass::Open,
            "mpunct" => MathClass::Punct,
            "mrel" => MathClass::Rel,
            _ => MathClass::Ord,
        })
    }
}

pub(super) fn group(body: Vec<ParseNode>) -> ParseNode {
    ParseNode::OrdGroup { mode: Mode::Math, body, semisimple: None, loc: None }
}

pub(super) fn length(number: f64, unit: &str) -> Measurement {
    Measurement { number, unit: unit.to_owned() }
}

pub(super) fn kern(number: f64, unit: &str) -> ParseNode {
    ParseNode::Kern { mode: Mode::Math, dimension: length(number, unit), loc: None }
}

/// It has no width, and draws nothing.
pub(super) fn strut(height: f64, depth: f64) -> ParseNode {
    let (width, shift) = (length(0.0, "em"), Some(length(-depth, "em")));
    ParseNode::Rule { mode: Mode::Math, shift, width, height: length(height + depth, "em"), loc: None }
}

fn switched(node: ParseNode, switches: &[Switch]) -> ParseNode {
    let (mode, loc) = (Mode::Math, || None);
    switches.iter().fold(node, |node, switch| match *switch {
        Switch::Style(style) => ParseNode::Styling { mode, style, body: vec![node], loc: loc() },
        Switch::Size(size) => ParseNode::Sizing { mode, size, body: vec![node], loc: loc() },
    })
}

/// A sign with nothing to work on at one side is no operator, like the minus of `-x`.
fn demote_signs(items: &mut [Item]) {
    use MathClass::*;
    let mut last: Option<usize> = None;
    for at in 0..=items.len() {
        let role = items.get(at).map_or(Role::LineEnd, |item| item.role);
        let before = last.map_or(Role::LineEnd, |last| items[last].role);
        match (before, role) {
            (_, Role::Space | Role::Gap) => continue,
            (Role::LineEnd | Role::Fence | Role::Atom(Bin | Op | Rel | Open | Punct), Role::Atom(Bin)) => {
                items[at].role = ORDINARY;
            }
            (Role::Atom(Bin), Role::LineEnd | Role::Fence | Role::Atom(Rel | Close | Punct)) => {
                last.into_iter().for_each(|last| items[last].role = ORDINARY);
            }
            _ => {}
        }
        last = Some(at);
    }
}

pub(super) fn spaced(mut items: Vec<Item>) -> Vec<ParseNode> {
    demote_signs(&mut items);
    let (mut nodes, mut last) = (Vec::new(), Role::LineEnd);
    for item in items {
        if let (Role::Atom(left), Role::Atom(right)) = (last, item.role) {
            let space = |is_tight| match (left, right) {
                // RaTeX's table has a medium space here.
                (MathClass::Op, MathClass::Op) => 3.0,
                _ => atom_spacing(left, right, is_tight),
            };
            let [display, text, script, scriptscript] =
                [false, false, true, true].map(|it| vec![kern(space(it), "mu")]);
            let choice =
                ParseNode::MathChoice { mode: Mode::Math, display, text, script, scriptscript, loc: None };
            nodes.extend((space(false) > 0.0).then(|| switched(choice, &item.switches)));
        }
        if !matches!(item.role, Role::Space | Role::Gap) {
            last = item.role;
        }
        // In a group, RaTeX takes it for an ordinary atom.
        let is_bare =
            item.mark.is_none() && !matches!(item.node, ParseNode::OrdGroup { .. } | ParseNode::Cr { .. });
        nodes.push(if is_bare { group(vec![item.into_node()]) } else { item.into_node() });
    }
    nodes
}
