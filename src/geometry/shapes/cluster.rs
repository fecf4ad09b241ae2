//! Orders a mesh's triangles for the renderer, which takes them in runs and skips a run that is wholly outside
//! a tile, facing away or hidden. Files come in any order.

use glam::Vec3;

/// The length of the renderer's runs.
const RUN: usize = 16;
/// Fewer triangles than this are quick in any order.
const FEWEST: usize = 512;

/// A triangle's centre and its normal, and the triangle.
type Keyed = ([f32; 6], [u32; 3]);

/// Brings together triangles that are near one another and face alike.
pub(crate) fn cluster(positions: &[Vec3], triangles: &mut [[u32; 3]]) {
    if triangles.len() < FEWEST {
        return;
    }
    let corners = |triangle: &[u32; 3]| triangle.map(|corner| positions[corner as usize]);
    let area: f32 = triangles.iter().map(corners).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    // A radian between two normals counts as much as the width of one run's patch.
    let facing = (area * RUN as f32 / triangles.len() as f32).sqrt();
    let keyed = |triangle: &[u32; 3]| {
        let [a, b, c] = corners(triangle);
        let (centre, normal) = ((a + b + c) / 3.0, (b - a).cross(c - a).normalize_or_zero() * facing);
        ([centre.x, centre.y, centre.z, normal.x, normal.y, normal.z], *triangle)
    };
    let mut all: Vec<Keyed> = triangles.iter().map(keyed).collect();
    split(&mut all);
    triangles.iter_mut().zip(all).for_each(|(slot, (_, triangle))| *slot = triangle);
}

/// Halves along the widest of the six axes, between two runs, until single runs are left.
fn split(all: &mut [Keyed]) {
    if all.len() <= RUN {
        return all.sort_by_key(|(_, triangle)| *triangle);
    }
    let width = |axis: usize| {
        let values = all.iter().map(|(key, _)| key[axis]);
        values.clone().fold(f32::MIN, f32::max) - values.fold(f32::MAX, f32::min)
    };
    let widths: [f32; 6] = std::array::from_fn(width);
    let axis = (0..6).max_by(|&a, &b| widths[a].total_cmp(&widths[b])).unwrap_or(0);
    let middle = all.len().div_ceil(RUN) / 2 * RUN;
    all.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
    let (low, high) = all.split_at_mut(middle);
    split(low);
    split(high);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::shapes::Solid;

    #[test]
    fn a_shuffled_sphere_comes_back_in_patches() {
        let sphere = Solid::Sphere { segments: 64 }.mesh();
        let mut triangles = sphere.triangles.clone();
        triangles.sort_by_key(|[a, b, _]| (a + 7 * b).wrapping_mul(0x9e37_79b9));
        cluster(&sphere.positions, &mut triangles);
        let at = |corner: u32| sphere.positions[corner as usize];
        for run in triangles.chunks(RUN) {
            assert!(run.as_flattened().iter().all(|&corner| at(corner).distance(at(run[0][0])) < 0.8));
        }
        let mut before = sphere.triangles.clone();
        before.sort();
        triangles.sort();
        assert_eq!(triangles, before);
    }
}
