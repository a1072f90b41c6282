//! Waits: what each one retires ([`pending`]), who needs that ([`purpose`]), and what other targets do
//! about the same thing ([`pairing`]).

mod flow;
mod pairing;
mod pending;
mod purpose;

use wavebolt_isa::{Counter, Opcode};
use wavebolt_report::Purpose;

use crate::assembly::{Assembly, Function};
pub use pairing::{differences, pair};

/// A wait on one counter. Instructions are named by their index in the function.
pub struct Site {
    pub function: usize,
    pub line: u32,
    pub counter: Counter,
    pub count: u32,
    /// The operations that it retires, in line order.
    pub retired: Vec<usize>,
    /// The retired operation that settles the count: the latest one that is needed.
    pub subject: Option<usize>,
    /// The IR line of the subject; without one that of the wait itself, or 0 at a function's entry.
    pub subject_origin: u32,
    pub purpose: Purpose,
}

/// Every wait of `assembly`, in line order.
pub fn find(assembly: &Assembly<'_>) -> Vec<Site> {
    let mut sites = Vec::new();
    for (index, function) in assembly.functions.iter().enumerate() {
        let entry_length = entry_length(function);
        for retirement in pending::retirements(function, &assembly.target) {
            let wait = &function.instructions[retirement.wait];
            let is_entry = retirement.wait < entry_length;
            let (purpose, subject) =
                if is_entry { (Purpose::Entry, None) } else { purpose::find(function, &retirement) };
            let own_origin = if is_entry { 0 } else { wait.origin };
            sites.push(Site {
                function: index,
                line: wait.line,
                counter: retirement.counter,
                count: retirement.count,
                retired: retirement.retired.iter().map(|pending| pending.operation).collect(),
                subject,
                subject_origin: subject.map_or(own_origin, |subject| function.instructions[subject].origin),
                purpose,
            });
        }
    }
    sites
}

/// How many instructions, from the first, wait for the caller. Kernels and shaders have no caller.
fn entry_length(function: &Function<'_>) -> usize {
    let has = |opcode| function.instructions.iter().any(|instruction| instruction.opcode == Some(opcode));
    let is_callable = has(Opcode::S_SETPC_B64) && !has(Opcode::S_ENDPGM);
    function.instructions.iter().take_while(|instruction| is_callable && instruction.is_filler()).count()
}
