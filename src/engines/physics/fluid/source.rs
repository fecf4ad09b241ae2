//! Where points start: packed in a block, or side by side in a stream.

use glam::{DVec2, DVec3, IVec2};

use super::Fluid;
use crate::engines::physics::engine::{CoupledBodies, During, Engine};
use crate::geometry::Bounds;

impl Fluid {
    /// How many points fill a block. It may be too many to make.
    pub fn points_in(&self, size: DVec3) -> f64 {
        (size / self.spacing).element_product().round()
    }

    /// The points of a block, from its centre, bottom layer first. Where a side is not a whole number of
    /// spacings the lattice is stretched to fit it, and the top layer has only as many as make up the volume.
    pub fn block(&self, size: DVec3) -> Vec<DVec3> {
        let count = self.points_in(size) as usize;
        let across = (size / self.spacing + 0.25).floor().max(DVec3::ONE);
        let (columns, per_layer) = (across.x as usize, (across.x * across.z) as usize);
        let step = (size / across).with_y(size.y * per_layer as f64 / count as f64);
        let (full, rest) = (count - count % per_layer, count % per_layer);
        let place = |index: usize| {
            let site = if index < full { index % per_layer } else { (index - full) * per_layer / rest };
            let cell =
                DVec3::new((site % columns) as f64, (index / per_layer) as f64, (site / columns) as f64);
            (cell + 0.5) * step - size / 2.0
        };
        (0..count).map(place).collect()
    }
}

/// The bodies that a new block must leave room for.
pub(crate) struct Surroundings(CoupledBodies);

impl Surroundings {
    pub fn of(engine: &Engine, region: Bounds) -> Surroundings {
        Surroundings(engine.bodies_near(region, During::NextStep, None))
    }

    /// Whether a point is inside a body, or nearer to one than `margin`.
    pub fn covers(&self, point: DVec3, margin: f64) -> bool {
        let spot = Bounds { min: point, max: point };
        let mut near = self.0.shapes.iter().filter(|shape| shape.bounds.grown(margin).meets(spot));
        near.any(|shape| shape.gap(point, margin).is_some())
    }
}

/// The mouth of a stream: a disc of sites a spacing apart, which take turns. It is just wide enough that each
/// point has moved a spacing on before the next comes from the same site.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spout {
    /// The ranks of the sites in use, the one whose turn is next first.
    queue: std::collections::VecDeque<usize>,
    /// By distance from the middle.
    sites: Vec<IVec2>,
}

impl Spout {
    /// The velocity that a stream leaves with. One that was asked to be very slow would be a flat sheet, so it
    /// is as fast as if it had already fallen an eighth of its width.
    pub fn velocity(fluid: &Fluid, rate: f64, asked: DVec3, gravity: DVec3) -> DVec3 {
        let pull = gravity.length().max(1.0);
        let least = 0.5 * libm::pow(pull * pull * rate * fluid.point_volume(), 0.2);
        match asked.length() < least {
            true => asked.normalize_or(gravity.normalize_or(DVec3::NEG_Y)) * least,
            false => asked,
        }
    }

    /// Where the next point leaves, from the middle of the mouth.
    pub fn next(&mut self, fluid: &Fluid, rate: f64, velocity: DVec3) -> DVec3 {
        let wanted = (rate * fluid.spacing / velocity.length() - 1e-6).ceil().clamp(1.0, 1e5) as usize;
        self.resize(wanted);
        let site = self.sites[self.queue[0]].as_dvec2() - Spout::MIDDLE;
        self.queue.rotate_left(1);
        let along = velocity.normalize_or(DVec3::NEG_Y);
        // Level, so that the mouth does not spin as the stream is aimed about.
        let side = along.cross(DVec3::Y).normalize_or(DVec3::X);
        let site = if wanted == 1 { DVec2::ZERO } else { site };
        (side * site.x + side.cross(along) * site.y) * fluid.spacing
    }

    /// Off the lattice, so that no two sites tie for nearest.
    const MIDDLE: DVec2 = DVec2::new(0.3, 0.17);

    fn resize(&mut self, wanted: usize) {
        if self.sites.len() < wanted {
            let half = (wanted as f64).sqrt() as i32 + 2;
            let mut sites: Vec<IVec2> =
                (-half..=half).flat_map(|x| (-half..=half).map(move |y| IVec2::new(x, y))).collect();
            let distance = |site: &IVec2| site.as_dvec2().distance_squared(Spout::MIDDLE);
            sites.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            sites.truncate(2 * wanted);
            self.sites = sites;
        }
        if self.queue.len() > wanted {
            self.queue.retain(|&rank| rank < wanted);
        }
        // New sites go first, in a scattered order, or the stream would be a string of cones.
        let mut fresh: Vec<usize> = (self.queue.len()..wanted).collect();
        fresh.sort_by_key(|&rank| (rank as u32).wrapping_mul(0x9e37_79b9));
        fresh.into_iter().for_each(|rank| self.queue.push_front(rank));
    }
}
