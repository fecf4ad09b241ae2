//! The clips that an actor can play, each studied once.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::DVec3;

use super::super::ground::{MovingFigure, heading_of};
use super::super::poses::lowest_joint;
use super::super::series::quantile;
use super::super::soles::{NEARLY_LEVEL, Shoe};
use super::super::{Edited, Take, refuse};
use super::moves::{Ending, Move};
use super::standing_limbs;
use crate::engines::rig::{Clip, Pose};
use crate::geometry::track::Repeat;

/// How many poses of each clip show how its figure stands.
const GLIMPSES: usize = 24;
/// In heights: bare joints up to this far above the origin's level were meant to stand on it.
const THICKEST_SOLE: f64 = 0.15;

/// What the clips of one file have in common. One of them alone, which may lie down or crouch sideways, cannot tell it.
pub(super) struct Stage {
    pub body: MovingFigure,
    /// Whether they are a game's set, in which all are made to face one way.
    pub is_pack: bool,
    pub ankles: Vec<usize>,
    /// The joints of the feet.
    pub soles: Vec<usize>,
    /// The joints that poses are compared by.
    limbs: Vec<usize>,
    /// The heading of the axis that the figure mostly faces along.
    pub front: f64,
    pub floor: f64,
    /// One for each leg, or none.
    shoes: Vec<Shoe>,
    /// How high the hips usually are.
    hips: f64,
}

impl Stage {
    fn of(clips: &[&Clip]) -> Stage {
        let glimpse = |clip: &Clip, at: usize| {
            Arc::new(clip.sample(clip.duration * (at as f64 + 0.5) / GLIMPSES as f64, Repeat::Hold))
        };
        let poses: Vec<_> = clips.iter().flat_map(|clip| (0..GLIMPSES).map(|at| glimpse(clip, at))).collect();
        let take = Take::new(clips[0].rest().clone(), poses, clips.len() as f64);
        let (body, skeleton) = (MovingFigure::of(&take), take.rest.skeleton());
        let (height, legs) = (body.anatomy.height, standing_limbs(&body.anatomy, &take.rest));
        let usual =
            |share: f64, of: &dyn Fn(&Pose) -> f64| quantile(take.poses.iter().map(|it| of(it)), share);
        let lowest =
            |joints: &[usize]| usual(0.2, &|pose| lowest_joint(pose, joints.iter().copied(), body.up));

        let whole: Vec<usize> = skeleton.branch(body.root).collect();
        let mut soles: Vec<usize> = legs.iter().flat_map(|leg| skeleton.branch(leg.end)).collect();
        let ends = legs.iter().chain(&body.anatomy.arms).flat_map(|limb| [limb.middle, limb.end]);
        let mut limbs: Vec<usize> = ends.collect();
        // With no names to go by, the feet are whatever comes near the ground.
        if legs.is_empty() {
            let bottom = lowest(&whole) + 0.1 * height;
            soles.extend(whole.iter().filter(|&&joint| joint != body.root && lowest(&[joint]) < bottom));
            limbs.clone_from(&whole);
        }
        let shoes = Shoe::all(&legs, &body.anatomy, &take.rest);
        let (sole, level) = match &shoes {
            Some(shoes) => {
                (usual(0.2, &|pose| Shoe::lowest(shoes, pose, body.up)), -NEARLY_LEVEL..NEARLY_LEVEL)
            }
            None if legs.is_empty() => (0.0, 0.0..0.0),
            None => (lowest(&soles), -NEARLY_LEVEL..THICKEST_SOLE),
        };
        let floor = if level.contains(&(sole / height)) { 0.0 } else { sole };
        let facing = heading_of(take.poses.iter().map(|pose| body.stance(pose).turn() * DVec3::Z).sum());
        let hips = usual(0.75, &|pose| pose.position(body.root).dot(body.up)) - floor;
        let is_pack = clips.len() > 1 && clips.iter().all(|clip| !clip.name.is_empty());
        let ankles = legs.iter().map(|leg| leg.end).collect();
        Stage {
            is_pack,
            ankles,
            front: (facing / FRAC_PI_2).round() * FRAC_PI_2,
            soles,
            limbs,
            floor,
            shoes: shoes.unwrap_or_default(),
            hips,
            body,
        }
    }

    pub fn height(&self) -> f64 {
        self.body.anatomy.height
    }

    /// How high the hips are, as a share of the usual. It is 1 for a thing that has no legs to stand on.
    pub fn stature(&self, pose: &Pose) -> f64 {
        let now = pose.position(self.body.root).dot(self.body.up) - self.floor;
        if self.hips > 0.1 * self.height() { now / self.hips } else { 1.0 }
    }

    /// The root mean square distance in heights between the limbs of two poses, wherever each stands.
    pub fn gap(&self, a: &Pose, b: &Pose) -> f64 {
        let level = self.body.upright.conjugate();
        let seen = |pose: &Pose| -> Vec<DVec3> {
            let stance = self.body.stance(pose);
            let unturn = stance.turn().conjugate();
            self.limbs.iter().map(|&joint| unturn * (level * pose.position(joint) - stance.place)).collect()
        };
        let squares: f64 = seen(a).iter().zip(seen(b)).map(|(a, b)| a.distance_squared(b)).sum();
        (squares / self.limbs.len() as f64).sqrt() / self.height()
    }
}

pub(crate) struct Repertoire {
    pub names: Vec<Arc<str>>,
    pub(super) moves: Vec<Move>,
    /// The seconds that a change of clip takes.
    pub(super) blend: f64,
    pub(super) height: f64,
    pub(super) soles: Vec<usize>,
    shoes: Vec<Shoe>,
}

impl Repertoire {
    /// There is at least one clip, and all have joints. Each comes with its name, and its ending if that is given.
    pub fn new(clips: &[(Arc<str>, Arc<Clip>, Option<Ending>)], blend: f64) -> Edited<Repertoire> {
        let skeleton = |at: usize| clips[at].1.rest().skeleton();
        if let Some(odd) = (1..clips.len()).find(|&at| !skeleton(0).matches(skeleton(at))) {
            let message = format!("`{}` and `{}` are of different skeletons", clips[0].0, clips[odd].0);
            return refuse(message, "put them on one with `retarget`");
        }
        let (mut stages, mut moves) = (Vec::<(usize, Stage)>::new(), Vec::new());
        for (at, (_, clip, ending)) in clips.iter().enumerate() {
            let is_akin = |other: &usize| Arc::ptr_eq(skeleton(at), skeleton(*other));
            let stage = stages.iter().position(|(first, _)| is_akin(first)).unwrap_or_else(|| {
                let kin: Vec<&Clip> = (at..clips.len()).filter(is_akin).map(|it| &*clips[it].1).collect();
                stages.push((at, Stage::of(&kin)));
                stages.len() - 1
            });
            moves.push(Move::of(Take::of(clip)?, &stages[stage].1, *ending));
        }
        let (names, first) = (clips.iter().map(|it| it.0.clone()).collect(), stages.swap_remove(0).1);
        Ok(Repertoire { names, moves, blend, height: first.height(), soles: first.soles, shoes: first.shoes })
    }

    /// The height of the lowest point of the feet.
    pub(super) fn lowest(&self, pose: &Pose) -> f64 {
        if self.shoes.is_empty() {
            lowest_joint(pose, self.soles.iter().copied(), DVec3::Y)
        } else {
            Shoe::lowest(&self.shoes, pose, DVec3::Y)
        }
    }

    /// Its joints times its poses.
    pub fn size(&self) -> usize {
        self.moves.iter().map(Move::size).sum()
    }
}
