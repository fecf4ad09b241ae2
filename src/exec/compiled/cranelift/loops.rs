//! The start and the end of a loop's turn.

use cranelift_codegen::ir::{Block, Value};

use super::flow::Loop;
use super::whole::{SMALL, Whole};
use super::{Held, Translator};
use crate::ir::Reg;

impl Translator<'_> {
    /// Does nothing unless a loop starts here. Since the interpreter may enter here too, all is in memory by now.
    pub(super) fn begin_loop(&mut self) {
        let Some(this) = self.flow.loop_at(self.at) else { return };
        self.held = Held::default();
        if this.is_tight {
            self.frame();
            let exit = self.exit();
            for reg in &this.steady {
                self.get(*reg);
                if self.flow.makes_indices(*reg) {
                    self.require_small_twin(*reg, exit);
                }
            }
            this.hoisted.iter().for_each(|at| self.arithmetic(*at));
            self.write_back();
            self.hoist_lists(this);
            self.find_recurrences(this);
        }
        let (exit, head) = (self.exit(), self.out.create_block());
        let first = self.handed_on(this, exit);
        self.jump_with(head, &first);
        let types = first.iter().map(|value| self.out.func.dfg.value_type(*value)).collect::<Vec<_>>();
        let values: Vec<Value> = types.into_iter().map(|ty| self.out.append_block_param(head, ty)).collect();
        self.out.switch_to_block(head);
        for (reg, value) in this.changing.iter().zip(values) {
            if self.flow.makes_indices(*reg) {
                self.set_whole(*reg, Whole::new(value, SMALL))
            } else {
                self.set(*reg, value)
            }
        }
        self.loops.insert(self.at, head);
    }

    pub(super) fn end_loop(&mut self, first: usize, work: u32) {
        let this = self.flow.loop_at(first).expect("a jump back makes a loop");
        let exit = self.exit();
        let next = self.handed_on(this, exit);
        self.charge(work, exit);
        self.held.forget(&this.changing);
        self.write_back();
        self.jump_with(self.loops[&first], &next);
    }

    /// What the next turn starts with.
    fn handed_on(&mut self, this: &Loop, exit: Block) -> Vec<Value> {
        let one = |reg: &Reg| {
            if self.flow.makes_indices(*reg) { self.require_twin_alone(*reg, exit) } else { self.get(*reg) }
        };
        this.changing.iter().map(one).collect()
    }
}
