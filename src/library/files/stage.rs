//! The lines of a viewer that stand a model or markers upright on a floor, filling the picture whatever their units.

use crate::engines::rig::editing::Markers;
use crate::engines::rig::{Clip, Model, Pose};
use crate::geometry::rotation::rotation_between;
use crate::geometry::track::Repeat;
use crate::library::prelude::*;

/// How many poses of each clip the view is fitted to.
const SAMPLES: u32 = 12;
/// The camera's way after markers has a key each second, or else this many.
const MOST_KEYS: f64 = 200.0;

pub(super) fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('{', "\\{").replace('\n', "\\n")
    )
}

fn vector(vector: DVec3) -> String {
    format!("({:?}, {:?}, {:?})", vector.x, vector.y, vector.z)
}

/// Where the subject goes, in units that make it about 2 across.
struct Stage {
    turn: DQuat,
    scale: f64,
    shift: DVec3,
    /// What the camera must show.
    size: DVec3,
    /// How far it all reaches.
    extent: f64,
    /// The camera goes along with what travels further than its own size.
    is_followed: bool,
}

impl Stage {
    /// `boxes` are round the subject at several times, once it is upright. `None` if they hold nothing.
    fn around(boxes: &[Bounds], turn: DQuat, can_follow: bool) -> Option<Stage> {
        let all = boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union);
        let largest = boxes.iter().map(|one| one.max - one.min).fold(DVec3::ZERO, DVec3::max);
        let whole = Some(all.max - all.min).filter(|whole| whole.is_finite())?;
        let is_followed = can_follow && (whole - largest).with_y(0.0).length() > 0.6 * largest.max_element();
        let size = if is_followed { largest.with_y(whole.y) } else { whole };
        let scale = if size == DVec3::ZERO { 1.0 } else { 2.0 / size.max_element() };
        let shift = -all.min.midpoint(all.max).with_y(all.min.y) * scale;
        Some(Stage {
            turn,
            scale,
            shift,
            size: size * scale,
            extent: whole.max_element() * scale,
            is_followed,
        })
    }

    /// The arguments of a node that puts the subject here.
    fn placing(&self) -> String {
        let (shift, [x, y, z, w]) = (vector(self.shift), self.turn.to_array());
        format!("position: {shift}, rotation: quat({w:?}, {x:?}, {y:?}, {z:?}), scale: {:?}", self.scale)
    }

    /// `drawing` draws the subject in its own units, and `leader` is the place in the world that the camera may follow.
    fn script(&self, drawing: &str, leader: &str) -> String {
        let size = self.size;
        let placing = self.placing();
        let focus = if self.is_followed { leader } else { "(0, 0, 0)" };
        let width = (2.0 * self.extent).ceil().min(200.0) * 2.0 + 8.0;
        let distance = 2.9 * size.y.max(0.68 * size.length()) + 0.2 * size.with_y(0.0).length();
        let (height, back) = (0.47 * size.y, vector(DVec3::new(0.5, 0.3, 0.81) * distance));
        format!(
            "node subject({placing}) {{ {drawing} }}\n\
             focus = {focus} * (1, 0, 1)\n\
             node floor {{ translate(0, -0.01, 0); color(#2c3140); plane({width}); color(#454c61); grid({width}, 0.5) }}\n\
             middle = focus + (0, {height:?}, 0)\n\
             camera(position: middle + {back}, target: middle, fov: 26deg)\n"
        )
    }
}

