//! Turns a function's structured form into steps for the column interpreter.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::LANES;
use super::arithmetic::{Arithmetic, Column, Test};
use super::plan::{Action, Args, Drawing, Plan, RefArg, SearchId, Step, VARS};
use crate::base::Pass;
use crate::exec::Native;
use crate::exec::native::Shortcut;
use crate::ir;
use crate::ir::actor::slot;
use crate::ir::price::{Course, PARTS_OF_A_STEP};
use crate::ir::{
    BinaryOp, Effects, Function, Instruction, Layout, Module, Num, Obj, Operands, Pick, Ref, Reg, Regs,
    Traits, Type, Uses, Var, price,
};

/// A function that needs more registers than this would run from slow memory.
const MOST_COLUMNS: usize = 4096;

/// A lane is charged this many times less than the bytecode would be.
const SPEEDUP: usize = 2;

struct Planner<'a> {
    module: &'a Module,
    natives: &'a [&'static Native],
    plan: Plan,
    uses: Uses,
    /// The branches that are left to the bytecode, by their addresses.
    given_up: HashSet<*const Instruction>,
    constants: HashMap<u64, Column>,
    /// Columns that hold the same in every lane.
    same_nums: HashSet<Column>,
    same_refs: HashSet<usize>,
    /// Registers that are never filled, since the slot of `self` that they would copy can be tested where it is.
    tested: HashMap<Reg, RefArg>,
    is_in_shape: bool,
    /// Whether it is in a branch, a loop or a block that may be left.
    is_nested: bool,
    /// The reference registers that are read other than by counting them or looping over them.
    whole_lists: HashSet<Reg>,
    /// By the register that names an individual, the reads of its numbers.
    field_reads: HashMap<Reg, FieldReads>,
    /// The labels of the blocks that something leaves early.
    exited: HashSet<usize>,
    /// By the register of the list that each stands for, with the column of its counts.
    searches: HashMap<Reg, (SearchId, Column)>,
    /// By the register of the variable of a loop over a search, the column of each slot that is read.
    neighbours: HashMap<Reg, BTreeMap<usize, Column>>,
}

#[derive(Default)]
struct FieldReads {
    count: u32,
    slots: BTreeSet<usize>,
}

impl Plan {
    /// `None` if the function always does something that only the bytecode can, such as `at` or `print`.
    pub(in crate::exec) fn new(
        module: &Module,
        natives: &[&'static Native],
        function: &Function,
    ) -> Option<Plan> {
        let size = Layout { nums: VARS + function.registers.nums, refs: function.registers.refs };
        let plan = Plan { size, ..Plan::default() };
        let (same_nums, same_refs) = (HashSet::from([Var::Frame as Column]), HashSet::new());
        let mut planner = Planner {
            module,
            natives,
            plan,
            uses: Uses::of(function),
            constants: HashMap::new(),
            same_nums,
            same_refs,
            tested: HashMap::new(),
            is_in_shape: false,
            is_nested: false,
            whole_lists: HashSet::new(),
            field_reads: HashMap::new(),
            searches: HashMap::new(),
            exited: HashSet::new(),
            given_up: HashSet::new(),
            neighbours: HashMap::new(),
        };
        planner.note_whole(&function.result.refs);
        ir::walk(&function.body, &mut |inst| planner.survey(inst));
        let mut steps = Vec::new();
        planner.body(&function.body, &mut steps)?;
        let mut plan = Plan { has_actions: has_actions(&steps), steps, ..planner.plan };
        super::allocate::allocate(&mut plan);
        (plan.size.nums + plan.size.refs <= MOST_COLUMNS).then_some(plan)
    }
}

fn has_actions(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Action { .. } | Step::Draw { .. } => true,
        Step::If { then, otherwise, .. } => has_actions(then) || has_actions(otherwise),
        Step::Loop(body, _) | Step::Block(_, body) => has_actions(body),
        Step::Arithmetic(_) | Step::Kernel(_) | Step::Exit(_) | Step::GiveUp => false,
    })
}

