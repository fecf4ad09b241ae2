//! A motion graph: the moments of some clips, the jumps between those that look alike, and walks through them.

use std::sync::Arc;

use glam::DVec3;

use super::ground::{MovingFigure, Stance, feature_distance, heading_of};
use super::poses::displaced;
use super::series::ease;
use super::take::steps_in;
use super::{Edited, Take, refuse};
use crate::engines::cheapest;
use crate::engines::rig::{Pose, wrapped};
use crate::geometry::noise::noise1;
use crate::geometry::path::Path;

/// Every pair of moments is compared, so longer recordings get fewer a second.
const MOST_MOMENTS: f64 = 4000.0;
/// Seconds of play between two jumps, unless a clip runs out; also the least that a jump within a clip skips.
const SETTLING: f64 = 0.5;
/// How many walks the search for a path keeps at once.
const BEAM: usize = 96;
/// In heights: how far along the path a walk aims, and the tightest circle that it may be bent into.
const LOOK_AHEAD: f64 = 0.6;
const TIGHTEST: f64 = 0.8;

/// A short run of poses, from `first` up to the next moment's.
struct GraphMoment {
    first: usize,
    /// How it moves the figure.
    step: Stance,
    /// What may play after it, and how unlike its own sequel that is: 0 for the sequel itself.
    next: Vec<(usize, f64)>,
}

pub(crate) struct Graph {
    body: MovingFigure,
    rest: Arc<Pose>,
    /// Of all the clips in turn: each pose, centred, and the step from it to the next.
    poses: Vec<(Pose, Stance)>,
    /// Those that were pruned have no `next`.
    moments: Vec<GraphMoment>,
    /// Poses in a moment, and seconds between poses.
    stride: usize,
    step: f64,
    blend: f64,
    start: Stance,
}

/// One of the walks that the search is trying.
#[derive(Clone, Copy, Default)]
struct Trial {
    moment: usize,
    /// After the moment, which was bent by `steer`.
    stance: Stance,
    steer: f64,
    /// How far along the path it is.
    progress: f64,
    since_jump: f64,
    cost: f64,
    /// Its place among the trials of the moment before.
    parent: usize,
}

/// Marks the largest set of moments in which each leads to every other.
fn largest_circuit(moments: &[GraphMoment]) -> Vec<bool> {
    let forwards: Vec<Vec<usize>> =
        moments.iter().map(|moment| moment.next.iter().map(|next| next.0).collect()).collect();
    let mut backwards = vec![Vec::new(); moments.len()];
    for (from, next) in forwards.iter().enumerate() {
        next.iter().for_each(|&to| backwards[to].push(from));
    }
    let reached = |start: usize, links: &[Vec<usize>]| {
        let (mut seen, mut waiting) = (vec![false; links.len()], vec![start]);
        while let Some(at) = waiting.pop() {
            waiting.extend(links[at].iter().filter(|&&to| !std::mem::replace(&mut seen[to], true)));
        }
        seen
    };
    let (mut best, mut is_placed) = (vec![false; moments.len()], vec![false; moments.len()]);
    let size = |set: &[bool]| set.iter().filter(|&&is_in| is_in).count();
    for start in 0..moments.len() {
        if !is_placed[start] {
            let (ahead, behind) = (reached(start, &forwards), reached(start, &backwards));
            let circuit: Vec<bool> = ahead.into_iter().zip(behind).map(|(a, b)| a && b).collect();
            is_placed.iter_mut().zip(&circuit).for_each(|(is_placed, is_in)| *is_placed |= is_in);
            if size(&circuit) > size(&best) {
                best = circuit;
            }
        }
    }
    best
}

