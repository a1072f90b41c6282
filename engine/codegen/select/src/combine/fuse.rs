//! Fusing a multiplication into the addition that uses it.
//!
//! `v_mad` rounds twice and flushes denormals, so it may stand for the pair whenever the mode flushes too. `v_fma`
//! rounds once, which needs the `contract` flag on both operations.

use wavebolt_isa::Feature;

use crate::env::Env;
use crate::graph::*;
use crate::legality::Legality;

impl Env<'_> {
    pub fn has_exact_mad(&self, vt: Vt) -> bool {
        self.target.is_legal(Op::Fmad, vt) && self.flushes_denormals(vt)
    }

    pub fn fma_is_faster(&self, vt: Vt) -> bool {
        let has = |feature| self.target.has(feature);
        match vt.element() {
            F32 if !has(Feature::MadMacF32Insts) => has(Feature::FastFmaf),
            F32 if self.flushes_denormals(F32) => has(Feature::FastFmaf) && has(Feature::DlInsts),
            F32 => has(Feature::FastFmaf) || has(Feature::DlInsts),
            F64 => true,
            _ => has(Feature::Insts16Bit) && !self.flushes_denormals(F16),
        }
    }
}

#[derive(Clone, Copy)]
struct Fusion<'g> {
    node: Value<'g>,
    op: Op,
}

impl<'g> Fusion<'g> {
    fn of(node: Value<'g>) -> Option<Fusion<'g>> {
        let (graph, vt) = (node.graph(), node.vt());
        if node.reached(Stage::VectorsLegal) && graph.env.has_exact_mad(vt) {
            return Some(Fusion { node, op: Op::Fmad });
        }
        let available = node.before(Stage::VectorsLegal) || node.target().is_legal_or_custom(Op::Fma, vt);
        (node.has(Flags::CONTRACT) && graph.env.fma_is_faster(vt) && available).then_some(Fusion { node, op: Op::Fma })
    }

    /// The factors of a product that may be fused, looking through a negation and, for `mix`, an extension.
    fn factors(self, value: Value<'g>) -> Option<[Value<'g>; 2]> {
        match value.op() {
            Op::FMul if self.op == Op::Fmad || value.has(Flags::CONTRACT) => Some(value.args()),
            // The product is then never rounded to a half, which even `v_mad_mix` needs leave for.
            Op::FpExtend if self.has_mix(value) && self.node.has(Flags::CONTRACT) => {
                self.factors(value.arg(0)).map(|factors| factors.map(|it| it.convert(Op::FpExtend, value.vt())))
            }
            _ => None,
        }
    }

    fn has_mix(self, extension: Value) -> bool {
        let feature = if self.op == Op::Fmad { Feature::MadMixInsts } else { Feature::FmaMixInsts };
        extension.target_has(feature)
            && (extension.arg(0).vt().element(), extension.vt().element()) == (F16, F32)
            && extension.graph().env.flushes_denormals(F32)
    }

    fn negated_factors(self, value: Value<'g>) -> Option<[Value<'g>; 2]> {
        self.factors(value.unary(Op::FNeg)?)
    }

    fn make(self, [a, b]: [Value<'g>; 2], c: Value<'g>) -> Value<'g> {
        a.with2(self.op, b, c)
    }

    /// `fma(a, b, c * d) + e` becomes `fma(a, b, fma(c, d, e))`.
    fn into_chain(self, fused: Value<'g>, addend: Value<'g>, depth: u32) -> Option<Value<'g>> {
        let regroups = self.node.has(Flags::REASSOCIATE) && matches!(fused.op(), Op::Fma | Op::Fmad) && depth < 16;
        let [a, b, inner] = fused.sole().filter(|_| regroups)?.args();
        let inner = match inner.sole()?.binary(Op::FMul) {
            Some(factors) => self.make(factors, addend),
            None => self.into_chain(inner, addend, depth + 1)?,
        };
        Some(self.node.graph().at(fused, || fused.remake(&[a, b, inner])))
    }

    /// Of two products, the one with fewer users is the one that fusing may remove.
    fn prefers_right(self) -> bool {
        let [left, right] = self.node.args();
        left.is(Op::FMul)
            && right.is(Op::FMul)
            && self.factors(right).is_some()
            && left.users().count() > right.users().count()
    }
}

pub fn fuse_sum(node: Value) -> Option<Value> {
    let fusion = Fusion::of(node).filter(|_| node.arg(0) != node.arg(1))?;
    let mut orders = node.commuted();
    if fusion.prefers_right() {
        orders.reverse();
    }
    let direct = orders.into_iter().find_map(|[product, addend]| Some(fusion.make(fusion.factors(product)?, addend)));
    direct.or_else(|| orders.into_iter().find_map(|[fused, addend]| fusion.into_chain(fused, addend, 0)))
}

pub fn fuse_difference(node: Value) -> Option<Value> {
    let fusion = Fusion::of(node)?;
    let [left, right] = node.args();
    let from_left = || Some(fusion.make(fusion.factors(left)?, -right));
    let from_right = || fusion.factors(right).map(|[a, b]| fusion.make([-a, b], left));
    let direct = if fusion.prefers_right() { from_right() } else { from_left().or_else(from_right) };
    direct
        .or_else(|| fusion.negated_factors(left).map(|[a, b]| fusion.make([-a, b], -right)))
        .or_else(|| left.is(fusion.op).then(|| fusion.into_chain(left, -right, 0))?)
}

/// `(a + a) ± b` becomes `fma(a, 2, ±b)`.
pub fn fuse_doubling<'g>(node: Value<'g>) -> Option<Value<'g>> {
    let fusion = Fusion::of(node).filter(|_| node.reached(Stage::Legal))?;
    let [left, right] = node.args();
    let doubled = |sum: Value<'g>| {
        let [a, _] = sum.binary(Op::FAdd).filter(|[a, b]| a == b)?;
        (fusion.op == Op::Fmad || sum.has(Flags::CONTRACT)).then_some(a)
    };
    let subtracts = node.is(Op::FSub);
    let from_left = doubled(left).map(|a| fusion.make([a, a.like(2.0)], if subtracts { -right } else { right }));
    from_left.or_else(|| doubled(right).map(|a| fusion.make([a, a.like(if subtracts { -2.0 } else { 2.0 })], left)))
}

/// `(a ± 1) * b` becomes `fma(a, b, ±b)`, which differs only for infinities.
pub fn distribute(node: Value) -> Option<Value> {
    let fusion = Fusion::of(node).filter(|_| node.has(Flags::CONTRACT))?;
    node.commuted().into_iter().filter(|[sum, _]| sum.has(Flags::NO_INFS)).find_map(|[sum, b]| {
        let unit = |value: Value| value.float().filter(|number| number.abs() == 1.0);
        let (a, sign) = match sum.op() {
            Op::FAdd => (sum.arg(0), unit(sum.arg(1))?),
            Op::FSub => {
                unit(sum.arg(0)).map(|sign| (-sum.arg(1), sign)).or_else(|| Some((sum.arg(0), -unit(sum.arg(1))?)))?
            }
            _ => return None,
        };
        Some(fusion.make([a, b], if sign < 0.0 { -b } else { b }))
    })
}
