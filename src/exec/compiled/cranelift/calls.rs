//! Calls from machine code: of other routines, and back into the interpreter's own code.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, Signature, Type, Value};

use super::instructions::registers;
use super::{FAILED, Held, RETURNED, Translator};
use crate::exec::code::{Bytecode, Call, Code, Slow};
use crate::exec::machine::known_global;
use crate::exec::{Machine, Program};
use crate::ir::{self, ActorId, GlobalId, Layout, Obj, Reg};

/// For more references than this, a callback is as quick.
const MOST_TO_MOVE: usize = 16;

/// What a callback is to do about the instruction that it is given.
enum Errand {
    Run,
    /// Before a call, and after it.
    PassReferences,
    TakeReferences,
}

/// Returns whether to jump, or [`FAILED`].
extern "C" fn call_back<const ERRAND: u8>(
    machine: &mut Machine,
    program: &Program,
    code: &Code,
    instruction: &Bytecode,
    nums: usize,
    refs: usize,
) -> usize {
    let base = Layout { nums, refs };
    machine.registers.top = base + code.registers;
    // A panic cannot pass through machine code.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        match instruction {
            Bytecode::Call(call) if ERRAND == Errand::PassReferences as u8 => {
                machine.registers.copy_refs(&call.args, base, base + code.registers)
            }
            Bytecode::Call(call) if ERRAND == Errand::TakeReferences as u8 => {
                let callee = &program.code[call.function.0 as usize];
                machine.registers.copy_refs(&callee.result, base + code.registers, base + call.to.start());
                machine.registers.close(callee, base + code.registers);
            }
            _ => return machine.run_apart(program, instruction, base),
        }
        Ok(false)
    }));
    machine.registers.failure = Some(match outcome {
        Ok(Ok(jumps)) => return usize::from(jumps),
        Ok(Err(fault)) => Ok(fault),
        Err(panic) => Err(Mutex::new(panic)),
    });
    FAILED
}

extern "C" fn find_global(machine: &Machine, global: usize) -> Option<&ir::Value> {
    known_global(&machine.run, &machine.clock.moments, GlobalId(global as u32))
}

/// The first of an actor's columns, if its state has been fetched and it has this many.
extern "C" fn find_columns(machine: &Machine, actor: usize, count: usize) -> Option<&Vec<f64>> {
    machine.clock.moments.state()?.populations.get(actor)?.nums.get(..count)?.first()
}

/// From each of the registers after `from` to those from `to` on, if none of them is read again.
fn moves(references: &[Obj], from: usize, to: usize) -> Option<Vec<(usize, usize)>> {
    let one = |(obj, to): (&Obj, usize)| {
        if let Obj::Last(reg) = obj { Some((from + *reg as usize, to)) } else { None }
    };
    references.iter().zip(to..).map(one).collect()
}

