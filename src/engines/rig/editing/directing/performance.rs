//! One individual's playing of a repertoire: the clips that it is blending, and how they move it.
//!
//! A performance settles all that happens until the next step, so the pose between two steps needs only the first.

use std::sync::Arc;

use glam::DVec3;

use super::super::ground::{Stance, heading_of};
use super::super::poses::mixed;
use super::super::series::ease;
use super::moves::{Ending, Move};
use super::repertoire::Repertoire;
use crate::engines::cheapest;
use crate::engines::rig::{Pose, wrapped};

/// A step is taken in pieces no longer than this, so that a blend and a turn go the same way at any frame rate.
const PIECE: f64 = 1.0 / 60.0;
const MOST_PIECES: f64 = 240.0;
/// Steering asks for the velocity that it wants within this many seconds.
const RESPONSE: f64 = 0.25;
/// A layer that shows less than this is dropped, which bounds them when the clip changes on every step.
const UNSEEN: f64 = 1e-5;

/// A clip that fades in over all those before it. They go on as they were, so a change during a blend is as smooth as any.
#[derive(Clone, Copy)]
struct Layer {
    clip: usize,
    /// In the clip, and where it began there.
    time: f64,
    began: f64,
    /// The seconds since it began to fade in; negative while it waits for a step to end.
    shown: f64,
}

#[derive(Clone)]
pub(crate) struct Performance {
    pub repertoire: Arc<Repertoire>,
    /// At least one.
    layers: Vec<Layer>,
    /// The last loop that it was given.
    habit: Option<usize>,
    /// Whether its clip had ended before the last step, so that the rules have had their chance to see that.
    had_finished: bool,
    scale: f64,
    pace: f64,
    max_speed: f64,
    /// How fast steering turns it.
    spin: f64,
    pub age: f64,
}

/// An individual as its rules leave it.
pub(crate) struct Steering {
    pub heading: DVec3,
    pub velocity: DVec3,
    pub acceleration: DVec3,
    /// The fastest that it can turn.
    pub turning: f64,
}

impl Performance {
    /// A gait or an idle starts the share `lead` of the way through, so that a crowd is not in step.
    pub fn new(repertoire: Arc<Repertoire>, clip: usize, scale: f64, lead: f64) -> Performance {
        let first = &repertoire.moves[clip];
        let time = if first.is_gait() || first.is_idle { lead * first.duration() } else { 0.0 };
        Performance {
            layers: vec![Layer { clip, time, began: time, shown: f64::INFINITY }],
            habit: (first.ending == Ending::Loop).then_some(clip),
            had_finished: false,
            scale,
            pace: 1.0,
            max_speed: f64::INFINITY,
            spin: 0.0,
            age: 0.0,
            repertoire,
        }
    }

    fn top(&self) -> Layer {
        self.layers[self.layers.len() - 1]
    }

    fn move_of(&self, layer: &Layer) -> &Move {
        &self.repertoire.moves[layer.clip]
    }

    pub fn playing(&self) -> usize {
        self.top().clip
    }

    pub fn layers(&self) -> usize {
        self.layers.len()
    }

    /// How many times the clip has played through.
    pub fn progress(&self) -> f64 {
        let (top, clip) = (self.top(), self.move_of(&self.top()));
        let laps = (top.time - top.began) / clip.duration();
        if clip.ending == Ending::Loop { laps } else { laps.min(1.0) }
    }

    pub fn has_finished(&self) -> bool {
        self.progress() >= 1.0 - 1e-9
    }

    /// What steering takes for its full speed: its own, or a stroll's if it stands.
    pub fn cruising_speed(&self, velocity: DVec3) -> f64 {
        velocity.with_y(0.0).length().max(0.5 * self.repertoire.height * self.scale)
    }

    /// How much a layer hides those before it, `later` seconds from now.
    fn cover(&self, layer: &Layer, later: f64) -> f64 {
        let (shown, blend) = (layer.shown + later, self.repertoire.blend);
        if shown >= blend { 1.0 } else { ease(shown / blend.max(f64::MIN_POSITIVE)) }
    }

    /// How much of each layer is seen, `later` seconds from now. They sum to 1.
    fn shares(&self, later: f64) -> Vec<f64> {
        let (mut shares, mut left) = (vec![0.0; self.layers.len()], 1.0);
        for (at, layer) in self.layers.iter().enumerate().rev() {
            shares[at] = left * if at == 0 { 1.0 } else { self.cover(layer, later) };
            left -= shares[at];
        }
        shares
    }

