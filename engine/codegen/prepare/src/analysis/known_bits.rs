//! The bits of an integer that are the same whenever it is computed. A vector's are those that all its lanes share.

use std::sync::Mutex;

use crate::prelude::*;

const MAX_DEPTH: u32 = 6;

/// Nothing is known of an integer wider than 128 bits.
#[derive(Clone, Copy, Debug)]
pub struct KnownBits {
    pub zeros: u128,
    pub ones: u128,
    pub width: u32,
}

impl KnownBits {
    fn new(zeros: u128, ones: u128, width: u32) -> KnownBits {
        KnownBits { zeros: truncate(zeros, width), ones: truncate(ones, width), width }
    }

    fn at_most(max: u128, width: u32) -> KnownBits {
        KnownBits::new(!truncate(!0, 128 - max.leading_zeros()), 0, width)
    }

    fn common(self, other: KnownBits) -> KnownBits {
        KnownBits::new(self.zeros & other.zeros, self.ones & other.ones, self.width)
    }

    fn with_low_zeros(self, count: u32) -> KnownBits {
        KnownBits::new(self.zeros | truncate(!0, count), self.ones, self.width)
    }

    fn inverted(self) -> KnownBits {
        KnownBits { zeros: self.ones, ones: self.zeros, ..self }
    }

    fn sum(self, other: KnownBits, carry: u128) -> KnownBits {
        let most = self.max().wrapping_add(other.max()).wrapping_add(carry);
        let least = self.min().wrapping_add(other.min()).wrapping_add(carry);
        let carries = !(most ^ self.zeros ^ other.zeros) | (least ^ self.ones ^ other.ones);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & carries;
        KnownBits::new(!most & known, least & known, self.width)
    }

    pub fn min(self) -> u128 {
        self.ones
    }

    pub fn max(self) -> u128 {
        truncate(!self.zeros, self.width)
    }

