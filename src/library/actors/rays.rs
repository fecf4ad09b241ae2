//! `raycast`: what a ray meets first, among the shapes of a node or of some individuals.

use std::collections::HashMap;

use crate::engines::rays::{Ray, Shapes};
use crate::library::prelude::*;
use crate::scene::Piece;
use crate::scene::nodes::Contents;

/// The distance of a miss that has no `range`: finite, and farther than anything in a scene.
const FAR: f64 = 1e9;
/// The `id` where no individual is hit, and the index of one to pass over where there is none.
const NOBODY: f64 = -1.0;
/// With no more shapes than this, it is quicker to try each than to search all those of the population.
const MOST_TRIED_IN_TURN: usize = 32;
/// The steps of work in putting one shape in a tree; and how many tries of a box or a surface make one.
const WORK_OF_A_SHAPE: usize = 20;
const TRIES_PER_STEP: usize = 2;

struct Sight {
    distance: f64,
    hit: bool,
    id: f64,
    normal: DVec3,
    point: DVec3,
}

record!(Sight { distance: f64, hit: bool, id: f64, normal: DVec3, point: DVec3 });

/// The shapes of a node or a population at one moment.
struct Target {
    shapes: Shapes,
    /// For each individual, its first shape; and then one past the last of all.
    starts: Vec<usize>,
}

/// The last that this thread made of each node and population, which the next may have much in common with.
#[derive(Default)]
struct Latest(HashMap<[usize; 2], Arc<Target>>);

#[derive(Clone, Copy)]
struct Natives {
    node: Helper,
    nodes: Helper,
    one: Helper,
    many: Helper,
    nearer: Helper,
}

pub(super) fn declare(library: &mut Library) {
    let mut helper = |native: Native| {
        let native = native.params(&["from", "direction", "range", "against"]);
        library.helper(native.with(Effects::READS_STATE).marked(Traits::SHALLOW))
    };
    let natives =
        Natives {
            node: helper(Native::new(|context: &mut CallContext, from, direction, range, node: NodeRef| {
                cast(context, from, direction, range, |context, ray| at_nodes(context, ray, &[node]))
            })),
            nodes: helper(Native::new(
                |context: &mut CallContext, from, direction, range, nodes: Vec<NodeRef>| {
                    cast(context, from, direction, range, |context, ray| at_nodes(context, ray, &nodes))
                },
            )),
            one: helper(Native::new(
                |context: &mut CallContext, from, direction, range, one: Individual, me: f64| {
                    let some = [one.index as f64];
                    cast(context, from, direction, range, |context, ray| {
                        at_individuals(context, ray, one.actor, Some(&some), me)
                    })
                },
            )),
            many: helper(Native::new(
                |context: &mut CallContext, from, direction, range, many: Individuals, me: f64| {
                    let some = many.subset(context.population(many.actor)?);
                    cast(context, from, direction, range, |context, ray| {
                        at_individuals(context, ray, many.actor, some, me)
                    })
                },
            )),
            nearer: library.helper(Native::new(|a: Sight, b: Sight| {
                if b.hit && (!a.hit || b.distance < a.distance) { b } else { a }
            })),
        };
    library
        .add(
            "raycast(from, direction, against, range)",
            "What a ray meets first, within `range`: a record of `hit`, `point`, `normal`, `distance`, and the `id` of the \
             individual or -1. It is cast `against` a node, an individual, a population, or a list of those. The normal \
             faces the ray. An actor's own ray passes over itself.",
            "node hill { cube(2) }\nraycast((0, 5, 0), (0, -1, 0), hill).distance ~= 4",
        )
        .raw(move |context, args, span| check(context, args, span, natives).unwrap_or_else(|error| context.fail(error)));
}

fn check(
    context: &mut CheckContext,
    args: &[ast::Arg],
    span: Span,
    natives: Natives,
) -> Result<Expr, Diagnostic> {
    let slots = bind(
        "raycast",
        &[("from", true), ("direction", true), ("against", true), ("range", false)],
        args,
        span,
    )?;
    let arg = |at: usize| slots[at].map(|slot| &args[slot].value);
    let mut values = Vec::new();
    for (at, name, ty) in
        [(0, "from", Type::Vector), (1, "direction", Type::Vector), (3, "range", Type::NUMBER)]
    {
        values.push(
            arg(at).map_or(Expr::number(f64::INFINITY, span), |arg| context.typed_argument(arg, ty, name)),
        );
    }
    // Each item of a list that is written out may be of a type of its own.
    let against = arg(2).expect("it is required");
    let targets = match &against.kind {
        ExprKind::List(items) if !items.is_empty() => &items[..],
        _ => std::slice::from_ref(against),
    };
    values.extend(targets.iter().map(|target| context.value(target)));
    if any_void(&values) {
        return Ok(void(values, span));
    }
    let native_for = |target: &Expr| {
        match (&target.ty, target.ty.actor()) {
        (Type::Node, _) => Ok(natives.node),
        (Type::List(item), _) if **item == Type::Node => Ok(natives.nodes),
        (Type::List(_), Some(_)) => Ok(natives.many),
        (_, Some(_)) => Ok(natives.one),
        _ => Err(target
            .mistyped("a ray is cast against a node, an individual, a population or a list of those")
            .hint("name what is drawn, as in `node floor { plane(10) }`; a list of different kinds must be written in the call")),
    }
    };
    let casts = values[3..].iter().map(native_for).collect::<Result<Vec<_>, _>>()?;
    Ok(context.with_locals(values, span, |context, known| {
        let cast = |(target, native): (&Expr, Helper)| {
            let mut args = [&known[..3], std::slice::from_ref(target)].concat();
            let Some(actor) = target.ty.actor() else { return Expr::native(native, args, span) };
            args.push(match context.actor() == Some(actor) && !matches!(target.ty, Type::Myself(_)) {
                true => Expr::new(Kind::Get(Var::Index), Type::NUMBER, span),
                false => Expr::number(NOBODY, span),
            });
            Expr::block(vec![context.read_shapes(actor, target.span), Expr::native(native, args, span)], span)
        };
        let sights = known[3..].iter().zip(casts).map(cast);
        sights.reduce(|a, b| Expr::native(natives.nearer, vec![a, b], span)).expect("there is a target")
    }))
}

