//! Calling function values, from the script or on behalf of a built-in.

use super::calls::{Callee, Instance};
use super::closures::{Source, nothing_captured};
use super::tree::{CodeId, Expr, Kind};
use super::{Checker, Role, void};
use crate::base::{Diagnostic, Span, nearest};
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::ExprKind;
use crate::ir::{BinaryOp, ClosureId, Effects, Layout, Part, Type};

/// What other languages put before the dot of their built-in functions.
const FOREIGN_LIBRARIES: [&str; 6] = ["math", "mathf", "np", "numpy", "random", "console"];

impl Checker {
    /// `function(args)`, where `function` is more than a name.
    pub(super) fn call_expression(&mut self, function: &ast::Expr, args: &[ast::Arg], span: Span) -> Expr {
        let value = match &function.kind {
            ExprKind::Field(whole, name)
                if self.library(whole).is_none() && self.captured_field(function).is_none() =>
            {
                match self.function_in_field(whole, name, args.is_empty(), function.span) {
                    Ok(value) => value,
                    Err(error) => return self.fail(error),
                }
            }
            _ => self.wanted_function(function),
        };
        if value.ty.may_be_function() || value.ty.is_void() {
            return self.call_value(value, args, span);
        }
        self.note_lacked_function();
        let hint = match value.ty {
            Type::List(_) => "an item is picked with square brackets: `[0]`",
            Type::Color => {
                "where `tan` could be either, it is the colour: for the tangent, write `x => tan(x)`"
            }
            _ => "to multiply, write `*`; between two values, `,`",
        };
        self.fail(value.mistyped("only a function can be called").hint(hint))
    }

    /// Only a record has functions among its fields. Any other dot is a habit from another language.
    fn function_in_field(
        &mut self,
        whole: &ast::Expr,
        name: &ast::Name,
        is_bare: bool,
        span: Span,
    ) -> Result<Expr, Diagnostic> {
        let error = Diagnostic::error("a function is not called with a dot").at(span);
        if let ExprKind::Name(owner) = &whole.kind
            && FOREIGN_LIBRARIES.contains(&&*owner.to_lowercase())
            && self.own_value(owner, whole.span).is_none()
        {
            return Err(error.hint(format!("the built-in functions need no `{owner}.` before them")));
        }
        let owner = self.value(whole);
        let is_missing = owner.ty.part_named(&name.text).is_none();
        if owner.ty.is_void()
            || !is_missing
            || owner.ty.holds_function() && matches!(owner.ty, Type::Record(_))
        {
            return Ok(self.field(owner, name, span));
        }
        let (quoted, function) = (self.quote(whole.span), &name.text);
        Err(error.hint(match &**function {
            "append" | "push" | "add" if matches!(owner.ty, Type::List(_)) => {
                format!("write `{quoted} += [x]`")
            }
            "pop" => format!("read `{quoted}[-1]`, then write `{quoted} = slice({quoted}, 0, -1)`"),
            _ if self.field_names(&owner.ty).contains(function) => {
                format!("leave out the brackets: `{quoted}.{function}`")
            }
            _ => format!("write `{function}({quoted}{})`", if is_bare { "" } else { ", …" }),
        }))
    }

    pub(super) fn call_value(&mut self, function: Expr, args: &[ast::Arg], span: Span) -> Expr {
        let Type::Function(ids) = function.ty.clone() else {
            return self.call_of_nothing(function, args, span);
        };
        match ids[..] {
            [id] if self.closures.all[id.0].captures.is_empty()
                && matches!(function.kind, Kind::Local(_) | Kind::Global(_)) =>
            {
                self.call_closure(id, &function, args, span)
            }
            [id] => self.with_locals(vec![function], span, |checker, known| {
                checker.call_closure(id, &known[0], args, span)
            }),
            _ => {
                let values = args.iter().map(|arg| (arg.name.clone(), self.value(&arg.value)));
                let values = values.collect();
                self.with_locals(vec![function], span, |checker, known| {
                    checker.with_arguments(values, span, |checker, args| {
                        checker.call_any(&ids, &known[0], args, span)
                    })
                })
            }
        }
    }

    /// Calls a function value with arguments that are already checked.
    pub fn call_with(&mut self, function: Expr, args: Vec<Expr>, span: Span) -> Expr {
        let args = args.into_iter().map(|arg| (None, arg)).collect();
        self.with_arguments(args, span, |checker, args| checker.call_value(function, args, span))
    }

    /// Stands for a call of what is not known to be anything.
    pub(super) fn call_of_nothing(&mut self, function: Expr, args: &[ast::Arg], span: Span) -> Expr {
        // A bare name may have been meant as one of the function's words.
        let args = args.iter().filter(|arg| !matches!(arg.value.kind, ExprKind::Name(_)));
        let parts = args.map(|arg| self.expr(&arg.value));
        void([function].into_iter().chain(parts).collect(), span)
    }

