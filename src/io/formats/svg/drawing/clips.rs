//! Clips and masks, as layers.

use std::sync::Arc;

use kurbo::{Affine, BezPath, Rect, Shape as _};
use usvg::ClipPath;

use super::{Drawer, Place};
use crate::io::formats::svg::sketch::Sketch;
use crate::io::formats::svg::{Flaw, inks};
use crate::vector::{Layer, Mask, Piece, Rule, Shape};

/// The children of a clip that are tried as one path. Each is compared with all the others.
const MOST_JOINED: usize = 200;

impl Drawer<'_> {
    pub(super) fn clip(&mut self, sketch: &mut Sketch, clip: &ClipPath, place: Place) -> Result<(), Flaw> {
        let transform = place.transform * inks::affine(clip.transform());
        let stencil = self.group(clip.root(), Place { transform, is_aside: true, ..place })?;
        let pieces: Vec<&Piece> = stencil.shape.pieces().collect();
        match pieces[..] {
            [] => *sketch = Sketch::default(),
            [one] if stencil.shape.layers.is_empty() => {
                sketch.clip(one.path.clone(), one.rule, one.transform)
            }
            _ => match joined(&stencil.shape) {
                Some((path, rule)) => sketch.clip(Arc::new(path), rule, Affine::IDENTITY),
                None => veil(sketch, stencil, false),
            },
        }
        clip.clip_path()
            .filter(|_| !sketch.is_empty())
            .map_or(Ok(()), |outer| self.clip(sketch, outer, place))
    }

    pub(super) fn mask(&mut self, sketch: &mut Sketch, mask: &usvg::Mask, place: Place) -> Result<(), Flaw> {
        let mut stencil = self.group(mask.root(), Place { is_aside: true, ..place })?;
        if stencil.is_empty() || sketch.is_empty() {
            *sketch = Sketch::default();
            return Ok(());
        }
        stencil.isolate();
        veil(sketch, stencil, mask.kind() == usvg::MaskType::Luminance);
        sketch.clip(Arc::new(inks::rect(mask.rect().to_rect()).to_path(0.1)), Rule::NonZero, place.transform);
        mask.mask().map_or(Ok(()), |outer| self.mask(sketch, outer, place))
    }
}

fn veil(sketch: &mut Sketch, stencil: Sketch, is_by_luminance: bool) {
    sketch.keep_within(stencil.reach);
    let mask = Mask { shape: Arc::new(stencil.shape), is_by_luminance };
    sketch.wrap(Layer { mask: Some(mask), ..Layer::default() });
}

/// The pieces as one path, if they lie apart. Where they overlap, one might wind against another.
fn joined(stencil: &Shape) -> Option<(BezPath, Rule)> {
    let rule = stencil.pieces().next()?.rule;
    if !stencil.layers.is_empty() || stencil.parts.len() > MOST_JOINED {
        return None;
    }
    let (mut whole, mut boxes) = (BezPath::new(), Vec::<Rect>::new());
    for piece in stencil.pieces() {
        let path = piece.placed();
        let around = path.bounding_box();
        if piece.rule != rule || boxes.iter().any(|other| other.overlaps(around)) {
            return None;
        }
        boxes.push(around);
        whole.extend(path);
    }
    Some((whole, rule))
}
