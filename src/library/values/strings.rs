//! Strings.

use std::sync::Arc;

use crate::base::pass::Pass;
use crate::compiler::check::table::Table;
use crate::exec::native::Rest;
use crate::exec::{Fault, Machine, Outcome};
use crate::ir::Effects;
use crate::ir::value::Notation;

/// Lines that `print` keeps from one request; a loop that prints without end must not fill the memory.
const MOST_PRINTED: usize = 100_000;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Strings");
    table
        .add(
            "fixed(x, digits)",
            "A number as a string, with this many decimals. It rounds as `round` does.",
            "fixed(pi, 2) == \"3.14\"",
        )
        .pure(fixed);
    table
        .add("print(values)", "Writes its values on one line of standard error.", "print(\"frame\", frame)")
        .finish_native(
            Pass::Draw,
            |machine: &mut Machine, Rest(values): Rest| {
                if machine.printed.len() < MOST_PRINTED {
                    let values: Vec<String> =
                        values.iter().map(|value| value.show(Notation::Prose)).collect();
                    let line = values.join(" ");
                    machine.spend(4 * line.len())?;
                    machine.printed.push(line);
                }
                Ok::<(), Fault>(())
            },
            |native| native.effects = Effects::PRINTS,
        );
}

fn fixed(x: f64, digits: f64) -> Outcome<Arc<str>> {
    if digits.fract() != 0.0 || !(0.0..=20.0).contains(&digits) {
        return Err(Fault::new("`digits` must be a whole number from 0 to 20").arg("digits"));
    }
    // Formatting alone would round a tie to the even digit.
    let scale = (0..digits as usize).fold(1.0, |scale, _| scale * 10.0);
    let x = if (x * scale).abs() < 1e15 { (x * scale).round() / scale } else { x };
    let text = format!("{x:.*}", digits as usize);
    // A small negative number would show as "-0.00".
    let is_zero = text.bytes().all(|byte| b"-0.".contains(&byte));
    Ok(if is_zero { text.trim_start_matches('-') } else { &text }.into())
}
