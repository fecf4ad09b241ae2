//! How one path turns into another, whatever their places and sizes: which contour becomes which, and which
//! shrink away or grow.

use std::collections::VecDeque;

use kurbo::{Affine, BezPath, Point, Shape as _};

use super::contour::Contour;
use super::holes::{FITTING_WORK, Nested, Sketch, nested};
use super::pairing::{Pairing, has_parallel_sides, made_alike, turn_between};
use super::strand::{Life, SKETCH, Strand};
use crate::vector::Rule;
use crate::vector::figures::direction;
use crate::vector::measured::norm;

/// A path with more contours or curves than these fades.
const MOST_CONTOURS: usize = 400;
const MOST_CURVES: usize = 100_000;
/// The share of an outline's area that may turn inside out before fading looks better.
const MOST_TANGLE: f64 = 0.04;

/// All that the plan for a path depends on.
#[derive(Clone, Copy)]
pub(super) struct End<'a> {
    pub path: &'a BezPath,
    /// How it is turned, mirrored and stretched in its shape.
    pub attitude: Affine,
    pub rule: Rule,
    pub has_line: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Manner {
    /// A `d` is no turned `p`.
    pub may_turn: bool,
    pub keeps_size: bool,
    pub is_hasty: bool,
}

pub(super) struct Outlines {
    /// For each end, from its path's space to that of the strands, where it is centred and of about unit size.
    pub into: [Affine; 2],
    /// Empty if either path is, or if they are too intricate.
    pub strands: Vec<Strand>,
    pub is_tangled: bool,
    pub work: usize,
}

impl Outlines {
    pub fn between(ends: [End; 2], manner: Manner) -> Outlines {
        let mut into = ends.map(|end| {
            let bounds = (end.attitude * end.path).bounding_box();
            let size = norm(bounds.size().to_vec2());
            let scale = if size.is_normal() { 1.0 / size } else { 1.0 };
            Affine::scale(scale) * Affine::translate(-bounds.center().to_vec2()) * end.attitude
        });
        let contours = [0, 1].map(|end| match ends[end].path {
            path if path.elements().len() > MOST_CURVES => Vec::new(),
            path => Contour::all_of(path, into[end], ends[end].has_line),
        });
        let work = 200 * ends.iter().map(|end| end.path.elements().len().min(MOST_CURVES)).sum::<usize>();
        if contours.iter().any(|all| !(1..=MOST_CONTOURS).contains(&all.len())) {
            return Outlines { into, strands: Vec::new(), is_tangled: true, work };
        }
        let work = work + contours.iter().map(|all| all.len() * (2000 + 20 * all.len())).sum::<usize>();
        let [a, b] = contours;
        let mut both = [nested(a, ends[0].rule), nested(b, ends[1].rule)];
        if manner.may_turn && both[0].len() == both[1].len() {
            let largest = [&both[0][0].contour, &both[1][0].contour];
            let angle = turn_between(largest);
            // A tall bar that becomes a low one may be its turned likeness by chance.
            if angle != 0.0 && (manner.keeps_size || !has_parallel_sides(largest)) {
                // The centre of a box does not turn with its outline, and so the outlines' own centres are put together.
                let ([first, second], way) = (both.each_ref().map(|all| &all[0]), direction(-angle));
                let scale = first.radius / second.radius;
                let turn = Affine::new([way.x, way.y, -way.y, way.x, 0.0, 0.0]) * Affine::scale(scale);
                let moves = [
                    Affine::translate(-first.center.to_vec2()),
                    turn * Affine::translate(-second.center.to_vec2()),
                ];
                for end in 0..2 {
                    into[end] = moves[end] * into[end];
                    both[end].iter_mut().for_each(|it| it.transform(moves[end]));
                }
            }
        }
        let mut outlines = Outlines { into, strands: Vec::new(), is_tangled: false, work };
        let mut waiting = VecDeque::from([([None, None], None)]);
        while let Some((parents, outline)) = waiting.pop_front() {
            waiting.extend(outlines.add_children(&both, parents, outline.as_ref(), manner));
        }
        outlines
    }

