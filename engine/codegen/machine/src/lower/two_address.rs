//! `twoaddressinstruction`: gives tied operands one register, by a copy before the instruction. The copy is
//! avoided where the instruction can move past the source's last use or has an untied form. `REG_SEQUENCE` and
//! `INSERT_SUBREG` become copies into parts of their result.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavebolt_mir::*;

use super::three_address;
use crate::liveness::mark_kills;

/// How many instructions one may be moved across.
const MOVE_LIMIT: usize = 10;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let has_ties = |f: &MachineFunction, block| f.insts(block).any(|id| f[id].ops.iter().any(Operand::is_tied));
    let tied: Vec<bool> = f.layout().iter().map(|&block| has_ties(f, block)).collect();
    if tied.contains(&true) {
        mark_kills(f);
    }
    let model = SchedModel::of(&f.target);
    let (distances, sources, destinations, seen_copies) = Default::default();
    let mut pass = TwoAddress { block: f.entry(), f, model, distances, sources, destinations, seen_copies };
    for (block, has_ties) in pass.f.block_list().into_iter().zip(tied) {
        pass.block = block;
        pass.distances.clear();
        pass.sources.clear();
        pass.destinations.clear();
        pass.seen_copies.clear();
        // What is noted of copies serves only to choose how to untie an instruction.

        if !has_ties {
            pass.f.inst_list(block).into_iter().for_each(|id| pass.lower_tuple(id));
            continue;
        }
        let mut cursor = pass.f.first(block);
        while let Some(id) = cursor {
            cursor = pass.visit(id);
        }
    }
    Ok(())
}

struct TwoAddress<'a> {
    f: &'a mut MachineFunction,
    block: BlockId,
    model: SchedModel,
    /// The place in the block of each instruction visited.
    distances: FxHashMap<InstId, usize>,
    /// The register that each one is copied from, and to: what it will likely be coalesced with.
    sources: FxHashMap<Reg, Reg>,
    destinations: FxHashMap<Reg, Reg>,
    seen_copies: FxHashSet<InstId>,
}

/// The destination and source of a copy or of an insertion into a tuple.
fn copied(inst: &Inst) -> Option<(Reg, Reg)> {
    match inst.opcode {
        Opcode::COPY => inst.ops[0].reg().zip(inst.ops[1].reg()),
        Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG => inst.ops[0].reg().zip(inst.ops[2].reg()),
        _ => None,
    }
}

fn kills(inst: &Inst, reg: Reg) -> bool {
    inst.uses().any(|op| op.reg() == Some(reg) && op.is_kill())
}

/// The result that a use of `reg` is tied to.
fn tied_result(inst: &Inst, reg: Reg) -> Option<Reg> {
    (0..inst.ops.len())
        .filter(|&index| inst.ops[index].is_use() && inst.ops[index].reg() == Some(reg))
        .find_map(|index| inst.ops[inst.tied_to(index)?].reg())
}

/// The physical register at the end of a chain of copies.
fn mapped(map: &FxHashMap<Reg, Reg>, reg: Reg) -> Option<PhysReg> {
    std::iter::successors(Some(reg), |reg| map.get(reg).copied()).take(map.len() + 1).find_map(Reg::phys)
}

