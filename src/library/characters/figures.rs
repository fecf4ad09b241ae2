//! Drawing poses: figures, blend shapes, and the pen on a joint.

use super::fittings;
use super::joints::{Joint, position_among};
use super::poses::with_arm;
use crate::engines::physics::ragdoll::SkinHulls;
use crate::engines::rig::{DrawnFigures, Figure, Model, Morph, Part, Pose, Skeleton, Skinning, bones};
use crate::library::drawing::pen::move_pen;
use crate::library::prelude::*;

/// A warm yellow (#ffc46b) in linear light, which stands out against the default blue of the bones.
const JOINT_COLOR: [f32; 4] = [1.0, 0.552, 0.147, 1.0];

pub(crate) fn figure(context: &mut CallContext, pose: Arc<Pose>, skinning: Skinning) -> Outcome<()> {
    if !pose.is_finite() {
        return Err(Fault::new("this pose is not finite")
            .arg_at(0)
            .hint("look for a division by zero in what blends or times it"));
    }
    let (skeleton, mark, pen) = (pose.skeleton(), context.canvas().mark(), context.canvas().pen);
    let off = pose.switched_off();
    let parts = if is_bare(skeleton) {
        bones(&pose, pen.color.is_none().then_some(JOINT_COLOR))
    } else if !off.is_empty() || skeleton.parts.iter().any(|part| part.is_hidden) {
        skeleton.drawn_parts().filter(|part| off.get(part.joint) != Some(&true)).cloned().collect()
    } else {
        skeleton.parts.clone()
    };
    for (index, part) in (mark.drawn.instances..).zip(parts.iter()) {
        let is_remade = part.skin.is_some() || !part.targets.is_empty();
        context.spend(if is_remade { part.mesh.positions.len() } else { 1 })?;
        let (canvas, hulls) = context.canvas_and_local::<SkinHulls>();
        dress(canvas, part, skeleton);
        if let Some(skin) = part.skin.as_ref().filter(|_| canvas.wants_hulls) {
            for (bone, hull) in hulls.of(&part.mesh, skin).iter() {
                let bone = skin.bones[*bone];
                canvas.mesh(hull.clone(), pose.placed()[bone.joint].transform * bone.inverse_bind);
            }
        } else if part.skin.is_some() {
            canvas.mesh(part.mesh.clone(), DAffine3::IDENTITY);
            let (part, pose, transform) = (part.clone(), pose.clone(), canvas.shape(index).1);
            canvas.reshape(index, transform, move || part.posed(&pose, skinning).0);
        } else {
            let (mesh, transform) = part.posed(&pose, skinning);
            canvas.mesh(mesh, transform);
        }
        canvas.pen = pen;
    }
    let canvas = context.canvas();
    for (joint, marks) in &skeleton.marks {
        canvas.place(marks, pen.transform * pose.placed()[*joint].transform);
    }
    Fault::unless_shapes_fit(canvas.size())?;
    fittings::draw(context, &pose, skinning, &off)?;
    keep_for_export(
        context,
        Figure { pose, transform: pen.transform, parts, first_instance: mark.drawn.instances, skinning },
    );
    Ok(())
}

/// Whether it has nothing to show but its bones. A file of only lights and cameras has no bones worth showing.
fn is_bare(skeleton: &Skeleton) -> bool {
    let fittings = &skeleton.fittings;
    let tips = || (0..skeleton.joints().len()).filter(|&joint| skeleton.children(joint).is_empty()).count();
    skeleton.parts.is_empty()
        && skeleton.marks.iter().all(|(_, marks)| marks.is_unseen())
        && fittings.sketches.is_empty()
        && fittings.lights.len() + fittings.cameras.len() < tips().max(1)
}

/// Keeps the figure for an export, if one wants it and it is drawn straight into the frame's world.
pub(super) fn keep_for_export(context: &mut CallContext, figure: Figure) {
    if let (canvas, DrawnFigures(Some(figures))) = context.canvas_and_local()
        && canvas.draws_finally()
        && !canvas.pen.is_on_overlay
    {
        figures.push(figure);
    }
}

