//! Where a plan ends: its loops, the way that its walls face, and how far inside them a point is.

use std::collections::HashMap;

use glam::{DVec2, IVec2};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::simplify::Simplify;
use i_overlay::i_float::int::angle::Angle;
use i_overlay::i_float::int::point::IntPoint;
use i_overlay::mesh::int::arc::ArcOptions;
use i_overlay::mesh::int::outline::offset::IntOutlineOffset;
use i_overlay::mesh::int::style::{IntLineJoin, IntOutlineStyle};

use super::outlines::Grid;
use super::plan::{Border, Edge, Plan};
use super::{Allowance, Unextrudable, sides};

/// The cosine of 20°: a wall that turns by more has a corner.
const SMOOTH: f64 = 0.94;
/// What moving a side inwards counts for, and each side that it may then cross.
const WORK_PER_SIDE: f64 = 200.0;
const WORK_PER_PAIR: f64 = 100.0;

pub(super) struct Wall {
    pub border: Border,
    pub ends: [DVec2; 2],
    /// Outwards, at each end.
    pub normals: [DVec2; 2],
    /// The share of its loop that is before each end.
    pub shares: [f64; 2],
}

pub(super) struct Rim {
    pub loops: Vec<Vec<Wall>>,
}

impl Rim {
    /// A bevel of fewer steps of the grid is left out.
    pub const FINEST: f64 = 256.0;

    pub fn of(plan: &Plan) -> Rim {
        let mut leaving: Vec<Vec<Border>> = vec![Vec::new(); plan.points.len()];
        let outer = || plan.borders.iter().filter(|border| border.beyond.is_none());
        outer().for_each(|border| leaving[border.ends[0] as usize].push(*border));
        let mut loops = Vec::new();
        for mut at in outer().map(|border| border.ends[0]) {
            let mut walls = Vec::new();
            while let Some(border) = leaving[at as usize].pop() {
                let ends = border.ends.map(|end| plan.points[end as usize].as_dvec2());
                let normals = [(ends[0] - ends[1]).perp().normalize(); 2];
                walls.push(Wall { border, ends, normals, shares: [0.0; 2] });
                at = border.ends[1];
            }
            if !walls.is_empty() {
                smooth(&mut walls);
                loops.push(walls);
            }
        }
        Rim { loops }
    }

    pub fn inside(&self) -> Inside {
        let corner = |wall: &Wall| IntPoint::new(wall.ends[0].x as i32, wall.ends[0].y as i32);
        let loops: Vec<Vec<IntPoint>> = self.loops.iter().map(|it| it.iter().map(corner).collect()).collect();
        Inside(loops.simplify(FillRule::NonZero, Default::default()))
    }
}

/// What a rim goes round: shapes, each of an outer contour and its holes.
pub(super) struct Inside(Vec<Vec<Vec<IntPoint>>>);

impl Inside {
    /// The outlines of what is at least this far from the rim.
    pub fn inset(&self, distance: f64, allowance: &mut Allowance) -> Result<Vec<Edge>, Unextrudable> {
        let mut edges = Vec::new();
        // Of about 15°.
        let arcs = ArcOptions { max_step: Angle::from_bits(u32::MAX / 24), rotation_precision: 16 };
        for shape in &self.0 {
            let corners = shape.iter().flatten().map(|it| IVec2::new(it.x, it.y));
            let (min, max) =
                corners.fold((IVec2::MAX, IVec2::MIN), |(min, max), it| (min.min(it), max.max(it)));
            let size = (max - min).as_dvec2();
            if size.min_element() <= 2.0 * distance {
                continue;
            }
            // Each moved side may cross those that were within that distance of it.
            let count = shape.iter().map(Vec::len).sum::<usize>() as f64;
            let near = count * (distance / size.x) * (distance / size.y);
            allowance.spend((count * (WORK_PER_SIDE + WORK_PER_PAIR * near)) as usize)?;
            let style = IntOutlineStyle::new(-distance.round() as i32).line_join(IntLineJoin::Round(arcs));
            for contour in shape.outline(&style).into_iter().flatten().flatten() {
                edges.extend(sides(&contour.iter().map(|it| IVec2::new(it.x, it.y)).collect::<Vec<_>>()));
            }
        }
        Ok(edges)
    }

