//! Checks, on generated scripts, that no fast path changes a bit: columns against one individual at a time, many
//! threads against one, and seeking against playing.

use super::World;
use crate::base::{Diagnostic, SourceFile, random, threads};
use crate::exec::Execution;
use crate::ir::Notation;
use crate::runtime::script::{Options, Script};
use crate::scene::Paint;

/// Writes well-typed code at random. Numbers stay in -9..9 when stored, so states stay finite.
struct Writer {
    seed: u64,
    names: usize,
    numbers: Vec<String>,
    vectors: Vec<String>,
    /// The locals that may be assigned.
    variables: Vec<String>,
    loops: usize,
}

impl Writer {
    fn below(&mut self, count: usize) -> usize {
        self.seed = random::combine(self.seed, 1);
        (self.seed % count as u64) as usize
    }

    fn pick(&mut self, choices: &[impl AsRef<str>]) -> String {
        choices[self.below(choices.len())].as_ref().into()
    }

    /// Fills each `N`, `V` and `B` of one of the patterns with a number, a vector or a bool.
    fn fill(&mut self, patterns: &[&str], depth: usize) -> String {
        let pattern = self.pick(patterns);
        let part = |letter| match letter {
            'N' => self.number(depth),
            'V' => self.vector(depth),
            'B' => self.bool(depth),
            other => other.into(),
        };
        pattern.chars().map(part).collect()
    }

    fn number(&mut self, depth: usize) -> String {
        match depth.checked_sub(1).filter(|_| self.below(4) > 0) {
            None if self.below(2) == 0 => self.pick(&self.numbers.clone()),
            None => self.pick(&[
                "0", "1", "2.5", "(-0.3)", "time", "wave", "self.id", "self.a", "self.age", "random()",
                "boss.a",
            ]),
            Some(depth) => self.fill(
                &[
                    "(N + N)",
                    "(N - N)",
                    "(N * N)",
                    "(N / (1 + abs(N)))",
                    "(N % 3)",
                    "min(N, N)",
                    "max(N, N)",
                    "sin(N)",
                    "(sin(x) * N + cos(x))",
                    "floor(N)",
                    "round(N)",
                    "length(V)",
                    "dot(V, V)",
                    "V.y",
                    "(if B { N } else { N })",
                    "mix(N, N, N)",
                    "first_over(N)",
                    "halvings(N)",
                    "noise(N)",
                    "table[floor(abs(N)) % 3]",
                    "sum([k * N for k in 0..self.id % 3])",
                    "random(key: N)",
                    "keyframes(along: N) { 0: 1, 2: 5 via ease_in }",
                    "count(self.notes)",
                ],
                depth,
            ),
        }
    }

    fn vector(&mut self, depth: usize) -> String {
        match depth.checked_sub(1).filter(|_| self.below(3) > 0) {
            None => self.pick(&self.vectors.clone()),
            Some(depth) => self.fill(
                &[
                    "(N, N, N)",
                    "(V + V)",
                    "(V * N)",
                    "cross(V, V)",
                    "normalize(V)",
                    "(euler(y: N) * V)",
                    "random_direction()",
                    "(if B { V } else { V })",
                ],
                depth,
            ),
        }
    }

    fn bool(&mut self, depth: usize) -> String {
        let patterns = [
            "N < N",
            "N >= N",
            "self.id % 3 == 1",
            "self.mood == \"calm\"",
            "(N < 1 and N > 0)",
            "(N > 1 or not N != 0)",
        ];
        self.fill(&patterns, depth.saturating_sub(1))
    }

    fn block(&mut self, depth: usize, actions: &[&str]) -> String {
        let known = (self.numbers.len(), self.vectors.len(), self.variables.len());
        let statements: Vec<String> = (0..=self.below(3)).map(|_| self.statement(depth, actions)).collect();
        self.numbers.truncate(known.0);
        self.vectors.truncate(known.1);
        self.variables.truncate(known.2);
        statements.join("\n")
    }

