//! Tail merging: blocks that end alike, and lead to the same place, share one copy of their ending.

use wavebolt_mir::*;

use crate::liveness::recompute_live_ins;

/// The fewest instructions that are worth a branch.
const SHORTEST_TAIL: usize = 3;
/// The most blocks that are compared with each other.
const MOST_CANDIDATES: usize = 150;

pub(super) fn merge_tails(f: &mut MachineFunction, are_placed: bool) -> bool {
    let exits: Vec<BlockId> =
        f.layout().iter().copied().filter(|&block| f.succs(block).is_empty()).take(MOST_CANDIDATES).collect();
    let mut changed = Merger { f, successor: None, are_placed }.merge(exits);
    let loops = if are_placed { Loops::of(f) } else { Loops::default() };
    for block in f.block_list().into_iter().skip(1) {
        if f.preds(block).len() < 2 || loops.is_header(block) {
            continue;
        }
        let mut candidates: Vec<BlockId> = f.preds(block).iter().copied().take(MOST_CANDIDATES).collect();
        candidates.retain(|&pred| {
            pred != block && loops.innermost(pred) == loops.innermost(block) && imply_jump(f, pred, block)
        });
        changed |= Merger { f, successor: Some(block), are_placed }.merge(candidates);
    }
    changed
}

/// Rewrites the end of `block` as if it fell into `successor`, so that endings can be compared.
fn imply_jump(f: &mut MachineFunction, block: BlockId, successor: BlockId) -> bool {
    let implied = match f.analyze_branch(block) {
        None => return false,
        Some(Branch::Conditional { opcode, taken, otherwise }) if taken == successor => {
            let Some((opcode, taken)) = Branch::inverted(opcode).zip(otherwise.or(f.next_block(block))) else {
                return false;
            };
            Branch::Conditional { opcode, taken, otherwise: None }
        }
        Some(Branch::Conditional { opcode, taken, .. }) => Branch::Conditional { opcode, taken, otherwise: None },
        Some(_) => Branch::FallThrough,
    };
    if f.analyze_branch(block) != Some(implied) {
        f.set_branch(block, implied);
    }
    true
}

/// A block and the first instruction of the ending that it shares.
type Tail = (BlockId, InstId);

struct Merger<'a> {
    f: &'a mut MachineFunction,
    successor: Option<BlockId>,
    are_placed: bool,
}

