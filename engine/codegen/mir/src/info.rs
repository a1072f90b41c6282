//! What is known of a function besides its code: its convention, inputs, modes, budgets and frame.

use cranelift_entity::PrimaryMap;

use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallingConvention {
    /// `ccc`, `fastcc` and `coldcc`.
    C,
    Gfx,
    Kernel,
    Vertex,
    Geometry,
    Pixel,
    Compute,
    Hull,
    Export,
    Local,
    Chain,
    ChainPreserve,
}

impl CallingConvention {
    /// Started by the hardware, not called.
    pub fn is_entry(self) -> bool {
        !matches!(self, Self::C | Self::Gfx | Self::Chain | Self::ChainPreserve)
    }

    pub fn is_chain(self) -> bool {
        matches!(self, Self::Chain | Self::ChainPreserve)
    }

    /// Its frame is at the bottom of private memory.
    pub fn starts_the_stack(self) -> bool {
        self.is_entry() || self.is_chain()
    }

    pub fn is_shader(self) -> bool {
        !matches!(self, Self::C | Self::Gfx | Self::Kernel)
    }

    pub fn is_graphics(self) -> bool {
        self.is_shader() || self == Self::Gfx
    }

    /// The registers that a function of this convention must preserve.
    pub fn callee_saved(self, target: &Target) -> RegSet {
        let sgprs: &[std::ops::Range<u32>] = match self {
            Self::C => &[30..40, 48..56, 64..72, 80..88, 96..106],
            Self::Gfx => &[4..32, 64..106],
            Self::ChainPreserve => return (8..256).map(PhysReg::vgpr).collect(),
            _ => return RegSet::default(),
        };
        let sgprs = sgprs.iter().cloned().flatten().map(PhysReg::sgpr);
        let vgprs = (40..256).filter(|index| index & 8 != 0).map(PhysReg::vgpr);
        let agprs = (32..256).filter(|_| target.has(Feature::Gfx90aInsts)).map(|index| PhysReg::agprs(index, 1));
        sgprs.chain(vgprs).chain(agprs).collect()
    }
}

/// A value that the hardware or the caller puts in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    PrivateSegmentBuffer,
    DispatchPtr,
    QueuePtr,
    KernargSegmentPtr,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
    LdsKernelId,
    ImplicitBufferPtr,
    ImplicitArgPtr,
    WorkgroupIdX,
    WorkgroupIdY,
    WorkgroupIdZ,
    WorkgroupInfo,
    PrivateSegmentWaveByteOffset,
    WorkitemIdX,
    WorkitemIdY,
    WorkitemIdZ,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputRegister {
    pub input: Input,
    pub reg: PhysReg,
    /// The bits of the register that hold it.
    pub mask: u32,
}

/// Whether denormals are kept, going in and coming out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Denormals {
    pub input: bool,
    pub output: bool,
}

/// The MODE register that the function expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    pub ieee: bool,
    pub dx10_clamp: bool,
    pub f32: Denormals,
    /// For doubles and halves.
    pub f64_f16: Denormals,
}

/// The command-line switches that reach machine passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassOptions {
    pub delay_alu: bool,
    pub vopd: bool,
    pub verify: bool,
    /// Whether selection records its choices.
    pub explain: bool,
    pub code_object_version: u32,
}

