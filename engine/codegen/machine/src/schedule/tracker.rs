//! Register pressure, measured roughly, by whole registers that the region names, to steer a schedule in the making.

use smallvec::SmallVec;
use wavebolt_mir::*;

use super::pressure::{Access, Pressure, RegionLiveness, Register};

/// The pressure at both ends: the bottom (0) and the top (1).
pub(super) struct Tracker<'a> {
    liveness: &'a RegionLiveness,
    /// For each register, the nodes that name it and are not yet scheduled at the top, last first.
    below_top: Vec<SmallVec<[(usize, &'a Access); 3]>>,
    live: [Vec<LaneMask>; 2],
    pub current: [Pressure; 2],
    /// By node, the most that it could add.
    pub growth: Vec<Pressure>,
}

/// A register that may be a VGPR or an AGPR counts against neither.
fn count(register: &Register, pressure: &mut Pressure, times: i32) {
    if register.bank != Bank::Av {
        pressure.add(register.bank, register.weight * times);
    }
}

fn total<'a>(registers: impl Iterator<Item = &'a Register>) -> Pressure {
    let mut sum = Pressure::default();
    registers.for_each(|register| count(register, &mut sum, 1));
    sum
}

impl<'a> Tracker<'a> {
    /// `None` if even all the region's registers at once would stay under `limit`.
    pub fn new(liveness: &'a RegionLiveness, limit: Pressure) -> Option<Tracker<'a>> {
        let (registers, nodes) = (&liveness.registers[..], 0..liveness.node_count());
        let all = total(registers.iter());
        if all.sgprs < limit.sgprs && all.vgprs < limit.vgprs {
            return None;
        }
        let mut below_top: Vec<_> = registers.iter().map(|_| SmallVec::new()).collect();
        let at_top = liveness.walk_back(nodes.clone(), |node, _| {
            liveness.accesses(node).iter().for_each(|access| below_top[access.reg].push((node, access)));
        });
        let live: [Vec<_>; 2] = [registers.iter().map(|register| register.live_out).collect(), at_top];
        let current =
            live.each_ref().map(|live| total(registers.iter().zip(live).filter(|it| *it.1 != 0).map(|it| it.0)));
        let growth =
            nodes.map(|node| total(liveness.accesses(node).iter().map(|access| &registers[access.reg]))).collect();
        Some(Tracker { liveness, below_top, live, current, growth })
    }

    /// The lanes of the accessed register that would be live on the unscheduled side of `node`.
    #[inline]
    fn lanes_beyond(&self, node: usize, access: &Access, is_top: bool) -> LaneMask {
        let live = self.live[usize::from(is_top)][access.reg];
        if !is_top {
            return live & !access.defined | access.used;
        }
        let (mut open, mut needed) = (live | access.defined, 0);
        for (_, other) in self.below_top[access.reg].iter().rev().filter(|other| other.0 != node) {
            needed |= other.used & open;
            open &= !other.defined & !needed;
            if open == 0 {
                break;
            }
        }
        needed | open & self.liveness.registers[access.reg].live_out
    }

    /// The pressure at one end if `node` were scheduled there. `is_plain` says that it names no physical register
    /// and defines no part, for which llc takes a shortcut that counts a tied register as freed.
    pub fn with(&self, node: usize, is_top: bool, is_plain: bool) -> Pressure {
        let (end, mut pressure) = (usize::from(is_top), self.current[usize::from(is_top)]);
        for access in self.liveness.accesses(node) {
            let was_live = self.live[end][access.reg] != 0;
            let change = match !is_top && is_plain {
                true => i32::from(access.used != 0 && !was_live) - i32::from(access.defined != 0 && !access.is_dead),
                false => i32::from(self.lanes_beyond(node, access, is_top) != 0) - i32::from(was_live),
            };
            count(&self.liveness.registers[access.reg], &mut pressure, change);
        }
        pressure
    }

    pub fn schedule(&mut self, node: usize, is_top: bool) {
        let end = usize::from(is_top);
        for access in self.liveness.accesses(node) {
            let lanes = self.lanes_beyond(node, access, is_top);
            let was_live = std::mem::replace(&mut self.live[end][access.reg], lanes) != 0;
            count(
                &self.liveness.registers[access.reg],
                &mut self.current[end],
                i32::from(lanes != 0) - i32::from(was_live),
            );
            let later = &mut self.below_top[access.reg];
            if is_top && let Some(index) = later.iter().rposition(|other| other.0 == node) {
                later.remove(index);
            }
        }
    }
}
