//! The kinds of thing that a draw list holds, and what each must be able to do.

use glam::{DAffine3, DVec3, Vec3, Vec4};

use super::graph::Carrying;
use super::lattice::{Bending, Unbendable};
use super::{Paint, Scene};

pub(crate) trait Primitive {
    fn paint(&mut self) -> &mut Paint;

    /// Its index in [`Scene::meshes`], if it has one.
    fn mesh(&mut self) -> Option<&mut u32> {
        None
    }

    /// Moves it by a transform, which multiplies widths by `scale`.
    fn transform(&mut self, by: DAffine3, scale: f64);

    /// Moves it through a lattice.
    fn bend(&mut self, bending: &mut Bending) -> Result<(), Unbendable>;

    /// Moves it from a graph's units to the world.
    fn carry(&mut self, carrying: &mut Carrying);

    /// The points in the world that a node's bounds must hold.
    fn points(&self, scene: &Scene) -> impl Iterator<Item = DVec3>
    where
        Self: Sized;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instance {
    pub mesh: u32,
    pub transform: DAffine3,
    pub paint: Paint,
}

/// An unlit line through `points` that faces the camera, with round ends and joins.
#[derive(Clone, Debug)]
pub(crate) struct Stroke {
    pub points: Vec<DVec3>,
    /// In world units. `None` is a thin line of constant width on screen.
    pub width: Option<f64>,
    /// One per point, or none: linear light and alpha, which multiply the paint.
    pub colors: Vec<Vec4>,
    pub paint: Paint,
    /// It follows something through the world, so no lattice bends it.
    pub is_trail: bool,
}

/// An unlit disc that faces the camera, or a square if its material has a texture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sprite {
    pub position: Vec3,
    /// Its diameter in world units.
    pub size: f32,
    pub paint: Paint,
}

impl Primitive for Instance {
    fn paint(&mut self) -> &mut Paint {
        &mut self.paint
    }

    fn mesh(&mut self) -> Option<&mut u32> {
        Some(&mut self.mesh)
    }

    fn transform(&mut self, by: DAffine3, _: f64) {
        self.transform = by * self.transform;
    }

    fn carry(&mut self, carrying: &mut Carrying) {
        carrying.mesh(self);
    }

    fn bend(&mut self, bending: &mut Bending) -> Result<(), Unbendable> {
        bending.shape(self)
    }

    fn points(&self, scene: &Scene) -> impl Iterator<Item = DVec3> {
        scene.mesh(self).positions.iter().map(|position| self.transform.transform_point3(position.as_dvec3()))
    }
}

impl Primitive for Stroke {
    fn paint(&mut self) -> &mut Paint {
        &mut self.paint
    }

    fn transform(&mut self, by: DAffine3, scale: f64) {
        self.points.iter_mut().for_each(|point| *point = by.transform_point3(*point));
        self.width = self.width.map(|width| width * scale);
    }

    fn carry(&mut self, carrying: &mut Carrying) {
        carrying.line(self);
    }

    fn bend(&mut self, bending: &mut Bending) -> Result<(), Unbendable> {
        if self.is_trail { Ok(()) } else { bending.line(self) }
    }

    fn points(&self, _: &Scene) -> impl Iterator<Item = DVec3> {
        self.points.iter().copied()
    }
}

impl Primitive for Sprite {
    fn paint(&mut self) -> &mut Paint {
        &mut self.paint
    }

    fn transform(&mut self, by: DAffine3, scale: f64) {
        self.position = by.transform_point3(self.position.as_dvec3()).as_vec3();
        self.size *= scale as f32;
    }

    fn carry(&mut self, carrying: &mut Carrying) {
        carrying.sprite(self);
    }

    fn bend(&mut self, bending: &mut Bending) -> Result<(), Unbendable> {
        self.position = bending.point(self.position.into()).as_vec3();
        Ok(())
    }

    fn points(&self, _: &Scene) -> impl Iterator<Item = DVec3> {
        std::iter::once(self.position.as_dvec3())
    }
}
