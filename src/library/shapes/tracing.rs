//! `shape(call)`: what a drawing call would draw, as a value.

use kurbo::{Affine, Rect, Shape as _};

use crate::library::drawing::images;
use crate::library::prelude::*;
use crate::scene::Paint;
use crate::scene::graph::Style;
use crate::vector::{Beyond, Brush, Image, Ink, Piece, Shape};

/// The width of a thin trail in a shape: what it has on a flat screen.
const THIN_TRAIL: f64 = 0.004;

impl Object for Shape {
    fn describe(&self) -> String {
        format!("shape of {} part{}", self.parts.len(), if self.parts.len() == 1 { "" } else { "s" })
    }

    fn work(&self) -> usize {
        self.size()
    }

    fn morphed(&self, other: &dyn Object, t: f64, work: &mut usize) -> Option<Arc<dyn Object>> {
        Some(super::morphs::morphed(self, (other as &dyn std::any::Any).downcast_ref()?, t, work))
    }
}

impl Named for Shape {
    const KIND: ObjectKind = ObjectKind { morphs: true, is_made_early: true, ..ObjectKind::named("shape") };
}

pub(super) fn declare(library: &mut Library) {
    let trace = library.helper(Native::new(trace).params(&["call"]));
    let of_path = library.helper(Native::new(super::outlines::of_path).params(&["path"]));
    let of_image = library.helper(Native::new(of_image).params(&["image"]));
    library
        .add(
            "shape(call)",
            "What a drawing call would draw with a fresh pen, seen along z, as a value. Each thing drawn is a part. It keeps \
             the colours that the call sets, and the rest takes the colour of the pen that draws it. Given a path, it \
             is a thin line along that; given an image, a rectangle of that, 1 high.",
            "define flag() { color(red); rect((3, 2)) }\nshape(flag()).bounds.max == (1.5, 1)",
        )
        .raw(move |context, args, span| traced(context, args, span, [trace, of_path, of_image]));
}

fn traced(
    context: &mut CheckContext,
    args: &[ast::Arg],
    span: Span,
    [trace, of_path, of_image]: [Helper; 3],
) -> Expr {
    if bind("shape", &[("call", true)], args, span).is_err() {
        let error = Diagnostic::error("`shape` takes one drawing call").at(span);
        return context.fail(
            error.hint("write `shape(circle(1))`; for several calls, put them in a function and call that"),
        );
    }
    let call = &args[0].value;
    let body = match &call.kind {
        ExprKind::Lambda { params, body } if params.is_empty() => body.clone(),
        _ => ast::Block::of(call.clone()),
    };
    let function =
        context.value(&ast::Expr { kind: ExprKind::Lambda { params: Vec::new(), body }, span: call.span });
    let mut block = context.as_callback(function, &[], &Type::Unknown, "call");
    if block.ty.is_void() {
        return Expr::unknown(span);
    }
    let Kind::Pack(parts) = &block.kind else { return Expr::unknown(span) };
    let gives = if let Kind::Function(body) = parts[0].kind {
        context.result_of(body).clone()
    } else {
        Type::Unknown
    };
    if let Type::Object(kind) = &gives
        && let Some((_, maker)) =
            [("path", of_path), ("image", of_image)].into_iter().find(|it| it.0 == kind.name)
        && !matches!(call.kind, ExprKind::Lambda { .. })
    {
        return Expr::native(maker, vec![context.value(call)], span);
    }
    if gives != Type::Nothing && !gives.is_void() {
        let written = context.quote(call.span).to_owned();
        let hint = match &gives {
            Type::Object(kind) if *kind == Shape::KIND => {
                format!("it is one already: write just `{written}`")
            }
            Type::Text => format!("write `shape(text({written}))` or `shape(formula({written}))`"),
            Type::Function(_) => format!("call it: `shape({written}())`"),
            _ => "write `shape(circle(1))`, or call a function that draws".into(),
        };
        let error =
            Diagnostic::error(format!("`shape` needs a call that draws, and this is {}", gives.described()));
        return context.fail(error.at(call.span).hint(hint));
    }
    block.effects -= Effects::DRAWS | Effects::MOVES_PEN;
    let stage = [Setting::Flat, Setting::Background].map(|setting| context.setting(setting, span));
    // In a graph's block it depends on the graph, and so is no constant.
    let (is_in_graph, args) = (context.is_in_graph(), [block].into_iter().chain(stage));
    let args = args.chain([Expr::bool(context.is_in_overlay(span), span)]);
    let call = Expr::native(trace, args.chain([Expr::bool(is_in_graph, span)]).collect(), span);
    call.with(if is_in_graph { Effects::DRAWS } else { Effects::empty() })
}

/// Of a sequence, the first picture.
fn of_image(image: images::Image) -> Outcome<Arc<Shape>> {
    let picture = images::picture(&image, 0.0)?;
    let frame = Rect::new(0.0, 0.0, picture.width as f64, picture.height as f64);
    let pixel = 1.0 / frame.height();
    let transform = Affine::new([pixel, 0.0, 0.0, -pixel, -frame.center().x * pixel, 0.5]);
    let image = Image { picture, transform, beyond: Beyond::Hold, is_smooth: true };
    Ok(Arc::new(Piece::filled(transform * frame.to_path(1.0), Brush::of(Ink::Image(image))).into()))
}

fn trace(
    context: &mut CallContext,
    block: Callback<(), ()>,
    is_flat: bool,
    background: Color,
    is_in_overlay: bool,
    is_in_graph: bool,
) -> Outcome<Arc<Shape>> {
    let mut canvas = Canvas::default();
    // An overlay has the default sizes of a flat scene.
    let pen = Pen { is_flat: is_flat || is_in_overlay, ..Pen::fresh(is_flat, background) };
    canvas.begin(Pass::Draw, Pen { color: Some(Paint::UNSET), is_traced: true, ..pen });
    if let Some(graph) = context.canvas().graph().filter(|graph| is_in_graph && graph.style != Style::Solid) {
        canvas.borrow_graph(graph);
    }
    let outer = std::mem::replace(context.canvas(), canvas);
    let outcome = block.call(context, ());
    let scene = std::mem::replace(context.canvas(), outer).scene;
    outcome?;
    if !scene.overlay.is_empty() || !scene.world.volumes.is_empty() {
        let what = if scene.overlay.is_empty() { "a volume" } else { "an `overlay`" };
        return Err(Fault::new(format!("a shape cannot hold {what}"))
            .arg("call")
            .hint("draw that outside `shape`"));
    }
    let corners: usize = scene.world.instances.iter().map(|it| scene.mesh(it).triangles.len()).sum();
    let curves: usize = scene.world.arts.iter().map(|it| it.shape.size()).sum();
    if corners + curves > limits::MESH.get() {
        let fault = Fault::new(format!("a shape cannot have more than {} curves", limits::MESH));
        return Err(fault.hint(limits::MESH.or_raise("draw less in it")));
    }
    context.spend(8 * corners + curves + 50)?;
    Ok(Arc::new(scene.flattened(&scene.world, THIN_TRAIL)))
}
