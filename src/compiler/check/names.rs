//! What a name means, and what to say when it means nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::files::inner_blocks;
use super::table::How;
use super::tree::{CodeId, Expr, Kind, literal};
use super::{CheckContext, Checker};
use crate::base::{Diagnostic, FileId, Span, nearest};
use crate::compiler::syntax::ast;
use crate::geometry::color::Color;
use crate::ir::{ActorId, Type};

#[derive(Default)]
pub(super) struct FileScope {
    pub identity: Option<PathBuf>,
    pub values: BTreeMap<String, (Named, Span)>,
    pub functions: BTreeMap<String, usize>,
    /// Names whose definitions did not parse.
    pub broken: BTreeSet<String>,
    pub uses: Vec<FileId>,
    /// A `use` failed, so a name that is missing may only be missing from there.
    pub is_incomplete: bool,
    /// For an expression from outside the script, the file whose names it sees.
    pub stands_in: Option<FileId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Named {
    Value(CodeId),
    Root(usize),
    Actor(ActorId),
    Library(FileId),
    Broken,
}

/// What other languages and tools call things that have another name here.
const FOREIGN: &[(&str, &str)] = &[
    ("len", "`count(list)`"),
    ("sort", "`sorted(list)`"),
    ("reverse", "`reversed(list)`"),
    ("pow", "`a ^ b`"),
    ("lerp", "`mix(a, b, t)`"),
    ("radians", "`30deg`, or `angle * 1deg`"),
    ("maximize", "`minimize(x => -f(x), start)`"),
    ("maximise", "`minimize(x => -f(x), start)`"),
    ("ln", "`log(x)`"),
    ("mod", "`a % b`"),
    ("range", "`0..10`"),
    ("box", "`cube(size)`"),
    ("point_light", "`lamp(position)`"),
    ("pointLight", "`lamp(position)`"),
    ("spot_light", "`spot(position, target)`"),
    ("spotLight", "`spot(position, target)`"),
    ("directionalLight", "`sun(direction)`"),
    ("background", "`scene(background: c)`"),
    ("trace", "`sum(diagonal(a))`"),
    ("flatten", "`[x for row in rows for x in row]`"),
    ("filter", "`[x for x in list if f(x)]`"),
    ("dict", "`map()`"),
    ("eye", "`identity(n)`"),
    ("inv", "`inverse(a)`"),
    ("pinv", "`solve(a, identity(count(a)))`"),
    ("lstsq", "`solve(a, b)`"),
    ("matmul", "`dot(a, b)`"),
    ("det", "`determinant(a)`"),
    ("constrain", "`clamp(x, lo, hi)`"),
    ("dist", "`distance(a, b)`"),
    ("vec3", "`(x, y, z)`"),
    ("float", "`number(text)`"),
    ("find", "`index_of(list, item)`"),
    ("argmin", "`index_of_min(list)`"),
    ("argmax", "`index_of_max(list)`"),
    ("strip", "`trim(text)`"),
    ("upper", "`uppercase(text)`"),
    ("lower", "`lowercase(text)`"),
    ("substring", "`slice(text, start, end)`"),
    ("isnan", "`missing(x)`"),
    ("read_csv", "`table(path)`"),
    ("str", "`\"{x}\"`"),
    ("int", "`floor(x)`"),
    ("pushMatrix", "`push`"),
    ("popMatrix", "`pop`"),
    ("glPushMatrix", "`push`"),
    ("glPopMatrix", "`pop`"),
    ("save", "`push`"),
    ("restore", "`pop`"),
    ("glTranslate", "`translate(x, y, z)`"),
    ("glRotate", "`rotate_y(90deg)`, or `rotate(axis_angle(axis, 90deg))`"),
    ("glScale", "`scale(x, y, z)`"),
    ("glColor", "`color(rgb(r, g, b))`"),
    ("glMultMatrix", "`transform(rows)`"),
    ("glLoadIdentity", "`push` and `pop` round what moves the pen"),
    ("glBegin", "`mesh(points, faces)`, `polygon(points)` or `line(a, b)`"),
    ("glVertex", "a point of `mesh(points, faces)` or `polygon(points)`"),
    ("glClearColor", "`scene(background: c)`"),
    ("gluLookAt", "`camera(position, target)`"),
    ("gluPerspective", "`camera(position, target, fov: 45deg)`"),
    ("glutSolidCube", "`cube(size)`"),
    ("glutSolidSphere", "`sphere(radius)`"),
    ("glutSolidCone", "`cone(radius, height)`"),
    ("glutSolidTorus", "`torus(radius, thickness)`"),
    ("stroke", "`color(c)`"),
    ("millis", "`1000 * time`"),
    ("frameCount", "`frame`"),
    ("t", "`time`"),
    ("True", "`true`"),
    ("False", "`false`"),
    ("TWO_PI", "`tau`"),
    ("this", "`self`"),
];

impl Checker {
    pub(super) fn declare_name(&mut self, name: &ast::Name, named: Named) {
        let values = &mut self.files[name.span.file.0 as usize].values;
        match values.get(&name.text) {
            Some((_, first)) => self.diagnostics.push(defined_twice(name, *first).hint(
                "at the top level a name has one meaning for the whole script; choose another, or use keyframes to \
                 change a value over time",
            )),
            None => _ = values.insert(name.text.clone(), (named, name.span)),
        }
    }

