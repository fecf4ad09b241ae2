//! The window itself: pixels go in, and events come out.

#[cfg(not(any(windows, target_os = "macos")))]
mod keymap;
#[cfg_attr(any(windows, target_os = "macos"), path = "other.rs")]
#[cfg_attr(not(any(windows, target_os = "macos")), path = "x11.rs")]
mod system;

use glam::Vec2;
pub(super) use system::Window;

use super::layout::fitted;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Event {
    /// Down or up. A held key goes down again and again.
    Key(Key, bool),
    Typed(char),
    FocusLost,
    Resized((usize, usize)),
    /// `None` when the pointer leaves the window.
    Moved(Option<Vec2>),
    Button(MouseButton, bool),
    Scrolled(f32),
    /// The system has lost what the window showed.
    #[cfg_attr(
        any(windows, target_os = "macos"),
        allow(dead_code, reason = "these systems keep the picture")
    )]
    Exposed,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    /// A small Latin letter, or a digit.
    Character(char),
    Left,
    Right,
    Up,
    Down,
    Space,
    Enter,
    Shift,
    Ctrl,
    Escape,
    Tab,
    Backspace,
    Home,
    End,
    PageUp,
    PageDown,
    F(u8),
    /// By the system's number for it.
    Other(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum MouseButton {
    Left,
    Middle,
    Right,
}

/// The size that is wanted, or less if the screen is smaller.
fn first_size(wanted: (usize, usize), screen: (usize, usize)) -> (usize, usize) {
    let is_too_large = wanted.0 > screen.0 || wanted.1 > screen.1;
    if is_too_large { fitted(wanted, (screen.0 * 9 / 10, screen.1 * 9 / 10)) } else { wanted }
}
