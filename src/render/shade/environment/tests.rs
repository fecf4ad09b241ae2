//! Light from all round, against closed forms and plain integrals.
#![expect(
    clippy::disallowed_methods,
    reason = "the expected values need not be the same to the bit everywhere"
)]

use std::f32::consts::{PI, TAU};

use fearless_simd::Fallback;
use glam::{DVec3, IVec2};

use super::*;
use crate::scene::{HdrPicture, Picture, Sky};

/// The middle of a face of the cube, an edge, a corner, both poles, the image's seam, and nowhere special.
fn directions() -> [Vec3; 7] {
    [
        (1.0, 0.0, 0.0),
        (1.0, 0.0, -1.0),
        (-1.0, 1.0, 1.0),
        (0.0, 1.0, 0.0),
        (0.0, -1.0, 0.0),
        (0.0, 0.0, 1.0),
        (0.3, -0.5, -0.8),
    ]
    .map(|parts| Vec3::from(parts).normalize())
}

/// What each pixel of an image 512 by 256 makes of its direction.
fn pixels(pixel: impl Fn(Vec3) -> [u8; 4]) -> Vec<[u8; 4]> {
    let direction = |n: usize| {
        let (round, down) =
            (((n % 512) as f32 + 0.5) / 512.0 * TAU - PI, ((n / 512) as f32 + 0.5) / 256.0 * PI);
        Vec3::new(round.sin() * down.sin(), down.cos(), -round.cos() * down.sin())
    };
    (0..512 * 256).map(direction).map(pixel).collect()
}

fn hdr(light: impl Fn(Vec3) -> f32) -> EnvironmentSource {
    let pixels = pixels(|direction| {
        let power = (light(direction) * 1.01).log2().floor() + 1.0;
        let level = (light(direction) * (8.0 - power).exp2()).round() as u8;
        [level, level, level, (power + 128.0) as u8]
    });
    EnvironmentSource::Hdr(Arc::new(HdrPicture { width: 512, height: 256, pixels }))
}

fn sky(degrees: f64, haze: f32) -> EnvironmentSource {
    EnvironmentSource::Sky(Sky { height: degrees.to_radians(), haze, ground: Vec3::splat(0.3), size: 0.02 })
}

fn view(rotation: DMat3) -> View {
    View::parallel(DVec3::ZERO, rotation, 1.0, IVec2::splat(200))
}

fn environment(source: EnvironmentSource) -> Environment {
    Environment { source, strength: 1.0, rotation: DMat3::IDENTITY, is_shown: true, blur: 0.0 }
}

/// Eye space is the world's.
fn surroundings(environment: &Environment) -> Surroundings {
    Surroundings::new(environment, &view(DMat3::IDENTITY), &mut Panoramas::default())
}

fn first(light: Vectors<Fallback>) -> Vec3 {
    Vec3::new(light.x[0], light.y[0], light.z[0])
}

fn diffuse(around: &Surroundings, normal: Vec3) -> Vec3 {
    first(around.diffuse(Fallback::new(), Vectors::splat(Fallback::new(), normal)))
}

fn reflection(around: &Surroundings, direction: Vec3, roughness: f32) -> Vec3 {
    let simd = Fallback::new();
    first(around.reflection(simd, Vectors::splat(simd, direction), floats(simd, roughness)))
}

fn shown(around: &Surroundings, direction: Vec3) -> Vec3 {
    first(around.shown(Fallback::new(), Vectors::splat(Fallback::new(), direction), 0.002))
}

/// Over the sphere, of a function of the angle from a pole.
fn integral(of: impl Fn(f32) -> f32) -> f32 {
    (0..4000).map(|n| (n as f32 + 0.5) / 4000.0 * PI).map(|angle| of(angle) * angle.sin()).sum::<f32>()
        * TAU
        * PI
        / 4000.0
}

/// The split sum's lobe, which integrates to 1.
fn lobe(roughness: f32) -> impl Fn(f32) -> f32 {
    let shape = move |angle: f32| {
        angle.cos().max(0.0) / (1.0 + (roughness.powi(4) - 1.0) * (angle / 2.0).cos().powi(2)).powi(2)
    };
    let whole = integral(shape);
    move |angle| shape(angle) / whole
}

