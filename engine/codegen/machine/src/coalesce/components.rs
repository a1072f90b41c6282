//! `rename-independent-subregs`: where a register's values or lanes never meet in an operand or at a merge,
//! each connected group gets a register of its own.

use smallvec::SmallVec;
use wavebolt_mir::*;

use crate::liveness::{Intervals, Slot};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let regs: Vec<VReg> = f.vregs().filter(|&reg| f.defs(reg).len() > 1 && !is_plain_tuple(f, reg)).collect();
    let mut intervals = Intervals::unfilled(f);
    for reg in regs {
        intervals.update(f, reg);
        separate(f, &mut intervals, reg, true);
    }
    Ok(())
}

/// Whether each lane of `reg` is written once, and some operand reads them all.
fn is_plain_tuple(f: &MachineFunction, reg: VReg) -> bool {
    let own = |id: &InstId| f[*id].ops.iter().filter(move |op| op.vreg() == Some(reg));
    let mut defs = f.defs(reg).iter().flat_map(own).filter(|op| op.is_def());
    let written = defs.try_fold(0, |lanes, op| (lanes & op.lanes() == 0).then_some(lanes | op.lanes()));
    written.is_some_and(|lanes| {
        f.users(reg).iter().flat_map(own).any(|op| op.is_use() && !op.is_undef() && lanes & !op.lanes() == 0)
    })
}

/// Disjoint sets of the values of each part of one interval.
struct Groups {
    /// Sorted (part, value).
    members: Vec<(usize, Slot)>,
    parents: Vec<usize>,
}

impl Groups {
    fn root(&self, part: usize, value: Slot) -> Option<usize> {
        let index = self.members.binary_search(&(part, value)).ok()?;
        std::iter::successors(Some(index), |&index| Some(self.parents[index]).filter(|&parent| parent != index)).last()
    }

    fn unite(&mut self, a: (usize, Slot), b: (usize, Slot)) {
        if let (Some(a), Some(b)) = (self.root(a.0, a.1), self.root(b.0, b.1)) {
            self.parents[a.max(b)] = a.min(b);
        }
    }
}

/// Splits `reg` into its connected components, and returns the registers made for all but the first.
/// Unless it goes `by_lanes`, lanes that are live together stay together.
pub fn separate(f: &mut MachineFunction, intervals: &mut Intervals, reg: VReg, by_lanes: bool) -> Vec<VReg> {
    let (slots, parts): (_, SmallVec<[_; 8]>) = (&intervals.slots, intervals[reg].lane_ranges().collect());
    let members: Vec<_> = parts
        .iter()
        .enumerate()
        .flat_map(|(part, (_, range))| range.values().map(move |value| (part, value)))
        .collect();
    let mut groups = Groups { parents: (0..members.len()).collect(), members };
    for index in 0..groups.members.len() {
        let (part, value) = groups.members[index];
        let mut meet = |before: Slot| {
            parts[part]
                .1
                .value_at(before.previous())
                .into_iter()
                .for_each(|earlier| groups.unite((part, value), (part, earlier)))
        };
        match value.is_block_start() {
            true => f.preds(slots.block_at(value)).iter().for_each(|&pred| meet(slots.end(pred))),
            false => meet(value),
        }
        if by_lanes {
            continue;
        }
        for (other, (_, range)) in parts.iter().enumerate() {
            range.value_at(value).into_iter().for_each(|beside| groups.unite((part, value), (other, beside)));
        }
    }
    let touched = |id: InstId, op: Operand| {
        let slot = if op.is_def() { slots.of(id).register() } else { slots.of(id) };
        let covered = parts.iter().enumerate().filter(move |(_, (lanes, _))| lanes & op.lanes() != 0);
        covered.filter_map(move |(part, (_, range))| Some((part, range.value_at(slot)?)))
    };
    let mut anchors = Vec::new();
    for (id, index) in f.operands_of(reg) {
        // A tied source follows its result even if it is undefined.
        let op = f[id].ops[f[id]
            .tied_to(index)
            .filter(|_| f[id].ops[index].is_use() && f[id].ops[index].is_undef())
            .unwrap_or(index)];
        let mut values = touched(id, op);
        if let Some(first) = values.next() {
            values.for_each(|other| groups.unite(first, other));
            anchors.push((id, index, first));
        }
    }
    if groups.parents.iter().enumerate().filter(|(index, parent)| index == *parent).count() <= 1 {
        return Vec::new();
    }
    let root = |anchor: &(InstId, usize, (usize, Slot))| groups.root(anchor.2.0, anchor.2.1);
    let mut roots: Vec<_> = anchors.iter().map(root).collect();
    roots.sort_unstable();
    roots.dedup();
    let made: Vec<VReg> = roots.iter().skip(1).map(|_| f.new_vreg(f.class(reg))).collect();
    for anchor @ &(id, index, _) in &anchors {
        if let Ok(position @ 1..) = roots.binary_search(&root(anchor)) {
            f.set_reg(id, index, made[position - 1]);
        }
    }
    drop(parts);
    for &reg in made.iter().chain((!made.is_empty()).then_some(&reg)) {
        intervals.update(f, reg);
        intervals.fix_flags(f, reg);
    }
    made
}
