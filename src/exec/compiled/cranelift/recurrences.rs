//! A loop such as `xs[i] = f(xs[i - 1])` would wait on each turn for its last result to go to memory and come back. So it keeps
//! that result, with its address, and a read from there takes the copy.

use std::collections::HashMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::Variable;

use super::Translator;
use super::flow::Loop;
use super::instructions::{Formula, formula};
use super::lists::Root;
use crate::exec::code::{Bytecode, SetItem};

/// Of a larger item, the copy would crowd the processor's registers.
const MOST_NUMBERS: usize = 4;

#[derive(Clone)]
pub(super) struct LastStore {
    address: Variable,
    numbers: Vec<Variable>,
}

impl Translator<'_> {
    pub(super) fn find_recurrences(&mut self, this: &Loop) {
        let (code, flow) = (self.code, self.flow);
        let turn = || this.body.clone().filter(|at| !flow.is_leaving(*at));
        let mut stores: HashMap<Root, Vec<(usize, &SetItem)>> = HashMap::new();
        let mut neighbours = HashMap::new();
        for at in turn() {
            if let Bytecode::SetItem(set) = &code.bytecode[at] {
                stores.entry(set.list.into()).or_default().push((at, set));
            } else if let Some((to, Formula::Sum(index, step) | Formula::Difference(index, step))) =
                formula(code, at)
                && code.constant(step) == Some(1.0)
            {
                neighbours.insert(to, index);
            }
        }
        for at in turn() {
            // A list that is written has one holder, so no store through another root can reach it.
            if let Bytecode::Item(item) = &code.bytecode[at]
                && let Some(&[(store, set)]) = stores.get(&Root::from(&item.list)).map(Vec::as_slice)
                && neighbours.get(&item.last.index) == Some(&set.last.index)
                && item.to.nums.len() == set.from.nums.len()
                && set.from.nums.len() <= MOST_NUMBERS
            {
                let last = self
                    .recurrences
                    .get(&store)
                    .cloned()
                    .unwrap_or_else(|| self.no_store(set.from.nums.len()));
                self.recurrences.extend([(store, last.clone()), (at, last)]);
            }
        }
    }

    fn no_store(&mut self, count: usize) -> LastStore {
        let (nowhere, zero) = (self.whole_number(0), self.out.ins().f64const(0.0));
        let mut variable = |ty, value| {
            let variable = self.out.declare_var(ty);
            self.out.def_var(variable, value);
            variable
        };
        LastStore {
            address: variable(I64, nowhere),
            numbers: (0..count).map(|_| variable(F64, zero)).collect(),
        }
    }

    /// For a store that this instruction has made.
    pub(super) fn remember(&mut self, address: Value, numbers: &[Value]) {
        let Some(last) = self.recurrences.get(&self.at) else { return };
        self.out.def_var(last.address, address);
        last.numbers.iter().zip(numbers).for_each(|(variable, number)| self.out.def_var(*variable, *number));
    }

    pub(super) fn load_or_recall(&mut self, address: Value, count: usize) -> Vec<Value> {
        let load = |this: &mut Self| (0..count).map(|at| this.load_number(address, at)).collect::<Vec<_>>();
        let Some(last) = self.recurrences.get(&self.at).cloned() else { return load(self) };
        let (elsewhere, done) = (self.block_for(self.at), self.block_for(self.at));
        let (stored_at, results) = (
            self.out.use_var(last.address),
            (0..count).map(|_| self.out.append_block_param(done, F64)).collect(),
        );
        let copies: Vec<_> = last.numbers.iter().map(|variable| self.out.use_var(*variable).into()).collect();
        let is_there = self.out.ins().icmp(IntCC::Equal, stored_at, address);
        self.out.ins().brif(is_there, done, &copies, elsewhere, &[]);
        self.out.switch_to_block(elsewhere);
        let loaded = load(self);
        self.jump_with(done, &loaded);
        self.out.switch_to_block(done);
        results
    }
}