    fn statement(&mut self, depth: usize, actions: &[&str]) -> String {
        self.names += 1;
        let name = format!("n{}", self.names);
        let looped = |writer: &mut Writer, head: String, number: String, vector: String| {
            writer.numbers.push(number);
            writer.vectors.push(vector);
            writer.loops += 1;
            let body = writer.block(depth - 1, actions);
            writer.loops -= 1;
            writer.numbers.pop();
            writer.vectors.pop();
            format!("{head} {{\n{body}\n}}")
        };
        match self.below(if depth == 0 { 5 } else { 10 }) {
            0 => {
                let value = self.number(2);
                self.numbers.push(name.clone());
                self.variables.push(name.clone());
                format!("{name} = tame({value})")
            }
            1 => format!("{} = tame({})", self.pick(&self.variables.clone()), self.number(2)),
            2 if self.loops > 0 => {
                self.fill(&["if B { break }", "if B { continue }", "if B and B { return }"], 1)
            }
            2..5 => self.fill(actions, 2),
            5 | 6 => format!(
                "if {} {{\n{}\n}} else {{\n{}\n}}",
                self.bool(2),
                self.block(depth - 1, actions),
                self.block(depth - 1, actions)
            ),
            7 => looped(self, format!("for {name} in 0..self.id % 4"), name, "(1, 0, 2)".into()),
            8 if self.loops == 0 => {
                let search = self.pick(&[
                    "near(dot, 0.9)",
                    "near(dot, self.id % 3 * 0.45)",
                    "near(dot, 1 + self.id % 2 / 4, limit: 3)",
                ]);
                looped(
                    self,
                    format!("for {name} in {search}"),
                    format!("{name}.a"),
                    format!("{name}.position"),
                )
            }
            _ => looped(self, format!("for {name} in table"), name, "boss.position".into()),
        }
    }
}

fn generate(seed: u64) -> String {
    let (numbers, variables) = (vec!["x".into()], vec!["x".into()]);
    let vectors = ["self.position", "self.velocity", "self.heading", "(0, 1, 0)"].map(String::from).into();
    let mut writer = Writer { seed, names: 0, numbers, vectors, variables, loops: 0 };
    let acts = [
        "self.a = tame(N)",
        "accelerate(normalize(V))",
        "self.velocity.y = tame(N)",
        "self.mood = if B { \"calm\" } else { \"wild\" }",
        "self.notes = [tame(N) for k in 0..self.id % 3]",
        "if random() < 0.01 { die() }",
        "if random() < 0.003 { spawn(dot, a: tame(N), position: self.position) }",
        "seek(normalize(V))",
        "flock(dot, radius: 0.7)",
        "wander()",
    ];
    let draws = [
        "translate(normalize(V))",
        "rotate_y(tame(N))",
        "color(rgb(tame(N), 0.5, x))",
        "material(glow: floor(abs(x)))",
        "sprite(0.1 + abs(x))",
        "cube(tame(N))",
        "push; scale(2); sphere(segments: 4 + self.id % 2); pop",
        "node part(position: normalize(V)) { translate(x, 0, 0); cone() }",
    ];
    let mut code = |actions: &[&str]| [0, 1, 2].map(|_| writer.block(3, actions)).join("\n");
    let (rules, look) = (code(&acts), code(&draws));
    // The larger are stepped in the order of their spatial index.
    let count = [130, 300, 1100][seed as usize % 3];
    format!(
        "scene(substeps: {})
        wave = sin(frame / 3); table = [1, wave, 2]
        define tame(x) = clamp(x, -9, 9)
        define first_over(x) {{ for k in 0..5 {{ if k > x {{ return k }} }}; x }}
        define halvings(x) = if abs(tame(x)) < 1 {{ 0 }} else {{ 1 + halvings(tame(x) / 2) }}
        actor boss(velocity: (1, 0, 0)) {{ state a = 1; rules {{ self.a = count(dot) / 100 }} }}
        actor dot(count: {count}, rate: 900, life: random(0.05, 1), position: (wave, 0, 0) + {} * random() * random_direction()) {{
          state a = random(); state mood = \"calm\"; state notes = [self.a]
          rules {{ x = spring(self.a)\n{rules}\n}}
          x = since(self.mood)\n{look}
        }}",
        1 + seed % 2,
        count / 40,
    )
}

/// Each is compared with the bytecode on one thread: its name, its room for checkpoints, and whether it starts no thread.
const BACK_ENDS: [(&str, Execution, usize, bool); 3] = [
    ("columns", Execution::Threads(1), usize::MAX, false),
    ("columns on threads", Execution::Threads(3), 0, false),
    ("serial mode", Execution::Threads(2), 0, true),
];

