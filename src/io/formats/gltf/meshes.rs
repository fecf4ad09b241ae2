//! Reads one primitive of a glTF mesh: its triangles, its paint, its weights and its morph targets.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::accessors::Buffers;
use super::draco::Draco;
use super::json::Json;
use super::materials::{Alpha, Textures};
use crate::engines::rig::{Displacement, Influence, Label, Part};
use crate::geometry::Mesh;
use crate::geometry::shapes::{cluster, is_watertight};
use crate::io::formats::model::{ReadResult, Report};

/// A primitive, before a node puts it somewhere.
pub(super) struct Primitive {
    pub part: Part,
    /// Four or more for each vertex, or none.
    pub influences: Vec<Influence>,
    pub displacements: Vec<Arc<Displacement>>,
}

/// Reads attributes for the vertices that triangles use, and no others.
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
    json: &Json,
    mesh_name: &str,
    buffers: &Buffers,
    textures: &mut Textures,
    report: &mut Report,
) -> ReadResult<Option<Primitive>> {
    let attributes = json.get("attributes");
    let Some(position) = attributes.find("POSITION") else { return Ok(None) };
    if json.get("mode").whole_or(4)? < 4 {
        report.warn(json.fault("only triangles are read, and not points or lines"));
        return Ok(None);
    }
    let draco = Draco::of(json, buffers)?;
    let draco = draco.as_ref();
    let points = buffers.attribute(&position, 3..=3, draco)?;
    let points: Vec<Vec3> = points.elements().map(|point| DVec3::from_slice(point).as_vec3()).collect();
    let count = points.len();
    let mut triangles = triangles(json, count, buffers, draco)?;
    if triangles.is_empty() {
        return Ok(None);
    }
    cluster(&points, &mut triangles);
    // Without normals the faces are flat, so each needs vertices of its own.
    let is_flat = !attributes.get("NORMAL").exists();
    let (mut sources, mut ours) = (Vec::new(), vec![None; count]);
    for corner in triangles.as_flattened_mut() {
        let source = *corner as usize;
        *corner = ours[source].filter(|_| !is_flat).unwrap_or_else(|| {
            sources.push(source);
            sources.len() as u32 - 1
        });
        ours[source] = Some(*corner);
    }
    let vertices = Vertices { buffers, draco, count, sources };

    let positions: Vec<Vec3> = vertices.sources.iter().map(|&source| points[source]).collect();
    let flat = |[a, b, c]: &[Vec3; 3]| {
        [(b - a).as_dvec3().cross((c - a).as_dvec3()).normalize_or(DVec3::Y).as_vec3(); 3]
    };
    let normals = if is_flat {
        positions.as_chunks().0.iter().flat_map(flat).collect()
    } else {
        let given = vertices.vectors(&attributes.get("NORMAL"))?;
        given.iter().map(|normal| normal.normalize_or(Vec3::Y)).collect()
    };
    let mut mesh = Mesh::new(positions, normals, triangles);

    let paint = |material: Json| textures.read(&material.follow("materials")?.1, buffers, report);
    let surface = json.find("material").map(paint).transpose()?;
    let uv_set =
        attributes.get(&format!("TEXCOORD_{}", surface.as_ref().map_or(0, |surface| surface.uv_set)));
    mesh.uvs = vertices.read(&uv_set, 2..=2, |uv| {
        let uv = Vec2::new(uv[0] as f32, uv[1] as f32);
        surface.as_ref().map_or(uv, |surface| surface.uv(uv))
    })?;
    let alpha = surface.as_ref().map_or(Alpha::Opaque, |surface| surface.alpha);
    mesh.colors = vertices.read(&attributes.get("COLOR_0"), 3..=4, |color| {
        let own = color.get(3).map_or(1.0, |&own| match alpha {
            Alpha::Opaque => 1.0,
            Alpha::Mask(least) => f64::from(255.0 * own >= f64::from(least)),
            Alpha::Blend => own,
        });
        DVec3::from_slice(color).extend(own).as_vec4().clamp(Vec4::ZERO, Vec4::ONE)
    })?;
    mesh.closed = !surface.as_ref().is_some_and(|surface| surface.is_double_sided) && is_watertight(&mesh);

    let displacement = |target: &Json| {
        let (mut positions, normals) =
            (vertices.vectors(&target.get("POSITION"))?, vertices.vectors(&target.get("NORMAL"))?);
        buffers.spend(target, 3 * mesh.positions.len())?;
        positions.resize(mesh.positions.len(), Vec3::ZERO);
        let is_given = !is_flat && !normals.is_empty();
        Ok(Arc::new(if is_given {
            Displacement { positions, normals }
        } else {
            Displacement::of_positions(&mesh, positions)
        }))
    };
    let displacements = json.get("targets").items()?.iter().map(displacement).collect::<ReadResult<_>>()?;
    let (color, material) = surface.map(|surface| (surface.color, surface.material)).unzip();
    let material_name = json.get("material").follow("materials").map_or("", |(_, it)| it.get("name").text());
    let part = Part {
        color,
        material,
        label: Label::of([mesh_name, material_name]),
        ..Part::plain(Arc::new(mesh), 0)
    };
    Ok(Some(Primitive { part, influences: influences(&attributes, &vertices)?, displacements }))
}

fn triangles(
    json: &Json,
    count: usize,
    buffers: &Buffers,
    draco: Option<&Draco>,
) -> ReadResult<Vec<[u32; 3]>> {
    let given = json.get("indices");
    let (numbers, mode) = match draco {
        Some(draco) => (draco.indices(), 4),
        None if given.exists() => (buffers.array(&given, 1..=1)?.numbers, json.get("mode").whole_or(4)?),
        None => ((0..count).map(|index| index as f64).collect(), json.get("mode").whole_or(4)?),
    };
    if let Some(wrong) = numbers.iter().find(|&&index| index < 0.0 || index >= count as f64) {
        return Err(given.fault(format!("it names vertex {wrong}, but there are {count}, counted from 0")));
    }
    let indices: Vec<u32> = numbers.into_iter().map(|index| index as u32).collect();
    let runs = indices.array_windows();
    Ok(match mode {
        4 => indices.as_chunks().0.to_vec(),
        5 => {
            runs.enumerate().map(|(at, &[a, b, c])| if at % 2 == 0 { [a, b, c] } else { [a, c, b] }).collect()
        }
        6 => runs.map(|&[_, b, c]| [indices[0], b, c]).collect(),
        _ => return Err(json.get("mode").expected("a mode from 0 to 6")),
    })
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
