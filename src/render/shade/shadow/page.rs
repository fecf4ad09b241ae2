//! One square of the shadow map.

use crate::render::grid::{BLOCK, BLOCKS, SPAN, TILE, centers};
use crate::render::lanes::*;
use crate::render::raster::NOTHING;

/// A page is drawn like a tile. This many texels at each side repeat its neighbours', so that the filter
/// never needs two pages.
pub(super) const BORDER: usize = 4;
/// The distance between pages in texels.
pub(super) const PITCH: usize = TILE - 2 * BORDER;

pub(super) type Texels = [[f32; TILE]; TILE];

#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Page {
    /// Of what is opaque: greater is nearer to the light.
    pub depths: Texels,
    /// If transparent things are over that: the depth of the nearest, and how much light they stop together.
    pub veil: Option<Box<[Texels; 2]>>,
    /// Nothing on it is opaque, and `depths` is not set.
    pub is_only_veil: bool,
    /// What bounds the depths in each block and the eight around it: the three terms of a plane that is
    /// above them all, and the least opaque one. Only a surface that passes between needs filtering.
    pub bounds: [[f32; 4]; BLOCKS],
}

impl Default for Page {
    fn default() -> Page {
        Page { depths: [[0.0; TILE]; TILE], veil: None, is_only_veil: false, bounds: [[0.0; 4]; BLOCKS] }
    }
}

impl Page {
    /// A lamp's has a `focal` length.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, opaque: &[LaneRow], veil: Option<&Veil>, focal: Option<f32>) {
        self.is_only_veil = veil.is_some();
        for row in opaque.iter().take_while(|_| veil.is_some()) {
            self.is_only_veil &= row.load(simd).simd_le(NOTHING).all_true();
        }
        if !self.is_only_veil {
            copy_blocks(&mut self.depths, opaque);
        }
        self.veil = veil.map(|veil| {
            let mut texels = self.veil.take().unwrap_or_else(|| Box::new([[[0.0; TILE]; TILE]; 2]));
            copy_blocks(&mut texels[0], &veil.depths);
            copy_blocks(&mut texels[1], &veil.alphas);
            texels
        });
        let (opaque, rows) = (&opaque[..BLOCKS], &veil.map_or(opaque, |veil| &veil.depths)[..BLOCKS]);
        // The middle of a window is never in the outermost blocks.
        for y in 1..SPAN - 1 {
            for block in y * SPAN + 1..(y + 1) * SPAN - 1 {
                let [a, b, c, d] = [0, 3, 12, 15].map(|corner| rows[block].0[corner]);
                let (across, down) = ((b - a) / 3.0, (c - a) / 3.0);
                let texel = focal.map_or(1.0, |focal| a / focal);
                let smooth =
                    ((d - c) - (b - a)).abs() < 0.5 * texel && across.abs() + down.abs() < 8.0 * texel;
                let (across, down) = if smooth { (across, down) } else { (0.0, 0.0) };
                let (mut highest, mut lowest) = (floats(simd, f32::MIN), floats(simd, f32::MAX));
                let (x, y) = centers(simd, block);
                for around in 0..9 {
                    let (dx, dy) = (around % 3 - 1, around / 3 - 1);
                    let other = (block as i32 + dy * SPAN as i32 + dx) as usize % BLOCKS;
                    let depths = rows[other].load(simd);
                    highest = highest.max(depths - (across * dx as f32 + down * dy as f32) * BLOCK as f32);
                    lowest = lowest.min(opaque[other].load(simd));
                }
                self.bounds[block] =
                    [across, down, (highest - (x * across + y * down)).reduce_max(), lowest.reduce_min()];
            }
        }
    }
}

/// The veil of a page that is being drawn, block by block.
#[derive(Default)]
pub(super) struct Veil {
    /// Where nothing is transparent, that of what is opaque.
    pub depths: Vec<LaneRow>,
    pub alphas: Vec<LaneRow>,
}

fn copy_blocks(texels: &mut Texels, blocks: &[LaneRow]) {
    for (lines, blocks) in texels.chunks_exact_mut(BLOCK).zip(blocks.chunks_exact(SPAN)) {
        for (y, line) in lines.iter_mut().enumerate() {
            for (texels, block) in line.as_chunks_mut::<BLOCK>().0.iter_mut().zip(blocks) {
                *texels = block.0.as_chunks().0[y];
            }
        }
    }
}
