//! `skeleton`, `joint`, `morph` and `skin` statements, and calls of `pose`, whose arguments are joints' names.

use std::rc::Rc;
use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::arguments::bind;
use super::declarations::shape;
use super::names::Named;
use super::table::Scale;
use super::tree::{Expr, Kind, literal};
use super::{Checker, Role, any_void, void};
use crate::base::diagnostic::Diagnostic;
use crate::base::pass::Pass;
use crate::base::source::Span;
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::ExprKind;
use crate::engines::rig::{Pose, Skinning};
use crate::exec::data::Data;
use crate::exec::native::{Accepts, Arg, Word};
use crate::ir::value::{Type, Unit};
use crate::ir::{Effects, UnaryOp};
use crate::library::characters::{joints as poses, skeletons, skins};

impl Checker {
    /// A skeleton is a top-level value, worked out by running its block as a function.
    pub(super) fn declare_skeleton(&mut self, declare: ast::Declare) {
        let block = match shape(&declare, true, "skeleton name { joint root { ... } }") {
            Ok(block) => Rc::new(block.clone()),
            Err(error) => {
                declare.name.iter().for_each(|name| self.declare_name(name, Named::Broken));
                return self.diagnostics.push(error);
            }
        };
        let name = declare.name.expect("its shape was checked");
        self.options("skeleton", [], &declare.args, name.span);
        let function = self.add_body(Role::Function, None, name.span, move |checker| checker.actions(&block));
        let id = self.add_body(Role::Value, None, name.span, move |checker| {
            let mut function = checker.function_value(function, name.span);
            function.effects -= Effects::DRAWS | Effects::MOVES_PEN;
            Expr::native(&skeletons::BUILD, vec![function], name.span)
        });
        self.set_name(id, &name.text);
        self.declare_name(&name, Named::Value(id));
    }

    /// Only a function can be running as part of a skeleton's block.
    fn within_skeleton(&self, declare: &ast::Declare) -> Result<(), Diagnostic> {
        let (message, hint) = skeletons::outside_a_skeleton();
        let outside = || Diagnostic::error(message).at(declare.kind.span).hint(hint);
        if self.scope.role == Role::Function { Ok(()) } else { Err(outside()) }
    }

    pub(super) fn joint(&mut self, declare: &ast::Declare, span: Span) -> Result<Expr, Diagnostic> {
        self.within_skeleton(declare)?;
        let empty = ast::Block { statements: Vec::new(), span };
        let body = if declare.name.is_some() && declare.body.is_none() {
            &empty
        } else {
            shape(declare, true, "joint name { ... }")?
        };
        let name = declare.name.as_ref().expect("its shape was checked");
        let head = declare.kind.span.to(name.span);
        let names = ["offset", "axis", "limits", "cone", "twist", "rotation", "scale", "count"];
        let [offset, axis, limits, cone, twist, rotation, scale, count] =
            self.options("joint", names, &declare.args, head);
        match (axis, limits, cone.or(twist)) {
            (None, Some(limits), _) => {
                let error = Diagnostic::error("`limits` are for a hinge, and this joint has no `axis`")
                    .at(limits.span);
                self.report(error.hint("add an `axis`, or limit a ball joint with `cone` and `twist`"));
            }
            (Some(_), _, Some(other)) => {
                let error = Diagnostic::error("`cone` and `twist` are for a ball joint, and this is a hinge")
                    .at(other.span);
                self.report(error.hint("give it a range of angles, such as `limits: 0..90deg`"));
            }
            _ => {}
        }

        [limits, cone, twist].into_iter().flatten().for_each(|arg| self.note_scale(arg.span, Scale::Angle));
        let twist = twist.map_or(Expr::nothing(head), |twist| self.twist(twist));
        let mut given = |arg: Option<&ast::Expr>, name: &str, ty: Type, default: Expr| {
            arg.map_or(default, |arg| self.typed_argument(arg, ty, name))
        };
        let (none, one) = (|| Expr::nothing(head), || Expr::number(1.0, head));
        let args = vec![
            Expr::text(&name.text, name.span),
            given(offset, "offset", Type::Vector, literal(DVec3::ZERO, head)),
            given(axis, "axis", Type::Vector, none()),
            given(limits, "limits", Type::Range(Unit::PLAIN), none()),
            given(cone, "cone", Type::NUMBER, none()),
            twist,
            given(rotation, "rotation", Type::Rotation, literal(DQuat::IDENTITY, head)),
            given(scale, "scale", Type::NUMBER, one()),
        ];
        let begin = Expr::native(&skeletons::BEGIN, vec![given(count, "count", Type::NUMBER, one())], head);
        let (link, end) =
            (Expr::native(&skeletons::LINK, args, head), Expr::native(&skeletons::END, Vec::new(), head));
        if count.is_none() {
            return Ok(self.enclosed(Expr::block(vec![begin, link], head), body, end));
        }

        // `break` would leave the chain's own loop, and not the one that the script sees.
        let outer_loop = self.scope.in_loop.take();
        self.scope.closers.push(end);
        let body = Box::new(Expr::block(vec![link, self.actions(body)], span));
        let end = self.scope.closers.pop().expect("it was pushed above");
        self.scope.in_loop = outer_loop;
        let over = Box::new(Expr::new(
            Kind::Pack(vec![Expr::number(0.0, head), begin]),
            Type::Range(Unit::PLAIN),
            head,
        ));
        let variable = self.hidden_local(Type::NUMBER, false, head);
        let mut whole =
            Expr::block(vec![Expr::statement(Kind::For { variable, over, body }, span), end], span);
        whole.effects -= Effects::MOVES_PEN;
        Ok(whole)
    }

