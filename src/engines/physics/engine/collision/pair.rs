//! Two convex shapes that are near each other, and the points at which they press.

use glam::DVec3;

use super::super::mover::Mover;
use super::super::{BodyId, Surface};
use super::convex::{Convex, Core};
pub(in super::super) use super::manifold::Clipper;
use super::manifold::Parting;
use super::{Form, Part};

/// Points are always found this far ahead, as a share of the pair's size.
const LEAST_REACH: f64 = 0.02;
/// Surfaces this near touch, likewise.
const TOUCHING: f64 = 5e-5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) struct PairKey {
    pub bodies: [BodyId; 2],
    pub parts: [u32; 2],
    /// For a part that is a mesh.
    pub triangles: [u32; 2],
}

#[derive(Clone)]
pub(in super::super) struct Pair {
    pub key: PairKey,
    /// Where its bodies are in the engine's list, and in their island's.
    pub indices: [usize; 2],
    pub slots: [usize; 2],
    pub surface: Surface,
    /// What its tolerances are measured against, and how far one shape can sink into the other and still come back out.
    pub size: f64,
    pub thickness: f64,
    pub has_ball: bool,
    pub points: Vec<Point>,
    /// Whether the two could meet in this tick, and how far their own speeds could close them in it.
    pub is_live: bool,
    pub closing: f64,
    /// Whether it only marks a seam in what one of them lies on.
    pub is_seam: bool,
    /// If it is the next facet of a curve that one of them is following, the normal of the way that it is coming.
    pub bend: Option<DVec3>,
    /// By point, what it did in this tick.
    pub traces: Vec<Trace>,
    pub is_traced: bool,
    pub(super) parting: Parting,
    smaller: Outline,
    /// The sum of the two odometers when it was measured, and the widest gap for which it has points.
    measured_at: f64,
    reach: f64,
}

/// What bounds the speed of a shape's outline: a ball about its centre, and an axis that it is round about, or zero.
#[derive(Clone, Copy, Default)]
struct Outline {
    side: usize,
    /// From its body's origin.
    arm: DVec3,
    radius: f64,
    axis: DVec3,
}

/// Its forces and impulses act on the second body.
#[derive(Clone, Copy, Default)]
pub(in super::super) struct Point {
    pub position: DVec3,
    pub gap: f64,
    /// In the last substep: along the normal, and across it.
    pub force: f64,
    pub friction: DVec3,
    /// The same as impulses, so far in this substep.
    pub push: f64,
    pub drag: DVec3,
    /// The second body's velocity here less the first's, as the last drift began; and how fast that drift changed it.
    pub slip: DVec3,
    pub slip_gain: DVec3,
    /// It is closing fast in this substep, and is to bounce at the end.
    pub is_arriving: bool,
    /// It was held back from overlapping in the last substep.
    pub has_met: bool,
}

#[derive(Clone, Copy, Default)]
pub(in super::super) struct Trace {
    pub position: DVec3,
    pub normal: DVec3,
    pub impulse: DVec3,
}

impl Pair {
    pub(super) fn new(key: PairKey, parts: [&Part; 2], surfaces: [Surface; 2]) -> Pair {
        let (bounce, friction) =
            (surfaces[0].bounce.max(surfaces[1].bounce), surfaces[0].friction.midpoint(surfaces[1].friction));
        Pair {
            key,
            indices: [0; 2],
            slots: [0; 2],
            surface: Surface { bounce, friction },
            size: parts[0].size().min(parts[1].size()),
            thickness: parts[0].thickness + parts[1].thickness,
            has_ball: parts.iter().any(|part| part.shape.as_ball().is_some()),
            points: Vec::new(),
            is_live: false,
            closing: 0.0,
            is_seam: false,
            bend: None,
            traces: Vec::new(),
            is_traced: false,
            parting: Parting::default(),
            smaller: Outline::default(),
            measured_at: f64::NEG_INFINITY,
            reach: 0.0,
        }
    }

    pub fn normal(&self) -> DVec3 {
        self.parting.surface.unwrap_or(self.parting.normal)
    }

    pub fn tolerance(&self) -> f64 {
        TOUCHING * self.size
    }

    /// Whether an impact leaves it with energy to give back.
    pub fn is_lively(&self) -> bool {
        self.surface.bounce > 0.0 || self.bend.is_some()
    }

    pub fn is_pressed(&self) -> bool {
        self.points.iter().any(|point| point.force > 0.0)
    }

    pub fn is_closed(&self, point: &Point) -> bool {
        point.gap < 2.0 * self.tolerance() || point.has_met && point.gap < LEAST_REACH * self.size
    }

    /// The two are at least this far apart.
    pub fn clearance(&self, [a, b]: [&Mover; 2]) -> f64 {
        self.parting.separation - (a.odometer + b.odometer - self.measured_at)
    }

