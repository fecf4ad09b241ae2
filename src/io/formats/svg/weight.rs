//! Works out how much a file will come to once all that it copies is copied, before any of it is.

use std::str::FromStr;

use svgtypes::{Length, PathParser, PathSegment};

use super::checks::LINKS;
use super::document::{Content, Document, Element};
use super::{Flaw, Warnings, xml};
use crate::base::limits::{MESH, NESTING};
use crate::io::formats::file;

/// In one file, with all the copies that `use`, markers, masks and patterns make.
const MOST_ELEMENTS: usize = 500_000;
/// About what each takes, in usvg's tree and in the shape.
const BYTES_PER_ELEMENT: usize = 1000;
const BYTES_PER_CURVE: usize = 100;
const CURVES_PER_LETTER: usize = 30;

/// What a file has taken so far, with those that it holds as images.
#[derive(Default)]
pub(super) struct Budget {
    elements: usize,
    curves: usize,
    /// Of the patterns and filters that were made into images.
    pub pixels: usize,
}

impl Budget {
    /// The error is a clause about the file.
    pub fn has_room_for(&self, elements: usize, curves: usize) -> Result<(), String> {
        if self.elements.saturating_add(elements) > MOST_ELEMENTS {
            Err(format!("it has more than {MOST_ELEMENTS} elements, with their copies; simplify it"))
        } else if self.curves.saturating_add(curves) > MESH.get() {
            Err(format!(
                "it has more than {MESH} curves, with their copies; {}",
                MESH.or_raise("simplify it")
            ))
        } else {
            Ok(())
        }
    }

    pub fn spend(&mut self, elements: usize, curves: usize) -> Result<(), String> {
        self.has_room_for(elements, curves)?;
        self.elements += elements;
        self.curves += curves;
        file::room_for((elements * BYTES_PER_ELEMENT).saturating_add(curves.saturating_mul(BYTES_PER_CURVE)))
    }
}

#[derive(Clone, Copy, Default)]
struct Weight {
    elements: usize,
    curves: usize,
    /// Those that inherit its paint and its markers, and their corners.
    shapes: usize,
    corners: usize,
    /// Of its text, and the stretches that they are in.
    letters: usize,
    spans: usize,
    /// The longest chain of elements that hold or name one another.
    depth: usize,
}

impl Weight {
    fn add_copies(&mut self, of: Weight, times: usize) {
        self.elements = self.elements.saturating_add(of.elements.saturating_mul(times));
        self.curves = self.curves.saturating_add(of.curves.saturating_mul(times));
        self.depth = self.depth.max(of.depth + 1);
    }

    fn add_child(&mut self, child: Weight) {
        self.add_copies(child, 1);
        self.shapes = self.shapes.saturating_add(child.shapes);
        self.corners = self.corners.saturating_add(child.corners);
        self.letters = self.letters.saturating_add(child.letters);
        self.spans = self.spans.saturating_add(child.spans);
    }
}

#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    Begun,
    Done(Weight),
}

struct Scales<'a> {
    document: &'a Document,
    visits: Vec<Visit>,
    budget: &'a Budget,
    /// The elements, with their properties, that close a circle.
    circles: Vec<(usize, &'static str)>,
}

/// It also cuts the references that lead back to where they are.
pub(super) fn charge(
    document: &mut Document,
    budget: &mut Budget,
    warnings: &mut Warnings,
) -> Result<(), Flaw> {
    let visits = vec![Visit::NotYet; document.elements.len()];
    let mut scales = Scales { document, visits, budget, circles: Vec::new() };
    let weight = scales.weigh(0, 0)?.unwrap_or_default();
    for (index, name) in scales.circles {
        let element = &mut document.elements[index];
        if element.remove(name).is_some() {
            warnings.add(Some(element.at), format!("this `{name}` leads back to itself, and is left out"));
        }
    }
    Ok(budget.spend(weight.elements, weight.curves)?)
}

