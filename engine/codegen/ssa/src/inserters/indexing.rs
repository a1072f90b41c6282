//! Reads and writes of a vector's element at a variable index.
//!
//! The hardware takes the index from a scalar register, so a divergent index needs a loop over its distinct values.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{Build, forget_kills_in, plain};

struct Access {
    result: Operand,
    vector: Operand,
    /// What is written; `None` for a read.
    value: Option<Operand>,
    /// The element that the index counts from.
    base: u32,
    /// The part of the constant offset that `base` could not take.
    offset: i64,
}

pub fn expand(f: &mut MachineFunction, id: InstId) {
    forget_kills_in(f, id);
    // M0 takes one place on the constant bus.
    let is_crowded = f[id].opcode == SI_INDIRECT_DST && f.constant_bus_limit(V_MOVRELD_B32) == 1;
    if is_crowded && f.uses_constant_bus(&f[id], 4, &f[id].ops[4]) {
        crate::legalize::move_to_vgpr(f, id, 4);
    }
    let inst = f[id].clone();
    let (vector, index, offset) = (plain(inst.ops[1]), plain(inst.ops[2]), inst.ops[3].imm().unwrap_or(0));
    let elements = f.operand_class(&vector).map_or(1, RegClass::dwords);
    let base = u32::try_from(offset).ok().filter(|&base| base < elements).unwrap_or(0);
    let value = (inst.opcode == SI_INDIRECT_DST).then(|| plain(inst.ops[4]));
    let access =
        Access { result: inst.ops[0].without(OpFlags::TIED), vector, value, base, offset: offset - i64::from(base) };
    if f.is_vector(&index) {
        loop_over_indices(f, id, access, index);
    } else {
        let index = prepare_index(f, Pos::Before(id), index, access.offset, RegClass::SREG_32_XM0);
        f.replace(id, access.instruction(f, index));
    }
}

fn uses_index_mode(target: &Target) -> bool {
    !target.has(Feature::Movrel)
}

/// Adds the offset to a scalar index, and leaves it where the access wants it.
fn prepare_index(f: &mut MachineFunction, pos: Pos, index: Operand, offset: i64, class: RegClass) -> Operand {
    match (uses_index_mode(&f.target), offset) {
        (true, 0) => return index,
        (true, _) => return f.emit(pos, class, S_ADD_I32, ops![index, offset]).into(),
        (false, 0) => f.build(pos, if index.is_reg() { COPY } else { S_MOV_B32 }, ops![PhysReg::M0, index]),
        (false, _) => f.build(pos, S_ADD_I32, ops![PhysReg::M0, index, offset]),
    };
    PhysReg::M0.into()
}

impl Access {
    fn instruction(&self, f: &MachineFunction, index: Operand) -> Inst {
        let (result, vector, base) = (self.result, self.vector, SubReg::dwords(self.base, 1));
        match (self.value, uses_index_mode(&f.target)) {
            (None, true) => f.make(V_INDIRECT_REG_READ_GPR_IDX_B32, ops![result, vector, index, base]),
            (None, false) => {
                f.make(V_MOVRELS_B32, ops![result, vector.part(base)]).e32().with_op(vector.with(OpFlags::IMPLICIT))
            }
            (Some(value), true) => f.make(V_INDIRECT_REG_WRITE_GPR_IDX_B32, ops![result, vector, value, index, base]),
            (Some(value), false) => f.make(V_INDIRECT_REG_WRITE_MOVREL_B32, ops![result, vector, value, base]),
        }
    }
}

fn loop_over_indices(f: &mut MachineFunction, id: InstId, mut access: Access, index: Operand) {
    let (masks, exec, mask_class, before) =
        (f.target.mask_ops(), f.target.exec(), f.target.wave_mask_class(), Pos::Before(id));
    let (entry, made_from) = (f.block_of(id), f.inst_capacity());
    let class = f.operand_class(&access.result).unwrap_or(RegClass::VGPR_32);
    let so_far = f.new_vreg(class);
    let initial = if access.value.is_some() { access.vector } else { f.emit(before, class, IMPLICIT_DEF, []).into() };
    let saved_exec = f.new_vreg(mask_class);
    let undefined_exec = f.emit(before, mask_class, IMPLICIT_DEF, []);
    f.build(before, masks.mov, ops![saved_exec, exec]);

    let rest = f.split_block(Pos::After(id));
    let body = f.new_block_after(entry);
    let restore = f.new_block_after(body);
    f.remove_edge(entry, rest);
    f.add_edge(body, body, Probability::HALF);
    f.add_edge(entry, body, Probability::ALWAYS);
    f.add_edge(body, restore, Probability::HALF);
    f.add_edge(restore, rest, Probability::ALWAYS);

    let (pos, bool_class) = (Pos::End(body), f.target.bool_class());
    let [earlier_exec, remaining] = [bool_class; 2].map(|class| f.new_vreg(class));
    f.build(pos, PHI, ops![so_far, initial, entry, access.result.as_source(), body]);
    f.build(pos, PHI, ops![earlier_exec, undefined_exec, entry, remaining, body]);
    let current = f.emit_first_lane(pos, index);
    let agreeing = f.emit(pos, bool_class, V_CMP_EQ_U32, ops![current, index]);
    f.build(pos, masks.and_saveexec, ops![remaining, agreeing]);
    f.set_hint(remaining, agreeing);
    let current = prepare_index(f, pos, current.into(), access.offset, RegClass::SGPR_32);
    if access.value.is_some() {
        access.vector = so_far.into();
    }
    f.erase(id);
    f.insert(pos, access.instruction(f, current));
    f.build(pos, masks.xor_term, ops![exec, exec, remaining]);
    f.build(pos, S_CBRANCH_EXECNZ, ops![body]);
    f.build(Pos::End(restore), masks.mov, ops![exec, saved_exec]);
    let origin = Origin { reason: Some(Reason::Waterfall), pass: f.current_pass, ..f[id].origin };
    (made_from..f.inst_capacity()).for_each(|index| f.edit(InstId::new(index), |inst| inst.origin = origin));
}
