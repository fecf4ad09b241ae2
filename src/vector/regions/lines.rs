//! Cuts lines, which need not go round anything, at the edges of a region.

use kurbo::{BezPath, ParamCurve, PathSeg, Vec2};

use super::chords::{Chords, Region, vector};
use crate::vector::measured::{add_contour, split};

impl<E> Chords<'_, E> {
    /// The stretches of a path's curves that lie inside a region, or those outside it.
    pub fn cut_lines(&mut self, path: &BezPath, by: &Region, keeps_inside: bool) -> Result<BezPath, E> {
        let fence: Vec<[Vec2; 2]> =
            by.iter().flatten().map(|edge| [edge.from, edge.to].map(vector)).collect();
        let mut kept = BezPath::new();
        for (curves, is_closed) in split(path) {
            let mut stretches: Vec<Vec<PathSeg>> = vec![Vec::new()];
            for curve in curves {
                let times = self.crossings(curve, &fence)?;
                for pair in times.windows(2) {
                    let middle = vector(self.on_grid(curve.eval(pair[0].midpoint(pair[1]))));
                    match stretches.last_mut() {
                        Some(last) if is_inside(middle, &fence) == keeps_inside => {
                            last.push(curve.subsegment(pair[0]..pair[1]));
                        }
                        _ => stretches.push(Vec::new()),
                    }
                }
            }
            let is_whole = stretches.len() == 1;
            if is_closed && !is_whole {
                let first = stretches.remove(0);
                stretches.last_mut().into_iter().for_each(|last| last.extend(&first));
            }
            stretches.into_iter().for_each(|curves| add_contour(&mut kept, curves, is_closed && is_whole));
        }
        Ok(kept)
    }

    /// 0, the `t`s at which a curve crosses a fence, and 1.
    fn crossings(&mut self, curve: PathSeg, fence: &[[Vec2; 2]]) -> Result<Vec<f64>, E> {
        let (mut edges, mut times) = (Vec::new(), vec![0.0, 1.0]);
        self.add(curve, &mut edges)?;
        self.spend(edges.len() * fence.len() / 2)?;
        for edge in edges {
            let (from, along) = (vector(edge.from), vector(edge.to) - vector(edge.from));
            for &[a, b] in fence {
                let turn = along.cross(b - a);
                let shares = [(a - from).cross(b - a) / turn, (a - from).cross(along) / turn];
                if shares.iter().all(|share| (0.0..=1.0).contains(share)) {
                    times.push(self.time(edge.on, from + shares[0] * along));
                }
            }
        }
        times.sort_by(f64::total_cmp);
        times.dedup_by(|a, b| *a - *b < 1e-9);
        self.spend(times.len() * fence.len() / 2)?;
        Ok(times)
    }
}

/// For rings that do not cross.
fn is_inside(point: Vec2, fence: &[[Vec2; 2]]) -> bool {
    let is_passed = |[a, b]: &&[Vec2; 2]| {
        (a.y > point.y) != (b.y > point.y) && ((*b - *a).cross(point - *a) > 0.0) == (b.y > a.y)
    };
    fence.iter().filter(is_passed).count() % 2 == 1
}
