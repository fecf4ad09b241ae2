//! What shapes cover: areas, and unions, intersections and differences.

mod chords;
mod lines;
mod posts;

use std::sync::Arc;

use chords::{Chords, Region};
use i_overlay::core::overlay_rule::OverlayRule;
use kurbo::{Affine, BezPath, Rect, Shape as _};

use super::{Brush, Ink, Mask, Piece, Rule, Shape, ribbon};

/// Is told of work before it is done, and may refuse it.
pub(crate) type Spend<'a, E> = &'a mut dyn FnMut(usize) -> Result<(), E>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Boolean {
    Union,
    Intersect,
    Subtract,
    Exclude,
}

impl Shape {
    /// Of what is filled and not clipped away, with overlaps counted once.
    pub fn area<E>(&self, spend: Spend<E>) -> Result<f64, E> {
        let mut chords = Chords::new(reach(&[self]), &[], spend)?;
        let region = covered(&mut chords, self, Affine::IDENTITY, false)?;
        // About the middle, so that a shape far from the origin loses no digits.
        let centered = Affine::translate(-chords.center().to_vec2()) * chords.path(&region);
        Ok(centered.area().abs())
    }

    /// A union or an exclusion is one piece, styled as the first. The others cut the pieces of `self`, which keep
    /// their parts and styles. Outer contours run anticlockwise, and holes clockwise.
    pub fn combined<E>(&self, how: Boolean, other: &Shape, spend: Spend<E>) -> Result<Shape, E> {
        let paths: Vec<BezPath> = self.pieces().chain(other.pieces()).map(Piece::placed).collect();
        let mut chords = Chords::new(reach(&[self, other]), &paths, spend)?;
        let second = covered(&mut chords, other, Affine::IDENTITY, true)?;
        let rule = match how {
            Boolean::Intersect => return self.cut(&mut chords, &second, true),
            Boolean::Subtract => return self.cut(&mut chords, &second, false),
            Boolean::Union => OverlayRule::Union,
            Boolean::Exclude => OverlayRule::Xor,
        };
        let first = covered(&mut chords, self, Affine::IDENTITY, true)?;
        let region = chords.overlay(&first, rule, &second)?;
        let style = self.first_style().or_else(|| other.first_style()).unwrap_or_default();
        let path = chords.path(&region);
        Ok(if path.is_empty() { Shape::default() } else { Piece { path: path.into(), ..style }.into() })
    }

    /// A filled piece with no path, in no layer, that looks like the first.
    fn first_style(&self) -> Option<Piece> {
        let first = self.pieces().next()?;
        let mut style = Piece { path: Arc::default(), rule: Rule::NonZero, layer: None, ..first.baked() };
        if style.fill.is_none() {
            style.fill = style.line.take().map(|line| line.brush);
        }
        let opacity: f64 = self.layers_round(first.layer).map(|layer| self.layers[layer].opacity).product();
        style.brushes_mut().for_each(|brush| brush.opacity *= opacity);
        Some(style)
    }

    fn cut<E>(&self, chords: &mut Chords<E>, by: &Region, keeps_inside: bool) -> Result<Shape, E> {
        let mut shape = self.clone();
        let rule = if keeps_inside { OverlayRule::Intersect } else { OverlayRule::Difference };
        let knife = chords.bounds(by);
        for part in &mut shape.parts {
            for piece in std::mem::take(&mut part.pieces) {
                let placed = piece.placed();
                if !knife.is_some_and(|knife| knife.overlaps(placed.control_box())) {
                    part.pieces.extend((!keeps_inside).then_some(piece));
                    continue;
                }
                let path = if piece.fill.is_some() {
                    let own = chords.filled(&placed, piece.rule)?;
                    let left = chords.overlay(&own, rule, by)?;
                    chords.path(&left)
                } else {
                    chords.cut_lines(&placed, by, keeps_inside)?
                };
                part.likeness = None;
                if !path.is_empty() {
                    part.pieces.push(Piece { path: path.into(), rule: Rule::NonZero, ..piece.baked() });
                }
            }
        }
        Ok(shape)
    }
}

