//! Light on the faces of a cube.
//!
//! Values lie at the corners of the cells, so two faces hold the same ones along their edge and there is no seam.
//! The cells are spaced by nearly equal angles. Face `2 * axis + is_negative` has the next axis across and the one
//! after that down.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec3A, Vec4};
use rayon::prelude::*;

use super::texel::{self, Texel};
use crate::render::lanes::*;

/// `t * (1 + BULGE * (1 - |t|))` is close to `atan(t) * 4 / π`.
const BULGE: f32 = 0.273;
/// Fewer nodes than this are not worth another thread.
const NODES_A_JOB: usize = 256;

#[derive(Clone)]
pub(super) struct Cube {
    /// How many cells lie along an edge.
    pub size: usize,
    /// Face by face and row by row.
    nodes: Vec<Vec3A>,
}

/// Light that arrives from about one direction.
pub(super) struct Patch {
    pub direction: Vec3A,
    /// Red, green and blue times the solid angle, and the solid angle.
    pub sum: Vec4,
}

impl Cube {
    pub fn from_fn(size: usize, light: impl Fn(Vec3A) -> Vec3A + Sync) -> Cube {
        let (side, places) = (size + 1, places(size));
        let mut nodes = vec![Vec3A::ZERO; 6 * side * side];
        nodes.par_chunks_mut(side).with_min_len(NODES_A_JOB / side + 1).enumerate().for_each(
            |(number, row)| {
                for (node, &across) in row.iter_mut().zip(&places) {
                    *node = light(on_face(number / side, across, places[number % side]).normalize());
                }
            },
        );
        Cube { size, nodes }
    }

    /// Each node is the mean of the `patches` about it, of which there must be some. No light is lost, however small
    /// its source.
    pub fn gathering(size: usize, patches: impl Iterator<Item = Patch>) -> Cube {
        let (sums, side) = (deal(size, patches), size + 1);
        let node = |index: usize| {
            let (face, mut whole) = (index / (side * side), [0; 3]);
            whole[face / 2] = if face % 2 == 0 { size } else { 0 };
            (whole[(face / 2 + 1) % 3], whole[(face / 2 + 2) % 3]) = (index % side, index / side % side);
            // A node on an edge has a part of its sum on each face.
            let part = |axis: usize| {
                let face = 2 * axis + usize::from(whole[axis] == 0);
                sums[(face * side + whole[(axis + 2) % 3]) * side + whole[(axis + 1) % 3]]
            };
            let sum: Vec4 = (0..3).filter(|&axis| whole[axis] == 0 || whole[axis] == size).map(part).sum();
            Vec3A::from_vec4(sum / sum.w)
        };
        Cube { size, nodes: (0..sums.len()).map(node).collect() }
    }

    /// All its light, summed at the nodes of a coarser cube.
    pub fn patches(&self, size: usize) -> Vec<Patch> {
        let (side, places) = (self.size + 1, places(self.size));
        // How much of its face's width each column stands for.
        let width = |n: usize| (places[(n + 1).min(self.size)] - places[n.saturating_sub(1)]) / 2.0;
        let own = self.nodes.chunks(side).enumerate().flat_map(|(number, row)| {
            let (face, y, places, width) = (number / side, number % side, &places, &width);
            row.iter().enumerate().map(move |(x, light)| {
                let point = on_face(face, places[x], places[y]);
                let nearness = point.length_recip();
                let area = width(x) * width(y) * nearness * nearness * nearness;
                Patch { direction: point * nearness, sum: light.extend(1.0) * area }
            })
        });
        let directions = Cube::from_fn(size, |direction| direction).nodes;
        directions.into_iter().zip(deal(size, own)).map(|(direction, sum)| Patch { direction, sum }).collect()
    }

    /// The angle between neighbours.
    pub fn spacing(&self) -> f32 {
        FRAC_PI_2 / self.size as f32
    }

    /// `direction` may have any length.
    #[inline(always)]
    pub fn towards(&self, direction: Vec3A) -> Vec3A {
        let (index, across, down) = cell(self.size, direction);
        let row = |index: usize| self.nodes[index].lerp(self.nodes[index + 1], across);
        row(index).lerp(row(index + self.size + 1), down)
    }

    /// A `share` of itself, added to another cube.
    pub fn added_to(&self, other: &Cube, share: f32) -> Cube {
        let mut sum = if other.size == self.size {
            other.clone()
        } else {
            Cube::from_fn(self.size, |it| other.towards(it))
        };
        sum.nodes.iter_mut().zip(&self.nodes).for_each(|(sum, own)| *sum += *own * share);
        sum
    }

    pub fn scaled(&self, factor: f32) -> Cube {
        Cube { size: self.size, nodes: self.nodes.iter().map(|light| *light * factor).collect() }
    }
}

