//! The window on Windows and macOS, through minifb, which has to be asked what has happened.

use std::sync::mpsc::Sender;
use std::time::Duration;

use glam::Vec2;
use minifb::{InputCallback, MouseMode, ScaleMode, WindowOptions};

use super::{Event, Key, MouseButton, first_size};
use crate::app::player::Message;
use crate::scene::Picture;

/// minifb does not tell the screen's size.
const USUAL_SCREEN: (usize, usize) = (1920, 1080);
const BUTTONS: [(minifb::MouseButton, MouseButton); 3] = [
    (minifb::MouseButton::Left, MouseButton::Left),
    (minifb::MouseButton::Middle, MouseButton::Middle),
    (minifb::MouseButton::Right, MouseButton::Right),
];

pub(in crate::app::player) struct Window {
    inner: minifb::Window,
    events: Sender<Message>,
    pixels: Vec<u32>,
    size: (usize, usize),
    has_focus: bool,
    pointer: Option<Vec2>,
    buttons: [bool; 3],
}

/// Asking minifb which keys are down would miss a tap between two questions.
struct Keys(Sender<Message>);

impl InputCallback for Keys {
    fn add_char(&mut self, code: u32) {
        if let Some(character) = char::from_u32(code) {
            _ = self.0.send(Message::Event(Event::Typed(character)));
        }
    }

    fn set_key_state(&mut self, key: minifb::Key, is_down: bool) {
        _ = self.0.send(Message::Event(Event::Key(translated(key), is_down)));
    }
}

fn translated(key: minifb::Key) -> Key {
    use minifb::Key as Theirs;
    // Its keys are numbered in runs.
    let place = |first: Theirs, last: Theirs| (first..=last).contains(&key).then(|| key as u8 - first as u8);
    let character = (place(Theirs::Key0, Theirs::Z).or(place(Theirs::NumPad0, Theirs::NumPad9)))
        .and_then(|place| char::from_digit(place.into(), 36));
    match key {
        Theirs::Left => Key::Left,
        Theirs::Right => Key::Right,
        Theirs::Up => Key::Up,
        Theirs::Down => Key::Down,
        Theirs::Space => Key::Space,
        Theirs::Enter | Theirs::NumPadEnter => Key::Enter,
        Theirs::LeftShift | Theirs::RightShift => Key::Shift,
        Theirs::LeftCtrl | Theirs::RightCtrl => Key::Ctrl,
        Theirs::Escape => Key::Escape,
        Theirs::Tab => Key::Tab,
        Theirs::Backspace => Key::Backspace,
        Theirs::Home => Key::Home,
        Theirs::End => Key::End,
        Theirs::PageUp => Key::PageUp,
        Theirs::PageDown => Key::PageDown,
        _ => (character.map(Key::Character))
            .or(place(Theirs::F1, Theirs::F15).map(|place| Key::F(place + 1)))
            .unwrap_or(Key::Other(key as u8)),
    }
}

impl Window {
    /// At this size, or smaller if the screen is. The error says why it cannot be opened.
    pub fn open(title: &str, size: (usize, usize), events: Sender<Message>) -> Result<Window, String> {
        let size = first_size(size, USUAL_SCREEN);
        let options = WindowOptions { resize: true, scale_mode: ScaleMode::UpperLeft, ..Default::default() };
        let mut inner = minifb::Window::new(title, size.0, size.1, options).map_err(|error| match error {
            minifb::Error::WindowCreate(reason) => reason,
            other => other.to_string(),
        })?;
        // The player keeps its own time.
        inner.set_target_fps(0);
        inner.set_input_callback(Box::new(Keys(events.clone())));
        Ok(Window {
            inner,
            events,
            pixels: Vec::new(),
            size,
            has_focus: false,
            pointer: None,
            buttons: [false; 3],
        })
    }

    pub fn size(&self) -> (usize, usize) {
        self.size
    }

    /// The longest that it may go without [`Window::poll`].
    pub fn patience(&self) -> Duration {
        Duration::from_millis(10)
    }

    /// Shows a whole picture in one step, and polls.
    pub fn present(&mut self, picture: &Picture) {
        self.pixels.resize(picture.pixels.len(), 0);
        for (out, pixel) in self.pixels.iter_mut().zip(&picture.pixels) {
            *out = u32::from_be_bytes(*pixel) >> 8;
        }
        if self.inner.update_with_buffer(&self.pixels, picture.width, picture.height).is_err() {
            self.inner.update();
        }
        self.report();
    }

    /// Sends the events that have come since the last time.
    pub fn poll(&mut self) {
        self.inner.update();
        self.report();
    }

    fn report(&mut self) {
        let send = |event: Event| _ = self.events.send(Message::Event(event));
        let (size, has_focus) = (self.inner.get_size(), self.inner.is_active());
        if std::mem::replace(&mut self.size, size) != size {
            send(Event::Resized(size));
        }
        if std::mem::replace(&mut self.has_focus, has_focus) && !has_focus {
            send(Event::FocusLost);
        }
        if !self.inner.is_open() {
            send(Event::Closed);
        }
        let mode = if self.buttons.contains(&true) { MouseMode::Pass } else { MouseMode::Discard };
        let at = self.inner.get_mouse_pos(mode).map(Vec2::from);
        if std::mem::replace(&mut self.pointer, at) != at {
            send(Event::Moved(at));
        }
        for (was_down, (theirs, button)) in self.buttons.iter_mut().zip(BUTTONS) {
            let is_down = self.inner.get_mouse_down(theirs);
            if std::mem::replace(was_down, is_down) != is_down {
                send(Event::Button(button, is_down));
            }
        }
        if let Some((_, notches)) = self.inner.get_scroll_wheel().filter(|wheel| wheel.1 != 0.0) {
            send(Event::Scrolled(notches.clamp(-3.0, 3.0)));
        }
    }
}
