//! What is worked out about a function before it is translated: how long each register matters, and what its loops keep.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::instructions::{Formula, formula, is_apart, registers, ways_on};
use crate::exec::code::{Bytecode, Code, Pick};
use crate::ir::Reg;

/// Of the registers that a loop keeps out of memory, for each of those that it changes and those that it only reads.
const MOST_KEPT: usize = 20;

pub(super) struct Flow {
    /// By register, the first instruction after which nothing reads it.
    ends: Vec<usize>,
    loops: BTreeMap<usize, Loop>,
    hoisted: BTreeSet<usize>,
    /// The instructions of the innermost loops from which there is no way to another turn.
    leaving: BTreeSet<usize>,
    /// The registers that are always whole, if they are finite, and that indices are made from.
    makes_indices: Vec<bool>,
    /// The instructions that some jump goes to.
    targets: BTreeSet<usize>,
}

#[derive(Default)]
pub(super) struct Loop {
    pub body: Range<usize>,
    /// It has no loop in it and calls back only on its way out, so no list changes its length, place or holders while it runs.
    /// The rest are empty unless it is so.
    pub is_tight: bool,
    /// The registers from before it that it reads, by whether it writes them too.
    pub changing: Vec<Reg>,
    pub steady: Vec<Reg>,
    /// The arithmetic that picks a row and is the same on every turn, as in `g[i - 1][j]`. It is done before the loop.
    pub hoisted: Vec<usize>,
    /// The registers that may differ from turn to turn.
    pub varying: BTreeSet<Reg>,
}

impl Flow {
    pub fn of(code: &Code) -> Flow {
        let mut loops = BTreeMap::new();
        for (at, instruction) in code.bytecode.iter().enumerate() {
            if let Bytecode::Charge { target, .. } = *instruction
                && target as usize <= at
            {
                loops.insert(target as usize, Loop { body: target as usize..at + 1, ..Loop::default() });
            }
        }
        let mentions: Vec<_> = code.bytecode.iter().map(|it| registers(it, code)).collect();
        let (starts, mut ends) = lifetimes(&mentions, &loops, code.registers.nums);
        let mut writes = vec![0; code.registers.nums];
        mentions.iter().flat_map(|(_, written)| written).for_each(|reg| writes[*reg as usize] += 1);
        let (heads, mut leaving) = (BTreeSet::from_iter(loops.keys().copied()), BTreeSet::new());
        for this in
            loops.values_mut().filter(|it| heads.range(it.body.start + 1..it.body.end).next().is_none())
        {
            let Range { start, end } = this.body;
            for at in (start..end - 1).rev() {
                let (target, goes_on) = ways_on(&code.bytecode[at]);
                if target
                    .into_iter()
                    .chain(goes_on.then_some(at + 1))
                    .all(|next| next >= end || leaving.contains(&next))
                {
                    leaving.insert(at);
                }
            }
            let calls_back = |it: &Bytecode| is_apart(it) || matches!(it, Bytecode::Call(_));
            this.is_tight = (start..end).all(|at| leaving.contains(&at) || !calls_back(&code.bytecode[at]));
            if !this.is_tight {
                continue;
            }
            let is_outer = |reg: &Reg| starts[*reg as usize] <= start && code.constant(*reg).is_none();
            this.varying = mentions[start..end].iter().flat_map(|(_, written)| written).copied().collect();
            let read: BTreeSet<Reg> =
                mentions[start..end].iter().flat_map(|(read, _)| read).copied().collect();
            this.changing =
                read.intersection(&this.varying).copied().filter(is_outer).take(MOST_KEPT).collect();
            this.steady = read.difference(&this.varying).copied().filter(is_outer).take(MOST_KEPT).collect();
            this.hoist(code, &mentions, |reg| writes[reg as usize] == 1 && !is_outer(&reg));
            this.hoisted.iter().for_each(|at| {
                let to = mentions[*at].1[0] as usize;
                ends[to] = ends[to].max(end);
            });
        }
        let hoisted = loops.values().flat_map(|it| &it.hoisted).copied().collect();
        let targets = code.bytecode.iter().filter_map(|it| ways_on(it).0).collect();
        let makes_indices = makers_of_indices(code, &mentions, &starts);
        Flow { ends, loops, hoisted, leaving, makes_indices, targets }
    }

    pub fn is_leaving(&self, at: usize) -> bool {
        self.leaving.contains(&at)
    }

    pub fn is_target(&self, at: usize) -> bool {
        self.targets.contains(&at)
    }

    pub fn makes_indices(&self, reg: Reg) -> bool {
        self.makes_indices[reg as usize]
    }

    /// Whether this instruction, or one that can follow it, may read the register.
    pub fn is_live(&self, reg: Reg, at: usize) -> bool {
        at < self.ends[reg as usize]
    }

    pub fn heads(&self) -> impl Iterator<Item = usize> {
        self.loops.keys().copied()
    }

    pub fn loop_at(&self, head: usize) -> Option<&Loop> {
        self.loops.get(&head)
    }

    pub fn is_hoisted(&self, at: usize) -> bool {
        self.hoisted.contains(&at)
    }
}

