//! Makes a part of each material's faces in each node's mesh, with its skin.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use glam::{DAffine3, Vec2, Vec3};
use ufbx::{BlendChannel, MeshPart, Node, SkinDeformer};

use super::materials::{Coating, Coatings};
use super::nodes::{Tree, geometric_transform};
use super::{Reading, shapes, vector};
use crate::engines::rig::{Bone, Influence, Label, Morph, Part, Skin, Target};
use crate::geometry::Mesh;
use crate::geometry::color::Color;
use crate::geometry::shapes::{cluster, is_watertight};
use crate::io::formats::model::{ReadResult, Report};

/// About what a corner of a triangle takes while its mesh is made.
const NUMBERS_PER_CORNER: usize = 4;
/// Splitting a face into triangles takes up to the square of its corners.
const MOST_CORNERS: u32 = 20_000;

#[derive(Default)]
pub(super) struct Surfaces<'a> {
    pub parts: Vec<Part>,
    pub morphs: Vec<Morph>,
    /// One for each morph.
    pub channels: Vec<&'a BlendChannel>,
}

/// One material's faces, which every node that shows them alike shares.
struct Piece {
    mesh: Arc<Mesh>,
    /// Which of the file's points each vertex is.
    points: Vec<u32>,
    targets: Vec<Target>,
    label: Option<Arc<Label>>,
}

pub(super) fn read<'a>(
    reading: &Reading<'a>,
    tree: &Tree<'a>,
    report: &mut Report,
) -> ReadResult<Surfaces<'a>> {
    let (mut all, mut coatings) = (Surfaces::default(), Coatings::default());
    let (mut morphs_of, mut pieces) = (BTreeMap::new(), BTreeMap::new());
    for &node in &tree.nodes {
        let Some(mesh) = node.mesh.as_deref() else { continue };
        if let Entry::Vacant(entry) = morphs_of.entry(mesh.element.typed_id) {
            let first = all.morphs.len();
            for deformer in &mesh.blend_deformers {
                reading.spend(&mesh.element, size_of::<Morph>() * deformer.channels.len())?;
                for channel in &deformer.channels {
                    all.morphs.push(shapes::morph(deformer, channel, all.morphs.len() - first));
                    all.channels.push(channel);
                }
            }
            entry.insert(first..all.morphs.len());
        }
        let transform = geometric_transform(node);
        if !transform.is_finite() {
            return Err(reading.fault(&node.element, "its geometric transform is not finite"));
        }
        for faces in mesh.material_parts.iter().filter(|faces| faces.num_triangles > 0) {
            let material = node.materials.get(faces.index as usize).map(|it| &**it);
            let coating = material.map(|material| coatings.read(reading, material, report));
            let key = (mesh.element.typed_id, faces.index, material.map(|it| it.element.typed_id));
            if let Entry::Vacant(entry) = pieces.entry(key) {
                let (surface, points) = surface(reading, mesh, faces, coating.as_ref())?;
                let mut targets = Vec::new();
                for morph in morphs_of[&mesh.element.typed_id].clone() {
                    targets.extend(shapes::targets(
                        reading,
                        (morph, all.channels[morph]),
                        &surface,
                        &points,
                    )?);
                }
                let label = Label::of([&*mesh.element.name, material.map_or("", |it| &it.element.name)]);
                entry.insert(Piece { mesh: Arc::new(surface), points, targets, label });
            }
            let piece = &pieces[&key];
            reading.spend(&node.element, size_of::<Part>() / size_of::<f64>() + 8 * piece.targets.len())?;
            let deformer = mesh.skin_deformers.iter().find(|skin| skin.max_weights_per_vertex > 0);
            let skin = deformer.map(|it| skin(reading, tree, node, it, &piece.points)).transpose()?;
            let is_colored = !piece.mesh.colors.is_empty();
            let (color, material) = coating.map(|it| (it.color, it.material)).unzip();
            all.parts.push(Part {
                transform: if skin.is_some() { DAffine3::IDENTITY } else { transform },
                skin,
                targets: piece.targets.clone(),
                color: color.or(is_colored.then_some([1.0; 4])),
                material,
                label: piece.label.clone(),
                is_hidden: !tree.is_shown(node),
                ..Part::plain(piece.mesh.clone(), tree.body(node))
            });
        }
    }
    Ok(all)
}

