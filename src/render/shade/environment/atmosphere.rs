//! The colours of the sky and of its sun.
//!
//! Sunlight is scattered once by air and haze over a round earth, with the coefficients of Hillaire, "A Scalable and
//! Production Ready Sky and Atmosphere Rendering Technique" (2020), and Chapman's function for the air towards the
//! sun. Later scatterings are one even glow. The result is then exposed as an eye would adapt to it, so that noon,
//! sunset and night all show without a change of `exposure`.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{DVec3, Vec3A};

use super::luminance;
use super::texel::{self, Texel};
use crate::render::lanes::*;
use crate::scene::{Sky, Sun};

/// Lengths are in kilometres.
const EARTH: f32 = 6360.0;
const TOP: f32 = 60.0;
const EYE: f32 = 0.3;
/// What each of air, haze and ozone takes from a ray in a kilometre at the ground, and the height over which it thins by e.
const AIR: Vec3A = Vec3A::new(5.8e-3, 13.6e-3, 33.1e-3);
const HAZE: Vec3A = Vec3A::new(0.9, 1.0, 1.15);
const OZONE: Vec3A = Vec3A::new(0.9e-3, 1.27e-3, 0.06e-3);
const THINNING: [f32; 3] = [8.0, 1.2, 25.0];
/// How strongly haze scatters forwards: Henyey and Greenstein's g.
const FORWARD: f32 = 0.72;
const GLOW: Vec3A = Vec3A::new(0.72, 0.96, 2.2);
const STEPS: usize = 12;

/// The sky's mean luminance, by the sun's height in degrees.
const BRIGHTNESS: [(f32, f32); 6] =
    [(-14.0, 0.0), (-7.0, 0.035), (-3.0, 0.11), (1.0, 0.22), (10.0, 0.3), (35.0, 0.33)];
/// With the sun lower than this, in degrees, the sky keeps its colours and only fades.
const DUSK: f32 = -5.0;
/// The light of the sun overhead, and of the moon.
const SUNLIGHT: Vec3A = Vec3A::new(1.0, 0.96, 0.9);
const MOONLIGHT: Vec3A = Vec3A::new(0.075, 0.1, 0.17);
const NIGHT_ZENITH: Vec3A = Vec3A::new(0.011, 0.016, 0.036);
const NIGHT_HORIZON: Vec3A = Vec3A::new(0.036, 0.05, 0.088);

/// Cells from the sun's side to the other, and from the horizon to the zenith.
const COLUMNS: usize = 48;
const ROWS: usize = 40;

/// A sky's light, without the sun's disc. The sun lies in the plane x = 0, so half is enough.
pub(super) struct Dome {
    /// Across by the sine of half the angle round from the sun, and up by the root of y: closest where most changes.
    texels: Vec<Texel>,
    /// -1 if the sun is towards -z, and otherwise 1.
    side: f32,
    /// At night, the moon.
    pub sun: Option<Sun>,
    /// From 0 by day to 1.
    pub night: f32,
}

impl Dome {
    pub fn new(sky: &Sky) -> Dome {
        let (up, out) = libm::sincos(sky.height);
        let (degrees, to_sun) = (libm::asin(up).to_degrees() as f32, DVec3::new(0.0, up, -out));
        let atmosphere = Atmosphere { haze: HAZE * (0.002 + 0.12 * sky.haze * sky.haze) };
        let night = ramp(degrees, -3.0, -12.0);

        // An eye adapts to a low sun, but not wholly.
        let through = atmosphere.sunlight(EYE, up.max(0.0) as f32) / atmosphere.sunlight(EYE, 1.0);
        let adapted = through * libm::powf(through.x, -0.8) * (1.0 - 0.45 * sky.haze * sky.haze);
        let (direction, color) = match degrees > -2.0 {
            true => (-to_sun, SUNLIGHT * adapted * ramp(degrees, -2.0, 1.5)),
            false => (to_sun, MOONLIGHT * night),
        };
        let sun = Sun { size: sky.size, shadows: Some(true), ..Sun::new(direction, color.into()) };

        let mut above = atmosphere.sky(degrees.max(DUSK).to_radians());
        let exposure = brightness(degrees) / luminance(mean(&above, |_| 1.0));
        for (row, lights) in above.iter_mut().enumerate() {
            let dark = NIGHT_ZENITH.lerp(NIGHT_HORIZON, libm::expf(-4.0 * height_of(row)))
                * ramp(degrees, 2.0, -7.0);
            lights.iter_mut().for_each(|light| *light = softened(*light * exposure) + dark);
        }
        let ground = Vec3A::from(sky.ground) * (mean(&above, |y| y) + color * (-direction.y).max(0.0) as f32);
        let all_round = mean(&above, |y| libm::expf(-9.0 * y));
        // A low sun leaves the haze near the ground in shade.
        let lit = 0.45 + 0.45 * ramp(degrees, 0.0, 30.0);
        let mut texels = Vec::with_capacity((2 * ROWS + 1) * (COLUMNS + 1));
        for depth in (1..=ROWS).rev().map(height_of) {
            // The ground is farther, and so deeper in haze, the nearer it is to the horizon.
            let veil = (1.0 - depth) / (1.0 + depth / (0.12 + 0.6 * sky.haze))
                * (lit + (1.0 - lit) / (1.0 + 300.0 * depth));
            let haze = |horizon: &Vec3A| all_round.lerp(*horizon, 1.0 / (1.0 + 25.0 * depth));
            texels.extend(above[0].iter().map(|horizon| texel::pack(ground.lerp(haze(horizon), veil))));
        }
        texels.extend(above.as_flattened().iter().map(|&light| texel::pack(light)));
        let side = if out < 0.0 { 1.0 } else { -1.0 };
        Dome { texels, side, sun: (color.max_element() > 0.0).then_some(sun), night }
    }

