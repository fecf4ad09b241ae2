//! How a piece travels from one transform to another: a pivot goes straight or on an arc, and the piece turns and
//! stretches about it. The turn is that of the polar decomposition, as in Shoemake and Duff's matrix animation.

use std::f64::consts::{PI, TAU};

use kurbo::{Affine, Point, Vec2};

use crate::vector::figures::direction;
use crate::vector::measured::norm;

#[derive(Clone)]
pub(super) struct Flight {
    pub ends: [Affine; 2],
    /// In the space that the ends map from, where it is in two places if the outline changes.
    pub pivot: [Point; 2],
    pub angle: f64,
}

/// How much it scales lengths, on the whole.
pub(super) fn scale_of(transform: Affine) -> f64 {
    transform.determinant().abs().sqrt()
}

pub(super) fn linear(transform: Affine) -> Affine {
    transform.with_translation(Vec2::ZERO)
}

pub(super) fn between(a: Affine, b: Affine, t: f64) -> Affine {
    let (a, b) = (a.as_coeffs(), b.as_coeffs());
    Affine::new(std::array::from_fn(|at| a[at] + (b[at] - a[at]) * t))
}

fn rotation(angle: f64) -> Affine {
    let way = direction(angle);
    Affine::new([way.x, way.y, -way.y, way.x, 0.0, 0.0])
}

impl Flight {
    /// Neither end is the other's mirror image.
    pub fn new(ends: [Affine; 2], pivot: Point) -> Flight {
        let [a, b, c, d, ..] = (linear(ends[1]) * linear(ends[0]).inverse()).as_coeffs();
        let (trace, determinant) = (a + d, a * d - b * c);
        // With positive real eigenvalues, as a shear has, every point can go straight and nothing collapses.
        let must_turn =
            determinant > 0.0 && (trace <= 0.0 || trace * trace * (1.0 + 1e-9) < 4.0 * determinant);
        let angle = if must_turn && determinant.is_finite() { libm::atan2(b - c, trace) } else { 0.0 };
        // Rounding must not send the pieces of one half turn different ways.
        Flight { ends, pivot: [pivot; 2], angle: if angle < 1e-4 - PI { angle + TAU } else { angle } }
    }

    pub fn pivots(&self) -> [Point; 2] {
        [0, 1].map(|end| self.ends[end] * self.pivot[end])
    }

    /// Whether both turn, and move as one body.
    pub fn turns_with(&self, other: &Flight) -> bool {
        if self.angle == 0.0 || (self.angle - other.angle).abs() > 1e-4 {
            return false;
        }
        let ([from, to], [own, _]) = (other.pivots(), self.pivots());
        norm(self.ends[1] * (self.ends[0].inverse() * from) - to)
            <= 1e-4 * (norm(from - own) + norm(to - from)) + 1e-12
    }

    /// Moves the pivot to a point of the first end.
    pub fn pivot_on(&mut self, point: Point) {
        self.pivot = [self.ends[0].inverse() * point; 2];
    }

    /// How far an outline has changed. The larger end counts for more, so that each point goes straight and evenly.
    pub fn progress(&self, t: f64) -> f64 {
        let ([first, last], t) = (self.ends.map(scale_of), t.clamp(0.0, 1.0));
        let total = (1.0 - t) * first + t * last;
        if total > 0.0 { t * last / total } else { t }
    }

    /// Outside 0..1 it carries on. `arc` is the angle that the pivot's way bends by.
    pub fn at(&self, t: f64, arc: f64) -> Affine {
        let [from, to] = self.pivots();
        let place = if arc == 0.0 {
            from.lerp(to, t)
        } else {
            let chord = libm::sin(arc * t / 2.0) / libm::sin(arc / 2.0);
            from + (rotation(arc * (t - 1.0) / 2.0) * (to - from).to_point()).to_vec2() * chord
        };
        let [first, last] = self.ends.map(linear);
        let attitude = match self.angle {
            0.0 => stretched(first, last, t),
            angle => rotation(angle * t) * stretched(first, rotation(-angle) * last, t),
        };
        attitude.with_translation(place - attitude * self.pivot[0].lerp(self.pivot[1], self.progress(t)))
    }
}

/// Past an end, what shrinks does so ever more slowly, so that it never goes through nothing.
fn stretched(first: Affine, last: Affine, t: f64) -> Affine {
    if (0.0..=1.0).contains(&t) {
        return between(first, last, t);
    }
    let (near, far, excess) = if t > 1.0 { (last, first, t - 1.0) } else { (first, last, -t) };
    let [a, b, c, d, ..] = (far * near.inverse()).as_coeffs();
    let shrinking = (a + d) / 2.0 + norm(Vec2::new(a - d, b + c)) / 2.0 - 1.0;
    if shrinking.is_finite() {
        between(near, far, -excess / (1.0 + shrinking.max(0.0) * excess))
    } else {
        near
    }
}
