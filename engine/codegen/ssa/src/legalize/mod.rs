//! Makes an instruction's operands legal after some of them have changed register bank.

mod alu;
mod memory;
mod waterfall;

use wavebolt_mir::*;

use crate::build::{Build, plain, scalar_class};
use crate::query::{def_of, input_indices, through_copies};
pub use alu::{fit_true16, legalize_vop3, move_to_vgpr};

pub fn legalize(f: &mut MachineFunction, id: InstId) -> Result<()> {
    use Opcode::*;
    match (f[id].opcode, f[id].unit()) {
        (PHI, _) => phi(f, id),
        (REG_SEQUENCE, _) => sequence(f, id),
        (INSERT_SUBREG, _) => {
            if let Some(class) = f.operand_class(&f[id].ops[0]) {
                convert_operand(f, id, 1, class, Pos::Before(id));
            }
        }
        (TENSOR_LOAD_TO_LDS | TENSOR_STORE_FROM_LDS, _) => read_first_lanes(f, id),
        (SI_CALL_ISEL | SI_CALL, _) => waterfall::around_call(f, id),
        (_, Unit::Valu) if f[id].encoding.is_vop3() => legalize_vop3(f, id),
        (_, Unit::Valu) if f[id].encoding != Encoding::Plain => alu::legalize_short(f, id),
        (_, Unit::Flat | Unit::Global | Unit::Scratch) => memory::flat(f, id),
        (_, Unit::Mubuf | Unit::Mtbuf | Unit::Image) => memory::buffer_or_image(f, id),
        (_, Unit::Valu) => {}
        // What is left has no vector form, and reads values that are uniform wherever they are kept.
        _ => read_first_lanes(f, id),
    }
    Ok(())
}

/// Whether operand `index` takes only scalars, but has been given a vector register.
pub fn needs_scalar(f: &MachineFunction, inst: &Inst, index: usize) -> bool {
    let is_scalar_only = |info: &OperandInfo| info.ty.accepts & (Accepts::SGPR | Accepts::VGPR) == Accepts::SGPR;
    inst.ops[index].is_use() && f.is_vector(&inst.ops[index]) && inst.info(index).is_some_and(is_scalar_only)
}

/// Replaces each vector register that stands where a scalar must by its first active lane.
pub fn read_first_lanes(f: &mut MachineFunction, id: InstId) {
    for index in 0..f[id].ops.len() {
        if needs_scalar(f, &f[id], index) {
            let scalar = first_lane_of(f, Pos::Before(id), plain(f[id].ops[index]));
            f.set_operand(id, index, scalar);
            if let Some(class) = f.constrained_class(&f[id], index, f.class(scalar), SubReg::NONE) {
                f.set_class(scalar, class);
            }
        }
    }
}

/// The first active lane of a vector register of any width, in SGPRs.
pub fn first_lane_of(f: &mut MachineFunction, pos: Pos, mut source: Operand) -> VReg {
    let class = f.operand_class(&source).unwrap_or(RegClass::VGPR_32);
    if class.bits() == 16 {
        source = widen_half(f, pos, source).into();
    } else if !class.is_vgpr() {
        source = f.emit_copy(pos, class.in_bank(Bank::Vgpr), source).into();
    }
    if class.dwords() == 1 {
        return f.emit(pos, RegClass::SGPR_32, Opcode::V_READFIRSTLANE_B32, [source]);
    }
    let result = f.new_vreg(scalar_class(class));
    let read =
        |index| f.emit(pos, RegClass::SGPR_32, Opcode::V_READFIRSTLANE_B32, [source.part(SubReg::dwords(index, 1))]);
    let parts: Vec<VReg> = (0..class.dwords()).map(read).collect();
    f.build_sequence(pos, result, &parts);
    result
}

/// A whole VGPR whose low half is `half`.
pub fn widen_half(f: &mut MachineFunction, pos: Pos, half: Operand) -> VReg {
    let result = f.new_vreg(RegClass::VGPR_32);
    let undefined = f.emit(pos, RegClass::VGPR_16, Opcode::IMPLICIT_DEF, []);
    f.build(pos, Opcode::REG_SEQUENCE, ops![result, plain(half), SubReg::LO16, undefined, SubReg::HI16]);
    result
}

fn phi(f: &mut MachineFunction, id: InstId) {
    let Some(class) = f.operand_class(&f[id].ops[0]).filter(|class| !class.is_sgpr()) else { return };
    let class = if class.bank == Bank::Av { class.in_bank(Bank::Vgpr) } else { class };
    for index in input_indices(&f[id]) {
        if let Some(from) = f[id].ops[index + 1].block() {
            convert_operand(f, id, index, class, f.before_terminators(from));
        }
    }
}

fn sequence(f: &mut MachineFunction, id: InstId) {
    if !matches!(f.bank(&f[id].ops[0]), Some(Bank::Vgpr | Bank::Av)) {
        return;
    }
    for index in input_indices(&f[id]) {
        let Some(reg) = f[id].ops[index].vreg().filter(|&reg| !f.class(reg).is_vgpr()) else { continue };
        convert_operand(f, id, index, f.class(reg).in_bank(Bank::Vgpr), Pos::Before(id));
        f.set_op_flags(id, index, OpFlags::KILL, true);
    }
}

/// Copies an operand's register to one of `class` at `pos`, unless it has that class already.
fn convert_operand(f: &mut MachineFunction, id: InstId, index: usize, class: RegClass, pos: Pos) {
    let op = f[id].ops[index];
    let Some(reg) = op.vreg().filter(|&reg| f.class(reg) != class && f.operand_class(&op) != Some(class)) else {
        return;
    };
    let is_whole = f.class(reg).bits() == class.bits() || class == RegClass::VREG_1;
    let converted = f.emit_copy(pos, class, (reg, if is_whole { SubReg::NONE } else { op.sub }));
    f.edit(id, |inst| inst.ops[index].set_value((converted, if is_whole { op.sub } else { SubReg::NONE })));
    let (Some(copy), Some(def)) = (f.def(converted), def_of(f, &op)) else { return };
    if f[def].is(Flags::MOVE_IMM) && class != RegClass::VREG_1 {
        crate::peephole::fold_immediate(f, copy, reg);
    }
    let is_undefined = f.def(through_copies(f, reg)).is_some_and(|root| f[root].opcode == Opcode::IMPLICIT_DEF);
    if !class.is_sgpr() && !f[copy].reads(PhysReg::EXEC) && !is_undefined {
        f.edit(copy, |inst| inst.ops.push(Operand::implicit_use(PhysReg::EXEC)));
    }
}
