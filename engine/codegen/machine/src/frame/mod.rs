//! `prologepilog`.

use wavebolt_mir::*;

/// The places just before the function leaves, by a return or a tail call.
pub fn return_points(f: &MachineFunction) -> Vec<Pos> {
    let returns = |&&block: &&BlockId| f.last(block).is_some_and(|last| f[last].is(Flags::RETURN));
    f.layout().iter().filter(returns).map(|&block| f.before_terminators(block)).collect()
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let named = crate::allocate::whole_wave::named_registers(f, false);
    let saves = named.intersects(&f.info.convention.callee_saved(&f.target))
        && f.all_insts().any(|id| {
            f[id].defs().filter_map(Operand::phys).any(|reg| f.info.convention.callee_saved(&f.target).overlaps(reg))
        });
    if f.frame.has_objects()
        || f.frame.has_calls
        || saves
        || (!f.info.convention.is_entry() && !f.info.whole_wave_vgprs.is_empty())
    {
        return Err(Error::not_built(f.info.origin, "a stack frame"));
    }
    if f.info.convention.is_entry() && f.target.has(Feature::WaitXcnt) {
        f.build(Pos::Start(f.entry()), Opcode::S_SETREG_IMM32_B32, ops![1 | 25 << 6, 1]);
    }
    Ok(())
}
