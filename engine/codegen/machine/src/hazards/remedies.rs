//! The hazards of gfx10 and later that need a particular instruction in between. Each is a trigger, a search back
//! for its cause that ends where something else has resolved it, and a remedy.

use wavebolt_mir::{Opcode::*, *};

use super::{Step, insert_before, search};

pub(super) type Remedy = fn(&mut MachineFunction, InstId);

pub(super) fn needed_by(f: &MachineFunction) -> Vec<Remedy> {
    let target = &f.target;
    let is_gfx11_wave64 = target.generation() == Generation::Gfx11 && !target.is_wave32();
    let all: [(bool, Remedy); 16] = [
        (target.has(Feature::VmemToScalarWriteHazard), scalar_write_after_vmem),
        (target.has(Feature::VcmpxPermlaneHazard), permlane_after_vcmpx),
        (target.has(Feature::SmemToVectorWriteHazard), vector_write_after_smem),
        (target.has(Feature::VcmpxExecWarHazard), vcmpx_after_exec_read),
        (target.has(Feature::LdsBranchVmemWarHazard), lds_and_vmem_across_branch),
        (f.may_have_unit(Unit::LdsDirect), parameter_load),
        (is_gfx11_wave64, partial_forwarding),
        (target.has(Feature::ValuTransUseHazard) && f.may_have_flags(Flags::TRANS), use_of_transcendental),
        (target.generation() >= Generation::Gfx11 && !target.has(Feature::Gfx1250Insts), dependent_wmma),
        (target.has(Feature::Gfx1250Insts), beside_transcendental),
        (target.has(Feature::Gfx1250Insts), beside_matrix_product),
        (target.has(Feature::Gfx90aInsts) && !target.has(Feature::Gfx940Insts), shift_by_last_register),
        (target.has(Feature::Gfx1250Insts), status_or_barrier_arrival),
        (target.has(Feature::GloballyAddressableScratch), scratch_base_read),
        (is_gfx11_wave64, mask_write),
        (target.has(Feature::RequiredExportPriority), export_priority),
    ];
    all.into_iter().filter(|entry| entry.0).map(|entry| entry.1).collect()
}

/// Whether some path back from `id` meets `cause` before `cure`.
fn is_pending(f: &MachineFunction, id: InstId, cause: impl Fn(&Inst) -> bool, cure: impl Fn(&Inst) -> bool) -> bool {
    search(f, id, (), |(), inst| {
        if cause(inst) {
            Step::Found
        } else if cure(inst) {
            Step::Stop
        } else {
            Step::Continue
        }
    })
}

fn drains(inst: &Inst, counter: AluCounter) -> bool {
    inst.opcode == S_WAITCNT_DEPCTR && inst.ops[0].imm().is_some_and(|value| counter.get(value) == 0)
}

fn drain(f: &MachineFunction, counter: AluCounter, why: &'static str) -> Inst {
    f.make(S_WAITCNT_DEPCTR, ops![counter.set(AluCounter::no_wait(&f.target), 0)]).because(Reason::Hazard(why))
}

fn is_vector_memory(inst: &Inst) -> bool {
    inst.opcode.is_vmem() || inst.unit() == Unit::Ds
}

fn waits_for_everything(inst: &Inst) -> bool {
    inst.opcode == S_WAITCNT && inst.ops[0].imm() == Some(0)
}

fn reads_result_of(reader: &Inst, writer: &Inst) -> bool {
    writer.defs().filter_map(Operand::phys).any(|reg| reader.reads(reg))
}

fn scalar_result(inst: &Inst) -> Option<PhysReg> {
    inst.defs().filter_map(Operand::phys).find(|reg| reg.is_scalar() && inst.opcode.is_valu())
}

