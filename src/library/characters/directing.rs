//! Fitting a pose to the world around it: feet on the ground, and a head or a bone towards a point.

use std::cell::RefCell;

use super::joints::{Joint, joints_called};
use crate::engines::rig::editing::directing::{Aim, Glimpse, Stretch, WINDOW, head_of, standing_limbs};
use crate::engines::rig::editing::{Anatomy, Limb};
use crate::engines::rig::{Pose, ik};
use crate::geometry::rotation::look_rotation;
use crate::library::actors::rays::height_of_nodes;
use crate::library::prelude::*;

/// About how many glimpses of a motion `on_ground` takes in a second.
const GLIMPSES: f64 = 30.0;
/// Rays for the ground come down from this many of the figure's heights above it.
const SKY: f64 = 1e4;

/// From a figure's space to the world.
#[derive(Clone, Copy)]
struct Space {
    origin: DVec3,
    x: DVec3,
    y: DVec3,
    z: DVec3,
}

record!(Space { origin: DVec3, x: DVec3, y: DVec3, z: DVec3 });

impl Space {
    fn of(transform: DAffine3) -> Space {
        let [x, y, z, origin] = transform.to_cols_array_2d().map(DVec3::from);
        Space { origin, x, y, z }
    }

    fn transform(self) -> DAffine3 {
        DAffine3::from_cols(self.x, self.y, self.z, self.origin)
    }
}

/// A pose, and the node or individual that carries it.
struct Carried {
    carrier: Space,
    pose: Arc<Pose>,
}

record!(Carried { carrier: Space, pose: Arc<Pose> });

#[derive(Clone, Copy)]
struct Spaces {
    node: Helper,
    individual: Helper,
    pen: Helper,
    is_placing: Helper,
}

impl Spaces {
    /// What carries the figure from one moment to the next, and where it is now if the pen tells that better.
    fn find(self, context: &mut CheckContext, given: Expr, span: Span) -> (Expr, Option<Expr>) {
        let world = literal(Space::of(DAffine3::IDENTITY), span);
        let of_individual = |context: &mut CheckContext, individual: Expr| {
            let field =
                |name: &str| context.field(individual.clone(), &ast::Name { text: name.into(), span }, span);
            Expr::native(self.individual, ["position", "heading"].map(field).into(), span)
        };
        match given.ty {
            Type::Node => (Expr::native(self.node, vec![given], span), None),
            Type::Individual(_) | Type::Myself(_) => (of_individual(context, given), None),
            Type::Nothing => {
                let pen = context.has_pen(span).then(|| Expr::native(self.pen, Vec::new(), span));
                let carrier = match (context.actor(), pen.as_ref().and_then(|_| context.enclosing_node(span)))
                {
                    (Some(actor), _) => {
                        of_individual(context, Expr::new(Kind::Get(Var::Index), Type::Myself(actor), span))
                    }
                    // Finding the node at another time runs this code again, which must not then look for it.
                    (None, Some(node)) => Expr::choice(
                        Expr::native(self.is_placing, Vec::new(), span),
                        world,
                        Expr::native(self.node, vec![node], span),
                    ),
                    (None, None) => world,
                };
                (carrier, pen)
            }
            _ => (
                context.fail(given.mistyped("`space` is the node or the individual that the figure is in")),
                None,
            ),
        }
    }
}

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

fn on_ground(
    context: &mut CallContext,
    now: Carried,
    ground: Typed,
    feet: Option<Vec<Arc<str>>>,
    pen: Option<Space>,
    around: Vec<Carried>,
) -> Outcome<Arc<Pose>> {
    let (pose, carrier) = (now.pose, now.carrier.transform());
    let space = pen.map_or(carrier, Space::transform);
    let within = Some(carrier.inverse() * space).filter(|it| it.is_finite()).unwrap_or(DAffine3::IDENTITY);
    finite(pose.is_finite() && space.is_finite(), "pose")?;
    let rest = pose.at_rest();
    let anatomy = Anatomy::of(&rest);
    let legs = legs(&anatomy, &rest, feet)?;
    context.spend(around.len() * pose.locals().len())?;
    let now = Glimpse { pose: pose.clone(), space };
    let glimpse = |it: Carried| {
        let then = Glimpse { space: it.carrier.transform() * within, pose: it.pose };
        let is_sound =
            then.pose.skeleton().matches(pose.skeleton()) && then.pose.is_finite() && then.space.is_finite();
        if is_sound { then } else { now.clone() }
    };
    let (first, spacing) = (*window(context).start(), spacing(context));
    let glimpses: Vec<Glimpse> = around.into_iter().map(glimpse).collect();
    let at = (context.frame() / spacing - first as f64).clamp(0.0, glimpses.len() as f64 - 2.0);
    let stretch = Stretch { glimpses, step: spacing / context.settings().fps, first, at, now };

    let sky = DVec3::Y * SKY * legs[0].length(&pose) * space.matrix3.y_axis.length();
    let mut value = ground.value.view();
    let (function, nodes) = match ground.ty {
        Type::Node => (None, vec![NodeRef::take(&mut value)]),
        Type::List(_) => (None, Vec::take(&mut value)),
        _ => (Some(Callback::<DVec3, f64>::of(value.nums[0])), Vec::new()),
    };
    let mut height = |point: DVec3| match &function {
        Some(function) => {
            let height = function.call(context, point.with_y(0.0))?;
            finite(height.is_finite(), "ground").map(|()| Some(height))
        }
        None => height_of_nodes(context, point + sky, &nodes),
    };
    let fault = RefCell::new(None);
    let mut ground = |point: DVec3| match fault.borrow().is_some() {
        true => None,
        false => height(point).unwrap_or_else(|error| fault.replace(Some(error)).and(None)),
    };
    let grounded = stretch.grounded(&anatomy, &legs, &mut ground);
    fault.into_inner().map_or(Ok(Arc::new(grounded)), Err)
}

