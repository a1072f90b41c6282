//! `amdgpu-late-codegenprepare`: widens small uniform loads to the dword that a scalar load needs, and carries vectors
//! of small integers between blocks packed into dwords, where selection would give each lane a register.

use crate::analysis::address::constant_offset;
use crate::prelude::*;
use crate::tools::dead::{erase_if_dead, replace_and_clean};
use crate::tools::pattern::copy_access_metadata;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let mut uniformity = None;
    for inst in f.snapshot().into_iter().rev() {
        if !f.is_erased(inst)
            && env.target.generation() < Generation::Gfx12
            && is_small_constant_load(f, inst)
            && uniformity.get_or_insert_with(|| Uniformity::of(f, env.target)).is_uniform(inst)
        {
            widen(f, env.module, inst);
        }
    }
    if f.blocks().len() > 1 {
        let mut done = FxHashSet::default();
        for inst in f.snapshot().into_iter().rev() {
            if !f.is_erased(inst) && is_packable(f, env.target, f[inst].ty) && !done.contains(&inst) {
                pack_web(f, inst, &mut done);
            }
        }
    }
}

fn is_small_constant_load(f: &Function, inst: InstId) -> bool {
    let (Op::Load(access), ty) = (f[inst].op, f[inst].ty) else { return false };
    let is_small = !f.cx.is_aggregate(ty) && f.cx.store_size(ty) < 4 && (f.cx.abi_align(ty)..4).contains(&access.align);
    is_small && access.is_simple() && matches!(f.space(f[inst].operand(0)), Some(CONSTANT | CONSTANT_32BIT))
}

/// The alignment that a pointer is stated to have.
fn stated_align(f: &Function, module: &Module, pointer: Value) -> Option<u64> {
    match (pointer, f.constant(pointer)) {
        (Value::Arg(index), _) => f.params[index as usize].attrs.int("align"),
        (_, Some(&Constant::Global(id))) => {
            module.globals[id].properties.align.or(Some(f.cx.abi_align(module.globals[id].ty)))
        }
        (Value::Inst(inst), _)
            if f[inst].intrinsic_name().is_some_and(|name| name.starts_with("amdgcn.") && name.ends_with(".ptr")) =>
        {
            Some(4)
        }
        (Value::Inst(inst), _) => f[inst]
            .ret_attrs()
            .int("align")
            .or_else(|| f.cx.md_int(*f.cx.md_operands(f.inst_metadata(inst, "align")?).first()?)),
        _ => None,
    }
}

fn widen(f: &mut Function, module: &Module, load: InstId) {
    let (ty, mut base, mut offset) = (f[load].ty, f[load].operand(0), 0i64);
    while let Some((inst, more)) = base.as_inst().and_then(|inst| Some((inst, constant_offset(f, inst)?))) {
        (base, offset) = (f[inst].operand(0), offset.wrapping_add(more));
    }
    if stated_align(f, module, base) < Some(4) {
        return;
    } else if offset & 3 == 0 {
        f[load].op = Op::Load(MemoryAccess::plain(4));
        return;
    }
    let narrow = f.cx.int_type(f.cx.size_in_bits(ty) as u32);
    let mut b = Build::before(f, load);
    let pointer = b.ptr_add(base, i128::from(offset & !3), Flags::empty());
    let dword = b.load(TypeId::I32, pointer, MemoryAccess::plain(4));
    let shifted = b.lshr(dword.into(), i128::from(offset & 3) * 8);
    let bits = b.cast(Trunc, shifted, narrow);
    let value = b.cast(BitCast, bits, ty);
    copy_access_metadata(f, dword, load);
    replace_and_clean(f, load, value);
}

fn is_packable(f: &Function, target: &Target, ty: TypeId) -> bool {
    let bits = f.cx.int_bits(f.cx.scalar_type(ty)).filter(|_| f.cx.vector_len(ty).is_some());
    bits == Some(8) || (bits == Some(16) && !target.has(Feature::Insts16Bit))
}

