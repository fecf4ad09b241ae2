//! The `soft` statement.

use super::attachment::{Attachment, Ride};
use super::contacts::ContactFields;
use super::mass_center::{MassCenter, PointFields, late_kick};
use super::matter;
use crate::engines::physics::soft::{self, SoftBody, SoftMesh, Substance, Tetrahedra, Unfillable};
use crate::library::prelude::*;
use crate::scene::Piece;

/// This many take as long to step as a rigid body.
const ELEMENTS_TO_A_BODY: usize = 10;
/// In one tick, and how many times as much it is in a stiff body.
const WORK_OF_AN_ELEMENT: usize = 500;
const COST_OF_STIFFNESS: usize = 4;
/// Points this many cells from a pinned side are held.
const PINNED_DEPTH: f64 = 0.4;

/// The words for a soft body's `pin`, and which way each side faces.
const SIDES: [(&str, DVec3); 6] = [
    ("left", DVec3::NEG_X),
    ("right", DVec3::X),
    ("top", DVec3::Y),
    ("bottom", DVec3::NEG_Y),
    ("front", DVec3::Z),
    ("back", DVec3::NEG_Z),
];

pub(super) fn declare(library: &mut Library) {
    library.add("soft name(position, stiffness = 1e5, poisson = 0.4, damping = 1, cells, pin, ride, rotation, velocity, spin, mass, \
         density = 1000, friction = 0.5, life, count, rate) { }",
        "Fills the shapes that it draws with an elastic solid, whose `stiffness` is Young's modulus. `pin` holds one side. \
         It has `.points`, `.bounds` and `.volume`.",
        "body ground(fixed: true) { plane(10) }\nsoft jelly(position: (0, 0.6, 0), cells: 2) { cube() }\n\
         at(jelly.volume, time: 0.5s) ~= 1 within 0.05",).simulated::<Soft>();
    library.private("bend_drawing(soft_mesh, points)").shape(bend_drawing);
}

struct Fields {
    stiffness: Handle<f64>,
    poisson: Handle<f64>,
    damping: Handle<f64>,
    cells: Handle<f64>,
    pin: Handle<f64>,
    density: Handle<f64>,
    friction: Handle<f64>,
    volume: Handle<f64>,
    rotation: Handle<DQuat>,
    spin: Handle<DVec3>,
    soft_mesh: Handle<Arc<SoftMesh>>,
    ride: Ride,
    points: PointFields,
    contacts: ContactFields,
}

#[derive(Clone)]
struct Soft {
    body: SoftBody,
    /// What its mesh was made from.
    recipe: Recipe,
    attachment: Option<Attachment>,
    mass_center: MassCenter,
    work: usize,
    is_overcrowded: bool,
}

#[derive(Clone, PartialEq)]
struct Recipe {
    pieces: Arc<[(u64, DAffine3)]>,
    cells: Option<usize>,
}

