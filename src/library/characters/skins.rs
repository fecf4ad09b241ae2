//! The `skin` statement. Its block draws in the figure's space; then each of its shapes is swapped for a bent one.

use super::figures::keep_for_export;
use super::joints::{everywhere, find};
use super::poses::with_arm;
use crate::base::Recent;
use crate::engines::rig::{Figure, Part, Pose, Skin, Skinning, bind};
use crate::ir::args::Arg;
use crate::library::prelude::*;

words!(Skinning: "linear" Linear, "dual_quaternion" DualQuaternion, "rigid" Rigid);

/// A script's `weights` function.
struct Weigher {
    function: Callback<DVec3, ()>,
    /// For each field of the record that it gives, the joints of that name. `None` if it gives a list.
    fields: Option<Vec<Vec<usize>>>,
    /// Tells it from other functions, if its answers never change.
    identity: Option<f64>,
}

/// The shapes that have been bound, by the bits of everything that binding each depends on. Those of populations are second.
struct Bindings([Recent<Vec<u64>, Bound>; 2]);

type Bound = (Arc<Mesh>, Option<Arc<Skin>>);

/// The steps of work that slicing and binding take for each point.
const COST_OF_BINDING: usize = 100;

impl Default for Bindings {
    fn default() -> Bindings {
        Bindings([Recent::new(128 << 20), Recent::new(128 << 20)])
    }
}

pub(super) fn declare(library: &mut Library) {
    let bend =
        Native::new(bend).params(&["pose", "skinning", "slices", "weights"]).marked(Traits::TAKES_NAMES);
    let steps = [Native::new(open), bend, Native::new(close)]
        .map(|native| library.helper(native.with(Effects::DRAWS)));
    library
        .add(
            "skin(pose, weights, skinning = linear, slices = 12) { }",
            "Bends the shapes of its block, which are drawn about the skeleton at rest, into the pose. Each point \
             follows the bones near it, or what the function `weights` gives for it: a record of joints' weights, or \
             a list of one for each joint. So as to bend, they are cut into about `slices` for the length of a bone.",
            with_arm!("skin(pose(arm, elbow: 60deg)) { translate(1.5, 0, 0); cube(size: (3, 0.4, 0.4)) }"),
        )
        .statement(move |context, declare, _| skin(context, declare, steps));
}

fn skin(
    context: &mut CheckContext,
    declare: &ast::Declare,
    [open, bend, close]: [Helper; 3],
) -> Result<Expr, Diagnostic> {
    let (body, head) = (shape(declare, false, "skin(pose) { ... }")?, declare.kind.span);
    let slots = bind(
        "skin",
        &[("pose", true), ("weights", false), ("skinning", false), ("slices", false)],
        &declare.args,
        head,
    )?;
    let [pose, weights, skinning, slices] =
        [0, 1, 2, 3].map(|param| slots[param].map(|slot| &declare.args[slot].value));
    let mut args = vec![
        context.typed_argument(pose.expect("it is required"), <Arc<Pose>>::ty(), "pose"),
        skinning.map_or(Expr::number(0.0, head), |word| {
            context.argument(word, &Word::<Skinning>::accepts(), "skinning")
        }),
        slices.map_or(Expr::number(12.0, head), |it| context.typed_argument(it, Type::NUMBER, "slices")),
    ];
    args.extend(match weights {
        Some(weights) => weights_function(context, weights)?,
        None => [(); 3].map(|()| Expr::nothing(head)),
    });
    let bend = context.look(bend, Pass::Measure, args, head);
    let close = Expr::block(vec![bend, Expr::native(close, Vec::new(), head)], head);
    Ok(context.enclosed(Expr::native(open, Vec::new(), head), body, close))
}

/// The function; the fields of its result, if that is a record; and its identity, if it is constant.
fn weights_function(context: &mut CheckContext, arg: &ast::Expr) -> Result<[Expr; 3], Diagnostic> {
    let (function, none) =
        (context.argument(arg, &Accepts::Function(vec![Type::Vector], Type::Unknown), "weights"), || {
            Expr::nothing(arg.span)
        });
    let Some((id, captured)) = function.as_callback() else { return Ok([function, none(), none()]) };
    let fields = match context.result_of(id) {
        Type::Record(fields) if fields.iter().all(|field| field.ty.fits(&Type::NUMBER)) => literal(
            fields.iter().map(|field| Arc::from(field.name.as_str())).collect::<Vec<Arc<str>>>(),
            arg.span,
        ),
        ty if ty.fits(&Type::list(Type::NUMBER)) => none(),
        ty => {
            let error =
                Diagnostic::error("`weights` needs a function that gives a record or a list of numbers");
            let error = error.label(arg.span, format!("this gives {}", ty.described()));
            return Err(error.hint("name the joints, as in `define share(p) = (upper: 1 - p.y, lower: p.y)`"));
        }
    };
    let identity =
        if (function.effects - Effects::ENDS).is_empty() && captured.outer_local(|_| true).is_none() {
            Expr::number(id.0 as f64, arg.span)
        } else {
            none()
        };
    Ok([function, fields, identity])
}

fn open(canvas: &mut Canvas) {
    canvas.push();
    let start = canvas.mark();
    canvas.blocks.push(start);
    canvas.pen.transform = DAffine3::IDENTITY;
}

