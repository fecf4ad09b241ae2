//! `look` and `aim`.

use super::super::joints::Joint;
use super::spaces::{Space, Spaces};
use crate::engines::rig::editing::Anatomy;
use crate::engines::rig::editing::directing::Aim;
use crate::engines::rig::{Pose, ik};
use crate::library::prelude::*;

fn head(pose: Arc<Pose>) -> Outcome<Arc<Joint>> {
    let anatomy = Anatomy::of(&pose);
    let named = || (0..pose.locals().len()).find(|&joint| anatomy.labels.says(joint, &["head"]));
    let Some(head) = anatomy.head.or_else(named) else {
        let fault = Fault::new("no joint of this skeleton is named like a head").arg_at(0);
        return Err(fault.hint("give the joint, as in `look(p.skull, target)`"));
    };
    Joint::first(pose.clone(), &pose.joint(head).name, pose.skeleton().branch(head))
}

/// `above` is how many joints share the turn if `chain` does not say.
fn aim(
    joint: &Joint,
    target: DVec3,
    [limit, weight]: [f64; 2],
    chain: Option<Typed>,
    above: usize,
    space: DAffine3,
) -> Outcome<Aim> {
    finite(target.is_finite(), "target")?;
    require((0.0..=1.0).contains(&weight), "weight", "be from 0 to 1")?;
    let most = joint.pose.skeleton().ancestors(joint.index).count();
    let above = match chain {
        None => above,
        Some(Typed { ty: Type::Number(_), value }) => {
            let is_count = value.nums[0].fract() == 0.0 && (0.0..=most as f64).contains(&value.nums[0]);
            require(is_count, "chain", format!("be a whole number from 0 to {most}"))?;
            value.nums[0] as usize
        }
        Some(Typed { value, .. }) => match Arc::<Joint>::take(&mut value.view()) {
            top if top.index == joint.index => 0,
            top => joint.bones_up_to(&top)?,
        },
    };
    let own = Some(space.inverse().transform_point3(target)).filter(|it| it.is_finite());
    let (target, weight) = own.map_or((DVec3::ZERO, 0.0), |target| (target, weight));
    Ok(Aim { joint: joint.index, above, target, limit: not_negative(limit, "limit")?, weight })
}

pub(super) fn declare(library: &mut Library, spaces: Spaces) {
    let look = |context: &mut CallContext, joint: Arc<Joint>, target, limit, chain, weight, space: Space| {
        let (pose, space) = (&joint.pose, space.transform());
        let neck = Anatomy::of(pose).neck.iter().position(|it| *it == joint.index);
        let aim = aim(
            &joint,
            target,
            [limit, weight],
            chain,
            neck.unwrap_or_else(|| ik::default_bones(pose.skeleton(), joint.index)),
            space,
        )?;
        context.spend(10 * (aim.above + 1) * pose.locals().len())?;
        let up = (space.inverse().matrix3 * DVec3::Y).normalize_or(DVec3::Y);
        Outcome::Ok(Arc::new(aim.look(pose, up)))
    };
    let point = |context: &mut CallContext, joint: Arc<Joint>, target, limit, chain, weight, space: Space| {
        let aim = aim(&joint, target, [limit, weight], chain, 0, space.transform())?;
        context.spend(10 * (aim.above + 1) * joint.pose.locals().len())?;
        Outcome::Ok(Arc::new(aim.point(&joint.pose)))
    };
    let [look, point] = [Native::new(look), Native::new(point)].map(|native| {
        let native = library.helper(native.params(&["joint", "target", "limit", "chain", "weight"]));
        move |context: &mut CheckContext, mut args: Vec<Expr>, span: Span| {
            if !(args[3].ty == Type::Nothing
                || args[3].ty.fits(&Type::NUMBER)
                || args[3].ty == Arc::<Joint>::ty())
            {
                return context
                    .fail(args[3].mistyped("`chain` is a number of joints, or the topmost of them"));
            }
            args[5] = spaces.now(context, args[5].clone(), span);
            if any_void(&args) { void(args, span) } else { Expr::native(native, args, span) }
        }
    });
    let head = library.helper(Native::new(head));
    type Aiming = (Arc<Joint>, DVec3, f64, Option<Typed>, f64, Option<Typed>);
    library
        .add(
            "look(joint, target, limit = 80deg, chain, weight = 1, space)",
            "The pose with a head turned to face a point of the world, by up to `limit` to either side, and kept level. \
             `chain` is how many joints above it share the turn, or the topmost of them: by default, its neck. The figure \
             is where the pen is, or in the node or individual `space`.",
            with_hopper!("look(hopper.head, (1, 3, 1)).head.rotation ~= euler(y: 45deg)"),
        )
        .on(Scale::Angle, &["limit"])
        .generic::<Aiming>(look);
    library
        .add(
            "look(pose, target, limit = 80deg, chain, weight = 1, space)",
            "The same for the figure's head.",
            with_hopper!("look(hopper, (0, 4, 1)).head.rotation ~= euler(x: -45deg) within 0.1deg"),
        )
        .on(Scale::Angle, &["limit"])
        .generic::<(Arc<Pose>, DVec3, f64, Option<Typed>, f64, Option<Typed>)>(
            move |context, mut args, span| {
                args[0] = Expr::native(head, vec![args[0].clone()], span);
                look(context, args, span)
            },
        );
    library
        .add(
            "aim(joint, target, limit = 135deg, chain, weight = 1, space)",
            "The same for a bone that points along itself, as an arm, a tail or a barrel does. By default it turns alone.",
            with_hopper!("normalize(aim(hopper.thigh, (5, 2, 0)).knee.position - (0, 2, 0)) ~= (1, 0, 0)"),
        )
        .on(Scale::Angle, &["limit"])
        .generic::<Aiming>(point);
}
