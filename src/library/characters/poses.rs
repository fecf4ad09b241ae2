//! Poses and their joints: reading, setting, blending and reaching.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::joints::{Joint, distinct_names, everywhere, find, finite};
use crate::compiler::check::Checker;
use crate::compiler::check::table::{Scale, Table};
use crate::engines::rig::ik::{Goal, Method};
use crate::engines::rig::{Pose, ik};
use crate::exec::native::{Word, Words};
use crate::exec::{Fault, Machine, Outcome};
use crate::ir::value::Object;

/// Puts the two-link arm that most examples need before one.
macro_rules! with_arm {
    ($example:literal) => {
        concat!(
            "skeleton arm {\n  joint shoulder(axis: (0, 0, 1)) {\n",
            "    joint elbow(offset: (2, 0, 0), axis: (0, 0, 1)) { joint hand(offset: (1, 0, 0)) }\n  }\n}\n",
            $example
        )
    };
}
pub(crate) use with_arm;

impl Words for Method {
    fn words() -> Vec<&'static str> {
        vec!["analytic", "ccd", "jacobian", "fabrik"]
    }

    fn of(index: usize) -> Method {
        [Method::Analytic, Method::Ccd, Method::Jacobian, Method::Fabrik][index]
    }
}

fn reach(
    machine: &mut Machine,
    end: &Joint,
    bones: Option<f64>,
    method: Option<Word<Method>>,
    goal: Goal,
) -> Outcome<Arc<Pose>> {
    finite(goal.target.is_finite(), "target")?;
    finite(goal.pole.is_none_or(DVec3::is_finite), "pole")?;
    finite(goal.rotation.is_none_or(DQuat::is_finite), "rotation")?;
    let (skeleton, name, method) = (end.pose.skeleton(), end.name(), method.map(|Word(method)| method));
    let most = skeleton.ancestors(end.index).count();
    if most == 0 {
        let fault =
            Fault::new(format!("`{name}` is a root, so no joint can bring it to a target")).arg("joint");
        return Err(fault.hint("reach with the end of a limb, or shift the whole figure with `moved`"));
    }
    let bones = match bones {
        Some(bones) if bones.fract() == 0.0 && (1.0..=most as f64).contains(&bones) => bones as usize,
        Some(_) => {
            let fault = Fault::new(format!("`chain` must be a whole number from 1 to {most}")).arg("chain");
            return Err(fault.hint(format!("it counts the joints above `{name}` that may turn")));
        }
        None => ik::default_bones(skeleton, end.index),
    };
    if bones == 0 {
        let fault =
            Fault::new(format!("`{name}` hangs from a joint that branches, so it has no chain of its own"));
        return Err(fault.arg("joint").hint("say how many joints above it may turn, as in `chain: 1`"));
    }
    if method == Some(Method::Analytic) && bones != 2 {
        let fault =
            Fault::new(format!("`analytic` solves two bones, and this chain has {bones}")).arg("method");
        return Err(fault.hint(if most > 2 {
            "add `chain: 2`, or leave out `method`"
        } else {
            "leave out `method`"
        }));
    }
    machine.spend(100 * bones)?;
    Ok(Arc::new(ik::reach(&end.pose, end.index, bones, method, goal)))
}

fn layer(
    base: Arc<Pose>,
    detail: Arc<Pose>,
    weight: f64,
    joints: Option<Vec<Arc<str>>>,
    additive: bool,
) -> Outcome<Arc<Pose>> {
    finite(weight.is_finite(), "weight")?;
    if let Some(reason) = base.mismatch(&*detail) {
        return Err(Fault::new(reason).arg("detail"));
    }
    let mut mask = vec![false; base.locals().len()];
    for name in joints.iter().flatten() {
        let found = find(base.skeleton(), name, &everywhere(&base)).map_err(|fault| fault.arg("joints"))?;
        found.into_iter().for_each(|joint| mask[base.skeleton().branch(joint)].fill(true));
    }
    Ok(Arc::new(base.layered(&detail, weight, additive, joints.is_some().then_some(&mask))))
}

