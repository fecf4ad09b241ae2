//! Runs a plan for one chunk of individuals.

use fearless_simd::Level;

use super::arithmetic::{Lanes, compute, holds};
use super::kernels::{Emitted, Scratch};
use super::plan::{Action, Args, Plan, RefArg, Step};
use super::replay::Log;
use super::search::{Search, gather};
use super::{LANES, Mask, lanes};
use crate::base::{limits, random};
use crate::exec::Machine;
use crate::exec::growing::append;
use crate::exec::items::position;
use crate::exec::native::Shortcut;
use crate::exec::state::Rows;
use crate::ir::actor::slot;
use crate::ir::{BinaryOp, Captured, GlobalId, Layout, Part, Ref, Value, Var};

/// A loop that takes more turns than this is left to the bytecode, which can tell whether it is endless.
const MOST_TURNS: usize = 1 << 18;

/// Longer lists are read item by item, since a table of them would not fit in the cache.
const MOST_IN_A_TABLE: usize = 1024;

/// The memory that plans run in.
pub(in crate::exec) struct Columns {
    pub(super) nums: Vec<Lanes>,
    refs: Vec<Vec<Ref>>,
    /// By label, the lanes that have left that block.
    exited: Vec<Mask>,
    streams: [u64; LANES],
    /// For each loop over lists that differ by lane: their items, turned so that each turn's are whole columns.
    tables: Vec<Vec<Lanes>>,
    searches: Vec<Search>,
    pub(super) log: Log,
    level: Level,
    scratch: Scratch,
    /// Whether the plan's constant globals have been filled in.
    has_globals: bool,
}

impl Default for Columns {
    fn default() -> Columns {
        let (nums, refs, exited, tables, searches) = Default::default();
        Columns {
            nums,
            refs,
            exited,
            tables,
            searches,
            streams: [0; LANES],
            log: Log::default(),
            level: Level::new(),
            scratch: Scratch::default(),
            has_globals: false,
        }
    }
}

/// At most [`LANES`] of the individuals in some rows.
pub(in crate::exec) struct Chunk<'a> {
    pub plan: &'a Plan,
    pub registers: &'a mut Columns,
    pub machine: &'a mut Machine,
    pub range: std::ops::Range<usize>,
    turns: usize,
    emitted: Option<&'a Emitted>,
}

impl Columns {
    /// Must come before chunks of another plan are run.
    pub fn prepare(&mut self, plan: &Plan) {
        self.nums.resize(plan.size.nums.max(self.nums.len()), Lanes::splat(0.0));
        plan.constants.iter().for_each(|(column, number)| self.nums[*column].fill(*number));
        self.has_globals = false;
        self.refs.resize(plan.size.refs, vec![Ref::Empty; LANES]);
        self.tables.resize(plan.tables.max(self.tables.len()), Vec::new());
        self.searches.resize_with(plan.searches.max(self.searches.len()), Search::default);
    }

    /// Lets go of the lists and objects that the last plan held.
    pub fn release(&mut self) {
        self.refs.clear();
        self.log.clear();
    }

    #[inline(always)]
    fn reference<'a>(&'a self, arg: &'a RefArg, lane: usize) -> &'a Ref {
        match arg {
            RefArg::Const(reference) => reference,
            RefArg::Same(reg) => &self.refs[*reg][0],
            RefArg::Each(reg) => &self.refs[*reg][lane],
        }
    }

    /// Returns whether the lists are short enough to be read this way.
    fn next_items(&mut self, table: usize, args: &Args, to: &Args, mask: Mask) -> bool {
        let (turn, width) = (self.nums[args.nums[0]][mask.trailing_zeros() as usize] as usize, to.nums.len());
        if turn == 0 {
            let mut rows = std::mem::take(&mut self.tables[table]);
            let items = |lane: usize| &self.reference(&args.refs[0], lane).list().items.nums;
            let longest = lanes(mask).map(|lane| items(lane).len()).max().filter(|it| *it <= MOST_IN_A_TABLE);
            // What lies past the end of a lane's list is left over from another, and is never in the mask.
            rows.resize(longest.unwrap_or(0), Lanes::splat(0.0));
            lanes(mask).for_each(|lane| {
                rows.iter_mut().zip(items(lane)).for_each(|(row, number)| row[lane] = *number)
            });
            self.tables[table] = rows;
        }
        let Some(rows) = self.tables[table].get(turn * width..(turn + 1) * width) else { return false };
        to.nums.iter().zip(rows).for_each(|(column, row)| self.nums[*column].copy_from_slice(row));
        true
    }

