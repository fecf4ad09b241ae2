//! Transparency, strokes, sprites, outlines, labels and the overlay.

use std::f64::consts::PI;

use super::*;
use crate::scene::Label;

#[test]
fn crossing_transparent_sheets_blend_by_depth_in_either_order() {
    for angles in [[0.5, -0.5], [-0.5, 0.5]] {
        let mut studio = Studio::flat();
        for angle in angles {
            let color = with_alpha(if angle > 0.0 { RED } else { BLUE }, 0.5);
            let transform = place([1.0, 0.0, 0.0], 80.0) * DAffine3::from_rotation_y(angle);
            studio.mesh(Solid::Rect.mesh(), transform, color);
        }
        let picture = studio.render();
        for step in 0..30 {
            let (x, y) = (f64::from(step) + 0.5, f64::from(step));
            assert_light(studio.at(&picture, [1.0 - x, y, 0.0]), [0.5, 0.0, 0.25]);
            assert_light(studio.at(&picture, [1.0 + x, y, 0.0]), [0.25, 0.0, 0.5]);
        }
    }
}

#[test]
fn every_kind_of_mark_takes_its_place_in_depth() {
    let colors = [RED, GREEN, BLUE, WHITE].map(|color| with_alpha(color, 0.5));
    for depths in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1], [1, 3, 0, 2]] {
        let mut studio = Studio::flat();
        let z = depths.map(|depth| depth as f64);
        studio.solid(Solid::Rect, [0.0, 0.0, z[0]], 30.0, colors[depths[0]]);
        studio.sprite([0.0, 0.0, z[1] as f32], 30.0, colors[depths[1]]);
        studio.stroke(&[[-9.0, 0.0, z[2]], [9.0, 0.0, z[2]]], Some(20.0), colors[depths[2]]);
        studio.outline(vec![square(30.0)], place([0.0, 0.0, z[3]], 1.0), colors[depths[3]]);
        let triangle = soup(vec![Vec3::X, Vec3::X * 40.0, Vec3::new(1.0, 40.0, 0.0)]);
        studio.mesh(triangle, place([0.0, 0.0, 1.5], 1.0), RED);
        let picture = studio.render();
        assert_light(studio.at(&picture, [-3.0, 3.0, 0.0]), [0.5625, 0.625, 0.75]);
        assert_light(studio.at(&picture, [3.0, 3.0, 0.0]), [0.75, 0.5, 0.75]);
    }
}

#[test]
fn a_heap_of_faint_layers_adds_up() {
    let mut studio = Studio::flat();
    (0..1500)
        .for_each(|n| studio.solid(Solid::Rect, [0.0, 0.0, f64::from(n % 7)], 6.0, with_alpha(RED, 0.001)));
    studio.sprite([0.0, 0.0, 9.0], 20.0, with_alpha(BLUE, 0.5));
    let red = 0.5 * (1.0 - libm::pow(0.999, 1500.0));
    assert_light(studio.at(&studio.render(), [1.5, 1.5, 0.0]), [red, 0.0, 0.5]);
}

#[test]
fn a_clear_background_gives_straight_alpha() {
    let mut studio = Studio::flat();
    studio.settings.background = [0.0, 1.0, 0.0, 0.0];
    studio.solid(Solid::Rect, [-30.0, 0.0, 0.0], 20.0, with_alpha(RED, 0.25));
    studio.solid(Solid::Rect, [30.0, 0.0, 0.0], 21.0, BLUE);
    let picture = studio.render();
    assert_eq!(studio.at(&picture, [-30.0, 0.0, 0.0]), [255, 0, 0, 64]);
    assert_eq!(studio.at(&picture, [40.5, 0.0, 0.0]), [0, 0, 255, 128]);
    assert_eq!(studio.at(&picture, [41.5, 0.0, 0.0]), [0, 255, 0, 0]);
}

#[test]
fn a_stroke_has_its_area_and_is_blended_once_at_joins() {
    let mut studio = Studio::flat();
    studio.stroke(&[[-60.0, -30.0, 0.0], [0.0, 15.0, 0.0], [20.0, 30.0, 0.0]], Some(7.0), WHITE);
    assert!((total_red(&studio.render()) / (700.0 + PI * 3.5 * 3.5) - 1.0).abs() < 0.005);

    let mut studio = Studio::flat();
    let zigzag = [[-60.0, 0.0, 0.0], [0.0, 9.0, 0.0], [-50.0, -9.0, 0.0], [-40.0, 30.0, 0.0]];
    studio.stroke(&zigzag, Some(9.0), with_alpha(RED, 0.5));
    assert_eq!(studio.render().pixels.iter().map(|pixel| pixel[0]).max(), Some(srgb(0.5)));
}

