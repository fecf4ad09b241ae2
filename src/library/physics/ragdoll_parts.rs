//! Reading and pushing one part of a ragdoll.

use crate::engines::physics::engine::BodyId;
use crate::engines::physics::ragdoll::Ragdoll;
use crate::library::characters::joints::Joint;
use crate::library::prelude::*;

/// What `limb` gives.
pub(super) struct LimbState {
    impact: f64,
    mass: f64,
    position: DVec3,
    rotation: DQuat,
    spin: DVec3,
    velocity: DVec3,
}

/// What the rules have done to the part that has this joint, or with a joint of -1, to the one nearest to `point`.
pub(super) struct Push {
    force: DVec3,
    is_impulse: bool,
    joint: f64,
    point: DVec3,
    torque: DVec3,
}

record!(LimbState { impact: f64, mass: f64, position: DVec3, rotation: DQuat, spin: DVec3, velocity: DVec3 });
record!(Push { force: DVec3, is_impulse: bool, joint: f64, point: DVec3, torque: DVec3 });

/// Both lists are by joint of the skeleton.
pub(super) struct PartFields {
    limbs: Handle<Vec<LimbState>>,
    touches: Handle<Vec<Vec<f64>>>,
    pushes: Handle<Vec<Push>>,
}

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "limb(ragdoll, name)",
            "The part of a ragdoll that has the joint of this name: its `mass`, the `position` and `velocity` of its centre of \
             mass, and its `rotation`, `spin` and `impact`.",
            "skeleton arm { joint shoulder { joint elbow(offset: (1, 0, 0)) { joint wrist(offset: (1, 0, 0)) } } }\n\
             ragdoll dropped(arm)\nat(limb(dropped, \"elbow\").velocity.y, time: 1s) ~= -9.81",
        )
        .generic::<(Individual, Arc<str>)>(|context, args, span| match is_ragdoll(context, &args[0]) {
            true => context.apply_named("limb_named", args, span),
            false => void(args, span),
        });
    library
        .private("limb_named(doll, name)")
        .script::<(Individual, Arc<str>), LimbState>("doll.limbs[joint_number(doll.pose[name])]");
    library
        .private("limb_touches(doll, name)")
        .script::<(Individual, Arc<str>), Vec<f64>>("doll.limb_touches[joint_number(doll.pose[name])]");
    library.private("joint_number(joint)").pure(|joint: Arc<Joint>| joint.index as f64);
    library.private("push_limb(name, force, torque, is_impulse)").script::<(Arc<str>, DVec3, DVec3, bool), ()>(
        "joint = joint_number(self.pose[name])
         self.pushes += [(force: force, is_impulse: is_impulse, joint: joint, point: (0, 0, 0), torque: torque)]",
    );
    library.private("push_nearest(force, point, is_impulse)").script::<(DVec3, DVec3, bool), ()>(
        "self.pushes += [(force: force, is_impulse: is_impulse, joint: -1, point: point, torque: (0, 0, 0))]",
    );
}

/// Reports it if it is an individual of another kind.
pub(super) fn is_ragdoll(context: &mut CheckContext, one: &Expr) -> bool {
    let Some(actor) = one.ty.actor() else { return false };
    let is_ragdoll = context.form_of(actor).is_some_and(|form| form.field("limbs").is_some());
    if !is_ragdoll {
        let error = Diagnostic::error(format!("`{}` has no parts", context.name_of(actor))).at(one.span);
        context.report(error.hint("only a `ragdoll` does"));
    }
    is_ragdoll
}

impl Push {
    /// The part, and what acts through its centre of mass and about that.
    fn on_part(&self, doll: &Ragdoll, engine: &Engine) -> (BodyId, [DVec3; 2]) {
        if self.joint >= 0.0 {
            return (doll.body_of(self.joint as usize), [self.force, self.torque]);
        }
        let body = doll.body_near(self.point, engine);
        (body, [self.force, (self.point - engine.center_of_mass(body)).cross(self.force)])
    }
}

impl PartFields {
    pub fn declare(form: &mut Form) -> PartFields {
        PartFields {
            limbs: form.add(Property::result("limbs").hidden().blended()),
            touches: form.add(Property::result("limb_touches").hidden()),
            pushes: form.add(Property::push("pushes")),
        }
    }

    pub fn asks_touches(&self, row: &Row) -> bool {
        row.is_read(self.limbs) || row.is_read(self.touches)
    }

    /// Gives the parts their impulses.
    pub fn strike(&self, doll: &Ragdoll, row: &Row, engine: &mut Engine) {
        for push in row.get(self.pushes).iter().filter(|push| push.is_impulse) {
            let (body, [linear, angular]) = push.on_part(doll, engine);
            engine.strike(body, linear, angular);
        }
    }

    /// By part, the force and the torque that the rules put on it.
    pub fn loads(&self, doll: &Ragdoll, row: &Row, engine: &Engine) -> Vec<[DVec3; 2]> {
        let mut loads: Vec<_> =
            doll.bodies().map(|body| [row.get(ACCELERATION) * engine.mass(body), DVec3::ZERO]).collect();
        for push in row.get(self.pushes).iter().filter(|push| !push.is_impulse) {
            let (body, [force, torque]) = push.on_part(doll, engine);
            for (load, _) in loads.iter_mut().zip(doll.bodies()).filter(|(_, part)| *part == body) {
                *load = [load[0] + force, load[1] + torque];
            }
        }
        loads
    }

    pub fn report(&self, doll: &Ragdoll, row: &mut Row, engine: &Engine) {
        let bodies = || (0..doll.skeleton().joints().len()).map(|joint| doll.body_of(joint));
        if row.is_wanted(self.limbs) {
            let state = |body: BodyId| {
                let (motion, position) = (engine.motion(body)?, engine.center_of_mass(body));
                let (impact, mass) = (engine.touches(None, [body]).impulse, engine.mass(body));
                Some(LimbState {
                    impact,
                    mass,
                    position,
                    rotation: motion.place.rotation,
                    spin: motion.spin,
                    velocity: motion.velocity,
                })
            };
            row.set(self.limbs, bodies().filter_map(state).collect());
        }
        if row.is_wanted(self.touches) {
            row.set(
                self.touches,
                bodies().map(|body| super::contacts::listed(&engine.touches(None, [body]).owners)).collect(),
            );
        }
    }
}
