//! `anim run`: the window, or with no display a GIF.

use std::path::Path;

use super::opened::Opened;
use super::render;
use crate::app::args::{Play, RenderOptions, Span, When};
use crate::app::failure::Failure;
use crate::app::player::{Ending, Playback};
use crate::app::values::FrameRange;
use crate::app::{player, terminal};
use crate::base::{Diagnostic, Disk, text_file};
use crate::exec::state::input::Recording;
use crate::io::export::file::{Draft, write_whole};
use crate::runtime::script::Script;

pub(super) fn run(file: &Path, args: &Play) -> Result<(), Failure> {
    let script = Opened::new(file, &args.overrides)?;
    let frames = args.span.frames.map(|_| script.frames(args.span)).transpose()?;
    let playback = Playback {
        frame: args.frame,
        frames: frames.map(|frames| frames.start as f64..frames.end as f64),
        once: args.once,
        is_recorded: args.record.is_some(),
    };
    // Tried now, so that a game is not played for nothing.
    script.protect_inputs(args.record.clone())?;
    if let Some(path) = &args.record {
        protect_other_work(path)?;
        Draft::create(path).map_err(|error| Failure::writing_file(path, error))?;
    }
    let path = file.to_owned();
    match player::play(script.script(), move |options| Script::open(&path, options, &[]), &playback) {
        Ending::NoDisplay(reason) => write_gif(script, file, args, &reason),
        Ending::Closed { input, has_error } => {
            if let Some(path) = &args.record {
                let text = input.to_string();
                write_whole(path, text.as_bytes()).map_err(|error| Failure::writing_file(path, error))?;
                terminal::wrote(path, "input");
            }
            if has_error { Err(Failure::Reported) } else { Ok(()) }
        }
    }
}

/// An old recording is replaced, and nothing else is.
fn protect_other_work(path: &Path) -> Result<(), Diagnostic> {
    let is_recording = |text: &str| {
        let start = text.trim_start();
        start.is_empty() || start.starts_with("anim input") || Recording::parse(text).is_ok()
    };
    if path.is_file() && !text_file::read(&Disk, path).is_ok_and(|file| is_recording(&file.text)) {
        let message = format!("`{}` is not a recording, so it will not be overwritten", path.display());
        return Err(Diagnostic::error(message).hint("give `--record` another name"));
    }
    Ok(())
}

fn write_gif(mut script: Opened, file: &Path, args: &Play, reason: &str) -> Result<(), Failure> {
    terminal::note(&format!("cannot open a window: {reason}; this goes to a GIF instead"));
    if args.record.is_some() {
        terminal::note("without a window there is no input to record");
    }
    // Only the name is wanted: the file is made again when it is whole, so a failure leaves nothing behind.
    let prefix = format!("{}-", file.file_stem().unwrap_or_default().display());
    let reserved = tempfile::Builder::new().prefix(&prefix).suffix(".gif").tempfile();
    let path =
        reserved.map_err(|error| Failure::writing("to the temporary folder", &error))?.path().to_owned();

    let from_frame = args.frame.map(|frame| FrameRange { start: frame.floor() as i64, end: None });
    let when = When { frame: None, span: Span { frames: args.span.frames.or(from_frame) } };
    render::write(&mut script, &path, &RenderOptions { when, ..RenderOptions::default() })?;
    terminal::print(&format!("{}\n", path.display()))
}
