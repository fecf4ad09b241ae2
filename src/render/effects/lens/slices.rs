//! The slices on one side of the plane of focus: how pixels are dealt into them, and how they are put together.

use super::discs::{self, BEHIND, COLOR, MOST_TEXELS, Slice, WEIGHT, note_reach};
use super::{Confusion, FIRST_FADE, Part, Range, blurred_share};
use crate::render::effects::field::{Field, Halved, LineMut, each_line, pair_up};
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
/// A texel that shows this much of what is behind a near slice needs no guess from further off.
const ENOUGH_SEEN: f32 = 0.25;

/// Each list starts at half the frame's size.
#[derive(Default)]
pub(super) struct Side {
    /// By [`Part`].
    slices: [Vec<Field>; 2],
    /// Each holds its own level and all the coarser.
    sums: Vec<Field>,
    levels: usize,
}

/// A frame, with what is known of its radii.
#[derive(Clone, Copy)]
pub(super) struct Sorted<'a> {
    pub frame: &'a FloatFrame,
    pub ranges: &'a [[Range; 2]],
    pub lens: &'a Confusion,
}

impl Sorted<'_> {
    /// For each tile, whether it is close enough to something near and solid to count as what is behind that.
    fn beside_near(&self) -> Vec<bool> {
        let (columns, mut beside) = (self.frame.columns(), vec![false; self.ranges.len()]);
        for (number, [solid, _]) in
            self.ranges.iter().enumerate().filter(|it| it.1[0].widest(true) > FIRST_FADE[0])
        {
            // A radius for the disc, one for what is behind its rim, and the rest for the halving.
            let reach = (3.5 * solid.widest(true) + 8.0) as usize / TILE + 1;
            let (x, y) = (number % columns, number / columns);
            for row in beside.chunks_mut(columns).take(y + reach + 1).skip(y.saturating_sub(reach)) {
                row[x.saturating_sub(reach)..columns.min(x + reach + 1)].fill(true);
            }
        }
        beside
    }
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

    /// The near side needs the sum of the `far` one.
    pub fn prepare(
        &mut self,
        instructions: Instructions,
        sorted: Sorted,
        is_near: bool,
        far: Option<&Field>,
    ) {
        let Sorted { frame, ranges, lens } = sorted;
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

        let ([solid, veil], beside_near) =
            (&mut self.slices, &if is_near { sorted.beside_near() } else { Vec::new() });
        for level in 0..self.levels {
            let dealer = Dealer {
                frame,
                ranges,
                lens,
                is_near,
                part: Part::Solid,
                level,
                far,
                beside_near,
                finer: None,
                solid: None,
            };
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
    far: Option<&'a Field>,
    beside_near: &'a [bool],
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
                    Some(finer) if has_any(simd, finer, REST + WEIGHT, x) => finer.get(simd, REST, x),
                    Some(_) => [floats(simd, 0.0); 7],
                    None => self.pile(simd, x, y),
                };
                let radius = (pile[5] / pile[6] * per_pixel).at_least(0.0);
                let passed = ((radius - from) * (to - from).recip()).saturate();
                let own = scaled([pile[0], pile[1], pile[2], pile[3], pile[4]], -passed + 1.0);
                // Halving and doubling blur as a disc of about one texel does.
                let radius = (radius * radius - 1.0).at_least(1.0).sqrt().at_most(to);
                let (at, radius) = (x as isize, if self.is_near { -radius } else { radius });
                line.set_weighted(
                    COLOR,
                    at,
                    [own[0], own[1], own[2], own[3], own[4], radius],
                    WEIGHT,
                    own[4],
                );
                line.set_weighted(REST, at, scaled(pile, passed), REST + WEIGHT, pile[4] * passed);
                let behind = match (solid, self.is_near) {
                    (None, true) => continue,
                    (None, false) => pile[4] * passed,
                    // A veil goes on a little way under what is nearer, and fades out there.
                    (Some(solid), true) => {
                        inside(simd, x, line.width) - own[4] - solid.get(simd, REST + WEIGHT, at) * 0.9
                    }
                    (Some(solid), false) => {
                        solid.get(simd, WEIGHT, at) + solid.get(simd, BEHIND, at) - own[4]
                    }
                };
                let behind = behind.at_least(0.0);
                line.set_weighted(BEHIND, at, [behind], BEHIND, behind);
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
        let finer = self.finer.map(|it| it.halved(y));
        kernel!(simd, {
            for x in line.vectors() {
                let mut sum = [floats(simd, 0.0); 5];
                if let Some(finer) = &finer {
                    if has_any(simd, finer, WEIGHT, x) {
                        sum = finer.get(simd, COLOR, x);
                    }
                    let [weight] = finer.get(simd, BEHIND, x);
                    if weight.simd_gt(0.0).any_true() {
                        let [red, green, blue, alpha] = finer.get(simd, BEHIND_COLOR, x);
                        add_scaled(&mut sum, [red, green, blue, alpha, weight], floats(simd, 1.0));
                    }
                } else if self.beside_near[self.frame.number_at(2 * x, 2 * y)] {
                    sum = self.not_near(simd, x, y);
                }
                line.set_weighted(BEHIND_COLOR, x as isize, [sum[0], sum[1], sum[2], sum[3]], BEHIND, sum[4]);
                line.set_weighted(BEHIND, x as isize, [sum[4]], BEHIND, sum[4]);
            }
        });
    }

    /// The colour and weight of what is in focus or far, in sixteen texels of the first level. What is far is taken as
    /// it has been blurred, so that the guess at what is hidden meets what is seen without a seam.
    #[inline(always)]
    fn not_near<S: Simd>(&self, simd: S, x: usize, y: usize) -> [Floats<S>; 5] {
        let (size, tile) = (self.frame.size.as_usizevec2(), self.frame.tile_at(2 * x, 2 * y));
        let (one, mut halves) = (floats(simd, 1.0), [[floats(simd, 0.0); 6]; 2]);
        for (half, sums) in halves.iter_mut().enumerate() {
            for y in 2 * y..size.y.min(2 * y + 2) {
                let x = 2 * x + half * LANES;
                let solid = self.lens.source(simd, tile, Part::Solid, x, y % TILE);
                let mut far = blurred_share(solid.radius);
                let mut color = scaled(solid.color, one - far);
                if !tile.veil.is_empty() {
                    let veil = self.lens.source(simd, tile, Part::Veil, x, y % TILE);
                    let share = one - blurred_share(veil.radius.abs());
                    let through = one - veil.color[3] * share;
                    (color, far) = (scaled(color, through), far * through);
                    add_scaled(&mut color, veil.color, share);
                }
                let share = (one - blurred_share(-solid.radius)) * inside(simd, x, size.x);
                add_scaled(sums, [color[0], color[1], color[2], color[3], one, far], share);
            }
        }
        let [red, green, blue, alpha, weight, far] = pair_up(halves);
        let mut color = [red, green, blue, alpha];
        if let Some(sum) = self.far {
            add_scaled(&mut color, sum.line(y as isize).get_all(simd, COLOR, x as isize), far);
        }
        [color[0], color[1], color[2], color[3], weight]
    }
}

