//! Removes a plan's needless copies, and shares its number registers between values that are never needed at once,
//! so that they fit in the cache.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use super::arithmetic::{Arithmetic, Column};
use super::fuse::{forward_constants, fuse};
use super::kernels::{Kernel, find_kernels};
use super::plan::{Plan, Step, VARS};
use crate::ir::Var;

/// What a walk over the steps meets, in order.
enum Event<'a> {
    Instruction { reads: Vec<&'a mut Column>, writes: Vec<&'a mut Column>, is_copy: bool },
    LoopStart,
    LoopEnd,
}

/// The first and the last event that need a register.
type Life = Option<RangeInclusive<usize>>;

fn events<'a>(steps: &'a mut [Step], all: &mut Vec<Event<'a>>) {
    let instruction = |reads, writes| Event::Instruction { reads, writes, is_copy: false };
    for step in steps {
        match step {
            Step::Arithmetic(run) => all.extend(run.iter_mut().map(|arithmetic| {
                let is_copy = matches!(arithmetic, Arithmetic::Copy { .. } | Arithmetic::Move { .. });
                let (reads, to) = arithmetic.columns();
                Event::Instruction { reads, writes: vec![to], is_copy }
            })),
            Step::Action { args, to, .. } => {
                all.push(instruction(args.nums.iter_mut().collect(), to.nums.iter_mut().collect()))
            }
            Step::Draw { args, .. } => all.push(instruction(args.nums.iter_mut().collect(), Vec::new())),
            Step::If { test, then, otherwise } => {
                all.push(instruction(vec![&mut test.a, &mut test.b], Vec::new()));
                events(then, all);
                events(otherwise, all);
            }
            Step::Loop(body, _) => {
                all.push(Event::LoopStart);
                events(body, all);
                all.push(Event::LoopEnd);
            }
            Step::Block(_, body) | Step::Kernel(Kernel { steps: body, .. }) => events(body, all),
            Step::Exit(_) | Step::GiveUp => {}
        }
    }
}

fn events_of(steps: &mut [Step]) -> Vec<Event<'_>> {
    let mut all = Vec::new();
    events(steps, &mut all);
    all
}

fn lives(events: &[Event], columns: usize) -> Vec<Life> {
    let mut lives: Vec<Life> = vec![None; columns];
    let (mut open, mut loops) = (Vec::new(), Vec::new());
    for (at, event) in events.iter().enumerate() {
        match event {
            Event::Instruction { reads, writes, .. } => {
                for life in reads.iter().chain(writes).map(|column| **column) {
                    lives[life] = Some(lives[life].as_ref().map_or(at, |life| *life.start())..=at);
                }
            }
            Event::LoopStart => open.push(at),
            Event::LoopEnd => loops.extend(open.pop().map(|start| start..at)),
        }
    }
    // What passes into or out of a loop must last through all its turns. Inner loops come first.
    for life in lives.iter_mut().flatten() {
        for turns in &loops {
            if turns.contains(life.start()) != turns.contains(life.end()) {
                *life = turns.start.min(*life.start())..=turns.end.max(*life.end());
            }
        }
    }
    lives
}

fn rename(events: &mut [Event], names: &[Column]) {
    for event in events {
        if let Event::Instruction { reads, writes, .. } = event {
            reads.iter_mut().chain(writes).for_each(|column| **column = names[**column]);
        }
    }
}

/// For each register, the one that can stand for it: a copy's source, if that holds still while the copy is needed.
fn originals(events: &[Event], is_fixed: &[bool]) -> Vec<Column> {
    let (lives, mut written) = (lives(events, is_fixed.len()), vec![Vec::new(); is_fixed.len()]);
    for (at, event) in events.iter().enumerate() {
        if let Event::Instruction { writes, .. } = event {
            writes.iter().for_each(|column| written[**column].push(at));
        }
    }
    let mut names: Vec<Column> = (0..is_fixed.len()).collect();
    for event in events {
        let Event::Instruction { reads, writes, is_copy: true } = event else { continue };
        let (from, to) = (names[*reads[0]], *writes[0]);
        // Drawing a random number changes the count of draws without naming it.
        let holds_still = |life: &RangeInclusive<usize>| {
            from != Var::Draws as Column && !written[from].iter().any(|at| life.contains(at))
        };
        if !is_fixed[to] && written[to].len() == 1 && lives[to].as_ref().is_some_and(holds_still) {
            names[to] = from;
        }
    }
    names
}

