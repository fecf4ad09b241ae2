//! Making, reading, following and drawing paths.

use std::any::Any;

use crate::geometry::blend::Channel;
use crate::geometry::path::{Path, PathError};
use crate::library::drawing::pen::move_pen;
use crate::library::prelude::*;

impl Object for Path {
    fn describe(&self) -> String {
        format!("path of length {}", show_number(self.length()))
    }

    /// With the table of its lengths.
    fn work(&self) -> usize {
        100 * self.controls().len()
    }

    fn flatten(&self, channels: &mut Vec<Channel>, nums: &mut Vec<f64>) {
        for point in self.shape() {
            channels.extend([Channel::Number; 3]);
            nums.extend(point.to_array());
        }
    }

    fn rebuild(&self, nums: &[f64]) -> Option<Arc<dyn Object>> {
        Some(Arc::new(self.reshaped(nums.chunks_exact(3).map(DVec3::from_slice))))
    }

    fn mismatch(&self, other: &dyn Object) -> Option<String> {
        let is_alike = (other as &dyn Any).downcast_ref().is_some_and(|other| self.is_built_like(other));
        (!is_alike).then(|| {
            "to be blended, paths must be of one kind and differ only in where their points are".into()
        })
    }
}

impl Named for Path {
    const KIND: ObjectKind = ObjectKind { blends: true, is_made_early: true, ..ObjectKind::named("path") };
}

pub(super) fn declare(library: &mut Library) {
    library.heading("Paths");
    making(library);
    reading(library);
    library
        .add(
            "follow(path, fraction, upright = true)",
            "Moves the pen this fraction of the way along a path, with its front, +z, facing along it. With \
             `upright: false` it never flips, so it can go round a loop in the air.",
            "node car { follow(polyline([(0, 0, 0), (8, 0, 0)]), 0.25); cube() }\ncar.position ~= (2, 0, 0)",
        )
        .transform(|canvas: &mut Canvas, path: Arc<Path>, fraction: f64, upright: bool| {
            let (point, rotation) = path.frame(fraction, upright);
            move_pen(canvas, DAffine3::from_rotation_translation(rotation, point))
        });
    library
        .add(
            "draw(path, upto = 1, width, controls = false)",
            "Draws a path as a line, or the first `upto` of its length. With no `width` the line is thin at any \
             distance. `controls` adds the points that shape it, joined in order.",
            "draw(bezier([(0, 0), (1, 2), (2, -1), (3, 1)]), upto: time, width: 0.05, controls: true)",
        ).on(Scale::Share, &["upto"])
        .mark(draw);
}

fn made(path: Result<Path, PathError>) -> Outcome<Arc<Path>> {
    path.map(Arc::new).map_err(|(argument, message)| Fault::new(message).arg_at(argument))
}