/// At an angle from `from`.
fn aside(from: Vec3, angle: f32) -> Vec3 {
    from * angle.cos() + from.any_orthonormal_vector() * angle.sin()
}

#[track_caller]
fn assert_near(actual: f32, expected: f32, within: f32) {
    assert!((actual - expected).abs() <= within, "{actual} is not within {within} of {expected}");
}

#[test]
fn an_image_of_one_colour_gives_that_colour_every_way() {
    for (width, height) in [(1, 1), (7, 3), (2, 1500)] {
        let picture = Arc::new(Picture::filled(width, height, [255, 0, 255, 255]));
        let around =
            surroundings(&Environment { strength: 2.0, ..environment(EnvironmentSource::Picture(picture)) });
        for direction in directions() {
            let reflections =
                [0.0, 0.1, 0.3, 0.6, 1.0].map(|roughness| reflection(&around, direction, roughness));
            for light in
                reflections.into_iter().chain([diffuse(&around, direction), shown(&around, direction)])
            {
                assert!(light.abs_diff_eq(Vec3::new(2.0, 0.0, 2.0), 2e-3), "{light}");
            }
        }
    }
}

#[test]
fn a_slope_of_light_is_flattened_by_the_mean_cosine_of_the_lobe_in_any_view() {
    let (slope, turn) = (Vec3::new(0.48, 0.6, -0.64), DMat3::from_rotation_y(1.0));
    let turned = surroundings(&Environment { rotation: turn, ..environment(hdr(|it| 1.2 + it.dot(slope))) });
    let mirror = DMat3::from_rotation_x(0.7) * DMat3::from_diagonal(DVec3::new(1.0, -1.0, 1.0));
    for to_eye in [DMat3::IDENTITY, mirror] {
        let (around, slope) = (turned.seen_from(&view(to_eye)), (to_eye * turn).as_mat3() * slope);
        for direction in directions() {
            let rise = direction.dot(slope);
            assert_near(diffuse(&around, direction).x, 1.2 + rise * 2.0 / 3.0, 0.005);
            assert_near(reflection(&around, direction, 0.0).x, 1.2 + rise, 0.01);
            for roughness in [0.15, 0.3, 0.5, 0.6, 0.85, 1.0] {
                let lobe = lobe(roughness);
                let cosine = integral(|angle| lobe(angle) * angle.cos());
                assert_near(reflection(&around, direction, roughness).x, 1.2 + rise * cosine, 0.025);
            }
        }
    }
}

#[test]
fn a_small_light_spreads_into_the_lobe_of_ggx_wherever_it_is() {
    for middle in directions() {
        let pixels = pixels(|it| if it.angle_between(middle) < 0.03 { [255; 4] } else { [0, 0, 0, 255] });
        let rows = pixels.chunks(512).zip(0..).map(|(row, y)| {
            row.iter().filter(|pixel| pixel[0] > 0).count() as f32 * ((y as f32 + 0.5) / 256.0 * PI).sin()
        });
        let area = rows.sum::<f32>() * (PI / 256.0).powi(2);
        let picture = Arc::new(Picture { width: 512, height: 256, pixels });
        let around = surroundings(&environment(EnvironmentSource::Picture(picture)));
        for roughness in [0.25, 0.354, 0.5, 0.707, 1.0] {
            let lobe = lobe(roughness);
            for angle in [0.0, 0.5, 1.0, 2.0, 3.0].map(|widths| widths * roughness * roughness) {
                let light = reflection(&around, aside(middle, angle), roughness).x / area;
                assert_near(light / lobe(0.0), lobe(angle) / lobe(0.0), 0.12);
            }
        }
    }
}

