//! Blocks, their layout, their edges and the branches that end them.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use crate::*;

/// A probability in units of 2^-31.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probability(pub u32);

impl Probability {
    pub const ALWAYS: Probability = Probability(1 << 31);
    pub const HALF: Probability = Probability(1 << 30);

    /// `part / whole`, rounded to the nearest unit.
    pub fn ratio(part: u64, whole: u64) -> Probability {
        let whole = u128::from(whole.max(1));
        Probability((((u128::from(part) << 31) + whole / 2) / whole).min(1 << 31) as u32)
    }

    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / f64::from(Self::ALWAYS.0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The name of the IR block, which the listing shows in a comment; empty for none.
    pub name: String,
    /// The physical registers that are live on entry.
    pub live_ins: Vec<PhysReg>,
    pub log2_align: u8,
    succs: SmallVec<[BlockId; 2]>,
    probabilities: SmallVec<[Probability; 2]>,
    preds: SmallVec<[BlockId; 2]>,
    position: usize,
    /// What it is printed as, once numbers no longer follow the layout.
    number: Option<usize>,
    pub(crate) first: Option<InstId>,
    pub(crate) last: Option<InstId>,
    pub(crate) trailing_vacancies: u32,
}

/// How a block ends, where that is plain branches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    FallThrough,
    Jump(BlockId),
    /// With no `otherwise`, it falls through when the branch is not taken.
    Conditional {
        opcode: Opcode,
        taken: BlockId,
        otherwise: Option<BlockId>,
    },
}

impl Branch {
    /// The conditional branch that is taken when `opcode` is not.
    pub fn inverted(opcode: Opcode) -> Option<Opcode> {
        use Opcode::*;
        let pairs =
            [(S_CBRANCH_SCC0, S_CBRANCH_SCC1), (S_CBRANCH_VCCZ, S_CBRANCH_VCCNZ), (S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ)];
        pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == opcode).map(|pair| pair.1)
    }
}

impl Index<BlockId> for MachineFunction {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block]
    }
}

impl IndexMut<BlockId> for MachineFunction {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block]
    }
}

impl MachineFunction {
    /// Adds an empty block at the end.
    pub fn new_block(&mut self) -> BlockId {
        let number = self.layout.first().and_then(|&entry| self.blocks[entry].number).map(|_| self.layout.len());
        let block = self.blocks.push(Block { position: self.layout.len(), number, ..Block::default() });
        self.layout.push(block);
        block
    }

    pub fn new_block_after(&mut self, previous: BlockId) -> BlockId {
        let block = self.new_block();
        self.move_block_after(block, previous);
        block
    }

    pub fn move_block_after(&mut self, block: BlockId, previous: BlockId) {
        let (from, after) = (self.position(block), self.position(previous));
        self.layout.remove(from);
        self.layout.insert(if after < from { after + 1 } else { after }, block);
        self.renumber(from.min(after));
    }

    /// Reorders the blocks, without touching their branches.
    pub fn set_layout(&mut self, layout: Vec<BlockId>) {
        self.layout = layout;
        self.renumber(0);
    }

    fn renumber(&mut self, from: usize) {
        for (position, &block) in self.layout.iter().enumerate().skip(from) {
            self.blocks[block].position = position;
        }
    }

    /// Removes a block with its instructions and edges.
    pub fn erase_block(&mut self, block: BlockId) {
        self.inst_list(block).into_iter().for_each(|id| self.erase(id));
        self.blocks[block].succs.clone().into_iter().for_each(|succ| self.remove_edge(block, succ));
        self.blocks[block].preds.clone().into_iter().for_each(|pred| self.remove_edge(pred, block));
        let position = self.position(block);
        self.layout.remove(position);
        self.renumber(position);
    }

    pub fn has_block(&self, block: BlockId) -> bool {
        self.layout.get(self.position(block)) == Some(&block)
    }

    pub fn entry(&self) -> BlockId {
        self.layout[0]
    }

    pub fn layout(&self) -> &[BlockId] {
        &self.layout
    }

    /// A snapshot of the layout, to walk while changing the function.
    pub fn block_list(&self) -> Vec<BlockId> {
        self.layout.clone()
    }

    /// One more than the greatest block id, for dense side tables.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// The block's place in the layout.
    #[inline]
    pub fn position(&self, block: BlockId) -> usize {
        self.blocks[block].position
    }

    pub fn block_number(&self, block: BlockId) -> usize {
        self.blocks[block].number.unwrap_or(self.position(block))
    }

    /// From here on blocks keep their numbers, and a new one takes the next wherever it goes.
    pub fn freeze_block_numbers(&mut self) {
        self.blocks.values_mut().for_each(|block| block.number = block.number.or(Some(block.position)));
    }

    pub fn next_block(&self, block: BlockId) -> Option<BlockId> {
        self.layout.get(self.position(block) + 1).copied()
    }

