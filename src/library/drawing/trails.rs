//! Trails. Nothing is remembered from one frame to the next: a trail asks where its subject was.

use glam::Vec4;

use crate::exec::state::jumps::{Change, Motion, is_jump};
use crate::geometry::trace::{Fix, trace};
use crate::library::prelude::*;

/// A longer trail takes every second frame, or every fourth, and so on.
const MOST_POINTS: f64 = 480.0;
/// Between all the individuals that one `trail` follows.
const MOST_STEPS_OF_A_FRAME: usize = 4096;

pub(super) fn declare(library: &mut Library) {
    let trail = Native::new(trail)
        .params(&["subject", "seconds", "width"])
        .with(Effects::DRAWS | Effects::VARIES | Effects::LIVE);
    let trail = library
        .helper(trail.marked(Traits::WANTS_FINITE | Traits::SHAPE | Traits::MARK | Traits::FOLLOWS_NODES));
    library
        .add(
            "trail(subject, seconds = 1, width)",
            "A fading line along where a node, an actor, or everyone in a population has been. It lies in the world, \
             wherever the pen is. With no `width` it is thin on the screen.",
            "node moon(position: (cos(3 * time), 0, sin(3 * time))) { sphere(0.1) }\ntrail(moon, 1.5s)",
        )
        .generic::<(Typed, Seconds, Option<f64>)>(move |context, args, span| check(context, args, span, trail));
}

fn check(context: &mut CheckContext, args: Vec<Expr>, span: Span, trail: Helper) -> Expr {
    let subject = &args[0];
    match (&subject.ty, subject.ty.actor()) {
        (Type::Node, _) => context.look(trail, Pass::Measure, args, span),
        (_, Some(actor)) => {
            let draw = context.look(trail, Pass::Measure, args, span);
            Expr::statement(Kind::Reads(actor, Box::new(draw)), span)
        }
        (ty, None) => {
            let hint =
                "leave off `.position`, or give the point a node: `node tip(position: p) {}`, `trail(tip)`";
            let error = subject.mistyped("`trail` follows a node, an actor or a population");
            context.fail(error.hint_if((*ty == Type::Vector).then(|| hint.into())))
        }
    }
}

fn trail(context: &mut CallContext, subject: Typed, seconds: Seconds, width: Option<f64>) -> Outcome<()> {
    if seconds.0 < 0.0 {
        return Err(Fault::new("a trail's `seconds` cannot be negative").arg("seconds"));
    }
    let (now, length) = (context.frame(), seconds.0 * context.settings().fps);
    let stretches = match (subject.ty.actor(), &subject.ty) {
        (Some(actor), Type::List(_)) => {
            ways_of_individuals(context, actor, &subject.value.refs[0].list().items.nums, now - length)?
        }
        (Some(actor), _) => ways_of_individuals(context, actor, &subject.value.nums, now - length)?,
        (None, _) => way_of_node(context, NodeRef::take(&mut subject.value.view()), now - length)?,
    };

    let canvas = context.canvas();
    let pen = canvas.pen;
    canvas.pen.transform = DAffine3::IDENTITY;
    // A graph takes an actor's position to be in its own units, but a node's is already in the world.
    canvas.pen.is_in_graph &= subject.ty != Type::Node;

    for stretch in stretches.iter().filter(|all| all.iter().any(|fix| fix.place != all[0].place)) {
        // Squared, since a fade that is even in linear light seems to stop short.
        let fades = stretch.iter().map(|fix| (1.0 - (now - fix.frame) / length) as f32);
        let colors = fades.map(|fade| Vec4::ONE.with_w(fade * fade)).collect();
        canvas.trail(stretch.iter().map(|fix| fix.place), width, colors);
    }

    canvas.pen = pen;
    Ok(())
}

/// Both ends, and whole frames between them that stay the same as time moves on, so the line does not crawl.
fn frames_between(start: f64, end: f64) -> Vec<f64> {
    let stride =
        (((end - start) / MOST_POINTS).ceil() as u32).checked_next_power_of_two().map_or(f64::MAX, f64::from);
    let whole = (1..=MOST_POINTS as u32).map(|step| ((start / stride).floor() + f64::from(step)) * stride);
    [start].into_iter().chain(whole.take_while(|frame| *frame < end)).chain([end]).collect()
}

/// From the frame `start` on, or as far back as it has been there without a break.
fn way_of_node(context: &mut CallContext, node: NodeRef, start: f64) -> Outcome<Vec<Vec<Fix>>> {
    // In a shot, the node's clock is not the code's.
    let (now, ahead) = (context.frame(), node.frame - context.frame());
    let mut place_on = |frame: f64| {
        context.spend(40)?;
        let then = context.node_on_frame(node, frame + ahead)?;
        then.map(|then| Ok(context.node_transform(then)?.translation)).transpose()
    };
    let mut known = Vec::new();
    for frame in frames_between(start, now) {
        match place_on(frame)? {
            Some(place) => known.push(Fix { frame, place }),
            None => known.clear(),
        }
    }
    known.dedup_by_key(|fix| fix.frame);
    trace(&known, place_on)
}

/// The same for individuals, given by their indices now. They go straight from step to step. Each state is fetched once,
/// oldest first, which is the order that the simulation runs in.
fn ways_of_individuals(
    context: &mut CallContext,
    actor: ActorId,
    indices: &[f64],
    start: f64,
) -> Outcome<Vec<Vec<Fix>>> {
    let (settings, may_jump) = (*context.settings(), context.actor(actor).schema.position_may_jump());
    // A crowd has too many trails to follow each step of a frame.
    let steps = settings.substeps.min(MOST_STEPS_OF_A_FRAME / indices.len().max(1)).max(1) as f64;
    let frames: Vec<f64> =
        frames_between(start * steps, context.frame() * steps).iter().map(|it| it / steps).collect();
    context.spend(indices.len() * frames.len())?;
    let everyone = context.population(actor)?;
    let ids: Vec<f64> = indices.iter().map(|index| everyone.nums[slot::ID][*index as usize]).collect();
    let mut ways: Vec<Vec<Motion>> = vec![Vec::new(); ids.len()];
    for &frame in &frames {
        let then = context.at(frame, |context| context.population(actor).cloned())?;
        for (way, id) in ways.iter_mut().zip(&ids) {
            way.extend(then.index_of(*id).map(|index| then.motion(index)));
        }
    }
    let mut stretches: Vec<Vec<Fix>> = Vec::new();
    for way in ways {
        let frames = &frames[frames.len() - way.len()..];
        let change =
            |at: usize| Change::of_motion(way[at - 1], way[at], (frames[at] - frames[at - 1]) / settings.fps);
        let changes: Vec<Change> = (1..way.len()).filter(|_| may_jump).map(change).collect();
        for (at, (motion, &frame)) in way.iter().zip(frames).enumerate() {
            let fix = Fix { frame, place: motion.position };
            match stretches.last_mut().filter(|_| at > 0 && !(may_jump && is_jump(&changes, at - 1))) {
                Some(stretch) => stretch.push(fix),
                None => stretches.push(vec![fix]),
            }
        }
    }
    Ok(stretches)
}
