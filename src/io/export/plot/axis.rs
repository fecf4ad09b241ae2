//! An axis of a plot: where a value lies along it, and which round values to label.

use crate::geometry::graphing::ticks::Step;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub low: f64,
    pub high: f64,
}

impl Axis {
    /// Takes in every finite value, with a `margin` (a share of the span) at each end. It is never empty.
    pub fn around(values: impl Iterator<Item = f64>, margin: f64) -> Axis {
        // Any larger, and the span would overflow.
        let finite = values.filter(|value| value.is_finite()).map(|value| value.clamp(-1e300, 1e300));
        let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 0.0));
        let size = low.abs().max(high.abs());
        // A span of mere rounding error is drawn as the flat line that it is meant to be.
        let flat = high - low <= (size * 1e-9).max(1e-12);
        let room = if flat { (size * 0.1).max(1.0) } else { (high - low) * margin };
        Axis { low: low - room, high: high + room }
    }

    /// 0 at the low end, 1 at the high.
    pub fn share(self, value: f64) -> f32 {
        ((value - self.low) / (self.high - self.low)) as f32
    }

    /// At most about `most` multiples of 1, 2 or 5 times a power of ten, none closer than `finest`.
    pub fn ticks(self, most: f32, finest: f64) -> Vec<(f64, String)> {
        let least = ((self.high - self.low) / f64::from(most.max(2.0))).max(finest);
        let (step, reach) = (Step::round(least), self.low.abs().max(self.high.abs()));
        step.multiples(self.low, self.high).map(|value| (value, step.label(value, reach))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> String {
        let ticks = Axis::around(values.iter().copied(), 0.0).ticks(6.0, 0.0);
        ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_at_any_scale() {
        assert_eq!(labels(&[0.0, 0.3]), "0 0.05 0.10 0.15 0.20 0.25 0.30");
        assert_eq!(labels(&[-35.0, 61.0, f64::NAN]), "-20 0 20 40 60");
        assert_eq!(labels(&[0.0, 1.1e-6]), "0 2e-7 4e-7 6e-7 8e-7 1.0e-6");
        assert_eq!(labels(&[5.0, 5.0]), "4.0 4.5 5.0 5.5 6.0");
        assert_eq!(labels(&[f64::INFINITY]), "-1.0 -0.5 0 0.5 1.0");
        assert_eq!(labels(&[f64::MIN, f64::MAX]), "-1.0e300 -5e299 0 5e299 1.0e300");
    }
}
