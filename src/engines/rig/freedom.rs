//! How a joint may turn away from its rest: about one axis or about any, and how far.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};

use crate::geometry::rotation::rotation_vector;

/// The least and the greatest angle, both allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limits {
    pub low: f64,
    pub high: f64,
}

impl Limits {
    pub const NONE: Limits = Limits { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn clamp(self, angle: f64) -> f64 {
        angle.clamp(self.low, self.high)
    }

    /// The allowed angle that points most nearly as `angle` does: it may lie whole turns away.
    pub fn nearest_on_circle(self, angle: f64) -> f64 {
        if (self.low..=self.high).contains(&angle) {
            return angle;
        }
        let middle = (self.low + self.high) / 2.0;
        self.clamp(middle + wrapped(angle - middle))
    }
}

/// The same direction, in -pi..pi.
pub(crate) fn wrapped(angle: f64) -> f64 {
    angle - TAU * libm::round(angle / TAU)
}

/// Axes are of unit length and in the joint's own space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Freedom {
    /// It turns about `axis` alone.
    Hinge { axis: DVec3, limits: Limits },
    /// `bone` may lean as far as `cone` from where it rests, and roll about itself within `twist`.
    Ball { bone: DVec3, cone: f64, twist: Limits },
}

impl Freedom {
    pub const FREE: Freedom = Freedom::Ball { bone: DVec3::Y, cone: PI, twist: Limits::NONE };

    pub fn is_hinge(self) -> bool {
        matches!(self, Freedom::Hinge { .. })
    }

    pub fn is_free(self) -> bool {
        matches!(self, Freedom::Ball { cone, twist, .. } if cone >= PI && twist == Limits::NONE)
    }
}

/// Where a joint has turned to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Turn {
    /// In the parent's space, the rest rotation included.
    pub rotation: DQuat,
    /// A hinge's angle from rest, which counts whole turns as a rotation cannot. Zero for a ball joint.
    pub angle: f64,
}

/// A joint's rest rotation and freedom: the only maker of [`Turn`]s, so that all are within limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Socket {
    pub rest: DQuat,
    pub freedom: Freedom,
}

impl Socket {
    /// A ball joint has no angle, and stays at rest.
    pub fn at_angle(self, angle: f64) -> Turn {
        match self.freedom {
            Freedom::Hinge { axis, limits } => {
                let angle = limits.clamp(angle);
                Turn { rotation: self.rest * DQuat::from_axis_angle(axis, angle), angle }
            }
            Freedom::Ball { .. } => self.at_rotation(self.rest, 0.0),
        }
    }

    /// The allowed turn nearest to `rotation`. A hinge takes the lap that `near` is on.
    pub fn at_rotation(self, rotation: DQuat, near: f64) -> Turn {
        if self.freedom.is_free() {
            return Turn { rotation, angle: 0.0 };
        }
        let from_rest = self.rest.conjugate() * rotation;
        match self.freedom {
            Freedom::Hinge { axis, limits } => {
                self.at_angle(limits.nearest_on_circle(near + wrapped(roll_about(axis, from_rest) - near)))
            }
            Freedom::Ball { bone, cone, twist } => {
                let roll = roll_about(bone, from_rest);
                let lean = rotation_vector(from_rest * DQuat::from_axis_angle(bone, -roll));
                let allowed_roll = twist.nearest_on_circle(roll);
                if allowed_roll == roll && lean.length() <= cone {
                    return Turn { rotation, angle: 0.0 };
                }
                let lean = DQuat::from_scaled_axis(lean.clamp_length_max(cone));
                Turn { rotation: self.rest * lean * DQuat::from_axis_angle(bone, allowed_roll), angle: 0.0 }
            }
        }
    }
}

/// The part of `rotation` that is about `axis`, in -pi..pi.
pub(crate) fn roll_about(axis: DVec3, rotation: DQuat) -> f64 {
    wrapped(2.0 * libm::atan2(rotation.xyz().dot(axis), rotation.w))
}
