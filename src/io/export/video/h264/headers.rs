//! Wraps coded frames in NAL units, which tell a player their order and which of them to keep (section 7.3).

use super::residual::FINER_CHROMA;
use super::slice::Slice;

/// The most frames that a player must keep, and hold back.
const MOST_KEPT: u32 = 4;
const MOST_DELAY: u32 = 3;
/// Each level, with the most blocks that it allows in a second and in a frame (table A-1).
const LEVELS: [(u32, f64, usize); 8] = [
    (31, 108e3, 3600),
    (32, 216e3, 5120),
    (40, 245_760.0, 8192),
    (42, 522_240.0, 8704),
    (50, 589_824.0, 22080),
    (51, 983_040.0, 36864),
    (52, 2_073_600.0, 36864),
    (60, 4_177_920.0, 139_264),
];

pub(super) struct CodedFrame {
    pub number: u32,
    /// The numbers of the earlier and the later frame that it is predicted from.
    pub sides: [Option<u32>; 2],
    pub is_kept: bool,
    pub quantiser: i32,
    pub slices: Vec<Slice>,
}

/// What a player knows, from the frames so far.
#[derive(Default)]
pub(super) struct Headers {
    key: u32,
    keys: u32,
    /// How many frames have been kept since the key frame.
    count: u32,
    /// Those that still are: the number of each, and that count when it came.
    kept: Vec<(u32, u32)>,
}

#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    length: usize,
}

impl Bits {
    fn put(&mut self, width: u32, number: u32) -> &mut Bits {
        for place in (0..width).rev() {
            self.bytes.resize(self.length / 8 + 1, 0);
            self.bytes[self.length / 8] |= ((number >> place & 1) as u8) << (7 - self.length % 8);
            self.length += 1;
        }
        self
    }

    /// In Exp-Golomb code.
    fn numbers(&mut self, numbers: &[u32]) -> &mut Bits {
        numbers.iter().fold(self, |bits, it| bits.put((it + 1).ilog2(), 0).put((it + 1).ilog2() + 1, it + 1))
    }

    /// With `rest` after it, and nothing that could be taken for a start code.
    fn unit(&self, header: u8, rest: &[u8]) -> Vec<u8> {
        let mut unit = vec![header];
        for &byte in self.bytes.iter().chain(rest) {
            if byte <= 3 && unit.ends_with(&[0, 0]) {
                unit.push(3);
            }
            unit.push(byte);
        }
        unit
    }
}

/// The number that stands for one with a sign.
pub(super) fn signed(number: i32) -> u32 {
    2 * number.unsigned_abs() - u32::from(number > 0)
}

/// Whether the standard has a level for frames this large.
pub(in crate::io::export::video) fn has_level(size: (usize, usize)) -> bool {
    level(size, 0.0).is_some()
}

fn level((width, height): (usize, usize), fps: f64) -> Option<u32> {
    let (columns, rows) = (width.div_ceil(16), height.div_ceil(16));
    let fits = |(_, rate, size): &(u32, f64, usize)| {
        (columns * rows) as f64 * fps <= *rate && (columns * rows).max(columns.max(rows).pow(2) / 8) <= *size
    };
    LEVELS.into_iter().find(fits).map(|level| level.0)
}

/// Those of the sequence and of its pictures. The size is even.
pub(super) fn parameter_sets((width, height): (usize, usize), fps: f64) -> [Vec<u8>; 2] {
    let (columns, rows) = (width.div_ceil(16), height.div_ceil(16));
    let (mut sequence, mut picture) = (Bits::default(), Bits::default());
    // The main profile. Frames are counted, and their order is given, in eight bits.
    sequence.put(8, 77).put(8, 0x40).put(8, level((width, height), fps).unwrap_or(62));
    sequence.numbers(&[0, 4, 0, 4, MOST_KEPT]).put(1, 0).numbers(&[columns as u32 - 1, rows as u32 - 1]);
    // Not interlaced, and cropped.
    sequence.put(3, 0b111).numbers(&[0, (8 * columns - width / 2) as u32, 0, (8 * rows - height / 2) as u32]);
    // Square pixels; limited range, BT.709 primaries, the sRGB curve and the BT.709 matrix; centred chroma.
    sequence
        .put(2, 0b11)
        .put(8, 1)
        .put(7, 0b0110101)
        .put(8, 1)
        .put(8, 13)
        .put(8, 1)
        .put(1, 1)
        .numbers(&[1, 1]);
    // No timing, and then the limits of the stream.
    sequence.put(6, 0b000011).numbers(&[0, 0, 12, 12, MOST_DELAY, MOST_KEPT]).put(1, 1);
    // CABAC, one frame to each side, no weights, and slices that may turn off the deblocking filter.
    picture.numbers(&[0, 0]).put(2, 0b10).numbers(&[0, 0, 0]).put(3, 0);
    picture.numbers(&[0, 0, signed(-FINER_CHROMA)]).put(4, 0b1001);
    [sequence.unit(0x67, &[]), picture.unit(0x68, &[])]
}

impl Headers {
    /// Frames must come in the order in which they are decoded.
    pub fn units(&mut self, frame: &CodedFrame) -> Vec<Vec<u8>> {
        if frame.sides[0].is_none() {
            *self = Headers { key: frame.number, keys: self.keys + 1, ..Headers::default() };
        }
        let kind = if frame.sides[0].is_none() { 0x65 } else { 0x01 | u8::from(frame.is_kept) << 6 };
        let units =
            frame.slices.iter().map(|it| self.header(frame, it.first_block).unit(kind, &it.bytes)).collect();
        if frame.is_kept {
            self.kept.retain(|(number, _)| Some(*number) >= frame.sides[0]);
            self.kept.push((frame.number, self.count));
            self.count += 1;
        }
        units
    }

    fn header(&self, frame: &CodedFrame, first_block: usize) -> Bits {
        let (mut bits, sides) = (Bits::default(), frame.sides.iter().flatten().count());
        bits.numbers(&[first_block as u32, [7, 5, 6][sides], 0]).put(8, self.count);
        if sides == 0 {
            bits.numbers(&[self.keys % 2]);
        }
        bits.put(8, 2 * (frame.number - self.key));
        let ages = |is_wanted: fn(&Option<u32>, &Option<u32>) -> bool| {
            let kept = self.kept.iter().filter(move |(number, _)| is_wanted(&Some(*number), &frame.sides[0]));
            kept.map(|(_, count)| self.count - count - 1)
        };
        match sides {
            0 => bits.put(2, 0),
            // Left to itself, a player would take the frame that it decoded last.
            1 => bits.put(2, 0b01).numbers(&[0, ages(PartialEq::eq).sum(), 3]),
            // Skipped blocks move as their neighbours do, and the nearest frame to each side is right.
            _ => bits.put(4, 0b1000),
        };
        if sides > 0 && frame.is_kept {
            // Frames before the earlier side are needed no more.
            let stale: Vec<u32> = ages(PartialOrd::lt).flat_map(|age| [1, age]).collect();
            if stale.is_empty() {
                bits.put(1, 0)
            } else {
                bits.put(1, 1).numbers(&stale).numbers(&[0])
            };
        }
        if sides > 0 {
            bits.numbers(&[0]);
        }
        // At these quantisers the deblocking filter would do little, and it would touch every still block.
        bits.numbers(&[signed(frame.quantiser - 26), 1]);
        bits.put(bits.length.wrapping_neg() as u32 % 8, !0);
        bits
    }
}
