//! Building a skeleton. Its block is run on a canvas of its own, and what is drawn there is shared out among the
//! joints that were open at the time.

use std::ops::Range;

use crate::engines::rig::{
    Displacement, Freedom, Joint, Limits, Morph, Part, Pose, Skeleton, Socket, Target,
};
use crate::library::prelude::*;
use crate::scene::{Fragment, Mark, Nesting, Paint, Shape};

const MOST_JOINTS: usize = 65_535;

/// A blend shape in force: its morph, and its function.
type Mover = (usize, Arc<Callback<DVec3, DVec3>>);

#[derive(Default)]
struct Builder {
    joints: Vec<Joint>,
    morphs: Vec<Morph>,
    parts: Vec<Part>,
    marks: Vec<(usize, Fragment)>,
    open: Option<usize>,
    movers: Vec<Mover>,
    /// `open` and `movers` outside each `joint` statement that is running.
    outer: Vec<(Option<usize>, Vec<Mover>)>,
}

/// The skeleton whose block is running.
#[derive(Default)]
struct Building(Option<Builder>);

pub(super) fn build(context: &mut CallContext, block: Callback<(), ()>) -> Outcome<Arc<Pose>> {
    let mut canvas = Canvas::default();
    canvas.begin(Pass::Draw, Pen { color: Some(Paint::UNSET), ..Pen::default() });
    let outer = (
        std::mem::replace(context.canvas(), canvas),
        context.local::<Building>().0.replace(Builder::default()),
    );
    let outcome = block.call(context, ()).and_then(|()| collect(context).map(|_| ()));
    *context.canvas() = outer.0;
    let builder = std::mem::replace(&mut context.local::<Building>().0, outer.1);
    outcome?;
    let Builder { joints, morphs, parts, marks, .. } = builder.unwrap_or_default();
    if joints.is_empty() {
        return Err(Fault::new("this skeleton has no joints").hint("write `joint name { ... }` in its block"));
    }
    let mut skeleton = Skeleton::new(joints, morphs, parts);
    skeleton.marks = marks;
    Ok(Arc::new(Pose::rest(Arc::new(skeleton))))
}

/// Starts a `joint` statement, and gives back its `count`.
pub(super) fn begin(context: &mut CallContext, count: f64) -> Outcome<f64> {
    if count.fract() != 0.0 || !(1.0..=MOST_JOINTS as f64).contains(&count) {
        return Err(Fault::new(format!("`count` must be a whole number from 1 to {MOST_JOINTS}")).arg_at(0));
    }
    let builder = collect(context)?;
    builder.outer.push((builder.open, std::mem::take(&mut builder.movers)));
    context.canvas().push();
    Ok(count)
}

pub(super) fn end(context: &mut CallContext) -> Outcome<()> {
    let builder = collect(context)?;
    (builder.open, builder.movers) = builder.outer.pop().unwrap_or_default();
    context.canvas().pop();
    Ok(())
}

/// Adds a joint below the open one, and opens it.
#[expect(clippy::too_many_arguments, reason = "they are the statement's")]
pub(super) fn link(
    context: &mut CallContext,
    name: Arc<str>,
    offset: DVec3,
    axis: Option<DVec3>,
    limits: Option<Range<f64>>,
    cone: Option<f64>,
    twist: Option<Range<f64>>,
    rest: DQuat,
    scale: f64,
) -> Outcome<()> {
    let freedom = match axis.map(DVec3::try_normalize) {
        Some(Some(axis)) => Freedom::Hinge { axis, limits: ordered(limits, "limits")? },
        Some(None) => {
            return Err(Fault::new("`axis` cannot be zero")
                .arg("axis")
                .hint("give a direction, such as `(0, 0, 1)`"));
        }
        None => Freedom::Ball {
            bone: DVec3::Y,
            cone: cone.unwrap_or(std::f64::consts::PI),
            twist: ordered(twist, "twist")?,
        },
    };
    if cone.is_some_and(|cone| cone < 0.0) {
        return Err(Fault::new("`cone` cannot be negative")
            .arg("cone")
            .hint("it is how far the bone may lean, such as `30deg`"));
    }
    if scale <= 0.0 {
        return Err(Fault::new("a joint's `scale` must be more than 0").arg("scale"));
    }
    let builder = collect(context)?;
    if builder.joints.len() == MOST_JOINTS {
        return Err(Fault::new(format!("a skeleton cannot have more than {MOST_JOINTS} joints")));
    }
    let parent = builder.open.replace(builder.joints.len());
    builder.joints.push(Joint {
        name: name.to_string(),
        parent,
        offset,
        socket: Socket { rest, freedom },
        scale: DVec3::splat(scale),
    });
    builder.movers.clear();
    context.canvas().pen.transform = DAffine3::IDENTITY;
    Ok(())
}

