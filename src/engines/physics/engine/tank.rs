//! An open box for something to be poured into.

use glam::{DAffine3, DQuat, DVec3};

use super::{BodyId, CoupledBodies, Engine, Freedom, Motion, NewBody, Owner, Surface, Weight};
use crate::engines::physics::RigidTransform;
use crate::geometry::Bounds;
use crate::geometry::shapes::Solid;
use crate::scene::Piece;

/// The thickness of a tank's walls, over its least side.
const WALL_THICKNESS: f64 = 0.04;

impl Engine {
    /// A floor and four walls, just outside `inside`, which is in the space of `place`.
    pub fn add_tank(
        &mut self,
        owner: Owner,
        inside: Bounds,
        place: RigidTransform,
        freedom: Freedom,
    ) -> Option<BodyId> {
        let (size, mesh) = (inside.size(), std::sync::Arc::new(Solid::Cube.mesh()));
        let thickness = WALL_THICKNESS * size.min_element();
        let pane = |outwards: DVec3| {
            let across = outwards.abs();
            let scale = size * (1.0 - across) + thickness * across;
            let centre = inside.min.midpoint(inside.max) + outwards * (size + thickness) / 2.0;
            let transform = DAffine3::from_scale_rotation_translation(scale, DQuat::IDENTITY, centre);
            Piece { mesh: mesh.clone(), transform, solid: Some(Solid::Cube) }
        };
        let pieces = [DVec3::NEG_Y, DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z].map(pane);
        self.add_body(NewBody {
            owner,
            pieces: &pieces,
            motion: Motion::at_rest(place),
            freedom,
            weight: Weight::Density(1.0),
            surface: Surface { bounce: 0.0, friction: 0.1 },
        })
    }
}

impl CoupledBodies {
    pub fn index_of(&self, body: Option<BodyId>) -> Option<usize> {
        self.bodies.iter().position(|it| Some(it.id) == body)
    }
}
