//! Presses an arrow into the plane that it lies in, along the line of sight.
//!
//! It looks the same, but no longer stands out of the plane on both sides, so that the later of two things there lies on
//! top. Everywhere else it stays solid.

use std::borrow::Cow;

use glam::{DAffine3, DMat3, DVec3};

use crate::render::camera::View;
use crate::scene::{DrawList, Instance, Scene};

/// A drawing has few, and each arrow is tried against them all.
const MOST_PLANES: usize = 32;
/// The cosine of the flattest angle of sight that is followed.
const GRAZING: f64 = 0.05;
/// What is left of its depth. With none, it would count as scaled to nothing.
const THICKNESS: f64 = 1e-9;
/// How far from a plane still lies in it, as a share of the distance from the camera.
const TOUCHING: f64 = 1e-7;

#[derive(Clone, Copy)]
struct Plane {
    normal: DVec3,
    point: DVec3,
}

pub(crate) fn with_arrows_flat<'a>(scene: &'a Scene, view: &View) -> Cow<'a, DrawList> {
    let mut world = Cow::Borrowed(&scene.world);
    if !scene.materials.iter().any(|material| material.is_line) {
        return world;
    }
    let (planes, ahead) = (planes(scene, view), view.rotation.row(2));
    let is_line = |instance: &Instance| scene.materials[instance.paint.material as usize].is_line;
    for (index, instance) in scene.world.instances.iter().enumerate().filter(|(_, it)| is_line(it)) {
        let (middle, axis) = (instance.transform.translation, instance.transform.matrix3.y_axis);
        let sight = if view.perspective { (middle - view.origin).normalize_or(ahead) } else { ahead };
        // Seen head-on, a drawing of nothing but marks has a plane too.
        let head_on =
            (ahead.abs().max_element() > 1.0 - TOUCHING).then_some(Plane { normal: ahead, point: middle });
        let holds = |plane: &Plane| plane.has(middle - axis, view) && plane.has(middle + axis, view);
        let facing = |plane: &Plane| plane.normal.dot(sight).abs();
        let holding = planes.iter().copied().chain(head_on).filter(holds);
        let found = holding.max_by(|a, b| facing(a).total_cmp(&facing(b)));
        if let Some(Plane { normal, .. }) = found.filter(|plane| facing(plane) > GRAZING) {
            let [x, y, z] =
                DVec3::AXES.map(|v| v - (1.0 - THICKNESS) * sight * (normal.dot(v) / normal.dot(sight)));
            let matrix3 = DMat3::from_cols(x, y, z) * instance.transform.matrix3;
            world.to_mut().move_instance(index, DAffine3 { matrix3, translation: middle });
        }
    }
    world
}

impl Plane {
    fn has(&self, point: DVec3, view: &View) -> bool {
        self.normal.dot(point - self.point).abs() <= TOUCHING * point.distance(view.origin)
    }
}

/// Those of the flat shapes and the text.
fn planes(scene: &Scene, view: &View) -> Vec<Plane> {
    let meshes = scene.world.instances.iter().filter_map(|instance| {
        let bounds = scene.mesh(instance).bounds;
        let thin = (0..3).find(|axis| bounds.min[*axis] == bounds.max[*axis])?;
        Some((&instance.transform, thin, bounds.min))
    });
    let arts = scene.world.arts.iter().map(|art| (&art.transform, 2, DVec3::ZERO));
    let mut planes: Vec<Plane> = Vec::new();
    for (transform, thin, corner) in meshes.chain(arts) {
        let normal = transform.matrix3.col((thin + 1) % 3).cross(transform.matrix3.col((thin + 2) % 3));
        let (normal, point) = (normal.normalize_or_zero(), transform.transform_point3(corner));
        let is_same =
            |known: &Plane| known.normal.cross(normal).length() <= TOUCHING && known.has(point, view);
        if normal != DVec3::ZERO && !planes.iter().any(is_same) {
            planes.push(Plane { normal, point });
        }
        if planes.len() == MOST_PLANES {
            break;
        }
    }
    planes
}
