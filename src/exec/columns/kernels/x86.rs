//! Encodes a kernel's nodes for AVX or AVX-512, as a loop over the groups of lanes that are in use. The encodings are those
//! of Intel's Software Developer's Manual, volume 2.
//!
//! A kernel is given the columns, the scratch memory and a bit for each group, in `rdi`, `rsi` and `edx`. It leaves `al`
//! other than 0 if a number that had to be finite was not.

use std::collections::VecDeque;

use super::graph::{Node, Operation, Place, Vector, scratch};
use crate::exec::columns::arithmetic::Lanes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Width {
    Avx,
    Avx512,
}

impl Width {
    /// Those that this processor has, the best first.
    pub fn available() -> impl Iterator<Item = Width> {
        let has_512 = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq");
        has_512
            .then_some(Width::Avx512)
            .into_iter()
            .chain(is_x86_feature_detected!("avx").then_some(Width::Avx))
    }

    pub fn lanes(self) -> usize {
        if self == Width::Avx { 4 } else { 8 }
    }

    fn registers(self) -> usize {
        if self == Width::Avx { 16 } else { 32 }
    }
}

/// The vector register that gathers the faults.
const FAULTS: u8 = 0;
/// The mask register that AVX-512 compares into.
const K1: u8 = 1;
/// General registers: the current group's lanes in the first column and in the scratch memory, and the start of that.
const RAX: u8 = 0;
const RCX: u8 = 1;
const RSI: u8 = 6;

/// Its prefix, as `pp`; its map; and its last byte.
#[derive(Clone, Copy)]
struct Opcode(u8, u8, u8);

const LOAD: Opcode = Opcode(1, 1, 0x10);
const STORE: Opcode = Opcode(1, 1, 0x11);
const COMPARE: Opcode = Opcode(1, 1, 0xc2);
const ROUND: Opcode = Opcode(1, 3, 0x09);
const TEST: Opcode = Opcode(1, 2, 0x17);
const TEST_INTO_MASK: Opcode = Opcode(1, 2, 0x27);
const MASK_TO_VECTOR: Opcode = Opcode(2, 2, 0x38);

#[derive(Clone, Copy)]
enum Operand {
    Register(u8),
    /// A general register, and the number of a column after it.
    Memory(u8, usize),
}

struct Emitter<'a> {
    width: Width,
    code: &'a mut Vec<u8>,
    /// By vector: the nodes that have yet to read it, and where in memory it is.
    readers: Vec<VecDeque<usize>>,
    homes: Vec<Option<Operand>>,
    /// By register.
    held: Vec<Option<Vector>>,
    scratch: usize,
}

/// Adds a kernel to `code`, and returns how many columns of scratch memory it needs.
pub(super) fn emit(nodes: &[Node], width: Width, code: &mut Vec<u8>) -> usize {
    let mut readers = vec![VecDeque::new(); nodes.len()];
    for (at, node) in nodes.iter().enumerate() {
        match *node {
            Node::Load(_) => {}
            Node::Apply(_, a, b) => [a, b].into_iter().for_each(|read| readers[read].push_back(at)),
            Node::Store(_, read) | Node::Fault(read) => readers[read].push_back(at),
        }
    }
    let (homes, held) = (vec![None; nodes.len()], vec![None; width.registers()]);
    let mut emitter = Emitter { width, code, readers, homes, held, scratch: scratch::FREE };
    emitter.operation(Operation::Xor, FAULTS, FAULTS, Operand::Register(FAULTS));
    let (start, shift) = (emitter.code.len(), (width.lanes() * size_of::<f64>()).ilog2() as u8);
    // bsf eax, edx; shl eax, shift; lea rcx, [rsi + rax]; add rax, rdi
    emitter.code.extend([0x0f, 0xbc, 0xc2, 0xc1, 0xe0, shift, 0x48, 0x8d, 0x0c, 0x06, 0x48, 0x01, 0xf8]);
    nodes.iter().enumerate().for_each(|(vector, node)| emitter.node(vector, *node));
    // lea eax, [rdx - 1]; and edx, eax; jnz start
    emitter.code.extend([0x8d, 0x42, 0xff, 0x21, 0xc2, 0x0f, 0x85]);
    let back = start as i32 - (emitter.code.len() + size_of::<i32>()) as i32;
    emitter.code.extend(back.to_le_bytes());
    if width == Width::Avx {
        emitter.encode(TEST, FAULTS, 0, Operand::Register(FAULTS));
        // setnz al
        emitter.code.extend([0x0f, 0x95, 0xc0]);
    } else {
        emitter.encode(TEST_INTO_MASK, K1, FAULTS, Operand::Register(FAULTS));
        // kmovw eax, k1
        emitter.code.extend([0xc5, 0xf8, 0x93, 0xc1]);
    }
    // vzeroupper; ret
    emitter.code.extend([0xc5, 0xf8, 0x77, 0xc3]);
    emitter.scratch
}

