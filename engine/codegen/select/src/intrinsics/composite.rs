//! Generic intrinsics that no instruction stands for, written with simpler operations.

use super::{Built, Call, one};
use crate::build::Builder;
use crate::graph::*;

/// Squares and multiplies.
fn constant_power(base: Value, exponent: i128) -> Value {
    let squares = std::iter::successors(Some(base), |&square| Some(square * square));
    let bits = (0..active_bits(exponent.unsigned_abs())).zip(squares);
    let product = bits.filter(|(bit, _)| exponent.unsigned_abs() >> bit & 1 != 0).map(|it| it.1).reduce(|a, b| a * b);
    match product {
        Some(product) if exponent < 0 => base.like(1.0).with(Op::FDiv, product),
        _ => product.unwrap_or_else(|| base.like(1.0)),
    }
}

/// Converts to an integer, giving the nearest bound for what is out of range and zero for a NaN.
fn saturated(source: Value<'_>, vt: Vt, is_signed: bool) -> Value<'_> {
    let source =
        if source.vt().element_bits() == 16 { source.resize_float(source.vt().with_element(F32)) } else { source };
    let (least, most) = if is_signed { (vt.sign_bit(), vt.sign_bit() - 1) } else { (0, vt.mask()) };
    let precision = if source.vt().element() == F32 { 24 } else { 53 };
    let highest = most & !low_bits(active_bits(most).saturating_sub(precision));
    let (low, high) = (source.like(0.0 - least as f64), source.like(highest as f64));
    let converted = source.convert(if is_signed { Op::FpToSint } else { Op::FpToUint }, vt);
    let graph = source.graph();
    let raised = source.compare(Cond::ULT, low).select(graph.constant(vt, least), converted);
    let bounded = source.compare(Cond::OGT, high).select(graph.constant(vt, most), raised);
    if is_signed { source.compare(Cond::UNO, source).select(bounded.like(0), bounded) } else { bounded }
}

/// The product of two fixed-point numbers with `scale` fraction bits.
fn fixed_product<'g>([a, b]: [Value<'g>; 2], scale: u32, is_signed: bool, saturates: bool) -> Value<'g> {
    let (vt, wide) = (a.vt(), a.vt().with_element(Vt::int(2 * a.vt().element_bits())));
    let product =
        if is_signed { (a.sext(wide) * b.sext(wide)).sra(scale) } else { (a.zext(wide) * b.zext(wide)).srl(scale) };
    let bounded = match (saturates, is_signed) {
        (false, _) => product,
        (_, true) => product.with(Op::SMin, vt.sign_bit() - 1).with(Op::SMax, !product.like(vt.sign_bit() - 1)),
        (_, false) => product.with(Op::UMin, vt.mask()),
    };
    bounded.trunc(vt)
}

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn composite(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, args, vt) = (self.graph, &call.args[..], call.vt());
        let vector = |lanes: &mut dyn Iterator<Item = Value<'g>>| graph.build_vector(&lanes.collect::<Values>());
        one(match call.name {
            "powi" => match args[1].signed_constant() {
                Some(exponent) => constant_power(args[0], exponent),
                None => args[0].with(Op::FPow, vector_or_scalar(args[1].convert(Op::SintToFp, vt.element()), vt)),
            },
            "sincos" => return Ok(Some([Op::FSin, Op::FCos].map(|op| args[0].apply(op)).into_iter().collect())),
            "fptosi.sat" | "fptoui.sat" if vt.element_bits() <= 128 => {
                saturated(args[0], vt, call.name == "fptosi.sat")
            }
            "smul.fix" | "umul.fix" | "smul.fix.sat" | "umul.fix.sat" if vt.element_bits() <= 64 => fixed_product(
                [args[0], args[1]],
                call.number(2),
                call.name.starts_with('s'),
                call.name.ends_with("sat"),
            ),
            "amdgcn.fdiv.fast" => {
                // A large divisor is scaled down first, so that its reciprocal is not flushed.
                let is_large = args[1].apply(Op::FAbs).compare(Cond::OGT, 2f64.powi(96));
                let scale = is_large.select(args[1].like(2f64.powi(-32)), 1.0);
                scale * (args[0] * (args[1] * scale).apply(Op::Rcp))
            }
            "stepvector" => vector(&mut (0..vt.lanes()).map(|lane| graph.constant(vt.element(), lane.into()))),
            "get.active.lane.mask" => {
                let is_active = |lane: u32| args[0].with(Op::UAddSat, lane).compare(Cond::ULT, args[1]);
                vector(&mut (0..vt.lanes()).map(is_active))
            }
            "vector.splice.left" | "vector.splice.right" if args[2].is(Op::Const) && call.number(2) <= vt.lanes() => {
                let first = if call.name.ends_with("left") { call.number(2) } else { vt.lanes() - call.number(2) };
                vector(&mut args[0].lanes().chain(args[1].lanes()).skip(first as usize).take(vt.lanes() as usize))
            }
            name if name.starts_with("vector.interleave") => {
                vector(&mut (0..args[0].vt().lanes()).flat_map(|lane| args.iter().map(move |part| part.lane(lane))))
            }
            name if name.starts_with("vector.deinterleave") => {
                let count = call.types.len();
                return Ok(Some(
                    (0..count).map(|first| vector(&mut args[0].lanes().skip(first).step_by(count))).collect(),
                ));
            }
            _ => return Ok(None),
        })
    }
}

fn vector_or_scalar(value: Value<'_>, vt: Vt) -> Value<'_> {
    if vt.is_vector() { value.splat_to(vt) } else { value }
}
