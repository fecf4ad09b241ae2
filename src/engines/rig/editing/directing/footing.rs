//! Where a foot is put down: flat on a slope, or wholly on one tread of a stair.

use glam::{DQuat, DVec3};

use super::super::series::quantile;
use crate::geometry::rotation::rotation_between;

/// The height of the ground under a point.
pub(super) type Ground<'a> = dyn FnMut(DVec3) -> f64 + 'a;

/// How many gaps the ground along a foot is looked at in, and how often one that holds an edge is halved.
const GAPS: usize = 12;
const HALVINGS: usize = 8;
/// In lengths of the foot. A smaller rise is no step.
const LOWEST_STEP: f64 = 0.06;
/// The room that the toe and the heel like to have from a riser, so that they can get round its edge.
const TOE_ROOM: f64 = 0.45;
const HEEL_ROOM: f64 = 0.3;
/// This part of the foot, from the heel, must be over its tread.
const BEARS: [f64; 2] = [0.45, 0.55];
/// The steepest slope that a foot tilts to.
const STEEPEST: f64 = 1.0;

/// A rigid motion, which takes a foot from the level floor at height 0 to its place on the ground.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    pub from: DVec3,
    pub to: DVec3,
    pub tilt: DQuat,
}

/// Where along a line the ground steps, and whether up.
fn edges(height: &mut dyn FnMut(f64) -> f64, [start, end]: [f64; 2], least: f64) -> Vec<(f64, bool)> {
    let place = |at: usize| start + (end - start) * at as f64 / GAPS as f64;
    let profile: Vec<(f64, f64)> = (0..=GAPS).map(|at| (place(at), height(place(at)))).collect();
    let slope = quantile(profile.windows(2).map(|it| (it[1].1 - it[0].1) / (it[1].0 - it[0].0)), 0.5);
    let rise = |from: (f64, f64), to: (f64, f64)| to.1 - from.1 - slope * (to.0 - from.0);
    let edge = |gap: &[(f64, f64)]| {
        let (mut from, mut to) = (gap[0], gap[1]);
        for _ in 0..HALVINGS {
            if rise(from, to).abs() < least {
                return None;
            }
            let middle = (from.0.midpoint(to.0), height(from.0.midpoint(to.0)));
            *if rise(from, middle).abs() > rise(middle, to).abs() { &mut to } else { &mut from } = middle;
        }
        Some((from.0.midpoint(to.0), rise(from, to) > 0.0))
    };
    profile.windows(2).filter_map(edge).collect()
}

/// Of two slopes, the gentler, or none if they disagree. An edge on one side therefore tilts nothing.
fn gentler(a: f64, b: f64) -> f64 {
    // `clamp` would panic on the NaNs that come of a foot too far out for its ends to differ.
    a.min(b).max(a.max(b).min(0.0))
}

impl Footing {
    /// For a foot that lies from `heel` to `toe`, which are apart and at height 0. It moves along itself as little as it can.
    pub fn find(heel: DVec3, toe: DVec3, ground: &mut Ground) -> Footing {
        // Places along the foot are in its own lengths, from the heel.
        let (along, length) = (toe - heel, heel.distance(toe));
        let mut height = |at: f64| ground(heel + along * at) / length;
        let mut edges = edges(&mut height, [-1.0, 2.0], LOWEST_STEP);
        edges.insert(0, (f64::NEG_INFINITY, true));
        edges.push((f64::INFINITY, false));
        let onto = |tread: &[(f64, bool)]| {
            let [(back, is_above), (front, is_below)] = [tread[0], tread[1]];
            let least = if is_above { back - BEARS[0] } else { back + HEEL_ROOM };
            let most = if is_below { front - 1.0 - TOE_ROOM } else { front - BEARS[1] };
            let shift = if least <= most { 0.0_f64.clamp(least, most) } else { least.midpoint(most) };
            (shift, back, front, shift.abs() + (least - most).max(0.0))
        };
        let best = edges.windows(2).map(onto).min_by(|a, b| a.3.total_cmp(&b.3));
        let (shift, back, front, _) = best.expect("there is a tread");

        let inset = ((front - back) / 4.0).min(0.02);
        let ends = [shift, shift + 1.0].map(|at| at.clamp(back + inset, front - inset));
        let (middle, [behind, ahead]) = (ends[0].midpoint(ends[1]), ends.map(&mut height));
        let rise = ((ahead - behind) / (ends[1] - ends[0]).max(0.1)).clamp(-STEEPEST, STEEPEST);
        let under = height(middle);
        let level = under.max(behind.midpoint(ahead)) + rise * (shift + 0.5 - middle);
        let across = DVec3::Y.cross(along);
        let [left, right] =
            [0.25, -0.25].map(|side| (ground(heel + along * middle + across * side) / length - under) / side);
        let gradient = (along * rise + across * gentler(left, right).clamp(-STEEPEST, STEEPEST)) / length;
        let from = heel.midpoint(toe);
        let tilt = rotation_between(DVec3::Y, (DVec3::Y - gradient).normalize());
        Footing { from, to: (from + along * shift).with_y(level * length), tilt }
    }

    pub fn place(&self, point: DVec3) -> DVec3 {
        self.to + self.tilt * (point - self.from)
    }
}