impl TwoAddress<'_> {
    /// Handles one instruction and returns the next to visit.
    fn visit(&mut self, id: InstId) -> Option<InstId> {
        let next = self.f.next(id);
        if self.f[id].opcode == Opcode::REG_SEQUENCE {
            return Some(self.expand_sequence(id));
        }
        self.distances.insert(id, self.distances.len());
        self.note_copy(id);
        let pairs = self.tied_pairs(id);
        if let [(source, result)] = pairs[..]
            && let Some(resume) = self.avoid_copy(id, source, result)
        {
            return resume;
        }
        pairs.into_iter().for_each(|(source, result)| self.copy_tied(id, source, result));
        self.lower_tuple(id);
        self.forget_clobbered(id);
        next
    }

    /// Turns what builds a tuple into copies.
    fn lower_tuple(&mut self, id: InstId) {
        match self.f[id].opcode {
            Opcode::REG_SEQUENCE => _ = self.expand_sequence(id),
            Opcode::INSERT_SUBREG => {
                let &[whole, base, part, index, ..] = &self.f[id].ops[..] else { return };
                let result = whole.without(OpFlags::TIED).part(index.sub_index().unwrap_or_default());
                self.f.replace(id, Inst::copy(&self.f.target, result.with_if(OpFlags::UNDEF, base.is_undef()), part));
            }
            Opcode::SUBREG_TO_REG => {
                let &[whole, _, part, index, ..] = &self.f[id].ops[..] else { return };
                let result = whole.part(index.sub_index().unwrap_or_default()).with(OpFlags::UNDEF);
                self.f.replace(id, Inst::copy(&self.f.target, result, part));
            }
            _ => {}
        }
    }

    /// Returns the first instruction of the expansion.
    fn expand_sequence(&mut self, id: InstId) -> InstId {
        let f = &mut *self.f;
        let (result, pairs) = (f[id].ops[0].without(OpFlags::DEAD), f[id].explicit()[1..].chunks(2));
        let parts: SmallVec<[_; 8]> = pairs.filter(|pair| !pair[0].is_undef()).map(|pair| (pair[0], pair[1])).collect();
        let mut first = None;
        for (index, &(source, place)) in parts.iter().enumerate() {
            let is_killed = parts.iter().any(|other| other.0.kind == source.kind && other.0.is_kill());
            let is_last = !parts[index + 1..].iter().any(|later| later.0.kind == source.kind);
            let to = result.part(place.sub_index().unwrap_or_default()).with_if(OpFlags::UNDEF, index == 0);
            let copy = f.build_copy(
                Pos::Before(id),
                to,
                source.without(OpFlags::KILL).with_if(OpFlags::KILL, is_killed && is_last),
            );
            first.get_or_insert(copy);
        }
        match first {
            Some(_) => f.erase(id),
            None => f.replace(id, f.make(Opcode::IMPLICIT_DEF, [result])),
        }
        first.unwrap_or(id)
    }

    /// The (source, result) operands that still need one register. An undefined source just takes the result's.
    fn tied_pairs(&mut self, id: InstId) -> SmallVec<[(usize, usize); 2]> {
        let mut pairs = SmallVec::new();
        let has_ties = self.f[id].ops.iter().any(Operand::is_tied);
        for source in 0..if has_ties { self.f[id].ops.len() } else { 0 } {
            let inst = &self.f[id];
            let Some(result) = inst.tied_to(source).filter(|_| inst.ops[source].is_use()) else { continue };
            let (from, to) = (inst.ops[source], inst.ops[result]);
            if from.is_undef() && to.sub.is_none() {
                self.f.set_operand(id, source, to.as_source().with(OpFlags::UNDEF));
            } else if from.kind != to.kind {
                pairs.push((source, result));
            }
        }
        pairs
    }

    fn copy_tied(&mut self, id: InstId, source: usize, result: usize) {
        let (from, to) = (self.f[id].ops[source], self.f[id].ops[result]);
        let (Some(old), Some(new)) = (from.reg(), to.reg()) else { return };
        let is_killed = kills(&self.f[id], old);
        let copy = self.f.build_copy(Pos::Before(id), to.as_source(), from.as_source().without(OpFlags::KILL));
        self.distances.insert(copy, self.distances.len());
        // Other uses of the same value can read the copy, which shortens the original's life.
        let may_share = !to.is_early_clobber() && from.sub.is_none();
        self.f.edit(id, |inst| {
            for (index, op) in inst.ops.iter_mut().enumerate() {
                if index == source || (may_share && op.is_use() && !op.is_tied() && op.same_value(&from)) {
                    op.set_value(to.as_source());
                }
            }
        });
        self.f.set_op_flags(copy, 1, OpFlags::KILL, is_killed && !self.f[id].reads(old));
        self.sources.insert(new, old);
    }

    /// Tries to do without the copy. If it can, gives the instruction to go on from.
    fn avoid_copy(&mut self, id: InstId, source: usize, result: usize) -> Option<Option<InstId>> {
        let (old, new) = (self.f[id].ops[source].reg()?, self.f[id].ops[result].reg()?);
        let (next, dies_here) = (self.f.next(id), self.dies_at(id, old));
        self.follow_uses(new);
        let last_use = self.movable_last_use(id, old);
        if let Some(resume) = last_use.and_then(|last_use| self.sink_below(id, last_use, old)) {
            return Some(Some(resume));
        }
        let needs_a_move = mapped(&self.sources, old)
            .zip(mapped(&self.destinations, new))
            .is_some_and(|(from, to)| !from.overlaps(to));
        if (!dies_here || needs_a_move) && three_address::convert(self.f, id) {
            self.sources.remove(&new);
            self.destinations.remove(&old);
            return Some(next);
        }
        // What has moved above it has yet to be visited.
        self.hoist_above(id, last_use?, old).then_some(last_use)
    }

    /// Whether `reg`, and each register that it is a copy of, ends at its use.
    fn dies_at(&self, mut id: InstId, mut reg: Reg) -> bool {
        while let Reg::Virt(virtual_reg) = reg {
            if !kills(&self.f[id], reg) {
                return false;
            }
            let def = self.f.def(virtual_reg).filter(|_| self.f.defs(virtual_reg).len() == 1);
            let Some((def, (_, source))) = def.and_then(|def| Some((def, copied(&self.f[def])?))) else { break };
            (id, reg) = (def, source);
        }
        true
    }

    fn note_copy(&mut self, id: InstId) {
        match copied(&self.f[id]).filter(|_| self.seen_copies.insert(id)) {
            Some((to @ Reg::Phys(_), from @ Reg::Virt(_))) => drop(self.destinations.entry(from).or_insert(to)),
            Some((to @ Reg::Virt(_), from @ Reg::Phys(_))) => {
                self.sources.entry(to).or_insert(from);
                self.follow_uses(to);
            }
            _ => {}
        }
    }

    /// Follows `reg` through the copies and tied uses that end it, noting where it comes from and goes.
    fn follow_uses(&mut self, mut reg: Reg) {
        while let Reg::Virt(virtual_reg) = reg {
            let (f, users) = (&*self.f, self.f.users(virtual_reg));
            let is_local = users.iter().all(|&user| f.block_of(user) == self.block);
            let Some(&last) = users.iter().rfind(|&&user| is_local && kills(&f[user], reg)) else { return };
            let Some(next) = copied(&f[last]).map(|copy| copy.0).or_else(|| tied_result(&f[last], reg)) else { return };
            if (copied(&f[last]).is_some() && !self.seen_copies.insert(last))
                || self.distances.contains_key(&last)
                || next == reg
            {
                return;
            }
            if next.virt().is_some() {
                self.sources.insert(next, reg);
            }
            self.destinations.entry(reg).or_insert(next);
            reg = next;
        }
    }

    /// A register no longer suggests a physical one that has been overwritten.
    fn forget_clobbered(&mut self, id: InstId) {
        let (f, inst) = (&*self.f, &self.f[id]);
        let is_round_trip =
            |(to, from): (Reg, Reg)| mapped(&self.sources, from).is_some_and(|from| to.overlaps(from.into()));
        let writes_vector =
            inst.defs().any(|op| op.phys().is_some_and(|reg| reg != PhysReg::SCC)) || inst.is(Flags::CALL);
        if writes_vector && !copied(inst).is_some_and(is_round_trip) {
            self.sources.retain(|_, source| source.phys().is_none_or(|reg| !f.modifies(inst, reg)));
        }
    }

    /// The later instruction in this block that last uses `reg`, if it is an ordinary one.
    fn movable_last_use(&self, id: InstId, reg: Reg) -> Option<InstId> {
        let f = &*self.f;
        let last = f
            .users(reg.virt()?)
            .iter()
            .copied()
            .find(|&user| f.block_of(user) == self.block && kills(&f[user], reg))?;
        (last != id && !f[last].is_copy() && !is_pinned(&f[last]) && tied_result(&f[last], reg).is_none())
            .then_some(last)
    }

    fn latency(&self, id: InstId) -> usize {
        self.model.latency(self.f[id].row().sched) as usize
    }

    /// Moves `id`, with the copies of its result that follow it, below `last_use`. Gives what came after them.
    fn sink_below(&mut self, id: InstId, last_use: InstId, reg: Reg) -> Option<InstId> {
        let f = &mut *self.f;
        if !f.is_safe_to_move(&f[id], &mut true) || self.model.latency(f[id].row().sched) > 1 {
            return None;
        }
        let mut written: Vec<Reg> = f[id].defs().filter_map(Operand::reg).collect();
        let mut moved = vec![id];
        for copy in f.insts_after(id).take_while(|&copy| f[copy].is_copy()) {
            let Some((to, _)) = copied(&f[copy]).filter(|(_, from)| written.iter().any(|reg| reg.overlaps(*from)))
            else {
                break;
            };
            written.push(to);
            moved.push(copy);
        }
        let resume = f.next(*moved.last()?)?;
        let crossed = span(f, resume, last_use, true)?;
        let conflicts = |other: InstId, op: &Operand| {
            let Some(named) = op.reg() else { return false };
            let is_written = written.iter().any(|reg| reg.overlaps(named));
            match op.is_def() {
                true => f[id].reads(named) || (is_written && !op.is_dead()),
                false if named == reg => other != last_use && !op.is_kill(),
                false => is_written || (op.is_kill() && f[id].reads(named)) || kills(&f[id], named),
            }
        };
        if crossed.iter().any(|&other| f[other].ops.iter().any(|op| conflicts(other, op))) {
            return None;
        }
        moved.iter().rev().for_each(|&moving| f.move_to(moving, Pos::After(last_use)));
        self.distances.remove(&id);
        move_kill(f, reg, last_use, id);
        Some(resume)
    }

    /// Moves `last_use` above `id`, if its operands are ready by then.
    fn hoist_above(&mut self, id: InstId, last_use: InstId, reg: Reg) -> bool {
        let (f, moving) = (&*self.f, &self.f[last_use]);
        let is_late = |&def: &InstId| {
            let is_ready = |&at: &usize| def != id && self.latency(def) <= self.distances[&id].saturating_sub(at);
            f.block_of(def) == self.block && !f[def].is_copy() && !self.distances.get(&def).is_some_and(is_ready)
        };
        if !f.is_safe_to_move(moving, &mut true)
            || moving.uses().filter_map(Operand::vreg).any(|used| f.defs(used).iter().any(is_late))
        {
            return false;
        }
        let conflicts = |other: InstId, op: &Operand| match op.reg() {
            None => false,
            Some(named) if op.is_def() => moving.reads(named) || (moving.writes(named) && !moving.def_is_dead(named)),
            Some(named) if named == reg => other != id && !op.is_kill(),
            Some(named) => (named.phys().is_some() && moving.writes(named)) || kills(moving, named),
        };
        if span(f, id, last_use, false)
            .is_none_or(|crossed| crossed.iter().any(|&other| f[other].ops.iter().any(|op| conflicts(other, op))))
        {
            return false;
        }
        self.f.move_to(last_use, Pos::Before(id));
        self.distances.insert(last_use, self.distances[&id]);
        move_kill(self.f, reg, last_use, id);
        true
    }
}

fn is_pinned(inst: &Inst) -> bool {
    inst.has_side_effects() || inst.is(Flags::CALL | Flags::BRANCH | Flags::TERMINATOR)
}

/// The instructions from `first` to `last`, if there are few and none is pinned.
fn span(f: &MachineFunction, first: InstId, last: InstId, includes_last: bool) -> Option<Vec<InstId>> {
    let mut span: Vec<InstId> = std::iter::once(first).chain(f.insts_after(first)).take(MOVE_LIMIT + 2).collect();
    span.truncate(span.iter().position(|&id| id == last)? + usize::from(includes_last));
    (span.len() <= MOVE_LIMIT + 1 && !span.iter().any(|&id| is_pinned(&f[id]))).then_some(span)
}

fn move_kill(f: &mut MachineFunction, reg: Reg, from: InstId, to: InstId) {
    for (id, is_kill) in [(from, false), (to, true)] {
        f.edit(id, |inst| {
            inst.ops
                .iter_mut()
                .filter(|op| op.is_use() && op.reg() == Some(reg))
                .for_each(|op| op.flags.set(OpFlags::KILL, is_kill))
        });
    }
}
