//! The same scene gives the same bits, however it is computed.

use glam::{DQuat, Vec4};

use super::*;
use crate::render::{Instructions, SAMPLE_COUNTS};
use crate::scene::{
    Bloom, Cone, Environment, EnvironmentSource, Fog, Label, Lamp, Occlusion, Sky, Volume, VolumeLook, Voxels,
};
use crate::typeset::text;

/// Some of everything, some of it through the near plane.
fn mixed_scene(seed: u64) -> Studio {
    let (mut studio, mut random) = (Studio::new([1.0, 2.0, 6.0]), random(seed));
    studio.settings =
        Settings { width: 203, height: 131, samples: SAMPLE_COUNTS[seed as usize % 5], ..studio.settings };
    studio.settings.background = [0.1, 0.2, 0.3, if seed.is_multiple_of(2) { 1.0 } else { 0.4 }];
    if seed % 3 == 2 {
        studio.camera.projection = Projection::Orthographic { height: 7.0 };
    }
    // Each effect is alone in one scene, and with the others in another.
    let has = |effect: u64| seed % 6 == effect || seed % 6 >= 4;
    studio.camera.focus.aperture = if has(1) { 0.9 } else { 0.0 };
    studio.scene.lighting.bloom = has(2).then_some(Bloom { strength: 1.0, size: 0.3 });
    studio.scene.lighting.occlusion = has(3).then_some(Occlusion { strength: 1.0, radius: None });
    studio.sun([1.0, -2.0, -1.0], 0.2);
    studio.scene.lighting.lamps.push(Lamp::new(DVec3::new(1.0, 1.0, 2.0), Vec3::splat(0.3)));
    let pixels = (0..35 * 21).map(|n| [n as u8, (n * 7) as u8, 200, (n * 3) as u8 | 64]).collect();
    let image = Arc::new(Picture { width: 35, height: 21, pixels });
    let sky = |height| EnvironmentSource::Sky(Sky { height, haze: 0.3, ground: Vec3::splat(0.3), size: 0.1 });
    let source = match seed % 6 {
        1 => Some(sky(0.1)),
        2 => Some(sky(-0.4)),
        4 => Some(EnvironmentSource::Picture(image.clone())),
        _ => None,
    };
    let rotation = glam::DMat3::from_rotation_x(-0.4);
    studio.scene.lighting.environment =
        source.map(|source| Environment { source, strength: 0.7, rotation, is_shown: true, blur: 0.1 });
    vary_light(&mut studio, seed);
    studio.material(|material| material.finish.mirror = (seed % 2) as f32 * 0.3);
    studio.solid(Solid::Plane, [0.0, -1.5, 0.0], 300.0, WHITE);
    for n in 0..60 {
        studio.material(|material| {
            (material.finish.roughness, material.unlit, material.wire) =
                (n as f32 / 60.0, n % 11 == 0, n == 17);
            material.additive = n % 7 == 0;
            material.finish.soft = (n % 3) as f32;
            material.finish.emit = Vec3::X * (n % 9 / 7 * n) as f32;
            material.maps = Vec::from_iter((n % 4 == 0).then(|| Map::new(Slot::Color, image.clone())));
            let slots =
                [Slot::Normals, Slot::RoughnessAndMetal, Slot::Emit, Slot::CoatNormals, Slot::Occlusion];
            material.maps.extend(slots.get(n % 9).map(|slot| Map::new(*slot, image.clone())));
            let (every, finish) = (|period: usize| f32::from(n % period == 1), &mut material.finish);
            (finish.metal, finish.coat, finish.glass, finish.mirror) = (every(5), every(6), every(4), 0.0);
            finish.is_solid = n % 8 == 1;
        });
        let [at, to, turn] = [(); 3].map(|()| DVec3::new(4.0 * random(), 2.0 * random(), 6.0 * random()));
        let color = [random().abs() as f32, 0.6, random().abs() as f32, if n % 5 < 2 { 0.5 } else { 1.0 }];
        let transform =
            DAffine3::from_scale_rotation_translation(to * 0.2, DQuat::from_scaled_axis(turn), at);
        let mut mesh = [Solid::Cube, SPHERE, Solid::Rect][n % 3].mesh();
        if n % 8 < 2 {
            mesh.colors = mesh.positions.iter().map(|point| point.abs().extend(1.0)).collect::<Vec<Vec4>>();
        }
        studio.mesh(mesh, transform, color);
        studio.sprite(to.as_vec3().into(), random() as f32 * 0.5, color);
        if n % 6 == 0 {
            studio.stroke(&[at.into(), to.into(), turn.into()], (n % 12 == 0).then_some(0.1), color);
            studio.art(text::setting("Ab", &text::TextStyle::default()).shape.clone(), transform, color);
        }
    }
    let (shape, paint) =
        (text::setting("label", &text::TextStyle::default()).shape.clone(), studio.paint(WHITE));
    studio.scene.labels.push(Label { shape, point: DVec3::ZERO, size: 0.3, paint });
    let paint = studio.paint(RED);
    studio.scene.overlay.instances.push(Instance { mesh: 3, transform: place([-1.0, 0.5, 0.0], 0.4), paint });
    studio
}

