//! Flattens the structured form into bytecode.

use std::collections::HashMap;

use super::Native;
use super::code::{Call, Code, Gather, Instr, Slow, Target};
use crate::ir::value::Layout;
use crate::ir::{BinaryOp, Function, Inst, Label, Num, Operands, Reg, SiteId, UnaryOp, Uses};

/// A branch with this many instructions, or a built-in, is charged when it is taken. A lighter one counts whichever way the code goes, which
/// saves an instruction.
const HEAVY_BRANCH: usize = 32;

/// In sixteenths of a step of work.
fn weight(instr: &Instr) -> usize {
    match instr {
        Instr::Slow(slow) if matches!(**slow, Slow::Native { .. }) => 64,
        Instr::SinCos { .. } => 32,
        Instr::Unary { op, .. } if op.is_slow() => 32,
        Instr::Binary { op, .. } if op.is_slow() => 32,
        Instr::Slow(_) => 12,
        Instr::Unary { .. } | Instr::Binary { .. } => 4,
        _ => 1,
    }
}

/// A guess from its own instructions, without the branches inside it.
fn is_heavy(branch: &[Inst]) -> bool {
    let is_call = |inst: &Inst| matches!(inst, Inst::Native(_) | Inst::Look { .. } | Inst::At { .. });
    branch.len() >= HEAVY_BRANCH || branch.iter().any(is_call)
}

pub(super) fn assemble(function: &Function, natives: &[&'static Native]) -> Code {
    let mut assembler = Assembler {
        code: Code { registers: function.registers, ..Code::default() },
        uses: Uses::of(function),
        natives,
        constants: HashMap::new(),
        numbers: Vec::new(),
        paired: None,
        product: None,
        exits: Vec::new(),
        weight: 0,
        in_loop: None,
    };
    assembler.body(&function.body);
    assembler.code.result = assembler.gather(&function.result);
    assembler.code.work = 1 + (assembler.weight / 16) as u32;
    let (mut code, mut numbers) = (assembler.code, assembler.numbers);
    numbers.resize(numbers.len().next_multiple_of(4), 0.0);
    code.registers.nums += numbers.len();
    code.constants = numbers.as_chunks().0.to_vec();
    shorten_returns(&mut code);
    code
}

/// Ends the code with a return, and returns early wherever that would be all that is left to do.
fn shorten_returns(code: &mut Code) {
    let number = code.result.nums.first().copied();
    let number =
        number.filter(|_| code.result.nums.len() == 1 && code.result.refs.len() + code.registers.refs == 0);
    let plain = || number.map_or(Instr::Return, |a| Instr::ReturnNumber { a });
    code.instrs.push(plain());
    let last = code.instrs.len() - 1;
    for at in (0..last).rev() {
        code.instrs[at] = match (&code.instrs[at], &code.instrs[at + 1]) {
            (&Instr::Jump { target }, _) if target as usize == last => plain(),
            (&Instr::Move { to, a }, &Instr::ReturnNumber { a: result }) if to == result => {
                Instr::ReturnNumber { a }
            }
            _ => continue,
        };
    }
}

struct Assembler<'a> {
    natives: &'a [&'static Native],
    code: Code,
    uses: Uses,
    constants: HashMap<u64, Reg>,
    /// The constants, in the order of their registers.
    numbers: Vec<f64>,
    /// A sine or cosine that has been computed already, with its partner.
    paired: Option<Reg>,
    /// A product that is left for the sum after it: its register and its factors.
    product: Option<[Num; 3]>,
    /// Jumps that wait for the end of a block.
    exits: Vec<(Label, usize)>,
    /// Of the instructions so far that are not charged apart.
    weight: usize,
    in_loop: Option<SiteId>,
}

