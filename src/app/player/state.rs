//! What the player knows, and how keys, pictures and the passing of time change it. It needs no display.

use std::sync::mpsc::Sender;
use std::time::Duration;

use super::Playback;
use super::clock::Clock;
use super::feed::{Feed, key_name, mentions};
use super::keys::{Action, Keyboard};
use super::layout::{Layout, fitted};
use super::loader::{Loaded, Order};
use super::overlays::Overlays;
use super::pointer::Pointer;
use super::slider::Slider;
use super::window::{Event, Key};
use super::worker::{Busy, Rendered, Request};
use crate::runtime::script::{Error, Script};
use crate::scene::{Camera, Picture};

/// While it plays, the controls go away after this long without being used.
const CONTROLS_LINGER: Duration = Duration::from_secs(3);
const NOTICE_LINGER: Duration = Duration::from_millis(1500);
/// Work that ends sooner than this shows no progress.
const SLOW_WORK: Duration = Duration::from_millis(300);
/// Time waits for a simulation that takes longer than this to reach a frame. Steps cannot be skipped, so one that
/// is slower than real time would otherwise fall further behind with every picture.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(100);
/// The real rate is counted over this long.
const RATE_PERIOD: Duration = Duration::from_secs(1);

/// The picture on the screen.
pub(super) struct Shown {
    pub picture: Picture,
    pub camera: Camera,
    pub request: Request,
}

pub(super) struct Player {
    pub script: Script,
    pub clock: Clock,
    pub sliders: Vec<Slider>,
    /// The first that is in sight, if there is no room for all.
    pub first_slider: usize,
    pub window: (usize, usize),
    /// The user's, in place of the script's.
    pub camera: Option<Camera>,
    pub keyboard: Keyboard,
    pub pointer: Pointer,
    pub feed: Feed,
    pub shown: Option<Shown>,
    pub is_help_shown: bool,
    /// Pictures a second, while it plays.
    pub rate: Option<f64>,
    /// A word on what has just happened, and how much longer it stays.
    pub notice: Option<(String, Duration)>,
    /// How long the controls have not been used.
    pub idle: Duration,
    pub has_quit: bool,
    loader: Sender<Order>,
    overlays: Overlays,
    /// The user's choice to have the controls always or never.
    wants_controls: Option<bool>,
    load_error: Option<Error>,
    run_error: Option<Error>,
    busy: Option<Busy>,
    edits: u64,
    version: u64,
    jumps: u64,
    fits: u64,
    /// The pictures and the time since the rate was last worked out.
    counted: (u32, Duration),
}

impl Player {
    pub fn new(
        script: &Script,
        playback: &Playback,
        window: (usize, usize),
        loader: Sender<Order>,
    ) -> Player {
        Player {
            script: script.clone(),
            clock: Clock::new(script.settings(), playback),
            sliders: Slider::all_of(script),
            first_slider: 0,
            window,
            camera: None,
            keyboard: Keyboard::default(),
            pointer: Pointer::default(),
            feed: Feed::new(script),
            shown: None,
            is_help_shown: false,
            rate: None,
            notice: None,
            idle: Duration::ZERO,
            has_quit: false,
            loader,
            overlays: Overlays::default(),
            wants_controls: None,
            load_error: None,
            run_error: None,
            busy: None,
            edits: 0,
            version: 0,
            jumps: 0,
            fits: 0,
            counted: (0, Duration::ZERO),
        }
    }

    /// The picture that should be on the screen.
    pub fn request(&self) -> Request {
        Request {
            edits: self.edits,
            version: self.version,
            jumps: self.jumps,
            fits: self.fits,
            frame: self.clock.frame(),
            size: fitted(self.script.settings().size, self.window),
            camera: self.camera,
            overlays: self.overlays,
            is_playing: self.clock.is_playing(),
        }
    }

    pub fn layout(&self) -> Layout {
        let mut layout =
            Layout::new(self.window, self.sliders.len(), self.first_slider, self.camera.is_some());
        if self.wants_controls == Some(false) {
            layout.parts.clear();
        }
        layout
    }

    pub fn are_controls_shown(&self) -> bool {
        let is_needed = !self.clock.is_playing() || self.error().is_some() || self.hovered().is_some();
        self.wants_controls.unwrap_or(is_needed || self.idle < CONTROLS_LINGER)
    }

    pub fn error(&self) -> Option<&Error> {
        self.load_error.as_ref().or(self.run_error.as_ref())
    }