    fn pace_of(&self, clip: &Move) -> f64 {
        let speed = clip.velocity.length() * self.scale;
        if clip.is_gait() && speed * self.pace > self.max_speed { self.max_speed / speed } else { self.pace }
    }

    /// How far the blend would drag the foot that bears the weight in the next moment, as the clips disagree about its place.
    fn drag(&self, seconds: f64) -> DVec3 {
        if self.layers.len() == 1 {
            return DVec3::ZERO;
        }
        let (before, after, mut feet) = (self.shares(0.0), self.shares(seconds), Vec::new());
        for (at, layer) in self.layers.iter().enumerate() {
            for (foot, (place, firmness)) in self.move_of(layer).footholds(layer.time).enumerate() {
                feet.resize(feet.len().max(foot + 1), (DVec3::ZERO, 0.0));
                feet[foot].0 += place * (after[at] - before[at]);
                feet[foot].1 += firmness * before[at];
            }
        }
        let (mut drag, mut total) = (DVec3::ZERO, 0.0);
        for (own, firmness) in feet {
            let weight = firmness * firmness * firmness * firmness;
            (drag, total) = (drag + own * weight, total + weight);
        }
        // In the air, there is nothing to keep still.
        drag / total.max(0.5)
    }

    /// Plays on for a moment. Gives how far that moves it, and the share of it that may be steered.
    fn play(&mut self, seconds: f64) -> (Stance, f64) {
        let shares = self.shares(seconds / 2.0);
        // Gaits go through their cycles at one rate, and so keep in step.
        let (mut cadence, mut of_gaits) = (0.0, 0.0);
        for (layer, share) in self.layers.iter().zip(&shares).filter(|it| self.move_of(it.0).is_gait()) {
            let (clip, share) = (self.move_of(layer), share + f64::EPSILON);
            cadence += share * self.pace_of(clip) / clip.cycle(layer.time).1;
            of_gaits += share;
        }
        let (mut gone, mut steerable) =
            (Stance { place: -self.drag(seconds) * self.scale, heading: 0.0 }, 1.0);
        for (at, share) in shares.into_iter().enumerate() {
            let layer = self.layers[at];
            let clip = self.move_of(&layer);
            let pace = if clip.is_gait() { cadence / of_gaits * clip.cycle(layer.time).1 } else { self.pace };
            let step = clip.step(layer.time, pace * seconds);
            gone.place += step.place * (share * self.scale);
            gone.heading += step.heading * share;
            steerable -= if clip.is_fall { share } else { 0.0 };
            self.layers[at] =
                Layer { time: layer.time + pace * seconds, shown: layer.shown + seconds, ..layer };
        }
        (gone, steerable)
    }

    fn pieces(seconds: f64) -> impl Iterator<Item = f64> {
        let count = (seconds / PIECE - 1e-6).ceil().clamp(0.0, MOST_PIECES);
        std::iter::repeat_n(seconds / count, count as usize)
    }

    /// The angle from the way that it is going to the way that steering wants.
    fn wanted_turn(&self, steering: &Steering) -> f64 {
        if steering.acceleration.with_y(0.0) == DVec3::ZERO {
            return 0.0;
        }
        // A gait may go sideways or backwards.
        let clip = self.move_of(&self.top());
        let bearing = if clip.is_gait() { heading_of(clip.velocity) } else { 0.0 };
        let going = Stance { place: DVec3::ZERO, heading: heading_of(steering.heading) + bearing };
        let wanted = going.turn().conjugate() * (steering.velocity + steering.acceleration * RESPONSE);
        // It cannot brake, and only what pulls it hard backwards is a wish to turn round.
        let speed = self.cruising_speed(steering.velocity);
        libm::atan2(wanted.x, if wanted.z < -0.6 * speed { wanted.z } else { wanted.z.max(0.3 * speed) })
    }

