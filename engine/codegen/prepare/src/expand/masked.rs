//! `scalarize-masked-mem-intrin`: a masked vector access becomes one access for each lane, behind a branch.

use crate::prelude::*;
use crate::tools::cfg::guard;

const NAMES: [&str; 6] =
    ["masked.load", "masked.store", "masked.gather", "masked.scatter", "masked.expandload", "masked.compressstore"];

pub fn run(f: &mut Function, _: Environment<'_>) {
    let is_masked = |&inst: &InstId| f[inst].intrinsic_name().is_some_and(|name| NAMES.contains(&name));
    f.all_insts().filter(is_masked).collect::<Vec<_>>().into_iter().for_each(|call| expand(f, call));
}

fn expand(f: &mut Function, call: InstId) {
    let (is_store, args) = (f[call].ty == TypeId::VOID, f[call].args().to_vec());
    let at = usize::from(is_store);
    let (mut address, mask, mut data) = (args[at], args[at + 1], args[if is_store { 0 } else { 2 }]);
    let (ty, align) = (f.type_of(data), f[call].arg_attrs(at).int("align").unwrap_or(1));
    let (element, is_scattered) = (f.cx.scalar_type(ty), !f.cx.is_pointer(f.type_of(address)));
    let is_packed = matches!(f[call].intrinsic_name(), Some("masked.expandload" | "masked.compressstore"));
    let access = |b: &mut Build<'_>, ty, value: Value, pointer, align| match is_store {
        true => b.store(value, pointer, MemoryAccess::plain(align)).into(),
        false => Value::from(b.load(ty, pointer, MemoryAccess::plain(align))),
    };
    if f.is_ones(mask) && !is_scattered {
        let whole = access(&mut Build::before(f, call), ty, data, address, align);
        return f.replace(call, whole);
    }
    let is_splat =
        |&id: &InstId| f[id].op == Op::ShuffleVector && f.shuffle_mask(id).iter().all(|&lane| lane == Some(0));
    let names = [if is_store { "cond.store" } else { "cond.load" }, "else"];
    if mask.as_inst().filter(is_splat).is_some() && !is_scattered && !is_packed {
        let (head, is_active) = (f.block_of(call), Build::before(f, call).extract(mask, 0));
        let end = guard(f, call, is_active, names);
        let mut whole = access(&mut Build::before(f, end), ty, data, address, align);
        if !is_store {
            let body = f.block_of(end);
            whole = Build::before(f, call).phi(ty, &[(whole, body), (data, head)]).into();
        }
        return f.replace(call, whole);
    }
    let align = if is_scattered { align } else { common_align(align, f.cx.store_size(element)) };
    let step = |b: &mut Build<'_>, address: Value, lanes: u32| {
        let operands = [address, b.i32(lanes.into())];
        b.op_with(Op::GetElementPtr { source: element }, IN_BOUNDS, b.ty(address), &operands)
    };
    for lane in 0..f.cx.vector_len(ty).unwrap_or(0) {
        let (head, is_active) = (f.block_of(call), Build::before(f, call).extract(mask, lane));
        if f.is_zero(is_active) {
            continue;
        }
        let guarded = (!f.is_ones(is_active)).then(|| {
            let end = guard(f, call, is_active, names);
            (f.block_of(end), end)
        });
        let mut b = Build::before(f, guarded.map_or(call, |guarded| guarded.1));
        let stored = if is_store { b.extract(data, lane) } else { data };
        let pointer = match (is_scattered, is_packed) {
            (true, _) => b.extract(address, lane),
            (_, true) => address,
            _ => step(&mut b, address, lane),
        };
        let loaded = access(&mut b, element, stored, pointer, align);
        let new_data = if is_store { data } else { b.insert_lane(data, loaded, lane) };
        let new_address = if is_packed { step(&mut b, address, 1) } else { address };
        let mut b = Build::before(f, call);
        [data, address] = [(data, new_data), (address, new_address)].map(|(old, new)| match guarded {
            Some((body, _)) if old != new => b.phi(b.ty(old), &[(new, body), (old, head)]).into(),
            _ => new,
        });
    }
    f.replace(call, data);
}
