//! What an actor with `clips` calls at its birth, in its steps and when it is read.

use crate::engines::rig::editing::directing::{Ending, Performance, Repertoire, Steering};
use crate::engines::rig::{Clip, Model};
use crate::library::prelude::*;

/// No clip is legible any faster, and a gait's laps stay countable.
const FASTEST_PACE: f64 = 1000.0;

impl Object for Repertoire {
    fn describe(&self) -> String {
        format!("repertoire of {} clips", self.names.len())
    }

    fn work(&self) -> usize {
        10 * self.size()
    }
}

impl Named for Repertoire {
    const KIND: ObjectKind = ObjectKind { is_made_early: true, ..ObjectKind::named("repertoire") };
}

impl Object for Performance {
    fn describe(&self) -> String {
        format!("performance of {}", self.repertoire.names[self.playing()])
    }

    fn work(&self) -> usize {
        20 * self.layers()
    }
}

named!(Performance: "performance");

struct Stride {
    heading: DVec3,
    performance: Arc<Performance>,
    velocity: DVec3,
}

record!(Stride { heading: DVec3, performance: Arc<Performance>, velocity: DVec3 });

fn number_among(names: &[Arc<str>], name: &str) -> Outcome<usize> {
    names.iter().position(|known| **known == *name).ok_or_else(|| {
        let known = names.iter().map(|name| &**name);
        // Packs put the rig's name before each clip's, or a letter after it: `Armature|Walk`, `Walking_A`.
        let longer = known.clone().filter(|known| known.to_lowercase().contains(&name.to_lowercase()));
        let meant = nearest(name, known.clone()).or(longer.min_by_key(|known| known.len()));
        let hint =
            meant.map(|meant| format!("did you mean {meant:?}?")).or(suggest(name, known, "its clips are"));
        Fault::new(format!("this actor has no clip {name:?}"))
            .arg_at(1)
            .hint(hint.unwrap_or_else(|| "`clips(model)` lists their names".into()))
    })
}

/// Each with its name: a record's are its fields', in the order written.
fn clips_in(Typed { ty, value }: &Typed) -> Outcome<Vec<(Arc<str>, Arc<Clip>)>> {
    let of = |source: &Ref| match source.object::<Model>() {
        Some(model) => model.clips.clone(),
        None => source.object::<Clip>().into_iter().collect(),
    };
    let lacking = |what: String| {
        Fault::new(format!("{what} has no clips"))
            .arg_at(0)
            .hint("`retarget` a capture's clip to its `.rest`")
    };
    let clips: Vec<(Arc<str>, Arc<Clip>)> = match ty {
        Type::Record(fields) => {
            let mut fields: Vec<_> = fields.iter().zip(&value.refs).collect();
            fields.sort_by_key(|(field, _)| field.written);
            let first = |name: &str, source| {
                of(source).into_iter().next().ok_or_else(|| lacking(format!("`{name}`")))
            };
            let named = fields
                .into_iter()
                .map(|(field, source)| Ok((field.name.as_str().into(), first(&field.name, source)?)));
            named.collect::<Outcome<_>>()?
        }
        _ => of(&value.refs[0]).into_iter().map(|clip| (clip.name.as_str().into(), clip)).collect(),
    };
    match clips.iter().any(|(_, clip)| clip.rest().locals().is_empty()) {
        true => Err(Fault::new("this clip has no joints").arg_at(0)),
        false if clips.is_empty() => Err(lacking("this model".into())),
        false => Ok(clips),
    }
}

fn repertoire(
    context: &mut CallContext,
    clips: Typed,
    once: Vec<Arc<str>>,
    hold: Vec<Arc<str>>,
    blend: Seconds,
) -> Outcome<Arc<Repertoire>> {
    finite(blend.0.is_finite(), "blend")?;
    let mut clips: Vec<_> = clips_in(&clips)?.into_iter().map(|(name, clip)| (name, clip, None)).collect();
    let names: Vec<Arc<str>> = clips.iter().map(|it| it.0.clone()).collect();
    for (listed, arg, ending) in [(once, "once", Ending::HandBack), (hold, "hold", Ending::Hold)] {
        for name in listed {
            clips[number_among(&names, &name).map_err(|fault| fault.arg(arg))?].2 = Some(ending);
        }
    }
    context.spend(clips.iter().map(|it| it.1.work()).sum())?;
    Ok(Arc::new(Repertoire::new(&clips, not_negative(blend.0, "blend")?)?))
}

