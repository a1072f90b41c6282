//! `machine-cse`: reuses the result of an identical, dominating instruction.
//!
//! A first walk copies an instruction that two blocks share into their common dominator. The second walks the dominator
//! tree with a table of what is available, and keeps a repetition where reuse would stretch a live range for little.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use wavebolt_mir::*;

use crate::build::merge_regs;
use crate::query::{FixedRegs, is_copy_like, reaches};

/// How many instructions are searched for what happens to a physical register.
const LOOKAHEAD: usize = 500;

/// Instructions by what they compute.
#[derive(Default)]
pub struct Expressions(FxHashMap<Key, SmallVec<[InstId; 2]>>);

fn inputs(inst: &Inst) -> impl Iterator<Item = (OperandKind, SubReg, Mods)> {
    inst.ops.iter().filter(|op| !op.is_def() || op.vreg().is_none()).map(|op| (op.kind, op.sub, op.mods))
}

pub fn computes_same(a: &Inst, b: &Inst) -> bool {
    (a.opcode, a.encoding, a.ops.len()) == (b.opcode, b.encoding, b.ops.len())
        && inputs(a).eq(inputs(b))
        && a.fields == b.fields
}

/// The same for an instruction and for its form with the sources swapped.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64);

impl Key {
    pub fn of(inst: &Inst) -> Key {
        let number = |op: &Operand| match op.kind {
            OperandKind::Reg(Reg::Virt(reg)) if !op.is_def() => {
                (reg.index() as u64) << 32 | 1 << 31 | u64::from(op.sub.offset())
            }
            OperandKind::Reg(Reg::Phys(reg)) => (reg.units().start as u64) << 16,
            OperandKind::Imm(value) => value as u64,
            OperandKind::Frame(index) => index.index() as u64,
            OperandKind::Symbol { symbol, offset, .. } => (symbol.index() as u64) << 32 ^ offset as u64,
            _ => 0,
        };
        // The first operands may be swapped. The order of the rest tells tuples of the same parts apart.
        let mix = |(index, op): (usize, &Operand)| FxBuildHasher.hash_one((number(op), index.saturating_sub(3)));
        let opcode = (inst.opcode as u64).min(inst.row().reverse.unwrap_or(inst.opcode) as u64);
        Key(inst.ops.iter().enumerate().map(mix).fold(opcode << 32 ^ inst.fields.offset as u64, u64::wrapping_add))
    }
}

impl Expressions {
    pub fn with_capacity(count: usize) -> Expressions {
        Expressions(FxHashMap::with_capacity_and_hasher(count, FxBuildHasher))
    }

    pub fn insert(&mut self, key: Key, id: InstId) {
        self.0.entry(key).or_default().push(id);
    }

    /// The recorded instructions that compute what `inst`, which has `key`, does; oldest first.
    pub fn matches<'a>(
        &'a self,
        f: &'a MachineFunction,
        key: Key,
        inst: &'a Inst,
    ) -> impl DoubleEndedIterator<Item = InstId> {
        let bucket = self.0.get(&key).map_or(&[][..], |bucket| bucket);
        bucket.iter().copied().filter(move |&id| !f.is_erased(id) && computes_same(&f[id], inst))
    }
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let mut pass = Cse {
        dominators: Dominators::new(f),
        fixed: FixedRegs::new(f),
        available: Expressions::with_capacity(f.vreg_count() / 2),
    };
    if f.layout().len() > 2 {
        pass.hoist_partial_redundancies(f);
    }
    let mut stack = vec![f.entry()];
    while let Some(block) = stack.pop() {
        stack.extend(pass.dominators.children(block));
        for id in f.inst_list(block) {
            if is_candidate(f, &f[id]) {
                pass.visit(f, id);
            }
        }
    }
    Ok(())
}

fn is_candidate(f: &MachineFunction, inst: &Inst) -> bool {
    let is_special = matches!(inst.opcode, Opcode::PHI | Opcode::IMPLICIT_DEF | Opcode::KILL | Opcode::INLINEASM);
    !is_special && !is_copy_like(inst) && f.is_safe_to_move(inst, &mut true)
}

struct Cse {
    dominators: Dominators,
    fixed: FixedRegs,
    available: Expressions,
}

impl Cse {
    fn find(&self, f: &MachineFunction, id: InstId, key: Key, inst: &Inst) -> Option<InstId> {
        self.available
            .matches(f, key, inst)
            .rfind(|&other| self.dominators.dominates(f.block_of(other), f.block_of(id)))
    }

