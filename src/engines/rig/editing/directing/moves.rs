//! One clip, made ready to be performed: its poses on the spot, and apart from them the route that they take.

use std::f64::consts::PI;

use glam::DVec3;

use super::super::Take;
use super::super::belt::off_the_belt;
use super::super::ground::{Stance, heading_of};
use super::super::poses::carried;
use super::super::series::{blurred, ease, quantile, runs};
use super::repertoire::Stage;
use crate::engines::rig::{Pose, wrapped};
use crate::geometry::blend::lerp;

// Distances are in the figure's heights.
/// Poses whose limbs are this near, on average, are the same; and those this far apart are more than a key apart.
const ALIKE: f64 = 0.02;
const UNLIKE: f64 = 0.08;
/// The share of their height by which hips sink in a fall, or to a seat.
const FALLEN: f64 = 0.3;
/// In seconds. A longer clip may be a raw capture, even among a game's.
const LONGEST_AUTHORED: f64 = 4.0;
/// In an idle, the limbs stay this near to where they start.
const RESTLESS: f64 = 0.04;
/// A clip that ends nearer than this to where it starts does not travel.
const NOWHERE: f64 = 0.1;
/// A clip that starts this near the origin, and within this angle of the front, was placed there on purpose.
const ON_ITS_MARK: (f64, f64) = (0.3, 1.0);
/// A loop that turns by less than this angle is meant to go straight, and so is a one-shot that turns by less than this.
const STRAIGHT: f64 = 0.2;
const STRAIGHT_ONCE: f64 = 0.6;
/// A game's one-shot that turns the hips by less than this only takes up a stance.
const SIDEWAYS_ON: f64 = 1.2;
/// Travel within this angle of the way that the hips face is straight ahead.
const FORWARDS: f64 = 0.4;
/// The seconds that a route is averaged over: two steps of a gait, or a lunge.
const SWAY: f64 = 2.0;
const LUNGE: f64 = 0.5;
/// The seconds over which the ends of a loop give way to each other.
const SEAM: f64 = 0.4;
/// A foot that has this share of a gait's speed bears no weight.
const PLANTED: f64 = 0.8;
/// The seconds over which a foot is brought to where it is pinned.
const PINNING: f64 = 0.2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Loop,
    /// The loop that played before it plays again.
    HandBack,
    Hold,
}

pub(super) struct Move {
    /// Upright along +y, over the origin and facing +z.
    poses: Take,
    /// One for each pose.
    route: Vec<Stance>,
    pub ending: Ending,
    /// For a gait, the times at which its first foot is planted under the body. Each begins a cycle.
    cycles: Vec<f64>,
    pub is_idle: bool,
    /// Whether it holds with the figure on the ground, where steering must not turn it.
    pub is_fall: bool,
    /// For each ankle and each pose, where it is and how firmly it is planted.
    footholds: Vec<Vec<(DVec3, f64)>>,
    /// Its mean velocity, as seen from itself.
    pub velocity: DVec3,
}

/// Without the T-pose that many captures open with.
fn without_opening(take: Take, stage: &Stage) -> Take {
    let soon = (0.04 / take.step()).ceil() as usize;
    if take.last() / 4 < soon {
        return take;
    }
    let gap = |first: usize| stage.gap(&take.poses[first], &take.poses[first + soon]);
    if gap(0) > 0.05 + 4.0 * gap(soon) { take.between(soon, take.last()) } else { take }
}

/// The longest stretch in which it is under way, for a capture that also stands about.
fn under_way(take: Take, stage: &Stage) -> Take {
    let places: Vec<DVec3> = stage.body.stances(&take).iter().map(|stance| stance.place).collect();
    let speeds: Vec<f64> =
        blurred(&places, 1.0, take.step()).windows(2).map(|it| it[0].distance(it[1]) / take.step()).collect();
    let usual = quantile(speeds.iter().copied(), 0.75);
    let longest =
        runs(speeds.iter().map(|speed| *speed > 0.7 * usual)).into_iter().max_by_key(|run| run.len());
    match longest.filter(|run| run.len() as f64 * take.step() > 1.5 && usual > 2.0 * NOWHERE * stage.height())
    {
        Some(run) => take.between(run.start, run.end),
        None => take,
    }
}

