use std::sync::Arc;

use kurbo::{Affine, BezPath, Point, Stroke};
use vello_cpu::Level;

use super::{Painter, Painting};
use crate::geometry::color::Color;
use crate::geometry::picture::Picture;
use crate::vector::{
    Beyond, Blend, Brush, Course, Gradient, Image, Ink, Layer, Mask, Piece, Rule, Shape, polyline,
};

const SIZE: (usize, usize) = (211, 300);

/// Evenly spread numbers from 0 to 1.
struct Dice(u64);

impl Dice {
    fn roll(&mut self) -> f64 {
        self.0 += 1;
        (xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes()) >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn point(&mut self) -> Point {
        Point::new(400.0 * self.roll() - 80.0, 460.0 * self.roll() - 80.0)
    }

    fn color(&mut self) -> Color {
        Color::from_slice(&[self.roll(), self.roll(), self.roll(), (2.0 * self.roll()).min(1.0)])
    }

    fn path(&mut self) -> BezPath {
        let mut path = polyline([self.point(), self.point()], false);
        path.curve_to(self.point(), self.point(), self.point());
        path.quad_to(self.point(), self.point());
        path
    }

    fn brush(&mut self, kind: usize) -> Brush {
        let (from, to, beyond) =
            (self.point(), self.point(), [Beyond::Hold, Beyond::Repeat, Beyond::Mirror][kind % 3]);
        let course = match kind % 5 {
            0 => Course::Linear { from, to },
            1 => Course::Radial { from: (from, 5.0), to: (to, 200.0) },
            2 => Course::Sweep { center: from, from: 0.5, to: 4.0 },
            3 => return Brush::solid(self.color()),
            _ => {
                let pixels = (0..35).map(|_| self.color().to_array().map(|it| (255.0 * it) as u8)).collect();
                let (picture, transform) = (
                    Arc::new(Picture { width: 7, height: 5, pixels }),
                    Affine::new([9.0, 2.0, -3.0, 7.0, 1.5, 0.0]),
                );
                return Brush::of(Ink::Image(Image { picture, transform, beyond, is_smooth: true }));
            }
        };
        let stops = [0.0, 0.4, 1.0].map(|place| (place, self.color())).into();
        Brush::of(Ink::Gradient(Arc::new(Gradient { course, stops, beyond, transform: Affine::IDENTITY })))
    }

    fn shape(&mut self) -> Shape {
        let mut shape = Shape::default();
        for (kind, blend) in
            [Blend::Normal, Blend::Multiply, Blend::SoftLight, Blend::Hue, Blend::Add, Blend::ColorBurn]
                .into_iter()
                .enumerate()
        {
            let mask = Mask {
                shape: Arc::new(Piece::filled(self.path(), self.brush(kind)).into()),
                is_by_luminance: kind == 1,
            };
            let (clip, mask) =
                ((kind == 2).then(|| (self.path().into(), Rule::EvenOdd)), (kind < 2).then_some(mask));
            shape.layers.push(Layer { opacity: 0.5 + self.roll(), blend, clip, mask, ..Layer::default() });
            shape.append(Piece::filled(self.path(), self.brush(kind + 3)).into(), Some(kind));
            let style = Stroke::new(9.0 * self.roll()).with_dashes(3.0, [20.0, 11.0]);
            shape.append(Piece::stroked(self.path(), self.brush(kind), style).into(), None);
        }
        shape
    }
}

fn painted(mut painter: Painter, shape: &Shape, transform: Affine) -> Picture {
    let (mut picture, white) = (Picture::filled(SIZE.0, SIZE.1, [0; 4]), Color::from_slice(&[1.0; 4]));
    let painting = Painting { transform, pen: white, thin: 1.0, background: Some(Color { r: 0.0, ..white }) };
    painter.paint(shape, painting, &mut picture);
    picture
}

#[test]
fn vector_instructions_give_the_bits_of_plain_arithmetic() {
    for seed in 0..6 {
        let shape = Dice(seed << 32).shape();
        let scalar =
            painted(Painter { level: Level::fallback(), ..Painter::default() }, &shape, Affine::IDENTITY);
        assert!(painted(Painter::default(), &shape, Affine::IDENTITY) == scalar, "seed {seed}");
    }
}

#[test]
fn the_pixels_of_a_disc_add_up_to_its_area() {
    let disc = Shape::from(Piece::filled(crate::geometry::shapes::unit_circle(), Brush::PEN));
    for radius in [3.0, 17.3, 100.0] {
        let picture =
            painted(Painter::default(), &disc, Affine::scale(radius).then_translate((105.2, 140.7).into()));
        let area = picture.pixels.iter().map(|pixel| f64::from(pixel[0]) / 255.0).sum::<f64>();
        // A rim of a thirtieth of a pixel.
        assert!((area - std::f64::consts::PI * radius * radius).abs() < 0.2 * radius, "{area} at {radius}");
    }
}

#[test]
fn any_zoom_keeps_an_edge_in_its_place() {
    let disc = Shape::from(Piece::filled(crate::geometry::shapes::unit_circle(), Brush::PEN));
    for radius in [1e6, 1e9, 1e12] {
        let picture = painted(
            Painter::default(),
            &disc,
            Affine::scale(radius).then_translate((100.0 - radius, 150.0).into()),
        );
        let row = &picture.pixels[150 * SIZE.0..];
        assert!(row[99][0] > 250 && row[100][0] < 5, "at {radius}");
    }
}

#[test]
fn absurd_transforms_paint_nothing_or_something() {
    let shape = Dice(7).shape();
    for scale in [0.0, 1e-300, 1e-30, 1e30, 1e300, f64::INFINITY, f64::NAN] {
        let picture = painted(Painter::default(), &shape, Affine::scale(scale));
        assert!(picture.pixels.iter().all(|pixel| pixel[3] == 255), "at {scale}");
    }
}

#[test]
fn an_edge_that_is_all_but_upright_leaves_no_spike() {
    let mut dice = Dice(3);
    for lean in [1e-6, 1e-5, 3e-5, 1e-4, 1e-3, 4e-3] {
        let edge = (0..=30)
            .map(|step| Point::new(200.0 + lean * (2.0 * dice.roll() - 1.0), 10.0 * f64::from(step) + 0.3));
        let corners = edge.chain([Point::new(0.0, 300.0), Point::ZERO]);
        let picture = painted(
            Painter::default(),
            &Piece::filled(polyline(corners, true), Brush::PEN).into(),
            Affine::IDENTITY,
        );
        for row in picture.pixels.chunks(SIZE.0).skip(1) {
            assert!(
                row[..200].iter().all(|it| it[0] > 252) && row[200..].iter().all(|it| it[0] < 3),
                "{lean}"
            );
        }
    }
}
