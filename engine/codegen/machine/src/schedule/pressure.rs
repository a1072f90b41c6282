//! Register pressure, in the two ways that llc measures it: exactly, lane by lane, to judge a finished schedule;
//! and roughly, by whole registers that the region names, to steer one in the making.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavebolt_mir::*;

use super::Region;
use crate::liveness::{Intervals, LiveRegs};

/// Live 32-bit registers of each file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub sgprs: i32,
    pub vgprs: i32,
    pub agprs: i32,
}

fn covered_dwords(lanes: LaneMask) -> i32 {
    ((lanes | lanes >> 1) & 0x5555_5555_5555_5555).count_ones() as i32
}

impl Pressure {
    fn add(&mut self, bank: Bank, count: i32) {
        match bank {
            Bank::Sgpr => self.sgprs += count,
            Bank::Agpr => self.agprs += count,
            _ => self.vgprs += count,
        }
    }

    /// Accounts for a register whose live lanes change.
    pub fn change(&mut self, bank: Bank, from: LaneMask, to: LaneMask) {
        self.add(bank, covered_dwords(to) - covered_dwords(from));
    }

    pub fn max(self, other: Pressure) -> Pressure {
        Pressure {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
        }
    }

    /// What is taken of the file that limits occupancy.
    pub fn vector_registers(&self, target: &Target) -> u32 {
        match (self.vgprs as u32, self.agprs as u32) {
            (vgprs, agprs @ 1..) if target.has(Feature::Gfx90aInsts) => vgprs.next_multiple_of(4) + agprs,
            (vgprs, agprs) => vgprs.max(agprs),
        }
    }

    pub fn occupancy(&self, target: &Target) -> u32 {
        target.occupancy_with_sgprs(self.sgprs as u32).min(target.occupancy_with_vgprs(self.vector_registers(target)))
    }
}

/// What one instruction does to one register.
#[derive(Clone, Copy)]
struct Access {
    /// An index into the region's registers.
    reg: usize,
    used: LaneMask,
    defined: LaneMask,
    is_dead: bool,
}

#[derive(Clone, Copy)]
struct Register {
    reg: Reg,
    bank: Bank,
    weight: i32,
    live_out: LaneMask,
}

/// The registers that a region names, and what is live around it. Scheduling changes none of this.
pub(super) struct RegionLiveness {
    registers: Vec<Register>,
    accesses: FxHashMap<InstId, SmallVec<[Access; 4]>>,
    /// The virtual registers that are live throughout and never named.
    through: Pressure,
}

/// What is live while walking a block backwards.
pub(super) struct BlockWalk {
    lanes: FxHashMap<VReg, LaneMask>,
    pressure: Pressure,
    physical: LiveRegs,
}

impl BlockWalk {
    /// One for the end of each block.
    pub fn for_all(f: &MachineFunction, intervals: &Intervals) -> Vec<BlockWalk> {
        let new = |&block| BlockWalk {
            lanes: FxHashMap::default(),
            pressure: Pressure::default(),
            physical: LiveRegs::into_successors(f, block),
        };
        let (mut walks, slots): (Vec<BlockWalk>, _) = (f.layout().iter().map(new).collect(), &intervals.slots);
        for reg in f.vregs().filter(|_| f.layout().len() > 1) {
            for segment in &intervals[reg].main.0 {
                let blocks = f.layout().iter().enumerate().skip(f.position(slots.block_at(segment.start)));
                for (position, &block) in blocks.take_while(|(_, block)| slots.end(**block) <= segment.end) {
                    walks[position].set(f, reg, intervals[reg].lanes_at(slots.end(block).previous()));
                }
            }
        }
        walks
    }

    fn set(&mut self, f: &MachineFunction, reg: VReg, lanes: LaneMask) {
        let lanes = lanes & f.class(reg).lanes();
        self.pressure.change(f.class(reg).bank, self.lanes.insert(reg, lanes).unwrap_or(0), lanes);
    }

    fn step_back(&mut self, f: &MachineFunction, intervals: &Intervals, id: InstId) {
        f[id]
            .ops
            .iter()
            .filter_map(Operand::vreg)
            .for_each(|reg| self.set(f, reg, intervals[reg].lanes_at(intervals.slots.of(id))));
        self.physical.step_back(f, &f[id]);
    }

