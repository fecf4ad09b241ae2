//! Projects flat shapes and labels into regions of the screen, each with what colours it.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec4};
use kurbo::Affine;
use rayon::prelude::*;

use super::tracing::{Region, Tracer};
use super::{Assets, Bins, Pinned};
use crate::geometry::color::Color;
use crate::render::camera::View;
use crate::render::grid::GridRect;
use crate::render::shade::Texture;
use crate::scene::{DrawList, Label, Paint, Picture, Scene, Wrap};
use crate::vector::{Beyond, Blend, Brush, Gradient, Ink, Rule, Shape, Step, weighted};

/// Labels are part of the overlay, at this z: behind whatever a script draws there.
const LABEL_Z: f64 = -1000.0;
/// Fewer steps are not worth handing to another thread.
const STEPS_PER_TASK: usize = 128;

pub(crate) struct ScreenFigure {
    pub drawing: Drawing,
    pub pixels: GridRect,
    /// Depth is its dot product with a pixel's (x, y, 1).
    pub plane: DVec3,
    pub paint: Paint,
}

pub(crate) enum Drawing {
    /// It is all in the figure's paint, as most text is.
    Plain(Region),
    Composed(Vec<Stage>),
}

/// A [`Step`] on the screen.
pub(crate) enum Stage {
    /// The sheet shows only in these pixels, and is ended so many stages later.
    Open {
        pixels: Option<GridRect>,
        length: usize,
    },
    Fill(Region, Dye),
    Mask {
        is_by_luminance: bool,
    },
    Close {
        opacity: f32,
        blend: Blend,
        clip: Option<Region>,
    },
}

/// `backwards` is from a pixel's (x, y, 1) to a gradient's own space, or to a texture's coordinates.
pub(crate) enum Dye {
    /// In sRGB, multiplied by its alpha.
    Even(Vec4),
    Gradient {
        gradient: Arc<Gradient>,
        backwards: DMat3,
        opacity: f32,
    },
    Image {
        texture: Arc<Texture>,
        wrap: Wrap,
        is_blocky: bool,
        backwards: DMat3,
        opacity: f32,
    },
}

pub(super) fn bin(
    bins: &mut Bins<Arc<ScreenFigure>>,
    assets: &Assets,
    list: &DrawList,
    labels: &[Pinned],
    view: &View,
) {
    bins.fill(view.size, list.arts.len() + labels.len(), 4, |index, batch| {
        let (shape, transform, paint, is_text) = match list.arts.get(index) {
            Some(art) => (&art.shape, art.transform, art.paint, art.is_text),
            None => {
                let (label, pixel) = labels[index - list.arts.len()];
                (&label.shape, label_transform(label, pixel, view), label.paint, true)
            }
        };
        if let Some(figure) = ScreenFigure::new(assets, shape, &transform, paint, is_text, view) {
            let pixels = figure.pixels;
            batch.push(&Arc::new(figure), pixels);
        }
    });
}

/// From a label's ems to the overlay.
pub(super) fn label_transform(label: &Label, pixel: DVec2, overlay: &View) -> DAffine3 {
    let place = (pixel - overlay.size.as_dvec2() / 2.0) * DVec2::new(overlay.unit, -overlay.unit);
    DAffine3 { matrix3: DMat3::IDENTITY * f64::from(label.size), translation: place.extend(LABEL_Z) }
}

/// Those that the shapes of a scene are painted with, sorted by their addresses.
pub(crate) fn pictures_of_shapes(scene: &Scene) -> Vec<Arc<Picture>> {
    let lists = [&scene.world, &scene.overlay];
    let arts = lists.iter().flat_map(|list| &list.arts).map(|art| &*art.shape);
    let layers = lists.iter().flat_map(|list| &list.groupings).flat_map(|it| it.layer.as_deref());
    let mut waiting: Vec<&Shape> = arts.chain(scene.labels.iter().map(|label| &*label.shape)).collect();
    waiting.extend(layers.flat_map(|layer| &layer.mask).map(|mask| &*mask.shape));
    let mut pictures = Vec::new();
    while let Some(shape) = waiting.pop() {
        for brush in
            shape.pieces().flat_map(|it| it.fill.iter().chain(it.line.iter().map(|line| &line.brush)))
        {
            if let Ink::Image(image) = &brush.ink {
                pictures.push(image.picture.clone());
            }
        }
        waiting.extend(shape.layers.iter().flat_map(|layer| &layer.mask).map(|mask| &*mask.shape));
    }
    pictures.sort_by_key(Arc::as_ptr);
    pictures.dedup_by_key(|picture| Arc::as_ptr(picture));
    pictures
}

