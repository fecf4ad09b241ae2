//! Blurs light by GGX's lobe, for values of α (roughness squared) that double up to 1.
//!
//! The lobe is the split sum's, which looks along the normal: D(θ/2) cos θ, at an angle θ from its middle. The two
//! widest are summed outright. The others use that GGX is a mixture of Gaussians, in which those with a deviation
//! under s have a share of exp(-2α²/s²): so one pyramid of Gaussian blurs serves them all. Nothing is sampled at
//! random, and a small bright light leaves no speckles.

use glam::{Vec3A, Vec4};

use super::cube::{Cube, Patch};

/// `finest` is all the light, blurred by no more than its cells. The result has a cube like it, and then one for each
/// of `sizes`, the last of which is for α = 1. `patches` are those of `finest`.
pub(super) fn prefilter(finest: Cube, patches: &[Patch], sizes: &[usize]) -> Vec<Cube> {
    let alpha = |level: usize| 1.0 / (1 << (sizes.len() - level)) as f32;
    let (narrow, wide) = sizes.split_at(sizes.len() - 2);
    let (mut blurs, (half, whole)) = rayon::join(
        || pyramid(finest, narrow, alpha(0)),
        || rayon::join(|| convolved(patches, wide[0], 0.5), || convolved(patches, wide[1], 1.0)),
    );
    // These are close to Gaussians of their α, once those are multiplied by the cosine.
    blurs.extend([half, whole]);
    let mut levels: Vec<Cube> =
        (0..=narrow.len()).map(|level| mixture(&blurs[level..], alpha(level))).collect();
    levels.extend(blurs.drain(levels.len()..));
    levels
}

/// Gaussian blurs whose deviations double from `first`.
fn pyramid(finest: Cube, sizes: &[usize], first: f32) -> Vec<Cube> {
    // Gathering the light into cells, and reading between them, each add this much.
    let own = finest.spacing() * finest.spacing() / 6.0;
    let (size, missing) = (finest.size, first * first - 3.0 * own);
    let mut blurs = vec![if missing > 0.0 { blurred(&finest, size, missing, 0) } else { finest }];
    let mut deviation = first;
    for &size in sizes {
        let before = &blurs[blurs.len() - 1];
        let step = |from: &Cube, variance: f32, turn: usize| {
            blurred(from, size, (variance - from.spacing() * from.spacing() / 6.0).max(0.0), turn)
        };
        // In one step the taps would be too far apart to merge.
        let variance = deviation * deviation;
        blurs.push(step(&step(before, variance, 1), 2.0 * variance, 0));
        deviation *= 2.0;
    }
    blurs
}

/// Adds `variance` with seven taps: a third at the middle, and the rest on a hexagon. If the hexagons of two blurs
/// have a different `turn`, 0 or 1, their corners do not add up.
pub(super) fn blurred(source: &Cube, size: usize, variance: f32, turn: usize) -> Cube {
    let (radius, ahead) = libm::sincosf((3.0 * variance).sqrt());
    Cube::from_fn(size, |direction| {
        let (a, b) = direction.any_orthonormal_pair();
        let (a, b) = if turn == 0 { (a, b) } else { (b, a) };
        let (middle, a, b) = (direction * ahead, a * (radius * 0.5), b * (radius * 0.866_025_4));
        let mut ring = Vec3A::ZERO;
        for offset in [a + a, a + b, a - b] {
            ring += source.towards(middle + offset) + source.towards(middle - offset);
        }
        source.towards(direction) * (1.0 / 3.0) + ring * (1.0 / 9.0)
    })
}

/// Of Gaussian blurs whose deviations double from `alpha`.
fn mixture(blurs: &[Cube], alpha: f32) -> Cube {
    // Each stands for the deviations up to √2 times its own, less what the cosine takes from a lobe so wide.
    let under = |n: usize| if n + 1 == blurs.len() { 1.0 } else { libm::expf(-1.0 / (1 << (2 * n)) as f32) };
    let share = |n: usize| {
        let deviation = alpha * (1 << n) as f32;
        (under(n) - n.checked_sub(1).map_or(0.0, under)) * libm::expf(-1.5 * deviation * deviation)
    };
    let (total, last): (f32, _) = ((0..blurs.len()).map(share).sum(), blurs.len() - 1);
    (0..last)
        .rev()
        .fold(blurs[last].scaled(share(last) / total), |sum, n| blurs[n].added_to(&sum, share(n) / total))
}

fn convolved(patches: &[Patch], size: usize, alpha: f32) -> Cube {
    let (slope, base) = ((alpha * alpha - 1.0) / 2.0, (alpha * alpha + 1.0) / 2.0);
    // Four patches at a time: the parts of their directions, and their sums.
    let fours: Vec<([Vec4; 3], [Vec4; 4])> = (patches.chunks(4))
        .map(|four| {
            let parts = |axis| {
                Vec4::from_array([0, 1, 2, 3].map(|n| four.get(n).map_or(0.0, |it| it.direction[axis])))
            };
            ([0, 1, 2].map(parts), [0, 1, 2, 3].map(|n| four.get(n).map_or(Vec4::ZERO, |it| it.sum)))
        })
        .collect();
    Cube::from_fn(size, |direction| {
        let mut total = Vec4::ZERO;
        for ([x, y, z], [a, b, c, d]) in &fours {
            let cosine = (*x * direction.x + *y * direction.y + *z * direction.z).max(Vec4::ZERO);
            let root = cosine * slope + base;
            let weight = cosine / (root * root);
            total += (*a * weight.x + *b * weight.y) + (*c * weight.z + *d * weight.w);
        }
        Vec3A::from_vec4(total / total.w)
    })
}
