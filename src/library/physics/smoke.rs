//! The `smoke` statement. Its `velocity` is the wind that blows through it.

use super::smoke_arguments::{self as arguments, Unfit};
use crate::engines::physics::smoke::{self, Air, Breeze, FASTEST, Failure, Obstacle, Puff, Room, Settings};
use crate::library::prelude::*;
use crate::scene::VolumeLook;

/// The air takes at least this many steps a second, and at least one in each step of the script.
const STEPS_A_SECOND: f64 = 40.0;
/// This many take as long to step as a rigid body.
const CELLS_TO_A_BODY: usize = 400;

pub(super) fn declare(library: &mut Library) {
    library.add("smoke name(position, size = (2, 2, 2), cells = 48, closed = false, viscosity = 0, swirl = 2, velocity, fade = 0, \
         cooling = 0, thickness = 12, glow = 1, life, count) { }",
        "A box of air with `cells` along its longest side, which flows round bodies. Its rules add smoke with `puff`. `closed` may \
         list sides. `velocity` is a wind, or a function of a point. `swirl` keeps eddies alive, and `fade` and `cooling` are rates. \
         It has `.amount` and `.center`.",
        "smoke plume(cells: 12) { rules { puff((0, -0.5, 0), radius: 0.3) } }\nat(plume.center.y, time: 1s) > -0.45",).simulated::<Smoke>();
    library.private("draw_smoke(air, thickness, glow)").mark(draw_smoke);
}

struct Fields {
    size: Handle<DVec3>,
    cells: Handle<f64>,
    closed: Handle<f64>,
    viscosity: Handle<f64>,
    swirl: Handle<f64>,
    breeze: Handle<Arc<Breeze>>,
    fade: Handle<f64>,
    cooling: Handle<f64>,
    thickness: Handle<f64>,
    glow: Handle<f64>,
    puffs: Handle<Vec<Puff>>,
    air: Handle<Arc<Air>>,
    amount: Handle<f64>,
    center: Handle<DVec3>,
    bounds: Handle<Bounds>,
}

#[derive(Clone)]
struct Smoke {
    smoke: smoke::Smoke,
    /// Whether the air must catch up with the clock in this tick.
    is_due: bool,
    /// Whether the air has changed since it was last reported, or why it cannot go on.
    news: Result<bool, Failure>,
}

fn room(fields: &Fields, row: &Row, engine: &Engine) -> Outcome<Room> {
    let cells = row.number(fields.cells, arguments::is_count, "a whole number of 2 or more", "48")?;
    if !engine.can_hold(row.get(POSITION), DVec3::ZERO) {
        return Err(row
            .fault(POSITION, "this is too far away to simulate")
            .hint("keep it within 1e12 of the origin"));
    }
    arguments::room(row.get(POSITION), row.get(fields.size), cells).map_err(|why| match why {
        Unfit::Size => row
            .fault(fields.size, "`size` must have no side below 0, and a longest from 0.0001 to 1e6")
            .hint("for example, `size: (1, 2, 1)`; or `size: (2, 1)` for a flow in two dimensions"),
        Unfit::Cells(count) => row
            .fault(
                fields.cells,
                format!("this makes {} cells, and the limit is {}", show_number(count), limits::SMOKE),
            )
            .hint(limits::SMOKE.or_raise("use fewer: `cells` counts those along the longest side")),
        Unfit::Memory => row
            .fault(fields.cells, format!("these cells need more memory than the limit of {}", limits::MEMORY))
            .hint(limits::MEMORY.or_raise("use fewer")),
    })
}

fn settings(fields: &Fields, row: &Row, room: &Room, engine: &Engine) -> Outcome<Settings> {
    row.not_negative(fields.thickness, "12")?;
    row.not_negative(fields.glow, "1")?;
    let wind = row.get(VELOCITY);
    if !arguments::is_slow_enough(wind, room) {
        return Err(too_fast(
            row.fault(VELOCITY, "this wind is too fast for cells of this size"),
            room,
            "slow it",
        ));
    }
    Ok(Settings {
        viscosity: row.not_negative(fields.viscosity, "0.001")?,
        swirl: row.not_negative(fields.swirl, "2")?,
        fade: row.not_negative(fields.fade, "0.5")?,
        cooling: row.not_negative(fields.cooling, "2")?,
        wind,
        lift: (-engine.gravity()).normalize_or(DVec3::Y) * engine.metre(),
        acceleration: row.get(ACCELERATION),
    })
}

pub(super) fn too_fast(fault: Fault, room: &Room, fix: &str) -> Fault {
    let most = show_number((FASTEST * room.cell * 1e6).round() / 1e6);
    fault.hint(format!(
        "the limit is {FASTEST} cells a second, which here is a speed of {most}: {fix}, or use fewer `cells`"
    ))
}

impl Simulated for Smoke {
    type Fields = Fields;

    const PHASE: Phase = Phase::AfterBodies;

    // Its box stays put, so waiting for its slow steps would show the view nothing new.
    const OUTLOOK: Outlook =
        Outlook { drawing_cost: 100_000, fewest_seconds: 0.25, ..Outlook::costing(1_000_000) };