impl ScreenFigure {
    pub(super) fn of_mask(
        assets: &Assets,
        shape: &Shape,
        transform: &DAffine3,
        view: &View,
    ) -> Option<ScreenFigure> {
        ScreenFigure::new(
            assets,
            shape,
            transform,
            Paint { color: [1.0; 4], material: 0, order: 0 },
            false,
            view,
        )
    }

    /// Neighbouring letters of one colour become one region, which is blended once.
    fn new(
        assets: &Assets,
        shape: &Shape,
        transform: &DAffine3,
        mut paint: Paint,
        is_text: bool,
        view: &View,
    ) -> Option<ScreenFigure> {
        // With room for the width of a thin line.
        let clipper =
            view.clipper(view.size.as_dvec2() / 2.0 + 1.0 + crate::render::thin_width(view.size.y as usize));
        let tracer = Tracer::new(view, &clipper, transform);
        let (plane, steps) = (tracer.plane().filter(|_| paint.color[3] > 0.0)?, shape.steps());
        let trace = |step: &Step| regions(&tracer, step);
        let traced: Vec<[Option<Region>; 2]> = if steps.len() > STEPS_PER_TASK {
            steps.par_iter().with_min_len(STEPS_PER_TASK / 2).map(trace).collect()
        } else {
            steps.iter().map(trace).collect()
        };

        let pen = Color::from_linear(paint.color);
        let mut staging = Staging::default();
        for (step, [first, second]) in steps.iter().zip(traced) {
            match *step {
                Step::Open => staging.open(),
                Step::Draw { piece, transform, is_in_mask } => {
                    let pen = Color { a: if is_in_mask { 1.0 } else { pen.a.min(1.0) }, ..pen };
                    let dye = |brush: &Brush| Dye::new(assets, brush, pen, tracer.after(transform));
                    if let Some((region, brush)) = first.zip(piece.fill.as_ref()) {
                        staging.fill(region, brush, &dye, is_text);
                    }
                    if let Some((region, line)) = second.zip(piece.line.as_ref()) {
                        staging.fill(region, &line.brush, &dye, false);
                    }
                }
                Step::Mask { is_by_luminance } => staging.end(Stage::Mask { is_by_luminance }, None),
                Step::Close { layer, .. } => {
                    let limit = layer.clip.as_ref().map(|_| first.as_ref().map(|clip| clip.pixels));
                    let (opacity, blend) = (layer.opacity.clamp(0.0, 1.0) as f32, layer.blend);
                    staging.end(Stage::Close { opacity, blend, clip: first }, limit);
                }
            }
        }

        let Staging { mut stages, pixels, last, .. } = staging;
        let plain =
            last.filter(|_| stages.len() == 1).and_then(|(brush, _)| Some((brush, brush.color(pen)?)));
        let drawing = if let Some((brush, color)) = plain
            && let Some(Stage::Fill(region, _)) = stages.pop()
        {
            // The pen's own colour is kept to the bit.
            let is_pen = matches!(brush.ink, Ink::Solid { of_pen: 1.0, .. });
            let [red, green, blue, _] = if is_pen { paint.color } else { color.to_linear() };
            paint.color = [red, green, blue, color.a as f32];
            Drawing::Plain(region)
        } else {
            Drawing::Composed(stages)
        };
        Some(ScreenFigure { drawing, pixels: pixels?, plane, paint })
    }
}

