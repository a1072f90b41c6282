//! `peephole-opt`: one walk down each block that shortens chains of copies, drops repeated copies and needless
//! compares, and folds constants into copies and multiply-adds.

mod compares;
mod immediates;
mod sources;

use rustc_hash::{FxHashMap, FxHashSet};
use wavebolt_mir::*;

use crate::build::merge_regs;
use crate::query::{def_of, moved_constant};
pub use immediates::{fold_immediate, literal_forms};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let mut reserved_copies = ReservedCopies { reserved: f.reserved_regs(), current: Vec::new() };
    let (mut copies, mut constants) = (FxHashMap::default(), FxHashSet::default());
    for block in f.block_list() {
        reserved_copies.current.clear();
        copies.clear();
        constants.clear();
        for id in f.inst_list(block) {
            if f.is_erased(id) {
                continue;
            }
            if reserved_copies.is_write_back(f, id) {
                f.erase(id);
                continue;
            }
            let is_done = (f[id].is(Flags::COMPARE) && compares::optimize(f, id))
                || sources::rewrite(f, id)
                || (f[id].is_copy() && drop_repeated_copy(f, id, &mut copies));
            if moved_constant(&f[id]).is_some() {
                constants.insert(id);
            } else if !is_done && !constants.is_empty() {
                fold_constants(f, id, &constants);
            }
        }
    }
    Ok(())
}

/// The virtual registers that still hold what a reserved register does.
struct ReservedCopies {
    reserved: RegSet,
    current: Vec<(PhysReg, VReg)>,
}

impl ReservedCopies {
    /// Follows one instruction, and says whether it gives a reserved register the value that it already has.
    fn is_write_back(&mut self, f: &MachineFunction, id: InstId) -> bool {
        let inst = &f[id];
        let pair = |phys: usize, virt: usize| {
            inst.is_copy().then(|| inst.ops[phys].phys().zip(inst.ops[virt].vreg())).flatten()
        };
        if pair(0, 1).is_some_and(|pair| self.current.contains(&pair)) {
            return true;
        }
        let is_opaque = inst.has_side_effects() || inst.opcode == Opcode::INLINEASM;
        self.current.retain(|entry| !is_opaque && !f.modifies(inst, entry.0));
        self.current.extend(pair(1, 0).filter(|pair| self.reserved.contains(pair.0)));
        false
    }
}

fn drop_repeated_copy(
    f: &mut MachineFunction,
    id: InstId,
    copies: &mut FxHashMap<(OperandKind, SubReg), InstId>,
) -> bool {
    let (Some(result), source) = (f[id].ops[0].vreg(), f[id].ops[1]) else { return false };
    if source.phys().is_some_and(|reg| !reg.is_constant()) {
        return false;
    }
    let first = copies.entry((source.kind, source.sub)).or_insert(id);
    if f.is_erased(*first) || !f[*first].is_copy() || !f[*first].ops[1].same_value(&source) {
        *first = id;
    }
    let Some(earlier) = f[*first].ops[0].vreg().filter(|&earlier| *first != id && f.class(earlier) == f.class(result))
    else {
        return false;
    };
    f.erase(id);
    merge_regs(f, result, earlier);
    true
}

/// `constants` are the moves met so far in the block; those that folding makes do not count.
fn fold_constants(f: &mut MachineFunction, id: InstId, constants: &FxHashSet<InstId>) {
    for index in 0..f[id].explicit_count() {
        let op = f[id].ops[index];
        let is_local_constant = |def: &InstId| constants.contains(def);
        let Some((reg, def)) = op.vreg().zip(def_of(f, &op).filter(is_local_constant)).filter(|_| op.is_use()) else {
            continue;
        };
        if fold_immediate(f, id, reg) {
            let is_repeat = |result: &VReg| {
                !f.is_erased(def) && f.class(*result) == f.class(reg) && crate::cse::computes_same(&f[id], &f[def])
            };
            if let Some(result) = f[id].ops[0].vreg().filter(is_repeat) {
                f.erase(id);
                merge_regs(f, result, reg);
            }
            return;
        }
    }
}
