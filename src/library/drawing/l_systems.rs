//! `rewrite` and `turtle`.

use std::sync::{Arc, LazyLock, OnceLock};

use glam::{DAffine3, DVec3};

use super::meshes::builder;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::pass::Pass;
use crate::base::source::Span;
use crate::compiler::check::Checker;
use crate::compiler::check::table::{Scale, Table};
use crate::compiler::check::tree::Expr;
use crate::exec::data::{Data, Named, Reader};
use crate::exec::native::{Accepts, Arg, Callback};
use crate::exec::{Fault, Machine, Native, Outcome};
use crate::geometry::shapes::{Turtle, Walk};
use crate::geometry::{Mesh, shapes};
use crate::ir::Effects;
use crate::ir::value::{Object, ObjectKind, Type, Typed, show_number};

static REWRITE: LazyLock<Native> = LazyLock::new(|| builder(&["axiom", "rules", "times"], rewrite));
static WALK: LazyLock<Native> =
    LazyLock::new(|| builder(&["string", "angle", "step", "width", "taper", "upto"], walk));
static DRAW: LazyLock<Native> = LazyLock::new(|| Native::new(draw).with(Effects::DRAWS));

/// Where a turtle went. It is worked out apart from drawing it, and so only once if it is constant.
struct Plant {
    walk: Walk,
    width: Option<f64>,
    tubes: OnceLock<Arc<Mesh>>,
}

impl Object for Plant {
    fn describe(&self) -> String {
        format!("plant of {} twigs", self.walk.twigs.len())
    }
}

impl Named for Plant {
    const KIND: ObjectKind = ObjectKind { name: "plant", blends: false };
}

/// A script function that takes nothing and draws.
struct Leaf(Callback<(), ()>);

impl Arg for Leaf {
    fn accepts() -> Accepts {
        Accepts::Function(Vec::new(), Type::Nothing)
    }

    fn read(reader: &mut Reader) -> Leaf {
        Leaf(Callback::of(f64::take(&mut reader.rest)))
    }
}

pub(crate) fn declare(table: &mut Table) {
    table.topic("L-systems");
    table
        .add(
            "rewrite(axiom, rules, times = 1)",
            "Replaces each letter of a string that has a rule, all at once, so many `times` over. `rules` is a record \
             from letters to strings.",
            "rewrite(\"A\", (A: \"AB\", B: \"A\"), 3) == \"ABAAB\"",
        )
        .generic::<(Arc<str>, Typed, f64)>(check_rules);
    table
        .add(
            "turtle(string, angle = 90deg, step = 1, width, taper = 0.7, upto = 1, leaf)",
            "Walks a string, starting up y. `F` and `G` draw a step and `f` skips one; `+ -` turn, `& ^` pitch, `/ \\` \
             roll and `|` turns back; `[ ]` enclose a branch; `!` multiplies the width by `taper`; `L` calls the \
             function `leaf`. It draws lit tubes, or thin lines with no `width`. `upto` grows it, from 0 to 1.",
            "turtle(rewrite(\"F\", (F: \"F[+F]F[-F]F\"), 3), angle: 25deg, step: 0.1)",
        ).on(Scale::Angle, &["angle"]).on(Scale::Share, &["upto"])
        .generic::<(Arc<str>, f64, f64, Option<f64>, f64, f64, Option<Leaf>)>(|checker, mut args, span| {
            let leaf = args.split_off(6).remove(0);
            let has_leaves = leaf.ty != Type::Nothing;
            let args = vec![Expr::native(&WALK, args, span), leaf];
            if !has_leaves {
                return checker.look(&DRAW, Pass::Measure, args, span);
            }
            // Leaves may open nodes and draw random numbers, so no pass can skip them.
            let call = Expr::native(&DRAW, args, span);
            Expr { effects: call.effects - Effects::MOVES_PEN, ..call }
        });
}

fn check_rules(checker: &mut Checker, args: Vec<Expr>, span: Span) -> Expr {
    let rules = &args[1];
    let problem = match &rules.ty {
        Type::Record(_) => rules.ty.parts().into_iter().find_map(|(name, ty, _)| match ty {
            _ if name.chars().count() != 1 => Some(format!("`{name}` is more than one letter")),
            Type::Text => None,
            _ => Some(format!("`{name}` is {}", ty.described())),
        }),
        other => Some(format!("this is {}", other.described())),
    };
    let Some(problem) = problem else { return Expr::native(&REWRITE, args, span) };
    let error = Diagnostic::error("`rules` must be a record from single letters to strings")
        .label(rules.span, problem);
    checker.fail(error.hint("write `(X: \"F[+X][-X]\", F: \"FF\")`"))
}

fn rewrite(machine: &mut Machine, axiom: Arc<str>, rules: Typed, times: f64) -> Outcome<Arc<str>> {
    if times < 0.0 || times.fract() != 0.0 {
        return Err(Fault::new(format!(
            "`times` must be a whole number from 0 up, and this is {}",
            show_number(times)
        ))
        .arg("times")
        .hint("to grow a plant smoothly, animate the turtle's `upto`"));
    }
    let letters = rules.ty.parts().into_iter().flat_map(|(name, ..)| name.chars());
    let rules: Vec<(char, &str)> = letters.zip(rules.value.refs.iter().map(|rule| rule.text())).collect();
    let string =
        shapes::rewrite(&axiom, &rules, times as u32).map_err(|message| Fault::new(message).arg("times"))?;
    machine.spend(string.len() + times.min(1e6) as usize)?;
    Ok(string.into())
}

fn walk(
    machine: &mut Machine,
    string: Arc<str>,
    angle: f64,
    step: f64,
    width: Option<f64>,
    taper: f64,
    upto: f64,
) -> Outcome<Arc<Plant>> {
    if !(0.0..=1.0).contains(&taper) {
        return Err(Fault::new("`taper` must be from 0 to 1").arg("taper"));
    }
    let walk = Turtle { angle, step, taper, upto }
        .walk(&string)
        .map_err(|message| Fault::new(message).arg("string"))?;
    machine.spend(string.len() + 100 * walk.twigs.len())?;
    Ok(Arc::new(Plant { walk, width, tubes: OnceLock::new() }))
}

fn draw(machine: &mut Machine, plant: Arc<Plant>, leaf: Option<Leaf>) -> Outcome<()> {
    let canvas = &mut machine.canvas;
    if canvas.size() >= limits::SHAPES.get() {
        return Err(Fault::too_many_shapes());
    }
    canvas.place();
    match plant.width {
        _ if canvas.pass == Pass::Place || !canvas.pen.is_visible => {}
        Some(width) => {
            let tubes = plant.tubes.get_or_init(|| Arc::new(plant.walk.tubes(width.max(0.0))));
            canvas.mesh(tubes.clone(), DAffine3::IDENTITY);
        }
        None => plant.walk.lines().for_each(|line| canvas.stroke(line, None, Vec::new())),
    }
    let Some(Leaf(leaf)) = leaf else { return Ok(()) };
    for place in &plant.walk.leaves {
        machine.canvas.push();
        machine.canvas.transform(*place);
        // One that has not opened is called all the same, so that each keeps its random numbers.
        machine.canvas.pen.is_visible &= place.matrix3.y_axis != DVec3::ZERO;
        leaf.call(machine, ())?;
        machine.canvas.pop();
    }
    Ok(())
}
