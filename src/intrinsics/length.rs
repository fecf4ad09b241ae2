//! Finding the length of a film that gives none, by running the rehearsals that `check/length.rs` makes.

use std::sync::LazyLock;

use glam::DVec3;

use crate::ir::{Effects, FunctionId};
use crate::limits;
use crate::motion::extent::{Extent, Reading, frames_needed};
use crate::vm::{Fault, Machine, Native, Outcome};

/// Of one top-level item. Any more are passed over.
const MOST_CLOCKS: usize = 1 << 20;
/// Each takes as long as the limit on work allows, and a script that has several will hardly draw a frame.
const MOST_RUNAWAYS: usize = 3;

pub(crate) static UP_TO: LazyLock<Native> = LazyLock::new(|| Native::new(Extent::up_to));

/// Takes down a clock's reading, and gives whether a film can be long enough to hold a shot of that extent.
pub(crate) static READ: LazyLock<Native> = LazyLock::new(|| {
    let read = |machine: &mut Machine, clock: f64, extent: Extent| {
        if machine.readings.len() == MOST_CLOCKS {
            return Err(Fault::new("there are too many clocks to follow"));
        }
        machine.readings.push(Reading { clock, extent });
        Ok(extent.last <= limits::FRAMES as f64)
    };
    Native::new(read).with(Effects::TIME | Effects::ENDS)
});

/// Each rehearsal is a function, and the two halves of its item's stream of random numbers.
pub(crate) static FRAMES: LazyLock<Native> = LazyLock::new(|| Native::new(frames));

fn frames(machine: &mut Machine, least: f64, rehearsals: Vec<DVec3>) -> Outcome<f64> {
    let (mut frames, mut runaways) = (least, 0);
    for rehearsal in rehearsals {
        let (function, stream) =
            (FunctionId(rehearsal.x as u32), (rehearsal.y as u64) << 32 | rehearsal.z as u64);
        let mut has_run_away = runaways == MOST_RUNAWAYS;
        let read = |frame: f64| {
            // Any other error is reported by the frame that meets it, and the readings before it are good.
            if !has_run_away && machine.rehearse(function, stream, frame).is_err_and(|it| it.is_runaway()) {
                (has_run_away, runaways) = (true, runaways + 1);
            }
            Some(std::mem::take(&mut machine.readings)).filter(|_| !has_run_away).unwrap_or_default()
        };
        frames = frames.max(frames_needed(least, limits::FRAMES as f64, read));
        machine.control.check()?;
    }
    Ok(frames)
}
