//! Records what the first wave of a trial does, step by step.

use std::collections::BTreeMap;

use wavebolt_isa::Counter;
use wavebolt_isa::asm::Register;
use wavebolt_report::{RecordedRegister, Recording, Step};

use crate::Stop;
use crate::interpret::Interpreter;
use crate::launch::{Convention, Launch};
use crate::wave::{Instruction, Machine, Program, Wave, slot_name, slots_of};

/// With their registers, this many steps take a few megabytes.
const MOST_STEPS: usize = 10_000;
/// For all the waves together, since the first may have to wait for the others.
const MOST_WORK: u64 = 1_000_000;

struct Recorder {
    /// The wave as the last step left it.
    last: Wave,
    counters: Vec<Counter>,
    /// By slot. The steps name slots too, until the end.
    histories: BTreeMap<u16, Vec<(u32, Vec<u32>)>>,
    steps: Vec<Step>,
}

pub fn record(launch: &Launch, program: &Program) -> Recording {
    // The assembly is worth watching even where the IR cannot be run to its end.
    let mut interpreter = Interpreter::new(launch);
    _ = interpreter.run_launch();
    let (target, mut machine) = (launch.target, Machine::new(launch, program, &interpreter.notes));
    let mut waves = match (Convention { launch, program }).start(&mut machine) {
        Ok(waves) => waves,
        Err(skip) => return Recording { cut: Some(format!("It cannot start ({skip}).")), ..Recording::default() },
    };
    waves[0].counters.keeps_all = true;
    let (live, last) = (waves[0].exec(), waves[0].clone());
    let counters = Counter::ALL.into_iter().filter(|&it| it.exists_on(target) && it != Counter::X).collect();
    let mut recorder = Recorder { last, counters, histories: BTreeMap::new(), steps: Vec::new() };
    let mut work = 0;
    let ended = machine.run(&mut waves, |wave, instruction| {
        work += 1;
        if recorder.steps.len() == MOST_STEPS || work == MOST_WORK {
            return Err(Stop::Fault(format!("only the first {} steps are recorded", recorder.steps.len())));
        }
        if wave.first_lane == 0 {
            recorder.add(wave, instruction);
        }
        Ok(())
    });
    let cut = ended.err().filter(|_| !waves[0].has_ended()).map(|stop| match stop {
        Stop::Skip(skip) => format!("The wave goes no further ({skip})."),
        Stop::Trap(instruction) => format!("The wave traps at {instruction}."),
        Stop::Fault(fault) => format!("The steps stop here: {fault}."),
    });

    let Recorder { counters, histories, mut steps, .. } = recorder;
    let slots: Vec<u16> = histories.keys().copied().collect();
    for slot in steps.iter_mut().flat_map(|step| step.read.iter_mut().chain(&mut step.written)) {
        *slot = slots.partition_point(|it| it < slot) as u16;
    }
    let register = |(slot, values): (u16, _)| RecordedRegister { name: slot_name(slot.into()), values };
    Recording {
        wave_size: target.wave_size(),
        live,
        registers: histories.into_iter().map(register).collect(),
        counters: counters.iter().map(|it| it.name(target).into()).collect(),
        steps,
        cut,
    }
}

impl Recorder {
    fn add(&mut self, wave: &Wave, instruction: &Instruction) {
        let named = |registers: &[Register]| registers.iter().flat_map(|&it| slots_of(it)).collect::<Vec<_>>();
        // An indexed move writes a register that it does not name.
        let changed: Vec<usize> = wave.slots().filter(|&slot| wave.slot(slot) != self.last.slot(slot)).collect();
        let [read, written] =
            [named(&instruction.access.read), [named(&instruction.access.written), changed.clone()].concat()].map(
                |mut slots| {
                    slots.sort_unstable();
                    slots.dedup();
                    slots.into_iter().map(|slot| slot as u16).collect::<Vec<_>>()
                },
            );
        for &slot in read.iter().chain(&written) {
            let history = self.histories.entry(slot).or_insert_with(|| vec![(0, self.last.slot(slot.into()).into())]);
            let (value, after) = (wave.slot(slot.into()), self.steps.len() as u32 + 1);
            if history.last().is_some_and(|last| last.1 != value) {
                history.push((after, value.into()));
            }
        }
        let outstanding = wave
            .counters
            .outstanding()
            .filter_map(|(counter, step)| Some((self.counters.iter().position(|&it| it == counter)? as u8, step)));
        let (line, outstanding) = (instruction.line as u32 - 1, outstanding.collect());
        self.steps.push(Step { line, exec: wave.exec(), read, written, outstanding });
        self.last.clone_from(wave);
    }
}
