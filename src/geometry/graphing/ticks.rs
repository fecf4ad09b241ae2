//! Round numbers along an axis, and how they are written.

use std::f64::consts::PI;

/// The distance from one tick to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub size: f64,
    /// The power of ten of the last digit that its multiples need.
    last_digit: i32,
}

fn exponent(value: f64) -> i32 {
    (libm::log10(value.abs()) + 1e-13).floor() as i32
}

/// Dividing by a power of ten is exact where multiplying by its inverse is not.
fn shifted(value: f64, places: i32) -> f64 {
    let power = libm::pow(10.0, f64::from(places.abs()));
    if places < 0 { value / power } else { value * power }
}

fn is_whole(value: f64) -> bool {
    (value - value.round()).abs() <= 1e-9
}

impl Step {
    /// The smallest of 1, 2 or 5 times a power of ten that is not under `least`.
    pub fn round(least: f64) -> Step {
        let power = exponent(least.clamp(1e-305, 1e305));
        let step = |(digit, last_digit): (f64, i32)| Step { size: shifted(digit, last_digit), last_digit };
        let steps = [(1.0, power), (2.0, power), (5.0, power)].map(step);
        steps.into_iter().find(|step| step.size >= least * (1.0 - 1e-12)).unwrap_or(step((1.0, power + 1)))
    }

    /// The next round one up.
    pub fn wider(self) -> Step {
        Step::round(1.5 * self.size)
    }

    /// Any size. If its digits do not end within six, its multiples are written to three.
    pub fn of(size: f64) -> Step {
        let first = exponent(size.clamp(1e-295, 1e295));
        let last = (first - 5..=first).rev().find(|last| is_whole(shifted(size, -last)));
        Step { size, last_digit: last.unwrap_or(first - 2) }
    }

    /// Whether its digits end, as those of a third do not.
    pub fn is_decimal(self) -> bool {
        is_whole(shifted(self.size, -self.last_digit))
    }

    /// From `low` to `high`, and at both if they are multiples but for rounding.
    pub fn multiples(self, low: f64, high: f64) -> impl Iterator<Item = f64> {
        let slack = |steps: f64| 1e-9 + steps.abs() * 4e-16;
        let (from, to) = (low / self.size, high / self.size);
        let (first, last) = ((from - slack(from)).ceil(), (to + slack(to)).floor());
        let digits = shifted(self.size, -self.last_digit);
        let (factor, places) =
            if self.is_decimal() { (digits.round(), self.last_digit) } else { (self.size, 0) };
        let power = shifted(1.0, places.abs());
        (0..(last - first + 1.0) as u32).map(move |index| {
            let multiple = (first + f64::from(index)) * factor;
            if places < 0 { multiple / power } else { multiple * power }
        })
    }

    /// A multiple, on an axis whose values reach `reach`. Very large and very small ones are written as `2.5e-7`.
    pub fn label(self, value: f64, reach: f64) -> String {
        match value {
            0.0 => "0".to_owned(),
            _ if (1e-4..1e7).contains(&reach) => format!("{value:.*}", (-self.last_digit).max(0) as usize),
            // All its digits are needed, so a power of ten would only add to them.
            _ if reach >= 1.0 && self.last_digit < 4 => {
                format!("{value:.*}", (-self.last_digit).max(0) as usize)
            }
            _ => format!("{value:.*e}", (exponent(value) - self.last_digit).max(0) as usize),
        }
    }
}

/// A number on its own, with just the digits that it needs.
pub(crate) fn label(value: f64) -> String {
    Step::of(value.abs()).label(value, value.abs())
}

/// A label as a book would print it: `-2e-7` as −2×10⁻⁷.
pub(crate) fn printed(label: &str) -> String {
    let (digits, power) = label.split_once('e').unwrap_or((label, ""));
    let raised = |sign: char| match sign.to_digit(10) {
        Some(digit) => ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'][digit as usize],
        None => '⁻',
    };
    let times = if power.is_empty() { "" } else { "×10" };
    format!("{}{times}{}", digits.replace('-', "−"), power.chars().map(raised).collect::<String>())
}

/// A value as a simple fraction of π, such as −3π/2, if it is one.
pub(crate) fn in_pi(value: f64) -> Option<String> {
    fraction(value / PI, "π")
}

/// A value as a simple fraction, such as −2/3, with a sign for its unit, if it is one.
pub(crate) fn fraction(value: f64, unit: &str) -> Option<String> {
    let size = value.abs();
    let below = (1..=24).map(f64::from).find(|below| size < 1e4 && is_whole(size * below))?;
    let above = match (size * below).round() {
        0.0 => return (value == 0.0).then(|| "0".to_owned()),
        1.0 if !unit.is_empty() => String::new(),
        above => above.to_string(),
    };
    let sign = if value < 0.0 { "−" } else { "" };
    Some(if below == 1.0 { format!("{sign}{above}{unit}") } else { format!("{sign}{above}{unit}/{below}") })
}
