//! Fonts as values, and the statement that chooses one.

use crate::exec::Fonts;
use crate::ir::args::{Arg, Reader};
use crate::library::prelude::*;
use crate::typeset::text::{Font, Variation};

impl Named for Font {
    const KIND: ObjectKind = ObjectKind::FONT;
}

impl Object for Font {
    fn describe(&self) -> String {
        format!("font {self}")
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(self.key())
    }
}

/// An argument that is a font, or a list of them.
pub(in crate::library) struct FontList(Ref);

impl Arg for FontList {
    fn accepts() -> Accepts {
        Accepts::OneOrList(<Arc<Font>>::ty())
    }

    fn read(reader: &mut Reader) -> FontList {
        FontList(reader.rest.take(reader.types[0].layout()).refs[0].clone())
    }
}

impl FontList {
    /// With none given, the font that adds nothing.
    pub fn font(list: Option<FontList>) -> Outcome<Font> {
        list.map_or(Ok(Font::default()), |list| Fonts::read(&list.0).map_err(|fault| fault.arg("font")))
    }
}

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "font(font)",
            "Sets the font of the text that follows in its block: one from `load`, or a list that is tried in turn. The \
             scene's font fills in, and with no argument is the only one. It does not reach into `shape(...)`.",
            "font(monospace)\ntext(\"x = 1\")",
        )
        // Like a transform, it decides the bounds of the nodes below it.
        .transform(|context: &mut CallContext, font: Option<FontList>| -> Outcome<()> {
            let font = FontList::font(font)?;
            context.canvas().pen.font = context.fonts().number(&font);
            Ok(())
        });
    library
        .add("sans", "The built-in font, DejaVu Sans.", "text(\"plain\", font: sans)")
        .value::<Arc<Font>>(|_, span| literal(Arc::new(Font::sans()), span));
    library
        .add(
            "monospace",
            "The built-in font whose letters are all as wide, DejaVu Sans Mono.",
            "text(\"x = 1\", font: monospace)",
        )
        .value::<Arc<Font>>(|_, span| literal(Arc::new(Font::monospace()), span));
    library
        .add(
            "variant(font, name = \"\", features = \"\", axes = \"\", language = \"\")",
            "A font with only its faces of that `name`, OpenType `features` such as `\"smcp -liga\"`, a variable font's `axes` \
             such as `\"wdth=75\"`, and the letter forms of a `language` such as `\"zh-Hant\"`.",
            "text(\"office\", font: variant(sans, features: \"-liga\"))",
        )
        .pure(variant);
}

fn variant(
    font: FontList,
    name: Arc<str>,
    features: Arc<str>,
    axes: Arc<str>,
    language: Arc<str>,
) -> Outcome<Arc<Font>> {
    let variation = Variation::default().features(&features).map_err(|word| {
        let hint = "each is four letters: `\"smcp\"` turns one on, `\"-liga\"` off, and `\"salt=2\"` picks an alternative";
        Fault::new(format!("`{word}` is not an OpenType feature")).arg("features").hint(hint)
    })?;
    let variation = variation.axes(&axes).map_err(|word| {
        let hint = "each is four letters and a number, as in `\"wdth=75 opsz=32\"`";
        Fault::new(format!("`{word}` is not a setting of an axis")).arg("axes").hint(hint)
    })?;
    let variation = variation.language(&language).ok_or_else(|| {
        let hint = "write one such as `\"ja\"`, `\"sr\"` or `\"zh-Hant\"`";
        Fault::new(format!("`{language}` is not a language's tag")).arg("language").hint(hint)
    })?;
    let varied = FontList::font(Some(font))?.variant(&name, &variation);
    varied.map(Arc::new).map_err(|(message, hint)| Fault::new(message).hint(hint))
}
