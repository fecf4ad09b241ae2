//! Operators.

use super::tree::{Expr, Kind};
use super::{Checker, itemwise, void};
use crate::base::{Diagnostic, Span};
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::BinaryOp;
use crate::ir;
use crate::ir::{Core, Type, UnaryOp};

const DEFAULT_TOLERANCE: f64 = 1e-6;

pub(super) fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
    matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
}

/// The bound is included as it is written, so that `1.1 ~= 1 within 0.1` holds although 1.1 - 1 is a hair over.
pub(super) fn is_within(apart: Expr, tolerance: Expr) -> Expr {
    let slack = Expr::number(1.0 + 1e-9, tolerance.span);
    Expr::binary(ir::BinaryOp::LessEqual, apart, tolerance * slack)
}

impl Checker {
    pub(super) fn unary(&mut self, op: ast::UnaryOp, operand: &ast::Expr, span: Span) -> Expr {
        if op == ast::UnaryOp::Not {
            return Expr::unary(UnaryOp::Not, self.condition(operand)).at(span);
        }
        let operand = self.value(operand);
        match &operand.ty {
            Type::Number(_) | Type::Vector => Expr::unary(UnaryOp::Negate, operand).at(span),
            ty if ty.is_void() => operand,
            Type::Record(_) | Type::Array(_) => self.negated(operand, span),
            ty => {
                let hint = match ty {
                    Type::Rotation => "the opposite turn is `inverse(r)`",
                    Type::Bool => "the opposite of a condition is `not`",
                    _ => "only numbers, vectors, arrays and records of them have a sign",
                };
                self.fail(
                    Diagnostic::error(format!("{} cannot be negated", ty.described())).at(span).hint(hint),
                )
            }
        }
    }

