//! The values that the hardware puts in registers at launch, and that callers pass on: pointers and ids.

use wavebolt_ir::Attributes;
use wavebolt_mir::{CallingConvention, Feature, Generation, Input, InputRegister, Opcode, Os, PhysReg, Result};
use wavebolt_prepare::analysis::required_workgroup_size;

use super::Places;
use crate::build::Builder;
use crate::graph::*;

/// What a callable function is passed, where, and the attribute that says it has no need of it.
pub(super) const PASSED: [(Input, PhysReg, &str); 8] = [
    (Input::DispatchPtr, PhysReg::sgprs(4, 2), "amdgpu-no-dispatch-ptr"),
    (Input::QueuePtr, PhysReg::sgprs(6, 2), "amdgpu-no-queue-ptr"),
    (Input::ImplicitArgPtr, PhysReg::sgprs(8, 2), "amdgpu-no-implicitarg-ptr"),
    (Input::DispatchId, PhysReg::sgprs(10, 2), "amdgpu-no-dispatch-id"),
    (Input::WorkgroupIdX, PhysReg::sgpr(12), "amdgpu-no-workgroup-id-x"),
    (Input::WorkgroupIdY, PhysReg::sgpr(13), "amdgpu-no-workgroup-id-y"),
    (Input::WorkgroupIdZ, PhysReg::sgpr(14), "amdgpu-no-workgroup-id-z"),
    (Input::LdsKernelId, PhysReg::sgpr(15), "amdgpu-no-lds-kernel-id"),
];

pub(super) const WORKITEM_IDS: [(Input, &str); 3] = [
    (Input::WorkitemIdX, "amdgpu-no-workitem-id-x"),
    (Input::WorkitemIdY, "amdgpu-no-workitem-id-y"),
    (Input::WorkitemIdZ, "amdgpu-no-workitem-id-z"),
];

/// Where a chain function has the descriptor for private memory.
pub(super) const CHAIN_DESCRIPTOR: PhysReg = PhysReg::sgprs(48, 4);

/// The register in which a caller packs the three workitem ids.
pub(super) const PACKED_IDS: PhysReg = PhysReg::vgpr(31);

/// A workgroup id's register also serves the cluster id, so both must be unwanted.
pub fn wants(attrs: &Attributes, input: Input) -> bool {
    !PASSED
        .iter()
        .any(|entry| entry.0 == input && attrs.has(entry.2) && attrs.has(&entry.2.replace("workgroup", "cluster")))
}

impl<'g> Builder<'_, '_, 'g> {
    fn add_input(&mut self, places: &mut Places, input: Input, reg: PhysReg, mask: u32) {
        places.taken.insert(reg);
        self.function.machine.info.inputs.push(InputRegister { input, reg, mask });
        if !matches!(input, Input::PrivateSegmentBuffer | Input::FlatScratchInit | Input::PrivateSegmentWaveByteOffset)
        {
            self.function.live_in(reg);
        }
    }

    pub fn largest_workitem_id(&self, dimension: usize) -> u32 {
        required_workgroup_size(self.ir, dimension)
            .map_or(self.function.machine.info.workgroup_size.1, |size| size as u32)
            .saturating_sub(1)
    }

    pub(super) fn has_runtime_descriptor(&self) -> bool {
        self.target.os() == Os::AmdHsa || self.target.os() == Os::Mesa3d && !self.ir.conv.is_shader()
    }