/// Whether it was made to be played whole, unlike a capture.
fn is_authored(take: &Take, stage: &Stage) -> bool {
    stage.is_pack && take.duration < LONGEST_AUTHORED
}

/// Whether it ends with the figure fallen, seated or risen, or was otherwise never meant to loop.
fn ends_elsewhere(take: &Take, stage: &Stage) -> bool {
    let (first, last) = (&take.poses[0], &take.poses[take.last()]);
    (stage.stature(last) - stage.stature(first)).abs() > FALLEN
        || is_authored(take, stage)
            && stage.gap(first, last) > UNLIKE
            && take.travel_of(&stage.body).length() < stage.height()
}

fn cycle_of(take: Take, stage: &Stage) -> Take {
    let take = under_way(off_the_belt(&take, &stage.body, &stage.soles).unwrap_or(take), stage);
    let is_whole = is_authored(&take, stage) || stage.gap(&take.poses[0], &take.poses[take.last()]) < ALIKE;
    if is_whole { take } else { take.best_cycle() }
}

/// The way that it goes and faces, without its sway.
fn route_of(take: &Take, stage: &Stage, is_loop: bool) -> Vec<Stance> {
    let (stances, last) = (stage.body.stances(take), take.last());
    let packed: Vec<DVec3> = stances.iter().map(|stance| stance.place.with_y(stance.heading)).collect();
    let mut route = blurred(&packed, if is_loop { SWAY } else { LUNGE }, take.step());
    let (start, gain) = (route[0], route[last] - route[0]);
    let mean = packed.iter().sum::<DVec3>() / packed.len() as f64;
    let is_placed = start.with_y(0.0).length() < ON_ITS_MARK.0 * stage.height()
        && (stage.is_pack || wrapped(start.y - stage.front).abs() < ON_ITS_MARK.1);
    let usual = if is_loop { mean } else { start };

    let is_on_its_feet = take.poses.iter().all(|pose| stage.stature(pose) > 0.5);
    let is_astray = |it: &DVec3| {
        (it.y - start.y).abs() > STRAIGHT_ONCE && (*it - start).with_y(0.0).length() > stage.height()
    };
    let weaves = is_loop && take.duration > SWAY && route.iter().any(is_astray);
    let goes = gain.with_y(0.0).length() > NOWHERE * stage.height();
    // A spin that comes full circle on the spot turns nothing.
    let turn = if goes { gain.y } else { wrapped(gain.y) };
    let least = match (is_loop, stage.is_pack) {
        (true, _) => STRAIGHT,
        (false, true) => SIDEWAYS_ON,
        (false, false) => STRAIGHT_ONCE,
    };
    let turns = is_on_its_feet && (weaves || turn.abs() > least);
    let steady = |at: usize| start.y + gain.y * at as f64 / last as f64;
    if !turns {
        route.iter_mut().for_each(|it| it.y = if is_placed { stage.front } else { usual.y });
    } else if is_loop && goes && route.iter().enumerate().all(|(at, it)| (it.y - steady(at)).abs() < STRAIGHT)
    {
        route.iter_mut().enumerate().for_each(|(at, it)| it.y = steady(at));
    }
    let travels = goes || weaves && turns;
    for (at, it) in route.iter_mut().enumerate() {
        let place = match travels {
            true if is_loop && !turns => start + gain * (at as f64 / last as f64),
            true if is_placed && !is_loop => *it - start,
            true => *it,
            false if is_placed => DVec3::ZERO,
            false => usual,
        };
        *it = place.with_y(it.y);
    }
    let mut route: Vec<Stance> =
        route.iter().map(|it| Stance { place: it.with_y(0.0), heading: it.y }).collect();
    let bearing = heading_of(route.windows(2).map(|pair| pair[0].step_to(pair[1]).place).sum());
    if travels && is_loop && bearing.abs() < FORWARDS {
        route.iter_mut().for_each(|stance| stance.heading += bearing);
    }
    route
}

