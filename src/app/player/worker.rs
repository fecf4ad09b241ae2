//! The thread that evaluates and renders, so that slow work never stops the window. It has one job at a time,
//! and when that is done takes only the newest.

use std::collections::BTreeSet;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::overlays::{Overlays, Trails};
use super::refit::Refit;
use super::{Log, Message, lock, overlays};
use crate::app::{terminal, warnings};
use crate::base::Span;
use crate::exec::{Control, Fault, Outcome};
use crate::io::export::paper::over;
use crate::render;
use crate::render::Renderer;
use crate::runtime::script::{Error, Script};
use crate::runtime::world::World;
use crate::scene::{Camera, Picture};

/// Work that is no longer wanted may finish if it takes less than this. Otherwise a drag would show nothing.
pub(super) const GRACE: Duration = Duration::from_millis(50);

/// Everything that decides a picture. The counts stand in for the script, which cannot be compared.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Request {
    /// How often the script has been edited.
    pub edits: u64,
    /// How often it has been compiled, for sliders too.
    pub version: u64,
    /// How often time has jumped.
    pub jumps: u64,
    /// How often the default view has been fitted.
    pub fits: u64,
    pub frame: f64,
    pub size: (usize, usize),
    pub camera: Option<Camera>,
    pub overlays: Overlays,
    pub is_playing: bool,
}

pub(super) struct Rendered {
    pub request: Request,
    /// With the camera that it was seen from.
    pub outcome: Result<(Picture, Camera), Error>,
}

/// The job in hand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Busy {
    pub frame: f64,
    pub elapsed: Duration,
    /// While it simulates its way to the frame: the share that is done, and the steps that are left.
    pub seek: Option<(f64, u64)>,
}

#[derive(Default)]
struct Jobs {
    waiting: Option<(Script, Request)>,
    running: Option<(Request, Instant)>,
    /// A picture that has been shown, to save making another.
    spare: Picture,
    is_closed: bool,
}

#[derive(Default)]
struct WorkerState {
    jobs: Mutex<Jobs>,
    wake_up: Condvar,
    control: Arc<Control>,
}

pub(super) struct Worker {
    shared: Arc<WorkerState>,
    asked: Option<Request>,
}

impl Worker {
    pub fn spawn(log: Log, replies: Sender<Message>) -> Worker {
        let shared = Arc::<WorkerState>::default();
        let worker = Worker { shared: shared.clone(), asked: None };
        super::spawn("worker", replies.clone(), move || {
            let mut drawer = Drawer::new(shared.control.clone(), log, Refit::new(replies.clone()));
            while let Some((script, request, picture)) = shared.next_job() {
                if let Some(rendered) = drawer.make(&script, request, picture) {
                    _ = replies.send(Message::Rendered(Box::new(rendered)));
                }
            }
        });
        worker
    }

    /// Says what is wanted now, and stops slow work that leads elsewhere. Playing on does not count as elsewhere,
    /// or a slow script would never finish a frame.
    pub fn want(&mut self, script: &Script, request: Request) -> Option<Busy> {
        let mut jobs = lock(&self.shared.jobs);
        if self.asked.replace(request) != Some(request) {
            jobs.waiting = Some((script.clone(), request));
            self.shared.wake_up.notify_one();
        }
        let control = &self.shared.control;
        let Some((job, since)) = jobs.running else {
            let waiting = Busy { frame: request.frame, elapsed: Duration::ZERO, seek: None };
            return jobs.waiting.is_some().then_some(waiting);
        };
        let purpose = |request: Request| (request.version, request.jumps, request.overlays);
        if purpose(job) != purpose(request) && since.elapsed() >= GRACE {
            control.cancel();
        }
        let seek = control.seek_progress().map(|share| (share, control.steps_left()));
        Some(Busy { frame: job.frame, elapsed: since.elapsed(), seek })
    }

    pub fn recycle(&self, picture: Picture) {
        lock(&self.shared.jobs).spare = picture;
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        lock(&self.shared.jobs).is_closed = true;
        self.shared.control.cancel();
        self.shared.wake_up.notify_one();
    }
}

