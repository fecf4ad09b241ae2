//! A flat scene's frame: its world as the camera pans and zooms over it, and then its overlay.

use glam::{DAffine3, DMat3, DVec2, DVec3};
use kurbo::{Affine, Vec2};

use super::Settings;
use crate::geometry::color::Color;
use crate::scene::{Art, Camera, Label, Picture, Scene};
use crate::vector::{Painter, Painting, Shape};

/// The width of a thin line as a share of the picture's height: a pixel and a half in 720.
const THIN: f64 = 1.5 / 720.0;

/// What a line of no width is drawn as, in pixels.
pub(crate) fn thin_width(height: usize) -> f64 {
    (THIN * height as f64).max(1.0)
}

/// All that a frame shows over its background, in pixels with y down.
pub(crate) fn flat_frame(scene: &Scene, camera: &Camera, (width, height): (usize, usize)) -> Shape {
    let half = Vec2::new(width as f64, height as f64) / 2.0;
    let from_screen = Affine::new([half.y, 0.0, 0.0, -half.y, half.x, half.y]);
    let zoom = 2.0 / camera.projection.height_at(camera.position.distance(camera.target));
    let up = camera.up.truncate().normalize_or(DVec2::Y) * zoom;
    let to_screen = Affine::new([up.y, up.x, -up.x, up.y, 0.0, 0.0])
        * Affine::translate((-camera.target.x, -camera.target.y));
    let thin = thin_width(height) / half.y;

    // Labels stay upright, and of one size.
    let unzoomed = DMat3::from_cols(-up.perp().extend(0.0), up.extend(0.0), DVec3::Z) / (zoom * zoom);
    let pinned = |label: &Label| Art {
        shape: label.shape.clone(),
        transform: DAffine3::from_mat3_translation(unzoomed * f64::from(label.size), label.point),
        paint: label.paint,
        is_text: true,
    };
    let labels: Vec<Art> = scene.labels.iter().map(pinned).collect();
    let mut frame = scene.flattened_with(&scene.world, &labels, thin / zoom).transformed(to_screen);
    frame.append(scene.flattened(&scene.overlay, thin), None);
    frame.transformed(from_screen)
}

pub(super) fn draw(
    painter: &mut Painter,
    scene: &Scene,
    camera: &Camera,
    settings: &Settings,
    out: &mut Picture,
) {
    let painting = Painting {
        transform: Affine::IDENTITY,
        pen: Color::from_slice(&[1.0; 4]),
        thin: thin_width(settings.height),
        background: Some(Color::from_slice(&settings.background.map(f64::from))),
    };
    painter.paint(&flat_frame(scene, camera, (settings.width, settings.height)), painting, out);
}
