//! A pose as it was drawn, and the bones that stand in for a skeleton with no shapes.

use std::sync::{Arc, LazyLock};

use glam::{DAffine3, DVec3};

use super::editing::Anatomy;
use super::{Part, Pose, Skinning};
use crate::geometry::rotation::rotation_between;
use crate::geometry::shapes::Solid;
use crate::geometry::{Bounds, Mesh};

/// What an export needs to keep a drawn figure's joints and skins.
#[derive(Clone, Debug)]
pub(crate) struct Figure {
    pub pose: Arc<Pose>,
    /// From the figure's space to the world.
    pub transform: DAffine3,
    /// Drawn as one instance each, from `first_instance` on.
    pub parts: Arc<[Part]>,
    pub first_instance: usize,
    pub skinning: Skinning,
}

/// The figures of a frame so far, if an export has asked for them.
#[derive(Default)]
pub(crate) struct DrawnFigures(pub Option<Vec<Figure>>);

static ROD_AND_BALL: LazyLock<[Arc<Mesh>; 2]> = LazyLock::new(|| {
    [Solid::Cylinder { segments: 12 }, Solid::Sphere { segments: 16 }].map(|solid| Arc::new(solid.mesh()))
});

/// A rod for each bone and a ball of `joint_color` for each joint, as thick as suits the figure's size.
pub(crate) fn bones(pose: &Pose, joint_color: Option<[f32; 4]>) -> Arc<[Part]> {
    let (joints, rest) = (pose.skeleton().joints(), pose.at_rest());
    let rods = Anatomy::of(pose).bones(pose.skeleton());
    let bounds = Bounds::of(
        rods.iter().flat_map(|&(joint, parent)| [joint, parent]).map(|joint| rest.position(joint)),
    );
    let bounds = if rods.is_empty() {
        Bounds::of((0..joints.len()).map(|joint| rest.position(joint)))
    } else {
        bounds
    };
    let size = Some(bounds.size().max_element()).filter(|&size| size > 0.0).unwrap_or(1.0);
    // Scaling the root scales the whole figure, as a ragdoll's `scale` does.
    let growth = |root: usize| (pose.locals()[root].scale / rest.locals()[root].scale).abs().max_element();
    let growth = (0..joints.len()).map(growth).next().filter(|growth| growth.is_finite()).unwrap_or(1.0);
    // Parts ride on joints, whose own scales must not thicken them.
    let part = |mesh: &Arc<Mesh>, joint: usize, placed: DAffine3| {
        let transform = pose.placed()[joint].transform.inverse() * placed;
        transform.is_finite().then(|| Part { transform, ..Part::plain(mesh.clone(), joint) })
    };
    let [rod, ball] = &*ROD_AND_BALL;
    let (mut parts, mut radii) = (Vec::new(), vec![0.0_f64; joints.len()]);
    for (joint, parent) in rods {
        let radius = (0.016 * size).min(0.16 * rest.position(parent).distance(rest.position(joint)));
        if radius > 0.0 {
            let (from, to, facing) = (pose.position(parent), pose.position(joint), pose.rotation(parent));
            let rotation = facing * rotation_between(DVec3::Y, facing.conjugate() * (to - from));
            let scale = DVec3::new(growth * radius, from.distance(to), growth * radius);
            let placed = DAffine3::from_scale_rotation_translation(scale, rotation, from.midpoint(to));
            parts.extend(part(rod, parent, placed));
            [joint, parent].into_iter().for_each(|end| radii[end] = radii[end].max(radius));
        }
    }
    if parts.is_empty() {
        radii.fill(0.05 * size);
    }
    for (joint, radius) in radii.into_iter().enumerate().filter(|&(_, radius)| radius > 0.0) {
        let (scale, rotation) = (DVec3::splat(1.45 * growth * radius), pose.rotation(joint));
        let placed = DAffine3::from_scale_rotation_translation(scale, rotation, pose.position(joint));
        parts.extend(part(ball, joint, placed).map(|part| Part { color: joint_color, ..part }));
    }
    parts.into()
}
