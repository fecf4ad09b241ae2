//! "Give me frame f": a value, a scene, a picture or a test's verdict, in any order.

mod ahead;
mod default_view;

#[cfg(test)]
mod twins;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub(crate) use default_view::fit_apart;
use glam::DVec3;

use super::script::{Script, Test};
use crate::base::limits;
use crate::base::threads::lock;
use crate::engines::rig::{DrawnFigures, Figure};
use crate::exec::state::State;
use crate::exec::{Control, Fault, Host, Machine, Outcome};
use crate::ir::{Type, Typed, UnaryOp};
use crate::render;
use crate::render::{DefaultView, Renderer};
use crate::scene::nodes::Node;
use crate::scene::{Camera, Canvas, Lettering, Origins, Picture, Scene};

/// Gives the default view for a scene and an aspect.
type ViewSource = Box<dyn FnMut(&Scene, f64) -> DefaultView + Send>;

/// One thread's way into a script. Make as many as there are threads that want frames.
pub(crate) struct World {
    script: Script,
    machine: Machine,
    renderer: Renderer,
    fitted: Option<DefaultView>,
    view_source: Option<ViewSource>,
    ahead: ahead::Ahead,
}

/// Answers what a machine cannot work out for itself.
struct ScriptHost {
    script: Script,
    pixels: Mutex<Option<PixelCache>>,
}

/// Draws the pictures that `pixel` reads, and keeps the last.
struct PixelCache {
    world: World,
    /// The frame of `picture`, if it is whole.
    shown: Option<f64>,
    picture: Arc<Picture>,
}

impl World {
    pub fn new(script: &Script) -> World {
        World::with_control(script, Arc::default())
    }

    /// `control` lets another thread watch and interrupt it.
    pub fn with_control(script: &Script, control: Arc<Control>) -> World {
        let host = ScriptHost { script: script.clone(), pixels: Mutex::default() };
        let machine = Machine::new(script.parts().run.clone(), Some(Arc::new(host)), control);
        World {
            script: script.clone(),
            machine,
            renderer: Renderer::default(),
            fitted: None,
            view_source: None,
            ahead: Default::default(),
        }
    }

    pub fn script(&self) -> &Script {
        &self.script
    }

    pub fn control(&self) -> Arc<Control> {
        self.machine.budget.control.clone()
    }

    /// By the last request.
    #[cfg(any(test, fuzzing))]
    pub fn work_done(&self) -> usize {
        self.machine.budget.work_done()
    }

    fn begin(&mut self, frame: f64) -> Outcome<()> {
        // A frame with no loop or call in it would never look.
        self.machine.budget.control.check()?;
        self.machine.begin(UnaryOp::Snap.apply(frame));
        if frame.is_finite() { Ok(()) } else { Err(Fault::new("a frame's number must be finite")) }
    }

    /// The value of one of the script's queries.
    pub fn value(&mut self, query: usize, frame: f64) -> Outcome<Typed> {
        self.begin(frame)?;
        let query = &self.script.parts().queries[query];
        if query.ty == Type::Nothing {
            return Err(Fault::new(format!("`{}` gives no value", query.text))
                .hint("ask for an expression, such as `time * 2`"));
        }
        let value = self.machine.global(query.global)?.clone();
        // Whoever asked will write it out, with each shared list in full.
        self.machine.budget.make_room(2 * value.view().bulk(limits::MEMORY.get()))?;
        Ok(Typed { ty: query.ty.clone(), value })
    }

    /// Runs a query that is a statement, for what it prints.
    pub fn perform(&mut self, query: usize, frame: f64) -> Outcome<()> {
        self.begin(frame)?;
        self.machine.global(self.script.parts().queries[query].global).map(drop)
    }

    /// The nodes of a frame and what they hold, with no view fitted.
    pub fn nodes(&mut self, frame: f64) -> Outcome<(&[Node], &Scene)> {
        self.begin(frame)?;
        self.machine.draw()?;
        Ok((&self.machine.drawing.canvas.nodes, &self.machine.drawing.canvas.scene))
    }

    /// Leaves a frame on the canvas, and gives the script's camera, or else the default view.
    fn evaluate(&mut self, frame: f64, aspect: f64) -> Outcome<Camera> {
        self.begin(frame)?;
        self.machine.draw()?;
        let scene = &self.machine.drawing.canvas.scene;
        let view = match (scene.camera, &mut self.view_source, self.fitted) {
            (Some(camera), ..) => return Ok(camera),
            _ if self.script.settings().is_flat => return Ok(Camera::over(DVec3::ZERO, 2.0, DVec3::Y)),
            (None, Some(source), _) => source(scene, aspect),
            (None, None, Some(view)) if view.aspect == aspect => view,
            (None, None, _) => {
                *self.fitted.insert(default_view::fit(&self.script, aspect, &self.machine.budget.control)?)
            }
        };
        Ok(view.camera_for(scene))
    }

