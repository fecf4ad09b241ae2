//! `anim render` to SVG: a frame of a flat scene as curves, or a numbered file for each frame.

use std::path::Path;

use super::opened::Opened;
use super::render::require_whole_frame;
use crate::app::args::RenderOptions;
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::app::terminal::{Progress, counted};
use crate::geometry::color::Color;
use crate::io::export::file::write_whole;
use crate::io::export::{Numbering, svg};
use crate::io::formats::kind::ending;
use crate::render::thin_width;

pub(super) const ENDING: &str = "svg";

pub(super) fn is_still(output: &Path) -> bool {
    ending(output) == ENDING && Numbering::of(output).is_none()
}

/// Whether `output` is SVG, if the options suit it.
pub(super) fn is_wanted(output: &Path, options: &RenderOptions) -> Result<bool, Failure> {
    let is_many = options.when.span.frames.is_some_and(|frames| frames.end != Some(frames.start + 1));
    if ending(output) != ENDING {
        Ok(false)
    } else if options.motion_blur.is_some() || options.resume {
        let hint = "leave it out, or write PNG files";
        let option = if options.resume { "--resume" } else { "--motion-blur" };
        Err(Failure::usage(format!("`{option}` is not for SVG"), hint))
    } else if !is_still(output) {
        require_whole_frame(options.when).map(|()| true)
    } else if is_many || options.part.is_some() {
        let hint = format!("write `-o {}%04d.svg` for a file a frame", output.with_extension("").display());
        Err(Failure::usage("an SVG holds one frame", hint))
    } else {
        Ok(true)
    }
}

pub(super) fn write(script: &mut Opened, output: &Path, options: &RenderOptions) -> Result<(), Failure> {
    if !script.settings().is_flat {
        let hint = "add `flat: true` to `scene(...)`, or write a .png file";
        return Err(Failure::fault("only a flat scene can be written as SVG, and this one is 3D", hint));
    }
    let (numbering, when) = (Numbering::of(output), options.when);
    let frames = match (when.frame, when.span.frames, &numbering) {
        (Some(frame), ..) => frame.floor() as i64..frame.floor() as i64 + 1,
        (None, None, None) => 0..1,
        _ => script.frames(when.span)?,
    };
    let frames = options.part.map_or(frames.clone(), |part| part.of(frames));
    let file = |frame: i64| numbering.as_ref().map_or(output.to_owned(), |files| files.file(frame));
    script.protect_inputs(frames.clone().map(file))?;

    let look = script.look();
    let (size, count) = ((look.width, look.height), frames.end.abs_diff(frames.start));
    let background = Color::from_slice(&look.background.map(f64::from));
    let background = Color { a: if options.transparent { 0.0 } else { background.a }, ..background };
    let progress = Progress::new("rendering", count);
    for frame in frames {
        let shape = script.ask(|world| world.flat_frame(when.frame.unwrap_or(frame as f64), size))?;
        let (text, path) = (svg::document(&shape, size, thin_width(size.1), background), file(frame));
        write_whole(&path, text.as_bytes()).map_err(|error| Failure::writing_file(&path, error))?;
        progress.advance();
    }
    drop(progress);
    let details =
        if numbering.is_some() { counted(count, "frame") } else { format!("{}x{}", size.0, size.1) };
    terminal::wrote(output, &details);
    Ok(())
}
