//! What turning pieces turn about. Those that move as one body share a pivot, or they would all cut through its
//! middle; and a point that stays where it is, as the foot of a clock's hand or of a vector does, is a hinge.

use kurbo::{Point, Rect};

use super::journey::{Form, Journey};
use super::plan::Trip;
use crate::vector::{Piece, Shape, norm};

/// How far a hinge may move, as a share of its distance from the middle: of a copy, and of an outline that changes.
const RIGID_PLAY: f64 = 1e-3;
const LOOSE_PLAY: f64 = 0.15;

pub(super) fn choose_pivots(trips: &mut [Trip], first: &Shape) {
    let mut turning: Vec<(&mut Journey, &Piece)> = Vec::new();
    for Trip { parts, journeys, .. } in trips {
        for journey in journeys.iter_mut().filter(|journey| journey.flight.angle != 0.0) {
            let (Some(part), Some(piece)) = (parts[0], journey.pieces[0]) else { continue };
            turning.push((journey, &first.parts[part].pieces[piece]));
        }
    }
    for body in turning.chunk_by_mut(|a, b| a.0.flight.turns_with(&b.0.flight)) {
        if let [(journey, _)] = body
            && let Some(hinge) = loose_hinge(journey)
        {
            journey.flight.pivot = hinge;
            continue;
        }
        let starts = body.iter().map(|(journey, _)| journey.flight.pivots()[0]);
        let center =
            starts.map(|at| Rect::from_points(at, at)).reduce(|a, b| a.union(b)).unwrap_or_default().center();
        let [from, to] = body[0].0.flight.ends;
        let whole = to * from.inverse();
        let hinge = body
            .iter()
            .flat_map(|(_, piece)| {
                piece.path.elements().iter().filter_map(|it| Some(piece.transform * it.end_point()?))
            })
            .find(|&corner| norm(whole * corner - corner) < RIGID_PLAY * norm(corner - center));
        body.iter_mut().for_each(|(journey, _)| journey.flight.pivot_on(hinge.unwrap_or(center)));
    }
}

/// The point of a changing outline that moves least, if it hardly moves.
fn loose_hinge(journey: &Journey) -> Option<[Point; 2]> {
    let Form::Turned(outlines) = &journey.form else { return None };
    let ([from, to], centers) = (journey.flight.ends, journey.flight.pivots());
    let travel = |[a, b]: &[Point; 2]| norm(to * *b - from * *a);
    let stillest = outlines.strands.first()?.landmarks().min_by(|a, b| travel(a).total_cmp(&travel(b)))?;
    let arm = norm(from * stillest[0] - centers[0]).min(norm(to * stillest[1] - centers[1]));
    let angle = journey.flight.angle.abs().min(1.0);
    (travel(&stillest) < LOOSE_PLAY * arm * angle).then_some(stillest)
}
