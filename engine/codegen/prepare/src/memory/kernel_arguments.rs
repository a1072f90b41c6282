//! `amdgpu-lower-kernel-arguments`: turns a kernel's arguments into loads from its argument segment, where later
//! passes can merge and sink them.

use std::sync::Arc;

use wavebolt_ir::{AttrValue, CallSite};
use wavebolt_isa::Os;

use crate::analysis::subtarget::{has_usable_ds_offset, implicit_argument_bytes};
use crate::prelude::*;

const SEGMENT_ALIGN: u64 = 16;

/// Where each argument starts in the segment, and where the last one ends.
pub fn layout(f: &Function, target: &Target) -> (Vec<u64>, u64) {
    let (base, mut end) = (if target.os() == Os::Unknown { 36 } else { 0 }, 0u64);
    let place = |param: &wavebolt_ir::Param| {
        let referenced = param.attrs.ty("byref");
        let ty = referenced.unwrap_or(param.ty);
        let start = end.next_multiple_of(referenced.and(param.attrs.int("align")).unwrap_or(f.cx.abi_align(ty)).max(1));
        end = start + f.cx.alloc_size(ty).min(u32::MAX.into());
        base + start
    };
    (f.params.iter().map(place).collect(), base + end)
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    let (offsets, size) = layout(f, env.target);
    if f.conv != CallingConv::Kernel || offsets.is_empty() || size == 0 {
        return;
    }
    let is_static_alloca =
        |&inst: &InstId| matches!(f[inst].op, Op::Alloca { .. }) && f[inst].operand(0).as_const().is_some();
    let Some(first) = f.insts(f.entry()).find(|inst| !is_static_alloca(inst)) else { return };
    let loc = f.loc;
    let mut b = Build::at(f, Position::Before(first), loc);
    let ty = b.f.cx.ptr_type(CONSTANT);
    let segment = b.call_inst("amdgcn.kernarg.segment.ptr", ty, &[]);
    let mut site = CallSite::default();
    site.ret_attrs.set("align", AttrValue::Int(SEGMENT_ALIGN));
    // The implicit arguments can be read too, and the oldest code objects have the fewest.
    let implicit = u64::from(implicit_argument_bytes(b.f, env.target, 4));
    site.ret_attrs.set("dereferenceable", AttrValue::Int((size + implicit).next_multiple_of(4)));
    b.f[segment].call = Some(Arc::new(site));
    for (index, offset) in offsets.into_iter().enumerate() {
        let (arg, param) = (Value::Arg(index as u32), &b.f.params[index]);
        let (ty, is_by_reference) = (param.ty, param.attrs.has("byref"));
        // Selection does better with these: it keeps `noalias`, and knows that an LDS address is small.
        let is_lds = matches!(b.f.cx[ty], Type::Ptr(LOCAL | REGION));
        let is_left = param.attrs.has("noalias") || (is_lds && !has_usable_ds_offset(env.target));
        if b.f.is_unused(arg) || param.attrs.has("inreg") || (is_left && !is_by_reference) {
            continue;
        }
        let value = if is_by_reference {
            let pointer = b.ptr_add(segment.into(), i128::from(offset), IN_BOUNDS);
            b.cast(AddrSpaceCast, pointer, ty)
        } else {
            load(&mut b, segment.into(), index, offset)
        };
        b.f.replace_all_uses(arg, value);
    }
}

fn load(b: &mut Build<'_>, segment: Value, index: usize, offset: u64) -> Value {
    let (ty, attrs) = (b.f.params[index].ty, b.f.params[index].attrs.clone());
    let bits = b.f.cx.size_in_bits(ty);
    // Scalar loads move whole dwords, and four are no dearer than three.
    let is_narrow = bits < 32 && !b.f.cx.is_aggregate(ty);
    let (start, loaded_type) = match b.f.cx.vector_len(ty) {
        _ if is_narrow => (offset & !3, TypeId::I32),
        Some(3) => (offset, b.f.cx.vector_type(b.f.cx.scalar_type(ty), 4)),
        _ => (offset, ty),
    };
    let pointer = b.ptr_add(segment, i128::from(start), IN_BOUNDS);
    let load = b.load(loaded_type, pointer, MemoryAccess::plain(common_align(SEGMENT_ALIGN, start)));
    b.f.mark(load, "invariant.load");
    if is_narrow {
        let shifted = if offset == start { load.into() } else { b.lshr(load.into(), i128::from(offset - start) * 8) };
        let integer = b.f.cx.int_type(bits as u32);
        let narrow = b.cast(Trunc, shifted, integer);
        return b.cast(BitCast, narrow, ty);
    } else if loaded_type != ty {
        return b.shuffle(load.into(), 0..3);
    }
    for kind in ["noundef", "nonnull"].into_iter().filter(|kind| attrs.has(kind)) {
        b.f.mark(load, kind);
    }
    for kind in ["dereferenceable", "dereferenceable_or_null", "align"] {
        attrs.int(kind).into_iter().for_each(|value| b.f.mark_with(load, kind, TypeId::I64, &[value.into()]));
    }
    attrs
        .range()
        .into_iter()
        .for_each(|(low, high)| b.f.mark_with(load, "range", b.f.cx.scalar_type(ty), &[low, high]));
    load.into()
}
