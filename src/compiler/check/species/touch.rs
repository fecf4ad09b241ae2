//! The built-ins that only some kinds of actor can use: turning, and asking what is touched.

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::compiler::check::actors::fields;
use crate::compiler::check::tree::{Expr, Kind};
use crate::compiler::check::{Checker, void};
use crate::ir::value::{ActorId, Type};
use crate::ir::{Effects, Var};
use crate::library::physics::contacts::{ANY, TOUCHED, TOUCHES};

/// Calls the prelude's helper of this name, if `self` is a body.
pub(crate) fn turning(checker: &mut Checker, helper: &str, args: Vec<Expr>, span: Span) -> Expr {
    let call = match checker.scope.actor {
        Some(actor) if checker.actors[actor.0].own_field("torque").is_none() => {
            let error =
                Diagnostic::error(format!("`{}` cannot be turned", checker.actors[actor.0].name.text));
            checker.fail(error.at(span).hint("only a `body` takes a torque, or a push at a point"))
        }
        Some(_) => checker.apply_named(helper, args, span),
        None => Expr::block(args, span),
    };
    call.typed(Type::Nothing).with(Effects::SELF | Effects::ACTS)
}

/// `touching()`, `touching(other)` and `touching(one, other)`.
pub(crate) fn touching(checker: &mut Checker, mut args: Vec<Expr>, span: Span) -> Expr {
    let other = args.pop().expect("it has an argument for `other`");
    let Some(touches) = touches_of(checker, args.pop(), span) else {
        return unanswered(Type::Bool, other, span);
    };
    let any = || Expr::number(ANY, span);
    let (actor, id) = match (&other.ty, other.ty.actor()) {
        (Type::Nothing, _) => (any(), any()),
        (_, Some(actor)) if !is_touchable(checker, actor, other.span) => return Expr::unknown(span),
        (Type::Individual(_) | Type::Myself(_), Some(actor)) => {
            (Expr::number(actor.0 as f64, span), checker.read_field(actor, other, fields::ID, span))
        }
        (_, Some(actor)) if matches!(other.kind, Kind::Reads(..)) => {
            (Expr::number(actor.0 as f64, span), any())
        }
        _ => {
            let error = Diagnostic::error("`other` must be one body, or a whole population of them");
            let error = error.label(other.span, format!("this is {}", other.ty.described()));
            return checker
                .fail(error.hint("for a list of bodies, write `any([touching(it) for it in list])`"));
        }
    };
    Expr::native(&TOUCHES, vec![touches, actor, id], span)
}

pub(crate) fn touched(checker: &mut Checker, mut args: Vec<Expr>, span: Span) -> Expr {
    let among = args.remove(0);
    let (ty, actor) = (among.ty.clone(), among.ty.actor().expect("the table asks for individuals"));
    if !matches!(among.kind, Kind::Reads(..)) {
        let error = Diagnostic::error("`touched` takes a whole population").at(among.span);
        return checker.fail(error.hint("for a list of bodies, write `[it for it in list if touching(it)]`"));
    }
    match touches_of(checker, None, span).filter(|_| is_touchable(checker, actor, among.span)) {
        Some(touches) => {
            let list = Expr::native(&TOUCHED, vec![touches, Expr::number(actor.0 as f64, span)], span);
            Expr::new(Kind::Reads(actor, Box::new(list.typed(ty.clone()))), ty, span)
        }
        None => unanswered(ty, among, span),
    }
}

/// Stands for a question that has been found wrong, or is in a function that no actor has called yet.
fn unanswered(ty: Type, arg: Expr, span: Span) -> Expr {
    void(vec![arg], span).typed(ty).with(Effects::SELF | Effects::READS_STATE)
}

/// The list of what `one`, or else `self`, touches.
fn touches_of(checker: &mut Checker, one: Option<Expr>, span: Span) -> Option<Expr> {
    let myself = |actor| Expr::new(Kind::Get(Var::Index), Type::Myself(actor), span);
    let one = one.or(checker.scope.actor.map(myself))?;
    let actor = one.ty.actor().filter(|actor| is_touchable(checker, *actor, one.span))?;
    let field = checker.actors[actor.0].own_field("touches")?;
    Some(checker.read_field(actor, one, field, span))
}

fn is_touchable(checker: &mut Checker, actor: ActorId, span: Span) -> bool {
    let declared = &checker.actors[actor.0];
    let is_touchable = declared.own_field("touches").is_some();
    if !is_touchable {
        let error = Diagnostic::error(format!("`{}` keeps no contacts", declared.name.text)).at(span);
        checker.report(
            error.hint("only a `body`, `ragdoll`, `cloth` or `soft` does; compare a `distance` instead"),
        );
    }
    is_touchable
}
