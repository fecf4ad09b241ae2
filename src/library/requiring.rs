//! Errors for arguments that are out of range. Each points at the argument `name`.

use std::fmt::Display;

use crate::exec::{Fault, Outcome};

/// `rule` goes after "must".
pub(super) fn require(holds: bool, name: &'static str, rule: impl Display) -> Outcome<()> {
    if holds { Ok(()) } else { Err(Fault::new(format!("`{name}` must {rule}")).arg(name)) }
}

pub(super) fn finite(is_finite: bool, name: &'static str) -> Outcome<()> {
    let fault =
        || Fault::new(format!("`{name}` is not finite")).arg(name).hint("look for a division by zero");
    if is_finite { Ok(()) } else { Err(fault()) }
}

pub(super) fn not_negative(value: f64, name: &'static str) -> Outcome<f64> {
    finite(value.is_finite(), name)?;
    require(value >= 0.0, name, "be 0 or more").map(|()| value)
}

pub(super) fn positive(value: f64, name: &'static str) -> Outcome<f64> {
    finite(value.is_finite(), name)?;
    require(value > 0.0, name, "be more than 0").map(|()| value)
}
