//! Lines, trails and sprites as flat shapes.

use std::sync::{Arc, LazyLock};

use glam::{DVec3, Vec4};
use kurbo::{Affine, BezPath, Point, Rect, Shape as _, Vec2};

use super::meshes::tinted;
use crate::geometry::color::Color;
use crate::geometry::shapes::unit_circle;
use crate::scene::{Material, Paint, Sprite, Stroke};
use crate::vector::{
    Beyond, Blend, Brush, Course, Gradient, Image, Ink, Layer, Part, Piece, Shape, norm, polyline,
};

static DISC: LazyLock<Arc<BezPath>> = LazyLock::new(|| Arc::new(unit_circle()));
static SQUARE: LazyLock<Arc<BezPath>> =
    LazyLock::new(|| Arc::new(Rect::new(-1.0, -1.0, 1.0, 1.0).to_path(0.0)));

fn point(point: DVec3) -> Point {
    Point::new(point.x, point.y)
}

pub(super) fn line(stroke: &Stroke, thin: f64) -> Shape {
    if !stroke.colors.is_empty() {
        return trail(stroke, stroke.width.map_or(thin, f64::abs));
    }
    let mut path = BezPath::new();
    for run in stroke.points.split(|point| !point.is_finite()).filter(|run| run.len() > 1) {
        let is_closed = run.len() > 3 && run[0] == run[run.len() - 1];
        path.extend(polyline(
            run[..run.len() - usize::from(is_closed)].iter().copied().map(point),
            is_closed,
        ));
    }
    Piece::stroked(path, stroke.paint.brush(), kurbo::Stroke::new(stroke.width.map_or(0.0, f64::abs))).into()
}

/// A strip of quadrilaterals, each of one colour. They are added together in a layer, which leaves no seam between them.
fn trail(stroke: &Stroke, width: f64) -> Shape {
    let mut points: Vec<(Point, Vec4)> =
        stroke.points.iter().copied().map(point).zip(stroke.colors.clone()).collect();
    // Where its subject stood still, it goes on in the colour of the last moment there.
    points.dedup_by(|later, kept| {
        kept.1 = if later.0 == kept.0 { later.1 } else { kept.1 };
        later.0 == kept.0
    });
    let heading = |from: usize| {
        let way = points.get(from.checked_add(1)?)?.0 - points[from].0;
        Some(way / norm(way)).filter(|it| it.is_finite())
    };
    let side = |at: usize| {
        let (before, after) = (heading(at.wrapping_sub(1)), heading(at));
        let mean = before.or(after).unwrap_or(Vec2::ZERO).lerp(after.or(before).unwrap_or(Vec2::ZERO), 0.5);
        // A mitre, but for sharp turns.
        mean.turn_90() * (width / 2.0 / mean.hypot2().max(0.25))
    };
    let (mut pieces, mut layers) = (Vec::new(), vec![Layer::default()]);
    for (at, [from, to]) in points.array_windows().enumerate() {
        let corners = [from.0 - side(at), to.0 - side(at + 1), to.0 + side(at + 1), from.0 + side(at)];
        let color = (Vec4::from(stroke.paint.color) * from.1.midpoint(to.1)).to_array();
        let brush = Paint { color, ..stroke.paint }.brush();
        pieces.push(Piece { layer: Some(layers.len()), ..Piece::filled(polyline(corners, true), brush) });
        layers.push(Layer { parent: Some(0), blend: Blend::Add, ..Layer::default() });
    }
    Shape { layers, ..Shape::of(vec![Part { pieces, ..Part::default() }]) }
}

pub(super) fn dot(sprite: &Sprite, material: &Material) -> Shape {
    let (path, brush) = match (material.texture(), sprite.paint.own_color()) {
        (Some(picture), _) => {
            let scale = Affine::scale_non_uniform(2.0 / picture.width as f64, -2.0 / picture.height as f64);
            let transform = scale.then_translate(Vec2::new(-1.0, 1.0));
            let image = Image {
                picture: tinted(picture, sprite.paint),
                transform,
                beyond: Beyond::Hold,
                is_smooth: true,
            };
            (&SQUARE, Brush { ink: Ink::Image(image), opacity: sprite.paint.color[3].into() })
        }
        (None, Some(color)) if material.additive => (&DISC, glow(Color::from_linear(color))),
        (None, _) => (&DISC, sprite.paint.brush()),
    };
    let center = point(sprite.position.as_dvec3()).to_vec2();
    let transform = Affine::scale(f64::from(sprite.size) / 2.0).then_translate(center);
    Piece { transform, ..Piece::filled(Arc::clone(path), brush) }.into()
}

fn glow(color: Color) -> Brush {
    let stop = |radius: f64| {
        (radius, Color { a: color.a * (1.0 - radius * radius) * (1.0 - radius * radius), ..color })
    };
    Brush::of(Ink::Gradient(Arc::new(Gradient {
        course: Course::Radial { from: (Point::ZERO, 0.0), to: (Point::ZERO, 1.0) },
        stops: [0.0, 0.25, 0.5, 0.75, 0.875, 1.0].map(stop).into(),
        beyond: Beyond::Hold,
        transform: Affine::IDENTITY,
    })))
}