/// `aim` gives the id of what the ray has met.
fn cast(
    context: &mut CallContext,
    from: DVec3,
    direction: DVec3,
    range: f64,
    aim: impl FnOnce(&mut CallContext, &mut Ray) -> Outcome<f64>,
) -> Outcome<Sight> {
    finite(from.is_finite(), "from")?;
    finite(direction.is_finite(), "direction")?;
    require(range >= 0.0, "range", "be 0 or more")?;
    let Some(direction) = (direction / direction.abs().max_element()).try_normalize() else {
        let hint = "give it a way to go, such as `(0, -1, 0)`; an actor's `heading` is never zero";
        return Err(Fault::new("a ray's `direction` cannot be zero").arg("direction").hint(hint));
    };
    let mut ray = Ray::new(from, direction, range);
    let id = aim(context, &mut ray)?;
    context.spend(ray.tries / TRIES_PER_STEP)?;
    let miss = |distance, point| Sight { distance, hit: false, id: NOBODY, normal: DVec3::ZERO, point };
    Ok(match ray.hit() {
        Some((point, normal)) => Sight { distance: ray.distance, hit: true, id, normal, point },
        None if range.is_finite() => miss(range, from + range * direction),
        None => miss(FAR, from),
    })
}

/// How high the top of these nodes is, under a point that is above them.
pub(crate) fn height_of_nodes(
    context: &mut CallContext,
    above: DVec3,
    nodes: &[NodeRef],
) -> Outcome<Option<f64>> {
    let sight =
        cast(context, above, DVec3::NEG_Y, f64::INFINITY, |context, ray| at_nodes(context, ray, nodes))?;
    Ok(sight.hit.then_some(sight.point.y))
}

fn at_nodes(context: &mut CallContext, ray: &mut Ray, nodes: &[NodeRef]) -> Outcome<f64> {
    context.spend(2 * nodes.len())?;
    for node in nodes {
        let draw = |context: &mut CallContext| Ok((context.measure_node(*node, pieces)?, Vec::new()));
        target(context, [node.statement, node.index], node.frame, draw)?.shapes.cast(ray, |_| true);
    }
    Ok(NOBODY)
}

/// Its meshes, but for those of arrows.
fn pieces(inside: Contents) -> Vec<Piece> {
    let solid = inside.instances().filter(|it| !inside.scene.materials[it.paint.material as usize].is_line);
    solid
        .map(|it| Piece { mesh: inside.scene.mesh(it).clone(), transform: it.transform, solid: None })
        .collect()
}

/// At `some` of a population, by their indices, or else at all of it; but not at the one whose index is `me`.
fn at_individuals(
    context: &mut CallContext,
    ray: &mut Ray,
    actor: ActorId,
    some: Option<&[f64]>,
    me: f64,
) -> Outcome<f64> {
    let frame = context.frame();
    let target = target(context, [usize::MAX, actor.0], frame, |context| context.solids_of(actor))?;
    let Target { shapes, starts } = &*target;
    let shapes_of = |index: f64| match starts.get(index as usize..index as usize + 2) {
        Some(ends) if index >= 0.0 => ends[0]..ends[1],
        _ => 0..0,
    };
    let (owner, mine) =
        (|shape: usize| (starts.partition_point(|start| *start <= shape) - 1) as f64, shapes_of(me));
    let is_few = |some: &[f64]| {
        some.len() <= MOST_TRIED_IN_TURN
            && some.iter().map(|it| shapes_of(*it).len()).sum::<usize>() <= MOST_TRIED_IN_TURN
    };
    let mut searches = 0;
    let met = match some {
        Some(some) if is_few(some) => some.iter().filter(|it| **it != me).fold(None, |met, index| {
            if shapes.cast_at_each(ray, shapes_of(*index)) { Some(*index) } else { met }
        }),
        _ => {
            let counts = |shape: usize| {
                searches += 1;
                !mine.contains(&shape) && some.is_none_or(|some| some.contains(&owner(shape)))
            };
            shapes.cast(ray, counts).map(owner)
        }
    };
    ray.tries += searches * some.map_or(0, <[f64]>::len) / 16;
    met.map_or(Ok(NOBODY), |index| Ok(context.population(actor)?.nums[slot::ID][index as usize]))
}

fn target(
    context: &mut CallContext,
    key: [usize; 2],
    frame: f64,
    draw: impl FnOnce(&mut CallContext) -> Outcome<(Vec<Piece>, Vec<usize>)>,
) -> Outcome<Arc<Target>> {
    context.once_a_moment([key[0] as u64, key[1] as u64, frame.to_bits()], |context| {
        let (pieces, starts) = draw(context)?;
        context.spend(WORK_OF_A_SHAPE * pieces.len())?;
        let latest = &mut context.local::<Latest>().0;
        let target =
            Arc::new(Target { shapes: Shapes::new(pieces, latest.get(&key).map(|it| &it.shapes)), starts });
        latest.insert(key, target.clone());
        Ok(target)
    })
}
