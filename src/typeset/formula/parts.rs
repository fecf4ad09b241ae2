//! From RaTeX's list of glyphs, rules and paths to the parts of a shape.

use std::sync::Arc;

use kurbo::{Affine, BezPath, PathEl, Point, Rect, Stroke, StrokeOpts};
use ratex_font::FontId;
use ratex_layout::LayoutBox;
use ratex_layout::layout_box::BoxContent;
use ratex_types::display_item::DisplayItem;
use ratex_types::path_command::PathCommand;

use super::boxes::{self, Stretches};
use super::fonts;
use super::marks::{Kind, Mark, MarkId, mark_of};
use crate::vector::{Brush, Ink, Part, Piece, Shape, Source, SourceKind, polyline};

/// Of the lines of `\cancel`, in ems.
const STROKE_WIDTH: f64 = 0.046;
/// A dashed rule's dashes and gaps, in its thicknesses.
const DASH: f64 = 4.0;
/// RaTeX moves a formula whose ink leaves its box. One as large as this, in ems, stays where it is.
const ROOM: f64 = 65536.0;

/// What a box draws, from its left end on its baseline.
pub(super) fn shape(mut laid: LayoutBox, marks: &[Mark], whole: &Arc<str>) -> Shape {
    let stretches = boxes::mend(&mut laid, marks);
    let content = BoxContent::HBox(vec![laid]);
    let room = LayoutBox { width: ROOM, height: ROOM, depth: ROOM, content, ..LayoutBox::new_empty() };
    let list = ratex_layout::to_display_list(&room);
    let mut items: Vec<(MarkId, DisplayItem)> =
        list.items.into_iter().filter_map(|it| owned(it, marks)).collect();
    items.sort_by_key(|(mark, _)| *mark);
    let mut shape = Shape::default();
    for run in items.chunk_by(|a, b| a.0 == b.0) {
        let drawing = Drawing { id: run[0].0, mark: &marks[run[0].0], whole, stretches: &stretches };
        match &drawing.mark.kind {
            Kind::Inset(inset) => {
                run.iter().for_each(|(_, item)| shape.append(drawing.inset(inset, item), None))
            }
            Kind::Several => {
                let parts = run.chunk_by(|a, b| is_same_rule(&a.1, &b.1));
                shape.parts.extend(parts.filter_map(|items| drawing.part(items)));
            }
            _ => shape.parts.extend(drawing.part(run)),
        }
    }
    Shape { baseline: None, ..shape }
}

fn owned(item: DisplayItem, marks: &[Mark]) -> Option<(MarkId, DisplayItem)> {
    let (DisplayItem::GlyphPath { color, .. }
    | DisplayItem::Line { color, .. }
    | DisplayItem::Rect { color, .. }
    | DisplayItem::Path { color, .. }) = item;
    let mark = mark_of(color).unwrap_or_default();
    match (&marks.get(mark)?.kind, &item) {
        (Kind::Struck(stroke), DisplayItem::Path { .. }) => Some((*stroke, item)),
        _ => Some((mark, item)),
    }
}

/// The dashes of an upright rule come one by one.
fn is_same_rule(a: &DisplayItem, b: &DisplayItem) -> bool {
    matches!((a, b), (DisplayItem::Rect { x: a, .. }, DisplayItem::Rect { x: b, .. }) if a == b)
}

