//! Addressing modes: how much of an address's arithmetic each kind of memory instruction can do itself.

use wavebolt_mir::{
    EntityRef, Feature, FrameIndex, Generation, Opcode, Os, PhysReg, Reg, RegClass, SubReg, ValueType, cpol, space,
};

use crate::addressing::{Offsets, Segment};
use crate::graph::*;

/// The address operands of one access. Each kind of instruction reads those that it has.
#[derive(Clone, Copy, Default)]
pub struct Address<'g> {
    pub vector: Option<Value<'g>>,
    /// A scalar base or a buffer descriptor.
    pub scalar: Option<Value<'g>>,
    pub scalar_offset: Option<Value<'g>>,
    pub offset: i64,
    pub cpol: u16,
}

fn sum_operands(address: Value<'_>) -> Option<[Value<'_>; 2]> {
    matches!(address.op(), Op::Add | Op::PtrAdd).then(|| address.args())
}

/// A base and a constant, also where a 64-bit `or` has been split into halves.
fn base_and_offset(address: Value<'_>) -> Option<(Value<'_>, i64)> {
    address.base_and_offset().or_else(|| {
        let [low, high] = address.unary(Op::Bitcast)?.binary(Op::BuildVector).filter(|_| address.bits() == 64)?;
        let (low, offset) = Some(low).filter(|low| low.is(Op::Or))?.base_and_offset()?;
        let ((vector, first), (other, second)) = (low.extracted_lane()?, high.extracted_lane()?);
        (vector == other && (first, second) == (0, 1)).then(|| (vector.without_bitcasts(), offset & 0xffff_ffff))
    })
}

/// A frame object goes into the instruction as it stands, and frame lowering finishes the job.
fn frame_or_value(value: Value) -> Value {
    if value.is(Op::FrameIndex) { value.graph().immediate(FrameIndex::new(value.index() as usize)) } else { value }
}

