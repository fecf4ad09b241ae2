//! The script that shows a data file as it is. A model is upright, on a floor, and fills the picture whatever its units.

use std::fmt::Write;
use std::path::Path;

use crate::base::{FileId, Files, SourceFile, text_file};
use crate::compiler::syntax::parse;
use crate::engines::rig::editing::Markers;
use crate::engines::rig::{Model, Pose};
use crate::geometry::rotation::rotation_between;
use crate::geometry::track::Repeat;
use crate::io::formats::kind::{KINDS, Kind};
use crate::io::formats::model::Report;
use crate::io::formats::{acclaim, kind, markers, model};
use crate::library::prelude::*;

/// How many poses of each clip the view is fitted to.
const SAMPLES: u32 = 12;

const IMAGE_STAGE: &str = "\
camera(position: (0, 0, 2), height: max(1, image.width / image.height * 9 / 16))
material(unlit: true); texture(image); rect((image.width / image.height, 1))
";

/// The script in a file, or for a file that `load` reads, one that shows it.
pub(crate) fn source_of(files: &dyn Files, path: &Path) -> Result<SourceFile, Diagnostic> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("anim")) {
        return text_file::read(files, path);
    }
    let kind = Kind::of(files, path);
    if kind.is_some() || kind::is_foreign_model(path) {
        return Ok(viewer(files, path, kind));
    }
    let file = text_file::read(files, path)?;
    let is_binary = file.text.contains(text_file::UNDECODED)
        && file.text.contains(|letter| ('\x01'..='\x08').contains(&letter));
    if is_binary
        || path.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("txt"))
            && starts_badly(&file.text)
    {
        let error = Diagnostic::error(format!("`{}` is not a kind of file that is read", file.name));
        return Err(error.hint(format!("the kinds are scripts in UTF-8 (.anim), {KINDS}")));
    }
    Ok(file)
}

/// Whether even its first line is no script.
fn starts_badly(text: &str) -> bool {
    let (_, errors) = parse(FileId::default(), text);
    let first_line = text.find('\n').unwrap_or(text.len());
    let mut labels = errors.iter().filter(|it| it.is_error()).flat_map(|it| &it.labels);
    labels.any(|it| it.span.start as usize <= first_line)
}

fn viewer(files: &dyn Files, path: &Path, kind: Option<Kind>) -> SourceFile {
    let report = &mut Report::new(files);
    // A command line cannot name a motion's skeleton, so their names pair them.
    let skeleton = kind.filter(|kind| *kind == Kind::Amc).and_then(|_| acclaim::namesake(files, path));
    report.skeleton = skeleton.as_ref().map(|name| path.with_file_name(name));
    let skeleton = skeleton.map(|name| format!(", skeleton: {}", quoted(&name))).unwrap_or_default();
    // If it is broken, the line that loads it says how.
    let (name, rest) = match kind {
        Some(Kind::Image) => ("image", Ok(IMAGE_STAGE.to_owned())),
        Some(Kind::Markers) => ("markers", markers::load(path, report).map(|markers| marker_stage(&markers))),
        _ => ("model", model::load(path, report).map(|model| stage(&model))),
    };
    let file = quoted(&path.file_name().unwrap_or_default().to_string_lossy());
    let text = format!("{name} = load({file}{skeleton})\n{}", rest.unwrap_or_default());
    SourceFile { name: format!("viewer of {}", path.display()), path: Some(path.to_owned()), text }
}

fn marker_stage(markers: &Markers) -> String {
    let all = Bounds::of(markers.trajectories.iter().flat_map(|it| it.places.iter().flatten().copied()));
    let radius = Some(0.01 * all.max.distance(all.min)).filter(|radius| radius.is_normal()).unwrap_or(1.0);
    format!(
        "scene(duration: max(markers.duration, 0.1s))\n\
         for p in positions(markers) {{ push; translate(p); sphere({radius:?}); pop }}\n"
    )
}

fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('{', "\\{").replace('\n', "\\n")
    )
}

