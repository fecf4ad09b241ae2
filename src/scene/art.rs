//! Flat shapes and groups in a draw list, and drawing them at the pen.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};
use kurbo::Affine;

use super::graph::Carrying;
use super::lattice::{Bending, Unbendable};
use super::primitives::Primitive;
use super::{Canvas, INK, Paint, Scene};
use crate::geometry::Bounds;
use crate::vector::{Layer, Shape};

/// The size of text that is given none: the world is usually some units across, and the screen is 2 high.
const WORLD_TEXT: f64 = 1.0;
const SCREEN_TEXT: f64 = 0.1;
/// In a graph in the world, against the size of its numbers.
const GRAPH_TEXT: f64 = 1.5;

/// An unlit shape in the xy plane of `transform`.
#[derive(Clone, Debug)]
pub(crate) struct Art {
    pub shape: Arc<Shape>,
    pub transform: DAffine3,
    /// Colours what takes the pen's colour. Its alpha thins all of the shape.
    pub paint: Paint,
    /// Its shape is in ems.
    pub is_text: bool,
}

/// The start or the end of things that are drawn as one layer: those whose order lies between.
#[derive(Clone, Debug)]
pub(crate) struct Grouping {
    /// `None` at the end.
    pub layer: Option<Arc<Layer>>,
    /// Of the plane that the layer's mask is in.
    pub transform: DAffine3,
    /// Its alpha multiplies the layer's opacity.
    pub paint: Paint,
}

/// A shape's box, as a flat one in space.
pub(crate) fn bounds_of(shape: &Shape) -> Bounds {
    let corners = shape.bounds().map(|it| [DVec3::new(it.x0, it.y0, 0.0), DVec3::new(it.x1, it.y1, 0.0)]);
    Bounds::of(corners.into_iter().flatten())
}

/// What a transform does to the xy plane, seen along z.
pub(crate) fn head_on(transform: &DAffine3) -> Affine {
    let (DMat3 { x_axis: x, y_axis: y, .. }, shift) = (transform.matrix3, transform.translation);
    Affine::new([x.x, x.y, y.x, y.y, shift.x, shift.y])
}

impl Canvas {
    pub fn art(&mut self, shape: Arc<Shape>) {
        self.art_at(shape, self.pen.transform, false);
    }

    /// The same for a figure, which like a circle is not the colour of ink until the pen has one.
    pub fn flat_figure(&mut self, shape: Arc<Shape>) {
        let paint = self.paint(super::canvas::SHAPE_COLOR);
        self.add(Art { shape, transform: self.pen.transform, paint, is_text: false });
    }

    /// Draws a shape that is set in ems, with an em of `size`.
    pub fn lettering(&mut self, shape: Arc<Shape>, size: Option<f64>) {
        let size = DAffine3::from_scale(DVec3::splat(size.unwrap_or(self.text_size())));
        self.art_at(shape, self.pen.transform * size, true);
    }

    /// `transform` is from the shape's plane to the world.
    pub fn art_at(&mut self, shape: Arc<Shape>, transform: DAffine3, is_text: bool) {
        let paint = self.paint(INK);
        self.add(Art { shape, transform, paint, is_text });
    }

    pub fn text_size(&self) -> f64 {
        let in_the_world = self.graphs.last().map_or(WORLD_TEXT, |opened| GRAPH_TEXT * opened.graph.em);
        if self.pen.is_on_overlay || self.pen.is_flat { SCREEN_TEXT } else { in_the_world }
    }

    /// The same in a `shape(...)` that is written here, which starts with a new pen.
    pub fn text_size_in_shapes(&self) -> f64 {
        if self.pen.is_on_overlay || self.pen.is_flat { SCREEN_TEXT } else { WORLD_TEXT }
    }

