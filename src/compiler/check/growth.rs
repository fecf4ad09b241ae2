//! Finds the assignments that only add to the end of a list or a string, so that it grows in place.

use super::Checker;
use super::table::Table;
use super::tree::{Expr, Growth, Kind, LocalId};
use crate::base::Span;
use crate::ir::{Core, Effects, Part, Type};

impl Checker {
    /// The statement that gives a part of a local this value.
    pub(super) fn store(&mut self, local: LocalId, part: Part, value: Expr, span: Span) -> Expr {
        let table = self.table;
        let statement = |kind: Kind| Expr::statement(kind, span);
        if let Some((growth, more)) = addition(table, local, &part, &value) {
            return statement(Kind::Append(local, growth, Box::new(more)));
        }
        if !grows(table, local, &part, &value) {
            return statement(Kind::Assign(local, part, Box::new(value)));
        }
        match value.kind {
            Kind::If { condition, then, otherwise } => {
                let [then, otherwise] =
                    [then, otherwise].map(|it| Box::new(self.store(local, part.clone(), *it, span)));
                statement(Kind::If { condition, then, otherwise })
            }
            Kind::Block(mut steps) => {
                let last = steps.pop().map(|last| self.store(local, part, last, span));
                Expr::block(steps.into_iter().chain(last).collect(), span)
            }
            Kind::Pack(fields) => {
                // All that is new is worked out before any field changes.
                let parts = value.ty.parts().into_iter().map(|(.., own)| part.narrow(&own));
                let each =
                    parts.zip(fields).map(|(part, field)| match addition(table, local, &part, &field) {
                        Some((growth, more)) => ((part, Some(growth)), more),
                        None => ((part, None), field),
                    });
                let (places, values): (Vec<_>, Vec<_>) = each.unzip();
                self.with_locals(values, span, |_, values| {
                    let store = |((part, growth), value): ((Part, Option<Growth>), &Expr)| {
                        let value = Box::new(value.clone());
                        statement(match growth {
                            Some(growth) => Kind::Append(local, growth, value),
                            None => Kind::Assign(local, part, value),
                        })
                    };
                    Expr::block(places.into_iter().zip(values).map(store).collect(), span)
                })
            }
            _ => unreachable!("nothing else grows"),
        }
    }
}

/// Whether some way through `value` is an addition, or makes a record with one.
fn grows(table: &Table, local: LocalId, part: &Part, value: &Expr) -> bool {
    let adds = |part: &Part, value: &Expr| addition(table, local, part, value).is_some();
    match &value.kind {
        _ if part.refs.is_empty()
            || value.ty.is_void()
            || value.effects.intersects(Effects::ASSIGNS | Effects::JUMPS) =>
        {
            false
        }
        Kind::If { then, otherwise, .. } => {
            grows(table, local, part, then) || grows(table, local, part, otherwise)
        }
        Kind::Block(steps) => steps.last().is_some_and(|last| grows(table, local, part, last)),
        Kind::Pack(fields) if matches!(value.ty, Type::Record(_)) => {
            value.ty.parts().iter().zip(fields).any(|((.., own), field)| adds(&part.narrow(own), field))
        }
        _ => adds(part, value),
    }
}

/// How and what `value` adds to the end of this part of a local, if that is all that it does.
fn addition(table: &Table, local: LocalId, part: &Part, value: &Expr) -> Option<(Growth, Expr)> {
    let Kind::Native(join, _) = value.kind else { return None };
    let is_text = join == table.core(Core::JoinText).id;
    if !is_text && join != table.core(Core::JoinLists).id || value.effects.contains(Effects::ASSIGNS) {
        return None;
    }
    // `s + a + b` is `(s + a) + b`.
    let (mut front, mut rest) = (value, Vec::new());
    while let Kind::Native(native, args) = &front.kind
        && *native == join
    {
        rest.extend(args[1..].iter().rev());
        front = &args[0];
    }
    if part_read(front, local)? != *part {
        return None;
    }
    let rest = rest.into_iter().rev().cloned();
    let joined =
        |args: Vec<Expr>| Expr::native(table.signature(join), args, value.span).typed(value.ty.clone());
    let more = if is_text { joined(rest.collect()) } else { rest.reduce(|a, b| joined(vec![a, b]))? };
    let slot = part.refs.start;
    match more.kind {
        Kind::List(mut items) if items.len() == 1 => {
            Some((Growth { slot, is_splice: false }, items.remove(0)))
        }
        _ => Some((Growth { slot, is_splice: true }, more)),
    }
}

/// The part of a local that an expression reads, if it does only that.
fn part_read(expr: &Expr, local: LocalId) -> Option<Part> {
    match &expr.kind {
        Kind::Local(read) if *read == local => Some(Part::whole(&expr.ty)),
        Kind::Part(whole, part) => Some(part_read(whole, local)?.narrow(part)),
        _ => None,
    }
}
