//! Reading other files. It happens while checking, since what a file holds decides its type.

use std::path::{Path, PathBuf};

use crate::base::{Assets, Files};
use crate::compiler::check::tree;
use crate::io::formats::image_sequence::ImageSequence;
use crate::io::formats::kind::{KINDS, Kind};
use crate::io::formats::model::{ReadError, Report};
use crate::io::formats::{kind, markers, model};
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Files");
    library
        .add(
            "load(path)",
            "Reads BVH, FBX, glTF, GLB or OBJ as a model, CSV as markers, PNG or JPEG as an image, or numbered files such as \
             `\"film/%04d.png\"` as an image sequence. The path is relative to the script, and is written out or is a \
             `param`.",
            "texture(load(\"bricks.png\"))\ncube()",
        )
        .raw(load);
}

/// What came of reading a file.
struct Loaded {
    value: Result<Expr, Diagnostic>,
    paths: Vec<PathBuf>,
    warnings: Vec<String>,
}

fn load(context: &mut CheckContext, args: &[ast::Arg], span: Span) -> Expr {
    let Some((path, place)) = context.path_argument("load", args, span) else { return Expr::unknown(span) };
    context.load_once(&path, place, |context, assets| {
        let loaded = assets.decoded(&path, |files| decode(files, assets, &path));
        if let Ok(Expr { kind: tree::Kind::Literal(value), .. }) = &loaded.value {
            value.refs.iter().filter_map(Ref::borrowed).for_each(ImageSequence::look_again);
        }
        loaded.paths.iter().for_each(|file| context.watch(file.clone()));
        // One place shows one warning.
        if let [first, others @ ..] = &loaded.warnings[..] {
            let others: Vec<String> = others.iter().map(|warning| format!("also {warning}")).collect();
            context.report(
                Diagnostic::warning(first).at(place).hint_if((!others.is_empty()).then(|| others.join("\n"))),
            );
        }
        // It may have been only for want of memory.
        loaded.value.clone().inspect_err(|_| assets.keep_only(|other| *other != path))
    })
}

fn decode(files: &dyn Files, assets: &Assets, path: &Path) -> Loaded {
    let (mut report, place) = (Report::new(files), Span::default());
    let unread = |error: ReadError| Diagnostic::error(format!("cannot load {error}"));
    let value = match Kind::of(files, path) {
        Some(Kind::Image) => {
            ImageSequence::open(files, assets.files.clone(), path).map_err(Diagnostic::error).map(|image| {
                report.paths.extend(image.paths().map(PathBuf::from));
                literal(Arc::new(image), place)
            })
        }
        Some(Kind::Markers) => {
            markers::load(path, &mut report).map(|it| literal(Arc::new(it), place)).map_err(unread)
        }
        Some(_) => model::load(path, &mut report).map(|it| literal(Arc::new(it), place)).map_err(unread),
        None => {
            let message = format!("cannot load {}: {}", path.display(), kind::why_unknown(files, path));
            Err(Diagnostic::error(message).hint(format!("`load` reads {KINDS}")))
        }
    };
    Loaded { value, paths: report.paths, warnings: report.warnings.iter().map(ToString::to_string).collect() }
}