    /// A range, or one angle for as far each way.
    fn twist(&mut self, arg: &ast::Expr) -> Expr {
        let (twist, range) = (self.value(arg), Type::Range(Unit::PLAIN));
        if !matches!(twist.ty, Type::Number(_)) {
            return self.conform(twist, &range, "`twist`");
        }
        self.with_locals(vec![twist], arg.span, |_, most| {
            Expr::new(
                Kind::Pack(vec![Expr::unary(UnaryOp::Negate, most[0].clone()), most[0].clone()]),
                range,
                arg.span,
            )
        })
    }

    pub(super) fn blend_shape(&mut self, declare: &ast::Declare, span: Span) -> Result<Expr, Diagnostic> {
        let (Some(name), None) = (&declare.name, &declare.body) else {
            let error = Diagnostic::error("a blend shape has a name and no block").at(declare.kind.span);
            return Err(
                error.hint("write `morph name(move: function)` in a joint, above the shapes that it moves")
            );
        };
        self.within_skeleton(declare)?;
        bind("morph", &[("move", true)], &declare.args, span)?;
        let function = self.argument(
            &declare.args[0].value,
            &Accepts::Function(vec![Type::Vector], Type::Vector),
            "move",
        );
        Ok(Expr::native(&skeletons::MORPH, vec![Expr::text(&name.text, name.span), function], span))
    }

    pub(super) fn skin(&mut self, declare: &ast::Declare) -> Result<Expr, Diagnostic> {
        let (body, head) = (shape(declare, false, "skin(pose) { ... }")?, declare.kind.span);
        let slots =
            bind("skin", &[("pose", true), ("weights", false), ("skinning", false)], &declare.args, head)?;
        let [pose, weights, skinning] =
            [0, 1, 2].map(|param| slots[param].map(|slot| &declare.args[slot].value));
        let mut args = vec![
            self.typed_argument(pose.expect("it is required"), <Arc<Pose>>::ty(), "pose"),
            skinning.map_or(Expr::number(0.0, head), |word| {
                self.argument(word, &Word::<Skinning>::accepts(), "skinning")
            }),
        ];
        args.extend(match weights {
            Some(weights) => self.weights_function(weights)?,
            None => [(); 3].map(|()| Expr::nothing(head)),
        });
        let bend = self.look(&skins::BEND, Pass::Measure, args, head);
        let close = Expr::block(vec![bend, Expr::native(&skins::CLOSE, Vec::new(), head)], head);
        Ok(self.enclosed(Expr::native(&skins::OPEN, Vec::new(), head), body, close))
    }