#[derive(Clone, Debug)]
pub struct FunctionInfo {
    pub convention: CallingConvention,
    pub options: PassOptions,
    pub choices: Vec<crate::Choice>,
    /// Where the function is defined.
    pub origin: Origin,
    pub inputs: Vec<InputRegister>,
    pub user_sgprs: u32,
    pub system_sgprs: u32,
    /// Registers that a shader is started with, used or not.
    pub dispatch_sgprs: u32,
    pub dispatch_vgprs: u32,
    pub preloaded_kernarg_sgprs: u32,
    /// The highest number of a named barrier that it uses.
    pub named_barriers: u32,
    pub explicit_kernarg_bytes: u32,
    pub kernarg_align: u32,
    pub ps_input_addr: u32,
    pub ps_input_enable: u32,
    /// The descriptor for private memory: `PhysReg::PRIVATE_RSRC` until one is chosen.
    pub scratch_rsrc: PhysReg,
    /// `PhysReg::FP` and `PhysReg::SP` where there is none.
    pub frame_pointer: PhysReg,
    pub stack_pointer: PhysReg,
    /// Holds EXEC while all lanes are enabled for a spill.
    pub exec_copy: Option<PhysReg>,
    /// VGPRs whose inactive lanes matter, which the allocator must leave alone.
    pub whole_wave_vgprs: Vec<PhysReg>,
    /// The dwords that have been spilled, counted at each spill; the metadata reports them.
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    /// The VGPRs that hold callee-saved scalars, and how many of their lanes are taken.
    pub spill_vgprs: Vec<PhysReg>,
    pub spill_lanes: u32,
    /// The callee-saved vector registers that the prologue saves for the active lanes.
    pub saved_vector_regs: Vec<PhysReg>,
    /// The registers of one vector file that hold spills of the other.
    pub spill_homes: Vec<PhysReg>,
    /// What gfx908 passes copies between AGPRs through, once frame lowering has moved it down.
    pub agpr_copy_vgpr: Option<PhysReg>,
    /// Kept free for the address of a branch that may not reach.
    pub long_branch_sgprs: Option<PhysReg>,
    /// `"stackrealign"` or `alignstack`.
    pub wants_realignment: bool,
    /// `strictfp`: the program manages the rounding mode itself.
    pub is_strict_fp: bool,
    /// It turns every lane on at its start, so no caller has anything in them.
    pub owns_inactive_lanes: bool,
    /// `"amdgpu-dynamic-vgpr-block-size"`, or 0 if VGPRs are not allocated while it runs.
    pub dynamic_vgpr_block: u32,
    pub mode: FloatMode,
    pub no_signed_zeros: bool,
    pub returns_void: bool,
    pub lds_bytes: u32,
    pub gds_bytes: u32,
    pub uses_dynamic_lds: bool,
    /// It uses a variable in LDS that has no address, and traps there.
    pub uses_unallocated_lds: bool,
    /// The least and greatest flat workgroup size.
    pub workgroup_size: (u32, u32),
    /// The least and greatest waves per SIMD.
    pub waves_per_eu: (u32, u32),
    /// The occupancy to aim for, which the scheduler lowers when it cannot be had.
    pub occupancy: u32,
    /// `"amdgpu-num-sgpr"` and `"amdgpu-num-vgpr"`.
    pub requested_sgprs: Option<u32>,
    pub requested_vgprs: Option<u32>,
    /// The least of `"amdgpu-agpr-alloc"`; `None` if it is not given.
    pub requested_agprs: Option<u32>,
    pub memory_bound: bool,
    pub wave_limiter: bool,
    /// `"amdgpu-ps-wqm-outputs"`.
    pub wqm_outputs: bool,
    /// `"amdgpu-color-export"` and `"amdgpu-depth-export"`.
    pub color_export: bool,
    pub depth_export: bool,
    /// `"amdgpu-git-ptr-high"`; all ones if not given.
    pub git_ptr_high: u32,
    /// `"amdgpu-no-flat-scratch-init"`: no flat access reaches private memory.
    pub no_flat_scratch: bool,
    pub no_return: bool,
    pub optimize_for_size: bool,
    /// `optnone`: passes that only improve the code are skipped.
    pub skip_optimizations: bool,
    /// `"frame-pointer"` asks for one.
    pub wants_frame_pointer: bool,
}

impl FunctionInfo {
    /// The defaults for a function with no attributes.
    pub fn new(target: &Target, convention: CallingConvention) -> FunctionInfo {
        use CallingConvention::*;
        let is_single_wave = matches!(convention, Vertex | Geometry | Pixel | Hull | Export | Local);
        let kept = Denormals { input: true, output: true };
        let callable = |reg, stand_in| if convention.is_entry() { stand_in } else { reg };
        let mut info = FunctionInfo {
            convention,
            choices: Vec::new(),
            options: PassOptions { delay_alu: true, vopd: true, verify: false, explain: false, code_object_version: 6 },
            origin: Origin::default(),
            inputs: Vec::new(),
            user_sgprs: 0,
            system_sgprs: 0,
            dispatch_sgprs: 0,
            dispatch_vgprs: 0,
            preloaded_kernarg_sgprs: 0,
            named_barriers: 0,
            explicit_kernarg_bytes: 0,
            kernarg_align: 1,
            ps_input_addr: 0,
            ps_input_enable: 0,
            scratch_rsrc: match target.uses_flat_scratch() {
                true => PhysReg::PRIVATE_RSRC,
                false => callable(PhysReg::sgprs(0, 4), PhysReg::PRIVATE_RSRC),
            },
            frame_pointer: callable(PhysReg::sgpr(33), PhysReg::FP),
            stack_pointer: callable(PhysReg::sgpr(32), PhysReg::SP),
            exec_copy: None,
            whole_wave_vgprs: Vec::new(),
            spilled_sgprs: 0,
            spilled_vgprs: 0,
            spill_vgprs: Vec::new(),
            spill_lanes: 0,
            saved_vector_regs: Vec::new(),
            spill_homes: Vec::new(),
            agpr_copy_vgpr: None,
            long_branch_sgprs: None,
            wants_realignment: false,
            is_strict_fp: false,
            owns_inactive_lanes: false,
            dynamic_vgpr_block: 0,
            mode: FloatMode { ieee: !convention.is_shader(), dx10_clamp: true, f32: kept, f64_f16: kept },
            no_signed_zeros: false,
            returns_void: true,
            lds_bytes: 0,
            gds_bytes: 0,
            uses_dynamic_lds: false,
            uses_unallocated_lds: false,
            workgroup_size: (1, if is_single_wave { target.wave_size() } else { 1024 }),
            waves_per_eu: (1, 1),
            occupancy: 1,
            requested_sgprs: None,
            requested_vgprs: None,
            requested_agprs: None,
            memory_bound: false,
            wave_limiter: false,
            wqm_outputs: false,
            color_export: convention == Pixel,
            depth_export: false,
            git_ptr_high: u32::MAX,
            no_flat_scratch: false,
            no_return: false,
            optimize_for_size: false,
            skip_optimizations: false,
            wants_frame_pointer: false,
        };
        info.settle_waves_per_eu(target, None, 0);
        info
    }