impl Graph {
    /// There is at least one take. `tolerance` is in heights.
    pub fn new(takes: &[Take], tolerance: f64, blend: f64) -> Edited<Graph> {
        let (body, step) = (MovingFigure::of(&takes[0]), takes[0].usual_step());
        let total: f64 = takes.iter().map(|take| take.duration).sum();
        steps_in(&takes[0].rest, total, step)?;
        let stride = ((total / MOST_MOMENTS).max(1.0 / 30.0) / step).round().max(1.0) as usize;
        let (mut poses, mut moments, mut features) = (Vec::new(), Vec::new(), Vec::new());
        for take in takes {
            takes[0].must_match(&take.rest)?;
            let duration = (take.duration / step + 1e-6).floor() * step;
            let take = Take::sampled(&take.rest, duration, step, |time| take.at(time))?;
            let stances = body.stances(&take);
            for first in (0..take.last() / stride).map(|moment| moment * stride) {
                let step = stances[first].step_to(stances[first + stride]);
                moments.push(GraphMoment { first: poses.len() + first, step, next: Vec::new() });
                features.push([first, first + stride].map(|at| body.features(&take, at)));
            }
            let onwards = |at: usize| stances[at].step_to(stances[(at + 1).min(take.last())]);
            poses.extend(take.poses.iter().enumerate().map(|(at, pose)| (body.centred(pose), onwards(at))));
        }

        let count = moments.len();
        let gaps: Vec<f32> = features
            .iter()
            .flat_map(|from| features.iter().map(|to| feature_distance(&from[1], &to[0]) as f32))
            .collect();
        for (from, to) in (0..count).flat_map(|from| (0..count).map(move |to| (from, to))) {
            let (end, gap) = (moments[from].first + stride, gaps[from * count + to]);
            let near = |at: usize| at.saturating_sub(1)..(at + 2).min(count);
            let is_best = || near(from).all(|a| near(to).all(|b| gaps[a * count + b] >= gap - 1e-6));
            let is_far = end.abs_diff(moments[to].first) as f64 * step >= SETTLING;
            if end == moments[to].first {
                moments[from].next.push((to, 0.0));
            } else if f64::from(gap) <= tolerance && is_far && is_best() {
                moments[from].next.push((to, f64::from(gap).max(1e-9)));
            }
        }
        for moment in &mut moments {
            moment.next.sort_by(|a, b| a.1.total_cmp(&b.1));
            moment.next.truncate(8);
        }
        let is_kept = largest_circuit(&moments);
        if !is_kept.contains(&true) {
            return refuse(
                "these clips never come back to a pose, so every walk through them ends",
                "give more or longer clips, or a higher `tolerance`",
            );
        }
        for (at, moment) in moments.iter_mut().enumerate() {
            moment.next.retain(|next| is_kept[at] && is_kept[next.0]);
        }
        let start = body.stance(&takes[0].poses[0]);
        Ok(Graph { body, rest: takes[0].rest.clone(), poses, moments, stride, step, blend, start })
    }

    fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.moments.len()).filter(|&at| !self.moments[at].next.is_empty())
    }

    fn moment_seconds(&self) -> f64 {
        self.stride as f64 * self.step
    }

    /// Of the motion that was not pruned.
    pub fn duration(&self) -> f64 {
        self.kept().count() as f64 * self.moment_seconds()
    }

    pub fn transitions(&self) -> usize {
        self.moments.iter().flat_map(|moment| &moment.next).filter(|next| next.1 > 0.0).count()
    }

    /// What may follow a moment. Soon after a jump that is only its sequel, if it has one.
    fn choices(&self, moment: usize, since_jump: f64) -> &[(usize, f64)] {
        let next = &self.moments[moment].next;
        if since_jump < SETTLING && next[0].1 == 0.0 { &next[..1] } else { next }
    }

    /// Plays moments in turn, each bent by an angle. The poses on both sides of a jump give way by half.
    fn played(&self, walk: &[(usize, f64)], mut stance: Stance) -> Take {
        let firsts = walk.iter().map(|&(moment, _)| self.moments[moment].first);
        let mut sources: Vec<usize> = firsts.flat_map(|first| first..first + self.stride).collect();
        sources.push(sources[sources.len() - 1] + 1);
        let mut poses: Vec<Pose> = sources.iter().map(|&at| self.poses[at].0.changed(|_, _| ())).collect();
        let fade = (self.blend / 2.0 / self.step).max(1.0);
        for jump in (1..sources.len()).filter(|&at| sources[at] != sources[at - 1] + 1) {
            let (left, entered) = (&self.poses[sources[jump - 1] + 1].0, &self.poses[sources[jump]].0);
            let near =
                jump.saturating_sub(fade as usize)..jump.saturating_add(fade as usize).min(poses.len());
            for at in near {
                let (from, to) = if at < jump { (left, entered) } else { (entered, left) };
                poses[at] =
                    displaced(&poses[at], from, to, ease(1.0 - at.abs_diff(jump) as f64 / fade) / 2.0);
            }
        }
        let placed = poses.into_iter().zip(&sources).enumerate().map(|(at, (pose, &source))| {
            let pose = self.body.carried(&pose, Stance::default(), stance);
            stance = stance.then(self.poses[source].1);
            if let Some((_, steer)) = walk.get(at / self.stride) {
                stance.heading += steer / self.stride as f64;
            }
            Arc::new(pose)
        });
        Take::new(self.rest.clone(), placed.collect(), walk.len() as f64 * self.moment_seconds())
    }

    pub fn roam(&self, duration: f64, seed: u64) -> Edited<Take> {
        let count = steps_in(&self.rest, duration, self.step)? / self.stride + 1;
        let (mut walk, mut since_jump) = (Vec::new(), 0.0);
        let mut moment = self.kept().next().unwrap_or(0);
        let mut visits = vec![0.0; self.moments.len()];
        for turn in 0..count {
            walk.push((moment, 0.0));
            visits[moment] += 1.0;
            let turn_seed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(turn as u64);
            // Leaning to what has been seen least keeps a walk out of small circuits.
            let cost = |&(to, gap): &(usize, f64)| {
                let luck = noise1(to as f64 + 0.5, None, turn_seed);
                luck + 0.2 * visits[to] + if gap > 0.0 { 0.3 } else { 0.0 }
            };
            let (next, gap) =
                cheapest(self.choices(moment, since_jump).iter().copied(), cost).unwrap_or((moment, 0.0));
            (moment, since_jump) = (next, if gap > 0.0 { 0.0 } else { since_jump + self.moment_seconds() });
        }
        let take = self.played(&walk, self.start);
        Take::sampled(&self.rest, duration, self.step, |time| take.at(time))
    }

    /// A beam search for the walk that keeps nearest to the path with the least bending.
    pub fn along(&self, path: &Path, laps: f64) -> Edited<Take> {
        let (height, seconds, length) =
            (self.body.anatomy.height, self.moment_seconds(), path.length() * laps);
        let pace = self.kept().map(|at| self.moments[at].step.place.length()).sum::<f64>()
            / self.kept().count() as f64;
        if length <= 0.0 {
            return refuse("this path has no length", "give it points that are apart");
        }
        if pace < 0.02 * height * seconds {
            return refuse("the motion in this graph does not travel", "give it clips that walk or run");
        }
        let most_moments = 3 * steps_in(&self.rest, length / pace * seconds, self.step)? / self.stride + 100;
        let on_path = |distance: f64| {
            let lap = (distance / path.length()).floor().min(laps.ceil() - 1.0);
            let point = path.point_along((distance / path.length() - lap).clamp(0.0, 1.0));
            (self.body.upright.conjugate() * point).with_y(0.0)
        };
        // The path is carried straight on past its end, so that there is always a point to aim at.
        let spacing = (0.02 * height).min(length / 2.0);
        let points: Vec<DVec3> =
            (0..=(length / spacing) as usize).map(|at| on_path(at as f64 * spacing)).collect();
        let point = |distance: f64| {
            let at = ((distance / spacing) as usize).min(points.len() - 2);
            points[at].lerp(points[at + 1], distance / spacing - at as f64)
        };

        let extended = |trial: &Trial, parent: usize, (moment, gap): (usize, f64)| {
            let step = self.moments[moment].step;
            let mut stance = trial.stance.then(step);
            let tangent = (point(trial.progress + 0.2 * height) - point(trial.progress)).normalize_or_zero();
            let gain =
                (stance.place - point(trial.progress)).dot(tangent).clamp(0.0, 2.0 * step.place.length());
            let progress = trial.progress + gain;
            let off_course =
                wrapped(heading_of(point(progress + LOOK_AHEAD * height) - stance.place) - stance.heading);
            let gone = step.place.length() / height;
            let steer = (2.0 * off_course / LOOK_AHEAD).clamp(-1.0 / TIGHTEST, 1.0 / TIGHTEST) * gone;
            let place = Stance { heading: steer / 2.0, ..step }.turn() * step.place;
            stance = trial.stance.then(Stance { place, heading: step.heading + steer });
            let miss = stance.place.distance(point(progress)) / height;
            let (bending, slowness) = (steer / seconds, (1.0 - gain / pace).max(0.0));
            let cost = trial.cost
                + seconds * (20.0 * miss * miss + bending * bending + 4.0 * slowness * slowness)
                + 3.0 * gap;
            let since_jump = if gap > 0.0 { 0.0 } else { trial.since_jump + seconds };
            Trial { moment, stance, steer, progress, since_jump, cost, parent }
        };

        let start = Stance { place: point(0.0), heading: heading_of(point(0.2 * height) - point(0.0)) };
        let outset = Trial { stance: start, ..Trial::default() };
        let mut trials: Vec<Trial> = self.kept().map(|moment| extended(&outset, 0, (moment, 0.0))).collect();
        let mut history: Vec<Vec<(usize, f64, usize)>> = Vec::new();
        while history.len() < most_moments {
            trials.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            let mut is_taken = vec![false; self.moments.len()];
            trials.retain(|trial| !std::mem::replace(&mut is_taken[trial.moment], true));
            trials.truncate(BEAM);
            history.push(trials.iter().map(|trial| (trial.moment, trial.steer, trial.parent)).collect());
            if trials[0].progress >= length {
                let (mut walk, mut at) = (vec![(0, 0.0); history.len()], 0);
                for (played, trials) in walk.iter_mut().zip(&history).rev() {
                    let (moment, steer, parent) = trials[at];
                    (*played, at) = ((moment, steer), parent);
                }
                return Ok(self.played(&walk, start));
            }
            let mut longer = Vec::new();
            for (parent, trial) in trials.iter().enumerate() {
                let choices = self.choices(trial.moment, trial.since_jump);
                longer.extend(choices.iter().map(|&next| extended(trial, parent, next)));
            }
            trials = longer;
        }
        refuse(
            "no walk through this graph follows the path to its end",
            "widen the path's turns, or give the graph clips that turn",
        )
    }
}
