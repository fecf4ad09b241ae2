//! From the arguments of `graph` to its scales and its box.

use std::ops::Range;

use super::axes::SHORT_TITLE;
use super::labels::Lettering;
use crate::geometry::graphing::Scale;
use crate::geometry::graphing::ticks::Step;
use crate::library::prelude::*;
use crate::scene::graph::{Graph, Style};

const AXES: [&str; 3] = ["x", "y", "z"];
/// Of a range's ends, the most that they may be, and the least that they may differ, alone and as a share of them.
const LARGEST: f64 = 1e300;
const SHORTEST: f64 = 1e-290;
const FINEST: f64 = 1e-12;
/// The sizes of graphs that are not on the screen, which is 2 high.
const IN_THE_WORLD: DVec3 = DVec3::new(7.0, 4.0, 0.0);
const SOLID: DVec3 = DVec3::new(5.0, 5.0, 3.0);
/// About the width of a name's letter, in a graph that fills the screen.
const LETTER: f64 = 0.04;
/// About the size of its numbers.
const NUMBERS: f64 = 0.068;
/// The room between its box and the screen's edge besides a title: at the side, for seven digits, and below or above.
const MARGINS: DVec2 = DVec2::new(0.47, 0.22);
const PANEL_MARGINS: DVec2 = DVec2::new(0.21, 0.12);

#[derive(Clone, Default)]
struct Axis {
    ends: [f64; 2],
    is_log: bool,
    names: Vec<Arc<str>>,
}

#[expect(clippy::too_many_arguments, reason = "they are the statement's")]
pub(super) fn open(
    context: &mut CallContext,
    x: Option<Typed>,
    y: Option<Typed>,
    z: Option<Typed>,
    radius: Option<f64>,
    size: Option<Typed>,
    equal: Option<bool>,
    text_size: Option<f64>,
    x_log: Option<bool>,
    y_log: Option<bool>,
    z_log: Option<bool>,
    x_title: Option<Typed>,
    y_title: Option<Typed>,
    within: Option<DVec3>,
) -> Outcome<()> {
    let mut axes: [Option<Axis>; 3] = Default::default();
    for (index, (given, is_log)) in [(x, x_log), (y, y_log), (z, z_log)].into_iter().enumerate() {
        let (name, is_log) = (AXES[index], is_log == Some(true));
        if is_log && given.is_none() {
            return Err(Fault::new(format!("a log axis needs a range for `{name}`"))
                .hint(format!("add `{name}: 1..1000`")));
        }
        axes[index] = given.map(|given| axis(&given, name, is_log)).transpose()?;
    }
    let pen = context.canvas().pen;
    let is_on_screen = pen.is_flat || pen.is_on_overlay;
    let style = style(&axes, radius.is_some(), is_on_screen)?;
    let is_equal = equal.unwrap_or(axes.iter().all(Option::is_none)) || style == Style::Polar;
    let around = |reach: f64| Some(Axis { ends: [-reach, reach], ..Axis::default() });
    if let Some(radius) = radius {
        checked([-positive(radius, "radius")?, radius], "radius", false)?;
        axes = [around(radius), around(radius), None];
    } else if style != Style::Line {
        let reaches = if style == Style::Solid { [4.0, 4.0] } else { [7.0, 4.0] };
        (0..2).for_each(|at| axes[at] = axes[at].take().or(around(reaches[at])));
    }

    let screen = 2.0 * context.stage()?.aspect;
    let mut titles = [DVec2::ZERO; 2];
    for (size, title) in titles.iter_mut().zip([x_title, y_title]) {
        *size = title
            .map_or(Ok(DVec2::ZERO), |it| Lettering::title(context, &it, NUMBERS).map(|it| it.size()))?;
    }
    let fitting = match style {
        Style::Solid => SOLID,
        _ if let Some(room) = within => within_room(room.truncate(), titles),
        _ if is_on_screen => on_screen(screen, &axes, titles.map(|size| size.y)),
        _ => IN_THE_WORLD,
    };
    let mut size = size.map_or(Ok(fitting), |size| box_size(&size, style))?;
    if is_equal {
        size = with_equal_units(&axes, size);
    }
    let em = text_size.map_or(Ok(em(size, style, is_on_screen)), |size| positive(size, "text_size"))?;

    let scale =
        |at: usize| axes[at].as_ref().map(|it| Scale::new(it.ends[0], it.ends[1], it.is_log, size[at]));
    let scales = [0, 1, 2].map(scale);
    if let Some(at) = scales.iter().position(|scale| scale.is_some_and(|scale| !scale.unit.is_normal())) {
        return Err(Fault::new(format!("the range of `{}` cannot be stretched to this `size`", AXES[at]))
            .arg(AXES[at])
            .hint("bring the two closer in magnitude"));
    }
    let names = axes.map(|axis| axis.unwrap_or_default().names);
    context.canvas().open_graph(Graph::new(style, scales, names, em));
    Ok(())
}

