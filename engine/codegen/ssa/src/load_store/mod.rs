//! `si-load-store-opt`: merges neighbouring accesses through the same address registers into one wider instruction.
//!
//! Between barriers, accesses are grouped by kind and base and sorted by offset. Each is tried with the next; a load
//! moves up to its partner and a store moves down, if nothing in between is in the way.

mod anchors;
mod merge;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

/// The instructions that move 1, 2, 3, 4 and 8 dwords in the same way.
#[rustfmt::skip]
const FAMILIES: [&[Opcode]; 8] = [
    &[S_LOAD_DWORD, S_LOAD_DWORDX2, S_LOAD_DWORDX3, S_LOAD_DWORDX4, S_LOAD_DWORDX8],
    &[S_BUFFER_LOAD_DWORD, S_BUFFER_LOAD_DWORDX2, S_BUFFER_LOAD_DWORDX3, S_BUFFER_LOAD_DWORDX4, S_BUFFER_LOAD_DWORDX8],
    &[BUFFER_LOAD_DWORD, BUFFER_LOAD_DWORDX2, BUFFER_LOAD_DWORDX3, BUFFER_LOAD_DWORDX4],
    &[BUFFER_STORE_DWORD, BUFFER_STORE_DWORDX2, BUFFER_STORE_DWORDX3, BUFFER_STORE_DWORDX4],
    &[GLOBAL_LOAD_DWORD, GLOBAL_LOAD_DWORDX2, GLOBAL_LOAD_DWORDX3, GLOBAL_LOAD_DWORDX4],
    &[GLOBAL_STORE_DWORD, GLOBAL_STORE_DWORDX2, GLOBAL_STORE_DWORDX3, GLOBAL_STORE_DWORDX4],
    &[FLAT_LOAD_DWORD, FLAT_LOAD_DWORDX2, FLAT_LOAD_DWORDX3, FLAT_LOAD_DWORDX4],
    &[FLAT_STORE_DWORD, FLAT_STORE_DWORDX2, FLAT_STORE_DWORDX3, FLAT_STORE_DWORDX4],
];
const WIDTHS: [u32; 5] = [1, 2, 3, 4, 8];

#[derive(Clone, Copy)]
struct Access {
    id: InstId,
    /// Its place in the block.
    order: usize,
    dwords: u32,
}

/// The narrowest opcode of the family, and the operands that form the address.
type GroupKey = (Opcode, SmallVec<[(OperandKind, SubReg); 4]>);

pub fn run(f: &mut MachineFunction) -> Result<()> {
    if !f.target.has(Feature::LoadStoreOpt) {
        return Ok(());
    }
    for block in f.block_list() {
        let mut groups = IndexMap::<GroupKey, Vec<Access>, FxBuildHasher>::default();
        let mut anchors = anchors::Anchors::new(f, block);
        for (order, id) in f.inst_list(block).into_iter().enumerate() {
            anchors.share_base(f, id);
            if f[id].has_ordered_access() || f[id].has_side_effects() {
                merge_groups(f, groups.drain(..).map(|group| group.1).collect());
            } else if let Some((key, dwords)) = classify(f, &f[id]) {
                groups.entry(key).or_default().push(Access { id, order, dwords });
            }
        }
        merge_groups(f, groups.into_values().collect());
    }
    Ok(())
}

fn family(opcode: Opcode) -> Option<(&'static [Opcode], u32)> {
    FAMILIES.iter().find_map(|family| Some((*family, WIDTHS[family.iter().position(|&member| member == opcode)?])))
}

fn classify(f: &MachineFunction, inst: &Inst) -> Option<(GroupKey, u32)> {
    let fields = Some(inst.fields)
        .filter(|fields| inst.may_access_memory() && !(fields.swizzled || fields.addr64 || fields.tfe || fields.lwe))?;
    let (kind, dwords) = match inst.opcode {
        DS_READ_B32 | DS_WRITE_B32 => (inst.opcode, 1),
        DS_READ_B64 | DS_WRITE_B64 => (inst.opcode, 2),
        _ if inst.unit() == Unit::Image
            && !inst.may_store()
            && !fields.d16
            && !inst.is(Flags::GATHER | Flags::BVH | Flags::MSAA) =>
        {
            (inst.opcode, fields.dmask.count_ones())
        }
        opcode => family(opcode).map(|(family, dwords)| (family[0], dwords))?,
    };
    let is_address = |index: usize| inst.info(index).is_some_and(|info| !matches!(info.role, Role::Dst | Role::Vdata));
    let address = || inst.explicit().iter().enumerate().filter(|&(index, _)| is_address(index)).map(|(_, op)| op);
    let can_be_shared = |op: &Operand| match op.reg() {
        Some(Reg::Virt(reg)) => !f.has_one_use(reg),
        Some(Reg::Phys(reg)) => reg == PhysReg::NULL,
        None => op.frame_index().is_none(),
    };
    let is_plain = kind != S_LOAD_DWORD || inst.get(Role::Soffset).is_none();
    (is_plain && address().all(can_be_shared))
        .then(|| ((kind, address().map(|op| (op.kind, op.sub)).collect()), dwords))
}

fn merge_groups(f: &mut MachineFunction, mut groups: Vec<Vec<Access>>) {
    groups.iter_mut().for_each(|group| group.sort_by_cached_key(|access| f[access.id].fields.offset as u32));
    while !groups.is_empty() {
        groups.retain_mut(|group| merge_neighbours(f, group));
    }
}

/// One sweep over a group; true if anything merged.
fn merge_neighbours(f: &mut MachineFunction, group: &mut Vec<Access>) -> bool {
    let before = group.len();
    for next in std::mem::take(group) {
        let pair = group.last().map(|&last| if last.order < next.order { (last, next) } else { (next, last) });
        match pair
            .filter(|pair| !f[pair.0.id].is(Flags::TWO_OFFSETS) && !f[pair.1.id].is(Flags::TWO_OFFSETS))
            .and_then(|(a, b)| merge::merge(f, a, b))
        {
            Some(merged) => group.splice(group.len() - 1.., [merged]).for_each(drop),
            None => group.push(next),
        }
    }
    group.len() < before
}

/// Whether the later of two loads can move up to the earlier, or the earlier of two stores down to the later.
fn can_meet(f: &MachineFunction, first: InstId, second: InstId) -> bool {
    let moving = &f[if f[first].may_load() { second } else { first }];
    let conflicts = |other: &Inst| {
        let depends =
            |op: &Operand| op.reg().is_some_and(|reg| moving.writes(reg) || (op.is_def() && moving.reads(reg)));
        (other.may_access_memory() && f.may_alias(moving, other)) || other.ops.iter().any(depends)
    };
    f.insts_after(first).find(|&id| id == second || conflicts(&f[id])) == Some(second)
}
