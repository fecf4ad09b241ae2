//! A flat scene's frame: its world as the camera pans and zooms over it, then its labels, then its overlay.

use kurbo::{Affine, Vec2};

use super::Settings;
use crate::geometry::color::Color;
use crate::scene::{Art, Camera, Picture, Scene};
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
    let up = camera.up.truncate().normalize_or(glam::DVec2::Y) * zoom;
    let to_screen = Affine::new([up.y, up.x, -up.x, up.y, 0.0, 0.0])
        * Affine::translate((-camera.target.x, -camera.target.y));
    let thin = thin_width(height) / half.y;

    let mut frame = scene.flattened(&scene.world, thin / zoom).transformed(to_screen);
    for label in &scene.labels {
        let place = to_screen * kurbo::Point::new(label.point.x, label.point.y);
        let art = Art {
            shape: label.shape.clone(),
            transform: Default::default(),
            paint: label.paint,
            is_text: true,
        };
        let placed = Affine::scale(label.size.into()).then_translate(place.to_vec2());
        frame.append(art.head_on().transformed(placed), None);
    }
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
