//! Suits a file's lights to a picture. glTF states no exposure, and says nothing of shadows.

use std::f64::consts::PI;

use glam::{DAffine3, DVec3};

use crate::engines::rig::{Light, Part, Pose, Shining, Skinning};
use crate::geometry::Mesh;

/// Light that is stronger than this, on the surfaces that it reaches, whites the picture out.
const GLARE: f64 = 8.0;
/// Light that is weaker than this is too dim to be what its maker saw.
const GLOOM: f64 = 0.05;
/// Blender multiplies its watts by this.
const LUMENS_PER_WATT: f64 = 683.0;
/// The share of the lit area that may be brighter than the level that is measured.
const HIGHLIGHTS: f64 = 0.25;
/// About how many triangles the light is measured on.
const SAMPLES: usize = 2000;
/// No more triangles than this are looked at to find the lamps that are inside something.
const MOST_ENCLOSING: usize = 4_000_000;

/// The lights of `rest`, dimmed alike if they would white it out, and without shadows where they are shut in.
pub(super) fn metered(rest: &Pose, generator: &str) -> Vec<Light> {
    let mut lights = rest.skeleton().fittings.lights.clone();
    let posed = |part: &Part| part.posed(rest, Skinning::Linear);
    let shapes: Vec<_> = rest.skeleton().drawn_parts().map(posed).collect();
    let shapes = || shapes.iter().map(|(mesh, transform)| (&**mesh, *transform));
    let shining: Vec<Shining> = lights.iter().take(SAMPLES).map(|light| light.shining(rest)).collect();
    let level = level(shapes(), &shining);
    let gain = match level / LUMENS_PER_WATT {
        // The lights of our own export are as its script had them.
        _ if level <= GLARE || generator == "Anim" => 1.0,
        GLOOM..=GLARE if generator.contains("Blender") => 1.0 / LUMENS_PER_WATT,
        _ => 1.0 / level,
    };
    lights.iter_mut().for_each(|light| light.gain *= gain);

    let mut allowance = MOST_ENCLOSING;
    for (light, shining) in lights.iter_mut().zip(&shining) {
        let Shining::Lamp(lamp) = shining else { continue };
        let is_shut_in = shapes().any(|(mesh, transform)| {
            let point = transform.inverse().transform_point3(lamp.position);
            let is_near = point.is_finite() && mesh.bounds.distance_squared(point) == 0.0;
            allowance = allowance.saturating_sub(if is_near { mesh.triangles.len() } else { 0 });
            is_near && allowance > 0 && winding(mesh, point) > 0.5
        });
        light.shadows = light.shadows.or(is_shut_in.then_some(false));
    }
    lights
}

/// The strength of the light on the brighter of the surfaces that it reaches, as if they faced it and nothing shaded them.
fn level<'a>(shapes: impl Iterator<Item = (&'a Mesh, DAffine3)> + Clone, lights: &[Shining]) -> f64 {
    let stride = shapes.clone().map(|(mesh, _)| mesh.triangles.len()).sum::<usize>() / SAMPLES + 1;
    let triangles =
        shapes.flat_map(|(mesh, transform)| mesh.triangles.iter().map(move |it| (mesh, transform, it)));
    let sample = |(mesh, transform, triangle): (&Mesh, DAffine3, &[u32; 3])| {
        let [a, b, c] =
            triangle.map(|corner| transform.transform_point3(mesh.positions[corner as usize].as_dvec3()));
        let light: f64 = lights.iter().map(|light| strength_at(light, (a + b + c) / 3.0)).sum();
        // By the area alone, a wide floor far from the lamps would hide the glare on all that stands near them.
        (light, (b - a).cross(c - a).length().sqrt())
    };
    let is_lit = |(light, weight): &(f64, f64)| *light > 0.0 && light.is_finite() && weight.is_finite();
    let mut samples: Vec<(f64, f64)> = triangles.step_by(stride).map(sample).filter(is_lit).collect();
    samples.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut spare = HIGHLIGHTS * samples.iter().map(|(_, weight)| weight).sum::<f64>();
    let usual = samples.iter().find(|(_, weight)| {
        spare -= weight;
        spare <= 0.0
    });
    // A file of lights alone is taken to shine on its origin.
    let at_origin =
        || lights.iter().map(|light| strength_at(light, DVec3::ZERO)).filter(|it| it.is_finite()).sum();
    usual.map_or_else(at_origin, |(light, _)| *light)
}

fn strength_at(light: &Shining, point: DVec3) -> f64 {
    match light {
        Shining::Sun(sun) => sun.color.max_element().into(),
        Shining::Lamp(lamp) => {
            let way = point - lamp.position;
            let is_in_cone = lamp.cone.is_none_or(|cone| way.angle_between(cone.axis) <= cone.outer);
            let is_reached = is_in_cone && way.length() < lamp.range;
            if is_reached { f64::from(lamp.color.max_element()) / way.length_squared() } else { 0.0 }
        }
    }
}

/// 1 inside a closed mesh and 0 outside: its solid angle, by Van Oosterom and Strackee's formula, over a sphere's.
fn winding(mesh: &Mesh, point: DVec3) -> f64 {
    let half_angle = |triangle: &[u32; 3]| {
        let [a, b, c] =
            triangle.map(|corner| (mesh.positions[corner as usize].as_dvec3() - point).normalize_or_zero());
        libm::atan2(a.dot(b.cross(c)), 1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    mesh.triangles.iter().map(half_angle).sum::<f64>() / (2.0 * PI)
}
