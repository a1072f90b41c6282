//! The instructions that only compute, which constant expressions share.

use wavebolt_ir::{self as ir, BinaryOp, CastOp, Constant, TypeId};
use wavebolt_mir::Result;

use super::Builder;
use crate::graph::*;

pub(super) fn flags_of(flags: ir::Flags) -> Flags {
    use ir::Flags as From;
    const SAME: [(From, Flags); 12] = [
        (From::NUW, Flags::NUW),
        (From::NSW, Flags::NSW),
        (From::EXACT, Flags::EXACT),
        (From::DISJOINT, Flags::DISJOINT),
        (From::NNEG, Flags::NON_NEGATIVE),
        (From::NNAN, Flags::NO_NANS),
        (From::NINF, Flags::NO_INFS),
        (From::NSZ, Flags::NO_SIGNED_ZEROS),
        (From::ARCP, Flags::RECIPROCAL),
        (From::CONTRACT, Flags::CONTRACT),
        (From::AFN, Flags::APPROXIMATE),
        (From::REASSOC, Flags::REASSOCIATE),
    ];
    SAME.iter().filter(|pair| flags.contains(pair.0)).map(|pair| pair.1).collect()
}

fn binary_op(op: BinaryOp) -> Op {
    use Op::*;
    [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, Srl, Sra, And, Or, Xor, FAdd, FSub, FMul, FDiv, FRem][op as usize]
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn operation(
        &mut self,
        op: ir::Op,
        flags: ir::Flags,
        ty: TypeId,
        operands: &[ir::Value],
    ) -> Result<Values<'g>> {
        use ir::Op::*;
        let graph = self.graph;
        match op {
            Select => {
                if let Some(value) = self.select_as_operation(operands, flags)? {
                    return Ok(value.alone());
                }
                let (condition, yes, no) =
                    (self.value(operands[0])?, self.leaves(operands[1])?, self.leaves(operands[2])?);
                return Ok(yes.iter().zip(no).map(|(&yes, &no)| condition.select(yes, no)).collect());
            }
            Freeze => return Ok(self.leaves(operands[0])?.iter().map(|leaf| leaf.apply(Op::Freeze)).collect()),
            ExtractValue | InsertValue => return self.member(op == InsertValue, operands),
            _ => {}
        }
        let (vt, first) = (self.vt(ty)?, self.value(operands[0])?);
        let mut operand = |index: usize| self.value(operands[index]);
        let value = match op {
            FNeg => -first,
            Binary(op) => {
                let (op, right) = (binary_op(op), operand(1)?);
                first.with_flags(
                    op,
                    if op.is_shift() { right.resize(Op::ZeroExtend, vt.shift_amount()) } else { right },
                    flags_of(flags),
                )
            }
            ICmp(predicate) => {
                first.compare(Cond::from_ir_number(32 + predicate as u32).unwrap_or(Cond::FALSE), operand(1)?)
            }
            FCmp(predicate) => {
                let cond = Cond::from_ir_number(predicate as u32).unwrap_or(Cond::FALSE);
                first.compare(
                    if graph.float_flags().contains(Flags::NO_NANS) { cond.without_nan() } else { cond },
                    operand(1)?,
                )
            }
            ExtractElement => graph.node(Op::ExtractElement, vt, &[first, operand(1)?.resize(Op::ZeroExtend, I32)]),
            InsertElement => {
                graph.node(Op::InsertElement, vt, &[first, operand(1)?, operand(2)?.resize(Op::ZeroExtend, I32)])
            }
            ShuffleVector => shuffle([first, operand(1)?], &self.mask(operands[2], vt.lanes()), vt),
            GetElementPtr { source } => self.element_address(source, flags, vt, operands)?,
            Cast(CastOp::AddrSpaceCast) => self.cast_address_space(operands[0], ty, false)?,
            Cast(op) => cast(op, first, vt),
            _ => return Err(self.not_built(op.keyword())),
        };
        Ok(value.alone())
    }

    fn mask(&self, mask: ir::Value, lanes: u32) -> Vec<Option<u32>> {
        match mask.as_const().map(|mask| &self.ir.cx[mask]) {
            Some(Constant::Aggregate(members)) => {
                members.iter().map(|&member| self.ir.cx.as_u64(member).map(|it| it as u32)).collect()
            }
            _ => vec![None; lanes as usize],
        }
    }

    /// Reads or replaces the run of leaves that is one member of an aggregate.
    fn member(&mut self, inserts: bool, operands: &[ir::Value]) -> Result<Values<'g>> {
        let (cx, whole) = (&self.ir.cx, self.leaves(operands[0])?);
        let (mut ty, mut start) = (self.ir.type_of(operands[0]), 0);
        let count = |builder: &Self, ty| builder.function.leaves(ty, operands[0]).map(|leaves| leaves.len());
        for index in operands[1 + usize::from(inserts)..].iter().filter_map(|&index| self.ir.as_u64(index)) {
            let member = |index| cx.member_type(ty, index).unwrap_or(TypeId::VOID);
            start += match cx[ty] {
                ir::Type::Array { element, .. } => index as usize * count(self, element)?,
                _ => (0..index).map(|earlier| count(self, member(earlier))).sum::<Result<usize>>()?,
            };
            ty = member(index);
        }
        let run = start..start + count(self, ty)?;
        if !inserts {
            return Ok(Values::from_slice(&whole[run]));
        }
        let mut leaves = Values::from_slice(whole);
        leaves[run].copy_from_slice(self.leaves(operands[1])?);
        Ok(leaves)
    }
}

