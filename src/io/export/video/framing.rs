//! Counts the frames of an MP4 or a WebM from its framing, to learn whether another program wrote all of it.
//!
//! Both are trees of parts that each give their length, so a file that is cut short does not add up.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

type Input = BufReader<File>;

/// `None` if the file is not whole.
pub(super) type FrameCounter = fn(&mut Input) -> Option<u64>;

/// A part's kind, and the length of its contents, which come next.
type Header = fn(&mut Input) -> Option<(u64, u64)>;

/// Calls `visit` at the contents of each part inside those that the kinds in `path` lead to, with its kind. The parts
/// must fill `stretch` of the file exactly.
fn walk(
    file: &mut Input,
    stretch: Range<u64>,
    header: Header,
    path: &[u64],
    visit: &mut impl FnMut(&mut Input, u64),
) -> Option<()> {
    let mut next = stretch.start;
    while next < stretch.end {
        file.seek(SeekFrom::Start(next)).ok()?;
        let ((kind, length), start) = (header(file)?, file.stream_position().ok()?);
        next = start.checked_add(length).filter(|next| *next <= stretch.end)?;
        match path {
            [] => visit(file, kind),
            [wanted, rest @ ..] if kind == *wanted => walk(file, start..next, header, rest, visit)?,
            _ => {}
        }
    }
    Some(())
}

fn big_endian(file: &mut Input, bytes: usize) -> Option<u64> {
    let mut number = [0; 8];
    file.read_exact(&mut number[8 - bytes..]).ok().map(|()| u64::from_be_bytes(number))
}

/// ISO/IEC 14496-12.
pub(super) fn mp4_frames(file: &mut Input) -> Option<u64> {
    fn header(file: &mut Input) -> Option<(u64, u64)> {
        let (size, kind) = (big_endian(file, 4)?, big_endian(file, 4)?);
        Some((kind, if size == 1 { big_endian(file, 8)?.checked_sub(16)? } else { size.checked_sub(8)? }))
    }
    let kind = |name: &[u8; 4]| u64::from(u32::from_be_bytes(*name));
    let end = file.seek(SeekFrom::End(0)).ok()?;
    // In `stsz`, the count comes after the version, the flags and a size for all frames.
    let mut third_word = |path: &[u64], name| {
        let mut word = None;
        walk(file, 0..end, header, path, &mut |file, found| {
            if found == kind(name) {
                word = big_endian(file, 8).and_then(|_| big_endian(file, 4));
            }
        })?;
        word
    };
    third_word(&[], b"mdat")?;
    third_word(&[b"moov", b"trak", b"mdia", b"minf", b"stbl"].map(kind), b"stsz")
}

/// RFC 8794 and RFC 9559. A length that was never filled in has all its bits set, and so is too long.
pub(super) fn webm_frames(file: &mut Input) -> Option<u64> {
    const SEGMENT: u64 = 0x0853_8067;
    const CLUSTER: u64 = 0x0f43_b675;
    /// A frame, and a frame with its alpha.
    const BLOCKS: [u64; 2] = [0x23, 0x20];

    /// Its leading zeros say how many more bytes it has, and the one after them is no part of it.
    fn number(file: &mut Input) -> Option<u64> {
        let first = big_endian(file, 1)? as u8;
        let more = Some(first.leading_zeros() as usize).filter(|more| *more < 8)?;
        Some(u64::from(first & (0x7f >> more)) << (8 * more) | big_endian(file, more)?)
    }
    fn header(file: &mut Input) -> Option<(u64, u64)> {
        Some((number(file)?, number(file)?))
    }
    let (end, mut frames) = (file.seek(SeekFrom::End(0)).ok()?, 0);
    walk(file, 0..end, header, &[SEGMENT, CLUSTER], &mut |_, kind| {
        frames += u64::from(BLOCKS.contains(&kind))
    })?;
    Some(frames)
}
