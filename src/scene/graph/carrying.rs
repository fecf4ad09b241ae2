//! Carrying things from a graph's units to the world. Their points move, and their widths and letters do not stretch.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3};
use kurbo::{Affine, BezPath, Point};

use super::Graph;
use crate::geometry::Mesh;
use crate::scene::art::head_on;
use crate::scene::primitives::Primitive;
use crate::scene::{Canvas, Instance, Pen, Sprite, Stroke};
use crate::vector::{Shape, mapped_path};

/// A graph at work on something that its block has drawn.
pub(crate) struct Carrying<'a> {
    graph: Arc<Graph>,
    pen: DAffine3,
    meshes: &'a mut Vec<Arc<Mesh>>,
}

impl Carrying<'_> {
    /// What the pen round the graph multiplies widths by.
    fn magnification(&self) -> f64 {
        Pen { transform: self.graph.outside, ..Pen::default() }.magnification()
    }

    pub(in crate::scene) fn line(&self, stroke: &mut Stroke) {
        stroke.points.iter_mut().for_each(|point| *point = self.graph.world(*point));
        stroke.width = stroke.width.map(|width| width * self.magnification());
    }

    pub(in crate::scene) fn sprite(&self, sprite: &mut Sprite) {
        // Its own numbers are too coarse for a year and its seconds, so the pen's are used if it is at the pen.
        let is_at_pen = sprite.position == self.pen.translation.as_vec3();
        let point = if is_at_pen { self.pen.translation } else { sprite.position.as_dvec3() };
        sprite.position = self.graph.world(point).as_vec3();
        sprite.size *= self.magnification() as f32;
    }

    pub(in crate::scene) fn text(&self, transform: &mut DAffine3) {
        *transform = self.graph.pinning(*transform);
    }

    /// For what cannot be bent.
    pub(in crate::scene) fn whole(&self, transform: &mut DAffine3) {
        *transform = self.graph.stretching(*transform);
    }

    /// A shape in the xy plane of `transform`.
    pub(in crate::scene) fn shape(&self, shape: &mut Arc<Shape>, transform: &mut DAffine3) {
        let evening = self.graph.evening(*transform);
        (*shape, *transform) = (Arc::new(evening.shape(shape)), evening.frame);
    }

    pub(in crate::scene) fn mesh(&mut self, instance: &mut Instance) {
        let (graph, inner, meshes) = (&self.graph, instance.transform, &mut *self.meshes);
        if graph.is_linear() {
            instance.transform = graph.stretching(inner);
            return;
        }
        let mesh = &meshes[instance.mesh as usize];
        let place = |point: DVec3| graph.place_or_end(inner.transform_point3(point));
        let positions = mesh.positions.iter().map(|point| place(point.as_dvec3()).as_vec3()).collect();
        let mut triangles = mesh.triangles.to_vec();
        if graph.slopes(DVec3::ONE).signum().element_product() * inner.matrix3.determinant() < 0.0 {
            triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        let mut bent = Mesh { closed: mesh.closed, ..Mesh::new(positions, Vec::new(), triangles) };
        (bent.normals, bent.uvs, bent.colors) =
            (bent.normals_like(mesh), mesh.uvs.clone(), mesh.colors.clone());
        let seen = |point: Point| {
            Point::from(<(f64, f64)>::from(place(DVec3::new(point.x, point.y, 0.0)).truncate()))
        };
        bent.rim = mesh.rim.as_ref().map(|rim| Arc::new(mapped_path(rim, &seen)));
        (instance.mesh, instance.transform) = (meshes.len() as u32, graph.frame);
        meshes.push(Arc::new(bent));
    }
}

impl Graph {
    fn evening(self: &Arc<Graph>, inner: DAffine3) -> Evening {
        let size = Pen { transform: inner, ..Pen::default() }.magnification();
        let near = DMat3::from_diagonal(self.slopes(inner.translation)) * inner.matrix3;
        let [x, y] =
            [near.x_axis, near.y_axis].map(|axis| (axis / axis.abs().max_element()).normalize_or_zero());
        let plane = match x.cross(y).try_normalize() {
            Some(normal) if normal.truncate() != DVec2::ZERO => DMat3::from_cols(x, normal.cross(x), normal),
            _ => DMat3::IDENTITY,
        };
        let inward = plane.transpose() * if size.is_normal() { 1.0 / size } else { 0.0 };
        let origin = inward * self.place_or_end(inner.translation);
        Evening {
            frame: self.frame * DAffine3::from_mat3_translation(plane * size, size * origin.z * plane.z_axis),
            stretch: head_on(&DAffine3::from_mat3_translation(inward * near, origin)),
            on_log_axes: (!self.is_linear()).then(|| (self.clone(), inner, inward)),
        }
    }

    /// A shape that was drawn in its box, in its units again.
    pub fn in_own_units(&self, shape: &Shape) -> Shape {
        let (middle, scales) = (self.value(DVec3::ZERO), &self.scales);
        let back = self.slopes(middle).recip();
        let stretch = Affine::new([back.x, 0.0, 0.0, back.y, middle.x, middle.y]);
        if self.is_linear() {
            return shape.stretched(stretch);
        }
        shape.mapped(&|point| Point::new(scales[0].value(point.x), scales[1].value(point.y)), stretch)
    }
}

/// The way from a plane of the pen's space to one that is not stretched, in which a line has one width all along.
pub(crate) struct Evening {
    /// From that plane to the world.
    pub frame: DAffine3,
    stretch: Affine,
    /// There the stretch is only rough. A point goes into the graph's units, then to its box, and then to the plane.
    on_log_axes: Option<(Arc<Graph>, DAffine3, DMat3)>,
}

impl Evening {
    pub fn point(&self, point: Point) -> Point {
        let Some((graph, inner, inward)) = &self.on_log_axes else { return self.stretch * point };
        let place = *inward * graph.place_or_end(inner.transform_point3(DVec3::new(point.x, point.y, 0.0)));
        Point::new(place.x, place.y)
    }

    pub fn path(&self, path: BezPath) -> BezPath {
        if self.on_log_axes.is_some() {
            mapped_path(&path, &|point| self.point(point))
        } else {
            self.stretch * path
        }
    }

    /// Its lines keep their widths.
    pub fn shape(&self, shape: &Shape) -> Shape {
        match self.on_log_axes {
            Some(_) => shape.mapped(&|point| self.point(point), self.stretch),
            None => shape.stretched(self.stretch),
        }
    }
}

impl Canvas {
    #[cold]
    pub(in crate::scene) fn carry(&mut self, primitive: &mut dyn Primitive) {
        if let Some(graph) = self.graph().cloned() {
            primitive.carry(&mut Carrying {
                graph,
                pen: self.pen.transform,
                meshes: &mut self.scene.meshes.0,
            });
        }
    }

    /// For the plane at this z of the pen's space.
    pub fn evening(&self, z: f64) -> Evening {
        let plane = self.pen.transform * DAffine3::from_translation(z * DVec3::Z);
        if let Some(graph) = self.graph() {
            return graph.evening(plane);
        }
        let (frame, stretch) = self.even_frame();
        Evening { frame: DAffine3 { translation: plane.translation, ..frame }, stretch, on_log_axes: None }
    }
}
