//! Fills polygons with triangles: concave ones, and ones that cross themselves.

use glam::{DVec2, Vec3};

use super::crossing::{is_simple, side};
use crate::geometry::Mesh;

/// How many times edges may meet the levels at which a tangled polygon is sliced.
const MOST_SLICED_EDGES: usize = 2_000_000;

type Edge = [DVec2; 2];

/// A flat mesh that faces +z, whichever way the points run. A texture covers its bounding rectangle. Where
/// the outline crosses itself, all that it winds round is filled, so a five-pointed star is solid.
pub(crate) fn polygon(points: &[DVec2], z: f64) -> Result<Mesh, String> {
    let tangled = || "this polygon crosses itself too often to fill".to_owned();
    let mut edges: Vec<Edge> = (0..points.len())
        .map(|index| [points[index], points[(index + 1) % points.len()]])
        .map(|[from, to]| [from + 0.0, to + 0.0])
        .collect();
    edges.sort_by(|a, b| bottom(a).total_cmp(&bottom(b)));
    let crossings =
        if is_simple(points) { Vec::new() } else { crossing_heights(&edges).ok_or_else(tangled)? };
    let (corners, triangles) = if crossings.is_empty() {
        (points.to_vec(), triangulate(points))
    } else {
        slice(&edges, crossings).ok_or_else(tangled)?
    };

    let positions = corners.iter().map(|corner| corner.extend(z).as_vec3()).collect();
    let mut mesh = Mesh::new(positions, vec![Vec3::Z; corners.len()], triangles);
    let (min, max) = (mesh.bounds.min.truncate(), mesh.bounds.max.truncate());
    let size = (max - min).max(DVec2::splat(f64::MIN_POSITIVE));
    let uv = |corner: &DVec2| (DVec2::new(corner.x - min.x, max.y - corner.y) / size).as_vec2();
    mesh.uvs = corners.iter().map(uv).collect();
    mesh.rim = super::rims::through(points.iter().copied()).filter(|_| z == 0.0);
    Ok(mesh)
}

/// Counter-clockwise triangles between the corners of an outline that does not cross itself.
pub(super) fn triangulate(points: &[DVec2]) -> Vec<[u32; 3]> {
    let mut indices: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(points.iter().map(DVec2::to_array), &[], &mut indices);
    let counter_clockwise = |&[a, b, c]: &[u32; 3]| {
        let is_clockwise = side([points[a as usize], points[b as usize]], points[c as usize]) < 0.0;
        if is_clockwise { [a, c, b] } else { [a, b, c] }
    };
    indices.as_chunks().0.iter().map(counter_clockwise).collect()
}

fn bottom(edge: &Edge) -> f64 {
    edge[0].y.min(edge[1].y)
}

fn top(edge: &Edge) -> f64 {
    edge[0].y.max(edge[1].y)
}

/// The heights at which edges, sorted by their bottoms, meet anywhere but at the corner that joins them.
fn crossing_heights(edges: &[Edge]) -> Option<Vec<f64>> {
    let mut heights = Vec::new();
    let mut pairs_left = 50 * MOST_SLICED_EDGES;
    for (index, &a) in edges.iter().enumerate() {
        for &b in edges[index + 1..].iter().take_while(|b| bottom(b) <= top(&a)) {
            pairs_left = pairs_left.checked_sub(1)?;
            let (start, end) = (side(b, a[0]), side(b, a[1]));
            let joined = a[1] == b[0] || b[1] == a[0];
            if !joined && start != end && start * end <= 0.0 && side(a, b[0]) * side(a, b[1]) <= 0.0 {
                heights.push(a[0].y + (a[1].y - a[0].y) * start / (start - end) + 0.0);
            }
        }
        if heights.len() > MOST_SLICED_EDGES {
            return None;
        }
    }
    Some(heights)
}

