//! Draws the groups in a tile, once all that is opaque round them has been drawn.
//!
//! A group is drawn as a whole list is, over a copy of those depths and into layers of its own. Its opaque surfaces are then
//! shaded into layers too, and the depths put back. All of that keeps to the blocks that the group touches.

use std::collections::BTreeMap;

use super::{TileBuffers, TileLayer};
use crate::render::blend::{Handing, Layers, SpriteJob};
use crate::render::grid::{BLOCKS, GridRect, Window};
use crate::render::lanes::*;
use crate::render::prepare::{Binned, BinnedSolid, Disc, ScreenFigure, Segment, Stencil};
use crate::render::raster::SavedSamples;
use crate::render::shade::Shading;

/// What an open group has set aside.
#[derive(Default)]
pub(super) struct Outside {
    layers: Layers,
    samples: SavedSamples,
    records: usize,
}

/// What is in a group, and in none of the groups within it.
#[derive(Default)]
struct Contents<'a> {
    solids: Vec<&'a BinnedSolid>,
    segments: Vec<&'a Segment>,
    figures: Vec<&'a ScreenFigure>,
    discs: Vec<&'a Disc>,
    /// With those of the groups within it.
    pixels: Option<GridRect>,
}

/// By the groups' numbers, so each comes before those within it.
struct Sorter<'a> {
    layer: &'a TileLayer<'a>,
    groups: BTreeMap<usize, Contents<'a>>,
}

impl<'a> Sorter<'a> {
    /// Makes room for a thing in its group, if that shows.
    fn place(&mut self, order: u32, pixels: GridRect) -> Option<&mut Contents<'a>> {
        let nesting = &self.layer.assets.nesting;
        let own = nesting
            .number_at(order)
            .filter(|&own| !matches!(self.layer.binned.stencils[own], Stencil::Shut))?;
        for number in std::iter::successors(Some(own), |&number| nesting.groups[number].parent) {
            let all = &mut self.groups.entry(number).or_default().pixels;
            let grown = all.map_or(pixels, |all| all.union(pixels));
            if all.replace(grown) == Some(grown) {
                break;
            }
        }
        self.groups.get_mut(&own)
    }

    fn sort(layer: &'a TileLayer<'a>, members: &'a Binned, tile: usize) -> BTreeMap<usize, Contents<'a>> {
        let mut sorter = Sorter { layer, groups: BTreeMap::new() };
        for solid in members.solids.of(tile) {
            if let Some(group) = sorter.place(solid.style.paint.order, solid.placement.pixels) {
                group.solids.push(solid);
            }
        }
        for segment in members.segments.of(tile) {
            let (min, max) = segment.extent();
            // With room for rounding, since a tile works out the same from its own corner.
            let pixels = GridRect::touching(min - 1.0, max + 1.0, layer.shader.view.size);
            if let Some(group) = pixels.and_then(|pixels| sorter.place(segment.order, pixels)) {
                group.segments.push(segment);
            }
        }
        for figure in members.figures.of(tile) {
            if let Some(group) = sorter.place(figure.paint.order, figure.pixels) {
                group.figures.push(figure);
            }
        }
        for disc in members.discs.of(tile) {
            if let Some(group) = sorter.place(disc.paint.order, disc.pixels()) {
                group.discs.push(disc);
            }
        }
        sorter.groups
    }
}

impl TileBuffers {
    pub(super) fn draw_groups<S: Simd>(&mut self, simd: S, layer: &TileLayer, tile: usize, window: &Window) {
        let (Some(members), Some(binned)) = (layer.members, layer.binned.members()) else { return };
        let inner = TileLayer { list: &members.list, binned, ..*layer };
        let mut open: Vec<(usize, GridRect, Outside)> = Vec::new();
        for (number, mut contents) in Sorter::sort(layer, binned, tile) {
            let Some(blocks) = contents.pixels.and_then(|pixels| window.blocks_under(pixels)) else {
                continue;
            };
            let parent = layer.assets.nesting.groups[number].parent;
            while let Some(ended) = open.pop_if(|(last, ..)| Some(*last) != parent) {
                self.close_group(simd, layer, window, ended);
            }

            let mut outside = self.outsides.pop().unwrap_or_default();
            self.visibility.save(blocks, &mut outside.samples);
            outside.records = self.records.count();
            std::mem::swap(&mut self.layers, &mut outside.layers);
            self.layers.clear(window.all_samples(), layer.shader.view.tolerance());
            self.layers.haze = outside.layers.haze;
            open.push((number, blocks, outside));

            self.draw_solids(simd, &inner, &contents.solids, window, false);
            self.draw_marks(simd, &inner, &contents.segments, &contents.figures, window);
            let (view, assets, visibility) = (layer.shader.view, layer.assets, &self.visibility);
            let job = SpriteJob { discs: &binned.discs, tile, window, view, assets, visibility };
            job.add_layers(simd, &mut contents.discs, &mut self.layers);
        }
        while let Some(ended) = open.pop() {
            self.close_group(simd, layer, window, ended);
        }
    }

    fn close_group<S: Simd>(
        &mut self,
        simd: S,
        layer: &TileLayer,
        window: &Window,
        (number, blocks, mut outside): (usize, GridRect, Outside),
    ) {
        let group = &layer.assets.nesting.groups[number];
        let TileBuffers { visibility, records, scratch, layers, colors, figures, .. } = self;
        layers.settle(simd, blocks);
        if records.count() > outside.records {
            visibility.forget_before(outside.records, blocks);
            let mut shading = Shading { shader: &layer.shader, window, records, scratch };
            colors.add_surfaces(simd, visibility, &mut shading, (blocks, group.order), layers);
        }
        let mut shares = None;
        if let Stencil::Figure(mask) = &layer.binned.stencils[number] {
            figures.mask(simd, mask, window, shares.insert([LaneRow([1.0; LANES]); BLOCKS]));
        }
        let (opacity, blend, order) = (group.opacity, group.layer.blend, group.order);
        layers.hand_over(
            simd,
            &Handing { blocks, opacity, shares: shares.as_ref(), blend, order },
            &mut outside.layers,
        );

        std::mem::swap(layers, &mut outside.layers);
        visibility.restore(blocks, &outside.samples);
        visibility.orders.truncate(outside.records);
        records.truncate(outside.records);
        self.outsides.push(outside);
    }
}
