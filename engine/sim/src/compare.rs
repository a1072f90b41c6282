//! One trial: the same launch on the interpreter and on the simulator, and the first way in which they differ.

use rustc_hash::FxHashMap;
use wavebolt_ir::addrspace;

use crate::interpret::Interpreter;
use crate::interpret::memory::{Byte, is_placed_by_compiler};
use crate::interpret::value::{Data, Scalar, Trust};
use crate::launch::{Convention, Launch, variable_address};
use crate::model::memory::{Place, Space};
use crate::wave::{Machine, Program, Wave};
use crate::{Skip, Stop};

/// Far more than any one instruction of the IR becomes, loops such as those of a long division included.
const STEPS_PER_INSTRUCTION: u64 = 3000;

pub fn trial(launch: &Launch, program: &Program) -> Result<(), Stop> {
    let mut interpreter = Interpreter::new(launch);
    let results = interpreter.run(launch.function, launch.arguments.clone(), &launch.active())?;

    // Where the linker places LDS, it goes above what the compiler lays out itself.
    let address = |id, space| {
        if space == addrspace::LOCAL {
            0x8_0000 + variable_address(id) / 0x2_0000 % 0x8_0000
        } else {
            variable_address(id)
        }
    };
    let symbols: FxHashMap<&str, u64> = launch
        .module
        .globals
        .iter()
        .map(|(id, global)| (&*global.name, address(id, global.properties.address_space)))
        .collect();
    let mut machine = Machine {
        program,
        target: launch.target,
        symbols: &symbols,
        contents: &launch.contents,
        written: FxHashMap::default(),
    };
    let convention = Convention { launch, program };
    let mut waves = convention.start(&mut machine)?;
    let before = waves[0].clone();
    // A result that goes through memory is skipped here, before the function writes it through an unset pointer.
    convention.result(&before, 0)?;
    machine.run(
        &mut waves,
        (interpreter.instructions.min(3000) + 100) * STEPS_PER_INSTRUCTION + 100 * interpreter.instructions,
    )?;

    let checked = compare_memory(&interpreter, &machine)?
        .into_iter()
        .chain(compare_results(&convention, &interpreter, &results, &waves[0])?)
        .collect::<Vec<_>>();
    // A kill or a demotion changes the exec mask for good.
    if interpreter.live == launch.live {
        compare_preserved(&convention, &before, &waves[0])?;
    }
    if checked.is_empty() || checked.contains(&true) { Ok(()) } else { Err(Skip::NoDefinedResult.into()) }
}

/// For each scalar that the IR leaves in memory, whether it could be checked.
fn compare_memory(interpreter: &Interpreter, machine: &Machine) -> Result<Vec<bool>, Stop> {
    let written = &interpreter.memory.written;
    let is_of_helper =
        |place: &Place| matches!(place.space, Space::Private(lane) if !interpreter.live[usize::from(lane)]);
    let visible = || written.iter().filter(|it| !is_placed_by_compiler(*it.0) && !is_of_helper(it.0));
    let difference = |(&place, &Byte { of, index, size }): (&Place, &Byte)| {
        let start = place.plus(u64::from(index).wrapping_neg());
        let is_whole =
            || (0..size).all(|index| written.get(&start.plus(index.into())) == Some(&Byte { of, index, size }));
        let found = (0..size.into()).rev().fold(0, |high, at| high << 8 | u128::from(machine.byte(start.plus(at))));
        let differs = if of.trust == Trust::Exact {
            (found ^ of.bits) >> (8 * index) & 0xff != 0
        } else {
            index == 0 && !of.allows(found) && is_whole()
        };
        differs.then_some((start, of, found))
    };
    if let Some((place, expected, found)) = visible().filter_map(difference).min_by_key(|it| it.0) {
        return Err(Stop::Fault(format!("{place} holds {found:#x}, where the IR leaves {expected}")));
    }
    let is_stray = |&(&place, &byte): &(&Place, &u8)| {
        !is_placed_by_compiler(place) && !written.contains_key(&place) && byte != machine.contents.byte(place)
    };
    match machine.written.iter().filter(is_stray).min() {
        Some((place, _)) => Err(Stop::Fault(format!("{place} is written, which the IR leaves alone"))),
        None => Ok(visible().map(|it| it.1.of.is_checked()).collect()),
    }
}

fn compare_results(
    convention: &Convention,
    interpreter: &Interpreter,
    results: &[Data],
    wave: &Wave,
) -> Result<Vec<bool>, Stop> {
    let lanes = || results.iter().enumerate().filter(|it| interpreter.live[it.0] && !it.1.is_empty());
    let mut checked = Vec::new();
    for (lane, result) in lanes() {
        for (index, (register, found)) in convention.result(wave, lane)?.into_iter().enumerate() {
            // One SGPR cannot hold a result that differs between lanes.
            let expected: Scalar =
                result[index].only_if(!register.is_scalar() || lanes().all(|other| other.1[index] == result[index]));
            if let Some(load) = wave.counters.writer_of(register.into()) {
                return Err(Stop::Fault(format!(
                    "{register} is returned with no wait for {}",
                    convention.program.instructions[load]
                )));
            }
            if !expected.allows(found) {
                return Err(Stop::Fault(format!(
                    "lane {lane} returns {found:#x} in {register}, where the IR returns {expected}"
                )));
            }
            checked.push(expected.is_checked());
        }
    }
    Ok(checked)
}

fn compare_preserved(convention: &Convention, before: &Wave, after: &Wave) -> Result<(), Stop> {
    for register in convention.preserved() {
        if let Some(lane) =
            (0..before.size as usize).find(|&lane| before.get(register, lane) != after.get(register, lane))
        {
            return Err(Stop::Fault(format!("{register} is not preserved in lane {lane}")));
        }
    }
    Ok(())
}
