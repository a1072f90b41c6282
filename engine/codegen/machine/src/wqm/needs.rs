//! Which mode each instruction and block needs.

use wavebolt_mir::*;

use super::{EXACT, Modes, STRICT, STRICT_WQM, STRICT_WWM, WQM};

#[derive(Clone, Copy, Default)]
pub(super) struct InstNeeds {
    pub own: Modes,
    pub forbidden: Modes,
    /// What later instructions need.
    pub later: Modes,
    /// What was asked of it, forbidden or not.
    asked: Modes,
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockNeeds {
    pub own: Modes,
    pub on_entry: Modes,
    pub on_exit: Modes,
}

enum Item {
    Inst(InstId),
    Block(BlockId),
}

#[derive(Default)]
pub(super) struct Needs {
    pub insts: SecondaryMap<InstId, InstNeeds>,
    pub blocks: SecondaryMap<BlockId, BlockNeeds>,
    /// Every mode that something in the function needs.
    pub all: Modes,
    pending: Vec<Item>,
}

pub(super) fn is_dual_source_export(inst: &Inst) -> bool {
    inst.unit() == Unit::Export && matches!(inst.fields.export_target, 21 | 22)
}

/// Adds `more` to `modes`; true if that changes it.
fn grow(modes: &mut Modes, more: Modes) -> bool {
    std::mem::replace(modes, *modes | more) != *modes
}

impl Needs {
    pub fn of(f: &MachineFunction) -> Needs {
        let mut needs = Needs::default();
        f.all_insts().for_each(|id| needs.forbid(f, id));
        f.all_insts().for_each(|id| needs.seed(f, id));
        if needs.all & WQM != 0 {
            let follows_suit = |inst: &Inst| matches!(inst.opcode, Opcode::SOFT_WQM | Opcode::V_SET_INACTIVE_B32);
            f.find_all(follows_suit).into_iter().for_each(|id| needs.mark(id, WQM));
        }
        while let Some(item) = needs.pending.pop() {
            match item {
                Item::Inst(id) => needs.spread_from_inst(f, id),
                Item::Block(block) => needs.spread_from_block(f, block),
            }
        }
        needs
    }

    fn forbid(&mut self, f: &MachineFunction, id: InstId) {
        let (inst, block) = (&f[id], f.block_of(id));
        if inst.opcode == Opcode::V_SET_INACTIVE_B32 {
            self.insts[id].forbidden = STRICT;
        } else if inst.is(Flags::EXACT) || inst.flags.contains(InstFlags::EXACT) {
            self.insts[id].forbidden = WQM | STRICT;
            self.all |= EXACT;
            self.block_needs(block, EXACT);
        }
    }

    fn seed(&mut self, f: &MachineFunction, id: InstId) {
        let inst = &f[id];
        let has_derivatives =
            f.info.convention == CallingConvention::Pixel && f.target.has(Feature::ExtendedImageInsts);
        let writes_output = || inst.defs().any(|op| op.phys().is_some_and(PhysReg::is_vgpr));
        let (own, sources) = match inst.opcode {
            _ if inst.is(Flags::WQM) => (0, if has_derivatives { WQM } else { 0 }),
            Opcode::WQM => (WQM, 0),
            Opcode::STRICT_WWM => (0, STRICT_WWM),
            Opcode::STRICT_WQM => (0, STRICT_WQM),
            _ if is_dual_source_export(inst) => (0, STRICT_WQM),
            _ if inst.unit() == Unit::LdsDirect => {
                self.insts[id].own |= STRICT_WQM;
                self.all |= STRICT_WQM;
                return;
            }
            Opcode::V_SET_INACTIVE_B32 => return self.mark_source(f, id, &inst.ops[2], STRICT_WWM),
            _ => (if f.info.wqm_outputs && writes_output() { WQM } else { 0 }, 0),
        };
        self.all |= own | sources;
        self.mark(id, own);
        inst.uses().filter(|_| sources != 0).for_each(|op| self.mark_source(f, id, op, sources));
    }

