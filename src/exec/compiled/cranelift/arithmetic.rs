//! Arithmetic, with the bits of [`UnaryOp::apply`] and [`BinaryOp::apply`]. What has no exact instruction calls those.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, StackSlotData, StackSlotKind, Value};

use super::Translator;
use crate::exec::code::Bytecode;
use crate::ir::{BinaryOp, Reg, UnaryOp};

/// Up to this, the quotient of two whole numbers cannot round up to a whole one, and the products stay exact.
const MOST_EXACT: f64 = (1u64 << 51) as f64;

extern "C" fn unary(op: &UnaryOp, x: f64) -> f64 {
    op.apply(x)
}

extern "C" fn binary(op: &BinaryOp, a: f64, b: f64) -> f64 {
    op.apply(a, b)
}

extern "C" fn sine_and_cosine(cosine: &mut std::mem::MaybeUninit<f64>, x: f64) -> f64 {
    let both = libm::sincos(x);
    cosine.write(both.1);
    both.0
}

impl<'a> Translator<'a> {
    /// Of the instruction at this place.
    pub(super) fn arithmetic(&mut self, at: usize) {
        let twin = self.twin_of_result(at);
        if let Some((to, twin)) = twin.filter(|(_, twin)| twin.gives_the_float()) {
            return self.set_whole(to, twin);
        }
        let (to, value) = match self.code.bytecode[at] {
            Bytecode::Move { to, a } => (to, self.get(a)),
            Bytecode::Add { to, a, b } => (to, self.binary(&BinaryOp::Add, a, b)),
            Bytecode::Subtract { to, a, b } => (to, self.binary(&BinaryOp::Subtract, a, b)),
            Bytecode::Multiply { to, a, b } => (to, self.binary(&BinaryOp::Multiply, a, b)),
            Bytecode::Divide { to, a, b } => (to, self.binary(&BinaryOp::Divide, a, b)),
            Bytecode::Binary { ref op, to, a, b } => (to, self.binary(op, a, b)),
            Bytecode::AddProduct { to, a, b, c } => {
                let (a, product) = (self.get(a), self.binary(&BinaryOp::Multiply, b, c));
                (to, self.out.ins().fadd(a, product))
            }
            Bytecode::Unary { ref op, to, a } => (to, self.unary(op, a)),
            Bytecode::SinCos { sin, cos, a } => {
                let slot =
                    self.out.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3));
                let (cosine, x) = (self.out.ins().stack_addr(I64, slot, 0), self.get(a));
                let sine = self.call_rust(sine_and_cosine as *const (), &[cosine, x], F64);
                self.set(sin, sine);
                (cos, self.load_number(cosine, 0))
            }
            _ => unreachable!("it is not arithmetic"),
        };
        self.set(to, value);
        self.held.set_twin(to, twin.map(|(_, twin)| twin));
    }

    fn unary(&mut self, op: &'a UnaryOp, a: Reg) -> Value {
        let x = self.get(a);
        match op {
            UnaryOp::Negate => self.out.ins().fneg(x),
            UnaryOp::Abs => self.out.ins().fabs(x),
            UnaryOp::Floor => self.out.ins().floor(x),
            UnaryOp::Ceil => self.out.ins().ceil(x),
            UnaryOp::Sqrt => self.out.ins().sqrt(x),
            UnaryOp::Not => {
                let zero = self.out.ins().f64const(0.0);
                self.truth(FloatCC::Equal, x, zero)
            }
            UnaryOp::Round => {
                // A whole half would carry the number just below a half up to 1.
                let nearly_half = self.out.ins().f64const(0.5f64.next_down());
                let outwards = self.out.ins().fcopysign(nearly_half, x);
                let pushed = self.out.ins().fadd(x, outwards);
                self.out.ins().trunc(pushed)
            }
            _ => {
                let op = self.address_of(op);
                self.call_rust(unary as *const (), &[op, x], F64)
            }
        }
    }

    fn binary(&mut self, op: &'a BinaryOp, left: Reg, right: Reg) -> Value {
        // Only a second operand can be read straight from the constants, and so take no register.
        let is_swapped =
            matches!(op, BinaryOp::Add | BinaryOp::Multiply) && self.code.constant(left).is_some();
        let [a, b] = if is_swapped { [right, left] } else { [left, right] }.map(|reg| self.get(reg));
        match op {
            BinaryOp::Add => self.out.ins().fadd(a, b),
            BinaryOp::Subtract => self.out.ins().fsub(a, b),
            BinaryOp::Multiply => self.out.ins().fmul(a, b),
            BinaryOp::Divide if let Some(divisor) = self.code.constant(right).filter(has_exact_inverse) => {
                let inverse = self.out.ins().f64const(1.0 / divisor);
                self.out.ins().fmul(a, inverse)
            }
            BinaryOp::Divide => self.out.ins().fdiv(a, b),
            BinaryOp::Min | BinaryOp::Max => {
                let (low, high) = if *op == BinaryOp::Min { (b, a) } else { (a, b) };
                let is_better = self.out.ins().fcmp(FloatCC::LessThan, low, high);
                let better = self.out.ins().select(is_better, b, a);
                if self.code.constant(right).is_some_and(|it| !it.is_nan()) {
                    return better;
                }
                let is_nan = self.out.ins().fcmp(FloatCC::Unordered, b, b);
                self.out.ins().select(is_nan, b, better)
            }
            BinaryOp::Less => self.truth(FloatCC::LessThan, a, b),
            BinaryOp::LessEqual => self.truth(FloatCC::LessThanOrEqual, a, b),
            BinaryOp::Equal => self.truth(FloatCC::Equal, a, b),
            BinaryOp::NotEqual => self.truth(FloatCC::NotEqual, a, b),
            BinaryOp::Remainder => self.remainder(a, b),
            BinaryOp::Power | BinaryOp::Atan2 => self.call_binary(op, a, b),
        }
    }

    fn call_binary(&mut self, op: &'a BinaryOp, a: Value, b: Value) -> Value {
        let op = self.address_of(op);
        self.call_rust(binary as *const (), &[op, a, b], F64)
    }

    /// Indices wrap in the hottest loops, so whole numbers take no call.
    fn remainder(&mut self, a: Value, b: Value) -> Value {
        let (other, done) = (self.cold_block(), self.block_for(self.at));
        let result = self.out.append_block_param(done, F64);
        self.require_whole(a, -MOST_EXACT, other);
        self.require_whole(b, 1.0, other);
        let quotient = self.out.ins().fdiv(a, b);
        let times = self.out.ins().floor(quotient);
        let taken = self.out.ins().fmul(times, b);
        let rest = self.out.ins().fsub(a, taken);
        self.jump_with(done, &[rest]);
        self.out.switch_to_block(other);
        let rest = self.call_binary(&BinaryOp::Remainder, a, b);
        self.jump_with(done, &[rest]);
        self.out.switch_to_block(done);
        result
    }

    fn require_whole(&mut self, x: Value, least: f64, otherwise: Block) {
        let ([least, most], floor) =
            ([least, MOST_EXACT].map(|it| self.out.ins().f64const(it)), self.out.ins().floor(x));
        for (low, high) in [(x, floor), (least, x), (x, most)] {
            let holds = self.out.ins().fcmp(FloatCC::LessThanOrEqual, low, high);
            self.require(holds, otherwise);
        }
    }

    /// It may also give up on finite numbers whose sum is not.
    pub(super) fn require_finite(&mut self, numbers: &[Value], otherwise: Block) {
        let Some(sum) = numbers.iter().copied().reduce(|a, b| self.out.ins().fadd(a, b)) else { return };
        let zero = self.out.ins().fsub(sum, sum);
        let is_finite = self.out.ins().fcmp(FloatCC::Ordered, zero, zero);
        self.require(is_finite, otherwise);
    }

    fn truth(&mut self, comparison: FloatCC, a: Value, b: Value) -> Value {
        let holds = self.out.ins().fcmp(comparison, a, b);
        let bit = self.out.ins().uextend(I32, holds);
        let number = self.out.ins().fcvt_from_sint(F64, bit);
        self.tests.insert(number, holds);
        number
    }

    pub(super) fn is_true(&mut self, number: Value) -> Value {
        self.tests.get(&number).copied().unwrap_or_else(|| {
            let zero = self.out.ins().f64const(0.0);
            self.out.ins().fcmp(FloatCC::NotEqual, number, zero)
        })
    }
}

/// Whether it is a power of two, so that a product can stand for the quotient.
fn has_exact_inverse(number: &f64) -> bool {
    number.is_normal() && number.to_bits() << 12 == 0 && (1.0 / number).is_normal()
}
