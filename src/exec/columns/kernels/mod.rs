//! Runs of arithmetic as machine code. The column interpreter goes through all the lanes for each instruction, and so writes
//! every result to memory. A kernel takes a few lanes through all the instructions, in the processor's vector registers.
//!
//! Cranelift's vectors are too narrow to gain by this, so kernels have an emitter of their own, for x86-64 alone.

#[cfg(target_arch = "x86_64")]
mod emitted;
#[cfg(target_arch = "x86_64")]
mod graph;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::arithmetic::{Arithmetic, Column};
use super::plan::Step;
use crate::exec::Compiling;
use crate::ir::{BinaryOp, UnaryOp};

cfg_select! {
    target_arch = "x86_64" => {
        pub(super) use emitted::{Emitted, Scratch};
    }
    _ => {
        use super::{Mask, arithmetic::Lanes};

        pub(super) enum Emitted {}

        #[derive(Default)]
        pub(super) struct Scratch {}

        impl Emitted {
            fn new(_: &[&Kernel]) -> Option<Emitted> {
                None
            }

            pub fn run(&self, _: &Kernel, _: &mut [Lanes], _: &mut Scratch, _: Mask) -> bool {
                match *self {}
            }
        }
    }
}

/// Emitting takes about as long as interpreting a plan for this many chunks.
const CHUNKS_TO_START: u32 = 200;
/// A longer loop would not fit the processor's cache of decoded instructions.
const MOST_INSTRUCTIONS: usize = 400;

#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only the emitter reads it all"))]
pub(super) struct Kernel {
    /// Its place among those of its plan.
    number: usize,
    pub code: Vec<Arithmetic>,
    /// By instruction, whether anything outside the kernel uses the register that it writes.
    is_kept: Vec<bool>,
}

/// The machine code for a plan's kernels.
#[derive(Default)]
pub(super) struct Kernels {
    chunks: AtomicU32,
    emitted: OnceLock<Option<Emitted>>,
}

impl Kernels {
    /// To be asked once for each chunk.
    #[inline]
    pub fn when_hot(&self, steps: &[Step], compiling: Compiling) -> Option<&Emitted> {
        let is_hot = match compiling {
            Compiling::Never => false,
            Compiling::Every(_) => true,
            Compiling::WhenHot => {
                self.emitted.get().is_some() || self.chunks.fetch_add(1, Ordering::Relaxed) >= CHUNKS_TO_START
            }
        };
        let emit = || {
            let mut all = Vec::new();
            collect(steps, &mut all);
            Some(all).filter(|all| !all.is_empty()).and_then(|all| Emitted::new(&all))
        };
        is_hot.then(|| self.emitted.get_or_init(emit).as_ref())?
    }
}

fn collect<'a>(steps: &'a [Step], all: &mut Vec<&'a Kernel>) {
    for step in steps {
        match step {
            Step::Kernel(kernel) => all.push(kernel),
            Step::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|body| collect(body, all))
            }
            Step::Loop(body, _) | Step::Block(_, body) => collect(body, all),
            _ => {}
        }
    }
}

/// Whether it needs no call.
fn is_vector(instruction: &Arithmetic) -> bool {
    use UnaryOp::{Abs, Ceil, Floor, Negate, Not, Sqrt};
    match *instruction {
        Arithmetic::Unary { op, .. } | Arithmetic::UnaryOnce { op, .. } => {
            matches!(op, Negate | Not | Abs | Floor | Ceil | Sqrt)
        }
        Arithmetic::Binary { op, .. } | Arithmetic::BinaryOnce { op, .. } => {
            !op.is_slow() && op != BinaryOp::Remainder
        }
        _ => true,
    }
}

/// Makes kernels of the arithmetic that can be. `mentions` tells how often the whole plan names a register.
pub(super) fn find_kernels(steps: &mut Vec<Step>, mentions: &impl Fn(Column) -> usize, count: &mut usize) {
    for mut step in std::mem::take(steps) {
        match &mut step {
            Step::Arithmetic(run) => {
                let parts = run.chunk_by(|a, b| is_vector(a) == is_vector(b));
                for part in parts.flat_map(|part| part.chunks(MOST_INSTRUCTIONS)) {
                    steps.push(if part.len() > 1 && is_vector(&part[0]) {
                        *count += 1;
                        Step::Kernel(Kernel::new(*count - 1, part.to_vec(), mentions))
                    } else {
                        Step::Arithmetic(part.to_vec())
                    });
                }
                continue;
            }
            Step::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|body| find_kernels(body, mentions, count))
            }
            Step::Loop(body, _) | Step::Block(_, body) => find_kernels(body, mentions, count),
            _ => {}
        }
        steps.push(step);
    }
}

impl Kernel {
    fn new(number: usize, mut code: Vec<Arithmetic>, mentions: &impl Fn(Column) -> usize) -> Kernel {
        let mut own: HashMap<Column, usize> = HashMap::new();
        for (reads, to) in code.iter_mut().map(Arithmetic::columns) {
            reads.into_iter().chain([to]).for_each(|column| *own.entry(*column).or_default() += 1);
        }
        let written = code.iter_mut().map(|instruction| *instruction.columns().1);
        Kernel { number, is_kept: written.map(|to| own[&to] < mentions(to)).collect(), code }
    }
}
