//! Compares a frame's picture with a reference picture on disk.

use std::path::{Path, PathBuf};

use super::pixels::READS_PIXELS;
use crate::base::{Disk, Files};
use crate::io::export::file::{discard, find_among};
use crate::io::export::{compare, png};
use crate::io::formats::image;
use crate::library::prelude::*;
use crate::scene::Picture;

pub(super) fn declare(library: &mut Library) {
    let looks_like = Native::new(looks_like).params(&["path", "tolerance"]);
    let looks_like = library.helper(looks_like.with(READS_PIXELS | Effects::EXPECTS));
    library.heading("Tests");
    library
        .add(
            "looks_like(path, tolerance = 0.0001)",
            "In a test, whether the picture matches a PNG, which `anim test --update` writes. `tolerance` is the \
             share of pixels that may differ visibly.",
            "cube()\ntest \"the cube\" { expect looks_like(\"cube.png\") }",
        )
        .generic::<(Arc<str>, f64)>(move |context, mut args, span| {
// The path is relative to the file that makes the call.
args.push(Expr::text(&context.resolve_path("", span.file).to_string_lossy(), span));
Expr::native(looks_like, args, span) });
}

fn looks_like(context: &mut CallContext, name: Arc<str>, tolerance: f64, folder: Arc<str>) -> Outcome<bool> {
    let path = Path::new(&*folder).join(&*name);
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png")) {
        return Err(Fault::new("a reference picture must be a .png file").arg("path"));
    }
    if !(0.0..=1.0).contains(&tolerance) {
        let fault = Fault::new("`tolerance` is a share of the pixels, from 0 to 1").arg("tolerance");
        return Err(fault.hint("write 0.01 for one in a hundred"));
    }
    let actual = context.picture()?;
    let host = context.host()?.clone();
    let is_input = |path: &PathBuf| find_among([path.clone()], host.files()).is_some();
    let difference = Some(path.with_extension("diff.png")).filter(|path| !is_input(path));

    let expected = image::load(&Disk, &path);
    if host.updates_references() {
        if expected.as_ref().ok() != Some(&*actual) {
            if is_input(&path) {
                let message = format!("the script reads `{}`, so it will not be overwritten", path.display());
                return Err(Fault::new(message).arg("path").hint("give the reference picture another name"));
            }
            png::write(&path, &actual).map_err(|error| Fault::new(unwritable(&path, &error)).arg("path"))?;
            context.outbox().printed.push(format!("updated {}", path.display()));
        }
    } else {
        let fault = |message| Fault::new(message).arg("path").hint("`anim test --update` writes it");
        let missing = || format!("there is no reference picture `{}`", path.display());
        let expected = expected.map_err(|error| fault(if Disk.exists(&path) { error } else { missing() }))?;
        if let Some(explain) = mismatch(expected, actual, tolerance, difference.clone()) {
            context.outbox().why_false = Some(explain);
            return Ok(false);
        }
    }
    // One left by an earlier failure would mislead.
    difference.iter().for_each(|path| discard(path));
    Ok(true)
}

fn unwritable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write `{}`: {error}", path.display())
}

/// If the pictures differ, a way to say how. It writes the `difference` picture, and so waits until an
/// expectation has really failed: under `not`, a mismatch is no fault.
fn mismatch(
    expected: Picture,
    actual: Arc<Picture>,
    tolerance: f64,
    difference: Option<PathBuf>,
) -> Option<Box<dyn FnOnce() -> String + Send + Sync>> {
    const ACCEPT: &str = "if the new picture is right, `anim test --update` keeps it";
    let size = |picture: &Picture| format!("{}x{}", picture.width, picture.height);
    if size(&expected) != size(&actual) {
        return Some(Box::new(move || {
            format!("the picture is {}, and the reference {}\n{ACCEPT}", size(&actual), size(&expected))
        }));
    }
    let (differing, all) = (compare::differing_pixels(&expected, &actual), actual.pixels.len());
    let allowed = (tolerance * all as f64) as usize;
    if differing <= allowed {
        return None;
    }
    Some(Box::new(move || {
        let write = |path: PathBuf| match png::write(&path, &compare::difference_picture(&expected, &actual))
        {
            Ok(()) => format!(": see `{}`", path.display()),
            Err(error) => format!("; {}", unwritable(&path, &error)),
        };
        let shown = difference.map(write).unwrap_or_default();
        format!("{differing} of {all} pixels differ, and {allowed} may{shown}\n{ACCEPT}")
    }))
}
