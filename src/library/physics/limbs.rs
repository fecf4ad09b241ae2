//! A riding body whose block draws shapes that move, such as a figure. Each shape is carried as a body of its own.

use super::course::{Course, Passage};
use super::matter;
use crate::engines::physics::RigidTransform;
use crate::engines::physics::engine::{BodyId, Motion};

use crate::library::prelude::*;
use crate::scene::Piece;
use crate::scene::nodes::scale_and_rotation;

/// A shape that is stretched by less than this share keeps the form that it has.
const SAME_FORM: f64 = 1e-4;

#[derive(Clone)]
pub(super) enum Limbs {
    /// What it drew at birth, which has not moved yet.
    Whole(Arc<[Piece]>),
    Split(Vec<Limb>),
}

#[derive(Clone)]
pub(super) struct Limb {
    id: BodyId,
    /// In its own space.
    piece: Piece,
    /// In the space of the whole.
    course: Course,
}

impl Limbs {
    /// Takes the shapes on through a tick, in which the whole goes from where it is by `passage`.
    pub fn carry(&mut self, whole: BodyId, passage: Passage, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let pieces = row.pieces()?;
        matter::check_size(row, &pieces, engine)?;
        let from = engine.motion(whole).ok_or_else(|| row.blown_up())?.place;
        if let Limbs::Whole(first) = self {
            if first.len() == pieces.len() && first.iter().zip(&pieces).all(|(a, b)| are_alike(a, b)) {
                return Ok(());
            }
            engine.reshape(whole, None);
            let first = if first.len() == pieces.len() { &first[..] } else { &[] };
            *self = Limbs::Split(first.iter().map(|piece| Limb::new(whole, from, piece, engine)).collect());
        }
        let Limbs::Split(limbs) = self else { unreachable!("it was split above") };
        limbs.drain(pieces.len().min(limbs.len())..).for_each(|limb| engine.remove_body(limb.id));
        let born = pieces[limbs.len()..].iter().map(|piece| Limb::new(whole, from, piece, engine));
        limbs.extend(born.collect::<Vec<_>>());
        for (limb, piece) in limbs.iter_mut().zip(&pieces) {
            let ((place, piece), last) = (split(piece), limb.course.place());
            if !are_alike(&limb.piece, &piece) {
                engine.reshape(limb.id, Some(&piece));
                limb.piece = piece;
            }
            let own = limb.course.follow_blindly(place, engine.dt());
            if passage.jump.is_some() || own.jump.is_some() {
                let place = from.then(own.jump.unwrap_or_default().then(last));
                engine.set_motion(limb.id, Motion::at_rest(place));
            }
            engine.carry(limb.id, passage.place.then(own.place));
        }
        Ok(())
    }

    pub fn bodies(&self) -> impl Iterator<Item = BodyId> {
        let limbs = if let Limbs::Split(limbs) = self { &limbs[..] } else { &[] };
        limbs.iter().map(|limb| limb.id)
    }
}

impl Limb {
    fn new(whole: BodyId, at: RigidTransform, piece: &Piece, engine: &mut Engine) -> Limb {
        let (place, piece) = split(piece);
        let id = engine.add_limb(whole, at.then(place));
        engine.reshape(id, Some(&piece));
        Limb { id, piece, course: Course::starting_at(place) }
    }
}

/// Where a piece is, and the piece as seen from there.
fn split(piece: &Piece) -> (RigidTransform, Piece) {
    let place = RigidTransform {
        position: piece.transform.translation,
        rotation: scale_and_rotation(&piece.transform).1,
    };
    (place, Piece { transform: DAffine3::from(place.inverse()) * piece.transform, ..piece.clone() })
}

fn are_alike(a: &Piece, b: &Piece) -> bool {
    let size = a.transform.matrix3.abs().to_cols_array().into_iter().fold(0.0, f64::max);
    a.transform.matrix3.abs_diff_eq(b.transform.matrix3, SAME_FORM * size)
        && a.transform.translation.abs_diff_eq(b.transform.translation, 1e-9 * size)
        && (Arc::ptr_eq(&a.mesh, &b.mesh)
            || a.mesh.positions == b.mesh.positions && a.mesh.triangles == b.mesh.triangles)
}
