//! A graph's axes, with their ticks, numbers, titles and grid. Those of a plane and of a number line are here.

use kurbo::Rect;

use super::labels::{APART, Lettering, Taken};
use super::marks::{self, Mark, Room, Wishes};
use super::plotting::Plotting;
use super::{polar_axes, solid_axes};
use crate::library::prelude::*;
use crate::scene::graph::{Graph, Style};

/// In ems of the numbers.
pub(super) const AXIS_WIDTH: f64 = 0.085;
pub(super) const GRID_WIDTH: f64 = 0.055;
pub(super) const TICK: f64 = 0.26;
pub(super) const LABEL_GAP: f64 = 0.62;
/// How far an arrow's tip is past the box, and the length and half the width of its head.
const OVERSHOOT: f64 = 1.3;
const HEAD: DVec2 = DVec2::new(0.66, 0.26);
/// A title no wider than this goes at the tip of its axis.
pub(super) const SHORT_TITLE: f64 = 3.2;
/// The opacity of a grid's lines, and of those between them.
pub(super) const GRID_OPACITY: [f64; 2] = [0.42, 0.16];
/// The way that names run when they do not fit side by side.
const SLANT: DVec2 = DVec2::new(0.8, 0.6);

/// What is asked of the axes, and what they are drawn with.
pub(super) struct Axes {
    pub plotting: Plotting,
    pub graph: Arc<Graph>,
    pub has_axes: bool,
    pub has_grid: bool,
    pub is_on_edges: bool,
    pub upto: f64,
    pub titles: [Option<Typed>; 3],
    pub wishes: [Wishes; 3],
    pub ink: [f32; 4],
    pub grid_ink: [f32; 4],
}

pub(super) type Names = Option<Vec<Arc<str>>>;

#[expect(clippy::too_many_arguments, reason = "they are the statement's")]
pub(super) fn draw(
    context: &mut CallContext,
    axes: Option<bool>,
    grid: Option<bool>,
    edges: Option<bool>,
    upto: Option<f64>,
    x_title: Option<Typed>,
    y_title: Option<Typed>,
    z_title: Option<Typed>,
    x_ticks: Option<Typed>,
    y_ticks: Option<Typed>,
    z_ticks: Option<Typed>,
    x_names: Names,
    y_names: Names,
    z_names: Names,
) -> Outcome<()> {
    let (has_axes, plain) = (axes != Some(false), Axes::plain(context)?);
    let axes = Axes {
        has_axes,
        has_grid: grid.unwrap_or(has_axes && plain.graph.style == Style::Polar),
        is_on_edges: edges == Some(true),
        upto: upto.unwrap_or(1.0).clamp(0.0, 1.0),
        titles: [x_title, y_title, z_title],
        wishes: [(x_ticks, x_names), (y_ticks, y_names), (z_ticks, z_names)]
            .map(|(ticks, names)| Wishes { ticks, names }),
        ..plain
    };
    match axes.graph.style {
        _ if !axes.has_axes && !axes.has_grid => Ok(()),
        Style::Line | Style::Plane => Plane::new(&axes)?.draw(context),
        Style::Polar => polar_axes::draw(context, &axes),
        Style::Solid => solid_axes::draw(context, &axes),
    }
}

impl Axes {
    /// Those of the open graph, if nothing is asked.
    pub fn plain(context: &mut CallContext) -> Outcome<Axes> {
        let (plotting, graph) = Plotting::within(context, "graph")?;
        Ok(Axes {
            has_axes: true,
            has_grid: false,
            is_on_edges: false,
            upto: 1.0,
            titles: Default::default(),
            wishes: Default::default(),
            ink: plotting.pen.color.unwrap_or(plotting.theme.ink().to_linear()),
            grid_ink: plotting.color.unwrap_or(plotting.theme.grid().to_linear()),
            plotting,
            graph,
        })
    }

    /// The box round a plane or a number line, with its tips and all its lettering.
    pub fn reach(&self, context: &mut CallContext) -> Outcome<Rect> {
        let plane = Plane::new(self)?;
        let ends =
            (0..plane.marks.len()).flat_map(|axis| plane.ends(axis).map(|end| plane.at(axis, end, 0.0)));
        let own = Rect::new(-plane.half.x, -plane.half.y, plane.half.x, plane.half.y);
        let with_tips = ends.fold(own, |all, end| all.union_pt((end.x, end.y)));
        // Lettering is measured by its capitals, and its tails reach further.
        let (Taken { rects, em }, _) = plane.lettering(context)?;
        Ok(rects.into_iter().fold(with_tips, |all, one| all.union(one.inflate(0.3 * em, 0.3 * em))))
    }