#[test]
fn a_line_on_a_floor_shows_in_its_whole_width() {
    let mut studio = Studio::unlit([1.0, 0.7, 3.0]);
    studio.solid(Solid::Plane, [0.0; 3], 400.0, BLUE);
    for n in -3..=3 {
        studio.stroke(&[[f64::from(n), 0.0, -9.0], [f64::from(n), 0.0, 9.0]], None, RED);
        studio.stroke(&[[-9.0, 0.0, f64::from(n)], [9.0, 0.0, f64::from(n)]], Some(0.05), RED);
    }
    let on_floor = total_red(&studio.render());
    studio.scene.world.instances.clear();
    assert!(on_floor > 500.0 && (on_floor / total_red(&studio.render()) - 1.0).abs() < 0.002);
}

#[test]
fn a_wire_cube_has_twelve_edges() {
    let mesh = Solid::Cube.mesh();
    assert_eq!(crate::render::prepare::PackedShape::new(&mesh).wires(&mesh).len(), 12);
    let mut studio = Studio::flat();
    studio.material(|material| material.wire = true);
    studio.solid(Solid::Cube, [0.0; 3], 41.0, WHITE);
    assert!((total_red(&studio.render()) - 4.0 * 41.0).abs() < 1.0);
}

#[test]
fn sprites_give_light_in_proportion_to_their_area() {
    // A glow of (1 - r²)² holds a third of the light of a disc.
    for (additive, share) in [(false, 1.0), (true, 1.0 / 3.0)] {
        for size in [0.5, 1.5, 6.0, 30.0] {
            let mut studio = Studio::flat();
            studio.material(|material| material.additive = additive);
            (0..4).for_each(|n| {
                studio.sprite([n as f32 * 35.3 - 50.0, n as f32 * 9.4 - 15.0, 0.0], size, WHITE)
            });
            let expected = share * PI * f64::from(size * size);
            assert!((total_red(&studio.render()) / expected - 1.0).abs() < 0.12, "{additive} {size}");
        }
    }
}

#[test]
fn sprites_are_sorted_and_additive_ones_add_up() {
    let mut studio = Studio::flat();
    studio.sprite([0.0, 0.0, 1.0], 20.0, with_alpha(RED, 0.5));
    studio.sprite([0.0, 0.0, -1.0], 20.0, BLUE);
    studio.material(|material| material.additive = true);
    [0.0, 2.0].into_iter().for_each(|z| studio.sprite([0.5, -0.5, z], 20.0, with_alpha(GREEN, 0.4)));
    assert_light(studio.at(&studio.render(), [0.5, -0.5, 0.0]), [0.5, 0.6, 0.5]);
}

#[test]
fn an_outline_covers_exactly_its_area() {
    let hole: Vec<_> = square(20.0).into_iter().rev().collect();
    for (angle, size) in [(0.0, 1.01), (0.3, 1.0), (2.0, 0.07)] {
        let mut studio = Studio::flat();
        let transform = place([-10.3, 0.2, 0.0], size) * DAffine3::from_rotation_z(angle);
        studio.outline(vec![square(60.0), hole.clone()], transform, WHITE);
        assert!((total_red(&studio.render()) / (3200.0 * size * size) - 1.0).abs() < 0.003);
    }
    let mut studio = Studio::flat();
    studio.outline(vec![square(1e5), square(30.0)], place([0.0, -5e4 + 30.25, 0.0], 1.0), WHITE);
    let picture = studio.render();
    for (y, light) in [(31.5, 0.0), (30.5, 0.25), (-40.0, 1.0)] {
        assert_light(studio.at(&picture, [75.0, y, 0.0]), [light; 3]);
    }
}

#[test]
fn a_label_is_never_hidden_and_has_a_halo() {
    let mut studio = Studio::flat();
    studio.solid(Solid::Rect, [0.0, 0.0, 10.0], 500.0, WHITE);
    let paint = studio.paint(WHITE);
    for point in [DVec3::new(20.0, 10.0, 0.0), DVec3::new(-40.0, 0.0, 600.0)] {
        studio.scene.labels.push(Label { shape: filled(vec![square(1.0)]), point, size: 0.6, paint });
    }
    let picture = studio.render();
    assert_light(studio.at(&picture, [34.5, 10.0, 0.0]), [1.0; 3]);
    assert!(studio.at(&picture, [35.5, 10.0, 0.0])[0] < 180);
    assert!((-70..0).all(|x| studio.at(&picture, [f64::from(x), 0.0, 0.0]) == [255; 4]));
}

#[test]
fn the_overlay_is_unlit_and_over_everything() {
    let mut studio = Studio::new([0.0, 0.0, 1.0]);
    studio.solid(Solid::Rect, [1.0, 0.5, -50.0], 0.4, RED);
    studio.solid(Solid::Rect, [1.2, 0.5, -50.0], 0.4, GREEN);
    studio.scene.overlay = std::mem::take(&mut studio.scene.world);
    studio.solid(Solid::Rect, [0.0, 0.0, 0.99], 5.0, BLUE);
    let picture = studio.render();
    let (red, green) = ([[255, 0, 0, 255]; 10], [[0, 255, 0, 255]; 10]);
    assert_eq!(picture.pixels[25 * 160 + 120..][..30], [red, green, green].concat());
    assert_eq!(picture.pixels[14 * 160 + 125][2].min(100), 100);
}