fn cast(op: CastOp, value: Value<'_>, vt: Vt) -> Value<'_> {
    let op = match op {
        CastOp::SExt => Op::SignExtend,
        CastOp::FpTrunc => Op::FpRound,
        CastOp::FpExt => Op::FpExtend,
        CastOp::FpToUi => Op::FpToUint,
        CastOp::FpToSi => Op::FpToSint,
        CastOp::UiToFp => Op::UintToFp,
        CastOp::SiToFp => Op::SintToFp,
        CastOp::BitCast => Op::Bitcast,
        _ => return value.resize(Op::ZeroExtend, vt),
    };
    value.convert(op, vt)
}

fn shuffle<'g>(sources: [Value<'g>; 2], mask: &[Option<u32>], vt: Vt) -> Value<'g> {
    let (graph, width) = (sources[0].graph(), sources[0].vt().lanes());
    // Whole sources end to end.
    let whole = |run: &[Option<u32>]| {
        let is_from = |source: &u32| {
            run.iter().zip(source * width..).all(|(lane, expected)| lane.is_none_or(|lane| lane == expected))
        };
        if run.iter().all(Option::is_none) {
            Some(graph.undef(sources[0].vt()))
        } else {
            (0..2).find(is_from).map(|source| sources[source as usize])
        }
    };
    if vt.lanes() > width
        && vt.lanes().is_multiple_of(width)
        && let Some(parts) = mask.chunks(width as usize).map(whole).collect::<Option<Values>>()
    {
        return graph.concat(&parts);
    }
    if vt.lanes() > width
        && mask[width as usize..].iter().all(Option::is_none)
        && let Some(source) = whole(&mask[..width as usize])
    {
        return source.padded_to(vt.lanes());
    }
    // A run of lanes from one source, at a multiple of its own length.
    let start = mask.iter().zip(0..).find_map(|(lane, position)| lane.and_then(|lane| lane.checked_sub(position)));
    let is_run =
        |start: &u32| mask.iter().zip(*start..).all(|(lane, expected)| lane.is_none_or(|lane| lane == expected));
    if let Some(start) = start
        .filter(is_run)
        .filter(|start| (start % width).is_multiple_of(vt.lanes()) && start % width + vt.lanes() <= width)
    {
        return sources[(start / width) as usize].slice(start % width, vt);
    }
    let lane = |lane: &Option<u32>| {
        lane.map_or_else(|| graph.undef(vt.element()), |lane| sources[(lane / width) as usize].lane(lane % width))
    };
    graph.build_vector(&mask.iter().map(lane).collect::<Values>())
}