    pub(super) fn declare_function(&mut self, define: ast::Define) {
        let functions = &mut self.files[define.name.span.file.0 as usize].functions;
        match functions.get(&define.name.text) {
            Some(first) => {
                let error = defined_twice(&define.name, self.functions[*first].name.span);
                self.diagnostics
                    .push(error.hint("give one of them another name; a parameter can have a default"));
            }
            None => _ = functions.insert(define.name.text.clone(), self.functions.len()),
        }
        self.check_parameter_names(&define);
        self.functions.push(Rc::new(define));
    }

    pub(super) fn check_parameter_names(&mut self, define: &ast::Define) {
        for (at, param) in define.params.iter().enumerate() {
            if let Some(first) = define.params[..at].iter().find(|first| first.name.text == param.name.text) {
                self.diagnostics.push(defined_twice(&param.name, first.name.span));
            }
        }
    }

    /// The files whose names `file` sees: itself, then those it uses, nearest first.
    pub(super) fn visible_files(&self, file: FileId) -> Vec<&FileScope> {
        let Some(own) = self.file(file) else { return Vec::new() };
        let (mut order, mut next) = (vec![own.stands_in.unwrap_or(file)], 0);
        while let Some(file) = order.get(next) {
            let uses = self.files[file.0 as usize].uses.iter().copied();
            let unseen: Vec<FileId> = uses.filter(|used| !order.contains(used)).collect();
            order.extend(unseen);
            next += 1;
        }
        order.iter().map(|file| &self.files[file.0 as usize]).collect()
    }

    pub(super) fn top_level(&self, name: &str, file: FileId) -> Option<Named> {
        let mut files = self.visible_files(file).into_iter().enumerate();
        files.find_map(|(distance, file)| {
            let (named, _) = file.values.get(name)?;
            (distance == 0 || matches!(named, Named::Value(_) | Named::Broken)).then_some(*named)
        })
    }

    pub(super) fn function_named(&self, name: &str, file: FileId) -> Option<usize> {
        self.visible_files(file).into_iter().find_map(|file| file.functions.get(name).copied())
    }

    /// The script's functions that `file` sees, unless there have been too many errors for hints.
    pub(super) fn functions_to_suggest(&self, file: FileId) -> Vec<&str> {
        let files = self.visible_files(file).into_iter().filter(|_| self.is_worth_a_hint());
        files.flat_map(|file| file.functions.keys()).map(String::as_str).collect()
    }

    pub(super) fn check_value_ambiguity(&mut self, name: &str, span: Span) {
        self.check_ambiguity(name, span, |_, file| match file.values.get(name) {
            Some((Named::Value(_), span)) => Some(*span),
            _ => None,
        });
    }

    pub(super) fn check_function_ambiguity(&mut self, name: &str, span: Span) {
        self.check_ambiguity(name, span, |checker, file| {
            file.functions.get(name).map(|at| checker.functions[*at].name.span)
        });
    }

    /// An error if the file has no such name of its own, and two files that it uses both have one.
    fn check_ambiguity(
        &mut self,
        name: &str,
        span: Span,
        place: impl Fn(&Checker, &FileScope) -> Option<Span>,
    ) {
        let Some(own) = self.visible_files(span.file).first().copied() else { return };
        let mut places: Vec<Span> =
            own.uses.iter().filter_map(|used| place(self, &self.files[used.0 as usize])).collect();
        places.dedup();
        if let (None, [first, second, ..]) = (place(self, own), &places[..]) {
            let error = Diagnostic::error(format!("`{name}` is defined in two files that this one uses"))
                .at(span)
                .label(*first, "here")
                .label(*second, "and here");
            self.report(error.hint("rename one of them, or write `use \"file.anim\" (as: name)`"));
        }
    }

