//! Flattens the structured form into bytecode.

use std::collections::HashMap;

use super::Native;
use super::code::{Bytecode, Call, Code, Gather, Item, Pick, SetItem, Slow, Source, Target};
use crate::ir::price::{Course, PARTS_OF_A_STEP, is_heavy};
use crate::ir::{
    BinaryOp, Function, Instruction, Label, Layout, Num, Obj, Operands, Reg, Regs, SiteId, UnaryOp, Uses,
    price,
};

pub(super) fn assemble(function: &Function, natives: &[&'static Native]) -> Code {
    let code = Code { registers: function.registers, draws: function.draws, ..Code::default() };
    let mut assembler = Assembler { code, uses: Uses::of(function), natives, ..Assembler::default() };
    assembler.body(&function.body);
    assembler.code.result = assembler.gather(&function.result);
    assembler.code.work = assembler.work_of(&function.body);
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
    let plain = || number.map_or(Bytecode::Return, |a| Bytecode::ReturnNumber { a });
    code.bytecode.push(plain());
    let last = code.bytecode.len() - 1;
    for at in (0..last).rev() {
        code.bytecode[at] = match (&code.bytecode[at], &code.bytecode[at + 1]) {
            (&Bytecode::Jump { target }, _) if target as usize == last => plain(),
            (&Bytecode::Move { to, a }, &Bytecode::ReturnNumber { a: result }) if to == result => {
                Bytecode::ReturnNumber { a }
            }
            _ => continue,
        };
    }
}

#[derive(Default)]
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

    in_loop: Option<SiteId>,
}

