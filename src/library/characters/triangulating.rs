//! Markers from motion, cameras' views of markers, and markers from those views. A view is a set of markers with z = 0.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;

use super::cameras;
use super::clip_editing::with_clip;
use crate::base::random::{combine, combine_number, unit};
use crate::engines::optics::{Fix, Pinhole, Sighting, Silhouette, triangulate};
use crate::engines::rig::editing::{Anatomy, Markers, Take, Trajectory};
use crate::engines::rig::{Clip, make_unique};
use crate::geometry::track::Repeat;
use crate::library::prelude::*;

/// A body's limbs are this share of its height thick, unless the script says.
const THICKNESS: f64 = 0.08;
/// Trying every pair against all the rest takes the cube of their number.
const MOST_CAMERAS: usize = 100;
/// The steps of work in fitting a point to one sighting.
const SIGHTING_WORK: usize = 8;

struct Projected {
    pixel: DVec3,
    seen: bool,
}

record!(Projected { pixel: DVec3, seen: bool });

struct Triangulated {
    error: f64,
    point: DVec3,
    seen: bool,
    views: usize,
}

record!(Triangulated { error: f64, point: DVec3, seen: bool, views: usize });

/// Rows are as many as an edited clip's poses may be.
fn room_for(rows: f64, markers: usize) -> Outcome<()> {
    let fault = || Fault::new(format!("these markers would have more than {} places", limits::CLIP));
    let fits = rows * markers.max(1) as f64 <= limits::CLIP.get() as f64;
    if fits {
        Ok(())
    } else {
        Err(fault().hint(limits::CLIP.or_raise("use fewer markers, or a shorter time")))
    }
}

/// Calls `places` at each time, for one entry for each of `names`.
fn gathered(
    times: Vec<f64>,
    names: Vec<String>,
    mut places: impl FnMut(f64) -> Outcome<Vec<Option<DVec3>>>,
) -> Outcome<Markers> {
    room_for(times.len() as f64, names.len())?;
    let empty = |name| Trajectory { name, places: Vec::with_capacity(times.len()) };
    let mut trajectories: Vec<Trajectory> = names.into_iter().map(empty).collect();
    for &time in &times {
        trajectories.iter_mut().zip(places(time)?).for_each(|(it, place)| it.places.push(place));
    }
    Ok(Markers::new(times, trajectories))
}

fn at_joints(clip: Arc<Clip>) -> Outcome<Arc<Markers>> {
    let joints = clip.rest().skeleton().joints();
    let named: Vec<usize> = (0..joints.len()).filter(|&joint| !joints[joint].name.is_empty()).collect();
    let mut names: Vec<String> = named.iter().map(|&joint| joints[joint].name.clone()).collect();
    make_unique(&mut names);
    let mut times: Vec<f64> = Take::times(clip.rest(), clip.duration, Take::step_for(&clip))?.collect();
    times.dedup();
    let places = |time| {
        let pose = clip.sample(time, Repeat::Hold);
        Ok(named.iter().map(|&joint| Some(pose.position(joint))).collect())
    };
    gathered(times, names, places).map(Arc::new)
}

fn from_function(
    context: &mut CallContext,
    places: Callback<f64, Vec<DVec3>>,
    duration: Seconds,
    rate: f64,
    names: Option<Vec<Arc<str>>>,
) -> Outcome<Arc<Markers>> {
    let steps = (positive(duration.0, "duration")? * positive(rate, "rate")?).round().max(1.0);
    let mut names: Vec<String> = match names {
        Some(names) => names.iter().map(ToString::to_string).collect(),
        None => (1..=places.call(context, 0.0)?.len()).map(|number| format!("marker_{number}")).collect(),
    };
    make_unique(&mut names);
    let count = names.len();
    room_for(steps + 1.0, count)?;
    let mut times: Vec<f64> = (0..=steps as usize).map(|row| duration.0 * (row as f64 / steps)).collect();
    times.dedup();
    let row = |time| {
        let row = places.call(context, time)?;
        require(row.len() == count, "places", format!("always give {count} points, one for each marker"))?;
        Ok(row.into_iter().map(|place| place.is_finite().then_some(place)).collect())
    };
    gathered(times, names, row).map(Arc::new)
}

/// Two normal deviates, by Box and Muller's method.
fn scatter(hash: u64) -> DVec2 {
    DVec2::from_angle(TAU * unit(combine(hash, 1))) * (-2.0 * libm::log(1.0 - unit(hash))).sqrt()
}

