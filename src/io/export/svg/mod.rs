//! Writes a flat frame as SVG that needs no fonts and no other files.

mod inks;
mod numbers;

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use kurbo::{Affine, BezPath, Cap, Join, Stroke};

use self::numbers::{matrix, number, path_data, places_for};
use crate::geometry::color::Color;
use crate::io::formats::escaped_for_xml;
use crate::scene::Picture;
use crate::vector::{
    Beyond, Blend, Brush, Ink, Layer, Line, Mask, Part, Piece, Rule, Shape, ribbon, stretch_of,
};

/// A path with fewer curves takes less room written out again than referred to.
const FEWEST_SHARED: usize = 7;
/// In pixels.
const OUTLINE_TOLERANCE: f64 = 0.02;

struct Writer {
    size: (usize, usize),
    /// The width of a line that has none, in pixels.
    thin: f64,
    definitions: String,
    /// By what they define.
    ids: HashMap<String, usize>,
    /// By their addresses, and whether they were made white. Each keeps its picture, so that no other takes that address.
    images: HashMap<(usize, bool), (String, Arc<Picture>)>,
    /// By their fingerprints: how often each path is drawn, and its greatest magnification.
    paths: HashMap<u64, (usize, f64)>,
}

/// How a shape is to be written.
#[derive(Clone, Copy)]
struct Pass {
    transform: Affine,
    /// In a mask by opacity. Not every viewer has those, but white lets as much through a mask by brightness.
    is_white: bool,
}

/// One element, with the attributes that it may share with its neighbours apart.
struct Mark {
    label: Option<Arc<str>>,
    style: String,
    tag: &'static str,
    own: String,
}

/// `shape` is in pixels, with y down.
pub(crate) fn document(shape: &Shape, size: (usize, usize), thin: f64, background: Color) -> String {
    let (ids, images, paths) = Default::default();
    let mut writer = Writer { size, thin, definitions: String::new(), ids, images, paths };
    for piece in shape.pieces().filter(|piece| piece.path.elements().len() >= FEWEST_SHARED) {
        let (count, most) = writer.paths.entry(fingerprint(&piece.path)).or_insert((0, 0.0));
        (*count, *most) = (*count + 1, most.max(stretch_of(piece.transform)));
    }
    let pass = Pass { transform: Affine::IDENTITY, is_white: false };
    let (body, (width, height)) = (writer.shape(shape, pass), size);
    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n"
    );
    if !writer.definitions.is_empty() {
        _ = write!(out, "<defs>\n{}</defs>\n", writer.definitions);
    }
    if background.a > 0.0 {
        let fill = inks::solid("fill", "fill-opacity", background);
        _ = writeln!(out, "<rect id=\"background\" width=\"{width}\" height=\"{height}\"{fill}/>");
    }
    out + &body + "</svg>\n"
}

impl Writer {
    /// The id of an element among the definitions. `rest` is all that follows its tag's name and its id.
    fn define(&mut self, tag: &str, rest: String) -> String {
        let next = self.ids.len();
        let id = *self.ids.entry(format!("{tag}{rest}")).or_insert(next);
        if id == next {
            _ = writeln!(self.definitions, "<{tag} id=\"d{id}\"{rest}");
        }
        format!("d{id}")
    }

    fn shape(&mut self, shape: &Shape, pass: Pass) -> String {
        let (mut out, mut open, mut marks) = (String::new(), Vec::new(), Vec::new());
        let mut said = None;
        let mut owners = shape.parts.iter().flat_map(|part| part.pieces.iter().map(move |_| part));
        for group in shape.joined_pieces() {
            let (part, piece) =
                (owners.nth(group.len() - 1).expect("each piece has a part"), &Piece::of_joined(&group));
            if piece.layer != open.last().copied() {
                write_marks(&std::mem::take(&mut marks), &mut said, &mut out);
                let mut wanted: Vec<usize> = shape.layers_round(piece.layer).collect();
                wanted.reverse();
                let kept = open.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
                out += &"</g>\n".repeat(open.len() - kept);
                for &layer in &wanted[kept..] {
                    _ = writeln!(out, "<g{}>", self.layer(&shape.layers[layer], pass));
                }
                open = wanted;
            }
            self.piece(part, piece, pass, &mut marks);
        }
        write_marks(&marks, &mut said, &mut out);
        out + &"</g>\n".repeat(open.len())
    }

