//! Divides a figure into rigid segments. Fingers, toes and joints with no length ride with their parents.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use crate::engines::physics::RigidTransform;
use crate::engines::rig::editing::{Anatomy, common_ancestor};
use crate::engines::rig::{Pose, Skin, Skinning};
use crate::geometry::shapes::Solid;
use crate::geometry::{Bounds, Mesh};
use crate::scene::Piece;

/// The shortest segment, as a share of the figure's size: of a loaded rig, which has many small joints, and of
/// a script's, whose every joint is meant.
const SHORTEST: (f64, f64) = (0.07, 0.01);
/// As shares of the figure's size: the radius of a bare bone, and what is added all round a shape.
const PADDING: (f64, f64) = (0.024, 0.002);

pub(super) struct RigidSegment {
    pub joint: usize,
    /// An earlier segment.
    pub parent: Option<usize>,
    /// In its joint's own space, unscaled. It is closed and has no faces, and so collides as its hull.
    pub piece: Piece,
}

pub(super) fn place_of(pose: &Pose, joint: usize) -> RigidTransform {
    RigidTransform { position: pose.position(joint), rotation: pose.rotation(joint).normalize() }
}

/// None, if the figure has no size.
pub(super) fn segments(pose: &Pose, anatomy: &Anatomy) -> Vec<RigidSegment> {
    let (skeleton, vertices) = (pose.skeleton(), vertices_by_joint(pose));
    let joints = skeleton.joints();
    let fleshed = (0..joints.len()).filter(|joint| !vertices[*joint].is_empty());
    let needed: Vec<usize> = fleshed.chain(anatomy.hips).collect();
    let inside = skeleton.branch_or_all(common_ancestor(skeleton, &needed));
    let ends = inside.clone().map(|joint| pose.position(joint));
    let size = Bounds::of(ends.chain(vertices.iter().flatten().copied())).size().max_element();
    if size <= 0.0 {
        return Vec::new();
    }
    let parent = |joint: usize| joints[joint].parent.filter(|parent| inside.contains(parent));
    let shortest = size * if skeleton.is_loaded { SHORTEST.0 } else { SHORTEST.1 };

    // From the tips inwards, a joint starts a segment once enough hangs on it.
    let (mut starts, mut extents) = (vec![false; joints.len()], vec![0.0_f64; joints.len()]);
    // A bare joint of a model lies inside some other's shape, which would not bend with it.
    let is_model = skeleton.is_loaded && vertices.iter().any(|points| !points.is_empty());
    let mut is_bare: Vec<bool> = vertices.iter().map(|points| is_model && points.is_empty()).collect();
    for joint in inside.clone().rev() {
        let here = pose.position(joint);
        let own = vertices[joint].iter().fold(extents[joint], |most, point| most.max(point.distance(here)));
        let Some(above) = parent(joint) else {
            starts[joint] = true;
            continue;
        };
        let bone = here.distance(pose.position(above));
        let is_strut = skeleton.is_loaded && bone < SHORTEST.1 * size && skeleton.children(above).len() > 1;
        starts[joint] = own >= shortest && !is_strut && !is_bare[joint];
        is_bare[above] &= starts[joint] || is_bare[joint];
        extents[above] = extents[above].max(bone + if starts[joint] { 0.0 } else { own });
    }

    let (mut owners, mut found) =
        (vec![0; joints.len()], Vec::<(usize, Option<usize>, [Vec<DVec3>; 2])>::new());
    for joint in inside.clone() {
        let above = parent(joint).map(|above| owners[above]);
        if starts[joint] {
            found.push((joint, above, Default::default()));
        }
        owners[joint] = above.filter(|_| !starts[joint]).unwrap_or(found.len() - 1);
        for segment in above.into_iter().chain([owners[joint]]) {
            found[segment].2[0].push(pose.position(joint));
        }
        found[owners[joint]].2[1].extend(&vertices[joint]);
    }
    let directions = directions();
    let segment = |(joint, parent, [bones, vertices]): (usize, Option<usize>, [Vec<DVec3>; 2])| {
        let (points, padding) = if vertices.is_empty() { (bones, PADDING.0) } else { (vertices, PADDING.1) };
        let inward = place_of(pose, joint).inverse();
        let points: Vec<DVec3> = points.into_iter().map(|point| inward.apply(point)).collect();
        RigidSegment { joint, parent, piece: padded_hull(&points, padding * size, &directions) }
    };
    found.into_iter().map(segment).collect()
}

/// The vertices that each joint moves most.
fn vertices_by_joint(pose: &Pose) -> Vec<Vec<DVec3>> {
    let mut vertices = vec![Vec::new(); pose.locals().len()];
    for part in pose.skeleton().drawn_parts() {
        let (mesh, transform) = match &part.skin {
            // Skinning the whole mesh would use rayon, which a birth must not.
            Some(_) => (part.mesh.clone(), DAffine3::IDENTITY),
            None => part.posed(pose, Skinning::Rigid),
        };
        for (vertex, position) in mesh.positions.iter().enumerate() {
            let heaviest = |skin: &Skin| Some(skin.bones[skin.influences(vertex).next()?.bone as usize]);
            let (joint, transform) = match part.skin.as_deref().and_then(heaviest) {
                Some(bone) => (bone.joint, pose.placed()[bone.joint].transform * bone.inverse_bind),
                None => (part.joint, transform),
            };
            vertices[joint].push(transform.transform_point3(position.as_dvec3()));
        }
    }
    vertices
}

/// Those of the vertices of a coarse sphere.
pub(super) fn directions() -> Vec<DVec3> {
    let sphere = Solid::Sphere { segments: 12 }.mesh();
    let mut directions: Vec<DVec3> = Vec::new();
    for direction in sphere.positions.iter().map(|position| position.as_dvec3().normalize()) {
        if directions.iter().all(|known| known.distance(direction) > 0.01) {
            directions.push(direction);
        }
    }
    directions
}

/// The furthest of the points in each direction, moved out by `padding`.
pub(super) fn padded_hull(points: &[DVec3], padding: f64, directions: &[DVec3]) -> Piece {
    let furthest = |direction: &DVec3| {
        let point = points.iter().max_by(|a, b| a.dot(*direction).total_cmp(&b.dot(*direction)));
        (point.copied().unwrap_or_default() + padding * direction).as_vec3()
    };
    let normals = directions.iter().map(|direction| direction.as_vec3()).collect();
    let mesh = Mesh::new(directions.iter().map(furthest).collect(), normals, Vec::new());
    Piece { mesh: Arc::new(Mesh { closed: true, ..mesh }), transform: DAffine3::IDENTITY, solid: None }
}