    /// Has `read` look at a frame, with what an export needs to follow each thing in it. Between frames it prints nothing.
    pub fn traced<T>(
        &mut self,
        frame: f64,
        read: impl FnOnce(&Canvas, &Origins, &[Figure]) -> T,
    ) -> Outcome<T> {
        self.begin(frame)?;
        let (printed, machine) = (self.machine.outbox.printed.len(), &mut self.machine);
        (*machine.locals.get(), machine.drawing.origins) =
            (DrawnFigures(Some(Vec::new())), Some(Origins::default()));
        let outcome = machine.draw();
        let (figures, origins) = (
            machine.locals.get::<DrawnFigures>().0.take(),
            machine.drawing.origins.take().unwrap_or_default(),
        );
        if frame.fract() != 0.0 {
            machine.outbox.printed.truncate(printed);
        }
        outcome.map(|()| read(&machine.drawing.canvas, &origins, &figures.unwrap_or_default()))
    }

    /// From now on it asks `source` on each frame that has no camera, instead of going through the film.
    pub fn take_default_view_from(
        &mut self,
        source: impl FnMut(&Scene, f64) -> DefaultView + Send + 'static,
    ) {
        self.view_source = Some(Box::new(source));
    }

    /// How the script asks to be rendered.
    pub fn render_settings(&self) -> render::Settings {
        let settings = self.script.settings();
        let ((width, height), background) =
            (settings.size, settings.background.to_array().map(|it| it.clamp(0.0, 1.0) as f32));
        let (samples, shadows, tone) = (settings.samples, settings.shadows, settings.tone);
        render::Settings { width, height, samples, shadows, tone, background, is_flat: settings.is_flat }
    }

    pub fn picture(&mut self, frame: f64, out: &mut Picture) -> Outcome<()> {
        self.picture_with(frame, &self.render_settings(), out)
    }

    pub fn picture_with(
        &mut self,
        frame: f64,
        settings: &render::Settings,
        out: &mut Picture,
    ) -> Outcome<()> {
        let (mut renderer, aspect) =
            (std::mem::take(&mut self.renderer), settings.width as f64 / settings.height as f64);
        let outcome = self
            .with_frame(frame, aspect, |frame, camera| renderer.render(&frame.scene, &camera, settings, out));
        self.renderer = renderer;
        outcome
    }

    /// What a frame of a flat scene shows, in pixels with y down.
    pub fn flat_frame(&mut self, frame: f64, size: (usize, usize)) -> Outcome<crate::vector::Shape> {
        let aspect = size.0 as f64 / size.1 as f64;
        let camera = self.evaluate(frame, aspect)?;
        Ok(render::flat_frame(&self.machine.drawing.canvas.scene, &camera, size))
    }

    /// One of the pictures that are blended into a frame. They all say what the first does, and only that prints.
    pub fn picture_for_blur(
        &mut self,
        moment: f64,
        settings: &render::Settings,
        lettering: &mut Lettering,
    ) -> Outcome<Picture> {
        let (printed, mut picture) = (self.machine.outbox.printed.len(), Picture::default());
        let camera = self.evaluate(moment, settings.width as f64 / settings.height as f64)?;
        if lettering.is_held() {
            self.machine.outbox.printed.truncate(printed);
        }
        lettering.hold(&mut self.machine.drawing.canvas.scene, camera.position);
        self.renderer.render(&self.machine.drawing.canvas.scene, &camera, settings, &mut picture);
        Ok(picture)
    }

    /// Runs a test on each of its frames, as far as its first failure.
    pub fn run_test(&mut self, test: &Test) -> Outcome<()> {
        (self.machine.outbox.expectations, self.machine.outbox.why_false) = (0, None);
        for step in 0..(test.frames.end - test.frames.start).ceil() as usize {
            self.begin(test.frames.start + step as f64)?;
            self.machine.run_item(test.function, test.stream)?;
        }
        if self.machine.outbox.expectations == 0 {
            return Err(Fault::new("this test checked nothing")
                .label(test.span, "")
                .hint("it must reach an `expect`"));
        }
        Ok(())
    }

    /// The lines that `print` has written since this was last called.
    pub fn take_printed(&mut self) -> Vec<String> {
        let mut lines = self.script.parts().timeline.take_printed();
        lines.append(&mut self.machine.outbox.printed);
        lines
    }
}

impl Host for ScriptHost {
    fn files(&self) -> &[PathBuf] {
        &self.script.parts().files
    }

    fn updates_references(&self) -> bool {
        self.script.parts().options.updates_references
    }

    fn state(&self, frame: f64, control: &Arc<Control>) -> Outcome<Arc<State>> {
        self.script.parts().timeline.state(frame, control)
    }

    fn picture(&self, frame: f64, control: &Arc<Control>) -> Outcome<Arc<Picture>> {
        let mut pixels = lock(&self.pixels);
        let fresh = || PixelCache {
            world: World::with_control(&self.script, control.clone()),
            shown: None,
            picture: Arc::default(),
        };
        let PixelCache { world, shown, picture } = pixels.get_or_insert_with(fresh);
        if shown.take() != Some(frame) {
            world.picture(frame, Arc::make_mut(picture))?;
            world.machine.outbox.printed.clear();
        }
        *shown = Some(frame);
        Ok(picture.clone())
    }
}
