//! The wave simulator: runs assembly text, one instruction at a time, for the waves of one workgroup.

mod access;
mod counters;
mod cross_lane;
mod graphics;
mod operand;
mod program;
mod remark;
mod scalar;
mod state;
mod vector;

use rustc_hash::FxHashMap;
use wavebolt_ir::{Module, addrspace};
use wavebolt_isa::asm::Operation;
use wavebolt_isa::{Opcode, Target, Unit};

use self::program::Part;
pub use self::program::{CODE, Instruction, Program};
pub use self::state::{Status, Wave, set_bits, slot_name, slots_of};
use crate::launch::{Launch, function_address, function_at, variable_address};
use crate::model::lines::Overlay;
use crate::model::memory::{Contents, Place, Space};
use crate::model::notes::{Notes, Showings};
use crate::{Skip, Stop};

/// Where a function that was called from outside returns to.
pub const RETURN_ADDRESS: u64 = 0x7eee_0000_0000;
/// The base in the descriptor of private memory.
pub const SCRATCH_BASE: u64 = 0x7d00_0000_0000;
/// A symbol's slot in the global offset table is at its address with this bit set, and needs no storage.
const OFFSET_TABLE: u64 = 1 << 47;

type Result<T = ()> = std::result::Result<T, Stop>;

pub struct Machine<'m, 'a> {
    pub program: &'m Program<'a>,
    module: &'m Module,
    pub target: &'m Target,
    /// The addresses of variables and functions.
    symbols: FxHashMap<&'m str, u64>,
    pub contents: &'m Contents<'m>,
    pub written: Overlay,
    notes: &'m Notes,
    showings: Showings,
}

/// One operation of one wave, about to run.
struct Step<'s, 'm, 'a> {
    machine: &'s mut Machine<'m, 'a>,
    wave: &'s mut Wave,
    instruction: &'m Instruction<'a>,
    part: &'m Part<'a>,
    operation: &'m Operation<'a>,
    opcode: Opcode,
    name: &'static str,
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn new(launch: &'m Launch, program: &'m Program<'a>, notes: &'m Notes) -> Self {
        // Where the linker places LDS, it goes above what the compiler lays out itself.
        let address = |id, space| {
            if space == addrspace::LOCAL {
                0x8_0000 + variable_address(id) / 0x2_0000 % 0x8_0000
            } else {
                variable_address(id)
            }
        };
        let module = launch.module;
        let variables = module.globals.iter().map(|(id, it)| (&*it.name, address(id, it.properties.address_space)));
        let symbols =
            variables.chain(module.functions.iter().map(|(id, it)| (&*it.name, function_address(id)))).collect();
        Machine {
            program,
            module,
            target: launch.target,
            symbols,
            contents: &launch.contents,
            written: Overlay::default(),
            notes,
            showings: Showings::default(),
        }
    }

    #[inline]
    pub fn read(&self, place: Place, bytes: u32) -> u64 {
        self.written.read(place, bytes, || self.contents.read(place, bytes))
    }

    #[inline]
    pub fn write(&mut self, place: Place, bytes: u32, value: u64) {
        self.written.write(place, bytes, value);
    }

    fn read_table_slot(&self, place: Place) -> Option<u64> {
        let address =
            Some(place.address ^ OFFSET_TABLE).filter(|&it| place.space == Space::Global && it < OFFSET_TABLE)?;
        self.symbols.values().any(|&it| it == address).then_some(address)
    }

    /// The instruction at an address, which is a function's or one that the code has taken.
    fn code_at(&self, address: u64) -> Option<usize> {
        let function = function_at(self.module, address).map(|id| &self.module.functions[id].name);
        function.map_or_else(|| self.program.index_at(address), |name| self.program.entry(name))
    }

    /// Runs the waves in turn, each up to a barrier, until all have ended. `watch` sees each step's outcome.
    pub fn run(&mut self, waves: &mut [Wave], mut watch: impl FnMut(&Wave, &Instruction) -> Result) -> Result {
        while !waves.iter().all(Wave::has_ended) {
            for wave in waves.iter_mut().filter(|wave| !wave.has_ended()) {
                wave.status = Status::Running;
                while wave.status == Status::Running {
                    match self.program.instructions.get(wave.next) {
                        Some(instruction) if !instruction.text.is_empty() => {
                            self.step(wave, instruction)?;
                            watch(wave, instruction)?;
                        }
                        _ => wave.status = Status::Ended,
                    }
                }
            }
        }
        Ok(())
    }

    fn step(&mut self, wave: &mut Wave, instruction: &'m Instruction<'a>) -> Result {
        let index = wave.next;
        wave.next += 1;
        let Some(first) = instruction.parts.first() else {
            wave.counters.pass();
            return self.remark(wave, instruction);
        };
        wave.counters.wait(instruction.wait);
        if let Some((register, earlier)) = wave.counters.conflict(&first.operation, &instruction.access) {
            let earlier = &self.program.instructions[earlier];
            return Err(Stop::Fault(format!("{instruction} touches {register} with no wait for {earlier}")));
        }
        if let Some(second) = instruction.parts.get(1) {
            // Both halves of a pair read before either writes.
            let computed = self.start(wave, instruction, second)?.compute()?;
            self.start(wave, instruction, first)?.vector()?;
            self.start(wave, instruction, second)?.commit(&computed)?;
        } else {
            let mut step = self.start(wave, instruction, first)?;
            match step.opcode.unit() {
                Unit::Salu => step.scalar(),
                Unit::Valu => step.vector(),
                Unit::Image | Unit::Export | Unit::Interp | Unit::Vinterp | Unit::LdsDirect => step.graphics(),
                _ => step.access_memory(),
            }?;
        }
        wave.counters.issue(index, &first.operation, &instruction.access, self.target);
        Ok(())
    }

    fn start<'s>(
        &'s mut self,
        wave: &'s mut Wave,
        instruction: &'m Instruction<'a>,
        part: &'m Part<'a>,
    ) -> Result<Step<'s, 'm, 'a>> {
        let Part { operation, opcode, name, .. } = part;
        let opcode = opcode.ok_or_else(|| Skip::NotModelled(operation.word.into()))?;
        Ok(Step { machine: self, wave, instruction, part, operation, opcode, name })
    }
}

impl Step<'_, '_, '_> {
    fn not_modelled(&self) -> Stop {
        Skip::NotModelled(self.operation.word.into()).into()
    }

    fn active_lanes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        state::set_bits(self.wave.exec())
    }
}

impl std::fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "`{}` (line {} of the assembly)", self.text, self.line)
    }
}