#[inline(always)]
fn has_any<S: Simd>(simd: S, finer: &Halved, weights: usize, x: usize) -> bool {
    finer.get::<S, 1>(simd, weights, x)[0].simd_gt(0.0).any_true()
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

                let at = x as isize;
                if let Some(solid) = self.solid.blur(simd, x, y) {
                    add_scaled(&mut color, solid.color, through);
                    (through, presence) = (through - through * solid.cover, presence + solid.cover);
                    // Where a coarser slice lay, the guess at what that hid is a last resort: it holds this slice too.
                    let ([red, green, blue, alpha, weight], unknown) =
                        (solid.behind, own.get(simd, REST + WEIGHT, at) * 0.02);
                    let mut guess = [red, green, blue, alpha];
                    add_scaled(&mut guess, hidden, unknown + 1e-9);
                    add_scaled(&mut guess, solid.color, floats(simd, 1e-4));
                    hidden = scaled(guess, one / (weight + unknown + solid.cover * 1e-4 + 1e-9));
                }
                if presence.simd_gt(0.0).any_true() {
                    // The best guess is the nearest thing that is seen (Gortler et al.'s pull and push, 1996).
                    let (mut guess, weight) =
                        (own.get_all(simd, BEHIND_COLOR, at), own.get(simd, BEHIND, at));
                    add_scaled(&mut guess, hidden, (-weight + ENOUGH_SEEN).at_least(0.0));
                    hidden = scaled(guess, one / weight.at_least(ENOUGH_SEEN));
                } else {
                    hidden = [zero; 4];
                }
                line.set_weighted(HIDDEN, at, hidden, PRESENCE, presence);
                let sum = [color[0], color[1], color[2], color[3], one - through, presence];
                line.set_weighted(COLOR, at, sum, PRESENCE, presence);
            }
        });
    }
}
