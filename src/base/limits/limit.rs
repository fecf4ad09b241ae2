//! One limit: its value, and how that is read, shown and changed.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Far beyond any machine, yet small enough to be multiplied a little.
const UNBOUNDED: usize = usize::MAX >> 8;
const BYTE_UNITS: [(char, u32); 3] = [('G', 30), ('M', 20), ('K', 10)];

/// It displays as its value, in the spelling that `--limit` takes.
#[derive(Debug)]
pub(crate) struct Limit {
    pub name: &'static str,
    pub about: &'static str,
    is_bytes: bool,
    least: usize,
    most: usize,
    value: AtomicUsize,
}

impl Limit {
    pub(super) const fn count(name: &'static str, default: usize) -> Limit {
        let value = AtomicUsize::new(default);
        Limit { name, about: "", is_bytes: false, least: 1, most: UNBOUNDED, value }
    }

    pub(super) const fn bytes(name: &'static str, default: usize) -> Limit {
        Limit { is_bytes: true, ..Limit::count(name, default) }
    }

    pub(super) const fn at_least(self, least: usize) -> Limit {
        Limit { least, ..self }
    }

    /// For a limit beyond which an index or the native stack would overflow.
    pub(super) const fn at_most(self, most: usize) -> Limit {
        Limit { most, ..self }
    }

    pub(super) const fn about(self, about: &'static str) -> Limit {
        Limit { about, ..self }
    }

    #[inline(always)]
    pub fn get(&self) -> usize {
        self.value.load(Ordering::Relaxed)
    }

    /// `value` comes from [`Limit::parse`].
    pub fn set(&self, value: usize) {
        self.value.store(value, Ordering::Relaxed);
    }

    /// The hint for an error: what to change in the script, or else how to raise the limit.
    pub fn or_raise(&self, fix: &str) -> String {
        if self.ceiling() == Some(self.get()) {
            return fix.to_owned();
        }
        let value = if self.is_bytes { "SIZE" } else { "N" };
        format!("{fix}, or raise the limit with `--limit {}={value}`", self.name)
    }

    pub(super) fn ceiling(&self) -> Option<usize> {
        (self.most < UNBOUNDED).then_some(self.most)
    }

    /// A value for it, as a user writes one. The error says how to.
    pub fn parse(&self, text: &str) -> Result<usize, String> {
        let value = if self.is_bytes { parse_bytes(text)? } else { parse_count(text)? };
        let refusal = |side: &str, bound| Err(format!("`{}` {side} {}", self.name, self.spell(bound)));
        match self.ceiling() {
            _ if value < self.least => refusal("must be at least", self.least),
            Some(most) if value > most => refusal("can be at most", most),
            _ => Ok(value.min(UNBOUNDED)),
        }
    }

    pub(super) fn spell(&self, value: usize) -> String {
        match BYTE_UNITS.iter().find(|(_, shift)| value.trailing_zeros() >= *shift) {
            _ if !self.is_bytes => value.to_string(),
            Some((unit, shift)) => format!("{}{unit}", value >> shift),
            None => format!("{value}B"),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spell(self.get()))
    }
}

fn parse_count(text: &str) -> Result<usize, String> {
    let number = text.trim().replace('_', "").parse::<f64>().ok();
    let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
    whole.map(|number| number as usize).ok_or("write a whole number, such as 5000 or 1e9".into())
}

/// A unit is required, since nobody means so few bytes as a bare number would be.
fn parse_bytes(text: &str) -> Result<usize, String> {
    let upper = text.trim().to_ascii_uppercase();
    let short = upper.strip_suffix("IB").or(upper.strip_suffix('B')).unwrap_or(&upper);
    let with_unit = |(digits, shift): (Option<&str>, u32)| {
        let amount: f64 = digits?.trim_end().parse().ok()?;
        (amount >= 0.0).then(|| (amount * f64::from(1_u32 << shift)) as usize)
    };
    let spellings = BYTE_UNITS.iter().map(|&(unit, shift)| (short.strip_suffix(unit), shift));
    (spellings.chain([(upper.strip_suffix('B'), 0)]).find_map(with_unit))
        .ok_or("write a size such as 200M or 4G".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them() {
        let (count, bytes) = (Limit::count("a", 1).at_most(1_000_000_000), Limit::bytes("b", 1));
        for text in ["1e9", "1_000_000_000", " 1000000000"] {
            assert_eq!(count.parse(text), Ok(1_000_000_000));
        }
        for text in ["1.5G", "1536m", "1.5 GiB", "1572864KB", "1610612736B"] {
            assert_eq!(bytes.parse(text), Ok(3 << 29));
        }
        for text in ["", "0", "-1", "1.5", "nan", "inf", "2G", "1000000001"] {
            assert!(count.parse(text).is_err(), "{text}");
        }
        for text in ["", "4", "G", "-1G", "nanG", "0K"] {
            assert!(bytes.parse(text).is_err(), "{text}");
        }
        assert_eq!([3 << 29, 1 << 30, 100].map(|value| bytes.spell(value)), ["1536M", "1G", "100B"]);
    }
}
