//! Reading and assigning the numbers in lists, and reading those of globals and individuals. A tight loop finds each list that it uses once, before its first turn.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::Translator;
use super::flow::Loop;
use super::held::Fact;
use super::memory::Vector;
use super::whole::{COUNT, Whole};
use crate::exec::code::{Bytecode, Item, Pick, SetItem, Slow, Source};
use crate::ir::{ActorId, GlobalId, Holder, Layout, Ref, Reg, Regs};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Root {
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

impl From<Holder> for Root {
    fn from(holder: Holder) -> Root {
        match holder {
            Holder::Reg(reg) => Root::Reg(reg),
            Holder::Own(slot) => Root::Own(slot),
        }
    }
}

/// What may be written to a list.
mod access {
    pub const ANYTHING: usize = 0;
    /// It is a state's, or it or a list on the way to it is known to be finite.
    pub const FINITE: usize = 1;
    pub const NOTHING: usize = 2;
}

/// The way to a list of numbers.
#[derive(Clone, Copy)]
struct Route<'a> {
    root: Root,
    rows: &'a [Pick],
    last: &'a Pick,
    is_written: bool,
}

/// What makes two routes lead to the same list: the root; each row's index, as a constant's register or as a value, and
/// which reference it picks; and the numbers in an item of the last.
pub(super) type RouteName = (Root, Vec<(Result<Reg, Value>, usize)>, usize);

impl Route<'_> {
    fn to_read(item: &Item) -> Route<'_> {
        Route { root: Root::from(&item.list), rows: &item.outer, last: &item.last, is_written: false }
    }

    fn to_write(set: &SetItem) -> Route<'_> {
        Route { root: set.list.into(), rows: &set.outer, last: &set.last, is_written: true }
    }
}