impl Emitter<'_> {
    fn node(&mut self, vector: Vector, node: Node) {
        match node {
            Node::Load(Place::Column(column)) => self.homes[vector] = Some(Operand::Memory(RAX, column)),
            Node::Load(Place::Scratch(scratch::ACTIVE)) => {
                self.homes[vector] = Some(Operand::Memory(RCX, scratch::ACTIVE))
            }
            Node::Load(Place::Scratch(column)) => self.homes[vector] = Some(Operand::Memory(RSI, column)),
            Node::Apply(operation, a, b) => {
                let first = self.in_register(a);
                let second = match self.homes[b] {
                    Some(home) if self.readers[b].len() == 1 && self.register_of(b).is_none() => home,
                    _ => Operand::Register(self.in_register(b)),
                };
                [a, b].into_iter().for_each(|read| _ = self.readers[read].pop_front());
                let to = self.take_register(vector);
                self.operation(operation, to, first, second);
            }
            Node::Store(column, read) => {
                // What was there may still be wanted.
                let is_there =
                    |home: &Option<Operand>| matches!(*home, Some(Operand::Memory(RAX, it)) if it == column);
                if let Some(old) =
                    self.homes.iter().position(is_there).filter(|old| !self.readers[*old].is_empty())
                {
                    self.in_register(old);
                    self.homes[old] = None;
                }
                let from = self.in_register(read);
                self.readers[read].pop_front();
                self.encode(STORE, from, 0, Operand::Memory(RAX, column));
            }
            Node::Fault(read) => {
                let from = self.in_register(read);
                self.readers[read].pop_front();
                self.operation(Operation::Or, FAULTS, FAULTS, Operand::Register(from));
            }
        }
    }

    fn register_of(&self, vector: Vector) -> Option<u8> {
        self.held.iter().position(|held| *held == Some(vector)).map(|register| register as u8)
    }

    fn in_register(&mut self, vector: Vector) -> u8 {
        self.register_of(vector).unwrap_or_else(|| {
            let register = self.take_register(vector);
            self.encode(LOAD, register, 0, self.homes[vector].expect("what is in no register is in memory"));
            register
        })
    }

    /// Takes the one whose vector is wanted last, if at all. So it is never one that the current node has yet to read.
    fn take_register(&mut self, vector: Vector) -> u8 {
        let next_read =
            |register: &usize| self.held[*register].and_then(|it| self.readers[it].front().copied());
        let registers = usize::from(FAULTS) + 1..self.held.len();
        let register =
            registers.max_by_key(|it| next_read(it).unwrap_or(usize::MAX)).expect("there are several");
        if let Some(old) = self.held[register].replace(vector)
            && !self.readers[old].is_empty()
            && self.homes[old].is_none()
        {
            let home = *self.homes[old].insert(Operand::Memory(RSI, self.scratch));
            self.scratch += 1;
            self.encode(STORE, register as u8, 0, home);
        }
        register as u8
    }

    fn operation(&mut self, operation: Operation, to: u8, a: u8, b: Operand) {
        let mut plain = |byte| self.encode(Opcode(1, 1, byte), to, a, b);
        match operation {
            Operation::And => plain(0x54),
            Operation::AndNot => plain(0x55),
            Operation::Or => plain(0x56),
            Operation::Xor => plain(0x57),
            Operation::Add => plain(0x58),
            Operation::Multiply => plain(0x59),
            Operation::Subtract => plain(0x5c),
            Operation::Divide => plain(0x5e),
            Operation::Sqrt => self.encode(Opcode(1, 1, 0x51), to, 0, b),
            Operation::Floor | Operation::Ceil => {
                self.encode(ROUND, to, 0, b);
                self.code.push(if operation == Operation::Floor { 0b1001 } else { 0b1010 });
            }
            Operation::Equal => self.compare(0, to, a, b),
            Operation::Less => self.compare(1, to, a, b),
            Operation::LessEqual => self.compare(2, to, a, b),
            Operation::Unordered => self.compare(3, to, a, b),
            Operation::NotEqual => self.compare(4, to, a, b),
        }
    }

    fn compare(&mut self, predicate: u8, to: u8, a: u8, b: Operand) {
        self.encode(COMPARE, if self.width == Width::Avx { to } else { K1 }, a, b);
        self.code.push(predicate);
        if self.width == Width::Avx512 {
            self.encode(MASK_TO_VECTOR, to, 0, Operand::Register(K1));
        }
    }

    /// The operands are the manual's `reg`, `vvvv` and `r/m`. An instruction that has no `vvvv` is given 0.
    fn encode(&mut self, Opcode(prefix, map, byte): Opcode, reg: u8, vvvv: u8, operand: Operand) {
        let (mode, rm) = match operand {
            Operand::Register(register) => (0b11, register),
            Operand::Memory(base, _) => (0b10, base),
        };
        // The prefixes hold the high bits of registers' numbers, inverted.
        let high = |register: u8, bit: u8| !register >> bit & 1;
        let (first, second) =
            (high(reg, 3) << 7 | high(rm, 4) << 6 | high(rm, 3) << 5 | map, (!vvvv & 15) << 3 | prefix);
        match self.width {
            Width::Avx => self.code.extend([0xc4, first, second | 0b100]),
            Width::Avx512 => self.code.extend([
                0x62,
                first | high(reg, 4) << 4,
                second | 0b1000_0100,
                0b100_0000 | high(vvvv, 4) << 3,
            ]),
        }
        self.code.extend([byte, mode << 6 | (reg & 7) << 3 | rm & 7]);
        if let Operand::Memory(_, column) = operand {
            let offset =
                i32::try_from(column * size_of::<Lanes>()).expect("a plan has fewer columns than that");
            self.code.extend(offset.to_le_bytes());
        }
    }
}