    /// Sets `waves_per_eu` and `occupancy` from `workgroup_size`, the `"amdgpu-waves-per-eu"` request if it can
    /// be met, and the least of `"amdgpu-lds-size"`.
    pub fn settle_waves_per_eu(&mut self, target: &Target, requested: Option<(u32, Option<u32>)>, lds_bytes: u32) {
        let most = target.occupancy_with_workgroup_sizes(lds_bytes, self.workgroup_size).1;
        let least = target.waves_per_eu_for_workgroup(self.workgroup_size.1).min(most);
        self.waves_per_eu = match requested.map(|(low, high)| (low, high.unwrap_or(target.max_waves_per_eu()))) {
            Some((low, high)) if (least..=most.min(high)).contains(&low) && high <= target.max_waves_per_eu() => {
                (low, high.min(most))
            }
            _ => (least, most),
        };
        self.occupancy = most;
    }

    /// Lowers `occupancy` to what `waves_per_eu` and `lds_bytes` allow; selection calls this once LDS is laid out.
    pub fn limit_occupancy(&mut self, target: &Target) {
        let by_lds = target.occupancy_with_workgroup_sizes(self.lds_bytes, self.workgroup_size).1;
        self.occupancy = self.occupancy.min(self.waves_per_eu.1).min(by_lds);
    }

    pub fn input(&self, input: Input) -> Option<PhysReg> {
        self.inputs.iter().find(|entry| entry.input == input).map(|entry| entry.reg)
    }

    /// The SGPRs that the function may use, leaving out VCC and the like.
    pub fn max_sgprs(&self, target: &Target) -> u32 {
        let has_flat_scratch =
            self.input(Input::FlatScratchInit).is_some() || target.has(Feature::ArchitectedFlatScratch);
        let reserved = match target.generation() {
            Generation::Gfx8 | Generation::Gfx9 if has_flat_scratch => 6,
            Generation::Gfx7 if has_flat_scratch => 4,
            Generation::Gfx8 | Generation::Gfx9 if target.xnack().may_be_on() => 4,
            _ => 2,
        };
        let (least, most) = self.waves_per_eu;
        let limit = target.max_sgprs(least, false);
        let requested = self.requested_sgprs.filter(|&count| count > reserved).map(|count| count.max(MOST_INPUT_SGPRS));
        let budget = requested.filter(|count| (target.min_sgprs(most)..=limit).contains(count)).unwrap_or(limit);
        let budget = if target.has(Feature::SgprInitBug) { 96 } else { budget };
        (budget - reserved).min(target.max_sgprs(least, true))
    }

    /// The vector registers that the function may use, VGPRs and AGPRs together where they share a file.
    pub fn max_vector_registers(&self, target: &Target) -> u32 {
        let (floor, limit) = (target.min_vgprs(self.waves_per_eu.1), target.max_vgprs(self.waves_per_eu.0));
        let requested = self.requested_vgprs.map(|count| count << u32::from(target.has(Feature::Gfx90aInsts)));
        let limit = if self.dynamic_vgpr_block == 0 { limit } else { limit.min(8 * self.dynamic_vgpr_block) };
        requested.map_or(limit, |count| count.max(floor).min(limit))
    }

    /// The VGPRs and the AGPRs that the function may use.
    pub fn max_vgprs_and_agprs(&self, target: &Target) -> (u32, u32) {
        let total = self.max_vector_registers(target);
        if !target.has(Feature::Gfx90aInsts) {
            return (total.min(256), if target.has(Feature::MaiInsts) { total } else { 0 });
        }
        let agprs = self.requested_agprs.map_or(total / 2, |count| count.next_multiple_of(4).min(256).min(total));
        let vgprs = (total - agprs).min(256);
        (vgprs, (total - vgprs).min(256))
    }

