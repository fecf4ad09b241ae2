//! A kernel's arithmetic as single operations on vectors, each of which is made once and never changed.

use std::collections::HashMap;

use super::{Kernel, written};
use crate::exec::columns::arithmetic::{Arithmetic, Column, Formula, Write};
use crate::exec::columns::plan::Step;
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
struct Graph<'a> {
    nodes: Vec<Node>,
    known: HashMap<Node, Vector>,
    written: HashMap<Column, Vector>,
    /// Zero in each lane where all that was stored was finite.
    faults: Option<Vector>,
    /// The lanes of the kernel's mask, unless that is all of them.
    active: Option<Vector>,
    /// The number of the next instruction; and by register, that of the last whose result is kept.
    next: usize,
    last_writes: HashMap<Column, usize>,
    is_kept: &'a [bool],
}

/// With `is_full`, they are for a mask that has every lane.
pub(super) fn nodes_of(kernel: &Kernel, is_full: bool) -> Vec<Node> {
    let last_writes =
        written(&kernel.steps).into_iter().zip(0..).filter(|(_, at)| kernel.is_kept[*at]).collect();
    let mut graph = Graph { last_writes, is_kept: &kernel.is_kept, ..Graph::default() };
    graph.active = (!is_full).then(|| graph.constant(scratch::ACTIVE));
    graph.steps(&kernel.steps, None);
    if let Some(faults) = graph.faults {
        let faults = graph.within(graph.active, faults);
        graph.nodes.push(Node::Fault(faults));
    }
    graph.nodes
}

impl Graph<'_> {
    /// `taken` has the lanes that the branches around them let through, if there are any branches.
    fn steps(&mut self, steps: &[Step], taken: Option<Vector>) {
        for step in steps {
            match step {
                Step::Arithmetic(run) => {
                    run.iter().for_each(|instruction| self.instruction(*instruction, taken))
                }
                Step::If { test, then, otherwise } => {
                    let [a, b] = [test.a, test.b].map(|column| self.column(column));
                    let holds = self.apply(comparison(test.comparison), a, b);
                    let within = self.within(taken, holds);
                    self.steps(then, Some(within));
                    if !otherwise.is_empty() {
                        let zero = self.constant(scratch::ZERO);
                        let all = taken.unwrap_or_else(|| self.apply(Operation::Equal, zero, zero));
                        let others = self.apply(Operation::AndNot, holds, all);
                        self.steps(otherwise, Some(others));
                    }
                }
                _ => unreachable!("a kernel has no others"),
            }
        }
    }

    fn instruction(&mut self, mut instruction: Arithmetic, taken: Option<Vector>) {
        let (to, (mut value, write)) = (*instruction.columns().1, self.result_of(instruction));
        if let Write::Finite = write {
            let fault = self.apply(Operation::Subtract, value, value);
            let fault = self.within(taken, fault);
            self.faults = Some(self.faults.map_or(fault, |faults| self.apply(Operation::Or, faults, fault)));
        }
        // What stays within the kernel is read only in the lanes of its mask.
        let active = self.active.filter(|_| self.is_kept[self.next]);
        if !matches!(write, Write::All)
            && let Some(changed) = taken.map(|taken| self.within(active, taken)).or(active)
        {
            let old = self.column(to);
            value = self.choose(changed, value, old);
        }
        self.written.insert(to, value);
        if self.last_writes.get(&to) == Some(&self.next) {
            self.nodes.push(Node::Store(to, value));
        }
        self.next += 1;
    }

    /// Clears what is outside some lanes, if any are given.
    fn within(&mut self, lanes: Option<Vector>, vector: Vector) -> Vector {
        lanes.map_or(vector, |lanes| self.apply(Operation::And, lanes, vector))
    }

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
            _ => self.truth(comparison(op), a, b),
        }
    }

    fn truth(&mut self, comparison: Operation, a: Vector, b: Vector) -> Vector {
        let (holds, one) = (self.apply(comparison, a, b), self.constant(scratch::ONE));
        self.apply(Operation::And, holds, one)
    }
}

fn comparison(op: BinaryOp) -> Operation {
    match op {
        BinaryOp::Less => Operation::Less,
        BinaryOp::LessEqual => Operation::LessEqual,
        BinaryOp::Equal => Operation::Equal,
        BinaryOp::NotEqual => Operation::NotEqual,
        _ => unreachable!("a kernel makes no calls"),
    }
}
