//! Flat shapes. One of several colours is composed in sRGB, as a browser would, and then becomes one layer.

use glam::{DMat3, DVec2, Vec4};

use super::Layers;
use super::colors::over;
use super::layers::{Patch, premultiply, splat};
use super::outlines::{Coverage, FAINTEST};
use crate::render::grid::{BLOCK, BLOCKS, GridRect, SPAN, Window, centers};
use crate::render::lanes::*;
use crate::render::prepare::{Drawing, Dye, Region, ScreenFigure, Stage};
use crate::render::raster::{Probe, Visibility};
use crate::render::shade::LaneColor;
use crate::render::srgb;
use crate::vector::{Blend, LUMINANCE};

#[derive(Default)]
pub(crate) struct Figures {
    coverage: Coverage,
    /// From the bottom.
    sheets: Vec<Sheet>,
    spare: Vec<Sheet>,
}

/// Colours in sRGB, multiplied by their alpha.
struct Sheet {
    colors: Box<[[LaneRow; 4]; BLOCKS]>,
    /// A block that is not is clear, whatever it holds.
    is_used: [bool; BLOCKS],
    /// Nothing outside these can show.
    blocks: GridRect,
}

impl Sheet {
    #[inline(always)]
    fn get<S: Simd>(&self, simd: S, block: usize) -> LaneColor<S> {
        if self.is_used[block] { load(simd, &self.colors[block]) } else { [floats(simd, 0.0); 4] }
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, block: usize, color: LaneColor<S>) {
        self.is_used[block] = true;
        store(&mut self.colors[block], color);
    }
}

