//! Patterns and filters, which a shape cannot hold, as images.

use std::sync::Arc;

use kurbo::{Affine, Rect, Shape as _, Size};
use usvg::filter::{CompositeOperator, Filter, Input, Kind, Primitive};
use usvg::{BlendMode, Pattern};

use super::{Drawer, Place};
use crate::base::limits::IMAGE;
use crate::io::formats::file;
use crate::io::formats::svg::sketch::Sketch;
use crate::io::formats::svg::{Flaw, effects, images, inks};
use crate::scene::Picture;
use crate::vector::{Beyond, Image, Ink, Rule, Shape, stretch_of};

/// The work on one pattern or filter: its pixels, counted for each of a filter's steps.
const MOST_PIXELS: usize = 4 << 20;
const MOST_SIDE: f64 = 4096.0;
/// The steps of one filter.
const MOST_STEPS: usize = 100;
/// What is blurred loses nothing with so many pixels to the blur's deviation.
const PIXELS_PER_DEVIATION: f64 = 6.0;

impl Drawer<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pattern, place: Place) -> Result<Option<Ink>, Flaw> {
        let (tile, transform) = (inks::rect(pattern.rect().to_rect()), inks::affine(pattern.transform()));
        let sharpness = stretch_of(place.transform * transform) * place.sharpness;
        let key = (std::ptr::from_ref(pattern).addr(), (sharpness as f32).to_bits());
        if let Some(ink) = self.patterns.get(&key) {
            return Ok(Some(ink.clone()));
        }
        let size = self.image_size(tile.size() * sharpness, 1, place)?;
        let to_pixels = Affine::scale_non_uniform(size.width / tile.width(), size.height / tile.height());
        let sketch = self.group(
            pattern.root(),
            Place { transform: to_pixels, sharpness: 1.0, visible: None, is_aside: true, ..place },
        )?;
        if sketch.is_empty() {
            return Ok(None);
        }
        let transform = transform * Affine::translate(tile.origin().to_vec2()) * to_pixels.inverse();
        let picture = Arc::new(painted(&sketch.shape, size));
        let ink = Ink::Image(Image { picture, transform, beyond: Beyond::Repeat, is_smooth: true });
        self.patterns.insert(key, ink.clone());
        Ok(Some(ink))
    }

    pub(super) fn filter(&mut self, sketch: &mut Sketch, filter: &Filter, place: Place) -> Result<(), Flaw> {
        let Some(&owner) = sketch.owners.first() else { return Ok(()) };
        // usvg puts a shape's filter on a group round it, which has no id.
        let is_one_part = sketch.owners.last() == Some(&owner);
        let own = self.owners.get(owner).copied().flatten().filter(|_| is_one_part && !place.is_aside);
        let place = Place { element: own.or(place.element), ..place };
        let (primitives, region) = (filter.primitives(), inks::rect(filter.rect().to_rect()));
        let steps = primitives.iter().map(|it| effects::inputs(it.kind()).map(|inputs| inputs.len().max(1)));
        let steps = match steps.sum::<Result<usize, _>>() {
            Ok(steps @ ..=MOST_STEPS) => steps,
            other => {
                let what = other.err().unwrap_or("so many steps");
                self.warn(place, format!("a filter with {what} is left out"));
                return Ok(());
            }
        };
        let Some(area) = self.area_of_work(sketch, filter, place) else {
            *sketch = Sketch::default();
            return Ok(());
        };
        // A shadow goes under the curves, which so stay curves.
        let is_backdrop = primitives.last().is_some_and(|last| lays_source_on_top(last.kind()));
        let sharpness =
            (stretch_of(place.transform) * place.sharpness).min(sharpness_needed(primitives, is_backdrop));
        let size = self.image_size(area.size() * sharpness, steps + 1, place)?;
        let to_pixels = Affine::scale_non_uniform(size.width / area.width(), size.height / area.height())
            * Affine::translate(-area.origin().to_vec2());
        self.budget.spend(0, sketch.shape.size()).map_err(|it| self.flaw(place, it))?;
        let source = painted(&sketch.shape.clone().transformed(to_pixels * place.transform.inverse()), size);
        let picture = effects::run(primitives, &source, to_pixels, is_backdrop);
        let Some((picture, shown)) = trimmed(picture) else {
            *sketch = if is_backdrop { std::mem::take(sketch) } else { Sketch::default() };
            return Ok(());
        };
        let transform = place.transform * to_pixels.inverse();
        let image = images::shown(picture, transform * Affine::translate(shown.origin().to_vec2()));
        let mut top = std::mem::replace(
            sketch,
            Sketch::of(image.into(), owner, Some(transform.transform_rect_bbox(shown))),
        );
        if is_backdrop {
            top.clip(Arc::new(region.to_path(0.1)), Rule::NonZero, place.transform);
            sketch.add(top);
        } else if !place.is_aside {
            self.owners[owner] = place.element;
        }
        Ok(())
    }

    /// As much of a filter's region as can matter. Some are made vast, to be on the safe side.
    fn area_of_work(&self, sketch: &Sketch, filter: &Filter, place: Place) -> Option<Rect> {
        let (distance, stays_near) = effects::reach(filter.primitives());
        let margin = distance + 2.0 / (stretch_of(place.transform) * place.sharpness);
        let limits = [sketch.reach.filter(|_| stays_near), place.visible];
        let own = |limit: Rect| place.transform.inverse().transform_rect_bbox(limit).inflate(margin, margin);
        let area = limits
            .into_iter()
            .flatten()
            .map(own)
            .fold(inks::rect(filter.rect().to_rect()), |a, b| a.intersect(b));
        (area.area() > 0.0).then_some(area)
    }

    /// The whole size that is allowed for an image that is worked on so many times, which is then charged.
    fn image_size(&mut self, wanted: Size, steps: usize, place: Place) -> Result<Size, Flaw> {
        // The images get coarser as the whole file's share runs out.
        let left = IMAGE.get().saturating_sub(self.budget.pixels);
        if left == 0 {
            return Err(self.flaw(
                place,
                format!("it has too many patterns and filters; {}", IMAGE.or_raise("simplify it")),
            ));
        }
        let most = (MOST_PIXELS.min(left / 16) / steps) as f64;
        let shrink = (most / wanted.area()).sqrt().min(1.0);
        let side = |side: f64| if side > 4.0 { side.ceil().min(MOST_SIDE) } else { 4.0 };
        let size = Size::new(side(wanted.width * shrink), side(wanted.height * shrink));
        // Even the smallest takes a while to set up.
        self.budget.pixels += (size.area() as usize * steps).max(1024);
        file::room_for(size.area() as usize * (steps + 2) * 16).map_err(|it| self.flaw(place, it))?;
        Ok(size)
    }
}

