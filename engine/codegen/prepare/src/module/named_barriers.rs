//! `amdgpu-lower-exec-sync`: numbers the named barriers, whose addresses hold their numbers.

use wavebolt_ir::{Context, FuncId, Global, GlobalId};

use super::lds::fix_address;
use super::{address_taken, constants_in, reachable, visit_symbols};
use crate::prelude::*;

/// The address that barrier 0 would have. Each barrier takes 16 bytes.
pub const BARRIER_ADDRESSES: u32 = 0x80_2000;

pub fn is_named_barrier(cx: &Context, global: &Global) -> bool {
    let inner = |&ty: &TypeId| cx.member_type(ty, 0);
    let is_barrier = |ty| matches!(cx[ty], Type::Target { .. });
    global.properties.address_space == LOCAL && std::iter::successors(Some(global.ty), inner).any(is_barrier)
}

pub fn run(module: &mut Module) {
    let (taken, mut users) = (address_taken(module), IndexMap::<GlobalId, IndexSet<FuncId>>::default());
    for (kernel, _) in module.functions.iter().filter(|(_, f)| f.has_body() && f.conv.is_kernel()) {
        for f in reachable(module, kernel, &taken).into_iter().map(|id| &module.functions[id]) {
            let mut note = |symbol: &Constant| match *symbol {
                Constant::Global(id) if is_named_barrier(&f.cx, &module.globals[id]) => {
                    _ = users.entry(id).or_default().insert(kernel)
                }
                _ => {}
            };
            constants_in(f).for_each(|constant| visit_symbols(&f.cx, constant, &mut note));
        }
    }
    // Those that kernels share come first, and each kernel numbers its own after them.
    let rank = |id: GlobalId, kernels: &IndexSet<FuncId>| (kernels.len() == 1, &module.globals[id].name);
    users.sort_by(|&a, first, &b, second| rank(a, first).cmp(&rank(b, second)));
    let (mut shared, mut own) = (1, FxHashMap::default());
    for (id, kernels) in users {
        let next = if kernels.len() == 1 { own.entry(kernels[0]).or_insert(shared) } else { &mut shared };
        let global = &mut module.globals[id];
        if global.metadata.get(&module.cx, "absolute_symbol").is_none() {
            fix_address(&mut module.cx, &mut global.metadata, u64::from(BARRIER_ADDRESSES) + 16 * *next);
            *next += module.cx.alloc_size(global.ty) / 16;
        }
    }
    module.share_context();
}
