//! Cloth and soft bodies, as a fluid meets them.
//!
//! A skin's points are unknowns of the fluid's solve, which knows nothing of what holds them together. So where a skin
//! does not go as was foreseen, the next step starts by sweeping the fluid along with it.

mod inertia;
mod triangles;

use glam::DVec3;
use inertia::Inertia;
pub(super) use inertia::add_knots;
use triangles::{TriangleIndex, crossing, nearest};

use super::afloat::{SMALL, middle_side};
use super::kernel::WALL_REACH;
use super::movers::Knot;
use super::{Point, Pool, Units};
use crate::engines::physics::engine::{Burden, Gap, Owner, Skin};
use crate::engines::physics::triangle::{Corners, blend, normal};
use crate::geometry::Bounds;

/// Points keep this many spacings further from cloth than from a solid, or their surface would show through it.
const CLOTH_MARGIN: f64 = 0.3;
/// A point that has gone through is put back this many spacings clear.
const PUT_BACK: f64 = 0.1;
/// In a crease, to be put back from one triangle is to go through another. This many are tried.
const MOST_CROSSINGS: usize = 4;
/// No step takes all of a skin further than this share of its size from where it was foreseen.
const STRAY: f64 = 0.05;
/// The most faces of one skin that a point leans on.
const MOST_TOUCHES: usize = 3;

/// What one step leaves for the next about a skin.
#[derive(Clone)]
pub(crate) struct SkinMemory {
    owner: Owner,
    /// Where the fluid took its points to end up.
    foreseen: Vec<DVec3>,
    inertia: Inertia,
}

/// A skin in the course of a step.
pub(super) struct WetSkin {
    shown: Skin,
    pub points: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
    /// Where they were before their last move.
    earlier: Vec<DVec3>,
    pub bounds: Bounds,
    /// Whether points pass through it.
    pub is_small: bool,
    /// How much of the points' push it feels.
    pub share: f64,
    inertia: Inertia,
    burdens: Vec<Burden>,
    /// The sum of the impulses of the points that touch it.
    pushed: DVec3,
    /// By point, the impulse of a pool's weight and drag, which the skin's own stiffness mostly bears.
    floating: Vec<DVec3>,
    /// By point, how fast that falls with its velocity.
    grips: Vec<f64>,
    /// Of the triangles over their last move, or over the coming one.
    index: Option<TriangleIndex>,
}

/// Where a point is near a skin.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub corners: [u32; 3],
    pub weights: DVec3,
    pub gap: Gap,
    pub velocity: DVec3,
}

impl SkinMemory {
    pub fn bytes(&self) -> usize {
        self.foreseen.len() * (size_of::<DVec3>() + size_of::<f64>())
    }
}

/// Where a skin could be felt in this time.
pub(super) fn reach(skin: &Skin, dt: f64) -> Bounds {
    let speed = skin.velocities.iter().fold(0.0, |most, it| it.length_squared().max(most)).sqrt();
    match skin.triangles.is_empty() {
        true => Bounds::EMPTY,
        false => Bounds::of(skin.points.iter().copied()).grown(2.0 * speed * dt + skin.thickness),
    }
}

impl Pool {
    /// Drops the points that are inside a skin. Skins are not there to be seen until the first step.
    pub fn make_room(&mut self, skins: &[Skin]) {
        for skin in skins.iter().filter(|skin| skin.is_solid && !skin.triangles.is_empty()) {
            let (mut solid, spacing) = (WetSkin::new(skin, &[], 0.0), self.fluid.spacing);
            solid.prepare(spacing, 0.0);
            self.points.retain(|point| !solid.covers(point.position, 0.25 * spacing));
        }
    }
}

