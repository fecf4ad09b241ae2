//! Blends the groups, clips and masks of two shapes. A layer that holds the same travelling pieces as one of the
//! other shape turns into it. Any other has lost its effect by halfway, when its pieces change over.

use std::collections::BTreeMap;
use std::sync::Arc;

use kurbo::{Affine, BezPath, Rect, Shape as _};

use super::journey::Journey;
use super::looks::Paths;
use super::plan::{Planner, Trip};
use super::{Style, blend};
use crate::base::random::split_mix;
use crate::geometry::blend::lerp;
use crate::geometry::color::Color;
use crate::vector::{Blend, Brush, Layer, Mask, Piece, Shape};

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// All that it holds fades, and it stays as it is.
    Stays,
    Becomes(usize),
    Lifts,
}

pub(super) struct Layers {
    fates: [Vec<Fate>; 2],
    /// For each layer, whether its clip cuts nothing off, as an icon's seldom does. It would cut what flies.
    is_clip_idle: [Vec<bool>; 2],
    /// Round all that either shape draws, and well beyond.
    everywhere: Rect,
}

impl Layers {
    pub fn between(shapes: [&Shape; 2], trips: &[Trip]) -> Layers {
        // For each layer, a hash of the set of travelling pieces in it, and the box round all its pieces.
        let mut held = shapes.map(|shape| vec![(0_u64, None::<Rect>); shape.layers.len()]);
        let mut everywhere: Option<Rect> = None;
        let with =
            |all: Option<Rect>, one: Option<Rect>| all.into_iter().chain(one).reduce(|a, b| a.union(b));
        let journeys = trips.iter().flat_map(|trip| trip.journeys.iter().map(move |it| (trip, it)));
        let has_layers = shapes.iter().any(|shape| !shape.layers.is_empty());
        for ((trip, journey), id) in journeys.zip(0..).take_while(|_| has_layers) {
            let travels = journey.pieces.iter().all(Option::is_some);
            for end in 0..2 {
                let (Some(part), Some(piece)) = (trip.parts[end], journey.pieces[end]) else { continue };
                let piece = &shapes[end].parts[part].pieces[piece];
                let reach = piece.reach();
                everywhere = with(everywhere, reach);
                let Some((set, bounds)) = piece.layer.map(|layer| &mut held[end][layer]) else { continue };
                (*set, *bounds) = (*set ^ if travels { split_mix(id) } else { 0 }, with(*bounds, reach));
            }
        }
        for (shape, held) in shapes.iter().zip(&mut held) {
            for at in (0..held.len()).rev() {
                let Some(parent) = shape.layers[at].parent else { continue };
                held[parent] = (held[parent].0 ^ held[at].0, with(held[parent].1, held[at].1));
            }
        }

        let mut fates = held.each_ref().map(|all| {
            all.iter().map(|(set, _)| if *set == 0 { Fate::Stays } else { Fate::Lifts }).collect::<Vec<_>>()
        });
        let mut waiting: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        held[1].iter().enumerate().rev().for_each(|(at, (set, _))| waiting.entry(*set).or_default().push(at));
        for (at, (set, _)) in held[0].iter().enumerate().filter(|(_, (set, _))| *set != 0) {
            let Some(other) = waiting.get_mut(set).and_then(Vec::pop) else { continue };
            (fates[0][at], fates[1][other]) = (Fate::Becomes(other), Fate::Becomes(at));
        }
        let is_clip_idle = [0, 1].map(|end| {
            let layers = shapes[end].layers.iter().zip(&held[end]);
            layers.map(|(layer, (_, bounds))| bounds.is_none_or(|bounds| clip_holds(layer, bounds))).collect()
        });
        let all = everywhere.unwrap_or_default();
        let margin = (all.width() + all.height()) / 4.0;
        Layers { fates, is_clip_idle, everywhere: all.inflate(margin, margin) }
    }

