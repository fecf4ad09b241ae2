//! Takes a script through the checker, the lowering and the assembler, and works out what must be known before
//! the first frame.

use std::collections::HashMap;
use std::sync::Arc;

use super::settings::{settle, stage};
use super::{Compiled, Error, Options, Param, Query, Script, Test};
use crate::base::{Diagnostic, SourceFile, Sources, limits, random};
use crate::compiler::check::tree::CodeId;
use crate::compiler::check::{Checked, Report, Request};
use crate::compiler::lower::{Lowering, lower};
use crate::compiler::{check, fingerprint};
use crate::exec::state::input::Recording;
use crate::exec::{Fault, Fonts, Machine, Outcome, Program, Run, Settings};
use crate::ir;
use crate::ir::actor::{Actor, Physical};
use crate::ir::{ActorId, Effects, FunctionId, GlobalId, Object, Ref, Statement, Typed, Value, show_number};
use crate::runtime::timeline::Timeline;

/// For each level of the trees, which are as deep as `limits::CHAIN` allows. Only the pages in use are ever touched.
const STACK_BYTES_PER_LEVEL: usize = 5 << 10;
const LEAST_STACK_BYTES: usize = 12 << 20;

impl Script {
    pub(crate) fn compile(main: SourceFile, options: &Options, queries: &[String]) -> Result<Script, Error> {
        let read_input = |path| Recording::read(&*options.assets.files, path);
        let given_input = options.input.as_deref().map(read_input).transpose()?.unwrap_or_default();
        let no_room = || {
            let error =
                Diagnostic::error("out of memory").hint("the system has too little to check this script");
            Error::new(vec![error], Arc::default(), main.path.iter().cloned().collect())
        };
        stacker::grow(stack_bytes(&main).ok_or_else(no_room)?, || {
            let (table, assets, overrides) =
                (&options.language.table, options.assets.clone(), &options.params);
            let report =
                check::check(Request { table, assets, probe: None, main: main.clone(), overrides, queries });
            let Report { sources, mut diagnostics, mut files, definitions, checked, .. } = report;
            let sources = Arc::new(sources);
            files.extend(options.input.clone());
            files.sort();
            files.dedup();
            let loaded = checked.as_ref().and_then(|checked| {
                let mut loader = Loader::new(checked, &sources, options, &mut diagnostics);
                Some((checked, loader.load(options, queries)?, loader.run))
            });
            let Some((checked, (params, tests, queries), run)) = loaded else {
                return Err(Error::new(diagnostics, sources, files));
            };
            diagnostics.extend(run.warnings.take());
            *run.recording_mut() = given_input.clone();
            options.assets.keep_only(|path| files.binary_search(path).is_ok());
            let Settings { fps, substeps, gravity, .. } = *run.settings();
            let font = run.fonts.get(0).key();
            let physics =
                (run.seed.get(), fps.to_bits(), substeps, gravity.to_array().map(f64::to_bits), font);
            let drawn = checked.statements.iter().filter(|statement| statement.is_drawn);
            Ok(Script(Arc::new(Compiled {
                main,
                options: options.clone(),
                given_input,
                sources,
                warnings: check::tidy(diagnostics),
                files,
                params,
                tests,
                queries,
                definitions,
                unfollowed_clock: checked.unfollowed_clock,
                drawing: drawn.map(|statement| checked.bodies[statement.function.0].value.effects).collect(),
                timeline: Arc::new(Timeline::new(run.clone(), options, usize::MAX)),
                fingerprint: fingerprint::of(checked, &run.program.birth_order, physics),
                run,
            })))
        })
    }
}

/// Where addresses are scarce, as under `ulimit -v`, a script gets only as many levels as it has characters.
fn stack_bytes(main: &SourceFile) -> Option<usize> {
    let levels = [limits::CHAIN.get(), limits::CHAIN.get().min(main.text.len())];
    let mut sizes = levels.into_iter().map(|levels| LEAST_STACK_BYTES + STACK_BYTES_PER_LEVEL * levels);
    sizes.find(|bytes| limits::memory::system_has(2 * bytes))
}

pub(super) struct Loader<'a> {
    pub checked: &'a Checked,
    diagnostics: &'a mut Vec<Diagnostic>,
    run: Arc<Run>,
    globals: HashMap<CodeId, GlobalId>,
    tests: Vec<FunctionId>,
    machine: Machine,
}

