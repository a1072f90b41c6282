//! `si-annotate-control-flow`: wraps each divergent branch of a structured function in the intrinsics that become
//! changes to EXEC. Also `amdgpu-rewrite-undef-for-phi`, which follows it.
//!
//! A depth-first walk keeps a stack of saved masks, each with the block at which its lanes join again.

use cranelift_entity::EntitySet;
use wavebolt_ir::Diagnostic;

use crate::analysis::Cycles;
use crate::prelude::*;
use crate::tools::cfg::{phis_of, split_edge, split_predecessors};
use crate::tools::dead::erase_if_dead;

pub fn run(f: &mut Function, env: Environment<'_>) -> Result<(), Diagnostic> {
    let is_unmarked =
        |&block: &BlockId| f[f.end(block)].op == Op::CondBr && !f.has_metadata(f.end(block), "amdgpu.uniform");
    if !f.blocks().iter().any(is_unmarked) {
        return Ok(());
    }
    let uniformity = Uniformity::of(f, env.target);
    let mask = f.cx.int_type(env.target.wave_size());
    let mut pass = Annotator { tree: DomTree::of(f), cycles: Cycles::of(f), mask, saved: Vec::new() };
    let (mut work, mut seen) = (vec![f.entry()], EntitySet::new());
    while let Some(block) = work.pop() {
        if !seen.insert(block) {
            continue;
        }
        work.extend(f.successors(block).iter().rev());
        let (branch, is_join) = (f.end(block), pass.saved.last().is_some_and(|top| top.0 == block));
        let skipped = f[branch].blocks().get(1).copied().filter(|_| uniformity.has_divergent_terminator(block));
        let is_forward = skipped.is_some_and(|next| !seen.contains(next));
        if is_join && is_forward && pass.is_else(f, block) {
            let (old, mask) = (f[branch].operand(0), pass.saved.pop().map(|top| top.1));
            mask.into_iter().for_each(|mask| pass.open(f, branch, "amdgcn.else", mask));
            erase_if_dead(f, old);
            continue;
        } else if is_join {
            pass.close(f, block);
        }
        match skipped {
            Some(_) if is_forward => pass.open(f, branch, "amdgcn.if", f[branch].operand(0)),
            Some(header) if pass.tree.dominates(header, block) => pass.repeat(f, branch, header),
            _ => {}
        }
    }
    match pass.saved.last() {
        Some(&(block, _)) => Err(Diagnostic::error(f[f.end(block)].loc, "this control flow could not be structured")),
        None => Ok(()),
    }
}

struct Annotator {
    tree: Arc<DomTree>,
    cycles: Arc<Cycles>,
    mask: TypeId,
    saved: Vec<(BlockId, Value)>,
}

impl Annotator {
    /// Whether a flow block's branch is taken by just those lanes that skipped what came before.
    fn is_else(&self, f: &Function, block: BlockId) -> bool {
        let Some(phi) = f[f.end(block)].operand(0).as_inst().filter(|&phi| f[phi].is_phi() && f.block_of(phi) == block)
        else {
            return false;
        };
        f[phi].incoming().all(|(value, from)| f.int(value) == Some((Some(from) == self.tree.parent(block)).into()))
            && f.insts(block).all(|inst| f[inst].intrinsic_name() != Some("amdgcn.kill"))
    }

    fn open(&mut self, f: &mut Function, branch: InstId, name: &'static str, operand: Value) {
        let ty = f.cx.struct_type(&[TypeId::I1, self.mask]);
        let mut b = Build::before(f, branch);
        let pair = b.call(name, ty, &[operand]);
        let (condition, mask) = (b.member(pair, 0), b.member(pair, 1));
        f.set_operand(branch, 0, condition);
        self.saved.push((f[branch].blocks()[1], mask));
    }

