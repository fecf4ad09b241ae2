//! Keyframe blocks at run time. The checker turns a block into three steps: sort its times, bake its values into
//! a track, and sample that. The first two happen once if the keys are constant.

use crate::base::random::hash_text;
use crate::geometry::easing::Easing;
use crate::geometry::rotation::turn_between;
use crate::geometry::track::{Curve, Repeat, Slopes, Track};
use crate::ir::value::has_morphs;
use crate::ir::{Flat, Layout};
use crate::library::maths::with_morphs;
use crate::library::prelude::*;

/// What the checker knows of a block's keys, in the order they are written.
pub(crate) struct Written {
    pub keys: Vec<WrittenKey>,
    pub is_in_frames: bool,
}

pub(crate) struct WrittenKey {
    pub time: Span,
    pub value: Span,
    pub via: Option<(Via, Span)>,
    pub via_args: Vec<Span>,
    /// Whether it has a hand-set slope in, and one out.
    pub slopes: [bool; 2],
    /// Whether its sign, as a quaternion, tells of the angles that were written.
    pub keeps_turns: bool,
}

/// All but a named easing take numbers from the block's list of easing arguments.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Via {
    Named(Easing),
    CubicBezier,
    Steps,
    Function,
}

pub(crate) struct Times {
    written: Arc<Written>,
    sorted: Vec<f64>,
    /// For each sorted time, which key it is as written.
    order: Vec<usize>,
    /// For each key as written, its place among the sorted times.
    ranks: Vec<usize>,
}

pub(crate) struct Baked {
    times: Arc<Times>,
    track: Track,
    ty: Type,
    /// As written.
    values: Ref,
    width: usize,
    /// Whether the track gives the whole value, with no strings, bools or lists to fill in.
    is_all_numbers: bool,
    /// How each key is reached, as written.
    easings: Vec<Option<Ease>>,
    /// A list of the script's easing functions.
    functions: Ref,
}

#[derive(Clone, Copy)]
enum Ease {
    Standard(Easing),
    /// Its place in `functions`.
    Function(usize),
}

impl Object for Written {
    fn describe(&self) -> String {
        "keys".into()
    }

    fn fingerprint(&self) -> Option<u64> {
        let keys: Vec<_> = self.keys.iter().map(|key| (key.via.map(|(via, _)| via), key.slopes)).collect();
        Some(hash_text(&format!("{keys:?} {}", self.is_in_frames)))
    }
}

impl Object for Times {
    fn describe(&self) -> String {
        "keys".into()
    }

    fn key_frames(&self) -> &[f64] {
        if self.written.is_in_frames { &self.sorted } else { &[] }
    }
}

impl Object for Baked {
    fn describe(&self) -> String {
        "keys".into()
    }

    fn warnings(&self, _: Span) -> Vec<Diagnostic> {
        self.lost_turns()
    }
}

named!(Written: "Written", Times: "Times", Baked: "Baked");

words!(Curve: "linear" Linear, "step" Step, "smooth" Smooth, "spline" Spline, "natural" Natural);

words!(Repeat: "hold" Hold, "loop" Loop, "bounce" Bounce, "accumulate" Accumulate, "extend" Extend);

/// What a block is spelt out in.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    pub sort: Helper,
    pub bake: Helper,
    pub sample: Helper,
    /// For a block with an easing function that does more than compute, which must be run one individual at a time.
    pub sample_with_effects: Helper,
    pub extent: Helper,
}

impl Steps {
    pub fn declare(library: &mut Library) -> Steps {
        Steps {
            sort: library.helper(Native::new(sort)),
            bake: library.helper(Native::new(bake).made_from(1)),
            sample: library.helper(Native::new(sample).trying(sample_numbers).made_from(0)),
            sample_with_effects: library.helper(Native::new(sample).with(Effects::RANDOM)),
            extent: library.helper(Native::new(extent)),
        }
    }
}

/// A loop leaves out its last key, which is its first again.
fn extent(times: Arc<Times>, Word(repeat): Word<Repeat>) -> Extent {
    Extent {
        first: times.sorted[0],
        last: times.sorted[times.sorted.len() - 1],
        is_end_shown: repeat != Repeat::Loop,
    }
}

