//! The `cloth` statement.

use glam::USizeVec2;

use super::attachment::{Attachment, Ride};
use super::contacts::ContactFields;
use super::mass_center::{MassCenter, PointFields};
use super::pins::{EDGES, Pins};
use super::{matter, pins};
use crate::engines::physics::cloth;
use crate::engines::physics::cloth::{Fabric, Sheet, smooth_mesh};
use crate::engines::physics::engine::Owner;
use crate::library::prelude::*;

/// Along the longer side, unless the script says.
const USUAL_CELLS: f64 = 30.0;
/// In one round.
const WORK_OF_A_POINT: usize = 50;

pub(super) fn declare(library: &mut Library) {
    library.add("cloth name(position, size = (2, 2), cells, pin, ride, wind, gusts = 0.5, stretch = 0, shear = 0.5, bend = 0.7, \
         friction = 0.5, self_collision = false, rotation, velocity, mass, life, count, rate) { }",
        "A sheet that starts flat in xy, and drapes over bodies. `pin` is `left`, `right`, `top`, `bottom`, `corners` or \
         a list of `(column, row)`, and `ride: node` carries the pins. It has `.points` and `.bounds`.",
        "cloth banner(position: (0, 2, 0), cells: (8, 8), pin: top) { color(red) }\n\
         at(banner.bounds.min.y, time: 0.5s) ~= 1 within 0.02",).simulated::<Cloth>();
    library.private("draw_cloth(points, cells)").shape(draw_cloth);
    library.private("edge_bits(words)").pure(pins::edge_bits);
}

struct Fields {
    size: Handle<DVec3>,
    cells: Handle<DVec3>,
    wind: Handle<DVec3>,
    pin: Handle<Pins>,
    gusts: Handle<f64>,
    stretch: Handle<f64>,
    shear: Handle<f64>,
    bend: Handle<f64>,
    friction: Handle<f64>,
    self_collision: Handle<bool>,
    rotation: Handle<DQuat>,
    ride: Ride,
    points: PointFields,
    contacts: ContactFields,
}

#[derive(Clone)]
struct Cloth {
    cloth: cloth::Cloth,
    owner: Owner,
    pinned: Vec<usize>,
    attachment: Option<Attachment>,
    mass_center: MassCenter,
    work: usize,
}

fn cells(fields: &Fields, row: &Row, size: DVec2) -> Outcome<USizeVec2> {
    let usual = || (size / size.max_element() * USUAL_CELLS).round().max(DVec2::splat(2.0));
    let cells = row.given(fields.cells).map_or_else(usual, DVec3::truncate);
    if cells.floor() != cells || cells.min_element() < 1.0 {
        let fault = row.fault(fields.cells, "`cells` must be two whole numbers, each 1 or more");
        return Err(fault.hint("for example, `cells: (40, 20)`"));
    }
    if cells.element_product() > limits::CLOTH.get() as f64 {
        let count = show_number(cells.element_product());
        let fault =
            row.fault(fields.cells, format!("this makes {count} cells, and the limit is {}", limits::CLOTH));
        return Err(fault.hint(limits::CLOTH.or_raise("use fewer: cloth is drawn smooth however few it has")));
    }
    Ok(cells.as_usizevec2())
}

fn fabric(fields: &Fields, row: &Row) -> Outcome<Fabric> {
    Ok(Fabric {
        stretch: row.share(fields.stretch, "0.1")?,
        shear: row.share(fields.shear, "0.5")?,
        bend: row.share(fields.bend, "0.5")?,
        friction: row.not_negative(fields.friction, "0.5")?,
        has_self_collision: row.get(fields.self_collision),
    })
}

fn pinned(fields: &Fields, row: &Row, sheet: Sheet, pins: Pins) -> Outcome<Vec<usize>> {
    let last = sheet.cells;
    let crossings = match pins {
        Pins::Crossings(crossings) => crossings,
        Pins::Edges(edges) => {
            let is_on = |edge: usize, at: USizeVec2| match EDGES[edge] {
                "left" => at.x == 0,
                "right" => at.x == last.x,
                "top" => at.y == 0,
                "bottom" => at.y == last.y,
                _ => at.y == 0 && (at.x == 0 || at.x == last.x),
            };
            let is_pinned = |at: &usize| {
                (0..EDGES.len()).any(|edge| edges >> edge & 1 == 1 && is_on(edge, sheet.crossing(*at)))
            };
            return Ok((0..sheet.len()).filter(is_pinned).collect());
        }
    };
    let index = |crossing: DVec3| {
        let (at, counts) = (crossing.truncate(), (last + 1).as_dvec2());
        if at.floor() != at || at.cmplt(-counts).any() || at.cmpge(counts).any() || crossing.z != 0.0 {
            let message =
                format!("this cloth has no point at ({}, {})", show_number(at.x), show_number(at.y));
            let hint = format!(
                "a pin is a column and a row, from (0, 0) at the top left to ({}, {})",
                last.x, last.y
            );
            return Err(row.fault(fields.pin, message).hint(hint));
        }
        let at = at.rem_euclid(counts).as_usizevec2();
        Ok(at.y * sheet.columns() + at.x)
    };
    crossings.into_iter().map(index).collect()
}

impl Simulated for Cloth {
    type Fields = Fields;

