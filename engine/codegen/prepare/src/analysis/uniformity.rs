//! Which values and branches may differ between the lanes of a wave, and why.
//!
//! Divergence starts at the sources that `lanes.rs` names and spreads to users. A divergent branch makes the phis at
//! its joins divergent; if lanes can leave a cycle in different iterations, whatever uses that cycle's values from
//! outside is divergent too, although the values are uniform within it.

use std::sync::Arc;

use cranelift_entity::{EntitySet, SecondaryMap};
use wavebolt_ir::{BlockId, DomTree, Function, InstId, Value};
use wavebolt_isa::Target;

use super::lanes::{Nature, is_passed_in_sgprs, nature};
use super::sync_dependence::SyncDependence;
use super::{CycleId, Cycles};

/// The first reason found for a value to be divergent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An argument in VGPRs, a lane id, an atomic's result and so on.
    Source,
    Operand(Value),
    /// A phi where paths from this block's divergent branch meet.
    Join(BlockId),
    /// It uses a value from a cycle that lanes leave at different times, because of this block's branch.
    Temporal(BlockId),
    /// It lies in an irreducible cycle that this block's branch makes lanes enter or go round differently.
    Irreducible(BlockId),
}

#[derive(Clone, Debug)]
pub struct Uniformity {
    args: Vec<bool>,
    /// For a terminator, the cause of its block's divergent branch.
    causes: SecondaryMap<InstId, Option<Cause>>,
    branches: EntitySet<BlockId>,
    cycles: Arc<Cycles>,
    left_divergently: EntitySet<CycleId>,
}

impl Uniformity {
    /// That of a function which is being compiled, and so has one target.
    pub fn of(func: &Function, target: &Target) -> Arc<Uniformity> {
        func.body_analysis(|| Uniformity::new(func, target))
    }

    pub fn new(func: &Function, target: &Target) -> Uniformity {
        let lanes_differ = !is_single_lane(func);
        let mut result = Uniformity {
            args: (0..func.params.len()).map(|index| lanes_differ && !is_passed_in_sgprs(func, index)).collect(),
            causes: SecondaryMap::new(),
            branches: EntitySet::new(),
            cycles: Cycles::of(func),
            left_divergently: EntitySet::new(),
        };
        if lanes_differ {
            let cycles = result.cycles.clone();
            result.causes.resize(func.inst_capacity());
            let (pinned, work) = (EntitySet::new(), Vec::with_capacity(64));
            Spread { func, cycles: &cycles, result: &mut result, pinned, work, control: None }.run(target);
        }
        result
    }

    /// Instructions made since the analysis count as uniform.
    pub fn is_divergent(&self, value: impl Into<Value>) -> bool {
        self.cause(value).is_some()
    }

    pub fn is_uniform(&self, value: impl Into<Value>) -> bool {
        !self.is_divergent(value)
    }

    pub fn cause(&self, value: impl Into<Value>) -> Option<Cause> {
        match value.into() {
            Value::Inst(inst) => self.causes[inst],
            Value::Arg(index) => self.args[index as usize].then_some(Cause::Source),
            Value::Const(_) => None,
        }
    }

    pub fn has_divergent_terminator(&self, block: BlockId) -> bool {
        self.branches.contains(block)
    }

    /// Whether `value` is divergent as seen from `block`, which may lie outside a cycle that computes it.
    pub fn is_divergent_in(&self, func: &Function, value: Value, block: BlockId) -> bool {
        let homes = value.as_inst().into_iter().flat_map(|inst| self.cycles.enclosing(func.block_of(inst)));
        let mut left = homes.take_while(|&id| !self.cycles.contains(id, block));
        self.is_divergent(value) || left.any(|id| self.left_divergently.contains(id))
    }
}

/// Whether the workgroup is known to have one workitem.
fn is_single_lane(func: &Function) -> bool {
    let most = func.attrs.numbers("amdgpu-flat-work-group-size").and_then(|sizes| sizes.get(1).copied());
    (0..3).all(|dimension| super::required_workgroup_size(func, dimension).or(most.map(u64::from)) == Some(1))
}

struct Spread<'a> {
    func: &'a Function,
    cycles: &'a Cycles,
    result: &'a mut Uniformity,
    /// The instructions that are uniform whatever their operands.
    pinned: EntitySet<InstId>,
    work: Vec<InstId>,
    /// Built at the first divergent branch.
    control: Option<(Arc<DomTree>, SyncDependence<'a>)>,
}

