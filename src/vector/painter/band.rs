//! Paints some rows of a picture.

use kurbo::{Affine, BezPath, Rect};
use vello_cpu::peniko::Fill;
use vello_cpu::{
    Level, Mask, Pixmap, PixmapMut, RasterizerSettings, RenderContext, RenderSettings, ResetOptions,
    Resources, TargetInit,
};

use super::coats::{Coat, Coats, Film, Region};
use super::inks::{blend_mode, color};
use crate::geometry::color::Color;
use crate::vector::{Blend, Rule};

pub(super) struct Band {
    context: RenderContext,
    resources: Resources,
    /// In the picture's pixels.
    place: Rect,
    /// That of the last region.
    path: BezPath,
    /// Paints this one's masks.
    below: Option<Box<Band>>,
}

impl Band {
    pub fn new(level: Level) -> Band {
        let context = RenderContext::new_with(1, 1, RenderSettings { level, num_threads: 0 });
        Band { context, resources: Resources::new(), place: Rect::ZERO, path: BezPath::new(), below: None }
    }

    pub fn paint(
        &mut self,
        coats: &Coats,
        top: usize,
        width: usize,
        background: Option<Color>,
        pixels: &mut [[u8; 4]],
    ) {
        self.begin(Rect::new(0.0, top as f64, width as f64, (top + pixels.len() / width) as f64));
        let mut target_init = TargetInit::SrcOver;
        if let Some(background) = background {
            // Painted and not cleared, so that blends meet it.
            self.context.set_paint(color(background));
            self.context.fill_rect(&self.place);
            target_init = RasterizerSettings::default().target_init;
        }
        self.add_all(coats);
        let target = PixmapMut::new(self.context.width(), self.context.height(), pixels.as_flattened_mut());
        let settings = RasterizerSettings { target_init, ..RasterizerSettings::default() };
        self.context.render_with(target.expect("the band has its size"), &mut self.resources, settings);
        if background.is_some_and(|it| it.a < 1.0) {
            pixels.iter_mut().for_each(straighten);
        }
    }

    fn begin(&mut self, place: Rect) {
        let size = Some((place.width() as u16, place.height() as u16));
        self.context.reset_with(ResetOptions { size, shrink: false });
        self.context.set_transform(Affine::translate((0.0, -place.y0)));
        self.place = place;
    }

    fn add_all(&mut self, Coats { coats, films }: &Coats) {
        let (mut open, mut wanted): (Vec<usize>, Vec<usize>) = Default::default();
        let place = self.place;
        for coat in coats.iter().filter(|coat| coat.region.bounds.overlaps(place)) {
            if open.last() != coat.film.as_ref() {
                wanted.clear();
                wanted.extend(std::iter::successors(coat.film, |at| films[*at].parent));
                wanted.reverse();
                let shared = open.iter().zip(&wanted).take_while(|(one, other)| one == other).count();
                open.drain(shared..).rev().for_each(|film| self.close(&films[film]));
                wanted[shared..].iter().for_each(|film| self.open(&films[*film]));
                open.extend(&wanted[shared..]);
            }
            self.add(coat);
        }
        open.iter().rev().for_each(|film| self.close(&films[*film]));
    }

    fn add(&mut self, coat: &Coat) {
        self.trace(&coat.region);
        self.context.set_paint(coat.ink.clone());
        self.context.set_paint_transform(coat.ink_transform);
        if coat.opacity < 1.0 {
            self.context.push_opacity_layer(coat.opacity);
        }
        self.context.fill_path(&self.path);
        if coat.opacity < 1.0 {
            self.context.pop_layer();
        }
    }

    fn trace(&mut self, region: &Region) {
        region.trace(self.place, &mut self.path);
        self.context.set_fill_rule(if region.rule == Rule::EvenOdd { Fill::EvenOdd } else { Fill::NonZero });
    }

    fn open(&mut self, film: &Film) {
        match cost_of(film) {
            Cost::Nothing => {}
            Cost::Blend => self.context.set_blend_mode(blend_mode(film.blend)),
            Cost::Layer => {
                let mask =
                    film.mask.as_ref().map(|(coats, is_by_luminance)| self.mask(coats, *is_by_luminance));
                film.clip.iter().for_each(|clip| self.trace(clip));
                let clip = film.clip.as_ref().map(|_| &self.path);
                self.context.push_layer(clip, Some(blend_mode(film.blend)), Some(film.opacity), mask, None);
            }
        }
    }

    fn close(&mut self, film: &Film) {
        match cost_of(film) {
            Cost::Nothing => {}
            Cost::Blend => self.context.set_blend_mode(blend_mode(Blend::Normal)),
            Cost::Layer => self.context.pop_layer(),
        }
    }

    fn mask(&mut self, coats: &Coats, is_by_luminance: bool) -> Mask {
        let level = self.context.render_settings().level;
        let below = self.below.get_or_insert_with(|| Box::new(Band::new(level)));
        below.begin(self.place);
        below.add_all(coats);
        let mut pixmap = Pixmap::new(self.context.width(), self.context.height());
        below.context.render(&mut pixmap, &mut below.resources);
        if is_by_luminance { Mask::new_luminance(&pixmap) } else { Mask::new_alpha(&pixmap) }
    }
}

enum Cost {
    Nothing,
    /// Its one coat can be blended as it is painted.
    Blend,
    Layer,
}

fn cost_of(film: &Film) -> Cost {
    match film.opacity >= 1.0 && film.clip.is_none() && film.mask.is_none() && film.is_single {
        true if film.blend == Blend::Normal => Cost::Nothing,
        // vello caps a sum before it applies coverage, which would leave seams in a layer's alpha.
        true if film.blend != Blend::Add || film.parent.is_none() => Cost::Blend,
        _ => Cost::Layer,
    }
}

fn straighten(pixel: &mut [u8; 4]) {
    let alpha = u32::from(pixel[3]);
    if alpha != 0 && alpha != 255 {
        pixel[..3]
            .iter_mut()
            .for_each(|level| *level = ((u32::from(*level) * 255 + alpha / 2) / alpha).min(255) as u8);
    }
}
