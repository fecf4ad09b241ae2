//! The values of numbers, colours and the characters of strings.

use std::ops::Range;

use super::ast::Suffix;
use super::raw;

/// Splits a number into its digits and its unit.
pub(super) fn split_unit(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let mut end = 0;
    while let Some(byte) = bytes.get(end) {
        end += match (byte, &bytes[end + 1..]) {
            (b'0'..=b'9' | b'.' | b'_', _) | (b'e' | b'E', [b'0'..=b'9', ..]) => 1,
            (b'e' | b'E', [b'+' | b'-', b'0'..=b'9', ..]) => 2,
            _ => break,
        };
    }
    text.split_at(end)
}

/// The value in radians or seconds, if the unit is known and the number is finite.
pub(super) fn number(text: &str) -> Option<(f64, Suffix)> {
    let (digits, unit) = split_unit(text);
    let value: f64 =
        if digits.contains('_') { digits.replace('_', "").parse() } else { digits.parse() }.ok()?;
    match unit {
        _ if !value.is_finite() => None,
        "" => Some((value, Suffix::None)),
        "deg" => Some((value.to_radians(), Suffix::Degrees)),
        "s" => Some((value, Suffix::Seconds)),
        "ms" => Some((value / 1000.0, Suffix::Seconds)),
        _ => None,
    }
}

/// Red, green, blue and alpha of `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`.
pub(super) fn color(text: &str) -> Option<[f64; 4]> {
    let digits =
        text.strip_prefix('#')?.chars().map(|digit| digit.to_digit(16)).collect::<Option<Vec<_>>>()?;
    let width = match digits.len() {
        3 | 4 => 1,
        6 | 8 => 2,
        _ => return None,
    };
    let mut channels = [1.0; 4];
    for (channel, digits) in channels.iter_mut().zip(digits.chunks(width)) {
        *channel = f64::from(digits[0] * 16 + digits[width - 1]) / 255.0;
    }
    Some(channels)
}

/// What a backslash followed by `character` stands for.
pub(super) fn escape(character: char) -> Option<char> {
    match character {
        'n' => Some('\n'),
        '"' | '\\' | '{' | '}' => Some(character),
        _ => None,
    }
}

/// The character that `text` starts by naming, as `u{301}` does after a backslash, and the rest of `text`.
pub(super) fn code_point(text: &str) -> Option<(char, &str)> {
    let digits = text.strip_prefix("u{")?;
    let length = digits.bytes().take_while(u8::is_ascii_hexdigit).count();
    let rest = digits[length..].strip_prefix('}').filter(|_| (2..=6).contains(&length))?;
    Some((char::from_u32(u32::from_str_radix(&digits[..length], 16).ok()?).filter(|it| *it != '\0')?, rest))
}

pub(super) fn characters(text: &str) -> String {
    let mut resolved = String::with_capacity(text.len());
    let mut rest = text.chars();
    while let Some(character) = rest.next() {
        if character != '\\' {
            resolved.push(character);
        } else if let Some((named, after)) = code_point(rest.as_str()) {
            resolved.push(named);
            rest = after.chars();
        } else {
            resolved.extend(rest.next().and_then(escape));
        }
    }
    resolved
}

/// Where some bytes of a string's `value` are in the string as it is `written`. `None` if that is not how it was written.
pub(crate) fn place_in_string(written: &str, value: &str, bytes: Range<usize>) -> Option<Range<usize>> {
    let fence = if written.starts_with('"') { 1 } else { raw::fence(written) };
    let contents = written.get(fence..written.len().checked_sub(fence)?)?;
    // Where each byte of the value starts, and where the last ends.
    let mut starts = Vec::new();
    if written.starts_with('"') && characters(contents) == value {
        let mut at = 0;
        while at <= contents.len() {
            starts.push(at);
            at += if contents.as_bytes().get(at) == Some(&b'\\') { 2 } else { 1 };
        }
    } else if written.starts_with('`') && raw::value(contents) == value {
        starts.extend(raw::lines(contents).into_iter().flat_map(|line| line.start..=line.end));
    }
    Some(fence + starts.get(bytes.start)?..fence + starts.get(bytes.end)?)
}
