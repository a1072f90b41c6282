//! `si-lower-control-flow`: divergent branches become operations on EXEC. `SI_IF` saves EXEC and narrows it,
//! `SI_ELSE` swaps in the other lanes, `SI_LOOP` drops the lanes that have left, and `SI_END_CF` restores them.

use smallvec::SmallVec;
use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    use Opcode::*;
    let branches = f.find_all(|inst| {
        matches!(inst.opcode, SI_IF | SI_ELSE | SI_IF_BREAK | SI_LOOP | SI_END_CF | SI_WATERFALL_LOOP)
    });
    if branches.is_empty() {
        return Ok(());
    }
    let kills = f.find_opcodes(&[SI_KILL_I1_TERMINATOR, SI_KILL_F32_COND_IMM_TERMINATOR, SI_DEMOTE_I1]);
    let (masks, exec) = (f.target.mask_ops(), f.target.exec());
    let mut lowering = Lowering { f, masks, exec, kills, saved_masks: Vec::new(), restores: Vec::new() };
    branches.into_iter().for_each(|id| lowering.lower(id));
    lowering.drop_inner_restores();
    Ok(())
}

struct Lowering<'a> {
    f: &'a mut MachineFunction,
    masks: &'static MaskOpcodes,
    exec: PhysReg,
    kills: Vec<InstId>,
    /// The copies of EXEC that `SI_IF` made.
    saved_masks: Vec<VReg>,
    /// What `SI_END_CF` became.
    restores: Vec<InstId>,
}

