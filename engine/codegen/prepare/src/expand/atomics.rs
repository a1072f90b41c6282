//! `atomic-expand`: leaves only the atomic operations that the target has instructions for.
//!
//! Private memory belongs to one lane and needs no atomics. A flat operation that works in only some address spaces
//! tests its pointer first. Anything else that is missing becomes a compare-and-swap loop, on the enclosing dword if it
//! is narrower.

use wavebolt_ir::{Diagnostic, RmwOp};

use super::atomic_support::{Lowering, lowering};
use super::narrow_atomics::{self, Field};
use crate::prelude::*;
use crate::tools::cfg::reopen;
use crate::tools::pattern::copy_access_metadata;

pub fn run(f: &mut Function, env: Environment<'_>) -> Result<(), Diagnostic> {
    let mut work: Vec<_> =
        f.all_insts().filter(|&inst| f[inst].access().is_some_and(MemoryAccess::is_atomic)).collect();
    while let Some(inst) = work.pop() {
        let bytes = f.cx.store_size(f.accessed_type(inst));
        if bytes > 8 || f[inst].access().is_some_and(|access| access.align < bytes) {
            let message = "an atomic access must be of at most 8 bytes, and aligned to its size";
            return Err(Diagnostic::error(f[inst].loc, message));
        }
        match lowering(f, env.target, inst) {
            Lowering::Native => {}
            Lowering::Plain => make_plain(f, inst),
            Lowering::Flat => {
                let (pointer, index) = (f[inst].pointer(), usize::from(matches!(f[inst].op, Op::Store(_))));
                let flat = pointer.map(|pointer| Build::before(f, inst).cast(AddrSpaceCast, pointer, TypeId::PTR));
                flat.into_iter().for_each(|flat| f.set_operand(inst, index, flat));
                work.push(inst);
            }
            Lowering::Add => {
                f[inst].op = f[inst].access().map_or(f[inst].op, |access| Op::AtomicRmw(RmwOp::Add, access));
                work.push(dispatch(f, inst, false));
            }
            Lowering::Dispatch { has_lds } => work.push(dispatch(f, inst, has_lds)),
            Lowering::OnInteger => work.push(swap_as_integer(f, inst)),
            Lowering::Loop if bytes < 4 => work.extend(narrow_atomics::expand(f, inst)),
            Lowering::Loop => {
                let (Op::AtomicRmw(op, _), &[pointer, operand]) = (f[inst].op, f[inst].operands()) else { continue };
                let widens_halves = !env.target.has(wavebolt_isa::Feature::Insts16Bit);
                let old = swap_loop(f, inst, pointer, f[inst].ty, widens_halves, |b, old| operate(b, op, old, operand));
                f.replace(inst, old);
            }
        }
    }
    Ok(())
}

/// What `atomicrmw` stores.
pub fn operate(b: &mut Build<'_>, op: RmwOp, old: Value, operand: Value) -> Value {
    let keep_if = |b: &mut Build<'_>, predicate| {
        let keeps = b.icmp(predicate, old, operand);
        b.select(keeps, old, operand)
    };
    match op {
        RmwOp::Xchg => operand,
        RmwOp::Add => b.add(old, operand),
        RmwOp::Sub => b.sub(old, operand),
        RmwOp::And => b.and(old, operand),
        RmwOp::Or => b.or(old, operand),
        RmwOp::Xor => b.xor(old, operand),
        RmwOp::Nand => {
            let both = b.and(old, operand);
            b.xor(both, -1)
        }
        RmwOp::Max => keep_if(b, Sgt),
        RmwOp::Min => keep_if(b, Sle),
        RmwOp::UMax => keep_if(b, Ugt),
        RmwOp::UMin => keep_if(b, Ule),
        RmwOp::FAdd => b.fadd(old, operand),
        RmwOp::FSub => b.binary(FSub, old, operand),
        RmwOp::FMax => b.apply("maxnum", &[old, operand]),
        RmwOp::FMin => b.apply("minnum", &[old, operand]),
        RmwOp::FMaximum => b.apply("maximum", &[old, operand]),
        RmwOp::FMinimum => b.apply("minimum", &[old, operand]),
        RmwOp::UIncWrap => {
            let (more, wraps) = (b.add(old, 1), b.icmp(Uge, old, operand));
            b.choose(b.ty(old), wraps, 0, more)
        }
        RmwOp::UDecWrap => {
            let (less, is_zero, is_over) = (b.sub(old, 1), b.icmp(Eq, old, 0), b.icmp(Ugt, old, operand));
            let wraps = b.or(is_zero, is_over);
            b.select(wraps, operand, less)
        }
        RmwOp::USubCond => {
            let (fits, difference) = (b.icmp(Uge, old, operand), b.sub(old, operand));
            b.select(fits, difference, old)
        }
        RmwOp::USubSat => b.apply("usub.sat", &[old, operand]),
    }
}