    /// The inputs that come before an entry function's own arguments.
    pub(super) fn place_user_inputs(&mut self, places: &mut Places) {
        let (attrs, is_kernel, uses_flat_scratch) =
            (&self.ir.attrs, self.ir.conv.is_kernel(), self.target.uses_flat_scratch());
        if is_kernel {
            let wanted =
                |dimension: usize| !attrs.has(WORKITEM_IDS[dimension].1) && self.largest_workitem_id(dimension) != 0;
            let last = (1..3).rev().find(|&dimension| wanted(dimension)).unwrap_or(0) as u32;
            for dimension in 0..=last {
                let (reg, mask) = if self.has(Feature::PackedTid) && last > 0 {
                    (0, 0x3ff << (10 * dimension))
                } else {
                    (dimension, u32::MAX)
                };
                self.add_input(places, WORKITEM_IDS[dimension as usize].0, PhysReg::vgpr(reg), mask);
            }
        }
        let may_use_flat = is_kernel && self.has_runtime_descriptor() && !attrs.has("amdgpu-no-flat-scratch-init");
        let sets_flat_scratch = self.has(Feature::FlatAddressSpace)
            && !self.has(Feature::ArchitectedFlatScratch)
            && (uses_flat_scratch || may_use_flat);
        let inputs = [
            (Input::ImplicitBufferPtr, 2, self.target.os() == Os::Mesa3d && self.ir.conv.is_shader()),
            (Input::PrivateSegmentBuffer, 4, self.has_runtime_descriptor() && !uses_flat_scratch),
            (Input::DispatchPtr, 2, is_kernel),
            (Input::QueuePtr, 2, is_kernel),
            (
                Input::KernargSegmentPtr,
                2,
                is_kernel && (!self.ir.params.is_empty() || self.implicit_argument_bytes() != 0),
            ),
            (Input::DispatchId, 2, is_kernel),
            (Input::FlatScratchInit, 2, sets_flat_scratch && (is_kernel || self.target.os() != Os::AmdPal)),
        ];
        for (input, count, _) in inputs.into_iter().filter(|entry| entry.2 && wants(attrs, entry.0)) {
            let first = self.function.machine.info.user_sgprs;
            self.function.machine.info.user_sgprs += count;
            self.add_input(places, input, PhysReg::sgprs(first, count), u32::MAX);
        }
    }

    /// The inputs that come after an entry function's own arguments.
    pub(super) fn place_system_inputs(&mut self, places: &mut Places) {
        let (attrs, is_kernel) = (&self.ir.attrs, self.ir.conv.is_kernel());
        let ids = [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ].into_iter();
        let ids: Vec<Input> = ids
            .filter(|&id| {
                is_kernel && !self.has(Feature::ArchitectedSgprs) && (id == Input::WorkgroupIdX || wants(attrs, id))
            })
            .collect();
        let has_bug = is_kernel && self.has(Feature::UserSgprInit16Bug) && self.target.is_wave32();
        let info = &mut self.function.machine.info;
        // The hardware sets these wrongly unless at least sixteen are set in all.
        info.user_sgprs = info.user_sgprs.max(if has_bug { 16 - ids.len() as u32 } else { 0 });
        let (first, convention) = (info.user_sgprs, info.convention);
        info.system_sgprs = ids.len() as u32;
        (first..).zip(&ids).for_each(|(index, &id)| self.add_input(places, id, PhysReg::sgpr(index), u32::MAX));
        if !self.has(Feature::ArchitectedFlatScratch) {
            let is_merged = matches!(convention, CallingConvention::Hull | CallingConvention::Geometry)
                && self.target.generation() >= Generation::Gfx9;
            let first_free = (0..104).find(|&index| !places.taken.overlaps(PhysReg::sgpr(index))).unwrap_or(0);
            let index = if is_kernel {
                first + ids.len() as u32
            } else if is_merged {
                5
            } else {
                first_free
            };
            self.function.machine.info.system_sgprs += u32::from(is_kernel);
            self.add_input(places, Input::PrivateSegmentWaveByteOffset, PhysReg::sgpr(index), u32::MAX);
        }
    }

    pub(super) fn place_passed_inputs(&mut self, places: &mut Places) {
        if self.ir.conv.is_chain() {
            if !self.target.uses_flat_scratch() {
                self.function.machine.info.scratch_rsrc = CHAIN_DESCRIPTOR;
            }
        } else if !self.target.uses_flat_scratch() {
            self.add_input(places, Input::PrivateSegmentBuffer, PhysReg::sgprs(0, 4), u32::MAX);
        }
        if self.ir.conv.is_graphics() {
            return;
        }
        places.taken.insert(PACKED_IDS);
        let ids = (0..).zip(WORKITEM_IDS).map(|(dimension, (input, _))| InputRegister {
            input,
            reg: PACKED_IDS,
            mask: 0x3ff << (10 * dimension),
        });
        self.function.machine.info.inputs.extend(ids);
        let attrs = &self.ir.attrs;
        for (input, reg, _) in PASSED {
            // An unwanted input keeps its register, though an argument may take that too.
            if wants(attrs, input) {
                self.add_input(places, input, reg, u32::MAX)
            } else {
                self.function.machine.info.inputs.push(InputRegister { input, reg, mask: u32::MAX });
            }
        }
    }

    /// The whole register that holds an input, if the function has it.
    pub fn input_register(&mut self, input: Input) -> Option<(Value<'g>, u32)> {
        let &InputRegister { reg, mask, .. } =
            self.function.machine.info.inputs.iter().find(|entry| entry.input == input)?;
        Some((self.entry_value(reg, Vt::int(reg.bits())), mask))
    }

