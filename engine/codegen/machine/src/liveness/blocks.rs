//! Which virtual registers are live into each block, found by walking up from each use; and from that, kill
//! and dead flags (`livevars`).

use fixedbitset::FixedBitSet;
use wavebolt_mir::*;

use super::LiveRegs;

pub struct BlockLiveness {
    /// By block. A phi's source is live out of its predecessor, but not into the phi's block.
    live_in: Vec<FixedBitSet>,
}

impl BlockLiveness {
    pub fn new(f: &MachineFunction) -> BlockLiveness {
        let empty = FixedBitSet::with_capacity(f.vreg_count());
        let (mut live_in, mut defined) = (vec![empty.clone(); f.block_capacity()], vec![empty; f.block_capacity()]);
        let (mut exposed, mut phi_sources) = (Vec::new(), Vec::new());
        for id in f.all_insts() {
            let (inst, block) = (&f[id], f.block_of(id));
            for (index, op) in inst.ops.iter().enumerate().filter(|(_, op)| op.reads_reg()) {
                match op.vreg() {
                    Some(reg) if inst.is_phi() => {
                        phi_sources.extend(inst.ops[index + 1].block().map(|pred| (reg, pred)))
                    }
                    Some(reg) if !defined[block.index()][reg.index()] => exposed.push((reg, block)),
                    _ => {}
                }
            }
            inst.defs().filter_map(Operand::vreg).for_each(|reg| defined[block.index()].insert(reg.index()));
        }
        let passes_through = |&(reg, block): &(VReg, BlockId)| !defined[block.index()][reg.index()];
        exposed.extend(phi_sources.into_iter().filter(passes_through));
        while let Some((reg, block)) = exposed.pop() {
            if !live_in[block.index()].put(reg.index()) {
                exposed.extend(f.preds(block).iter().map(|&pred| (reg, pred)).filter(passes_through));
            }
        }
        BlockLiveness { live_in }
    }

    /// Works one register out again, after its uses have changed.
    pub fn refresh(&mut self, f: &MachineFunction, reg: VReg) {
        for set in &mut self.live_in {
            set.grow(reg.index() + 1);
            set.remove(reg.index());
        }
        let home = f.def(reg).map(|def| f.block_of(def));
        let place = |(user, index): (InstId, usize)| {
            if f[user].is_phi() { f[user].ops[index + 1].block() } else { Some(f.block_of(user)) }
        };
        let mut pending: Vec<BlockId> =
            f.uses(reg).into_iter().filter(|&(user, index)| f[user].ops[index].reads_reg()).filter_map(place).collect();
        while let Some(block) = pending.pop() {
            if Some(block) != home && !self.live_in[block.index()].put(reg.index()) {
                pending.extend(f.preds(block));
            }
        }
    }

    pub fn is_live_in(&self, reg: VReg, block: BlockId) -> bool {
        self.live_in.get(block.index()).is_some_and(|set| set.contains(reg.index()))
    }

    /// Whether `reg` is live after `block` for some other reason than a phi.
    pub fn is_live_out(&self, f: &MachineFunction, reg: VReg, block: BlockId) -> bool {
        f.succs(block).iter().any(|&succ| self.is_live_in(reg, succ))
    }

    /// Records a block that was put on an edge into `succ`.
    pub fn add_edge_block(&mut self, f: &MachineFunction, block: BlockId, succ: BlockId) {
        let mut live = self.live_in[succ.index()].clone();
        phi_sources(f, block, succ).for_each(|reg| live.insert(reg.index()));
        self.live_in.resize(f.block_capacity(), FixedBitSet::new());
        self.live_in[block.index()] = live;
    }
}

/// What the phis of `succ` take from `block`.
fn phi_sources(f: &MachineFunction, block: BlockId, succ: BlockId) -> impl Iterator<Item = VReg> {
    let pairs = f.insts(succ).map(|id| &f[id]).take_while(|inst| inst.is_phi()).flat_map(|phi| phi.ops[1..].chunks(2));
    pairs.filter(move |pair| pair[1].block() == Some(block) && pair[0].reads_reg()).filter_map(|pair| pair[0].vreg())
}

/// `livevars`: sets every kill and dead flag afresh.
pub fn mark_all(f: &mut MachineFunction) -> Result<()> {
    mark(f, true);
    Ok(())
}

/// Sets the flags again, but leaves alone the physical results that later passes added, as llc's scheduler finds them.
pub fn mark_kills(f: &mut MachineFunction) {
    mark(f, false);
}

fn mark(f: &mut MachineFunction, physical_results: bool) {
    let (liveness, reserved) = (BlockLiveness::new(f), f.reserved_regs());
    let mut live = FixedBitSet::with_capacity(f.vreg_count());
    for block in f.block_list() {
        live.clear();
        for &succ in f.succs(block) {
            live.union_with(&liveness.live_in[succ.index()]);
            phi_sources(f, block, succ).for_each(|reg| live.insert(reg.index()));
        }
        let mut physical = LiveRegs::into_successors(f, block);
        let mut cursor = f.last(block);
        while let Some(id) = cursor {
            for index in 0..f[id].ops.len() {
                let op = f[id].ops[index];
                let is_dead = match op.reg().filter(|_| op.is_def()) {
                    Some(Reg::Virt(reg)) => !live[reg.index()],
                    Some(Reg::Phys(reg)) if physical_results && !reserved.overlaps(reg) => !physical.is_live(reg),
                    _ => continue,
                };
                f.set_op_flags(id, index, OpFlags::DEAD, is_dead);
            }
            f[id].defs().filter_map(Operand::vreg).for_each(|reg| live.remove(reg.index()));
            physical.remove_defs(f, &f[id]);
            for index in 0..if f[id].is_phi() { 0 } else { f[id].ops.len() } {
                let op = f[id].ops[index];
                let is_last = match op.reg() {
                    Some(Reg::Virt(reg)) if op.reads_reg() => !live.put(reg.index()),
                    Some(Reg::Phys(reg)) if op.reads_reg() => !physical.is_live(reg) && !reserved.overlaps(reg),
                    _ => false,
                };
                f.set_op_flags(id, index, OpFlags::KILL, is_last && op.is_use());
            }
            physical.add_uses(&f[id]);
            cursor = f.prev(id);
        }
    }
}
