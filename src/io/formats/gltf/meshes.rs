//! Reads one primitive of a glTF mesh: its triangles, lines or points, its paint, its weights and its morph targets.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{DVec3, DVec4, Vec2, Vec3, Vec4};

use super::accessors::Buffers;
use super::draco::Draco;
use super::extensions::Omissions;
use super::json::Json;
use super::materials::{Coating, coating};
use super::textures::{Alpha, Textures};
use crate::engines::rig::{Displacement, Influence, Label, Marks, Part};
use crate::geometry::shapes::{cluster, is_watertight};
use crate::geometry::{Mesh, tangent_at};
use crate::io::formats::model::{ReadResult, Report};
use crate::scene::Slot;

/// A lone point's width, and the most that any has, as shares of a unit and of the width of all of them.
const DOT: f64 = 0.02;

/// A primitive, before a node puts it somewhere.
pub(super) struct Primitive {
    pub part: Part,
    /// What is drawn of its vertices, if it has no triangles.
    pub marks: Option<Marks>,
    /// Four or more for each vertex, or none.
    pub influences: Vec<Influence>,
    pub displacements: Vec<Arc<Displacement>>,
}

/// Reads attributes for the vertices that are drawn, and no others.
struct Vertices<'a> {
    buffers: &'a Buffers,
    draco: Option<&'a Draco<'a>>,
    /// How many the file has.
    count: usize,
    /// Which of those each of ours is.
    sources: Vec<usize>,
}

impl Vertices<'_> {
    /// Empty if the attribute is absent.
    fn read<T>(
        &self,
        attribute: &Json,
        widths: RangeInclusive<usize>,
        convert: impl Fn(&[f64]) -> T,
    ) -> ReadResult<Vec<T>> {
        if !attribute.exists() {
            return Ok(Vec::new());
        }
        let array = self.buffers.attribute(attribute, widths, self.draco)?;
        let (found, count, width) = (array.elements().len(), self.count, array.width);
        if found != count {
            return Err(attribute.fault(format!("it has {found} elements, but there are {count} positions")));
        }
        self.buffers.spend(attribute, self.sources.len().saturating_sub(count) * width)?;
        Ok(self.sources.iter().map(|&source| convert(&array.numbers[source * width..][..width])).collect())
    }

    fn vectors(&self, attribute: &Json) -> ReadResult<Vec<Vec3>> {
        self.read(attribute, 3..=3, |numbers| DVec3::from_slice(numbers).as_vec3())
    }
}

