//! Loaded models and their clips.

use super::joints::{joint_names, position_among};
use crate::engines::rig::{Clip, Model, Pose};
use crate::geometry::track::Repeat;
use crate::library::prelude::*;
use crate::library::time::clock::frame_time;

/// The ways of repeating that suit a clip.
struct Replay(Repeat);

impl Words for Replay {
    fn words() -> Vec<&'static str> {
        Repeat::words().into_iter().take_while(|word| *word != "extend").collect()
    }

    fn of(index: usize) -> Replay {
        Replay(Repeat::of(index))
    }
}

fn no_clip(model: &Model, name: &str) -> Fault {
    let names = model.clips.iter().map(|clip| clip.name.as_str()).filter(|name| !name.is_empty());
    match model.clips.len() {
        0 => Fault::new("this model has no clips")
            .arg_at(0)
            .hint("draw it with `mesh(model)`, or pose its `.rest`"),
        count => Fault::new(format!("this model has no clip {name}")).arg_at(1).hint(
            suggest(name.trim_matches('`'), names, "its clips are")
                .unwrap_or(format!("it has {count}, numbered from 0; `clips(model)` names them")),
        ),
    }
}

fn numbered(model: Arc<Model>, index: f64) -> Outcome<Arc<Clip>> {
    let clip = position_among(index, model.clips.len()).map(|index| model.clips[index].clone());
    clip.ok_or_else(|| no_clip(&model, &show_number(index)))
}

fn named(model: Arc<Model>, name: Arc<str>) -> Outcome<Arc<Clip>> {
    let clip = model.clips.iter().find(|clip| *clip.name == *name);
    clip.cloned().ok_or_else(|| no_clip(&model, &format!("`{name}`")))
}

/// For what a model's file may not tell.
fn stated<T>(value: Option<T>, what: &str) -> Outcome<T> {
    value.ok_or_else(|| {
        Fault::new(format!("this model's file does not say {what}"))
            .arg_at(0)
            .hint("`upright(model, height)` stands it up at a height of your choice")
    })
}

fn sample(clip: Arc<Clip>, time: f64, Word(Replay(repeat)): Word<Replay>) -> Arc<Pose> {
    Arc::new(clip.sample(time, repeat))
}

/// A one-shot shows its last pose; a loop leaves that out, as it is its first again.
fn extent(clip: Arc<Clip>, frame_time: f64, Word(Replay(repeat)): Word<Replay>) -> Extent {
    Extent::of_recording(clip.duration, frame_time, repeat == Repeat::Hold)
}

pub(super) fn declare(library: &mut Library) {
    let sample = Native::new(sample).params(&["clip", "time", "repeat"]).marked(Traits::WANTS_FINITE);
    let [numbered, named, sample, extent] =
        [Native::new(numbered), Native::new(named), sample, Native::new(extent)].map(|it| library.helper(it));
    let play = move |context: &mut CheckContext, mut args: Vec<Expr>, span| {
        let (clip, time, repeat) = (args.remove(0), args.remove(0), args.remove(0));
        context.with_shared(clip, span, |context, clip| {
            let extent =
                Expr::native(extent, vec![clip.clone(), frame_time(context, span), repeat.clone()], span);
            Expr::native(sample, vec![clip, time.playing(extent), repeat], span)
        })
    };
    library.heading("Models and clips");
    library
        .add(
            ".rest(model)",
            "The pose that a model is in when no clip plays.",
            "figure(load(\"Fox.glb\").rest)",
        )
        .pure(|model: Arc<Model>| model.rest.clone());
    library
        .add(
            ".unit(model)",
            "The metres in one unit of a model, where its file says: 0.01 for centimetres.",
            "metres = load(\"Fox.glb\").unit",
        )
        .pure(|model: Arc<Model>| stated(model.unit, "what its unit is"));
    library
        .add(
            ".up(model)",
            "The axis that points up in a model, where its file says.",
            "up = load(\"Fox.glb\").up",
        )
        .pure(|model: Arc<Model>| stated(model.up, "which way is up"));
    library
        .add(
            "upright(model, height = 1.75)",
            "The model and its clips with y up, `height` tall, and standing on the origin. A figure with legs faces +z.",
            "figure(play(upright(load(\"walk.bvh\"), 1.6)))",
        )
        .pure(|model: Arc<Model>, height: f64| -> Outcome<Arc<Model>> {
            Ok(Arc::new(model.upright(positive(height, "height")?)?))
        });
    library
        .add(
            "joints(model)",
            "The name of every joint of a model, parents first.",
            "names = joints(load(\"walk.bvh\"))",
        )
        .pure(|model: Arc<Model>| joint_names(model.rest.skeleton()));
    library
        .add("clips(model)", "The name of every clip of a model.", "names = clips(load(\"Fox.glb\"))")
        .pure(|model: Arc<Model>| -> Vec<Arc<str>> {
            model.clips.iter().map(|clip| clip.name.as_str().into()).collect()
        });
    library
        .add(
            "clip(model, index = 0)",
            "One of a model's recorded motions, by its number from 0.",
            "walk = clip(load(\"walk.bvh\"))",
        )
        .generic::<(Arc<Model>, f64)>(move |context, args, span| {
            context.once(Expr::native(numbered, args, span))
        });
    library
        .add(
            "clip(model, name)",
            "One of a model's recorded motions, by its name.",
            "run = clip(load(\"Fox.glb\"), \"Run\")",
        )
        .generic::<(Arc<Model>, Arc<str>)>(move |context, args, span| {
            context.once(Expr::native(named, args, span))
        });
    library
        .add(
            ".duration(clip)",
            "The time of a clip's last key, in seconds.",
            "scene(duration: clip(load(\"walk.bvh\")).duration)",
        )
        .pure(|clip: Arc<Clip>| Seconds(clip.duration));
    library
        .add(
            "play(clip, time = time, repeat = hold)",
            "A clip's pose at a time. With `loop` the root snaps back at the end; with `accumulate` it walks on.",
            "figure(play(clip(load(\"Fox.glb\"), \"Run\"), repeat: loop))",
        )
        .generic::<(Arc<Clip>, Seconds, Word<Replay>)>(play);
    library
        .add(
            "play(model, time = time, repeat = hold)",
            "The pose of a model's first clip at a time.",
            "figure(play(load(\"walk.bvh\")))",
        )
        .generic::<(Arc<Model>, Seconds, Word<Replay>)>(move |context, mut args, span| {
            args[0] =
                context.once(Expr::native(numbered, vec![args[0].clone(), Expr::number(0.0, span)], span));
            play(context, args, span)
        });
}
