//! Strings set as shapes, in ems, with a part for each grapheme.
//!
//! `shaping` turns a paragraph into clusters of glyphs, `lines` breaks and orders those, and `parts` gives each grapheme
//! its curves. `font` chooses among faces, `face` reads one, and `glyphs` and `color` draw its glyphs.

mod color;
mod face;
mod font;
mod glyphs;
mod ligatures;
mod lines;
mod missing;
mod parts;
mod shaping;

use std::sync::{Arc, LazyLock, Mutex};

pub(crate) use face::Variation;
pub(crate) use font::Font;
pub(crate) use missing::warning;

use crate::base::Recent;
use crate::base::threads::lock;
use crate::vector::Shape;

/// A longer string is a mistake, and would fill the memory with curves.
pub(crate) const MOST_CHARACTERS: usize = 20_000;

/// Which part of each line lies at x = 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Align {
    Left,
    #[default]
    Center,
    Right,
}

impl Align {
    /// Where a line of this width starts.
    pub fn left(self, width: f64) -> f64 {
        match self {
            Align::Left => 0.0,
            Align::Center => -width / 2.0,
            Align::Right => -width,
        }
    }
}

/// Lengths are in ems.
#[derive(Clone, Debug)]
pub(crate) struct TextStyle {
    pub align: Align,
    pub bold: bool,
    pub italic: bool,
    /// From 1 to 1000, in place of what `bold` says.
    pub weight: Option<f64>,
    /// Tried before the built-in font.
    pub font: Font,
    /// What lines are wrapped to.
    pub width: f64,
    /// From one baseline to the next.
    pub line_height: f64,
    /// Whether all digits are equally wide.
    pub tabular: bool,
}

impl Default for TextStyle {
    fn default() -> TextStyle {
        let (align, bold, italic, weight, font, tabular) = Default::default();
        TextStyle { align, bold, italic, weight, font, width: f64::INFINITY, line_height: 1.25, tabular }
    }
}

impl TextStyle {
    fn weight(&self) -> f32 {
        self.weight.unwrap_or(if self.bold { 700.0 } else { 400.0 }) as f32
    }

    fn key(&self) -> StyleKey {
        let numbers = [self.weight().into(), self.width, self.line_height].map(f64::to_bits);
        (self.align, self.italic, self.tabular, self.font.key(), numbers)
    }
}

type StyleKey = (Align, bool, bool, u64, [u64; 3]);

/// A string as it was set.
pub(crate) struct Setting {
    /// Its block of lines is centred on y = 0 by their capitals, so that it does not jump as its letters change.
    pub shape: Arc<Shape>,
    /// Of its longest line, from where the pen starts to where it ends.
    pub width: f64,
    /// The characters that no font has, each once.
    pub missing: Vec<char>,
}

/// Strings in use are set once.
pub(crate) fn setting(string: &str, style: &TextStyle) -> Arc<Setting> {
    type Settings = Recent<(String, StyleKey), Arc<Setting>>;
    static CACHE: LazyLock<Mutex<Settings>> = LazyLock::new(|| Mutex::new(Recent::new(32 << 20)));
    let key = (string.to_owned(), style.key());
    if let Some(known) = lock(&CACHE).get(&key) {
        return known;
    }
    let made = Arc::new(parts::set(string, style));
    // Curves are counted though they are shared, since this may be the last to hold them.
    lock(&CACHE).insert(key, made.clone(), 2 * string.len() + glyphs::bytes(&made.shape));
    made
}
