//! The trajectories of motion-capture markers: filling their gaps and filtering their noise.

use glam::{DMat3, DVec3};

use super::series::{ease, quantile, runs};
use crate::engines::outer;

#[derive(Clone, Debug)]
pub(crate) struct Trajectory {
    pub name: String,
    /// One for each row; `None` where the marker was hidden.
    pub places: Vec<Option<DVec3>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Markers {
    /// Of each row: at least one, rising from 0.
    pub times: Vec<f64>,
    pub trajectories: Vec<Trajectory>,
    /// The angles, forces and the like that a file keeps among its points. They are not places.
    pub outputs: Vec<Trajectory>,
    /// The metres in one unit, if the file says.
    pub unit: Option<f64>,
    /// The axis that points up, if the file says.
    pub up: Option<DVec3>,
    /// In pixels, if they were triangulated.
    pub error: Option<f64>,
}

/// Seconds of motion beside a gap that give the speed into it.
const APPROACH: f64 = 0.16;
/// On each side of a row, which bounds the work.
const MOST_NEIGHBOURS: usize = 500;

impl Trajectory {
    /// Many programs put a marker that they cannot see at exactly the origin. It is really there only if it comes
    /// within a few of its usual steps.
    pub fn open_gaps_at_origin(&mut self) {
        if !self.places.contains(&Some(DVec3::ZERO)) {
            return;
        }
        let away: Vec<_> = self.places.iter().map(|it| it.filter(|place| *place != DVec3::ZERO)).collect();
        let nearest = away.iter().flatten().map(|place| place.length()).fold(f64::INFINITY, f64::min);
        let steps = away.array_windows().filter_map(|&[from, to]| Some(from?.distance(to?)));
        let is_too_short_to_tell = away.len() <= 2 && nearest.is_finite();
        if nearest > 3.0 * quantile(steps, 0.5) && !is_too_short_to_tell {
            self.places = away;
        }
    }
}

impl Markers {
    pub fn new(times: Vec<f64>, trajectories: Vec<Trajectory>) -> Markers {
        Markers { times, trajectories, outputs: Vec::new(), unit: None, up: None, error: None }
    }

    /// The markers, and then the outputs.
    pub fn named(&self) -> impl Iterator<Item = &Trajectory> + Clone {
        self.trajectories.iter().chain(&self.outputs)
    }

    pub fn duration(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// Where a marker is, if it is seen on both sides of that time.
    pub fn place(&self, trajectory: &Trajectory, time: f64) -> Option<DVec3> {
        let before = self.times.partition_point(|&row| row <= time + 1e-9).saturating_sub(1);
        let Some(next) = self.times.get(before + 1).filter(|_| time > self.times[before] + 1e-9) else {
            return trajectory.places[before];
        };
        let t = (time - self.times[before]) / (next - self.times[before]);
        Some(trajectory.places[before]?.lerp(trajectory.places[before + 1]?, t))
    }

    /// The place and velocity at a row of the parabola that best fits what is seen within `width` around it.
    /// Unlike an average, that keeps peaks and is not drawn away from the edge of a gap.
    fn trend(&self, places: &[Option<DVec3>], row: usize, width: f64) -> Option<(DVec3, DVec3)> {
        let (own, radius) = (places[row]?, (width / 2.0).max(1e-9));
        let first = self.times.partition_point(|&time| time <= self.times[row] - radius);
        let end = self.times.partition_point(|&time| time < self.times[row] + radius);
        let near = first.max(row.saturating_sub(MOST_NEIGHBOURS))..end.min(row + MOST_NEIGHBOURS);
        // A little stiffness keeps it solvable when fewer than three rows are seen.
        let (mut normal, mut sums) = (DMat3::from_diagonal(DVec3::new(1e-12, 1e-9, 1e-6)), DMat3::ZERO);
        for (place, time) in near.filter_map(|at| Some((places[at]?, self.times[at]))) {
            let t = (time - self.times[row]) / radius;
            let (powers, weight) = (DVec3::new(1.0, t, t * t), ease(1.0 - t.abs()));
            normal += outer(powers * weight, powers);
            sums += outer(place - own, powers * weight);
        }
        let terms = sums * normal.inverse();
        Some((own + terms.x_axis, terms.y_axis / radius))
    }

    fn changed(&self, change: impl Fn(&[Option<DVec3>]) -> Vec<Option<DVec3>>) -> Markers {
        let changed = |old: &Trajectory| Trajectory { name: old.name.clone(), places: change(&old.places) };
        let [trajectories, outputs] =
            [&self.trajectories, &self.outputs].map(|all| all.iter().map(changed).collect());
        Markers { times: self.times.clone(), trajectories, outputs, ..*self }
    }

    pub fn smoothed(&self, width: f64) -> Markers {
        self.changed(|places| (0..places.len()).map(|row| Some(self.trend(places, row, width)?.0)).collect())
    }

    /// Bridges each gap of up to `longest` seconds with a cubic. One at an end holds the nearest place.
    pub fn filled(&self, longest: f64) -> Markers {
        let width = 2.0 * APPROACH.max(3.0 * self.duration() / self.times.len() as f64);
        self.changed(|places| {
            let mut filled = places.to_vec();
            for gap in runs(places.iter().map(Option::is_none)) {
                let (before, after) = (gap.start.saturating_sub(1), gap.end.min(places.len() - 1));
                let span = self.times[after] - self.times[before];
                let ends =
                    self.trend(places, before, width / 2.0).zip(self.trend(places, after, width / 2.0));
                for row in gap.filter(|_| span <= longest) {
                    let t = (self.times[row] - self.times[before]) / span;
                    let bridge = ends.map(|((from, leaving), (to, arriving))| {
                        from.lerp(to, ease(t)) + (leaving * (1.0 - t) - arriving * t) * (span * t * (1.0 - t))
                    });
                    filled[row] = bridge.or(places[before]).or(places[after]);
                }
            }
            filled
        })
    }
}
