//! `amdgpu-preload-kernel-arguments`: where all of a kernel's arguments arrive in SGPRs and some are to spare, the
//! grid's dimensions come that way too, as hidden arguments.

use wavebolt_ir::{AttrValue, Attributes, Param};
use wavebolt_isa::Os;

use super::kernel_arguments::layout;
use crate::analysis::address::Address;
use crate::prelude::*;

/// The block counts, group sizes and remainders, each with its offset among the implicit arguments.
#[rustfmt::skip]
const HIDDEN: [(i64, TypeId); 9] = [
    (0, TypeId::I32), (4, TypeId::I32), (8, TypeId::I32),
    (12, TypeId::I16), (14, TypeId::I16), (16, TypeId::I16), (18, TypeId::I16), (20, TypeId::I16), (22, TypeId::I16),
];

/// The user SGPRs that the other inputs leave.
fn free_sgprs(f: &Function, target: &Target) -> u64 {
    let wants = |input: &str| !f.attrs.has(&format!("amdgpu-no-{input}"));
    let has_runtime = matches!(target.os(), Os::AmdHsa | Os::Mesa3d);
    let sets_flat_scratch = !target.has(Feature::ArchitectedFlatScratch)
        && (target.uses_flat_scratch() || has_runtime && wants("flat-scratch-init"));
    let pairs = [true, wants("dispatch-ptr"), wants("queue-ptr"), wants("dispatch-id"), sets_flat_scratch];
    let taken = 2 * pairs.into_iter().filter(|&wanted| wanted).count() as u64;
    let descriptor = if has_runtime && !target.uses_flat_scratch() { 4 } else { 0 };
    (if target.has(Feature::Gfx1250Insts) { 32 } else { 16 }) - taken - descriptor
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    let is_preloaded = |param: &Param| {
        param.attrs.has("inreg")
            && !param.attrs.has("byref")
            && !param.attrs.has("amdgpu-hidden-argument")
            && !f.cx.is_aggregate(param.ty)
    };
    if f.conv != CallingConv::Kernel || !env.target.has(Feature::KernargPreload) || !f.params.iter().all(is_preloaded) {
        return;
    }
    let start = layout(f, env.target).1.next_multiple_of(if env.target.os() == Os::AmdHsa { 8 } else { 4 });
    let room = 4 * free_sgprs(f, env.target);
    let hidden_read = |load: InstId| {
        let pointer = f[load].pointer().filter(|_| matches!(f[load].op, Op::Load(access) if access.is_simple()))?;
        let address = Address::of(f, pointer);
        f.call(address.base, "amdgcn.implicitarg.ptr").filter(|_| address.terms.is_empty())?;
        let is_direct = pointer == address.base || f.has_one_use(pointer) && f.def(pointer)?.operand(0) == address.base;
        let index = HIDDEN.iter().position(|&entry| entry == (address.offset, f[load].ty) && is_direct)?;
        (start + address.offset as u64 + f.cx.alloc_size(f[load].ty) <= room).then_some((load, index))
    };
    let reads: Vec<_> = f.all_insts().filter_map(hidden_read).collect();
    let (first, count) = (f.params.len(), reads.iter().map(|read| read.1 + 1).max().unwrap_or(0));
    let mut attrs = Attributes::default();
    attrs.set("inreg", AttrValue::Flag);
    attrs.set("amdgpu-hidden-argument", AttrValue::String("".into()));
    f.params.extend(HIDDEN[..count].iter().map(|entry| Param::new(entry.1, None, attrs.clone())));
    reads.into_iter().for_each(|(load, index)| f.replace_all_uses(load, Value::Arg((first + index) as u32)));
}
