//! Finishing the instructions that intrinsics name directly, now that their operands have been simplified.

use wavebolt_mir::{Feature, OperandKind, RegClass, Role};

use super::address::{self, buffer_base_offset, zero_soffset};
use super::modifiers::add_source;
use crate::addressing::{Offsets, Segment};
use crate::graph::*;

pub(super) fn finish(node: Value) {
    node.graph().renew(node);
    let Some(mut instr) = node.machine().filter(|it| it.pending != Pending::Nothing).and_then(|_| node.rebuild())
    else {
        return;
    };
    let (pending, sources) = (instr.machine.pending, instr.take_sources());
    let mut instr = instr.pending(Pending::Nothing);
    let instr = match pending {
        Pending::BufferOffset => buffer_offset(instr, sources),
        Pending::ScalarBufferOffset => scalar_buffer_offset(instr, sources[0], sources[1]),
        Pending::LdsOffset => {
            let address = address::lds(sources[0], |offset| (0..=0xffff).contains(&offset));
            instr
                .maybe(address.vector)
                .args(sources[1..].iter().copied())
                .fields(|fields| fields.offset = address.offset as i32)
        }
        Pending::GlobalAddress => {
            let is_flat = instr.machine.opcode.unit() == wavebolt_mir::Unit::Flat;
            let segment = if is_flat { Segment::Flat } else { Segment::Global };
            let has_base = !is_flat || node.target_has(Feature::FlatGvsMode);
            let found = has_base
                .then(|| address::scalar_based(sources[0], segment, 0))
                .flatten()
                .unwrap_or_else(|| address::flat(sources[0], segment));
            instr
                .maybe(found.vector)
                .args(sources[1..].iter().copied())
                .maybe(found.scalar)
                .fields(|it| it.offset = found.offset as i32)
        }
        _ => {
            sources.into_iter().for_each(|source| add_source(&mut instr, source));
            instr
        }
    };
    let types: Vec<Vt> = node.results().map(Value::vt).filter(|&vt| vt != CHAIN).collect();
    super::replace(node, &instr.values(&types).results().collect::<Values>());
}

/// The sources are as the row has them, except that the vector address is the offset, and any index comes last.
fn buffer_offset<'g>(instr: Instr<'g>, mut sources: Values<'g>) -> Instr<'g> {
    let (graph, row) = (sources[0].graph(), instr.machine.opcode.row());
    let position = |role| row.operands[row.defs..].iter().position(|info| info.role == role).unwrap_or(0);
    let index = instr.machine.fields.idxen.then(|| sources.pop()).flatten();
    let (base, offset) = buffer_base_offset(sources[position(Role::Vaddr)]);
    sources[position(Role::Vaddr)] = match (index, base) {
        (Some(index), Some(base)) => graph.sequence(RegClass::VREG_64, V2I32, &[index, base]),
        _ => index.or(base).unwrap_or_else(|| graph.immediate(OperandKind::Off)),
    };
    if sources[position(Role::Soffset)].is_zero() && graph.env.has(Feature::Gfx12Insts) {
        sources[position(Role::Soffset)] = zero_soffset(graph);
    }
    instr.args(sources).fields(|fields| (fields.offset, fields.offen) = (offset as i32, base.is_some()))
}

fn scalar_buffer_offset<'g>(instr: Instr<'g>, descriptor: Value<'g>, offset: Value<'g>) -> Instr<'g> {
    let target = offset.target();
    let field = |offset: i64| target.scalar_offset_field(offset, true);
    let has_both = target.has(Feature::Gfx9Insts);
    let (register, field) = match (offset.constant(), offset.base_and_offset().filter(|_| has_both)) {
        (Some(constant), _) => field(constant as i64).map_or((Some(offset), 0), |field| (None, field)),
        (_, Some((base, constant))) => field(constant).map_or((Some(offset), 0), |field| (Some(base), field)),
        _ => (Some(offset), 0),
    };
    let zero_offset = has_both && register.is_some() && field == 0;
    instr
        .arg(descriptor)
        .maybe(register)
        .fields(|fields| (fields.offset, fields.zero_offset) = (field as i32, zero_offset))
}
