//! `licm`: moves what a loop does not change ahead of it, and what only its exits use after it.

use crate::analysis::alias::{Aliases, Location};
use crate::analysis::known_bits::known_bits;
use crate::analysis::{CycleId, Cycles};
use crate::prelude::*;
use crate::tools::cfg::{loops, preheader};
use crate::tools::dead::{erase_if_dead, falls_through, is_dead, is_speculatable};
use crate::tools::fold::fold;

/// A load is not compared with more writes than this.
const MOST_WRITES: usize = 250;

struct Loop<'a> {
    cycles: &'a Cycles,
    id: CycleId,
    preheader: BlockId,
    writes: Vec<InstId>,
    aliases: Aliases<'a>,
}

pub fn run(f: &mut Function, env: Environment<'_>) {
    let (cycles, nest) = loops(f);
    if nest.is_empty() {
        return;
    }
    let tree = DomTree::of(f);
    for (id, blocks) in nest {
        let Some(preheader) = preheader(f, &cycles, id) else { continue };
        let writes =
            blocks.iter().flat_map(|&block| f.insts(block)).filter(|&inst| f[inst].may_write_memory()).collect();
        let mut this = Loop { cycles: &cycles, id, preheader, writes, aliases: Aliases::new(env.module) };
        let is_own = |block: &&BlockId| cycles.innermost(**block) == Some(id);
        for &block in blocks.iter().rev().filter(is_own) {
            f.insts(block).rev().collect::<Vec<_>>().into_iter().for_each(|inst| this.sink(f, inst));
        }
        let turns_or_leaves = |&&block: &&BlockId| {
            f.successors(block).iter().any(|&next| next == blocks[0] || !cycles.contains(id, next))
        };
        let ends: Vec<BlockId> = blocks.iter().filter(turns_or_leaves).copied().collect();
        let mut is_unbroken = true;
        for block in &blocks {
            let is_passed = ends.iter().all(|&end| tree.dominates(*block, end));
            for inst in f.insts(*block).collect::<Vec<_>>() {
                if is_own(&block) && !f.is_erased(inst) {
                    this.hoist(f, inst, is_passed && is_unbroken);
                }
                is_unbroken &= f.is_erased(inst) || falls_through(&f[inst]) || matches!(f[inst].op, Op::Store(_));
            }
        }
    }
}

