//! The second stage: everything drawn is projected once, culled, and listed under the tiles it touches.

mod arrows;
mod bins;
mod cache;
mod creases;
mod detail;
mod figures;
mod groups;
mod hull;
mod packets;
mod segments;
mod shape;
mod solids;
mod sprites;
mod tangents;
mod tracing;

use std::sync::Arc;

pub(super) use arrows::with_arrows_flat;
pub(super) use bins::{Bins, MOST_BATCHES};
pub(super) use cache::Cache;
pub(super) use detail::Detail;
pub(super) use figures::{Drawing, Dye, ScreenFigure, Stage, pictures_of_shapes};
pub(super) use groups::{Members, Parted, Stencil};
pub(super) use hull::Hull;
pub(super) use packets::{Corners, Looks, Packets, gather};
use rayon::prelude::*;
pub(super) use segments::Segment;
pub(super) use shape::PackedShape;
pub(super) use solids::{BinnedSolid, Glazing, Placement, Sides};
pub(super) use sprites::Disc;
pub(super) use tracing::{RUN, Region};

use super::camera::View;
use super::lanes::Instructions;
use super::shade::{Haze, Materials};
use crate::scene::{DrawList, Instance, Label, Nesting, Scene};

/// A scene, with its meshes and materials in the form the kernels read.
pub(super) struct Assets<'a> {
    pub scene: &'a Scene,
    /// One for each of the scene's meshes.
    pub shapes: Vec<Arc<PackedShape>>,
    pub materials: Materials,
    pub nesting: Nesting,
    /// Whether sharp edges are shaded as a little rounded.
    pub eases_edges: bool,
    pub instructions: Instructions,
    /// For each mesh that is drawn often enough to have coarser levels, the one that holds them.
    originals: Vec<Option<u32>>,
}

/// A mesh of more triangles is worth packing on all threads.
const LARGE_MESH: usize = 8192;

impl<'a> Assets<'a> {
    pub fn new(
        scene: &'a Scene,
        shapes: Vec<Arc<PackedShape>>,
        materials: Materials,
        instructions: Instructions,
    ) -> Assets<'a> {
        let originals = detail::originals(scene, &shapes);
        let is_large =
            |&mesh: &usize| scene.meshes[mesh].triangles.len() > LARGE_MESH && originals[mesh].is_none();
        let large: Vec<usize> = (0..shapes.len()).filter(is_large).collect();
        large.into_par_iter().for_each(|mesh| shapes[mesh].pack_now(&scene.meshes[mesh]));
        let (nesting, eases_edges) = (Nesting::of(scene), scene.lighting.is_default());
        Assets { scene, shapes, materials, nesting, eases_edges, instructions, originals }
    }

    pub fn shape(&self, instance: &Instance) -> &PackedShape {
        &self.shapes[instance.mesh as usize]
    }

    /// Whether its alpha changes from place to place.
    pub fn has_holes(&self, instance: &Instance) -> bool {
        let shape = self.shape(instance);
        let texture = &self.materials.get(instance.paint.material).texture;
        shape.translucent
            || shape.has_uvs && texture.as_ref().is_some_and(|texture| texture.image.translucent)
    }
}

/// One draw list as one view sees it.
#[derive(Default)]
pub(super) struct Binned {
    pub solids: Bins<BinnedSolid>,
    pub segments: Bins<Segment>,
    pub discs: Bins<Disc>,
    pub figures: Bins<Arc<ScreenFigure>>,
    /// One for each of the frame's groups, or none if nothing of this list is in any.
    pub stencils: Vec<Stencil>,
    /// What is in them. It is kept for its memory when there are none.
    members: Option<Box<Binned>>,
}

/// How a list is to be drawn.
#[derive(Clone, Copy)]
pub(super) struct Staging {
    pub haze: Option<Haze>,
    pub glazing: Glazing,
}

/// A label and the pixel of its point.
pub(super) type Pinned<'a> = (&'a Label, glam::DVec2);

impl Binned {
    pub fn fill(
        &mut self,
        assets: &Assets,
        list: &DrawList,
        labels: &[Pinned],
        view: &View,
        staging: Staging,
    ) {
        solids::bin(&mut self.solids, assets, list, view, staging.glazing);
        segments::bin(&mut self.segments, assets, list, labels, view);
        sprites::bin(&mut self.discs, assets, list, view, staging.haze);
        figures::bin(&mut self.figures, assets, list, labels, view);
        self.stencils.clear();
    }

    /// Follows [`Binned::fill`].
    pub fn fill_groups(&mut self, assets: &Assets, members: Option<&Members>, view: &View, staging: Staging) {
        if let Some(members) = members {
            self.members.get_or_insert_default().fill(assets, &members.list, &members.labels, view, staging);
            self.stencils = members.stencils(assets, view);
        }
    }

    pub fn members(&self) -> Option<&Binned> {
        self.members.as_deref().filter(|_| !self.stencils.is_empty())
    }

    /// With the list's meshes alone.
    pub fn fill_solids(&mut self, assets: &Assets, list: &DrawList, view: &View, glazing: Glazing) {
        self.fill(assets, &DrawList::default(), &[], view, Staging { haze: None, glazing });
        solids::bin(&mut self.solids, assets, list, view, glazing);
    }

    /// Whether a tile has glass that bends or blurs what is behind it.
    pub fn has_deep_glass(&self, tile: usize) -> bool {
        self.solids.of(tile).any(|solid| solid.style.is_deep())
            || self.members().is_some_and(|it| it.has_deep_glass(tile))
    }

    /// Whether a tile may have anything in it.
    pub fn any(&self, tile: usize) -> bool {
        self.solids.any(tile)
            || self.segments.any(tile)
            || self.discs.any(tile)
            || self.figures.any(tile)
            || self.members().is_some_and(|it| it.any(tile))
    }
}
