//! What most topics need, for `use crate::library::prelude::*`.

pub(super) use std::sync::Arc;

pub(super) use glam::{DAffine3, DQuat, DVec2, DVec3};

pub(super) use super::declaring::Library;
pub(super) use crate::base::diagnostic::{Diagnostic, nearest, suggest};
pub(super) use crate::base::limits;
pub(super) use crate::base::pass::Pass;
pub(super) use crate::base::source::Span;
pub(super) use crate::compiler::check::table::{Construct, Scale, Sense};
pub(super) use crate::compiler::check::tree::{Expr, Kind, literal};
pub(super) use crate::compiler::check::{
    CheckContext, Form, Property, Setting, When, any_void, bind, shape, void,
};
pub(super) use crate::compiler::syntax::ast::{self, ExprKind};
pub(super) use crate::engines::physics::engine::Engine;
pub(super) use crate::exec::native::Shortcut;
pub(super) use crate::exec::{CallContext, Callback, Fault, Native, Outcome};
pub(super) use crate::geometry::color::Color;
pub(super) use crate::geometry::extent::Extent;
pub(super) use crate::geometry::{Bounds, Mesh};
pub(super) use crate::ir::actor::{
    ACCELERATION, Handle, LIFE, MASS, MASS_FROM_SHAPES, POSITION, VELOCITY, slot,
};
pub(super) use crate::ir::args::{Individual, Individuals, Rest, Word, Words, words};
pub(super) use crate::ir::data::{Data, Frames, Named, NodeRef, Seconds, named, record};
pub(super) use crate::ir::native::{Accepts, Core, Helper, Traits};
pub(super) use crate::ir::value::{
    ActorId, Object, ObjectKind, Ref, Type, Typed, Unit, Value, View, show_number,
};
pub(super) use crate::ir::{BinaryOp, Effects, FunctionId, UnaryOp, Var};
pub(super) use crate::runtime::simulated::{Birth, Outlook, Phase, Row, Simulated};
pub(super) use crate::scene::{Canvas, Pen};
