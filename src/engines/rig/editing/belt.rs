//! The travel of a clip that walks on the spot, as on a treadmill: the belt goes as the planted feet do.

use glam::DVec3;

use super::Take;
use super::ground::MovingFigure;
use super::series::{blurred, ease, quantile};
use crate::geometry::Bounds;

/// In heights above its lowest: a joint bears less and less weight on its way up to here.
const BEARING: f64 = 0.025;
/// In heights a second. Feet that are slower only shuffle.
const SLOWEST: f64 = 0.08;
/// A foot that is low but has less than this share of the belt's speed is landing, lifting or swinging.
const KEEPING_UP: f64 = 0.6;
/// The seconds over which one foot hands over to the next.
const HANDOVER: f64 = 0.2;
/// The share by which the belt's velocity may vary. Feet that are keyed by hand vary more, and would make the body lurch.
const SURGE: f64 = 0.15;
/// The seconds over which a belt that winds is averaged.
const STRIDES: f64 = 1.5;
/// Feet that bear less than this together are in the air.
const LEAST_WEIGHT: f64 = 0.1;

/// The value that has half of the weight on each side.
fn median(mut weighted: Vec<(f64, f64)>) -> f64 {
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = weighted.iter().map(|it| it.1).sum::<f64>() / 2.0;
    let is_middle = |it: &&(f64, f64)| {
        left -= it.1;
        left <= 0.0
    };
    weighted.iter().find(is_middle).map_or(0.0, |it| it.0)
}

/// The take, moved so that the joints of its `soles` hold still while they are down. `None` if it travels already, or stands.
pub(super) fn off_the_belt(take: &Take, body: &MovingFigure, soles: &[usize]) -> Option<Take> {
    let (height, step, level) = (body.anatomy.height, take.step(), body.upright.conjugate());
    // For each step from one pose to the next, each joint's velocity over the ground and its share of the weight.
    let mut moments: Vec<Vec<(DVec3, f64)>> = vec![Vec::new(); take.last()];
    for &joint in soles {
        let track: Vec<DVec3> = take.poses.iter().map(|pose| level * pose.position(joint)).collect();
        let lowest = quantile(track.iter().map(|place| place.y), 0.1);
        for (moment, pair) in moments.iter_mut().zip(track.windows(2)) {
            let lift = (pair[0].y + pair[1].y) / 2.0 - lowest;
            moment.push(((pair[1] - pair[0]).with_y(0.0) / step, ease(1.0 - lift / (BEARING * height))));
        }
    }
    let along = |axis: usize| median(moments.iter().flatten().map(|it| (it.0[axis], it.1)).collect());
    let usual = DVec3::new(along(0), 0.0, along(2));
    // A capture whose travel was left out may turn and stop, so its belt is also measured stride by stride.
    let weighed =
        |moment: &Vec<(DVec3, f64)>| moment.iter().map(|it| it.0.with_y(1.0) * (it.1 * it.1 * it.1)).sum();
    let sums = blurred(&moments.iter().map(weighed).collect::<Vec<DVec3>>(), STRIDES, step);
    let local: Vec<DVec3> = sums.into_iter().map(|sum| sum.with_y(0.0) / sum.y.max(LEAST_WEIGHT)).collect();
    let pace = quantile(local.iter().map(|velocity| velocity.length()), 0.5);
    let is_winding = take.duration > 2.0 * STRIDES && usual.length() < KEEPING_UP * pace;
    let hips = Bounds::of(take.poses.iter().map(|pose| body.stance(pose).place)).size().length();
    let (speed, gone) = if is_winding {
        (pace, hips * take.duration / STRIDES)
    } else {
        (usual.length(), take.travel_of(body).length())
    };
    if speed < SLOWEST * height || gone > 0.25 * speed * take.duration {
        return None;
    }

    let belt = |(moment, local): (&Vec<(DVec3, f64)>, &DVec3)| {
        let usual = if is_winding { *local } else { usual };
        let planted = moment.iter().filter(|it| it.0.dot(usual) > KEEPING_UP * usual.length_squared());
        // The joint that is lowest all but decides: the others roll about it.
        let (sum, weight) = planted.fold((DVec3::ZERO, 0.0), |(sum, total), &(velocity, weight)| {
            let weight = weight * weight * weight;
            (sum + velocity * weight, total + weight)
        });
        let surge = if is_winding { pace } else { SURGE * speed };
        if weight > LEAST_WEIGHT { usual + (sum / weight - usual).clamp_length_max(surge) } else { usual }
    };
    let velocities: Vec<DVec3> = moments.iter().zip(&local).map(belt).collect();
    // It is a loop, so its ends are neighbours.
    let (count, thrice) = (velocities.len(), velocities.repeat(3));
    let (steady, mut gone) = (blurred(&thrice, HANDOVER, step), DVec3::ZERO);
    Some(take.mapped(|at, pose| {
        let pose = body.shifted(pose, body.upright * gone);
        gone -= steady[count + at] * step;
        pose
    }))
}