fn sort(written: Arc<Written>, mut times: Vec<f64>) -> Outcome<Arc<Times>> {
    let keys = &written.keys;
    if let Some(at) = times.iter().position(|time| !time.is_finite()) {
        return Err(Fault::new("a key's time must be finite").label(keys[at].time, show_number(times[at])));
    }
    if written.is_in_frames {
        times.iter_mut().for_each(|time| *time = UnaryOp::Snap.apply(*time));
    }
    let mut order: Vec<usize> = (0..times.len()).collect();
    order.sort_by(|a, b| (times[*a] + 0.0).total_cmp(&(times[*b] + 0.0)));
    if let Some(pair) = order.windows(2).find(|pair| times[pair[0]] == times[pair[1]]) {
        let at =
            format!("{}{}", if written.is_in_frames { "frame " } else { "" }, show_number(times[pair[0]]));
        return Err(Fault::new(format!("two keys are at {at}"))
            .label(keys[pair[1]].time, "the second")
            .label(keys[pair[0]].time, "the first")
            .hint("for a jump, give the later key `via hold`"));
    }
    if let Some((_, via)) = keys[order[0]].via {
        return Err(Fault::new("the first key cannot have `via`")
            .label(via, "nothing comes before this key")
            .hint("`via` says how a key is reached, so move it to the next key"));
    }
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, key)| ranks[*key] = rank);
    Ok(Arc::new(Times { sorted: order.iter().map(|key| times[*key]).collect(), order, ranks, written }))
}

#[expect(clippy::too_many_arguments, reason = "they are the parts of a block")]
fn bake(
    context: &mut CallContext,
    times: Arc<Times>,
    values: Typed,
    slopes: Typed,
    easing_args: Vec<f64>,
    functions: Typed,
    Word(curve): Word<Curve>,
    Word(repeat): Word<Repeat>,
) -> Outcome<Arc<Baked>> {
    let Type::List(ty) = &values.ty else { unreachable!("the checker makes a list of the values") };
    let (keys, list, layout) = (&times.written.keys, values.value.refs[0].list(), ty.layout());
    let (first, mut flat) = (list.item(times.order[0], layout), Flat::default());
    let channels = Flat::of(ty, first).channels;
    let mismatch = |value, span| match Flat::mismatch(ty, first, value) {
        Some(reason) => {
            Err(Fault::new(reason).label(span, "this key").label(keys[times.order[0]].value, "the first key"))
        }
        None => Ok(()),
    };
    for &key in &times.order {
        mismatch(list.item(key, layout), keys[key].value)?;
        flat.channels.clear();
        flat.push(ty, list.item(key, layout));
    }
    if repeat == Repeat::Accumulate && has_morphs(ty) {
        let fault = Fault::new("shapes cannot accumulate").label(keys[0].value, "");
        return Err(
            fault.hint("write `repeat: loop`, and key a position or an angle that accumulates by itself")
        );
    }
    context.spend(100 + 10 * flat.nums.len())?;

    let (mut given, mut by_hand) = (slopes.value.refs[0].list().iter(layout), Vec::new());
    for (index, key) in keys.iter().enumerate().filter(|(_, key)| key.slopes != [false; 2]) {
        if curve == Curve::Step {
            return Err(Fault::new("a slope has no effect on a curve that steps")
                .label(key.value, "")
                .hint("write `keyframes(curve: spline) { ... }`"));
        }
        let mut slope = |is_set: bool| {
            let slope = is_set.then(|| given.next()).flatten();
            slope.map(|slope| mismatch(slope, key.value).map(|()| Flat::of(ty, slope).nums)).transpose()
        };
        by_hand.push(Slopes {
            key: times.ranks[index],
            into: slope(key.slopes[0])?,
            out_of: slope(key.slopes[1])?,
        });
    }
    let (width, easings) = (flat.nums.len() / keys.len(), easings(keys, &easing_args)?);
    let track = Track::bake(channels, times.sorted.clone(), flat.nums, &by_hand, curve, repeat);
    Ok(Arc::new(Baked {
        track,
        ty: (**ty).clone(),
        values: values.value.refs[0].clone(),
        width,
        is_all_numbers: layout == Layout { nums: width, refs: 0 },
        easings,
        functions: functions.value.refs[0].clone(),
        times,
    }))
}

fn easings(keys: &[WrittenKey], mut args: &[f64]) -> Outcome<Vec<Option<Ease>>> {
    let mut functions = 0..;
    let mut ease = |via: Via, spans: &[Span]| {
        let mut next = || args.split_off_first().copied().unwrap_or_default();
        let easing = match via {
            Via::Named(easing) => Ok(easing),
            Via::CubicBezier => Easing::cubic_bezier(next(), next(), next(), next()),
            Via::Steps => Easing::steps(next()),
            Via::Function => return Ok(Ease::Function(functions.next().unwrap_or_default())),
        };
        easing.map(Ease::Standard).map_err(|(arg, reason)| Fault::new(reason).label(spans[arg], ""))
    };
    keys.iter().map(|key| key.via.map(|(via, _)| ease(via, &key.via_args)).transpose()).collect()
}

