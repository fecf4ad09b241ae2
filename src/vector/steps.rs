//! A shape as a flat list of steps, for whatever composes its layers with a stack.

use kurbo::Affine;

use super::{Blend, Layer, Piece, Shape};

/// Each transform leads to the space of the whole shape.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    /// Starts a clear sheet, for a layer or for its mask.
    Open,
    /// The pen's alpha does not thin what is in a mask.
    Draw { piece: &'a Piece, transform: Affine, is_in_mask: bool },
    /// Ends a sheet, and thins the one under it by its opacity or its brightness.
    Mask { is_by_luminance: bool },
    /// Ends a sheet, and lays it on the one under it.
    Close { layer: &'a Layer, transform: Affine },
}

/// What a mask by luminance makes of red, green and blue, as in SVG.
pub(crate) const LUMINANCE: [f32; 3] = [0.2125, 0.7154, 0.0721];

impl Shape {
    /// Layers that change nothing have none.
    pub fn steps(&self) -> Vec<Step<'_>> {
        let mut steps = Vec::with_capacity(self.parts.len());
        self.add_steps(Affine::IDENTITY, false, &mut steps);
        steps
    }

    fn add_steps<'a>(&'a self, outer: Affine, is_in_mask: bool, steps: &mut Vec<Step<'a>>) {
        // A layer that only holds others still keeps their blending within it.
        let any_blends = self.layers.iter().any(|layer| layer.blend != Blend::Normal);
        let matters = |&at: &usize| {
            let Layer { opacity, clip, mask, .. } = &self.layers[at];
            any_blends || *opacity < 1.0 || clip.is_some() || mask.is_some()
        };
        let (mut open, mut wanted, mut innermost) = (Vec::new(), Vec::new(), None);
        for piece in self.pieces().map(Some).chain([None]) {
            let layer = piece.and_then(|piece| piece.layer);
            if std::mem::replace(&mut innermost, layer) != layer {
                wanted.clear();
                wanted.extend(self.layers_round(layer).filter(matters));
                wanted.reverse();
                let shared = open.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
                for layer in open.drain(shared..).rev().map(|at: usize| &self.layers[at]) {
                    let transform = outer * layer.transform;
                    if let Some(mask) = &layer.mask {
                        steps.push(Step::Open);
                        mask.shape.add_steps(transform, true, steps);
                        steps.push(Step::Mask { is_by_luminance: mask.is_by_luminance });
                    }
                    steps.push(Step::Close { layer, transform });
                }
                steps.extend(wanted[shared..].iter().map(|_| Step::Open));
                open.extend(&wanted[shared..]);
            }
            steps.extend(piece.map(|piece| Step::Draw {
                piece,
                transform: outer * piece.transform,
                is_in_mask,
            }));
        }
    }
}
