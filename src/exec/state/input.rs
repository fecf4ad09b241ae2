//! The keys and the mouse, frame by frame, and the text format that keeps them.
//!
//! ```text
//! anim input 1
//! // frame, then what changes on it
//! 30 press left space
//! 45 release left
//! 45 mouse 0.25 -0.5
//! ```

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::ops::Range;

const HEADER: &str = "anim input";
const VERSION: u32 = 1;

/// What `pressed` and recordings call the keys and the mouse's buttons.
pub(crate) const KEYS: [&str; 47] = [
    "left",
    "right",
    "up",
    "down",
    "space",
    "enter",
    "shift",
    "ctrl",
    "mouse_left",
    "mouse_middle",
    "mouse_right",
    "a",
    "b",
    "c",
    "d",
    "e",
    "f",
    "g",
    "h",
    "i",
    "j",
    "k",
    "l",
    "m",
    "n",
    "o",
    "p",
    "q",
    "r",
    "s",
    "t",
    "u",
    "v",
    "w",
    "x",
    "y",
    "z",
    "0",
    "1",
    "2",
    "3",
    "4",
    "5",
    "6",
    "7",
    "8",
    "9",
];

/// An index into [`KEYS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key(pub usize);

impl Key {
    pub fn named(name: &str) -> Option<Key> {
        KEYS.iter().position(|key| key.eq_ignore_ascii_case(name)).map(Key)
    }
}

/// What is held on one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Input {
    keys: u64,
    /// As in `overlay`: from the picture's centre, with y from -1 at the bottom to 1 at the top.
    pub mouse: [f64; 2],
}

impl Input {
    pub fn is_pressed(self, key: Key) -> bool {
        self.keys >> key.0 & 1 == 1
    }

    pub fn set(&mut self, key: Key, is_pressed: bool) {
        self.keys = self.keys & !(1 << key.0) | u64::from(is_pressed) << key.0;
    }
}

/// Only the frames on which something changes are kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Recording(BTreeMap<usize, Input>);

/// What is wrong in a recording's text.
#[derive(Debug, PartialEq)]
pub(crate) struct Mistake {
    pub bytes: Range<usize>,
    pub message: String,
    pub hint: String,
}

impl Recording {
    pub fn at(&self, frame: f64) -> Input {
        let latest = self.0.range(..=frame as usize).next_back().filter(|_| frame >= 0.0);
        latest.map_or(Input::default(), |(_, input)| *input)
    }

    /// The last on which anything changes.
    pub fn last_frame(&self) -> Option<usize> {
        self.0.keys().next_back().copied()
    }

    /// Makes `input` hold from `frame` on, in place of what came after. Returns whether that changed anything.
    pub fn hold(&mut self, frame: usize, input: Input) -> bool {
        let was_different = self.at(frame as f64) != input;
        let had_later = !self.0.split_off(&(frame + 1)).is_empty();
        if was_different {
            self.0.insert(frame, input);
        }
        was_different || had_later
    }

    pub fn parse(text: &str) -> Result<Recording, Mistake> {
        let mistake = |word: &str, message: String, hint: &str| {
            let start = word.as_ptr() as usize - text.as_ptr() as usize;
            Mistake { bytes: start..start + word.len(), message, hint: hint.into() }
        };

        let mut lines = text.lines().map(without_comment).filter(|line| !line.is_empty());
        let header = lines.next().unwrap_or(&text[..0]);
        match header.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            ["anim", "input", version] if version.parse() == Ok(VERSION) => {}
            ["anim", "input", version] => {
                let message = format!(
                    "this recording is of version {version}, and this program reads version {VERSION}"
                );
                return Err(mistake(header, message, "use a newer `anim`"));
            }
            _ => {
                return Err(mistake(
                    header,
                    "this is not a recording of input".into(),
                    "its first line must be `anim input 1`",
                ));
            }
        }

