//! How finely a step is divided. That depends on the state alone, so it is the same whenever the step is taken.

use glam::DVec3;

use super::kernel::REACH;
use super::{Point, Pool, Solids, median};
use crate::geometry::Bounds;

/// In one substep, few points move more than this many spacings, and none more than twice as many.
const TRAVEL: f32 = 0.6;
/// The longest substep, in units of √(spacing / acceleration).
const LONGEST: f32 = 0.125;
/// A pool more spacings deep than this needs shorter ones, for pressure to cross it in time.
const SHALLOW: f64 = 25.0;
/// The depth ignores changes of pressure within this share, since each change of substep jolts a still pool.
const SHIVER: f64 = 0.15;
/// The middle of the points is taken from about this many.
const ENOUGH_FOR_A_MEDIAN: usize = 500;
const MOST_SUBSTEPS: f64 = 64.0;
/// Under less acceleration than this, the fluid is as lively and as sticky as under this much.
const LEAST_ACCELERATION: f64 = 1.0;

/// What all of a fluid's substeps in a step share.
pub(super) struct Pace {
    /// The fewest that it needs.
    pub substeps: usize,
    /// How hard the fluid is pulled, in spacings per second².
    pub pull: f32,
    /// What single-precision positions are measured from.
    pub origin: DVec3,
    /// The axis along which the points are most spread.
    pub longest_axis: usize,
}

impl Pool {
    pub(super) fn pace(&mut self, gravity: DVec3, dt: f64, solids: &Solids, is_alone: bool) -> Pace {
        let (points, spacing) = (&self.points, self.fluid.spacing);
        let some = points.iter().step_by(points.len().div_ceil(ENOUGH_FOR_A_MEDIAN));
        // In whole cells, so that those of fluids with one spacing are the same.
        let cell = f64::from(REACH) * spacing;
        let origin = (median(some.map(|point| point.position)) / cell).round() * cell;
        let (mut spread, mut pressure) = (DVec3::ZERO, 0.0);
        for point in points {
            spread += (point.position - origin).abs().min(DVec3::splat(100.0 * spacing));
            pressure += f64::from(point.pressure);
        }
        let pull = (gravity + self.acceleration).length().max(LEAST_ACCELERATION) / spacing;
        // In a still pool, the mean pressure is a quarter of pull × depth.
        let depth = 4.0 * pressure / points.len() as f64 / pull;
        self.depth = self.depth.max(depth * (1.0 - SHIVER)).min(depth * (1.0 + SHIVER));
        let for_weight = pull.sqrt() / f64::from(LONGEST) * (self.depth / SHALLOW).clamp(1.0, 8.0);
        let for_speed = self.speed(gravity, dt, solids, is_alone) / spacing / f64::from(TRAVEL);
        let substeps = (dt * for_weight.max(for_speed)).ceil().clamp(1.0, MOST_SUBSTEPS).max(1.0);
        Pace { substeps: substeps as usize, pull: pull as f32, origin, longest_axis: spread.max_position() }
    }

    /// The speed that the substeps must keep up with.
    fn speed(&self, gravity: DVec3, dt: f64, solids: &Solids, is_alone: bool) -> f64 {
        let (points, spacing, near) = (&self.points, self.fluid.spacing, &solids.near);
        // What has fallen past everything gets faster for ever, and has nothing left to hit.
        let depth = |bounds: Bounds| (bounds.min * gravity).max(bounds.max * gravity).element_sum();
        let tanks = solids.tanks.iter().map(|(tank, _)| tank.bounds());
        let others = tanks.chain(solids.skins.iter().map(|skin| skin.bounds));
        let deepest = near
            .shapes
            .iter()
            .map(|shape| shape.bounds)
            .chain(others)
            .map(depth)
            .fold(f64::NEG_INFINITY, f64::max);
        let is_lost =
            |point: &Point| point.velocity.dot(gravity) > 0.0 && point.position.dot(gravity) > deepest;
        // To be carried along is not to move.
        let drift = self.fluid.tank.map_or(DVec3::ZERO, |tank| tank.velocity.linear);

        let (mut squares, mut wet) = (Vec::with_capacity(points.len()), Bounds::EMPTY);
        for point in points {
            if is_lost(point) {
                // But for another fluid that falls beside it.
                squares.extend((!is_alone).then(|| point.velocity.reject_from(gravity).length_squared()));
                continue;
            }
            squares.push(point.velocity.distance_squared(drift));
            wet = wet.union(Bounds { min: point.position, max: point.position });
        }
        if squares.is_empty() {
            return 0.0;
        }
        let rank = squares.len() * 49 / 50;
        let (_, fast, faster) = squares.select_nth_unstable_by(rank, f64::total_cmp);
        let mut speed = faster.iter().fold(*fast, |most, square| most.max(square / 4.0)).sqrt();
        for shape in &near.shapes {
            let body = &near.bodies[shape.body];
            let top_speed =
                shape.top_speed(body) - body.velocity.linear.length() + body.velocity.linear.distance(drift);
            if top_speed / 2.0 > speed && shape.is_near(body, wet, spacing + top_speed * dt) {
                speed = top_speed / 2.0;
            }
        }
        speed
    }
}
