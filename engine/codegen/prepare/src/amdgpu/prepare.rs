//! `amdgpu-codegenprepare`: rewrites that need to see across blocks, or that selection would do worse. It works from
//! the last instruction to the first, so that a pattern is met before its parts.

use super::{division, float, large_phis};
use crate::analysis::address::underlying_object;
use crate::analysis::known_bits::{known_bits, sign_bits};
use crate::prelude::*;
use crate::tools::dead::{erase_if_dead, is_dead};
use crate::tools::fold::fold;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let target = env.target;
    let has_products = f.all_insts().any(|inst| matches!(f[inst].op, Op::Binary(Mul)));
    let uniformity = has_products.then(|| Uniformity::of(f, target));
    let (mut replaced, mut verdicts) = (Vec::new(), FxHashMap::default());
    for inst in f.snapshot().into_iter().rev() {
        if is_dead(f, inst) {
            continue;
        }
        let result = match f[inst].op {
            Op::Binary(FDiv) => float::divide(f, target, inst),
            Op::Binary(op) => into_select(f, inst)
                .or_else(|| {
                    uniformity
                        .as_ref()
                        .filter(|known| op == Mul && known.is_divergent(inst))
                        .and_then(|_| multiply_24(f, target, inst))
                })
                .or_else(|| narrow(f, inst))
                .or_else(|| division::expand(f, target, inst)),
            Op::Call(_) if f[inst].intrinsic_name() == Some("sqrt") => float::square_root(f, inst),
            Op::Call(_) | Op::Select => float::fraction(f, target, inst),
            Op::Cast(AddrSpaceCast) => non_null_cast(f, inst),
            Op::Phi => large_phis::split(f, inst, &mut verdicts),
            _ => None,
        };
        if let Some(value) = result {
            f.replace_all_uses(inst, value);
            replaced.push(inst);
        }
    }
    replaced.into_iter().for_each(|inst| erase_if_dead(f, inst));
}

/// An operation on a constant and a choice of two constants is a choice of two constants.
fn into_select(f: &mut Function, inst: InstId) -> Option<Value> {
    let Inst { op, ty, flags, .. } = f[inst];
    let side = usize::from(f[inst].operand(0).as_const().is_some());
    let (operand, other) = (f[inst].operand(side).as_inst()?, f[inst].operand(1 - side));
    let cast = matches!(f[operand].op, Op::Cast(_)).then_some(operand);
    let select = cast.map_or(Some(operand), |cast| f[cast].operand(0).as_inst())?;
    if f[select].op != Op::Select || !f.has_one_use(select) || !f.has_one_use(operand) {
        return None;
    }
    let [yes, no] = [1, 2].map(|arm| {
        let value = f[select].operand(arm);
        let value = cast.map_or(Some(value), |cast| fold(f, f[cast].op, Flags::empty(), ty, &[value]))?;
        fold(f, op, flags, ty, &if side == 0 { [value, other] } else { [other, value] })
    });
    let condition = f[select].operand(0);
    let mut b = Build::before(f, inst);
    b.fast_math = flags & Flags::FAST;
    Some(b.select(condition, yes?, no?))
}

/// A 24-bit multiplication runs at full rate in the vector unit.
fn multiply_24(f: &mut Function, target: &Target, inst: InstId) -> Option<Value> {
    let (ty, operands) = (f[inst].ty, [f[inst].operand(0), f[inst].operand(1)]);
    let bits = f.cx.scalar_bits(ty);
    let is_signed = operands.iter().any(|&operand| known_bits(f, operand).active_bits() > 24);
    if (bits <= 16 && target.has(Feature::Insts16Bit))
        || (is_signed && operands.iter().any(|&operand| bits - sign_bits(f, operand) >= 24))
    {
        return None;
    }
    let (name, wide) = (
        if is_signed { "amdgcn.mul.i24" } else { "amdgcn.mul.u24" },
        if bits > 32 { TypeId::I64 } else { TypeId::I32 },
    );
    let mut b = Build::before(f, inst);
    let [left, right] = operands.map(|operand| b.lanes(operand));
    let multiply = |(x, y)| {
        let factors = [x, y].map(|factor| b.resize(factor, TypeId::I32, is_signed));
        let product = b.call(name, wide, &factors);
        b.resize(product, b.ty(x), is_signed)
    };
    let lanes: Vec<_> = left.into_iter().zip(right).map(multiply).collect();
    Some(b.gather(ty, &lanes))
}

/// A wide sum or product that fits in 32 bits is computed in them.
fn narrow(f: &mut Function, inst: InstId) -> Option<Value> {
    let (ty, operands) = (f[inst].ty, [f[inst].operand(0), f[inst].operand(1)]);
    let Op::Binary(op @ (Add | Mul)) = f[inst].op else { return None };
    if f.cx.scalar_bits(ty) <= 32 || known_bits(f, inst.into()).active_bits() > 32 {
        return None;
    }
    let narrow = f.cx.with_scalar(ty, TypeId::I32);
    let mut b = Build::before(f, inst);
    let [x, y] = operands.map(|operand| b.cast(Trunc, operand, narrow));
    let result = b.binary(op, x, y);
    Some(b.cast(ZExt, result, ty))
}

/// A cast to or from a flat pointer needs no test for null if its source is an object.
fn non_null_cast(f: &mut Function, inst: InstId) -> Option<Value> {
    let (ty, source) = (f[inst].ty, f[inst].operand(0));
    let (from, to) = (f.space(source)?, f.space(inst.into())?);
    let is_never_null = |object: Value| match object {
        Value::Const(_) => matches!(f.constant(object), Some(Constant::Global(_))),
        Value::Arg(index) => {
            let attrs = &f.params[index as usize].attrs;
            attrs.has("nonnull") || from == FLAT && attrs.has("dereferenceable")
        }
        Value::Inst(def) => matches!(f[def].op, Op::Alloca { .. }) || f.has_metadata(def, "nonnull"),
    };
    let is_never_null = crate::analysis::alias::objects(f, underlying_object(f, source)).into_iter().all(is_never_null);
    let is_segment = matches!((from, to), (FLAT, LOCAL | PRIVATE) | (LOCAL | PRIVATE, FLAT)) && f.cx.is_pointer(ty);
    (is_segment && is_never_null).then(|| Build::before(f, inst).call("amdgcn.addrspacecast.nonnull", ty, &[source]))
}
