//! KaTeX's fonts: which one a symbol is set in, and its outline. Their licence is in `licenses/KaTeX-fonts.txt`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use kurbo::{Affine, BezPath};
use ratex_font::{FontId, get_char_metrics};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, MetadataProvider};

use crate::base::threads::lock;

/// Where a character is looked for when its own font lacks it.
const FALLBACKS: [FontId; 4] =
    [FontId::MainRegular, FontId::MathItalic, FontId::AmsRegular, FontId::Size1Regular];
const UNITS_PER_EM: f64 = 1000.0;

/// The commands in force that choose a font.
#[derive(Clone, Copy, Default)]
pub(super) struct Face {
    /// Of `\mathbb` and its like.
    alphabet: Option<FontId>,
    is_bold_symbol: bool,
    family: Family,
    is_bold: bool,
    pub is_italic: bool,
}

#[derive(Clone, Copy, Default)]
enum Family {
    #[default]
    Roman,
    Sans,
    Typewriter,
}

impl Face {
    pub fn with(self, command: &str) -> Face {
        let alphabet = |font| Face { alphabet: Some(font), is_bold_symbol: false, ..self };
        let text = Face { alphabet: None, is_bold_symbol: false, ..self };
        match command.trim_start_matches('\\') {
            "mathrm" => alphabet(FontId::MainRegular),
            "mathbf" => alphabet(FontId::MainBold),
            "mathit" => alphabet(FontId::MainItalic),
            "mathbb" => alphabet(FontId::AmsRegular),
            "mathcal" => alphabet(FontId::CaligraphicRegular),
            "mathfrak" => alphabet(FontId::FrakturRegular),
            "mathscr" => alphabet(FontId::ScriptRegular),
            "mathsf" => alphabet(FontId::SansSerifRegular),
            "mathsfit" => alphabet(FontId::SansSerifItalic),
            "mathtt" => alphabet(FontId::TypewriterRegular),
            "boldsymbol" => Face { is_bold_symbol: true, ..text },
            "textrm" => Face { family: Family::Roman, ..text },
            "textsf" => Face { family: Family::Sans, ..text },
            "texttt" => Face { family: Family::Typewriter, ..text },
            "textnormal" => Face::default(),
            name @ ("textbf" | "textmd") => Face { is_bold: name == "textbf", ..text },
            name @ ("textit" | "textsl" | "textup") => Face { is_italic: name != "textup", ..text },
            "emph" => Face { is_italic: !self.is_italic, ..text },
            _ => text,
        }
    }

    pub fn is_bold(self) -> bool {
        self.is_bold || self.is_bold_symbol || self.alphabet == Some(FontId::MainBold)
    }

    /// `None` leaves the choice to RaTeX. As in TeX, an alphabet changes letters and digits, but no operator.
    pub fn font(self, character: char, is_text: bool, is_operator: bool) -> Option<FontId> {
        let has = |font: &FontId| get_char_metrics(*font, character.into()).is_some();
        let font = match (self.alphabet, self.family, self.is_bold, self.is_italic) {
            _ if self.is_bold_symbol => {
                let is_slanted = !is_text && (character.is_ascii_alphabetic() || character.is_lowercase());
                Some(FontId::MathBoldItalic)
                    .filter(|font| is_slanted && has(font))
                    .unwrap_or(FontId::MainBold)
            }
            _ if is_operator => return None,
            (Some(alphabet), ..) => alphabet,
            _ if !is_text => return None,
            (_, Family::Roman, false, false) => FontId::MainRegular,
            (_, Family::Roman, true, false) => FontId::MainBold,
            (_, Family::Roman, false, true) => FontId::MainItalic,
            (_, Family::Roman, true, true) => FontId::MainBoldItalic,
            (_, Family::Sans, true, _) => FontId::SansSerifBold,
            (_, Family::Sans, _, true) => FontId::SansSerifItalic,
            (_, Family::Sans, ..) => FontId::SansSerifRegular,
            (_, Family::Typewriter, ..) => FontId::TypewriterRegular,
        };
        Some(font).filter(has)
    }

    /// The width of a space between words, where it is not the usual one.
    pub fn space(self) -> Option<f64> {
        matches!(self.family, Family::Typewriter).then_some(0.525)
    }
}

/// What RaTeX's layout calls a font. It has no name for some.
pub(super) fn command_for(font: FontId) -> Option<&'static str> {
    Some(match font {
        FontId::MainRegular => "mathrm",
        FontId::MainBold => "mathbf",
        FontId::MainItalic => "textit",
        FontId::MathBoldItalic => "boldsymbol",
        FontId::AmsRegular => "mathbb",
        FontId::CaligraphicRegular => "mathcal",
        FontId::FrakturRegular => "mathfrak",
        FontId::ScriptRegular => "mathscr",
        FontId::SansSerifRegular => "mathsf",
        FontId::TypewriterRegular => "mathtt",
        _ => return None,
    })
}

/// The same for a symbol at any size.
pub(super) fn likeness(font: FontId, character: char) -> u64 {
    let font = Some(font.as_str()).filter(|name| !name.starts_with("Size")).unwrap_or("Main-Regular");
    xxhash_rust::xxh3::xxh3_64_with_seed(font.as_bytes(), character.into())
}

/// In ems, with y up.
pub(super) fn outline(font: FontId, character: char) -> Option<Arc<BezPath>> {
    type Outlines = HashMap<(FontId, char), Arc<BezPath>>;
    static READ: LazyLock<Mutex<Outlines>> = LazyLock::new(Mutex::default);
    if let Some(known) = lock(&READ).get(&(font, character)) {
        return Some(known.clone());
    }
    let in_font = ratex_font::katex_ttf_glyph_char(font, character.into());
    let path = [font].into_iter().chain(FALLBACKS).find_map(|font| read(font, in_font))?;
    Some(lock(&READ).entry((font, character)).or_insert(Arc::new(path)).clone())
}

fn read(font: FontId, character: char) -> Option<BezPath> {
    let bytes: Cow<[u8]> = ratex_katex_fonts::ttf_bytes(&format!("KaTeX_{}.ttf", font.as_str()))?;
    let font = FontRef::new(&bytes).ok()?;
    let glyph = font.outline_glyphs().get(font.charmap().map(character)?)?;
    let mut pen = Pen(BezPath::new());
    glyph.draw((Size::unscaled(), LocationRef::default()), &mut pen).ok()?;
    Some(Affine::scale(1.0 / UNITS_PER_EM) * pen.0)
}

struct Pen(BezPath);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to((x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to((x, y));
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to((x1, y1), (x, y));
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.curve_to((x1, y1), (x2, y2), (x, y));
    }

    fn close(&mut self) {
        self.0.close_path();
    }
}