    pub fn at(&self, direction: Vec3A) -> Vec3A {
        let [x, y, z] = direction.to_array();
        let across =
            (0.5 - 0.5 * self.side * z / (x * x + z * z + 1e-12).sqrt()).max(0.0).sqrt() * COLUMNS as f32;
        let up = (y.abs().sqrt().copysign(y) + 1.0) * ROWS as f32;
        let (left, lower) = ((across as usize).min(COLUMNS - 1), (up as usize).min(2 * ROWS - 1));
        let row = |row: usize| {
            let [a, b] =
                [left, left + 1].map(|column| texel::unpack(self.texels[row * (COLUMNS + 1) + column]));
            a.lerp(b, across - left as f32)
        };
        row(lower).lerp(row(lower + 1), up - lower as f32)
    }

    #[inline(always)]
    pub fn towards<S: Simd>(&self, simd: S, Vectors { x, y, z }: Vectors<S>) -> Vectors<S> {
        let (columns, rows) = (COLUMNS as f32, ROWS as f32);
        let across =
            (z * (-0.5 * self.side) / (x * x + z * z + 1e-12).sqrt() + 0.5).saturate().sqrt() * columns;
        let root = y.abs().saturate().sqrt();
        let up = (y.simd_lt(0.0).select(-root, root) + 1.0) * rows;
        let (left, lower) = (across.floor().at_most(columns - 1.0), up.floor().at_most(2.0 * rows - 1.0));
        let (index, stride) = ((lower * (columns + 1.0) + left).to_int(), ints(simd, COLUMNS as i32 + 1));
        texel::bilinear(simd, &self.texels, index, stride, [across - left, up - lower])
    }
}

/// The sky from the horizon up.
type Above = Vec<[Vec3A; COLUMNS + 1]>;

/// The y of a row's directions.
fn height_of(row: usize) -> f32 {
    (row * row) as f32 / (ROWS * ROWS) as f32
}

/// The cosine of a column's angle round from the sun.
fn facing_of(column: usize) -> f32 {
    1.0 - 2.0 * (column * column) as f32 / (COLUMNS * COLUMNS) as f32
}

/// Over the upper half of the sphere, with a `weight` for each y.
fn mean(above: &Above, weight: impl Fn(f32) -> f32) -> Vec3A {
    let angle = |column: f32| libm::asinf((column / COLUMNS as f32).clamp(0.0, 1.0)) / FRAC_PI_2;
    let widths: [f32; COLUMNS + 1] = std::array::from_fn(|n| angle(n as f32 + 0.5) - angle(n as f32 - 0.5));
    let (mut sum, mut total) = (Vec3A::ZERO, 0.0);
    for (row, lights) in above.iter().enumerate() {
        let share = row as f32 * weight(height_of(row));
        sum += lights.iter().zip(widths).map(|(light, width)| *light * width).sum::<Vec3A>() * share;
        total += share;
    }
    sum / total
}

/// Holds back the horizon and the glare about the sun, which would otherwise burn out.
fn softened(light: Vec3A) -> Vec3A {
    light * (1.25 / (1.0 + 0.6 * luminance(light)))
}

fn brightness(degrees: f32) -> f32 {
    let rise = |pair: &[(f32, f32)]| {
        (pair[1].1 - pair[0].1) * ((degrees - pair[0].0) / (pair[1].0 - pair[0].0)).clamp(0.0, 1.0)
    };
    BRIGHTNESS.windows(2).map(rise).sum()
}