    /// Puts values in locals that no script could name, and gives `call` those names as arguments.
    fn with_arguments(
        &mut self,
        values: Vec<(Option<ast::Name>, Expr)>,
        span: Span,
        call: impl FnOnce(&mut Checker, &[ast::Arg]) -> Expr,
    ) -> Expr {
        self.scoped(|checker| {
            let (mut steps, mut args) = (Vec::new(), Vec::new());
            for (name, value) in values {
                let local = checker.hidden_local(
                    value.ty.clone(),
                    value.effects.intersects(Effects::VARIES),
                    value.span,
                );
                let text = format!(" {}", local.0);
                checker.locals[local.0].name = text.clone();
                checker.scope.visible.push(local);
                args.push(ast::Arg {
                    name,
                    value: ast::Expr { kind: ExprKind::Name(text), span: value.span },
                });
                steps.push(Expr::statement(Kind::Let(local, Box::new(value)), span));
            }
            steps.push(call(checker, &args));
            Expr::block(steps, span)
        })
    }

    /// Calls whichever of these closures `function` is, by halves.
    fn call_any(&mut self, ids: &[ClosureId], function: &Expr, args: &[ast::Arg], span: Span) -> Expr {
        if let [id] = ids {
            return self.call_closure(*id, function, args, span);
        }
        let (lower, upper) = ids.split_at(ids.len() / 2);
        let [first, second] = [lower, upper].map(|ids| self.call_any(ids, function, args, span));
        if !first.ty.fits(&second.ty) {
            let error = Diagnostic::error(format!(
                "`{}` may be one of several functions, and they give different types",
                self.quote(function.span)
            ));
            let error = error.label(
                span,
                format!("one gives {}, and another {}", first.ty.described(), second.ty.described()),
            );
            return self
                .fail(error.hint(
                    "keep functions of different kinds apart, in a record or under names of their own",
                ));
        }
        let which = Expr::new(
            Kind::Part(Box::new(function.clone()), Part::new(Layout::default(), Layout::NUMBER)),
            Type::NUMBER,
            span,
        );
        let is_lower = Expr::binary(BinaryOp::Less, which, Expr::number(upper[0].0 as f64, span));
        Expr::choice(is_lower, first, second).at(span)
    }

    fn call_closure(&mut self, id: ClosureId, function: &Expr, args: &[ast::Arg], span: Span) -> Expr {
        let closure = self.closures.all[id.0].clone();
        let callee = match closure.source {
            Source::Script(callee) => callee,
            Source::Builtin(name) => {
                let overloads: Vec<_> = self.table.named(name).filter(|it| it.is_function()).collect();
                return self.call_builtin(&overloads, args, span);
            }
        };
        if closure.captures.is_empty() {
            return self.call_script(callee, Vec::new(), args, span);
        }
        let names = self.functions[callee].params.iter().map(|param| param.name.text.clone());
        let all = Type::record(names.zip(closure.captures.iter().map(|(ty, _)| ty.clone())));
        let disclosed = Expr::new(Kind::Disclose(Box::new(function.clone())), all.clone(), span);
        // The call as a whole varies if the function does, and each capture only if it did when it was made.
        let local = self.hidden_local(all.clone(), false, span);
        let capture = |((_, ty, part), (_, varies)): ((&str, Type, Part), &(Type, bool))| {
            let read = Expr::new(Kind::Part(Box::new(self.read_local(local, span)), part), ty, span);
            read.with(if *varies { Effects::MOVING } else { Effects::empty() })
        };
        let captured = all.parts().into_iter().zip(&closure.captures).map(capture).collect();
        let call = self.call_script(callee, captured, args, span);
        Expr::block(vec![Expr::statement(Kind::Let(local, Box::new(disclosed)), span), call], span)
    }

