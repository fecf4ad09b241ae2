//! `points`, `lines` and `bars`, from lists or from the columns of a table.

use std::collections::HashMap;

use super::plotting::{LineStyle, Plotting};
use crate::geometry::graphing::lines::{self, Runs};
use crate::library::prelude::*;
use crate::library::values::by_key::AnyList;

/// In ems of the graph's numbers.
const DOT_SIZE: f64 = 0.62;

type Heading = Arc<str>;

/// A call whose data is `given` arguments, made up to the three that the native takes.
fn padded(native: Helper, given: usize) -> impl Fn(&mut CheckContext, Vec<Expr>, Span) -> Expr {
    move |context, mut args, span| {
        args.splice(given..given, (given..3).map(|_| Expr::nothing(span)));
        context.look(native, Pass::Measure, args, span)
    }
}

pub(super) fn declare(library: &mut Library) {
    let mut helper = |native: Native, own: &[&'static str], traits: Traits| {
        let native = native.params(&[&["data", "x", "y"], own].concat());
        library.helper(native.with(Effects::DRAWS).marked(Traits::SHAPE | traits))
    };
    let points = helper(Native::new(points), &["size", "upto"], Traits::MARK);
    let lines = helper(Native::new(joined), &["width", "upto", "dash", "dots"], Traits::MARK);
    let bars = helper(Native::new(bars), &["share", "upto", "base", "sideways"], Traits::empty());
    library
        .add(
            "points(values, size, upto = 1)",
            "A dot for each of a list of points, or of heights at x = 0, 1, 2 and so on, in a graph or outside one. `upto` \
             brings them in one after another.",
            "scene(flat: true)\ngraph(x: 0..4, y: 0..9) { points([(1, 2), (2, 7), (3.5, 4)]) }",
        )
        .generic::<(AnyList, Option<f64>, f64)>(padded(points, 1));
    library
        .add("points(point, size, upto = 1)", "One dot.", "scene(flat: true)\npoints((1, 0.5), 0.08)")
        .generic::<(DVec3, Option<f64>, f64)>(move |context, mut args, span| {
            args[0] = context.list(vec![args[0].clone()], "", span);
            padded(points, 1)(context, args, span)
        });
    library
        .add(
            "points(xs, ys, size, upto = 1)",
            "The same from two lists, of numbers or of names on the axes. A missing value is left out.",
            "scene(flat: true)\ngraph(x: 0..4, y: 0..9) { points([1, 2, 3], [2, 7, 4]) }",
        )
        .generic::<(AnyList, AnyList, Option<f64>, f64)>(padded(points, 2));
    library
        .add(
            "points(table, x, y, size, upto = 1)",
            "The same from the columns of a table that have these headings.",
            "scene(flat: true)\ngraph(x: 0..4, y: 0..9) { points([(age: 1, mass: 2), (age: 3, mass: 7)], \"age\", \"mass\") }",
        )
        .generic::<(AnyList, Heading, Heading, Option<f64>, f64)>(padded(points, 3));
    library
        .add(
            "lines(values, width, upto = 1, dash, dots = false)",
            "Straight lines from each point or height to the next, with a gap at one that is missing.",
            "scene(flat: true)\ngraph(x: 0..4, y: 0..9) { lines([3, 1, 4, 1, 5], dots: true) }",
        )
        .generic::<(AnyList, Option<f64>, f64, Option<f64>, bool)>(padded(lines, 1));
    library
        .add(
            "lines(xs, ys, width, upto = 1, dash, dots = false)",
            "The same from two lists.",
            "scene(flat: true)\ngraph(x: 0..4, y: 0..9) { lines([0, 1, 4], [2, 7, 4], upto: time) }",
        )
        .generic::<(AnyList, AnyList, Option<f64>, f64, Option<f64>, bool)>(padded(lines, 2));
    library
        .add(
            "lines(table, x, y, width, upto = 1, dash, dots = false)",
            "The same from two columns of a table.",
            "scene(flat: true)\ngraph(x: 0..4, y: 0..9) { lines([(age: 1, mass: 2), (age: 3, mass: 7)], \"age\", \"mass\") }",
        )
        .generic::<(AnyList, Heading, Heading, Option<f64>, f64, Option<f64>, bool)>(padded(lines, 3));
    library
        .add(
            "bars(values, share = 0.7, upto = 1, base, sideways)",
            "In a graph, a bar for each point or height. Each takes this `share` of the room between them, grows with \
             `upto`, and stands on its number in the list `base`. They lie `sideways` if the y axis has names.",
            "scene(flat: true)\ngraph(x: [\"ash\", \"elm\", \"oak\"], y: 0..9) { bars([2, 7, 4]) }",
        )
        .generic::<(AnyList, f64, f64, Option<Vec<f64>>, Option<bool>)>(padded(bars, 1));
    library
        .add(
            "bars(xs, ys, share = 0.7, upto = 1, base, sideways)",
            "The same from a list of places or names, and one of heights.",
            "scene(flat: true)\ngraph(x: 0..4, y: 0..9) { bars([1, 2, 3], [2, 7, 4]) }",
        )
        .generic::<(AnyList, AnyList, f64, f64, Option<Vec<f64>>, Option<bool>)>(padded(bars, 2));
    library
        .add(
            "bars(table, x, y, share = 0.7, upto = 1, base, sideways)",
            "The same from two columns of a table.",
            "scene(flat: true)\ntrees = [(name: \"ash\", age: 2), (name: \"elm\", age: 7)]\n\
             graph(x: [tree.name for tree in trees], y: 0..9) { bars(trees, \"name\", \"age\") }",
        )
        .generic::<(AnyList, Heading, Heading, f64, f64, Option<Vec<f64>>, Option<bool>)>(padded(bars, 3));
}

