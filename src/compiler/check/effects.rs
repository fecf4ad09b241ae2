//! Which effects each kind of body may have.

use super::tree::Expr;
use super::{Checker, Role};
use crate::base::{Diagnostic, PRELUDE, Span};
use crate::ir::Effects;

impl Checker {
    /// Whether the call at `span` is in code that draws. That is known only once all of the body has been checked.
    pub(super) fn has_pen(&mut self, span: Span) -> bool {
        let has_pen = self.pen_readers.contains(&span);
        self.scope.penless.extend((!has_pen).then_some(span));
        has_pen
    }

    pub(super) fn check_effects(&mut self, value: &Expr) {
        if value.effects.contains(Effects::DRAWS) && !self.scope.penless.is_empty() {
            self.pen_readers.extend(&self.scope.penless);
            self.scope.needs_retry = true;
        }
        let role = self.scope.role;
        let rules = [
            (Effects::DRAWS, matches!(role, Role::Statement | Role::Look | Role::Query)),
            (Effects::SELF | Effects::ACTS, matches!(role, Role::Birth | Role::Rules | Role::Look)),
            (Effects::ACTS, !matches!(role, Role::Birth | Role::Look)),
            (Effects::EXPECTS, role == Role::Test),
            (Effects::PIXELS, matches!(role, Role::Value | Role::Test | Role::Query | Role::Constant(_))),
            (Effects::VARIES | Effects::LIVE, !matches!(role, Role::Constant(_))),
        ];
        for (effect, is_allowed) in rules {
            if role != Role::Function && !is_allowed {
                value.each_source_of(effect, value.span, &mut |span| {
                    let error = forbidden(effect, role, self.quote(span)).at(span);
                    self.report(error);
                });
            }
        }
    }
}

fn forbidden(effect: Effects, role: Role, what: &str) -> Diagnostic {
    let (message, hint) = match (effect, role) {
        (Effects::DRAWS, Role::Rules) => {
            ("`rules` cannot draw".into(), "draw in the actor's block, outside `rules`")
        }
        (Effects::DRAWS, Role::Test) => {
            ("a test cannot draw".into(), "draw at the top level, in a `node`, and read that here")
        }
        (Effects::DRAWS, _) => (
            "a value cannot draw".into(),
            "to name something that is drawn, write `node name { ... }` or `define name() { ... }`",
        ),
        (Effects::ACTS, _) => {
            ("only `rules` can change an actor".into(), "move this into the actor's `rules { ... }`")
        }
        (Effects::EXPECTS, _) => {
            ("`expect` works only in a test".into(), "write `test \"title\" { expect ... }`")
        }
        (Effects::PIXELS, _) => (
            "the picture cannot depend on its own pixels".into(),
            "read pixels in a test, or with `anim eval`",
        ),
        (_, Role::Constant(kind)) if !effect.contains(Effects::SELF) => (
            format!("{kind} must be a constant, and `{what}` is not"),
            "a constant depends on no time, input, node or actor",
        ),
        _ => {
            let message = if what.starts_with("self") {
                "`self`".into()
            } else {
                format!("`{what}` needs `self`, which")
            };
            (
                format!("{message} exists only in an actor"),
                "write `actor name { rules { ... } }`, or read an actor by its name",
            )
        }
    };
    Diagnostic::error(message).hint(hint)
}

impl Expr {
    /// Visits the places of the innermost expressions that have one of these effects.
    fn each_source_of(&self, effect: Effects, outer: Span, visit: &mut impl FnMut(Span)) {
        if !self.effects.intersects(effect) {
            return;
        }
        let (span, mut is_source) = (if self.span.file == PRELUDE { outer } else { self.span }, true);
        self.kind.each_child(|child| {
            is_source &= !child.effects.intersects(effect);
            child.each_source_of(effect, span, visit);
        });
        if is_source {
            visit(span);
        }
    }
}
