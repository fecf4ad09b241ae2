//! Images with their mipmaps, and anisotropic filtering.
//!
//! A pixel covers an ellipse of the image. Its width picks the mipmap, and bilinear taps are spread along its
//! length: McCormack et al., "Feline: Fast Elliptical Lines for Anisotropic Texture Mapping" (1999), with equal weights.

use fearless_simd::{f32x4, f32x8, i32x8, u16x8};
use rayon::prelude::*;

use super::LaneColor;
use crate::render::lanes::*;
use crate::scene::{LIGHT_OF_LEVEL, Picture, Wrap};

/// Linear light times alpha, and alpha; or four numbers. Sixteen bits keep every 8-bit sRGB value distinct.
type Texel = [u16; 4];

/// For each lane, what its taps have had from their left texels, and from their right.
type Sums<S> = [f32x8<S>; LANES];
const LEFT: [f32; 8] = [1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0];

/// A footprint longer than this many widths is widened.
const MOST_TAPS: f32 = 8.0;
/// A footprint up to this many widths long takes one tap. Under 2^¼, so that an image squeezed along one axis
/// alone stays sharp along the other.
const ROUND: f32 = 1.18;
/// Taps this many texels apart still overlap enough to miss nothing.
const TAP_GAP: f32 = 1.3;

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
            let mut sums = [f32x8::splat(simd, 0.0); LANES];
            for _ in 0..2 {
                let wanted = lanes & share.simd_gt(0.0);
                if wanted.any_true() {
                    let share = wanted.select(share, zero);
                    self.add_taps(simd, &mut sums, &footprint, level.to_int(), share, wraps);
                }
                (level, share) = ((level - 1.0).at_least(0.0), one - share);
            }
            channels(simd, &sums)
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

    /// Adds a `share` of the mean of one level over the footprint.
    #[inline(always)]
    fn add_taps<S: Simd>(
        &self,
        simd: S,
        sums: &mut Sums<S>,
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
        let texel: Floats<S> = ((level + 127) << 23).bitcast();
        let tap_width = footprint.width.at_least(texel);
        let spread = (footprint.length - tap_width).at_least(0.0);
        let (mut left, mut weight, mut at, mut step) = (one, share, footprint.middle, [zero; 2]);
        if spread.simd_gt(0.0).any_true() {
            let gaps = (spread / tap_width.at_least(texel * TAP_GAP)).ceil().at_most(MOST_TAPS - 1.0);
            (left, weight) = (share.simd_gt(0.0).select(gaps + 1.0, zero), share / (gaps + 1.0));
            let gap = spread / gaps.at_least(1.0);
            for axis in 0..2 {
                at[axis] -= footprint.axis[axis] * spread * 0.5;
                step[axis] = footprint.axis[axis] * gap;
            }
        }
        loop {
            let ((x, across), (y, down)) = (place(at[0], size[0], wraps[0]), place(at[1], size[1], wraps[1]));
            let lower = weight * down;
            self.add_tap(
                simd,
                sums,
                [start + y * stride + x, stride],
                across,
                [weight - lower, lower],
                bits(weight.simd_gt(0.0)),
            );
            left -= 1.0;
            let goes_on = left.simd_gt(0.0);
            if !goes_on.any_true() {
                break;
            }
            (at, weight) = ([at[0] + step[0], at[1] + step[1]], goes_on.select(weight, zero));
        }
    }

    /// Takes the lanes one by one, with a pair of texels as a vector: that is quicker than sorting the texels of
    /// every tap into channels.
    #[inline(always)]
    fn add_tap<S: Simd>(
        &self,
        simd: S,
        sums: &mut Sums<S>,
        [index, stride]: [Ints<S>; 2],
        across: Floats<S>,
        weights: [Floats<S>; 2],
        lanes: u32,
    ) {
        let texels = &self.texels[..];
        let (left, sign) = (f32x8::load_array(simd, LEFT), f32x8::load_array(simd, LEFT) * -2.0 + 1.0);
        let (rows, across) = ([index.to_array(), (index + stride).to_array()], across.to_array());
        let weights = [weights[0].to_array(), weights[1].to_array()];
        for lane in Ones(lanes) {
            let (upper, lower) = (pair(simd, texels, rows[0][lane]), pair(simd, texels, rows[1][lane]));
            let blend = upper * weights[0][lane] + lower * weights[1][lane];
            sums[lane] += blend * (sign * across[lane] + left);
        }
    }
}

/// A texel and the next.
#[inline(always)]
fn pair<S: Simd>(simd: S, texels: &[Texel], index: i32) -> f32x8<S> {
    let index = index as u32 as usize;
    let pair = u16x8::from_slice(simd, texels[index..index + 2].as_flattened());
    pair.combine(pair).widen().0.bitcast::<i32x8<S>>().to_float()
}

/// Rounded to whole steps of a texel, so that an area of one colour gives exactly that.
#[inline(always)]
fn channels<S: Simd>(simd: S, sums: &Sums<S>) -> LaneColor<S> {
    let mut colors = [[0.0; 4]; LANES];
    for (color, sum) in colors.iter_mut().zip(sums) {
        let (left, right) = sum.split();
        (left + right).store_array(color);
    }
    let mut channels = by_field(simd, &colors);
    for value in &mut channels {
        *value = (*value + 0.5).floor() / 65535.0;
    }
    channels
}

