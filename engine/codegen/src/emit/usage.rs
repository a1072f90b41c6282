//! The registers, stack and code that a finished function uses.

use wavebolt_mir::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub vgprs: u32,
    pub agprs: u32,
    /// Numbered SGPRs, so without VCC and the like.
    pub sgprs: u32,
    pub stack_bytes: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    pub has_dynamic_stack: bool,
}

impl Usage {
    /// What the function's own instructions use.
    pub fn of(f: &MachineFunction) -> Usage {
        let mut usage = Usage {
            stack_bytes: f.frame.size,
            has_dynamic_stack: f.frame.has_variable_sized_objects(),
            ..Usage::default()
        };
        for reg in f.all_insts().flat_map(|id| &f[id].ops).filter_map(Operand::phys) {
            let count = match reg {
                _ if reg.is_vgpr() => &mut usage.vgprs,
                _ if reg.is_agpr() => &mut usage.agprs,
                _ if reg.is_numbered_sgpr() => &mut usage.sgprs,
                _ => {
                    usage.uses_vcc |= reg.overlaps(PhysReg::VCC);
                    continue;
                }
            };
            *count = (reg.index() + reg.dwords()).max(*count);
        }
        usage
    }

    /// VGPRs and AGPRs as the hardware counts them.
    pub fn total_vgprs(&self, target: &Target) -> u32 {
        if target.has(Feature::Gfx90aInsts) && self.agprs != 0 {
            self.vgprs.next_multiple_of(4) + self.agprs
        } else {
            self.vgprs.max(self.agprs)
        }
    }

    pub fn total_sgprs(&self, target: &Target) -> u32 {
        self.sgprs + target.extra_sgprs(self.uses_vcc, self.uses_flat_scratch)
    }
}

pub fn code_bytes(f: &MachineFunction) -> u32 {
    f.layout().iter().fold(0, |offset: u32, &block| {
        offset.next_multiple_of(1 << f[block].log2_align) + f.insts(block).map(|id| f[id].size(&f.target)).sum::<u32>()
    })
}
