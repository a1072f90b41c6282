//! `si-pre-allocate-wwm-regs`. Liveness says nothing of inactive lanes, so a VGPR written with extra lanes on
//! gets a register that ordinary values never use.

use super::matrix::Matrix;
use crate::frame::registers::named_registers;
use wavebolt_mir::*;

use super::rewrite::substitute;
use crate::liveness::Intervals;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    use Opcode::*;
    if !f.may_have(&[ENTER_STRICT_WWM, ENTER_STRICT_WQM]) {
        return Ok(());
    }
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
    let mut matrix = Matrix::new(f, &intervals, &f.reserved_regs(), false);
    for reg in regs {
        if matrix.assigned[reg].is_some() {
            continue;
        }
        let (class, interval) = (f.class(reg), &intervals[reg]);
        let is_free = |&physical: &PhysReg| {
            class.contains(physical, &f.target)
                && !taken.overlaps(physical)
                && !matrix.is_occupied(interval, physical)
                && !matrix.is_ruled_out(f, &intervals, reg, physical)
        };
        let physical =
            (0..256).map(|index| PhysReg::vgpr(index).sub(SubReg::halves_at(0, class.halves()))).find(is_free);
        let physical = physical.ok_or_else(|| Error::invalid(f.info.origin, "ran out of VGPRs for whole wave mode"))?;
        matrix.assign(reg, interval, physical);
    }
    substitute(f, &intervals, &matrix.assigned, OpFlags::empty());
    let dwords: RegSet = matrix.assigned.values().flatten().map(|reg| reg.widened()).collect();
    f.info.whole_wave_vgprs.extend(dwords.iter());
    Ok(())
}
