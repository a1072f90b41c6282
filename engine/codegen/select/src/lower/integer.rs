//! Integer operations that have no instruction.

use smallvec::smallvec;
use wavebolt_isa::Feature;

use crate::graph::*;
use crate::legality::Legality;

/// One integer with `low` below `high`.
pub fn join_bits<'g>(low: Value<'g>, high: Value<'g>) -> Value<'g> {
    let vt = Vt::int(low.bits() + high.bits());
    low.zext(vt).with_flags(Op::Or, high.anyext(vt).shl(low.bits()), Flags::DISJOINT)
}

/// `node` computed in `wide`, with undefined extra bits. `extend` widens an operand in the way that it is told.
pub fn in_wider_integer<'g>(
    node: Value<'g>,
    wide: Vt,
    extend: impl Fn(Value<'g>, Op) -> Value<'g>,
) -> Option<Value<'g>> {
    use Op::*;
    let (width, spare) = (node.bits(), wide.bits() - node.bits());
    let first = |extension| extend(node.arg(0), extension);
    let both = |extension| first(extension).with(node.op(), extend(node.arg(1), extension));
    Some(match node.op() {
        Add | Sub | Mul | And | Or | Xor => both(AnyExtend),
        SDiv | SRem | SMin | SMax => both(SignExtend),
        UDiv | URem | UMin | UMax | USubSat => both(ZeroExtend),
        Shl => first(AnyExtend).shl(node.arg(1)),
        Srl => first(ZeroExtend).srl(node.arg(1)),
        Sra => first(SignExtend).sra(node.arg(1)),
        Abs => first(SignExtend).apply(Abs),
        Ctpop => first(ZeroExtend).apply(Ctpop),
        Ctlz => first(ZeroExtend).apply(Ctlz) - spare,
        CtlzZeroUndef => first(AnyExtend).shl(spare).apply(CtlzZeroUndef),
        Cttz if width < 128 => (first(AnyExtend) | 1u128 << width).apply(CttzZeroUndef),
        CttzZeroUndef => first(AnyExtend).apply(CttzZeroUndef),
        Bswap | BitReverse => first(AnyExtend).apply(node.op()).srl(spare),
        UAddSat if width < 128 => (first(ZeroExtend) + extend(node.arg(1), ZeroExtend)).with(UMin, low_bits(width)),
        SAddSat | SSubSat if node.target().is_legal(node.op(), wide) => {
            first(AnyExtend).shl(spare).with(node.op(), extend(node.arg(1), AnyExtend).shl(spare)).sra(spare)
        }
        SAddSat | SSubSat if width < 128 => {
            let exact =
                first(SignExtend).with(if node.is(SAddSat) { Add } else { Sub }, extend(node.arg(1), SignExtend));
            exact.with(SMin, low_bits(width - 1)).with(SMax, !low_bits(width - 1))
        }
        _ => return None,
    })
}

pub(super) fn expand(node: Value) -> Option<Values> {
    use Op::*;
    let (graph, vt) = (node.graph(), node.vt());
    let (a, top) = (node.arg(0), vt.bits() - 1);
    let b = node.operands().nth(1).unwrap_or(a);
    let is_legal = |op| node.target().is_legal(op, vt);
    let choose = |cond| a.compare(cond, b).select(a, b);
    let value = match node.op() {
        SMin => choose(Cond::LT),
        SMax => choose(Cond::GT),
        UMin => choose(Cond::ULT),
        UMax => choose(Cond::UGT),
        Abs if is_legal(SMax) => a.with(SMax, -a),
        Abs => (a ^ a.sra(top)) - a.sra(top),
        UDiv | URem | SDiv | SRem if node.target().is_legal_type(vt) => {
            let both = graph.node2(if matches!(node.op(), UDiv | URem) { UDivRem } else { SDivRem }, [vt; 2], &[a, b]);
            both[usize::from(matches!(node.op(), URem | SRem))]
        }
        Mul if vt == I64 => multiply_halves(a, b),
        MulHiU | MulHiS => full_product(a, b, node.is(MulHiS))[1],
        UMulLoHi | SMulLoHi => return Some(Values::from_slice(&full_product(a, b, node.is(SMulLoHi)))),
        Rotl if vt == I32 => a.with(Rotr, -b),
        Rotl | Rotr => funnel(node.is(Rotl), a, a, b),
        Fshl if vt == I32 && node.arg(2).is(Const) => a.with2(Fshr, b, -node.arg(2)),
        Fshl if vt == I32 => a.srl(1).with2(Fshr, a.with2(Fshr, b, 1), !node.arg(2)),
        Fshl | Fshr => funnel(node.is(Fshl), a, b, node.arg(2)),
        UAddSat if is_legal(UMin) => a.with(UMin, !b) + b,
        USubSat if is_legal(UMax) => a.with(UMax, b) - b,
        UAddSat | USubSat | SAddSat | SSubSat => saturate(node.op(), a, b),
        UAddO | USubO | SAddO | SSubO | UMulO | SMulO => {
            return Some(Values::from_slice(&with_overflow(node.op(), a, b)));
        }
        _ => return None,
    };
    Some(smallvec![value])
}

