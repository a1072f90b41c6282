//! Register pressure, measured exactly, lane by lane, to judge a finished schedule.

use wavebolt_mir::*;

use super::Region;
use crate::liveness::{Intervals, LiveRegs, Slot};

/// Live 32-bit registers of each file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub sgprs: i32,
    pub vgprs: i32,
    pub agprs: i32,
}

fn covered_dwords(lanes: LaneMask) -> i32 {
    if lanes < 4 {
        return (lanes != 0).into();
    }
    ((lanes | lanes >> 1) & 0x5555_5555_5555_5555).count_ones() as i32
}

impl Pressure {
    pub(super) fn add(&mut self, bank: Bank, count: i32) {
        match bank {
            Bank::Sgpr => self.sgprs += count,
            Bank::Agpr => self.agprs += count,
            _ => self.vgprs += count,
        }
    }

    /// Accounts for a register whose live lanes change.
    #[inline]
    pub fn change(&mut self, bank: Bank, from: LaneMask, to: LaneMask) {
        if from != to {
            self.add(bank, covered_dwords(to) - covered_dwords(from));
        }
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
pub(super) struct Access {
    /// An index into the region's registers.
    pub reg: usize,
    pub used: LaneMask,
    pub defined: LaneMask,
    pub is_dead: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Register {
    pub reg: Reg,
    pub bank: Bank,
    pub weight: i32,
    pub live_out: LaneMask,
}

/// The registers that a region names, and what is live around it.
#[derive(Default)]
pub(super) struct RegionLiveness {
    pub registers: Vec<Register>,
    accesses: Vec<Access>,
    /// By node, where its accesses are.
    spans: Vec<(u32, u32)>,
    /// The virtual registers that are live throughout and never named.
    through: Pressure,
}

/// What is live while walking the blocks backwards, one at a time.
pub(super) struct BlockWalk<'a> {
    f: &'a MachineFunction,
    intervals: &'a Intervals,
    live_out: SecondaryMap<BlockId, Vec<VReg>>,
    reserved: RegSet,
    lanes: SparseMap<LaneMask>,
    pressure: Pressure,
    physical: LiveRegs,
    /// Each register's index in the region being crossed.
    numbers: SparseMap<usize>,
}

impl<'a> BlockWalk<'a> {
    pub fn new(f: &'a MachineFunction, intervals: &'a Intervals) -> BlockWalk<'a> {
        let (mut live_out, slots) = (f.block_map::<Vec<VReg>>(), &intervals.slots);
        for reg in f.vregs().filter(|_| f.layout().len() > 1) {
            for segment in intervals[reg].main.0.iter() {
                let blocks = f.layout()[f.position(slots.block_at(segment.start))..].iter();
                blocks
                    .take_while(|&&block| slots.end(block) <= segment.end)
                    .for_each(|&block| live_out[block].push(reg));
            }
        }
        let (lanes, pressure, physical, numbers) = Default::default();
        BlockWalk { f, intervals, live_out, reserved: f.reserved_regs(), lanes, pressure, physical, numbers }
    }

    /// Goes to the end of `block`.
    pub fn enter(&mut self, block: BlockId) {
        self.lanes.clear();
        (self.pressure, self.physical) = (Pressure::default(), LiveRegs::into_successors(self.f, block));
        let end = self.intervals.slots.end(block).previous();
        std::mem::take(&mut self.live_out[block]).into_iter().for_each(|reg| _ = self.move_to(reg, u64::MAX, end));
    }

    /// Takes `lanes` of `reg` as they are at `slot`. Gives its lanes as they were, and as they are now.
    #[inline]
    fn move_to(&mut self, reg: VReg, lanes: LaneMask, slot: Slot) -> (LaneMask, LaneMask) {
        let class = self.f.class(reg);
        let old = self.lanes.entry(reg.index());
        let new = *old & !lanes | self.intervals[reg].live_among(class.lanes() & lanes, slot);
        let old = std::mem::replace(old, new);
        self.pressure.change(class.bank, old, new);
        (old, new)
    }

    fn step_back(&mut self, id: InstId) {
        let (inst, slot) = (&self.f[id], self.intervals.slots.of(id));
        inst.ops.iter().for_each(|op| _ = op.vreg().map(|reg| self.move_to(reg, op.sub.lanes(), slot)));
        self.physical.step_back(self.f, inst);
    }

    /// Steps over `region` and its boundary, which must come next. None if it has nothing to reorder.
    pub fn cross(&mut self, region: &Region) -> Option<RegionLiveness> {
        region.boundary.into_iter().for_each(|id| self.step_back(id));
        let count = region.insts.len();
        if count <= 1 {
            region.insts.iter().for_each(|&id| self.step_back(id));
            return None;
        }
        let (registers, accesses) = (Vec::with_capacity(2 * count), Vec::with_capacity(3 * count));
        let mut liveness = RegionLiveness { registers, accesses, spans: vec![(0, 0); count], through: self.pressure };
        self.numbers.clear();
        region.boundary.into_iter().for_each(|id| _ = self.record(id, &mut liveness));
        for (node, &id) in region.insts.iter().enumerate().rev() {
            liveness.spans[node] = self.record(id, &mut liveness);
            self.physical.step_back(self.f, &self.f[id]);
        }
        Some(liveness)
    }

    /// Steps over the virtual registers of `id`, and adds all its accesses. Gives their span.
    fn record(&mut self, id: InstId, liveness: &mut RegionLiveness) -> (u32, u32) {
        let (f, slot, first) = (self.f, self.intervals.slots.of(id), liveness.accesses.len());
        for op in &f[id].ops {
            let mut add = |numbers: &mut SparseMap<usize>, reg: Reg, live_out: LaneMask, lanes: LaneMask| {
                let number = *numbers.get_or_insert_with(register_key(reg), || liveness.add_register(f, reg, live_out));
                liveness.add_access(first, number, op, lanes);
            };
            match op.reg() {
                Some(Reg::Virt(reg)) if op.is_def() || !op.is_undef() => {
                    let (after, before) = self.move_to(reg, op.sub.lanes(), slot);
                    add(
                        &mut self.numbers,
                        reg.into(),
                        after,
                        f.lanes(reg, op.sub) & if op.is_def() { u64::MAX } else { before },
                    );
                }
                Some(Reg::Phys(reg))
                    if (op.is_def() || !op.is_undef()) && reg != PhysReg::SCC && !self.reserved.overlaps(reg) =>
                {
                    for dword in (0..reg.dwords()).map(|index| reg.widened().dword(index)) {
                        add(&mut self.numbers, dword.into(), 3 * u64::from(self.physical.is_live(dword)), 3);
                    }
                }
                _ => {}
            }
        }
        (first as u32, liveness.accesses.len() as u32)
    }
}

impl RegionLiveness {
    fn add_register(&mut self, f: &MachineFunction, reg: Reg, live_out: LaneMask) -> usize {
        let class = f.reg_class(reg);
        self.through.change(class.bank, if reg.virt().is_some() { live_out } else { 0 }, 0);
        self.registers.push(Register { reg, bank: class.bank, weight: class.dwords() as i32, live_out });
        self.registers.len() - 1
    }

