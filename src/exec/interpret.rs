//! The loop that runs bytecode, one value at a time.

use std::sync::Arc;

use super::code::{Bytecode, Code, Gather, Slow, Source, Target};
use super::fault::Argument;
use super::growing::append;
use super::items::{read_numbers, write_numbers};
use super::machine::{Registers, known_global};
use super::placement::Drawing;
use super::{Fault, Machine, Native, Outcome, Program, Run, whereabouts};
use crate::base::{Pass, Span, limits, random};
use crate::ir::{
    Captured, FunctionId, Holder, Layout, List, Module, Obj, Part, Ref, Regs, SiteId, Traits, Type, Value,
    Var, View,
};

/// A call in progress.
#[derive(Clone, Copy, Default)]
pub(super) struct Activation {
    pub function: FunctionId,
    /// Of the instruction after the one being run.
    pub next: usize,
    pub base: Layout,
}

/// Limits and interruptions are looked at once in this many units of work.
pub(super) const WORK_BETWEEN_CHECKS: u64 = 1 << 14;

/// Calls that hold more registers than this, on average, cannot go as deep as others.
const REGISTERS_PER_CALL: usize = 320;
const LEAST_REGISTERS: usize = 1 << 24;

impl Machine {
    /// Calls a function, and leaves its result in `out`.
    pub fn call(&mut self, function: FunctionId, args: View) -> Outcome<()> {
        let run = self.run.clone();
        let program = &*run.program;
        let (depth, departures, base) =
            (self.registers.calls.len(), self.clock.moments.departures.len(), self.registers.top);
        if depth == 0 {
            whereabouts::enter(&program.sources);
        }
        let mut outcome =
            self.registers.open(&program.code[function.0 as usize], base, &self.drawing).and_then(|()| {
                self.registers.nums[base.nums..][..args.nums.len()].copy_from_slice(args.nums);
                self.registers.refs[base.refs..][..args.refs.len()].clone_from_slice(args.refs);
                // Values that read values nest on the native stack, as deep as the script is long.
                stacker::maybe_grow(128 << 10, 4 << 20, || {
                    self.interpret(&run, &Activation { function, next: 0, base })
                })
            });
        if let Err(mut fault) = outcome {
            for caller in self.registers.calls.drain(depth..).rev() {
                let done = &program.code[caller.function.0 as usize].bytecode[..caller.next];
                if let Some(Bytecode::Call(call)) = done.last() {
                    fault = fault.through(&program.module, call.site, None);
                }
            }
            outcome = Err(fault.on_frame(self.frame()));
            while self.clock.moments.departures.len() > departures {
                self.leave();
            }
        }
        if depth == 0 {
            whereabouts::leave();
        }
        self.registers.top = base;
        outcome
    }

