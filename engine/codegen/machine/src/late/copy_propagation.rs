//! `machine-cp`: within each block, a value that is only copied is made in the copy's destination instead; uses of
//! a copy read its source; and copies that are repeated or never read go. Also `si-fix-vgpr-copies`.

use wavebolt_mir::*;

use crate::liveness::LiveRegs;

#[derive(Clone, Copy)]
struct Copy {
    id: InstId,
    to: PhysReg,
    from: PhysReg,
}

impl Copy {
    fn of(f: &MachineFunction, id: InstId) -> Option<Copy> {
        let (to, from) = f[id].is_copy().then(|| f[id].ops[0].phys().zip(f[id].ops[1].phys()))??;
        (!to.overlaps(from)).then_some(Copy { id, to, from })
    }

    fn touches(&self, reg: PhysReg) -> bool {
        self.to.overlaps(reg) || self.from.overlaps(reg)
    }

    /// The part of the source that ends up in `reg`.
    fn source_of(&self, reg: PhysReg) -> Option<PhysReg> {
        self.to
            .sub_index_of(reg)
            .filter(|_| self.to.bits() == self.from.bits() || self.to == reg)
            .map(|sub| self.from.sub(sub))
    }
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let reserved = f.reserved_regs();
    for block in f.block_list() {
        if f.insts(block).any(|id| f[id].is_copy()) {
            let live_out = LiveRegs::into_successors(f, block);
            backward(f, block, live_out, &reserved);
            forward(f, block, live_out, &reserved);
        }
    }
    Ok(())
}

/// A copy to a VGPR depends on EXEC, which the passes from here on must know.
pub fn add_exec_uses(f: &mut MachineFunction) -> Result<()> {
    for id in f.find_all(|inst| {
        inst.is_copy() && !f.is_sgpr(&inst.ops[0]) && f.is_vector(&inst.ops[0]) && !inst.reads(PhysReg::EXEC)
    }) {
        f.edit(id, |inst| inst.ops.push(Operand::implicit_use(PhysReg::EXEC)));
    }
    Ok(())
}

/// Whether operand `index` could be another register. A VALU source cannot, because of the constant bus.
fn is_renamable(inst: &Inst, index: usize) -> bool {
    let op = &inst.ops[index];
    let is_shadowed = inst.ops.iter().any(|other| {
        other.is_implicit() && other.is_use() && other.reg().zip(op.reg()).is_some_and(|(a, b)| a.overlaps(b))
    });
    let is_fixed = op.is_tied() || op.is_undef() || op.is_implicit() || inst.is_implied_vcc(index);
    op.is_renamable() && !is_fixed && !is_shadowed && (op.is_def() || !inst.opcode.is_valu())
}

fn can_take(f: &MachineFunction, inst: &Inst, index: usize, reg: PhysReg) -> bool {
    let changes_file = inst.ops[index].phys().is_some_and(|old| old.is_agpr() != reg.is_agpr());
    f.is_register_legal(inst, index, &reg.into()) && !(changes_file && inst.shares_register_file(index))
}

fn rename(f: &mut MachineFunction, id: InstId, index: usize, reg: PhysReg, like: Operand) {
    f.edit(id, |inst| {
        inst.ops[index].set_reg(reg);
        inst.ops[index].flags.set(OpFlags::RENAMABLE, like.is_renamable());
    });
}

fn backward(f: &mut MachineFunction, block: BlockId, mut live: LiveRegs, reserved: &RegSet) {
    // Each copy below whose source dies there, with the other readers of that source.
    let mut copies = Vec::<(Copy, Vec<(InstId, usize)>)>::new();
    for id in f.insts_rev(block).collect::<Vec<_>>() {
        let is_last_use = |copy: &Copy| {
            f[id].ops.len() == 2
                && f[id].ops[1].is_renamable()
                && f[id].ops[1].is_kill()
                && !live.is_live(copy.from)
                && !reserved.overlaps(copy.to)
        };
        let copy = Copy::of(f, id).filter(is_last_use);
        live.step_back(f, &f[id]);
        if let Some(copy) = copy {
            copies.retain(|(other, _)| !other.touches(copy.to) && !other.touches(copy.from));
            copies.push((copy, Vec::new()));
            continue;
        }
        for index in 0..if copies.is_empty() { 0 } else { f[id].row().defs } {
            let (inst, op) = (&f[id], f[id].ops[index]);
            let Some((copy, readers)) = copies.iter().find(|(copy, _)| op.phys() == Some(copy.from)) else { continue };
            let is_free = inst.info(index).is_some_and(|info| info.ty.accepts_register())
                && !op.is_early_clobber()
                && !inst.writes(copy.to);
            let fits = |id: InstId, index: usize| is_renamable(&f[id], index) && can_take(f, &f[id], index, copy.to);
            if is_free
                && fits(id, index)
                && readers.iter().all(|&(reader, index)| fits(reader, index) && !f[reader].is_copy())
            {
                let like = f[copy.id].ops[0];
                readers.iter().chain([&(id, index)]).for_each(|&(id, index)| rename(f, id, index, copy.to, like));
                f.erase(copy.id);
            }
        }
        let inst = &f[id];
        copies.retain_mut(|(copy, readers)| {
            let named = inst
                .ops
                .iter()
                .enumerate()
                .filter(|(_, op)| !op.is_undef() && op.phys().is_some_and(|reg| copy.touches(reg)));
            !inst.is(Flags::CALL)
                && named.into_iter().all(|(index, op)| {
                    readers.push((id, index));
                    op.is_use() && op.phys() == Some(copy.from)
                })
        });
    }
}