    /// The value that the script itself has of this name.
    pub(in crate::compiler::check) fn own_value(&mut self, name: &str, span: Span) -> Option<Expr> {
        if let Some(local) = self.local(name) {
            return Some(self.read_local(local, span));
        }
        if let Some(node) = self.own_node(name, span) {
            return Some(node);
        }
        let named = self.top_level(name, span.file)?;
        self.check_value_ambiguity(name, span);
        Some(match named {
            Named::Value(id) => self.global(id, span),
            Named::Root(name) => {
                Expr::new(Kind::Root { name, which: Box::new(Expr::number(0.0, span)) }, Type::Node, span)
            }
            Named::Actor(actor) => self.actor_value(actor, span),
            Named::Library(file) => self.bare_library(name, file, span),
            Named::Broken => Expr::unknown(span),
        })
    }

    pub(super) fn name(&mut self, name: &str, span: Span) -> Expr {
        if let Some(value) = self.own_value(name, span) {
            return value;
        }
        if self.is_excused(name, span.file, false) {
            return Expr::unknown(span);
        }
        if let Some(How::Value(build)) = self.table.named(name).find(|it| it.is_value()).map(|it| &it.how) {
            return build(&mut CheckContext(self), (), span);
        }
        match Color::named(name) {
            Some(color) => literal(color, span),
            None if self.is_excused(name, span.file, true) => Expr::unknown(span),
            None => {
                self.named_function(name, span).unwrap_or_else(|| self.fail(self.unknown_value(name, span)))
            }
        }
    }

    pub(super) fn is_built_in_value(&self, name: &str) -> bool {
        self.table.named(name).any(|it| it.is_value()) || Color::named(name).is_some()
    }

    /// Whether an error elsewhere explains why a name is missing.
    pub(super) fn is_excused(&self, name: &str, file: FileId, by_any_use: bool) -> bool {
        self.visible_files(file)
            .iter()
            .any(|file| file.broken.contains(name) || (by_any_use && file.is_incomplete))
    }

    /// The error for a function where what it gives is wanted.
    pub(super) fn not_called(&self, function: &Expr) -> Diagnostic {
        let (span, name) = (function.last_step().span, self.quote(function.last_step().span));
        if name == "..." || name.contains("=>") {
            return Diagnostic::error("this function is not called here")
                .at(span)
                .hint("give it a name, as in `f = x => 2 * x`, and call that: `f(3)`");
        }
        Diagnostic::error(format!("`{name}` is a function, and is not called here"))
            .at(span)
            .hint(format!("write `{name}()`, with any arguments in the brackets"))
    }

    fn unknown_value(&self, name: &str, span: Span) -> Diagnostic {
        let error = Diagnostic::error(format!("`{name}` is not defined")).at(span);
        if !self.is_worth_a_hint() {
            return error;
        }

        let own_fields = self.scope.actor.map(|actor| self.field_names(&Type::Myself(actor)));
        if own_fields.iter().flatten().any(|it| it == name) {
            return error.hint(format!("an actor's own fields are read through `self`: write `self.{name}`"));
        }
        if let Some(ended) =
            self.scope.ended.iter().map(|local| &self.locals[local.0]).rfind(|it| it.name == name)
        {
            return error.label(ended.span, "this one ended with its block").hint(format!(
                "give `{name}` a value before that block, or write `{name} = if ... {{ ... }} else {{ ... }}`"
            ));
        }
        if self.node_names.contains(name) {
            return error.hint(format!(
                "`{name}` is a node inside another: read it through its parents, as `parent.{name}`"
            ));
        }
        if let Some((function, local)) = self.function_with_local(name) {
            return error.label(local, format!("this one is `{function}`'s own")).hint(format!(
                "to share it, write `{name} = ...` at the top level; or have `{function}` give it as its value"
            ));
        }
        let files = self.visible_files(span.file);
        let own = (self.scope.visible.iter().map(|local| &*self.locals[local.0].name)).chain(
            files.iter().flat_map(|file| file.values.keys().chain(file.functions.keys())).map(String::as_str),
        );
        let built_in =
            self.table.all().iter().filter(|it| it.is_value()).map(|it| it.name).chain(Color::names());
        let built_in: Vec<&str> = built_in.collect();
        error.hint(spelling_hint(name, own.chain(built_in)).unwrap_or_else(|| match self.scope.is_in_graph {
            true => format!("define it with `{name} = ...`, or for a function of it write `{name} => ...`"),
            false => format!("define it with `{name} = ...`"),
        }))
    }

    fn is_in_lambda(&self) -> bool {
        let own = self.scope.id.map(|id| self.entries[id.0].body.span);
        self.closures.capture_counts.keys().any(|function| Some(self.functions[*function].name.span) == own)
    }

