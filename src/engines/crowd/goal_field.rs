//! The way to a goal from everywhere on a floor, round walls and round crowds, after Treuille, Cooper and
//! Popović's "Continuum Crowds": where people are dense, one moves at their speed, and the cost of the best
//! route is marched outwards from the goal.

use glam::{DVec2, IVec2};

use crate::engines::cheapest;
use crate::engines::front::Front;

/// How much of the floor people cover when they begin to hinder, and when they set the pace entirely.
const HINDERING: f64 = 0.15;
const JAMMED: f64 = 0.5;
/// The least share of full speed that is counted on, so that a jam is costly and not a wall.
const CRAWL: f64 = 0.1;
/// Of a step inside a wall. It is finite so that whoever is pushed in is led out.
const WALL_COST: f64 = 1e4;
const STEPS: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];

/// A grid of points on the floor.
#[derive(Clone, Copy)]
pub(crate) struct Floor {
    pub corner: DVec2,
    pub cell: f64,
    pub size: IVec2,
    /// How far people's centres stay from walls.
    pub clearance: f64,
}

pub(crate) struct Person {
    pub position: DVec2,
    pub velocity: DVec2,
}

pub(crate) struct GoalField {
    floor: Floor,
    goals: Vec<DVec2>,
    /// By point: the distance to the nearest wall, as far as it matters.
    room: Vec<f64>,
    directions: Vec<DVec2>,
}

/// What the field tells someone at one place.
pub(crate) struct Guidance {
    pub direction: DVec2,
    /// To the nearest goal, as the crow flies.
    pub distance: f64,
    /// The move that would restore the clearance from the walls.
    pub push: DVec2,
}

impl Floor {
    fn index(self, point: IVec2) -> Option<usize> {
        (point.cmpge(IVec2::ZERO).all() && point.cmplt(self.size).all())
            .then(|| (point.y * self.size.x + point.x) as usize)
    }

    fn len(self) -> usize {
        self.size.element_product() as usize
    }

    fn place(self, point: IVec2) -> DVec2 {
        self.corner + point.as_dvec2() * self.cell
    }

    /// The points in a box, with their indices.
    fn points(self, min: DVec2, max: DVec2) -> impl Iterator<Item = (usize, IVec2)> {
        let first = ((min - self.corner) / self.cell).ceil().as_ivec2().max(IVec2::ZERO);
        let last = ((max - self.corner) / self.cell).floor().as_ivec2().min(self.size - 1);
        let points = (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
        points.map(move |point| ((point.y * self.size.x + point.x) as usize, point))
    }

    /// The four points around a place, and how far it is from the first towards the last.
    fn around(self, place: DVec2) -> ([usize; 4], DVec2) {
        let at = ((place - self.corner) / self.cell).clamp(DVec2::ZERO, (self.size - 1).as_dvec2());
        let first = at.as_ivec2().min(self.size - 2);
        let (index, row) = ((first.y * self.size.x + first.x) as usize, self.size.x as usize);
        ([index, index + 1, index + row, index + row + 1], at - first.as_dvec2())
    }
}

impl GoalField {
    /// The floor has at least two points each way. `congestion` scales what crowds add to the cost.
    pub fn new(
        floor: Floor,
        goals: Vec<DVec2>,
        walls: &[[DVec2; 3]],
        crowd: &[Person],
        congestion: f64,
    ) -> GoalField {
        let reach = floor.clearance + 2.0 * floor.cell;
        let mut room = vec![reach; floor.len()];
        for wall @ &[a, b, c] in walls {
            for (index, point) in floor.points(a.min(b).min(c) - reach, a.max(b).max(c) + reach) {
                room[index] = room[index].min(distance_to_triangle(floor.place(point), *wall));
            }
        }
        let (cover, flow) = splat(floor, crowd);
        // Of one step onto a point, going one way.
        let cost = |onto: usize, way: IVec2| {
            let jam = ((cover[onto] - HINDERING) / (JAMMED - HINDERING)).clamp(0.0, 1.0);
            let speed = 1.0 + jam * (flow[onto].dot(way.as_dvec2()).clamp(CRAWL, 1.0) - 1.0);
            // A little discomfort beside walls rounds the routes off at corners.
            let discomfort = (reach - room[onto]) / (reach - floor.clearance);
            let walls = if room[onto] < floor.clearance { WALL_COST } else { discomfort };
            1.0 + walls + congestion * (1.0 / speed - 1.0)
        };
        let directions = march(floor, &goals, cost);
        GoalField { floor, goals, room, directions }
    }

