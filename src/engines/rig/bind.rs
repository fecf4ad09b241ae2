//! Binds shapes, drawn about a skeleton at rest, to its bones.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Bone, Influence, Joint, Pose, Skin};
use crate::geometry::Mesh;
use crate::geometry::shapes::sliced;

const PER_VERTEX: usize = 4;

/// `mesh`, placed by `transform` in the figure's space, and cut into about `slices` for the length of a bone.
pub(crate) fn pliable(mesh: &Mesh, transform: DAffine3, rest: &Pose, slices: f64) -> Mesh {
    let length =
        |(index, joint): (usize, &Joint)| Some(rest.position(joint.parent?).distance(rest.position(index)));
    let lengths = rest.skeleton().joints().iter().enumerate().filter_map(length);
    let lengths: Vec<f64> = lengths.filter(|&length| length > 0.0).collect();
    let spacing = lengths.iter().sum::<f64>() / lengths.len() as f64 / slices;
    let axes = transform.matrix3;
    let stretch = DVec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
    sliced(mesh, (spacing / stretch).as_vec3()).transformed(transform)
}

/// Weighs each vertex by how near it is to each bone.
pub(crate) fn automatic(mesh: &Mesh, rest: &Pose) -> Skin {
    let segments = segments(rest);
    let weigh = |weights: &mut Vec<f64>, position: &glam::Vec3| {
        weights.fill(0.0);
        segments.iter().for_each(|&(joint, ends)| weights[joint] += nearness(position.as_dvec3(), ends));
        // Lowering all by a little, and not just dropping the faint ones, leaves no step in the surface.
        let floor = 0.02 * weights.iter().copied().fold(0.0, f64::max);
        weights.iter_mut().for_each(|weight| *weight -= floor);
        heaviest(weights)
    };
    skin(mesh.positions.par_iter().map_init(|| vec![0.0; rest.locals().len()], weigh).collect(), rest)
}

/// A vertex's influences, from one weight for each joint.
pub(crate) fn heaviest(weights: &[f64]) -> [Influence; PER_VERTEX] {
    let most = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let mut kept = [Influence::default(); PER_VERTEX];
    for (bone, weight) in weights.iter().map(|weight| (weight / most) as f32).enumerate() {
        if let Some(rank) = kept.iter().position(|other| weight > other.weight) {
            kept[rank..].rotate_right(1);
            kept[rank] = Influence { bone: bone as u32, weight };
        }
    }
    kept
}

/// The skin whose bones are all the joints of `rest`.
pub(crate) fn skin(vertices: Vec<[Influence; PER_VERTEX]>, rest: &Pose) -> Skin {
    let bone = |joint: usize| Bone { joint, inverse_bind: rest.placed()[joint].transform.inverse() };
    Skin::new((0..rest.locals().len()).map(bone).collect(), vertices.into_flattened(), PER_VERTEX)
}

/// The stretches of bone that each joint carries: one to each child, or for an end, its own bone continued.
fn segments(rest: &Pose) -> Vec<(usize, [DVec3; 2])> {
    let mut segments = Vec::new();
    for (index, joint) in rest.skeleton().joints().iter().enumerate() {
        let Some(parent) = joint.parent else { continue };
        let (from, to) = (rest.position(parent), rest.position(index));
        if from != to {
            segments.push((parent, [from, to]));
            if rest.skeleton().children(index).is_empty() {
                segments.push((index, [to, to + (to - from) / 2.0]));
            }
        }
    }
    segments
}

/// The integral along the bone of distance⁻⁶. Unlike the distance to its nearest point, this passes evenly from
/// one bone to the next, over a width that follows the limb's thickness.
fn nearness(point: DVec3, [from, to]: [DVec3; 2]) -> f64 {
    let direction = (to - from).normalize();
    let (start, end) = ((from - point).dot(direction), (to - point).dot(direction));
    // A little thickness keeps the formula accurate on the bone's own line.
    let thickness = 0.01 * (start.abs() + end.abs());
    let square = (from - point - direction * start).length_squared() + thickness * thickness;
    let radius = square.sqrt();
    let integral = |along: f64| {
        let slope = along / radius;
        let fade = 1.0 / (1.0 + slope * slope);
        slope * fade * (2.0 * fade + 3.0) + 3.0 * libm::atan(slope)
    };
    (integral(end) - integral(start)) / (square * square * radius)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;
    use std::sync::Arc;

    use glam::{DQuat, Vec3};

    use super::*;
    use crate::engines::rig::{Skeleton, Skinning};
    use crate::geometry::shapes::{Solid, is_watertight};

    /// A square bar of width 1 round two bones of length 4 along y, with its upper half twisted by `angle`.
    fn twisted_bar(angle: f64, skinning: Skinning) -> Mesh {
        let joints = (0..3_usize)
            .map(|index| Joint::free("", index.checked_sub(1), DVec3::Y * 4.0 * f64::from(index > 0)));
        let rest = Pose::rest(Arc::new(Skeleton::new(joints.collect(), Vec::new(), Vec::new())));
        let placed =
            DAffine3::from_scale(DVec3::new(1.0, 8.0, 1.0)) * DAffine3::from_translation(DVec3::Y / 2.0);
        let bar = pliable(&Solid::Cube.mesh(), placed, &rest, 12.0);
        assert!(is_watertight(&bar));
        let pose = rest.changed(|locals, _| locals[1].turn.rotation = DQuat::from_rotation_y(angle));
        automatic(&bar, &rest).deform(&bar, &pose, skinning)
    }

    #[test]
    fn a_twist_pinches_linear_skin_alone() {
        let waist = |skinning| {
            let bar = twisted_bar(2.0, skinning);
            let ring = bar.positions.iter().filter(|position| (position.y - 4.0).abs() < 1e-3);
            f64::from(ring.map(|position| position.with_y(0.0).length()).fold(0.0, f32::max)) / 0.5_f64.sqrt()
        };
        // Halfway between two points of a circle lies the middle of their chord.
        assert!((waist(Skinning::Linear) - libm::cos(1.0)).abs() < 1e-3);
        assert!((waist(Skinning::DualQuaternion) - 1.0).abs() < 1e-4);
        assert!((waist(Skinning::Rigid) - 1.0).abs() < 1e-4);
    }

    #[test]
    fn the_ends_follow_their_own_bones_alone() {
        let [straight, twisted] =
            [0.0, FRAC_PI_2].map(|angle| twisted_bar(angle, Skinning::Linear).positions);
        for (from, to) in straight.iter().zip(&twisted).filter(|(from, _)| (from.y - 4.0).abs() > 2.0) {
            let expected = if from.y < 4.0 { *from } else { Vec3::new(from.z, from.y, -from.x) };
            assert!(to.distance(expected) < 1e-5, "{from} went to {to}");
        }
    }
}
