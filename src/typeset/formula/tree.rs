//! Rewrites RaTeX's tree, so that each thing in it has a mark, each symbol its font, and each list its spaces.

use std::collections::HashMap;
use std::sync::Arc;

use ratex_layout::{FallbackGlyphMetrics, LayoutBox, LayoutOptions};
use ratex_lexer::token::SourceLocation;
use ratex_parser::parse_node::StyleStr;
use ratex_parser::{Mode, ParseNode};
use ratex_types::math_style::MathStyle;

use super::fonts::Face;
use super::marks::{Kind, Mark, MarkId};
use super::script::{FLAG, LINE_END, Script};
use super::spacing::{Item, ORDINARY, Role, Switch, group, spaced};
use super::{Style, mistakes};
use crate::base::Flaw;
use crate::geometry::color::Color;

/// What is in force at a place in the tree.
#[derive(Clone, Copy)]
pub(super) struct Look {
    pub color: Option<Color>,
    pub face: Face,
    pub style: MathStyle,
}

impl Look {
    pub fn new(style: MathStyle) -> Look {
        Look { color: None, face: Face::default(), style }
    }

    pub fn with(self, change: fn(MathStyle) -> MathStyle) -> Look {
        Look { style: change(self.style), ..self }
    }
}

pub(super) struct Rewriter<'a> {
    pub script: &'a Script<'a>,
    pub style: &'a Style,
    pub marks: Vec<Mark>,
    /// The sizes of the characters that stand in for what RaTeX cannot set.
    pub stand_ins: Arc<HashMap<char, FallbackGlyphMetrics>>,
    /// The token of the command that drew whatever has no place of its own.
    pub command: usize,
    /// The last token that the tree has shown.
    pub reached: usize,
    /// The sum of the lengths that are written out.
    pub ems: f64,
    /// The characters that no font has.
    pub missing: Vec<char>,
    /// These are the words of a sentence that runs from right to left, which its lines put in order.
    pub wraps_leftwards: bool,
}

