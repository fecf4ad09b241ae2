//! `extrude`. Like any computed shape, it is built in one step and drawn in another.

use std::sync::Mutex;

use crate::base::threads::lock;
use crate::library::drawing::meshes::{BYTES_PER_POINT, finished};
use crate::library::prelude::*;
use crate::scene::SHAPE_COLOR;
use crate::vector::{Allowance, Extrusion, Shape, Tint, Unextrudable};

/// What a depth of 0 is drawn with, since a solid with none would vanish.
const THINNEST: f64 = 1e-6;

/// A shape as a mesh.
struct Block {
    /// It has no colours.
    plain: Arc<Mesh>,
    /// None if all of it takes the pen's colour.
    tints: Vec<Tint>,
    heeds_pen: bool,
    /// With its colours, and the pen's that it was last drawn in.
    colored: Mutex<Option<([f32; 4], Arc<Mesh>)>>,
}

impl Object for Block {
    fn describe(&self) -> String {
        self.plain.describe()
    }
}

named!(Block: "extrusion");

pub(super) fn declare(library: &mut Library) {
    let build =
        library.helper(Native::new(build).params(&["shape", "depth", "bevel"]).marked(Traits::WANTS_FINITE));
    let draw = Native::new(draw).params(&["shape", "depth"]).with(Effects::DRAWS);
    let draw = library.helper(draw.marked(Traits::SHAPE | Traits::WANTS_FINITE));
    library
        .add(
            "extrude(shape, depth = 0.2, bevel)",
            "Draws a shape as a solid, from `-depth / 2` to `depth / 2` in z, in its own colours where it has them. `bevel` is the \
             radius that its front and back edges are rounded by.",
            "extrude(shape(text(\"Anim\", bold: true)), 0.3, bevel: 0.02)",
        )
        .generic::<(Arc<Shape>, f64, Option<f64>)>(move |context, mut args, span| {
            // Without a bevel it is only stretched, so a depth that changes costs nothing.
            let mut stretch = Expr::number(1.0, args[1].span);
            if args[2].ty == Type::Nothing {
                std::mem::swap(&mut stretch, &mut args[1]);
            }
            context.look(draw, Pass::Measure, vec![Expr::native(build, args, span), stretch], span)
        });
}

fn build(
    context: &mut CallContext,
    shape: Arc<Shape>,
    depth: f64,
    bevel: Option<f64>,
) -> Outcome<Arc<Block>> {
    let depth = thick(depth)?;
    let bevel = not_negative(bevel.unwrap_or(0.0), "bevel")?.min(depth / 2.0);
    let is_thin = |piece: &crate::vector::Piece| {
        piece.fill.is_none() && piece.line.as_ref().is_some_and(|line| line.style.width <= 0.0)
    };
    if shape.pieces().next().is_some() && shape.pieces().all(is_thin) {
        let fault = Fault::new("this shape has only thin lines, which cover nothing").arg("shape");
        return Err(fault.hint("give its lines a `width`"));
    }
    context.spend(shape.size())?;
    let mut allowance = Allowance { points: limits::MESH.get(), work: limits::WORK.get() };
    let made = shape.extruded(depth, bevel, &mut allowance);
    let Extrusion { mesh, mut tints } = made.map_err(|why| refusal(why).arg("shape"))?;
    context.spend(limits::WORK.get() - allowance.work)?;
    context.budget().make_room(mesh.positions.len() * BYTES_PER_POINT)?;
    if tints.iter().all(|tint| *tint == Tint::PEN) {
        tints = Vec::new();
    }
    let heeds_pen = tints.iter().any(|tint| tint.of_pen != glam::Vec3::ZERO);
    Ok(Arc::new(Block { plain: finished(context, mesh)?, tints, heeds_pen, colored: Mutex::default() }))
}

fn thick(depth: f64) -> Outcome<f64> {
    let hint = "it reaches half of that to each side of the pen; `translate(z: ...)` moves it";
    let depth =
        not_negative(depth, "depth").map_err(|fault| if depth < 0.0 { fault.hint(hint) } else { fault })?;
    Ok(if depth > 0.0 { depth } else { THINNEST })
}

fn refusal(why: Unextrudable) -> Fault {
    const ADVICE: &str = "extrude it a part at a time";
    match why {
        Unextrudable::TooManyPoints => {
            Fault::new(format!("a mesh cannot have more than {} points", limits::MESH))
                .hint(limits::MESH.or_raise(ADVICE))
        }
        Unextrudable::TooMuchWork => Fault::new(format!(
            "this shape has too many curves or crossings to extrude in {} steps",
            limits::WORK
        ))
        .hint(limits::WORK.or_raise(ADVICE)),
        Unextrudable::OutOfRange => Fault::new("a point of this shape is too far from the pen")
            .hint("build it smaller, and use `scale`"),
    }
}

fn draw(context: &mut CallContext, block: Arc<Block>, depth: f64) -> Outcome<()> {
    let stretch = DAffine3::from_scale(DVec3::new(1.0, 1.0, thick(depth)?));
    if block.plain.triangles.is_empty() {
        return Ok(());
    }
    if block.tints.is_empty() {
        context.canvas().mesh(block.plain.clone(), stretch);
        return Ok(());
    }
    let pen = context.canvas().pen.color;
    // In a skeleton, the pen has no colour yet.
    let [red, green, blue, _] = pen.filter(|color| block.heeds_pen && color[0] >= 0.0).unwrap_or(SHAPE_COLOR);
    let mesh = block.colored([red, green, blue, 1.0]);
    // Charged whether it is new or not, so that no limit depends on which frame came before.
    context.spend(if block.heeds_pen { mesh.positions.len() } else { 0 })?;
    let canvas = context.canvas();
    canvas.pen.color = Some([1.0, 1.0, 1.0, pen.map_or(1.0, |color| color[3])]);
    canvas.mesh(mesh, stretch);
    canvas.pen.color = pen;
    Ok(())
}

impl Block {
    fn colored(&self, pen: [f32; 4]) -> Arc<Mesh> {
        let mut last = lock(&self.colored);
        if let Some((_, mesh)) = last.as_ref().filter(|(known, _)| *known == pen) {
            return mesh.clone();
        }
        let color = Color::from_linear(pen);
        let colors = self.tints.iter().map(|tint| tint.under(color).to_linear().into()).collect();
        last.insert((pen, Arc::new(Mesh { colors, ..Mesh::clone(&self.plain) }))).1.clone()
    }
}
