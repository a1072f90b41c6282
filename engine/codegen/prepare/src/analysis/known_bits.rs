//! The bits of an integer that are the same whenever it is computed. A vector's are those that all its lanes share.

use wavebolt_ir::low_bits;

use super::Known;
use super::answers::remembered;
use crate::prelude::*;

const MAX_DEPTH: u32 = 6;

pub fn known_bits(f: &Function, value: Value) -> Known {
    value.as_inst().map_or_else(|| known(f, value, 0), |inst| remembered(f, inst, |f, inst| known(f, inst.into(), 0)))
}

/// The greatest value that a `range` attribute or metadata, or the hardware, allows.
fn stated_maximum(f: &Function, value: Value) -> Option<u128> {
    let from_range = |(low, high): (u128, u128)| (low < high).then(|| high - 1);
    let id = match value {
        Value::Arg(index) => return from_range(f.params[index as usize].attrs.range()?),
        _ => value.as_inst().filter(|&id| matches!(f[id].op, Op::Load(_) | Op::Call(_)))?,
    };
    let is_lane_id = f[id].intrinsic_name().is_some_and(|name| name.starts_with("amdgcn.workitem.id."));
    f.stated_range(id).and_then(from_range).or(is_lane_id.then_some(1023))
}

fn known(f: &Function, value: Value, depth: u32) -> Known {
    let width = f.bits(value);
    let unknown = Known::unknown(width);
    match f.constant(value) {
        _ if width > 128 => return unknown,
        Some(&Constant::Int(bits)) => return Known::exactly(bits, width),
        Some(Constant::Aggregate(lanes)) => {
            let lanes = lanes.iter().map(|&lane| Value::from(lane)).filter(|&lane| !f.is_poison(lane));
            return lanes.map(|lane| known(f, lane, depth)).reduce(Known::meet).unwrap_or(unknown);
        }
        _ if !f.cx.is_int_or_int_vector(f.type_of(value)) => return unknown,
        _ => {}
    }
    if let Some(max) = stated_maximum(f, value) {
        return Known::at_most(max, width);
    }
    let Some(inst) = f.def(value).filter(|_| depth < MAX_DEPTH) else { return unknown };
    let operand = |index| known(f, inst.operand(index), depth + 1);
    match inst.op {
        Op::Binary(op) => binary(op, inst.flags, operand(0), operand(1)),
        Op::Cast(Trunc) => operand(0).resize(width),
        Op::Cast(ZExt) => operand(0).zext(width),
        Op::Cast(SExt) => operand(0).sext(width),
        Op::Select => operand(1).meet(operand(2)),
        Op::ExtractElement => operand(0),
        Op::InsertElement | Op::ShuffleVector => {
            let sides = (0..2).filter(|&side| !f.is_poison(inst.operand(side)));
            sides.map(operand).reduce(Known::meet).unwrap_or(unknown)
        }
        Op::Phi if depth + 1 < MAX_DEPTH && inst.operands().len() <= 8 => phi(f, value, inst, depth).unwrap_or(unknown),
        Op::Call(_) => match inst.intrinsic_name() {
            Some("umin") => Known::at_most(operand(0).max().min(operand(1).max()), width),
            Some("umax" | "smin" | "smax") => operand(0).meet(operand(1)),
            Some("ctlz" | "cttz" | "ctpop") => Known::at_most(width.into(), width),
            _ => unknown,
        },
        _ => unknown,
    }
}

fn phi(f: &Function, value: Value, inst: &Inst, depth: u32) -> Option<Known> {
    if let &[a, b] = inst.operands() {
        for (start, next) in [(a, b), (b, a)] {
            if let Some((_, step)) = f.binary(next, Add).filter(|pair| pair.0 == value) {
                let (start, step) = (known(f, start, depth + 1), known(f, step, depth + 1));
                let stays_positive =
                    f.flags(next).contains(Flags::NSW) && start.is_non_negative() && step.is_non_negative();
                let bound = Known::at_most(truncate(!0, start.width) >> u32::from(stays_positive), start.width);
                return Some(bound.with_zeros(low_bits(start.trailing_zeros().min(step.trailing_zeros()))));
            }
        }
    }
    let others = inst.operands().iter().filter(|&&incoming| incoming != value);
    others.map(|&incoming| known(f, incoming, MAX_DEPTH - 1)).reduce(Known::meet)
}

