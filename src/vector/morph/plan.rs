//! All that is worked out once for two shapes: their parts' pairs, their pieces' journeys, and the order to draw in.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};

use kurbo::{Affine, Point, Rect, Vec2};

use super::flight::{Flight, linear, scale_of};
use super::journey::{Form, Journey};
use super::layers::Layers;
use super::looks::{Look, Paths, numbers};
use super::matching::{Groups, Matching, by_place, is_writing};
use super::outlines::{End, Manner, Outlines};
use super::pivots::choose_pivots;
use super::sprouting::Sprouting;
use super::{PLAN_DISCOUNT, Recent, lock};
use crate::base::random::combine;
use crate::base::{limits, threads};
use crate::vector::measured::norm;
use crate::vector::{Part, Piece, Shape};

/// After this much work, about half a second's, the rest of a plan's outlines are paired in the plain ways only.
const PATIENCE: usize = 200_000_000;
/// Fewer unlike parts are not worth a thread.
const PAIRS_PER_THREAD: usize = 32;

pub(super) struct Plan {
    pub trips: Vec<Trip>,
    /// The order of the trips in each half of the morph, which keeps that of the nearer shape.
    pub orders: [Vec<usize>; 2],
    pub layers: Layers,
    pub work: usize,
    /// The curves that it makes at each moment.
    pub size: usize,
    pub bytes: usize,
}

/// A part on its way to another, or fading.
pub(super) struct Trip {
    pub parts: [Option<usize>; 2],
    pub journeys: Vec<Journey>,
    /// Its place in the queue, from 0 to 1, when parts go one after another.
    pub turn: f64,
}

impl Plan {
    pub fn between(shapes: [&Shape; 2], told: &[Groups], paths: &mut Paths) -> Plan {
        let matching = Matching::between(shapes, told, paths);
        rehearse(shapes, &matching);
        let mut planner = Planner { paths, outlines: BTreeMap::new(), work: matching.work };
        let drifts = [0, 1].map(|end| drifts(&matching, end));
        let firsts = matching.partners[0].iter().enumerate().map(|(at, partner)| [Some(at), *partner]);
        let lasts = (0..shapes[1].parts.len()).filter(|&at| matching.partners[1][at].is_none());
        let trip = |parts: [Option<usize>; 2]| {
            let journeys = match parts {
                [Some(i), Some(j)] => {
                    let (a, b) = (&shapes[0].parts[i], &shapes[1].parts[j]);
                    planner.journeys([a, b], matching.is_told[0][i])
                }
                _ => {
                    let (end, at) = parts[0].map_or((1, parts[1].unwrap_or(0)), |at| (0, at));
                    let pieces = shapes[end].parts[at].pieces.iter().enumerate();
                    let follows = is_writing(&shapes[end].parts[at]) || matching.is_told[end][at];
                    let drift = if follows { drifts[end][at] } else { Vec2::ZERO };
                    pieces.map(|(piece, own)| fading(own, end, piece, drift)).collect()
                }
            };
            Trip { parts, journeys, turn: 0.0 }
        };
        let mut trips: Vec<Trip> = firsts.chain(lasts.map(|at| [None, Some(at)])).map(trip).collect();
        choose_pivots(&mut trips, shapes[0]);
        let orders = [0, 1].map(|end| order(&trips, &matching, end));
        for (place, &at) in orders[0].iter().enumerate() {
            trips[at].turn = place as f64 / (orders[0].len() - 1).max(1) as f64;
        }

        let journeys = || trips.iter().flat_map(|trip| &trip.journeys);
        let size = |journey: &Journey| match &journey.form {
            Form::Turned(outlines) => outlines.strands.iter().map(|strand| strand.size()).sum(),
            _ => 0,
        };
        let bytes = planner.outlines.values().map(|it| it.bytes()).sum::<usize>()
            + size_of_val(&*trips)
            + journeys().count() * size_of::<Journey>();
        let (size, layers) = (journeys().map(size).sum(), Layers::between(shapes, &trips));
        Plan { trips, orders, layers, work: planner.work, size, bytes }
    }
}

