//! What does not change from pose to pose: joints in a flat array, parents first, and what hangs on them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{DQuat, DVec3};

use super::editing::Anatomy;
use super::pose::LocalJoint;
use super::{Fittings, Freedom, Part, Socket};
use crate::scene::Fragment;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Joint {
    /// Empty for a model's node that has none. In a script's skeleton, several may share one.
    pub name: String,
    pub parent: Option<usize>,
    pub offset: DVec3,
    pub socket: Socket,
    pub scale: DVec3,
}

impl Joint {
    /// An unscaled ball joint without limits.
    pub fn free(name: impl Into<String>, parent: Option<usize>, offset: DVec3) -> Joint {
        let socket = Socket { rest: DQuat::IDENTITY, freedom: Freedom::FREE };
        Joint { name: name.into(), parent, offset, socket, scale: DVec3::ONE }
    }
}

/// One weight of a pose, which the blend shapes of any number of parts may follow.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Morph {
    pub name: String,
    /// What a script calls it by number. Each mesh of a model counts its own from 0.
    pub number: usize,
    pub rest: f64,
}

/// It is cheap to clone, since a script may hide or paint its parts on every frame.
#[derive(Clone, Debug)]
pub(crate) struct Skeleton {
    joints: Arc<[Joint]>,
    children: Arc<[Vec<usize>]>,
    by_name: Arc<BTreeMap<String, Vec<usize>>>,
    pub morphs: Vec<Morph>,
    pub parts: Arc<[Part]>,
    /// Each with its joint.
    pub marks: Vec<(usize, Fragment)>,
    pub fittings: Arc<Fittings>,
    /// It came from a file, and its parts are painted as the file says.
    pub is_loaded: bool,
    /// Which joint is which bone of a human body, if the file says. The names are VRM 1.0's, such as "leftUpperLeg".
    pub roles: Vec<(String, usize)>,
    /// Some poses from its file's clips, which tell what its rest may not: how it stands, and how its limbs bend.
    pub(super) shown: Arc<OnceLock<Vec<Vec<LocalJoint>>>>,
    /// Clones share it, so it must not depend on which parts are hidden.
    pub(super) anatomy: Arc<OnceLock<Arc<Anatomy>>>,
}

impl Skeleton {
    /// As many poses as it takes to understand a figure.
    pub const MOST_SHOWN: usize = 240;

    /// `joints` are in depth-first order, so that each one's descendants follow it directly.
    pub fn new(mut joints: Vec<Joint>, morphs: Vec<Morph>, parts: Vec<Part>) -> Skeleton {
        let mut children = vec![Vec::new(); joints.len()];
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (index, joint) in joints.iter().enumerate() {
            if let Some(parent) = joint.parent {
                children[parent].push(index);
            }
            if !joint.name.is_empty() {
                by_name.entry(joint.name.clone()).or_default().push(index);
            }
        }
        for index in 0..joints.len() {
            let towards_child =
                children[index].iter().find_map(|&child| joints[child].offset.try_normalize());
            let joint = &mut joints[index];
            let onwards = (joint.socket.rest.conjugate() * joint.offset).try_normalize();
            if let Freedom::Ball { bone, .. } = &mut joint.socket.freedom {
                *bone = towards_child.or(onwards).unwrap_or(DVec3::Y);
            }
        }
        let (joints, children, by_name) = (joints.into(), children.into(), by_name.into());
        let (parts, marks) = (parts.into(), Vec::new());
        Skeleton {
            joints,
            children,
            by_name,
            morphs,
            parts,
            marks,
            fittings: Arc::default(),
            is_loaded: false,
            roles: Vec::new(),
            shown: Arc::default(),
            anatomy: Arc::default(),
        }
    }

    pub fn loaded(mut joints: Vec<Joint>, morphs: Vec<Morph>, parts: Vec<Part>) -> Skeleton {
        make_unique(joints.iter_mut().map(|joint| &mut joint.name));
        Skeleton { is_loaded: true, ..Skeleton::new(joints, morphs, parts) }
    }

    /// The same, unless a root is a hinge or has limits.
    pub fn with_free_roots(self: &Arc<Skeleton>) -> Arc<Skeleton> {
        let is_held = |&root: &usize| !self.joints[root].socket.freedom.is_free();
        if !self.roots().any(|root| is_held(&root)) {
            return self.clone();
        }
        let mut joints = self.joints.to_vec();
        self.roots().filter(is_held).for_each(|root| joints[root].socket.freedom = Freedom::FREE);
        Arc::new(Skeleton { shown: self.shown.clone(), ..self.with_joints(joints) })
    }