    fn interpret(&mut self, run: &Run, first: &Activation) -> Outcome<()> {
        let program = &*run.program;
        // Nothing may borrow this, or it could not stay in the processor's registers.
        let mut now = *first;
        // Stands for the native caller, so that calls from built-ins and values count towards the depth.
        self.registers.calls.push(now);
        let depth = self.registers.calls.len();
        let mut code = &program.code[now.function.0 as usize];
        // At the start of a function, or of a turn of a loop.
        macro_rules! arrive {
            ($work:expr) => {
                self.registers.until_sample -= i64::from($work);
                if self.registers.until_sample < 0 || run.routines.has(now.function) {
                    now = self.run_compiled(run, now)?;
                    code = &program.code[now.function.0 as usize];
                }
            };
        }
        arrive!(code.work);
        loop {
            let (is_compiled, mut is_due) = (run.routines.has(now.function), false);
            let (regs, bytecode) = (&mut self.registers.nums[now.base.nums..], &code.bytecode[..]);
            let refs = &mut self.registers.refs[now.base.refs..];
            let instr = loop {
                let instr = &bytecode[now.next];
                now.next += 1;
                macro_rules! r {
                    ($reg:expr) => {
                        regs[$reg as usize]
                    };
                }
                macro_rules! list_in {
                    ($source:expr) => {
                        match $source {
                            Source::Reg(reg) => &refs[reg as usize],
                            Source::Const(ref list) => list,
                            Source::Own(slot) => &self.me.row.refs[slot],
                            Source::Global { global, slot, .. } => {
                                match known_global(run, &self.clock.moments, global) {
                                    Some(value) => &value.refs[slot],
                                    None => break instr,
                                }
                            }
                        }
                    };
                }
                let mut jump_if = |holds: bool, target: Target| {
                    if holds {
                        // Makes this a branch, which is predicted, and not a select, which is waited for.
                        std::hint::black_box(());
                        now.next = target as usize;
                    }
                };
                match *instr {
                    Bytecode::Move { to, a } => r!(to) = r!(a),
                    Bytecode::Add { to, a, b } => r!(to) = r!(a) + r!(b),
                    Bytecode::Subtract { to, a, b } => r!(to) = r!(a) - r!(b),
                    Bytecode::Multiply { to, a, b } => r!(to) = r!(a) * r!(b),
                    Bytecode::Divide { to, a, b } => r!(to) = r!(a) / r!(b),
                    Bytecode::AddProduct { to, a, b, c } => r!(to) = r!(a) + r!(b) * r!(c),
                    Bytecode::SinCos { sin, cos, a } => (r!(sin), r!(cos)) = libm::sincos(r!(a)),
                    Bytecode::Unary { op, to, a } => r!(to) = op.apply(r!(a)),
                    Bytecode::Binary { op, to, a, b } => r!(to) = op.apply(r!(a), r!(b)),
                    Bytecode::Jump { target } => jump_if(true, target),
                    Bytecode::JumpTrue { when, a, target } => jump_if((r!(a) != 0.0) == when, target),
                    Bytecode::JumpLess { when, a, b, target } => jump_if((r!(a) < r!(b)) == when, target),
                    Bytecode::JumpLessEqual { when, a, b, target } => {
                        jump_if((r!(a) <= r!(b)) == when, target)
                    }
                    Bytecode::JumpEqual { when, a, b, target } => jump_if((r!(a) == r!(b)) == when, target),
                    Bytecode::Get { to, var } => r!(to) = self.clock.vars[var as usize],
                    Bytecode::Own { to, slot } => r!(to) = self.me.row.nums[slot as usize],
                    Bytecode::Count { to, ref list } => r!(to) = list_in!(**list).list().len as f64,
                    Bytecode::Item(ref item) => {
                        if !item.to.refs.is_empty() || read_numbers(item, list_in!(item.list), regs).is_none()
                        {
                            break instr;
                        }
                    }
                    Bytecode::SetItem(ref set) => {
                        let list = match set.list {
                            _ if !set.from.refs.is_empty() => break instr,
                            Holder::Reg(reg) => &mut refs[reg as usize],
                            Holder::Own(slot) => &mut self.me.row.refs[slot],
                        };
                        if write_numbers(set, list, regs).is_none() {
                            break instr;
                        }
                    }
                    Bytecode::Charge { target, work, .. } => {
                        is_due = is_check_due(&mut self.budget.work, work);
                        if is_due || is_compiled || self.registers.until_sample < i64::from(work) {
                            break instr;
                        }
                        self.registers.until_sample -= i64::from(work);
                        jump_if(true, target);
                    }
                    Bytecode::Call(_)
                    | Bytecode::Return
                    | Bytecode::ReturnNumber { .. }
                    | Bytecode::Slow(_) => {
                        break instr;
                    }
                }
            };
            match instr {
                Bytecode::Call(call) => {
                    let (callee, base) = (&program.code[call.function.0 as usize], now.base + code.registers);
                    let allowed = if is_check_due(&mut self.budget.work, callee.work) {
                        self.budget.check_work()
                    } else {
                        Ok(())
                    };
                    let opened = allowed.and_then(|()| self.registers.open(callee, base, &self.drawing));
                    opened.map_err(|fault| fault.through(&program.module, call.site, None))?;
                    let (own, theirs) =
                        self.registers.nums[now.base.nums..].split_at_mut(code.registers.nums);
                    theirs.iter_mut().zip(&call.args.nums).for_each(|(to, reg)| *to = own[*reg as usize]);
                    if !call.args.refs.is_empty() {
                        self.registers.copy_refs(&call.args, now.base, base);
                    }
                    self.registers.calls.push(now);
                    (now, code) = (Activation { function: call.function, next: 0, base }, callee);
                    arrive!(code.work);
                }
                Bytecode::ReturnNumber { a } => {
                    let (number, is_last) = (regs[*a as usize], self.registers.calls.len() == depth);
                    let caller = self.registers.calls.pop().expect("the native caller is on the stack");
                    if is_last {
                        self.registers.out.clear();
                        self.registers.out.nums.push(number);
                        return Ok(());
                    }
                    self.registers.top = now.base;
                    (now, code) = (caller, &program.code[caller.function.0 as usize]);
                    if let Bytecode::Call(call) = &code.bytecode[now.next - 1] {
                        self.registers.nums[now.base.nums + call.to.nums.start as usize] = number;
                    }
                }
                Bytecode::Return => {
                    let is_last = self.registers.calls.len() == depth;
                    let caller = self.registers.calls.pop().expect("the native caller is on the stack");
                    let caller_code = &program.code[caller.function.0 as usize];
                    if is_last {
                        let Registers { nums, refs, out, .. } = &mut self.registers;
                        gather(&code.result, &nums[now.base.nums..], &mut refs[now.base.refs..], out);
                    } else if let Bytecode::Call(call) = &caller_code.bytecode[caller.next - 1] {
                        self.registers.copy(&code.result, now.base, caller.base + call.to.start());
                    }
                    self.registers.close(code, now.base);
                    if is_last {
                        return Ok(());
                    }
                    self.registers.top = now.base;
                    (now, code) = (caller, caller_code);
                }
                Bytecode::Count { list, .. } => {
                    self.work_out(&program.module, list)?;
                    now.next -= 1;
                }
                Bytecode::Charge { work, target, site } => {
                    if is_due {
                        let blame = |fault: Fault, site: &SiteId| fault.through(&program.module, *site, None);
                        self.budget.check_work().map_err(|fault| site.iter().fold(fault, blame))?;
                    }
                    if std::mem::replace(&mut now.next, *target as usize) > *target as usize {
                        arrive!(*work);
                    } else {
                        self.registers.until_sample -= i64::from(*work);
                    }
                }
                _ => {
                    let jumps = self.run_apart(program, instr, now.base)?;
                    match instr {
                        Bytecode::Slow(slow) if let Slow::SkipBefore { target, .. } = **slow => {
                            now.next = if jumps { target as usize } else { now.next }
                        }
                        Bytecode::Slow(_) if self.is_traced(program, code) => self.trace(now),
                        _ => {}
                    }
                }
            }
        }
    }

