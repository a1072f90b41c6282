//! `expand-reductions`: folds a vector of a power-of-two length in halves, or lane by lane where the order of a
//! floating-point sum or product matters.

use crate::prelude::*;

pub fn run(f: &mut Function, _: Environment<'_>) {
    let reductions =
        f.all_insts().filter_map(|inst| Some((inst, f[inst].intrinsic_name()?.strip_prefix("vector.reduce.")?)));
    for (inst, kind) in reductions.collect::<Vec<_>>() {
        expand(f, inst, kind).into_iter().for_each(|value| f.replace(inst, value));
    }
}

fn expand(f: &mut Function, inst: InstId, kind: &'static str) -> Option<Value> {
    let (flags, first, mut vector) = (f[inst].flags, f[inst].operand(0), *f[inst].operands().last()?);
    let (len, op) = (f.cx.vector_len(f.type_of(vector))?, BinaryOp::from_keyword(kind));
    let name = match kind {
        "fmax" | "fmin" => flags.contains(Flags::NNAN).then_some(if kind == "fmax" { "maxnum" } else { "minnum" })?,
        "fmaximum" | "fminimum" => return None,
        _ => kind,
    };
    let combine = |b: &mut Build<'_>, x, y| if let Some(op) = op { b.binary(op, x, y) } else { b.apply(name, &[x, y]) };
    let mut b = Build::before(f, inst);
    b.fast_math = flags;
    let lane = |b: &mut Build<'_>, vector, lane: u32| {
        let index = b.i32(lane.into());
        b.extract_at(vector, index)
    };
    let has_start = op.is_some_and(BinaryOp::is_float);
    if has_start && !flags.contains(Flags::REASSOC) {
        return Some((0..len).fold(first, |sum, index| {
            let element = lane(&mut b, vector, index);
            combine(&mut b, sum, element)
        }));
    } else if !len.is_power_of_two() {
        return None;
    } else if matches!(op, Some(And | Or)) && b.f.bits(vector) == 1 {
        let ty = b.f.cx.int_type(len);
        let bits = b.cast(BitCast, vector, ty);
        return Some(if op == Some(And) { b.icmp(Eq, bits, -1) } else { b.icmp(Ne, bits, 0) });
    }
    let poison = b.f.poison(b.ty(vector));
    for half in (0..len.ilog2()).rev().map(|step| 1 << step) {
        let upper = b.shuffle_pair(vector, poison, (0..len).map(|lane| (lane < half).then_some(half + lane)));
        vector = combine(&mut b, vector, upper);
    }
    let total = lane(&mut b, vector, 0);
    Some(if has_start { combine(&mut b, first, total) } else { total })
}
