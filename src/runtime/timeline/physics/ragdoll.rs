//! A `ragdoll` in the engine.

use std::sync::Arc;

use glam::DVec3;

use super::body::wanted_weight;
use super::joint::motor;
use super::mass_center::MassCenter;
use super::{Birth, Member, Row};
use crate::engines::physics::engine::{BodyId, Engine, Motion};
use crate::engines::physics::ragdoll::{Effort, NewRagdoll, Unbuildable, in_world};
use crate::engines::physics::{RigidTransform, ragdoll};
use crate::engines::rig::Pose;
use crate::exec::Outcome;

/// The damping of its joints when it is limp, unless the script says: without any it flails like a puppet.
const LIMP_DAMPING: f64 = 2.0;

#[derive(Clone)]
pub(super) struct Ragdoll {
    doll: ragdoll::Ragdoll,
    /// The pose that it was made from, whose skeleton its targets must match.
    given: Arc<Pose>,
    /// Where the figure's own space is in the world.
    place: RigidTransform,
    scale: f64,
    mass_center: MassCenter,
}

impl Ragdoll {
    pub fn new(birth: &mut Birth) -> Outcome<Ragdoll> {
        let (row, engine) = (&mut birth.row, &mut birth.physics.engine);
        let (given, place, scale) =
            (row.get::<Arc<Pose>>("pose"), row.place(), row.positive("scale", "0.01")?);
        let pose = Arc::new(in_world(
            finite(row, "pose", &given)?,
            &given.skeleton().with_free_roots(),
            place,
            scale,
        ));
        let (velocity, weight, surface) = (row.get("velocity"), wanted_weight(row)?, row.surface()?);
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
            row.fault("pose", message).hint(hint)
        })?;
        row.set("mass", doll.mass(engine));
        Ok(Ragdoll { doll, given, place, scale, mass_center: MassCenter::default() })
    }

    /// The part that is nearest to a point; or with none, its root.
    pub fn part_at(&self, point: Option<DVec3>, engine: &Engine) -> Option<BodyId> {
        let distance = |body: &BodyId| point.map_or(0.0, |point| engine.distance_to(*body, point));
        self.doll.bodies().min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    fn target(&self, row: &Row, engine: &Engine) -> Outcome<Option<Arc<Pose>>> {
        let Some(target) = row.object::<Pose>("target") else { return Ok(None) };
        if !target.skeleton().matches(self.given.skeleton()) {
            let fault = row.fault("target", "this pose has other joints than the ragdoll");
            return Err(fault.hint("use `retarget` to bring the clip to the ragdoll's skeleton"));
        }
        let target = in_world(finite(row, "target", &target)?, self.doll.skeleton(), self.place, self.scale);
        let is_near =
            target.placed().iter().all(|joint| engine.can_hold(joint.transform.translation, DVec3::ZERO));
        if is_near { Ok(Some(Arc::new(target))) } else { Err(row.blown_up()) }
    }
}

fn finite<'a>(row: &Row, name: &str, pose: &'a Pose) -> Outcome<&'a Pose> {
    let fault = || {
        row.fault(name, "this pose is not finite")
            .hint("look for a division by zero in what blends or times it")
    };
    Some(pose).filter(|pose| pose.is_finite()).ok_or_else(fault)
}

impl Member for Ragdoll {
    fn act(&mut self, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let ([shift, kick], target) = (self.mass_center.nudge(row, engine)?, self.target(row, engine)?);
        let mut motor = motor(row, false)?;
        if !row.is_given("damping") {
            motor.damping = motor.damping.max(LIMP_DAMPING);
        }
        let balance = if target.is_some() { row.share("balance", "0.5")? } else { 0.0 };
        let acceleration =
            row.get::<DVec3>("acceleration") + self.doll.track(engine, target, Effort { motor, balance });
        for body in self.doll.bodies() {
            let Motion { place, velocity, spin } = engine.motion(body).ok_or_else(|| row.blown_up())?;
            let place = RigidTransform { position: place.position + shift, ..place };
            engine.set_motion(body, Motion { place, velocity: velocity + kick, spin });
            engine.set_load(body, acceleration * engine.mass(body), DVec3::ZERO);
            engine.look_ahead(body);
        }
        Ok(())
    }

    fn report(&mut self, row: &mut Row, engine: &Engine) -> Outcome<()> {
        let (centre, pose) =
            self.doll.centre(engine).zip(self.doll.pose(engine)).ok_or_else(|| row.blown_up())?;
        self.mass_center.report(row, centre);
        row.set("pose", Arc::new(pose));
        row.report_touches(engine, self.doll.bodies());
        Ok(())
    }

    fn remove(&self, engine: &mut Engine) {
        self.doll.bodies().for_each(|body| engine.remove_body(body));
    }

    fn load(&self) -> usize {
        self.doll.bodies().count()
    }
}
