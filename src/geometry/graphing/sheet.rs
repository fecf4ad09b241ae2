//! The surface of a function of two numbers, as a mesh that is cut at a window and ends where the function does.

use glam::{DVec2, DVec3, Vec4};

use super::Window;
use crate::geometry::Mesh;

/// How often the side of a cell is halved, to find where the function stops having values.
const HALVINGS_TO_AN_EDGE: usize = 16;
const CORNERS: [[usize; 2]; 4] = [[0, 0], [1, 0], [1, 1], [0, 1]];

/// `function` takes two numbers from 0 to 1, and gives what is not finite where it has no value. `color` is given a
/// cell and a point of it, and the heights between which the whole surface lies.
pub(crate) fn sheet(
    function: &mut dyn FnMut(DVec2) -> DVec3,
    cells: usize,
    window: &Window,
    color: &dyn Fn([usize; 2], DVec3, [f64; 2]) -> Vec4,
) -> Mesh {
    let side = cells + 1;
    let share = |index: usize| DVec2::new((index % side) as f64, (index / side) as f64) / cells as f64;
    let mut place =
        |share: DVec2| Some(function(share)).filter(|it| it.abs().cmplt(DVec3::splat(1e30)).all());
    let points: Vec<Option<DVec3>> = (0..side * side).map(|index| place(share(index))).collect();
    let normals: Vec<DVec3> = (0..side * side).map(|index| normal(&points, index, side)).collect();

    let mut faces: Vec<([usize; 2], Vec<DVec3>)> = Vec::new();
    let corners = |[x, y]: [usize; 2]| CORNERS.map(|[right, up]| (y + up) * side + x + right);
    for cell in (0..cells * cells).map(|index| [index % cells, index / cells]) {
        let (corners, mut outline) = (corners(cell), Vec::with_capacity(4));
        for (from, to) in (0..4).map(|turn| (corners[turn], corners[(turn + 1) % 4])) {
            outline.extend(points[from]);
            let (mut inside, mut outside, mut last) = match (points[from], points[to]) {
                (Some(point), None) => (share(from), share(to), point),
                (None, Some(point)) => (share(to), share(from), point),
                _ => continue,
            };
            for _ in 0..HALVINGS_TO_AN_EDGE {
                let middle = inside.midpoint(outside);
                match place(middle) {
                    Some(point) => (inside, last) = (middle, point),
                    None => outside = middle,
                }
            }
            outline.push(last);
        }
        // From above the box to below it in one cell is taken for a pole.
        let is_pole =
            [-1.0, 1.0].iter().all(|way| outline.iter().any(|point| way * point.z > 1.01 * window.half.z));
        faces.extend(Some((cell, window.polygon(outline))).filter(|(_, face)| face.len() > 2 && !is_pole));
    }

    let heights = faces.iter().flat_map(|(_, face)| face).map(|point| point.z);
    let heights =
        heights.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], z| [low.min(z), high.max(z)]);
    let (mut positions, mut shading, mut colors, mut triangles) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (cell, face) in faces {
        let first = positions.len() as u32;
        triangles.extend((2..face.len() as u32).map(|last| [first, first + last - 1, first + last]));
        for point in face {
            // A point that a cut has made takes most of its normal from the corners that it is near.
            let pull = |corner: usize| {
                Some(normals[corner] / (points[corner]?.distance(point) + 1e-12 * window.size))
            };
            let normal: DVec3 = corners(cell).into_iter().filter_map(pull).sum();
            positions.push(point.as_vec3());
            shading.push(normal.normalize_or(DVec3::Z).as_vec3());
            colors.push(color(cell, point, heights));
        }
    }
    Mesh { colors, ..Mesh::new(positions, shading, triangles) }
}

/// From the neighbours that have values. Zero where they span no plane, as at the pole of a globe.
fn normal(points: &[Option<DVec3>], index: usize, side: usize) -> DVec3 {
    let Some(own) = points[index] else { return DVec3::ZERO };
    let slope = |at: usize, stride: usize| {
        let before = points[if at > 0 { index - stride } else { index }];
        let after = points[if at + 1 < side { index + stride } else { index }];
        after.unwrap_or(own) - before.unwrap_or(own)
    };
    let (along, across) = (slope(index % side, 1), slope(index / side, side));
    let normal = along.cross(across);
    let is_plane = normal.length() > 1e-9 * (along.length_squared() + across.length_squared());
    if is_plane { normal.normalize_or_zero() } else { DVec3::ZERO }
}