impl Spread<'_> {
    fn run(mut self, target: &Target) {
        let func = self.func;
        for inst in func.all_insts() {
            match nature(func, inst, target) {
                Nature::Divergent => self.mark(inst, Cause::Source),
                Nature::Uniform => drop(self.pinned.insert(inst)),
                Nature::Follows => {}
            }
        }
        for arg in (0..func.params.len() as u32).map(Value::Arg) {
            if self.result.is_divergent(arg) {
                self.mark_users(arg);
            }
        }
        while let Some(inst) = self.work.pop() {
            if func[inst].is_terminator() { self.diverge_at(func.block_of(inst)) } else { self.mark_users(inst.into()) }
        }
    }

    fn mark(&mut self, inst: InstId, cause: Cause) {
        if !self.pinned.contains(inst) && self.result.causes[inst].is_none() {
            self.result.causes[inst] = Some(cause);
            self.work.push(inst);
        }
    }

    fn mark_users(&mut self, value: Value) {
        self.func.users(value).for_each(|user| self.mark(user, Cause::Operand(value)));
    }

    fn diverge_at(&mut self, branch: BlockId) {
        let (func, cycles) = (self.func, self.cycles);
        self.result.branches.insert(branch);
        if func.successors(branch).len() < 2 {
            return;
        }
        let mut control = self.control.take().unwrap_or_else(|| (DomTree::of(func), SyncDependence::new(func, cycles)));
        if control.0.is_reachable(branch) {
            let joins = control.1.joins(branch);
            joins.blocks.into_iter().for_each(|join| self.meet_at(join, branch, &control.0));
            joins.cycle_exits.into_iter().for_each(|exit| self.leave_by(exit, branch));
        }
        self.control = Some(control);
    }

    fn meet_at(&mut self, join: BlockId, branch: BlockId, dominators: &DomTree) {
        let func = self.func;
        if let Some(id) = self.unsynchronized_cycle(join, branch, dominators) {
            let insts = self.cycles[id].blocks.iter().flat_map(|&block| func.insts(block));
            let values = insts.filter(|&inst| !func[inst].is_terminator());
            return values.for_each(|inst| self.mark(inst, Cause::Irreducible(branch)));
        }
        for phi in func.phis(join) {
            let is_undefined = |value: Value| value.as_const().is_some_and(|value| func.cx.is_undef_or_poison(value));
            let mut values = func[phi].operands().iter().filter(|&&value| value != phi.into() && !is_undefined(value));
            if values.next().is_some_and(|first| values.any(|value| value != first)) {
                self.mark(phi, Cause::Join(branch));
            }
        }
    }

    /// The outermost irreducible cycle around `join` in which lanes from `branch` need not keep in step.
    fn unsynchronized_cycle(&self, join: BlockId, branch: BlockId, dominators: &DomTree) -> Option<CycleId> {
        let cycles = self.cycles;
        let is_irreducible = |id: &CycleId| !cycles[*id].is_reducible();
        let entered = cycles.enclosing(join).take_while(|&id| !cycles.contains(id, branch)).last();
        let mut shared = cycles.enclosing(join).skip_while(|&id| !cycles.contains(id, branch)).peekable();
        let is_inside = shared.peek().is_some_and(is_irreducible) && !dominators.strictly_dominates(branch, join);
        let unordered = shared.take_while(|&id| is_inside && !dominators.strictly_dominates(cycles[id].header(), join));
        unordered.last().or(entered.filter(is_irreducible))
    }

    fn leave_by(&mut self, exit: BlockId, branch: BlockId) {
        let (func, cycles) = (self.func, self.cycles);
        let Some(id) = cycles.enclosing(branch).take_while(|&id| !cycles.contains(id, exit)).last() else { return };
        if !self.result.left_divergently.insert(id) {
            return;
        }
        let insts = cycles[id].blocks.iter().flat_map(|&block| func.insts(block));
        let outside = insts.flat_map(|inst| func.users(inst)).filter(|&user| !cycles.contains(id, func.block_of(user)));
        outside.for_each(|user| self.mark(user, Cause::Temporal(branch)));
    }
}
