//! Finding the length of a film that gives none, by running the rehearsals that `check/length` makes.

use crate::geometry::extent::{Reading, frames_needed};
use crate::ir::data::Rehearsed;
use crate::library::prelude::*;

/// Of one top-level item. Any more are passed over.
const MOST_CLOCKS: usize = 1 << 20;
/// Items that reach that, or the limit on work. Each takes seconds, and a script that has several will hardly draw a frame.
const MOST_RUNAWAYS: usize = 3;
/// Of one actor. Past these, only its last individual is rehearsed.
const MOST_BIRTHS: usize = 2000;

/// What a rehearsal has read of the clocks that it plays.
#[derive(Default)]
struct Readings(Vec<Reading>);

pub(super) fn declare(library: &mut Library) {
    library.provide(Core::ReadClock, Native::new(read).with(Effects::TIME | Effects::ENDS));
    library.provide(Core::FramesToPlay, Native::new(frames));
}

/// Takes down a clock's reading, and gives whether a film can be long enough to hold a shot of that extent.
fn read(context: &mut CallContext, clock: f64, extent: Extent) -> Outcome<bool> {
    let Readings(readings) = context.local();
    if readings.len() == MOST_CLOCKS {
        return Err(Fault::new("there are too many clocks to follow"));
    }
    readings.push(Reading { clock, extent });
    Ok(extent.last <= limits::FRAMES as f64)
}

fn frames(context: &mut CallContext, least: f64, substeps: f64, items: Vec<Rehearsed>) -> Outcome<f64> {
    let (mut frames, mut runaways) = (least, 0);
    for Rehearsed { born, count, function, stream } in items {
        // The first and the last of a population stand for all, unless each is born with its own.
        let firsts = if born.is_some() { (count as usize).clamp(1, MOST_BIRTHS) } else { 1 };
        for id in
            (0..firsts).map(|id| id as f64).chain(Some(count - 1.0).filter(|last| *last >= firsts as f64))
        {
            let row = context.newborn(born, id);
            let (mut has_run_away, mut is_full) = (runaways >= MOST_RUNAWAYS, false);
            let read = |frame: f64| {
                context.pose_as(&row, frame * substeps);
                // Any other error is reported by the frame that meets it, and the readings before it are good.
                if !has_run_away && context.rehearse(function, stream, frame).is_err_and(|it| it.is_runaway())
                {
                    has_run_away = true;
                }
                is_full |= context.local::<Readings>().0.len() == MOST_CLOCKS;
                Some(std::mem::take(&mut context.local::<Readings>().0))
                    .filter(|_| !has_run_away)
                    .unwrap_or_default()
            };
            frames = frames.max(frames_needed(least, limits::FRAMES as f64, read));
            runaways += usize::from(has_run_away || is_full);
            context.budget().control.check()?;
        }
    }
    Ok(frames)
}
