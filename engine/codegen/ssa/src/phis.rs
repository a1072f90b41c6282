//! `opt-phis`: removes small cycles of phis that carry a single value, or that only feed each other.

use wavebolt_mir::*;

use crate::build::merge_regs;
use crate::query::{def_of, input_indices};

const LARGEST_CYCLE: usize = 16;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    for phi in f.phis() {
        let Some(result) = f[phi].ops[0].vreg().filter(|_| !f.is_erased(phi)) else { continue };
        if let Some(value) = single_value(f, phi) {
            if f.constrain_class(value, f.class(result)) {
                f.erase(phi);
                merge_regs(f, result, value);
            }
        } else if let Some(cycle) = dead_cycle(f, phi) {
            cycle.into_iter().for_each(|id| f.erase(id));
        }
    }
    Ok(())
}

/// The phis that `step` leads to from `first`, if it never fails and they are few.
fn closure(first: InstId, mut step: impl FnMut(InstId) -> Option<Vec<InstId>>) -> Option<Vec<InstId>> {
    let (mut found, mut stack) = (Vec::new(), vec![first]);
    while let Some(phi) = stack.pop() {
        if !found.contains(&phi) {
            found.push(phi);
            stack.extend(step(phi).filter(|_| found.len() < LARGEST_CYCLE)?);
        }
    }
    Some(found)
}

fn single_value(f: &MachineFunction, first: InstId) -> Option<VReg> {
    let mut value = None;
    closure(first, |phi| {
        let mut phis = Vec::new();
        for mut input in input_indices(&f[phi]).map(|index| f[phi].ops[index]) {
            let def = &f[def_of(f, &input)?];
            if def.is_copy() && def.ops[1].sub.is_none() && def.ops[1].vreg().is_some() {
                input = def.ops[1];
            }
            match def_of(f, &input)? {
                def if f[def].is_phi() => phis.push(def),
                _ if input.sub.is_none() && *value.get_or_insert(input.vreg()?) == input.vreg()? => {}
                _ => return None,
            }
        }
        Some(phis)
    })?;
    value
}

fn dead_cycle(f: &MachineFunction, first: InstId) -> Option<Vec<InstId>> {
    closure(first, |phi| f.users(f[phi].ops[0].vreg()?).iter().map(|&user| f[user].is_phi().then_some(user)).collect())
}