fn scalar_write_after_vmem(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    let is_trigger = matches!(inst.unit(), Unit::Salu | Unit::Smem) && inst.row().defs > 0;
    let cure = |earlier: &Inst| {
        earlier.opcode.is_valu() || waits_for_everything(earlier) || drains(earlier, AluCounter::VM_VSRC)
    };
    let cause = |earlier: &Inst| is_vector_memory(earlier) && inst.ops[0].reg().is_some_and(|reg| earlier.reads(reg));
    if is_trigger && is_pending(f, id, cause, cure) {
        insert_before(f, id, drain(f, AluCounter::VM_VSRC, "a memory instruction has yet to read this SGPR"));
    }
}

fn permlane_after_vcmpx(f: &mut MachineFunction, id: InstId) {
    let is_trigger = f[id].unit() == Unit::Valu && f[id].opcode.name().starts_with("V_PERMLANE");
    let cause = |earlier: &Inst| earlier.is_vector_compare() && earlier.writes(PhysReg::EXEC);
    if is_trigger && is_pending(f, id, cause, |earlier| earlier.opcode.is_valu() && earlier.opcode != V_NOP) {
        let source = f[id].ops[f[id].row().defs].as_source();
        insert_before(
            f,
            id,
            f.make(V_MOV_B32, [source, source]).e32().because(Reason::Hazard("a lane permute follows v_cmpx")),
        );
    }
}

fn vector_write_after_smem(f: &mut MachineFunction, id: InstId) {
    let Some(reg) = scalar_result(&f[id]) else { return };
    let cure = |earlier: &Inst| match earlier.opcode {
        S_WAITCNT | S_WAITCNT_LGKMCNT => {
            let wait = earlier.explicit().last().and_then(|op| Wait::decode(earlier.opcode, op.imm()?, &f.target));
            wait.is_some_and(|wait| wait.get(Counter::Ds) == Some(0))
        }
        // Any scalar instruction that computes something.
        opcode => opcode.is_salu() && !earlier.is(Flags::WAIT) && earlier.explicit().iter().any(Operand::is_reg),
    };
    if is_pending(f, id, |earlier| earlier.unit() == Unit::Smem && earlier.reads(reg), cure) {
        insert_before(
            f,
            id,
            f.make(S_MOV_B32, ops![PhysReg::NULL, 0])
                .because(Reason::Hazard("a scalar load has yet to read this SGPR")),
        );
    }
}

fn vcmpx_after_exec_read(f: &mut MachineFunction, id: InstId) {
    let cause = |earlier: &Inst| !earlier.opcode.is_valu() && earlier.reads(PhysReg::EXEC);
    let cure = |earlier: &Inst| scalar_result(earlier).is_some() || drains(earlier, AluCounter::SA_SDST);
    if f[id].opcode.is_valu() && f[id].writes(PhysReg::EXEC) && is_pending(f, id, cause, cure) {
        insert_before(f, id, drain(f, AluCounter::SA_SDST, "EXEC has yet to be read"));
    }
}

fn lds_and_vmem_across_branch(f: &mut MachineFunction, id: InstId) {
    let is_lds =
        |inst: &Inst| Some(inst.unit() == Unit::Ds).filter(|_| is_vector_memory(inst) && inst.unit() != Unit::Flat);
    let Some(own) = is_lds(&f[id]).filter(|_| f.layout().len() > 1) else { return };
    let visit = |has_branched: &mut bool, earlier: &Inst| {
        *has_branched |= earlier.is(Flags::BRANCH);
        match is_lds(earlier) {
            Some(other) if *has_branched && other != own => Step::Found,
            Some(_) => Step::Stop,
            None if earlier.opcode == S_WAITCNT_VSCNT && earlier.ops[1].imm() == Some(0) => Step::Stop,
            None => Step::Continue,
        }
    };
    if search(f, id, false, visit) {
        insert_before(
            f,
            id,
            f.make(S_WAITCNT_VSCNT, ops![PhysReg::NULL, 0])
                .because(Reason::Hazard("LDS and vector memory alternate across a branch")),
        );
    }
}