/// Each end gives way to the other by half.
fn closed(take: &Take) -> Take {
    take.mapped(|at, pose| take.giving_way(at, pose, [&take.poses[0], &take.poses[take.last()]], SEAM))
}

/// A gait on the spot, whose feet hold still on the ground as it takes its route: across its seam too.
fn planted(gait: &Take, route: &[Stance], stage: &Stage) -> Option<Take> {
    let (last, lap) = (gait.last(), route[0].step_to(route[gait.last()]));
    let starts = [Stance::default(), lap, lap.then(lap)];
    let stance = |at: usize| starts[at / last].then(route[0].step_to(route[at % last]));
    let placed = |at: usize| stage.body.carried(&gait.poses[at % last], Stance::default(), stance(at)).into();
    let laps = Take::new(
        gait.rest.clone(),
        (0..3 * last).map(placed).collect(),
        gait.step() * (3 * last - 1) as f64,
    );
    let firm = laps
        .planted(Some(&stage.ankles).filter(|it| !it.is_empty()).map(Vec::as_slice), PINNING, 0.0)
        .ok()?;
    Some(closed(
        &gait
            .mapped(|at, _| stage.body.carried(&firm.poses[last + at], stance(last + at), Stance::default())),
    ))
}

/// When a foot, going backwards, passes the middle of its swing. No threshold of height or speed could suit every gait.
fn cycles(take: &Take, foot: usize, ahead: DVec3) -> Vec<f64> {
    let leads: Vec<f64> =
        take.poses[..take.last()].iter().map(|pose| pose.position(foot).dot(ahead)).collect();
    let [back, front] = [0.05, 0.95].map(|share| quantile(leads.iter().copied(), share));
    let (middle, count, mut is_ahead, mut times) = (back.midpoint(front), leads.len(), false, Vec::new());
    for at in 0..2 * count {
        let (now, next) = (leads[at % count], leads[(at + 1) % count]);
        is_ahead |= now > lerp(middle, front, 0.3);
        if is_ahead && next < middle {
            is_ahead = false;
            times.extend(
                (at >= count).then(|| ((at - count) as f64 + (now - middle) / (now - next)) * take.step()),
            );
        }
    }
    times
}

impl Move {
    /// With no `ending` it loops, unless it ends elsewhere.
    pub fn of(take: Take, stage: &Stage, ending: Option<Ending>) -> Move {
        let take = without_opening(take, stage);
        let ending = ending.unwrap_or(if ends_elsewhere(&take, stage) { Ending::Hold } else { Ending::Loop });
        let is_loop = ending == Ending::Loop;
        let take = if is_loop { cycle_of(take, stage) } else { take };
        let route = route_of(&take, stage, is_loop);

        let gone: DVec3 = route.windows(2).map(|pair| pair[0].step_to(pair[1]).place).sum();
        let velocity = gone / (take.step() * take.last() as f64);
        let is_gait = is_loop && gone != DVec3::ZERO;
        let is_idle =
            is_loop && !is_gait && take.poses.iter().all(|it| stage.gap(&take.poses[0], it) < RESTLESS);
        let roots: Vec<usize> = take.rest.skeleton().roots().collect();
        let poses = take.mapped(|at, pose| stage.body.carried(pose, route[at], Stance::default()));
        let poses = if is_loop { closed(&poses) } else { poses };
        let poses = if is_gait { planted(&poses, &route, stage).unwrap_or(poses) } else { poses };
        let poses = poses
            .mapped(|_, pose| carried(pose, &roots, stage.body.upright.conjugate(), -stage.floor * DVec3::Y));
        let foot = stage.soles.first().filter(|_| is_gait);
        let mut cycles = foot.map_or(Vec::new(), |foot| cycles(&poses, *foot, gone));
        cycles.extend((is_gait && cycles.is_empty()).then_some(0.0));
        let foothold = |ankle: usize, at: usize| {
            let [here, next] = [at, at + 1].map(|at| poses.poses[at].position(ankle).with_y(0.0));
            let slip = route[at].step_to(route[at + 1]).place + next - here;
            let stride = PLANTED * velocity.length() * take.step();
            (here, if is_gait { ease(1.0 - slip.length() / stride) } else { f64::from(is_idle) })
        };
        let of_ankle = |&ankle: &usize| (0..take.last()).map(|at| foothold(ankle, at)).collect();
        let footholds = stage.ankles.iter().map(of_ankle).collect();
        let is_fall = ending == Ending::Hold && stage.stature(&take.poses[take.last()]) < 1.0 - FALLEN;
        Move { poses, route, ending, cycles, is_idle, is_fall, footholds, velocity }
    }

