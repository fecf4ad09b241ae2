//! The statements `graph` and `outside`.

use super::{axes, fitting, ranges};
use crate::library::prelude::*;

/// In the order of the signature.
const PARAMETERS: [&str; 25] = [
    "x",
    "y",
    "size",
    "axes",
    "z",
    "radius",
    "grid",
    "edges",
    "equal",
    "upto",
    "text_size",
    "position",
    "within",
    "x_title",
    "y_title",
    "z_title",
    "x_ticks",
    "y_ticks",
    "z_ticks",
    "x_names",
    "y_names",
    "z_names",
    "x_log",
    "y_log",
    "z_log",
];
/// What decides where things are, and so is needed in every pass.
const OF_PLACES: [&str; 10] =
    ["x", "y", "z", "radius", "size", "equal", "text_size", "x_log", "y_log", "z_log"];
/// Without a `size`, the box leaves room for these.
const TITLES: [&str; 2] = ["x_title", "y_title"];
const OF_AXES: [&str; 13] = [
    "axes", "grid", "edges", "upto", "x_title", "y_title", "z_title", "x_ticks", "y_ticks", "z_ticks",
    "x_names", "y_names", "z_names",
];
/// What decides how far the lettering reaches.
const OF_LETTERING: [&str; 8] =
    ["axes", "edges", "x_title", "y_title", "x_ticks", "y_ticks", "x_names", "y_names"];

#[derive(Clone, Copy)]
struct Steps {
    shift: Helper,
    open: Helper,
    fit: Helper,
    axes: Helper,
    close: Helper,
    /// For a graph that has a name.
    open_node: Helper,
    enter_node: Helper,
    close_node: Helper,
}

pub(super) fn declare(library: &mut Library) {
    let mut step = |native: Native| library.helper(native.with(Effects::DRAWS));
    let open_node = |canvas: &mut Canvas, name: Arc<str>| {
        Fault::unless_shapes_fit(canvas.size() + 1).map(|()| canvas.open_node(name, false))
    };
    let shift = |canvas: &mut Canvas, position: DVec3| {
        canvas.push();
        canvas.transform(DAffine3::from_translation(position));
    };
    let steps = Steps {
        shift: step(Native::new(shift).params(&["position"]).marked(Traits::WANTS_FINITE)),
        open: step(Native::new(ranges::open).params(&[&OF_PLACES[..], &TITLES, &["within"]].concat())),
        fit: step(
            Native::new(fitting::fit)
                .params(&[&["within"], &OF_LETTERING[..]].concat())
                .marked(Traits::WANTS_FINITE),
        ),
        axes: step(
            Native::new(axes::draw)
                .params(&OF_AXES)
                .marked(Traits::WANTS_FINITE | Traits::SHAPE | Traits::MARK),
        ),
        close: step(Native::new(Canvas::close_graph)),
        open_node: step(Native::new(open_node).marked(Traits::OPENS_NODE)),
        enter_node: step(Native::new(Canvas::give_node_the_graph)),
        close_node: step(Native::new(Canvas::close_node)),
    };
    let leave = step(Native::new(|canvas: &mut Canvas| {
        canvas.push();
        canvas.pen = canvas.pen_outside();
    }));
    library
        .add(
            "graph(x, y, size, axes = true, z, radius, grid = false, edges = false, equal = false, upto = 1, text_size, \
             position, within, x_title, y_title, z_title, x_ticks, y_ticks, z_ticks, x_names, y_names, z_names, x_log, y_log, z_log) { }",
            "Axes round a box of this `size`, at the pen or a `position` from it; or fitted `within` the box of a shape. Its block draws in the graph's units, while widths and text keep \
             those outside. An axis is a range, numbers to fit, or names. With no `y` it is a number line, with `z` it is \
             3D, and with `radius` polar. Given a name, it is a node, and `to_world` finds its points.",
            "scene(flat: true)\ngraph g(x: 0..8, y: -1..1, size: (2, 1), grid: true) { curve(sin) }\n\
             to_world(g, (8, 1)) ~= (1, 0.5, 0)",
        )
        .statement(move |context, declare, _| graph(context, declare, steps));
    library
        .add(
            "outside { }",
            "In a graph, draws its block where the pen is, but in the units outside the graph.",
            "graph(x: 0..100, y: 0..1) { translate(50, 0.5); outside { circle(0.1) } }",
        )
        .statement(move |context, declare, span| {
            let (body, head) = (shape(declare, false, "outside { ... }")?, declare.kind.span);
            context.options("outside", [], &declare.args, span);
            let close = context.core(Core::Pop, Vec::new(), head);
            Ok(context.enclosed(Expr::native(leave, Vec::new(), head), body, close))
        });
}