const EVERYTHING: &str =
    "[(a: d.a, id: d.id, at: d.position, by: d.velocity, mood: d.mood, notes: d.notes) for d in dot]";

fn world(text: &str, execution: Execution, checkpoint_bytes: usize) -> World {
    let file = SourceFile { name: "generated".into(), path: None, text: text.into() };
    let script =
        Script::compile(file, &Options { checkpoint_bytes, ..Options::default() }, &[EVERYTHING.into()]);
    let script = script.unwrap_or_else(|error| panic!("{error}\n{text}"));
    script.parts().run.execution.set(execution).unwrap();
    World::new(&script)
}

/// The state and the scene, with every number in full; or the error.
fn observe(world: &mut World, frame: f64) -> Result<Vec<String>, String> {
    let script = world.script().clone();
    let mut seen =
        vec![world.value(0, frame).map_err(|fault| script.error(fault).to_string())?.show(Notation::Json)];
    world.machine.begin(frame);
    world.machine.draw().map_err(|fault| script.error(fault).to_string())?;
    let (scene, nodes) = (&world.machine.drawing.canvas.scene, &world.machine.drawing.canvas.nodes);
    let paint =
        |paint: Paint| (paint.color, paint.order, scene.materials[paint.material as usize].finish.glow);
    let triangles = |mesh: u32| scene.meshes[mesh as usize].triangles.len();
    let (instances, sprites) = (scene.world.instances.iter(), scene.world.sprites.iter());
    seen.extend(instances.map(|it| format!("{:?}", (it.transform, triangles(it.mesh), paint(it.paint)))));
    seen.extend(sprites.map(|it| format!("{:?}", (it.position, it.size, paint(it.paint)))));
    seen.extend(nodes.iter().map(|node| format!("{node:?}")));
    Ok(seen)
}

#[test]
fn columns_threads_and_seeking_change_no_bit() {
    let (mut ran, seeds) = (0, 36);
    for seed in 0..seeds {
        let text = generate(seed);
        let mut plain = world(&text, Execution::Plain, usize::MAX);
        let expected = [1.0, 2.5, 4.0].map(|frame| (frame, observe(&mut plain, frame)));
        ran += u64::from(expected[2].1.is_ok());
        for (name, execution, checkpoint_bytes, is_serial) in BACK_ENDS {
            let compare = || {
                let mut fast = world(&text, execution, checkpoint_bytes);
                for (frame, expected) in expected.iter().rev() {
                    assert!(
                        observe(&mut fast, *frame) == *expected,
                        "seed {seed}, {name}, frame {frame}\n{text}"
                    );
                }
                let has_failed = expected.iter().any(|(_, it)| it.is_err());
                assert!(
                    has_failed || fast.script().parts().run.is_all_in_columns(),
                    "seed {seed} fell back to bytecode\n{text}"
                );
            };
            if is_serial { threads::serially(compare) } else { compare() }
        }
    }
    assert!(ran > seeds * 3 / 4, "only {ran} scripts ran without an error");
}

