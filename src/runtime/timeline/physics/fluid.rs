//! A `fluid` in the simulation. Its `position` and `velocity` are those of its block at birth, and of its spout.

use glam::DVec3;

use super::{Birth, Member, Row};
use crate::base::limits;
use crate::engines::physics::engine::{BodyId, Engine};
use crate::engines::physics::fluid;
use crate::engines::physics::fluid::{Point, Spout, Surroundings};
use crate::exec::{Fault, Outcome};
use crate::geometry::Bounds;
use crate::ir::value::show_number;

/// This many take as long to step as a rigid body.
const POINTS_TO_A_BODY: usize = 15;

#[derive(Clone)]
pub(super) struct Fluid {
    fluid: fluid::Fluid,
    tank: Option<BodyId>,
    /// In order of birth, and beside each the time at which it goes.
    points: Vec<Point>,
    deaths: Vec<f64>,
    /// Since the fluid's birth.
    time: f64,
    spout: Spout,
    /// Where the spout was at the end of the last step.
    mouth: DVec3,
    /// The part of a point that `rate` has earned and not yet had.
    owed: f64,
    is_blown_up: bool,
}

impl Fluid {
    pub fn new(birth: &mut Birth) -> Outcome<Fluid> {
        let (row, engine) = (&birth.row, &mut birth.physics.engine);
        let spacing = row.number("spacing", |it| (1e-6..=1e6).contains(&it), "from 1e-6 to 1e6", "0.05")?;
        let fluid = fluid::Fluid {
            spacing,
            density: row.positive("density", "1000")?,
            viscosity: row.not_negative("viscosity", "10")?,
            tank: row.is_given("tank").then(|| extent(row, "tank", spacing)).transpose()?,
        };
        let (mouth, velocity) = source(row, engine)?;
        let has_block = row.is_given("size") || !row.is_given("rate");
        let block = if has_block { block(row, &fluid, engine)? } else { Vec::new() };
        let points: Vec<Point> =
            block.into_iter().map(|position| Point { position, velocity, ..Point::default() }).collect();
        Ok(Fluid {
            fluid,
            tank: fluid.walls().and_then(|walls| engine.add_tank(row.owner(), walls)),
            deaths: vec![row.get("life"); points.len()],
            points,
            time: 0.0,
            spout: Spout::default(),
            mouth,
            owed: 0.0,
            is_blown_up: false,
        })
    }

    /// Lets out the points that came due in the step just taken, each as far on as it has had time to get.
    fn pour(&mut self, row: &Row, engine: &Engine) -> Outcome<()> {
        let (rate, dt, (mouth, asked)) = (row.get::<f64>("rate").max(0.0), engine.dt(), source(row, engine)?);
        let (last, owed) = (std::mem::replace(&mut self.mouth, mouth), self.owed);
        // The engine's step is rounded to single precision.
        let due = (owed + rate * dt * (1.0 + 1e-6)).floor();
        if self.points.len() as f64 + due > limits::FLUID.get() as f64 {
            return Err(too_many(
                row,
                "rate",
                self.points.len() as f64 + due,
                "pour less, or give the points a `life`",
            ));
        }
        self.owed = (owed + rate * dt - due).max(0.0);
        let (velocity, life) =
            (Spout::velocity(&self.fluid, rate, asked, engine.gravity()), row.get::<f64>("life"));
        for birth in 1..=due as usize {
            let along = ((birth as f64 - owed) / (rate * dt)).clamp(0.0, 1.0);
            let start = last.lerp(mouth, along) + self.spout.next(&self.fluid, rate, velocity);
            let position = self.fluid.kept_in_tank(start, start + velocity * ((1.0 - along) * dt));
            self.points.push(Point { position, velocity, ..Point::default() });
            self.deaths.push(self.time + life);
        }
        Ok(())
    }
}

fn source(row: &Row, engine: &Engine) -> Outcome<(DVec3, DVec3)> {
    let (position, velocity) = (row.get("position"), row.get("velocity"));
    if engine.can_hold(position, velocity) { Ok((position, velocity)) } else { Err(row.blown_up()) }
}

