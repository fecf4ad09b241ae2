//! How finely a step is divided. That depends on the state alone, so it is the same whenever the step is taken.

use glam::DVec3;

use super::{CoupledBodies, Fluid, Point, median};
use crate::geometry::Bounds;

/// In one substep, few points move more than this many spacings, and none more than twice as many.
const TRAVEL: f32 = 0.6;
/// The longest substep, in units of √(spacing / acceleration).
const LONGEST: f32 = 0.125;
/// A pool more spacings deep than this needs shorter ones, for pressure to cross it in time.
const SHALLOW: f64 = 25.0;
const MOST_SUBSTEPS: f64 = 64.0;
/// Under less acceleration than this, the fluid is as lively and as sticky as under this much.
const LEAST_ACCELERATION: f64 = 1.0;

/// What all the substeps of a step share.
pub(super) struct Pace {
    pub substeps: usize,
    /// Of one substep.
    pub dt: f64,
    pub gravity: DVec3,
    /// How hard the fluid is pulled, in spacings per second².
    pub pull: f32,
    /// What single-precision positions are measured from.
    pub origin: DVec3,
    /// The axis along which the points are most spread.
    pub longest_axis: usize,
}

impl Fluid {
    pub(super) fn pace(&self, points: &[Point], gravity: DVec3, dt: f64, near: &CoupledBodies) -> Pace {
        let origin = median(points.iter().map(|point| point.position));
        let (mut spread, mut pull, mut pressure) = (DVec3::ZERO, 0.0, 0.0);
        for point in points {
            spread += (point.position - origin).abs().min(DVec3::splat(100.0 * self.spacing));
            pull += (gravity + point.acceleration).length();
            pressure += f64::from(point.pressure);
        }
        let pull = (pull / points.len() as f64).max(LEAST_ACCELERATION) / self.spacing;
        // In a still pool, the mean pressure is a quarter of pull × depth.
        let depth = 4.0 * pressure / points.len() as f64 / pull;
        let for_weight = pull.sqrt() / f64::from(LONGEST) * (depth / SHALLOW).clamp(1.0, 8.0);
        let for_speed = self.speed(points, gravity, dt, near) / self.spacing / f64::from(TRAVEL);
        let substeps = (dt * for_weight.max(for_speed)).ceil().clamp(1.0, MOST_SUBSTEPS).max(1.0);
        let (dt, longest_axis) = (dt / substeps, spread.max_position());
        Pace { substeps: substeps as usize, dt, gravity, pull: pull as f32, origin, longest_axis }
    }

    /// The speed that the substeps must keep up with.
    fn speed(&self, points: &[Point], gravity: DVec3, dt: f64, near: &CoupledBodies) -> f64 {
        // What has fallen past everything gets faster for ever, and has nothing left to hit.
        let depth = |bounds: Bounds| (bounds.min * gravity).max(bounds.max * gravity).element_sum();
        let solids = near.shapes.iter().map(|shape| shape.bounds).chain(self.walls());
        let deepest = solids.map(depth).fold(f64::NEG_INFINITY, f64::max);
        let is_lost =
            |point: &Point| point.velocity.dot(gravity) > 0.0 && point.position.dot(gravity) > deepest;

        let (mut squares, mut wet) = (Vec::with_capacity(points.len()), Bounds::EMPTY);
        for point in points.iter().filter(|point| !is_lost(point)) {
            squares.push(point.velocity.length_squared());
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
            let top_speed = shape.top_speed(body);
            if top_speed / 2.0 > speed && shape.is_near(body, wet, self.spacing + top_speed * dt) {
                speed = top_speed / 2.0;
            }
        }
        speed
    }
}