/// The triangles, and which of the file's points each of their vertices is.
fn surface(
    reading: &Reading,
    mesh: &ufbx::Mesh,
    faces: &MeshPart,
    coating: Option<&Coating>,
) -> ReadResult<(Mesh, Vec<u32>)> {
    reading.spend(&mesh.element, 3 * NUMBERS_PER_CORNER * faces.num_triangles)?;
    let sets = [0, 1].map(|at| {
        let name = coating.and_then(|it| it.uv_sets.get(at));
        let named = mesh.uv_sets.iter().find(|set| name.is_some_and(|name| *set.name == **name));
        Some(named.map_or(&mesh.vertex_uv, |set| &set.vertex_uv))
            .filter(|it| it.exists && (at == 0 || name.is_some()))
    });
    // Beside a texture, and when they are all black, a game's shader uses them as masks and they are not paint.
    let is_textured = coating.is_some_and(|it| it.has_texture);
    let is_paint = |colors: &&ufbx::VertexVec4| colors.values.iter().any(|it| it.x + it.y + it.z > 0.0);
    let colors = Some(&mesh.vertex_color).filter(|it| it.exists && !is_textured).filter(is_paint);

    let position = |corner: usize| vector(mesh.vertex_position[corner]).as_vec3();
    let normal = |corner: usize| vector(mesh.vertex_normal[corner]).as_vec3().normalize_or(Vec3::Y);
    let uv = |set: usize, corner: usize| {
        let uv = sets[set].map_or(Vec2::ZERO, |uvs| Vec2::new(uvs[corner].x as f32, uvs[corner].y as f32));
        if uv.is_finite() { uv.with_y(1.0 - uv.y) } else { Vec2::ZERO }
    };
    let color = |corner: usize| {
        let given = colors.map_or([1.0; 3], |it| [it[corner].x, it[corner].y, it[corner].z]);
        let [r, g, b] = given.map(|part| if part > 0.0 { part.min(1.0) } else { 0.0 });
        Color { r, g, b, a: 1.0 }.to_linear()
    };

    let (mut corners, mut known, mut triangles, mut split) =
        (Vec::new(), BTreeMap::new(), Vec::new(), Vec::new());
    for face in faces.face_indices.iter().map(|&face| mesh.faces[face as usize]) {
        if face.num_indices > MOST_CORNERS {
            let message = format!("a face has more than {MOST_CORNERS} corners; export it as triangles");
            return Err(reading.fault(&mesh.element, message));
        }
        if face.num_indices > 8 {
            reading.spend(&mesh.element, (face.num_indices as usize).pow(2) / 8)?;
        }
        let mut own = face.index_begin..face.index_begin + face.num_indices;
        if let Some(corner) = own.find(|&corner| !position(corner as usize).is_finite()) {
            let point = mesh.vertex_indices[corner as usize];
            return Err(reading.fault(&mesh.element, format!("point {point} is not at a finite place")));
        }
        let count = ufbx::triangulate_face_vec(&mut split, mesh, face) as usize;
        let mut vertex = |corner: u32| {
            let at = corner as usize;
            let normal = normal(at).to_array().map(f32::to_bits);
            let uv = [0, 1].map(|set| uv(set, at).to_array().map(f32::to_bits));
            *known.entry((mesh.vertex_indices[at], normal, uv, color(at).map(f32::to_bits))).or_insert_with(
                || {
                    corners.push(at);
                    corners.len() as u32 - 1
                },
            )
        };
        triangles
            .extend(split.as_chunks().0[..count].iter().map(|triangle: &[u32; 3]| triangle.map(&mut vertex)));
    }
    let each = || corners.iter().copied();
    let positions: Vec<Vec3> = each().map(position).collect();
    cluster(&positions, &mut triangles);
    let mut made = Mesh::new(positions, each().map(normal).collect(), triangles);
    [*made.uvs, made.second_uvs] =
        [0, 1].map(|set| each().filter(|_| sets[set].is_some()).map(|corner| uv(set, corner)).collect());
    made.colors = each().filter(|_| colors.is_some()).map(|corner| color(corner).into()).collect();
    made.closed = is_watertight(&made);
    Ok((made, each().map(|corner| mesh.vertex_indices[corner]).collect()))
}

fn skin(
    reading: &Reading,
    tree: &Tree,
    node: &Node,
    skin: &SkinDeformer,
    points: &[u32],
) -> ReadResult<Arc<Skin>> {
    let weights = |&point: &u32| {
        let own = skin.vertices.get(point as usize);
        let all =
            own.and_then(|it| skin.weights.get(it.weight_begin as usize..)?.get(..it.num_weights as usize));
        all.unwrap_or_default().iter().filter(|it| (it.weight as f32).is_normal() && it.weight > 0.0)
    };
    reading.spend(&node.element, points.len().saturating_mul(skin.max_weights_per_vertex))?;
    let per_vertex =
        points.iter().map(|point| weights(point).count()).fold(1, usize::max).next_multiple_of(4);

    // Only the clusters that are used become bones. A point in none, which `None` stands for, goes with its node.
    let (mut clusters, mut numbers, mut influences) = (Vec::new(), BTreeMap::new(), Vec::new());
    for point in points {
        let (start, is_loose) = (influences.len(), weights(point).next().is_none());
        let given = weights(point).map(|it| (Some(it.cluster_index as usize), it.weight as f32));
        for (cluster, weight) in given.chain(is_loose.then_some((None, 1.0))) {
            let bone = *numbers.entry(cluster).or_insert_with(|| {
                clusters.push(cluster);
                clusters.len() as u32 - 1
            });
            influences.push(Influence { bone, weight });
        }
        influences.resize(start + per_vertex, Influence::default());
    }
    let geometric = geometric_transform(node);
    let bone = |cluster: Option<usize>| {
        let cluster = cluster.and_then(|it| skin.clusters.get(it));
        let Some((cluster, bone)) = cluster.and_then(|it| Some((it, it.bone_node.as_deref()?))) else {
            return Ok(Bone { joint: tree.body(node), inverse_bind: geometric });
        };
        let ufbx::Matrix { m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23 } =
            cluster.mesh_node_to_bone;
        let bind = DAffine3::from_cols_array(&[m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23]);
        if !bind.as_affine3a().is_finite() {
            return Err(reading.fault(&bone.element, "its bind pose is not finite"));
        }
        Ok(Bone { joint: tree.body(bone), inverse_bind: bind * geometric })
    };
    let bones = clusters.into_iter().map(bone).collect::<ReadResult<_>>()?;
    Ok(Arc::new(Skin::new(bones, influences, per_vertex)))
}
