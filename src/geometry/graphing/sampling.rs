//! Finding the line of a function of one number, with its jumps and its gaps.
//!
//! The range is cut at round numbers, where peaks and holes are most often put. Each cell is then tried at a point
//! off its middle, by a hash, so that no period fits the samples, and is halved for as long as that point is off the
//! chord. All cells are halved together, so a wild stretch cannot use up the work of the others. What is still
//! rough below the size of a pixel is followed down to neighbouring numbers: across a jump or a pole the distance
//! stays or grows, and up a steep slope it shrinks.

use glam::DVec3;

use super::Window;
use super::lines::{Runs, distance_to_segment, thinned};
use super::ticks::Step;

/// The range starts as at most this many cells, and at least two fifths as many.
const MOST_CELLS: f64 = 640.0;
/// How often a cell may be halved. In the graph of a number, five times bring it to a fifth of a pixel.
const HALVINGS: usize = 5;
const HALVINGS_OF_A_PATH: usize = 10;
/// Halving stops before this many calls of the function, and all else at the next.
const CALLS_FOR_HALVING: usize = 40_000;
const MOST_CALLS: usize = 100_000;
/// In tolerances: a smaller jump does not show.
const LEAST_JUMP: f64 = 4.0;
/// A cell is halved if its neighbour is off by this many tolerances, since it may have passed by luck.
const WILD: f64 = 16.0;
/// Places are kept within this, so that their squares are finite.
const FAR: f64 = 1e100;

/// How a sample is reached from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Joined,
    Jump,
    /// Over numbers for which the function has no value.
    Gap,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub t: f64,
    pub at: DVec3,
    pub link: Link,
}

impl Sample {
    fn is_defined(&self) -> bool {
        !self.at.x.is_nan()
    }
}

struct Sampler<'a> {
    /// Gives what is not finite where it has no value.
    function: &'a mut dyn FnMut(f64) -> DVec3,
    window: Window,
    tolerance: f64,
    calls: usize,
    /// In no order.
    found: Vec<Sample>,
    /// The `t` just after each.
    jumps: Vec<f64>,
}

/// The samples from `low` to `high`. `is_height` says that x follows `t` evenly, and y is the function's value.
pub(crate) fn sample(
    function: &mut dyn FnMut(f64) -> DVec3,
    [low, high]: [f64; 2],
    window: Window,
    is_height: bool,
) -> Vec<Sample> {
    let (tolerance, found, jumps) = (window.tolerance(), Vec::new(), Vec::new());
    let mut sampler = Sampler { function, window, tolerance, calls: 0, found, jumps };
    sampler.found = sampler.first_samples(low, high);
    for [a, b] in sampler.halve(if is_height { HALVINGS } else { HALVINGS_OF_A_PATH }) {
        match (a.is_defined(), b.is_defined()) {
            (true, true) => sampler.find_jumps(a, b, 2),
            (true, false) => sampler.find_edge(a, b),
            (false, true) => sampler.find_edge(b, a),
            (false, false) => {}
        }
    }
    let mut samples = sampler.linked();
    if is_height {
        sampler.climb_peaks(&mut samples);
    }
    samples
}

/// The lines that show in the window.
pub(crate) fn runs(samples: &[Sample], window: &Window) -> Runs {
    let joined = samples.chunk_by(|_, next| next.link == Link::Joined);
    let shown = joined.flat_map(|run| window.line(&run.iter().map(|sample| sample.at).collect::<Vec<_>>()));
    // What is left of a value at a jump itself, such as `sign(0)`, is no line.
    let is_line = |run: &Vec<DVec3>| run.iter().any(|point| point.distance(run[0]) > 1e-9 * window.size);
    shown.filter(is_line).map(|run| thinned(&run, window.tolerance() / 2.0)).collect()
}