    /// The lanes that have left a loop are gathered in a mask, and it ends when that holds them all.
    fn repeat(&mut self, f: &mut Function, branch: InstId, header: BlockId) {
        let (latch, condition, loc) = (f.block_of(branch), f[branch].operand(0), f[branch].loc);
        let Some(id) = self.cycles.innermost(latch) else { return };
        let left_before = Build::at(f, Position::Start(header), loc).phi(self.mask, &[]);
        let own_header = self.cycles[id].header();
        let position = match condition.as_inst().map(|inst| f.block_of(inst)) {
            Some(home) if self.cycles.innermost(home) == Some(id) => Position::Before(f.end(home)),
            Some(home) if self.cycles.contains(id, home) => Position::Before(branch),
            None if f.is_ones(condition) => Position::Before(branch),
            None if condition.as_const().is_some() => Position::Before(f.end(own_header)),
            _ => f.top(own_header),
        };
        let left = Build::at(f, position, loc).call("amdgcn.if.break", self.mask, &[condition, left_before.into()]);
        for from in f.predecessors(header).collect::<Vec<_>>() {
            let value = match () {
                _ if from == latch => left,
                _ if self.cycles.contains(id, from) && self.tree.dominates(from, latch) => left_before.into(),
                _ => f.cx.const_zero(self.mask).into(),
            };
            f.add_incoming(left_before, value, from);
        }
        let is_done = Build::before(f, branch).call("amdgcn.loop", TypeId::I1, &[left]);
        f.set_operand(branch, 0, is_done);
        self.saved.push((f[branch].blocks()[0], left));
    }

    fn close(&mut self, f: &mut Function, join: BlockId) {
        let Some((_, mask @ Value::Inst(saver))) = self.saved.pop() else { return };
        let (mut block, home) = (join, f.block_of(saver));
        // The lanes join once, and not on every trip round a loop.
        if self.cycles.innermost(join).is_some_and(|id| self.cycles[id].header() == join) {
            let outside: Vec<_> = f
                .predecessors(join)
                .filter(|&from| !self.tree.is_reachable(from) || !self.tree.dominates(join, from))
                .collect();
            block = split_predecessors(f, join, &outside, "endcf.split");
        }
        if f.first_non_phi(block).is_some_and(|first| f[first].op == Op::Unreachable) {
            return;
        }
        if !self.tree.dominates(home, join) {
            let is_ours = |&from: &BlockId| self.tree.is_reachable(from) && self.tree.dominates(home, from);
            block = match f.predecessors(block).filter(is_ours).collect::<Vec<_>>()[..] {
                [only] => split_edge(f, only, block, "endcf.edge"),
                ref several => split_predecessors(f, block, several, "endcf.edge"),
            };
        }
        let (position, loc) = (f.top(block), f[saver].loc);
        Build::at(f, position, loc).call("amdgcn.end.cf", TypeId::VOID, &[mask]);
    }
}

/// A uniform phi of one value and undefs, after a divergent branch, would otherwise get an SGPR that the undefined
/// side may overwrite while other lanes need it.
pub fn rewrite_undef_phis(f: &mut Function, env: Environment<'_>) {
    let has_gap = |f: &Function, phi: InstId| f[phi].operands().iter().any(|&value| f.is_undef(value));
    if !f.blocks().iter().any(|&block| f.phis(block).any(|phi| has_gap(f, phi))) {
        return;
    }
    let (uniformity, tree) = (Uniformity::of(f, env.target), DomTree::of(f));
    for block in f.blocks().to_vec() {
        for phi in phis_of(f, block).into_iter().filter(|&phi| uniformity.is_uniform(phi)) {
            let entries = f[phi].incoming().filter(|entry| entry.0 != phi.into());
            let (mut gaps, defined): (Vec<_>, Vec<_>) = entries.partition(|entry| f.is_undef(entry.0));
            gaps.retain(|gap| !tree.dominates(block, gap.1));
            let Some(&(value, top)) =
                defined.iter().reduce(|top, entry| if tree.dominates(entry.1, top.1) { entry } else { top })
            else {
                continue;
            };
            if defined.iter().all(|entry| entry.0 == value)
                && !gaps.is_empty()
                && uniformity.has_divergent_terminator(top)
                && tree.dominates(top, block)
                && gaps.iter().all(|gap| tree.dominates(top, gap.1))
            {
                f.replace(phi, value);
            }
        }
    }
}