fn vary_light(studio: &mut Studio, seed: u64) {
    studio.settings.tone = [Tone::Neutral, Tone::Filmic, Tone::None][seed as usize % 3];
    let lighting = &mut studio.scene.lighting;
    lighting.suns[0].size = (seed % 2) as f32 * 0.1;
    lighting.fog = (seed % 4 == 1).then_some(Fog { color: Vec3::splat(0.2), distance: 9.0, start: 1.0 });
    let cone = Some(Cone { axis: DVec3::NEG_Y, inner: 0.3, outer: 0.7 });
    lighting.lamps.push(Lamp { size: 0.3, cone, ..Lamp::new(DVec3::new(-1.0, 3.0, 0.0), Vec3::splat(6.0)) });
    if seed % 6 == 3 {
        lighting.suns.clear();
        lighting.lamps.clear();
        lighting.ambient = None;
    }
}

/// Lumps of smoke and fire.
fn add_volume(studio: &mut Studio, transform: DAffine3) {
    let (cells, mut random) = ([9, 7, 8], random(1));
    let mut values = |most: f32| -> Vec<f32> { (0..9 * 7 * 8).map(|_| most * random() as f32).collect() };
    let voxels = Arc::new(Voxels { cells, density: values(1.0), heat: values(9.0) });
    let (look, paint) = (VolumeLook { thickness: 3.0, glow: 1.0 }, studio.paint(WHITE));
    studio.scene.world.volumes.push(Volume { voxels, transform, size: DVec3::ONE, look, paint });
}

/// A shape with a gradient, an image, lines, and a layer that is clipped, masked and blended.
fn rich_shape() -> Arc<vector::Shape> {
    use kurbo::{Affine, Point, Shape as _};
    use vector::{Beyond, Blend, Brush, Course, Gradient, Image, Ink, Layer, Line, Mask, Piece, Rule};

    let disc = Arc::new(kurbo::Circle::new((0.0, 0.0), 1.0).to_path(1e-4));
    let stops = vec![
        (0.0, Color::from_slice(&[1.0, 0.0, 0.0, 0.5])),
        (1.0, Color::from_slice(&[0.0, 0.5, 1.0, 1.0])),
    ];
    let course = Course::Radial { from: (Point::new(0.1, 0.0), 0.0), to: (Point::ZERO, 0.4) };
    let (beyond, transform) = (Beyond::Mirror, Affine::scale(0.3));
    let gradient = Ink::Gradient(Arc::new(Gradient { course, stops, beyond, transform }));
    let picture = Arc::new(Picture { width: 2, height: 1, pixels: vec![[255, 0, 90, 255], [0, 200, 0, 90]] });
    let image = Ink::Image(Image { picture, transform, beyond, is_smooth: true });
    let line = |width: f64| {
        Some(Line { brush: Brush::PEN, style: kurbo::Stroke::new(width).with_dashes(0.0, [0.3]) })
    };
    let under = Piece { line: line(0.1), ..Piece::filled(disc.clone(), Brush::of(gradient)) };
    let over = Piece { line: line(0.0), layer: Some(0), ..Piece::filled(disc.clone(), Brush::of(image)) };
    let layer = Layer {
        transform: Affine::translate((0.5, 0.0)),
        blend: Blend::SoftLight,
        clip: Some((disc, Rule::EvenOdd)),
        mask: Some(Mask { shape: Arc::new(under.clone().into()), is_by_luminance: true }),
        ..Layer::default()
    };
    Arc::new(vector::Shape { layers: vec![layer], ..vector::Shape::of(vec![under.into(), over.into()]) })
}

