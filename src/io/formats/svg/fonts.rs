//! Sets a file's text in the built-in fonts, and says where those fall short of what it asks for.

use std::sync::{Arc, LazyLock};

use usvg::fontdb::{Database, Source};
use usvg::{Font, FontFamily, FontResolver, FontStyle, Text};

use super::Warnings;

const REGULAR: usize = 0;
const BOLD: usize = 1;
const MONOSPACE: usize = 2;

const FIX: &str = "to keep its look, convert the text to paths";

pub(super) fn built_in() -> Arc<Database> {
    static FONTS: LazyLock<Arc<Database>> = LazyLock::new(|| {
        let mut fonts = Database::new();
        for bytes in [dejavu::sans::regular(), dejavu::sans::bold(), dejavu::sans_mono::regular()] {
            fonts.load_font_source(Source::Binary(Arc::new(bytes)));
        }
        Arc::new(fonts)
    });
    FONTS.clone()
}

pub(super) fn resolver() -> FontResolver<'static> {
    let select_font = |font: &Font, fonts: &mut Arc<Database>| Some(fonts.faces().nth(nearest(font))?.id);
    FontResolver { select_font: Box::new(select_font), ..FontResolver::default() }
}

fn nearest(font: &Font) -> usize {
    let is_monospace = |family: &FontFamily| {
        let name = name_of(family).to_ascii_lowercase();
        ["mono", "courier", "consolas", "menlo"].iter().any(|word| name.contains(word))
    };
    match font.families().iter().any(is_monospace) {
        true => MONOSPACE,
        false if font.weight() >= 600 => BOLD,
        false => REGULAR,
    }
}

fn name_of(family: &FontFamily) -> String {
    family.to_string().trim_matches('"').to_owned()
}

pub(super) fn check(text: &Text, at: Option<usize>, warnings: &mut Warnings) {
    for font in text.chunks().iter().flat_map(|chunk| chunk.spans()).map(|span| span.font()) {
        let used = if nearest(font) == MONOSPACE { "DejaVu Sans Mono" } else { "DejaVu Sans" };
        let asked = font.families().first().map(name_of).unwrap_or_default();
        if !["", "sans-serif", "sans", "monospace", used].iter().any(|it| it.eq_ignore_ascii_case(&asked)) {
            warnings.add(
                at,
                format!("the font `{asked:.60}` is not built in, so {used} stands in for it; {FIX}"),
            );
        } else if font.style() != FontStyle::Normal {
            warnings.add(at, format!("italics are not built in, so this text is upright; {FIX}"));
        }
    }
    let mut glyphs = text.layouted().iter().flat_map(|span| &span.positioned_glyphs);
    if let Some(glyph) = glyphs.find(|glyph| glyph.id.0 == 0 && !glyph.text.trim().is_empty()) {
        warnings.add(at, format!("the built-in fonts have no `{}`; convert the text to paths", glyph.text));
    }
}
