//! The fonts that a run's pens stand for. A pen holds only a number, so that it stays cheap to copy.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use super::{Fault, Outcome};
use crate::base::threads::lock;
use crate::ir::Ref;
use crate::typeset::text::Font;

#[derive(Default)]
pub(crate) struct Fonts {
    /// Settled while loading, before the constants.
    pub of_scene: OnceLock<Font>,
    of_pens: Mutex<Numbered>,
}

#[derive(Default)]
struct Numbered {
    /// From 1.
    fonts: Vec<Font>,
    by_key: HashMap<u64, u32>,
}

impl Fonts {
    /// For a pen to hold.
    pub fn number(&self, font: &Font) -> u32 {
        let Numbered { fonts, by_key } = &mut *lock(&self.of_pens);
        *by_key.entry(font.key()).or_insert_with(|| {
            fonts.push(font.clone());
            fonts.len() as u32
        })
    }

    /// A pen's font, and behind it the scene's.
    pub fn get(&self, number: u32) -> Font {
        let own = number.checked_sub(1).and_then(|at| lock(&self.of_pens).fonts.get(at as usize).cloned());
        own.unwrap_or_default().then(&self.of_scene.get().cloned().unwrap_or_default())
    }

    /// Of a script's value, which is a font or a list of them.
    pub fn read(value: &Ref) -> Outcome<Font> {
        if let Some(font) = value.borrowed::<Font>() {
            return Ok(font.clone());
        }
        Font::joined(value.list().items.refs.iter().filter_map(Ref::borrowed))
            .map_err(|message| Fault::new(message).hint("name only those that the text needs"))
    }
}