    /// Drops what the walk has left behind: a block that does not dominate `block` dominates none that is still to come.
    fn forget_ended(&mut self, f: &MachineFunction, key: Key, block: BlockId) {
        let Some(bucket) = self.available.0.get_mut(&key) else { return };
        bucket.truncate(
            bucket.iter().rposition(|&id| self.dominators.dominates(f.block_of(id), block)).map_or(0, |last| last + 1),
        );
    }

    fn visit(&mut self, f: &mut MachineFunction, id: InstId) {
        let mut key = Key::of(&f[id]);
        self.forget_ended(f, key, f.block_of(id));
        let mut found = self.find(f, id, key, &f[id]);
        if found.is_none() && propagate_copies(f, id) {
            key = Key::of(&f[id]);
            self.forget_ended(f, key, f.block_of(id));
            found = self.find(f, id, key, &f[id]);
        }
        if found.is_none()
            && f[id].is(Flags::COMMUTABLE)
            && self.available.0.get(&key).is_some_and(|bucket| !bucket.is_empty())
            && let Some(swapped) = self.swapped_match(f, id, key)
        {
            found = self.find(f, id, key, &swapped);
            f.replace(id, swapped);
        }
        // LLVM tries each swap in place, and cannot undo one that has put a literal first.
        let has_late_literal = |inst: &Inst| {
            inst.index_of(Role::Src1).is_some_and(|index| inst.needs_literal(index, &inst.ops[index], &f.target))
        };
        if found.is_none() && f[id].opcode.is_valu() && has_late_literal(&f[id]) {
            f.commute(id);
        }
        match found.filter(|&earlier| self.can_reuse(f, earlier, id)) {
            Some(earlier) => reuse(f, earlier, id),
            None => self.available.insert(key, id),
        }
    }

    /// Looks for the swapped form before asking whether it is legal, which costs more.
    fn swapped_match(&self, f: &MachineFunction, id: InstId, key: Key) -> Option<Inst> {
        let mut swapped = f[id].clone();
        swapped.opcode = swapped.opcode.commuted(&f.target)?;
        let (first, second) = (swapped.index_of(Role::Src0)?, swapped.index_of(Role::Src1)?);
        swapped.ops.swap(first, second);
        swapped.fields.src_sel.swap(0, 1);
        self.find(f, id, key, &swapped).and_then(|_| f.commuted(&f[id]))
    }

    fn can_reuse(&self, f: &MachineFunction, earlier: InstId, id: InstId) -> bool {
        let (inst, is_local) = (&f[id], f.block_of(earlier) == f.block_of(id));
        let read: SmallVec<[PhysReg; 2]> =
            inst.ops.iter().filter(|op| self.fixed.pins(f, inst, op)).filter_map(Operand::phys).collect();
        let is_live = |op: &&Operand| !op.is_dead() && op.phys().is_some_and(|reg| !is_overwritten_unread(f, id, reg));
        let written: SmallVec<[PhysReg; 2]> = inst.defs().filter(is_live).filter_map(Operand::phys).collect();
        if !read.is_empty() || !written.is_empty() {
            let updates = inst.defs().filter_map(Operand::phys).any(|reg| read.iter().any(|other| other.overlaps(reg)));
            let touched: SmallVec<[PhysReg; 4]> = read.iter().chain(&written).copied().collect();
            if updates || (!is_local && !written.is_empty()) || !are_preserved(f, &touched, earlier, id) {
                return false;
            }
        }
        let pairs = || {
            f[earlier]
                .ops
                .iter()
                .zip(&inst.ops)
                .filter(|pair| pair.0.is_def())
                .filter_map(|(a, b)| a.vreg().zip(b.vreg()))
        };
        (is_local || !inst.is_convergent())
            && pairs().all(|(kept, old)| {
                f.class(kept).common(f.class(old)).is_some()
                    && is_profitable(f, Some(kept), old, f.block_of(earlier), id)
            })
    }

