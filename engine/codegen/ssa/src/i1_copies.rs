//! `si-i1-copies`: turns divergent booleans (`vreg_1`) into lane masks in SGPRs.
//!
//! A mask holds every lane's bit in one register, so a block that runs for only some lanes must keep the bits of the
//! others: it merges its value into the mask so far under EXEC. That is needed where a phi's inputs come from blocks
//! that may both run, and where a value leaves a loop that lanes exit at different times.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wavebolt_mir::*;

use crate::build::{Build, plain};
use crate::query::{def_of, has_divergent_branch, input_indices};
use crate::ssa_updater::SsaUpdater;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    if !f.vregs().any(|reg| f.class(reg) == RegClass::VREG_1) {
        return Ok(());
    }
    let is_boolean = |f: &MachineFunction, op: &Operand| f.bank(op) == Some(Bank::LaneMask);
    let mut selectors = Vec::new();
    for id in f.find_all(|inst| inst.is_copy() && is_boolean(f, &inst.ops[1]) && f.is_vector(&inst.ops[0])) {
        selectors.extend(f[id].ops[1].vreg());
        f.replace(id, f.make(Opcode::V_CNDMASK_B32, ops![f[id].ops[0], 0, -1, plain(f[id].ops[1])]));
    }
    let trees = Trees { dominators: Dominators::new(f), post_dominators: Dominators::post(f) };
    let mut lowered = FxHashMap::default();
    for phi in f.find_all(|inst| inst.is_phi() && is_boolean(f, &inst.ops[0])) {
        lower_phi(f, &trees, phi, &mut lowered);
    }
    let defines_boolean =
        |inst: &Inst| matches!(inst.opcode, Opcode::COPY | Opcode::IMPLICIT_DEF) && is_boolean(f, &inst.ops[0]);
    for id in f.find_all(defines_boolean) {
        lower_copy(f, &trees, id);
    }
    for reg in f.vregs().filter(|&reg| f.class(reg) == RegClass::VREG_1).collect::<Vec<_>>() {
        f.set_class(reg, f.target.bool_class());
    }
    for reg in selectors {
        f.constrain_class(lowered.get(&reg).copied().unwrap_or(reg), f.target.wave_mask_class());
    }
    Ok(())
}

struct Trees {
    dominators: Dominators,
    post_dominators: Dominators,
}

fn lower_phi(f: &mut MachineFunction, trees: &Trees, phi: InstId, lowered: &mut FxHashMap<VReg, VReg>) {
    let (block, class) = (f.block_of(phi), f.target.bool_class());
    let Some(result) = f[phi].ops[0].vreg() else { return };
    f.set_class(result, class);
    let mut inputs: Vec<(Operand, BlockId)> = Vec::new();
    for index in input_indices(&f[phi]) {
        let value = match def_of(f, &f[phi].ops[index]).map(|def| &f[def]) {
            Some(def) if def.opcode == Opcode::IMPLICIT_DEF => continue,
            Some(def) if def.is_copy() && !f.is_vector(&def.ops[1]) && def.ops[1].vreg().is_some() => def.ops[1],
            _ => f[phi].ops[index],
        };
        inputs.extend(f[phi].ops[index + 1].block().map(|from| (plain(value), from)));
    }
    // Dominating inputs first, so that constants in them can simplify the later merges.
    let path = |block| std::iter::successors(Some(block), |&block| trees.dominators.parent(block)).count();
    inputs.sort_by_cached_key(|input| path(input.1));

    let mut updater = SsaUpdater::new(class);
    let blocks: Vec<BlockId> = inputs.iter().map(|input| input.1).collect();
    let mut sources = Vec::new();
    if !seed_loop(f, trees, result, block, &blocks, &mut updater) {
        let (starts, entries) = reachability(f, block, &blocks);
        entries.into_iter().for_each(|entry| updater.define(entry, undefined_mask(f, entry)));
        sources = starts;
    }
    let mut merges = Vec::new();
    for (value, from) in inputs {
        match value.vreg().filter(|_| sources.contains(&from)) {
            Some(value) => updater.define(from, value),
            None => {
                let merged = f.new_vreg(class);
                updater.define(from, merged);
                merges.push((merged, value, from));
            }
        }
    }
    for (merged, value, from) in merges {
        let earlier = updater.value_on_entry(f, from);
        merge_masks(f, scalar_insertion_point(f, from), merged, earlier.into(), value);
    }
    let value = updater.value_on_entry(f, block);
    if value != result {
        f.erase(phi);
        if f.def(value).is_some_and(|def| f[def].is_phi() && f.block_of(def) == block)
            && !lowered.contains_key(&value)
            && f.users(value).is_empty()
        {
            f.replace_reg(value, result);
        } else {
            crate::build::merge_regs(f, result, value);
            lowered.insert(result, value);
        }
    }
}

