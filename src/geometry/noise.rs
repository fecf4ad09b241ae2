//! Smooth noise. Each lattice point has a random slope, as in Perlin's, and also a random height, so that the
//! noise is not zero at every whole number.

use glam::DVec3;

use super::blend::lerp;
use crate::base::random::split_mix;

/// In -1..1, with about one rise or fall per unit. A `period` must be positive.
pub(crate) fn noise1(x: f64, period: Option<f64>, seed: u64) -> f64 {
    let cell = LatticeCell::at(x, period);
    let seed = split_mix(seed);
    let ramp = |side: usize| {
        let [height, slope, ..] = signed_units(split_mix(seed ^ cell.corners[side]));
        0.6 * height + slope * cell.offset_from(side)
    };
    spread(lerp(ramp(0), ramp(1), cell.weight))
}

/// As [`noise1`]; the period is the same along each axis.
pub(crate) fn noise3(p: DVec3, period: Option<f64>, seed: u64) -> f64 {
    let [x, y, z] = p.to_array().map(|coordinate| LatticeCell::at(coordinate, period));
    let seed = split_mix(seed);
    spread(x.blend(seed, |hash, dx| {
        y.blend(hash, |hash, dy| {
            z.blend(hash, |hash, dz| {
                let [height, slope_x, slope_y, slope_z] = signed_units(hash);
                0.55 * height + 0.9 * (slope_x * dx + slope_y * dy + slope_z * dz)
            })
        })
    }))
}

/// Where one coordinate lies between two lattice points.
struct LatticeCell {
    corners: [u64; 2],
    offset: f64,
    /// Of the second corner. Its first and second derivatives vanish at both.
    weight: f64,
}

impl LatticeCell {
    fn at(x: f64, period: Option<f64>) -> LatticeCell {
        // The lattice is stretched so that a whole number of cells fills the period.
        let (x, cells) = match period.filter(|period| period.is_finite()) {
            Some(period) => {
                let cells = period.round().max(2.0);
                (x.rem_euclid(period) / period * cells, Some(cells as i64))
            }
            None => (x, None),
        };
        let (first, t) = (x.floor() as i64, x - x.floor());
        let corners = [first, first.wrapping_add(1)].map(|at| cells.map_or(at, |cells| at % cells) as u64);
        LatticeCell { corners, offset: t, weight: t * t * t * (10.0 + t * (6.0 * t - 15.0)) }
    }

    fn offset_from(&self, side: usize) -> f64 {
        self.offset - side as f64
    }

    /// Blends what `corner` makes of each corner's hash and the offset from it.
    fn blend(&self, hash: u64, corner: impl Fn(u64, f64) -> f64) -> f64 {
        let side = |side: usize| corner(split_mix(hash ^ self.corners[side]), self.offset_from(side));
        lerp(side(0), side(1), self.weight)
    }
}

/// Sums of random numbers crowd the middle: this widens them, and flattens smoothly into -1 and 1.
fn spread(value: f64) -> f64 {
    let value = value.clamp(-1.0, 1.0);
    value * (1.5 - 0.5 * value * value)
}

fn signed_units(hash: u64) -> [f64; 4] {
    [0, 16, 32, 48].map(|shift| f64::from((hash >> shift) as i16) / 32768.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Noise = fn(f64, Option<f64>, u64) -> f64;
    const NOISES: [Noise; 2] = [noise1, |x, period, seed| noise3(DVec3::new(x, -x, 2.0 * x), period, seed)];

    #[test]
    fn noise_fills_its_range_without_a_kink() {
        for noise in NOISES {
            let values: Vec<f64> = (-20_000..20_000).map(|i| noise(f64::from(i) / 100.0, None, 0)).collect();
            assert!(values.iter().all(|value| value.abs() <= 1.0));
            assert!(values.iter().any(|&value| value > 0.8) && values.iter().any(|&value| value < -0.8));
            assert!((values.iter().sum::<f64>() / 40_000.0).abs() < 0.08);
            assert!(values.windows(3).all(|run| (run[0] - 2.0 * run[1] + run[2]).abs() < 0.01));
            assert!(values.iter().step_by(100).filter(|value| value.abs() > 0.1).count() > 300);
            assert_ne!(noise(0.5, None, 0), noise(0.5, None, 1));
        }
    }

    #[test]
    fn any_period_repeats_with_no_seam() {
        for noise in NOISES {
            for period in [0.25, 1.0, 2.5, 7.0] {
                let at = |x| noise(x, Some(period), 3);
                assert_eq!([at(0.125 + period), at(0.125 - 3.0 * period)], [at(0.125); 2]);
                assert_ne!(at(0.125), at(0.125 + period / 2.0));
                assert!((at(-1e-9) - at(1e-9)).abs() < 1e-6);
            }
        }
    }
}
