//! Finding the individuals nearby.

use std::cell::RefCell;

use crate::exec::state::{Found, Population, Query};
use crate::ir::List;
use crate::library::prelude::*;

thread_local!(pub(crate) static FOUND: RefCell<Found> = RefCell::default());

pub(super) fn declare(library: &mut Library) {
    let near = Native::new(near).params(&["population", "radius", "limit"]).shortcut(Shortcut::Near);
    let near = library.helper(near.with(Effects::READS_STATE));
    library.heading("Actors");
    library
        .add(
            "near(population, radius, limit)",
            "The others that are closer than `radius`, in an order that is the same on every run. With a `limit`, that \
             many of the nearest, nearest first.",
            "actor post(count: 5, position: (self.id, 0, 0)) {\n  state seen = 0\n  rules { self.seen = count(near(post, 1.5)) }\n}\n\
             at([p.seen for p in post], frame: 1) == [1, 2, 2, 2, 1]",
        )
        .generic::<(Individuals, f64, Option<f64>)>(move |context, args, span| call_near(context, args, span, near));
}

fn call_near(context: &mut CheckContext, mut args: Vec<Expr>, span: Span, near: Helper) -> Expr {
    let ty = args[0].ty.clone();
    args.extend(["self", "self.position"].map(|source| context.prelude_value(source, span)));
    if args.iter().any(|arg| arg.ty.is_void()) {
        return Expr::unknown(span).with(Effects::SELF);
    }
    Expr::native(near, args, span).typed(ty)
}

impl Individuals {
    /// The indices of a list that is not the whole population.
    pub(crate) fn subset<'a>(&'a self, population: &Population) -> Option<&'a [f64]> {
        let Ref::List(list) = &self.list else { return None };
        (!population.is_everyone(list)).then_some(&list.items.nums)
    }
}

pub(crate) fn is_within(population: &Population, index: usize, centre: DVec3, radius: f64) -> bool {
    population.vector(slot::POSITION, index).distance_squared(centre) < radius * radius
}

fn near(
    context: &mut CallContext,
    others: Individuals,
    radius: f64,
    limit: Option<f64>,
    me: Individual,
    centre: DVec3,
) -> Outcome<Ref> {
    if radius.is_nan() {
        return Err(
            Fault::not_finite("`radius`", &Type::NUMBER, Value::of_numbers(&[radius]).view()).arg("radius")
        );
    }
    require(limit.is_none_or(|it| it >= 0.0 && it.floor() == it), "limit", "be a whole number from 0 up")?;
    let state = context.state()?;
    let population = &state.populations[others.actor.0];
    let except = me.among(others.actor);
    let (mut indices, looked_at): (Vec<f64>, usize) = match others.subset(population) {
        _ if radius <= 0.0 => Default::default(),
        None => FOUND.with_borrow_mut(|found| {
            let grid = &state.index(others.actor, radius).grid;
            found.clear();
            let looked_at = grid.within(Query::new(centre, except), radius, found);
            (found.rows().iter().map(|row| f64::from(grid.indices[*row as usize])).collect(), looked_at)
        }),
        Some(subset) => {
            let is_near =
                |index: usize| is_within(population, index, centre, radius) && Some(index) != except;
            (subset.iter().copied().filter(|index| is_near(*index as usize)).collect(), subset.len())
        }
    };
    let work = looked_at / 4 + indices.len();
    if let Some(limit) = limit.map(|limit| limit as usize) {
        let key = |index: &f64| {
            (
                population.vector(slot::POSITION, *index as usize).distance_squared(centre).to_bits(),
                *index as usize,
            )
        };
        if limit < indices.len() {
            indices.select_nth_unstable_by_key(limit, key);
            indices.truncate(limit);
        }
        indices.sort_unstable_by_key(key);
    }
    context.spend(work)?;
    Ok(List::of_numbers(indices).into())
}