impl Figures {
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        figure: &ScreenFigure,
        additive: bool,
        window: &Window,
        visibility: &Visibility,
        layers: &mut Layers,
    ) {
        let Some(blocks) = self.paint(simd, figure, window) else { return };
        let plane = figure.plane.with_z(figure.plane.dot(window.origin.as_dvec2().extend(1.0))).as_vec3();
        kernel!(simd, {
            let (slope, order) = ([floats(simd, plane.x), floats(simd, plane.y)], figure.paint.order);
            for block in blocks.blocks() {
                let coverage = self.coverage_of(simd, block);
                let inside = coverage.simd_gt(FAINTEST);
                if inside.any_true() {
                    let (x, y) = centers(simd, block);
                    let depth = x * plane.x + y * plane.y + plane.z;
                    let samples = visibility.probe(simd, block, inside, Probe { depth, slope, order });
                    let color = match self.sheets.first() {
                        Some(sheet) => {
                            let [red, green, blue, _] = srgb::decoded(simd, sheet.get(simd, block));
                            [red, green, blue, if additive { floats(simd, 0.0) } else { coverage }]
                        }
                        None => premultiply(splat(simd, figure.paint.color), coverage, additive),
                    };
                    layers.push_mark(simd, block, Patch { color, depth, samples, order });
                }
            }
        });
    }

    /// Multiplies the `shares` of a tile's blocks by how opaque a figure is there.
    pub fn mask<S: Simd>(
        &mut self,
        simd: S,
        figure: &ScreenFigure,
        window: &Window,
        shares: &mut [LaneRow; BLOCKS],
    ) {
        let blocks = self.paint(simd, figure, window);
        let alpha = if self.sheets.is_empty() { figure.paint.color[3] } else { 1.0 };
        kernel!(simd, {
            for (block, share) in shares.iter_mut().enumerate() {
                let is_on_it = blocks.is_some_and(|blocks| blocks.has_block(block));
                let own = if is_on_it { self.coverage_of(simd, block) * alpha } else { floats(simd, 0.0) };
                share.store(share.load(simd) * own);
            }
        });
    }

    /// Once a figure is painted. For one that is composed, this is its alpha.
    #[inline(always)]
    fn coverage_of<S: Simd>(&self, simd: S, block: usize) -> Floats<S> {
        match self.sheets.first() {
            Some(sheet) => sheet.get(simd, block)[3],
            None => self.coverage.areas[block].load(simd),
        }
    }

    /// Leaves a plain figure's coverage, or a composed one's sheet. Returns the blocks where it may show.
    fn paint<S: Simd>(&mut self, simd: S, figure: &ScreenFigure, window: &Window) -> Option<GridRect> {
        self.spare.append(&mut self.sheets);
        let blocks = window.blocks_under(figure.pixels)?;
        let stages = match &figure.drawing {
            Drawing::Plain(region) => return self.coverage.cover(simd, region, window, blocks),
            Drawing::Composed(stages) => stages,
        };
        self.open(blocks);
        let mut next = 0;
        while let Some(stage) = stages.get(next) {
            next += 1;
            match stage {
                Stage::Open { pixels, length } => {
                    let under = self.sheets.last_mut()?;
                    match pixels.and_then(|pixels| window.blocks_under(pixels)?.meeting(under.blocks)) {
                        Some(blocks) => self.open(blocks),
                        None => {
                            next += length;
                            if let Stage::Mask { .. } = stages[next - 1] {
                                under.is_used = [false; BLOCKS];
                            }
                        }
                    }
                }
                Stage::Fill(region, dye) => _ = self.fill(simd, region, dye, window),
                Stage::Mask { .. } | Stage::Close { .. } => {
                    let sheet = self.sheets.pop()?;
                    self.end(simd, &sheet, stage, window);
                    self.spare.push(sheet);
                }
            }
        }
        Some(blocks)
    }

    fn open(&mut self, blocks: GridRect) {
        let colors =
            self.spare.pop().map_or_else(|| Box::new([[LaneRow::default(); 4]; BLOCKS]), |it| it.colors);
        self.sheets.push(Sheet { colors, is_used: [false; BLOCKS], blocks });
    }

    fn fill<S: Simd>(&mut self, simd: S, region: &Region, dye: &Dye, window: &Window) -> Option<()> {
        let sheet = self.sheets.last_mut()?;
        let blocks = self.coverage.cover(simd, region, window, sheet.blocks)?;
        kernel!(simd, {
            for block in blocks.blocks() {
                let area = self.coverage.areas[block].load(simd);
                if area.simd_gt(FAINTEST).any_true() {
                    let color = match dye {
                        Dye::Even(color) => splat(simd, color.to_array()),
                        _ => varied(simd, dye, window, block, area.simd_gt(0.0)),
                    };
                    let under = sheet.get(simd, block);
                    sheet.set(block, over(times(color, area), under));
                }
            }
        });
        Some(())
    }

    /// Lays a sheet on the top one, or masks that with it.
    fn end<S: Simd>(&mut self, simd: S, sheet: &Sheet, stage: &Stage, window: &Window) -> Option<()> {
        let under = self.sheets.last_mut()?;
        let blocks = match stage {
            Stage::Close { clip: Some(clip), .. } => self.coverage.cover(simd, clip, window, sheet.blocks)?,
            Stage::Close { .. } => sheet.blocks,
            _ => under.blocks,
        };
        kernel!(simd, {
            for block in blocks.blocks() {
                let (own, back) = (sheet.get(simd, block), under.get(simd, block));
                match *stage {
                    Stage::Mask { is_by_luminance } if under.is_used[block] => {
                        let brightness =
                            own[0] * LUMINANCE[0] + own[1] * LUMINANCE[1] + own[2] * LUMINANCE[2];
                        under.set(block, times(back, if is_by_luminance { brightness } else { own[3] }));
                    }
                    Stage::Close { opacity, blend, ref clip } if sheet.is_used[block] => {
                        let area = if clip.is_some() {
                            self.coverage.areas[block].load(simd)
                        } else {
                            floats(simd, 1.0)
                        };
                        let mut own = times(own, area * opacity);
                        if blend != Blend::Normal {
                            own = changed(simd, &[blend; LANES], own, back);
                        }
                        under.set(block, over(own, back));
                    }
                    _ => {}
                }
            }
        });
        Some(())
    }
}

