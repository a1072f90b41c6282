//! An address as a base, a sum of scaled indices and a constant, which lets two of them be subtracted.

use wavebolt_ir::{Context, index_bits};

use super::known_bits::known_bits;
use crate::prelude::*;

/// What one index of a `getelementptr` adds.
#[derive(Clone, Copy)]
pub enum Step {
    /// The offset of a structure's field.
    Field(u64),
    /// An index and the size of what it counts.
    Element(Value, u64),
}

impl Step {
    pub fn constant(self, cx: &Context) -> Option<i64> {
        match self {
            Step::Field(offset) => Some(offset as i64),
            Step::Element(index, size) => Some(cx.as_i64(index.as_const()?)?.wrapping_mul(size as i64)),
        }
    }
}

pub fn steps(cx: &Context, source: TypeId, indices: &[Value]) -> SmallVec<[Step; 4]> {
    let (mut ty, mut steps) = (source, SmallVec::new());
    let step = |(position, &index): (usize, &Value)| {
        if position > 0 {
            let field = index.as_const().and_then(|index| cx.as_u64(cx.splat_value(index)?)).unwrap_or(0);
            let offset = cx.field_offsets(ty).get(field as usize).copied();
            ty = cx.member_type(ty, field).unwrap_or(ty);
            if let Some(offset) = offset {
                return Step::Field(offset);
            }
        }
        Step::Element(index, cx.alloc_size(ty))
    };
    indices.iter().enumerate().map(step).for_each(|step| steps.push(step));
    steps
}

/// The steps of a `getelementptr` instruction; none for any other.
pub fn steps_of(f: &Function, id: InstId) -> SmallVec<[Step; 4]> {
    if let Op::GetElementPtr { source } = f[id].op {
        steps(&f.cx, source, &f[id].operands()[1..])
    } else {
        SmallVec::new()
    }
}

/// The bytes that a `getelementptr` with constant indices adds.
pub fn constant_offset(f: &Function, id: InstId) -> Option<i64> {
    if let Op::GetElementPtr { source } = f[id].op {
        constant_bytes(&f.cx, source, &f[id].operands()[1..])
    } else {
        None
    }
}

/// The same, from the parts of one.
pub fn constant_bytes(cx: &Context, source: TypeId, indices: &[Value]) -> Option<i64> {
    indices.iter().all(|index| index.as_const().is_some()).then_some(())?;
    steps(cx, source, indices).iter().try_fold(0i64, |sum, step| Some(sum.wrapping_add(step.constant(cx)?)))
}

/// The pointer that `pointer` is an offset or a cast of.
pub fn underlying_object(f: &Function, mut pointer: Value) -> Value {
    for _ in 0..64 {
        let is_derived = |op| match op {
            Op::GetElementPtr { .. } | Op::Cast(BitCast | AddrSpaceCast) => true,
            Op::Call(Callee::Intrinsic(intrinsic)) => matches!(intrinsic.name(), "ptrmask" | "amdgcn.make.buffer.rsrc"),
            _ => false,
        };
        pointer = match (f.def(pointer), f.constant(pointer)) {
            (Some(inst), _) if is_derived(inst.op) || inst.is_phi() && inst.operands().len() == 1 => inst.operand(0),
            (_, Some(Constant::Expr { op, operands, .. })) if is_derived(*op) => operands[0].into(),
            _ => break,
        };
    }
    pointer
}

/// How a narrower index is brought to the address's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Extension {
    None,
    Zero,
    Sign,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Value,
    /// Sorted, each with its scale.
    pub terms: SmallVec<[(Value, Extension, i64); 2]>,
    pub offset: i64,
}

