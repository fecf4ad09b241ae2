//! The surface on which a function of space is zero, by marching cubes.

use std::sync::LazyLock;

use glam::{DVec3, USizeVec3};

use super::faces::unit_normals;
use crate::geometry::box_grid::{BoxGrid, between, cube_corner};
use crate::geometry::{Bounds, Mesh};

/// The box, centred on the origin, at whose cells' corners the function is sampled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    cells: USizeVec3,
    step: DVec3,
}

impl Field {
    pub const MOST_CELLS: u32 = 256;

    /// `cells` lie along the longest side, and the other sides get cells of about the same size.
    pub fn new(size: DVec3, cells: u32) -> Field {
        let BoxGrid { cells, step, .. } =
            BoxGrid::along_longest(Bounds { min: DVec3::ZERO, max: size.abs() }, cells as usize);
        Field { cells, step }
    }

    /// Where to sample, in the order that [`Field::surface`] takes the values.
    pub fn points(self) -> impl Iterator<Item = DVec3> {
        between(USizeVec3::ZERO, self.cells).map(move |corner| self.point(corner))
    }

    /// The surface between the negative values and the others. None may be NaN. It has no holes, except
    /// where it leaves the box.
    pub fn surface(self, values: &[f64]) -> Mesh {
        let strides = USizeVec3::new(1, self.cells.x + 1, (self.cells.x + 1) * (self.cells.y + 1));
        // Whichever sign the function has at the box's corner is outside, so both conventions work.
        let outside = if values[0] < 0.0 { -1.0 } else { 1.0 };
        let (positions, normals) = (Vec::new(), Vec::new());
        let mut march = March { field: self, strides, values, outside, positions, normals, closed: true };

        // The vertex on each edge, by the edge's lower corner and its axis, for two layers of corners in turn.
        let mut vertices = vec![[None; 3]; 2 * strides.z];
        let offsets: [usize; 8] = std::array::from_fn(|corner| cube_corner(corner).dot(strides));
        let mut triangles = Vec::new();
        for z in 0..self.cells.z {
            vertices[(z + 1) % 2 * strides.z..][..strides.z].fill([None; 3]);
            for cell in between(USizeVec3::Z * z, (self.cells - 1).with_z(z)) {
                let first = cell.dot(strides);
                let case = (0..8).fold(0, |case, corner| {
                    case | usize::from(march.is_inside(first + offsets[corner])) << corner
                });
                for triangle in cube_triangles(case) {
                    triangles.push(triangle.map(|CubeEdge { corner, axis }| {
                        let slot = &mut vertices[(first + offsets[corner]) % (2 * strides.z)][axis];
                        *slot.get_or_insert_with(|| march.vertex(cell + cube_corner(corner), axis))
                    }));
                }
            }
        }
        Mesh { closed: march.closed, ..Mesh::new(march.positions, unit_normals(&march.normals), triangles) }
    }

    fn point(self, corner: USizeVec3) -> DVec3 {
        (corner.as_dvec3() - 0.5 * self.cells.as_dvec3()) * self.step
    }
}

struct March<'a> {
    field: Field,
    strides: USizeVec3,
    values: &'a [f64],
    outside: f64,
    positions: Vec<glam::Vec3>,
    normals: Vec<DVec3>,
    closed: bool,
}

impl March<'_> {
    fn is_inside(&self, index: usize) -> bool {
        (self.values[index] < 0.0) != (self.outside < 0.0)
    }

    /// Rises outwards. It is finite even at the centre of a metaball, where the function divides by zero.
    fn value(&self, corner: USizeVec3) -> f64 {
        self.outside * self.values[corner.dot(self.strides)].clamp(-1e100, 1e100)
    }

    fn gradient(&self, corner: USizeVec3) -> DVec3 {
        DVec3::from_array(std::array::from_fn(|axis| {
            let low = corner.saturating_sub(USizeVec3::AXES[axis]);
            let high = (corner + USizeVec3::AXES[axis]).min(self.field.cells);
            (self.value(high) - self.value(low)) / ((high[axis] - low[axis]) as f64 * self.field.step[axis])
        }))
    }

    /// Adds the vertex where the surface cuts an edge.
    fn vertex(&mut self, low: USizeVec3, axis: usize) -> u32 {
        let high = low + USizeVec3::AXES[axis];
        let t = self.value(low) / (self.value(low) - self.value(high));
        self.positions.push(self.field.point(low).lerp(self.field.point(high), t).as_vec3());
        self.normals.push(self.gradient(low).lerp(self.gradient(high), t));
        self.closed &=
            (0..3).all(|across| across == axis || (1..self.field.cells[across]).contains(&low[across]));
        self.positions.len() as u32 - 1
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct CubeEdge {
    /// The lower of its two. The bits of a corner's number are its x, y and z.
    pub corner: usize,
    pub axis: usize,
}

/// The triangles of a cube. `case` has a bit for each corner that is inside.
pub(crate) fn cube_triangles(case: usize) -> &'static [[CubeEdge; 3]] {
    static CASES: LazyLock<[Vec<[CubeEdge; 3]>; 256]> =
        LazyLock::new(|| std::array::from_fn(triangles_of_case));
    &CASES[case]
}