fn binary(op: BinaryOp, flags: Flags, a: Known, b: Known) -> Known {
    let width = a.width;
    let least_shift = b.min().min(u128::from(width) - 1) as u32;
    let is_constant = b.min() == b.max();
    let are_positive = a.is_non_negative() && b.is_non_negative();
    let mut result = match op {
        And => a.and(b),
        Or => a.or(b),
        Xor => a.xor(b),
        Add => a.add(b),
        Sub => a.sub(b),
        Mul => Known::at_most(a.max().saturating_mul(b.max()), width)
            .with_zeros(low_bits(a.trailing_zeros() + b.trailing_zeros())),
        Shl if is_constant => a.shl(least_shift),
        Shl => {
            let most = (u128::from(a.active_bits()).saturating_add(b.max())).min(128) as u32;
            Known::at_most(truncate(!0, most), width).with_zeros(low_bits(a.trailing_zeros() + least_shift))
        }
        LShr if is_constant => a.srl(least_shift),
        AShr if is_constant => a.sra(least_shift),
        LShr | AShr if op == LShr || a.is_non_negative() => Known::at_most(a.max() >> least_shift, width),
        UDiv | SDiv if op == UDiv || are_positive => Known::at_most(a.max() / b.min().max(1), width),
        URem | SRem if op == URem || are_positive => Known::at_most(a.max().min(b.max().saturating_sub(1)), width),
        SRem if a.is_non_negative() => Known::at_most(a.max(), width),
        _ => Known::unknown(width),
    };
    if flags.contains(Flags::NSW) && matches!(op, Add | Mul | Shl) && a.is_non_negative() && (op == Shl || are_positive)
    {
        result.zero |= 1 << (width - 1) & !result.one;
    }
    result
}

/// How many of the top bits are copies of the sign, itself included.
pub fn sign_bits(f: &Function, value: Value) -> u32 {
    signs(f, value, 0)
}

fn signs(f: &Function, value: Value, depth: u32) -> u32 {
    let width = f.bits(value);
    let from_operation = f.def(value).filter(|_| depth < MAX_DEPTH).and_then(|inst| {
        let operand = |index| signs(f, inst.operand(index), depth + 1);
        let amount = || f.int(inst.operand(1)).filter(|&amount| amount < width.into()).map(|amount| amount as u32);
        let positive = || f.signed(inst.operand(1)).filter(|&divisor| divisor > 0).map(|divisor| divisor as u128);
        match inst.op {
            Op::Cast(SExt | Trunc) => (operand(0) + width).checked_sub(f.bits(inst.operand(0))),
            Op::Binary(AShr) => Some(operand(0) + amount().unwrap_or(0)),
            Op::Binary(Shl) => operand(0).checked_sub(amount()?),
            Op::Binary(SDiv) => Some(operand(0) + positive()?.ilog2()),
            Op::Binary(SRem) => Some(operand(0).max(positive().map_or(0, |d| width - d.next_power_of_two().ilog2()))),
            Op::Binary(And | Or | Xor) => Some(operand(0).min(operand(1))),
            Op::Binary(Add | Sub) => Some(operand(0).min(operand(1)) - 1),
            Op::Binary(Mul) => (operand(0) + operand(1)).checked_sub(width + 1),
            Op::Select => Some(operand(1).min(operand(2))),
            Op::ExtractElement => Some(operand(0)),
            Op::Call(_) if matches!(inst.intrinsic_name(), Some("smin" | "smax")) => Some(operand(0).min(operand(1))),
            _ => None,
        }
    });
    from_operation.unwrap_or(0).max(known(f, value, depth).sign_bits()).clamp(1, width.max(1))
}
