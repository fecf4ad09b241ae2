//! Writes poses as BVH, with every joint where the poses have it.
//!
//! BVH has no rest rotations and no scales. So each joint's axes are taken to lie along the figure's at rest,
//! and a joint that does not keep its place on its parent gets position channels.

use std::fmt::Write;
use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::END_SUFFIX;
use crate::engines::rig::{Pose, make_unique, wrapped};
use crate::geometry::rotation::{EulerOrder, to_euler};

/// One joint of the file.
#[derive(Default)]
struct WrittenJoint {
    name: String,
    depth: usize,
    is_leaf: bool,
    offset: DVec3,
    /// On its parent, in each frame.
    motion: Vec<(DVec3, DQuat)>,
    slides: bool,
    is_end_site: bool,
}

/// There is at least one pose, and their skeletons match.
pub(crate) fn write(poses: &[Arc<Pose>], frame_time: f64) -> String {
    let entries = entries(poses);
    let mut text = "HIERARCHY\n".to_owned();
    for (index, entry) in entries.iter().enumerate() {
        let indent = indentation(entry.depth);
        let heading = match entry {
            WrittenJoint { is_end_site: true, .. } => "End Site".to_owned(),
            WrittenJoint { depth: 0, name, .. } => format!("ROOT {name}"),
            WrittenJoint { name, .. } => format!("JOINT {name}"),
        };
        let offset = entry.offset.to_array().map(number).join(" ");
        let _ = write!(text, "{indent}{heading}\n{indent}{{\n{indent}\tOFFSET {offset}\n");
        if !entry.is_end_site {
            let positions = if entry.slides { "6 Xposition Yposition Zposition" } else { "3" };
            let _ = writeln!(text, "{indent}\tCHANNELS {positions} Zrotation Xrotation Yrotation");
            if entry.is_leaf {
                text +=
                    &format!("{indent}\tEnd Site\n{indent}\t{{\n{indent}\t\tOFFSET 0 0 0\n{indent}\t}}\n");
            }
        }
        for depth in (entries.get(index + 1).map_or(0, |next| next.depth)..=entry.depth).rev() {
            let _ = writeln!(text, "{}}}", indentation(depth));
        }
    }

    let _ = write!(text, "MOTION\nFrames: {}\nFrame Time: {frame_time}\n", poses.len());
    let zxy = EulerOrder::from_index(EulerOrder::NAMES.iter().position(|&name| name == "zxy").unwrap_or(0));
    let mut angles = vec![DVec3::ZERO; entries.len()];
    for frame in 0..poses.len() {
        let mut row = Vec::new();
        for (entry, angles) in entries.iter().zip(&mut angles).filter(|(entry, _)| !entry.is_end_site) {
            let (position, rotation) = entry.motion[frame];
            if entry.slides {
                row.extend(position.to_array().map(number));
            }
            *angles = nearest_spelling(to_euler(rotation, zxy, true), *angles);
            row.extend([angles.z, angles.x, angles.y].map(|angle| number(angle.to_degrees())));
        }
        let _ = writeln!(text, "{}", row.join(" "));
    }
    text
}

fn entries(poses: &[Arc<Pose>]) -> Vec<WrittenJoint> {
    let skeleton = poses[0].skeleton();
    let (joints, rest) = (skeleton.joints(), Pose::rest(skeleton.clone()));
    let size =
        (0..joints.len()).map(|joint| rest.position(joint).distance(rest.position(0))).fold(0.0, f64::max);
    let place = |pose: &Pose, joint: Option<usize>| match joint {
        Some(joint) => {
            (pose.position(joint), pose.placed()[joint].rotation * rest.placed()[joint].rotation.conjugate())
        }
        None => (DVec3::ZERO, DQuat::IDENTITY),
    };

    let mut entries = Vec::new();
    // Many programs read only one ROOT.
    if joints.iter().filter(|joint| joint.parent.is_none()).count() != 1 {
        let (name, motion) = ("root".to_owned(), vec![(DVec3::ZERO, DQuat::IDENTITY); poses.len()]);
        let is_leaf = joints.is_empty();
        entries.push(WrittenJoint { name, is_leaf, motion, slides: true, ..WrittenJoint::default() });
    }
    let first = entries.len();
    for (index, joint) in joints.iter().enumerate() {
        let on_parent = |pose: &Pose| {
            let ((position, rotation), (origin, axes)) =
                (place(pose, Some(index)), place(pose, joint.parent));
            (axes.conjugate() * (position - origin), axes.conjugate() * rotation)
        };
        let motion: Vec<_> = poses.iter().map(|pose| on_parent(pose)).collect();
        let offset = on_parent(&rest).0;
        let depth = joint.parent.map_or(first, |parent| entries[first + parent].depth + 1);
        let slides = depth == 0 || motion.iter().any(|(position, _)| position.distance(offset) > 1e-6 * size);
        let is_leaf = skeleton.children(index).is_empty();
        let is_named_as_end = |parent: usize| {
            skeleton.children(parent).len() == 1
                && joint.name.strip_suffix(END_SUFFIX) == Some(&joints[parent].name)
        };
        let is_still = !slides && motion.iter().all(|(_, rotation)| rotation.xyz().length() < 1e-9);
        let is_end_site = is_leaf && is_still && joint.parent.is_some_and(is_named_as_end);
        // Most readers end a name at a space.
        let ends_name = |letter: char| letter.is_whitespace() || letter.is_control() || "{}".contains(letter);
        let name =
            if joint.name.is_empty() { "joint".to_owned() } else { joint.name.replace(ends_name, "_") };
        entries.push(WrittenJoint { name, depth, is_leaf, offset, motion, slides, is_end_site });
    }
    make_unique(entries.iter_mut().rev().take(joints.len()).rev().map(|entry| &mut entry.name));
    if first == 1 {
        make_unique(entries.iter_mut().rev().map(|entry| &mut entry.name));
    }
    entries
}

/// Of the angles that give one rotation, those nearest to the row before: programs blend rows angle by angle.
fn nearest_spelling(angles: DVec3, before: DVec3) -> DVec3 {
    use std::f64::consts::PI;
    let over_the_pole = DVec3::new(PI - angles.x, angles.y + PI, angles.z + PI);
    let [plain, other] = [angles, over_the_pole].map(|angles| (angles - before).map(wrapped));
    before + if other.length() < plain.length() { other } else { plain }
}

/// Single precision, which is what readers keep, in as few digits as that takes and with no exponent.
fn number(value: f64) -> String {
    if value.abs() < 1e-10 { "0".to_owned() } else { (value as f32).to_string() }
}

/// Bounded, or the file of a long chain would be mostly tabs.
fn indentation(depth: usize) -> String {
    "\t".repeat(depth.min(32))
}