/// Smoothly from 0 at `from` to 1 at `to`.
fn ramp(value: f32, from: f32, to: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

struct Atmosphere {
    /// As [`AIR`].
    haze: Vec3A,
}

/// What air and haze scatter along a ray, before their phase functions.
type Scattered = [Vec3A; 2];

impl Atmosphere {
    /// With the sun at an angle above the horizon, and of strength 1 outside the air.
    fn sky(&self, sun: f32) -> Above {
        let (sun_up, sun_out) = libm::sincosf(sun);
        let row = |row: usize| {
            let up = height_of(row);
            let level = (1.0 - up * up).sqrt() * sun_out;
            let ([near, beside, far], opacity) = self.scattered(up, sun_up, level);
            // Apart from the phase, little changes round the horizon: a parabola through three rays gives the rest.
            let bend = [0, 1].map(|n| (beside[n] * 4.0 - near[n] - far[n]).max(Vec3A::ZERO));
            let lights = std::array::from_fn(|column| {
                let (cosine, t) = (up * sun_up + level * facing_of(column), 0.5 + 0.5 * facing_of(column));
                let [air, haze] = [0, 1]
                    .map(|n| (near[n] * t + bend[n] * (1.0 - t)) * t + far[n] * ((1.0 - t) * (1.0 - t)));
                let spread = 1.0 + FORWARD * FORWARD - 2.0 * FORWARD * cosine;
                air * (3.0 / (16.0 * PI) * (1.0 + cosine * cosine))
                    + haze * ((1.0 - FORWARD * FORWARD) / (4.0 * PI) / (spread * spread.sqrt()))
            });
            (lights, opacity)
        };
        let (mut above, opacities): (Above, Vec<Vec3A>) = (0..=ROWS).map(row).unzip();
        // The lower the sun, the more of the light has come by way of the blue overhead.
        let once = mean(&above, |_| 1.0);
        let glow = once.lerp(GLOW * luminance(once), 0.3 + 0.55 * ramp(sun.to_degrees(), 20.0, 0.0));
        for (lights, opacity) in above.iter_mut().zip(opacities) {
            lights.iter_mut().for_each(|light| *light += glow * opacity);
        }
        above
    }

    /// Along three rays that rise by `up`: towards the sun, at a right angle to it and away from it. `level` is the
    /// level part of the cosine between the first and the sun. Also what share of each colour such a ray scatters.
    fn scattered(&self, up: f32, sun_up: f32, level: f32) -> ([Scattered; 3], Vec3A) {
        let start = EARTH + EYE;
        let length = (start * start * up * up + (TOP - EYE) * (2.0 * EARTH + TOP + EYE)).sqrt() - start * up;
        let (mut rays, mut through, mut opacity) = ([[Vec3A::ZERO; 2]; 3], Vec3A::ONE, Vec3A::ZERO);
        let reach =
            |step: f32| length * (step / STEPS as f32) * (step / STEPS as f32) * (step / STEPS as f32);
        for step in (0..STEPS).map(|step| step as f32) {
            let (along, span) = (reach(step + 0.5), reach(step + 1.0) - reach(step));
            let radius = (start * start + along * (along + 2.0 * start * up)).sqrt();
            let [air, haze, ozone] = THINNING.map(|scale| libm::expf((EARTH - radius) / scale) * span);
            let (air, haze) = (AIR * air, self.haze * haze);
            let depth = air + haze + OZONE * ozone;
            let passed = exp(-depth);
            let seen = through * (1.0 - passed) / depth;
            for (ray, level) in rays.iter_mut().zip([level, 0.0, -level]) {
                let cosine = (start * sun_up + along * (up * sun_up + level)) / radius;
                let lit = seen * self.sunlight(radius - EARTH, cosine);
                *ray = [ray[0] + lit * air, ray[1] + lit * haze];
            }
            (through, opacity) = (through * passed, opacity + seen * (air + haze));
        }
        (rays, opacity)
    }

    /// The share of the sun's light that reaches a height, where it comes at this cosine to the vertical.
    fn sunlight(&self, height: f32, cosine: f32) -> Vec3A {
        let [air, haze, ozone] = THINNING.map(|scale| {
            // Chapman's function, in Schüler's approximation.
            let (x, ground) = ((EARTH + height) / scale, EARTH / scale);
            let level = (FRAC_PI_2 * x).sqrt();
            let upwards = level / ((level - 1.0) * cosine.abs() + 1.0) * libm::expf(-height / scale);
            if cosine >= 0.0 {
                return scale * upwards;
            }
            let lowest = x * (1.0 - cosine * cosine).sqrt();
            scale * (2.0 * (FRAC_PI_2 * lowest).sqrt() * libm::expf((ground - lowest).min(20.0)) - upwards)
        });
        exp(-(AIR * air + self.haze * haze + OZONE * ozone))
    }
}

/// It stops short of denormal numbers.
fn exp(power: Vec3A) -> Vec3A {
    power.map(|power| libm::expf(power.max(-30.0)))
}
