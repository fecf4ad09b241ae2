//! Walks usvg's tree, and gathers a part for each element that shows.

mod baking;
mod clips;
mod paths;

use std::collections::HashMap;
use std::sync::Arc;

use kurbo::{Affine, BezPath, Rect, Shape as _};
use usvg::{Group, Node};

use super::document::{Document, Element};
use super::sketch::Sketch;
use super::viewport::Viewport;
use super::weight::Budget;
use super::{Drawing, Flaw, Warnings, fonts, images, inks};
use crate::vector::{Ink, Part, Piece, Rule, Shape};

/// Patterns and filters are made into images, as sharp as if the drawing were so many pixels high.
const FULL_HEIGHT: f64 = 2160.0;

pub(super) struct Setting<'a> {
    pub document: &'a Document,
    pub images: &'a [Shape],
    /// The colour that stands for the pen's.
    pub pen: Option<usvg::Color>,
    pub viewport: Viewport,
}

struct Drawer<'a> {
    setting: Setting<'a>,
    budget: &'a mut Budget,
    warnings: &'a mut Warnings,
    /// For each part so far, the element that it is of.
    owners: Vec<Option<usize>>,
    dashes: f64,
    /// By the address of what they were made from.
    paths: HashMap<usize, Arc<BezPath>>,
    /// And by their sharpness.
    patterns: HashMap<(usize, u32), Ink>,
}

/// What a node is drawn within.
#[derive(Clone, Copy)]
struct Place {
    /// To the space of what is being gathered.
    transform: Affine,
    /// Pixels to a unit of that space, for what is made into an image.
    sharpness: f64,
    /// All of that space that can be seen, if it is known.
    visible: Option<Rect>,
    /// The innermost that is known. Copies have lost their ids, and so have the `use` that made them.
    element: Option<usize>,
    /// In a clip, a mask or a pattern, where nothing is a part, and the pen has no say.
    is_aside: bool,
}

pub(super) fn draw(
    tree: &usvg::Tree,
    setting: Setting,
    budget: &mut Budget,
    warnings: &mut Warnings,
) -> Result<Drawing, Flaw> {
    let Viewport { is_stated, zoom } = setting.viewport;
    let mut frame = Rect::new(0.0, 0.0, tree.size().width().into(), tree.size().height().into());
    let sharpness = FULL_HEIGHT / frame.height().max(frame.width() / 4.0);
    let (paths, patterns) = Default::default();
    let mut drawer = Drawer { patterns, setting, budget, warnings, owners: Vec::new(), dashes: 0.0, paths };
    let place = Place {
        transform: Affine::IDENTITY,
        sharpness,
        visible: is_stated.then_some(frame),
        element: None,
        is_aside: false,
    };
    let mut sketch = drawer.group(tree.root(), place)?;
    if sketch.is_empty() {
        drawer.warn_of_nothing();
    } else if is_stated {
        sketch.clip(Arc::new(frame.to_path(0.1)), Rule::NonZero, Affine::IDENTITY);
        if sketch.reach.is_none() {
            drawer.warnings.add(None, "all that it draws is outside its viewBox, or is clipped away");
        }
    } else {
        sketch.isolate();
        frame = sketch.reach.filter(|reach| reach.height() > 0.0).unwrap_or(frame);
    }
    Ok(Drawing { shape: drawer.in_parts(sketch), frame, zoom })
}