/// Does what `inst` does with a load and a store through `pointer`.
fn emulate(b: &mut Build<'_>, inst: InstId, pointer: Value) -> Value {
    let (Inst { op, ty, .. }, operands) = (b.f[inst].clone(), b.f[inst].operands().to_vec());
    let access = MemoryAccess::plain(b.f[inst].access().map_or(1, |access| access.align));
    let old = b.load(b.f.accessed_type(inst), pointer, access).into();
    if let Op::AtomicRmw(op, _) = op {
        let new = operate(b, op, old, operands[1]);
        b.store(new, pointer, access);
        return old;
    }
    let matches = b.icmp(Eq, old, operands[1]);
    let new = b.select(matches, operands[2], old);
    b.store(new, pointer, access);
    outcome(b, ty, old, matches)
}

/// The result of a `cmpxchg`.
pub fn outcome(b: &mut Build<'_>, ty: TypeId, old: Value, succeeded: Value) -> Value {
    let poison = b.f.poison(ty);
    let half = b.with_member(poison, old, 0);
    b.with_member(half, succeeded, 1)
}

fn make_plain(f: &mut Function, inst: InstId) {
    if let Op::Load(access) | Op::Store(access) = &mut f[inst].op {
        *access = MemoryAccess { volatile: access.volatile, ..MemoryAccess::plain(access.align) };
    } else {
        let pointer = f[inst].operand(0);
        let old = emulate(&mut Build::before(f, inst), inst, pointer);
        f.replace(inst, old);
    }
}

fn swap_as_integer(f: &mut Function, inst: InstId) -> InstId {
    let (original, pointer_type) = (f[inst].clone(), f.accessed_type(inst));
    let integer = f.cx.int_type(f.cx.scalar_bits(pointer_type));
    let (ty, mut b) = (f.cx.struct_type(&[integer, TypeId::I1]), Build::before(f, inst));
    let [expected, new] = [1, 2].map(|index| b.cast(PtrToInt, original.operand(index), integer));
    let swap = b.insert(Inst::new(original.op, ty, &[original.operand(0), expected, new]));
    let (old, succeeded) = (b.member(swap.into(), 0), b.member(swap.into(), 1));
    let old = b.cast(IntToPtr, old, pointer_type);
    let result = outcome(&mut b, original.ty, old, succeeded);
    f.replace(inst, result);
    swap
}

