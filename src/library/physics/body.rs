//! The `body` statement.

use super::attachment::{Attachment, Ride};
use super::contacts::ContactFields;
use super::matter;
use super::matter::SurfaceFields;
use crate::engines::physics::engine::{BodyId, Freedom, NewBody, Weight};
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Physics");
    library.add("body name(position, rotation, velocity, spin, mass, density = 1000, bounce = 0, friction = 0.5, fixed = false, \
         ride, life, count, rate) { }",
        "An actor that falls, and collides as the shapes that it draws. With `ride: node` it follows that node, and \
         pushes what is in its way.",
        "body ground(fixed: true) { plane(10) }\nbody ball(position: (0, 2, 0)) { sphere(0.5) }\n\
         at(ball.position.y, time: 1s) ~= 0.5 within 0.01",).simulated::<Body>();
}

struct Fields {
    rotation: Handle<DQuat>,
    spin: Handle<DVec3>,
    center_of_mass: Handle<DVec3>,
    torque: Handle<DVec3>,
    density: Handle<f64>,
    fixed: Handle<bool>,
    surface: SurfaceFields,
    ride: Ride,
    contacts: ContactFields,
}

#[derive(Clone)]
struct Body {
    id: BodyId,
    freedom: Freedom,
    attachment: Option<Attachment>,
    mass: f64,
    /// Until it has been stepped, its fields keep the exact values that it was born with.
    has_moved: bool,
}

impl Simulated for Body {
    type Fields = Fields;

    const PHASE: Phase = Phase::Body;

    fn declare(form: &mut Form) -> Fields {
        (form.needs_shapes, form.has_bodies, form.drawing) = (true, true, ["rotate(self.rotation)", ""]);
        form.rivals = vec![
            matter::MASS_OR_DENSITY,
            (
                ["fixed", "ride"],
                "a body that rides a node is already not moved by anything else: remove `fixed`",
            ),
        ];
        Fields {
            rotation: form
                .inherit(&["position"])
                .add(Property::argument("rotation").or("euler()").writable().blended()),
            spin: form.inherit(&["velocity"]).add(Property::argument("spin").writable().blended()),
            density: form.inherit(&["mass"]).add(matter::density()),
            surface: SurfaceFields::declare(form),
            fixed: form.add(Property::argument("fixed")),
            ride: Attachment::declare(form),
            center_of_mass: form.add(Property::result("center_of_mass").blended()),
            // What the rules have added up in this step.
            torque: form.add(Property::result("torque").hidden().kept()),
            contacts: ContactFields::declare(form),
        }
    }

    fn new(fields: &Fields, birth: &mut Birth) -> Outcome<Body> {
        let pieces = birth.pieces()?;
        let (row, engine) = (&mut birth.row, &mut *birth.bodies);
        let attachment = Attachment::take(row, fields.ride, fields.rotation);
        let freedom = match (attachment, row.get(fields.fixed)) {
            (Some(_), _) => Freedom::Carried,
            (None, true) => Freedom::Fixed,
            (None, false) => Freedom::Free,
        };
        let weight =
            matter::weight(row, fields.density).map_err(|fault| match row.get(MASS) == MASS_FROM_SHAPES {
                true => fault,
                false => fault.hint(
                    "give it a mass such as `mass: 2`; for a body that nothing moves, write `fixed: true`",
                ),
            })?;
        let motion = matter::motion(row, fields.rotation, fields.spin, engine)?;
        matter::check_size(row, &pieces, engine)?;
        let surface = fields.surface.read(row)?;
        let new = NewBody { owner: row.owner(), pieces: &pieces, motion, freedom, weight, surface };
        let id = engine.add_body(new).ok_or_else(|| {
            let hint =
                "it collides as the solids and meshes that it draws at birth: add one, such as `cube()`";
            row.own_fault("this body has no shape").hint(hint)
        })?;
        let mass = if let Weight::Mass(mass) = weight { mass } else { engine.mass(id) };
        // What is only a surface has no mass of its own, and the rules divide by it.
        let mass = if mass > 0.0 { mass } else { 1.0 };
        row.set(MASS, mass);

        Ok(Body { id, freedom, attachment, mass, has_moved: false })
    }

    fn act(&mut self, fields: &Fields, row: &Row, engine: &mut Engine) -> Outcome<()> {
        match self.attachment {
            Some(attachment) => engine.carry(self.id, attachment.place(row, fields.ride, engine)?),
            None => engine.set_motion(self.id, matter::motion(row, fields.rotation, fields.spin, engine)?),
        }
        if row.get(MASS) != self.mass {
            self.mass = row.positive(MASS, "2")?;
            engine.set_mass(self.id, self.mass);
        }
        engine.set_load(self.id, row.get(ACCELERATION) * self.mass, row.get(fields.torque));
        engine.look_ahead(self.id);
        self.has_moved = true;
        Ok(())
    }

    fn report(&mut self, fields: &Fields, row: &mut Row, engine: &Engine) -> Outcome<()> {
        if self.has_moved && self.freedom != Freedom::Fixed {
            let motion = engine.motion(self.id).ok_or_else(|| row.blown_up())?;
            let place = self
                .attachment
                .map_or(Ok(motion.place), |attachment| attachment.place(row, fields.ride, engine))?;
            matter::set_place(row, fields.rotation, place);
            row.set(VELOCITY, motion.velocity);
            row.set(fields.spin, motion.spin);
        }
        row.set(fields.torque, DVec3::ZERO);
        row.set(fields.center_of_mass, engine.center_of_mass(self.id));
        fields.contacts.report(row, engine, [self.id]);
        Ok(())
    }

    fn body_at(&self, _: Option<DVec3>, _: &Engine) -> Option<BodyId> {
        Some(self.id)
    }

    fn remove(&self, engine: &mut Engine) {
        engine.remove_body(self.id);
    }
}
