//! `amdgpu-perf-hint`: marks a function whose time goes mostly on memory, for which the scheduler may give up waves.

use crate::analysis::address::constant_offset;
use crate::analysis::subtarget::{AddressMode, is_legal_address};
use crate::prelude::*;

/// An access whose address was loaded, or that is far from the one before, counts as this many.
const SCATTERED_WEIGHT: u64 = 1000;
const LARGE_STRIDE: u64 = 64;

/// Each in dwords moved, or else in instructions.
#[derive(Default)]
struct Costs {
    memory: u64,
    scattered: u64,
    all: u64,
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    let (mut costs, mut has_dense_block, mut loaded) = (Costs::default(), false, FxHashMap::default());
    for &block in f.blocks() {
        let (mut last, mut used_loads) = (None::<(Value, i64)>, 0);
        for id in f.insts(block) {
            let Some((pointer, dwords)) = access(f, id) else {
                costs.all += u64::from(!folds_into_address(f, env.target, id));
                continue;
            };
            let is_used_here = || f.users(id).any(|user| f.block_of(user) == block);
            used_loads += if is_global_load(f, id) && is_used_here() { dwords } else { 0 };
            let mut scatterings = u64::from(is_global(f, pointer) && comes_from_load(f, pointer, &mut loaded, 0));
            if f.space(pointer) != Some(LOCAL) {
                let (base, offset) = split(f, pointer);
                let before = last.replace((base, offset));
                scatterings += u64::from(before.is_some_and(|it| it.0 == base && it.1.abs_diff(offset) > LARGE_STRIDE));
            }
            costs.scattered += scatterings * dwords;
            costs.memory += dwords;
            costs.all += dwords;
        }
        has_dense_block |= used_loads * 100 / f.insts(block).len().max(1) as u64 > 50;
    }
    let is_most = |cost: u64| cost * 100 / costs.all.max(1) > 50;
    let limits_waves = f.conv.is_entry() && is_most(costs.memory + costs.scattered * SCATTERED_WEIGHT);
    for (holds, name) in
        [(has_dense_block || is_most(costs.memory), "amdgpu-memory-bound"), (limits_waves, "amdgpu-wave-limiter")]
    {
        if holds {
            f.attrs.set(name, wavebolt_ir::AttrValue::String("true".into()));
        }
    }
}

/// The address of an access, and its dwords. Pointers count for nothing.
fn access(f: &Function, id: InstId) -> Option<(Value, u64)> {
    if f[id].intrinsic_name().is_some_and(|name| ["memcpy", "memmove", "memset"].iter().any(|it| name.starts_with(it)))
    {
        return Some((f[id].operand(0), 1));
    }
    let (pointer, ty) = (f[id].pointer()?, f.accessed_type(id));
    let is_plain = !f.cx.is_aggregate(ty) && !f.cx.is_pointer(f.cx.scalar_type(ty));
    Some((pointer, if is_plain { f.cx.size_in_bits(ty).div_ceil(32) } else { 0 }))
}

fn is_global(f: &Function, pointer: Value) -> bool {
    matches!(f.space(pointer), Some(GLOBAL | FLAT))
}

fn is_global_load(f: &Function, id: InstId) -> bool {
    matches!(f[id].op, Op::Load(_)) && is_global(f, f[id].operand(0))
}

fn comes_from_load(f: &Function, value: Value, known: &mut FxHashMap<InstId, bool>, depth: u32) -> bool {
    let Some(id) = value.as_inst().filter(|_| depth < 64) else { return false };
    if let Some(&answer) = known.get(&id) {
        return answer;
    }
    let operands = f[id].operands();
    let sources = match f[id].op {
        Op::GetElementPtr { .. } | Op::Binary(_) | Op::Cast(_) | Op::Freeze | Op::FNeg => operands,
        Op::Select => &operands[1..],
        Op::ExtractElement | Op::ExtractValue => &operands[..1],
        _ => &[],
    };
    let answer = is_global_load(f, id) || sources.iter().any(|&source| comes_from_load(f, source, known, depth + 1));
    known.insert(id, answer);
    answer
}

fn split(f: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    let is_gep = |id: &InstId| matches!(f[*id].op, Op::GetElementPtr { .. });
    while let Some((id, step)) = pointer.as_inst().filter(is_gep).and_then(|id| Some((id, constant_offset(f, id)?))) {
        (pointer, offset) = (f[id].operand(0), offset.wrapping_add(step));
    }
    (pointer, offset)
}

fn folds_into_address(f: &Function, target: &Target, id: InstId) -> bool {
    let Op::GetElementPtr { source } = f[id].op else { return false };
    let (base, offset) = split(f, id.into());
    let bytes = if f[id].operands().len() == 2 { f.cx.store_size(source) } else { 4 };
    let is_variable = base.as_const().is_some_and(|base| matches!(f.cx[base], Constant::Global(_)));
    let mode = AddressMode { has_base: true, scale: 0, offset };
    !is_variable && f.space(id.into()).is_some_and(|space| is_legal_address(target, mode, bytes, space))
}