fn close(canvas: &mut Canvas) {
    if let Some(start) = canvas.blocks.pop() {
        canvas
            .nodes
            .iter_mut()
            .skip(start.nodes)
            .for_each(|node| node.transform = start.pen * node.transform);
    }
    canvas.pop();
}

/// Its arguments are left out by a pass that wants only where nodes are.
fn bend(
    context: &mut CallContext,
    pose: Arc<Pose>,
    Word(skinning): Word<Skinning>,
    slices: f64,
    function: Option<Callback<DVec3, ()>>,
    fields: Option<Vec<Arc<str>>>,
    identity: Option<f64>,
) -> Outcome<()> {
    require((1.0..=12.0).contains(&slices), "slices", "be from 1 to 12")?;
    let joints = |name: &Arc<str>| {
        find(pose.skeleton(), name, &everywhere(&pose)).map_err(|fault| fault.arg("weights"))
    };
    let fields = fields.map(|names| names.iter().map(joints).collect()).transpose()?;
    let weigher = function.map(|function| Weigher { function, fields, identity });
    let canvas = context.canvas();
    let Some(start) = canvas.blocks.pop() else { return Ok(()) };
    let shapes = start.drawn.instances..canvas.mark().drawn.instances;
    if canvas.count_since(start) > shapes.len() {
        return Err(Fault::new("`skin` bends surfaces, and not lines, sprites or text")
            .hint("draw those outside it, after `attach(joint)`"));
    }
    let (rest, mut parts) = (Pose::rest(pose.skeleton().clone()), Vec::new());
    for index in shapes {
        let (mesh, skin) = bound(context, index, &rest, slices, weigher.as_ref())?;
        context.spend(mesh.positions.len())?;
        let (part, pose) = (Part { skin: Some(skin), ..Part::plain(mesh, 0) }, pose.clone());
        parts.push(part.clone());
        context.canvas().reshape(index, start.pen, move || part.posed(&pose, skinning).0);
    }
    let first_instance = start.drawn.instances;
    keep_for_export(
        context,
        Figure { pose, transform: start.pen, parts: parts.into(), first_instance, skinning },
    );
    context.canvas().blocks.push(start);
    Ok(())
}

/// The shape in the figure's space, and its weights.
fn bound(
    context: &mut CallContext,
    index: usize,
    rest: &Pose,
    slices: f64,
    weigher: Option<&Weigher>,
) -> Outcome<(Arc<Mesh>, Arc<Skin>)> {
    let (shape, transform) = context.canvas().shape(index);
    let identity = weigher.map_or(Some(-1.0), |weigher| weigher.identity);
    let transforms = rest.placed().iter().map(|placed| placed.transform).chain([transform]);
    let numbers =
        transforms.flat_map(|transform| transform.to_cols_array()).chain(identity).map(f64::to_bits);
    let parents = rest.skeleton().joints().iter().map(|joint| joint.parent);
    let named = weigher.iter().flat_map(|weigher| weigher.fields.iter().flatten());
    let indices = parents.chain(named.flat_map(|joints| joints.iter().copied().map(Some).chain([None])));
    let key: Vec<u64> = numbers
        .chain(indices.map(|index| index.map_or(u64::MAX, |index| index as u64)))
        .chain([shape.fingerprint(), slices.to_bits()])
        .collect();

    let cache = usize::from(context.budget().is_in_crowd());
    let known = context.local::<Bindings>().0[cache].get(&key);
    let mesh = match &known {
        Some((mesh, Some(skin))) => return Ok((mesh.clone(), skin.clone())),
        Some((mesh, None)) => mesh.clone(),
        None => Arc::new(bind::pliable(&shape, transform, rest, slices)),
    };
    let skin = Arc::new(match weigher {
        Some(weigher) => weigher.skin(context, &mesh, rest).map_err(|fault| fault.arg("weights"))?,
        None => bind::automatic(&mesh, rest),
    });
    if known.is_none() {
        let bytes = 8 * key.len() + 100 * mesh.positions.len();
        let kept = (mesh.clone(), identity.map(|_| skin.clone()));
        context.local::<Bindings>().0[cache].insert(key, kept, bytes);
        context.budget().note_cached(COST_OF_BINDING * mesh.positions.len());
    }
    Ok((mesh, skin))
}

impl Weigher {
    fn skin(&self, context: &mut CallContext, mesh: &Mesh, rest: &Pose) -> Outcome<Skin> {
        let (count, mut weights, mut vertices) = (rest.locals().len(), Vec::new(), Vec::new());
        for point in mesh.positions.iter().map(|position| position.as_dvec3()) {
            let given = self.function.call_untyped(context, point)?;
            weights.clear();
            match &self.fields {
                Some(fields) => {
                    weights.resize(count, 0.0);
                    for (joints, &weight) in fields.iter().zip(given.nums) {
                        joints.iter().for_each(|&joint| weights[joint] = weight);
                    }
                }
                None => weights.extend(&given.refs[0].list().items.nums),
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
                let [x, y, z] = point.to_array().map(crate::ir::show_number);
                let fault = Fault::new(format!("`weights` binds the point ({x}, {y}, {z}) to no joint"));
                return Err(fault.hint("all its weights must be finite, and one of them more than 0"));
            }
            vertices.push(bind::heaviest(&weights));
        }
        Ok(bind::skin(vertices, rest))
    }
}