/// A box round all the curves of some shapes, with room for the bands of their lines.
fn reach(shapes: &[&Shape]) -> Rect {
    let pieces = shapes.iter().flat_map(|shape| shape.pieces()).filter(|piece| !piece.path.is_empty());
    let each = pieces.map(|piece| {
        let spare = piece.line.as_ref().map_or(0.0, |line| line.style.width);
        piece.transform.transform_rect_bbox(piece.path.control_box().inflate(spare, spare))
    });
    each.reduce(|all, one| all.union(one)).unwrap_or_default()
}

/// Where a shape shows. `with_lines` adds the bands of the pieces that are only stroked.
fn covered<E>(chords: &mut Chords<E>, shape: &Shape, at: Affine, with_lines: bool) -> Result<Region, E> {
    // What is in no layer, and then what is in each.
    let mut contents = vec![Region::default(); 1 + shape.layers.len()];
    let slot = |layer: Option<usize>| layer.map_or(0, |layer| layer + 1);
    for piece in shape.pieces() {
        contents[slot(piece.layer)].extend(of_piece(chords, piece, at, with_lines)?);
    }
    for (index, layer) in shape.layers.iter().enumerate().rev() {
        let (mut region, at) = (std::mem::take(&mut contents[index + 1]), at * layer.transform);
        if let Some((clip, rule)) = layer.clip.as_ref().filter(|_| !region.is_empty()) {
            let clip = chords.filled(&(at * &**clip), *rule)?;
            region = chords.overlay(&region, OverlayRule::Intersect, &clip)?;
        }
        if let Some(mask) = layer.mask.as_ref().filter(|_| !region.is_empty()) {
            let mask = let_through(chords, mask, at)?;
            region = chords.overlay(&region, OverlayRule::Intersect, &mask)?;
        }
        contents[slot(layer.parent)].extend(region);
    }
    chords.overlay(&contents[0], OverlayRule::Subject, &Region::default())
}

fn of_piece<E>(chords: &mut Chords<E>, piece: &Piece, at: Affine, with_lines: bool) -> Result<Region, E> {
    let at = at * piece.transform;
    match &piece.line {
        _ if piece.fill.is_some() => chords.filled(&(at * &*piece.path), piece.rule),
        Some(line) if with_lines && line.style.width > 0.0 => {
            chords.spend(100 * (piece.path.elements().len() + line.dashes_along(&piece.path)))?;
            chords.filled(&(at * band(&piece.path, &line.style)), Rule::NonZero)
        }
        _ => Ok(Region::default()),
    }
}

/// The outline of a stroke, rounded so that the platform's trigonometry does not show in it.
fn band(path: &BezPath, style: &kurbo::Stroke) -> BezPath {
    let outline = ribbon(path, style, 1e-4 * style.width);
    let round = |it: kurbo::Point| kurbo::Point::new(f64::from(it.x as f32), f64::from(it.y as f32));
    let rounded = outline.iter().map(|element| {
        use kurbo::PathEl::{ClosePath, CurveTo, LineTo, MoveTo, QuadTo};
        match element {
            MoveTo(a) => MoveTo(round(a)),
            LineTo(a) => LineTo(round(a)),
            QuadTo(a, b) => QuadTo(round(a), round(b)),
            CurveTo(a, b, c) => CurveTo(round(a), round(b), round(c)),
            ClosePath => ClosePath,
        }
    });
    rounded.collect()
}

/// A mask has no half tones here: it lets through all that it covers, but for the black of one that goes by brightness.
fn let_through<E>(chords: &mut Chords<E>, mask: &Mask, at: Affine) -> Result<Region, E> {
    let is_black = |piece: &Piece| {
        let brush = piece.fill.as_ref().or(piece.line.as_ref().map(|line| &line.brush));
        matches!(brush, Some(Brush { ink: Ink::Solid { color, of_pen: 0.0 }, .. }) if color.r + color.g + color.b == 0.0)
    };
    if !mask.is_by_luminance || !mask.shape.pieces().any(is_black) {
        return covered(chords, &mask.shape, at, true);
    }
    let mut region = Region::default();
    for piece in mask.shape.pieces() {
        let own = of_piece(chords, piece, at, true)?;
        let rule = if is_black(piece) { OverlayRule::Difference } else { OverlayRule::Union };
        region = chords.overlay(&region, rule, &own)?;
    }
    Ok(region)
}