    /// The layers at `t`, in 0..1, and where each layer of each shape is among them.
    pub fn at(&self, shapes: [&Shape; 2], t: f64, work: &mut usize) -> (Vec<Layer>, [Vec<usize>; 2]) {
        let near = usize::from(t >= 0.5);
        let (mut layers, mut places) = (Vec::new(), [Vec::new(), Vec::new()]);
        for end in [near, 1 - near] {
            let own = |end: usize, at: usize| {
                let layer = shapes[end].layers[at].clone();
                Layer { clip: layer.clip.clone().filter(|_| !self.is_clip_idle[end][at]), ..layer }
            };
            for (at, &fate) in self.fates[end].iter().enumerate() {
                let away = if end == 0 { t } else { 1.0 - t };
                let layer = match fate {
                    Fate::Becomes(other) if end != near => {
                        let place = places[near][other];
                        places[end].push(place);
                        continue;
                    }
                    Fate::Becomes(other) => {
                        let mut ends = [own(end, at), own(1 - end, other)];
                        ends.rotate_left(end);
                        self.blended(ends, t, work)
                    }
                    Fate::Stays => own(end, at),
                    Fate::Lifts if away >= 0.5 => Layer::default(),
                    Fate::Lifts => self.blended([own(end, at), Layer::default()], 2.0 * away, work),
                };
                let parent = shapes[end].layers[at].parent.map(|parent| places[end][parent]);
                places[end].push(layers.len());
                layers.push(Layer { parent, ..layer });
            }
        }
        (layers, places)
    }

    fn blended(&self, ends: [Layer; 2], t: f64, work: &mut usize) -> Layer {
        let white = Brush::solid(Color { r: 1.0, g: 1.0, b: 1.0, a: 1.0 });
        let open = || Piece::filled(self.everywhere.to_path(1.0), white.clone());
        let clip = ends.iter().any(|end| end.clip.is_some()).then(|| {
            let pieces = ends.each_ref().map(|end| match &end.clip {
                Some((path, rule)) => Piece {
                    rule: *rule,
                    transform: end.transform,
                    ..Piece::filled(path.clone(), white.clone())
                },
                None => open(),
            });
            let mut planner = Planner { paths: &mut Paths::default(), outlines: BTreeMap::new(), work: 0 };
            let ((flight, form), mut out) = (planner.way(pieces.each_ref(), true, true), Vec::new());
            *work += planner.work / super::PLAN_DISCOUNT;
            Journey { pieces: [None; 2], flight, form }.add_to(&mut out, pieces.each_ref(), t, 0.0, None);
            let piece = &out[if t < 0.5 { 0 } else { out.len() - 1 }];
            (Arc::new(piece.placed()), piece.rule)
        });
        let masks = ends.each_ref().map(|end| {
            end.mask
                .as_ref()
                .map(|mask| ((*mask.shape).clone().transformed(end.transform), mask.is_by_luminance))
        });
        // A mask that only one has is painted over.
        let lifted = |mut shape: Shape, opacity: f64| {
            shape.append(Piece { fill: Some(Brush { opacity, ..white.clone() }), ..open() }.into(), None);
            shape
        };
        let mask = match masks {
            [Some((a, first)), Some((b, second))] => {
                Some((blend([&a, &b], t, &Style::default(), work), if t < 0.5 { first } else { second }))
            }
            [Some((shape, is_by_luminance)), None] => Some((lifted(shape, t), is_by_luminance)),
            [None, Some((shape, is_by_luminance))] => Some((lifted(shape, 1.0 - t), is_by_luminance)),
            [None, None] => None,
        };
        let blend: Blend = ends[usize::from(t >= 0.5)].blend;
        Layer {
            parent: None,
            transform: Affine::IDENTITY,
            opacity: lerp(ends[0].opacity, ends[1].opacity, t),
            blend,
            clip,
            mask: mask.map(|(shape, is_by_luminance)| Mask { shape: Arc::new(shape), is_by_luminance }),
        }
    }
}

/// Whether its clip is an upright rectangle round these bounds.
fn clip_holds(layer: &Layer, bounds: Rect) -> bool {
    let Some((path, _)) = &layer.clip else { return true };
    let path: BezPath = layer.transform * &**path;
    let (own, slack) = (path.bounding_box(), 1e-4 * (bounds.width() + bounds.height()));
    path.elements().len() <= 6
        && path.area().abs() > 0.999_999 * own.area()
        && own.inflate(slack, slack).contains_rect(bounds)
}
