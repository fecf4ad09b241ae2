//! Putting a motion on another skeleton. Each part of the body is turned as its driver's is, both measured from
//! standing at ease.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::anatomy::{Anatomy, Limb, girdle};
use super::floor::Floor;
use super::ground::MovingFigure;
use super::poses::{carried, lowest_joint, oriented};
use super::series::quantile;
use super::soles::Shoe;
use super::{Matching, Take};
use crate::engines::rig::Pose;
use crate::geometry::rotation::{angle_between, rotation_between};

/// How far, in radians, an estimated stance may be from a known one of the same rig.
const SAME_RIG: f64 = 0.6;

/// How one joint of the target follows its driver.
#[derive(Clone, Copy)]
struct Link {
    driver: usize,
    /// The neutral rotations of the driver and of the joint.
    neutral: [DQuat; 2],
    /// For a thigh, a shin or the like: the joint that the driver's bone leads to, which twist joints may bend it off.
    towards: Option<usize>,
}

/// Whether a joint is part of the limb, or hangs from it.
fn is_on(limb: Limb, pose: &Pose, joint: usize) -> bool {
    [limb.upper, limb.end].into_iter().any(|top| pose.skeleton().branch(top).contains(&joint))
}

fn links(source: &Pose, Matching { target, from, to, drivers, limbs, .. }: &Matching) -> Vec<Option<Link>> {
    let found = |anatomy: &Anatomy, rest: &Pose, joint: usize| {
        if anatomy.is_biped() {
            anatomy.neutral.found[joint]
        } else {
            anatomy.axes.conjugate() * rest.rotation(joint)
        }
    };
    let link = |(joint, driver): (usize, &Option<usize>)| {
        let driver = (*driver)?;
        let Some((limb, driven)) =
            limbs.iter().find(|(from, to)| is_on(*from, source, driver) && is_on(*to, target, joint))
        else {
            return Some(Link {
                driver,
                neutral: [found(from, source, driver), found(to, target, joint)],
                towards: None,
            });
        };
        let mut towards = limb.joints().windows(2).find(|bone| bone[0] == driver).map(|bone| bone[1]);
        // A limb of one bone points where the whole of the performer's does.
        if driven.is_stiff(target.skeleton()) {
            towards = Some(limb.end).filter(|_| joint == driven.upper);
        }
        Some(Link { driver, neutral: [from.neutral.hanging[driver], to.neutral.hanging[joint]], towards })
    };
    let mut links: Vec<Option<Link>> = drivers.iter().enumerate().map(link).collect();

    // A clip that was made for this very rig needs no estimate of its stance, but its feet may be of another shape.
    let main = limbs
        .iter()
        .flat_map(|(_, limb)| [limb.upper, limb.middle])
        .chain(to.hips)
        .chain(to.spine.iter().copied());
    let is_same = |joint: usize| {
        links[joint].is_some_and(|Link { driver, neutral: [estimated, known], .. }| {
            from.labels.names[driver] == to.labels.names[joint] && angle_between(estimated, known) < SAME_RIG
        })
    };
    if from.is_estimated && main.into_iter().all(is_same) {
        for (joint, link) in links.iter_mut().enumerate() {
            let is_foot = to.legs.iter().any(|leg| target.skeleton().branch(leg.end).contains(&joint));
            let is_namesake = |link: &&mut Link| from.labels.names[link.driver] == to.labels.names[joint];
            if let Some(link) =
                link.as_mut().filter(is_namesake).filter(|link| !is_foot && link.towards.is_none())
            {
                link.neutral[0] = link.neutral[1];
            }
        }
    }
    links
}

impl Link {
    fn rotation(self, pose: &Pose) -> DQuat {
        let frame = pose.rotation(self.driver) * self.neutral[0].conjugate();
        let bone = self.towards.map_or(DVec3::ZERO, |next| pose.position(next) - pose.position(self.driver));
        rotation_between(frame * DVec3::NEG_Y, bone) * frame * self.neutral[1]
    }
}

