//! `curve` and `contour`.

use std::f64::consts::TAU;
use std::ops::Range;

use super::calling::{Caller, Function, Takes, drawing};
use super::colors::along;
use super::plotting::{LineStyle, Plotting};
use crate::geometry::graphing::contour::Contours;
use crate::geometry::graphing::sampling::{self, Sample};
use crate::library::prelude::*;
use crate::library::values::by_key::AnyFunction;
use crate::scene::graph::Style;

/// Outside a graph, a curve is cut this many times its own size from the pen.
const FURTHEST: f64 = 1e4;
/// What looking through the grid for one level costs, beyond the calls.
const WORK_PER_LEVEL: usize = 20_000;

pub(super) fn declare(library: &mut Library) {
    let traits = Traits::WANTS_FINITE | Traits::MARK;
    let native = Native::new(curve).params(&["f", "over", "width", "upto", "dash", "polar"]);
    let curve = drawing(library, native, traits, Takes::Number, &[Type::NUMBER, Type::Vector]);
    let native = Native::new(contour).params(&["f", "levels", "width", "upto", "dash"]);
    let contour = drawing(library, native, traits, Takes::Point, &[Type::NUMBER]);
    let implicit = contour.clone();
    library
        .add(
            "curve(f, over, width, upto = 1, dash, polar)",
            "The graph of a function, broken at its poles and jumps. If it gives a vector the curve is parametric, if it \
             takes x and y the curve is where it is 0, and with `polar` it gives a radius. `over` is its range, which \
             is needed outside a graph. `upto` draws it on, and `dash` is the length of a dash.",
            "scene(flat: true)\ngraph(x: -5..5, y: -3..3) { curve(tan); curve(t => (2 * cos(t), sin(t)), dash: 0.03) }",
        )
        .on(Scale::Share, &["upto"])
        .generic::<(AnyFunction, Option<Range<f64>>, Option<f64>, f64, Option<f64>, Option<bool>)>(
            move |context, mut args, span| {
                let is_plain = args[1].ty == Type::Nothing && args[5].ty == Type::Nothing;
                if !is_plain || context.can_take(&args[0], 1) || !context.can_take(&args[0], 2) {
                    return curve(context, args, span);
                }
                args.truncate(5);
                args[1] = literal(vec![0.0], span);
                implicit(context, args, span)
            },
        );
    library
        .add(
            "contour(f, levels = [0], width, upto = 1, dash)",
            "In a graph, the lines along which a function of x and y, or of a point, has each of these values.",
            "scene(flat: true)\ngraph { contour((x, y) => x * y, levels: -8..9) }",
        )
        .on(Scale::Share, &["upto"])
        .generic::<(AnyFunction, Vec<f64>, Option<f64>, f64, Option<f64>)>(contour);
    library
        .add(
            "polar(radius, angle)",
            "The point at this distance from the origin, and this angle from x towards y.",
            "polar(2, 90deg) ~= (0, 2)",
        )
        .on(Scale::Angle, &["angle"])
        .script::<(f64, f64), DVec3>("(radius * cos(angle), radius * sin(angle), 0)");
}

/// How the number that is sampled evenly leads to a point of a curve.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// It is the graph's x, warped, and the function gives y.
    AlongAxis,
    /// It is the x of a pen that is turned.
    Turned,
    Polar,
    Parametric,
}

pub(super) struct Course {
    pub way: Way,
    /// Of what is sampled, in the order of drawing.
    pub ends: [f64; 2],
}

impl Course {
    /// `None` if none of it shows. Outside a graph, it sets a window to suit.
    pub fn new(
        plotting: &mut Plotting,
        callee: &str,
        f: &Function,
        over: Option<Range<f64>>,
        polar: Option<bool>,
    ) -> Outcome<Option<Course>> {
        let over = over.map(|range| [range.start, range.end]);
        require(over.iter().flatten().all(|end| end.abs() <= 1e300), "over", "be within 1e300 of 0")?;
        if let (None, Some([start, end])) = (&plotting.graph, over) {
            plotting.window.size = (end - start).abs();
            plotting.window.half = DVec3::new(1e300, FURTHEST * plotting.window.size, 1e300);
        } else if plotting.graph.is_none() {
            return Err(Fault::new(format!("outside a graph, `{callee}` needs a range"))
                .hint(format!("write `{callee}(f, over: -1..1)`, or put it in the block of a `graph`")));
        }
        if f.gives_vector && polar == Some(true) {
            return Err(Fault::new("the function of a polar curve gives a radius, and this gives a vector")
                .arg("f")
                .hint("leave out `polar`, and give the point as `polar(radius, angle)`"));
        }
        if f.gives_vector || polar.unwrap_or(plotting.style() == Some(Style::Polar)) {
            let (way, ends) =
                (if f.gives_vector { Way::Parametric } else { Way::Polar }, over.unwrap_or([0.0, TAU]));
            return Ok((ends[0] != ends[1]).then_some(Course { way, ends }));
        }
        let (shift, scale) = (plotting.shift(), plotting.scale(0));
        let (way, shown, over) = if shift.matrix3.y_axis.x == 0.0 && shift.matrix3.x_axis.x != 0.0 {
            let warped = |x: f64| scale.warp(if scale.is_log { x.max(1e-300) } else { x });
            let over = over.map(|ends| ends.map(|x| warped(shift.transform_point3(x * DVec3::X).x)));
            (Way::AlongAxis, [scale.low(), scale.high()].map(warped), over)
        } else {
            (Way::Turned, plotting.shown().map(|corner| corner.x), over)
        };
        let ends = match over {
            Some(ends) if plotting.graph.is_none() => ends,
            _ => over.unwrap_or(shown).map(|end| end.max(shown[0]).min(shown[1])),
        };
        Ok((ends[1] - ends[0]).is_normal().then_some(Course { way, ends }))
    }

