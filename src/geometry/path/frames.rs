//! Which way is up for something that travels along a path.

use glam::{DQuat, DVec3};

use super::{Path, Station};
use crate::geometry::rotation::{look_rotation, rotation_between};

/// Frames that start upright and then never roll about the direction of travel (rotation-minimising).
#[derive(Debug)]
pub(super) struct CarriedFrames {
    /// One for each station.
    frames: Vec<DQuat>,
    /// Carried round a closed path, a frame comes back rolled. This undoes that, spread evenly over the lap.
    closing_roll: f64,
}

impl Path {
    /// On a vertical stretch, it keeps the sideways axis that it had before, or else the one it will have.
    pub(super) fn upright_frame(&self, at: Station) -> DQuat {
        let side_of =
            |station: &Station| Some(DVec3::Y.cross(station.direction)).filter(|it| it.length() > 1e-9);
        let side = side_of(&at).or_else(|| {
            let (passed, ahead) = self.stations().split_at(self.stations_passed(at));
            passed.iter().rev().chain(ahead).find_map(side_of)
        });
        look_rotation(at.direction, at.direction.cross(side.unwrap_or(DVec3::X)))
    }

    pub(super) fn carried_frame(&self, at: Station, fraction: f64) -> DQuat {
        let stations = self.stations();
        if stations.is_empty() {
            return DQuat::IDENTITY;
        }
        let carried = self.carried_frames.get_or_init(|| self.carry_frames());
        let last = self.stations_passed(at).saturating_sub(1);
        carry(carried.frames[last], stations[last], at)
            * DQuat::from_rotation_z(carried.closing_roll * fraction)
    }

    fn stations_passed(&self, at: Station) -> usize {
        self.stations().partition_point(|station| station.spot <= at.spot)
    }

    fn carry_frames(&self) -> CarriedFrames {
        let stations = self.stations();
        let mut frames = vec![self.upright_frame(stations[0])];
        for (index, pair) in stations.windows(2).enumerate() {
            frames.push(carry(frames[index], pair[0], pair[1]));
        }
        let last = stations.len() - 1;
        let wanted_side = carry(frames[last], stations[last], stations[0]).conjugate() * frames[0] * DVec3::X;
        let closing_roll = if self.closed { libm::atan2(wanted_side.y, wanted_side.x) } else { 0.0 };
        CarriedFrames { frames, closing_roll }
    }
}

/// Wang, Jüttler, Zheng and Liu's double reflection: one mirror swaps the two points, and a second brings the
/// direction right. It needs a chord that runs along the path, so at a corner the least turn is taken.
fn carry(frame: DQuat, from: Station, to: Station) -> DQuat {
    let chord = (to.point - from.point).normalize_or_zero();
    let (before, after) = (from.direction, to.direction);
    let turn = if chord.dot(before) > 0.99 && chord.dot(after) > 0.99 {
        let second = (after - before.reflect(chord)).normalize();
        DQuat::from_vec4(chord.cross(second).extend(chord.dot(second)))
    } else {
        rotation_between(before, after)
    };
    (turn * frame).normalize()
}
