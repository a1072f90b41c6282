//! `early-machinelicm`: hoists invariant instructions out of loops.
//!
//! Each outermost loop is walked down its dominator tree, with a running estimate of register pressure. What is cheap to
//! recompute always moves; the rest moves while no block on the way from the header would run short of registers.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use wavebolt_mir::*;

use crate::cse::{Expressions, Key, reuse};
use crate::query::{FixedRegs, is_copy_like};

/// Registers in use: SGPRs, VGPRs and AGPRs.
type Pressure = [i32; 3];

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let outermost = |loops: &Loops| loops.iter().filter(|&id| loops[id].parent.is_none()).collect::<Vec<_>>();
    if !f.has_backward_branch() {
        return Ok(());
    }
    let (mut dominators, block_count) = (Dominators::new(f), f.block_capacity());
    let mut loops = Loops::new(f, &dominators);
    if loops.is_empty() {
        return Ok(());
    }
    for id in outermost(&loops) {
        if let Some(from) = loops.predecessor(f, id).filter(|_| loops.preheader(f, id).is_none()) {
            f.split_edge(from, loops[id].header);
        }
    }
    if f.block_capacity() != block_count {
        dominators = Dominators::new(f);
        loops = Loops::new(f, &dominators);
    }
    let waves = f.target.occupancy_with_workgroup_sizes(f.info.lds_bytes, f.info.workgroup_size).1;
    let vectors = f.target.max_vgprs(waves).min(f.info.max_vector_registers(&f.target)) as i32;
    let limit = [f.target.max_sgprs(waves, true).min(f.info.max_sgprs(&f.target)) as i32, vectors, vectors];
    let writes = |inst: &Inst| inst.may_store() || inst.is(Flags::CALL) || inst.has_ordered_access();
    let has_writes = |block: &&BlockId| loops.innermost(**block).is_some() && f.insts(**block).any(|id| writes(&f[id]));
    let writing = f.layout().iter().filter(has_writes).flat_map(|&block| loops.enclosing(block)).collect();
    let (fixed, hoisted) = (FixedRegs::new(f), Expressions::default());
    let mut pass = Hoister {
        loops: &loops,
        dominators: &dominators,
        fixed,
        limit,
        writing,
        hoisted,
        trail: Vec::new(),
        seen: SparseMap::default(),
    };
    outermost(&loops).into_iter().for_each(|id| pass.hoist_out_of(f, id));
    Ok(())
}

struct Hoister<'a> {
    loops: &'a Loops,
    dominators: &'a Dominators,
    fixed: FixedRegs,
    limit: Pressure,
    /// The loops that may write memory.
    writing: FxHashSet<LoopId>,
    /// What the preheaders compute.
    hoisted: Expressions,
    /// The pressure on entry to each block from the header down to the present one.
    trail: Vec<Pressure>,
    seen: SparseMap<bool>,
}

fn add(pressure: &mut Pressure, change: Pressure) {
    pressure.iter_mut().zip(change).for_each(|(count, change)| *count = (*count + change).max(0));
}

/// How an instruction changes pressure. `is_new` says whether a register has not been met before.
fn cost(f: &MachineFunction, inst: &Inst, counts_live_ins: bool, mut is_new: impl FnMut(VReg) -> bool) -> Pressure {
    let mut cost = [0; 3];
    for (op, reg) in
        inst.explicit().iter().filter_map(|op| Some((op, op.vreg()?))).filter(|_| inst.opcode != Opcode::IMPLICIT_DEF)
    {
        let sign = match (is_new(reg), op.is_kill() || f.has_one_use(reg)) {
            _ if op.is_def() => 1,
            (true, false) => i32::from(counts_live_ins),
            (false, true) => -1,
            _ => 0,
        };
        let class = f.class(reg);
        cost[if class.is_sgpr() { 0 } else { 1 + usize::from(class.is_agpr()) }] += sign * class.dwords() as i32;
    }
    cost
}

