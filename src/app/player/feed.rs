//! Gives the keys and the mouse to the script, and decides when they replace what was recorded.

use super::window::{Key as WindowKey, MouseButton};
use crate::exec::state::input::{Input, KEYS, Key};
use crate::runtime::script::Script;

#[derive(Default)]
pub(super) struct Feed {
    /// What the user holds now.
    held: Input,
    /// Keys that stay down until a picture has shown them, however short the tap, with the frame they were given on.
    taps: Vec<(Key, Option<usize>)>,
    /// `held` has changed since the script was last told.
    is_stale: bool,
    /// The user has done something that is meant for the script, which then forgets what came after.
    is_taking_over: bool,
    /// The user has gone back to look, so a stray move of the mouse must not undo the recording.
    is_reviewing: bool,
    /// Input is known up to here.
    furthest: usize,
}

/// Whether a script may read a key that the player uses too. Such a name is in practice written out.
pub(super) fn mentions(script: &Script, name: &str) -> bool {
    let quoted = format!("\"{name}\"");
    script.reads_input()
        && script.parts().sources.iter().any(|file| file.text.to_lowercase().contains(&quoted))
}

pub(super) fn button_name(button: MouseButton) -> &'static str {
    match button {
        MouseButton::Left => "mouse_left",
        MouseButton::Middle => "mouse_middle",
        MouseButton::Right => "mouse_right",
    }
}

/// As scripts spell it, if they can read it at all.
pub(super) fn key_name(key: WindowKey) -> String {
    match key {
        WindowKey::Character(character) => character.into(),
        _ => format!("{key:?}").to_lowercase(),
    }
}

fn reads_mouse(script: &Script) -> bool {
    let is_between_names = |character: char| !character.is_alphanumeric() && character != '_';
    let has_word = |text: &str| text.split(is_between_names).any(|word| word == "mouse");
    script.reads_input() && script.parts().sources.iter().any(|file| has_word(&file.text))
}

impl Feed {
    pub fn new(script: &Script) -> Feed {
        let last = script.recording().last_frame();
        Feed { furthest: last.map_or(0, |last| last + 1), is_reviewing: last.is_some(), ..Feed::default() }
    }

    pub fn press(&mut self, script: &Script, name: &str, is_playing: bool) {
        let Some(key) = Key::named(name).filter(|key| !self.held.is_pressed(*key)) else { return };
        // Space is how a replay is started, and the others change what the player's own keys do.
        let is_shared = matches!(name, "space" | "shift" | "ctrl");
        if !script.reads_input() || is_shared && !mentions(script, name) {
            return;
        }
        self.held.set(key, true);
        self.is_stale = true;
        if is_playing {
            self.is_taking_over |= !is_shared;
            self.taps.push((key, None));
        }
    }

    pub fn release(&mut self, name: &str) {
        if let Some(key) = Key::named(name).filter(|key| self.held.is_pressed(*key)) {
            self.held.set(key, false);
            self.is_stale = true;
        }
    }

    pub fn release_all(&mut self) {
        KEYS.iter().for_each(|name| self.release(name));
    }

    /// `at` is in the space of `overlay`.
    pub fn point(&mut self, script: &Script, at: [f64; 2], is_playing: bool) {
        // Finer than a pixel, and short in a file.
        let at = at.map(|coordinate| (coordinate * 1e4).round() / 1e4 + 0.0);
        if at != self.held.mouse && reads_mouse(script) {
            (self.held.mouse, self.is_stale) = (at, true);
            self.is_taking_over |= is_playing && !self.is_reviewing;
        }
    }

    /// Time has been moved by hand.
    pub fn jumped(&mut self) {
        (self.is_reviewing, self.is_taking_over) = (true, false);
        self.is_stale |= !std::mem::take(&mut self.taps).is_empty();
    }

    pub fn shown(&mut self, frame: usize) {
        let count = self.taps.len();
        self.taps.retain(|(_, given_on)| given_on.is_none_or(|given_on| frame < given_on));
        self.is_stale |= self.taps.len() != count;
    }

    /// Call this on playing into a frame, before it is drawn, so that a replay draws the same.
    pub fn give(&mut self, script: &Script, frame: usize) {
        let is_fresh = frame >= self.furthest || self.is_taking_over;
        if !is_fresh {
            self.taps.clear();
            return;
        }
        (self.furthest, self.is_reviewing, self.is_taking_over) = (frame, false, false);
        if std::mem::take(&mut self.is_stale) {
            let mut input = self.held;
            for (key, given_on) in &mut self.taps {
                input.set(*key, true);
                given_on.get_or_insert(frame);
            }
            script.hold_input(frame, input);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn game() -> (Script, Feed) {
        let source = "if pressed(\"left\") or pressed(\"space\") { translate(mouse) }\ncube()";
        let script = Script::from_source(source).unwrap();
        let feed = Feed::new(&script);
        (script, feed)
    }

    fn play(script: &Script, feed: &mut Feed, frames: std::ops::Range<usize>) -> String {
        for frame in frames {
            feed.give(script, frame);
            feed.shown(frame);
        }
        script.recording().to_string().lines().skip(1).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn a_tap_lasts_until_it_has_been_shown() {
        let (script, mut feed) = game();
        feed.press(&script, "left", true);
        feed.release("left");
        feed.give(&script, 3);
        feed.shown(2);
        feed.give(&script, 4);
        assert_eq!(play(&script, &mut feed, 5..9), "3 press left; 6 release left");
    }

    #[test]
    fn going_back_replays_until_a_key_is_pressed() {
        let (script, mut feed) = game();
        play(&script, &mut feed, 0..10);
        feed.press(&script, "left", true);
        play(&script, &mut feed, 10..20);
        feed.release("left");
        assert_eq!(play(&script, &mut feed, 20..30), "10 press left; 20 release left");
        feed.jumped();
        feed.press(&script, "space", true);
        feed.release("space");
        feed.point(&script, [0.5, 0.25], true);
        assert_eq!(play(&script, &mut feed, 0..15), "10 press left; 20 release left");
        feed.press(&script, "a", true);
        let recorded = play(&script, &mut feed, 15..30);
        assert_eq!(recorded, "10 press left; 15 release left; 15 press a; 15 mouse 0.5 0.25");
    }

    #[test]
    fn the_mouse_stays_live_on_every_lap_of_a_loop() {
        let (script, mut feed) = game();
        play(&script, &mut feed, 0..30);
        feed.point(&script, [1.0, -1.0], true);
        assert_eq!(play(&script, &mut feed, 0..5), "0 mouse 1 -1");
    }

    #[test]
    fn every_key_that_scripts_can_read_has_its_name() {
        use WindowKey::*;
        let keys = [Character('a'), Character('7'), Left, Right, Up, Down, Space, Enter, Shift, Ctrl];
        assert_eq!(keys.map(key_name).join(" "), "a 7 left right up down space enter shift ctrl");
        assert!([F(1), Other(59), Tab, Home].map(key_name).iter().all(|name| Key::named(name).is_none()));
    }
}
