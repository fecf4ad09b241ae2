//! What a body's rules can do to it.

use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "impulse(j)",
            "Changes the velocity at once, by `j` over the mass.",
            "body puck(mass: 2) { rules { if frame == 0 { impulse((4, 0, 0)) } }; cube() }\n\
             at(puck.velocity.x, frame: 5) ~= 2",
        )
        .script::<(DVec3,), ()>("self.velocity += j / self.mass");
    library
        .add(
            "impulse(j, at)",
            "Strikes a body at a point of the world, which also sets it spinning.",
            "body bat(mass: 1) { rules { if frame == 0 { impulse((0, 0, 1), at: (1, 0, 0)) } }; cube((2, 0.1, 0.1)) }\n\
             at(bat.spin.y, frame: 1) < 0",
        )
        .generic::<(DVec3, DVec3)>(|context, args, span| turning(context, "impulse_at", args, span));
    library
        .add(
            "force(f, at)",
            "Pushes a body at a point of the world, which also turns it.",
            "body raft(mass: 1) { rules { force((0, 1, 0), at: self.position + (1, 0, 0)) }; cube((2, 0.1, 2)) }\n\
             at(raft.spin.z, frame: 5) > 0",
        )
        .generic::<(DVec3, DVec3)>(|context, args, span| turning(context, "force_at", args, span));
    library
        .add(
            "torque(t)",
            "Turns a body about the axis `t`, which is in the world, as hard as `t` is long.",
            "body top(mass: 6) { rules { torque((0, 1, 0)) }; cube() }\nat(top.spin.y, time: 0.5s) ~= 0.5 within 0.001",
        )
        .generic::<(DVec3,)>(|context, args, span| turning(context, "add_torque", args, span));
    library.private("add_torque(t)").script::<(DVec3,), ()>("self.torque += t");
    library
        .private("force_at(f, at)")
        .script::<(DVec3, DVec3), ()>("force(f); self.torque += cross(at - self.center_of_mass, f)");
    library
        .private("impulse_at(j, at)")
        .script::<(DVec3, DVec3), ()>("impulse(j); self.torque += cross(at - self.center_of_mass, j) / dt");
}

/// Calls the prelude's helper of this name, if `self` is a body.
fn turning(context: &mut CheckContext, helper: &str, args: Vec<Expr>, span: Span) -> Expr {
    let call = match context.actor() {
        Some(actor) if context.form_of(actor).and_then(|form| form.field("torque")).is_none() => {
            let error = Diagnostic::error(format!("`{}` cannot be turned", context.name_of(actor)));
            context.fail(error.at(span).hint("only a `body` takes a torque, or a push at a point"))
        }
        Some(_) => context.apply_named(helper, args, span),
        None => Expr::block(args, span),
    };
    call.typed(Type::Nothing).with(Effects::SELF | Effects::ACTS)
}