/// The items of a list, or one field of each, and the argument that they came from.
struct Column<'a> {
    ty: Type,
    cells: Vec<View<'a>>,
    argument: &'static str,
}

impl<'a> Column<'a> {
    fn of(list: &'a Typed, argument: &'static str) -> Column<'a> {
        let ty = list.ty.item().unwrap_or(Type::Unknown);
        Column { cells: list.value.refs[0].list().iter(ty.layout()).collect(), ty, argument }
    }

    fn headed(&self, heading: &Typed, argument: &'static str) -> Outcome<Column<'a>> {
        let heading = heading.value.refs[0].text();
        if let Some((ty, part)) = self.ty.part_named(heading) {
            return Ok(Column {
                ty,
                cells: self.cells.iter().map(|row| row.part(&part)).collect(),
                argument,
            });
        }
        if self.cells.is_empty() {
            return Ok(Column { ty: Type::NUMBER, cells: Vec::new(), argument });
        }
        let hint = suggest(heading, self.ty.parts().into_iter().map(|(name, ..)| name), "its columns are");
        let fault = Fault::new(format!("there is no column `{heading}`")).arg(argument);
        Err(fault.hint(hint.unwrap_or("a table is a list of records, such as `table(...)` gives".into())))
    }

    /// A name counts as its place among `names`. What is missing is NaN.
    fn numbers(&self, names: &[Arc<str>]) -> Outcome<Vec<f64>> {
        let fault = |message: String| Fault::new(message).arg(self.argument);
        match self.ty {
            Type::Number(_) => Ok(self.cells.iter().map(|cell| cell.nums[0]).collect()),
            Type::Text => {
                let places: HashMap<&str, usize> = names.iter().map(|name| &**name).zip(0..).collect();
                let place = |cell: &View| match (cell.refs[0].text(), places.get(cell.refs[0].text())) {
                    (_, Some(place)) => Ok(*place as f64),
                    ("", _) => Ok(f64::NAN),
                    (name, _) => Err(fault(format!("\"{name}\" is not a name on its axis"))
                        .hint("give the graph the names, as in `graph(x: [\"ash\", \"elm\"], y: 0..9)`")),
                };
                self.cells.iter().map(place).collect()
            }
            _ if self.cells.is_empty() => Ok(Vec::new()),
            _ => Err(fault(format!("each of these is {}, which cannot be graphed", self.ty.described()))
                .hint("give points, or numbers, or a table and two of its headings, as in `(rows, \"year\", \"sales\")`")),
        }
    }
}

