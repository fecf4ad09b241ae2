//! Blending gaits with their steps in phase: each is cut to one cycle, and all are played at the same point of it.

use glam::DVec3;

use super::contacts::{Foot, feet};
use super::ground::{MovingFigure, Stance, heading_of};
use super::poses::mixed;
use super::{Edited, Take};
use crate::engines::rig::{Pose, wrapped};
use crate::geometry::blend::lerp;

const SEAM: f64 = 0.25;

/// One cycle on the spot, from the left foot's landing to its next.
struct Gait {
    cycle: Take,
    /// How far through it the right foot lands.
    other_foot: f64,
    stride: DVec3,
}

impl Gait {
    fn of(take: &Take) -> Edited<Gait> {
        let (body, whole) = (MovingFigure::of(take), take.best_cycle().looped(SEAM));
        let laps = whole.repeated(&body, 3.0)?;
        let landings = |foot: &Foot| -> Vec<usize> {
            foot.plants().iter().map(|plant| plant.start).filter(|&start| start > whole.last() / 2).collect()
        };
        let landings: Vec<Vec<usize>> = feet(&laps, &body, &body.anatomy.legs).iter().map(landings).collect();
        let (cycle, other_foot) = match landings.first().map(Vec::as_slice) {
            Some(&[first, next, ..]) => {
                let other = landings[landings.len() - 1].iter().find(|&&at| first < at && at < next);
                let other_foot = other.map_or(0.5, |at| (at - first) as f64 / (next - first) as f64);
                (laps.between(first, next).looped(SEAM), other_foot)
            }
            _ => (whole, 0.5),
        };

        // Gaits that were recorded in different directions must face the same way.
        let (stances, travel) = (body.stances(&cycle), body.upright.conjugate() * cycle.travel_of(&body));
        let facing = heading_of(stances.iter().map(|stance| stance.turn() * DVec3::Z).sum());
        let is_forwards =
            travel.length() > 0.1 * body.anatomy.height && wrapped(heading_of(travel) - facing).abs() < 0.4;
        let heading = if is_forwards { heading_of(travel) } else { facing };
        let place = |at: usize| stances[0].place + travel * (at as f64 / cycle.last() as f64);
        let line = |at: usize| Stance { place: place(at), heading };
        let stride = body.upright * line(0).step_to(line(cycle.last())).place;
        let cycle = cycle.mapped(|at, pose| body.carried(pose, line(at), Stance::default()));
        Ok(Gait { cycle, other_foot, stride })
    }

    /// The right foot lands at a `phase` of `middle`.
    fn at(&self, phase: f64, middle: f64) -> Pose {
        let own = if phase < middle {
            self.other_foot * phase / middle
        } else {
            lerp(self.other_foot, 1.0, (phase - middle) / (1.0 - middle))
        };
        self.cycle.at(own * self.cycle.duration)
    }
}

pub(crate) struct BlendSpace {
    gaits: Vec<Gait>,
    /// The amount at which each gait is all that is seen.
    places: Vec<f64>,
}

impl BlendSpace {
    /// There are at least two takes, and a place for each, in rising order.
    pub fn new(takes: &[Take], places: Vec<f64>) -> Edited<BlendSpace> {
        takes.iter().try_for_each(|take| takes[0].must_match(&take.rest))?;
        Ok(BlendSpace { gaits: takes.iter().map(Gait::of).collect::<Edited<_>>()?, places })
    }

    fn around(&self, amount: f64) -> (&Gait, &Gait, f64) {
        let next = self.places.partition_point(|&place| place <= amount).clamp(1, self.places.len() - 1);
        let t = (amount - self.places[next - 1]) / (self.places[next] - self.places[next - 1]);
        (&self.gaits[next - 1], &self.gaits[next], t.clamp(0.0, 1.0))
    }

    /// The seconds that one cycle takes.
    pub fn period(&self, amount: f64) -> f64 {
        let (from, to, t) = self.around(amount);
        lerp(from.cycle.duration, to.cycle.duration, t).max(1e-3)
    }

    pub fn times(&self, duration: f64) -> Edited<impl Iterator<Item = f64> + use<>> {
        let first = &self.gaits[0].cycle;
        Take::times(&first.rest, duration, first.usual_step())
    }

    /// `amounts` has one for each of [`BlendSpace::times`].
    pub fn played(&self, amounts: &[f64], duration: f64) -> Take {
        let first = &self.gaits[0].cycle;
        let (body, step) = (MovingFigure::of(first), duration / (amounts.len() - 1) as f64);
        let (mut phase, mut place) = (0.0_f64, DVec3::ZERO);
        let poses = amounts.iter().map(|&amount| {
            let (from, to, t) = self.around(amount);
            let middle = lerp(from.other_foot, to.other_foot, t);
            let pose = body.shifted(&mixed(&from.at(phase, middle), &to.at(phase, middle), t), place);
            let advance = step / self.period(amount);
            phase = (phase + advance).fract();
            place += from.stride.lerp(to.stride, t) * advance;
            pose.into()
        });
        Take::new(first.rest.clone(), poses.collect(), duration)
    }
}
