//! A plain humanoid of a performer's proportions that moves as the markers do.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::centres::{Centres, Track, usual_distance};
use super::poses::mixed;
use super::series::{ease, quantile};
use super::{Edited, Markers, Take, refuse};
use crate::engines::rig::{Joint, Pose, Skeleton};
use crate::geometry::rotation::{look_rotation, rotation_between, slerp};

/// The joints that are posed. The rest follow them.
const HIPS: usize = 0;
const SPINE: usize = 1;
const CHEST: usize = 2;
const NECK: usize = 3;
const HEAD: usize = 4;
const UPPER_ARMS: [usize; 2] = [7, 12];
const THIGHS: [usize; 2] = [16, 21];

/// What is not measured, as shares of the leg from hip to ankle, after Drillis and Contini's (1966) proportions.
const TRUNK: f64 = 0.6;
const SHOULDERS: f64 = 0.4;
const ARM_BONES: [f64; 2] = [0.36, 0.3];
const ANKLE_HEIGHT: f64 = 0.085;
/// How far a shoulder's centre is below its marker.
const SHOULDER_DEPTH: f64 = 0.05;

/// Turns +y to `up`, with +x as near to `left` as it can be.
fn standing(up: DVec3, left: DVec3) -> DQuat {
    look_rotation(left.cross(up), up)
}

/// The two bones of a limb that hangs from `above` at rest. `bend` is 1 if it folds backwards, and -1 if forwards.
fn limb(above: DQuat, [top, middle, end]: [DVec3; 3], bend: f64) -> [DQuat; 2] {
    let [upper, lower] = [top - middle, middle - end].map(DVec3::normalize_or_zero);
    // A straight limb says nothing of its roll, and then keeps that of the body.
    let unrolled = rotation_between(above * DVec3::Y, upper) * above * DVec3::X;
    let hinge = upper.cross(lower) * bend;
    // Nor does one that its markers show to be bent a little the wrong way.
    let trust = ease(1.5 + 2.0 * hinge.normalize_or_zero().dot(unrolled)) * 4.0 * hinge.length();
    let first = standing(upper, unrolled + hinge * trust);
    [first, rotation_between(upper, lower) * first]
}

struct Performer {
    centres: Centres,
    up: DVec3,
    leg: f64,
    /// How far each foot's markers slope upwards when it is flat.
    slopes: [f64; 2],
}

impl Performer {
    fn new(centres: Centres) -> Performer {
        let rise: DVec3 = centres
            .legs
            .iter()
            .map(|[hip, _, ankle]| hip.iter().sum::<DVec3>() - ankle.iter().sum::<DVec3>())
            .sum();
        let axis = rise.abs().max_position();
        let up = DVec3::AXES[axis] * rise[axis].signum();
        let leg = centres
            .legs
            .iter()
            .map(|[hip, knee, ankle]| usual_distance(hip, knee) + usual_distance(knee, ankle))
            .sum::<f64>()
            / 2.0;
        let slopes = [0, 1].map(|side| {
            let (ankle, foot) = (&centres.legs[side][2], &centres.feet[side]);
            let height = |row: usize| (ankle[row] + foot[row].normalize_or_zero() * (0.08 * leg)).dot(up);
            let low = quantile((0..foot.len()).map(height), 0.3);
            let flat = (0..foot.len()).filter(|&row| height(row) <= low);
            quantile(flat.map(|row| libm::asin(foot[row].normalize_or_zero().dot(up).clamp(-1.0, 1.0))), 0.5)
        });
        Performer { centres, up, leg, slopes }
    }

    fn pelvis(&self, row: usize) -> DVec3 {
        self.centres.legs[0][0][row].midpoint(self.centres.legs[1][0][row])
    }

    /// It stands on the ground at the origin, with its arms down.
    fn skeleton(&self) -> Skeleton {
        let Performer { centres, leg, .. } = self;
        let pelvis: Track = (0..centres.times.len()).map(|row| self.pelvis(row)).collect();
        let trunk = centres.neck.as_ref().map_or(TRUNK * leg, |neck| usual_distance(&pelvis, neck));
        let width =
            centres.shoulders.as_ref().map_or(SHOULDERS * leg, |[left, right]| usual_distance(left, right));
        let mut joints = Vec::new();
        let mut chain = |mut parent: Option<usize>, side: &str, links: &[(&str, [f64; 3])]| {
            for (name, offset) in links {
                joints.push(Joint::free(format!("{side}{name}"), parent, (*offset).into()));
                parent = Some(joints.len() - 1);
            }
        };
        let rise = |height: f64| [0.0, height, 0.0];
        chain(
            None,
            "",
            &[
                ("Hips", (self.up * leg * (1.0 + ANKLE_HEIGHT)).into()),
                ("Spine", rise(0.25 * trunk)),
                ("Chest", rise(0.35 * trunk)),
                ("Neck", rise(0.4 * trunk)),
                ("Head", rise(0.12 * leg)),
                ("Head_end", rise(0.21 * leg)),
            ],
        );
        for (side, name, sign) in [(0, "Left", 1.0), (1, "Right", -1.0)] {
            let measured =
                centres.arms[side].as_ref().zip(centres.shoulders.as_ref()).map(|([elbow, wrist], tops)| {
                    [usual_distance(&tops[side], elbow) - SHOULDER_DEPTH * leg, usual_distance(elbow, wrist)]
                });
            let [upper, lower] = measured.unwrap_or(ARM_BONES.map(|share| share * leg));
            chain(
                Some(CHEST),
                name,
                &[
                    ("Shoulder", [sign * 0.1 * width, 0.4 * trunk - SHOULDER_DEPTH * leg, 0.0]),
                    ("Arm", [sign * 0.4 * width, 0.0, 0.0]),
                    ("ForeArm", rise(-upper)),
                    ("Hand", rise(-lower)),
                    ("Hand_end", rise(-0.15 * leg)),
                ],
            );
        }
        for ([hip, knee, ankle], name, sign) in
            [(&centres.legs[0], "Left", 1.0), (&centres.legs[1], "Right", -1.0)]
        {
            chain(
                Some(HIPS),
                name,
                &[
                    ("UpLeg", [sign * usual_distance(&pelvis, hip), 0.0, 0.0]),
                    ("Leg", rise(-usual_distance(hip, knee))),
                    ("Foot", rise(-usual_distance(knee, ankle))),
                    ("ToeBase", [0.0, -0.7 * ANKLE_HEIGHT * leg, 0.15 * leg]),
                    ("ToeBase_end", [0.0, 0.0, 0.07 * leg]),
                ],
            );
        }
        joints[HIPS].socket.rest = rotation_between(DVec3::Y, self.up);
        Skeleton::loaded(joints, Vec::new(), Vec::new())
    }

