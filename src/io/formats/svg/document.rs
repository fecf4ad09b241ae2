//! A file's elements, each with all that its attributes and the style sheets say of it; and the same as plain SVG.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use usvg::roxmltree::{self, Node};

use super::css::{self, Sheet};
use super::weight::Budget;
use super::{Flaw, Warnings, checks};
use crate::io::formats::escaped_for_xml;

const INKSCAPE: &str = "http://www.inkscape.org/namespaces/inkscape";
const XLINK: &str = "http://www.w3.org/1999/xlink";

/// The elements that have a path.
pub(super) const SHAPES: [&str; 7] = ["path", "rect", "circle", "ellipse", "line", "polyline", "polygon"];
/// usvg reads these only in `style`.
const ONLY_STYLES: [&str; 4] = ["mix-blend-mode", "isolation", "font-kerning", "image-rendering"];
/// What CSS may set, besides the properties that have a hyphen.
const STYLES: [&str; 12] = [
    "isolation",
    "fill",
    "stroke",
    "color",
    "opacity",
    "display",
    "visibility",
    "overflow",
    "filter",
    "mask",
    "transform",
    "direction",
];
/// And on a shape.
const GEOMETRY: [&str; 9] = ["x", "y", "cx", "cy", "r", "rx", "ry", "width", "height"];
/// Of one element, variables included. Each is looked for among all the others.
const MOST_PROPERTIES: usize = 1000;

pub(super) struct Document {
    /// In the order of the file, so the first is the `svg`.
    pub elements: Vec<Element>,
    /// Every element that draws has one, made up if need be, by which it is known again in usvg's tree.
    pub ids: HashMap<String, usize>,
}

#[derive(Default)]
pub(super) struct Element {
    pub tag: String,
    /// The byte where it starts.
    pub at: usize,
    pub parent: Option<usize>,
    pub content: Vec<Content>,
    pub properties: Vec<(String, String)>,
    /// Its id, and what editors and authors call it.
    pub names: Vec<Arc<str>>,
}

pub(super) enum Content {
    Element(usize),
    Text(String),
}

impl Element {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.remove(name);
        if self.properties.len() < MOST_PROPERTIES {
            self.properties.push((name.to_owned(), value.into()));
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<String> {
        let at = self.properties.iter().position(|(other, _)| other == name)?;
        Some(self.properties.swap_remove(at).1)
    }

    pub fn is_shape(&self) -> bool {
        SHAPES.contains(&self.tag.as_str())
    }

    fn declare(&mut self, name: &str, value: String) {
        match name {
            "marker" => {
                ["marker-start", "marker-mid", "marker-end"].iter().for_each(|it| self.set(it, &value))
            }
            "font" => {
                let Ok(font) = svgtypes::FontShorthand::from_str(&value) else { return };
                self.set("font-style", font.font_style.unwrap_or("normal"));
                self.set("font-weight", font.font_weight.unwrap_or("normal"));
                self.set("font-size", font.font_size);
                self.set("font-family", font.font_family);
            }
            "transform" => self.set(name, value.replace("px", "").replace("deg", "")),
            "animation" => self.set("animation-name", value),
            _ if name.contains('-')
                || STYLES.contains(&name)
                || self.is_shape() && GEOMETRY.contains(&name) =>
            {
                self.set(name, value);
            }
            _ => {}
        }
    }
}

impl Document {
    pub fn of(
        xml: &roxmltree::Document,
        budget: &mut Budget,
        warnings: &mut Warnings,
    ) -> Result<Document, Flaw> {
        let root = xml.root_element();
        if root.tag_name().name() != "svg" {
            let message = format!("expected `<svg>`, but found `<{:.40}>`", root.tag_name().name());
            return Err(Flaw::at(root.range().start, message));
        }
        for node in xml.root().children().filter(|it| it.pi().is_some_and(|it| it.target == "xml-stylesheet"))
        {
            warnings.add(
                Some(node.range().start),
                "a linked style sheet is left out; put its rules in `<style>`",
            );
        }
        let styles = xml.descendants().filter(|node| node.tag_name().name() == "style");
        let styles =
            styles.filter(|node| node.attribute("type").is_none_or(|it| ["", "text/css"].contains(&it)));
        let text =
            |node: Node| (node.range().start, css::uncommented(&text_in(node)).replace(":root", "svg"));
        let texts: Vec<(usize, String)> = styles.map(text).collect();
        let mut document = Document { elements: Vec::new(), ids: HashMap::new() };
        document.add(root, None, &Sheet::of(&texts, warnings), budget, warnings)?;
        document.make_up_ids();
        Ok(document)
    }

    fn add(
        &mut self,
        node: Node,
        parent: Option<usize>,
        sheet: &Sheet,
        budget: &mut Budget,
        warnings: &mut Warnings,
    ) -> Result<(), Flaw> {
        let (index, at) = (self.elements.len(), node.range().start);
        budget.has_room_for(index, 0).map_err(|message| Flaw::at(at, message))?;
        let tag = node.tag_name().name().to_owned();
        self.elements.push(Element { tag, at, parent, names: names_of(node), ..Element::default() });
        self.style(index, node, sheet, warnings)?;
        // Of two with one id, a browser takes the first.
        if let Some(id) =
            self.elements[index].remove("id").filter(|id| !id.is_empty() && !self.ids.contains_key(id))
        {
            self.ids.insert(id.clone(), index);
            self.elements[index].properties.push(("id".to_owned(), id));
        }
        let holds_text = ["text", "tspan", "textPath", "a"].contains(&node.tag_name().name());
        for child in node.children() {
            if child.is_text() && holds_text {
                self.elements[index].content.push(Content::Text(child.text().unwrap_or_default().to_owned()));
            } else if is_ours(child) && checks::is_kept(child, warnings) {
                let next = self.elements.len();
                self.elements[index].content.push(Content::Element(next));
                self.add(child, Some(index), sheet, budget, warnings)?;
            }
        }
        Ok(())
    }

