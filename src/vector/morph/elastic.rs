//! Matches two contours so that they bend and stretch little: dynamic programming on their square-root
//! velocities (Srivastava, Klassen, Joshi and Jermyn's elastic metric), with a pull between nearby points.

use kurbo::Vec2;

use super::contour::{Contour, Corner, spread};
use crate::vector::measured::norm;

const NODES: f64 = 48.0;
const MOST_CORNERS: usize = 40;
/// How many nodes of each contour one step of a match may pass.
const STEPS: [(usize, usize); 9] = [(1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 3), (3, 2), (1, 5), (5, 1)];
const LONGEST_STEP: usize = 5;
/// What the squared distance between matched points costs. A perfect match is worth 1.
pub(super) const PULL: f64 = 0.3;
/// What it is worth that one right angle meets another.
const CORNER_PRIZE: f64 = 0.008;
pub(super) const WORK: usize = 30_000;

#[derive(Clone, Copy)]
pub(super) struct Node {
    share: f64,
    turn: f64,
    place: Vec2,
}

/// A share of each contour that are to meet.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    pub shares: Vec2,
    pub is_of_corners: bool,
}

/// Its corners, and points between them. Short sides get more than their share, so that they can match long ones.
pub(super) fn nodes(contour: &Contour) -> Vec<Node> {
    let mut corners = contour.corners();
    corners.sort_by(|a, b| b.turn.abs().total_cmp(&a.turn.abs()));
    corners.truncate(MOST_CORNERS);
    if corners.is_empty() || !contour.is_closed {
        corners.push(Corner { share: 0.0, turn: 0.0 });
    }
    corners.sort_by(|a, b| a.share.total_cmp(&b.share));
    let side =
        |at: usize| corners.get(at + 1).map_or(corners[0].share + 1.0, |it| it.share) - corners[at].share;
    let total: f64 = (0..corners.len()).map(|at| side(at).sqrt()).sum();
    let (center, radius) = spread(&contour.samples(32));
    let node = |share: f64, turn: f64| Node { share, turn, place: (contour.point(share) - center) / radius };
    let mut nodes = Vec::new();
    for (at, corner) in corners.iter().enumerate() {
        let count = (NODES * side(at).sqrt() / total).round().max(1.0);
        nodes.push(node(corner.share, corner.turn));
        nodes
            .extend((1..count as usize).map(|step| node(corner.share + side(at) * step as f64 / count, 0.0)));
    }
    nodes.extend((!contour.is_closed).then(|| node(1.0, 0.0)));
    nodes
}

/// Once round two closed contours, from near these shares.
pub(super) fn round(nodes: [&[Node]; 2], start: Vec2) -> Vec<Meeting> {
    let from = |start: Vec2| along([&lap(nodes[0], start.x), &lap(nodes[1], start.y)]);
    // The start was only a guess, whereas the middle of that match was free to find its place.
    let first = from(start);
    let middle = &first[first.len() / 4..=first.len() * 3 / 4];
    from(middle.iter().find(|it| it.is_of_corners).unwrap_or(&first[first.len() / 2]).shares)
}

/// From the node nearest to a share, round to it again.
fn lap(nodes: &[Node], share: f64) -> Vec<Node> {
    let distance = |at: &usize| ((nodes[*at].share - share + 0.5).rem_euclid(1.0) - 0.5).abs();
    let first = (0..nodes.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
    let again = nodes[..=first].iter().map(|node| Node { share: node.share + 1.0, ..*node });
    nodes[first..].iter().copied().chain(again).collect()
}

/// For each node, the square-root velocity of each step that ends on it. A step that cuts a corner has less.
fn velocities(nodes: &[Node]) -> Vec<[Vec2; LONGEST_STEP]> {
    let length = nodes.windows(2).map(|pair| norm(pair[1].place - pair[0].place)).sum::<f64>().max(1e-100);
    let arriving = |at: usize| {
        std::array::from_fn(|step| {
            let (from, to) = (nodes[at.saturating_sub(step + 1)], nodes[at]);
            (to.place - from.place) / (length * (to.share - from.share).max(1e-100).sqrt())
        })
    };
    (0..nodes.len()).map(arriving).collect()
}

/// From the first nodes to the last.
pub(super) fn along([a, b]: [&[Node]; 2]) -> Vec<Meeting> {
    let (of_a, of_b, width) = (velocities(a), velocities(b), b.len());
    let sharpness = |i: usize, j: usize| {
        if a[i].turn * b[j].turn > 0.0 { a[i].turn.abs().min(b[j].turn.abs()).min(1.0) } else { 0.0 }
    };
    // The worth of the best match up to each pair of nodes, and its last step.
    let mut best = vec![(f64::NEG_INFINITY, 0); a.len() * width];
    best[0].0 = 0.0;
    for i in 1..a.len() {
        for j in 1..width {
            let (pull, prize) =
                (PULL / 2.0 * (a[i].place - b[j].place).hypot2(), CORNER_PRIZE * sharpness(i, j));
            for (step, &(p, q)) in STEPS.iter().enumerate().filter(|&(_, &(p, q))| p <= i && q <= j) {
                let passed = a[i].share - a[i - p].share + b[j].share - b[j - q].share;
                let gain = of_a[i][p - 1].dot(of_b[j][q - 1]) - pull * passed + prize;
                let worth = best[(i - p) * width + j - q].0 + gain;
                if worth > best[i * width + j].0 {
                    best[i * width + j] = (worth, step);
                }
            }
        }
    }
    let meeting = |(i, j): (usize, usize)| Meeting {
        shares: Vec2::new(a[i].share, b[j].share),
        is_of_corners: sharpness(i, j) > 0.0,
    };
    let before = |&(i, j): &(usize, usize)| {
        let (p, q) = STEPS[best[i * width + j].1];
        (i > 0).then(|| if i > p && j > q { (i - p, j - q) } else { (0, 0) })
    };
    let mut meetings: Vec<_> =
        std::iter::successors(Some((a.len() - 1, width - 1)), before).map(meeting).collect();
    meetings.reverse();
    meetings
}