/// Turns sixteen records into a vector for each of their four fields.
#[inline(always)]
pub(super) fn by_field<S: Simd>(simd: S, records: &[[f32; 4]; LANES]) -> [Floats<S>; 4] {
    let (mut fields, mut quarters) = ([floats(simd, 0.0); 4], [[f32x4::splat(simd, 0.0); 4]; 4]);
    for (quarter, records) in quarters.iter_mut().zip(records.as_chunks::<4>().0) {
        *quarter = f32x4::load_four_interleaved(simd, records.as_flattened());
    }
    let [a, b, c, d] = quarters;
    for (n, field) in fields.iter_mut().enumerate() {
        *field = a[n].combine(b[n]).combine(c[n].combine(d[n]));
    }
    fields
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
            for (n, value) in texel.iter_mut().enumerate() {
                let sum = |pair: &[Texel]| u32::from(pair[0][n]) + u32::from(pair[1][n]);
                *value = ((sum(upper) + sum(lower) + 2) / 4) as u16;
            }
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

#[cfg(test)]
mod tests {
    use fearless_simd::Fallback;

    use super::*;

    fn numbers(width: usize, height: usize, level: impl Fn(usize, usize) -> u8) -> Texture {
        let pixels = (0..width * height).map(|n| [level(n % width, n / width), 51, 0, 0]).collect();
        Texture::of_numbers(&Picture { width, height, pixels })
    }

    /// The place and the steps across and down, in texels.
    type Pixel = [[f32; 2]; 3];

    fn sample_all(texture: &Texture, pixels: [Pixel; LANES], wraps: [Wrap; 2]) -> [[f32; 4]; LANES] {
        let (simd, size) = (Fallback::new(), [texture.width as f32, texture.height as f32]);
        let [at, across, down] = [0, 1, 2]
            .map(|n| [0, 1].map(|axis| Floats::from_fn(simd, |lane| pixels[lane][n][axis] / size[axis])));
        let color = texture.sample(simd, at, [across, down], wraps, false, Mask::splat(simd, true));
        std::array::from_fn(|lane| color.map(|channel| channel[lane]))
    }

    fn sample(texture: &Texture, pixel: Pixel, wraps: [Wrap; 2]) -> [f32; 4] {
        sample_all(texture, [pixel; LANES], wraps)[0]
    }

    #[test]
    fn each_axis_wraps_in_its_own_way_and_numbers_are_not_premultiplied() {
        let texture = numbers(3, 3, |x, y| (10 * x + 100 * y) as u8);
        let level = |at, wraps| (sample(&texture, [at, [1.0, 0.0], [0.0, 1.0]], wraps)[0] * 255.0).round();
        assert_eq!(level([4.5, -0.5], [Wrap::Clamp, Wrap::Repeat]), 220.0);
        assert_eq!(level([3.0, 3.5], [Wrap::Repeat, Wrap::Mirror]), 210.0);
        assert_eq!(level([-1.0, -7.0], [Wrap::Mirror, Wrap::Clamp]), 5.0);
        assert_eq!(
            sample(&texture, [[0.3, 0.7], [9.0, 1.0], [0.1, 0.9]], [Wrap::Repeat; 2])[1..],
            [0.2, 0.0, 0.0]
        );
    }

    #[test]
    fn stripes_along_a_slant_stay_sharp_and_those_across_it_blend() {
        let (upright, diagonal) = (
            numbers(64, 64, |x, _| (x % 2 * 255) as u8),
            numbers(64, 64, |x, y| ((64 + x - y) / 4 % 2 * 255) as u8),
        );
        let level = |texture, pixel| sample(texture, pixel, [Wrap::Repeat; 2])[0];
        assert_eq!([20.5, 21.5].map(|x| level(&upright, [[x, 9.0], [1.0, 0.0], [0.0, 8.0]])), [0.0, 1.0]);
        assert!((level(&upright, [[20.5, 9.0], [0.0, 1.0], [8.0, 0.0]]) - 0.5).abs() < 0.07);
        // Here neither step lies along the footprint.
        assert_eq!([21.5, 25.5].map(|x| level(&diagonal, [[x, 20.0], [3.5, 2.5], [2.5, 3.5]])), [0.0, 1.0]);
    }

    #[test]
    fn a_ramp_stays_in_place_in_the_mipmaps_of_odd_sizes() {
        let (wide, tall) = (numbers(255, 21, |x, _| x as u8), numbers(22, 255, |_, y| y as u8));
        for size in [1.0, 2.0, 3.0, 8.0, 16.0, 32.0] {
            for place in [60.0, 127.5, 200.0] {
                for (texture, at) in [(&wide, [place, 5.0]), (&tall, [5.0, place])] {
                    let level = sample(texture, [at, [size, 0.0], [0.0, size]], [Wrap::Clamp; 2])[0] * 255.0;
                    assert!(
                        (level + 0.5 - place).abs() < size / 50.0,
                        "{level} at {place}, {size} to a pixel"
                    );
                }
            }
        }
    }

    #[test]
    fn a_lane_is_the_same_beside_any_others_even_absurd_ones() {
        let texture = numbers(37, 50, |x, y| (x * x * 31 + y * 57) as u8);
        let pixels: [Pixel; LANES] = std::array::from_fn(|lane| match lane as f32 {
            0.0 => [[f32::NAN; 2]; 3],
            1.0 => [[1e30, f32::NEG_INFINITY], [f32::INFINITY, 0.0], [0.0, -1e30]],
            2.0 => [[-1e-9; 2], [0.0; 2], [0.0; 2]],
            n => [[n * 3.1, n * -1.7], [0.2 * n, 0.1], [n % 2.0, 0.2 * n * (n % 5.0)]],
        });
        for wraps in [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror].map(|wrap| [wrap; 2]) {
            assert_eq!(
                sample_all(&texture, pixels, wraps),
                pixels.map(|pixel| sample(&texture, pixel, wraps))
            );
        }
    }
}
