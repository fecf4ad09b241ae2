//! The player's keys. Letters, digits, arrows and Enter are left to scripts.

use super::window::Key;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Quit,
    PlayOrPause,
    StepBack,
    StepOn,
    SecondBack,
    SecondOn,
    ToStart,
    ToEnd,
    Slower,
    Faster,
    NormalSpeed,
    ScriptCamera,
    Help,
    Axes,
    Names,
    Trails,
    Reload,
    Loop,
    Controls,
}

/// The list of keys, in two columns. A row with no key is a heading.
pub(super) const HELP: [&[(&[&str], &str)]; 2] = [
    &[
        (&[], "Time"),
        (&["Space"], "Play or pause"),
        (&[",", "."], "Step a frame"),
        (&["PgUp", "PgDn"], "Skip a second"),
        (&["Home", "End"], "First or last frame"),
        (&["-", "+"], "Slower or faster"),
        (&["F6"], "Loop"),
        (&[], "Window"),
        (&["F1", "?"], "This list"),
        (&["Tab"], "Hide or pin the controls"),
        (&["F5"], "Reload"),
        (&["Esc"], "Quit"),
    ],
    &[
        (&[], "View"),
        (&["Drag"], "Orbit"),
        (&["Shift", "Drag"], "Pan (or the right button)"),
        (&["Wheel"], "Zoom"),
        (&["Backspace"], "The script's camera"),
        (&["F2"], "Axes of nodes"),
        (&["F3"], "Names of nodes"),
        (&["F4"], "Motion trails"),
        (&[], "Sliders"),
        (&["Shift", "Drag"], "Finer steps"),
        (&["Ctrl", "Wheel"], "One step"),
        (&["Right-click"], "The script's value"),
    ],
];

/// Turns what the system reports into actions, and knows a repeat from a new press.
#[derive(Default)]
pub(super) struct Keyboard {
    held: Vec<Key>,
    /// The key that any character now typed comes from.
    pub latest: Option<Key>,
    /// A key has gone down that has not typed a character yet.
    is_fresh: bool,
}

impl Keyboard {
    pub fn press(&mut self, key: Key) -> Option<Action> {
        (self.latest, self.is_fresh) = (Some(key), !self.holds(key));
        if self.is_fresh {
            self.held.push(key);
        }
        Some(match key {
            Key::PageUp => Action::SecondBack,
            Key::PageDown => Action::SecondOn,
            _ if !self.is_fresh => return None,
            Key::Escape => Action::Quit,
            Key::Space => Action::PlayOrPause,
            Key::Home => Action::ToStart,
            Key::End => Action::ToEnd,
            Key::Backspace => Action::ScriptCamera,
            Key::Tab => Action::Controls,
            Key::F(1) => Action::Help,
            Key::F(2) => Action::Axes,
            Key::F(3) => Action::Names,
            Key::F(4) => Action::Trails,
            Key::F(5) => Action::Reload,
            Key::F(6) => Action::Loop,
            _ => return None,
        })
    }

    pub fn release(&mut self, key: Key) {
        self.held.retain(|held| *held != key);
        self.is_fresh = true;
    }

    /// For a window that loses the focus, and so will not hear of the keys coming up.
    pub fn release_all(&mut self) {
        self.held.clear();
    }

    /// Punctuation goes by the character typed, because its place depends on the keyboard's layout.
    pub fn typed(&mut self, character: char) -> Option<Action> {
        match (character, std::mem::take(&mut self.is_fresh)) {
            (',', _) => Some(Action::StepBack),
            ('.', _) => Some(Action::StepOn),
            ('-', true) => Some(Action::Slower),
            ('+' | '=', true) => Some(Action::Faster),
            ('?', true) => Some(Action::Help),
            _ => None,
        }
    }

    pub fn holds(&self, key: Key) -> bool {
        self.held.contains(&key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_held_key_toggles_once_but_steps_again() {
        let mut keyboard = Keyboard::default();
        assert_eq!([0; 3].map(|_| keyboard.press(Key::Space)), [Some(Action::PlayOrPause), None, None]);
        let mut hold = |key, character| [0; 2].map(|_| keyboard.press(key).or(keyboard.typed(character)));
        assert_eq!(hold(Key::Other(61), '?'), [Some(Action::Help), None]);
        assert_eq!(hold(Key::Other(60), '.'), [Some(Action::StepOn); 2]);
        keyboard.release(Key::Space);
        assert_eq!(keyboard.press(Key::Space), Some(Action::PlayOrPause));
    }

    #[test]
    fn a_key_that_came_up_in_another_window_works_again() {
        let mut keyboard = Keyboard::default();
        keyboard.press(Key::F(2));
        keyboard.release_all();
        assert_eq!(keyboard.press(Key::F(2)), Some(Action::Axes));
    }
}