fn graph(context: &mut CheckContext, declare: &ast::Declare, steps: Steps) -> Result<Expr, Diagnostic> {
    let name = declare.name.as_ref();
    let body = shape(declare, name.is_some(), "graph(x: -5..5, y: -3..3) { ... }")?;
    let head = name.map_or(declare.kind.span, |name| declare.kind.span.to(name.span));
    let given = context.options("graph", PARAMETERS, &declare.args, head);
    let mut checked = |names: &[&str]| -> Vec<Expr> {
        let written =
            |name: &str| PARAMETERS.iter().zip(given).find_map(|(own, arg)| arg.filter(|_| *own == name));
        let each =
            |name: &&str| written(name).map_or(Expr::nothing(head), |arg| argument(context, name, arg));
        names.iter().map(each).collect()
    };
    let (mut places, looks, mut position) = (checked(&OF_PLACES), checked(&OF_AXES), checked(&["position"]));
    let is_sized = OF_PLACES.iter().zip(&places).any(|(name, it)| *name == "size" && it.ty != Type::Nothing);
    let titles = OF_AXES.iter().zip(&looks).filter(|(name, _)| TITLES.contains(name));
    places.extend(titles.map(|(_, title)| if is_sized { Expr::nothing(head) } else { title.clone() }));
    let mut room = Expr::nothing(head);
    if let Some(within) = given[PARAMETERS.iter().position(|name| *name == "within").expect("it is one")] {
        if is_sized || position[0].ty != Type::Nothing {
            let error =
                Diagnostic::error("`within` gives a graph its `size` and its `position`").at(within.span);
            return Err(error.hint("leave those out, or leave this out"));
        }
        let panel = context.typed_argument(within, Arc::<crate::vector::Shape>::ty(), "within");
        let [center, size] = ["center", "size"].map(|text| {
            context.field(panel.clone(), &ast::Name { text: text.into(), span: within.span }, within.span)
        });
        (position[0], room) = (center, size);
    }
    places.push(room.clone());
    let call = |helper: Helper| Expr::native(helper, Vec::new(), head);
    let mut open = vec![Expr::native(steps.open, places, head)];
    if room.ty != Type::Nothing {
        let lettering = OF_AXES.iter().zip(&looks).filter(|(name, _)| OF_LETTERING.contains(name));
        open.push(Expr::native(
            steps.fit,
            [room].into_iter().chain(lettering.map(|(_, it)| it.clone())).collect(),
            head,
        ));
    }
    let mut close = vec![call(steps.close)];
    if let Some(name) = name {
        context.check_node_name(name)?;
        open.insert(0, Expr::native(steps.open_node, vec![Expr::text(&name.text, name.span)], head));
        open.splice(1..1, context.declare_node(name));
        open.push(call(steps.enter_node));
        close.push(call(steps.close_node));
    }
    if position[0].ty != Type::Nothing {
        open.insert(0, Expr::native(steps.shift, position, head));
        close.push(context.core(Core::Pop, Vec::new(), head));
    }
    open.push(context.look(steps.axes, Pass::Measure, looks, head));
    Ok(context.in_graph(|context| context.enclosed(Expr::block(open, head), body, Expr::block(close, head))))
}

fn argument(context: &mut CheckContext, name: &str, arg: &ast::Expr) -> Expr {
    let (numbers, names) = (Type::list(Type::NUMBER), Type::list(Type::Text));
    let (types, wanted, example) = match name.split_once('_').map_or(name, |(_, what)| what) {
        "x" | "y" | "z" => (
            vec![Type::Range(Unit::PLAIN), numbers, names],
            "a range, or a list of numbers or of names",
            "-5..5",
        ),
        "size" if name == "size" => (vec![Type::Vector, Type::NUMBER], "a vector or a number", "(3, 1.5)"),
        "title" => (vec![Type::Text, Arc::<crate::vector::Shape>::ty()], "a string or a shape", "\"time\""),
        "ticks" => (vec![Type::NUMBER, numbers], "a step or a list of numbers", "0.5"),
        "position" => return context.typed_argument(arg, Type::Vector, name),
        "names" => return context.typed_argument(arg, names, name),
        "radius" | "size" | "upto" => return context.typed_argument(arg, Type::NUMBER, name),
        _ => return context.typed_argument(arg, Type::Bool, name),
    };
    let value = context.value(arg);
    match types.into_iter().map(Accepts::Type).find(|accepts| accepts.fits(&value.ty)) {
        Some(Accepts::Type(ty)) => context.conform(value, &ty, &format!("`{name}`")),
        _ => {
            let error = value.mistyped(format!("`{name}` must be {wanted}"));
            context.fail(error.hint(format!("write it as in `{name}: {example}`")))
        }
    }
}