    /// Runs an instruction that needs more than number registers. Returns whether it jumps.
    #[inline(always)]
    pub(super) fn run_apart(
        &mut self,
        program: &Program,
        instruction: &Bytecode,
        base: Layout,
    ) -> Outcome<bool> {
        match instruction {
            Bytecode::Item(item) => self.read_item(&program.module, item, base)?,
            Bytecode::SetItem(set) => self.set_item(&program.module, set, base)?,
            Bytecode::Slow(slow) if let Slow::SkipBefore { pass, .. } = **slow => {
                if pass == Pass::Measure {
                    self.drawing.canvas.settle_node();
                }
                return Ok(self.drawing.canvas.pass < pass);
            }
            Bytecode::Slow(slow) => self.slow(program, slow, base)?,
            _ => unreachable!("`interpret` runs the others itself"),
        }
        Ok(false)
    }

    #[inline(never)]
    fn slow(&mut self, program: &Program, slow: &Slow, base: Layout) -> Outcome<()> {
        let module = &program.module;
        let at = |site: SiteId| move |fault: Fault| fault.through(module, site, None);
        let (nums, refs) = (&mut self.registers.nums[base.nums..], &mut self.registers.refs[base.refs..]);
        match *slow {
            Slow::Native { native, ref args, ref types, ref spans, ref to, site } => {
                whereabouts::note(module.sites[site.0 as usize].span);
                gather(args, nums, refs, &mut self.registers.args);
                self.at_site(site, |machine| machine.run_native(native, types))
                    .map_err(|fault| blame(fault, module, native, spans, site))?;
                // A stale reference would make the next append copy its list.
                self.registers.args.clear();
                let Registers { nums, refs, out, .. } = &mut self.registers;
                for (reg, number) in to.nums.clone().zip(&out.nums) {
                    nums[base.nums + reg as usize] = *number;
                }
                for (reg, reference) in to.refs.clone().zip(&mut out.refs) {
                    refs[base.refs + reg as usize] = std::mem::take(reference);
                }
            }
            Slow::Global { global, start, ref to, site } => {
                self.compute_global(global).map_err(at(site))?;
                let value =
                    known_global(&self.run, &self.clock.moments, global).expect("it was just computed");
                let Registers { nums, refs, .. } = &mut self.registers;
                scatter(
                    value.view().part(&Part::new(start, to.layout())),
                    to,
                    &mut nums[base.nums..],
                    &mut refs[base.refs..],
                );
            }
            Slow::MoveRef { to, ref from } => refs[to as usize] = take(from, refs),
            Slow::Release(reg) => refs[reg as usize] = Ref::Empty,
            Slow::Enclose { to, ref values } => {
                let mut captured = Value::default();
                gather(values, nums, refs, &mut captured);
                refs[to as usize] = Captured::enclose(captured);
            }
            Slow::Disclose { ref from, ref to } => {
                let function = take(from, refs);
                scatter(Captured::within(&function), to, nums, refs);
            }
            Slow::Set { var, a } => self.clock.vars[var as usize] = nums[a as usize],
            Slow::Draw { to } => {
                let (step, count) =
                    (self.clock.vars[Var::DrawStep as usize], self.clock.vars[Var::Draws as usize]);
                nums[to as usize] = random::draw(self.clock.stream, step, count);
                self.clock.vars[Var::Draws as usize] += 1.0;
            }
            Slow::Append { list, ref item, .. }
                if item.refs.is_empty() && push_numbers(&mut refs[list as usize], item, nums) => {}
            Slow::Append { list, ref item, is_splice, site } => {
                whereabouts::note(module.sites[site.0 as usize].span);
                gather(item, nums, refs, &mut self.registers.args);
                append(&mut refs[list as usize], self.registers.args.view(), is_splice, &mut self.budget)
                    .map_err(at(site))?;
                self.registers.args.clear();
            }
            Slow::OwnRef { to, slot, is_last: true } => {
                refs[to as usize] = std::mem::take(&mut self.me.row.refs[slot])
            }
            Slow::OwnRef { to, slot, .. } => refs[to as usize] = self.me.row.refs[slot].clone(),
            Slow::SetOwn { start, ref from, endless, site } => {
                gather(from, nums, refs, &mut self.registers.args);
                self.set_own(start, endless).map_err(at(site))?;
            }
            Slow::Other { actor, start, index, ref to, .. }
                if to.refs.is_empty()
                    && let Some(state) = self.clock.moments.state()
                    && (nums[index as usize] as usize) < state.populations[actor.0].len =>
            {
                let (index, columns) =
                    (nums[index as usize] as usize, &state.populations[actor.0].nums[start.nums..]);
                to.nums.clone().zip(columns).for_each(|(reg, column)| nums[reg as usize] = column[index]);
            }
            Slow::Other { actor, start, index, ref to, site } => {
                let index = nums[index as usize] as usize;
                self.read_other(actor, start, index, to.layout()).map_err(at(site))?;
                let Registers { nums, refs, out, .. } = &mut self.registers;
                scatter(out.view(), to, &mut nums[base.nums..], &mut refs[base.refs..]);
            }
            Slow::Enter { frame, is_shot, moves_self, site } => {
                let frame = nums[frame as usize];
                self.enter(frame, is_shot, moves_self).map_err(at(site))?;
            }
            Slow::Leave => self.leave(),
            Slow::SkipBefore { .. } => unreachable!("`run_apart` sees to it"),
        }
        Ok(())
    }

