//! The second stage: everything drawn is projected once, culled, and listed under the tiles it touches.

mod arrows;
mod bins;
mod cache;
mod figures;
mod segments;
mod shape;
mod solids;
mod sprites;

use std::sync::Arc;

pub(super) use arrows::with_arrows_flat;
pub(super) use bins::Bins;
pub(super) use cache::Cache;
pub(super) use figures::ScreenFigure;
pub(super) use segments::Segment;
pub(super) use shape::{PackedShape, Packet};
pub(super) use solids::{BinnedSolid, Placement};
pub(super) use sprites::Disc;

use super::camera::View;
use super::shade::Materials;
use crate::scene::{DrawList, Instance, Label, Scene};

/// A scene, with its meshes and materials in the form the kernels read.
pub(super) struct Assets<'a> {
    pub scene: &'a Scene,
    /// One for each of the scene's meshes.
    pub shapes: Vec<Arc<PackedShape>>,
    pub materials: Materials,
}

impl Assets<'_> {
    pub fn shape(&self, instance: &Instance) -> &PackedShape {
        &self.shapes[instance.mesh as usize]
    }

    /// Whether its alpha changes from place to place.
    pub fn has_holes(&self, instance: &Instance) -> bool {
        let shape = self.shape(instance);
        let texture = &self.materials.get(instance.paint.material).texture;
        shape.translucent || shape.has_uvs && texture.as_ref().is_some_and(|texture| texture.translucent)
    }
}

/// One draw list as one view sees it.
#[derive(Default)]
pub(super) struct Binned {
    pub solids: Bins<BinnedSolid>,
    pub segments: Bins<Segment>,
    pub discs: Bins<Disc>,
    pub figures: Bins<Arc<ScreenFigure>>,
}

/// A label and the pixel of its point.
pub(super) type Pinned<'a> = (&'a Label, glam::DVec2);

impl Binned {
    pub fn fill(&mut self, assets: &Assets, list: &DrawList, labels: &[Pinned], view: &View) {
        solids::bin(&mut self.solids, assets, list, view);
        segments::bin(&mut self.segments, assets, list, labels, view);
        sprites::bin(&mut self.discs, &assets.materials, list, view);
        figures::bin(&mut self.figures, list, labels, view);
    }

    /// Whether a tile may have anything in it.
    pub fn any(&self, tile: usize) -> bool {
        self.solids.any(tile) || self.segments.any(tile) || self.discs.any(tile) || self.figures.any(tile)
    }
}
