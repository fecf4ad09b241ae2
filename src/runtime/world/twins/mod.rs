//! Checks, on generated scripts, that no fast path changes a bit: machine code and columns against the bytecode, many
//! threads against one, and seeking against playing.

mod algorithms;
mod crowds;

use super::World;
use crate::base::{Diagnostic, SourceFile, random, threads};
use crate::exec::{Compiling, Execution};
use crate::ir::Notation;
use crate::runtime::script::{Options, Script};
use crate::scene::Paint;

struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = random::combine(self.0, 1);
        (self.0 % count as u64) as usize
    }

    fn pick(&mut self, choices: &[impl AsRef<str>]) -> String {
        choices[self.below(choices.len())].as_ref().into()
    }
}

/// Each is compared with the bytecode on one thread: its name, how it runs crowds, when it compiles, its room for
/// checkpoints, and whether it starts no thread.
const BACK_ENDS: [(&str, Execution, Compiling, usize, bool); 4] = [
    ("machine code", Execution::Plain, Compiling::Every(0), usize::MAX, false),
    ("columns", Execution::Threads(1), Compiling::Never, usize::MAX, false),
    ("compiled columns on threads", Execution::Threads(3), Compiling::Every(0), 0, false),
    ("serial mode", Execution::Threads(2), Compiling::WhenHot, 0, true),
];

/// Whether this processor has machine code made for it.
const COMPILES: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

const EVERYTHING: &str =
    "[(a: d.a, id: d.id, at: d.position, by: d.velocity, mood: d.mood, notes: d.notes) for d in dot]";