    /// Work that has gone on long enough to be worth a word. The frames of a script that is merely slow are not.
    pub fn slow_work(&self) -> Option<Busy> {
        let is_routine =
            |busy: &Busy| self.clock.is_playing() && self.has_shown_jump() && busy.seek.is_none();
        self.busy.filter(|busy| busy.elapsed >= if is_routine(busy) { 10 * SLOW_WORK } else { SLOW_WORK })
    }

    /// Whether a picture has been shown since time last jumped.
    fn has_shown_jump(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.request.jumps == self.jumps)
    }

    /// Whether time is passing for the script.
    pub fn is_running(&self) -> bool {
        let is_behind = self.busy.is_some_and(|busy| busy.seek.is_some() && busy.elapsed > LONGEST_CATCH_UP);
        let is_held = is_behind || !self.has_shown_jump() || self.run_error.is_some() || self.is_scrubbing();
        self.clock.is_playing() && !is_held
    }

    /// Whether it was to play once, and has shown the last frame or cannot go on.
    pub fn is_finished(&self) -> bool {
        let is_up_to_date = self.shown.as_ref().is_some_and(|it| it.request.frame == self.clock.frame());
        self.clock.is_once && (self.clock.has_ended && is_up_to_date || self.run_error.is_some())
    }

    /// Lets time pass. Says whether that alone has changed what is painted.
    pub fn advance(&mut self, elapsed: Duration) -> bool {
        let look = |it: &Player| (it.are_controls_shown(), it.notice.is_some(), it.rate.is_some());
        let before = look(self);
        if self.is_running() {
            let frame = self.clock.frame();
            self.clock.advance(elapsed);
            if self.clock.frame().floor() != frame.floor() && self.clock.frame() >= 0.0 {
                self.feed.give(&self.script, self.clock.frame() as usize);
            }
            // What is still being simulated near the end of a loop is no use at its start.
            self.jumps +=
                u64::from(self.clock.frame() < frame && self.busy.is_some_and(|it| it.seek.is_some()));
        }
        self.idle += elapsed;
        self.notice = self.notice.take().and_then(|(text, left)| Some((text, left.checked_sub(elapsed)?)));
        self.counted.1 += elapsed;
        if !self.clock.is_playing() || self.run_error.is_some() {
            (self.rate, self.counted) = (None, (0, Duration::ZERO));
        }
        before != look(self)
    }

    /// Says whether that has changed what is painted.
    pub fn set_busy(&mut self, busy: Option<Busy>) -> bool {
        let was_slow = self.slow_work().is_some();
        self.busy = busy;
        was_slow || self.slow_work().is_some()
    }

    /// Returns the picture that the new one replaces.
    pub fn show(&mut self, Rendered { request, outcome }: Rendered) -> Option<Picture> {
        // A later frame may have been under way when an earlier one failed.
        if self.run_error.is_some() && request.jumps == self.jumps && request.frame != self.clock.frame() {
            return outcome.ok().map(|(picture, _)| picture);
        }
        let (picture, camera) = match outcome {
            Ok(drawn) => drawn,
            Err(error) => {
                // Time stands still on the frame at fault, so that the fix is seen on it.
                if (request.version, request.jumps) == (self.version, self.jumps) {
                    self.clock.seek(request.frame);
                    self.run_error = Some(error);
                }
                return None;
            }
        };
        self.run_error = None;
        self.feed.shown(request.frame as usize);
        self.counted.0 += u32::from(self.shown.as_ref().is_some_and(|it| it.request.frame != request.frame));
        if self.counted.1 >= RATE_PERIOD {
            let (pictures, time) = std::mem::take(&mut self.counted);
            self.rate = Some(f64::from(pictures) / time.as_secs_f64());
        }
        self.shown.replace(Shown { picture, camera, request }).map(|old| old.picture)
    }

    pub fn load(&mut self, Loaded { script, sliders, is_edit }: Loaded) {
        // After a move of a slider, the ones here are the more recent.
        if is_edit {
            self.sliders = sliders;
        }
        match script {
            Ok(script) => {
                self.clock.adopt(script.settings());
                // What was played stays, unless it is the file of `--input` that has been edited.
                if script.parts().given_input == self.script.parts().given_input {
                    script.carry_on_from(&self.script);
                } else {
                    self.feed = Feed::new(&script);
                }
                (self.script, self.load_error) = (script, None);
                self.version += 1;
                self.edits += u64::from(is_edit);
            }
            Err(error) => self.load_error = Some(error),
        }
    }

    /// Has the picture drawn again, from the default view as it now is.
    pub fn refit(&mut self) {
        self.fits += 1;
    }

    /// A French keyboard has `-` on the key of 6. If the script reads that key, the player leaves it alone.
    fn is_typing_for_script(&self) -> bool {
        matches!(self.keyboard.latest, Some(key @ Key::Character(_)) if mentions(&self.script, &key_name(key)))
    }

    pub fn handle(&mut self, event: Event) {
        let mut action = None;
        match event {
            Event::Key(key, true) => {
                action = self.keyboard.press(key);
                self.feed.press(&self.script, &key_name(key), self.clock.is_playing());
            }
            Event::Key(key, false) => {
                self.keyboard.release(key);
                self.feed.release(&key_name(key));
            }
            Event::Typed(_) if self.is_typing_for_script() => {}
            Event::Typed(character) => action = self.keyboard.typed(character),
            Event::FocusLost => {
                self.keyboard.release_all();
                self.feed.release_all();
            }
            Event::Resized(size) => self.window = size,
            Event::Moved(at) => self.move_pointer(at),
            Event::Button(button, true) => action = self.press(button),
            Event::Button(button, false) => self.release(button),
            Event::Scrolled(notches) => self.scroll(notches),
            Event::Exposed => {}
            Event::Closed => action = Some(Action::Quit),
        }
        if let Some(action) = action {
            self.act(action);
        }
    }

    pub fn act(&mut self, action: Action) {
        self.idle = Duration::ZERO;
        let second = self.clock.fps.round().max(1.0);
        match action {
            Action::Quit => self.has_quit = true,
            Action::PlayOrPause => self.play_or_pause(),
            Action::StepBack | Action::StepOn => {
                self.clock.pause();
                self.jump(|clock| clock.skip(if action == Action::StepOn { 1.0 } else { -1.0 }));
            }
            Action::SecondBack => self.jump(|clock| clock.skip(-second)),
            Action::SecondOn => self.jump(|clock| clock.skip(second)),
            Action::ToStart => self.jump(|clock| clock.seek(clock.first())),
            Action::ToEnd => {
                self.clock.pause();
                self.jump(|clock| clock.seek(clock.last()));
            }
            Action::Slower => self.set_speed(self.clock.speed() / 2.0),
            Action::Faster => self.set_speed(self.clock.speed() * 2.0),
            Action::NormalSpeed => self.set_speed(1.0),
            Action::Loop => {
                self.clock.toggle_loop();
                self.announce("Loop", on_or_off(self.clock.is_looping()));
            }
            Action::ScriptCamera => self.camera = None,
            Action::Help => self.is_help_shown ^= true,
            Action::Axes => self.toggle_overlay("Axes of nodes", |overlays| &mut overlays.axes),
            Action::Names => self.toggle_overlay("Names of nodes", |overlays| &mut overlays.names),
            Action::Trails => self.toggle_overlay("Motion trails", |overlays| &mut overlays.trails),
            Action::Reload => self.order(Order::Reload(Duration::ZERO)),
            Action::Controls => self.wants_controls = Some(self.wants_controls == Some(false)),
        }
    }

    /// During a long seek, stops at the frame that the simulation has reached.
    fn play_or_pause(&mut self) {
        match self.slow_work() {
            Some(Busy { frame, seek: Some((_, steps_left)), .. }) => {
                let frames_left = (steps_left / self.script.settings().substeps as u64).saturating_sub(2);
                self.clock.pause();
                self.jump(|clock| clock.seek((frame - frames_left as f64).floor().max(clock.first())));
            }
            _ if self.clock.is_playing() => self.clock.pause(),
            _ => self.clock.play(),
        }
    }

    fn toggle_overlay(&mut self, name: &str, switch: impl FnOnce(&mut Overlays) -> &mut bool) {
        let is_on = switch(&mut self.overlays);
        *is_on ^= true;
        let state = on_or_off(*is_on);
        self.announce(name, state);
    }

    fn set_speed(&mut self, speed: f64) {
        self.clock.set_speed(speed);
        self.announce("Speed", &self.clock.speed_text());
    }

    fn announce(&mut self, setting: &str, state: &str) {
        self.notice = Some((format!("{setting}: {state}"), NOTICE_LINGER));
    }

    /// Moves the clock by hand. Time then waits for the picture, and work on others is abandoned.
    pub fn jump(&mut self, change: impl FnOnce(&mut Clock)) {
        let frame = self.clock.frame();
        change(&mut self.clock);
        if self.clock.frame() != frame {
            self.jumps += 1;
            self.feed.jumped();
        }
    }

    pub fn order(&self, order: Order) {
        _ = self.loader.send(order);
    }
}

fn on_or_off(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.order(Order::Stop);
    }
}
