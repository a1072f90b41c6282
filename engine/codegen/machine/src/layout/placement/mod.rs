//! `block-placement`: orders the blocks so that likely edges fall through.
//!
//! Blocks are strung into chains, inner loops first. A chain grows by its last block's best successor, which must
//! not have a likelier predecessor that is still unplaced; failing that, by the hottest block whose predecessors are
//! all placed. A short successor may be copied into its other predecessors instead.

mod alignment;
mod loops;
mod successors;

use wavebolt_mir::*;

use super::duplication;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    if f.layout().len() == 1 {
        return Ok(());
    }
    let mut placer = Placer::new(f);
    placer.plan_triangles();
    placer.place();
    if f.layout().len() > 3 && super::folding::fold(f, true) {
        Placer::new(f).place();
    }
    for block in f.block_list().into_iter().filter(|_| !f.info.optimize_for_size).collect::<Vec<_>>() {
        // Of two branches, the likelier goes first.
        if let Some(Branch::Conditional { opcode, taken, otherwise: Some(other) }) = f.analyze_branch(block)
            && let Some(opcode) =
                Branch::inverted(opcode).filter(|_| f.probability(block, other) > f.probability(block, taken))
        {
            f.set_branch(block, Branch::Conditional { opcode, taken: other, otherwise: Some(taken) });
        }
    }
    alignment::align_loops(f);
    Ok(())
}

#[derive(Clone, Default)]
struct Chain {
    blocks: Vec<BlockId>,
    /// The edges into it from blocks that are not placed yet.
    waiting: u32,
}

struct Placer<'a> {
    f: &'a mut MachineFunction,
    loops: Loops,
    frequencies: BlockFrequencies,
    /// As they were before any block was copied.
    post_dominators: Dominators,
    /// A chain goes by the block that it started with.
    chain_of: SecondaryMap<BlockId, Option<BlockId>>,
    chains: SecondaryMap<BlockId, Chain>,
    /// The loop being laid out, and the chain being grown.
    scope: Option<LoopId>,
    current: BlockId,
    /// The heads of the chains that wait for nothing.
    ready: Vec<BlockId>,
    /// The successors that are already decided.
    planned: SecondaryMap<BlockId, successors::Choice>,
}

