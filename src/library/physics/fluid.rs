//! The `fluid` statement. Its `position` and `velocity` are those of its block at birth, and of its spout.

use crate::engines::physics::engine::BodyId;
use crate::engines::physics::fluid;
use crate::engines::physics::fluid::{Point, Spout, Surroundings};
use crate::library::prelude::*;

/// This many take as long to step as a rigid body.
const POINTS_TO_A_BODY: usize = 15;

pub(super) fn declare(library: &mut Library) {
    library.add("fluid name(position, size = (1, 1, 1), tank, spacing = 0.05, viscosity = 0.001, density = 1000, rate, velocity, \
         life, count) { }",
        "A liquid that starts as a block of this `size`, or is poured at `rate` points a second. It is drawn as a surface, \
         unless its block draws a shape for each point. It has `.points`, `.bounds` and `.volume`.",
        "fluid water(position: (0, 0.5, 0), size: (0.5, 0.5, 0.5), tank: (1, 1, 1), spacing: 0.1) { color(#39f) }\n\
         at(count(water.points), time: 0.5s) == 125",).simulated::<Fluid>();
    library.private("draw_fluid(points, spacing, tank)").shape(draw_fluid);
}

struct Fields {
    size: Handle<DVec3>,
    tank: Handle<DVec3>,
    spacing: Handle<f64>,
    viscosity: Handle<f64>,
    density: Handle<f64>,
    rate: Handle<f64>,
    volume: Handle<f64>,
    points: Handle<Vec<DVec3>>,
    bounds: Handle<Bounds>,
}

#[derive(Clone)]
struct Fluid {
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
    fn advance(&mut self, engine: &mut Engine) {
        self.is_blown_up = !self.fluid.step_among_bodies(&mut self.points, self.tank, engine);
        self.time += engine.dt();
        let end = self.time + engine.dt() / 2.0;
        let mut deaths = self.deaths.iter();
        self.points.retain(|_| deaths.next().is_some_and(|death| *death > end));
        self.deaths.retain(|death| *death > end);
    }

    /// Lets out the points that came due in the step just taken, each as far on as it has had time to get.
    fn pour(&mut self, fields: &Fields, row: &Row, engine: &Engine) -> Outcome<()> {
        let (rate, dt, (mouth, asked)) = (row.get(fields.rate).max(0.0), engine.dt(), source(row, engine)?);
        let (last, owed) = (std::mem::replace(&mut self.mouth, mouth), self.owed);
        // The engine's step is rounded to single precision.
        let due = (owed + rate * dt * (1.0 + 1e-6)).floor();
        let count = self.points.len() as f64 + due;
        if count > limits::FLUID.get() as f64 {
            return Err(too_many(row, fields.rate, count, "pour less, or give the points a `life`"));
        }
        self.owed = (owed + rate * dt - due).max(0.0);
        let (velocity, life) = (Spout::velocity(&self.fluid, rate, asked, engine.gravity()), row.get(LIFE));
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
    let (position, velocity) = (row.get(POSITION), row.get(VELOCITY));
    if engine.can_hold(position, velocity) { Ok((position, velocity)) } else { Err(row.blown_up()) }
}

fn extent(row: &Row, field: Handle<DVec3>, spacing: f64) -> Outcome<DVec3> {
    let name = row.name(field);
    match row.get(field) {
        size if size.min_element() >= 0.999 * spacing && size.max_element() <= 1e6 * spacing.min(1.0) => {
            Ok(size)
        }
        _ => {
            let (least, most) = (show_number(spacing), show_number(1e6 * spacing.min(1.0)));
            let message = format!("`{name}` must be from {least}, the `spacing`, to {most} along x, y and z");
            Err(row.fault(field, message).hint(format!("for example, `{name}: (2, 1, 0.5)`")))
        }
    }
}

/// The points of its block, less those outside the tank or inside a body.
fn block(fields: &Fields, row: &Row, fluid: &fluid::Fluid, engine: &Engine) -> Outcome<Vec<DVec3>> {
    let (size, centre) = (extent(row, fields.size, fluid.spacing)?, row.get(POSITION));
    if fluid.points_in(size) > limits::FLUID.get() as f64 {
        let (count, advice) = (fluid.points_in(size), "twice the `spacing` makes an eighth as many");
        return Err(match row.is_given(fields.spacing) {
            true => too_many(row, fields.spacing, count, advice),
            false => too_many(row, fields.size, count, advice),
        });
    }
    let bodies = Surroundings::of(engine, Bounds { min: centre - size, max: centre + size });
    let margin = 0.25 * fluid.spacing;
    let has_room = |point: &DVec3| {
        fluid.kept_in_tank(DVec3::MAX, *point).distance(*point) < margin && !bodies.covers(*point, margin)
    };
    let kept = fluid.block(size).into_iter().map(|point| centre + point).filter(has_room);
    let points: Vec<DVec3> = kept.map(|point| fluid.kept_in_tank(point, point)).collect();
    if points.is_empty() {
        let fault = row.fault(POSITION, "there is no room for this fluid here");
        return Err(fault
            .hint("it is outside its tank or inside a body; a tank stands on y = 0, centred on the y axis"));
    }
    Ok(points)
}

fn too_many<T>(row: &Row, field: Handle<T>, count: f64, advice: &str) -> Fault {
    let message = format!("this makes {} points, and the limit is {}", show_number(count), limits::FLUID);
    row.fault(field, message).hint(limits::FLUID.or_raise(advice))
}

impl Simulated for Fluid {
    type Fields = Fields;