    fn pose(&self, rest: &Pose, row: usize) -> Pose {
        let Performer { centres, leg, .. } = self;
        let pelvis = self.pelvis(row);
        let trunk = centres.neck.as_ref().map_or(self.up, |neck| neck[row] - pelvis);
        let leftwards = (centres.legs[0][0][row] - centres.legs[1][0][row]).normalize_or_zero();
        let hips = standing(trunk.reject_from_normalized(leftwards), leftwards);
        let chest = standing(
            trunk,
            centres.shoulders.as_ref().map_or(leftwards, |[left, right]| left[row] - right[row]),
        );
        let head = centres
            .head
            .as_ref()
            .map_or(chest, |[left, front]| look_rotation(front[row], front[row].cross(left[row])));
        let mut turns: Vec<Option<DQuat>> = vec![None; rest.locals().len()];
        let spine = standing(trunk, slerp(hips, chest, 0.5) * DVec3::X);
        for (joint, turn) in
            [(HIPS, hips), (SPINE, spine), (CHEST, chest), (NECK, slerp(chest, head, 0.5)), (HEAD, head)]
        {
            turns[joint] = Some(turn);
        }
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let [thigh, shin] = limb(hips, centres.legs[side].each_ref().map(|track| track[row]), 1.0);
            let along = centres.feet[side][row];
            let foot = look_rotation(along, along.cross(shin * DVec3::X))
                * DQuat::from_rotation_x(self.slopes[side]);
            turns[THIGHS[side]..][..3].copy_from_slice(&[thigh, shin, foot].map(Some));
            let measured =
                centres.arms[side].as_ref().zip(centres.shoulders.as_ref()).map(|([elbow, wrist], tops)| {
                    let shoulder = tops[side][row] - chest * DVec3::Y * (SHOULDER_DEPTH * leg);
                    limb(chest, [shoulder, elbow[row], wrist[row]], -1.0)
                });
            // An arm with no markers hangs a little out from the body, and a little bent.
            let hanging = [0.0, -0.3]
                .map(|bend| chest * DQuat::from_rotation_z(0.12 * sign) * DQuat::from_rotation_x(bend));
            turns[UPPER_ARMS[side]..][..2].copy_from_slice(&measured.unwrap_or(hanging).map(Some));
        }
        rest.changed(|locals, _| {
            locals[HIPS].offset = pelvis;
            for (joint, turn) in turns.iter().enumerate().filter_map(|(joint, turn)| Some((joint, (*turn)?)))
            {
                let above =
                    rest.skeleton().ancestors(joint).find_map(|above| turns[above]).unwrap_or_default();
                locals[joint].turn.rotation = (above.conjugate() * turn).normalize();
            }
        })
    }
}

impl Markers {
    /// In the markers' own space, from when all that it needs have come into view until one leaves.
    pub fn humanoid(&self) -> Edited<Take> {
        let performer = Performer::new(Centres::of(self)?);
        if !(performer.leg.is_normal() && performer.leg < 1e100) {
            return refuse("the legs of these markers have no length", "look at `positions`");
        }
        let rest = Arc::new(Pose::rest(Arc::new(performer.skeleton())));
        let times = &performer.centres.times;
        let (last, duration) = (times.len() - 1, times[times.len() - 1]);
        let pose = |time: f64| {
            let before = times.partition_point(|&row| row <= time).saturating_sub(1);
            let after = (before + 1).min(last);
            let share =
                if after > before { (time - times[before]) / (times[after] - times[before]) } else { 0.0 };
            mixed(&performer.pose(&rest, before), &performer.pose(&rest, after), share)
        };
        let step = (duration / last.max(1) as f64).clamp(1.0 / 240.0, 1.0 / 60.0);
        Take::sampled(&rest, duration, step, pose)
    }
}