fn lower_copy(f: &mut MachineFunction, trees: &Trees, id: InstId) {
    let (block, class) = (f.block_of(id), f.target.bool_class());
    let Some(result) = f[id].ops[0].vreg() else { return };
    if f.users(result).is_empty() {
        return f.erase(id);
    }
    f.set_class(result, class);
    let Some(mut source) = f[id].ops.get(1).map(|&op| plain(op)) else { return };
    if f.is_vector(&source) || source.phys().is_some() {
        source = f.emit(Pos::Before(id), class, Opcode::V_CMP_NE_U32, ops![source, 0]).into();
    }
    f.set_operand(id, 1, source);
    let mut updater = SsaUpdater::new(class);
    updater.define(block, result);
    if seed_loop(f, trees, result, block, &[], &mut updater) {
        let earlier = updater.value_on_entry(f, block);
        f.erase(id);
        merge_masks(f, f.anchored(Pos::After(id)), result, earlier.into(), source);
    }
}

fn undefined_mask(f: &mut MachineFunction, block: BlockId) -> VReg {
    f.emit(f.before_terminators(block), f.target.bool_class(), Opcode::IMPLICIT_DEF, [])
}

/// If `home` can run again before all the users of `value` have, marks the mask undefined on the way into that loop
/// and returns true.
fn seed_loop(
    f: &mut MachineFunction,
    trees: &Trees,
    value: VReg,
    home: BlockId,
    inputs: &[BlockId],
    updater: &mut SsaUpdater,
) -> bool {
    let post = &trees.post_dominators;
    let bound = f.users(value).iter().try_fold(home, |bound, &user| post.nearest_common(bound, f.block_of(user)));
    // Widen the search from one post-dominator to the next, until an edge leads back to `home`.
    let (mut inside, mut frontier, mut limit) = (vec![home], vec![home], Some(home));
    let mut is_loop = false;
    while !is_loop {
        if limit == bound {
            return false;
        }
        limit = limit.and_then(|block| post.parent(block));
        let is_within = |block| limit.is_none_or(|limit| block != limit && post.dominates(limit, block));
        let mut stack: Vec<BlockId> = frontier.extract_if(.., |block| is_within(*block)).collect();
        while let Some(block) = stack.pop() {
            for &next in f.succs(block) {
                is_loop |= next == home;
                if !inside.contains(&next) {
                    inside.push(next);
                    if is_within(next) { stack.push(next) } else { frontier.push(next) }
                }
            }
        }
    }
    inside.retain(|&block| !frontier.contains(&block) || Some(block) == limit);
    inside.extend(inputs);
    let top =
        inside.iter().try_fold(home, |top, &block| trees.dominators.nearest_common(top, block)).unwrap_or(f.entry());
    let entries = if inside.contains(&top) { f.preds(top).to_vec() } else { vec![top] };
    for entry in entries.into_iter().filter(|entry| !inside.contains(entry)) {
        updater.define(entry, undefined_mask(f, entry));
    }
    true
}

