//! Numbers and vectors.

use std::f64::consts::{PI, TAU};

use super::mix::{blend, mix};
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Maths");
    library
        .add("pi", "Half a turn, in radians.", "pi ~= 180deg")
        .value::<f64>(move |_, span| Expr::number(PI, span));
    library
        .add("tau", "A full turn, in radians.", "tau == 2 * pi")
        .value::<f64>(move |_, span| Expr::number(TAU, span));
    for (signature, op, doc, example) in [
        ("sin(angle)", UnaryOp::Sin, "The sine of an angle in radians.", "sin(30deg) ~= 0.5"),
        ("cos(angle)", UnaryOp::Cos, "The cosine of an angle in radians.", "cos(60deg) ~= 0.5"),
        ("tan(angle)", UnaryOp::Tan, "The tangent of an angle in radians.", "tan(45deg) ~= 1"),
        ("asin(x)", UnaryOp::Asin, "The angle whose sine is `x`.", "asin(0.5) ~= 30deg"),
        ("acos(x)", UnaryOp::Acos, "The angle whose cosine is `x`.", "acos(0.5) ~= 60deg"),
        ("atan(x)", UnaryOp::Atan, "The angle whose tangent is `x`.", "atan(1) ~= 45deg"),
        ("sqrt(x)", UnaryOp::Sqrt, "The square root.", "sqrt(9) == 3"),
        ("exp(x)", UnaryOp::Exp, "e to the power `x`.", "exp(1) ~= 2.7182818"),
        ("log(x)", UnaryOp::Log, "The natural logarithm.", "log(exp(2)) ~= 2"),
    ] {
        let phase: &[&str] = if signature.contains("angle") { &["angle"] } else { &[] };
        library.add(signature, doc, example).on(Scale::Phase, phase).unary::<f64>(op);
    }
    library
        .add(
            "atan2(y, x)",
            "The angle from the x axis to the point (x, y), in -pi..pi.",
            "atan2(1, -1) ~= 135deg",
        )
        .alike(&["y", "x"])
        .binary::<f64>(BinaryOp::Atan2);
    library
        .add("degrees(angle)", "Radians as degrees.", "degrees(pi / 2) == 90")
        .on(Scale::Angle, &["angle"])
        .script::<(f64,), f64>("angle / pi * 180");
    rounding(library);
    ranges(library);
    vectors(library);
}

fn rounding(library: &mut Library) {
    const EACH: &str = "The same for each part of a vector.";
    for (of_number, of_vector, op, doc, example, vector_example) in [
        ("abs(x)", "abs(v)", UnaryOp::Abs, "`x` without its sign.", "abs(-2) == 2", "abs((-1, 2)) == (1, 2)"),
        ("sign(x)", "sign(v)", UnaryOp::Sign, "-1, 0 or 1.", "sign(-2) == -1", "sign((-3, 2)) == (-1, 1, 0)"),
        (
            "floor(x)",
            "floor(v)",
            UnaryOp::Floor,
            "Rounds down.",
            "floor(-1.5) == -2",
            "floor((1.5, 2)) == (1, 2)",
        ),
        ("ceil(x)", "ceil(v)", UnaryOp::Ceil, "Rounds up.", "ceil(1.2) == 2", "ceil((1.5, 2)) == (2, 2)"),
        (
            "round(x)",
            "round(v)",
            UnaryOp::Round,
            "The nearest whole number; halves go away from zero.",
            "round(2.5) == 3",
            "round((1.4, 1.6)) == (1, 2)",
        ),
    ] {
        let entry = library.add(of_number, doc, example);
        if op == UnaryOp::Sign { entry } else { entry.like(&["x"]) }.unary::<f64>(op);
        library.add(of_vector, EACH, vector_example).unary::<DVec3>(op);
    }
    library
        .add("fract(x)", "`x - floor(x)`, which is always less than 1.", "fract(-0.25) == 0.75")
        .script::<(f64,), f64>("min(x - floor(x), 1 - 2^-53)");
    library
        .add("fract(v)", EACH, "fract((1.5, 2)) == (0.5, 0)")
        .script::<(DVec3,), DVec3>("(fract(v.x), fract(v.y), fract(v.z))");
}

