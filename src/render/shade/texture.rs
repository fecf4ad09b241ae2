//! Images with their mipmaps, and anisotropic filtering.
//!
//! A pixel covers an ellipse of the image. Its width picks the mipmap, and bilinear taps are spread along its
//! length: McCormack et al., "Feline: Fast Elliptical Lines for Anisotropic Texture Mapping" (1999), with equal weights.

use rayon::prelude::*;

use super::LaneColor;
use crate::render::lanes::*;
use crate::scene::{LIGHT_OF_LEVEL, Picture, Wrap};

/// Linear light times alpha, and alpha; or four numbers. Sixteen bits keep every 8-bit sRGB value distinct.
type Texel = [u16; 4];

/// A footprint longer than this many widths is widened.
const MOST_TAPS: f32 = 8.0;
/// A footprint up to this many widths long takes one tap. Under 2^¼, so that an image squeezed along one axis
/// alone stays sharp along the other.
const ROUND: f32 = 1.18;

pub(crate) struct Texture {
    /// Level after level, each half the size of the one before, down to a single texel. Each is followed by its
    /// first column and its first row again, so that the four texels of a tap always lie together.
    texels: Vec<Texel>,
    starts: Vec<i32>,
    width: usize,
    height: usize,
    pub translucent: bool,
}

/// What sixteen pixels cover of an image. Lengths are in texels of the finest level.
#[derive(Clone, Copy)]
struct Footprint<S: Simd> {
    middle: [Floats<S>; 2],
    /// One texel along its length, in the image's coordinates.
    axis: [Floats<S>; 2],
    length: Floats<S>,
    width: Floats<S>,
}

impl Texture {
    /// Of colours.
    pub fn new(picture: &Picture) -> Texture {
        let linear = &*LIGHT_OF_LEVEL;
        Texture::of_texels(picture, |[red, green, blue, alpha]| {
            let light = |value: u8| ((linear[usize::from(value)] * u32::from(alpha) + 127) / 255) as u16;
            [light(red), light(green), light(blue), u16::from(alpha) * 257]
        })
    }

    /// Of four separate numbers from 0 to 1, such as a normal or a roughness.
    pub fn of_numbers(picture: &Picture) -> Texture {
        Texture::of_texels(picture, |levels| levels.map(|level| u16::from(level) * 257))
    }

    fn of_texels(picture: &Picture, texel: impl Fn([u8; 4]) -> Texel + Sync) -> Texture {
        if picture.pixels.is_empty() {
            return Texture::of_texels(&Picture::filled(1, 1, [0; 4]), texel);
        }
        let (width, height) = (picture.width, picture.height);
        let size = |level: usize| ((width >> level).max(1), (height >> level).max(1));
        let (mut starts, mut count) = (Vec::new(), 0);
        for (width, height) in (0..=width.max(height).ilog2() as usize).map(size) {
            starts.push(count as i32);
            count += (width + 1) * (height + 1);
        }
        let mut texels = vec![[0; 4]; count];
        fill(&mut texels, size(0), |y, row| {
            row.iter_mut().zip(&picture.pixels[y * width..]).for_each(|(to, &from)| *to = texel(from));
        });
        for level in 1..starts.len() {
            let (before, smaller) = texels.split_at_mut(starts[level] as usize);
            let larger = &before[starts[level - 1] as usize..];
            fill(smaller, size(level), |y, row| shrink(larger, size(level - 1), y, row));
        }
        Texture { texels, starts, width, height, translucent: picture.has_alpha() }
    }

    /// The colour about `at` for the `lanes`. `steps` holds how `at` changes from one pixel to the next,
    /// across and down.
    #[inline(never)]
    pub fn sample<S: Simd>(
        &self,
        simd: S,
        at: [Floats<S>; 2],
        steps: [[Floats<S>; 2]; 2],
        wraps: [Wrap; 2],
        is_blocky: bool,
        lanes: Mask<S>,
    ) -> LaneColor<S> {
        kernel!(simd, {
            let at = if is_blocky { self.snapped(simd, at, steps) } else { at };
            let footprint = self.footprint(simd, at, steps, lanes);
            let last = (self.starts.len() - 1) as f32;
            // Two levels are blended over only the middle half of the way between them, which spares the second
            // for half of all pixels.
            let level = (log2(footprint.width) + 0.75).at_most(last + 0.5);
            let (mut level, mut share) = (level.floor(), ((level - level.floor()) * 2.0).saturate());
            let (zero, one) = (floats(simd, 0.0), floats(simd, 1.0));
            let mut color = [zero; 4];
            for _ in 0..2 {
                let wanted = lanes & share.simd_gt(0.0);
                if wanted.any_true() {
                    let share = wanted.select(share, zero);
                    self.add_taps(simd, &mut color, &footprint, level.to_int(), share, wraps);
                }
                (level, share) = ((level - 1.0).at_least(0.0), one - share);
            }
            for value in &mut color {
                *value = (*value / 65535.0).at_most(1.0);
            }
            color
        })
    }

