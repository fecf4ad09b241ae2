//! Turns a picture into the planes that video stores: 8-bit, limited range, 4:2:0.

use fearless_simd::{Level, dispatch};

use crate::scene::Picture;

/// The shares of red and of blue in brightness.
#[derive(Clone, Copy)]
pub(super) struct Matrix(f64, f64);

pub(super) const BT601: Matrix = Matrix(0.299, 0.114);
pub(super) const BT709: Matrix = Matrix(0.2126, 0.0722);

/// Colour is stored for blocks of 2×2 pixels, so an odd size gains a copy of its last row or column.
pub(crate) fn padded((width, height): (usize, usize)) -> (usize, usize) {
    (width.next_multiple_of(2), height.next_multiple_of(2))
}

/// Y, Cb and Cr, one after the other, and then alpha if it is asked for.
pub(super) fn planes(picture: &Picture, matrix: Matrix, alpha: bool) -> Vec<u8> {
    dispatch!(Level::new(), _simd => convert(picture, &Converter::new(matrix), alpha))
}

/// Plain loops over whole words, which the compiler turns into the vector code of their caller.
pub(super) struct Converter {
    /// In 16.16 fixed point.
    to_y: [i32; 3],
    to_cb: [i32; 3],
    to_cr: [i32; 3],
}

#[inline(always)]
fn dot(factors: [i32; 3], channel: impl Fn(u32) -> i32) -> i32 {
    factors[0] * channel(0) + factors[1] * channel(1) + factors[2] * channel(2)
}

#[inline(always)]
fn channel(pixel: [u8; 4], at: u32) -> i32 {
    (u32::from_le_bytes(pixel) >> (8 * at) & 0xff) as i32
}

impl Converter {
    pub fn new(Matrix(red, blue): Matrix) -> Converter {
        // Green takes what rounding leaves, so that grey has no colour at all.
        let factors = |r: f64, b: f64, sum: f64, range: f64| {
            let [r, b, sum] = [r, b, sum].map(|share| (share * range / 255.0 * 65536.0).round() as i32);
            [r, sum - r - b, b]
        };
        Converter {
            to_y: factors(red, blue, 1.0, 219.0),
            to_cb: factors(-0.5 * red / (1.0 - blue), 0.5, 0.0, 224.0),
            to_cr: factors(0.5, -0.5 * blue / (1.0 - red), 0.0, 224.0),
        }
    }

    #[inline(always)]
    pub fn lumas(&self, pixels: &[[u8; 4]], lumas: &mut [u8]) {
        for (luma, pixel) in lumas.iter_mut().zip(pixels) {
            *luma = ((dot(self.to_y, |at| channel(*pixel, at)) + (33 << 15)) >> 16) as u8;
        }
    }

    /// One for each whole square of four in two rows.
    #[inline(always)]
    pub fn chromas(&self, [top, bottom]: [&[[u8; 4]]; 2], cb: &mut [u8], cr: &mut [u8]) {
        let squares = top.as_chunks().0.iter().zip(bottom.as_chunks().0);
        for ((&[a, b], &[c, d]), (cb, cr)) in squares.zip(cb.iter_mut().zip(cr)) {
            let sum = |at| channel(a, at) + channel(b, at) + channel(c, at) + channel(d, at);
            let share = |factors| ((dot(factors, sum) + (257 << 17)) >> 18) as u8;
            (*cb, *cr) = (share(self.to_cb), share(self.to_cr));
        }
    }
}

#[inline(always)]
fn convert(picture: &Picture, converter: &Converter, alpha: bool) -> Vec<u8> {
    let (width, height) = padded((picture.width, picture.height));
    let row = |y: usize| &picture.pixels[y.min(picture.height - 1) * picture.width..][..picture.width];
    let (mut planes, last) = (vec![0; width * height * 3 / 2], picture.width - 1);
    let (lumas, colors) = planes.split_at_mut(width * height);
    for (y, line) in lumas.chunks_mut(width).enumerate() {
        converter.lumas(row(y), line);
        line[width - 1] = line[last];
    }

    let (cb, cr) = colors.split_at_mut(width * height / 4);
    for (y, (cb, cr)) in cb.chunks_mut(width / 2).zip(cr.chunks_mut(width / 2)).enumerate() {
        let (top, bottom) = (row(2 * y), row(2 * y + 1));
        // This stands only if the width is odd.
        converter.chromas([&[top[last]; 2], &[bottom[last]; 2]], &mut cb[last / 2..], &mut cr[last / 2..]);
        converter.chromas([top, bottom], cb, cr);
    }

    if alpha {
        for y in 0..height {
            planes.extend((0..width).map(|x| row(y)[x.min(picture.width - 1)][3]));
        }
    }
    planes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_bars_have_their_standard_values() {
        for (matrix, [r, g, b], [y, cb, cr]) in [
            (BT709, [255, 255, 255], [235, 128, 128]),
            (BT709, [0, 0, 0], [16, 128, 128]),
            (BT709, [255, 0, 0], [63, 102, 240]),
            (BT709, [0, 255, 0], [173, 42, 26]),
            (BT709, [0, 0, 255], [32, 240, 118]),
            (BT601, [255, 0, 0], [81, 90, 240]),
            (BT601, [0, 255, 0], [145, 54, 34]),
        ] {
            let odd = Picture::filled(1, 1, [r, g, b, 7]);
            assert_eq!(planes(&odd, matrix, true), [y, y, y, y, cb, cr, 7, 7, 7, 7]);
        }
    }
}