/// Clockwise, as the glyphs are. RaTeX's y is down.
fn rectangle(Rect { x0, y0, x1, y1 }: Rect) -> BezPath {
    polyline([(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(|(x, y)| Point::new(x, ROOM - y)), true)
}

struct Drawing<'a> {
    id: MarkId,
    mark: &'a Mark,
    whole: &'a Arc<str>,
    stretches: &'a Stretches,
}

impl Drawing<'_> {
    fn brush(&self) -> Brush {
        self.mark.color.map_or(Brush::PEN, Brush::solid)
    }

    fn source(&self, range: std::ops::Range<usize>) -> Option<Source> {
        Some(Source { whole: self.whole.clone(), range, kind: SourceKind::Formula })
    }

    fn inset(&self, inset: &Shape, item: &DisplayItem) -> Shape {
        let DisplayItem::GlyphPath { x, y, scale, .. } = *item else { return Shape::default() };
        let mut shape = inset.clone().transformed(Affine::new([scale, 0.0, 0.0, scale, x, ROOM - y]));
        shape.parts.retain(|part| !part.pieces.is_empty());
        for part in &mut shape.parts {
            part.source = self.source(part.source.as_ref().map_or(&self.mark.range, |it| &it.range).clone());
        }
        let brushes = shape.pieces_mut().flat_map(Piece::brushes_mut);
        brushes
            .filter(|it| matches!(it.ink, Ink::Solid { of_pen: 1.0, .. }))
            .for_each(|it| it.ink = self.brush().ink);
        shape
    }

    fn part(&self, items: &[(MarkId, DisplayItem)]) -> Option<Part> {
        let (mut pieces, mut likeness, mut rules) = (Vec::new(), self.mark.likeness, BezPath::new());
        for (_, item) in items {
            match *item {
                DisplayItem::GlyphPath { x, y, scale, ref font, char_code, .. } => {
                    let (font, character) = match self.mark.kind {
                        Kind::Glyph(font, character) => (font, character),
                        _ => (FontId::parse(font)?, char::from_u32(char_code)?),
                    };
                    if items.len() == 1 {
                        likeness =
                            fonts::likeness(font, ratex_font::katex_ttf_glyph_char(font, character.into()));
                        // The `s` of `\sin` is not that of `\cos`.
                        if matches!(self.mark.kind, Kind::Several) && character.is_alphabetic() {
                            likeness = crate::base::random::combine(likeness, self.mark.likeness);
                        }
                    }
                    let transform =
                        Affine::new([scale, 0.0, 0.0, scale, x, ROOM - y]) * self.stretch(font, character);
                    let path = fonts::outline(font, character).filter(|path| !path.is_empty());
                    pieces.extend(path.map(|path| Piece { transform, ..Piece::filled(path, self.brush()) }));
                }
                DisplayItem::Line { x, y, width, thickness, dashed, .. }
                    if width > 0.0 && thickness > 0.0 =>
                {
                    let dash = if dashed { DASH * thickness } else { width };
                    let starts =
                        (0..).map(|at| x + 2.0 * dash * f64::from(at)).take_while(|start| *start < x + width);
                    let (top, bottom) = (y - thickness / 2.0, y + thickness / 2.0);
                    rules
                        .extend(starts.flat_map(|at| {
                            rectangle(Rect::new(at, top, (at + dash).min(x + width), bottom))
                        }));
                }
                DisplayItem::Rect { x, y, width, height, .. } if width > 0.0 && height > 0.0 => {
                    rules.extend(rectangle(Rect::new(x, y, x + width, y + height)));
                }
                DisplayItem::Path { x, y, ref commands, fill, .. } => {
                    let path = if fill { path(commands) } else { stroked(&path(commands)) };
                    let path = Affine::new([1.0, 0.0, 0.0, -1.0, x, ROOM - y]) * path;
                    pieces.push(Piece::filled(path, self.brush()));
                }
                _ => {}
            }
        }
        pieces.extend((!rules.is_empty()).then(|| Piece::filled(rules, self.brush())));
        let (source, likeness) = (self.source(self.mark.range.clone()), Some(likeness));
        (!pieces.is_empty()).then(|| Part { pieces, source, likeness, ..Part::default() })
    }

    /// Lengthens a radical sign downwards.
    fn stretch(&self, font: FontId, character: char) -> Affine {
        let by = self.stretches.iter().find(|(mark, _)| *mark == self.id);
        let top = ratex_font::get_char_metrics(font, character.into()).map_or(0.0, |metrics| metrics.height);
        by.map_or(Affine::IDENTITY, |&(_, by)| Affine::new([1.0, 0.0, 0.0, by, 0.0, top * (1.0 - by)]))
    }
}

fn path(commands: &[PathCommand]) -> BezPath {
    let element = |command: &PathCommand| match *command {
        PathCommand::MoveTo { x, y } => PathEl::MoveTo((x, y).into()),
        PathCommand::LineTo { x, y } => PathEl::LineTo((x, y).into()),
        PathCommand::QuadTo { x1, y1, x, y } => PathEl::QuadTo((x1, y1).into(), (x, y).into()),
        PathCommand::CubicTo { x1, y1, x2, y2, x, y } => {
            PathEl::CurveTo((x1, y1).into(), (x2, y2).into(), (x, y).into())
        }
        PathCommand::Close => PathEl::ClosePath,
    };
    commands.iter().map(element).skip_while(|element| !matches!(element, PathEl::MoveTo(_))).collect()
}

/// All of a formula is filled, so that it has an area and can be extruded. The rounding hides the platform's trigonometry.
fn stroked(path: &BezPath) -> BezPath {
    let style = Stroke::new(STROKE_WIDTH).with_caps(kurbo::Cap::Butt).with_join(kurbo::Join::Miter);
    let round = |point: Point| Point::new((point.x * 1e5).round() / 1e5, (point.y * 1e5).round() / 1e5);
    let rounded = |element| match element {
        PathEl::MoveTo(a) => PathEl::MoveTo(round(a)),
        PathEl::LineTo(a) => PathEl::LineTo(round(a)),
        PathEl::QuadTo(a, b) => PathEl::QuadTo(round(a), round(b)),
        PathEl::CurveTo(a, b, c) => PathEl::CurveTo(round(a), round(b), round(c)),
        PathEl::ClosePath => PathEl::ClosePath,
    };
    kurbo::stroke(path, &style, &StrokeOpts::default(), 1e-3).into_iter().map(rounded).collect()
}
