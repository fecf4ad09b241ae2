//! Puts triangles in runs that lie close together and face one way, so that a run is culled as a whole.

use glam::Vec3;

/// As many as the renderer takes at once.
const RUN: usize = 16;

/// Halves `items` again and again, along whichever of their two vectors' parts varies most.
pub(super) fn cluster<T>(items: &mut [([Vec3; 2], T)]) {
    if items.len() <= RUN {
        return;
    }
    let part = |item: &([Vec3; 2], T), axis: usize| item.0[axis / 3][axis % 3];
    let spread = |axis: usize| {
        let mean = items.iter().map(|item| part(item, axis)).sum::<f32>() / items.len() as f32;
        items.iter().map(|item| (part(item, axis) - mean).abs()).sum::<f32>()
    };
    let spreads = [0, 1, 2, 3, 4, 5].map(spread);
    let widest = (0..6).fold(0, |best, axis| if spreads[axis] > spreads[best] { axis } else { best });
    items.sort_by(|a, b| part(a, widest).total_cmp(&part(b, widest)));
    let (first, second) = items.split_at_mut((items.len() / 2).next_multiple_of(RUN));
    cluster(first);
    cluster(second);
}