impl<'a> Drawer<'a> {
    fn element(&self, place: Place) -> Option<&'a Element> {
        Some(&self.setting.document.elements[place.element?])
    }

    fn warn(&mut self, place: Place, message: impl Into<String>) {
        self.warnings.add(self.element(place).map(|it| it.at), message);
    }

    fn flaw(&self, place: Place, message: String) -> Flaw {
        Flaw { at: self.element(place).map(|it| it.at), message }
    }

    fn warn_of_nothing(&mut self) {
        let symbol =
            self.setting.document.elements.iter().find(|it| it.tag == "symbol").and_then(|it| it.get("id"));
        let hint = symbol.map(|id| format!("; to show a symbol, add `<use href=\"#{id:.60}\"/>`"));
        self.warnings.add(None, format!("it draws nothing{}", hint.unwrap_or_default()));
    }

    fn node(&mut self, node: &Node, mut place: Place) -> Result<Sketch, Flaw> {
        let known = self.setting.document.ids.get(node.id()).copied();
        place.element = known.or(place.element);
        let tag = self.element(place).map_or("", |it| it.tag.as_str());
        // Outside a `use`, what has no id is a marker, and goes with the path before it.
        let starts_a_part = match node {
            Node::Group(_) => known.is_some() && tag == "image",
            _ => known.is_some() || tag == "use" || self.owners.is_empty(),
        };
        if starts_a_part && !place.is_aside {
            self.owners.push(place.element);
        }
        match node {
            Node::Group(group) => self.group(group, place),
            Node::Path(path) => self.path(path, place),
            Node::Image(image) => self.image(image, place),
            Node::Text(text) => {
                fonts::check(text, self.element(place).map(|it| it.at), self.warnings);
                let mut sketch = Sketch::default();
                for child in text.flattened().children() {
                    if let Node::Path(path) = child {
                        sketch.add(self.path(path, place)?);
                    }
                }
                Ok(sketch)
            }
        }
    }

    fn group(&mut self, group: &Group, mut place: Place) -> Result<Sketch, Flaw> {
        place.transform *= inks::affine(group.transform());
        let mut sketch = Sketch::default();
        if !place.transform.is_finite() || place.transform.determinant() == 0.0 {
            return Ok(sketch);
        }
        // A filter can bring into view what is not.
        let inside = Place { visible: place.visible.filter(|_| group.filters().is_empty()), ..place };
        for child in group.children() {
            sketch.add(self.node(child, inside)?);
        }
        if sketch.is_empty() {
            return Ok(sketch);
        }
        for (index, filter) in group.filters().iter().enumerate() {
            self.filter(
                &mut sketch,
                filter,
                if index + 1 == group.filters().len() { place } else { inside },
            )?;
        }
        if let Some(clip) = group.clip_path().filter(|_| !sketch.is_empty()) {
            self.clip(&mut sketch, clip, place)?;
        }
        if let Some(mask) = group.mask() {
            self.mask(&mut sketch, mask, place)?;
        }
        if group.isolate() {
            sketch.isolate();
        }
        sketch.lay(group.opacity().get().into(), inks::blend(group.blend_mode()));
        Ok(sketch)
    }

    fn image(&mut self, image: &usvg::Image, place: Place) -> Result<Sketch, Flaw> {
        use usvg::ImageRendering::{CrispEdges, OptimizeSpeed, Pixelated};
        let shape = images::number(image).and_then(|number| self.setting.images.get(number));
        let Some(shape) = shape.filter(|_| image.is_visible()) else { return Ok(Sketch::default()) };
        self.budget.spend(shape.parts.len(), shape.size()).map_err(|it| self.flaw(place, it))?;
        let mut shape = shape.clone().transformed(place.transform);
        if matches!(image.rendering_mode(), CrispEdges | OptimizeSpeed | Pixelated) {
            for brush in shape.pieces_mut().flat_map(Piece::brushes_mut) {
                if let Ink::Image(image) = &mut brush.ink {
                    image.is_smooth = false;
                }
            }
        }
        let reach = Rect::new(0.0, 0.0, image.size().width().into(), image.size().height().into());
        Ok(self.sketch(shape, Some(place.transform.transform_rect_bbox(reach))))
    }

    /// Of the present part.
    fn sketch(&self, shape: Shape, reach: Option<Rect>) -> Sketch {
        Sketch::of(shape, self.owners.len().saturating_sub(1), reach)
    }

    fn in_parts(&self, sketch: Sketch) -> Shape {
        let mut parts: Vec<Part> = Vec::new();
        let mut last = None;
        for (mut part, owner) in sketch.shape.parts.into_iter().zip(sketch.owners) {
            match parts.last_mut() {
                Some(whole) if last == Some(owner) => whole.pieces.append(&mut part.pieces),
                _ => {
                    parts.push(Part { names: self.names(self.owners.get(owner).copied().flatten()), ..part })
                }
            }
            last = Some(owner);
        }
        Shape { parts, ..sketch.shape }
    }

    /// Its own, those of what it copies, and those of the groups round it.
    fn names(&self, element: Option<usize>) -> Vec<Arc<str>> {
        let (document, Some(index)) = (self.setting.document, element) else { return Vec::new() };
        let own = &document.elements[index];
        let original =
            own.get("href").filter(|_| own.tag == "use").and_then(|it| document.target("href", it));
        let groups = document.ancestors(index).skip(1).filter(|it| it.parent.is_some());
        let all = [own].into_iter().chain(original.map(|it| &document.elements[it])).chain(groups);
        all.flat_map(|it| it.names.iter().cloned()).collect()
    }
}