impl Loop<'_> {
    fn is_fixed(&self, f: &Function, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| !self.cycles.contains(self.id, f.block_of(inst)))
    }

    /// Whether it gives the same result from the same operands anywhere in the loop.
    fn can_move(&mut self, f: &Function, id: InstId) -> bool {
        let inst = &f[id];
        match inst.op {
            Op::Load(access) => Location::of(f, id).filter(|_| access.is_unordered()).is_some_and(|location| {
                let is_few = self.writes.len() <= MOST_WRITES;
                is_few && !self.writes.iter().any(|&write| self.aliases.may_write(f, write, &location))
            }),
            Op::Phi | Op::Alloca { .. } => false,
            _ => {
                !inst.has_side_effects() && !inst.is_convergent() && (!inst.may_read_memory() || self.writes.is_empty())
            }
        }
    }

    fn sink(&mut self, f: &mut Function, inst: InstId) {
        if is_dead(f, inst) {
            self.writes.retain(|&write| write != inst);
            return f.erase(inst);
        }
        let is_exit_phi = |user: InstId| {
            f[user].is_phi()
                && self.is_fixed(f, user.into())
                && f[user].operands().iter().all(|&value| value == inst.into())
        };
        if f.is_unused(inst) || !f.users(inst).all(is_exit_phi) || !self.can_move(f, inst) {
            return;
        }
        // One copy for each exit, or a chain of squares would double at every link.
        let mut copies: Vec<InstId> = Vec::new();
        for phi in f.users(inst).collect::<IndexSet<_>>() {
            let (exit, sources, loc) = (f.block_of(phi), f[phi].blocks().to_vec(), f[inst].loc);
            if let Some(&copy) = copies.iter().find(|&&copy| f.block_of(copy) == exit) {
                f.replace(phi, copy.into());
                continue;
            }
            let copy = f.insert(f.top(exit), f[inst].clone());
            copies.push(copy);
            for index in 0..f[copy].operands().len() {
                let operand = f[copy].operand(index);
                if !self.is_fixed(f, operand) {
                    let (ty, incoming): (_, Vec<_>) =
                        (f.type_of(operand), sources.iter().map(|&from| (operand, from)).collect());
                    let closed = Build::at(f, Position::Start(exit), loc).phi(ty, &incoming);
                    f.set_operand(copy, index, closed.into());
                }
            }
            f.replace(phi, copy.into());
        }
        f.erase(inst);
    }

    fn hoist(&mut self, f: &mut Function, inst: InstId, always_runs: bool) {
        if !f[inst].operands().iter().all(|&operand| self.is_fixed(f, operand)) {
            self.regroup(f, inst);
        } else if let Some(constant) =
            (!f[inst].is_phi()).then(|| f[inst].clone()).and_then(|it| fold(f, it.op, it.flags, it.ty, it.operands()))
        {
            f.replace(inst, constant);
        } else if (always_runs || is_speculatable(f, inst)) && self.can_move(f, inst) {
            f.move_inst(inst, Position::Before(f.end(self.preheader)));
        }
    }

    /// Turns `(varying + fixed) + fixed` into `varying + (fixed + fixed)`, for addresses and associative operations.
    fn regroup(&self, f: &mut Function, outer: InstId) -> Option<()> {
        let sides = |inst: InstId| match *f[inst].operands() {
            [a, b] if self.is_fixed(f, a) != self.is_fixed(f, b) => {
                Some(if self.is_fixed(f, b) { (a, b) } else { (b, a) })
            }
            _ => None,
        };
        let (op, ty) = (f[outer].op, f[outer].ty);
        let (inner, new) = match op {
            Op::GetElementPtr { .. } => {
                let inner =
                    f[outer].operand(0).as_inst().filter(|&inner| matches!(f[inner].op, Op::GetElementPtr { .. }))?;
                let (base, [first, second]) =
                    (f[inner].operand(0), [inner, outer].map(|gep| f[gep].operands()[1..].to_vec()));
                let all_fixed = |values: &[Value]| values.iter().all(|&value| self.is_fixed(f, value));
                let is_constant = second.iter().all(|index| index.as_const().is_some());
                (f.has_one_use(inner)
                    && self.is_fixed(f, base)
                    && all_fixed(&second)
                    && !is_constant
                    && f[inner].ty == ty)
                    .then_some(())?;
                let is_forward = first.iter().chain(&second).all(|&index| known_bits(f, index).is_non_negative());
                let is_inside = is_forward && (f[inner].flags & f[outer].flags).contains(Flags::INBOUNDS);
                let flags = if is_inside { IN_BOUNDS } else { Flags::empty() };
                let (inner_op, operands) =
                    (f[inner].op, |base: Value, indices: Vec<Value>| [vec![base], indices].concat());
                let early = Build::at_end(f, self.preheader).op_with(op, flags, ty, &operands(base, second));
                (inner, Build::before(f, outer).op_with(inner_op, flags, ty, &operands(early, first)))
            }
            Op::Binary(binary @ (Add | Mul | And | Or | Xor)) => {
                let (inner, second) = sides(outer)?;
                let inner = inner.as_inst().filter(|&inner| f[inner].op == op && f.has_one_use(inner))?;
                let (varying, first) = sides(inner)?;
                let shared = f[inner].flags & f[outer].flags;
                let flags =
                    if binary == Add && shared.contains(Flags::NUW) { shared } else { shared & Flags::DISJOINT };
                let early = Build::at_end(f, self.preheader).binary_with(binary, flags, first, second);
                (inner, Build::before(f, outer).binary_with(binary, flags, varying, early))
            }
            _ => return None,
        };
        f.replace(outer, new);
        erase_if_dead(f, inner);
        Some(())
    }
}
