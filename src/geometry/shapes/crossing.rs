//! Whether an outline stays clear of itself, by Shamos and Hoey's sweep: two edges are neighbours across the sweep line
//! before they meet, so only neighbours are tried.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Bound;

use glam::DVec2;

/// From its lower end to its upper. The order is from left to right, among edges that span one level and do not cross.
#[derive(Clone, Copy)]
struct RisingEdge {
    ends: [DVec2; 2],
    /// That of its first corner along the outline.
    index: usize,
}

fn upwards(a: DVec2, b: DVec2) -> Ordering {
    (a.y + 0.0).total_cmp(&(b.y + 0.0)).then((a.x + 0.0).total_cmp(&(b.x + 0.0)))
}

/// Positive if the point is to the left of the edge.
pub(super) fn side([from, to]: [DVec2; 2], point: DVec2) -> f64 {
    (to - from).perp_dot(point - from)
}

impl RisingEdge {
    fn meets(&self, other: &RisingEdge) -> bool {
        let straddles =
            |a: &RisingEdge, b: &RisingEdge| side(a.ends, b.ends[0]) * side(a.ends, b.ends[1]) <= 0.0;
        straddles(self, other) && straddles(other, self)
    }
}

impl Ord for RisingEdge {
    fn cmp(&self, other: &RisingEdge) -> Ordering {
        if upwards(self.ends[0], other.ends[0]).then(self.index.cmp(&other.index)).is_gt() {
            return other.cmp(self).reverse();
        }
        let side = other.ends.into_iter().map(|end| side(self.ends, end)).find(|side| *side != 0.0);
        side.filter(|_| self.index != other.index)
            .map_or(self.index.cmp(&other.index), |side| side.total_cmp(&0.0))
    }
}

impl PartialOrd for RisingEdge {
    fn partial_cmp(&self, other: &RisingEdge) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for RisingEdge {
    fn eq(&self, other: &RisingEdge) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for RisingEdge {}

/// False if it crosses or touches itself.
pub(super) fn is_simple(points: &[DVec2]) -> bool {
    let mut corners = points.to_vec();
    corners.dedup();
    corners.pop_if(|last| points.len() > 1 && *last == points[0]);
    let count = corners.len();
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|a, b| upwards(corners[*a], corners[*b]));
    if count < 3 || order.windows(2).any(|pair| corners[pair[0]] == corners[pair[1]]) {
        return false;
    }
    let edge = |index: usize| {
        let [from, to] = [corners[index], corners[(index + 1) % count]];
        RisingEdge { ends: if upwards(from, to).is_lt() { [from, to] } else { [to, from] }, index }
    };
    let collide = |a: Option<&RisingEdge>, b: Option<&RisingEdge>| {
        a.zip(b).is_some_and(|(a, b)| ![1, count - 1].contains(&a.index.abs_diff(b.index)) && a.meets(b))
    };
    let mut open = BTreeSet::new();
    for corner in order {
        let mut edges = [edge(corner), edge((corner + count - 1) % count)];
        edges.sort_by_key(|edge| edge.ends[0] == corners[corner]);
        for edge in edges {
            let left = open.range(..edge).next_back();
            let right = open.range((Bound::Excluded(edge), Bound::Unbounded)).next();
            let is_clear = match edge.ends[0] == corners[corner] {
                true => !collide(left, Some(&edge)) && !collide(Some(&edge), right) && open.insert(edge),
                false => !collide(left, right) && open.remove(&edge),
            };
            if !is_clear {
                return false;
            }
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::combine;

    /// Tries every two edges that are not neighbours. No three of the points lie on a line.
    fn crosses(points: &[DVec2]) -> bool {
        let edge = |at: usize| (points[at], points[(at + 1) % points.len()]);
        let meet = |((a, b), (c, d)): ((DVec2, DVec2), (DVec2, DVec2))| {
            let shares =
                [(c - a).perp_dot(d - c), (c - a).perp_dot(b - a)].map(|it| it / (b - a).perp_dot(d - c));
            shares.iter().all(|share| (0.0..=1.0).contains(share))
        };
        (0..points.len())
            .any(|i| (i + 2..points.len() - usize::from(i == 0)).any(|j| meet((edge(i), edge(j)))))
    }

    #[test]
    fn the_sweep_agrees_with_trying_every_pair() {
        let mut simple = 0;
        for seed in 0..3000 {
            let number = |at: u64| (combine(seed, at) >> 11) as f64;
            let points: Vec<DVec2> =
                (0..4 + seed % 4).map(|at| DVec2::new(number(at), number(at + 9))).collect();
            assert_eq!(is_simple(&points), !crosses(&points), "{points:?}");
            simple += usize::from(is_simple(&points));
        }
        assert!((300..2700).contains(&simple), "{simple}");
    }
}
