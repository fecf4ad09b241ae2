//! The true outlines of flat meshes.

use std::f64::consts::FRAC_PI_8;
use std::sync::Arc;

use glam::DVec2;
use kurbo::{BezPath, PathEl, Point};

use super::lathe::on_circle;

/// Eight cubics, anticlockwise from +x, which stray by 4 millionths of the radius.
pub(crate) fn unit_circle() -> BezPath {
    let (reach, mut path) = (4.0 / 3.0 * libm::tan(FRAC_PI_8 / 2.0), BezPath::new());
    path.move_to((1.0, 0.0));
    for step in 0..8 {
        let (from, to) = (on_circle(step, 8), on_circle(step + 1, 8));
        let [a, b, c] =
            [from + reach * from.perp(), to - reach * to.perp(), to].map(|it| Point::new(it.x, it.y));
        path.curve_to(a, b, c);
    }
    path.close_path();
    path
}

pub(super) fn through(corners: impl IntoIterator<Item = DVec2>) -> Option<Arc<BezPath>> {
    let mut corners = corners.into_iter().map(|corner| Point::new(corner.x, corner.y));
    let start = PathEl::MoveTo(corners.next()?);
    Some(Arc::new(
        [start].into_iter().chain(corners.map(PathEl::LineTo)).chain([PathEl::ClosePath]).collect(),
    ))
}
