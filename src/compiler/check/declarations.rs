//! Statements that begin with a kind: `node`, `overlay`, `shot` and `test`.

use std::rc::Rc;

use glam::{DQuat, DVec3};

use super::species::{FORMS, form_named};
use super::tree::{CodeId, Expr, Kind, literal};
use super::{Checker, Role};
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::base::random::hash_text;
use crate::base::source::Span;
use crate::compiler::syntax::ast;
use crate::ir::value::{Type, Unit, show_number};
use crate::ir::{BinaryOp, Effects};
use crate::library::nodes::statement as nodes;
use crate::library::time::length;

const KINDS: [&str; 12] = [
    "node", "actor", "test", "use", "overlay", "shot", "rules", "skeleton", "joint", "morph", "skin",
    "lattice",
];

/// The words that a statement can start with.
fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.into_iter().chain(FORMS.iter().map(|(word, _)| *word))
}

/// Whether this word declares an actor, of physics or plain.
pub(super) fn is_actor(word: &str) -> bool {
    word == "actor" || form_named(word).is_some()
}

#[derive(Clone)]
pub(crate) struct Test {
    pub title: String,
    pub span: Span,
    pub body: CodeId,
    /// A constant number or range.
    pub frames: Option<CodeId>,
    /// False for the tests of a file brought in by `use`.
    pub is_run: bool,
}

pub(super) fn misplaced_binding(bind: &ast::Bind) -> Diagnostic {
    let (kind, name) = (&bind.kind.text, &bind.name.text);
    let (message, hint) = match kind.as_str() {
        "param" => ("a `param` goes at the top level".into(), "move it out of this block".into()),
        "state" => (
            "a `state` goes directly in an actor".into(),
            format!("write `actor thing {{ state {name} = ...; rules {{ self.{name} = ... }} }}`"),
        ),
        _ => {
            let hint = match crate::base::diagnostic::nearest(kind, ["param", "state"]) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!("a name needs no keyword or type: write `{name} = ...`"),
            };
            (format!("`{kind}` is not a word of this language"), hint)
        }
    };
    Diagnostic::error(message).at(bind.kind.span).hint(hint)
}

/// The block of a statement that must have one, and a name exactly if `is_named`.
pub(super) fn shape<'a>(
    declare: &'a ast::Declare,
    is_named: bool,
    example: &str,
) -> Result<&'a ast::Block, Diagnostic> {
    let kind = &declare.kind.text;
    let (problem, span) = match (&declare.name, &declare.title, &declare.body) {
        (_, Some(title), _) if is_named => ("takes its name without quotes", title.span),
        (None, ..) if is_named => ("needs a name", declare.kind.span),
        (Some(name), ..) | (_, Some(name), _) if !is_named => ("has no name", name.span),
        (.., None) => ("needs a block", declare.kind.span),
        (.., Some(body)) => return Ok(body),
    };
    Err(Diagnostic::error(format!("`{kind}` {problem}")).at(span).hint(format!("write `{example}`")))
}

impl Checker {
    pub(super) fn declaration(&mut self, declare: &ast::Declare, span: Span) -> Expr {
        let kind = &declare.kind;
        let outcome = match kind.text.as_str() {
            "node" => self.node(declare, span),
            "overlay" => shape(declare, false, "overlay { ... }").map(|body| {
                self.options("overlay", [], &declare.args, span);
                let open = Expr::native(&nodes::OVERLAY, Vec::new(), kind.span);
                self.enclosed(open, body, Expr::native(&nodes::POP, Vec::new(), kind.span))
            }),
            "shot" => self.shot(declare, span),
            "joint" => self.joint(declare, span),
            "morph" => self.blend_shape(declare, span),
            "skin" => self.skin(declare),
            "lattice" => self.lattice(declare),
            word if is_actor(word) || matches!(word, "skeleton" | "test" | "use") => {
                Err(Diagnostic::error(format!("`{}` goes at the top level", kind.text)).at(kind.span).hint(
                    if is_actor(word) {
                        "for many of them, give it a `count`"
                    } else {
                        "move it out of this block"
                    },
                ))
            }
            "rules" => Err(Diagnostic::error("`rules` go directly in an actor")
                .at(kind.span)
                .hint("write `actor name { rules { ... } }`")),
            _ => Err(self.unknown_kind(declare)),
        };
        outcome.unwrap_or_else(|error| self.fail(error))
    }