fn extent(row: &Row, name: &str, spacing: f64) -> Outcome<DVec3> {
    match row.get::<DVec3>(name) {
        size if size.min_element() >= 0.999 * spacing && size.max_element() <= 1e6 * spacing.min(1.0) => {
            Ok(size)
        }
        _ => {
            let (least, most) = (show_number(spacing), show_number(1e6 * spacing.min(1.0)));
            let message = format!("`{name}` must be from {least}, the `spacing`, to {most} along x, y and z");
            Err(row.fault(name, message).hint(format!("for example, `{name}: (2, 1, 0.5)`")))
        }
    }
}

/// The points of its block, less those outside the tank or inside a body.
fn block(row: &Row, fluid: &fluid::Fluid, engine: &Engine) -> Outcome<Vec<DVec3>> {
    let (size, centre) = (extent(row, "size", fluid.spacing)?, row.get::<DVec3>("position"));
    if fluid.points_in(size) > limits::FLUID.get() as f64 {
        let name = if row.is_given("spacing") { "spacing" } else { "size" };
        return Err(too_many(
            row,
            name,
            fluid.points_in(size),
            "twice the `spacing` makes an eighth as many",
        ));
    }
    let bodies = Surroundings::of(engine, Bounds { min: centre - size, max: centre + size });
    let margin = 0.25 * fluid.spacing;
    let has_room = |point: &DVec3| {
        fluid.kept_in_tank(DVec3::MAX, *point).distance(*point) < margin && !bodies.covers(*point, margin)
    };
    let kept = fluid.block(size).into_iter().map(|point| centre + point).filter(has_room);
    let points: Vec<DVec3> = kept.map(|point| fluid.kept_in_tank(point, point)).collect();
    if points.is_empty() {
        let fault = row.fault("position", "there is no room for this fluid here");
        return Err(fault
            .hint("it is outside its tank or inside a body; a tank stands on y = 0, centred on the y axis"));
    }
    Ok(points)
}

fn too_many(row: &Row, name: &str, count: f64, advice: &str) -> Fault {
    let message = format!("this makes {} points, and the limit is {}", show_number(count), limits::FLUID);
    row.fault(name, message).hint(limits::FLUID.or_raise(advice))
}

impl Member for Fluid {
    fn act(&mut self, row: &Row, engine: &mut Engine) -> Outcome<()> {
        self.fluid.viscosity = row.not_negative("viscosity", "10")?;
        let acceleration: DVec3 = row.get("acceleration");
        self.points.iter_mut().for_each(|point| point.acceleration = acceleration);
        if engine.can_hold(DVec3::ZERO, acceleration * engine.dt()) { Ok(()) } else { Err(row.blown_up()) }
    }

    fn advance(&mut self, engine: &mut Engine) {
        self.is_blown_up = !self.fluid.step_among_bodies(&mut self.points, self.tank, engine);
        self.time += engine.dt();
        let end = self.time + engine.dt() / 2.0;
        let mut deaths = self.deaths.iter();
        self.points.retain(|_| deaths.next().is_some_and(|death| *death > end));
        self.deaths.retain(|death| *death > end);
    }

    fn report(&mut self, row: &mut Row, engine: &Engine) -> Outcome<()> {
        if self.is_blown_up
            || !self.points.iter().all(|point| engine.can_hold(point.position, point.velocity))
        {
            return Err(row.blown_up());
        }
        let is_newborn = self.time == 0.0;
        if !is_newborn {
            self.pour(row, engine)?;
        }
        let points: Vec<DVec3> = self.points.iter().map(|point| point.position).collect();
        if row.is_wanted("volume") {
            let at_rest = points.len() as f64 * self.fluid.point_volume();
            row.set("volume", if is_newborn { at_rest } else { self.fluid.volume(&points) });
        }
        let nowhere = Bounds { min: self.mouth, max: self.mouth };
        row.set("bounds", if points.is_empty() { nowhere } else { Bounds::of(points.iter().copied()) });
        row.set("mass", points.len().max(1) as f64 * self.fluid.point_mass());
        row.set("points", points);
        Ok(())
    }

    fn remove(&self, engine: &mut Engine) {
        self.tank.into_iter().for_each(|tank| engine.remove_body(tank));
    }

    fn load(&self) -> usize {
        self.points.len() / POINTS_TO_A_BODY
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.points[..]) + size_of_val(&self.deaths[..])
    }
}
