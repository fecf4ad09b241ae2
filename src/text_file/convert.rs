//! Reads text in an encoding that the user names, for `anim fmt --from`.

use encoding_rs::{Encoding, ISO_2022_JP, UTF_16BE, UTF_16LE};

use super::decode::{UNDECODED, decode};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NamedEncoding {
    Standard(&'static Encoding),
    /// The Encoding Standard, which encoding_rs follows, leaves this one out.
    Utf32 {
        is_big_endian: bool,
    },
}

/// Text with its own line ends, and no byte-order mark.
#[derive(Debug, Default)]
pub(crate) struct Converted {
    pub text: String,
    /// The lines, from 1, that had UTF-8 in them already, which is left as it was.
    pub kept: Vec<usize>,
}

impl NamedEncoding {
    pub fn called(name: &str) -> Option<NamedEncoding> {
        let name = name.trim().to_ascii_lowercase();
        match name.replace(['-', '_'], "").as_str() {
            "utf32" | "utf32le" => Some(NamedEncoding::Utf32 { is_big_endian: false }),
            "utf32be" => Some(NamedEncoding::Utf32 { is_big_endian: true }),
            // The Standard knows `latin1` and `utf-16le`, but people also write `latin-1` and `utf16le`.
            bare => [name.clone(), bare.into(), bare.replace("utf", "utf-"), bare.replace("macroman", "mac")]
                .iter()
                .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
                .map(NamedEncoding::Standard),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            NamedEncoding::Standard(encoding) => encoding.name(),
            NamedEncoding::Utf32 { .. } => "UTF-32",
        }
    }

    /// A file that is UTF-8, or whose mark says what it is, is read as that. The error is the first line, from 1,
    /// that is not in this encoding.
    pub fn convert(self, bytes: &[u8]) -> Result<Converted, usize> {
        let as_saved = decode(bytes, |_| UNDECODED);
        let is_escaped = self == NamedEncoding::Standard(ISO_2022_JP) && bytes.is_ascii();
        if !as_saved.contains(UNDECODED) && !is_escaped {
            return Ok(Converted { text: as_saved.into(), kept: Vec::new() });
        }
        let text = match self {
            NamedEncoding::Utf32 { is_big_endian } => utf32(bytes, is_big_endian),
            _ if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") => as_saved.into(),
            NamedEncoding::Standard(encoding) if encoding.is_ascii_compatible() => {
                return by_lines(encoding, bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
            }
            NamedEncoding::Standard(encoding) => {
                let text =
                    encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or(1usize)?;
                // Nearly any bytes are UTF-16, but the wrong ones give a text with no spaces, digits or signs.
                let is_garbled = 16 * text.bytes().filter(u8::is_ascii).count() < text.chars().count();
                if is_garbled && [UTF_16LE, UTF_16BE].contains(&encoding) {
                    return Err(1);
                }
                text.into()
            }
        };
        match text.find(UNDECODED) {
            Some(at) => Err(1 + text[..at].matches('\n').count()),
            None => Ok(Converted { text, kept: Vec::new() }),
        }
    }
}

fn utf32(bytes: &[u8], is_big_endian: bool) -> String {
    let is_big_endian =
        !bytes.starts_with(b"\xff\xfe\0\0") && (is_big_endian || bytes.starts_with(b"\0\0\xfe\xff"));
    let unit = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let letter = |bytes: &[u8]| char::from_u32(unit(bytes.try_into().ok()?));
    let letters = bytes.chunks(4).map(|bytes| letter(bytes).unwrap_or(UNDECODED));
    letters.skip_while(|letter| *letter == '\u{feff}').collect()
}

/// A file that two editors have worked on may be partly UTF-8 already, and converting that again would garble it.
fn by_lines(encoding: &'static Encoding, bytes: &[u8]) -> Result<Converted, usize> {
    let mut converted = Converted::default();
    for (line, number) in bytes.split_inclusive(|byte| *byte == b'\n').zip(1..) {
        let is_one_piece = !encoding.is_single_byte() || str::from_utf8(line).is_ok();
        for piece in line.chunk_by(|a, b| is_one_piece || a.is_ascii() == b.is_ascii()) {
            // Less than a line, or two-byte letters, can be UTF-8 by chance, but then seldom spell this encoding's letters.
            let is_utf8 = |text: &&str| is_one_piece && encoding.is_single_byte() || !encoding.encode(text).2;
            if let Some(text) = str::from_utf8(piece).ok().filter(is_utf8) {
                converted.text += text;
                converted.kept.extend((!text.is_ascii()).then_some(number));
                continue;
            }
            // The Standard fills the holes in Windows's encodings with control codes.
            let is_hole = |letter| ('\u{80}'..='\u{9f}').contains(&letter);
            let text = encoding.decode_without_bom_handling_and_without_replacement(piece);
            converted.text += &text.filter(|text| !text.contains(is_hole)).ok_or(number)?;
        }
        if line.contains(&0) {
            return Err(number);
        }
    }
    converted.kept.dedup();
    Ok(converted)
}