    /// The function's argument.
    pub fn argument(&self, plotting: &Plotting, t: f64) -> f64 {
        let shift = plotting.shift();
        match self.way {
            Way::AlongAxis => (plotting.scale(0).unwarp(t) - shift.translation.x) / shift.matrix3.x_axis.x,
            _ => t,
        }
    }

    /// In the pen's space.
    pub fn point(&self, argument: f64, result: DVec3) -> DVec3 {
        match self.way {
            Way::Parametric => result,
            Way::Polar => result.x * DVec3::new(libm::cos(argument), libm::sin(argument), 0.0),
            Way::AlongAxis | Way::Turned => DVec3::new(argument, result.x, 0.0),
        }
    }

    pub fn low_and_high(&self) -> [f64; 2] {
        [self.ends[0].min(self.ends[1]), self.ends[0].max(self.ends[1])]
    }

    /// In rising order. Outside a graph, the window is fitted to a path.
    pub fn samples(
        &self,
        context: &mut CallContext,
        plotting: &mut Plotting,
        f: &Function,
    ) -> Outcome<Vec<Sample>> {
        let (mut caller, [low, high], mut window) =
            (Caller::new(context, f), self.low_and_high(), plotting.window);
        let mut place = |t: f64| {
            let argument = self.argument(plotting, t);
            plotting.place(self.point(argument, caller.call(argument * DVec3::X)))
        };
        if plotting.graph.is_none() && self.way != Way::AlongAxis {
            // By the golden ratio, which no period fits; and by the middle distance, which no pole sways.
            let spread =
                (1..64).map(|turn| place(low + (high - low) * (f64::from(turn) * 0.618_034).fract()));
            let points: Vec<DVec3> =
                spread.filter(|point| point.abs().cmplt(DVec3::splat(1e90)).all()).collect();
            let mut steps: Vec<f64> = points.array_windows().map(|[a, b]| a.distance(*b)).collect();
            steps.sort_by(f64::total_cmp);
            window.size = steps.get(steps.len() / 2).copied().filter(|step| *step > 0.0).unwrap_or(1.0);
            let reach = points.iter().map(|point| point.length()).fold(f64::INFINITY, f64::min).min(1e90);
            window.half = DVec3::splat(reach + FURTHEST * window.size);
        }
        let samples = sampling::sample(&mut place, [low, high], window, self.way == Way::AlongAxis);
        plotting.window = window;
        caller.finish().map(|()| samples)
    }
}

fn curve(
    context: &mut CallContext,
    f: Function,
    over: Option<Range<f64>>,
    width: Option<f64>,
    upto: f64,
    dash: Option<f64>,
    polar: Option<bool>,
) -> Outcome<()> {
    let mut plotting = Plotting::of(context);
    // Even if none of it shows yet, so that the later ones keep their colours.
    let color = plotting.next_color(context.canvas());
    let course = Course::new(&mut plotting, "curve", &f, over, polar)?;
    let Some(course) = course.filter(|_| upto > 0.0) else { return Ok(()) };
    let mut samples = course.samples(context, &mut plotting, &f)?;
    // `sin(tau)` is not quite `sin(0)`, and a loop should be a closed outline.
    if let [first, _, .., last] = &mut samples[..]
        && first.at.distance(last.at) < 1e-9 * plotting.window.size
    {
        last.at = first.at;
    }
    let mut runs = sampling::runs(&samples, &plotting.window);
    if course.ends[0] > course.ends[1] {
        runs.reverse();
        runs.iter_mut().for_each(|run| run.reverse());
    }
    plotting.curve(context, runs, &LineStyle { width, upto, dash }, color)
}

fn contour(
    context: &mut CallContext,
    f: Function,
    levels: Vec<f64>,
    width: Option<f64>,
    upto: f64,
    dash: Option<f64>,
) -> Outcome<()> {
    let (plotting, graph) = Plotting::within(context, "contour")?;
    if graph.style == Style::Line {
        return Err(
            Fault::new("a number line has no room for a contour").hint("give the graph a range for `y`")
        );
    }
    context.spend(levels.len().saturating_mul(WORK_PER_LEVEL))?;
    let (inward, floor) = (plotting.shift().inverse(), plotting.foot(DVec3::ZERO).z);
    let is_one = levels.len() == 1;
    let only_color = is_one.then(|| plotting.next_color(context.canvas())).or(plotting.color);
    let mut caller = Caller::new(context, &f);
    let mut function =
        |place: DVec2| caller.call(inward.transform_point3(graph.value(place.extend(floor)))).x;
    let mut contours = Contours::new(&mut function, plotting.window);
    let found: Vec<_> = levels.iter().filter(|_| upto > 0.0).map(|level| contours.at(*level)).collect();
    caller.finish()?;
    // A family of lines is finer than a curve.
    let style = LineStyle { width: width.or((!is_one).then_some(0.12 * plotting.em)), upto, dash };
    let (low, high) = levels.iter().fold((f64::MAX, f64::MIN), |(low, high), it| (it.min(low), it.max(high)));
    for (mut runs, level) in found.into_iter().zip(levels) {
        runs.iter_mut().flatten().for_each(|point| point.z = floor);
        let ramp = || along(&plotting.theme.ramp(), (level - low) / (high - low)).to_linear();
        plotting.curve(context, runs, &style, only_color.unwrap_or_else(ramp))?;
    }
    Ok(())
}
