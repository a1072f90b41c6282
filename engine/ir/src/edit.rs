//! Changes to a function's body. They keep the lists of users and predecessors right.

use cranelift_entity::packed_option::PackedOption;

use crate::function::{Block, InstNode, Users};
use crate::{BlockId, Function, Inst, InstId, MdId, Op, TypeId, Value};

/// Where an instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Before(InstId),
    After(InstId),
    /// Ahead of everything, phis included.
    Start(BlockId),
    End(BlockId),
}

fn forget(users: &mut Users, user: InstId) {
    if let Some(index) = users.iter().rposition(|&other| other == user) {
        users.remove(index);
    }
}

impl Function {
    /// Makes a block and puts it in the layout ahead of `before`, or last. An empty name means none.
    pub fn add_block(&mut self, name: &str, before: Option<BlockId>) -> BlockId {
        let name = (!name.is_empty()).then(|| self.cx.symbol(name));
        let block = self.block_data.push(Block { name, ..Block::default() });
        self.place_block(block, before);
        block
    }

    /// Moves a block in the layout: ahead of `before`, or last.
    pub fn move_block(&mut self, block: BlockId, before: Option<BlockId>) {
        self.layout_index(block).into_iter().for_each(|index| _ = self.layout.remove(index));
        self.place_block(block, before);
    }

    fn place_block(&mut self, block: BlockId, before: Option<BlockId>) {
        self.note_new_flow();
        let index = before.and_then(|before| self.layout_index(before));
        self.layout.insert(index.unwrap_or(self.layout.len()), block);
    }

    /// The block that follows in the layout.
    pub fn next_block(&self, block: BlockId) -> Option<BlockId> {
        self.layout.get(self.layout_index(block)? + 1).copied()
    }

    fn layout_index(&self, block: BlockId) -> Option<usize> {
        // Testing a chunk with no early exit takes a few vector instructions.
        let lacks = |chunk: &&[BlockId; 64]| chunk.iter().fold(true, |lacks, &other| lacks & (other != block));
        let skipped = 64 * self.layout.as_chunks().0.iter().take_while(lacks).count();
        Some(skipped + self.layout[skipped..].iter().position(|&other| other == block)?)
    }

    pub fn set_block_name(&mut self, block: BlockId, name: &str) {
        self.block_data[block].name = (!name.is_empty()).then(|| self.cx.symbol(name));
    }

    /// Erases blocks with their instructions. Phis elsewhere are left to the caller.
    pub fn erase_blocks(&mut self, mut doomed: impl FnMut(BlockId) -> bool) {
        for block in self.layout.extract_if(.., |block| doomed(*block)).collect::<Vec<_>>() {
            self.note_new_flow();
            while let Some(inst) = self.block_data[block].last.expand() {
                self.erase(inst);
            }
        }
    }

    /// Turns a definition into a declaration.
    pub fn drop_body(&mut self) {
        self.note_new_flow();
        self.insts.clear();
        self.block_data.clear();
        self.layout.clear();
        self.params.iter_mut().for_each(|param| param.users.clear());
    }

    /// Moves `first` and what follows it into a new block, which the old one then branches to.
    pub fn split_block(&mut self, first: InstId, name: &str) -> BlockId {
        let head = self.block_of(first);
        let tail = self.add_block(name, self.next_block(head));
        let (before, last) = (self.insts[first].prev, self.block_data[head].last);
        let (mut cursor, mut count) = (Some(first), 0);
        while let Some(inst) = cursor {
            let node = &mut self.insts[inst];
            (node.block, cursor, count) = (tail.into(), node.next.expand(), count + 1);
        }
        self.join(head, before, None.into());
        self.join(tail, None.into(), first.into());
        (self.block_data[tail].last, self.block_data[tail].len) = (last, count);
        self.block_data[head].len -= count;
        for successor in self.successors(tail).to_vec() {
            self.replace_phi_block(successor, head, tail);
        }
        let branch = Inst { loc: self[first].loc, ..Inst::new(Op::Br, TypeId::VOID, &[]).with_blocks(&[tail]) };
        self.insert(Position::End(head), branch);
        tail
    }

    pub fn insert(&mut self, position: Position, inst: Inst) -> InstId {
        let id = self.push_unlinked(inst);
        self.link(id, position);
        self.record_uses(id);
        id
    }

    pub(crate) fn push_unlinked(&mut self, inst: Inst) -> InstId {
        let none = PackedOption::default();
        self.insts.push(InstNode { inst, block: None.into(), prev: none, next: none, users: Users::new() })
    }

    pub(crate) fn record_uses(&mut self, inst: InstId) {
        for index in 0..self[inst].operands.len() {
            self.add_use(self[inst].operands[index], inst);
        }
        let Inst { op, blocks, .. } = &self.insts[inst].inst;
        for index in (0..blocks.len()).filter(|_| !matches!(op, Op::Phi)) {
            // LLVM's conditional branch holds its false destination first.
            let index = if matches!(op, Op::CondBr) { blocks.len() - 1 - index } else { index };
            self.block_data[blocks[index]].users.push(inst);
        }
    }

    /// Removes an instruction. Whatever still uses it must go too.
    pub fn erase(&mut self, inst: InstId) {
        self.unlink(inst);
        for operand in std::mem::take(&mut self[inst].operands) {
            self.remove_use(operand, inst);
        }
        for block in std::mem::take(&mut self[inst].blocks) {
            forget(&mut self.block_data[block].users, inst);
        }
    }

