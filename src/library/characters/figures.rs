//! Drawing poses: figures, blend shapes, and the pen on a joint.

use std::sync::Arc;

use glam::DAffine3;

use super::joints::{Joint, finite, position_among};
use super::poses::with_arm;
use super::skeletons::own_color;
use crate::base::diagnostic::suggest;
use crate::compiler::check::table::Table;
use crate::engines::rig::{Figure, Mark, Model, Morph, Part, Pose, Skinning, bones};
use crate::exec::native::Word;
use crate::exec::{Fault, Machine, Outcome};
use crate::ir::value::show_number;
use crate::library::nodes::statement::move_pen;
use crate::scene::{Canvas, Material, Paint};

/// A warm yellow (#ffc46b) in linear light, which stands out against the default blue of the bones.
const JOINT_COLOR: [f32; 4] = [1.0, 0.552, 0.147, 1.0];

pub(crate) fn figure(machine: &mut Machine, pose: Arc<Pose>, skinning: Skinning) -> Outcome<()> {
    if !pose.is_finite() {
        return Err(Fault::new("this pose is not finite")
            .arg_at(0)
            .hint("look for a division by zero in what blends or times it"));
    }
    let (skeleton, canvas) = (pose.skeleton(), &mut machine.canvas);
    let (pen, first_instance) = (canvas.pen, canvas.list().instances.len());
    let is_bare = skeleton.parts.is_empty()
        && skeleton.marks.iter().all(|(_, mark)| matches!(mark, Mark::Label(_) | Mark::Lamp(_)));
    let parts = if is_bare {
        bones(&pose, pen.color.is_none().then_some(JOINT_COLOR))
    } else {
        skeleton.parts.clone()
    };
    for part in parts.iter() {
        let is_remade = part.skin.is_some() || !part.targets.is_empty();
        machine.spend(if is_remade { part.mesh.positions.len() } else { 1 })?;
        dress(&mut machine.canvas, part, skeleton.is_loaded);
        if part.skin.is_some() {
            machine.canvas.mesh(part.mesh.clone(), DAffine3::IDENTITY);
            let bent = machine.add_skinned(part, &pose, skinning);
            machine.canvas.list().instances.last_mut().expect("it was just drawn").mesh = bent;
        } else {
            let (mesh, transform) = part.posed(&pose, skinning);
            machine.canvas.mesh(mesh, transform);
        }
        machine.canvas.pen = pen;
    }
    let canvas = &mut machine.canvas;
    for (joint, mark) in &skeleton.marks {
        draw_mark(canvas, mark.clone(), pen.transform * pose.placed()[*joint].transform);
    }
    if canvas.size() > crate::base::limits::SHAPES.get() {
        return Err(Fault::too_many_shapes());
    }
    machine.record_figure(Figure { pose, transform: pen.transform, parts, first_instance, skinning });
    Ok(())
}

/// Gives the pen the part's own style. The pen's colour tints a model, and its material adds to the part's.
fn dress(canvas: &mut Canvas, part: &Part, is_tinted: bool) {
    canvas.pen.opacity *= part.opacity;
    if let Some(own) = part.color {
        let tint = canvas.pen.color.filter(|tint| is_tinted && tint[0] >= 0.0).unwrap_or([1.0; 4]);
        canvas.pen.color = Some(std::array::from_fn(|channel| own[channel] * tint[channel]));
    }
    if let Some(own) = &part.material {
        let pen = canvas.material();
        canvas.set_material(Material {
            shine: if pen.is_given[0] { pen.shine } else { own.shine },
            specular: if pen.is_given[1] { pen.specular } else { own.specular },
            glow: own.glow.max(pen.glow),
            unlit: own.unlit || pen.unlit,
            wire: own.wire || pen.wire,
            additive: own.additive || pen.additive,
            texture: own.texture.clone().or(pen.texture.clone()),
            ..*own
        });
    }
}