/// `None` if it has nothing that can be drawn.
pub(super) fn primitive(
    (json, mesh_name): (&Json, &str),
    buffers: &Buffers,
    textures: &mut Textures,
    omissions: &mut Omissions,
    report: &mut Report,
) -> ReadResult<Option<Primitive>> {
    let attributes = json.get("attributes");
    let Some(position) = attributes.find("POSITION") else { return Ok(None) };
    let draco = Draco::of(json, buffers)?;
    let draco = draco.as_ref();
    let points = buffers.attribute(&position, 3..=3, draco)?;
    let points: Vec<Vec3> = points.elements().map(|point| DVec3::from_slice(point).as_vec3()).collect();
    let count = points.len();
    let Drawn { mut triangles, mut lines, mut dots } = drawn(json, count, buffers, draco)?;
    cluster(&points, &mut triangles);
    // Without normals the faces are flat, so each needs vertices of its own.
    let is_flat = !attributes.get("NORMAL").exists() && !triangles.is_empty();
    let (mut sources, mut ours) = (Vec::new(), vec![None; count]);
    for corner in triangles.as_flattened_mut().iter_mut().chain(lines.iter_mut().flatten()).chain(&mut dots) {
        let source = *corner as usize;
        *corner = ours[source].filter(|_| !is_flat).unwrap_or_else(|| {
            sources.push(source);
            sources.len() as u32 - 1
        });
        ours[source] = Some(*corner);
    }
    if sources.is_empty() {
        return Ok(None);
    }
    let vertices = Vertices { buffers, draco, count, sources };

    let positions: Vec<Vec3> = vertices.sources.iter().map(|&source| points[source]).collect();
    let flat = |[a, b, c]: &[Vec3; 3]| {
        [(b - a).as_dvec3().cross((c - a).as_dvec3()).normalize_or(DVec3::Y).as_vec3(); 3]
    };
    let mut normals: Vec<Vec3> = if is_flat {
        positions.as_chunks().0.iter().flat_map(flat).collect()
    } else {
        let given = vertices.vectors(&attributes.get("NORMAL"))?;
        given.iter().map(|normal| normal.normalize_or(Vec3::Y)).collect()
    };
    normals.resize(positions.len(), Vec3::Y);
    let mut mesh = Mesh::new(positions, normals, triangles);

    let material = match json.find("material") {
        Some(reference) => reference.follow("materials")?.1,
        None => json.get("material"),
    };
    let mut coating = coating(&material, textures, buffers, report)?;
    dress(&mut mesh, &coating, &attributes, &vertices)?;
    let marks = mesh.triangles.is_empty().then(|| {
        if !coating.material.maps.is_empty() {
            omissions.add("the textures of points and lines");
        }
        // They are not lit, so what they give off is simply more colour.
        let color = Vec3::from_slice(&coating.color) + coating.material.finish.emit;
        color.min(Vec3::ONE).write_to_slice(&mut coating.color);
        if lines.is_empty() { Marks::Points(dot_width(&mesh)) } else { Marks::Lines(lines.into()) }
    });

    let displacement = |target: &Json| {
        if ["TEXCOORD_0", "TEXCOORD_1", "COLOR_0"].iter().any(|name| target.get(name).exists()) {
            omissions.add("what blend shapes do to colours and textures");
        }
        let (mut positions, normals) =
            (vertices.vectors(&target.get("POSITION"))?, vertices.vectors(&target.get("NORMAL"))?);
        let tangents =
            if mesh.tangents.is_empty() { Vec::new() } else { vertices.vectors(&target.get("TANGENT"))? };
        buffers.spend(target, 3 * mesh.positions.len())?;
        positions.resize(mesh.positions.len(), Vec3::ZERO);
        let is_given = !is_flat && !normals.is_empty();
        Ok(Arc::new(if is_given {
            Displacement { positions, normals, tangents }
        } else {
            Displacement { tangents, ..Displacement::of_positions(&mesh, positions) }
        }))
    };
    let displacements = json.get("targets").items()?.iter().map(displacement).collect::<ReadResult<_>>()?;
    let part = Part {
        color: Some(coating.color),
        material: Some(coating.material),
        label: Label::of([mesh_name, material.get("name").text()]),
        ..Part::plain(Arc::new(mesh), 0)
    };
    Ok(Some(Primitive { part, marks, influences: influences(&attributes, &vertices)?, displacements }))
}

/// Gives the mesh what its material needs of each vertex.
fn dress(mesh: &mut Mesh, coating: &Coating, attributes: &Json, vertices: &Vertices) -> ReadResult<()> {
    let uvs = |set: usize| {
        let attribute = attributes.get(&format!("TEXCOORD_{set}"));
        vertices.read(&attribute, 2..=2, |uv| Vec2::new(uv[0] as f32, uv[1] as f32))
    };
    *mesh.uvs = uvs(coating.uv_sets.first().copied().unwrap_or(0))?;
    mesh.second_uvs = coating.uv_sets.get(1).map_or(Ok(Vec::new()), |&set| uvs(set))?;
    if !mesh.second_uvs.is_empty() {
        mesh.uvs.resize(mesh.second_uvs.len(), Vec2::ZERO);
    }
    mesh.colors = vertices.read(&attributes.get("COLOR_0"), 3..=4, |color| {
        let own = color.get(3).map_or(1.0, |&own| match coating.alpha {
            Alpha::Kept => own,
            Alpha::Mask(least) => f64::from(255.0 * own >= f64::from(least)),
            Alpha::Opaque | Alpha::Gloss(_) => 1.0,
        });
        DVec3::from_slice(color).extend(own).as_vec4().clamp(Vec4::ZERO, Vec4::ONE)
    })?;
    // Only normal maps need tangents, and glTF has those of a mesh with no normals ignored.
    let is_bumpy =
        [Slot::Normals, Slot::CoatNormals].iter().any(|&slot| coating.material.map(slot).is_some());
    if is_bumpy && attributes.get("NORMAL").exists() {
        let given = vertices.read(&attributes.get("TANGENT"), 4..=4, |it| DVec4::from_slice(it).as_vec4())?;
        mesh.tangents =
            given.iter().zip(&mesh.normals).map(|(&it, &normal)| tangent_at(normal, it)).collect();
    }
    mesh.closed = coating.material.is_one_sided && !mesh.triangles.is_empty() && is_watertight(mesh);
    Ok(())
}

