//! Works out, for a trail or an export, what makes each thing drawn the same thing on another frame: the individual that
//! draws it, the calls that led there, and the turn of each loop around those.
//!
//! It reads all that from the calls in progress, so the code is the same whether or not anything asks.

use std::ops::Range;

use super::code::{Bytecode, Code, Slow};
use super::interpret::Activation;
use super::placement::Drawing;
use super::{Machine, Program};
use crate::base::random::{combine, combine_number};
use crate::ir::actor::slot;
use crate::ir::{ActorId, Reg};
use crate::scene::nodes::Origin;

/// Only the innermost calls count, or deep recursion would take the square of its time.
const MOST_CALLS: usize = 64;

/// A loop that counts its turns, as every `for` does.
pub(super) struct Loop {
    /// Where a call that is in it may be about to go on.
    within: Range<usize>,
    counter: Reg,
    /// If it goes through individuals: the instruction that fetches the turn's, the register, and its actor.
    individual: Option<(usize, Reg, ActorId)>,
}

fn loops_of(code: &Code) -> Vec<Loop> {
    let found = code.bytecode.array_windows().enumerate().filter_map(|(at, pair)| match *pair {
        [Bytecode::Add { to, a, b }, Bytecode::Charge { target, .. }]
            if to == a && code.constant(b) == Some(1.0) && target as usize <= at =>
        {
            let body = target as usize..at;
            Some(Loop { within: body.start + 1..at + 1, counter: to, individual: individual(code, body, to) })
        }
        _ => None,
    });
    found.collect()
}

fn individual(code: &Code, body: Range<usize>, counter: Reg) -> Option<(usize, Reg, ActorId)> {
    let mut body = body.map(|at| (at, &code.bytecode[at]));
    let (at, item) = body.find_map(|(at, instr)| match instr {
        Bytecode::Item(item) if item.last.index == counter && item.to.nums.len() == 1 => {
            Some((at, item.to.nums.start))
        }
        _ => None,
    })?;
    body.find_map(|(_, instr)| match instr {
        Bytecode::Slow(slow)
            if let Slow::Other { actor, index, .. } = **slow
                && index == item =>
        {
            Some((at, item, actor))
        }
        _ => None,
    })
}

impl Machine {
    /// Whether anything asks for the origins of what this code draws.
    #[inline(always)]
    pub(super) fn is_traced(&self, program: &Program, code: &Code) -> bool {
        code.draws && (self.drawing.origins.is_some() || program.follows_nodes)
    }

    /// Gives an origin to whatever the instruction that `now` has just run drew or opened.
    pub(super) fn trace(&mut self, now: Activation) {
        if self.run.program.follows_nodes
            && self.drawing.canvas.nodes.last().is_some_and(|it| it.origin.is_none())
        {
            let [calls, turns] = self.origin(now).map(|hash| hash as u32);
            if let Some(node) = self.drawing.canvas.nodes.last_mut() {
                node.origin = Some(Origin { calls, turns });
            }
        }
        let Drawing { origins, canvas, .. } = &self.drawing;
        if origins.as_ref().is_some_and(|origins| canvas.is_frame() && !origins.covers(canvas)) {
            // Each statement and each individual has its own random numbers.
            let origin = self.origin(now).into_iter().fold(self.clock.stream, combine);
            self.drawing.origins.iter_mut().for_each(|origins| origins.cover(&self.drawing.canvas, origin));
        }
    }

    /// Hashes of the calls in progress in this statement, and of the turns of their loops.
    fn origin(&mut self, now: Activation) -> [u64; 2] {
        let (mut calls, mut turns) = (0, 0);
        let statement =
            self.drawing.within.map(|within| self.run.program.statements[within.statement].function);
        for call in self.registers.calls.iter().chain([&now]).rev().take(MOST_CALLS) {
            calls = combine(combine(calls, call.function.0.into()), call.next as u64);
            let register = |reg: Reg| self.registers.nums[call.base.nums + reg as usize];
            let code = &self.run.program.code[call.function.0 as usize];
            let loops = self.drawing.loops.entry(call.function.0).or_insert_with(|| loops_of(code));
            for around in loops.iter().filter(|around| around.within.contains(&call.next)) {
                let id =
                    around.individual.filter(|(at, ..)| *at < call.next).and_then(|(_, index, actor)| {
                        self.clock.moments.state()?.populations[actor.0].nums[slot::ID]
                            .get(register(index) as usize)
                    });
                turns = combine_number(turns, id.copied().unwrap_or(register(around.counter).floor()));
            }
            // Beyond it are the calls of whatever asked where its nodes are.
            if Some(call.function) == statement {
                break;
            }
        }
        [calls, turns]
    }
}
