//! The length of a film that gives none: far enough to end all the keys, shots and clips that it plays.
//!
//! Those may be in loops and functions, and on any clock. So each top-level item is cut down to a *rehearsal*, which
//! draws and simulates nothing and only reads those clocks, and `library/time/length.rs` runs that on a few frames. A
//! rehearsal takes the same way on every frame: where the way could differ, it goes through each branch once.

mod known;

use std::collections::{BTreeSet, HashMap, HashSet};

use known::{ALLOWED, Cut, POSED};

use super::settings::Setting;
use super::tree::{CodeId, Expr, Kind, LocalId};
use super::{Checker, Role};
use crate::base::{PRELUDE, Span};
use crate::ir::data::Rehearsed;
use crate::ir::{ActorId, Core, Data, Effects, Type, UnaryOp, Unit, Var};

/// A body, cut down.
#[derive(Default)]
struct Rehearsal {
    /// `None` if it plays nothing, or is still being made.
    value: Option<Expr>,
    /// Which of the body's parameters it takes.
    takes: Vec<bool>,
    /// The top-level values that it reads on its own clock.
    reads: BTreeSet<CodeId>,
    is_being_made: bool,
    is_recursive: bool,
}

struct Cutter<'a> {
    checker: &'a Checker,
    /// With the body that each is of. They become bodies themselves, in this order.
    rehearsals: Vec<(CodeId, Rehearsal)>,
    /// By body, and which of its parameters are known.
    made: HashMap<(CodeId, Vec<bool>), usize>,
    /// What shots mention. A value that only they read is cut off with them.
    in_shots: Vec<CodeId>,
    /// What is worth keeping. A clock that is random needs all the draws before it too.
    wanted: Effects,
    keeps_a_draw: bool,
    /// The actors whose first values are read.
    births: HashSet<ActorId>,
    /// The first clock that changes in a way that a rehearsal cannot work out.
    unfollowed: Option<Span>,
    /// A local that nothing reads.
    counter: LocalId,
}

impl Checker {
    /// The number of frames, at least `least`, that plays all that these top-level items do; and the place of a clock
    /// that it cannot follow.
    pub(super) fn frames_to_play(&mut self, items: &[CodeId], least: Expr) -> (Expr, Option<Span>) {
        let counter = self.hidden_local(Type::NUMBER, false, least.span);
        let (mut roots, mut cutter) = Cutter::rehearse(self, items, Effects::ENDS, counter);
        if cutter.keeps_a_draw {
            (roots, cutter) = Cutter::rehearse(self, items, Effects::ENDS | Effects::RANDOM, counter);
        }
        let (span, first, rehearsals) = (least.span, self.entries.len(), cutter.rehearsals);
        let (unfollowed, births) = (cutter.unfollowed, cutter.births);
        let mut root = |index: usize| {
            let entry = &self.entries[rehearsals[index].0.0];
            let (stream, count) =
                (entry.body.stream, entry.actor.and_then(|actor| self.actors[actor.0].count));
            let born =
                entry.actor.filter(|actor| births.contains(actor)).map_or(-1.0, |actor| actor.0 as f64);
            let count =
                count.map(|count| self.global(count, span)).filter(|count| ALLOWED.contains(count.effects));
            let function = Expr::new(Kind::Function(CodeId(first + index)), Type::NUMBER, span);
            let [high, low] =
                [stream >> 32, stream & 0xffff_ffff].map(|half| Expr::number(half as f64, span));
            let parts =
                vec![Expr::number(born, span), count.unwrap_or(Expr::number(1.0, span)), function, high, low];
            Expr::new(Kind::Pack(parts), Rehearsed::ty(), span)
        };
        let roots =
            Expr::new(Kind::List(roots.into_iter().map(&mut root).collect()), Vec::<Rehearsed>::ty(), span);
        for (original, Rehearsal { value, takes, is_recursive, .. }) in rehearsals {
            let params = taken(&self.entries[original.0].body.params, &takes).cloned().collect();
            let id = self.add_built(Role::Function, None, value.unwrap_or(Expr::nothing(span)));
            let body = &mut self.entries[id.0].body;
            (body.name, body.params, body.is_recursive) = (Some("rehearsal".into()), params, is_recursive);
        }
        let args = vec![least, self.setting(Setting::Substeps, span), roots];
        (self.core(Core::FramesToPlay, args, span), unfollowed)
    }
}

