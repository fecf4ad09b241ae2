//! Checking a body when it is first needed, and again until what is assumed about it holds.
//!
//! Two things are learnt late: the result of a function that calls itself, and the type of a local that starts
//! as `[]`. Both are solved by checking the body again with what the last try found.

use std::collections::HashMap;
use std::rc::Rc;

use super::Checker;
use super::graph::{Survey, survey};
use super::table::Scale;
use super::tree::{CodeId, Expr, Kind, LocalId};
use crate::base::{Diagnostic, Label, Span, limits};
use crate::ir::{ActorId, Effects, Type};

/// Each try only widens what the last found, so a body that needs more has a type that grows without end.
const MOST_TRIES: usize = 40;

#[derive(Clone, Debug)]
pub(crate) struct CodeUnit {
    /// What a chain of calls knows it as; `None` for the prelude and for pieces that the checker made.
    pub name: Option<String>,
    pub span: Span,
    pub params: Vec<(LocalId, Type)>,
    pub value: Expr,
    pub result: Type,
    /// What its random numbers hash, if it is a top-level item.
    pub stream: u64,
    pub is_recursive: bool,
    pub is_per_individual: bool,
}

/// What a body is for, which decides what it may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// What it may do depends on its caller.
    #[default]
    Function,
    Value,
    /// The text says what it is, as in "a `param`".
    Constant(&'static str),
    Statement,
    Test,
    Query,
    /// An actor's arguments and states.
    Birth,
    Rules,
    /// An actor's drawing.
    Look,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Unchecked,
    /// At this depth of the bodies being checked.
    Active(usize),
    /// Checked with an assumption about the active body at this depth.
    Provisional(usize),
    Done,
}

type Source = Rc<dyn Fn(&mut Checker) -> Expr>;

pub(super) struct CodeEntry {
    pub body: CodeUnit,
    pub role: Role,
    pub actor: Option<ActorId>,
    pub effects: Effects,
    pub findings: Findings,
    pub survey: Survey,
    /// The call that first needed this function for these types.
    pub called_from: Option<(Label, CodeId)>,
    /// `None` for one that was added already built.
    source: Option<Source>,
    status: Status,
    was_assumed: bool,
    widened: HashMap<Span, (Type, bool)>,
}

/// What one try at a body found beside its tree.
#[derive(Default)]
pub(super) struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Constants to work out while loading, so that their errors come before the first frame.
    pub eager: Vec<CodeId>,
    /// The places of the arguments that are often written on the wrong scale.
    pub scales: Vec<(Span, Scale)>,
    /// It wanted a function and had another value, which a caller may have passed by a name that means both.
    pub lacks_function: bool,
    /// The top-level values that its locals hide, each with the warning for that.
    pub hidden: Vec<(CodeId, Diagnostic)>,
}

/// The body being checked.
#[derive(Default)]
pub(super) struct Scope {
    pub id: Option<CodeId>,
    pub role: Role,
    pub actor: Option<ActorId>,
    pub findings: Findings,
    /// Errors only if the function turns out to mention `self`.
    pub errors_if_self: Vec<Diagnostic>,
    pub params: Vec<(LocalId, Type)>,
    pub visible: Vec<LocalId>,
    /// The nodes that have been opened in the blocks around this place.
    pub nodes: Vec<super::own_nodes::OwnNode>,
    /// Locals whose blocks have ended, for hints.
    pub ended: Vec<LocalId>,
    /// By the place of a local's first assignment: its type, and whether it varies, as later ones showed.
    pub widened: HashMap<Span, (Type, bool)>,
    pub needs_retry: bool,
    /// The calls that have been told that there is no pen.
    pub penless: Vec<Span>,
    /// Locals before this one were made outside a condition that varies with time.
    pub varying_since: usize,
    /// What must be undone on leaving early: a `pop` for each `push`, and so on.
    pub closers: Vec<Expr>,
    /// Whether this is in the block of a `graph`.
    pub is_in_graph: bool,
    /// How many closers there were at the start of the innermost loop.
    pub in_loop: Option<usize>,
    pub returned: Option<(Type, Span)>,
}

#[derive(Default)]
pub(super) struct Progress {
    active: usize,
    /// The outermost active body that the current one has assumed something about.
    assumed: Option<usize>,
    provisional: Vec<CodeId>,
    pub depth: usize,
}

