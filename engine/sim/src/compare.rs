//! One trial: the same launch on the interpreter and on the simulator, and the first way in which they differ.

use smallvec::SmallVec;

use crate::interpret::memory::{for_each_stored, is_placed_by_compiler};
use crate::interpret::value::Scalar;
use crate::interpret::{Interpreter, Values};
use crate::launch::{Convention, Launch};
use crate::model::memory::{Place, Space};
use crate::wave::{Machine, Program, Wave, set_bits, slots_of};
use crate::{Outcome, Skip, Stop};

/// Far more than any one instruction of the IR becomes, loops such as those of a long division included.
const STEPS_PER_INSTRUCTION: u64 = 3000;

pub fn trial(launch: &Launch, program: &Program) -> Outcome {
    let mut interpreter = Interpreter::new(launch);
    let results = match interpreter.run_launch() {
        Ok(results) => results,
        Err(skip) => return Outcome::Skipped(skip, interpreter.line),
    };
    match follow(&Convention { launch, program }, &interpreter, &results) {
        Ok(()) => Outcome::Agrees,
        Err(Stop::Fault(difference)) => Outcome::Differs(difference),
        // Only kernels allocate LDS, so the compiler warns of such a function and makes it trap.
        Err(Stop::Trap(_)) if interpreter.has_used_lds() && !launch.function.conv.is_entry() => {
            Outcome::Skipped(Skip::Undefined("it uses LDS that no kernel allocates"), 0)
        }
        Err(Stop::Trap(instruction)) => Outcome::Differs(format!("{instruction} traps, where the IR does not")),
        Err(Stop::Skip(skip)) => Outcome::Skipped(skip, 0),
    }
}

/// Runs the assembly after the IR has run.
fn follow(convention: &Convention, interpreter: &Interpreter, results: &Values) -> Result<(), Stop> {
    let launch = convention.launch;
    let mut machine = Machine::new(launch, convention.program, &interpreter.notes);
    let mut waves = convention.start(&mut machine)?;
    let before = waves[0].clone();

    let mut steps = (interpreter.instructions.min(3000) + 100) * STEPS_PER_INSTRUCTION + 100 * interpreter.instructions;
    machine.run(&mut waves, |_, _| {
        steps -= 1;
        if steps == 0 { Err(Stop::Fault("the assembly runs on long after the IR has ended".into())) } else { Ok(()) }
    })?;

    let mut tally = Tally::default();
    compare_memory(interpreter, &machine, &mut tally)?;
    if let Some(address) = convention.result_address()? {
        compare_stored_results(launch, interpreter, results, &machine, address, &mut tally)?;
    } else {
        compare_results(convention, interpreter, results, &waves[0], &mut tally)?;
    }
    // A kill or a demotion changes the exec mask for good.
    if interpreter.live == launch.live && !interpreter.has_ended.contains(&true) {
        compare_preserved(convention, &before, &waves[0])?;
    }
    if tally.has_checked || !tally.has_any { Ok(()) } else { Err(Skip::NoDefinedResult.into()) }
}

/// Whether the IR left anything behind, and whether any of that was defined.
#[derive(Default)]
struct Tally {
    has_any: bool,
    has_checked: bool,
}

impl Tally {
    fn count(&mut self, is_checked: bool) {
        (self.has_any, self.has_checked) = (true, self.has_checked || is_checked);
    }
}

fn compare_memory(interpreter: &Interpreter, machine: &Machine, tally: &mut Tally) -> Result<(), Stop> {
    let memory = &interpreter.memory;
    let is_of_helper = |line: Place| matches!(line.space, Space::Private(lane) if !interpreter.live[usize::from(lane)]);
    for (line, bytes) in memory.lines().filter(|it| !is_placed_by_compiler(it.0) && !is_of_helper(it.0)) {
        let theirs = machine.written.get(line);
        for (at, byte) in bytes.iter().enumerate().filter(|it| it.1.size != 0) {
            let place = line.plus(at as u64);
            let written = theirs.filter(|it| it.mask >> at & 1 != 0).map(|it| it.bytes[at]);
            let is_same = byte.is_exact() && byte.bits == written.unwrap_or_else(|| machine.read(place, 1) as u8);
            if is_same || !byte.is_exact() && byte.index != 0 {
                tally.count(is_same);
                continue;
            }
            let start = place.plus(u64::from(byte.index).wrapping_neg());
            let whole: SmallVec<[_; 16]> = (0..byte.size.into()).map(|at| memory.stored(start.plus(at))).collect();
            let expected = memory.join(&whole);
            compare_scalar(machine, start, whole.len(), expected)?;
            // Part of the scalar may have been overwritten since.
            if byte.is_exact() {
                compare_scalar(machine, place, 1, Scalar::exact(byte.bits))?;
            }
            tally.count(expected.is_checked());
        }
    }
    for (line, theirs) in
        machine.written.iter().filter(|it| !is_placed_by_compiler(it.0) && !matches!(it.0.space, Space::Shown(_)))
    {
        let ours = memory.line(*line);
        let is_stray = |&(at, place): &(usize, Place)| {
            ours.is_none_or(|it| it[at].size == 0) && u64::from(theirs.bytes[at]) != machine.contents.read(place, 1)
        };
        if let Some((_, place)) = set_bits(theirs.mask).map(|at| (at, line.plus(at as u64))).find(is_stray) {
            return Err(Stop::Fault(format!("{place} is written, which the IR leaves alone")));
        }
    }
    Ok(())
}

fn compare_stored_results(
    launch: &Launch,
    interpreter: &Interpreter,
    results: &Values,
    machine: &Machine,
    address: u64,
    tally: &mut Tally,
) -> Result<(), Stop> {
    let (f, mut first) = (launch.function, None);
    for lane in (0..launch.live.len()).filter(|&lane| interpreter.live[lane]) {
        for_each_stored(&f.cx, f.ret, results.of(lane), |offset, size, expected| {
            let place = Place::new(Space::Private(lane as u16), address + offset);
            first = first.take().or(compare_scalar(machine, place, size, expected).err());
            tally.count(expected.is_checked());
            Ok(())
        })?;
    }
    first.map_or(Ok(()), Err)
}

fn compare_scalar(machine: &Machine, place: Place, size: usize, expected: Scalar) -> Result<(), Stop> {
    let found = (0..size as u64).rev().fold(0, |high, at| high << 8 | u128::from(machine.read(place.plus(at), 1)));
    if expected.allows(found) {
        Ok(())
    } else {
        Err(Stop::Fault(format!("{place} holds {found:#x}, where the IR leaves {expected}")))
    }
}

fn compare_results(
    convention: &Convention,
    interpreter: &Interpreter,
    results: &Values,
    wave: &Wave,
    tally: &mut Tally,
) -> Result<(), Stop> {
    let lanes = || {
        (0..wave.size as usize)
            .filter(|&lane| interpreter.live[lane] && !interpreter.has_ended[lane])
            .map(|lane| (lane, results.of(lane)))
    };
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
            tally.count(expected.is_checked());
        }
    }
    Ok(())
}

fn compare_preserved(convention: &Convention, before: &Wave, after: &Wave) -> Result<(), Stop> {
    for register in convention.preserved() {
        let [was, is] = [before, after].map(|wave| slots_of(register.into()).flat_map(|slot| wave.slot(slot)));
        if let Some(lane) = was.zip(is).position(|(was, is)| was != is) {
            let lane = if register.is_scalar() { 0 } else { lane };
            return Err(Stop::Fault(format!("{register} is not preserved in lane {lane}")));
        }
    }
    Ok(())
}