fn taken<'a, T>(all: &'a [T], takes: &'a [bool]) -> impl Iterator<Item = &'a T> {
    all.iter().zip(takes).filter_map(|(item, is_taken)| is_taken.then_some(item))
}

/// One statement of these steps, if there are any.
fn steps(all: impl IntoIterator<Item = Option<Expr>>, span: Span) -> Option<Expr> {
    let all: Vec<Expr> = all.into_iter().flatten().collect();
    (!all.is_empty()).then(|| Expr::statement(Kind::Block(all), span))
}

impl<'a> Cutter<'a> {
    /// Also gives the rehearsals that run on the film's own clock.
    fn rehearse(
        checker: &'a Checker,
        items: &[CodeId],
        wanted: Effects,
        counter: LocalId,
    ) -> (Vec<usize>, Cutter<'a>) {
        let (rehearsals, made, in_shots, births, unfollowed) = Default::default();
        let mut cutter = Cutter {
            checker,
            rehearsals,
            made,
            in_shots,
            wanted,
            keeps_a_draw: false,
            births,
            unfollowed,
            counter,
        };
        let is_value = |body: &CodeId| checker.entries[body.0].role == Role::Value;
        let plays = |body: &CodeId| checker.entries[body.0].effects.contains(Effects::ENDS);
        let (values, others): (Vec<CodeId>, Vec<CodeId>) =
            items.iter().copied().filter(plays).partition(is_value);
        let mut seen = HashSet::new();
        let mut roots = cutter.with_what_they_read(others, &mut seen);

        let mut in_shots = HashSet::new();
        while let Some(body) = cutter.in_shots.pop() {
            if in_shots.insert(body) {
                cutter.in_shots.extend(checker.entries[body.0].survey.bodies());
            }
        }
        let rest = values.into_iter().filter(|value| !in_shots.contains(value)).collect();
        roots.extend(cutter.with_what_they_read(rest, &mut seen));
        (roots, cutter)
    }

    /// The rehearsals of these items and of the values that they read, each once.
    fn with_what_they_read(&mut self, mut waiting: Vec<CodeId>, seen: &mut HashSet<CodeId>) -> Vec<usize> {
        let mut found = Vec::new();
        while let Some(item) = waiting.pop() {
            if seen.insert(item) {
                let index = self.rehearsal_of(item, Vec::new());
                let Rehearsal { value, reads, .. } = &self.rehearsals[index].1;
                found.extend(value.is_some().then_some(index));
                waiting.extend(reads);
            }
        }
        found
    }

    fn rehearsal_of(&mut self, id: CodeId, is_known: Vec<bool>) -> usize {
        let index = *self.made.entry((id, is_known.clone())).or_insert(self.rehearsals.len());
        if let Some((_, made)) = self.rehearsals.get_mut(index) {
            made.is_recursive |= made.is_being_made;
            return index;
        }
        let body = &self.checker.entries[id.0].body;
        let (unknown, needed, reads) =
            (body.params.iter().map(|it| it.0).collect(), HashSet::new(), BTreeSet::new());
        let mut cut = Cut { checker: self.checker, unknown, needed, reads, is_in_doubt: false };
        taken(&body.params, &is_known).for_each(|(local, _)| _ = cut.unknown.remove(local));
        self.rehearsals
            .push((id, Rehearsal { takes: is_known, is_being_made: true, ..Rehearsal::default() }));

        // A loop can carry either finding back to its start.
        let mut counts = None;
        while counts.replace(cut.unknown.len()) != Some(cut.unknown.len()) {
            cut.find_unknown(&body.value, 0, &mut HashMap::new());
        }
        let (mut value, mut counts) = (None, None);
        while counts.replace(cut.needed.len()) != Some(cut.needed.len()) {
            value = crate::compiler::syntax::ast::with_stack(|| self.cut(&body.value, &mut cut));
        }
        let value = value.filter(|value| value.effects.intersects(self.wanted));
        // A function may be called on any clock, so it rehearses the values that it reads itself.
        let is_function = self.checker.entries[id.0].role == Role::Function;
        let value = if is_function { self.after_reads(value, &mut cut, body.span) } else { value };

        let made = &mut self.rehearsals[index].1;
        for (takes, (local, _)) in made.takes.iter_mut().zip(&body.params) {
            *takes &= made.is_recursive || cut.needed.contains(local);
        }
        (made.value, made.reads, made.is_being_made) = (value, cut.reads, false);
        index
    }