pub(crate) fn declare(table: &mut Table) {
    table.topic("Poses");
    table
        .add(
            "pose(pose_or_joint, value)",
            "The pose with some joints turned. Name each joint as an argument: a hinge takes an angle, and any other its \
             rotation on its parent. Joints that share a name take one value, or a list of one each. Given a joint, \
             `value` is that joint's own, and names are looked for below it. Limits hold.",
            with_arm!("pose(arm, shoulder: 90deg, elbow: -90deg).hand.position ~= (1, 2, 0)"),
        )
        .raw(Checker::pose_call);
    table
        .add(
            "turned(joint, by)",
            "The pose with a hinge turned further.",
            with_arm!("turned(pose(arm, elbow: 1).elbow, 0.5).elbow.angle == 1.5"),
        )
        .on(Scale::Angle, &["by"])
        .pure(|joint: Arc<Joint>, by: f64| joint.turned_to(&[joint.turn().angle + by]));
    table
        .add(
            "turned(joint, by)",
            "The pose with a ball joint turned further, about its own axes.",
            with_arm!("turned(arm.hand, euler(x: 1)).hand.rotation ~= euler(x: 1)"),
        )
        .pure(|joint: Arc<Joint>, by: DQuat| joint.turned_to(&(joint.turn().rotation * by).to_array()));
    table
        .add(
            "moved(pose, offset)",
            "The pose with its root shifted.",
            with_arm!("moved(arm, (0, 1, 0)).hand.position == (3, 1, 0)"),
        )
        .pure(|pose: Arc<Pose>, offset: DVec3| {
            finite(offset.is_finite(), "offset").map(|()| Arc::new(pose.moved(offset)))
        });
    table
        .add(
            "layer(base, detail, weight = 1, joints, additive = true)",
            "Lays one pose over another: how far `detail` is from rest is added to `base`, or with `additive: false` \
             it takes the place of `base`. `joints` lists the names of the limbs to change, each with all that hangs from it.",
            with_arm!("layer(pose(arm, elbow: 1), pose(arm, elbow: 0.5), 0.5, [\"elbow\"]).elbow.angle == 1.25"),
        )
        .pure(layer);
    table
        .add(
            "reach(joint, target, method, chain, pole, rotation)",
            "The pose, changed so that the joint is at `target`, in the figure's space, or as near as it can get. \
             `chain` is how many joints above it may turn: by default, those below the nearest that branches. The \
             limb bends towards the point `pole`, and the joint itself turns to `rotation`.",
            with_arm!("reach(arm.hand, (1, 2, 0)).hand.position ~= (1, 2, 0)"),
        )
        .pure(|machine: &mut Machine, end: Arc<Joint>, target: DVec3, method: Option<Word<Method>>, bones: Option<f64>, pole: Option<DVec3>, rotation: Option<DQuat>| {
            reach(machine, &end, bones, method, Goal { target, pole, rotation })
        });
    table
        .add(
            "reach(joint, target, method, chain, pole, rotation)",
            "The same, with `chain` as the topmost joint that may turn.",
            with_arm!("reach(arm.hand, (2, 1, 0), chain: arm.elbow).elbow.angle ~= 90deg"),
        )
        .pure(
            |machine: &mut Machine,
             end: Arc<Joint>,
             target: DVec3,
             method: Option<Word<Method>>,
             top: Arc<Joint>,
             pole: Option<DVec3>,
             rotation: Option<DQuat>| {
                let bones = end.bones_up_to(&top)?;
                reach(machine, &end, Some(bones as f64), method, Goal { target, pole, rotation })
            },
        );
    table
        .add(
            "joints(pose)",
            "A name for every joint, parents first. Where several share one, the second `link` is `\"link[1]\"`.",
            with_arm!("joints(arm) == [\"shoulder\", \"elbow\", \"hand\"]"),
        )
        .pure(|pose: Arc<Pose>| distinct_names(pose.skeleton()));
    declare_joints(table);
}

fn declare_joints(table: &mut Table) {
    let in_pose = |pose: Arc<Pose>, name: Arc<str>| Joint::first(pose.clone(), &name, everywhere(&pose));
    let below = |joint: Arc<Joint>, name: Arc<str>| {
        Joint::first(joint.pose.clone(), &name, joint.index + 1..joint.branch().end)
    };
    table
        .add(".*(pose, name)", "The first joint of that name.", with_arm!("arm.elbow.position == (2, 0, 0)"))
        .pure(in_pose);
    table
        .add(
            "[](pose, name)",
            "The first joint of that name, whatever letters it has.",
            with_arm!("arm[\"hand\"].position.x == 3"),
        )
        .pure(in_pose);
    table
        .add(
            ".*(joint, name)",
            "The first joint of that name below this one.",
            with_arm!("arm.shoulder.hand.position.x == 3"),
        )
        .pure(below);
    table
        .add(
            "[](joint, name)",
            "The first joint of that name below this one.",
            with_arm!("arm.elbow[\"hand\"].position.x == 3"),
        )
        .pure(below);
    table
        .add(
            "[](joint, index)",
            "One of the joints that share a name, from 0. -1 is the last.",
            "skeleton tail { joint link(offset: (0, 1, 0), count: 5) }\ntail.link[2].position.y == 3",
        )
        .pure(|joint: Arc<Joint>, index: f64| joint.namesake(index));
    table
        .add(
            ".position(joint)",
            "Where a joint is, in the figure's space.",
            with_arm!("arm.hand.position == (3, 0, 0)"),
        )
        .pure(|joint: Arc<Joint>| joint.pose.position(joint.index));
    table
        .add(
            ".rotation(joint)",
            "How a joint is turned, in the figure's space.",
            with_arm!("pose(arm, shoulder: 1, elbow: 1).hand.rotation ~= euler(z: 2)"),
        )
        .pure(|joint: Arc<Joint>| joint.pose.placed()[joint.index].rotation.normalize());
    table
        .add(
            ".local_rotation(joint)",
            "How a joint is turned on its parent.",
            with_arm!("pose(arm, shoulder: 1, elbow: 1).elbow.local_rotation ~= euler(z: 1)"),
        )
        .pure(|joint: Arc<Joint>| joint.turn().rotation);
    table
        .add(
            ".angle(joint)",
            "How far a hinge is turned from rest.",
            with_arm!("pose(arm, elbow: 30deg).elbow.angle == 30deg"),
        )
        .pure(|joint: Arc<Joint>| joint.angle());
}
