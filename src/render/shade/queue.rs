//! Fragments that wait to be shaded, and then their colours.
//!
//! Where triangles are small, a block's pixels need several rounds of shading that each use a few lanes. The
//! queue packs those into full vectors.

use super::{LaneColor, Loans};
use crate::render::grid::{Pattern, SUBPIXELS, corners};
use crate::render::lanes::*;

/// A queue is to be shaded once it has been given this many rounds.
const ENOUGH: usize = 32;
/// In vectors: enough, a last block's worth of rounds, and one to write past the end.
const CAPACITY: usize = ENOUGH + crate::render::grid::MOST_SAMPLES + 1;

/// The streams: whole blocks, which are mostly of one triangle and then quicker to shade, and all the rest.
const WHOLE: usize = 0;
const PACKED: usize = 1;
/// The place of a pixel's centre within it.
const MIDDLE: i32 = SUBPIXELS / 2 * 0x1_0001;

pub(crate) struct Queue {
    pub(super) streams: Box<[Stream; 2]>,
    rounds: usize,
}

#[repr(C, align(64))]
pub(super) struct Stream {
    pub ids: [i32; CAPACITY * LANES],
    /// Subpixels from the tile's corner: x in the low half, and y in the high.
    pub places: [i32; CAPACITY * LANES],
    pub colors: [[f32; CAPACITY * LANES]; 4],
    /// The light that the screen cannot show, multiplied by alpha as the colours are. Only if the shader spills.
    pub spill: [[f32; CAPACITY * LANES]; 3],
    /// What glass lets through of each channel, over what its alpha does. Only for fragments of glass.
    pub tints: [[f32; CAPACITY * LANES]; 3],
    pub count: usize,
}

/// Where the colours of one round will be.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    /// It came from [`Queue::push_whole`].
    pub whole: bool,
    start: usize,
    loans: Loans,
}

impl Default for Queue {
    fn default() -> Queue {
        const LENGTH: usize = CAPACITY * LANES;
        let stream = || Stream {
            ids: [0; LENGTH],
            places: [0; LENGTH],
            colors: [[0.0; LENGTH]; 4],
            spill: [[0.0; LENGTH]; 3],
            tints: [[0.0; LENGTH]; 3],
            count: 0,
        };
        Queue { streams: Box::new([stream(), stream()]), rounds: 0 }
    }
}

impl Queue {
    pub fn clear(&mut self) {
        (self.streams[0].count, self.streams[1].count, self.rounds) = (0, 0, 0);
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.rounds >= ENOUGH
    }

    /// Adds a block in which each pixel is wholly on one triangle.
    #[inline(always)]
    pub fn push_whole<S: Simd>(&mut self, simd: S, block: usize, ids: Ints<S>) -> Ticket {
        let ((x, y), stream) = (corners(simd, block), &mut self.streams[WHOLE]);
        let start = stream.count;
        ids.store_slice(&mut stream.ids[start..start + LANES]);
        ((x | y << 16) + MIDDLE).store_slice(&mut stream.places[start..start + LANES]);
        (stream.count, self.rounds) = (start + LANES, self.rounds + 1);
        Ticket { whole: true, start, loans: Loans::default() }
    }

    /// Adds the pixels of a block that have any of their `samples` on the triangles `ids`.
    #[inline(always)]
    pub fn push<S: Simd>(
        &mut self,
        simd: S,
        pattern: Pattern,
        block: usize,
        ids: Ints<S>,
        samples: Ints<S>,
        loans: Loans,
    ) -> Ticket {
        // The centre of a pixel may be outside a triangle that covers only part of it; a sample is not.
        let mut offset = ints(simd, MIDDLE);
        if pattern.len() > 1 {
            let first = samples.simd_eq((1 << pattern.len()) - 1).select(ints(simd, 0), samples & -samples);
            for (sample, &[x, y]) in pattern.iter().enumerate() {
                offset = first.simd_eq(1 << sample).select(ints(simd, x | y << 16), offset);
            }
        }
        let ((x, y), active) = (corners(simd, block), samples.simd_ne(0) & !loans.borrowers(simd));
        let stream = &mut self.streams[PACKED];
        let ticket = Ticket { whole: false, start: stream.count, loans };
        append(&mut stream.ids, &mut { ticket.start }, ids, active);
        append(&mut stream.places, &mut stream.count, (x | y << 16) + offset, active);
        self.rounds += 1;
        ticket
    }

    /// Once shaded: the colours of a round that had these `samples`, and zero in its other lanes.
    #[inline(always)]
    pub fn colors<S: Simd>(&self, simd: S, ticket: Ticket, samples: Ints<S>) -> LaneColor<S> {
        ticket.read(simd, &self.streams[if ticket.whole { WHOLE } else { PACKED }].colors, samples)
    }

    /// Likewise their spill.
    #[inline(always)]
    pub fn spill<S: Simd>(&self, simd: S, ticket: Ticket, samples: Ints<S>) -> [Floats<S>; 3] {
        ticket.read(simd, &self.streams[if ticket.whole { WHOLE } else { PACKED }].spill, samples)
    }

    /// Likewise their tints.
    #[inline(always)]
    pub fn tints<S: Simd>(&self, simd: S, ticket: Ticket, samples: Ints<S>) -> [Floats<S>; 3] {
        ticket.read(simd, &self.streams[if ticket.whole { WHOLE } else { PACKED }].tints, samples)
    }
}

impl Ticket {
    #[inline(always)]
    fn read<S: Simd, const N: usize>(
        self,
        simd: S,
        channels: &[[f32; CAPACITY * LANES]; N],
        samples: Ints<S>,
    ) -> [Floats<S>; N] {
        let mut values = [floats(simd, 0.0); N];
        for (value, channel) in values.iter_mut().zip(channels) {
            let list = &channel[self.start..self.start + LANES];
            *value = if self.whole {
                Floats::from_slice(simd, list)
            } else {
                self.loans.pay(deal(simd, list, samples.simd_ne(0) & !self.loans.borrowers(simd)))
            };
        }
        values
    }
}

impl Stream {
    /// Fills the last vector with copies of its first fragment, and returns the number of vectors.
    #[inline(always)]
    pub fn pad<S: Simd>(&mut self, simd: S) -> usize {
        let first = self.count / LANES * LANES;
        for values in [&mut self.ids, &mut self.places] {
            ints(simd, values[first]).store_slice(&mut values[self.count..self.count + LANES]);
        }
        self.count.div_ceil(LANES)
    }
}