    /// `rest`, after the rehearsals of the values that have been read.
    fn after_reads(&mut self, rest: Option<Expr>, cut: &mut Cut, span: Span) -> Option<Expr> {
        let reads = std::mem::take(&mut cut.reads).into_iter().collect();
        let found = self.with_what_they_read(reads, &mut HashSet::new());
        steps(found.into_iter().map(|index| Some(self.call_of(index, Vec::new(), span))).chain([rest]), span)
    }

    fn call_of(&self, index: usize, args: Vec<Expr>, span: Span) -> Expr {
        let effects = self.checker.entries[self.rehearsals[index].0.0].effects & self.wanted;
        let id = CodeId(self.checker.entries.len() + index);
        Expr::statement(Kind::Call(id, args), span).with(effects | Effects::TIME)
    }

    /// An expression that the rehearsal works out as it stands.
    fn keep(&mut self, expr: &Expr, cut: &mut Cut) -> Expr {
        self.keeps_a_draw |= expr.effects.contains(Effects::RANDOM);
        expr.walk(&mut |part| match part.kind {
            Kind::Local(local) => _ = cut.needed.insert(local),
            Kind::Own(actor, field) if !POSED.contains(&field) => _ = self.births.insert(actor),
            _ => {}
        });
        expr.clone()
    }

    /// What is played inside an expression that is also kept, and so makes its own draws.
    fn inside_kept(&mut self, expr: &Expr, cut: &mut Cut) -> Option<Expr> {
        if expr.effects.contains(Effects::ENDS) { self.cut(expr, cut) } else { None }
    }

    fn in_branch(&mut self, expr: &Expr, is_in_doubt: bool, cut: &mut Cut) -> Option<Expr> {
        let outer = std::mem::replace(&mut cut.is_in_doubt, is_in_doubt);
        let kept = self.cut(expr, cut);
        cut.is_in_doubt = outer;
        kept
    }

