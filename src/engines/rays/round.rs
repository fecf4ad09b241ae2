//! Spheres, cylinders, cones and capsules, as the exact surfaces that their facets stand for.

use glam::{DVec3, Vec3Swizzles};

use super::Line;
use crate::geometry::Bounds;
use crate::geometry::shapes::Solid;

/// The parts of a surface overlap by this much, so that no ray slips between them.
const OVERLAP: f64 = 1e-9;

/// Of radius 1, about the y axis.
#[derive(Clone, Copy)]
pub(super) enum Round {
    /// With half the length of its straight part, which a sphere lacks.
    Capsule(f64),
    Cylinder,
    Cone,
}

impl Round {
    pub fn of(solid: Solid) -> Option<Round> {
        let (round, segments) = match solid {
            Solid::Sphere { segments } => (Round::Capsule(0.0), segments),
            Solid::Capsule { segments, shaft } => (Round::Capsule(shaft.get() / 2.0), segments),
            Solid::Cylinder { segments } => (Round::Cylinder, segments),
            Solid::Cone { segments } => (Round::Cone, segments),
            _ => return None,
        };
        (segments >= Solid::FEWEST_ROUND_SEGMENTS).then_some(round)
    }

    pub fn bounds(self) -> Bounds {
        let max = DVec3::ONE.with_y(if let Round::Capsule(half) = self { half + 1.0 } else { 0.5 });
        Bounds { min: -max, max }
    }

    /// Gives `cross` each place where the line crosses it, with the outward normal there.
    pub fn crossings(self, Line { from, direction }: Line, mut cross: impl FnMut(f64, DVec3)) {
        // From its nearest point to the centre, so that a far start costs no digits.
        let ahead = -from.dot(direction) / direction.length_squared();
        let from = from + ahead * direction;
        // The surface x² + z² + k (y - centre)² = level, between two heights.
        let mut quadric = |k: f64, centre: f64, level: f64, [low, high]: [f64; 2]| {
            let (start, weights) = (from - centre * DVec3::Y, DVec3::new(1.0, k, 1.0));
            let (a, b) = (direction.dot(weights * direction), direction.dot(weights * start));
            let c = start.dot(weights * start) - level;
            let square = b * b - a * c;
            // Rounding must not lose the tip of a cone.
            if square >= -1e-15 * direction.length_squared() {
                let q = -(b + square.max(0.0).sqrt().copysign(b));
                for t in [q / a, c / q] {
                    if (low - OVERLAP..=high + OVERLAP).contains(&(from.y + t * direction.y)) {
                        cross(ahead + t, weights * (start + t * direction));
                    }
                }
            }
        };
        let ends: &[f64] = match self {
            Round::Capsule(0.0) => return quadric(1.0, 0.0, 1.0, [-1.0, 1.0]),
            Round::Capsule(half) => {
                quadric(1.0, half, 1.0, [half, half + 1.0]);
                quadric(1.0, -half, 1.0, [-half - 1.0, -half]);
                return quadric(0.0, 0.0, 1.0, [-half, half]);
            }
            Round::Cylinder => {
                quadric(0.0, 0.0, 1.0, [-0.5, 0.5]);
                &[-0.5, 0.5]
            }
            Round::Cone => {
                quadric(-1.0, 0.5, 0.0, [-0.5, 0.5]);
                &[-0.5]
            }
        };
        for y in ends {
            let t = (y - from.y) / direction.y;
            if (from + t * direction).xz().length_squared() <= 1.0 + OVERLAP {
                cross(ahead + t, *y * DVec3::Y);
            }
        }
    }
}
