//! The soles of the meshes that a figure wears on its feet.

use glam::{DQuat, DVec3, IVec3};

use super::anatomy::{Anatomy, Kind, Limb};
use crate::engines::cheapest;
use crate::engines::rig::Pose;

/// In heights: soles that come down this near to the origin's level were meant to be on it.
pub(super) const NEARLY_LEVEL: f64 = 0.03;

/// A vertex, as each joint that it follows, its place in that joint's space, and its weight.
type Vertex = Vec<(usize, DVec3, f64)>;

/// The outermost vertices of one foot.
pub(crate) struct Shoe {
    vertices: Vec<Vertex>,
    /// It is on a foot, and not the end of a leg that has none.
    turns: bool,
}

fn place(vertex: &Vertex, pose: &Pose) -> DVec3 {
    vertex
        .iter()
        .map(|&(joint, own, weight)| pose.placed()[joint].transform.transform_point3(own) * weight)
        .sum()
}

/// The vertices that mostly follow a joint that `is_wanted`.
fn vertices(rest: &Pose, is_wanted: impl Fn(usize) -> bool) -> Vec<Vertex> {
    let mut vertices: Vec<Vertex> = Vec::new();
    for part in rest.skeleton().drawn_parts() {
        let points = part.mesh.positions.iter().map(|point| point.as_dvec3());
        match &part.skin {
            None if is_wanted(part.joint) => {
                vertices.extend(
                    points.map(|point| vec![(part.joint, part.transform.transform_point3(point), 1.0)]),
                );
            }
            None => {}
            Some(skin) => {
                for (index, point) in points.enumerate() {
                    let bones = || {
                        skin.influences(index).map(|it| (skin.bones[it.bone as usize], f64::from(it.weight)))
                    };
                    if bones().next().is_some_and(|(bone, _)| is_wanted(bone.joint)) {
                        let follows = bones().map(|(bone, weight)| {
                            (bone.joint, bone.inverse_bind.transform_point3(point), weight)
                        });
                        vertices.push(follows.collect());
                    }
                }
            }
        }
    }
    vertices
}

/// Where those vertices are at rest.
pub(super) fn points(rest: &Pose, is_wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = DVec3> {
    vertices(rest, is_wanted).into_iter().map(|vertex| place(&vertex, rest))
}

impl Shoe {
    /// `None` if no mesh follows the leg.
    pub fn of(leg: Limb, anatomy: &Anatomy, rest: &Pose) -> Option<Shoe> {
        let lowest =
            [leg.end, leg.middle, leg.upper].into_iter().find(|&joint| anatomy.labels.moves_mesh[joint])?;
        let mut is_wanted = vec![false; rest.locals().len()];
        is_wanted[rest.skeleton().branch(lowest)].fill(true);
        for rider in anatomy.riders.iter().filter(|rider| !rider.is_limb_end) {
            is_wanted[rider.joint] |= is_wanted[rider.host];
        }
        Shoe::around(rest, &is_wanted, lowest == leg.end)
    }

    /// The same for a forearm and its hand, without what that holds.
    pub fn of_hand(arm: Limb, anatomy: &Anatomy, rest: &Pose) -> Option<Shoe> {
        let mut is_wanted = vec![false; rest.locals().len()];
        for joint in [arm.middle, arm.end].into_iter().flat_map(|top| rest.skeleton().branch(top)) {
            is_wanted[joint] = anatomy.labels.kinds[joint] != Kind::Prop;
        }
        Shoe::around(rest, &is_wanted, false)
    }

    fn around(rest: &Pose, is_wanted: &[bool], turns: bool) -> Option<Shoe> {
        let mut all: Vec<(DVec3, Vertex)> = vertices(rest, |joint| is_wanted[joint])
            .into_iter()
            .map(|vertex| (place(&vertex, rest), vertex))
            .collect();
        // Each bone has outermost vertices of its own, since the toes bend.
        all.sort_by_key(|(_, vertex)| vertex[0].0);
        let mut kept = Vec::new();
        for on_bone in all.chunk_by(|a, b| a.1[0].0 == b.1[0].0) {
            let ways = (0..7 * 7 * 7).map(|way| IVec3::new(way % 7, way / 7 % 7, way / 49) - 3);
            let furthest = |way: IVec3| cheapest(0..on_bone.len(), |&at| on_bone[at].0.dot(way.as_dvec3()));
            let mut outermost: Vec<usize> =
                ways.filter(|way| way.abs().max_element() == 3).filter_map(furthest).collect();
            outermost.sort_unstable();
            outermost.dedup();
            kept.extend(outermost.into_iter().map(|at| on_bone[at].1.clone()));
        }
        (!kept.is_empty()).then_some(Shoe { vertices: kept, turns })
    }

    /// One for each leg, if they all have one.
    pub fn all(legs: &[Limb], anatomy: &Anatomy, rest: &Pose) -> Option<Vec<Shoe>> {
        legs.iter()
            .map(|&leg| Shoe::of(leg, anatomy, rest))
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
    }

    /// The least of their heights.
    pub fn lowest(shoes: &[Shoe], pose: &Pose, up: DVec3) -> f64 {
        shoes.iter().map(|shoe| shoe.height(pose, up)).fold(f64::INFINITY, f64::min)
    }

    /// How far along `up` its lowest point is.
    pub fn height(&self, pose: &Pose, up: DVec3) -> f64 {
        self.vertices.iter().map(|vertex| place(vertex, pose).dot(up)).fold(f64::INFINITY, f64::min)
    }

    /// The same, if the foot were turned by `turn` and its ankle were moved from `ankle` to `to`.
    pub fn height_at(&self, pose: &Pose, ankle: DVec3, (to, turn): (DVec3, DQuat), up: DVec3) -> f64 {
        let own_up = if self.turns { turn.conjugate() * up } else { up };
        self.height(pose, own_up) - ankle.dot(own_up) + to.dot(up)
    }
}