pub(super) fn of_model(model: &Model) -> String {
    let at = |(clip, step): (&Arc<Clip>, u32)| {
        Arc::new(clip.sample(clip.duration * f64::from(step) / f64::from(SAMPLES - 1), Repeat::Hold))
    };
    let moments = model.clips.iter().take(16).flat_map(|clip| (0..SAMPLES).map(move |step| (clip, step)));
    let mut poses: Vec<Arc<Pose>> = moments.map(at).collect();
    if poses.is_empty() {
        poses.push(model.rest.clone());
    }
    let (turn, leader) = (model.righting_turns()[usize::from(!model.clips.is_empty())], leader(&poses));
    let boxes: Vec<Bounds> = poses.iter().map(|pose| pose.bounds(turn)).collect();
    let Some(stage) = Stage::around(&boxes, turn, leader.is_some()) else {
        return "mesh(model)\n".to_owned();
    };

    let posing = model.clips.first().map_or("posed = model.rest\n".to_owned(), |first| {
        let is_named = model.clips.len() > 1 && model.clips.iter().all(|clip| !clip.name.is_empty());
        format!(
            "param clip = {}\nmotion = clip(model, clip)\nscene(duration: max(motion.duration, 0.1s))\nposed = play(motion)\n",
            if is_named { quoted(&first.name) } else { "0".to_owned() }
        )
    });
    let leader = format!(
        "mean([to_world(subject, play(motion, time: time + 0.1s * i)[{}].position) for i in -4..5])",
        quoted(&leader.unwrap_or_default())
    );
    let fittings = &model.rest.skeleton().fittings;
    let mut script = match fittings.lights.is_empty() {
        true => posing + &stage.script("figure(posed)", &leader),
        false => posing + "param lights = 1\n" + &stage.script("figure(relight(posed, lights))", &leader),
    };
    if !fittings.cameras.is_empty() {
        let is_named = fittings.cameras.iter().all(|camera| !camera.name.is_empty());
        let none = if is_named { "\"\"" } else { "-1" };
        script += &format!(
            "param camera = {none}\nnode view({}) {{ if camera != {none} {{ camera(posed, camera) }} }}\n",
            stage.placing()
        );
    }
    script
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

pub(super) fn of_markers(markers: &Markers) -> String {
    let count = markers.duration().ceil().clamp(f64::from(SAMPLES), MOST_KEYS) as u32;
    let seen = |key: u32| {
        let time = markers.duration() * f64::from(key) / f64::from(count);
        (time, markers.trajectories.iter().filter_map(|it| markers.place(it, time)).collect::<Vec<DVec3>>())
    };
    let mut clouds: Vec<(f64, Vec<DVec3>)> = (0..=count).map(seen).collect();
    // A few stray markers show neither the body's place nor its size.
    let most = clouds.iter().map(|cloud| cloud.1.len()).max().unwrap_or(0);
    clouds.retain(|cloud| 2 * cloud.1.len() > most);
    clouds.dedup_by(|a, b| a.0 == b.0);

    let turn = rotation_between(up_of(&clouds, markers.up), DVec3::Y);
    let boxes: Vec<Bounds> =
        clouds.iter().map(|cloud| Bounds::of(cloud.1.iter().map(|place| turn * *place))).collect();
    let length = "scene(duration: max(markers.duration, 0.1s))\n";
    let Some(stage) = Stage::around(&boxes, turn, true) else { return length.to_owned() };
    let key = |((time, _), around): (&(f64, _), &Bounds)| {
        format!("{time:?}s: {}", vector(around.min.midpoint(around.max) * stage.scale + stage.shift))
    };
    let keys: Vec<String> = clouds.iter().zip(&boxes).map(key).collect();
    let unseen = format!(
        "if count(positions(markers)) == 0 {{ overlay {{ color(#8a93ab); text(\"no marker is seen now; most are at {:.1}s\") }} }}\n",
        clouds[0].0
    );
    let drawing = format!(
        "color(#ffc46b); for p in positions(markers) {{ push; translate(p); sphere({:?}); pop }}",
        0.022 / stage.scale
    );
    length.to_owned()
        + &unseen
        + &stage.script(&drawing, &format!("keyframes(curve: natural) {{ {} }}", keys.join(", ")))
}

/// The axis along which the markers stand tall on the level of 0. Files often state it wrongly, so `stated` only settles
/// a close call.
fn up_of(clouds: &[(f64, Vec<DVec3>)], stated: Option<DVec3>) -> DVec3 {
    let fitness = |axis: DVec3| {
        let of_cloud = |(_, places): &(f64, Vec<DVec3>)| {
            let heights = places.iter().map(|place| place.dot(axis));
            let (low, high) =
                heights.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
            (high - low) * if low.abs() < 0.15 * (high - low) { 3.0 } else { 1.0 }
        };
        let belief = if axis == stated.unwrap_or(DVec3::Y) { 1.5 } else { 1.0 };
        belief * clouds.iter().map(of_cloud).sum::<f64>()
    };
    // Of equals, the last is taken.
    let axes = [DVec3::NEG_Z, DVec3::NEG_Y, DVec3::X, DVec3::Z, DVec3::Y];
    axes.into_iter().max_by(|a, b| fitness(*a).total_cmp(&fitness(*b))).unwrap_or(DVec3::Y)
}
