//! The three values that have a memory.

use crate::compiler::check::memory;
use crate::compiler::check::table::Table;
use crate::exec::data::Seconds;
use crate::ir::value::Typed;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Values with a memory");
    table
        .add(
            "spring(value, frequency = 2, damping = 0.5)",
            "Chases a value from rest at its first: follow-through in one word. `frequency` is in hertz; a `damping` \
             of 1 does not overshoot. For numbers, vectors, colours, rotations, and records of numbers and vectors.",
            "lid = spring(if frame < 10 { 0 } else { 1 }, damping: 0.2)\nat(lid, frame: 25) > 1.4",
        )
        .generic::<(Typed, f64, f64)>(memory::spring);
    table
        .add(
            "since(value)",
            "The seconds since a value last changed, or since the start.",
            "waited = since(frame >= 60)\nat(waited, frame: 90) ~= 0.5s",
        )
        .generic::<(Typed,)>(memory::since);
    table
        .add(
            "crossfade(value, on, seconds = 0.25)",
            "The value, but whenever `on` changes, the jump that it makes is spread over `seconds`. It moves on meanwhile.",
            "is_lit = frame >= 60\nlamp = crossfade(if is_lit { 1 } else { 0 }, on: is_lit, seconds: 1)\nat(lamp, frame: 90) ~= 0.5",
        )
        .generic::<(Typed, Typed, Seconds)>(memory::crossfade);
}