fn script(text: &str, query: &str, options: &Options) -> Script {
    let file = SourceFile { name: "generated".into(), path: None, text: text.into() };
    Script::compile(file, options, &[query.into()]).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn world_of(text: &str, execution: Execution, compiling: Compiling, checkpoint_bytes: usize) -> World {
    let script = script(text, EVERYTHING, &Options { checkpoint_bytes, compiling, ..Options::default() });
    script.parts().run.execution.set(execution).unwrap();
    World::new(&script)
}

/// The plain way is never compiled, and the others are at once.
fn world(text: &str, execution: Execution, checkpoint_bytes: usize) -> World {
    let compiling = if execution == Execution::Plain { Compiling::Never } else { Compiling::Every(0) };
    world_of(text, execution, compiling, checkpoint_bytes)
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
    let (mut ran, seeds) = (0, random::asked_seeds().unwrap_or(0..30));
    for seed in seeds.clone() {
        let text = crowds::generate(seed);
        let mut one_by_one = world(&text, Execution::Plain, usize::MAX);
        let plain = [1.0, 2.5, 4.0].map(|frame| (frame, observe(&mut one_by_one, frame)));
        ran += u64::from(plain[2].1.is_ok());
        // Columns count a crowd's work by the chunk, so they reach its limit at another step. The script alone decides
        // which way a crowd is stepped, so on a frame past that limit each way need only agree with itself.
        let in_columns = plain.clone().map(|(frame, seen)| match seen {
            Err(error) if error.contains("crowd-work") => {
                let mut columns = world_of(&text, Execution::Threads(1), Compiling::Never, usize::MAX);
                (frame, observe(&mut columns, frame))
            }
            seen => (frame, seen),
        });
        for (name, execution, compiling, checkpoint_bytes, is_serial) in BACK_ENDS {
            let expected = if execution == Execution::Plain { &plain } else { &in_columns };
            let compare = || {
                let mut fast = world_of(&text, execution, compiling, checkpoint_bytes);
                for (frame, expected) in expected.iter().rev() {
                    let seen = observe(&mut fast, *frame);
                    let errors = [&seen, expected].map(|it| it.as_ref().err());
                    assert!(seen == *expected, "seed {seed}, {name}, frame {frame}: {errors:?}\n{text}");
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
    assert!(ran > (seeds.end - seeds.start) * 3 / 4, "only {ran} scripts ran without an error");
}

/// The bits of `result`, or the error; with the work counted, and what was printed.
fn work_out(script: &Script, frame: f64) -> (Result<Vec<u64>, String>, usize, Vec<String>) {
    let mut world = World::new(script);
    // Nothing in the language tells one NaN from another.
    let bits = |number: &f64| if number.is_nan() { 1 } else { number.to_bits() };
    let value = world.value(0, frame).map(|it| it.value.refs[0].list().items.nums.iter().map(bits).collect());
    (value.map_err(|fault| script.error(fault).to_string()), world.work_done(), world.take_printed())
}

/// Returns whether it ran without an error.
fn compare_with_machine_code(text: &str, periods: &[u32]) -> bool {
    let seen = |compiling| {
        let script = script(text, "result", &Options { compiling, ..Options::default() });
        let seen = [1.0, 2.0].map(|frame| work_out(&script, frame));
        assert_eq!(script.parts().run.compiled_functions() > 0, COMPILES && compiling != Compiling::Never);
        seen
    };
    let expected = seen(Compiling::Never);
    for period in periods {
        assert_eq!(seen(Compiling::Every(*period)), expected, "compiling every {period} steps\n{text}");
    }
    expected[0].0.is_ok()
}

#[test]
fn machine_code_changes_no_bit_no_error_and_no_work() {
    let (mut ran, seeds) = (0, random::asked_seeds().unwrap_or(0..120));
    for seed in seeds.clone() {
        ran += u64::from(compare_with_machine_code(
            &algorithms::generate(seed),
            &[[0, 0, 7, 90][seed as usize % 4]],
        ));
    }
    let count = seeds.end - seeds.start;
    assert!(ran > count / 2 && ran < count, "{ran} of {count} scripts ran without an error");
}

#[test]
fn machine_code_does_arithmetic_as_the_bytecode_does() {
    let text = format!(
        "awkward = [{}]
        define each(xs) {{
          all = []
          for a in xs {{
            all += [-a, abs(a), sign(a), floor(a), ceil(a), round(a), sqrt(a), sin(a), cos(a), exp(a), a / 4, a / 3, a / 2^-1074]
            all += [min(a, 0), max(a, 0), a % 3, a % -3, a % 0.5]
            for b in xs {{
              truths = [a < b, a <= b, a == b, a != b, not a < b, a > b or a == b]
              all += [a + b, a - b, a * b, a / b, a % b, a^b, min(a, b), max(a, b)] + [if it {{ 1 }} else {{ 0 }} for it in truths]
            }}
          }}
          all
        }}
        result = each(awkward) + [time]",
        algorithms::AWKWARD.join(", ")
    );
    assert!(compare_with_machine_code(&text, &[0]));
}

#[test]
fn machine_code_stops_where_the_bytecode_does() {
    let prelude = "define down(n) = if n == 0 { time } else { 1 + down(n - 1) }
        define count_down(xs, n) { if n == 0 { return xs }; xs[0] += 1; count_down(xs, n - 1) }
        define read(xs, at) { total = 0; for k in 0..3 { total += xs[if k == 2 { at } else { k }] }; total }\n";
    for (result, works) in [
        ("[down(5000)]", true),
        ("count_down([time], 5000)", true),
        ("[down(-1)]", false),
        ("[read([time, 2], -2)]", true),
        ("[read([time, 2], -3)]", false),
        ("[read([time, 2], 2)]", false),
        ("[read([time, 2], 0.5)]", false),
        ("[read([time, 2], 0 / 0)]", false),
        ("[read([time, 2], 1 / 0)]", false),
        ("[read([time, 2], 2^52)]", false),
        ("[read([time, 2], -3 * 2^52)]", false),
    ] {
        assert_eq!(
            compare_with_machine_code(&format!("{prelude}result = {result}"), &[0, 50]),
            works,
            "{result}"
        );
    }
}

#[test]
fn machine_code_lets_nothing_that_is_not_finite_into_a_state() {
    for (rules, is_sound) in [
        ("for k in 0..3 { self.notes[k] = 1 / (frame - 2) }", false),
        ("self.notes = spoiled(self.notes, 1 / (frame - 2))", false),
        ("self.notes = spoiled(spoiled(self.notes, 1 / (frame - 2)), 1)", true),
    ] {
        let text = format!(
            "define spoiled(xs, x) {{ for k in 0..3 {{ if x == x {{ xs[k] = x + 0 * k * sin(k) * cos(k) }} }}; xs }}
            actor dot(count: 3) {{ state a = 0; state mood = \"\"; state notes = [0, 1, 2]; rules {{ {rules} }} }}"
        );
        let [plain, compiled] = [Compiling::Never, Compiling::Every(0)]
            .map(|compiling| observe(&mut world_of(&text, Execution::Plain, compiling, 0), 4.0));
        assert_eq!((plain.is_ok(), &compiled), (is_sound, &plain), "{rules}");
    }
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
