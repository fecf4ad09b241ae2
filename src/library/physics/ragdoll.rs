//! The `ragdoll` statement.

use super::contacts::ContactFields;
use super::ignoring::{self, Ignore};
use super::mass_center::MassCenter;
use super::matter;
use super::matter::{MotorFields, MotorLimit, SurfaceFields};
use super::ragdoll_parts::PartFields;
use crate::engines::physics::engine::{BodyId, Motion};
use crate::engines::physics::ragdoll::{Effort, NewRagdoll, Unbuildable, in_world};
use crate::engines::physics::{RigidTransform, ragdoll};
use crate::engines::rig::{Pose, Skinning};
use crate::library::characters::figures::figure;
use crate::library::prelude::*;

/// The damping of its joints when it is limp, unless the script says: without any it flails like a puppet.
const LIMP_DAMPING: f64 = 2.0;

pub(super) fn declare(library: &mut Library) {
    library.add("ragdoll name(pose, target, stiffness, damping, balance = 1, position, rotation, scale = 1, velocity, mass, \
         density = 1000, bounce = 0, friction = 0.5, life, count, rate, max_torque, ignore) { }",
        "Makes a figure of bodies and joints, which falls limp or tracks a live `target` pose. Its `.pose` is in the world.",
        "skeleton arm { joint shoulder { joint elbow(offset: (1, 0, 0)) { joint wrist(offset: (1, 0, 0)) } } }\n\
         ragdoll dropped(arm)\nat(dropped.pose.wrist.position.y, time: 1s) ~= -4.9 within 0.05",).simulated::<Ragdoll>();
    library.private("draw_ragdoll(pose)").shape(draw);
}

struct Fields {
    pose: Handle<Arc<Pose>>,
    target: Handle<Arc<Pose>>,
    rotation: Handle<DQuat>,
    balance: Handle<f64>,
    scale: Handle<f64>,
    density: Handle<f64>,
    motor: MotorFields,
    surface: SurfaceFields,
    contacts: ContactFields,
    limit: MotorLimit,
    ignore: Ignore,
    parts: PartFields,
}

#[derive(Clone)]
struct Ragdoll {
    doll: ragdoll::Ragdoll,
    /// The pose that it was made from, whose skeleton its targets must match.
    given: Arc<Pose>,
    /// Where the figure's own space is in the world.
    place: RigidTransform,
    scale: f64,
    mass_center: MassCenter,
    /// By part, what the rules put on it in this tick.
    loads: Vec<[DVec3; 2]>,
}

impl Ragdoll {
    fn target(&self, fields: &Fields, row: &Row, engine: &Engine) -> Outcome<Option<Arc<Pose>>> {
        let Some(target) = row.object(fields.target) else { return Ok(None) };
        if !target.skeleton().matches(self.given.skeleton()) {
            let fault = row.fault(fields.target, "this pose has other joints than the ragdoll");
            return Err(fault.hint("use `retarget` to bring the clip to the ragdoll's skeleton"));
        }
        let target =
            in_world(finite(row, fields.target, &target)?, self.doll.skeleton(), self.place, self.scale);
        let is_near =
            target.placed().iter().all(|joint| engine.can_hold(joint.transform.translation, DVec3::ZERO));
        if is_near { Ok(Some(Arc::new(target))) } else { Err(row.blown_up()) }
    }
}

fn finite<'a>(row: &Row, field: Handle<Arc<Pose>>, pose: &'a Pose) -> Outcome<&'a Pose> {
    let fault = || {
        row.fault(field, "this pose is not finite")
            .hint("look for a division by zero in what blends or times it")
    };
    Some(pose).filter(|pose| pose.is_finite()).ok_or_else(fault)
}

impl Simulated for Ragdoll {
    type Fields = Fields;

    const PHASE: Phase = Phase::Body;

    const OUTLOOK: Outlook = Outlook::costing(20_000);

    fn declare(form: &mut Form) -> Fields {
        (form.has_bodies, form.rivals) = (true, vec![matter::MASS_OR_DENSITY]);
        form.drawing = ["translate(-self.position); mark_drawing()", "draw_ragdoll(self.pose)"];
        let (pose, target) =
            (Property::argument("pose").required(), Property::argument("target").when(When::Ahead).hidden());
        let (pose, target, motor) =
            (form.add(pose.when(When::Start).blended()), form.add(target), MotorFields::declare(form));
        let balance = form.add(Property::argument("balance").or("1").live());
        let rotation = form.inherit(&["position"]).add(matter::first_rotation());
        let scale = form.add(Property::argument("scale").or("1").hidden());
        form.inherit(&["velocity"]).add::<f64>(Property::inherited("mass").read_only());
        let (density, surface, contacts) =
            (form.add(matter::density()), SurfaceFields::declare(form), ContactFields::declare(form));
        let (limit, ignore, parts) =
            (MotorLimit::declare(form, "max_torque"), ignoring::field(form), PartFields::declare(form));
        Fields {
            pose,
            target,
            rotation,
            balance,
            scale,
            density,
            motor,
            surface,
            contacts,
            limit,
            ignore,
            parts,
        }
    }

