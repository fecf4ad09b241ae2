//! The adaptive binary arithmetic coder (section 9.3.4).
//!
//! Bits are queued with their contexts, and coded many at a time. So neither queueing nor coding need branch on them,
//! which a processor could only guess at.

use std::hint::select_unpredictable;

use super::tables::{AFTER_UNLIKELY, CONTEXTS, KEY_STARTS, OTHER_STARTS, UNLIKELY_RANGES};

/// The contexts of the bit that ends a slice, which never learns, and of bits that are as likely one way as the other.
const ENDING: usize = CONTEXTS;
const EVEN: usize = CONTEXTS + 1;
/// So many bits are worth coding. The queue has as much room again: a part has at most 16 levels of 42 bits, and a
/// block's header is shorter.
const BATCH: usize = 2048;
const QUEUE: usize = 2 * BATCH;

/// What coding a bit does. Ranges are doubled, so that an even bit can take just half of one.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Step {
    /// The less likely bit's share, by which quarter the range is in.
    unlikely: [u16; 4],
    /// All ones if it is half instead.
    is_even: u16,
    is_likely: bool,
    /// What the context becomes.
    next: u16,
}

/// The state of [`EVEN`], which comes after the standard's.
const EVEN_STATE: u16 = 4 * 64;
/// By a context's value, plus the bit.
const STEPS: [Step; 512] = {
    let mut steps = [Step { unlikely: [0; 4], is_even: !0, is_likely: false, next: EVEN_STATE }; 512];
    steps[EVEN_STATE as usize].is_likely = true;
    let mut at = 0;
    while at < EVEN_STATE {
        let (state, likely, [a, b, c, d]) = (at / 4, at >> 1 & 1, UNLIKELY_RANGES[at as usize / 4]);
        let next = match at & 1 == likely {
            true => 4 * if state < 62 { state + 1 } else { state } + 2 * likely,
            false => 4 * AFTER_UNLIKELY[state as usize] as u16 + 2 * (likely ^ (state == 0) as u16),
        };
        let unlikely = [2 * a as u16, 2 * b as u16, 2 * c as u16, 2 * d as u16];
        steps[at as usize] = Step { unlikely, is_even: 0, is_likely: at & 1 == likely, next };
        at += 1;
    }
    steps
};

pub(super) struct Cabac {
    /// A context and a bit each.
    queue: [[u16; 2]; QUEUE],
    length: usize,
    /// For each context, four times its state plus twice its more likely bit.
    contexts: [u16; 512],
    /// Eleven bits, below those that wait to be written.
    low: u64,
    range: u32,
    /// How many bits wait. It starts at -1, since the first is never written.
    waiting: i32,
    bytes: Vec<u8>,
}

impl Cabac {
    pub fn new(is_key: bool, quantiser: i32) -> Cabac {
        let mut contexts = [4 * 63; 512];
        contexts[EVEN] = EVEN_STATE;
        for (context, [slope, offset]) in
            contexts.iter_mut().zip(if is_key { KEY_STARTS } else { OTHER_STARTS })
        {
            let state = (((i32::from(slope) * quantiser) >> 4) + i32::from(offset)).clamp(1, 126) as u16;
            *context = if state < 64 { 4 * (63 - state) } else { 4 * (state - 64) + 2 };
        }
        Cabac {
            queue: [[0; 2]; QUEUE],
            length: 0,
            contexts,
            low: 0,
            range: 2 * 510,
            waiting: -1,
            bytes: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn put(&mut self, context: usize, bit: bool) {
        self.put_if(true, context, bit);
    }

    #[inline(always)]
    pub fn put_if(&mut self, is_wanted: bool, context: usize, bit: bool) {
        self.queue[self.length % QUEUE] = [context as u16, bit.into()];
        self.length += usize::from(is_wanted);
    }

    /// At most 16.
    #[inline(always)]
    pub fn put_ones(&mut self, context: usize, count: usize) {
        self.queue[self.length.min(QUEUE - 16)..][..16].fill([context as u16, 1]);
        self.length += count;
    }

    /// A bit that is as likely one way as the other.
    #[inline(always)]
    pub fn put_even(&mut self, bit: bool) {
        self.put(EVEN, bit);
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
    #[inline(always)]
    pub fn go_on(&mut self) {
        self.put(ENDING, false);
        self.make_room();
    }

    /// Must come before each block, and each part's levels.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if self.length >= BATCH {
            self.code();
        }
    }

    /// Says that it does, and adds the stop bit.
    pub fn finish(mut self) -> Vec<u8> {
        self.code();
        let bits = (self.waiting + 10) as u32;
        let low = (((self.low + u64::from(self.range)) / 2 - 2) | 1) << (bits.next_multiple_of(8) - bits);
        write(&mut self.bytes, low, bits.div_ceil(8) as usize);
        self.bytes
    }

    fn code(&mut self) {
        let (mut low, mut range, mut waiting) = (self.low, self.range, self.waiting);
        for &[context, bit] in &self.queue[..std::mem::take(&mut self.length)] {
            let context = &mut self.contexts[usize::from(context) % 512];
            let step = &STEPS[usize::from(*context | bit) % 512];
            let unlikely =
                u32::from(step.unlikely[range as usize >> 7 & 3] | range as u16 >> 1 & step.is_even);
            let likely = range - unlikely;
            let part = select_unpredictable(step.is_likely, likely, unlikely);
            let shift = (part | 1).leading_zeros() - 22;
            low = (low + u64::from(select_unpredictable(step.is_likely, 0, likely))) << shift;
            (*context, range, waiting) = (step.next, part << shift, waiting + shift as i32);
            if waiting >= 32 {
                waiting -= 32;
                write(&mut self.bytes, low >> (waiting + 11), 4);
                low &= (1 << (waiting + 11)) - 1;
            }
        }
        (self.low, self.range, self.waiting) = (low, range, waiting);
    }
}

/// Adds the last `count` bytes of a number, and carries the bit above them into those before.
fn write(bytes: &mut Vec<u8>, number: u64, count: usize) {
    let mut carries = number >> (8 * count) != 0;
    for earlier in bytes.iter_mut().rev() {
        if !carries {
            break;
        }
        (*earlier, carries) = earlier.overflowing_add(1);
    }
    bytes.extend_from_slice(&number.to_be_bytes()[8 - count..]);
}
