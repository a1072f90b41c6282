//! What splitting and spilling share: making new registers for parts of an old one, and keeping the books.

use wavebolt_mir::*;

use super::greedy::{Greedy, Stage, State};

impl Greedy<'_> {
    /// The instructions that name `reg`, in order.
    pub(super) fn accesses(&self, reg: VReg) -> Vec<InstId> {
        let mut insts: Vec<InstId> = self.f.defs(reg).iter().chain(self.f.users(reg)).copied().collect();
        insts.sort_unstable_by_key(|&id| self.intervals.slots.of(id));
        insts.dedup();
        insts
    }

    /// The register of the program that `reg` is a piece of.
    pub(super) fn original(&self, reg: VReg) -> VReg {
        self.states[reg].original.unwrap_or(reg)
    }

    /// Notes how `reg` is defined, before its first piece is made.
    pub(super) fn record_family(&mut self, reg: VReg) {
        if self.states[reg].original.is_none() {
            let def = self.f.def(reg).map(|def| &self.f[def]);
            self.families[reg].has_one_def = def.is_some();
            self.families[reg].constant = def.filter(|inst| self.is_constant(inst)).cloned();
            self.states[reg].original = Some(reg);
        }
    }

    pub(super) fn is_constant(&self, inst: &Inst) -> bool {
        let is_fixed = |op: &Operand| op.phys().is_some_and(PhysReg::is_constant) || self.f.is_ignorable_use(inst, op);
        self.f.is_rematerializable(inst) && inst.uses().all(is_fixed)
    }

    /// The instruction that computes the only value of `reg` and its siblings from nothing.
    pub(super) fn constant_of(&self, reg: VReg) -> Option<&Inst> {
        let fits = |inst: &&Inst| {
            self.f.constrained_class(inst, 0, self.f.class(reg), inst.ops[0].sub) == Some(self.f.class(reg))
        };
        self.families[self.original(reg)].constant.as_ref().filter(fits)
    }

    pub(super) fn new_sibling(&mut self, reg: VReg) -> VReg {
        self.record_family(reg);
        let sibling = self.f.new_vreg(self.f.class(reg));
        self.states[sibling] = State::of_piece(self.original(reg));
        sibling
    }

    pub(super) fn rename(&mut self, id: InstId, from: VReg, to: VReg) {
        self.f.edit(id, |inst| inst.ops.iter_mut().filter(|op| op.vreg() == Some(from)).for_each(|op| op.set_reg(to)));
    }

    pub(super) fn insert(&mut self, pos: Pos, inst: Inst) -> InstId {
        let id = self.f.insert(pos, inst.because(Reason::Spill));
        self.add_inst(id);
        id
    }

    /// Computes the interval of `reg` again, after its uses have changed. It keeps its place if it has one.
    pub(super) fn refresh(&mut self, reg: VReg) {
        let physical = self.matrix.assigned[reg];
        self.matrix.unassign(reg);
        self.intervals.update(self.f, reg);
        self.intervals.fix_flags(self.f, reg);
        physical.into_iter().for_each(|physical| self.assign(reg, physical));
    }

    pub(super) fn requeue(&mut self, reg: VReg, stage: Stage) {
        self.states[reg].stage = stage;
        self.weigh(reg);
        self.enqueue(reg);
    }
}
