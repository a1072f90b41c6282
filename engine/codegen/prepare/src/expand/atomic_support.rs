//! Which atomic operations a target can do with one instruction, given what is known of the memory.

use wavebolt_ir::{RmwOp, SyncScope};

use crate::amdgpu::float::flushes_f32;
use crate::prelude::*;

pub enum Lowering {
    Native,
    /// No other thread can see the memory.
    Plain,
    /// Private memory that other lanes can reach needs a flat access.
    Flat,
    /// An operation that changes nothing can be an addition, which works across PCIe.
    Add,
    /// The flat instruction does not work in scratch or, with `has_lds`, does not exist.
    Dispatch {
        has_lds: bool,
    },
    /// A swap of pointers.
    OnInteger,
    Loop,
}

pub fn lowering(f: &Function, target: &Target, inst: InstId) -> Lowering {
    let (ty, space) = (f.accessed_type(inst), f[inst].pointer().and_then(|pointer| f.space(pointer)).unwrap_or(FLAT));
    let bits = f.cx.size_in_bits(ty);
    match f[inst].op {
        _ if space == PRIVATE && target.has(Feature::GloballyAddressableScratch) => Lowering::Flat,
        _ if space == PRIVATE => Lowering::Plain,
        Op::Load(_) | Op::Store(_) => Lowering::Native,
        Op::CmpXchg { .. } if f.cx.is_pointer(ty) => Lowering::OnInteger,
        _ if bits < 32 => Lowering::Loop,
        _ if space == FLAT && bits == 64 && may_be_private(f, inst) => Lowering::Dispatch { has_lds: false },
        Op::AtomicRmw(op, access) => {
            let query = Query { f, target, inst, ty, space, is_system: access.scope.level() == SyncScope::System };
            query.lowering(op)
        }
        _ => Lowering::Native,
    }
}

fn may_be_private(f: &Function, inst: InstId) -> bool {
    let excluded = f.inst_metadata(inst, "noalias.addrspace").map_or(&[][..], |node| f.cx.md_operands(node));
    let private = Some(PRIVATE.into());
    !excluded.chunks_exact(2).any(|range| f.cx.md_int(range[0]) <= private && private < f.cx.md_int(range[1]))
}

struct Query<'a> {
    f: &'a Function,
    target: &'a Target,
    inst: InstId,
    ty: TypeId,
    space: u32,
    is_system: bool,
}

impl Query<'_> {
    fn lowering(&self, op: RmwOp) -> Lowering {
        let (target, is_lds) = (self.target, matches!(self.space, LOCAL | REGION));
        let exists = match op {
            RmwOp::Xchg | RmwOp::Add => return Lowering::Native,
            RmwOp::Nand | RmwOp::FSub | RmwOp::FMaximum | RmwOp::FMinimum => false,
            RmwOp::USubCond => self.ty == TypeId::I32 && target.generation() >= Generation::Gfx12,
            RmwOp::USubSat => self.ty == TypeId::I32 && target.has(Feature::Gfx10BEncoding),
            RmwOp::FAdd => self.has_add(self.space),
            RmwOp::FMin | RmwOp::FMax => self.has_extreme(),
            _ => true,
        };
        let is_local = self.states("amdgpu.no.remote.memory") || target.has(Feature::EmulatedSystemScopeAtomics);
        let is_reliable = is_lds || self.reaches_safe_memory() || is_local && !op.is_float();
        let is_identity =
            matches!(op, RmwOp::Sub | RmwOp::Or | RmwOp::Xor) && self.f.is_zero(self.f[self.inst].operand(1));
        let has_parts = op == RmwOp::FAdd && self.space == FLAT && self.ty == TypeId::FLOAT && self.has_add(GLOBAL);
        match () {
            _ if exists && is_reliable => Lowering::Native,
            _ if is_identity => Lowering::Add,
            _ if has_parts && is_reliable => Lowering::Dispatch { has_lds: true },
            _ => Lowering::Loop,
        }
    }

    /// Only swaps and additions work on fine-grained memory across PCIe.
    fn reaches_safe_memory(&self) -> bool {
        let is_near = !self.is_system
            || self.states("amdgpu.no.remote.memory")
            || self.target.has(Feature::EmulatedSystemScopeAtomics);
        (is_near && self.target.has(Feature::AgentScopeFineGrainedRemoteMemoryAtomics))
            || self.states("amdgpu.no.fine.grained.memory")
    }

    fn states(&self, kind: &str) -> bool {
        self.f.has_metadata(self.inst, kind)
    }

    fn has_add(&self, space: u32) -> bool {
        use Feature::*;
        let (has, is_unused) = (|feature| self.target.has(feature), self.f.is_unused(self.inst));
        let may_flush = has(MemoryAtomicFaddF32DenormalSupport)
            || self.states("amdgpu.ignore.denormal.mode")
            || flushes_f32(self.f);
        match (self.f.cx.scalar_type(self.ty), self.f.cx.vector_len(self.ty), space) {
            (TypeId::FLOAT, None, LOCAL | REGION) => has(Gfx8Insts),
            (TypeId::FLOAT, None, FLAT) => may_flush && has(FlatAtomicFaddF32Inst),
            (TypeId::FLOAT, None, _) => {
                may_flush && (has(AtomicFaddRtnInsts) || (is_unused && has(AtomicFaddNoRtnInsts)))
            }
            (TypeId::DOUBLE, None, LOCAL | REGION) => has(Gfx90aInsts) || has(Gfx1250Insts),
            (TypeId::DOUBLE, None, _) => has(FlatBufferGlobalFaddF64Inst),
            (TypeId::HALF | TypeId::BFLOAT, Some(2), LOCAL | REGION) => has(AtomicDsPkAdd16Insts),
            (TypeId::HALF | TypeId::BFLOAT, Some(2), FLAT) => has(AtomicFlatPkAdd16Insts),
            (TypeId::HALF, Some(2), _) => {
                has(AtomicBufferGlobalPkAddF16Insts) || (is_unused && has(AtomicBufferGlobalPkAddF16NoRtnInsts))
            }
            (TypeId::BFLOAT, Some(2), BUFFER_FAT_POINTER) => has(AtomicBufferPkAddBf16Inst),
            (TypeId::BFLOAT, Some(2), _) => has(AtomicGlobalPkAddBf16Inst),
            _ => false,
        }
    }

    fn has_extreme(&self) -> bool {
        match (self.ty, self.space) {
            (TypeId::FLOAT | TypeId::DOUBLE, LOCAL | REGION) => true,
            (TypeId::FLOAT, FLAT) => self.target.has(Feature::AtomicFminFmaxFlatF32),
            (TypeId::DOUBLE, FLAT) => self.target.has(Feature::AtomicFminFmaxFlatF64),
            (TypeId::FLOAT, _) => self.target.has(Feature::AtomicFminFmaxGlobalF32),
            (TypeId::DOUBLE, _) => self.target.has(Feature::AtomicFminFmaxGlobalF64),
            _ => false,
        }
    }
}