fn style(axes: &[Option<Axis>; 3], has_radius: bool, is_on_screen: bool) -> Outcome<Style> {
    match axes.each_ref().map(Option::is_some) {
        [false, false, false] if has_radius => Ok(Style::Polar),
        _ if has_radius => Err(Fault::new("a polar graph has a `radius`, and no `x`, `y` or `z`")
            .arg("radius")
            .hint("for a polar curve on ordinary axes, write `curve(f, polar: true)`")),
        [.., true] if is_on_screen => Err(Fault::new("a graph with a `z` axis needs a 3D scene")
            .arg("z")
            .hint("leave `flat: true` out of `scene`, and draw it outside any `overlay`")),
        [.., true] => Ok(Style::Solid),
        [true, false, _] => Ok(Style::Line),
        _ => Ok(Style::Plane),
    }
}

fn axis(given: &Typed, name: &'static str, is_log: bool) -> Outcome<Axis> {
    let (mut value, mut names) = (given.value.view(), Vec::new());
    let ends = match given.ty.item() {
        _ if matches!(given.ty, Type::Range(_)) => {
            let range = Range::<f64>::take(&mut value);
            [range.start, range.end]
        }
        Some(Type::Text) => {
            require(!is_log, name, "be numbers to be a log axis")?;
            // A column of a table may name one thing many times.
            let mut seen = std::collections::HashSet::new();
            names = Vec::<Arc<str>>::take(&mut value);
            names.retain(|it| !it.is_empty() && seen.insert(it.clone()));
            let last = names.len().max(1) as f64 - 0.5;
            // Down the side, names are read from the top.
            if name == "y" { [last, -0.5] } else { [-0.5, last] }
        }
        _ => fitted(Vec::take(&mut value), is_log),
    };
    Ok(Axis { ends: checked(ends, name, is_log)?, is_log, names })
}

