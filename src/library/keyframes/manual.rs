//! The manual of keyframe blocks, and of the calls that mean something only inside one.

use crate::compiler::check::keyframes;
use crate::compiler::check::table::Table;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Keyframes");
    table
        .add(
            "keyframes(curve = linear, repeat = hold, along = frame) { }",
            "A value that passes through keys, written `time: value via easing`. `curve` is linear, step, smooth, \
             spline or natural; `repeat` is hold, loop, bounce, accumulate or extend; `along` drives the keys from \
             another number.",
            "height = keyframes { 0: 4, 1s: 0 via ease_in }\nat(height, time: 0.5s) == 3",
        )
        .construct();
    table
        .add(
            "knot(value, slope, slope_in, slope_out)",
            "As a key's value, fixes the curve's slope there, per frame.",
            "x = keyframes(curve: spline) { 0: knot(0, slope: 0), 10: knot(1, slope: 0) }\nat(x, frame: 2.5) ~= 0.15625",
        )
        .raw(keyframes::misplaced);
    table
        .add(
            "cubic_bezier(x1, y1, x2, y2)",
            "After `via`, the CSS easing with these two control points.",
            "x = keyframes { 0: 0, 10: 1 via cubic_bezier(0.4, 0, 0.6, 1) }\nat(x, frame: 5) ~= 0.5",
        )
        .raw(keyframes::misplaced);
    table
        .add(
            "steps(n)",
            "After `via`, reaches the key in `n` jumps.",
            "x = keyframes { 0: 0, 10: 1 via steps(4) }\nat(x, frame: 6) == 0.5",
        )
        .raw(keyframes::misplaced);
}
