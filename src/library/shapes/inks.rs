//! Gradients, and copies of shapes in other colours: painted, faded, bordered or only stroked.

use kurbo::{Affine, Point, Rect, Stroke};

use super::common::{allow, bounds, copy, in_plane};
use super::parts::chosen;
use crate::library::prelude::*;
use crate::vector::figures::direction;
use crate::vector::{self, Beyond, Brush, Course, Ink, Line, Piece, Shape};

/// A gradient as a script holds it, which may wait for a shape to fit itself to.
pub(super) struct Gradient {
    stops: Vec<(f64, Color)>,
    place: Place,
}

enum Place {
    /// From side to side of the shape, at this angle.
    Across(f64),
    Between(Point, Point),
    /// A centre and a radius. What is left out is fitted.
    Round(Option<Point>, Option<f64>),
}

impl Object for Gradient {
    fn describe(&self) -> String {
        format!("gradient of {} colours", self.stops.len())
    }
}

named!(Gradient: "gradient");

/// A colour or a gradient.
pub(super) trait Coat: Data + 'static {
    /// Colours all the pieces of the parts that are `chosen`, or else of all.
    fn coat(&self, context: &mut CallContext, shape: &Shape, chosen: Option<&[bool]>) -> Outcome<Shape>;
}

fn pieces_of<'a>(shape: &'a mut Shape, chosen: Option<&'a [bool]>) -> impl Iterator<Item = &'a mut Piece> {
    let parts = shape.parts.iter_mut().enumerate().filter(move |(at, _)| chosen.is_none_or(|it| it[*at]));
    parts.flat_map(|(_, part)| &mut part.pieces)
}

fn checked(color: Color, name: &'static str) -> Outcome<Color> {
    finite(color.to_array().iter().all(|part| part.is_finite()), name)?;
    Ok(Color::from_slice(&color.to_array().map(|part| part.clamp(0.0, 1.0))))
}

impl Coat for Color {
    fn coat(&self, context: &mut CallContext, shape: &Shape, chosen: Option<&[bool]>) -> Outcome<Shape> {
        let (ink, mut shape) = (Brush::solid(checked(*self, "color")?).ink, copy(context, shape)?);
        pieces_of(&mut shape, chosen).flat_map(Piece::brushes_mut).for_each(|brush| brush.ink = ink.clone());
        Ok(shape)
    }
}

impl Coat for Arc<Gradient> {
    fn coat(&self, context: &mut CallContext, shape: &Shape, chosen: Option<&[bool]>) -> Outcome<Shape> {
        let indices: Vec<usize> =
            (0..shape.parts.len()).filter(|&at| chosen.is_none_or(|it| it[at])).collect();
        let fitted = self.fitted(bounds(context, &shape.subset(&indices))?.unwrap_or_default());
        let mut shape = copy(context, shape)?;
        context.spend(shape.pieces().count() * self.stops.len())?;
        // One that is squashed flat shows nothing, and has no inverse.
        for piece in pieces_of(&mut shape, chosen).filter(|piece| piece.transform.inverse().is_finite()) {
            let transform = piece.transform.inverse() * fitted.transform;
            let ink = Ink::Gradient(Arc::new(vector::Gradient { transform, ..fitted.clone() }));
            piece.brushes_mut().for_each(|brush| brush.ink = ink.clone());
        }
        Ok(shape)
    }
}

impl Gradient {
    fn fitted(&self, bounds: Rect) -> vector::Gradient {
        let size = bounds.width().max(bounds.height());
        let size = if size > 0.0 { size } else { 1.0 };
        let course = match self.place {
            Place::Between(from, to) => Course::Linear { from, to },
            Place::Across(angle) => {
                // As in CSS, it reaches its ends at the box's corners.
                let way = direction(angle);
                let reach =
                    (way.x.abs() * bounds.width() + way.y.abs() * bounds.height()).max(1e-3 * size) / 2.0;
                Course::Linear { from: bounds.center() - reach * way, to: bounds.center() + reach * way }
            }
            Place::Round(center, radius) => {
                let center = center.unwrap_or(bounds.center());
                let sides =
                    [center.x - bounds.x0, bounds.x1 - center.x, center.y - bounds.y0, bounds.y1 - center.y];
                let radius = radius.unwrap_or(sides.into_iter().fold(size / 2.0, f64::max));
                Course::Radial { from: (center, 0.0), to: (center, radius) }
            }
        };
        vector::Gradient {
            course,
            stops: self.stops.clone(),
            beyond: Beyond::Hold,
            transform: Affine::IDENTITY,
        }
    }
}

