//! The edges that `sched_barrier`, `sched_group_barrier` and `iglp_opt` ask for.
//!
//! Group barriers with one id describe a pipeline: so many instructions of one kind, then so many of another. Each
//! instruction joins the group in which the fewest dependences contradict that order.

use wavebolt_mir::*;

use super::graph::{Dependence, Graph};

const ALU: i64 = 1;
const VALU: i64 = 2;
const SALU: i64 = 4;
const MATRIX: i64 = 8;
const VMEM: i64 = 0x10;
const DS: i64 = 0x80;
const TRANS: i64 = 0x400;

/// The kinds that an instruction belongs to. The two bits after a kind of memory are its reads and its writes.
fn kinds(inst: &Inst) -> i64 {
    let memory = |kind: i64| kind * (1 + 2 * i64::from(inst.may_load()) + 4 * i64::from(inst.may_store()));
    match inst.unit() {
        _ if inst.is(Flags::META) => 0,
        _ if inst.is(Flags::MFMA | Flags::WMMA) => ALU | MATRIX,
        _ if inst.is(Flags::TRANS) => ALU | TRANS,
        _ if inst.opcode.is_valu() => ALU | VALU,
        _ if inst.opcode.is_vmem() => memory(VMEM),
        Unit::Salu => ALU | SALU,
        Unit::Ds => memory(DS),
        _ => 0,
    }
}

/// The kinds that may not cross a barrier which lets `allowed` through.
fn barred(allowed: i64) -> i64 {
    let families = [(ALU, VALU | SALU | MATRIX | TRANS), (VMEM, 6 * VMEM), (DS, 6 * DS)];
    let implied = families.map(|(whole, parts)| {
        if allowed & whole != 0 {
            parts
        } else if allowed & parts != 0 {
            whole
        } else {
            0
        }
    });
    !implied.into_iter().fold(allowed, |all, more| all | more)
}

struct Group {
    kinds: i64,
    room: usize,
    /// It takes only what comes before this node.
    barrier: Option<usize>,
    members: Vec<usize>,
}

impl Graph {
    /// Whether the region dictates its own order, so that nothing is clustered.
    pub fn has_pipeline(&self, f: &MachineFunction) -> bool {
        self.insts.iter().any(|&id| matches!(f[id].opcode, Opcode::SCHED_GROUP_BARRIER | Opcode::IGLP_OPT))
    }

    pub fn apply_hints(&mut self, f: &MachineFunction) {
        let is_hint =
            |id: InstId| matches!(f[id].opcode, Opcode::SCHED_BARRIER | Opcode::SCHED_GROUP_BARRIER | Opcode::IGLP_OPT);
        let hints: Vec<usize> = (0..self.exit()).filter(|&node| is_hint(self.insts[node])).collect();
        if hints.is_empty() {
            return;
        }
        let of_bundle =
            |&id: &InstId| super::bundle(f, id).map(|member| kinds(&f[member])).fold(-1, |all, own| all & own);
        let (kinds, mut pipelines): (Vec<i64>, Vec<(i64, Vec<Group>)>) =
            (self.insts.iter().map(of_bundle).collect(), Vec::new());
        for &hint in &hints {
            let inst = &f[self.insts[hint]];
            let imm = |index: usize| inst.ops[index].imm().unwrap_or(0);
            match inst.opcode {
                Opcode::SCHED_BARRIER => {
                    let held = (0..kinds.len()).filter(|&node| kinds[node] & barred(imm(0)) != 0);
                    held.for_each(|node| _ = self.try_link(node.min(hint), node.max(hint), Dependence::Artificial));
                }
                Opcode::SCHED_GROUP_BARRIER => {
                    let group =
                        Group { kinds: imm(0), room: imm(1) as usize, barrier: Some(hint), members: Vec::new() };
                    match pipelines.iter_mut().find(|pipeline| pipeline.0 == imm(2)) {
                        Some(pipeline) => pipeline.1.push(group),
                        None => pipelines.push((imm(2), vec![group])),
                    }
                }
                // The strategy for small matrix products: each is followed by two LDS accesses.
                _ if imm(0) == 0 && hints.len() == 1 => {
                    let group = |(kinds, room)| Group { kinds, room, barrier: None, members: Vec::new() };
                    let products = kinds.iter().filter(|&&kind| kind & MATRIX != 0).count();
                    pipelines.push((
                        0,
                        std::iter::repeat_n([(MATRIX, 1), (DS, 2)], 3 * products).flatten().map(group).collect(),
                    ));
                }
                _ => {}
            }
        }
        pipelines.into_iter().for_each(|(_, groups)| self.fill(groups, &kinds));
    }

    fn fill(&mut self, mut groups: Vec<Group>, kinds: &[i64]) {
        for (node, kind) in kinds.iter().enumerate() {
            let admits = |group: &Group| {
                group.kinds & kind != 0
                    && group.members.len() < group.room
                    && group.barrier.is_none_or(|barrier| node < barrier)
            };
            if !groups.iter().any(admits) {
                continue;
            }
            let (before, after) = (self.connected(node, false), self.connected(node, true));
            let count = |group: &Group, set: &[bool]| group.members.iter().filter(|&&member| set[member]).count();
            let (mut conflicts, mut best) =
                (groups.iter().map(|group| count(group, &before)).sum::<usize>(), (usize::MAX, 0));
            for (index, group) in groups.iter().enumerate() {
                conflicts -= count(group, &before);
                best = if admits(group) { best.min((conflicts, index)) } else { best };
                conflicts += count(group, &after);
            }
            for (index, group) in groups.iter().enumerate().filter(|entry| entry.0 != best.1) {
                for &member in group.members.iter().filter(|&&member| !before[member] && !after[member]) {
                    let (from, to) = if index < best.1 { (member, node) } else { (node, member) };
                    self.try_link(from, to, Dependence::Artificial);
                }
            }
            groups[best.1].members.push(node);
        }
        for (group, barrier) in groups.iter().filter_map(|group| Some((group, group.barrier?))) {
            group.members.iter().for_each(|&member| _ = self.try_link(member, barrier, Dependence::Artificial));
        }
    }
}
