//! The adaptive binary arithmetic coder (section 9.3.4).

use std::hint::select_unpredictable;

use super::tables::{AFTER_UNLIKELY, CONTEXTS, KEY_STARTS, OTHER_STARTS, UNLIKELY_RANGES};

/// What a context becomes after the less likely bit, and after the more likely.
const AFTER: [[u8; 2]; 128] = {
    let (mut table, mut at) = ([[0; 2]; 128], 0);
    while at < 128 {
        let unlikely = 2 * AFTER_UNLIKELY[at as usize / 2] + ((at & 1) ^ (at < 2) as u8);
        table[at as usize] = [unlikely, if at < 124 { at + 2 } else { at }];
        at += 1;
    }
    table
};

pub(super) struct Cabac {
    /// For each context, twice its state plus its more likely bit.
    contexts: [u8; CONTEXTS],
    /// Ten bits, below those that wait to become a byte.
    low: u32,
    range: u32,
    /// How many bits wait. It starts at -1, since the first is never written.
    waiting: i32,
    bytes: Vec<u8>,
}

impl Cabac {
    pub fn new(is_key: bool, quantiser: i32) -> Cabac {
        let contexts = if is_key { KEY_STARTS } else { OTHER_STARTS }.map(|[slope, offset]| {
            let state = (((i32::from(slope) * quantiser) >> 4) + i32::from(offset)).clamp(1, 126) as u8;
            if state < 64 { 2 * (63 - state) } else { 2 * (state - 64) + 1 }
        });
        Cabac { contexts, low: 0, range: 510, waiting: -1, bytes: Vec::new() }
    }

    #[inline(always)]
    pub fn put(&mut self, context: usize, bit: bool) {
        let state = usize::from(self.contexts[context] & 127);
        let unlikely = u32::from(UNLIKELY_RANGES[state / 2][(self.range >> 6 & 3) as usize]);
        let (likely, is_likely) = (self.range - unlikely, usize::from(bit) == state & 1);
        self.low += select_unpredictable(is_likely, 0, likely);
        self.range = select_unpredictable(is_likely, likely, unlikely);
        self.contexts[context] = AFTER[state][usize::from(is_likely)];
        self.widen();
    }

    /// A bit that is as likely one way as the other.
    #[inline]
    pub fn put_even(&mut self, bit: bool) {
        self.low = 2 * self.low + if bit { self.range } else { 0 };
        self.shifted(1);
    }

    /// As many ones as `number`, and then a zero unless there were `most`.
    #[inline]
    pub fn put_unary(&mut self, number: u32, most: u32, context: impl Fn(usize) -> usize) {
        for place in 0..(number + 1).min(most) {
            self.put(context(place as usize), place < number);
        }
    }

    pub fn put_exp_golomb(&mut self, mut number: u32, mut order: u32) {
        while number >= 1 << order {
            self.put_even(true);
            (number, order) = (number - (1 << order), order + 1);
        }
        self.put_even(false);
        (0..order).rev().for_each(|place| self.put_even(number >> place & 1 == 1));
    }

    /// Says that the coding does not stop here.
    #[inline]
    pub fn go_on(&mut self) {
        self.range -= 2;
        self.widen();
    }

    /// Says that it does, and adds the stop bit.
    pub fn finish(mut self) -> Vec<u8> {
        self.low = (self.low + self.range - 2) | 1;
        for _ in 0..2 {
            self.low <<= 5;
            self.shifted(5);
        }
        if self.waiting > 0 {
            self.low <<= 8 - self.waiting;
            self.shifted(8 - self.waiting);
        }
        self.bytes
    }

    #[inline]
    fn widen(&mut self) {
        let shift = self.range.leading_zeros() - 23;
        (self.range, self.low) = (self.range << shift, self.low << shift);
        self.shifted(shift as i32);
    }

    #[inline]
    fn shifted(&mut self, bits: i32) {
        self.waiting += bits;
        if self.waiting >= 8 {
            self.write_byte();
        }
    }

    fn write_byte(&mut self) {
        self.waiting -= 8;
        let byte = self.low >> (self.waiting + 10);
        self.low &= (1 << (self.waiting + 10)) - 1;
        let mut carries = byte > 0xff;
        for earlier in self.bytes.iter_mut().rev() {
            if !carries {
                break;
            }
            (*earlier, carries) = earlier.overflowing_add(1);
        }
        self.bytes.push(byte as u8);
    }
}
