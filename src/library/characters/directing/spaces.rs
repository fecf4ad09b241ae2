//! Where in the world a figure is: by the pen, or by the node or the individual that it is in.

use crate::geometry::rotation::look_rotation;
use crate::library::prelude::*;

/// From a figure's space to the world.
#[derive(Clone, Copy)]
pub(super) struct Space {
    origin: DVec3,
    x: DVec3,
    y: DVec3,
    z: DVec3,
}

record!(Space { origin: DVec3, x: DVec3, y: DVec3, z: DVec3 });

impl Space {
    fn of(transform: DAffine3) -> Space {
        let [x, y, z, origin] = transform.to_cols_array_2d().map(DVec3::from);
        Space { origin, x, y, z }
    }

    pub fn transform(self) -> DAffine3 {
        DAffine3::from_cols(self.x, self.y, self.z, self.origin)
    }
}

/// What a call can know of where its figure is.
pub(super) struct Whereabouts {
    /// The space of the individual that carries it, or else the world's.
    pub carrier: Expr,
    /// The node that carries it.
    pub node: Option<Expr>,
    /// In code that draws, this has the last word on where it is now.
    pub pen: Option<Expr>,
}

#[derive(Clone, Copy)]
pub(super) struct Spaces {
    node: Helper,
    individual: Helper,
    pen: Helper,
}

impl Spaces {
    pub fn new(library: &mut Library) -> Spaces {
        let node = |context: &mut CallContext, node: NodeRef| context.node_transform(node).map(Space::of);
        let individual = |position: DVec3, heading: DVec3| {
            Space::of(DAffine3::from_rotation_translation(look_rotation(heading, DVec3::Y), position))
        };
        let pen = |canvas: &mut Canvas| Space::of(canvas.pen.transform);
        Spaces {
            node: library.helper(Native::new(node).with(Effects::LIVE)),
            individual: library.helper(Native::new(individual)),
            pen: library.helper(Native::new(pen).with(Effects::DRAWS)),
        }
    }

    /// `given` is the argument `space`, which may have been left out.
    pub fn find(self, context: &mut CheckContext, given: Expr, span: Span) -> Whereabouts {
        let is_left_out = given.ty == Type::Nothing;
        let pen = (is_left_out && context.has_pen(span)).then(|| Expr::native(self.pen, Vec::new(), span));
        let holder = match context.actor() {
            _ if !is_left_out => Some(given),
            Some(actor) => Some(Expr::new(Kind::Get(Var::Index), Type::Myself(actor), span)),
            None => context.enclosing_node(span),
        };
        let world = literal(Space::of(DAffine3::IDENTITY), span);
        let (carrier, node) = match holder {
            Some(holder) if matches!(holder.ty, Type::Individual(_) | Type::Myself(_)) => {
                let field =
                    |name: &str| context.field(holder.clone(), &ast::Name { text: name.into(), span }, span);
                (Expr::native(self.individual, ["position", "heading"].map(field).into(), span), None)
            }
            Some(holder) if holder.ty != Type::Node && !holder.ty.is_void() => (
                context.fail(holder.mistyped("`space` is the node or the individual that the figure is in")),
                None,
            ),
            node => (world, node),
        };
        Whereabouts { carrier, node, pen }
    }

    /// The figure's space at this moment alone.
    pub fn now(self, context: &mut CheckContext, given: Expr, span: Span) -> Expr {
        let Whereabouts { carrier, node, pen } = self.find(context, given, span);
        pen.or(node.map(|node| Expr::native(self.node, vec![node], span))).unwrap_or(carrier)
    }
}
