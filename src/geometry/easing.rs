//! Easings: ways of getting from 0 to 1.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::roots::solve_rising;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Easing {
    /// Stays at 0 until the very end.
    Hold,
    In(Shape),
    Out(Shape),
    InOut(Shape),
    /// CSS's: x1, y1, x2, y2.
    CubicBezier(f64, f64, f64, f64),
    Steps(f64),
}

/// Robert Penner's families, with his constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Quadratic,
    Sine,
    Cubic,
    Quart,
    Quint,
    Expo,
    Circ,
    Back,
    Elastic,
    Bounce,
}

macro_rules! named_easings {
    ($($suffix:literal $shape:ident),*) => {
        &[("hold", Easing::Hold), $(
            (concat!("ease_in", $suffix), Easing::In(Shape::$shape)),
            (concat!("ease_out", $suffix), Easing::Out(Shape::$shape)),
            (concat!("ease_in_out", $suffix), Easing::InOut(Shape::$shape)),
        )*]
    };
}

const NAMED: &[(&str, Easing)] = named_easings!(
    "" Quadratic, "_sine" Sine, "_cubic" Cubic, "_quart" Quart, "_quint" Quint, "_expo" Expo, "_circ" Circ,
    "_back" Back, "_elastic" Elastic, "_bounce" Bounce
);

impl Easing {
    pub fn named(name: &str) -> Option<Easing> {
        NAMED.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMED.iter().map(|entry| entry.0)
    }

    /// An error has the index of the argument at fault.
    pub fn cubic_bezier(x1: f64, y1: f64, x2: f64, y2: f64) -> Result<Easing, (usize, String)> {
        for (index, (name, value)) in [("x1", x1), ("y1", y1), ("x2", x2), ("y2", y2)].into_iter().enumerate()
        {
            if index % 2 == 0 && !(0.0..=1.0).contains(&value) {
                return Err((index, format!("`{name}` is a time, so it must be from 0 to 1, not {value}")));
            }
            if !value.is_finite() {
                return Err((index, format!("`{name}` must be a finite number, not {value}")));
            }
        }
        Ok(Easing::CubicBezier(x1, y1, x2, y2))
    }

    /// An error has the index of the argument at fault.
    pub fn steps(n: f64) -> Result<Easing, (usize, String)> {
        if n >= 1.0 && n.fract() == 0.0 {
            Ok(Easing::Steps(n))
        } else {
            Err((0, format!("the number of steps must be a whole number, 1 or more, not {n}")))
        }
    }

    /// Exactly 0 up to t = 0, and exactly 1 from t = 1.
    pub fn apply(self, t: f64) -> f64 {
        if !(t > 0.0 && t < 1.0) {
            return t.clamp(0.0, 1.0);
        }
        match self {
            Easing::Hold => 0.0,
            Easing::In(shape) => shape.ease_in(t),
            Easing::Out(shape) => 1.0 - shape.ease_in(1.0 - t),
            Easing::InOut(shape) if t < 0.5 => shape.first_half(2.0 * t) / 2.0,
            Easing::InOut(shape) => 1.0 - shape.first_half(2.0 - 2.0 * t) / 2.0,
            Easing::CubicBezier(x1, y1, x2, y2) => {
                unit_bezier(y1, y2, solve_rising(|u| unit_bezier(x1, x2, u), t, t)).0
            }
            // The nudge keeps rounding (0.29 * 100 < 29) from making a step one frame late.
            Easing::Steps(n) => (t * n + 1e-9).floor() / n,
        }
    }
}

/// Makes `back` overshoot by a tenth.
const PULL_BACK: f64 = 1.70158;

impl Shape {
    fn ease_in(self, t: f64) -> f64 {
        match self {
            Shape::Quadratic => t * t,
            Shape::Sine => 1.0 - libm::cos(t * FRAC_PI_2),
            Shape::Cubic => t * t * t,
            Shape::Quart => (t * t) * (t * t),
            Shape::Quint => (t * t) * (t * t) * t,
            Shape::Expo => libm::exp2(10.0 * (t - 1.0)),
            Shape::Circ => 1.0 - (1.0 - t * t).sqrt(),
            Shape::Back => back(t, PULL_BACK),
            Shape::Elastic => elastic(t, 0.3),
            Shape::Bounce => bounce_height(1.0 - t),
        }
    }

    /// An in-out easing is two half-size copies, so two families are stretched to look the same as they do alone.
    fn first_half(self, t: f64) -> f64 {
        match self {
            Shape::Back => back(t, PULL_BACK * 1.525),
            Shape::Elastic => elastic(t, 0.45),
            _ => self.ease_in(t),
        }
    }
}

fn back(t: f64, pull: f64) -> f64 {
    t * t * (t + pull * (t - 1.0))
}

fn elastic(t: f64, period: f64) -> f64 {
    Shape::Expo.ease_in(t) * libm::cos(TAU * (t - 1.0) / period)
}

/// The height of a ball, dropped from 1, that keeps half its speed at each bounce and lands a fourth time at
/// t = 1.
fn bounce_height(t: f64) -> f64 {
    // In units of the first fall.
    let time = 2.75 * t;
    let (peak_time, half_flight) = match time {
        ..1.0 => (0.0, 1.0),
        ..2.0 => (1.5, 0.5),
        ..2.5 => (2.25, 0.25),
        _ => (2.625, 0.125),
    };
    half_flight * half_flight - (time - peak_time) * (time - peak_time)
}

/// The value and slope of the cubic Bézier with control values 0, `a`, `b` and 1.
fn unit_bezier(a: f64, b: f64, u: f64) -> (f64, f64) {
    let v = 1.0 - u;
    let value = 3.0 * u * v * (v * a + u * b) + u * u * u;
    (value, 3.0 * (v * v * a + 2.0 * u * v * (b - a) + u * u * (1.0 - b)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::testing::fractions;

    #[test]
    fn named_easings_run_from_0_to_1_without_a_jump() {
        assert_eq!(Easing::names().count(), 31);
        for name in Easing::names().filter(|&name| name != "hold") {
            let ease = |t| Easing::named(name).unwrap().apply(t);
            assert_eq!([ease(-1.0), ease(0.0), ease(1.0), ease(2.0)], [0.0, 0.0, 1.0, 1.0], "{name}");
            for t in fractions(2000).take(2000) {
                assert!((ease(t + 0.0005) - ease(t)).abs() < 0.04, "{name} jumps at {t}");
            }
        }
    }

    #[test]
    fn a_bezier_with_a_vertical_tangent_is_solved() {
        let easing = Easing::cubic_bezier(1.0, 0.0, 0.0, 1.0).unwrap();
        for u in fractions(100) {
            let (x, y) = (3.0 * u * (1.0 - u) * (1.0 - u) + u * u * u, u * u * (3.0 - 2.0 * u));
            assert!((easing.apply(x) - y).abs() < 1e-9, "at {u}");
        }
    }

    #[test]
    fn steps_change_on_time() {
        let easing = Easing::steps(100.0).unwrap();
        for t in fractions(100).take(100) {
            assert_eq!((easing.apply(t), easing.apply(t + 0.009)), (t, t));
        }
    }

    #[test]
    fn errors_name_the_argument() {
        assert_eq!(Easing::cubic_bezier(0.0, 5.0, 1.5, 1.0).unwrap_err().0, 2);
        assert_eq!(Easing::cubic_bezier(0.0, f64::NAN, 1.0, 1.0).unwrap_err().0, 1);
        assert!([0.0, 2.5, f64::INFINITY, f64::NAN].into_iter().all(|n| Easing::steps(n).is_err()));
    }
}
