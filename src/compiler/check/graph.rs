//! What depends on what, across the whole script: cycles, the order of births, and what a step may not read.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Checker;
use super::actors::Actor;
use super::tree::{CodeId, Expr, Kind};
use crate::base::{Diagnostic, PRELUDE, Span};
use crate::ir::actor::Emission;
use crate::ir::{ActorId, Effects};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Global(CodeId),
    Call(CodeId),
    Root(usize),
    Actor(ActorId),
    /// What an actor draws. It comes with a mention of the actor.
    Shapes(ActorId),
    Own(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub target: Target,
    pub span: Span,
    /// It is only in a style, a shape or the camera, which reading a node skips.
    is_look: bool,
    /// The `at` that it is inside.
    elsewhen: Option<Span>,
}

/// What the checks of the whole script need to know of one tree. It is gathered while the tree is still in the cache.
#[derive(Default)]
pub(super) struct Survey {
    mentions: Vec<Mention>,
    pub has_unknown_type: bool,
}

pub(super) fn survey(body: &Expr) -> Survey {
    fn collect(expr: &Expr, mut context: Mention, found: &mut Survey) {
        found.has_unknown_type |= expr.ty.is_unknown();
        context.span = if expr.span.file == PRELUDE { context.span } else { expr.span };
        let target = match &expr.kind {
            Kind::Global(id) => Some(Target::Global(*id)),
            Kind::Call(id, _) | Kind::Function(id) => Some(Target::Call(*id)),
            Kind::Root { name, .. } => Some(Target::Root(*name)),
            Kind::Other { actor, .. } | Kind::Reads(actor, _) => Some(Target::Actor(*actor)),
            Kind::Shapes(actor) => Some(Target::Shapes(*actor)),
            Kind::Own(_, field) => Some(Target::Own(*field)),
            Kind::Look(..) => {
                context.is_look = true;
                None
            }
            Kind::At { frame, body, .. } => {
                collect(frame, context, found);
                return collect(body, Mention { elsewhen: Some(context.span), ..context }, found);
            }
            _ => None,
        };
        found.mentions.extend(target.map(|target| Mention { target, ..context }));
        expr.kind.each_child(|child| collect(child, context, found));
    }
    let mut found = Survey::default();
    collect(
        body,
        Mention { target: Target::Own(0), span: body.span, is_look: false, elsewhen: None },
        &mut found,
    );
    found
}

/// Something that is worked out as a whole, and so cannot need itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Value(CodeId),
    Placement(usize),
    Birth(ActorId),
    Shapes(ActorId),
}

pub(super) struct Graph<'a> {
    checker: &'a Checker,
    actors: &'a [Actor],
    /// By statement.
    pen_from: &'a [Option<usize>],
}

impl Survey {
    /// The values and functions that it mentions.
    pub fn bodies(&self) -> impl Iterator<Item = CodeId> {
        self.mentions.iter().filter_map(|mention| match mention.target {
            Target::Global(body) | Target::Call(body) => Some(body),
            _ => None,
        })
    }
}

impl Checker {
    /// The fields of `self` that a body reads, itself or through its calls.
    pub(super) fn own_fields_read(&self, body: CodeId) -> Vec<(usize, Span)> {
        let (mut seen, mut pending, mut fields) = (HashSet::from([body]), vec![(body, None)], Vec::new());
        while let Some((body, call)) = pending.pop() {
            for mention in &self.entries[body.0].survey.mentions {
                let span = call.unwrap_or(mention.span);
                match mention.target {
                    Target::Own(field) => fields.push((field, span)),
                    Target::Call(callee) if seen.insert(callee) => pending.push((callee, Some(span))),
                    _ => {}
                }
            }
        }
        fields
    }
}