pub(super) fn declare(library: &mut Library) {
    library.heading("Colours of shapes");
    library
        .add(
            "gradient(colors, angle = 0, stops)",
            "Colours that run from side to side of whatever is painted with them: rightwards, or at an `angle` \
             anticlockwise from that. `stops` places each colour from 0 to 1.",
            "fill(shape(rect(2)), gradient([navy, tomato, gold], 90deg, stops: [0, 0.7, 1]))",
        )
        .on(Scale::Angle, &["angle"])
        .pure(|colors: Vec<Color>, angle: f64, stops: Option<Vec<f64>>| {
            finite(angle.is_finite(), "angle")?;
            gradient(colors, stops, Place::Across(angle))
        });
    library
        .add(
            "gradient(colors, from, to, stops)",
            "The same between two points of the shape's space.",
            "fill(shape(rect(2)), gradient([red, blue], from: (0, 0), to: (1, 1)))",
        )
        .pure(|colors: Vec<Color>, from: DVec3, to: DVec3, stops: Option<Vec<f64>>| {
            require(from != to, "to", "differ from `from`")?;
            gradient(colors, stops, Place::Between(in_plane(from, "from")?, in_plane(to, "to")?))
        });
    library
        .add(
            "radial_gradient(colors, center, radius, stops)",
            "Colours that run outwards, by default from the middle of a shape to its farthest side.",
            "fill(shape(circle(1)), radial_gradient([white, teal], center: (-0.3, 0.3)))",
        )
        .pure(|colors: Vec<Color>, center: Option<DVec3>, radius: Option<f64>, stops: Option<Vec<f64>>| {
            let center = center.map(|center| in_plane(center, "center")).transpose()?;
            let radius = radius.map(|radius| positive(radius, "radius")).transpose()?;
            gradient(colors, stops, Place::Round(center, radius))
        });
    library
        .add(
            "paint(shape, color)",
            "A copy that is all of one colour, whatever the pen's.",
            "fill(paint(shape(circle()), gold))",
        )
        .pure(paint::<Color>);
    library
        .add(
            "paint(shape, color)",
            "The same with a gradient.",
            "fill(paint(shape(text(\"warm\")), gradient([gold, red])))",
        )
        .pure(paint::<Arc<Gradient>>);
    library
        .add(
            "paint(shape, which, color, index)",
            "A copy with some parts in a colour. `which` and `index` are as for `part`.",
            "fill(paint(shape(text(\"a red word\")), \"red\", red))",
        )
        .pure(paint_parts::<Color>);
    library
        .add(
            "paint(shape, which, color, index)",
            "The same with a gradient.",
            "fill(paint(shape(text(\"a warm word\")), \"warm\", gradient([gold, red])))",
        )
        .pure(paint_parts::<Arc<Gradient>>);
    library
        .add(
            "faded(shape, opacity)",
            "A copy that is faded as one, so that its parts do not show through each other.",
            "fill(faded(shape(circle()), 0.5))",
        )
        .on(Scale::Share, &["opacity"])
        .pure(|context: &mut CallContext, shape: Arc<Shape>, opacity: f64| -> Outcome<Arc<Shape>> {
            finite(opacity.is_finite(), "opacity")?;
            Ok(Arc::new(copy(context, &shape)?.faded(opacity.clamp(0.0, 1.0))))
        });
    library
        .add(
            "faded(shape, which, opacity, index)",
            "A copy with some parts faded. `which` and `index` are as for `part`.",
            "fill(faded(shape(text(\"this, not that\")), \"not that\", 0.3))",
        )
        .on(Scale::Share, &["opacity"])
        .pure(faded_parts);
    library
        .add(
            "bordered(shape, width, color)",
            "A copy with a line along its curves, in `color` or else the pen's. With no `width` the line is thin.",
            "fill(bordered(paint(shape(star()), gold), 0.03, white), upto: time)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, width: Option<f64>, color: Option<Color>| {
            lined(context, &shape, width, color, true)
        });
    library
        .add(
            "stroked(shape, width, color)",
            "A copy that is only that line, in `color` or else the colours that the shape had.",
            "stroked(shape(circle()), 0.05).area == 0",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, width: Option<f64>, color: Option<Color>| {
            lined(context, &shape, width, color, false)
        });
    library
        .add(
            "filled(shape)",
            "A copy whose lines give way to all that they go round, in their colours. An open one is closed straight.",
            "filled(shape(polyline([(0, 0), (2, 0), (0, 2)]))).area ~= 2",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>| -> Outcome<Arc<Shape>> {
            let mut shape = copy(context, &shape)?;
            for piece in shape.pieces_mut().filter(|piece| piece.fill.is_none()) {
                piece.fill = piece.line.take().map(|line| line.brush);
            }
            Ok(Arc::new(shape))
        });
}