    /// Runs a built-in on `args`, leaving its result in `out`.
    pub(super) fn run_native(&mut self, native: &Native, types: &[Type]) -> Outcome<()> {
        let traits = native.signature.traits;
        if !self.registers.args.refs.is_empty() && !traits.contains(Traits::SHALLOW) {
            self.charge_args()?;
        }
        if traits.contains(Traits::WANTS_FINITE) && !self.registers.args.view().is_finite() {
            return Err(not_finite(native, types, self.registers.args.view()));
        }
        if traits.contains(Traits::SHAPE) {
            if !self.drawing.canvas.pen.is_visible {
                return Ok(());
            }
            Fault::unless_shapes_fit(self.drawing.canvas.size() + 1)?;
        }
        (native.call)(self, types)?;
        match self.registers.out.refs.first() {
            Some(Ref::Object(made)) if Arc::strong_count(made) == 1 => self.budget.spend(made.work()),
            _ => Ok(()),
        }
    }
}

impl Registers {
    /// Makes room for a call's registers, and fills in its constants.
    #[inline(always)]
    pub fn open(&mut self, code: &Code, base: Layout, drawing: &Drawing) -> Outcome<()> {
        self.top = base + code.registers;
        if self.top.nums > self.nums.len()
            || self.top.refs > self.refs.len()
            || self.calls.len() >= limits::RECURSION.get()
        {
            self.grow(drawing)?;
        }
        self.fill_constants(code, base);
        Ok(())
    }