impl<'a> Graph<'a> {
    pub fn new(checker: &'a Checker, actors: &'a [Actor], pen_from: &'a [Option<usize>]) -> Graph<'a> {
        Graph { checker, actors, pen_from }
    }

    fn mentions(&self, body: CodeId) -> &[Mention] {
        &self.checker.entries[body.0].survey.mentions
    }

    /// All the bodies that running these may run.
    pub fn reach(&self, roots: impl IntoIterator<Item = CodeId>) -> BTreeSet<CodeId> {
        self.reach_by(roots, |_| true)
    }

    /// The same, without those that only run on another clock, as under `delay`.
    pub fn reach_on_own_clock(&self, root: CodeId) -> BTreeSet<CodeId> {
        self.reach_by([root], |mention| mention.elsewhen.is_none())
    }

    fn reach_by(
        &self,
        roots: impl IntoIterator<Item = CodeId>,
        counts: fn(&Mention) -> bool,
    ) -> BTreeSet<CodeId> {
        let mut pending: Vec<CodeId> = roots.into_iter().collect();
        let mut reached = BTreeSet::new();
        while let Some(body) = pending.pop() {
            if reached.insert(body) {
                for mention in self.mentions(body).iter().filter(|mention| counts(mention)) {
                    match mention.target {
                        Target::Global(next) | Target::Call(next) => pending.push(next),
                        Target::Root(name) => {
                            pending.extend(self.providers(name).map(|it| self.checker.statements[it].body))
                        }
                        Target::Actor(actor) => pending.extend(
                            self.actors.get(actor.0).into_iter().flat_map(Actor::code_of_life).flatten(),
                        ),
                        Target::Shapes(_) | Target::Own(_) => {}
                    }
                }
            }
        }
        reached
    }

    /// What the moment of a birth by `rate` can change.
    pub fn emission(&self, actor: &Actor) -> Emission {
        let reads_clock = |body: CodeId| self.checker.entries[body.0].effects.contains(Effects::TIME);
        let (mut pending, mut seen) = (Vec::from_iter(actor.rate.map(|_| actor.birth)), HashSet::new());
        let (mut sources, mut reads_node) = (BTreeSet::new(), false);
        while let Some(body) = pending.pop() {
            for mention in if seen.insert(body) { self.mentions(body) } else { &[] } {
                match mention.target {
                    Target::Global(next) | Target::Call(next) => pending.push(next),
                    Target::Root(name) => {
                        reads_node = true;
                        pending.extend(self.placers(name));
                    }
                    Target::Shapes(source) => pending.extend(self.actors[source.0].solids),
                    Target::Actor(source) => _ = sources.insert(source),
                    Target::Own(_) => {}
                }
            }
        }
        Emission {
            is_birth_timed: reads_node || !sources.is_empty() || reads_clock(actor.birth),
            are_rules_timed: reads_clock(actor.step),
            sources: sources.into_iter().collect(),
        }
    }

    /// The statements that are run to place the nodes of a name.
    fn placers(&self, name: usize) -> impl Iterator<Item = CodeId> {
        let chain = |statement| std::iter::successors(Some(statement), |it| self.pen_from[*it]);
        self.providers(name).flat_map(chain).map(|it| self.checker.statements[it].body)
    }

    fn providers(&self, name: usize) -> impl Iterator<Item = usize> {
        self.checker.roots[name].statements.iter().copied()
    }

    /// The items that an item needs directly, and where it mentions each.
    fn needs(&self, item: Item) -> Vec<(Item, Span)> {
        let (start, placing) = match item {
            Item::Value(body) => (body, None),
            Item::Placement(statement) => (self.checker.statements[statement].body, Some(statement)),
            // Those born later read the others as they were.
            Item::Birth(actor) if !self.actors[actor.0].is_single && self.actors[actor.0].count.is_none() => {
                return Vec::new();
            }
            Item::Birth(actor) => (self.actors[actor.0].birth, None),
            Item::Shapes(actor) => match self.actors[actor.0].solids {
                Some(solids) => (solids, None),
                None => return Vec::new(),
            },
        };
        let above = placing.and_then(|statement| self.pen_from[statement]);
        let mut needs: Vec<_> =
            above.map(|above| (Item::Placement(above), self.span_of(item))).into_iter().collect();
        let (mut seen, mut pending) = (HashSet::new(), vec![(start, self.span_of(item))]);
        while let Some((body, call)) = pending.pop() {
            for mention in self.mentions(body).iter().filter(|mention| placing.is_none() || !mention.is_look)
            {
                let span = if mention.span.file == PRELUDE { call } else { mention.span };
                match mention.target {
                    Target::Global(value) => needs.push((Item::Value(value), span)),
                    Target::Call(callee) if seen.insert(callee) => pending.push((callee, span)),
                    Target::Root(name) => {
                        // A statement may read the nodes that it has placed so far.
                        let own = placing.filter(|own| self.providers(name).any(|it| it == *own));
                        let others = self.providers(name).filter(|it| own.is_none_or(|own| *it < own));
                        needs.extend(others.map(|statement| (Item::Placement(statement), span)));
                    }
                    Target::Actor(actor) => needs.push((Item::Birth(actor), span)),
                    Target::Shapes(actor) => needs.push((Item::Shapes(actor), span)),
                    Target::Call(_) | Target::Own(_) => {}
                }
            }
        }
        needs
    }

    fn span_of(&self, item: Item) -> Span {
        match item {
            Item::Value(body) => self.checker.entries[body.0].body.span,
            Item::Placement(statement) => {
                self.checker.entries[self.checker.statements[statement].body.0].body.value.head()
            }
            Item::Birth(actor) | Item::Shapes(actor) => self.actors[actor.0].span,
        }
    }

    fn name_of(&self, item: Item) -> Option<String> {
        let body = match item {
            Item::Value(body) => return self.checker.entries[body.0].body.name.clone(),
            Item::Placement(statement) => {
                &self.checker.entries[self.checker.statements[statement].body.0].body
            }
            Item::Birth(actor) | Item::Shapes(actor) => return Some(self.actors[actor.0].name.clone()),
        };
        Some(body.name.clone().unwrap_or_else(|| self.checker.quote(body.span).into()))
    }

    /// Reports each cycle among `bodies`, and returns the order in which actors can be born.
    pub fn check_cycles(&self, bodies: &BTreeSet<CodeId>, errors: &mut Vec<Diagnostic>) -> Vec<ActorId> {
        let is_value = |body: &&CodeId| {
            matches!(self.checker.entries[body.0].role, super::Role::Value | super::Role::Constant(_))
        };
        let items = (bodies.iter().filter(is_value).map(|body| Item::Value(*body)))
            .chain((0..self.actors.len()).map(|actor| Item::Birth(ActorId(actor))))
            .chain((0..self.actors.len()).map(|actor| Item::Shapes(ActorId(actor))))
            .chain(
                self.checker.roots.iter().flat_map(|root| &root.statements).map(|it| Item::Placement(*it)),
            );
        // An item's depth on the path while it is being searched, and `None` afterwards.
        let mut visited: HashMap<Item, Option<usize>> = HashMap::new();
        let mut births = Vec::new();
        for start in items {
            // Each item being searched, its mention of the next, and the needs that it has left.
            let mut path = Vec::new();
            let mut next = Some(start);
            loop {
                match next.map(|item| (item, visited.get(&item).copied())) {
                    Some((item, None)) => {
                        visited.insert(item, Some(path.len()));
                        path.push((item, Span::default(), self.needs(item).into_iter()));
                    }
                    Some((_, Some(Some(depth)))) => {
                        errors.push(self.cycle(
                            &path[depth..].iter().map(|(item, span, _)| (*item, *span)).collect::<Vec<_>>(),
                        ));
                    }
                    Some((_, Some(None))) => {}
                    None => {
                        let (item, ..) = path.pop().expect("an item ran out of needs");
                        visited.insert(item, None);
                        births.extend(if let Item::Birth(actor) = item { Some(actor) } else { None });
                    }
                }
                let Some((_, mention, needs)) = path.last_mut() else { break };
                next = needs.next().map(|(item, span)| {
                    *mention = span;
                    item
                });
            }
        }
        births
    }

    /// Each link is an item and its mention of the next.
    fn cycle(&self, links: &[(Item, Span)]) -> Diagnostic {
        const MOST_SHOWN: usize = 8;
        let named: Vec<(String, Span)> =
            links.iter().filter_map(|(item, span)| Some((self.name_of(*item)?, *span))).collect();
        let first = named.first().map_or("this", |(name, _)| name);
        let mut names: Vec<&str> = named.iter().take(MOST_SHOWN).map(|(name, _)| name.as_str()).collect();
        names.extend((named.len() > MOST_SHOWN).then_some("…"));
        let mut error =
            Diagnostic::error(format!("`{first}` depends on itself: {} → {first}", names.join(" → ")));
        for (at, (name, span)) in named.iter().enumerate().take(MOST_SHOWN) {
            error = error.label(*span, format!("`{name}` needs `{}`", named[(at + 1) % named.len()].0));
        }
        let has = |test: fn(&Item) -> bool| links.iter().any(|(item, _)| test(item));
        error.hint(if has(|item| matches!(item, Item::Shapes(_))) {
            "shapes cannot depend on a ray that is cast at them: cast it in `rules`, and keep what it meets in a `state`"
        } else if has(|item| matches!(item, Item::Placement(_))) {
            "a node's place comes from its own block and the transforms above it, so none of those can depend on that place"
        } else if has(|item| matches!(item, Item::Birth(_))) {
            "actors cannot wait for each other to be born; let the `rules` read the other one instead"
        } else {
            "a value is worked out afresh for each frame: write it from `frame` or `time`, or keep it in an actor's `state`"
        })
    }

    /// Reports state that a step reads at another time, and returns each actor that reads one with the one read.
    pub fn check_steps(&self, errors: &mut Vec<Diagnostic>) -> BTreeSet<(ActorId, ActorId)> {
        let mut watched = BTreeSet::new();
        for (reader, actor) in self.actors.iter().enumerate() {
            // With each body: the `at` that led to it, and whether only a placement is wanted of it.
            let mut pending: Vec<(CodeId, Option<Span>, bool, bool)> =
                actor.code_of_life().into_iter().flatten().map(|body| (body, None, false, false)).collect();
            let mut seen = HashSet::new();
            while let Some((body, elsewhen, is_placing, is_skipped)) = pending.pop() {
                if !seen.insert((body, elsewhen.is_some(), is_placing, is_skipped)) {
                    continue;
                }
                for mention in self.mentions(body) {
                    let (elsewhen, is_skipped) =
                        (elsewhen.or(mention.elsewhen), is_skipped || is_placing && mention.is_look);
                    match mention.target {
                        Target::Global(next) => pending.push((next, elsewhen, false, is_skipped)),
                        Target::Call(next) => pending.push((next, elsewhen, is_placing, is_skipped)),
                        Target::Root(name) => {
                            pending.extend(self.placers(name).map(|body| (body, elsewhen, true, is_skipped)));
                        }
                        Target::Shapes(seen) => pending
                            .extend(self.actors[seen.0].solids.map(|it| (it, elsewhen, false, is_skipped))),
                        Target::Own(crate::ir::actor::fields::ID) => {}
                        Target::Actor(_) | Target::Own(_) => {
                            if let Target::Actor(read) = mention.target {
                                watched.insert((ActorId(reader), read));
                            }
                            let at = elsewhen.filter(|_| !is_skipped);
                            errors.extend(at.map(|at| state_elsewhen(at, mention.span, actor)));
                        }
                    }
                }
            }
        }
        watched
    }
}

fn state_elsewhen(at: Span, read: Span, actor: &Actor) -> Diagnostic {
    let is_inside = read.file == at.file && (at.start..at.end).contains(&read.start);
    let error = Diagnostic::error("the simulation cannot read its own state at another time").at(at);
    let error = if is_inside { error } else { error.label(read, "it reads this state") };
    error
        .label(actor.span, "and this actor depends on it")
        .hint("remember what is needed in a `state`; for how fast an actor moves, read its `.velocity`")
}

impl Expr {
    /// The place of a statement's first words.
    fn head(&self) -> Span {
        match &self.kind {
            Kind::Block(steps) => steps.first().map_or(self.span, Expr::head),
            _ => self.span,
        }
    }
}