    /// The marks of each of its axes. Between equal units they have one step, so that the grid is square.
    pub fn marks(&self, rooms: &[Room]) -> Outcome<Vec<Vec<Mark>>> {
        let scales = &self.graph.scales[..rooms.len()];
        let steps: Vec<_> =
            scales.iter().zip(rooms).map(|(scale, room)| marks::round_step(scale, *room)).collect();
        let each = |axis: usize| {
            let is_alike = |other: &usize| {
                let [own, its] = [scales[axis], scales[*other]];
                !own.is_log
                    && !its.is_log
                    && (its.unit.abs() / own.unit.abs() - 1.0).abs() < 1e-6
                    && steps[*other].size <= (own.high() - own.low()) / 2.0
            };
            let alike = (0..rooms.len()).filter(is_alike).map(|other| steps[other]);
            let step = alike.fold(steps[axis], |a, b| if b.size > a.size { b } else { a });
            marks::marks(&scales[axis], axis, &self.graph.names[axis], &self.wishes[axis], rooms[axis], step)
        };
        (0..rooms.len()).map(each).collect()
    }

    /// How far something has come in, from 0 to 1, that is this share of the way along its axis.
    pub fn arrival(&self, share: f64) -> f64 {
        (5.0 * self.upto - 4.0 * share.clamp(0.0, 1.0)).clamp(0.0, 1.0)
    }

    /// How much of an axis's line is drawn.
    pub fn growth(&self) -> f64 {
        (self.upto / 0.8).min(1.0)
    }

    /// Where the other axes cross this one.
    pub fn crossing(&self, axis: usize) -> f64 {
        let scale = self.graph.scales[axis];
        let is_at_start = self.is_on_edges || scale.is_log || !self.graph.names[axis].is_empty();
        match axis < self.graph.style.axes() {
            true if is_at_start => -scale.length / 2.0,
            true => scale.crossing(),
            false => 0.0,
        }
    }
}

/// The axes of a plane or a number line, laid out.
struct Plane<'a> {
    axes: &'a Axes,
    em: f64,
    half: DVec2,
    /// Where they cross.
    origin: DVec2,
    marks: Vec<Vec<Mark>>,
}