fn stage(model: &Model) -> String {
    let at = |(clip, step): (&Arc<crate::engines::rig::Clip>, u32)| {
        Arc::new(clip.sample(clip.duration * f64::from(step) / f64::from(SAMPLES - 1), Repeat::Hold))
    };
    let mut poses: Vec<Arc<Pose>> = model
        .clips
        .iter()
        .take(16)
        .flat_map(|clip| (0..SAMPLES).map(move |step| (clip, step)))
        .map(at)
        .collect();
    if poses.is_empty() {
        poses.push(model.rest.clone());
    }
    let up = model.ups()[usize::from(model.clips.is_empty())];
    let boxes: Vec<Bounds> = poses.iter().map(|pose| pose.bounds(rotation_between(up, DVec3::Y))).collect();
    let all = boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union);
    let largest = boxes.iter().map(|one| one.max - one.min).fold(DVec3::ZERO, DVec3::max);
    if !(all.max - all.min).is_finite() {
        return "mesh(model)\n".to_owned();
    }

    // The camera goes along with a figure that travels further than its own size.
    let travel = (all.max - all.min - largest).with_y(0.0).length();
    let leader = leader(&poses).filter(|_| travel > 0.6 * largest.max_element());
    let size = if leader.is_some() { largest.with_y(all.max.y - all.min.y) } else { all.max - all.min };
    let scale = if size == DVec3::ZERO { 1.0 } else { 2.0 / size.max_element() };
    let (size, shift) = (size * scale, -all.min.midpoint(all.max).with_y(all.min.y) * scale);
    let vector = |vector: DVec3| format!("({:?}, {:?}, {:?})", vector.x, vector.y, vector.z);

    let mut text = String::new();
    let mut line = |line: String| _ = writeln!(text, "{line}");
    if let Some(first) = model.clips.first() {
        let is_named = model.clips.len() > 1 && model.clips.iter().all(|clip| !clip.name.is_empty());
        line(format!("param clip = {}", if is_named { quoted(&first.name) } else { "0".to_owned() }));
        line(
            "motion = clip(model, clip)\nscene(duration: max(motion.duration, 0.1s))\nposed = play(motion)"
                .to_owned(),
        );
    } else {
        line("posed = model.rest".to_owned());
    }
    let turn = format!("rotation_between({}, (0, 1, 0))", vector(up));
    line(format!(
        "node subject(position: {}, rotation: {turn}, scale: {scale:?}) {{ figure(posed) }}",
        vector(shift)
    ));
    line(match leader {
        Some(name) => {
            let places = format!(
                "[to_world(subject, play(motion, time: time + 0.1s * i)[{}].position) for i in -4..5]",
                quoted(&name)
            );
            format!("focus = mean({places}) * (1, 0, 1)")
        }
        None => "focus = (0, 0, 0)".to_owned(),
    });
    let width = (2.0 * (all.max - all.min).max_element() * scale).ceil().min(200.0) * 2.0 + 8.0;
    line(format!(
        "node floor {{ translate(0, -0.01, 0); color(#2c3140); plane({width}); color(#454c61); grid({width}, 0.5) }}"
    ));
    let back = DVec3::new(0.5, 0.3, 0.81)
        * (2.9 * size.y.max(0.68 * size.length()) + 0.2 * size.with_y(0.0).length());
    line(format!("middle = focus + (0, {:?}, 0)", 0.47 * size.y));
    line(format!("camera(position: middle + {}, target: middle, fov: 26deg)", vector(back)));
    text
}

/// The topmost named joint that goes at least half as far as any.
fn leader(poses: &[Arc<Pose>]) -> Option<String> {
    let joints = poses[0].skeleton().joints();
    let range = |joint: usize| {
        let visited = Bounds::of(poses.iter().map(|pose| pose.position(joint)));
        visited.max.distance(visited.min)
    };
    let furthest = (0..joints.len()).map(range).fold(0.0, f64::max);
    let is_leader = |&joint: &usize| !joints[joint].name.is_empty() && range(joint) >= 0.5 * furthest;
    (0..joints.len()).find(is_leader).map(|joint| joints[joint].name.clone())
}
