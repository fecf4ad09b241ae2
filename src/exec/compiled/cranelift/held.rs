//! Which of the interpreter's number registers the machine code holds for itself, and when it writes them back.

use std::collections::BTreeMap;

use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use crate::ir::Reg;

/// Each jump and exit has its own record of what is held, and an exit stores what is newer. These keep both small.
const MOST_HELD: usize = 96;
const MOST_NEWER: usize = 40;

/// A register that is not here is in memory.
#[derive(Clone, Default)]
pub(super) struct Held {
    /// With whether it is newer than memory's.
    numbers: BTreeMap<Reg, (Value, bool)>,
    /// The address of register 0, which any callback may move.
    frame: Option<Value>,
}

impl Held {
    pub fn forget(&mut self, registers: &[Reg]) {
        registers.iter().for_each(|reg| _ = self.numbers.remove(reg));
    }
}

impl Translator<'_> {
    pub(super) fn frame(&mut self) -> Value {
        let frame = self.held.frame.unwrap_or_else(|| self.first_number_register());
        *self.held.frame.insert(frame)
    }

    pub(super) fn get(&mut self, reg: Reg) -> Value {
        if let Some(number) = self.code.constant(reg) {
            return self.out.ins().f64const(number);
        }
        if let Some((value, _)) = self.held.numbers.get(&reg) {
            return *value;
        }
        let value = self.load_register(reg as usize);
        self.held.numbers.insert(reg, (value, false));
        value
    }

    pub(super) fn set(&mut self, reg: Reg, value: Value) {
        self.held.numbers.insert(reg, (value, true));
    }

    /// Makes memory right for all that may yet be read.
    pub(super) fn write_back(&mut self) {
        self.write_back_if(|_| true);
    }

    fn write_back_if(&mut self, is_wanted: impl Fn(Reg) -> bool) {
        let mut numbers = std::mem::take(&mut self.held.numbers);
        for (reg, (value, is_newer)) in numbers.iter_mut().filter(|(reg, _)| is_wanted(**reg)) {
            if self.flow.is_live(*reg, self.at) && std::mem::take(is_newer) {
                self.store_register(*reg as usize, *value);
            }
        }
        self.held.numbers = numbers;
    }

    /// Lets go of what will not be read again, and of all if there is too much.
    pub(super) fn trim(&mut self) {
        self.held.numbers.retain(|reg, _| self.flow.is_live(*reg, self.at));
        if self.held.numbers.len() > MOST_HELD {
            self.write_back();
            self.held.numbers.clear();
        } else if self.held.numbers.values().filter(|(_, is_newer)| *is_newer).count() > MOST_NEWER {
            self.write_back();
        }
    }

    /// Goes on from several jumps. What is held after all of them stays held.
    pub(super) fn join(&mut self, jumps: Vec<(Block, Held)>) {
        let (block, first) = (self.out.create_block(), &jumps[0].1);
        let frame = first.frame.filter(|_| jumps.iter().all(|(_, held)| held.frame == first.frame));
        let (mut numbers, mut differing) = (BTreeMap::new(), Vec::new());
        for (reg, (value, _)) in first.numbers.iter().filter(|(reg, _)| self.flow.is_live(**reg, self.at)) {
            let each: Option<Vec<_>> = jumps.iter().map(|(_, held)| held.numbers.get(reg)).collect();
            let Some(each) = each else { continue };
            let value = if each.iter().all(|(other, _)| other == value) {
                *value
            } else {
                differing.push(*reg);
                self.out.append_block_param(block, F64)
            };
            numbers.insert(*reg, (value, each.iter().any(|(_, is_newer)| *is_newer)));
        }
        for (from, held) in jumps {
            self.out.switch_to_block(from);
            self.held = held;
            self.write_back_if(|reg| !numbers.contains_key(&reg));
            let values: Vec<Value> = differing.iter().map(|reg| self.get(*reg)).collect();
            self.jump_with(block, &values);
        }
        self.out.switch_to_block(block);
        self.held = Held { numbers, frame };
    }
}
