//! Stops tetrahedra from being crushed flat. Linear elasticity gives way under a finite load, and a body whose
//! elements turn inside out spills through the floor.

use glam::DVec3;

use super::tetrahedra::{Tetrahedra, volume};

/// The share of its volume below which a tetrahedron is slowed, and then pushed open.
const LEAST_VOLUME: f64 = 0.4;
/// The share of the shortfall that one step makes up.
const RECOVERY: f64 = 0.5;
/// In its own volumes a second. Between two plates that leave it no room, any more would burst the body.
const FASTEST_OPENING: f64 = 1.0;
const SWEEPS: usize = 4;

impl Tetrahedra {
    /// Changes the velocities for a step of `dt`, keeping their momentum, and says whether it did.
    pub fn resist_crushing(
        &self,
        points: &[DVec3],
        velocities: &mut [DVec3],
        inverse_masses: &[f64],
        dt: f64,
    ) -> bool {
        for sweep in 0..SWEEPS {
            let mut is_changed = false;
            for (corners, rest) in self.corners.iter().zip(self.volumes(&self.points)) {
                let corners = corners.map(|at| at as usize);
                let now @ [a, b, c, d] = corners.map(|at| points[at]);
                let gradients =
                    [(d - b).cross(c - b), (c - a).cross(d - a), (d - a).cross(b - a), (b - a).cross(c - a)];
                let growth = (0..4).map(|at| gradients[at].dot(velocities[corners[at]])).sum::<f64>() / 6.0;
                let wanted =
                    (RECOVERY * (LEAST_VOLUME * rest - volume(now)) / dt).min(FASTEST_OPENING * rest);
                if growth < wanted {
                    let yielding: f64 =
                        (0..4).map(|at| gradients[at].length_squared() * inverse_masses[corners[at]]).sum();
                    // One that is crushed to a line has no way to open, and would be flung apart.
                    let lightness: f64 = corners.iter().map(|at| inverse_masses[*at]).sum();
                    let least = lightness * rest * self.cell().max_element();
                    let push = 6.0 * (wanted - growth) / yielding.max(least).max(f64::MIN_POSITIVE);
                    let pushed = corners.into_iter().zip(gradients);
                    for (at, gradient) in pushed.filter(|(at, _)| inverse_masses[*at] > 0.0) {
                        velocities[at] += gradient * (push * inverse_masses[at]);
                    }
                    is_changed = true;
                }
            }
            if !is_changed {
                return sweep > 0;
            }
        }
        true
    }
}
