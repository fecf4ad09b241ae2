//! `anim render`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::opened::Opened;
use super::resume::Share;
use super::{bake, resume, svg};
use crate::app::args::{Render, RenderOptions, When};
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::app::terminal::{Progress, counted};
use crate::base::nearest;
use crate::io::export::film::{Film, Stopped};
use crate::io::export::{Format, Target, blurred, film, padded};
use crate::ir::show_number;
use crate::render::Settings;
use crate::runtime::world::World;
use crate::scene::{Lettering, Picture};

pub(super) fn run(args: &Render) -> Result<(), Failure> {
    // Wrong usage is found before the script is read.
    if svg::is_wanted(&args.output, &args.options)? && args.pose.is_none() {
        return svg::write(&mut Opened::new(&args.file, &args.overrides)?, &args.output, &args.options);
    }
    reject_pieces_of_one_file(args)?;
    if bake::is_wanted(&args.output, &args.options, args.pose.is_some())? {
        let mut script = Opened::with_options(&args.file, &args.overrides.options(), args.pose.as_slice())?;
        return bake::write(&mut script, &args.output, args.options.when);
    }
    target(&args.output, &args.options)?;
    write(&mut Opened::new(&args.file, &args.overrides)?, &args.output, &args.options)
}

/// As `anim render -o output`, for the REPL. A single PNG or SVG shows `frame`; anything else, the whole film.
pub(in crate::app) fn to_path(world: World, output: &Path, frame: f64) -> Result<(), Failure> {
    let is_still =
        matches!(Target::named(output), Some(Target::File(Format::Png, _))) || svg::is_still(output);
    let when = When { frame: is_still.then_some(frame), ..When::default() };
    write(&mut Opened(world), output, &RenderOptions { when, ..RenderOptions::default() })
}

pub(super) fn write(script: &mut Opened, output: &Path, options: &RenderOptions) -> Result<(), Failure> {
    if bake::is_wanted(output, options, false)? {
        return bake::write(script, output, options.when);
    } else if svg::is_wanted(output, options)? {
        return svg::write(script, output, options);
    }
    let target = target(output, options)?;
    let (frames, fraction) = match (options.when.frame, options.when.span.frames, &target) {
        (Some(frame), ..) => (frame.floor() as i64..frame.floor() as i64 + 1, frame - frame.floor()),
        (None, None, Target::File(Format::Png, _)) => (0..1, 0.0),
        _ => (script.frames(options.when.span)?, 0.0),
    };
    let all_parts = frames.clone();
    let frames = options.part.map_or(frames.clone(), |part| part.of(frames));
    if frames.is_empty() {
        terminal::note("there are more parts than frames, and this one has none");
        return Ok(());
    }
    match &target {
        Target::File(_, path) => script.protect_inputs([path.clone()])?,
        Target::Sequence(files) => script.protect_inputs(frames.clone().map(|frame| files.file(frame)))?,
        Target::StandardOutput => {}
    }

    let mut look = script.look();
    if options.transparent {
        look.background[3] = 0.0;
    } else if !target.format().has_transparency() {
        look.background[3] = 1.0;
    }
    let transparent = look.background[3] < 1.0;
    let share = match &target {
        Target::Sequence(sequence) => {
            let stamp = resume::stamp(script.script(), options);
            Some(Share { sequence, stamp, frames: frames.clone(), all_parts })
        }
        _ => None,
    };
    let stamp = share.as_ref().map(|share| share.stamp);
    let film =
        Film { size: (look.width, look.height), fps: script.settings().fps, frames, transparent, stamp };
    explain_changes(&film, &target);

    // Exactly what was asked for, which `frame + fraction` may not be.
    let moment =
        |frame: i64| if fraction == 0.0 { frame as f64 } else { options.when.frame.unwrap_or_default() };
    let control = script.0.control();
    let mut draw = |frame: i64, spare| expose(script, moment(frame), &look, options.motion_blur, spare);
    let mut draw_anew = |frame| draw(frame, Picture::default());
    let resumed =
        share.as_ref().filter(|_| options.resume).map(|share| share.resume(&mut draw_anew)).transpose()?;
    let runs = match &resumed {
        Some(resumed) => resumed.gaps.iter().map(|gap| Film { frames: gap.clone(), ..film }).collect(),
        None => vec![film.clone()],
    };
    let pictures = runs.iter().map(|run| run.pictures(&target)).sum();
    let progress = Progress::new("rendering", pictures);
    let written = runs.iter().try_for_each(|run| {
        let draw = |frame, spare| draw(frame, spare).inspect(|_| progress.advance());
        // Whoever interrupts an export wants none of it.
        film::write(run, &target, draw, |_| control.check().is_ok())
    });
    drop(progress);
    written.map_err(|stopped| match (stopped, &share) {
        (Stopped::Drawing(failure, _), Some(share)) if control.check().is_ok() => {
            failure.report();
            share.account_for_failure();
            Failure::Reported
        }
        (Stopped::Drawing(failure, kept), _) => with_frames_kept(failure, kept),
        (Stopped::Writing(error), _) => Failure::writing_file(output, error),
    })?;
    match (&share, &resumed) {
        (Some(share), Some(resumed)) => share.check_other_workers(resumed)?,
        (Some(share), None) if options.when.frame.is_none() && options.when.span.frames.is_none() => {
            share.warn_of_leftovers()
        }
        _ => {}
    }
    summarise(&film, &target, pictures);
    Ok(())
}

