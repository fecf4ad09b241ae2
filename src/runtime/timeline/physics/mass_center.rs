//! What cloth, soft bodies and ragdolls share: many moving parts behind one `position` and one `velocity`.

use glam::DVec3;

use super::Row;
use crate::engines::physics::engine::Engine;
use crate::exec::Outcome;
use crate::geometry::Bounds;

/// The centre of mass as it was last reported, which shows what the rules have done to it since.
#[derive(Clone, Copy, Default)]
pub(super) struct MassCenter {
    position: DVec3,
    velocity: DVec3,
}

impl MassCenter {
    /// How far the rules have moved it, and what they have added to its velocity.
    pub fn nudge(self, row: &Row, engine: &Engine) -> Outcome<[DVec3; 2]> {
        let [position, velocity, acceleration] =
            ["position", "velocity", "acceleration"].map(|it| row.get::<DVec3>(it));
        match engine.can_hold(position, velocity) && engine.can_hold(DVec3::ZERO, acceleration * engine.dt())
        {
            true => Ok([position - self.position, velocity - self.velocity]),
            false => Err(row.blown_up()),
        }
    }

    pub fn report(&mut self, row: &mut Row, [position, velocity]: [DVec3; 2]) {
        *self = MassCenter { position, velocity };
        row.set("position", position);
        row.set("velocity", velocity);
    }

    /// Also sets `points` and `bounds`. Each point has its share of the mass.
    pub fn report_points(
        &mut self,
        row: &mut Row,
        engine: &Engine,
        [points, velocities]: [&[DVec3]; 2],
        share: impl Fn(usize) -> f64,
    ) -> Outcome<()> {
        if !points.iter().zip(velocities).all(|(point, velocity)| engine.can_hold(*point, *velocity)) {
            return Err(row.blown_up());
        }
        let mean = |values: &[DVec3]| values.iter().enumerate().map(|(at, value)| value * share(at)).sum();
        self.report(row, [points, velocities].map(mean));
        row.set("bounds", Bounds::of(points.iter().copied()));
        row.set("points", points.to_vec());
        Ok(())
    }
}
