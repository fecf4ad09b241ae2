//! Translates one function's bytecode for Cranelift, in one pass.
//!
//! A routine takes the machine, the first of its number and reference registers, and the instruction to start at. It
//! returns the instruction that it exits at, [`RETURNED`] or [`FAILED`].

mod arithmetic;
mod calls;
mod flow;
mod held;
mod instructions;
mod lists;
mod loops;
mod memory;
mod recurrences;
mod routine;
mod whole;

use std::collections::HashMap;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use cranelift_frontend::{FunctionBuilder, Switch};

use flow::Flow;
use held::Held;
use instructions::is_apart;
use lists::RouteName;
use memory::Memory;
use recurrences::LastStore;
pub(super) use routine::Routine;

use crate::exec::Run;
use crate::exec::code::{Bytecode, Code, Slow};
use crate::ir::{FunctionId, Reg};

/// The function's results are in their registers, for its last instruction to return.
const RETURNED: usize = i32::MAX as usize;
/// A callback has left an error in the machine.
const FAILED: usize = RETURNED - 1;

struct Translator<'a> {
    run: &'a Run,
    function: FunctionId,
    code: &'a Code,
    flow: &'a Flow,
    out: FunctionBuilder<'a>,
    memory: Memory,
    /// The routine's arguments.
    machine: Value,
    first_num: Value,
    first_ref: Value,
    /// The instruction being translated.
    at: usize,
    held: Held,
    /// By the instruction that they go to, the forward jumps so far. Each has an empty block, to be filled on arrival.
    jumps: HashMap<usize, Vec<(Block, Held)>>,
    exits: Vec<(Block, usize, Held)>,
    /// By its first instruction, where each loop so far starts a turn.
    loops: HashMap<usize, Block>,
    routes: HashMap<RouteName, usize>,
    /// By the instructions that store and read.
    recurrences: HashMap<usize, LastStore>,
    /// The tests that bools were made from.
    tests: HashMap<Value, Value>,
}

fn translate<'a>(
    run: &'a Run,
    function: FunctionId,
    flow: &'a Flow,
    mut out: FunctionBuilder<'a>,
    memory: Memory,
) -> FunctionBuilder<'a> {
    let entry = out.create_block();
    out.append_block_params_for_function_params(entry);
    out.switch_to_block(entry);
    let [machine, first_num, first_ref, start] = std::array::from_fn(|at| out.block_params(entry)[at]);
    let (at, held, jumps, exits, loops, routes, recurrences, tests) = Default::default();
    let code = &run.program.code[function.0 as usize];
    #[rustfmt::skip]
    let mut translator = Translator {
        run, function, code, flow, out, memory, machine, first_num, first_ref, at, held, jumps, exits, loops, routes, recurrences, tests,
    };
    translator.whole(start);
    translator.out
}

impl<'a> Translator<'a> {
    fn whole(&mut self, start: Value) {
        let (first, mut switch) = (self.jump_to(0), Switch::new());
        for head in self.flow.heads().filter(|head| *head > 0) {
            switch.set_entry(head as u128, self.jump_to(head));
        }
        switch.emit(&mut self.out, start, first);
        let mut is_reached = false;
        for (at, instruction) in self.code.bytecode.iter().enumerate() {
            self.at = at;
            if is_reached && self.jumps.contains_key(&at) {
                let here = self.jump_to(at);
                self.out.ins().jump(here, &[]);
            }
            if let Some(jumps) = self.jumps.remove(&at) {
                self.join(jumps);
                is_reached = true;
            }
            self.begin_loop();
            if is_reached && !self.flow.is_hoisted(at) {
                is_reached = self.instruction(instruction);
            }
        }
        for (block, at, held) in std::mem::take(&mut self.exits) {
            self.out.switch_to_block(block);
            (self.at, self.held) = (at, held);
            self.write_back();
            self.give(at);
        }
        self.out.seal_all_blocks();
    }

