//! Effects that need the whole picture: the lens and bloom, which work on a float frame on its way to bytes, and
//! ambient occlusion, which shading reads.

mod bloom;
mod field;
mod lens;
mod occlusion;

pub(super) use occlusion::OcclusionMap;

use self::bloom::Glow;
use self::lens::{Confusion, Defocus, SharpScratch};
use super::camera::View;
use super::float_frame::{FloatFrame, TileRow};
use super::grid::Window;
use super::lanes::*;
use crate::scene::{Bloom, Camera, Scene, Tone};

/// Brighter light counts as this, so that no sum overflows.
const MOST_LIGHT: f32 = 1e4;

/// What is to be done to a frame.
#[derive(Clone, Copy)]
pub(super) struct Effects {
    lens: Option<Confusion>,
    bloom: Option<Bloom>,
    tone: Tone,
}

#[derive(Default)]
pub(super) struct EffectBuffers {
    defocus: Defocus,
    glow: Glow,
}

/// A frame whose effects are ready, but for the last step, which each tile takes by itself.
pub(super) struct Developed<'a> {
    frame: &'a FloatFrame,
    defocus: Option<&'a Defocus>,
    glow: Option<&'a Glow>,
}

/// What one thread needs for that step.
#[derive(Default)]
pub(super) struct EffectScratch {
    rows: Vec<TileRow<4>>,
    sharp: SharpScratch,
}

impl Effects {
    pub fn new(scene: &Scene, camera: &Camera, view: &View, tone: Tone) -> Effects {
        let bloom = scene.lighting.bloom.filter(|bloom| bloom.strength > 0.0);
        Effects { lens: Confusion::new(camera, view), bloom, tone }
    }

    /// Whether they need a float frame, and its spill.
    pub fn any(&self) -> bool {
        self.lens.is_some() || self.bloom.is_some()
    }

    pub fn need_veil(&self) -> bool {
        self.lens.is_some()
    }

    pub fn develop<'a>(
        &self,
        instructions: Instructions,
        frame: &'a FloatFrame,
        EffectBuffers { defocus, glow }: &'a mut EffectBuffers,
    ) -> Developed<'a> {
        let defocus = self.lens.map(|lens| defocus.prepare(instructions, frame, lens, self.tone));
        let glow = self.bloom.and_then(|bloom| glow.prepare(instructions, frame, bloom, self.lens));
        Developed { frame, defocus, glow }
    }
}

impl Developed<'_> {
    /// The finished colours of a tile.
    pub fn tile<'a, S: Simd>(
        &'a self,
        simd: S,
        number: usize,
        window: &Window,
        EffectScratch { rows, sharp }: &'a mut EffectScratch,
    ) -> &'a [TileRow<4>] {
        let plain = &self.frame.tiles[number].color;
        if self.defocus.is_none() && self.glow.is_none() {
            return plain;
        }
        if let Some(defocus) = self.defocus {
            rows.resize(plain.len(), Default::default());
            defocus.finish(simd, self.frame, window, sharp, rows);
        } else {
            rows.clone_from(plain);
        }
        if let Some(glow) = self.glow {
            glow.add(simd, window, rows);
        }
        rows
    }
}

/// The greatest of red, green and blue.
#[inline(always)]
fn peak<S: Simd>(color: &[Floats<S>]) -> Floats<S> {
    color[0].at_least(color[1]).at_least(color[2])
}

/// Adds `weight` times some values to as many sums.
#[inline(always)]
fn add_scaled<S: Simd, const N: usize>(sums: &mut [Floats<S>; N], values: [Floats<S>; N], weight: Floats<S>) {
    for n in 0..N {
        sums[n] += values[n] * weight;
    }
}

#[inline(always)]
fn scaled<S: Simd, const N: usize>(mut values: [Floats<S>; N], factor: Floats<S>) -> [Floats<S>; N] {
    for value in &mut values {
        *value *= factor;
    }
    values
}

/// 1 for those of the sixteen pixels from `x` on that are in a row so wide, and 0 for the others.
#[inline(always)]
fn inside<S: Simd>(simd: S, x: usize, width: usize) -> Floats<S> {
    (floats(simd, width as f32 - x as f32) - LANE.load(simd).to_float::<Floats<S>>()).saturate()
}
