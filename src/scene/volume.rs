//! Smoke, cloud and fire: a grid of densities and heats that fills a box.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::graph::Carrying;
use super::lattice::{Bending, Unbendable};
use super::primitives::Primitive;
use super::{Canvas, Paint, Scene};

/// A pale grey (#e0e0e0) in linear light.
const SMOKE_COLOR: [f32; 4] = [0.7454, 0.7454, 0.7454, 1.0];

/// Values at the centres of the cells of a grid: x runs fastest, then y, then z. What is negative or not a number
/// is drawn as 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Voxels {
    pub cells: [usize; 3],
    pub density: Vec<f32>,
    /// May be empty. Heat 1 is a warm plume, which does not shine. Fire is a dull red just past 2, orange at 5, and a
    /// yellowish white at 10.
    pub heat: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VolumeLook {
    /// Extinction: at density 1, a length `d` of the pen's space lets through `exp(-thickness * d)` of the light.
    pub thickness: f64,
    /// How brightly heat shines: 1 is an ordinary fire, and 0 is none.
    pub glow: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Volume {
    pub voxels: Arc<Voxels>,
    /// From the pen's space, in which the box is centred on the origin.
    pub transform: DAffine3,
    pub size: DVec3,
    pub look: VolumeLook,
    pub paint: Paint,
}

impl Volume {
    /// Of its box, in the world.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        let side = |corner: usize, axis: usize| if corner >> axis & 1 == 0 { -0.5 } else { 0.5 };
        let own = move |corner| DVec3::from_array([0, 1, 2].map(|axis| side(corner, axis))) * self.size;
        (0..8).map(move |corner| self.transform.transform_point3(own(corner)))
    }
}

impl Primitive for Volume {
    fn paint(&mut self) -> &mut Paint {
        &mut self.paint
    }

    fn transform(&mut self, by: DAffine3, _: f64) {
        self.transform = by * self.transform;
    }

    fn carry(&mut self, carrying: &mut Carrying) {
        carrying.whole(&mut self.transform);
    }

    fn bend(&mut self, _: &mut Bending) -> Result<(), Unbendable> {
        Err(Unbendable::Volume)
    }

    fn points(&self, _: &Scene) -> impl Iterator<Item = DVec3> {
        self.corners()
    }
}

impl Canvas {
    /// Draws voxels that fill a box of this size, centred on the pen.
    pub fn volume(&mut self, voxels: Arc<Voxels>, size: DVec3, look: VolumeLook) {
        let (transform, paint) = (self.pen.transform, self.paint(SMOKE_COLOR));
        self.add(Volume { voxels, transform, size, look, paint });
    }
}
