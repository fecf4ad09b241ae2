//! The keyboard and the mouse.

use crate::exec::state::input::{Key, key_hint};
use crate::library::prelude::*;

const READS: Effects = Effects::INPUT.union(Effects::TIME).union(Effects::LIVE);

pub(super) fn declare(library: &mut Library) {
    let mouse = |context: &mut CallContext| DVec2::from(context.input().mouse).extend(0.0);
    let [pressed, mouse] =
        [Native::new(pressed), Native::new(mouse)].map(|native| library.helper(native.with(READS)));
    library.heading("Input");
    library
        .add(
            "pressed(key)",
            "Whether a key is held on this frame: a letter, a digit, \"left\", \"right\", \"up\", \"down\", \"space\", \
             \"enter\", \"shift\", \"ctrl\", \"mouse_left\", \"mouse_middle\" or \"mouse_right\". With no window and no \
             recording, none is.",
            "pressed(\"left\") == false",
        )
        .generic::<(Arc<str>,)>(move |context, args, span| match &args[0].kind {
Kind::Literal(name) if Key::named(name.refs[0].text()).is_none() => context.fail(unknown_key(name.refs[0].text()).at(args[0].span)),
_ => Expr::native(pressed, args, span), });
    library
        .add(
            "mouse",
            "Where the mouse is, as a vector in the space of `overlay`: y runs from -1 to 1 up the picture.",
            "overlay { translate(mouse); cube(0.05) }",
        )
        .value::<DVec3>(move |_, span| Expr::native(mouse, Vec::new(), span));
}

fn pressed(context: &mut CallContext, name: Arc<str>) -> Outcome<bool> {
    Key::named(&name)
        .map(|key| context.input().is_pressed(key))
        .ok_or_else(|| Fault::from(unknown_key(&name)).arg_at(0))
}

fn unknown_key(name: &str) -> Diagnostic {
    Diagnostic::error(format!("there is no key \"{name}\"")).hint(key_hint(name))
}
