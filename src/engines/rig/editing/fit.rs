//! Posing a skeleton so that its joints follow markers.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::anatomy::{common_ancestor, plain_name};
use super::poses::{carried, swung};
use super::series::{ease, quantile};
use super::{Edited, Markers, Pairing, Take, refuse};
use crate::engines::cheapest;
use crate::engines::rig::{Freedom, Pose};
use crate::geometry::rotation::{rotation_between, signed_angle};

/// The rotation that best takes the first of each pair to the second; the least one, if they lie in a line.
fn best_turn(pairs: &[(DVec3, DVec3)]) -> DQuat {
    let Some(&(from, to)) = cheapest(pairs.iter(), |pair| -pair.0.length()) else { return DQuat::IDENTITY };
    let mut turn = rotation_between(from, to);
    if pairs.iter().all(|pair| pair.0.cross(from).length() <= 1e-3 * from.length_squared()) {
        return turn;
    }
    // The best angle about any one axis has a closed form.
    let axes = [to.normalize_or(DVec3::Y), DVec3::X, DVec3::Y, DVec3::Z];
    for axis in axes.into_iter().cycle().take(32) {
        let flat = pairs.iter().map(|(from, to)| ((turn * *from).reject_from_normalized(axis), *to));
        let (sine, cosine) = flat
            .fold((0.0, 0.0), |sums, (from, to)| (sums.0 + from.cross(to).dot(axis), sums.1 + from.dot(to)));
        turn = DQuat::from_axis_angle(axis, libm::atan2(sine, cosine)) * turn;
    }
    turn
}

/// The nearest marked joints below `joint` that move when it turns.
fn handles(rest: &Pose, joint: usize, is_marked: &[bool]) -> Vec<usize> {
    let (mut found, mut next, end) = (Vec::new(), joint + 1, rest.skeleton().branch(joint).end);
    while next < end {
        let is_handle = is_marked[next] && rest.position(next).distance(rest.position(joint)) > 1e-9;
        found.extend(is_handle.then_some(next));
        next = if is_handle { rest.skeleton().branch(next).end } else { next + 1 };
    }
    found
}

/// Gives each bone the median distance between the markers at its ends. The others grow as the typical one does.
fn resized(rest: &Pose, rows: &[Vec<Option<DVec3>>], root: usize) -> Pose {
    let growth = |joint: usize| {
        let parent = rest.joint(joint).parent?;
        let measured = quantile(rows.iter().filter_map(|row| Some(row[joint]?.distance(row[parent]?))), 0.5);
        Some(measured / rest.position(joint).distance(rest.position(parent)))
            .filter(|growth| growth.is_normal())
    };
    let below = root + 1..rest.skeleton().branch(root).end;
    let typical =
        Some(quantile(below.clone().filter_map(growth), 0.5)).filter(|&growth| growth > 0.0).unwrap_or(1.0);
    rest.changed(|locals, _| below.for_each(|joint| locals[joint].offset *= growth(joint).unwrap_or(typical)))
}

/// The roll of the bone above a hinge that lets the hinge bend towards its own handle.
fn roll_for_hinge(pose: &Pose, joint: usize, hinge: usize, beyond: DVec3) -> Option<DQuat> {
    let Freedom::Hinge { axis, limits } = pose.joint(hinge).socket.freedom else { return None };
    let bone = (pose.position(hinge) - pose.position(joint)).try_normalize()?;
    let own = pose.rotation(hinge) * axis * if limits.high >= -limits.low { 1.0 } else { -1.0 };
    let wanted = bone.cross((beyond - pose.position(hinge)).try_normalize()?);
    // A straight limb says nothing of its roll.
    let angle = signed_angle(bone, own, wanted) * ease(wanted.length() / 0.2);
    Some(DQuat::from_axis_angle(bone, angle))
}