    /// The statement that is left of `expr`, if any is.
    fn cut(&mut self, expr: &Expr, cut: &mut Cut) -> Option<Expr> {
        let span = expr.span;
        let statement = |kind: Kind| Some(Expr::statement(kind, span));
        match &expr.kind {
            Kind::Let(local, value) | Kind::Assign(local, _, value) | Kind::Append(local, _, value)
                if cut.needed.contains(local) && !cut.unknown.contains(local) =>
            {
                steps([self.inside_kept(value, cut), Some(self.keep(expr, cut))], span)
            }
            _ if !expr.effects.intersects(self.wanted | Effects::ASSIGNS | Effects::JUMPS) => None,
            Kind::Draw => Some(expr.clone()),
            Kind::Global(value) => {
                cut.reads.insert(*value);
                None
            }
            Kind::Function(function) => self.call(*function, &[], span, cut),
            Kind::Call(function, args) => self.call(*function, args, span, cut),
            Kind::Timed { body, extent, is_shot: false }
                if cut.can_work_out(body) && cut.is_fixed(extent) =>
            {
                let args = vec![self.keep(body, cut), self.keep(extent, cut)];
                steps(
                    [self.inside_kept(body, cut), Some(self.checker.core(Core::ReadClock, args, span))],
                    span,
                )
            }
            Kind::Timed { body, extent, is_shot: true } if cut.is_fixed(extent) => {
                body.walk(&mut |part| {
                    if let Kind::Global(id) | Kind::Call(id, _) | Kind::Function(id) = part.kind {
                        self.in_shots.push(id);
                    }
                });
                let args = vec![Expr::new(Kind::Get(Var::Frame), Type::NUMBER, span), self.keep(extent, cut)];
                let is_endless = Expr::unary(UnaryOp::Not, self.checker.core(Core::ReadClock, args, span));
                Some(Expr::when(is_endless, self.cut(body, cut).unwrap_or(Expr::nothing(span))))
            }
            Kind::At { frame, body, .. } if cut.can_work_out(frame) && !cut.is_fixed(frame) => {
                let outer = std::mem::take(&mut cut.reads);
                let inner = self.in_branch(body, true, cut);
                let inner = self.after_reads(inner, cut, span);
                cut.reads = outer;
                let at = inner.and_then(|inner| {
                    let frame = Box::new(self.keep(frame, cut));
                    statement(Kind::At { frame, body: Box::new(inner), is_shot: false })
                });
                steps([self.inside_kept(frame, cut), at], span)
            }
            Kind::At { frame, .. } => self.cut(frame, cut),
            Kind::If { condition, then, otherwise } => {
                let is_fixed = cut.is_fixed(condition);
                let [otherwise, then] =
                    [otherwise, then].map(|branch| self.in_branch(branch, !is_fixed, cut));
                if !is_fixed || then.is_none() && otherwise.is_none() {
                    return steps([self.cut(condition, cut), then, otherwise], span);
                }
                let [then, otherwise] =
                    [then, otherwise].map(|it| Box::new(it.unwrap_or(Expr::nothing(span))));
                statement(Kind::If { condition: Box::new(self.keep(condition, cut)), then, otherwise })
            }
            Kind::For { over: head, body, .. } | Kind::While { condition: head, body } => {
                let is_fixed = cut.is_fixed_loop(&expr.kind);
                let matters = self.wanted | Effects::ASSIGNS | Effects::RETURNS;
                let Some(turn) =
                    self.in_branch(body, !is_fixed, cut).filter(|it| it.effects.intersects(matters))
                else {
                    return self.cut(head, cut);
                };
                let body = Box::new(turn);
                match expr.kind {
                    Kind::For { variable, .. } if is_fixed => {
                        statement(Kind::For { variable, over: Box::new(self.keep(head, cut)), body })
                    }
                    _ if is_fixed => {
                        statement(Kind::While { condition: Box::new(self.keep(head, cut)), body })
                    }
                    _ => steps([self.cut(head, cut), Some(once(*body, self.counter))], span),
                }
            }
            Kind::Break | Kind::Continue => (!cut.is_in_doubt).then(|| expr.clone()),
            Kind::Return(value) => {
                let jump =
                    statement(Kind::Return(Box::new(Expr::nothing(span)))).filter(|_| !cut.is_in_doubt);
                steps([self.cut(value, cut), jump], span)
            }
            other => {
                if matches!(other, Kind::Timed { .. }) && span.file != PRELUDE {
                    self.unfollowed.get_or_insert(span);
                }
                let mut children = Vec::new();
                other.each_child(|child| children.push(child));
                // Backwards, so that a local is known to be needed by the time its value is met.
                let kept: Vec<Option<Expr>> =
                    children.iter().rev().map(|child| self.cut(child, cut)).collect();
                steps(kept.into_iter().rev(), span)
            }
        }
    }

    fn call(&mut self, function: CodeId, args: &[Expr], span: Span, cut: &mut Cut) -> Option<Expr> {
        let index = self.checker.entries[function.0]
            .effects
            .intersects(self.wanted)
            .then(|| self.rehearsal_of(function, args.iter().map(|arg| cut.can_work_out(arg)).collect()));
        let index =
            index.filter(|at| self.rehearsals[*at].1.value.is_some() || self.rehearsals[*at].1.is_being_made);
        let takes = index.map_or(vec![false; args.len()], |index| self.rehearsals[index].1.takes.clone());
        let inside = |(arg, is_taken): (&Expr, &bool)| match is_taken {
            true => self.inside_kept(arg, cut),
            false => self.cut(arg, cut),
        };
        let mut all: Vec<Option<Expr>> = args.iter().zip(&takes).map(inside).collect();
        let args = taken(args, &takes).map(|arg| self.keep(arg, cut)).collect();
        all.push(index.map(|index| self.call_of(index, args, span)));
        steps(all, span)
    }
}

/// A loop of one turn, which gives a `break` or a `continue` in `body` somewhere to go.
fn once(body: Expr, counter: LocalId) -> Expr {
    let span = body.span;
    let range = Kind::Pack(vec![Expr::number(0.0, span), Expr::number(1.0, span)]);
    let over = Box::new(Expr::new(range, Type::Range(Unit::PLAIN), span));
    Expr::statement(Kind::For { variable: counter, over, body: Box::new(body) }, span)
}
