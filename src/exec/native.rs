//! Turns a Rust closure into something the interpreters can call, with the closure's own types as the built-in's.

use std::fmt;
use std::marker::PhantomData;

use super::derivatives::{Rule, Tape, Tracing};
use super::{CallContext, Machine, Outcome};
use crate::ir::args::{Arg, Args, Reader};
use crate::ir::native::Signature;
use crate::ir::{Accepts, Data, Effects, FunctionId, Layout, NativeId, Ref, Traits, Type, Value, View};
use crate::scene::Canvas;

/// Reading arguments of any type takes a few allocations.
const WORK_OF_HANDING_OVER: usize = 8;

type Call = Box<dyn Fn(&mut Machine, &[Type]) -> Outcome<()> + Send + Sync>;

pub(crate) struct Native {
    pub signature: Signature,
    /// For what crowds do by the hundred thousand.
    pub shortcut: Option<Shortcut>,
    /// How `minimize` finds its derivatives.
    pub tracing: Tracing,
    /// Whether it was made by [`Native::in_place`].
    pub(super) is_in_place: bool,
    /// Takes the machine's `args`, whose types it is given, and leaves the result in its `out`.
    pub(super) call: Call,
}

/// A quicker way to do what a built-in does with finite arguments.
#[derive(Clone, Copy)]
pub(crate) enum Shortcut {
    /// It needs only the canvas and its numbers, and cannot fail.
    Direct(fn(&mut Canvas, &[f64])),
    /// It changes only the pen's material, in a way that depends only on that and its arguments.
    Material,
    /// It is `near`, whose list need not be made for a loop over it.
    Near,
    /// It tells something of two references by looking at them, unless it gives `None`.
    Test(fn(&Ref, &Ref) -> Option<bool>),
}

impl Native {
    pub fn new<M, H: Handler<M>>(handler: H) -> Native {
        Native::calling::<M, H, false>(handler)
    }

    /// One that changes a list or an object among its arguments, and gives it back. If the script has no more use for that,
    /// the handler's is the only reference, and it need not be copied. The handler must charge for what it does copy.
    pub fn in_place<M, H: Handler<M>>(handler: H) -> Native {
        Native { is_in_place: true, ..Native::calling::<M, H, true>(handler).marked(Traits::SHALLOW) }
    }

    fn calling<M, H: Handler<M>, const HANDS_OVER: bool>(handler: H) -> Native {
        let call: Call = Box::new(move |machine, types| {
            let args = H::Args::read(&mut Reader { rest: machine.registers.args.view(), types });
            if HANDS_OVER {
                machine.registers.args.refs.clear();
                machine.budget.spend(WORK_OF_HANDING_OVER)?;
            }
            let result = handler.call(machine, args);
            machine.registers.out.clear();
            result.write(&mut machine.registers.out)
        });
        Native::of(call, H::Result::ty())
    }

    fn of(call: Call, result: Type) -> Native {
        let (id, params, effects, traits) =
            (NativeId::default(), Vec::new(), Effects::empty(), Traits::empty());
        Native {
            signature: Signature { id, params, result, effects, traits, made_from: None, sublanguage: None },
            shortcut: None,
            tracing: Tracing::Differences,
            is_in_place: false,
            call,
        }
    }

    /// Names its parameters, so that [`Fault::arg`](super::Fault::arg) can blame one.
    pub fn params(mut self, names: &[&'static str]) -> Native {
        self.signature.params = names.to_vec();
        self
    }

    pub fn with(mut self, effects: Effects) -> Native {
        self.signature.effects |= effects;
        self
    }

    pub fn marked(mut self, traits: Traits) -> Native {
        self.signature.traits |= traits;
        self
    }

    pub fn made_from(mut self, argument: usize) -> Native {
        self.signature.made_from = Some(argument);
        self
    }

    pub fn shortcut(self, shortcut: Shortcut) -> Native {
        Native { shortcut: Some(shortcut), ..self }
    }

    /// See [`Tracing::Moves`].
    pub fn moving(self, args: &'static [usize]) -> Native {
        Native { tracing: Tracing::Moves(args), ..self }
    }

    pub fn rule(self, rule: Rule) -> Native {
        Native { tracing: Tracing::Rule(rule), ..self }
    }

    /// Has `quick` try first, on the bare arguments. If that gives `Some`, it has written the whole result; if not, it has
    /// left the arguments as they were.
    pub fn trying(
        self,
        quick: impl Fn(&mut Value, &mut Value) -> Option<()> + Send + Sync + 'static,
    ) -> Native {
        let call = move |machine: &mut Machine, types: &[Type]| match quick(
            &mut machine.registers.args,
            &mut machine.registers.out,
        ) {
            Some(()) => Ok(()),
            None => (self.call)(machine, types),
        };
        Native { call: Box::new(call), ..self }
    }
}

impl fmt::Debug for Native {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.signature.fmt(out)
    }
}

/// What a [`Callback`] is called with: one value, or a pair for two parameters.
pub(crate) trait Passed {
    fn types() -> Vec<Type>;

    fn pass(self, out: &mut Value);
}

impl<A: Data> Passed for A {
    fn types() -> Vec<Type> {
        vec![A::ty()]
    }

    fn pass(self, out: &mut Value) {
        self.put(out);
    }
}

impl<A: Data, B: Data> Passed for (A, B) {
    fn types() -> Vec<Type> {
        vec![A::ty(), B::ty()]
    }

