//! Steering behaviours, written in Anim so that they are inlined into the rules that call them.
//!
//! Each asks for an acceleration in proportion to the actor's `max_speed` (2 if it has none), so the defaults
//! look the same at any scale, and several add up.

use crate::engines::crowd::steering::Neighbourhood;
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Steering");
    helpers(library);
    towards_and_away(library);
    among_others(library);
    obstacles(library);
}

fn helpers(library: &mut Library) {
    library.private("level(v)").script::<(DVec3,), DVec3>("if self.flat { (v.x, 0, v.z) } else { v }");
    library
        .private("at_most(v, size)")
        .script::<(DVec3, f64), DVec3>("v * min(1, size / (length(v) + 1e-300))");
    // Closes the gap to the wanted velocity in about a quarter of a second, and never overshoots it in one step.
    library.private("steer(wanted, weight)").script::<(DVec3, f64), ()>(
        "accelerate(level(wanted - self.velocity) * min(4 * weight, 1 / self.whole_step))",
    );
    library.private("foresee(other)").script::<(Individual,), DVec3>(
        "lead = min(distance(self.position, other.position) / (self.cruising_speed + 1e-9), 2)
         other.position + other.velocity * lead",
    );
}

fn towards_and_away(library: &mut Library) {
    library
        .add(
            "can_see(point, range = 1 / 0, angle = 360deg)",
            "Whether a point is within `range`, and within a view `angle` wide around the actor's heading, edges included.",
            "actor guard { state alert = false; rules { self.alert = can_see((0, 0, 5), range: 10, angle: 90deg) } }\n\
             at(guard.alert, frame: 1) == true",
        ).on(Scale::Angle, &["angle"])
        .script::<(DVec3, f64, f64), bool>(
            "sight = point - self.position; away = length(sight)
             away <= range and dot(sight, normalize(self.heading)) >= away * (cos(clamp(angle, 0, tau) / 2) - 1e-12)",
        );
    library
        .add(
            "seek(target, weight = 1)",
            "Heads for a point at full speed: the actor's `max_speed`, or 2 if it has none.",
            "actor dog(max_speed: 3) { rules { seek((100, 0, 0)) } }\nat(dog.velocity, time: 5s) ~= (3, 0, 0)",
        )
        .script::<(DVec3, f64), ()>("steer(normalize(level(target - self.position)) * self.cruising_speed, weight)");
    library
        .add(
            "flee(threat, weight = 1, range = 1 / 0)",
            "Heads away from a point at full speed, while it is within `range`.",
            "actor hare { rules { flee((1, 0, 0)) } }\nat(hare.position.x, time: 1s) < -1",
        )
        .script::<(DVec3, f64, f64), ()>(
            "way = level(self.position - threat)
             if length(way) <= range {
               if length(way) == 0 { way = (cos(tau * self.quirk), 0, sin(tau * self.quirk)) }
               steer(normalize(way) * self.cruising_speed, weight)
             }",
        );
    library
        .add(
            "arrive(target, weight = 1)",
            "Heads for a point, and slows to stop on it.",
            "actor taxi { rules { arrive((4, 0, 0)) } }\nat(taxi.position, time: 8s) ~= (4, 0, 0) within 0.001",
        )
        .script::<(DVec3, f64), ()>("steer(at_most(level(target - self.position) * clamp(weight, 0.1, 2), self.cruising_speed), weight)");
    library
        .add(
            "pursue(quarry, weight = 1)",
            "Heads for where another individual is going to be.",
            "actor hare(position: (0, 0, 5), velocity: (1, 0, 0))\nactor fox { rules { pursue(hare) } }\nat(fox.velocity.x, frame: 1) > 0",
        )
        .script::<(Individual, f64), ()>("seek(foresee(quarry), weight)");
    library
        .add(
            "evade(threat, weight = 1, range = 1 / 0)",
            "Heads away from where another individual is going to be, while it is within `range`.",
            "actor fox(position: (0, 0, 5), velocity: (1, 0, 0))\nactor hare { rules { evade(fox) } }\nat(hare.velocity.x, frame: 1) < 0",
        )
        .script::<(Individual, f64, f64), ()>(
            // Fleeing a point that the threat reaches only after passing would mean running towards it.
            "gap = distance(self.position, threat.position)
             if gap <= range { flee(threat.position + at_most(foresee(threat) - threat.position, 0.7 * gap), weight) }",
        );
    library
        .add(
            "wander(weight = 1)",
            "Strolls at half speed, turning smoothly this way and that.",
            "actor hen(flat: true) { rules { wander() } }\nat(hen.position.y, time: 3s) == 0",
        )
        .script::<(f64,), ()>(
            "phase = 0.35 * time + 1000 * self.quirk
             ahead = normalize((self.heading.x, 0, self.heading.z))
             if length(ahead) == 0 { ahead = (0, 0, 1) }
             way = ahead + 0.5 * noise(phase) * (ahead.z, 0, -ahead.x)
             if not self.flat { way.y = 0.7 * noise(phase + 500) }
             steer(normalize(way) * (0.5 * self.cruising_speed), weight)",
        );
    library
        .add(
            "patrol(points, weight = 1, radius = 0.5)",
            "Visits the points in turn, round and round, going on to the next when it is within `radius`.",
            "actor guard { rules { patrol([(3, 0, 0), (3, 0, 3), (0, 0, 0)]) } }\nat(guard.position.z, time: 3s) > 1",
        )
        .script::<(Vec<DVec3>, f64, f64), ()>(
            // A turn tighter than this cannot be made, and it would circle the point for ever.
            "reach = max(radius, 0.1 * self.cruising_speed / max(weight, 0.1))
             if count(points) > 0 {
               if length(level(points[self.waypoint % count(points)] - self.position)) <= reach { self.waypoint += 1 }
               seek(points[self.waypoint % count(points)], weight)
             }",
        );
}

