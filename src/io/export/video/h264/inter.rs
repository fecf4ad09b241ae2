//! Predicts a block from another frame, moved by quarters of a pixel (section 8.4.2.2).

use fearless_simd::{Level, dispatch};
use glam::IVec2;

use super::frame::{Block, Decoded, Luma, mean};

/// The luma of three by three blocks of a frame, in rows that are long enough to be read past its end.
#[repr(align(64))]
pub(super) struct Area<'a> {
    rows: [[u8; 64]; 48],
    frame: &'a Decoded,
    first_pixel: IVec2,
}

/// The luma at every half pixel round a block, to try many vectors that are near each other.
pub(super) struct Window {
    /// By whether the place is between columns, and twice whether it is between rows.
    phases: [[[u8; 32]; 18]; 4],
}

/// Of the block whose first pixel is at `corner`.
pub(super) fn predict(level: Level, frame: &Decoded, corner: IVec2, vector: IVec2) -> Block {
    if vector == IVec2::ZERO {
        return *frame.blocks[corner.y as usize / 16 * frame.columns + corner.x as usize / 16];
    }
    let mut area = Area::of(frame);
    let (place, [a, b]) = (4 * corner + vector, halves(4 * corner + vector));
    area.cover(place >> 2);
    let first = area.samples(level, a);
    let luma = if a == b { first } else { mean(&first, &area.samples(level, b)) };
    Block { luma, chroma: bytemuck::cast([0, 8].map(|first| chroma(frame, first, place))) }
}

/// The two places, in half pixels, whose mean is the luma at one in quarters.
#[inline(always)]
fn halves(place: IVec2) -> [IVec2; 2] {
    let (a, b): (IVec2, IVec2) = (place >> 1, (place + 1) >> 1);
    if (a.x + a.y) & 1 == 0 { [a.with_x(b.x), b.with_x(a.x)] } else { [a, b] }
}

/// Lays `count` by `count` blocks side by side. Those outside the frame repeat its edges.
#[inline(always)]
fn gather<const W: usize, const ROW: usize>(
    frame: &Decoded,
    (first, count): (IVec2, usize),
    rows: impl Fn(&Block) -> &[[u8; W]],
    into: &mut [[u8; ROW]],
) {
    let last = IVec2::new(frame.columns as i32, (frame.blocks.len() / frame.columns) as i32) - 1;
    for (down, band) in into.as_chunks_mut::<W>().0.iter_mut().enumerate() {
        for across in 0..count {
            let wanted = first + IVec2::new(across as i32, down as i32);
            let nearest = wanted.clamp(IVec2::ZERO, last);
            let rows = &rows(&frame.blocks[nearest.y as usize * frame.columns + nearest.x as usize])[..W];
            let edge = |axis: usize| {
                (wanted[axis] != nearest[axis]).then_some(if wanted[axis] < 0 { 0 } else { W - 1 })
            };
            if wanted == nearest {
                band.iter_mut().zip(rows).for_each(|(line, row)| line.as_chunks_mut().0[across] = *row);
                continue;
            }
            for (y, line) in band.iter_mut().enumerate() {
                let row = rows[edge(1).unwrap_or(y)];
                line.as_chunks_mut().0[across] = edge(0).map_or(row, |x| [row[x]; W]);
            }
        }
    }
}

