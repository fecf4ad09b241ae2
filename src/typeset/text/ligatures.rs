//! Cuts a glyph along an upright line, so that each grapheme of a ligature has its share.
//!
//! Contours are cut into the chains that lie on one side, and those are joined along the line. Any way of joining ends to
//! starts keeps every winding number; in order of height, it also leaves no edge where the glyph has no ink.

use kurbo::{BezPath, ParamCurve, ParamCurveExtrema, PathEl, PathSeg, Point};

/// What lies left of `x`, and what lies right of it.
pub(super) fn halves(path: &BezPath, x: f64) -> [BezPath; 2] {
    let (mut halves, mut chains) = ([BezPath::new(), BezPath::new()], [Vec::new(), Vec::new()]);
    let side = |segment: &PathSeg| usize::from(segment.eval(0.5).x > x);
    for contour in path.elements().split_inclusive(|element| *element == PathEl::ClosePath) {
        let mut segments: Vec<PathSeg> = Vec::new();
        kurbo::segments(contour.iter().copied()).for_each(|segment| cut(segment, x, &mut segments));
        let Some(first) = segments.first().map(side) else { continue };
        let Some(crossing) = segments.iter().position(|segment| side(segment) != first) else {
            halves[first].extend(contour.iter().copied());
            continue;
        };
        segments.rotate_left(crossing);
        for chain in segments.chunk_by(|a, b| side(a) == side(b)) {
            chains[side(&chain[0])].push(chain.to_vec());
        }
    }
    halves.iter_mut().zip(&chains).for_each(|(half, chains)| join(chains, half));
    halves
}

/// Adds `segment` in stretches that do not cross `x`.
fn cut(segment: PathSeg, x: f64, out: &mut Vec<PathSeg>) {
    let (is_right, mut start) = (|t: f64| segment.eval(t).x > x, 0.0);
    for range in segment.extrema_ranges() {
        let (mut low, mut high) = (range.start, range.end);
        if is_right(low) != is_right(high) {
            for _ in 0..48 {
                let middle = low.midpoint(high);
                if is_right(middle) == is_right(low) { low = middle } else { high = middle }
            }
            out.push(segment.subsegment(start..high));
            start = high;
        }
    }
    out.push(if start == 0.0 { segment } else { segment.subsegment(start..1.0) });
}

fn join(chains: &[Vec<PathSeg>], out: &mut BezPath) {
    let by_height = |end: fn(&[PathSeg]) -> Point| {
        let mut order: Vec<usize> = (0..chains.len()).collect();
        order.sort_by(|a, b| end(&chains[*a]).y.total_cmp(&end(&chains[*b]).y));
        order
    };
    let mut next = vec![None; chains.len()];
    for (from, to) in by_height(|it| it[it.len() - 1].end()).into_iter().zip(by_height(|it| it[0].start())) {
        next[from] = Some(to);
    }
    for first in 0..chains.len() {
        let mut at = first;
        while let Some(following) = next[at].take() {
            let start = chains[at][0].start();
            out.push(if at == first { PathEl::MoveTo(start) } else { PathEl::LineTo(start) });
            out.extend(chains[at].iter().map(PathSeg::as_path_el));
            at = following;
            if at == first {
                out.close_path();
            }
        }
    }
}