fn forward(f: &mut MachineFunction, block: BlockId, live: LiveRegs, reserved: &RegSet) {
    let (mut available, mut unread) = (Vec::<Copy>::new(), Vec::<Copy>::new());
    for id in f.inst_list(block) {
        if available.is_empty() && unread.is_empty() && !f[id].is_copy() {
            continue;
        }
        if let Some(copy) = Copy::of(f, id).filter(|copy| !reserved.overlaps(copy.to) && !reserved.overlaps(copy.from))
            && available
                .iter()
                .any(|known| known.source_of(copy.to) == Some(copy.from) || known.source_of(copy.from) == Some(copy.to))
        {
            f.erase(id);
            continue;
        }
        for reg in f[id].ops.iter().filter(|op| op.is_early_clobber()).filter_map(Operand::phys) {
            available.retain(|copy| !copy.touches(reg));
        }
        (0..if available.is_empty() { 0 } else { f[id].ops.len() })
            .for_each(|index| _ = forward_use(f, id, index, &available, reserved));
        let inst = &f[id];
        unread
            .retain(|copy| !inst.uses().any(|op| !op.is_undef() && op.phys().is_some_and(|reg| reg.overlaps(copy.to))));
        // Once part of a destination is overwritten, the rest may still be needed; only a call ends all of it.

        let ends = |copy: &mut Copy| {
            inst.defs().filter_map(Operand::phys).any(|reg| reg.contains(copy.to))
                || (inst.is(Flags::CALL) && f.preserved_by(inst).is_some_and(|kept| !kept.overlaps(copy.to)))
        };
        let dead: Vec<Copy> = unread.extract_if(.., ends).collect();
        available.retain(|copy| !f.modifies(inst, copy.to) && !f.modifies(inst, copy.from));
        dead.into_iter().for_each(|copy| f.erase(copy.id));
        if let Some(copy) = Copy::of(f, id) {
            available.push(copy);
            unread.extend((!reserved.overlaps(copy.to)).then_some(copy));
        }
    }
    unread.into_iter().filter(|copy| !live.is_live(copy.to)).for_each(|copy| f.erase(copy.id));
}

fn forward_use(f: &mut MachineFunction, id: InstId, index: usize, available: &[Copy], reserved: &RegSet) -> Option<()> {
    let inst = &f[id];
    let reg = inst.ops[index].phys().filter(|_| inst.ops[index].is_use())?;
    let (copy, source) = available.iter().find(|copy| copy.to == reg).map(|copy| (copy, copy.from))?;
    let fits = match inst.ops[0].phys().filter(|_| inst.is_copy()) {
        Some(to) => {
            let shares_a_class = match (source.bank(), to.bank()) {
                (Bank::Sgpr, Bank::Vgpr) => source.is_scalar() && matches!(to.bits(), 16 | 32 | 64 | 128),
                (Bank::Sgpr, Bank::Sgpr) => source.is_scalar() && to.is_scalar(),
                (Bank::Agpr, Bank::Agpr) => f.target.has(Feature::Gfx90aInsts),
                (from, to) => from != Bank::Sgpr && to != Bank::Sgpr,
            };
            shares_a_class && source.bits() == to.bits() && (to.contains(copy.from) || !to.overlaps(copy.from))
        }
        None => inst.info(index).is_some_and(|info| info.ty.accepts_register()) && can_take(f, inst, index, source),
    };
    if fits && is_renamable(inst, index) && (source.is_constant() || !reserved.overlaps(source)) {
        rename(f, id, index, source, f[copy.id].ops[1]);
    }
    Some(())
}
