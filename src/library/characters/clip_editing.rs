//! Making clips from other clips: cutting, timing, joining, steering, warping and blending.

use super::joints::limb_mask;
use crate::engines::rig::editing::{BlendSpace, Edited, Graph, Refusal, Take};
use crate::engines::rig::{Clip, Pose};
use crate::geometry::path::Path;
use crate::geometry::track::Repeat;
use crate::library::prelude::*;

/// Puts the clip that most examples need before one: for 2 seconds, a wand slides along z and waves.
macro_rules! with_clip {
    ($example:literal) => {
        concat!(
            "skeleton wand { joint base { joint tip(offset: (0, 1, 0)) } }\n",
            "define waving(t) = pose(moved(wand, (0, 0, t)), base: euler(z: sin(tau * t) / 2))\n",
            "wave = recorded(waving, 2s)\n",
            $example
        )
    };
}
pub(crate) use with_clip;

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Fault {
        Fault::new(refusal.message).hint(refusal.hint)
    }
}

impl Object for Graph {
    fn describe(&self) -> String {
        format!("motion graph of {}s and {} transitions", show_number(self.duration()), self.transitions())
    }

    fn work(&self) -> usize {
        (self.duration() * 20_000.0) as usize
    }
}

named!(Graph: "motion graph");

pub(crate) fn take(clip: &Clip) -> Outcome<Take> {
    if clip.rest().locals().is_empty() {
        return Err(Fault::new("this clip has no joints"));
    }
    Ok(Take::of(clip)?)
}

pub(crate) fn done(take: Take) -> Outcome<Arc<Clip>> {
    Ok(Arc::new(take.clip()?))
}

/// A time in a clip. Files round their times, so one that is a millisecond over is the end.
fn inside(clip: &Clip, time: f64, name: &'static str) -> Outcome<f64> {
    let rule = format!("be within the clip, from 0 to {}s", show_number(clip.duration));
    require((0.0..=clip.duration + 1e-3).contains(&time), name, &rule).map(|()| time.min(clip.duration))
}

fn takes(clips: &[Arc<Clip>], fewest: usize) -> Outcome<Vec<Take>> {
    require(clips.len() >= fewest, "clips", format!("list at least {fewest}"))?;
    clips.iter().map(|clip| take(clip)).collect()
}

fn recorded(
    context: &mut CallContext,
    motion: Callback<f64, Arc<Pose>>,
    duration: Seconds,
    rate: f64,
) -> Outcome<Arc<Clip>> {
    let (duration, step) = (positive(duration.0, "duration")?, 1.0 / positive(rate, "rate")?);
    let first = motion.call(context, 0.0)?;
    let poses = Take::times(&first, duration, step)?
        .map(|time| motion.call(context, time))
        .collect::<Outcome<Vec<_>>>()?;
    let are_alike = poses.iter().all(|pose| pose.skeleton().matches(first.skeleton()));
    require(are_alike, "motion", "give poses of one skeleton")?;
    done(Take::new(Arc::new(Pose::rest(first.skeleton().clone())), poses, duration))
}

fn trim(clip: Arc<Clip>, start: Seconds, end: Option<Seconds>) -> Outcome<Arc<Clip>> {
    let (start, end) =
        (inside(&clip, start.0, "start")?, inside(&clip, end.map_or(clip.duration, |end| end.0), "end")?);
    require(start < end, "start", "come before the end")?;
    done(Take::cut(&clip, start, end)?)
}

/// `curve` takes a fraction of the new clip to a fraction of the old.
fn retime(clip: &Clip, duration: f64, mut curve: impl FnMut(f64) -> Outcome<f64>) -> Outcome<Arc<Clip>> {
    let pose = |time: f64| {
        let fraction = curve(if duration > 0.0 { time / duration } else { 0.0 })?;
        finite(fraction.is_finite(), "curve")
            .map(|()| Arc::new(clip.sample(fraction * clip.duration, Repeat::Hold)))
    };
    let poses =
        Take::times(clip.rest(), duration, Take::step_for(clip))?.map(pose).collect::<Outcome<_>>()?;
    done(Take::new(clip.rest().clone(), poses, duration))
}

