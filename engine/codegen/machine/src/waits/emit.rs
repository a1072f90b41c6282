//! Writes a wait as instructions, reusing the wait instructions that are already in its place.

use smallvec::SmallVec;
use wavebolt_mir::{Opcode::*, *};

use super::brackets::{Brackets, LDS};

/// Whether this pass may merge `inst` with others.
pub(super) fn is_managed(inst: &Inst, target: &Target) -> bool {
    match inst.opcode {
        S_WAITCNT => target.generation() < Generation::Gfx12,
        S_WAITCNT_VSCNT => inst.ops[0].phys() == Some(PhysReg::NULL),
        S_WAITCNT_VMCNT | S_WAITCNT_EXPCNT | S_WAITCNT_LGKMCNT | S_WAIT_ASYNCCNT | S_WAIT_TENSORCNT => false,
        opcode => opcode == S_WAITCNT_lds_direct || inst.is(Flags::WAIT),
    }
}

/// What the existing wait `inst` still has to wait for.
pub(super) fn demand(inst: &Inst, brackets: &Brackets, target: &Target) -> Wait {
    let operand = inst.explicit().last().and_then(Operand::imm);
    let mut wait = operand.and_then(|value| Wait::decode(inst.opcode, value, target)).unwrap_or(Wait::NONE);
    if inst.opcode == S_WAITCNT_lds_direct {
        brackets.count_for(Counter::Load, LDS).into_iter().for_each(|count| wait.require(Counter::Load, count));
    }
    if inst.flags.contains(InstFlags::SOFT) {
        brackets.simplify(&mut wait);
    }
    wait
}

/// The opcodes and operands that carry out `wait`.
pub(super) fn instructions(mut wait: Wait, target: &Target) -> SmallVec<[(Opcode, i64); 4]> {
    let mut list = SmallVec::new();
    if target.generation() < Generation::Gfx12 {
        let stores = wait.get(Counter::Store);
        wait.clear(Counter::Store);
        list.extend((!wait.is_none()).then(|| (S_WAITCNT, wait.encode_waitcnt(target))));
        list.extend(stores.map(|count| (S_WAITCNT_VSCNT, count.into())));
        return list;
    }
    for (counter, opcode) in [(Counter::Load, S_WAIT_LOADCNT_DSCNT), (Counter::Store, S_WAIT_STORECNT_DSCNT)] {
        if wait.get(counter).and(wait.get(Counter::Ds)).is_some() {
            list.push((opcode, wait.encode_with_ds(counter)));
            wait.clear(counter);
            wait.clear(Counter::Ds);
        }
    }
    list.extend(wait.iter().map(|(counter, count)| (counter.wait_opcode(), count.into())));
    list
}

pub(super) fn make(f: &MachineFunction, opcode: Opcode, operand: i64) -> Inst {
    if opcode == S_WAITCNT_VSCNT { f.make(opcode, ops![PhysReg::NULL, operand]) } else { f.make(opcode, ops![operand]) }
}

/// Makes `existing`, and whatever must be added at `pos`, wait for exactly `wait`.
pub(super) fn write(f: &mut MachineFunction, existing: &[InstId], pos: Pos, wait: Wait, reason: Option<Reason>) {
    let mut needed = instructions(wait, &f.target);
    let reason = reason.or(existing.iter().find_map(|&id| f[id].origin.reason));
    for &id in existing {
        match needed.iter().position(|entry| entry.0 == f[id].opcode).map(|index| needed.remove(index)) {
            Some((opcode, operand)) => f.replace(id, make(f, opcode, operand)),
            None => f.erase(id),
        }
    }
    for (opcode, operand) in needed {
        f.insert(pos, make(f, opcode, operand).at(Origin { reason, ..Origin::default() }));
    }
}
