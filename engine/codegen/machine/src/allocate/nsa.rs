//! `amdgpu-nsa-reassign`: tries to move the separate address registers of an image instruction next to each
//! other, so that it can take the shorter encoding.

use wavebolt_mir::*;

use super::greedy::Greedy;

impl Greedy<'_> {
    pub(super) fn make_addresses_contiguous(&mut self) {
        if !self.f.target.has(Feature::NsaEncoding) || self.f.target.generation() >= Generation::Gfx12 {
            return;
        }
        let images = self
            .f
            .find_all(|inst| inst.unit() == Unit::Image && inst.address_indices().len() > 1 && !inst.is(Flags::BVH));
        let mut settled: Vec<InstId> = images.iter().copied().filter(|&id| self.is_contiguous(id)).collect();
        for id in images {
            let Some(regs) = self.movable_addresses(id).filter(|_| !self.is_contiguous(id)) else { continue };
            let old: Vec<PhysReg> = regs.iter().filter_map(|&reg| self.matrix.assigned[reg]).collect();
            regs.iter().for_each(|&reg| self.matrix.unassign(reg));
            let limit = self
                .f
                .info
                .max_vector_registers(&self.f.target)
                .min(self.f.target.max_vgprs(self.f.info.occupancy))
                .min(256);
            let is_open = |reg: VReg, physical: PhysReg| {
                let would_need_saving = self.callee_saved.overlaps(physical) && !self.matrix.is_used(physical);
                !self.reserved.overlaps(physical) && !would_need_saving && self.is_free(reg, physical)
            };
            let first = (0..=limit.saturating_sub(regs.len() as u32))
                .find(|&first| regs.iter().zip(first..).all(|(&reg, index)| is_open(reg, PhysReg::vgpr(index))));
            first.into_iter().for_each(|first| {
                regs.iter().zip(first..).for_each(|(&reg, index)| self.assign(reg, PhysReg::vgpr(index)))
            });
            if first.is_some() && settled.iter().all(|&other| self.is_contiguous(other)) {
                settled.push(id);
            } else {
                regs.iter().for_each(|&reg| self.matrix.unassign(reg));
                regs.iter().zip(old).for_each(|(&reg, physical)| self.assign(reg, physical));
            }
        }
    }

    fn is_contiguous(&self, id: InstId) -> bool {
        let placed = |op: &Operand| op.phys().or_else(|| Some(self.matrix.assigned[op.vreg()?]?.sub(op.sub)));
        let addresses = &self.f[id].ops[self.f[id].address_indices()];
        addresses
            .windows(2)
            .all(|pair| placed(&pair[0]).zip(placed(&pair[1])).is_some_and(|(a, b)| a.units().end == b.units().start))
    }

    /// The address registers, if they are all different single registers that no copy holds in place.
    fn movable_addresses(&self, id: InstId) -> Option<Vec<VReg>> {
        let (f, mut regs) = (&*self.f, Vec::new());
        for op in &f[id].ops[f[id].address_indices()] {
            let reg = op.vreg().filter(|reg| f.class(*reg).bits() == 32 && !regs.contains(reg))?;
            let physical = self.matrix.assigned[reg]?;
            let is_pinned_by =
                |other: InstId, side: usize| f[other].is_copy() && f[other].ops[side].phys() == Some(physical);
            let is_pinned = f.def(reg).is_some_and(|def| is_pinned_by(def, 1))
                || f.uses(reg).iter().any(|&(user, index)| f[user].ops[index].is_implicit() || is_pinned_by(user, 0));
            regs.push((!is_pinned).then_some(reg)?);
        }
        Some(regs)
    }
}
