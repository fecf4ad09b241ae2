//! The `group` statement.

use crate::library::prelude::*;
use crate::scene::Ungroupable;
use crate::vector::{Blend, Layer, Mask, Shape};

/// Each takes a layer of pixels while it is open.
const MOST_NESTED: usize = 64;

words!(Blend: "normal" Normal, "multiply" Multiply, "screen" Screen, "overlay" Overlay, "darken" Darken, "lighten" Lighten,
    "color_dodge" ColorDodge, "color_burn" ColorBurn, "hard_light" HardLight, "soft_light" SoftLight, "difference" Difference,
    "exclusion" Exclusion, "hue" Hue, "saturation" Saturation, "color" Color, "luminosity" Luminosity, "add" Add);

pub(super) fn declare(library: &mut Library) {
    library.heading("Statements");
    let open = Native::new(open).params(&["opacity", "blend", "mask"]).marked(Traits::WANTS_FINITE);
    let ends = [open, Native::new(close)].map(|native| library.helper(native.with(Effects::DRAWS)));
    library
        .add(
            "group(opacity = 1, blend = normal, mask) { }",
            "Draws its block as one layer, which is then faded, so that its parts do not show through each other. It shows only \
             where the shape `mask` would. `blend` is `add`, or one of CSS's, such as `multiply`, `screen` or `difference`.",
            "scene(flat: true)\ngroup(opacity: 0.5) { circle(); color(red); rect(0.5) }",
        )
        .statement(move |context, declare, span| group(context, declare, span, ends));
}

fn group(
    context: &mut CheckContext,
    declare: &ast::Declare,
    span: Span,
    [open, close]: [Helper; 2],
) -> Result<Expr, Diagnostic> {
    let (body, head) = (shape(declare, false, "group(opacity: 0.5) { ... }")?, declare.kind.span);
    let slots = bind("group", &[("opacity", false), ("blend", false), ("mask", false)], &declare.args, span)?;
    let [opacity, blend, mask] = [0, 1, 2].map(|param| slots[param].map(|slot| &declare.args[slot].value));
    opacity.iter().for_each(|arg| context.note_scale(arg.span, Scale::Share));
    let args = vec![
        opacity.map_or(Expr::number(1.0, head), |arg| context.typed_argument(arg, Type::NUMBER, "opacity")),
        blend.map_or(Expr::number(0.0, head), |arg| {
            context.argument(arg, &Accepts::Words(Blend::words()), "blend")
        }),
        mask.map_or(Expr::nothing(head), |arg| context.typed_argument(arg, <Arc<Shape>>::ty(), "mask")),
    ];
    Ok(context.enclosed(Expr::native(open, args, head), body, Expr::native(close, Vec::new(), head)))
}

fn open(
    context: &mut CallContext,
    opacity: f64,
    blend: Word<Blend>,
    mask: Option<Arc<Shape>>,
) -> Outcome<()> {
    context.spend(mask.as_ref().map_or(0, |mask| mask.size()))?;
    let canvas = context.canvas();
    if usize::from(canvas.pen.groups) == MOST_NESTED {
        let fault = Fault::new(format!("groups cannot be more than {MOST_NESTED} deep"));
        return Err(fault.hint("use `push` and `pop`, and `opacity`, where the parts need not fade as one"));
    }
    let mask = mask.map(|shape| Mask { shape, is_by_luminance: false });
    canvas.open_group(Layer { opacity: opacity.clamp(0.0, 1.0), blend: blend.0, mask, ..Layer::default() });
    Ok(())
}

fn close(canvas: &mut Canvas) -> Outcome<()> {
    let (message, hint) = match canvas.check_group() {
        Ok(()) => {
            canvas.close_group();
            return Ok(());
        }
        Err(Ungroupable::MaskedLitSolid) => (
            "a `mask` cannot cut a lit shape, or its shadow",
            "put `material(unlit: true)` before it, or cut a solid to shape with `extrude(intersect(a, b))`",
        ),
        Err(Ungroupable::BlendedGlass) => {
            ("a group that holds glass cannot have a `blend`", "draw the glass outside the group")
        }
        Err(Ungroupable::MaskedOrBlendedVolume) => (
            "a group that holds smoke or a volume cannot have a `mask` or a `blend`",
            "draw it outside the group; `material(additive: true)` adds its light to what is behind",
        ),
    };
    Err(Fault::new(message).hint(hint))
}