fn among_others(library: &mut Library) {
    library.private("around(population, radius, spacing)").script::<(Individuals, f64, f64), Neighbourhood>(
        "neighbourhood(population, self, self.position, self.velocity, self.flat, radius, spacing)",
    );
    library
        .add(
            "separate(population, radius = 1, weight = 1)",
            "Moves away from those within `radius`: the closer, the harder.",
            "actor ant(count: 2) { rules { separate(ant) } }\nat(distance(ant[0].position, ant[1].position), time: 2s) > 1",
        )
        .script::<(Individuals, f64, f64), ()>(
            "accelerate(at_most(around(population, radius, radius).away, 2) * (8 * self.cruising_speed * weight))",
        );
    library
        .add(
            "align(population, radius = 2, weight = 1)",
            "Matches the mean velocity of those within `radius`.",
            "actor fish(count: 2, velocity: (self.id, 0, 0)) { rules { align(fish) } }\nat(fish[0].velocity.x, time: 5s) ~= 0.5",
        )
        .script::<(Individuals, f64, f64), ()>("steer(around(population, radius, 0).velocity, 0.5 * weight)");
    library
        .add(
            "cohere(population, radius = 2, weight = 1)",
            "Moves towards the centre of those within `radius`.",
            "actor fish(count: 2, position: (self.id, 0, 0)) { rules { cohere(fish) } }\nat(fish[0].position.x, time: 0.3s) > 0",
        )
        .script::<(Individuals, f64, f64), ()>(
            "accelerate(level(around(population, radius, 0).centre) * (2 * self.cruising_speed * weight / max(radius, 1e-9)))",
        );
    library
        .add(
            "flock(population, radius = 2, weight = 1, spacing, goal, avoid)",
            "The four rules of flocking, among those within `radius`: `avoid` obstacles (anything that `avoid` takes, by that radius); \
             keep together, but `spacing` apart (half the radius); match velocity; and migrate to a `goal`, or else fly on.",
            "actor bird(count: 50, position: 2 * random_direction(), max_speed: 3) {\n  rules { flock(bird, goal: (0, 0, 50)) }\n}\n\
             at(mean([b.position for b in bird]).z, time: 5s) > 8",
        )
        .generic::<(Individuals, f64, f64, Option<f64>, Option<DVec3>, Option<Typed>)>(flock);
    library.private("keep_station(population, radius, spacing, weight)").script::<(Individuals, f64, f64, f64), ()>(
        "others = around(population, radius, spacing)
         accelerate(level(at_most(others.away, 4) * 2 + 0.8 * others.centre / max(radius, 1e-9)) * (self.cruising_speed * weight))
         steer(others.velocity, 1.5 * weight)",
    );
    library.private("migrate(weight)").script::<(f64,), ()>(
        "way = level(self.heading) + 0.1 * level((noise(0.3 * time + 1000 * self.quirk), 0, 0))
         steer(normalize(way) * self.cruising_speed, 0.1 * weight)",
    );
    library.private("migrate(weight, goal)").script::<(f64, DVec3), ()>(
        // Mostly straight on, so that a flock that gets there wheels round it and does not pile up on it.
        "steer(normalize(level(self.heading) + 0.7 * normalize(level(goal - self.position))) * self.cruising_speed, 0.2 * weight)",
    );
}