    /// Whether the `V_SET_INACTIVE` has to stay, because its inactive lanes are read.
    pub fn settle_set_inactive(&mut self, f: &MachineFunction, id: InstId) -> bool {
        let is_needed = self.insts[id].asked & STRICT != 0 && !f[id].ops[2].is_undef();
        if is_needed {
            self.insts[id].own |= STRICT_WWM;
            self.insts[id].forbidden &= !STRICT;
            self.blocks[f.block_of(id)].own |= STRICT_WWM;
        }
        is_needed
    }

    fn mark(&mut self, id: InstId, modes: Modes) {
        let needs = &mut self.insts[id];
        needs.asked |= modes;
        if grow(&mut needs.own, modes & !needs.forbidden) {
            self.pending.push(Item::Inst(id));
        }
    }

    fn block_needs(&mut self, block: BlockId, modes: Modes) {
        self.blocks[block].own |= modes;
        if grow(&mut self.blocks[block].on_entry, modes) {
            self.pending.push(Item::Block(block));
        }
    }

    /// Marks the definitions that reach the source `op` of `user`.
    fn mark_source(&mut self, f: &MachineFunction, user: InstId, op: &Operand, modes: Modes) {
        let Some(reg) = op
            .reg()
            .filter(|reg| !op.is_undef() && !reg.overlaps(PhysReg::EXEC.into()) && *reg != PhysReg::MODE.into())
        else {
            return;
        };
        if let Some(def) = reg.virt().and_then(|reg| f.def(reg)) {
            return self.mark(def, modes);
        }
        let lanes = reg.virt().map_or(1, |reg| f.lanes(reg, op.sub));
        let (mut pending, mut seen) = (vec![(f.block_of(user), f.prev(user), lanes)], Vec::new());
        while let Some((block, last, mut lanes)) = pending.pop() {
            for id in std::iter::successors(last, |&id| f.prev(id)) {
                for def in f[id].defs().filter(|def| def.reg().is_some_and(|written| written.overlaps(reg))) {
                    let written = if def.is_undef() { u64::MAX } else { def.sub.lanes() };
                    if written & lanes != 0 {
                        self.mark(id, modes);
                    }
                    lanes &= !written;
                }
                if lanes == 0 {
                    break;
                }
            }
            for &pred in f.preds(block).iter().filter(|_| lanes != 0) {
                if !seen.contains(&(pred, lanes)) {
                    seen.push((pred, lanes));
                    pending.push((pred, f.last(pred), lanes));
                }
            }
        }
    }

    fn spread_from_inst(&mut self, f: &MachineFunction, id: InstId) {
        let (inst, block, needs) = (&f[id], f.block_of(id), &mut self.insts[id]);
        // Branches, and stores that later code may load from, must also run for the helper lanes.
        if needs.later & !needs.forbidden & WQM != 0
            && (inst.is_terminator() || (inst.opcode.is_vmem() && inst.may_store()))
        {
            needs.own = WQM;
        }
        let InstNeeds { own, later, .. } = *needs;
        if own & WQM != 0 {
            self.block_needs(block, WQM);
        }
        if let Some(previous) =
            f.prev(id).filter(|&previous| grow(&mut self.insts[previous].later, own & !STRICT | later))
        {
            self.pending.push(Item::Inst(previous));
        }
        inst.uses().filter(|_| own != 0).for_each(|op| self.mark_source(f, id, op, own));
        self.blocks[block].own |= own & STRICT;
    }

    fn spread_from_block(&mut self, f: &MachineFunction, block: BlockId) {
        let BlockNeeds { on_entry, on_exit, .. } = self.blocks[block];
        if let Some(last) = f.last(block).filter(|&last| grow(&mut self.insts[last].later, on_exit)) {
            self.pending.push(Item::Inst(last));
        }
        for &pred in f.preds(block) {
            if grow(&mut self.blocks[pred].on_exit, on_entry) {
                self.blocks[pred].on_entry |= on_entry;
                self.pending.push(Item::Block(pred));
            }
        }
        for &succ in f.succs(block) {
            if grow(&mut self.blocks[succ].on_entry, on_exit) {
                self.pending.push(Item::Block(succ));
            }
        }
    }
}