    pub fn guide(&self, place: DVec2) -> Guidance {
        let (floor, nearest) = (self.floor, cheapest(&self.goals, |goal| goal.distance_squared(place)));
        let to_goal = nearest.map_or(DVec2::ZERO, |goal| *goal - place);
        let (corners, t) = floor.around(place);
        let [a, b, c, d] = corners.map(|index| self.directions[index]);
        let to_floor = place.clamp(floor.corner, floor.place(floor.size - 1)) - place;
        let is_direct =
            to_goal.length() < 2.0 * floor.cell || to_floor != DVec2::ZERO && to_goal.dot(to_floor) <= 0.0;
        let way =
            a.lerp(b, t.x).lerp(c.lerp(d, t.x), t.y).try_normalize().unwrap_or(a) + to_floor / floor.cell;

        let [a, b, c, d] = corners.map(|index| self.room[index]);
        let (near, far) = (a + (b - a) * t.x, c + (d - c) * t.x);
        let outward = DVec2::new((b - a) + (d - c - b + a) * t.y, far - near).normalize_or_zero();
        let push = outward * (floor.clearance - (near + (far - near) * t.y)).max(0.0);
        let direction = if is_direct { to_goal } else { way }.normalize_or_zero();
        Guidance { direction, distance: to_goal.length(), push }
    }
}

/// By point: how much of the floor people cover, and their mean velocity as a share of the fastest's.
fn splat(floor: Floor, crowd: &[Person]) -> (Vec<f64>, Vec<DVec2>) {
    let (mut cover, mut flow) = (vec![0.0; floor.len()], vec![DVec2::ZERO; floor.len()]);
    let (reach, fastest) =
        (3.0 * floor.clearance, crowd.iter().map(|it| it.velocity.length()).fold(1e-9, f64::max));
    // A cone of this height and that radius has the volume of a disc as wide as the clearance.
    let peak = 1.0 / 3.0;
    for Person { position, velocity } in crowd {
        for (index, point) in floor.points(position - reach, position + reach) {
            let weight = peak * (1.0 - floor.place(point).distance(*position) / reach).max(0.0);
            (cover[index], flow[index]) = (cover[index] + weight, flow[index] + *velocity * weight);
        }
    }
    flow.iter_mut().zip(&cover).for_each(|(flow, cover)| *flow /= cover.max(1e-9) * fastest);
    (cover, flow)
}

/// The fast marching method. Returns the direction of the cheapest route at each point.
fn march(floor: Floor, goals: &[DVec2], cost: impl Fn(usize, IVec2) -> f64) -> Vec<DVec2> {
    let (mut total, mut is_settled) = (vec![f64::INFINITY; floor.len()], vec![false; floor.len()]);
    let mut directions = vec![DVec2::ZERO; floor.len()];
    let mut front = Front::default();
    let point_of = |index: usize| IVec2::new(index as i32 % floor.size.x, index as i32 / floor.size.x);
    for goal in goals {
        for index in floor.around(*goal).0 {
            let way = *goal - floor.place(point_of(index));
            if way.length() / floor.cell < total[index] {
                (total[index], directions[index]) = (way.length() / floor.cell, way.normalize_or_zero());
                front.push(index, total[index]);
            }
        }
    }
    while let Some((settled, _)) = front.pop() {
        if std::mem::replace(&mut is_settled[settled], true) {
            continue;
        }
        for point in STEPS.map(|step| point_of(settled) + step) {
            let Some(index) = floor.index(point).filter(|index| !is_settled[*index]) else { continue };
            // Along each axis, the better settled neighbour: its total, the cost of the step to it, and the way.
            let [across, along] = [&STEPS[..2], &STEPS[2..]].map(|steps| {
                let known = steps.iter().filter_map(|step| {
                    let next = floor.index(point + step).filter(|next| is_settled[*next])?;
                    Some((total[next], cost(next, *step), *step))
                });
                cheapest(known, |(total, cost, _)| total + cost)
            });
            let (best, direction) = arrival(across, along);
            if best < total[index] {
                (total[index], directions[index]) = (best, direction);
                front.push(index, best);
            }
        }
    }
    directions
}

type Neighbour = Option<(f64, f64, IVec2)>;

/// Solves ((t - a) / cost_a)² + ((t - b) / cost_b)² = 1 for the total t, or takes the better single step.
fn arrival(across: Neighbour, along: Neighbour) -> (f64, DVec2) {
    if let (Some((a, cost_a, way_a)), Some((b, cost_b, way_b))) = (across, along) {
        let (square_a, square_b, gap) = (cost_a * cost_a, cost_b * cost_b, b - a);
        let rise = (gap * square_a + cost_a * cost_b * (square_a + square_b - gap * gap).sqrt())
            / (square_a + square_b);
        if rise >= gap.max(0.0) {
            let way = way_a.as_dvec2() * (rise / square_a) + way_b.as_dvec2() * ((rise - gap) / square_b);
            return (a + rise, way.normalize_or_zero());
        }
    }
    let single =
        [across, along].into_iter().flatten().map(|(total, cost, way)| (total + cost, way.as_dvec2()));
    cheapest(single, |(total, _)| *total).unwrap_or((f64::INFINITY, DVec2::ZERO))
}

fn distance_to_triangle(point: DVec2, corners: [DVec2; 3]) -> f64 {
    let edges = [0, 1, 2].map(|at| (point - corners[at], corners[(at + 1) % 3] - corners[at]));
    let sides = edges.map(|(offset, edge)| edge.perp_dot(offset));
    if sides.iter().all(|side| *side > 0.0) || sides.iter().all(|side| *side < 0.0) {
        return 0.0;
    }
    let to_edge = |(offset, edge): (DVec2, DVec2)| {
        (offset - edge * (offset.dot(edge) / (edge.length_squared() + 1e-300)).clamp(0.0, 1.0)).length()
    };
    edges.map(to_edge).into_iter().fold(f64::INFINITY, f64::min)
}
