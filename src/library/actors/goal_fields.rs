//! Routing crowds over a floor.

use glam::Vec3Swizzles;

use crate::engines::crowd::goal_field::{Floor, GoalField, Person};
use crate::library::prelude::*;
use crate::scene::nodes::Contents;

/// Points along the floor's longer side, if `cell` is not given, and in all.
const USUAL_SIDE: f64 = 200.0;
const MOST_POINTS: f64 = 4e6;

impl Object for GoalField {
    fn describe(&self) -> String {
        "goal field".into()
    }
}

named!(GoalField: "goal field");

type Parameters = (Typed, DVec3, Option<NodeRef>, Option<Typed>, f64, f64, DVec3, Option<f64>);

pub(super) fn declare(library: &mut Library) {
    let params = ["goal", "size", "walls", "crowd", "clearance", "congestion", "position", "cell"];
    let build = library.helper(Native::new(build).params(&params).marked(Traits::WANTS_FINITE));
    library
        .add(
            "goal_field(goal, size, walls, crowd, clearance = 0.25, congestion = 1, position = (0, 0, 0), cell)",
            "The best way to a `goal` (a point, or the nearest of a list) from everywhere on a floor that is `size` \
             (x by z) around `position`. Routes stay `clearance` from all that the node `walls` draws, seen from above, \
             and go round the jams of a `crowd`: a population, or a record of them. `cell` is the spacing of its grid.",
            "node wall(position: (2, 0, 0)) { cube(size: (0.2, 1, 4)) }\nway_out = goal_field((4, 0, 0), size: (12, 8), walls: wall)\n\
             actor walker(flat: true) { rules { navigate(way_out) } }\nat(walker.position, time: 10s) ~= (4, 0, 0) within 0.01",
        )
        .generic::<Parameters>(move |context, args, span| call(context, args, span, build));
    library
        .add(
            "navigate(field, weight = 1)",
            "Follows a goal field, keeps out of its walls, and stops at its goal.",
            "home = goal_field((3, 0, 0), size: (10, 10))\nactor ant { rules { navigate(home) } }\nat(ant.position.x, time: 1s) > 1",
        )
        .script::<(Arc<GoalField>, f64), ()>(
            "guide = guidance(field, self.position)
             steer(guide[0] * min(self.cruising_speed, guide[2].x), weight)
             self.position += guide[1]
             outward = normalize(guide[1])
             self.velocity -= outward * min(dot(self.velocity, outward), 0)",
        );
    library
        .add(
            "flow(field, point)",
            "The direction in which a goal field leads from a point.",
            "flow(goal_field((3, 0, 0), size: (10, 10)), (0, 0, 0)) ~= (1, 0, 0) within 0.1",
        )
        .pure(|field: Arc<GoalField>, point: DVec3| on_floor(field.guide(point.xz()).direction));
    library.private("guidance(field, point)").pure(|field: Arc<GoalField>, point: DVec3| {
        let guide = field.guide(point.xz());
        vec![on_floor(guide.direction), on_floor(guide.push), DVec3::splat(guide.distance)]
    });
}

fn on_floor(vector: DVec2) -> DVec3 {
    DVec3::new(vector.x, 0.0, vector.y)
}

fn call(context: &mut CheckContext, mut args: Vec<Expr>, span: Span, build: Helper) -> Expr {
    let goal = args.remove(0);
    let goals = match goal.ty {
        Type::List(_) => context.conform(goal, &Type::list(Type::Vector), "`goal`"),
        _ => {
            let place = goal.span;
            Expr::list(vec![context.conform(goal, &Type::Vector, "`goal`")], Type::Vector, place)
        }
    };
    args.insert(0, goals);
    let is_population = |ty: &Type| matches!(ty, Type::List(_)) && ty.actor().is_some();
    match &args[3].ty {
        Type::Record(_) if args[3].ty.parts().iter().all(|(_, ty, _)| is_population(ty)) => {}
        ty if *ty == Type::Nothing || is_population(ty) => {}
        _ => {
            let error = args[3].mistyped("`crowd` must be a population");
            return context.fail(error.hint("for several, write a record: `(a: reds, b: blues)`"));
        }
    }
    Expr::native(build, args, span)
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn build(
    context: &mut CallContext,
    goals: Vec<DVec3>,
    size: DVec3,
    walls: Option<NodeRef>,
    crowd: Option<Typed>,
    clearance: f64,
    congestion: f64,
    position: DVec3,
    cell: Option<f64>,
) -> Outcome<Arc<GoalField>> {
    let size = if size.z == 0.0 { size.xy() } else { size.xz() };
    let cell = cell.unwrap_or(clearance.max(size.max_element() / USUAL_SIDE));
    for (name, least) in [("size", size.min_element()), ("clearance", clearance), ("cell", cell)] {
        require(least > 0.0, name, "be more than 0")?;
    }
    if goals.is_empty() {
        return Err(Fault::new("a goal field needs at least one goal").arg("goal"));
    }
    let points = (size / cell).ceil() + 1.0;
    if points.element_product() > MOST_POINTS {
        return Err(Fault::new(format!("this grid has more than {MOST_POINTS} points"))
            .arg("cell")
            .hint("make the cells larger"));
    }
    // A wall thinner than a cell must still block some points.
    let floor = Floor {
        corner: position.xz() - (points - 1.0) * cell / 2.0,
        cell,
        size: points.as_ivec2(),
        clearance: clearance.max(0.75 * cell),
    };
    let walls = walls.map_or(Ok(Vec::new()), |walls| context.measure_node(walls, footprint))?;
    let mut people = Vec::new();
    if let Some(Typed { ty, value }) = &crowd {
        let types = if ty.actor().is_some() {
            vec![ty.clone()]
        } else {
            ty.parts().into_iter().map(|(_, ty, _)| ty).collect()
        };
        for (actor, list) in types.iter().filter_map(Type::actor).zip(&value.refs) {
            let population = context.population(actor)?;
            let level = |first: usize, index: &f64| population.vector(first, *index as usize).xz();
            people.extend(list.list().items.nums.iter().map(|it| Person {
                position: level(slot::POSITION, it),
                velocity: level(slot::VELOCITY, it),
            }));
        }
    }
    context.spend(10 * (points.element_product() as usize + walls.len() + people.len()))?;
    let goals = goals.iter().map(|goal| goal.xz()).collect();
    Ok(Arc::new(GoalField::new(floor, goals, &walls, &people, congestion.max(0.0))))
}

/// The triangles that a node draws, seen from above.
fn footprint(inside: Contents) -> Vec<[DVec2; 3]> {
    let triangles = inside.instances().flat_map(|instance| {
        let mesh = &inside.scene.meshes[instance.mesh as usize];
        let corner = |vertex: u32| {
            instance.transform.transform_point3(mesh.positions[vertex as usize].as_dvec3()).xz()
        };
        mesh.triangles.iter().map(move |triangle| triangle.map(corner))
    });
    triangles.collect()
}
