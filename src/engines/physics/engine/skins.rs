//! The surfaces of what bends, which the solvers show to one another.
//!
//! A solver shows its skins before any of them steps. Those that step before it note there what they do to it.

use std::sync::Arc;

use glam::DVec3;

use super::{Engine, Owner};

/// As it is at the start of a tick.
#[derive(Clone)]
pub(crate) struct Skin {
    pub owner: Owner,
    pub points: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
    /// Zero where it is pinned.
    pub inverse_masses: Vec<f64>,
    pub triangles: Arc<[[u32; 3]]>,
    /// Whether it has an inside. The triangles then go anticlockwise, seen from outside.
    pub is_solid: bool,
    /// How far other things keep from its triangles.
    pub thickness: f64,
    pub friction: f64,
    /// By point; empty until another solver presses on it.
    pub burdens: Vec<Burden>,
}

/// What another solver does to one point in a tick, on the assumption that the point keeps its velocity.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Burden {
    /// To be spread over the tick.
    pub impulse: DVec3,
    /// What lies against the point and has to move with it, so that a light skin under a heavy load is steady.
    pub mass: f64,
}

impl Engine {
    /// It lasts for one tick.
    pub fn show_skin(&mut self, skin: Skin) {
        self.skins.push(skin);
    }

    pub fn burdens_on(&self, owner: Owner) -> &[Burden] {
        self.skins.iter().find(|skin| skin.owner == owner).map_or(&[], |skin| &skin.burdens)
    }
}
