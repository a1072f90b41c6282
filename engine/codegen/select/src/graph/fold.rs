//! The simplifications made whenever a node is asked for, before it exists.

use super::evaluate::evaluate;
use super::{Attr, CHAIN, Cond, Flags, Graph, Op, Stage, Value, Values, Vt};
use crate::legality::Legality;

impl<'g> Graph<'g> {
    /// A node with one result, or something simpler that equals it.
    pub fn make(&'g self, op: Op, vt: Vt, operands: &[Value<'g>], attr: Attr<'g>, flags: Flags) -> Value<'g> {
        if let [left, right] = *operands
            && op.is_commutative()
            && left.is_constant()
            && !right.is_constant()
        {
            return self.make(op, vt, &[right, left], attr, flags);
        }
        self.fold(op, vt, operands, attr).unwrap_or_else(|| self.intern(op, &[vt], operands, attr, flags))
    }

    pub fn fold(&'g self, op: Op, vt: Vt, operands: &[Value<'g>], attr: Attr<'g>) -> Option<Value<'g>> {
        if operands.iter().all(|operand| operand.is_constant())
            && let Some(folded) = self.fold_constants(op, vt, operands, attr)
        {
            return Some(folded);
        }
        match (op, operands) {
            (Op::TokenFactor, _) => fold_token_factor(operands),
            (Op::BuildVector, _) => fold_build_vector(vt, operands),
            (Op::Concat, _) => fold_concat(vt, operands),
            (Op::Select, &[condition, yes, no]) => fold_select(condition, yes, no),
            (Op::InsertElement, &[vector, element, index]) => fold_insert(vector, element, index),
            (Op::SetCc, &[left, right]) => fold_compare(vt, left, right, attr),
            (Op::ExtractElement, &[vector, index]) => fold_extract(vector, index),
            (_, &[operand]) if vt != CHAIN => fold_unary(op, vt, operand, attr),
            (_, &[left, right]) if vt != CHAIN => fold_binary(op, vt, left, right),
            _ => None,
        }
    }

    fn fold_constants(&'g self, op: Op, vt: Vt, operands: &[Value<'g>], attr: Attr<'g>) -> Option<Value<'g>> {
        if !vt.is_vector() {
            return evaluate(op, vt, operands, attr).map(|bits| self.constant(vt, bits));
        }
        if !op.is_lanewise() || !operands.iter().all(|operand| operand.is(Op::BuildVector)) {
            return None;
        }
        let lane = |lane: u32| {
            let operands: Values = operands.iter().map(|operand| operand.arg(lane as usize)).collect();
            self.fold(op, vt.element(), &operands, attr).filter(|it| matches!(it.op(), Op::Const | Op::Undef))
        };
        Some(self.build_vector(&(0..vt.lanes()).map(lane).collect::<Option<Values>>()?))
    }
}

fn fold_token_factor<'g>(chains: &[Value<'g>]) -> Option<Value<'g>> {
    match *chains {
        [only] => Some(only),
        [first, second] if first.is(Op::Entry) || first == second => Some(second),
        [first, second] if second.is(Op::Entry) => Some(first),
        _ => None,
    }
}

