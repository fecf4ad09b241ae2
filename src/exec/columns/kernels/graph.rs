//! A kernel's arithmetic as single operations on vectors, each of which is made once and never changed.

use std::collections::HashMap;

use super::Kernel;
use crate::exec::columns::arithmetic::{Arithmetic, Column, Formula, Write};
use crate::ir::{BinaryOp, UnaryOp};

/// An index into the nodes.
pub(super) type Vector = usize;

/// The columns at the start of the scratch memory.
pub(super) mod scratch {
    /// All ones in the lanes of the mask.
    pub const ACTIVE: usize = 0;
    pub const ZERO: usize = 1;
    pub const ONE: usize = 2;
    /// The sign bit alone.
    pub const SIGN: usize = 3;
    pub const FREE: usize = 4;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Column(Column),
    Scratch(usize),
}

/// Comparisons give all ones where they hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub(super) enum Operation {
    Add, Subtract, Multiply, Divide,
    And, Or, Xor,
    /// The second's bits that the first does not have.
    AndNot,
    Less, LessEqual, Equal, NotEqual, Unordered,
    /// These take the same vector twice.
    Sqrt, Floor, Ceil,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// What was there when the kernel began.
    Load(Place),
    Apply(Operation, Vector, Vector),
    Store(Column, Vector),
    /// Adds its bits to the faults.
    Fault(Vector),
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    known: HashMap<Node, Vector>,
    written: HashMap<Column, Vector>,
    /// Zero in each lane where all that was stored was finite.
    faults: Option<Vector>,
}

pub(super) fn nodes_of(kernel: &Kernel) -> Vec<Node> {
    let written = |mut instruction: Arithmetic| *instruction.columns().1;
    let kept = kernel.code.iter().enumerate().filter(|(at, _)| kernel.is_kept[*at]);
    let last_writes: HashMap<Column, usize> =
        kept.map(|(at, instruction)| (written(*instruction), at)).collect();
    let mut graph = Graph::default();
    for (at, instruction) in kernel.code.iter().enumerate() {
        let (to, (mut value, write)) = (written(*instruction), graph.result_of(*instruction));
        if let Write::Finite = write {
            let fault = graph.apply(Operation::Subtract, value, value);
            graph.faults =
                Some(graph.faults.map_or(fault, |faults| graph.apply(Operation::Or, faults, fault)));
        }
        // What stays within the kernel is read only in the lanes of the mask.
        if kernel.is_kept[at] && !matches!(write, Write::All) {
            let (active, old) = (graph.constant(scratch::ACTIVE), graph.column(to));
            value = graph.choose(active, value, old);
        }
        graph.written.insert(to, value);
        if last_writes.get(&to) == Some(&at) {
            graph.nodes.push(Node::Store(to, value));
        }
    }
    if let Some(faults) = graph.faults {
        let active = graph.constant(scratch::ACTIVE);
        let faults = graph.apply(Operation::And, faults, active);
        graph.nodes.push(Node::Fault(faults));
    }
    graph.nodes
}

impl Graph {
    fn node(&mut self, node: Node) -> Vector {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn apply(&mut self, operation: Operation, a: Vector, b: Vector) -> Vector {
        self.node(Node::Apply(operation, a, b))
    }

    fn constant(&mut self, which: usize) -> Vector {
        self.node(Node::Load(Place::Scratch(which)))
    }

    fn column(&mut self, column: Column) -> Vector {
        self.written.get(&column).copied().unwrap_or_else(|| self.node(Node::Load(Place::Column(column))))
    }

    fn choose(&mut self, is_new: Vector, new: Vector, old: Vector) -> Vector {
        let (new, old) =
            (self.apply(Operation::And, is_new, new), self.apply(Operation::AndNot, is_new, old));
        self.apply(Operation::Or, new, old)
    }

    fn result_of(&mut self, instruction: Arithmetic) -> (Vector, Write) {
        match instruction {
            Arithmetic::Unary { op, a, .. } | Arithmetic::UnaryOnce { op, a, .. } => {
                (self.unary(op, a), Write::All)
            }
            Arithmetic::Binary { op, a, b, .. } | Arithmetic::BinaryOnce { op, a, b, .. } => {
                (self.binary(op, a, b), Write::All)
            }
            Arithmetic::Copy { a, .. } => (self.column(a), Write::All),
            Arithmetic::Move { a, .. } => (self.column(a), Write::Masked),
            Arithmetic::Store { a, .. } => (self.column(a), Write::Finite),
            Arithmetic::Sum { formula, write, .. } => {
                let (operation, a, term) = match formula {
                    Formula::Plus(a, b) => (Operation::Add, a, self.column(b)),
                    Formula::Minus(a, b) => (Operation::Subtract, a, self.column(b)),
                    Formula::PlusProduct(a, b, c) => {
                        (Operation::Add, a, self.binary(BinaryOp::Multiply, b, c))
                    }
                    Formula::MinusProduct(a, b, c) => {
                        (Operation::Subtract, a, self.binary(BinaryOp::Multiply, b, c))
                    }
                    Formula::PlusQuotient(a, b, c) => {
                        (Operation::Add, a, self.binary(BinaryOp::Divide, b, c))
                    }
                };
                let a = self.column(a);
                (self.apply(operation, a, term), write)
            }
        }
    }

    fn unary(&mut self, op: UnaryOp, a: Column) -> Vector {
        let a = self.column(a);
        let (operation, first) = match op {
            UnaryOp::Negate => (Operation::Xor, self.constant(scratch::SIGN)),
            UnaryOp::Abs => (Operation::AndNot, self.constant(scratch::SIGN)),
            UnaryOp::Floor => (Operation::Floor, a),
            UnaryOp::Ceil => (Operation::Ceil, a),
            UnaryOp::Sqrt => (Operation::Sqrt, a),
            UnaryOp::Not => {
                let zero = self.constant(scratch::ZERO);
                return self.truth(Operation::Equal, a, zero);
            }
            _ => unreachable!("a kernel makes no calls"),
        };
        self.apply(operation, first, a)
    }

    fn binary(&mut self, op: BinaryOp, a: Column, b: Column) -> Vector {
        let (a, b) = (self.column(a), self.column(b));
        match op {
            BinaryOp::Add => self.apply(Operation::Add, a, b),
            BinaryOp::Subtract => self.apply(Operation::Subtract, a, b),
            BinaryOp::Multiply => self.apply(Operation::Multiply, a, b),
            BinaryOp::Divide => self.apply(Operation::Divide, a, b),
            BinaryOp::Min | BinaryOp::Max => {
                let (low, high) = if op == BinaryOp::Min { (b, a) } else { (a, b) };
                let (is_better, is_nan) =
                    (self.apply(Operation::Less, low, high), self.apply(Operation::Unordered, b, b));
                let is_second = self.apply(Operation::Or, is_better, is_nan);
                self.choose(is_second, b, a)
            }
            BinaryOp::Less => self.truth(Operation::Less, a, b),
            BinaryOp::LessEqual => self.truth(Operation::LessEqual, a, b),
            BinaryOp::Equal => self.truth(Operation::Equal, a, b),
            BinaryOp::NotEqual => self.truth(Operation::NotEqual, a, b),
            _ => unreachable!("a kernel makes no calls"),
        }
    }

    fn truth(&mut self, comparison: Operation, a: Vector, b: Vector) -> Vector {
        let (holds, one) = (self.apply(comparison, a, b), self.constant(scratch::ONE));
        self.apply(Operation::And, holds, one)
    }
}
