//! Fitting motion to the ground and to other skeletons, and skeletons to markers.

use super::clip_editing::{done, take, with_clip};
use super::joints::{joints_called, listed};
use super::values::space_clauses;
use crate::engines::rig::editing::{Markers, Matching, Pairing, Take, Trajectory};
use crate::engines::rig::{Clip, Pose};
use crate::library::prelude::*;
use crate::library::time::clock::frame_time;

/// Puts a clip of a leg that creeps along the ground before an example.
macro_rules! with_leg {
    ($example:literal) => {
        concat!(
            "skeleton leg {\n  joint body { joint hip {\n",
            "    joint knee(offset: (0, -1, 0.5)) { joint foot(offset: (0, -1, -0.5)) }\n  } }\n}\n",
            "define creeping(t) = moved(leg, (0, 0, t / 10))\ncreep = recorded(creeping, 1s)\n",
            $example
        )
    };
}

/// An entry of a `map`.
struct Pair {
    from: Arc<str>,
    to: Arc<str>,
}

record!(Pair { from: Arc<str>, to: Arc<str> });

struct Contact {
    end: Seconds,
    foot: Arc<str>,
    /// Which of the joints of that name it is.
    index: f64,
    start: Seconds,
}

record!(Contact { end: Seconds, foot: Arc<str>, index: f64, start: Seconds });

/// What a `retarget` leaves out. The loader warns of it.
struct Unmatched {
    /// The clip's, then the skeleton's.
    joints: [Vec<String>; 2],
    meshes: Vec<String>,
}

impl Object for Unmatched {
    fn describe(&self) -> String {
        "unmatched joints".into()
    }

    fn warnings(&self, span: Span) -> Vec<Diagnostic> {
        let lists =
            self.joints.iter().zip(["the clip's", "the skeleton's"]).filter(|(names, _)| !names.is_empty());
        let lists: Vec<String> =
            lists.map(|(names, whose)| format!("{whose} {}", names.join(", "))).collect();
        let joints = (!lists.is_empty()).then(|| {
            let hint = "pair joints with `map: [(from: \"a\", to: \"b\")]`; pairing one with \"\" leaves it out on purpose";
            (format!("these joints are not matched: {}", lists.join("; ")), hint.to_owned())
        });
        let meshes = self.meshes.first().map(|first| {
            let message =
                format!("these meshes are not on the body, and stay behind: {}", self.meshes.join(", "));
            (message, format!("leave them out with `hide(model, [{first:?}, ...])`"))
        });
        // One place shows one warning.
        let (messages, hints): (Vec<String>, Vec<String>) = meshes.into_iter().chain(joints).unzip();
        let warning = || Diagnostic::warning(messages.join("; and ")).at(span).hint(hints.join("\n"));
        (!messages.is_empty()).then(warning).into_iter().collect()
    }
}

named!(Unmatched: "unmatched joints");

fn marker_names(markers: &Markers) -> Vec<Arc<str>> {
    markers.named().map(|trajectory| trajectory.name.as_str().into()).collect()
}

impl Object for Markers {
    fn work(&self) -> usize {
        10 * self.times.len() * self.named().count()
    }

    fn describe(&self) -> String {
        let (names, space) = (listed("marker", marker_names(self)), space_clauses(self.unit, self.up));
        format!("{names} over {}s{space}", show_number(self.duration()))
    }
}

named!(Markers: "set of markers");

fn marker_called<'a>(
    among: impl Iterator<Item = &'a Trajectory> + Clone,
    name: &str,
    arg: &'static str,
) -> Outcome<usize> {
    let names = among.map(|trajectory| trajectory.name.as_str());
    names.clone().position(|other| other == name).ok_or_else(|| {
        let hint = suggest(name, names, "the markers are").unwrap_or_else(|| "`.names` lists them".into());
        Fault::new(format!("there is no marker `{name}`")).arg(arg).hint(hint)
    })
}

/// Joints that share a name are paired in order.
fn pairings(
    map: Option<Vec<Pair>>,
    sources: impl Fn(Arc<str>) -> Outcome<Vec<usize>>,
    target: &Pose,
) -> Outcome<Vec<Pairing>> {
    let mut pairings = Vec::new();
    for Pair { from, to } in map.unwrap_or_default() {
        let from = if from.is_empty() { Vec::new() } else { sources(from)? };
        let to = if to.is_empty() { Vec::new() } else { joints_called(target, &[to], "map")? };
        pairings.extend((0..from.len().max(to.len())).map(|at| (from.get(at).copied(), to.get(at).copied())));
    }
    Ok(pairings)
}

