//! Whole pictures of small scenes, checked against closed forms.

mod blending;
mod effects;
mod geometry;
mod lighting;
mod shortcuts;
mod twins;

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3};

use super::{Renderer, Settings, project};
use crate::geometry::Mesh;
use crate::geometry::color::Color;
use crate::geometry::shapes::Solid;
use crate::scene::{
    Art, Camera, Focus, Instance, Map, Material, Paint, Picture, Projection, Scene, Slot, Sprite, Stroke,
    Sun, Tone,
};
use crate::vector;

const WHITE: [f32; 4] = [1.0; 4];
const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
const BLACK: [u8; 4] = [0, 0, 0, 255];

/// A scene being drawn, in the latest material.
struct Studio {
    scene: Scene,
    camera: Camera,
    settings: Settings,
    order: u32,
}

impl Studio {
    /// Lit, on black, and seen in perspective.
    fn new(position: impl Into<DVec3>) -> Studio {
        let projection = Projection::Perspective { fov: 0.8 };
        let background = [0.0, 0.0, 0.0, 1.0];
        Studio {
            scene: Scene { materials: vec![Material::default()].into(), ..Scene::default() },
            camera: Camera {
                position: position.into(),
                target: DVec3::ZERO,
                up: DVec3::Y,
                projection,
                focus: Focus::default(),
            },
            settings: Settings {
                width: 160,
                height: 100,
                samples: 4,
                shadows: true,
                tone: Tone::None,
                background,
                is_flat: false,
            },
            order: 0,
        }
    }

    fn unlit(position: impl Into<DVec3>) -> Studio {
        let mut studio = Studio::new(position);
        studio.material(|material| material.unlit = true);
        studio
    }

    /// Unlit and head-on, with one unit to a pixel and the origin at the corner of pixel (80, 50).
    fn flat() -> Studio {
        let mut studio = Studio::unlit([0.0, 0.0, 500.0]);
        studio.camera.projection = Projection::Orthographic { height: 100.0 };
        studio
    }

    fn material(&mut self, change: impl FnOnce(&mut Material)) {
        let mut material = self.scene.materials.last().unwrap().clone();
        change(&mut material);
        self.scene.materials.push(material);
    }

    /// One white sun, and plain ambient light.
    fn sun(&mut self, direction: [f64; 3], ambient: f32) {
        let direction = DVec3::from(direction).normalize();
        self.scene.lighting.suns.push(Sun::new(direction, Vec3::ONE));
        self.scene.lighting.ambient = Some(ambient);
    }

    fn paint(&mut self, color: [f32; 4]) -> Paint {
        self.order += 1;
        Paint { color, material: self.scene.materials.len() as u32 - 1, order: self.order }
    }

    fn mesh(&mut self, mesh: Mesh, transform: DAffine3, color: [f32; 4]) {
        let instance = Instance { mesh: self.scene.meshes.len() as u32, transform, paint: self.paint(color) };
        self.scene.meshes.push(Arc::new(mesh));
        self.scene.world.instances.push(instance);
    }

    fn solid(&mut self, solid: Solid, position: [f64; 3], size: f64, color: [f32; 4]) {
        self.mesh(solid.mesh(), place(position, size), color);
    }

    fn stroke(&mut self, points: &[[f64; 3]], width: Option<f64>, color: [f32; 4]) {
        let points = points.iter().copied().map(DVec3::from).collect();
        let stroke = Stroke { points, width, colors: Vec::new(), paint: self.paint(color), is_trail: false };
        self.scene.world.strokes.push(stroke);
    }

    fn sprite(&mut self, position: [f32; 3], size: f32, color: [f32; 4]) {
        let sprite = Sprite { position: position.into(), size, paint: self.paint(color) };
        self.scene.world.sprites.push(sprite);
    }

    fn outline(&mut self, contours: Vec<Vec<Vec2>>, transform: DAffine3, color: [f32; 4]) {
        self.art(filled(contours), transform, color);
    }

    fn art(&mut self, shape: Arc<vector::Shape>, transform: DAffine3, color: [f32; 4]) {
        let art = Art { shape, transform, paint: self.paint(color), is_text: false };
        self.scene.world.arts.push(art);
    }

    fn render_with(&self, renderer: &mut Renderer) -> Picture {
        let mut picture = Picture::default();
        renderer.render(&self.scene, &self.camera, &self.settings, &mut picture);
        picture
    }

    fn render(&self) -> Picture {
        self.render_with(&mut Renderer::default())
    }

    /// The pixel in which a point of the world appears.
    fn at(&self, picture: &Picture, point: impl Into<DVec3>) -> [u8; 4] {
        let pixel = project(&self.camera, picture.width, picture.height, point.into()).unwrap();
        picture.pixels[pixel.y as usize * picture.width + pixel.x as usize]
    }
}

const SPHERE: Solid = Solid::Sphere { segments: 32 };

fn place(position: [f64; 3], size: f64) -> DAffine3 {
    DAffine3::from_translation(position.into()) * DAffine3::from_scale(DVec3::splat(size))
}

fn with_alpha([red, green, blue, _]: [f32; 4], alpha: f32) -> [f32; 4] {
    [red, green, blue, alpha]
}

/// Triangles that face +z, from their corners.
fn soup(corners: Vec<Vec3>) -> Mesh {
    let triangles = (0..corners.len() as u32 / 3).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect();
    let normals = vec![Vec3::Z; corners.len()];
    Mesh::new(corners, normals, triangles)
}

fn square(side: f32) -> Vec<Vec2> {
    [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)].map(|corner| Vec2::from(corner) * side).into()
}

/// The transfer function of the sRGB standard.
fn srgb(light: f64) -> u8 {
    let curve =
        if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * libm::pow(light, 1.0 / 2.4) - 0.055 };
    (255.0 * curve).round() as u8
}

fn linear(pixel: [u8; 4]) -> [f32; 4] {
    Color::from_slice(&pixel.map(|part| f64::from(part) / 255.0)).to_linear()
}

/// The red light in a whole picture, in fully lit pixels.
fn total_red(picture: &Picture) -> f64 {
    picture.pixels.iter().map(|pixel| f64::from(linear(*pixel)[0])).sum()
}

#[track_caller]
fn assert_light(pixel: [u8; 4], light: [f64; 3]) {
    let expected = light.map(srgb);
    assert!((0..3).all(|n| pixel[n].abs_diff(expected[n]) <= 1), "{pixel:?} is not {expected:?}");
}

/// How many pixels differ by more than rounding.
fn differences(a: &Picture, b: &Picture) -> usize {
    a.pixels.iter().zip(&b.pixels).filter(|(a, b)| (0..4).any(|n| a[n].abs_diff(b[n]) > 2)).count()
}

/// A seeded sequence in -1..1.
fn random(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    }
}

fn filled(contours: Vec<Vec<Vec2>>) -> Arc<vector::Shape> {
    let point = |it: Vec2| kurbo::Point::new(it.x.into(), it.y.into());
    let loops =
        contours.into_iter().flat_map(|contour| vector::polyline(contour.into_iter().map(point), true));
    Arc::new(vector::Piece::filled(loops.collect::<kurbo::BezPath>(), vector::Brush::PEN).into())
}