    fn new(fields: &Fields, birth: &mut Birth) -> Outcome<Ragdoll> {
        let (row, engine) = (&mut birth.row, &mut *birth.bodies);
        let (given, place, scale) =
            (row.get(fields.pose), matter::place(row, fields.rotation), row.positive(fields.scale, "0.01")?);
        let freed = finite(row, fields.pose, &given)?.skeleton().with_free_roots();
        let pose = Arc::new(in_world(&given, &freed, place, scale));
        let (velocity, weight, surface) =
            (row.get(VELOCITY), matter::weight(row, fields.density)?, fields.surface.read(row)?);
        let new = NewRagdoll { owner: row.owner(), pose, velocity, weight, surface };
        let doll = ragdoll::Ragdoll::new(engine, new).map_err(|why| {
            let (message, hint) = match why {
                Unbuildable::NoSize => (
                    "this figure is too small to simulate".into(),
                    "give its joints an `offset` or shapes, or raise `scale`",
                ),
                Unbuildable::TooLarge => (
                    "this figure is too large or too far away to simulate".into(),
                    "bring it to metres with `scale`",
                ),
                Unbuildable::TooManyJoints => (
                    format!(
                        "a ragdoll cannot have more than {} moving joints",
                        ragdoll::Ragdoll::MOST_SEGMENTS
                    ),
                    "use a simpler skeleton",
                ),
            };
            row.fault(fields.pose, message).hint(hint)
        })?;
        row.set(MASS, doll.mass(engine));
        fields.contacts.keep(row, doll.bodies(), engine);
        doll.bodies().filter(|_| fields.parts.asks_touches(row)).for_each(|body| engine.keep_touches(body));
        ignoring::apply(row, fields.ignore, doll.bodies(), engine);
        Ok(Ragdoll { doll, given, place, scale, mass_center: MassCenter::default(), loads: Vec::new() })
    }

    fn act(&mut self, fields: &Fields, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let ([shift, kick], target) =
            (self.mass_center.nudge(row, engine)?, self.target(fields, row, engine)?);
        let mut motor = fields.motor.read(row, row.is_given(fields.target), false)?;
        if !row.is_given(fields.motor.damping) {
            motor.damping = motor.damping.max(LIMP_DAMPING);
        }
        let motor = fields.limit.on(row, motor, 1.0, 0.0)?;
        let balance = if target.is_some() { row.share(fields.balance, "0.5")? } else { 0.0 };
        let lift = self.doll.track(engine, target, Effort { motor, balance });
        for body in self.doll.bodies().filter(|_| (shift, kick) != (DVec3::ZERO, DVec3::ZERO)) {
            let Motion { place, velocity, spin } = engine.motion(body).ok_or_else(|| row.blown_up())?;
            let place = RigidTransform { position: place.position + shift, ..place };
            engine.set_motion(body, Motion { place, velocity: velocity + kick, spin });
        }
        if row.tick.is_first() {
            fields.parts.strike(&self.doll, row, engine);
        }
        self.loads = fields.parts.loads(&self.doll, row, engine);
        for (body, &[force, torque]) in self.doll.bodies().zip(&self.loads) {
            engine.set_load(body, force + lift * engine.mass(body), torque);
        }
        Ok(())
    }

    fn correct(&mut self, fields: &Fields, row: &mut Row, engine: &mut Engine) {
        let (loads, half) = (fields.parts.loads(&self.doll, row, engine), engine.dt() / 2.0);
        for ((body, now), before) in self.doll.bodies().zip(loads).zip(&self.loads) {
            engine.strike(body, (now[0] - before[0]) * half, (now[1] - before[1]) * half);
        }
    }

    fn report(&mut self, fields: &Fields, row: &mut Row, engine: &Engine) -> Outcome<()> {
        let centre = self.doll.centre(engine).ok_or_else(|| row.blown_up())?;
        self.mass_center.report(row, centre);
        if row.is_wanted(fields.pose) {
            row.set(fields.pose, Arc::new(self.doll.pose(engine).ok_or_else(|| row.blown_up())?));
        }
        fields.parts.report(&self.doll, row, engine);
        fields.contacts.report(row, engine, self.doll.bodies());
        Ok(())
    }

    /// The part that is nearest to a point; or with none, its root.
    fn body_at(&self, point: Option<DVec3>, engine: &Engine) -> Option<BodyId> {
        point.map(|point| self.doll.body_near(point, engine)).or(self.doll.bodies().next())
    }

    fn remove(&self, engine: &mut Engine) {
        self.doll.remove(engine);
    }

    fn load(&self) -> usize {
        self.doll.bodies().count()
    }
}

/// Unless its block drew it.
fn draw(context: &mut CallContext, pose: Arc<Pose>) -> Outcome<()> {
    let canvas = context.canvas();
    if canvas.count_since(canvas.bookmark) > 0 {
        return Ok(());
    }
    canvas.pen.transform = DAffine3::IDENTITY;
    figure(context, pose, Skinning::Linear)
}