    fn layer(&mut self, layer: &Layer, pass: Pass) -> String {
        let (mut out, transform) = (String::new(), pass.transform * layer.transform);
        if layer.opacity < 1.0 {
            _ = write!(out, " opacity=\"{}\"", number(layer.opacity, 3));
        }
        if let Some((path, rule)) = &layer.clip {
            out += &self.clip(&(transform * &**path), *rule);
        }
        if let Some(Mask { shape, is_by_luminance }) = &layer.mask {
            let (body, (width, height)) =
                (self.shape(shape, Pass { transform, is_white: !is_by_luminance }), self.size);
            let region =
                format!("maskUnits=\"userSpaceOnUse\" x=\"0\" y=\"0\" width=\"{width}\" height=\"{height}\"");
            _ = write!(out, " mask=\"url(#{})\"", self.define("mask", format!(" {region}>\n{body}</mask>")));
        }
        if layer.blend != Blend::Normal && !pass.is_white {
            _ = write!(out, " style=\"mix-blend-mode:{}\"", inks::blend(layer.blend));
        } else if out.is_empty() {
            out += " style=\"isolation:isolate\"";
        }
        out
    }

    fn clip(&mut self, path: &BezPath, rule: Rule) -> String {
        let rule = if rule == Rule::EvenOdd { " clip-rule=\"evenodd\"" } else { "" };
        let rest = format!("><path d=\"{}\"{rule}/></clipPath>", path_data(path, places_for(1.0)));
        format!(" clip-path=\"url(#{})\"", self.define("clipPath", rest))
    }

    fn piece(&mut self, part: &Part, piece: &Piece, pass: Pass, marks: &mut Vec<Mark>) {
        let transform = pass.transform * piece.transform;
        let is_void = piece.path.elements().len() < 2 || !piece.path.is_finite() || !transform.is_finite();
        if is_void || transform.determinant() == 0.0 {
            return;
        }
        // SVG has one cap for both ends, so a line that ends in an arrowhead is written as its outline.
        if let Some(Line { brush, style }) = &piece.line
            && style.start_cap != style.end_cap
            && style.width > 0.0
        {
            let outline = ribbon(&piece.path, style, OUTLINE_TOLERANCE / stretch_of(transform));
            self.piece(part, &Piece { line: None, ..piece.clone() }, pass, marks);
            let outline = Piece { transform: piece.transform, ..Piece::filled(outline, brush.clone()) };
            return self.piece(part, &outline, pass, marks);
        }
        let label = part.source.as_ref().map(|source| source.whole.clone());
        let mut fill = piece.fill.as_ref();
        // A pattern would wrap round at the edges of an image that is shown once.
        if let Some(brush @ Brush { ink: Ink::Image(image), .. }) = fill
            && image.beyond == Beyond::Hold
        {
            let own = self.placed_image(image, brush.opacity, transform, pass.is_white);
            let style = self.clip(&(transform * &*piece.path), piece.rule);
            marks.push(Mark { label: label.clone(), style, tag: "use", own });
            fill = None;
        }
        let line = piece.line.as_ref();
        if fill.is_none() && line.is_none() {
            return;
        }
        let shared = self.paths.get(&fingerprint(&piece.path)).filter(|(count, _)| *count > 1).map(|it| it.1);
        let (scale, is_even) = (stretch_of(transform), is_even(transform));
        let is_hair = line.is_some_and(|line| line.style.width == 0.0);
        let has_ink = [fill, line.map(|it| &it.brush)]
            .into_iter()
            .flatten()
            .any(|it| !matches!(it.ink, Ink::Solid { .. }));
        let shared = shared.filter(|_| !is_hair && !has_ink);
        // Coordinates are in pixels, unless they are shared or a line is squashed with them.
        let (tag, own, applied) = if let Some(most) = shared {
            let id = self
                .define("path", format!(" d=\"{}\"/>", path_data(&piece.path, places_for(most.max(scale)))));
            ("use", format!(" xlink:href=\"#{id}\" transform=\"{}\"", matrix(transform)), Affine::IDENTITY)
        } else if line.is_none() || is_even || is_hair {
            ("path", format!(" d=\"{}\"", path_data(&(transform * &*piece.path), places_for(1.0))), transform)
        } else {
            let data = path_data(&piece.path, places_for(scale));
            ("path", format!(" d=\"{data}\" transform=\"{}\"", matrix(transform)), Affine::IDENTITY)
        };
        let inner = Pass { transform: applied, ..pass };
        let mut style =
            fill.map_or(" fill=\"none\"".to_owned(), |brush| self.brush("fill", brush, piece, inner));
        if fill.is_some() && piece.rule == Rule::EvenOdd {
            style += " fill-rule=\"evenodd\"";
        }
        if let Some(Line { brush, style: stroke }) = line {
            style += &self.brush("stroke", brush, piece, inner);
            let width = if is_hair { self.thin } else { stroke.width * stretch_of(applied) };
            style += &stroke_style(
                stroke,
                width,
                stretch_of(applied),
                places_for(scale / stretch_of(applied)) + 1,
            );
        }
        let name = part.names.first().map(|name| format!(" data-name=\"{}\"", escaped_for_xml(name)));
        marks.push(Mark { label, style, tag, own: own + &name.unwrap_or_default() });
    }
}