/// Whether the hardware holds `inst` until every vector ALU result is ready.
fn drains_vector_alu(inst: &Inst) -> bool {
    is_vector_memory(inst) || inst.unit() == Unit::Export || drains(inst, AluCounter::VA_VDST)
}

/// A parameter load must not overtake the instructions that still use its result's register.
fn parameter_load(f: &mut MachineFunction, id: InstId) {
    let Some(reg) = f[id].ops.first().and_then(Operand::phys).filter(|_| f[id].unit() == Unit::LdsDirect) else {
        return;
    };
    let touches = |inst: &Inst| inst.reads(reg) || inst.writes(reg);
    let (mut distance, mut saw_trans) = (15, false);
    search(f, id, 0, |since: &mut u8, earlier| {
        saw_trans |= earlier.is(Flags::TRANS);
        let is_cause = earlier.opcode.is_valu() && touches(earlier);
        distance = distance.min(if is_cause { *since } else { 15 });
        *since += u8::from(earlier.opcode.is_valu());
        if is_cause || *since >= 15 || is_vector_memory(earlier) || earlier.unit() == Unit::Export {
            Step::Stop
        } else {
            Step::Continue
        }
    });
    f.fields_mut(id).wait = if saw_trans { 0 } else { distance };
    let has_field = f.target.generation() >= Generation::Gfx12;
    let cure = |earlier: &Inst| {
        let waits = drains(earlier, AluCounter::VM_VSRC)
            || (has_field && earlier.unit() == Unit::LdsDirect && earlier.fields.wait_vsrc == 0);
        earlier.opcode.is_valu() || earlier.unit() == Unit::Export || waits_for_everything(earlier) || waits
    };
    match is_pending(f, id, |earlier| is_vector_memory(earlier) && touches(earlier), cure) {
        true if has_field => f.fields_mut(id).wait_vsrc = 0,
        true => insert_before(f, id, drain(f, AluCounter::VM_VSRC, "a memory instruction has yet to read this VGPR")),
        false => {}
    }
}

/// Two sources written shortly before and shortly after a change of EXEC are forwarded wrongly in wave64.
fn partial_forwarding(f: &mut MachineFunction, id: InstId) {
    let sources: RegSet =
        f[id].uses().filter_map(Operand::phys).filter(|reg| reg.is_vgpr() && f[id].opcode.is_valu()).collect();
    // The vector instructions passed, and how many had been at the later write and at the change of EXEC.
    let visit = |(valus, later, exec, left): &mut (u32, Option<u32>, Option<u32>, RegSet), earlier: &Inst| {
        let written =
            earlier.defs().filter_map(Operand::phys).find(|&reg| earlier.opcode.is_valu() && left.overlaps(reg));
        written.into_iter().for_each(|reg| left.remove(reg));
        match (written, *later, *exec) {
            _ if *valus > 8 || drains_vector_alu(earlier) || (later.is_none() && *valus > 4) => return Step::Stop,
            (Some(_), Some(later), Some(_)) => return if *valus - later <= 3 { Step::Found } else { Step::Stop },
            (Some(_), ..) => *later = Some(*valus),
            (None, Some(_), None) if earlier.opcode.is_salu() && earlier.writes(PhysReg::EXEC) => *exec = Some(*valus),
            _ => {}
        }
        *valus += u32::from(earlier.opcode.is_valu());
        Step::Continue
    };
    if sources.iter().nth(1).is_some() && search(f, id, (0, None, None, sources), visit) {
        insert_before(f, id, drain(f, AluCounter::VA_VDST, "sources were written on both sides of a change of EXEC"));
    }
}