    /// How many low bits may be set.
    pub fn active_bits(self) -> u32 {
        if self.width > 128 { self.width } else { 128 - self.max().leading_zeros() }
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn is_non_negative(self) -> bool {
        self.active_bits() < self.width
    }

    pub fn is_negative(self) -> bool {
        self.inverted().is_non_negative()
    }
}

/// The answers given since the function last changed.
#[derive(Default)]
struct Answers(Mutex<FxHashMap<InstId, KnownBits>>);

pub fn known_bits(f: &Function, value: Value) -> KnownBits {
    if let Some(inst) = value.as_inst()
        && let Ok(mut answers) = f.body_analysis(Answers::default).0.lock()
    {
        return *answers.entry(inst).or_insert_with(|| known(f, value, 0));
    }
    known(f, value, 0)
}

/// The greatest value that a `range` attribute or metadata, or the hardware, allows.
fn stated_maximum(f: &Function, value: Value) -> Option<u128> {
    let from_range = |(low, high): (u128, u128)| (low < high).then(|| high - 1);
    let id = match value {
        Value::Arg(index) => return from_range(f.params[index as usize].attrs.range()?),
        _ => value.as_inst().filter(|&id| matches!(f[id].op, Op::Load(_) | Op::Call(_)))?,
    };
    let from_metadata = || match *f.cx.md_operands(f.inst_metadata(id, "range")?) {
        [low, high] => Some((f.cx.md_int(low)?.into(), f.cx.md_int(high)?.into())),
        _ => None,
    };
    let is_lane_id = f[id].intrinsic_name().is_some_and(|name| name.starts_with("amdgcn.workitem.id."));
    f[id].ret_attrs().range().or_else(from_metadata).and_then(from_range).or(is_lane_id.then_some(1023))
}

fn known(f: &Function, value: Value, depth: u32) -> KnownBits {
    let width = f.bits(value);
    let unknown = KnownBits::new(0, 0, width);
    match f.constant(value) {
        _ if width > 128 => return unknown,
        Some(&Constant::Int(bits)) => return KnownBits::new(!bits, bits, width),
        Some(Constant::Aggregate(lanes)) => {
            let lanes = lanes.iter().map(|&lane| Value::from(lane)).filter(|&lane| !f.is_poison(lane));
            return lanes.map(|lane| known(f, lane, depth)).reduce(KnownBits::common).unwrap_or(unknown);
        }
        _ if !f.cx.is_int_or_int_vector(f.type_of(value)) => return unknown,
        _ => {}
    }
    if let Some(max) = stated_maximum(f, value) {
        return KnownBits::at_most(max, width);
    }
    let Some(inst) = f.def(value).filter(|_| depth < MAX_DEPTH) else { return unknown };
    let operand = |index| known(f, inst.operand(index), depth + 1);
    match inst.op {
        Op::Binary(op) => binary(op, inst.flags, operand(0), operand(1)),
        Op::Cast(Trunc) => KnownBits::new(operand(0).zeros, operand(0).ones, width),
        Op::Cast(op @ (ZExt | SExt)) => {
            let source = operand(0);
            let extend = |bits| sign_extend(bits, source.width) as u128;
            match op {
                ZExt => KnownBits::new(!source.max(), source.ones, width),
                _ => KnownBits::new(extend(source.zeros), extend(source.ones), width),
            }
        }
        Op::Select => operand(1).common(operand(2)),
        Op::ExtractElement => operand(0),
        Op::InsertElement | Op::ShuffleVector => {
            let sides = (0..2).filter(|&side| !f.is_poison(inst.operand(side)));
            sides.map(operand).reduce(KnownBits::common).unwrap_or(unknown)
        }
        Op::Phi if depth + 1 < MAX_DEPTH && inst.operands().len() <= 8 => phi(f, value, inst, depth).unwrap_or(unknown),
        Op::Call(_) => match inst.intrinsic_name() {
            Some("umin") => KnownBits::at_most(operand(0).max().min(operand(1).max()), width),
            Some("umax" | "smin" | "smax") => operand(0).common(operand(1)),
            Some("ctlz" | "cttz" | "ctpop") => KnownBits::at_most(width.into(), width),
            _ => unknown,
        },
        _ => unknown,
    }
}

fn phi(f: &Function, value: Value, inst: &Inst, depth: u32) -> Option<KnownBits> {
    if let &[a, b] = inst.operands() {
        for (start, next) in [(a, b), (b, a)] {
            if let Some((_, step)) = f.binary(next, Add).filter(|pair| pair.0 == value) {
                let (start, step) = (known(f, start, depth + 1), known(f, step, depth + 1));
                let stays_positive =
                    f.flags(next).contains(Flags::NSW) && start.is_non_negative() && step.is_non_negative();
                let bound = KnownBits::at_most(truncate(!0, start.width) >> u32::from(stays_positive), start.width);
                return Some(bound.with_low_zeros(start.trailing_zeros().min(step.trailing_zeros())));
            }
        }
    }
    let others = inst.operands().iter().filter(|&&incoming| incoming != value);
    others.map(|&incoming| known(f, incoming, MAX_DEPTH - 1)).reduce(KnownBits::common)
}

fn binary(op: BinaryOp, flags: Flags, a: KnownBits, b: KnownBits) -> KnownBits {
    let width = a.width;
    let least_shift = b.min().min(u128::from(width) - 1) as u32;
    let is_constant = b.min() == b.max();
    let are_positive = a.is_non_negative() && b.is_non_negative();
    let mut result = match op {
        And => KnownBits::new(a.zeros | b.zeros, a.ones & b.ones, width),
        Or => KnownBits::new(a.zeros & b.zeros, a.ones | b.ones, width),
        Xor => KnownBits::new(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros, width),
        Add => a.sum(b, 0),
        Sub => a.sum(b.inverted(), 1),
        Mul => KnownBits::at_most(a.max().saturating_mul(b.max()), width)
            .with_low_zeros(a.trailing_zeros() + b.trailing_zeros()),
        Shl if is_constant => {
            KnownBits::new(a.zeros << least_shift, a.ones << least_shift, width).with_low_zeros(least_shift)
        }
        Shl => {
            let most = (u128::from(a.active_bits()).saturating_add(b.max())).min(128) as u32;
            KnownBits::at_most(truncate(!0, most), width).with_low_zeros(a.trailing_zeros() + least_shift)
        }
        LShr if is_constant => KnownBits::new(!(a.max() >> least_shift), a.ones >> least_shift, width),
        AShr if is_constant => {
            let shift = |bits| (sign_extend(bits, width) >> least_shift) as u128;
            KnownBits::new(shift(a.zeros), shift(a.ones), width)
        }
        LShr | AShr if op == LShr || a.is_non_negative() => KnownBits::at_most(a.max() >> least_shift, width),
        UDiv | SDiv if op == UDiv || are_positive => KnownBits::at_most(a.max() / b.min().max(1), width),
        URem | SRem if op == URem || are_positive => KnownBits::at_most(a.max().min(b.max().saturating_sub(1)), width),
        SRem if a.is_non_negative() => KnownBits::at_most(a.max(), width),
        _ => KnownBits::new(0, 0, width),
    };
    if flags.contains(Flags::NSW) && matches!(op, Add | Mul | Shl) && a.is_non_negative() && (op == Shl || are_positive)
    {
        result.zeros |= 1 << (width - 1) & !result.ones;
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
    let bits = known(f, value, depth);
    let from_bits = width - bits.active_bits().min(bits.inverted().active_bits());
    from_operation.unwrap_or(0).max(from_bits).clamp(1, width.max(1))
}
