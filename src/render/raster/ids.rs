//! What a sample knows of the triangle that it sees: its record, and the smooth patch of surface that it is part of.
//!
//! The samples of a pixel that see one patch are shaded together, however many triangles they see (Fatahalian et al.
//! 2010). Without that, a dense mesh would be shaded for nearly every sample.

use super::Setup;
use crate::render::lanes::*;
use crate::render::prepare::Looks;
use crate::scene::Finish;

/// An id holds a record's number in these low bits, and then whether the triangle is flat and of one colour.
const RECORD_BITS: u32 = 17;
const EVEN: i32 = 1 << RECORD_BITS;
/// Above those is the patch's number, or 0 for a triangle that is shaded alone.
const PATCH_SHIFT: u32 = RECORD_BITS + 1;
/// A triangle whose normal turns by more than this from pixel to pixel is shaded alone. The first is for polish,
/// whose reflections have sharp edges, and the second for what is dull.
const MOST_TURN: (f32, f32) = (0.02, 0.5);

/// How the ids of one tile are made and read. An id of -1 is of nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ids {
    /// The number of the next instance's first patch. At 0, the tile has too many records for ids to hold patches.
    next_patch: i32,
    /// Whether the instance that is being drawn has its patches numbered.
    is_numbered: bool,
    /// [`EVEN`], if its flat triangles are.
    even: i32,
    most_turn: f32,
}

impl Ids {
    pub(super) fn new(has_patches: bool) -> Ids {
        Ids { next_patch: has_patches.into(), ..Ids::default() }
    }

    /// It `is_plain` if only light and shadow change its colour.
    #[inline(always)]
    pub fn begin_instance(&mut self, patches: i32, is_plain: bool, finish: &Finish) {
        let roughness =
            if finish.coat > 0.0 { finish.roughness.min(finish.coat_roughness) } else { finish.roughness };
        self.most_turn = (2.0 * roughness * roughness).clamp(MOST_TURN.0, MOST_TURN.1);
        self.even = if is_plain { EVEN } else { 0 };
        self.is_numbered =
            self.next_patch > 0 && patches > 0 && self.next_patch + patches <= i32::MAX >> PATCH_SHIFT;
    }

    /// Only for one that shows.
    #[inline(always)]
    pub fn end_instance(&mut self, patches: i32) {
        self.next_patch += if self.is_numbered { patches } else { 0 };
    }

    /// Takes the patches out of all the `ids`, if the number of a `record` needs their bits.
    #[inline(always)]
    pub(super) fn make_room(&mut self, record: i32, ids: &mut [LaneRow<i32>]) {
        if record >> RECORD_BITS != 0 && self.next_patch > 0 {
            std::hint::cold_path();
            ids.iter_mut().flat_map(|row| &mut row.0).for_each(|id| *id = self.record(*id));
            *self = Ids::new(false);
        }
    }

    /// Of a packet's triangles, whose records start at `first`.
    #[inline(always)]
    pub(super) fn of_packet<S: Simd>(
        self,
        simd: S,
        first: i32,
        setup: &Setup,
        (looks, perspective): (&Looks, bool),
    ) -> Ints<S> {
        let records = LANE.load(simd) + first;
        if !self.is_numbered {
            return records;
        }
        let [a, b, c] = &looks.normals.0;
        let (a, b, c) = (Vectors::load(simd, a), Vectors::load(simd, b), Vectors::load(simd, c));
        let (to_b, to_c, [second, third], mut square) =
            (b.minus(a), c.minus(a), &setup.weights, floats(simd, 0.0));
        for axis in 0..2 {
            let turn = to_b.scaled(second[axis].load(simd)).plus(to_c.scaled(third[axis].load(simd)));
            square += turn.dot(turn);
        }
        let most = if perspective {
            setup.nearest().load(simd) * self.most_turn
        } else {
            floats(simd, self.most_turn)
        };
        let is_smooth = square.simd_lt(most * most) & Mask::from_bitmask(simd, setup.unclipped().into());
        let ids = records | (looks.patches.load(simd) + self.next_patch) << PATCH_SHIFT;
        is_smooth.select(square.simd_eq(0.0).select(ids | self.even, ids), records)
    }

    pub(super) fn has_patches(self) -> bool {
        self.next_patch > 0
    }

    #[inline(always)]
    fn record_mask(self) -> i32 {
        if self.next_patch > 0 { (1 << RECORD_BITS) - 1 } else { -1 }
    }

    #[inline(always)]
    pub fn record(self, id: i32) -> i32 {
        id & self.record_mask() | id >> 31
    }

    /// None may be of nothing.
    #[inline(always)]
    pub fn records<S: Simd>(self, ids: Ints<S>) -> Ints<S> {
        ids & self.record_mask()
    }

    /// The patches of those that are flat and of one colour, and else 0. None may be of nothing.
    #[inline(always)]
    pub fn even_patches<S: Simd>(self, ids: Ints<S>) -> Ints<S> {
        (ids & (EVEN & !self.record_mask())).simd_ne(0).select(ids >> PATCH_SHIFT, ints(ids.simd, 0))
    }

    /// The bits in which another id must agree with each of these, to be of the same patch.
    #[inline(always)]
    pub fn telling_bits<S: Simd>(self, ids: Ints<S>) -> Ints<S> {
        let patch_mask = ints(ids.simd, !(self.record_mask() | EVEN));
        (ids & patch_mask).simd_gt(0).select(patch_mask, ints(ids.simd, -1))
    }
}
