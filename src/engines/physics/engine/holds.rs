//! What keeps a free body from giving way to another solver: its contacts and joints with things that are firm.

use std::collections::BTreeMap;

use glam::DVec3;

use super::joints::Joint;
use super::{CoupledBodies, Engine};
use crate::engines::physics::JointKind;

/// A contact or a limit holds from this near, as a share of its size or in radians.
const NEARLY: f64 = 1e-3;

/// A point of a body that cannot go against a normal.
#[derive(Clone, Copy)]
pub(crate) struct Hold {
    /// In the body's own space.
    pub point: DVec3,
    pub normal: DVec3,
    pub friction: f64,
    /// How hard it pressed in the last tick. `None` for a joint.
    pub force: Option<f64>,
}

impl Engine {
    /// For each of these bodies.
    pub fn holds(&self, near: &CoupledBodies) -> Vec<Vec<Hold>> {
        let numbers: BTreeMap<usize, usize> =
            near.bodies.iter().map(|it| self.index(it.id)).zip(0..).collect();
        let held = |indices: [usize; 2], side: usize| {
            let [own, other] = [side, 1 - side].map(|side| &self.bodies[indices[side]].mover);
            let number = other.is_firm_to(own).then(|| numbers.get(&indices[side]))??;
            Some((*number, own.place.inverse()))
        };
        let mut holds = vec![Vec::new(); near.bodies.len()];
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            for pair in self.pairs.iter().filter(|pair| pair.is_live && !pair.is_seam) {
                let Some((number, inward)) = held(pair.indices, side) else { continue };
                let points = pair.points.iter().filter(|it| it.force > 0.0 || it.gap < NEARLY * pair.size);
                holds[number].extend(points.map(|it| Hold {
                    point: inward.apply(it.position),
                    normal: pair.normal() * sign,
                    friction: pair.surface.friction,
                    force: Some(it.force),
                }));
            }
            for joint in self.joints.iter().filter(|joint| !joint.is_gone) {
                let Some((number, inward)) = joint.indices.and_then(|it| held(it, side)) else { continue };
                holds[number].extend(self.stops(joint, side).into_iter().map(|(point, normal)| Hold {
                    point: inward.apply(point),
                    normal: normal * sign,
                    friction: 0.0,
                    force: None,
                }));
            }
        }
        holds
    }

    /// Points of one of a joint's bodies, each with a direction in which the joint can push the second body there.
    fn stops(&self, joint: &Joint, side: usize) -> Vec<(DVec3, DVec3)> {
        let Some(frames @ [a, b]) = self.joint_frames(joint.id) else { return Vec::new() };
        let [x, y, z] = DVec3::AXES.map(|axis| frames[side].rotation * axis);
        let (origin, apart) = (frames[side].position, b.position - a.position);
        let [ahead, behind, aside] = [x, -x, y].map(|axis| origin + axis * joint.size);
        let mut locked = vec![(ahead, y), (ahead, z), (behind, y), (behind, z)];
        let (measure, free, slack) = match joint.kind {
            JointKind::Coil | JointKind::Loose => return Vec::new(),
            JointKind::Rope => {
                let is_taut =
                    joint.limits.as_ref().is_some_and(|it| apart.length() > it.end * (1.0 - NEARLY));
                return apart
                    .try_normalize()
                    .filter(|_| is_taut)
                    .map(|way| (origin, -way))
                    .into_iter()
                    .collect();
            }
            JointKind::Ball => return [x, y, z, -x, -y, -z].map(|axis| (origin, axis)).into(),
            JointKind::Slider => {
                locked.push((aside, z));
                (apart.dot(x), (origin, x), NEARLY * joint.size)
            }
            JointKind::Hinge | JointKind::Weld => {
                locked.push((origin, x));
                (self.joint_angle(joint.id), (aside, z), NEARLY)
            }
        };
        let mut stops: Vec<_> =
            locked.into_iter().flat_map(|(point, way)| [(point, way), (point, -way)]).collect();
        let limits = joint.limits.clone().unwrap_or(f64::NEG_INFINITY..f64::INFINITY);
        let is_weld = joint.kind == JointKind::Weld;
        stops.extend((is_weld || measure < limits.start + slack).then_some(free));
        stops.extend((is_weld || measure > limits.end - slack).then_some((free.0, -free.1)));
        stops
    }
}
