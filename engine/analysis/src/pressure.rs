//! The registers that are live at each instruction, and the occupancy that each number of them allows.
//!
//! A write counts as ending the old value in every lane, and only the text's own uses keep a value alive.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use wavebolt_isa::asm::Register;
use wavebolt_isa::{Bank, Feature, Target};
use wavebolt_report::{FilePressure, Pressure};

use crate::assembly::Function;
use crate::instruction::Instruction;

pub fn measure(function: &Function<'_>, target: &Target) -> Pressure {
    let steps = |most: &dyn Fn(u32) -> u32, waves_with: &dyn Fn(u32) -> u32| {
        let mut steps: Vec<_> =
            (1..=target.max_waves_per_eu()).rev().map(most).map(|it| (it, waves_with(it))).collect();
        steps.dedup_by_key(|step| step.1);
        steps
    };
    let vector_steps = steps(&|waves| target.max_vgprs(waves), &|vgprs| target.occupancy_with_vgprs(vgprs));
    let scalar_steps = steps(&|waves| target.max_sgprs(waves, true), &|sgprs| target.occupancy_with_sgprs(sgprs));
    let file = |name: &str, banks: &[Bank], steps| FilePressure {
        name: name.to_owned(),
        live: live_counts(function, banks),
        steps,
    };
    let agprs = file("AGPRs", &[Bank::Agpr], vector_steps.clone());
    let has_agprs = agprs.live.iter().any(|&live| live > 0);
    let mut files = if has_agprs && target.has(Feature::Gfx90aInsts) {
        vec![file("VGPRs and AGPRs", &[Bank::Vgpr, Bank::Agpr], vector_steps)]
    } else {
        [file("VGPRs", &[Bank::Vgpr], vector_steps)].into_iter().chain(has_agprs.then_some(agprs)).collect()
    };
    files.push(file("SGPRs", &[Bank::Sgpr], if scalar_steps.len() > 1 { scalar_steps } else { Vec::new() }));
    Pressure { lines: function.instructions.iter().map(|it| it.line).collect(), files }
}

/// For each instruction, the more of the registers that it finds live and those that it leaves live or writes.
fn live_counts(function: &Function<'_>, banks: &[Bank]) -> Vec<u32> {
    let flow = &function.flow;
    let mut counts = vec![0; function.instructions.len()];
    let mut live_in = vec![FixedBitSet::with_capacity(Register::UNITS); flow.blocks.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (block, range) in flow.blocks.iter().enumerate().rev() {
            let mut live = FixedBitSet::with_capacity(Register::UNITS);
            flow.successors[block].iter().for_each(|&next| live.union_with(&live_in[next]));
            for index in range.clone().rev() {
                counts[index] = step_back(&function.instructions[index], banks, &mut live);
            }
            has_changed |= live != live_in[block];
            live_in[block] = live;
        }
    }
    counts
}

fn step_back(instruction: &Instruction<'_>, banks: &[Bank], live: &mut FixedBitSet) -> u32 {
    let counted = |register: &Register| {
        let bank = register.name.bank();
        (banks.contains(&bank) && (bank != Bank::Sgpr || register.name.is_numbered_sgpr())).then(|| register.units())
    };
    let units = |registers: &[Register]| registers.iter().filter_map(counted).collect::<Vec<Range<usize>>>();
    let written = units(&instruction.access.written);
    written.iter().for_each(|units| live.insert_range(units.clone()));
    let after = dwords(live);
    written.into_iter().for_each(|units| live.remove_range(units));
    units(&instruction.access.read).into_iter().for_each(|units| live.insert_range(units));
    after.max(dwords(live))
}

/// The registers that have a live half.
fn dwords(halves: &FixedBitSet) -> u32 {
    const LOW_HALVES: usize = usize::MAX / 3;
    halves.as_slice().iter().map(|bits| ((bits | bits >> 1) & LOW_HALVES).count_ones()).sum()
}