    /// Lets go of the references that a skipped `Look` or an early return may have left.
    #[inline(always)]
    pub fn close(&mut self, code: &Code, base: Layout) {
        if code.registers.refs > 0 {
            self.refs[base.refs..][..code.registers.refs].fill(Ref::Empty);
        }
    }

    #[inline(always)]
    pub fn fill_constants(&mut self, code: &Code, base: Layout) {
        let end = base.nums + code.registers.nums;
        let constants = self.nums[end - 4 * code.constants.len()..end].as_chunks_mut().0;
        // Short runs are copied in line; one of unknown length takes a call.
        match (constants, &code.constants[..]) {
            ([], _) => {}
            ([to], [four]) => *to = *four,
            ([to, next], [four, more]) => {
                *to = *four;
                *next = *more;
            }
            (to, all) => to.copy_from_slice(all),
        }
    }

    #[cold]
    fn grow(&mut self, drawing: &Drawing) -> Outcome<()> {
        let most = limits::RECURSION.get();
        if self.calls.len() >= most
            || self.top.nums + self.top.refs > LEAST_REGISTERS.max(most * REGISTERS_PER_CALL)
        {
            let fault = Fault::new(format!("calls are nested {} deep", self.calls.len())).runaway();
            // Placing a statement at another time has needed it at yet another.
            return Err(fault.hint(if drawing.running.len() > self.calls.len() / 16 {
                "a node cannot be placed by another of its own block at another time; \
                 give their place a name at the top level, or a function, and `delay` that"
                    .to_owned()
            } else {
                limits::RECURSION.or_raise("give it a case that stops, such as `if depth == 0 { return }`")
            }));
        }
        self.nums.resize(self.top.nums.max(self.nums.len()), 0.0);
        self.refs.resize(self.top.refs.max(self.refs.len()), Ref::Empty);
        Ok(())
    }

