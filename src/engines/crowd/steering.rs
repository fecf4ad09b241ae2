//! What steering needs to know of an individual's surroundings.

use glam::DVec3;

use crate::base::random::{combine_number, unit};

/// How many seconds ahead a collision is foreseen.
pub(crate) const FORESIGHT: f64 = 1.5;
/// Things are passed at this many times the radius that must be kept clear.
pub(crate) const BERTH: f64 = 1.25;

/// The one who steers.
#[derive(Clone, Copy)]
pub(crate) struct Steerer {
    pub id: f64,
    pub position: DVec3,
    pub velocity: DVec3,
    pub is_flat: bool,
}

/// Sums over the neighbours, until [`Neighbourhood::finished`] makes means of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Neighbourhood {
    /// Away from each that is too close, by up to 1 for each.
    pub away: DVec3,
    /// From the steerer.
    pub centre: DVec3,
    pub count: f64,
    pub velocity: DVec3,
}

impl Steerer {
    fn level(self, vector: DVec3) -> DVec3 {
        if self.is_flat { vector.with_y(0.0) } else { vector }
    }

    /// A way to go for those who are on one spot, different for each.
    fn own_way(self) -> DVec3 {
        let part = |axis: u64| unit(combine_number(axis, self.id)) - 0.5;
        self.level(DVec3::new(part(1), part(2), part(3))).normalize_or(DVec3::X)
    }

    /// The acceleration that takes it clear of a ball, in good time.
    pub fn dodge(self, centre: DVec3, velocity: DVec3, radius: f64) -> DVec3 {
        let (offset, closing) = (self.level(self.position - centre), self.level(self.velocity - velocity));
        let when = (-offset.dot(closing) / (closing.length_squared() + 1e-12)).clamp(0.0, FORESIGHT);
        let (miss, berth) = (offset + closing * when, BERTH * radius);
        let distance = miss.length();
        if distance >= berth {
            return DVec3::ZERO;
        }
        // Head on, everyone keeps to the same side.
        let aside = || closing.cross(DVec3::Y).try_normalize().unwrap_or_else(|| self.own_way());
        let way = if distance > 1e-3 * radius { miss / distance } else { aside() };
        // Enough to make up the shortfall in the time that is left, with some to spare against other steering.
        let swerve = 6.0 * (berth - distance) * (1.0 - when / FORESIGHT) / ((when + 0.15) * (when + 0.15));
        let outward = offset.normalize_or_zero();
        // Once inside, the way out is straight out: a damped spring, as stiff as a step of 1/24 s allows.
        let depth = berth - offset.length();
        let brake = if depth > 0.0 { 300.0 * depth - 15.0 * closing.dot(outward).min(0.0) } else { 0.0 };
        way * swerve + outward * brake
    }
}

impl Neighbourhood {
    #[inline(always)]
    pub fn add(&mut self, steerer: Steerer, position: DVec3, velocity: DVec3, spacing: f64) {
        let offset = position - steerer.position;
        (self.count, self.centre, self.velocity) =
            (self.count + 1.0, self.centre + offset, self.velocity + velocity);
        let offset = steerer.level(offset);
        if offset.length_squared() < spacing * spacing {
            let distance = offset.length();
            self.away += if distance > 1e-9 * spacing {
                offset * (1.0 / spacing - 1.0 / distance)
            } else {
                steerer.own_way()
            };
        }
    }

    pub fn finished(self, steerer: Steerer) -> Neighbourhood {
        match self.count {
            0.0 => Neighbourhood { velocity: steerer.velocity, ..self },
            count => Neighbourhood { centre: self.centre / count, velocity: self.velocity / count, ..self },
        }
    }
}