    /// The bytes per lane at the bottom of private memory in which a trap handler may save dynamic VGPRs.
    pub fn context_save_bytes(&self) -> u32 {
        if matches!(self.convention, CallingConvention::Compute | CallingConvention::Kernel) {
            7 * 4 * self.dynamic_vgpr_block
        } else {
            0
        }
    }

    /// The SGPRs at the top of the budget in which an entry function first keeps its scratch descriptor.
    pub fn reserved_scratch_rsrc(&self, target: &Target) -> PhysReg {
        PhysReg::sgprs((self.max_sgprs(target) & !3) - 4, 4)
    }
}

/// The SGPRs that every possible input would take, below which a request for fewer is raised.
const MOST_INPUT_SGPRS: u32 = 21;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectUse {
    /// An alloca.
    Local,
    /// An argument at a given offset; if `immutable`, nothing writes it.
    Fixed {
        immutable: bool,
    },
    VariableSized,
    VectorSpill,
    ScalarSpill,
    Dead,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameObject {
    pub kind: ObjectUse,
    pub size: u32,
    pub align: u32,
    /// From the start of the frame, in bytes per lane; set by frame lowering unless fixed.
    pub offset: i32,
    /// Its place in the block of locals, once `localstackalloc` has laid that out.
    pub local_offset: Option<i32>,
}

/// The function's private memory.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub objects: PrimaryMap<FrameIndex, FrameObject>,
    /// Bytes per lane, once frame lowering has run.
    pub size: u32,
    pub has_calls: bool,
    pub has_tail_call: bool,
    pub address_taken: bool,
}

impl Frame {
    /// What the stack pointer is a multiple of at a call, in bytes per lane.
    pub const STACK_ALIGN: u32 = 16;

    /// The greatest alignment of an object.
    pub fn align(&self) -> u32 {
        self.objects
            .values()
            .filter(|object| !matches!(object.kind, ObjectUse::Fixed { .. }))
            .map(|object| object.align)
            .max()
            .unwrap_or(1)
    }

    pub fn add(&mut self, kind: ObjectUse, size: u32, align: u32) -> FrameIndex {
        self.objects.push(FrameObject { kind, size, align, offset: 0, local_offset: None })
    }

    pub fn has_objects(&self) -> bool {
        self.objects.values().any(|object| object.kind != ObjectUse::Dead)
    }

    pub fn has_variable_sized_objects(&self) -> bool {
        self.objects.values().any(|object| object.kind == ObjectUse::VariableSized)
    }
}

impl MachineFunction {
    /// On gfx908 a copy between AGPRs needs a VGPR to pass through.
    pub fn agpr_copy_vgpr(&self) -> Option<PhysReg> {
        let is_needed = self.target.has(Feature::MaiInsts) && !self.target.has(Feature::Gfx90aInsts);
        is_needed.then(|| {
            self.info.agpr_copy_vgpr.unwrap_or(PhysReg::vgpr(self.info.max_vgprs_and_agprs(&self.target).0 - 1))
        })
    }

    /// Holds the incoming stack pointer in a function that realigns its frame.
    pub fn base_pointer(&self) -> Option<PhysReg> {
        let realigns = self.frame.align() > Frame::STACK_ALIGN || self.info.wants_realignment;
        (realigns && !self.info.convention.starts_the_stack()).then_some(PhysReg::sgpr(34))
    }

    /// The registers that the allocator must never hand out.
    pub fn reserved_regs(&self) -> RegSet {
        let (info, target, mut reserved) = (&self.info, &self.target, RegSet::default());
        let ((vgprs, agprs), sgprs) = (info.max_vgprs_and_agprs(target), info.max_sgprs(target));
        reserved.insert_run(PhysReg::sgpr(sgprs), 256 - sgprs);
        reserved.insert_run(PhysReg::vgpr(vgprs), 256 - vgprs);
        reserved.insert_run(PhysReg::agprs(agprs, 1), 256u32.saturating_sub(agprs));
        reserved.remove(PhysReg::VCC);
        reserved.remove(PhysReg::SCC);
        let frame = [info.scratch_rsrc, info.stack_pointer, info.frame_pointer];
        let optional = [info.exec_copy, info.long_branch_sgprs, self.agpr_copy_vgpr(), self.base_pointer()];
        let special =
            frame.iter().chain(optional.iter().flatten()).chain(&info.whole_wave_vgprs).chain(&info.spill_homes);
        special.for_each(|&reg| reserved.insert(reg));
        reserved
    }
}
