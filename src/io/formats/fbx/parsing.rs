//! Runs ufbx on a file's bytes, and words what it finds wrong. It is allowed to open no file itself.

use std::path::Path;

use ufbx::{
    Allocator, AllocatorOpts, ErrorType, LoadOpts, ProgressCb, ProgressResult, SceneRoot, WarningType,
};

use super::Reading;
use crate::base::limits::memory;
use crate::base::text_file::is_decoded;
use crate::io::formats::file;
use crate::io::formats::model::{ReadError, ReadResult, Report};

fn options<'a>() -> LoadOpts<'a> {
    // Half of what is left for its work, and half for its result. No limit is written as 0.
    let allocator = || AllocatorOpts {
        allocator: Allocator::Global,
        memory_limit: (memory::room() / 2).max(1),
        ..AllocatorOpts::default()
    };
    LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        load_external_files: false,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        ..LoadOpts::default()
    }
}

pub(super) fn parse(file: &Path, bytes: &[u8]) -> ReadResult<SceneRoot> {
    if bytes.starts_with(b"Kaydara FBX Binary") {
        return parse_at(file, bytes, |read| format!("byte {read}"));
    }
    let text = file::text(file, bytes)?;
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };
    if !text.contains("FBX") {
        return Err(ReadError::new(file, "", "it is not FBX, though its name says so"));
    }
    let line = |read: usize| {
        format!("line {}", text.as_bytes()[..read.saturating_sub(1)].split(|&byte| byte == b'\n').count())
    };
    if is_cut_short(&text) {
        return Err(ReadError::new(file, line(text.len()), "the file is cut short"));
    }
    parse_at(file, text.as_bytes(), line)
}

/// ufbx takes the end of the text for the end of whatever is open, and so may give half a scene.
fn is_cut_short(text: &str) -> bool {
    let statements = text.lines().filter(|line| !line.trim_start().starts_with(';'));
    let unquoted = statements.flat_map(|line| line.split('"').step_by(2)).flat_map(str::bytes);
    let open: i64 = unquoted.map(|byte| i64::from(byte == b'{') - i64::from(byte == b'}')).sum();
    open > 0 || text.contains("\nObjects:") && !text.contains("Connections:")
}

/// `place` words how far into the bytes a fault is.
fn parse_at(file: &Path, bytes: &[u8], place: impl Fn(usize) -> String) -> ReadResult<SceneRoot> {
    let error = match ufbx::load_memory(bytes, options()) {
        Ok(scene) => return Ok(scene),
        Err(error) => error,
    };
    let (place, message) = match error.type_ {
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
            let (clause, hint) = memory::complaint();
            (String::new(), format!("it {clause}; {hint}"))
        }
        ErrorType::TruncatedFile => (place(bytes.len()), "the file is cut short".into()),
        ErrorType::UnsupportedVersion => {
            (String::new(), "this version of FBX is not read; export it as FBX 2020".into())
        }
        _ => match stopping_place(bytes) {
            read if read == bytes.len() => {
                (String::new(), "its objects do not fit together, as when a node is its own ancestor".into())
            }
            read => (place(read), "it is broken here or just before; export it again".into()),
        },
    };
    Err(ReadError::new(file, place, message))
}

/// How many bytes ufbx reads before it gives up. Its errors do not say, so it goes again and tells of every step.
fn stopping_place(bytes: &[u8]) -> usize {
    let mut reached = 0;
    let mut note = |progress: &ufbx::Progress| {
        reached = progress.bytes_read as usize;
        ProgressResult::Continue
    };
    let options =
        LoadOpts { progress_cb: ProgressCb::Mut(&mut note), progress_interval_hint: 1, ..options() };
    _ = ufbx::load_memory(bytes, options);
    (reached + 1).min(bytes.len())
}

/// Tells of what ufbx has had to guess, and of what is left out.
pub(super) fn warn(reading: &Reading, report: &mut Report) {
    let scene = reading.scene;
    let is_undecoded = |name: &str| name.contains(char::REPLACEMENT_CHARACTER) || !is_decoded(name);
    for warning in &scene.metadata.warnings {
        let message = match warning.type_ {
            // MotionBuilder leaves the list of smooth edges short, which matters to no one.
            WarningType::TruncatedArray | WarningType::MissingGeometryData
                if ["Normal", "UV", "Color"].iter().any(|list| warning.description.contains(list)) =>
            {
                "some of its normals, colours or texture coordinates are missing"
            }
            WarningType::IndexClamped => "it refers to points that it does not have",
            WarningType::BadBase64Content => "a file that it holds is not valid base64",
            WarningType::UnsupportedVersion => "this version of FBX is unknown, and may be misread",
            _ => continue,
        };
        report.warn(match scene.elements.get(warning.element_id as usize) {
            Some(element) => reading.fault(element, message),
            None => ReadError::new(reading.file, "", message),
        });
    }
    if let Some(node) = scene.nodes.iter().find(|node| is_undecoded(&node.element.name)) {
        report.warn(
            reading.fault(&node.element, "its name is not UTF-8; export it again, with names that are"),
        );
    }
    if let Some(light) = scene.lights.iter().find(|light| light.cast_light && light.intensity > 0.0) {
        report.warn(reading.fault(&light.element, "lights are left out; those of a .glb are read"));
    }
    if let Some(surface) = scene.nurbs_surfaces.first() {
        report.warn(reading.fault(&surface.element, "NURBS are left out; export them as polygons"));
    }
    if let Some(mesh) = scene.meshes.iter().find(|mesh| !mesh.cache_deformers.is_empty()) {
        report.warn(reading.fault(&mesh.element, "the motion in a geometry cache is left out"));
    }
}
