//! Reads Wavefront OBJ as a model with no joints to speak of: one part for each material.

mod materials;
mod meshes;
mod surface;
mod textures;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::model::{ReadError, ReadResult, Report};
use super::words::{Word, is_not_finite};
use super::{file, words};
use crate::base::limits::MESH;
use crate::engines::rig::{Joint, Label, Model, Part, Pose, Skeleton};
use crate::geometry::color::Color;

/// About what making meshes of the faces takes.
const BYTES_PER_CORNER: usize = 48;

/// Indices from 0 into the lists of [`Geometry`].
#[derive(Clone, Copy)]
struct Corner {
    point: usize,
    uv: Option<usize>,
    normal: Option<usize>,
}

/// Which of its neighbours a face without normals blends into.
#[derive(Clone, Copy, PartialEq)]
enum Smoothing {
    /// The file does not say: those that it meets at a shallow angle.
    Unsaid,
    Off,
    Group(u64),
}

struct Face {
    corners: Vec<Corner>,
    smoothing: Smoothing,
    material: usize,
}

#[derive(Default)]
struct Geometry {
    points: Vec<DVec3>,
    /// One for each point, up to the last that has one.
    colors: Vec<Vec4>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    faces: Vec<Face>,
}

pub(super) fn read(file: &Path, bytes: &[u8], report: &mut Report) -> ReadResult<Model> {
    let text = file::text(file, bytes)?;
    parse(file, &text, report).map_err(|fault| words::blame_cut(fault, &text))
}

fn parse(file: &Path, text: &str, report: &mut Report) -> ReadResult<Model> {
    let mut geometry = Geometry::default();
    let mut library = materials::MaterialLibrary::default();
    // Each `usemtl` that names something new, after a slot for the faces before the first.
    let (mut used, mut slots) = (vec![None], BTreeMap::new());
    let (mut material, mut smoothing, mut corners) = (0, Smoothing::Unsaid, 0);
    let mut last = Vec::new();
    for statement in statements(file, text) {
        check_names(&statement, report);
        let (keyword, arguments) = (statement[0], &statement[1..]);
        corners += if keyword.is("f") { arguments.len() } else { 0 };
        if corners.max(geometry.points.len()) > MESH.get() {
            let fix = MESH.or_raise("simplify it");
            return Err(keyword.fault(format!("it has more than {MESH} points or corners; {fix}")));
        }
        keyword.room_for(corners * BYTES_PER_CORNER)?;
        let lacks_a_number = || arguments.iter().any(|word| is_not_finite(word.text));
        match &*in_lower_case(keyword.text) {
            "v" => {
                let numbers = numbers(&statement, 3)?;
                if let [_, _, _, r, g, b, ..] = numbers[..] {
                    let full = if r.max(g).max(b) > 1.0 { 255.0 } else { 1.0 };
                    geometry.colors.resize(geometry.points.len(), Vec4::ONE);
                    let color = Color { r: r / full, g: g / full, b: b / full, a: 1.0 };
                    geometry.colors.push(color.to_linear().into());
                }
                geometry.points.push(DVec3::from_slice(&numbers));
            }
            "vt" if lacks_a_number() => {
                report.warn(keyword.fault("a place in the texture that is not a number is taken as 0 0"));
                geometry.uvs.push(Vec2::Y);
            }
            "vt" => {
                let numbers = numbers(&statement, 1)?;
                geometry.uvs.push(Vec2::new(numbers[0] as f32, 1.0 - *numbers.get(1).unwrap_or(&0.0) as f32));
            }
            // Exporters write `nan` for a face with no area. Such a normal is worked out afresh.
            "vn" if lacks_a_number() => geometry.normals.push(Vec3::ZERO),
            "vn" => {
                let normal = DVec3::from_slice(&numbers(&statement, 3)?);
                geometry.normals.push(normal.normalize_or_zero().as_vec3());
            }
            "f" if arguments.len() < 3 => {
                report.warn(keyword.fault("faces of under three corners are left out"))
            }
            "f" => {
                let corners =
                    arguments.iter().map(|&word| geometry.corner(word)).collect::<Result<_, _>>()?;
                geometry.faces.push(Face { corners, smoothing, material });
            }
            "s" => {
                let group =
                    arguments.first().map_or(0, |word| word.text.parse().unwrap_or(u64::from(word.is("on"))));
                smoothing = if group == 0 { Smoothing::Off } else { Smoothing::Group(group) };
            }
            "usemtl" => {
                material = joined(arguments).map_or(0, |name| {
                    *slots.entry(name.text).or_insert_with(|| {
                        used.push(Some(name));
                        used.len() - 1
                    })
                });
            }
            "mtllib" => library.read(arguments, report),
            "l" | "p" | "curv" | "surf" => {
                report.warn(keyword.fault("only faces are read, and not lines, points or curves"));
            }
            _ => {}
        }
        last = statement;
    }
    if let Some(sign) = sign_of_a_cut(&last, text) {
        report.warn(last[0].fault(format!("it ends {sign}; is the file cut short?")));
    }
    if geometry.faces.is_empty() {
        let message = "it has no faces (lines that start with `f`), so there is nothing to draw";
        return Err(ReadError::new(file, "", message));
    }

    let meshes = meshes::by_material(&geometry, used.len());
    let mut part = |(mesh, name): (crate::geometry::Mesh, Option<Word>)| {
        let plain = Part { label: Label::of(name.map(|name| name.text)), ..Part::plain(Arc::new(mesh), 0) };
        match name.and_then(|name| library.paint(name, report)) {
            Some((color, material)) => Part { color: Some(color), material: Some(material), ..plain },
            None => plain,
        }
    };
    let parts =
        meshes.into_iter().zip(used).filter(|(mesh, _)| !mesh.triangles.is_empty()).map(&mut part).collect();
    let skeleton = Skeleton::loaded(vec![Joint::free("", None, DVec3::ZERO)], Vec::new(), parts);
    Ok(Model { rest: Arc::new(Pose::rest(Arc::new(skeleton))), clips: Vec::new(), unit: None, up: None })
}

