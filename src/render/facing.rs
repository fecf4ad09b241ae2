//! Turns the lettering of 3D axes to face the camera, and fades any that would collide with an earlier one.

use std::borrow::Cow;

use glam::{DAffine3, DMat3, DVec3};
use kurbo::Rect;

use crate::render::camera::View;
use crate::scene::{DrawList, Scene};

/// In heights of the lettering: the gap at which it starts to fade, and how far it is brought towards the camera so that
/// a surface that it lies on does not cut it.
const CLEAR: f64 = 0.25;
const LIFT: f64 = 1.5;
/// Each is tried against this many before it, which is more than one graph has.
const NEIGHBOURS: usize = 400;

pub(super) fn with_lettering_facing<'a>(
    scene: &Scene,
    mut world: Cow<'a, DrawList>,
    view: &View,
) -> Cow<'a, DrawList> {
    if !scene.materials.iter().any(|material| material.faces_camera) {
        return world;
    }
    let [right, down, ahead] = [0, 1, 2].map(|row| view.rotation.row(row));
    let mut taken: Vec<Rect> = Vec::new();
    for (index, art) in scene.world.arts.iter().enumerate() {
        let faces_camera = scene.materials[art.paint.material as usize].faces_camera;
        let Some(bounds) = faces_camera.then(|| art.shape.bounds()).flatten() else { continue };
        let (point, size) = (art.transform.translation, art.transform.matrix3.x_axis.length());
        let sight = if view.perspective { (point - view.origin).normalize_or(ahead) } else { ahead };
        let axes = DMat3::from_cols(right, -down, -ahead) * size;
        let transform = DAffine3::from_mat3_translation(axes, point - LIFT * size * bounds.height() * sight);

        let seen = |x: f64, y: f64| view.screen(view.clip(transform.transform_point3(DVec3::new(x, y, 0.0))));
        let [a, b] = [seen(bounds.x0, bounds.y0), seen(bounds.x1, bounds.y1)];
        let own = Rect::from_points((a.x, a.y), (b.x, b.y));
        let gap = |other: &Rect| {
            (other.x0 - own.x1).max(own.x0 - other.x1).max(other.y0 - own.y1).max(own.y0 - other.y1)
        };
        let least = taken.iter().rev().take(NEIGHBOURS).map(gap).fold(f64::INFINITY, f64::min);
        let opacity = if least > 0.0 { (least / (CLEAR * own.height())).min(1.0) } else { 0.0 };
        taken.extend((opacity > 0.0 && view.clip(point).z >= view.near).then_some(own));
        world.to_mut().move_art(index, transform, opacity as f32);
    }
    world
}
