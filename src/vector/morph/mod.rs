//! Morphs one shape into another. A plan is made once for two shapes: `matching` pairs their parts, `outlines` the
//! contours of their paths, and `pairing` the points of those. A moment of it is then little more than a copy.

mod contour;
mod elastic;
mod flight;
mod holes;
mod journey;
mod layers;
mod looks;
mod matching;
mod outlines;
mod pairing;
mod pivots;
mod plan;
mod sequence;
mod sprouting;
mod strand;
mod style;

use std::sync::{Arc, LazyLock, Mutex};

use looks::{Paths, color_of, numbers};
use matching::{Groups, are_joined, is_scaffold, is_wordy, is_writing};
use plan::{Plan, Trip};

use super::{Layer, Part, Piece, Shape};
use crate::base::Recent;
use crate::base::random::{combine, hash_text};
use crate::base::threads::lock;
use crate::geometry::blend::lerp;

/// A plan is charged for at every use, so that a limit does not depend on what is cached, but at this fraction.
const PLAN_DISCOUNT: usize = 8;
/// Nothing flies on farther than this many times its journey.
const FARTHEST: f64 = 1e6;

/// What a script may choose.
#[derive(Default)]
pub(crate) struct Style {
    /// Rising indices of parts of the first shape, and of those that they become.
    pub pairs: Vec<Groups>,
    /// The share of the time that has gone when the last part sets off.
    pub lag: f64,
    /// The angle that flights bend by, anticlockwise.
    pub arc: f64,
}

/// The first shape at 0 and the second at 1. Adds the steps that it takes to `work`.
pub(crate) fn blend(shapes: [&Shape; 2], t: f64, style: &Style, work: &mut usize) -> Shape {
    *work += shapes.iter().map(|shape| shape.size() + 20 * shape.pieces().count()).sum::<usize>();
    if t == 0.0 || t == 1.0 {
        return shapes[t as usize].clone();
    }
    let apart = shapes.map(|shape| (style.lag > 0.0).then(|| fading_apart(shape)).flatten());
    let shapes = [0, 1].map(|end| apart[end].as_ref().unwrap_or(shapes[end]));
    let (plan, t) = (plan(shapes, &style.pairs), t.clamp(-FARTHEST, FARTHEST));
    *work += plan.work / PLAN_DISCOUNT + 10 * plan.size;
    let within = t.clamp(0.0, 1.0);
    let (layers, places) = plan.layers.at(shapes, within, work);
    let mut moment = Moment { shapes, near: usize::from(t >= 0.5), arc: style.arc, layers, places };
    let part = |&at: &usize| {
        let trip = &plan.trips[at];
        // Each part then has a start and a stop of its own to ease.
        let own = ((t - style.lag * trip.turn) / (1.0 - style.lag)).clamp(0.0, 1.0);
        moment.part(trip, if style.lag > 0.0 && t == within { own * own * (3.0 - 2.0 * own) } else { t })
    };
    let parts = plan.orders[usize::from(t >= 0.5)].iter().filter_map(part).collect();
    let baseline = match shapes.map(|shape| shape.baseline) {
        [Some(first), Some(last)] => Some(lerp(first, last, t)),
        baselines => baselines[moment.near],
    };
    Shape { parts, layers: moment.layers, baseline, ..Shape::default() }
}

/// With the opacities of its layers given to their pieces, where that looks the same, so that parts can fade in turn.
fn fading_apart(shape: &Shape) -> Option<Shape> {
    // Letters do not overlap.
    let is_all_writing = shape.parts.iter().all(|part| is_writing(part) && part.pieces.len() <= 1);
    let gives = |layer: &Layer| layer.opacity == 0.0 || is_all_writing && layer.opacity < 1.0;
    let mut apart = shape.layers.iter().any(gives).then(|| shape.clone())?;
    for piece in apart.pieces_mut() {
        let layers = shape.layers_round(piece.layer).map(|at| &shape.layers[at]).filter(|layer| gives(layer));
        let opacity: f64 = layers.map(|layer| layer.opacity).product();
        piece.brushes_mut().for_each(|brush| brush.opacity *= opacity);
    }
    apart.layers.iter_mut().filter(|layer| gives(layer)).for_each(|layer| layer.opacity = 1.0);
    Some(apart)
}

fn plan(shapes: [&Shape; 2], pairs: &[Groups]) -> Arc<Plan> {
    static CACHE: LazyLock<Mutex<Recent<u64, Arc<Plan>>>> =
        LazyLock::new(|| Mutex::new(Recent::new(64 << 20)));

    let mut paths = Paths::default();
    let list = |key: u64, list: &Vec<usize>| {
        list.iter().fold(combine(key, list.len() as u64), |key, &at| combine(key, at as u64))
    };
    let key = shapes
        .iter()
        .fold(pairs.iter().flatten().fold(0, list), |key, shape| fingerprint(key, shape, &mut paths));
    let known = lock(&CACHE).get(&key);
    known.unwrap_or_else(|| {
        let plan = Arc::new(Plan::between(shapes, pairs, &mut paths));
        lock(&CACHE).insert(key, plan.clone(), plan.bytes);
        plan
    })
}

