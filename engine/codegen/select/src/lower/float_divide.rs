//! Correctly rounded division and square root, by Newton-Raphson steps from the hardware's estimates.

use wavebolt_isa::{Feature, Mods, Opcode};

use crate::graph::*;
use crate::legality::Legality;

fn fma<'g>(a: Value<'g>, b: Value<'g>, c: Value<'g>) -> Value<'g> {
    a.with2(Op::Fma, b, c)
}

pub(super) fn divide(node: Value) -> Value {
    let ([x, y], vt) = (node.args(), node.vt());
    let approximate = node.has(Flags::APPROXIMATE);
    match (vt, x.float()) {
        (F64, _) if approximate => {
            let refine = |r| fma(fma(-y, r, x.like(1.0)), r, r);
            let r = refine(refine(y.apply(Op::Rcp)));
            fma(fma(-y, x * r, x), r, x * r)
        }
        (F64, _) => divide_double(x, y),
        (_, Some(1.0)) if approximate || vt == F16 => y.apply(Op::Rcp),
        (_, Some(-1.0)) if approximate || vt == F16 => (-y).apply(Op::Rcp),
        _ if approximate || vt == F16 && node.has(Flags::RECIPROCAL) => x * y.apply(Op::Rcp),
        (F16, _) => divide_half(x, y),
        _ => divide_single(x, y),
    }
}

fn divide_half<'g>(x: Value<'g>, y: Value<'g>) -> Value<'g> {
    let op = if x.target().is_legal(Op::Fmad, F32) { Op::Fmad } else { Op::Fma };
    let [n, d] = [x, y].map(|it| it.convert(Op::FpExtend, F32));
    let (negated, r) = (-d, d.apply(Op::Rcp));
    let estimate = n * r;
    let refined = negated.with2(op, estimate, n).with2(op, r, estimate);
    // Keeping only the last correction's sign and exponent settles ties the right way.
    let correction = ((negated.with2(op, refined, n) * r).to_bits() & 0xff80_0000_u32).bitcast(F32);
    (correction + refined).convert(Op::FpRound, F16).with2(Op::DivFixup, y, x)
}

fn scale<'g>(value: Value<'g>, y: Value<'g>, x: Value<'g>) -> [Value<'g>; 2] {
    x.graph().node2(Op::DivScale, [x.vt(), I1], &[value, y, x])
}

fn finish<'g>(last_step: [Value<'g>; 4], y: Value<'g>, x: Value<'g>) -> Value<'g> {
    x.graph().node(Op::DivFmas, x.vt(), &last_step).with2(Op::DivFixup, y, x)
}

/// Arithmetic that must keep denormals. Where the mode flushes them, it is one unbroken run between mode switches.
struct WithDenormals<'g> {
    chain: Option<Value<'g>>,
}

