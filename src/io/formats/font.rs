//! Reads font files: TrueType, OpenType, their collections, WOFF and WOFF2.

use std::path::Path;

use super::image;
use super::model::{ReadError, ReadResult, Report};
use crate::typeset::text::Font;

/// What a WOFF file may unpack to, as wuff has it for WOFF2.
const MOST_UNPACKED: u64 = 128 << 20;

/// Whether a file surely starts as a font does.
pub(super) fn has_signature(start: &[u8]) -> bool {
    // The count of tables, or a version, starts with a zero, which no text has.
    matches!(start, [b'O', b'T', b'T', b'O', 0, ..] | [b't', b't', b'c', b'f', 0, ..])
        || matches!(start, [b'w', b'O', b'F', b'F' | b'2', 0 | b'O' | b't', ..] | [0, 1, 0, 0, 0, 1..=64, ..])
}

pub(crate) fn load(path: &Path, report: &mut Report) -> ReadResult<Font> {
    let font = report.read(path).and_then(unpacked).and_then(|bytes| Font::read(bytes, image::decode));
    let font = font.map_err(|message| ReadError::new(path, "", message))?;
    if font.loses_color() {
        let message =
            "its colours are in SVG drawings, which are not read, so it is drawn plain; use its COLR version";
        report.warn(ReadError::new(path, "", message));
    }
    Ok(font)
}

fn unpacked(bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    let unpacked = match bytes[..] {
        [] => return Err("it is empty".into()),
        [b'w', b'O', b'F', b'F', ..] if unpacked_size(&bytes) > MOST_UNPACKED => {
            return Err(format!(
                "it unpacks to more than {} MiB; use the font's .ttf or .otf",
                MOST_UNPACKED >> 20
            ));
        }
        [b'w', b'O', b'F', b'F', ..] => wuff::decompress_woff1(&bytes),
        [b'w', b'O', b'F', b'2', ..] => wuff::decompress_woff2(&bytes),
        _ => return Ok(bytes),
    };
    unpacked.map_err(|_| "the font is damaged or cut short: it cannot be unpacked".into())
}

/// What the directory of a WOFF file says that its tables take.
fn unpacked_size(woff: &[u8]) -> u64 {
    let Some((header, rest)) = woff.split_first_chunk::<44>() else { return 0 };
    let entries = rest.as_chunks::<20>().0.iter().take(u16::from_be_bytes([header[12], header[13]]).into());
    let number =
        |entry: &[u8; 20], at: usize| u64::from(u32::from_be_bytes(std::array::from_fn(|i| entry[at + i])));
    entries.map(|entry| number(entry, 8).max(number(entry, 12))).sum()
}