impl Scales<'_> {
    /// `None` for an element that is being weighed, and so holds itself.
    fn weigh(&mut self, index: usize, depth: usize) -> Result<Option<Weight>, Flaw> {
        let document = self.document;
        let element = &document.elements[index];
        match self.visits[index] {
            Visit::Done(weight) => return Ok(Some(weight)),
            Visit::Begun => return Ok(None),
            Visit::NotYet if depth > NESTING.get() => return Err(xml::too_deep(element.at)),
            Visit::NotYet => self.visits[index] = Visit::Begun,
        }
        let mut weight = own_weight(element);
        for content in &element.content {
            match content {
                Content::Element(child) => {
                    weight.add_child(self.weigh(*child, depth + 1)?.unwrap_or_default())
                }
                Content::Text(text) => {
                    weight.add_child(Weight { letters: text.len(), spans: 1, ..Weight::default() });
                }
            }
        }
        for name in LINKS {
            let is_inherited = name.starts_with("marker") || ["fill", "stroke"].contains(&name);
            // What is drawn by reference inherits from where it is written.
            let reach = if is_inherited && ["marker", "mask", "pattern"].contains(&&*element.tag) {
                usize::MAX
            } else {
                1
            };
            let value = document.ancestors(index).take(reach).find_map(|it| it.get(name));
            let Some(target) = value.and_then(|value| document.target(name, value)) else { continue };
            let Some(mut copy) = self.weigh(target, depth + 1)? else {
                self.circles.push((index, name));
                continue;
            };
            if name == "clip-path"
                && document.elements[target].get("clipPathUnits") != Some("objectBoundingBox")
            {
                copy.curves = 0;
            }
            match name {
                "href" => weight.add_child(copy),
                "marker-mid" => weight.add_copies(copy, weight.corners),
                // A gradient's stops are not elements of the drawing.
                _ if document.elements[target].tag.ends_with("Gradient") => {
                    weight.add_copies(Weight { elements: 1, curves: copy.elements, ..copy }, weight.shapes);
                }
                _ => weight.add_copies(copy, if is_inherited { weight.shapes } else { 1 }),
            }
        }
        if element.tag == "text" {
            // usvg shapes the whole of a text once for each stretch.
            weight.curves =
                weight.curves.saturating_add(weight.letters.saturating_mul(CURVES_PER_LETTER + weight.spans));
        }
        if weight.depth > NESTING.get() {
            return Err(xml::too_deep(element.at));
        }
        self.budget.has_room_for(weight.elements, weight.curves).map_err(|it| Flaw::at(element.at, it))?;
        self.visits[index] = Visit::Done(weight);
        Ok(Some(weight))
    }
}

fn own_weight(element: &Element) -> Weight {
    let radius = |name: &str| Length::from_str(element.get(name)?).ok().map(|length| length.number.abs());
    let corners = match element.tag.as_str() {
        "path" => curves_in(element.get("d").unwrap_or_default()),
        "polyline" | "polygon" => {
            svgtypes::PointsParser::from(element.get("points").unwrap_or_default()).count()
        }
        _ if element.is_shape() => {
            curves_in_arc(["r", "rx", "ry"].into_iter().filter_map(radius).fold(0.0, f64::max))
        }
        _ => 0,
    };
    let shapes = usize::from(element.is_shape() || ["text", "tspan"].contains(&element.tag.as_str()));
    // Every copy's properties are parsed afresh.
    let others = element.properties.iter().filter(|(name, _)| name != "d" && name != "points");
    let bytes: usize = others.map(|(_, value)| value.len()).sum();
    Weight { elements: 1, curves: corners.saturating_add(bytes / 32), shapes, corners, ..Weight::default() }
}

fn curves_in(path: &str) -> usize {
    let (mut count, mut reach) = (path.len() / 64, 0.0_f64);
    for segment in PathParser::from(path).map_while(Result::ok) {
        count = count.saturating_add(match segment {
            PathSegment::EllipticalArc { rx, ry, x, y, .. } if rx != 0.0 && ry != 0.0 => {
                // Radii that are too small grow until the arc reaches.
                let (least, most) = (rx.abs().min(ry.abs()), rx.abs().max(ry.abs()));
                curves_in_arc(most * ((reach + x.abs() + y.abs()) / least.max(1e-5)).max(1.0))
            }
            PathSegment::MoveTo { x, y, .. }
            | PathSegment::LineTo { x, y, .. }
            | PathSegment::CurveTo { x, y, .. }
            | PathSegment::SmoothCurveTo { x, y, .. }
            | PathSegment::Quadratic { x, y, .. }
            | PathSegment::SmoothQuadratic { x, y, .. }
            | PathSegment::EllipticalArc { x, y, .. } => {
                reach = reach.max(x.abs() + y.abs());
                1
            }
            PathSegment::HorizontalLineTo { x: far, .. } | PathSegment::VerticalLineTo { y: far, .. } => {
                reach = reach.max(far.abs());
                1
            }
            PathSegment::ClosePath { .. } => 1,
        });
    }
    count
}

/// The most that kurbo makes of one, to usvg's tolerance of 0.1.
fn curves_in_arc(radius: f64) -> usize {
    if radius < 1e5 { 4 } else { libm::pow(11.2 * radius, 1.0 / 6.0) as usize }
}