    /// Returns whether the next instruction can follow it.
    fn instruction(&mut self, instruction: &'a Bytecode) -> bool {
        match *instruction {
            _ if is_apart(instruction) => self.run_apart(instruction),
            Bytecode::Jump { target } => {
                let there = self.jump_to(target as usize);
                self.out.ins().jump(there, &[]);
                return false;
            }
            Bytecode::JumpTrue { when, a, target } => {
                let number = self.get(a);
                let holds = self.is_true(number);
                self.branch(holds, when, target as usize);
            }
            Bytecode::JumpLess { when, a, b, target } => {
                self.compare(FloatCC::LessThan, [a, b], when, target)
            }
            Bytecode::JumpLessEqual { when, a, b, target } => {
                self.compare(FloatCC::LessThanOrEqual, [a, b], when, target)
            }
            Bytecode::JumpEqual { when, a, b, target } => self.compare(FloatCC::Equal, [a, b], when, target),
            Bytecode::Charge { work, target, .. } if target as usize <= self.at => {
                self.end_loop(target as usize, work);
                return false;
            }
            Bytecode::Charge { work, .. } => {
                let exit = self.exit();
                self.charge(work, exit);
            }
            Bytecode::Get { to, var } => self.get_var(to, var),
            Bytecode::Own { to, slot } => self.get_own(to, slot as usize),
            Bytecode::Count { to, ref list } => self.count(to, list),
            Bytecode::Item(ref item) => self.item(item),
            Bytecode::SetItem(ref set) => self.set_item(set),
            Bytecode::Call(ref call) => self.call(call),
            Bytecode::Return => return self.finish(&self.code.result.nums),
            Bytecode::ReturnNumber { a } => return self.finish(&[a]),
            Bytecode::Slow(ref slow) => match **slow {
                Slow::Global { global, start, ref to, .. } => self.get_global(global, start.nums, to),
                Slow::Other { actor, start, index, ref to, .. } => self.other(actor, start.nums, index, to),
                Slow::SetOwn { start, ref from, .. } => self.set_own(start.nums, &from.nums),
                Slow::Set { var, a } => self.set_var(var, a),
                _ => unreachable!("the others are run apart"),
            },
            _ => self.arithmetic(self.at),
        }
        true
    }

    fn compare(&mut self, comparison: FloatCC, operands: [Reg; 2], when: bool, target: u32) {
        let holds = if let [Some(a), Some(b)] = operands.map(|reg| self.exact_twin(reg)) {
            let comparison = match comparison {
                FloatCC::LessThan => IntCC::SignedLessThan,
                FloatCC::LessThanOrEqual => IntCC::SignedLessThanOrEqual,
                _ => IntCC::Equal,
            };
            self.out.ins().icmp(comparison, a.value, b.value)
        } else {
            let [a, b] = operands.map(|reg| self.get(reg));
            self.out.ins().fcmp(comparison, a, b)
        };
        self.branch(holds, when, target as usize);
    }

    fn branch(&mut self, holds: Value, when: bool, target: usize) {
        let (there, on) = (self.jump_to(target), self.block_for(self.at + 1));
        let (yes, no) = if when { (there, on) } else { (on, there) };
        self.out.ins().brif(holds, yes, &[], no, &[]);
        self.out.switch_to_block(on);
    }

    /// A block that leads from here to a later instruction.
    fn jump_to(&mut self, target: usize) -> Block {
        self.trim();
        let block = self.block_for(target);
        self.jumps.entry(target).or_default().push((block, self.held.clone()));
        block
    }

    /// A block that leaves this instruction to the interpreter. Nothing of it may have been done on the way there.
    fn exit(&mut self) -> Block {
        self.trim();
        let block = self.cold_block();
        self.exits.push((block, self.at, self.held.clone()));
        block
    }

    /// What leaves a loop is put out of the way of its turns.
    fn block_for(&mut self, instruction: usize) -> Block {
        if self.flow.is_leaving(instruction) { self.cold_block() } else { self.out.create_block() }
    }

    fn cold_block(&mut self) -> Block {
        let block = self.out.create_block();
        self.out.set_cold_block(block);
        block
    }

    /// Goes on only if the test holds.
    fn require(&mut self, holds: Value, otherwise: Block) {
        let on = self.block_for(self.at);
        self.out.ins().brif(holds, on, &[], otherwise, &[]);
        self.out.switch_to_block(on);
    }

    fn jump_with(&mut self, block: Block, values: &[Value]) {
        self.out.ins().jump(block, &values.iter().copied().map(BlockArg::Value).collect::<Vec<_>>());
    }

    fn give(&mut self, status: usize) {
        let status = self.whole_number(status);
        self.out.ins().return_(&[status]);
    }

    fn whole_number(&mut self, number: usize) -> Value {
        self.out.ins().iconst(I64, number as i64)
    }
}