fn matching(clip: &Clip, pose: Arc<Pose>, map: Option<Vec<Pair>>) -> Outcome<(Take, Matching)> {
    let map = pairings(map, |name| joints_called(clip.rest(), &[name], "map"), &pose)?;
    let take = take(clip)?;
    let matching = Matching::new(&take, pose, &map)?;
    Ok((take, matching))
}

fn ankles(clip: &Clip, feet: Option<Vec<Arc<str>>>) -> Outcome<Option<Vec<usize>>> {
    feet.map(|names| joints_called(clip.rest(), &names, "feet")).transpose()
}

fn contacts(clip: Arc<Clip>, feet: Option<Vec<Arc<str>>>) -> Outcome<Vec<Contact>> {
    let skeleton = clip.rest().skeleton();
    let found = take(&clip)?.contacts(ankles(&clip, feet)?.as_deref())?;
    let contacts = found.into_iter().map(|(joint, times)| {
        let name = skeleton.joints()[joint].name.as_str();
        let index = skeleton.named(name).partition_point(|&other| other < joint) as f64;
        Contact { end: Seconds(times.end), foot: name.into(), index, start: Seconds(times.start) }
    });
    Ok(contacts.collect())
}

fn positions(markers: Arc<Markers>, time: Seconds, names: Option<Vec<Arc<str>>>) -> Outcome<Vec<DVec3>> {
    let chosen: Vec<usize> = match names {
        Some(names) => {
            names.iter().map(|name| marker_called(markers.named(), name, "names")).collect::<Outcome<_>>()?
        }
        None => (0..markers.trajectories.len()).collect(),
    };
    Ok(chosen.into_iter().filter_map(|marker| markers.place(markers.named().nth(marker)?, time.0)).collect())
}

pub(super) fn declare(library: &mut Library) {
    let retarget = |clip: Arc<Clip>, pose: Arc<Pose>, map: Option<Vec<Pair>>| {
        matching(&clip, pose, map).and_then(|(take, matching)| done(take.retargeted(&matching)))
    };
    let unmatched = |clip: Arc<Clip>, pose: Arc<Pose>, map: Option<Vec<Pair>>| {
        matching(&clip, pose, map).map(|(_, matching)| {
            Arc::new(Unmatched { joints: matching.unmatched, meshes: matching.left_behind })
        })
    };
    let [retarget, unmatched] = [Native::new(retarget), Native::new(unmatched)]
        .map(|it| library.helper(it.params(&["clip", "pose", "map"])));
    library
        .add(
            "contacts(clip, feet)",
            "When feet are planted, in order: records of `foot`, `index` (among joints of that name), `start` and `end`. \
             `feet` names the ankles, if their own names do not show them.",
            with_leg!("contacts(creep)[0].foot == \"foot\""),
        )
        .pure(contacts);
    library
        .add(
            "plant_feet(clip, feet, blend = 0.2s, stretch = 0)",
            "A clip whose planted feet do not slide. Each fix fades over `blend`. A leg may grow by the share `stretch` \
             to reach, and after that the hips sink.",
            with_leg!("firm = plant_feet(creep)\nplay(firm, 0).foot.position ~= play(firm, 1s).foot.position"),
        )
        .pure(|clip: Arc<Clip>, feet: Option<Vec<Arc<str>>>, blend: Seconds, stretch: f64| {
            let (blend, stretch) = (not_negative(blend.0, "blend")?, not_negative(stretch, "stretch")?);
            done(take(&clip)?.planted(ankles(&clip, feet)?.as_deref(), blend, stretch)?)
        });
    library
        .add(
            "retarget(clip, pose, map)",
            "A clip on the skeleton of `pose`. The joints of the common humanoid rigs are matched unaided; `map` pairs \
             others, as records of the names `from` and `to`.",
            with_clip!("skeleton pole { joint base { joint tip(offset: (0, 3, 0)) } }\ntravel(retarget(wave, pole)) ~= (0, 0, 6)"),
        )
        .generic::<(Arc<Clip>, Arc<Pose>, Option<Vec<Pair>>)>(move |context, args, span| { context.once(Expr::native(unmatched, args.clone(), span)); Expr::native(retarget, args, span) });
    declare_markers(library);
}

