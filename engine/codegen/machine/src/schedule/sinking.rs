//! The scheduler's last stage: values that can be computed anywhere, and have one user, move to just before it if that
//! ends spilling or gains a wave.

use wavebolt_mir::*;

use super::Region;
use super::pressure::Pressure;
use crate::coalesce::operands_available;
use crate::liveness::Intervals;

/// The registers that the regions should fit in.
#[derive(Clone, Copy)]
struct Budget {
    sgprs: u32,
    vector_registers: u32,
}

impl Budget {
    /// Whether the scalar and the vector file overflow.
    fn overflows(&self, pressure: &Pressure, target: &Target) -> [bool; 2] {
        [
            pressure.sgprs as u32 > self.sgprs,
            pressure.vector_registers(target) > self.vector_registers || pressure.vgprs.max(pressure.agprs) > 256,
        ]
    }
}

pub(super) struct Plan {
    /// Each definition with its user.
    pub moves: Vec<(InstId, InstId)>,
    /// The occupancy that they are to reach; none if they are against spilling.
    pub occupancy: Option<u32>,
    /// The boundaries and blocks of the regions whose pressure they lower.
    pub relieved: Vec<(BlockId, Option<InstId>)>,
}

pub(super) fn plan(f: &MachineFunction, regions: &[(&Region, Pressure)]) -> Option<Plan> {
    let (info, target) = (&f.info, &f.target);
    let mut pressures: Vec<Pressure> = regions.iter().map(|region| region.1).collect();
    let fits = |budget: Budget, pressures: &[Pressure]| {
        pressures.iter().all(|pressure| budget.overflows(pressure, target) == [false; 2])
    };
    let mut budget = Budget { sgprs: info.max_sgprs(target), vector_registers: info.max_vector_registers(target) };
    let occupancy = (fits(budget, &pressures) && info.occupancy < info.waves_per_eu.1).then_some(info.occupancy + 1);
    if let Some(waves) = occupancy {
        budget = Budget { sgprs: target.max_sgprs(waves, false), vector_registers: target.max_vgprs(waves) };
    }
    if regions.len() < 2 || fits(budget, &pressures) {
        return None;
    }
    let (mut intervals, mut plan) =
        (Intervals::unfilled(f), Plan { moves: Vec::new(), occupancy, relieved: Vec::new() });
    let (mut is_sunk, mut region_of) = (f.inst_map::<bool>(), f.inst_map::<Option<usize>>());
    regions
        .iter()
        .enumerate()
        .for_each(|(index, region)| region.0.insts.iter().for_each(|&id| region_of[id] = Some(index)));
    for def in
        regions.iter().flat_map(|region| region.0.insts.iter().copied()).filter(|&id| f.is_rematerializable(&f[id]))
    {
        let Some(reg) = f[def].ops[0].vreg().filter(|&reg| f.defs(reg).len() == 1) else { continue };
        let Some(&user) = f.users(reg).first().filter(|&first| f.users(reg).iter().all(|user| user == first)) else {
            continue;
        };
        let is_entangled =
            is_sunk[user] || f[def].uses().filter_map(|op| f.def(op.vreg()?)).any(|source| is_sunk[source]);
        if region_of[user] == region_of[def] || is_entangled || f[user].is_terminator() {
            continue;
        }
        for named in f[def].ops.iter().filter_map(Operand::vreg) {
            if intervals[named].main.is_empty() {
                intervals.update(f, named);
            }
        }
        if !operands_available(f, &intervals, def, intervals.slots.of(user)) {
            continue;
        }
        let holds = |&index: &usize| {
            Some(index) == region_of[def]
                || intervals[reg].main.is_live_at(intervals.slots.of(regions[index].0.insts[0]))
        };
        let holding: Vec<usize> = (0..regions.len()).filter(holds).collect();
        for &index in &holding {
            if budget.overflows(&pressures[index], target)[usize::from(f.class(reg).is_vector())] {
                pressures[index].change(f.class(reg).bank, f.lanes(reg, f[def].ops[0].sub), 0);
                is_sunk[def] = true;
            }
        }
        if is_sunk[def] {
            plan.moves.push((def, user));
            plan.relieved.extend(holding.iter().map(|&index| (regions[index].0.block, regions[index].0.boundary)));
            if fits(budget, &pressures) {
                return Some(plan);
            }
        }
    }
    Some(plan).filter(|plan| occupancy.is_none() && !plan.moves.is_empty())
}
