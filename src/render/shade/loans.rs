//! A fragment that covers only part of its pixel, on a face that is flat and of one colour, takes the colour that the
//! same face has in the next pixel. In a crowd of small solids, most fragments are such.

use crate::render::lanes::*;

/// Which of a block's pixels borrow from the other column of their two by two, and which from the other row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Loans([u16; 2]);

/// What a pixel's lane differs by from that of its neighbour, across and down.
const ACROSS: usize = 1;
const DOWN: usize = 4;

impl Loans {
    /// Pixels have so many `samples` of `all` on `faces`, which are 0 where there is none to share.
    #[inline(always)]
    pub fn new<S: Simd>(faces: Ints<S>, (samples, all): (Ints<S>, usize)) -> Loans {
        let (simd, covered) = (faces.simd, samples.count_ones());
        // Of two, the one that covers more lends.
        let (claims, may_borrow) =
            (covered << 4 | LANE.load(simd), faces.simd_gt(0) & covered.simd_lt(all as i32));
        let across = may_borrow
            & faces.simd_eq(swapped::<S, ACROSS>(faces))
            & claims.simd_lt(swapped::<S, ACROSS>(claims));
        let faces = across.select(ints(simd, 0), faces);
        let down = may_borrow
            & !across
            & faces.simd_eq(swapped::<S, DOWN>(faces))
            & claims.simd_lt(swapped::<S, DOWN>(claims));
        Loans([bits(across) as u16, bits(down) as u16])
    }

    #[inline(always)]
    pub fn borrowers<S: Simd>(self, simd: S) -> Mask<S> {
        Mask::from_bitmask(simd, (self.0[0] | self.0[1]).into())
    }

    /// Gives the borrowers their values.
    #[inline(always)]
    pub fn pay<S: Simd>(self, values: Floats<S>) -> Floats<S> {
        let (simd, values) = (values.simd, values.bitcast::<Ints<S>>());
        let values = Mask::from_bitmask(simd, self.0[1].into()).select(swapped::<S, DOWN>(values), values);
        Mask::from_bitmask(simd, self.0[0].into()).select(swapped::<S, ACROSS>(values), values).bitcast()
    }
}

#[inline(always)]
fn swapped<S: Simd, const BY: usize>(values: Ints<S>) -> Ints<S> {
    let (own, mut others) = (values.to_array(), [0; LANES]);
    for (lane, other) in others.iter_mut().enumerate() {
        *other = own[lane ^ BY];
    }
    Ints::load_array(values.simd, others)
}
