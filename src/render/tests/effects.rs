//! What the effects promise across sizes and over time. The rest is tested by scripts.

use super::*;
use crate::scene::{Bloom, Occlusion};

#[test]
fn bloom_is_the_same_at_any_resolution() {
    let mut studio = Studio::flat();
    studio.material(|material| (material.unlit, material.finish.emit) = (false, Vec3::X * 10.0));
    studio.scene.lighting.ambient = Some(0.0);
    studio.scene.lighting.suns.push(Sun::new(DVec3::NEG_Z, Vec3::ZERO));
    studio.solid(Solid::Rect, [0.0; 3], 10.0, [0.0, 0.0, 0.0, 1.0]);
    studio.scene.lighting.bloom = Some(Bloom { strength: 1.0, size: 0.4 });
    let profile = |studio: &Studio| {
        let picture = studio.render();
        [8.0, 12.0, 20.0, 30.0].map(|x| studio.at(&picture, [x, 0.0, 0.0])[0])
    };
    (studio.settings.width, studio.settings.height) = (960, 600);
    let fine = profile(&studio);
    assert!(fine[3] > 10, "{fine:?}");
    for height in [300, 400, 850] {
        (studio.settings.width, studio.settings.height) = (height * 8 / 5, height);
        let other = profile(&studio);
        assert!(
            fine.iter().zip(other).all(|(a, b)| a.abs_diff(b) <= 5),
            "{fine:?} and {other:?} at {height}"
        );
    }
}

#[test]
fn occlusion_holds_still_as_the_camera_slides() {
    let mut studio = Studio::new([0.0, 2.0, 4.0]);
    (studio.settings.width, studio.settings.height) = (400, 300);
    studio.scene.lighting.suns.push(Sun::new(DVec3::NEG_Z, Vec3::ZERO));
    studio.scene.lighting.ambient = Some(1.0);
    studio.scene.lighting.occlusion = Some(Occlusion { strength: 1.0, radius: None });
    studio.solid(Solid::Plane, [0.0; 3], 50.0, WHITE);
    studio.solid(Solid::Cube, [0.0, 0.5, 0.0], 1.0, WHITE);
    let by_the_wall = |_| {
        studio.camera.position.x += 0.007;
        studio.camera.target.x += 0.007;
        studio.at(&studio.render(), [0.0, 0.0, 0.6])[0]
    };
    let values: Vec<u8> = (0..10).map(by_the_wall).collect();
    let (least, most) = (*values.iter().min().unwrap(), *values.iter().max().unwrap());
    assert!(most < 240 && most - least <= 3, "{values:?}");
}
