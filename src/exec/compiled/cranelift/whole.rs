//! Whole twins of the numbers that indices are made from, so that an index need not wait for a conversion.
//!
//! A twin is kept only while it is exactly equal to the float, which is what the script sees. Unless that may be -0, it is made
//! from the twin, and only where something reads it.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use super::Translator;
use super::instructions::{Formula, formula};
use crate::exec::items::WHOLE_SHIFT;
use crate::ir::Reg;

#[derive(Clone, Copy)]
pub(super) struct Whole {
    pub value: Value,
    /// Its size is at most two to this power.
    pub bits: u32,
    pub may_be_minus_zero: bool,
}

impl Whole {
    pub fn new(value: Value, bits: u32) -> Whole {
        Whole { value, bits, may_be_minus_zero: false }
    }

    pub fn gives_the_float(&self) -> bool {
        self.bits <= EXACT && !self.may_be_minus_zero
    }
}

/// Of what a loop hands from turn to turn. The product of two cannot overflow.
pub(super) const SMALL: u32 = 31;
/// Of a count of items.
pub(super) const COUNT: u32 = 48;
/// Floats hold every whole number up to this.
const EXACT: u32 = 53;
/// Of what has been converted and not checked. If the float was huge or a NaN, it is some number far outside any list.
const UNCHECKED: u32 = 64;

impl Translator<'_> {
    fn twin(&mut self, reg: Reg) -> Option<Whole> {
        let Some(number) = self.code.constant(reg) else { return self.held.twin(reg) };
        let whole = Some(number as i32).filter(|whole| f64::from(*whole) == number)?;
        let bits = whole.unsigned_abs().next_power_of_two().ilog2();
        Some(Whole {
            value: self.out.ins().iconst(I64, i64::from(whole)),
            bits,
            may_be_minus_zero: whole == 0 && number.is_sign_negative(),
        })
    }

    /// Converts it if need be, as `items::place_of` does.
    pub(super) fn index(&mut self, reg: Reg, otherwise: Block) -> Whole {
        if let Some(twin) = self.twin(reg) {
            return twin;
        }
        let (number, shift) = (self.get(reg), self.out.ins().f64const(WHOLE_SHIFT));
        let shifted = self.out.ins().fadd(number, shift);
        let rounded = self.out.ins().fsub(shifted, shift);
        let is_whole = self.out.ins().fcmp(FloatCC::UnorderedOrEqual, rounded, number);
        self.require(is_whole, otherwise);
        let bits = self.out.ins().bitcast(I64, MemFlagsData::new(), shifted);
        let zero = self.whole_number(WHOLE_SHIFT.to_bits() as usize);
        let twin = Whole { value: self.out.ins().isub(bits, zero), bits: UNCHECKED, may_be_minus_zero: true };
        self.held.set_twin(reg, Some(twin));
        twin
    }

    /// Gives a register a value by its twin alone.
    pub(super) fn set_whole(&mut self, reg: Reg, twin: Whole) {
        let number = self.out.ins().fcvt_from_sint(F64, twin.value);
        self.set(reg, number);
        self.held.set_twin(reg, Some(twin));
    }

    /// Gives the register a twin of at most [`SMALL`] bits.
    pub(super) fn require_small_twin(&mut self, reg: Reg, otherwise: Block) -> Whole {
        let twin = self.index(reg, otherwise);
        let twin = self.small(twin, otherwise);
        self.held.set_twin(reg, Some(twin));
        twin
    }

    /// Such a twin, that can stand for the float.
    pub(super) fn require_twin_alone(&mut self, reg: Reg, otherwise: Block) -> Value {
        let twin = self.require_small_twin(reg, otherwise);
        if twin.may_be_minus_zero {
            let (number, minus_zero) = (self.get(reg), self.whole_number((-0.0f64).to_bits() as usize));
            let bits = self.out.ins().bitcast(I64, MemFlagsData::new(), number);
            let is_other = self.out.ins().icmp(IntCC::NotEqual, bits, minus_zero);
            self.require(is_other, otherwise);
        }
        twin.value
    }

    fn small(&mut self, twin: Whole, otherwise: Block) -> Whole {
        if twin.bits > SMALL {
            let low = self.out.ins().ireduce(I32, twin.value);
            let widened = self.out.ins().sextend(I64, low);
            let is_small = self.out.ins().icmp(IntCC::Equal, widened, twin.value);
            self.require(is_small, otherwise);
        }
        Whole { bits: twin.bits.min(SMALL), ..twin }
    }

    /// The twin of an instruction's result, if that is wanted and its operands have theirs. It may exit.
    pub(super) fn twin_of_result(&mut self, at: usize) -> Option<(Reg, Whole)> {
        let (to, formula) = formula(self.code, at).filter(|(to, _)| self.flow.makes_indices(*to))?;
        let twin = match formula {
            Formula::Same(a) => self.twin(a)?,
            // Only the division just before it may lead to it.
            Formula::Halved(a, times) if !self.flow.is_target(at) => {
                let (a, times) = (self.exact_twin(a)?, self.whole_number(times as usize));
                Whole { value: self.out.ins().sshr(a.value, times), ..a }
            }
            Formula::Product(a, b) => self.product(a, b)?,
            Formula::Sum(a, b) => {
                let terms = [self.exact_twin(a)?, self.exact_twin(b)?];
                self.sum(terms)?
            }
            Formula::Difference(a, b) => {
                let (first, taken) = (self.exact_twin(a)?, self.exact_twin(b)?);
                let may_be_minus_zero = self.code.constant(b).is_none_or(|it| it == 0.0);
                let negated = Whole { value: self.out.ins().ineg(taken.value), may_be_minus_zero, ..taken };
                self.sum([first, negated])?
            }
            Formula::SumWithProduct(a, b, c) => {
                let terms = [self.exact_twin(a)?, self.product(b, c)?];
                self.sum(terms)?
            }
            Formula::Halved(..) | Formula::Rounded => return None,
        };
        Some((to, twin))
    }

    pub(super) fn exact_twin(&mut self, reg: Reg) -> Option<Whole> {
        self.twin(reg).filter(|twin| twin.bits <= EXACT)
    }

    fn sum(&mut self, [a, b]: [Whole; 2]) -> Option<Whole> {
        let bits = Some(a.bits.max(b.bits) + 1).filter(|bits| *bits <= EXACT)?;
        let may_be_minus_zero = a.may_be_minus_zero && b.may_be_minus_zero;
        Some(Whole { value: self.out.ins().iadd(a.value, b.value), bits, may_be_minus_zero })
    }

    fn product(&mut self, left: Reg, right: Reg) -> Option<Whole> {
        let (a, b) = (self.exact_twin(left)?, self.exact_twin(right)?);
        let bits = Some(a.bits + b.bits).filter(|bits| *bits <= 2 * SMALL)?;
        let keeps_signs = [left, right].iter().any(|reg| self.code.constant(*reg).is_some_and(|it| it > 0.0));
        let may_be_minus_zero = !keeps_signs || a.may_be_minus_zero || b.may_be_minus_zero;
        let product = Whole { value: self.out.ins().imul(a.value, b.value), bits, may_be_minus_zero };
        if bits < EXACT {
            return Some(product);
        }
        let exit = self.exit();
        Some(self.small(product, exit))
    }
}