    /// Steps over `region` and its boundary, which must come next.
    pub fn cross(
        &mut self,
        f: &MachineFunction,
        intervals: &Intervals,
        region: &Region,
        reserved: &RegSet,
    ) -> RegionLiveness {
        region.boundary.into_iter().for_each(|id| self.step_back(f, intervals, id));
        let mut liveness =
            RegionLiveness { registers: Vec::new(), accesses: FxHashMap::default(), through: self.pressure };
        let mut numbers = FxHashMap::<Reg, usize>::default();
        for &id in region.insts.iter().chain(&region.boundary).filter(|_| region.insts.len() > 1) {
            let mut accesses = SmallVec::<[Access; 4]>::new();
            for op in f[id].ops.iter().filter(|op| op.is_def() || !op.is_undef()) {
                let physical =
                    op.phys().filter(|&reg| !reserved.overlaps(reg) && reg != PhysReg::SCC).map(PhysReg::widened);
                let dwords = physical
                    .into_iter()
                    .flat_map(|reg| (0..reg.dwords()).map(move |index| Reg::Phys(reg.dword(index))));
                for reg in dwords.chain(op.vreg().map(Reg::Virt)) {
                    let number = *numbers.entry(reg).or_insert_with(|| liveness.add_register(f, self, reg));
                    let lanes = reg.virt().map_or(3, |reg| f.lanes(reg, op.sub));
                    let index = accesses.iter().position(|access| access.reg == number).unwrap_or_else(|| {
                        accesses.push(Access { reg: number, used: 0, defined: 0, is_dead: false });
                        accesses.len() - 1
                    });
                    if op.is_def() {
                        accesses[index].defined |= lanes;
                        accesses[index].is_dead = op.is_dead();
                    } else {
                        accesses[index].used |=
                            lanes & reg.virt().map_or(3, |reg| intervals[reg].lanes_at(intervals.slots.of(id)));
                    }
                }
            }
            liveness.accesses.insert(id, accesses);
        }
        region.insts.iter().rev().for_each(|&id| self.step_back(f, intervals, id));
        liveness
    }
}

impl RegionLiveness {
    fn add_register(&mut self, f: &MachineFunction, walk: &BlockWalk, reg: Reg) -> usize {
        let class = f.reg_class(reg);
        let live_out = match reg {
            Reg::Virt(reg) => walk.lanes.get(&reg).copied().unwrap_or(0),
            Reg::Phys(reg) => 3 * u64::from(walk.physical.is_live(reg)),
        };
        self.through.change(class.bank, if reg.virt().is_some() { live_out } else { 0 }, 0);
        self.registers.push(Register { reg, bank: class.bank, weight: class.dwords() as i32, live_out });
        self.registers.len() - 1
    }

    /// Walks `order` backwards, telling `visit` of each access and the register's lanes before and after it.
    fn walk_back(&self, order: &[InstId], mut visit: impl FnMut(InstId, &[Access], &[LaneMask])) -> Vec<LaneMask> {
        let mut live: Vec<LaneMask> = self.registers.iter().map(|register| register.live_out).collect();
        for &id in order.iter().rev() {
            let accesses = &self.accesses[&id];
            visit(id, accesses, &live);
            accesses.iter().for_each(|access| live[access.reg] = live[access.reg] & !access.defined | access.used);
        }
        live
    }

    /// The peak of the virtual registers live if the region runs in `order`. An instruction's sources and
    /// results count together.
    pub fn peak(&self, order: &[InstId]) -> Pressure {
        let mut current = self.through;
        self.registers.iter().filter(|r| r.reg.virt().is_some()).for_each(|r| current.change(r.bank, 0, r.live_out));
        let mut peak = current;
        self.walk_back(order, |_, accesses, live| {
            let mut during = current;
            for access in accesses.iter().filter(|access| self.registers[access.reg].reg.virt().is_some()) {
                let (bank, after) = (self.registers[access.reg].bank, live[access.reg]);
                during.change(bank, after, after | access.defined | access.used);
                current.change(bank, after, after & !access.defined | access.used);
            }
            peak = peak.max(during);
        });
        peak
    }

    /// After reordering, the partial definition that comes first is the one that reads nothing.
    pub fn fix_undef_flags(&self, f: &mut MachineFunction, order: &[InstId]) {
        self.walk_back(order, |id, accesses, live| {
            for index in (0..f[id].ops.len())
                .filter(|&index| f[id].ops[index].is_def() && f[id].ops[index].sub.is_some())
                .collect::<SmallVec<[_; 2]>>()
            {
                if let Some(access) =
                    accesses.iter().find(|access| Some(self.registers[access.reg].reg) == f[id].ops[index].reg())
                {
                    f.set_op_flags(id, index, OpFlags::UNDEF, live[access.reg] & !access.defined == 0);
                }
            }
        });
    }
}