impl Translator<'_> {
    pub(super) fn call_rust(&mut self, function: *const (), args: &[Value], result: Type) -> Value {
        let address = self.address_of(function);
        self.call_address(address, args, result)
    }

    fn call_address(&mut self, address: Value, args: &[Value], result: Type) -> Value {
        let mut signature = Signature::new(self.out.func.signature.call_conv);
        signature.params = args.iter().map(|arg| AbiParam::new(self.out.func.dfg.value_type(*arg))).collect();
        signature.returns.push(AbiParam::new(result));
        let signature = self.out.import_signature(signature);
        let call = self.out.ins().call_indirect(signature, address, args);
        self.out.inst_results(call)[0]
    }

    /// Of its value, or 0 if that has not been worked out.
    pub(super) fn address_of_global(&mut self, global: GlobalId) -> Value {
        if let Some(constant) = self.run.constants[global.0 as usize].get() {
            return self.address_of(constant);
        }
        let global = self.whole_number(global.0 as usize);
        self.call_rust(find_global as *const (), &[self.machine, global], I64)
    }

    /// Of all those that its individuals have, or 0.
    pub(super) fn address_of_columns(&mut self, actor: ActorId) -> Value {
        let [actor, count] =
            [actor.0, self.run.program.actor(actor).schema.row.nums].map(|it| self.whole_number(it));
        self.call_rust(find_columns as *const (), &[self.machine, actor, count], I64)
    }

    pub(super) fn run_apart(&mut self, instruction: &Bytecode) {
        // Only the interpreter's calls fill in the constants.
        for reg in registers(instruction, self.code).0 {
            if self.code.constant(reg).is_some() {
                let number = self.get(reg);
                self.store_register(reg as usize, number);
            }
        }
        self.write_back();
        let callback = call_back::<{ Errand::Run as u8 }> as *const ();
        let Bytecode::Slow(slow) = instruction else { return self.call_back(callback) };
        match **slow {
            Slow::MoveRef { to, from: Obj::Last(from) } => {
                self.try_moves(Some(vec![(from as usize, to as usize)]), 0..0, callback)
            }
            Slow::Append { list, ref item, is_splice: false, .. } if item.refs.is_empty() => {
                self.try_first(callback, |this, otherwise| this.append(list, &item.nums, otherwise))
            }
            Slow::SkipBefore { target, .. } => {
                let skips = self.ask(callback);
                self.branch(skips, true, target as usize);
            }
            _ => self.call_back(callback),
        }
    }

    /// Calls back only if `quick` gives up, which it must do before it changes anything. All must be written back.
    fn try_first(&mut self, callback: *const (), quick: impl FnOnce(&mut Self, Block)) {
        let (slow, done) = (self.cold_block(), self.block_for(self.at));
        quick(self, slow);
        self.jump_with(done, &[]);
        self.out.switch_to_block(slow);
        self.call_back(callback);
        self.jump_with(done, &[]);
        self.out.switch_to_block(done);
    }

    /// Moves references from register to register, and leaves all of `emptied` empty. It calls back if a count would change.
    fn try_moves(&mut self, moves: Option<Vec<(usize, usize)>>, emptied: Range<usize>, callback: *const ()) {
        let Some(moves) = moves.filter(|moves| moves.len() + emptied.len() <= MOST_TO_MOVE) else {
            return self.call_back(callback);
        };
        self.try_first(callback, |this, otherwise| {
            let left = emptied.filter(|reg| moves.iter().all(|(from, _)| from != reg));
            moves.iter().map(|(_, to)| *to).chain(left).for_each(|reg| this.require_empty(reg, otherwise));
            moves.iter().for_each(|(from, to)| this.move_reference(*from, *to));
        });
    }

    fn call_back(&mut self, callback: *const ()) {
        self.ask(callback);
    }

    /// Gives the callback this instruction, and returns its answer. It may move the registers, so none stays held.
    fn ask(&mut self, callback: *const ()) -> Value {
        let (program, code) = (self.address_of(&*self.run.program), self.address_of(self.code));
        let instruction = self.address_of(&self.code.bytecode[self.at]);
        let answer = self.call_rust(
            callback,
            &[self.machine, program, code, instruction, self.first_num, self.first_ref],
            I64,
        );
        self.held = Held::default();
        self.pass_on_if(IntCC::Equal, answer, FAILED);
        answer
    }

    /// Returns `status` from the routine if it compares so with `other`.
    fn pass_on_if(&mut self, comparison: IntCC, status: Value, other: usize) {
        let (leave, on, other) = (self.cold_block(), self.block_for(self.at), self.whole_number(other));
        let holds = self.out.ins().icmp(comparison, status, other);
        self.out.ins().brif(holds, leave, &[], on, &[]);
        self.out.switch_to_block(leave);
        self.out.ins().return_(&[status]);
        self.out.switch_to_block(on);
    }

    /// If the callee exits, so does this, and the interpreter finds both calls in progress as if it had made them.
    pub(super) fn call(&mut self, call: &Call) {
        let (callee, own) = (&self.run.program.code[call.function.0 as usize], self.code.registers);
        let exit = self.exit();
        let routine = self.routine_of(call.function);
        self.require(routine, exit);
        let depth = self.require_room(own + callee.registers, callee.registers.refs > 0, exit);
        self.charge(callee.work, exit);
        assert!(call.args.nums.len() <= callee.registers.nums, "the arguments are the first registers");
        for (reg, at) in call.args.nums.iter().zip(own.nums..) {
            let number = self.get(*reg);
            self.store_register(at, number);
        }
        self.at += 1;
        self.write_back();
        self.at -= 1;
        if !call.args.refs.is_empty() {
            let callback = call_back::<{ Errand::PassReferences as u8 }> as *const ();
            self.try_moves(moves(&call.args.refs, 0, own.refs), 0..0, callback);
        }
        self.push_call(depth);
        let first =
            [self.plus(self.first_num, own.nums), self.plus(self.first_ref, own.refs), self.whole_number(0)];
        let status = self.call_address(routine, &[self.machine, first[0], first[1], first[2]], I64);
        self.held = Held::default();
        self.pass_on_if(IntCC::NotEqual, status, RETURNED);
        self.set_depth(depth);
        if callee.registers.refs + callee.result.refs.len() > 0 {
            let callback = call_back::<{ Errand::TakeReferences as u8 }> as *const ();
            let results = moves(&callee.result.refs, own.refs, call.to.start().refs);
            self.try_moves(results, own.refs..own.refs + callee.registers.refs, callback);
        }
        for (to, from) in call.to.nums.clone().zip(&callee.result.nums) {
            let number = match callee.constant(*from) {
                Some(number) => self.out.ins().f64const(number),
                None => self.load_register(own.nums + *from as usize),
            };
            self.set(to, number);
        }
    }

    /// Leaves these as the function's results. Nothing follows it.
    pub(super) fn finish(&mut self, results: &[Reg]) -> bool {
        for (to, from) in self.code.result.nums.iter().zip(results) {
            if self.code.constant(*to).is_none() {
                let number = self.get(*from);
                self.store_register(*to as usize, number);
            }
        }
        self.give(RETURNED);
        false
    }
}