/// Round ends that hold all of the values that can be shown.
fn fitted(values: Vec<f64>, is_log: bool) -> [f64; 2] {
    let warped = values.into_iter().map(|value| if is_log { libm::log10(value) } else { value });
    let ends = warped.filter(|value| value.is_finite()).map(|value| (value, value));
    let (mut low, mut high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    if is_log {
        return [low.floor(), high.ceil().max(low.floor() + 1.0)].map(|power| libm::pow(10.0, power));
    }
    if high - low <= 1e3 * FINEST * high.abs() {
        let room = if high == 0.0 { 1.0 } else { high.abs() / 2.0 };
        (low, high) = (low - room, high + room);
    }
    // 0 is taken in if it is no further off than the values are from each other.
    if low.max(-high) <= high - low {
        (low, high) = (low.min(0.0), high.max(0.0));
    }
    let step = Step::round((high - low) / 12.0).size;
    [(low / step + 1e-9).floor() * step, (high / step - 1e-9).ceil() * step]
}

fn checked([start, end]: [f64; 2], name: &'static str, is_log: bool) -> Outcome<[f64; 2]> {
    finite(start.is_finite() && end.is_finite(), name)?;
    let (reach, span) = (start.abs().max(end.abs()), (end - start).abs());
    let (problem, hint) = if span == 0.0 {
        ("has no length", "its ends must differ on every frame, as those of `0..max(time, 1)` do")
    } else if reach > LARGEST {
        ("reaches past 1e300", "divide the values by a large unit")
    } else if span < (FINEST * reach).max(SHORTEST) {
        (
            "is too short for its numbers to tell its points apart",
            "zoom in less, or graph the distance from a point",
        )
    } else if is_log && start.min(end) <= 0.0 {
        (
            "must be above 0 on a log axis",
            "give the values themselves, as in `0.01..100`, and not their logarithms",
        )
    } else {
        return Ok([start, end]);
    };
    let range = format!("{}..{}", show_number(start), show_number(end));
    Err(Fault::new(format!("the range {range} of `{name}` {problem}")).arg(name).hint(hint))
}

/// It leaves room for numbers, names and titles, on a screen of this width. `titles` are their heights.
fn on_screen(screen: f64, axes: &[Option<Axis>; 3], titles: [f64; 2]) -> DVec3 {
    let names = |axis: usize| axes[axis].iter().flat_map(|axis| &axis.names);
    let longest =
        |axis: usize| LETTER * names(axis).map(|name| name.chars().count()).max().unwrap_or(0) as f64;
    let width = (screen - 0.8).max(0.66 * screen).min((screen - 0.3 - 2.0 * longest(1)).max(0.4 * screen));
    let side = if titles[1] > 0.0 { MARGINS.x + titles[1] } else { 0.0 };
    let width = width.min((screen - 2.0 * side).max(0.6 * screen));
    let is_slanted = (longest(0) + LETTER) * names(0).count() as f64 > width;
    let height = if is_slanted { (1.6 - 1.2 * longest(0)).clamp(0.9, 1.5) } else { 1.5 };
    // That of y may be at its tip.
    let height = height.min((2.0 - 2.0 * (MARGINS.y + titles[0].max(titles[1]))).max(0.6));
    DVec3::new(width, height.min(1.3 * width), 0.0)
}

/// The same in a panel, whose neighbours are a gap away.
fn within_room(room: DVec2, [of_x, of_y]: [DVec2; 2]) -> DVec3 {
    let at_tip = if of_x.x <= SHORT_TITLE * NUMBERS { of_x.x } else { 0.0 };
    let margins = PANEL_MARGINS + DVec2::new(of_y.y.max(at_tip - 0.05), of_x.y.max(of_y.y));
    (room - 2.0 * margins).max(0.5 * room).max(DVec2::splat(1e-9)).extend(0.0)
}

fn box_size(given: &Typed, style: Style) -> Outcome<DVec3> {
    let parts = &given.value.nums;
    let size = if let [all] = parts[..] { DVec3::splat(all) } else { DVec3::from_slice(parts) };
    let (count, example) = match style {
        Style::Line => (1, "3"),
        Style::Solid => (3, "(5, 5, 3)"),
        _ => (2, "(3, 1.5)"),
    };
    if size.to_array()[..count].iter().all(|side| (1e-9..=1e9).contains(side)) {
        return Ok(size);
    }
    Err(Fault::new("`size` must be from 1e-9 to 1e9 along each axis of the graph").arg("size").hint(format!(
        "write it as in `size: {example}`; to grow a graph from nothing, put `scale` before it"
    )))
}

/// The largest box within `size` in which a unit is equally long on each axis.
fn with_equal_units(axes: &[Option<Axis>; 3], size: DVec3) -> DVec3 {
    let span = |it: &Axis| 1.0 / Scale::new(it.ends[0], it.ends[1], it.is_log, 1.0).unit.abs();
    let spans = axes.each_ref().map(|axis| axis.as_ref().map(span));
    let unit = (0..3).filter_map(|at| Some(size[at] / spans[at]?)).fold(f64::INFINITY, f64::min);
    DVec3::from(spans.map(|span| span.unwrap_or(0.0) * unit))
}

/// The size of the numbers, which widths and gaps follow. On the screen it shrinks more slowly than the graph does.
fn em(size: DVec3, style: Style, is_on_screen: bool) -> f64 {
    let extent = match style {
        Style::Line => 0.9 * size.x,
        _ => (size.x * size.y).sqrt().max(0.5 * size.x.max(size.y)),
    };
    let readable = (0.057 * extent.sqrt().sqrt()).min(0.12 * extent);
    if is_on_screen { (0.03 * extent).max(readable) } else { 0.036 * extent }
}
