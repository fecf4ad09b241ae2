//! Reading and assigning the numbers in lists. A tight loop finds each list that it uses once, before its first turn.

use std::collections::HashMap;
use std::ops::Range;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use super::Translator;
use super::flow::Loop;
use super::memory::Vector;
use crate::exec::code::{Bytecode, Item, Pick, SetItem, Slow, Source};
use crate::exec::items::WHOLE_SHIFT;
use crate::ir::{GlobalId, Holder, Layout, Ref, Reg, Regs};

/// What the last tight loop found before it started.
#[derive(Default)]
pub(super) struct Hoisted {
    body: Range<usize>,
    /// One that could not be had is given no items, so that its first use exits.
    lists: HashMap<Route, Numbers>,
    /// Their addresses, or 0.
    globals: HashMap<u32, Value>,
}

#[derive(Clone, Copy)]
struct Numbers {
    start: Value,
    items: Value,
}

/// The way to a list of numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    root: Root,
    /// For each list that leads to another: the index, the references in an item, and which of those.
    rows: Vec<(Reg, usize, usize)>,
    /// The numbers in an item of the last.
    width: usize,
    is_written: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    Reg(Reg),
    Own(usize),
    Global(u32, usize),
    Const(*const Ref),
}

impl From<&Source> for Root {
    fn from(source: &Source) -> Root {
        match *source {
            Source::Reg(reg) => Root::Reg(reg),
            Source::Const(ref list) => Root::Const(list),
            Source::Own(slot) => Root::Own(slot),
            Source::Global { global, slot, .. } => Root::Global(global.0, slot),
        }
    }
}

impl Route {
    fn new(root: Root, outer: &[Pick], last: &Pick, is_written: bool) -> Route {
        let rows = outer.iter().map(|pick| (pick.index, pick.item.refs, pick.start.refs)).collect();
        Route { root, rows, width: last.item.nums, is_written }
    }

    fn to_read(item: &Item) -> Route {
        Route::new(Root::from(&item.list), &item.outer, &item.last, false)
    }

    fn to_write(set: &SetItem) -> Route {
        let root = match set.list {
            Holder::Reg(reg) => Root::Reg(reg),
            Holder::Own(slot) => Root::Own(slot),
        };
        Route::new(root, &set.outer, &set.last, true)
    }
}

