//! Turns an OBJ file's faces into triangles, with normals where it gives none.

use std::collections::BTreeMap;

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::{Corner, Face, Geometry, Smoothing};
use crate::geometry::Mesh;
use crate::geometry::shapes::{Shading, polyhedron};

/// The cosine of 50 degrees: where the file does not say, faces that differ by more meet at an edge.
const CREASE: f32 = 0.643;
/// A point of more faces than this is the tip of a fan, and stays sharp.
const MOST_NEIGHBOURS: usize = 256;

pub(super) fn by_material(geometry: &Geometry, materials: usize) -> Vec<Mesh> {
    let facet = |face: &Face| {
        let points: Vec<DVec3> = face.corners.iter().map(|corner| geometry.points[corner.point]).collect();
        let Mesh { normals, triangles, .. } =
            polyhedron(&points, &[(0..points.len() as u32).collect()], Shading::Flat);
        // Corners in a line give no triangle, but every program counts n - 2 for a face of n corners.
        let mut triangles = triangles.to_vec();
        triangles.resize(triangles.len().max(points.len() - 2), [0; 3]);
        (normals[0], triangles)
    };
    let facets: Vec<(Vec3, Vec<[u32; 3]>)> = geometry.faces.iter().map(facet).collect();
    let mut faces_at = vec![Vec::new(); geometry.points.len()];
    for (index, face) in geometry.faces.iter().enumerate() {
        face.corners.iter().for_each(|corner| faces_at[corner.point].push(index));
    }
    let normal_at = |face: usize, corner: &Corner| {
        let (own, smoothing) = (facets[face].0, geometry.faces[face].smoothing);
        let given =
            corner.normal.map(|normal| geometry.normals[normal]).filter(|&normal| normal != Vec3::ZERO);
        if given.is_some() || smoothing == Smoothing::Off || faces_at[corner.point].len() > MOST_NEIGHBOURS {
            return given.unwrap_or(own);
        }
        let alike = faces_at[corner.point].iter().filter(|&&it| geometry.faces[it].smoothing == smoothing);
        let blends = |normal: &Vec3| smoothing != Smoothing::Unsaid || normal.dot(own) > CREASE;
        alike.map(|&other| facets[other].0).filter(blends).sum::<Vec3>().normalize_or(own)
    };

    let mut groups = vec![Vec::new(); materials];
    geometry.faces.iter().enumerate().for_each(|(index, face)| groups[face.material].push(index));
    let mesh = |faces: &Vec<usize>| {
        let (mut vertices, mut known, mut triangles) = (Vec::new(), BTreeMap::new(), Vec::new());
        for &face in faces {
            let mut vertex = |corner: &Corner| {
                let normal = normal_at(face, corner);
                let key = (corner.point, corner.uv, normal.to_array().map(f32::to_bits));
                *known.entry(key).or_insert_with(|| {
                    vertices.push((*corner, normal));
                    vertices.len() as u32 - 1
                })
            };
            let own: Vec<u32> = geometry.faces[face].corners.iter().map(&mut vertex).collect();
            triangles
                .extend(facets[face].1.iter().map(|triangle| triangle.map(|corner| own[corner as usize])));
        }
        let (corners, normals): (Vec<Corner>, Vec<Vec3>) = vertices.into_iter().unzip();
        let positions = corners.iter().map(|corner| geometry.points[corner.point].as_vec3()).collect();
        let mut mesh = Mesh::new(positions, normals, triangles);
        if corners.iter().any(|corner| corner.uv.is_some()) {
            mesh.uvs =
                corners.iter().map(|corner| corner.uv.map_or(Vec2::ZERO, |uv| geometry.uvs[uv])).collect();
        }
        if !geometry.colors.is_empty() {
            let color = |corner: &Corner| *geometry.colors.get(corner.point).unwrap_or(&Vec4::ONE);
            mesh.colors = corners.iter().map(color).collect();
        }
        mesh
    };
    groups.iter().map(mesh).collect()
}
