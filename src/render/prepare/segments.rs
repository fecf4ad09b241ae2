//! Turns strokes, wireframes and the halos of labels into straight segments on the screen.

use glam::{DVec3, Vec2, Vec4};

use super::bins::Batch;
use super::figures::label_transform;
use super::tracing::Tracer;
use super::{Assets, Bins, Pinned, Placement};
use crate::geometry::premultiplied;
use crate::render::camera::{Clipper, View};
use crate::render::grid::GridRect;
use crate::render::thin_width;
use crate::scene::{DrawList, Instance, Paint, Stroke};
use crate::vector::{Ink, Piece};

/// How far a label's halo reaches beyond its letters, in ems.
const HALO: f64 = 0.075;
const HALO_ALPHA: f32 = 0.72;

#[derive(Clone)]
pub(crate) struct Segment {
    pub ends: [End; 2],
    /// Segments of one line share it. Where they overlap they are blended once.
    pub line: u32,
    pub order: u32,
    pub additive: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct End {
    pub pixel: Vec2,
    pub depth: f32,
    pub radius: f32,
    /// Premultiplied.
    pub color: [f32; 4],
}

impl Segment {
    /// The corners of a box that holds the centre of every pixel it touches.
    #[inline(always)]
    pub fn extent(&self) -> (Vec2, Vec2) {
        let [from, to] = &self.ends;
        let min = (from.pixel - from.radius).min(to.pixel - to.radius);
        (min, (from.pixel + from.radius).max(to.pixel + to.radius))
    }
}

pub(super) fn bin(
    bins: &mut Bins<Segment>,
    assets: &Assets,
    list: &DrawList,
    labels: &[Pinned],
    view: &View,
) {
    let is_wire = |instance: &&Instance| assets.materials.get(instance.paint.material).wire;
    let any_wire = assets.scene.materials.iter().any(|material| material.wire);
    let wired: Vec<_> = if any_wire { list.instances.iter().filter(is_wire).collect() } else { Vec::new() };
    let thin = (thin_width(view.size.y as usize) / 2.0, 0.0);
    let wide = |width: f64| (0.0, width / 2.0 * view.focal / view.unit);
    let (strokes, lines) = (list.strokes.len(), list.strokes.len() + wired.len());

    bins.fill(view.size, lines + labels.len(), 16, |line, batch| {
        let pen = |paint: Paint, radius| {
            SegmentPen::new(view, line as u32, paint, assets.materials.get(paint.material).additive, radius)
        };
        if let Some(stroke) = list.strokes.get(line) {
            pen(stroke.paint, stroke.width.map_or(thin, |width| wide(width.abs()))).stroke(stroke, batch);
        } else if let Some(instance) = wired.get(line - strokes) {
            pen(instance.paint, thin).wireframe(assets, instance, batch);
        } else {
            let (label, pixel) = labels[line - lines];
            let [red, green, blue, alpha] = label.paint.color;
            let shade = if 0.21 * red + 0.72 * green + 0.07 * blue > 0.06 { 0.005 } else { 1.0 };
            let paint = Paint { color: [shade, shade, shade, HALO_ALPHA * alpha * alpha], ..label.paint };
            let radius = wide(2.0 * HALO * f64::from(label.size.abs()));
            let pen = SegmentPen::new(view, line as u32, paint, false, radius);
            let tracer = Tracer::new(view, &pen.clipper, &label_transform(label, pixel, view));
            // The layers of a colour emoji have outlines that are not seen.
            for piece in label.shape.pieces().filter(|piece| piece.layer.is_none() && is_even(piece)) {
                tracer.after(piece.transform).each_line(&piece.path, |points, is_closed, _| {
                    let closing = points.first().filter(|_| is_closed || piece.fill.is_some());
                    pen.polyline(points.iter().chain(closing).copied(), batch);
                });
            }
        }
    });
}

fn is_even(piece: &Piece) -> bool {
    piece.fill.iter().all(|brush| matches!(brush.ink, Ink::Solid { .. }))
}

struct SegmentPen<'a> {
    view: &'a View,
    clipper: Clipper,
    line: u32,
    paint: Paint,
    additive: bool,
    /// One of these is zero: the radius in pixels, and in clip space.
    radius: (f64, f64),
}

impl SegmentPen<'_> {
    fn new(view: &View, line: u32, paint: Paint, additive: bool, radius: (f64, f64)) -> SegmentPen<'_> {
        let mut clipper = view.clipper(view.size.as_dvec2() / 2.0 + radius.0 + 2.0);
        clipper.0[1..5].iter_mut().for_each(|(_, offset)| *offset += radius.1);
        if view.perspective {
            // Nearer than its own radius, the camera would be inside it.
            clipper.0[0].1 -= radius.1 / view.focal;
        }
        SegmentPen { view, clipper, line, paint, additive, radius }
    }

    fn stroke(&self, stroke: &Stroke, batch: &mut Batch<Segment>) {
        let end = |index: usize| {
            (self.view.clip(stroke.points[index]), stroke.colors.get(index).copied().unwrap_or(Vec4::ONE))
        };
        match stroke.points.len() {
            1 => self.segment(end(0), end(0), batch),
            count => (1..count).for_each(|index| self.segment(end(index - 1), end(index), batch)),
        }
    }

    fn wireframe(&self, assets: &Assets, instance: &Instance, batch: &mut Batch<Segment>) {
        let mesh = assets.scene.mesh(instance);
        if Placement::collapses(&mesh.bounds, &instance.transform.matrix3) {
            return;
        }
        let transform = self.view.clip_transform(&instance.transform);
        let end = |vertex: u32| {
            let color = mesh.colors.get(vertex as usize).copied().unwrap_or(Vec4::ONE);
            (transform.transform_point3(mesh.positions[vertex as usize].as_dvec3()), color)
        };
        for &[from, to] in assets.shape(instance).wires(mesh) {
            self.segment(end(from), end(to), batch);
        }
    }

    /// Leaves out points within a pixel or so of the one before, as a halo is soft.
    fn polyline(&self, mut points: impl Iterator<Item = DVec3>, batch: &mut Batch<Segment>) {
        let Some(mut from) = points.next() else { return };
        let mut points = points.peekable();
        while let Some(to) = points.next() {
            if points.peek().is_none_or(|next| next.distance_squared(from) > 4.0) {
                self.segment((from, Vec4::ONE), (to, Vec4::ONE), batch);
                from = to;
            }
        }
    }

    /// Between two points of clip space, each with its colour.
    fn segment(&self, from: (DVec3, Vec4), to: (DVec3, Vec4), batch: &mut Batch<Segment>) {
        let Some(kept) = self.clipper.kept(from.0, to.0).filter(|_| self.paint.color[3] > 0.0) else {
            return;
        };
        let [start, end] = [from.1, to.1].map(|color| premultiplied(color * Vec4::from(self.paint.color)));
        let ends = kept.to_array().map(|share| {
            let clip = from.0 + (to.0 - from.0) * share;
            let screen = self.view.screen(clip).as_vec3();
            let radius = (self.radius.0 + self.radius.1 / self.view.divisor(clip)) as f32;
            let color = start + (end - start) * share as f32;
            End { pixel: screen.truncate(), depth: screen.z, radius, color: color.into() }
        });
        let segment = Segment { ends, line: self.line, order: self.paint.order, additive: self.additive };
        let (min, max) = segment.extent();
        if let Some(pixels) = GridRect::touching(min, max, self.view.size) {
            batch.push(&segment, pixels);
        }
    }
}
