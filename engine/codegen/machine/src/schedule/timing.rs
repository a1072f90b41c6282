//! How long one instruction takes, and what it occupies.

use smallvec::SmallVec;
use wavebolt_mir::*;

fn class(f: &MachineFunction, inst: &Inst) -> SchedClass {
    match f.operand_class(inst.ops.first().unwrap_or(&Operand::OFF)).filter(|_| inst.is_copy()) {
        Some(class) if !class.is_vector() => SchedClass::Salu,
        // llc compares the size in bytes with a number that means bits.
        Some(class) if class.bits() > 256 => SchedClass::Valu64,
        _ => inst.row().sched,
    }
}

/// The second operation that some instructions issue as, such as the write of a carry mask.
fn second_class(inst: &Inst) -> Option<SchedClass> {
    match inst.opcode {
        Opcode::V_DUAL => Some(SchedClass::Valu32),
        Opcode::S_MOV_B64_IMM_PSEUDO | Opcode::AV_MOV_B64_IMM_PSEUDO => Some(SchedClass::Valu64),
        _ if inst.is(Flags::LDS_DMA) && inst.opcode.is_flat_family() => Some(SchedClass::Lds),
        _ if inst.unit() != Unit::Valu || inst.row().defs < 2 || inst.is(Flags::VARIADIC) => None,
        _ if inst.row().operands[1].ty.width == Width::Wave => Some(SchedClass::Salu),
        _ => Some(inst.row().sched),
    }
}

/// The cycles until all of its results are ready.
pub fn latency(f: &MachineFunction, model: SchedModel, inst: &Inst) -> u32 {
    match class(f, inst) {
        SchedClass::None => default_latency(inst),
        class => model.latency(class).max(second_class(inst).map_or(0, |second| model.latency(second))),
    }
}

fn default_latency(inst: &Inst) -> u32 {
    match () {
        _ if inst.is(Flags::META) || inst.is_copy() => 0,
        _ if inst.may_load() => 4,
        _ => 1,
    }
}

/// The cycles until the result in operand `index` is ready.
pub fn result_latency(f: &MachineFunction, model: SchedModel, inst: &Inst, index: usize) -> u32 {
    let class = match inst.ops[..index].iter().filter(|op| op.is_def()).count() {
        0 => Some(class(f, inst)).filter(|&class| class != SchedClass::None),
        1 => second_class(inst),
        _ => None,
    };
    class.map_or(default_latency(inst), |class| model.latency(class))
}

/// The issue slots that it takes, and the cycles that it holds each pipeline for.
pub(super) fn occupancy(f: &MachineFunction, model: SchedModel, inst: &Inst) -> (u32, SmallVec<[(Resource, u8); 4]>) {
    let (first, second) = (class(f, inst), second_class(inst));
    let cycles = |resource| if resource == Resource::Matrix { model.latency(first) as u8 } else { 1 };
    let all = model.resources(first).iter().chain(second.iter().flat_map(|&class| model.resources(class)));
    let mut resources = SmallVec::<[(Resource, u8); 4]>::new();
    for &resource in all {
        match resources.iter_mut().find(|entry| entry.0 == resource) {
            Some(entry) => entry.1 += 1,
            None => resources.push((resource, cycles(resource))),
        }
    }
    resources.sort_by_key(|entry| entry.0 as u8);
    (u32::from(!inst.is(Flags::META)) + u32::from(second.is_some()), resources)
}
