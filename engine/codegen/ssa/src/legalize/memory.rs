//! Memory instructions whose scalar address or descriptor has ended up in VGPRs.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::{needs_scalar, read_first_lanes, waterfall};
use crate::build::{Build, plain};
use crate::query::{constant_value, def_of};

/// Fields of the upper half of a buffer descriptor, before gfx8.
const DATA_FORMAT: u64 = 0xf << 44;
const TRANSLATE_ADDRESSES: u64 = 1 << 56;

/// A vector base with no vector offset becomes the vector address; any other is known to be uniform.
pub fn flat(f: &mut MachineFunction, id: InstId) {
    let (Some(vaddr), Some(saddr)) = (f[id].index_of(Role::Vaddr), f[id].index_of(Role::Saddr)) else { return };
    if !needs_scalar(f, &f[id], saddr) {
        return;
    }
    let offset = f[id].ops[vaddr];
    if !offset.is_off() && constant_value(f, &offset) != Some(0) {
        return read_first_lanes(f, id);
    }
    f.edit(id, |inst| inst.ops[vaddr] = std::mem::replace(&mut inst.ops[saddr], Operand::OFF));
    if let Some(zero) = def_of(f, &offset).filter(|_| offset.vreg().is_some_and(|reg| f.users(reg).is_empty())) {
        f.erase(zero);
    }
}

pub fn buffer_or_image(f: &mut MachineFunction, id: InstId) {
    let misplaced = |f: &MachineFunction, role| f[id].index_of(role).filter(|&index| needs_scalar(f, &f[id], index));
    if f[id].unit() == Unit::Image || f.info.convention.is_graphics() {
        for role in [Role::Rsrc, Role::Sampler, Role::Soffset] {
            if let Some(index) = misplaced(f, role) {
                waterfall::around(f, id, &[index], id, id);
            }
        }
        return;
    }
    let fields = f[id].fields;
    if let Some(rsrc) = misplaced(f, Role::Rsrc)
        && (fields.addr64 || (f.target.has_addr64() && f[id].get(Role::Vaddr).is_none() && f[id].unit() == Unit::Mubuf))
    {
        move_base_to_address(f, id, rsrc);
    }
    let indices: SmallVec<[usize; 2]> =
        [Role::Rsrc, Role::Soffset].iter().filter_map(|&role| misplaced(f, role)).collect();
    if !indices.is_empty() {
        waterfall::around(f, id, &indices, id, id);
    }
}

/// With 64-bit addressing, the descriptor's base can join the address and leave a constant descriptor behind.
fn move_base_to_address(f: &mut MachineFunction, id: InstId, rsrc: usize) {
    let Some(vaddr) = f[id].index_of(Role::Vaddr) else { return };
    let (pos, address) = (Pos::Before(id), plain(f[id].ops[vaddr]));
    let sums = (!address.is_off()).then(|| [RegClass::VGPR_32; 2].map(|class| f.new_vreg(class)));
    let total = f.new_vreg(RegClass::VREG_64);
    let base = f.emit_copy(pos, RegClass::VREG_64, plain(f[id].ops[rsrc]).part(SubReg::dwords(0, 2)));
    let format = DATA_FORMAT | if f.target.os() == Os::AmdHsa { TRANSLATE_ADDRESSES } else { 0 };
    let zero = f.emit(pos, RegClass::SREG_64, Opcode::S_MOV_B64, ops![0]);
    let [low, high] =
        [0, 32].map(|shift| f.emit(pos, RegClass::SGPR_32, Opcode::S_MOV_B32, ops![(format >> shift) as u32]));
    let parts = ops![zero, SubReg::dwords(0, 2), low, SubReg::dwords(2, 1), high, SubReg::dwords(3, 1)];
    let descriptor = f.emit(pos, RegClass::sgpr(128), Opcode::REG_SEQUENCE, parts);
    let [base_low, base_high] = ops![(base, SubReg::SUB0), (base, SubReg::SUB1)];
    if let Some([low, high]) = sums {
        let [carry, unused] = [f.target.wave_mask_class(); 2].map(|class| f.new_vreg(class));
        let unused = Operand::from(unused).with(OpFlags::DEAD);
        f.build(pos, Opcode::V_ADD_CO_U32, ops![low, carry, base_low, address.part(SubReg::SUB0)]);
        f.build(pos, Opcode::V_ADDC_U32, ops![high, unused, base_high, address.part(SubReg::SUB1), carry]);
        f.build_sequence(pos, total, &[low, high]);
    } else {
        f.build(pos, Opcode::REG_SEQUENCE, ops![total, base_low, SubReg::SUB0, base_high, SubReg::SUB1]);
    }
    f.set_operand(id, vaddr, total);
    f.set_operand(id, rsrc, descriptor);
    f.fields_mut(id).addr64 = true;
}
