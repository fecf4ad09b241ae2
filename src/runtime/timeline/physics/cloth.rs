//! A `cloth` in the simulation.

use std::any::Any;

use glam::{DVec2, DVec3, USizeVec2};

use super::attachment::Attachment;
use super::mass_center::MassCenter;
use super::{Birth, Member, Members, Row};
use crate::base::{limits, random};
use crate::engines::physics::cloth;
use crate::engines::physics::cloth::{Fabric, Sheet};
use crate::engines::physics::engine::{Engine, Owner};
use crate::exec::Outcome;
use crate::exec::state::MASS_FROM_SHAPES;
use crate::ir::value::show_number;
use crate::library::physics::pins::{EDGES, Pins};

/// Along the longer side, unless the script says.
const USUAL_CELLS: f64 = 30.0;
/// In one round.
const WORK_OF_A_POINT: usize = 50;

#[derive(Clone)]
pub(super) struct Cloth {
    cloth: cloth::Cloth,
    owner: Owner,
    pinned: Vec<usize>,
    attachment: Option<Attachment>,
    mass_center: MassCenter,
    work: usize,
}

impl Cloth {
    pub fn new(birth: &mut Birth) -> Outcome<Cloth> {
        let (row, engine) = (&mut birth.row, &birth.physics.engine);
        let attachment = Attachment::of_pins(row)?;
        let size = row.get::<DVec3>("size").truncate();
        if !(1e-4..=1e6).contains(&size.min_element()) || size.max_element() > 1e6 {
            let fault = row.fault("size", "`size` must be a width and a height, each from 0.0001 to 1e6");
            return Err(
                fault.hint("for example, `size: (2, 1)`; to lay it flat, add `rotation: euler(x: 90deg)`")
            );
        }
        let sheet = Sheet { size, cells: cells(row, size)? };
        if row.get::<f64>("mass") == MASS_FROM_SHAPES {
            let area = size.element_product() / (engine.metre() * engine.metre());
            row.set("mass", cloth::Cloth::USUAL_WEIGHT * area);
        }
        let (place, owner) = (row.place(), row.owner());
        let seed = random::combine(birth.machine.seed(), random::combine(row.stream(), owner.id as u64));
        let mut cloth = cloth::Cloth::new(sheet, place, fabric(row)?, row.positive("mass", "0.5")?, seed);
        let pinned = row.given("pin").map_or(Ok(Vec::new()), |pins| pinned(row, sheet, pins))?;
        cloth.pin(pinned.iter().map(|&at| (at, place.apply(sheet.flat(at)))));
        cloth.nudge(DVec3::ZERO, row.get("velocity"));
        let work = WORK_OF_A_POINT * cloth.effort(engine.conditions());
        Ok(Cloth { cloth, owner, pinned, attachment, mass_center: MassCenter::default(), work })
    }
}

fn cells(row: &Row, size: DVec2) -> Outcome<USizeVec2> {
    let usual = || (size / size.max_element() * USUAL_CELLS).round().max(DVec2::splat(2.0));
    let cells = row.given::<DVec3>("cells").map_or_else(usual, DVec3::truncate);
    if cells.floor() != cells || cells.min_element() < 1.0 {
        let fault = row.fault("cells", "`cells` must be two whole numbers, each 1 or more");
        return Err(fault.hint("for example, `cells: (40, 20)`"));
    }
    if cells.element_product() > limits::CLOTH.get() as f64 {
        let count = show_number(cells.element_product());
        let fault =
            row.fault("cells", format!("this makes {count} cells, and the limit is {}", limits::CLOTH));
        return Err(fault.hint(limits::CLOTH.or_raise("use fewer: cloth is drawn smooth however few it has")));
    }
    Ok(cells.as_usizevec2())
}

fn fabric(row: &Row) -> Outcome<Fabric> {
    Ok(Fabric {
        stretch: row.share("stretch", "0.1")?,
        shear: row.share("shear", "0.5")?,
        bend: row.share("bend", "0.5")?,
        friction: row.not_negative("friction", "0.5")?,
        has_self_collision: row.get("self_collision"),
    })
}

fn pinned(row: &Row, sheet: Sheet, pins: Pins) -> Outcome<Vec<usize>> {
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
            return Err(row.fault("pin", message).hint(hint));
        }
        let at = at.rem_euclid(counts).as_usizevec2();
        Ok(at.y * sheet.columns() + at.x)
    };
    crossings.into_iter().map(index).collect()
}

pub(super) fn cloths(members: &mut Members) -> Vec<(Owner, &mut cloth::Cloth)> {
    let all =
        members.iter_mut().flatten().filter_map(|(_, member)| (&mut **member as &mut dyn Any).downcast_mut());
    all.map(|member: &mut Cloth| (member.owner, &mut member.cloth)).collect()
}

impl Member for Cloth {
    fn act(&mut self, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let (cloth, [shift, kick]) = (&mut self.cloth, self.mass_center.nudge(row, engine)?);
        cloth.nudge(shift, kick);
        engine.remember_places();
        (cloth.fabric, cloth.mass) = (fabric(row)?, row.positive("mass", "0.5")?);
        cloth.acceleration = row.get("acceleration");
        (cloth.air.wind, cloth.air.gusts) = (row.get("wind"), row.share("gusts", "0.5")?);
        if !engine.can_hold(DVec3::ZERO, cloth.air.wind) {
            return Err(row
                .fault("wind", "this wind is too strong to simulate")
                .hint("for example, `wind: (4, 0, 1)`"));
        }
        if let Some(attachment) = self.attachment {
            let (place, sheet) = (attachment.place(row, engine)?, cloth.sheet);
            cloth.pin(self.pinned.iter().map(|&at| (at, place.apply(sheet.flat(at)))));
        }
        Ok(())
    }

    fn report(&mut self, row: &mut Row, engine: &Engine) -> Outcome<()> {
        let cloth::Cloth { points, velocities, sheet, .. } = &self.cloth;
        row.set("cells", sheet.cells.as_dvec2().extend(0.0));
        row.report_touches(engine, []);
        self.mass_center.report_points(row, engine, [points, velocities], |_| 1.0 / points.len() as f64)
    }

    fn remove(&self, _: &mut Engine) {}

    fn work(&self) -> usize {
        self.work
    }

    fn bytes(&self) -> usize {
        self.cloth.bytes()
    }
}
