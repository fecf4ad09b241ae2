//! The slices on one side of the plane of focus: how pixels are dealt into them, and how they are put together.

use super::discs::{self, BEHIND, COLOR, MOST_TEXELS, Slice, WEIGHT, note_reach};
use super::{Confusion, FIRST_FADE, Part, Range, blurred_share};
use crate::render::effects::field::{Field, LineMut, each_line, pair_up};
use crate::render::effects::{add_scaled, inside, peak, scaled};
use crate::render::float_frame::FloatFrame;
use crate::render::grid::TILE;
use crate::render::lanes::*;

// The further channels of a slice.
/// A [`Pile`] of what is blurred too much for it.
const REST: usize = discs::CHANNELS;
/// Only for what is solid and near.
const BEHIND_COLOR: usize = REST + 7;

// The channels of slices that have been put together. On the far side there is only the colour.
/// How much the colour hides.
pub(super) const COVER: usize = 4;
/// More than zero wherever there is anything.
pub(super) const PRESENCE: usize = 5;
/// A guess at the colour that the slices hid from a pinhole, and which the edge of a lens sees.
pub(super) const HIDDEN: usize = 6;

/// Texels that are yet to be given a slice: colour and weight; then the radius in pixels times its say, and that say.
/// What is bright has more say, so that a small light keeps its own circle.
type Pile<S> = [Floats<S>; 7];

/// The say of what is black.
const LEAST_SAY: f32 = 0.02;

/// Each list starts at half the frame's size.
#[derive(Default)]
pub(super) struct Side {
    /// By [`Part`].
    slices: [Vec<Field>; 2],
    /// Each holds its own level and all the coarser.
    sums: Vec<Field>,
    levels: usize,
}

/// The radii in texels between which a texel passes to the next level. Fine levels cost most, and pass it on sooner.
fn fade(level: usize) -> [f32; 2] {
    if level == 0 { [3.5, 4.5] } else { [5.0, 6.5] }
}

/// The pixels across a texel.
fn scale(level: usize) -> f32 {
    (2 << level) as f32
}

impl Side {
    /// All its slices as one, at half the frame's size, if it has any.
    pub fn sum(&self) -> Option<&Field> {
        self.sums[..self.levels].first()
    }

    pub fn prepare(
        &mut self,
        instructions: Instructions,
        frame: &FloatFrame,
        ranges: &[[Range; 2]],
        lens: &Confusion,
        is_near: bool,
    ) {
        let widest =
            |part: Part| ranges.iter().map(|it| it[part as usize].widest(is_near)).fold(0.0, f32::max);
        let needs = |part: Part, level: usize| {
            widest(part) > level.checked_sub(1).map_or(FIRST_FADE[0], |finer| fade(finer)[0] * scale(finer))
        };
        let count = |part: Part| (0..).take_while(|&level| needs(part, level)).count();
        let veils = count(Part::Veil);
        self.levels = count(Part::Solid).max(veils);
        for list in self.slices.iter_mut().chain([&mut self.sums]) {
            list.resize_with(list.len().max(self.levels), Field::default);
        }

        let [solid, veil] = &mut self.slices;
        for level in 0..self.levels {
            let dealer =
                Dealer { frame, ranges, lens, is_near, part: Part::Solid, level, finer: None, solid: None };
            dealer.fill(instructions, solid);
            if level < veils {
                Dealer { part: Part::Veil, solid: Some(&solid[level]), ..dealer }.fill(instructions, veil);
            }
        }
        for level in (0..self.levels).rev() {
            let [sum, coarser @ ..] = &mut self.sums[level..self.levels] else { break };
            sum.resize_halved(frame.size, level + 1, if is_near { HIDDEN + 4 } else { 4 });
            let span = (fade(level)[1].ceil() as usize).min(MOST_TEXELS);
            let slice = Slice {
                field: &solid[level],
                is_solid: true,
                behind_color: is_near.then_some(BEHIND_COLOR),
                span,
            };
            let veil = (level < veils).then(|| Slice {
                field: &veil[level],
                is_solid: false,
                behind_color: None,
                span,
            });
            let stack = Stack { solid: slice, veil, coarser: coarser.first() };
            each_line!(instructions, sum, |simd, y, line| {
                if is_near {
                    stack.under_coarser(simd, y, line)
                } else {
                    stack.over_coarser(simd, y, line)
                }
                line.repeat_ends();
            });
        }
    }
}

