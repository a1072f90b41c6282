//! Letting a register be a VGPR or an AGPR where its instructions allow either.

use wavebolt_mir::*;

/// `amdgpu-prepare-agpr-alloc`: a move of an inline constant takes the form that can write either file.
pub fn free_constants(f: &mut MachineFunction) -> Result<()> {
    if !f.target.has(Feature::MaiInsts) {
        return Ok(());
    }
    for id in f.find_flagged(Flags::MOVE_IMM) {
        let (inst, is_inline) = (&f[id], |value: i64| ValueType::I32.is_inline(value, &f.target));
        let opcode = match (inst.opcode, inst.ops[1].imm()) {
            (Opcode::V_MOV_B32, Some(value)) if inst.encoding == Encoding::E32 && is_inline(value) => {
                Opcode::AV_MOV_B32_IMM_PSEUDO
            }
            (Opcode::V_ACCVGPR_WRITE_B32, Some(value)) if is_inline(value) => Opcode::AV_MOV_B32_IMM_PSEUDO,
            (Opcode::V_MOV_B64_PSEUDO, Some(value)) if is_inline(value) && is_inline(value >> 32) => {
                Opcode::AV_MOV_B64_IMM_PSEUDO
            }
            _ => continue,
        };
        f.replace(id, f.make(opcode, [inst.ops[0], inst.ops[1]]));
    }
    Ok(())
}

/// The class that `reg` could have if it were only copied.
pub fn widest_class(f: &MachineFunction, reg: VReg) -> RegClass {
    let class = f.class(reg);
    let has_both_files = f.target.has(Feature::MaiInsts) && f.info.max_vgprs_and_agprs(&f.target).1 > 0;
    if has_both_files && class.is_vector() && class.bits() >= 32 { class.in_bank(Bank::Av) } else { class }
}

/// `class` narrowed to what `inst` needs of `reg`.
pub fn class_for(f: &MachineFunction, inst: &Inst, reg: VReg, class: RegClass) -> Option<RegClass> {
    let is_free = inst.is(Flags::META) || inst.is_copy();
    inst.ops.iter().enumerate().filter(|(_, op)| !is_free && op.vreg() == Some(reg)).try_fold(
        class,
        |class, (index, op)| {
            if inst.shares_register_file(index) || op.is_tied() || inst.info(index).is_none() {
                class.common(f.class(reg))
            } else {
                f.constrained_class(inst, index, class, op.sub)
            }
        },
    )
}

pub fn widen_class(f: &mut MachineFunction, reg: VReg) {
    let widest = widest_class(f, reg);
    if widest != f.class(reg) {
        let class =
            f.defs(reg).iter().chain(f.users(reg)).try_fold(widest, |class, &id| class_for(f, &f[id], reg, class));
        class.into_iter().for_each(|class| f.set_class(reg, class));
    }
}
