//! Takes traced numbers through a built-in, which knows nothing of them.

use std::sync::Arc;

use super::differences::Call;
use super::tape::{Real, Tape};
use crate::exec::{Machine, Native, Outcome};
use crate::ir::{List, Ref, Type, Value, View};

/// An argument, for a [`Rule`].
pub(crate) struct Operand<'a> {
    pub ty: &'a Type,
    pub value: View<'a>,
    /// All that it holds, in the order of [`numbers_of`].
    pub numbers: Vec<Real<'a>>,
}

/// Works out a built-in's numbers again from its arguments', which the built-in has already accepted. `None` leaves
/// them to differences.
pub(crate) type Rule = for<'a> fn(&'a Tape, &[Operand<'a>]) -> Option<Vec<Real<'a>>>;

#[derive(Clone, Copy, Default)]
pub(crate) enum Tracing {
    /// It is called again with its arguments nudged, which gives about ten digits of a slope.
    #[default]
    Differences,
    /// It only copies the numbers of these arguments, and a small change to the others changes nothing.
    Moves(&'static [usize]),
    Rule(Rule),
}

impl Operand<'_> {
    /// How many items its list has.
    pub fn len(&self) -> usize {
        self.value.refs.first().map_or(0, |list| list.list().len)
    }
}

/// A value's own numbers, and then those of each of its lists in the same way.
pub(crate) fn numbers_of(value: View) -> Vec<f64> {
    let mut numbers = value.nums.to_vec();
    value.refs.iter().for_each(|list| numbers.extend(numbers_of(list.list().items.view())));
    numbers
}

/// A value like `like`, with other numbers.
pub(crate) fn with_numbers(like: View, numbers: &mut impl Iterator<Item = f64>) -> Value {
    let nums = numbers.by_ref().take(like.nums.len()).collect();
    let again = |held: &Ref| match held {
        Ref::List(list) => List::new(list.len, with_numbers(list.items.view(), numbers)).into(),
        other => other.clone(),
    };
    Value { nums, refs: like.refs.iter().map(again).collect() }
}

impl Machine {
    pub(super) fn run_on(&mut self, native: &Native, types: &[Type], args: Value) -> Outcome<Value> {
        self.registers.args = args;
        let earlier = self.outbox.warnings.len();
        let outcome = self.run_native(native, types);
        // A search's trials are not what the script ends up with.
        self.outbox.warnings.truncate(earlier);
        self.registers.args.clear();
        outcome.map(|()| std::mem::take(&mut self.registers.out))
    }

    pub(super) fn trace_native(
        &mut self,
        tape: &Tape,
        native: &'static Native,
        types: &[Type],
        args: Value,
    ) -> Outcome<Value> {
        if let Tracing::Moves(moved) = native.tracing {
            let (mut given, mut rest) = (Value::default(), args.view());
            for (at, ty) in types.iter().enumerate() {
                let arg = rest.take(ty.layout());
                if moved.contains(&at) {
                    given.push(arg);
                } else {
                    given.push(self.untraced(tape, arg, &[])?.view());
                }
            }
            // Another reference would make it copy a list that it could change in place.
            drop(args);
            return self.run_on(native, types, given);
        }
        if !self.holds_traced(args.view())? {
            return self.run_on(native, types, args);
        }
        let (vars, plain) = (self.clock.vars, self.untraced(tape, args.view(), &[])?);
        let result = self.run_on(native, types, plain)?;
        if let Tracing::Rule(rule) = native.tracing {
            let (before, mut rest) = (tape.len(), args.view());
            let operand = |ty| {
                let value = rest.take(Type::layout(ty));
                Operand {
                    ty,
                    value,
                    numbers: numbers_of(value).into_iter().map(|it| tape.real(it)).collect(),
                }
            };
            let operands: Vec<Operand> = types.iter().map(operand).collect();
            if let Some(numbers) = rule(tape, &operands) {
                self.budget.spend(tape.len() - before)?;
                return Ok(with_numbers(result.view(), &mut numbers.into_iter().map(|it| it.number)));
            }
        }
        let call = Arc::new(Call::new(self, native, types, args, vars)?);
        self.by_differences(tape, &call, result)
    }
}
