//! The standard solids.

use crate::geometry::shapes::Solid;
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Solids");
    library
        .add("cube(size = 1)", "A cube, centred on the pen.", "cube(2)")
        .shape(|canvas: &mut Canvas, size: f64| draw(canvas, Solid::Cube, DVec3::splat(size)));
    library
        .add("cube(size)", "A box of this width, height and depth.", "cube(size: (2, 0.5, 1))")
        .shape(|canvas: &mut Canvas, size: DVec3| draw(canvas, Solid::Cube, size));

    let sphere = |canvas: &mut Canvas, radius: f64, segments: f64| {
        round(canvas, segments, |segments| (Solid::Sphere { segments }, DVec3::splat(radius)))
    };
    let cylinder = |canvas: &mut Canvas, radius: f64, height: f64, segments: f64| {
        round(canvas, segments, |segments| (Solid::Cylinder { segments }, DVec3::new(radius, height, radius)))
    };
    let cone = |canvas: &mut Canvas, radius: f64, height: f64, segments: f64| {
        round(canvas, segments, |segments| (Solid::Cone { segments }, DVec3::new(radius, height, radius)))
    };
    let capsule = |canvas: &mut Canvas, radius: f64, height: f64, segments: f64| {
        round(canvas, segments, |segments| Solid::capsule(radius, height, segments))
    };
    let torus = |canvas: &mut Canvas, radius: f64, thickness: f64, segments: f64| {
        round(canvas, segments, |segments| Solid::torus(radius, thickness, segments))
    };
    library
        .add(
            "sphere(radius = 0.5, segments = 32)",
            "A sphere, with half as many rings as segments.",
            "sphere(1)",
        )
        .shape(sphere);
    library
        .add(
            "cylinder(radius = 0.5, height = 1, segments = 32)",
            "A cylinder along y, centred on the pen. With six segments or fewer it is a prism.",
            "cylinder(0.2, 3)",
        )
        .shape(cylinder);
    library
        .add(
            "cone(radius = 0.5, height = 1, segments = 32)",
            "A cone with its tip up, centred half way up. With six segments or fewer it is a pyramid.",
            "cone(1, 2)",
        )
        .shape(cone);
    library
        .add(
            "capsule(radius = 0.25, height = 1, segments = 32)",
            "A cylinder along y with round ends, `height` from tip to tip.",
            "node pill { capsule(0.3, 2) }\npill.bounds.max ~= (0.3, 1, 0.3)",
        )
        .shape(capsule);
    library
        .add(
            "torus(radius = 0.5, thickness = 0.15, segments = 48)",
            "A ring about y. Its tube reaches `thickness` to every side of a circle of this `radius`.",
            "node ring { torus(1, 0.25) }\nring.bounds.max ~= (1.25, 0.25, 1.25)",
        )
        .shape(torus);

    let plane =
        |canvas: &mut Canvas, size: DVec2| draw(canvas, Solid::Plane, DVec3::new(size.x, 1.0, size.y));
    library
        .add("plane(size = 1)", "A level square, facing up.", "plane(10)")
        .shape(move |canvas: &mut Canvas, size: f64| plane(canvas, DVec2::splat(size)));
    library
        .add("plane(size)", "A level rectangle, x by z: `(8, 3)` or `(8, 0, 3)`.", "plane((8, 3))")
        .shape(move |canvas: &mut Canvas, size: DVec3| plane(canvas, level_size(size)));
}

pub(crate) fn draw(canvas: &mut Canvas, solid: Solid, scale: DVec3) {
    canvas.solid(solid, DAffine3::from_scale(scale));
}

/// Draws the solid and scale that `make` gives for a count of segments, once that is checked.
pub(crate) fn round(
    canvas: &mut Canvas,
    segments: f64,
    make: impl FnOnce(u32) -> (Solid, DVec3),
) -> Outcome<()> {
    let (fewest, most) = Solid::SEGMENTS.into_inner();
    let is_allowed = Solid::SEGMENTS.contains(&(segments as u32));
    require(is_allowed, "segments", format_args!("be from {fewest} to {most}"))?;
    let (solid, scale) = make(segments as u32);
    draw(canvas, solid, scale);
    Ok(())
}

/// The x and z of something level, which may be written with two parts or three.
pub(crate) fn level_size(size: DVec3) -> DVec2 {
    DVec2::new(size.x, if size.z == 0.0 { size.y } else { size.z })
}