    /// The function; the fields of its result, if that is a record; and its identity, if it is constant.
    fn weights_function(&mut self, arg: &ast::Expr) -> Result<[Expr; 3], Diagnostic> {
        let (function, none) =
            (self.argument(arg, &Accepts::Function(vec![Type::Vector], Type::Unknown), "weights"), || {
                Expr::nothing(arg.span)
            });
        let Kind::Function(id) = function.kind else { return Ok([function, none(), none()]) };
        let fields = match &self.entries[id.0].body.result {
            Type::Record(fields) if fields.iter().all(|field| field.ty.fits(&Type::NUMBER)) => literal(
                fields.iter().map(|field| Arc::from(field.name.as_str())).collect::<Vec<Arc<str>>>(),
                arg.span,
            ),
            ty if ty.fits(&Type::list(Type::NUMBER)) => none(),
            ty => {
                let error =
                    Diagnostic::error("`weights` needs a function that gives a record or a list of numbers");
                let error = error.label(arg.span, format!("this gives {}", ty.described()));
                return Err(
                    error.hint("name the joints, as in `define share(p) = (upper: 1 - p.y, lower: p.y)`")
                );
            }
        };
        let identity = if (function.effects - Effects::ENDS).is_empty() {
            Expr::number(id.0 as f64, arg.span)
        } else {
            none()
        };
        Ok([function, fields, identity])
    }

    pub(crate) fn pose_call(&mut self, args: &[ast::Arg], span: Span) -> Expr {
        let usage = "write `pose(arm, elbow: 30deg)`, or for one joint `pose(arm.elbow, 30deg)`";
        let Some((ast::Arg { name: None, value: first }, changes)) = args.split_first() else {
            return self.fail(Diagnostic::error("`pose` needs a pose to start from").at(span).hint(usage));
        };
        let start = self.value(first);
        let is_joint = start.ty.fits(&<Arc<poses::Joint>>::ty());
        let mut all = vec![if is_joint {
            start
        } else {
            self.conform(start, &<Arc<Pose>>::ty(), "what `pose` starts from")
        }];
        for (index, ast::Arg { name, value }) in changes.iter().enumerate() {
            if name.is_none() && !(is_joint && index == 0) {
                return self.fail(
                    Diagnostic::error("this needs the name of the joint that it turns")
                        .at(value.span)
                        .hint(usage),
                );
            }
            let same = |earlier: &&ast::Name| name.as_ref().is_some_and(|name| name.text == earlier.text);
            if let Some(earlier) = changes[..index].iter().filter_map(|arg| arg.name.as_ref()).find(same) {
                let error = Diagnostic::error(format!("`{}` is given twice", earlier.text))
                    .label(value.span, "again here");
                return self.fail(error.label(earlier.span, "first here").hint("remove one of them"));
            }
            let turn = self.value(value);
            self.note_scale(turn.span, Scale::Angle);
            let one = if let Type::List(item) = &turn.ty { item } else { &turn.ty };
            if !one.fits(&Type::NUMBER) && !one.fits(&Type::Rotation) {
                let is_triple = turn.ty == Type::Vector && matches!(value.kind, ExprKind::Vector(_));
                let hint = if is_triple {
                    format!("write `euler{}`", self.quote(value.span))
                } else {
                    "write `30deg`, or `euler(x: 30deg)`".into()
                };
                let error = Diagnostic::error("a joint takes an angle or a rotation");
                return self
                    .fail(error.label(value.span, format!("this is {}", turn.ty.described())).hint(hint));
            }
            all.extend([
                name.as_ref().map_or(Expr::text("", value.span), |name| Expr::text(&name.text, name.span)),
                turn,
            ]);
        }
        if any_void(&all) { void(all, span) } else { self.once(Expr::native(&poses::POSE, all, span)) }
    }
}
