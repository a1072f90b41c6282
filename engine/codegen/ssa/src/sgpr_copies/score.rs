//! Chooses, for each vector-to-scalar copy, between reading the first lane and moving its users to the vector ALU.
//!
//! Staying scalar gains one for each scalar instruction that the value reaches. It costs the lane reads, the copies back
//! to VGPRs, and the other such copies that feed the same instructions. It must come out at least three ahead.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavebolt_mir::*;

const LEAST_GAIN: usize = 3;

#[derive(Default)]
pub struct Scores {
    copies: IndexMap<InstId, Candidate, FxBuildHasher>,
    /// For each instruction, the positions in `copies` of those that reach it.
    feeders: FxHashMap<InstId, SmallVec<[usize; 2]>>,
}

#[derive(Default)]
struct Candidate {
    /// The scalar instructions that the copy reaches.
    chain: Vec<InstId>,
    /// Lane reads and copies back.
    cost: usize,
    siblings: SmallVec<[usize; 2]>,
    is_doomed: bool,
    is_moved: bool,
}

impl Scores {
    pub fn contains(&self, copy: InstId) -> bool {
        self.copies.contains_key(&copy)
    }

    pub fn add(&mut self, f: &mut MachineFunction, copy: InstId) {
        let cost = f.operand_class(&f[copy].ops[0]).map_or(1, RegClass::dwords) as usize;
        let mut candidate = Candidate { cost, ..Candidate::default() };
        let (mut stack, mut visited, mut chained) = (vec![copy], FxHashSet::default(), FxHashSet::default());
        while let Some(id) = stack.pop() {
            if !visited.insert(id) {
                continue;
            }
            let goes_back = matches!(f[id].opcode, Opcode::COPY | Opcode::REG_SEQUENCE)
                && matches!(f.bank(&f[id].ops[0]), Some(Bank::Vgpr | Bank::LaneMask));
            if goes_back && !(f[id].is_copy() && super::keep_in_sgprs(f, id)) {
                candidate.cost += 1;
                continue;
            }
            self.feeders.entry(id).or_default().push(self.copies.len());
            let first_user = stack.len();
            push_users(f, id, &mut stack);
            let scalar_users = stack[first_user..].iter().filter(|&&user| f[user].opcode.is_salu());
            candidate.chain.extend(scalar_users.filter(|&&user| chained.insert(user)));
        }
        self.copies.insert(copy, candidate);
    }

    /// The copies whose users move to the vector ALU, and those that become lane reads.
    pub fn decide(&mut self, f: &MachineFunction) -> (Vec<InstId>, Vec<InstId>) {
        let mut doomed: Vec<usize> = (0..self.copies.len()).filter(|&index| self.rescore(f, index)).collect();
        let mut moved = Vec::new();
        while let Some(index) = doomed.pop() {
            if std::mem::replace(&mut self.copies[index].is_moved, true) {
                continue;
            }
            moved.extend(self.copies.get_index(index).map(|entry| *entry.0));
            let lost: FxHashSet<InstId> = self.copies[index].chain.iter().copied().collect();
            for sibling in self.copies[index].siblings.clone() {
                if !self.copies[sibling].is_doomed {
                    self.copies[index].is_moved = false;
                    self.copies[sibling].chain.retain(|id| !lost.contains(id));
                    doomed.extend(self.rescore(f, sibling).then_some(sibling));
                    self.copies[index].is_moved = true;
                }
            }
        }
        (moved, self.copies.iter().filter(|entry| !entry.1.is_moved).map(|entry| *entry.0).collect())
    }

    /// Works out whether a copy's users should move.
    fn rescore(&mut self, f: &MachineFunction, index: usize) -> bool {
        let feeders = |id: &InstId| self.feeders.get(id).map_or(&[][..], |feeders| feeders);
        let busiest = self.copies[index].chain.iter().rev().map(feeders).max_by_key(|feeders| feeders.len());
        let siblings: SmallVec<_> =
            busiest.unwrap_or_default().iter().copied().filter(|&other| other != index).collect();
        let open = siblings.iter().filter_map(|&other| self.copies.get_index(other)).filter(|entry| !entry.1.is_moved);
        let sources: FxHashSet<_> = open.map(|(&copy, _)| (f[copy].ops[1].kind, f[copy].ops[1].sub)).collect();
        let candidate = &mut self.copies[index];
        candidate.siblings = siblings;
        candidate.is_doomed = candidate.chain.len() < candidate.cost + sources.len() + LEAST_GAIN;
        candidate.is_doomed
    }
}

/// The instructions that a scalar result, in a register or in SCC, goes to.
fn push_users(f: &MachineFunction, id: InstId, users: &mut Vec<InstId>) {
    let inst = &f[id];
    let result = inst.ops.first().filter(|op| op.is_def() && !op.is_implicit());
    if (inst.opcode.is_salu() && inst.is(Flags::COMPARE)) || (inst.is_copy() && inst.writes(PhysReg::SCC)) {
        let until_overwritten = f.insts_after(id).take_while(|&next| !f[next].writes(PhysReg::SCC));
        users.extend(until_overwritten.filter(|&next| f[next].reads(PhysReg::SCC)));
    } else if let Some(reg) = result.filter(|op| f.is_sgpr(op) && !inst.opcode.is_valu()).and_then(Operand::vreg) {
        users.extend(f.users(reg));
    }
}
