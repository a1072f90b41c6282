//! Building vectors and reaching their lanes.

use super::*;
use crate::classes::vector_class;

pub const RULES: &[Rule] = rules! {
    pack_constants: any [V2I16 V2F16 V2BF16] (BuildVector a b) => {packed_constant a b root};
    pack_low_true16: divergent [V2I16 V2F16 V2BF16] (BuildVector a (Undef)) if UseRealTrue16Insts => {halves a {undef a}};
    pack_low: any [V2I16 V2F16 V2BF16] (BuildVector a (Undef)) => {copy a};
    pack_high_scalar: uniform [V2I16 V2F16 V2BF16] (BuildVector {blank a} b) => (S_LSHL_B32 b 16);
    pack_zero_high_scalar: uniform [V2I16 V2F16 V2BF16] (BuildVector a 0) => (S_AND_B32 (S_MOV_B32 0xffff) a);
    pack_mix_high: any [V2F16] (BuildVector d (FpRound (Fma [F32 a] b c))) when lacks_half_registers => (V_FMA_MIXHI_F16 a b c d);
    pack_mul_mix_high: any [V2F16] (BuildVector c (FpRound (FMul [F32 a] b))) when lacks_half_registers => (V_FMA_MIXHI_F16 a b {zero_addend root} c);
    pack_mad_mix_high: any [V2F16] (BuildVector d (FpRound (Fmad [F32 a] b c))) when lacks_half_registers => (V_MAD_MIXHI_F16 a b c d);
    pack_canonical: any [V2F16] (BuildVector {canonical a} {canonical b}) when lacks_half_registers => (V_PACK_B32_F16 a b);
    pack_highs_scalar: uniform [V2I16] (BuildVector {high_half a} {high_half b}) => (S_PACK_HH_B32_B16 a b);
    pack_low_high_scalar: uniform [V2I16] (BuildVector a {high_half b}) => (S_PACK_LH_B32_B16 a b);
    pack_high_low_scalar: uniform [V2I16] (BuildVector {high_half a} b) => (S_PACK_HL_B32_B16 a b);
    pack_scalar: uniform [V2I16 V2F16 V2BF16] (BuildVector a b) => (S_PACK_LL_B32_B16 a b);
    pack_true16: any [V2I16 V2F16 V2BF16] (BuildVector a b) if UseRealTrue16Insts => {halves a b};
    pack_high: any [V2I16 V2F16 V2BF16] (BuildVector {blank a} b) => (V_LSHLREV_B32 16 b);
    pack_zero_high: any [V2I16 V2F16 V2BF16] (BuildVector a 0) => (V_AND_B32 (S_MOV_B32 0xffff) a);
    pack_highs: any [V2I16 V2F16 V2BF16] (BuildVector {high_half a} {high_half b}) => (V_PERM_B32 b a (S_MOV_B32 0x07060302));
    pack_low_high: any [V2I16 V2F16 V2BF16] (BuildVector a {high_half b}) => (V_BFI_B32 (S_MOV_B32 0xffff) a b);
    pack_high_low: any [V2I16 V2F16 V2BF16] (BuildVector {high_half a} b) => (V_ALIGNBIT_B32 b a 16);
    pack: any [V2I16 V2F16 V2BF16] (BuildVector a b) => (V_PERM_B32 b a (S_MOV_B32 0x05040100));

    build_constant_pair: any [V2I32 V2F32] (BuildVector a b) if isGFX1250Plus => {wide_constant a b};
    build: any [] (BuildVector) => {tuple root};
    build_pair: any [I64] (BuildPair a b) => {pair a b};
    extract: any [] (ExtractElement a {imm b}) => {lane root};
    extract_variable: any [] (ExtractElement a b) => {indexed root};
    insert: any [] (InsertElement a b {imm c}) => {with_lane root};
    insert_variable: any [] (InsertElement a b c) => {indexed root};
};

fn high_half(value: Value) -> Option<Value> {
    crate::matcher::high_half_of(value).filter(|_| value.without_bitcasts().arg(0).has_one_use())
}

/// Zero or undefined.
fn blank(value: Value) -> Option<Value> {
    (value.is(Op::Undef) || value.is_zero()).then_some(value)
}

fn canonical(value: Value) -> Option<Value> {
    value.is_canonical().then_some(value)
}

fn joined_bits(lanes: &[Value]) -> Option<i64> {
    let bits = |lane: Value| if lane.is(Op::Undef) { Some(0) } else { lane.constant() };
    Some((bits(lanes[0])? | bits(lanes[1])? << lanes[0].bits()) as i64)
}

fn packed_constant<'g>(args: &[Value<'g>], _: Vt) -> Option<Value<'g>> {
    joined_bits(args).map(|bits| crate::matcher::dword_constant(args[2], (bits as i32).into()))
}

fn wide_constant<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let bits = joined_bits(args).filter(|_| args.iter().all(|lane| lane.is(Op::Const)))?;
    Some(args[0].graph().instr(Opcode::S_MOV_B64_IMM_PSEUDO).imm(bits).value(vt))
}

fn tuple<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let node = args[0];
    let class = if node.is_divergent() { vector_class(node.target(), vt.bits()) } else { RegClass::sreg(vt.bits()) };
    Some(node.graph().sequence(class, vt, &node.operand_list()))
}

fn lane<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    args[0].extracted_lane().map(|(vector, lane)| vector.part(SubReg::dwords(lane, 1), vt))
}

fn with_lane<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let [vector, element, index] = args[0].args();
    Some(
        vector
            .graph()
            .instr(Opcode::INSERT_SUBREG)
            .args([vector, element])
            .imm(SubReg::dwords(index.constant()? as u32, 1))
            .value(vt),
    )
}

/// A lane at a variable index, which becomes a relative move, in a loop if the index is divergent.
fn indexed<'g>(args: &[Value<'g>], vt: Vt) -> Option<Value<'g>> {
    let (node, index) = (args[0], args[0].operands().next_back()?);
    let stays_positive = |&(base, offset): &(Value, i64)| offset <= 0 || base.is_non_negative() || index.is(Op::Or);
    let (base, offset) = index.base_and_offset().filter(stays_positive).unwrap_or((index, 0));
    // Past the end the result is only poison, but the move would overwrite some other register.
    let last = vt.lanes() - 1;
    let (base, offset) = if node.is(Op::InsertElement) && index.known().max() > last.into() {
        let minimum = if index.is_divergent() { Opcode::V_MIN_U32 } else { Opcode::S_MIN_U32 };
        (node.graph().instr(minimum).arg(index).imm(last).value(I32), 0)
    } else {
        (base, offset)
    };
    let instr = |opcode| node.graph().instr(opcode).args([node.arg(0), base]).imm(offset);
    Some(
        if node.is(Op::ExtractElement) {
            instr(Opcode::SI_INDIRECT_SRC)
        } else {
            instr(Opcode::SI_INDIRECT_DST).arg(node.arg(1))
        }
        .value(vt),
    )
}

fn lacks_half_registers(node: Value, _: &[Value]) -> bool {
    !node.target().uses_real_true16()
}
