//! Whole twins of the numbers that indices are made from, so that an index need not wait for a conversion.
//!
//! The float is always worked out too, and is what the script sees. A twin is kept only while it is exactly equal to that.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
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
        Some(Whole { value: self.out.ins().iconst(I64, i64::from(whole)), bits })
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
        let twin = Whole { value: self.out.ins().isub(bits, zero), bits: UNCHECKED };
        self.held.set_twin(reg, Some(twin));
        twin
    }

    /// Gives a twin of at most [`SMALL`] bits to each of these that indices are made from.
    pub(super) fn require_small_twins(&mut self, registers: &[Reg]) {
        let flow = self.flow;
        let mut wanted = registers.iter().filter(|reg| flow.makes_indices(**reg)).peekable();
        let Some(exit) = wanted.peek().is_some().then(|| self.exit()) else { return };
        for reg in wanted {
            let twin = self.index(*reg, exit);
            let twin = self.small(twin, exit);
            self.held.set_twin(*reg, Some(twin));
        }
    }

    fn small(&mut self, Whole { value, bits }: Whole, otherwise: Block) -> Whole {
        if bits > SMALL {
            let low = self.out.ins().ireduce(I32, value);
            let widened = self.out.ins().sextend(I64, low);
            let is_small = self.out.ins().icmp(IntCC::Equal, widened, value);
            self.require(is_small, otherwise);
        }
        Whole { value, bits: bits.min(SMALL) }
    }

    /// The twin of an instruction's result, if that is wanted and its operands have theirs. It may exit.
    pub(super) fn twin_of_result(&mut self, at: usize) -> Option<Whole> {
        let (_, formula) = formula(self.code, at).filter(|(to, _)| self.flow.makes_indices(*to))?;
        let (a, b, is_sum) = match formula {
            Formula::Same(a) => return self.twin(a),
            // Only the division just before it may lead to it.
            Formula::Halved(..) if self.flow.is_target(at) => return None,
            Formula::Halved(a, times) => {
                let (a, times) = (self.exact_twin(a)?, self.whole_number(times as usize));
                return Some(Whole { value: self.out.ins().sshr(a.value, times), bits: a.bits });
            }
            Formula::Product(a, b) => return self.product(a, b),
            Formula::Sum(a, b) => (self.exact_twin(a)?, self.exact_twin(b)?, true),
            Formula::Difference(a, b) => (self.exact_twin(a)?, self.exact_twin(b)?, false),
            Formula::SumWithProduct(a, b, c) => (self.exact_twin(a)?, self.product(b, c)?, true),
            Formula::Rounded => return None,
        };
        let value = if is_sum {
            self.out.ins().iadd(a.value, b.value)
        } else {
            self.out.ins().isub(a.value, b.value)
        };
        Some(Whole { value, bits: a.bits.max(b.bits) + 1 }).filter(|it| it.bits <= EXACT)
    }

    fn exact_twin(&mut self, reg: Reg) -> Option<Whole> {
        self.twin(reg).filter(|twin| twin.bits <= EXACT)
    }

    fn product(&mut self, a: Reg, b: Reg) -> Option<Whole> {
        let (a, b) = (self.exact_twin(a)?, self.exact_twin(b)?);
        let bits = Some(a.bits + b.bits).filter(|bits| *bits <= 2 * SMALL)?;
        let product = Whole { value: self.out.ins().imul(a.value, b.value), bits };
        if bits < EXACT {
            return Some(product);
        }
        let exit = self.exit();
        Some(self.small(product, exit))
    }
}
