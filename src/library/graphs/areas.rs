//! `area` and `riemann`.

use std::ops::Range;

use super::calling::{Caller, Function, Takes, drawing};
use super::colors::along;
use super::curves::Course;
use super::plotting::Plotting;
use crate::geometry::graphing::lines::thinned;
use crate::geometry::graphing::sampling::{Link, Sample};
use crate::library::prelude::*;
use crate::library::values::by_key::AnyFunction;

const MOST_RECTANGLES: f64 = 10_000.0;

/// Where a rectangle takes its height.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Center,
    Right,
}

words!(Side: "left" Left, "center" Center, "right" Right);

pub(super) fn declare(library: &mut Library) {
    let native = Native::new(area).params(&["f", "g", "over", "opacity", "polar"]);
    let between = drawing(library, native, Traits::WANTS_FINITE, Takes::Number, &[Type::NUMBER]);
    let under = between.clone();
    let native = Native::new(riemann).params(&["f", "over", "count", "at", "opacity"]);
    let riemann = drawing(library, native, Traits::WANTS_FINITE, Takes::Number, &[Type::NUMBER]);
    library
        .add(
            "area(f, over, opacity = 0.4, polar)",
            "Fills between the graph of a function and the x axis, over a range. With `polar`, it fills from the origin.",
            "scene(flat: true)\ngraph(x: 0..7, y: -1..1) { curve(sin); area(sin, 1..5) }",
        )
        .on(Scale::Share, &["opacity"])
        .generic::<(AnyFunction, Option<Range<f64>>, f64, Option<bool>)>(move |context, mut args, span| {
            args.insert(1, Expr::nothing(span));
            under(context, args, span)
        });
    library
        .add(
            "area(f, g, over, opacity = 0.4, polar)",
            "The same between the graphs of two functions.",
            "scene(flat: true)\ngraph(x: 0..7, y: -1..1) { area(sin, cos, pi / 4..5 * pi / 4) }",
        )
        .on(Scale::Share, &["opacity"])
        .generic::<(AnyFunction, AnyFunction, Option<Range<f64>>, f64, Option<bool>)>(between);
    library
        .add(
            "riemann(f, over, count = 10, at = left, opacity = 0.75)",
            "Rectangles from the x axis to a function, which meet it `at` their `left`, `center` or `right`. If `count` \
             is not whole the last is narrower, so it can be animated.",
            "scene(flat: true)\ngraph(x: 0..3, y: 0..9) { riemann(x => x^2, count: 6 + 4 * time); curve(x => x^2) }",
        )
        .on(Scale::Share, &["opacity"])
        .generic::<(AnyFunction, Option<Range<f64>>, f64, Word<Side>, f64)>(riemann);
}

fn area(
    context: &mut CallContext,
    f: Function,
    g: Option<Function>,
    over: Option<Range<f64>>,
    opacity: f64,
    polar: Option<bool>,
) -> Outcome<()> {
    let mut plotting = Plotting::of(context);
    let Some(course) = Course::new(&mut plotting, "area", &f, over, polar)? else { return Ok(()) };
    let top = course.samples(context, &mut plotting, &f)?;
    let foot = |t: f64| plotting.foot(course.point(course.argument(&plotting, t), DVec3::ZERO));
    let axis = course.low_and_high().map(|t| Sample { t, at: foot(t), link: Link::Joined });
    let bottom = g.map_or(Ok(axis.into()), |g| course.samples(context, &mut plotting, &g))?;

    // An area is whole across a jump, and has a gap where either side has one.
    let [mut tops, mut bottoms] =
        [&top, &bottom].map(|it| it.chunk_by(|_, next| next.link != Link::Gap).peekable());
    let mut outlines = Vec::new();
    while let (Some(&top), Some(&bottom)) = (tops.peek(), bottoms.peek()) {
        let [top_end, bottom_end] = [top, bottom].map(|stretch| stretch[stretch.len() - 1].t);
        let (from, to) = (top[0].t.max(bottom[0].t), top_end.min(bottom_end));
        if from < to {
            let mut outline = between(top, from, to);
            outline.extend(between(bottom, from, to).into_iter().rev());
            outlines.push(thinned(&plotting.window.polygon(outline), plotting.window.tolerance() / 2.0));
        }
        if top_end <= bottom_end {
            tops.next()
        } else {
            bottoms.next()
        };
    }
    outlines.retain(|outline| outline.len() > 2);
    let color = plotting.same_color(context.canvas());
    plotting.polygons(context.canvas(), &outlines, color, opacity);
    Ok(())
}

/// The points of a stretch between two values of `t` that are both in it.
fn between(stretch: &[Sample], from: f64, to: f64) -> Vec<DVec3> {
    let after = |t: f64| stretch.partition_point(|sample| sample.t <= t).min(stretch.len() - 1);
    let at = |t: f64| {
        let (a, b) = (stretch[after(t) - 1], stretch[after(t)]);
        a.at.lerp(b.at, (t - a.t) / (b.t - a.t))
    };
    let inner = stretch[after(from)..after(to)].iter().map(|sample| sample.at);
    [at(from)].into_iter().chain(inner).chain([at(to)]).collect()
}

fn riemann(
    context: &mut CallContext,
    f: Function,
    over: Option<Range<f64>>,
    count: f64,
    side: Word<Side>,
    opacity: f64,
) -> Outcome<()> {
    let (plotting, _) = Plotting::within(context, "riemann")?;
    require(
        (1.0..=MOST_RECTANGLES).contains(&count),
        "count",
        format_args!("be from 1 to {MOST_RECTANGLES}"),
    )?;
    let [low, high] = over
        .map_or(plotting.shown().map(|corner| corner.x), |it| [it.start.min(it.end), it.start.max(it.end)]);
    let edge = |index: f64| low + (high - low) * (index / count).min(1.0);
    let sides: Vec<[f64; 2]> =
        (0..count.ceil() as u32).map(f64::from).map(|at| [edge(at), edge(at + 1.0)]).collect();
    let mut caller = Caller::new(context, &f);
    let mut height = |&[left, right]: &[f64; 2]| {
        caller.call([left, left.midpoint(right), right][side.0 as usize] * DVec3::X).x
    };
    let heights: Vec<f64> = sides.iter().map(&mut height).collect();
    caller.finish()?;
    context.spend(32 * sides.len())?;
    Fault::unless_shapes_fit(context.canvas().size() + sides.len())?;

    let series = |index: usize| plotting.theme.series(index);
    for (index, ([left, right], height)) in sides.into_iter().zip(heights).enumerate() {
        // A fine gap sets each off from the next.
        let [from, to] = [left, right].map(|x| plotting.foot(x * DVec3::X));
        let length = from.distance(to);
        let inset = (to - from) * (0.04 * plotting.em / length).min(0.05);
        if height.is_nan() || !length.is_normal() {
            continue;
        }
        // One that is infinite leaves the box.
        let height = height.clamp(-1e300, 1e300);
        let [near, far] = [left, right].map(|x| plotting.foot(DVec3::new(x, height, 0.0)));
        let outline = plotting.window.polygon(vec![from + inset, to - inset, far - inset, near + inset]);
        plotting.strike(context, &[vec![from.midpoint(to), near.midpoint(far)]], length)?;
        let own =
            || if height < 0.0 { series(2) } else { along(&[series(0), series(3)], index as f64 / count) };
        let color = plotting.color.unwrap_or_else(|| own().to_linear());
        plotting.polygons(context.canvas(), &[outline], color, opacity);
    }
    Ok(())
}
