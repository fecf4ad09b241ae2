//! Colour, light, shadows and textures.

use super::*;

#[test]
fn unlit_colours_and_the_background_come_out_unchanged() {
    let mut studio = Studio::flat();
    studio.settings.background = [29.0 / 255.0, 32.0 / 255.0, 41.0 / 255.0, 1.0];
    let center = |value: u8| [f64::from(value % 16) * 5.0 - 40.0, f64::from(value / 16) * 5.0 - 40.0, 0.0];
    let color = |value: u8| [value, 255 - value, value / 2, 255];
    for value in 0..=255 {
        studio.solid(Solid::Rect, center(value), 4.0, linear(color(value)));
    }
    let picture = studio.render();
    for value in 0..=255 {
        assert_eq!(studio.at(&picture, center(value)), color(value));
        assert_eq!(studio.at(&picture, DVec3::from(center(value)) + 2.5), [29, 32, 41, 255]);
    }
}

/// A matt cube on a wide floor, with the sun 45 degrees up on its left.
fn cube_on_floor(color: [f32; 4]) -> Studio {
    let mut studio = Studio::new([1.0, 3.0, 3.0]);
    (studio.settings.width, studio.settings.height) = (480, 300);
    studio.sun([1.0, -1.0, 0.0], 0.1);
    studio.material(|material| material.finish.specular = 0.0);
    studio.solid(Solid::Plane, [0.0; 3], 5000.0, WHITE);
    studio.solid(Solid::Cube, [0.0, 0.5, 0.0], 1.0, color);
    studio
}

const SUNLIT: f64 = 0.1 + std::f64::consts::FRAC_1_SQRT_2;

#[test]
fn a_shadow_starts_at_the_foot_and_ends_softly_where_it_should() {
    let studio = cube_on_floor(RED);
    let picture = studio.render();
    for x in [0.52, 1.0, 1.44] {
        assert_light(studio.at(&picture, [x, 0.0, 0.4]), [0.1; 3]);
    }
    for point in [[1.57, 0.0, 0.0], [1.0, 0.0, 0.57], [-1.0, 0.0, 0.0]] {
        assert_light(studio.at(&picture, point), [SUNLIT; 3]);
    }
    assert!((srgb(0.2)..srgb(0.7)).contains(&studio.at(&picture, [1.495, 0.0, 0.0])[0]));
}

#[test]
fn transparent_things_cast_an_even_partial_shadow() {
    let studio = cube_on_floor(with_alpha(RED, 0.3));
    let picture = studio.render();
    for step in 0..40 {
        let point = [0.9 + 0.01 * f64::from(step), 0.0, 0.3];
        assert_light(studio.at(&picture, point), [0.1 + 0.7 * (SUNLIT - 0.1); 3]);
    }
}

#[test]
fn the_holes_of_an_image_let_the_sun_through() {
    let mut studio = cube_on_floor([0.0; 4]);
    let image = Picture { width: 4, height: 1, pixels: vec![[0; 4], [0; 4], BLACK, BLACK] };
    studio.material(|material| material.maps = vec![Map::new(Slot::Color, Arc::new(image))]);
    studio.solid(Solid::Plane, [-1.0, 1.0, 0.0], 1.0, WHITE);
    let picture = studio.render();
    assert_light(studio.at(&picture, [-0.3, 0.0, 0.3]), [SUNLIT; 3]);
    assert_light(studio.at(&picture, [0.3, 0.0, 0.3]), [0.1; 3]);
}

#[test]
fn a_still_shadow_does_not_change_when_something_else_moves() {
    let render = |x: f64| {
        let mut studio = cube_on_floor(RED);
        studio.solid(SPHERE, [x, 3.0, 40.0], 2.0, WHITE);
        studio.render()
    };
    assert!(render(0.0) == render(17.3));
}

#[test]
fn convex_and_flat_things_do_not_shadow_themselves() {
    let mut random = random(3);
    for round in 0..12 {
        let mut studio = Studio::new([1.0, 1.5, 2.5]);
        studio.sun([random(), -0.1 - random().abs(), random()], 0.1);
        let solid = [SPHERE, Solid::Cube, Solid::Plane][round % 3];
        studio.solid(solid, [0.0; 3], 1.0, WHITE);
        studio.solid(solid, [0.0; 3], 1.0, RED);
        // Out of the way, and broad enough to be taken for the ground.
        studio.solid(Solid::Cube, [0.0, -500.0, 0.0], 20.0, WHITE);
        let shadowed = studio.render();
        studio.settings.shadows = false;
        let pairs = shadowed.pixels.iter().zip(studio.render().pixels);
        let darker = pairs.filter(|(with, without)| without[0].saturating_sub(with[0]) > 6);
        assert_eq!(darker.count(), 0, "round {round}");
    }
}

#[test]
fn the_ground_shadows_what_is_under_it() {
    let mut studio = Studio::new([0.0, 1.0, 6.0]);
    studio.sun([0.0, -1.0, 0.0], 0.1);
    studio.solid(Solid::Plane, [0.0, 2.0, 0.0], 5.0, WHITE);
    studio.solid(Solid::Plane, [0.0, -1.0, 0.0], 2.0, WHITE);
    assert_light(studio.at(&studio.render(), [0.0, -1.0, 0.0]), [0.1; 3]);
}

fn textured(image: Picture, transform: DAffine3) -> (Studio, Picture) {
    let mut studio = Studio::flat();
    studio.material(|material| material.maps = vec![Map::new(Slot::Color, Arc::new(image))]);
    studio.mesh(Solid::Rect.mesh(), transform, WHITE);
    let picture = studio.render();
    (studio, picture)
}

#[test]
fn an_image_at_its_own_size_is_copied_exactly() {
    let pixels = (0..160 * 100u32).map(|n| [n as u8, (n / 7) as u8, (n * n) as u8, 255]).collect();
    let image = Picture { width: 160, height: 100, pixels };
    assert!(textured(image.clone(), DAffine3::from_scale(DVec3::new(160.0, 100.0, 1.0))).1 == image);
}

#[test]
fn a_distant_image_is_averaged_in_linear_light_and_hidden_colours_do_not_bleed() {
    for other in [BLACK, [0, 255, 0, 0]] {
        let pixels =
            (0..256 * 256).map(|n| if (n + n / 256) % 2 == 0 { [255, 0, 0, 255] } else { other }).collect();
        let (studio, picture) = textured(Picture { width: 256, height: 256, pixels }, place([0.0; 3], 37.0));
        (-15..15).for_each(|x| assert_light(studio.at(&picture, [f64::from(x), 3.0, 0.0]), [0.5, 0.0, 0.0]));
    }
}

#[test]
fn a_clear_background_stays_clear_under_a_shown_environment() {
    use crate::scene::{Environment, EnvironmentSource};
    let (mut studio, source) = (Studio::flat(), EnvironmentSource::Even(Vec3::X));
    studio.scene.lighting.environment = Some(Environment {
        source,
        strength: 1.0,
        rotation: glam::DMat3::IDENTITY,
        is_shown: true,
        blur: 0.0,
    });
    assert_eq!(studio.render().pixels[0], [255, 0, 0, 255]);
    studio.settings.background = [0.0; 4];
    assert_eq!(studio.render().pixels[0], [0; 4]);
}