fn funnel<'g>(left: bool, high: Value<'g>, low: Value<'g>, amount: Value<'g>) -> Value<'g> {
    let width = high.bits();
    let (amount, rest) = match width.is_power_of_two() {
        true => (amount & (width - 1), !amount & (width - 1)),
        false => (amount.with(Op::URem, width), amount.like(width - 1) - amount.with(Op::URem, width)),
    };
    // The other side moves in two steps, so that an amount of zero does not shift by the whole width.
    if left { high.shl(amount) | low.srl(1).srl(rest) } else { high.shl(1).shl(rest) | low.srl(amount) }
}

fn with_overflow<'g>(op: Op, a: Value<'g>, b: Value<'g>) -> [Value<'g>; 2] {
    let top = a.bits() - 1;
    match op {
        Op::UAddO if b.is_one() => [a + b, (a + b).compare(Cond::EQ, 0)],
        Op::UAddO => [a + b, (a + b).compare(Cond::ULT, a)],
        Op::USubO => [a - b, (a - b).compare(Cond::UGT, a)],
        Op::SAddO | Op::SSubO => {
            let (result, saturating) = if op == Op::SAddO { (a + b, Op::SAddSat) } else { (a - b, Op::SSubSat) };
            if a.target().is_legal(saturating, a.vt()) {
                return [result, result.compare(Cond::NE, a.with(saturating, b))];
            }
            [result, b.compare(if op == Op::SAddO { Cond::LT } else { Cond::GT }, 0) ^ result.compare(Cond::LT, a)]
        }
        _ => {
            let signed = op == Op::SMulO;
            if let Some(factor) = b.constant().filter(|factor| factor.is_power_of_two()) {
                let (amount, back) =
                    (factor.trailing_zeros(), if signed && factor != a.vt().sign_bit() { Op::Sra } else { Op::Srl });
                return [a.shl(amount), a.shl(amount).shift(back, amount).compare(Cond::NE, a)];
            }
            let (low, high) = (a * b, a.with(if signed { Op::MulHiS } else { Op::MulHiU }, b));
            [low, high.compare(Cond::NE, if signed { low.sra(top) } else { low.like(0) })]
        }
    }
}

fn saturate<'g>(op: Op, a: Value<'g>, b: Value<'g>) -> Value<'g> {
    let checked = |op| a.graph().node2(op, [a.vt(), I1], &[a, b]);
    let [result, overflow] = checked(match op {
        Op::UAddSat => Op::UAddO,
        Op::USubSat => Op::USubO,
        Op::SAddSat => Op::SAddO,
        _ => Op::SSubO,
    });
    let limit = match op {
        Op::UAddSat => a.like(-1),
        Op::USubSat => a.like(0),
        _ => result.sra(a.bits() - 1) ^ a.like(1).shl(a.bits() - 1),
    };
    overflow.select(limit, result)
}

/// Both halves of a product of halves, by the one operation that gives both where there is one.
fn half_product<'g>(a: Value<'g>, b: Value<'g>, signed: bool) -> [Value<'g>; 2] {
    let (both, high) = if signed { (Op::SMulLoHi, Op::MulHiS) } else { (Op::UMulLoHi, Op::MulHiU) };
    if a.target().is_legal_or_custom(both, a.vt()) {
        a.graph().node2(both, [a.vt(); 2], &[a, b])
    } else {
        [a * b, a.with(high, b)]
    }
}

fn cut_in_two(value: Value<'_>) -> [Value<'_>; 2] {
    let half = Vt::int(value.bits() / 2);
    [value.trunc(half), value.srl(half.bits()).trunc(half)]
}

fn multiply_halves<'g>(a: Value<'g>, b: Value<'g>) -> Value<'g> {
    let ([a_low, a_high], [b_low, b_high]) = (cut_in_two(a), cut_in_two(b));
    let unsigned = a.active_bits() <= 32 && b.active_bits() <= 32;
    let signed = !unsigned && a.signed_bits() <= 32 && b.signed_bits() <= 32;
    let [low, high] = half_product(a_low, b_low, signed);
    join_bits(low, if unsigned || signed { high } else { high + a_low * b_high + a_high * b_low })
}

