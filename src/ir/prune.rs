//! Removes arithmetic whose result nothing reads, such as the other two parts of `(a + b).y`.

use super::{Function, Instruction, Num, Reg, walk};

/// How many times each number register is read.
#[derive(Default)]
pub(crate) struct Uses(Vec<u32>);

impl Uses {
    pub fn of(function: &Function) -> Uses {
        let mut counts = vec![0; function.registers.nums];
        let mut count = |num: Num| {
            if let Num::Reg(reg) = num {
                counts[reg as usize] += 1;
            }
        };
        walk(&function.body, &mut |inst| inst.each_read(&mut count));
        function.result.nums.iter().copied().for_each(count);
        Uses(counts)
    }

    pub fn count(&self, reg: Reg) -> u32 {
        self.0[reg as usize]
    }
}

pub(crate) fn prune(function: &mut Function) {
    let mut uses = Uses::of(function);
    sweep(&mut function.body, &mut uses);
}

/// Goes backwards, so that removing an instruction frees the ones that fed it.
fn sweep(body: &mut Vec<Instruction>, uses: &mut Uses) {
    let mut kept = Vec::with_capacity(body.len());
    while let Some(mut inst) = body.pop() {
        let is_dead = match &mut inst {
            Instruction::Move { to, .. }
            | Instruction::Unary { to, .. }
            | Instruction::Binary { to, .. }
            | Instruction::Get { to, .. }
            | Instruction::Count { to, .. } => uses.count(*to) == 0,
            Instruction::Own { to, .. } => {
                to.refs.is_empty() && to.nums.clone().all(|reg| uses.count(reg) == 0)
            }
            Instruction::If { then, otherwise, .. } => {
                sweep(otherwise, uses);
                sweep(then, uses);
                then.is_empty() && otherwise.is_empty()
            }
            Instruction::Loop { body, .. }
            | Instruction::Block { body, .. }
            | Instruction::At { body, .. }
            | Instruction::Look { body, .. } => {
                sweep(body, uses);
                false
            }
            _ => false,
        };
        if is_dead {
            inst.each_read(|num| {
                if let Num::Reg(reg) = num {
                    uses.0[reg as usize] -= 1;
                }
            });
        } else {
            kept.push(inst);
        }
    }
    kept.reverse();
    *body = kept;
}
