//! Runs of memory instructions: `si-post-ra-bundler` keeps them together through scheduling, and
//! `si-insert-hard-clauses` tells the hardware to issue them together.

use wavebolt_mir::*;

/// What must be equal for two instructions to be bundled.
fn bundle_kind(f: &MachineFunction, id: InstId) -> Option<(Unit, bool, bool, bool)> {
    let inst = &f[id];
    let unit = if inst.opcode.is_flat_family() { Unit::Flat } else { inst.unit() };
    let is_memory = inst.may_access_memory() && (inst.opcode.is_vmem() || matches!(unit, Unit::Smem | Unit::Ds));
    let has_own_encoding = inst.is(Flags::SAMPLER | Flags::MSAA) && f.target.generation() >= Generation::Gfx12;
    is_memory.then_some((unit, inst.may_load(), inst.may_store(), has_own_encoding))
}

pub fn bundle_memory(f: &mut MachineFunction) -> Result<()> {
    for block in f.block_list() {
        let mut cursor = f.first(block);
        while let Some(first) = cursor {
            let last = bundle_kind(f, first).map_or(first, |_| end_of_run(f, first));
            if last != first {
                let members: Vec<InstId> =
                    std::iter::once(last).chain(f.insts_before(last)).take_while(|&id| id != first).collect();
                members.iter().for_each(|&id| *f.flags_mut(id) |= InstFlags::BUNDLED);
                // The kills that kept the run's addresses alive have done their work.
                let used: RegSet =
                    members.iter().chain([&first]).flat_map(|&id| f[id].uses().filter_map(Operand::phys)).collect();
                let is_spent = |inst: &Inst| {
                    inst.opcode == Opcode::KILL
                        && inst.ops.iter().filter_map(Operand::phys).all(|reg| used.contains(reg))
                };
                while let Some(kill) = f.next(last).filter(|&id| is_spent(&f[id])) {
                    f.erase(kill);
                }
            }
            cursor = f.next(last);
        }
    }
    Ok(())
}

fn end_of_run(f: &MachineFunction, first: InstId) -> InstId {
    let (mut last, mut loaded) = (first, RegSet::default());
    for id in f.insts_after(first).filter(|&id| !f[id].is(Flags::META) || f[id].opcode == Opcode::SCHED_BARRIER) {
        f[last].get(Role::Dst).and_then(Operand::phys).into_iter().for_each(|reg| loaded.insert(reg));
        if bundle_kind(f, id) != bundle_kind(f, first)
            || f[id].ops.iter().filter_map(Operand::phys).any(|reg| loaded.overlaps(reg))
        {
            break;
        }
        last = id;
    }
    last
}

/// What must be equal along a hard clause, and the base address that it must share.
fn clause_kind(f: &MachineFunction, inst: &Inst) -> Option<((Unit, u8), Option<Operand>)> {
    let is_split = f.target.generation() >= Generation::Gfx11;
    let unit = match inst.unit() {
        _ if !(inst.may_load() || (inst.may_store() && is_split)) => return None,
        Unit::Image if f.target.has(Feature::NsaClauseBug) && inst.address_indices().len() > 1 => return None,
        Unit::Image if is_split => Unit::Image,
        unit @ (Unit::Flat | Unit::Smem) => unit,
        _ if inst.opcode.is_vmem() => Unit::Global,
        _ => return None,
    };
    let traits = [inst.may_load(), inst.may_store(), inst.is(Flags::SAMPLER | Flags::MSAA), inst.is(Flags::BVH)];
    let variety = traits.iter().fold(0, |bits, &has| bits << 1 | u8::from(has && is_split));
    Some(((unit, variety), f.address(inst)?.bases.first().copied()))
}

pub fn insert_hard_clauses(f: &mut MachineFunction) -> Result<()> {
    let limit = match () {
        _ if f.target.has(Feature::MaxHardClauseLength63) => 63,
        _ if f.target.has(Feature::MaxHardClauseLength32) => 32,
        _ => return Ok(()),
    };
    for block in f.block_list() {
        let mut cursor = f.first(block);
        while let Some(first) = cursor {
            let (mut last, mut length, mut idle) = (first, 1, 0);
            for id in f.insts_after(first).filter(|&id| !f[id].is(Flags::META)) {
                let Some((kind, base)) = clause_kind(f, &f[last]) else { break };
                if f[id].opcode == Opcode::S_NOP {
                    idle += 1;
                    continue;
                }
                let continues = |(next, next_base): (_, Option<Operand>)| {
                    next == kind && f.share_base((&f[last], base), (&f[id], next_base))
                };
                if length + idle >= limit || !clause_kind(f, &f[id]).is_some_and(continues) {
                    break;
                }
                (last, length, idle) = (id, length + idle + 1, 0);
            }
            if length > 1 {
                let clause = f.build(Pos::Before(first), Opcode::S_CLAUSE, ops![length - 1]);
                let members: Vec<InstId> =
                    std::iter::once(last).chain(f.insts_before(last)).take_while(|&id| id != clause).collect();
                members.into_iter().for_each(|id| *f.flags_mut(id) |= InstFlags::BUNDLED);
            }
            cursor = f.next(last);
        }
    }
    Ok(())
}
