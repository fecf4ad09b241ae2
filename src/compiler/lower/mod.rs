//! From the checked tree to the structured form. Only what the entry points reach is lowered.
//!
//! Constants are folded, small functions are inlined, and any costly expression that cannot change becomes a
//! global that is computed once.

mod builder;
mod control;
mod items;

use std::collections::HashMap;

use builder::Builder;
use control::Exits;

use super::check::Checked;
use super::check::tree::{CodeId, Expr, Kind, LocalId};
use crate::base::{PRELUDE, Span};
use crate::ir::actor::fields;
use crate::ir::{
    ActorId, Core, Effects, Function, FunctionId, Global, GlobalId, Holder, Instruction, Layout, List,
    Module, NativeCall, NativeId, Num, Obj, Operands, Part, Ref, Site, SiteId, Type, Var,
};

/// A function of at most this many tree nodes costs less to copy than to call.
const SMALL_FUNCTION: usize = 40;
/// One that is given a function value gains more: what that has captured need not be packed.
const SMALL_TAKER_OF_FUNCTIONS: usize = 400;
/// How many nodes may be inlined into one function. Code for populations gets more, since a call that is left
/// runs one individual at a time.
const INLINE_BUDGET: usize = 2_000;
const ACTOR_INLINE_BUDGET: usize = 20_000;

pub(crate) struct Lowering<'a> {
    checked: &'a Checked,
    module: Module,

    functions: HashMap<CodeId, FunctionId>,
    globals: HashMap<CodeId, Stored>,
    sizes: HashMap<CodeId, usize>,
    pending: Vec<(CodeId, FunctionId)>,
    /// The actors that the lowered code reads.
    actors: Vec<ActorId>,
    current: Current,
}

/// The function being built.
#[derive(Default)]
struct Current {
    pub code: Builder,
    pub locals: HashMap<LocalId, Operands>,
    pub exits: Exits,
    /// This code runs only once, so there is nothing to gain by hoisting from it.
    pub runs_once: bool,
    inlines_all: bool,
    is_first_step: bool,
    inlined: usize,
    caller: Option<SiteId>,
    /// Stands for places in the prelude, which a user cannot see.
    user_span: Span,
}

#[derive(Clone)]
enum Stored {
    Folded(Operands),
    Global(GlobalId),
}

/// Lowers what `entries` asks for, and all that it reaches.
pub(crate) fn lower<T>(checked: &Checked, entries: impl FnOnce(&mut Lowering) -> T) -> (Module, T) {
    let (module, functions, globals, sizes, pending, actors, current) = Default::default();
    let mut lowering = Lowering { checked, module, functions, globals, sizes, pending, actors, current };
    let entries = entries(&mut lowering);
    lowering.drain();
    (lowering.module, entries)
}