fn view(
    context: &mut CallContext,
    markers: Arc<Markers>,
    camera: Arc<Pinhole>,
    body: Option<Arc<Clip>>,
    thickness: Option<f64>,
    noise: f64,
) -> Outcome<Arc<Markers>> {
    let noise = not_negative(noise, "noise")?;
    require(thickness.is_none() || body.is_some(), "thickness", "come with a `body`")?;
    let usual = || body.as_ref().map_or(0.0, |body| THICKNESS * Anatomy::of(body.rest()).height);
    let thickness = not_negative(thickness.unwrap_or_else(usual), "thickness")?;
    let (all, bones) = (&markers.trajectories, body.as_ref().map_or(0, |body| body.rest().locals().len()));
    context.spend(markers.times.len().saturating_mul(bones * (4 + all.len() / 2)))?;
    let stream = camera.centre.to_array().into_iter().fold(0, combine_number);
    let row = |time: f64| {
        let body = body.as_ref().map(|body| Silhouette::of(&body.sample(time, Repeat::Hold), thickness));
        let is_clear = |place: &DVec3| !body.as_ref().is_some_and(|body| body.hides(*place, camera.centre));
        let seen = |(trajectory, index): (&Trajectory, u64)| {
            let pixel = camera.pixel(markers.place(trajectory, time).filter(is_clear)?)?;
            Some((pixel + scatter(combine(combine_number(stream, time), index)) * noise).extend(0.0))
        };
        Ok(all.iter().zip(0..).map(seen).collect())
    };
    gathered(markers.times.clone(), all.iter().map(|it| it.name.clone()).collect(), row).map(Arc::new)
}

fn check_counts(cameras: &[Arc<Pinhole>], count: usize, name: &'static str, tolerance: f64) -> Outcome<()> {
    require(
        (2..=MOST_CAMERAS).contains(&cameras.len()),
        "cameras",
        format!("list from 2 to {MOST_CAMERAS}"),
    )?;
    require(count == cameras.len(), name, format!("list one for each of the {} cameras", cameras.len()))?;
    positive(tolerance, "tolerance").map(drop)
}

fn fix(
    context: &mut CallContext,
    cameras: &[Arc<Pinhole>],
    pixels: impl Iterator<Item = Option<DVec3>>,
    tolerance: f64,
) -> Outcome<Option<Fix>> {
    let sightings: Vec<Sighting> = (cameras.iter().zip(pixels))
        .filter_map(|(camera, pixel)| {
            Some(Sighting::new(camera, pixel.filter(|it| it.is_finite())?.truncate()))
        })
        .collect();
    let mut work = 0;
    let fix = triangulate(&sightings, tolerance, &mut work);
    context.spend(cameras.len() + work * SIGHTING_WORK).map(|()| fix)
}

fn one_point(
    context: &mut CallContext,
    cameras: &[Arc<Pinhole>],
    pixels: Vec<Option<DVec3>>,
    tolerance: f64,
) -> Outcome<Triangulated> {
    check_counts(cameras, pixels.len(), "pixels", tolerance)?;
    let unseen = Triangulated { error: 0.0, point: DVec3::ZERO, seen: false, views: 0 };
    let fix = fix(context, cameras, pixels.into_iter(), tolerance)?;
    Ok(fix.map_or(unseen, |Fix { point, error, views }| Triangulated { error, point, seen: true, views }))
}

fn recording(
    context: &mut CallContext,
    cameras: Vec<Arc<Pinhole>>,
    views: Vec<Arc<Markers>>,
    tolerance: f64,
) -> Outcome<Arc<Markers>> {
    check_counts(&cameras, views.len(), "views", tolerance)?;
    let all = || views.iter().flat_map(|view| &view.trajectories);
    let is_flat = all().flat_map(|it| it.places.iter().flatten()).all(|place| place.z == 0.0);
    require(is_flat, "views", "hold pixels, with no z; `project(markers, camera)` makes a view")?;
    let mut known = BTreeSet::new();
    let names: Vec<&String> = all().map(|it| &it.name).filter(|name| known.insert(*name)).collect();
    let by_name: Vec<BTreeMap<&String, &Trajectory>> =
        views.iter().map(|view| view.trajectories.iter().map(|it| (&it.name, it)).collect()).collect();
    let fullest = views.iter().map(|view| &view.times).rev().max_by_key(|times| times.len());
    let (mut squares, mut count) = (0.0, 0);
    let row = |time: f64| {
        let place = |name: &&String| {
            let pixel = |(view, by_name): (&Arc<Markers>, &BTreeMap<_, &Trajectory>)| {
                view.place(by_name.get(name).filter(|_| time <= view.duration() + 1e-9)?, time)
            };
            let fix = fix(context, &cameras, views.iter().zip(&by_name).map(pixel), tolerance)?;
            Ok(fix.map(|fix| {
                (squares, count) = (squares + fix.error * fix.error * fix.views as f64, count + fix.views);
                fix.point
            }))
        };
        names.iter().map(place).collect()
    };
    let markers =
        gathered(fullest.cloned().unwrap_or_default(), names.iter().map(|it| it.to_string()).collect(), row)?;
    if count == 0 {
        return Err(Fault::new("no two cameras agree on any marker").hint(
            "the views must be in the cameras' order, share their markers' names, and count pixels from the top left; \
             or raise `tolerance`",
        ));
    }
    Ok(Arc::new(Markers { error: Some((squares / count as f64).sqrt()), ..markers }))
}

