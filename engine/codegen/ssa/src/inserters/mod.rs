//! `finalize-isel`: expands the pseudo instructions that selection could not (LLVM's custom inserters), and settles the
//! registers through which an entry function reaches its stack.

mod arithmetic;
mod gws;
mod indexing;
mod reduce;
mod status;
mod trap;

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{Build, become_move};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    status::clear_before_loads(f);
    for id in f.find_all(|inst| {
        inst.is(Flags::PSEUDO | Flags::GWS)
            || matches!(inst.opcode, S_SETREG_B32 | S_BARRIER_SIGNAL_ISFIRST)
            || (inst.encoding == Encoding::E32 && inst.get(Role::Sdst).is_some())
    }) {
        match f[id].opcode {
            S_ADD_U64_PSEUDO | S_SUB_U64_PSEUDO => arithmetic::scalar_add_64(f, id),
            V_ADD_U64_PSEUDO | V_SUB_U64_PSEUDO => arithmetic::vector_add_64(f, id)?,
            S_UADDO_PSEUDO | S_USUBO_PSEUDO | S_ADD_CO_PSEUDO | S_SUB_CO_PSEUDO => arithmetic::scalar_carry(f, id),
            V_CNDMASK_B64_PSEUDO => arithmetic::select_64(f, id)?,
            SI_INDIRECT_SRC | SI_INDIRECT_DST => indexing::expand(f, id),
            SI_INIT_M0 => {
                crate::legalize::read_first_lanes(f, id);
                let value = f[id].ops[0].as_source();
                f.replace(id, f.make(if value.is_reg() { COPY } else { S_MOV_B32 }, ops![PhysReg::M0, value]));
            }
            S_INVERSE_BALLOT_U32 | S_INVERSE_BALLOT_U64 => {
                let source = f[id].ops[1];
                become_move(f, id, if source.is_reg() { COPY } else { f.target.mask_ops().mov }, source);
            }
            GET_GROUPSTATICSIZE => become_move(f, id, S_MOV_B32, f.info.lds_bytes),
            GET_SHADERCYCLESHILO => read_cycle_counter(f, id),
            SI_KILL_I1_PSEUDO => end_block_with(f, id, SI_KILL_I1_TERMINATOR),
            SI_KILL_F32_COND_IMM_PSEUDO => end_block_with(f, id, SI_KILL_F32_COND_IMM_TERMINATOR),
            SI_BR_UNDEF => {
                f.replace(id, f.make(S_CBRANCH_SCC1, [f[id].ops[0]]));
                f.set_op_flags(id, 1, OpFlags::UNDEF, true);
            }
            ADJCALLSTACKUP | ADJCALLSTACKDOWN => {
                let pointer = f.info.stack_pointer;
                f.edit(id, |inst| inst.ops.extend([Operand::implicit_def(pointer), Operand::implicit_use(pointer)]));
            }
            SI_CALL_ISEL => {
                let operands = [PhysReg::sgprs(30, 2).into()].into_iter().chain(f[id].ops.iter().copied());
                let call = f.make(SI_CALL, operands);
                f.replace(id, Inst { mem: f[id].mem.clone(), flags: f[id].flags, ..call });
            }
            ENDPGM_TRAP => end_program(f, id),
            SIMULATED_TRAP => trap::simulate(f, id),
            S_SETREG_B32 => set_mode(f, id),
            opcode if opcode.name().starts_with("WAVE_REDUCE") => reduce::expand(f, id)?,
            // A barrier of one wave leaves SCC alone, and that wave is the first.
            S_BARRIER_SIGNAL_ISFIRST if f[id].ops[0].imm().is_some() => {
                _ = f.build(Pos::Before(id), S_CMP_EQ_U32, ops![0, 0])
            }
            opcode if f[id].encoding == Encoding::E32 => {
                if !opcode.has_e32(&f.target) {
                    f.edit(id, |inst| inst.encoding = Encoding::E64);
                }
                crate::legalize::legalize(f, id)?;
            }
            _ if f[id].is(Flags::GWS) => gws::expand(f, id),
            _ => {}
        }
    }
    choose_stack_registers(f);
    f.info.limit_occupancy(&{ f.target });
    Ok(())
}

fn end_block_with(f: &mut MachineFunction, id: InstId, terminator: Opcode) {
    if f.next(id).is_some() {
        f.split_block(Pos::After(id));
    }
    f.change_opcode(id, terminator);
}

/// A trap ends the wave only if some lane reaches it, so in the middle of a function it needs a block of its own.
fn end_program(f: &mut MachineFunction, id: InstId) {
    let block = f.block_of(id);
    if f.succs(block).is_empty() && f.next(id).is_none() {
        return f.replace(id, f.make(S_ENDPGM, ops![0]));
    }
    if f.next(id).is_some() {
        f.split_block(Pos::After(id));
    }
    let trap = f.new_block();
    f.insert(Pos::End(trap), f.make(S_ENDPGM, ops![0]).at(f[id].origin));
    f.replace(id, f.make(S_CBRANCH_EXECNZ, ops![trap]));
    f.add_edge(block, trap, Probability(0));
}