fn join(clips: &[Arc<Clip>], blend: Seconds) -> Outcome<Arc<Clip>> {
    let (takes, blend) = (takes(clips, 1)?, not_negative(blend.0, "blend")?);
    done(takes[1..].iter().try_fold(takes[0].clone(), |so_far, next| so_far.joined(next, blend))?)
}

fn warp(clip: &Clip, keys: Vec<(f64, Arc<Pose>)>, blend: Seconds) -> Outcome<Arc<Clip>> {
    done(take(clip)?.warped(&keys, not_negative(blend.0, "blend")?)?)
}

fn with_detail(
    clip: Arc<Clip>,
    capture: Arc<Clip>,
    weight: f64,
    width: Seconds,
    joints: Option<Vec<Arc<str>>>,
) -> Outcome<Arc<Clip>> {
    finite(weight.is_finite(), "weight")?;
    let mask = limb_mask(clip.rest(), joints.as_deref())?;
    done(take(&clip)?.with_detail(&take(&capture)?, weight, not_negative(width.0, "width")?, &mask)?)
}

fn blend_space(clips: &[Arc<Clip>], amounts: Option<Vec<f64>>) -> Outcome<BlendSpace> {
    let places = amounts.unwrap_or_else(|| (0..clips.len()).map(|at| at as f64).collect());
    let is_rising = places.is_sorted_by(|a, b| a < b) && places.iter().all(|place| place.is_finite());
    let fits = places.len() == clips.len() && is_rising;
    require(fits, "amounts", "have a number for each clip, in rising order")?;
    Ok(BlendSpace::new(&takes(clips, 2)?, places)?)
}

fn blended(space: &BlendSpace, duration: f64, amount: impl FnMut(f64) -> Outcome<f64>) -> Outcome<Arc<Clip>> {
    let amounts: Vec<f64> = space.times(duration)?.map(amount).collect::<Outcome<_>>()?;
    finite(amounts.iter().all(|amount| amount.is_finite()), "amount")?;
    done(space.played(&amounts, duration))
}

fn motion_graph(clips: &[Arc<Clip>], tolerance: f64, blend: Seconds) -> Outcome<Arc<Graph>> {
    let graph: Edited<Graph> =
        Graph::new(&takes(clips, 1)?, positive(tolerance, "tolerance")?, not_negative(blend.0, "blend")?);
    Ok(Arc::new(graph?))
}

pub(super) fn declare(library: &mut Library) {
    library.heading("Editing clips");
    cutting(library);
    reshaping(library);
    remixing(library);
}

fn cutting(library: &mut Library) {
    library
        .add(
            "recorded(motion, duration, rate = 60)",
            "A clip of hand-made motion. `motion` is a function from seconds to a pose, and is called `rate` times a second.",
            with_clip!("play(wave, 1s).base.position ~= (0, 0, 1)"),
        )
        .pure(recorded);
    library
        .add(
            "trim(clip, start = 0, end)",
            "The part of a clip between two times.",
            with_clip!("trim(wave, 0.5s).duration ~= 1.5s"),
        )
        .pure(trim);
    library
        .add(
            "retime(clip, speed)",
            "A clip played faster or slower; backwards, if `speed` is negative.",
            with_clip!("retime(wave, 2).duration ~= 1s"),
        )
        .pure(|clip: Arc<Clip>, speed: f64| {
            require(speed.is_finite() && speed != 0.0, "speed", "be a finite number other than 0")?;
            retime(&clip, clip.duration / speed.abs(), |t| Ok(if speed < 0.0 { 1.0 - t } else { t }))
        });
    library
        .add(
            "retime(clip, curve, duration)",
            "A clip on a new clock. `curve` is a function from how far through the new clip it is, 0 to 1, to how far through the old.",
            with_clip!("define late(t) = t * t\nplay(retime(wave, late), 1s).base.position.z ~= 0.5"),
        )
        .pure(|context: &mut CallContext, clip: Arc<Clip>, curve: Callback<f64, f64>, duration: Option<Seconds>| {
            let duration = duration.map_or(Ok(clip.duration), |duration| positive(duration.0, "duration"))?;
            retime(&clip, duration, |t| curve.call(context, t))
        });
    library
        .add(
            "join(first, second, blend = 0.25s)",
            "One clip and then another, which is moved and turned to carry on from it. They overlap for `blend`.",
            with_clip!("travel(join(wave, wave)) ~= (0, 0, 3.75)"),
        )
        .pure(|first: Arc<Clip>, second: Arc<Clip>, blend: Seconds| join(&[first, second], blend));
    library
        .add(
            "join(clips, blend = 0.25s)",
            "A list of clips, one after another.",
            with_clip!("join([wave, wave, wave], 0.5s).duration ~= 5s"),
        )
        .pure(|clips: Vec<Arc<Clip>>, blend: Seconds| join(&clips, blend));
    library
        .add(
            "looped(clip, blend = 0.25s, cut = true)",
            "A clip that ends in the pose and heading that it starts in, to be played with `repeat: accumulate`. `cut` \
             first trims it to the stretch whose ends are most alike.",
            with_clip!("cycle = looped(trim(wave, 0, 1.7s), cut: false)\nplay(cycle, 1.7s).base.rotation ~= play(cycle, 0).base.rotation"),
        )
        .pure(|clip: Arc<Clip>, blend: Seconds, cut: bool| {
            let whole = take(&clip)?;
            done(if cut { whole.best_cycle() } else { whole }.looped(not_negative(blend.0, "blend")?))
        });
}

