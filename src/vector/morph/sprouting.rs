//! A bar that is part of another symbol, as a minus is of a plus, stays as it is while the rest grows out of it.

use kurbo::{Affine, BezPath, Point, Shape as _};

use super::flight::Flight;
use crate::vector::{Piece, Rule};

/// The most that a bar's height is of its width.
const FLATTEST: f64 = 0.2;

/// Both paths are in the space of the bar's, and are wound alike.
pub(super) struct Sprouting {
    bar: BezPath,
    symbol: BezPath,
    /// The end that has the symbol.
    end: usize,
}

impl Sprouting {
    pub fn between(pieces: [&Piece; 2]) -> Option<(Flight, Sprouting)> {
        let is_plain = |piece: &&Piece| {
            piece.line.is_none() && piece.rule == Rule::NonZero && piece.path.elements().len() < 200
        };
        (0..2).filter(|_| pieces.iter().all(is_plain)).find_map(|end| {
            let (bar, symbol) = (&*pieces[1 - end].path, &*pieces[end].path);
            let (thin, tall) = (bar.bounding_box(), symbol.bounding_box());
            if thin.height() >= FLATTEST * thin.width() || tall.height() <= FLATTEST * tall.width() {
                return None;
            }
            let onto_bar = Affine::translate(-tall.center().to_vec2())
                .then_scale(thin.width() / tall.width())
                .then_translate(thin.center().to_vec2());
            let symbol = onto_bar * symbol;
            let is_covered = |step: i32| {
                let x = thin.x0 + thin.width() * f64::from(step) / 10.0;
                [-0.4, 0.4]
                    .iter()
                    .all(|up| symbol.contains(Point::new(x, thin.center().y + up * thin.height())))
            };
            let mut ends = pieces.map(|piece| piece.transform);
            ends[end] *= onto_bar.inverse();
            if !(1..10).all(is_covered) || ends[0].determinant() * ends[1].determinant() <= 0.0 {
                return None;
            }
            let bar = if bar.area() * symbol.area() < 0.0 { bar.reverse_subpaths() } else { bar.clone() };
            Some((Flight::new(ends, thin.center()), Sprouting { bar, symbol, end }))
        })
    }

    /// For a `t` from 0 to 1.
    pub fn path(&self, t: f64) -> BezPath {
        let (thin, grown) = (self.bar.bounding_box(), if self.end == 1 { t } else { 1.0 - t });
        let least = thin.height() / self.symbol.bounding_box().height();
        let stretch = least + (1.0 - least) * grown;
        let squashed = Affine::new([1.0, 0.0, 0.0, stretch, 0.0, thin.center().y * (1.0 - stretch)]);
        self.bar.iter().chain(self.symbol.iter().map(|element| squashed * element)).collect()
    }
}
