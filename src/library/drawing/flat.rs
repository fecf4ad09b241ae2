//! Flat shapes.

use super::meshes::{built_and_drawn, finished};
use super::solids::{draw, round};
use crate::geometry::shapes;
use crate::geometry::shapes::Solid;
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    let polygon = built_and_drawn(library, Native::new(polygon), &["points"]);
    library.heading("Flat shapes");
    library.add("circle(radius = 0.5, segments = 96)", "A disc in the xy plane.", "circle(1)").shape(
        |canvas: &mut Canvas, radius: f64, segments: f64| {
            round(canvas, segments, |segments| (Solid::Circle { segments }, DVec3::splat(radius)))
        },
    );
    library
        .add("rect(size = 1)", "A square in the xy plane, centred on the pen.", "rect(2)")
        .shape(|canvas: &mut Canvas, size: f64| draw(canvas, Solid::Rect, DVec3::splat(size)));
    library
        .add("rect(size)", "A rectangle of this width and height.", "rect((16, 9))")
        .shape(|canvas: &mut Canvas, size: DVec3| draw(canvas, Solid::Rect, size.with_z(1.0)));
    library
        .add(
            "polygon(points)",
            "A filled outline in the xy plane. It may be concave, or cross itself.",
            "polygon([(0, 1), (-1, -1), (0, -0.4), (1, -1)])",
        )
        .generic::<(Vec<DVec3>,)>(polygon);
}

fn polygon(context: &mut CallContext, points: Vec<DVec3>) -> Outcome<Arc<Mesh>> {
    let fault = |message: String| Fault::new(message).arg("points");
    if points.len() < 3 {
        return Err(fault(format!("a polygon needs at least 3 points, and this has {}", points.len())));
    }
    // Points that were turned within the plane may have picked up a rounding error.
    let depth = points[0].z;
    let tolerance = 1e-9 * points.iter().fold(0.0, |reach, point| point.abs().max_element().max(reach));
    if let Some(odd) = points.iter().position(|point| (point.z - depth).abs() > tolerance) {
        return Err(fault(format!("a polygon is flat in xy, but points 0 and {odd} differ in z"))
            .hint("turn the pen to the polygon's plane, or use `mesh(points, faces)`"));
    }
    let corners: Vec<DVec2> = points.iter().map(|point| point.truncate()).collect();
    finished(context, shapes::polygon(&corners, depth).map_err(fault)?)
}
