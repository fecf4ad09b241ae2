//! Where machine code finds things in the machine and in lists. Every load and store that it makes is written here, and
//! none is past a length that has been checked.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{AliasRegionData, Block, Function, InstBuilder, MemFlagsData, Value};

use super::Translator;
use crate::base::limits;
use crate::exec::Machine;
use crate::exec::compiled::executable::words_of;
use crate::exec::interpret::{Activation, WORK_BETWEEN_CHECKS};
use crate::ir::{self, Layout, List, Ref, Reg, SharedList, Var};

pub(super) struct Memory {
    offsets: Offsets,
    /// These never overlap, so a store to one leaves what was loaded from the others good.
    registers: MemFlagsData,
    numbers: MemFlagsData,
    counters: MemFlagsData,
    structure: MemFlagsData,
}

/// What Rust does not promise, found by looking at values.
#[derive(Clone, Copy)]
pub(super) struct Offsets {
    /// For a `Vec` of numbers, of references and of calls: where its address is, its length and its capacity.
    vectors: [[usize; 3]; 3],
    /// From a list's count of holders, which a reference points to, to the list.
    list: usize,
}

/// A `Vec` inside something: where, and its place in [`Offsets::vectors`].
#[derive(Clone, Copy)]
pub(super) struct Vector(usize, usize);

impl Vector {
    pub const NUMS_OF_VALUE: Vector = Vector(offset_of!(ir::Value, nums), 0);
    pub const REFS_OF_VALUE: Vector = Vector(offset_of!(ir::Value, refs), 1);
    pub const OWN_REFS: Vector = Vector(offset_of!(Machine, me.row.refs), 1);
    const NUMS_OF_LIST: Vector = Vector(offset_of!(List, items.nums), 0);
    const REFS_OF_LIST: Vector = Vector(offset_of!(List, items.refs), 1);
    const OWN_NUMS: Vector = Vector(offset_of!(Machine, me.row.nums), 0);
    const NUMS: Vector = Vector(offset_of!(Machine, registers.nums), 0);
    const REFS: Vector = Vector(offset_of!(Machine, registers.refs), 1);
    const CALLS: Vector = Vector(offset_of!(Machine, registers.calls), 2);
}

impl Offsets {
    pub fn find() -> Option<Offsets> {
        fn of_vector<T: Default>() -> Option<[usize; 3]> {
            let mut vector = Vec::with_capacity(2);
            vector.push(T::default());
            let find = |word| Some(words_of(&vector).iter().position(|it| *it == word)? * size_of::<usize>());
            Some([find(vector.as_ptr() as usize)?, find(1)?, find(vector.capacity())?])
        }
        let list = SharedList::new(List::default());
        Some(Offsets {
            vectors: [of_vector::<f64>()?, of_vector::<Ref>()?, of_vector::<Activation>()?],
            list: list.as_ptr() as usize - list.heap_ptr() as usize,
        })
    }
}

impl Memory {
    pub fn new(function: &mut Function, offsets: Offsets) -> Memory {
        let [registers, numbers, counters, structure] = [0, 1, 2, 3].map(|user_id| {
            let region =
                function.dfg.alias_regions.insert(AliasRegionData { user_id, description: "".into() });
            MemFlagsData::trusted().with_alias_region(Some(region))
        });
        Memory { offsets, registers, numbers, counters, structure }
    }
}

