//! Brushes and blends in vello's terms.

use std::sync::{Arc, Mutex};

use kurbo::Affine;
use vello_cpu::color::{AlphaColor, Srgb};
use vello_cpu::peniko::{self, BlendMode, Compose, Extend, ImageAlphaType, ImageQuality, ImageSampler, Mix};
use vello_cpu::{ImageSource, PaintType, PixelMetadata, Pixmap};

use crate::base::Recent;
use crate::base::threads::lock;
use crate::geometry::color::Color;
use crate::geometry::picture::Picture;
use crate::vector::{Beyond, Blend, Brush, Course, Gradient, Image, Ink, norm, stretch_of};

const MOST_PIXMAP_BYTES: usize = 256 << 20;

/// Premultiplied pictures, by address and by how often they are halved. Each keeps its picture, so no other takes that address.
pub(super) struct Pixmaps(Mutex<Recent<(usize, u32), Prepared>>);

type Prepared = (Arc<Picture>, Arc<Pixmap>);

impl Default for Pixmaps {
    fn default() -> Pixmaps {
        Pixmaps(Mutex::new(Recent::new(MOST_PIXMAP_BYTES)))
    }
}

impl Pixmaps {
    fn get(&self, picture: &Arc<Picture>, halvings: u32) -> Arc<Pixmap> {
        let key = (Arc::as_ptr(picture).addr(), halvings);
        if let Some((_, pixmap)) = lock(&self.0).get(&key) {
            return pixmap;
        }
        let pixmap = Arc::new(shrunk(picture, halvings));
        lock(&self.0).insert(
            key,
            (picture.clone(), pixmap.clone()),
            4 * (picture.pixels.len() + pixmap.data().len()),
        );
        pixmap
    }
}

/// Each pixel is the mean of a box of them.
fn shrunk(picture: &Picture, halvings: u32) -> Pixmap {
    let [width, height] =
        [picture.width, picture.height].map(|side| (side >> halvings).clamp(1, u16::MAX.into()));
    let span = |at: usize, of: usize, whole: usize| at * whole / of..(at + 1) * whole / of;
    let mut bytes = Vec::with_capacity(4 * width * height);
    for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
        let (mut sum, mut count) = ([0_u64; 4], 0);
        for row in span(y, height, picture.height) {
            for &[r, g, b, a] in &picture.pixels[row * picture.width..][span(x, width, picture.width)] {
                sum.iter_mut()
                    .zip([r, g, b, 255])
                    .for_each(|(sum, level)| *sum += u64::from(level) * u64::from(a));
                count += 255;
            }
        }
        bytes.extend(sum.map(|sum| ((sum + count / 2) / count.max(1)) as u8));
    }
    let may_have_transparency = bytes.iter().skip(3).step_by(4).any(|alpha| *alpha < 255);
    let kind = PixelMetadata { may_have_transparency, alpha_type: ImageAlphaType::AlphaPremultiplied };
    Pixmap::from_parts(bytes, width as u16, height as u16, kind)
}

pub(super) fn color(color: Color) -> AlphaColor<Srgb> {
    // To the nearest level, which vello then keeps exactly.
    AlphaColor::new(color.to_array().map(|part| ((part.clamp(0.0, 1.0) * 255.0).round() / 255.0) as f32))
}

/// The ink, the transform from its space to the path's, and the opacity that is still to be applied. `None` if nothing shows.
pub(super) fn ink(
    brush: &Brush,
    pen: Color,
    to_pixels: Affine,
    pixmaps: &Pixmaps,
) -> Option<(PaintType, Affine, f32)> {
    let opacity = Some((brush.opacity * pen.a).min(1.0)).filter(|it| *it > 0.0)?;
    let solid = |own: Color| (own.a > 0.0).then(|| (color(own).into(), Affine::IDENTITY, 1.0));
    let has_inverse =
        |own: Affine| (to_pixels * own).inverse().as_coeffs().iter().all(|it| (*it as f32).is_finite());
    match &brush.ink {
        Ink::Solid { .. } => solid(brush.color(pen)?),
        Ink::Gradient(own) => match gradient(own, opacity).filter(|(_, transform)| has_inverse(*transform)) {
            Some((gradient, transform)) => Some((gradient.into(), transform, 1.0)),
            None => own.stops.last().and_then(|(_, last)| solid(Color { a: last.a * opacity, ..*last })),
        },
        Ink::Image(own) if has_inverse(own.transform) && !own.picture.pixels.is_empty() => {
            let (image, transform) = image(own, to_pixels, pixmaps);
            Some((image.into(), transform, opacity as f32))
        }
        Ink::Image(_) => None,
    }
}

