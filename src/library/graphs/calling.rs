//! The functions that are graphed: checking what they take and give, and calling them.

use crate::ir::args::{Arg, Reader};
use crate::library::prelude::*;

/// What a call costs beyond the function's own work, for what is done with its result.
const WORK_PER_CALL: usize = 30;

/// A function that has been checked by [`checked`].
#[derive(Clone)]
pub(super) struct Function {
    value: Value,
    /// How many numbers it takes: a vector counts as 3.
    takes: usize,
    pub gives_vector: bool,
}

impl Arg for Function {
    fn accepts() -> Accepts {
        Accepts::Type(Type::callback())
    }

    fn read(reader: &mut Reader) -> Function {
        let value = reader.rest.take(reader.types[0].layout()).to_value();
        Function { takes: value.nums[1] as usize, gives_vector: value.nums[2] != 0.0, value }
    }
}

/// What a function may take.
#[derive(Clone, Copy)]
pub(super) enum Takes {
    Number,
    TwoNumbers,
    /// As `p => ...` or as `(x, y) => ...`.
    Point,
}

/// The argument `f`, ready to be read as a [`Function`].
pub(super) fn checked(context: &mut CheckContext, function: Expr, takes: Takes, gives: &[Type]) -> Expr {
    let (count, takes) = match takes {
        Takes::Number => (1.0, vec![Type::NUMBER]),
        Takes::Point if context.can_take(&function, 1) => (3.0, vec![Type::Vector]),
        _ => (2.0, vec![Type::NUMBER; 2]),
    };
    let (span, only) = (function.span, if let [only] = gives { only } else { &Type::Unknown });
    let callback = context.as_callback(function, &takes, only, "f");
    let Some((body, _)) = callback.as_callback() else { return Expr::unknown(span) };
    let result = context.result_of(body).clone();
    if !gives.iter().any(|ty| result.fits(ty)) {
        let error = Diagnostic::error("`f` must give a number or a vector");
        let error = error.label(span, format!("this gives {}", result.described()));
        return context
            .fail(error.hint("give a height, as in `x => x^2`, or a point, as in `t => (cos(t), sin(t))`"));
    }
    let fields = [("f", Type::callback()), ("takes", Type::NUMBER), ("vector", Type::Bool)];
    let parts = vec![callback, Expr::number(count, span), Expr::bool(result == Type::Vector, span)];
    Expr::new(Kind::Pack(parts), Type::record(fields.map(|(name, ty)| (name.into(), ty))), span)
}

/// How a call is built whose first argument is a function.
pub(super) fn drawing(
    library: &mut Library,
    native: Native,
    traits: Traits,
    takes: Takes,
    gives: &[Type],
) -> impl Fn(&mut CheckContext, Vec<Expr>, Span) -> Expr + Clone + use<> {
    let native = library.helper(native.with(Effects::DRAWS).marked(Traits::SHAPE | traits));
    let gives = gives.to_vec();
    move |context, args, span| {
        let mut check = |(at, arg): (usize, Expr)| match arg.ty {
            Type::Function(_) => checked(context, arg, takes, &gives),
            _ if at == 0 => checked(context, arg, takes, &gives),
            _ => arg,
        };
        let args: Vec<Expr> = args.into_iter().enumerate().map(&mut check).collect();
        if any_void(&args) {
            void(args, span).typed(Type::Nothing)
        } else {
            context.look(native, Pass::Measure, args, span)
        }
    }
}

/// Calls functions for an algorithm that cannot stop. After a fault they have no values, and it is kept for the end.
pub(super) struct Caller<'a, 'b> {
    context: &'a mut CallContext<'b>,
    one: Callback<f64, ()>,
    two: Callback<(f64, f64), ()>,
    three: Callback<DVec3, ()>,
    takes: usize,
    outcome: Outcome<()>,
}

impl<'a, 'b> Caller<'a, 'b> {
    pub fn new(context: &'a mut CallContext<'b>, function: &Function) -> Caller<'a, 'b> {
        let view = || function.value.view();
        let (one, two, three) =
            (Callback::take(&mut view()), Callback::take(&mut view()), Callback::take(&mut view()));
        Caller { context, one, two, three, takes: function.takes, outcome: Ok(()) }
    }

    /// It is given as much of `at` as it takes. A number comes back as the x.
    pub fn call(&mut self, at: DVec3) -> DVec3 {
        if self.outcome.is_err() {
            return DVec3::NAN;
        }
        let result = self.context.spend(WORK_PER_CALL).and_then(|()| {
            let result = match self.takes {
                1 => self.one.call_untyped(self.context, at.x),
                2 => self.two.call_untyped(self.context, (at.x, at.y)),
                _ => self.three.call_untyped(self.context, at),
            };
            result.map(|it| {
                if let [number] = it.nums {
                    DVec3::new(*number, 0.0, 0.0)
                } else {
                    DVec3::from_slice(it.nums)
                }
            })
        });
        result.unwrap_or_else(|fault| {
            self.outcome = Err(fault);
            DVec3::NAN
        })
    }

    pub fn finish(self) -> Outcome<()> {
        self.outcome
    }
}
