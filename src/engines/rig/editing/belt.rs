//! The travel of a clip that walks on the spot, as on a treadmill: the belt goes as the planted feet do.

use glam::DVec3;

use super::Take;
use super::ground::MovingFigure;
use super::series::{blurred, ease, quantile};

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
    let speed = usual.length();
    if speed < SLOWEST * height || take.travel_of(body).length() > 0.25 * speed * take.duration {
        return None;
    }

    let belt = |moment: &Vec<(DVec3, f64)>| {
        let planted = moment.iter().filter(|it| it.0.dot(usual) > KEEPING_UP * speed * speed);
        // The joint that is lowest all but decides: the others roll about it.
        let (sum, weight) = planted.fold((DVec3::ZERO, 0.0), |(sum, total), &(velocity, weight)| {
            let weight = weight * weight * weight;
            (sum + velocity * weight, total + weight)
        });
        if weight > 0.1 { usual + (sum / weight - usual).clamp_length_max(SURGE * speed) } else { usual }
    };
    let velocities: Vec<DVec3> = moments.iter().map(belt).collect();
    // It is a loop, so its ends are neighbours.
    let (count, thrice) = (velocities.len(), velocities.repeat(3));
    let (steady, mut gone) = (blurred(&thrice, HANDOVER, step), DVec3::ZERO);
    Some(take.mapped(|at, pose| {
        let pose = body.shifted(pose, body.upright * gone);
        gone -= steady[count + at] * step;
        pose
    }))
}