    #[inline(always)]
    pub(super) fn shape<'a>(&self, side: usize, form: &'a Form, mover: &Mover) -> Convex<'a> {
        Convex::of(&form.parts[self.key.parts[side] as usize], self.key.triangles[side], mover.place)
    }

    /// The place beside a point that goes along the surface: on the axle of what rolls, since its rim may stand still.
    pub fn hub(&self, point: &Point, movers: [&Mover; 2]) -> DVec3 {
        let Outline { side, arm, radius, axis } = self.smaller;
        let centre = movers[side].place.position + arm;
        let rolls = radius == 0.0 || axis != DVec3::ZERO && axis.dot(self.normal()).abs() < 0.5;
        if rolls { centre + axis * axis.dot(point.position - centre) } else { point.position }
    }

    /// How fast the two sides of a point are closing.
    pub fn approach(&self, point: &Point, [a, b]: [&Mover; 2]) -> f64 {
        -point.slip_between([a, b]).dot(self.normal())
    }

    /// They close no faster than this, along the normal.
    pub fn closing_speed(&self, [a, b]: [&Mover; 2]) -> f64 {
        let Outline { side, arm, radius, axis } = self.smaller;
        let (centre, spin) = ([a, b][side].place.position + arm, b.velocity.angular - a.velocity.angular);
        let turning = if axis == DVec3::ZERO { spin } else { spin.cross(axis) };
        (a.velocity_at(centre) - b.velocity_at(centre)).dot(self.parting.normal).max(0.0)
            + turning.length() * radius
    }

    /// Makes [`Pair::clearance`] as good as it can be, and has the points ready that could close in so long.
    pub(super) fn measure_clearance(
        &mut self,
        forms: [&Form; 2],
        movers: [&Mover; 2],
        time: f64,
        clipper: &mut Clipper,
    ) {
        if movers[0].odometer + movers[1].odometer != self.measured_at {
            self.find_points(forms, movers, self.reach_in(movers, time), clipper);
        }
    }

    /// How wide a gap could close in so long.
    fn reach_in(&self, movers @ [a, b]: [&Mover; 2], time: f64) -> f64 {
        let pull = (a.acceleration.linear - b.acceleration.linear).abs().element_sum();
        (time * (self.closing_speed(movers) + time * pull)).max(LEAST_REACH * self.size)
    }

    /// Finds the points that could close in so long, unless it has them or there can be none. Says whether it did.
    pub fn measure(
        &mut self,
        forms: [&Form; 2],
        movers: [&Mover; 2],
        time: f64,
        clipper: &mut Clipper,
    ) -> bool {
        let (now, reach) = (movers[0].odometer + movers[1].odometer, self.reach_in(movers, time));
        if now == self.measured_at && reach <= self.reach {
            return false;
        }
        if self.clearance(movers) > reach {
            self.points.clear();
            return false;
        }
        self.find_points(forms, movers, reach, clipper);
        true
    }

    fn find_points(&mut self, forms: [&Form; 2], movers: [&Mover; 2], reach: f64, clipper: &mut Clipper) {
        let shapes = [0, 1].map(|side| self.shape(side, forms[side], movers[side]));
        let side = usize::from(shapes[1].radius < shapes[0].radius);
        let Convex { core, centre, radius, axes, .. } = shapes[side];
        let (radius, axis) = match core {
            Core::Point => (0.0, DVec3::ZERO),
            Core::Cylinder(_) | Core::Cone(_) => (radius, axes.y_axis),
            _ => (radius, DVec3::ZERO),
        };
        self.smaller = Outline { side, arm: centre - movers[side].place.position, radius, axis };
        // With some to spare, so that a little more speed does not have it measured again.
        (self.measured_at, self.reach) = (movers[0].odometer + movers[1].odometer, 1.25 * reach);
        self.parting = clipper.meet(&shapes, self.parting, self.size, self.reach);

        let old = self.points.len();
        let fresh = |spot: &super::manifold::Spot| Point {
            position: spot.position,
            gap: spot.gap,
            is_arriving: old == 0,
            ..Point::default()
        };
        self.points.extend(clipper.spots.iter().map(fresh));
        let (old_points, new_points) = self.points.split_at_mut(old);
        // A patch moves with the smaller shape, as it slides or rolls.
        let shift = movers[side].last_move;
        for old in old_points.iter().filter(|old| old.force > 0.0 || old.has_met || old.is_arriving) {
            let distance = |new: &Point| new.position.distance(old.position + shift) + 4.0 * new.gap;
            if let Some(heir) = new_points.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                heir.inherit(old);
            }
        }
        // A corner that has only now come into the patch is landing with the rest.
        if old_points.iter().any(|old| old.is_arriving) {
            new_points
                .iter_mut()
                .filter(|new| !new.has_met && new.force == 0.0)
                .for_each(|new| new.is_arriving = true);
        }
        self.points.drain(..old);
    }

    /// Notes what it does while it sleeps for so long.
    pub fn record_rest(&mut self, dt: f64) {
        for at in 0..self.points.len() {
            self.record(at, (self.normal() * self.points[at].force + self.points[at].friction) * dt);
        }
    }

    /// Notes an impulse at one of its points, if anything is going to ask.
    pub fn record(&mut self, at: usize, impulse: DVec3) {
        if !self.is_traced {
            return;
        }
        if self.traces.len() <= at {
            self.traces.resize(at + 1, Trace::default());
        }
        let (position, normal) = (self.points[at].position, self.normal());
        self.traces[at] = Trace { position, normal, impulse: self.traces[at].impulse + impulse };
    }
}

impl Point {
    pub fn slip_between(&self, [a, b]: [&Mover; 2]) -> DVec3 {
        b.velocity_at(self.position) - a.velocity_at(self.position)
    }

    fn inherit(&mut self, old: &Point) {
        (self.force, self.friction) = (self.force + old.force, self.friction + old.friction);
        (self.push, self.drag) = (self.push + old.push, self.drag + old.drag);
        if old.has_met {
            (self.slip, self.slip_gain) = (old.slip, old.slip_gain);
        }
        self.is_arriving |= old.is_arriving;
        self.has_met |= old.has_met;
    }
}
