//! Has Cranelift compile a function for this processor, and runs the result.

use std::panic::resume_unwind;
use std::sync::{OnceLock, PoisonError};

use cranelift_codegen::Context;
use cranelift_codegen::ir::AbiParam;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use super::flow::Flow;
use super::memory::{Memory, Offsets};
use super::{FAILED, translate};
use crate::exec::compiled::Executable;
use crate::exec::interpret::Activation;
use crate::exec::{Machine, Outcome, Run};
use crate::ir::FunctionId;

/// It has the addresses of its run's code, constants and other routines, so it must be kept in that run.
pub(in crate::exec::compiled) struct Routine(Executable);

fn target() -> Option<(OwnedTargetIsa, Offsets)> {
    let mut flags = settings::builder();
    let choices = [
        ("opt_level", "speed"),
        ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    choices.into_iter().for_each(|(name, value)| flags.set(name, value).expect("Cranelift has this setting"));
    Some((cranelift_native::builder().ok()?.finish(Flags::new(flags)).ok()?, Offsets::find()?))
}

impl Routine {
    /// `None` if this processor or system will not have it.
    pub fn new(run: &Run, function: FunctionId) -> Option<Routine> {
        static TARGET: OnceLock<Option<(OwnedTargetIsa, Offsets)>> = OnceLock::new();
        let (isa, offsets) = TARGET.get_or_init(target).as_ref()?;
        let (mut context, mut scratch) = (Context::new(), FunctionBuilderContext::new());
        let signature = &mut context.func.signature;
        signature.call_conv = isa.default_call_conv();
        (signature.params, signature.returns) = (vec![AbiParam::new(I64); 4], vec![AbiParam::new(I64)]);
        let flow = Flow::of(&run.program.code[function.0 as usize]);
        let memory = Memory::new(&mut context.func, *offsets);
        let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        translate(run, function, &flow, builder, memory).finalize(isa.frontend_config());
        let compiled = context.compile(&**isa, &mut Default::default());
        let compiled =
            if cfg!(test) { compiled.expect("the translation is sound") } else { compiled.ok()? };
        // Only a processor that cannot round has any, for calls of the system's library.
        compiled.buffer.relocs().is_empty().then_some(())?;
        Executable::new(compiled.code_buffer()).map(Routine)
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }

    /// `now` must be an open call of its function, at the start or at a loop's. Returns the instruction to go on from.
    pub fn run(&self, machine: &mut Machine, now: Activation) -> Outcome<usize> {
        match self.0.run_routine(machine, now) {
            FAILED => match machine.registers.failure.take().expect("a callback left it") {
                Ok(fault) => Err(fault),
                Err(panic) => resume_unwind(panic.into_inner().unwrap_or_else(PoisonError::into_inner)),
            },
            next => Ok(next),
        }
    }
}
