//! The order in which functions are compiled and printed: llc's, a post-order of the call graph.

use wavebolt_ir::{Callee, FuncId, Linkage, Module, Op};
use wavebolt_mir::SecondaryMap;

/// The functions that need code, each after those that it calls unless they call it back.
/// With `only`, that function and what it calls.
pub fn callees_first(module: &Module, only: Option<&str>) -> Vec<FuncId> {
    let (internal, visible): (Vec<_>, Vec<_>) =
        module.functions.keys().partition(|&id| module.functions[id].properties.linkage.is_local());
    let mut stack: Vec<_> = visible.into_iter().chain(internal).rev().map(|id| (id, false)).collect();
    stack.retain(|&(id, _)| only.is_none_or(|name| module.functions[id].name == name));
    let (mut order, mut seen) = (Vec::new(), SecondaryMap::<FuncId, bool>::new());
    while let Some((id, is_finished)) = stack.pop() {
        let function = &module.functions[id];
        if is_finished {
            order.push(id);
        } else if function.has_body()
            && function.properties.linkage != Linkage::AvailableExternally
            && !std::mem::replace(&mut seen[id], true)
        {
            stack.push((id, true));
            for inst in function.blocks().iter().rev().flat_map(|&block| function.insts(block).rev()) {
                if let Op::Call(Callee::Function(callee)) = function[inst].op {
                    stack.push((callee, false));
                }
            }
        }
    }
    order
}