fn reshaping(library: &mut Library) {
    library
        .add(
            "mirror(clip)",
            "A clip with left and right swapped.",
            with_clip!("play(mirror(wave), 0.25s).tip.position.x ~= sin(0.5)"),
        )
        .pure(|clip: Arc<Clip>| done(take(&clip)?.mirrored()));
    library
        .add(
            "smoothed(clip, width = 0.1s)",
            "A clip without its jitter: each pose is an average over `width`.",
            with_clip!("play(smoothed(wave, 1s), 0.75s).tip.position.x < 0.3"),
        )
        .pure(|clip: Arc<Clip>, width: Seconds| done(take(&clip)?.smoothed(not_negative(width.0, "width")?)));
    library
        .add(
            "in_place(clip, turns = true)",
            "A clip that stays over the origin, but still sways and bobs. With `turns: false` it also keeps facing ahead.",
            with_clip!("travel(in_place(wave)) ~= (0, 0, 0)"),
        )
        .pure(|clip: Arc<Clip>, turns: bool| done(take(&clip)?.in_place(turns)));
    library
        .add(
            "travel(clip)",
            "How far the figure gets over the ground from a clip's start to its end.",
            with_clip!("travel(wave) ~= (0, 0, 2)"),
        )
        .pure(|clip: Arc<Clip>| -> Outcome<DVec3> { Ok(take(&clip)?.travel()) });
    library
        .add(
            "along_path(clip, path)",
            "A clip bent to follow a path to its end, at its own pace. It is looped if it is too short.",
            with_clip!("travel(along_path(wave, polyline([(0, 0, 0), (5, 0, 0)]))) ~= (5, 0, 0)"),
        )
        .pure(|clip: Arc<Clip>, path: Arc<Path>| done(take(&clip)?.along(&path)?));
    library
        .add(
            "warp(clip, time, pose, blend = 0.5s)",
            "A clip that passes through `pose` at `time`, and keeps its detail. The change fades over `blend` on each side.",
            with_clip!("play(warp(wave, 1s, moved(play(wave, 1s), (0, 3, 0))), 1s).base.position ~= (0, 3, 1)"),
        )
        .pure(|clip: Arc<Clip>, time: Seconds, pose: Arc<Pose>, blend: Seconds| warp(&clip, vec![(inside(&clip, time.0, "time")?, pose)], blend));
    library
        .add(
            "warp(clip, times, poses, blend = 0.5s)",
            "The same for several poses. Between two of them, one change turns into the next.",
            with_clip!("play(warp(wave, [0s, 2s], [wand, wand]), 1s).base.position ~= (0, 0, 0)"),
        )
        .pure(|clip: Arc<Clip>, times: Vec<Seconds>, poses: Vec<Arc<Pose>>, blend: Seconds| {
            let is_rising = !times.is_empty() && times.is_sorted_by(|a, b| a.0 < b.0);
            require(is_rising, "times", "list at least one time, in rising order")?;
            require(poses.len() == times.len(), "poses", "have one for each time")?;
            let times =
                times.iter().map(|time| inside(&clip, time.0, "times")).collect::<Outcome<Vec<_>>>()?;
            warp(&clip, times.into_iter().zip(poses).collect(), blend)
        });
    library
        .add(
            "with_detail(clip, capture, weight = 1, width = 0.5s, joints)",
            "Motion texturing: adds to a clip what `smoothed(capture, width)` takes away. `joints` lists the limbs to change.",
            with_clip!("define still(t) = wand\nplay(with_detail(recorded(still, 2s), wave), 0.75s).tip.position.x > 0.05"),
        )
        .pure(with_detail);
}

