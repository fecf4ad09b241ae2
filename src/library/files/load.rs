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
            "load(path, skeleton)",
            "Reads BVH, FBX, glTF, GLB, OBJ, ASF or AMC as a model, C3D, TRC or CSV as markers, PNG, JPEG, WebP or TGA as an image, \
             or numbered files such as `\"film/%04d.png\"` as an image sequence. The path is relative to the script, \
             and is written out or is a `param`. `skeleton` is the path of an AMC's ASF; by default, the only one beside it.",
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

/// The path, and then the skeleton's if there is one.
fn arguments(args: &[ast::Arg]) -> Option<Vec<&ast::Expr>> {
    let is = |arg: &ast::Arg, wanted: &str| arg.name.as_ref().is_none_or(|name| name.text == wanted);
    match args {
        [path] if is(path, "path") => Some(vec![&path.value]),
        [path, other] if is(path, "path") && is(other, "skeleton") => Some(vec![&path.value, &other.value]),
        [other, path] if is(path, "path") && other.name.is_some() && is(other, "skeleton") => {
            Some(vec![&path.value, &other.value])
        }
        _ => None,
    }
}

fn load(context: &mut CheckContext, args: &[ast::Arg], span: Span) -> Expr {
    let Some(args) = arguments(args) else {
        let error = Diagnostic::error("`load` takes a path, and for an AMC file its `skeleton`").at(span);
        context.report(
            error.hint("write `load(\"file.png\")` or `load(\"walk.amc\", skeleton: \"actor.asf\")`"),
        );
        return Expr::unknown(span);
    };
    let paths: Option<Vec<PathBuf>> = args.iter().map(|path| context.path_argument(path)).collect();
    let (Some(paths), place) = (paths, args[0].span) else { return Expr::unknown(span) };
    context.load_once(&paths, place, |context, assets| {
        let loaded = assets.decoded(&paths, |files| decode(files, assets, &paths[0], paths.get(1)));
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
        loaded.value.clone().inspect_err(|_| assets.keep_only(|other| *other != paths[0]))
    })
}

fn decode(files: &dyn Files, assets: &Assets, path: &Path, skeleton: Option<&PathBuf>) -> Loaded {
    let (mut report, place) = (Report { skeleton: skeleton.cloned(), ..Report::new(files) }, Span::default());
    let unread = |error: ReadError| Diagnostic::error(format!("cannot load {error}"));
    let value = match Kind::of(files, path) {
        Some(kind) if kind != Kind::Amc && skeleton.is_some() => {
            let error = Diagnostic::error(format!(
                "{} is not an AMC motion, so it takes no `skeleton`",
                path.display()
            ));
            Err(error.hint("`retarget(clip, pose)` puts a clip on another skeleton"))
        }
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