impl Merger<'_> {
    /// The block that falls into the successor.
    fn previous(&self) -> Option<BlockId> {
        self.f.prev_block(self.successor?)
    }

    fn merge(&mut self, mut candidates: Vec<BlockId>) -> bool {
        let mut changed = false;
        candidates.sort_by_cached_key(|&block| self.f.position(block));
        while let Some(&last) = candidates.last() {
            let f = &*self.f;
            let ends_alike = |block: BlockId| {
                block == last || f.last(block).zip(f.last(last)).is_some_and(|(a, b)| f[a].is_identical_to(&f[b]))
            };
            let group: Vec<BlockId> = candidates.iter().rev().copied().filter(|&block| ends_alike(block)).collect();
            let tails = self.longest_tails(&group);
            if tails.is_empty() {
                candidates.retain(|block| !group.contains(block));
                group.into_iter().for_each(|block| self.restore_jump(block));
                continue;
            }
            let (source, shared) = self.share(&tails);
            candidates.retain(|&block| block == source || tails.iter().all(|tail| tail.0 != block));
            candidates.iter_mut().filter(|block| **block == source).for_each(|block| *block = shared);
            changed = true;
        }
        changed
    }

    /// Undoes [`imply_jump`].
    fn restore_jump(&mut self, block: BlockId) {
        let Some(successor) = self.successor.filter(|_| self.previous() != Some(block)) else { return };
        self.f.build(Pos::End(block), Opcode::S_BRANCH, ops![successor]);
        self.f.update_terminator(block, None);
    }

    fn longest_tails(&self, group: &[BlockId]) -> Vec<Tail> {
        let (mut longest, mut tails) = (0, Vec::<Tail>::new());
        for (index, &a) in group.iter().enumerate() {
            for (length, tail_a, tail_b) in group[index + 1..].iter().filter_map(|&b| self.common_tail(a, b)) {
                if length > longest {
                    (longest, tails) = (length, vec![tail_a]);
                }
                tails.extend((length == longest && tails[0].0 == a).then_some(tail_b));
            }
        }
        tails
    }

    /// The common ending of two blocks, if sharing it pays.
    fn common_tail(&self, a: BlockId, b: BlockId) -> Option<(usize, Tail, Tail)> {
        let f = &*self.f;
        let is_same = |&(x, y): &(InstId, InstId)| f[x].is_identical_to(&f[y]) && f[x].opcode != Opcode::INLINEASM;
        let starts_bundle = |(_, (x, _)): &(usize, (InstId, InstId))| !f[*x].flags.contains(InstFlags::BUNDLED);
        let (length, (start_a, start_b)) =
            (1..).zip(f.insts_rev(a).zip(f.insts_rev(b)).take_while(is_same)).filter(starts_bundle).last()?;
        let (whole_a, whole_b) = (f.first(a) == Some(start_a), f.first(b) == Some(start_b));
        let has_previous = self.previous().is_some_and(|previous| previous == a || previous == b);
        let is_plain = !self.are_placed || f.succs(a).len() == 1;
        let other = if self.previous() == Some(a) { b } else { a };
        let terminators = f.insts_rev(other).take_while(|&id| f[id].is_terminator()).count();
        let ends_with = |block: BlockId, flags| f.last(block).is_some_and(|last| f[last].is(flags));
        let is_dead_end =
            |block: BlockId| f.succs(block).is_empty() && !ends_with(block, Flags::RETURN | Flags::INDIRECT);
        let is_in_line = |block: BlockId| {
            (f.succs(block).is_empty() || f.can_fall_through(block))
                && f.prev_block(block).is_some_and(|before| f.can_fall_through(before))
        };
        let saves_jump = self.successor.is_some() && !has_previous && is_plain && !ends_with(a, Flags::BARRIER);
        let pays = (has_previous && is_plain && length > terminators)
            || (whole_a && whole_b && is_dead_end(a) && is_dead_end(b))
            || (whole_b && f.next_block(a) == Some(b))
            || (whole_a && f.next_block(b) == Some(a))
            || (self.are_placed && whole_a && whole_b && !(is_in_line(a) && is_in_line(b)))
            || length + usize::from(saves_jump) + usize::from(f.info.optimize_for_size && (whole_a || whole_b))
                >= SHORTEST_TAIL;
        pays.then_some((length, (a, start_a), (b, start_b)))
    }

    /// The tail that is kept: one that needs no branch to reach or leave it, or else follows the least work.
    fn choose(&self, tails: &[Tail]) -> Tail {
        let f = &*self.f;
        let is_whole = |tail: &&Tail| f.first(tail.0) == Some(tail.1) && tail.0 != f.entry();
        let is_fallen_into =
            |tail: &&Tail| tails.len() == 2 && tails.iter().any(|other| f.next_block(other.0) == Some(tail.0));
        let cost = |id: InstId| if f[id].is(Flags::CALL) { 10 } else { 1 + u32::from(f[id].may_access_memory()) };
        let chosen = (tails.iter().filter(is_whole).find(is_fallen_into))
            .or_else(|| tails.iter().find(|tail| self.previous() == Some(tail.0)))
            .or_else(|| tails.iter().rfind(is_whole))
            .or_else(|| tails.iter().rev().min_by_key(|tail| f.insts_before(tail.1).map(cost).sum::<u32>()));
        *chosen.unwrap_or(&tails[0])
    }

    /// Sends all of `tails` to one of them. Returns the block that had it, and the block that has it now.
    fn share(&mut self, tails: &[Tail]) -> (BlockId, BlockId) {
        let ((source, start), f) = (self.choose(tails), &mut *self.f);
        let shared = if f.first(source) == Some(start) && source != f.entry() {
            source
        } else {
            f.split_block(Pos::Before(start))
        };
        if shared != source {
            f[shared].name = f[self.successor.filter(|_| f.succs(shared).len() == 1).unwrap_or(source)].name.clone();
        }
        for &(block, first) in tails.iter().filter(|tail| tail.0 != source) {
            for (dropped, kept) in
                std::iter::once(first).chain(f.insts_after(first)).zip(f.insts(shared)).collect::<Vec<_>>()
            {
                let other = f[dropped].clone();
                f.edit(kept, |inst| {
                    inst.ops
                        .iter_mut()
                        .zip(&other.ops)
                        .for_each(|(op, other)| op.flags -= (OpFlags::UNDEF | OpFlags::DEAD) - other.flags);
                    if inst.mem != other.mem {
                        if inst.mem.is_empty() || other.mem.is_empty() {
                            inst.mem.clear()
                        } else {
                            inst.mem.extend(other.mem)
                        }
                    }
                });
                f.erase(dropped);
            }
            f.succs(block).to_vec().into_iter().for_each(|succ| f.remove_edge(block, succ));
            f.add_edge(block, shared, Probability::ALWAYS);
            if f.next_block(block) != Some(shared) {
                f.build(Pos::End(block), Opcode::S_BRANCH, ops![shared]);
            }
        }
        recompute_live_ins(f, shared);
        (source, shared)
    }
}
