//! Which points are joined to which, and the shortest ways among them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

/// By point, each neighbour and how far off it is.
#[derive(Debug)]
pub(super) struct Links(Vec<Vec<(usize, f64)>>);

/// Points, of which the nearest comes out first.
#[derive(Default)]
pub(super) struct Front(BinaryHeap<Reverse<(u64, usize)>>);

impl Front {
    /// The bits of distances are in the same order as they are.
    pub fn push(&mut self, at: usize, distance: f64) {
        self.0.push(Reverse((distance.to_bits(), at)));
    }

    pub fn pop(&mut self) -> Option<(usize, f64)> {
        self.0.pop().map(|Reverse((bits, at))| (at, f64::from_bits(bits)))
    }
}

impl Links {
    pub fn new(points: &[DVec3], pairs: impl Iterator<Item = [usize; 2]>) -> Links {
        let mut links = vec![Vec::new(); points.len()];
        for [a, b] in pairs {
            let length = points[a].distance(points[b]);
            links[a].push((b, length));
            links[b].push((a, length));
        }
        Links(links)
    }

    pub fn of(&self, at: usize) -> &[(usize, f64)] {
        &self.0[at]
    }

    /// Lowers `distances` to those from the nearest source, out to just past `reach`, by Dijkstra's method. Visits the
    /// points whose distances fall, nearest first.
    pub fn spread(
        &self,
        sources: &[usize],
        reach: f64,
        distances: &mut [f64],
        mut visit: impl FnMut(usize, f64),
    ) {
        let mut front = Front::default();
        sources.iter().for_each(|&at| front.push(at, 0.0));
        while let Some((at, distance)) = front.pop() {
            if distance < distances[at] {
                distances[at] = distance;
                visit(at, distance);
                for &(next, length) in self.of(at) {
                    if distance < reach && distance + length < distances[next] {
                        front.push(next, distance + length);
                    }
                }
            }
        }
    }
}
