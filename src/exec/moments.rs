//! What is known of each frame that one request visits, and moving between those frames.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::actors::CurrentIndividual;
use super::placement::{Placement, Within};
use super::state::State;
use super::{Fault, Machine, Outcome};
use crate::base::{Pass, limits};
use crate::ir::{GlobalId, UnaryOp, Value, Var, show_number};

/// Enough for a trail of several seconds. Beyond it, old moments are worked out again if they are needed.
const MOST_MOMENTS: usize = 512;

#[derive(Default)]
pub(super) struct Moment {
    frame: f64,
    /// How many `at`s are in the middle of it.
    visitors: usize,
    globals: Vec<Option<Value>>,
    pub placements: HashMap<(usize, Pass), Arc<Placement>>,
    pub state: Option<Arc<State>>,
    /// What topics have worked out from the rest.
    derived: HashMap<[u64; 3], Arc<dyn Any + Send + Sync>>,
}

#[derive(Default)]
pub(super) struct Moments {
    /// The first `used` belong to this request; the rest are kept for their memory.
    all: Vec<Moment>,
    used: usize,
    by_frame: BTreeMap<u64, usize>,
    now: usize,
    next_to_drop: usize,
    pub departures: Vec<Departure>,
}

/// What to go back to at the end of an `at`.
pub(super) struct Departure {
    moment: usize,
    within: Option<Within>,
    me: Option<(CurrentIndividual, f64)>,
}

impl Moment {
    fn clear(&mut self) {
        self.visitors = 0;
        self.globals.clear();
        self.placements.clear();
        self.derived.clear();
        self.state = None;
    }
}

impl Moments {
    pub fn reset(&mut self, frame: f64) {
        self.all[..self.used].iter_mut().for_each(Moment::clear);
        self.by_frame.clear();
        self.departures.clear();
        self.used = 0;
        self.visit(frame);
    }

    pub fn now(&mut self) -> &mut Moment {
        &mut self.all[self.now]
    }

    pub fn state(&self) -> Option<&Arc<State>> {
        self.all[self.now].state.as_ref()
    }

    pub fn global(&self, id: GlobalId) -> Option<&Value> {
        self.all[self.now].globals.get(id.0 as usize)?.as_ref()
    }

    pub fn keep(&mut self, id: GlobalId, value: Value) {
        let (globals, at) = (&mut self.now().globals, id.0 as usize);
        if globals.len() <= at {
            globals.resize(at + 1, None);
        }
        globals[at] = Some(value);
    }

    fn visit(&mut self, frame: f64) {
        let key = (frame + 0.0).to_bits();
        self.now = self.by_frame.get(&key).copied().unwrap_or_else(|| {
            let slot = self.vacancy();
            self.all[slot].frame = frame;
            self.by_frame.insert(key, slot);
            slot
        });
        self.now().visitors += 1;
    }

    fn vacancy(&mut self) -> usize {
        if self.used >= MOST_MOMENTS {
            self.next_to_drop = (self.next_to_drop + 1) % self.used;
            let moment = &mut self.all[self.next_to_drop];
            if moment.visitors == 0 {
                self.by_frame.remove(&(moment.frame + 0.0).to_bits());
                moment.clear();
                return self.next_to_drop;
            }
        }
        self.used += 1;
        if self.all.len() < self.used {
            self.all.push(Moment::default());
        }
        self.used - 1
    }
}

impl Machine {
    /// Runs `body` at another frame.
    pub fn at<T>(&mut self, frame: f64, body: impl FnOnce(&mut Machine) -> Outcome<T>) -> Outcome<T> {
        self.enter(frame, false, false)?;
        let result = body(self).map_err(|fault| fault.on_frame(self.frame()));
        self.leave();
        result
    }

    /// What `make` gives, which is kept under `key` for the rest of this moment. Each thread of a crowd makes its own, so a
    /// crowd is not charged for it: limits would depend on the threads.
    pub fn once_a_moment<T: Any + Send + Sync>(
        &mut self,
        key: [u64; 3],
        make: impl FnOnce(&mut Machine) -> Outcome<Arc<T>>,
    ) -> Outcome<Arc<T>> {
        if let Some(known) =
            self.clock.moments.now().derived.get(&key).and_then(|it| it.clone().downcast().ok())
        {
            return Ok(known);
        }
        let saved = self
            .budget
            .is_in_crowd
            .then(|| std::mem::replace(&mut self.budget.work, limits::WORK.get() as i64));
        let made = make(self);
        self.budget.work = saved.unwrap_or(self.budget.work);
        made.inspect(|made| _ = self.clock.moments.now().derived.insert(key, made.clone()))
    }

    pub(super) fn enter(&mut self, frame: f64, is_shot: bool, moves_self: bool) -> Outcome<()> {
        if !frame.is_finite() {
            return Err(Fault::new(format!("there is no frame {}", show_number(frame)))
                .hint("look for a division by zero in the time asked for"));
        }
        let frame = UnaryOp::Snap.apply(frame);
        let departure = Departure { moment: self.clock.moments.now, within: self.drawing.within, me: None };
        if is_shot {
            self.drawing.within = self.drawing.within.map(|within| within.in_shot(self.frame(), frame));
        }
        self.clock.moments.departures.push(departure);
        self.clock.moments.visit(frame);
        self.clock.vars[Var::Frame as usize] = frame;
        if moves_self {
            let me = (self.me.clone(), self.clock.vars[Var::Index as usize]);
            self.clock.moments.departures.last_mut().expect("it was just pushed").me = Some(me);
            self.find_myself()?;
        }
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        let Some(Departure { moment, within, me }) = self.clock.moments.departures.pop() else { return };
        let left = self.clock.moments.now();
        left.visitors -= 1;
        if left.visitors == 0 {
            // A state can be large, and the host keeps those that are worth keeping.
            left.state = None;
        }
        (self.clock.moments.now, self.drawing.within) = (moment, within);
        self.clock.vars[Var::Frame as usize] = self.clock.moments.now().frame;
        if let Some(me) = me {
            (self.me, self.clock.vars[Var::Index as usize]) = me;
        }
    }
}