/// The rough pressure at both ends of a schedule in the making.
pub(super) struct Tracker<'a> {
    registers: &'a [Register],
    /// By node.
    accesses: Vec<&'a [Access]>,
    /// For each register, the nodes that name it and are not yet scheduled at the top, in their original order.
    below_top: Vec<SmallVec<[(usize, Access); 4]>>,
    /// The live lanes, and their pressure, at the bottom (0) and the top (1).
    live: [Vec<LaneMask>; 2],
    pub current: [Pressure; 2],
}

impl<'a> Tracker<'a> {
    /// `None` if even all the region's registers at once would stay under `limit`.
    pub fn new(liveness: &'a RegionLiveness, order: &[InstId], limit: Pressure) -> Option<Tracker<'a>> {
        let registers = &liveness.registers[..];
        let total = |is_live: &dyn Fn(usize) -> bool| {
            let mut sum = Pressure::default();
            registers
                .iter()
                .enumerate()
                .filter(|(index, _)| is_live(*index))
                .for_each(|(_, register)| register.count(&mut sum, 1));
            sum
        };
        let all = total(&|_| true);
        if all.sgprs < limit.sgprs && all.vgprs < limit.vgprs {
            return None;
        }
        let accesses: Vec<&[Access]> = order.iter().map(|id| &liveness.accesses[id][..]).collect();
        let mut below_top = vec![SmallVec::new(); registers.len()];
        accesses
            .iter()
            .enumerate()
            .for_each(|(node, list)| list.iter().for_each(|access| below_top[access.reg].push((node, *access))));
        let live =
            [registers.iter().map(|register| register.live_out).collect(), liveness.walk_back(order, |_, _, _| {})];
        let current = [0, 1].map(|end| total(&|index| live[end][index] != 0));
        Some(Tracker { registers, accesses, below_top, live, current })
    }

    /// The lanes of the accessed register that would be live on the unscheduled side of `node`.
    fn lanes_beyond(&self, node: usize, access: &Access, is_top: bool) -> LaneMask {
        let live = self.live[usize::from(is_top)][access.reg];
        if !is_top {
            return live & !access.defined | access.used;
        }
        let (mut open, mut needed) = (live | access.defined, 0);
        for (_, other) in self.below_top[access.reg].iter().filter(|other| other.0 != node) {
            needed |= other.used & open;
            open &= !other.defined & !needed;
            if open == 0 {
                break;
            }
        }
        needed | open & self.registers[access.reg].live_out
    }

    /// The pressure at one end if `node` were scheduled there. `is_plain` says that it names no physical register
    /// and defines no part, for which llc takes a shortcut that counts a tied register as freed.
    pub fn with(&self, node: usize, is_top: bool, is_plain: bool) -> Pressure {
        let (end, mut pressure) = (usize::from(is_top), self.current[usize::from(is_top)]);
        for access in self.accesses[node] {
            let was_live = self.live[end][access.reg] != 0;
            let change = match !is_top && is_plain {
                true => i32::from(access.used != 0 && !was_live) - i32::from(access.defined != 0 && !access.is_dead),
                false => i32::from(self.lanes_beyond(node, access, is_top) != 0) - i32::from(was_live),
            };
            self.registers[access.reg].count(&mut pressure, change);
        }
        pressure
    }

    pub fn schedule(&mut self, node: usize, is_top: bool) {
        let end = usize::from(is_top);
        self.current[end] = self.with(node, is_top, false);
        for access in self.accesses[node] {
            self.live[end][access.reg] = self.lanes_beyond(node, access, is_top);
            if is_top {
                self.below_top[access.reg].retain(|other| other.0 != node);
            }
        }
    }
}

impl Register {
    /// A register that may be a VGPR or an AGPR counts against neither.
    fn count(&self, pressure: &mut Pressure, times: i32) {
        if self.bank != Bank::Av {
            pressure.add(self.bank, self.weight * times);
        }
    }
}

/// The exact pressure just before each instruction.
pub fn pressure_before_each(f: &MachineFunction, intervals: &Intervals) -> SecondaryMap<InstId, Pressure> {
    let mut pressures = SecondaryMap::with_capacity(f.inst_capacity());
    for (&block, mut walk) in f.layout().iter().zip(BlockWalk::for_all(f, intervals)) {
        for id in f.insts_rev(block) {
            walk.step_back(f, intervals, id);
            pressures[id] = walk.pressure;
        }
    }
    pressures
}
