//! The script that shows a data file as it is.

use std::path::Path;

use super::stage::{self, quoted};
use crate::base::{FileId, Files, SourceFile, text_file};
use crate::compiler::syntax::parse;
use crate::io::formats::kind::{KINDS, Kind};
use crate::io::formats::model::Report;
use crate::io::formats::{acclaim, kind, markers, model, svg};
use crate::library::prelude::*;

const IMAGE_STAGE: &str = "\
camera(position: (0, 0, 2), height: max(1, image.width / image.height * 9 / 16))
material(unlit: true); texture(image); rect((image.width / image.height, 1))
";

/// Black on white, as in a browser, and as large as fits.
fn drawing_stage(width: f64) -> String {
    format!(
        "scene(flat: true, background: white)\n\
         color(black); scale(min(2, 2 * screen.right / {width:?})); fill(drawing)\n"
    )
}

/// The script in a file, or for a file that `load` reads, one that shows it.
pub(crate) fn source_of(files: &dyn Files, path: &Path) -> Result<SourceFile, Diagnostic> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("anim")) {
        return text_file::read(files, path);
    }
    let kind = Kind::of(files, path);
    if kind == Some(Kind::Json) {
        let error = Diagnostic::error(format!("`{}` holds data, and nothing to show", path.display()));
        return Err(
            error.hint(format!("read it in a script: `data = load({})`", quoted(&path.to_string_lossy())))
        );
    }
    if kind == Some(Kind::Font) {
        let error = Diagnostic::error(format!("`{}` is a font, and has nothing to show", path.display()));
        return Err(error
            .hint(format!("name it in a script: `scene(font: load({}))`", quoted(&path.to_string_lossy()))));
    }
    if kind.is_some() || kind::is_foreign_model(path) {
        return Ok(viewer(files, path, kind));
    }
    let file = text_file::read(files, path)?;
    let is_binary = file.text.contains(text_file::UNDECODED)
        && file.text.contains(|letter| ('\x01'..='\x08').contains(&letter));
    if is_binary
        || path.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("txt"))
            && starts_badly(&file.text)
    {
        let error = Diagnostic::error(format!("`{}` is not a kind of file that is read", file.name));
        return Err(error.hint(format!("the kinds are scripts in UTF-8 (.anim), {KINDS}")));
    }
    Ok(file)
}

/// Whether even its first line is no script.
fn starts_badly(text: &str) -> bool {
    let (_, errors) = parse(FileId::default(), text);
    let first_line = text.find('\n').unwrap_or(text.len());
    let mut labels = errors.iter().filter(|it| it.is_error()).flat_map(|it| &it.labels);
    labels.any(|it| it.span.start as usize <= first_line)
}

fn viewer(files: &dyn Files, path: &Path, kind: Option<Kind>) -> SourceFile {
    let report = &mut Report::new(files);
    // A command line cannot name a motion's skeleton, so their names pair them.
    let skeleton = kind.filter(|kind| *kind == Kind::Amc).and_then(|_| acclaim::namesake(files, path));
    report.skeleton = skeleton.as_ref().map(|name| path.with_file_name(name));
    let skeleton = skeleton.map(|name| format!(", skeleton: {}", quoted(&name))).unwrap_or_default();
    // If it is broken, the line that loads it says how.
    let (name, rest) = match kind {
        Some(Kind::Image) => ("image", Ok(IMAGE_STAGE.to_owned())),
        Some(Kind::Svg) => ("drawing", svg::load(path, report).map(|(_, width)| drawing_stage(width))),
        Some(Kind::Markers) => {
            ("markers", markers::load(path, report).map(|markers| stage::of_markers(&markers)))
        }
        _ => ("model", model::load(path, report).map(|model| stage::of_model(&model))),
    };
    let file = quoted(&path.file_name().unwrap_or_default().to_string_lossy());
    let text = format!("{name} = load({file}{skeleton})\n{}", rest.unwrap_or_default());
    SourceFile { name: format!("viewer of {}", path.display()), path: Some(path.to_owned()), text }
}