fn fold_unary<'g>(op: Op, vt: Vt, operand: Value<'g>, attr: Attr<'g>) -> Option<Value<'g>> {
    use Op::*;
    let graph = operand.graph();
    let inner = operand.op();
    let converts = matches!(op, ZeroExtend | SignExtend | AnyExtend | Truncate | Bitcast | FpExtend | FpRound | Pad);
    if converts && operand.vt() == vt {
        return Some(operand);
    }
    Some(match (op, inner) {
        (ZeroExtend | SignExtend | SignExtendInReg | Abs | SintToFp | UintToFp, Undef) => graph.constant(vt, 0),
        (Fract | Rsq | RcpLegacy | FpToSint | FpToUint | FNeg | Bswap | BitReverse | ExtractSubvector, Undef) => {
            graph.undef(vt)
        }
        (_, Undef) if converts => graph.undef(vt),
        (SignExtend, SignExtend | ZeroExtend) | (ZeroExtend, ZeroExtend) => operand.arg(0).convert(inner, vt),
        (AnyExtend, _) if inner.is_extension() => operand.arg(0).convert(inner, vt),
        (AnyExtend, Truncate) if operand.arg(0).vt() == vt => operand.arg(0),
        (Truncate, Truncate) | (Bitcast, Bitcast) => operand.arg(0).convert(op, vt),
        (Truncate, _) if inner.is_extension() => operand.arg(0).resize(inner, vt),
        (Pad, ExtractSubvector) if operand.arg(0).vt() == vt && operand.index() == 0 => operand.arg(0),
        (Pad, BuildVector) => graph.build_vector(&padded_lanes(operand, vt)),
        (Half | Late, Undef) => graph.undef(vt),
        (Half, BuildPair) => operand.arg(usize::from(attr == Attr::Index(1))),
        (Half, Const) => operand.srl(if attr == Attr::Index(1) { vt.bits() } else { 0 }).trunc(vt),
        (FNeg, FNeg) => operand.arg(0),
        (FAbs, FNeg) => operand.arg(0).apply(FAbs),
        (Freeze, Const | Freeze | FrameIndex | CopyFromReg) => operand,
        (AssertZext | AssertSext | SignExtendInReg, _) if attr == Attr::Type(vt.element()) => operand,
        (Ctpop, _) if vt.element_bits() == 1 => operand,
        (ExtractSubvector, _) => {
            let Attr::Index(first) = attr else { return None };
            match inner {
                _ if operand.vt() == vt => operand,
                Concat if operand.arg(0).vt() == vt && first % vt.lanes() == 0 => {
                    operand.arg((first / vt.lanes()) as usize)
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn fold_binary<'g>(op: Op, vt: Vt, left: Value<'g>, right: Value<'g>) -> Option<Value<'g>> {
    use Op::*;
    let graph = left.graph();
    if left.is(Undef) || right.is(Undef) {
        return fold_undefined(op, vt, left, right);
    }
    let is_bit = vt.element_bits() == 1;
    let amount = right.splat();
    Some(match op {
        Add | PtrAdd | Sub | Or | Xor | Shl | Srl | Sra | Rotl | Rotr if amount == Some(0) => left,
        And | Mul if amount == Some(0) => right,
        Add | Sub if is_bit => left ^ right,
        Mul | SMax | UMin if is_bit => left & right,
        SMin | UMax | UAddSat | SAddSat if is_bit => left | right,
        USubSat | SSubSat if is_bit => left & !right,
        And if right.is_all_ones() && vt.element_bits() <= 128 => left,
        Shl | Srl | Sra if left.is_zero() || is_bit => left,
        Shl | Srl | Sra if amount.is_some_and(|amount| amount >= vt.element_bits().into()) => graph.undef(vt),
        UDiv | SDiv | URem | SRem if amount == Some(0) => graph.undef(vt),
        FAdd if right.is_float(-0.0) => left,
        FSub if right.is_float(0.0) => left,
        FMul | FDiv if right.is_float(1.0) => left,
        _ => return None,
    })
}

fn fold_undefined<'g>(op: Op, vt: Vt, left: Value<'g>, right: Value<'g>) -> Option<Value<'g>> {
    use Op::*;
    let graph = left.graph();
    let both = left.is(Undef) && right.is(Undef);
    Some(match op {
        Xor if both => graph.constant(vt, 0),
        Add | PtrAdd | Sub | Xor => graph.undef(vt),
        UDiv | SDiv | URem | SRem | Shl | Srl | Sra if right.is(Undef) => graph.undef(vt),
        UDiv | SDiv | URem | SRem | Shl | Srl | Sra | Mul | And | USubSat | SSubSat => graph.constant(vt, 0),
        Or | UAddSat | SAddSat => graph.signed(vt, -1),
        FAdd | FSub | FMul | FDiv | FRem | BuildPair if both => graph.undef(vt),
        FSub if left.is_float(-0.0) => graph.undef(vt),
        FAdd | FSub | FMul | FDiv | FRem => graph.constant(vt, vt.quiet_nan()),
        _ => return None,
    })
}

fn fold_compare<'g>(vt: Vt, left: Value<'g>, right: Value<'g>, attr: Attr<'g>) -> Option<Value<'g>> {
    let graph = left.graph();
    let Attr::Cond(cond) = attr else { return None };
    let truth = |holds: bool| Some(graph.constant(vt, holds.into()));
    let undefined = left.is(Op::Undef) || right.is(Op::Undef);
    if matches!(cond, Cond::TRUE | Cond::FALSE) {
        return truth(cond == Cond::TRUE);
    }
    if left.vt().is_int() {
        if undefined && (cond.is_equality() || left == right) {
            return Some(graph.undef(vt));
        }
        return if undefined || left == right { truth(cond.holds_when_equal()) } else { None };
    }
    if left.is(Op::Const) && !right.is_constant() && !undefined {
        return Some(right.compare(cond.swapped(), left));
    }
    if undefined || right.float().is_some_and(f64::is_nan) {
        return if cond.ignores_nan() { Some(graph.undef(vt)) } else { truth(cond.holds(None)) };
    }
    None
}

fn fold_select<'g>(condition: Value<'g>, yes: Value<'g>, no: Value<'g>) -> Option<Value<'g>> {
    match condition.splat() {
        _ if condition.is(Op::Undef) => Some(if yes.is_constant() { yes } else { no }),
        _ if yes.is(Op::Undef) => Some(no),
        _ if no.is(Op::Undef) || yes == no => Some(yes),
        Some(bit) => Some(if bit == 0 { no } else { yes }),
        None => None,
    }
}

fn fold_extract<'g>(vector: Value<'g>, index: Value<'g>) -> Option<Value<'g>> {
    let undefined = || Some(vector.graph().undef(vector.vt().element()));
    if vector.is(Op::Undef) || index.is(Op::Undef) {
        return undefined();
    }
    let lane = index.constant()?;
    if lane >= vector.vt().lanes().into() {
        return undefined();
    }
    let lane = lane as u32;
    // A loop, since a vector is often built by a long run of insertions.
    let (mut source, mut steps_left) = (vector, vector.vt().most_insertions());
    while source.is(Op::InsertElement)
        && let Some(inserted) = source.arg(2).constant()
    {
        steps_left = steps_left.checked_sub(1)?;
        if inserted == lane.into() {
            return Some(source.arg(1));
        }
        source = source.arg(0);
    }
    match source.op() {
        Op::BuildVector => Some(source.arg(lane as usize)),
        Op::Pad => {
            if lane < source.arg(0).vt().lanes() {
                Some(source.arg(0).lane(lane))
            } else {
                undefined()
            }
        }
        Op::Concat => {
            let width = source.arg(0).vt().lanes();
            Some(source.arg((lane / width) as usize).lane(lane % width))
        }
        Op::ExtractSubvector if source.vt().lanes() == 1 => Some(source.arg(0).lane(source.index())),
        _ => (source != vector).then(|| source.lane(lane)),
    }
}

fn fold_insert<'g>(vector: Value<'g>, element: Value<'g>, index: Value<'g>) -> Option<Value<'g>> {
    if index.is(Op::Undef) || index.constant().is_some_and(|lane| lane >= vector.vt().lanes().into()) {
        return Some(vector.graph().undef(vector.vt()));
    }
    element.is(Op::Undef).then_some(vector)
}