#[inline(always)]
pub(super) fn times<S: Simd>([red, green, blue, alpha]: LaneColor<S>, share: Floats<S>) -> LaneColor<S> {
    [red * share, green * share, blue * share, alpha * share]
}

/// [`Blend::changed`] in each lane.
#[inline(always)]
pub(super) fn changed<S: Simd>(
    simd: S,
    blends: &[Blend; LANES],
    front: LaneColor<S>,
    back: LaneColor<S>,
) -> LaneColor<S> {
    let mut rows = [[LaneRow::default(); 4]; 2];
    store(&mut rows[0], front);
    store(&mut rows[1], back);
    load(simd, &change_rows(blends, &rows))
}

#[inline(never)]
fn change_rows(blends: &[Blend; LANES], colors: &[[LaneRow; 4]; 2]) -> [LaneRow; 4] {
    let color = |of: usize, lane: usize| Vec4::from(colors[of].each_ref().map(|row| row.0[lane]));
    by_lane(|lane| blends[lane].changed(color(0, lane), color(1, lane)))
}

#[inline]
fn by_lane(color: impl Fn(usize) -> Vec4) -> [LaneRow; 4] {
    let mut rows = [LaneRow::<f32>::default(); 4];
    for lane in 0..LANES {
        [rows[0].0[lane], rows[1].0[lane], rows[2].0[lane], rows[3].0[lane]] = color(lane).to_array();
    }
    rows
}

/// A block's colours in a gradient or an image.
#[inline(never)]
fn varied<S: Simd>(simd: S, dye: &Dye, window: &Window, block: usize, lanes: Mask<S>) -> LaneColor<S> {
    let corner =
        window.origin.as_dvec2() + (DVec2::new((block % SPAN) as f64, (block / SPAN) as f64) * BLOCK as f64);
    let rows = places_or_colors(dye, corner);
    kernel!(simd, {
        let Dye::Image { texture, wrap, is_blocky, opacity, .. } = dye else { return load(simd, &rows[0]) };
        let ([u, v, _, _], [a, b, c, d]) = (load(simd, &rows[0]), load(simd, &rows[1]));
        let light = texture.sample(simd, [u, v], [[a, b], [c, d]], [*wrap; 2], *is_blocky, lanes);
        let mut color = times(srgb::encoded(simd, light), floats(simd, *opacity));
        color.iter_mut().for_each(|channel| *channel = lanes.select(*channel, floats(simd, 0.0)));
        color
    })
}

/// For the block at a corner: a gradient's colours; or an image's coordinates, and their steps across and down.
#[inline(never)]
fn places_or_colors(dye: &Dye, corner: DVec2) -> [[LaneRow; 4]; 2] {
    let place = |backwards: &DMat3, lane: usize| {
        let pixel = corner + DVec2::new((lane % BLOCK) as f64 + 0.5, (lane / BLOCK) as f64 + 0.5);
        let point = *backwards * pixel.extend(1.0);
        // The middle of a pixel at the horizon may be past it.
        let scale = if point.z > 0.0 { point.z.recip() } else { 1e12 };
        (point.truncate() * scale, scale)
    };
    match dye {
        Dye::Even(color) => [by_lane(|_| *color), Default::default()],
        Dye::Gradient { gradient, backwards, opacity } => {
            let color = |lane: usize| gradient.color_at(<(f64, f64)>::from(place(backwards, lane).0).into());
            [by_lane(|lane| color(lane) * *opacity), Default::default()]
        }
        Dye::Image { backwards, .. } => {
            let steps = |lane: usize| {
                let (at, scale) = place(backwards, lane);
                let [across, down] =
                    [backwards.x_axis, backwards.y_axis].map(|it| (it.truncate() - at * it.z) * scale);
                Vec4::from((across.as_vec2(), down.as_vec2()))
            };
            [by_lane(|lane| place(backwards, lane).0.as_vec2().extend(0.0).extend(0.0)), by_lane(steps)]
        }
    }
}