/// OBJ states no counts, so only its last statement can show that it is not whole.
fn sign_of_a_cut(last: &[Word], text: &str) -> Option<&'static str> {
    let (keyword, arguments) = last.split_first()?;
    let form = |corner: &Word| corner.text.split('/').map(str::is_empty).collect::<Vec<_>>();
    let is_broken_face = keyword.is("f")
        && (arguments.len() < 3 || form(&arguments[0]) != form(&arguments[arguments.len() - 1]));
    let is_unfinished = !text.ends_with('\n') && (is_broken_face || arguments.is_empty() && !keyword.is("g"));
    if ["v", "vt", "vn"].iter().any(|word| keyword.is(word)) {
        Some("with points that no face uses")
    } else {
        (is_unfinished || text.trim_end().ends_with(" \\")).then_some("in the middle of a statement")
    }
}

/// Warns of a name that did not decode. It still matches the same bytes elsewhere.
fn check_names(statement: &[Word], report: &mut Report) {
    if ["o", "g", "usemtl", "mtllib", "newmtl", "map_kd"].iter().any(|keyword| statement[0].is(keyword)) {
        statement[1..].iter().for_each(|word| drop(report.name(word.text, |it| word.fault(it))));
    }
}

/// The words of each statement, without comments. A backslash at a line's end joins it to the next.
fn statements<'a>(file: &'a Path, text: &'a str) -> impl Iterator<Item = Vec<Word<'a>>> {
    let mut lines = words::lines(file, text);
    std::iter::from_fn(move || {
        let mut statement = Vec::new();
        for line in lines.by_ref() {
            let has_comment = || line.words().any(|word| word.text.starts_with('#'));
            let continued = line.text.trim_end().strip_suffix('\\').filter(|_| !has_comment());
            // A `#` inside a name, as in `Material #2`, is common enough to be kept.
            let is_name = line.words().next().is_some_and(|word| word.is("usemtl") || word.is("newmtl"));
            let words = line.part(continued.unwrap_or(line.text)).words();
            statement
                .extend(words.take_while(|word| !word.text.starts_with('#') || is_name && word.text != "#"));
            if continued.is_none() && !statement.is_empty() {
                break;
            }
        }
        (!statement.is_empty()).then_some(statement)
    })
}

fn in_lower_case(text: &str) -> Cow<'_, str> {
    let has_capitals = text.bytes().any(|byte| byte.is_ascii_uppercase());
    if has_capitals { text.to_ascii_lowercase().into() } else { text.into() }
}

/// A name that may hold spaces.
fn joined<'a>(words: &[Word<'a>]) -> Option<Word<'a>> {
    let first = *words.first()?;
    Some(first.to(*words.iter().rfind(|word| word.line == first.line)?))
}

/// Those after the keyword, of which there must be `least`.
fn numbers(statement: &[Word], least: usize) -> ReadResult<Vec<f64>> {
    let numbers = statement[1..].iter().map(|word| word.number()).collect::<Result<Vec<_>, _>>()?;
    if numbers.len() < least {
        let what = if least == 1 { "a number".to_owned() } else { format!("{least} numbers") };
        return Err(statement[statement.len() - 1].end().expected(&what));
    }
    Ok(numbers)
}

impl Geometry {
    /// `point`, `point/uv`, `point//normal` or `point/uv/normal`: from 1, or backwards from the latest.
    fn corner(&self, word: Word) -> ReadResult<Corner> {
        let mut parts = word.text.split('/');
        let mut index = |count: usize, keyword: &str| {
            let Some(part) = parts.next().filter(|part| !part.is_empty()).map(|part| word.part(part)) else {
                return Ok(None);
            };
            let number: i64 = part.text.parse().map_err(|_| part.expected("a whole number"))?;
            let index = if number < 0 { count as i64 + number } else { number - 1 };
            if (0..count as i64).contains(&index) {
                Ok(Some(index as usize))
            } else if count == 0 && keyword != "v" {
                Ok(None)
            } else {
                let known = format!("they count from 1, and there are {count} so far");
                Err(part.fault(format!("there is no `{keyword}` number {number}: {known}")))
            }
        };
        let point = index(self.points.len(), "v")?.ok_or_else(|| word.expected("the number of a point"))?;
        Ok(Corner { point, uv: index(self.uvs.len(), "vt")?, normal: index(self.normals.len(), "vn")? })
    }
}
