//! A shape as what is to be painted, in order: polygons in pixels, each with its ink and its layer.

use std::ops::Range;

use kurbo::{Affine, BezPath, PathEl, Point, Rect, Stroke};
use rayon::prelude::*;
use vello_cpu::PaintType;

use super::Painting;
use super::inks::{Pixmaps, ink};
use crate::vector::{Blend, Brush, Layer, Piece, Rule, Shape, each_polygon, ribbon, stretch_of};

/// How far a chord may stray from its curve, in pixels.
const TOLERANCE: f64 = 0.04;
/// The width of a step, in pixels, and the slope from upright below which an edge has steps.
const STAIR: f64 = 1.0 / 128.0;
/// Fewer pieces are not worth handing to another thread.
const PIECES_PER_TASK: usize = 16;

pub(super) struct Coats {
    pub coats: Vec<Coat>,
    /// One for each of the shape's layers.
    pub films: Vec<Film>,
}

pub(super) struct Coat {
    pub region: Region,
    pub ink: PaintType,
    /// From the ink's space to pixels.
    pub ink_transform: Affine,
    /// What the ink could not take into itself.
    pub opacity: f32,
    pub film: Option<usize>,
}

pub(super) struct Region {
    /// Those of all its polygons, and for each where they are and the box round it.
    corners: Vec<Point>,
    polygons: Vec<(Range<usize>, Rect)>,
    pub rule: Rule,
    pub bounds: Rect,
}

pub(super) struct Film {
    pub parent: Option<usize>,
    pub opacity: f32,
    pub blend: Blend,
    pub clip: Option<Region>,
    /// And whether it goes by luminance.
    pub mask: Option<(Coats, bool)>,
    /// It holds one coat and no other film.
    pub is_single: bool,
}

impl Region {
    fn new(path: &BezPath, transform: Affine, rule: Rule, picture: Rect) -> Region {
        let (mut corners, mut polygons) = (Vec::with_capacity(2 * path.elements().len()), Vec::new());
        let path = path.iter().map(|it| transform * it);
        each_polygon(path, TOLERANCE, picture.inflate(2.0, 2.0), |points, bounds| {
            let first = corners.len();
            for (at, &from) in points.iter().enumerate() {
                corners.push(from);
                add_stairs(from, *points.get(at + 1).unwrap_or(&points[0]), &mut corners);
            }
            polygons.push((first..corners.len(), bounds));
        });
        let bounds = polygons.iter().map(|(_, bounds)| *bounds).reduce(|all, one| all.union(one));
        Region { corners, polygons, rule, bounds: bounds.unwrap_or_default() }
    }

    /// Sets `path` to those of its polygons that reach into `place`.
    pub fn trace(&self, place: Rect, path: &mut BezPath) {
        path.truncate(0);
        for (range, _) in self.polygons.iter().filter(|(_, bounds)| bounds.overlaps(place)) {
            path.move_to(self.corners[range.start]);
            path.extend(self.corners[range.start + 1..range.end].iter().copied().map(PathEl::LineTo));
            path.close_path();
        }
    }
}

/// An edge that is all but upright becomes upright steps. In single precision vello cannot tell where such an edge
/// crosses from one of its tiles to the next, and would fill or clear a tile's width of pixels there.
#[inline(always)]
fn add_stairs(from: Point, to: Point, corners: &mut Vec<Point>) {
    let way = to - from;
    if way.x.abs() < STAIR * way.y.abs() && way.x != 0.0 {
        let count = (way.x.abs() / STAIR).ceil();
        let at = |step: f64| from.lerp(to, step / count);
        for step in (0..count as u32).map(f64::from) {
            let (y, next) = (at(step + 0.5).y, if step + 1.0 == count { to } else { at(step + 1.0) });
            corners.extend([at(step).x, next.x].map(|x| Point::new(x, y)));
        }
    }
}

impl Coats {
    pub fn new(shape: &Shape, painting: Painting, picture: Rect, pixmaps: &Pixmaps) -> Coats {
        Coats::in_tasks(shape, painting, picture, pixmaps, 1)
    }

    /// No fewer than `least` pieces go to another thread.
    pub fn in_tasks(
        shape: &Shape,
        painting: Painting,
        picture: Rect,
        pixmaps: &Pixmaps,
        least: usize,
    ) -> Coats {
        let pieces = shape.joined_pieces();
        let each = pieces.par_iter().with_min_len(PIECES_PER_TASK.max(least));
        let coats: Vec<Coat> =
            each.flat_map_iter(|group| coats_of(group, painting, picture, pixmaps)).collect();
        let mut held = vec![0_usize; shape.layers.len()];
        coats.iter().filter_map(|coat| coat.film).for_each(|film| held[film] += 1);
        shape.layers.iter().filter_map(|layer| layer.parent).for_each(|film| held[film] += 2);
        let film = |(layer, held): (&Layer, usize)| {
            let transform = painting.transform * layer.transform;
            let within = Painting {
                transform,
                pen: crate::geometry::color::Color { a: 1.0, ..painting.pen },
                ..painting
            };
            let mask = layer.mask.as_ref().filter(|_| held > 0);
            Film {
                parent: layer.parent,
                opacity: layer.opacity as f32,
                blend: layer.blend,
                clip: layer.clip.as_ref().map(|(path, rule)| Region::new(path, transform, *rule, picture)),
                mask: mask.map(|it| (Coats::new(&it.shape, within, picture, pixmaps), it.is_by_luminance)),
                is_single: held == 1,
            }
        };
        Coats { films: shape.layers.iter().zip(held).map(film).collect(), coats }
    }
}

/// Of pieces that are filled as one.
fn coats_of(
    group: &[&Piece],
    painting: Painting,
    picture: Rect,
    pixmaps: &Pixmaps,
) -> impl Iterator<Item = Coat> {
    let (piece, transform) = (group[0], painting.transform * group[0].transform);
    let coat = |brush: &Brush, region: &dyn Fn() -> Region| {
        let (ink, own_transform, opacity) = ink(brush, painting.pen, transform, pixmaps)?;
        let region = Some(region()).filter(|it| it.bounds.area() > 0.0)?;
        Some(Coat { region, ink, ink_transform: transform * own_transform, opacity, film: piece.layer })
    };
    let inside = || match group {
        [_] => Region::new(&piece.path, transform, piece.rule, picture),
        _ => Region::new(&Piece::of_joined(group).path, painting.transform, piece.rule, picture),
    };
    let edge = |style: &Stroke| {
        let scale = stretch_of(transform);
        let reach = (style.width * scale).max(painting.thin) * style.miter_limit.max(2.0);
        let hull = transform.transform_rect_bbox(piece.path.control_box()).inflate(reach, reach);
        let (outline, transform) = match style.width > 0.0 {
            _ if !hull.overlaps(picture) => (BezPath::new(), transform),
            true => (ribbon(&piece.path, style, TOLERANCE / scale), transform),
            false => {
                let mut thin =
                    Stroke { width: painting.thin, dash_offset: style.dash_offset * scale, ..style.clone() };
                thin.dash_pattern.iter_mut().for_each(|length| *length *= scale);
                (ribbon(&(transform * &*piece.path), &thin, TOLERANCE), Affine::IDENTITY)
            }
        };
        Region::new(&outline, transform, Rule::NonZero, picture)
    };
    let fill = piece.fill.as_ref().and_then(|brush| coat(brush, &inside));
    fill.into_iter().chain(piece.line.as_ref().and_then(|line| coat(&line.brush, &|| edge(&line.style))))
}
