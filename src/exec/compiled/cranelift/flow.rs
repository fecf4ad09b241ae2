//! What is worked out about a function before it is translated: how long each register matters, and what its loops keep.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::exec::code::{Bytecode, Code, Slow};
use crate::ir::Reg;

/// Of the registers that a loop keeps out of memory, for each of those that it changes and those that it only reads.
const MOST_KEPT: usize = 20;

pub(super) struct Flow {
    /// By register, the first instruction after which nothing reads it.
    ends: Vec<usize>,
    loops: BTreeMap<usize, Loop>,
    hoisted: BTreeSet<usize>,
}

#[derive(Default)]
pub(super) struct Loop {
    pub body: Range<usize>,
    /// It has no loop in it and never calls back, so no list changes its length, place or holders while it runs.
    /// The rest are empty unless it is so.
    pub is_tight: bool,
    /// Registers from before it, by whether it writes them.
    pub changing: Vec<Reg>,
    pub steady: Vec<Reg>,
    /// The arithmetic that picks a row and is the same on every turn, as in `g[i - 1][j]`. It is done before the loop.
    pub hoisted: Vec<usize>,
    /// The registers that may differ from turn to turn.
    pub varying: BTreeSet<Reg>,
}

/// Whether it is left to the interpreter's own code, by a callback.
pub(super) fn is_apart(instruction: &Bytecode) -> bool {
    match instruction {
        Bytecode::Item(item) => !item.to.refs.is_empty(),
        Bytecode::SetItem(set) => !set.from.refs.is_empty(),
        Bytecode::Slow(slow) => match &**slow {
            Slow::Global { to, .. } => !to.refs.is_empty(),
            Slow::SetOwn { from, endless, .. } => *endless || !from.refs.is_empty(),
            Slow::Set { .. } => false,
            _ => true,
        },
        _ => false,
    }
}

/// The number registers that it reads, and those that it writes.
pub(super) fn registers(instruction: &Bytecode, code: &Code) -> (Vec<Reg>, Vec<Reg>) {
    use Bytecode::*;
    match *instruction {
        Move { to, a } | Unary { to, a, .. } => (vec![a], vec![to]),
        Add { to, a, b }
        | Subtract { to, a, b }
        | Multiply { to, a, b }
        | Divide { to, a, b }
        | Binary { to, a, b, .. } => (vec![a, b], vec![to]),
        AddProduct { to, a, b, c } => (vec![a, b, c], vec![to]),
        SinCos { sin, cos, a } => (vec![a], vec![sin, cos]),
        Jump { .. } | Charge { .. } => (vec![], vec![]),
        JumpTrue { a, .. } | ReturnNumber { a } => (vec![a], vec![]),
        JumpLess { a, b, .. } | JumpLessEqual { a, b, .. } | JumpEqual { a, b, .. } => (vec![a, b], vec![]),
        Get { to, .. } | Own { to, .. } | Count { to, .. } => (vec![], vec![to]),
        Item(ref item) => (
            item.outer.iter().chain([&item.last]).map(|pick| pick.index).collect(),
            item.to.nums.clone().collect(),
        ),
        SetItem(ref set) => {
            let indices = set.outer.iter().chain([&set.last]).map(|pick| pick.index);
            (indices.chain(set.from.nums.iter().copied()).collect(), vec![])
        }
        Call(ref call) => (call.args.nums.clone(), call.to.nums.clone().collect()),
        Return => (code.result.nums.clone(), vec![]),
        Slow(ref slow) => registers_of_slow(slow),
    }
}

fn registers_of_slow(slow: &Slow) -> (Vec<Reg>, Vec<Reg>) {
    use Slow::*;
    match slow {
        Native { args, to, .. } => (args.nums.clone(), to.nums.clone().collect()),
        Global { to, .. } | Disclose { to, .. } => (vec![], to.nums.clone().collect()),
        Enclose { values, .. } | Append { item: values, .. } | SetOwn { from: values, .. } => {
            (values.nums.clone(), vec![])
        }
        Set { a, .. } | Enter { frame: a, .. } => (vec![*a], vec![]),
        Draw { to } => (vec![], vec![*to]),
        Other { index, to, .. } => (vec![*index], to.nums.clone().collect()),
        MoveRef { .. } | Release(_) | OwnRef { .. } | Leave | SkipBefore { .. } => (vec![], vec![]),
    }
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
        let heads: BTreeSet<usize> = loops.keys().copied().collect();
        for this in loops.values_mut() {
            let Range { start, end } = this.body;
            let calls_back = |it: &Bytecode| is_apart(it) || matches!(it, Bytecode::Call(_));
            this.is_tight = heads.range(start + 1..end).next().is_none()
                && !code.bytecode[start..end].iter().any(calls_back);
            if !this.is_tight {
                continue;
            }
            let is_outer = |reg: &Reg| starts[*reg as usize] <= start && code.constant(*reg).is_none();
            this.varying = mentions[start..end].iter().flat_map(|(_, written)| written).copied().collect();
            this.changing = this.varying.iter().copied().filter(is_outer).take(MOST_KEPT).collect();
            let read: BTreeSet<Reg> =
                mentions[start..end].iter().flat_map(|(read, _)| read).copied().collect();
            this.steady = read.difference(&this.varying).copied().filter(is_outer).take(MOST_KEPT).collect();
            this.hoist(code, &mentions, |reg| writes[reg as usize] == 1 && !is_outer(&reg));
            this.hoisted.iter().for_each(|at| {
                let to = mentions[*at].1[0] as usize;
                ends[to] = ends[to].max(end);
            });
        }
        let hoisted = loops.values().flat_map(|it| &it.hoisted).copied().collect();
        Flow { ends, loops, hoisted }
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
        let rows = code.bytecode[self.body.clone()].iter().flat_map(|instruction| match instruction {
            Bytecode::Item(item) => &item.outer[..],
            Bytecode::SetItem(set) => &set.outer[..],
            _ => &[],
        });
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
