//! All that a native may ask of the machine that runs it. Registers and back ends are no part of that.

use std::any::Any;
use std::sync::Arc;

use glam::DAffine3;

use super::machine::Outbox;
use super::state::input::Input;
use super::state::{Population, State};
use super::{Fault, Host, Machine, Outcome, Settings, Spawn, Stage};
use crate::base::{Diagnostic, forward};
use crate::ir::actor::Actor;
use crate::ir::data::NodeRef;
use crate::ir::{ActorId, FunctionId, Value};
use crate::scene::nodes::Contents;
use crate::scene::{Canvas, Picture, Piece};

pub(crate) struct CallContext<'a>(pub(super) &'a mut Machine);

impl CallContext<'_> {
    forward! { &Self:
        fn frame() -> f64;
        fn seed() -> u64;
        fn input() -> Input;
        fn host() -> Outcome<&Arc<dyn Host>>;
        fn newest_node() -> Outcome<NodeRef>;
    }

    forward! { &mut Self:
        fn picture() -> Outcome<Arc<Picture>>;
        fn state() -> Outcome<&State>;
        fn population(actor: ActorId) -> Outcome<&Arc<Population>>;
        fn spawn(spawn: Spawn) -> Outcome<()>;
        fn draw_actor(actor: ActorId, look: FunctionId) -> Outcome<()>;
        fn solids_of(actor: ActorId) -> Outcome<(Vec<Piece>, Vec<usize>)>;
        fn root_node(name: usize, which: f64) -> Outcome<NodeRef>;
        fn child_node(parent: NodeRef, name: &str, which: f64) -> Outcome<NodeRef>;
        fn node_now(node: NodeRef, name: &str, then: f64) -> Outcome<NodeRef>;
        fn node_on_frame(node: NodeRef, frame: f64) -> Outcome<Option<NodeRef>>;
        fn node_transform(node: NodeRef) -> Outcome<DAffine3>;
        fn node_space(node: NodeRef) -> Outcome<Option<Arc<crate::scene::graph::Space>>>;
        fn is_out_of_sight(node: NodeRef) -> Outcome<bool>;
        fn newborn(actor: Option<ActorId>, id: f64) -> Value;
        fn pose_as(row: &Value, steps_lived: f64);
        fn rehearse(function: FunctionId, stream: u64, frame: f64) -> Outcome<()>;
    }

    /// Counts work that grows with an argument, in units of about one turn of a loop.
    pub fn spend(&mut self, work: usize) -> Outcome<()> {
        self.0.budget.spend(work)
    }

    /// Shows a `Diagnostic::warning` at this call. Only the first from each place is shown, so it may be given on every frame.
    pub fn warn(&mut self, warning: Diagnostic) {
        self.0.outbox.warnings.push(warning);
    }

    pub fn budget(&mut self) -> &mut super::budget::Budget {
        &mut self.0.budget
    }

    pub fn canvas(&mut self) -> &mut Canvas {
        &mut self.0.drawing.canvas
    }

    pub fn fonts(&self) -> &super::Fonts {
        &self.0.run.fonts
    }

    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.0.outbox
    }

    pub fn settings(&self) -> &Settings {
        self.0.run.settings()
    }

    pub fn stage(&self) -> Outcome<Stage> {
        let circular =
            || Fault::new("the scene's `size` and `background` cannot depend on this").hint("write them out");
        self.0.run.stage.get().copied().ok_or_else(circular)
    }

    pub fn actor(&self, id: ActorId) -> &Actor {
        self.0.run.program.actor(id)
    }

    /// This thread's own `T`, for a topic's caches and work in progress.
    pub fn local<T: Any + Default + Send + Sync>(&mut self) -> &mut T {
        self.0.locals.get()
    }

    pub fn canvas_and_local<T: Any + Default + Send + Sync>(&mut self) -> (&mut Canvas, &mut T) {
        (&mut self.0.drawing.canvas, self.0.locals.get())
    }

    pub fn measure_node<T>(&mut self, node: NodeRef, measure: impl FnOnce(Contents) -> T) -> Outcome<T> {
        self.0.measure_node(node, measure)
    }

    /// What `make` gives, which is kept under `key` for the rest of this moment.
    pub fn once_a_moment<T: Any + Send + Sync>(
        &mut self,
        key: [u64; 3],
        make: impl FnOnce(&mut CallContext) -> Outcome<Arc<T>>,
    ) -> Outcome<Arc<T>> {
        self.0.once_a_moment(key, |machine| make(&mut CallContext(machine)))
    }

    /// Runs `body` at another frame.
    pub fn at<T>(&mut self, frame: f64, body: impl FnOnce(&mut CallContext) -> Outcome<T>) -> Outcome<T> {
        self.0.at(frame, |machine| body(&mut CallContext(machine)))
    }
}
