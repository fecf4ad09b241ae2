//! The pictures that are drawn before a frame's own, for its mirrors and its solid glass to show.

use glam::{DMat3, DVec3, Vec2};

use super::blend::{Backdrop, Background};
use super::camera::View;
use super::float_frame::FloatFrame;
use super::grid::TILE;
use super::passes::{Ground, Passes};
use super::prepare::{Assets, Binned, Glazing, Placement, Staging};
use super::shade::{Atlas, Beyond, Mirror, Pyramid, Refraction, Shader, SparePages};
use super::tile::TileLayer;
use crate::scene::{Instance, Material};

/// Each takes a picture of its own. Those that are smallest on the screen reflect only the surroundings.
const MOST_MIRRORS: usize = 4;
/// Planes are one if they part by less than this, as an angle and as a share of the camera's distance.
const SAME_PLANE: f64 = 1e-4;

/// Only buffers.
#[derive(Default)]
pub(super) struct Detours {
    binned: Binned,
    mirrors: Vec<Mirror>,
    backs: FloatFrame,
    frame: FloatFrame,
    behind: Pyramid,
}

/// The side of a mirror that the camera is on.
#[derive(Clone, Copy)]
struct Plane {
    normal: DVec3,
    /// Of the camera above it.
    height: f64,
}

impl Detours {
    pub fn draw(
        &mut self,
        passes: Passes,
        world: &TileLayer,
        ground: Ground,
        pages: &SparePages,
    ) -> Beyond<'_> {
        let (TileLayer { assets, list, members, shader, .. }, materials) =
            (*world, &world.assets.scene.materials);
        let (view, Some(lights)) = (shader.view, shader.lights) else { return Beyond::default() };
        let planes = planes(assets, view);
        self.mirrors.resize_with(planes.len(), Mirror::default);
        for (mirror, plane) in self.mirrors.iter_mut().zip(planes) {
            let seen = view.reflected(plane.normal, plane.height);
            let lights = lights.seen_from(&assets.scene.lighting, &seen);
            let sky = lights
                .surroundings()
                .and_then(|it| Backdrop::new(it, &assets.scene.lighting, &seen, lights.tone));
            let atlas = shader.atlas.map(|_| Atlas::new(assets, &seen, &lights, pages));
            let staging = Staging { haze: lights.haze, glazing: Glazing::Thin };
            self.binned.fill(assets, list, &[], &seen, staging);
            self.binned.fill_groups(assets, members, &seen, staging);
            let volumes: Vec<_> = shader.volumes.iter().map(|volume| volume.seen_from(&seen)).collect();
            let shader = Shader {
                lights: Some(&lights),
                volumes: &volumes,
                atlas: atlas.as_ref(),
                spills: true,
                ..Shader::unlit(&seen, shader.materials)
            };
            passes.draw_frame(
                &TileLayer { binned: &self.binned, shader, backdrop: sky.as_ref(), ..*world },
                ground,
                false,
                &mut self.frame,
            );
            mirror.plane = (view.rotation * plane.normal).extend(plane.height / view.unit).as_vec4();
            let (frame, after) = (&self.frame, share_after(mirror, view));
            let blurs = materials.iter().any(|it| it.finish.mirror > 0.0 && it.finish.roughness > 0.0);
            mirror.picture.fill(frame, blurs, |x, y, _, depth| after(x, y, depth));
        }