    /// Takes a step. Gives how far it goes in the world, and its new heading.
    pub fn step(&mut self, steering: &Steering, seconds: f64) -> (DVec3, DVec3) {
        self.had_finished = self.has_finished();
        let mut left = self.wanted_turn(steering);
        let mut stance = Stance { place: DVec3::ZERO, heading: heading_of(steering.heading) };
        for piece in Performance::pieces(seconds) {
            // The turn gathers speed four times as fast as it is made, which damps it critically.
            let wanted = (left / RESPONSE).clamp(-steering.turning, steering.turning);
            self.spin += (wanted - self.spin) * (1.0 - libm::exp(-4.0 * piece / RESPONSE));
            let (step, steerable) = self.play(piece);
            let half = Stance { place: DVec3::ZERO, heading: self.spin * piece * steerable / 2.0 };
            stance = stance.then(half).then(step).then(half);
            left -= self.spin * piece;
        }
        let mut shares = self.shares(0.0).into_iter();
        let top = self.layers.len() - 1;
        let mut kept = (0..).map(|at| shares.next().is_some_and(|share| share > UNSEEN) || at == top);
        self.layers.retain(|_| kept.next() == Some(true));
        self.age += seconds;
        stance.heading = wrapped(stance.heading);
        (stance.place, stance.turn() * DVec3::Z)
    }

    /// Says what it is to play from now on, and how fast.
    pub fn cue(&mut self, mut clip: usize, pace: f64, max_speed: f64) {
        (self.pace, self.max_speed) = (pace, max_speed.max(0.0));
        if clip == self.playing() && self.had_finished && self.move_of(&self.top()).ending == Ending::HandBack
        {
            clip = self.habit.unwrap_or(clip);
        }
        if clip != self.playing() && self.top().shown <= 0.0 && self.layers.len() > 1 {
            self.layers.pop();
        }
        if clip != self.playing() {
            let (time, wait) = self.entry(clip);
            self.layers.push(Layer { clip, time, began: time, shown: -wait });
        }
        if self.repertoire.moves[clip].ending == Ending::Loop {
            self.habit = Some(clip);
        }
    }

    /// Where in a clip to begin, and the seconds to wait before it shows.
    ///
    /// The body must shift by as far as the two clips disagree about a planted foot's place. So a start or a stop is centred
    /// on a moment at which a foot is under the body, where standing has it too.
    fn entry(&self, clip: usize) -> (f64, f64) {
        let (next, half_blend) = (&self.repertoire.moves[clip], self.repertoire.blend / 2.0);
        let gait = self.layers.iter().rfind(|layer| self.move_of(layer).is_gait());
        let top = self.top();
        let current = self.move_of(&top);
        match gait {
            Some(gait) if next.is_gait() => (next.time_of(self.move_of(gait).phase(gait.time)), 0.0),
            None if next.is_gait() => {
                let lead = half_blend * self.pace_of(next) / next.cycle(0.0).1;
                let (count, lead) = if current.is_idle { (2, lead) } else { (16, 0.0) };
                let (now, soles) = (self.blended(), &self.repertoire.soles);
                let unlikeness = |time: &f64| {
                    let pose = next.pose(*time);
                    soles.iter().map(|&sole| pose.position(sole).distance_squared(now.position(sole))).sum()
                };
                let times = (0..count).map(|at| next.time_of(f64::from(at) / f64::from(count) - lead));
                (cheapest(times, unlikeness).unwrap_or(0.0), 0.0)
            }
            _ if next.is_idle && current.is_gait() && self.pace_of(current) > 0.25 => {
                let period = current.cycle(top.time).1 / self.pace_of(current);
                (0.0, (-current.phase(top.time) * period - half_blend).rem_euclid(period / 2.0))
            }
            _ => (0.0, 0.0),
        }
    }

    fn blended(&self) -> Pose {
        let pose_of = |layer: &Layer| self.move_of(layer).pose(layer.time);
        let mut blend = pose_of(&self.layers[0]);
        if self.layers.len() == 1 {
            return blend;
        }
        let mut lowest = self.repertoire.lowest(&blend);
        for layer in &self.layers[1..] {
            let pose = pose_of(layer);
            lowest = lowest.min(self.repertoire.lowest(&pose));
            blend = mixed(&blend, &pose, self.cover(layer, 0.0));
        }
        // Between a leg that is forward and one that is back is one that is straight down, and reaches lower than either.
        let depth = lowest - self.repertoire.lowest(&blend);
        if depth > 0.0 { blend.moved(DVec3::Y * depth) } else { blend }
    }

    /// As it is at an `age` before its next step.
    pub fn at(&self, age: f64) -> Performance {
        let mut later = self.clone();
        Performance::pieces(age - self.age).for_each(|piece| _ = later.play(piece));
        later
    }

    /// Over the origin and facing +z.
    pub fn pose(&self) -> Pose {
        let pose = self.blended();
        if self.scale == 1.0 {
            return pose;
        }
        pose.changed(|locals, _| {
            for root in pose.skeleton().roots() {
                locals[root].offset *= self.scale;
                locals[root].scale *= self.scale;
            }
        })
    }
}
