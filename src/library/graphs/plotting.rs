//! What every built-in of a graph does: from the pen's space to the box, and drawing lines and polygons there.

use kurbo::{BezPath, Point};

use super::colors::Theme;
use crate::geometry::graphing::lines::{self, Runs};
use crate::geometry::graphing::{Scale, Window};
use crate::library::prelude::*;
use crate::scene::graph::{Graph, Style};
use crate::scene::{INK, Paint, Sprite};
use crate::vector::{Brush, Piece, Shape, polyline};

/// In ems of the graph's numbers.
const CURVE_WIDTH: f64 = 0.19;
const MOST_DASHES: f64 = 100_000.0;

/// The graph that the pen is in. Outside any, the box is the pen's space.
pub(super) struct Plotting {
    pub graph: Option<Arc<Graph>>,
    pub window: Window,
    pub em: f64,
    pub theme: Theme,
    /// As it was.
    pub pen: Pen,
    /// The one that the script has set.
    pub color: Option<[f32; 4]>,
    /// This is a `shape(...)` in the graph's block, so what is drawn is wanted in the graph's units.
    is_borrowed: bool,
}

/// The arguments that all lines take.
pub(super) struct LineStyle {
    pub width: Option<f64>,
    pub upto: f64,
    pub dash: Option<f64>,
}

impl Plotting {
    pub fn of(context: &mut CallContext) -> Plotting {
        let (theme, canvas) = (Theme::of(context), context.canvas());
        let (pen, is_borrowed) = (canvas.pen, canvas.graph().is_none() && canvas.borrowed_graph.is_some());
        let graph = canvas.graph().or(canvas.borrowed_graph.as_ref()).cloned();
        let window = Window { half: DVec3::splat(1e100), is_round: false, size: 1.0 };
        let em = if pen.is_flat || pen.is_on_overlay { 0.064 } else { 0.19 };
        let (window, em) = graph.as_ref().map_or((window, em), |graph| (graph.window, graph.em));
        // A whole graph keeps its colours in a `shape(...)`, but a lone curve takes that of the pen that draws it.
        let is_whole = graph.is_some() && !is_borrowed;
        let color = pen.color.filter(|color| !is_whole || *color != Paint::UNSET);
        Plotting { graph, window, em, theme, pen, color, is_borrowed }
    }

    /// For what has no meaning outside a graph.
    pub fn within(context: &mut CallContext, callee: &str) -> Outcome<(Plotting, Arc<Graph>)> {
        let plotting = Plotting::of(context);
        let fault = || {
            Fault::new(format!("`{callee}` is drawn in a graph"))
                .hint(format!("write `graph(x: -5..5, y: -3..3) {{ {callee}(...) }}`"))
        };
        plotting.graph.clone().ok_or_else(fault).map(|graph| (plotting, graph))
    }

    pub fn style(&self) -> Option<Style> {
        self.graph.as_ref().map(|graph| graph.style)
    }

    pub fn scale(&self, axis: usize) -> Scale {
        self.graph.as_ref().map_or(Scale::plain(1.0), |graph| graph.scales[axis])
    }

    /// From the pen's space to the graph's units.
    pub fn shift(&self) -> DAffine3 {
        if self.graph.is_some() { self.pen.transform } else { DAffine3::IDENTITY }
    }

    /// Where a point of the pen's space is in the box. Not finite if it has no place.
    pub fn place(&self, point: DVec3) -> DVec3 {
        self.graph.as_ref().map_or(point, |graph| graph.place(self.pen.transform.transform_point3(point)))
    }

    /// The same for the foot of a bar or an area, which on a log axis stands on the box's edge.
    pub fn foot(&self, point: DVec3) -> DVec3 {
        let place = |graph: &Arc<Graph>| graph.place_or_end(self.pen.transform.transform_point3(point));
        self.graph.as_ref().map_or(point, place).clamp(DVec3::splat(-1e100), DVec3::splat(1e100))
    }

    /// The least and the greatest corner of what the box shows of the pen's space. Not finite if the pen is squashed flat.
    pub fn shown(&self) -> [DVec3; 2] {
        let scales = [0, 1, 2].map(|axis| self.scale(axis));
        let all = Bounds { min: scales.map(|it| it.low()).into(), max: scales.map(|it| it.high()).into() };
        let inward = self.shift().inverse();
        let shown = Bounds::of(all.corners().map(|corner| inward.transform_point3(corner)));
        [shown.min, shown.max]
    }

    /// A width, as the box measures it.
    pub fn width(&self, given: Option<f64>, in_ems: f64) -> f64 {
        given.unwrap_or(in_ems * self.em) * if self.graph.is_some() { self.pen.magnification() } else { 1.0 }
    }

    /// The pen's colour, or else the next of the graph's own.
    pub fn next_color(&self, canvas: &mut Canvas) -> [f32; 4] {
        self.series_color(canvas, true)
    }

    /// The pen's colour, or else that of the latest curve.
    pub fn same_color(&self, canvas: &mut Canvas) -> [f32; 4] {
        self.series_color(canvas, false)
    }

    fn series_color(&self, canvas: &mut Canvas, is_new: bool) -> [f32; 4] {
        self.color.unwrap_or_else(|| self.theme.series(canvas.series(is_new)).to_linear())
    }

