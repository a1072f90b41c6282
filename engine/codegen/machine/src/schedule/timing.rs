//! How long one instruction takes, and what it occupies.

use wavebolt_mir::*;

fn class(f: &MachineFunction, inst: &Inst) -> SchedClass {
    match if inst.is_copy() { f.operand_class(&inst.ops[0]) } else { None } {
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

/// What an instruction takes of the machine.
#[derive(Clone, Copy, Default)]
pub(super) struct Occupancy {
    pub issue_slots: u8,
    /// By pipeline, the cycles that it is held for.
    pub cycles: [u8; Resource::COUNT],
    /// A bit for each pipeline that is held.
    held: u16,
}

impl Occupancy {
    pub const BUNDLE: Occupancy = Occupancy { issue_slots: 1, cycles: [0; Resource::COUNT], held: 0 };
    const MATRIX: u16 = 1 << Resource::Matrix as u16;

    /// The pipelines that are held, each with its cycles.
    pub fn pipelines(&self) -> impl Iterator<Item = (usize, u32)> {
        let left = std::iter::successors(Some(self.held), |held| Some(held & held.wrapping_sub(1)));
        left.take_while(|&held| held != 0)
            .map(|held| held.trailing_zeros() as usize)
            .map(|index| (index, self.cycles[index].into()))
    }

    /// The cycles on the matrix core, if it takes nothing else.
    pub fn matrix_cycles(&self) -> Option<u32> {
        (self.held == Self::MATRIX).then(|| self.cycles[Resource::Matrix as usize].into())
    }

    /// Whether it takes a pipeline that has no buffer, and so stalls until its operands are ready.
    pub fn may_stall(&self) -> bool {
        self.held & !Self::MATRIX != 0
    }
}

pub(super) fn occupancy(f: &MachineFunction, model: SchedModel, inst: &Inst) -> Occupancy {
    let (first, second) = (class(f, inst), second_class(inst));
    let mut taken =
        Occupancy { issue_slots: u8::from(!inst.is(Flags::META)) + u8::from(second.is_some()), ..Occupancy::default() };
    for &resource in model.resources(first).iter().chain(second.map_or(&[][..], |class| model.resources(class))) {
        let cycles = &mut taken.cycles[resource as usize];
        *cycles += if resource == Resource::Matrix && *cycles == 0 { model.latency(first) as u8 } else { 1 };
        taken.held |= 1 << resource as u16;
    }
    taken
}