    /// Moves `at` to the middle of its texel, unless it is within half a pixel of the next: squares with smooth edges.
    #[inline(always)]
    fn snapped<S: Simd>(
        &self,
        simd: S,
        mut at: [Floats<S>; 2],
        steps: [[Floats<S>; 2]; 2],
    ) -> [Floats<S>; 2] {
        for (axis, size) in [self.width as f32, self.height as f32].into_iter().enumerate() {
            let pixel = ((steps[0][axis].abs() + steps[1][axis].abs()) * size)
                .at_least(floats(simd, 1e-6))
                .at_most(1.0);
            let border = (at[axis] * size + 0.5).floor();
            at[axis] = (border + ((at[axis] * size - border) / pixel + 0.5).saturate() - 0.5) / size;
        }
        at
    }

    /// The ellipse's axes are the eigenvectors of J Jᵀ = [e f; f g], where J takes pixels to texels.
    #[inline(always)]
    fn footprint<S: Simd>(
        &self,
        simd: S,
        middle: [Floats<S>; 2],
        steps: [[Floats<S>; 2]; 2],
        lanes: Mask<S>,
    ) -> Footprint<S> {
        let (across, down, zero) = (self.width as f32, self.height as f32, floats(simd, 0.0));
        let (mut e, mut f, mut g) = (zero, zero, zero);
        for [u, v] in steps {
            let (u, v) = ((u * across).at_most(1e8).at_least(-1e8), (v * down).at_most(1e8).at_least(-1e8));
            (e, f, g) = (e + u * u, f + u * v, g + v * v);
        }
        let (mean, lean) = ((e + g) * 0.5, (e - g) * 0.5);
        let gap = (lean * lean + f * f).sqrt();
        let long = (mean + gap).at_least(1.0);
        let short =
            ((mean - gap).at_least(1.0) * (ROUND * ROUND)).at_least(long * (1.0 / (MOST_TAPS * MOST_TAPS)));
        let length = long.sqrt();
        if !(lanes & short.simd_lt(long)).any_true() {
            return Footprint { middle, axis: [zero; 2], length, width: length };
        }
        let (larger, is_level) = (gap + lean.abs(), lean.simd_gt(0.0));
        let unit = floats(simd, 1.0) / (larger * larger + f * f + 1e-12).sqrt();
        let axis = [
            is_level.select(larger, f) * unit * (1.0 / across),
            is_level.select(f, larger) * unit * (1.0 / down),
        ];
        Footprint { middle, axis, length, width: short.at_most(long).sqrt() }
    }

    /// Adds a `share` of the mean of one level over the footprint. A lane that has had its taps adds exactly nothing
    /// while the others finish.
    #[inline(always)]
    fn add_taps<S: Simd>(
        &self,
        simd: S,
        color: &mut LaneColor<S>,
        footprint: &Footprint<S>,
        level: Ints<S>,
        share: Floats<S>,
        wraps: [Wrap; 2],
    ) {
        let width = (ints(simd, self.width as i32) >> level).max(1);
        let height = (ints(simd, self.height as i32) >> level).max(1);
        let mut starts = LaneRow([0; LANES]);
        for lane in 0..LANES {
            starts.0[lane] = self.starts[level[lane] as usize];
        }
        let (start, stride) = (starts.load(simd), width + 1);
        let size: [Floats<S>; 2] = [width.to_float(), height.to_float()];

        let (zero, one) = (floats(simd, 0.0), floats(simd, 1.0));
        let tap_width = footprint.width.at_least(((level + 127) << 23).bitcast::<Floats<S>>());
        let spread = (footprint.length - tap_width).at_least(0.0);
        let (mut left, mut weight, mut at, mut step) = (one, share, footprint.middle, [zero; 2]);
        if spread.simd_gt(0.0).any_true() {
            let gaps = (spread / tap_width).ceil().at_most(MOST_TAPS - 1.0);
            (left, weight) = (share.simd_gt(0.0).select(gaps + 1.0, zero), share / (gaps + 1.0));
            let gap = spread / gaps.at_least(1.0);
            for axis in 0..2 {
                at[axis] -= footprint.axis[axis] * spread * 0.5;
                step[axis] = footprint.axis[axis] * gap;
            }
        }
        loop {
            let ((x, across), (y, down)) = (place(at[0], size[0], wraps[0]), place(at[1], size[1], wraps[1]));
            let index = start + y * stride + x;
            let ([a, b], [c, d]) = (self.pairs(simd, index), self.pairs(simd, index + stride));
            for (n, value) in color.iter_mut().enumerate() {
                let (upper, lower) = (a[n] + (b[n] - a[n]) * across, c[n] + (d[n] - c[n]) * across);
                *value += (upper + (lower - upper) * down) * weight;
            }
            left -= 1.0;
            let goes_on = left.simd_gt(0.0);
            if !goes_on.any_true() {
                break;
            }
            (at, weight) = ([at[0] + step[0], at[1] + step[1]], goes_on.select(weight, zero));
        }
    }

