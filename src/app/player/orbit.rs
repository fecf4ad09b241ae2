//! Moving the camera by hand. Drags are in heights of the picture, with y down.

use std::f64::consts::PI;

use glam::{DQuat, DVec2, DVec3};

use crate::render::picture_axes;
use crate::scene::{Camera, Projection};

/// How near to straight up or down the camera may come, in radians.
const POLE: f64 = 0.01;
/// What one notch of the wheel leaves of the distance.
const ZOOM: f64 = 0.88;

/// Turns the scene about the target, as on a turntable.
pub(super) fn orbited(camera: Camera, drag: DVec2) -> Camera {
    let (up, (right, _)) = (camera.up.normalize_or(DVec3::Y), picture_axes(&camera));
    let offset = Some(camera.position - camera.target).filter(|it| it.length() > 0.0).unwrap_or(DVec3::Z);
    let from_pole = libm::acos(offset.normalize().dot(up).clamp(-1.0, 1.0));
    let tilt = (from_pole - drag.y * PI).clamp(POLE, PI - POLE) - from_pole;
    let turn = DQuat::from_axis_angle(up, -drag.x * PI) * DQuat::from_axis_angle(right, tilt);
    Camera { position: camera.target + turn * offset, ..camera }
}

/// Slides the view so that the target follows the pointer.
pub(super) fn panned(camera: Camera, drag: DVec2) -> Camera {
    let height = camera.projection.height_at(camera.position.distance(camera.target));
    let (right, up) = picture_axes(&camera);
    let shift = (up * drag.y - right * drag.x) * height;
    Camera { position: camera.position + shift, target: camera.target + shift, ..camera }
}

/// Positive notches come nearer.
pub(super) fn zoomed(camera: Camera, notches: f64) -> Camera {
    let factor = libm::pow(ZOOM, notches);
    let is_usable = |length: f64| (1e-9..1e12).contains(&(length * factor));
    let offset = camera.position - camera.target;
    match camera.projection {
        Projection::Perspective { .. } if is_usable(offset.length()) => {
            Camera { position: camera.target + offset * factor, ..camera }
        }
        Projection::Orthographic { height } if is_usable(height) => {
            Camera { projection: Projection::Orthographic { height: height * factor }, ..camera }
        }
        _ => camera,
    }
}

#[cfg(test)]
mod tests {
    use glam::{dvec2, dvec3};

    use super::*;
    use crate::render::project;

    const PROJECTIONS: [Projection; 2] =
        [Projection::Perspective { fov: 0.8 }, Projection::Orthographic { height: 3.0 }];

    fn camera(position: DVec3, projection: Projection) -> Camera {
        Camera { position, target: DVec3::ZERO, up: DVec3::Y, projection, focus: Default::default() }
    }

    #[test]
    fn the_near_side_of_the_scene_follows_the_drag() {
        let front = camera(dvec3(0.0, 0.0, 5.0), PROJECTIONS[0]);
        assert!(orbited(front, dvec2(0.5, 0.0)).position.abs_diff_eq(dvec3(-5.0, 0.0, 0.0), 1e-9));
        let above = dvec3(0.0, 1.0, 1.0).normalize() * 5.0;
        assert!(orbited(front, dvec2(0.0, 0.25)).position.abs_diff_eq(above, 1e-9));
    }

    #[test]
    fn it_stops_short_of_the_poles_and_can_leave_them() {
        let over = orbited(camera(dvec3(0.0, 0.0, 5.0), PROJECTIONS[0]), dvec2(0.0, 9.0)).position;
        assert!(over.z > 0.0 && over.y > 4.99, "{over}");
        let down = orbited(camera(dvec3(0.0, 5.0, 0.0), PROJECTIONS[0]), dvec2(0.0, -0.5)).position;
        assert!(down.abs_diff_eq(dvec3(0.0, 0.0, 5.0), 1e-9), "{down}");
        assert!(orbited(camera(DVec3::ZERO, PROJECTIONS[0]), dvec2(0.1, 0.1)).position.is_finite());
    }

    #[test]
    fn panning_keeps_the_target_under_the_pointer() {
        for projection in PROJECTIONS {
            let moved = panned(camera(dvec3(3.0, 2.0, 4.0), projection), dvec2(0.25, -0.1));
            let seen = project(&moved, 400, 200, DVec3::ZERO).unwrap();
            assert!(seen.abs_diff_eq(dvec2(250.0, 80.0), 1e-6), "{seen}");
        }
    }

    #[test]
    fn zooming_enlarges_and_never_reaches_the_target() {
        for projection in PROJECTIONS {
            let far = camera(dvec3(0.0, 0.0, 5.0), projection);
            let width = |camera: Camera| project(&camera, 400, 200, DVec3::X).unwrap().x - 200.0;
            assert!((width(far) / width(zoomed(far, 1.0)) - ZOOM).abs() < 1e-9);
            assert_eq!(zoomed(far, 1e4), far);
        }
    }
}