/// Draws the surface's border on each face, then fills the loops that those pieces make. A face is drawn
/// from its own four corners alone, so the two cubes that share it agree, and no holes are left.
fn triangles_of_case(case: usize) -> Vec<[CubeEdge; 3]> {
    let is_inside = |corner: usize| case >> corner & 1 == 1;
    let mut pieces = Vec::new();
    for axis in 0..3 {
        let (w, u, v) = (1 << axis, 1 << ((axis + 1) % 3), 1 << ((axis + 2) % 3));
        // Both run counter-clockwise, seen from outside the cube.
        for face in [[0, v, u | v, u], [w, w | u, w | u | v, w | v]] {
            let side = |index: usize| (face[index % 4], face[(index + 1) % 4]);
            let edge =
                |(a, b): (usize, usize)| CubeEdge { corner: a & b, axis: (a ^ b).trailing_zeros() as usize };
            for entry in (0..4).filter(|&index| !is_inside(side(index).0) && is_inside(side(index).1)) {
                let exit = (entry..entry + 4).map(side).find(|&(_, to)| !is_inside(to));
                pieces.extend(exit.map(|exit| (edge(side(entry)), edge(exit))));
            }
        }
    }
    let mut triangles = Vec::new();
    while let Some((start, mut reached)) = pieces.pop() {
        while let Some(index) = pieces.iter().position(|&(from, _)| from == reached) {
            let (_, next) = pieces.swap_remove(index);
            if next == start {
                break;
            }
            triangles.push([start, reached, next]);
            reached = next;
        }
    }
    triangles
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use proptest::prelude::*;

    use super::*;
    use crate::geometry::shapes::is_watertight;
    use crate::geometry::testing::{area, assert_sound, seeded, volume};

    fn surface_of(size: DVec3, cells: u32, function: impl Fn(DVec3) -> f64) -> Mesh {
        let field = Field::new(size, cells);
        field.surface(&field.points().map(function).collect::<Vec<_>>())
    }

    #[test]
    fn a_ball_comes_out_round_whichever_side_is_negative() {
        let functions: [fn(DVec3) -> f64; 2] = [|p| p.length() - 1.0, |p| 1.0 / p.length() - 1.0];
        for function in functions {
            let mesh = surface_of(DVec3::new(3.0, 2.5, 4.0), 48, function);
            assert!(mesh.closed && (volume(&mesh) / (4.0 / 3.0 * PI) - 1.0).abs() < 0.01);
            assert_sound(&mesh);
            assert!(mesh.positions.iter().zip(&mesh.normals).all(|(at, normal)| at.distance(*normal) < 0.01));
        }
    }

    #[test]
    fn a_surface_that_leaves_the_box_is_open() {
        let mesh = surface_of(DVec3::splat(2.0), 4, |p| p.y);
        assert!(!mesh.closed && area(&mesh) == 4.0);
    }

    #[test]
    fn a_function_that_is_never_zero_gives_nothing() {
        assert!(surface_of(DVec3::ONE, 3, |_| 1.0).triangles.is_empty());
        assert!(surface_of(DVec3::ZERO, 3, |p| p.x).triangles.is_empty());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_values_give_a_watertight_surface(noise in prop::collection::vec(-3..3, 512)) {
            let field = Field::new(DVec3::splat(7.0), 7);
            let value = |(point, noise): (DVec3, i32)| if point.abs().max_element() > 3.0 { 1.0 } else { f64::from(noise) };
            let mesh = field.surface(&field.points().zip(noise).map(value).collect::<Vec<_>>());
            prop_assert!(mesh.closed && is_watertight(&mesh) && volume(&mesh) > 0.0);
        }
    }
}