/// Reads the high half on both sides of the low half; if it has changed, the low half has just wrapped to zero.
fn read_cycle_counter(f: &mut MachineFunction, id: InstId) {
    const WHOLE_REGISTER: i32 = 31 << 11;
    const CYCLES_LOW: i32 = 29;
    const CYCLES_HIGH: i32 = 30;
    let pos = Pos::Before(id);
    let mut read = |register| f.emit(pos, RegClass::SREG_32, S_GETREG_B32, ops![WHOLE_REGISTER | register]);
    let [before, low, after] = [read(CYCLES_HIGH), read(CYCLES_LOW), read(CYCLES_HIGH)];
    f.build(pos, S_CMP_EQ_U32, ops![before, after]);
    let low = f.emit(pos, RegClass::SREG_32, S_CSELECT_B32, ops![low, 0]);
    f.build_sequence(pos, f[id].ops[0], &[low, after]);
    f.erase(id);
}

/// A write of only the floating-point fields of MODE has no other effects, and may have instructions of its own.
fn set_mode(f: &mut MachineFunction, id: InstId) {
    const MODE: i64 = 1;
    const ROUNDING: i64 = 0x0f;
    const DENORMALS: i64 = 0xf0;
    let Some(field) = f[id].ops[0].imm().filter(|field| field & 0x3f == MODE) else { return };
    let offset = field >> 6 & 31;
    let bits = ((2 << (field >> 11 & 31)) - 1) << offset;
    let has_own = S_DENORM_MODE.exists_on(&f.target) && [ROUNDING, DENORMALS, ROUNDING | DENORMALS].contains(&bits);
    if let Some(value) = crate::query::constant_value(f, &f[id].ops[1]).filter(|_| has_own) {
        for (opcode, mask) in [(S_ROUND_MODE, ROUNDING), (S_DENORM_MODE, DENORMALS)] {
            if bits & mask != 0 {
                f.build(Pos::Before(id), opcode, ops![(value << offset & mask) >> mask.trailing_zeros()]);
            }
        }
        f.erase(id);
    } else if bits & !(ROUNDING | DENORMALS) == 0 {
        f.change_opcode(id, S_SETREG_B32_mode);
    }
}

fn choose_stack_registers(f: &mut MachineFunction) {
    if f.info.convention.is_entry() {
        let gets_descriptor =
            f.target.os() == Os::AmdHsa || (f.target.os() == Os::Mesa3d && !f.info.convention.is_shader());
        let given = f
            .info
            .input(Input::PrivateSegmentBuffer)
            .filter(|_| gets_descriptor && (f.frame.has_objects() || f.frame.has_calls));
        if !f.target.uses_flat_scratch() {
            f.info.scratch_rsrc = given.unwrap_or_else(|| place_descriptor(f));
        }
        let is_free = |reg: &PhysReg| !f.live_ins.iter().any(|live| live.0 == *reg);
        f.info.stack_pointer = [32].into_iter().chain(0..106).map(PhysReg::sgpr).find(is_free).unwrap_or(PhysReg::SP);
        if f.frame.has_variable_sized_objects()
            || f.frame.address_taken
            || f.info.wants_frame_pointer
            || f.info.context_save_bytes() != 0
        {
            f.info.frame_pointer = PhysReg::sgpr(33);
        }
    }
    let (count, top) = (f.target.exec().dwords(), f.info.max_sgprs(&f.target));
    f.info.exec_copy = Some(PhysReg::sgprs(top / count * count - count, count));
    let chosen = [
        (PhysReg::PRIVATE_RSRC, f.info.scratch_rsrc),
        (PhysReg::SP, f.info.stack_pointer),
        (PhysReg::FP, f.info.frame_pointer),
    ];
    let replacement = |op: &Operand| chosen.iter().find(|entry| op.phys() == Some(entry.0)).map(|entry| entry.1);
    for id in f.find_all(|inst| inst.ops.iter().any(|op| replacement(op).is_some())) {
        f.edit(id, |inst| {
            inst.ops.iter_mut().for_each(|op| {
                if let Some(reg) = replacement(op) {
                    op.set_reg(reg)
                }
            })
        });
    }
}

/// The descriptor of private memory starts at the top of the budget, or above it if inline assembly has an output there.
fn place_descriptor(f: &MachineFunction) -> PhysReg {
    let usual = f.info.reserved_scratch_rsrc(&f.target);
    let written = f.find_opcodes(&[INLINEASM]).into_iter().flat_map(|id| f[id].defs());
    let outputs: RegSet =
        written.filter(|op| !op.flags.contains(OpFlags::EARLY_CLOBBER)).filter_map(Operand::phys).collect();
    let is_free = |&quad: &PhysReg| !outputs.overlaps(quad);
    (usual.index()..=96).step_by(4).map(|first| PhysReg::sgprs(first, 4)).find(is_free).unwrap_or(usual)
}
