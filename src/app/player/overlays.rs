//! Axes, names and motion trails of nodes, painted over the finished picture so that nothing hides them.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{DAffine3, DVec3, Vec2, vec2};

use super::layout::scale_for;
use super::worker::Request;
use crate::exec::Outcome;
use crate::io::export::paper::{Color, Paper, Rect, TextStyle};
use crate::io::export::theme::{CURVES, PAGE, TEXT};
use crate::render::project;
use crate::runtime::world::World;
use crate::scene::nodes::{Node, scale_and_rotation};
use crate::scene::{Camera, Picture};

/// More would only be clutter. Those nearest the root are kept.
const MOST_NODES: usize = 256;
/// As a share of the picture's height.
const AXIS_LENGTH: f64 = 0.06;
const TRAIL_SECONDS: f64 = 1.5;
const TRAIL_POINTS: f64 = 90.0;
/// While playing, a trail's past may delay a picture by this much. The rest fills in as it plays.
const TRAIL_BUDGET: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Overlays {
    pub axes: bool,
    pub names: bool,
    pub trails: bool,
}

impl Overlays {
    pub fn any(self) -> bool {
        self != Overlays::default()
    }
}

/// A node, as the overlays need it.
pub(super) struct Mark {
    /// The same on every frame: a hash of its names and places among namesakes, all the way from the top.
    identity: u64,
    name: Arc<str>,
    transform: DAffine3,
}

pub(super) fn marks(nodes: &[Node]) -> Vec<Mark> {
    let mut namesakes = HashMap::new();
    let mut marks: Vec<(usize, Mark)> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let (depth, above) = node.parent.map_or((0, 0), |at| (marks[at].0 + 1, marks[at].1.identity));
        let which = *namesakes.entry((node.parent, &node.name)).and_modify(|count| *count += 1).or_insert(0);
        let identity = BuildHasherDefault::<DefaultHasher>::new().hash_one((above, &node.name, which));
        marks.push((depth, Mark { identity, name: node.name.clone(), transform: node.transform }));
    }
    marks.sort_by_key(|(depth, _)| *depth);
    marks.into_iter().take(MOST_NODES).map(|(_, mark)| mark).collect()
}

/// Not finite for a point behind the camera, which paper leaves out.
fn projector(picture: &Picture, camera: &Camera) -> impl Fn(DVec3) -> Vec2 + use<> {
    let (camera, width, height) = (*camera, picture.width, picture.height);
    move |point| project(&camera, width, height, point).map_or(Vec2::NAN, |at| at.as_vec2())
}

fn faded([red, green, blue, _]: Color, opacity: f32) -> Color {
    [red, green, blue, (255.0 * opacity) as u8]
}

/// Paints the axes and the names, if they are wanted.
pub(super) fn paint(picture: &mut Picture, camera: &Camera, marks: &[Mark], overlays: Overlays) {
    let (seen, scale) = (projector(picture, camera), scale_for(picture.height));
    let mut paper = Paper::new(picture);
    for mark in marks.iter().filter(|_| overlays.axes) {
        let (origin, (_, rotation)) = (mark.transform.translation, scale_and_rotation(&mark.transform));
        let height = camera.projection.height_at(origin.distance(camera.position));
        for (axis, color) in DVec3::AXES.into_iter().zip(CURVES) {
            let (from, to) = (seen(origin), seen(origin + rotation * axis * height * AXIS_LENGTH));
            paper.line(from, to, 3.5 * scale, faded(PAGE, 0.45));
            paper.line(from, to, 1.75 * scale, color);
        }
    }
    let style = TextStyle::new(12.0 * scale, TEXT);
    let mut taken: Vec<Rect> = Vec::new();
    for mark in marks.iter().filter(|_| overlays.names) {
        let at = seen(mark.transform.translation);
        let (width, height) = (style.width(&mark.name) + 12.0 * scale, 18.0 * scale);
        let is_free = |tag: &Rect| {
            let is_apart = |it: &Rect| {
                it.right() <= tag.x || tag.right() <= it.x || it.bottom() <= tag.y || tag.bottom() <= it.y
            };
            taken.iter().all(is_apart)
        };
        let gap = 6.0 * scale;
        let corners = [(gap, gap), (-gap - width, gap), (gap, -gap - height), (-gap - width, -gap - height)];
        let tags = corners.map(|(x, y)| Rect::new(at.x + x, at.y + y, width, height));
        paper.disc(at, 3.5 * scale, faded(PAGE, 0.6));
        paper.disc(at, 2.25 * scale, TEXT);
        if let Some(tag) = tags.into_iter().filter(|_| at.is_finite()).find(is_free) {
            paper.rounded_rect(tag, 5.0 * scale, faded(PAGE, 0.75));
            paper.text(&mark.name, vec2(tag.x + gap, tag.y + height / 2.0), style);
            taken.push(tag);
        }
    }
}

