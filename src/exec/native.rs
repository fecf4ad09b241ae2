//! Turns a Rust closure into something the interpreter can call, with the closure's own types as the
//! built-in's.

use std::fmt;
use std::marker::PhantomData;

use super::data::{Data, Reader};
use super::{Machine, Outcome};
use crate::ir::value::{ActorId, Ref, Type, Typed, Value, View};
use crate::ir::{Effects, FunctionId};
use crate::scene::Canvas;

type Run = Box<dyn Fn(&mut Machine, &[Type]) -> Outcome<()> + Send + Sync>;

pub(crate) struct Native {
    pub params: Vec<&'static str>,
    pub result: Type,
    pub effects: Effects,
    /// Whether an argument that is not finite is an error.
    pub wants_finite: bool,
    pub is_shape: bool,
    pub opens_node: bool,
    /// It looks for a node on other frames, so nodes need their origins.
    pub follows_nodes: bool,
    /// Whether it leaves the items of its lists unread, and so is not charged for them.
    pub is_shallow: bool,
    /// For what crowds do by the hundred thousand.
    pub shortcut: Option<Shortcut>,
    /// Takes the machine's `args`, whose types it is given, and leaves the result in its `out`.
    pub run: Run,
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
}

impl Native {
    /// For the checker's own use; what scripts call is added to the table.
    pub fn new<M, H: Handler<M>>(handler: H) -> Native {
        let run: Run = Box::new(move |machine, types| {
            let args = H::Args::read(&mut Reader { rest: machine.args.view(), types });

            let result = handler.call(machine, args);
            machine.out.clear();
            result.write(&mut machine.out)
        });
        let (params, effects) = (Vec::new(), Effects::empty());
        Native {
            params,
            result: H::Result::ty(),
            effects,
            wants_finite: false,
            is_shape: false,
            opens_node: false,
            follows_nodes: false,
            is_shallow: false,
            shortcut: None,
            run,
        }
    }

    pub fn with(self, effects: Effects) -> Native {
        Native { effects, ..self }
    }
}

impl fmt::Debug for Native {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "native{:?}", self.params)
    }
}

/// What a parameter takes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Accepts {
    /// A number with a unit refuses the other unit of time.
    Type(Type),
    Any,
    /// All the remaining arguments.
    Rest,
    /// One of these words, which arrives as its index.
    Words(Vec<&'static str>),
    /// The name of a script function that takes and gives these.
    Function(Vec<Type>, Type),
    /// A list of individuals of any actor.
    Individuals,
    /// One individual of any actor.
    Individual,
}

impl Accepts {
    pub fn fits(&self, ty: &Type) -> bool {
        match self {
            Accepts::Type(Type::List(item)) if matches!(ty, Type::Range(_)) => item.fits(&Type::NUMBER),
            Accepts::Type(wanted) => ty.fits(wanted),
            Accepts::Any | Accepts::Rest => true,
            Accepts::Words(_) => ty.fits(&Type::Text),
            Accepts::Function(..) => ty.is_void(),
            Accepts::Individual => ty.is_void() || matches!(ty, Type::Individual(_) | Type::Myself(_)),
            Accepts::Individuals => ty.is_void() || matches!(ty, Type::List(_)) && ty.actor().is_some(),
        }
    }
}

impl fmt::Display for Accepts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Accepts::Type(ty) => write!(out, "{ty}"),
            Accepts::Any => out.write_str("any value"),
            Accepts::Rest => out.write_str("any values"),
            Accepts::Words(words) => out.write_str(&words.join(" | ")),
            Accepts::Function(params, result) => {
                let params: Vec<String> = params.iter().map(Type::to_string).collect();
                write!(out, "function from {} to {result}", params.join(", "))
            }
            Accepts::Individuals => out.write_str("population"),
            Accepts::Individual => out.write_str("individual"),
        }
    }
}

/// A Rust type that a closure can take.
pub(crate) trait Arg: Sized {
    const IS_OPTIONAL: bool = false;

    fn accepts() -> Accepts;

    /// `reader.types` starts at this argument's type.
    fn read(reader: &mut Reader) -> Self;
}

impl<T: Data> Arg for T {
    fn accepts() -> Accepts {
        Accepts::Type(T::ty())
    }

    #[inline(always)]
    fn read(reader: &mut Reader) -> T {
        T::take(&mut reader.rest)
    }
}

/// `None` when the argument is left out.
impl<T: Arg> Arg for Option<T> {
    const IS_OPTIONAL: bool = true;

    fn accepts() -> Accepts {
        T::accepts()
    }

    fn read(reader: &mut Reader) -> Option<T> {
        (!matches!(reader.types[0], Type::Nothing)).then(|| T::read(reader))
    }
}

impl Arg for Typed {
    fn accepts() -> Accepts {
        Accepts::Any
    }

    fn read(reader: &mut Reader) -> Typed {
        let ty = reader.types[0].clone();
        Typed { value: reader.rest.take(ty.layout()).to_value(), ty }
    }
}