    fn declare(form: &mut Form) -> Fields {
        form.drawing = ["", "draw_smoke(self.air, self.thickness, self.glow)"];
        form.add::<DVec3>(Property::inherited("position").read_only());
        let (size, cells) = (
            form.add(Property::argument("size").or("(2, 2, 2)")),
            form.add(Property::argument("cells").or("48").checked_by(arguments::cells)),
        );
        let closed = form.add(Property::argument("closed").checked_by(arguments::closed).hidden());
        let setting = |name, default| Property::argument(name).or(default).live();
        let (viscosity, swirl) = (form.add(setting("viscosity", "0")), form.add(setting("swirl", "2")));
        form.add::<DVec3>(Property::inherited("velocity").checked_by(arguments::wind).live());
        Fields {
            size,
            cells,
            closed,
            viscosity,
            swirl,
            breeze: form
                .add(Property::argument("breeze").beside("velocity").checked_by(arguments::breeze).hidden()),
            fade: form.add(setting("fade", "0")),
            cooling: form.add(setting("cooling", "0")),
            thickness: form.add(setting("thickness", "12").blended()),
            glow: form.add(setting("glow", "1").blended()),
            puffs: form.inherit(&["life", "count"]).add(Property::push("puffs")),
            air: form.add(Property::result("air").hidden()),
            amount: form.add(Property::result("amount").blended()),
            center: form.add(Property::result("center").blended()),
            bounds: form.add(Property::result("bounds")),
        }
    }

    fn new(fields: &Fields, birth: &mut Birth) -> Outcome<Smoke> {
        let (row, engine) = (&mut birth.row, &*birth.bodies);
        let room = room(fields, row, engine)?;
        row.set(fields.size, room.size());
        row.set(fields.bounds, room.bounds());
        row.set(MASS, 1.0);
        let (is_closed, settings) =
            (arguments::sides(row.get(fields.closed)), settings(fields, row, &room, engine)?);
        let breeze = row.object(fields.breeze).filter(|breeze| !breeze.is_empty());
        Ok(Smoke {
            smoke: smoke::Smoke::new(room, is_closed, settings, breeze),
            is_due: false,
            news: Ok(true),
        })
    }

    fn act(&mut self, fields: &Fields, row: &Row, engine: &mut Engine) -> Outcome<()> {
        self.smoke.settings = settings(fields, row, &self.smoke.air.room, engine)?;
        self.smoke.add_puffs(&row.get(fields.puffs));
        let (index, count) = (row.tick.index, row.tick.count);
        let steps = (engine.dt() * count as f64 * STEPS_A_SECOND - 1e-9).ceil().max(1.0) as usize;
        self.is_due = (index + 1) * steps / count > index * steps / count;
        Ok(())
    }

    fn step(all: &mut [&mut Smoke], engine: &mut Engine) {
        for Smoke { smoke, is_due, news } in all.iter_mut().map(|it| &mut **it) {
            *news = smoke.tick(engine.dt(), &Obstacle::all_near(&smoke.air.room, engine), *is_due);
        }
    }

    fn report(&mut self, fields: &Fields, row: &mut Row, _: &Engine) -> Outcome<()> {
        let air = &self.smoke.air;
        let has_changed = self.news.map_err(|failure| match failure {
            Failure::TooFast => too_fast(
                row.own_fault("this air has become too fast to simulate"),
                &air.room,
                "give it less heat or speed",
            ),
            Failure::TooMuchWork => row
                .own_fault(format!(
                    "a step of this smoke takes more than {} steps of work",
                    limits::CROWD_WORK
                ))
                .hint(limits::CROWD_WORK.or_raise("use fewer `cells` or puffs, or slower air")),
        })?;
        if has_changed {
            row.set(fields.air, air.clone());
            if row.is_wanted(fields.amount) || row.is_wanted(fields.center) {
                let (amount, center) = air.amount_and_centre();
                row.set(fields.amount, amount);
                row.set(fields.center, center);
            }
        }
        Ok(())
    }

    fn load(&self) -> usize {
        self.smoke.air.room.grid.len() / CELLS_TO_A_BODY
    }

    fn work(&self) -> usize {
        smoke::Smoke::work(&self.smoke.air.room)
    }

    fn bytes(&self) -> usize {
        self.smoke.bytes()
    }
}

impl Object for Air {
    fn describe(&self) -> String {
        let [x, y, z] = self.room.grid.cells;
        format!("air of {x} by {y} by {z} cells")
    }
}

named!(Air: "air");

/// Wherever the block has left the pen.
fn draw_smoke(canvas: &mut Canvas, air: Arc<Air>, thickness: f64, glow: f64) -> Outcome<()> {
    crate::library::drawing::volumes::has_depth(canvas)?;
    let Bounds { min, max } = air.room.bounds();
    canvas.pen.transform = DAffine3::from_translation(min.midpoint(max));
    canvas.volume(Arc::new(air.voxels()), air.room.size(), VolumeLook { thickness, glow });
    Ok(())
}
