//! One contact: the force with which it answers a step's moves, by an augmented Lagrangian with Coulomb's friction.
//!
//! It is a stiff spring on top of the force that it bore before, so at rest it neither sinks nor creeps.

use glam::{DMat3, DVec3};

use crate::engines::physics::outer;

/// The share of an overlap that is undone in a second, so that what is born inside something is not shot out.
const ESCAPE_RATE: f64 = 10.0;
/// In metres a second.
const FASTEST_ESCAPE: f64 = 0.5;
/// The share of its stiffness across a slide that a contact is given along it, where it truly has none.
const STIFFNESS_ALONG_A_SLIDE: f64 = 0.01;

/// Names a contact from step to step among those of its body. Those of one name are told apart by their normals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Feature {
    Point(usize),
    Face(usize),
    /// A face, and one of a shape's corners.
    Corner(usize, usize),
    Edges(usize, usize),
    /// A rigid body, and one of its holds.
    Hold(usize, usize),
}

/// What a contact bore at the end of the last step.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub feature: Feature,
    pub normal: DVec3,
    pub force: DVec3,
}

/// By its number in the island.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Other {
    Soft(usize),
    Mover(usize),
    /// A mover, against what holds it.
    Support(usize),
}

/// Keeps a place on one thing from passing a plane on another. Moves are indexed as the island has them.
pub(super) struct Contact {
    /// The soft body that remembers it.
    pub body: usize,
    pub feature: Feature,
    pub other: Other,
    /// The other's have negative weights, and unused ones have none.
    pub points: [(usize, f64); 4],
    /// The index of a mover's travel, which its turn follows, and the arm from its centre.
    pub lever: Option<(usize, DVec3)>,
    /// What is added to the relative move whatever the moves are.
    pub drift: DVec3,
    /// Away from the other.
    pub normal: DVec3,
    /// How far it may close.
    pub gap: f64,
    /// How much further is still no matter.
    pub slack: f64,
    pub friction: f64,
    /// Along the normal, and across it.
    pub stiffness: f64,
    pub shear_stiffness: f64,
    /// The force that the spring adds to.
    pub borne: DVec3,
    /// The most that friction can give, which follows the pressure from one iteration to the next.
    pub grip: f64,
}

/// A contact's answer to a relative move.
pub(super) struct Answer {
    pub pressure: f64,
    pub force: DVec3,
    pub energy: f64,
    /// What friction would have to give to hold.
    shear: DVec3,
}

impl Contact {
    /// With nothing on either side yet.
    pub fn new(body: usize, feature: Feature, other: Other, normal: DVec3) -> Contact {
        let (points, lever, drift, gap, slack, friction, stiffness, shear_stiffness, borne, grip) =
            Default::default();
        Contact {
            body,
            feature,
            other,
            points,
            lever,
            drift,
            normal,
            gap,
            slack,
            friction,
            stiffness,
            shear_stiffness,
            borne,
            grip,
        }
    }

    /// Leaves most of an overlap for later steps.
    pub fn ease(&mut self, h: f64, metre: f64) {
        if self.gap < 0.0 {
            self.gap = (self.gap * ESCAPE_RATE).max(-FASTEST_ESCAPE * metre) * h;
        }
    }

    pub fn weighted_points(&self) -> impl Iterator<Item = (usize, f64)> {
        self.points.into_iter().filter(|(_, weight)| *weight != 0.0)
    }

    /// Without the drift.
    pub fn relative(&self, moves: &[DVec3]) -> DVec3 {
        let own = self.points.iter().fold(DVec3::ZERO, |sum, (at, weight)| sum + moves[*at] * weight);
        self.lever.map_or(own, |(at, arm)| own - moves[at] - moves[at + 1].cross(arm))
    }

    /// Adds a force on its own side, and the opposite on the other.
    pub fn spread(&self, force: DVec3, forces: &mut [DVec3]) {
        self.points.iter().for_each(|(at, weight)| forces[*at] += force * weight);
        if let Some((at, arm)) = self.lever {
            forces[at] -= force;
            forces[at + 1] -= arm.cross(force);
        }
    }

    pub fn depth(&self, relative: DVec3) -> f64 {
        -self.gap - self.normal.dot(relative + self.drift)
    }

    pub fn answer(&self, relative: DVec3) -> Answer {
        let pressure = (self.borne.dot(self.normal) + self.stiffness * self.depth(relative)).max(0.0);
        let (mut force, mut energy, mut shear) =
            (self.normal * pressure, pressure * pressure / self.stiffness, DVec3::ZERO);
        if self.grip > 0.0 {
            shear = (self.borne - (relative + self.drift) * self.shear_stiffness)
                .reject_from_normalized(self.normal);
            let (needed, given) = (shear.length(), shear.length().min(self.grip));
            force += if needed > given { shear * (given / needed) } else { shear };
            energy += given * (2.0 * needed - given) / self.shear_stiffness;
        }
        Answer { pressure, force, energy: energy / 2.0, shear }
    }

    /// Whether it presses, and whether it sticks.
    pub fn state(&self, answer: &Answer) -> [bool; 2] {
        [answer.pressure > 0.0, answer.shear.length() < self.grip]
    }

    /// How the force falls as the relative move grows. `None` if it is open.
    pub fn tangent(&self, answer: &Answer) -> Option<DMat3> {
        let ([presses, sticks], along) = (self.state(answer), outer(self.normal, self.normal));
        let mut tangent = if presses { along * self.stiffness } else { DMat3::ZERO };
        if sticks {
            tangent += (DMat3::IDENTITY - along) * self.shear_stiffness;
        } else if self.grip > 0.0 {
            let (way, needed) = answer.shear.normalize_and_length();
            let across = DMat3::IDENTITY - along - outer(way, way) * (1.0 - STIFFNESS_ALONG_A_SLIDE);
            tangent += across * (self.shear_stiffness * self.grip / needed);
        }
        (presses || self.grip > 0.0).then_some(tangent)
    }
}
