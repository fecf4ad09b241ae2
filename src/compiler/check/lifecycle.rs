//! Builds the two functions that an actor lives by, its birth and its step, once all of the script has been
//! checked and it is known which of its fields are ever read.

use glam::DVec3;

use super::actors::{Access, Actor};
use super::tree::{CodeId, Expr, Kind, literal};
use super::{Checker, Role, When};
use crate::base::random::hash_text;
use crate::base::{Diagnostic, Span};
use crate::ir::actor::{Blended, Emission, MASS_FROM_SHAPES, Schema, fields};
use crate::ir::{ActorId, BinaryOp, Effects, Flat, Layout, Part, Type, Value, Var};

const MOVE: &str = "
    self.velocity += self.acceleration * dt
    self.position += self.velocity * dt";
const MOVE_WITHIN_LIMIT: &str = "
    velocity = self.velocity + self.acceleration * dt
    speed = length(velocity); limit = max(self.max_speed, 0)
    self.velocity = velocity * if speed > limit { limit / speed } else { 1 }
    self.position += self.velocity * dt";
/// For a part of a step. It ends on the curve that whole steps would follow, so that no bands show in a stream.
const FIRST_MOVE: &str = "
    later = self.velocity + self.acceleration * self.whole_step
    self.velocity += self.acceleration * dt
    self.position += (self.velocity + later) / 2 * dt";
const FIRST_MOVE_WITHIN_LIMIT: &str = "
    limit = max(self.max_speed, 0)
    later = at_most(self.velocity + self.acceleration * self.whole_step, limit)
    self.velocity = at_most(self.velocity + self.acceleration * dt, limit)
    self.position += (self.velocity + later) / 2 * dt";
const TURN: &str = "speed = length(self.velocity); if speed > 1e-9 { self.heading = self.velocity / speed }";
const UNIT_HEADING: &str =
    "self.heading = if length(self.heading) > 0 { normalize(self.heading) } else { (0, 0, 1) }";
const AGE: &str = "self.steps_lived += 1";
const FIRST_AGE: &str = "self.steps_lived += dt / self.whole_step";
/// A life of a whole number of steps must not last one more through rounding.
const EXPIRE: &str = "if self.age >= self.life - 1e-9 { self.alive = false }";

/// Draws from here on are apart from any that the rules make.
const SETTING_DRAWS: f64 = (1u64 << 40) as f64;

impl Checker {
    /// `value`, with random numbers that differ by individual and hold still from step to step.
    pub(super) fn steadily_random(&mut self, value: Expr) -> Expr {
        if !value.effects.contains(Effects::RANDOM) {
            return value;
        }
        let (span, vars) = (value.span, [Var::Draws, Var::DrawStep]);
        let set = |var: Var, to: Expr| Expr::statement(Kind::Set(var, Box::new(to)), span);
        let saved = vars.map(|var| Expr::new(Kind::Get(var), Type::NUMBER, span));
        let start =
            [set(Var::Draws, Expr::number(SETTING_DRAWS, span)), set(Var::DrawStep, Expr::number(0.0, span))];
        let value = Expr::block(start.into_iter().chain([value]).collect(), span);
        self.with_locals(saved.into_iter().chain([value]).collect(), span, |_, known| {
            Expr::block(
                vec![set(vars[0], known[0].clone()), set(vars[1], known[1].clone()), known[2].clone()],
                span,
            )
        })
    }