    pub fn move_inst(&mut self, inst: InstId, position: Position) {
        if position != Position::Before(inst) && position != Position::After(inst) {
            self.unlink(inst);
            self.link(inst, position);
        }
    }

    pub fn set_operand(&mut self, inst: InstId, index: usize, value: Value) {
        let old = std::mem::replace(&mut self[inst].operands[index], value);
        self.remove_use(old, inst);
        self.add_use(value, inst);
    }

    /// Changes a terminator's successor or a phi's incoming block.
    pub fn set_block(&mut self, inst: InstId, index: usize, block: BlockId) {
        let old = std::mem::replace(&mut self[inst].blocks[index], block);
        if !self[inst].is_phi() {
            self.note_new_flow();
            forget(&mut self.block_data[old].users, inst);
            self.block_data[block].users.push(inst);
        }
    }

    /// Sends every edge from `block` to `old` to `new` instead. Phis are left to the caller.
    pub fn replace_successor(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        if let Some(terminator) = self.terminator(block) {
            self.replace_block_in(terminator, old, new);
        }
    }

    /// Makes the phis of `block` name `new` where they named `old`.
    pub fn replace_phi_block(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            self.replace_block_in(phi, old, new);
        }
    }

    fn replace_block_in(&mut self, inst: InstId, old: BlockId, new: BlockId) {
        for index in 0..self[inst].blocks.len() {
            if self[inst].blocks[index] == old {
                self.set_block(inst, index, new);
            }
        }
    }

    pub fn add_incoming(&mut self, phi: InstId, value: Value, block: BlockId) {
        self[phi].operands.push(value);
        self[phi].blocks.push(block);
        self.add_use(value, phi);
    }

    /// Removes a phi's first entry for `block` and returns its value.
    pub fn remove_incoming(&mut self, phi: InstId, block: BlockId) -> Option<Value> {
        let index = self[phi].blocks.iter().position(|&other| other == block)?;
        self[phi].blocks.remove(index);
        let value = self[phi].operands.remove(index);
        self.remove_use(value, phi);
        Some(value)
    }

    /// Makes every user of `old`, an instruction or a parameter, use `new`.
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: Value) {
        let old = old.into();
        let users = self.users_mut(old).map(std::mem::take).unwrap_or_default();
        for user in users.into_iter().rev() {
            if let Some(operand) = self[user].operands.iter_mut().find(|operand| **operand == old) {
                *operand = new;
            }
            self.add_use(new, user);
        }
    }

    /// Makes one user of `old` use `new`.
    pub fn replace_uses_in(&mut self, user: InstId, old: Value, new: Value) {
        for index in 0..self[user].operands.len() {
            if self[user].operands[index] == old {
                self.set_operand(user, index, new);
            }
        }
    }

    /// Replaces an instruction by a value and erases it.
    pub fn replace(&mut self, inst: InstId, new: Value) {
        self.replace_all_uses(inst, new);
        self.erase(inst);
    }

    pub fn set_inst_metadata(&mut self, inst: InstId, kind: &str, node: MdId) {
        let kind = self.cx.symbol(kind);
        self.insts[inst].inst.metadata.set(kind, node);
    }

    fn users_mut(&mut self, value: Value) -> Option<&mut Users> {
        match value {
            Value::Inst(inst) => Some(&mut self.insts[inst].users),
            Value::Arg(index) => Some(&mut self.params[index as usize].users),
            Value::Const(_) => None,
        }
    }

    fn add_use(&mut self, value: Value, user: InstId) {
        if let Some(users) = self.users_mut(value) {
            users.push(user);
        }
    }

    fn remove_use(&mut self, value: Value, user: InstId) {
        if let Some(users) = self.users_mut(value) {
            forget(users, user);
        }
    }

    pub(crate) fn link(&mut self, inst: InstId, position: Position) {
        let (block, prev, next) = match position {
            Position::Before(next) => (self.block_of(next), self.insts[next].prev, next.into()),
            Position::After(prev) => (self.block_of(prev), prev.into(), self.insts[prev].next),
            Position::Start(block) => (block, None.into(), self.block_data[block].first),
            Position::End(block) => (block, self.block_data[block].last, None.into()),
        };
        self.note_moved(inst);
        self.insts[inst].block = block.into();
        self.block_data[block].len += 1;
        self.join(block, prev, inst.into());
        self.join(block, inst.into(), next);
    }

    fn unlink(&mut self, inst: InstId) {
        if let Some(block) = self.insts[inst].block.take() {
            self.note_moved(inst);
            self.block_data[block].len -= 1;
            self.join(block, self.insts[inst].prev, self.insts[inst].next);
        }
    }

    fn note_moved(&mut self, inst: InstId) {
        if self[inst].is_terminator() { self.note_new_flow() } else { self.body_cache.clear() }
    }

    /// Makes `next` follow `prev`; `None` stands for an end of the block.
    fn join(&mut self, block: BlockId, prev: PackedOption<InstId>, next: PackedOption<InstId>) {
        match prev.expand() {
            Some(prev) => self.insts[prev].next = next,
            None => self.block_data[block].first = next,
        }
        match next.expand() {
            Some(next) => self.insts[next].prev = prev,
            None => self.block_data[block].last = prev,
        }
    }
}
