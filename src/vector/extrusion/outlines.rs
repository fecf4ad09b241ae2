//! The outlines of a shape's fills, lines and clips, as polygons on a grid of whole numbers.

use glam::{DVec2, IVec2};
use kurbo::{Affine, BezPath, CubicBez, ParamCurve, PathSeg, Point};

use super::{Allowance, Edge, Unextrudable, sides};
use crate::vector::{Brush, Layer, Rule, Shape, Step, norm, ribbon};

/// How far a side may stray from its curve, as a share of its piece's size. A circle gets 128 sides.
const TOLERANCE: f64 = 1.0 / 2500.0;
/// The tangent of the most that a curve may turn from a side, so that small curves are smooth too.
const MOST_TURN: f64 = 0.125;
const MOST_HALVINGS: u32 = 10;

#[derive(Clone, Copy)]
pub(super) struct Grid {
    origin: DVec2,
    /// A power of two, so that round numbers stay as they are.
    pub step: f64,
}

impl Grid {
    /// The shape is at most so many steps across, and at least half of that.
    pub const SIDE: f64 = (1 << 24) as f64;

    pub fn place(self, point: IVec2) -> DVec2 {
        self.origin + point.as_dvec2() * self.step
    }

    fn nearest(self, point: Point) -> IVec2 {
        ((DVec2::new(point.x, point.y) - self.origin) / self.step).round().as_ivec2()
    }
}

pub(super) struct Area {
    contours: Vec<Vec<IVec2>>,
    rule: Rule,
    min: DVec2,
    max: DVec2,
}

/// A [`Step`], with its outline as an `A`.
pub(super) enum Stage<'a, A = Area> {
    Open,
    /// The transform is from the brush's space to the shape's.
    Fill {
        area: A,
        brush: &'a Brush,
        transform: Affine,
    },
    Mask {
        is_by_luminance: bool,
    },
    Close {
        layer: &'a Layer,
        clip: Option<A>,
    },
}

pub(super) struct Traced<'a> {
    pub stages: Vec<Stage<'a>>,
    pub grid: Grid,
}

impl<'a> Traced<'a> {
    pub fn new(shape: &'a Shape, allowance: &Allowance) -> Result<Traced<'a>, Unextrudable> {
        let stages = curved_stages(shape, allowance)?;
        let paths = || stages.iter().filter_map(Stage::area).map(|(path, _)| path);
        let bounds =
            paths().filter(|path| !path.is_empty()).map(BezPath::control_box).reduce(|a, b| a.union(b));
        let bounds = bounds.unwrap_or_default();
        let size = bounds.width().max(bounds.height()).max(1e-30);
        if !(size < 1e30 && paths().all(BezPath::is_finite)) {
            return Err(Unextrudable::OutOfRange);
        }
        let step = libm::scalbn(2.0, libm::ilogb(size)) / Grid::SIDE;
        let grid = Grid { origin: (DVec2::new(bounds.x0, bounds.y0) / step).round() * step, step };

        let (mut traced, mut corners) = (Traced { stages: Vec::new(), grid }, 0);
        for stage in stages {
            let area = |(path, rule): (BezPath, Rule)| Area::new(&path, rule, grid);
            let stage = match stage {
                Stage::Open => Stage::Open,
                Stage::Fill { area: path, brush, transform } => {
                    Stage::Fill { area: area(path), brush, transform }
                }
                Stage::Mask { is_by_luminance } => Stage::Mask { is_by_luminance },
                Stage::Close { layer, clip } => Stage::Close { layer, clip: clip.map(area) },
            };
            corners += stage.area().map_or(0, Area::corners);
            allowance.allow(corners)?;
            traced.stages.push(stage);
        }
        Ok(traced)
    }

    pub fn edges(&self) -> Vec<Edge> {
        let contours = self.stages.iter().filter_map(Stage::area).flat_map(|area| &area.contours);
        contours.flat_map(|contour| sides(contour)).collect()
    }
}

/// With each outline as a path in the shape's space.
fn curved_stages<'a>(
    shape: &'a Shape,
    allowance: &Allowance,
) -> Result<Vec<Stage<'a, (BezPath, Rule)>>, Unextrudable> {
    let (mut stages, mut curves) = (Vec::new(), 0);
    for step in shape.steps() {
        match step {
            Step::Open => stages.push(Stage::Open),
            Step::Draw { piece, transform, .. } => {
                let mut fill = |path: &BezPath, rule: Rule, brush: &'a Brush| {
                    stages.push(Stage::Fill { area: (transform * path, rule), brush, transform });
                };
                curves += piece.path.elements().len();
                piece.fill.iter().for_each(|brush| fill(&piece.path, piece.rule, brush));
                if let Some(line) = piece.line.as_ref().filter(|line| line.style.width > 0.0) {
                    let tolerance =
                        (piece.path.control_box().size().max_side() * TOLERANCE).min(0.01 * line.style.width);
                    let outline = ribbon(&piece.path, &line.style, tolerance / 4.0);
                    curves += outline.elements().len();
                    fill(&outline, Rule::NonZero, &line.brush);
                }
                allowance.allow(curves)?;
            }
            Step::Mask { is_by_luminance } => stages.push(Stage::Mask { is_by_luminance }),
            Step::Close { layer, transform } => {
                let clip = layer.clip.as_ref().map(|(path, rule)| (transform * &**path, *rule));
                stages.push(Stage::Close { layer, clip });
            }
        }
    }
    Ok(stages)
}

