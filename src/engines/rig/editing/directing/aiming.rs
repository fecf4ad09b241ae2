//! Turning a joint and those above it towards a point: a head that looks, or a bone that points along itself.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec3};

use super::super::Anatomy;
use super::super::poses::oriented;
use super::super::series::ease;
use crate::engines::rig::{Freedom, Pose, wrapped};
use crate::geometry::rotation::{rotation_between, rotation_vector};

/// Turning moves the joint, and a hinge or a limit refuses a part of its share, so the turn is made again until it is right.
const MOST_ROUNDS: usize = 40;
const NEAR_ENOUGH: f64 = 1e-9;
/// The share of the limit from which a turn slows, so as to come to the limit with no jolt.
const SLOWING: f64 = 0.8;
/// A head tilts up and down by this share of its limit.
const NODDING: f64 = 0.7;
/// A target is let go over at least this angle before it is straight behind.
const LETTING_GO: f64 = 0.5;

/// Points and directions are in the figure's space.
pub(crate) struct Aim {
    pub joint: usize,
    /// How many joints above it share the turn.
    pub above: usize,
    pub target: DVec3,
    pub limit: f64,
    pub weight: f64,
}

/// An angle, kept within `limit`.
fn limited(angle: f64, limit: f64) -> f64 {
    let (free, size) = (SLOWING * limit, angle.abs());
    let over = ((size - free) / (2.0 * (limit - free)).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    (size.min(free) + (limit - free) * over * (2.0 - over)).copysign(angle)
}

impl Aim {
    /// From the topmost down.
    fn chain(&self, pose: &Pose) -> Vec<usize> {
        let mut chain: Vec<usize> = pose.skeleton().ancestors(self.joint).take(self.above).collect();
        chain.reverse();
        chain.push(self.joint);
        chain
    }

    /// How much it heeds a target at this angle from straight ahead. One that is behind could be reached round either side,
    /// and so is let go.
    fn heed(&self, angle: f64) -> f64 {
        let from = (1.2 * self.limit).clamp(FRAC_PI_2, PI - LETTING_GO);
        self.weight * if self.limit >= PI { 1.0 } else { ease((PI - angle) / (PI - from)) }
    }

    /// Brings the joint's `own` direction to what `wanted` gives for its place. `turn` gives a share of the turn from one
    /// direction to another.
    fn solve(
        &self,
        given: &Pose,
        own: DVec3,
        wanted: impl Fn(DVec3) -> DVec3,
        turn: impl Fn(DVec3, DVec3, f64) -> DQuat,
    ) -> Pose {
        let (chain, mut pose) = (self.chain(given), given.changed(|_, _| {}));
        let ends =
            |pose: &Pose| (pose.rotation(self.joint) * own, wanted(self.target - pose.position(self.joint)));
        let is_free = chain.iter().all(|&joint| pose.joint(joint).socket.freedom.is_free());
        for round in 0..MOST_ROUNDS {
            let (from, to) = ends(&pose);
            if from.distance(to) < NEAR_ENOUGH {
                break;
            }
            // Near the target, turning the chain again could swing the joint past it; turning the joint alone cannot.
            let first = if is_free && round > 2 { self.above } else { 0 };
            let share = |at: usize| (at + 1) as f64 / (chain.len() - first) as f64;
            if is_free {
                let rotation = |joint: usize| {
                    let at = chain[first..].binary_search(&joint).ok()?;
                    Some(turn(from, to, share(at)) * pose.rotation(joint))
                };
                pose = oriented(&pose, rotation);
                continue;
            }
            for (at, &joint) in chain.iter().enumerate() {
                let ((from, to), share) = (ends(&pose), 1.0 / (chain.len() - at) as f64);
                let by = match pose.joint(joint).socket.freedom {
                    Freedom::Hinge { axis, .. } => {
                        let axis = pose.rotation(joint) * axis;
                        let [from, to] = [from, to].map(|it| it.reject_from_normalized(axis));
                        let angle = libm::atan2(from.cross(to).dot(axis), from.dot(to));
                        DQuat::from_axis_angle(
                            axis,
                            angle * share * ease(from.length().min(to.length()) / 0.1),
                        )
                    }
                    Freedom::Ball { .. } => turn(from, to, share),
                };
                pose = oriented(&pose, |other| (other == joint).then(|| by * pose.rotation(joint)));
            }
        }
        Anatomy::of(given).with_riders(given, &pose)
    }

    /// The joint's front is what faces the figure's front when it stands at ease. It turns about `up` and then nods, and so stays as level as it was.
    pub fn look(&self, pose: &Pose, up: DVec3) -> Pose {
        let anatomy = Anatomy::of(pose);
        let own = |joint: usize, axis: DVec3| anatomy.neutral.found[joint].conjugate() * axis;
        // Limits are measured from the front of what the chain stands on. Its side tells that even when it bends over.
        let base = pose.joint(self.chain(pose)[0]).parent;
        let side = base.map_or(anatomy.axes * DVec3::X, |base| pose.rotation(base) * own(base, DVec3::X));
        let front = side.cross(up).try_normalize().unwrap_or_else(|| up.any_orthonormal_vector());
        let left = up.cross(front);
        let angles = |way: DVec3| {
            let pitch = libm::atan2(way.dot(up), way.reject_from_normalized(up).length());
            (libm::atan2(way.dot(left), way.dot(front)), pitch)
        };
        let facing =
            |(yaw, pitch): (f64, f64)| DQuat::from_axis_angle(up, yaw) * DQuat::from_axis_angle(left, -pitch);
        let part_way = |from: (f64, f64), to: (f64, f64), share: f64| {
            // A neck turns more than a back does.
            let share = share * share;
            facing((from.0 + wrapped(to.0 - from.0) * share, from.1 + (to.1 - from.1) * share))
        };

        let gaze = own(self.joint, DVec3::Z);
        let given = angles(pose.rotation(self.joint) * gaze);
        let wanted = |way: DVec3| {
            let (yaw, pitch) = angles(way);
            // Straight overhead, any bearing would do.
            let sureness = ease((FRAC_PI_2 - pitch.abs()) / 0.35);
            let nodding = (NODDING * self.limit).min(FRAC_PI_2);
            let within = if self.limit >= PI { yaw } else { limited(yaw, self.limit) };
            let heed = self.heed(libm::atan2(way.cross(front).length(), way.dot(front)));
            let yaw = given.0 + wrapped(within - given.0) * sureness * self.heed(yaw.abs());
            facing((yaw, given.1 + (limited(pitch, nodding) - given.1) * heed)) * front
        };
        let turn =
            |from, to, share| part_way(angles(from), angles(to), share) * facing(angles(from)).conjugate();
        self.solve(pose, gaze, wanted, turn)
    }

    /// The bone leads to the joint's children, or else onwards from its parent. Limits are measured from where it points now.
    pub fn point(&self, pose: &Pose) -> Pose {
        let (joint, here) = (self.joint, pose.position(self.joint));
        let children = pose.skeleton().children(joint).iter().map(|&child| pose.position(child) - here);
        let onwards =
            pose.skeleton().ancestors(joint).find_map(|above| (here - pose.position(above)).try_normalize());
        let own = match children.sum::<DVec3>().try_normalize() {
            Some(along) => pose.rotation(joint).conjugate() * along,
            None => {
                let bent = pose.joint(joint).socket.rest.conjugate() * pose.joint(joint).offset;
                bent.try_normalize()
                    .or(onwards.map(|it| pose.rotation(joint).conjugate() * it))
                    .unwrap_or(DVec3::Z)
            }
        };
        let given = pose.rotation(joint) * own;
        let between = |from: DVec3, to: DVec3| rotation_vector(rotation_between(from, to));
        let wanted = |way: DVec3| {
            let turn = between(given, way.normalize_or(given));
            let angle = if self.limit >= PI { turn.length() } else { limited(turn.length(), self.limit) };
            DQuat::from_scaled_axis(turn.normalize_or_zero() * angle * self.heed(turn.length())) * given
        };
        self.solve(pose, own, wanted, |from, to, share| DQuat::from_scaled_axis(between(from, to) * share))
    }
}
