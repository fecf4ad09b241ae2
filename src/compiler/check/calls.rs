//! Calls of the script's own functions. Each is checked once for every list of argument types.

use std::rc::Rc;

use super::arguments::bind;
use super::table::Builtin;
use super::tree::{CodeId, Expr, Kind};
use super::{Checker, Role, any_void, void};
use crate::base::limits::INSTANCES;
use crate::base::{Diagnostic, Label, Span};
use crate::compiler::syntax::ast;
use crate::ir::{ActorId, Effects, Measure, Type};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    pub callee: Callee,
    /// For each parameter that is given, its type and whether it varies with time.
    pub args: Vec<Option<(Type, bool)>>,
    pub actor: Option<ActorId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Callee {
    Script(usize),
    Prelude(*const Builtin),
}

pub(super) fn shape_of(arg: &Expr) -> (Type, bool) {
    (arg.ty.passed(), arg.effects.intersects(Effects::VARIES))
}

fn described_with_unit(ty: &Type) -> String {
    match (ty, ty.unit().measure) {
        (Type::Number(_), Measure::Seconds) => "a number of seconds".into(),
        (Type::Number(_), Measure::Frames) => "a number of frames".into(),
        _ => ty.described(),
    }
}

impl Checker {
    pub(super) fn call(&mut self, name: &ast::Name, args: &[ast::Arg], span: Span) -> Expr {
        if let Some(function) = self.function_named(&name.text, name.span.file) {
            self.check_ambiguity(&name.text, name.span, |checker, file| {
                file.functions.get(&name.text).map(|at| checker.functions[*at].name.span)
            });
            return self.call_script(function, args, span);
        }
        let overloads: Vec<&'static Builtin> = match name.span.file {
            crate::base::PRELUDE => self.table.for_prelude(&name.text),
            _ => self.table.named(&name.text).filter(|it| it.is_function()).collect(),
        };
        if !overloads.is_empty() && !self.is_excused(&name.text, name.span.file, false) {
            return self.call_builtin(&overloads, args, span);
        }
        if !self.is_excused(&name.text, name.span.file, true) {
            self.report(self.unknown_function(name));
        }
        // A bare name may have been meant as one of the unknown function's words.
        let args = args.iter().filter(|arg| !matches!(arg.value.kind, ast::ExprKind::Name(_)));
        void(args.map(|arg| self.expr(&arg.value)).chain([Expr::unknown(span)]).collect(), span)
    }

    fn call_script(&mut self, function: usize, args: &[ast::Arg], span: Span) -> Expr {
        let define = self.functions[function].clone();
        let mut values: Vec<Expr> = args.iter().map(|arg| self.value(&arg.value)).collect();
        let params: Vec<(&str, bool)> =
            define.params.iter().map(|it| (&*it.name.text, it.default.is_none())).collect();
        let slots = match bind(&define.name.text, &params, args, span) {
            Ok(slots) => slots,
            Err(error) => return self.fail(error.label(define.name.span, "defined here")),
        };
        if any_void(&values) {
            return void(values, span);
        }
        let shapes = slots.iter().map(|slot| slot.map(|arg| shape_of(&values[arg]))).collect();
        if self.instance_counts.get(&function).is_some_and(|count| *count > INSTANCES) {
            let message =
                format!("`{}` is called with more than {INSTANCES} different types", define.name.text);
            let hint = "look for calls that wrap a value in another list or record each time";
            return self.fail(Diagnostic::error(message).at(span).hint(hint));
        }
        let id = self.instantiate(function, shapes, Some(span));
        let take = |arg: &usize| std::mem::replace(&mut values[*arg], Expr::nothing(span));
        self.call_body(id, slots.iter().flatten().map(take).collect(), span)
    }

    /// With no `call`, this is the check of a function on its own, for what is wrong whatever it is given.
    pub(super) fn instantiate(
        &mut self,
        function: usize,
        args: Vec<Option<(Type, bool)>>,
        call: Option<Span>,
    ) -> CodeId {
        let instance = Instance { callee: Callee::Script(function), args, actor: self.scope.actor };
        if let Some(id) = self.instances.get(&instance) {
            return *id;
        }
        let define = self.functions[function].clone();
        let (name, args) = (define.name.clone(), instance.args.clone());
        let given = define.params.iter().zip(&args).filter_map(|(param, arg)| {
            arg.as_ref().map(|(ty, _)| format!("`{}` is {}", param.name.text, described_with_unit(ty)))
        });
        let given: Vec<String> = given.collect();
        let text = match &given[..] {
            [] => format!("in this call of `{}`", name.text),
            _ => format!("in this call of `{}`, where {}", name.text, given.join(" and ")),
        };
        let id = self.add_body(Role::Function, instance.actor, name.span, move |checker| {
            checker.function_body(&define, &args)
        });
        self.entries[id.0].body.name = Some(name.text);
        self.entries[id.0].called_from = call.map(|span| Label { span, text }).zip(self.scope.id);
        self.instances.insert(instance, id);
        *self.instance_counts.entry(function).or_default() += 1;
        id
    }

    fn function_body(&mut self, define: &Rc<ast::Define>, args: &[Option<(Type, bool)>]) -> Expr {
        let mut steps = Vec::new();
        for (param, arg) in define.params.iter().zip(args) {
            match (arg, &param.default) {
                (Some((ty, varies)), _) => self.declare_parameter(&param.name, ty, *varies),
                (None, default) => {
                    let value = default
                        .as_ref()
                        .map_or(Expr::unknown(param.name.span), |default| self.value(default));
                    let (ty, varies) = shape_of(&value);
                    let local = self.declare_local(&param.name, ty, varies);
                    steps.push(Expr::statement(Kind::Let(local, Box::new(value)), param.name.span));
                }
            }
        }
        steps.push(self.block(&define.body));
        Expr::block(steps, define.body.span)
    }

    pub(super) fn declare_parameter(&mut self, name: &ast::Name, ty: &Type, varies: bool) {
        let local = self.declare_local(name, ty.clone(), varies);
        self.scope.params.push((local, ty.clone()));
    }

    /// A script function given by name to the parameter `param`, which will call it with `takes`.
    pub(super) fn callback(
        &mut self,
        name: &str,
        takes: &[Type],
        gives: &Type,
        param: &str,
        span: Span,
    ) -> Expr {
        let Some(function) = self.function_named(name, span.file) else {
            if self.is_excused(name, span.file, true) {
                return Expr::unknown(span);
            }
            let error =
                Diagnostic::error(format!("`{param}` takes the name of a function that the script defines"))
                    .at(span);
            let hint = crate::base::nearest(name, self.functions_to_suggest(span.file))
                .map(|it| format!("did you mean `{it}`?"));
            return self.fail(error.hint(hint.unwrap_or_else(|| format!("write `define {name}(x) = ...`"))));
        };
        let define = self.functions[function].clone();
        let described: Vec<String> = takes.iter().map(Type::described).collect();
        let wrong = |problem: String| {
            Diagnostic::error(format!(
                "`{param}` needs a function that takes {} and gives {}",
                described.join(" and "),
                gives.described()
            ))
            .at(span)
            .label(define.name.span, problem)
        };
        if define.params.len() < takes.len()
            || define.params[takes.len()..].iter().any(|param| param.default.is_none())
        {
            return self.fail(wrong(format!("this takes {} arguments", define.params.len())));
        }
        let args = (0..define.params.len()).map(|at| takes.get(at).map(|ty| (ty.passed(), false))).collect();
        let id = self.instantiate(function, args, Some(span));
        let value = self.function_value(id, span);
        match &self.entries[id.0].body.result {
            result if result.fits(gives) => value,
            result => self.fail(wrong(format!("this gives {}", result.described()))),
        }
    }
}
