//! Register files, LDS, and the occupancy that a given use of them allows.

use super::{Feature, Generation, Target};

fn align_down(value: u32, granule: u32) -> u32 {
    value / granule * granule
}

impl Target {
    pub fn max_waves_per_eu(&self) -> u32 {
        match self.generation() {
            _ if self.has(Feature::Gfx90aInsts) => 8,
            _ if self.has(Feature::Gfx103Insts) => 16,
            Generation::Gfx10 => 20,
            _ => 10,
        }
    }

    /// Whether a workgroup may spread over both compute units of a workgroup processor.
    pub fn is_wgp_mode(&self) -> bool {
        self.generation() >= Generation::Gfx10 && !self.has(Feature::CuMode)
    }

    /// The SIMDs that one workgroup's waves can share.
    pub fn eus_per_cu(&self) -> u32 {
        let halved = self.generation() >= Generation::Gfx10 && !self.is_wgp_mode() && !self.has(Feature::Gfx1250Insts);
        if halved { 2 } else { 4 }
    }

    /// The LDS bytes that one workgroup can address.
    pub fn addressable_lds_bytes(&self) -> u32 {
        [(Feature::Lds320K, 320), (Feature::Lds160K, 160), (Feature::Lds64K, 64)]
            .into_iter()
            .find_map(|(feature, kib)| self.has(feature).then_some(kib << 10))
            .unwrap_or(32 << 10)
    }

    /// The LDS bytes that resident workgroups share.
    pub fn lds_bytes(&self) -> u32 {
        self.addressable_lds_bytes() << u32::from(self.is_wgp_mode())
    }

    pub fn vgpr_alloc_granule(&self) -> u32 {
        let wave64 = match () {
            _ if self.has(Feature::Gfx90aInsts) => return 8,
            _ if self.has(Feature::ExtraVgprs) => 12,
            _ if self.has(Feature::Gfx103Insts) => 8,
            _ => 4,
        };
        wave64 << u32::from(self.is_wave32())
    }

    /// The unit in which a kernel descriptor counts VGPRs.
    pub fn vgpr_encoding_granule(&self) -> u32 {
        let wave64 = match () {
            _ if self.has(Feature::Gfx90aInsts) => return 8,
            _ if self.has(Feature::Addressable1024Vgprs) => 8,
            _ => 4,
        };
        wave64 << u32::from(self.is_wave32())
    }

    pub fn total_vgprs(&self) -> u32 {
        match () {
            _ if self.has(Feature::Gfx90aInsts) => 512,
            _ if self.generation() < Generation::Gfx10 => 256,
            _ if self.has(Feature::ExtraVgprs) => 768 << u32::from(self.is_wave32()),
            _ => 512 << u32::from(self.is_wave32()),
        }
    }

    /// The VGPRs that a wave can name, AGPRs left out.
    pub fn addressable_arch_vgprs(&self) -> u32 {
        if self.has(Feature::Addressable1024Vgprs) { 512 << u32::from(self.is_wave32()) } else { 256 }
    }

    /// The vector registers that a wave can hold, AGPRs included where they share the file.
    pub fn addressable_vgprs(&self) -> u32 {
        if self.has(Feature::Gfx90aInsts) { 512 } else { self.addressable_arch_vgprs() }
    }

    pub fn occupancy_with_vgprs(&self, vgprs: u32) -> u32 {
        (self.total_vgprs() / vgprs.max(1).next_multiple_of(self.vgpr_alloc_granule()))
            .clamp(1, self.max_waves_per_eu())
    }

    /// The most VGPRs that still allow `waves` waves.
    pub fn max_vgprs(&self, waves: u32) -> u32 {
        align_down(self.total_vgprs() / waves.max(1), self.vgpr_alloc_granule()).min(self.addressable_vgprs())
    }

    /// The fewest VGPRs that keep occupancy down to `waves`.
    pub fn min_vgprs(&self, waves: u32) -> u32 {
        let granule = self.vgpr_alloc_granule();
        let share = |waves: u32| align_down(self.total_vgprs() / waves, granule);
        let waves = waves.max(self.occupancy_with_vgprs(self.addressable_vgprs()));
        if waves >= self.max_waves_per_eu() || share(waves) == share(self.max_waves_per_eu()) {
            return 0;
        }
        (1 + (share(waves) - granule).min(share(waves + 1))).min(self.addressable_vgprs())
    }

    pub fn addressable_sgprs(&self) -> u32 {
        match self.generation() {
            _ if self.has(Feature::SgprInitBug) => 96,
            Generation::Gfx6 | Generation::Gfx7 => 104,
            Generation::Gfx8 | Generation::Gfx9 => 102,
            _ => 106,
        }
    }

