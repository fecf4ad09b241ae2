//! What to say of characters that no font has.

use icu_properties::props::{EmojiPresentation, ExtendedPictographic, GeneralCategory, Script};
use icu_properties::{CodePointMapData, CodePointSetData, PropertyNamesLong};

use crate::base::Diagnostic;

/// The characters that a warning names.
const MOST_NAMED: usize = 3;

/// `None` if nothing is missing.
pub(crate) fn warning(missing: &[char]) -> Option<Diagnostic> {
    let (_, font) = kind(*missing.first()?);
    let name = |&character: &char| {
        let (code, (sort, font)) = (u32::from(character), kind(character));
        // What no font is known for would not show in a terminal either.
        if font.is_some() {
            format!("`{character}` (U+{code:04X}, {sort})")
        } else {
            format!("U+{code:04X} ({sort})")
        }
    };
    let mut named: Vec<String> = missing.iter().take(MOST_NAMED).map(name).collect();
    named.extend((missing.len() > MOST_NAMED).then(|| format!("{} more", missing.len() - MOST_NAMED)));
    let last = named.pop()?;
    let message = match named.is_empty() {
        true => format!("no font has {last}, so a box is drawn in its place"),
        false => format!("no font has {} or {last}, so boxes are drawn in their places", named.join(", ")),
    };
    let advice =
        font.as_ref().map_or("a font that has it".to_owned(), |font| format!("a font such as {font}"));
    let file = font.map_or("font.ttf".to_owned(), |font| {
        font.replace(' ', "") + if font.contains("CJK") { ".ttc" } else { ".ttf" }
    });
    Some(Diagnostic::warning(message).hint(format!(
        "put {advice} beside the script, and name it: `scene(font: load(\"{file}\"))`\n\
         several fonts go in a list, and are tried in turn; those of the system are never used"
    )))
}

/// What sort of character it is, and a free font for those.
fn kind(character: char) -> (String, Option<String>) {
    let script = CodePointMapData::<Script>::new().get(character);
    let category = CodePointMapData::<GeneralCategory>::new().get(character);
    let name = PropertyNamesLong::<Script>::new().get(script).unwrap_or("Unknown").replace('_', " ");
    let is_emoji = CodePointSetData::new::<ExtendedPictographic>().contains(character)
        || CodePointSetData::new::<EmojiPresentation>().contains(character);
    let noto = |family: &str| Some(format!("Noto {family}"));
    match script {
        _ if is_emoji => ("an emoji".into(), noto("Color Emoji")),
        _ if category == GeneralCategory::PrivateUse => {
            ("for private use, as in fonts of icons".into(), None)
        }
        _ if category == GeneralCategory::Unassigned => ("not a character in Unicode".into(), None),
        Script::Han => ("Chinese or Japanese".into(), noto("Sans CJK")),
        Script::Hiragana | Script::Katakana | Script::Hangul | Script::Bopomofo => (name, noto("Sans CJK")),
        _ if matches!(character, '\u{3000}'..='\u{33ff}' | '\u{ff00}'..='\u{ffef}') => {
            ("East Asian punctuation".into(), noto("Sans CJK"))
        }
        _ if category == GeneralCategory::MathSymbol || matches!(character, '\u{1d400}'..='\u{1d7ff}') => {
            ("a mathematical symbol".into(), noto("Sans Math"))
        }
        Script::Common | Script::Inherited | Script::Unknown => ("a symbol".into(), noto("Sans Symbols 2")),
        Script::Latin | Script::Greek | Script::Cyrillic => (name, noto("Sans")),
        _ => (name.clone(), noto(&format!("Sans {name}"))),
    }
}