impl<A> Stage<'_, A> {
    pub fn area(&self) -> Option<&A> {
        match self {
            Stage::Fill { area, .. } => Some(area),
            Stage::Close { clip, .. } => clip.as_ref(),
            Stage::Open | Stage::Mask { .. } => None,
        }
    }
}

impl Area {
    fn new(path: &BezPath, rule: Rule, grid: Grid) -> Area {
        let tolerance = (path.control_box().size().max_side() * TOLERANCE).max(16.0 * grid.step);
        let mut contours: Vec<Vec<IVec2>> = Vec::new();
        for subpath in path.subpaths() {
            let mut points = Vec::new();
            for segment in kurbo::segments(subpath.iter().copied()) {
                points.push(segment.start());
                match segment {
                    PathSeg::Line(line) => points.push(line.p1),
                    curve => flatten(curve.to_cubic(), tolerance, MOST_HALVINGS, &mut points),
                }
            }
            let mut contour: Vec<IVec2> = points.into_iter().map(|point| grid.nearest(point)).collect();
            contour.dedup();
            contours.extend(Some(contour).filter(|contour| contour.len() > 2));
        }
        let points = contours.iter().flatten().map(|point| point.as_dvec2());
        let (min, max) = points.fold((DVec2::MAX, DVec2::MIN), |(min, max), it| (min.min(it), max.max(it)));
        Area { contours, rule, min, max }
    }

    pub fn corners(&self) -> usize {
        self.contours.iter().map(Vec::len).sum()
    }

    pub fn may_hold(&self, point: DVec2) -> bool {
        point.cmpgt(self.min).all() && point.cmplt(self.max).all()
    }

    pub fn holds(&self, point: DVec2) -> bool {
        let mut winding = 0;
        for [from, to] in self.contours.iter().flat_map(|contour| sides(contour)) {
            let (from, to) = (from.as_dvec2() - point, to.as_dvec2() - point);
            let rises = to.y > 0.0;
            if rises != (from.y > 0.0) && rises == (from.perp_dot(to) > 0.0) {
                winding += if rises { 1 } else { -1 };
            }
        }
        if self.rule == Rule::EvenOdd { winding % 2 != 0 } else { winding != 0 }
    }
}

/// Adds all of a curve but its start, by halving.
fn flatten(curve: CubicBez, tolerance: f64, halvings: u32, points: &mut Vec<Point>) {
    let chord = curve.p3 - curve.p0;
    let (length, arms) = (norm(chord), [curve.p1 - curve.p0, curve.p3 - curve.p2]);
    let is_straight = |arm: &kurbo::Vec2| {
        let aside = arm.cross(chord).abs();
        0.75 * aside <= tolerance * length && aside <= MOST_TURN * arm.dot(chord) && length > 0.0
    };
    let is_tiny = length + norm(arms[0]) + norm(arms[1]) <= tolerance;
    if halvings == 0 || is_tiny || arms.iter().all(is_straight) {
        return points.push(curve.p3);
    }
    let (first, second) = curve.subdivide();
    flatten(first, tolerance, halvings - 1, points);
    flatten(second, tolerance, halvings - 1, points);
}