    /// What `reg` held on entry.
    pub fn entry_value(&mut self, reg: PhysReg, vt: Vt) -> Value<'g> {
        let copy = self.function.live_in(reg);
        self.read_register(copy, vt, reg.is_vgpr())
    }

    /// An input's value; undefined if the function's attributes say that it is not used.
    pub fn input(&mut self, input: Input) -> Result<Value<'g>> {
        let is_id = input >= Input::WorkgroupIdX || input == Input::LdsKernelId;
        Ok(match self.input_register(input) {
            Some((value, u32::MAX)) => value,
            Some((value, mask)) => value.srl(mask.trailing_zeros()) & mask >> mask.trailing_zeros(),
            None if matches!(input, Input::KernargSegmentPtr | Input::ImplicitArgPtr) => self.graph.constant(I64, 0),
            None => self.graph.undef(if is_id { I32 } else { I64 }),
        })
    }

    pub fn workitem_id(&mut self, dimension: usize) -> Result<Value<'g>> {
        match self.largest_workitem_id(dimension) {
            0 => Ok(self.graph.i32(0)),
            largest => {
                let (id, bits) =
                    (self.graph.anywhere(|| self.input(WORKITEM_IDS[dimension].0))?, active_bits(largest.into()));
                Ok(if id.is(Op::CopyFromReg) { id.inner(Op::AssertZext, bits) } else { id.inner(Op::Late, bits) })
            }
        }
    }

    /// What the hardware gives as the workgroup's id, which in a cluster is the cluster's.
    pub fn cluster_id(&mut self, dimension: usize) -> Result<Value<'g>> {
        let input = [Input::WorkgroupIdX, Input::WorkgroupIdY, Input::WorkgroupIdZ][dimension];
        if !self.has(Feature::ArchitectedSgprs) || !self.ir.conv.is_compute() && self.ir.conv.is_entry() {
            return self.input(input);
        }
        let id = self.entry_value(PhysReg::ttmps(if dimension == 0 { 9 } else { 7 }, 1), I32);
        Ok(match dimension {
            1 if !self.ir.conv.is_entry() || wants(&self.ir.attrs, Input::WorkgroupIdZ) => id & 0xffff,
            2 => id.srl(16),
            _ => id,
        })
    }

    /// The workgroup's position in its cluster, or the largest there is: in one dimension, or in all together.
    pub fn place_in_cluster(&mut self, is_largest: bool, dimension: Option<usize>) -> Value<'g> {
        const FLAT_ID_FIELD: i32 = 28 | 21 << 6 | 3 << 11;
        let fixed =
            self.ir.attrs.numbers("amdgpu-cluster-dims").filter(|it| it.len() == 3 && (1..1024).contains(&it[0]));
        let field = match (is_largest, dimension, fixed) {
            (_, Some(dimension), Some(sizes)) if is_largest || sizes[dimension] == 1 => {
                return self.graph.i32(sizes[dimension].saturating_sub(1));
            }
            (_, Some(dimension), _) => dimension as u32 + if is_largest { 3 } else { 0 },
            (true, None, _) => 6,
            (false, None, _) => return self.graph.instr(Opcode::S_GETREG_B32_const).imm(FLAT_ID_FIELD).value(I32),
        };
        self.entry_value(PhysReg::ttmps(6, 1), I32).srl(4 * field) & 15
    }

    pub fn workgroup_id(&mut self, dimension: usize) -> Result<Value<'g>> {
        let id = self.graph.anywhere(|| self.compute_workgroup_id(dimension))?;
        Ok(if matches!(id.op(), Op::CopyFromReg | Op::Undef) { id } else { id.late() })
    }

    fn compute_workgroup_id(&mut self, dimension: usize) -> Result<Value<'g>> {
        const CLUSTER_ID_FIELD: i32 = 28 | 6 << 6 | 3 << 11;
        let (id, stated) = (self.cluster_id(dimension)?, self.ir.attrs.string("amdgpu-cluster-dims"));
        if !self.has(Feature::Clusters) || stated == Some("0,0,0") || id.is(Op::Undef) {
            return Ok(id);
        }
        let largest = self.place_in_cluster(true, Some(dimension));
        let overall = self.place_in_cluster(false, Some(dimension)) + id * (largest + 1);
        if stated.is_some() {
            return Ok(overall);
        }
        let cluster = self.graph.instr(Opcode::S_GETREG_B32_const).imm(CLUSTER_ID_FIELD).value(I32);
        Ok(cluster.compare(Cond::EQ, 0).select(id, overall))
    }
}
