//! Projects outlines and labels into polygons on the screen.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec2};

use super::{Bins, Pinned};
use crate::render::camera::View;
use crate::render::grid::GridRect;
use crate::scene::{DrawList, Label, Paint};

/// Labels are part of the overlay, at this z: behind whatever a script draws there.
const LABEL_Z: f64 = -1000.0;

pub(crate) struct ScreenFigure {
    pub contours: Vec<Contour>,
    pub pixels: GridRect,
    /// Depth is its dot product with a pixel's (x, y, 1).
    pub plane: DVec3,
    pub paint: Paint,
}

pub(crate) struct Contour {
    pub points: Vec<Vec2>,
    pub min: Vec2,
    pub max: Vec2,
}

pub(super) fn bin(bins: &mut Bins<Arc<ScreenFigure>>, list: &DrawList, labels: &[Pinned], view: &View) {
    bins.fill(view.size, list.arts.len() + labels.len(), 4, |index, batch| {
        let (shape, transform, paint) = match list.arts.get(index) {
            Some(art) => (&art.shape, art.transform, art.paint),
            None => {
                let (label, pixel) = labels[index - list.arts.len()];
                (&label.shape, label_transform(label, pixel, view), label.paint)
            }
        };
        let contours: Vec<_> = shape.pieces().flat_map(contours).collect();
        if let Some(figure) = ScreenFigure::new(&contours, &transform, paint, view) {
            let pixels = figure.pixels;
            batch.push(&Arc::new(figure), pixels);
        }
    });
}

pub(super) fn contours(piece: &crate::vector::Piece) -> Vec<Vec<Vec2>> {
    let (mut contours, everywhere) = (Vec::new(), kurbo::Rect::ZERO.inflate(1e30, 1e30));
    crate::vector::each_polyline(piece.placed(), 0.25 / 1080.0, everywhere, |points, _| {
        contours.push(points.iter().map(|it| Vec2::new(it.x as f32, it.y as f32)).collect());
    });
    contours
}

/// From a label's ems to the overlay.
pub(super) fn label_transform(label: &Label, pixel: DVec2, overlay: &View) -> DAffine3 {
    let place = (pixel - overlay.size.as_dvec2() / 2.0) * DVec2::new(overlay.unit, -overlay.unit);
    DAffine3 { matrix3: DMat3::IDENTITY * f64::from(label.size), translation: place.extend(LABEL_Z) }
}

impl ScreenFigure {
    fn new(contours: &[Vec<Vec2>], transform: &DAffine3, paint: Paint, view: &View) -> Option<ScreenFigure> {
        let transform = view.clip_transform(transform);
        let half = view.size.as_dvec2() / 2.0;
        let normal = transform.matrix3.x_axis.cross(transform.matrix3.y_axis);
        let distance = normal.dot(transform.translation);
        let mut plane =
            if view.perspective { normal / distance } else { normal.with_z(-distance) / normal.z };
        plane.z -= plane.truncate().dot(half);
        if !plane.is_finite() || paint.color[3] <= 0.0 {
            return None;
        }

        let clipper = view.clipper(half + 1.0);
        let mut polygon = Vec::new();
        let project = |contour: &Vec<Vec2>| {
            polygon.clear();
            polygon
                .extend(contour.iter().map(|point| transform.transform_point3(point.as_dvec2().extend(0.0))));
            clipper.cut(&mut polygon);
            let points: Vec<_> = polygon.iter().map(|&clip| view.screen(clip).truncate().as_vec2()).collect();
            let (min, max) =
                (points.iter().copied().reduce(Vec2::min)?, points.iter().copied().reduce(Vec2::max)?);
            Some(Contour { points, min, max })
        };
        let contours: Vec<_> = contours.iter().filter_map(project).collect();
        let min = contours.iter().map(|contour| contour.min).reduce(Vec2::min)?;
        let max = contours.iter().map(|contour| contour.max).reduce(Vec2::max)?;
        Some(ScreenFigure { contours, pixels: GridRect::touching(min, max, view.size)?, plane, paint })
    }
}