/// `None` if it has no length. It is given to vello at a size of 256, which is well clear of its own idea of none.
fn gradient(own: &Gradient, opacity: f64) -> Option<(peniko::Gradient, Affine)> {
    let roomier = with_room_for_steps(own);
    let own = roomier.as_ref().unwrap_or(own);
    let frame = |origin: kurbo::Point, size: f64| {
        let frame = Affine::translate(origin.to_vec2()) * Affine::scale(size / 256.0);
        (size > 0.0 && frame.is_finite() && own.stops.len() > 1).then_some(frame)
    };
    let (gradient, frame) = match own.course {
        Course::Linear { from, to } => {
            let frame = frame(from, norm(to - from))?;
            (peniko::Gradient::new_linear((0.0, 0.0), frame.inverse() * to), frame)
        }
        Course::Radial { from, to } => {
            let size = from.1.max(to.1);
            let (frame, radius) = (frame(from.0, size)?, |radius: f64| (256.0 * radius / size) as f32);
            (
                peniko::Gradient::new_two_point_radial(
                    (0.0, 0.0),
                    radius(from.1),
                    frame.inverse() * to.0,
                    radius(to.1),
                ),
                frame,
            )
        }
        Course::Sweep { center, from, to } => {
            (peniko::Gradient::new_sweep((0.0, 0.0), from as f32, to as f32), frame(center, 1.0)?)
        }
    };
    let stop = |&(place, own): &(f64, Color)| (place as f32, color(Color { a: own.a * opacity, ..own }));
    let stops: Vec<(f32, AlphaColor<Srgb>)> = own.stops.iter().map(stop).collect();
    let mut gradient = gradient.with_stops(&stops[..]).with_extend(extend(own.beyond));
    // As SVG has it.
    gradient.interpolation_alpha_space = peniko::InterpolationAlphaSpace::Unpremultiplied;
    Some((gradient, own.transform * frame))
}

/// The same gradient on a longer course, if it has a step at its very end. vello would hold the colour before the step.
fn with_room_for_steps(own: &Gradient) -> Option<Gradient> {
    let room = |stops: Option<&[(f64, Color); 2]>, end: f64| {
        if stops.is_some_and(|stops| stops.iter().all(|(place, _)| (place - end).abs() < 1e-3)) {
            0.02
        } else {
            0.0
        }
    };
    let (mut before, after) = (room(own.stops.first_chunk(), 0.0), room(own.stops.last_chunk(), 1.0));
    let course = match own.course {
        _ if own.beyond != Beyond::Hold || before + after == 0.0 => return None,
        Course::Linear { from, to } => {
            Course::Linear { from: from.lerp(to, -before), to: from.lerp(to, 1.0 + after) }
        }
        Course::Radial { from, to } if to.1 > from.1 => {
            before = 0.0;
            Course::Radial { from, to: (from.0.lerp(to.0, 1.0 + after), to.1 + after * (to.1 - from.1)) }
        }
        _ => return None,
    };
    let stops = own.stops.iter().map(|&(place, color)| ((place + before) / (1.0 + before + after), color));
    Some(Gradient { course, stops: stops.collect(), ..*own })
}

fn image(own: &Image, to_pixels: Affine, pixmaps: &Pixmaps) -> (vello_cpu::Image, Affine) {
    let shrinking = 1.0 / stretch_of(to_pixels * own.transform);
    let pixmap = pixmaps.get(&own.picture, ((1.1 * shrinking) as u32).max(1).ilog2());
    let regrown = Affine::scale_non_uniform(
        own.picture.width as f64 / f64::from(pixmap.width()),
        own.picture.height as f64 / f64::from(pixmap.height()),
    );
    let quality = if own.is_smooth || shrinking > 1.0 { ImageQuality::Medium } else { ImageQuality::Low };
    let sampler = ImageSampler::new().with_extend(extend(own.beyond)).with_quality(quality);
    (vello_cpu::Image { image: ImageSource::Pixmap(pixmap), sampler }, own.transform * regrown)
}

fn extend(beyond: Beyond) -> Extend {
    match beyond {
        Beyond::Hold => Extend::Pad,
        Beyond::Repeat => Extend::Repeat,
        Beyond::Mirror => Extend::Reflect,
    }
}

pub(super) fn blend_mode(blend: Blend) -> BlendMode {
    let mix = match blend {
        Blend::Add => return Compose::Plus.into(),
        Blend::Normal => Mix::Normal,
        Blend::Multiply => Mix::Multiply,
        Blend::Screen => Mix::Screen,
        Blend::Overlay => Mix::Overlay,
        Blend::Darken => Mix::Darken,
        Blend::Lighten => Mix::Lighten,
        Blend::ColorDodge => Mix::ColorDodge,
        Blend::ColorBurn => Mix::ColorBurn,
        Blend::HardLight => Mix::HardLight,
        Blend::SoftLight => Mix::SoftLight,
        Blend::Difference => Mix::Difference,
        Blend::Exclusion => Mix::Exclusion,
        Blend::Hue => Mix::Hue,
        Blend::Saturation => Mix::Saturation,
        Blend::Color => Mix::Color,
        Blend::Luminosity => Mix::Luminosity,
    };
    mix.into()
}
