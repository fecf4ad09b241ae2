//! Flush shapes, such as tiles or the triangles of a floor, must be as smooth as one.
//!
//! A body that lies on one shape is above the plane between them. Any other shape that is all below that plane cannot be in
//! its way, whatever edge it turns to the body. One that rises from the plane at a slight angle is the next facet of a curve.

use glam::DVec3;

use super::super::mover::Mover;
use super::{Form, Pair};

/// A step this high, as a share of the pair's size, is none.
const FLUSH: f64 = 2e-3;
/// Normals that agree more than this are of one surface, and both hold.
const ALIKE: f64 = 1.0 - 1e-8;
/// Facets whose normals agree more than this, as those of a circle of 28 or more do, stand for a curve. A body follows the one
/// that it is on if it nears or leaves that at less than this share of the speed at which it nears the next.
const GENTLE: f64 = 0.974;
const FOLLOWING: f64 = 0.5;
/// How many of a shape's supports are tried, so that one on a fine mesh does not cost the square of its triangles.
const MOST_SUPPORTS: usize = 4;

/// Holds buffers.
#[derive(Default)]
pub(in super::super) struct Seams {
    /// For each side of a pair that is a free body: its slot and its part, then the pair and the side.
    sides: Vec<((usize, u32), usize, usize)>,
    supports: Vec<(usize, usize)>,
    tried: Vec<DVec3>,
}

impl Seams {
    /// In a heap, only what is not free has its seams hidden.
    pub fn of(pairs: &[&mut Pair], movers: &[Mover], is_heap: bool) -> Seams {
        let every = pairs
            .iter()
            .enumerate()
            .flat_map(|(at, pair)| [0, 1].map(|side| ((pair.slots[side], pair.key.parts[side]), at, side)));
        let counts = |&((slot, _), at, side): &((usize, u32), usize, usize)| {
            movers[slot].is_free() && !(is_heap && movers[pairs[at].slots[1 - side]].is_free())
        };
        let mut sides: Vec<_> = every.filter(counts).collect();
        sides.sort_unstable();
        Seams { sides, ..Seams::default() }
    }

    pub fn mark(&mut self, pairs: &mut [&mut Pair], forms: &[&Form], movers: &[Mover]) {
        pairs.iter_mut().for_each(|pair| (pair.is_seam, pair.bend) = (false, None));
        let other = |pair: &Pair, side: usize| {
            let slot = pair.slots[1 - side];
            pair.shape(1 - side, forms[slot], &movers[slot])
        };
        // From the other shape to this one.
        let up = |pair: &Pair, side: usize| pair.normal() * [-1.0, 1.0][side];
        for around in self.sides.chunk_by(|a, b| a.0 == b.0).filter(|around| around.len() > 1) {
            let lies_on =
                |pair: &Pair| !pair.points.is_empty() && pair.parting.separation.abs() < FLUSH * pair.size;
            self.supports.clear();
            self.supports.extend(around.iter().map(|it| (it.1, it.2)).filter(|(at, _)| lies_on(pairs[*at])));
            self.supports
                .sort_by(|a, b| pairs[a.0].parting.separation.total_cmp(&pairs[b.0].parting.separation));
            self.tried.clear();
            for &(support, its_side) in &self.supports {
                let normal = up(pairs[support], its_side);
                if pairs[support].is_seam || self.tried.iter().any(|it| normal.dot(*it) > ALIKE) {
                    continue;
                }
                let (is_fixed, slip) = (
                    !movers[pairs[support].slots[1 - its_side]].is_free(),
                    approach(pairs[support], movers).abs(),
                );
                let top = other(pairs[support], its_side).height(normal) + FLUSH * pairs[support].size;
                for &(_, at, side) in around {
                    let pair = &mut *pairs[at];
                    let is_askew =
                        !pair.is_seam && !pair.points.is_empty() && up(pair, side).dot(normal) < ALIKE;
                    // Its nearest point is the quickest to show that it stands above the plane.
                    let is_low = || pair.points[0].position.dot(normal) < top + pair.points[0].gap.abs();
                    pair.is_seam |= is_askew && is_low() && other(pair, side).height(normal) < top;
                    let is_next =
                        is_fixed && is_askew && !pair.is_seam && !movers[pair.slots[1 - side]].is_free();
                    if is_next
                        && up(pair, side).dot(normal) > GENTLE
                        && slip < FOLLOWING * approach(pair, movers)
                    {
                        pair.bend = Some(normal * [-1.0, 1.0][side]);
                    }
                }
                self.tried.push(normal);
                if self.tried.len() == MOST_SUPPORTS {
                    break;
                }
            }
        }
    }
}

/// At its nearest point.
fn approach(pair: &Pair, movers: &[Mover]) -> f64 {
    let nearest = pair.points.iter().min_by(|a, b| a.gap.total_cmp(&b.gap));
    nearest.map_or(0.0, |point| pair.approach(point, pair.slots.map(|slot| &movers[slot])))
}
