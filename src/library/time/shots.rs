//! The `shot` statement.

use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Statements");
    let up_to = library.helper(Native::new(Extent::up_to));
    library
        .add(
            "shot(start, end) { }",
            "Draws its block only from `start` up to `end`, in seconds, on a clock that starts at 0.",
            "shot(0s, 2s) { cube(time) }\nshot(2s, 4s) { sphere(time) }",
        )
        .statement(move |context, declare, span| shot(context, declare, span, up_to));
}

fn shot(
    context: &mut CheckContext,
    declare: &ast::Declare,
    span: Span,
    up_to: Helper,
) -> Result<Expr, Diagnostic> {
    let (body, head) = (shape(declare, false, "shot(2s, 5s) { ... }")?, declare.kind.span);
    let slots = bind("shot", &[("start", true), ("end", true)], &declare.args, head)?;
    let (mut ends, mut written) = (Vec::new(), Vec::new());
    for (slot, name) in slots.into_iter().flatten().zip(["start", "end"]) {
        let seconds = context.typed_argument(&declare.args[slot].value, Type::SECONDS, name);
        written.extend(seconds.written_number().map(|it| (it, seconds.span)));
        ends.push(Expr::unary(UnaryOp::Snap, context.as_frames(seconds)));
    }
    if let [(start, _), (end, place)] = written[..]
        && end < start
    {
        let warning = Diagnostic::warning("this shot ends before it starts, so it never shows").at(place);
        context.report(
            warning.hint(format!("give the end, and not the length: `{}s`", show_number(start + end))),
        );
    }
    let open = context.core(Core::Push, Vec::new(), head);
    let frame = context.frame(head);
    let inside = context
        .under(&frame, |context| context.enclosed(open, body, context.core(Core::Pop, Vec::new(), head)));
    Ok(context.with_locals(ends, span, |context, ends| {
        let has_begun = Expr::binary(BinaryOp::LessEqual, ends[0].clone(), frame.clone());
        let goes_on = Expr::binary(BinaryOp::Less, frame.clone(), ends[1].clone());
        let clock = frame - ends[0].clone();
        let mut shot = context.at_frame(inside, clock, "shot", span);
        if let Kind::At { is_shot, .. } = &mut shot.kind {
            *is_shot = true;
        }
        let body = Box::new(Expr::when(has_begun, Expr::when(goes_on, shot)));
        let extent = Box::new(Expr::native(up_to, vec![ends[1].clone()], head));
        Expr::statement(Kind::Timed { body, extent, is_shot: true }, span)
    }))
}
