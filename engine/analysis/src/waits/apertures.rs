//! Finds the flat accesses that are certainly generic, on targets where flat instructions also serve global memory.
//!
//! A pointer to LDS or scratch becomes a generic one by taking that memory's aperture as its high half. These
//! targets load the apertures from fixed places in the queue or the hidden arguments. So a forward data-flow
//! analysis follows the addresses of those two, and then what is loaded from those places.

use std::collections::BTreeMap;

use wavebolt_isa::{Bank, Feature, Flags, Opcode, PhysReg, Target, Unit};

use super::events::Guards;
use crate::assembly::Function;
use crate::instruction::Instruction;

/// Where the two apertures are, one after the other.
const IN_QUEUE: i64 = 0x40;
const IN_HIDDEN_ARGUMENTS: i64 = 0xC0;
/// The hidden arguments end a kernel's arguments.
const HIDDEN_ARGUMENT_BYTES: i64 = 256;

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Constant(i64),
    /// The low half of an address that lies this many bytes before the apertures.
    Before(i64),
    Aperture,
}

/// What is known of each 32-bit register, by its slot. `None` until a path has reached the block.
type Known = Option<BTreeMap<usize, Value>>;

/// Makes the wait for LDS compulsory after each flat access whose address has an aperture in it.
pub fn mark_generic_accesses(function: &mut Function<'_>, target: &Target) {
    if target.has(Feature::FlatGlobalInsts) || function.instructions.iter().all(|it| it.unit() != Unit::Flat) {
        return;
    }
    let instructions = &mut function.instructions;
    let entry = on_entry(&function.descriptor, instructions);
    let run = |known: &mut Known, block: std::ops::Range<usize>| {
        known.iter_mut().for_each(|known| instructions[block.clone()].iter().for_each(|it| step(known, it)))
    };
    let states = function.flow.forward(Some(entry), run, join);
    for (block, known) in function.flow.blocks.iter().zip(states) {
        let mut known = known.unwrap_or_default();
        for instruction in &mut instructions[block.clone()] {
            let address = instruction.access.read.iter().find(|it| it.name.is_vgpr() && it.name.dwords() == 2);
            if address.is_some_and(|it| known.get(&(slot(it.name) + 1)) == Some(&Value::Aperture)) {
                let doubtful = instruction.events.iter_mut().filter(|it| it.guards == Guards::PerhapsResults);
                doubtful.for_each(|event| event.guards = Guards::Results);
            }
            step(&mut known, instruction);
        }
    }
}

fn slot(register: PhysReg) -> usize {
    register.dword_slots().start
}

fn on_entry(descriptor: &[(&str, i64)], instructions: &[Instruction<'_>]) -> BTreeMap<usize, Value> {
    let field = |name: &str| descriptor.iter().find(|it| it.0 == name).map_or(0, |it| it.1);
    let has = |name: &str| u32::from(field(name) == 1);
    let (queue, arguments) = if instructions.iter().any(Instruction::is_return) {
        (Some(6), Some((8, IN_HIDDEN_ARGUMENTS)))
    } else {
        let first = 4 * has("user_sgpr_private_segment_buffer") + 2 * has("user_sgpr_dispatch_ptr");
        let (has_queue, hidden) = (has("user_sgpr_queue_ptr"), field("kernarg_size") - HIDDEN_ARGUMENT_BYTES);
        let arguments = (first + 2 * has_queue, hidden + IN_HIDDEN_ARGUMENTS);
        ((has_queue == 1).then_some(first), (hidden >= 0).then_some(arguments))
    };
    let pointers = queue.map(|sgpr| (sgpr, IN_QUEUE)).into_iter().chain(arguments);
    pointers.map(|(sgpr, distance)| (slot(PhysReg::sgpr(sgpr)), Value::Before(distance))).collect()
}

fn step(known: &mut BTreeMap<usize, Value>, instruction: &Instruction<'_>) {
    let (access, result) = (&instruction.access, instruction.access.written.first().map(|it| it.name));
    let dwords = result.map_or(0..0, PhysReg::dword_slots).enumerate();
    let values: Vec<_> = dwords.filter_map(|(nth, slot)| Some((slot, value_of(known, instruction, nth)?))).collect();
    access.written.iter().flat_map(|it| it.name.dword_slots()).for_each(|slot| _ = known.remove(&slot));
    if instruction.is(Flags::CALL) {
        // These hold the callee's results.
        let results = [PhysReg::sgprs(0, 30), PhysReg::vgprs(0, 32)];
        known.retain(|slot, _| !results.iter().any(|it| it.dword_slots().contains(slot)));
    }
    known.extend(values);
}

/// The `nth` dword of the instruction's result.
fn value_of(known: &BTreeMap<usize, Value>, instruction: &Instruction<'_>, nth: usize) -> Option<Value> {
    use Opcode::*;
    let is_data = |name: &PhysReg| name.is_numbered_sgpr() || name.bank() != Bank::Sgpr;
    let sources = instruction.access.read.iter().map(|it| it.name).filter(is_data);
    let value = |register: PhysReg, nth: usize| known.get(&(slot(register) + nth)).copied();
    let only_source = || sources.clone().next().filter(|_| sources.clone().count() == 1);
    let constant = instruction.constant.map(i64::from);
    match instruction.opcode? {
        S_MOV_B32 | S_MOV_B64 | S_MOVK_I32 | V_MOV_B32 | V_READFIRSTLANE_B32 => match only_source() {
            Some(source) => value(source, nth),
            None => constant.filter(|_| nth == 0).map(Value::Constant),
        },
        S_LOAD_DWORD | S_LOAD_DWORDX2 | S_LOAD_DWORDX4 => {
            let distance = match value(only_source()?, 0)? {
                Value::Before(distance) => distance,
                // A function that is promised to need no hidden arguments finds them at address 0.
                Value::Constant(address) => IN_HIDDEN_ARGUMENTS - address,
                Value::Aperture => return None,
            };
            matches!(constant? + 4 * nth as i64 - distance, 0 | 4).then_some(Value::Aperture)
        }
        S_CSELECT_B32 | S_CSELECT_B64 | V_CNDMASK_B32 | S_OR_B64 | S_ADDC_U32 | V_ADDC_U32 => {
            let width = instruction.access.written.first()?.name.dwords();
            let mut data = sources.filter(|it| it.dwords() == width);
            data.any(|it| value(it, nth) == Some(Value::Aperture)).then_some(Value::Aperture)
        }
        _ => None,
    }
}

/// An aperture counts if any path brings it, and an address only if all do.
fn join(ours: &mut Known, theirs: &Known) -> bool {
    let Some(theirs) = theirs else { return false };
    let mut joined = ours.as_ref().unwrap_or(theirs).clone();
    joined.retain(|slot, value| *value == Value::Aperture || theirs.get(slot) == Some(value));
    joined.extend(theirs.iter().filter(|(_, value)| **value == Value::Aperture));
    let is_changed = ours.as_ref() != Some(&joined);
    *ours = Some(joined);
    is_changed
}
