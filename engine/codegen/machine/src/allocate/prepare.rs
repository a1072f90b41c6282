//! `amdgpu-pre-ra-optimizations`: a 64-bit scalar constant made half by half becomes one instruction, which the
//! allocator can repeat; and 16-bit values are hinted to the low half of the register that they are copied with.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    f.vregs().for_each(|reg| _ = join_halves(f, reg));
    if !f.target.uses_real_true16() {
        return Ok(());
    }
    for id in f.find_all(Inst::is_copy) {
        let (Some(to), Some(from)) = (f[id].ops[0].reg(), f[id].ops[1].reg()) else { continue };
        let classes = (f.reg_class(to), f.reg_class(from));
        if classes != (RegClass::VGPR_16, RegClass::VGPR_32) && classes != (RegClass::VGPR_32, RegClass::VGPR_16) {
            continue;
        }
        for (reg, other) in [(to, from), (from, to)] {
            match (reg, other) {
                (Reg::Virt(reg), Reg::Phys(other)) if other.bits() == 32 => f.set_hint(reg, other.sub(SubReg::LO16)),
                (Reg::Virt(reg), Reg::Virt(_)) if to == reg.into() || classes.0 == RegClass::VGPR_32 => {
                    f.set_hint(reg, other)
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn join_halves(f: &mut MachineFunction, reg: VReg) -> Option<()> {
    let (&[a, b], true) = (f.defs(reg), f.class(reg).is_sgpr() && f.class(reg).bits() == 64) else { return None };
    let half = |id: InstId| {
        f[id]
            .ops
            .get(1)?
            .imm()
            .filter(|_| f[id].opcode == Opcode::S_MOV_B32)
            .map(|value| i64::from(value as u32) << (16 * f[id].ops[0].sub.offset()))
    };
    let value = half(a)? | half(b)?;
    if f.block_of(a) != f.block_of(b) || f[a].ops[0].sub == f[b].ops[0].sub {
        return None;
    }
    let first = if f[a].ops[0].is_undef() { a } else { b };
    f.build(Pos::Before(first), Opcode::S_MOV_B64_IMM_PSEUDO, ops![reg, value]);
    f.erase(a);
    f.erase(b);
    Some(())
}
