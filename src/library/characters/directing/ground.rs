//! `on_ground`, which gathers a pose from the moments around this one and asks the ground for its heights.

use super::super::joints::joints_called;
use super::spaces::{Space, Spaces, Whereabouts};
use crate::engines::rig::Pose;
use crate::engines::rig::editing::directing::{Glimpse, Stretch, WINDOW, standing_limbs};
use crate::engines::rig::editing::{Anatomy, Limb};
use crate::library::actors::rays::height_of_nodes;
use crate::library::prelude::*;

/// About how many glimpses of a motion are taken in a second.
const GLIMPSES: f64 = 30.0;
/// Rays for the ground come down from this many legs above the figure.
const SKY: f64 = 1e4;

/// A pose, and the individual that carries it.
struct Carried {
    carrier: Space,
    pose: Arc<Pose>,
}

record!(Carried { carrier: Space, pose: Arc<Pose> });

/// In frames: how far apart the glimpses are. They fall on whole frames if those are near enough together.
fn spacing(context: &CallContext) -> f64 {
    let frames = context.settings().fps / GLIMPSES;
    if frames < 0.75 { frames } else { frames.round() }
}

/// The numbers of the glimpses that this moment needs.
fn window(context: &CallContext) -> std::ops::RangeInclusive<i64> {
    let (now, fps, spacing) = (context.frame().clamp(-1e15, 1e15), context.settings().fps, spacing(context));
    ((now - WINDOW[0] * fps) / spacing).floor() as i64..=((now + WINDOW[1] * fps) / spacing).ceil() as i64
}

fn legs(anatomy: &Anatomy, rest: &Pose, feet: Option<Vec<Arc<str>>>) -> Outcome<Vec<Limb>> {
    let known = standing_limbs(anatomy, rest);
    let leg = |end: usize| {
        known.iter().copied().find(|leg| leg.end == end).or(Limb::ending_at(rest.skeleton(), end)).ok_or_else(
            || {
                let message = format!("`{}` has no knee and hip above it", rest.joint(end).name);
                Fault::new(message).arg("feet").hint("name the joint at the end of each leg")
            },
        )
    };
    let legs = match feet {
        Some(feet) => joints_called(rest, &feet, "feet")?.into_iter().map(leg).collect::<Outcome<_>>()?,
        None => known.clone(),
    };
    let fault = || Fault::new("no joint of this skeleton is named like a foot").arg("pose");
    (!legs.is_empty())
        .then_some(legs)
        .ok_or_else(|| fault().hint("name the ankles, as in `feet: [\"paw_l\", \"paw_r\"]`"))
}

fn frames(context: &mut CallContext) -> Vec<f64> {
    window(context).map(|at| at as f64 * spacing(context)).collect()
}

/// Where a node is at a frame, if it is anywhere. One that is about to draw its first shape is at the `pen`.
fn node_at(
    context: &mut CallContext,
    node: NodeRef,
    frame: f64,
    pen: Option<DAffine3>,
) -> Outcome<Option<DAffine3>> {
    if UnaryOp::Snap.apply(frame) == context.frame() {
        return context
            .node_transform(node)
            .or_else(|fault| pen.filter(|_| !fault.is_final()).ok_or(fault))
            .map(Some);
    }
    // In a shot, the node's clock is not the code's.
    let then = context.node_on_frame(node, frame + node.frame - context.frame())?;
    then.map(|then| context.node_transform(then)).transpose()
}

fn stretch(
    context: &mut CallContext,
    now: Carried,
    around: Vec<Carried>,
    node: Option<NodeRef>,
    pen: Option<DAffine3>,
) -> Outcome<Stretch> {
    // Finding the node at another time runs this code again, which must not then look for it.
    let node = node.filter(|_| pen.is_none() || context.canvas().pass != Pass::Place);
    let carrier = |context: &mut CallContext, it: &Carried, frame: f64| match node {
        Some(node) => node_at(context, node, frame, pen),
        None => Ok(Some(it.carrier.transform())),
    };
    let frame = context.frame();
    let carried = carrier(context, &now, frame)?.unwrap_or_default();
    let now = Glimpse { pose: now.pose, space: pen.unwrap_or(carried) };
    finite(now.pose.is_finite() && now.space.is_finite(), "pose")?;
    let (within, mut glimpses) = (carried.inverse() * now.space, Vec::new());
    for (it, frame) in around.into_iter().zip(frames(context)) {
        let then =
            carrier(context, &it, frame)?.map(|space| Glimpse { space: space * within, pose: it.pose });
        let is_sound = |then: &Glimpse| {
            then.pose.skeleton().matches(now.pose.skeleton())
                && then.pose.is_finite()
                && then.space.is_finite()
        };
        glimpses.push(then.filter(is_sound).unwrap_or_else(|| now.clone()));
    }
    let (first, spacing) = (*window(context).start(), spacing(context));
    let at = (frame / spacing - first as f64).clamp(0.0, glimpses.len() as f64 - 2.0);
    Ok(Stretch { glimpses, step: spacing / context.settings().fps, first, at, now })
}

