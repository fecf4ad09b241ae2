//! Reads text in an encoding that the user names, for `anim fmt --from`.

use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

use super::decode::{UNDECODED, decode};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NamedEncoding {
    Standard(&'static Encoding),
    /// The Encoding Standard, which encoding_rs follows, leaves this one out.
    Utf32 {
        is_big_endian: bool,
    },
}

/// Why a file is not converted, with the line, from 1.
#[derive(Debug)]
pub(crate) enum Obstacle {
    OtherEncoding(usize),
    /// Two editors have worked on the file, or the line is UTF-8 by chance. Either reading could garble it.
    LooksLikeUtf8(usize),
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

    /// The text, with its own line ends. A file that is UTF-8, or whose mark says what it is, is read as that.
    pub fn convert(self, bytes: &[u8]) -> Result<String, Obstacle> {
        let as_saved = decode(bytes, |_| UNDECODED);
        let is_escaped = self == NamedEncoding::Standard(ISO_2022_JP) && bytes.is_ascii();
        if !as_saved.contains(UNDECODED) && !is_escaped {
            return Ok(as_saved.into());
        }
        let text = match self {
            NamedEncoding::Utf32 { is_big_endian } => utf32(bytes, is_big_endian),
            _ if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") => as_saved.into(),
            NamedEncoding::Standard(encoding) if encoding.is_ascii_compatible() => {
                return by_lines(encoding, bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
            }
            NamedEncoding::Standard(encoding) => {
                let text = encoding
                    .decode_without_bom_handling_and_without_replacement(bytes)
                    .ok_or(Obstacle::OtherEncoding(1))?;
                // Nearly any bytes are UTF-16, but the wrong ones give a text with no spaces, digits or signs.
                let is_garbled = 16 * text.bytes().filter(u8::is_ascii).count() < text.chars().count();
                if is_garbled && [UTF_16LE, UTF_16BE].contains(&encoding) {
                    return Err(Obstacle::OtherEncoding(1));
                }
                text.into()
            }
        };
        match text.find(UNDECODED) {
            Some(at) => Err(Obstacle::OtherEncoding(1 + text[..at].matches('\n').count())),
            None => Ok(text),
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

fn by_lines(encoding: &'static Encoding, bytes: &[u8]) -> Result<String, Obstacle> {
    let convert = |(line, number): (&[u8], usize)| {
        if looks_like_utf8(line, encoding) {
            return Err(Obstacle::LooksLikeUtf8(number));
        }
        // The Standard fills the holes in Windows's encodings with control codes.
        let is_hole = |letter| letter == '\0' || ('\u{80}'..='\u{9f}').contains(&letter);
        let text = encoding.decode_without_bom_handling_and_without_replacement(line);
        text.filter(|text| !text.contains(is_hole)).map(String::from).ok_or(Obstacle::OtherEncoding(number))
    };
    bytes.split_inclusive(|byte| *byte == b'\n').zip(1..).map(convert).collect()
}

/// Two bytes are often UTF-8 by chance, as `ß…` is in Windows-1252, but then seldom a letter that people write.
fn looks_like_utf8(line: &[u8], encoding: &'static Encoding) -> bool {
    let is_usual = |letter: char| {
        letter.is_ascii()
            || letter.len_utf8() > 2
            || encoding.is_single_byte() && matches!(letter, '\u{a0}'..='ſ' | 'Α'..='ω' | 'Ѐ'..='џ')
    };
    let as_utf8 = |bytes| str::from_utf8(bytes).ok().filter(|text| !text.is_ascii());
    let mut pieces = line.chunk_by(|a, b| a.is_ascii() == b.is_ascii()).filter_map(as_utf8);
    encoding != UTF_8
        && (as_utf8(line).is_some_and(|text| text.chars().all(is_usual))
            || encoding.is_single_byte() && pieces.any(|text| !encoding.encode(text).2))
}