fn column(reg: Reg) -> Column {
    VARS + reg as usize
}

fn arithmetic(steps: &mut Vec<Step>, instruction: Arithmetic) {
    match steps.last_mut() {
        Some(Step::Arithmetic(run)) => run.push(instruction),
        _ => steps.push(Step::Arithmetic(vec![instruction])),
    }
}

impl Planner<'_> {
    fn survey(&mut self, inst: &Instruction) {
        match inst {
            Instruction::Count { .. } | Instruction::Item { is_next: true, .. } => {}
            Instruction::Other { start, index: Num::Reg(index), to, .. } if to.refs.is_empty() => {
                let used = (start.nums..).zip(to.nums.clone()).filter(|(_, reg)| self.uses.count(*reg) > 0);
                let reads = self.field_reads.entry(*index).or_default();
                reads.count += 1;
                reads.slots.extend(used.map(|(slot, _)| slot));
            }
            Instruction::Exit(label) => _ = self.exited.insert(label.0 as usize),
            _ => self.note_whole(inst.refs_read()),
        }
    }

    fn note_whole(&mut self, refs: &[Obj]) {
        self.whole_lists.extend(refs.iter().filter_map(Obj::register));
    }

    fn new_column(&mut self) -> Column {
        self.plan.size.nums += 1;
        self.plan.size.nums - 1
    }

    fn num(&mut self, num: Num) -> Column {
        match num {
            Num::Reg(reg) => column(reg),
            Num::Const(number) => self.constants.get(&number.to_bits()).copied().unwrap_or_else(|| {
                let column = self.new_column();
                self.constants.insert(number.to_bits(), column);
                self.plan.constants.push((column, number));
                self.same_nums.insert(column);
                column
            }),
        }
    }

    fn obj(&self, obj: &Obj) -> RefArg {
        match *obj {
            Obj::Const(ref reference) => RefArg::Const(reference.clone()),
            Obj::Last(reg) if let Some(own) = self.tested.get(&reg) => own.clone(),
            Obj::Reg(reg) | Obj::Last(reg) if self.same_refs.contains(&(reg as usize)) => {
                RefArg::Same(reg as usize)
            }
            Obj::Reg(reg) | Obj::Last(reg) => RefArg::Each(reg as usize),
        }
    }

    fn args(&mut self, operands: &Operands) -> Args {
        let nums = operands.nums.iter().map(|num| self.num(*num)).collect();
        Args { nums, refs: operands.refs.iter().map(|obj| self.obj(obj)).collect() }
    }

    fn is_same(&self, args: &Args) -> bool {
        args.nums.iter().all(|column| self.same_nums.contains(column))
            && args.refs.iter().all(RefArg::is_same)
    }

    fn own_num(&mut self, slot: usize, writes: bool) -> Column {
        let column =
            self.plan.own_nums.get(&slot).map(|(column, _)| *column).unwrap_or_else(|| self.new_column());
        self.plan.own_nums.entry(slot).or_insert((column, false)).1 |= writes;
        column
    }

    fn own_ref(&mut self, slot: usize, writes: bool) -> RefArg {
        let size = &mut self.plan.size.refs;
        let (reg, is_written) =
            self.plan.own_refs.entry(slot).or_insert_with(|| (std::mem::replace(size, *size + 1), false));
        *is_written |= writes;
        RefArg::Each(*reg)
    }

    /// An action that gives the same for the same arguments, and writes new registers.
    fn produce(&mut self, action: Action, args: &Operands, to: &Regs) -> Step {
        let args = self.args(args);
        let once = self.is_same(&args);
        if once {
            self.same_nums.extend(to.nums.clone().map(column));
            self.same_refs.extend(to.refs.clone().map(|reg| reg as usize));
        }
        Step::Action { action, args, to: self.args(&to.operands()), once }
    }

    fn nested(&mut self, body: &[Instruction]) -> Option<Vec<Step>> {
        let (mut steps, outer) = (Vec::new(), std::mem::replace(&mut self.is_nested, true));
        let planned = self.body(body, &mut steps);
        self.is_nested = outer;
        planned.map(|()| steps)
    }

    fn branch(&mut self, body: &[Instruction]) -> Vec<Step> {
        self.nested(body).unwrap_or_else(|| {
            self.given_up.insert(body.as_ptr());
            vec![Step::GiveUp]
        })
    }

    fn body(&mut self, body: &[Instruction], steps: &mut Vec<Step>) -> Option<()> {
        for (at, inst) in body.iter().enumerate() {
            if let Instruction::Release(_) = inst {
                // Registers keep their lists here, which is why a plan changes none in place.
            } else if let Some((reg, slot)) = self.only_tested(&body[at..]) {
                let own = self.own_ref(slot, false);
                self.tested.insert(reg, own);
            } else if let Some(instruction) = self.arithmetic(inst) {
                arithmetic(steps, instruction);
            } else if let Some(step) = self.search(inst) {
                steps.push(step);
            } else if let Some(copies) = self.neighbour_field(inst).or_else(|| self.constant_global(inst)) {
                copies.into_iter().for_each(|copy| arithmetic(steps, copy));
            } else if let Instruction::Item { list, path, is_next, to } = inst {
                self.item(list.clone(), path, *is_next, to, steps);
            } else if let Instruction::If { condition, then, otherwise } = inst {
                let test = self.test(*condition, steps);
                let [then, otherwise] = [then, otherwise].map(|body| self.branch(body));
                steps.push(Step::If { test, then, otherwise });
            } else if let Instruction::Block { label, body } = inst
                && !self.exited.contains(&(label.0 as usize))
            {
                self.body(body, steps)?;
            } else if let Instruction::Own { .. } | Instruction::SetOwn { .. } = inst {
                self.own(inst, steps);
            } else if let Instruction::Look { pass, body } = inst {
                let outer = std::mem::replace(&mut self.is_in_shape, *pass == Pass::Measure);
                let planned = self.body(body, steps);
                self.is_in_shape = outer;
                planned?;
            } else {
                steps.push(self.step(inst)?);
            }
        }
        Some(())
    }

    /// The register and the slot, if the code starts by reading a reference of `self` only to test it, as in `self.mood == "calm"`.
    fn only_tested(&self, code: &[Instruction]) -> Option<(Reg, usize)> {
        let [Instruction::Own { start, to, .. }, Instruction::Native(call), ..] = code else { return None };
        let is_test = matches!(self.natives[call.native.0 as usize].shortcut, Some(Shortcut::Test(_)));
        let is_taken = call.args.refs.iter().any(|it| matches!(it, Obj::Last(reg) if *reg == to.refs.start));
        let is_alone =
            to.layout() == Layout::REFERENCE && !call.args.refs.iter().any(|it| matches!(it, Obj::Reg(_)));
        (is_test && is_taken && is_alone).then_some((to.refs.start, start.refs))
    }

    /// Takes the comparison off the end of `steps`, if the branch is all that it is for.
    fn test(&mut self, condition: Num, steps: &mut Vec<Step>) -> Test {
        if let (Num::Reg(reg), Some(Step::Arithmetic(run))) = (condition, steps.last_mut())
            && let Some(&Arithmetic::Binary { op, to, a, b }) = run.last()
            && op.compares()
            && to == column(reg)
            && self.uses.count(reg) == 1
        {
            run.pop();
            steps.pop_if(|last| matches!(last, Step::Arithmetic(run) if run.is_empty()));
            return Test { comparison: op, a, b };
        }
        Test { comparison: BinaryOp::NotEqual, a: self.num(condition), b: self.num(Num::Const(0.0)) }
    }

    fn arithmetic(&mut self, inst: &Instruction) -> Option<Arithmetic> {
        let (to, instruction, once) = match *inst {
            Instruction::Move { to, from } => {
                return Some(Arithmetic::Move { to: column(to), a: self.num(from) });
            }
            Instruction::Count { to, list: Obj::Reg(list) } => {
                return Some(Arithmetic::Copy { to: column(to), a: self.searches.get(&list)?.1 });
            }
            Instruction::Set { var, from } => {
                self.plan.uses_vars = true;
                return Some(Arithmetic::Move { to: var as Column, a: self.num(from) });
            }
            Instruction::Get { to, var } => {
                self.plan.uses_vars = true;
                let copy = Arithmetic::Copy { to: column(to), a: var as Column };
                (to, copy, (var == Var::Frame).then_some(copy))
            }
            Instruction::Unary { op, to: reg, a } => {
                let (to, a) = (column(reg), self.num(a));
                (
                    reg,
                    Arithmetic::Unary { op, to, a },
                    self.same_nums.contains(&a).then_some(Arithmetic::UnaryOnce { op, to, a }),
                )
            }
            Instruction::Binary { op, to: reg, a, b } => {
                let (to, a, b) = (column(reg), self.num(a), self.num(b));
                let is_same = self.same_nums.contains(&a) && self.same_nums.contains(&b);
                (
                    reg,
                    Arithmetic::Binary { op, to, a, b },
                    is_same.then_some(Arithmetic::BinaryOnce { op, to, a, b }),
                )
            }
            _ => return None,
        };
        self.same_nums.extend(once.map(|_| column(to)));
        Some(once.unwrap_or(instruction))
    }

    fn own(&mut self, inst: &Instruction, steps: &mut Vec<Step>) {
        let (mut args, mut to) = (Args::default(), Args::default());
        let mut action = Action::Move { must_be_finite: matches!(inst, Instruction::SetOwn { .. }) };
        match inst {
            Instruction::Own { start, to: regs, .. } => {
                for (slot, reg) in (start.nums..).zip(regs.nums.clone()) {
                    if self.uses.count(reg) > 0 {
                        arithmetic(steps, Arithmetic::Copy { to: column(reg), a: self.own_num(slot, false) });
                    }
                }
                args.refs = (start.refs..start.refs + regs.refs.len())
                    .map(|slot| self.own_ref(slot, false))
                    .collect();
                to.refs = regs.refs.clone().map(|reg| RefArg::Each(reg as usize)).collect();
            }
            Instruction::SetOwn { start, from, endless: true, .. }
                if from.nums == [Num::Const(f64::INFINITY)] =>
            {
                arithmetic(
                    steps,
                    Arithmetic::Move { to: self.own_num(start.nums, true), a: self.num(from.nums[0]) },
                );
            }
            Instruction::SetOwn { start, from, endless: true, .. } => {
                (action, args, to.nums) =
                    (Action::StoreLife, self.args(from), vec![self.own_num(start.nums, true)]);
            }
            Instruction::SetOwn { start, from, .. } => {
                for (slot, num) in (start.nums..).zip(&from.nums) {
                    self.plan.kills |= slot == slot::ALIVE && *num != Num::Const(1.0);
                    arithmetic(steps, Arithmetic::Store { to: self.own_num(slot, true), a: self.num(*num) });
                }
                args.refs = from.refs.iter().map(|obj| self.obj(obj)).collect();
                to.refs =
                    (start.refs..start.refs + from.refs.len()).map(|slot| self.own_ref(slot, true)).collect();
            }
            _ => unreachable!("only these use `self`"),
        }
        if !to.nums.is_empty() || !to.refs.is_empty() {
            steps.push(Step::Action { action, args, to, once: false });
        }
    }

    /// The step for an instruction that is part of a loop over `near`, if it is one.
    fn search(&mut self, inst: &Instruction) -> Option<Step> {
        let (action, args, nums) = match inst {
            Instruction::Native(call)
                if matches!(self.natives[call.native.0 as usize].shortcut, Some(Shortcut::Near)) =>
            {
                let ([Obj::Const(Ref::Empty)], [others, _, Type::Nothing, me, _]) =
                    (&call.args.refs[..], &call.types[..])
                else {
                    return None;
                };
                let list = Some(call.to.refs.start).filter(|list| !self.whole_lists.contains(list))?;
                let (search, counts) =
                    (SearchId { number: self.plan.searches, actor: others.actor()? }, self.new_column());
                self.plan.searches += 1;
                self.searches.insert(list, (search, counts));
                (
                    Action::Search(search, me.actor() == Some(search.actor)),
                    self.args(&call.args),
                    vec![counts],
                )
            }
            Instruction::Item { list: Obj::Reg(list), path, to, .. } => {
                let (search, item) = (self.searches.get(list)?.0, to.nums.start);
                let FieldReads { count, slots } = self.field_reads.remove(&item).unwrap_or_default();
                let mut columns: Vec<Column> = slots.iter().map(|_| self.new_column()).collect();
                self.neighbours.insert(item, slots.iter().copied().zip(columns.iter().copied()).collect());
                columns.extend((self.uses.count(item) > count).then(|| column(item)));
                (
                    Action::NextNeighbour(search, Vec::from_iter(slots)),
                    self.args(&Operands::of(path[0].index)),
                    columns,
                )
            }
            _ => return None,
        };
        Some(Step::Action { action, args, to: Args { nums, refs: Vec::new() }, once: false })
    }

    /// The copies that read a field of a loop's neighbour, if the instruction does that.
    fn neighbour_field(&self, inst: &Instruction) -> Option<Vec<Arithmetic>> {
        let Instruction::Other { start, index: Num::Reg(index), to, .. } = inst else { return None };
        let fields = self.neighbours.get(index).filter(|_| to.refs.is_empty())?;
        let copy = |(slot, reg)| Some(Arithmetic::Copy { to: column(reg), a: *fields.get(&slot)? });
        Some((start.nums..).zip(to.nums.clone()).filter_map(copy).collect())
    }

    /// The copies that read a constant such as `dt`, if the instruction is sure to do that. It is then fetched only once.
    fn constant_global(&mut self, inst: &Instruction) -> Option<Vec<Arithmetic>> {
        let Instruction::Global { global, start, to, .. } = inst else { return None };
        let is_numbers = to.refs.is_empty() && !to.nums.is_empty();
        (is_numbers && !self.is_nested && self.module.globals[global.0 as usize].is_constant).then_some(())?;
        let copy = |(place, reg)| {
            let a = self.plan.globals.get(&(global.0, place)).copied().unwrap_or_else(|| self.new_column());
            self.plan.globals.insert((global.0, place), a);
            self.same_nums.insert(column(reg));
            Arithmetic::Copy { to: column(reg), a }
        };
        Some((start.nums..).zip(to.nums.clone()).map(copy).collect())
    }

    /// Takes hold of each list on the way.
    fn item(&mut self, mut list: Obj, path: &[Pick<Num>], is_next: bool, to: &Regs, steps: &mut Vec<Step>) {
        for (at, pick) in path.iter().enumerate() {
            let mut action = Action::Item(pick.item, pick.start);
            if is_next && to.refs.is_empty() && !self.obj(&list).is_same() {
                action = Action::NextItem(self.plan.tables);
                self.plan.tables += 1;
            }
            let mut to = to.clone();
            if at + 1 < path.len() {
                self.plan.size.refs += 1;
                to = Regs { nums: 0..0, refs: self.plan.size.refs as Reg - 1..self.plan.size.refs as Reg };
            }
            steps.push(self.produce(action, &Operands { nums: vec![pick.index], refs: vec![list] }, &to));
            list = Obj::Reg(to.refs.start);
        }
    }

    fn step(&mut self, inst: &Instruction) -> Option<Step> {
        let of_list = |list: &Obj| Operands { nums: Vec::new(), refs: vec![list.clone()] };
        let one = |reg: Reg| Regs { nums: reg..reg + 1, refs: 0..0 };
        let each =
            |action, args, nums, refs| Step::Action { action, args, to: Args { nums, refs }, once: false };
        Some(match inst {
            Instruction::MoveRef { to, from } => {
                let args = self.args(&of_list(from));
                each(
                    Action::Move { must_be_finite: false },
                    args,
                    Vec::new(),
                    vec![RefArg::Each(*to as usize)],
                )
            }
            Instruction::Append { list, item, is_splice, .. } => each(
                Action::Append { is_splice: *is_splice },
                self.args(item),
                Vec::new(),
                vec![RefArg::Each(*list as usize)],
            ),
            Instruction::Draw { to } => {
                (self.plan.is_random, self.plan.uses_vars) = (true, true);
                each(Action::Random, Args::default(), vec![column(*to)], Vec::new())
            }
            Instruction::Global { global, start, to, .. } => {
                self.produce(Action::Global(*global, *start), &Operands::default(), to)
            }
            Instruction::Enclose { to, values } => {
                self.produce(Action::Enclose, values, &Regs { nums: 0..0, refs: *to..*to + 1 })
            }
            Instruction::Disclose { from, to } => self.produce(Action::Disclose, &of_list(from), to),
            Instruction::Count { to, list } => self.produce(Action::Count, &of_list(list), &one(*to)),
            Instruction::Other { actor, start, index, to, .. } => {
                self.produce(Action::Other(*actor, *start), &Operands::of(*index), to)
            }
            Instruction::Call { function, args, to, .. }
                if self.module.functions[function.0 as usize].only_computes =>
            {
                self.produce(Action::Call(*function), args, to)
            }
            Instruction::Native(call) => self.native(call)?,
            Instruction::Loop { body, .. } if !self.changes_in_place(body) => {
                let steps = self.nested(body)?;
                let price = price::of(body, &self.uses, Course::EveryWay { given_up: &self.given_up });
                Step::Loop(steps, (price * LANES / (PARTS_OF_A_STEP * SPEEDUP)).max(1))
            }
            Instruction::Block { label, body } => {
                self.plan.labels = self.plan.labels.max(label.0 as usize + 1);
                Step::Block(label.0 as usize, self.nested(body)?)
            }
            Instruction::Exit(label) => Step::Exit(label.0 as usize),
            _ => return None,
        })
    }

    /// Whether a list is handed over to be changed, which here would copy it each time.
    fn changes_in_place(&self, body: &[Instruction]) -> bool {
        let (mut found, mut received) = (false, HashSet::new());
        let hands_over = |args: &Operands| args.refs.iter().any(|it| matches!(it, Obj::Last(_)));
        ir::walk(body, &mut |inst| match inst {
            Instruction::Native(call) => {
                found |= self.natives[call.native.0 as usize].is_in_place && hands_over(&call.args)
            }
            Instruction::Call { args, to, .. } => found |= hands_over(args) && !to.refs.is_empty(),
            Instruction::MoveRef { to, from: Obj::Last(_) } => _ = received.insert(*to),
            Instruction::Append { list, .. } => found |= received.contains(list),
            _ => {}
        });
        found
    }

    fn native(&mut self, call: &ir::NativeCall) -> Option<Step> {
        let (native, effects) = (self.natives[call.native.0 as usize], call.effects);
        if call.calls_back || effects.intersects(Effects::SELF | Effects::RANDOM | Effects::PRINTS) {
            return None;
        }
        if effects.contains(Effects::DRAWS) {
            let (args, layout) = (self.args(&call.args), call.args.layout());
            self.plan.has_nodes |= native.signature.traits.contains(Traits::OPENS_NODE);
            let (places, is_same) = (self.is_in_shape, self.is_same(&args));
            let (types, site) = (call.types.clone(), call.site);
            self.plan.drawings.push(Drawing { native, types, site, places, layout, is_same });
            return (call.to.layout() == Layout::default())
                .then_some(Step::Draw { drawing: self.plan.drawings.len() - 1, args });
        }
        let action = Action::Native(native, call.types.clone(), call.site);
        Some(match effects.contains(Effects::ACTS) {
            true => Step::Action {
                action,
                args: self.args(&call.args),
                to: self.args(&call.to.operands()),
                once: false,
            },
            false => self.produce(action, &call.args, &call.to),
        })
    }
}