/// By register, the instruction after its first write, which is 0 for an argument, and the one after its last read. Code is
/// structured, so what a loop hands from turn to turn was first written before it, and then matters until the loop ends.
fn lifetimes(
    mentions: &[(Vec<Reg>, Vec<Reg>)],
    loops: &BTreeMap<usize, Loop>,
    count: usize,
) -> (Vec<usize>, Vec<usize>) {
    let (mut starts, mut ends, mut around) = (vec![None; count], vec![0; count], Vec::<&Range<usize>>::new());
    for (at, (read, written)) in mentions.iter().enumerate() {
        around.retain(|body| body.contains(&at));
        around.extend(loops.get(&at).map(|it| &it.body));
        for reg in read.iter().map(|reg| *reg as usize) {
            let start = *starts[reg].get_or_insert(0);
            let end = around.iter().find(|body| start <= body.start).map_or(at + 1, |body| body.end);
            ends[reg] = ends[reg].max(end);
        }
        written.iter().for_each(|reg| _ = starts[*reg as usize].get_or_insert(at + 1));
    }
    (starts.into_iter().map(|start| start.unwrap_or(0)).collect(), ends)
}

/// All but the last pick of an item that is read or assigned, and that one.
fn picks(instruction: &Bytecode) -> (&[Pick], Option<&Pick>) {
    match instruction {
        Bytecode::Item(item) => (&item.outer, Some(&item.last)),
        Bytecode::SetItem(set) => (&set.outer, Some(&set.last)),
        _ => (&[], None),
    }
}

fn makers_of_indices(code: &Code, mentions: &[(Vec<Reg>, Vec<Reg>)], starts: &[usize]) -> Vec<bool> {
    let count = code.registers.nums;
    // By register, those that it is made from, and those that are whole only if it is.
    let (mut sources, mut dependents) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    let is_given = |reg: &Reg| code.constant(*reg).map_or(starts[*reg as usize] == 0, |it| it.fract() != 0.0);
    let mut fractional: Vec<Reg> = (0..count as Reg).filter(is_given).collect();
    for (at, (_, written)) in mentions.iter().enumerate() {
        let Some((to, formula)) = formula(code, at) else {
            fractional.extend(written);
            continue;
        };
        sources[to as usize].extend(formula.operands());
        if !matches!(formula, Formula::Halved(..)) {
            formula.operands().into_iter().for_each(|reg| dependents[reg as usize].push(to));
        }
    }
    let is_fractional = reached(fractional, &dependents, |_| true);
    let indices = code.bytecode.iter().map(picks).flat_map(|(outer, last)| outer.iter().chain(last));
    let mut wanted: Vec<Reg> = indices.map(|pick| pick.index).collect();
    let makes_indices = reached(wanted.clone(), &sources, |reg| !is_fractional[reg]);
    let is_maker = |reg: &Reg| makes_indices[*reg as usize] && code.constant(*reg).is_none();
    // Both sides of a test of one, such as `2 * i + 1 < n`, are wanted too, so that a counter needs no float.
    for instruction in &code.bytecode {
        if let Bytecode::JumpLess { a, b, .. } | Bytecode::JumpLessEqual { a, b, .. } = *instruction
            && [a, b].iter().any(|reg| is_maker(reg) || sources[*reg as usize].iter().any(is_maker))
        {
            wanted.extend([a, b]);
        }
    }
    reached(wanted, &sources, |reg| !is_fractional[reg])
}

/// By register, whether links through those that are allowed lead to it.
fn reached(mut waiting: Vec<Reg>, links: &[Vec<Reg>], is_allowed: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut is_reached = vec![false; links.len()];
    while let Some(reg) = waiting.pop().map(|reg| reg as usize) {
        if is_allowed(reg) && !std::mem::replace(&mut is_reached[reg], true) {
            waiting.extend(&links[reg]);
        }
    }
    is_reached
}

impl Loop {
    /// `is_temporary` tells whether a register is the loop's own, and written in one place.
    fn hoist(&mut self, code: &Code, mentions: &[(Vec<Reg>, Vec<Reg>)], is_temporary: impl Fn(Reg) -> bool) {
        use Bytecode::{Add, AddProduct, Move, Multiply, Subtract};
        let (mut varying, mut steady) = (self.varying.clone(), Vec::new());
        for at in self.body.clone() {
            if let Move { to, .. }
            | Add { to, .. }
            | Subtract { to, .. }
            | Multiply { to, .. }
            | AddProduct { to, .. } = code.bytecode[at]
                && is_temporary(to)
                && !mentions[at].0.iter().any(|reg| varying.contains(reg))
            {
                varying.remove(&to);
                steady.push((at, to));
            }
        }
        let rows = code.bytecode[self.body.clone()].iter().flat_map(|instruction| picks(instruction).0);
        let mut wanted: BTreeSet<Reg> = rows.map(|pick| pick.index).collect();
        for (at, to) in steady.into_iter().rev() {
            if wanted.contains(&to) {
                wanted.extend(&mentions[at].0);
                self.varying.remove(&to);
                self.hoisted.push(at);
            }
        }
        self.hoisted.reverse();
    }
}