/// Whether the value, perhaps rearranged, ends in another block at something that takes it as it is packed.
fn is_worth_packing(f: &Function, inst: InstId) -> bool {
    let rearranges = |user: InstId| {
        matches!(f[user].op, Op::Phi | Op::ShuffleVector | Op::InsertElement | Op::ExtractElement | Op::Cast(_))
    };
    let takes_packed = |user: InstId| matches!(f[user].op, Op::Store(_) | Op::Call(Callee::Intrinsic(_)));
    let (mut work, mut seen): (Vec<_>, _) = (f.users(inst).collect(), FxHashSet::default());
    while let Some(user) = work.pop() {
        if !seen.insert(user) || (f.block_of(user) == f.block_of(inst) && !f[user].is_phi()) {
            continue;
        } else if takes_packed(user) {
            return true;
        } else if rearranges(user) {
            work.extend(f.users(user));
        }
    }
    false
}

/// Packs `start` and every phi that is connected to it.
fn pack_web(f: &mut Function, start: InstId, done: &mut FxHashSet<InstId>) {
    let (mut web, mut next) = (IndexSet::from_iter([start]), 0);
    while let Some(&inst) = web.get_index(next) {
        next += 1;
        let inputs = if f[inst].is_phi() { f[inst].operands() } else { &[] };
        if inputs.iter().any(|&value| value.as_inst().is_none() && !f.is_zero(value)) {
            return;
        }
        web.extend(
            inputs.iter().filter_map(|value| value.as_inst()).chain(f.users(inst).filter(|&user| f[user].is_phi())),
        );
    }
    if !web.iter().any(|&inst| is_worth_packing(f, inst)) {
        return;
    }
    done.extend(&web);
    let (ty, bits) = (f[start].ty, f.cx.size_in_bits(f[start].ty) as u32);
    let (len, dwords) = (f.cx.vector_len(ty).unwrap_or(1), bits.div_ceil(32));
    let packed_type = if dwords == 1 { TypeId::I32 } else { f.cx.vector_type(TypeId::I32, dwords) };
    let padded_len = 32 * dwords / f.cx.scalar_bits(ty);
    let padded = f.cx.vector_type(f.cx.scalar_type(ty), padded_len);
    let users: Vec<Vec<_>> =
        web.iter().map(|&inst| f.users(inst).filter(|&user| !f[user].is_phi()).collect()).collect();
    let pack = |&inst: &InstId| {
        let (loc, is_phi) = (f[inst].loc, f[inst].is_phi());
        let mut b = Build::at(f, if is_phi { Position::Before(inst) } else { Position::After(inst) }, loc);
        if is_phi {
            return b.phi(packed_type, &[]).into();
        }
        let whole =
            if padded == ty { inst.into() } else { b.shuffle(inst.into(), (0..padded_len).map(|lane| lane.min(len))) };
        b.cast(BitCast, whole, packed_type)
    };
    let packed: Vec<Value> = web.iter().map(pack).collect();
    for ((&inst, &own), users) in web.iter().zip(&packed).zip(users) {
        let entries: Vec<_> = f[inst].incoming().collect();
        for (value, from) in entries {
            let index = value.as_inst().and_then(|input| web.get_index_of(&input));
            let value = index.map_or_else(|| f.cx.const_zero(packed_type).into(), |index| packed[index]);
            own.as_inst().into_iter().for_each(|phi| f.add_incoming(phi, value, from));
        }
        let mut unpacked = FxHashMap::default();
        for user in users {
            let block = f.block_of(user);
            if block != f.block_of(inst) || f[inst].is_phi() {
                let value = *unpacked.entry(block).or_insert_with(|| unpack(f, block, own, padded, ty));
                f.replace_uses_in(user, inst.into(), value);
            }
        }
    }
    for phi in web.into_iter().filter(|&inst| f[inst].is_phi()).collect::<Vec<_>>() {
        let poison = f.poison(ty);
        f.replace(phi, poison);
    }
    packed.into_iter().for_each(|value| erase_if_dead(f, value));
}

fn unpack(f: &mut Function, block: BlockId, packed: Value, padded: TypeId, ty: TypeId) -> Value {
    let (top, loc, bits) = (f.top(block), f[f.end(block)].loc, f.cx.size_in_bits(ty) as u32);
    let mut b = Build::at(f, top, loc);
    if bits <= 32 {
        let integer = b.f.cx.int_type(bits);
        let narrow = b.cast(Trunc, packed, integer);
        return b.cast(BitCast, narrow, ty);
    }
    let whole = b.cast(BitCast, packed, padded);
    if padded == ty { whole } else { b.shuffle(whole, 0..b.f.cx.vector_len(ty).unwrap_or(1)) }
}