impl Checker {
    /// Adds a body, to be checked by `source` when it is needed.
    pub fn add_body(
        &mut self,
        role: Role,
        actor: Option<ActorId>,
        span: Span,
        source: impl Fn(&mut Checker) -> Expr + 'static,
    ) -> CodeId {
        let body = CodeUnit {
            name: None,
            span,
            params: Vec::new(),
            value: Expr::unknown(span),
            result: Type::Unknown,
            stream: 0,
            is_recursive: false,
            is_per_individual: actor.is_some(),
        };
        self.entries.push(CodeEntry {
            survey: survey(&body.value),
            body,
            role,
            actor,
            effects: Effects::empty(),
            findings: Findings::default(),
            called_from: None,
            source: Some(Rc::new(source)),
            status: Status::Unchecked,
            was_assumed: false,
            widened: HashMap::new(),
        });
        CodeId(self.entries.len() - 1)
    }

    /// Adds a body whose tree is already built. It must mention no outer local.
    pub fn add_built(&mut self, role: Role, actor: Option<ActorId>, value: Expr) -> CodeId {
        let id = self.add_body(role, actor, value.span, |_| unreachable!("it is already built"));
        self.set_built(id, value);
        id
    }

    pub(super) fn set_built(&mut self, id: CodeId, value: Expr) {
        let entry = &mut self.entries[id.0];
        (entry.body.result, entry.effects, entry.status) = (value.ty.clone(), value.effects, Status::Done);
        (entry.survey, entry.body.value, entry.source) = (survey(&value), value, None);
    }

    pub(super) fn set_name(&mut self, id: CodeId, name: &str) {
        let body = &mut self.entries[id.0].body;
        (body.name, body.stream) = (Some(name.into()), crate::base::random::hash_text(name));
    }

    /// A read of a top-level value.
    pub fn global(&mut self, id: CodeId, span: Span) -> Expr {
        self.ensure(id);
        let entry = &self.entries[id.0];
        let kept = Effects::VARIES
            | Effects::LIVE
            | Effects::STATE
            | Effects::PIXELS
            | Effects::LENGTH
            | Effects::ENDS;
        Expr::new(Kind::Global(id), entry.body.result.clone(), span).with(entry.effects & kept)
    }

    /// A call of a body, with an argument for each parameter.
    pub fn call_body(&mut self, id: CodeId, args: Vec<Expr>, span: Span) -> Expr {
        self.ensure(id);
        let entry = &self.entries[id.0];
        Expr::new(Kind::Call(id, args), entry.body.result.clone(), span).with(self.call_effects(id))
    }

    /// A call of a body with no parameters, which stands where that is written.
    pub fn call_in_place(&mut self, id: CodeId) -> Expr {
        self.call_body(id, Vec::new(), self.entries[id.0].body.span)
    }

    /// The number by which a built-in can call a body.
    pub fn function_value(&mut self, id: CodeId, span: Span) -> Expr {
        self.ensure(id);
        Expr::new(Kind::Function(id), Type::NUMBER, span).with(self.call_effects(id))
    }

    fn call_effects(&self, id: CodeId) -> Effects {
        self.entries[id.0].effects - Effects::JUMPS - Effects::ASSIGNS
    }

    /// Has a constant expression worked out while the script loads, and gives a read of it.
    pub fn eagerly(&mut self, constant: Expr) -> Expr {
        let span = constant.span;
        let id = self.add_built(Role::Value, None, constant);
        self.scope.findings.eager.push(id);
        self.global(id, span)
    }

    pub(super) fn ensure(&mut self, id: CodeId) {
        match self.entries[id.0].status {
            Status::Done => {}
            Status::Active(depth) | Status::Provisional(depth) => {
                self.entries[id.0].was_assumed = true;
                self.assume(Some(depth));
            }
            Status::Unchecked => self.check_body(id),
        }
    }

    /// Has every body checked again when it is next needed.
    pub(super) fn forget_all(&mut self) {
        for entry in self.entries.iter_mut().filter(|entry| entry.source.is_some()) {
            entry.status = Status::Unchecked;
        }
    }

    fn assume(&mut self, depth: Option<usize>) {
        self.progress.assumed = self.progress.assumed.into_iter().chain(depth).min();
    }