pub(super) fn declare(library: &mut Library) {
    library.heading("Triangulation");
    cameras::declare(library);
    library
        .add(
            "markers(clip)",
            "A marker at each joint of a clip, with the joint's name.",
            with_clip!("positions(markers(wave), 1s, [\"tip\"])[0] ~= (0, 1, 1)"),
        )
        .pure(at_joints);
    library
        .add(
            "markers(places, duration, rate = 60, names)",
            "Markers, or a camera's view, from a function of seconds that gives a list of points. One that is not finite, \
             such as `(0 / 0, 0)`, is a gap.",
            "define rising(t) = [(0, t, 0)]\npositions(markers(rising, 2s), 1s)[0] ~= (0, 1, 0)",
        )
        .pure(from_function);
    library
        .add(
            "project(point, camera)",
            "A record of the `pixel` at which a camera has a point, and whether it is `seen`: in front, and in the picture.",
            "project((0, 0, 9), pinhole((0, 0, 5))).seen == false",
        )
        .pure(|point: DVec3, camera: Arc<Pinhole>| {
            let pixel = camera.pixel(point);
            Projected { pixel: pixel.unwrap_or_default().extend(0.0), seen: pixel.is_some() }
        });
    library
        .add(
            "project(markers, camera, body, thickness, noise = 0)",
            "A camera's view: markers whose places are pixels, with gaps where they are not seen. The bones of the clip \
             `body` hide them, as rods `thickness` across. `noise` is a standard deviation, in pixels.",
            with_clip!("positions(project(markers(wave), pinhole((0, 0, 5))), 0)[0] ~= (640, 360)"),
        )
        .pure(view);
    library
        .add(
            "triangulate(cameras, pixels, tolerance = 10)",
            "A record of the `point` that the cameras have at those pixels, whether it is `seen`, how many `views` agree on it \
             to within `tolerance` pixels, and their `error`.",
            "pair = [pinhole((0, 1, 5), (0, 1, 0)), pinhole((5, 1, 0), (0, 1, 0))]\n\
             triangulate(pair, [(640, 360), (640, 360)]).point ~= (0, 1, 0)",
        )
        .pure(|context: &mut CallContext, cameras: Vec<Arc<Pinhole>>, pixels: Vec<DVec3>, tolerance: f64| {
            one_point(context, &cameras, pixels.into_iter().map(Some).collect(), tolerance)
        });
    library
        .add(
            "triangulate(cameras, pixels, tolerance = 10)",
            "The same from the records that `project` gives, of which only those that are `seen` count.",
            "pair = [pinhole((0, 1, 5)), pinhole((5, 1, 0))]\n\
             triangulate(pair, [project((1, 1, 1), it) for it in pair]).point ~= (1, 1, 1)",
        )
        .pure(
            |context: &mut CallContext,
             cameras: Vec<Arc<Pinhole>>,
             pixels: Vec<Projected>,
             tolerance: f64| {
                one_point(
                    context,
                    &cameras,
                    pixels.iter().map(|it| it.seen.then_some(it.pixel)).collect(),
                    tolerance,
                )
            },
        );
    library
        .add(
            "triangulate(cameras, views, tolerance = 10)",
            "Markers from a view for each camera, paired by name. There is a gap where no two views agree to within \
             `tolerance` pixels.",
            with_clip!(
                "pair = [pinhole((0, 1, 9)), pinhole((9, 1, 0))]\n\
                 found = triangulate(pair, [project(markers(wave), it) for it in pair])\n\
                 positions(found, 1s)[1] ~= (0, 1, 1)"
            ),
        )
        .pure(recording);
    library
        .add(
            ".error(markers)",
            "How far triangulated markers fall from the views that were used: the root mean square, in pixels.",
            with_clip!(
                "pair = [pinhole((0, 1, 9)), pinhole((9, 1, 0))]\n\
                 triangulate(pair, [project(markers(wave), it, noise: 1) for it in pair]).error < 1"
            ),
        )
        .pure(|markers: Arc<Markers>| markers.error.ok_or_else(|| Fault::new("only markers from `triangulate` have an error").arg_at(0)));
}