        let mut beyond = Beyond { mirrors: &self.mirrors, refraction: None };
        let tiles = view.size.as_usizevec2().map(|side| side.div_ceil(TILE)).element_product();
        if materials.iter().any(Material::is_glass)
            && (0..tiles).any(|tile| world.binned.has_deep_glass(tile))
        {
            // Glass has the same far sides in a group as out of one.
            let shown =
                members.map(|_| assets.scene.world.filtered(&|paint| assets.nesting.opacity_of(paint) > 0.0));
            let all = shown.as_ref().unwrap_or(list);
            self.binned.fill_solids(assets, all, view, Glazing::Backs);
            let normals = Shader { shows_normals: true, ..Shader::unlit(view, shader.materials) };
            let bare = Ground { samples: 1, background: Background::default() };
            passes.draw_frame(
                &TileLayer { list: all, binned: &self.binned, shader: normals, backdrop: None, ..*world },
                bare,
                false,
                &mut self.backs,
            );

            let staging = Staging { haze: lights.haze, glazing: Glazing::Behind };
            self.binned.fill(assets, list, &[], view, staging);
            self.binned.fill_groups(assets, members, view, staging);
            beyond.refraction = Some(Refraction { backs: &self.backs, behind: None });
            let shader = Shader { beyond, spills: true, ..shader };
            passes.draw_frame(
                &TileLayer { binned: &self.binned, shader, ..*world },
                ground,
                false,
                &mut self.frame,
            );
            self.behind.fill(&self.frame, true, |_, _, alpha, _| alpha);
            beyond.refraction =
                Some(Refraction { backs: &self.backs, behind: Some((&self.frame, &self.behind)) });
        }
        beyond
    }
}

/// For a pixel and the depth of what it reflects: the share of the way there that lies after the mirror.
fn share_after(mirror: &Mirror, view: &View) -> impl Fn(usize, usize, f32) -> f32 + Sync + use<> {
    let (plane, half, focal) =
        (mirror.plane, view.size.as_vec2() / 2.0, view.perspective.then_some(view.focal as f32));
    move |x, y, depth| {
        let across = plane.truncate().truncate().dot(Vec2::new(x as f32, y as f32) + 0.5 - half);
        let share = match focal {
            Some(focal) => 1.0 + depth.max(0.0) * plane.w / (across / focal + plane.z),
            None => ((across + plane.w) / plane.z - depth) / (half.y * 2.0),
        };
        if share > 0.0 { share.min(1.0) } else { 0.0 }
    }
}

/// Those of the mirrors in view, from the largest on the screen.
fn planes(assets: &Assets, view: &View) -> Vec<Plane> {
    let is_mirror = |material: &Material| material.finish.mirror > 0.0 && !material.unlit && !material.wire;
    if !assets.scene.materials.iter().any(is_mirror) {
        return Vec::new();
    }
    let seen = |instance: &Instance| {
        let pixels = Placement::new(&assets.scene.mesh(instance).bounds, &instance.transform, view)?.pixels;
        Some(((pixels.max - pixels.min + 1).element_product(), Plane::of(assets, instance, view)?))
    };
    let instances = assets.scene.world.instances.iter();
    let mirrors = instances.filter(|it| is_mirror(&assets.scene.materials[it.paint.material as usize]));
    let (mut found, mut planes): (Vec<_>, Vec<Plane>) = (mirrors.filter_map(seen).collect(), Vec::new());
    found.sort_by_key(|&(area, _)| -area);
    for (_, plane) in found {
        let is_same = |other: &Plane| {
            other.normal.distance(plane.normal) < SAME_PLANE
                && (other.height - plane.height).abs() < SAME_PLANE * plane.height.abs()
        };
        if planes.len() < MOST_MIRRORS && !planes.iter().any(is_same) {
            planes.push(plane);
        }
    }
    planes
}

impl Plane {
    /// The broadest face of its box that the camera sees. A curved shape has none.
    fn of(assets: &Assets, instance: &Instance, view: &View) -> Option<Plane> {
        let mesh = assets.scene.mesh(instance);
        let edges = instance.transform.matrix3 * DMat3::from_diagonal(mesh.bounds.size());
        let center = instance.transform.transform_point3(mesh.bounds.min.midpoint(mesh.bounds.max));
        let towards = if view.perspective { view.origin - center } else { -view.rotation.row(2) };
        // Of a cube's equal faces, the top is taken.
        let faces = [(1, 2), (0, 1), (2, 0)].map(|(a, b)| edges.col(a).cross(edges.col(b)));
        let broadest = faces.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
        let normal = (broadest * broadest.dot(towards).signum()).try_normalize()?;
        let thickness = (edges.transpose() * normal).abs().element_sum() / 2.0;
        let height = normal.dot(view.origin - center) - thickness;
        (height > 0.0 || !view.perspective).then_some(Plane { normal, height })
    }
}