    pub(super) fn build_actor(&mut self, id: ActorId) -> Actor {
        // The step reads fields of its own accord, and the birth must know which.
        let step = self.build_step(id, false);
        let first_step = self.actors[id.0].has_first_step().then(|| self.build_step(id, true));
        let birth = self.build_birth(id);
        let solids = self.build_solids(id);
        let types: Vec<Type> =
            (0..self.actors[id.0].fields.len()).map(|field| self.field_type(id, field)).collect();
        let declared = &self.actors[id.0];
        // What is led jumps when its place does.
        let is_led = declared.is_led();
        let (mut schema, mut fields) = (Schema::default(), Vec::new());
        for (index, (field, ty)) in declared.fields.iter().zip(types).enumerate() {
            let part = Part::new(schema.row, ty.layout());
            let is_stored = match index {
                fields::ID | fields::POSITION | fields::VELOCITY => true,
                fields::ALIVE => declared.is_single() || declared.form.is_some(),
                fields::ACCELERATION | fields::STEPS if declared.form.is_some() => true,
                fields::ACCELERATION => false,
                _ => field.is_read,
            };
            if is_stored {
                schema.stored_nums.extend(part.nums.clone());
                schema.stored_refs.extend(part.refs.clone());
                if field.blends && Flat::has_channels(&ty) && ![fields::ID, fields::LIFE].contains(&index) {
                    // Drag assigns a velocity on every step, and looking out for jumps takes more steps in memory.
                    let may_jump = (field.is_assigned || is_led) && index != fields::VELOCITY;
                    schema.blended.push(Blended { part: part.clone(), ty: ty.plain(), may_jump });
                }
            }
            fields.push((field.name.clone(), ty, schema.row));
            schema.row = schema.row + part.layout();
        }
        let physical = self.build_physical(id, &fields);
        let declared = &self.actors[id.0];
        let placed = |body: CodeId| (body, self.entries[body.0].body.span);
        Actor {
            name: declared.name.text.clone(),
            span: declared.name.span,
            stream: hash_text(&declared.name.text),
            fields,
            schema,
            is_single: declared.is_single(),
            count: declared.count.map(placed),
            rate: declared.rate.map(placed),
            birth,
            step,
            first_step,
            solids,
            emission: Emission::default(),
            is_watched: false,
            is_solitary: declared.rate.is_none()
                && physical.is_none()
                && !self.actors.iter().any(|actor| actor.is_spawned),
            physical,
        }
    }

    pub(super) fn prelude_step(&mut self, source: &'static str) -> Expr {
        let block = self.parsed(source);
        self.actions(&block)
    }

    fn build_step(&mut self, id: ActorId, is_first: bool) -> CodeId {
        let span = self.actors[id.0].name.span;
        let step = self.add_body(Role::Function, Some(id), span, move |checker| {
            let declared = &checker.actors[id.0];
            let (rules, is_limited) = (declared.rules, declared.max_speed.is_some());
            // A simulated kind grows older tick by tick.
            let (is_plain, is_mortal) = (declared.form.is_none(), declared.is_mortal());
            checker.actors[id.0].fields[fields::LIFE].is_read |= is_mortal;
            let mut steps = vec![
                set_field(id, fields::ALIVE, literal(true, span)),
                set_field(id, fields::ACCELERATION, literal(DVec3::ZERO, span)),
            ];
            steps.extend(checker.cleared_pushes(id, span));
            steps.extend(checker.refreshed(id, |field| field.when == When::Live));
            let rules = rules.map(|rules| checker.call_body(rules, Vec::new(), span));
            steps.push(checker.with_memories(id, rules, span));
            let performer = checker.actors[id.0].performer;
            if let Some(performer) = performer {
                steps.extend(checker.performer_step(id, performer, span));
            } else if is_plain {
                steps.push(checker.prelude_step(match (is_first, is_limited) {
                    (false, false) => MOVE,
                    (false, true) => MOVE_WITHIN_LIMIT,
                    (true, false) => FIRST_MOVE,
                    (true, true) => FIRST_MOVE_WITHIN_LIMIT,
                }));
            }
            let is_read = |field: usize| checker.actors[id.0].fields[field].is_read;
            let wanted = [
                (TURN, is_read(fields::HEADING) && performer.is_none()),
                (if is_first { FIRST_AGE } else { AGE }, is_plain && (is_read(fields::STEPS) || is_mortal)),
                (EXPIRE, is_plain && is_mortal),
            ];
            let sources = wanted.into_iter().filter_map(|(source, is_wanted)| is_wanted.then_some(source));
            steps.extend(sources.map(|source| checker.prelude_step(source)));
            Expr::block(steps, span)
        });
        self.ensure(step);
        step
    }

    /// Memories move on from the state before the rules, and the rules see them as they were.
    fn with_memories(&mut self, id: ActorId, rules: Option<Expr>, span: Span) -> Expr {
        let updates = self.actors[id.0].updates.clone();
        let next = updates.iter().map(|update| self.call_in_place(update.next)).collect();
        self.with_locals(next, span, |_, next| {
            let stores = updates.iter().zip(next).flat_map(|(update, next)| {
                let store = |(field, (_, ty, part))| {
                    set_field(id, field, Expr::new(Kind::Part(Box::new(next.clone()), part), ty, next.span))
                };
                update.fields.clone().zip(next.ty.parts()).map(store)
            });
            Expr::block(rules.into_iter().chain(stores).collect(), span)
        })
    }

