//! The clock, the scene's settings, and values at other times.

use glam::DVec3;

use crate::compiler::check::settings::Setting;
use crate::compiler::check::table::Table;
use crate::compiler::check::{Checker, other_times};
use crate::exec::data::{Frames, Seconds};
use crate::ir::value::Typed;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Time");
    table
        .add(
            "frame",
            "The number of the frame. The first is 0; between two frames it has a fraction.",
            "frame == 0",
        )
        .value::<Frames>(Checker::frame);
    table
        .add("frameNumber", "Another spelling of `frame`.", "frameNumber == frame")
        .value::<Frames>(Checker::frame);
    table
        .add("time", "`frame / fps`, in seconds.", "at(time, frame: 30) == 0.5s")
        .value::<Seconds>(Checker::time);
    table
        .add("fps", "Frames per second. `seconds * fps` is a number of frames.", "2s * fps == 120")
        .value::<f64>(|checker, span| checker.setting(Setting::Fps, span));
    table
        .add("duration", "The length of the film, in seconds.", "scene(frames: 120)\nduration == 2s")
        .value::<Seconds>(Checker::duration);
    table
        .add("dt", "The seconds in one step of the simulation.", "dt ~= 1 / 60")
        .value::<Seconds>(Checker::dt);
    table
        .add("gravity", "The scene's gravity, for `accelerate`.", "gravity == (0, -9.81, 0)")
        .value::<DVec3>(|checker, span| checker.setting(Setting::Gravity, span));
    table
        .add(
            "at(expression, frame, time)",
            "The expression at another `frame` or `time`, fractions included. It may be a call that draws.",
            "angle = frame * 2deg\nat(angle, time: 1s) ~= 120deg",
        )
        .generic::<(Typed, Option<Frames>, Option<Seconds>)>(other_times::at);
    table
        .add(
            "delay(expression, seconds)",
            "The expression as it was some seconds ago. It may be a call that draws.",
            "lead = 3 * time\ndelay(lead, 500ms) == -1.5",
        )
        .generic::<(Typed, Seconds)>(other_times::delay);
    table
        .add(
            "velocity(expression)",
            "How much a number, a vector or a record of them changes per second. For a rotation, its axis times \
             its radians per second.",
            "velocity((3 * time, 0, 0)) ~= (3, 0, 0)",
        )
        .generic::<(Typed,)>(other_times::velocity);
}
