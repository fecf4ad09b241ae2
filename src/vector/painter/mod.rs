//! A shape's pixels, by vello_cpu: exact coverage, and blending in sRGB.
//!
//! Curves are cut into chords here, more finely than vello would, and the picture is painted in bands of a fixed height,
//! so that its bits do not depend on the number of threads.

mod band;
mod coats;
mod inks;

use std::sync::Mutex;

use kurbo::{Affine, Rect};
use rayon::prelude::*;
use vello_cpu::Level;

use self::band::Band;
use self::coats::Coats;
use self::inks::Pixmaps;
use super::Shape;
use crate::base::threads::lock;
use crate::geometry::color::Color;
use crate::geometry::picture::Picture;

const BAND_HEIGHT: usize = 128;

/// Holds buffers and prepared images; never anything of another picture.
pub(crate) struct Painter {
    level: Level,
    bands: Mutex<Vec<Band>>,
    pixmaps: Pixmaps,
    uses_threads: bool,
}

/// How a shape is put on a picture.
#[derive(Clone, Copy)]
pub(crate) struct Painting {
    /// From the shape's space to pixels, with y down.
    pub transform: Affine,
    pub pen: Color,
    /// The width of a thin line, in pixels.
    pub thin: f64,
    /// `None` paints over what the picture has, which must be opaque.
    pub background: Option<Color>,
}

impl Default for Painter {
    fn default() -> Painter {
        Painter { level: unfused(), bands: Mutex::default(), pixmaps: Pixmaps::default(), uses_threads: true }
    }
}

/// The best instructions that round a product before they add to it. AVX2 and NEON do not, and so give other bits.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn unfused() -> Level {
    let best = Level::new();
    best.as_sse4_2().map_or(best, Level::Sse4_2)
}

#[cfg(target_arch = "aarch64")]
fn unfused() -> Level {
    Level::fallback()
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
fn unfused() -> Level {
    Level::baseline()
}

impl Shape {
    /// On a clear picture, with a black pen. It is in pixels, with y down.
    pub fn picture(&self, (width, height): (usize, usize)) -> Picture {
        let (pen, clear) = (Color::from_slice(&[0.0, 0.0, 0.0, 1.0]), Color::from_slice(&[0.0; 4]));
        let painting = Painting { transform: Affine::IDENTITY, pen, thin: 1.0, background: Some(clear) };
        let mut picture = Picture::filled(width, height, [0; 4]);
        Painter::default().paint(self, painting, &mut picture);
        picture
    }
}

impl Painter {
    /// One that hands no work to other threads, and so never waits for them.
    pub fn on_this_thread() -> Painter {
        Painter { uses_threads: false, ..Painter::default() }
    }

    /// `out` keeps its size, which is under 65,536 each way.
    pub fn paint(&mut self, shape: &Shape, painting: Painting, out: &mut Picture) {
        if out.pixels.is_empty() {
            return;
        }
        let (width, whole) = (out.width, Rect::new(0.0, 0.0, out.width as f64, out.height as f64));
        let least = if self.uses_threads { 1 } else { usize::MAX };
        let coats = Coats::in_tasks(shape, painting, whole, &self.pixmaps, least);
        out.pixels.par_chunks_mut(width * BAND_HEIGHT).enumerate().with_min_len(least).for_each(
            |(index, pixels)| {
                let rows = Rect {
                    y0: (index * BAND_HEIGHT) as f64,
                    y1: ((index + 1) * BAND_HEIGHT) as f64,
                    ..whole
                };
                if painting.background.is_none()
                    && !coats.coats.iter().any(|coat| coat.region.bounds.overlaps(rows))
                {
                    return;
                }
                let spare = lock(&self.bands).pop();
                let mut band = spare.unwrap_or_else(|| Band::new(self.level));
                band.paint(&coats, index * BAND_HEIGHT, width, painting.background, pixels);
                lock(&self.bands).push(band);
            },
        );
    }
}

#[cfg(test)]
mod tests;