/// Pairs outlines on several threads, only so that the plan finds them in the cache. It cannot share out that work
/// itself, as how it pairs each depends on what those before it took.
fn rehearse(shapes: [&Shape; 2], matching: &Matching) {
    let pairs = shapes[0].parts.iter().zip(&matching.partners[0]);
    let pairs = pairs.filter_map(|(own, partner)| Some([own, &shapes[1].parts[(*partner)?]]));
    let unlike: Vec<_> = pairs.filter(|[a, b]| a.likeness != b.likeness).collect();
    let count = threads::count().min(unlike.len() / PAIRS_PER_THREAD);
    if count < 2 {
        return;
    }
    threads::together((0..count).collect(), |first: usize| {
        let mut planner = Planner { paths: &mut Paths::default(), outlines: BTreeMap::new(), work: 0 };
        for &parts in unlike.iter().skip(first).step_by(count) {
            if planner.work < PATIENCE / count {
                planner.journeys(parts, false);
            }
        }
    });
}

pub(super) struct Planner<'a> {
    pub paths: &'a mut Paths,
    /// Those that this plan has been charged for.
    pub outlines: BTreeMap<u64, Arc<Outlines>>,
    pub work: usize,
}

impl Planner<'_> {
    fn journeys(&mut self, [a, b]: [&Part; 2], must_morph: bool) -> Vec<Journey> {
        let (pieces, may_turn) = ([&a.pieces[..], &b.pieces[..]], !is_writing(a) || a.likeness == b.likeness);
        let pairs = if pieces[0].len() == pieces[1].len() {
            (0..pieces[0].len()).map(|at| [at, at]).collect()
        } else {
            let mut look = |piece: &[Piece]| Look::of(piece, self.paths.bounds(piece).unwrap_or_default());
            by_place(&pieces.map(|all| all.chunks(1).map(&mut look).collect()), &mut self.work)
        };
        let [from, to] = pieces.map(|all| self.paths.bounds(all).unwrap_or_default().center());
        let (mut journeys, mut next) = (Vec::new(), [0, 0]);
        for pair in pairs.into_iter().map(Some).chain([None]) {
            let until = pair.unwrap_or(pieces.map(<[Piece]>::len));
            for end in 0..2 {
                journeys
                    .extend((next[end]..until[end]).map(|at| fading(&pieces[end][at], end, at, to - from)));
            }
            if let Some([i, j]) = pair {
                let (flight, form) = self.way([&pieces[0][i], &pieces[1][j]], may_turn, must_morph);
                journeys.push(Journey { pieces: [Some(i), Some(j)], flight, form });
                next = [i + 1, j + 1];
            }
        }
        journeys
    }

    pub fn way(&mut self, pieces: [&Piece; 2], may_turn: bool, must_morph: bool) -> (Flight, Form) {
        static CACHE: LazyLock<Mutex<Recent<u64, Arc<Outlines>>>> =
            LazyLock::new(|| Mutex::new(Recent::new(32 << 20)));

        let ([(first, bounds), (second, other_bounds)], transforms) =
            (pieces.map(|piece| self.paths.facts(&piece.path)), pieces.map(|piece| piece.transform));
        let is_mirrored = transforms[0].determinant() * transforms[1].determinant() < 0.0;
        // Past the limit the plan will be refused, and so any quick way to finish it will do.
        if first == second && !is_mirrored || self.work / PLAN_DISCOUNT > limits::WORK.get() {
            return (Flight::new(transforms, bounds.center()), Form::Kept);
        }
        if let Some((flight, sprouting)) = (!may_turn).then(|| Sprouting::between(pieces)).flatten() {
            return (flight, Form::Sprouted(Box::new(sprouting)));
        }
        let [own, other] =
            [transforms[0].transform_rect_bbox(bounds), transforms[1].transform_rect_bbox(other_bounds)]
                .map(|bounds| norm(bounds.size().to_vec2()));
        let manner =
            Manner { may_turn, keeps_size: (own - other).abs() < 1e-3 * own, is_hasty: self.work > PATIENCE };
        let ends = pieces.map(end_of);
        let key = ends.iter().zip([first, second]).fold(0, |key, (end, path)| {
            let facts = [
                path,
                end.rule as u64,
                end.has_line.into(),
                may_turn.into(),
                manner.keeps_size.into(),
                manner.is_hasty.into(),
            ];
            numbers(facts.into_iter().fold(key, combine), &end.attitude.as_coeffs())
        });
        let outlines = self.outlines.entry(key).or_insert_with(|| {
            let known = lock(&CACHE).get(&key);
            let outlines = known.unwrap_or_else(|| {
                let outlines = Arc::new(Outlines::between(ends, manner));
                lock(&CACHE).insert(key, outlines.clone(), outlines.bytes());
                outlines
            });
            self.work += outlines.work;
            outlines
        });
        let flight =
            Flight::new([0, 1].map(|end| transforms[end] * outlines.into[end].inverse()), Point::ORIGIN);
        let fades = outlines.strands.is_empty() || outlines.is_tangled && !must_morph;
        (flight, if fades { Form::Swapped(outlines.clone()) } else { Form::Turned(outlines.clone()) })
    }
}