impl Lowering<'_> {
    pub fn function(&mut self, body: CodeId) -> FunctionId {
        *self.functions.entry(body).or_insert_with(|| {
            let id = FunctionId(self.module.functions.len() as u32);
            self.module.functions.push(Function::default());
            self.pending.push((body, id));
            id
        })
    }

    /// A body as a global that the interpreter can be asked for, even if it folds to a constant.
    pub fn entry(&mut self, body: CodeId) -> GlobalId {
        match self.global(body) {
            Stored::Global(id) => id,
            Stored::Folded(result) => self.add_global(Function { result, ..Function::default() }, true, 0),
        }
    }

    /// An actor that the code lowered so far reads, and that this has not yet returned.
    pub fn next_actor(&mut self, done: usize) -> Option<ActorId> {
        self.drain();
        self.actors.get(done).copied()
    }

    fn need_actor(&mut self, actor: ActorId) {
        if !self.actors.contains(&actor) {
            self.actors.push(actor);
        }
    }

    fn drain(&mut self) {
        while let Some((id, function)) = self.pending.pop() {
            let body = &self.checked.bodies[id.0];
            let is_first_step = self.checked.actors.iter().any(|actor| actor.first_step == Some(id));
            let (inlines_all, user_span) = (body.is_per_individual, body.span);
            let current = Current { inlines_all, is_first_step, user_span, ..Current::default() };
            let built = self.build(current, |this| {
                let args =
                    body.params.iter().map(|(_, ty)| this.current.code.parameter(ty.layout())).collect();
                this.function_body(body, args)
            });
            let beyond = Effects::SELF | Effects::RANDOM | Effects::DRAWS | Effects::PRINTS | Effects::ACTS;
            let (only_computes, prints) =
                (!body.value.effects.intersects(beyond), body.value.effects.contains(Effects::PRINTS));
            let draws = body.value.effects.contains(Effects::DRAWS);
            self.module.functions[function.0 as usize] = Function { only_computes, prints, draws, ..built };
        }
    }

    fn build(&mut self, current: Current, body: impl FnOnce(&mut Self) -> Operands) -> Function {
        let outer = std::mem::replace(&mut self.current, current);
        let result = body(self);
        std::mem::replace(&mut self.current, outer).code.finish(result)
    }

    fn add_global(&mut self, function: Function, is_constant: bool, stream: u64) -> GlobalId {
        let id = FunctionId(self.module.functions.len() as u32);
        self.module.functions.push(function);
        self.module.globals.push(Global { function: id, is_constant, stream });
        GlobalId(self.module.globals.len() as u32 - 1)
    }

    fn store(&mut self, value: &Expr, is_constant: bool, stream: u64, user_span: Span) -> Stored {
        let current = Current { runs_once: is_constant, user_span, ..Current::default() };
        let function = self.build(current, |this| this.value(value));
        match function.result.as_constant() {
            Some(_) if function.body.is_empty() => Stored::Folded(function.result),
            _ => Stored::Global(self.add_global(function, is_constant, stream)),
        }
    }

    fn global(&mut self, id: CodeId) -> Stored {
        if let Some(stored) = self.globals.get(&id) {
            return stored.clone();
        }
        let body = &self.checked.bodies[id.0];
        let is_constant = !body.value.effects.intersects(Effects::NOT_CONSTANT);
        let stored = self.store(&body.value, is_constant, body.stream, body.span);
        self.globals.insert(id, stored.clone());
        stored
    }

    fn visible(&self, span: Span) -> Span {
        if span.file == PRELUDE { self.current.user_span } else { span }
    }

    fn site(&mut self, span: Span) -> SiteId {
        self.noted_site(span, None)
    }

    fn noted_site(&mut self, span: Span, note: Option<String>) -> SiteId {
        self.module.sites.push(Site { span: self.visible(span), note, caller: self.current.caller });
        SiteId(self.module.sites.len() as u32 - 1)
    }

    fn number(&mut self, expr: &Expr) -> Num {
        self.value(expr).shaped(Layout { nums: 1, refs: 0 }).nums[0]
    }

    fn list(&mut self, expr: &Expr) -> Obj {
        self.value(expr).shaped(Layout { nums: 0, refs: 1 }).refs.remove(0)
    }

    /// Evaluates as if in order, keeping each value safe from the assignments of those after it.
    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Operands> {
        let mut order: Vec<(usize, &Expr)> = exprs.into_iter().enumerate().collect();
        let effects = order.iter().fold(Effects::empty(), |all, (_, expr)| all | expr.effects);
        // In `(rest: slice(xs, 0, -1), top: xs[-1])`, the slice is made in place only if it comes last.
        if !effects.intersects(Effects::ORDERED) {
            order.sort_by_key(|(_, expr)| expr.ty.layout().refs > 0 && !expr.is_only_a_read());
        }
        let mut values = vec![Operands::default(); order.len()];
        for (at, expr) in order {
            let value = self.value(expr);
            values[at] =
                if effects.contains(Effects::ASSIGNS) { self.current.code.snapshot(value) } else { value };
        }
        values
    }

    fn packed<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Operands {
        let mut all = Operands::default();
        self.values(exprs).into_iter().for_each(|value| all.extend(value));
        all
    }

    fn value(&mut self, expr: &Expr) -> Operands {
        let is_costly =
            matches!(expr.kind, Kind::Call(..) | Kind::Native(..) | Kind::List(_) | Kind::Block(_));
        if is_costly && !self.current.runs_once && expr.ty.layout() != Layout::default() && expr.is_constant()
        {
            let stored = self.store(expr, true, 0, self.visible(expr.span));
            return self.load(stored, expr, &Part::whole(&expr.ty), None);
        }
        // A chain of values is lowered from its far end. The margin is for the passes over each finished function.
        stacker::maybe_grow(8 << 20, 64 << 20, || self.in_place(expr)).shaped(expr.ty.layout())
    }

    fn in_place(&mut self, expr: &Expr) -> Operands {
        let layout = expr.ty.layout();
        match &expr.kind {
            Kind::Literal(value) => Operands::constant(value),
            Kind::Local(local) => self.current.locals[local].clone(),
            Kind::Function(id) => Operands::of(Num::Const(f64::from(self.function(*id).0))),
            Kind::Get(var) => {
                Operands::of(self.current.code.compute(|to| Instruction::Get { to, var: *var }))
            }
            Kind::Draw => Operands::of(self.current.code.compute(|to| Instruction::Draw { to })),
            Kind::ShareOfStep if self.current.is_first_step => {
                Operands::of(self.current.code.compute(|to| Instruction::Get { to, var: Var::Given }))
            }
            Kind::ShareOfStep => Operands::of(Num::Const(1.0)),
            Kind::Pack(parts) => self.packed(parts),
            Kind::Part(..) | Kind::Item { .. } | Kind::Global(_) | Kind::Own(..) => self.picked(expr),
            Kind::Enclose(values) => {
                let values = self.packed(values);
                self.current.code.enclose(values)
            }
            Kind::Disclose(function) => {
                let from = self.list(function);
                self.current.code.disclose(from, layout)
            }
            Kind::Unary(op, operand) => {
                let nums =
                    self.value(operand).nums.into_iter().map(|a| self.current.code.unary(*op, a)).collect();
                Operands { nums, refs: Vec::new() }
            }
            Kind::Binary(op, left, right) => {
                let sides = self.values([&**left, &**right]);
                let nth = |side: usize, at: usize| {
                    let nums = &sides[side].nums;
                    nums.get(at).or(nums.first()).copied().unwrap_or(Num::Const(0.0))
                };
                let nums = (0..layout.nums)
                    .map(|at| self.current.code.binary(*op, nth(0, at), nth(1, at)))
                    .collect();
                Operands { nums, refs: Vec::new() }
            }
            Kind::List(items) => self.list_of(items, expr.span),
            Kind::Count(list) => Operands::of(match self.list(list) {
                Obj::Const(list) => Num::Const(list.list().len as f64),
                list => self.current.code.compute(|to| Instruction::Count { to, list }),
            }),
            Kind::Call(id, args) => self.call(*id, args, expr),
            Kind::Native(native, args) => self.native(*native, args, expr),
            Kind::Root { name, which } => {
                let args = [Expr::number(*name as f64, expr.span), (**which).clone()];
                self.native(self.checked.table.core(Core::RootNode).id, &args, expr)
            }
            Kind::Other { actor, field, index } => {
                self.need_actor(*actor);
                let (actor, start) = (*actor, self.checked.actors[actor.0].fields[*field].2);
                let (index, site) = (self.number(index), self.site(expr.span));
                let code = &mut self.current.code;
                code.already_read(actor, start, index, layout).unwrap_or_else(|| {
                    code.produce(layout, |to| Instruction::Other { actor, start, index, to, site })
                })
            }
            Kind::Reads(actor, body) | Kind::Spawns(actor, body) => {
                self.need_actor(*actor);
                self.in_place(body)
            }
            Kind::Shapes(_) => Operands::default(),
            Kind::Timed { body, .. } => self.value(body),
            Kind::Set(var, value) => {
                let from = self.number(value);
                self.effect(Instruction::Set { var: *var, from })
            }
            Kind::SetOwn { actor, field, part, value } => {
                let start = self.checked.actors[actor.0].fields[*field].2 + part.start();
                if let Kind::Replaced { place, item } = &value.kind {
                    return self.set_item(Holder::Own(start.refs), place, item);
                }
                let (from, site) = (self.value(value).shaped(part.layout()), self.site(expr.span));
                self.effect(Instruction::SetOwn { start, from, endless: *field == fields::LIFE, site })
            }
            _ => self.control(expr),
        }
    }

    fn effect(&mut self, inst: Instruction) -> Operands {
        self.current.code.emit(inst);
        Operands::default()
    }

    fn list_of(&mut self, items: &[Expr], span: Span) -> Operands {
        let items = self.values(items);
        let mut known = List::default();
        for item in items.iter().map_while(Operands::as_constant) {
            known.push(item.view());
        }
        let (start, site) = (known.len, self.site(span));
        let known = Operands { nums: Vec::new(), refs: vec![Obj::Const(Ref::from(known))] };
        if start == items.len() {
            return known;
        }
        let list = self.current.code.fresh(known.layout());
        self.current.code.assign(&list.operands(), known);
        for item in items.into_iter().skip(start) {
            self.effect(Instruction::Append { list: list.refs.start, item, is_splice: false, site });
        }
        list.operands()
    }

    fn native(&mut self, native: NativeId, args: &[Expr], expr: &Expr) -> Operands {
        let (operands, site) = (self.packed(args), self.site(expr.span));
        let types = args.iter().map(|arg| arg.ty.clone()).collect();
        let calls_back = args.iter().any(|arg| matches!(arg.kind, Kind::Function(_)) || arg.ty.is_callback());
        let spans = args.iter().map(|arg| if arg.span.file == PRELUDE { expr.span } else { arg.span });
        let spans = spans.map(|span| self.visible(span)).collect();
        let effects = self.checked.table.signature(native).effects;
        let call = |to| NativeCall { native, effects, args: operands, types, spans, to, site, calls_back };
        self.current.code.produce(expr.ty.layout(), |to| Instruction::Native(Box::new(call(to))))
    }

    fn call(&mut self, id: CodeId, args: &[Expr], expr: &Expr) -> Operands {
        let body = &self.checked.bodies[id.0];
        let shaped = |(value, (_, ty)): (Operands, &(_, Type))| value.shaped(ty.layout());
        let args: Vec<Operands> = self.values(args).into_iter().zip(&body.params).map(shaped).collect();
        let note = body.name.as_ref().map(|name| format!("in this call of `{name}`"));
        let site = self.noted_site(expr.span, note);
        if self.should_inline(id) {
            let user_span = self.visible(if body.span.file == PRELUDE { expr.span } else { body.span });
            let outer_caller = self.current.caller.replace(site);
            let outer_span = std::mem::replace(&mut self.current.user_span, user_span);
            let result = self.function_body(body, args);
            (self.current.caller, self.current.user_span) = (outer_caller, outer_span);
            return result;
        }
        let (function, mut all) = (self.function(id), Operands::default());
        args.into_iter().for_each(|arg| all.extend(arg));
        self.current.code.produce(body.result.layout(), |to| Instruction::Call {
            function,
            args: all,
            to,
            uses_self: body.value.effects.contains(Effects::SELF),
            site,
        })
    }

    fn should_inline(&mut self, id: CodeId) -> bool {
        let body = &self.checked.bodies[id.0];
        // What has no name is the prelude's or a piece of an actor, and has no call to blame an error on.
        if body.name.is_none() {
            return true;
        }
        let size = *self.sizes.entry(id).or_insert_with(|| {
            let mut size = 0;
            body.value.walk(&mut |_| size += 1);
            size
        });
        let current = &mut self.current;
        let (largest, budget) = if current.inlines_all {
            (usize::MAX, ACTOR_INLINE_BUDGET)
        } else if body.params.iter().any(|(_, ty)| ty.holds_function()) {
            (SMALL_TAKER_OF_FUNCTIONS, INLINE_BUDGET)
        } else {
            (SMALL_FUNCTION, INLINE_BUDGET)
        };
        let inlines = !body.is_recursive && size <= largest && current.inlined + size <= budget;
        current.inlined += if inlines { size } else { 0 };
        inlines
    }
}