fn painted(shape: &Shape, size: Size) -> Picture {
    shape.picture((size.width as usize, size.height as usize))
}

fn lays_source_on_top(kind: &Kind) -> bool {
    let only_covers = match kind {
        Kind::Merge(_) | Kind::DropShadow(_) => true,
        Kind::Blend(it) => it.mode() == BlendMode::Normal,
        Kind::Composite(it) => it.operator() == CompositeOperator::Over,
        _ => false,
    };
    only_covers && effects::inputs(kind).is_ok_and(|inputs| inputs.first() == Some(&&Input::SourceGraphic))
}

/// In pixels to a unit. It is infinite if an edge of the source comes through unblurred.
fn sharpness_needed(primitives: &[Primitive], is_backdrop: bool) -> f64 {
    let (mut blurs, mut most) = (Vec::<f32>::new(), f64::INFINITY);
    for (index, primitive) in primitives.iter().enumerate() {
        let (kind, is_bare) = (primitive.kind(), is_backdrop && index + 1 == primitives.len());
        let inputs = effects::inputs(kind).unwrap_or_default();
        let of_inputs = inputs.iter().skip(usize::from(is_bare));
        let of_inputs =
            of_inputs.map(|it| effects::origin(it, &primitives[..index]).map_or(0.0, |from| blurs[from]));
        let least = of_inputs.fold(f32::INFINITY, f32::min);
        blurs.push(match kind {
            Kind::GaussianBlur(it) => least.max(it.std_dev_x().get().min(it.std_dev_y().get())),
            Kind::DropShadow(it) if is_bare => it.std_dev_x().get().min(it.std_dev_y().get()),
            Kind::Morphology(it) => {
                most =
                    most.min(effects::MOST_SPREAD / f64::from(it.radius_x().get().max(it.radius_y().get())));
                least
            }
            // These can sharpen what was blurred.
            Kind::ComponentTransfer(_) | Kind::ColorMatrix(_) => least / 4.0,
            _ => least,
        });
    }
    // A flood alone has the edges of its region.
    let blur = blurs.last().copied().filter(|it| it.is_finite()).unwrap_or(0.0);
    most.min(PIXELS_PER_DEVIATION / f64::from(blur))
}

/// Without its clear margins, and where it was. `None` if it is all clear.
fn trimmed(picture: Picture) -> Option<(Picture, Rect)> {
    let (mut left, mut right, mut top, mut bottom) = (picture.width, 0, picture.height, 0);
    for (y, row) in picture.pixels.chunks(picture.width).enumerate() {
        if let (Some(first), Some(last)) =
            (row.iter().position(|it| it[3] > 0), row.iter().rposition(|it| it[3] > 0))
        {
            (left, right) = (left.min(first.saturating_sub(1)), right.max(last + 2).min(picture.width));
            (top, bottom) = (top.min(y.saturating_sub(1)), (y + 2).min(picture.height));
        }
    }
    (left < right).then(|| {
        let rows = picture.pixels.chunks(picture.width).take(bottom).skip(top);
        let pixels = rows.flat_map(|row| &row[left..right]).copied().collect();
        let place = Rect::new(left as f64, top as f64, right as f64, bottom as f64);
        (Picture { width: right - left, height: bottom - top, pixels }, place)
    })
}