    fn hoist_partial_redundancies(&mut self, f: &mut MachineFunction) {
        let (mut seen, mut homes) =
            (Expressions::with_capacity(f.vreg_count() / 2), FxHashMap::<InstId, BlockId>::default());
        let mut stack = vec![f.entry()];
        while let Some(block) = stack.pop() {
            stack.extend(self.dominators.children(block));
            for id in f.inst_list(block) {
                let inst = &f[id];
                let is_simple = !inst.is(Flags::NOT_DUPLICABLE | Flags::CHEAP)
                    && !inst.may_load()
                    && inst.defs().count() == 1
                    && inst.ops[0].is_def();
                let Some(result) =
                    inst.ops.first().and_then(Operand::vreg).filter(|_| is_simple && is_candidate(f, inst))
                else {
                    continue;
                };
                let key = Key::of(inst);
                let Some(first) = seen.matches(f, key, inst).next() else {
                    seen.insert(key, id);
                    continue;
                };
                let home = homes.get(&first).copied().unwrap_or(f.block_of(first));
                let Some(common) = self.dominators.nearest_common(block, home).filter(|&common| common != home) else {
                    continue;
                };
                let read: SmallVec<[PhysReg; 2]> = inst.uses().filter_map(Operand::phys).collect();
                let is_safe =
                    read.is_empty() || f.first_terminator(common).is_some_and(|end| are_preserved(f, &read, end, id));
                let is_related = || reaches(f, home, block, None) || reaches(f, block, home, None);
                if is_safe && !inst.is_convergent() && is_profitable(f, None, result, common, id) && is_related() {
                    let mut copy = inst.clone();
                    copy.ops[0].set_reg(f.new_vreg(f.class(result)));
                    let copy = f.insert(f.before_terminators(common), copy);
                    crate::build::forget_kills_in(f, copy);
                    homes.insert(first, common);
                }
            }
        }
    }
}

/// Makes an instruction read the sources of the copies that feed it.
fn propagate_copies(f: &mut MachineFunction, id: InstId) -> bool {
    let mut changed = false;
    for index in 0..f[id].ops.len() {
        let Some(reg) = f[id].ops[index].vreg().filter(|_| f[id].ops[index].is_use()) else { continue };
        let Some(copy) = f.def(reg).filter(|&def| f[def].is_copy() && f[def].ops[1].sub.is_none()) else { continue };
        let Some(source) = f[copy].ops[1].vreg().filter(|&source| f.constrain_class(source, f.class(reg))) else {
            continue;
        };
        f.set_reg(id, index, source);
        f.clear_kill_flags(source);
        if f.users(reg).is_empty() {
            f.erase(copy);
        }
        changed = true;
    }
    changed
}

fn is_overwritten_unread(f: &MachineFunction, id: InstId, reg: PhysReg) -> bool {
    let mut later = f.insts_after(id).take(LOOKAHEAD).map(|id| &f[id]);
    later.find(|inst| inst.reads(reg) || f.modifies(inst, reg)).is_some_and(|inst| !inst.reads(reg))
}

/// Whether nothing writes `regs` between two instructions, the first of which is in the same block or its only predecessor.
fn are_preserved(f: &MachineFunction, regs: &[PhysReg], from: InstId, to: InstId) -> bool {
    let is_local = f.block_of(from) == f.block_of(to);
    let path = f.insts_after(from).chain(f.insts(f.block_of(to)).filter(|_| !is_local));
    let stop =
        path.take(LOOKAHEAD).find(|&id| id == to || f[id].is(Flags::CALL) || regs.iter().any(|&reg| f[id].writes(reg)));
    (is_local || f.preds(f.block_of(to)) == [f.block_of(from)]) && stop == Some(to)
}

/// Whether `old`, the result of `id`, should give way to `kept`, which is computed in `home`.
fn is_profitable(f: &MachineFunction, kept: Option<VReg>, old: VReg, home: BlockId, id: InstId) -> bool {
    let (inst, block) = (&f[id], f.block_of(id));
    let users = || f.users(old).iter().map(|&user| &f[user]);
    if users().all(|user| kept.is_some_and(|kept| user.reads(kept))) {
        return true;
    }
    let is_far = home != block && !f.succs(home).contains(&block);
    let is_copied_constant = inst.uses().all(|op| op.vreg().is_none()) && users().all(is_copy_like);
    let kept_users = kept.map_or(&[][..], |kept| f.users(kept));
    let is_used_here = kept_users.iter().rev().any(|&user| f.block_of(user) == block);
    let is_better_repeated = inst.is(Flags::CHEAP) && is_far;
    !is_better_repeated && !is_copied_constant && (is_used_here || !kept_users.iter().any(|&user| f[user].is_phi()))
}

/// Erases `id` in favour of the identical `earlier`.
pub fn reuse(f: &mut MachineFunction, earlier: InstId, id: InstId) {
    f.erase(id);
    let shared = f[earlier].flags & f[id].flags;
    *f.flags_mut(earlier) = shared;
    for index in 0..f[id].ops.len() {
        let op = f[id].ops[index];
        if op.is_def() && !op.is_dead() {
            f.set_op_flags(earlier, index, OpFlags::DEAD, false);
        }
        if let Some((old, kept)) = op.vreg().zip(f[earlier].ops[index].vreg()).filter(|_| op.is_def()) {
            f.constrain_class(kept, f.class(old));
            merge_regs(f, old, kept);
        }
    }
}
