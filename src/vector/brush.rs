//! What a path is filled or stroked with, and how that meets what is behind.

use std::sync::Arc;

use kurbo::{Affine, Point};

use crate::geometry::color::Color;
use crate::geometry::picture::Picture;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Brush {
    pub ink: Ink,
    pub opacity: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ink {
    /// `color`, turned by the share `of_pen` towards the colour of the pen that draws it.
    Solid {
        color: Color,
        of_pen: f64,
    },
    Gradient(Arc<Gradient>),
    Image(Image),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Gradient {
    pub course: Course,
    /// In order, from 0 to 1. Between two, colours are mixed in sRGB.
    pub stops: Vec<(f64, Color)>,
    pub beyond: Beyond,
    /// From the space of its course to the path's.
    pub transform: Affine,
}

/// Where a gradient is 0, and where 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Course {
    Linear {
        from: Point,
        to: Point,
    },
    /// Between two circles, each a centre and a radius.
    Radial {
        from: (Point, f64),
        to: (Point, f64),
    },
    /// Between two angles, from x towards y.
    Sweep {
        center: Point,
        from: f64,
        to: f64,
    },
}

/// What a gradient or an image does past its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Beyond {
    #[default]
    Hold,
    Repeat,
    Mirror,
}

#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub picture: Arc<Picture>,
    /// From its pixels, with y down from its top left corner, to the path's space.
    pub transform: Affine,
    pub beyond: Beyond,
    pub is_smooth: bool,
}

impl PartialEq for Image {
    fn eq(&self, other: &Image) -> bool {
        Arc::ptr_eq(&self.picture, &other.picture)
            && (self.transform, self.beyond, self.is_smooth)
                == (other.transform, other.beyond, other.is_smooth)
    }
}

/// Which side of a path is filled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Rule {
    #[default]
    NonZero,
    EvenOdd,
}

/// CSS's `mix-blend-mode`s; `Add` is its `plus-lighter`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Blend {
    #[default]
    Normal,
    Multiply,
    Screen,
    Overlay,
    Darken,
    Lighten,
    ColorDodge,
    ColorBurn,
    HardLight,
    SoftLight,
    Difference,
    Exclusion,
    Hue,
    Saturation,
    Color,
    Luminosity,
    Add,
}

impl Brush {
    /// The colour of the pen that draws it.
    pub const PEN: Brush = Brush {
        ink: Ink::Solid { color: Color { r: 1.0, g: 1.0, b: 1.0, a: 1.0 }, of_pen: 1.0 },
        opacity: 1.0,
    };

    pub fn solid(color: Color) -> Brush {
        Brush::of(Ink::Solid { color, of_pen: 0.0 })
    }

    pub fn of(ink: Ink) -> Brush {
        Brush { ink, opacity: 1.0 }
    }

    /// Its one colour under a pen, if it has only one. The pen's alpha thins every ink, its own or not.
    pub fn color(&self, pen: Color) -> Option<Color> {
        let Ink::Solid { color, of_pen } = self.ink else { return None };
        let opaque_pen = Color { a: 1.0, ..pen };
        let mixed = match of_pen {
            0.0 => color,
            1.0 => opaque_pen,
            share => color.mix(opaque_pen, share),
        };
        Some(Color { a: mixed.a * self.opacity * pen.a, ..mixed })
    }
}