fn gradient(colors: Vec<Color>, stops: Option<Vec<f64>>, place: Place) -> Outcome<Arc<Gradient>> {
    let count = colors.len();
    require(count >= 2, "colors", "have at least two colours, as in `[red, blue]`")?;
    let stops = stops.unwrap_or_else(|| (0..count).map(|at| at as f64 / (count - 1) as f64).collect());
    require(stops.len() == count, "stops", format_args!("have a number for each of the {count} colours"))?;
    let is_in_order = stops.is_sorted() && stops[0] >= 0.0 && stops[count - 1] <= 1.0;
    require(is_in_order, "stops", "rise from 0 to 1, as in `[0, 0.3, 1]`")?;
    let stops = stops.into_iter().zip(colors).map(|(stop, color)| Ok((stop, checked(color, "colors")?)));
    Ok(Arc::new(Gradient { stops: stops.collect::<Outcome<_>>()?, place }))
}

fn paint<C: Coat>(context: &mut CallContext, shape: Arc<Shape>, color: C) -> Outcome<Arc<Shape>> {
    color.coat(context, &shape, None).map(Arc::new)
}

fn paint_parts<C: Coat>(
    context: &mut CallContext,
    shape: Arc<Shape>,
    which: Typed,
    color: C,
    index: Option<f64>,
) -> Outcome<Arc<Shape>> {
    let chosen = chosen(context, &shape, &which, index)?;
    color.coat(context, &shape, Some(&chosen)).map(Arc::new)
}

fn faded_parts(
    context: &mut CallContext,
    shape: Arc<Shape>,
    which: Typed,
    opacity: f64,
    index: Option<f64>,
) -> Outcome<Arc<Shape>> {
    finite(opacity.is_finite(), "opacity")?;
    let (chosen, mut shape) = (chosen(context, &shape, &which, index)?, copy(context, &shape)?);
    let brushes = pieces_of(&mut shape, Some(&chosen)).flat_map(Piece::brushes_mut);
    brushes.for_each(|brush| brush.opacity *= opacity.clamp(0.0, 1.0));
    Ok(Arc::new(shape))
}

fn lined(
    context: &mut CallContext,
    shape: &Shape,
    width: Option<f64>,
    color: Option<Color>,
    keeps_fills: bool,
) -> Outcome<Arc<Shape>> {
    let width = width.map(|width| not_negative(width, "width")).transpose()?;
    let brush = color.map(|color| checked(color, "color")).transpose()?.map(Brush::solid);
    allow(context, shape.size())?;
    let mut shape = Shape { layers: shape.unframed_layers(), ..copy(context, shape)? };
    for piece in shape.pieces_mut() {
        *piece = piece.baked();
        let old = piece.line.take().map(|line| line.brush);
        let own = if keeps_fills { None } else { piece.fill.take().or(old) };
        // A width that shrinks to nothing must not end as a thin line.
        if width != Some(0.0) {
            let brush = brush.clone().or(own).unwrap_or(Brush::PEN);
            piece.line = Some(Line { brush, style: Stroke::new(width.unwrap_or(0.0)) });
        }
    }
    Ok(Arc::new(shape))
}
