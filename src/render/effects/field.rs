//! The images that effects work on, and the halving and doubling of their size.

use rayon::prelude::*;

use crate::render::lanes::*;

/// The floats to spare before and after each channel of a row, so that filters need no cases for the edges.
const BEFORE: usize = LANES;
const AFTER: usize = 2 * LANES;
/// Fewer rows are not worth a thread's while.
const BAND: usize = 8;

/// Rows of floats, each with one channel after another. Around them is zero, unless it has been written.
#[derive(Default)]
pub(super) struct Field {
    pub width: usize,
    pub height: usize,
    channels: usize,
    /// From one channel to the next.
    stride: usize,
    /// With one more row, of zeros.
    values: Vec<f32>,
}

/// One row. Places along it may be up to a vector before its start.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    values: &'a [f32],
    stride: usize,
}

pub(super) struct LineMut<'a> {
    values: &'a mut [f32],
    stride: usize,
    pub width: usize,
}

/// Runs a kernel for each row of a field, on all threads.
macro_rules! each_line {
    ($instructions:expr, $field:expr, |$simd:ident, $y:ident, $line:ident| $body:block) => {
        $field.each_band(|band| {
            dispatch!($instructions, $simd => for ($y, mut line) in band {
                let $line = &mut line;
                $body
            })
        })
    };
}
pub(super) use each_line;

impl Field {
    /// What it holds afterwards is left from before, or is zero.
    pub fn resize(&mut self, width: usize, height: usize, channels: usize) {
        if (width, height, channels) != (self.width, self.height, self.channels) {
            let stride = BEFORE + width.next_multiple_of(LANES) + AFTER;
            *self = Field {
                width,
                height,
                channels,
                stride,
                values: vec![0.0; (height + 1) * channels * stride],
            };
        }
    }

    /// To the size of a picture of `size` that has been halved so many `times`.
    pub fn resize_halved(&mut self, size: glam::IVec2, times: usize, channels: usize) {
        self.resize((size.x as usize).div_ceil(1 << times), (size.y as usize).div_ceil(1 << times), channels);
    }

    /// Zeros, if there is no such row.
    #[inline(always)]
    pub fn line(&self, y: isize) -> Line<'_> {
        let length = self.channels * self.stride;
        Line { values: &self.values[(y as usize).min(self.height) * length..][..length], stride: self.stride }
    }

    #[inline(always)]
    pub fn line_mut(&mut self, y: usize) -> LineMut<'_> {
        let length = self.channels * self.stride;
        LineMut { values: &mut self.values[y * length..][..length], stride: self.stride, width: self.width }
    }

    pub fn each_band(&mut self, work: impl Fn(&mut dyn Iterator<Item = (usize, LineMut)>) + Sync) {
        let (length, stride, width) = (self.channels * self.stride, self.stride, self.width);
        let bands = self.values[..self.height * length].par_chunks_mut(BAND * length).with_max_len(1);
        bands.enumerate().for_each(|(band, values)| {
            let lines = values.chunks_mut(length).map(|values| LineMut { values, stride, width });
            work(&mut (band * BAND..).zip(lines));
        });
    }

    /// What makes row `y` of this field at half the size.
    #[inline(always)]
    pub fn halved(&self, y: usize) -> Halved<'_> {
        let y = 2 * y as isize;
        Halved([self.line(y - 1), self.line(y), self.line(y + 1), self.line(y + 2)])
    }

    /// What makes row `y` of this field at twice the size. Its rows' ends must be [repeated](LineMut::repeat_ends).
    #[inline(always)]
    pub fn doubled(&self, y: usize) -> Doubled<'_> {
        let other =
            if y.is_multiple_of(2) { (y / 2).saturating_sub(1) } else { (y / 2 + 1).min(self.height - 1) };
        Doubled { nearer: self.line(y as isize / 2), farther: self.line(other as isize) }
    }
}

impl<'a> Line<'a> {
    /// So many floats of a channel, from `x` on.
    #[inline(always)]
    pub fn part<const N: usize>(self, channel: usize, x: isize) -> &'a [f32; N] {
        let start = channel.wrapping_mul(self.stride).wrapping_add(BEFORE).wrapping_add_signed(x);
        self.values[start..].first_chunk().expect("filters stay within the spare floats")
    }

    #[inline(always)]
    pub fn get<S: Simd>(self, simd: S, channel: usize, x: isize) -> Floats<S> {
        Floats::load_array_ref(simd, self.part(channel, x))
    }

    /// The channels from `first` on.
    #[inline(always)]
    pub fn get_all<S: Simd, const N: usize>(self, simd: S, first: usize, x: isize) -> [Floats<S>; N] {
        let mut values = [floats(simd, 0.0); N];
        for (n, value) in values.iter_mut().enumerate() {
            *value = self.get(simd, first + n, x);
        }
        values
    }
}

