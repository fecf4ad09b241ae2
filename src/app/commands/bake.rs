//! `anim render` to a file of motion and not of pictures: the scene as `.glb`, or a pose as `.bvh`.

use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::opened::Opened;
use super::render::{require_whole_frame, with_frames_kept};
use crate::app::args::{RenderOptions, When};
use crate::app::failure::Failure;
use crate::app::terminal;
use crate::app::terminal::{Progress, counted};
use crate::base::Diagnostic;
use crate::engines::rig::Pose;
use crate::io::export::file::{Draft, Extent};
use crate::io::export::glb::{GlbBuilder, Snapshot};
use crate::io::formats::bvh;
use crate::ir::{Data, Object};

pub(super) const ENDINGS: [&str; 2] = ["glb", "bvh"];
/// Joints times frames: about 2 GB while writing.
const MOST_JOINT_ROWS: usize = 6_000_000;
const FEWER_FRAMES: &str = "write fewer frames, with `--frames`";

fn ends_in(output: &Path, ending: &str) -> bool {
    output.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// Whether `output` is one of these files, if the options suit it.
pub(super) fn is_wanted(output: &Path, options: &RenderOptions, has_pose: bool) -> Result<bool, Failure> {
    let is_baked = ENDINGS.iter().any(|ending| ends_in(output, ending));
    if ends_in(output, "bvh") && !has_pose {
        let hint = "say which with `anim render FILE -o OUT.bvh --pose EXPR`";
        Err(Failure::usage("a .bvh file holds one pose over time", hint))
    } else if has_pose && !ends_in(output, "bvh") {
        Err(Failure::usage("`--pose` is only for a .bvh file", "leave it out, or write `-o motion.bvh`"))
    } else if is_baked && (options.transparent || options.motion_blur.is_some()) {
        Err(Failure::usage("`--transparent` and `--motion-blur` are for pictures", "leave them out"))
    } else if is_baked {
        require_whole_frame(options.when).map(|()| true)
    } else {
        Ok(false)
    }
}

/// For BVH, the pose is the script's one query.
pub(super) fn write(script: &mut Opened, output: &Path, when: When) -> Result<(), Failure> {
    let frames =
        when.frame.map_or_else(|| script.frames(when.span), |frame| Ok(frame as i64..frame as i64 + 1))?;
    script.protect_inputs([output.to_owned()])?;
    let count = frames.end.abs_diff(frames.start);
    let unwritable = |error| Failure::writing_file(output, error);
    let mut draft = Draft::create(output).map_err(unwritable)?;
    let progress = Progress::new("baking", count);
    let bake = if ends_in(output, "bvh") { motion } else { scene };
    let (bytes, failure) = bake(script, frames, &progress)?;
    drop(progress);
    let save = |extent| draft.write_all(&bytes).and_then(|()| draft.finish_as(extent));
    match failure {
        // Whoever interrupts an export wants none of it.
        Some(failure) if script.0.control().check().is_err() => return Err(failure),
        Some(failure) => return Err(with_frames_kept(failure, save(Extent::Partial))),
        None => save(Extent::Whole).map_err(unwritable)?,
    };
    terminal::wrote(output, &counted(count, "frame"));
    Ok(())
}

/// A file of at least one frame, and the failure that cut it short, if one did.
type MotionFile = (Vec<u8>, Option<Failure>);

fn warn(script: &Opened, message: String) {
    terminal::report(&Diagnostic::warning(message), &script.script().parts().sources);
}

fn scene(script: &mut Opened, frames: Range<i64>, progress: &Progress) -> Result<MotionFile, Failure> {
    let too_large = || Failure::fault("the scene is too large for one .glb file", FEWER_FRAMES);
    let (mut recording, start) = (GlbBuilder::default(), frames.start as f64);
    let mut failure = frames.into_iter().find_map(|_| {
        if recording.is_full() {
            return Some(too_large());
        }
        progress.advance();
        script.ask(|world| recording.add(|time| world.traced(start + time, Snapshot::of))).err()
    });
    if let Some(failure) = failure.take_if(|_| recording.frames() == 0) {
        return Err(failure);
    }
    if failure.is_none() {
        recording.close(|time| script.0.traced(start + time, Snapshot::of).ok());
    }
    let (fps, (width, height)) = (script.settings().fps, script.settings().size);
    let (bytes, lost) = recording.finish(fps, width as f64 / height as f64);
    if !lost.is_empty() {
        warn(script, format!("the .glb file leaves out {}", lost.join("; ")));
    }
    Ok((bytes.ok_or_else(too_large)?, failure))
}

fn motion(script: &mut Opened, frames: Range<i64>, progress: &Progress) -> Result<MotionFile, Failure> {
    let query = &script.script().parts().queries[0];
    if query.ty != <Arc<Pose>>::ty() {
        let message = format!("`--pose` must be a pose, and `{}` is {}", query.text, query.ty.described());
        return Err(Failure::fault(message, "give what you would give to `figure`"));
    }
    let mut poses: Vec<Arc<Pose>> = Vec::new();
    let mut add = |frame: i64| -> Result<(), Failure> {
        let pose = <Arc<Pose>>::take(&mut script.values(frame as f64)?[0].value.view());
        if poses.first().is_some_and(|first| first.mismatch(&*pose).is_some()) {
            let message = format!("the pose is of another skeleton on frame {frame}");
            return Err(Failure::fault(message, "a .bvh file holds only one"));
        }
        if !pose.is_finite() {
            let message = format!("the pose is not finite on frame {frame}");
            return Err(Failure::fault(message, "look for a division by zero"));
        }
        if poses.len() * pose.locals().len() > MOST_JOINT_ROWS {
            return Err(Failure::fault("the motion is too long for one .bvh file", FEWER_FRAMES));
        }
        poses.push(pose);
        progress.advance();
        Ok(())
    };
    let mut failure = frames.into_iter().find_map(|frame| add(frame).err());
    if let Some(failure) = failure.take_if(|_| poses.is_empty()) {
        return Err(failure);
    }
    let morphs = poses[0].skeleton().morphs.len();
    if poses.iter().any(|pose| pose.weights().get(..morphs) != poses[0].weights().get(..morphs)) {
        warn(script, "the .bvh file leaves out blend shapes".to_owned());
    }
    Ok((bvh::write(&poses, 1.0 / script.settings().fps).into_bytes(), failure))
}
