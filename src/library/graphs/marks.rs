//! The marks along one axis: where its ticks are, and what each says.
//!
//! A step depends on the length of the range and of its longest number, and not on where the ticks fall. So a zoom
//! changes it only now and then.

use super::labels::CAPITALS;
use crate::geometry::graphing::Scale;
use crate::geometry::graphing::ticks::{self, Step, in_pi, printed};
use crate::library::prelude::*;

pub(super) const TICKS: [&str; 3] = ["x_ticks", "y_ticks", "z_ticks"];
const NAMES: [&str; 3] = ["x_names", "y_names", "z_names"];
/// Along one axis.
const MOST_TICKS: f64 = 1000.0;
const MOST_LABELS: f64 = 100.0;
/// In ems: about the width of a digit, and the least room for a tick with no label.
const DIGIT: f64 = 0.62;
const CLOSEST: f64 = 0.3;

pub(super) struct Mark {
    pub place: f64,
    pub label: Option<String>,
    pub is_minor: bool,
}

/// What the script has said of an axis's ticks.
#[derive(Default)]
pub(super) struct Wishes {
    pub ticks: Option<Typed>,
    pub names: Option<Vec<Arc<str>>>,
}

/// How labels lie along an axis.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub em: f64,
    /// They are side by side, and not one above the other.
    pub is_in_a_row: bool,
    /// In ems, from one round number to the next.
    pub least: f64,
}

impl Room {
    /// From the middle of a label to that of the next, if they are not to collide.
    fn needed(self, label: &str) -> f64 {
        self.em * if self.is_in_a_row { DIGIT * label.chars().count() as f64 + 0.8 } else { CAPITALS + 0.5 }
    }
}

fn reach(scale: &Scale) -> f64 {
    scale.start.abs().max(scale.end.abs())
}

fn written(step: Step, value: f64, scale: &Scale) -> String {
    printed(&step.label(value, reach(scale)))
}

/// The finest round step for which there is room.
pub(super) fn round_step(scale: &Scale, room: Room) -> Step {
    let span = scale.high() - scale.low();
    let unit = scale.length / span;
    let needed = |step: Step| {
        let ends = [scale.low(), scale.high()].map(|end| (end / step.size).trunc() * step.size);
        ends.map(|end| room.needed(&written(step, end, scale))).into_iter().fold(0.0, f64::max)
    };
    // A short axis is crowded before it is left with a single number.
    let roomy = (room.least * room.em / unit).min(0.2 * span);
    let mut step = Step::round(roomy.max(span / MOST_LABELS));
    while step.size < span
        && step.size * unit < needed(step) + if step.size < 0.2 * span { 0.3 * room.em } else { 0.0 }
    {
        step = step.wider();
    }
    step
}

/// In rising order of value. `usual` is the step if the script has chosen none.
pub(super) fn marks(
    scale: &Scale,
    axis: usize,
    names: &[Arc<str>],
    wishes: &Wishes,
    room: Room,
    usual: Step,
) -> Outcome<Vec<Mark>> {
    if wishes.names.as_ref().is_some_and(Vec::is_empty) {
        let named =
            marks(scale, axis, names, &Wishes { ticks: wishes.ticks.clone(), names: None }, room, usual)?;
        return Ok(named.into_iter().map(|mark| Mark { label: None, ..mark }).collect());
    }
    let mark = |value: f64, label: &str| Mark {
        place: scale.place(value),
        label: Some(label.to_owned()),
        is_minor: false,
    };
    let ticks = wishes.ticks.as_ref();
    if let Some(values) = ticks.filter(|ticks| ticks.ty.item().is_some()) {
        let values = Vec::<f64>::take(&mut values.value.view());
        require(
            values.len() as f64 <= MOST_TICKS,
            TICKS[axis],
            format_args!("have at most {MOST_TICKS} numbers"),
        )?;
        let labels: Vec<String> = match &wishes.names {
            Some(names) => names.iter().map(|name| name.to_string()).collect(),
            None if let Some(fractions) = values.iter().map(|value| in_pi(*value)).collect() => fractions,
            None => values.iter().map(|value| printed(&ticks::label(*value))).collect(),
        };
        require(
            labels.len() == values.len(),
            NAMES[axis],
            format_args!("have a name for each of the {} ticks", values.len()),
        )?;
        let shown = values.into_iter().zip(labels).filter(|(value, _)| scale.holds(*value));
        return Ok(shown.map(|(value, label)| mark(value, &label)).collect());
    }
    if wishes.names.is_some() {
        return Err(Fault::new(format!("`{}` needs a list of `{}` to name", NAMES[axis], TICKS[axis]))
            .arg(NAMES[axis])
            .hint(format!("write `{}: [1, 2], {}: [\"a\", \"b\"]`", TICKS[axis], NAMES[axis])));
    }
    let chosen = ticks.map(|step| positive(step.value.nums[0], TICKS[axis])).transpose()?;
    if !names.is_empty() {
        let stride = (names.len() as f64 / MOST_TICKS).max(chosen.unwrap_or(1.0)).ceil() as usize;
        return Ok(names
            .iter()
            .enumerate()
            .step_by(stride)
            .map(|(index, name)| mark(index as f64, name))
            .collect());
    }
    match chosen {
        Some(factor) if scale.is_log => {
            require(
                factor > 1.0,
                TICKS[axis],
                "be more than 1 on a log axis, where each tick is that many times the last",
            )?;
            Ok(powers(scale, factor, room))
        }
        None if scale.is_log && scale.high() >= 9.999 * scale.low() => Ok(decades(scale, room)),
        Some(step) => Ok(stepped(scale, step, room)),
        None => Ok(usual
            .multiples(scale.low(), scale.high())
            .map(|it| mark(it, &written(usual, it, scale)))
            .collect()),
    }
}

