//! One function for each fuzz target. Each takes any bytes, and panics only if the library is at fault.

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;

use super::trial;
use crate::base::files::InMemory;
use crate::base::text_file::script_text;
use crate::base::{Disk, FileId, Files, SourceFile, Style};
use crate::compiler::syntax::format;
use crate::engines::rig::Skinning;
use crate::exec::state::input::Recording;
use crate::geometry::color::Color;
use crate::geometry::track::Repeat;
use crate::io::formats;
use crate::io::formats::model::Report;
use crate::io::formats::{markers, model};
use crate::library::files::viewer::source_of;
use crate::runtime::script::Error;

/// These files in memory, beside the picture that the samples name.
fn folder(files: &[(&str, &[u8])]) -> Arc<dyn Files> {
    let picture = ("tile.png", &include_bytes!("../../tests/samples/tile.png")[..]);
    Arc::new(InMemory::new(
        files.iter().chain([&picture]).map(|&(name, bytes)| (name.into(), bytes.into())).collect(),
    ))
}

/// Whether it seems to name a file outside its folder, which would make a run depend on the machine.
fn leaves_its_folder(text: &str) -> bool {
    let text = text.replace('\\', "/");
    ["../", "\"/", ":/"].iter().any(|start| text.contains(start))
}

fn show(outcome: Result<(), Error>) {
    black_box(outcome.map_err(|error| error.to_string())).ok();
}

/// Parses, checks and formats a script. Formatting twice must be the same as formatting once.
pub fn script(bytes: &[u8]) {
    let text = script_text(bytes);
    if leaves_its_folder(&text) {
        return;
    }
    stacker::grow(256 << 20, || {
        if let Ok(formatted) = format(FileId(0), &text) {
            assert_eq!(format(FileId(0), &formatted).as_ref(), Ok(&formatted));
        }
        let report = trial::check(text, &[]);
        assert!(report.checked.is_some() || report.diagnostics.iter().any(|it| it.is_error()));
        // Laying out a message takes longer than all the rest.
        for diagnostic in report.diagnostics.iter().take(3) {
            black_box(diagnostic.render(&report.sources, Style::PLAIN));
        }
    });
}

/// Takes a script all the way to a small picture.
pub fn picture(bytes: &[u8]) {
    let text = script_text(bytes);
    if !leaves_its_folder(&text) {
        show(trial::run(Arc::new(Disk), trial::among_samples(text), &[]));
    }
}

/// Reads a recording of input. What it writes must read back as the same input.
pub fn recording(bytes: &[u8]) {
    let text = script_text(bytes);
    match Recording::parse(&text) {
        Ok(recording) => {
            let copy = Recording::parse(&recording.to_string()).unwrap();
            let numbers = text.split(|letter: char| !letter.is_ascii_digit());
            for frame in numbers.filter_map(|number| number.parse::<f64>().ok()) {
                assert_eq!(copy.at(frame), recording.at(frame));
            }
        }
        Err(mistake) => assert!(text.get(mistake.bytes).is_some()),
    }
}

pub fn csv(bytes: &[u8]) {
    read_markers("a.csv", bytes);
}

pub fn table(bytes: &[u8]) {
    read_data("a.csv", bytes, "table(\"a.csv\")");
}

pub fn json(bytes: &[u8]) {
    read_data("a.json", bytes, ["load(\"a.json\")", "load(\"a.json\", maps: true)"][bytes.len() % 2]);
}

/// Showing all of the value checks that it is laid out as its type says.
fn read_data(name: &str, bytes: &[u8], call: &str) {
    let text = format!("test \"shows\" {{ expect count(\"{{{call}}}\") > 0 }}");
    show(trial::run(folder(&[(name, bytes)]), SourceFile { name: "data".into(), path: None, text }, &[]));
}

pub fn c3d(bytes: &[u8]) {
    read_markers("a.c3d", bytes);
}

pub fn trc(bytes: &[u8]) {
    read_markers("a.trc", bytes);
}

/// Reads markers, fills their gaps and smooths them.
fn read_markers(name: &str, bytes: &[u8]) {
    let Ok(markers) = markers::load(name.as_ref(), &mut Report::new(&*folder(&[(name, bytes)]))) else {
        return;
    };
    black_box(markers.duration() < 10.0 && markers.humanoid().is_ok());
    let clean = markers.filled(f64::INFINITY).smoothed(0.2);
    for trajectory in &clean.trajectories {
        assert_eq!(trajectory.places.len(), clean.times.len());
        black_box([-1.0, 0.4, 1.0].map(|share| clean.place(trajectory, share * clean.duration())));
    }
}

/// Reads a BVH file. Some are also put through motion editing.
pub fn bvh(bytes: &[u8]) {
    const EDITS: [&str; 4] = [
        "plant_feet(mirror(walk))",
        "looped(smoothed(walk))",
        "join(in_place(walk), walk)",
        "retarget(walk, model.rest)",
    ];
    let files = [("a.bvh", bytes)];
    if read_model(&files) && bytes.len() % 16 == 1 {
        let edit = EDITS[bytes.len() / 16 % EDITS.len()];
        // The edits resample a clip, which takes as long as the file says that it lasts.
        let text =
            format!("model = load(\"a.bvh\"); walk = trim(clip(model), end: 1s); figure(play({edit}))");
        show(trial::run(folder(&files), SourceFile { name: "edit".into(), path: None, text }, &[]));
    }
}

