//! Which virtual registers are live into each block, found by walking up from each use; and from that, kill
//! and dead flags (`livevars`).

use wavebolt_mir::*;

use super::LiveRegs;

pub struct BlockLiveness {
    /// Sorted. A phi's source is live out of its predecessor, but not into the phi's block.
    live_in: SecondaryMap<BlockId, Vec<VReg>>,
}

impl BlockLiveness {
    pub fn new(f: &MachineFunction) -> BlockLiveness {
        let mut liveness = BlockLiveness { live_in: f.block_map() };
        if f.preds(f.entry()).is_empty() && f.layout().len() == 1 {
            return liveness;
        }
        // Each use that needs a value from before its block; or, for a phi, from the end of a predecessor.
        let (mut exposed, mut last_seen_in) = (Vec::with_capacity(f.vreg_count()), f.vreg_map::<Option<BlockId>>());
        for &block in f.layout() {
            for inst in f.insts(block).map(|id| &f[id]) {
                for (index, op) in inst.ops.iter().enumerate() {
                    match op.vreg().filter(|_| op.reads_reg()) {
                        Some(reg) if inst.is_phi() => {
                            exposed.extend(inst.ops[index + 1].block().map(|pred| (reg, pred, true)))
                        }
                        Some(reg) if last_seen_in[reg].replace(block) != Some(block) => {
                            exposed.push((reg, block, false))
                        }
                        _ => {}
                    }
                }
                inst.defs().filter_map(Operand::vreg).for_each(|reg| last_seen_in[reg] = Some(block));
            }
        }
        exposed.sort_unstable_by_key(|entry| entry.0);
        let (mut defined, mut pending) = (f.block_map::<Option<VReg>>(), Vec::new());
        for uses in exposed.chunk_by(|a, b| a.0 == b.0) {
            let reg = uses[0].0;
            f.defs(reg).iter().for_each(|&def| defined[f.block_of(def)] = Some(reg));
            pending.extend(
                uses.iter().filter(|&&(_, block, at_end)| !at_end || defined[block] != Some(reg)).map(|it| it.1),
            );
            while let Some(block) = pending.pop() {
                let live = &mut liveness.live_in[block];
                if live.last() != Some(&reg) {
                    live.push(reg);
                    pending.extend(f.preds(block).iter().filter(|&&pred| defined[pred] != Some(reg)));
                }
            }
        }
        liveness
    }

    /// Adds `reg` to what is live into `block`; false if it was there.
    fn insert(&mut self, reg: VReg, block: BlockId) -> bool {
        let live = &mut self.live_in[block];
        live.binary_search(&reg).map_err(|index| live.insert(index, reg)).is_err()
    }

    /// Works one register out again, after its uses have changed.
    pub fn refresh(&mut self, f: &MachineFunction, reg: VReg) {
        let home = f.def(reg).map(|def| f.block_of(def));
        // Wherever it was live, it was so all the way from its definition.
        let mut stale = home.map_or(f.layout(), |home| f.succs(home)).to_vec();
        while let Some(block) = stale.pop() {
            if let Ok(index) = self.live_in[block].binary_search(&reg) {
                self.live_in[block].remove(index);
                stale.extend(f.succs(block));
            }
        }
        let place = |(user, index): (InstId, usize)| {
            if f[user].is_phi() { f[user].ops[index + 1].block() } else { Some(f.block_of(user)) }
        };
        let mut pending: Vec<BlockId> =
            f.uses(reg).into_iter().filter(|&(user, index)| f[user].ops[index].reads_reg()).filter_map(place).collect();
        while let Some(block) = pending.pop() {
            if Some(block) != home && self.insert(reg, block) {
                pending.extend(f.preds(block));
            }
        }
    }

    pub fn is_live_in(&self, reg: VReg, block: BlockId) -> bool {
        self.live_in[block].binary_search(&reg).is_ok()
    }

    /// Whether `reg` is live after `block` for some other reason than a phi.
    pub fn is_live_out(&self, f: &MachineFunction, reg: VReg, block: BlockId) -> bool {
        f.succs(block).iter().any(|&succ| self.is_live_in(reg, succ))
    }

    /// Records a block that was put on an edge into `succ`.
    pub fn add_edge_block(&mut self, f: &MachineFunction, block: BlockId, succ: BlockId) {
        self.live_in[block] = self.live_in[succ].clone();
        phi_sources(f, block, succ).for_each(|reg| _ = self.insert(reg, block));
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
    // A register is live while it has the number of the block being walked.
    let mut live_in = vec![0; f.vreg_count()];
    for (block, here) in f.block_list().into_iter().zip(1u32..) {
        for &succ in f.succs(block) {
            let live = liveness.live_in[succ].iter().copied().chain(phi_sources(f, block, succ));
            live.for_each(|reg| live_in[reg.index()] = here);
        }
        let (mut physical, mut cursor) = (LiveRegs::into_successors(f, block), f.last(block));
        while let Some(id) = cursor {
            let mut is_physical = f[id].is(Flags::CALL);
            f.mark_operands(id, OpFlags::DEAD, |op| match op.reg()? {
                Reg::Virt(reg) => op.is_def().then(|| live_in[reg.index()] != here),
                Reg::Phys(reg) if reg == PhysReg::EXEC || reg == PhysReg::MODE || reserved.contains(reg) => None,
                Reg::Phys(reg) => {
                    is_physical = true;
                    (op.is_def() && physical_results && !reserved.overlaps(reg)).then(|| !physical.is_live(reg))
                }
            });
            f[id].defs().filter_map(Operand::vreg).for_each(|reg| live_in[reg.index()] = 0);
            if is_physical {
                physical.remove_defs(f, &f[id]);
            }
            if !f[id].is_phi() {
                f.mark_operands(id, OpFlags::KILL, |op| {
                    let is_last = match op.reg().filter(|_| op.reads_reg()) {
                        Some(Reg::Virt(reg)) => std::mem::replace(&mut live_in[reg.index()], here) != here,
                        Some(Reg::Phys(reg)) => is_physical && !physical.is_live(reg) && !reserved.overlaps(reg),
                        None => false,
                    };
                    Some(is_last && !op.is_def())
                });
            }
            if is_physical {
                physical.add_uses(&f[id]);
            }
            cursor = f.prev(id);
        }
    }
}