/// The low and high half of the double-width product.
fn full_product<'g>(a: Value<'g>, b: Value<'g>, signed: bool) -> [Value<'g>; 2] {
    let (graph, vt) = (a.graph(), a.vt());
    if vt == I32 {
        return [a * b, a.with(if signed { Op::MulHiS } else { Op::MulHiU }, b)];
    }
    if vt.bits() < 64 || !vt.bits().is_power_of_two() {
        let (wide, extension) = (
            Vt::int((2 * vt.bits()).next_power_of_two().max(32)),
            if signed { Op::SignExtend } else { Op::ZeroExtend },
        );
        let product = a.convert(extension, wide) * b.convert(extension, wide);
        return [product.trunc(vt), product.srl(vt.bits()).trunc(vt)];
    }
    let ([a_low, a_high], [b_low, b_high]) = (cut_in_two(a), cut_in_two(b));
    let joined = |[low, high]: [Value<'g>; 2]| join_bits(low, high);
    let [lowest, carried] = half_product(a_low, b_low, false);
    let next = carried.zext(vt) + joined(half_product(a_low, b_high, false));
    let low = next.trunc(a_low.vt());
    let [cross_low, cross_high] = half_product(a_high, b_low, false);
    let [top_low, top_high] = half_product(a_high, b_high, signed);
    let (second, third, carry) = if vt == I64 {
        let [sum, top] =
            graph.carry_chain(Op::AddChain, [next, joined([cross_low, cross_high])], [top_high, low.like(0)]);
        (cut_in_two(sum)[0], cut_in_two(sum)[1], top)
    } else {
        let [sum, carry] = with_overflow(Op::UAddO, next, joined([cross_low, cross_high]));
        (cut_in_two(sum)[0], cut_in_two(sum)[1], top_high + carry.zext(low.vt()))
    };
    let mut upper = third.zext(vt) + joined([top_low, carry]);
    for (sign, other) in [(a_high, b_low), (b_high, a_low)].into_iter().filter(|_| signed) {
        upper = sign.compare(Cond::LT, 0).select(upper - other.zext(vt), upper);
    }
    [joined([lowest, second]), upper]
}

/// gfx12 multiplies 64-bit scalars; the narrow forms can still move to the vector unit cheaply.
pub(super) fn lower_wide_product(node: Value) -> Option<Value> {
    let [a, b] = node.args();
    if node.is_divergent() {
        return (!node.target_has(Feature::Gfx1250Insts)).then(|| multiply_halves(a, b));
    }
    let opcode = if a.active_bits() <= 32 && b.active_bits() <= 32 {
        wavebolt_isa::Opcode::S_MUL_U64_U32_PSEUDO
    } else {
        (a.signed_bits() <= 32 && b.signed_bits() <= 32).then_some(wavebolt_isa::Opcode::S_MUL_I64_I32_PSEUDO)?
    };
    Some(node.graph().instr(opcode).args([a, b]).value(I64))
}

pub(super) fn select_halves(node: Value) -> Value {
    let (condition, yes, no) = (node.arg(0), node.arg(1).halves_here(), node.arg(2).halves_here());
    condition.select(yes[0], no[0]).join(condition.select(yes[1], no[1]))
}

/// The hardware's scans give -1 for zero, which `umin` turns into the width.
pub(super) fn count_zeros(node: Value) -> Value {
    let (source, leading) = (node.arg(0), matches!(node.op(), Op::Ctlz | Op::CtlzZeroUndef));
    let defined_at_zero = matches!(node.op(), Op::Ctlz | Op::Cttz);
    let scan = if leading { Op::FfbhU32 } else { Op::FfblB32 };
    let count = if source.vt() == I32 || !source.is_divergent() {
        source.convert(scan, I32)
    } else {
        let [low, high] = source.halves().map(|half| half.apply(scan));
        let add = if defined_at_zero { Op::UAddSat } else { Op::Add };
        if leading { low.with(add, 32).with(Op::UMin, high) } else { low.with(Op::UMin, high.with(add, 32)) }
    };
    if defined_at_zero { count.with(Op::UMin, source.bits()) } else { count }.zext(node.vt())
}

/// A 64-bit sum or difference with its carry, as two 32-bit ones.
pub(super) fn carry_through_halves(node: Value<'_>) -> [Value<'_>; 2] {
    let (graph, [a, b]) = (node.graph(), node.args().map(Value::halves));
    let first: Values = [a[0], b[0]].into_iter().chain(node.operands().nth(2)).collect();
    let [low, carry] = graph.node2(node.op(), [I32, I1], &first);
    let rest = if matches!(node.op(), Op::UAddO | Op::UAddCarry) { Op::UAddCarry } else { Op::USubCarry };
    let [high, carry] = graph.node2(rest, [I32, I1], &[a[1], b[1], carry]);
    [low.join(high), carry]
}