/// Among a phi's input blocks, those that no other can run before; and the blocks from which the rest are entered.
fn reachability(f: &MachineFunction, home: BlockId, inputs: &[BlockId]) -> (Vec<BlockId>, Vec<BlockId>) {
    let mut reached: IndexMap<BlockId, bool, FxBuildHasher> = IndexMap::from_iter([(home, false)]);
    let mut stack = Vec::new();
    for &input in inputs {
        reached.insert(input, input == home);
        // After a divergent branch, the wave may visit the other successors first.
        if input != home && has_divergent_branch(f, input) {
            stack.extend(f.succs(input));
        }
    }
    while let Some(block) = stack.pop() {
        if !reached.contains_key(&block) {
            reached.insert(block, false);
            stack.extend(f.succs(block));
        }
    }
    let (mut starts, mut entries) = (Vec::new(), Vec::new());
    for (&block, &is_own_input) in &reached {
        let (within, without): (Vec<BlockId>, Vec<BlockId>) =
            f.preds(block).iter().partition(|from| reached.contains_key(*from));
        starts.extend((within.is_empty() || is_own_input).then_some(block));
        for from in without.into_iter().filter(|_| !within.is_empty()) {
            if !entries.contains(&from) {
                entries.push(from);
            }
        }
    }
    (starts, entries)
}

/// The end of `block`, but ahead of the compare that sets SCC for its branch.
fn scalar_insertion_point(f: &MachineFunction, block: BlockId) -> Pos {
    let Some(first) = f.first_terminator(block) else { return Pos::End(block) };
    let mut terminators = std::iter::once(first).chain(f.insts_after(first)).map(|id| &f[id]);
    let touching = terminators.find(|inst| inst.reads(PhysReg::SCC) || inst.writes(PhysReg::SCC));
    let compare = touching
        .filter(|inst| inst.reads(PhysReg::SCC))
        .and_then(|_| f.insts_before(first).find(|&id| f[id].writes(PhysReg::SCC)));
    Pos::Before(compare.unwrap_or(first))
}

/// Whether a mask is all ones or all zeros, an undefined one counting as zeros.
fn constant_mask(f: &MachineFunction, mask: Operand) -> Option<bool> {
    let mut def = &f[def_of(f, &mask)?];
    while def.is_copy() {
        let is_mask =
            f.operand_class(&def.ops[1]).is_some_and(|class| class.is_sgpr() && class.bits() == f.target.wave_size());
        def = &f[def_of(f, &def.ops[1]).filter(|_| is_mask)?];
    }
    match def.ops.get(1).and_then(Operand::imm) {
        _ if def.opcode == Opcode::IMPLICIT_DEF => Some(false),
        Some(value @ (0 | -1)) if def.opcode == f.target.mask_ops().mov => Some(value == -1),
        _ => None,
    }
}

/// `result = (earlier & !EXEC) | (current & EXEC)`, simplified where either is constant.
fn merge_masks(f: &mut MachineFunction, pos: Pos, result: VReg, earlier: Operand, current: Operand) {
    let (masks, exec, class) = (f.target.mask_ops(), Operand::from(f.target.exec()), f.target.bool_class());
    current.vreg().into_iter().for_each(|reg| f.clear_kill_flags(reg));
    let (old, new) = (constant_mask(f, earlier), constant_mask(f, current));
    let mut masked = |opcode, value| Operand::from(f.emit(pos, class, opcode, [value, exec]));
    let kept = if old.is_none() && new != Some(true) { masked(masks.andn2, earlier) } else { earlier };
    let added = if new.is_none() && old != Some(true) { masked(masks.and, current) } else { current };
    let (opcode, sources): (_, &[Operand]) = match (old, new) {
        (Some(old), Some(new)) if old == new => (Opcode::COPY, &[current]),
        (Some(false), Some(true)) => (Opcode::COPY, &[exec]),
        (Some(true), Some(false)) => (masks.xor, &ops![exec, -1]),
        (Some(false), _) => (Opcode::COPY, &[added]),
        (_, Some(false)) => (Opcode::COPY, &[kept]),
        (Some(true), _) => (masks.orn2, &[added, exec]),
        (_, Some(true)) => (masks.or, &[kept, exec]),
        _ => (masks.or, &[kept, added]),
    };
    f.build(pos, opcode, [result.into()].iter().chain(sources).copied());
}