fn check_on_ground(
    context: &mut CheckContext,
    args: Vec<Expr>,
    span: Span,
    spaces: Spaces,
    natives: [Helper; 2],
) -> Expr {
    let [pose, ground, feet, space] = args.try_into().expect("it has four parameters");
    let (carrier, pen) = spaces.find(context, space, span);
    let now = Expr::new(Kind::Pack(vec![carrier, context.steadily_random(pose)]), Carried::ty(), span);
    let around =
        context.over_frames(now.clone(), Expr::native(natives[1], Vec::new(), span), "on_ground", span);
    let args = vec![now, ground, feet, pen.unwrap_or(Expr::nothing(span)), around];
    if any_void(&args) { void(args, span) } else { Expr::native(natives[0], args, span) }
}

fn head(pose: Arc<Pose>) -> Outcome<Arc<Joint>> {
    let Some(head) = head_of(&Anatomy::of(&pose.at_rest()), &pose) else {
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

/// Puts a figure with one leg and a head before an example.
macro_rules! with_hopper {
    ($example:literal) => {
        concat!(
            "skeleton hopper {\n  joint hips(offset: (0, 2, 0)) {\n",
            "    joint thigh { joint knee(offset: (0, -1, 0.3)) { joint foot(offset: (0, -1, -0.3)) } }\n",
            "    joint head(offset: (0, 1, 0))\n  }\n}\n",
            $example
        )
    };
}

pub(super) fn declare(library: &mut Library) {
    let of_node = |context: &mut CallContext, node: NodeRef| context.node_transform(node).map(Space::of);
    let of_individual = |position: DVec3, heading: DVec3| {
        Space::of(DAffine3::from_rotation_translation(look_rotation(heading.with_y(0.0), DVec3::Y), position))
    };
    let spaces = Spaces {
        node: library.helper(Native::new(of_node).with(Effects::LIVE)),
        individual: library.helper(Native::new(of_individual)),
        pen: library
            .helper(Native::new(|canvas: &mut Canvas| Space::of(canvas.pen.transform)).with(Effects::DRAWS)),
        is_placing: library
            .helper(Native::new(|canvas: &mut Canvas| canvas.pass == Pass::Place).with(Effects::DRAWS)),
    };
    let frames = |context: &mut CallContext| -> Vec<f64> {
        window(context).map(|at| at as f64 * spacing(context)).collect()
    };
    let natives = [Native::new(on_ground).params(&["pose", "ground", "feet"]), Native::new(frames)]
        .map(|native| library.helper(native.with(Effects::TIME | Effects::LIVE)));
    let check =
        move |context: &mut CheckContext, args, span| check_on_ground(context, args, span, spaces, natives);
    library.heading("Directing");
    library
        .add(
            "on_ground(pose, ground, feet, space)",
            "A pose that was made for a level floor, with its feet on uneven ground and its hips to suit. `ground` names a \
             function from a point of the world to the height there. `feet` names the ankles, if their own names do not \
             show them. The figure is where the pen is, or in the node or individual `space`.",
            with_hopper!("define hill(p) = 3 - p.x^2\non_ground(hopper, hill).foot.position.y ~= 3 within 0.01"),
        )
        .raw(move |context, args, span| {
            let params = [("pose", true), ("ground", true), ("feet", false), ("space", false)];
            let slots = match bind("on_ground", &params, args, span) {
                Ok(slots) => slots,
                Err(error) => return context.fail(error),
            };
            let arg = |at: usize| slots[at].map(|slot| &args[slot].value);
            let [pose, ground] = [0, 1].map(|at| arg(at).expect("it is required"));
            let pose = context.typed_argument(pose, Arc::<Pose>::ty(), "pose");
            let ground = match &ground.kind {
                ExprKind::Name(name) if context.defines(name, span.file) => {
                    context.callback(name, &[Type::Vector], &Type::NUMBER, "ground", ground.span)
                }
                _ => match context.value(ground) {
                    nodes if nodes.ty.is_void() || [Type::Node, Type::list(Type::Node)].contains(&nodes.ty) => nodes,
                    other => context.fail(
                        other
                            .mistyped("`ground` is a node, a list of nodes, or the name of a function")
                            .hint("write `node land { ... }`, or `define land(p) = 0.2 * sin(p.x)`"),
                    ),
                },
            };
            let feet = arg(2).map_or(Expr::nothing(span), |it| context.typed_argument(it, Type::list(Type::Text), "feet"));
            let args = vec![pose, ground, feet, arg(3).map_or(Expr::nothing(span), |it| context.value(it))];
            if any_void(&args) { void(args, span) } else { check(context, args, span) }
        });

    let look = |context: &mut CallContext, joint: Arc<Joint>, target, limit, chain, weight, space: Space| {
        let (pose, space) = (&joint.pose, space.transform());
        let aim = aim(
            &joint,
            target,
            [limit, weight],
            chain,
            ik::default_bones(pose.skeleton(), joint.index),
            space,
        )?;
        context.spend(10 * (aim.above + 1) * pose.locals().len())?;
        let up = (space.inverse().matrix3 * DVec3::Y).normalize_or(DVec3::Y);
        Outcome::Ok(Arc::new(aim.look(pose, &Anatomy::of(&pose.at_rest()), up)))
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
            let (carrier, pen) = spaces.find(context, args.remove(5), span);
            args.push(pen.unwrap_or(carrier));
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
            "The same for the joint that is named as a head.",
            with_hopper!("look(hopper, (0, 4, 1)).head.rotation ~= euler(x: -45deg)"),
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
