//! Which successor a block should fall into.

use wavebolt_mir::*;

use super::Placer;
use crate::layout::duplication::{can_receive, is_duplicable};

/// How many times likelier than the other ways into a block an edge must be, to be placed ahead of them.
const HOT_RATIO: f64 = 4.0;
/// The branches per run of the function that a copy must save.
const COPY_PENALTY: f64 = 0.02;

/// A block, and whether to copy it into its other predecessors.
pub(super) type Choice = (Option<BlockId>, bool);

impl Placer<'_> {
    fn chance(&self, from: BlockId, to: BlockId) -> f64 {
        self.f.probability(from, to).as_f64()
    }

    fn viable_successors(&self, block: BlockId) -> Vec<BlockId> {
        self.f.succs(block).iter().copied().filter(|&succ| self.is_open(succ) && self.is_head(succ)).collect()
    }

    /// The chance that `block` leads to one that is still to be placed.
    fn open_chance(&self, block: BlockId) -> f64 {
        self.f.succs(block).iter().filter(|&&succ| self.is_open(succ)).map(|&succ| self.chance(block, succ)).sum()
    }

    /// In a run of blocks that each may skip a side block, skipping is taken to go with skipping. So the joins fall
    /// into each other, and each side block gets a copy of its join.
    pub(super) fn plan_triangles(&mut self) {
        let f = &*self.f;
        let join_of = |block: BlockId| {
            let is_short = |&succ: &BlockId| {
                f.succs(succ).len() != 1
                    && is_duplicable(f, succ)
                    && f.preds(succ).iter().all(|&pred| pred == block || can_receive(f, pred))
            };
            let mut likely = f
                .edges(block)
                .filter(|edge| f.succs(block).len() == 2 && edge.1 >= Probability::HALF)
                .map(|edge| edge.0)
                .filter(is_short);
            likely.find(|&succ| !self.loops.is_header(succ) && self.post_dominators.dominates(succ, block))
        };
        let mut joins = SecondaryMap::<BlockId, Option<BlockId>>::new();
        f.layout().iter().for_each(|&block| joins[block] = join_of(block));
        for (block, join) in f.layout().iter().filter_map(|&block| Some((block, joins[block]?))) {
            if joins[join].is_some() && f.position(join) > f.position(block) {
                (self.planned[block], self.planned[join]) = ((Some(join), true), (joins[join], true));
            }
        }
    }

    pub(super) fn best_successor(&mut self, block: BlockId) -> Choice {
        let mut viable = self.viable_successors(block);
        let planned = std::mem::take(&mut self.planned[block]);
        if planned.0.is_some_and(|succ| viable.contains(&succ)) {
            return planned;
        }
        if let [a, b] = viable[..]
            && self.is_trellis(block, [a, b])
        {
            return self.best_in_trellis(block, [a, b]);
        }
        viable.sort_by_key(|&succ| std::cmp::Reverse(self.f.probability(block, succ)));
        let (contested, free): (Vec<_>, Vec<_>) =
            viable.into_iter().partition(|&succ| self.has_better_predecessor(block, succ));
        let best_chance = free.first().map_or(0.0, |&best| self.chance(block, best));
        let copied = contested.into_iter().find(|&succ| {
            self.chance(block, succ) >= best_chance
                && self.can_copy_into_others(block, succ)
                && self.pays_to_copy(block, succ, best_chance / self.open_chance(block))
        });
        (copied.or(free.first().copied()), copied.is_some())
    }

    fn has_better_predecessor(&self, block: BlockId, succ: BlockId) -> bool {
        let is_rival = |pred: BlockId| {
            pred != block && self.is_open(pred) && self.chain(pred) != self.chain(succ) && self.is_tail(pred)
        };
        let is_better = |&pred: &BlockId| {
            is_rival(pred) && self.edge_frequency(pred, succ) * HOT_RATIO >= self.edge_frequency(block, succ)
        };
        self.chains[self.chain(succ)].waiting > 0 && self.f.preds(succ).iter().any(is_better)
    }

    fn has_same_successors(&self, a: BlockId, b: BlockId) -> bool {
        let (own, other) = (self.f.succs(a), self.f.succs(b));
        own.len() == other.len() && !other.contains(&a) && own.iter().all(|succ| other.contains(succ))
    }

    /// Whether other unplaced blocks choose between the same two successors.
    fn is_trellis(&self, block: BlockId, pair: [BlockId; 2]) -> bool {
        let is_shared = |succ: BlockId| {
            let (inner, outer): (Vec<BlockId>, Vec<BlockId>) =
                self.f.preds(succ).iter().partition(|pred| pair.contains(pred));
            let mut rivals =
                outer.into_iter().filter(|&pred| self.is_open(pred) && self.chain(pred) != self.chain(succ)).peekable();
            inner.iter().flat_map(|&pred| self.f.succs(pred)).all(|next| pair.contains(next))
                && rivals.peek().is_some()
                && rivals.all(|pred| self.has_same_successors(pred, block))
        };
        self.f.succs(block).len() == 2 && pair.into_iter().all(is_shared)
    }

    /// Picks the heaviest two edges, one into each of `pair`, that leave different blocks.
    fn best_in_trellis(&mut self, block: BlockId, pair: [BlockId; 2]) -> Choice {
        let [first, second] = pair.map(|succ| {
            let is_free =
                |&&pred: &&BlockId| pred == block || (self.is_open(pred) && self.chain(pred) != self.chain(succ));
            let mut edges: Vec<_> = self
                .f
                .preds(succ)
                .iter()
                .filter(is_free)
                .map(|&pred| (self.edge_frequency(pred, succ), pred, succ))
                .collect();
            edges.sort_by(|a, b| b.0.total_cmp(&a.0));
            edges
        });
        let (mut a, mut b) = (first[0], second[0]);
        if a.1 == b.1 {
            if a.0 + second[1].0 < b.0 + first[1].0 { a = first[1] } else { b = second[1] }
        }
        let (own, other) = if b.1 == block { (b, a) } else { (a, b) };
        if own.1 != block {
            return (None, false);
        }
        if own.2 == other.1
            && self.can_copy_into_others(block, other.2)
            && self.pays_to_copy(block, other.2, self.chance(block, own.2))
        {
            return (Some(other.2), true);
        }
        self.planned[other.1] = (Some(other.2), false);
        (Some(own.2), false)
    }

    /// Whether `succ` can follow `block` and be copied into its other unplaced predecessors.
    pub(super) fn can_copy_into_others(&self, block: BlockId, succ: BlockId) -> bool {
        let (f, exits) = (&*self.f, self.f.succs(succ).len());
        if exits == 1 || !is_duplicable(f, succ) || self.loops.is_header(succ) {
            return false;
        }
        let others = f
            .preds(succ)
            .iter()
            .filter(|&&pred| pred != block && self.in_scope(pred) && (exits == 0 || !self.is_placed(pred)));
        let (willing, unwilling): (Vec<BlockId>, Vec<BlockId>) = others.partition(|&&pred| can_receive(f, pred));
        let forms_trellis = |&pred: &BlockId| f.succs(block).len() > 1 && self.has_same_successors(pred, block);
        !willing.is_empty() && (exits == 0 || (willing.len() < exits && unwilling.iter().all(forms_trellis)))
    }

    /// Whether fewer branches are taken with `succ` copied than with the successor of `other_chance` placed next.
    fn pays_to_copy(&self, block: BlockId, succ: BlockId, other_chance: f64) -> bool {
        let (into, aside) = (self.edge_frequency(block, succ), self.frequency(block) * other_chance);
        let (onward, total) = (self.viable_successors(succ), self.open_chance(succ));
        let rivals = self.f.preds(succ).iter().filter(|&&pred| pred != succ && self.is_open(pred));
        let rival = rivals.map(|&pred| self.edge_frequency(pred, succ)).fold(0.0, f64::max);
        let rest = (self.frequency(succ) - rival).max(0.0);
        let (less, more) = (rival.min(rest), rival.max(rest));

        let join = onward.iter().copied().find(|&next| self.post_dominators.dominates(next, succ));
        let main = join.map_or_else(
            || onward.iter().map(|&next| self.chance(succ, next)).fold(0.0, f64::max),
            |join| self.chance(succ, join),
        );
        let (without, with) = match join {
            _ if onward.is_empty() => (0.0, 0.0),
            Some(join) if main <= total / 2.0 || self.has_better_predecessor(succ, join) => {
                (self.frequency(succ) * main, less * total + more * main)
            }
            _ => (self.frequency(succ) * (total - main), less * main + more * (total - main)),
        };
        into + without - aside - with >= COPY_PENALTY
    }
}
