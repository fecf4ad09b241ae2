//! A `body` in the engine.

use glam::DVec3;

use super::attachment::Attachment;
use super::{Birth, Member, Row};
use crate::engines::physics::engine::{BodyId, Engine, Freedom, Motion, NewBody, Weight};
use crate::exec::state::MASS_FROM_SHAPES;
use crate::exec::{Outcome, Species};
use crate::scene::Piece;

#[derive(Clone)]
pub(super) struct Body {
    pub id: BodyId,
    freedom: Freedom,
    attachment: Option<Attachment>,
    mass: f64,
    /// Until it has been stepped, its fields keep the exact values that it was born with.
    has_moved: bool,
}

impl Body {
    pub fn new(birth: &mut Birth) -> Outcome<Body> {
        let pieces = birth.pieces()?;
        let (row, engine) = (&mut birth.row, &mut birth.physics.engine);
        let attachment = Attachment::take(row);
        let freedom = match (attachment, row.get("fixed")) {
            (Some(_), _) => Freedom::Carried,
            (None, true) => Freedom::Fixed,
            (None, false) => Freedom::Free,
        };
        let (weight, motion) = (wanted_weight(row)?, wanted_motion(row, engine)?);
        check_size(row, &pieces, engine)?;
        let new =
            NewBody { owner: row.owner(), pieces: &pieces, motion, freedom, weight, surface: row.surface()? };
        let id = engine.add_body(new).ok_or_else(|| {
            let hint =
                "it collides as the solids and meshes that it draws at birth: add one, such as `cube()`";
            row.own_fault("this body has no shape").hint(hint)
        })?;
        let mass = if let Weight::Mass(mass) = weight { mass } else { engine.mass(id) };
        // What is only a surface has no mass of its own, and the rules divide by it.
        let mass = if mass > 0.0 { mass } else { 1.0 };
        row.set("mass", mass);

        Ok(Body { id, freedom, attachment, mass, has_moved: false })
    }
}

pub(super) fn check_size(row: &Row, pieces: &[Piece], engine: &Engine) -> Outcome<()> {
    match pieces.iter().all(|piece| engine.can_shape(piece)) {
        true => Ok(()),
        false => Err(row.own_fault("this is too large to simulate").hint("keep its shapes within 1e6 of it")),
    }
}

pub(super) fn wanted_weight(row: &Row) -> Outcome<Weight> {
    if row.get::<f64>("mass") == MASS_FROM_SHAPES {
        return row.positive("density", "500").map(Weight::Density);
    }
    row.positive("mass", "2").map(Weight::Mass).map_err(|fault| match row.physical().species {
        Species::Body => {
            fault.hint("give it a mass such as `mass: 2`; for a body that nothing moves, write `fixed: true`")
        }
        _ => fault,
    })
}

pub(super) fn wanted_motion(row: &Row, engine: &Engine) -> Outcome<Motion> {
    let motion = Motion { place: row.place(), velocity: row.get("velocity"), spin: row.get("spin") };
    let is_sound =
        engine.can_hold(motion.place.position, motion.velocity) && engine.can_hold(DVec3::ZERO, motion.spin);
    if is_sound { Ok(motion) } else { Err(row.blown_up()) }
}

impl Member for Body {
    fn act(&mut self, row: &Row, engine: &mut Engine) -> Outcome<()> {
        match self.attachment {
            Some(attachment) => engine.carry(self.id, attachment.place(row, engine)?),
            None => engine.set_motion(self.id, wanted_motion(row, engine)?),
        }
        if row.get::<f64>("mass") != self.mass {
            self.mass = row.positive("mass", "2")?;
            engine.set_mass(self.id, self.mass);
        }
        engine.set_load(self.id, row.get::<DVec3>("acceleration") * self.mass, row.get("torque"));
        engine.look_ahead(self.id);
        self.has_moved = true;
        Ok(())
    }

    fn report(&mut self, row: &mut Row, engine: &Engine) -> Outcome<()> {
        if self.has_moved && self.freedom != Freedom::Fixed {
            let motion = engine.motion(self.id).ok_or_else(|| row.blown_up())?;
            row.set_place(
                self.attachment.map_or(Ok(motion.place), |attachment| attachment.place(row, engine))?,
            );
            row.set("velocity", motion.velocity);
            row.set("spin", motion.spin);
        }
        row.set("torque", DVec3::ZERO);
        row.set("center_of_mass", engine.center_of_mass(self.id));
        row.report_touches(engine, [self.id]);
        Ok(())
    }

    fn remove(&self, engine: &mut Engine) {
        engine.remove_body(self.id);
    }
}
