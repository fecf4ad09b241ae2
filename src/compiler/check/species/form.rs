//! How a statement of physics is described: its arguments, its other fields and its drawing.

use crate::compiler::check::Checker;
use crate::compiler::check::actors::Access;
use crate::compiler::check::tree::{Expr, Kind};
use crate::compiler::syntax::ast;
use crate::engines::physics::RigidTransform;
use crate::exec::Species;
use crate::exec::data::Data;
use crate::exec::native::Accepts;
use crate::ir::value::Type;

pub(in crate::compiler::check) struct Form {
    pub species: Species,
    /// The arguments among them are in the order that they can be given in without names.
    pub(super) properties: Vec<Property>,
    /// Arguments of which only one may be given, with a hint.
    pub(super) rivals: Vec<([&'static str; 2], &'static str)>,
    pub(super) needs_shapes: bool,
    /// Anim that is drawn before the statement's block, and after it.
    pub(super) drawing: [&'static str; 2],
}

/// When a field gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::compiler::check) enum When {
    Birth,
    /// At birth, from something that may well be moving; and then from the engine.
    Start,
    /// At birth, and before the rules of each step.
    Live,
    /// At birth, and in each step for the time of its end, once the plain actors have moved.
    Ahead,
    /// From the engine, after the birth and each step.
    Result,
}

pub(super) struct Property {
    pub name: &'static str,
    pub ty: Type,
    pub takes: Takes,
    pub source: Source,
    pub when: When,
    pub access: Access,
    pub blends: bool,
    /// An argument that stops it from blending.
    pub unless: Option<&'static str>,
    /// Whether a result has a column even if no code reads it.
    pub is_kept: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    /// It is an argument of every actor.
    Actor,
    Required,
    /// If it is left out, it is all zeros.
    Optional,
    /// As a script would write it.
    Default(&'static str),
    /// It is not an argument.
    Engine,
}

/// Checks the argument of this name, and gives a value of its field's type.
type Check = fn(&mut Checker, &ast::Expr, &str) -> Expr;

#[derive(Clone)]
pub(super) enum Takes {
    Plain(Accepts),
    Custom(Check),
}

impl Property {
    /// An optional argument that is read at birth, and can be read back.
    pub fn new<T: Data>(name: &'static str) -> Property {
        let (ty, takes) = (T::ty(), Takes::Plain(Accepts::Type(T::ty())));
        let (source, when, access) = (Source::Optional, When::Birth, Access::Read);
        Property { name, ty, takes, source, when, access, blends: false, unless: None, is_kept: false }
    }

    /// `position`, `velocity`, `mass`, `life`, `count` or `rate`, with the meaning that it has for an actor.
    pub fn of_actor(name: &'static str) -> Property {
        Property { source: Source::Actor, ..Property::new::<()>(name).writable() }
    }

    /// `life`, `count` and `rate`.
    pub fn of_population() -> [Property; 3] {
        ["life", "count", "rate"].map(Property::of_actor)
    }

    /// What the engine tells.
    pub fn result<T: Data>(name: &'static str) -> Property {
        Property { source: Source::Engine, when: When::Result, ..Property::new::<T>(name) }
    }

    /// `ride: node`, as the place that the node has at the end of each step.
    pub fn ride() -> Property {
        Property::new::<RigidTransform>("ride").checked_by(ridden).when(When::Ahead).hidden()
    }

    /// What `touching`, `touched` and `.impact` read.
    pub fn of_contacts() -> [Property; 2] {
        [Property::result::<Vec<f64>>("touches").hidden(), Property::result::<f64>("impact")]
    }

    pub fn or(self, default: &'static str) -> Property {
        Property { source: Source::Default(default), ..self }
    }

    pub fn required(self) -> Property {
        Property { source: Source::Required, ..self }
    }

    pub fn checked_by(self, check: Check) -> Property {
        Property { takes: Takes::Custom(check), ..self }
    }

    pub fn when(self, when: When) -> Property {
        Property { when, ..self }
    }

    /// A setting that may be keyframed, or assigned by the rules.
    pub fn live(self) -> Property {
        self.when(When::Live).writable()
    }

    /// The rules may assign it, and `spawn` may set it.
    pub fn writable(self) -> Property {
        Property { access: Access::Write, ..self }
    }

    pub fn read_only(self) -> Property {
        Property { access: Access::Read, ..self }
    }

    /// Only the prelude sees it.
    pub fn hidden(self) -> Property {
        Property { access: Access::Prelude, ..self }
    }

    /// It changes smoothly between two steps.
    pub fn blended(self) -> Property {
        Property { blends: true, ..self }
    }

    pub fn unless(self, argument: &'static str) -> Property {
        Property { unless: Some(argument), ..self }
    }

    pub fn kept(self) -> Property {
        Property { is_kept: true, ..self }
    }
}

fn ridden(checker: &mut Checker, arg: &ast::Expr, name: &str) -> Expr {
    let (node, span) = (checker.typed_argument(arg, Type::Node, name), arg.span);
    if node.ty.is_void() {
        return node;
    }
    checker.with_locals(vec![node], span, |checker, node| {
        let read = |text: &str| checker.field(node[0].clone(), &ast::Name { text: text.into(), span }, span);
        Expr::new(Kind::Pack(["position", "rotation"].map(read).into()), RigidTransform::ty(), span)
    })
}
