//! What the machine code holds for itself at one place: copies of the interpreter's number registers, and what it has
//! found out about lists.

use std::collections::BTreeMap;

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use super::whole::Whole;
use crate::ir::Reg;

/// Each jump and exit has its own record of what is held, and an exit stores what is newer. These keep both small.
const MOST_HELD: usize = 96;
const MOST_NEWER: usize = 40;

/// Any callback may move the registers and change any list, so nothing is held across one.
#[derive(Clone, Default)]
pub(super) struct Held {
    /// A register that is not here is in memory.
    numbers: BTreeMap<Reg, Number>,
    facts: BTreeMap<Fact, Value>,
}

#[derive(Clone, Copy)]
struct Number {
    value: Value,
    /// Than memory's.
    is_newer: bool,
    twin: Option<Whole>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fact {
    /// The address of register 0.
    Frame,
    /// The address of its value, or 0.
    Global(u32),
    /// The address of an actor's columns, or 0.
    Columns(usize),
    /// Of the list at the end of the route of this number: where its numbers are; how many items it has, which is none if it
    /// could not be had; and which of `lists::access` it allows.
    Start(usize),
    Items(usize),
    Access(usize),
    /// Where an index is among so many items.
    Place(Value, Value),
}

impl Held {
    pub fn forget(&mut self, registers: &[Reg]) {
        registers.iter().for_each(|reg| _ = self.numbers.remove(reg));
    }

    pub fn twin(&self, reg: Reg) -> Option<Whole> {
        self.numbers.get(&reg)?.twin
    }

    pub fn set_twin(&mut self, reg: Reg, twin: Option<Whole>) {
        self.numbers.entry(reg).and_modify(|number| number.twin = twin);
    }

    pub fn known(&self, fact: Fact) -> Option<Value> {
        self.facts.get(&fact).copied()
    }

    pub fn learn(&mut self, fact: Fact, value: Value) -> Value {
        self.facts.insert(fact, value);
        value
    }
}

impl Translator<'_> {
    pub(super) fn frame(&mut self) -> Value {
        let frame = self.held.known(Fact::Frame).unwrap_or_else(|| self.first_number_register());
        self.held.learn(Fact::Frame, frame)
    }

    pub(super) fn get(&mut self, reg: Reg) -> Value {
        if let Some(number) = self.code.constant(reg) {
            return self.out.ins().f64const(number);
        }
        if let Some(number) = self.held.numbers.get(&reg) {
            return number.value;
        }
        let value = self.load_register(reg as usize);
        self.held.numbers.insert(reg, Number { value, is_newer: false, twin: None });
        value
    }

    pub(super) fn set(&mut self, reg: Reg, value: Value) {
        self.held.numbers.insert(reg, Number { value, is_newer: true, twin: None });
    }

    /// Makes memory right for all that may yet be read.
    pub(super) fn write_back(&mut self) {
        self.write_back_if(|_| true);
    }

    fn write_back_if(&mut self, is_wanted: impl Fn(Reg) -> bool) {
        let mut numbers = std::mem::take(&mut self.held.numbers);
        for (reg, number) in numbers.iter_mut().filter(|(reg, _)| is_wanted(**reg)) {
            if self.flow.is_live(*reg, self.at) && std::mem::take(&mut number.is_newer) {
                self.store_register(*reg as usize, number.value);
            }
        }
        self.held.numbers = numbers;
    }

    /// Lets go of what will not be read again, and of all if there is too much.
    pub(super) fn trim(&mut self) {
        self.held.numbers.retain(|reg, _| self.flow.is_live(*reg, self.at));
        if self.held.facts.len() > MOST_HELD {
            self.held.facts.clear();
        }
        if self.held.numbers.len() > MOST_HELD {
            self.write_back();
            self.held.numbers.clear();
        } else if self.held.numbers.values().filter(|number| number.is_newer).count() > MOST_NEWER {
            self.write_back();
        }
    }

    /// Goes on from several jumps. What is held after all of them stays held.
    pub(super) fn join(&mut self, jumps: Vec<(Block, Held)>) {
        let (block, mut joined) = (self.block_for(self.at), jumps[0].1.clone());
        joined.facts.retain(|fact, value| jumps.iter().all(|(_, held)| held.known(*fact) == Some(*value)));
        let (mut args, mut remade) = (vec![Vec::new(); jumps.len()], Vec::new());
        let mut merge = |values: Vec<Value>, ty| {
            if values.iter().all(|value| *value == values[0]) {
                return values[0];
            }
            args.iter_mut().zip(values).for_each(|(args, value)| args.push(value));
            self.out.append_block_param(block, ty)
        };
        joined.numbers.retain(|reg, number| {
            let each: Option<Vec<&Number>> = jumps.iter().map(|(_, held)| held.numbers.get(reg)).collect();
            let Some(each) = each.filter(|_| self.flow.is_live(*reg, self.at)) else { return false };
            let twins: Option<Vec<Whole>> = each.iter().map(|it| it.twin).collect();
            number.is_newer = each.iter().any(|it| it.is_newer);
            number.twin = twins.map(|twins| Whole {
                value: merge(twins.iter().map(|it| it.value).collect(), I64),
                bits: twins.iter().fold(0, |most, it| it.bits.max(most)),
                may_be_minus_zero: twins.iter().any(|it| it.may_be_minus_zero),
            });
            match number.twin.filter(Whole::gives_the_float) {
                Some(twin) if each.iter().any(|it| it.value != number.value) => remade.push((*reg, twin)),
                _ => number.value = merge(each.iter().map(|it| it.value).collect(), F64),
            }
            true
        });
        for ((from, held), args) in jumps.into_iter().zip(args) {
            self.out.switch_to_block(from);
            self.held = held;
            self.write_back_if(|reg| !joined.numbers.contains_key(&reg));
            self.jump_with(block, &args);
        }
        self.out.switch_to_block(block);
        for (reg, twin) in remade {
            let value = self.out.ins().fcvt_from_sint(F64, twin.value);
            joined.numbers.entry(reg).and_modify(|number| number.value = value);
        }
        self.held = joined;
    }
}