    fn style(
        &mut self,
        index: usize,
        node: Node,
        sheet: &Sheet,
        warnings: &mut Warnings,
    ) -> Result<(), Flaw> {
        let own = css::uncommented(node.attribute("style").unwrap_or_default());
        let declarations = sheet.cascade(node, &own)?;
        for variable in declarations.iter().filter(|it| it.name.starts_with("--")) {
            self.elements[index].set(variable.name, variable.value);
        }
        for attribute in node.attributes() {
            let name = match (attribute.namespace(), attribute.name()) {
                (None, "style" | "class" | "requiredFeatures") => continue,
                (None, name) if ONLY_STYLES[..3].contains(&name) => continue,
                (None, name) => name,
                (Some(XLINK), "href")
                    if !node.attributes().any(|it| it.name() == "href" && it.namespace().is_none()) =>
                {
                    "href"
                }
                (Some(roxmltree::NS_XML_URI), "space") => "xml:space",
                _ => continue,
            };
            if let Some(value) = self.value(index, name, attribute.value(), warnings) {
                self.elements[index].set(name, value);
            }
        }
        let is_name = |name: &str| {
            name.starts_with(|it: char| it.is_ascii_alphabetic())
                && name.bytes().all(|it| it.is_ascii_alphabetic() || it == b'-')
        };
        for declaration in declarations.iter().filter(|it| is_name(it.name)) {
            let name = declaration.name.to_ascii_lowercase();
            if let Some(value) = self.value(index, &name, declaration.value, warnings) {
                self.elements[index].declare(&name, value);
            }
        }
        Ok(())
    }

    /// `None` for one that is void, and so leaves what was said before.
    fn value(&self, index: usize, name: &str, value: &str, warnings: &mut Warnings) -> Option<String> {
        if ["id", "href", "d", "points"].contains(&name) {
            return Some(value.to_owned());
        }
        let variable = |name: &str| self.ancestors(index).find_map(|element| element.get(name));
        let worked_out = css::worked_out(value.trim(), &variable);
        checks::valid(name, value, worked_out, self.elements[index].at, warnings)
    }

    fn make_up_ids(&mut self) {
        for (index, element) in self.elements.iter_mut().enumerate() {
            if element.get("id").is_none()
                && (element.is_shape() || ["text", "image", "use", "g"].contains(&&*element.tag))
            {
                let mut id = format!("_{index}");
                while self.ids.contains_key(&id) {
                    id.push('_');
                }
                self.ids.insert(id.clone(), index);
                element.properties.push(("id".to_owned(), id));
            }
        }
    }

    /// An element and those round it, from the inside out.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = &Element> {
        std::iter::successors(Some(&self.elements[index]), |element| Some(&self.elements[element.parent?]))
    }

    /// The element that a property names, by `#id` or by `url(#id)`.
    pub fn target(&self, name: &str, value: &str) -> Option<usize> {
        self.ids.get(link(name, value)?.strip_prefix('#')?).copied()
    }

    /// With no style sheets, entities or foreign elements.
    pub fn plain(&self) -> String {
        let mut out = String::new();
        self.write(0, &mut out);
        out
    }

    fn write(&self, index: usize, out: &mut String) {
        let element = &self.elements[index];
        _ = write!(out, "<{}", element.tag);
        if index == 0 {
            *out += " xmlns=\"http://www.w3.org/2000/svg\"";
        }
        let mut style = String::new();
        for (name, value) in element.properties.iter().filter(|(name, _)| !name.starts_with('-')) {
            if !ONLY_STYLES.contains(&name.as_str()) {
                _ = write!(out, " {name}=\"{}\"", escaped_for_xml(value));
            } else if value.bytes().all(|it| it.is_ascii_alphabetic() || it == b'-') {
                _ = write!(style, "{name}:{value};");
            }
        }
        _ = if style.is_empty() { write!(out, ">") } else { write!(out, " style=\"{style}\">") };
        for content in &element.content {
            match content {
                Content::Element(child) => self.write(*child, out),
                Content::Text(text) => *out += &escaped_for_xml(text),
            }
        }
        _ = write!(out, "</{}>", element.tag);
    }
}

/// What a property refers to, as it is written.
pub(super) fn link<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    if name == "href" {
        return Some(value.trim());
    }
    Some(value.split_once("url(")?.1.split(')').next()?.trim().trim_matches(['"', '\'']).trim())
}

/// In the namespace of the `svg`, whatever that is.
fn is_ours(node: Node) -> bool {
    let namespace = node.tag_name().namespace();
    let outermost = node.document().root_element().tag_name().namespace();
    node.is_element() && [None, Some(""), Some("http://www.w3.org/2000/svg"), outermost].contains(&namespace)
}

pub(super) fn text_in(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|it| it.text()).collect()
}

fn names_of(node: Node) -> Vec<Arc<str>> {
    let title = node.children().find(|child| child.tag_name().name() == "title").and_then(|it| it.text());
    let all = [node.attribute("id"), node.attribute((INKSCAPE, "label")), node.attribute("data-name"), title];
    let mut names: Vec<Arc<str>> = Vec::new();
    for name in all.into_iter().flatten().map(str::trim) {
        if !name.is_empty() && names.iter().all(|other| **other != *name) {
            names.push(name.into());
        }
    }
    names
}
