//! The events that instructions start, each of which one counter tracks.

use smallvec::SmallVec;
use wavebolt_mir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    Vmem,
    Sample,
    Bvh,
    Invalidate,
    VmemWrite,
    ScratchWrite,
    Lds,
    Gds,
    Message,
    SccWrite,
    Smem,
    /// These hold their source registers until they are done.
    ExportLock,
    PositionExport,
    ParameterExport,
    GdsLock,
    VmemWriteLock,
    ParameterLoad,
    /// These may be replayed until their addresses are translated.
    VmemTranslation,
    SmemTranslation,
}

impl Event {
    pub fn counter(self, target: &Target) -> Counter {
        use Event::*;
        let counter = match self {
            Vmem | Invalidate => Counter::Load,
            Sample => Counter::Sample,
            Bvh => Counter::Bvh,
            VmemWrite | ScratchWrite => Counter::Store,
            Lds | Gds => Counter::Ds,
            Message | SccWrite | Smem => Counter::Km,
            VmemTranslation | SmemTranslation => Counter::X,
            _ => Counter::Exp,
        };
        counter.on(target)
    }

    pub fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// Whether a flat-family access can reach a space that passes `test`.
fn may_reach(inst: &Inst, test: impl Fn(u32) -> bool) -> bool {
    inst.mem.is_empty() || inst.mem.iter().any(|mem| mem.space == space::FLAT || test(mem.space))
}

pub(super) fn reaches_vmem(inst: &Inst) -> bool {
    inst.opcode.is_vmem() && (inst.unit() != Unit::Flat || may_reach(inst, |space| space != space::LOCAL))
}

/// Results of one kind return in order among themselves.
pub(super) fn vmem_kind(inst: &Inst) -> Event {
    match () {
        _ if inst.is(Flags::BVH) => Event::Bvh,
        _ if inst.is(Flags::SAMPLER | Flags::MSAA) => Event::Sample,
        _ => Event::Vmem,
    }
}

fn vmem_event(f: &MachineFunction, inst: &Inst) -> Event {
    let reaches_scratch = match inst.unit() {
        Unit::Scratch => true,
        Unit::Flat => may_reach(inst, |space| space == space::PRIVATE) && !f.info.no_flat_scratch,
        _ => false,
    };
    match inst.opcode {
        Opcode::GLOBAL_INV => Event::Invalidate,
        _ if !inst.opcode.counters(&f.target, inst.is_returning_atomic()).contains(&Counter::Store) => {
            if f.target.generation() >= Generation::Gfx12 { vmem_kind(inst) } else { Event::Vmem }
        }
        _ if reaches_scratch => Event::ScratchWrite,
        _ => Event::VmemWrite,
    }
}

pub(super) fn events(f: &MachineFunction, inst: &Inst) -> SmallVec<[Event; 3]> {
    let (target, mut events) = (&f.target, SmallVec::new());
    let mut add = |event, happens: bool| {
        if happens {
            events.push(event)
        }
    };
    match inst.unit() {
        Unit::Valu | Unit::Generic => {}
        // llc does not count a write-back, so it waits for one only along with other accesses.
        _ if inst.opcode == Opcode::BUFFER_WBL2 => {}
        _ if inst.opcode.counters(target, false).is_empty() => {}
        Unit::Ds if inst.fields.gds || inst.is(Flags::ALWAYS_GDS) => {
            [Event::Gds, Event::GdsLock].into_iter().for_each(|event| add(event, true))
        }
        Unit::Ds => add(Event::Lds, true),
        Unit::Smem => {
            add(Event::Smem, true);
            add(Event::SmemTranslation, target.has(Feature::WaitXcnt));
        }
        Unit::LdsDirect => add(Event::ParameterLoad, true),
        Unit::Export => match inst.fields.export_target {
            32..=63 => add(Event::ParameterExport, true),
            12..=16 => add(Event::PositionExport, true),
            _ => add(Event::ExportLock, true),
        },
        Unit::Salu if inst.writes(PhysReg::SCC) => add(Event::SccWrite, true),
        Unit::Salu => add(if inst.opcode == Opcode::S_GET_BARRIER_STATE { Event::Smem } else { Event::Message }, true),
        unit => {
            add(vmem_event(f, inst), reaches_vmem(inst));
            add(
                Event::Lds,
                unit == Unit::Flat && !target.has(Feature::TgSplit) && may_reach(inst, |space| space == space::LOCAL),
            );
            add(Event::VmemWriteLock, target.generation() == Generation::Gfx6 && inst.may_store());
            add(Event::VmemTranslation, target.has(Feature::WaitXcnt) && !inst.is(Flags::CACHE_CONTROL));
        }
    }
    events
}
