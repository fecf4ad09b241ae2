//! A number that changes without moving: its digits are equally wide, and its last one keeps its place.

use kurbo::{Affine, Rect};

use super::fonts::FontList;
use super::text::lettering;
use crate::library::prelude::*;
use crate::typeset::text::{Align, TextStyle};
use crate::vector::Shape;

/// On each side of the point.
const MOST_DIGITS: f64 = 20.0;
/// How far a comma may hang below the baseline, in ems.
const OVERHANG: f64 = 0.15;

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "counter(value, decimals = 0, size, digits = 1, before = \"\", after = \"\", signed = false, separator = \"\", \
             align = center, bold = false, font)",
            "Draws a number whose point and digits keep their places as it changes. It has room for `digits` before the \
             point, and grows to the left beyond that. `signed` keeps room for a sign, and shows `+` too. `separator` goes \
             between thousands.",
            "counter(100 * time, decimals: 1, digits: 3, before: \"v = \", after: \" m/s\")",
        )
        .mark(counter);
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn counter(
    context: &mut CallContext,
    value: f64,
    decimals: f64,
    size: Option<f64>,
    digits: f64,
    before: Arc<str>,
    after: Arc<str>,
    is_signed: bool,
    separator: Arc<str>,
    align: Word<Align>,
    bold: bool,
    font: Option<FontList>,
) -> Outcome<()> {
    for (count, least, name) in [(decimals, 0.0, "decimals"), (digits, 1.0, "digits")] {
        let holds = count.fract() == 0.0 && (least..=MOST_DIGITS).contains(&count);
        require(holds, name, format_args!("be a whole number from {least} to {MOST_DIGITS}"))?;
    }
    require(separator.chars().count() <= 1, "separator", "be one character, such as \",\"")?;
    let (decimals, font) = (decimals as usize, FontList::font(font)?);
    let style = TextStyle { align: Align::Right, bold, font, tabular: true, ..TextStyle::default() };
    let mut set = |string: &str| lettering(context, string, style.clone());
    // Each has its right end at 0.
    let number = set(&(written(value, decimals, is_signed, &separator) + &after))?;
    let before = set(&before)?;
    let zeros = "0".repeat(digits as usize) + &format!("{:.decimals$}", 0.0)[1..];
    let mut room =
        |sign: &str| set(&format!("{sign}{}{after}", grouped(&zeros, &separator))).map(|it| it.width);
    let room = if is_signed { room("+")?.max(room("\u{2212}")?) } else { room("")? };
    let right = align.0.left(before.width + room) + before.width + room;
    let moved = |shape: &Shape, x: f64| shape.clone().transformed(Affine::translate((x, 0.0)));
    let mut shape = moved(&before.shape, right - room.max(number.width));
    shape.append(moved(&number.shape, right), None);
    let half = OVERHANG - shape.baseline.unwrap_or(0.0);
    shape.kept = Some(Rect::new(right - room - before.width, -half, right, half));
    context.canvas().lettering(Arc::new(shape), size);
    Ok(())
}

/// What rounds to zero has no sign.
fn written(value: f64, decimals: usize, is_signed: bool, separator: &str) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let sign = match () {
        _ if !digits.contains(|it| matches!(it, '1'..='9')) => "",
        _ if value < 0.0 => "\u{2212}",
        _ if is_signed => "+",
        _ => "",
    };
    sign.to_owned() + &grouped(&digits, separator)
}

/// Where points part the thousands, a comma comes before the decimals.
fn grouped(digits: &str, separator: &str) -> String {
    let (whole, decimals) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(separator) + &decimals.replace('.', if separator == "." { "," } else { "." })
}
