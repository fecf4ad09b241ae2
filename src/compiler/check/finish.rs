//! Checks every item, then the script as a whole, and hands over the result.

use std::collections::{BTreeSet, HashSet};

use super::actors::Actor;
use super::bodies::{CodeEntry, CodeUnit, Role};
use super::declarations::Test;
use super::graph::Graph;
use super::items::StackEffect;
use super::names::Named;
use super::params::Param;
use super::settings::Setting;
use super::table::Table;
use super::tree::CodeId;
use super::{Checker, Report, Review};
use crate::base::{Diagnostic, FileId, PRELUDE, Span};
use crate::ir::{ActorId, Effects, RootName, Statement, Type};

/// A script with no errors.
pub(crate) struct Checked {
    pub bodies: Vec<CodeUnit>,
    /// By local.
    pub is_assigned: Vec<bool>,
    pub statements: Vec<Statement<CodeId>>,
    pub roots: Vec<RootName>,
    pub actors: Vec<Actor>,
    pub birth_order: Vec<ActorId>,
    pub tests: Vec<Test>,
    pub params: Vec<Param>,
    /// By [`Setting`].
    pub settings: Vec<CodeId>,
    pub has_length: bool,
    /// Keys, a shot or a clip that the length does not wait for.
    pub unfollowed_clock: Option<Span>,
    /// Constants to work out while loading.
    pub eager: Vec<CodeId>,
    pub queries: Vec<CheckedQuery>,
    pub table: &'static Table,
}

pub(crate) struct CheckedQuery {
    pub body: CodeId,
    /// Those of [`Checked::eager`] that it depends on, on its own clock.
    pub eager: Vec<CodeId>,
}

/// A top-level name that the main file sees.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub name: String,
    pub span: Span,
    pub kind: DefinitionKind,
}

#[derive(Clone, Debug)]
pub(crate) enum DefinitionKind {
    Value(Type),
    /// Each parameter's name, and its default as written.
    Function(Vec<(String, Option<String>)>),
    Node,
    Actor,
    /// A file that is used under this name.
    Library,
}

impl Checker {
    pub(super) fn finish(mut self, main: FileId, queries: Vec<CodeId>) -> Report {
        self.declare_inner_roots();
        self.check_overrides();
        // Each function on its own comes first, so that what is wrong whatever it is given is reported plainly.
        let mut roots: Vec<CodeId> =
            (0..self.functions.len()).map(|function| self.on_its_own(function)).collect();
        let items: Vec<CodeId> = (0..self.entries.len())
            .map(CodeId)
            .filter(|body| self.entries[body.0].role != Role::Function)
            .collect();
        self.check_all(&[&roots[..], &items].concat());
        // Lambdas are found on the way, and inside one another.
        while roots.len() < self.functions.len() {
            roots.push(self.on_its_own(roots.len()));
            self.ensure(roots[roots.len() - 1]);
        }
        let on_their_own = roots.len();
        roots.extend(items);
        self.review();

        let mut actors: Vec<Actor> =
            (0..self.actors.len()).map(|actor| self.build_actor(ActorId(actor))).collect();
        roots.extend(actors.iter().flat_map(|actor| [actor.birth, actor.step]));
        let pen_from = self.pens_in_force();
        let in_main = |body: &CodeId| self.entries[body.0].body.span.file == main && !queries.contains(body);
        let items = roots[on_their_own..].iter().copied().filter(in_main);
        let items: Vec<CodeId> = items.filter(|body| self.entries[body.0].role != Role::Test).collect();
        let in_film = Graph::new(&self, &actors, &pen_from).reach(items.iter().copied());
        let settings: Vec<CodeId> =
            Setting::ALL.into_iter().map(|setting| self.setting_body(setting)).collect();
        roots.extend(&settings);

        let graph = Graph::new(&self, &actors, &pen_from);
        let (mut diagnostics, reached) = (self.diagnostics.clone(), graph.reach(roots.iter().copied()));
        let in_order = roots[..on_their_own].iter().chain(&reached);
        in_order.for_each(|body| diagnostics.extend(self.findings(*body)));
        let run = graph.reach(roots[on_their_own..].iter().copied());
        let birth_order = graph.check_cycles(&run, &mut diagnostics);
        let watched = graph.check_steps(&mut diagnostics);
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.extend(self.unsettled(&run));
            diagnostics.extend(self.mistakes_in_strings(&run));
        }
        let is_sound = !diagnostics.iter().any(Diagnostic::is_error);
        if is_sound {
            diagnostics.extend(self.slips(&run));
        }
        let eager_in = |bodies: &BTreeSet<CodeId>| {
            bodies.iter().flat_map(|body| self.entries[body.0].findings.eager.clone()).collect()
        };
        let eager = eager_in(&in_film);
        let query = |body: CodeId| CheckedQuery { body, eager: eager_in(&graph.reach_on_own_clock(body)) };
        let queries = queries.into_iter().map(query).collect();
        let emissions: Vec<_> = actors.iter().map(|actor| graph.emission(actor)).collect();
        actors.iter_mut().zip(emissions).for_each(|(actor, emission)| actor.emission = emission);
        for (reader, read) in watched {
            (actors[read.0].is_watched, actors[read.0].is_solitary) = (true, false);
            actors[reader.0].is_solitary = false;
        }

