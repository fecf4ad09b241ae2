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

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::allocate::count_uses;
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
/// A kernel goes both ways, so a longer branch is better skipped when no lane takes it.
const MOST_IN_A_BRANCH: usize = 12;

#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only the emitter reads it all"))]
pub(super) struct Kernel {
    /// Its place among those of its plan.
    number: usize,
    /// Arithmetic, and short branches of it.
    pub steps: Vec<Step>,
    /// By instruction, in the order of [`written`], whether anything outside the kernel uses the register that it writes.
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

/// How many instructions and tests the step is, if a kernel can do it.
fn size_in_kernel(step: &Step) -> Option<usize> {
    match step {
        Step::Arithmetic(run) => run.iter().all(is_vector).then_some(run.len()),
        Step::If { then, otherwise, .. } => {
            let inside: usize = then.iter().chain(otherwise).map(size_in_kernel).sum::<Option<_>>()?;
            (inside <= MOST_IN_A_BRANCH).then_some(1 + inside)
        }
        _ => None,
    }
}

/// Makes kernels of the arithmetic that can be. `mentions` tells how often the whole plan names a register.
pub(super) fn find_kernels(steps: &mut Vec<Step>, mentions: &impl Fn(Column) -> usize, count: &mut usize) {
    // Steps that follow one another, with their size if a kernel can do them.
    let mut groups: Vec<(Vec<Step>, Option<usize>)> = Vec::new();
    for step in std::mem::take(steps).into_iter().flat_map(split_at_calls) {
        match (groups.last_mut(), size_in_kernel(&step)) {
            (Some((group, Some(size))), Some(more)) if *size + more <= MOST_INSTRUCTIONS => {
                group.push(step);
                *size += more;
            }
            (_, size) => groups.push((vec![step], size)),
        }
    }
    for (mut group, size) in groups {
        match &mut group[0] {
            _ if size > Some(1) => {
                group = vec![Step::Kernel(Kernel::new(*count, group, mentions))];
                *count += 1;
            }
            Step::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|body| find_kernels(body, mentions, count))
            }
            Step::Loop(body, _) | Step::Block(_, body) => find_kernels(body, mentions, count),
            _ => {}
        }
        steps.append(&mut group);
    }
}

fn split_at_calls(step: Step) -> Vec<Step> {
    let Step::Arithmetic(run) = step else { return vec![step] };
    let parts =
        run.chunk_by(|a, b| is_vector(a) == is_vector(b)).flat_map(|part| part.chunks(MOST_INSTRUCTIONS));
    parts.map(|part| Step::Arithmetic(part.to_vec())).collect()
}

/// The registers that a kernel's instructions write, in order.
fn written(steps: &[Step]) -> Vec<Column> {
    let of_step = |step: &Step| match step {
        Step::Arithmetic(run) => run.iter().copied().map(|mut it| *it.columns().1).collect(),
        Step::If { then, otherwise, .. } => [written(then), written(otherwise)].concat(),
        _ => unreachable!("a kernel has no others"),
    };
    steps.iter().flat_map(of_step).collect()
}

impl Kernel {
    fn new(number: usize, mut steps: Vec<Step>, mentions: &impl Fn(Column) -> usize) -> Kernel {
        let own = count_uses(&mut steps);
        let is_kept = written(&steps).into_iter().map(|to| own[&to].0 + own[&to].1 < mentions(to)).collect();
        Kernel { number, steps, is_kept }
    }
}