/// Follows the report of a frame's failure with where the frames before it are.
pub(super) fn with_frames_kept(failure: Failure, kept: io::Result<Option<PathBuf>>) -> Failure {
    let Some(kept) = kept.transpose() else { return failure };
    failure.report();
    match kept {
        Ok(path) => terminal::note(&format!("the frames before it are kept in `{}`", path.display())),
        Err(error) => _ = Failure::writing("the frames before it", &error).report(),
    }
    Failure::Reported
}

fn expose(
    script: &mut Opened,
    frame: f64,
    look: &Settings,
    blur: Option<u32>,
    mut spare: Picture,
) -> Result<Picture, Failure> {
    let Some(pictures @ 2..) = blur else {
        return script.draw(frame, look, &mut spare).map(|()| spare);
    };
    let mut lettering = Lettering::default();
    blurred(frame, pictures, |moment| {
        script.ask(|world| world.picture_for_blur(moment, look, &mut lettering)).map_err(|failure| {
            if moment == frame {
                return failure;
            }
            failure.report();
            terminal::note("motion blur also draws between frames, where `frame` and states have fractions; `floor` drops those");
            Failure::Reported
        })
    })
}

/// Only a sequence can be written a piece at a time.
fn reject_pieces_of_one_file(args: &Render) -> Result<(), Failure> {
    let option = if args.options.resume { Some("--resume") } else { args.options.part.map(|_| "--part") };
    let is_sequence = || matches!(Target::named(&args.output), Some(Target::Sequence(_)));
    let Some(option) = option.filter(|_| !is_sequence()) else { return Ok(()) };
    let hint = "write `-o frames/%04d.png`, and join the frames afterwards";
    Err(Failure::usage(format!("`{option}` is for a sequence, which has a file for each frame"), hint))
}

fn target(output: &Path, options: &RenderOptions) -> Result<Target, Failure> {
    let target = Target::named(output).ok_or_else(|| unknown_ending(output))?;
    let is_still = matches!(target, Target::File(Format::Png, _));
    let is_many = options.when.span.frames.is_some_and(|frames| frames.end != Some(frames.start + 1));
    if is_still && is_many {
        let stem = output.with_extension("");
        let hint =
            format!("write `-o {0}%04d.png` for a file a frame, or `-o {0}.apng` for a film", stem.display());
        return Err(Failure::usage("a PNG holds one frame", hint));
    } else if !is_still {
        require_whole_frame(options.when)?;
    }
    if options.transparent && !target.format().has_transparency() {
        let message = format!("a .{} file cannot be transparent", target.format().ending());
        Err(Failure::usage(message, "write a .webm, .apng, .gif or .png file"))
    } else if target == Target::StandardOutput && std::io::stdout().is_terminal() {
        let hint = "pipe it to a program, as in `| ffplay -`";
        Err(Failure::usage("`-o -` would write raw video to the terminal", hint))
    } else {
        Ok(target)
    }
}

pub(super) fn require_whole_frame(when: When) -> Result<(), Failure> {
    if when.frame.is_some_and(|frame| frame.fract() != 0.0) {
        let hint = "give whole frames, as in `--frames 0..120`";
        return Err(Failure::usage("only a single PNG can show a fractional frame", hint));
    }
    Ok(())
}

fn unknown_ending(output: &Path) -> Failure {
    let endings = [&Format::ALL.map(Format::ending)[..], &[svg::ENDING], &bake::ENDINGS].concat();
    let ending = output.extension().map(|ending| ending.to_string_lossy().to_lowercase());
    let message = match &ending {
        Some(ending) => format!("anim does not write .{ending} files"),
        None => format!("`{}` has no ending to say what to write", output.display()),
    };
    let guess = match ending.and_then(|ending| nearest(&ending, endings.iter().copied())) {
        Some(meant) => format!("did you mean `{}`? ", output.with_extension(meant).display()),
        None => String::new(),
    };
    let endings = endings.join(", .");
    Failure::usage(message, format!("{guess}the endings are .{endings}; `dir/%04d.png` is a sequence"))
}

/// Says where the format cannot hold the film as it is.
fn explain_changes(film: &Film, target: &Target) {
    let (kept, all) = (film.pictures(target), film.length());
    if kept < all {
        let fps = show_number(film.fps);
        terminal::note(&format!(
            "a GIF plays at 50 fps at most, not {fps}, so frames are dropped: {kept} of {all} fill the same time"
        ));
    }
    let ((width, height), even) = (film.size, padded(film.size));
    if target.format().needs_even_size() && even != film.size {
        let even = format!("{}x{}", even.0, even.1);
        terminal::note(&format!("video needs an even size, so {width}x{height} is padded to {even}"));
    }
}

fn summarise(film: &Film, target: &Target, written: u64) {
    let frames = counted(written, "frame");
    let kept = film.length().saturating_sub(written);
    let (path, details): (&Path, _) = match target {
        Target::File(Format::Png, path) => (path, format!("{}x{}", film.size.0, film.size.1)),
        Target::File(_, path) => (path, format!("{frames}, {:.2} s", film.length() as f64 / film.fps)),
        Target::Sequence(files) if kept > 0 => (files.path(), format!("{frames}, and kept {kept}")),
        Target::Sequence(files) => (files.path(), frames),
        Target::StandardOutput => return,
    };
    terminal::wrote(path, &details);
}