    pub(super) fn operation(
        &mut self,
        op: BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Expr {
        if let BinaryOp::And | BinaryOp::Or = op {
            let left = self.condition(left);
            let right = self.under(&left, |checker| checker.condition(right));
            let settled = Expr::bool(op == BinaryOp::Or, span);
            let (then, otherwise) = if op == BinaryOp::And { (right, settled) } else { (settled, right) };
            return Expr::choice(left, then, otherwise).at(span);
        }
        let (written, left, right) = ([left, right], self.value(left), self.value(right));
        let left = self.as_like(written[0], left, &right.ty);
        let right = self.as_like(written[1], right, &left.ty);
        let [left, right] = self.ages_in_steps(op, [left, right]);
        self.binary(op, left, right, span)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
        use BinaryOp::{Add, Divide, Equal, Multiply, NotEqual, Range, Subtract};
        if left.ty.is_void() || right.ty.is_void() {
            // Even the items of a list that is always empty give a vector when one is added to them.
            let is_vector =
                matches!((&left.ty, &right.ty), (Type::Never, Type::Vector) | (Type::Vector, Type::Never));
            let both = void(vec![left, right], span);
            return match op {
                Add | Subtract | Multiply | Divide if is_vector => both.typed(Type::Vector),
                _ if is_comparison(op) => both.typed(Type::Bool),
                _ => both,
            };
        }
        if let Some(function) = [&left, &right].into_iter().find(|side| matches!(side.ty, Type::Function(_)))
            && left.ty.holds_function() != right.ty.holds_function()
        {
            return self.fail(self.not_called(function));
        }
        let result = match (op, &left.ty, &right.ty) {
            (_, Type::Number(_), Type::Number(_)) => {
                let unit = self.unit_of(op, &left, &right);
                match op {
                    Range => Expr::new(Kind::Pack(vec![left, right]), Type::Range(unit), span),
                    _ if is_comparison(op) => self.arithmetic(op, left, right),
                    _ => self.arithmetic(op, left, right).typed(Type::Number(unit)),
                }
            }
            (Add | Subtract | Multiply | Divide, Type::Vector, Type::Vector)
            | (Multiply | Divide, Type::Vector, Type::Number(_))
            | (Multiply | Divide, Type::Number(_), Type::Vector) => self.arithmetic(op, left, right),
            (Multiply, Type::Rotation, Type::Rotation) => self.core(Core::Compose, vec![left, right], span),
            (Multiply, Type::Rotation, Type::Vector) => self.core(Core::Turn, vec![left, right], span),
            (Add, Type::Text, Type::Text) => self.core(Core::JoinText, vec![left, right], span),
            (Add, a, b) if a.is_shape() && b.is_shape() => {
                self.core(Core::JoinShapes, vec![left, right], span)
            }
            (Add, Type::List(_), Type::List(_)) => {
                match self.common_type(&left, &right, "`+` joins lists of one type") {
                    Some(ty) => self.core(Core::JoinLists, vec![left, right], span).typed(ty),
                    None => Expr::unknown(span),
                }
            }
            (_, a, b) if itemwise::applies(op, a, b) => self.itemwise(op, left, right, span),
            (Equal | NotEqual, ..) => self.equality(op, left, right, span),
            (_, Type::Text, Type::Text) if is_comparison(op) => {
                let order = self.core(Core::TextOrder, vec![left, right], span);
                self.arithmetic(op, order, Expr::number(0.0, span))
            }
            _ => self.fail(bad_operands(op, &left, &right)),
        };
        result.at(span)
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let op = match op {
            BinaryOp::Add => ir::BinaryOp::Add,
            BinaryOp::Subtract => ir::BinaryOp::Subtract,
            BinaryOp::Multiply => ir::BinaryOp::Multiply,
            BinaryOp::Divide => ir::BinaryOp::Divide,
            BinaryOp::Remainder => ir::BinaryOp::Remainder,
            BinaryOp::Power => ir::BinaryOp::Power,
            BinaryOp::Equal => ir::BinaryOp::Equal,
            BinaryOp::NotEqual => ir::BinaryOp::NotEqual,
            BinaryOp::Less => ir::BinaryOp::Less,
            BinaryOp::LessEqual => ir::BinaryOp::LessEqual,
            BinaryOp::Greater | BinaryOp::GreaterEqual => {
                let mirrored =
                    if op == BinaryOp::Greater { ir::BinaryOp::Less } else { ir::BinaryOp::LessEqual };
                let span = left.span;
                return self
                    .with_locals(vec![left], span, |_, left| Expr::binary(mirrored, right, left[0].clone()));
            }
            BinaryOp::And | BinaryOp::Or | BinaryOp::Range => unreachable!("these are not arithmetic"),
        };
        Expr::binary(op, left, right)
    }

    fn comparable_type(&mut self, left: &Expr, right: &Expr) -> Option<Type> {
        let ty = self.common_type(left, right, "only values of one type can be compared")?;
        if ty.holds_function() {
            self.report(
                left.mistyped("functions cannot be compared")
                    .hint("compare what they give, or keep a name beside each"),
            );
            return None;
        }
        Some(ty)
    }

    fn equality(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
        let same = match self.comparable_type(&left, &right) {
            None => return Expr::unknown(span).typed(Type::Bool),
            Some(Type::Bool | Type::Individual(_) | Type::Myself(_)) => {
                return self.arithmetic(op, left, right);
            }
            Some(Type::Text) => self.core(Core::EqualText, vec![left, right], span),
            Some(_) => self.core(Core::Equal, vec![left, right], span),
        };
        if op == BinaryOp::Equal { same } else { Expr::unary(UnaryOp::Not, same) }
    }

    /// How far apart the sides of a `~=` are.
    pub(super) fn difference(&mut self, left: Expr, right: Expr, span: Span) -> Expr {
        if left.ty.is_void() || right.ty.is_void() {
            return void(vec![left, right], span);
        }
        if let (Type::Number(_), Type::Number(_)) = (&left.ty, &right.ty) {
            self.unit_of(BinaryOp::Equal, &left, &right);
            return self.core(Core::Difference, vec![left, right], span);
        }
        match self.comparable_type(&left, &right) {
            Some(_) => self.core(Core::Difference, vec![left, right], span),
            None => Expr::unknown(span),
        }
    }

    pub(super) fn tolerance(&mut self, within: Option<&ast::Expr>, span: Span) -> Expr {
        let Some(within) = within else { return Expr::number(DEFAULT_TOLERANCE, span) };
        let tolerance = self.value(within);
        self.conform(tolerance, &Type::NUMBER, "`within`")
    }
}

fn bad_operands(op: BinaryOp, left: &Expr, right: &Expr) -> Diagnostic {
    use BinaryOp::{Add, Multiply, Power, Subtract};
    let hint = match (op, &left.ty, &right.ty) {
        (_, a, b) if a.is_shape() || b.is_shape() => {
            "`+` puts two shapes together; for the rest there are `moved`, `scaled`, `subtract` and `intersect`"
        }
        (Add, Type::Text, _) | (Add, _, Type::Text) => {
            "put the value inside the string, as in `\"frame {frame}\"`"
        }
        (Add | Subtract, Type::Vector, Type::Number(_)) | (Add | Subtract, Type::Number(_), Type::Vector) => {
            "say which way: `+ (0, 1, 0)` moves up by one"
        }
        (Multiply, Type::Array(2), Type::Array(1) | Type::Vector)
        | (Multiply, Type::Array(1), Type::Array(2)) => {
            "`*` works item by item; the product with a matrix is `dot(a, b)`"
        }
        (_, Type::Array(_), Type::List(_) | Type::Vector)
        | (_, Type::List(_) | Type::Vector, Type::Array(_)) => "make both arrays, with `array(...)`",
        (_, Type::Array(_), _) | (_, _, Type::Array(_)) => {
            "`+ - * /` take two arrays of one shape, or an array and a number; for the rest, work on each item"
        }
        (_, Type::Record(_), _) | (_, _, Type::Record(_)) => {
            "a record can be added to one with the same fields, and multiplied or divided by a number"
        }
        (Add | Subtract, Type::Rotation, _) => "rotations combine by `*`: `a * b` applies b first",
        (Multiply, Type::Vector, Type::Rotation) => "the rotation goes first: `r * v`",
        (Multiply, Type::Rotation, _) | (Multiply, _, Type::Rotation) => {
            "for a part of a turn, write `slerp(euler(), r, t)`"
        }
        (_, Type::Color, _) | (_, _, Type::Color) => {
            "colours are blended with `mix`, as in `mix(black, red, 0.5)`"
        }
        (Add, Type::List(_), _) => "to add one item, put it in a list: `xs + [x]`",
        (_, Type::List(_), _) | (_, _, Type::List(_)) => {
            "work on each item, as in `[2 * x for x in xs]`, or make an `array(xs)`; a vector is `(x, y, z)`"
        }
        (Power, Type::Vector, _) => "write `dot(v, v)` or `v * v`",
        (_, Type::Vector, _) | (_, _, Type::Vector) => "use one part, such as `v.y`, or the `length(v)`",
        (_, Type::Bool, _) | (_, _, Type::Bool) => {
            "to make a number of it, write `if condition { 1 } else { 0 }`"
        }
        (_, Type::Node | Type::Individual(_), _) | (_, _, Type::Node | Type::Individual(_)) => {
            "use one of its fields, such as `.position`"
        }
        (_, Type::Range(_), _) | (_, _, Type::Range(_)) => {
            "a range is for `for` and `frames`; its ends are `.start` and `.end`"
        }
        _ => "it works on numbers",
    };
    let (first, second) = (left.ty.described(), right.ty.described());
    Diagnostic::error(format!("`{}` does not work on {first} and {second}", op.symbol()))
        .label(left.span, format!("this is {first}"))
        .label(right.span, format!("this is {second}"))
        .hint(hint)
}