#[test]
fn loops_over_neighbours_change_no_bit() {
    for radius in ["1.5", "self.id % 4 * 0.6", "0"] {
        let text = format!(
            "actor post(count: 40, position: 4 * random_direction())
            actor dot(count: 1100, position: 9 * random() * random_direction()) {{
              state a = random(); state mood = \"calm\"; state notes = [0]
              rules {{
                if self.id % 5 > 0 {{
                  others = near(dot, {radius})
                  for one in others {{
                    if one.a > 0.9 {{ break }}
                    for two in others {{ if one != two {{ self.a += 1e-3 * (one.velocity.y - two.position.x) }} }}
                    if one.mood == \"calm\" {{ accelerate(one.position / count(others)) }}
                  }}
                  kept = near(dot, {radius})
                  if count(kept) > 0 {{ self.notes = [kept[0].a] + [one.id for one in kept] }}
                }}
                for one in near(post, 3) {{ accelerate(one.position - self.position); self.mood = \"wild\" }}
              }}
              for one in near(dot, 0.3) {{ sprite(one.a + 1) }}
            }}"
        );
        let expected = observe(&mut world(&text, Execution::Plain, 0), 3.0).unwrap();
        let mut fast = world(&text, Execution::Threads(2), 0);
        assert!(observe(&mut fast, 3.0).unwrap() == expected, "radius {radius}");
        assert!(fast.script().parts().run.is_all_in_columns());
    }
}

#[test]
fn rays_and_moving_emitters_change_no_bit() {
    let text = "node wall(position: (0, time, 0)) { sphere(4) }
        actor gun { rules { self.position.x = (self.position.x + 0.7) % 2 } }
        actor dot(count: 300, rate: 9000, position: gun.position + 3 * random() * random_direction()) {
          state a = time; state mood = \"\"; state notes = [0]
          rules { sight = raycast(self.position, random_direction(), [wall, dot]); self.a += sight.distance + sight.id }
          sphere(0.1); cube(0.15)
        }";
    let mut played = world(text, Execution::Plain, usize::MAX);
    let expected: Vec<_> = (0..=8).map(|half| observe(&mut played, f64::from(half) / 2.0).unwrap()).collect();
    let mut fast = world(text, Execution::Threads(3), 0);
    for half in [8, 3, 6] {
        assert!(observe(&mut fast, half as f64 / 2.0).unwrap() == expected[half], "frame {half} / 2");
    }
    assert!(fast.script().parts().run.is_all_in_columns());
}

#[test]
fn physics_in_serial_mode_changes_no_bit() {
    let text = "body ground(fixed: true) { plane(40) }
        body dot(count: 120, position: (self.id % 11, 0.6 + self.id / 100, floor(self.id / 11))) {
          state a = 0; state mood = \"\"; state notes = [0]
          cube(0.9)
        }";
    let seen = || observe(&mut world(text, Execution::Fastest, 0), 20.0).unwrap();
    assert!(threads::serially(seen) == seen());
}

#[test]
fn numbers_whose_sum_overflows_are_no_error() {
    let text = "actor dot(count: 300) {
      state a = 1.5e308; state mood = \"\"; state notes = [0]
      rules { self.a = 0; self.a = 1.7e308 - self.id * 1e305; if self.id % 3 == 0 { self.a /= 2 } }
      sprite(self.a / 1e308)
    }";
    let expected = observe(&mut world(text, Execution::Plain, 0), 3.0).unwrap();
    assert!(observe(&mut world(text, Execution::Threads(2), 0), 3.0).unwrap() == expected);
}

#[test]
fn every_way_blames_the_same_individual() {
    let text = "actor dot(count: 3000, position: (self.id % 50, self.id % 7, 0)) {
        state a = 0; state mood = \"\"; state notes = [0]
        rules { self.a = count(near(dot, 1)) + 1 / (if frame == 2 and self.id % 700 == 699 { 0 } else { 1 }) }
    }";
    for execution in [Execution::Plain, Execution::Threads(1), Execution::Threads(4)] {
        let error = observe(&mut world(text, execution, 0), 5.0).unwrap_err();
        assert!(
            error.contains("`a` is not finite: it is inf (frame 2, in the `dot` with id 699)"),
            "{error}"
        );
    }
}

#[test]
fn leaping_changes_no_bit_and_finds_the_same_errors() {
    for poison in [
        "0",
        "if self.age > 0.21 { 1 / 0 } else { 0 }",
        "if frame == 21 and self.id == 9 { 1 / 0 } else { 0 }",
    ] {
        let text = format!(
            "scene(substeps: 2)
            gust = sin(frame)
            actor other(rate: 100) {{ rules {{ accelerate(gravity) }} }}
            actor dot(count: 30_000, life: if self.id == 9 and {0} {{ 9 }} else {{ random(0.1, 0.2) }}) {{
              state a = 0; state mood = \"\"; state notes = [0]
              rules {{ self.a += random() * gust + {poison}; accelerate((self.a, time, 0)) }}
            }}",
            poison.contains("21 and"),
        );
        let numbers = |world: &mut World, frame: f64| {
            world
                .value(0, frame)
                .map(|it| it.value.refs[0].list().items.nums.clone())
                .map_err(Diagnostic::from)
        };
        let mut played = world(&text, Execution::Fastest, usize::MAX);
        let seen: Vec<_> = (0..=50).map(|step| numbers(&mut played, f64::from(step) / 2.0)).collect();
        assert_eq!(seen[50].is_err(), poison.contains("21 and"));
        for frame in [9, 25] {
            assert!(numbers(&mut world(&text, Execution::Fastest, 0), frame as f64) == seen[2 * frame]);
        }
    }
}