fn on_ground(
    context: &mut CallContext,
    now: Carried,
    ground: Typed,
    feet: Option<Vec<Arc<str>>>,
    node: Option<NodeRef>,
    pen: Option<Space>,
    around: Vec<Carried>,
) -> Outcome<Arc<Pose>> {
    let rest = now.pose.at_rest();
    let anatomy = Anatomy::of(&rest);
    let legs = legs(&anatomy, &rest, feet)?;
    context.spend(around.len() * (rest.locals().len() + 10 * legs.len()))?;
    let stretch = stretch(context, now, around, node, pen.map(Space::transform))?;

    let sky = DVec3::Y * SKY * legs[0].length(&stretch.now.pose) * stretch.now.space.matrix3.y_axis.length();
    let mut value = ground.value.view();
    let (function, nodes) = match ground.ty {
        Type::Node => (None, vec![NodeRef::take(&mut value)]),
        Type::List(_) => (None, Vec::take(&mut value)),
        _ => (Some(Callback::<DVec3, f64>::take(&mut value)), Vec::new()),
    };
    let mut height = |point: DVec3| match &function {
        Some(function) => {
            let height = function.call(context, point.with_y(0.0))?;
            finite(height.is_finite(), "ground")?;
            // Sums and squares of heights must stay finite too.
            require(height.abs() < 1e100, "ground", "give heights within 1e100 of 0").map(|()| Some(height))
        }
        None => height_of_nodes(context, point + sky, &nodes),
    };
    let mut fault = None;
    let mut ground = |point: DVec3| match fault {
        Some(_) => None,
        None => height(point).unwrap_or_else(|error| fault.replace(error).and(None)),
    };
    let grounded = stretch.grounded(&anatomy, &legs, &mut ground);
    fault.map_or(Ok(()), Err)?;
    if !grounded.is_finite() {
        return Err(Fault::new(
            "this figure is so far from the origin that rounding leaves its feet no length",
        )
        .arg("pose")
        .hint("check the offsets of its joints, and where it is placed"));
    }
    Ok(Arc::new(grounded))
}

fn ground_argument(context: &mut CheckContext, ground: &ast::Expr) -> Expr {
    let nodes = match &ground.kind {
        ExprKind::Name(name) if context.defines(name, ground.span.file) => context.wanted_function(ground),
        _ => context.value(ground),
    };
    if let Type::Function(_) = nodes.ty {
        return context.as_callback(nodes, &[Type::Vector], &Type::NUMBER, "ground");
    }
    if nodes.ty.is_void() || [Type::Node, Type::list(Type::Node)].contains(&nodes.ty) {
        return nodes;
    }
    let error = nodes.mistyped("`ground` is a node, a list of nodes, or a function");
    context.fail(error.hint("write `node land { ... }`, or `define land(p) = 0.2 * sin(p.x)`"))
}

fn check(
    context: &mut CheckContext,
    args: &[ast::Arg],
    span: Span,
    spaces: Spaces,
    [on_ground, frames]: [Helper; 2],
) -> Result<Expr, Diagnostic> {
    let params = [("pose", true), ("ground", true), ("feet", false), ("space", false)];
    let slots = bind("on_ground", &params, args, span)?;
    let arg = |at: usize| slots[at].map(|slot| &args[slot].value);
    let [pose, ground] = [0, 1].map(|at| arg(at).expect("it is required"));
    let (pose, ground) =
        (context.typed_argument(pose, Arc::<Pose>::ty(), "pose"), ground_argument(context, ground));
    let feet = arg(2).map(|feet| context.typed_argument(feet, Type::list(Type::Text), "feet"));
    let space = arg(3).map_or(Expr::nothing(span), |space| context.value(space));
    let Whereabouts { carrier, node, pen } = spaces.find(context, space, span);

    let parts = vec![carrier, context.steadily_random(pose)];
    let now =
        if any_void(&parts) { void(parts, span) } else { Expr::new(Kind::Pack(parts), Carried::ty(), span) };
    let around = context.over_frames(now.clone(), Expr::native(frames, Vec::new(), span), "on_ground", span);
    let [feet, node, pen] = [feet, node, pen].map(|given| given.unwrap_or(Expr::nothing(span)));
    let args = vec![now, ground, feet, node, pen, around];
    Ok(if any_void(&args) { void(args, span) } else { Expr::native(on_ground, args, span) })
}

pub(super) fn declare(library: &mut Library, spaces: Spaces) {
    let on_ground = Native::new(on_ground).params(&["pose", "ground", "feet"]).marked(Traits::FOLLOWS_NODES);
    let natives =
        [on_ground, Native::new(frames)].map(|it| library.helper(it.with(Effects::TIME | Effects::LIVE)));
    library
        .add(
            "on_ground(pose, ground, feet, space)",
            "A pose that was made for a level floor, with its feet on uneven ground and its hips to suit. `ground` is a \
             function from a point of the world to the height there. `feet` names the ankles, if their own names do not \
             show them. The figure is where the pen is, or in the node or individual `space`.",
            with_hopper!("define hill(p) = 3 - p.x^2\non_ground(hopper, hill).foot.position.y ~= 3 within 0.01"),
        )
        .raw(move |context, args, span| check(context, args, span, spaces, natives).unwrap_or_else(|error| context.fail(error)));
}