    fn build_birth(&mut self, id: ActorId) -> CodeId {
        let span = self.actors[id.0].name.span;
        let birth = self.add_body(Role::Function, Some(id), span, move |checker| {
            let (mut steps, is_physical) = (Vec::new(), checker.actors[id.0].form.is_some());
            if is_physical {
                checker.check_reads_at_birth(id);
            }
            for field in checker.birth_order(id) {
                let value = match checker.actors[id.0].fields[field].first {
                    Some(first) => checker.first_value(id, field, first),
                    None if is_physical && field == fields::MASS => literal(MASS_FROM_SHAPES, span),
                    None => default_value(field, checker.field_type(id, field), span),
                };
                let declared = &checker.actors[id.0].fields[field];
                let (bit, is_heading) = (declared.spawn_bit, field == fields::HEADING && declared.is_read);
                let mut own = vec![set_field(id, field, value)];
                if is_heading && declared.first.is_none() {
                    own.push(checker.prelude_step(TURN));
                }
                let own = Expr::block(own, span);
                steps.push(bit.map_or(own.clone(), |bit| Expr::when(is_left_out(bit, span), own)));
                steps.extend(is_heading.then(|| checker.prelude_step(UNIT_HEADING)));
            }
            Expr::block(steps, span)
        });
        self.ensure(birth);
        birth
    }

    fn first_value(&mut self, id: ActorId, field: usize, first: CodeId) -> Expr {
        let declared = &self.actors[id.0];
        let (place, is_born_later) =
            (self.entries[first.0].body.value.span, declared.rate.is_some() || declared.is_spawned);
        let is_read_again =
            declared.fields[field].access == Access::Memory || declared.fields[field].when != When::Birth;
        let value = self.call_body(first, Vec::new(), place);
        if value.effects.contains(Effects::TIME) && !is_born_later && !is_read_again {
            let warning =
                Diagnostic::warning("this changes with time, but is read only once, at birth").at(place);
            self.report(
                warning.hint("to follow it, assign it in the actor's `rules`, as in `self.position = ...`"),
            );
        }
        value
    }

    /// The fields that a birth sets, each after those that its first value reads.
    fn birth_order(&mut self, id: ActorId) -> Vec<usize> {
        let fields = &self.actors[id.0].fields;
        let needs = |(index, field): (usize, &super::actors::Field)| match field.first {
            Some(first) => self.own_fields_read(first),
            None if index == fields::HEADING => vec![(fields::VELOCITY, Span::default())],
            None => Vec::new(),
        };
        let needs: Vec<Vec<(usize, Span)>> = fields.iter().enumerate().map(needs).collect();
        let mut order = vec![fields::ID];
        while let Some(next) = (0..needs.len())
            .find(|at| !order.contains(at) && needs[*at].iter().all(|(need, _)| order.contains(need)))
        {
            order.push(next);
        }
        let stuck = (0..needs.len()).filter(|at| !order.contains(at) && fields[*at].first.is_some());
        if let Some((need, span)) = stuck.flat_map(|at| &needs[at]).find(|(need, _)| !order.contains(need)) {
            let error =
                Diagnostic::error(format!("`{}` is read before it has its first value", fields[*need].name))
                    .at(*span);
            self.report(error.hint("first values cannot depend on each other in a circle"));
        }
        order.split_off(1)
    }
}

pub(super) fn set_field(actor: ActorId, field: usize, value: Expr) -> Expr {
    let (span, part) = (value.span, Part::new(Layout::default(), value.ty.layout()));
    Expr::statement(Kind::SetOwn { actor, field, part, value: Box::new(value) }, span)
}

/// Whether this birth's `spawn`, if there was one, left out the field of this bit.
fn is_left_out(bit: f64, span: Span) -> Expr {
    let given = Expr::new(Kind::Get(Var::Given), Type::NUMBER, span);
    let up_to_it = Expr::binary(BinaryOp::Remainder, given, Expr::number(2.0 * bit, span));
    Expr::binary(BinaryOp::Less, up_to_it, Expr::number(bit, span))
}

fn default_value(field: usize, ty: Type, span: Span) -> Expr {
    match field {
        fields::HEADING => literal(DVec3::Z, span),
        fields::ALIVE | fields::MASS => literal(1.0, span),
        fields::LIFE => literal(f64::INFINITY, span),
        _ => Expr::literal(Value::zeroed(ty.layout()), ty, span),
    }
}
