//! The `lattice` statement.

use super::Checker;
use super::arguments::bind;
use super::declarations::shape;
use super::tree::Expr;
use crate::base::diagnostic::Diagnostic;
use crate::compiler::syntax::ast;
use crate::exec::native::Accepts;
use crate::ir::value::Type;
use crate::library::drawing::lattices;

impl Checker {
    pub(super) fn lattice(&mut self, declare: &ast::Declare) -> Result<Expr, Diagnostic> {
        let (body, head) = (shape(declare, false, "lattice(size, cells, move) { ... }")?, declare.kind.span);
        let params = [("size", true), ("cells", true), ("move", true), ("cage", false)];
        let slots = bind("lattice", &params, &declare.args, head)?;
        let given = |param: usize| slots[param].map(|slot| &declare.args[slot].value);
        let [size, cells, function] = [0, 1, 2].map(|param| given(param).expect("it is required"));
        let args = vec![
            self.along_each_axis(size, "`size`"),
            self.along_each_axis(cells, "`cells`"),
            self.argument(function, &Accepts::Function(vec![Type::Vector], Type::Vector), "move"),
            given(3).map_or(Expr::bool(false, head), |cage| self.typed_argument(cage, Type::Bool, "cage")),
        ];
        let close = Expr::native(&lattices::CLOSE, Vec::new(), head);
        Ok(self.enclosed(Expr::native(&lattices::OPEN, args, head), body, close))
    }
}