/// A hash of all that a plan depends on. The colours of glyphs are no part of that, and may change freely.
fn fingerprint(mut key: u64, shape: &Shape, paths: &mut Paths) -> u64 {
    let index = |layer: Option<usize>| layer.map_or(0, |layer| layer as u64 + 1);
    key = [shape.parts.len(), shape.layers.len()].iter().fold(key, |key, &count| combine(key, count as u64));
    key = shape.parts.array_windows().fold(key, |key, [a, b]| combine(key, are_joined(a, b).into()));
    for part in &shape.parts {
        let kind = part.source.as_ref().map_or(0, |source| source.kind as u64 + 1);
        let facts = [
            part.pieces.len() as u64,
            part.names.len() as u64,
            kind,
            part.likeness.map_or(0, |it| combine(1, it)),
        ];
        key = facts.into_iter().chain(part.names.iter().map(|name| hash_text(name))).fold(key, combine);
        key = combine(combine(key, is_wordy(part).into()), is_scaffold(part).into());
        for piece in &part.pieces {
            let color = if part.likeness.is_some() { 0 } else { color_of(piece) };
            let facts = [
                paths.facts(&piece.path).0,
                piece.rule as u64,
                piece.fill.is_some().into(),
                index(piece.layer),
                color,
            ];
            key = numbers(facts.into_iter().fold(key, combine), &piece.transform.as_coeffs());
            for style in piece.line.iter().map(|line| &line.style) {
                let ends = [style.join as u64, style.start_cap as u64, style.end_cap as u64];
                key = numbers(ends.into_iter().fold(key, combine), &[style.width, style.miter_limit]);
            }
        }
    }
    for layer in &shape.layers {
        let clip = layer.clip.as_ref().map_or(0, |(path, _)| paths.facts(path).0);
        key = numbers(combine(combine(key, index(layer.parent)), clip), &layer.transform.as_coeffs());
    }
    key
}

/// A morph at one time, while its parts are made.
struct Moment<'a> {
    shapes: [&'a Shape; 2],
    /// The end that it is nearer to.
    near: usize,
    arc: f64,
    layers: Vec<Layer>,
    /// Where each layer of each shape is in `layers`.
    places: [Vec<usize>; 2],
}

impl Moment<'_> {
    /// `None` if it has faded away.
    fn part(&mut self, trip: &Trip, t: f64) -> Option<Part> {
        let parts = [0, 1].map(|end| trip.parts[end].map(|at| &self.shapes[end].parts[at]));
        let (own, within) = (parts[self.near].or(parts[1 - self.near])?, t.clamp(0.0, 1.0));
        let presence = |end: usize| {
            let share = if end == 0 { 1.0 - within } else { within };
            // Writing is hard to read through other writing, so what leaves goes early and what comes is late.
            if is_writing(own) { share * share } else { share }
        };
        let lone = parts.iter().position(Option::is_none).map(|missing| 1 - missing);
        if t != within && lone.is_some_and(|end| presence(end) == 0.0) {
            return None;
        }
        let mut pieces = Vec::with_capacity(trip.journeys.len());
        for journey in &trip.journeys {
            let ends = [0, 1].map(|end| Some(&parts[end]?.pieces[journey.pieces[end]?]));
            let end = if ends[self.near].is_some() { self.near } else { 1 - self.near };
            let layer = ends[end]?.layer.map(|layer| self.places[end][layer]);
            if let [Some(first), Some(last)] = ends {
                journey.add_to(&mut pieces, [first, last], t, self.arc, layer);
            } else if lone.is_some() || presence(end) > 0.0 {
                pieces.push(Piece { transform: journey.flight.at(t, self.arc), layer, ..ends[end]?.clone() });
                if lone.is_none() {
                    let last = pieces.len() - 1;
                    self.fade(&mut pieces[last..], presence(end));
                }
            }
        }
        if let Some(end) = lone {
            self.fade(&mut pieces, presence(end));
        }
        let mut part = own.with(pieces);
        if let Some(other) = parts[1 - self.near].filter(|_| lone.is_none()) {
            part.other_source.clone_from(&other.source);
            part.names.extend(other.names.iter().filter(|name| !own.names.contains(name)).cloned());
            part.likeness = own.likeness.filter(|_| own.likeness == other.likeness);
        } else if lone != Some(self.near) {
            part.items.clear();
        }
        Some(part)
    }

    /// Pieces of several colours, such as an emoji's, fade as one.
    fn fade(&mut self, pieces: &mut [Piece], opacity: f64) {
        let is_one = |pair: &[Piece]| pair[0].layer == pair[1].layer;
        if pieces.windows(2).all(is_one) && pieces.windows(2).any(|pair| pair[0].fill != pair[1].fill) {
            self.layers.push(Layer { parent: pieces[0].layer, opacity, ..Layer::default() });
            pieces.iter_mut().for_each(|piece| piece.layer = Some(self.layers.len() - 1));
        } else {
            pieces.iter_mut().flat_map(Piece::brushes_mut).for_each(|brush| brush.opacity *= opacity);
        }
    }
}