/// Fills one slice.
#[derive(Clone, Copy)]
struct Dealer<'a> {
    frame: &'a FloatFrame,
    ranges: &'a [[Range; 2]],
    lens: &'a Confusion,
    is_near: bool,
    part: Part,
    level: usize,
    finer: Option<&'a Field>,
    /// For a veil, the solid slice of the same level.
    solid: Option<&'a Field>,
}

impl Dealer<'_> {
    fn fill(self, instructions: Instructions, slices: &mut [Field]) {
        let (finer, [slice, ..]) = slices.split_at_mut(self.level) else { return };
        slice.resize_halved(
            self.frame.size,
            self.level + 1,
            BEHIND_COLOR + if self.fills_holes() { 4 } else { 0 },
        );
        let dealer = Dealer { finer: finer.last(), ..self };
        each_line!(instructions, slice, |simd, y, line| {
            if dealer.fills_holes() {
                dealer.note_behind(simd, y, line);
            }
            dealer.deal(simd, y, line);
        });
    }

    fn fills_holes(&self) -> bool {
        self.is_near && self.part == Part::Solid
    }

    fn deal<S: Simd>(&self, simd: S, y: usize, line: &mut LineMut) {
        let ([from, to], per_pixel) = (fade(self.level), scale(self.level).recip());
        let (finer, solid) = (self.finer.map(|it| it.halved(y)), self.solid.map(|it| it.line(y as isize)));
        kernel!(simd, {
            for x in line.vectors() {
                let pile: Pile<S> = match &finer {
                    Some(finer) => finer.get(simd, REST, x),
                    None => self.pile(simd, x, y),
                };
                let radius = (pile[5] / pile[6] * per_pixel).at_least(0.0);
                let passed = ((radius - from) * (to - from).recip()).saturate();
                let own = scaled([pile[0], pile[1], pile[2], pile[3], pile[4]], -passed + 1.0);
                // Halving and doubling blur as a disc of about one texel does.
                let radius = (radius * radius - 1.0).at_least(1.0).sqrt().at_most(to);
                let (at, radius) = (x as isize, if self.is_near { -radius } else { radius });
                line.set(COLOR, at, [own[0], own[1], own[2], own[3], own[4], radius]);
                line.set(REST, at, scaled(pile, passed));
                let behind = match (solid, self.is_near) {
                    (None, true) => continue,
                    (None, false) => pile[4] * passed,
                    (Some(_), true) => inside(simd, x, line.width) - own[4],
                    (Some(solid), false) => {
                        solid.get(simd, WEIGHT, at) + solid.get(simd, BEHIND, at) - own[4]
                    }
                };
                line.set(BEHIND, at, [behind.at_least(0.0)]);
            }
            note_reach(simd, line);
        });
    }

    /// Sixteen texels of the first level.
    #[inline(always)]
    fn pile<S: Simd>(&self, simd: S, x: usize, y: usize) -> Pile<S> {
        let (size, number) = (self.frame.size.as_usizevec2(), self.frame.number_at(2 * x, 2 * y));
        let mut halves = [[floats(simd, 0.0); 7]; 2];
        if self.ranges[number][self.part as usize].widest(self.is_near) <= FIRST_FADE[0] {
            return halves[0];
        }
        for (half, sums) in halves.iter_mut().enumerate() {
            for y in 2 * y..size.y.min(2 * y + 2) {
                let x = 2 * x + half * LANES;
                let source = self.lens.source(simd, &self.frame.tiles[number], self.part, x, y % TILE);
                let ([red, green, blue, alpha], radius) =
                    (source.color, if self.is_near { -source.radius } else { source.radius });
                let least = if self.part == Part::Solid { floats(simd, LEAST_SAY) } else { alpha + 1e-6 };
                let say = (peak(&source.color).at_least(0.0) + least) * source.weight;
                let share = blurred_share(radius) * inside(simd, x, size.x);
                add_scaled(sums, [red, green, blue, alpha, source.weight, radius * say, say], share);
            }
        }
        pair_up(halves)
    }

    /// Behind a near slice are the finer ones, and all that is not near.
    fn note_behind<S: Simd>(&self, simd: S, y: usize, line: &mut LineMut) {
        let (size, finer) = (self.frame.size.as_usizevec2(), self.finer.map(|it| it.halved(y)));
        kernel!(simd, {
            let (zero, one) = (floats(simd, 0.0), floats(simd, 1.0));
            for x in line.vectors() {
                let behind = if let Some(finer) = &finer {
                    let ([red, green, blue, alpha], [weight]) =
                        (finer.get(simd, BEHIND_COLOR, x), finer.get(simd, BEHIND, x));
                    let mut sum = finer.get(simd, COLOR, x);
                    add_scaled(&mut sum, [red, green, blue, alpha, weight], one);
                    sum
                } else {
                    let (tile, mut halves) = (self.frame.tile_at(2 * x, 2 * y), [[zero; 5]; 2]);
                    for (half, sums) in halves.iter_mut().enumerate() {
                        for y in 2 * y..size.y.min(2 * y + 2) {
                            let x = 2 * x + half * LANES;
                            let solid = self.lens.source(simd, tile, Part::Solid, x, y % TILE);
                            let mut color = solid.color;
                            if !tile.veil.is_empty() {
                                let veil = self.lens.source(simd, tile, Part::Veil, x, y % TILE);
                                let share = one - blurred_share(-veil.radius);
                                color = scaled(color, one - veil.color[3] * share);
                                add_scaled(&mut color, veil.color, share);
                            }
                            let share = (one - blurred_share(-solid.radius)) * inside(simd, x, size.x);
                            add_scaled(sums, [color[0], color[1], color[2], color[3], one], share);
                        }
                    }
                    pair_up(halves)
                };
                line.set(BEHIND_COLOR, x as isize, [behind[0], behind[1], behind[2], behind[3]]);
                line.set(BEHIND, x as isize, [behind[4]]);
            }
        });
    }
}

