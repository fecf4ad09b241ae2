//! `ignore`: what a body passes through.

use crate::engines::physics::engine::{BodyId, Ignored};
use crate::library::prelude::*;

/// Some of an actor's individuals, or all of them.
pub(super) struct Group {
    actor: usize,
    ids: Vec<usize>,
    is_all: bool,
}

record!(Group { actor: usize, ids: Vec<usize>, is_all: bool });

pub(super) type Ignore = Handle<Vec<Group>>;

pub(super) fn declare(library: &mut Library) {
    library.private("ids_of(list)").script::<(Individuals,), Vec<f64>>("[it.id for it in list]");
}

pub(super) fn field(form: &mut Form) -> Ignore {
    form.add(Property::argument("ignore").checked_by(groups).hidden())
}

pub(super) fn apply(row: &Row, field: Ignore, bodies: impl IntoIterator<Item = BodyId>, engine: &mut Engine) {
    let each = |Group { actor, ids, is_all }: Group| {
        ids.into_iter().map(Some).chain(is_all.then_some(None)).map(move |id| Ignored { actor, id })
    };
    let mut ignored: Vec<Ignored> = row.get(field).into_iter().flat_map(each).collect();
    ignored.sort_unstable();
    let ignored: Arc<[Ignored]> = ignored.into();
    bodies.into_iter().for_each(|body| engine.set_ignored(body, ignored.clone()));
}

fn groups(context: &mut CheckContext, arg: &ast::Expr, name: &str) -> Expr {
    let items = if let ExprKind::List(items) = &arg.kind { &items[..] } else { std::slice::from_ref(arg) };
    let groups: Vec<Expr> = items.iter().map(|item| group(context, item, name)).collect();
    match any_void(&groups) {
        true => void(groups, arg.span),
        false => Expr::list(groups, Group::ty(), arg.span),
    }
}

fn group(context: &mut CheckContext, arg: &ast::Expr, name: &str) -> Expr {
    let (value, span) = (context.value(arg), arg.span);
    let is_body = |actor: &ActorId| context.form_of(*actor).is_some_and(|form| form.has_bodies);
    let Some(actor) = value.ty.actor().filter(is_body) else {
        if value.ty.is_void() {
            return value;
        }
        let error =
            Diagnostic::error(format!("`{name}` must be a body, a population of them, or a list of those"));
        let error = error.label(span, "this is not a `body` or a `ragdoll`");
        return context.fail(error.hint("for example, `ignore: [ground, wheel]`"));
    };
    // A whole statement is not read, so it need not be born yet, and may be the one that is being declared.
    let is_one = matches!(value.ty, Type::Individual(_) | Type::Myself(_));
    let is_named = matches!(arg.kind, ExprKind::Name(_) | ExprKind::Field { .. });
    let is_all =
        is_named && if is_one { value.effects.is_empty() } else { matches!(value.kind, Kind::Reads(..)) };
    let ids = match (is_all, is_one) {
        (true, _) => literal(Vec::<f64>::new(), span),
        (_, true) => Expr::list(
            vec![context.read_field(actor, value, crate::ir::actor::fields::ID, span)],
            Type::NUMBER,
            span,
        ),
        _ => context.apply_named("ids_of", vec![value], span),
    };
    Expr::new(
        Kind::Pack(vec![Expr::number(actor.0 as f64, span), ids, Expr::bool(is_all, span)]),
        Group::ty(),
        span,
    )
}