impl Assembler<'_> {
    /// The steps to charge for going once through `body`. Its heavy branches are charged apart.
    fn work_of(&self, body: &[Instruction]) -> u32 {
        1 + (price::of(body, &self.uses, Course::OneWay) / PARTS_OF_A_STEP) as u32
    }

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

    fn emit(&mut self, instr: Bytecode) -> usize {
        self.code.bytecode.push(instr);
        self.code.bytecode.len() - 1
    }

    fn slow(&mut self, slow: Slow) -> usize {
        self.emit(Bytecode::Slow(Box::new(slow)))
    }

    /// Points the jump at `jump` to the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.code.bytecode.len() as Target;
        match &mut self.code.bytecode[jump] {
            Bytecode::Jump { target }
            | Bytecode::JumpTrue { target, .. }
            | Bytecode::JumpLess { target, .. }
            | Bytecode::JumpLessEqual { target, .. }
            | Bytecode::JumpEqual { target, .. } => *target = here,
            Bytecode::Slow(slow) => {
                if let Slow::SkipBefore { target, .. } = &mut **slow {
                    *target = here;
                }
            }
            _ => {}
        }
    }

    fn body(&mut self, mut body: &[Instruction]) {
        while let [inst, rest @ ..] = body {
            body = rest;
            if self.sine_and_cosine(inst, rest) {
                continue;
            }
            if let Some(rest) = self.item_where_it_lies(inst, rest) {
                body = rest;
                continue;
            }
            // A result that only the next instruction reads needs no register of its own.
            if let (Instruction::Binary { op, to, a, b }, [next, rest @ ..]) = (inst, rest)
                && price::merges(inst, next, &self.uses)
            {
                match next {
                    Instruction::Move { to: target, .. } => self.binary(*op, *target, *a, *b),
                    Instruction::If { then, otherwise, .. } => {
                        let (a, b) = (self.reg(*a), self.reg(*b));
                        self.branch(then, otherwise, |when| match op {
                            BinaryOp::Less => Bytecode::JumpLess { when, a, b, target: 0 },
                            BinaryOp::LessEqual => Bytecode::JumpLessEqual { when, a, b, target: 0 },
                            BinaryOp::Equal => Bytecode::JumpEqual { when, a, b, target: 0 },
                            _ => Bytecode::JumpEqual { when: !when, a, b, target: 0 },
                        });
                    }
                    _ => {
                        self.product = Some([Num::Reg(*to), *a, *b]);
                        continue;
                    }
                }
                body = rest;
            } else {
                self.inst(inst);
            }
        }
    }

    /// Reads the count or an item of a global list or one of `self` without taking hold of the list, if that is all that
    /// `inst` is for. Returns what is left to assemble.
    fn item_where_it_lies<'i>(
        &mut self,
        inst: &Instruction,
        rest: &'i [Instruction],
    ) -> Option<&'i [Instruction]> {
        let [reader, Instruction::Release(released), rest @ ..] = rest else { return None };
        let [Obj::Reg(list)] = reader.refs_read() else { return None };
        let (source, held) = match *inst {
            Instruction::Own { start, ref to, .. } => (Source::Own(start.refs), to),
            Instruction::Global { global, start, ref to, site } => {
                (Source::Global { global, slot: start.refs, site }, to)
            }
            _ => return None,
        };
        (list == released && held.nums.is_empty() && held.refs == (*list..*list + 1)).then_some(())?;
        let read = match reader {
            Instruction::Item { path, to, .. } => self.item(source, path, to),
            Instruction::Count { to, .. } => Bytecode::Count { to: *to, list: Box::new(source) },
            _ => return None,
        };
        self.emit(read);
        Some(rest)
    }

    fn item(&mut self, list: Source, path: &[crate::ir::Pick<Num>], to: &Regs) -> Bytecode {
        let (outer, last) = self.path(path);
        Bytecode::Item(Box::new(Item { list, outer, last, to: to.clone() }))
    }

    /// All but its last pick, and that one.
    fn path(&mut self, path: &[crate::ir::Pick<Num>]) -> (Vec<Pick>, Pick) {
        let pick = |it: &crate::ir::Pick<Num>| Pick {
            index: self.reg(it.index),
            item: it.item,
            start: it.start,
            site: it.site,
        };
        let mut outer: Vec<Pick> = path.iter().map(pick).collect();
        let last = outer.pop().expect("a path has an index");
        (outer, last)
    }

    /// Computes a sine or a cosine together with its partner, if the arithmetic that follows has that. Returns whether
    /// `inst` is done.
    fn sine_and_cosine(&mut self, inst: &Instruction, rest: &[Instruction]) -> bool {
        let Instruction::Unary { op: op @ (UnaryOp::Sin | UnaryOp::Cos), to, a } = *inst else {
            return false;
        };
        if self.paired.take_if(|paired| *paired == to).is_some() {
            return true;
        }
        let other = if op == UnaryOp::Sin { UnaryOp::Cos } else { UnaryOp::Sin };
        let is_arithmetic = |it: &&_| matches!(it, Instruction::Unary { .. } | Instruction::Binary { .. });
        let partner = rest.iter().take(16).take_while(is_arithmetic).find_map(|it| match *it {
            Instruction::Unary { op, to, a: same } if op == other && same == a => Some(to),
            _ => None,
        });
        let Some(partner) = partner.filter(|_| self.paired.is_none()) else { return false };
        let ((sin, cos), a) = (if op == UnaryOp::Sin { (to, partner) } else { (partner, to) }, self.reg(a));
        self.emit(Bytecode::SinCos { sin, cos, a });
        self.paired = Some(partner);
        true
    }

    fn binary(&mut self, op: BinaryOp, to: Reg, a: Num, b: Num) {
        if let Some([product, x, y]) = self.product.take() {
            let [a, b, c] = [if a == product { b } else { a }, x, y].map(|num| self.reg(num));
            self.emit(Bytecode::AddProduct { to, a, b, c });
            return;
        }
        let (a, b) = (self.reg(a), self.reg(b));
        self.emit(match op {
            BinaryOp::Add => Bytecode::Add { to, a, b },
            BinaryOp::Subtract => Bytecode::Subtract { to, a, b },
            BinaryOp::Multiply => Bytecode::Multiply { to, a, b },
            BinaryOp::Divide => Bytecode::Divide { to, a, b },
            _ => Bytecode::Binary { op, to, a, b },
        });
    }

    /// `jump(when)` is the instruction that jumps if the condition is `when`.
    fn branch(
        &mut self,
        then: &[Instruction],
        otherwise: &[Instruction],
        jump: impl FnOnce(bool) -> Bytecode,
    ) {
        let (when, skipped, taken) = match then {
            [Instruction::Exit(_)] | [] if !matches!(otherwise, [Instruction::Exit(_)]) => {
                (true, otherwise, then)
            }
            _ => (false, then, otherwise),
        };
        let jump = self.emit(jump(when));
        if let [Instruction::Exit(label)] = taken {
            self.exits.push((*label, jump));
            return self.one_way(skipped);
        }
        self.one_way(skipped);
        let over = (!taken.is_empty()).then(|| self.emit(Bytecode::Jump { target: 0 }));
        self.land(jump);
        self.one_way(taken);
        over.into_iter().for_each(|over| self.land(over));
    }

    fn one_way(&mut self, branch: &[Instruction]) {
        if is_heavy(branch) {
            let target = self.code.bytecode.len() as Target + 1;
            let work = price::of(branch, &self.uses, Course::OneWay).div_ceil(PARTS_OF_A_STEP) as u32;
            self.emit(Bytecode::Charge { work, target, site: self.in_loop });
        }
        self.body(branch);
    }

    fn inst(&mut self, inst: &Instruction) {
        let instr = match *inst {
            Instruction::Move { to, from } => Bytecode::Move { to, a: self.reg(from) },
            Instruction::Unary { op, to, a } => Bytecode::Unary { op, to, a: self.reg(a) },
            Instruction::Binary { op, to, a, b } => return self.binary(op, to, a, b),
            Instruction::Get { to, var } => Bytecode::Get { to, var },
            Instruction::Count { to, list: Obj::Reg(list) | Obj::Last(list) } => {
                Bytecode::Count { to, list: Box::new(Source::Reg(list)) }
            }
            Instruction::Count { to, list: Obj::Const(ref list) } => {
                Bytecode::Move { to, a: self.reg(Num::Const(list.list().len as f64)) }
            }
            Instruction::Item { list: Obj::Reg(list) | Obj::Last(list), ref path, ref to, .. } => {
                self.item(Source::Reg(list), path, to)
            }
            Instruction::Item { list: Obj::Const(ref list), ref path, ref to, .. } => {
                self.item(Source::Const(list.clone()), path, to)
            }
            Instruction::SetItem { list, ref path, ref from, site } => {
                let (outer, last) = self.path(path);
                Bytecode::SetItem(Box::new(SetItem { list, outer, last, from: self.gather(from), site }))
            }
            Instruction::Call { function, ref args, ref to, site, .. } => {
                Bytecode::Call(Box::new(Call { function, args: self.gather(args), to: to.clone(), site }))
            }
            Instruction::Own { start, ref to, is_last } => return self.own(start, to, is_last),
            Instruction::If { condition, ref then, ref otherwise } => {
                let a = self.reg(condition);
                return self.branch(then, otherwise, |when| Bytecode::JumpTrue { when, a, target: 0 });
            }
            Instruction::Loop { ref body, site } => {
                let (target, outer) = (self.code.bytecode.len() as Target, self.in_loop.replace(site));
                self.body(body);
                self.in_loop = outer;
                Bytecode::Charge { target, site: Some(site), work: self.work_of(body) }
            }
            Instruction::Block { label, ref body } => {
                let outer = self.exits.len();
                self.body(body);
                let own: Vec<_> = self.exits.extract_if(outer.., |(to, _)| *to == label).collect();
                return own.into_iter().for_each(|(_, jump)| self.land(jump));
            }
            Instruction::Exit(label) => {
                self.exits.push((label, self.code.bytecode.len()));
                Bytecode::Jump { target: 0 }
            }
            Instruction::Look { pass, ref body } => {
                let skip = self.slow(Slow::SkipBefore { pass, target: 0 });
                self.body(body);
                return self.land(skip);
            }
            _ => Bytecode::Slow(Box::new(self.slow_inst(inst))),
        };
        self.emit(instr);
    }

    fn slow_inst(&mut self, inst: &Instruction) -> Slow {
        match *inst {
            Instruction::MoveRef { to, ref from } => Slow::MoveRef { to, from: from.clone() },
            Instruction::Set { var, from } => Slow::Set { var, a: self.reg(from) },
            Instruction::Draw { to } => Slow::Draw { to },
            Instruction::Global { global, start, ref to, site } => {
                Slow::Global { global, start, to: to.clone(), site }
            }
            Instruction::Release(reg) => Slow::Release(reg),
            Instruction::Enclose { to, ref values } => Slow::Enclose { to, values: self.gather(values) },
            Instruction::Disclose { ref from, ref to } => {
                Slow::Disclose { from: from.clone(), to: to.clone() }
            }
            Instruction::Native(ref call) => Slow::Native {
                native: self.natives[call.native.0 as usize],
                args: self.gather(&call.args),
                types: call.types.clone(),
                spans: call.spans.clone(),
                to: call.to.clone(),
                site: call.site,
            },
            Instruction::Append { list, ref item, is_splice, site } => {
                Slow::Append { list, item: self.gather(item), is_splice, site }
            }

            Instruction::SetOwn { start, ref from, endless, site } => {
                Slow::SetOwn { start, from: self.gather(from), endless, site }
            }
            Instruction::Other { actor, start, index, ref to, site } => {
                Slow::Other { actor, start, index: self.reg(index), to: to.clone(), site }
            }
            Instruction::At { frame, is_shot, moves_self, ref body, site } => {
                let frame = self.reg(frame);
                self.slow(Slow::Enter { frame, is_shot, moves_self, site });
                self.body(body);
                Slow::Leave
            }
            _ => unreachable!("`inst` assembles the others"),
        }
    }

    fn own(&mut self, start: Layout, regs: &Regs, is_last: bool) {
        for (slot, to) in (start.nums as u32..).zip(regs.nums.clone()) {
            if self.uses.count(to) > 0 {
                self.emit(Bytecode::Own { to, slot });
            }
        }
        for (slot, to) in (start.refs..).zip(regs.refs.clone()) {
            self.slow(Slow::OwnRef { to, slot, is_last });
        }
    }
}