/// One level's slices, and the sum of the coarser ones.
struct Stack<'a> {
    solid: Slice<'a>,
    veil: Option<Slice<'a>>,
    coarser: Option<&'a Field>,
}

impl Stack<'_> {
    /// A row of the sum on the far side.
    fn over_coarser<S: Simd>(&self, simd: S, y: usize, line: &mut LineMut) {
        let coarser = self.coarser.map(|coarser| coarser.doubled(y));
        kernel!(simd, {
            let one = floats(simd, 1.0);
            for x in line.vectors() {
                let mut color = match &coarser {
                    Some(coarser) => coarser.get(simd, COLOR, x),
                    None => [floats(simd, 0.0); 4],
                };
                if let Some(solid) = self.solid.blur(simd, x, y) {
                    color = scaled(color, one - solid.cover);
                    add_scaled(&mut color, solid.color, one);
                }
                if let Some(veil) = &self.veil
                    && let Some(veil) = veil.blur(simd, x, y)
                {
                    color = scaled(color, one - veil.color[3]);
                    add_scaled(&mut color, veil.color, one);
                }
                line.set(COLOR, x as isize, color);
            }
        });
    }

    /// A row of the sum on the near side.
    fn under_coarser<S: Simd>(&self, simd: S, y: usize, line: &mut LineMut) {
        let (coarser, own) =
            (self.coarser.map(|coarser| coarser.doubled(y)), self.solid.field.line(y as isize));
        kernel!(simd, {
            let (zero, one) = (floats(simd, 0.0), floats(simd, 1.0));
            for x in line.vectors() {
                let (mut color, mut through, mut presence, mut hidden) = ([zero; 4], one, zero, [zero; 4]);
                if let Some(coarser) = &coarser {
                    [presence] = coarser.get(simd, PRESENCE, x);
                    if presence.simd_gt(0.0).any_true() {
                        (color, hidden) = (coarser.get(simd, COLOR, x), coarser.get(simd, HIDDEN, x));
                        through = one - coarser.get::<S, 1>(simd, COVER, x)[0];
                    }
                }
                if let Some(veil) = &self.veil
                    && let Some(veil) = veil.blur(simd, x, y)
                {
                    add_scaled(&mut color, veil.color, through);
                    (through, presence) = (through - through * veil.color[3], presence + veil.cover);
                }

                // Where a coarser slice lay, nothing is known of this one, and the guess stands in.
                let unknown = own.get(simd, REST + WEIGHT, x as isize).saturate();
                add_scaled(&mut color, hidden, through * unknown);
                through -= through * unknown;
                if let Some(solid) = self.solid.blur(simd, x, y) {
                    add_scaled(&mut color, solid.color, through);
                    (through, presence) = (through - through * solid.cover, presence + solid.cover);
                    let [red, green, blue, alpha, weight] = solid.behind;
                    let mut guess = [red, green, blue, alpha];
                    add_scaled(&mut guess, hidden, unknown + 1e-9);
                    add_scaled(&mut guess, solid.color, floats(simd, 1e-3));
                    hidden = scaled(guess, one / (weight + unknown + solid.cover * 1e-3 + 1e-9));
                }
                line.set(
                    COLOR,
                    x as isize,
                    [color[0], color[1], color[2], color[3], one - through, presence],
                );
                line.set(HIDDEN, x as isize, hidden);
            }
        });
    }
}
