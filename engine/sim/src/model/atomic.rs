//! What an atomic operation leaves in memory.

use wavebolt_ir::{RmwOp, sign_extend};

use super::float::{Format, extreme, extreme_or_nan};
use super::ones;

/// The words for each operation in the names of instructions and intrinsics. Longer ones come first.
const NAMES: [(&str, RmwOp); 22] = {
    use RmwOp::*;
    [
        ("cond_sub", USubCond),
        ("sub_clamp", USubSat),
        ("csub", USubSat),
        ("swap", Xchg),
        ("wrxchg", Xchg),
        ("pk_add", FAdd),
        ("fadd", FAdd),
        ("fmin", FMin),
        ("fmax", FMax),
        ("smin", Min),
        ("smax", Max),
        ("umin", UMin),
        ("umax", UMax),
        ("min", Min),
        ("max", Max),
        ("add", Add),
        ("sub", Sub),
        ("and", And),
        ("xor", Xor),
        ("or", Or),
        ("inc", UIncWrap),
        ("dec", UDecWrap),
    ]
};

/// The operation that a name starts with. Where a type follows, it settles what `add`, `min` and `max` mean.
pub fn named(name: &str) -> Option<RmwOp> {
    let name = name.to_ascii_lowercase().replace('.', "_");
    let (word, op) = NAMES.into_iter().find(|(word, _)| name.starts_with(word))?;
    let kind = name[word.len()..].rsplit('_').next().and_then(|kind| kind.chars().next());
    Some(match (op, kind) {
        (RmwOp::Add, Some('f')) => RmwOp::FAdd,
        (RmwOp::Min, Some('f')) => RmwOp::FMin,
        (RmwOp::Max, Some('f')) => RmwOp::FMax,
        (RmwOp::Min, Some('u')) => RmwOp::UMin,
        (RmwOp::Max, Some('u')) => RmwOp::UMax,
        _ => op,
    })
}

pub fn on_integers(op: RmwOp, bits: u32, old: u64, operand: u64) -> u64 {
    let is_less = sign_extend(operand.into(), bits) < sign_extend(old.into(), bits);
    ones(bits)
        & match op {
            RmwOp::Add => old.wrapping_add(operand),
            RmwOp::Sub => old.wrapping_sub(operand),
            RmwOp::And => old & operand,
            RmwOp::Nand => !(old & operand),
            RmwOp::Or => old | operand,
            RmwOp::Xor => old ^ operand,
            RmwOp::Min | RmwOp::Max => {
                if is_less == (op == RmwOp::Min) {
                    operand
                } else {
                    old
                }
            }
            RmwOp::UMin => old.min(operand),
            RmwOp::UMax => old.max(operand),
            RmwOp::UIncWrap => {
                if old >= operand {
                    0
                } else {
                    old + 1
                }
            }
            RmwOp::UDecWrap => {
                if old == 0 || old > operand {
                    operand
                } else {
                    old - 1
                }
            }
            RmwOp::USubCond => old.checked_sub(operand).unwrap_or(old),
            RmwOp::USubSat => old.saturating_sub(operand),
            _ => operand,
        }
}

pub fn on_floats(op: RmwOp, old: f64, operand: f64) -> f64 {
    match op {
        RmwOp::FAdd => old + operand,
        RmwOp::FSub => old - operand,
        RmwOp::FMin | RmwOp::FMax => extreme(old, operand, op == RmwOp::FMax),
        _ => extreme_or_nan(old, operand, op == RmwOp::FMaximum),
    }
}

/// The same on every float that `bits` bits hold.
pub fn on_packed(op: RmwOp, format: Format, bits: u32, old: u64, operand: u64) -> u64 {
    let lane = |at: u32| format.encode(on_floats(op, format.decode(old >> at), format.decode(operand >> at))) << at;
    (0..bits).step_by(format.bits() as usize).map(lane).sum()
}
