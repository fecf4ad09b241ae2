//! Reads SVG, plain or gzipped, as a shape.
//!
//! usvg works out the geometry, but it drops what it does not know in silence, and takes as long as a file asks. So
//! the file is first read as a `Document` of our own, which is styled, checked and weighed, and usvg gets a plain copy.

mod checks;
mod css;
mod document;
mod drawing;
mod effects;
mod fonts;
mod images;
mod inks;
mod sketch;
mod viewport;
mod weight;
mod xml;

use std::path::Path;

use kurbo::{Affine, Rect};

use self::document::Document;
use self::viewport::Viewport;
use self::weight::Budget;
use super::model::{MOST_WARNINGS, ReadError, ReadResult, Report};
use crate::base::limits::NESTING;
use crate::base::panics::expecting_panic;
use crate::vector::Shape;

/// What reading takes of the stack for each element inside another, with room to spare.
const STACK_PER_LEVEL: usize = 64 << 10;

/// Something wrong with a file, and the byte of its text where it is.
struct Flaw {
    at: Option<usize>,
    message: String,
}

impl Flaw {
    fn at(at: usize, message: impl Into<String>) -> Flaw {
        Flaw { at: Some(at), message: message.into() }
    }

    fn placed(self, file: &Path, text: &str) -> ReadError {
        ReadError::new(file, self.at.map(|at| xml::place(text, at)).unwrap_or_default(), self.message)
    }
}

impl From<String> for Flaw {
    fn from(message: String) -> Flaw {
        Flaw { at: None, message }
    }
}

/// Each message is kept once.
#[derive(Default)]
struct Warnings(Vec<Flaw>);

impl Warnings {
    fn add(&mut self, at: Option<usize>, message: impl Into<String>) {
        let message = message.into();
        if self.0.len() < MOST_WARNINGS && self.0.iter().all(|other| other.message != message) {
            self.0.push(Flaw { at, message });
        }
    }
}

/// A file's picture in its own units, with y down.
struct Drawing {
    shape: Shape,
    frame: Rect,
    /// CSS pixels to a unit, at the size that the file asks to be shown.
    zoom: f64,
}

/// One file that is being read, with those that it holds as images.
struct Reading<'a, 'b> {
    report: &'a mut Report<'b>,
    budget: Budget,
    /// How many SVG images the present one is inside.
    depth: usize,
}

/// Whether a text starts as only SVG does.
pub(super) fn is_svg(start: &str) -> bool {
    let first_tag = start.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!']));
    let name = first_tag.and_then(|tag| tag.split([' ', '\t', '\n', '>']).next());
    start.trim_start().starts_with('<') && name == Some("svg")
}

/// The shape, with its frame centred, upright and one unit high; and how wide that is.
pub(crate) fn load(path: &Path, report: &mut Report) -> ReadResult<(Shape, f64)> {
    let bytes = report.read(path).map_err(|reason| ReadError::new(path, "", reason))?;
    let mut reading = Reading { report, budget: Budget::default(), depth: 0 };
    let Drawing { shape, frame, .. } = reading.read(path, &bytes)?;
    let scale = 1.0 / frame.height();
    let upright = Affine::scale_non_uniform(scale, -scale) * Affine::translate(-frame.center().to_vec2());
    Ok((shape.transformed(upright), frame.width() * scale))
}

impl Reading<'_, '_> {
    fn read(&mut self, file: &Path, bytes: &[u8]) -> ReadResult<Drawing> {
        let text = xml::text(file, bytes)?;
        let mut warnings = Warnings::default();
        let stack = (NESTING.get() + 32) * STACK_PER_LEVEL;
        let drawing = stacker::grow(stack, || self.draw(file, &text, &mut warnings));
        warnings.0.sort_by_key(|warning| warning.at);
        for warning in warnings.0 {
            self.report.warn(warning.placed(file, &text));
        }
        drawing.map_err(|flaw| flaw.placed(file, &text))
    }

    fn draw(&mut self, file: &Path, text: &str, warnings: &mut Warnings) -> Result<Drawing, Flaw> {
        let mut document = Document::of(&xml::parse(text)?, &mut self.budget, warnings)?;
        checks::run(&mut document, warnings);
        let viewport = Viewport::settle(&mut document.elements[0], warnings);
        let images = images::gather(&mut document, file, self, warnings);
        weight::charge(&mut document, &mut self.budget, warnings)?;
        let pen = inks::mark_the_pen(&mut document, text);
        let tree = tree_of(&document)?;
        let setting = drawing::Setting { document: &document, images: &images, pen, viewport };
        drawing::draw(&tree, setting, &mut self.budget, warnings)
    }
}

fn tree_of(document: &Document) -> Result<usvg::Tree, Flaw> {
    // usvg panics at a box whose size is lost beside its place, and transforms can make one of any numbers.
    let tree = expecting_panic(|| usvg::Tree::from_str(&document.plain(), &options(document)));
    let message = match tree {
        Some(Ok(tree)) => return Ok(tree),
        Some(Err(usvg::Error::InvalidSize)) => {
            return Err(Flaw::at(document.elements[0].at, "its size is too small or too large"));
        }
        Some(Err(usvg::Error::ParsingFailed(usvg::roxmltree::Error::NodesLimitReached))) => {
            "its `use` elements copy one another without end".to_owned()
        }
        Some(Err(other)) => format!("it cannot be drawn ({other})"),
        None => {
            "an image, a mask, a pattern or a filter in it is too large, too small or too far out".to_owned()
        }
    };
    Err(message.into())
}

fn options(document: &Document) -> usvg::Options<'static> {
    // usvg's own would read the disk.
    let image_href_resolver = usvg::ImageHrefResolver {
        resolve_data: usvg::ImageHrefResolver::default_data_resolver(),
        resolve_string: Box::new(|_, _| None),
    };
    let has_text = document.elements.iter().any(|element| element.tag == "text");
    usvg::Options {
        image_href_resolver,
        font_family: "sans-serif".to_owned(),
        font_size: 16.0,
        fontdb: if has_text { fonts::built_in() } else { Default::default() },
        font_resolver: fonts::resolver(),
        max_depth: NESTING.get() as u32 + 1,
        ..Default::default()
    }
}
