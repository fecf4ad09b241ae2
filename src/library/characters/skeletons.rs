//! Building a skeleton. Its block is run on a canvas of its own, and what is drawn there is shared out among the
//! joints that were open at the time.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use glam::{DAffine3, DQuat, DVec3};

use crate::base::pass::Pass;
use crate::engines::rig::{
    Displacement, Freedom, Joint, Limits, Mark, Morph, Part, Pose, Skeleton, Socket, Target,
};
use crate::exec::native::Callback;
use crate::exec::rigging::{Builder, Mover};
use crate::exec::{Fault, Machine, Native, Outcome};
use crate::ir::Effects;
use crate::scene::{Canvas, DrawList, Instance, Paint, Pen};

const MOST_JOINTS: usize = 65_535;
/// No colour has negative parts, so this one marks what the figure's own pen is to colour.
const UNSET: [f32; 4] = [-1.0, -1.0, -1.0, 1.0];

pub(crate) static BUILD: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|machine: &mut Machine, block: Callback<(), ()>| -> Outcome<Arc<Pose>> {
        let mut canvas = Canvas::default();
        canvas.begin(Pass::Draw, Pen { color: Some(UNSET), ..Pen::default() });
        let outer = (
            std::mem::replace(&mut machine.canvas, canvas),
            machine.rigging.builder.replace(Builder::default()),
        );
        let outcome = block.call(machine, ()).and_then(|()| collect(machine).map(|_| ()));
        machine.canvas = outer.0;
        let builder = std::mem::replace(&mut machine.rigging.builder, outer.1);
        outcome?;
        let Builder { joints, morphs, parts, marks, .. } = builder.unwrap_or_default();
        if joints.is_empty() {
            return Err(
                Fault::new("this skeleton has no joints").hint("write `joint name { ... }` in its block")
            );
        }
        let mut skeleton = Skeleton::new(joints, morphs, parts);
        skeleton.marks = marks;
        Ok(Arc::new(Pose::rest(Arc::new(skeleton))))
    })
});

/// Starts a `joint` statement, and gives back its `count`.
pub(crate) static BEGIN: LazyLock<Native> = LazyLock::new(|| {
    let begin = |machine: &mut Machine, count: f64| {
        if count.fract() != 0.0 || !(1.0..=MOST_JOINTS as f64).contains(&count) {
            return Err(
                Fault::new(format!("`count` must be a whole number from 1 to {MOST_JOINTS}")).arg_at(0)
            );
        }
        let builder = collect(machine)?;
        builder.outer.push((builder.open, std::mem::take(&mut builder.movers)));
        machine.canvas.push();
        Ok(count)
    };
    Native::new(begin).with(Effects::DRAWS)
});

pub(crate) static END: LazyLock<Native> = LazyLock::new(|| {
    let end = |machine: &mut Machine| -> Outcome<()> {
        let builder = collect(machine)?;
        (builder.open, builder.movers) = builder.outer.pop().unwrap_or_default();
        machine.canvas.pop();
        Ok(())
    };
    Native::new(end).with(Effects::DRAWS)
});

/// Adds a joint below the open one, and opens it.
pub(crate) static LINK: LazyLock<Native> = LazyLock::new(|| {
    let link = |machine: &mut Machine,
                name: Arc<str>,
                offset: DVec3,
                axis: Option<DVec3>,
                limits: Option<Range<f64>>,
                cone: Option<f64>,
                twist: Option<Range<f64>>,
                rest: DQuat,
                scale: f64| {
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
        let builder = collect(machine)?;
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
        machine.canvas.pen.transform = DAffine3::IDENTITY;
        Ok(())
    };
    let params = vec!["name", "offset", "axis", "limits", "cone", "twist", "rotation", "scale"];
    Native { params, wants_finite: true, ..Native::new(link).with(Effects::DRAWS) }
});

