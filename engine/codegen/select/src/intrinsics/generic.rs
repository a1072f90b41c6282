//! Intrinsics that are just an operation of the graph.

use super::{Built, Call, nothing, one};
use crate::build::Builder;
use crate::graph::*;

/// The name, the operation, and how many of the arguments are its operands.
const OPERATIONS: &[(&str, Op, usize)] = {
    use Op::*;
    &[
        ("abs", Abs, 1),
        ("smin", SMin, 2),
        ("smax", SMax, 2),
        ("umin", UMin, 2),
        ("umax", UMax, 2),
        ("ctpop", Ctpop, 1),
        ("bswap", Bswap, 1),
        ("bitreverse", BitReverse, 1),
        ("fshl", Fshl, 3),
        ("fshr", Fshr, 3),
        ("uadd.sat", UAddSat, 2),
        ("usub.sat", USubSat, 2),
        ("sadd.sat", SAddSat, 2),
        ("ssub.sat", SSubSat, 2),
        ("uadd.with.overflow", UAddO, 2),
        ("usub.with.overflow", USubO, 2),
        ("sadd.with.overflow", SAddO, 2),
        ("ssub.with.overflow", SSubO, 2),
        ("umul.with.overflow", UMulO, 2),
        ("smul.with.overflow", SMulO, 2),
        ("fabs", FAbs, 1),
        ("copysign", FCopySign, 2),
        ("fma", Fma, 3),
        ("canonicalize", FCanonicalize, 1),
        ("minnum", FMinNum, 2),
        ("maxnum", FMaxNum, 2),
        ("minimum", FMinimum, 2),
        ("maximum", FMaximum, 2),
        ("minimumnum", FMinimumNum, 2),
        ("maximumnum", FMaximumNum, 2),
        ("sqrt", FSqrt, 1),
        ("sin", FSin, 1),
        ("cos", FCos, 1),
        ("pow", FPow, 2),
        ("exp", FExp, 1),
        ("exp2", FExp2, 1),
        ("exp10", FExp10, 1),
        ("log", FLog, 1),
        ("log2", FLog2, 1),
        ("log10", FLog10, 1),
        ("floor", FFloor, 1),
        ("ceil", FCeil, 1),
        ("trunc", FTrunc, 1),
        ("rint", FRoundEven, 1),
        ("nearbyint", FRoundEven, 1),
        ("roundeven", FRoundEven, 1),
        ("round", FRound, 1),
        ("ldexp", FLdexp, 2),
        ("frexp", FFrexp, 1),
        ("amdgcn.rcp", Rcp, 1),
        ("amdgcn.rcp.legacy", RcpLegacy, 1),
        ("amdgcn.rsq", Rsq, 1),
        ("amdgcn.sqrt", HwSqrt, 1),
        ("amdgcn.log", HwLog, 1),
        ("amdgcn.exp2", HwExp, 1),
        ("amdgcn.sin", HwSin, 1),
        ("amdgcn.cos", HwCos, 1),
        ("amdgcn.fract", Fract, 1),
        ("amdgcn.frexp.mant", FrexpMant, 1),
        ("amdgcn.frexp.exp", FrexpExp, 1),
        ("amdgcn.fmul.legacy", FMulLegacy, 2),
        ("amdgcn.fmad.ftz", FmadFtz, 3),
        ("amdgcn.fmed3", FMed3, 3),
        ("amdgcn.class", FpClass, 2),
        ("amdgcn.div.fmas", DivFmas, 4),
        ("amdgcn.div.fixup", DivFixup, 3),
        ("amdgcn.mulhi.u24", MulHiU24, 2),
        ("amdgcn.mulhi.i24", MulHiI24, 2),
        ("amdgcn.ubfe", BfeU32, 3),
        ("amdgcn.sbfe", BfeI32, 3),
        ("amdgcn.perm", Perm, 3),
        ("amdgcn.sffbh", FfbhI32, 1),
    ]
};

/// Hints and debugging marks, which make no code.
const IGNORED: &[&str] = &[
    "assume",
    "dbg.",
    "lifetime.",
    "experimental.noalias.scope.decl",
    "donothing",
    "sideeffect",
    "invariant.end",
    "var.annotation",
    "fake.use",
    "pseudoprobe",
    "codeview.annotation",
    "reloc.none",
    "pcmarker",
    "experimental.convergence.",
];

/// Those whose result is their first argument.
const IDENTITIES: &[&str] = &[
    "expect",
    "expect.with.probability",
    "launder.invariant.group",
    "strip.invariant.group",
    "annotation",
    "ptr.annotation",
    "ssa.copy",
    "threadlocal.address",
];

