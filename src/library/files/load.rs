//! Reading other files. It happens while checking, since what a file holds decides its type.

use std::path::{Path, PathBuf};

use super::data::literal_of;
use crate::base::{Assets, Files};
use crate::compiler::check::tree;
use crate::io::formats::image_sequence::ImageSequence;
use crate::io::formats::kind::{KINDS, Kind};
use crate::io::formats::model::{ReadError, Report};
use crate::io::formats::{font, json, kind, markers, model, svg};
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Files");
    library
        .add(
            "load(path, skeleton, maps = false)",
            "Reads BVH, FBX, glTF, GLB, OBJ, ASF or AMC as a model, C3D, TRC or CSV as markers, PNG, JPEG, WebP, TGA or HDR as an image, \
             numbered files such as `\"film/%04d.png\"` as an image sequence, SVG as a shape one unit high, TrueType, OpenType or \
             WOFF as a font, or JSON as records and lists. The path is \
             relative to the script, and is written out or is a `param`. `skeleton` is the path of an AMC's ASF; by default, \
             the only one beside it. With `maps`, JSON's objects are maps wherever their values have one type.",
            "texture(load(\"bricks.png\"))\ncube()",
        )
        .raw(load);
}

/// What came of reading a file.
pub(super) struct Loaded {
    value: Result<Expr, Diagnostic>,
    paths: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Loaded {
    pub fn new(value: Result<Expr, Diagnostic>, report: Report) -> Loaded {
        Loaded {
            value,
            paths: report.paths,
            warnings: report.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}

pub(super) fn unread(error: ReadError) -> Diagnostic {
    Diagnostic::error(format!("cannot load {error}"))
}

fn load(context: &mut CheckContext, args: &[ast::Arg], span: Span) -> Expr {
    let Ok(slots) = bind("load", &[("path", true), ("skeleton", false), ("maps", false)], args, span) else {
        let error = Diagnostic::error("`load` takes a path, and for an AMC file its `skeleton`").at(span);
        return context
            .fail(error.hint("write `load(\"file.png\")` or `load(\"walk.amc\", skeleton: \"actor.asf\")`"));
    };
    let are_maps = match slots[2].map(|arg| &args[arg].value) {
        None => false,
        Some(ast::Expr { kind: ExprKind::Bool(are_maps), .. }) => *are_maps,
        Some(other) => {
            let error = Diagnostic::error("`maps` must be `true` or `false`, written out").at(other.span);
            return context.fail(error.hint("the file is read before anything is worked out"));
        }
    };
    let args = Vec::from_iter(slots[..2].iter().flatten().map(|arg| &args[*arg].value));
    let paths: Option<Vec<PathBuf>> = args.iter().map(|path| context.path_argument(path)).collect();
    let Some(paths) = paths else { return Expr::unknown(span) };
    read_once(context, &paths, if are_maps { "maps" } else { "" }, args[0].span, |files, assets| {
        decode(files, assets, &paths[0], paths.get(1), are_maps)
    })
}

/// The value of some files, which `decode` is asked for only if they have changed. `how` names the way to read them.
pub(super) fn read_once(
    context: &mut CheckContext,
    paths: &[PathBuf],
    how: &str,
    place: Span,
    decode: impl FnOnce(&dyn Files, &Assets) -> Loaded,
) -> Expr {
    context.load_once(paths, how, place, |context, assets| {
        let loaded = assets.decoded(paths, how, |files| decode(files, assets));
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

fn decode(
    files: &dyn Files,
    assets: &Assets,
    path: &Path,
    skeleton: Option<&PathBuf>,
    are_maps: bool,
) -> Loaded {
    let (mut report, place) = (Report { skeleton: skeleton.cloned(), ..Report::new(files) }, Span::default());
    let value = match Kind::of(files, path) {
        Some(kind) if kind != Kind::Amc && skeleton.is_some() => {
            let error = Diagnostic::error(format!(
                "{} is not an AMC motion, so it takes no `skeleton`",
                path.display()
            ));
            Err(error.hint("`retarget(clip, pose)` puts a clip on another skeleton"))
        }
        Some(Kind::Json) => json::load(path, are_maps, &mut report).map(literal_of).map_err(unread),
        Some(_) if are_maps => {
            let error =
                Diagnostic::error(format!("{} is not JSON data, so it takes no `maps`", path.display()));
            Err(error.hint("leave `maps` out"))
        }
        Some(Kind::Font) => {
            font::load(path, &mut report).map(|it| literal(Arc::new(it), place)).map_err(unread)
        }
        Some(Kind::Image) => {
            ImageSequence::open(files, assets.files.clone(), path).map_err(Diagnostic::error).map(|image| {
                report.paths.extend(image.paths().map(PathBuf::from));
                literal(Arc::new(image), place)
            })
        }
        Some(Kind::Svg) => {
            svg::load(path, &mut report).map(|(it, _)| literal(Arc::new(it), place)).map_err(unread)
        }
        Some(Kind::Markers) => {
            let is_table = ["csv", "tsv"].contains(&&*kind::ending(path));
            let hint =
                is_table.then(|| "`load` reads markers; read any other rows as records with `table`".into());
            let markers = markers::load(path, &mut report).map_err(|error| unread(error).hint_if(hint));
            markers.map(|it| literal(Arc::new(it), place))
        }
        Some(_) => model::load(path, &mut report).map(|it| literal(Arc::new(it), place)).map_err(unread),
        None => {
            let message = format!("cannot load {}: {}", path.display(), kind::why_unknown(files, path));
            Err(Diagnostic::error(message).hint(format!("`load` reads {KINDS}")))
        }
    };
    Loaded::new(value, report)
}