    /// Runs `draw` with a pen whose space is the box.
    pub fn in_box(
        &self,
        canvas: &mut Canvas,
        color: [f32; 4],
        opacity: f64,
        draw: &mut dyn FnMut(&mut Canvas),
    ) {
        let transform = self.graph.as_ref().map_or(self.pen.transform, |graph| graph.frame);
        let opacity = self.pen.opacity * opacity.clamp(0.0, 1.0) as f32;
        canvas.pen = Pen { transform, color: Some(color), opacity, is_in_graph: false, ..self.pen };
        if let Some(graph) = self.graph.as_ref().filter(|_| self.is_borrowed && opacity > 0.0) {
            let mut boxed = Canvas::default();
            boxed.begin(Pass::Draw, Pen { material: 0, ..canvas.pen });
            draw(&mut boxed);
            (canvas.pen.color, canvas.pen.opacity) = (Some(Paint::UNSET), 1.0);
            canvas.art(Arc::new(graph.in_own_units(&boxed.scene.flattened(&boxed.scene.world, 0.0))));
        } else if opacity > 0.0 {
            draw(canvas);
        }
        canvas.pen = self.pen;
    }

    /// Lines in the box, as one part, so that they are blended once where they cross.
    pub fn lines(&self, canvas: &mut Canvas, runs: &[Vec<DVec3>], width: f64, color: [f32; 4], opacity: f64) {
        if runs.is_empty() || width <= 0.0 {
            return;
        }
        self.in_box(canvas, color, opacity, &mut |canvas| {
            if canvas.pen.is_head_on() {
                let piece = Piece::stroked(path(runs, false), Brush::PEN, kurbo::Stroke::new(width));
                canvas.art(Arc::new(piece.into()));
            } else {
                runs.iter().for_each(|run| canvas.stroke(run.iter().copied(), Some(width)));
            }
        });
    }

    /// Filled polygons in the box, as one part.
    pub fn polygons(&self, canvas: &mut Canvas, outlines: &[Vec<DVec3>], color: [f32; 4], opacity: f64) {
        let Some(depth) = outlines.iter().flatten().next().map(|corner| corner.z) else { return };
        let shape: Arc<Shape> = Arc::new(Piece::filled(path(outlines, true), Brush::PEN).into());
        self.in_box(canvas, color, opacity, &mut |canvas| {
            canvas.transform(DAffine3::from_translation(depth * DVec3::Z));
            canvas.art(shape.clone());
        });
    }

    /// Each is a point of the box and a diameter.
    pub fn dots(&self, context: &mut CallContext, dots: &[(DVec3, f64)], color: [f32; 4]) -> Outcome<()> {
        Fault::unless_shapes_fit(context.canvas().size() + dots.len() / 4)?;
        self.in_box(context.canvas(), color, 1.0, &mut |canvas| {
            let (frame, scale) = (canvas.pen.transform, canvas.pen.magnification());
            for (point, size) in dots.iter().filter(|(_, size)| size * scale > 0.0) {
                let (position, paint) = (frame.transform_point3(*point).as_vec3(), canvas.paint(INK));
                canvas.add(Sprite { position, size: (size * scale) as f32, paint });
            }
        });
        Ok(())
    }

    pub fn curve_width(&self, style: &LineStyle) -> f64 {
        self.width(style.width, CURVE_WIDTH)
    }

    /// A curve, as far as it is drawn on, and dashed if that is asked for.
    pub fn curve(
        &self,
        context: &mut CallContext,
        runs: Runs,
        style: &LineStyle,
        color: [f32; 4],
    ) -> Outcome<()> {
        let (width, mut runs) = (self.curve_width(style), lines::upto(runs, style.upto));
        let dash = self.width(Some(not_negative(style.dash.unwrap_or(0.0), "dash")?), 0.0);
        if dash > 0.0 {
            if lines::length(&runs) > 2.0 * dash * MOST_DASHES {
                let fault = Fault::new(format!("this makes more than {MOST_DASHES} dashes")).arg("dash");
                return Err(fault.hint("`dash` is a length in the units outside the graph: make it longer"));
            }
            // The round ends are part of a dash, and one that is no longer than them is a dot.
            let on = (dash - width).clamp(1e-3 * dash, dash);
            runs = lines::dashed(&runs, on, 2.0 * dash - on);
        }
        context.spend(runs.iter().map(|run| 16 + 4 * run.len()).sum())?;
        Fault::unless_shapes_fit(context.canvas().size() + runs.len())?;
        self.lines(context.canvas(), &runs, width, color, 1.0);
        self.strike(context, &runs, if color[3] > 0.0 { width } else { 0.0 })
    }

    /// Keeps the numbers readable that lines of this width run through.
    pub fn strike(&self, context: &mut CallContext, runs: &[Vec<DVec3>], width: f64) -> Outcome<()> {
        if self.graph.is_none() || width <= 0.0 || self.pen.opacity <= 0.0 {
            return Ok(());
        }
        let background = context.stage()?.background;
        let work = context.canvas().strike_graph_lettering(runs, width, background);
        context.spend(work)
    }
}

/// A run that ends where it starts is closed in any case.
fn path(runs: &[Vec<DVec3>], are_closed: bool) -> BezPath {
    let each = |run: &Vec<DVec3>| {
        let is_loop = run.len() > 3 && run[0] == run[run.len() - 1];
        let points = &run[..run.len() - usize::from(is_loop)];
        polyline(points.iter().map(|point| Point::new(point.x, point.y)), are_closed || is_loop)
    };
    runs.iter().flat_map(each).collect()
}
