//! Evaluates the next frame while one is drawn, since a script's statements keep only one thread busy.

use std::mem::swap;

use super::World;
use crate::exec::Outcome;
use crate::scene::nodes::Node;
use crate::scene::{Camera, Scene};

/// A larger frame is not worth keeping two of.
const MOST_SHAPES: usize = 1_000_000;

/// An evaluated frame.
#[derive(Default)]
pub(crate) struct Frame {
    pub scene: Scene,
    pub nodes: Vec<Node>,
}

#[derive(Default)]
pub(super) struct Ahead {
    /// The frame that was last drawn.
    last: Option<f64>,
    /// The frame and the aspect that `next` is for, if it is whole, and its camera.
    ready: Option<([f64; 2], Camera)>,
    next: Frame,
    spare: Frame,
}

impl World {
    /// Evaluates a frame for a picture that is `aspect` times as wide as it is high, and has `draw` draw it. That is
    /// given the script's camera, or else the default view.
    pub fn with_frame<T: Send>(
        &mut self,
        frame: f64,
        aspect: f64,
        draw: impl FnOnce(&Frame, Camera) -> T + Send,
    ) -> Outcome<T> {
        self.machine.budget.control.check()?;
        let is_in_order = self.ahead.last.replace(frame) == Some(frame - 1.0);
        let camera = match self.ahead.ready.take() {
            Some((made_for, camera)) if made_for == [frame, aspect] => camera,
            _ => self.prepare(frame, aspect)?,
        };
        let shown = std::mem::replace(&mut self.ahead.next, std::mem::take(&mut self.ahead.spare));
        let drawn = if is_in_order && self.can_work_ahead(&shown) {
            // An error is met again if that frame is asked for.
            let (next, drawn) =
                rayon::join(|| self.prepare(frame + 1.0, aspect).ok(), || draw(&shown, camera));
            self.ahead.ready = next.map(|camera| ([frame + 1.0, aspect], camera));
            drawn
        } else {
            draw(&shown, camera)
        };
        if self.ahead.ready.is_some() {
            self.ahead.spare = shown;
        } else {
            (self.ahead.next, self.machine.drawing.canvas.scene) = (Frame::default(), shown.scene);
        }
        Ok(drawn)
    }

    /// The next frame's input has not happened yet, and its lines are not yet to be printed.
    fn can_work_ahead(&self, shown: &Frame) -> bool {
        let (program, world) = (&self.script.parts().run.program, &shown.scene.world);
        let is_small = world.cursor().total() + shown.nodes.len() <= MOST_SHAPES;
        is_small && !program.reads_input && !program.prints && crate::base::threads::count() > 1
    }

    fn prepare(&mut self, frame: f64, aspect: f64) -> Outcome<Camera> {
        let camera = self.evaluate(frame, aspect)?;
        swap(&mut self.machine.drawing.canvas.scene, &mut self.ahead.next.scene);
        swap(&mut self.machine.drawing.canvas.nodes, &mut self.ahead.next.nodes);
        Ok(camera)
    }
}
