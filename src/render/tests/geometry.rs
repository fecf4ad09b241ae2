//! What is seen where.

use glam::{I64Vec2, Vec4};

use super::*;
use crate::render::{DefaultView, SAMPLE_COUNTS, grid};

/// The rule of coverage, one sample at a time. Coordinates are subpixels from the top left.
fn covers([a, b, c]: [I64Vec2; 3], sample: I64Vec2) -> bool {
    let [a, b, c] = if (b - a).perp_dot(c - a) > 0 { [a, b, c] } else { [a, c, b] };
    [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| {
        let (edge, side) = (to - from, (to - from).perp_dot(sample - from));
        side > 0 || side == 0 && (edge.y < 0 || edge.y == 0 && edge.x > 0)
    })
}

#[test]
fn triangles_of_any_size_cover_what_the_plain_rule_says() {
    let mut random = random(1);
    for round in 0..30 {
        let mut studio = Studio::flat();
        studio.settings.samples = SAMPLE_COUNTS[round % 5];
        let (reach, count) =
            [(2.0, 40), (12.0, 20), (90.0, 2), (900.0, 1), (9000.0, 1), (5.0, 40)][round % 6];
        // On a grid of eighths of a pixel, many samples lie exactly on an edge.
        let mut point =
            |reach: f64| I64Vec2::new((random() * reach * 8.0) as i64, (random() * reach * 8.0) as i64) * 2;
        let triangles: Vec<_> = (0..count)
            .map(|_| {
                let center = I64Vec2::new(80, 50) * 16 + point(60.0);
                [center, center + point(reach), center + point(reach)]
            })
            .collect();
        let world =
            |corner: &I64Vec2| Vec3::new(corner.x as f32 / 16.0 - 80.0, 50.0 - corner.y as f32 / 16.0, 0.0);
        studio.mesh(soup(triangles.iter().flatten().map(world).collect()), DAffine3::IDENTITY, WHITE);

        let pattern = grid::pattern(studio.settings.samples);
        for (n, pixel) in (0..).zip(studio.render().pixels) {
            let corner = I64Vec2::new(n % 160, n / 160) * 16;
            let samples = pattern.iter().map(|&at| corner + glam::IVec2::from(at).as_i64vec2());
            let inside =
                samples.filter(|&sample| triangles.iter().any(|&triangle| covers(triangle, sample))).count();
            assert_light(pixel, [inside as f64 / pattern.len() as f64; 3]);
        }
    }
}

#[test]
fn shared_edges_cover_each_sample_once_even_through_the_near_plane() {
    for (segments, position) in [(8, [0.1, 0.2, 0.93]), (64, [0.5, -0.3, 0.2]), (32, [0.0, 0.99, 0.01])] {
        let mut studio = Studio::new(DVec3::from(position) * 0.9);
        studio.camera.target = studio.camera.position + DVec3::X;
        studio.camera.projection = Projection::Perspective { fov: 2.5 };
        studio.material(|material| (material.unlit, material.additive) = (true, true));
        let mesh = Mesh { closed: false, ..Solid::Sphere { segments }.mesh() };
        studio.mesh(mesh, DAffine3::IDENTITY, [0.25, 0.25, 0.25, 1.0]);
        studio.render().pixels.into_iter().for_each(|pixel| assert_light(pixel, [0.25; 3]));
    }
}

#[test]
fn depth_is_per_pixel_in_either_order() {
    for angles in [[0.5, -0.5], [-0.5, 0.5]] {
        let mut studio = Studio::unlit([0.0, 0.0, 3.0]);
        for angle in angles {
            let color = if angle > 0.0 { RED } else { BLUE };
            studio.mesh(Solid::Rect.mesh(), DAffine3::from_rotation_y(angle), color);
        }
        let picture = studio.render();
        assert_light(studio.at(&picture, [-0.05, 0.0, 0.0]), [1.0, 0.0, 0.0]);
        assert_light(studio.at(&picture, [0.05, 0.0, 0.0]), [0.0, 0.0, 1.0]);
    }
}