impl<'a> Plane<'a> {
    fn new(axes: &'a Axes) -> Outcome<Plane<'a>> {
        let (em, count) = (axes.graph.em, axes.graph.style.axes());
        let rooms = [Room { em, is_in_a_row: true, least: 3.6 }, Room { em, is_in_a_row: false, least: 2.6 }];
        let half =
            DVec2::new(axes.graph.window.half.x, if count == 2 { axes.graph.window.half.y } else { 0.0 });
        let origin = DVec2::new(axes.crossing(0), axes.crossing(1));
        Ok(Plane { axes, em, half, origin, marks: axes.marks(&rooms[..count])? })
    }

    /// The point at this place along an axis, and this far to one side of it.
    fn at(&self, axis: usize, along: f64, aside: f64) -> DVec2 {
        if axis == 0 {
            DVec2::new(along, self.origin.y + aside)
        } else {
            DVec2::new(self.origin.x + aside, along)
        }
    }

    fn share(&self, axis: usize, place: f64) -> f64 {
        0.5 + place * self.axes.graph.scales[axis].unit.signum() / (2.0 * self.half[axis])
    }

    /// The side of an axis that its numbers are on: below or to the left, unless it runs along the far edge.
    fn side(&self, axis: usize) -> f64 {
        let across = 1 - axis;
        if self.half[across] > 0.0 && self.origin[across] >= self.half[across] * (1.0 - 1e-9) {
            1.0
        } else {
            -1.0
        }
    }

    fn has_tip(&self, axis: usize) -> bool {
        !self.axes.is_on_edges && self.axes.graph.names.iter().all(Vec::is_empty) && axis < self.marks.len()
    }

    /// Its two ends, in the order of rising values.
    fn ends(&self, axis: usize) -> [f64; 2] {
        let (way, half) = (self.axes.graph.scales[axis].unit.signum(), self.half[axis]);
        [-way * half, way * (half + if self.has_tip(axis) { OVERSHOOT * self.em } else { 0.0 })]
    }

    /// The numbers and titles, each with its opacity, and the room that they take.
    fn lettering(&self, context: &mut CallContext) -> Outcome<(Taken, Vec<(Lettering, f64)>)> {
        let (mut taken, mut lettering) = (Taken { rects: Vec::new(), em: self.em }, Vec::new());
        // Slanted names go last: the upright box round one holds much that it does not cover.
        let order = if self.axes.graph.names[0].is_empty() { [0, 1] } else { [1, 0] };
        for axis in order.into_iter().filter(|axis| self.axes.has_axes && *axis < self.marks.len()) {
            self.numbers(context, axis, &mut taken, &mut lettering)?;
        }
        for axis in (0..self.marks.len()).filter(|_| self.axes.has_axes) {
            lettering
                .extend(self.title(context, axis, &mut taken)?.map(|title| (title, self.axes.arrival(1.0))));
        }
        context.spend(self.marks.iter().map(|marks| marks.len() * (40 + lettering.len())).sum())?;
        Ok((taken, lettering))
    }

    fn draw(&self, context: &mut CallContext) -> Outcome<()> {
        let Axes { plotting, ink, .. } = self.axes;
        let (taken, lettering) = self.lettering(context)?;
        let canvas = context.canvas();
        if self.axes.has_grid && self.marks.len() == 2 {
            self.grid(canvas, &taken);
        }
        if self.axes.has_axes && self.axes.upto > 0.0 {
            self.lines(canvas);
        }
        lettering.iter().for_each(|(lettering, opacity)| lettering.draw(plotting, canvas, *ink, *opacity));
        Ok(())
    }

    fn lines(&self, canvas: &mut Canvas) {
        let Axes { plotting, ink, graph, .. } = self.axes;
        let (mut runs, mut heads) = (Vec::new(), Vec::new());
        for (axis, marks) in self.marks.iter().enumerate() {
            let point = |along: f64, aside: f64| self.at(axis, along, aside).extend(0.0);
            let [start, end] = self.ends(axis);
            let tip = start + (end - start) * self.axes.growth();
            let head = HEAD * self.em.min((tip - start).abs()) * f64::from(self.has_tip(axis));
            let back = |share: f64| tip - share * head.x * (end - start).signum();
            runs.push(vec![point(start, 0.0), point(back(0.7), 0.0)]);
            if self.has_tip(axis) {
                heads.push(vec![
                    point(tip, 0.0),
                    point(back(1.0), head.y),
                    point(back(0.8), 0.0),
                    point(back(1.0), -head.y),
                ]);
            }
            // Along the edge of data, ticks stay out of the box. A name needs none.
            let sides = if self.has_tip(axis) { [-1.0, 1.0] } else { [0.0, 1.2 * self.side(axis)] };
            for mark in marks.iter().filter(|_| graph.names[axis].is_empty()) {
                let grown = self.axes.arrival(self.share(axis, mark.place));
                let length = TICK * self.em * grown * if mark.is_minor { 0.55 } else { 1.0 };
                runs.extend((grown > 0.0).then(|| sides.map(|side| point(mark.place, side * length)).into()));
            }
        }
        plotting.lines(canvas, &runs, AXIS_WIDTH * self.em, *ink, 1.0);
        plotting.polygons(canvas, &heads, *ink, 1.0);
    }

    fn numbers(
        &self,
        context: &mut CallContext,
        axis: usize,
        taken: &mut Taken,
        all: &mut Vec<(Lettering, f64)>,
    ) -> Outcome<()> {
        let (em, side, across) = (self.em, self.side(axis), 1 - axis);
        let mut labels = Vec::new();
        for (mark, label) in self.marks[axis].iter().filter_map(|mark| Some((mark, mark.label.as_ref()?))) {
            labels.push((mark.place, label.as_str(), Lettering::of(context, label, em)?));
        }
        let is_crowded = |a: &(f64, &str, Lettering), b: &(f64, &str, Lettering)| {
            (a.2.size().x + b.2.size().x) / 2.0 + APART.x * em > (a.0 - b.0).abs()
        };
        let is_slanted = axis == 0
            && !self.axes.graph.names[0].is_empty()
            && labels.array_windows().any(|[a, b]| is_crowded(a, b));
        if axis == 0 && !is_slanted && self.axes.wishes[0].names.is_some() {
            // Evenly, as numbers are.
            let has_room = |step: &usize| {
                labels.iter().zip(&labels[*step..]).step_by(*step).all(|(a, b)| !is_crowded(a, b))
            };
            let step = (1..labels.len()).find(has_room).unwrap_or(1);
            labels = labels.into_iter().step_by(step).collect();
        }
        let other_axis = (across < self.marks.len()).then(|| {
            let [from, to] = self.ends(across).map(|end| self.at(across, end, 0.0));
            let thickness = DVec2::AXES[axis] * (TICK + 0.1) * em;
            Rect::from_points((from.x, from.y), (to.x, to.y)).inflate(thickness.x, thickness.y)
        });
        let is_on_screen = self.axes.plotting.pen.is_flat || self.axes.plotting.pen.is_on_overlay;
        let screen = if is_on_screen { [context.stage()?.aspect, 1.0] } else { [f64::INFINITY; 2] };
        let mut last = f64::NEG_INFINITY;
        // Names keep to the box's edge, clear of bars that hang below the axis.
        let edge = if self.axes.graph.names[axis].is_empty() {
            0.0
        } else {
            side * self.half[across] - self.origin[across]
        };
        for (place, string, label) in labels {
            let (has_sign, is_zero) = (string.starts_with('−'), string == "0");
            let outwards = side * DVec2::AXES[across];
            let label = if is_slanted {
                label
                    .turned(SLANT)
                    .beside(self.at(0, place - side * 0.4 * em, edge + side * 0.5 * em), DVec2::splat(side))
            } else {
                // The digits are under the tick, with the sign hanging out.
                let shift = if has_sign && axis == 0 { 0.4 * em } else { 0.0 };
                label.beside(self.at(axis, place - shift, edge + side * LABEL_GAP * em), outwards)
            };
            // One that the other axis runs through steps aside, unless it is the 0 that they share.
            let is_struck = other_axis.is_some_and(|line| !is_slanted && line.overlaps(label.rect()));
            let label = match is_struck {
                true if is_zero || (place - self.origin[axis]).abs() > 1e-6 * em => continue,
                true => {
                    let inwards = -self.side(across) * DVec2::AXES[axis];
                    label.beside(
                        self.at(axis, place, side * LABEL_GAP * em) + TICK * em * inwards,
                        outwards + inwards,
                    )
                }
                false => label,
            };
            // A box that just fills the screen has no room for the numbers at its ends.
            let Rect { x0, y0, x1, y1 } = label.rect();
            if (self.half[axis] * 0.99..[x1.max(-x0), y1.max(-y0)][axis]).contains(&screen[axis])
                && !is_slanted
            {
                continue;
            }
            let is_free =
                if is_slanted { (place - last).abs() * SLANT.y >= 1.05 * em } else { taken.claim(&label) };
            if is_free {
                taken.rects.extend(is_slanted.then(|| label.rect()));
                all.push((label, self.axes.arrival(self.share(axis, place))));
                last = place;
            }
        }
        Ok(())
    }

    /// A short one goes at the tip. A long one goes along the box's side, beyond all the numbers.
    fn title(&self, context: &mut CallContext, axis: usize, taken: &mut Taken) -> Outcome<Option<Lettering>> {
        let Some(title) = &self.axes.titles[axis] else { return Ok(None) };
        let (title, way) = (Lettering::title(context, title, self.em)?, self.ends(axis)[1].signum());
        if self.has_tip(axis) && title.size().x <= SHORT_TITLE * self.em {
            let tip = self.at(axis, self.ends(axis)[1] + way * 0.4 * self.em, 0.0);
            let title = title.clone().beside(tip, way * DVec2::AXES[axis]);
            if taken.claim(&title) {
                return Ok(Some(title));
            }
        }
        let (side, across) = (self.side(axis), 1 - axis);
        let reach = |rect: &Rect| [side * [rect.x0, rect.y0][across], side * [rect.x1, rect.y1][across]];
        let edge = taken.rects.iter().flat_map(reach).fold(self.half[across] + TICK * self.em, f64::max);
        let outwards = side * DVec2::AXES[across];
        let title = title.turned(DVec2::AXES[axis]).beside(outwards * (edge + 0.8 * self.em), outwards);
        taken.rects.push(title.rect());
        Ok(Some(title))
    }

    fn grid(&self, canvas: &mut Canvas, taken: &Taken) {
        let Axes { plotting, graph, .. } = self.axes;
        let mut runs = [Vec::new(), Vec::new()];
        for (axis, marks) in self.marks.iter().enumerate().filter(|(axis, _)| graph.names[*axis].is_empty()) {
            let mut lines: Vec<(f64, bool)> = marks.iter().map(|mark| (mark.place, mark.is_minor)).collect();
            let is_plain =
                self.has_tip(axis) && !graph.scales[axis].is_log && self.axes.wishes[axis].ticks.is_none();
            if let ([first, second, ..], true) = (&marks[..], is_plain) {
                let halfway = (second.place - first.place) / 2.0;
                let between = marks.iter().map(|mark| mark.place + halfway).chain([first.place - halfway]);
                lines.extend(
                    between
                        .filter(|place| place.abs() <= self.half[axis] * (1.0 + 1e-7))
                        .map(|it| (it, true)),
                );
            }
            for (place, is_minor) in lines {
                let (across, grown) = (1 - axis, self.axes.arrival(self.share(axis, place)));
                // Each grows both ways from its axis.
                let (from, half) = (self.origin[across], self.half[across]);
                let ends = [-half, half].map(|end| self.at(axis, place, grown * (end - from)));
                runs[usize::from(is_minor)].extend(taken.round_them(ends, across));
            }
        }
        for (runs, opacity) in runs.iter().zip(GRID_OPACITY) {
            plotting.lines(canvas, runs, GRID_WIDTH * self.em, self.axes.grid_ink, opacity);
        }
    }
}