/// In the pen's space. `names` are those of the axes of the first part and of the second.
fn read(given: (Typed, Option<Typed>, Option<Typed>), names: [&[Arc<str>]; 2]) -> Outcome<Vec<DVec3>> {
    let first = Column::of(&given.0, "data");
    let (xs, ys) = match (&given.1, &given.2) {
        (Some(x), Some(y)) => {
            (first.headed(x, "x")?.numbers(names[0])?, first.headed(y, "y")?.numbers(names[1])?)
        }
        (Some(ys), None) => (first.numbers(names[0])?, Column::of(ys, "x").numbers(names[1])?),
        _ if first.ty == Type::Vector => {
            return Ok(first.cells.iter().map(|it| DVec3::from_slice(it.nums)).collect());
        }
        _ => ((0..first.cells.len()).map(|index| index as f64).collect(), first.numbers(names[1])?),
    };
    if xs.len() != ys.len() {
        let fault = Fault::new(format!("`xs` has {} items and `ys` has {}", xs.len(), ys.len()));
        return Err(fault.arg("x").hint("they need one each for every point; a range leaves out its end"));
    }
    Ok(xs.into_iter().zip(ys).map(|(x, y)| DVec3::new(x, y, 0.0)).collect())
}

/// In the box, and not finite where one is missing.
fn placed(
    context: &mut CallContext,
    given: (Typed, Option<Typed>, Option<Typed>),
) -> Outcome<(Plotting, Vec<DVec3>)> {
    let plotting = Plotting::of(context);
    let is_lone_number = given.1.is_none() && given.0.ty.item().is_some_and(|ty| ty != Type::Vector);
    let names = [0, 1].map(|axis| plotting.graph.as_ref().map_or(&[][..], |graph| &graph.names[axis]));
    let mut points = read(given, names)?;
    context.spend(8 * points.len())?;
    if is_lone_number && plotting.style() == Some(crate::scene::graph::Style::Line) {
        points.iter_mut().for_each(|point| *point = point.y * DVec3::X);
    }
    let place =
        |point: DVec3| Some(plotting.place(point)).filter(|it| it.abs().cmplt(DVec3::splat(1e100)).all());
    let points = points.into_iter().map(|point| place(point).unwrap_or(DVec3::NAN)).collect();
    Ok((plotting, points))
}

