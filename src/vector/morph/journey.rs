//! One piece on its way to another, or fading in or out, and the pieces that it is at a moment.

use std::sync::Arc;

use kurbo::{Affine, BezPath};

use super::flight::{Flight, between, linear, scale_of};
use super::outlines::Outlines;
use super::sprouting::Sprouting;
use super::strand::{Life, Strand};
use super::style;
use crate::vector::{Line, Piece};

pub(super) struct Journey {
    /// Its place in its part, at each end that has it.
    pub pieces: [Option<usize>; 2],
    pub flight: Flight,
    pub form: Form,
}

pub(super) enum Form {
    /// It keeps its path.
    Kept,
    Turned(Arc<Outlines>),
    /// Both paths travel, and one fades into the other.
    Swapped(Arc<Outlines>),
    Sprouted(Box<Sprouting>),
}

impl Journey {
    /// Adds what two pieces are at `t`, which may be past the ends: they then fly on, but change no more.
    pub fn add_to(&self, out: &mut Vec<Piece>, ends: [&Piece; 2], t: f64, arc: f64, layer: Option<usize>) {
        let (transform, t) = (self.flight.at(t, arc), t.clamp(0.0, 1.0));
        let mut coats = Coats { out, ends, transform, t, layer };
        match &self.form {
            Form::Kept => coats.add(&ends[0].path, [Affine::IDENTITY; 2], None),
            Form::Sprouted(sprouting) => {
                let into = [0, 1].map(|end| self.flight.ends[end].inverse() * ends[end].transform);
                coats.add(&Arc::new(sprouting.path(t)), into, None);
            }
            Form::Swapped(outlines) => {
                for ((end, into), fade) in ends.iter().zip(outlines.into).zip(style::crossfade(t)) {
                    let mut piece = Piece { transform: transform * into, layer, ..(*end).clone() };
                    piece.brushes_mut().for_each(|brush| brush.opacity *= fade);
                    out.extend((fade > 0.0).then_some(piece));
                }
            }
            Form::Turned(outlines) => {
                let progress = self.flight.progress(t);
                let has_line = ends.iter().any(|end| end.line.is_some());
                let nibs = outlines.into.map(|into| if has_line { nib(into) } else { Affine::IDENTITY });
                let nib = between(nibs[0], nibs[1], t);
                let tracing = Tracing { outlines, progress, transform: nib.inverse() };
                coats.transform = transform * nib;
                let path = tracing.path(|strand| strand.life.presence(progress) > 0.0, None);
                coats.add(&path, outlines.into.map(|into| tracing.transform * into), Some(&tracing));
            }
        }
    }
}

/// The stretch, of determinant 1 and with no turn, that a transform gives a round pen.
fn nib(transform: Affine) -> Affine {
    let [a, b, c, d, ..] = (linear(transform) * Affine::scale(1.0 / scale_of(transform))).as_coeffs();
    let (xx, xy, yy) = (a * a + c * c, a * b + c * d, b * b + d * d);
    Affine::new([xx + 1.0, xy, xy, yy + 1.0, 0.0, 0.0].map(|it| it / (xx + yy + 2.0).sqrt()))
}

/// Outlines at a moment.
struct Tracing<'a> {
    outlines: &'a Outlines,
    progress: f64,
    transform: Affine,
}

impl Tracing<'_> {
    fn path(&self, is_wanted: impl Fn(&Strand) -> bool, like: Option<usize>) -> Arc<BezPath> {
        self.path_of(&mut self.outlines.strands.iter().filter(|strand| is_wanted(strand)), like)
    }

    fn path_of(&self, strands: &mut dyn Iterator<Item = &Strand>, like: Option<usize>) -> Arc<BezPath> {
        let mut path = BezPath::with_capacity(self.outlines.strands[0].size() + 2);
        strands.for_each(|strand| strand.add_to(&mut path, self.progress, self.transform, like));
        Arc::new(path)
    }
}

/// Lays the blended fills and lines of two pieces on a path.
struct Coats<'a> {
    out: &'a mut Vec<Piece>,
    ends: [&'a Piece; 2],
    transform: Affine,
    t: f64,
    layer: Option<usize>,
}

impl Coats<'_> {
    /// `into` goes from the space of each end's path to that of `path`.
    fn add(&mut self, path: &Arc<BezPath>, into: [Affine; 2], tracing: Option<&Tracing>) {
        let (ends, first) = (self.ends, self.out.len());
        let rule = ends[usize::from(self.t >= 0.5 && ends[1].fill.is_some() || ends[0].fill.is_none())].rule;
        let blank = Piece {
            path: path.clone(),
            transform: self.transform,
            rule,
            layer: self.layer,
            fill: None,
            line: None,
        };
        let fills = [0, 1].map(|end| {
            let mut brush = ends[end].fill.clone()?;
            brush.transform(into[end]);
            Some(brush)
        });
        for fill in style::fills(fills, self.t).into_iter().flatten() {
            self.out.push(Piece { fill: Some(fill), ..blank.clone() });
        }

        // Widths blend as they are seen, whatever the scale of the path.
        let lines = [0, 1].map(|end| {
            let scale =
                Some(scale_of(ends[end].transform) / scale_of(self.transform)).filter(|it| it.is_normal());
            let mut line = style::scaled(ends[end].line.clone()?, scale.unwrap_or(1.0));
            line.brush.transform(into[end]);
            Some(line)
        });
        let strands = tracing.map_or(&[][..], |it| &it.outlines.strands);
        let is_lasting = |strand: &Strand| strand.life == Life::Always;
        let starts_alike = strands.iter().all(Strand::starts_alike);
        for (line, like) in style::lines(lines, self.t, starts_alike).into_iter().flatten() {
            let Some(tracing) = tracing.filter(|_| like.is_some() || !strands.iter().all(is_lasting)) else {
                match self.out[first..].last_mut().filter(|piece| piece.line.is_none()) {
                    Some(piece) => piece.line = Some(line),
                    None => self.out.push(Piece { line: Some(line), ..blank.clone() }),
                }
                continue;
            };
            self.out.push(Piece {
                path: tracing.path(is_lasting, like),
                line: Some(line.clone()),
                ..blank.clone()
            });
            // The line of a contour that shrinks away must thin too, or it would leave a dot.
            for strand in strands.iter().filter(|strand| !is_lasting(strand)) {
                let presence = strand.life.presence(tracing.progress);
                let mut line: Line = style::scaled(line.clone(), presence);
                line.brush.opacity *= if line.style.width == 0.0 { presence } else { 1.0 };
                let path = || tracing.path_of(&mut std::iter::once(strand), like);
                self.out.extend((presence > 0.0).then(|| Piece {
                    path: path(),
                    line: Some(line),
                    ..blank.clone()
                }));
            }
        }
        if self.out.len() == first {
            self.out.push(blank);
        }
    }
}
