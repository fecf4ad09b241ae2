//! One rational Bézier curve, of any degree.

use glam::{DVec3, DVec4};

/// Its control points, each times its weight and followed by it. There are at least two.
#[derive(Clone, Copy)]
pub(super) struct BezierSpan<'a>(pub &'a [DVec4]);

pub(super) fn unweighted(point: DVec4) -> DVec3 {
    point.truncate() / point.w
}

/// Whether two points differ by no more than rounding.
pub(super) fn coincide(a: DVec3, b: DVec3) -> bool {
    (a - b).abs().max_element() <= 1e-13 * a.abs().max_element()
}

impl BezierSpan<'_> {
    /// The velocity is per unit of t.
    pub fn point_and_velocity(self, t: f64) -> (DVec3, DVec3) {
        // The last two points of de Casteljau's construction, found in linear time: each is a running mean of
        // control points under their Bernstein weights, which neither overflows nor cancels at any degree.
        let degree = self.0.len() - 1;
        let (mut near, mut far, mut share) = (self.0[0], self.0[1], 1.0);
        for index in 1..degree {
            let pull = share * t * (degree - index) as f64;
            share = pull / (pull + (1.0 - t) * index as f64);
            (near, far) = (near.lerp(self.0[index], share), far.lerp(self.0[index + 1], share));
        }
        let (weighted, change) = (near.lerp(far, t), (far - near) * degree as f64);
        let point = unweighted(weighted);
        (point, (change.truncate() - point * change.w) / weighted.w)
    }

    /// The unit direction of travel, also where the speed is zero. None if the span is a single point.
    pub fn direction(self, t: f64) -> Option<DVec3> {
        let (point, velocity) = self.point_and_velocity(t);
        if !coincide(point, point + velocity) {
            return Some(velocity / velocity.length());
        }
        // Leaving an end, a span heads for the first control point that is somewhere else.
        let mut elsewhere =
            self.0.iter().map(|&control| unweighted(control)).filter(|&it| !coincide(point, it));
        let heading = if t > 0.999 { point - elsewhere.next_back()? } else { elsewhere.next()? - point };
        if !(0.001..=0.999).contains(&t) {
            return heading.try_normalize();
        }
        self.point_and_velocity(t + 1e-6).1.try_normalize().or(heading.try_normalize())
    }

    /// The length of the control polygon, which the span's own never exceeds.
    pub fn polygon_length(self) -> f64 {
        self.0.windows(2).map(|pair| unweighted(pair[0]).distance(unweighted(pair[1]))).sum()
    }

    /// By seven-point Gauss-Lobatto quadrature. It samples both ends, so halving notices a cusp close to one.
    pub fn length_between(self, from: f64, to: f64) -> f64 {
        const NODES_AND_WEIGHTS: [(f64, f64); 3] = [
            (0.468_848_793_470_714_2, 0.431_745_381_209_862_6),
            (0.830_223_896_278_567, 0.276_826_047_361_565_9),
            (1.0, 1.0 / 21.0),
        ];
        let (middle, half) = ((from + to) / 2.0, (to - from) / 2.0);
        let speed = |node: f64| self.speed((middle + half * node).clamp(0.0, 1.0));
        let sides: f64 =
            NODES_AND_WEIGHTS.iter().map(|&(node, weight)| (speed(-node) + speed(node)) * weight).sum();
        (sides + speed(0.0) * (256.0 / 525.0)) * half
    }

    pub fn speed(self, t: f64) -> f64 {
        self.point_and_velocity(t).1.length()
    }
}
