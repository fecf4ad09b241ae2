//! Riding a node.

use glam::DVec3;

use super::Row;
use crate::engines::physics::RigidTransform;
use crate::engines::physics::engine::Engine;
use crate::exec::Outcome;

/// Where something is on the node that it rides.
#[derive(Clone, Copy)]
pub(super) struct Attachment(RigidTransform);

impl Attachment {
    /// `None` if it rides nothing. A newborn that has no `position` or `rotation` of its own gets the node's.
    pub fn take(row: &mut Row) -> Option<Attachment> {
        let node: RigidTransform = row.given("ride")?;
        let position = if row.has_argument("position") { row.get("position") } else { node.position };
        let place = RigidTransform { position, rotation: row.given("rotation").unwrap_or(node.rotation) };
        row.set_place(place);
        Some(Attachment(node.inverse().then(place)))
    }

    /// The same, for something that rides by its pins.
    pub fn of_pins(row: &mut Row) -> Outcome<Option<Attachment>> {
        if row.is_given("ride") && !row.is_given("pin") {
            let fault = row.fault("ride", "`ride` carries the pins, and there are none");
            return Err(fault.hint("say where it is held, as with `pin: left`"));
        }
        Ok(Attachment::take(row))
    }

    /// At the end of the step.
    pub fn place(self, row: &Row, engine: &Engine) -> Outcome<RigidTransform> {
        let place = row.get::<RigidTransform>("ride").then(self.0);
        if engine.can_hold(place.position, DVec3::ZERO) { Ok(place) } else { Err(row.blown_up()) }
    }
}