    fn unknown_kind(&self, declare: &ast::Declare) -> Diagnostic {
        let kind = &declare.kind.text;
        let is_function = self.function_named(kind, declare.kind.span.file).is_some()
            || self.table.named(kind).any(|it| it.is_function() || it.name == "scene");
        let hint = match (&declare.name, &declare.title, &declare.body) {
            _ if matches!(&**kind, "import" | "include" | "require" | "from") => Some(
                "bring in another file with `use \"shapes.anim\"`; the built-ins are always there".into(),
            ),
            (Some(name), _, None) if is_function => {
                Some(format!("a call needs brackets: `{kind}({})`", name.text))
            }
            (_, Some(title), None) if is_function => {
                Some(format!("a call needs brackets: `{kind}(\"{}\")`", title.text))
            }
            _ if is_function => Some(format!(
                "`{kind}` is a function, and takes no block; to limit its effect, use `push` and `pop`"
            )),
            (Some(name), _, Some(_)) if crate::base::diagnostic::nearest(kind, kinds()).is_none() => {
                Some(format!(
                    "a function is made with `define {0}(...) {{ ... }}`, and a node with `node {0} {{ ... }}`",
                    name.text
                ))
            }
            _ => suggest(kind, kinds().chain(["define", "keyframes"]), "a statement can start with"),
        };
        Diagnostic::error(format!("there is no `{kind}` statement")).at(declare.kind.span).hint_if(hint)
    }

    /// `open`, the block, and `close`, which also runs if the block is left early. The pen ends as it began.
    pub fn enclosed(&mut self, open: Expr, body: &ast::Block, close: Expr) -> Expr {
        let span = open.span.to(body.span);
        self.scope.closers.push(close);
        let body = self.actions(body);
        let close = self.scope.closers.pop().expect("it was pushed above");
        let mut whole = Expr::block(vec![open, body, close], span);
        whole.effects -= Effects::MOVES_PEN;
        whole
    }

    fn node(&mut self, declare: &ast::Declare, span: Span) -> Result<Expr, Diagnostic> {
        let empty = ast::Block { statements: Vec::new(), span };
        let body = match (&declare.name, &declare.body) {
            (Some(_), None) => &empty,
            _ => shape(declare, true, "node name { ... }")?,
        };
        let name = declare.name.as_ref().expect("its shape was checked");
        if self.is_node_field(&name.text) && !self.scope.closers.is_empty() {
            return Err(Diagnostic::error(format!("a child node cannot be called `{}`", name.text))
                .at(name.span)
                .hint(format!("`.{}` already reads its parent's", name.text)));
        }
        let head = declare.kind.span.to(name.span);
        let [position, rotation, scale, pivot, visible] =
            self.options("node", ["position", "rotation", "scale", "pivot", "visible"], &declare.args, head);
        let mut given = |arg: Option<&ast::Expr>, name: &str, default: Expr| {
            arg.map_or(default.clone(), |arg| self.typed_argument(arg, default.ty, name))
        };
        let position = given(position, "position", literal(DVec3::ZERO, head));
        let rotation = given(rotation, "rotation", literal(DQuat::IDENTITY, head));
        let (pivot, visible) = (
            given(pivot, "pivot", literal(DVec3::ZERO, head)),
            given(visible, "visible", literal(true, head)),
        );
        let one = literal(DVec3::ONE, head);
        let scale = scale.map_or(one, |scale| self.along_each_axis(scale, "`scale`"));
        let args = vec![Expr::text(&name.text, name.span), position, rotation, scale, pivot, visible];
        let open = [vec![Expr::native(&nodes::OPEN, args, head)], self.declare_own_node(name)].concat();
        Ok(self.enclosed(Expr::block(open, head), body, Expr::native(&nodes::CLOSE, Vec::new(), head)))
    }

    /// A vector, or one number for all its parts.
    pub(super) fn along_each_axis(&mut self, arg: &ast::Expr, what: &str) -> Expr {
        match self.value(arg) {
            one if matches!(one.ty, Type::Number(_)) => {
                Expr::binary(BinaryOp::Multiply, one, literal(DVec3::ONE, arg.span))
            }
            other => self.conform(other, &Type::Vector, what),
        }
    }