fn fitted(rest: &Pose, root: usize, handles: &[Vec<usize>], row: &[Option<DVec3>]) -> Pose {
    let seen = |pose: &Pose, joints: &[usize]| -> Vec<(DVec3, DVec3)> {
        joints.iter().filter_map(|&joint| Some((pose.position(joint), row[joint]?))).collect()
    };
    let centres = |pairs: &[(DVec3, DVec3)]| {
        let share = 1.0 / pairs.len().max(1) as f64;
        let add =
            |sums: (DVec3, DVec3), &(from, to): &(DVec3, DVec3)| (sums.0 + from * share, sums.1 + to * share);
        pairs.iter().fold((DVec3::ZERO, DVec3::ZERO), add)
    };
    let trunk = seen(rest, &[&handles[root][..], &[root]].concat());
    let (from, to) = centres(&trunk);
    let turn = best_turn(&trunk.iter().map(|pair| (pair.0 - from, pair.1 - to)).collect::<Vec<_>>());
    let shift = row[root].map_or(to - turn * from, |place| place - turn * rest.position(root));
    let mut pose = carried(rest, &[root], turn, shift);

    let body = rest.skeleton().branch(root);
    for joint in body.clone().skip(1).filter(|&joint| !handles[joint].is_empty()) {
        let pivot = pose.position(joint);
        let levers: Vec<_> =
            seen(&pose, &handles[joint]).into_iter().map(|(from, to)| (from - pivot, to - pivot)).collect();
        pose = swung(&pose, joint, best_turn(&levers));
        if let [hinge] = handles[joint][..]
            && let Some(beyond) = handles[hinge].first().and_then(|&next| row[next])
            && let Some(roll) = roll_for_hinge(&pose, joint, hinge, beyond)
        {
            pose = swung(&pose, joint, roll);
        }
    }
    let (from, to) = centres(&seen(&pose, &body.collect::<Vec<_>>()));
    carried(&pose, &[root], DQuat::IDENTITY, to - from)
}

impl Markers {
    /// `map` pairs markers with joints; the others are paired by name.
    pub fn fit(&self, rest: &Arc<Pose>, map: &[Pairing], resize: bool) -> Edited<Take> {
        let names: Vec<String> =
            self.trajectories.iter().map(|trajectory| plain_name(&trajectory.name)).collect();
        let namesake = |joint: usize| {
            let written = &rest.joint(joint).name;
            let (name, is_first) =
                (plain_name(written), rest.skeleton().named(written).first() == Some(&joint));
            let marker = names.iter().position(|other| is_first && *other == name)?;
            map.iter().all(|pair| pair.0 != Some(marker)).then_some(marker)
        };
        let mut markers: Vec<Option<usize>> = (0..rest.locals().len()).map(namesake).collect();
        for (marker, joint) in map.iter().filter_map(|&(marker, joint)| Some((marker, joint?))) {
            markers[joint] = marker;
        }
        let is_seen = |marker: usize| self.trajectories[marker].places.iter().any(Option::is_some);
        let is_marked: Vec<bool> = markers.iter().map(|marker| marker.is_some_and(is_seen)).collect();
        let marked: Vec<usize> = (0..markers.len()).filter(|&joint| is_marked[joint]).collect();
        let Some(root) = common_ancestor(rest.skeleton(), &marked).filter(|_| marked.len() >= 2) else {
            return refuse(
                "fewer than two markers are named like joints of one figure",
                "pair them with `map: [(from: \"LKNE\", to: \"LeftLeg\"), ...]`",
            );
        };

        let whole = self.filled(f64::INFINITY);
        let step = (self.duration() / (self.times.len().max(2) - 1) as f64).max(1.0 / 240.0);
        let row =
            |time| markers.iter().map(|marker| whole.place(&whole.trajectories[(*marker)?], time)).collect();
        let rows: Vec<Vec<Option<DVec3>>> = Take::times(rest, self.duration(), step)?.map(row).collect();
        let rest = if resize { Arc::new(resized(rest, &rows, root)) } else { rest.clone() };
        let handles: Vec<Vec<usize>> =
            (0..markers.len()).map(|joint| handles(&rest, joint, &is_marked)).collect();
        let poses = rows.iter().map(|row| Arc::new(fitted(&rest, root, &handles, row))).collect();
        Ok(Take::new(rest, poses, self.duration()))
    }
}
