//! The start and the end of a loop's turn.

use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::types::{F64, I64};

use super::flow::Loop;
use super::whole::{SMALL, Whole};
use super::{Held, Translator};

impl Translator<'_> {
    /// Does nothing unless a loop starts here. Since the interpreter may enter here too, all is in memory by now.
    pub(super) fn begin_loop(&mut self) {
        let Some(this) = self.flow.loop_at(self.at) else { return };
        self.held = Held::default();
        if this.is_tight {
            self.frame();
            this.steady.iter().for_each(|reg| _ = self.get(*reg));
            self.require_small_twins(&this.steady);
            this.hoisted.iter().for_each(|at| self.arithmetic(*at));
            self.write_back();
            self.hoist_lists(this);
            self.find_recurrences(this);
        }
        let (first, head) = (self.handed_on(this), self.out.create_block());
        for reg in &this.changing {
            let value = self.out.append_block_param(head, F64);
            self.set(*reg, value);
            let twin = self.flow.makes_indices(*reg).then(|| self.out.append_block_param(head, I64));
            self.held.set_twin(*reg, twin.map(|value| Whole { value, bits: SMALL }));
        }
        self.jump_with(head, &first);
        self.out.switch_to_block(head);
        self.loops.insert(self.at, head);
    }

    pub(super) fn end_loop(&mut self, first: usize, work: u32) {
        let this = self.flow.loop_at(first).expect("a jump back makes a loop");
        let (next, exit) = (self.handed_on(this), self.exit());
        self.charge(work, exit);
        self.held.forget(&this.changing);
        self.write_back();
        self.jump_with(self.loops[&first], &next);
    }

    /// What the next turn starts with.
    fn handed_on(&mut self, this: &Loop) -> Vec<Value> {
        self.require_small_twins(&this.changing);
        let mut values = Vec::new();
        for reg in &this.changing {
            values.push(self.get(*reg));
            let twin = || self.held.twin(*reg).expect("it was just required").value;
            values.extend(self.flow.makes_indices(*reg).then(twin));
        }
        values
    }
}
