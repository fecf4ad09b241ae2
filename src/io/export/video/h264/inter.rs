//! Predicts a block from another frame, moved by quarters of a pixel (section 8.4.2.2).

use bytemuck::cast;
use glam::IVec2;
use wide::{i16x8, u8x16};

use super::frame::{Chroma, Distance, Luma, mean};
use super::planes::Planes;

/// Of the block that starts at a place in quarter pixels.
pub(super) fn luma(planes: &Planes, place: IVec2) -> Luma {
    let ([a, b], mut luma) = (planes.luma(place), Luma::default());
    for (y, row) in luma.iter_mut().enumerate() {
        *row = mean(a.row(y), b.row(y));
    }
    luma
}

/// How far that is from `source`.
#[inline(always)]
pub(super) fn luma_distance(planes: &Planes, place: IVec2, source: &Luma) -> i32 {
    let ([a, b], mut distance) = (planes.luma(place), Distance::default());
    for (y, row) in source.iter().enumerate() {
        distance.add(*row, mean(a.row(y), b.row(y)));
    }
    distance.total()
}

/// The same place is in eighths of its samples.
pub(super) fn chroma(planes: &Planes, place: IVec2) -> Chroma {
    let (right, down) = (place.x as i16 & 7, place.y as i16 & 7);
    let mut chroma = [[u8x16::ZERO; 4]; 2];
    let row = planes.chroma(place >> 3);
    for (plane, pairs) in chroma.iter_mut().enumerate() {
        let across = |y: usize| {
            let widened = |x: usize| {
                i16x8::from_u8x16_low(cast([*row(plane, y)[x..].first_chunk().expect("it has nine"), [0; 8]]))
            };
            widened(0) * (8 - right) + widened(1) * right
        };
        let mixed = |above: i16x8, below: i16x8| (above * (8 - down) + below * down + 32) >> 6_u32;
        let mut top = across(0);
        for (at, pair) in pairs.iter_mut().enumerate() {
            let (middle, bottom) = (across(2 * at + 1), across(2 * at + 2));
            (*pair, top) = (u8x16::narrow_i16x8(mixed(top, middle), mixed(middle, bottom)), bottom);
        }
    }
    cast(chroma)
}