        let mut changes: Vec<(usize, Change)> = Vec::new();
        for line in lines {
            let words: Vec<&str> = line.split_whitespace().collect();
            let frame = words[0].strip_suffix(':').unwrap_or(words[0]).parse::<u32>().map_err(|_| {
                mistake(
                    words[0],
                    "a line starts with a frame's number".into(),
                    "write, for example, `30 press left`",
                )
            })? as usize;
            let number = |word: &str| {
                let finite = word.parse::<f64>().ok().filter(|number| number.is_finite());
                finite.ok_or_else(|| {
                    mistake(
                        word,
                        format!("`{word}` is not a number"),
                        "write, for example, `30 mouse 0.5 -0.25`",
                    )
                })
            };
            match (
                words.get(1).map(|word| word.to_lowercase()).as_deref(),
                words.get(2..).unwrap_or_default(),
            ) {
                (Some("mouse"), [x, y]) => changes.push((frame, Change::Mouse([number(x)?, number(y)?]))),
                (Some(verb @ ("press" | "release")), keys @ [_, ..]) => {
                    for name in keys {
                        let key = Key::named(name).ok_or_else(|| {
                            mistake(name, format!("there is no key `{name}`"), &key_hint(name))
                        })?;
                        changes.push((frame, Change::Key(key, verb == "press")));
                    }
                }
                _ => {
                    let hint = "after the frame comes `press KEY`, `release KEY` or `mouse X Y`";
                    return Err(mistake(line, "this line does not say what changes".into(), hint));
                }
            }
        }
        changes.sort_by_key(|(frame, _)| *frame);
        let (mut recording, mut input) = (Recording::default(), Input::default());
        for (frame, change) in changes {
            match change {
                Change::Key(key, is_pressed) => input.set(key, is_pressed),
                Change::Mouse(mouse) => input.mouse = mouse,
            }
            recording.hold(frame, input);
        }
        Ok(recording)
    }
}

enum Change {
    Key(Key, bool),
    Mouse([f64; 2]),
}

fn without_comment(line: &str) -> &str {
    line.split("//").next().and_then(|line| line.split('#').next()).unwrap_or(line).trim()
}

/// What to write in place of a key that does not exist.
pub(crate) fn key_hint(name: &str) -> String {
    match crate::base::nearest(name, KEYS.into_iter().filter(|key| key.len() > 1)) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("the keys are the letters, the digits, and {}", KEYS[..11].join(", ")),
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{HEADER} {VERSION}")?;
        let mut before = Input::default();
        for (frame, input) in &self.0 {
            for (verb, is_pressed) in [("release", false), ("press", true)] {
                let changed = |at: &usize| {
                    input.is_pressed(Key(*at)) == is_pressed && before.is_pressed(Key(*at)) != is_pressed
                };
                let names = (0..KEYS.len()).filter(changed).fold(String::new(), |mut names, at| {
                    _ = write!(names, " {}", KEYS[at]);
                    names
                });
                if !names.is_empty() {
                    writeln!(out, "{frame} {verb}{names}")?;
                }
            }
            if input.mouse != before.mouse {
                writeln!(out, "{frame} mouse {} {}", input.mouse[0], input.mouse[1])?;
            }
            before = *input;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str) -> Key {
        Key::named(name).unwrap()
    }

    #[test]
    fn a_key_is_held_from_its_press_up_to_its_release() {
        let recording =
            Recording::parse("anim input 1\n20 release left\n10: PRESS Left a // both\n\n15\tmouse .5 -1")
                .unwrap();
        let held = [-1.0, 9.9, 10.0, 19.5, 20.0].map(|frame| recording.at(frame).is_pressed(key("left")));
        assert_eq!(held, [false, false, true, true, false]);
        assert!(recording.at(1e9).is_pressed(key("a")));
        assert_eq!([14.0, 15.0].map(|frame| recording.at(frame).mouse), [[0.0, 0.0], [0.5, -1.0]]);
    }

    #[test]
    fn version_1_is_written_and_read_back_exactly() {
        let text = "anim input 1\n3 press left mouse_left\n3 mouse 0.1 -0.30000000000000004\n9 release left\n9 press 7\n";
        assert_eq!(Recording::parse(text).unwrap().to_string(), text);
    }

    #[test]
    fn new_input_on_an_old_frame_discards_what_came_after() {
        let mut recording = Recording::parse("anim input 1\n10 press a\n20 press b").unwrap();
        assert!(recording.hold(15, recording.at(15.0)));
        assert!(!recording.at(30.0).is_pressed(key("b")) && recording.at(30.0).is_pressed(key("a")));
        assert!(!recording.hold(16, recording.at(15.0)));
    }

    #[test]
    fn mistakes_point_at_the_word() {
        for (text, word) in [
            ("10 press a", "10 press a"),
            ("anim input 2", "anim input 2"),
            ("anim input 1\n1.5 press a", "1.5"),
            ("anim input 1\n1 press lfet", "lfet"),
            ("anim input 1\n1 mouse 0,5 1", "0,5"),
            ("anim input 1\n1 jump", "1 jump"),
            ("", ""),
        ] {
            assert_eq!(&text[Recording::parse(text).unwrap_err().bytes], word);
        }
    }
}