    /// Appends one lane's arguments.
    #[inline(always)]
    pub(super) fn gather(&self, args: &Args, lane: usize, into: &mut Value) {
        into.nums.extend(args.nums.iter().map(|column| self.nums[*column][lane]));
        into.refs.extend(args.refs.iter().map(|arg| self.reference(arg, lane).clone()));
    }

    #[inline(always)]
    fn scatter(&mut self, value: &mut Value, to: &Args, lane: usize) {
        for (column, number) in to.nums.iter().zip(&value.nums) {
            self.nums[*column][lane] = *number;
        }
        for (to, reference) in to.refs.iter().zip(&mut value.refs) {
            if let RefArg::Same(reg) | RefArg::Each(reg) = to {
                self.refs[*reg][lane] = std::mem::take(reference);
            }
        }
    }
}

impl<'a> Chunk<'a> {
    pub fn new(
        plan: &'a Plan,
        registers: &'a mut Columns,
        machine: &'a mut Machine,
        range: std::ops::Range<usize>,
    ) -> Chunk<'a> {
        Chunk { plan, registers, machine, range, turns: 0, emitted: None }
    }

    pub(super) fn everyone(&self) -> Mask {
        Mask::MAX >> (LANES - self.range.len())
    }

    /// `stream` is the actor's.
    pub fn load<N: AsRef<[f64]>, R: AsRef<[Ref]>>(&mut self, rows: &Rows<N, R>, stream: u64) {
        let (plan, registers, range) = (self.plan, &mut *self.registers, self.range.clone());
        for (slot, (column, _)) in &plan.own_nums {
            if rows.is_blank && *slot != slot::ID {
                // Reading memory that was never written would have the system map it twice.
                registers.nums[*column].fill(0.0);
            } else if let Some(stored) = rows.nums[*slot].as_ref().get(range.clone()) {
                registers.nums[*column][..range.len()].copy_from_slice(stored);
                prefetch(rows.nums[*slot].as_ref().get(range.end..range.end + LANES).unwrap_or_default());
            } else if *slot == slot::ALIVE {
                registers.nums[*column].fill(1.0);
            }
        }
        for (slot, (reg, _)) in &plan.own_refs {
            if let Some(stored) = rows.refs[*slot].as_ref().get(range.clone()) {
                // Most of a crowd share a few strings, whose counts the threads would fight over.
                let lanes = registers.refs[*reg].iter_mut().zip(stored);
                lanes
                    .filter(|(held, stored)| !held.is_same_text(stored))
                    .for_each(|(held, stored)| *held = stored.clone());
            }
        }
        if plan.uses_vars {
            for (lane, row) in range.clone().enumerate() {
                registers.nums[Var::Index as usize][lane] = rows.index(row) as f64;
                registers.nums[Var::Given as usize][lane] = rows.given(row);
            }
        }
        if plan.is_random {
            let ids = rows.nums[slot::ID].as_ref()[range].iter();
            registers
                .streams
                .iter_mut()
                .zip(ids)
                .for_each(|(own, id)| *own = random::combine_number(stream, *id));
        }
    }

    /// Runs the plan on what was loaded, or on what its last run left. Returns whether it ran to the end.
    pub fn run(&mut self) -> bool {
        let (plan, registers) = (self.plan, &mut *self.registers);
        if !registers.has_globals {
            for (&(global, place), column) in &plan.globals {
                let Ok(value) = self.machine.global(GlobalId(global)) else { return false };
                registers.nums[*column].fill(value.nums[place]);
            }
            registers.has_globals = true;
        }
        self.emitted = plan.kernels.when_hot(&plan.steps, self.machine.run.routines.compiling);
        if plan.uses_vars {
            for var in [Var::Frame, Var::DrawStep] {
                registers.nums[var as usize].fill(self.machine.clock.vars[var as usize]);
            }
            registers.nums[Var::Draws as usize].fill(0.0);
        }
        registers.exited.clear();
        registers.exited.resize(plan.labels, 0);
        registers.log.clear();
        let allowed = limits::WORK.get() as i64 / 2;
        self.machine.budget.work = allowed;
        let has_ended = self.steps(&plan.steps, self.everyone()).is_some();
        self.machine.budget.note_crowd_work(allowed);
        has_ended
    }

    /// Writes back what the plan changed.
    pub fn store(&mut self, rows: &mut Rows<&mut [f64], &mut [Ref]>) {
        let (registers, range) = (&mut *self.registers, self.range.clone());
        for (slot, (column, _)) in self.plan.own_nums.iter().filter(|(_, (_, is_written))| *is_written) {
            if let Some(stored) = rows.nums[*slot].get_mut(range.clone()) {
                stored.copy_from_slice(&registers.nums[*column][..range.len()]);
            }
        }
        for (slot, (reg, _)) in self.plan.own_refs.iter().filter(|(_, (_, is_written))| *is_written) {
            if let Some(stored) = rows.refs[*slot].get_mut(range.clone()) {
                stored.swap_with_slice(&mut registers.refs[*reg][..range.len()]);
            }
        }
    }

    /// The rows of those that are not alive after the plan has run.
    pub fn dead(&self) -> impl Iterator<Item = usize> + use<> {
        let (registers, none) = (&*self.registers, &const { Lanes::splat(0.0) });
        let alive = self.plan.own_nums.get(&slot::ALIVE).filter(|_| self.plan.kills);
        let dead = alive
            .map_or(0, |(alive, _)| holds(registers.level, BinaryOp::Equal, &registers.nums[*alive], none));
        let first = self.range.start;
        lanes(dead & self.everyone()).map(move |lane| first + lane)
    }

    /// Returns the lanes that reach the end, or `None` on giving up.
    fn steps(&mut self, steps: &[Step], mut mask: Mask) -> Option<Mask> {
        let level = self.registers.level;
        for step in steps {
            if mask == 0 {
                break;
            }
            match step {
                Step::Arithmetic(run) => compute(level, run, &mut self.registers.nums, mask).then_some(())?,
                Step::Kernel(kernel) if let Some(emitted) = self.emitted => emitted
                    .run(kernel, &mut self.registers.nums, &mut self.registers.scratch, mask)
                    .then_some(())?,
                Step::Kernel(kernel) => mask = self.steps(&kernel.steps, mask)?,
                Step::Action { action, args, to, once: true } => self.act_once(action, args, to, 0)?,
                Step::Action { action, args, to, .. } if self.is_one_read(action, args, to, mask) => {
                    self.act_once(action, args, to, mask.trailing_zeros() as usize)?
                }
                Step::Action { action, args, to, .. } => self.act(action, args, to, mask)?,
                Step::Draw { drawing, args } => self.log(*drawing, args, mask)?,
                Step::If { test, then, otherwise } => {
                    let nums = &self.registers.nums;
                    let holds = holds(level, test.comparison, &nums[test.a], &nums[test.b]);
                    mask = self.steps(then, mask & holds)? | self.steps(otherwise, mask & !holds)?;
                }
                Step::Loop(body, work) => {
                    while mask != 0 {
                        self.turns += 1;
                        (self.turns < MOST_TURNS && self.machine.budget.spend(*work).is_ok()).then_some(())?;
                        mask = self.steps(body, mask)?;
                    }
                }
                Step::Block(label, body) => {
                    mask = self.steps(body, mask)? | std::mem::take(&mut self.registers.exited[*label])
                }
                Step::Exit(label) => self.registers.exited[*label] |= std::mem::take(&mut mask),
                Step::GiveUp => return None,
            }
        }
        Some(mask)
    }

    /// Whether all lanes read the same numbers, as they do on each turn of a loop over a whole population.
    fn is_one_read(&self, action: &Action, args: &Args, to: &Args, mask: Mask) -> bool {
        let reads = matches!(action, Action::Item(..) | Action::Other(..));
        reads && to.refs.is_empty() && args.refs.iter().all(RefArg::is_same) && {
            let indices = &self.registers.nums[args.nums[0]];
            let first = Lanes::splat(indices[mask.trailing_zeros() as usize]);
            holds(self.registers.level, BinaryOp::NotEqual, indices, &first) & mask == 0
        }
    }

    /// For one lane, whose numbers all the others then get.
    fn act_once(&mut self, action: &Action, args: &Args, to: &Args, lane: usize) -> Option<()> {
        self.act(action, args, to, 1 << lane)?;
        for column in &to.nums {
            let column = &mut self.registers.nums[*column];
            let same = column[lane];
            column.fill(same);
        }
        Some(())
    }

    fn act(&mut self, action: &Action, args: &Args, to: &Args, mask: Mask) -> Option<()> {
        let Chunk { registers, machine, .. } = self;
        match action {
            Action::Random => {
                for lane in lanes(mask) {
                    let [step, count] =
                        [Var::DrawStep, Var::Draws].map(|var| registers.nums[var as usize][lane]);
                    registers.nums[to.nums[0]][lane] = random::draw(registers.streams[lane], step, count);
                    registers.nums[Var::Draws as usize][lane] += 1.0;
                }
            }
            Action::Count => {
                lanes(mask).for_each(|lane| {
                    registers.nums[to.nums[0]][lane] =
                        registers.reference(&args.refs[0], lane).list().len as f64
                });
            }
            Action::NextItem(table) if registers.next_items(*table, args, to, mask) => {}
            Action::Item(..) | Action::NextItem(_) if to.refs.is_empty() => {
                let (width, start) = if let Action::Item(item, start) = action {
                    (item.nums, start.nums)
                } else {
                    (to.nums.len(), 0)
                };
                for (part, column) in to.nums.iter().enumerate() {
                    for lane in lanes(mask) {
                        let list = registers.reference(&args.refs[0], lane).list();
                        let at = position(list, registers.nums[args.nums[0]][lane]).ok()?;
                        registers.nums[*column][lane] = list.items.nums[at * width + start + part];
                    }
                }
            }
            Action::Other(actor, start) if to.refs.is_empty() => {
                let population = machine.population(*actor).ok()?;
                // Lanes outside the mask read the first individual.
                let mut rows = [0; LANES];
                lanes(mask).for_each(|lane| rows[lane] = registers.nums[args.nums[0]][lane] as u32);
                rows.iter().all(|row| (*row as usize) < population.len).then_some(())?;
                gather(
                    &mut registers.nums,
                    &to.nums,
                    |part| &population.nums[start.nums + part],
                    &rows,
                    mask,
                );
            }
            Action::Search(search, is_own) => {
                let (mut counts, args) =
                    (Lanes::splat(0.0), std::array::from_fn(|at| &registers.nums[args.nums[at]]));
                let (state, found) = (machine.state().ok()?, &mut registers.searches[search.number]);
                let looked_at = found.run(state, (search.actor, *is_own), args, &mut counts, mask)?;
                registers.nums[to.nums[0]] = counts;
                machine.budget.spend(looked_at / 4).ok()?;
            }
            Action::NextNeighbour(search, slots) => {
                let (state, found) = (machine.state().ok()?, &registers.searches[search.number]);
                let turn = registers.nums[args.nums[0]][mask.trailing_zeros() as usize] as usize;
                let (rows, (fields, itself)) = (found.turn(turn, mask), to.nums.split_at(slots.len()));
                let field = |part: usize| found.field(state, search.actor, slots[part]);
                gather(&mut registers.nums, fields, field, &rows, mask);
                if let [column] = itself {
                    found.identify(state, search.actor, &rows, &mut registers.nums[*column], mask);
                }
            }
            Action::Native(native, ..) if let Some(Shortcut::Test(test)) = native.shortcut => {
                for lane in lanes(mask) {
                    let [a, b] = [0, 1].map(|at| self.registers.reference(&args.refs[at], lane));
                    match test(a, b) {
                        Some(holds) => self.registers.nums[to.nums[0]][lane] = f64::from(holds),
                        None => self.act_on_lane(action, args, to, lane)?,
                    }
                }
            }
            Action::Native(native, types, site)
                if native.signature.effects.is_empty() && args.refs.iter().all(RefArg::is_same) =>
            {
                // Counting references afresh for each lane would have the threads fight over the counts.
                machine.registers.args.clear();
                for lane in lanes(mask) {
                    if machine.registers.args.refs.len() != args.refs.len() {
                        machine.registers.args.refs =
                            args.refs.iter().map(|arg| registers.reference(arg, 0).clone()).collect();
                    }
                    machine.registers.args.nums.clear();
                    machine
                        .registers
                        .args
                        .nums
                        .extend(args.nums.iter().map(|column| registers.nums[*column][lane]));
                    machine.at_site(*site, |machine| machine.run_native(native, types)).ok()?;
                    registers.scatter(&mut machine.registers.out, to, lane);
                }
            }
            _ => return lanes(mask).try_for_each(|lane| self.act_on_lane(action, args, to, lane)),
        }
        Some(())
    }

    #[inline(always)]
    fn act_on_lane(&mut self, action: &Action, args: &Args, to: &Args, lane: usize) -> Option<()> {
        let Chunk { registers, machine, .. } = self;
        let layout = Layout { nums: to.nums.len(), refs: to.refs.len() };
        machine.registers.args.clear();
        registers.gather(args, lane, &mut machine.registers.args);
        match action {
            Action::Native(native, types, site) => {
                machine.at_site(*site, |machine| machine.run_native(native, types)).ok()?
            }
            Action::Call(function) => {
                let args = std::mem::take(&mut machine.registers.args);
                machine.call(*function, args.view()).ok()?;
                machine.registers.args = args;
            }
            Action::Global(global, start) => {
                machine.registers.out =
                    machine.global(*global).ok()?.view().part(&Part::new(*start, layout)).to_value()
            }
            Action::Enclose => {
                machine.registers.out =
                    Value::of_ref(Captured::enclose(std::mem::take(&mut machine.registers.args)))
            }
            Action::Disclose => {
                machine.registers.out = Captured::within(&machine.registers.args.refs[0]).to_value()
            }
            Action::Move { must_be_finite }
                if *must_be_finite && !machine.registers.args.view().is_finite() =>
            {
                return None;
            }
            Action::StoreLife
                if machine.registers.args.nums[0].is_nan()
                    || machine.registers.args.nums[0] == f64::NEG_INFINITY =>
            {
                return None;
            }
            Action::Move { .. } | Action::StoreLife => {
                std::mem::swap(&mut machine.registers.args, &mut machine.registers.out)
            }
            Action::Append { is_splice } => {
                let [RefArg::Each(list)] = to.refs[..] else { return None };
                append(
                    &mut registers.refs[list][lane],
                    machine.registers.args.view(),
                    *is_splice,
                    &mut machine.budget,
                )
                .ok()?;
                return machine.budget.spend(1).ok();
            }
            Action::Item(item, start) => {
                let list = machine.registers.args.refs[0].list();
                machine.registers.out = list
                    .item(position(list, machine.registers.args.nums[0]).ok()?, *item)
                    .part(&Part::new(*start, layout))
                    .to_value();
            }
            Action::Other(actor, start) => {
                machine.read_other(*actor, *start, machine.registers.args.nums[0] as usize, layout).ok()?
            }
            Action::Random
            | Action::Count
            | Action::NextItem(_)
            | Action::Search(..)
            | Action::NextNeighbour(..) => {
                unreachable!("`act` does these for all lanes")
            }
        }
        registers.scatter(&mut machine.registers.out, to, lane);
        Some(())
    }
}

/// Starts the next chunk on its way from memory while this one is computed.
fn prefetch(numbers: &[f64]) {
    #[cfg(target_arch = "x86_64")]
    for line in numbers.chunks(8) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it is only a hint.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = numbers;
}