/// The operation that an intrinsic is, and how many operands it takes.
pub(super) fn operation_named(name: &str) -> Option<(Op, usize)> {
    OPERATIONS.iter().find(|row| row.0 == name).map(|row| (row.1, row.2))
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn generic(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, args, vt) = (self.graph, &call.args[..], call.vt());
        if let Some((op, count)) = operation_named(call.name) {
            return self.as_operation(call, op, &args[..count]);
        }
        if IGNORED.iter().any(|prefix| call.name.starts_with(prefix)) {
            return nothing();
        }
        one(match call.name {
            name if IDENTITIES.contains(&name) => args[0],
            "objectsize" => graph.signed(vt, if args[1].is_zero() { -1 } else { 0 }),
            "allow.runtime.check" | "allow.ubsan.check" => graph.constant(I1, 1),
            "invariant.start" => graph.undef(vt),
            "arithmetic.fence" => graph
                .instr(wavebolt_mir::Opcode::COPY)
                .arg(super::to_register(args[0]))
                .value(super::register_type(self.target, vt))
                .bitcast(vt),
            "is.constant" => graph.constant(I1, args[0].is_constant().into()),
            "fmuladd" if graph.env.fma_is_faster(vt) => graph.node(Op::Fma, vt, args),
            "fmuladd" => args[0] * args[1] + args[2],
            "is.fpclass" => graph.node(Op::FpClass, vt, &[args[0], graph.immediate(call.number(1))]),
            "ctlz" => args[0].apply(if args[1].is_zero() { Op::Ctlz } else { Op::CtlzZeroUndef }),
            "cttz" => args[0].apply(if args[1].is_zero() { Op::Cttz } else { Op::CttzZeroUndef }),
            "lround" | "llround" => args[0].apply(Op::FRound).convert(Op::FpToSint, vt),
            "lrint" | "llrint" => args[0].apply(Op::FRoundEven).convert(Op::FpToSint, vt),
            "ptrmask" => args[0] & args[1].resize(Op::SignExtend, vt),
            "convert.to.fp16" => args[0].resize_float(F16).to_bits(),
            "convert.from.fp16" => args[0].bitcast(F16).resize_float(vt),
            "scmp" | "ucmp" => {
                let less = if call.name == "scmp" { Cond::LT } else { Cond::ULT };
                args[0]
                    .compare(less, args[1])
                    .select(graph.signed(vt, -1), args[0].compare(less.swapped(), args[1]).zext(vt))
            }
            "ushl.sat" => args[0]
                .shl(args[1])
                .srl(args[1])
                .compare(Cond::NE, args[0])
                .select(args[0].like(-1), args[0].shl(args[1])),
            "sshl.sat" => {
                let limit = args[0].compare(Cond::LT, 0).select(args[0].like(vt.sign_bit()), vt.sign_bit() - 1);
                args[0].shl(args[1]).sra(args[1]).compare(Cond::NE, args[0]).select(limit, args[0].shl(args[1]))
            }
            "amdgcn.cvt.pkrtz" => graph.node(Op::CvtPkRtz, super::register_type(self.target, vt), args).bitcast(vt),
            "amdgcn.mul.u24" | "amdgcn.mul.i24" => {
                let [low, high] =
                    if call.name.ends_with("u24") { [Op::MulU24, Op::MulHiU24] } else { [Op::MulI24, Op::MulHiI24] };
                if vt == I64 {
                    args[0].with(low, args[1]).pair(args[0].with(high, args[1]))
                } else {
                    args[0].with(low, args[1])
                }
            }
            "amdgcn.div.scale" => {
                let scaled = if args[2].is_zero() { args[1] } else { args[0] };
                return Ok(Some(
                    graph.node2(Op::DivScale, [vt, I1], &[scaled, args[1], args[0]]).into_iter().collect(),
                ));
            }
            _ => return Ok(None),
        })
    }

    fn as_operation(&mut self, call: &Call<'_, 'g>, op: Op, operands: &[Value<'g>]) -> Built<'g> {
        let (graph, vt) = (self.graph, call.vt());
        if call.name.starts_with("amdgcn.") && operands[0].vt() == F16 {
            self.require(format_args!("llvm.{} on half", call.name), wavebolt_isa::predicate!(Has16BitInsts))?;
        }
        match (op, &call.types[..]) {
            // With two results, a vector is worked one lane at a time.
            (_, &[first, second]) => {
                let lane = |lane| {
                    graph.node2(
                        op,
                        [first.element(), second.element()],
                        &operands.iter().map(|it| it.lane(lane)).collect::<Values>(),
                    )
                };
                let lanes: Vec<_> = (0..vt.lanes()).map(lane).collect();
                let result = |n: usize| {
                    if vt.is_vector() {
                        graph.build_vector(&lanes.iter().map(|it| it[n]).collect::<Values>())
                    } else {
                        lanes[0][n]
                    }
                };
                Ok(Some([result(0), result(1)].into_iter().collect()))
            }
            (Op::Fshl | Op::Fshr, _) if operands[0] == operands[1] => {
                one(operands[0].with(if op == Op::Fshl { Op::Rotl } else { Op::Rotr }, operands[2]))
            }
            (Op::HwSqrt, [F16]) => one(operands[0].apply(Op::FSqrt)),
            (Op::HwLog, [F16]) => one(operands[0].apply(Op::FLog2)),
            (Op::HwExp, [F16]) => one(operands[0].apply(Op::FExp2)),
            _ => one(graph.node(op, vt, operands)),
        }
    }
}