impl Assembler<'_> {
    fn reg(&mut self, num: Num) -> Reg {
        match num {
            Num::Reg(reg) => reg,
            Num::Const(number) => *self.constants.entry(number.to_bits()).or_insert_with(|| {
                self.numbers.push(number);
                (self.code.registers.nums + self.numbers.len()) as Reg - 1
            }),
        }
    }

    fn gather(&mut self, operands: &Operands) -> Gather {
        Gather { nums: operands.nums.iter().map(|num| self.reg(*num)).collect(), refs: operands.refs.clone() }
    }

    fn emit(&mut self, instr: Instr) -> usize {
        self.weight += weight(&instr);
        self.code.instrs.push(instr);
        self.code.instrs.len() - 1
    }

    fn slow(&mut self, slow: Slow) -> usize {
        self.emit(Instr::Slow(Box::new(slow)))
    }

    /// Points the jump at `jump` to the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.code.instrs.len() as Target;
        match &mut self.code.instrs[jump] {
            Instr::Jump { target }
            | Instr::JumpTrue { target, .. }
            | Instr::JumpLess { target, .. }
            | Instr::JumpLessEqual { target, .. }
            | Instr::JumpEqual { target, .. } => *target = here,
            Instr::Slow(slow) => {
                if let Slow::SkipBefore { target, .. } = &mut **slow {
                    *target = here;
                }
            }
            _ => {}
        }
    }

    fn body(&mut self, mut body: &[Inst]) {
        while let [inst, rest @ ..] = body {
            body = rest;
            if self.sine_and_cosine(inst, rest) {
                continue;
            }
            // A result that only the next instruction reads needs no register of its own.
            if let (Inst::Binary { op, to, a, b }, [next, rest @ ..]) = (inst, rest)
                && self.uses.count(*to) == 1
            {
                match next {
                    Inst::Move { to: target, from } if *from == Num::Reg(*to) => {
                        self.binary(*op, *target, *a, *b)
                    }
                    Inst::Binary { op: BinaryOp::Add, a: left, b: right, .. }
                        if *op == BinaryOp::Multiply && [*left, *right].contains(&Num::Reg(*to)) =>
                    {
                        self.product = Some([Num::Reg(*to), *a, *b]);
                        continue;
                    }
                    Inst::If { condition, then, otherwise }
                        if *condition == Num::Reg(*to) && op.compares() =>
                    {
                        let (a, b) = (self.reg(*a), self.reg(*b));
                        self.branch(then, otherwise, |when| match op {
                            BinaryOp::Less => Instr::JumpLess { when, a, b, target: 0 },
                            BinaryOp::LessEqual => Instr::JumpLessEqual { when, a, b, target: 0 },
                            BinaryOp::Equal => Instr::JumpEqual { when, a, b, target: 0 },
                            _ => Instr::JumpEqual { when: !when, a, b, target: 0 },
                        });
                    }
                    _ => {
                        self.inst(inst);
                        continue;
                    }
                }
                body = rest;
            } else {
                self.inst(inst);
            }
        }
    }

    /// Computes a sine or a cosine together with its partner, if the arithmetic that follows has that. Returns whether
    /// `inst` is done.
    fn sine_and_cosine(&mut self, inst: &Inst, rest: &[Inst]) -> bool {
        let Inst::Unary { op: op @ (UnaryOp::Sin | UnaryOp::Cos), to, a } = *inst else { return false };
        if self.paired.take_if(|paired| *paired == to).is_some() {
            return true;
        }
        let other = if op == UnaryOp::Sin { UnaryOp::Cos } else { UnaryOp::Sin };
        let mut arithmetic =
            rest.iter().take(16).take_while(|it| matches!(it, Inst::Unary { .. } | Inst::Binary { .. }));
        let partner = arithmetic.find_map(|it| match *it {
            Inst::Unary { op, to, a: same } if op == other && same == a => Some(to),
            _ => None,
        });
        let Some(partner) = partner.filter(|_| self.paired.is_none()) else { return false };
        let ((sin, cos), a) = (if op == UnaryOp::Sin { (to, partner) } else { (partner, to) }, self.reg(a));
        self.emit(Instr::SinCos { sin, cos, a });
        self.paired = Some(partner);
        true
    }

    fn binary(&mut self, op: BinaryOp, to: Reg, a: Num, b: Num) {
        if let Some([product, x, y]) = self.product.take() {
            let [a, b, c] = [if a == product { b } else { a }, x, y].map(|num| self.reg(num));
            self.emit(Instr::AddProduct { to, a, b, c });
            return;
        }
        let (a, b) = (self.reg(a), self.reg(b));
        self.emit(match op {
            BinaryOp::Add => Instr::Add { to, a, b },
            BinaryOp::Subtract => Instr::Subtract { to, a, b },
            BinaryOp::Multiply => Instr::Multiply { to, a, b },
            BinaryOp::Divide => Instr::Divide { to, a, b },
            _ => Instr::Binary { op, to, a, b },
        });
    }

    /// `jump(when)` is the instruction that jumps if the condition is `when`.
    fn branch(&mut self, then: &[Inst], otherwise: &[Inst], jump: impl FnOnce(bool) -> Instr) {
        let (when, skipped, taken) = match then {
            [Inst::Exit(_)] | [] if !matches!(otherwise, [Inst::Exit(_)]) => (true, otherwise, then),
            _ => (false, then, otherwise),
        };
        let jump = self.emit(jump(when));
        if let [Inst::Exit(label)] = taken {
            self.exits.push((*label, jump));
            return self.one_way(skipped);
        }
        self.one_way(skipped);
        let over = (!taken.is_empty()).then(|| self.emit(Instr::Jump { target: 0 }));
        self.land(jump);
        self.one_way(taken);
        over.into_iter().for_each(|over| self.land(over));
    }

    fn one_way(&mut self, branch: &[Inst]) {
        if !is_heavy(branch) {
            return self.body(branch);
        }
        let (outer, charge) = (self.weight, self.emit(Instr::Return));
        self.body(branch);
        let work = (std::mem::replace(&mut self.weight, outer) - outer).div_ceil(16) as u32;
        self.code.instrs[charge] = Instr::Charge { work, target: charge as Target + 1, site: self.in_loop };
    }

    fn inst(&mut self, inst: &Inst) {
        let instr = match *inst {
            Inst::Move { to, from } => Instr::Move { to, a: self.reg(from) },
            Inst::Unary { op, to, a } => Instr::Unary { op, to, a: self.reg(a) },
            Inst::Binary { op, to, a, b } => return self.binary(op, to, a, b),
            Inst::Get { to, var } => Instr::Get { to, var },
            Inst::Call { function, ref args, ref to, site } => {
                Instr::Call(Box::new(Call { function, args: self.gather(args), to: to.clone(), site }))
            }
            Inst::Own { start, ref to } => return self.own(start, to.nums.clone(), to.refs.clone()),
            Inst::If { condition, ref then, ref otherwise } => {
                let a = self.reg(condition);
                return self.branch(then, otherwise, |when| Instr::JumpTrue { when, a, target: 0 });
            }
            Inst::Loop { ref body, site } => {
                let (target, before, outer) =
                    (self.code.instrs.len() as Target, self.weight, self.in_loop.replace(site));
                self.body(body);
                self.in_loop = outer;
                Instr::Charge { target, site: Some(site), work: 1 + ((self.weight - before) / 16) as u32 }
            }
            Inst::Block { label, ref body } => {
                let outer = self.exits.len();
                self.body(body);
                let own: Vec<_> = self.exits.extract_if(outer.., |(to, _)| *to == label).collect();
                return own.into_iter().for_each(|(_, jump)| self.land(jump));
            }
            Inst::Exit(label) => {
                self.exits.push((label, self.code.instrs.len()));
                Instr::Jump { target: 0 }
            }
            Inst::Look { pass, ref body } => {
                let skip = self.slow(Slow::SkipBefore { pass, target: 0 });
                self.body(body);
                return self.land(skip);
            }
            _ => Instr::Slow(Box::new(self.slow_inst(inst))),
        };
        self.emit(instr);
    }

    fn slow_inst(&mut self, inst: &Inst) -> Slow {
        match *inst {
            Inst::MoveRef { to, ref from } => Slow::MoveRef { to, from: from.clone() },
            Inst::Set { var, from } => Slow::Set { var, a: self.reg(from) },
            Inst::Draw { to } => Slow::Draw { to },
            Inst::Global { global, ref to, site } => Slow::Global { global, to: to.clone(), site },
            Inst::Native(ref call) => Slow::Native {
                native: self.natives[call.native.0 as usize],
                args: self.gather(&call.args),
                types: call.types.clone(),
                spans: call.spans.clone(),
                to: call.to.clone(),
                site: call.site,
            },
            Inst::Append { list, ref item, is_splice, site } => {
                Slow::Append { list, item: self.gather(item), is_splice, site }
            }
            Inst::Count { to, ref list } => Slow::Count { to, list: list.clone() },
            Inst::Item { ref list, index, ref to, site, .. } => {
                Slow::Item { list: list.clone(), index: self.reg(index), to: to.clone(), site }
            }
            Inst::SetOwn { start, ref from, endless, site } => {
                Slow::SetOwn { start, from: self.gather(from), endless, site }
            }
            Inst::Other { actor, start, index, ref to, site } => {
                Slow::Other { actor, start, index: self.reg(index), to: to.clone(), site }
            }
            Inst::At { frame, is_shot, moves_self, ref body, site } => {
                let frame = self.reg(frame);
                self.slow(Slow::Enter { frame, is_shot, moves_self, site });
                self.body(body);
                Slow::Leave
            }
            _ => unreachable!("`inst` assembles the others"),
        }
    }

    fn own(&mut self, start: Layout, nums: std::ops::Range<Reg>, refs: std::ops::Range<Reg>) {
        for (slot, to) in (start.nums as u32..).zip(nums) {
            if self.uses.count(to) > 0 {
                self.emit(Instr::Own { to, slot });
            }
        }
        for (slot, to) in (start.refs..).zip(refs) {
            self.slow(Slow::OwnRef { to, slot });
        }
    }
}