    pub fn duration(&self) -> f64 {
        self.poses.step() * self.poses.last() as f64
    }

    /// Its joints times its poses.
    pub fn size(&self) -> usize {
        self.poses.poses.len() * self.poses.rest.locals().len()
    }

    pub fn is_gait(&self) -> bool {
        !self.cycles.is_empty()
    }

    /// The time in the clip, for one that may be laps on.
    fn within(&self, time: f64) -> f64 {
        if self.ending == Ending::Loop { time.rem_euclid(self.duration()) } else { time.min(self.duration()) }
    }

    pub fn pose(&self, time: f64) -> Pose {
        self.poses.at(self.within(time))
    }

    pub fn footholds(&self, time: f64) -> impl Iterator<Item = (DVec3, f64)> {
        let at = ((self.within(time) / self.poses.step()) as usize).min(self.poses.last() - 1);
        self.footholds.iter().map(move |foot| foot[at])
    }

    fn stance(&self, time: f64) -> Stance {
        let place = time / self.poses.step();
        let before = (place as usize).min(self.poses.last() - 1);
        let (from, to, t) = (self.route[before], self.route[before + 1], place - before as f64);
        Stance { place: from.place.lerp(to.place, t), heading: lerp(from.heading, to.heading, t) }
    }

    /// Where it goes in the `seconds` from `time` on, which turn it by less than half a turn.
    pub fn step(&self, time: f64, seconds: f64) -> Stance {
        let (start, length) = (self.within(time), self.duration());
        let part = |from: f64, to: f64| self.stance(from).step_to(self.stance(to));
        match self.ending {
            Ending::Loop if start + seconds > length => {
                let (laps, lap) = (((start + seconds) / length).floor() - 1.0, part(0.0, length));
                let whole = Stance { place: lap.place * laps, heading: (lap.heading * laps).clamp(-PI, PI) };
                part(start, length).then(whole).then(part(0.0, self.within(start + seconds)))
            }
            Ending::Hold => part(start, self.within(start + seconds)),
            // One that hands back coasts past its end, so that a running jump does not stall.
            _ => part(start, start + seconds),
        }
    }

    /// When a gait's cycle around `time` begins, and how long it lasts.
    pub fn cycle(&self, time: f64) -> (f64, f64) {
        let (within, count) = (self.within(time), self.cycles.len());
        let next = self.cycles.partition_point(|start| *start <= within);
        let start = if next == 0 { self.cycles[count - 1] - self.duration() } else { self.cycles[next - 1] };
        let end = if next == count { self.cycles[0] + self.duration() } else { self.cycles[next] };
        (time - within + start, end - start)
    }

    /// How far through its cycle a gait is: at 0 its first foot is planted under it, and at a half the other.
    pub fn phase(&self, time: f64) -> f64 {
        let (start, period) = self.cycle(time);
        (time - start) / period
    }

    pub fn time_of(&self, phase: f64) -> f64 {
        let (start, period) = self.cycle(self.cycles[0]);
        start + period * phase.rem_euclid(1.0)
    }
}
