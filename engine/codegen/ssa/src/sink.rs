//! `machine-sink`: moves an instruction down into the successor that alone needs its result.
//!
//! Blocks that branch are swept from the bottom until nothing moves. Where the move would cross a critical edge, the
//! edge is split after the sweep, if that is worth it, and the next sweep uses the new block.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavebolt_mir::*;

use crate::build::{forget_kills_in, merge_regs};
use crate::query::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    if f.layout().iter().all(|&block| f.succs(block).len() <= 1) {
        return Ok(());
    }
    loop {
        let mut sinker = Sinker::new(f);
        while f.block_list().into_iter().fold(false, |moved, block| sinker.sweep(f, block) | moved)
            && sinker.splits.is_empty()
        {
            sinker.wanted.clear();
            sinker.wanted_for.clear();
        }
        let has_split = sinker.splits.iter().filter(|&&(from, to)| f.split_edge(from, to).is_some()).count() > 0;
        if !has_split && !std::mem::take(&mut sinker.has_moved) {
            return Ok(());
        }
    }
}

struct Sinker {
    dominators: Dominators,
    post_dominators: Dominators,
    loops: Loops,
    frequencies: BlockFrequencies,
    fixed: FixedRegs,
    /// The critical edges that some instruction has asked for, and for which value.
    wanted: FxHashSet<(BlockId, BlockId)>,
    wanted_for: FxHashMap<(VReg, BlockId), BlockId>,
    splits: Vec<(BlockId, BlockId)>,
    has_moved: bool,
}

/// Where the uses of a value are, seen from a block that it might sink to.
#[derive(PartialEq)]
enum Uses {
    Below,
    /// Only in that block's phis, along the edge from the value's own block.
    OnEdge,
    Local,
    Elsewhere,
}

impl Sinker {
    fn new(f: &MachineFunction) -> Sinker {
        let dominators = Dominators::new(f);
        let loops = Loops::new(f, &dominators);
        Sinker {
            frequencies: BlockFrequencies::new(f, &loops),
            post_dominators: Dominators::post(f),
            fixed: FixedRegs::new(f),
            dominators,
            loops,
            wanted: FxHashSet::default(),
            wanted_for: FxHashMap::default(),
            splits: Vec::new(),
            has_moved: false,
        }
    }

    fn sweep(&mut self, f: &mut MachineFunction, block: BlockId) -> bool {
        if f.succs(block).len() <= 1 || !self.dominators.is_reachable(block) {
            return false;
        }
        let (mut saw_store, mut moved) = (false, false);
        for id in f.inst_list(block).into_iter().rev() {
            moved |= coalesce(f, id) || self.sink(f, id, &mut saw_store);
        }
        self.has_moved = moved && !self.splits.is_empty() || self.has_moved;
        moved
    }

    fn sink(&mut self, f: &mut MachineFunction, id: InstId, saw_store: &mut bool) -> bool {
        let (inst, from) = (&f[id], f.block_of(id));

        if !f.is_safe_to_move(inst, saw_store) || inst.is_convergent() {
            return false;
        }
        let Some((to, on_edge)) = self.destination(f, id, from, 0) else { return false };
        if inst.defs().filter_map(Operand::phys).any(|reg| f[to].live_ins.contains(&reg)) {
            return false;
        }
        let needs_own_block = f.preds(to).len() > 1
            && (!self.dominators.dominates(from, to)
                || self.loops.is_header(to)
                || self.may_meet_store(f, inst, from, to));
        if needs_own_block || on_edge {
            self.request_split(f, id, from, to, on_edge);
            return false;
        }
        let prologue =
            f.insts(to).map(|id| &f[id]).skip_while(|other| other.is_phi()).take_while(|other| is_prologue(other));
        let interferes = |other: &Inst| {
            inst.ops.iter().any(|op| {
                op.reg().is_some_and(|reg| match op.is_def() {
                    true => other.reads(reg) || (other.writes(reg) && !other.def_is_dead(reg)),
                    false => other.writes(reg) && !f.is_ignorable_use(inst, op),
                })
            })
        };
        if { prologue }.any(interferes) {
            return false;
        }
        f.move_to(id, after_prologue(f, to));
        forget_kills_in(f, id);
        true
    }

    fn may_meet_store(&self, f: &MachineFunction, load: &Inst, from: BlockId, to: BlockId) -> bool {
        if !load.may_load() || f.is_invariant_load(load) {
            return false;
        }
        let is_between = |&&block: &&BlockId| {
            block != from && block != to && self.post_dominators.dominates(to, block) && reaches(f, from, block, None)
        };
        let mut between = f.layout().iter().filter(is_between).flat_map(|&block| f.insts(block)).map(|id| &f[id]);
        !self.post_dominators.dominates(to, from)
            || between.any(|other| other.has_ordered_access() || f.may_alias(other, load))
    }

    fn uses(&self, f: &MachineFunction, reg: VReg, to: BlockId, home: BlockId) -> Uses {
        let (mut all_on_edge, mut verdict) = (!f.users(reg).is_empty(), Uses::Below);
        for &user in f.users(reg) {
            let inst = &f[user];
            let inputs = input_indices(inst).filter(|&index| inst.is_phi() && inst.ops[index].vreg() == Some(reg));
            let places = inputs
                .filter_map(|index| inst.ops[index + 1].block())
                .chain((!inst.is_phi()).then(|| f.block_of(user)));
            for place in places {
                all_on_edge &= inst.is_phi() && f.block_of(user) == to && place == home;
                if verdict == Uses::Below && !inst.is_phi() && place == home {
                    return Uses::Local;
                } else if !self.dominators.dominates(to, place) {
                    verdict = Uses::Elsewhere;
                }
            }
        }
        if all_on_edge { Uses::OnEdge } else { verdict }
    }

