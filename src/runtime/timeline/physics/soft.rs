//! A `soft` body in the engine.

use std::any::Any;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::attachment::Attachment;
use super::body::{wanted_motion, wanted_weight};
use super::mass_center::MassCenter;
use super::{Birth, Member, Row};
use crate::base::limits;
use crate::engines::physics::engine::{Elasticity, Engine, NewSoft, SoftId};
use crate::engines::physics::soft::{SoftMesh, Tetrahedra, Unfillable};
use crate::exec::Outcome;
use crate::library::physics::pins::SIDES;
use crate::scene::Piece;

/// This many take as long to step as a rigid body.
const ELEMENTS_TO_A_BODY: usize = 10;
const BYTES_PER_ELEMENT: usize = 400;
/// Points this many cells from a pinned side are held.
const PINNED_DEPTH: f64 = 0.4;
/// A body that has grown this much has burst.
const MOST_SWELLING: f64 = 50.0;

#[derive(Clone)]
pub(super) struct Soft {
    id: SoftId,
    soft_mesh: Arc<SoftMesh>,
    /// What `soft_mesh` was made from.
    recipe: Recipe,
    shares: Arc<[f64]>,
    pinned: Arc<[usize]>,
    attachment: Option<Attachment>,
    mass_center: MassCenter,
}

#[derive(Clone, PartialEq)]
struct Recipe {
    pieces: Arc<[(u64, DAffine3)]>,
    cells: Option<usize>,
}

impl Soft {
    pub fn new(birth: &mut Birth) -> Outcome<Soft> {
        let pieces = birth.pieces()?;
        let (row, physics) = (&mut birth.row, &mut *birth.physics);
        let attachment = Attachment::of_pins(row)?;
        let is_count = |cells: f64| cells >= 1.0 && cells.fract() == 0.0;
        let cells =
            row.is_given("cells").then(|| row.number("cells", is_count, "a whole number from 1 up", "8"));
        let recipe = Recipe {
            pieces: pieces.iter().map(|piece| (piece.mesh.fingerprint(), piece.transform)).collect(),
            cells: cells.transpose()?.map(|cells| cells as usize),
        };
        super::body::check_size(row, &pieces, &physics.engine)?;
        // Filling shapes is slow, and those of a population are mostly alike.
        let elder = physics.members[row.actor_id.0]
            .last()
            .and_then(|(_, it)| (&**it as &dyn Any).downcast_ref::<Soft>());
        let soft_mesh = match elder.filter(|elder| elder.recipe == recipe) {
            Some(elder) => elder.soft_mesh.clone(),
            None => Arc::new(filled(row, &pieces, recipe.cells)?),
        };
        let (solid, engine) = (&soft_mesh.solid, &mut physics.engine);
        let elasticity = Elasticity {
            stiffness: row.positive("stiffness", "5e4")?,
            poisson: row.number("poisson", |it| (0.0..0.5).contains(&it), "from 0 to under 0.5", "0.45")?,
            damping: row.not_negative("damping", "2")?,
        };
        let pinned = row.given::<f64>("pin").map_or(Vec::new(), |side| on_side(solid, side as usize));
        let (mass, friction) = (wanted_weight(row)?.of(solid.volume), row.not_negative("friction", "0.5")?);
        let motion = wanted_motion(row, engine)?;
        let id = engine.add_soft(NewSoft {
            owner: row.owner(),
            solid,
            motion,
            mass,
            elasticity,
            friction,
            pinned: &pinned,
        });
        row.set("mass", mass);
        row.set("soft_mesh", soft_mesh.clone());
        Ok(Soft {
            id,
            shares: solid.shares().into(),
            soft_mesh,
            recipe,
            pinned: pinned.into(),
            attachment,
            mass_center: MassCenter::default(),
        })
    }
}

fn filled(row: &Row, pieces: &[Piece], cells: Option<usize>) -> Outcome<SoftMesh> {
    SoftMesh::new(pieces, cells).map_err(|why| match why {
        Unfillable::NoInside => row
            .own_fault("this soft body has no inside")
            .hint("it fills the solids and closed meshes that it draws at birth; for a sheet, use `cloth`"),
        Unfillable::TooFine { fitting } => row
            .fault("cells", format!("this makes more than {} elements", limits::SOFT))
            .hint(limits::SOFT.or_raise(&format!("write `cells: {fitting}` or fewer"))),
    })
}

fn on_side(solid: &Tetrahedra, side: usize) -> Vec<usize> {
    let (outwards, bounds) = (SIDES[side].1, solid.bounds());
    let depth = PINNED_DEPTH * solid.cell().dot(outwards).abs();
    let outermost =
        solid.points.iter().fold(bounds.min.dot(outwards).min(bounds.max.dot(outwards)), |most, point| {
            most.max(point.dot(outwards))
        });
    (0..solid.points.len()).filter(|at| solid.points[*at].dot(outwards) >= outermost - depth).collect()
}

impl Member for Soft {
    fn act(&mut self, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let (solid, [shift, kick]) = (&self.soft_mesh.solid, self.mass_center.nudge(row, engine)?);
        engine.nudge_soft(self.id, shift, kick + row.get::<DVec3>("acceleration") * engine.dt());
        if let Some(attachment) = self.attachment {
            let place = attachment.place(row, engine)?;
            engine.carry_pins(self.id, self.pinned.iter().map(|&at| (at, place.apply(solid.points[at]))));
        }
        engine.resist_crushing(self.id, solid);
        Ok(())
    }

    fn report(&mut self, row: &mut Row, engine: &Engine) -> Outcome<()> {
        let [points, velocities] = engine.soft_points(self.id).ok_or_else(|| row.blown_up())?;
        self.mass_center.report_points(row, engine, [&points, &velocities], |at| self.shares[at])?;
        let solid = &self.soft_mesh.solid;
        if solid.volumes(&points).map(f64::abs).sum::<f64>() > MOST_SWELLING * solid.volume {
            return Err(row.blown_up());
        }
        row.set("volume", solid.volumes(&points).sum::<f64>());
        row.report_touches(engine, [engine.body_of_soft(self.id)]);
        Ok(())
    }

    fn remove(&self, engine: &mut Engine) {
        engine.remove_soft(self.id);
    }

    fn load(&self) -> usize {
        self.soft_mesh.solid.corners.len() / ELEMENTS_TO_A_BODY
    }

    fn bytes(&self) -> usize {
        BYTES_PER_ELEMENT * self.soft_mesh.solid.corners.len()
    }
}