impl WetSkin {
    pub fn new(skin: &Skin, memories: &[SkinMemory], dt: f64) -> WetSkin {
        let count = skin.points.len();
        let bounds = reach(skin, dt);
        let memory = memories.iter().find(|it| it.owner == skin.owner && it.foreseen.len() == count);
        // It has jumped if no part of it is near where it was going.
        let near = STRAY * bounds.size().length();
        let is_near =
            |it: &&SkinMemory| skin.points.iter().zip(&it.foreseen).any(|(a, b)| a.distance(*b) < near);
        let memory = memory.filter(is_near);
        WetSkin {
            shown: skin.clone(),
            points: skin.points.clone(),
            velocities: skin.velocities.clone(),
            earlier: memory.map_or(&skin.points, |it| &it.foreseen).clone(),
            bounds,
            is_small: false,
            share: 1.0,
            inertia: memory.map_or_else(|| Inertia::none(count), |it| it.inertia.clone()),
            burdens: vec![Burden::default(); count],
            pushed: DVec3::ZERO,
            floating: vec![DVec3::ZERO; count],
            grips: vec![0.0; count],
            index: None,
        }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn is_solid(&self) -> bool {
        self.shown.is_solid
    }

    fn corners(&self, of: &[DVec3], triangle: usize) -> Corners {
        self.shown.triangles[triangle].map(|corner| of[corner as usize])
    }

    /// Round each triangle, on its way between two sets of places.
    fn reindex(&mut self, other: &[DVec3], spacing: f64) {
        self.is_small =
            self.is_solid() && middle_side(Bounds::of(self.points.iter().copied()).size()) < SMALL * spacing;
        let swept =
            |at: usize| Bounds::of(self.corners(&self.points, at).into_iter().chain(self.corners(other, at)));
        let boxes = (0..self.shown.triangles.len()).map(|at| swept(at).grown(self.shown.thickness));
        self.index = (!self.is_small).then(|| TriangleIndex::new(boxes.collect(), 2.0 * spacing));
    }

    /// Takes along the points that it has gone through since the last step.
    pub fn catch_up(&mut self, pools: &mut [&mut Pool]) {
        self.reindex(
            &self.earlier.clone(),
            pools.iter().fold(0.0, |most, pool| pool.fluid.spacing.max(most)),
        );
        for pool in pools {
            for point in &mut pool.points {
                let from = point.position;
                self.stop(from, point, pool.fluid.spacing);
                if point.position != from {
                    point.position = pool.fluid.kept_in_tank(point.position);
                }
            }
        }
    }

    /// Before a substep.
    pub fn prepare(&mut self, spacing: f64, dt: f64) {
        let ahead: Vec<DVec3> =
            self.points.iter().zip(&self.velocities).map(|(at, speed)| at + speed * dt).collect();
        self.reindex(&ahead, spacing);

        self.share = 1.0;
    }

    /// The faces that a point is near, nearest first.
    pub fn touches(&self, point: &Point, spacing: f64, dt: f64, touches: &mut Vec<Touch>) {
        touches.clear();
        let Some(index) = &self.index else { return };
        let margin = if self.is_solid() { 0.0 } else { CLOTH_MARGIN * spacing };
        let near = f64::from(WALL_REACH) * spacing + margin;
        let path = Bounds::of([point.position, point.position + point.velocity * dt]);
        index.for_each(path.grown(near), |triangle| {
            let corners = self.corners(&self.points, triangle);
            let weights = nearest(point.position, corners);
            let (way, distance) = (point.position - blend(corners, weights)).normalize_and_length();
            let velocity = blend(self.corners(&self.velocities, triangle), weights);
            let closing = (velocity - point.velocity).dot(way).max(0.0);
            if distance > 0.0 && distance - self.shown.thickness < near + closing * dt {
                let gap = Gap { distance, normal: way };
                touches.push(Touch { corners: self.shown.triangles[triangle], weights, gap, velocity });
            }
        });
        touches.sort_by(|a, b| a.gap.distance.total_cmp(&b.gap.distance));
        if self.is_solid() && self.is_inside(touches) {
            touches.truncate(1);
            touches[0].gap = Gap { distance: -touches[0].gap.distance, normal: -touches[0].gap.normal };
        }
        // The triangles beside the nearest are the same face, unless they rise out of its plane.
        let mut kept = 0;
        for at in 0..touches.len() {
            let offset = -touches[at].gap.normal * touches[at].gap.distance;
            let rises =
                |it: &Touch| offset.dot(it.gap.normal) + it.gap.distance > 0.25 * touches[at].gap.distance;
            if kept < MOST_TOUCHES && touches[..kept].iter().all(rises) {
                touches[kept] = touches[at];
                kept += 1;
            }
        }
        touches.truncate(kept);
        touches.iter_mut().for_each(|touch| touch.gap.distance -= self.shown.thickness + margin);
    }

    /// From it to a point within `reach`, if it has an inside that points keep out of.
    pub fn gap(&self, position: DVec3, reach: f64) -> Option<Gap> {
        if !self.is_solid() || self.is_small {
            return None;
        }
        let mut touches = Vec::new();
        self.touches(&Point { position, ..Point::default() }, reach, 0.0, &mut touches);
        touches.first().map(|touch| touch.gap)
    }

    /// Whether a point is inside it, or nearer than `margin`.
    fn covers(&self, point: DVec3, margin: f64) -> bool {
        let Some(index) =
            self.index.as_ref().filter(|_| self.bounds.distance_squared(point) < margin * margin)
        else {
            return false;
        };
        // The first triangle on any way out tells.
        let (path, mut first) = ([point, point.with_y(self.bounds.max.y + margin)], (f64::INFINITY, 1.0));
        index.for_each(Bounds::of(path), |triangle| {
            let found = crossing(path, [self.corners(&self.points, triangle); 2]);
            first = found.filter(|it| it.time < first.0).map_or(first, |it| (it.time, it.side));
        });
        first.1 < 0.0 || self.gap(point, margin).is_some()
    }

    /// Whether a point is behind the triangles that are nearest to it.
    fn is_inside(&self, touches: &[Touch]) -> bool {
        let tied = touches.iter().take_while(|it| it.gap.distance <= touches[0].gap.distance * (1.0 + 1e-9));
        let facing = |it: &Touch| {
            normal(it.corners.map(|at| self.points[at as usize])).normalize_or_zero().dot(it.gap.normal)
        };
        tied.map(facing).sum::<f64>() < 0.0
    }

    /// Keeps a point that has come from somewhere on its own side, if the skin's last move was at the same time.
    pub fn stop(&self, from: DVec3, point: &mut Point, spacing: f64) {
        let Some(index) = &self.index else { return };
        for tries in 1..=MOST_CROSSINGS {
            let mut first: Option<(usize, triangles::Crossing)> = None;
            index.for_each(Bounds::of([from, point.position]), |triangle| {
                let moves = [self.corners(&self.earlier, triangle), self.corners(&self.points, triangle)];
                let found =
                    crossing([from, point.position], moves).filter(|it| it.side > 0.0 || !self.is_solid());
                if let Some(found) =
                    found.filter(|it| first.as_ref().is_none_or(|(_, best)| it.time < best.time))
                {
                    first = Some((triangle, found));
                }
            });
            let Some((triangle, found)) = first else { return };
            let corners = self.corners(&self.points, triangle);
            let (way, spot) =
                (normal(corners).normalize_or_zero() * found.side, blend(corners, found.weights));
            point.position = match tries < MOST_CROSSINGS {
                true => point.position + way * (PUT_BACK * spacing - (point.position - spot).dot(way)),
                false => spot + way * (0.01 * PUT_BACK * spacing),
            };
            let velocity = blend(self.corners(&self.velocities, triangle), found.weights);
            point.velocity += way * (velocity - point.velocity).dot(way).max(0.0);
        }
    }

    /// By point, its share of the surface, along the way out; and the side of a cube with as much volume for its area.
    pub fn areas_and_thickness(&self) -> (Vec<DVec3>, f64) {
        let (mut areas, mut total, mut volume) = (vec![DVec3::ZERO; self.len()], 0.0, 0.0);
        for (at, triangle) in self.shown.triangles.iter().enumerate() {
            let corners = self.corners(&self.points, at);
            let area = normal(corners) / 2.0;
            triangle.iter().for_each(|corner| areas[*corner as usize] += area / 3.0);
            (total, volume) = (total + area.length(), volume + area.dot(corners[0] - self.points[0]) / 3.0);
        }
        (areas, (6.0 * volume / total).max(0.0))
    }

    /// Gives a point an impulse in this substep, which falls by `grip` for each unit of velocity that it gains.
    pub fn press(&mut self, at: usize, impulse: DVec3, grip: f64) {
        self.grips[at] += grip;
        self.floating[at] += impulse;
    }

    /// Takes what a substep has done to its points, and moves them.
    pub fn advance(&mut self, knots: &[Knot], units: Units, spacing: f64, dt: f64) {
        self.earlier.clone_from(&self.points);
        for (at, knot) in knots.iter().enumerate() {
            let impulse = knot.impulse.as_dvec3() * (self.share * units.mass * units.length);
            self.burdens[at].impulse += impulse;
            self.pushed += impulse;
            self.velocities[at] = knot.velocity.as_dvec3() * units.length;
            self.points[at] += self.velocities[at] * dt;
        }
        self.reindex(&self.earlier.clone(), spacing);
    }

    pub fn finish(mut self, skin: &mut Skin, dt: f64) -> SkinMemory {
        self.inertia.remember(&self.burdens, self.pushed / dt);
        self.burdens.iter_mut().zip(self.floating).for_each(|(burden, impulse)| burden.impulse += impulse);
        skin.burdens = self.burdens;
        SkinMemory { owner: skin.owner, foreseen: self.points, inertia: self.inertia }
    }
}
