//! The wave simulator: runs assembly text, one instruction at a time, for the waves of one workgroup.

mod access;
mod counters;
mod cross_lane;
mod graphics;
mod operand;
mod program;
mod scalar;
mod state;
mod vector;

use rustc_hash::FxHashMap;
use wavebolt_ir::addrspace;
use wavebolt_isa::asm::{Operation, Statement};
use wavebolt_isa::{Opcode, Target, Unit};

pub use self::program::{Instruction, Program};
pub use self::state::{Status, Wave, slot_name, slots_of};
use crate::launch::{Launch, variable_address};
use crate::model::memory::{Contents, Place, Space};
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
    pub target: &'m Target,
    /// The addresses of variables.
    symbols: FxHashMap<&'m str, u64>,
    pub contents: &'m Contents,
    pub written: FxHashMap<Place, u8>,
}

/// One operation of one wave, about to run.
struct Step<'s, 'm, 'a> {
    machine: &'s mut Machine<'m, 'a>,
    wave: &'s mut Wave,
    instruction: &'m Instruction<'a>,
    operation: &'m Operation<'a>,
    opcode: Opcode,
    /// The opcode's name without its unit's prefix, or a suffix that tells generations apart.
    name: &'static str,
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn new(launch: &'m Launch, program: &'m Program<'a>) -> Self {
        // Where the linker places LDS, it goes above what the compiler lays out itself.
        let address = |id, space| {
            if space == addrspace::LOCAL {
                0x8_0000 + variable_address(id) / 0x2_0000 % 0x8_0000
            } else {
                variable_address(id)
            }
        };
        let globals = launch.module.globals.iter();
        let symbols = globals.map(|(id, it)| (&*it.name, address(id, it.properties.address_space))).collect();
        Machine { program, target: launch.target, symbols, contents: &launch.contents, written: FxHashMap::default() }
    }

    pub fn byte(&self, place: Place) -> u8 {
        self.written.get(&place).copied().unwrap_or_else(|| self.contents.byte(place))
    }

    pub fn read(&self, place: Place, bytes: u32) -> u64 {
        (0..bytes.into()).rev().fold(0, |high, at| high << 8 | u64::from(self.byte(place.plus(at))))
    }

    pub fn write(&mut self, place: Place, bytes: u32, value: u64) {
        self.written.extend((0..bytes.into()).map(|at| (place.plus(at), (value >> (8 * at)) as u8)));
    }

    fn read_table_slot(&self, place: Place) -> Option<u64> {
        let address =
            Some(place.address ^ OFFSET_TABLE).filter(|&it| place.space == Space::Global && it < OFFSET_TABLE)?;
        (self.program.index_at(address).is_some() || self.symbols.values().any(|&it| it == address)).then_some(address)
    }

    /// Runs the waves in turn, each up to a barrier, until all have ended. `watch` sees each step's outcome.
    pub fn run(&mut self, waves: &mut [Wave], mut watch: impl FnMut(&Wave, &Instruction) -> Result) -> Result {
        while !waves.iter().all(Wave::has_ended) {
            for wave in waves.iter_mut().filter(|wave| !wave.has_ended()) {
                wave.status = Status::Running;
                while wave.status == Status::Running {
                    match self.program.instructions.get(wave.next) {
                        Some(instruction @ Instruction { statement: Some(statement), .. }) => {
                            self.step(wave, instruction, statement)?;
                            watch(wave, instruction)?;
                        }
                        _ => wave.status = Status::Ended,
                    }
                }
            }
        }
        Ok(())
    }

    fn step(&mut self, wave: &mut Wave, instruction: &'m Instruction<'a>, statement: &'m Statement<'a>) -> Result {
        let (index, program) = (wave.next, self.program);
        wave.next += 1;
        wave.counters.wait(statement.first.wait(self.target));
        if let Some((register, earlier)) = wave.counters.conflict(&statement.first, &instruction.access) {
            return Err(Stop::Fault(format!(
                "{instruction} touches {register} with no wait for {}",
                program.instructions[earlier]
            )));
        }
        // Both halves of a pair read before either writes.
        let mut before = statement.second.as_ref().map(|second| (wave.clone(), second));
        self.execute(wave, instruction, &statement.first)?;
        if let Some((other, second)) = &mut before {
            self.execute(other, instruction, second)?;
            for &register in second.operands[0].registers() {
                (0..64).for_each(|lane| wave.set(register, lane, other.get(register, lane)));
            }
        }
        wave.counters.issue(index, &statement.first, &instruction.access, self.target);
        Ok(())
    }

    fn execute(&mut self, wave: &mut Wave, instruction: &'m Instruction<'a>, operation: &'m Operation<'a>) -> Result {
        let single = operation
            .mnemonic
            .strip_prefix("v_dual_")
            .and_then(|rest| Opcode::by_mnemonic(&format!("v_{rest}"), self.target));
        let opcode = single
            .or(operation.opcode)
            .filter(|_| !instruction.text.contains("src_flat_scratch_base"))
            .ok_or_else(|| Skip::NotModelled(operation.word.into()))?;
        let name =
            opcode.name().split_once('_').map_or("", |it| it.1).trim_end_matches("_gfx9").trim_end_matches("_gfx11");
        let mut step = Step { machine: self, wave, instruction, operation, opcode, name };
        match opcode.unit() {
            Unit::Salu => step.scalar(),
            Unit::Valu => step.vector(),
            Unit::Image | Unit::Export | Unit::Interp | Unit::Vinterp | Unit::LdsDirect => step.graphics(),
            _ => step.access_memory(),
        }
    }
}

impl Step<'_, '_, '_> {
    fn not_modelled(&self) -> Stop {
        Skip::NotModelled(self.operation.word.into()).into()
    }

    fn active_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        state::set_bits(self.wave.exec())
    }
}

impl std::fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "`{}` (line {} of the assembly)", self.text, self.line)
    }
}