impl Address {
    pub fn of(f: &Function, pointer: Value) -> Address {
        let mut address = Address { base: pointer, terms: SmallVec::new(), offset: 0 };
        let width = index_bits(f.space(pointer).unwrap_or(0));
        for _ in 0..64 {
            match f.operation(address.base) {
                Some((Op::GetElementPtr { source }, _, operands)) if f.cx.is_pointer(f.type_of(address.base)) => {
                    for step in steps(&f.cx, source, &operands[1..]) {
                        match step {
                            Step::Field(offset) => address.offset = address.offset.wrapping_add(offset as i64),
                            Step::Element(index, size) => {
                                let extension = if f.bits(index) < width { Extension::Sign } else { Extension::None };
                                address.add(f, index, extension, size as i64, 0);
                            }
                        }
                    }
                    address.base = operands[0];
                }
                Some((Op::Cast(BitCast), _, operands)) => address.base = operands[0],
                _ => break,
            }
        }
        address.terms.retain(|term| term.2 != 0);
        address.terms.sort_unstable();
        address.offset = sign_extend(address.offset as u128, width) as i64;
        address
    }

    fn add(&mut self, f: &Function, value: Value, extension: Extension, scale: i64, depth: u32) {
        let number = |value| {
            if extension == Extension::Zero {
                f.int(value).map(|n| n as i64)
            } else {
                f.signed(value).map(|n| n as i64)
            }
        };
        if let Some(number) = number(value) {
            self.offset = self.offset.wrapping_add(number.wrapping_mul(scale));
            return;
        }
        if let Some(inst) = f.def(value).filter(|_| depth < 8) {
            let mut add = |index, extension, scale| self.add(f, inst.operand(index), extension, scale, depth + 1);
            let is_disjoint = inst.op == Op::Binary(Or) && inst.flags.contains(Flags::DISJOINT);
            match inst.op {
                Op::Cast(ZExt) => return add(0, Extension::Zero, scale),
                Op::Cast(SExt) if extension != Extension::Zero => return add(0, Extension::Sign, scale),
                Op::Binary(op @ (Add | Sub | Or)) if is_disjoint || (op != Or && commutes(f, inst, extension)) => {
                    add(0, extension, scale);
                    return add(1, extension, if op == Sub { scale.wrapping_neg() } else { scale });
                }
                Op::Binary(op @ (Mul | Shl)) => {
                    let factor = number(inst.operand(1))
                        .and_then(|n| if op == Mul { Some(n) } else { (0..63).contains(&n).then(|| 1 << n) });
                    if let Some(factor) = factor.filter(|_| commutes(f, inst, extension)) {
                        return add(0, extension, scale.wrapping_mul(factor));
                    }
                }
                _ => {}
            }
        }
        let is_either = extension == Extension::Sign && known_bits(f, value).is_non_negative();
        let extension = if is_either { Extension::Zero } else { extension };
        match self.terms.iter_mut().find(|term| (term.0, term.1) == (value, extension)) {
            Some(term) => term.2 = term.2.wrapping_add(scale),
            None => self.terms.push((value, extension, scale)),
        }
    }

    /// `other - self`, if it is a constant.
    pub fn distance_to(&self, other: &Address) -> Option<i64> {
        (self.base == other.base && self.terms == other.terms).then(|| other.offset.wrapping_sub(self.offset))
    }
}

/// Whether extending the result of `inst` is the same as extending its operands.
pub fn commutes(f: &Function, inst: &Inst, extension: Extension) -> bool {
    let flag = match extension {
        Extension::None => return true,
        Extension::Zero => Flags::NUW,
        Extension::Sign => Flags::NSW,
    };
    inst.flags.contains(flag) || {
        let (a, b) = (known_bits(f, inst.operand(0)), known_bits(f, inst.operand(1)));
        let most = match inst.op {
            Op::Binary(Add) if a.max() & b.max() == 0 => return true,
            Op::Binary(Add) => a.max().checked_add(b.max()),
            Op::Binary(Mul) => a.max().checked_mul(b.max()),
            Op::Binary(Shl) => a.max().checked_mul(1 << b.max().min(127)),
            _ => None,
        };
        most.is_some_and(|most| most <= truncate(!0, a.width - u32::from(flag == Flags::NSW)))
    }
}
