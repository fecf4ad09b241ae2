//! Lines up two sequences so that no pairs cross: by the longest common subsequence of keys, or by the least cost.

use std::collections::BTreeMap;

use crate::base::random::combine;

/// The most cells in one table. Longer sequences are cut up, so that the work grows as their length does.
const MOST_CELLS: usize = 250_000;
/// A run of this many keys that each has once is taken to be the same place in both.
const LANDMARK: usize = 6;

/// The places of equal keys. Of the longest such lists, one with the most runs kept whole, and then the earliest.
pub(super) fn common(a: &[u64], b: &[u64], work: &mut usize) -> Vec<[usize; 2]> {
    let (mut pairs, mut waiting) = (Vec::new(), vec![(0..a.len(), 0..b.len())]);
    while let Some((mut first, mut second)) = waiting.pop() {
        *work += 4 * (first.len() + second.len());
        while !first.is_empty() && !second.is_empty() && a[first.start] == b[second.start] {
            pairs.push([first.start, second.start]);
            (first.start, second.start) = (first.start + 1, second.start + 1);
        }
        let (own, other) = (&a[first.clone()], &b[second.clone()]);
        if own.len() * other.len() <= MOST_CELLS {
            *work += 2 * own.len() * other.len();
            pairs.extend(by_table(own, other).into_iter().map(|[i, j]| [first.start + i, second.start + j]));
        } else {
            *work += 100 * (own.len() + other.len());
            let [i, j] = landmark(own, other).unwrap_or([own.len() / 2, other.len() / 2]);
            waiting.push((first.start + i..first.end, second.start + j..second.end));
            waiting.push((first.start..first.start + i, second.start..second.start + j));
        }
    }
    pairs
}

/// Where to cut both, near the middle of the first.
fn landmark(a: &[u64], b: &[u64]) -> Option<[usize; 2]> {
    let mut seen: BTreeMap<u64, [(usize, usize); 2]> = BTreeMap::new();
    for (end, keys) in [a, b].into_iter().enumerate() {
        for (at, run) in keys.windows(LANDMARK).enumerate() {
            let (times, place) = &mut seen.entry(run.iter().copied().fold(0, combine)).or_default()[end];
            (*times, *place) = (*times + 1, at);
        }
    }
    let once =
        seen.into_values().filter(|[own, other]| own.0 == 1 && other.0 == 1).map(|it| it.map(|(_, at)| at));
    once.min_by_key(|[at, _]| at.abs_diff(a.len() / 2))
        .filter(|[at, _]| at.abs_diff(a.len() / 2) < a.len() / 3)
}

fn by_table(a: &[u64], b: &[u64]) -> Vec<[usize; 2]> {
    // A pair is worth more than any number of neighbouring pairs, which are worth 1 besides.
    let (width, prize) = (b.len() + 1, a.len().min(b.len()) as u32 + 1);
    // The worth of what follows each cell: if that cell is a pair, and at best.
    let mut worth = vec![(0, 0); (a.len() + 1) * width];
    for i in (0..a.len()).rev() {
        for j in (0..b.len()).rev() {
            let (run, best) = worth[(i + 1) * width + j + 1];
            let paired = if a[i] == b[j] { prize + best.max(run + u32::from(run > 0)) } else { 0 };
            worth[i * width + j] =
                (paired, paired.max(worth[(i + 1) * width + j].1).max(worth[i * width + j + 1].1));
        }
    }
    let (mut pairs, mut i, mut j) = (Vec::new(), 0, 0);
    while i < a.len() && j < b.len() {
        let (paired, best) = worth[i * width + j];
        let goes_on = pairs.last().is_some_and(|&[p, q]: &[usize; 2]| [p + 1, q + 1] == [i, j]);
        if paired > 0 && paired + u32::from(goes_on) >= best {
            pairs.push([i, j]);
            (i, j) = (i + 1, j + 1);
        } else if worth[(i + 1) * width + j].1 < best
            || worth[i * width + j + 1].1 == best && b.len() - j > a.len() - i
        {
            j += 1;
        } else {
            i += 1;
        }
    }
    pairs
}

/// Pairs every item of the shorter, at the least total cost; or evenly, if there are too many to compare.
pub(super) fn cheapest(
    counts: [usize; 2],
    cost: &dyn Fn([usize; 2]) -> f64,
    work: &mut usize,
) -> Vec<[usize; 2]> {
    let (few, many) = (counts[0].min(counts[1]), counts[0].max(counts[1]));
    let pair = |short: usize, long: usize| if counts[0] <= counts[1] { [short, long] } else { [long, short] };
    let width = many - few + 1;
    if width == 1 || few * width > MOST_CELLS {
        return (0..few).map(|at| pair(at, at * many / few)).collect();
    }
    *work += 10 * few * width;
    // The cost of the items from each on, after so many of the longer were passed over; and whether one more is.
    let mut table = vec![(0.0, false); (few + 1) * width];
    for at in (0..few).rev() {
        for passed in (0..width).rev() {
            let paired = cost(pair(at, at + passed)) + table[(at + 1) * width + passed].0;
            let later = (passed + 1 < width)
                .then(|| table[at * width + passed + 1].0)
                .filter(|later| *later < paired);
            table[at * width + passed] = (later.unwrap_or(paired), later.is_some());
        }
    }
    let mut passed = 0;
    let next = |at: usize| {
        while table[at * width + passed].1 {
            passed += 1;
        }
        pair(at, at + passed)
    };
    (0..few).map(next).collect()
}