/// Those of a piece's fill and its line, or that of a layer's clip.
fn regions(tracer: &Tracer, step: &Step) -> [Option<Region>; 2] {
    match *step {
        Step::Draw { piece, transform, .. } => {
            let tracer = tracer.after(transform);
            let fill = piece.fill.as_ref().filter(|brush| brush.opacity > 0.0);
            let line = piece.line.as_ref().filter(|line| line.brush.opacity > 0.0);
            [
                fill.and_then(|_| tracer.filled(&piece.path, piece.rule)),
                line.and_then(|line| tracer.stroked(&piece.path, &line.style)),
            ]
        }
        Step::Close { layer, transform } => {
            [layer.clip.as_ref().and_then(|(path, rule)| tracer.after(transform).filled(path, *rule)), None]
        }
        Step::Open | Step::Mask { .. } => [None, None],
    }
}

/// The stages so far.
#[derive(Default)]
struct Staging<'a> {
    stages: Vec<Stage>,
    /// Of what is on the sheet that is open.
    pixels: Option<GridRect>,
    /// For each sheet under that, its pixels, and the stage that opened the next.
    under: Vec<(Option<GridRect>, usize)>,
    /// If the last stage is a fill: its brush, and if letters may join it, whether it runs clockwise.
    last: Option<(&'a Brush, Option<bool>)>,
}

impl<'a> Staging<'a> {
    fn open(&mut self) {
        self.under.push((self.pixels.take(), self.stages.len()));
        self.stages.push(Stage::Open { pixels: None, length: 0 });
        self.last = None;
    }

    fn fill(&mut self, region: Region, brush: &'a Brush, dye: &dyn Fn(&Brush) -> Option<Dye>, is_text: bool) {
        let is_letter = is_text && region.rule == Rule::NonZero && matches!(brush.ink, Ink::Solid { .. });
        self.pixels = Some(self.pixels.map_or(region.pixels, |all| all.union(region.pixels)));
        if let Some(Stage::Fill(letters, _)) = self.stages.last_mut()
            && is_letter
            && let Some((_, Some(is_clockwise))) = self.last.filter(|(last, _)| *last == brush)
        {
            letters.join(is_clockwise, region);
        } else if let Some(dye) = dye(brush) {
            self.last = Some((brush, is_letter.then(|| region.is_clockwise())));
            self.stages.push(Stage::Fill(region, dye));
        }
    }

    /// `limit` is the pixels of a clip, if there is one.
    fn end(&mut self, stage: Stage, limit: Option<Option<GridRect>>) {
        let Some((under, open)) = self.under.pop() else { return };
        let meeting = |one: Option<GridRect>, other: Option<GridRect>| one?.meeting(other?);
        let own = limit.map_or(self.pixels, |limit| meeting(self.pixels, limit));
        self.pixels = match stage {
            Stage::Mask { .. } => meeting(under, own),
            _ => own.into_iter().chain(under).reduce(GridRect::union),
        };
        self.stages[open] = Stage::Open { pixels: own, length: self.stages.len() - open };
        self.stages.push(stage);
        self.last = None;
    }
}

impl Dye {
    fn new(assets: &Assets, brush: &Brush, pen: Color, tracer: Tracer) -> Option<Dye> {
        let opacity = (brush.opacity * pen.a).min(1.0) as f32;
        Some(match &brush.ink {
            Ink::Solid { .. } => Dye::Even(weighted(brush.color(pen)?)),
            Ink::Gradient(gradient) => match tracer.after(gradient.transform).backwards() {
                Some(backwards) => Dye::Gradient { gradient: gradient.clone(), backwards, opacity },
                None => Dye::Even(weighted(gradient.stops.last()?.1) * opacity),
            },
            Ink::Image(image) => {
                let size = Affine::scale_non_uniform(image.picture.width as f64, image.picture.height as f64);
                let wrap = match image.beyond {
                    Beyond::Hold => Wrap::Clamp,
                    Beyond::Repeat => Wrap::Repeat,
                    Beyond::Mirror => Wrap::Mirror,
                };
                let (texture, is_blocky) = (assets.materials.of_shape(&image.picture)?, !image.is_smooth);
                Dye::Image {
                    texture,
                    wrap,
                    is_blocky,
                    backwards: tracer.after(image.transform * size).backwards()?,
                    opacity,
                }
            }
        })
    }
}
