//! `always-inline`: replaces each call of an `alwaysinline` function by a copy of its body.

use cranelift_entity::SecondaryMap;
use wavebolt_ir::{CallSite, FuncId, Linkage, TailKind};

use super::{address_taken, callees};
use crate::prelude::*;
use crate::tools::cfg::{merge_into_predecessor, reopen, sweep_blocks};
use crate::tools::simplify::simplify;

/// A caller of more instructions than this takes no more: nested copies can grow exponentially.
const MAX_CALLER_SIZE: usize = 200_000;

pub fn is_forced(f: &Function) -> bool {
    f.has_body() && f.attrs.has("alwaysinline") && !f.conv.is_entry() && !f.variadic
}

/// Copies of arguments and stack space of varying size would need more than a copy of the body.
fn is_simple(f: &Function) -> bool {
    let is_dynamic_alloca = |inst: InstId| {
        matches!(f[inst].op, Op::Alloca { .. })
            && (f.block_of(inst) != f.entry() || f[inst].operand(0).as_const().is_none())
    };
    !f.params.iter().any(|param| param.attrs.has("byval")) && !f.all_insts().any(is_dynamic_alloca)
}

pub fn run(module: &mut Module) {
    let forced: Vec<_> = module.functions.keys().filter(|&id| is_forced(&module.functions[id])).collect();
    let mut callers = SecondaryMap::<FuncId, Vec<FuncId>>::new();
    module.functions.iter().for_each(|(id, f)| callees(f).for_each(|callee| callers[callee].push(id)));
    for &id in forced.iter().filter(|&&id| !callers[id].is_empty()).collect::<Vec<_>>() {
        let callee = module.functions[id].clone();
        if is_simple(&callee) && !callees(&callee).any(|other| other == id) {
            for caller in std::mem::take(&mut callers[id]).into_iter().collect::<IndexSet<_>>() {
                module.edit_function(caller, |f| inline_calls(f, id, &callee));
                callees(&callee).for_each(|inner| callers[inner].push(caller));
            }
        }
    }
    module.share_context();
    let mut used = address_taken(module);
    used.extend(module.functions.values().flat_map(callees));
    for id in forced.into_iter().filter(|id| !used.contains(id)) {
        let linkage = module.functions[id].properties.linkage;
        if linkage.is_local() || matches!(linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr) {
            module.functions[id].drop_body();
        }
    }
}

fn inline_calls(f: &mut Function, id: FuncId, callee: &Function) {
    let fits = |call: &Inst| {
        call.ty == callee.ret
            && call.args().iter().map(|&arg| f.type_of(arg)).eq(callee.params.iter().map(|param| param.ty))
    };
    let is_call = |&inst: &InstId| {
        f[inst].op == Op::Call(Callee::Function(id)) && fits(&f[inst]) && !f[inst].call_attrs().has("noinline")
    };
    for call in f.all_insts().filter(is_call).collect::<Vec<_>>() {
        if f.inst_capacity() < MAX_CALLER_SIZE {
            inline(f, call, callee);
        }
    }
}

fn inline(f: &mut Function, call: InstId, callee: &Function) {
    let (head, args) = (f.block_of(call), f[call].args().to_vec());
    let (tail, mut blocks) = (f.split_block(call, ""), SecondaryMap::with_default(head));
    callee
        .blocks()
        .iter()
        .for_each(|&block| blocks[block] = f.add_block(callee.block_name(block).unwrap_or(""), Some(tail)));
    let (mut copies, mut returns) = (SecondaryMap::with_default(call), Vec::new());
    for inst in callee.all_insts() {
        let targets: Vec<_> = callee[inst].blocks().iter().map(|&block| blocks[block]).collect();
        let placeholders = vec![f.bool(false); callee[inst].operands().len()];
        let mut copy = callee[inst].clone().with_blocks(&targets).with_operands(&placeholders);
        // A call may now see the caller's stack, and a scope holds for one call only.
        copy.call = copy.call.map(|site| CallSite { tail: TailKind::None, ..(*site).clone() }.into());
        copy.metadata.retain(|kind| !matches!(f.cx.text(kind), "alias.scope" | "noalias"));
        let position = if let Op::Alloca { .. } = copy.op {
            Position::Start(f.entry())
        } else {
            Position::End(blocks[callee.block_of(inst)])
        };
        copies[inst] = f.insert(position, copy);
    }
    for inst in callee.all_insts() {
        for (index, &operand) in callee[inst].operands().iter().enumerate() {
            let value = match operand {
                Value::Inst(def) => copies[def].into(),
                Value::Arg(position) => args[position as usize],
                constant => constant,
            };
            f.set_operand(copies[inst], index, value);
        }
        if callee[inst].op == Op::Ret {
            let block = f.block_of(copies[inst]);
            returns.extend(f[copies[inst]].operands().first().map(|&value| (value, block)));
            reopen(f, block).br(tail);
        }
    }
    reopen(f, head).br(blocks[callee.entry()]);
    let ty = callee.ret;
    let result = if returns.is_empty() { f.poison(ty) } else { Build::before(f, call).phi(ty, &returns).into() };
    f.replace(call, result);
    for copy in callee.all_insts().map(|inst| copies[inst]) {
        if !f.is_erased(copy) && !f[copy].is_phi() {
            simplify(f, copy, None).into_iter().for_each(|value| f.replace(copy, value));
        }
    }
    [blocks[callee.entry()], tail].into_iter().for_each(|block| _ = merge_into_predecessor(f, block));
    sweep_blocks(f);
}