impl Translator<'_> {
    pub(super) fn item(&mut self, item: &Item) {
        let exit = self.exit();
        let address = self.address_of_item(Route::to_read(item), &item.last, item.to.nums.len(), exit);
        for (reg, at) in item.to.nums.clone().zip(item.last.start.nums..) {
            let number = self.load_number(address, at);
            self.set(reg, number);
        }
    }

    pub(super) fn set_item(&mut self, set: &SetItem) {
        let exit = self.exit();
        let address = self.address_of_item(Route::to_write(set), &set.last, set.from.nums.len(), exit);
        let numbers: Vec<Value> = set.from.nums.iter().map(|reg| self.get(*reg)).collect();
        // A list keeps track of whether it has ever held any other.
        self.require_finite(&numbers, exit);
        numbers
            .into_iter()
            .zip(set.last.start.nums..)
            .for_each(|(it, at)| self.store_number(address, at, it));
    }

    pub(super) fn count(&mut self, to: Reg, list: &Source) {
        let exit = self.exit();
        let reference = self.root(list.into(), exit);
        let list = self.list_in(reference, false, exit);
        let items = self.items_of(list);
        let count = self.out.ins().fcvt_from_sint(F64, items);
        self.set(to, count);
    }

    pub(super) fn get_global(&mut self, global: GlobalId, start: usize, to: &Regs) {
        if let Some(known) = self.run.constants[global.0 as usize].get() {
            for (reg, number) in to.nums.clone().zip(&known.nums[start..]) {
                let number = self.out.ins().f64const(*number);
                self.set(reg, number);
            }
            return;
        }
        let exit = self.exit();
        let value = self.global(global, exit);
        let numbers = self.at_least(value, Vector::NUMS_OF_VALUE, start + to.nums.len(), exit);
        for (reg, at) in to.nums.clone().zip(start..) {
            let number = self.load_number(numbers, at);
            self.set(reg, number);
        }
    }

    pub(super) fn hoist_lists(&mut self, this: &Loop) {
        self.hoisted = Hoisted { body: this.body.clone(), ..Hoisted::default() };
        for instruction in &self.code.bytecode[this.body.clone()] {
            let (root, route) = match instruction {
                Bytecode::Item(item) => (Some(Root::from(&item.list)), Some(Route::to_read(item))),
                Bytecode::SetItem(set) => (None, Some(Route::to_write(set))),
                Bytecode::Count { list, .. } => (Some(Root::from(&**list)), None),
                Bytecode::Slow(slow) if let Slow::Global { global, .. } = **slow => {
                    (Some(Root::Global(global.0, 0)), None)
                }
                _ => continue,
            };
            if let Some(Root::Global(global, _)) = root
                && !self.hoisted.globals.contains_key(&global)
            {
                let address = self.address_of_global(GlobalId(global));
                self.hoisted.globals.insert(global, address);
            }
            let is_steady =
                |route: &Route| !route.rows.iter().any(|(index, ..)| this.varying.contains(index));
            if let Some(route) = route.filter(|it| is_steady(it) && !self.hoisted.lists.contains_key(it)) {
                let numbers = self.numbers_or_none(&route);
                self.hoisted.lists.insert(route, numbers);
            }
        }
    }

    fn numbers_or_none(&mut self, route: &Route) -> Numbers {
        let (none, done, held) = (self.cold_block(), self.out.create_block(), self.held.clone());
        let [start, items] = [I64; 2].map(|ty| self.out.append_block_param(done, ty));
        let found = self.numbers(route, none);
        self.jump_with(done, &[found.start, found.items]);
        self.out.switch_to_block(none);
        let zero = self.whole_number(0);
        self.jump_with(done, &[zero, zero]);
        self.out.switch_to_block(done);
        // What was loaded on the way is not there if the way failed.
        self.held = held;
        Numbers { start, items }
    }

    /// `count` numbers will be touched, from the pick's start.
    fn address_of_item(&mut self, route: Route, last: &Pick, count: usize, exit: Block) -> Value {
        assert!(count == 0 || last.start.nums + count <= route.width, "a part lies inside its item");
        let hoisted = self.hoisted.lists.get(&route).filter(|_| self.hoisted.body.contains(&self.at));
        let numbers = hoisted.copied().unwrap_or_else(|| self.numbers(&route, exit));
        let place = self.place(last.index, numbers.items, exit);
        self.element(numbers.start, place, route.width * size_of::<f64>())
    }

    fn numbers(&mut self, route: &Route, otherwise: Block) -> Numbers {
        let root = self.root(route.root, otherwise);
        let mut list = self.list_in(root, route.is_written, otherwise);
        for &(index, refs, which) in &route.rows {
            assert!(which < refs, "a part lies inside its item");
            let (start, items) = self.contents(list, Layout { nums: 0, refs }, otherwise);
            let place = self.place(index, items, otherwise);
            let item = self.element(start, place, refs * size_of::<Ref>());
            let reference = self.plus(item, which * size_of::<Ref>());
            list = self.list_in(reference, route.is_written, otherwise);
        }
        let (start, items) = self.contents(list, Layout { nums: route.width, refs: 0 }, otherwise);
        Numbers { start, items }
    }

    /// The address of its reference.
    fn root(&mut self, root: Root, otherwise: Block) -> Value {
        let (references, slot) = match root {
            Root::Const(reference) => return self.address_of(reference),
            Root::Reg(reg) => (self.first_reference_register(), reg as usize),
            Root::Own(slot) => (self.at_least(self.machine, Vector::OWN_REFS, slot + 1, otherwise), slot),
            Root::Global(global, slot) => {
                let value = self.global(GlobalId(global), otherwise);
                (self.at_least(value, Vector::REFS_OF_VALUE, slot + 1, otherwise), slot)
            }
        };
        self.plus(references, slot * size_of::<Ref>())
    }

    /// The address of its value, if that has been worked out.
    fn global(&mut self, global: GlobalId, otherwise: Block) -> Value {
        let hoisted = self.hoisted.globals.get(&global.0).filter(|_| self.hoisted.body.contains(&self.at));
        let address = hoisted.copied().unwrap_or_else(|| self.address_of_global(global));
        self.require(address, otherwise);
        address
    }

    /// Where an index is among so many items, as `items::place_of` finds it.
    fn place(&mut self, index: Reg, items: Value, otherwise: Block) -> Value {
        let whole = match self.code.constant(index) {
            Some(index) if f64::from(index as i32) == index => self.out.ins().iconst(I64, index as i64),
            _ => self.whole_index(index, otherwise),
        };
        let (outside, done) = (self.cold_block(), self.out.create_block());
        let place = self.out.append_block_param(done, I64);
        let is_inside = self.out.ins().icmp(IntCC::UnsignedLessThan, whole, items);
        self.out.ins().brif(is_inside, done, &[whole.into()], outside, &[]);
        self.out.switch_to_block(outside);
        let from_end = self.out.ins().iadd(whole, items);
        let is_inside = self.out.ins().icmp(IntCC::UnsignedLessThan, from_end, items);
        self.out.ins().brif(is_inside, done, &[from_end.into()], otherwise, &[]);
        self.out.switch_to_block(done);
        place
    }

    fn whole_index(&mut self, index: Reg, otherwise: Block) -> Value {
        let (index, shift) = (self.get(index), self.out.ins().f64const(WHOLE_SHIFT));
        let shifted = self.out.ins().fadd(index, shift);
        let rounded = self.out.ins().fsub(shifted, shift);
        // A NaN passes, but its bits are then far outside any list.
        let is_whole = self.out.ins().fcmp(FloatCC::UnorderedOrEqual, rounded, index);
        self.require(is_whole, otherwise);
        let bits = self.out.ins().bitcast(I64, MemFlagsData::new(), shifted);
        let zero = self.whole_number(WHOLE_SHIFT.to_bits() as usize);
        self.out.ins().isub(bits, zero)
    }
}
