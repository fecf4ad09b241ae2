//! Loaded models and their clips.

use std::sync::{Arc, LazyLock};

use super::joints::{joint_names, position_among};
use crate::base::diagnostic::suggest;
use crate::base::source::Span;
use crate::compiler::check::Checker;
use crate::compiler::check::table::Table;
use crate::compiler::check::tree::Expr;
use crate::engines::rig::{Clip, Model};
use crate::exec::data::Seconds;
use crate::exec::native::{Word, Words};
use crate::exec::{Fault, Native};
use crate::geometry::extent::Extent;
use crate::geometry::track::Repeat;
use crate::ir::value::show_number;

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

static NUMBERED: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|model: Arc<Model>, index: f64| {
        let clip = position_among(index, model.clips.len()).map(|index| model.clips[index].clone());
        clip.ok_or_else(|| no_clip(&model, &show_number(index)))
    })
});

static NAMED: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|model: Arc<Model>, name: Arc<str>| {
        model
            .clips
            .iter()
            .find(|clip| *clip.name == *name)
            .cloned()
            .ok_or_else(|| no_clip(&model, &format!("`{name}`")))
    })
});

static PLAY: LazyLock<Native> = LazyLock::new(|| {
    let play =
        |clip: Arc<Clip>, time: f64, Word(Replay(repeat)): Word<Replay>| Arc::new(clip.sample(time, repeat));
    Native { params: vec!["clip", "time", "repeat"], wants_finite: true, ..Native::new(play) }
});

/// A one-shot shows its last pose; a loop leaves that out, as it is its first again.
static EXTENT: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|clip: Arc<Clip>, frame_time: f64, Word(Replay(repeat)): Word<Replay>| {
        Extent::of_recording(clip.duration, frame_time, repeat == Repeat::Hold)
    })
});

/// A wrong name is found while the script loads, if it can be.
fn choose(checker: &mut Checker, native: &'static Native, args: Vec<Expr>, span: Span) -> Expr {
    checker.once(Expr::native(native, args, span))
}

fn play(checker: &mut Checker, mut args: Vec<Expr>, span: Span) -> Expr {
    let (clip, time, repeat) = (args.remove(0), args.remove(0), args.remove(0));
    checker.with_shared(clip, span, |checker, clip| {
        let extent =
            Expr::native(&EXTENT, vec![clip.clone(), checker.frame_time(span), repeat.clone()], span);
        Expr::native(&PLAY, vec![clip, time.playing(extent), repeat], span)
    })
}

pub(crate) fn declare(table: &mut Table) {
    table.topic("Models and clips");
    table
        .add(
            ".rest(model)",
            "The pose that a model is in when no clip plays.",
            "figure(load(\"Fox.glb\").rest)",
        )
        .pure(|model: Arc<Model>| model.rest.clone());
    table
        .add(
            "joints(model)",
            "The name of every joint of a model, parents first.",
            "names = joints(load(\"walk.bvh\"))",
        )
        .pure(|model: Arc<Model>| joint_names(model.rest.skeleton()));
    table.add("clips(model)", "The name of every clip of a model.", "names = clips(load(\"Fox.glb\"))").pure(
        |model: Arc<Model>| -> Vec<Arc<str>> {
            model.clips.iter().map(|clip| clip.name.as_str().into()).collect()
        },
    );
    table
        .add(
            "clip(model, index = 0)",
            "One of a model's recorded motions, by its number from 0.",
            "walk = clip(load(\"walk.bvh\"))",
        )
        .generic::<(Arc<Model>, f64)>(|checker, args, span| choose(checker, &NUMBERED, args, span));
    table
        .add(
            "clip(model, name)",
            "One of a model's recorded motions, by its name.",
            "run = clip(load(\"Fox.glb\"), \"Run\")",
        )
        .generic::<(Arc<Model>, Arc<str>)>(|checker, args, span| choose(checker, &NAMED, args, span));
    table
        .add(
            ".duration(clip)",
            "The time of a clip's last key, in seconds.",
            "scene(duration: clip(load(\"walk.bvh\")).duration)",
        )
        .pure(|clip: Arc<Clip>| Seconds(clip.duration));
    table
        .add(
            "play(clip, time = time, repeat = hold)",
            "A clip's pose at a time. With `loop` the root snaps back at the end; with `accumulate` it walks on.",
            "figure(play(clip(load(\"Fox.glb\"), \"Run\"), repeat: loop))",
        )
        .generic::<(Arc<Clip>, Seconds, Word<Replay>)>(play);
    table
        .add(
            "play(model, time = time, repeat = hold)",
            "The pose of a model's first clip at a time.",
            "figure(play(load(\"walk.bvh\")))",
        )
        .generic::<(Arc<Model>, Seconds, Word<Replay>)>(|checker, mut args, span| {
            args[0] = choose(checker, &NUMBERED, vec![args[0].clone(), Expr::number(0.0, span)], span);
            play(checker, args, span)
        });
}
