//! A check of the allocation that knows nothing of live intervals. It follows the code forwards, noting each half of
//! a virtual register that is written and then overwritten by something else; reading one of those is a fault.

use fixedbitset::FixedBitSet;
use wavebolt_mir::*;

#[derive(Clone, Default, PartialEq)]
struct State {
    held: FixedBitSet,
    lost: FixedBitSet,
}

struct Checker<'a> {
    f: &'a MachineFunction,
    assigned: &'a SecondaryMap<VReg, Option<PhysReg>>,
    /// The number of each register's first half, and the halves that were put in each unit.
    first: SecondaryMap<VReg, usize>,
    tenants: Vec<Vec<usize>>,
}

pub(super) fn check(f: &MachineFunction, assigned: &SecondaryMap<VReg, Option<PhysReg>>) -> Result<()> {
    let (mut checker, mut count) =
        (Checker { f, assigned, first: SecondaryMap::new(), tenants: vec![Vec::new(); PhysReg::UNITS] }, 0);
    for (reg, physical) in assigned.iter().filter_map(|(reg, physical)| Some((reg, (*physical)?))) {
        checker.first[reg] = count;
        physical.units().zip(count..).for_each(|(unit, half)| checker.tenants[unit].push(half));
        count += physical.units().len();
    }
    let empty = State { held: FixedBitSet::with_capacity(count), lost: FixedBitSet::with_capacity(count) };
    let (mut incoming, mut changed) = (SecondaryMap::<BlockId, State>::with_default(empty), true);
    while std::mem::take(&mut changed) {
        for block in reverse_post_order(f) {
            let mut state = incoming[block].clone();
            f.insts(block).try_for_each(|id| checker.step(&f[id], &mut state))?;
            for &succ in f.succs(block) {
                changed |= !state.held.is_subset(&incoming[succ].held) || !state.lost.is_subset(&incoming[succ].lost);
                incoming[succ].held.union_with(&state.held);
                incoming[succ].lost.union_with(&state.lost);
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn place(&self, op: &Operand) -> Option<PhysReg> {
        op.phys().or_else(|| Some(self.assigned[op.vreg()?]?.sub(op.sub)))
    }

    fn halves(&self, op: &Operand, sub: SubReg) -> std::ops::Range<usize> {
        let Some((reg, physical)) = op.vreg().and_then(|reg| Some((reg, self.assigned[reg]?))) else { return 0..0 };
        let first = self.first[reg] + sub.offset() as usize;
        first..first + physical.sub(sub).units().len()
    }

    fn overwrite(&self, reg: PhysReg, state: &mut State) {
        for &half in reg.units().flat_map(|unit| &self.tenants[unit]) {
            state.lost.set(half, state.lost[half] || state.held[half]);
        }
    }

    fn step(&self, inst: &Inst, state: &mut State) -> Result<()> {
        let is_lost = |op: &Operand| {
            !op.is_undef()
                && self
                    .halves(op, op.sub)
                    .zip(op.sub.offset()..)
                    .any(|(half, lane)| state.lost[half] && op.lanes() >> lane & 1 != 0)
        };
        if inst.opcode != Opcode::KILL && inst.uses().any(is_lost) {
            return Err(Error::internal(
                inst.origin,
                format!("the allocation overwrites a source of {}", self.f.show(inst)),
            ));
        }
        self.f
            .preserved_by(inst)
            .into_iter()
            .for_each(|kept| kept.complement().iter().for_each(|reg| self.overwrite(reg, state)));
        if !(inst.is_copy() && self.place(&inst.ops[0]) == self.place(&inst.ops[1]) && inst.ops[0].phys().is_some()) {
            inst.defs().filter_map(|op| self.place(op)).for_each(|reg| self.overwrite(reg, state));
        }
        for op in inst.defs() {
            let forgotten = self.halves(op, if op.is_undef() { SubReg::NONE } else { op.sub });
            state.held.remove_range(forgotten.clone());
            state.lost.remove_range(forgotten);
            state.held.set_range(self.halves(op, op.sub), inst.opcode != Opcode::IMPLICIT_DEF);
        }
        Ok(())
    }
}