/// The height that the lowest joint of the feet comes down to.
fn floor(poses: &[Arc<Pose>], anatomy: &Anatomy, up: DVec3) -> f64 {
    let lowest = |pose: &Arc<Pose>| {
        let feet = anatomy.legs.iter().flat_map(|leg| pose.skeleton().branch(leg.end));
        lowest_joint(pose, feet, up)
    };
    quantile(poses.iter().map(lowest), 0.2)
}

impl Take {
    pub fn retargeted(&self, matching: &Matching) -> Take {
        let body = MovingFigure::with(self, matching.from.clone());
        // Only the fitting of soles looks at more than one pose.
        if matching.target.skeleton().parts.is_empty() {
            return self.transferred(&body, matching);
        }
        self.seamlessly(&body, |take| take.transferred(&body, matching))
    }

    fn transferred(&self, body: &MovingFigure, matching: &Matching) -> Take {
        let Matching { target, from, to, .. } = matching;
        let up = to.axes * DVec3::Y;
        let space = to.axes * from.axes.conjugate() * rotation_between(body.up, from.axes * DVec3::Y);
        let (links, unfolded) = (links(&self.rest, matching), to.unfolded(target));

        let has_legs = !from.legs.is_empty() && !to.legs.is_empty();
        let leg = |anatomy: &Anatomy, rest| {
            anatomy.legs.iter().map(|leg| leg.length(rest)).sum::<f64>() / anatomy.legs.len() as f64
        };
        let scale = if has_legs { leg(to, target) / leg(from, &self.rest) } else { to.height / from.height };
        let root =
            to.hips.into_iter().chain(0..links.len()).find_map(|joint| Some((links[joint]?.driver, joint)));

        let mut take = self.mapped(|_, pose| {
            let turned = oriented(&unfolded, |joint| Some(space * links[joint]?.rotation(pose)));
            let Some((driver, root)) = root else { return turned };
            // Rigs put their hips' joint in different places, but not the tops of their legs.
            let shift = if has_legs {
                space * girdle(&from.legs, pose) * scale - girdle(&to.legs, &turned)
            } else {
                space * (pose.position(driver) - self.rest.position(driver)) * scale
            };
            to.with_riders(target, &carried(&turned, &[root], DQuat::IDENTITY, shift))
        });
        take.rest = target.clone();
        let Some((_, root)) = root.filter(|_| has_legs) else { return take };

        let lifted =
            |pose: &Pose, by: f64| to.with_riders(pose, &carried(pose, &[root], DQuat::IDENTITY, up * by));
        let own_floor = scale * floor(&self.poses, from, body.up);
        let is_standing =
            |height: f64| (-0.02..0.15).contains(&(height / to.height)) && to.stands(target, up);
        let legs: Vec<_> = matching.limbs.iter().filter(|pair| to.legs.contains(&pair.1)).copied().collect();
        let (driving, driven): (Vec<Limb>, Vec<Limb>) = legs.into_iter().unzip();
        let Some(shoes) = Shoe::all(&driven, to, target) else {
            // A figure that stands on the ground at rest shows how high its feet's joints are above their soles.
            let at_rest = floor(std::slice::from_ref(target), to, up);
            let lift = if is_standing(at_rest) { at_rest } else { own_floor } - floor(&take.poses, to, up);
            return take.mapped(|_, pose| lifted(pose, lift));
        };

        let at_rest = Shoe::lowest(&shoes, target, up);
        let ground = match (is_standing(at_rest), own_floor.abs() < 0.1 * to.height) {
            (true, _) if at_rest > 0.02 * to.height => at_rest,
            (false, false) => own_floor,
            _ => 0.0,
        };
        let clearances = self.clearances(body, &driving);
        let clearances =
            clearances.iter().map(|foot| foot.iter().map(|height| scale * height).collect()).collect();
        Floor { body: MovingFigure::with(&take, to.clone()), legs: driven, shoes, ground }
            .stood(&take, clearances)
    }
}
