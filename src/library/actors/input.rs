//! The keyboard and the mouse.

use std::sync::{Arc, LazyLock};

use glam::DVec3;

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::compiler::check::Checker;
use crate::compiler::check::table::Table;
use crate::compiler::check::tree::{Expr, Kind};
use crate::exec::state::input::{Key, key_hint};
use crate::exec::{Fault, Machine, Native};
use crate::ir::Effects;

const READS: Effects = Effects::INPUT.union(Effects::TIME).union(Effects::LIVE);

static PRESSED: LazyLock<Native> = LazyLock::new(|| {
    let pressed = |machine: &mut Machine, name: Arc<str>| match Key::named(&name) {
        Some(key) => Ok(machine.input().is_pressed(key)),
        None => Err(Fault::from(unknown_key(&name)).arg_at(0)),
    };
    Native::new(pressed).with(READS)
});

static MOUSE: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|machine: &mut Machine| DVec3::new(machine.input().mouse[0], machine.input().mouse[1], 0.0))
        .with(READS)
});

pub(crate) fn declare(table: &mut Table) {
    table.topic("Input");
    table
        .add(
            "pressed(key)",
            "Whether a key is held on this frame: a letter, a digit, \"left\", \"right\", \"up\", \"down\", \"space\", \
             \"enter\", \"shift\", \"ctrl\", \"mouse_left\", \"mouse_middle\" or \"mouse_right\". With no window and no \
             recording, none is.",
            "pressed(\"left\") == false",
        )
        .generic::<(Arc<str>,)>(pressed);
    table
        .add(
            "mouse",
            "Where the mouse is, as a vector in the space of `overlay`: y runs from -1 to 1 up the picture.",
            "overlay { translate(mouse); cube(0.05) }",
        )
        .value::<DVec3>(|_, span| Expr::native(&MOUSE, Vec::new(), span));
}

fn pressed(checker: &mut Checker, args: Vec<Expr>, span: Span) -> Expr {
    match &args[0].kind {
        Kind::Literal(name) if Key::named(name.refs[0].text()).is_none() => {
            checker.fail(unknown_key(name.refs[0].text()).at(args[0].span))
        }
        _ => Expr::native(&PRESSED, args, span),
    }
}

fn unknown_key(name: &str) -> Diagnostic {
    Diagnostic::error(format!("there is no key \"{name}\"")).hint(key_hint(name))
}