pub fn scalar(address: Value<'_>, space: u32) -> Address<'_> {
    let (graph, target) = (address.graph(), address.target());
    let is_narrow = space == space::CONSTANT_32BIT;
    // The hardware adds in 64 bits, so a 32-bit sum must not wrap.
    let may_fold = |sum: Value| !is_narrow || sum.is(Op::Or) || sum.has(Flags::NUW);
    let register_offset = |sum| {
        let [base, offset] = sum_operands(sum).filter(|_| may_fold(sum))?;
        [[base, offset], [offset, base]].into_iter().find_map(|[base, offset]| {
            Some((
                base,
                if is_narrow { Some(offset) } else { offset.unary(Op::ZeroExtend) }.filter(|it| it.vt() == I32)?,
            ))
        })
    };
    let mut found = Address { scalar: Some(address), ..Address::default() };
    if let Some((base, offset)) = address.base_and_offset().filter(|_| may_fold(address)) {
        let indexed = register_offset(base).filter(|_| target.has(Feature::Gfx9Insts));
        // A negative immediate needs a register offset known to make up for it.
        let stays_positive = offset >= 0 || indexed.is_some_and(|(_, index)| index.known().one as i64 + offset >= 0);
        if let Some(field) = target.scalar_offset_field(offset, false).filter(|_| stays_positive) {
            found = Address {
                scalar: Some(indexed.map_or(base, |it| it.0)),
                scalar_offset: indexed.map(|it| it.1),
                offset: field,
                ..found
            };
        } else if u32::try_from(offset).is_ok() {
            found = Address { scalar: Some(base), scalar_offset: Some(graph.scalar_constant(offset)), ..found };
        }
    } else if let Some((base, index)) = register_offset(address) {
        found = Address { scalar: Some(base), scalar_offset: Some(index), ..found };
    }
    let widen = |low| {
        graph.at(low, || {
            graph.sequence(
                RegClass::SREG_64_XEXEC,
                I64,
                &[low, graph.scalar_constant(graph.env.constant_high_bits.into())],
            )
        })
    };
    Address { scalar: found.scalar.map(|base| if is_narrow { widen(base) } else { base }), ..found }
}

/// Before gfx12 a scratch base must not be negative, so its offset can be split off only if that is sure.
fn scratch_base_is_safe(address: Value, offset: i64) -> bool {
    let cannot_wrap = address.is(Op::Or) || address.has(Flags::NUW) || (-0x4000_0000..0).contains(&offset);
    cannot_wrap || address.target().generation() >= Generation::Gfx12 || address.arg(0).is_non_negative()
}

/// A vector address and an immediate.
pub fn flat(address: Value<'_>, segment: Segment) -> Address<'_> {
    let (graph, target) = (address.graph(), address.target());
    let whole = Address { vector: Some(address), ..Address::default() };
    let may_fold = |&(_, offset): &(Value, i64)| match segment {
        // The base alone decides which memory a flat address means, so it must be in the same object.
        Segment::Flat => address.has(Flags::IN_BOUNDS) && target.split_flat_offset(segment, 1).1 == 0,
        Segment::Global => true,
        Segment::Scratch => scratch_base_is_safe(address, offset),
    };
    let Some((base, offset)) = base_and_offset(address).filter(may_fold) else { return whole };
    let (offset, rest) = target.split_flat_offset(segment, offset);
    let base = match rest {
        0 => base,
        _ if base.bits() == 32 => graph.instr(Opcode::V_ADD_U32).args([base, graph.scalar_constant(rest)]).value(I32),
        _ => {
            let [low, high] = [SubReg::SUB0, SubReg::SUB1].map(|half| base.part(half, I32));
            let low = graph.instr(Opcode::V_ADD_CO_U32).args([graph.scalar_constant(rest), low]).values(&[I32, I1]);
            let high = graph
                .instr(Opcode::V_ADDC_U32)
                .args([graph.scalar_constant(rest >> 32), high, low.result(1)])
                .values(&[I32, I1]);
            graph.sequence(RegClass::VREG_64, I64, &[low, high])
        }
    };
    Address { vector: Some(base), offset, ..whole }
}

/// The 32-bit value that `offset` extends in the way that the hardware would.
fn narrow_offset(offset: Value) -> Option<Value> {
    let is_signed = offset.target_has(Feature::Gfx1250Insts);
    let narrow = offset.op().is_extension().then(|| offset.arg(0)).filter(|narrow| narrow.vt() == I32)?;
    let agrees = offset.is(if is_signed { Op::SignExtend } else { Op::ZeroExtend }) || offset.is(Op::AnyExtend);
    (agrees || narrow.is_non_negative()).then_some(narrow)
}

/// A scalar base, a 32-bit vector offset and an immediate.
pub fn scalar_based<'g>(mut address: Value<'g>, segment: Segment, bytes: u32) -> Option<Address<'g>> {
    let (graph, target) = (address.graph(), address.target());
    let mut found = Address::default();
    if let Some((base, offset)) = base_and_offset(address) {
        let (held, rest) = target.split_flat_offset(segment, offset);
        let limit =
            if target.has(Feature::Gfx1250Insts) { i32::MIN.into()..=i32::MAX.into() } else { 1..=i64::from(u32::MAX) };
        if rest == 0 {
            (address, found.offset) = (base, held);
        } else if !base.is_divergent() && limit.contains(&rest) {
            return Some(Address {
                scalar: Some(base),
                vector: Some(graph.vector_constant(rest)),
                offset: held,
                ..found
            });
        } else if !base.is_divergent() {
            // With room on the constant bus, adding in the vector unit takes fewer instructions.
            let literals =
                [offset, offset >> 32].iter().filter(|&&half| !ValueType::I32.is_inline(half, target)).count();
            if literals < 1 + usize::from(target.has(Feature::Gfx10Insts)) {
                return None;
            }
        }
    }
    let scaled = |offset: Value<'g>| {
        let (index, _) = offset
            .shift_by(Op::Shl)
            .filter(|it| target.has(Feature::Gfx1250Insts) && bytes > 1 && 1u64 << it.1 == bytes.into())?;
        Some((narrow_offset(index)?, cpol::SCALE_OFFSET))
    };
    let pairs =
        sum_operands(address).into_iter().flat_map(|[a, b]| [[a, b], [b, a]]).filter(|[base, _]| !base.is_divergent());
    for [base, offset] in pairs {
        if let Some((index, cpol)) = scaled(offset).or_else(|| Some((narrow_offset(offset)?, 0))) {
            return Some(Address { scalar: Some(base), vector: Some(index), cpol, ..found });
        }
    }
    let is_scalar = !address.is_divergent() && !matches!(address.op(), Op::Undef | Op::Const);
    is_scalar.then(|| Address {
        scalar: Some(address),
        vector: Some(graph.at(address, || graph.vector_constant(0))),
        ..found
    })
}

