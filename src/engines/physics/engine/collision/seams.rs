//! Flush shapes, such as tiles or the triangles of a floor, must be as smooth as one.
//!
//! A body that lies on one shape is above the plane between them. Any other shape that is all below that plane cannot be in
//! its way, whatever edge it turns to the body. One that rises from the plane at a slight angle is the next facet of a curve.

use glam::DVec3;

use super::super::mover::Mover;
use super::{Form, Pair, Point};

/// A step this high, as a share of the pair's size, is none.
const FLUSH: f64 = 2e-3;
/// Normals that agree more than this are of one surface, and both hold.
const ALIKE: f64 = 1.0 - 1e-8;
/// Facets whose normals agree more than this, as those of a circle of 28 or more do, stand for a curve. A body follows the one
/// that it is on if it nears or leaves that at less than this share of the speed at which it nears the next.
const GENTLE: f64 = 0.974;
const FOLLOWING: f64 = 0.7;
/// The cosine of the angle at which it may come down on that.
const STEEPEST: f64 = 0.93;
/// How far it may be from that one, as a share of the pair's size.
const HOP: f64 = 0.3;
/// How many of a shape's supports are tried, so that one on a fine mesh does not cost the square of its triangles.
const MOST_SUPPORTS: usize = 4;

/// Holds buffers.
#[derive(Default)]
pub(in super::super) struct Seams {
    /// In order of their parts.
    sides: Vec<Side>,
    supports: Vec<Side>,
    tried: Vec<DVec3>,
    is_heap: bool,
}

/// A side of a pair that is a free body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    /// The body's slot, and the number of its part.
    part: (usize, u32),
    pair: usize,
    side: usize,
}

impl Seams {
    /// In a heap, only what is not free has its seams hidden.
    pub fn of(pairs: &[&mut Pair], movers: &[Mover], is_heap: bool) -> Seams {
        let every = pairs.iter().enumerate().flat_map(|(at, pair)| {
            [0, 1].map(|side| Side { part: (pair.slots[side], pair.key.parts[side]), pair: at, side })
        });
        let counts =
            |it: &Side| movers[it.part.0].is_free() && !(is_heap && movers[it.other_slot(pairs)].is_free());
        let mut sides: Vec<Side> = every.filter(counts).collect();
        sides.sort_unstable();
        Seams { sides, is_heap, ..Seams::default() }
    }

    pub fn mark(&mut self, pairs: &mut [&mut Pair], forms: &[&Form], movers: &[Mover]) {
        pairs.iter_mut().for_each(|pair| pair.is_seam = false);
        for around in self.sides.chunk_by(|a, b| a.part == b.part).filter(|around| around.len() > 1) {
            self.supports.clear();
            self.supports.extend(around.iter().filter(|it| lies_on(pairs[it.pair])));
            self.supports.sort_by(|a, b| {
                pairs[a.pair].parting.separation.total_cmp(&pairs[b.pair].parting.separation)
            });
            self.tried.clear();
            for support in &self.supports {
                let normal = support.up(pairs);
                let is_new =
                    self.tried.len() < MOST_SUPPORTS && self.tried.iter().all(|it| normal.dot(*it) < ALIKE);
                if is_new && !pairs[support.pair].is_seam {
                    let top = support.height_of_other(normal, pairs, forms, movers)
                        + FLUSH * pairs[support.pair].size;
                    for side in around {
                        // One of its points is the quickest to show that it stands above the plane.
                        let is_low = pairs[side.pair]
                            .points
                            .first()
                            .is_some_and(|it| it.position.dot(normal) < top + it.gap.abs());
                        pairs[side.pair].is_seam |= is_low
                            && side.up(pairs).dot(normal) < ALIKE
                            && side.height_of_other(normal, pairs, forms, movers) < top;
                    }
                    self.tried.push(normal);
                }
            }
            for side in around.iter().filter(|_| !self.is_heap) {
                pairs[side.pair].bend = side.bend(around, pairs, movers);
            }
        }
    }
}

fn lies_on(pair: &Pair) -> bool {
    !pair.points.is_empty() && pair.parting.separation.abs() < FLUSH * pair.size
}

impl Side {
    /// From the other shape to this one.
    fn up(self, pairs: &[&mut Pair]) -> DVec3 {
        pairs[self.pair].normal() * [-1.0, 1.0][self.side]
    }

    fn other_slot(self, pairs: &[&mut Pair]) -> usize {
        pairs[self.pair].slots[1 - self.side]
    }

    fn height_of_other(
        self,
        direction: DVec3,
        pairs: &[&mut Pair],
        forms: &[&Form],
        movers: &[Mover],
    ) -> f64 {
        let slot = self.other_slot(pairs);
        pairs[self.pair].shape(1 - self.side, forms[slot], &movers[slot]).height(direction)
    }

    /// For [`Pair::bend`]. Under the top of a loop a body falls a little way from each facet, so it need not touch the last.
    fn bend(self, around: &[Side], pairs: &[&mut Pair], movers: &[Mover]) -> Option<DVec3> {
        let (pair, track, up) = (&*pairs[self.pair], &movers[self.other_slot(pairs)], self.up(pairs));
        // The back of a block comes to a facet that its front is already on.
        let both = pair.slots.map(|slot| &movers[slot]);
        let wait =
            |point: &Point| (point.gap.max(0.0) + FLUSH * pair.size) / pair.approach(point, both).max(0.0);
        let point = pair
            .points
            .iter()
            .min_by(|a, b| wait(a).total_cmp(&wait(b)))
            .filter(|_| !pair.is_seam && !track.is_free())?;
        let hub = pair.hub(point, both);
        let velocity = movers[self.part.0].velocity_at(hub) - track.velocity_at(hub);
        let approach = -velocity.dot(up);
        let is_followed = |last: &Side| {
            let (normal, facet) = (last.up(pairs), &*pairs[last.pair]);
            let is_near = || pair.surface.bounce == 0.0 && facet.parting.separation < HOP * facet.size;
            (GENTLE..ALIKE).contains(&normal.dot(up))
                && velocity.dot(normal).abs() < FOLLOWING * approach
                && !movers[last.other_slot(pairs)].is_free()
                && (lies_on(facet) || is_near())
        };
        let is_curve = approach > 0.0 && (pair.bend.is_some() || around.iter().any(is_followed));
        let last =
            up.reject_from(velocity).try_normalize().filter(|last| is_curve && last.dot(up) > STEEPEST)?;
        Some(last * [-1.0, 1.0][self.side])
    }
}