    /// Adds the contours that lie directly in two that turn into each other, and gives the pairs among them.
    fn add_children(
        &mut self,
        both: &[Vec<Nested>; 2],
        parents: [Option<usize>; 2],
        outline: Option<&Sketch>,
        manner: Manner,
    ) -> Vec<([Option<usize>; 2], Option<Sketch>)> {
        let mut free = [0, 1].map(|end| children(&both[end], parents[end]));
        let (mut sketches, mut pairs) = (Vec::new(), Vec::new());
        for [i, j] in likeliest_pairs(both, &free) {
            let alike = made_alike([&both[0][i].contour, &both[1][j].contour]);
            let contours = alike.each_ref();
            let pairing = Pairing::between(contours, manner.is_hasty, &mut self.work);
            let sketch = Sketch { ends: pairing.samples(contours, SKETCH), life: Life::Always };
            self.work += FITTING_WORK;
            let is_tangled = pairing.tangle > MOST_TANGLE;
            if outline.is_some_and(|outline| is_tangled || !sketch.fits(outline, &sketches)) {
                continue;
            }
            self.is_tangled |= is_tangled;
            self.strands.push(Strand::between(contours, &pairing));
            free[0].retain(|&at| at != i);
            free[1].retain(|&at| at != j);
            sketches.push(sketch);
            pairs.push([Some(i), Some(j)]);
        }
        for (end, at) in (0..2).flat_map(|end| free[end].iter().map(move |&at| (end, at))) {
            let lone = &both[end][at];
            let (life, point) = match outline {
                None => (Life::lone(end, 1.0), lone.center),
                Some(outline) => {
                    let (sketch, point) = Sketch::closing(lone, end, outline, &sketches, &mut self.work);
                    sketches.push(sketch);
                    (sketches[sketches.len() - 1].life.clone(), point)
                }
            };
            self.add_lone(&both[end], at, &life, point);
        }
        pairs.into_iter().zip(sketches.into_iter().map(Some)).collect()
    }

    /// With all that lies in it.
    fn add_lone(&mut self, all: &[Nested], at: usize, life: &Life, point: Point) {
        let mut waiting = vec![at];
        while let Some(at) = waiting.pop() {
            self.strands.push(Strand::lone(&all[at].contour, life.clone(), point));
            waiting.extend(children(all, Some(at)));
        }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Outlines>() + self.strands.iter().map(Strand::bytes).sum::<usize>()
    }
}

fn children(all: &[Nested], parent: Option<usize>) -> Vec<usize> {
    (0..all.len()).filter(|&at| all[at].parent == parent).collect()
}

/// The largest pair first, and then the nearest in place and size. A hole pairs only with a hole.
fn likeliest_pairs(both: &[Vec<Nested>; 2], free: &[Vec<usize>; 2]) -> Vec<[usize; 2]> {
    let cost = |[i, j]: [usize; 2]| {
        let (a, b) = (&both[0][i], &both[1][j]);
        let unlike = f64::from(u8::from(a.contour.is_closed != b.contour.is_closed));
        (a.center - b.center).hypot2()
            + 0.2 * unlike
            + 2.0 * (a.radius - b.radius).abs() * (a.radius + b.radius)
            - 2.0 * a.radius * b.radius
    };
    let all = free[0].iter().flat_map(|&i| free[1].iter().map(move |&j| [i, j]));
    let all = all.filter(|&[i, j]| both[0][i].is_clockwise == both[1][j].is_clockwise);
    let mut all: Vec<_> = all.map(|pair| (cost(pair), pair)).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut is_taken = both.each_ref().map(|all| vec![false; all.len()]);
    let takes = |&[i, j]: &[usize; 2]| {
        let is_free = !is_taken[0][i] && !is_taken[1][j];
        is_taken[0][i] |= is_free;
        is_taken[1][j] |= is_free;
        is_free
    };
    all.into_iter().map(|(_, pair)| pair).filter(takes).collect()
}