fn fold_build_vector<'g>(vt: Vt, lanes: &[Value<'g>]) -> Option<Value<'g>> {
    if lanes.iter().all(|lane| lane.is(Op::Undef)) {
        return Some(lanes[0].graph().undef(vt));
    }
    let (source, first) = lanes[0].extracted_lane()?;
    let is_packed = vt.element_bits() == 16
        && lanes[0].graph().stage() < Stage::Legal
        && source.graph().env.target.is_legal_type(source.vt());
    let is_cut_up = source.is(Op::BuildVector)
        || source.op().is_lanewise() && !source.target().is_legal_or_custom(source.op(), source.vt());
    let in_place = |(lane, index): (&Value<'g>, u32)| {
        is_packed && !is_cut_up && lane.is(Op::Undef) || lane.extracted_lane() == Some((source, index))
    };
    let is_slice = source.vt() == vt
        || is_packed && first.is_multiple_of(vt.lanes()) && vt.lanes().is_power_of_two() && vt.lanes() > 1;
    (is_slice && first + vt.lanes() <= source.vt().lanes() && lanes.iter().zip(first..).all(in_place))
        .then(|| source.slice(first, vt))
}

fn fold_concat<'g>(vt: Vt, parts: &[Value<'g>]) -> Option<Value<'g>> {
    let graph = parts[0].graph();
    if let [only] = *parts {
        return Some(only);
    }
    let width = parts[0].vt().lanes();
    if let Some(source) = parts[0].unary(Op::ExtractSubvector).filter(|source| source.vt() == vt)
        && (parts.iter().zip(0..))
            .all(|(it, n)| it.unary(Op::ExtractSubvector) == Some(source) && it.index() == n * width)
    {
        return Some(source);
    }
    let built = parts.iter().all(|part| matches!(part.op(), Op::BuildVector | Op::Undef));
    (built && graph.stage() < Stage::Legal)
        .then(|| graph.build_vector(&parts.iter().flat_map(|part| part.lanes()).collect::<Values>()))
}

/// The lanes of `vector`, and then undefined ones up to the length of `vt`.
pub fn padded_lanes(vector: Value<'_>, vt: Vt) -> Values<'_> {
    vector.lanes().chain(std::iter::repeat(vector.graph().undef(vt.element()))).take(vt.lanes() as usize).collect()
}