impl<'a> Loader<'a> {
    fn new(
        checked: &'a Checked,
        sources: &Arc<Sources>,
        options: &Options,
        diagnostics: &'a mut Vec<Diagnostic>,
    ) -> Loader<'a> {
        let (module, (statements, tests, globals, actors)) = lower(checked, |lowering| {
            let statement = |&Statement { function, stream, pen_from, is_drawn, has_shots }| Statement {
                function: lowering.function(function),
                stream,
                pen_from,
                is_drawn,
                has_shots,
            };
            let statements =
                checked.statements.iter().filter(|_| !options.is_only_checked).map(statement).collect();
            let tests = checked.tests.iter().map(|test| lowering.function(test.body)).collect();
            let asked = (checked.settings.iter().chain(&checked.eager).copied())
                .chain(checked.params.iter().flat_map(|param| param.range.into_iter().chain([param.value])))
                .chain(checked.tests.iter().filter_map(|test| test.frames))
                .chain(
                    checked.queries.iter().flat_map(|query| query.eager.iter().copied().chain([query.body])),
                );
            let globals = asked.map(|body| (body, lowering.entry(body))).collect();
            (statements, tests, globals, lower_actors(checked, lowering))
        });
        let births =
            checked.birth_order.iter().copied().filter(|actor: &ActorId| actors[actor.0].is_some()).collect();
        let (natives, roots) = (&options.language.natives, checked.roots.clone());
        let program = Program::new(module, sources.clone(), natives, statements, roots, actors, births);
        let run = Arc::new(Run::new(Arc::new(program), options.compiling));
        run.warnings.count_as_given(diagnostics);
        let machine = Machine::new(run.clone(), None, Arc::default());
        Loader { checked, diagnostics, run, globals, tests, machine }
    }

    pub fn constant(&mut self, body: CodeId) -> Outcome<Value> {
        self.machine.begin(0.0);
        self.machine.global(self.globals[&body]).cloned().map_err(Fault::timeless)
    }

    /// Reports the error, if there is one.
    pub fn reported<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|fault| self.diagnostics.push(fault.into())).ok()
    }

    /// Works out the settings and the constants, and gives the params, the tests and the queries.
    fn load(&mut self, options: &Options, texts: &[String]) -> Option<(Vec<Param>, Vec<Test>, Vec<Query>)> {
        let checked = self.checked;
        let seed = self.constant(checked.settings[check::Setting::Seed as usize]);
        let seed = self.reported(seed)?.nums[0];
        self.run.seed.get_or_init(|| random::combine_number(0, seed));
        let font = checked.settings[check::Setting::Font as usize];
        let blame = |fault: Fault| fault.label(checked.bodies[font.0].value.span, "");
        let font = self.constant(font).and_then(|value| Fonts::read(&value.refs[0]).map_err(blame));
        let font = self.reported(font)?;
        self.run.fonts.of_scene.get_or_init(|| font);
        let stage = stage(self, options)?;
        self.run.stage.get_or_init(|| stage);
        let params: Vec<Option<Param>> = checked.params.iter().map(|param| self.param(param)).collect();
        for body in &checked.eager {
            let value = self.constant(*body);
            let (value, span) = (self.reported(value), checked.bodies[body.0].value.span);
            self.diagnostics
                .extend(value.iter().filter_map(object_in).flat_map(|object| object.warnings(span)));
        }
        let settings = settle(self, options)?;
        self.run.settings.get_or_init(|| settings);
        let tests: Vec<Option<Test>> = (0..checked.tests.len()).map(|test| self.test(test)).collect();
        let queries =
            checked.queries.iter().zip(texts).map(|(query, text)| self.query(query, text)).collect();
        let is_sound = !self.diagnostics.iter().any(Diagnostic::is_error);
        is_sound.then_some((
            params.into_iter().flatten().collect(),
            tests.into_iter().flatten().collect(),
            queries,
        ))
    }

    fn param(&mut self, param: &check::Param) -> Option<Param> {
        let outcome = self.constant(param.value).and_then(|value| {
            let range =
                param.range.map(|range| self.constant(range)).transpose()?.map(|it| it.nums[0]..it.nums[1]);
            let body = &self.checked.bodies[param.value.0];
            let value = Typed { ty: body.result.clone(), value };
            let loaded = Param { name: param.name.clone(), span: param.span, value, range };
            if let (Some(range), Some(place)) = (&loaded.range, param.range)
                && let Some(at) =
                    loaded.numbers().iter().position(|it| !(range.start..=range.end).contains(it))
            {
                let [value, start, end] = [loaded.numbers()[at], range.start, range.end].map(show_number);
                let written = self.run.program.sources.text(self.checked.bodies[place.0].span);
                let hint = match written.contains("deg") && range.contains(&loaded.numbers()[at].to_radians())
                {
                    true => format!("a bare angle is in radians: for degrees, write `{value}deg`"),
                    false => "choose a value in the range, or widen the range".into(),
                };
                let index = if loaded.is_list() { format!("[{at}]") } else { String::new() };
                return Err(Fault::new(format!(
                    "`{}{index}` is {value}, which is outside its range",
                    param.name
                ))
                .label(body.value.span, "")
                .label(self.checked.bodies[place.0].span, format!("from {start} to {end}"))
                .hint(hint));
            }
            Ok(loaded)
        });
        self.reported(outcome)
    }

    fn test(&mut self, index: usize) -> Option<Test> {
        let test = &self.checked.tests[index];
        let frames = test.frames.map_or(Ok(0.0..1.0), |body| {
            let frames = match self.constant(body)?.nums[..] {
                [start, end] => ir::UnaryOp::Snap.apply(start)..ir::UnaryOp::Snap.apply(end),
                ref frame => ir::UnaryOp::Snap.apply(frame[0])..frame[0] + 0.5,
            };
            match frames.end - frames.start {
                count if count > 0.0 && count <= limits::FRAMES as f64 => Ok(frames),
                _ => Err(Fault::new(format!("a test must run on from 1 to {} frames", limits::FRAMES))
                    .label(self.checked.bodies[body.0].span, "")
                    .hint("the end of a range is left out, so `0..1` is frame 0 alone")),
            }
        });
        let (function, stream) = (self.tests[index], self.checked.bodies[test.body.0].stream);
        let frames = self.reported(frames)?;
        Some(Test {
            title: test.title.clone(),
            span: test.span,
            function,
            stream,
            frames,
            points: test.points,
        })
    }

    fn query(&mut self, query: &check::CheckedQuery, text: &str) -> Query {
        let constants: Vec<Value> = query.eager.iter().filter_map(|body| self.constant(*body).ok()).collect();
        let mut key_frames: Vec<f64> =
            constants.iter().filter_map(object_in).flat_map(Object::key_frames).copied().collect();
        key_frames.sort_by(f64::total_cmp);
        key_frames.dedup();
        let (ty, global) = (self.checked.bodies[query.body.0].result.clone(), self.globals[&query.body]);
        let draws = self.checked.bodies[query.body.0].value.effects.contains(Effects::DRAWS);
        Query { text: text.into(), ty, draws, global, key_frames }
    }
}

