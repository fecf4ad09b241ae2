//! Calls of built-ins: choosing among those of one name, and building the tree for the one chosen.

use std::rc::Rc;

use super::arguments::{ITS_ARGUMENTS, bind};
use super::calls::{Callee, Instance, shape_of};
use super::table::{Builtin, How, Sense};
use super::tree::{Expr, Kind};
use super::{CheckContext, Checker, Role, any_void, void};
use crate::base::{Diagnostic, PRELUDE, Pass, Span, suggest};
use crate::compiler::syntax::ast;
use crate::ir::{Accepts, Effects, Helper, Traits, Type};

type Binding = (&'static Builtin, Vec<Option<usize>>);

impl Checker {
    pub(super) fn call_builtin(
        &mut self,
        overloads: &[&'static Builtin],
        args: &[ast::Arg],
        span: Span,
    ) -> Expr {
        if let How::Raw(build) = &overloads[0].how {
            return build(&mut CheckContext(self), args, span);
        }
        if overloads[0].params.first().is_some_and(|param| param.accepts == Accepts::Rest) {
            let values = args.iter().map(|arg| self.value(&arg.value)).collect();
            return match args.iter().find_map(|arg| arg.name.as_ref()) {
                Some(name) => self.fail(
                    Diagnostic::error(format!("`{}` takes no named arguments", overloads[0].name))
                        .at(name.span),
                ),
                None => self.apply(overloads[0], values, span),
            };
        }
        let attempt = |builtin: &&'static Builtin| {
            let required = builtin.params.iter().map(|it| (it.name, it.default.is_none() && !it.is_optional));
            let slots = bind(builtin.name, &required.collect::<Vec<_>>(), args, span)?;
            named_where_needed(builtin, &slots, args).map(|()| (*builtin, slots))
        };
        let bindings: Vec<Binding> = overloads.iter().filter_map(|builtin| attempt(builtin).ok()).collect();
        if bindings.is_empty() {
            // The one that knows the most of the names given is the one that was meant.
            let known = |builtin: &Builtin| {
                let names = args.iter().filter_map(|arg| arg.name.as_ref());
                (
                    names.filter(|name| builtin.params.iter().any(|it| it.name == name.text)).count(),
                    builtin.params.len() >= args.len(),
                )
            };
            let meant = overloads.iter().rev().max_by_key(|builtin| known(builtin)).expect("there is one");
            let error = attempt(meant).err().expect("none of them matched");
            let error = with_all_names(error, overloads, args);
            return self.fail(with_signatures(error, overloads, args));
        }

        let wants_function = |binding: &Binding, arg: usize| accepts(binding, arg).wants_function();
        let is_defined = |arg: &ast::Arg| matches!(&arg.value.kind, ast::ExprKind::Name(name) if self.function_named(name, span.file).is_some());
        let calls_back =
            |binding: &Binding, arg: usize| matches!(accepts(binding, arg), Accepts::Function(..));
        let is_defined: Vec<bool> = args.iter().map(is_defined).collect();
        // A bare name may mean a word or a function, and not the value that it also is.
        let is_name = |arg: usize| {
            let is_special = |binding: &Binding| {
                matches!(accepts(binding, arg), Accepts::Words(_))
                    || is_defined[arg] && calls_back(binding, arg)
            };
            matches!(args[arg].value.kind, ast::ExprKind::Name(_))
                && (bindings.iter().any(is_special)
                    || bindings.iter().all(|binding| calls_back(binding, arg)))
        };

        let takes_actions = overloads[0].has(Sense::MayDraw);

        let has_memory = overloads[0].has(Sense::Remembered);
        let own_nodes = has_memory.then(|| std::mem::take(&mut self.scope.nodes));
        let mut values: Vec<Option<Expr>> = (0..args.len())
            .map(|arg| {
                let written = &args[arg].value;
                (!is_name(arg)).then(|| if takes_actions { self.expr(written) } else { self.value(written) })
            })
            .collect();
        self.scope.nodes.extend(own_nodes.into_iter().flatten());
        let fitting = |binding: &&Binding| {
            let fits = |(arg, value): (usize, &Option<Expr>)| match value {
                Some(value)
                    if wants_function(binding, arg) && self.may_mean_function(&args[arg].value, value) =>
                {
                    true
                }
                Some(value) => accepts(binding, arg).fits(&value.ty),
                None => {
                    !is_defined[arg]
                        || matches!(accepts(binding, arg), Accepts::Words(_))
                        || wants_function(binding, arg)
                }
            };
            values.iter().enumerate().filter(|it| fits(*it)).count()
        };
        let (builtin, slots) = bindings.iter().rev().max_by_key(fitting).expect("there is one");
        // `sphere(0,5)` fits, but nobody wants a size of nothing.
        let is_sized = builtin.has(Sense::Size)
            || matches!(&builtin.how, How::Native(native, _) if native.traits.contains(Traits::SHAPE));
        if let ([first, second], Some(hint)) = (args, super::arguments::decimal_comma(args))
            && is_sized
            && matches!(first.value.kind, ast::ExprKind::Number(0.0, _))
        {
            let warning = Diagnostic::warning("these are two arguments, and the first is a size of 0");
            self.report(warning.at(first.value.span.to(second.value.span)).hint(hint));
        }
        let mut checked = Vec::new();
        for (param, slot) in builtin.params.iter().zip(slots) {
            checked.push(match (*slot, param.default) {
                (Some(arg), _) => match values[arg].take() {
                    // The name of a lone parameter, such as the `c` of `color`, means little to the caller.
                    Some(value)
                        if let (Accepts::Type(ty), [_]) = (&param.accepts, &builtin.params[..])
                            && !value.ty.is_void() =>
                    {
                        self.conform(value, ty, &format!("the argument of `{}`", builtin.name))
                    }
                    Some(value) if param.accepts.wants_function() => {
                        let function = self.as_like(&args[arg].value, value, &Type::callback());
                        self.accept(function, &param.accepts, param.name)
                    }
                    Some(value) => self.accept(value, &param.accepts, param.name),
                    None => self.argument(&args[arg].value, &param.accepts, param.name),
                },
                (None, Some(default)) => self.default(default, &param.accepts).at(span),
                (None, None) => Expr::nothing(span),
            });
        }
        self.note_scales(builtin, &checked, span);
        let unit = self.unit_of_call(builtin, &checked);
        let call = self.apply(builtin, checked, span);
        match unit {
            Some(unit) => Expr { ty: call.ty.with_units(&|_| unit), ..call },
            None => call,
        }
    }

    fn default(&mut self, text: &'static str, accepts: &Accepts) -> Expr {
        let block = self.parsed(text);
        let [ast::Stmt { kind: ast::StmtKind::Expr(expr), .. }] = &block.statements[..] else {
            unreachable!("the default `{text}` is an expression")
        };
        // The caller's locals must not capture its names.
        let visible = std::mem::take(&mut self.scope.visible);
        let value = self.argument(expr, accepts, text);
        self.scope.visible = visible;
        value
    }

    /// An expression of the prelude, which stands at `span`.
    pub fn prelude_value(&mut self, text: &'static str, span: Span) -> Expr {
        self.default(text, &Accepts::Any).at(span)
    }

    /// A call of the built-in of this name that takes these arguments, one for each of its parameters.
    pub fn apply_named(&mut self, name: &str, args: Vec<Expr>, span: Span) -> Expr {
        let overloads = self.table.for_prelude(name).into_iter().filter(|it| it.params.len() == args.len());
        let fitting = |builtin: &&Builtin| {
            builtin.params.iter().zip(&args).filter(|(param, arg)| param.accepts.fits(&arg.ty)).count()
        };
        let builtin = overloads.rev().max_by_key(fitting).expect("the built-in exists");
        let pairs = builtin.params.iter().zip(args);
        let args = pairs.map(|(param, arg)| self.accept(arg, &param.accepts, param.name)).collect();
        self.apply(builtin, args, span)
    }

    /// A piece of the prelude.
    pub(super) fn parsed(&mut self, text: &'static str) -> Rc<ast::Block> {
        let parse = || {
            let (block, errors) = crate::compiler::syntax::parse(PRELUDE, text);
            assert!(
                !errors.iter().any(Diagnostic::is_error),
                "the prelude does not parse: {text}\n{errors:?}"
            );
            Rc::new(block)
        };
        self.prelude.entry(text).or_insert_with(parse).clone()
    }

    /// A call with one checked argument for each parameter.
    pub fn apply(&mut self, builtin: &'static Builtin, mut args: Vec<Expr>, span: Span) -> Expr {
        if any_void(&args) {
            // What gives no value is known to give none, whatever it was given.
            let effects =
                if let How::Native(native, _) = &builtin.how { native.effects } else { Effects::empty() };
            let ty = Some(builtin.result.clone()).filter(|ty| *ty == Type::Nothing);
            let call = void(args, span).with(effects);
            return Expr { ty: ty.unwrap_or(call.ty.clone()), ..call };
        }
        match &builtin.how {
            How::Native(native, Pass::Place) => Expr::native(native, args, span),
            How::Native(native, pass) => self.look(native, *pass, args, span),
            How::Unary(op) => Expr::unary(*op, args.remove(0)).typed(builtin.result.clone()).at(span),
            How::Binary(op) => Expr::binary(*op, args.remove(0), args.remove(0)).at(span),
            How::Script(source) => self.call_prelude(builtin, source, args, span),
            How::Generic(build) => build(&mut CheckContext(self), args, span).at(span),
            How::Raw(_) | How::Value(_) | How::Construct(_) => {
                unreachable!("these are not called with checked arguments")
            }
        }
    }

    /// A call that the passes before `pass` skip, with its arguments.
    pub fn look(&mut self, native: Helper, pass: Pass, args: Vec<Expr>, span: Span) -> Expr {
        let skippable =
            |args| Expr::statement(Kind::Look(pass, Box::new(Expr::native(native, args, span))), span);
        // Skipping a random draw would change the draws after it.
        let must_run = |arg: &Expr| {
            arg.effects.intersects(Effects::RANDOM | Effects::MOVES_PEN | Effects::JUMPS)
                || arg.outer_local(|it| !matches!(it.kind, Kind::Local(_))).is_some()
        };
        if args.iter().any(must_run) {
            self.with_locals(args, span, |_, args| skippable(args.to_vec()))
        } else {
            skippable(args)
        }
    }

    fn call_prelude(
        &mut self,
        builtin: &'static Builtin,
        source: &'static str,
        args: Vec<Expr>,
        span: Span,
    ) -> Expr {
        let shapes: Vec<(Type, bool)> =
            args.iter().map(shape_of).map(|(ty, varies)| (ty.plain(), varies)).collect();
        let actor = self.scope.actor;
        let instance = Instance {
            callee: Callee::Prelude(builtin),
            args: shapes.iter().cloned().map(Some).collect(),
            actor,
        };
        let id = self.instances.get(&instance).copied().unwrap_or_else(|| {
            let id = self.add_body(Role::Function, actor, Span::new(PRELUDE, 0, 0), move |checker| {
                for (at, (param, (ty, varies))) in builtin.params.iter().zip(&shapes).enumerate() {
                    // Beyond the text, so that no local has the same place.
                    let span = Span::new(PRELUDE, source.len() + at, source.len() + at);
                    checker.declare_parameter(&ast::Name { text: param.name.into(), span }, ty, *varies);
                }
                let body = checker.parsed(source);
                checker.block(&body)
            });
            self.instances.insert(instance, id);
            id
        });
        self.call_body(id, args, span)
    }
}

fn named_where_needed(
    builtin: &Builtin,
    slots: &[Option<usize>],
    args: &[ast::Arg],
) -> Result<(), Diagnostic> {
    let names = builtin.senses.iter().filter(|it| it.0 == Sense::ByName).flat_map(|it| it.1);
    for (param, slot) in builtin.params.iter().zip(slots) {
        if let Some(arg) = slot.map(|slot| &args[slot]).filter(|arg| arg.name.is_none())
            && names.clone().any(|name| *name == param.name)
        {
            let error =
                Diagnostic::error(format!("`{}` takes no argument here without its name", builtin.name));
            let hint =
                format!("a vector needs its own brackets, as in `(2, 1)`; or write `{}: ...`", param.name);
            return Err(error.at(arg.value.span).hint(hint));
        }
    }
    Ok(())
}

fn accepts((builtin, slots): &Binding, arg: usize) -> &'static Accepts {
    &builtin.params[slots.iter().position(|slot| *slot == Some(arg)).expect("every argument is bound")]
        .accepts
}