pub(super) fn morph(
    context: &mut CallContext,
    name: Arc<str>,
    function: Callback<DVec3, DVec3>,
) -> Outcome<()> {
    let builder = collect(context)?;
    if builder.open.is_none() {
        return Err(Fault::new("a blend shape goes in a joint").hint("put it above the shapes that it moves"));
    }
    let number = builder.morphs.iter().position(|morph| *morph.name == *name).unwrap_or_else(|| {
        builder.morphs.push(Morph { name: name.to_string(), number: builder.morphs.len(), rest: 0.0 });
        builder.morphs.len() - 1
    });
    builder.movers.push((number, Arc::new(function)));
    Ok(())
}

/// Whether what is drawn now goes into a skeleton.
pub(super) fn is_building(context: &mut CallContext) -> bool {
    context.local::<Building>().0.is_some()
}

fn ordered(range: Option<Range<f64>>, name: &'static str) -> Outcome<Limits> {
    match range {
        None => Ok(Limits::NONE),
        Some(Range { start, end }) if start <= end => Ok(Limits { low: start, high: end }),
        Some(_) => Err(Fault::new(format!("`{name}` runs backwards"))
            .arg(name)
            .hint("put the lesser angle first, as in `-90deg..0`")),
    }
}

pub(crate) fn outside_a_skeleton() -> (&'static str, &'static str) {
    (
        "this works only in a skeleton",
        "write `skeleton name { ... }` round it, and draw that with `figure(name)`",
    )
}

/// Hands what has been drawn since the last call to the open joint.
fn collect<'a>(context: &'a mut CallContext) -> Outcome<&'a mut Builder> {
    let (message, hint) = outside_a_skeleton();
    let outside = || Fault::new(message).hint(hint);
    let builder = context.local::<Building>().0.as_ref().ok_or_else(outside)?;
    let (open, movers) = (builder.open, builder.movers.clone());
    if !context.canvas().lattices.is_empty() {
        let fault = Fault::new("a `lattice` in a skeleton can hold only shapes");
        return Err(fault.hint("to bend the whole figure, write `lattice(...) { figure(pose) }`"));
    }
    let scene = &context.canvas().scene;
    if scene.camera.is_some() || scene.lighting.has_more_than_lamps() || !scene.overlay.is_empty() {
        let fault = Fault::new("a skeleton cannot hold a camera, an overlay, or light for the whole scene");
        return Err(fault.hint("put it outside the skeleton, after `attach(joint)` if it is to follow one"));
    }
    let nesting = Nesting::of(scene);
    if scene.world.instances.iter().any(|it| nesting.group_of(it.paint).is_some())
        || context.canvas().pen.groups > 0
    {
        let fault = Fault::new("a `group` in a skeleton can hold only lines, sprites, text and fills");
        return Err(fault.hint("to fade the whole figure, write `group(opacity: 0.5) { figure(pose) }`"));
    }
    let mut drawn = context.canvas().take_since(Mark::default());
    if open.is_none() && !drawn.is_empty() {
        return Err(Fault::new("a skeleton's shapes go inside its joints")
            .hint("move them into the block of the joint that they ride on"));
    }
    let joint = open.unwrap_or(0);
    let shapes = drawn.take_shapes().into_iter();
    let parts = shapes.map(|shape| part(context, shape, joint, &movers)).collect::<Outcome<Vec<_>>>()?;
    let builder = context.local::<Building>().0.as_mut().ok_or_else(outside)?;
    builder.parts.extend(parts);
    builder.marks.extend((!drawn.is_empty()).then_some((joint, drawn)));
    Ok(builder)
}

fn part(
    context: &mut CallContext,
    Shape { mesh, transform, paint, material }: Shape,
    joint: usize,
    movers: &[Mover],
) -> Outcome<Part> {
    let (inward, mut targets) = (transform.matrix3.inverse(), Vec::new());
    for (morph, function) in movers.iter().filter(|_| inward.is_finite()) {
        let shift = |position: &glam::Vec3| {
            let point = transform.transform_point3(position.as_dvec3());
            let shift = (inward * (function.call(context, point)? - point)).as_vec3();
            let fault = || {
                Fault::new("a blend shape moves a point to a place that is not finite")
                    .hint("look for a division by zero in `move`")
            };
            if shift.is_finite() { Ok(shift) } else { Err(fault()) }
        };
        let shifts = mesh.positions.iter().map(shift).collect::<Outcome<Vec<_>>>()?;
        if shifts.iter().any(|shift| *shift != glam::Vec3::ZERO) {
            targets.push(Target {
                stage: None,
                morph: *morph,
                displacement: Arc::new(Displacement::of_positions(&mesh, shifts)),
            });
        }
    }
    let color = paint.own_color();
    let opacity = if color.is_some() { 1.0 } else { paint.color[3] };
    Ok(Part { transform, targets, color, opacity, material, ..Part::plain(mesh, joint) })
}