    /// Adds an operand to the accesses of its instruction, which start at `first`.
    #[inline]
    fn add_access(&mut self, first: usize, reg: usize, op: &Operand, lanes: LaneMask) {
        let index = self.accesses[first..].iter().position(|access| access.reg == reg).map(|index| first + index);
        let index = index.unwrap_or_else(|| {
            self.accesses.push(Access { reg, used: 0, defined: 0, is_dead: false });
            self.accesses.len() - 1
        });
        let access = &mut self.accesses[index];
        if op.is_def() {
            (access.defined, access.is_dead) = (access.defined | lanes, op.is_dead())
        } else {
            access.used |= lanes
        }
    }

    #[inline]
    pub fn accesses(&self, node: usize) -> &[Access] {
        &self.accesses[self.spans[node].0 as usize..self.spans[node].1 as usize]
    }

    pub fn node_count(&self) -> usize {
        self.spans.len()
    }

    /// Numbers the nodes by their places in `order`.
    pub fn reorder(&mut self, order: &[usize]) {
        self.spans = order.iter().map(|&node| self.spans[node]).collect();
    }

    /// Walks `order` backwards, telling `visit` of each node and the registers' lanes after it. Gives those at the top.
    pub fn walk_back(
        &self,
        order: impl DoubleEndedIterator<Item = usize>,
        mut visit: impl FnMut(usize, &[LaneMask]),
    ) -> Vec<LaneMask> {
        let mut live: Vec<LaneMask> = self.registers.iter().map(|register| register.live_out).collect();
        for node in order.rev() {
            visit(node, &live);
            self.accesses(node)
                .iter()
                .for_each(|access| live[access.reg] = live[access.reg] & !access.defined | access.used);
        }
        live
    }

    /// The peak of the virtual registers live if the region runs in `order`. An instruction's sources and
    /// results count together.
    pub fn peak(&self, order: impl DoubleEndedIterator<Item = usize>) -> Pressure {
        let mut current = self.through;
        self.registers.iter().filter(|r| r.reg.virt().is_some()).for_each(|r| current.change(r.bank, 0, r.live_out));
        let mut peak = current;
        self.walk_back(order, |node, live| {
            let mut during = current;
            for access in self.accesses(node).iter().filter(|access| self.registers[access.reg].reg.virt().is_some()) {
                let (bank, after) = (self.registers[access.reg].bank, live[access.reg]);
                during.change(bank, after, after | access.defined | access.used);
                current.change(bank, after, after & !access.defined | access.used);
            }
            peak = peak.max(during);
        });
        peak
    }

    /// After reordering into `insts`, the partial definition that comes first is the one that reads nothing.
    pub fn fix_undef_flags(&self, f: &mut MachineFunction, insts: &[InstId]) {
        self.walk_back(0..insts.len(), |node, live| {
            f.mark_operands(insts[node], OpFlags::UNDEF, |op| {
                let reg = op.reg().filter(|_| op.is_def() && op.sub.is_some())?;
                let access = self.accesses(node).iter().find(|access| self.registers[access.reg].reg == reg)?;
                Some(live[access.reg] & !access.defined == 0)
            });
        });
    }
}

/// The exact pressure just before each instruction of `blocks`.
pub fn pressure_before_each(
    f: &MachineFunction,
    intervals: &Intervals,
    blocks: &[BlockId],
) -> SecondaryMap<InstId, Pressure> {
    let (mut pressures, mut walk) = (f.inst_map(), BlockWalk::new(f, intervals));
    for &block in blocks {
        walk.enter(block);
        for id in f.insts_rev(block) {
            walk.step_back(id);
            pressures[id] = walk.pressure;
        }
    }
    pressures
}