/// Puts most of a mixed scene in groups, one within another, and adds a shape.
fn add_groups(studio: &mut Studio, transform: DAffine3) {
    use vector::{Blend, Layer, Mask};

    studio.art(rich_shape(), transform, WHITE);
    let mask = Some(Mask { shape: rich_shape(), is_by_luminance: false });
    let ends = [
        (10, Some(Layer { opacity: 0.6, ..Layer::default() })),
        (30, Some(Layer { blend: Blend::Hue, ..Layer::default() })),
        (50, None),
        (70, None),
        (80, Some(Layer { mask, ..Layer::default() })),
        (110, None),
    ];
    for (order, layer) in ends {
        let paint = Paint { color: WHITE, material: 0, order };
        studio.scene.world.groupings.push(crate::scene::Grouping {
            layer: layer.map(Arc::new),
            transform,
            paint,
        });
    }
}

#[test]
fn shapes_and_groups_give_the_same_bits_however_they_are_drawn() {
    let (mut used, one) =
        (Renderer::default(), rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    for seed in [1, 2, 4] {
        let mut studio = mixed_scene(seed);
        studio.settings = Settings { width: 70, height: 40, ..studio.settings };
        let without = studio.render();
        add_groups(&mut studio, place([0.0; 3], 3.0));
        let best = studio.render_with(&mut used);
        assert!(best != without && best == one.install(|| studio.render()), "seed {seed}");
        for instructions in Instructions::available() {
            let picture = studio.render_with(&mut Renderer { instructions, ..Renderer::default() });
            assert!(picture == best, "seed {seed} with {instructions:?}");
        }
    }
}

#[test]
fn volumes_give_the_same_bits_on_every_instruction_set() {
    for seed in [1, 2] {
        let mut studio = mixed_scene(seed);
        studio.settings = Settings { width: 70, height: 40, ..studio.settings };
        let without = studio.render();
        add_volume(&mut studio, place([0.0; 3], 4.0));
        add_volume(&mut studio, place([1.0, 0.0, 2.0], 2.0));
        let best = studio.render();
        assert!(best != without, "seed {seed}");
        for instructions in Instructions::available() {
            let picture = studio.render_with(&mut Renderer { instructions, ..Renderer::default() });
            assert!(picture == best, "seed {seed} with {instructions:?}");
        }
    }
}

#[test]
fn every_instruction_set_gives_the_same_bits() {
    let sets = Instructions::available();
    // The others are compared without the twin, in a build that is optimised.
    #[cfg(feature = "scalar-twin")]
    let sets = [sets[0], Instructions::Scalar(fearless_simd::Fallback::new())];
    for seed in 0..6 {
        let studio = mixed_scene(seed);
        let best = studio.render();
        for &instructions in &sets[1..] {
            let picture = studio.render_with(&mut Renderer { instructions, ..Renderer::default() });
            assert!(picture == best, "seed {seed} with {instructions:?}");
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for seed in 6..12 {
        let studio = mixed_scene(seed);
        assert!(pool(1).install(|| studio.render()) == pool(5).install(|| studio.render()), "seed {seed}");
    }
}

#[test]
fn the_way_through_a_float_frame_gives_the_same_picture() {
    for seed in [0, 3, 6, 9, 12] {
        let mut studio = mixed_scene(seed);
        let direct = studio.render();
        studio.scene.lighting.bloom = Some(Bloom { strength: f32::MIN_POSITIVE, size: 0.1 });
        assert_eq!(differences(&studio.render(), &direct), 0, "seed {seed} with bloom");
        studio.scene.lighting.bloom = None;
        // With a lens, a sprite behind glass is blended for each sample, and without one for each pixel.
        studio.camera.focus.aperture = 1e-12;
        assert!(differences(&studio.render(), &direct) <= 5, "seed {seed} with a lens and sprites");
        studio.scene.world.sprites.clear();
        let through_lens = studio.render();
        studio.camera.focus.aperture = 0.0;
        assert_eq!(differences(&through_lens, &studio.render()), 0, "seed {seed} with a lens");
    }
}

#[test]
fn effects_work_at_any_size() {
    let (mut studio, mut renderer) = (mixed_scene(4), Renderer::default());
    for (width, height) in [(1, 1), (1, 700), (700, 1), (2, 3), (64, 64), (65, 129), (33, 1100)] {
        studio.settings = Settings { width, height, ..studio.settings };
        assert!(studio.render_with(&mut renderer) == studio.render(), "{width}x{height}");
    }
}

#[test]
fn nothing_of_one_frame_stays_in_the_next() {
    let mut renderer = Renderer::default();
    for seed in 9..18 {
        let studio = mixed_scene(seed);
        assert!(studio.render_with(&mut renderer) == studio.render(), "seed {seed}");
    }
}

#[test]
fn absurd_numbers_still_give_a_picture() {
    for (seed, value) in (0..).zip([0.0, 1e-300, 1e-30, 1e9, 1e19, 1e36, 1e300, f64::INFINITY, f64::NAN]) {
        let mut studio = mixed_scene(seed);
        studio.settings = Settings { width: 70, height: 40, ..studio.settings };
        for (position, size) in [([0.0; 3], value), ([value, 0.0, -value], 1.0), ([0.0, -value, 0.0], value)]
        {
            studio.solid(SPHERE, position, size, WHITE);
            studio.solid(Solid::Plane, position, size, with_alpha(WHITE, 0.5));
            studio.stroke(&[[0.0; 3], position], Some(size), WHITE);
            add_volume(&mut studio, place(position, size));
            studio.sprite(position.map(|x| x as f32), size as f32, WHITE);
            studio
                .scene
                .lighting
                .lamps
                .push(Lamp { size, ..Lamp::new(position.into(), Vec3::splat(size as f32)) });
            studio.material(|material| {
                (material.finish.glass, material.finish.mirror, material.finish.is_solid) = (0.5, 0.5, true)
            });
            studio.outline(vec![square(1.0), Vec::new()], place(position, size), WHITE);
            studio.art(rich_shape(), place(position, size), WHITE);
        }
        add_groups(&mut studio, place([0.0; 3], value));
        let mut renderer = Renderer::default();
        studio.render_with(&mut renderer);
        let plain = (studio.camera, studio.scene.lighting.clone());
        studio.scene.lighting.bloom = Some(Bloom { strength: value as f32, size: (value as f32).min(1.0) });
        studio.scene.lighting.occlusion = Some(Occlusion { strength: value as f32, radius: Some(value) });
        for (distance, aperture) in [(value, 1.0), (1.0, value)] {
            studio.camera.focus = Focus { distance: Some(distance), aperture };
            studio.render_with(&mut renderer);
        }
        (studio.camera, studio.scene.lighting) = plain;
        crate::render::DefaultView::of(&studio.scene, 1.5).camera_for(&studio.scene);
        for projection in [Projection::Perspective { fov: value }, Projection::Orthographic { height: value }]
        {
            studio.camera.projection = projection;
            studio.render_with(&mut renderer);
        }
        (studio.camera.position.z, studio.camera.projection) = (value, Projection::Perspective { fov: 1.0 });
        assert_eq!(studio.render_with(&mut renderer).pixels.len(), 70 * 40);
    }
}
