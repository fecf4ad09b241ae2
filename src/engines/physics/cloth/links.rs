//! Which points are joined to which, and the shortest ways among them.

use glam::DVec3;

use crate::engines::front::Front;

/// By point, each neighbour and how far off it is.
#[derive(Debug)]
pub(super) struct Links(Vec<Vec<(usize, f64)>>);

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