/// All the remaining arguments.
pub(crate) struct Rest(pub Vec<Typed>);

impl Arg for Rest {
    const IS_OPTIONAL: bool = true;

    fn accepts() -> Accepts {
        Accepts::Rest
    }

    fn read(reader: &mut Reader) -> Rest {
        let typed = |ty: &Type| Typed { ty: ty.clone(), value: reader.rest.take(ty.layout()).to_value() };
        Rest(reader.types.iter().map(typed).collect())
    }
}

/// A population, or any list of its individuals.
pub(crate) struct Individuals {
    pub actor: ActorId,
    /// `Empty` stands for the whole population, so that threads need not share a list.
    pub list: Ref,
}

#[derive(Clone, Copy)]
pub(crate) struct Individual {
    pub actor: ActorId,
    pub index: usize,
}

impl Individual {
    /// Its index, if it is one of this actor's.
    pub fn among(self, actor: ActorId) -> Option<usize> {
        (self.actor == actor).then_some(self.index)
    }
}

impl Arg for Individual {
    fn accepts() -> Accepts {
        Accepts::Individual
    }

    fn read(reader: &mut Reader) -> Individual {
        let index = f64::take(&mut reader.rest) as usize;
        Individual { actor: reader.types[0].actor().expect("the checker saw an individual"), index }
    }
}

impl Arg for Individuals {
    fn accepts() -> Accepts {
        Accepts::Individuals
    }

    fn read(reader: &mut Reader) -> Individuals {
        let list = reader.rest.take(reader.types[0].layout()).refs[0].clone();
        Individuals { actor: reader.types[0].actor().expect("the checker saw individuals"), list }
    }
}

/// A Rust type whose values a script names by bare words.
pub(crate) trait Words: Sized {
    fn words() -> Vec<&'static str>;

    /// The value of the word at this index.
    fn of(index: usize) -> Self;
}

pub(crate) struct Word<T>(pub T);

impl<T: Words> Arg for Word<T> {
    fn accepts() -> Accepts {
        Accepts::Words(T::words())
    }

    fn read(reader: &mut Reader) -> Word<T> {
        Word(T::of(f64::take(&mut reader.rest) as usize))
    }
}

/// A script function of one parameter, given by name.
pub(crate) struct Callback<A, R> {
    function: FunctionId,
    types: PhantomData<fn(A) -> R>,
}

impl<A: Data, R: Data> Callback<A, R> {
    pub fn of(function: f64) -> Self {
        Callback { function: FunctionId(function as u32), types: PhantomData }
    }

    pub fn call(&self, machine: &mut Machine, arg: A) -> Outcome<R> {
        let mut args = std::mem::take(&mut machine.args);
        args.clear();
        arg.put(&mut args);
        let outcome = machine.spend(1).and_then(|()| machine.call(self.function, args.view()));
        machine.args = args;
        outcome.map(|()| R::take(&mut machine.out.view()))
    }
}

impl<A: Data, R: Data> Arg for Callback<A, R> {
    fn accepts() -> Accepts {
        Accepts::Function(vec![A::ty()], R::ty())
    }

    fn read(reader: &mut Reader) -> Self {
        Callback::of(f64::take(&mut reader.rest))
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
        out.push(View { nums: &self.nums, refs: &self.refs });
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

/// A tuple of [`Arg`]s.
pub(crate) trait Args {
    /// What each takes, and whether it is optional.
    fn accepts() -> Vec<(Accepts, bool)>;

    fn read(reader: &mut Reader) -> Self;
}

/// A closure of [`Arg`]s, perhaps after a `&mut Canvas` or a `&mut Machine`. `M` only tells those apart.
pub(crate) trait Handler<M>: Send + Sync + 'static {
    type Args: Args;
    type Result: Output;

    fn call(&self, machine: &mut Machine, args: Self::Args) -> Self::Result;
}

macro_rules! handlers {
    ($($arg:ident)*) => {
        impl<$($arg: Arg),*> Args for ($($arg,)*) {
            fn accepts() -> Vec<(Accepts, bool)> {
                vec![$(($arg::accepts(), $arg::IS_OPTIONAL)),*]
            }

            #[inline(always)]
            #[allow(clippy::unused_unit, unused_variables)]
            fn read(reader: &mut Reader) -> Self {
                ($({
                    let arg = $arg::read(reader);
                    reader.types = reader.types.get(1..).unwrap_or_default();
                    arg
                },)*)
            }
        }

        handlers!(@closure (), |machine| (), () $($arg)*);
        handlers!(@closure Canvas, |machine| (&mut machine.canvas,), (&mut Canvas,) $($arg)*);
        handlers!(@closure Machine, |machine| (machine,), (&mut Machine,) $($arg)*);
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

handlers!();
handlers!(A);
handlers!(A B);
handlers!(A B C);
handlers!(A B C D);
handlers!(A B C D E);
handlers!(A B C D E F);
handlers!(A B C D E F G);
handlers!(A B C D E F G H);
