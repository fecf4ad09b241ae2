//! A window that another thread opens and steers, as the REPL does. The window itself needs the main thread.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use super::loader::{Order, recompile};
use super::session::Session;
use super::slider::Slider;
use super::state::Player;
use super::window::Event;
use super::{Message, Playback, lock};
use crate::exec::state::input::Recording;
use crate::runtime::script::Script;
use crate::scene::Camera;

/// A script that prints on every frame must not fill the memory while the prompt waits.
const MOST_MESSAGES: usize = 200;

/// What the window shows, besides the script that it was given.
pub(crate) struct Status {
    pub frame: f64,
    pub is_playing: bool,
    /// Those that have been moved, with their values.
    pub sliders: Vec<(String, f64)>,
    /// The user's, in place of the script's.
    pub camera: Option<Camera>,
    pub input: Recording,
}

impl Status {
    pub(super) fn of(player: &Player) -> Status {
        let moved = player.sliders.iter().filter(|slider| slider.is_moved());
        Status {
            frame: player.clock.frame(),
            is_playing: player.clock.is_playing(),
            sliders: moved.map(|slider| (slider.name.clone(), slider.value)).collect(),
            camera: player.camera,
            input: player.script.recording(),
        }
    }
}

#[derive(Default)]
struct RemoteState {
    /// To the window, while there is one.
    session: Option<Sender<Message>>,
    closed_on: Option<Status>,
    messages: Vec<String>,
    messages_left_out: usize,
}

struct Opening {
    script: Script,
    frame: f64,
    plays: bool,
    reply: Sender<Result<(), String>>,
}

/// While the window is closed, only [`Remote::show`] does anything.
#[derive(Clone)]
pub(crate) struct Remote(Arc<Link>);

struct Link {
    shared: Arc<Mutex<RemoteState>>,
    openings: Sender<Opening>,
}

/// The main thread's end.
pub(crate) struct Host {
    shared: Arc<Mutex<RemoteState>>,
    openings: Receiver<Opening>,
}

pub(crate) fn remote() -> (Remote, Host) {
    let (shared, (sender, openings)) = (Arc::<Mutex<RemoteState>>::default(), mpsc::channel());
    (Remote(Arc::new(Link { shared: shared.clone(), openings: sender })), Host { shared, openings })
}

impl Host {
    /// Runs a window whenever one is asked for, until every [`Remote`] is dropped.
    pub fn serve(self) {
        for Opening { script, frame, plays, reply } in &self.openings {
            let shared = self.shared.clone();
            let log = Arc::new(move |text: &str| match &mut *lock(&shared) {
                shared if shared.messages.len() < MOST_MESSAGES => shared.messages.push(text.into()),
                shared => shared.messages_left_out += 1,
            });
            let playback = Playback { frame: (!plays).then_some(frame), ..Playback::default() };
            match Session::open(&script, recompile(&script), &playback, log) {
                Ok(mut session) => {
                    session.player.clock.seek(frame);
                    self.attach(Some(session.sender.clone()), None);
                    _ = reply.send(Ok(()));
                    session.run();
                    self.attach(None, Some(Status { camera: None, ..Status::of(&session.player) }));
                }
                Err(reason) => _ = reply.send(Err(reason)),
            }
        }
    }

    fn attach(&self, session: Option<Sender<Message>>, closed_on: Option<Status>) {
        let mut shared = lock(&self.shared);
        (shared.session, shared.closed_on) = (session, closed_on);
    }
}

impl Remote {
    /// Opens the window on `frame`, or gives an open one the script. The error says why there can be no window.
    pub fn show(&self, script: &Script, frame: f64, plays: bool) -> Result<(), String> {
        if self.replace(script).is_some() {
            return Ok(());
        }
        let (reply, answer) = mpsc::channel();
        _ = self.0.openings.send(Opening { script: script.clone(), frame, plays, reply });
        answer.recv().unwrap_or_else(|_| Err("the window's thread has ended".into()))
    }

    /// The window stays on its frame, and keeps its sliders.
    pub fn set_script(&self, script: &Script) {
        self.replace(script);
    }

    fn replace(&self, script: &Script) -> Option<Status> {
        let script = script.clone();
        self.ask(move |player| player.order(Order::Replace(script)))
    }

    /// Says that the script has taken these values, so that their sliders no longer count as moved.
    pub fn settle(&self, sliders: Vec<(String, f64)>) {
        self.ask(move |player| {
            for (name, value) in sliders {
                Slider::settle(&mut player.sliders, &name, value);
                player.order(Order::Settle(name, value));
            }
        });
    }

    pub fn play(&self) {
        self.ask(|player| player.clock.play());
    }

    pub fn pause(&self) {
        self.ask(|player| player.clock.pause());
    }

    pub fn seek(&self, frame: f64) {
        self.ask(move |player| player.jump(|clock| clock.seek(frame)));
    }

    /// After the window has closed: once, how it was left.
    pub fn status(&self) -> Option<Status> {
        self.ask(|_| {}).or_else(|| lock(&self.0.shared).closed_on.take())
    }

    pub fn is_open(&self) -> bool {
        lock(&self.0.shared).session.is_some()
    }

    /// The errors and the printed lines since this was last called.
    pub fn take_messages(&self) -> Vec<String> {
        let mut shared = lock(&self.0.shared);
        let left_out = std::mem::take(&mut shared.messages_left_out);
        shared.messages.extend((left_out > 0).then(|| format!("... and {left_out} more")));
        std::mem::take(&mut shared.messages)
    }

    /// Has the window carry out a command, and returns what it then shows.
    fn ask(&self, command: impl FnOnce(&mut Player) + Send + 'static) -> Option<Status> {
        let (reply, answer) = mpsc::channel();
        lock(&self.0.shared).session.as_ref()?.send(Message::Remote(Box::new(command), reply)).ok()?;
        answer.recv().ok()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(session) = &lock(&self.shared).session {
            _ = session.send(Message::Event(Event::Closed));
        }
    }
}