    const PHASE: Phase = Phase::AfterBodies;

    const OUTLOOK: Outlook = Outlook::costing(500_000);

    fn declare(form: &mut Form) -> Fields {
        form.drawing = ["material(specular: 0.03)", "draw_cloth(self.points, self.cells)"];
        Fields {
            size: form.inherit(&["position"]).add(Property::argument("size").or("(2, 2)")),
            cells: form.add(Property::argument("cells")),
            pin: form.add(Property::argument("pin").checked_by(pins::check).hidden()),
            ride: Attachment::declare(form),
            wind: form.add(Property::argument("wind").live()),
            gusts: form.add(Property::argument("gusts").or("0.5").live()),
            stretch: form.add(Property::argument("stretch").live()),
            shear: form.add(Property::argument("shear").or("0.5").live()),
            bend: form.add(Property::argument("bend").or("0.7").live()),
            friction: form.add(matter::friction()),
            self_collision: form.add(Property::argument("self_collision")),
            rotation: form.add(matter::first_rotation()),
            points: PointFields::declare(form.inherit(&["velocity", "mass"])),
            contacts: ContactFields::declare(form),
        }
    }

    fn new(fields: &Fields, birth: &mut Birth) -> Outcome<Cloth> {
        let (seed, row, engine) = (birth.seed(), &mut birth.row, &*birth.bodies);
        let attachment = Attachment::of_pins(row, fields.ride, fields.rotation, fields.pin)?;
        let size = row.get(fields.size).truncate();
        if !(1e-4..=1e6).contains(&size.min_element()) || size.max_element() > 1e6 {
            let fault =
                row.fault(fields.size, "`size` must be a width and a height, each from 0.0001 to 1e6");
            return Err(
                fault.hint("for example, `size: (2, 1)`; to lay it flat, add `rotation: euler(x: 90deg)`")
            );
        }
        let sheet = Sheet { size, cells: cells(fields, row, size)? };
        if row.get(MASS) == MASS_FROM_SHAPES {
            let area = size.element_product() / (engine.metre() * engine.metre());
            row.set(MASS, cloth::Cloth::USUAL_WEIGHT * area);
        }
        let (place, owner) = (matter::place(row, fields.rotation), row.owner());
        let mut cloth =
            cloth::Cloth::new(sheet, place, fabric(fields, row)?, row.positive(MASS, "0.5")?, seed);
        let pinned = row.given(fields.pin).map_or(Ok(Vec::new()), |pins| pinned(fields, row, sheet, pins))?;
        cloth.pin(pinned.iter().map(|&at| (at, place.apply(sheet.flat(at)))));
        cloth.nudge(DVec3::ZERO, row.get(VELOCITY));
        let work = WORK_OF_A_POINT * cloth.effort(engine.conditions());
        Ok(Cloth { cloth, owner, pinned, attachment, mass_center: MassCenter::default(), work })
    }

    fn act(&mut self, fields: &Fields, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let (cloth, [shift, kick]) = (&mut self.cloth, self.mass_center.nudge(row, engine)?);
        cloth.nudge(shift, kick);
        (cloth.fabric, cloth.mass) = (fabric(fields, row)?, row.positive(MASS, "0.5")?);
        cloth.acceleration = row.get(ACCELERATION);
        (cloth.air.wind, cloth.air.gusts) = (row.get(fields.wind), row.share(fields.gusts, "0.5")?);
        if !engine.can_hold(DVec3::ZERO, cloth.air.wind) {
            return Err(row
                .fault(fields.wind, "this wind is too strong to simulate")
                .hint("for example, `wind: (4, 0, 1)`"));
        }
        if let Some(attachment) = self.attachment {
            let (place, sheet) = (attachment.place(row, fields.ride, engine)?, cloth.sheet);
            cloth.pin(self.pinned.iter().map(|&at| (at, place.apply(sheet.flat(at)))));
        }
        engine.show_skin(cloth.skin(self.owner, engine.dt()));
        Ok(())
    }

    fn step(all: &mut [&mut Cloth], engine: &mut Engine) {
        cloth::step_among_bodies(all.iter_mut().map(|it| (it.owner, &mut it.cloth)).collect(), engine);
    }

    fn report(&mut self, fields: &Fields, row: &mut Row, engine: &Engine) -> Outcome<()> {
        let cloth::Cloth { points, velocities, sheet, .. } = &self.cloth;
        row.set(fields.cells, sheet.cells.as_dvec2().extend(0.0));
        fields.contacts.report(row, engine, []);
        self.mass_center
            .report_points(row, &fields.points, engine, [points, velocities], |_| 1.0 / points.len() as f64)
    }

    fn work(&self) -> usize {
        self.work
    }

    fn bytes(&self) -> usize {
        self.cloth.bytes()
    }
}

fn draw_cloth(canvas: &mut Canvas, points: Vec<DVec3>, cells: DVec3) {
    // From one of its own points, so that a mesh's single precision does not show far from the origin.
    let Some(&origin) = points.first() else { return };
    let points = points.into_iter().map(|point| point - origin).collect();
    canvas.pen.transform = DAffine3::from_translation(origin);
    canvas.mesh(Arc::new(smooth_mesh(points, cells.truncate().as_usizevec2())), DAffine3::IDENTITY);
}