impl Translator<'_> {
    pub(super) fn item(&mut self, item: &Item) {
        let exit = self.exit();
        let address = self.address_of_part(Route::to_read(item), item.to.nums.len(), exit);
        let numbers = self.load_or_recall(address, item.to.nums.len());
        item.to.nums.clone().zip(numbers).for_each(|(reg, number)| self.set(reg, number));
    }

    pub(super) fn set_item(&mut self, set: &SetItem) {
        let exit = self.exit();
        let route = Route::to_write(set);
        let (address, name) = (self.address_of_part(route, set.from.nums.len(), exit), self.name_of(route));
        let numbers: Vec<Value> = set.from.nums.iter().map(|reg| self.get(*reg)).collect();
        let allowed = self.held.known(Fact::Access(name)).unwrap_or_else(|| self.follow(route, exit)[2]);
        self.held.learn(Fact::Access(name), allowed);
        let (careful, free) = (self.cold_block(), self.block_for(self.at));
        self.out.ins().brif(allowed, careful, &[], free, &[]);
        self.out.switch_to_block(careful);
        let finite = self.whole_number(access::FINITE);
        let is_writable = self.out.ins().icmp(IntCC::Equal, allowed, finite);
        self.require(is_writable, exit);
        self.require_finite(&numbers, exit);
        self.jump_with(free, &[]);
        self.out.switch_to_block(free);
        numbers.iter().enumerate().for_each(|(at, number)| self.store_number(address, at, *number));
        self.remember(address, &numbers);
    }

    pub(super) fn count(&mut self, to: Reg, list: &Source) {
        let exit = self.exit();
        let reference = self.root(list.into(), exit);
        let list = self.list_in(reference, false, exit);
        let items = self.items_of(list);
        self.set_whole(to, Whole::new(items, COUNT));
    }

    pub(super) fn other(&mut self, actor: ActorId, start: usize, index: Reg, to: &Regs) {
        assert!(
            start + to.nums.len() <= self.run.program.actor(actor).schema.row.nums,
            "a field lies inside its row"
        );
        let (exit, columns) = (self.exit(), self.columns_or_none(actor));
        self.require(columns, exit);
        let index = self.index(index, exit).value;
        for (reg, slot) in to.nums.clone().zip(start..) {
            let number = self.load_field(columns, slot, index, exit);
            self.set(reg, number);
        }
    }

    fn columns_or_none(&mut self, actor: ActorId) -> Value {
        let address =
            self.held.known(Fact::Columns(actor.0)).unwrap_or_else(|| self.address_of_columns(actor));
        self.held.learn(Fact::Columns(actor.0), address)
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
        for at in this.body.clone().filter(|at| !self.flow.is_leaving(*at)) {
            let (root, route) = match &self.code.bytecode[at] {
                Bytecode::Item(item) => (Root::from(&item.list), Some(Route::to_read(item))),
                Bytecode::SetItem(set) => (set.list.into(), Some(Route::to_write(set))),
                Bytecode::Count { list, .. } => (Root::from(&**list), None),
                Bytecode::Slow(slow) if let Slow::Global { global, .. } = **slow => {
                    (Root::Global(global.0, 0), None)
                }
                Bytecode::Slow(slow) if let Slow::Other { actor, .. } = **slow => {
                    self.columns_or_none(actor);
                    continue;
                }
                _ => continue,
            };
            if let Root::Global(global, _) = root {
                self.global_or_none(GlobalId(global));
            }
            let is_steady = |route: &Route| !route.rows.iter().any(|pick| this.varying.contains(&pick.index));
            let Some(route) = route.filter(is_steady) else { continue };
            let name = self.name_of(route);
            if self.held.known(Fact::Items(name)).is_none() {
                let [start, items, _] = self.follow_or_none(Route { is_written: false, ..route });
                self.held.learn(Fact::Start(name), start);
                self.held.learn(Fact::Items(name), items);
            }
            if route.is_written && self.held.known(Fact::Access(name)).is_none() {
                let [.., allowed] = self.follow_or_none(route);
                self.held.learn(Fact::Access(name), allowed);
            }
        }
    }

    fn name_of(&mut self, route: Route) -> usize {
        let mut index = |reg: Reg| self.code.constant(reg).map(|_| reg).ok_or_else(|| self.get(reg));
        let rows = route.rows.iter().map(|pick| (index(pick.index), pick.start.refs)).collect();
        let unused = self.routes.len();
        *self.routes.entry((route.root, rows, route.last.item.nums)).or_insert(unused)
    }

    /// Gives no items for a list that cannot be had, so that its first use exits.
    fn follow_or_none(&mut self, route: Route) -> [Value; 3] {
        let (none, done, held) = (self.cold_block(), self.block_for(self.at), self.held.clone());
        let results = [I64; 3].map(|ty| self.out.append_block_param(done, ty));
        let found = self.follow(route, none);
        self.jump_with(done, &found);
        self.out.switch_to_block(none);
        let nothing = [0, 0, access::NOTHING].map(|it| self.whole_number(it));
        self.jump_with(done, &nothing);
        self.out.switch_to_block(done);
        // What was learnt on the way is not so if the way failed.
        self.held = held;
        results
    }

    /// Of the first of `count` numbers that the route picks.
    fn address_of_part(&mut self, route: Route, count: usize, exit: Block) -> Value {
        let (name, Pick { index, item, start: part, .. }) = (self.name_of(route), route.last);
        assert!(count == 0 || part.nums + count <= item.nums, "a part lies inside its item");
        let known = self.held.known(Fact::Start(name)).zip(self.held.known(Fact::Items(name)));
        let (start, items) = known.unwrap_or_else(|| {
            let [start, items, allowed] = self.follow(route, exit);
            if route.is_written {
                self.held.learn(Fact::Access(name), allowed);
            }
            (self.held.learn(Fact::Start(name), start), self.held.learn(Fact::Items(name), items))
        });
        let place = self.place(*index, items, exit);
        let item = self.element(start, place, item.nums * size_of::<f64>());
        self.plus(item, part.nums * size_of::<f64>())
    }

    /// Where the list's numbers start, how many items it has, and its [`access`] if the route is to write.
    fn follow(&mut self, route: Route, otherwise: Block) -> [Value; 3] {
        let root = self.root(route.root, otherwise);
        let mut list = self.list_in(root, route.is_written, otherwise);
        let mut lists = vec![list];
        for &Pick { index, item: Layout { refs, .. }, start: part, .. } in route.rows {
            assert!(part.refs < refs, "a part lies inside its item");
            let (start, items) = self.contents(list, Layout { nums: 0, refs }, otherwise);
            let place = self.place(index, items, otherwise);
            let item = self.element(start, place, refs * size_of::<Ref>());
            let reference = self.plus(item, part.refs * size_of::<Ref>());
            list = self.list_in(reference, route.is_written, otherwise);
            lists.push(list);
        }
        let (start, items) = self.contents(list, Layout { nums: route.last.item.nums, refs: 0 }, otherwise);
        let mut allowed =
            self.whole_number(if let Root::Own(_) = route.root { access::FINITE } else { access::ANYTHING });
        for list in lists.into_iter().filter(|_| route.is_written) {
            let is_watched = self.is_watched(list);
            allowed = self.out.ins().bor(allowed, is_watched);
        }
        [start, items, allowed]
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
        let address = self.global_or_none(global);
        self.require(address, otherwise);
        address
    }

    fn global_or_none(&mut self, global: GlobalId) -> Value {
        let address =
            self.held.known(Fact::Global(global.0)).unwrap_or_else(|| self.address_of_global(global));
        self.held.learn(Fact::Global(global.0), address)
    }

    /// Where an index is among so many items. A negative one counts from the end.
    fn place(&mut self, index: Reg, items: Value, otherwise: Block) -> Value {
        let whole = self.index(index, otherwise).value;
        if let Some(place) = self.held.known(Fact::Place(whole, items)) {
            return place;
        }
        let (outside, done) = (self.cold_block(), self.block_for(self.at));
        let place = self.out.append_block_param(done, I64);
        let is_inside = self.out.ins().icmp(IntCC::UnsignedLessThan, whole, items);
        self.out.ins().brif(is_inside, done, &[whole.into()], outside, &[]);
        self.out.switch_to_block(outside);
        let from_end = self.out.ins().iadd(whole, items);
        let is_inside = self.out.ins().icmp(IntCC::UnsignedLessThan, from_end, items);
        self.out.ins().brif(is_inside, done, &[from_end.into()], otherwise, &[]);
        self.out.switch_to_block(done);
        self.held.learn(Fact::Place(whole, items), place)
    }
}
