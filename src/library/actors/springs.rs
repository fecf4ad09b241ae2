//! The steps that values with a memory take.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use glam::{DQuat, DVec3};

use crate::exec::{Fault, Native, Outcome};
use crate::geometry::rotation::axis_angle;
use crate::ir::value::{Typed, Value, shift};

/// One step of a damped spring, solved exactly: the four numbers that take an offset from rest and a velocity to
/// the next offset (the first two) and the next velocity (the last two).
pub(crate) static SPRING: LazyLock<Native> = LazyLock::new(|| Native {
    params: vec!["frequency", "damping"],
    wants_finite: true,
    ..Native::new(spring)
});

/// A rotation, turned further by an axis times an angle.
pub(crate) static TURNED: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|rotation: DQuat, by: DVec3| (axis_angle(by, by.length()) * rotation).normalize())
});

/// A value, moved by a share of the way from one other to a third.
pub(crate) static SHIFT: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|Typed { ty, value }: Typed, from: Typed, to: Typed, share: f64| {
        let mut shifted = Value::default();
        let outcome = shift(&ty, value.view(), [from.value.view(), to.value.view()], share, &mut shifted);
        outcome.map(|()| shifted).map_err(Fault::new)
    })
});

fn spring(frequency: f64, damping: f64, dt: f64) -> Outcome<Value> {
    for (name, amount) in [("frequency", frequency), ("damping", damping)] {
        if amount < 0.0 {
            return Err(Fault::new(format!("`{name}` cannot be negative")).arg(name));
        }
    }
    let natural = TAU * frequency;
    let (decay, ringing) = (natural * damping, natural * (1.0 - damping * damping).abs().sqrt());
    // The two solutions, each with its decay: like cos(ringing t), and like sin(ringing t) / ringing.
    let (even, odd) = if ringing * dt < 1e-6 {
        (libm::exp(-decay * dt), libm::exp(-decay * dt) * dt)
    } else if damping < 1.0 {
        let (sin, cos) = libm::sincos(ringing * dt);
        (libm::exp(-decay * dt) * cos, libm::exp(-decay * dt) * sin / ringing)
    } else {
        let (slow, fast) =
            (libm::exp(-natural * natural / (decay + ringing) * dt), libm::exp(-(decay + ringing) * dt));
        ((slow + fast) / 2.0, (slow - fast) / (2.0 * ringing))
    };
    Ok(Value::of_numbers(&[even + decay * odd, odd, -natural * natural * odd, even - decay * odd]))
}
