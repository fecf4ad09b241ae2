//! When a clock comes to the end of the keys, clip or shot that it plays.
//!
//! A clock is any function of the frame, so it is searched: one that keeps going one way is followed until it arrives,
//! and one that goes to and fro has no end.

use std::ops::Range;

/// What is played lies between two readings of its clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub first: f64,
    pub last: f64,
    /// A loop's end is its start again, and a shot's belongs to the next.
    pub is_end_shown: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub clock: f64,
    pub extent: Extent,
}

/// The shares of the shortest film at which a clock must not turn back. They are uneven, so that no period fits them.
const EARLY_LOOKS: [f64; 7] = [0.004, 0.043, 0.11, 0.23, 0.41, 0.67, 1.0];

/// In lengths of the film so far.
const FAR_AHEAD: f64 = 64.0;

impl Extent {
    /// Only a clock that runs forwards ends it.
    pub fn up_to(last: f64) -> Extent {
        Extent { first: f64::NEG_INFINITY, last, is_end_shown: false }
    }

    /// Files round their times, which must not add a frame.
    pub fn of_recording(duration: f64, frame_time: f64, is_end_shown: bool) -> Extent {
        Extent { first: 0.0, last: duration - 0.01 * frame_time, is_end_shown }
    }
}

impl Reading {
    /// How far a clock that goes this way, 1 or -1, is from the end.
    fn left(&self, way: f64) -> f64 {
        let end = if way > 0.0 { self.extent.last } else { self.extent.first };
        (end - self.clock) * way - 1e-9 * self.clock.abs().max(1.0)
    }

    fn has_arrived(&self, way: f64) -> bool {
        way != 0.0 && self.left(way) <= 0.0
    }
}

fn way_between(from: f64, to: f64) -> f64 {
    f64::from(i8::from(to > from) - i8::from(to < from))
}

/// A clock that has yet to arrive.
#[derive(Clone, Copy)]
struct Runner {
    index: usize,
    /// 0 until it has moved.
    way: f64,
    latest: Reading,
    /// Per frame, on its way to `latest`.
    speed: f64,
}

/// How many frames, from `least` to about `most`, bring every clock to its end. `read` gives the same clocks in the same
/// order on any frame, but may leave off the last ones.
pub(crate) fn frames_needed(least: f64, most: f64, mut read: impl FnMut(f64) -> Vec<Reading>) -> f64 {
    let needed = first_arrivals(least, most, &mut read);
    needed.max(last_restart(needed, most, read))
}

/// A clock may be set back a few times, as when one block of keys serves several scenes, and then run steadily for good.
/// That last run is followed back from far ahead.
fn last_restart(needed: f64, most: f64, mut read: impl FnMut(f64) -> Vec<Reading>) -> f64 {
    let far = (FAR_AHEAD * needed).min(most / 3.0).ceil();
    let [first, second, third] = [1.0, 2.0, 3.0].map(|times| read(times * far));
    let due = |(index, ((first, second), third)): (usize, ((&Reading, &Reading), &Reading))| {
        let (gain, way) = (second.clock - first.clock, way_between(first.clock, second.clock));
        let is_steady = (third.clock - second.clock - gain).abs() <= 1e-9 * gain.abs();
        let due = (far + far * first.left(way) / gain.abs() - 1e-3).ceil();
        (is_steady && first.has_arrived(way) && due >= needed).then_some((due, index, way))
    };
    let latest =
        first.iter().zip(&second).zip(&third).enumerate().filter_map(due).max_by(|a, b| a.0.total_cmp(&b.0));
    let Some((due, index, way)) = latest else { return 0.0 };
    let [before, then] = [due - 1.0, due].map(|frame| read(frame).get(index).copied());
    match before.zip(then).filter(|(before, then)| then.has_arrived(way) && !before.has_arrived(way)) {
        Some((_, then)) => due + f64::from(then.extent.is_end_shown),
        None => 0.0,
    }
}

fn first_arrivals(least: f64, most: f64, mut read: impl FnMut(f64) -> Vec<Reading>) -> f64 {
    let (start, end) = (read(0.0), read(least - 1.0));
    let is_done = |index: usize| {
        end.get(index).is_some_and(|end| end.has_arrived(way_between(start[index].clock, end.clock)))
    };
    let waiting = (0..start.len()).filter(|index| !is_done(*index));
    let mut runners: Vec<Runner> =
        waiting.map(|index| Runner { index, way: 0.0, latest: start[index], speed: 0.0 }).collect();

    let later = std::iter::successors(Some(least), |frame| (*frame < most).then(|| most.min(2.0 * frame)));
    let looks = EARLY_LOOKS.iter().map(|share| (share * least).ceil()).chain(later.skip(1));
    let (mut needed, mut before, mut last_to_arrive) = (least, 0.0, None);
    for frame in looks {
        if runners.is_empty() {
            break;
        }
        let (readings, mut arrived) = (read(frame), Vec::new());
        runners.retain_mut(|runner| {
            let Some(&now) = readings.get(runner.index) else { return false };
            let (earlier, way) = (runner.latest, way_between(runner.latest.clock, now.clock));
            if way * runner.way < 0.0 {
                // It has wrapped round, as `time % 8` does, and may have come to the end just before.
                let due = (before + earlier.left(runner.way) / runner.speed).ceil();
                needed =
                    if due <= frame { needed.max(due + f64::from(now.extent.is_end_shown)) } else { needed };
                return false;
            }
            runner.way = if way == 0.0 { runner.way } else { way };
            (runner.latest, runner.speed) = (now, (now.clock - earlier.clock).abs() / (frame - before));
            if now.has_arrived(runner.way) && !earlier.has_arrived(runner.way) {
                arrived.push(*runner);
            }
            !now.has_arrived(runner.way)
        });
        if !arrived.is_empty() {
            last_to_arrive = Some((before..frame, arrived));
        }
        before = frame;
    }
    last_to_arrive.map_or(needed, |(frames, runners)| needed.max(narrow(frames, &runners, read)))
}

/// The frames needed by runners that all arrive after one frame and by another.
fn narrow(frames: Range<f64>, runners: &[Runner], mut read: impl FnMut(f64) -> Vec<Reading>) -> f64 {
    let Range { start: mut before, end: mut after } = frames;
    let mut late_on = |frame: f64| -> Vec<Extent> {
        let readings = read(frame);
        let late =
            runners.iter().filter_map(|it| readings.get(it.index).filter(|now| !now.has_arrived(it.way)));
        late.map(|reading| reading.extent).collect()
    };
    while after - before > 1.0 {
        let middle = before.midpoint(after).floor();
        *if late_on(middle).is_empty() { &mut after } else { &mut before } = middle;
    }
    after + f64::from(late_on(before).iter().any(|extent| extent.is_end_shown))
}
