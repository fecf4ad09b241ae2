//! Each shortcut against the long way round.

use glam::{DQuat, Vec4};

use super::*;
use crate::geometry::coarse::{Posed, Rest};
use crate::render::Instructions;

/// Sixty-four turned copies of one mesh on a floor. Unless it `is_shared`, each differs where it does not show.
fn crowd(mesh: &Mesh, is_shared: bool) -> Studio {
    let (mut studio, mut random) = (Studio::new([0.0, 9.0, 12.0]), random(5));
    (studio.settings.width, studio.settings.height) = (320, 200);
    studio.sun([1.0, -2.0, 0.5], 0.2);
    studio.solid(Solid::Plane, [0.0, -1.0, 0.0], 30.0, WHITE);
    for n in 0..64_u8 {
        let turn = DQuat::from_scaled_axis(DVec3::new(random(), random(), random()) * 3.0);
        let at = DVec3::new(f64::from(n % 8) - 3.5, random() * 0.3, f64::from(n / 8) - 3.5) * 1.3;
        let size = DVec3::new(0.5, 0.4, if n % 5 == 0 { -0.5 } else { 0.5 });
        let mut own = mesh.clone();
        own.uvs[0].x = if is_shared { 0.0 } else { f32::from(n) / 64.0 };
        studio.mesh(own, DAffine3::from_scale_rotation_translation(size, turn, at), WHITE);
    }
    studio
}

/// They differ, but in few pixels by much, and not in their whole light.
#[track_caller]
fn assert_alike(short: &Picture, long: &Picture, most: usize) {
    let far = short.pixels.iter().zip(&long.pixels).filter(|(a, b)| a[0].abs_diff(b[0]) > 32).count();
    let ratio = total_red(short) / total_red(long);
    assert!(
        short != long && far <= most && (ratio - 1.0).abs() < 0.003,
        "{far} pixels, {ratio} of the light"
    );
}

#[test]
fn a_crowd_of_small_meshes_looks_the_same_with_fewer_triangles() {
    for solid in [SPHERE, Solid::torus(1.0, 0.3, 48).0] {
        let mesh = solid.mesh();
        assert_alike(&crowd(&mesh, true).render(), &crowd(&mesh, false).render(), 400);
    }
}

#[test]
fn equal_meshes_are_drawn_as_one_shared_mesh_is() {
    let mut studio = crowd(&SPHERE.mesh(), true);
    let apart = studio.render();
    studio.scene.world.instances[1..].iter_mut().for_each(|instance| instance.mesh = 1);
    assert!(studio.render() == apart);
}

#[test]
fn the_poses_of_a_mesh_share_its_levels_at_their_own_size() {
    let Mesh { positions, normals, triangles, .. } = SPHERE.mesh();
    let small =
        Mesh::new(positions.iter().map(|position| position / 64.0).collect(), normals, triangles.to_vec());
    let (rest, mut studio) = (Arc::new(Rest::new(Arc::new(small), Vec::new())), crowd(&SPHERE.mesh(), true));
    let unposed = studio.render();
    for mesh in &mut studio.scene.meshes[1..] {
        *mesh = Arc::new(Mesh { posed: Posed(Some((rest.clone(), 64.0))), ..SPHERE.mesh() });
    }
    assert!(studio.render() == unposed);
}

#[test]
fn a_near_mesh_of_a_crowd_has_all_its_triangles() {
    let render = |is_shared| {
        let mut studio = crowd(&SPHERE.mesh(), is_shared);
        studio.camera.projection = Projection::Orthographic { height: 1.2 };
        studio.settings.shadows = false;
        studio.render()
    };
    assert!(render(true) == render(false));
}

#[test]
fn crowds_give_the_same_bits_on_any_processor_and_after_any_frame() {
    for mesh in [SPHERE.mesh(), Solid::Cube.mesh()] {
        let mut studio = crowd(&mesh, true);
        let (fresh, position) = (studio.render(), studio.camera.position);
        for instructions in Instructions::available() {
            let mut renderer = Renderer { instructions, ..Renderer::default() };
            studio.camera.position = position * 3.0;
            studio.render_with(&mut renderer);
            studio.camera.position = position;
            assert!(studio.render_with(&mut renderer) == fresh, "{instructions:?}");
        }
    }
}

#[test]
fn hulls_cast_the_shadows_of_their_triangles() {
    for solid in [Solid::Cube, Solid::Cone { segments: 5 }, Solid::Cylinder { segments: 12 }] {
        let mesh = solid.mesh();
        let open = Mesh { closed: false, ..mesh.clone() };
        assert_alike(&crowd(&mesh, false).render(), &crowd(&open, false).render(), 60);
    }
}

#[test]
fn no_light_passes_between_hulls_that_touch() {
    for direction in [[0.0, -1.0, 0.0], [0.1, -1.0, 0.2]] {
        let mut studio = Studio::new([0.0, 2.0, 12.0]);
        studio.sun(direction, 0.1);
        studio.material(|material| material.finish.specular = 0.0);
        studio.solid(Solid::Plane, [0.0; 3], 50.0, WHITE);
        for n in 0..24 * 24 {
            studio.solid(
                Solid::Cube,
                [f64::from(n % 24 - 12) / 4.0, 3.0, f64::from(n / 24 - 12) / 4.0],
                0.25,
                WHITE,
            );
        }
        let picture = studio.render();
        (-15..15).for_each(|x| assert_light(studio.at(&picture, [f64::from(x) / 10.0, 0.0, 0.5]), [0.1; 3]));
    }
}

#[test]
fn samples_and_pixels_that_share_a_shade_look_as_if_each_had_its_own() {
    for mesh in [SPHERE.mesh(), Solid::Cube.mesh()] {
        let colored = Mesh { colors: vec![Vec4::ONE; mesh.positions.len()], ..mesh.clone() };
        assert_alike(&crowd(&mesh, false).render(), &crowd(&colored, false).render(), 150);
    }
}

#[test]
fn a_tile_may_have_more_records_than_leave_room_for_patches() {
    let mut studio = Studio::flat();
    studio.solid(Solid::Rect, [-60.0, 30.0, 0.0], 9.0, GREEN);
    // Each of these lies on the one before, and so gets sixteen records.
    for _ in 0..8300 {
        studio.solid(Solid::Rect, [-40.0, 30.0, -1.0], 4.0, BLUE);
    }
    studio.solid(Solid::Rect, [-40.0, 30.0, -1.0], 4.0, RED);
    let picture = studio.render();
    assert_eq!(
        [-60.0, -40.0].map(|x| studio.at(&picture, [x, 30.0, 0.0])),
        [[0, 255, 0, 255], [255, 0, 0, 255]]
    );
}

#[test]
fn sprites_are_the_same_when_their_tile_has_depths_to_test() {
    let render = |has_blocker: bool| {
        let (mut studio, mut random) = (Studio::flat(), random(2));
        for _ in 0..900 {
            let [x, y, z, red] = [(); 4].map(|()| random() as f32);
            studio.sprite([x * 20.0 - 50.0, y * 10.0 + 10.0, z], 4.0, [red.abs(), 0.5, 0.0, 0.7]);
        }
        if has_blocker {
            studio.solid(Solid::Rect, [-75.0, 45.0, 9.0], 2.0, [0.0, 0.0, 0.0, 1.0]);
        }
        studio.render()
    };
    assert!(render(true) == render(false));
}