impl<'a> Placer<'a> {
    fn new(f: &'a mut MachineFunction) -> Placer<'a> {
        let loops = Loops::of(f);
        let (chain_of, chains, ready, planned) = Default::default();
        Placer {
            frequencies: BlockFrequencies::new(f, &loops),
            post_dominators: Dominators::post(f),
            loops,
            chain_of,
            chains,
            scope: None,
            current: f.entry(),
            ready,
            planned,
            f,
        }
    }

    fn place(&mut self) {
        for block in self.f.block_list() {
            // A fall that is no plain branch cannot be undone.
            let is_stuck =
                |&previous: &BlockId| self.f.analyze_branch(previous).is_none() && self.f.can_fall_through(previous);
            let chain = self.f.prev_block(block).filter(is_stuck).map_or(block, |previous| self.chain(previous));
            self.chain_of[block] = Some(chain);
            self.chains[chain].blocks.push(block);
        }
        self.loops.iter().for_each(|id| self.place_loop(id));
        self.grow(None, self.f.entry());
        let old_next: Vec<_> = self.f.layout().iter().map(|&block| (block, self.f.next_block(block))).collect();
        self.f.set_layout(self.chains[self.current].blocks.clone());
        old_next.into_iter().for_each(|(block, next)| self.f.update_terminator(block, next));
    }

    fn chain(&self, block: BlockId) -> BlockId {
        self.chain_of[block].unwrap_or(block)
    }

    fn is_head(&self, block: BlockId) -> bool {
        self.chains[self.chain(block)].blocks.first() == Some(&block)
    }

    fn is_tail(&self, block: BlockId) -> bool {
        self.chains[self.chain(block)].blocks.last() == Some(&block)
    }

    fn is_placed(&self, block: BlockId) -> bool {
        self.chain(block) == self.current
    }

    fn in_scope(&self, block: BlockId) -> bool {
        self.scope.is_none_or(|id| self.loops.contains(id, block))
    }

    fn is_open(&self, block: BlockId) -> bool {
        self.in_scope(block) && !self.is_placed(block)
    }

    /// Rounded, so that sums that should be equal are.
    fn frequency(&self, block: BlockId) -> f64 {
        (self.frequencies.of(block) as f32).into()
    }

    fn edge_frequency(&self, from: BlockId, to: BlockId) -> f64 {
        ((self.frequencies.of(from) * self.f.probability(from, to).as_f64()) as f32).into()
    }

    /// Strings every block in `scope` onto the chain of `top`.
    fn grow(&mut self, scope: Option<LoopId>, top: BlockId) {
        (self.scope, self.current) = (scope, self.chain(top));
        let blocks = scope.map_or_else(|| self.f.block_list(), |id| self.loops[id].blocks.clone());
        self.ready.clear();
        for &head in blocks.iter().filter(|&&block| self.is_head(block) && !self.is_placed(block)).collect::<Vec<_>>() {
            let chain = self.chain(head);
            let preds = self.chains[chain].blocks.iter().flat_map(|&block| self.f.preds(block));
            self.chains[chain].waiting =
                preds.filter(|&&pred| self.in_scope(pred) && self.chain(pred) != chain).count() as u32;
            self.ready.extend((self.chains[chain].waiting == 0).then_some(head));
        }
        self.release_successors(self.current);
        let mut unplaced = blocks.into_iter();
        while let Some(&last) = self.chains[self.current].blocks.last() {
            let (best, is_worth_copying) = self.best_successor(last);
            let copies = is_worth_copying || best.is_some_and(|best| self.can_copy_into_others(last, best));
            let next = best.or_else(|| self.hottest_ready());
            let Some(next) = next.or_else(|| unplaced.find(|&block| self.f.has_block(block) && !self.is_placed(block)))
            else {
                break;
            };
            if copies && self.copy_into_predecessors(last, next) {
                continue;
            }
            let chain = self.chain(next);
            self.chains[chain].waiting = 0;
            self.release_successors(chain);
            for block in std::mem::take(&mut self.chains[chain].blocks) {
                self.chain_of[block] = Some(self.current);
                self.chains[self.current].blocks.push(block);
            }
        }
    }

    fn release_successors(&mut self, chain: BlockId) {
        self.chains[chain].blocks.clone().into_iter().for_each(|block| self.release_successors_of(block));
    }

    fn release_successors_of(&mut self, block: BlockId) {
        for &succ in self.f.succs(block) {
            let chain = self.chain(succ);
            if self.is_open(succ) && chain != self.chain(block) && self.chains[chain].waiting > 0 {
                self.chains[chain].waiting -= 1;
                self.ready.extend(self.chains[chain].blocks.first().filter(|_| self.chains[chain].waiting == 0));
            }
        }
    }

    fn hottest_ready(&mut self) -> Option<BlockId> {
        let mut ready = std::mem::take(&mut self.ready);
        ready.retain(|&block| self.f.has_block(block) && !self.is_placed(block));
        self.ready = ready;
        self.ready.iter().copied().rev().max_by(|&a, &b| self.frequency(a).total_cmp(&self.frequency(b)))
    }

    /// True if `block` was merged into `last`, and so is gone.
    fn copy_into_predecessors(&mut self, last: BlockId, block: BlockId) -> bool {
        for pred in duplication::duplicate(self.f, block, Some(last)) {
            for &succ in
                self.f.succs(pred).iter().filter(|&&succ| self.is_open(pred) && self.is_open(succ)).collect::<Vec<_>>()
            {
                let chain = self.chain(succ);
                self.chains[chain].waiting += u32::from(chain != self.chain(pred));
            }
        }
        let is_gone = self.f.preds(block).is_empty();
        if is_gone {
            let chain = self.chain(block);
            self.chains[chain].blocks.retain(|&other| other != block);
            self.loops.remove_block(block);
            self.f.erase_block(block);
            self.release_successors_of(last);
        }
        is_gone
    }
}
