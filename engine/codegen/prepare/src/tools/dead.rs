//! Instructions that nothing needs, and those that can run where they were not asked to.

use crate::analysis::answers::remembered;
use crate::prelude::*;

pub fn is_dead(f: &Function, id: InstId) -> bool {
    let inst = &f[id];
    if !f.is_unused(id) || inst.is_terminator() {
        return false;
    }
    !inst.has_side_effects()
        || match inst.intrinsic_name() {
            Some("stacksave" | "launder.invariant.group") => true,
            Some("assume") => f.is_ones(inst.operand(0)),
            Some("lifetime.start" | "lifetime.end") => inst.args().last().is_some_and(|&object| {
                let is_marker =
                    |user: InstId| f[user].intrinsic_name().is_some_and(|name| name.starts_with("lifetime."));
                f.is_undef(object) || (object.as_inst().is_some() && f.users(object).all(is_marker))
            }),
            _ => false,
        }
}

/// Erases `value` if it is dead, and then whatever only it used.
pub fn erase_if_dead(f: &mut Function, value: impl Into<Value>) {
    let mut work: SmallVec<[Value; 8]> = smallvec![value.into()];
    while let Some(value) = work.pop() {
        if let Some(inst) = value.as_inst().filter(|&inst| !f.is_erased(inst) && is_dead(f, inst)) {
            work.extend_from_slice(f[inst].operands());
            f.erase(inst);
        }
    }
}

/// Replaces an instruction, and erases whatever only it used.
pub fn replace_and_clean(f: &mut Function, inst: InstId, new: Value) {
    f.replace_all_uses(inst, new);
    erase_if_dead(f, inst);
}

/// Erases the phis of `block` that are unused, or that only feed a chain of values leading back to them.
pub fn erase_dead_phis(f: &mut Function, block: BlockId) {
    for phi in f.phis(block).collect::<Vec<_>>() {
        let (mut current, mut seen) = (phi, SmallVec::<[InstId; 8]>::new());
        while !f.is_erased(current) && !f[current].has_side_effects() && seen.len() < 64 {
            let next = f.users(current).next();
            if next.is_none() || seen.contains(&current) {
                let poison = f.poison(f[current].ty);
                replace_and_clean(f, current, poison);
            }
            let Some(next) = next.filter(|&next| f.users(current).all(|user| user == next)) else { break };
            seen.push(current);
            current = next;
        }
    }
}

/// Whether running it has no effect and cannot fault.
pub fn is_speculatable(f: &Function, id: InstId) -> bool {
    let inst = &f[id];
    match inst.op {
        Op::Binary(UDiv | URem) => f.int(inst.operand(1)).is_some_and(|divisor| divisor != 0),
        Op::Binary(SDiv | SRem) => f.signed(inst.operand(1)).is_some_and(|divisor| divisor != 0 && divisor != -1),
        Op::Call(_) => {
            inst.intrinsic().is_some_and(Intrinsic::is_speculatable) || inst.call_attrs().has("speculatable")
        }
        Op::Phi | Op::Alloca { .. } => false,
        _ => !inst.is_terminator() && !inst.may_read_memory() && !inst.may_write_memory(),
    }
}

/// Whether the next instruction is sure to run after this one.
pub fn falls_through(inst: &Inst) -> bool {
    match inst.op {
        Op::Call(Callee::Intrinsic(intrinsic)) => intrinsic.will_return(),
        Op::Call(_) => inst.call_attrs().has("willreturn") && inst.call_attrs().has("nounwind"),
        Op::Store(access) => !access.volatile,
        Op::Unreachable => false,
        _ => true,
    }
}

/// Whether the program is undefined if `inst` is poison: it soon reaches an address, a divisor or a branch.
pub fn poison_is_fatal(f: &Function, inst: InstId) -> bool {
    remembered(f, inst, follow_poison)
}

fn follow_poison(f: &Function, inst: InstId) -> bool {
    const REACH: usize = 32;
    let (mut poisoned, mut count, mut uses_left) = ([inst; REACH + 1], 1, f.users(inst).len());
    // Most operands are ruled out by the low bits of their ids.
    let bit = |id: InstId| 1u64 << (id.as_u32() % 64);
    let mut bits = bit(inst);
    let next = |&id: &InstId| match f[id].op {
        Op::Br => f.first_non_phi(f[id].blocks()[0]),
        _ => f.next_inst(id),
    };
    for later in std::iter::successors(next(&inst), next).take(REACH) {
        let user = &f[later];
        let is_poisoned =
            |value: Value| value.as_inst().is_some_and(|id| bits & bit(id) != 0 && poisoned[..count].contains(&id));
        let uses = user.operands().iter().filter(|&&operand| is_poisoned(operand)).count();
        if uses > 0 {
            let needed = match user.op {
                Op::CondBr | Op::Switch => Some(user.operand(0)),
                Op::Binary(UDiv | SDiv | URem | SRem) => Some(user.operand(1)),
                _ => user.pointer(),
            };
            if needed.is_some_and(is_poisoned) {
                return true;
            }
            uses_left = uses_left.saturating_sub(uses);
            if matches!(user.op, Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::GetElementPtr { .. }) {
                (poisoned[count], count, bits) = (later, count + 1, bits | bit(later));
                uses_left += f.users(later).len();
            }
        }
        if uses_left == 0 || !falls_through(user) {
            break;
        }
    }
    false
}