impl Lowering<'_> {
    fn lower(&mut self, id: InstId) {
        let (block, previous) = (self.f.block_of(id), self.f.prev(id));
        let op: SmallVec<[Operand; 3]> = self.f[id].explicit().iter().map(|op| op.as_source()).collect();
        let (masks, exec, here) = (self.masks, self.exec, Pos::Before(id));
        match self.f[id].opcode {
            Opcode::SI_IF => self.lower_if(id, &op),
            Opcode::SI_ELSE => {
                let saved = self.new_mask();
                self.f.insert(
                    Pos::Start(block),
                    self.f.make(masks.or_saveexec, ops![saved, op[1]]).at(self.f[id].origin),
                );
                self.f.build(here, masks.and, ops![op[0], exec, saved]);
                self.f.build(here, masks.xor_term, ops![exec, exec, op[0]]);
                self.branch(id, Opcode::S_CBRANCH_EXECZ, op[2]);
            }
            Opcode::SI_IF_BREAK => {
                // A comparison in this block is already zero in the inactive lanes.
                let def = op[1].vreg().and_then(|reg| self.f.def(reg));
                let mut leaving = op[1];
                if !def.is_some_and(|def| self.f.block_of(def) == block && self.f[def].opcode.is_valu()) {
                    leaving = self.new_mask().into();
                    self.f.build(here, masks.and, ops![leaving, exec, op[1]]);
                }
                self.f.build(here, masks.or, ops![op[0], leaving, op[2]]);
            }
            Opcode::SI_LOOP => {
                self.f.build(here, masks.andn2_term, ops![exec, exec, op[0]]);
                self.branch(id, Opcode::S_CBRANCH_EXECNZ, op[1]);
            }
            Opcode::SI_END_CF => self.lower_end(id, op[0]),
            _ => drop(self.f.build(here, Opcode::S_CBRANCH_EXECNZ, [op[0]])),
        }
        self.f.erase(id);
        let mut cursor = previous.or(self.f.first(block));
        while let Some(id) = cursor {
            cursor = self.f.next(id);
            if matches!(self.f[id].opcode, Opcode::S_AND_B32 | Opcode::S_AND_B64 | Opcode::S_OR_B32 | Opcode::S_OR_B64)
            {
                self.combine_masks(id);
            }
        }
    }

    fn new_mask(&mut self) -> VReg {
        self.f.new_vreg(self.f.target.bool_class())
    }

    /// Adds a conditional branch after the terminators that follow `id`, but before any jump.
    fn branch(&mut self, id: InstId, opcode: Opcode, target: Operand) {
        let f = &mut *self.f;
        let jump = f.insts_after(id).find(|&later| f[later].opcode == Opcode::S_BRANCH);
        f.insert(f.before_or_end(f.block_of(id), jump), f.make(opcode, [target]).at(f[id].origin));
    }

    fn lower_if(&mut self, id: InstId, op: &[Operand]) {
        let Some(result) = op[0].vreg() else { return };
        let (masks, exec, here) = (self.masks, self.exec, Pos::Before(id));
        // With no else side and no kill inside, all of the old EXEC can be restored at the end.
        let is_simple = matches!(*self.f.users(result), [end] if self.f[end].opcode == Opcode::SI_END_CF && !self.kills_between(id, end));
        let saved = if is_simple { result } else { self.new_mask() };
        let taken = self.new_mask();
        self.saved_masks.push(saved);
        let f = &mut *self.f;
        f.insert(here, Inst::copy(&f.target, saved, exec).with_op(Operand::implicit_def(exec)));
        f.insert(here, f.make(masks.and, ops![taken, saved, op[1]]).dead_scc());
        if !is_simple {
            f.insert(here, f.make(masks.xor, ops![result, taken, saved]).dead_scc());
        }
        f.build(here, masks.mov_term, ops![exec, taken]);
        self.branch(id, Opcode::S_CBRANCH_EXECZ, op[2]);
    }

    fn kills_between(&self, start: InstId, end: InstId) -> bool {
        let f = &*self.f;
        let (mut pending, mut seen) = (f.succs(f.block_of(start)).to_vec(), SecondaryMap::<BlockId, bool>::new());
        while let Some(block) = pending.pop().filter(|_| !self.kills.is_empty()) {
            if block != f.block_of(end) && !std::mem::replace(&mut seen[block], true) {
                if self.kills.iter().any(|&kill| f.block_of(kill) == block) {
                    return true;
                }
                pending.extend(f.succs(block));
            }
        }
        false
    }

    fn lower_end(&mut self, id: InstId, saved: Operand) {
        let f = &mut *self.f;
        // If the mask is made in this block, the restore cannot go first; ending a block keeps spills after it.
        let is_late = saved.reg().is_some_and(|reg| f.insts_before(id).any(|earlier| f[earlier].writes(reg)));
        if is_late && f.next(id).is_some() {
            f.split_block(Pos::After(id));
        }
        let (pos, opcode) =
            if is_late { (Pos::Before(id), self.masks.or_term) } else { (Pos::Start(f.block_of(id)), self.masks.or) };
        self.restores.push(f.insert(pos, f.make(opcode, ops![self.exec, self.exec, saved]).at(f[id].origin)));
    }

    /// What operand `index` of the AND or OR `id` is made of, looking through a copy or the same operation.
    fn mask_operands(&self, id: InstId, index: usize) -> SmallVec<[Operand; 3]> {
        let (f, op) = (&*self.f, self.f[id].ops[index]);
        let Some(reg) = op.vreg() else { return SmallVec::from_slice(&[op]) };
        let is_transparent = |&def: &InstId| {
            let is_full_copy = f[def].is_copy() && f[def].ops.iter().all(|op| op.sub.is_none());
            let changes_exec = |other: InstId| {
                f[other].writes(PhysReg::EXEC) && !(f[other].is_copy() && f[other].ops[0].phys() != Some(self.exec))
            };
            f.block_of(def) == f.block_of(id)
                && (is_full_copy || f[def].opcode == f[id].opcode)
                && !std::iter::once(def).chain(f.insts_after(def)).take_while(|&other| other != id).any(changes_exec)
        };
        let sources = f.def(reg).filter(is_transparent).into_iter().flat_map(|def| &f[def].explicit()[1..]);
        sources.filter(|op| op.vreg().is_some() || op.phys() == Some(self.exec)).copied().collect()
    }

    /// `x & (x & y)` is `x & y`, and likewise for OR.
    fn combine_masks(&mut self, id: InstId) {
        let mut operands = self.mask_operands(id, 1);
        let nested = if operands.len() == 1 { 2 } else { 1 };
        operands.extend(self.mask_operands(id, 2));
        let unique = match operands[..] {
            [a, b, c] if a.same_value(&b) => c,
            [a, b, c] if a.same_value(&c) || b.same_value(&c) => b,
            _ => return,
        };
        let replaced = self.f[id].ops[nested].vreg();
        self.f.edit(id, |inst| (inst.ops[1], inst.ops[2]) = (inst.ops[3 - nested], unique.without(OpFlags::KILL)));
        if let Some(def) = replaced.filter(|&reg| self.f.users(reg).is_empty()).and_then(|reg| self.f.def(reg)) {
            self.f.erase(def);
        }
    }

    /// Drops a restore that an enclosing one follows with nothing between that depends on EXEC.
    fn drop_inner_restores(&mut self) {
        for &restore in self.restores.iter().rev() {
            let f = &mut *self.f;
            let only_successor =
                |&block: &BlockId| f.succs(block).first().copied().filter(|_| f.succs(block).len() == 1);
            let block = f.block_of(restore);
            let later = std::iter::successors(only_successor(&block), only_successor)
                .take(f.layout().len())
                .take_while(|&next| next != block);
            let next = f
                .insts_after(restore)
                .chain(later.flat_map(|block| f.insts(block)))
                .find(|&id| f.may_read_exec(&f[id]));
            let outer = next.filter(|next| self.restores.contains(next)).and_then(|next| f[next].ops[2].vreg());
            if outer.is_some_and(|saved| self.saved_masks.contains(&saved) && f.def(saved).is_some()) {
                f.erase(restore);
                remove_if_empty(f, block);
            }
        }
    }
}

fn remove_if_empty(f: &mut MachineFunction, block: BlockId) {
    let &[succ] = f.succs(block) else { return };
    if f.insts(block).any(|id| f[id].opcode != Opcode::S_BRANCH) {
        return;
    }
    let falls_in =
        |&pred: &BlockId| f.succs(pred).contains(&block) && f.last(pred).is_none_or(|last| !f[last].is(Flags::BARRIER));
    let falling = f.prev_block(block).filter(falls_in);
    f.preds(block).to_vec().into_iter().for_each(|pred| f.redirect_edge(pred, block, succ));
    f.erase_block(block);
    if let Some(pred) = falling.filter(|&pred| f.next_block(pred) != Some(succ)) {
        f.build(Pos::End(pred), Opcode::S_BRANCH, ops![succ]);
    }
}