fn ranges(library: &mut Library) {
    let blend = library.helper(Native::new(blend).rule(rules::mix));
    library
        .add("min(a, b)", "The smaller number.", "min(3, 2) == 2")
        .like(&["a", "b"])
        .binary::<f64>(BinaryOp::Min);
    library
        .add("min(a, b, c)", "The smallest of three.", "min(3, 2, 5) == 2")
        .like(&["a", "b", "c"])
        .script::<(f64, f64, f64), f64>("min(min(a, b), c)");
    library
        .add("min(a, b)", "The smaller of each part.", "min((1, 5), (2, 4)) == (1, 4)")
        .binary::<DVec3>(BinaryOp::Min);
    library
        .add("max(a, b)", "The larger number.", "max(3, 2) == 3")
        .like(&["a", "b"])
        .binary::<f64>(BinaryOp::Max);
    library
        .add("max(a, b, c)", "The largest of three.", "max(3, 2, 5) == 5")
        .like(&["a", "b", "c"])
        .script::<(f64, f64, f64), f64>("max(max(a, b), c)");
    library
        .add("max(a, b)", "The larger of each part.", "max((1, 5), (2, 4)) == (2, 5)")
        .binary::<DVec3>(BinaryOp::Max);
    library
        .add("clamp(x, lo = 0, hi = 1)", "`x`, kept between `lo` and `hi`.", "clamp(7, 0, 5) == 5")
        .like(&["x", "lo", "hi"])
        .script::<(f64, f64, f64), f64>("min(max(x, lo), hi)");
    library
        .add("clamp(v, lo, hi)", "A point, kept inside a box.", "clamp((7, -1), (0, 0), (5, 5)) == (5, 0)")
        .script::<(DVec3, DVec3, DVec3), DVec3>("min(max(v, lo), hi)");
    library
        .add(
            "mix(a, b, t)",
            "`a` at 0, `b` at 1, and a blend between and beyond: of numbers, vectors, colours (in Oklab), rotations, \
             shapes, and lists and records of them.",
            "mix(10, 20, 0.25) == 12.5",
        )
        .generic::<(Typed, Typed, f64)>(move |context, args, span| mix(context, args, span, blend));
    library
        .add(
            "smoothstep(lo, hi, x)",
            "Rises from 0 to 1 as `x` goes from `lo` to `hi`, flat at both ends.",
            "smoothstep(2, 4, 2.5) == 0.15625",
        )
        .alike(&["lo", "hi", "x"])
        .script::<(f64, f64, f64), f64>(
            "t = if lo == hi { if x < lo { 0 } else { 1 } } else { clamp((x - lo) / (hi - lo)) }
             t * t * (3 - 2 * t)",
        );
    library
        .add(
            "remap(x, from_lo, from_hi, to_lo, to_hi)",
            "Where `x` lands when one span is stretched onto another. It is not clamped.",
            "remap(5, 0, 10, 100, 200) == 150",
        )
        .alike(&["x", "from_lo", "from_hi"])
        .like(&["to_lo", "to_hi"])
        .script::<(f64, f64, f64, f64, f64), f64>("mix(to_lo, to_hi, (x - from_lo) / (from_hi - from_lo))");
    library
        .add("remap(x, from, to)", "The same with two ranges.", "remap(5, 0..10, 100..200) == 150")
        .alike(&["x", "from"])
        .like(&["to"])
        .script::<(f64, std::ops::Range<f64>, std::ops::Range<f64>), f64>(
            "remap(x, from.start, from.end, to.start, to.end)",
        );
}

fn vectors(library: &mut Library) {
    library
        .add("dot(a, b)", "The dot product.", "dot((1, 2, 3), (4, 5, 6)) == 32")
        .script::<(DVec3, DVec3), f64>("a.x * b.x + a.y * b.y + a.z * b.z");
    library.add("cross(a, b)", "The cross product.", "cross((1, 0, 0), (0, 1, 0)) == (0, 0, 1)").script::<(
        DVec3,
        DVec3,
    ), DVec3>(
        "(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)",
    );
    library
        .add("length(v)", "The length of a vector.", "length((3, 4)) == 5")
        .script::<(DVec3,), f64>("sqrt(dot(v, v))");
    library
        .add("distance(a, b)", "The distance between two points.", "distance((1, 1), (4, 5)) == 5")
        .script::<(DVec3, DVec3), f64>("length(a - b)");
    library
        .add(
            "normalize(v)",
            "The vector of length 1 along `v`. Zero stays zero.",
            "normalize((0, 5, 0)) == (0, 1, 0)",
        )
        .script::<(DVec3,), DVec3>("size = length(v); v / if size == 0 { 1 } else { size }");
}
