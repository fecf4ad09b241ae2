//! Runs ufbx on a file's bytes, and words what it finds wrong. It is allowed to open no file itself.

use std::path::Path;

use ufbx::{
    Allocator, AllocatorOpts, ErrorType, LoadOpts, ProgressCb, ProgressResult, SceneRoot, WarningType,
};

use super::Reading;
use crate::base::limits::memory;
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
    let is_binary = bytes.starts_with(b"Kaydara FBX Binary");
    let text;
    let bytes = match bytes {
        // An editor has saved it with a byte-order mark.
        [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            text = crate::base::text_file::data_text(bytes);
            text.as_bytes()
        }
        _ => bytes,
    };
    let error = match ufbx::load_memory(bytes, options()) {
        Ok(scene) => return Ok(scene),
        Err(error) => error,
    };
    if matches!(error.type_, ErrorType::MemoryLimit | ErrorType::OutOfMemory) {
        let (clause, hint) = memory::complaint();
        return Err(ReadError::new(file, "", format!("it {clause}; {hint}")));
    }
    let reached = if error.type_ == ErrorType::TruncatedFile { bytes.len() } else { stopping_place(bytes) };
    let place = match is_binary {
        true => format!("byte {reached}"),
        false => format!("line {}", bytes[..reached.saturating_sub(1)].split(|&byte| byte == b'\n').count()),
    };
    let message = match error.type_ {
        ErrorType::TruncatedFile => "the file is cut short".to_owned(),
        ErrorType::Unknown if reached == bytes.len() => {
            "the file is cut short, or its objects do not fit together; export it again".to_owned()
        }
        ErrorType::Unknown => "it is broken here or just before; export it again".to_owned(),
        ErrorType::UnrecognizedFileFormat => "this is not FBX".to_owned(),
        ErrorType::UnsupportedVersion => "this version of FBX is not read; export it as FBX 2020".to_owned(),
        _ => format!("it is broken here or just before ({}); export it again", error.description),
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
    if let Some(node) = scene.nodes.iter().find(|node| node.element.name.contains('\u{fffd}')) {
        report.warn(
            reading.fault(&node.element, "its name is not UTF-8; export it again, with names that are"),
        );
    }
    if let Some(surface) = scene.nurbs_surfaces.first() {
        report.warn(reading.fault(&surface.element, "NURBS are left out; export them as polygons"));
    }
    if let Some(mesh) = scene.meshes.iter().find(|mesh| !mesh.cache_deformers.is_empty()) {
        report.warn(reading.fault(&mesh.element, "the motion in a geometry cache is left out"));
    }
}