/// Neighbours that are of one text, or look alike, share a group. A text that layers break up is `said` only once.
fn write_marks(marks: &[Mark], said: &mut Option<Arc<str>>, out: &mut String) {
    for text in marks.chunk_by(|a, b| a.label == b.label) {
        let label = text[0].label.as_ref().filter(|_| text[0].label != *said);
        said.clone_from(&text[0].label);
        if let Some(label) = label {
            _ = writeln!(out, "<g aria-label=\"{}\">", escaped_for_xml(label));
        }
        for run in text.chunk_by(|a, b| a.style == b.style) {
            match run {
                // On the element itself, a clip would move with its transform.
                [Mark { tag, own, style, .. }] if !style.contains("clip-path") => {
                    _ = writeln!(out, "<{tag}{style}{own}/>");
                }
                _ => {
                    _ = writeln!(out, "<g{}>", run[0].style);
                    run.iter().for_each(|Mark { tag, own, .. }| _ = writeln!(out, "<{tag}{own}/>"));
                    *out += "</g>\n";
                }
            }
        }
        if label.is_some() {
            *out += "</g>\n";
        }
    }
}

fn stroke_style(stroke: &Stroke, width: f64, scale: f64, places: usize) -> String {
    let length = |length: f64| number(length * scale, places);
    let mut out = format!(" stroke-width=\"{}\"", number(width, places));
    out += match stroke.start_cap {
        Cap::Butt => "",
        Cap::Round => " stroke-linecap=\"round\"",
        Cap::Square => " stroke-linecap=\"square\"",
    };
    match stroke.join {
        Join::Miter if stroke.miter_limit == 4.0 => {}
        Join::Miter => _ = write!(out, " stroke-miterlimit=\"{}\"", number(stroke.miter_limit.max(1.0), 2)),
        Join::Round => out += " stroke-linejoin=\"round\"",
        Join::Bevel => out += " stroke-linejoin=\"bevel\"",
    }
    if !stroke.dash_pattern.is_empty() {
        // Their errors add up along the line.
        let dashes: Vec<String> =
            stroke.dash_pattern.iter().map(|it| number(it * scale, places + 2)).collect();
        _ = write!(out, " stroke-dasharray=\"{}\"", dashes.join(" "));
        if stroke.dash_offset != 0.0 {
            _ = write!(out, " stroke-dashoffset=\"{}\"", length(stroke.dash_offset));
        }
    }
    out
}

/// Whether it keeps circles round.
fn is_even(transform: Affine) -> bool {
    let [a, b, c, d, ..] = transform.as_coeffs();
    let (along, across) = (a * a + b * b, c * c + d * d);
    (along - across).abs() + (a * c + b * d).abs() <= 1e-6 * along
}

fn fingerprint(path: &BezPath) -> u64 {
    let mut hash = xxhash_rust::xxh3::Xxh3Default::new();
    for element in path {
        let (letter, points) = numbers::spelled_out(element);
        hash.update(&[letter as u8]);
        points
            .iter()
            .flatten()
            .for_each(|point| hash.update([point.x, point.y].map(f64::to_le_bytes).as_flattened()));
    }
    hash.digest()
}