    /// A function as the argument of the parameter `param`, which will call it with `takes`.
    pub(super) fn callback(&mut self, arg: &ast::Expr, takes: &[Type], gives: &Type, param: &str) -> Expr {
        if let ExprKind::Name(name) = &arg.kind
            && self.local(name).is_none()
            && self.top_level(name, arg.span.file).is_none()
            && self.function_source(name, arg.span).is_none()
            && !self.is_excused(name, arg.span.file, true)
        {
            let hint = match nearest(name, self.functions_to_suggest(arg.span.file)) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!("write `define {name}(x) = ...`, or the function itself: `x => ...`"),
            };
            return self
                .fail(Diagnostic::error(format!("there is no function `{name}`")).at(arg.span).hint(hint));
        }
        let function = self.wanted_function(arg);
        self.as_callback(function, takes, gives, param)
    }

    pub(super) fn as_callback(&mut self, function: Expr, takes: &[Type], gives: &Type, param: &str) -> Expr {
        let span = function.span;
        let needs = || {
            let takes: Vec<String> = takes.iter().map(Type::described).collect();
            let takes = if takes.is_empty() { "nothing".into() } else { takes.join(" and ") };
            let gives = match gives {
                Type::Nothing => " and draws".into(),
                Type::Unknown => String::new(),
                _ => format!(" and gives {}", gives.described()),
            };
            format!("`{param}` needs a function that takes {takes}{gives}")
        };
        let example = match takes.len() {
            0 => "() =>",
            1 => "x =>",
            _ => "(x, y) =>",
        };
        let ids = match &function.ty {
            Type::Function(ids) if !ids.is_empty() => ids.clone(),
            ty if ty.is_void() || ty.is_callback() => return function,
            _ => {
                self.note_lacked_function();
                let hint = format!("give a function's name with no brackets, or write `{example} ...`");
                return self.fail(function.mistyped(needs()).hint(hint));
            }
        };
        if let Some((place, count)) = ids.iter().find_map(|id| self.other_arity(*id, takes.len())) {
            let problem = format!("this takes {count} argument{}", if count == 1 { "" } else { "s" });
            let error = Diagnostic::error(needs());
            let error = if place == span { error } else { error.at(span) };
            return self.fail(error.label(place, problem).hint(format!("write `{example} ...`")));
        }
        let (adapter, captured) = self.adapter(function, &ids, takes);
        let callback = self.callback_to(adapter, captured, span);
        match &self.entries[adapter.0].body.result {
            result if result.fits(gives) => callback,
            result => {
                let error =
                    Diagnostic::error(needs()).label(span, format!("this gives {}", result.described()));
                self.fail(error.hint("a function's value is its last expression, or what it returns"))
            }
        }
    }

    /// Whether a function value may be called with this many arguments. A built-in is taken at its word.
    pub(super) fn can_take(&self, function: &Expr, count: usize) -> bool {
        function.ty.closures().into_iter().all(|id| self.other_arity(id, count).is_none())
    }

    /// The place of a script's function and how many arguments it takes, if it cannot take `count`.
    fn other_arity(&self, id: ClosureId, count: usize) -> Option<(Span, usize)> {
        let Source::Script(function) = self.closures.all[id.0].source else { return None };
        let (define, captures) = (&self.functions[function], self.closures.all[id.0].captures.len());
        let params = &define.params[captures..];
        let fits = params.get(count..).is_some_and(|rest| rest.iter().all(|param| param.default.is_some()));
        (!fits).then_some((define.name.span, params.len()))
    }

    /// A body that calls `function` with its parameters; and the reference that it wants after those, unless that is empty.
    fn adapter(&mut self, function: Expr, ids: &[ClosureId], takes: &[Type]) -> (CodeId, Expr) {
        let (span, ty, actor) = (function.span, function.ty.clone(), self.scope.actor);
        let only = if let [id] = ids { Some(*id) } else { None };
        let is_closed = only.is_some_and(|id| self.closures.all[id.0].captures.is_empty());
        let captured = match only {
            _ if is_closed => nothing_captured(span),
            Some(_) => {
                Expr::new(Kind::Part(Box::new(function), Part::whole(&Type::CAPTURES)), Type::CAPTURES, span)
            }
            None => Expr::new(Kind::Enclose(vec![function]), Type::CAPTURES, span),
        };
        let args = takes.iter().chain([&ty]).map(|ty| Some((ty.passed(), false))).collect();
        let instance = Instance { callee: Callee::Adapter(span), args, actor };
        if let Some(id) = self.instances.get(&instance) {
            return (*id, captured);
        }
        let takes = takes.to_vec();
        let id = self.add_body(Role::Function, actor, span, move |checker| {
            let mut parameter = |ty: &Type| {
                let local = checker.hidden_local(ty.passed(), false, span);
                checker.scope.params.push((local, ty.passed()));
                checker.read_local(local, span)
            };
            let args = takes.iter().map(&mut parameter).collect();
            let captured = if is_closed { nothing_captured(span) } else { parameter(&Type::CAPTURES) };
            let kind = match only {
                Some(id) => Kind::Pack(vec![Expr::number(id.0 as f64, span), captured]),
                None => Kind::Disclose(Box::new(captured)),
            };
            checker.call_with(Expr::new(kind, ty.clone(), span), args, span)
        });
        self.instances.insert(instance, id);
        (id, captured)
    }

    /// A body as a built-in's `Callback`.
    pub(super) fn callback_to(&mut self, body: CodeId, captured: Expr, span: Span) -> Expr {
        Expr::new(Kind::Pack(vec![self.function_value(body, span), captured]), Type::callback(), span)
    }
}
