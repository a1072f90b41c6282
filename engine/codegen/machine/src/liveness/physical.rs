//! Liveness of physical registers, from operands and the blocks' lists of live-ins.

use wavebolt_mir::*;

use super::{LiveRange, Segment, Slot, Slots};

/// The physical registers live at one point, kept while walking a block backwards.
#[derive(Clone, Copy, Debug, Default)]
pub struct LiveRegs(pub RegSet);

impl LiveRegs {
    pub fn into_successors(f: &MachineFunction, block: BlockId) -> LiveRegs {
        LiveRegs(f.live_out(block))
    }

    /// What is live just after `id`.
    pub fn after(f: &MachineFunction, id: InstId) -> LiveRegs {
        let mut live = LiveRegs::into_successors(f, f.block_of(id));
        f.insts_rev(f.block_of(id)).take_while(|&other| other != id).for_each(|other| live.step_back(f, &f[other]));
        live
    }

    /// What is live at `pos`.
    pub fn at(f: &MachineFunction, pos: Pos) -> LiveRegs {
        let Some(id) = f.inst_at(pos) else { return LiveRegs::into_successors(f, f.block_at(pos)) };
        let mut live = LiveRegs::after(f, id);
        live.step_back(f, &f[id]);
        live
    }

    pub fn is_live(&self, reg: PhysReg) -> bool {
        self.0.overlaps(reg)
    }

    pub fn remove_defs(&mut self, f: &MachineFunction, inst: &Inst) {
        inst.defs().filter_map(Operand::phys).for_each(|reg| self.0.remove(reg));
        if inst.is(Flags::CALL)
            && let Some(preserved) = f.preserved_by(inst)
        {
            let mut clobbered = self.0;
            clobbered.subtract(preserved);
            self.0.subtract(&clobbered);
        }
    }

    pub fn add_uses(&mut self, inst: &Inst) {
        inst.uses().filter(|op| !op.is_undef()).filter_map(Operand::phys).for_each(|reg| self.0.insert(reg));
    }

    pub fn step_back(&mut self, f: &MachineFunction, inst: &Inst) {
        self.remove_defs(f, inst);
        self.add_uses(inst);
    }
}

/// Sets the live-ins of `block` from its instructions and its successors' live-ins.
pub fn recompute_live_ins(f: &mut MachineFunction, block: BlockId) {
    let mut live = LiveRegs::at(f, Pos::Start(block)).0;
    live.subtract(&f.reserved_regs());
    f[block].live_ins = live.iter().collect();
}

/// Where the code itself names each physical register, by dword, before allocation.
pub struct FixedRanges {
    ranges: SparseMap<LiveRange>,
    /// The calls, each with the registers that survive it.
    pub calls: Vec<(Slot, MaskId)>,
}

impl FixedRanges {
    /// For the scalar registers or else the vector ones, apart from those `reserved`.
    pub fn new(f: &MachineFunction, slots: &Slots, reserved: &RegSet, is_scalar: bool) -> FixedRanges {
        let is_wanted =
            |reg: &PhysReg| (reg.bank() == Bank::Sgpr) == is_scalar && *reg != PhysReg::SCC && !reserved.contains(*reg);
        let mut fixed = FixedRanges { ranges: SparseMap::default(), calls: Vec::new() };
        for &block in f.layout() {
            let start = slots.start(block);
            f[block].live_ins.iter().copied().filter(is_wanted).for_each(|reg| fixed.define(reg, start));
            for id in f.insts(block) {
                let (inst, slot) = (&f[id], slots.of(id));
                let used = inst.uses().filter(|op| !op.is_undef()).filter_map(Operand::phys);
                used.filter(|reg| is_wanted(reg) && !reserved.overlaps(*reg))
                    .for_each(|reg| fixed.extend(reg, start, slot.register()));

                for (op, reg) in inst.defs().filter_map(|op| Some((op, op.phys().filter(is_wanted)?))) {
                    fixed.define(reg, if op.is_early_clobber() { slot.early() } else { slot.register() });
                }
                if inst.is(Flags::CALL) {
                    fixed.calls.extend(inst.ops.iter().find_map(Operand::reg_mask).map(|mask| (slot.register(), mask)));
                }
            }
            let live_out = f.succs(block).iter().flat_map(|&succ| &f[succ].live_ins);
            live_out.copied().filter(is_wanted).for_each(|reg| fixed.extend(reg, start, slots.end(block)));
        }
        fixed
    }

    fn define(&mut self, reg: PhysReg, slot: Slot) {
        for dword in reg.dword_slots() {
            let range = self.ranges.entry(dword);
            if range.end() <= slot {
                range.0.push(Segment { start: slot, end: slot.dead(), value: slot });
            }
        }
    }

    fn extend(&mut self, reg: PhysReg, block_start: Slot, to: Slot) {
        for dword in reg.dword_slots() {
            let range = self.ranges.entry(dword);
            match range.0.last_mut() {
                Some(last) if last.start >= block_start => last.end = last.end.max(to),
                _ => range.0.push(Segment { start: block_start, end: to, value: block_start }),
            }
        }
    }

    /// The range of one dword, if the code names it.
    pub fn of(&self, dword: usize) -> Option<&LiveRange> {
        self.ranges.get(dword)
    }

    /// The masks of the calls that `range` is live across.
    pub fn calls_across<'a>(&'a self, range: &'a LiveRange) -> impl Iterator<Item = MaskId> + 'a {
        let first = self.calls.partition_point(|call| call.0 < range.start());
        let calls = self.calls[first..].iter().take_while(|call| call.0 < range.end());
        calls.filter(|call| range.is_live_at(call.0)).map(|call| call.1)
    }
}