impl LineMut<'_> {
    /// Where its vectors start.
    #[inline(always)]
    pub fn vectors(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.width.div_ceil(LANES)).map(|vector| vector * LANES)
    }

    #[inline(always)]
    pub fn read(&self) -> Line<'_> {
        Line { values: self.values, stride: self.stride }
    }

    /// So many floats of a channel, from `x` on.
    #[inline(always)]
    pub fn part<const N: usize>(&mut self, channel: usize, x: isize) -> &mut [f32; N] {
        let start = channel.wrapping_mul(self.stride).wrapping_add(BEFORE).wrapping_add_signed(x);
        self.values[start..].first_chunk_mut().expect("filters stay within the spare floats")
    }

    #[inline(always)]
    pub fn channel(&mut self, channel: usize) -> &mut [f32] {
        &mut self.values[channel * self.stride + BEFORE..][..self.width]
    }

    /// Writes the channels from `first` on.
    #[inline(always)]
    pub fn set<S: Simd, const N: usize>(&mut self, first: usize, x: isize, values: [Floats<S>; N]) {
        for (channel, value) in (first..first + N).zip(&values) {
            value.store_array(self.part(channel, x));
        }
    }

    /// The same for `values` that are zero where their `weight` is, which the channel `weights` holds or is about to.
    /// Most of a slice is empty, and memory is slow, so zeros are not written over zeros.
    #[inline(always)]
    pub fn set_weighted<S: Simd, const N: usize>(
        &mut self,
        first: usize,
        x: isize,
        values: [Floats<S>; N],
        weights: usize,
        weight: Floats<S>,
    ) {
        if (weight + self.read().get(weight.simd, weights, x)).simd_gt(0.0).any_true() {
            self.set(first, x, values);
        }
    }

    /// Copies each channel's first and last value one place outwards.
    pub fn repeat_ends(&mut self) {
        for channel in self.values.chunks_mut(self.stride) {
            (channel[BEFORE - 1], channel[BEFORE + self.width]) =
                (channel[BEFORE], channel[BEFORE + self.width - 1]);
        }
    }
}

/// Filters with the weights 1, 3, 3, 1 each way. Unlike a box, that lets a small thing move smoothly between texels.
#[derive(Clone, Copy)]
pub(super) struct Halved<'a>([Line<'a>; 4]);

impl Halved<'_> {
    /// The channels from `first` on.
    #[inline(always)]
    pub fn get<S: Simd, const N: usize>(&self, simd: S, first: usize, x: usize) -> [Floats<S>; N] {
        let mut values = [floats(simd, 0.0); N];
        for (n, value) in values.iter_mut().enumerate() {
            let ([a, b, c, d], start) = (self.0, 2 * x as isize - 1);
            let parts: [&[f32; 2 * LANES + 2]; 4] = [
                a.part(first + n, start),
                b.part(first + n, start),
                c.part(first + n, start),
                d.part(first + n, start),
            ];
            let (before, left) = column(simd, parts, 0).deinterleave(column(simd, parts, LANES));
            let (right, after) = column(simd, parts, 2).deinterleave(column(simd, parts, LANES + 2));
            *value = (before + after + (left + right) * 3.0) * (1.0 / 64.0);
        }
        values
    }
}

#[inline(always)]
fn column<S: Simd>(simd: S, [a, b, c, d]: [&[f32; 2 * LANES + 2]; 4], x: usize) -> Floats<S> {
    vector(simd, a, x) + vector(simd, d, x) + (vector(simd, b, x) + vector(simd, c, x)) * 3.0
}

/// Filters bilinearly.
#[derive(Clone, Copy)]
pub(super) struct Doubled<'a> {
    nearer: Line<'a>,
    farther: Line<'a>,
}

impl Doubled<'_> {
    /// The channels from `first` on.
    #[inline(always)]
    pub fn get<S: Simd, const N: usize>(&self, simd: S, first: usize, x: usize) -> [Floats<S>; N] {
        let mut values = [floats(simd, 0.0); N];
        for (n, value) in values.iter_mut().enumerate() {
            let start = x as isize / 2 - 1;
            let parts: [&[f32; LANES + 2]; 2] =
                [self.nearer.part(first + n, start), self.farther.part(first + n, start)];
            let (before, own, after) =
                (between(simd, parts, 0), between(simd, parts, 1), between(simd, parts, 2));
            *value = (own + (before - own) * 0.25).zip_low(own + (after - own) * 0.25);
        }
        values
    }
}

#[inline(always)]
fn between<S: Simd>(simd: S, [nearer, farther]: [&[f32; LANES + 2]; 2], x: usize) -> Floats<S> {
    let nearer = vector(simd, nearer, x);
    nearer + (vector(simd, farther, x) - nearer) * 0.25
}

#[inline(always)]
pub(super) fn vector<S: Simd>(simd: S, values: &[f32], x: usize) -> Floats<S> {
    Floats::from_slice(simd, &values[x..x + LANES])
}

/// The means of squares of four pixels, given the sums of two rows over two vectors.
#[inline(always)]
pub(super) fn pair_up<S: Simd, const N: usize>([mut left, right]: [[Floats<S>; N]; 2]) -> [Floats<S>; N] {
    for n in 0..N {
        let (even, odd) = left[n].deinterleave(right[n]);
        left[n] = (even + odd) * 0.25;
    }
    left
}
