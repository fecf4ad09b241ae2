//! Finds the sun in an image, so that it can cast shadows.

use std::f32::consts::PI;

use glam::{DVec3, Vec3A};
use rayon::prelude::*;

use super::luminance;
use super::sheet::{Graticule, Rows, Sheet};
use crate::scene::Sun;

/// A sun and its glare lie within this angle of its brightest point, and the sky about it within the next.
const RADIUS: f32 = 6.0 * PI / 180.0;
const SURROUND: f32 = 10.0 * PI / 180.0;
/// It is this many times as bright as the sky about it, which a part of a wide light is not.
const LEAST_CONTRAST: f32 = 20.0;
/// Of all the image's light.
const LEAST_SHARE: f32 = 0.08;
/// The search is for the brightest of this many stretches of a row, so that one stray pixel does not win.
const STRETCHES: usize = 128;

/// Takes a small light that outshines the rest out of `sheet`. The two together give the light that it gave.
pub(super) fn take_out(sheet: &mut Sheet) -> Option<Sun> {
    let graticule = Graticule::new(sheet.width, sheet.height);
    let (middle, peak, total) = brightest(sheet, &graticule)?;
    let (inner, outer) = (libm::cosf(RADIUS), libm::cosf(SURROUND));
    let (mut disc, mut ring, mut ring_area) = (Vec::new(), 0.0, 0.0);
    for y in (0..sheet.height).filter(|&y| (graticule.direction(0, y).y - middle.y).abs() < SURROUND) {
        let area = graticule.solid_angle(y);
        for (x, light) in sheet.row(y).enumerate() {
            let cosine = graticule.direction(x, y).dot(middle);
            if cosine > inner {
                disc.push((x, y, light));
            } else if cosine > outer {
                (ring, ring_area) = (ring + luminance(light) * area, ring_area + area);
            }
        }
    }
    if ring_area == 0.0 || peak < LEAST_CONTRAST * ring / ring_area {
        return None;
    }

    // What stays is a little brighter than its surroundings, so that it does not look like a hole.
    let ceiling = 3.0 * ring / ring_area;
    let kept = |light: Vec3A| light * (ceiling / luminance(light)).min(1.0);
    let (mut color, mut power, mut towards) = (DVec3::ZERO, 0.0, DVec3::ZERO);
    for &(x, y, light) in &disc {
        let excess = (light - kept(light)) * graticule.solid_angle(y);
        let weight = f64::from(luminance(excess));
        (color, power) = (color + excess.as_dvec3(), power + weight);
        towards += graticule.direction(x, y).as_dvec3().normalize() * weight;
    }
    if power < f64::from(LEAST_SHARE * total) {
        return None;
    }
    disc.into_iter().for_each(|(x, y, light)| sheet.set(x, y, kept(light)));
    sheet.close();
    // Over an even disc of radius r, the mean cosine is 1 - r²/4. None is smaller than a texel.
    let size = (4.0 * (1.0 - towards.length() / power).max(0.0).sqrt() as f32).max(PI / sheet.height as f32);
    Some(Sun { size, shadows: Some(true), ..Sun::new(-towards.normalize(), color.as_vec3() / PI) })
}

/// The direction and the luminance of the brightest point, and the light of the whole sphere.
fn brightest(sheet: &Sheet, graticule: &Graticule) -> Option<(Vec3A, f32, f32)> {
    let length = sheet.width.div_ceil(STRETCHES);
    let of_row = |y: usize| {
        let row: Vec<f32> = sheet.row(y).map(luminance).collect();
        let sums = row.chunks(length).map(|stretch| stretch.iter().sum::<f32>() * graticule.solid_angle(y));
        let (best, most) = sums.clone().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let stretch = row.iter().enumerate().skip(best * length).take(length);
        let (x, &peak) = stretch.max_by(|a, b| a.1.total_cmp(b.1))?;
        Some((most, graticule.direction(x, y), peak, sums.sum::<f32>()))
    };
    let rows: Vec<_> = (0..sheet.height).into_par_iter().with_min_len(32).filter_map(of_row).collect();
    let &(_, direction, peak, _) = rows.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((direction, peak, rows.iter().map(|row| row.3).sum()))
}
