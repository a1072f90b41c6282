//! `amdgpu-unify-divergent-exit-nodes`: gives the function one exit if lanes may reach different ones, and gives
//! every endless loop a way out that is never taken. Only then can its control flow be structured.

use crate::prelude::*;
use crate::tools::cfg::{bypass, forwarding_target, merge_into_predecessor, reopen, sweep_blocks};

pub fn run(f: &mut Function, env: Environment<'_>) {
    if f.blocks().len() == 1 {
        return;
    }
    let roots = DomTree::post(f).origins().to_vec();
    if matches!(roots[..], [only] if f.successors(only).is_empty()) {
        return;
    }
    let uniformity = Uniformity::of(f, env.target);
    let is_divergent =
        f.blocks().iter().any(|&block| !f.successors(block).is_empty() && uniformity.has_divergent_terminator(block));
    let (mut returns, mut dead_ends, mut dummy) = (Vec::new(), Vec::new(), None);
    for root in roots {
        let end = f.end(root);
        let is_forced_tail_call = f
            .prev_inst(end)
            .and_then(|call| f[call].call.as_ref())
            .is_some_and(|site| site.tail == wavebolt_ir::TailKind::MustTail);
        match f[end].op {
            Op::Ret => returns.extend((is_divergent && !is_forced_tail_call).then_some(root)),
            Op::Unreachable => dead_ends.extend(is_divergent.then_some(root)),
            op => {
                let exit = *dummy.get_or_insert_with(|| {
                    let block = f.add_block("DummyReturnBlock", None);
                    return_poison(f, block);
                    returns.push(block);
                    block
                });
                let next = if op == Op::Br { f[end].blocks()[0] } else { f.split_block(end, "TransitionBlock") };
                let always = f.bool(true);
                reopen(f, root).cond_br(always, next, exit);
            }
        }
    }
    if let Some(&first) = dead_ends.first() {
        let mut dead_end = first;
        if dead_ends.len() > 1 {
            dead_end = f.add_block("UnifiedUnreachableBlock", None);
            reopen(f, dead_end).insert(Inst::new(Op::Unreachable, TypeId::VOID, &[]));
            dead_ends.into_iter().for_each(|block| _ = reopen(f, block).br(dead_end));
        }
        if !returns.is_empty() {
            reopen(f, dead_end).call("amdgcn.unreachable", TypeId::VOID, &[]);
            return_poison(f, dead_end);
            returns.push(dead_end);
        }
    }
    if returns.len() > 1 {
        unify_returns(f, &returns);
    }
}

fn return_poison(f: &mut Function, block: BlockId) {
    let value = (f.ret != TypeId::VOID).then(|| f.poison(f.ret));
    reopen(f, block).insert(Inst::new(Op::Ret, TypeId::VOID, value.as_slice()));
}

fn unify_returns(f: &mut Function, returns: &[BlockId]) {
    let (exit, ty, loc) = (f.add_block("UnifiedReturnBlock", None), f.ret, f[f.end(returns[0])].loc);
    let incoming: Vec<_> =
        returns.iter().filter_map(|&block| Some((*f[f.end(block)].operands().first()?, block))).collect();
    let mut b = Build::at(f, Position::End(exit), loc);
    let value = (ty != TypeId::VOID).then(|| b.phi(ty, &incoming).into());
    b.insert(Inst::new(Op::Ret, TypeId::VOID, value.as_slice()));
    returns.iter().for_each(|&block| _ = reopen(f, block).br(exit));
    for &block in returns {
        if !merge_into_predecessor(f, block) && forwarding_target(f, block).is_some() {
            bypass(f, block, exit);
        }
    }
    sweep_blocks(f);
}