impl Translator<'_> {
    /// It must last as long as the run does.
    pub(super) fn address_of<T>(&mut self, kept: *const T) -> Value {
        self.whole_number(kept.expose_provenance())
    }

    pub(super) fn plus(&mut self, whole: Value, more: usize) -> Value {
        let more = self.whole_number(more);
        self.out.ins().iadd(whole, more)
    }

    fn times(&mut self, whole: Value, factor: usize) -> Value {
        let factor = self.whole_number(factor);
        self.out.ins().imul(whole, factor)
    }

    pub(super) fn element(&mut self, start: Value, place: Value, size: usize) -> Value {
        let offset = self.times(place, size);
        self.out.ins().iadd(start, offset)
    }

    fn word(&mut self, address: Value, offset: usize) -> Value {
        self.out.ins().load(I64, self.memory.structure, address, offset as i32)
    }

    fn start_of(&mut self, holder: Value, Vector(offset, kind): Vector) -> Value {
        self.word(holder, offset + self.memory.offsets.vectors[kind][0])
    }

    fn require_length(
        &mut self,
        holder: Value,
        Vector(offset, kind): Vector,
        least: Value,
        otherwise: Block,
    ) {
        let length = self.word(holder, offset + self.memory.offsets.vectors[kind][1]);
        let is_enough = self.out.ins().icmp(IntCC::UnsignedLessThanOrEqual, least, length);
        self.require(is_enough, otherwise);
    }

    /// The start of a vector that has this many elements.
    pub(super) fn at_least(
        &mut self,
        holder: Value,
        vector: Vector,
        count: usize,
        otherwise: Block,
    ) -> Value {
        let count = self.whole_number(count);
        self.require_length(holder, vector, count, otherwise);
        self.start_of(holder, vector)
    }

    pub(super) fn load_number(&mut self, address: Value, at: usize) -> Value {
        self.out.ins().load(F64, self.memory.numbers, address, bytes(at))
    }

    pub(super) fn store_number(&mut self, address: Value, at: usize, number: Value) {
        self.out.ins().store(self.memory.numbers, number, address, bytes(at));
    }

    pub(super) fn first_number_register(&mut self) -> Value {
        let all = self.start_of(self.machine, Vector::NUMS);
        self.element(all, self.first_num, size_of::<f64>())
    }

    pub(super) fn first_reference_register(&mut self) -> Value {
        let all = self.start_of(self.machine, Vector::REFS);
        self.element(all, self.first_ref, size_of::<Ref>())
    }

    /// Those of a function that this one calls follow its own.
    pub(super) fn load_register(&mut self, at: usize) -> Value {
        let frame = self.frame();
        self.out.ins().load(F64, self.memory.registers, frame, bytes(at))
    }

    pub(super) fn store_register(&mut self, at: usize, number: Value) {
        let frame = self.frame();
        self.out.ins().store(self.memory.registers, number, frame, bytes(at));
    }

    pub(super) fn get_var(&mut self, to: Reg, var: Var) {
        let vars = self.plus(self.machine, offset_of!(Machine, clock.vars));
        let number = self.load_number(vars, var as usize);
        self.set(to, number);
    }

    pub(super) fn set_var(&mut self, var: Var, from: Reg) {
        let (vars, number) = (self.plus(self.machine, offset_of!(Machine, clock.vars)), self.get(from));
        self.store_number(vars, var as usize, number);
    }

    pub(super) fn get_own(&mut self, to: Reg, slot: usize) {
        let exit = self.exit();
        let row = self.at_least(self.machine, Vector::OWN_NUMS, slot + 1, exit);
        let number = self.load_number(row, slot);
        self.set(to, number);
    }

    pub(super) fn set_own(&mut self, start: usize, from: &[Reg]) {
        let exit = self.exit();
        let row = self.at_least(self.machine, Vector::OWN_NUMS, start + from.len(), exit);
        let numbers: Vec<Value> = from.iter().map(|reg| self.get(*reg)).collect();
        self.require_finite(&numbers, exit);
        numbers.into_iter().zip(start..).for_each(|(number, slot)| self.store_number(row, slot, number));
    }

    /// The list that the reference at this address leads to. One that is to be written must have no other holder.
    pub(super) fn list_in(&mut self, reference: Value, is_written: bool, otherwise: Block) -> Value {
        let tag = self.out.ins().load(I8, self.memory.structure, reference, 0);
        let of_list = self.out.ins().iconst(I8, i64::from(Ref::TAG_OF_LIST));
        let is_list = self.out.ins().icmp(IntCC::Equal, tag, of_list);
        self.require(is_list, otherwise);
        let shared = self.word(reference, align_of::<SharedList>());
        if is_written {
            // Another thread may just have let go of it, after reading it.
            let (holders, one) =
                (self.out.ins().atomic_load(I64, self.memory.structure, shared), self.whole_number(1));
            let is_unique = self.out.ins().icmp(IntCC::Equal, holders, one);
            self.require(is_unique, otherwise);
        }
        self.plus(shared, self.memory.offsets.list)
    }

    pub(super) fn require_empty(&mut self, reg: usize, otherwise: Block) {
        let first = self.first_reference_register();
        let tag = self.out.ins().load(I8, self.memory.structure, first, (reg * size_of::<Ref>()) as i32);
        let of_empty = self.out.ins().iconst(I8, i64::from(Ref::TAG_OF_EMPTY));
        let is_empty = self.out.ins().icmp(IntCC::Equal, tag, of_empty);
        self.require(is_empty, otherwise);
    }

    /// Between registers. The second must be empty, and the first is left so.
    pub(super) fn move_reference(&mut self, from: usize, to: usize) {
        let (first, flags) = (self.first_reference_register(), self.memory.structure);
        let [from, to] = [from, to].map(|reg| (reg * size_of::<Ref>()) as i32);
        // The tag goes alone, since a load that is wider than the last store there has to wait for it.
        for offset in (0..size_of::<Ref>() as i32).step_by(size_of::<usize>()) {
            let part = self.out.ins().load(if offset == 0 { I8 } else { I64 }, flags, first, from + offset);
            self.out.ins().store(flags, part, first, to + offset);
        }
        let of_empty = self.out.ins().iconst(I8, i64::from(Ref::TAG_OF_EMPTY));
        self.out.ins().store(flags, of_empty, first, from);
    }

    /// Adds finite numbers to a list that has room for them, as `interpret::push_numbers` does.
    pub(super) fn append(&mut self, list: Reg, item: &[Reg], otherwise: Block) {
        let first = self.first_reference_register();
        let reference = self.plus(first, list as usize * size_of::<Ref>());
        let (list, vector) = (self.list_in(reference, true, otherwise), Vector::NUMS_OF_LIST);
        let numbers: Vec<Value> = item.iter().map(|reg| self.get(*reg)).collect();
        self.require_finite(&numbers, otherwise);
        let [_, length_at, capacity_at] = self.memory.offsets.vectors[vector.1].map(|it| vector.0 + it);
        let (items, length) = (self.items_of(list), self.word(list, length_at));
        let (more_items, longer) = (self.plus(items, 1), self.plus(length, item.len()));
        let (most_items, capacity) = (self.whole_number(limits::LIST.get()), self.word(list, capacity_at));
        for (wanted, most) in [(more_items, most_items), (longer, capacity)] {
            let has_room = self.out.ins().icmp(IntCC::UnsignedLessThanOrEqual, wanted, most);
            self.require(has_room, otherwise);
        }
        let start = self.start_of(list, vector);
        let end = self.element(start, length, size_of::<f64>());
        numbers.into_iter().enumerate().for_each(|(at, number)| self.store_number(end, at, number));
        self.out.ins().store(self.memory.structure, longer, list, length_at as i32);
        self.out.ins().store(self.memory.structure, more_items, list, offset_of!(List, len) as i32);
    }

    /// One individual's number, from the column of this slot.
    pub(super) fn load_field(
        &mut self,
        columns: Value,
        slot: usize,
        index: Value,
        otherwise: Block,
    ) -> Value {
        let column = Vector(slot * size_of::<Vec<f64>>(), 0);
        let length = self.word(columns, column.0 + self.memory.offsets.vectors[column.1][1]);
        let is_inside = self.out.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.require(is_inside, otherwise);
        let start = self.start_of(columns, column);
        let address = self.element(start, index, size_of::<f64>());
        self.load_number(address, 0)
    }

    /// 1 if the list keeps track of its numbers' being finite, and 0 if not.
    pub(super) fn is_watched(&mut self, list: Value) -> Value {
        self.out.ins().uload8(I64, self.memory.structure, list, List::OFFSET_OF_KNOWN_FINITE as i32)
    }

    pub(super) fn items_of(&mut self, list: Value) -> Value {
        self.word(list, offset_of!(List, len))
    }

    /// The start of a list's references if `item` has any, or else of its numbers; and its count of items. The types are not
    /// trusted to say that they are all there.
    pub(super) fn contents(&mut self, list: Value, item: Layout, otherwise: Block) -> (Value, Value) {
        let (vector, width) = match item.refs {
            0 => (Vector::NUMS_OF_LIST, item.nums),
            refs => (Vector::REFS_OF_LIST, refs),
        };
        let items = self.items_of(list);
        let needed = self.times(items, width);
        self.require_length(list, vector, needed, otherwise);
        (self.start_of(list, vector), items)
    }

    /// Counts work, unless that would make a look at the limits due, as `interpret::is_check_due` finds it.
    pub(super) fn charge(&mut self, work: u32, otherwise: Block) {
        let (flags, offset) = (self.memory.counters, offset_of!(Machine, budget.work) as i32);
        let before = self.out.ins().load(I64, flags, self.machine, offset);
        let [work, below_check] =
            [work as usize, WORK_BETWEEN_CHECKS as usize - 1].map(|it| self.whole_number(it));
        let until_check = self.out.ins().band(before, below_check);
        let is_not_due = self.out.ins().icmp(IntCC::UnsignedLessThanOrEqual, work, until_check);
        self.require(is_not_due, otherwise);
        let after = self.out.ins().isub(before, work);
        self.out.ins().store(flags, after, self.machine, offset);
    }

    /// The depth of calls, if there is room for one more whose registers end so far after this one's first.
    pub(super) fn require_room(&mut self, end: Layout, has_refs: bool, otherwise: Block) -> Value {
        let top = self.plus(self.first_num, end.nums);
        self.require_length(self.machine, Vector::NUMS, top, otherwise);
        if has_refs {
            let top = self.plus(self.first_ref, end.refs);
            self.require_length(self.machine, Vector::REFS, top, otherwise);
        }
        let offset = self.depth_offset();
        let depth = self.out.ins().load(I64, self.memory.counters, self.machine, offset);
        let deepest = self.word(self.machine, offset_of!(Machine, registers.deepest));
        let has_room = self.out.ins().icmp(IntCC::UnsignedLessThan, depth, deepest);
        self.require(has_room, otherwise);
        depth
    }

    /// Adds this function to the calls in progress, whose capacity reaches to the deepest allowed.
    pub(super) fn push_call(&mut self, depth: Value) {
        let calls = self.start_of(self.machine, Vector::CALLS);
        let call = self.element(calls, depth, size_of::<Activation>());
        let fields = [
            (offset_of!(Activation, function.0), self.out.ins().iconst(I32, i64::from(self.function.0))),
            (offset_of!(Activation, next), self.whole_number(self.at + 1)),
            (offset_of!(Activation, base.nums), self.first_num),
            (offset_of!(Activation, base.refs), self.first_ref),
        ];
        for (offset, value) in fields {
            self.out.ins().store(self.memory.counters, value, call, offset as i32);
        }
        let deeper = self.plus(depth, 1);
        self.set_depth(deeper);
    }

    pub(super) fn set_depth(&mut self, depth: Value) {
        let offset = self.depth_offset();
        self.out.ins().store(self.memory.counters, depth, self.machine, offset);
    }

    fn depth_offset(&self) -> i32 {
        (Vector::CALLS.0 + self.memory.offsets.vectors[Vector::CALLS.1][1]) as i32
    }

    /// The address of a function's routine, or 0.
    pub(super) fn routine_of(&mut self, function: ir::FunctionId) -> Value {
        let slot = self.address_of(&self.run.routines.slot(function).address);
        self.out.ins().atomic_load(I64, self.memory.structure, slot)
    }
}

fn bytes(numbers: usize) -> i32 {
    i32::try_from(numbers * size_of::<f64>()).expect("a value is smaller than that")
}