fn draw_mark(canvas: &mut Canvas, mark: Mark, transform: DAffine3) {
    let scale = libm::cbrt(transform.matrix3.determinant().abs());
    let mut repaint = |paint: &mut Paint| {
        let mut fresh = canvas.paint([0.8, 0.8, 0.8, 1.0]);
        match own_color(*paint) {
            Some([r, g, b, a]) => fresh.color = [r, g, b, a * canvas.pen.opacity],
            None => fresh.color[3] *= paint.color[3],
        }
        *paint = fresh;
    };
    match mark {
        Mark::Stroke(mut stroke) => {
            repaint(&mut stroke.paint);
            stroke.points.iter_mut().for_each(|point| *point = transform.transform_point3(*point));
            stroke.width = stroke.width.map(|width| width * scale);
            canvas.list().strokes.push(stroke);
        }
        Mark::Sprite(mut sprite) => {
            repaint(&mut sprite.paint);
            sprite.position = transform.transform_point3(sprite.position.as_dvec3()).as_vec3();
            sprite.size *= scale as f32;
            canvas.list().sprites.push(sprite);
        }
        Mark::Outline(mut outline) => {
            repaint(&mut outline.paint);
            outline.transform = transform * outline.transform;
            canvas.list().outlines.push(outline);
        }
        Mark::Label(mut label) => {
            repaint(&mut label.paint);
            label.point = transform.transform_point3(label.point);
            canvas.scene.labels.push(label);
        }
        Mark::Lamp(mut lamp) => {
            lamp.position = transform.transform_point3(lamp.position);
            canvas.scene.lighting.lamps.push(lamp);
        }
    }
}

/// Sets every morph that `is_meant`, if there is any.
fn weighed(pose: &Pose, weight: f64, is_meant: impl Fn(&Morph) -> bool) -> Outcome<Option<Arc<Pose>>> {
    finite((weight as f32).is_finite(), "weight")?;
    let morphs = &pose.skeleton().morphs;
    let set = |_: &mut [_], weights: &mut [f64]| {
        weights
            .iter_mut()
            .zip(morphs)
            .filter(|(_, morph)| is_meant(morph))
            .for_each(|(own, _)| *own = weight);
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

pub(crate) fn declare(table: &mut Table) {
    table.topic("Figures");
    table
        .add(
            "figure(pose, skinning = linear)",
            "Draws a pose: a model's meshes, or else the shapes on its joints, or else its bones.",
            with_arm!("figure(pose(arm, elbow: time))"),
        )
        .shape(|machine: &mut Machine, pose: Arc<Pose>, Word(skinning): Word<Skinning>| {
            figure(machine, pose, skinning)
        });
    table.add("mesh(model)", "Draws a model at rest.", "mesh(load(\"teapot.obj\"))").shape(
        |machine: &mut Machine, model: Arc<Model>| figure(machine, model.rest.clone(), Skinning::Linear),
    );
    table
        .add(
            "attach(joint)",
            "Moves and turns the pen to a joint, as if its figure were drawn where the pen is. It does not scale the pen.",
            with_arm!("node ball { attach(arm.hand); sphere(0.2) }\nball.position == (3, 0, 0)"),
        )
        .transform(|canvas: &mut Canvas, joint: Arc<Joint>| {
            let placed = joint.pose.placed()[joint.index];
            move_pen(canvas, DAffine3::from_rotation_translation(placed.rotation, placed.transform.translation))
        });
    table
        .add(
            "morph(pose, name, weight)",
            "The pose with a blend shape set: 0 is none of it, and 1 all.",
            with_lid!("morph(box, \"up\", 0.5)"),
        )
        .pure(morph_by_name);
    table
        .add(
            "morph(pose, index, weight)",
            "The pose with a blend shape set, by its number from 0.",
            with_lid!("morph(box, 0, 0.5)"),
        )
        .pure(morph_by_number);
    table
        .add(
            "skin(pose, weights, skinning = linear) { }",
            "Bends the shapes of its block, which are drawn about the skeleton at rest, into the pose. Each point \
             follows the bones near it, or what the function `weights` gives for it: a record of joints' weights, or \
             a list of one for each joint.",
            with_arm!("skin(pose(arm, elbow: 60deg)) { translate(1.5, 0, 0); cube(size: (3, 0.4, 0.4)) }"),
        )
        .construct();
}