    const PHASE: Phase = Phase::BeforeBodies;

    const OUTLOOK: Outlook = Outlook { step_cost: 500_000, drawing_cost: 3_000_000, is_poured: true };

    fn declare(form: &mut Form) -> Fields {
        form.is_life_of_parts = true;
        form.drawing = [
            "translate(-self.position); material(shine: 90, specular: 0.7); mark_drawing()",
            "draw_fluid(self.points, self.spacing, self.tank)",
        ];
        form.add::<DVec3>(Property::inherited("position").when(When::Ahead));
        let (size, tank) =
            (form.add(Property::argument("size").or("(1, 1, 1)")), form.add(Property::argument("tank")));
        let spacing = form.add(Property::argument("spacing").or("0.05"));
        let viscosity = form.add(Property::argument("viscosity").or("0.001").live());
        let (density, rate) =
            (form.add(Property::argument("density").or("1000")), form.add(Property::argument("rate").live()));
        form.add::<DVec3>(Property::inherited("velocity").live());
        // When points both come and go, two lists of one length need not hold the same ones.
        let points =
            form.inherit(&["life", "count"]).add(Property::result("points").blended().unless("life"));
        let (bounds, volume) =
            (form.add(Property::result("bounds").blended()), form.add(Property::result("volume").blended()));
        Fields { size, tank, spacing, viscosity, density, rate, volume, points, bounds }
    }

    fn new(fields: &Fields, birth: &mut Birth) -> Outcome<Fluid> {
        let (row, engine) = (&birth.row, &mut *birth.bodies);
        let spacing =
            row.number(fields.spacing, |it| (1e-6..=1e6).contains(&it), "from 1e-6 to 1e6", "0.05")?;
        let fluid = fluid::Fluid {
            spacing,
            density: row.positive(fields.density, "1000")?,
            viscosity: row.not_negative(fields.viscosity, "10")?,
            tank: row.is_given(fields.tank).then(|| extent(row, fields.tank, spacing)).transpose()?,
        };
        let (mouth, velocity) = source(row, engine)?;
        let has_block = row.is_given(fields.size) || !row.is_given(fields.rate);
        let block = if has_block { block(fields, row, &fluid, engine)? } else { Vec::new() };
        let points: Vec<Point> =
            block.into_iter().map(|position| Point { position, velocity, ..Point::default() }).collect();
        Ok(Fluid {
            fluid,
            tank: fluid.walls().and_then(|walls| engine.add_tank(row.owner(), walls)),
            deaths: vec![row.get(LIFE); points.len()],
            points,
            time: 0.0,
            spout: Spout::default(),
            mouth,
            owed: 0.0,
            is_blown_up: false,
        })
    }

    fn act(&mut self, fields: &Fields, row: &Row, engine: &mut Engine) -> Outcome<()> {
        self.fluid.viscosity = row.not_negative(fields.viscosity, "10")?;
        let acceleration: DVec3 = row.get(ACCELERATION);
        self.points.iter_mut().for_each(|point| point.acceleration = acceleration);
        if engine.can_hold(DVec3::ZERO, acceleration * engine.dt()) { Ok(()) } else { Err(row.blown_up()) }
    }

    fn step(all: &mut [&mut Fluid], engine: &mut Engine) {
        all.iter_mut().for_each(|fluid| fluid.advance(engine));
    }

    fn report(&mut self, fields: &Fields, row: &mut Row, engine: &Engine) -> Outcome<()> {
        if self.is_blown_up
            || !self.points.iter().all(|point| engine.can_hold(point.position, point.velocity))
        {
            return Err(row.blown_up());
        }
        let is_newborn = self.time == 0.0;
        if !is_newborn {
            self.pour(fields, row, engine)?;
        }
        let points: Vec<DVec3> = self.points.iter().map(|point| point.position).collect();
        if row.is_wanted(fields.volume) {
            let at_rest = points.len() as f64 * self.fluid.point_volume();
            row.set(fields.volume, if is_newborn { at_rest } else { self.fluid.volume(&points) });
        }
        let nowhere = Bounds { min: self.mouth, max: self.mouth };
        row.set(fields.bounds, if points.is_empty() { nowhere } else { Bounds::of(points.iter().copied()) });
        row.set(MASS, points.len().max(1) as f64 * self.fluid.point_mass());
        row.set(fields.points, points);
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

/// What the block drew at the origin goes to every point. A `tank` of no size is none.
fn draw_fluid(canvas: &mut Canvas, points: Vec<DVec3>, spacing: f64, tank: DVec3) -> Outcome<()> {
    let count = canvas.count_since(canvas.bookmark);
    if count == 0 {
        let fluid = fluid::Fluid {
            spacing,
            tank: (tank != DVec3::ZERO).then_some(tank),
            density: 1.0,
            viscosity: 0.0,
        };
        let (origin, mesh) = fluid.surface(&points);
        canvas.pen.transform = DAffine3::from_translation(origin);
        if !mesh.triangles.is_empty() {
            canvas.mesh(Arc::new(mesh), DAffine3::IDENTITY);
        }
        return Ok(());
    }
    Fault::unless_shapes_fit(points.len() * count)?;
    let drawn = canvas.take_since(canvas.bookmark.of_list());
    canvas.repeat(&drawn, &points);
    Ok(())
}