    fn pass(self, out: &mut Value) {
        self.0.put(out);
        self.1.put(out);
    }
}

/// A function of the script's, for a built-in to call.
pub(crate) struct Callback<A, R> {
    function: FunctionId,
    /// The function's last argument, unless it is empty.
    captured: Ref,
    types: PhantomData<fn(A) -> R>,
}

impl<A: Passed, R: Data> Callback<A, R> {
    /// Reads one from the front of `from`.
    pub fn take(from: &mut View) -> Self {
        let View { nums, refs } = from.take(Layout::NUMBER + Layout::REFERENCE);
        Callback { function: FunctionId(nums[0] as u32), captured: refs[0].clone(), types: PhantomData }
    }

    pub fn call(&self, context: &mut CallContext, arg: A) -> Outcome<R> {
        self.call_untyped(context, arg).map(|mut result| R::take(&mut result))
    }

    /// For a function whose result's type only the checker knows.
    pub fn call_untyped<'a>(&self, CallContext(machine): &'a mut CallContext, arg: A) -> Outcome<View<'a>> {
        let mut args = std::mem::take(&mut machine.registers.args);
        args.clear();
        arg.pass(&mut args);
        self.add_captured(&mut args);
        let outcome = machine.budget.spend(1).and_then(|()| machine.call(self.function, args.view()));
        machine.registers.args = args;
        outcome.map(|()| machine.registers.out.view())
    }

    /// It draws the same random numbers each time. With a tape, the numbers that it is given may be traced.
    pub fn call_repeatably(
        &self,
        CallContext(machine): &mut CallContext,
        tape: Option<&Tape>,
        given: &Value,
    ) -> Outcome<Value> {
        let (vars, mut args) = (machine.clock.vars, given.clone());
        self.add_captured(&mut args);
        let result = match tape {
            Some(tape) => machine.call_traced(tape, self.function, args.view()),
            None => {
                machine.call(self.function, args.view()).map(|()| std::mem::take(&mut machine.registers.out))
            }
        };
        machine.clock.vars = vars;
        result
    }

    fn add_captured(&self, args: &mut Value) {
        if !matches!(self.captured, Ref::Empty) {
            args.refs.push(self.captured.clone());
        }
    }
}

impl<A: Passed, R: Data> Arg for Callback<A, R> {
    fn accepts() -> Accepts {
        Accepts::Function(A::types(), R::ty())
    }

    fn read(reader: &mut Reader) -> Self {
        Callback::take(&mut reader.rest)
    }
}

/// A Rust type that a closure can return.
pub(crate) trait Output {
    fn ty() -> Type;

    fn write(self, out: &mut Value) -> Outcome<()>;
}

impl<T: Data> Output for T {
    fn ty() -> Type {
        T::ty()
    }

    #[inline(always)]
    fn write(self, out: &mut Value) -> Outcome<()> {
        self.put(out);
        Ok(())
    }
}

/// Of whatever type the checker gives the call.
impl Output for Value {
    fn ty() -> Type {
        Type::Unknown
    }

    fn write(self, out: &mut Value) -> Outcome<()> {
        out.nums.extend(self.nums);
        out.refs.extend(self.refs);
        Ok(())
    }
}

/// A list or an object, of whatever type the checker gives the call.
impl Output for Ref {
    fn ty() -> Type {
        Type::Unknown
    }

    fn write(self, out: &mut Value) -> Outcome<()> {
        out.refs.push(self);
        Ok(())
    }
}

impl<T: Output> Output for Outcome<T> {
    fn ty() -> Type {
        T::ty()
    }

    #[inline(always)]
    fn write(self, out: &mut Value) -> Outcome<()> {
        self?.write(out)
    }
}

/// A closure of [`Arg`]s, perhaps after a `&mut Canvas` or a `&mut CallContext`. `M` only tells those apart.
pub(crate) trait Handler<M>: Send + Sync + 'static {
    type Args: Args;
    type Result: Output;
    fn call(&self, machine: &mut Machine, args: Self::Args) -> Self::Result;
}

macro_rules! handlers {
    () => { handlers!(@each); };
    ($first:ident $($rest:ident)*) => { handlers!(@each $first $($rest)*); handlers!($($rest)*); };
    (@each $($arg:ident)*) => {
        handlers!(@closure (), |machine| (), () $($arg)*);
        handlers!(@closure Canvas, |machine| (&mut machine.drawing.canvas,), (&mut Canvas,) $($arg)*);
        handlers!(@closure Machine, |machine| (&mut CallContext(machine),), (&mut CallContext,) $($arg)*);
    };
    (@closure $marker:ty, |$machine:ident| ($($first:expr,)?), ($($first_type:ty,)?) $($arg:ident)*) => {
        impl<Function, Result: Output, $($arg: Arg),*> Handler<($marker, $($arg,)*)> for Function
        where
            Function: Fn($($first_type,)? $($arg),*) -> Result + Send + Sync + 'static,
        {
            type Args = ($($arg,)*);
            type Result = Result;

            #[inline(always)]
            #[allow(non_snake_case, unused_variables)]
            fn call(&self, $machine: &mut Machine, ($($arg,)*): Self::Args) -> Result {
                self($($first,)? $($arg),*)
            }
        }
    };
}

handlers!(A B C D E F G H I J K L N O P Q);
