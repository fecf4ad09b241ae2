//! A shape's bounds and area, and its curves as paths; and a path as a shape.

use std::convert::Infallible;

use glam::DVec4;
use kurbo::{BezPath, CubicBez, Line, ParamCurve, PathSeg, QuadBez, Stroke};

use super::common::{allow, flat, spatial};
use crate::geometry::path::Path;
use crate::library::prelude::*;
use crate::scene::bounds_of;
use crate::vector::{Brush, Piece, Shape, add_contour, fit_cubics, norm, split};

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            ".bounds(shape)",
            "The box round its curves, without the widths of its lines, as `.min` and `.max`.",
            "shape(rect(2)).bounds.max == (1, 1)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>| {
            context.spend(4 * shape.size()).map(|()| bounds_of(&shape))
        });
    library
        .add(
            ".area(shape)",
            "The area of what is filled. Overlaps count once, and holes and what is clipped away do not count.",
            "shape(ring(2, 1)).area ~= 3 * pi",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>| shape.area(&mut |work| context.spend(work)));
    library
        .add(
            "outline(shape)",
            "Its curves as a path. That hops from the end of one contour to the start of the next, with no length.",
            "length(outline(shape(rect((3, 1))))) ~= 8",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>| {
            let chains = chains(context, &shape)?;
            if chains.is_empty() {
                let fault = Fault::new("this shape is empty, and so has no outline").arg("shape");
                return Err(fault.hint("`outlines(shape)` gives a list of paths, which may be empty"));
            }
            Ok(Arc::new(Path::of_chains(&chains)))
        });
    library
        .add("outlines(shape)", "A path for each of its contours.", "count(outlines(shape(ring(2, 1)))) == 2")
        .pure(|context: &mut CallContext, shape: Arc<Shape>| -> Outcome<Vec<Arc<Path>>> {
            context.spend(25 * shape.size())?;
            Ok(chains(context, &shape)?.chunks(1).map(|chain| Arc::new(Path::of_chains(chain))).collect())
        });
}

fn chains(context: &mut CallContext, shape: &Shape) -> Outcome<Vec<Vec<[DVec3; 4]>>> {
    allow(context, 4 * shape.size())?;
    let mut chains = Vec::new();
    for piece in shape.pieces() {
        chains.extend(split(&piece.placed()).map(|(curves, _)| curves.into_iter().map(controls).collect()));
    }
    Ok(chains)
}

/// A line's are evenly spaced, so that `point` moves evenly along it.
fn controls(curve: PathSeg) -> [DVec3; 4] {
    let points = match (curve, curve.to_cubic()) {
        (PathSeg::Line(it), _) => [it.p0, it.eval(1.0 / 3.0), it.eval(2.0 / 3.0), it.p1],
        (_, it) => [it.p0, it.p1, it.p2, it.p3],
    };
    points.map(spatial)
}

/// A thin line, as `draw` makes of it, but with its curves kept.
pub(super) fn of_path(context: &mut CallContext, path: Arc<Path>) -> Outcome<Arc<Shape>> {
    let (curves, _) = curves_of(context, &path)?;
    Ok(Arc::new(Piece::stroked(curves, Brush::PEN, Stroke::new(0.0)).into()))
}

/// A path's curves, and the z that they share. Those of a high degree, or with weights, are followed by cubics.
pub(super) fn curves_of(context: &mut CallContext, path: &Path) -> Outcome<(BezPath, f64)> {
    let bounds = Bounds::of(path.controls().iter().copied());
    let size = bounds.min.distance(bounds.max);
    if bounds.max.z - bounds.min.z > 1e-9 * size {
        let fault = Fault::new("shapes are flat, but the points of this path differ in z").arg("path");
        return Err(fault.hint("make it in xy and turn the pen, or draw it with only `upto` and `width`"));
    }
    let mut curves = Vec::new();
    for (index, span) in path.spans().enumerate() {
        let point = |it: DVec4| flat(it.truncate() / it.w);
        let before = curves.len();
        match *span {
            [a, b] => curves.push(Line::new(point(a), point(b)).into()),
            [a, b, c] if a.w == b.w && b.w == c.w => {
                curves.push(QuadBez::new(point(a), point(b), point(c)).into())
            }
            [a, b, c, d] if span.iter().all(|it| it.w == a.w) => {
                curves.push(CubicBez::new(point(a), point(b), point(c), point(d)).into());
            }
            _ => {
                let mut along = |t| Ok::<_, Infallible>(flat(path.point_of_span(index, t)));
                let Ok(()) = fit_cubics(&mut along, (span.len() / 2).min(256), 1e-6 * size, &mut curves);
            }
        }
        context.spend(8 * span.len() * (curves.len() - before))?;
    }
    let meet = |last: &PathSeg, next: &PathSeg| norm(next.start() - last.end()) <= 1e-9 * size;
    let mut whole = BezPath::new();
    for chain in curves.chunk_by(meet) {
        add_contour(
            &mut whole,
            chain.iter().copied(),
            size > 0.0 && meet(&chain[chain.len() - 1], &chain[0]),
        );
    }
    Ok((whole, bounds.min.z))
}
