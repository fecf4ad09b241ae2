//! The window that plays a script.
//!
//! The main thread runs the [`session`]: it keeps the [`clock`], hears the keys and the mouse, and paints the
//! controls. It never runs the script. The [`worker`] evaluates and renders, the [`loader`] compiles, and both
//! answer with a [`Message`].

mod clock;
mod feed;
mod keys;
mod layout;
mod loader;
mod orbit;
mod overlays;
mod paint;
mod pointer;
mod refit;
mod remote;
mod session;
mod slider;
mod state;
#[cfg(test)]
mod tests;
mod watch;
mod window;
mod worker;

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use remote::Status;
pub(crate) use remote::{Remote, remote};

use super::{interrupt, terminal};
use crate::base::threads::lock;
use crate::base::{Diagnostic, Sources};
use crate::exec::state::input::Recording;
use crate::runtime::script::{Error, Options, Script};

/// As much as the main thread has, where scripts otherwise run.
const STACK_BYTES: usize = 8 << 20;

/// What the command line says about time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Playback {
    /// Opens paused on this frame; with `once`, plays from it.
    pub frame: Option<f64>,
    /// The stretch to play, in place of the script's own length.
    pub frames: Option<Range<f64>>,
    /// Closes after the last frame.
    pub once: bool,
    /// The input is to be saved, so a signal closes the window before it ends the program.
    pub is_recorded: bool,
}

pub(crate) enum Ending {
    /// An error that was showing has been written to the terminal.
    Closed { input: Recording, has_error: bool },
    /// With the reason. Nothing has been printed.
    NoDisplay(String),
}

/// What wakes the main thread.
enum Message {
    Event(window::Event),
    #[cfg_attr(any(windows, target_os = "macos"), allow(dead_code, reason = "only X has a connection"))]
    DisplayLost,
    /// The default view has been fitted to the whole film.
    Fitted,
    Rendered(Box<worker::Rendered>),
    Loaded(loader::Loaded),
    Remote(Box<dyn FnOnce(&mut state::Player) + Send>, Sender<Status>),
    Panicked(Box<dyn Any + Send>),
}

/// Where errors and printed lines go.
type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// Logs an error or a warning that is about no place in a script.
fn report(log: &Log, diagnostic: Diagnostic) {
    log(diagnostic.render(&Sources::default(), terminal::message_style()).trim_end());
}

/// Plays a script until its window is closed. `reopen` makes the script again after a save or a move of a slider.
/// This needs the main thread.
pub(crate) fn play(
    script: &Script,
    reopen: impl Fn(&Options) -> Result<Script, Error> + Send + 'static,
    playback: &Playback,
) -> Ending {
    let mut session =
        match session::Session::open(script, Box::new(reopen), playback, Arc::new(terminal::say)) {
            Ok(session) => session,
            Err(reason) => return Ending::NoDisplay(reason),
        };
    if playback.is_recorded {
        let sender = session.sender.clone();
        interrupt::wind_up_by(move || _ = sender.send(Message::Event(window::Event::Closed)));
    }
    session.run();
    let has_error = session.player.error().is_some() || session.has_lost_display;
    Ending::Closed { input: session.player.script.recording(), has_error }
}

/// A panic is passed to the main thread, where it ends the program instead of leaving the window frozen.
fn spawn(name: &str, replies: Sender<Message>, work: impl FnOnce() + Send + 'static) {
    let guarded = move || {
        if let Err(cause) = catch_unwind(AssertUnwindSafe(work)) {
            _ = replies.send(Message::Panicked(cause));
        }
    };
    let thread = std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES);
    thread.spawn(guarded).expect("the system allows a few threads");
}