    /// The texel at each index, and the next.
    #[inline(always)]
    fn pairs<S: Simd>(&self, simd: S, index: Ints<S>) -> [LaneColor<S>; 2] {
        let [a, b, c, d] = gather_pairs(simd, &self.texels, index);
        [
            [(a & 0xffff).to_float(), high_half(a), (b & 0xffff).to_float(), high_half(b)],
            [(c & 0xffff).to_float(), high_half(c), (d & 0xffff).to_float(), high_half(d)],
        ]
    }
}

#[inline(always)]
fn high_half<S: Simd>(words: Ints<S>) -> Floats<S> {
    ((words >> 16) & 0xffff).to_float()
}

/// The four 32-bit words of the eight-byte texel at each index and the next.
#[inline(always)]
pub(super) fn gather_pairs<S: Simd, T: bytemuck::Pod>(simd: S, texels: &[T], index: Ints<S>) -> [Ints<S>; 4] {
    let mut pairs = [[T::zeroed(); 2]; LANES];
    let last = texels.len().checked_sub(2).expect("every image has a border");
    for (pair, &index) in pairs.iter_mut().zip(index.as_array()) {
        // Clamping, unlike a check, needs no branch.
        let index = (index as u32 as usize).min(last);
        pair.copy_from_slice(&texels[index..index + 2]);
    }
    let [a, b, c, d]: [[i32; LANES]; 4] = bytemuck::cast(pairs);
    let (early_even, early_odd) = Ints::load_array(simd, a).deinterleave(Ints::load_array(simd, b));
    let (late_even, late_odd) = Ints::load_array(simd, c).deinterleave(Ints::load_array(simd, d));
    let ((first, third), (second, fourth)) =
        (early_even.deinterleave(late_even), early_odd.deinterleave(late_odd));
    [first, second, third, fourth]
}

/// The texel before a coordinate, and how far the coordinate is from it to the next.
#[inline(always)]
fn place<S: Simd>(at: Floats<S>, size: Floats<S>, wrap: Wrap) -> (Ints<S>, Floats<S>) {
    let at = match wrap {
        Wrap::Repeat => {
            let at = (at - at.floor()).saturate() * size - 0.5;
            at.simd_lt(0.0).select(at + size, at)
        }
        Wrap::Mirror => {
            let folded = (at - (at * 0.5 + 0.5).floor() * 2.0).abs();
            (folded * size - 0.5).at_least(0.0).at_most(size - 1.0)
        }
        Wrap::Clamp | Wrap::AsNeeded => (at * size - 0.5).at_least(0.0).at_most(size - 1.0),
    };
    let before = at.floor().at_most(size - 1.0);
    (before.to_int(), at - before)
}

/// Has each row of the level at the start of `texels` written, and repeats the first column and row.
fn fill(texels: &mut [Texel], (width, height): (usize, usize), write: impl Fn(usize, &mut [Texel]) + Sync) {
    let (stride, rows_a_job) = (width + 1, (1 << 14) / width + 1);
    texels[..stride * height].par_chunks_mut(stride).with_min_len(rows_a_job).enumerate().for_each(
        |(y, row)| {
            write(y, &mut row[..width]);
            row[width] = row[0];
        },
    );
    texels.copy_within(..stride, stride * height);
}

/// Each texel in row `y` of the next level becomes the mean of the area of `larger` that it covers.
fn shrink(larger: &[Texel], (width, height): (usize, usize), y: usize, row: &mut [Texel]) {
    let line = |y: usize| &larger[y.min(height) * (width + 1)..][..width + 1];
    let lines = [line(2 * y), line(2 * y + 1), line(2 * y + 2)];
    if width % 2 == 0 && height % 2 == 0 {
        for ((texel, upper), lower) in
            row.iter_mut().zip(lines[0].chunks_exact(2)).zip(lines[1].chunks_exact(2))
        {
            let sum = |n: usize| [upper[0], upper[1], lower[0], lower[1]].map(|texel| u32::from(texel[n]));
            *texel = std::array::from_fn(|n| ((sum(n).iter().sum::<u32>() + 2) / 4) as u16);
        }
        return;
    }
    // Where a size is odd, a texel covers parts of three.
    let shares = |n: usize, whole: usize| match whole / 2 {
        half if whole % 2 == 1 && half > 0 => [half - n, half, n + 1].map(|part| part as f32 / whole as f32),
        _ => [0.5, 0.5, 0.0],
    };
    let down = shares(y, height);
    let column = |x: usize| -> [f32; 4] {
        let [a, b, c] = lines.map(|line| line[x.min(width)].map(f32::from));
        std::array::from_fn(|n| a[n] * down[0] + b[n] * down[1] + c[n] * down[2])
    };
    let mut a = column(0);
    for (x, texel) in row.iter_mut().enumerate() {
        let (across, b, c) = (shares(x, width), column(2 * x + 1), column(2 * x + 2));
        *texel =
            std::array::from_fn(|n| (a[n] * across[0] + b[n] * across[1] + c[n] * across[2] + 0.5) as u16);
        a = c;
    }
}