impl WorkerState {
    fn next_job(&self) -> Option<(Script, Request, Picture)> {
        let mut jobs = lock(&self.jobs);
        jobs.running = None;
        let is_idle = |jobs: &mut Jobs| jobs.waiting.is_none() && !jobs.is_closed;
        let mut jobs = self.wake_up.wait_while(jobs, is_idle).unwrap_or_else(PoisonError::into_inner);
        let (script, request) = jobs.waiting.take().filter(|_| !jobs.is_closed)?;
        jobs.running = Some((request, Instant::now()));
        self.control.resume();
        Some((script, request, std::mem::take(&mut jobs.spare)))
    }
}

/// What the worker keeps from one picture to the next.
struct Drawer {
    control: Arc<Control>,
    log: Log,
    /// With the request that it was made for.
    world: Option<(World, Request)>,
    refit: Refit,
    renderer: Renderer,
    trails: Trails,
    /// The version and frame whose `print`s were last written: looking at it again writes nothing.
    printed: Option<(u64, f64)>,
    /// The places of the errors written since the last edit.
    reported: BTreeSet<Option<Span>>,
}

impl Drawer {
    fn new(control: Arc<Control>, log: Log, refit: Refit) -> Drawer {
        let (renderer, trails, reported) = Default::default();
        Drawer { control, log, world: None, refit, renderer, trails, printed: None, reported }
    }

    /// `None` if it was interrupted.
    fn make(&mut self, script: &Script, request: Request, mut picture: Picture) -> Option<Rendered> {
        let (mut world, made_for) = self.world_for(script, request);
        let outcome = self.draw(&mut world, &request, &mut picture);
        self.world = Some((world, made_for));
        let outcome = match outcome {
            Ok(camera) => Ok((picture, camera)),
            Err(fault) if fault.is_interruption() => return None,
            Err(fault) => Err(self.report(script, fault)),
        };
        Some(Rendered { request, outcome })
    }

    fn world_for(&mut self, script: &Script, request: Request) -> (World, Request) {
        let old = match self.world.take() {
            Some((world, made_for)) if made_for.version == request.version => return (world, made_for),
            old => old,
        };
        let mut world = World::with_control(script, self.control.clone());
        let is_edit = old.is_none_or(|(_, made_for)| made_for.edits != request.edits);
        if is_edit {
            self.reported.clear();
            self.refit.start_over();
        }
        self.refit.serve(&mut world, !is_edit);
        self.trails = Trails::default();
        (world, request)
    }

    fn draw(&mut self, world: &mut World, request: &Request, picture: &mut Picture) -> Outcome<Camera> {
        let (own, renderer) = (world.render_settings(), &mut self.renderer);
        let aspect = own.width as f64 / own.height as f64;
        let settings = render::Settings { width: request.size.0, height: request.size.1, ..own };
        let drawn = world.with_frame(request.frame, aspect, |frame, camera| {
            let camera = request.camera.unwrap_or(camera);
            renderer.render(&frame.scene, &camera, &settings, picture);
            (camera, if request.overlays.any() { overlays::marks(&frame.nodes) } else { Vec::new() })
        });
        let (lines, moment) = (world.take_printed(), Some((request.version, request.frame)));
        if self.printed != moment && !lines.is_empty() {
            self.printed = moment;
            (self.log)(&lines.join("\n"));
        }
        warnings::unseen(world.script()).iter().for_each(|warning| (self.log)(warning));
        let (camera, marks) = drawn?;
        if settings.background[3] < 1.0 {
            lay_on_checkers(picture);
        }
        if request.overlays.trails {
            self.trails.extend(world, request, &marks)?;
            self.trails.paint(picture, &camera, request.frame, &marks);
        }
        overlays::paint(picture, &camera, &marks, request.overlays);
        Ok(camera)
    }

    fn report(&mut self, script: &Script, fault: Fault) -> Error {
        let error = script.error(fault);
        let place = error.diagnostics.first().and_then(|it| it.labels.first()).map(|label| label.span);
        if self.reported.insert(place) {
            (self.log)(error.render(terminal::message_style()).trim_end());
        }
        error
    }
}

/// Shows where a picture is transparent.
fn lay_on_checkers(picture: &mut Picture) {
    for (y, row) in picture.pixels.chunks_mut(picture.width).enumerate() {
        for (x, pixel) in row.iter_mut().enumerate() {
            let grey = if (x / 12 + y / 12) % 2 == 0 { 0x30 } else { 0x3c };
            *pixel = over([grey, grey, grey, 255], *pixel, 1.0);
        }
    }
}