fn declare_markers(library: &mut Library) {
    let positions = library.helper(Native::new(positions).params(&["markers", "time", "names"]));
    let extent =
        |markers: Arc<Markers>, frame_time: f64| Extent::of_recording(markers.duration(), frame_time, true);
    let extent = library.helper(Native::new(extent));
    library.heading("Markers");
    library
        .add(".names(markers)", "The name of every marker.", "names = load(\"take.csv\").names")
        .pure(|markers: Arc<Markers>| marker_names(&markers));
    library
        .add(
            ".duration(markers)",
            "The seconds from the first row to the last.",
            "scene(duration: load(\"take.csv\").duration)",
        )
        .pure(|markers: Arc<Markers>| Seconds(markers.duration()));
    let unstated =
        |what: &str| Fault::new(format!("the file of these markers does not say {what}")).arg_at(0);
    library
        .add(
            ".unit(markers)",
            "The metres in one unit, where the file says: 0.001 for millimetres.",
            "scale(load(\"take.trc\").unit)",
        )
        .pure(move |markers: Arc<Markers>| markers.unit.ok_or_else(|| unstated("what its unit is")));
    library
        .add(".up(markers)", "The axis that points up, where the file says.", "up = load(\"take.c3d\").up")
        .pure(move |markers: Arc<Markers>| markers.up.ok_or_else(|| unstated("which way is up")));
    library
        .add(
            "positions(markers, time = time, names)",
            "Where the markers that are seen at a time are: all of them, or those in `names`.",
            "for p in positions(load(\"take.csv\")) { push; translate(p); sphere(0.02); pop }",
        )
        .generic::<(Arc<Markers>, Seconds, Option<Vec<Arc<str>>>)>(move |context, mut args, span| {
            let (markers, time, names) = (args.remove(0), args.remove(0), args.remove(0));
            context.with_shared(markers, span, |context, markers| {
                let extent = Expr::native(extent, vec![markers.clone(), frame_time(context, span)], span);
                Expr::native(positions, vec![markers, time.playing(extent), names], span)
            })
        });
    library
        .add(
            "fill_gaps(markers, longest)",
            "Markers with a smooth curve across each gap, or each that lasts no more than `longest`.",
            "whole = fill_gaps(load(\"take.csv\"), longest: 0.5s)",
        )
        .pure(|markers: Arc<Markers>, longest: Option<Seconds>| {
            let longest = longest.map_or(Ok(f64::INFINITY), |longest| not_negative(longest.0, "longest"));
            longest.map(|longest| Arc::new(markers.filled(longest)))
        });
    library
        .add(
            "smoothed(markers, width = 0.2s)",
            "Markers without their noise: each place is on the parabola that best fits those within `width`. Gaps stay.",
            "clean = smoothed(load(\"take.csv\"))",
        )
        .pure(|markers: Arc<Markers>, width: Seconds| not_negative(width.0, "width").map(|width| Arc::new(markers.smoothed(width))));
    library
        .add(
            "fit_skeleton(markers, pose, map, resize = true)",
            "A clip in which the joints of `pose` follow the markers of the same names, or those that `map` pairs them \
             with. `resize` takes the bones' lengths from the markers.",
            "figure(play(fit_skeleton(smoothed(load(\"take.csv\")), load(\"actor.bvh\").rest)))",
        )
        .pure(|markers: Arc<Markers>, pose: Arc<Pose>, map: Option<Vec<Pair>>, resize: bool| {
            let map = pairings(map, |name| Ok(vec![marker_called(markers.trajectories.iter(), &name, "map")?]), &pose)?;
            done(markers.fit(&pose, &map, resize)?)
        });
    library
        .add(
            "clip(markers)",
            "A plain humanoid that moves as the performer did, for markers with the labels of a usual set, such as Plug-in \
             Gait's. `retarget` takes it.",
            "figure(play(clip(load(\"walk.trc\"))))",
        )
        .pure(|markers: Arc<Markers>| done(markers.humanoid()?));
}
