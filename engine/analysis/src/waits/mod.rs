//! Waits: what each one retires and which are missing ([`pending`]), who needs them ([`purpose`]), what other
//! targets do about the same thing ([`pairing`]) and why that differs ([`cause`]).

pub mod apertures;
mod cause;
mod events;
pub mod outstanding;
mod pairing;
mod pending;
mod purpose;

use rustc_hash::FxHashMap;
use wavebolt_isa::Counter;
use wavebolt_isa::asm::Register;
use wavebolt_report::{Basis, Purpose};

use crate::assembly::{Assembly, Function};
pub use events::Event;
pub use pairing::{differences, pair};
pub use pending::{Conflict, Touch};
use purpose::{Explanation, Neighbours};

/// A wait on one counter. Instructions are named by their index in the function.
pub struct Site {
    pub function: usize,
    pub line: u32,
    pub counter: Counter,
    pub count: u32,
    /// The operations that it retires, in line order.
    pub retired: Vec<usize>,
    /// The retired operation that settles the count, and the kind of work that it is.
    pub subject: Option<usize>,
    pub work: Counter,
    /// The kinds of work that it retires or leaves outstanding, as a bit for each.
    pub company: u8,
    /// The IR line of the subject; without one that of the wait itself, or 0 at a function's entry.
    pub subject_origin: u32,
    pub purpose: Purpose,
    pub basis: Basis,
    pub register: Option<Register>,
}

/// One pane's waits, each list in line order.
#[derive(Default)]
pub struct Waits {
    pub sites: Vec<Site>,
    /// The uses that no wait covers, each with the index of its function.
    pub missing: Vec<(usize, Conflict)>,
}

pub fn find(assembly: &Assembly<'_>) -> Waits {
    let mut waits = Waits::default();
    for (index, function) in assembly.functions.iter().enumerate() {
        let course = pending::follow(function, &assembly.target);
        let mut needs: FxHashMap<(usize, Counter), Vec<Conflict>> = FxHashMap::default();
        for conflict in course.conflicts {
            match conflict.with.retired {
                Some((wait, _)) => {
                    needs.entry((wait as usize, conflict.with.event.counter)).or_default().push(conflict)
                }
                None => waits.missing.push((index, conflict)),
            }
        }
        let neighbours = neighbours(function);
        for retirement in &course.retirements {
            let (wait, counter) = (&function.instructions[retirement.wait], retirement.counter);
            let needs = needs.get(&(retirement.wait, counter)).map_or(&[][..], Vec::as_slice);
            let Explanation { purpose, basis, register, subject } =
                purpose::explain(assembly, function, retirement, needs, neighbours[retirement.wait]);
            let mut retired: Vec<_> = retirement.retired.iter().filter_map(|it| Some(it.operation? as usize)).collect();
            retired.sort_unstable();
            let operation = subject.and_then(|subject| subject.operation).map(|operation| operation as usize);
            let own_origin = if purpose == Purpose::Entry { 0 } else { wait.origin };
            waits.sites.push(Site {
                function: index,
                line: wait.line,
                counter,
                count: retirement.count,
                retired,
                subject: operation,
                work: subject.map_or(counter, |subject| subject.event.work),
                company: retirement.retired.iter().fold(retirement.left, |kinds, it| kinds | 1 << it.event.work as u8),
                subject_origin: operation.map_or(own_origin, |operation| function.instructions[operation].origin),
                purpose,
                basis,
                register,
            });
        }
    }
    waits
}

/// For each instruction, the nearest on either side that is not a filler.
fn neighbours(function: &Function<'_>) -> Vec<Neighbours> {
    let real: Vec<_> =
        (0..function.instructions.len()).filter(|&index| !function.instructions[index].is_filler()).collect();
    let around = |index| {
        let next = real.partition_point(|&other| other < index);
        Neighbours { before: next.checked_sub(1).map(|before| real[before]), after: real.get(next).copied() }
    };
    (0..function.instructions.len()).map(around).collect()
}
