//! The joints that inverse kinematics may turn, copied out of a pose into the space of the first one's parent.

use glam::{DAffine3, DQuat, DVec3};

use crate::engines::rig::{Freedom, Pose, Socket, Turn, roll_about};
use crate::geometry::rotation::signed_angle;

#[derive(Clone, Copy, Debug)]
pub(super) struct ChainLink {
    /// From the link before, in that one's space and scaled as it is.
    pub offset: DVec3,
    pub socket: Socket,
    pub turn: Turn,
    /// This and `facing` follow from the rest, by [`Chain::place`].
    pub position: DVec3,
    pub facing: DQuat,
}

/// The last link is the end that reaches; its own turn moves nothing.
#[derive(Clone, Debug)]
pub(super) struct Chain {
    pub links: Vec<ChainLink>,
    /// The sum of the bones.
    pub length: f64,
}

impl Chain {
    /// `joints` run from the top down, each the parent of the next.
    pub fn new(pose: &Pose, joints: &[usize]) -> Chain {
        let mut scaled = DAffine3::IDENTITY;
        let mut above = DQuat::IDENTITY;
        let link = |&joint: &usize| {
            let local = pose.locals()[joint];
            let offset = above.conjugate() * scaled.transform_vector3(local.offset);
            scaled *=
                DAffine3::from_scale_rotation_translation(local.scale, local.turn.rotation, DVec3::ZERO);
            above *= local.turn.rotation;
            let socket = pose.joint(joint).socket;
            ChainLink { offset, socket, turn: local.turn, position: DVec3::ZERO, facing: DQuat::IDENTITY }
        };
        let links: Vec<ChainLink> = joints.iter().map(link).collect();
        let mut chain = Chain { length: links[1..].iter().map(|link| link.offset.length()).sum(), links };
        chain.place();
        chain
    }

    pub fn place(&mut self) {
        let (mut position, mut facing) = (DVec3::ZERO, DQuat::IDENTITY);
        for link in &mut self.links {
            position += facing * link.offset;
            facing *= link.turn.rotation;
            (link.position, link.facing) = (position, facing);
        }
    }

    pub fn bones(&self) -> usize {
        self.links.len() - 1
    }

    pub fn root(&self) -> DVec3 {
        self.links[0].position
    }

    pub fn end(&self) -> DVec3 {
        self.links[self.bones()].position
    }

    pub fn miss(&self, target: DVec3) -> f64 {
        self.end().distance(target)
    }

    /// Hinges that all share one axis cannot leave their plane, so they reach for the target's shadow on it.
    pub fn shadow_of(&self, target: DVec3) -> DVec3 {
        let Some(axis) = self.links[0].hinge_axis() else { return target };
        let shares_axis =
            |link: &ChainLink| link.hinge_axis().is_some_and(|own| own.cross(axis).length() < 1e-9);
        let is_planar = self.links[..self.bones()].iter().all(shares_axis);
        if is_planar { target + axis * (self.end() - target).dot(axis) } else { target }
    }

    /// Turns one joint so that `from`, which rides on it, lies as nearly as it can in the direction of `to`.
    pub fn aim(&mut self, index: usize, from: DVec3, to: DVec3) {
        let spare = self.bend_axis().unwrap_or_else(|| across(self.end() - self.root()));
        let link = &mut self.links[index];
        link.aim(from - link.position, to - link.position, spare);
        self.place();
    }

    /// Rolls the whole chain about the line from its root to its end, so that it bulges towards `pole`.
    pub fn face(&mut self, pole: DVec3) {
        let Some(line) = (self.end() - self.root()).try_normalize() else { return };
        if !self.links[0].socket.freedom.is_hinge() {
            let roll = angle_about(line, self.bulge(), pole - self.root(), self.length);
            self.links[0].spin(DQuat::from_axis_angle(line, roll));
            self.place();
        }
    }

    /// How far, and which way, the inner joints stand off the line from the root to the end.
    pub fn bulge(&self) -> DVec3 {
        let line = (self.end() - self.root()).normalize_or_zero();
        let inner: DVec3 = self.links[1..self.bones()].iter().map(|link| link.position - self.root()).sum();
        inner.reject_from_normalized(line)
    }

    /// The axis about which inner joints turn to bend the chain further, unless it has no bulge.
    pub fn bend_axis(&self) -> Option<DVec3> {
        let bulge = self.bulge();
        (bulge.length() > 1e-6 * self.length)
            .then(|| bulge.cross(self.end() - self.root()).try_normalize())?
    }
}

impl ChainLink {
    /// Applies `rotation`, given in the chain's space, as far as the joint allows. Returns what it did apply.
    pub fn spin(&mut self, rotation: DQuat) -> DQuat {
        let (before, own) = (self.facing, self.facing.conjugate() * rotation * self.facing);
        let parent = before * self.turn.rotation.conjugate();
        self.turn = match self.socket.freedom {
            Freedom::Hinge { axis, limits } => {
                self.socket.at_angle(limits.nearest_on_circle(self.turn.angle + roll_about(axis, own)))
            }
            Freedom::Ball { .. } => self.socket.at_rotation((self.turn.rotation * own).normalize(), 0.0),
        };
        self.facing = (parent * self.turn.rotation).normalize();
        self.facing * before.conjugate()
    }

    /// Turns the direction `from` towards `to`: about `spare` if they are opposite. Returns what it applied.
    pub fn aim(&mut self, from: DVec3, to: DVec3, spare: DVec3) -> DQuat {
        self.spin(match self.hinge_axis() {
            Some(axis) => DQuat::from_axis_angle(axis, angle_about(axis, from, to, from.length())),
            None => arc(from, to, spare),
        })
    }

    /// In the chain's space.
    pub fn hinge_axis(&self) -> Option<DVec3> {
        match self.socket.freedom {
            Freedom::Hinge { axis, .. } => Some(self.facing * axis),
            Freedom::Ball { .. } => None,
        }
    }
}

/// The shortest turn from one direction to another, about `spare` if they are opposite. None if either is zero.
pub(super) fn arc(from: DVec3, to: DVec3, spare: DVec3) -> DQuat {
    let (Some(from), Some(to)) = (from.try_normalize(), to.try_normalize()) else { return DQuat::IDENTITY };
    let halfway = from + to;
    let (axis, cosine) = if halfway.length_squared() > 1e-18 {
        (from.cross(halfway), from.dot(halfway))
    } else {
        (spare.reject_from_normalized(from).try_normalize().unwrap_or_else(|| across(from)), 0.0)
    };
    DQuat::from_xyzw(axis.x, axis.y, axis.z, cosine).normalize()
}

/// The angle from `from` to `to` seen along `axis`. Zero if either lies on the axis, for things of this `size`.
pub(super) fn angle_about(axis: DVec3, from: DVec3, to: DVec3, size: f64) -> f64 {
    let [from, to] = [from, to].map(|vector| vector.reject_from_normalized(axis));
    if from.length().min(to.length()) <= 1e-9 * size {
        return 0.0;
    }
    signed_angle(axis, from, to)
}

/// A unit vector at right angles to `line`, as near +z as can be: bending about it shows from the front.
pub(super) fn across(line: DVec3) -> DVec3 {
    let line = line.normalize_or_zero();
    let towards = if line.z.abs() < 0.99 { DVec3::Z } else { DVec3::X };
    towards.reject_from_normalized(line).normalize()
}