    /// Another function that has a parameter or a local of this name, and the place of that.
    fn function_with_local(&self, name: &str) -> Option<(&str, Span)> {
        fn assigned(block: &ast::Block, name: &str) -> Option<Span> {
            block.statements.iter().find_map(|statement| match &statement.kind {
                ast::StmtKind::Assign { target, .. } if matches!(&target.kind, ast::ExprKind::Name(it) if it == name) => {
                    Some(target.span)
                }
                _ => inner_blocks(statement).into_iter().find_map(|inner| assigned(inner, name)),
            })
        }
        let own = self.scope.id.map(|id| self.entries[id.0].body.span);
        let named = self
            .functions
            .iter()
            .enumerate()
            .filter(|(at, _)| !self.closures.capture_counts.contains_key(at));
        named.map(|(_, it)| it).filter(|it| Some(it.name.span) != own).find_map(|function| {
            let param =
                function.params.iter().find(|param| param.name.text == name).map(|param| param.name.span);
            Some((&*function.name.text, assigned(&function.body, name).or(param.filter(|_| name.len() > 1))?))
        })
    }

    pub(super) fn unknown_function(&self, name: &ast::Name) -> Diagnostic {
        let text = &name.text;
        // Where another language calls what is a built-in value here, its own hint is better.
        let is_foreign = FOREIGN.iter().any(|(foreign, _)| foreign == text);
        let is_value = self.top_level(text, name.span.file).is_some()
            || !is_foreign && self.table.named(text).any(|it| it.is_value());
        let error = Diagnostic::error(format!("there is no function `{text}`")).at(name.span);
        if !self.is_worth_a_hint() {
            return error;
        }
        if let Some(local) = self.local(text).map(|local| &self.locals[local.0]) {
            let error = Diagnostic::error(format!("`{text}` is {}, not a function", local.ty.described()))
                .at(name.span);
            return error.label(local.span, "it comes from here").hint(match local.ty {
                Type::Number(_) | Type::Vector => format!(
                    "to multiply, write `{text} * (...)`; a function is `x => ...`, or a function's name"
                ),
                Type::Color => format!("for the tangent, write `{text} = x => tan(x)`"),
                Type::List(_) => format!("an item is picked with square brackets: `{text}[0]`"),
                _ => "a function is `x => ...`, or a function's name".into(),
            });
        }
        if let Some(Named::Value(id)) = self.top_level(text, name.span.file)
            && self.entries[id.0].body.result == Type::Color
        {
            return error
                .hint(format!("`{text}` is a colour; for the tangent, write `{text} = x => tan(x)`"));
        }
        if let Some((function, local)) = self.function_with_local(text)
            && self.is_in_lambda()
        {
            return error.label(local, format!("this one is `{function}`'s own")).hint(format!(
                "a function value sees only the locals above it; \
                 for one that calls itself, write `define {text}(...)` at the top level"
            ));
        }
        if is_value {
            return error.hint(format!(
                "`{text}` is a value: leave out the brackets, or multiply with `{text} * (...)`"
            ));
        }
        if text == "scene" {
            return Diagnostic::error("`scene` goes at the top level")
                .at(name.span)
                .hint("write it once, outside any block");
        }
        if let Some(construct) = self.table.named(text).find(|it| !it.is_value()) {
            return error.hint(format!("`{text}` is a statement: see `anim doc {}`", construct.name));
        }
        let own = self.functions_to_suggest(name.span.file).into_iter();
        let built_in: Vec<&str> =
            self.table.all().iter().filter(|it| it.is_function()).map(|it| it.name).collect();
        let hint = spelling_hint(text, own.chain(built_in).chain(["scene"]));
        error.hint(hint.unwrap_or_else(|| {
            format!("make it with `define {text}(...) {{ ... }}`; `anim doc` lists the built-ins")
        }))
    }
}

fn spelling_hint<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
    // OpenGL's names end in how many numbers they take, and of what type: `glColor3f`.
    let is_it = |foreign: &str| match name.strip_prefix(foreign) {
        Some(ending) if foreign.starts_with("gl") => ending.chars().all(|it| "234fdiubv".contains(it)),
        ending => ending == Some(""),
    };
    match FOREIGN.iter().find(|(foreign, _)| is_it(foreign)) {
        Some((_, spelling)) => Some(format!("did you mean {spelling}?")),
        None => nearest(name, candidates.filter(|it| !it.is_empty()))
            .map(|nearest| format!("did you mean `{nearest}`?")),
    }
}

pub(super) fn defined_twice(name: &ast::Name, first: Span) -> Diagnostic {
    Diagnostic::error(format!("`{}` is defined twice", name.text))
        .label(name.span, "again here")
        .label(first, "first here")
}