    /// Copies a value from one call's registers to consecutive registers of another.
    #[inline(always)]
    fn copy(&mut self, value: &Gather, from: Layout, to: Layout) {
        let nums = &mut self.nums[..];
        for (at, reg) in value.nums.iter().enumerate() {
            nums[to.nums + at] = nums[from.nums + *reg as usize];
        }
        self.copy_refs(value, from, to);
    }

    #[inline(never)]
    pub fn copy_refs(&mut self, value: &Gather, from: Layout, to: Layout) {
        for (at, obj) in value.refs.iter().enumerate() {
            self.refs[to.refs + at] = take(obj, &mut self.refs[from.refs..]);
        }
    }
}

/// Takes `work` from what is `left`, and returns whether that passed a multiple of [`WORK_BETWEEN_CHECKS`].
#[inline(always)]
fn is_check_due(left: &mut i64, work: u32) -> bool {
    let before = std::mem::replace(left, *left - i64::from(work));
    (before ^ *left) as u64 >= WORK_BETWEEN_CHECKS
}

#[cold]
fn not_finite(native: &Native, types: &[Type], mut args: View) -> Fault {
    let mut args = types.iter().map(|ty| (ty, args.take(ty.layout()))).enumerate();
    let (index, (ty, value)) = args.find(|(_, (_, value))| !value.is_finite()).expect("one is not finite");
    let name = native.signature.params.get(index).map_or("this".into(), |name| format!("`{name}`"));
    Fault::not_finite(&name, ty, value).arg_at(index)
}

#[cold]
pub(super) fn blame(
    mut fault: Fault,
    module: &Module,
    native: &Native,
    spans: &[Span],
    site: SiteId,
) -> Fault {
    let index = fault.take_argument().and_then(|argument| match argument {
        Argument::Named(name) => native.signature.params.iter().position(|param| *param == name),
        Argument::Numbered(index) => Some(index),
    });
    fault.through(module, site, index.and_then(|index| spans.get(index).copied()))
}

/// Appends an item of numbers to a list that has room and nothing else holds. Returns whether it could.
#[inline(always)]
fn push_numbers(list: &mut Ref, item: &Gather, nums: &[f64]) -> bool {
    let is_finite = item.nums.iter().all(|reg| nums[*reg as usize].is_finite());
    let has_room = |list: &&mut List| {
        list.len < limits::LIST.get() && list.items.nums.len() + item.nums.len() <= list.items.nums.capacity()
    };
    let Some(list) = list.unshared_list(is_finite).filter(has_room) else { return false };
    item.nums.iter().for_each(|reg| list.items.nums.push(nums[*reg as usize]));
    list.len += 1;
    true
}

#[inline(always)]
fn take(obj: &Obj, refs: &mut [Ref]) -> Ref {
    match obj {
        Obj::Reg(reg) => refs[*reg as usize].clone(),
        Obj::Last(reg) => std::mem::take(&mut refs[*reg as usize]),
        Obj::Const(reference) => reference.clone(),
    }
}

#[inline(always)]
pub(super) fn gather(from: &Gather, nums: &[f64], refs: &mut [Ref], into: &mut Value) {
    into.clear();
    into.nums.extend(from.nums.iter().map(|reg| nums[*reg as usize]));
    if !from.refs.is_empty() {
        into.refs.extend(from.refs.iter().map(|obj| take(obj, refs)));
    }
}

#[inline(always)]
pub(super) fn scatter(value: View, to: &Regs, nums: &mut [f64], refs: &mut [Ref]) {
    for (reg, number) in to.nums.clone().zip(value.nums) {
        nums[reg as usize] = *number;
    }
    for (reg, reference) in to.refs.clone().zip(value.refs) {
        refs[reg as usize] = reference.clone();
    }
}
