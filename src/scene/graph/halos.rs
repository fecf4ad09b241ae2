//! Keeps a graph's numbers readable: one that a curve runs through is drawn again after the block, in a halo.

use std::sync::Arc;

use glam::{DVec2, DVec3};
use kurbo::{Rect, Stroke};

use crate::base::Pass;
use crate::geometry::color::Color;
use crate::scene::{Art, Canvas, INK, Paint};
use crate::vector::{Brush, Line, Piece, Shape};

/// How far it reaches beyond the ink, in ems of the numbers.
const HALO: f64 = 0.17;

/// Or a name, or a title.
pub(super) struct Number {
    art: Art,
    /// In the box.
    room: Rect,
    /// Of its halo, in the space of its shape.
    reach: f64,
    /// The colour of its halo, once it needs one.
    halo: Option<Color>,
}

impl Canvas {
    /// The last thing drawn is lettering of the open graph's axes, and takes this room in its box.
    pub fn note_graph_lettering(&mut self, room: Rect) {
        // A shape has no background, and neither has a graph among solids.
        let has_background = (self.pen.is_flat || self.pen.is_on_overlay) && !self.pen.is_traced;
        let art = self.list().arts.last().cloned();
        if let Some((opened, art)) =
            self.graphs.last_mut().zip(art).filter(|_| has_background && self.pass == Pass::Draw)
        {
            let [outer, own] = [opened.graph.frame, art.transform].map(|it| it.matrix3.x_axis.length());
            opened.numbers.push(Number {
                art,
                room,
                reach: HALO * opened.graph.em * outer / own,
                halo: None,
            });
        }
    }

    /// Lines of this width have been drawn in the open graph's box. Gives the work of finding what they run through.
    pub fn strike_graph_lettering(&mut self, runs: &[Vec<DVec3>], width: f64, background: Color) -> usize {
        let Some(opened) = self.graphs.last_mut().filter(|_| background.a == 1.0) else { return 0 };
        for number in opened.numbers.iter_mut().filter(|number| number.halo.is_none()) {
            let (center, size) = (number.room.center(), number.room.size());
            let (center, half) =
                (DVec2::new(center.x, center.y), (DVec2::new(size.width, size.height) + width) / 2.0);
            let strikes = |ends: &[DVec3; 2]| {
                let [a, b] = ends.map(|end| end.truncate() - center);
                a.min(b).cmple(half).all()
                    && a.max(b).cmpge(-half).all()
                    && a.perp_dot(b).abs() <= (b - a).perp().abs().dot(half)
            };
            number.halo = runs.iter().flat_map(|run| run.array_windows()).any(strikes).then_some(background);
        }
        opened.numbers.len() * runs.iter().map(Vec::len).sum::<usize>() / 4
    }

    pub(super) fn add_halo(&mut self, Number { art, reach, halo, .. }: Number) {
        let Some(color) = halo.filter(|_| reach.is_normal()) else { return };
        let mut shape = Shape::clone(&art.shape);
        for piece in shape.pieces_mut() {
            let line = Line { brush: Brush::solid(color), style: Stroke::new(2.0 * reach) };
            *piece = Piece { fill: Some(Brush::solid(color)), line: Some(line), ..piece.baked() };
        }
        for art in [Art { shape: Arc::new(shape), is_text: false, ..art.clone() }, art] {
            let paint = Paint { order: self.paint(INK).order, ..art.paint };
            self.list().arts.0.push(Art { paint, ..art });
        }
    }
}