    /// The greatest distance up to `most` that leaves something, to within a sixty-fourth; and the outlines of that.
    pub fn deepest(
        &self,
        most: f64,
        allowance: &mut Allowance,
    ) -> Result<Option<(f64, Vec<Edge>)>, Unextrudable> {
        let (mut found, mut distance, mut too_far) = (None, most.min(Grid::SIDE / 2.0), None);
        while distance >= Rim::FINEST {
            match self.inset(distance, allowance)? {
                edges if edges.is_empty() => too_far = Some(distance),
                edges => found = Some((distance, edges)),
            }
            let fits = found.as_ref().map_or(0.0, |(fits, _)| *fits);
            let Some(too_far) = too_far.filter(|too_far| too_far - fits > too_far / 64.0) else { break };
            distance = fits.midpoint(too_far);
        }
        Ok(found)
    }
}

/// Where a flat side runs into a curve, the longer has the say, and so stays flat.
fn smooth(walls: &mut [Wall]) {
    let length = |wall: &Wall| wall.ends[0].distance(wall.ends[1]);
    let (whole, mut passed) = (walls.iter().map(length).sum::<f64>(), 0.0);
    let flat: Vec<(DVec2, f64)> = walls.iter().map(|wall| (wall.normals[0], length(wall))).collect();
    for at in 0..walls.len() {
        let next = (at + 1) % walls.len();
        let (own, other) = (flat[at], flat[next]);
        if own.0.dot(other.0) > SMOOTH {
            let normal = (own.0 * own.1 + other.0 * other.1).normalize();
            (walls[at].normals[1], walls[next].normals[0]) = (normal, normal);
        }
        walls[at].shares = [passed / whole, (passed + own.1) / whole];
        passed += own.1;
    }
}

/// The walls that are within some reach of each cell of a grid.
pub(super) struct Nearby<'a> {
    cells: HashMap<IVec2, Vec<&'a Wall>>,
    side: f64,
}

impl<'a> Nearby<'a> {
    pub fn new(rim: &'a Rim, reach: f64, allowance: &mut Allowance) -> Result<Nearby<'a>, Unextrudable> {
        let mut nearby = Nearby { cells: HashMap::new(), side: reach.max(Grid::SIDE / 2048.0) };
        for wall in rim.loops.iter().flatten() {
            let [from, to] = wall.ends;
            let count = (from.distance(to) / nearby.side).ceil();
            allowance.spend(WORK_PER_SIDE as usize * count as usize)?;
            for step in 0..count as u32 {
                let [a, b] = [step, step + 1].map(|step| from.lerp(to, f64::from(step) / count));
                let (min, max) = (nearby.cell(a.min(b) - reach), nearby.cell(a.max(b) + reach));
                for cell in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| IVec2::new(x, y))) {
                    let walls = nearby.cells.entry(cell).or_default();
                    if !walls.last().is_some_and(|&last| std::ptr::eq(last, wall)) {
                        walls.push(wall);
                    }
                }
            }
        }
        Ok(nearby)
    }

    fn cell(&self, point: DVec2) -> IVec2 {
        (point / self.side).floor().as_ivec2()
    }

    pub fn walls(&self, point: DVec2) -> &[&'a Wall] {
        self.cells.get(&self.cell(point)).map_or(&[], |walls| walls)
    }

    /// The nearest wall, if it may be within reach.
    pub fn wall(&self, point: DVec2) -> Option<&'a Wall> {
        let measured =
            self.walls(point).iter().map(|wall| (wall.nearest(point).1.distance_squared(point), *wall));
        measured.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, wall)| wall)
    }
}

impl Wall {
    /// How far along it its nearest point is, and that point.
    pub fn nearest(&self, point: DVec2) -> (f64, DVec2) {
        let [from, to] = self.ends;
        let share = ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
        (share, from + (to - from) * share)
    }

    /// The way out from a point inside that is near it. Round a corner that points in, it fans out.
    pub fn outwards(&self, point: DVec2) -> DVec2 {
        let (share, nearest) = self.nearest(point);
        let is_past_end = (share == 0.0 || share == 1.0) && nearest.distance(point) > Rim::FINEST / 16.0;
        (if is_past_end { nearest - point } else { self.normals[0].lerp(self.normals[1], share) })
            .normalize_or_zero()
    }
}
