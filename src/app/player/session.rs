//! The life of one window: the loop that passes messages between it, the player and the other threads.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::loader::Reopen;
use super::state::Player;
use super::window::{Event, Window};
use super::worker::{GRACE, Worker};
use super::{Log, Message, Playback, Status, loader, paint, report};
use crate::base::Diagnostic;
use crate::base::diagnostic::printable;
use crate::runtime::script::Script;
use crate::scene::Picture;

/// A script may ask for thousands of frames a second, which no screen can show.
const SHORTEST_SLEEP: Duration = Duration::from_millis(2);
/// The controls are painted on their own no more often than this.
const REPAINT_PERIOD: Duration = Duration::from_millis(16);
/// How often long work is looked in on.
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

pub(super) struct Session {
    pub player: Player,
    pub has_lost_display: bool,
    log: Log,
    window: Window,
    worker: Worker,
    pub sender: Sender<Message>,
    messages: Receiver<Message>,
}

impl Session {
    /// The error says why there can be no window.
    pub fn open(script: &Script, reopen: Reopen, playback: &Playback, log: Log) -> Result<Session, String> {
        let (sender, messages) = mpsc::channel();
        let title =
            format!("{} - Anim", printable(script.name().rsplit(['/', '\\']).next().unwrap_or_default()));
        let window = Window::open(&title, script.settings().size, sender.clone())?;
        let worker = Worker::spawn(log.clone(), sender.clone());
        let loader = loader::spawn(script.clone(), reopen, log.clone(), sender.clone());
        let player = Player::new(script, playback, window.size(), loader);
        Ok(Session { player, has_lost_display: false, log, window, worker, sender, messages })
    }

    /// Returns when the window is to close.
    pub fn run(&mut self) {
        let (mut canvas, mut sleep) = (Picture::default(), Duration::ZERO);
        let mut then = Instant::now();
        // When the window must next be painted, and the soonest that the controls alone may ask for that.
        let (mut due, mut rested) = (Some(then), then);
        loop {
            let first = self.messages.recv_timeout(sleep).ok();
            self.window.poll();
            let rest: Vec<Message> = self.messages.try_iter().collect();
            let now = Instant::now();
            let mut has_changed = self.player.advance(now - std::mem::replace(&mut then, now));
            for message in first.into_iter().chain(rest) {
                has_changed = true;
                if matches!(message, Message::Rendered(_) | Message::Event(Event::Exposed)) {
                    due = Some(now);
                }
                self.deliver(message);
            }
            if self.player.has_quit || self.player.is_finished() {
                return;
            }
            let busy = self.worker.want(&self.player.script, self.player.request());
            has_changed |= self.player.set_busy(busy);
            if has_changed {
                // A picture that is on its way will carry the change with it.
                let is_coming = busy.is_some() || self.player.is_running();
                due = due.or(Some(if is_coming { now + REPAINT_PERIOD } else { rested }));
            }
            if due.take_if(|due| *due <= now).is_some() {
                paint::window(&mut canvas, &self.player);
                self.window.present(&canvas);
                rested = now + REPAINT_PERIOD;
            }
            let next_frame = self.player.clock.until_next_frame().filter(|_| self.player.is_running());
            let waits = [
                next_frame.map(|it| it.max(SHORTEST_SLEEP)),
                due.map(|it| it - now),
                busy.map(|it| (it.elapsed / 4).clamp(GRACE / 2, PROGRESS_PERIOD)),
            ];
            sleep = waits.into_iter().flatten().fold(self.window.patience(), Duration::min);
            sleep = sleep.saturating_sub(now.elapsed());
        }
    }

    fn deliver(&mut self, message: Message) {
        match message {
            Message::Event(event) => self.player.handle(event),
            Message::DisplayLost => {
                (self.has_lost_display, self.player.has_quit) = (true, true);
                report(&self.log, Diagnostic::error("the display has gone, and the window with it"));
            }
            Message::Fitted => self.player.refit(),
            Message::Rendered(rendered) => {
                if let Some(old) = self.player.show(*rendered) {
                    self.worker.recycle(old);
                }
            }
            Message::Loaded(loaded) => self.player.load(loaded),
            Message::Remote(command, reply) => {
                command(&mut self.player);
                _ = reply.send(Status::of(&self.player));
            }
            Message::Panicked(cause) => std::panic::resume_unwind(cause),
        }
    }
}