#[test]
fn the_later_of_two_in_one_plane_lies_on_top() {
    let mut random = random(2);
    for round in 0..24 {
        let mut studio = Studio::unlit([3.0 * random(), 0.6 + random().abs() * 3.0, 3.0]);
        if round % 3 == 0 {
            studio.camera.projection = Projection::Orthographic { height: 3.0 };
        }
        let lying =
            DAffine3::from_rotation_y(random()) * DAffine3::from_rotation_x(-std::f64::consts::FRAC_PI_2);
        studio.solid(Solid::Plane, [0.0; 3], [3.0, 1000.0][round % 2], BLUE);
        studio.outline(vec![square(0.4)], lying, GREEN);
        studio.stroke(&[[-0.3, 0.0, 0.0], [0.3, 0.0, 0.1]], None, GREEN);
        studio.mesh(Solid::Circle { segments: 64 }.mesh(), lying, RED);
        studio.mesh(Solid::Rect.mesh(), lying * place([0.0; 3], 0.9), [1.0, 0.0, 1.0, 0.5]);
        let together = studio.render();

        assert!(together.pixels.iter().all(|pixel| pixel[1] == 0), "round {round}");
        for step in 0..200 {
            let point = lying.transform_point3(DVec3::new(random(), random(), 0.0) * 0.2);
            assert_light(studio.at(&together, point), [1.0, 0.0, 0.5]);
            let (sin, cos) = libm::sincos(f64::from(step));
            assert_eq!(studio.at(&together, [0.8 * sin, 0.0, 0.8 * cos])[0].min(200), 200, "round {round}");
        }
    }
}

fn still_life(scale: f64, shift: DVec3) -> Studio {
    let mut studio = Studio::new(DVec3::new(2.0, 2.0, 4.0) * scale + shift);
    studio.camera.target = shift;
    for (solid, position, size) in
        [(Solid::Plane, [0.0; 3], 50.0), (Solid::Cube, [0.0, 0.5, 0.0], 1.0), (SPHERE, [-0.7, 0.5, 0.4], 0.5)]
    {
        let color = [0.8, 0.5, size as f32 % 1.0, 1.0];
        studio.mesh(solid.mesh(), place(shift.into(), scale) * place(position, size), color);
    }
    studio
}

#[test]
fn scale_and_distance_from_the_origin_do_not_matter() {
    let render = |scale, shift| {
        let mut studio = still_life(scale, shift);
        studio.settings.shadows = false;
        studio.render()
    };
    let plain = render(1.0, DVec3::ZERO);
    for (scale, shift) in [(1e-3, 0.0), (1e3, 0.0), (1e-12, 0.0), (1e12, 0.0), (1e-3, 1e6)] {
        assert!(differences(&plain, &render(scale, DVec3::splat(shift))) < 5, "{scale} at {shift}");
    }
    let shadow = |scale, shift| {
        let studio = still_life(scale, DVec3::splat(shift));
        studio.at(&studio.render(), DVec3::new(0.85, 0.0, -0.6) * scale + shift)
    };
    assert!(shadow(1.0, 0.0)[0] < still_life(1.0, DVec3::ZERO).at(&plain, [0.85, 0.0, -0.6])[0] - 40);
    assert_eq!([shadow(1e-3, 1e6), shadow(1e3, 0.0)], [shadow(1.0, 0.0); 2]);
}

#[test]
fn a_mirrored_solid_is_not_inside_out_and_a_flattened_one_is_gone() {
    let render = |scale: [f64; 3]| {
        let mut studio = Studio::new([2.0, 2.0, 3.0]);
        studio.mesh(Solid::Cube.mesh(), DAffine3::from_scale(scale.into()), WHITE);
        studio.render()
    };
    assert_eq!(differences(&render([1.0; 3]), &render([-1.0, 1.0, 1.0])), 0);
    assert_eq!(differences(&render([1.0; 3]), &render([-1.0; 3])), 0);
    for scale in [[0.0; 3], [1.0, 0.0, 1.0]] {
        assert!(render(scale).pixels.iter().all(|pixel| *pixel == BLACK));
    }
}

