//! The colour of an ink at one point, and of one colour blended with another. All is in sRGB.
//!
//! Radial gradients are those of HTML's canvas, and the blend modes those of the W3C's "Compositing and Blending".

use glam::{Vec3, Vec4};
use kurbo::Point;

use super::{Beyond, Blend, Course, Gradient, Image};
use crate::geometry::color::Color;

/// Multiplied by its alpha.
pub(crate) fn weighted(Color { r, g, b, a }: Color) -> Vec4 {
    let color = Vec4::new(r as f32, g as f32, b as f32, a as f32).max(Vec4::ZERO).min(Vec4::ONE);
    (color * color.w).with_w(color.w)
}

impl Beyond {
    /// Brings a number between 0 and 1.
    fn fold(self, share: f64) -> f64 {
        match self {
            Beyond::Hold => share.clamp(0.0, 1.0),
            Beyond::Repeat => share - share.floor(),
            Beyond::Mirror => (share - 2.0 * (share / 2.0).round()).abs(),
        }
    }
}

impl Course {
    /// NaN where no circle of a radial one passes.
    #[inline]
    fn share_at(&self, point: Point) -> f64 {
        match *self {
            Course::Linear { from, to } if from == to => 1.0,
            Course::Linear { from, to } => (point - from).dot(to - from) / (to - from).hypot2(),
            Course::Radial { from: (center, radius), to } => {
                let (offset, shift, growth) = (point - center, to.0 - center, to.1 - radius);
                let (a, b) = (shift.hypot2() - growth * growth, offset.dot(shift) + radius * growth);
                let c = offset.hypot2() - radius * radius;
                let (greater, lesser) = if a.abs() <= 1e-9 * growth * growth {
                    (c / (2.0 * b), f64::NAN)
                } else {
                    let root = (b * b - a * c).sqrt().copysign(a);
                    ((b + root) / a, (b - root) / a)
                };
                [greater, lesser].into_iter().find(|share| radius + share * growth >= 0.0).unwrap_or(f64::NAN)
            }
            Course::Sweep { center, from, to } => {
                let angle = libm::atan2(point.y - center.y, point.x - center.x);
                (angle.rem_euclid(std::f64::consts::TAU) - from) / (to - from)
            }
        }
    }
}

impl Gradient {
    /// At a point in the space of its course, and [`weighted`].
    #[inline]
    pub fn color_at(&self, point: Point) -> Vec4 {
        let share = self.beyond.fold(self.course.share_at(point));
        if share.is_nan() || self.stops.is_empty() {
            return Vec4::ZERO;
        }
        let next = self.stops.partition_point(|stop| stop.0 <= share);
        let (from, to) = (self.stops[next.saturating_sub(1)], self.stops[next.min(self.stops.len() - 1)]);
        let along = if to.0 > from.0 { (share - from.0) / (to.0 - from.0) } else { 0.0 };
        let [from, to] = [from.1, to.1].map(|color| glam::DVec4::from(color.to_array()));
        weighted(Color::from_slice(&from.lerp(to, along).to_array()))
    }
}

impl Image {
    /// That of the pixel which holds a point, [`weighted`].
    pub fn color_at(&self, point: Point) -> Vec4 {
        let (width, height) = (self.picture.width, self.picture.height);
        let index = |at: f64, count: usize| {
            ((self.beyond.fold(at / count as f64) * count as f64) as usize).min(count.saturating_sub(1))
        };
        let pixel = self.picture.pixels.get(index(point.y, height) * width + index(point.x, width));
        pixel
            .map_or(Vec4::ZERO, |levels| weighted(Color::from_slice(&levels.map(|it| f64::from(it) / 255.0))))
    }
}

impl Blend {
    /// What `front` becomes before it is laid over `back` in the usual way. Both are [`weighted`].
    pub fn changed(self, front: Vec4, back: Vec4) -> Vec4 {
        if self == Blend::Normal || front.w <= 0.0 || back.w <= 0.0 {
            return front;
        }
        let [own, behind] = [front, back].map(|color| (color.truncate() / color.w).min(Vec3::ONE));
        (own.lerp(self.mix(own, behind), back.w.min(1.0)) * front.w).extend(front.w)
    }

    fn mix(self, front: Vec3, back: Vec3) -> Vec3 {
        let each = |mix: fn(f32, f32) -> f32| {
            Vec3::new(mix(front.x, back.x), mix(front.y, back.y), mix(front.z, back.z))
        };
        match self {
            Blend::Normal => front,
            Blend::Multiply => front * back,
            Blend::Screen => front + back - front * back,
            Blend::Overlay => each(|front, back| hard_light(back, front)),
            Blend::Darken => front.min(back),
            Blend::Lighten => front.max(back),
            Blend::ColorDodge => each(dodge),
            Blend::ColorBurn => each(|front, back| 1.0 - dodge(1.0 - front, 1.0 - back)),
            Blend::HardLight => each(hard_light),
            Blend::SoftLight => each(soft_light),
            Blend::Difference => (front - back).abs(),
            Blend::Exclusion => front + back - 2.0 * front * back,
            Blend::Hue => with_luminosity(with_saturation(front, back), back),
            Blend::Saturation => with_luminosity(with_saturation(back, front), back),
            Blend::Color => with_luminosity(front, back),
            Blend::Luminosity => with_luminosity(back, front),
            Blend::Add => (front + back).min(Vec3::ONE),
        }
    }
}

/// Anything less is what rounding has left of black.
const BLACK: f32 = 1e-3;

fn dodge(front: f32, back: f32) -> f32 {
    if back < BLACK { 0.0 } else { (back / (1.0 - front).max(1e-6)).min(1.0) }
}

fn hard_light(front: f32, back: f32) -> f32 {
    if front <= 0.5 { 2.0 * front * back } else { 1.0 - 2.0 * (1.0 - front) * (1.0 - back) }
}

fn soft_light(front: f32, back: f32) -> f32 {
    let lifted = if back <= 0.25 { ((16.0 * back - 12.0) * back + 4.0) * back } else { back.sqrt() };
    back + (2.0 * front - 1.0) * if front <= 0.5 { back * (1.0 - back) } else { lifted - back }
}

fn with_saturation(color: Vec3, of: Vec3) -> Vec3 {
    let spread = |color: Vec3| color.max_element() - color.min_element();
    if spread(color) > BLACK {
        (color - color.min_element()) * (spread(of) / spread(color))
    } else {
        Vec3::ZERO
    }
}

fn with_luminosity(color: Vec3, of: Vec3) -> Vec3 {
    const WEIGHTS: Vec3 = Vec3::new(0.3, 0.59, 0.11);
    let (level, away) = (of.dot(WEIGHTS), color - color.dot(WEIGHTS));
    // It is drawn towards grey until it fits.
    let room = |left: f32, needed: f32| if needed > left.max(0.0) { left.max(0.0) / needed } else { 1.0 };
    away * room(level, -away.min_element()).min(room(1.0 - level, away.max_element())) + level
}