        let unfollowed_clock = if is_sound && !self.has_length() { self.settle_length(&items) } else { None };

        let (diagnostics, definitions) = (tidy(diagnostics), self.definitions(main));
        let statement = |(it, pen_from): (&super::items::TopStatement, _)| Statement {
            function: it.body,
            stream: self.entries[it.body.0].body.stream,
            pen_from,
            is_drawn: it.is_drawn,
            has_shots: self.has_shots(it.body),
        };
        let statements = self.statements.iter().zip(pen_from).map(statement).collect();
        let checked = (!diagnostics.iter().any(Diagnostic::is_error)).then(|| Checked {
            table: self.table,
            has_length: self.has_length(),
            unfollowed_clock,
            is_assigned: self.locals.iter().map(|local| local.is_assigned).collect(),
            statements,
            bodies: std::mem::take(&mut self.entries).into_iter().map(|entry| entry.body).collect(),
            roots: std::mem::take(&mut self.roots),
            tests: self.tests.iter().filter(|test| test.is_run).cloned().collect(),
            params: std::mem::take(&mut self.params),
            actors,
            birth_order,
            settings,
            eager,
            queries,
        });
        let probed = self.probe.and_then(|it| it.found);
        Report { sources: self.sources, diagnostics, files: self.files_read, definitions, probed, checked }
    }

    /// Runs the checks that topics have of their own.
    fn review(&mut self) {
        for (code, error) in
            self.table.reviews.iter().flat_map(|review| review(&Review(self))).collect::<Vec<_>>()
        {
            self.entries[code.0].findings.diagnostics.push(error);
        }
    }

    fn on_its_own(&mut self, function: usize) -> CodeId {
        let unknown = self.functions[function].params.iter().map(|_| Some((Type::Unknown, false))).collect();
        self.instantiate(function, unknown, None)
    }

    /// A state that starts as `[]` gets its type from the rules, so code that read it first is checked again.
    fn check_all(&mut self, roots: &[CodeId]) {
        for _ in 0..crate::base::limits::DATA_NESTING.get() + 2 {
            roots.iter().for_each(|body| self.ensure(*body));
            let stale = self.actors.iter_mut().map(|actor| std::mem::take(&mut actor.is_stale));
            if (stale.filter(|is_stale| *is_stale).count() == 0) & !self.learn_of_closures() {
                return;
            }
            self.forget_all();
        }
        roots.iter().for_each(|body| self.ensure(*body));
        if self.learn_of_closures() {
            self.diagnostics
                .push(Diagnostic::error("the types of this script's function values keep growing").hint(
                    "look for a function that is wrapped, again and again, with a value of a new type",
                ));
        }
    }

    fn setting_body(&mut self, setting: Setting) -> CodeId {
        self.settings.bodies[setting as usize].unwrap_or_else(|| {
            let value = self.setting(setting, Span::new(PRELUDE, 0, 0));
            self.add_built(Role::Value, None, value)
        })
    }

    /// For each statement, the last one above it whose transform has not been popped.
    fn pens_in_force(&self) -> Vec<Option<usize>> {
        let (mut in_force, mut saved, mut file) = (None, Vec::new(), None);
        let step = |(index, statement): (usize, &super::items::TopStatement)| {
            if file.replace(statement.file) != Some(statement.file) {
                in_force = None;
            }
            let before = in_force;
            match statement.stack {
                StackEffect::Push => saved.push(in_force),
                StackEffect::Pop => in_force = saved.pop().flatten(),
                StackEffect::None if self.entries[statement.body.0].effects.contains(Effects::MOVES_PEN) => {
                    in_force = Some(index)
                }
                StackEffect::None => {}
            }
            before
        };
        self.statements.iter().enumerate().map(step).collect()
    }

    /// A body's diagnostics, each with the calls that led to the body.
    fn findings(&self, body: CodeId) -> Vec<Diagnostic> {
        let CodeEntry { findings, body: own, .. } = &self.entries[body.0];
        // In `xs = built()`, the function's own `xs` is no slip.
        let is_slip = |value: CodeId| {
            !self.reaches(value, |entry| entry.role == Role::Function && entry.body.span == own.span)
        };
        let hidden = findings.hidden.iter().filter(|(value, _)| is_slip(*value)).map(|(_, warning)| warning);
        let mut found: Vec<Diagnostic> = findings.diagnostics.iter().chain(hidden).cloned().collect();
        for finding in &mut found {
            let calls = std::iter::successors(self.entries[body.0].called_from.as_ref(), |(_, caller)| {
                self.entries[caller.0].called_from.as_ref()
            });
            finding.calls = calls.map(|(call, _)| call.clone()).take(20).collect();
        }
        found
    }

    /// With no other error to explain it, a type that is still unknown comes from a recursion with no way out.
    fn unsettled(&self, bodies: &BTreeSet<CodeId>) -> Option<Diagnostic> {
        let entries = bodies.iter().map(|body| &self.entries[body.0]);
        let unsettled = entries.filter(|entry| entry.survey.has_unknown_type).map(|entry| &entry.body);
        let body = unsettled.min_by_key(|body| (!body.is_recursive, body.name.is_none(), body.span))?;
        let name = body.name.as_ref().map_or("this".into(), |name| format!("`{name}`"));
        Some(
            Diagnostic::error(format!("{name} never finishes: it needs its own value on every path"))
                .at(body.span)
                .hint("give it a case that stops, such as `if n == 0 { return 1 }`"),
        )
    }

    fn definitions(&self, main: FileId) -> Vec<Definition> {
        let mut definitions = Vec::new();
        for file in self.visible_files(main) {
            for (name, (named, span)) in
                file.values.iter().filter(|(name, (named, _))| self.top_level(name, main) == Some(*named))
            {
                let kind = match named {
                    Named::Value(body) => DefinitionKind::Value(self.entries[body.0].body.result.clone()),
                    Named::Library(_) => DefinitionKind::Library,
                    Named::Root(_) | Named::Broken => DefinitionKind::Node,
                    Named::Actor(_) => DefinitionKind::Actor,
                };
                definitions.push(Definition { name: name.clone(), span: *span, kind });
            }
            for (name, function) in
                file.functions.iter().filter(|(name, it)| self.function_named(name, main) == Some(**it))
            {
                let params = self.functions[*function].params.iter();
                let params = params.map(|it| {
                    (it.name.text.clone(), it.default.as_ref().map(|it| self.sources.text(it.span).into()))
                });
                definitions.push(Definition {
                    name: name.clone(),
                    span: self.functions[*function].name.span,
                    kind: DefinitionKind::Function(params.collect()),
                });
            }
        }
        definitions
    }
}

/// Keeps the first diagnostic at each place, and sorts them. Places in the prelude give way to the call.
pub(crate) fn tidy(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut places = HashSet::new();
    diagnostics.retain_mut(|diagnostic| {
        diagnostic.labels.retain(|label| label.span.file != PRELUDE);
        diagnostic.calls.retain(|label| label.span.file != PRELUDE);
        diagnostic.labels.first().is_none_or(|label| places.insert((label.span, diagnostic.is_error())))
    });
    diagnostics.sort_by_key(|diagnostic| diagnostic.labels.first().map(|label| label.span));
    let mut counts = [0; 2];
    diagnostics.retain(|diagnostic| {
        let count = &mut counts[usize::from(diagnostic.is_error())];
        *count += 1;
        *count <= crate::base::limits::MESSAGES
    });
    diagnostics
}