/// glTF gives points no size. With this one, points that are spread over a surface about cover it.
fn dot_width(mesh: &Mesh) -> f64 {
    let across = mesh.bounds.size().length();
    if across > 0.0 { across * DOT.min(1.0 / (mesh.positions.len() as f64).sqrt()) } else { DOT }
}

/// The vertices of a primitive, in the one of these that its mode says.
#[derive(Default)]
struct Drawn {
    triangles: Vec<[u32; 3]>,
    lines: Vec<Vec<u32>>,
    dots: Vec<u32>,
}

fn drawn(json: &Json, count: usize, buffers: &Buffers, draco: Option<&Draco>) -> ReadResult<Drawn> {
    let (given, mode) = (json.get("indices"), json.get("mode").whole_or(4)?);
    let (numbers, mode) = match draco.filter(|_| mode != 0) {
        Some(draco) => (draco.indices(), 4),
        None if given.exists() && draco.is_none() => (buffers.array(&given, 1..=1)?.numbers, mode),
        None => ((0..count).map(|index| index as f64).collect(), mode),
    };
    if let Some(wrong) = numbers.iter().find(|&&index| index < 0.0 || index >= count as f64) {
        return Err(given.fault(format!("it names vertex {wrong}, but there are {count}, counted from 0")));
    }
    let indices: Vec<u32> = numbers.into_iter().map(|index| index as u32).collect();
    let (runs, mut all) = (indices.array_windows(), Drawn::default());
    match mode {
        0 => all.dots = indices,
        1 => {
            for &[from, to] in indices.as_chunks().0 {
                match all.lines.last_mut().filter(|line| line.last() == Some(&from)) {
                    Some(line) => line.push(to),
                    None => all.lines.push(vec![from, to]),
                }
            }
        }
        2 | 3 if indices.len() < 2 => {}
        2 => all.lines.push([&indices[..], &indices[..1]].concat()),
        3 => all.lines.push(indices),
        4 => all.triangles = indices.as_chunks().0.to_vec(),
        5 => {
            let in_turn =
                |(at, &[a, b, c]): (usize, &[u32; 3])| if at % 2 == 0 { [a, b, c] } else { [a, c, b] };
            all.triangles = runs.enumerate().map(in_turn).collect();
        }
        6 => all.triangles = runs.map(|&[_, b, c]| [indices[0], b, c]).collect(),
        _ => return Err(json.get("mode").expected("a mode from 0 to 6")),
    }
    Ok(all)
}

fn influences(attributes: &Json, vertices: &Vertices) -> ReadResult<Vec<Influence>> {
    let mut sets = Vec::new();
    let find = |name: &str, set: usize| attributes.find(&format!("{name}_{set}"));
    while let Some((joints, weights)) = find("JOINTS", sets.len()).zip(find("WEIGHTS", sets.len())) {
        let four = |numbers: &[f64]| [numbers[0], numbers[1], numbers[2], numbers[3]];
        sets.push((vertices.read(&joints, 4..=4, four)?, vertices.read(&weights, 4..=4, four)?));
    }
    // An unused slot may name any joint at all.
    let influence = |(bone, weight): (f64, f64)| {
        if weight > 0.0 {
            Influence { bone: bone as u32, weight: weight as f32 }
        } else {
            Influence::default()
        }
    };
    let slots =
        |at: usize| sets.iter().flat_map(move |(joints, weights)| joints[at].into_iter().zip(weights[at]));
    Ok((0..vertices.sources.len()).flat_map(slots).map(influence).collect())
}