/// Where the nodes were on the frames before this one.
#[derive(Default)]
pub(super) struct Trails(BTreeMap<i64, BTreeMap<u64, DVec3>>);

fn places(marks: &[Mark]) -> BTreeMap<u64, DVec3> {
    marks.iter().map(|mark| (mark.identity, mark.transform.translation)).collect()
}

impl Trails {
    /// Moves the trails on to end at a request's frame, whose nodes are `now`.
    pub fn extend(&mut self, world: &mut World, request: &Request, now: &[Mark]) -> Outcome<()> {
        let length = (TRAIL_SECONDS * world.script().fps()).max(TRAIL_POINTS / 8.0);
        let (first, last) = ((request.frame - length).max(0.0) as i64, request.frame.floor() as i64);
        let (stride, started) = ((length / TRAIL_POINTS).ceil() as i64, Instant::now());
        self.0.retain(|frame, _| (first..=last).contains(frame));
        if request.frame.fract() == 0.0 {
            self.0.insert(last, places(now));
        }
        let mut missing: Vec<i64> =
            (first..=last).filter(|frame| frame % stride == 0 && !self.0.contains_key(frame)).collect();
        // Going back costs a simulation far more than going on, and its trails can grow as it plays.
        if request.is_playing && !world.script().parts().run.program.birth_order.is_empty() {
            missing.retain(|frame| *frame == last);
        }
        for frame in missing {
            if request.is_playing && started.elapsed() > TRAIL_BUDGET {
                break;
            }
            let found = world.nodes(frame as f64).map(|(nodes, _)| places(&marks(nodes)));
            world.take_printed();
            match found {
                Err(fault) if fault.is_interruption() => return Err(fault),
                found => self.0.insert(frame, found.unwrap_or_default()),
            };
        }
        Ok(())
    }

    pub fn paint(&self, picture: &mut Picture, camera: &Camera, frame: f64, now: &[Mark]) {
        const SHADES: usize = 8;
        let (seen, scale) = (projector(picture, camera), scale_for(picture.height));
        let mut paper = Paper::new(picture);
        for (mark, color) in now.iter().zip(CURVES.iter().cycle().skip(3)) {
            let past = self.0.range(..frame.ceil() as i64).map(|(_, places)| places.get(&mark.identity));
            let points: Vec<Vec2> = (past.chain([Some(&mark.transform.translation)]))
                .map(|place| place.map_or(Vec2::NAN, |place| seen(*place)))
                .collect();
            if points.windows(2).all(|pair| pair[0] == pair[1]) {
                continue;
            }
            for shade in 0..SHADES {
                let [from, to] = [shade, shade + 1].map(|end| end * (points.len() - 1) / SHADES);
                let opacity = (shade + 1) as f32 / SHADES as f32;
                paper.polyline(&points[from..=to], 2.0 * scale, faded(*color, opacity));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::script::Script;

    #[test]
    fn a_trail_follows_its_node_when_others_come_and_go() {
        let source = "scene(fps: 10)\nif frame < 20 { node other { cube() } }\n\
                      for i in 0..2 { node ball(position: (frame, i, 0)) { cube() } }";
        let mut world = World::new(&Script::from_source(source).unwrap());
        let now = marks(world.nodes(25.0).unwrap().0);
        let request = Request { frame: 25.0, ..Request::default() };
        let mut trails = Trails::default();
        trails.extend(&mut world, &request, &now).unwrap();
        let found: Vec<DVec3> = trails.0.values().map(|places| places[&now[1].identity]).collect();
        assert_eq!(found, (10..=25).map(|frame| DVec3::new(frame.into(), 1.0, 0.0)).collect::<Vec<_>>());
    }
}