/// Cuts the polygon level with every corner and crossing. Between two levels no edges cross, so the inside
/// is a row of trapezoids.
fn slice(edges: &[Edge], mut levels: Vec<f64>) -> Option<(Vec<DVec2>, Vec<[u32; 3]>)> {
    levels.extend(edges.iter().map(|edge| edge[0].y));
    levels.sort_by(f64::total_cmp);
    levels.dedup();

    let x_at = |[from, to]: &Edge, y: f64| {
        let t = (y - from.y) / (to.y - from.y);
        from.x * (1.0 - t) + to.x * t + 0.0
    };
    let mut stops = vec![Vec::new(); levels.len()];
    let mut trapezoids = Vec::new();
    let (mut waiting, mut active) = (edges.iter().peekable(), Vec::new());
    let mut edges_left = MOST_SLICED_EDGES;
    for (level, &[low, high]) in levels.array_windows().enumerate() {
        active.extend(std::iter::from_fn(|| waiting.next_if(|edge| bottom(edge) <= low)));
        active.retain(|edge| top(edge) > low);
        edges_left = edges_left.checked_sub(active.len())?;
        let mut sides: Vec<([f64; 2], i32)> = active
            .iter()
            .map(|edge| ([x_at(edge, low), x_at(edge, high)], if edge[0].y < edge[1].y { 1 } else { -1 }))
            .collect();
        sides.sort_by(|(a, _), (b, _)| (a[0] + a[1]).total_cmp(&(b[0] + b[1])));
        let (mut winding, mut left) = (0, [0.0; 2]);
        for (xs, turn) in sides {
            if winding == 0 {
                left = xs;
            }
            winding += turn;
            if winding == 0 {
                trapezoids.push((level, left, xs));
                stops[level].extend([left[0], xs[0]]);
                stops[level + 1].extend([left[1], xs[1]]);
            }
        }
    }

    let (mut corners, mut first_corner) = (Vec::new(), Vec::new());
    for (xs, &y) in stops.iter_mut().zip(&levels) {
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        first_corner.push(corners.len());
        corners.extend(xs.iter().map(|&x| DVec2::new(x, y)));
    }
    // A trapezoid takes in its neighbours' corners along its top and bottom, or cracks would show there.
    let corner =
        |level: usize, x: f64| (first_corner[level] + stops[level].partition_point(|&stop| stop < x)) as u32;
    let mut triangles = Vec::new();
    for (level, left, right) in trapezoids {
        let low = corner(level, left[0])..corner(level, right[0]);
        let high = corner(level + 1, left[1])..corner(level + 1, right[1]);
        triangles.extend(low.clone().map(|index| [index, index + 1, high.start]));
        triangles.extend(high.map(|index| [low.end, index + 1, index]));
    }
    Some((corners, triangles))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::shapes::lathe::on_circle;
    use crate::geometry::testing::{area, assert_sound};

    fn filled_area(points: impl IntoIterator<Item = impl Into<DVec2>>) -> f64 {
        let mesh = polygon(&points.into_iter().map(Into::into).collect::<Vec<_>>(), 0.0).unwrap();
        assert_sound(&mesh);
        area(&mesh)
    }

    #[test]
    fn a_concave_outline_fills_either_way_round() {
        let letter_u = [[0., 0.], [3., 0.], [3., 2.], [2., 2.], [2., 1.], [1., 1.], [1., 2.], [0., 2.]];
        assert_eq!(filled_area(letter_u), 5.0);
        assert_eq!(filled_area(letter_u.into_iter().rev()), 5.0);
    }

    #[test]
    fn both_halves_of_a_bow_tie_are_filled() {
        assert_eq!(filled_area([[0., 0.], [2., 2.], [2., 0.], [0., 2.]]), 2.0);
        assert_eq!(filled_area([[0., 0.], [1., 1.], [2., 2.], [2., 0.], [1., 1.], [0., 2.]]), 2.0);
    }

    #[test]
    fn a_pentagram_is_solid() {
        // Ten triangles between the outer radius, 1, and the inner, 1 / φ².
        let expected = 5.0 * (3.0 - f64::sqrt(5.0)) / 2.0 * on_circle(1, 10).y;
        assert!((filled_area((0..5).map(|step| on_circle(2 * step, 5))) - expected).abs() < 1e-6);
    }

    #[test]
    fn repeated_and_collinear_points_do_no_harm() {
        assert_eq!(filled_area([[0., 0.], [1., 0.], [1., 0.], [2., 0.], [2., 2.], [0., 2.], [0., 0.]]), 4.0);
        assert_eq!(filled_area([[0., 0.], [1., 1.], [2., 2.]]), 0.0);
        assert_eq!(filled_area([[1., 1.]; 4]), 0.0);
    }

    #[test]
    fn a_hopeless_tangle_is_refused() {
        let points: Vec<_> = (0..2001).map(|step| on_circle(1000 * step, 2001)).collect();
        assert!(polygon(&points, 0.0).is_err());
    }
}