fn making(library: &mut Library) {
    library
        .add(
            "polyline(points, closed = false)",
            "Straight lines from each point to the next.",
            "length(polyline([(0, 0), (3, 0), (3, 4)], closed: true)) ~= 12",
        )
        .pure(|points: Vec<DVec3>, closed: bool| made(Path::polyline(points, closed)));
    library
        .add(
            "hermite(p1, p4, r1, r4)",
            "The cubic that leaves `p1` with velocity `r1` and reaches `p4` with velocity `r4`.",
            "point(hermite((0, 0), (2, 0), (0, 4), (0, -4)), 0.5) ~= (1, 1)",
        )
        .pure(|p1: DVec3, p4: DVec3, r1: DVec3, r4: DVec3| made(Path::hermite(p1, p4, r1, r4)));
    library
        .add(
            "bezier(points)",
            "One Bézier curve of any degree: from the first point to the last, pulled towards the others.",
            "point(bezier([(0, 0), (1, 2), (2, 0)]), 0.5) ~= (1, 1)",
        )
        .pure(|points: Vec<DVec3>| made(Path::bezier(points)));
    library
        .add(
            "catmull_rom(points, closed = false)",
            "A smooth curve through every point. It is centripetal, so uneven spacing makes no loops.",
            "point(catmull_rom([(0, 0), (1, 2), (5, 0)]), 0.5) == (1, 2)",
        )
        .pure(|points: Vec<DVec3>, closed: bool| made(Path::catmull_rom(points, closed)));
    library
        .add(
            "bspline(points, degree = 3, closed = false)",
            "A very smooth curve near the points, with even knots. An open one starts and ends on them.",
            "point(bspline([(0, 0), (1, 2), (3, 2), (4, 0)], degree: 2), 0.5) ~= (2, 2)",
        )
        .pure(|points: Vec<DVec3>, degree: f64, closed: bool| made(Path::bspline(points, degree, closed)));
    library
        .add(
            "nurbs(points, weights, degree = 3, knots)",
            "A B-spline whose points each pull with a weight, which makes exact circles. `knots` has points + degree \
             + 1 numbers; without it they are clamped and even.",
            "length(nurbs([(1, 0), (1, 1), (0, 1)], [1, sqrt(0.5), 1], degree: 2)) ~= pi / 2",
        )
        .pure(|points: Vec<DVec3>, weights: Vec<f64>, degree: f64, knots: Option<Vec<f64>>| {
            made(Path::nurbs(points, &weights, degree, knots.as_deref()))
        });
    library
        .add(
            "beta_spline(points, bias = 1, tension = 0, closed = false)",
            "A uniform cubic B-spline with two more controls: `bias` skews it, and `tension` pulls it towards the \
             points. It reaches an end point only if that is given three times.",
            "point(beta_spline([(0, 0), (1, 6), (2, 0), (3, 0)]), 0) ~= (1, 4)",
        )
        .pure(|points: Vec<DVec3>, bias: f64, tension: f64, closed: bool| {
            made(Path::beta_spline(points, bias, tension, closed))
        });
}

fn reading(library: &mut Library) {
    library
        .add(
            "point(path, u)",
            "The point at the curve's own parameter, from 0 to 1. Even steps of `u` are not even in distance.",
            "point(polyline([(0, 0), (1, 0), (10, 0)]), 0.5) ~= (1, 0)",
        )
        .pure(|path: Arc<Path>, u: f64| path.point(u));
    library
        .add(
            "tangent(path, u)",
            "The direction of travel at `point(path, u)`, of length 1.",
            "tangent(bezier([(0, 0), (1, 2), (2, 0)]), 0.5) ~= (1, 0)",
        )
        .pure(|path: Arc<Path>, u: f64| path.tangent(u));
    library
        .add("length(path)", "The distance along a path.", "length(polyline([(0, 0), (3, 4)])) ~= 5")
        .pure(|path: Arc<Path>| path.length());
    library
        .add(
            "point_along(path, fraction)",
            "The point this fraction of the length along a path. It wraps on a closed path, and stops at the ends of \
             an open one.",
            "point_along(polyline([(0, 0), (1, 0), (10, 0)]), 0.5) ~= (5, 0)",
        )
        .pure(|path: Arc<Path>, fraction: f64| path.point_along(fraction));
}

fn draw(
    context: &mut CallContext,
    path: Arc<Path>,
    upto: f64,
    width: Option<f64>,
    controls: bool,
) -> Outcome<()> {
    let runs = path.traced(upto);
    context.spend(runs.iter().map(Vec::len).sum())?;
    let canvas = context.canvas();
    if controls {
        draw_controls(canvas, path.controls(), width);
    }
    for points in runs.into_iter().filter(|points| points.len() > 1) {
        canvas.stroke(points, width);
    }
    Ok(())
}

/// A faint polygon with a dot on each corner.
fn draw_controls(canvas: &mut Canvas, points: &[DVec3], width: Option<f64>) {
    let opacity = canvas.pen.opacity;
    canvas.pen.opacity *= 0.3;
    canvas.stroke(points.iter().copied(), None);
    canvas.pen.opacity = opacity;
    let bounds = Bounds::of(points.iter().copied());
    let dot = width.map_or(bounds.min.distance(bounds.max) / 50.0, |width| 2.5 * width);
    points.iter().for_each(|&point| canvas.stroke([point; 2], Some(dot)));
}
