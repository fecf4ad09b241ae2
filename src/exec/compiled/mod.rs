//! The third back end: bytecode that is hot, compiled to machine code.
//!
//! Machine code does only what is ordinary. At anything else, such as a bad index, a shared list or a limit that is due a
//! look, it writes its numbers back to the registers and *exits*, and the interpreter goes on from that instruction. So it has
//! no errors of its own, and counts the same work at the same places. The interpreter enters it again at the next turn of
//! a loop, or the next call.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use super::code::Bytecode;
use super::interpret::Activation;
use super::{Machine, Outcome, Run};
use crate::base::limits;
use crate::ir::FunctionId;

cfg_select! {
    any(target_arch = "x86_64", target_arch = "aarch64") => {
        use cranelift::Routine;
        pub(super) use executable::Executable;
    }
    _ => {
        /// No machine code is made for this processor.
        enum Routine {}

        impl Routine {
            fn new(_: &Run, _: FunctionId) -> Option<Routine> {
                None
            }

            fn address(&self) -> usize {
                match *self {}
            }

            fn run(&self, _: &mut Machine, _: Activation) -> Outcome<usize> {
                match *self {}
            }
        }
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod cranelift;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod executable;

/// The interpreter notes which function it is in once in this many steps of work.
const STEPS_PER_SAMPLE: u32 = 1 << 10;
/// A function is compiled once it has been interpreted for about twice as long as compiling it takes: this many
/// samples, and one for each of its instructions.
const SAMPLES_TO_START: usize = 16;
/// The time to compile grows faster than the code, and cannot be interrupted.
const MOST_INSTRUCTIONS: usize = 8_000;
/// Calls go this deep on the processor's stack. Then all exit to the interpreter, whose calls take none of it.
const MOST_NESTED: usize = 64;

/// When a function is compiled. No choice changes a bit of any result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Compiling {
    #[default]
    WhenHot,
    Never,
    /// Whichever is running, each time that this many steps have been interpreted.
    Every(u32),
}

/// A run's machine code, which may take for granted the constants that the run has worked out.
pub(super) struct Routines {
    pub compiling: Compiling,
    by_function: Box<[Slot]>,
}

#[derive(Default)]
struct Slot {
    samples: AtomicU32,
    routine: OnceLock<Routine>,
    /// Of the routine, or 0. Machine code reads this to call it.
    address: AtomicUsize,
}

impl Routines {
    pub fn new(compiling: Compiling, functions: usize) -> Routines {
        Routines { compiling, by_function: (0..functions).map(|_| Slot::default()).collect() }
    }

    #[inline(always)]
    pub fn has(&self, function: FunctionId) -> bool {
        self.slot(function).address.load(Ordering::Relaxed) != 0
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.by_function.iter().filter(|slot| slot.routine.get().is_some()).count()
    }

    #[inline(always)]
    fn slot(&self, function: FunctionId) -> &Slot {
        &self.by_function[function.0 as usize]
    }

    /// Notes that `function` is being interpreted, and returns the steps until the next sample.
    fn sample(&self, run: &Run, function: FunctionId) -> u32 {
        let (slot, size) = (self.slot(function), run.program.code[function.0 as usize].bytecode.len());
        let (needed, steps) = match self.compiling {
            Compiling::WhenHot => (SAMPLES_TO_START + size, STEPS_PER_SAMPLE),
            Compiling::Never => return u32::MAX,
            Compiling::Every(steps) => (0, steps),
        };
        // Only one thread sees the number, so the others do not wait for the compiler.
        if slot.samples.fetch_add(1, Ordering::Relaxed) as usize == needed
            && size <= MOST_INSTRUCTIONS
            && let Some(routine) = Routine::new(run, function)
        {
            slot.address.store(slot.routine.get_or_init(|| routine).address(), Ordering::Release);
        }
        steps
    }
}

impl Machine {
    /// For the start of a function or of a loop's turn. Runs as much as it can as machine code, and returns where the
    /// interpreter is to go on, which may be in a deeper call.
    #[inline(never)]
    pub(super) fn run_compiled(&mut self, run: &Run, mut now: Activation) -> Outcome<Activation> {
        let (routines, code) = (&run.routines, |function: FunctionId| &run.program.code[function.0 as usize]);
        if self.registers.until_sample < 0 {
            self.registers.until_sample = routines.sample(run, now.function).into();
        }
        let Some(routine) = routines.slot(now.function).routine.get() else { return Ok(now) };
        // Origins are read from the interpreter's registers.
        if self.is_traced(&run.program, code(now.function)) {
            return Ok(now);
        }
        let depth = self.registers.calls.len();
        self.registers.calls.reserve(MOST_NESTED);
        let deepest = limits::RECURSION.get().min(depth + MOST_NESTED);
        let outer = std::mem::replace(&mut self.registers.deepest, deepest);
        let exit = routine.run(self, now);
        self.registers.deepest = outer;
        now.next = exit?;
        for at in depth..self.registers.calls.len() {
            let Activation { function, next, base } = self.registers.calls[at];
            let Bytecode::Call(call) = &code(function).bytecode[next - 1] else {
                unreachable!("it is in a call")
            };
            (now.function, now.base) = (call.function, base + code(function).registers);
            self.registers.fill_constants(code(now.function), now.base);
        }
        let code = code(now.function);
        (self.registers.top, now.next) = (now.base + code.registers, now.next.min(code.bytecode.len() - 1));
        Ok(now)
    }
}
