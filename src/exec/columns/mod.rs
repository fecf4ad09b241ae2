//! The column interpreter: runs one function for many individuals at once, bit for bit as the bytecode would run
//! it for each.
//!
//! Every register holds one number for each of [`LANES`] individuals, so an instruction is dispatched once for all
//! of them and its arithmetic is SIMD. Branches and loops narrow a [`Mask`] of the lanes that take them. Built-ins
//! written in Rust are called lane by lane, or once if their arguments are the same in all. Drawing is logged, and
//! replayed afterwards individual by individual, so that the scene comes out in the same order.
//!
//! It reports no errors. If anything goes wrong it gives up, having changed nothing, and the bytecode finds the
//! first individual at fault.

mod allocate;
mod arithmetic;
mod fuse;
mod kernels;
mod plan;
mod planner;
mod replay;
mod run;
mod search;

pub(super) use plan::Plan;
pub(super) use run::{Chunk, Columns};

/// Enough to make dispatch cheap, and few enough that a function's registers stay in the nearest cache.
pub(super) const LANES: usize = 128;

/// Lanes are computed this many at a time.
const BLOCK: usize = 8;
const BLOCKS: usize = LANES / BLOCK;

/// A bit for each lane.
pub(super) type Mask = u128;

/// The indices of a mask's lanes, rising.
pub(super) fn lanes(mask: Mask) -> impl Iterator<Item = usize> {
    let mut halves = [mask as u64, (mask >> 64) as u64];
    std::iter::from_fn(move || {
        let half = usize::from(halves[0] == 0);
        let bits = &mut halves[half];
        let lane = (*bits != 0).then(|| 64 * half + bits.trailing_zeros() as usize);
        *bits &= bits.wrapping_sub(1);
        lane
    })
}

/// A bit for each block; as an iterator, their numbers.
#[derive(Clone, Copy)]
struct Blocks(u32);

impl Blocks {
    /// Those that have a lane in the mask.
    #[inline(always)]
    fn of(mask: Mask) -> Blocks {
        const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
        // Sets the top bit of each byte that is not zero, and then brings those bits together.
        let half = |bits: u64| {
            (((((bits & LOW) + LOW) | bits) & !LOW).wrapping_mul(0x2_0408_1020_4081) >> 56) as u32
        };
        Blocks(half(mask as u64) | half((mask >> 64) as u64) << 8)
    }
}

impl Iterator for Blocks {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let block = (self.0 != 0).then_some(self.0.trailing_zeros() as usize % BLOCKS);
        self.0 &= self.0.wrapping_sub(1);
        block
    }
}