impl<'g> WithDenormals<'g> {
    fn switch(graph: &'g Graph<'g>, keep_single: bool) -> Instr<'g> {
        const SINGLE_DENORMALS: i64 = 1 | 4 << 6 | 1 << 11;
        let bits = |mode: wavebolt_mir::Denormals| i64::from(mode.input) | i64::from(mode.output) << 1;
        let single = if keep_single { 3 } else { bits(graph.env.mode.f32) };
        if graph.env.target.has(Feature::Gfx10Insts) {
            graph.instr(Opcode::S_DENORM_MODE).imm(single | bits(graph.env.mode.f64_f16) << 2)
        } else {
            graph.instr(Opcode::S_SETREG_B32).imm(SINGLE_DENORMALS).arg(graph.i32(single as u32))
        }
    }

    fn begin(graph: &'g Graph<'g>) -> Self {
        let chain =
            (!graph.env.keeps_denormals(F32)).then(|| Self::switch(graph, true).chain(graph.entry()).unique().effect());
        WithDenormals { chain }
    }

    fn compute(&mut self, op: Op, operands: &[Value<'g>]) -> Value<'g> {
        let graph = operands[0].graph();
        let Some(chain) = self.chain else { return graph.node(op, F32, operands) };
        let instr = graph.instr(if op == Op::Fma { Opcode::V_FMA_F32 } else { Opcode::V_MUL_F32 });
        let add = |instr: Instr<'g>, &it: &Value<'g>| {
            it.unary(Op::FNeg).map_or(instr.clone().arg(it), |it| instr.modified(it, Mods::NEG))
        };
        let result = operands.iter().fold(instr, add).glued_to(chain).value(F32);
        self.chain = Some(result.chain());
        result
    }

    fn end(self, graph: &'g Graph<'g>) {
        if let Some(chain) = self.chain {
            graph.also_before_end(Self::switch(graph, false).glued_to(chain).effect());
        }
    }
}

fn divide_single<'g>(x: Value<'g>, y: Value<'g>) -> Value<'g> {
    let ([d, _], [n, scaled]) = (scale(y, y, x), scale(x, y, x));
    let (r, negated) = (d.apply(Op::Rcp), -d);
    let mut exact = WithDenormals::begin(x.graph());
    let error = exact.compute(Op::Fma, &[negated, r, x.like(1.0)]);
    let r = exact.compute(Op::Fma, &[error, r, r]);
    let estimate = exact.compute(Op::FMul, &[n, r]);
    let error = exact.compute(Op::Fma, &[negated, estimate, n]);
    let refined = exact.compute(Op::Fma, &[error, r, estimate]);
    let error = exact.compute(Op::Fma, &[negated, refined, n]);
    exact.end(x.graph());
    finish([error, r, refined, scaled], y, x)
}

fn divide_double<'g>(x: Value<'g>, y: Value<'g>) -> Value<'g> {
    let [d, _] = scale(y, y, x);
    let refine = |r| fma(r, fma(-d, r, x.like(1.0)), r);
    let r = refine(d.apply(Op::Rcp));
    let [n, mut scaled] = scale(x, y, x);
    let r = refine(r);
    if !x.target_has(Feature::CiInsts) {
        // On gfx6 the flag that `v_div_scale_f64` gives is wrong, so see which operand it changed.
        let unchanged =
            |before: Value<'g>, after: Value<'g>| before.halves_here()[1].compare(Cond::EQ, after.halves_here()[1]);
        scaled = unchanged(x, n) ^ unchanged(y, d);
    }
    finish([fma(-d, n * r, n), r, n * r, scaled], y, x)
}

pub(super) fn square_root(node: Value) -> Value {
    const ZERO_OR_POSITIVE_INFINITY: u32 = 0x260;
    let (graph, x) = (node.graph(), node.arg(0));
    if x.vt() == F32 && node.has(Flags::APPROXIMATE) {
        return x.apply(Op::HwSqrt);
    }
    // Tiny inputs are scaled up, so that the error terms are not denormal.
    let is_tiny = x.compare(Cond::OLT, 2f64.powi(if x.vt() == F32 { -96 } else { -767 }));
    let exponent = |amount: i32| is_tiny.select(graph.i32(amount as u32), 0);
    let (input, root) = if x.vt() == F32 {
        let input = is_tiny.select(x * 2f64.powi(32), x);
        let root =
            if super::transcendental::may_be_denormal(x) { nearest_of_three(input) } else { goldschmidt(input, 1) };
        (input, is_tiny.select(root * 2f64.powi(-16), root))
    } else {
        let input = x.with(Op::FLdexp, exponent(256));
        (input, goldschmidt(input, 2).with(Op::FLdexp, exponent(-128)))
    };
    graph.node(Op::FpClass, I1, &[input, graph.immediate(ZERO_OR_POSITIVE_INFINITY)]).select(input, root)
}

/// The hardware's root is within one place, so test its two neighbours.
fn nearest_of_three(x: Value) -> Value {
    let root = x.apply(Op::HwSqrt);
    let [below, above] = [-1, 1].map(|step| (root.to_bits() + step).bitcast(F32));
    let lower = fma(-below, root, x).compare(Cond::OLE, 0.0).select(below, root);
    fma(-above, root, x).compare(Cond::OGT, 0.0).select(above, lower)
}

fn goldschmidt(x: Value<'_>, corrections: u32) -> Value<'_> {
    let estimate = x.apply(Op::Rsq);
    let (root, half) = (x * estimate, estimate * 0.5);
    let error = fma(-half, root, x.like(0.5));
    let half = fma(half, error, half);
    (0..corrections).fold(fma(root, error, root), |root, _| fma(fma(-root, root, x), half, root))
}