fn use_of_transcendental(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    let visit = |(valus, transcendentals): &mut (u32, u32), earlier: &Inst| {
        if *valus > 5 || *transcendentals > 1 || drains_vector_alu(earlier) {
            return Step::Stop;
        }
        *valus += u32::from(earlier.opcode.is_valu());
        *transcendentals += u32::from(earlier.is(Flags::TRANS));
        if earlier.is(Flags::TRANS) && reads_result_of(inst, earlier) { Step::Found } else { Step::Continue }
    };
    if inst.opcode.is_valu() && search(f, id, (0, 0), visit) {
        insert_before(f, id, drain(f, AluCounter::VA_VDST, "a transcendental result is used too soon"));
    }
}

fn dependent_wmma(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    let cause = |earlier: &Inst| earlier.is(Flags::WMMA) && multiplies_result_of(inst, earlier);
    if inst.is(Flags::WMMA) && is_pending(f, id, cause, |earlier| earlier.opcode.is_valu()) {
        insert_before(
            f,
            id,
            f.make(V_NOP, []).e32().because(Reason::Hazard("a matrix product multiplies the last one's result")),
        );
    }
}

/// In wave64 a lane mask is read in two halves, and a write to it may land between them.
fn mask_write(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    let is_writable = |reg: &PhysReg| reg.is_numbered_sgpr() || PhysReg::VCC.contains(*reg);
    let Some(reg) = inst
        .defs()
        .filter_map(Operand::phys)
        .find(is_writable)
        .filter(|_| inst.opcode.is_salu() || inst.opcode.is_valu())
    else {
        return;
    };
    let cause = |earlier: &Inst| {
        let takes_mask =
            matches!(earlier.opcode, V_ADDC_U32 | V_SUBB_U32 | V_SUBBREV_U32 | V_CNDMASK_B32 | V_CNDMASK_B16);
        (takes_mask && earlier.ops[earlier.row().defs + 2].phys().is_some_and(|mask| mask.overlaps(reg)))
            || (matches!(earlier.opcode, V_DIV_FMAS_F32 | V_DIV_FMAS_F64) && reg.overlaps(PhysReg::VCC))
    };
    let cure = |earlier: &Inst| {
        let reads_other = |(index, op): (usize, &Operand)| {
            f.uses_constant_bus(earlier, index, op) && op.phys().is_some_and(|other| !other.overlaps(reg))
        };
        earlier.opcode.is_valu() && earlier.ops.iter().enumerate().any(reads_other)
    };
    let counter = if inst.opcode.is_salu() {
        AluCounter::SA_SDST
    } else if PhysReg::VCC.contains(reg) {
        AluCounter::VA_VCC
    } else {
        AluCounter::VA_SDST
    };
    if is_pending(f, id, cause, cure) {
        let wait = drain(f, counter, "this SGPR was just read as a lane mask");
        match f.next(id) {
            Some(next) => insert_before(f, next, wait),
            None => drop(f.insert(Pos::After(id), wait)),
        }
    }
}

/// A graphics shader runs at raised priority, and lowers it while its exports go out.
fn export_priority(f: &mut MachineFunction, id: InstId) {
    use CallingConvention::*;
    const RAISED: i64 = 2;
    let (convention, is_export) = (f.info.convention, f[id].unit() == Unit::Export);
    let priority = |f: &MachineFunction, value: i64| {
        f.make(S_SETPRIO, ops![value]).because(Reason::Hazard("exports need a change of priority"))
    };
    if matches!(convention, Compute | Chain | ChainPreserve | Kernel) {
        return;
    }
    if f[id].opcode == S_SETPRIO && f[id].origin.reason.is_none() {
        return f.set_operand(
            id,
            0,
            f[id].ops[0].imm().map_or(RAISED, |value| if value >= RAISED { value } else { value + RAISED }),
        );
    }
    let needs_raising = (is_export && convention != Gfx)
        || (matches!(f[id].opcode, S_ENDPGM | SI_RETURN_TO_EPILOG) && f.frame.has_calls);
    if needs_raising && f.first(f.entry()).is_none_or(|first| f[first].opcode != S_SETPRIO) {
        f.insert(Pos::Start(f.entry()), priority(f, RAISED));
    }
    if is_export && f.next(id).is_none_or(|next| f[next].unit() != Unit::Export) {
        let (pos, goes_on) = (f.anchored(Pos::After(id)), f.next(id).is_none_or(|next| f[next].opcode != S_ENDPGM));
        let wait = goes_on.then(|| f.make(S_WAITCNT_EXPCNT, ops![PhysReg::NULL, 0]));
        let pause = [f.make(S_NOP, ops![0]), f.make(S_NOP, ops![0])];
        let sequence: Vec<Inst> =
            [priority(f, 0)].into_iter().chain(wait).chain(pause).chain(goes_on.then(|| priority(f, RAISED))).collect();
        sequence.into_iter().for_each(|inst| _ = f.insert(pos, inst));
    }
}