impl Hoister<'_> {
    fn hoist_out_of(&mut self, f: &mut MachineFunction, outer: LoopId) {
        let Some(preheader) = self.loops.preheader(f, outer) else { return };
        let mut pressure = self.initial_pressure(f, preheader);
        f.insts(preheader).for_each(|id| self.hoisted.insert(Key::of(&f[id]), id));
        let mut stack = vec![(self.loops[outer].header, 0)];
        while let Some((block, depth)) = stack.pop() {
            let children =
                self.dominators.children(block).iter().rev().filter(|&&child| self.loops.contains(outer, child));
            stack.extend(children.map(|&child| (child, depth + 1)));
            self.trail.truncate(depth);
            self.trail.push(pressure);
            let nest: SmallVec<[LoopId; 8]> = self.loops.enclosing(block).collect();
            for id in f.inst_list(block) {
                nest.iter().rev().any(|&level| self.hoist(f, id, level));
                if !f.is_erased(id) {
                    add(
                        &mut pressure,
                        cost(f, &f[id], false, |reg| !std::mem::replace(self.seen.entry(reg.index()), true)),
                    );
                }
            }
        }
    }

    fn initial_pressure(&mut self, f: &MachineFunction, preheader: BlockId) -> Pressure {
        let earlier = |&block: &BlockId| match (f.preds(block), f.analyze_branch(block)) {
            (&[only], Some(Branch::FallThrough | Branch::Jump(_))) => Some(only),
            _ => None,
        };
        let blocks: Vec<BlockId> = std::iter::successors(Some(preheader), earlier).take(f.layout().len()).collect();
        let mut pressure = [0; 3];
        self.seen.clear();
        for id in blocks.into_iter().rev().flat_map(|block| f.insts(block)) {
            add(&mut pressure, cost(f, &f[id], true, |reg| !std::mem::replace(self.seen.entry(reg.index()), true)));
        }
        pressure
    }

    fn hoist(&mut self, f: &mut MachineFunction, id: InstId, level: LoopId) -> bool {
        let inst = &f[id];
        let can_move = || f.is_safe_to_move(inst, &mut self.writing.contains(&level)) && !inst.is_convergent();
        if inst.is_phi()
            || !self.is_invariant(f, inst, level, None)
            || !can_move()
            || (inst.may_load() && !self.always_runs(f, id, level))
        {
            return false;
        }
        let Some(preheader) = self.loops.preheader(f, level).filter(|_| self.is_profitable(f, id, level)) else {
            return false;
        };
        if let Some(earlier) = self.duplicate(f, id) {
            reuse(f, earlier, id);
            return true;
        }
        f.move_to(id, f.before_terminators(preheader));
        let change = cost(f, &f[id], false, |_| false);
        self.trail.iter_mut().for_each(|pressure| add(pressure, change));
        for reg in f[id].ops.iter().filter(|op| op.is_def()).filter_map(Operand::vreg).collect::<Vec<_>>() {
            f.clear_kill_flags(reg);
        }
        self.hoisted.insert(Key::of(&f[id]), id);
        true
    }

    fn duplicate(&self, f: &MachineFunction, id: InstId) -> Option<InstId> {
        let inst = &f[id];
        let classes_agree = |other: &Inst| {
            other
                .defs()
                .zip(inst.defs())
                .filter_map(|(a, b)| a.vreg().zip(b.vreg()))
                .all(|(a, b)| f.class(a).common(f.class(b)).is_some())
        };
        let is_usable = |&other: &InstId| {
            let home = f.block_of(other);
            home != f.block_of(id) && self.dominators.dominates(home, f.block_of(id)) && classes_agree(&f[other])
        };
        let is_unique = inst.opcode == Opcode::IMPLICIT_DEF || (inst.may_load() && !f.is_invariant_load(inst));
        self.hoisted.matches(f, Key::of(inst), inst).find(is_usable).filter(|_| !is_unique)
    }

    fn is_invariant(&self, f: &MachineFunction, inst: &Inst, level: LoopId, ignored: Option<VReg>) -> bool {
        inst.ops.iter().all(|op| match op.reg() {
            Some(Reg::Phys(reg)) if op.is_def() => op.is_dead() && !f[self.loops[level].header].live_ins.contains(&reg),
            Some(Reg::Phys(_)) => !self.fixed.pins(f, inst, op),
            Some(Reg::Virt(reg)) if op.reads_reg() && Some(reg) != ignored => {
                f.def(reg).is_some_and(|def| !self.loops.contains(level, f.block_of(def)))
            }
            _ => true,
        })
    }

    fn always_runs(&self, f: &MachineFunction, id: InstId, level: LoopId) -> bool {
        let is_exiting = |block: &&BlockId| f.succs(**block).iter().any(|&to| !self.loops.contains(level, to));
        self.loops[level]
            .blocks
            .iter()
            .filter(is_exiting)
            .all(|&block| self.dominators.dominates(f.block_of(id), block))
    }

    fn is_profitable(&self, f: &MachineFunction, id: InstId, level: LoopId) -> bool {
        let inst = &f[id];
        let (is_cheap, makes_copy) = (inst.is(Flags::CHEAP) || is_copy_like(inst), self.feeds_phi(f, id, level));
        if inst.opcode == Opcode::IMPLICIT_DEF || (is_cheap && makes_copy) {
            return inst.opcode == Opcode::IMPLICIT_DEF;
        }
        let change = cost(f, inst, false, |_| false);
        let grows = |bank: usize| change[bank] > 0;
        let overflows =
            (0..3).any(|bank| grows(bank) && self.trail.iter().any(|at| at[bank] + change[bank] >= self.limit[bank]));
        let is_constant = f.is_rematerializable(inst) && inst.uses().all(|op| op.vreg().is_none());
        if is_constant || !(overflows || (is_cheap && (0..3).any(grows))) {
            return true;
        }
        if makes_copy || (!self.always_runs(f, id, level) && self.duplicate(f, id).is_none()) {
            return false;
        }
        // Hoisting a copy lets its users follow.
        let result = inst.ops[0].vreg().filter(|_| matches!(inst.opcode, Opcode::COPY | Opcode::REG_SEQUENCE));
        let follows = |&user: &InstId| {
            self.loops.contains(level, f.block_of(user))
                && (!overflows || self.is_invariant(f, &f[user], level, result))
        };
        result.is_some_and(|reg| f.users(reg).iter().any(follows)) || f.is_invariant_load(inst)
    }

    /// Whether the result reaches a phi in the loop or at one of its exits, where hoisting would leave a copy.
    fn feeds_phi(&self, f: &MachineFunction, id: InstId, level: LoopId) -> bool {
        let is_inside = |block| self.loops.contains(level, block);
        let mut work = vec![id];
        while let Some(id) = work.pop() {
            for &user in f[id].defs().filter_map(Operand::vreg).flat_map(|reg| f.users(reg)) {
                let block = f.block_of(user);
                if f[user].is_phi() && (is_inside(block) || f.preds(block).iter().any(|&from| is_inside(from))) {
                    return true;
                }
                work.extend((f[user].is_copy() && is_inside(block)).then_some(user));
            }
        }
        false
    }
}
