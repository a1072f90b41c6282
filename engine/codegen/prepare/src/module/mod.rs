//! Passes over the whole module, which run before any function is compiled.

mod inline;
mod lds;
mod lds_tables;
mod named_barriers;
mod printf;

use std::borrow::Cow;

use wavebolt_ir::FuncId;

pub use self::lds_tables::CALLEES_USE_DYNAMIC_LDS;
pub use self::named_barriers::BARRIER_ADDRESSES;
use crate::prelude::*;

/// The module after these passes; copied only if they have something to do.
pub fn lower_module(module: &Module) -> Cow<'_, Module> {
    let mut module = Cow::Borrowed(module);
    if let Some(printf) = printf::declared(&module) {
        printf::run(module.to_mut(), printf);
    }
    if module.functions.values().any(inline::is_forced) {
        inline::run(module.to_mut());
    }
    if module.globals.values().any(|global| named_barriers::is_named_barrier(&module.cx, global)) {
        named_barriers::run(module.to_mut());
    }
    if module.globals.values().any(|global| lds::is_movable(&module.cx, global) || lds::is_dynamic(&module.cx, global))
    {
        lds::run(module.to_mut());
    }
    module
}

/// Calls `visit` on each function, variable and alias that a constant names.
pub fn visit_symbols(cx: &wavebolt_ir::Context, constant: ConstId, visit: &mut impl FnMut(&Constant)) {
    let mut work: SmallVec<[ConstId; 4]> = smallvec![constant];
    while let Some(constant) = work.pop() {
        match &cx[constant] {
            Constant::Aggregate(parts) | Constant::Expr { operands: parts, .. } => work.extend_from_slice(parts),
            symbol @ (Constant::Global(_) | Constant::Function(_) | Constant::Alias(_)) => visit(symbol),
            _ => {}
        }
    }
}

fn constants_in(f: &Function) -> impl Iterator<Item = ConstId> + '_ {
    f.all_insts().flat_map(|inst| f[inst].operands()).filter_map(|operand| operand.as_const())
}

fn callees(f: &Function) -> impl Iterator<Item = FuncId> + '_ {
    f.all_insts()
        .filter_map(|inst| if let Op::Call(Callee::Function(callee)) = f[inst].op { Some(callee) } else { None })
}

/// The functions that are used other than by calling them.
fn address_taken(module: &Module) -> IndexSet<FuncId> {
    let data = module
        .globals
        .values()
        .filter_map(|global| global.initializer)
        .chain(module.aliases.values().map(|alias| alias.target));
    let mut found = IndexSet::default();
    for constant in module.functions.values().flat_map(constants_in).chain(data) {
        visit_symbols(&module.cx, constant, &mut |symbol| {
            if let Constant::Function(id) = *symbol {
                found.insert(id);
            }
        });
    }
    found
}

/// `root` and all that it may call, given the functions whose address is `taken`.
fn reachable(module: &Module, root: FuncId, taken: &IndexSet<FuncId>) -> IndexSet<FuncId> {
    let (mut reached, mut next) = (IndexSet::from_iter([root]), 0);
    while let Some(f) = reached.get_index(next).map(|&id| &module.functions[id]) {
        next += 1;
        reached.extend(callees(f));
        if f.all_insts().any(|inst| f[inst].op == Op::Call(Callee::Indirect)) {
            reached.extend(taken);
        }
    }
    reached
}