/// An argument that none of the overloads has may have been meant for any of them.
fn with_all_names(error: Diagnostic, overloads: &[&Builtin], args: &[ast::Arg]) -> Diagnostic {
    let mut names: Vec<&str> = Vec::new();
    for param in overloads.iter().flat_map(|it| &it.params) {
        names.extend(Some(param.name).filter(|name| !names.contains(name)));
    }
    let unknown = args.iter().filter_map(|arg| arg.name.as_ref()).find(|it| !names.contains(&&*it.text));
    match unknown.filter(|_| error.hint.as_ref().is_some_and(|hint| hint.starts_with(ITS_ARGUMENTS))) {
        Some(name) => error.hint_if(suggest(&name.text, names, ITS_ARGUMENTS)),
        None => error,
    }
}

/// Adds to an error about a call's arguments what it may take.
fn with_signatures(error: Diagnostic, overloads: &[&Builtin], args: &[ast::Arg]) -> Diagnostic {
    if error.hint.as_ref().is_some_and(|hint| !hint.starts_with("write")) {
        return error;
    }
    let takes = |ty: &Type| {
        overloads.iter().any(|it| it.params.first().is_some_and(|it| it.accepts == Accepts::Type(ty.clone())))
    };
    let (name, is_triple) = (overloads[0].name, args.len() == 3 && args.iter().all(|arg| arg.name.is_none()));
    if name == "map" && args.len() == 5 {
        return error
            .hint("to stretch one span onto another, write `remap(x, from_lo, from_hi, to_lo, to_hi)`");
    }
    if is_triple && takes(&Type::Color) {
        return error.hint(format!("write `{name}(rgb(r, g, b))`, with each part in 0..1"));
    }
    if is_triple && takes(&Type::Vector) {
        return error.hint(format!("a vector needs its own brackets: `{name}((x, y, z))`"));
    }
    let mut signatures: Vec<&str> = overloads.iter().map(|it| it.signature).collect();
    signatures.dedup();
    error.hint(format!("write `{}`", signatures.join("` or `")))
}