/// Whether a product multiplies what `earlier` wrote, or takes its sparsity index from it.
fn multiplies_result_of(product: &Inst, earlier: &Inst) -> bool {
    factors(product).any(|reg| earlier.writes(reg))
}

fn factors(product: &Inst) -> impl Iterator<Item = Reg> {
    product.ops[1..3 + usize::from(product.index_of(Role::Old).is_some())].iter().filter_map(Operand::reg)
}

/// The vector instructions that can run while `product` is still in the matrix unit of gfx1250.
fn shadow(product: &Inst) -> u32 {
    let name = product.opcode.name();
    let has_wide_formats =
        name.ends_with("F8F6F4") && product.ops[1..3].iter().filter_map(Operand::phys).any(|reg| reg.dwords() == 16);
    let is_slow = name.ends_with("IU8") || has_wide_formats;
    match product.index_of(Role::Old) {
        _ if !product.is(Flags::WMMA) || name.ends_with("X4_F32") => 0,
        Some(_) => 2 << u32::from(is_slow),
        None => 4 << u32::from(is_slow),
    }
}

/// Nothing that runs beside a product may touch its result or overwrite its factors.
fn beside_matrix_product(f: &mut MachineFunction, id: InstId) {
    let (inst, mut missing) = (&f[id], 0);
    if !inst.opcode.is_valu() || inst.is(Flags::TRANS) || (inst.is(Flags::WMMA) && shadow(inst) == 0) {
        return;
    }
    search(f, id, 0, |since: &mut u32, earlier| {
        let needed = match shadow(earlier) {
            0 => 0,
            slots if inst.is(Flags::WMMA) => (slots + 1) * u32::from(multiplies_result_of(inst, earlier)),
            slots => {
                slots
                    * u32::from(
                        reads_result_of(inst, earlier)
                            || factors(earlier).chain(earlier.ops[0].reg()).any(|reg| inst.writes(reg)),
                    )
            }
        };
        missing = missing.max(needed.saturating_sub(*since));
        *since += u32::from(earlier.opcode.is_valu());
        if *since > 8 { Step::Stop } else { Step::Continue }
    });
    (0..missing).for_each(|_| {
        insert_before(
            f,
            id,
            f.make(V_NOP, []).e32().because(Reason::Hazard("a matrix product still has this register")),
        )
    });
}