#[test]
fn nothing_jumps_at_an_edge_a_pole_or_a_change_of_roughness() {
    let around = surroundings(&environment(hdr(|it| {
        2.0 + (9.0 * it.x + 1.0).sin() * (7.0 * it.y + 5.0 * it.z).cos()
    })));
    for direction in directions() {
        for roughness in [0.0, 0.125, 0.25, 0.5, 1.0] {
            let here = reflection(&around, direction, roughness).x;
            for step in Vec3::AXES.into_iter().flat_map(|axis| [axis * 1e-4, axis * -1e-4]) {
                assert_near(
                    reflection(&around, (direction + step).normalize(), roughness + step.x).x,
                    here,
                    0.004,
                );
            }
        }
    }
}

#[test]
fn a_sun_is_taken_out_with_all_its_light_and_is_still_shown() {
    for middle in directions() {
        let light = |angle: f32| 0.5 + 2000.0 * (-(angle / 0.02).powi(2)).exp();
        let environment = environment(hdr(|it| light(it.angle_between(middle))));
        let around = surroundings(&environment);
        let sun = around.sun().unwrap();
        assert!(sun.direction.as_vec3().abs_diff_eq(-middle, 2e-3));
        let facing = integral(|angle| light(angle) * angle.cos().max(0.0)) / PI;
        assert_near(sun.color.x + diffuse(&around, middle).x, facing, 0.03);
        assert_near(diffuse(&around, middle).x, 0.5, 0.01);
        assert!(reflection(&around, middle, 0.0).x < 2.0 && shown(&around, middle).x > 1000.0);
        for blur in [0.25, 0.5, 1.0] {
            let (blurred, lobe) = (surroundings(&Environment { blur, ..environment.clone() }), lobe(blur));
            assert_near(shown(&blurred, middle).x / integral(|angle| light(angle) * lobe(angle)), 1.0, 0.06);
        }
    }
}

#[test]
fn a_wide_light_or_a_weak_one_is_no_sun() {
    for (radius, light) in [(0.3, 1000.0), (0.02, 100.0)] {
        let source = hdr(|it| if it.angle_between(Vec3::X) < radius { light } else { 1.0 });
        assert!(surroundings(&environment(source)).sun().is_none());
    }
}

#[test]
fn the_sun_reddens_as_it_sinks_and_a_day_passes_without_a_jump() {
    let sun = |degrees| surroundings(&environment(sky(degrees, 0.2))).sun().unwrap();
    let blueness = [80.0, 30.0, 10.0, 2.0].map(|degrees| sun(degrees).color.z / sun(degrees).color.x);
    assert!(blueness.is_sorted_by(|a, b| a > b) && blueness[0] > 0.8 && blueness[3] < 0.2);
    assert!(sun(30.0).direction.abs_diff_eq(DVec3::new(0.0, -0.5, 0.75f64.sqrt()), 1e-9));
    assert!(sun(-30.0).direction.y < 0.0 && sun(-30.0).color.z > sun(-30.0).color.x);

    for haze in [0.0, 1.0] {
        let light = |degrees: f64| {
            let around = surroundings(&environment(sky(degrees, haze)));
            let direct = |normal: Vec3| {
                around.sun().map_or(0.0, |it| it.color.x * (-it.direction.as_vec3()).dot(normal).max(0.0))
            };
            directions().map(|normal| diffuse(&around, normal).x + direct(normal))
        };
        for degrees in [-90.0, -14.0, -7.0, -5.0, -2.0, 0.0, 90.0, 180.0] {
            for (before, after) in light(degrees - 0.01).into_iter().zip(light(degrees + 0.01)) {
                assert!(before > 0.0);
                assert_near(before, after, 0.01);
            }
        }
    }
}

#[test]
fn a_panorama_is_made_once_whatever_its_turn_and_strength() {
    let mut cache = Panoramas::default();
    for source in [sky(20.0, 0.2), hdr(|_| 1.0)] {
        let [a, b] = [1.0, 2.0].map(|it| {
            let rotation = DMat3::from_rotation_y(it);
            let environment = Environment { strength: it as f32, rotation, ..environment(source.clone()) };
            Surroundings::new(&environment, &view(rotation), &mut cache).panorama.unwrap()
        });
        assert!(Arc::ptr_eq(&a, &b));
    }
}