impl Sampler<'_> {
    fn at(&mut self, t: f64) -> Sample {
        self.calls += 1;
        let at = (self.function)(t);
        let at = if at.is_finite() { at.clamp(DVec3::splat(-FAR), DVec3::splat(FAR)) } else { DVec3::NAN };
        Sample { t, at, link: Link::Joined }
    }

    /// A sample near the middle of two others, unless no number lies between them.
    fn between(&mut self, a: &Sample, b: &Sample) -> Option<Sample> {
        let bits = (a.t.to_bits() ^ b.t.to_bits().rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (bits ^ bits >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 40;
        let t = a.t + (b.t - a.t) * (0.42 + 0.16 * hash as f64 / f64::from(1 << 24));
        (t != a.t && t != b.t).then(|| self.at(t))
    }

    fn first_samples(&mut self, low: f64, high: f64) -> Vec<Sample> {
        let step = Step::round((high - low) / MOST_CELLS);
        let nudge = step.size / 64.0;
        let inner = step.multiples(low, high).filter(|t| low + 2.0 * nudge < *t && *t < high - 2.0 * nudge);
        let mut samples: Vec<Sample> = Vec::new();
        for t in [low].into_iter().chain(inner).chain([high]) {
            let sample = self.at(t);
            // A hole, as in `(1 - cos(x)) / x^2`, is stepped over: close to it there is only rounding error.
            if !sample.is_defined() && t < high && samples.last().is_some_and(Sample::is_defined) {
                let sides = [self.at(t - nudge), self.at(t + nudge)];
                if sides[0].at.distance(sides[1].at) < WILD * self.tolerance {
                    samples.extend(sides);
                    continue;
                }
            }
            samples.push(sample);
        }
        samples
    }

    /// How far `middle` is from where a straight line would have it, in tolerances.
    fn roughness(&self, a: &Sample, middle: &Sample, b: &Sample) -> f64 {
        match [a, middle, b].iter().filter(|sample| sample.is_defined()).count() {
            0 => return 0.0,
            3 => {}
            _ => return f64::INFINITY,
        }
        let expected = a.at.lerp(b.at, (middle.t - a.t) / (b.t - a.t));
        let surprise = middle.at.distance(expected);
        let clearance = self.window.clearance(a.at.min(b.at).min(middle.at), a.at.max(b.at).max(middle.at));
        if clearance > 2.0 * surprise {
            0.0
        } else if surprise > 0.1 * a.at.distance(b.at) {
            // At a jump, the middle is near the chord but at one end of it.
            surprise / self.tolerance
        } else {
            distance_to_segment(middle.at, a.at, b.at) / self.tolerance
        }
    }

    /// Gives the cells that are still rough.
    fn halve(&mut self, times: usize) -> Vec<[Sample; 2]> {
        let mut cells: Vec<[Sample; 2]> = self.found.array_windows().copied().collect();
        let mut unsplit = Vec::new();
        for turn in 1..=times {
            if self.calls + cells.len() > CALLS_FOR_HALVING {
                break;
            }
            let mut tried = Vec::with_capacity(cells.len());
            for [a, b] in cells.drain(..) {
                match self.between(&a, &b) {
                    Some(middle) => tried.push(([a, middle, b], self.roughness(&a, &middle, &b))),
                    None => unsplit.push([a, b]),
                }
            }
            for (index, &([a, middle, b], roughness)) in tried.iter().enumerate() {
                self.found.push(middle);
                let is_wild = |other: usize| {
                    tried
                        .get(other)
                        .is_some_and(|(it, off)| *off > WILD && (it[2].t == a.t || it[0].t == b.t))
                };
                if roughness > 1.0 || turn < times && (is_wild(index.wrapping_sub(1)) || is_wild(index + 1)) {
                    cells.extend([[a, middle], [middle, b]]);
                }
            }
        }
        cells.append(&mut unsplit);
        cells
    }

    /// The distance between two samples, of which only a little counts outside the window.
    fn seen_distance(&self, a: &Sample, b: &Sample) -> f64 {
        self.window.near(a.at).distance(self.window.near(b.at))
    }

    /// Follows the longer half of a cell down. After a jump it looks to both sides, `further` times over.
    fn find_jumps(&mut self, a: Sample, b: Sample, further: usize) {
        let (mut left, mut right, mut even_turns, mut distances) = (a, b, 0, Vec::new());
        // Only round 0 are there more numbers than this halving can reach.
        for _ in 0..80 {
            let whole = self.seen_distance(&left, &right);
            let is_unseen = self.window.clearance(left.at.min(right.at), left.at.max(right.at)) > 0.0;
            if whole <= LEAST_JUMP * self.tolerance || is_unseen || even_turns == 2 {
                return;
            }
            if self.calls >= MOST_CALLS {
                // With no work left, only a line from outside to outside is taken for a pole.
                self.jumps.extend((!self.window.holds(a.at) && !self.window.holds(b.at)).then_some(b.t));
                return;
            }
            distances.push(left.at.distance(right.at));
            let Some(middle) = self.between(&left, &right) else { break };
            if !middle.is_defined() {
                self.found.extend([left, middle, right]);
                self.find_edge(left, middle);
                return self.find_edge(right, middle);
            }
            let (first, second) = (self.seen_distance(&left, &middle), self.seen_distance(&middle, &right));
            let is_even = first.min(second) > 0.25 * whole && first + second < 1.05 * whole;
            even_turns = if is_even { even_turns + 1 } else { 0 };
            *(if first > second { &mut right } else { &mut left }) = middle;
        }
        // Up a slope it shrinks again and again, but only once or twice on a value in the middle of a jump.
        let last = &distances[distances.len().saturating_sub(16)..];
        let shrinkings = last.array_windows().filter(|[before, after]| *after < 0.999 * before).count();
        if last[last.len() - 1] < 0.9 * last[0] && 3 * shrinkings > last.len() {
            return;
        }
        self.found.extend([left, right]);
        self.jumps.push(right.t);
        if further > 0 {
            self.find_jumps(a, left, further - 1);
            self.find_jumps(right, b, further - 1);
        }
    }

    /// Closes in on where the function stops having values, until its line has come to rest, is leaving, or only swings.
    fn find_edge(&mut self, mut inside: Sample, mut outside: Sample) {
        let (mut noted, mut idle_turns, mut misses) = (inside.at, 0, 0);
        let (mut heading, mut swings) = (DVec3::ZERO, 0);
        while idle_turns < 3 && misses < 50 && swings < 8 && self.calls < MOST_CALLS {
            let Some(middle) = self.between(&inside, &outside) else { break };
            if !middle.is_defined() {
                (outside, misses) = (middle, misses + 1);
                continue;
            }
            let [before, after] = [inside.at, middle.at].map(|at| self.window.clearance(at, at));
            let is_idle = after > before || middle.at.distance(inside.at) < self.tolerance / 16.0;
            swings += usize::from(heading.dot(middle.at - inside.at) < 0.0);
            heading = middle.at - inside.at;
            (inside, misses, idle_turns) = (middle, 0, if is_idle { idle_turns + 1 } else { 0 });
            if inside.at.distance(noted) > self.tolerance {
                self.found.push(inside);
                noted = inside.at;
            }
        }
        self.found.push(inside);
    }

    /// The samples that have values, in order.
    fn linked(&mut self) -> Vec<Sample> {
        let mut found = std::mem::take(&mut self.found);
        found.sort_by(|a, b| a.t.total_cmp(&b.t));
        found.dedup_by_key(|sample| sample.t);
        self.jumps.sort_by(f64::total_cmp);
        let (mut samples, mut link): (Vec<Sample>, _) = (Vec::with_capacity(found.len()), Link::Gap);
        for sample in found {
            if !sample.is_defined() {
                link = Link::Gap;
                continue;
            }
            if link == Link::Joined && self.jumps.binary_search_by(|t| t.total_cmp(&sample.t)).is_ok() {
                link = Link::Jump;
            }
            samples.push(Sample { link, ..sample });
            link = Link::Joined;
        }
        samples
    }

    /// Moves each sample that tops a sharp peak to the very top, so that its height holds still as the graph moves.
    fn climb_peaks(&mut self, samples: &mut [Sample]) {
        for index in 1..samples.len().saturating_sub(1) {
            let [mut left, mut top, mut right] = [index - 1, index, index + 1].map(|at| samples[at]);
            let up = (top.at.y - left.at.y).signum();
            let is_peak = up * (top.at.y - right.at.y) > 0.0;
            if !is_peak || top.link != Link::Joined || right.link != Link::Joined {
                continue;
            }
            for _ in 0..80 {
                let drop = (top.at.y - left.at.y).abs().max((top.at.y - right.at.y).abs());
                let is_beyond = up * top.at.y > self.window.half.y;
                if drop < LEAST_JUMP * self.tolerance || is_beyond || self.calls >= MOST_CALLS {
                    break;
                }
                let (near, far) = if top.t - left.t > right.t - top.t {
                    (&mut left, &mut right)
                } else {
                    (&mut right, &mut left)
                };
                let Some(tried) = self.between(&top, near).filter(Sample::is_defined) else { break };
                if up * (tried.at.y - top.at.y) > 0.0 { (*far, top) = (top, tried) } else { *near = tried }
            }
            samples[index] = top;
        }
    }
}
