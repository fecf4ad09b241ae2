//! `skin(pose) { shapes }`. The block draws in the figure's space; then each of its shapes is swapped for a bent one.

use std::sync::{Arc, LazyLock};

use glam::{DAffine3, DVec3};

use super::joints::{everywhere, find};
use crate::engines::rig::{Figure, Part, Pose, Skin, Skinning, bind};
use crate::exec::native::{Callback, Word, Words};
use crate::exec::rigging::{Key, Opened};
use crate::exec::{Fault, Machine, Native, Outcome};
use crate::geometry::Mesh;
use crate::ir::Effects;
use crate::scene::Instance;
use crate::scene::nodes::DrawCursor;

impl Words for Skinning {
    fn words() -> Vec<&'static str> {
        vec!["linear", "dual_quaternion", "rigid"]
    }

    fn of(index: usize) -> Skinning {
        [Skinning::Linear, Skinning::DualQuaternion, Skinning::Rigid][index]
    }
}

/// A script's `weights` function.
struct Weigher {
    function: Callback<DVec3, ()>,
    /// For each field of the record that it gives, the joints of that name. `None` if it gives a list.
    fields: Option<Vec<Vec<usize>>>,
    /// Tells it from other functions, if its answers never change.
    identity: Option<f64>,
}

pub(crate) static OPEN: LazyLock<Native> = LazyLock::new(|| {
    let open = |machine: &mut Machine| {
        let canvas = &mut machine.canvas;
        canvas.push();
        let transform = std::mem::replace(&mut canvas.pen.transform, DAffine3::IDENTITY);
        machine.rigging.skins.open.push(Opened {
            transform,
            drawn: DrawCursor::of(canvas.list()),
            nodes: canvas.nodes.len(),
        });
    };
    Native::new(open).with(Effects::DRAWS)
});

/// Its arguments are left out by a pass that wants only where nodes are.
pub(crate) static BEND: LazyLock<Native> = LazyLock::new(|| {
    let bend = |machine: &mut Machine,
                pose: Arc<Pose>,
                Word(skinning): Word<Skinning>,
                function: Option<Callback<DVec3, ()>>,
                fields: Option<Vec<Arc<str>>>,
                identity: Option<f64>| {
        let joints = |name: &Arc<str>| {
            find(pose.skeleton(), name, &everywhere(&pose)).map_err(|fault| fault.arg("weights"))
        };
        let fields = fields.map(|names| names.iter().map(joints).collect()).transpose()?;
        let weigher = function.map(|function| Weigher { function, fields, identity });
        let Some(opened) = machine.rigging.skins.open.pop() else { return Ok(()) };
        let outcome = bend(machine, opened, pose, skinning, weigher);
        machine.rigging.skins.open.push(opened);
        outcome
    };
    Native { params: vec!["pose", "skinning", "weights"], ..Native::new(bend).with(Effects::DRAWS) }
});

pub(crate) static CLOSE: LazyLock<Native> = LazyLock::new(|| {
    let close = |machine: &mut Machine| {
        if let Some(Opened { transform, nodes, .. }) = machine.rigging.skins.open.pop() {
            machine
                .canvas
                .nodes
                .iter_mut()
                .skip(nodes)
                .for_each(|node| node.transform = transform * node.transform);
        }
        machine.canvas.pop();
    };
    Native::new(close).with(Effects::DRAWS)
});

fn bend(
    machine: &mut Machine,
    opened: Opened,
    pose: Arc<Pose>,
    skinning: Skinning,
    weigher: Option<Weigher>,
) -> Outcome<()> {
    let (start, end) = (opened.drawn, DrawCursor::of(machine.canvas.list()));
    if end.strokes + end.sprites + end.outlines > start.strokes + start.sprites + start.outlines {
        return Err(Fault::new("`skin` bends surfaces, and not lines, sprites or text")
            .hint("draw those outside it, after `attach(joint)`"));
    }
    let (rest, mut parts) = (Pose::rest(pose.skeleton().clone()), Vec::new());
    for index in start.instances..end.instances {
        let instance = machine.canvas.list().instances[index];
        let (mesh, skin) = bound(machine, instance, &rest, weigher.as_ref())?;
        machine.spend(mesh.positions.len())?;
        let part = Part { skin: Some(skin), ..Part::plain(mesh, 0) };
        let mesh = machine.add_skinned(&part, &pose, skinning);
        machine.canvas.list().instances[index] = Instance { mesh, transform: opened.transform, ..instance };
        parts.push(part);
    }
    machine.record_figure(Figure {
        pose,
        transform: opened.transform,
        parts: parts.into(),
        first_instance: start.instances,
        skinning,
    });
    Ok(())
}

