//! A stretch of a drawing as it is gathered, which takes a layer only where that changes what is seen.

use std::sync::Arc;

use kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape as _};

use crate::vector::{Blend, Layer, Piece, Rule, Shape};

/// So much of a clip's size may stick out of it unclipped. Icons are rounded, and often pass their frame by a hair.
const OVERHANG: f64 = 5e-4;

#[derive(Default)]
pub(super) struct Sketch {
    /// With a part for each piece.
    pub shape: Shape,
    /// For each piece, which of the drawing's parts it belongs to.
    pub owners: Vec<usize>,
    /// A box round all its ink.
    pub reach: Option<Rect>,
    /// Whether some of it blends with what is behind it, which any layer round it would hide.
    pub blends: bool,
    /// The layer that its last piece is in, if that only clips and is in no other.
    last_clip: Option<usize>,
}

impl Sketch {
    pub fn of(shape: Shape, owner: usize, reach: Option<Rect>) -> Sketch {
        let parts: Vec<_> = shape.parts.into_iter().flat_map(|part| part.pieces).map(Into::into).collect();
        Sketch {
            owners: vec![owner; parts.len()],
            shape: Shape { parts, ..shape },
            reach,
            ..Sketch::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    pub fn add(&mut self, mut other: Sketch) {
        if other.is_empty() {
            return;
        } else if self.is_empty() {
            *self = other;
            return;
        }
        // A plot gives each of its thousand marks the same clip, and one layer does for all.
        let is_in_one = other.last_clip == Some(0) && other.shape.layers.len() == 1;
        let shared = self.last_clip.filter(|&mine| {
            is_in_one
                && other.shape.pieces().all(|it| it.layer.is_some())
                && self.shape.layers[mine] == other.shape.layers[0]
        });
        if shared.is_some() {
            other.shape.layers.clear();
            other.shape.pieces_mut().for_each(|piece| piece.layer = None);
        }
        self.last_clip = shared.or(other.last_clip.map(|layer| layer + self.shape.layers.len()));
        self.shape.append(other.shape, shared);
        self.owners.append(&mut other.owners);
        self.reach = [self.reach, other.reach].into_iter().flatten().reduce(|a, b| a.union(b));
        self.blends |= other.blends;
    }

    pub fn wrap(&mut self, layer: Layer) {
        let only_clips = layer.opacity == 1.0 && layer.blend == Blend::Normal && layer.mask.is_none();
        self.last_clip = (only_clips && !self.blends).then_some(0);
        self.blends = layer.blend != Blend::Normal;
        let inside = std::mem::replace(&mut self.shape, Shape { layers: vec![layer], ..Shape::default() });
        self.shape.append(inside, Some(0));
    }

    /// Keeps what blends in it from blending with anything else.
    pub fn isolate(&mut self) {
        if self.blends {
            self.wrap(Layer::default());
        }
    }

    pub fn lay(&mut self, opacity: f64, blend: Blend) {
        if opacity == 1.0 && blend == Blend::Normal {
            return;
        }
        if let ([part], [], Blend::Normal) = (&mut self.shape.parts[..], &self.shape.layers[..], blend)
            && let [piece @ (Piece { fill: None, .. } | Piece { line: None, .. })] = &mut part.pieces[..]
        {
            return piece.brushes_mut().for_each(|brush| brush.opacity *= opacity);
        }
        self.wrap(Layer { opacity, blend, ..Layer::default() });
    }

    pub fn clip(&mut self, path: Arc<BezPath>, rule: Rule, transform: Affine) {
        let limit = transform.transform_rect_bbox(path.bounding_box());
        let room = limit.inflate(OVERHANG * limit.width(), OVERHANG * limit.height());
        if self.reach.is_some_and(|reach| room.contains_rect(reach)) && is_upright_box(&path, transform) {
            return self.isolate();
        }
        self.wrap(Layer { clip: Some((path, rule)), transform, ..Layer::default() });
        self.keep_within(Some(limit));
    }

    pub fn keep_within(&mut self, limit: Option<Rect>) {
        self.reach = self.reach.zip(limit).filter(|(a, b)| a.overlaps(*b)).map(|(a, b)| a.intersect(b));
    }
}

fn is_upright_box(path: &BezPath, transform: Affine) -> bool {
    let mut corners: Vec<Point> = Vec::new();
    for (index, element) in path.iter().enumerate() {
        match (index, transform * element) {
            (0, PathEl::MoveTo(point)) | (1..=4, PathEl::LineTo(point)) => corners.push(point),
            (4 | 5, PathEl::ClosePath) => {}
            _ => return false,
        }
    }
    let ([a, b, c, d] | [a, b, c, d, _]) = corners[..] else { return false };
    let has_corners = |one: Point, other: Point| one == Point::new(a.x, c.y) && other == Point::new(c.x, a.y);
    (has_corners(b, d) || has_corners(d, b)) && corners.get(4).is_none_or(|last| *last == a)
}