    pub fn prev_block(&self, block: BlockId) -> Option<BlockId> {
        Some(self.layout[self.position(block).checked_sub(1)?])
    }

    #[inline]
    pub fn succs(&self, block: BlockId) -> &[BlockId] {
        &self.blocks[block].succs
    }

    #[inline]
    pub fn preds(&self, block: BlockId) -> &[BlockId] {
        &self.blocks[block].preds
    }

    /// Without one, there is no loop.
    pub fn has_backward_branch(&self) -> bool {
        self.layout
            .iter()
            .any(|&block| self.succs(block).iter().any(|&succ| self.position(succ) <= self.position(block)))
    }

    /// The physical registers that are live into the block's successors.
    pub fn live_out(&self, block: BlockId) -> RegSet {
        let mut live = RegSet::default();
        for &succ in self.succs(block) {
            self[succ].live_ins.iter().for_each(|&reg| live.insert(reg));
        }
        live
    }

    /// The block's successors with their probabilities.
    pub fn edges(&self, block: BlockId) -> impl Iterator<Item = (BlockId, Probability)> + '_ {
        self.succs(block).iter().copied().zip(self.blocks[block].probabilities.iter().copied())
    }

    pub fn probability(&self, from: BlockId, to: BlockId) -> Probability {
        self.edges(from).find(|edge| edge.0 == to).map_or(Probability(0), |edge| edge.1)
    }

    /// Adds an edge, or adds to its probability if it exists.
    pub fn add_edge(&mut self, from: BlockId, to: BlockId, probability: Probability) {
        let block = &mut self.blocks[from];
        if let Some(index) = block.succs.iter().position(|&succ| succ == to) {
            let sum = block.probabilities[index].0.saturating_add(probability.0);
            block.probabilities[index] = Probability(sum).min(Probability::ALWAYS);
            return;
        }
        block.succs.push(to);
        block.probabilities.push(probability);
        self.blocks[to].preds.push(from);
    }

    pub fn remove_edge(&mut self, from: BlockId, to: BlockId) {
        let block = &mut self.blocks[from];
        if let Some(index) = block.succs.iter().position(|&succ| succ == to) {
            block.succs.remove(index);
            block.probabilities.remove(index);
            self.blocks[to].preds.retain(|pred| *pred != from);
        }
    }

    /// Scales the block's probabilities to add up to one.
    pub fn normalize_probabilities(&mut self, block: BlockId) {
        let probabilities = &mut self.blocks[block].probabilities;
        let (sum, count) = (probabilities.iter().map(|p| u64::from(p.0)).sum(), probabilities.len() as u64);
        for probability in probabilities {
            *probability =
                if sum == 0 { Probability::ratio(1, count) } else { Probability::ratio(probability.0.into(), sum) };
        }
    }

    /// Makes the edge to `old`, and the branches along it, lead to `new`. Phis are left alone.
    pub fn redirect_edge(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        let terminators: Vec<InstId> = self.insts_rev(from).take_while(|&id| self[id].is_terminator()).collect();
        terminators.into_iter().for_each(|id| self.rename_block_in(id, old, new));
        let Some(index) = self.succs(from).iter().position(|&succ| succ == old && old != new) else { return };
        if self.succs(from).contains(&new) {
            self.add_edge(from, new, self.probability(from, old));
            return self.remove_edge(from, old);
        }
        self.blocks[from].succs[index] = new;
        self.blocks[old].preds.retain(|pred| *pred != from);
        self.blocks[new].preds.push(from);
    }

    fn rename_block_in(&mut self, id: InstId, old: BlockId, new: BlockId) {
        self.edit(id, |inst| inst.ops.iter_mut().filter(|op| op.block() == Some(old)).for_each(|op| *op = new.into()));
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn rename_phi_block(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        let phis: Vec<InstId> = self.insts(block).take_while(|&id| self[id].is_phi()).collect();
        phis.into_iter().for_each(|phi| self.rename_block_in(phi, old, new));
    }

    /// Gives all of `from`'s outgoing edges to `to`, and updates the phis at their ends.
    pub fn transfer_successors(&mut self, from: BlockId, to: BlockId) {
        for (succ, probability) in self.edges(from).collect::<Vec<_>>() {
            self.remove_edge(from, succ);
            self.add_edge(to, succ, probability);
            self.rename_phi_block(succ, from, to);
        }
    }

    /// Moves everything after `pos` to a new block, into which the old one falls through.
    pub fn split_block(&mut self, pos: Pos) -> BlockId {
        let block = self.block_at(pos);
        let tail = self.new_block_after(block);
        if let Some(first) = self.inst_at(pos) {
            self.splice_tail(first, Pos::End(tail));
        }
        self.transfer_successors(block, tail);
        self.add_edge(block, tail, Probability::ALWAYS);
        tail
    }

    /// Puts a new block, laid out after `from`, on an edge; `None` if `from` does not end in plain branches.
    pub fn split_edge(&mut self, from: BlockId, to: BlockId) -> Option<BlockId> {
        if matches!(self.analyze_branch(from)?, Branch::Conditional { taken, otherwise, .. } if otherwise == Some(taken))
        {
            return None;
        }
        let old_next = self.next_block(from);
        let middle = self.new_block_after(from);
        self.redirect_edge(from, to, middle);
        self.update_terminator(from, if old_next == Some(to) { Some(middle) } else { old_next });
        self.add_edge(middle, to, Probability::ALWAYS);
        if self.next_block(middle) != Some(to) {
            self.build(Pos::End(middle), Opcode::S_BRANCH, ops![to]);
        }
        self.rename_phi_block(to, from, middle);
        self.blocks[middle].live_ins = self.blocks[to].live_ins.clone();
        Some(middle)
    }

    /// How `block` ends; `None` for a return, an indirect jump or divergent control flow not yet lowered.
    pub fn analyze_branch(&self, block: BlockId) -> Option<Branch> {
        let terminators = std::iter::successors(self.first_terminator(block), |&id| self.next(id));
        let mut branches =
            terminators.map(|id| &self[id]).skip_while(|inst| inst.opcode.without_terminator().is_some());
        let Some(first) = branches.next() else { return Some(Branch::FallThrough) };
        if first.opcode == Opcode::S_BRANCH {
            return first.branch_target().map(Branch::Jump);
        }
        Branch::inverted(first.opcode)?;
        let otherwise = match branches.next() {
            Some(second) if second.opcode != Opcode::S_BRANCH => return None,
            second => second.and_then(Inst::branch_target),
        };
        Some(Branch::Conditional { opcode: first.opcode, taken: first.branch_target()?, otherwise })
    }

    /// Replaces the branches at the end of `block`. Edges are left alone.
    pub fn set_branch(&mut self, block: BlockId, branch: Branch) {
        let terminators = self.insts_rev(block).take_while(|&id| self[id].is_terminator());
        let old: SmallVec<[InstId; 2]> = terminators.filter(|&id| self[id].is(Flags::BRANCH | Flags::RETURN)).collect();
        let origin = old.last().map_or(Origin::default(), |&id| self[id].origin);
        let condition = old.last().and_then(|&id| self[id].uses().next()).map_or(OpFlags::empty(), |op| op.flags);
        old.into_iter().for_each(|id| self.erase(id));
        let jump = match branch {
            Branch::FallThrough => None,
            Branch::Jump(target) => Some(target),
            Branch::Conditional { opcode, taken, otherwise } => {
                let mut inst = self.make(opcode, ops![taken]).at(origin);
                inst.ops[1].flags |= condition & (OpFlags::UNDEF | OpFlags::KILL);
                self.insert(Pos::End(block), inst);
                otherwise
            }
        };
        if let Some(target) = jump {
            self.insert(Pos::End(block), self.make(Opcode::S_BRANCH, ops![target]).at(origin));
        }
    }

    /// Fits the branches of `block` to the layout, given the block that it used to fall into.
    pub fn update_terminator(&mut self, block: BlockId, old_next: Option<BlockId>) {
        let Some(branch) = self.analyze_branch(block).filter(|_| !self.succs(block).is_empty()) else { return };
        let next = self.next_block(block);
        let jump = |target| if next == Some(target) { Branch::FallThrough } else { Branch::Jump(target) };
        let fitted = match branch {
            Branch::Jump(target) => jump(target),
            Branch::FallThrough => old_next.filter(|old| self.succs(block).contains(old)).map_or(branch, jump),
            Branch::Conditional { opcode, taken, otherwise } => {
                match (otherwise.or(old_next), Branch::inverted(opcode)) {
                    (Some(other), _) if other == taken && otherwise.is_none() => jump(taken),
                    (Some(other), Some(opcode)) if next == Some(taken) => {
                        Branch::Conditional { opcode, taken: other, otherwise: None }
                    }
                    (other, _) => Branch::Conditional { opcode, taken, otherwise: other.filter(|_| other != next) },
                }
            }
        };
        if fitted != branch {
            self.set_branch(block, fitted);
        }
    }

    /// Whether control can reach the next block in the layout from `block`, by falling or by a branch.
    pub fn can_fall_through(&self, block: BlockId) -> bool {
        let Some(next) = self.next_block(block).filter(|next| self.succs(block).contains(next)) else { return false };
        match self.analyze_branch(block) {
            None => self.last(block).is_none_or(|id| !self[id].is(Flags::BARRIER)),
            Some(Branch::FallThrough) => true,
            Some(Branch::Jump(target)) => target == next,
            Some(Branch::Conditional { taken, otherwise, .. }) => {
                taken == next || otherwise.is_none_or(|other| other == next)
            }
        }
    }
}