    /// The pen's plane as a frame that is not stretched and has the pen's magnification, and the stretch that is left over.
    /// A path that is stretched and then stroked in that frame has one width all along.
    pub fn even_frame(&self) -> (DAffine3, Affine) {
        let (DMat3 { x_axis, y_axis, .. }, size) = (self.pen.transform.matrix3, self.pen.magnification());
        let x = x_axis.try_normalize().or(y_axis.cross(DVec3::Z).try_normalize()).unwrap_or(DVec3::X);
        let y = y_axis.reject_from_normalized(x).try_normalize().or(DVec3::Z.cross(x).try_normalize());
        let y = y.unwrap_or(DVec3::Y);
        let frame =
            DAffine3::from_cols(size * x, size * y, size * x.cross(y), self.pen.transform.translation);
        let stretch = [x_axis.dot(x), x_axis.dot(y), y_axis.dot(x), y_axis.dot(y), 0.0, 0.0];
        (frame, Affine::new(stretch.map(|part| if size > 0.0 { part / size } else { 0.0 })))
    }

    /// The layer takes over the pen's opacity, so that what is in it does not have that twice.
    pub fn open_group(&mut self, layer: Layer) {
        self.push();
        let paint = Paint { color: [1.0, 1.0, 1.0, self.pen.opacity], ..self.paint(INK) };
        self.add(Grouping { layer: Some(Arc::new(layer)), transform: self.pen.transform, paint });
        (self.pen.opacity, self.pen.groups) = (1.0, self.pen.groups + 1);
    }

    pub fn close_group(&mut self) {
        let paint = self.paint(INK);
        self.add(Grouping { layer: None, transform: DAffine3::IDENTITY, paint });
        self.pop();
    }
}

impl Primitive for Art {
    fn paint(&mut self) -> &mut Paint {
        &mut self.paint
    }

    fn transform(&mut self, by: DAffine3, _: f64) {
        self.transform = by * self.transform;
    }

    fn carry(&mut self, carrying: &mut Carrying) {
        if self.is_text {
            carrying.text(&mut self.transform)
        } else {
            carrying.shape(&mut self.shape, &mut self.transform)
        }
    }

    fn bend(&mut self, _: &mut Bending) -> Result<(), Unbendable> {
        Err(if self.is_text { Unbendable::Text } else { Unbendable::Shape })
    }

    /// Along each axis of the world, the two furthest.
    fn points(&self, _: &Scene) -> impl Iterator<Item = DVec3> {
        let rows = self.transform.matrix3.transpose();
        let along = |axis: usize| {
            let (row, shift) = (rows.col(axis), self.transform.translation[axis]);
            let seen =
                Shape::clone(&self.shape).transformed(Affine::new([row.x, -row.y, row.y, row.x, shift, 0.0]));
            seen.bounds().map(|it| [it.x0, it.x1])
        };
        let ends = || {
            Some([along(0)?, along(1)?, along(2)?])
                .map(|[x, y, z]| [0, 1].map(|end| DVec3::new(x[end], y[end], z[end])))
        };
        ends().into_iter().flatten()
    }
}

impl Primitive for Grouping {
    fn paint(&mut self) -> &mut Paint {
        &mut self.paint
    }

    fn transform(&mut self, by: DAffine3, _: f64) {
        self.transform = by * self.transform;
    }

    fn carry(&mut self, carrying: &mut Carrying) {
        match self.layer.as_mut().and_then(|layer| Arc::make_mut(layer).mask.as_mut()) {
            Some(mask) => carrying.shape(&mut mask.shape, &mut self.transform),
            None => carrying.text(&mut self.transform),
        }
    }

    fn bend(&mut self, _: &mut Bending) -> Result<(), Unbendable> {
        if self.layer.as_ref().is_some_and(|layer| layer.mask.is_some()) {
            Err(Unbendable::Mask)
        } else {
            Ok(())
        }
    }

    fn points(&self, _: &Scene) -> impl Iterator<Item = DVec3> {
        std::iter::empty()
    }
}
