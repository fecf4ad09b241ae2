//! From bytes to text: by the byte-order mark, or else as UTF-8. Nothing is guessed.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, UTF_8};

use crate::base::{Diagnostic, Span};

/// In the text of a script or a recording, this stands for a byte that did not decode. A NUL of the file's own
/// counts as one, since it comes from UTF-16 with no mark, or from what is not text. Unlike U+FFFD, nobody types it.
pub(crate) const UNDECODED: char = '\0';

/// In the text of a data file, such a byte is this plus its value, so that names that differ stay different. These
/// are the last of the characters for private use.
const FIRST_STAND_IN: u32 = 0x10_ff00;

/// The text of a script or a recording. Its lines end in `\n`.
pub(crate) fn script_text(bytes: &[u8]) -> String {
    with_plain_line_ends(decode(bytes, |_| UNDECODED)).into_owned()
}

/// The text of a data file. Its lines end in `\n`.
pub(crate) fn data_text(bytes: &[u8]) -> Cow<'_, str> {
    let stand_in = |byte| char::from_u32(FIRST_STAND_IN + u32::from(byte)).unwrap_or(UNDECODED);
    with_plain_line_ends(decode(bytes, stand_in))
}

pub(super) fn decode(bytes: &[u8], stand_in: fn(u8) -> char) -> Cow<'_, str> {
    if let (text, _, false) = UTF_8.decode(bytes) {
        return text;
    }
    // The same again, stopping at each fault to mark it.
    let (mut decoder, mut text, mut at) = (UTF_8.new_decoder(), String::new(), 0);
    let mut buffer = " ".repeat(256);
    loop {
        let (result, read, written) =
            decoder.decode_to_str_without_replacement(&bytes[at..], &mut buffer, true);
        text += &buffer[..written];
        at += read;
        match result {
            DecoderResult::InputEmpty => return text.into(),
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(length, read_past) => {
                let end = at - usize::from(read_past);
                text.extend(bytes[end - usize::from(length)..end].iter().copied().map(stand_in));
            }
        }
    }
}

pub(crate) fn with_plain_line_ends(text: Cow<str>) -> Cow<str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

fn byte_behind(letter: char) -> Option<u32> {
    u32::from(letter).checked_sub(FIRST_STAND_IN)
}

/// Whether a piece of a data file's text holds no byte that failed to decode.
pub(crate) fn is_decoded(text: &str) -> bool {
    text.chars().all(|letter| byte_behind(letter).is_none())
}

/// A piece of a data file's text, with each byte that did not decode written as `\xE9`.
pub(crate) fn spelled(text: &str) -> String {
    let spell = |letter: char| byte_behind(letter).map_or(letter.into(), |byte| format!("\\x{byte:02X}"));
    text.chars().map(spell).collect()
}

/// The error for an [`UNDECODED`] at `place`.
pub(crate) fn not_utf8(place: Span) -> Diagnostic {
    Diagnostic::error("this text is not UTF-8").at(place).hint(
        "save the file as UTF-8, or run `anim fmt --from windows-1252 FILE`, naming the encoding that it is in; \
         others are `windows-1251`, `shift_jis`, `gbk` and `utf-16le`",
    )
}