fn flock(context: &mut CheckContext, args: Vec<Expr>, span: Span) -> Expr {
    context.with_locals(args, span, |context, args| {
        let [population, radius, weight, spacing, goal, obstacles] =
            [0, 1, 2, 3, 4, 5].map(|at| args[at].clone());
        let is_given = |arg: &Expr| arg.ty != crate::ir::Type::Nothing;
        let half = || radius.clone() * Expr::number(0.5, span);
        let spacing = Some(spacing).filter(is_given).unwrap_or_else(half);
        let mut calls = vec![("keep_station", vec![population, radius.clone(), spacing, weight.clone()])];
        calls.push(("migrate", [weight.clone(), goal].into_iter().filter(is_given).collect()));
        calls.extend(is_given(&obstacles).then(|| ("avoid", vec![obstacles, radius, weight])));
        let steps = calls.into_iter().map(|(name, args)| context.apply_named(name, args, span));
        Expr::block(steps.collect(), span)
    })
}

fn obstacles(library: &mut Library) {
    library
        .private("swerve(by, weight)")
        .script::<(DVec3, f64), ()>("accelerate(at_most(by, 24 * self.cruising_speed) * weight)");
    library.private("clear_of(centre, its_velocity, radius)").script::<(DVec3, DVec3, f64), DVec3>(
        "dodge(self.id, self.position, self.velocity, self.flat, centre, its_velocity, radius)",
    );
    library
        .add(
            "avoid(obstacle, radius = 1, weight = 1)",
            "Looks ahead, and swerves so as to stay `radius` from a point.",
            "actor car { rules { seek((0, 0, 20)); avoid((0, 0, 5)) } }\n\
             min([at(distance(car.position, (0, 0, 5)), frame: f) for f in 0..300]) > 1",
        )
        .script::<(DVec3, f64, f64), ()>("swerve(clear_of(obstacle, (0, 0, 0), radius), weight)");
    library
        .add(
            "avoid(obstacle, radius = 1, weight = 1)",
            "The same for each of a list of points.",
            "actor car { rules { seek((0, 0, 20)); avoid([(0, 0, 5), (1, 0, 9)]) } }",
        )
        .script::<(Vec<DVec3>, f64, f64), ()>(
            "total = (0, 0, 0)
             for centre in obstacle { total += clear_of(centre, (0, 0, 0), radius) }
             swerve(total, weight)",
        );
    library
        .add(
            "avoid(obstacle, radius = 1, weight = 1)",
            "The same for the others of a population, allowing for how they move.",
            "actor walker(count: 2, position: (10 * self.id - 5, 0, 0), flat: true) {\n  \
             rules { seek((50 - 100 * self.id, 0, 0)); avoid(walker) }\n}\n\
             min([at(distance(walker[0].position, walker[1].position), frame: f) for f in 0..300]) > 1",
        )
        .script::<(Individuals, f64, f64), ()>(
            "swerve(dodge_others(obstacle, self, self.position, self.velocity, self.flat, radius), weight)",
        );
    library
        .add(
            "avoid(obstacle, radius = 1, weight = 1)",
            "The same for one individual.",
            "actor bull(position: (0, 0, 5), velocity: (0, 0, -2))\nactor matador { rules { avoid(bull) } }",
        )
        .script::<(Individual, f64, f64), ()>(
            "swerve(clear_of(obstacle.position, obstacle.velocity, radius), weight)",
        );
    library
        .add(
            "avoid(obstacle, radius = 1, weight = 1)",
            "The same for the box around all that a node draws. For a way round many walls, see `goal_field`.",
            "node rock(position: (0, 0, 5)) { cube(2) }\nactor car { rules { seek((0, 0, 20)); avoid(rock) } }",
        )
        .script::<(NodeRef, f64, f64), ()>(
            // Its nearest point keeps the distance, and the ball around it finds the way past a flat face.
            "box = obstacle.bounds
             nearest = clamp(self.position, box.min, box.max)
             round_it = clear_of((box.min + box.max) / 2, (0, 0, 0), length(level(box.max - box.min)) / 2)
             swerve(clear_of(nearest, (0, 0, 0), radius) + at_most(round_it, 4 * self.cruising_speed), weight)",
        );
}
