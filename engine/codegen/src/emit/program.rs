//! What the hardware must be told to start a function: register and memory blocks, modes, and the inputs to load.

use wavebolt_mir::CallingConvention::*;
use wavebolt_mir::{Denormals, Feature, FunctionInfo, Generation, Input, Os, Target};

use super::Compiled;
use super::text::Text;
use super::totals::Totals;
use crate::Resources;

pub struct Program<'a> {
    pub function: &'a Compiled,
    pub info: &'a FunctionInfo,
    pub target: &'a Target,
    pub totals: Totals,
    /// VCC, FLAT_SCRATCH and XNACK_MASK, which lie above the numbered SGPRs.
    pub extra_sgprs: u32,
    pub sgprs: u32,
    pub arch_vgprs: u32,
    /// VGPRs and AGPRs as the hardware counts them.
    pub vgprs: u32,
    /// The counts, raised where needed to keep occupancy down to what the function asks for.
    pub granted_sgprs: u32,
    pub granted_vgprs: u32,
}

impl<'a> Program<'a> {
    pub fn new(function: &'a Compiled, totals: Totals) -> Program<'a> {
        let (info, target) = (&function.info, &function.target);
        let extra_sgprs = target.extra_sgprs(totals.uses_vcc, totals.uses_flat_scratch);
        let is_dispatched = info.convention.is_shader() && info.convention.is_entry();
        let (least_sgprs, least_vgprs) =
            if is_dispatched { (info.dispatch_sgprs, info.dispatch_vgprs) } else { (0, 0) };
        let is_fixed = target.has(Feature::SgprInitBug) && info.convention.is_entry();
        let sgprs = if is_fixed { target.addressable_sgprs() } else { totals.sgprs.max(least_sgprs) + extra_sgprs };
        let arch_vgprs = totals.vgprs.max(least_vgprs);
        let shares_file = target.has(Feature::Gfx90aInsts) && totals.agprs != 0;
        let vgprs =
            if shares_file { arch_vgprs.next_multiple_of(4) + totals.agprs } else { arch_vgprs.max(totals.agprs) };
        let granted_sgprs = if is_fixed { sgprs } else { sgprs.max(target.min_sgprs(info.waves_per_eu.1)).max(1) };
        let granted_vgprs = vgprs.max(target.min_vgprs(info.waves_per_eu.1)).max(1);
        Program { function, info, target, totals, extra_sgprs, sgprs, arch_vgprs, vgprs, granted_sgprs, granted_vgprs }
    }

    pub fn since(&self, generation: Generation) -> bool {
        self.target.generation() >= generation
    }

    pub fn has(&self, input: Input) -> bool {
        let ids = [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ];
        let (ir, is_architected) = (&self.function.ir, self.target.has(Feature::ArchitectedSgprs));
        // Architected ids have registers of their own, but must still be asked for.
        let is_asked_for = || (ir.conv.is_kernel() && input == ids[0]) || wavebolt_select::wants(&ir.attrs, input);
        self.info.input(input).is_some()
            || is_architected
                && ids.contains(&input)
                && (ir.conv.is_kernel() || self.info.convention == Compute)
                && is_asked_for()
    }

    pub fn is_compute(&self) -> bool {
        !self.info.convention.is_graphics() || self.info.convention == Compute || !self.info.convention.is_entry()
    }

    pub fn sgpr_blocks(&self) -> u32 {
        if self.since(Generation::Gfx10) { 0 } else { (self.granted_sgprs - 1) / 8 }
    }

    pub fn vgpr_blocks(&self) -> u32 {
        (self.granted_vgprs - 1) / self.target.vgpr_encoding_granule()
    }

    /// Where the AGPRs start in a shared file.
    pub fn accum_offset(&self) -> u32 {
        self.arch_vgprs.max(1).next_multiple_of(4)
    }

    pub fn lds_blocks(&self) -> u32 {
        self.info
            .lds_bytes
            .div_ceil(self.target.addressable_lds_bytes() / if self.target.has(Feature::Lds320K) { 160 } else { 128 })
    }

    pub fn scratch_blocks(&self) -> u32 {
        self.totals.stack_bytes.saturating_mul(self.target.wave_size()).div_ceil(if self.since(Generation::Gfx11) {
            256
        } else {
            1024
        })
    }

    pub fn has_dynamic_stack(&self) -> bool {
        self.totals.has_dynamic_stack || self.totals.has_recursion
    }

    pub fn uses_scratch(&self) -> bool {
        self.totals.stack_bytes != 0 || self.has_dynamic_stack()
    }

    pub fn denormal_modes(&self) -> [u32; 2] {
        [self.info.mode.f32, self.info.mode.f64_f16]
            .map(|Denormals { input, output }| u32::from(input) | u32::from(output) << 1)
    }

    pub fn float_mode(&self) -> u32 {
        self.denormal_modes()[0] << 4 | self.denormal_modes()[1] << 6
    }

    pub fn enables_trap_handler(&self) -> bool {
        self.target.os() != Os::AmdHsa && self.target.has(Feature::TrapHandler)
    }

    /// The last workitem id that is loaded, counting X as 0.
    pub fn last_workitem_id(&self) -> u32 {
        if self.has(Input::WorkitemIdZ) { 2 } else { self.has(Input::WorkitemIdY).into() }
    }

    pub fn is_wgp_mode(&self) -> bool {
        self.target.is_wgp_mode() && !self.target.has(Feature::Gfx1250Insts)
    }

    pub fn rsrc1(&self) -> u32 {
        let mode = self.info.mode;
        let flags = if self.since(Generation::Gfx12) {
            0
        } else {
            u32::from(mode.dx10_clamp) << 21 | u32::from(mode.ieee) << 23
        };
        // Each stage keeps its WGP_MODE, MEM_ORDERED and FWD_PROGRESS bits in other places.
        let (wgp_mode, ordering): (u32, u32) = match self.info.convention {
            _ if !self.since(Generation::Gfx10) => (0, 0),
            _ if self.is_compute() => (1 << 29, 3 << 30),
            Pixel => (0, 1 << 25),
            Vertex => (0, 1 << 27),
            Geometry => (1 << 27, 1 << 25),
            Hull => (1 << 26, 1 << 24),
            _ => (0, 0),
        };
        self.vgpr_blocks()
            | self.sgpr_blocks() << 6
            | self.float_mode() << 12
            | flags
            | ordering
            | (wgp_mode * u32::from(self.is_wgp_mode()))
    }

    pub fn compute_rsrc2(&self) -> u32 {
        let inputs = [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ, Input::WorkgroupInfo];
        let loaded: u32 = inputs.into_iter().zip(7..).map(|(input, bit)| u32::from(self.has(input)) << bit).sum();
        let lds_blocks = if self.target.os() == Os::AmdHsa { 0 } else { self.lds_blocks() };
        let setup = u32::from(self.uses_scratch())
            | (self.info.user_sgprs & 31) << 1
            | u32::from(self.enables_trap_handler()) << 6;
        setup | loaded | self.last_workitem_id() << 11 | lds_blocks << 15
    }

    pub fn resources(&self) -> Resources {
        let target = self.target;
        let by_lds = target.occupancy_with_workgroup_sizes(self.info.lds_bytes, self.info.workgroup_size).1;
        Resources {
            vgprs: self.arch_vgprs,
            agprs: self.totals.agprs,
            sgprs: self.sgprs,
            scratch_bytes: self.totals.stack_bytes,
            lds_bytes: self.info.lds_bytes,
            code_bytes: self.function.usage.code_bytes,
            occupancy: by_lds
                .min(target.occupancy_with_sgprs(self.granted_sgprs))
                .min(target.occupancy_with_vgprs(self.granted_vgprs)),
        }
    }

    /// Says what the function needs more of than the target has.
    pub fn excess(&self) -> Option<String> {
        let unit = if self.since(Generation::Gfx11) { 256 } else { 1024 };
        let block_bits = match self.target.generation() {
            Generation::Gfx12 => 18,
            Generation::Gfx11 => 15,
            _ => 13,
        };
        let most_stack = unit * ((1 << block_bits) - 1) / self.target.wave_size();
        let needs = [
            ("LDS", self.info.lds_bytes, self.target.addressable_lds_bytes()),
            ("private memory for each lane", self.totals.stack_bytes, most_stack),
        ];
        let (what, bytes, most) = needs.into_iter().find(|need| need.1 > need.2)?;
        Some(format!("it needs {bytes} bytes of {what}, and {} has {most}", self.target.processor().name))
    }

    pub fn print_comments(&self, out: &mut Text) {
        let (resources, is_entry) = (self.resources(), self.info.convention.is_entry());
        let (has_agprs, shares_file) = (self.target.has(Feature::MaiInsts), self.target.has(Feature::Gfx90aInsts));
        let loads = |input| u32::from(self.has(input));
        out.section(".section\t.AMDGPU.csdata,\"\",@progbits");
        line!(out, "; {} info:", if is_entry { "Kernel" } else { "Function" });
        for (is_shown, label, value) in [
            (true, "codeLenInByte =", resources.code_bytes),
            (true, "TotalNumSgprs:", resources.sgprs),
            (true, "NumVgprs:", resources.vgprs),
            (has_agprs, "NumAgprs:", resources.agprs),
            (has_agprs, "TotalNumVgprs:", self.vgprs),
            (true, "ScratchSize:", resources.scratch_bytes),
            (true, "MemoryBound:", self.info.memory_bound.into()),
            (is_entry, "FloatMode:", self.float_mode()),
            (is_entry, "IeeeMode:", self.info.mode.ieee.into()),
            (is_entry, "LDSByteSize:", resources.lds_bytes),
            (is_entry, "SGPRBlocks:", self.sgpr_blocks()),
            (is_entry, "VGPRBlocks:", self.vgpr_blocks()),
            (is_entry, "NumSGPRsForWavesPerEU:", self.granted_sgprs),
            (is_entry, "NumVGPRsForWavesPerEU:", self.granted_vgprs),
            (is_entry && shares_file && has_agprs, "AccumOffset:", self.accum_offset()),
            (
                is_entry && self.target.has(Feature::Gfx1250Insts),
                "NamedBarCnt:",
                self.totals.named_barriers.div_ceil(4),
            ),
            (is_entry, "Occupancy:", resources.occupancy),
            (is_entry, "WaveLimiterHint :", self.info.wave_limiter.into()),
            (is_entry, "COMPUTE_PGM_RSRC2:SCRATCH_EN:", self.uses_scratch().into()),
            (is_entry, "COMPUTE_PGM_RSRC2:USER_SGPR:", self.info.user_sgprs),
            (is_entry, "COMPUTE_PGM_RSRC2:TRAP_HANDLER:", self.enables_trap_handler().into()),
            (is_entry, "COMPUTE_PGM_RSRC2:TGID_X_EN:", loads(Input::WorkgroupIdX)),
            (is_entry, "COMPUTE_PGM_RSRC2:TGID_Y_EN:", loads(Input::WorkgroupIdY)),
            (is_entry, "COMPUTE_PGM_RSRC2:TGID_Z_EN:", loads(Input::WorkgroupIdZ)),
            (is_entry, "COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT:", self.last_workitem_id()),
            (is_entry && shares_file, "COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET:", self.accum_offset() / 4 - 1),
            (is_entry && shares_file, "COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT:", self.target.has(Feature::TgSplit).into()),
        ] {
            if is_shown {
                let unit = if label == "LDSByteSize:" { " bytes/workgroup (compile time only)" } else { "" };
                line!(out, "; {label} {value}{unit}");
            }
        }
    }
}