/// Its attitude is rounded, so that copies of it at other sizes share a plan.
fn end_of(piece: &Piece) -> End<'_> {
    const GRID: f64 = (1 << 24) as f64;
    let scale = scale_of(piece.transform);
    let attitude =
        Affine::new(linear(piece.transform).as_coeffs().map(|it| (it / scale * GRID).round() / GRID));
    let attitude = if attitude.determinant().is_normal() { attitude } else { Affine::IDENTITY };
    End { path: &piece.path, attitude, rule: piece.rule, has_line: piece.line.is_some() }
}

/// Of a piece that only one end has, and that moves by `drift` meanwhile.
fn fading(piece: &Piece, end: usize, at: usize, drift: Vec2) -> Journey {
    let ends = [0.0, 1.0].map(|t| Affine::translate(drift * (t - end as f64)) * piece.transform);
    let pieces = [0, 1].map(|own| (own == end).then_some(at));
    Journey { pieces, flight: Flight { ends, pivot: [Point::ORIGIN; 2], angle: 0.0 }, form: Form::Kept }
}

/// How far each part that fades moves: with whichever of its neighbours on its line moves less.
fn drifts(matching: &Matching, end: usize) -> Vec<Vec2> {
    let bounds = &matching.bounds[end];
    let travel = |at: usize| {
        let (own, other) = (bounds[at]?, matching.bounds[1 - end][matching.partners[end][at]?]?);
        Some((own, (other.center() - own.center()) * if end == 0 { 1.0 } else { -1.0 }))
    };
    let nearest = |order: &mut dyn Iterator<Item = usize>| -> Vec<Option<(Rect, Vec2)>> {
        let last = order.scan(None, |last, at| {
            *last = travel(at).or(*last);
            Some(*last)
        });
        last.collect()
    };
    let (before, after) = (nearest(&mut (0..bounds.len())), nearest(&mut (0..bounds.len()).rev()));
    let drift = |((own, before), after): ((&Option<Rect>, _), _)| {
        let is_level = |(other, _): &(Rect, Vec2)| {
            own.is_some_and(|own| {
                own.y0.max(other.y0) - own.y1.min(other.y1) < 0.25 * own.height().max(other.height())
            })
        };
        let ways = [before, after].into_iter().flatten().filter(is_level).map(|(_, way)| way);
        ways.min_by(|a, b| a.hypot2().total_cmp(&b.hypot2())).unwrap_or_default()
    };
    bounds.iter().zip(before).zip(after.into_iter().rev()).map(drift).collect()
}

/// That of one shape. A part that it lacks comes beside its neighbour; one that leaves before one that arrives.
fn order(trips: &[Trip], matching: &Matching, end: usize) -> Vec<usize> {
    let partners = &matching.partners[1 - end];
    let mut neighbours = vec![0; partners.len()];
    if end == 0 {
        let mut next = usize::MAX;
        for at in (0..partners.len()).rev() {
            next = partners[at].map_or(next, |partner| 2 * partner);
            neighbours[at] = next;
        }
    } else {
        let mut last = 0;
        for (neighbour, partner) in neighbours.iter_mut().zip(partners) {
            last = partner.map_or(last, |partner| 2 * partner + 2);
            *neighbour = last;
        }
    }
    let mut order: Vec<usize> = (0..trips.len()).collect();
    order.sort_by_key(|&at| match trips[at].parts[end] {
        Some(own) => 2 * own + 1,
        None => trips[at].parts[1 - end].map_or(0, |other| neighbours[other]),
    });
    order
}
