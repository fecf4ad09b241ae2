//! Counts the frames of an MP4 or a WebM from its framing, to learn whether another program wrote all of it.
//!
//! Both are trees of parts that each give their length, so a file that is cut short does not add up.

use std::io::{self, BufRead, Seek, SeekFrom};

pub(super) trait Input: BufRead + Seek {}

impl<T: BufRead + Seek> Input for T {}

/// `None` if the file is not whole.
pub(super) type Counter = fn(&mut dyn Input) -> Option<u64>;

/// A part's kind, and the length of its contents, which come next.
type Header = fn(&mut dyn Input) -> Option<(u64, u64)>;

/// Calls `visit` with the kind and the end of each part. They must fill the file exactly as far as `end`.
fn walk(
    file: &mut dyn Input,
    end: u64,
    header: Header,
    visit: &mut dyn FnMut(&mut dyn Input, u64, u64) -> Option<()>,
) -> Option<()> {
    while file.stream_position().ok()? < end {
        let (kind, length) = header(file)?;
        let next = file.stream_position().ok()?.checked_add(length).filter(|next| *next <= end)?;
        visit(file, kind, next)?;
        file.seek(SeekFrom::Start(next)).ok()?;
    }
    Some(())
}

fn length_of(file: &mut dyn Input) -> io::Result<u64> {
    let length = file.seek(SeekFrom::End(0))?;
    file.rewind().map(|()| length)
}

fn big_endian(file: &mut dyn Input, bytes: usize) -> Option<u64> {
    let mut number = [0; 8];
    file.read_exact(&mut number[8 - bytes..]).ok().map(|()| u64::from_be_bytes(number))
}

/// ISO/IEC 14496-12.
pub(super) fn mp4_frames(file: &mut dyn Input) -> Option<u64> {
    fn header(file: &mut dyn Input) -> Option<(u64, u64)> {
        let (size, kind) = (big_endian(file, 4)?, big_endian(file, 4)?);
        Some((kind, if size == 1 { big_endian(file, 8)?.checked_sub(16)? } else { size.checked_sub(8)? }))
    }
    fn search(file: &mut dyn Input, end: u64, path: &[&[u8; 4]], frames: &mut Option<u64>) -> Option<()> {
        let [name, rest @ ..] = path else {
            // After the version, the flags and a size for all frames.
            *frames = big_endian(file, 8).and_then(|_| big_endian(file, 4));
            return Some(());
        };
        let wanted = u64::from(u32::from_be_bytes(**name));
        walk(file, end, header, &mut |file, kind, end| {
            if kind == wanted { search(file, end, rest, frames) } else { Some(()) }
        })
    }
    let (end, mut data, mut frames) = (length_of(file).ok()?, None, None);
    search(file, end, &[b"mdat"], &mut data)?;
    file.rewind().ok()?;
    search(file, end, &[b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsz"], &mut frames)?;
    data.and(frames)
}

/// RFC 8794 and RFC 9559. A length that was never filled in has all its bits set, and so is too long.
pub(super) fn webm_frames(file: &mut dyn Input) -> Option<u64> {
    const SEGMENT: u64 = 0x0853_8067;
    const CLUSTER: u64 = 0x0f43_b675;
    /// A frame, and a frame with its alpha.
    const BLOCKS: [u64; 2] = [0x23, 0x20];

    /// Its leading zeros say how many more bytes it has, and the one after them is no part of it.
    fn number(file: &mut dyn Input) -> Option<u64> {
        let first = big_endian(file, 1)? as u8;
        let more = Some(first.leading_zeros() as usize).filter(|more| *more < 8)?;
        Some(u64::from(first & (0x7f >> more)) << (8 * more) | big_endian(file, more)?)
    }
    fn header(file: &mut dyn Input) -> Option<(u64, u64)> {
        Some((number(file)?, number(file)?))
    }
    fn count(file: &mut dyn Input, end: u64, path: &[u64], frames: &mut u64) -> Option<()> {
        walk(file, end, header, &mut |file, kind, end| {
            match path {
                [] => *frames += u64::from(BLOCKS.contains(&kind)),
                [wanted, rest @ ..] if kind == *wanted => count(file, end, rest, frames)?,
                _ => {}
            }
            Some(())
        })
    }
    let (end, mut frames) = (length_of(file).ok()?, 0);
    count(file, end, &[SEGMENT, CLUSTER], &mut frames).map(|()| frames)
}