    /// Whether a statement holds a shot, and is not a node that is there between its shots too.
    pub(super) fn has_shots(&self, statement: CodeId) -> bool {
        let (entry, mut found) = (&self.entries[statement.0], false);
        if entry.body.name.is_none() && entry.effects.contains(Effects::ENDS) {
            entry
                .body
                .value
                .walk(&mut |part| found |= matches!(part.kind, Kind::Timed { is_shot: true, .. }));
        }
        found
    }

    fn shot(&mut self, declare: &ast::Declare, span: Span) -> Result<Expr, Diagnostic> {
        let (body, head) = (shape(declare, false, "shot(2s, 5s) { ... }")?, declare.kind.span);
        let slots = super::arguments::bind("shot", &[("start", true), ("end", true)], &declare.args, head)?;
        let (mut ends, mut written) = (Vec::new(), Vec::new());
        for (slot, name) in slots.into_iter().flatten().zip(["start", "end"]) {
            let seconds = self.typed_argument(&declare.args[slot].value, Type::SECONDS, name);
            written.extend(seconds.written_number().map(|it| (it, seconds.span)));
            ends.push(Expr::unary(crate::ir::UnaryOp::Snap, self.as_frames(seconds)));
        }
        if let [(start, _), (end, place)] = written[..]
            && end < start
        {
            let warning = Diagnostic::warning("this shot ends before it starts, so it never shows").at(place);
            self.report(
                warning.hint(format!("give the end, and not the length: `{}s`", show_number(start + end))),
            );
        }
        let open = Expr::native(&nodes::PUSH, Vec::new(), head);
        let frame = self.frame(head);
        let inside = self.under(&frame, |checker| {
            checker.enclosed(open, body, Expr::native(&nodes::POP, Vec::new(), head))
        });
        Ok(self.with_locals(ends, span, |checker, ends| {
            let has_begun = Expr::binary(BinaryOp::LessEqual, ends[0].clone(), frame.clone());
            let goes_on = Expr::binary(BinaryOp::Less, frame.clone(), ends[1].clone());
            let clock = Expr::binary(BinaryOp::Subtract, frame, ends[0].clone());
            let mut shot = checker.at_frame(inside, clock, "shot", span);
            if let Kind::At { is_shot, .. } = &mut shot.kind {
                *is_shot = true;
            }
            let body = Box::new(Expr::when(has_begun, Expr::when(goes_on, shot)));
            let extent = Box::new(Expr::native(&length::UP_TO, vec![ends[1].clone()], head));
            Expr::statement(Kind::Timed { body, extent, is_shot: true }, span)
        }))
    }

    pub(super) fn declare_test(&mut self, declare: ast::Declare, is_run: bool) {
        let (Some(title), Some(_)) = (declare.title.clone(), &declare.body) else {
            let error =
                Diagnostic::error("a test needs a title in quotes, and a block").at(declare.kind.span);
            return self.diagnostics.push(error.hint("write `test \"what it shows\" { expect ... }`"));
        };
        let frames = match self.options("test", ["frame", "frames"], &declare.args, title.span) {
            [Some(first), Some(second)] => {
                let error = Diagnostic::error("a test takes `frame` or `frames`, not both")
                    .at(second.span)
                    .at(first.span);
                return self.diagnostics.push(error.hint("remove one of them"));
            }
            [Some(frame), _] => Some((frame.clone(), Type::Number(Unit::FRAMES), "frame")),
            [_, frames] => frames.map(|frames| (frames.clone(), Type::Range(Unit::FRAMES), "frames")),
        };
        let frames = frames.map(|(arg, ty, name)| {
            let role = Role::Constant("a test's frame");
            self.add_body(role, None, arg.span, move |checker| checker.typed_argument(&arg, ty.clone(), name))
        });
        let block = Rc::new(declare.body.expect("it was seen above"));
        let body = self.add_body(Role::Test, None, title.span, move |checker| checker.actions(&block));
        self.entries[body.0].body.stream = hash_text(&title.text);
        self.tests.push(Test {
            title: title.text,
            span: declare.kind.span.to(title.span),
            body,
            frames,
            is_run,
        });
    }
}
