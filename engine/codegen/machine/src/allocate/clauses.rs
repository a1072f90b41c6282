//! `si-form-memory-clauses`. With XNACK, a run of loads may be replayed from its start, so none of them may
//! overwrite the address of another. A `KILL` after the run keeps those addresses alive through it.

use wavebolt_mir::*;

use crate::liveness::Intervals;
use crate::schedule::{Pressure, pressure_before_each};

const LONGEST_CLAUSE: usize = 15;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let is_pair = |id: InstId| {
        kind(&f[id]).is_some()
            && f.insts_after(id)
                .find(|&next| !f[next].is(Flags::META))
                .is_some_and(|next| kind(&f[next]) == kind(&f[id]))
    };
    let starts: Vec<InstId> =
        if f.target.xnack().may_be_on() { f.all_insts().filter(|&id| is_pair(id)).collect() } else { Vec::new() };
    if starts.is_empty() {
        return Ok(());
    }
    let intervals = Intervals::new(f);
    let mut blocks: Vec<BlockId> = starts.iter().map(|&id| f.block_of(id)).collect();
    blocks.dedup();
    let (pressures, mut done) = (pressure_before_each(f, &intervals, &blocks), None);
    let mut kills = Vec::new();
    for start in starts {
        if done.is_some_and(|last| intervals.slots.of(start) <= intervals.slots.of(last)) {
            continue;
        }
        let clause = grow(f, start, pressures[start]);
        if let [first, .., last] = clause[..] {
            done = Some(last);
            let mut used: Vec<VReg> = clause.iter().flat_map(|&id| f[id].uses().filter_map(Operand::vreg)).collect();
            used.sort_unstable();
            used.dedup();
            for reg in used {
                let (before, after) = (intervals.slots.of(first), intervals.slots.of(last).dead());
                let ending = intervals[reg].lanes_at(before) & !intervals[reg].lanes_at(after) & f.class(reg).lanes();
                kills.extend((ending != 0).then(|| {
                    (last, covering_parts(f, reg, ending).into_iter().map(move |part| Operand::from((reg, part))))
                }));
            }
        }
    }
    kills.into_iter().for_each(|(last, operands)| _ = f.build(Pos::After(last), Opcode::KILL, operands));
    Ok(())
}

/// Whether it is a vector load; none if it cannot be in a clause.
fn kind(inst: &Inst) -> Option<bool> {
    let is_load = inst.may_load() && !inst.may_store() && (inst.opcode.is_vmem() || inst.unit() == Unit::Smem);
    let result = inst.ops.first()?.reg().filter(|_| is_load)?;
    (!inst.reads(result)).then_some(inst.opcode.is_vmem())
}

/// The loads from `start` that do not depend on each other and fit in the registers.
fn grow(f: &MachineFunction, start: InstId, mut pressure: Pressure) -> Vec<InstId> {
    let (info, target, mut clause) = (&f.info, &f.target, Vec::<InstId>::new());
    let least_occupancy = if info.memory_bound || info.wave_limiter { info.occupancy.min(4) } else { info.occupancy };
    for id in
        std::iter::once(start).chain(f.insts_after(start)).filter(|&id| !f[id].is(Flags::META)).take(LONGEST_CLAUSE)
    {
        let conflicts = |op: &Operand| {
            let mut earlier =
                clause.iter().flat_map(|&other| &f[other].ops).filter(|other| other.is_def() != op.is_def());
            op.frame_index().is_some()
                || op.is_tied()
                || (op.is_reg()
                    && earlier.any(|other| other.kind == op.kind && other.sub.lanes() & op.sub.lanes() != 0))
        };
        if let Some(reg) = f[id].ops.first().and_then(Operand::vreg) {
            pressure.change(f.class(reg).bank, 0, f.lanes(reg, f[id].ops[0].sub));
        }
        let fits = pressure.occupancy(target) >= least_occupancy
            && pressure.vector_registers(target) <= info.max_vgprs_and_agprs(target).0 / 2
            && pressure.sgprs as u32 <= info.max_sgprs(target) / 2;
        if kind(&f[id]) != kind(&f[start]) || f[id].ops.iter().any(conflicts) || !fits {
            break;
        }
        clause.push(id);
    }
    clause
}

/// Parts of `reg` that cover exactly `lanes`, widest first.
pub(super) fn covering_parts(f: &MachineFunction, reg: VReg, lanes: LaneMask) -> Vec<SubReg> {
    let (class, mut parts) = (f.class(reg), Vec::new());
    let mut lanes = lanes & class.lanes();
    while lanes != 0 {
        let offset = lanes.trailing_zeros();
        let exists = |part: &SubReg| {
            let is_tuple =
                offset.is_multiple_of(2) && matches!(part.halves(), 2..=16 | 32) && part.halves().is_multiple_of(2);
            part.halves() == class.halves()
                || part.halves() == 1
                || (is_tuple && (offset / 2).is_multiple_of(class.sub_class(*part).alignment(&f.target)))
        };
        let part = (1..=(lanes >> offset).trailing_ones())
            .map(|halves| SubReg::halves_at(offset, halves))
            .rfind(exists)
            .unwrap_or_default();
        parts.push(if part.halves() == class.halves() { SubReg::NONE } else { part });
        lanes &= !part.lanes();
    }
    parts.sort_by_key(|part| std::cmp::Reverse(part.halves()));
    parts
}