impl<'a> Rewriter<'a> {
    pub fn new(script: &'a Script<'a>, style: &'a Style) -> Rewriter<'a> {
        let (marks, stand_ins, command, reached, ems, missing) = Default::default();
        let wraps_leftwards = script.is_prose && super::directions::runs_leftwards(script.source);
        Rewriter { script, style, marks, stand_ins, command, reached, ems, missing, wraps_leftwards }
    }

    pub fn laid_out(&self, nodes: &[ParseNode], look: Look) -> LayoutBox {
        let options = LayoutOptions { style: look.style, ..LayoutOptions::default() };
        ratex_layout::layout_with_fallback_metrics(nodes, &options, self.stand_ins.clone())
    }

    /// The token at a place, if it is in the source and outside all definitions.
    pub fn written(&self, place: &Option<SourceLocation>) -> Option<usize> {
        let index = self.script.index(place.as_ref()?)?;
        self.script.entries.get(index).filter(|entry| !entry.is_defining).map(|_| index)
    }

    pub fn mark(&mut self, token: usize, name: &str, kind: Kind, look: Look) -> MarkId {
        let likeness = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
        self.marks.push(Mark {
            range: self.script.range(token),
            color: look.color,
            likeness,
            kind,
            character: None,
        });
        self.marks.len() - 1
    }

    /// The token of the command that this is the flag of.
    pub fn flagged(&self, node: &ParseNode) -> Option<usize> {
        let ParseNode::TextOrd { text, loc, .. } = node else { return None };
        Some(self.script.index(loc.as_ref().filter(|_| text == FLAG)?)? + 1)
    }

    pub fn items(&mut self, nodes: Vec<ParseNode>, look: Look) -> Result<Vec<Item>, Flaw> {
        let (mut items, outer) = (Vec::new(), self.command);
        let mut nodes = nodes.into_iter();
        while let Some(node) = nodes.next() {
            if let Some(command) = self.flagged(&node) {
                (self.command, self.reached) = (command, command);
            } else if self.is_foreign(&node) {
                self.foreign(node, &mut nodes, look, &mut items);
            } else {
                self.add(node, look, &mut items)?;
            }
        }
        self.command = outer;
        Ok(items)
    }

    /// Rewrites a list in its place.
    pub fn list(&mut self, nodes: &mut Vec<ParseNode>, look: Look) -> Result<(), Flaw> {
        *nodes = spaced(self.items(std::mem::take(nodes), look)?);
        Ok(())
    }

    /// A node as one item, which is not yet wrapped in its mark.
    pub fn item(&mut self, node: &mut ParseNode, look: Look) -> Result<Item, Flaw> {
        let mut items = self.items(vec![std::mem::replace(node, group(Vec::new()))], look)?;
        Ok(match &items[..] {
            [only] if only.switches.is_empty() && matches!(only.role, Role::Atom(_)) => items.remove(0),
            _ => {
                let first = items.iter().map(|item| item.role).find(|role| matches!(role, Role::Atom(_)));
                Item::new(group(spaced(items)), first.unwrap_or(ORDINARY), None)
            }
        })
    }

    /// Rewrites an argument in its place.
    pub fn child(&mut self, node: &mut ParseNode, look: Look) -> Result<(), Flaw> {
        *node = self.item(node, look)?.into_node();
        Ok(())
    }

    /// A colour, a font or a style makes no atom: what is inside it joins the list.
    fn add(&mut self, node: ParseNode, look: Look, items: &mut Vec<Item>) -> Result<(), Flaw> {
        let switched = |switch: Switch, mut inner: Vec<Item>| {
            inner.iter_mut().for_each(|item| item.switches.push(switch));
            inner
        };
        let faced = |command: &str| Look { face: look.face.with(command), ..look };
        let (inner, is_atom) = match node {
            ParseNode::Color { color, body, .. } => {
                let color = Some(self.color(&color)?);
                (self.items(body, Look { color, ..look })?, false)
            }
            ParseNode::Font { font, body, .. } => (self.items(vec![*body], faced(&font))?, false),
            ParseNode::Text { font, body, mode, .. } => {
                (self.items(body, faced(font.as_deref().unwrap_or_default()))?, mode == Mode::Math)
            }
            ParseNode::HBox { body, .. } => (self.items(body, faced(""))?, true),
            ParseNode::Styling { style, body, mode, .. } => {
                let inner = match style {
                    StyleStr::Display => MathStyle::Display,
                    StyleStr::Text => MathStyle::Text,
                    StyleStr::Script => MathStyle::Script,
                    StyleStr::Scriptscript => MathStyle::ScriptScript,
                };
                let outer = std::mem::take(&mut self.wraps_leftwards);
                let inner = self.items(body, Look { style: inner, ..look })?;
                self.wraps_leftwards = outer;
                (switched(Switch::Style(style), inner), mode == Mode::Text)
            }
            ParseNode::Sizing { size, body, .. } => {
                (switched(Switch::Size(size), self.items(body, look.with(MathStyle::text))?), false)
            }
            ParseNode::HtmlMathMl { html: body, .. }
            | ParseNode::Html { body, .. }
            | ParseNode::Href { body, .. } => (self.items(body, look)?, false),
            ParseNode::MathChoice { display, text, script, scriptscript, .. } => {
                let chosen = match look.style.size_index() {
                    _ if look.style.is_display() => display,
                    0 => text,
                    1 => script,
                    _ => scriptscript,
                };
                (self.items(chosen, look)?, false)
            }
            ParseNode::OrdGroup { body, mode, semisimple, loc } => {
                // An argument with no braces has no flag, but its group has its place.
                let (outer, first) = (self.command, self.written(&loc));
                self.command =
                    first.filter(|&at| !matches!(self.script.text(at), "{" | "[")).unwrap_or(outer);
                self.reached = first.unwrap_or(self.reached);
                let inner = self.items(body, look)?;
                self.command = outer;
                (inner, mode == Mode::Math && semisimple.is_none())
            }
            node if node.symbol_text() == Some(LINE_END) => {
                (vec![Item::new(group(Vec::new()), Role::LineEnd, None)], false)
            }
            node if node.is_symbol_node() => (vec![self.symbol(node, look)], false),
            node => (vec![self.structure(node, look)?], false),
        };
        if is_atom {
            items.push(Item::new(group(spaced(inner)), ORDINARY, None));
        } else {
            items.extend(inner);
        }
        Ok(())
    }

    /// The language's names come first, so that `\color{teal}` matches `color(teal)`.
    pub fn color(&self, name: &str) -> Result<Color, Flaw> {
        let theirs = || ratex_types::color::Color::parse(name).map(|it| [it.r, it.g, it.b, it.a]);
        let byte = |channel: f32| f64::from((channel.clamp(0.0, 1.0) * 255.0).round()) / 255.0;
        let color = Color::named(name).or_else(|| Some(Color::from_slice(&theirs()?.map(byte))));
        color.ok_or_else(|| mistakes::no_color(name, self.script.range(self.command)))
    }
}