impl<'a> Area<'a> {
    #[inline(always)]
    pub fn of(frame: &'a Decoded) -> Area<'a> {
        Area { rows: [[0; 64]; 48], frame, first_pixel: IVec2::splat(1 << 24) }
    }

    /// Has it hold a block that starts at this pixel, and all that is needed to move that by one more.
    pub fn cover(&mut self, pixel: IVec2) {
        let offset = pixel - self.first_pixel;
        if offset.min_element() < 3 || offset.max_element() > 27 {
            let first: IVec2 = (pixel - 8) >> 4;
            gather(self.frame, (first, 3), |block| &block.luma, &mut self.rows);
            self.first_pixel = 16 * first;
        }
    }

    #[inline(always)]
    pub fn block(&self, pixel: IVec2) -> Luma {
        cut(&self.rows, pixel - self.first_pixel)
    }

    /// The luma from a place in half pixels.
    fn samples<const W: usize, const H: usize>(&self, level: Level, place: IVec2) -> [[u8; W]; H] {
        let first = ((place >> 1_i32) - 2 - self.first_pixel).as_usizevec2();
        let rows = &self.rows[first.y..first.y + H + 5];
        dispatch!(level, _simd => interpolate(rows, first.x, place & 1))
    }

    pub fn window(&mut self, level: Level, pixel: IVec2) -> Window {
        self.cover(pixel);
        let phase = |x: i32, y: i32| self.samples(level, 2 * (pixel - 1) + IVec2::new(x, y));
        Window { phases: [phase(0, 0), phase(1, 0), phase(0, 1), phase(1, 1)] }
    }
}

#[inline(always)]
fn cut<const ROW: usize>(rows: &[[u8; ROW]], first: IVec2) -> Luma {
    let (x, mut luma) = ((first.x as usize).min(ROW - 16), Luma::default());
    for (line, row) in luma.iter_mut().zip(&rows[first.y as usize..][..16]) {
        line.copy_from_slice(&row[x..x + 16]);
    }
    luma
}

/// The filter of six taps. The rows, and the columns from `left`, start two before the first sample.
#[inline(always)]
fn interpolate<const W: usize, const H: usize>(rows: &[[u8; 64]], left: usize, phase: IVec2) -> [[u8; W]; H] {
    #[inline(always)]
    fn taps<const W: usize>([a, b, c, d, e, f]: [&[u8]; 6]) -> [i16; W] {
        let mut sums = [0; W];
        for (x, sum) in sums.iter_mut().enumerate() {
            let pair = |one: &[u8], other: &[u8]| i16::from(one[x]) + i16::from(other[x]);
            *sum = pair(a, f) - 5 * pair(b, e) + 20 * pair(c, d);
        }
        sums
    }
    let (rows, left, mut result) = (&rows[..H + 5], left.min(64 - 5 - W), [[0; W]; H]);
    let across = |y: usize| {
        let row = &rows[y][left..left + W + 5];
        [row, &row[1..], &row[2..], &row[3..], &row[4..], &row[5..]]
    };
    let mut sums = [[0; W]; 24];
    match phase.to_array() {
        [0, 0] => (0..H).for_each(|y| result[y].copy_from_slice(&across(y + 2)[2][..W])),
        [1, 1] => {
            for (y, sums) in sums[..H + 5].iter_mut().enumerate() {
                *sums = taps(across(y));
            }
            let sums = sums.as_flattened();
            for (at, sample) in result.as_flattened_mut().iter_mut().enumerate() {
                let pair = |y: usize| i32::from(sums[at + y * W] + sums[at + (5 - y) * W]);
                *sample = ((pair(0) - 5 * pair(1) + 20 * pair(2) + 512) >> 10).clamp(0, 255) as u8;
            }
        }
        _ => {
            for (y, sums) in sums[..H].iter_mut().enumerate() {
                let down = |step: usize| across(y + step)[2];
                *sums = taps(if phase.x == 1 {
                    across(y + 2)
                } else {
                    [down(0), down(1), down(2), down(3), down(4), down(5)]
                });
            }
            for (sample, sum) in result.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                *sample = ((sum + 16) >> 5).clamp(0, 255) as u8;
            }
        }
    }
    result
}

/// From a place in eighths of a sample, in the plane that starts at row `first` of a block's chroma.
#[inline(always)]
fn chroma(frame: &Decoded, first: usize, place: IVec2) -> [[u8; 8]; 8] {
    let mut rows = [[0; 16]; 16];
    gather(frame, (place >> 6, 2), |block| &block.chroma[first..], &mut rows);
    let (x, y) = (place.x as usize >> 3 & 7, place.y as usize >> 3 & 7);
    let (right, down) = (place.x as u16 & 7, place.y as u16 & 7);
    let (mut across, mut result) = ([[0; 8]; 9], [[0; 8]; 8]);
    for (line, row) in across.iter_mut().zip(&rows[y..y + 9]) {
        let row = &row[x..x + 9];
        *line = std::array::from_fn(|x| (8 - right) * u16::from(row[x]) + right * u16::from(row[x + 1]));
    }
    let across = across.as_flattened();
    for (at, sample) in result.as_flattened_mut().iter_mut().enumerate() {
        *sample = (((8 - down) * across[at] + down * across[at + 8] + 32) >> 6) as u8;
    }
    result
}

impl Window {
    /// At most four quarters each way from its pixel.
    #[inline(always)]
    pub fn at(&self, offset: IVec2) -> Luma {
        let [a, b] = halves(offset + 4);
        let phase = |place: IVec2| &self.phases[((place.x & 1) + 2 * (place.y & 1)) as usize];
        mean(&cut(phase(a), a >> 1), &cut(phase(b), b >> 1))
    }
}