    fn check_body(&mut self, id: CodeId) {
        let (depth, mark) = (self.progress.active, self.progress.provisional.len());
        let outer_assumed = self.progress.assumed.take();
        self.progress.active += 1;
        self.entries[id.0].status = Status::Active(depth);
        let mut tries = 0;
        while self.try_body(id) {
            tries += 1;
            if tries == MOST_TRIES {
                let entry = &mut self.entries[id.0];
                let error = Diagnostic::error("the type of this keeps growing").at(entry.body.span);
                entry.findings.diagnostics.push(error.hint("a list or record cannot hold itself: keep the nodes of a tree in one list, and link them by their indices"));
                entry.body.result = Type::Unknown;
                break;
            }
            for stale in self.progress.provisional.split_off(mark) {
                self.entries[stale.0].status = Status::Unchecked;
            }
        }
        self.progress.active -= 1;

        let assumed = std::mem::replace(&mut self.progress.assumed, outer_assumed);
        self.entries[id.0].body.is_recursive = assumed.is_some();
        let outer = assumed.filter(|assumed| *assumed < depth);
        self.progress.provisional.push(id);
        for member in &self.progress.provisional[mark..] {
            self.entries[member.0].status = outer.map_or(Status::Done, Status::Provisional);
        }
        if outer.is_none() {
            self.progress.provisional.truncate(mark);
        }
        self.assume(outer);
    }

    /// Returns whether it must be tried again.
    fn try_body(&mut self, id: CodeId) -> bool {
        let entry = &mut self.entries[id.0];
        let (role, source, widened) = (entry.role, entry.source.clone(), std::mem::take(&mut entry.widened));
        let source = source.expect("a body that is built is never checked");
        let scope = Scope { id: Some(id), role, actor: entry.actor, widened, ..Scope::default() };
        let (outer, span) = (std::mem::replace(&mut self.scope, scope), entry.body.span);
        let value = self.deeper(span, |checker| source(checker));
        let mut result = self.result_of(&value);
        self.check_effects(&value);
        let mut scope = std::mem::replace(&mut self.scope, outer);
        if value.effects.contains(Effects::SELF) {
            scope.findings.diagnostics.append(&mut scope.errors_if_self);
        }

        let entry = &mut self.entries[id.0];
        // The unit of a recursion's result could change back and forth for ever.
        if entry.was_assumed && result != entry.body.result && result.plain() == entry.body.result.plain() {
            result = result.plain();
        }
        let has_changed = result != entry.body.result || value.effects != entry.effects;
        let was_wrong = has_changed && entry.was_assumed && role == Role::Function;
        (entry.effects, entry.widened) = (value.effects, scope.widened);
        entry.findings = scope.findings;
        entry.survey = survey(&value);
        (entry.body.params, entry.body.value, entry.body.result) = (scope.params, value, result);
        was_wrong || scope.needs_retry
    }

    /// Guards the native stack.
    pub(super) fn deeper(&mut self, span: Span, check: impl FnOnce(&mut Checker) -> Expr) -> Expr {
        if self.progress.depth >= limits::CHAIN.get() {
            let error =
                Diagnostic::error(format!("this is nested more than {} deep", limits::CHAIN)).at(span);
            return self.fail(
                error.hint(limits::CHAIN.or_raise("use a list and a loop in place of a very long chain")),
            );
        }
        self.progress.depth += 1;
        let expr = crate::compiler::syntax::ast::with_stack(|| check(self));
        self.progress.depth -= 1;
        expr
    }

    fn result_of(&mut self, value: &Expr) -> Type {
        if self.scope.role != Role::Function {
            return value.ty.clone();
        }
        let Some((returned, first)) = self.scope.returned.take() else { return value.ty.passed() };
        returned.join(&value.ty).map(|ty| ty.passed()).unwrap_or_else(|| {
            let last = value.last_step();
            let ending = if value.ty == Type::Nothing {
                "but it can end here".into()
            } else {
                format!("but this is {}", value.ty.described())
            };
            let error = Diagnostic::error("this function must give the same type of value on every path")
                .label(
                    last.span,
                    if value.ty == Type::Nothing { format!("{ending}, with no value") } else { ending },
                )
                .label(first, format!("this returns {}", returned.described()))
                .hint("a function's value is its last expression, or what it returns");
            self.fail(error).ty
        })
    }
}

impl Expr {
    /// The expression that gives a block its value.
    pub(super) fn last_step(&self) -> &Expr {
        match &self.kind {
            Kind::Block(steps) => {
                steps.last().filter(|last| last.ty == self.ty).map_or(self, Expr::last_step)
            }
            _ => self,
        }
    }
}