    /// A wave's share of the SGPR file before gfx10, when `waves` are resident.
    fn sgpr_share(&self, waves: u32) -> u32 {
        let (total, granule) = if self.generation() >= Generation::Gfx8 { (800, 16) } else { (512, 8) };
        let trap = if self.has(Feature::TrapHandler) { 16 } else { 0 };
        align_down((total / waves.max(1)).saturating_sub(trap), granule)
    }

    /// The most SGPRs that still allow `waves` waves: those a wave can name, or with VCC and the like too.
    pub fn max_sgprs(&self, waves: u32, addressable: bool) -> u32 {
        match self.generation() {
            Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 if addressable => self.addressable_sgprs(),
            Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => 108,
            Generation::Gfx8 | Generation::Gfx9 if !addressable => self.sgpr_share(waves).min(112),
            _ => self.sgpr_share(waves).min(self.addressable_sgprs()),
        }
    }

    /// The fewest SGPRs that keep occupancy down to `waves`.
    pub fn min_sgprs(&self, waves: u32) -> u32 {
        if self.generation() >= Generation::Gfx10 || waves >= self.max_waves_per_eu() {
            return 0;
        }
        (self.sgpr_share(waves + 1) + 1).min(self.addressable_sgprs())
    }

    pub fn occupancy_with_sgprs(&self, sgprs: u32) -> u32 {
        let steps: &[u32] = match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => &[48, 56, 64, 72, 80],
            Generation::Gfx8 | Generation::Gfx9 => &[80, 88, 100],
            _ => return self.max_waves_per_eu(),
        };
        10 - steps.iter().filter(|&&step| sgprs > step).count() as u32
    }

    /// The SGPRs that VCC, the XNACK mask and FLAT_SCRATCH add to a function's count.
    pub fn extra_sgprs(&self, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
        let vcc = if uses_vcc { 2 } else { 0 };
        match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 if uses_flat_scratch => 4,
            Generation::Gfx8 | Generation::Gfx9 if uses_flat_scratch || self.has(Feature::ArchitectedFlatScratch) => 6,
            Generation::Gfx8 | Generation::Gfx9 if self.xnack().may_be_on() => 4,
            _ => vcc,
        }
    }

    pub fn waves_per_workgroup(&self, workgroup_size: u32) -> u32 {
        workgroup_size.div_ceil(self.wave_size()).max(1)
    }

    /// The waves that each SIMD must hold for one workgroup to fit.
    pub fn waves_per_eu_for_workgroup(&self, workgroup_size: u32) -> u32 {
        self.waves_per_workgroup(workgroup_size).div_ceil(self.eus_per_cu())
    }

    pub fn max_workgroups_per_cu(&self, workgroup_size: u32) -> u32 {
        let slots = self.max_waves_per_eu() * self.eus_per_cu();
        match self.waves_per_workgroup(workgroup_size) {
            // A single wave needs no barrier, of which there are few.
            1 => slots,
            waves => (slots / waves).clamp(1, 16 << u32::from(self.is_wgp_mode())),
        }
    }

    /// The least and greatest occupancy over workgroup sizes `sizes.0..=sizes.1` that each use `lds_bytes`.
    pub fn occupancy_with_workgroup_sizes(&self, lds_bytes: u32, sizes: (u32, u32)) -> (u32, u32) {
        let groups_by_lds = self.lds_bytes() / lds_bytes.max(1);
        if groups_by_lds == 0 {
            return (1, 1);
        }
        let shape = |size| (self.waves_per_workgroup(size), self.max_workgroups_per_cu(size).min(groups_by_lds));
        let ((small_waves, small_groups), (large_waves, large_groups)) = (shape(sizes.0), shape(sizes.1));
        let (mut least, mut most) = (large_waves * large_groups, small_waves * small_groups);
        if least >= most {
            std::mem::swap(&mut least, &mut most);
        } else {
            // A size between the two ends may pack worse, or better, than either.
            let slots = self.max_waves_per_eu() * self.eus_per_cu();
            let spread = large_waves.saturating_sub(small_waves);
            let excess = least.saturating_sub(slots.div_ceil(large_groups + 1) * large_groups);
            least -= large_groups * (excess / large_groups).min(spread);
            most += small_groups * (slots.saturating_sub(most) / small_groups).min(spread);
        }
        let clamp = |waves: u32| waves.clamp(1, self.max_waves_per_eu());
        (clamp(least / self.eus_per_cu()), clamp(most.div_ceil(self.eus_per_cu())))
    }
}
