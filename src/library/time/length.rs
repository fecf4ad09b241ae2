//! Finding the length of a film that gives none, by running the rehearsals that `check/length` makes.

use std::sync::LazyLock;

use crate::base::limits;
use crate::exec::data::Data;
use crate::exec::{Fault, Machine, Native, Outcome};
use crate::geometry::extent::{Extent, Reading, frames_needed};
use crate::ir::value::{ActorId, Type, Value, View};
use crate::ir::{Effects, FunctionId};

/// Of one top-level item. Any more are passed over.
const MOST_CLOCKS: usize = 1 << 20;
/// Items that reach that, or the limit on work. Each takes seconds, and a script that has several will hardly draw a frame.
const MOST_RUNAWAYS: usize = 3;
/// Of one actor. Past these, only its last individual is rehearsed.
const MOST_BIRTHS: usize = 2000;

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

pub(crate) static FRAMES: LazyLock<Native> = LazyLock::new(|| Native::new(frames));

/// The rehearsal of a top-level item.
pub(crate) struct Item {
    /// The actor whose code it is, if that reads what the individuals are born with.
    born: Option<ActorId>,
    /// Of the individuals whose code it is.
    count: f64,
    function: FunctionId,
    /// What its random numbers hash, which takes two numbers.
    stream: u64,
}

impl Data for Item {
    fn ty() -> Type {
        Type::record(["born", "count", "function", "high", "low"].map(|name| (name.into(), Type::NUMBER)))
    }

    fn take(from: &mut View) -> Item {
        let [born, count, function, high, low] = [(); 5].map(|()| f64::take(from));
        let born = (born >= 0.0).then_some(ActorId(born as usize));
        Item { born, count, function: FunctionId(function as u32), stream: (high as u64) << 32 | low as u64 }
    }

    fn put(self, out: &mut Value) {
        let halves = [self.stream >> 32, self.stream & 0xffff_ffff].map(|half| half as f64);
        let born = self.born.map_or(-1.0, |actor| actor.0 as f64);
        out.nums.extend([born, self.count, self.function.0.into()].into_iter().chain(halves));
    }
}

fn frames(machine: &mut Machine, least: f64, substeps: f64, items: Vec<Item>) -> Outcome<f64> {
    let (mut frames, mut runaways) = (least, 0);
    for Item { born, count, function, stream } in items {
        // The first and the last of a population stand for all, unless each is born with its own.
        let firsts = if born.is_some() { (count as usize).clamp(1, MOST_BIRTHS) } else { 1 };
        for id in
            (0..firsts).map(|id| id as f64).chain(Some(count - 1.0).filter(|last| *last >= firsts as f64))
        {
            let row = machine.newborn(born, id);
            let (mut has_run_away, mut is_full) = (runaways >= MOST_RUNAWAYS, false);
            let read = |frame: f64| {
                machine.pose_as(&row, frame * substeps);
                // Any other error is reported by the frame that meets it, and the readings before it are good.
                if !has_run_away && machine.rehearse(function, stream, frame).is_err_and(|it| it.is_runaway())
                {
                    has_run_away = true;
                }
                is_full |= machine.readings.len() == MOST_CLOCKS;
                Some(std::mem::take(&mut machine.readings)).filter(|_| !has_run_away).unwrap_or_default()
            };
            frames = frames.max(frames_needed(least, limits::FRAMES as f64, read));
            runaways += usize::from(has_run_away || is_full);
            machine.control.check()?;
        }
    }
    Ok(frames)
}