    /// The same meshes and marks on joints that stand for its own.
    pub(super) fn with_joints(&self, joints: Vec<Joint>) -> Skeleton {
        let plain = Skeleton::new(joints, self.morphs.clone(), self.parts.to_vec());
        let (marks, fittings, roles) = (self.marks.clone(), self.fittings.clone(), self.roles.clone());
        Skeleton { marks, fittings, roles, is_loaded: self.is_loaded, ..plain }
    }

    /// With runs of joints added, each first below its parent, and the place that each of its own joints has there.
    pub(super) fn extended(&self, runs: &[Vec<Joint>]) -> (Skeleton, Vec<usize>) {
        let (mut joints, mut places) = (Vec::new(), Vec::new());
        for (index, joint) in self.joints.iter().enumerate() {
            places.push(joints.len());
            joints.push(Joint { parent: joint.parent.map(|parent| places[parent]), ..joint.clone() });
            for added in runs.iter().filter(|run| run[0].parent == Some(index)).take(1).flatten() {
                joints.push(Joint { parent: Some(joints.len() - 1), ..added.clone() });
            }
        }
        let mut parts = self.parts.to_vec();
        parts.iter_mut().for_each(|part| part.renumber(&places));
        let fittings = Arc::new(self.fittings.renumbered(&places));
        let roles = self.roles.iter().map(|(role, joint)| (role.clone(), places[*joint])).collect();
        (Skeleton { roles, fittings, ..Skeleton::loaded(joints, self.morphs.clone(), parts) }, places)
    }

    pub(super) fn shown(&self) -> &[Vec<LocalJoint>] {
        self.shown.get().map_or(&[], Vec::as_slice)
    }

    /// `parts` are its own, hidden or painted otherwise.
    pub fn with_parts(&self, parts: Vec<Part>) -> Skeleton {
        Skeleton { parts: parts.into(), ..self.clone() }
    }

    pub fn drawn_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.is_hidden)
    }

    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    pub fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.joints.len()).filter(|&joint| self.joints[joint].parent.is_none())
    }

    pub fn children(&self, joint: usize) -> &[usize] {
        &self.children[joint]
    }

    /// Every joint of that name, in order.
    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.by_name.keys().map(String::as_str)
    }

    /// The joint and all its descendants.
    pub fn branch(&self, joint: usize) -> Range<usize> {
        let last = std::iter::successors(Some(joint), |&joint| self.children[joint].last().copied()).last();
        joint..last.unwrap_or(joint) + 1
    }

    pub fn branch_or_all(&self, top: Option<usize>) -> Range<usize> {
        top.map_or(0..self.joints.len(), |top| self.branch(top))
    }

    /// The joint's parent, that one's parent, and so on to a root.
    pub fn ancestors(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.joints[joint].parent, |&joint| self.joints[joint].parent)
    }

    /// Whether each joint of one stands for the joint at the same place in the other. Proportions may differ.
    pub fn matches(&self, other: &Skeleton) -> bool {
        let role = |joint: &Joint| (joint.parent, joint.socket.freedom.is_hinge());
        let alike = |(a, b): (&Joint, &Joint)| a.name == b.name && role(a) == role(b);
        std::ptr::eq(self, other)
            || self.joints.len() == other.joints.len()
                && self.morphs.len() == other.morphs.len()
                && self.fittings.dials.len() == other.fittings.dials.len()
                && self.joints.iter().zip(other.joints()).all(alike)
    }
}

/// Gives the second `Head` the name `Head_1`, and so on, avoiding names that are taken. Empty names stay so.
pub(crate) fn make_unique<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let names: Vec<_> = names.into_iter().filter(|name| !name.is_empty()).collect();
    let mut taken: BTreeSet<String> = names.iter().map(|name| name.to_string()).collect();
    let mut repeats = BTreeMap::new();
    for name in names {
        let count = repeats.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
        if *count > 0 {
            while !taken.insert(format!("{name}_{count}")) {
                *count += 1;
            }
            *name = format!("{name}_{count}");
        }
    }
}