/// Branches on the pointer's address space, and returns the operation that is left for global memory.
fn dispatch(f: &mut Function, inst: InstId, has_lds: bool) -> InstId {
    let (head, original, pointer) = (f.block_of(inst), f[inst].clone(), f[inst].operand(0));
    if f.space(pointer) != Some(FLAT) {
        return inst;
    }
    let end = f.split_block(inst, "atomicrmw.end");
    let lds = has_lds.then(|| ["atomicrmw.shared", "atomicrmw.check.private"].map(|name| f.add_block(name, Some(end))));
    let [private, global, join] =
        ["atomicrmw.private", "atomicrmw.global", "atomicrmw.phi"].map(|name| f.add_block(name, Some(end)));
    let (mut b, mut results) = (reopen(f, head), Vec::new());
    let narrowed = |b: &mut Build<'_>, space| {
        let ty = b.f.cx.ptr_type(space);
        b.cast(AddrSpaceCast, pointer, ty)
    };
    let copy = |b: &mut Build<'_>, space| {
        let pointer = narrowed(b, space);
        let copy = b.insert(original.clone());
        b.f.set_operand(copy, 0, pointer);
        copy
    };
    if let Some([shared, other]) = lds {
        let is_shared = b.call("amdgcn.is.shared", TypeId::I1, &[pointer]);
        b.cond_br(is_shared, shared, other);
        b.enter(shared);
        results.push((copy(&mut b, LOCAL).into(), shared));
        b.br(join);
        b.enter(other);
    }
    let is_private = b.call("amdgcn.is.private", TypeId::I1, &[pointer]);
    b.cond_br(is_private, private, global);
    b.enter(private);
    let address = narrowed(&mut b, PRIVATE);
    results.push((emulate(&mut b, inst, address), private));
    b.br(join);
    b.enter(global);
    let remaining = copy(&mut b, if has_lds { GLOBAL } else { FLAT });
    results.push((remaining.into(), global));
    b.br(join);
    b.enter(join);
    let result = if b.f.is_unused(inst) { results[0].0 } else { b.phi(original.ty, &results).into() };
    b.br(end);
    if !has_lds {
        f.mark_with(remaining, "noalias.addrspace", TypeId::I32, &[PRIVATE.into(), (PRIVATE + 1).into()]);
    }
    f.replace(inst, result);
    remaining
}

/// Puts ahead of `inst` a loop that applies `update` atomically to the `ty` at `pointer`, and returns the old value.
pub fn swap_loop(
    f: &mut Function,
    inst: InstId,
    pointer: Value,
    ty: TypeId,
    widens_halves: bool,
    update: impl FnOnce(&mut Build<'_>, Value) -> Value,
) -> Value {
    let (head, mut access) = (f.block_of(inst), f[inst].access().unwrap_or(MemoryAccess::plain(1)));
    (access.align, access.volatile) = (access.align.max(Field::WORD_BYTES), false);
    access.ordering = access.ordering.max(AtomicOrdering::Monotonic);
    let failure = match access.ordering {
        AtomicOrdering::Release => AtomicOrdering::Monotonic,
        AtomicOrdering::AcqRel => AtomicOrdering::Acquire,
        other => other,
    };
    let end = f.split_block(inst, "atomicrmw.end");
    let (body, integer) = (f.add_block("atomicrmw.start", Some(end)), f.cx.int_type(f.cx.size_in_bits(ty) as u32));
    // A half that is kept in single precision comes back quiet if it was a signaling NaN, and would never match.
    let carried = if widens_halves && f.cx.scalar_bits(ty) == 16 { integer } else { ty };
    let (pair, mut b) = (f.cx.struct_type(&[integer, TypeId::I1]), reopen(f, head));
    let first = b.load(carried, pointer, MemoryAccess::plain(access.align));
    b.br(body);
    b.enter(body);
    let old = b.phi(carried, &[(first.into(), head)]);
    let typed = b.reinterpret(old.into(), ty);
    let new = update(&mut b, typed);
    let [new, expected] = [new, old.into()].map(|value| b.reinterpret(value, integer));
    let swap = b.insert(Inst::new(Op::CmpXchg { access, failure, weak: false }, pair, &[pointer, expected, new]));
    let (succeeded, found) = (b.member(swap.into(), 1), b.member(swap.into(), 0));
    let next = b.reinterpret(found, carried);
    let found = b.reinterpret(next, ty);
    b.cond_br(succeeded, end, body);
    f.add_incoming(old, next, body);
    copy_access_metadata(f, swap, inst);
    found
}