    /// The block below `from` that `id` should go to, and whether its uses are only on the edge to it.
    fn destination(&self, f: &MachineFunction, id: InstId, from: BlockId, depth: u32) -> Option<(BlockId, bool)> {
        let inst = &f[id];
        if inst
            .ops
            .iter()
            .any(|op| self.fixed.pins(f, inst, op) || (op.is_def() && op.phys().is_some() && !op.is_dead()))
        {
            return None;
        }
        let mut results = inst.defs().filter_map(Operand::vreg);
        let first = results.next()?;
        // Most results are used where they are made.
        if f.users(first).first().is_some_and(|&user| f.block_of(user) == from && !f[user].is_phi()) {
            return None;
        }
        let mut candidates = SmallVec::<[BlockId; 8]>::from_slice(f.succs(from));
        candidates
            .extend(self.dominators.children(from).iter().copied().filter(|child| !f.succs(from).contains(child)));
        candidates.sort_by(|&a, &b| self.frequencies.of(a).total_cmp(&self.frequencies.of(b)));
        let (to, uses) = candidates
            .into_iter()
            .map(|to| (to, self.uses(f, first, to, from)))
            .find(|found| found.1 != Uses::Elsewhere)?;
        let mut on_edge = uses == Uses::OnEdge;
        for other in results.map(|reg| self.uses(f, reg, to, from)) {
            on_edge |= other == Uses::OnEdge;
            (other == Uses::Below || other == Uses::OnEdge).then_some(())?;
        }
        let is_wanted = uses != Uses::Local && to != from && self.is_profitable(f, id, first, from, to, depth);
        (is_wanted && !self.leaves_divergent_loop(f, inst, to)).then_some((to, on_edge))
    }

    fn is_profitable(
        &self,
        f: &MachineFunction,
        id: InstId,
        reg: VReg,
        from: BlockId,
        to: BlockId,
        depth: u32,
    ) -> bool {
        const DEEPEST: u32 = 64;
        let is_used_there = f.users(reg).iter().any(|&user| f.block_of(user) == to && !f[user].is_phi());
        if !self.post_dominators.dominates(to, from) || self.loops.depth(from) > self.loops.depth(to) || !is_used_there
        {
            return true;
        }
        // Within a loop, a shorter live range is gain enough.
        self.loops.innermost(from).is_some() || (depth < DEEPEST && self.destination(f, id, to, depth + 1).is_some())
    }

    /// An SGPR that a loop writes holds only the last iteration's value outside it, which is wrong for lanes that left earlier.
    fn leaves_divergent_loop(&self, f: &MachineFunction, inst: &Inst, to: BlockId) -> bool {
        let scalars = inst.uses().filter(|op| f.is_sgpr(op) && inst.opcode != Opcode::SI_IF_BREAK);
        let homes = scalars.filter_map(|op| def_of(f, op)).flat_map(|def| self.loops.enclosing(f.block_of(def)));
        homes.filter(|&id| !self.loops.contains(id, to)).any(|id| {
            let is_exiting = |block| f.succs(block).iter().any(|&next| !self.loops.contains(id, next));
            self.loops[id].blocks.iter().any(|&block| is_exiting(block) && has_divergent_branch(f, block))
        })
    }

    fn request_split(&mut self, f: &MachineFunction, id: InstId, from: BlockId, to: BlockId, on_edge: bool) {
        let inst = &f[id];
        let mut sources = vec![from];
        let mut is_worth = !self.wanted.insert((from, to)) || !inst.is(Flags::CHEAP);
        if let Some(reg) = inst.ops[0].vreg().filter(|_| !is_worth) {
            let key = (through_copies(f, reg), to);
            sources.splice(..0, self.wanted_for.get(&key).copied());
            self.wanted_for.entry(key).or_insert(from);
            let frees_input = |reg| f.has_one_use(reg) && f.def(reg).is_some_and(|def| f.block_of(def) == from);
            let is_unlikely = f.succs(from).contains(&to) && f.probability(from, to) <= Probability::ratio(40, 100);
            is_worth = sources.len() > 1 || is_unlikely || inst.uses().filter_map(Operand::vreg).any(frees_input);
        }
        let is_legal = |&from: &BlockId| {
            let is_back_edge = self.loops.is_header(to) && self.loops.innermost(from) == self.loops.innermost(to);
            let serves_all =
                on_edge || f.preds(to).iter().all(|&other| other == from || self.dominators.dominates(to, other));
            f.succs(from).contains(&to) && !is_back_edge && serves_all
        };
        if is_worth && sources.iter().all(is_legal) {
            sources.retain(|&from| !self.splits.contains(&(from, to)));
            sources.dedup();
            self.splits.extend(sources.into_iter().map(|from| (from, to)));
        }
    }
}

/// Removes a copy that is its source's only use, so that the source's definition can sink.
fn coalesce(f: &mut MachineFunction, id: InstId) -> bool {
    let inst = &f[id];
    let Some((result, source)) = inst.is_copy().then(|| inst.ops[0].vreg().zip(inst.ops[1].vreg())).flatten() else {
        return false;
    };
    let is_trivial = f.has_one_use(source)
        && f.class(source) == f.class(result)
        && f.def(source).is_some_and(|def| !is_copy_like(&f[def]));
    if is_trivial {
        f.erase(id);
        merge_regs(f, result, source);
    }
    is_trivial
}
