//! Where a moving figure stands on the ground and which way it faces, whatever its units and up axis.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::Take;
use super::anatomy::Anatomy;
use super::poses::carried;
use crate::engines::rig::{Pose, Skeleton, wrapped};
use crate::geometry::rotation::rotation_between;

/// A place and a heading, in axes where +y is up and a heading of 0 faces +z.
#[derive(Clone, Copy, Default)]
pub(super) struct Stance {
    pub place: DVec3,
    pub heading: f64,
}

pub(super) fn heading_of(direction: DVec3) -> f64 {
    libm::atan2(direction.x, direction.z)
}

impl Stance {
    pub fn turn(self) -> DQuat {
        DQuat::from_rotation_y(self.heading)
    }

    /// Where a `step` that is measured from here leads.
    pub fn then(self, step: Stance) -> Stance {
        Stance { place: self.place + self.turn() * step.place, heading: self.heading + step.heading }
    }

    /// The step from here to `other`.
    pub fn step_to(self, other: Stance) -> Stance {
        let place = self.turn().conjugate() * (other.place - self.place);
        Stance { place, heading: wrapped(other.heading - self.heading) }
    }
}

pub(super) struct MovingFigure {
    pub anatomy: Arc<Anatomy>,
    /// The joint whose place is the figure's.
    pub root: usize,
    /// In the motion, which may differ from the rest pose's.
    pub up: DVec3,
    /// From the axes of a [`Stance`] to the figure's.
    pub upright: DQuat,
    /// The root, and all else that does not hang from it or hold it.
    movers: Vec<usize>,
    /// The figure's left, in the root's own space.
    left: DVec3,
}

impl MovingFigure {
    pub fn of(take: &Take) -> MovingFigure {
        MovingFigure::with(take, Anatomy::moving(&take.rest, &take.poses))
    }

    pub fn with(take: &Take, anatomy: Arc<Anatomy>) -> MovingFigure {
        let (rest, joints) = (&take.rest, take.rest.skeleton().joints());
        let slides = |&joint: &usize| {
            take.poses.iter().any(|pose| pose.locals()[joint].offset != rest.locals()[joint].offset)
        };
        let root = anatomy.hips.or_else(|| (0..joints.len()).find(slides)).unwrap_or(0);
        let some_poses = take.poses.iter().step_by(take.poses.len() / Skeleton::MOST_SHOWN + 1);
        let up = anatomy.up_in(some_poses.map(Arc::as_ref), anatomy.up);

        let holders: Vec<usize> = rest.skeleton().ancestors(root).collect();
        let is_mover = |joint: &usize| {
            !holders.contains(joint) && joints[*joint].parent.is_none_or(|parent| holders.contains(&parent))
        };
        let movers = (0..joints.len()).filter(is_mover).collect();
        let left = anatomy.neutral.found[root].conjugate() * DVec3::X;
        MovingFigure { anatomy, root, up, upright: rotation_between(DVec3::Y, up), movers, left }
    }

    pub fn stance(&self, pose: &Pose) -> Stance {
        let level = self.upright.conjugate();
        let left = level * pose.rotation(self.root) * self.left;
        let place = (level * pose.position(self.root)).with_y(0.0);
        Stance { place, heading: heading_of(left.cross(DVec3::Y)) }
    }

    /// Moves the figure as it would move if the ground at `from` were carried to `to`.
    pub fn carried(&self, pose: &Pose, from: Stance, to: Stance) -> Pose {
        let turn = DQuat::from_axis_angle(self.up, to.heading - from.heading);
        carried(pose, &self.movers, turn, self.upright * to.place - turn * (self.upright * from.place))
    }

    pub fn shifted(&self, pose: &Pose, by: DVec3) -> Pose {
        carried(pose, &self.movers, DQuat::IDENTITY, by)
    }

    /// Shifts the body alone, and leaves what else its file holds.
    pub fn lifted(&self, pose: &Pose, by: DVec3) -> Pose {
        self.anatomy.with_riders(pose, &carried(pose, &[self.root], DQuat::IDENTITY, by))
    }

    /// The pose over the origin, with a heading of 0.
    pub fn centred(&self, pose: &Pose) -> Pose {
        self.carried(pose, self.stance(pose), Stance::default())
    }

    /// One for each pose, with headings that count whole turns.
    pub fn stances(&self, take: &Take) -> Vec<Stance> {
        let mut stances: Vec<Stance> = take.poses.iter().map(|pose| self.stance(pose)).collect();
        for at in 1..stances.len() {
            stances[at].heading =
                stances[at - 1].heading + wrapped(stances[at].heading - stances[at - 1].heading);
        }
        stances
    }

    /// What poses are compared by: where the joints are just before, at and just after the pose at `at`, as seen
    /// from its stance. The distance between two of these is the joints' root mean square distance, in heights.
    pub fn features(&self, take: &Take, at: usize) -> Vec<DVec3> {
        let limbs = self.anatomy.legs.iter().chain(&self.anatomy.arms);
        let mut joints: Vec<usize> = limbs.flat_map(|limb| [limb.upper, limb.middle, limb.end]).collect();
        if joints.is_empty() {
            joints.extend(take.rest.skeleton().branch(self.root));
        }
        let stance = self.stance(&take.poses[at]);
        let (level, unturn) = (self.upright.conjugate(), stance.turn().conjugate());
        let seen = |at: usize, joint| unturn * (level * take.poses[at].position(joint) - stance.place);
        let scale = 1.0 / (self.anatomy.height * (3.0 * joints.len() as f64).sqrt());
        // Velocities stand in for the poses around it, which a take lacks at its ends.
        let away = ((0.02 / take.step()) as usize).min(take.last()).max(1);
        let (before, after) = (at.saturating_sub(away), (at + away).min(take.last()));
        let ahead = 0.1 / ((after - before) as f64 * take.step());
        let moments = |&joint: &usize| {
            let (now, change) = (seen(at, joint), (seen(after, joint) - seen(before, joint)) * ahead);
            [now - change, now, now + change].map(|point| point * scale)
        };
        joints.iter().flat_map(moments).collect()
    }
}

/// The distance between two of [`MovingFigure::features`].
pub(super) fn feature_distance(a: &[DVec3], b: &[DVec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.distance_squared(*b)).sum::<f64>().sqrt()
}