/// Where the columns of nodes lie across a face, from -1 to 1.
fn places(size: usize) -> Vec<f32> {
    let place = |n: usize| {
        let even = (2.0 * n as f32 - size as f32) / size as f32;
        let root = ((1.0 + BULGE) * (1.0 + BULGE) - 4.0 * BULGE * even.abs()).sqrt();
        if n == 0 || n == size { even } else { 2.0 * even / (1.0 + BULGE + root) }
    };
    (0..=size).map(place).collect()
}

#[inline]
fn on_face(face: usize, across: f32, down: f32) -> Vec3A {
    let out = if face.is_multiple_of(2) { 1.0 } else { -1.0 };
    match face / 2 {
        0 => Vec3A::new(out, across, down),
        1 => Vec3A::new(down, out, across),
        _ => Vec3A::new(across, down, out),
    }
}

/// The first node of the cell that a direction passes through, and how far across and down it passes.
#[inline(always)]
fn cell(size: usize, direction: Vec3A) -> (usize, f32, f32) {
    let (lengths, half) = (direction.abs(), size as f32 / 2.0);
    let t = direction / lengths.max_element();
    let at = t * (1.0 + BULGE - t.abs() * BULGE) * half + half;
    let (face, across, down) = if lengths.x >= lengths.y && lengths.x >= lengths.z {
        (usize::from(t.x < 0.0), at.y, at.z)
    } else if lengths.y >= lengths.z {
        (2 + usize::from(t.y < 0.0), at.z, at.x)
    } else {
        (4 + usize::from(t.z < 0.0), at.x, at.y)
    };
    let [x, y] = [across, down].map(|at| (at as i32).min(size as i32 - 1).max(0));
    ((face * (size + 1) + y as usize) * (size + 1) + x as usize, across - x as f32, down - y as f32)
}

/// Shares each patch among the four nodes about it.
fn deal(size: usize, patches: impl Iterator<Item = Patch>) -> Vec<Vec4> {
    let mut sums = vec![Vec4::ZERO; 6 * (size + 1) * (size + 1)];
    patches.for_each(|Patch { direction, sum }| {
        let (index, across, down) = cell(size, direction);
        for (index, part) in [(index, sum * (1.0 - down)), (index + size + 1, sum * down)] {
            sums[index] += part * (1.0 - across);
            sums[index + 1] += part * across;
        }
    });
    sums
}

/// Where sixteen directions meet the cube.
#[derive(Clone, Copy)]
pub(super) struct OnCube<S: Simd> {
    pub face: Floats<S>,
    /// Across and down, from 0 to 1.
    pub at: [Floats<S>; 2],
}

impl<S: Simd> OnCube<S> {
    #[inline(always)]
    pub fn new(simd: S, Vectors { x, y, z }: Vectors<S>) -> Self {
        let (is_x, is_y) = (x.abs().simd_ge(y.abs()) & x.abs().simd_ge(z.abs()), y.abs().simd_ge(z.abs()));
        let out = is_x.select(x, is_y.select(y, z));
        let first = is_x.select(floats(simd, 0.0), is_y.select(floats(simd, 2.0), floats(simd, 4.0)));
        let mut at = [is_x.select(y, is_y.select(z, x)), is_x.select(z, is_y.select(x, y))];
        let scale = floats(simd, 1.0) / out.abs();
        for at in &mut at {
            let t = *at * scale;
            *at = (t * (t.abs() * (-BULGE / 2.0) + (1.0 + BULGE) / 2.0) + 0.5).saturate();
        }
        OnCube { face: out.simd_lt(0.0).select(first + 1.0, first), at }
    }
}

/// Up to eight cubes, in the form that kernels read.
pub(super) struct PackedCubes {
    texels: Vec<Texel>,
    /// For each, 512 times its first texel, plus its size.
    layout: [i32; 8],
}

impl PackedCubes {
    pub fn new(cubes: &[Cube]) -> PackedCubes {
        let (mut texels, mut layout) = (Vec::new(), [1; 8]);
        for (cube, layout) in cubes.iter().zip(&mut layout) {
            *layout = (texels.len() << 9 | cube.size) as i32;
            texels.extend(cube.nodes.iter().map(|&light| texel::pack(light)));
        }
        PackedCubes { texels, layout }
    }

    /// The light of the cube with each lane's `number`.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, place: OnCube<S>, number: Ints<S>) -> Vectors<S> {
        let mut layout = ints(simd, self.layout[number[0] as usize % 8]);
        if !number.simd_eq(number[0]).all_true() {
            for (other, &its) in self.layout.iter().enumerate() {
                layout = number.simd_eq(other as i32).select(ints(simd, its), layout);
            }
        }
        let size: Floats<S> = (layout & 511).to_float();
        let (x, y, side) = (place.at[0] * size, place.at[1] * size, size + 1.0);
        let (left, top) = (x.floor().at_most(size - 1.0), y.floor().at_most(size - 1.0));
        let index = ((place.face * side + top) * side + left).to_int::<Ints<S>>() + (layout >> 9);
        texel::bilinear(simd, &self.texels, index, (layout & 511) + 1, [x - left, y - top])
    }
}
