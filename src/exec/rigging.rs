//! What a machine keeps while it builds skeletons, binds skins and draws figures.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::native::Callback;
use super::{Machine, Outcome};
use crate::base::pass::Pass;
use crate::base::recent::Recent;
use crate::engines::rig::{Figure, Joint, Mark, Morph, Part, Pose, Skin, Skinning};
use crate::geometry::Mesh;
use crate::scene::lattice::Bender;
use crate::scene::nodes::DrawCursor;

#[derive(Default)]
pub(crate) struct Rigging {
    /// The skeleton whose block is running.
    pub builder: Option<Builder>,
    pub skins: Skins,
    pub bender: Bender,
    /// Those drawn so far, if an export has asked for them.
    pub figures: Option<Vec<Figure>>,
    /// While a whole frame is drawn, its figures' skins wait here, to be bent together on all cores.
    waiting: Option<Vec<Waiting>>,
}

struct Waiting {
    /// Its place among the scene's meshes.
    slot: usize,
    part: Part,
    pose: Arc<Pose>,
    skinning: Skinning,
}

/// A blend shape in force: its morph, and its function.
pub(crate) type Mover = (usize, Arc<Callback<DVec3, DVec3>>);

#[derive(Default)]
pub(crate) struct Builder {
    pub joints: Vec<Joint>,
    pub morphs: Vec<Morph>,
    pub parts: Vec<Part>,
    pub marks: Vec<(usize, Mark)>,
    pub open: Option<usize>,
    pub movers: Vec<Mover>,
    /// `open` and `movers` outside each `joint` statement that is running.
    pub outer: Vec<(Option<usize>, Vec<Mover>)>,
}

const CACHE_BYTES: usize = 128 << 20;

/// The canvas at the start of a block.
#[derive(Clone, Copy)]
pub(crate) struct Opened {
    pub transform: DAffine3,
    pub drawn: DrawCursor,
    pub nodes: usize,
}

/// The bits of everything that binding a shape depends on.
pub(crate) type Key = Vec<u64>;

pub(crate) struct Skins {
    pub open: Vec<Opened>,
    pub bound: Recent<Key, (Arc<Mesh>, Option<Arc<Skin>>)>,
}

impl Default for Skins {
    fn default() -> Skins {
        Skins { open: Vec::new(), bound: Recent::new(CACHE_BYTES) }
    }
}

impl Machine {
    /// Runs `draw`, which draws a whole frame on the canvas, and then bends the skins that it drew.
    pub(super) fn with_skins_last(&mut self, draw: impl FnOnce(&mut Machine) -> Outcome<()>) -> Outcome<()> {
        // A frame that failed may have left a `skin` open.
        self.rigging.skins.open.clear();
        self.rigging.waiting = Some(Vec::new());
        let outcome = draw(self);
        let waiting = self.rigging.waiting.take().unwrap_or_default();
        outcome?;
        let bend = |it: &Waiting| (it.slot, it.part.posed(&it.pose, it.skinning).0);
        for (slot, mesh) in waiting.par_iter().map(bend).collect::<Vec<_>>() {
            self.canvas.scene.meshes[slot] = mesh;
        }
        Ok(())
    }

    /// Whether what is drawn now goes into the frame as it is, with nothing left to measure or bend it.
    fn draws_finally(&self) -> bool {
        self.canvas.pass == Pass::Draw
            && self.rigging.builder.is_none()
            && self.rigging.skins.open.is_empty()
            && self.canvas.lattices.is_empty()
    }

    /// Adds to the scene the mesh that a skinned part has in this pose, now or by the end of the frame.
    pub fn add_skinned(&mut self, part: &Part, pose: &Arc<Pose>, skinning: Skinning) -> u32 {
        let (slot, can_wait) = (self.canvas.scene.meshes.len(), self.draws_finally());
        self.canvas.scene.meshes.push(match self.rigging.waiting.as_mut().filter(|_| can_wait) {
            Some(waiting) => {
                waiting.push(Waiting { slot, part: part.clone(), pose: pose.clone(), skinning });
                Arc::new(Mesh::new(Vec::new(), Vec::new(), Vec::new()))
            }
            None => part.posed(pose, skinning).0,
        });
        slot as u32
    }

    /// Keeps the figure for an export, if one wants it and it is drawn straight into the frame's world.
    pub fn record_figure(&mut self, figure: Figure) {
        let is_in_world = self.draws_finally() && !self.canvas.pen.is_on_overlay;
        if let Some(figures) = self.rigging.figures.as_mut().filter(|_| is_in_world) {
            figures.push(figure);
        }
    }
}