pub(crate) static MORPH: LazyLock<Native> = LazyLock::new(|| {
    let morph = |machine: &mut Machine, name: Arc<str>, function: Callback<DVec3, DVec3>| {
        let builder = collect(machine)?;
        if builder.open.is_none() {
            return Err(
                Fault::new("a blend shape goes in a joint").hint("put it above the shapes that it moves")
            );
        }
        let number = builder.morphs.iter().position(|morph| *morph.name == *name).unwrap_or_else(|| {
            builder.morphs.push(Morph { name: name.to_string(), number: builder.morphs.len(), rest: 0.0 });
            builder.morphs.len() - 1
        });
        builder.movers.push((number, Arc::new(function)));
        Ok(())
    };
    Native::new(morph).with(Effects::DRAWS)
});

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
fn collect(machine: &mut Machine) -> Outcome<&mut Builder> {
    let (message, hint) = outside_a_skeleton();
    let outside = || Fault::new(message).hint(hint);
    let builder = machine.rigging.builder.as_ref().ok_or_else(outside)?;
    let (open, movers) = (builder.open, builder.movers.clone());
    if !machine.canvas.lattices.is_empty() {
        let fault = Fault::new("a `lattice` in a skeleton can hold only shapes");
        return Err(fault.hint("to bend the whole figure, write `lattice(...) { figure(pose) }`"));
    }
    let scene = &mut machine.canvas.scene;
    if scene.camera.is_some()
        || !scene.lighting.suns.is_empty()
        || scene.lighting.ambient.is_some()
        || !scene.overlay.is_empty()
    {
        let fault = Fault::new("a skeleton cannot hold a camera, a sun, the ambient light or an overlay");
        return Err(fault.hint("put it outside the skeleton, after `attach(joint)` if it is to follow one"));
    }
    let DrawList { instances, strokes, sprites, outlines, .. } = std::mem::take(&mut scene.world);
    let marks = (strokes.into_iter().map(Mark::Stroke))
        .chain(sprites.into_iter().map(Mark::Sprite))
        .chain(outlines.into_iter().map(Mark::Outline))
        .chain(scene.labels.drain(..).map(Mark::Label))
        .chain(scene.lighting.lamps.drain(..).map(Mark::Lamp));
    let marks: Vec<Mark> = marks.collect();
    if open.is_none() && marks.len() + instances.len() > 0 {
        return Err(Fault::new("a skeleton's shapes go inside its joints")
            .hint("move them into the block of the joint that they ride on"));
    }
    let joint = open.unwrap_or(0);
    let parts = instances
        .into_iter()
        .map(|instance| part(machine, instance, joint, &movers))
        .collect::<Outcome<Vec<_>>>()?;
    let builder = machine.rigging.builder.as_mut().ok_or_else(outside)?;
    builder.parts.extend(parts);
    builder.marks.extend(marks.into_iter().map(|mark| (joint, mark)));
    Ok(builder)
}

/// The colour, unless the skeleton's block left it unset.
pub(crate) fn own_color(paint: Paint) -> Option<[f32; 4]> {
    (paint.color[0] >= 0.0).then_some(paint.color)
}

fn part(
    machine: &mut Machine,
    Instance { mesh, transform, paint }: Instance,
    joint: usize,
    movers: &[Mover],
) -> Outcome<Part> {
    let scene = &machine.canvas.scene;
    let mesh = scene.meshes[mesh as usize].clone();
    let material = (paint.material != 0).then(|| scene.materials[paint.material as usize].clone());
    let (inward, mut targets) = (transform.matrix3.inverse(), Vec::new());
    for (morph, function) in movers.iter().filter(|_| inward.is_finite()) {
        let shift = |position: &glam::Vec3| {
            let point = transform.transform_point3(position.as_dvec3());
            let shift = (inward * (function.call(machine, point)? - point)).as_vec3();
            let fault = || {
                Fault::new("a blend shape moves a point to a place that is not finite")
                    .hint("look for a division by zero in `move`")
            };
            if shift.is_finite() { Ok(shift) } else { Err(fault()) }
        };
        let shifts = mesh.positions.iter().map(shift).collect::<Outcome<Vec<_>>>()?;
        if shifts.iter().any(|shift| *shift != glam::Vec3::ZERO) {
            targets.push(Target {
                morph: *morph,
                displacement: Arc::new(Displacement::of_positions(&mesh, shifts)),
            });
        }
    }
    let color = own_color(paint);
    let opacity = if color.is_some() { 1.0 } else { paint.color[3] };
    Ok(Part { transform, targets, color, opacity, material, ..Part::plain(mesh, joint) })
}
