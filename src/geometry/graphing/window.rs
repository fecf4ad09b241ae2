//! The part of space that a graph shows, and cutting lines and polygons at its edge.
//!
//! Polygons are cut as Sutherland and Hodgman do it, a side at a time, which keeps their winding numbers.

use glam::DVec3;

/// A box round the origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    /// Infinite in a direction that has no axis.
    pub half: DVec3,
    /// Only the disc that fits in it.
    pub is_round: bool,
    /// The length that fineness is measured against.
    pub size: f64,
}

impl Window {
    /// How far a line may be from the truth: a sixth of a pixel, when the window fills a 1080p picture.
    pub fn tolerance(&self) -> f64 {
        1e-4 * self.size
    }

    /// A hair larger, so that rounding does not cut up a line that runs along the edge.
    fn reach(&self) -> DVec3 {
        self.half + 1e-7 * self.size
    }

    pub fn holds(&self, point: DVec3) -> bool {
        let reach = self.reach();
        point.abs().cmple(reach).all() && !(self.is_round && point.truncate().length() > reach.x)
    }

    /// How far the box from `min` to `max` is outside, along the axis on which it is furthest.
    pub fn clearance(&self, min: DVec3, max: DVec3) -> f64 {
        (min - self.half).max(-self.half - max).max_element().max(0.0)
    }

    /// The point, drawn in to a little way outside.
    pub fn near(&self, point: DVec3) -> DVec3 {
        let reach = self.half + 0.1 * self.size;
        point.clamp(-reach, reach)
    }

    /// Each side as an axis, a sign, and how far out it is.
    fn sides(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let reach = self.reach();
        (0..3).flat_map(move |axis| [-1.0, 1.0].map(|sign| (axis, sign, reach[axis])))
    }

    /// What shows of a straight line.
    pub fn segment(&self, mut a: DVec3, mut b: DVec3) -> Option<[DVec3; 2]> {
        if self.holds(a) && self.holds(b) {
            return Some([a, b]);
        }
        for (axis, sign, reach) in self.sides() {
            match (sign * a[axis] > reach, sign * b[axis] > reach) {
                (true, true) => return None,
                (true, false) => a = crossing(a, b, axis, sign * reach),
                (false, true) => b = crossing(a, b, axis, sign * reach),
                (false, false) => {}
            }
        }
        if !self.is_round {
            return Some([a, b]);
        }
        let (from, along, radius) = (a.truncate(), (b - a).truncate(), self.reach().x);
        let nearest = -from.dot(along) / along.length_squared();
        let room = radius * radius - (from + nearest * along).length_squared();
        let half_chord = (room / along.length_squared()).sqrt();
        let (enters, leaves) = (nearest - half_chord, nearest + half_chord);
        let ends = [
            if enters > 0.0 { a.lerp(b, enters) } else { a },
            if leaves < 1.0 { a.lerp(b, leaves) } else { b },
        ];
        (enters < 1.0 && leaves > 0.0).then_some(ends)
    }

    /// What shows of a line through points.
    pub fn line(&self, points: &[DVec3]) -> Vec<Vec<DVec3>> {
        let (mut runs, mut is_inside): (Vec<Vec<DVec3>>, bool) = (Vec::new(), false);
        for &[from, to] in points.array_windows() {
            let shown = self.segment(from, to);
            match (shown, runs.last_mut().filter(|_| is_inside)) {
                (Some([_, b]), Some(run)) => run.push(b),
                (Some(ends), None) => runs.push(ends.into()),
                (None, _) => {}
            }
            is_inside = shown.is_some_and(|[_, b]| b == to);
        }
        runs
    }

    /// What shows of a polygon. In a round window, its corners must be close together where it is outside.
    pub fn polygon(&self, mut corners: Vec<DVec3>) -> Vec<DVec3> {
        if self.is_round {
            return corners.iter().map(|corner| corner.clamp_length_max(self.half.x)).collect();
        }
        for (axis, sign, reach) in self.sides() {
            let is_out = |corner: &DVec3| sign * corner[axis] > reach;
            if !corners.iter().any(is_out) {
                continue;
            }
            let mut kept = Vec::with_capacity(corners.len());
            for (a, b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                kept.extend(Some(*a).filter(|a| !is_out(a)));
                if is_out(a) != is_out(b) {
                    kept.push(crossing(*a, *b, axis, sign * reach));
                }
            }
            corners = kept;
        }
        corners
    }
}

/// Where a line meets a side. It is measured from the nearer end, since the other may be far up a pole.
fn crossing(a: DVec3, b: DVec3, axis: usize, side: f64) -> DVec3 {
    let (near, far) = if (a[axis] - side).abs() <= (b[axis] - side).abs() { (a, b) } else { (b, a) };
    let mut point = near + (far - near) * ((side - near[axis]) / (far[axis] - near[axis]));
    point[axis] = side;
    point
}