/// The usual case, which particles meet by the hundred thousand, with nothing allocated or counted.
fn sample_numbers(args: &mut Value, out: &mut Value) -> Option<()> {
    let baked =
        args.refs[0].borrowed::<Baked>().filter(|baked| baked.is_all_numbers && args.nums[0].is_finite())?;
    let mut place = baked.track.locate(args.nums[0]);
    match place.is_between_keys().then(|| baked.easings[baked.times.order[place.segment + 1]]).flatten() {
        Some(Ease::Standard(easing)) => place.fraction = easing.apply(place.fraction),
        Some(Ease::Function(_)) => return None,
        None => {}
    }
    out.refs.clear();
    out.nums.resize(baked.width, 0.0);
    baked.track.sample(&place, &mut out.nums);
    Some(())
}

fn sample(context: &mut CallContext, baked: Arc<Baked>, along: f64) -> Outcome<Value> {
    if !along.is_finite() {
        return Err(Fault::not_finite("`along`", &Type::NUMBER, Value::of_numbers(&[along]).view()).arg_at(1));
    }
    let (mut place, order) = (baked.track.locate(along), &baked.times.order);
    if place.is_between_keys() {
        place.fraction = match baked.easings[order[place.segment + 1]] {
            Some(Ease::Standard(easing)) => easing.apply(place.fraction),
            Some(Ease::Function(function)) => {
                let mut function = baked.functions.list().item(function, Layout::NUMBER + Layout::REFERENCE);
                Callback::<f64, f64>::take(&mut function).call(context, place.fraction)?
            }
            None => place.fraction,
        };
    }
    let mut nums = vec![0.0; baked.width];
    baked.track.sample(&place, &mut nums);
    let layout = baked.ty.layout();

    let mut out = Value::default();
    Flat::rebuild(&baked.ty, baked.values.list().item(order[place.held], layout), &mut &nums[..], &mut out);
    if !has_morphs(&baked.ty) || order.len() == 1 {
        return Ok(out);
    }
    let t = baked.track.progress(&place);
    if !t.is_finite() {
        let fault = Fault::new("this key's easing gave a number that is not finite");
        let key = &baked.times.written.keys[order[place.segment + 1]];
        return Err(fault
            .label(key.via.map_or(key.value, |(_, via)| via), "")
            .hint("look for a division by zero"));
    }
    let ends = [0, 1].map(|end| baked.values.list().item(order[place.segment + end], layout));
    with_morphs(context, &baked.ty, &out, ends, t)
}

impl Baked {
    /// Warnings for neighbouring rotation keys that will not turn as far as they were written to.
    fn lost_turns(&self) -> Vec<Diagnostic> {
        let (keys, order) = (&self.times.written.keys, &self.times.order);
        let rotation = |at: usize| glam::DQuat::from_slice(&self.values.list().items.nums[4 * order[at]..]);
        let turn_to = |at: usize| turn_between(rotation(at - 1), rotation(at));
        let warning = |at: usize| {
            let (from, to) = (&keys[order[at - 1]], &keys[order[at]]);
            let half_cosine = rotation(at - 1).dot(rotation(at));
            let written = (2.0 * libm::acos(half_cosine.max(-1.0))).to_degrees().round();
            // From 350deg to 10deg the short way is meant, and so it is where that carries on the turn before.
            let wraps = || written > 300.0 || at > 1 && turn_to(at - 1).dot(turn_to(at)) > 0.0;
            let is_held = || {
                self.track.is_stepped()
                    || matches!(self.easings[order[at]], Some(Ease::Standard(Easing::Hold)))
            };
            let (warning, degrees) = match () {
                () if !from.keeps_turns || !to.keeps_turns => return None,
                () if half_cosine < 1e-12 - 1.0 => {
                    let warning =
                        Diagnostic::warning("these keys are a full turn apart, so nothing will move");
                    (warning.label(to.value, "this is the same rotation").label(from.value, "as this"), 360.0)
                }
                () if written > 180.0 && !wraps() && !is_held() => {
                    let warning = Diagnostic::warning(
                        "these keys are over half a turn apart, so it will turn the other way",
                    );
                    let way = format!("this is reached by {}deg backwards", 360.0 - written);
                    (warning.label(to.value, way).label(from.value, "from this"), written)
                }
                () => return None,
            };
            Some(warning.hint(format!(
                "key the angle instead, as in `euler(y: keyframes {{ 0: 0, 60: {degrees}deg }})`"
            )))
        };
        (1..order.len()).filter(|_| self.ty == Type::Rotation).filter_map(warning).collect()
    }
}
