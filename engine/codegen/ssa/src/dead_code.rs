//! `dead-mi-elimination`: erases instructions whose results nothing uses, sweeping each block from the bottom.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let (order, reserved) = (reverse_post_order(f), f.reserved_regs());
    // Only what a phi used, along a back edge, can outlive one sweep.
    while order.iter().rev().fold(false, |changed, &block| sweep(f, block, &reserved) | changed) && order.len() > 1 {}
    Ok(())
}

/// True if it erased a phi.
fn sweep(f: &mut MachineFunction, block: BlockId, reserved: &RegSet) -> bool {
    let mut live = f.live_out(block);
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
            changed |= inst.is_phi();
            f.erase(id);
        } else {
            inst.defs().filter_map(Operand::phys).for_each(|reg| live.remove(reg));
            let used = inst
                .ops
                .iter()
                .filter(|op| !op.flags.intersects(OpFlags::DEF | OpFlags::UNDEF))
                .filter_map(Operand::phys);
            used.filter(|&reg| reg != PhysReg::EXEC && reg != PhysReg::MODE).for_each(|reg| live.insert(reg));
        }
    }
    changed
}
