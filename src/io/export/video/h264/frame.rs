//! A frame's samples, as blocks of 16×16 pixels. Frames share the blocks that they have in common, so what stands
//! still takes no memory and hardly any time.

use std::sync::Arc;

use bytemuck::cast;
use fearless_simd::{Level, dispatch};
use wide::u16x8;

use super::macroblock::Macroblock;
use crate::base::prefetch;
use crate::io::export::video::yuv::{BT709, Converter};
use crate::scene::Picture;

pub(super) type Luma = [[u8; 16]; 16];
/// Eight rows of Cb, and then eight of Cr.
pub(super) type Chroma = [[u8; 8]; 16];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Block {
    pub luma: Luma,
    pub chroma: Chroma,
}

/// A frame that is to be coded.
pub(super) struct Source {
    pub number: u32,
    pub blocks: Vec<Arc<Block>>,
}

/// A frame as a player will have it.
pub(super) struct Decoded {
    pub blocks: Vec<Arc<Block>>,
    pub macroblocks: Vec<Macroblock>,
    pub columns: usize,
}

impl Block {
    /// One that sticks out of the picture repeats its last row and column.
    #[inline(always)]
    fn cut(picture: &Picture, left: usize, top: usize, converter: &Converter) -> Block {
        let (mut pixels, mut block) = ([[[0; 4]; 16]; 16], Block::default());
        for (y, line) in pixels.iter_mut().enumerate() {
            let row =
                &picture.pixels[(top + y).min(picture.height - 1) * picture.width..][left..picture.width];
            *line = match row.first_chunk() {
                Some(whole) => *whole,
                None => std::array::from_fn(|x| row[x.min(row.len() - 1)]),
            };
        }
        converter.lumas(pixels.as_flattened(), block.luma.as_flattened_mut());
        let (mut tops, mut bottoms) = ([[[0; 4]; 16]; 8], [[[0; 4]; 16]; 8]);
        for y in 0..8 {
            (tops[y], bottoms[y]) = (pixels[2 * y], pixels[2 * y + 1]);
        }
        let (cb, cr) = block.chroma.as_flattened_mut().split_at_mut(64);
        converter.chromas([tops.as_flattened(), bottoms.as_flattened()], cb, cr);
        block
    }

    /// Brings it into the processor's cache, for later.
    #[inline(always)]
    pub fn fetch(&self) {
        (0..=size_of::<Block>() / 64)
            .for_each(|line| prefetch(self.luma.as_ptr().wrapping_byte_add(64 * line)));
    }

    #[inline(always)]
    pub fn mean(&self, other: &Block) -> Block {
        Block { luma: means(&self.luma, &other.luma), chroma: means(&self.chroma, &other.chroma) }
    }
}

#[inline(always)]
pub(super) fn mean(a: &[u8; 16], b: &[u8; 16]) -> [u8; 16] {
    let mut mean = *a;
    for (a, b) in mean.iter_mut().zip(b) {
        *a = ((u16::from(*a) + u16::from(*b) + 1) >> 1) as u8;
    }
    mean
}

#[inline(always)]
pub(super) fn means<const W: usize>(a: &[[u8; W]; 16], b: &[[u8; W]; 16]) -> [[u8; W]; 16] {
    let mut means = *a;
    for (a, b) in means.as_flattened_mut().as_chunks_mut().0.iter_mut().zip(b.as_flattened().as_chunks().0) {
        *a = mean(a, b);
    }
    means
}

/// A sum of the absolute differences of at most 256 samples.
#[derive(Default)]
pub(super) struct Distance(u16x8);

impl Distance {
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn add(&mut self, a: [u8; 16], b: [u8; 16]) {
        // SAFETY: every x86-64 processor has SSE2.
        let sums = unsafe { std::arch::x86_64::_mm_sad_epu8(cast(a), cast(b)) };
        self.0 += cast::<_, u16x8>(sums);
    }

    #[cfg(not(target_arch = "x86_64"))]
    #[inline(always)]
    pub fn add(&mut self, a: [u8; 16], b: [u8; 16]) {
        let [a, b] = [a, b].map(wide::u8x16::from_array);
        let pairs: u16x8 = cast(a.saturating_sub(b) | b.saturating_sub(a));
        self.0 += (pairs & u16x8::splat(0xff)) + (pairs >> 8_u32);
    }

    #[inline(always)]
    pub fn total(self) -> i32 {
        self.0.to_array().into_iter().fold(0, u16::wrapping_add).into()
    }
}

#[inline(always)]
pub(super) fn distance<const W: usize, const H: usize>(a: &[[u8; W]; H], b: &[[u8; W]; H]) -> i32 {
    let mut distance = Distance::default();
    for (a, b) in a.as_flattened().as_chunks().0.iter().zip(b.as_flattened().as_chunks().0) {
        distance.add(*a, *b);
    }
    distance.total()
}

impl Source {
    /// `before` is the frame before, and the picture that it was made from.
    pub fn new(level: Level, picture: &Picture, before: Option<(&Source, &Picture)>) -> Source {
        let (width, converter) = (picture.width, Converter::new(BT709));
        let mut blocks = Vec::with_capacity(width.div_ceil(16) * picture.height.div_ceil(16));
        let mut changes = vec![true; width.div_ceil(16)];
        for (row, band) in picture.pixels.chunks(16 * width).enumerate() {
            if let Some((_, old)) = before {
                changes.fill(false);
                for (new, old) in band.chunks(width).zip(old.pixels[16 * row * width..].chunks(width)) {
                    dispatch!(level, _simd => mark_changes(new, old, &mut changes));
                }
            }
            for (column, has_changed) in changes.iter().enumerate() {
                let cut =
                    || dispatch!(level, _simd => Block::cut(picture, 16 * column, 16 * row, &converter));
                blocks.push(match before.map(|(source, _)| &source.blocks[blocks.len()]) {
                    Some(old) if !has_changed => old.clone(),
                    _ => Arc::new(cut()),
                });
            }
        }
        Source { number: before.map_or(0, |(source, _)| source.number + 1), blocks }
    }

    /// Whether a block is the same in both frames, and in all between.
    pub fn is_still(&self, other: &Source, block: usize) -> bool {
        Arc::ptr_eq(&self.blocks[block], &other.blocks[block])
    }
}

/// Marks each run of 16 pixels in which two rows differ.
#[inline(always)]
fn mark_changes(new: &[[u8; 4]], old: &[[u8; 4]], changes: &mut [bool]) {
    if new.as_flattened() == old.as_flattened() {
        return;
    }
    let ((new, new_rest), (old, old_rest)) =
        (new.as_flattened().as_chunks::<64>(), old.as_flattened().as_chunks());
    for ((new, old), has_changed) in new.iter().zip(old).zip(&mut *changes) {
        *has_changed = *has_changed || new != old;
    }
    changes[changes.len() - 1] |= new_rest != old_rest;
}
