//! Laying out a loop: a latch may go above the header so that it falls into it, or the loop may be rotated so that
//! it ends with its best exit.

use wavebolt_mir::*;

use super::Placer;

impl Placer<'_> {
    pub(super) fn place_loop(&mut self, id: LoopId) {
        let header = self.loops[id].header;
        self.scope = Some(id);
        let mut top = header;
        for _ in 0..if self.f.info.optimize_for_size { 0 } else { self.loops[id].blocks.len() } {
            let Some(higher) = self.better_top(top, header).filter(|&higher| higher != top) else { break };
            self.planned[higher] = (Some(top), false);
            top = higher;
        }
        let exit = if top == header { self.best_exit(id) } else { None };
        self.grow(Some(id), top);
        exit.into_iter().for_each(|(block, frequency)| self.rotate(block, frequency));
    }

    fn other_successor(&self, block: BlockId, known: BlockId) -> Option<BlockId> {
        self.f.succs(block).iter().copied().find(|&succ| succ != known).filter(|_| self.f.succs(block).len() == 2)
    }

    /// The predecessor of `top` that gains most falls by going above it.
    fn better_top(&self, top: BlockId, header: BlockId) -> Option<BlockId> {
        let (f, mut best) = (&*self.f, (0.0, None));
        for &pred in f
            .preds(top)
            .iter()
            .filter(|&&pred| self.is_head(top) && self.in_scope(pred) && pred != header && f.succs(pred).len() <= 2)
        {
            let is_side_of_triangle = matches!(*f.preds(pred), [only] if self.other_successor(only, pred) == Some(top));
            let gain = if is_side_of_triangle { 0.0 } else { self.gain_at_top(pred, top) };
            if gain > best.0 || (gain > 0.0 && gain == best.0 && f.next_block(pred) == Some(top)) {
                best = (gain, Some(pred));
            }
        }
        let straight_before = |&block: &BlockId| match *f.preds(block) {
            [only] if only != header && f.succs(only).len() == 1 => Some(only),
            _ => None,
        };
        std::iter::successors(best.1, straight_before).last()
    }

    fn gain_at_top(&self, block: BlockId, top: BlockId) -> f64 {
        let feeders = self.f.preds(block).iter().copied().filter(|&pred| self.in_scope(pred) && self.is_tail(pred));
        let feeder =
            feeders.rev().max_by(|&a, &b| self.edge_frequency(a, block).total_cmp(&self.edge_frequency(b, block)));
        // The block that fell into this one can fall into another instead.
        let lost_from_feeder = feeder.map_or(0.0, |feeder| {
            let is_free = |&&succ: &&BlockId| {
                succ != block
                    && self.in_scope(succ)
                    && self.planned[succ].0.is_none()
                    && self.is_head(succ)
                    && self.chain(succ) != self.chain(feeder)
            };
            let instead = self
                .f
                .succs(feeder)
                .iter()
                .filter(is_free)
                .map(|&succ| self.edge_frequency(feeder, succ))
                .fold(0.0, f64::max);
            (self.edge_frequency(feeder, block) - instead).max(0.0)
        });
        let lost_to_exit = self.other_successor(block, top).map_or(0.0, |exit| self.edge_frequency(block, exit));
        let gain = self.edge_frequency(block, top)
            - self.fall_into(top, false).unwrap_or(0.0)
            - lost_to_exit
            - lost_from_feeder;
        if gain > 1e-6 * self.frequency(block) { gain } else { 0.0 }
    }

    /// The heaviest edge by which `top` could be fallen into from outside the loop.
    fn fall_into(&self, top: BlockId, has_rivals_inside: bool) -> Option<f64> {
        let prefers_another = |pred: BlockId| {
            let is_rival = |succ: BlockId| (has_rivals_inside || !self.in_scope(succ)) && self.is_head(succ);
            self.f.edges(pred).any(|(succ, probability)| probability > self.f.probability(pred, top) && is_rival(succ))
        };
        let outside = self
            .f
            .preds(top)
            .iter()
            .filter(|&&pred| !self.in_scope(pred) && self.is_tail(pred) && !prefers_another(pred));
        outside.map(|&pred| self.edge_frequency(pred, top)).reduce(f64::max)
    }

    /// The block that is best placed last, and how often it leaves.
    fn best_exit(&self, id: LoopId) -> Option<(BlockId, f64)> {
        let (f, mut best, mut to_outer_loop) = (&*self.f, None::<(BlockId, f64)>, Vec::new());
        for &block in self.loops[id].blocks.iter().filter(|&&block| self.is_tail(block)) {
            let onward = || f.succs(block).iter().copied().filter(|&succ| self.chain(succ) != self.chain(block));
            for succ in onward().filter(|&succ| !self.in_scope(succ)) {
                let (frequency, outer) = (self.edge_frequency(block, succ), self.loops.innermost(succ));
                to_outer_loop.extend(outer.filter(|&outer| self.loops.contains(outer, block)).map(|_| block));
                let is_better = |best: (BlockId, f64)| {
                    outer.is_some() || frequency > best.1 || (frequency == best.1 && f.next_block(block) == Some(succ))
                };
                if best.is_none_or(is_better) && onward().any(|succ| self.in_scope(succ)) {
                    best = Some((block, frequency));
                }
            }
        }
        best.filter(|best| to_outer_loop.is_empty() || to_outer_loop.contains(&best.0))
    }

    fn rotate(&mut self, exiting: BlockId, frequency: f64) {
        let blocks = &self.chains[self.current].blocks;
        let (&[top, .., bottom], Some(index)) = (&blocks[..], blocks.iter().position(|&block| block == exiting)) else {
            return;
        };
        let loses_a_fall = || {
            self.f.succs(bottom).iter().any(|&succ| !self.in_scope(succ) && self.is_head(succ))
                || self.fall_into(top, false).unwrap_or(0.0) >= frequency
                || (self.f.succs(exiting).contains(&blocks[index + 1]) && !self.f.succs(bottom).contains(&top))
        };
        if bottom != exiting && top != self.f.entry() && !(self.fall_into(top, true).is_some() && loses_a_fall()) {
            self.chains[self.current].blocks.rotate_left(index + 1);
        }
    }
}