/// On gfx90a a 64-bit shift reads past its amount, which goes wrong in the last register that is allocated.
fn shift_by_last_register(f: &mut MachineFunction, id: InstId) {
    let inst = f[id].clone();
    let is_shift = matches!(inst.opcode, V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64);
    let Some((amount, result)) = is_shift.then(|| inst.ops[1].phys().zip(inst.ops[0].phys())).flatten() else { return };
    let is_last = |reg: PhysReg| {
        reg.index() == 255
            || !crate::frame::registers::named_registers(f, false).overlaps(PhysReg::vgpr(reg.index() + 1))
    };
    if !amount.is_vgpr() || amount.index() % 8 != 7 || !is_last(amount) {
        return;
    }
    let why = Reason::Hazard("a 64-bit shift cannot take its amount from the last register");
    if inst.ops[2].phys() != Some(result) {
        insert_before(f, id, f.make(V_MOV_B32, ops![result.dword(0), amount]).e32().because(why));
        return f.set_operand(id, 1, result.dword(0));
    }
    // The amount's pair trades places with one that the shift does not touch.
    let own = if result.overlaps(amount) { result } else { amount };
    let others = (0..8).step_by(own.dwords() as usize).map(|first| PhysReg::vgprs(first, own.dwords()));
    let Some(other) = others.into_iter().find(|&reg| !inst.reads(reg) && !inst.writes(reg)) else { return };
    insert_before(f, id, f.make(S_WAITCNT, ops![0]).because(why));
    for (a, b) in (0..own.dwords()).map(|index| (other.dword(index), own.dword(index))) {
        insert_before(f, id, f.make(V_SWAP_B32, ops![a, b, b, a]).because(why));
        f.insert(Pos::After(id), f.make(V_SWAP_B32, ops![b, a, a, b]).because(why));
    }
    crate::frame::registers::rename_in(f, id, own, other);
}

/// Reading a status register, and arriving at a barrier in LDS, must wait for what is in flight.
fn status_or_barrier_arrival(f: &mut MachineFunction, id: InstId) {
    const STATUS_REGISTERS: [i64; 4] = [2, 4, 17, 18];
    if f[id].opcode == S_GETREG_B32 && f[id].ops[1].imm().is_some_and(|field| STATUS_REGISTERS.contains(&(field & 63)))
    {
        insert_before(f, id, f.make(S_WAITCNT_DEPCTR, ops![0]).because(Reason::Hazard("a status register is read")));
    } else if f[id].opcode == DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 {
        let wait = drain(f, AluCounter::VM_VSRC, "an arrival must not overlap other accesses");
        insert_before(f, id, wait.clone());
        f.insert(Pos::After(id), wait);
    }
}

/// A write to s102 or s103 is wrongly forwarded to a read of the base of scratch memory.
fn scratch_base_read(f: &mut MachineFunction, id: InstId) {
    if !f[id].reads(PhysReg::FLAT_SCRATCH_BASE) {
        return;
    }
    let visit = |writes: &mut u32, earlier: &Inst| match () {
        _ if earlier.writes(PhysReg::sgprs(102, 2)) => Step::Found,
        _ if *writes >= 10 || (drains(earlier, AluCounter::SA_SDST) && drains(earlier, AluCounter::VA_SDST)) => {
            Step::Stop
        }
        _ => {
            *writes += u32::from(
                (earlier.opcode.is_salu() || earlier.opcode.is_valu()) && earlier.defs().any(|op| f.is_sgpr(op)),
            );
            Step::Continue
        }
    };
    if search(f, id, 0, visit) {
        let wait = AluCounter::VA_SDST.set(AluCounter::SA_SDST.set(AluCounter::no_wait(&f.target), 0), 0);
        insert_before(
            f,
            id,
            f.make(S_WAITCNT_DEPCTR, ops![wait]).because(Reason::Hazard("s102 or s103 was just written")),
        );
    }
}

/// On gfx1250 the next vector instruction runs beside a transcendental one.
fn beside_transcendental(f: &mut MachineFunction, id: InstId) {
    let inst = &f[id];
    let overwrites = |op: &Operand| f.is_vgpr(op) && op.reg().is_some_and(|reg| inst.writes(reg));
    let cause =
        |earlier: &Inst| earlier.is(Flags::TRANS) && (reads_result_of(inst, earlier) || earlier.uses().any(overwrites));
    if inst.opcode.is_valu() && !inst.is(Flags::TRANS) && is_pending(f, id, cause, |earlier| earlier.opcode.is_valu()) {
        insert_before(
            f,
            id,
            f.make(V_NOP, []).e32().because(Reason::Hazard("a transcendental operation still has this register")),
        );
    }
}
