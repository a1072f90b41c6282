//! `dead-mi-elimination`: erases instructions whose results nothing uses, sweeping each block from the bottom.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let (order, reserved) = (reverse_post_order(f), f.reserved_regs());
    // Only a use along a back edge can outlive one sweep.
    while order.iter().rev().fold(false, |changed, &block| sweep(f, block, &reserved) | changed) && order.len() > 1 {}
    Ok(())
}

fn sweep(f: &mut MachineFunction, block: BlockId, reserved: &RegSet) -> bool {
    let mut live: RegSet = f.succs(block).iter().flat_map(|&successor| f[successor].live_ins.iter().copied()).collect();
    let (mut cursor, mut changed) = (f.last(block), false);
    while let Some(id) = cursor {
        cursor = f.prev(id);
        let inst = &f[id];
        let is_needed = |op: &Operand| match op.reg() {
            Some(Reg::Phys(reg)) => live.overlaps(reg) || reserved.overlaps(reg),
            Some(Reg::Virt(reg)) => !op.is_dead() && f.users(reg).iter().any(|&user| user != id),
            None => false,
        };
        let is_lifetime = matches!(inst.opcode, Opcode::LIFETIME_START | Opcode::LIFETIME_END);
        let is_pure = || inst.is_phi() || (inst.opcode != Opcode::INLINEASM && f.is_safe_to_move(inst, &mut false));
        if is_lifetime || (!inst.defs().any(is_needed) && is_pure()) {
            f.erase(id);
            changed = true;
        } else {
            inst.defs().filter_map(Operand::phys).for_each(|reg| live.remove(reg));
            inst.uses().filter(|op| !op.is_undef()).filter_map(Operand::phys).for_each(|reg| live.insert(reg));
        }
    }
    changed
}