pub(super) fn allocate(plan: &mut Plan) {
    let mut all = events_of(&mut plan.steps);
    let mut places: Vec<Column> = (0..plan.size.nums).collect();
    let (mut size, mut is_fixed) = (VARS, places.iter().map(|column| *column < VARS).collect::<Vec<bool>>());
    let finite: BTreeSet<Column> =
        plan.constants.iter().filter(|(_, number)| number.is_finite()).map(|(column, _)| *column).collect();
    let constants = plan.constants.iter_mut().map(|(column, _)| column).chain(plan.globals.values_mut());
    for column in constants.chain(plan.own_nums.values_mut().map(|(column, _)| column)) {
        (places[*column], is_fixed[*column]) = (size, true);
        *column = size;
        size += 1;
    }
    let names = originals(&all, &is_fixed);
    rename(&mut all, &names);
    each_run(&mut plan.steps, &mut drop_idle_copies);
    each_run(&mut plan.steps, &mut |run| forward_constants(run, &|column| finite.contains(&column)));

    let uses = count_uses(&mut plan.steps);
    each_run(&mut plan.steps, &mut |run| {
        fuse(run, &|column| !is_fixed[column] && uses.get(&column) == Some(&(1, 1)))
    });
    let uses = count_uses(&mut plan.steps);
    let mentions =
        |column: Column| if is_fixed[column] { usize::MAX } else { uses[&column].0 + uses[&column].1 };
    find_kernels(&mut plan.steps, &mentions, &mut 0);
    let mut all = events_of(&mut plan.steps);

    let lives = lives(&all, places.len()).into_iter().enumerate().filter(|(column, _)| !is_fixed[*column]);
    let mut starting: Vec<_> =
        lives.filter_map(|(column, life)| Some((life?.into_inner(), column))).collect();
    starting.sort_unstable();
    let (mut busy, mut free): (BTreeSet<(usize, Column)>, Vec<Column>) = Default::default();
    for ((first, last), column) in starting {
        while busy.first().is_some_and(|(end, _)| *end < first) {
            free.extend(busy.pop_first().map(|(_, place)| place));
        }
        places[column] = free.pop().unwrap_or_else(|| {
            size += 1;
            size - 1
        });
        busy.insert((last, places[column]));
    }
    rename(&mut all, &places);
    plan.size.nums = size;
}

/// By register, how often it is read and how often written.
pub(super) fn count_uses(steps: &mut [Step]) -> HashMap<Column, (usize, usize)> {
    let mut uses: HashMap<Column, (usize, usize)> = HashMap::new();
    for event in events_of(steps) {
        if let Event::Instruction { reads, writes, .. } = event {
            reads.iter().for_each(|column| uses.entry(**column).or_default().0 += 1);
            writes.iter().for_each(|column| uses.entry(**column).or_default().1 += 1);
        }
    }
    uses
}

fn drop_idle_copies(run: &mut Vec<Arithmetic>) {
    run.retain(|it| !matches!(it, Arithmetic::Copy { to, a } | Arithmetic::Move { to, a } if to == a));
}

fn each_run(steps: &mut [Step], change: &mut impl FnMut(&mut Vec<Arithmetic>)) {
    for step in steps {
        match step {
            Step::Arithmetic(run) => change(run),
            Step::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|body| each_run(body, change))
            }
            Step::Loop(body, _) | Step::Block(_, body) => each_run(body, change),
            Step::Kernel(_) | Step::Action { .. } | Step::Draw { .. } | Step::Exit(_) | Step::GiveUp => {}
        }
    }
}
