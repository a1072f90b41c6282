//! One trial: the same launch on the interpreter and on the simulator, and the first way in which they differ.

use crate::interpret::Interpreter;
use crate::interpret::memory::{Byte, is_placed_by_compiler};
use crate::interpret::value::{Data, Scalar, Trust};
use crate::launch::{Convention, Launch};
use crate::model::memory::{Place, Space};
use crate::wave::{Machine, Program, Wave};
use crate::{Outcome, Skip, Stop};

/// Far more than any one instruction of the IR becomes, loops such as those of a long division included.
const STEPS_PER_INSTRUCTION: u64 = 3000;

pub fn trial(launch: &Launch, program: &Program) -> Outcome {
    let mut interpreter = Interpreter::new(launch);
    let results = match interpreter.run(launch.function, launch.arguments.clone(), &launch.active()) {
        Ok(results) => results,
        Err(skip) => return Outcome::Skipped(skip, interpreter.line),
    };
    match follow(&Convention { launch, program }, &interpreter, &results) {
        Ok(()) => Outcome::Agrees,
        Err(Stop::Fault(difference)) => Outcome::Differs(difference),
        Err(Stop::Skip(skip)) => Outcome::Skipped(skip, 0),
    }
}

/// Runs the assembly after the IR has run.
fn follow(convention: &Convention, interpreter: &Interpreter, results: &[Data]) -> Result<(), Stop> {
    let launch = convention.launch;
    let mut machine = Machine::new(launch, convention.program);
    let mut waves = convention.start(&mut machine)?;
    let before = waves[0].clone();
    // A result that goes through memory is skipped here, before the function writes it through an unset pointer.
    convention.result(&before, 0)?;
    let mut steps = (interpreter.instructions.min(3000) + 100) * STEPS_PER_INSTRUCTION + 100 * interpreter.instructions;
    machine.run(&mut waves, |_, _| {
        steps -= 1;
        if steps == 0 { Err(Stop::Fault("the assembly runs on long after the IR has ended".into())) } else { Ok(()) }
    })?;

    let checked = compare_memory(interpreter, &machine)?
        .into_iter()
        .chain(compare_results(convention, interpreter, results, &waves[0])?)
        .collect::<Vec<_>>();
    // A kill or a demotion changes the exec mask for good.
    if interpreter.live == launch.live {
        compare_preserved(convention, &before, &waves[0])?;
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
