//! A smooth sheet through a grid of points.

use glam::{DVec3, Vec2, Vec4};

use super::faces::unit_normals;
use crate::geometry::{Bounds, Mesh};

/// Points of the border closer than this, as a share of the sheet's size, are one point: `sin(tau)` is not
/// quite `sin(0)`.
const SEAM: f64 = 1e-7;

/// `points` holds two or more rows of `columns` each, and `colors` one per point or none. A texture covers
/// the sheet once, with the first row at its top. Where borders meet, as on a tube or a globe, the shading
/// carries on across them.
pub(crate) fn surface(mut points: Vec<DVec3>, columns: usize, colors: Vec<Vec4>) -> Mesh {
    let rows = points.len() / columns;
    let mut normals = vec![DVec3::ZERO; points.len()];
    let mut triangles = Vec::with_capacity(2 * (rows - 1) * (columns - 1));
    for quad in quads(columns, rows).map(|[a, b, c, d]| [a, c, d, b]) {
        let area = (points[quad[2]] - points[quad[0]]).cross(points[quad[3]] - points[quad[1]]);
        for corner in quad {
            normals[corner] += area;
        }
        let [a, b, c, d] = quad.map(|corner| corner as u32);
        triangles.extend([[a, b, c], [a, c, d]]);
    }

    let sides = (1..rows - 1).flat_map(|row| [row * columns, (row + 1) * columns - 1]);
    let border = (0..columns).chain(sides).chain(points.len() - columns..points.len());
    weld(border.collect(), &mut points, &mut normals);

    let step = 1.0 / Vec2::new((columns - 1) as f32, (rows - 1) as f32);
    let uvs =
        (0..rows).flat_map(|row| (0..columns).map(move |column| step * Vec2::new(column as f32, row as f32)));
    let positions = points.iter().map(|point| point.as_vec3()).collect();
    Mesh { uvs: uvs.collect(), colors, ..Mesh::new(positions, unit_normals(&normals), triangles) }
}

/// The corners of each cell of a grid of points: top left, top right, bottom left, bottom right.
#[inline]
pub(crate) fn quads(columns: usize, rows: usize) -> impl Iterator<Item = [usize; 4]> {
    let firsts = (0..rows - 1).flat_map(move |row| row * columns..(row + 1) * columns - 1);
    firsts.map(move |at| [at, at + 1, at + columns, at + columns + 1])
}

/// Gives the points of `border` that coincide one position and one normal.
fn weld(mut border: Vec<usize>, points: &mut [DVec3], normals: &mut [DVec3]) {
    let tolerance = SEAM * Bounds::of(points.iter().copied()).size().length();
    // Sorted along a direction that no tidy shape lines up with, points that coincide are neighbours.
    let askew = DVec3::new(0.548_813_5, 0.715_189_4, 0.432_763_4);
    border.sort_by(|&a, &b| points[a].dot(askew).total_cmp(&points[b].dot(askew)));
    let groups: Vec<&[usize]> =
        border.chunk_by(|&a, &b| points[a].distance(points[b]) <= tolerance).collect();
    for group in groups {
        // At the seam of a Möbius strip the front meets the back. A pole is where more than four meet.
        let first = normals[group[0]];
        let facing = |normal: DVec3| if group.len() <= 4 && normal.dot(first) < 0.0 { -1.0 } else { 1.0 };
        let sum: DVec3 = group.iter().map(|&point| facing(normals[point]) * normals[point]).sum();
        for &point in group {
            points[point] = points[group[0]];
            normals[point] = facing(normals[point]) * sum;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{PI, TAU};

    use libm::{cos, sin};

    use super::*;
    use crate::geometry::shapes::is_watertight;
    use crate::geometry::testing::{assert_sound, fractions};

    fn sheet(steps: u32, point: impl Fn(f64, f64) -> DVec3) -> Mesh {
        let point = &point;
        let points = fractions(steps).flat_map(|v| fractions(steps).map(move |u| point(u, v)));
        let mesh = surface(points.collect(), steps as usize + 1, Vec::new());
        assert_sound(&mesh);
        mesh
    }

    #[test]
    fn a_globe_is_smooth_across_its_seam_and_at_its_poles() {
        let mesh =
            sheet(24, |u, v| DVec3::new(sin(PI * v) * sin(TAU * u), cos(PI * v), sin(PI * v) * cos(TAU * u)));
        assert!(is_watertight(&mesh));
        for (position, normal) in mesh.positions.iter().zip(&mesh.normals) {
            assert!(position.distance(*normal) < 0.04, "{normal} at {position}");
        }
    }

    #[test]
    fn a_moebius_strip_is_smooth_where_its_sides_swap() {
        let mesh = sheet(40, |u, v| {
            let radius = 2.0 + (v - 0.5) * cos(PI * u);
            DVec3::new(radius * cos(TAU * u), (v - 0.5) * sin(PI * u), radius * sin(TAU * u))
        });
        assert_eq!(mesh.normals[0], -mesh.normals[41 * 41 - 1]);
    }

    #[test]
    fn a_sheet_shrunk_to_a_point_is_still_a_mesh() {
        assert_eq!(sheet(3, |_, _| DVec3::ONE).triangles.len(), 18);
    }
}