fn filled(fields: &Fields, row: &Row, pieces: &[Piece], cells: Option<usize>) -> Outcome<SoftMesh> {
    SoftMesh::new(pieces, cells).map_err(|why| match why {
        Unfillable::NoInside => row
            .own_fault("this soft body has no inside")
            .hint("it fills the solids and closed meshes that it draws at birth; for a sheet, use `cloth`"),
        Unfillable::TooFine { fitting } => row
            .fault(fields.cells, format!("this makes more than {} elements", limits::SOFT))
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

impl Simulated for Soft {
    type Fields = Fields;

    const PHASE: Phase = Phase::AfterBodies;

    const OUTLOOK: Outlook = Outlook::costing(500_000);

    fn declare(form: &mut Form) -> Fields {
        (form.needs_shapes, form.rivals) = (true, vec![matter::MASS_OR_DENSITY]);
        form.drawing = ["mark_drawing()", "bend_drawing(self.soft_mesh, self.points)"];
        let side = |context: &mut CheckContext, arg: &ast::Expr, name: &str| {
            context.argument(arg, &Accepts::Words(SIDES.map(|(word, _)| word).into()), name)
        };
        Fields {
            stiffness: form.inherit(&["position"]).add(Property::argument("stiffness").or("1e5")),
            poisson: form.add(Property::argument("poisson").or("0.4")),
            damping: form.add(Property::argument("damping").or("1")),
            cells: form.add(Property::argument("cells").hidden()),
            pin: form.add(Property::argument("pin").checked_by(side).hidden()),
            ride: Attachment::declare(form),
            rotation: form.add(matter::first_rotation()),
            spin: form.inherit(&["velocity"]).add(Property::argument("spin").hidden()),
            density: {
                form.add::<f64>(Property::inherited("mass").read_only());
                form.add(matter::density())
            },
            friction: form.add(matter::friction()),
            points: PointFields::declare(form),
            volume: form.add(Property::result("volume").blended()),
            soft_mesh: form.add(Property::result("soft_mesh").hidden()),
            contacts: ContactFields::declare(form),
        }
    }

    fn new(fields: &Fields, birth: &mut Birth) -> Outcome<Soft> {
        let pieces = birth.pieces()?;
        let (elder, row, engine) = (birth.elder::<Soft>(), &mut birth.row, &mut *birth.bodies);
        let attachment = Attachment::of_pins(row, fields.ride, fields.rotation, fields.pin)?;
        let is_count = |cells: f64| cells >= 1.0 && cells.fract() == 0.0;
        let cells = row
            .is_given(fields.cells)
            .then(|| row.number(fields.cells, is_count, "a whole number from 1 up", "8"));
        let recipe = Recipe {
            pieces: pieces.iter().map(|piece| (piece.mesh.fingerprint(), piece.transform)).collect(),
            cells: cells.transpose()?.map(|cells| cells as usize),
        };
        matter::check_size(row, &pieces, engine)?;
        // Filling shapes is slow, and those of a population are mostly alike.
        let soft_mesh = match elder.filter(|elder| elder.recipe == recipe) {
            Some(elder) => elder.body.mesh.clone(),
            None => Arc::new(filled(fields, row, &pieces, recipe.cells)?),
        };
        let solid = &soft_mesh.solid;
        let is_ratio = |poisson| (0.0..0.5).contains(&poisson);
        let substance = Substance {
            stiffness: row.positive(fields.stiffness, "5e4")?,
            poisson: row.number(fields.poisson, is_ratio, "from 0 to under 0.5", "0.45")?,
            damping: row.not_negative(fields.damping, "2")?,
            mass: matter::weight(row, fields.density)?.of(solid.volume),
            friction: row.not_negative(fields.friction, "0.5")?,
        };
        let pinned = row.given(fields.pin).map_or(Vec::new(), |side| on_side(solid, side as usize));
        let motion = matter::motion(row, fields.rotation, fields.spin, engine)?;
        row.set(MASS, substance.mass);
        row.set(fields.soft_mesh, soft_mesh.clone());
        let body = SoftBody::new(row.owner(), soft_mesh, substance, motion, &pinned, engine.dt());
        let work = body.mesh.solid.corners.len()
            * WORK_OF_AN_ELEMENT
            * if body.is_stiff(engine.dt()) { COST_OF_STIFFNESS } else { 1 };
        Ok(Soft { body, recipe, attachment, mass_center: MassCenter::default(), work, is_overcrowded: false })
    }

    fn act(&mut self, fields: &Fields, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let (body, [shift, kick]) = (&mut self.body, self.mass_center.nudge(row, engine)?);
        body.nudge(shift, kick);
        body.acceleration = row.get(ACCELERATION);
        if let Some(attachment) = &mut self.attachment {
            let passage = attachment.advance(row, fields.ride, engine)?;
            passage.jump.into_iter().for_each(|jump| body.jump(jump));
            body.carry(passage.place);
        }
        engine.show_skin(body.skin());
        Ok(())
    }

    fn correct(&mut self, _: &Fields, row: &mut Row, engine: &mut Engine) {
        self.body.nudge(DVec3::ZERO, late_kick(self.body.acceleration, row, engine));
    }

    fn step(all: &mut [&mut Soft], engine: &mut Engine) {
        let bodies: Vec<&mut SoftBody> = all.iter_mut().map(|it| &mut it.body).collect();
        match soft::find_overcrowded(&bodies, limits::OVERLAPS.get()) {
            Some(last) => all[last].is_overcrowded = true,
            None => soft::step_among_bodies(bodies, engine),
        }
    }

    fn report(&mut self, fields: &Fields, row: &mut Row, engine: &Engine) -> Outcome<()> {
        if self.is_overcrowded {
            let hint = limits::OVERLAPS.or_raise("give each its own `position`, from `self.id` or `random`");
            return Err(row.own_fault("too many of these are in one place").hint(hint));
        }
        let SoftBody { mesh, points, velocities, .. } = &self.body;
        self.mass_center
            .report_points(row, &fields.points, engine, [points, velocities], |at| mesh.shares[at])?;
        if row.is_wanted(fields.volume) {
            row.set(fields.volume, mesh.solid.volumes(points).sum::<f64>());
        }
        fields.contacts.report(row, engine, []);
        Ok(())
    }

    fn load(&self) -> usize {
        self.body.mesh.solid.corners.len() / ELEMENTS_TO_A_BODY
    }

    fn work(&self) -> usize {
        self.work
    }

    fn bytes(&self) -> usize {
        self.body.bytes()
    }
}

impl Object for SoftMesh {
    fn describe(&self) -> String {
        format!("solid of {} elements", self.solid.corners.len())
    }
}

named!(SoftMesh: "solid");

/// Gives the shapes that the block drew the forms that those of its birth have now.
fn bend_drawing(canvas: &mut Canvas, soft_mesh: Arc<SoftMesh>, points: Vec<DVec3>) {
    let (origin, shapes) = (points[0], canvas.bookmark.drawn.instances..canvas.mark().drawn.instances);
    for (index, mesh) in shapes.zip(soft_mesh.bent(&points, origin)) {
        canvas.reshape(index, DAffine3::from_translation(origin), move || Arc::new(mesh));
    }
}