/// An address for a `scratch_*` instruction.
pub fn scratch<'g>(address: Value<'g>) -> Address<'g> {
    let (graph, target) = (address.graph(), address.target());
    let (base, offset) =
        address.base_and_offset().filter(|it| scratch_base_is_safe(address, it.1)).unwrap_or((address, 0));
    let (held, rest) = target.split_flat_offset(Segment::Scratch, offset);
    let add = |a, b| graph.instr(Opcode::S_ADD_I32).args([a, b]).value(I32);
    let scalar_base = |base: Value<'g>| match base.binary(Op::Add) {
        Some([frame, index]) if frame.is(Op::FrameIndex) => add(frame_or_value(frame), index),
        _ => frame_or_value(base),
    };
    if !address.is_divergent() {
        let more = if base.is(Op::FrameIndex) { graph.scalar_constant(rest) } else { graph.immediate(rest) };
        let base = if rest == 0 { scalar_base(base) } else { add(scalar_base(base), more) };
        return Address { scalar: Some(base), offset: held, ..Address::default() };
    }
    let has_both = target.has(Feature::Gfx940Insts) || target.has(Feature::Gfx11Insts);
    let parts = base
        .binary(Op::Add)
        .filter(|_| has_both && rest == 0)
        .and_then(|_| base.commuted().into_iter().find(|it| !it[0].is_divergent()));
    let is_safe = |&[scalar, vector]: &[Value<'g>; 2]| {
        let positive = base.has(Flags::NUW) || scalar.is_non_negative() && vector.is_non_negative();
        // On gfx11 a carry out of the two lowest bits goes to the wrong lane.
        let carries = (vector.known().max() & 3) + ((scalar + offset).known().max() & 3) >= 4;
        target.generation() >= Generation::Gfx12 || positive && !(carries && target.generation() == Generation::Gfx11)
    };
    match parts.filter(is_safe) {
        Some([scalar, vector]) => {
            Address { scalar: Some(scalar_base(scalar)), vector: Some(vector), offset: held, ..Address::default() }
        }
        None => flat(address, Segment::Scratch),
    }
}

/// No scalar offset, for a buffer instruction.
pub fn zero_soffset<'g>(graph: &'g Graph<'g>) -> Value<'g> {
    if graph.env.target.generation() >= Generation::Gfx12 { graph.immediate(PhysReg::NULL) } else { graph.immediate(0) }
}

/// A buffer's vector offset, if it needs one, and the immediate that is added to it.
pub fn buffer_base_offset(offset: Value<'_>) -> (Option<Value<'_>>, i64) {
    let may_fold = !offset.target_has(Feature::Gfx1250Insts) || offset.is(Op::Or) || offset.has(Flags::NUW);
    let (base, constant) = match (offset.constant(), offset.base_and_offset().filter(|_| may_fold)) {
        (Some(constant), _) => (None, constant as u32),
        (_, Some((base, constant))) => (Some(base), constant as u32),
        _ => return (Some(offset), 0),
    };
    // Leaving a round number in the register lets neighbouring accesses share it, but it must not be negative.
    let rest = Some(constant & !(offset.target().max_buffer_offset() as u32))
        .filter(|&rest| rest as i32 >= 0)
        .unwrap_or(constant);
    let base = base.map(|base| base + rest).or((rest != 0).then(|| offset.like(rest)));
    (base, (constant - rest).into())
}

