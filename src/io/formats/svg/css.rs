//! CSS: the rules of style sheets, which of them reach an element, and the functions that usvg does not know.

use std::cell::Cell;

use simplecss::{AttributeOperator, PseudoClass, Selector};
use usvg::roxmltree::Node;

use super::{Flaw, Warnings};

/// Steps of matching selectors, for a whole file. One selector can take any number.
const MOST_STEPS: usize = 50_000_000;
/// The parts of one selector. They are matched by recursion.
const MOST_SELECTOR_BYTES: usize = 1000;
/// The functions that are worked out in one value, and the length of a variable that they bring in.
const MOST_CALLS: usize = 16;
const MOST_VARIABLE_BYTES: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Declaration<'a> {
    pub name: &'a str,
    pub value: &'a str,
    is_important: bool,
}

#[derive(Default)]
pub(super) struct Sheet<'a> {
    /// The least specific first, each with the index of its block.
    rules: Vec<(Selector<'a>, usize)>,
    blocks: Vec<Vec<Declaration<'a>>>,
    steps: Cell<usize>,
}

/// The text of a `style` element or attribute, without its comments.
pub(super) fn uncommented(text: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("/*") {
        out += before;
        rest = after.split_once("*/").map_or("", |(_, after)| after);
    }
    out + rest
}

/// The first of `ends` that is in no brackets or quotes.
fn find_outside(text: &str, ends: &[u8]) -> Option<usize> {
    let (mut depth, mut quote) = (0_usize, None);
    text.bytes().position(|byte| {
        match (quote, byte) {
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            _ if depth == 0 && ends.contains(&byte) => return true,
            (_, b'"' | b'\'') => quote = Some(byte),
            (_, b'(' | b'{' | b'[') => depth += 1,
            (_, b')' | b'}' | b']') => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    })
}

/// What comes before the first `end` that is in no brackets or quotes, and what comes after.
fn cut(text: &str, end: u8) -> (&str, &str) {
    find_outside(text, &[end]).map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}

fn declarations(mut block: &str) -> Vec<Declaration<'_>> {
    let mut all = Vec::new();
    while !block.is_empty() {
        let (one, rest) = cut(block, b';');
        if let Some((name, value)) = one.split_once(':') {
            let (value, flag) = cut(value, b'!');
            let is_important = flag.trim().eq_ignore_ascii_case("important");
            all.push(Declaration { name: name.trim(), value: value.trim(), is_important });
        }
        block = rest;
    }
    all
}

impl<'a> Sheet<'a> {
    /// Each text comes with its place.
    pub fn of(texts: &'a [(usize, String)], warnings: &mut Warnings) -> Sheet<'a> {
        let mut sheet = Sheet::default();
        for (at, text) in texts {
            let mut rest = text.as_str();
            while let Some(end) = find_outside(rest, b"{;") {
                let (head, after) = (rest[..end].trim(), &rest[end + 1..]);
                let block;
                (block, rest) = if rest.as_bytes()[end] == b'{' { cut(after, b'}') } else { ("", after) };
                if head.starts_with("@import") {
                    warnings
                        .add(Some(*at), "a style sheet that is imported is left out; paste its rules here");
                } else if !head.starts_with('@') {
                    sheet.add(head, block, *at, warnings);
                }
            }
        }
        sheet.rules.sort_by_cached_key(|(selector, _)| selector.specificity());
        sheet
    }

    fn add(&mut self, mut selectors: &'a str, block: &'a str, at: usize, warnings: &mut Warnings) {
        while !selectors.is_empty() {
            let (one, rest) = cut(selectors, b',');
            match Some(one.trim()).filter(|one| one.len() <= MOST_SELECTOR_BYTES).and_then(Selector::parse) {
                Some(selector) => self.rules.push((selector, self.blocks.len())),
                None => warnings.add(Some(at), format!("the CSS rule for `{:.40}` is left out", one.trim())),
            }
            selectors = rest;
        }
        self.blocks.push(declarations(block));
    }

    /// All that reach an element whose own `style` is `own`. A later one wins.
    pub fn cascade<'b>(&'b self, node: Node, own: &'b str) -> Result<Vec<Declaration<'b>>, Flaw> {
        let subject = Subject { node, steps: &self.steps };
        let mut all = Vec::new();
        for (selector, block) in &self.rules {
            if subject.step(1) && selector.matches(&subject) && subject.step(20 * self.blocks[*block].len()) {
                all.extend(&self.blocks[*block]);
            }
        }
        if !subject.step(0) {
            return Err(Flaw::at(node.range().start, "its style sheet takes too long to apply; simplify it"));
        }
        all.extend(declarations(own));
        all.sort_by_key(|declaration: &Declaration| declaration.is_important);
        Ok(all)
    }
}

/// An element as a selector sees it. Once the steps run out, it has no neighbours.
struct Subject<'a, 'input> {
    node: Node<'a, 'input>,
    steps: &'a Cell<usize>,
}

impl Subject<'_, '_> {
    fn step(&self, count: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(count));
        self.steps.get() <= MOST_STEPS
    }
}

impl simplecss::Element for Subject<'_, '_> {
    fn parent_element(&self) -> Option<Self> {
        Some(Subject { node: self.node.parent_element().filter(|_| self.step(1))?, steps: self.steps })
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        Some(Subject { node: self.node.prev_sibling_element().filter(|_| self.step(1))?, steps: self.steps })
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.node.tag_name().name() == name
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator) -> bool {
        self.node.attribute(name).is_some_and(|value| self.step(value.len() / 64) && operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass) -> bool {
        class == PseudoClass::FirstChild && self.node.prev_sibling_element().is_none()
    }
}

/// A value with its `var()` filled in, and its `light-dark()` light. `None` if a variable has no value.
pub(super) fn worked_out<'a>(value: &str, variable: &dyn Fn(&str) -> Option<&'a str>) -> Option<String> {
    let mut value = value.to_owned();
    for _ in 0..MOST_CALLS {
        let calls = ["var(", "light-dark("].into_iter().filter_map(|name| Some((value.find(name)?, name)));
        let Some((start, name)) = calls.min() else { return Some(value) };
        let (arguments, after) = cut(&value[start + name.len()..], b')');
        let (first, second) = cut(arguments, b',');
        let result = match name {
            "var(" => {
                let known = variable(first.trim()).filter(|it| it.len() <= MOST_VARIABLE_BYTES);
                known.or(Some(second).filter(|it| !it.is_empty()))?
            }
            _ => first,
        };
        value = [&value[..start], result.trim(), after].concat();
    }
    None
}