/// Gives the pen the part's own style. The pen's colour tints a model, and its material adds to the part's.
pub(super) fn dress(canvas: &mut Canvas, part: &Part, skeleton: &Skeleton) {
    canvas.pen.opacity *= part.opacity;
    if let Some(own) = part.color {
        let tint = canvas.pen.color.filter(|tint| skeleton.is_loaded && tint[0] >= 0.0).unwrap_or([1.0; 4]);
        canvas.pen.color = Some(std::array::from_fn(|channel| own[channel] * tint[channel]));
    }
    if let Some(own) = &part.material {
        let mut material = own.under(canvas.material());
        if material.finish.absorption != glam::Vec3::ZERO {
            // Glass has the same tint at any size.
            material.finish.absorption /=
                (skeleton.fittings.scale * canvas.pen.magnification()).max(1e-12) as f32;
        }
        canvas.set_material(material);
    }
}

/// Sets every morph that `is_meant`, if there is any.
fn weighed(pose: &Pose, weight: f64, is_meant: impl Fn(&Morph) -> bool) -> Outcome<Option<Arc<Pose>>> {
    finite((weight as f32).is_finite(), "weight")?;
    let morphs = &pose.skeleton().morphs;
    let set = |_: &mut [_], weights: &mut [f64]| {
        let meant = weights.iter_mut().zip(morphs).filter(|(_, morph)| is_meant(morph));
        meant.for_each(|(own, _)| *own = weight);
    };
    Ok(morphs.iter().any(&is_meant).then(|| Arc::new(pose.changed(set))))
}

fn morph_by_name(pose: Arc<Pose>, name: Arc<str>, weight: f64) -> Outcome<Arc<Pose>> {
    weighed(&pose, weight, |morph| *morph.name == *name)?.ok_or_else(|| {
        let names =
            pose.skeleton().morphs.iter().map(|morph| morph.name.as_str()).filter(|name| !name.is_empty());
        let hint = suggest(&name, names.collect::<std::collections::BTreeSet<_>>(), "they are")
            .unwrap_or(morph_count(&pose).1);
        Fault::new(format!("there is no blend shape `{name}`")).arg("name").hint(hint)
    })
}

fn morph_by_number(pose: Arc<Pose>, index: f64, weight: f64) -> Outcome<Arc<Pose>> {
    let (count, hint) = morph_count(&pose);
    let missing =
        || Fault::new(format!("there is no blend shape {}", show_number(index))).arg("index").hint(hint);
    weighed(&pose, weight, |morph| Some(morph.number) == position_among(index, count))?.ok_or_else(missing)
}

/// How many numbers there are, and a hint that says so.
fn morph_count(pose: &Pose) -> (usize, String) {
    let count = pose.skeleton().morphs.iter().map(|morph| morph.number + 1).max().unwrap_or(0);
    (count, format!("this figure has {count}, numbered from 0"))
}

/// An example in which this pose has its one blend shape half set.
macro_rules! with_lid {
    ($pose:literal) => {
        concat!(
            "define lift(p) = p + (0, 2, 0)\nskeleton box { joint lid { morph up(move: lift); cube() } }\n",
            "node top { figure(",
            $pose,
            ") }\ntop.bounds.max.y ~= 1.5"
        )
    };
}

pub(super) fn declare(library: &mut Library) {
    library.heading("Figures");
    library
        .add(
            "figure(pose, skinning = linear)",
            "Draws a pose: a model's meshes, or else the shapes on its joints, or else its bones.",
            with_arm!("figure(pose(arm, elbow: time))"),
        )
        .shape(|context: &mut CallContext, pose: Arc<Pose>, Word(skinning): Word<Skinning>| {
            figure(context, pose, skinning)
        });
    library.add("mesh(model)", "Draws a model at rest.", "mesh(load(\"teapot.obj\"))").shape(
        |context: &mut CallContext, model: Arc<Model>| figure(context, model.rest.clone(), Skinning::Linear),
    );
    library
        .add(
            "attach(joint)",
            "Moves and turns the pen to a joint, as if its figure were drawn where the pen is. It does not scale the pen.",
            with_arm!("node ball { attach(arm.hand); sphere(0.2) }\nball.position == (3, 0, 0)"),
        )
        .transform(|canvas: &mut Canvas, joint: Arc<Joint>| {
            let placed = joint.pose.placed()[joint.index];
            move_pen(canvas, DAffine3::from_rotation_translation(placed.rotation, placed.transform.translation))
        });
    library
        .add(
            "morph(pose, name, weight)",
            "The pose with a blend shape set: 0 is none of it, and 1 all.",
            with_lid!("morph(box, \"up\", 0.5)"),
        )
        .pure(morph_by_name);
    library
        .add(
            "morph(pose, index, weight)",
            "The pose with a blend shape set, by its number from 0.",
            with_lid!("morph(box, 0, 0.5)"),
        )
        .pure(morph_by_number);
}
