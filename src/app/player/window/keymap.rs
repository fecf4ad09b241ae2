//! What a key is, and what it types, under X's keyboard layout of the moment.
//!
//! A letter is the key that types it. One that the layout lacks is the key in its place on a US keyboard. No input
//! method is asked, since nothing here is text.

use x11rb::connection::Connection;
use x11rb::protocol::xkb::{self, GetMapRequest, KeySymMap, KeyType, MapPart};
use x11rb::protocol::xproto::{Keycode, Keysym};

use super::Key;

pub(super) const KEYBOARD: xkb::DeviceSpec = 0x100;
/// The rows of a US keyboard, each with the code of its first key.
const US_ROWS: [(Keycode, &str); 4] =
    [(10, "1234567890-="), (24, "qwertyuiop"), (38, "asdfghjkl"), (52, "zxcvbnm,./")];
/// A key of the keypad that types a character has this added to the character's code.
const KEYPAD: Keysym = 0xff80;

pub(super) struct Keymap {
    first: Keycode,
    keys: Vec<KeySymMap>,
    types: Vec<KeyType>,
}

impl Keymap {
    pub fn fetch(connection: &impl Connection) -> Option<Keymap> {
        let full = MapPart::KEY_TYPES | MapPart::KEY_SYMS;
        let request = GetMapRequest { device_spec: KEYBOARD, full, ..GetMapRequest::default() };
        let reply = connection.send_trait_request_with_reply(request).ok()?.reply().ok()?;
        Some(Keymap { first: reply.first_key_sym, keys: reply.map.syms_rtrn?, types: reply.map.types_rtrn? })
    }

    /// `state` is a key event's: the modifiers, and which of the user's layouts is in use.
    pub fn read(&self, code: Keycode, state: u16) -> (Key, Option<char>) {
        let layout = usize::from(state >> 13 & 3);
        let (symbols, kind) = self.levels(code, layout).unwrap_or_default();
        let level = kind.and_then(|kind| {
            let held = state & u16::from(kind.mods_mask);
            kind.map.iter().find(|entry| entry.active && u16::from(entry.mods_mask) == held)
        });
        let typed = symbols.get(level.map_or(0, |entry| entry.level.into())).copied().and_then(character);
        // Digits may need Shift, as on a French keyboard, or Num Lock.
        let digit = || symbols.iter().take(2).copied().filter_map(character).find(char::is_ascii_digit);
        let letter = symbols.first().copied().and_then(character).filter(char::is_ascii_alphabetic);
        let by_place = us_character(code);
        let stand_in = by_place.filter(|it| it.is_ascii_alphanumeric() && !self.has(*it, layout));
        let key = (letter.or_else(digit).or(stand_in).map(|it| Key::Character(it.to_ascii_lowercase())))
            .or_else(|| named(*symbols.first()?));
        let is_latin = || ('a'..='z').filter(|letter| self.has(*letter, layout)).count() > 13;
        (key.unwrap_or(Key::Other(code)), typed.or(by_place.filter(|_| !is_latin())))
    }

    /// A key's symbols in a layout, and the rule by which modifiers choose among them.
    fn levels(&self, code: Keycode, layout: usize) -> Option<(&[Keysym], Option<&KeyType>)> {
        let key = self.keys.get(usize::from(code.checked_sub(self.first)?))?;
        let (layout, width) =
            (layout.checked_rem(usize::from(key.group_info & 0xf))?, usize::from(key.width));
        let symbols = key.syms.get(layout * width..(layout + 1) * width)?;
        Some((symbols, self.types.get(usize::from(key.kt_index[layout]))))
    }

    /// Whether a main key of the layout types this letter alone, or this digit with Shift at most.
    fn has(&self, wanted: char, layout: usize) -> bool {
        let levels = if wanted.is_ascii_digit() { 2 } else { 1 };
        let mut keys = (self.first..=Keycode::MAX).filter_map(|code| self.levels(code, layout));
        keys.any(|(symbols, _)| symbols.iter().take(levels).any(|symbol| *symbol == Keysym::from(wanted)))
    }
}

fn us_character(code: Keycode) -> Option<char> {
    US_ROWS.iter().find_map(|(first, row)| row.chars().nth(code.checked_sub(*first)?.into()))
}

/// Only those of ASCII mean anything to the player.
fn character(symbol: Keysym) -> Option<char> {
    let code = if symbol > KEYPAD && symbol <= KEYPAD + Keysym::from('=') { symbol - KEYPAD } else { symbol };
    let is_keypad_function = code != symbol && code < Keysym::from('*');
    char::from_u32(code).filter(|it| it.is_ascii_graphic() && !is_keypad_function)
}

/// The numbers are those of `keysymdef.h`.
fn named(symbol: Keysym) -> Option<Key> {
    Some(match symbol {
        0x20 => Key::Space,
        0xff08 => Key::Backspace,
        0xff09 => Key::Tab,
        0xff0d | 0xff8d => Key::Enter,
        0xff1b => Key::Escape,
        0xff50 => Key::Home,
        0xff51 => Key::Left,
        0xff52 => Key::Up,
        0xff53 => Key::Right,
        0xff54 => Key::Down,
        0xff55 => Key::PageUp,
        0xff56 => Key::PageDown,
        0xff57 => Key::End,
        0xffbe..=0xffc9 => Key::F((symbol - 0xffbd) as u8),
        0xffe1 | 0xffe2 => Key::Shift,
        0xffe3 | 0xffe4 => Key::Ctrl,
        _ => return None,
    })
}
