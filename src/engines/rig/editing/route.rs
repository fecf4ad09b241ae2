//! The route that a motion takes over the ground: reading it, removing it, and bending it to a path.

use glam::DVec3;

use super::ground::{MovingFigure, Stance, heading_of};
use super::series::blurred;
use super::{Edited, Take, refuse};
use crate::geometry::path::Path;

/// Seconds that a route is averaged over: enough to leave out the sway of two steps.
const STRIDES: f64 = 2.0;

/// The way that a figure goes, without its sway.
fn route(body: &MovingFigure, take: &Take) -> Vec<Stance> {
    let packed: Vec<DVec3> =
        body.stances(take).iter().map(|stance| stance.place.with_y(stance.heading)).collect();
    let unpack = |packed: DVec3| Stance { place: packed.with_y(0.0), heading: packed.y };
    blurred(&packed, STRIDES, take.step()).into_iter().map(unpack).collect()
}

fn length(route: &[Stance]) -> f64 {
    route.windows(2).map(|pair| pair[0].place.distance(pair[1].place)).sum()
}

impl Take {
    pub fn travel(&self) -> DVec3 {
        self.travel_of(&MovingFigure::of(self))
    }

    pub(super) fn travel_of(&self, body: &MovingFigure) -> DVec3 {
        (self.poses[self.last()].position(body.root) - self.poses[0].position(body.root))
            .reject_from_normalized(body.up)
    }

    pub fn in_place(&self, keep_turns: bool) -> Take {
        let body = MovingFigure::of(self);
        let route = route(&body, self);
        self.mapped(|at, pose| {
            let heading = if keep_turns { route[at].heading } else { 0.0 };
            body.carried(pose, route[at], Stance { place: DVec3::ZERO, heading })
        })
    }

    /// Goes from one end of the path to the other at its own pace, looping if it is too short.
    pub fn along(&self, path: &Path) -> Edited<Take> {
        let body = MovingFigure::of(self);
        let mut take = self.unbelted(&body, &body.anatomy.legs).unwrap_or_else(|| self.clone());
        let mut way = route(&body, &take);
        if path.length() <= 0.0 {
            return refuse("this path has no length", "give it points that are apart");
        }
        if length(&way) < path.length() {
            let cycle = take.best_cycle().looped(0.25);
            let gain = cycle.travel_of(&body).length();
            if gain < 0.02 * body.anatomy.height {
                return refuse(
                    "this clip does not travel, so it cannot reach the path's end",
                    "move the pen with `follow`, and play the clip there",
                );
            }
            take = cycle.repeated(&body, (path.length() / gain).ceil() + 1.0)?;
            way = route(&body, &take);
        }
        // A figure may go sideways or backwards.
        let bearing = heading_of(way.windows(2).map(|pair| pair[0].step_to(pair[1]).place).sum());
        let (level, mut gone, mut last) = (body.upright.conjugate(), 0.0, 1);
        let laid = take.mapped(|at, pose| {
            if gone < path.length() {
                last = at.max(1);
            }
            gone += way[at].place.distance(way[at.saturating_sub(1)].place);
            let point = |distance: f64| level * path.point_along((distance / path.length()).clamp(0.0, 1.0));
            // Looking to both sides rounds the turn at a corner.
            let (here, near) = (gone.min(path.length()), 0.15 * body.anatomy.height);
            let heading = heading_of(point(here + near) - point(here - near)) - bearing;
            body.carried(pose, way[at], Stance { place: point(here), heading })
        });
        Ok(laid.between(0, last))
    }
}