#[test]
fn any_line_of_sight_and_any_size_give_a_picture() {
    for (position, target) in [(DVec3::Y, DVec3::ZERO), (DVec3::NEG_Y, DVec3::ZERO), (DVec3::Z, DVec3::Z)] {
        for (width, height) in [(1, 1), (65, 3), (8192, 1), (1, 8192)] {
            let mut studio = Studio::unlit(position * 3.0);
            (studio.camera.target, studio.settings.width, studio.settings.height) =
                (target * 3.0, width, height);
            studio.solid(Solid::Cube, [0.0; 3], 3.0, RED);
            assert_light(studio.at(&studio.render(), DVec3::ZERO), [1.0, 0.0, 0.0]);
        }
    }
}

#[test]
fn attributes_are_linear_in_the_world() {
    let mut studio = Studio::unlit([0.0, 1.0, 1.0]);
    (studio.camera.target, studio.settings.samples) = (DVec3::new(0.0, 1.0, 0.0), 1);
    let mut mesh = Solid::Plane.mesh();
    mesh.colors = mesh.positions.iter().map(|point| Vec4::new(0.5 - point.z, 0.0, 0.0, 1.0)).collect();
    studio.mesh(mesh, place([0.0; 3], 40.0), WHITE);
    let picture = studio.render();
    for row in [60, 70, 99] {
        let distance = 50.0 / libm::tan(0.4) / (row as f64 + 0.5 - 50.0);
        assert_light(picture.pixels[row * 160 + 80], [0.5 + (distance - 1.0) / 40.0, 0.0, 0.0]);
    }
}

#[test]
fn projection_has_y_down_and_nothing_behind_the_camera() {
    let camera = Studio::new([0.0, 0.0, 2.0]).camera;
    let top = project(&camera, 160, 100, DVec3::new(0.0, 2.0 * libm::tan(0.4), 0.0)).unwrap();
    assert!(top.abs_diff_eq(glam::DVec2::new(80.0, 0.0), 1e-9));
    assert_eq!(project(&camera, 160, 100, DVec3::new(0.0, 0.0, 3.0)), None);
}

/// The share of the picture's height between the first and the last row with any red, and whether the red
/// keeps off all four sides.
fn framing(studio: &mut Studio) -> (f64, bool) {
    studio.camera = DefaultView::of(&studio.scene, 1.6).camera;
    let red: Vec<_> =
        (0..).zip(studio.render().pixels).filter(|(_, pixel)| pixel[0] > 0).map(|(n, _)| n).collect();
    let inside = red.iter().all(|n| (4..156).contains(&(n % 160)) && (4..96).contains(&(n / 160)));
    (f64::from(red[red.len() - 1] / 160 - red[0] / 160) / 100.0, inside)
}

#[test]
fn the_default_view_fills_the_picture_with_the_subject() {
    for (size, ground) in [(1e-3, false), (1.0, true), (1e3, false)] {
        let mut studio = Studio::flat();
        studio.solid(Solid::Cube, [5.0 * size, size / 2.0, 0.0], size, RED);
        if ground {
            studio.solid(Solid::Plane, [0.0; 3], 1000.0, BLUE);
        }
        let (height, inside) = framing(&mut studio);
        assert!(inside && height > if ground { 0.5 } else { 0.8 }, "{size}: {height}");
        assert!((studio.camera.position - studio.camera.target).min_element() > 0.0);
    }
}

#[test]
fn the_default_view_of_a_drawing_is_head_on() {
    let mut studio = Studio::flat();
    studio.solid(Solid::Rect, [3.0, 1.0, 0.0], 2.0, RED);
    studio.stroke(&[[2.0, -1.0, 0.0], [4.0, -1.0, 0.0]], Some(0.3), RED);
    let (height, inside) = framing(&mut studio);
    assert!(inside && height > 0.8);
    assert_eq!(studio.camera.position.truncate(), studio.camera.target.truncate());
    assert!(DefaultView::of(&Scene::default(), 1.0).camera.position.is_finite());
}