fn cued(mut performance: Performance, name: &str, pace: f64, max_speed: f64) -> Outcome<Arc<Performance>> {
    if !(0.0..=FASTEST_PACE).contains(&pace) {
        let message = format!("`pace` must be from 0 to {FASTEST_PACE}, and this is {}", show_number(pace));
        return Err(Fault::new(message).hint("to play a clip backwards, give the actor `retime(clip, -1)`"));
    }
    performance.cue(number_among(&performance.repertoire.names, name)?, pace, max_speed);
    Ok(Arc::new(performance))
}

fn performance(
    repertoire: Arc<Repertoire>,
    name: Arc<str>,
    pace: f64,
    max_speed: f64,
    scale: f64,
    lead: f64,
) -> Outcome<Arc<Performance>> {
    finite(scale.is_finite(), "scale")?;
    let clip = number_among(&repertoire.names, &name)?;
    cued(Performance::new(repertoire, clip, positive(scale, "scale")?, lead), &name, pace, max_speed)
}

fn stridden(
    performance: Arc<Performance>,
    heading: DVec3,
    velocity: DVec3,
    acceleration: DVec3,
    turning: f64,
    dt: f64,
) -> Outcome<Stride> {
    let steering = Steering { heading, velocity, acceleration, turning: not_negative(turning, "turning")? };
    let mut performance = Performance::clone(&performance);
    let (travel, heading) = performance.step(&steering, dt);
    let velocity = (travel / dt.max(f64::MIN_POSITIVE)).with_y(velocity.y + acceleration.y * dt);
    Ok(Stride { heading, performance: Arc::new(performance), velocity })
}

pub(super) fn declare(library: &mut Library) {
    let repertoire = library.helper(Native::new(repertoire).params(&["clips", "once", "hold", "blend"]));
    library.private("repertoire(clips, once, hold, blend)").generic::<(Typed, Typed, Typed, Seconds)>(
        move |context, args, span| {
            let has_clips = |ty: &Type| [Model::KIND, Clip::KIND].map(Type::Object).contains(ty);
            match &args[0].ty {
                Type::Record(fields) if fields.iter().all(|field| has_clips(&field.ty)) => {}
                ty if has_clips(ty) => {}
                _ => {
                    let error = args[0].mistyped("`clips` takes a model, a clip, or a record of those");
                    return context.fail(error.hint("name each, as in `clips: (walk: a, run: b)`"));
                }
            }
            Expr::native(repertoire, args, span)
        },
    );
    library.private("first_clip(repertoire)").pure(|repertoire: Arc<Repertoire>| repertoire.names[0].clone());
    library
        .private("clip_number(repertoire, name)")
        .pure(|repertoire: Arc<Repertoire>, name: Arc<str>| number_among(&repertoire.names, &name));
    library.private("performance(repertoire, name, pace, max_speed, scale, lead)").pure(performance);
    library
        .private("stridden(performance, heading, velocity, acceleration, turning, seconds)")
        .pure(stridden);
    library.private("cued(performance, name, pace, max_speed)").pure(
        |it: Arc<Performance>, name: Arc<str>, pace, max_speed| {
            cued(Performance::clone(&it), &name, pace, max_speed)
        },
    );
    library
        .private("clip_playing(performance)")
        .pure(|it: Arc<Performance>| it.repertoire.names[it.playing()].clone());
    library
        .private("performed_pose(performance, age)")
        .pure(|it: Arc<Performance>, age: f64| Arc::new(it.at(age).pose()));
    library
        .private("performed_progress(performance, age)")
        .pure(|it: Arc<Performance>, age: f64| it.at(age).progress());
    library
        .private("performed_finished(performance, age)")
        .pure(|it: Arc<Performance>, _: f64| it.has_finished());
    library
        .private("performed_cruising_speed(performance, velocity)")
        .pure(|it: Arc<Performance>, velocity: DVec3| it.cruising_speed(velocity));
}
