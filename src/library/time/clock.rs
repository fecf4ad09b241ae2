//! The clock, and the scene's settings.

use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Time");
    library
        .add(
            "frame",
            "The number of the frame. The first is 0; between two frames it has a fraction.",
            "frame == 0",
        )
        .value::<Frames>(|context, span| context.frame(span));
    library
        .add("frameNumber", "Another spelling of `frame`.", "frameNumber == frame")
        .value::<Frames>(|context, span| context.frame(span));
    library
        .add("time", "`frame / fps`, in seconds.", "at(time, frame: 30) == 0.5s")
        .value::<Seconds>(|context, span| in_seconds(context.frame(span), context));
    library
        .add("fps", "Frames per second. `seconds * fps` is a number of frames.", "2s * fps == 120")
        .value::<f64>(|context, span| context.setting(Setting::Fps, span));
    library
        .add("duration", "The length of the film, in seconds.", "scene(frames: 120)\nduration == 2s")
        .value::<Seconds>(|context, span| context.setting(Setting::Duration, span));
    library
        .add("dt", "The seconds in one step of the simulation. In the first step of an actor that `rate` makes, what is left of it.", "dt ~= 1 / 60")
        .value::<Seconds>(|context, span| context.own_dt(span));
    library
        .add("gravity", "The scene's gravity, for `accelerate`.", "gravity == (0, -9.81, 0)")
        .value::<DVec3>(|context, span| context.setting(Setting::Gravity, span));
}

pub(crate) fn in_seconds(frames: Expr, context: &mut CheckContext) -> Expr {
    let fps = context.setting(Setting::Fps, frames.span);
    (frames / fps).typed(Type::SECONDS)
}

/// The seconds from one frame to the next.
pub(crate) fn frame_time(context: &mut CheckContext, span: Span) -> Expr {
    in_seconds(Expr::number(1.0, span), context)
}