/// The shape in the figure's space, and its weights.
fn bound(
    machine: &mut Machine,
    instance: Instance,
    rest: &Pose,
    weigher: Option<&Weigher>,
) -> Outcome<(Arc<Mesh>, Arc<Skin>)> {
    let shape = machine.canvas.scene.meshes[instance.mesh as usize].clone();
    let identity = weigher.map_or(Some(-1.0), |weigher| weigher.identity);
    let transforms = rest.placed().iter().map(|placed| placed.transform).chain([instance.transform]);
    let numbers =
        transforms.flat_map(|transform| transform.to_cols_array()).chain(identity).map(f64::to_bits);
    let parents = rest.skeleton().joints().iter().map(|joint| joint.parent);
    let named = weigher.iter().flat_map(|weigher| weigher.fields.iter().flatten());
    let indices = parents.chain(named.flat_map(|joints| joints.iter().copied().map(Some).chain([None])));
    let key: Key = numbers
        .chain(indices.map(|index| index.map_or(u64::MAX, |index| index as u64)))
        .chain([shape.fingerprint()])
        .collect();

    let known = machine.rigging.skins.bound.get(&key);
    let mesh = match &known {
        Some((mesh, Some(skin))) => return Ok((mesh.clone(), skin.clone())),
        Some((mesh, None)) => mesh.clone(),
        None => Arc::new(bind::pliable(&shape, instance.transform, rest)),
    };
    let skin = Arc::new(match weigher {
        Some(weigher) => weigher.skin(machine, &mesh, rest).map_err(|fault| fault.arg("weights"))?,
        None => bind::automatic(&mesh, rest),
    });
    if known.is_none() {
        let bytes = 8 * key.len() + 100 * mesh.positions.len();
        machine.rigging.skins.bound.insert(key, (mesh.clone(), identity.map(|_| skin.clone())), bytes);
    }
    Ok((mesh, skin))
}

impl Weigher {
    fn skin(&self, machine: &mut Machine, mesh: &Mesh, rest: &Pose) -> Outcome<Skin> {
        let (count, mut weights, mut vertices) = (rest.locals().len(), Vec::new(), Vec::new());
        for point in mesh.positions.iter().map(|position| position.as_dvec3()) {
            self.function.call(machine, point)?;
            weights.clear();
            match &self.fields {
                Some(fields) => {
                    weights.resize(count, 0.0);
                    for (joints, &weight) in fields.iter().zip(&machine.out.nums) {
                        joints.iter().for_each(|&joint| weights[joint] = weight);
                    }
                }
                None => weights.extend(&machine.out.refs[0].list().items.nums),
            }
            if weights.len() != count {
                let fault = Fault::new(format!(
                    "`weights` gives {} numbers, but the skeleton has {count} joints",
                    weights.len()
                ));
                return Err(fault.hint("give one for each joint, in the order of `joints(pose)`"));
            }
            if !weights.iter().all(|weight| weight.is_finite()) || !weights.iter().any(|&weight| weight > 0.0)
            {
                let [x, y, z] = point.to_array().map(crate::ir::value::show_number);
                let fault = Fault::new(format!("`weights` binds the point ({x}, {y}, {z}) to no joint"));
                return Err(fault.hint("all its weights must be finite, and one of them more than 0"));
            }
            vertices.push(bind::heaviest(&weights));
        }
        Ok(bind::skin(vertices, rest))
    }
}
