//! The point that best explains where several cameras saw it: the meeting of their rays, refined by Gauss-Newton
//! steps on the error in pixels. If they disagree, every pair proposes a point, and the one with most support wins.

use glam::{DMat3, DVec2, DVec3};

use super::Pinhole;
use crate::engines::{cheapest, outer};

/// The sine of 2°. Between rays that are nearer to parallel, an error across them is 30 times as large in depth.
const LEAST_SINE: f64 = 0.0349;
const STEPS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Sighting<'a> {
    camera: &'a Pinhole,
    /// Without distortion.
    pixel: DVec2,
    ray: DVec3,
}

pub(crate) struct Fix {
    pub point: DVec3,
    /// The root mean square, in pixels, over the views that were used.
    pub error: f64,
    pub views: usize,
}

impl Sighting<'_> {
    pub fn new(camera: &Pinhole, pixel: DVec2) -> Sighting<'_> {
        let pixel = camera.undistorted(pixel);
        Sighting { camera, pixel, ray: camera.ray(pixel) }
    }

    fn miss(&self, point: DVec3) -> f64 {
        self.camera.ideal(point).map_or(f64::INFINITY, |pixel| pixel.distance(self.pixel))
    }
}

/// Adds the least-squares solution of equations `slope · step = amount` to a point.
fn stepped(point: DVec3, equations: impl Iterator<Item = (DVec3, f64)>) -> Option<DVec3> {
    let add = |(normal, sum), (slope, amount)| (normal + outer(slope, slope), sum + slope * amount);
    let (normal, sum): (DMat3, DVec3) = equations.fold((DMat3::ZERO, DVec3::ZERO), add);
    Some(point + normal.inverse() * sum).filter(|point| point.is_finite())
}

/// From all of them, if none is missed by more than `tolerance`.
fn agreed(sightings: &[Sighting], tolerance: f64) -> Option<Fix> {
    let is_apart =
        |one: &Sighting| sightings.iter().any(|other| one.ray.cross(other.ray).length() >= LEAST_SINE);
    let start = sightings.iter().find(|one| is_apart(one))?.camera.centre;
    let planes = sightings.iter().flat_map(|it| {
        <[DVec3; 2]>::from(it.ray.any_orthonormal_pair())
            .map(|across| (across, across.dot(it.camera.centre - start)))
    });
    let mut point = stepped(start, planes)?;
    for _ in 0..STEPS {
        let linearised = sightings.iter().flat_map(|it| {
            let (matrix, offset) = (it.camera.matrix, point - it.camera.centre);
            let depth = matrix.row(2).dot(offset);
            [0, 1].map(|axis| {
                let pixel = matrix.row(axis).dot(offset) / depth;
                ((matrix.row(axis) - matrix.row(2) * pixel) / depth, it.pixel[axis] - pixel)
            })
        });
        point = stepped(point, linearised)?;
    }
    let misses = || sightings.iter().map(|it| it.miss(point));
    let error = (misses().map(|miss| miss * miss).sum::<f64>() / sightings.len() as f64).sqrt();
    misses().all(|miss| miss <= tolerance && miss.is_finite()).then_some(Fix {
        point,
        error,
        views: sightings.len(),
    })
}

/// `None` unless two or more agree to within `tolerance` pixels. Adds the sightings that it tries to `work`.
pub(crate) fn triangulate(sightings: &[Sighting], tolerance: f64, work: &mut usize) -> Option<Fix> {
    let count = sightings.len();
    *work += count;
    agreed(sightings, tolerance).or_else(|| {
        let pairs = (0..count).flat_map(|one| (0..one).map(move |other| [sightings[one], sightings[other]]));
        let mut tried: Vec<Vec<bool>> = Vec::new();
        let supported = |pair: [Sighting; 2]| {
            *work += 2 + count / STEPS;
            let proposed = agreed(&pair, tolerance)?;
            let votes: Vec<bool> = sightings.iter().map(|it| it.miss(proposed.point) <= tolerance).collect();
            if tried.contains(&votes) {
                return None;
            }
            let support: Vec<Sighting> =
                sightings.iter().zip(&votes).filter(|it| *it.1).map(|it| *it.0).collect();
            *work += support.len();
            tried.push(votes);
            agreed(&support, tolerance).or(Some(proposed))
        };
        // An error within the tolerance counts for less than one view.
        cheapest(pairs.filter_map(supported), |fix| fix.error / (2.0 * tolerance) - fix.views as f64)
    })
}