/// Reads FBX, binary or text. ufbx has a fuzzer of its own, so this is for what is made of its result.
pub fn fbx(bytes: &[u8]) {
    read_model(&[("a.fbx", bytes)]);
}

/// Reads glTF or GLB, which are told apart by what they start with.
pub fn gltf(bytes: &[u8]) {
    read_model(&[("a.gltf", bytes)]);
}

/// Reads an OBJ file, whose materials follow it after a form feed.
pub fn obj(bytes: &[u8]) {
    let (shapes, materials) = at_form_feed(bytes);
    read_model(&[("a.obj", shapes), ("tiles.mtl", materials)]);
}

/// Reads an AMC file, whose skeleton follows it after a form feed.
pub fn acclaim(bytes: &[u8]) {
    let (motion, skeleton) = at_form_feed(bytes);
    read_model(&[("a.amc", motion), ("a.asf", skeleton)]);
}

/// Reads SVG. What loads is written again, and must then be well-formed. One in four is drawn.
pub fn svg(bytes: &[u8]) {
    let (path, files) = (Path::new("a.svg"), folder(&[("a.svg", bytes)]));
    let Ok((shape, _)) = formats::svg::load(path, &mut Report::new(&*files)) else { return };
    let shape = shape.transformed(kurbo::Affine::new([16.0, 0.0, 0.0, -16.0, 8.0, 8.0]));
    let text = crate::io::export::svg::document(&shape, (16, 16), 1.0, Color::from_slice(&[1.0; 4]));
    usvg::roxmltree::Document::parse(&text).unwrap();
    if bytes.len().is_multiple_of(4) {
        show(trial::run(files.clone(), source_of(&*files, path).unwrap(), &[]));
    }
}

/// Reads a font, and sets and draws in it what each of its kinds of glyph needs.
pub fn font(bytes: &[u8]) {
    let script = "scene(flat: true, font: load(\"a.ttf\"))\n\
                  text(\"Ha fi 10 中。 e\\u{301} سلام हिन्दी 🔴🌈🌓🔵🇫🇷\", width: 1, bold: true, italic: true, tabular: true)";
    let (path, files) = (Path::new("a.anim"), folder(&[("a.ttf", bytes), ("a.anim", script.as_bytes())]));
    if formats::font::load(Path::new("a.ttf"), &mut Report::new(&*files)).is_ok() {
        show(trial::run(files.clone(), source_of(&*files, path).unwrap(), &[]));
    }
}

fn at_form_feed(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().position(|byte| *byte == 0x0c).unwrap_or(bytes.len()))
}

/// Whether the first loads. What loads must also play and bend, and one in sixteen is drawn, which is far slower.
fn read_model(files: &[(&str, &[u8])]) -> bool {
    let (path, bytes, files) = (Path::new(files[0].0), files[0].1, folder(files));
    let Ok(model) = model::load(path, &mut Report::new(&*files)) else { return false };
    let mut poses = vec![model.rest.clone()];
    for clip in model.clips.iter().take(2) {
        poses.extend([Repeat::Hold, Repeat::Accumulate].map(|repeat| Arc::new(clip.sample(2.3, repeat))));
    }
    let pose = &poses[poses.len() - 1];
    for part in pose.skeleton().parts.iter() {
        black_box([Skinning::Linear, Skinning::DualQuaternion].map(|skinning| part.posed(pose, skinning)));
    }
    if bytes.len().is_multiple_of(16) {
        black_box(formats::bvh::write(&poses, 0.1));
        show(trial::run(files.clone(), source_of(&*files, path).unwrap(), &[]));
    }
    true
}

#[test]
fn every_target_takes_every_sample() {
    for name in Disk.list(&trial::samples()).unwrap() {
        let bytes = Disk.read(&trial::samples().join(name), u64::MAX).unwrap();
        [script, picture, recording, csv, table, json, c3d, trc, acclaim, bvh, fbx, gltf, obj, svg, font]
            .iter()
            .for_each(|target| target(&bytes));
    }
    // A sample that did not load would leave its fuzzer at the first error.
    for name in ["walker.bvh", "crane.amc", "arm.fbx", "strip.gltf", "tiles.obj"] {
        let mut report = Report::new(&Disk);
        model::load(&trial::samples().join(name), &mut report).unwrap();
        assert!(report.warnings.iter().all(|it| it.message.contains("line")), "{:?}", report.warnings);
    }
    for name in ["take.csv", "spreadsheet.csv", "take.c3d", "take.trc"] {
        markers::load(&trial::samples().join(name), &mut Report::new(&Disk)).unwrap();
    }
    formats::svg::load(&trial::samples().join("harbour.svg"), &mut Report::new(&Disk)).unwrap();
    Recording::read(&Disk, &trial::samples().join("keys.input")).unwrap();
}