/// Only the actors that something draws or reads are lowered, and so simulated.
fn lower_actors(checked: &Checked, lowering: &mut Lowering) -> Vec<Option<Actor>> {
    let (mut actors, mut done) = (vec![None; checked.actors.len()], 0);
    while let Some(id) = lowering.next_actor(done) {
        let actor = checked.actors[id.0].clone();
        let mut entry = |(body, span)| (lowering.entry(body), span);
        actors[id.0] = Some(Actor {
            name: actor.name,
            span: actor.span,
            stream: actor.stream,
            is_single: actor.is_single,
            schema: actor.schema,
            fields: actor.fields,
            count: actor.count.map(&mut entry),
            rate: actor.rate.map(&mut entry),
            birth: lowering.function(actor.birth),
            emission: actor.emission,
            step: lowering.function(actor.step),
            first_step: actor.first_step.map(|body| lowering.function(body)),
            solids: actor.solids.map(|body| lowering.function(body)),
            is_watched: actor.is_watched,
            is_solitary: actor.is_solitary,
            physical: actor.physical.map(|it| Physical {
                kind: it.kind,
                look: lowering.function(it.look),
                look_ahead: it.look_ahead.map(|body| lowering.function(body)),
                settings: it.settings.map(|body| lowering.function(body)),
                look_reads: it.look_reads,
                look_ahead_reads: it.look_ahead_reads,
                rules_read: it.rules_read,
                pushes: it.pushes,
                pushes_vary: it.pushes_vary,
                remembered: it.remembered,
                is_mortal: it.is_mortal,
                given: it.given,
                is_argument: it.is_argument,
            }),
        });
        done += 1;
    }
    actors
}

fn object_in(value: &Value) -> Option<&dyn Object> {
    if let Some(Ref::Object(object)) = value.refs.first() { Some(&**object) } else { None }
}
