//! The instances that may stand in one light's way, and the one of them that is its ground.

use glam::{DMat3, DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use crate::render::camera::View;
use crate::render::lanes::*;
use crate::render::prepare::Assets;
use crate::scene::Instance;

/// An instance, with its box in some space.
#[derive(Clone, Copy)]
pub(super) struct Caster {
    pub instance: u32,
    pub center: Vec3,
    /// From the centre to a corner.
    pub reach: Vec3,
    pub mesh: u32,
    /// If it is opaque and its mesh has a hull: what turns that one's normals into the same space.
    pub normal_rows: Option<[Vec3; 3]>,
}

/// Casters sixteen at a time, in a light's own space.
pub(super) struct Casters {
    pub each: Vec<Caster>,
    groups: Vec<Group>,
    pub ground: Option<Ground>,
}

struct Group {
    center: [LaneRow; 3],
    reach: [LaneRow; 3],
}

/// The broadest caster. It cannot shadow what is above it, so for those points it is left out, and most of a floor
/// needs no pages at all.
pub(super) struct Ground {
    pub instance: u32,
    /// The lit side of its box, in eye space: positive above.
    pub plane: Vec4,
}

impl Caster {
    /// All that cast shadows, in the clip space of a parallel view.
    pub fn all(assets: &Assets, space: &View) -> Vec<Caster> {
        let caster = |(index, instance): (usize, &Instance)| {
            let (material, bounds) =
                (assets.materials.get(instance.paint.material), assets.scene.mesh(instance).bounds);
            let transform = space.clip_transform(&instance.transform);
            let center = transform.transform_point3(bounds.min.midpoint(bounds.max)).as_vec3();
            let reach = (transform.matrix3.abs() * bounds.size() / 2.0).as_vec3();
            let casts = !(material.unlit || material.wire || material.additive)
                && assets.nesting.faded(instance.paint).color[3] > 0.0;
            let is_hull = assets.shape(instance).hull(assets.scene.mesh(instance)).is_some();
            let normal_rows =
                (is_hull && stops_light(assets, instance)).then(|| normal_rows(transform.matrix3)).flatten();
            let instance_number = if casts && reach.is_finite() { index as u32 } else { u32::MAX };
            Caster { instance: instance_number, center, reach, mesh: instance.mesh, normal_rows }
        };
        // Filtering afterwards lets the threads write straight into one list.
        let mut all: Vec<Caster> =
            assets.scene.world.instances.par_iter().enumerate().with_min_len(1024).map(caster).collect();
        all.retain(|caster| caster.instance != u32::MAX);
        all
    }
}

/// Whether none of the light gets through it anywhere.
#[inline]
pub(super) fn stops_light(assets: &Assets, instance: &Instance) -> bool {
    let is_glass = assets.materials.get(instance.paint.material).is_glass;
    assets.nesting.faded(instance.paint).color[3] >= 1.0 && !is_glass && !assets.has_holes(instance)
}

/// The rows of the inverse transpose, if they are of a size that `f32` can work with.
#[inline]
fn normal_rows(DMat3 { x_axis: x, y_axis: y, z_axis: z }: DMat3) -> Option<[Vec3; 3]> {
    let matrix = (DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * x.dot(y.cross(z)).recip()).as_mat3();
    let rows = [matrix.row(0), matrix.row(1), matrix.row(2)];
    (1e-15..1e15).contains(&(rows[0].abs() + rows[1].abs() + rows[2].abs()).element_sum()).then_some(rows)
}

impl Casters {
    /// Takes out of `boxes` the one with the most `breadth`, if it makes a `ground`.
    pub fn new(
        mut boxes: Vec<Caster>,
        breadth: impl Fn(Vec3) -> f32,
        ground: impl FnOnce(u32) -> Option<Ground>,
    ) -> Casters {
        let broadest =
            (0..boxes.len()).max_by(|&a, &b| breadth(boxes[a].reach).total_cmp(&breadth(boxes[b].reach)));
        let ground = broadest.and_then(|at| ground(boxes[at].instance).inspect(|_| _ = boxes.remove(at)));
        Casters { groups: boxes.chunks(LANES).map(Group::new).collect(), each: boxes, ground }
    }

    pub fn is_only_ground(&self) -> bool {
        self.groups.is_empty()
    }

    /// Lists the places of those whose boxes come within `reach` of a `center` in x and y.
    #[inline(always)]
    pub fn near<S: Simd>(&self, simd: S, center: Vec2, reach: f32, found: &mut Vec<u32>) {
        let (mut list, reach) = ([0; 17 * LANES], reach + 1e-6 * center.abs().element_sum());
        for (run, groups) in self.groups.chunks(16).enumerate() {
            let (mut places, mut count) = (LANE.load(simd) + (run * 16 * LANES) as i32, 0);
            for group in groups {
                let mut inside = places.simd_lt(self.each.len() as i32);
                for axis in 0..2 {
                    let gap =
                        (group.center[axis].load(simd) - center[axis]).abs() - group.reach[axis].load(simd);
                    inside &= gap.simd_le(reach);
                }
                append(&mut list, &mut count, places, inside);
                places += LANES as i32;
            }
            found.extend_from_slice(bytemuck::cast_slice(&list[..count]));
        }
    }

    /// Lists the places of those whose boxes reach the positive side of all four planes.
    #[inline(always)]
    pub fn within<S: Simd>(&self, simd: S, sides: &[Vec4; 4], found: &mut Vec<u32>) {
        for (first, group) in (0..).step_by(LANES).zip(&self.groups) {
            let (center, reach) = (Vectors::load(simd, &group.center), Vectors::load(simd, &group.reach));
            let mut inside = LANE.load(simd).simd_lt((self.each.len() - first) as i32);
            for pair in sides.chunks(2) {
                for side in pair {
                    let normal = side.truncate();
                    inside &= (center.along(normal) + reach.along(normal.abs())).simd_ge(-side.w);
                }
                if inside.all_false() {
                    break;
                }
            }
            for lane in Ones(bits(inside)) {
                found.push((first + lane) as u32);
            }
        }
    }
}

impl Group {
    fn new(casters: &[Caster]) -> Group {
        let (center, reach) = Default::default();
        let mut group = Group { center, reach };
        for (lane, caster) in casters.iter().enumerate() {
            for axis in 0..3 {
                group.center[axis].0[lane] = caster.center[axis];
                // The margin covers the rounding of the test that reads it.
                group.reach[axis].0[lane] =
                    caster.reach[axis] + 1e-6 * (caster.center[axis].abs() + caster.reach[axis]);
            }
        }
        group
    }
}

impl Ground {
    /// `lit_side` picks among the faces of its box, each as a normal as long as its area, given the box's centre.
    pub fn new(
        assets: &Assets,
        index: u32,
        view: &View,
        lit_side: impl FnOnce([DVec3; 3], DVec3) -> Option<DVec3>,
    ) -> Option<Ground> {
        let instance = &assets.scene.world.instances[index as usize];
        let bounds = assets.scene.mesh(instance).bounds;
        let edges = instance.transform.matrix3 * DMat3::from_diagonal(bounds.size());
        let faces = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| edges.col(a).cross(edges.col(b)));
        let center = instance.transform.transform_point3(bounds.min.midpoint(bounds.max));
        let normal = lit_side(faces, center)?.try_normalize()?;
        let height =
            normal.dot(center - view.origin) + (edges.transpose() * normal).abs().element_sum() / 2.0;
        Some(Ground {
            instance: index,
            plane: (view.rotation * normal).extend(-height / view.unit).as_vec4(),
        })
    }
}
