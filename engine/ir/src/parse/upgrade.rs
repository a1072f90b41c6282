//! Rewrites what other versions of LLVM print into the terms of LLVM 22.

use crate::{
    AtomicOrdering, CallSite, Callee, CastOp, Function, Inst, Intrinsic, Md, MdNode, MemoryAccess, Op, RmwOp,
    SyncScope, TypeId, addrspace,
};

/// Splits a newer triple such as `amdgpu9.42-amd-amdhsa` into an `amdgcn` triple and the processor.
pub fn triple(text: &str) -> (String, Option<String>) {
    let (architecture, rest) = text.split_at(text.find('-').unwrap_or(text.len()));
    let Some(version) = architecture.strip_prefix("amdgpu") else { return (text.into(), None) };
    let processor = match version.split_once('.') {
        _ if version.is_empty() => None,
        Some((major, minor)) if minor.len() == 2 => Some(format!("gfx{major}{minor}")),
        _ => Some(format!("gfx{}-generic", version.replace('.', "-"))),
    };
    (format!("amdgcn{rest}"), processor)
}

/// Intrinsics that have since been renamed, by prefix.
const RENAMED: [(&str, &str); 4] = [
    ("llvm.amdgcn.ldexp.", "llvm.ldexp."),
    ("llvm.experimental.vector.reduce.v2.", "llvm.vector.reduce."),
    ("llvm.experimental.vector.", "llvm.vector."),
    ("llvm.flt.rounds", "llvm.get.rounding"),
];

/// Intrinsics that have become `atomicrmw`, by what follows `llvm.amdgcn.`.
const ATOMICS: [(&str, RmwOp); 13] = [
    ("atomic.inc", RmwOp::UIncWrap),
    ("atomic.dec", RmwOp::UDecWrap),
    ("atomic.cond.sub", RmwOp::USubCond),
    ("global.atomic.csub", RmwOp::USubSat),
    ("ds.fadd", RmwOp::FAdd),
    ("ds.fmin", RmwOp::FMin),
    ("ds.fmax", RmwOp::FMax),
    ("global.atomic.fadd", RmwOp::FAdd),
    ("global.atomic.fmin", RmwOp::FMin),
    ("global.atomic.fmax", RmwOp::FMax),
    ("flat.atomic.fadd", RmwOp::FAdd),
    ("flat.atomic.fmin", RmwOp::FMin),
    ("flat.atomic.fmax", RmwOp::FMax),
];

pub fn is_intrinsic(name: &str) -> bool {
    current_intrinsic(name).is_some() || atomic_operation(name).is_some()
}

fn current_intrinsic(name: &str) -> Option<Intrinsic> {
    let renamed = || RENAMED.iter().find_map(|(old, new)| Some(format!("{new}{}", name.strip_prefix(old)?)));
    Intrinsic::from_mangled(name).or_else(|| Intrinsic::from_mangled(&renamed()?))
}

fn atomic_operation(name: &str) -> Option<RmwOp> {
    let name = name.strip_prefix("llvm.amdgcn.")?;
    ATOMICS.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, op)| op)
}

/// Makes `inst` the call, or the instruction, that `@name` stands for. False if there is none.
pub fn intrinsic_call(func: &mut Function, name: &str, inst: &mut Inst, site: &mut CallSite) -> bool {
    let Some(intrinsic) = current_intrinsic(name) else { return atomic(func, name, inst).is_some() };
    inst.op = Op::Call(Callee::Intrinsic(intrinsic));
    let mut drop_argument = |inst: &mut Inst, index| {
        inst.operands.remove(index);
        site.arg_attrs.remove(index);
    };
    match (intrinsic.name(), inst.operands.len()) {
        ("lifetime.start" | "lifetime.end", 2) => drop_argument(inst, 0),
        ("memcpy" | "memmove" | "memset", 5) => drop_argument(inst, 3),
        ("masked.load" | "masked.gather", 4) => drop_argument(inst, 1),
        ("masked.store" | "masked.scatter", 4) => drop_argument(inst, 2),
        ("ctlz" | "cttz", 1) | ("amdgcn.wmma.i32.16x16x64.iu8", 7) | ("amdgcn.swmmac.i32.16x16x128.iu8", 8) => {
            inst.operands.push(func.cx.const_zero(TypeId::I1).into());
        }
        // The number of records used to be 32 bits wide.
        ("amdgcn.make.buffer.rsrc", 4) if func.type_of(inst.operands[2]) == TypeId::I32 => {
            inst.operands[2] = match func.as_u64(inst.operands[2]) {
                Some(records) => func.cx.const_int(TypeId::I64, records.into()).into(),
                None => append(func, Inst::new(Op::Cast(CastOp::ZExt), TypeId::I64, &inst.operands[2..3])),
            };
        }
        _ => {}
    }
    true
}

/// Adds an instruction to the block being read.
fn append(func: &mut Function, inst: Inst) -> crate::Value {
    let block = func.layout[func.layout.len() - 1];
    func.insert(crate::Position::End(block), Inst { loc: func.loc, ..inst }).into()
}

fn atomic(func: &mut Function, name: &str, inst: &mut Inst) -> Option<()> {
    use AtomicOrdering::*;
    let op = atomic_operation(name)?;
    let space = func.cx.address_space(func.type_of(*inst.operands.get(..2)?.first()?))?;
    let argument = |index: usize| inst.operands.get(index).map(|&value| func.as_u64(value));
    let ordering = match argument(2).flatten() {
        Some(2) => Monotonic,
        Some(4) => Acquire,
        Some(5) => Release,
        Some(6) => AcqRel,
        _ => SeqCst,
    };
    let volatile = argument(4).is_some_and(|flag| flag != Some(0));
    let align = func.cx.store_size(inst.ty).checked_next_power_of_two()?;
    inst.op = Op::AtomicRmw(op, MemoryAccess { align, volatile, ordering, scope: SyncScope::Agent });
    inst.operands.truncate(2);
    // The intrinsics always meant the hardware instruction, which these promises allow.
    let private = [addrspace::PRIVATE, addrspace::PRIVATE + 1];
    let private = private.map(|bound| Md::Const(func.cx.const_int(TypeId::I32, bound.into())));
    let ignores_denormals = op == RmwOp::FAdd && inst.ty == TypeId::FLOAT;
    for (kind, applies, operands) in [
        ("amdgpu.no.fine.grained.memory", space != addrspace::LOCAL, &[][..]),
        ("amdgpu.ignore.denormal.mode", space != addrspace::LOCAL && ignores_denormals, &[]),
        ("noalias.addrspace", space == addrspace::FLAT, &private),
    ] {
        if applies {
            inst.metadata.set(func.cx.symbol(kind), func.cx.add_node(MdNode::Tuple(operands.into())));
        }
    }
    // The bfloat forms passed their values as integers.
    if op == RmwOp::FAdd && func.cx.scalar_type(inst.ty) == TypeId::I16 {
        let (integers, floats) = (inst.ty, func.cx.with_scalar(inst.ty, TypeId::BFLOAT));
        inst.operands[1] = append(func, Inst::new(Op::Cast(CastOp::BitCast), floats, &inst.operands[1..]));
        let old = append(func, Inst { ty: floats, ..inst.clone() });
        *inst = Inst::new(Op::Cast(CastOp::BitCast), integers, &[old]);
    }
    Some(())
}