fn all_finite(numbers: &[(&'static str, Option<f64>)]) -> Outcome<()> {
    numbers.iter().try_for_each(|(name, number)| finite(number.is_none_or(f64::is_finite), name))
}

fn points(
    context: &mut CallContext,
    data: Typed,
    x: Option<Typed>,
    y: Option<Typed>,
    size: Option<f64>,
    upto: f64,
) -> Outcome<()> {
    all_finite(&[("size", size), ("upto", Some(upto))])?;
    let (plotting, mut points) = placed(context, (data, x, y))?;
    points.retain(|point| plotting.window.holds(*point));
    // A crowd of them is finer.
    let size = plotting.width(size, DOT_SIZE * (60.0 / points.len() as f64).sqrt().sqrt().clamp(0.35, 1.0));
    let shown = upto * points.len() as f64;
    let grown = |(index, point): (usize, DVec3)| (point, size * (shown - index as f64).clamp(0.0, 1.0));
    let dots: Vec<(DVec3, f64)> = points.into_iter().enumerate().map(grown).collect();
    let color = plotting.next_color(context.canvas());
    plotting.dots(context, &dots, color)
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn joined(
    context: &mut CallContext,
    data: Typed,
    x: Option<Typed>,
    y: Option<Typed>,
    width: Option<f64>,
    upto: f64,
    dash: Option<f64>,
    has_dots: bool,
) -> Outcome<()> {
    all_finite(&[("width", width), ("upto", Some(upto)), ("dash", dash)])?;
    let (plotting, points) = placed(context, (data, x, y))?;
    let (window, style) = (plotting.window, LineStyle { width, upto, dash });
    let stretches = || points.split(|point| point.is_nan());
    let runs: Runs = stretches().flat_map(|stretch| window.line(stretch)).collect();

    // A dot comes when the line reaches it. A point with no neighbour would not show without one.
    let (mut dots, mut left) = (Vec::new(), upto * lines::length(&runs) + 1e-9 * window.size);
    let size =
        if has_dots { plotting.width(None, DOT_SIZE) } else { 0.0 }.max(2.0 * plotting.curve_width(&style));
    for stretch in stretches().filter(|_| upto > 0.0) {
        for (index, &point) in stretch.iter().enumerate() {
            left -=
                window.segment(stretch[index.saturating_sub(1)], point).map_or(0.0, |[a, b]| a.distance(b));
            if (has_dots || stretch.len() == 1) && (left >= 0.0 || upto >= 1.0) && window.holds(point) {
                dots.push((point, size));
            }
        }
    }
    let runs = runs.iter().map(|run| lines::thinned(run, window.tolerance() / 2.0)).collect();
    let color = plotting.next_color(context.canvas());
    plotting.curve(context, runs, &style, color)?;
    plotting.dots(context, &dots, color)
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn bars(
    context: &mut CallContext,
    data: Typed,
    x: Option<Typed>,
    y: Option<Typed>,
    share: f64,
    upto: f64,
    base: Option<Vec<f64>>,
    sideways: Option<bool>,
) -> Outcome<()> {
    all_finite(&[("upto", Some(upto))])?;
    not_negative(share, "share")?;
    let (plotting, graph) = Plotting::within(context, "bars")?;
    let is_sideways = sideways.unwrap_or(graph.names[0].is_empty() && !graph.names[1].is_empty());
    let across = usize::from(is_sideways);
    let bars = read((data, x, y), [&graph.names[across], &graph.names[1 - across]])?;
    let base = base.unwrap_or(vec![0.0; bars.len()]);
    require(
        base.len() == bars.len(),
        "base",
        format_args!("have a number for each of the {} bars", bars.len()),
    )?;
    context.spend(40 * bars.len())?;
    Fault::unless_shapes_fit(context.canvas().size() + bars.len())?;

    // Their room is measured in the scale's own terms, so that on a log axis they look equally wide.
    let scale = graph.scales[across];
    let mut places: Vec<f64> = bars.iter().map(|bar| scale.warp(bar.x)).filter(|it| it.is_finite()).collect();
    places.sort_by(f64::total_cmp);
    let gaps = places.array_windows().map(|[a, b]| b - a).filter(|gap| *gap > 0.0);
    let alone = (0.1 * scale.length / scale.unit).abs();
    let room = if graph.names[across].is_empty() { gaps.reduce(f64::min).unwrap_or(alone) } else { 1.0 };

    let color = plotting.next_color(context.canvas());
    for (bar, base) in bars.into_iter().zip(base) {
        let [left, right] = [-0.5, 0.5].map(|side| scale.unwarp(scale.warp(bar.x) + side * share * room));
        let base = if base.is_nan() { 0.0 } else { base };
        if !(left + right + base + bar.y).is_finite() {
            continue;
        }
        let corner = |x: f64, y: f64| {
            plotting.foot(if is_sideways { DVec3::new(y, x, bar.z) } else { DVec3::new(x, y, bar.z) })
        };
        let [[a, d], [b, c]] = [left, right].map(|x| {
            let foot = corner(x, base);
            [foot, foot.lerp(corner(x, base + bar.y), upto.clamp(0.0, 1.0))]
        });
        plotting.polygons(context.canvas(), &[plotting.window.polygon(vec![a, b, c, d])], color, 0.9);
    }
    Ok(())
}