/// A chosen step. Where it is crowded, only every so many of its ticks are labelled, or even drawn.
fn stepped(scale: &Scale, size: f64, room: Room) -> Vec<Mark> {
    let (span, is_in_pi) = (scale.high() - scale.low(), in_pi(size).is_some());
    let unit = scale.length / span;
    let stride = |size: f64, least: f64| {
        let times = (least / (size * unit)).clamp(1.0, 1e300);
        // To round numbers, if the step leads to them.
        let to_round = Step::round(times * size).size / size;
        match times {
            _ if is_in_pi => libm::exp2(libm::log2(times).ceil()),
            1.0 => 1.0,
            _ if (to_round - to_round.round()).abs() < 1e-9 => to_round.round(),
            _ => Step::round(times).size,
        }
    };
    let step = Step::of(size * stride(size, (CLOSEST * room.em).max(scale.length / MOST_TICKS)));
    let values: Vec<f64> = step.multiples(scale.low(), scale.high()).take(MOST_TICKS as usize + 1).collect();
    let label = |step: Step, value: f64| {
        let exact =
            if is_in_pi { in_pi(value) } else { ticks::fraction(value, "").filter(|_| !step.is_decimal()) };
        exact.unwrap_or_else(|| written(step, value, scale))
    };
    let ends = values.iter().take(2).chain(values.iter().rev().take(2));
    let needed =
        ends.map(|value| room.needed(&label(step, *value))).fold(scale.length / MOST_LABELS, f64::max);
    let every = stride(step.size, needed);
    let mark = |value: &f64| {
        let is_minor = (value / step.size).round() % every != 0.0;
        Mark {
            place: scale.place(*value),
            label: (!is_minor).then(|| label(Step::of(step.size * every), *value)),
            is_minor,
        }
    };
    values.iter().map(mark).collect()
}

fn powers(scale: &Scale, base: f64, room: Room) -> Vec<Mark> {
    let (factor, widest) = (libm::log10(base), printed(&ticks::label(scale.high().round())));
    let needed = room.needed(&widest).max(scale.length / MOST_LABELS);
    let step = Step::round((needed / (factor * scale.unit.abs())).max(1.0));
    let [low, high] = [scale.low(), scale.high()].map(|end| libm::log10(end) / factor);
    let mark = |value: f64| Mark {
        place: scale.place(value),
        label: Some(printed(&ticks::label(value))),
        is_minor: false,
    };
    step.multiples(low, high).map(|power| mark(libm::pow(base, power))).collect()
}

/// Powers of ten, with the digits between them where there is room.
fn decades(scale: &Scale, room: Room) -> Vec<Mark> {
    let [low, high] = [scale.low(), scale.high()].map(libm::log10);
    let is_plain = low > -3.01 && high < 4.01;
    let label = |digit: f64, power: f64| match digit {
        _ if is_plain => ticks::label(digit * libm::pow(10.0, power)),
        1.0 => printed(&format!("1e{}", power as i32)).replace("1×", ""),
        _ => printed(&format!("{digit}e{}", power as i32)),
    };
    let needed =
        |digit: f64| room.needed(&label(digit, low.ceil())).max(room.needed(&label(digit, high.floor())));
    let decade = scale.unit.abs();
    let every = Step::round(
        (needed(1.0).max(0.7 * room.least * room.em) / decade).max((high - low) / MOST_LABELS).max(1.0),
    )
    .size;
    let has_digits = every == 1.0 && decade > 3.5 * room.em;
    let names_digits = high - low < 3.01 && 0.3 * decade > needed(2.0) + 0.5 * room.em;
    let has_every_power = decade > (CLOSEST * room.em).max(scale.length / MOST_TICKS);

    let mut marks = Vec::new();
    for power in (low.floor() as i32..=high.ceil() as i32).map(f64::from) {
        for digit in (1..if has_digits { 10 } else { 2 }).map(f64::from) {
            let value = digit * libm::pow(10.0, power);
            let is_minor = digit > 1.0 || power % every != 0.0;
            let is_named = !is_minor || names_digits && [2.0, 5.0].contains(&digit);
            if scale.holds(value) && (!is_minor || has_every_power) {
                marks.push(Mark {
                    place: scale.place(value),
                    label: is_named.then(|| label(digit, power)),
                    is_minor,
                });
            }
        }
    }
    marks
}
