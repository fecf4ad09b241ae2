//! A plain convex solid, such as a box or a pyramid, as the planes of its faces.

use glam::{Vec3, Vec4};

use crate::geometry::Mesh;
use crate::render::lanes::{LANES, LaneRow};

/// More are not worth searching for sixteen planes.
const MOST_TRIANGLES: usize = 64;

pub(crate) struct Hull {
    /// Outwards, a lane each.
    pub normals: [LaneRow; 3],
    /// From the centre of the mesh's bounds.
    pub distances: LaneRow,
    pub count: usize,
}

impl Hull {
    /// `None` unless the mesh is the whole surface of such a solid.
    pub(super) fn of(mesh: &Mesh) -> Option<Hull> {
        if !mesh.closed || mesh.triangles.len() > MOST_TRIANGLES {
            return None;
        }
        // In a box of side 1, so that what is flat is judged as finely as the rest.
        let (center, size) =
            (mesh.bounds.min.midpoint(mesh.bounds.max).as_vec3(), mesh.bounds.size().as_vec3());
        let point = |vertex: u32| (mesh.positions[vertex as usize] - center) / size;
        let (mut planes, mut opening) = (Vec::<Vec4>::new(), Vec3::ZERO);
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(point);
            let normal = (b - a).cross(c - a).try_normalize()?;
            let plane = normal.extend(normal.dot(a));
            opening += (b - a).cross(c - a);
            if !planes.iter().any(|known| known.abs_diff_eq(plane, 1e-5)) {
                planes.push(plane);
            }
        }
        let is_inside =
            |&vertex: &u32| planes.iter().all(|plane| plane.truncate().dot(point(vertex)) < plane.w + 1e-5);
        let is_solid = opening.length() < 1e-5 && mesh.triangles.as_flattened().iter().all(is_inside);
        let part = |part: usize, scale: f32| {
            LaneRow(std::array::from_fn(|lane| planes[lane % planes.len()][part] / scale))
        };
        (is_solid && (4..=LANES).contains(&planes.len())).then(|| Hull {
            normals: [0, 1, 2].map(|axis| part(axis, size[axis])),
            distances: part(3, 1.0),
            count: planes.len(),
        })
    }
}