/// Private memory through its buffer descriptor.
pub fn private_buffer(address: Value<'_>) -> Address<'_> {
    let (graph, target) = (address.graph(), address.target());
    let plain = Address {
        scalar: Some(graph.immediate(graph.env.scratch_rsrc)),
        scalar_offset: Some(graph.immediate(0)),
        ..Address::default()
    };
    let limit = target.max_buffer_offset();
    if let Some(constant) = address.signed_constant().map(|it| it as i64).filter(|&it| it != -1) {
        let vector = (constant & !limit != 0).then(|| graph.vector_constant(constant & !limit));
        return Address { vector, offset: constant & limit, ..plain };
    }
    // Before gfx9 the vector part is checked against the buffer's range on its own.
    let fits = |&(base, offset): &(Value, i64)| {
        (0..=limit).contains(&offset) && (target.has(Feature::Gfx9Insts) || base.is_non_negative())
    };
    let is_stack_pointer = |value: Value| matches!(value.attr(), Attr::Register { reg: Reg::Phys(_), .. });
    match address
        .base_and_offset()
        .filter(|it| is_stack_pointer(it.0) && it.1 <= limit || fits(it))
        .unwrap_or((address, 0))
    {
        (base, offset) if is_stack_pointer(base) => Address { scalar_offset: Some(base), offset, ..plain },
        (base, offset) => Address { vector: Some(frame_or_value(base)), offset, ..plain },
    }
}

fn buffer_parts(address: Value<'_>) -> (Value<'_>, i64) {
    address.base_and_offset().filter(|it| u32::try_from(it.1).is_ok()).unwrap_or((address, 0))
}

/// Without 64-bit vector addresses, the whole base must go in the descriptor.
pub fn suits_buffer(address: Value) -> bool {
    let (base, _) = buffer_parts(address);
    address.target().has_addr64() || !base.is_divergent() && sum_operands(base).is_none()
}

/// The last dword of a descriptor for plain memory.
fn descriptor_format(target: &wavebolt_mir::Target) -> i64 {
    match (target.generation(), target.os()) {
        (Generation::Gfx6 | Generation::Gfx7, Os::AmdHsa) => 0x0100_f000,
        (Generation::Gfx8, Os::AmdHsa) => 0x1100_f000,
        (Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9, _) => 0xf000,
        _ => 0x3101_6000,
    }
}

/// Global memory through a descriptor made on the spot, as gfx6 and gfx7 reach it.
pub fn global_buffer(address: Value<'_>) -> Address<'_> {
    let (graph, target) = (address.graph(), address.target());
    let (base, offset) = buffer_parts(address);
    let (scalar, vector) = match sum_operands(base) {
        Some([a, b]) if !a.is_divergent() && target.has_addr64() => (Some(a), Some(b)),
        Some([a, b]) if !b.is_divergent() && target.has_addr64() => (Some(b), Some(a)),
        _ if base.is_divergent() => (None, Some(base)),
        _ => (Some(base), None),
    };
    let format = graph.scalar_constant(descriptor_format(target));
    let descriptor = if vector.is_some() {
        let zero = graph.scalar_constant(0);
        let base = scalar.unwrap_or_else(|| graph.sequence(RegClass::SREG_64, V2I32, &[zero, zero]));
        graph.sequence(RegClass::sgpr(128), V4I32, &[base, graph.sequence(RegClass::SGPR_64, V2I32, &[zero, format])])
    } else {
        let [low, high] = [SubReg::SUB0, SubReg::SUB1].map(|half| base.part(half, I32));
        graph.sequence(RegClass::sgpr(128), V4I32, &[low, high, graph.scalar_constant(-1), format])
    };
    let (scalar_offset, offset) = if offset <= target.max_buffer_offset() {
        (zero_soffset(graph), offset)
    } else {
        (graph.scalar_constant(offset), 0)
    };
    Address { scalar: Some(descriptor), vector, scalar_offset: Some(scalar_offset), offset, cpol: 0 }
}

/// An LDS address and a byte offset that `fits`.
pub fn lds(address: Value<'_>, fits: impl Fn(i64) -> bool) -> Address<'_> {
    let graph = address.graph();
    // gfx6 mishandles an offset from a negative base.
    let any_base = address.target_has(Feature::CiInsts) || address.target_has(Feature::UnsafeDsOffsetFolding);
    let subtract = if address.target_has(Feature::AddNoCarryInsts) { Opcode::V_SUB_U32 } else { Opcode::V_SUB_CO_U32 };
    let constant = |value: Value| value.constant().map(|it| it as i64).filter(|&it| fits(it));
    let (base, offset) = match address.base_and_offset() {
        Some((base, offset)) if fits(offset) && (any_base || base.is_non_negative()) => (base, offset),
        _ if constant(address).is_some() => (graph.vector_constant(0), constant(address).unwrap_or(0)),
        _ => {
            match address.binary(Op::Sub).filter(|_| any_base).and_then(|[from, index]| Some((constant(from)?, index)))
            {
                Some((offset, index)) => (graph.instr(subtract).imm(0).arg(index).value(I32), offset),
                None => (address, 0),
            }
        }
    };
    Address { vector: Some(base), offset, ..Address::default() }
}