fn remixing(library: &mut Library) {
    library
        .add(
            "blend_space(clips, amount, amounts)",
            "One cycle of a blend of gaits, with their steps in phase. `amounts` says at which amount each clip is seen \
             alone: by default 0, 1, 2 and so on.",
            with_clip!("blend_space([wave, retime(wave, 2)], 0.5).duration < wave.duration"),
        )
        .pure(|clips: Vec<Arc<Clip>>, amount: f64, amounts: Option<Vec<f64>>| {
            let space = blend_space(&clips, amounts)?;
            blended(&space, space.period(amount), |_| Ok(amount))
        });
    library
        .add(
            "blend_space(clips, amount, duration, amounts)",
            "A change of gait: `amount` is a function of seconds.",
            with_clip!(
                "define haste(t) = t / 4\ntravel(blend_space([wave, retime(wave, 2)], haste, 4s)).z > 5"
            ),
        )
        .pure(
            |context: &mut CallContext,
             clips: Vec<Arc<Clip>>,
             amount: Callback<f64, f64>,
             duration: Seconds,
             amounts: Option<Vec<f64>>| {
                blended(&blend_space(&clips, amounts)?, positive(duration.0, "duration")?, |time| {
                    amount.call(context, time)
                })
            },
        );
    library
        .add(
            "motion_graph(clips, tolerance = 0.04, blend = 0.3s)",
            "The ways to cut between clips where their joints are within `tolerance` of the figure's height of one \
             another, without dead ends. `roam` and `along_path` walk it.",
            with_clip!("motion_graph([wave, mirror(wave)]).transitions > 0"),
        )
        .pure(|clips: Vec<Arc<Clip>>, tolerance: f64, blend: Seconds| motion_graph(&clips, tolerance, blend));
    library
        .add(
            "motion_graph(clip, tolerance = 0.04, blend = 0.3s)",
            "The same within one clip.",
            with_clip!("motion_graph(wave).transitions > 0"),
        )
        .pure(|clip: Arc<Clip>, tolerance: f64, blend: Seconds| motion_graph(&[clip], tolerance, blend));
    library
        .add(
            ".transitions(graph)",
            "How many cuts a motion graph can make.",
            with_clip!("motion_graph(wave).transitions > 0"),
        )
        .pure(|graph: Arc<Graph>| graph.transitions() as f64);
    library
        .add(
            "roam(graph, duration, seed = 0)",
            "A random walk through a motion graph, as a clip.",
            with_clip!("travel(roam(motion_graph(wave), 10s)) ~= (0, 0, 10)"),
        )
        .pure(|graph: Arc<Graph>, duration: Seconds, seed: f64| {
            done(graph.roam(positive(duration.0, "duration")?, seed.to_bits())?)
        });
    library
        .add(
            "along_path(graph, path, laps = 1)",
            "The walk through a motion graph that best follows a path, as a clip. More than one lap needs a closed path.",
            with_clip!("travel(along_path(motion_graph(wave), polyline([(0, 0, 0), (5, 0, 0)]))) ~= (5, 0, 0) within 0.1"),
        )
        .pure(|graph: Arc<Graph>, path: Arc<Path>, laps: f64| {
            let is_closed = path.point_along(0.0).distance(path.point_along(1.0)) <= 1e-6 * path.length();
            require(positive(laps, "laps")? <= 1.0 || is_closed, "laps", "be at most 1 for a path that is not closed")?;
            done(graph.along(&path, laps)?)
        });
}
