//! Tells what kind of file a path leads to, by how the file starts and how its name ends.

use std::path::Path;

use super::image_sequence::Pattern;
use super::{acclaim, file, json, markers, svg};
use crate::base::{Files, text_file};

/// What `load` reads, for messages.
pub(crate) const KINDS: &str = "models (.bvh, .fbx, .gltf, .glb, .vrm, .obj, .asf, .amc), \
                                markers (.c3d, .trc, .csv, .tsv), images (.png, .jpg, .webp, .tga, .hdr), \
                                drawings (.svg, .svgz), fonts (.ttf, .otf, .ttc, .woff, .woff2) and data (.json)";

/// Enough to get past the comments and titles at the top of a file.
const START_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Asf,
    Amc,
    Bvh,
    Fbx,
    Gltf,
    Obj,
    Font,
    Markers,
    Image,
    Json,
    Svg,
}

impl Kind {
    /// `None` for a script, too.
    pub fn of(files: &dyn Files, path: &Path) -> Option<Kind> {
        // A pipe is left alone, since what is read from it is gone.
        let start =
            files.is_file(path).then(|| files.read(path, START_BYTES).ok()).flatten().unwrap_or_default();
        by_signature(&start).or_else(|| {
            let text = text_file::data_text(&start);
            by_first_words(&text).or_else(|| by_name(files, path, &text)).or_else(|| by_look(path, &text))
        })
    }
}

/// Whether it is something other than a script that `load` reads, itself or through a model.
pub(crate) fn is_data(files: &dyn Files, path: &Path) -> bool {
    ending(path) == "mtl" || ending(path) != "anim" && Kind::of(files, path).is_some()
}

/// Whether it is named as a model of a format that is not read.
pub(crate) fn is_foreign_model(path: &Path) -> bool {
    ["dae", "stl", "ply", "blend", "usd", "usdz"].contains(&ending(path).as_str())
}

/// Why a file of no known kind does not load, as a clause about it.
pub(crate) fn why_unknown(files: &dyn Files, path: &Path) -> String {
    match file::size(files, path) {
        _ if is_foreign_model(path) => "this format is not read; export the model as .glb".to_owned(),
        Err(reason) => reason,
        Ok(0) => "it is empty".to_owned(),
        Ok(_) if ["gif", "bmp", "tif", "tiff", "heic"].contains(&ending(path).as_str()) => {
            "this format is not read; convert it to PNG or JPEG".to_owned()
        }
        Ok(_) if ["pdf", "eps", "ai", "emf", "wmf"].contains(&ending(path).as_str()) => {
            "this format is not read; convert it to SVG".to_owned()
        }
        Ok(_) if ending(path) == "exr" => "this format is not read; convert it to Radiance's .hdr".to_owned(),
        Ok(_) if ending(path) == "anim" => "it is a script, which `use` brings in".to_owned(),
        Ok(_) if ["xlsx", "xls", "ods", "numbers"].contains(&ending(path).as_str()) => {
            "this format is not read; save the sheet as CSV, and read that with `table`".to_owned()
        }
        Ok(_) if ending(path) == "mtl" => "it holds only materials; load the .obj file that names it".into(),
        Ok(_) => "this kind of file is not read".to_owned(),
    }
}

pub(crate) fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// These starts are sure, whatever the name says.
fn by_signature(start: &[u8]) -> Option<Kind> {
    match start {
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Some(Kind::Image),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Kind::Image),
        [b'g', b'l', b'T', b'F', _, 0, 0, 0, ..] => Some(Kind::Gltf),
        _ if start.starts_with(b"Kaydara FBX Binary") || start.starts_with(b"; FBX ") => Some(Kind::Fbx),
        _ if super::font::has_signature(start) => Some(Kind::Font),
        _ => markers::is_c3d(start).then_some(Kind::Markers),
    }
}

/// As sure as a signature.
fn by_first_words(text: &str) -> Option<Kind> {
    let mut words = text.split_whitespace();
    let mut is_next = |keyword: &str| words.next().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
    match acclaim::first_keyword(text).as_deref() {
        Some("version" | "name" | "units") if text.contains(":bonedata") => Some(Kind::Asf),
        Some("fully-specified") => Some(Kind::Amc),
        _ if svg::is_svg(text) => Some(Kind::Svg),
        _ if markers::is_trc(text) => Some(Kind::Markers),
        _ => (is_next("HIERARCHY") && is_next("ROOT")).then_some(Kind::Bvh),
    }
}

fn by_name(files: &dyn Files, path: &Path, start: &str) -> Option<Kind> {
    match ending(path).as_str() {
        "asf" => Some(Kind::Asf),
        "amc" => Some(Kind::Amc),
        "bvh" => Some(Kind::Bvh),
        "ttf" | "otf" | "ttc" | "otc" | "woff" | "woff2" => Some(Kind::Font),
        "fbx" => Some(Kind::Fbx),
        "gltf" | "glb" | "vrm" | "vrma" => Some(Kind::Gltf),
        "json" if by_look(path, start) == Some(Kind::Gltf) && json::is_gltf(files, path) => Some(Kind::Gltf),
        "json" | "geojson" => Some(Kind::Json),
        "svg" | "svgz" => Some(Kind::Svg),
        "obj" => Some(Kind::Obj),
        "c3d" | "trc" | "csv" | "tsv" => Some(Kind::Markers),
        "png" | "jpg" | "jpeg" | "webp" | "tga" | "hdr" => Some(Kind::Image),
        _ if !files.exists(path) && Pattern::of(path).is_some() => Some(Kind::Image),
        _ => None,
    }
}

/// The formats of text that have no signature.
fn by_look(path: &Path, text: &str) -> Option<Kind> {
    let is_point = |line: &str| {
        let mut words = line.split_whitespace();
        words.next() == Some("v") && words.take(3).filter(|word| word.parse::<f64>().is_ok()).count() == 3
    };
    let is_gltf_key = |key: &str| text.contains(&format!("\"{key}\""));
    if text.trim_start().starts_with('{') && ["asset", "accessors", "buffers"].into_iter().any(is_gltf_key) {
        Some(Kind::Gltf)
    } else if text.lines().any(is_point) {
        Some(Kind::Obj)
    } else {
        markers::starts_a_table(path, text).then_some(Kind::Markers)
    }
}
