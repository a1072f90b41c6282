//! `si-opt-vgpr-liverange`. A wave runs both sides of a divergent branch, but each lane runs only one, so a
//! VGPR last used on the else side is free on the then side. A phi with an undefined source says so. The same
//! goes for a VGPR last used in a waterfall loop, whose lanes each run one iteration.

use rustc_hash::FxHashSet;
use wavebolt_mir::*;

use crate::liveness::BlockLiveness;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let has_work = |inst: &Inst| matches!(inst.opcode, Opcode::SI_ELSE | Opcode::SI_WATERFALL_LOOP);
    if f.layout().iter().all(|&block| terminator(f, block, has_work).is_none()) {
        return Ok(());
    }
    let dominators = Dominators::new(f);
    let loops = Loops::new(f, &dominators);
    let mut liveness = BlockLiveness::new(f);
    for block in f.block_list() {
        let target = |block, opcode| terminator(f, block, |inst| inst.opcode == opcode).and_then(Inst::branch_target);
        let flow = target(block, Opcode::SI_IF).filter(|&flow| dominators.dominates(block, flow));
        let end = flow.and_then(|flow| target(flow, Opcode::SI_ELSE).filter(|&end| dominators.dominates(flow, end)));
        match (flow.zip(end), target(block, Opcode::SI_WATERFALL_LOOP)) {
            (Some((flow, end)), _) => Diamond { head: block, flow, end }.shorten(f, &mut liveness, &loops),
            (_, Some(header)) => shorten_in_waterfall(f, &mut liveness, header, block),
            _ => {}
        }
    }
    Ok(())
}

fn terminator(f: &MachineFunction, block: BlockId, wanted: impl Fn(&Inst) -> bool) -> Option<&Inst> {
    f.insts_rev(block).map(|id| &f[id]).take_while(|inst| inst.is_terminator()).find(|inst| wanted(inst))
}

/// The vector registers that `ops` read, each once, in order.
fn vectors_read<'a>(f: &MachineFunction, ops: impl Iterator<Item = &'a Operand>) -> Vec<VReg> {
    let mut seen = FxHashSet::default();
    let regs = ops.filter(|op| op.is_use() && !op.is_undef() && f.is_vector(op)).filter_map(Operand::vreg);
    regs.filter(|&reg| seen.insert(reg)).collect()
}

/// Gives the uses of `reg` that are `renamed` a phi in `block`, which is `reg` only from where `is_defined`.
fn add_phi(
    f: &mut MachineFunction,
    liveness: &mut BlockLiveness,
    reg: VReg,
    block: BlockId,
    is_defined: impl Fn(BlockId) -> bool,
    renamed: impl Fn(&MachineFunction, InstId) -> bool,
) {
    let (merged, undefined) = (f.new_vreg(f.class(reg)), f.new_vreg(f.class(reg)));
    for (user, index) in f.uses(reg) {
        if renamed(f, user) {
            f.set_reg(user, index, merged);
        }
    }
    let source = |pred| if is_defined(pred) { reg.into() } else { Operand::from(undefined).with(OpFlags::UNDEF) };
    let sources: Vec<Operand> = f.preds(block).iter().flat_map(|&pred| [source(pred), pred.into()]).collect();
    f.build(f.after_phis(block), Opcode::PHI, std::iter::once(merged.into()).chain(sources));
    liveness.refresh(f, reg);
    liveness.refresh(f, merged);
}

/// The blocks that end in `SI_IF` and `SI_ELSE`, and the one where the sides meet.
struct Diamond {
    head: BlockId,
    flow: BlockId,
    end: BlockId,
}

impl Diamond {
    fn shorten(&self, f: &mut MachineFunction, liveness: &mut BlockLiveness, loops: &Loops) {
        let (mut else_side, mut is_else) = (vec![self.end], FxHashSet::default());
        let mut next = 0;
        while let Some(&block) = else_side.get(next) {
            next += 1;
            for &pred in f.preds(block) {
                if pred != self.flow && is_else.insert(pred) {
                    else_side.push(pred);
                }
            }
        }
        let else_side = &else_side[1..];
        let phis = f.insts(self.end).map(|id| &f[id]).take_while(|inst| inst.is_phi());
        let merged = phis.flat_map(|phi| phi.ops[1..].chunks(2)).filter(|pair| pair[1].block() != Some(self.flow));
        let inside = else_side.iter().flat_map(|&block| f.insts(block)).flat_map(|id| &f[id].ops);
        let mut regs = vectors_read(f, inside.chain(merged.map(|pair| &pair[0])));
        regs.retain(|&reg| {
            let Some(home) = f.def(reg).map(|def| f.block_of(def)) else { return false };
            (home == self.head || liveness.is_live_in(reg, self.head))
                && loops.innermost(home) == loops.innermost(self.head)
                && !liveness.is_live_in(reg, self.end)
        });
        // llc's set of them turns into a sorted one once it outgrows its first eight places.
        if regs.len() > 8 {
            regs.sort_unstable();
        }
        regs.retain(|&reg| !self.is_needed_after_then(f, reg));
        for &reg in &regs {
            let renamed = |f: &MachineFunction, user| {
                is_else.contains(&f.block_of(user)) || (f.block_of(user) == self.end && f[user].is_phi())
            };
            add_phi(f, liveness, reg, self.flow, |pred| pred == self.head, renamed);
        }
    }

    fn is_needed_after_then(&self, f: &MachineFunction, reg: VReg) -> bool {
        f.uses(reg).into_iter().any(|(user, index)| {
            let from = f[user].ops.get(index + 1).and_then(Operand::block).filter(|_| f[user].is_phi());
            let block = f.block_of(user);
            (block == self.flow && from != Some(self.head))
                || (block == self.end && from.is_none_or(|from| from == self.flow))
        })
    }
}

fn shorten_in_waterfall(f: &mut MachineFunction, liveness: &mut BlockLiveness, header: BlockId, latch: BlockId) {
    let next =
        |&block: &BlockId| f.succs(block).first().copied().filter(|_| block != latch && f.succs(block).len() == 1);
    let blocks: Vec<BlockId> = std::iter::successors(Some(header), next).take(f.layout().len()).collect();
    if blocks.last() != Some(&latch) {
        return;
    }
    let mut regs = vectors_read(f, blocks.iter().flat_map(|&block| f.insts(block)).flat_map(|id| &f[id].ops));
    regs.retain(|&reg| {
        let is_needed_later =
            f.succs(latch).iter().any(|succ| !blocks.contains(succ) && liveness.is_live_in(reg, *succ));
        f.def(reg).is_some_and(|def| !blocks.contains(&f.block_of(def))) && !is_needed_later
    });
    for &reg in &regs {
        add_phi(f, liveness, reg, header, |pred| !blocks.contains(&pred), |f, user| blocks.contains(&f.block_of(user)));
    }
}
