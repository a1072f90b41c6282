//! `si-pre-allocate-wwm-regs`. Liveness says nothing of inactive lanes, so a VGPR written with extra lanes on
//! gets a register that ordinary values never use.

use crate::frame::registers::named_registers;
use wavebolt_mir::*;

use super::rewrite::substitute;
use crate::liveness::Intervals;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    use Opcode::*;
    let mut regs = Vec::new();
    for block in reverse_post_order(f) {
        let mut is_inside = false;
        for inst in f.insts(block).map(|id| &f[id]) {
            match inst.opcode {
                ENTER_STRICT_WWM | ENTER_STRICT_WQM => is_inside = true,
                EXIT_STRICT_WWM | EXIT_STRICT_WQM => is_inside = false,
                _ if is_inside => regs.extend(inst.defs().filter(|op| f.is_vgpr(op)).filter_map(Operand::vreg)),
                _ => {}
            }
        }
    }
    if regs.is_empty() {
        return Ok(());
    }
    let (intervals, mut taken) = (Intervals::of_some(f, |reg| regs.contains(&reg)), named_registers(f, false));
    taken.union_with(&f.reserved_regs());
    let calls: Vec<InstId> = f.find_all(|inst| inst.is(Flags::CALL));
    let mut assigned: Vec<(VReg, PhysReg)> = Vec::new();
    for reg in regs {
        if assigned.iter().any(|entry| entry.0 == reg) {
            continue;
        }
        let (class, range) = (f.class(reg), &intervals[reg].main);
        let is_free = |&physical: &PhysReg| {
            let clashes =
                |&(other, place): &(VReg, PhysReg)| place.overlaps(physical) && intervals[other].main.overlaps(range);
            let is_clobbered = calls
                .iter()
                .any(|&call| range.is_live_at(intervals.slots.of(call).register()) && f.modifies(&f[call], physical));
            class.contains(physical, &f.target)
                && !taken.overlaps(physical)
                && !is_clobbered
                && !assigned.iter().any(clashes)
        };
        let physical =
            (0..256).map(|index| PhysReg::vgpr(index).sub(SubReg::halves_at(0, class.halves()))).find(is_free);
        assigned.push((
            reg,
            physical.ok_or_else(|| Error::invalid(f.info.origin, "ran out of VGPRs for whole wave mode"))?,
        ));
    }
    substitute(f, &intervals, &assigned, OpFlags::empty());
    let dwords: RegSet = assigned.iter().map(|entry| entry.1.widened()).collect();
    f.info.whole_wave_vgprs.extend(dwords.iter());
    Ok(())
}
