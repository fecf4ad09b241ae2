//! Filters and statistics for values that are evenly spaced in time.

use std::ops::Range;

use glam::{DVec3, FloatExt};

/// Rises smoothly from 0 to 1 as `t` does.
pub(super) fn ease(t: f64) -> f64 {
    t.smoothstep(0.0, 1.0)
}

/// A bell curve over `width`, from its middle outwards: distances in samples, with weights whose sum over both
/// sides is 1. A wide one skips samples, which bounds the work.
pub(super) fn bell(width: f64, step: f64, most: usize) -> Vec<(usize, f64)> {
    let radius = (width / step / 2.0).min(most as f64).max(1e-9);
    let distances = (0..=radius as usize).step_by(radius as usize / 100 + 1);
    let taps: Vec<_> = distances.map(|away| (away, ease(1.0 - away as f64 / radius))).collect();
    let total = 2.0 * taps.iter().map(|tap| tap.1).sum::<f64>() - 1.0;
    taps.into_iter().map(|(away, weight)| (away, weight / total)).collect()
}

/// Averages over `width` seconds. The series is reflected through its ends, so they and steady motion are kept.
pub(super) fn blurred(values: &[DVec3], width: f64, step: f64) -> Vec<DVec3> {
    let last = values.len() - 1;
    let taps = bell(width, step, last);
    let before =
        |at: usize, away| if away <= at { values[at - away] } else { 2.0 * values[0] - values[away - at] };
    let after = |at: usize| if at <= last { values[at] } else { 2.0 * values[last] - values[2 * last - at] };
    let around = |at| {
        taps[1..].iter().map(|&(away, weight)| (before(at, away) + after(at + away)) * weight).sum::<DVec3>()
    };
    (0..=last).map(|at| values[at] * taps[0].1 + around(at)).collect()
}

/// A smooth curve over the peaks of values that are 0 or more. Each is widened before it is blurred, which keeps its height.
pub(super) fn covering(values: &[f64], width: f64, step: f64) -> Vec<f64> {
    let last = values.len() - 1;
    let radius = ((width / 2.0 / step) as usize).min(last);
    let peak = |at: usize| {
        values[at.saturating_sub(radius)..=(at + radius).min(last)].iter().copied().fold(0.0, f64::max)
    };
    let peaks: Vec<DVec3> = (0..=last).map(|at| DVec3::X * peak(at)).collect();
    blurred(&peaks, width, step).into_iter().map(|peak| peak.x).collect()
}

/// The value that `fraction` of them are below; 0 if there are none.
pub(super) fn quantile(values: impl Iterator<Item = f64>, fraction: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get((fraction * values.len() as f64) as usize).copied().unwrap_or(0.0)
}

/// The stretches in which `flags` are true.
pub(super) fn runs(flags: impl Iterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in flags.enumerate().filter(|flag| flag.1) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

/// Carries the known values into the gaps beside them, where they die away over `fade` samples.
pub(super) fn faded(known: impl Iterator<Item = Option<DVec3>>, fade: f64) -> Vec<DVec3> {
    let known: Vec<Option<DVec3>> = known.collect();
    let mut values: Vec<DVec3> = known.iter().map(|value| value.unwrap_or_default()).collect();
    for gap in runs(known.iter().map(Option::is_none)) {
        let before = gap.start.checked_sub(1).and_then(|at| known[at]);
        let after = known.get(gap.end).copied().flatten();
        let fade = if before.and(after).is_some() { fade.min((gap.len() + 1) as f64) } else { fade };
        let left =
            |value: Option<DVec3>, away: usize| value.unwrap_or_default() * ease(1.0 - away as f64 / fade);
        for at in gap.clone() {
            values[at] = left(before, at + 1 - gap.start) + left(after, gap.end - at);
        }
    }
    values
}

/// 1 where a flag is set, dying away over `fade` samples on each side.
pub(super) fn nearness(flags: &[bool], fade: f64) -> Vec<f64> {
    faded(flags.iter().map(|flag| flag.then_some(DVec3::X)), fade).into_iter().map(|near| near.x).collect()
}
