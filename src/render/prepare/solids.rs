//! Finds where on the screen each instance of a mesh can be.

use glam::{DAffine3, DMat3, Vec2, Vec3};

use super::{Assets, Bins, Detail};
use crate::geometry::Bounds;
use crate::geometry::coarse::Keeps;
use crate::render::camera::View;
use crate::render::grid::GridRect;
use crate::render::shade::{RecordStyle, ShadedMaterial};
use crate::scene::DrawList;

/// An instance that may be in view, with all that a tile usually needs of it.
#[derive(Clone)]
pub(crate) struct BinnedSolid {
    pub instance: u32,
    pub opaque: bool,
    pub placement: Placement,
    pub style: RecordStyle,
    pub mesh: u32,
    pub detail: Detail,
}

#[derive(Clone, Copy)]
pub(crate) struct Placement {
    /// From the mesh's space to clip space.
    pub rows: [Vec3; 3],
    pub offset: Vec3,
    /// The transform turns the mesh's triangles inside out.
    pub mirrored: bool,
    pub sides: Sides,
    pub pixels: GridRect,
    /// No part of it has a greater depth.
    pub nearest: f32,
}

/// Which of a mesh's triangles are drawn.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sides {
    Fronts,
    Backs,
    Both,
}

/// What becomes of *deep* glass, which bends or blurs what is behind it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Glazing {
    /// It shows a picture of what is behind it. If that may be clear, so may the glass.
    Deep { is_opaque: bool },
    /// It is blended, as a thin sheet is.
    Thin,
    /// For that picture: only the far sides of solids are there, as thin sheets.
    Behind,
    /// Those far sides are opaque, and there is nothing else.
    Backs,
}

/// A sheet of glass that is rougher than this blurs what is behind it.
const FROSTED: f32 = 0.08;

fn is_deep(material: &ShadedMaterial, bounds: &Bounds) -> bool {
    material.is_glass
        && (material.finish.roughness > FROSTED
            || material.finish.is_solid && bounds.size().min_element() > 0.0)
}

pub(super) fn bin(
    bins: &mut Bins<BinnedSolid>,
    assets: &Assets,
    list: &DrawList,
    view: &View,
    glazing: Glazing,
) {
    bins.fill(view.size, list.instances.len(), 512, |index, batch| {
        let instance = &list.instances[index];
        let (material, alpha) = (assets.materials.get(instance.paint.material), instance.paint.color[3]);
        if material.wire || alpha <= 0.0 {
            return;
        }
        let mesh = assets.scene.mesh(instance);
        let is_deep = glazing != Glazing::Thin && is_deep(material, &mesh.bounds);
        let is_solid_glass = is_deep && material.finish.is_solid && mesh.bounds.size().min_element() > 0.0;
        let is_whole = alpha >= 1.0 && !material.additive && !assets.has_holes(instance);
        let own = if mesh.closed || material.is_one_sided { Sides::Fronts } else { Sides::Both };
        let (sides, opaque) = match glazing {
            Glazing::Backs | Glazing::Behind if is_solid_glass => (Sides::Backs, glazing == Glazing::Backs),
            Glazing::Backs => return,
            Glazing::Behind if is_deep => return,
            Glazing::Deep { is_opaque } if is_deep => (own, is_whole && is_opaque),
            _ => (own, is_whole && !material.is_glass),
        };
        if let Some(placement) = Placement::new(&mesh.bounds, &instance.transform, view) {
            let (placement, style) = (
                Placement { sides, ..placement },
                RecordStyle::new(assets, instance, view, is_deep).eased(assets, instance, view, &placement),
            );
            let keeps = if style.has_images() { Keeps::Texture } else { Keeps::Shading };
            let may_be_coarse = !is_deep
                && !style.is_eased()
                && !assets.shape(instance).translucent
                && (keeps != Keeps::Texture || mesh.second_uvs.is_empty());
            let detail = may_be_coarse.then(|| assets.detail(instance, view, &placement, keeps)).flatten();
            let solid =
                BinnedSolid { instance: index as u32, opaque, placement, style, mesh: instance.mesh, detail };
            batch.push(&solid, placement.pixels);
        }
    });
}

impl Placement {
    /// `None` if a mesh within `bounds` cannot be seen.
    pub fn new(bounds: &Bounds, transform: &DAffine3, view: &View) -> Option<Placement> {
        if Placement::collapses(bounds, &transform.matrix3) {
            return None;
        }
        let clip = view.clip_transform(transform);
        if let Some((normal, offset)) = view.mirror {
            let reach = (clip.matrix3.transpose() * normal).abs().dot(bounds.size() / 2.0);
            if normal.dot(clip.transform_point3(bounds.min.midpoint(bounds.max))) + offset + reach < 0.0 {
                return None;
            }
        }
        let (matrix, half) = (clip.matrix3.as_mat3(), ((bounds.max - bounds.min) / 2.0).as_vec3());
        let rows = [matrix.row(0), matrix.row(1), matrix.row(2)];
        let center = clip.transform_point3(bounds.min.midpoint(bounds.max)).as_vec3();
        let (pixels, nearest) = outline(center, rows.map(|row| row * half), view)?;
        let mirrored = (transform.matrix3.determinant() < 0.0) != view.mirror.is_some();
        Some(Placement {
            rows,
            offset: clip.translation.as_vec3(),
            mirrored,
            sides: Sides::Both,
            pixels,
            nearest,
        })
    }

    /// Whether it is scaled to nothing along an axis where it had some size.
    pub fn collapses(bounds: &Bounds, matrix: &DMat3) -> bool {
        let lost = |axis: usize| bounds.max[axis] > bounds.min[axis] && matrix.col(axis) == glam::DVec3::ZERO;
        bounds.is_empty() || lost(0) || lost(1) || lost(2)
    }
}

/// The pixels and the greatest depth of a box in clip space. `x`, `y` and `z` hold those coordinates of the
/// three vectors from its centre to its faces.
#[inline]
fn outline(center: Vec3, [x, y, z]: [Vec3; 3], view: &View) -> Option<(GridRect, f32)> {
    let reach = |along: Vec3| along.abs().element_sum();
    let (half, near, closest) = (view.size.as_vec2() / 2.0, view.near as f32, center.z - reach(z));
    if !(center.element_sum() + closest).is_finite() || center.z + reach(z) < near {
        return None;
    }
    // The margin covers rounding, and the snapping of vertices to subpixels.
    let pixels = |middle: Vec2, radius: Vec2| {
        let radius = radius + 1e-6 * (radius + middle.abs()) + 0.1;
        GridRect::touching(half + middle - radius, half + middle + radius, view.size)
    };
    if !view.perspective {
        return Some((pixels(center.truncate(), Vec2::new(reach(x), reach(y)))?, -closest));
    }
    if closest < near {
        let beside = |at: f32, across: Vec3, limit: f32| at + reach(across - z * limit) >= center.z * limit;
        let sides = [(center.x, x, half.x), (center.y, y, half.y)];
        let seen =
            sides.iter().all(|&(at, across, half)| beside(at, across, -half) && beside(-at, -across, -half));
        return Some((pixels(Vec2::ZERO, half).filter(|_| seen)?, near.recip()));
    }
    // How far it strays from the ray through its centre, at the scale of its nearest point.
    let (middle, nearest) = (center.truncate() / center.z, closest.recip());
    Some((pixels(middle, Vec2::new(reach(x - z * middle.x), reach(y - z * middle.y)) * nearest)?, nearest))
}
