//! The `node` statement, and finding the nodes that a script names.

use crate::library::drawing::pen::move_pen;
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Statements");
    let names = ["name", "position", "rotation", "scale", "pivot", "visible"];
    let opening = Native::new(open).params(&names).marked(Traits::WANTS_FINITE | Traits::OPENS_NODE);
    let ends =
        [opening, Native::new(Canvas::close_node)].map(|native| library.helper(native.with(Effects::DRAWS)));
    library.add("node name(position = (0, 0, 0), rotation = euler(), scale = 1, pivot = (0, 0, 0), visible = true) { }",
        "A named `push` and `pop`, whose place can be read from anywhere. It turns and scales about `pivot`.",
        "node car(position: (2, 0, 0)) { node wheel(position: (1, 0, 0)) { sphere() } }\ncar.wheel.position == (3, 0, 0)",
    ).statement(move |context, declare, span| node(context, declare, span, ends));

    let root = |context: &mut CallContext, name: usize, which: f64| context.root_node(name, which);
    let child = |context: &mut CallContext, node: NodeRef, name: Arc<str>, which: f64| {
        context.child_node(node, &name, which)
    };
    let now = |context: &mut CallContext, node: NodeRef, name: Arc<str>, then: f64| {
        context.node_now(node, &name, then)
    };
    library.provide(Core::RootNode, Native::new(root));
    library.provide(Core::ChildNode, Native::new(child).with(Effects::LIVE));
    library.provide(
        Core::NewestNode,
        Native::new(|context: &mut CallContext| context.newest_node()).with(Effects::DRAWS),
    );
    library.provide(
        Core::NodeNow,
        Native::new(now).with(Effects::MOVING | Effects::LIVE).marked(Traits::FOLLOWS_NODES),
    );
}

fn node(
    context: &mut CheckContext,
    declare: &ast::Declare,
    span: Span,
    [open, close]: [Helper; 2],
) -> Result<Expr, Diagnostic> {
    let empty = ast::Block { statements: Vec::new(), span };
    let body = match (&declare.name, &declare.body) {
        (Some(_), None) => &empty,
        _ => shape(declare, true, "node name { ... }")?,
    };
    let name = declare.name.as_ref().expect("its shape was checked");
    context.check_node_name(name)?;
    let head = declare.kind.span.to(name.span);
    let [position, rotation, scale, pivot, visible] =
        context.options("node", ["position", "rotation", "scale", "pivot", "visible"], &declare.args, head);
    let mut given = |arg: Option<&ast::Expr>, name: &str, default: Expr| {
        arg.map_or(default.clone(), |arg| context.typed_argument(arg, default.ty, name))
    };
    let position = given(position, "position", literal(DVec3::ZERO, head));
    let rotation = given(rotation, "rotation", literal(DQuat::IDENTITY, head));
    let (pivot, visible) =
        (given(pivot, "pivot", literal(DVec3::ZERO, head)), given(visible, "visible", literal(true, head)));
    let one = literal(DVec3::ONE, head);
    let scale = scale.map_or(one, |scale| context.along_each_axis(scale, "`scale`"));
    let args = vec![Expr::text(&name.text, name.span), position, rotation, scale, pivot, visible];
    let open = [vec![Expr::native(open, args, head)], context.declare_node(name)].concat();
    Ok(context.enclosed(Expr::block(open, head), body, Expr::native(close, Vec::new(), head)))
}

fn open(
    canvas: &mut Canvas,
    name: Arc<str>,
    at: DVec3,
    turn: DQuat,
    scale: DVec3,
    pivot: DVec3,
    visible: bool,
) -> Outcome<()> {
    Fault::unless_shapes_fit(canvas.size() + 1)?;
    canvas.open_node(name, !visible);
    let about_pivot = DAffine3::from_scale_rotation_translation(scale, turn, at + pivot);
    move_pen(canvas, DAffine3 { translation: about_pivot.transform_point3(-pivot), ..about_pivot })
}
