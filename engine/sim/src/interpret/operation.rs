//! The instructions that compute a value from their operands alone.

use smallvec::SmallVec;
use wavebolt_ir::{BinaryOp, CastOp, Context, Flags, IntPredicate, Op, Type, TypeId, addrspace, sign_extend, truncate};

use super::Result;
use super::float::{Rules, Slack};
use super::value::{Data, Scalar, Trust, leaves, length, one, regroup};
use crate::Skip;
use crate::model::float::{Format, outcome};
use crate::model::memory::{PRIVATE_APERTURE, SHARED_APERTURE};

/// What is the same about an instruction, or a constant expression, in every lane.
#[derive(Clone)]
pub struct Site<'a> {
    pub cx: &'a Context,
    pub op: Op,
    pub ty: TypeId,
    pub operand_types: SmallVec<[TypeId; 4]>,
    /// The width and the format of the scalars of each operand, and last of the result.
    scalars: SmallVec<[(u32, Option<Format>); 5]>,
    pub rules: Rules,
    /// `afn`, `arcp` or `!fpmath`.
    pub may_approximate: bool,
}

/// Applies `compute` to each element. A scalar operand serves them all.
pub fn elementwise(
    count: usize,
    operands: &[&[Scalar]],
    compute: impl Fn(&[Scalar]) -> Result<Scalar>,
) -> Result<Data> {
    (0..count)
        .map(|index| {
            compute(&operands.iter().map(|data| data[index.min(data.len() - 1)]).collect::<SmallVec<[_; 4]>>())
        })
        .collect()
}

pub fn compare_integers(predicate: IntPredicate, bits: u32, a: u128, b: u128) -> bool {
    let seen = if predicate.is_signed() { outcome(sign_extend(a, bits), sign_extend(b, bits)) } else { outcome(a, b) };
    [1, 6, 2, 3, 4, 5, 2, 3, 4, 5][predicate as usize] & seen != 0
}

/// The wrapped result of an addition, subtraction or multiplication, and whether it overflows unsigned and signed.
pub fn wrapping(op: BinaryOp, bits: u32, a: u128, b: u128) -> (u128, [bool; 2]) {
    let (x, y) = (sign_extend(a, bits), sign_extend(b, bits));
    let ((unsigned, carries), signed) = match op {
        BinaryOp::Add => (a.overflowing_add(b), x.checked_add(y)),
        BinaryOp::Sub => (a.overflowing_sub(b), x.checked_sub(y)),
        _ => (a.overflowing_mul(b), x.checked_mul(y)),
    };
    let result = truncate(unsigned, bits);
    (result, [carries || result != unsigned, signed != Some(sign_extend(result, bits))])
}

impl<'a> Site<'a> {
    pub fn new(cx: &'a Context, op: Op, ty: TypeId, operand_types: SmallVec<[TypeId; 4]>, rules: Rules) -> Self {
        let describe =
            |&ty| (if cx.is_sized(ty) { cx.scalar_bits(ty) } else { 0 }, Format::of_type(cx.scalar_type(ty)));
        let scalars = operand_types.iter().chain([&ty]).map(describe).collect();
        Site { cx, op, ty, operand_types, scalars, rules, may_approximate: false }
    }

    pub fn bits(&self, operand: usize) -> u32 {
        self.scalars[operand].0
    }

    pub fn format(&self, operand: usize) -> Option<Format> {
        self.scalars[operand].1
    }

    pub fn result_bits(&self) -> u32 {
        self.bits(self.scalars.len() - 1)
    }

    pub fn result_format(&self) -> Option<Format> {
        self.format(self.scalars.len() - 1)
    }

    pub fn not_modelled(&self) -> Skip {
        Skip::NotModelled(if let Op::Call(wavebolt_ir::Callee::Intrinsic(it)) = self.op {
            format!("{it:?}")
        } else {
            self.op.keyword().into()
        })
    }

    fn has(&self, flag: Flags) -> bool {
        self.rules.flags.contains(flag)
    }

    fn breaks_wrap_flags(&self, [unsigned, signed]: [bool; 2]) -> bool {
        unsigned && self.has(Flags::NUW) || signed && self.has(Flags::NSW)
    }

    pub fn compute(&self, operands: &[&[Scalar]]) -> Result<Data> {
        let index_below = |operand: usize, limit: usize| {
            operands[operand][0].known().filter(|&it| it < limit as u128).map(|it| it as usize)
        };
        Ok(match self.op {
            Op::Freeze => Data::from_slice(operands[0]),
            Op::Cast(CastOp::BitCast) => {
                regroup(&self.observed(self.operand_types[0], operands[0])?, self.bits(0), self.result_bits())
            }
            Op::ExtractElement => {
                one(index_below(1, operands[0].len()).map_or(Scalar::UNDEFINED, |index| operands[0][index]))
            }
            Op::InsertElement => {
                let mut vector = Data::from_slice(operands[0]);
                match index_below(2, vector.len()) {
                    Some(at) => vector[at] = operands[1][0],
                    None => vector.fill(Scalar::UNDEFINED),
                }
                vector
            }
            Op::ShuffleVector => {
                let pick = |index: usize| {
                    operands[0].get(index).or_else(|| operands[1].get(index - operands[0].len())).copied()
                };
                operands[2]
                    .iter()
                    .map(|index| index.known().and_then(|it| pick(it as usize)).unwrap_or(Scalar::UNDEFINED))
                    .collect()
            }
            Op::ExtractValue => {
                operands[0][self.member_start(&operands[1..])?..][..leaves(self.cx, self.ty)?.len()].into()
            }
            Op::InsertValue => {
                let mut whole = Data::from_slice(operands[0]);
                whole[self.member_start(&operands[2..])?..][..operands[1].len()].copy_from_slice(operands[1]);
                whole
            }
            Op::Select if operands[1].is_empty() => Data::new(),
            Op::Select => elementwise(operands[1].len(), operands, |it| self.on_scalars(it))?,
            _ => elementwise(length(self.cx, self.ty), operands, |it| self.on_scalars(it))?,
        })
    }

    /// How many scalars of the first operand come before the member that `indices` name.
    fn member_start(&self, indices: &[&[Scalar]]) -> Result<usize> {
        let (mut ty, mut start) = (self.operand_types[0], 0);
        for index in indices {
            let member = |index| self.cx.member_type(ty, index).ok_or_else(|| self.not_modelled());
            for earlier in 0..index[0].bits as u64 {
                start += leaves(self.cx, member(earlier)?)?.len();
            }
            ty = member(index[0].bits as u64)?;
        }
        Ok(start)
    }

    #[inline]
    pub fn on_scalars(&self, inputs: &[Scalar]) -> Result<Scalar> {
        Ok(match (self.op, self.format(0)) {
            (Op::FNeg, Some(format)) => self.rules.with_sign(format, inputs[0], |sign| !sign),
            (Op::FCmp(predicate), Some(format)) => self.rules.compare(format, inputs, predicate as u8),
            (Op::Binary(op), Some(format)) => self.on_floats(op, format, inputs),
            (Op::Binary(op), None) => self.on_integers(op, inputs[0], inputs[1])?,
            (Op::ICmp(predicate), _) => {
                let (a, b, bits) = (inputs[0], inputs[1], self.bits(0));
                let is_comparable = a.trust == b.trust
                    && (a.trust == Trust::Exact || a.trust == Trust::Address && a.bits.abs_diff(b.bits) < 1 << 16);
                Scalar::exact(compare_integers(predicate, bits, a.bits, b.bits))
                    .only_if(is_comparable && !(self.has(Flags::SAMESIGN) && (a.bits ^ b.bits) >> (bits - 1) != 0))
            }
            (Op::Select, _) => {
                let chosen = inputs[0].known().map_or(Scalar::UNDEFINED, |holds| inputs[2 - holds as usize]);
                // A select with `nnan` may become a minimum, whichever of its operands is the NaN.
                self.result_format().map_or(chosen, |format| self.rules.moved(format, chosen))
            }
            (Op::Cast(op), _) => self.cast(op, inputs[0]),
            (Op::GetElementPtr { source }, _) => self.address(source, inputs),
            _ => return Err(self.not_modelled()),
        })
    }

    pub fn on_floats(&self, op: BinaryOp, format: Format, inputs: &[Scalar]) -> Scalar {
        let evaluate = |slack, compute: fn([f64; 3]) -> f64| self.rules.evaluate([format; 2], inputs, slack, compute);
        match op {
            BinaryOp::FAdd => evaluate(Slack::NONE, |[a, b, _]| a + b),
            BinaryOp::FSub => evaluate(Slack::NONE, |[a, b, _]| a - b),
            BinaryOp::FMul => evaluate(Slack::NONE, |[a, b, _]| a * b),
            BinaryOp::FDiv if self.may_approximate => {
                // It may multiply by a reciprocal, which has to be in range itself.
                let divisor = format.decode(inputs[1].bits as u64).abs();
                evaluate(Slack::APPROXIMATE, |[a, b, _]| a / b)
                    .only_if((format.smallest_normal()..format.smallest_normal().recip()).contains(&divisor))
                    // The steps that refine a double's reciprocal turn an infinity into a NaN.
                    .only_if(format != Format::Double || (format.decode(inputs[0].bits as u64) / divisor).is_finite())
            }
            BinaryOp::FDiv => {
                evaluate(if format.bits() == 16 { Slack::ROUNDING } else { Slack::NONE }, |[a, b, _]| a / b)
            }
            _ => evaluate(Slack::NONE, |[a, b, _]| a % b).only_if(
                !self.may_approximate
                    && inputs
                        .iter()
                        .all(|it| it.known().is_some() && !format.is_denormal(format.decode(it.bits as u64))),
            ),
        }
    }

    pub fn on_integers(&self, op: BinaryOp, left: Scalar, right: Scalar) -> Result<Scalar> {
        use BinaryOp::*;
        let (a, b, bits) = (left.bits, right.bits, self.bits(0));
        let (x, y, is_exact) = (sign_extend(a, bits), sign_extend(b, bits), self.has(Flags::EXACT));
        let result = match op {
            Add | Sub | Mul if !self.rules.flags.intersects(Flags::NUW | Flags::NSW) => Some(match op {
                Add => a.wrapping_add(b),
                Sub => a.wrapping_sub(b),
                _ => a.wrapping_mul(b),
            }),
            Add | Sub | Mul => Some(wrapping(op, bits, a, b)).filter(|it| !self.breaks_wrap_flags(it.1)).map(|it| it.0),
            // The hardware does not trap, so a division by zero only loses its own lane's result.
            UDiv => a.checked_div(b).filter(|_| !is_exact || a % b == 0),
            URem => a.checked_rem(b),
            SDiv | SRem if y == 0 || y == -1 && a == 1 << (bits - 1) => None,
            SDiv => Some((x / y) as u128).filter(|_| !is_exact || x % y == 0),
            SRem => Some((x % y) as u128),
            Shl | LShr | AShr if b >= bits.into() => None,
            Shl => Some(truncate(a << b, bits))
                .filter(|it| !self.breaks_wrap_flags([it >> b != a, sign_extend(*it, bits) >> b != x])),
            LShr | AShr if is_exact && truncate(a, b as u32) != 0 => None,
            LShr => Some(a >> b),
            AShr => Some((x >> b) as u128),
            And => Some(a & b),
            Or => Some(a | b).filter(|_| !self.has(Flags::DISJOINT) || a & b == 0),
            Xor => Some(a ^ b),
            _ => return Err(self.not_modelled()),
        };
        let trust = match (left.trust, right.trust, op) {
            (Trust::Exact, Trust::Exact, _) | (Trust::Address, Trust::Exact, Add | Sub) => left.trust,
            (Trust::Exact, Trust::Address, Add) => Trust::Address,
            (Trust::HighHalf, Trust::Exact, And) if b as u32 == 0 => Trust::Exact,
            (Trust::HighHalf, Trust::Exact, LShr) if b >= 32 => Trust::Exact,
            _ => Trust::Undefined,
        };
        Ok(result.map_or(Scalar::UNDEFINED, |result| Scalar { bits: truncate(result, bits), trust }))
    }

    fn cast(&self, op: CastOp, input: Scalar) -> Scalar {
        let (from, to) = (self.bits(0), self.result_bits());
        let signed = sign_extend(input.bits, from);
        let is_allowed = input.trust == Trust::Exact && !(self.has(Flags::NNEG) && signed < 0);
        match (op, self.format(0), self.result_format()) {
            // From double precision a half may be rounded twice.
            (_, Some(from), Some(to)) => self.rules.evaluate(
                [from, to],
                &[input],
                if self.may_approximate { Slack::ROUNDING } else { Slack::NONE },
                |[a, ..]| a,
            ),
            (_, Some(format), None) => self.rules.decide(format, &[input], |[a, ..]| {
                let (size, whole) = (2f64.powi(to as i32), a.trunc());
                if op == CastOp::FpToUi {
                    (whole >= 0.0 && whole < size).then_some(whole as u128)
                } else {
                    (-size / 2.0..size / 2.0).contains(&whole).then(|| truncate(whole as i128 as u128, to))
                }
            }),
            (_, None, Some(format)) => {
                let value = match (op, format) {
                    (CastOp::SiToFp, _) => format.approach(signed),
                    (_, Format::Single) => (input.bits as f32).into(),
                    _ => input.bits as f64,
                };
                let slack =
                    if format == Format::BFloat && value.abs() > 2f64.powi(24) { Slack::ROUNDING } else { Slack::NONE };
                self.rules.evaluate([format; 2], &[], slack, |_| value).only_if(is_allowed)
            }
            (CastOp::AddrSpaceCast, ..) => self.change_address_space(input),
            (CastOp::PtrToInt | CastOp::IntToPtr, ..)
                if input.trust == Trust::Address && input.bits == truncate(input.bits, to) =>
            {
                input
            }
            _ => {
                let result = truncate(if op == CastOp::SExt { signed as u128 } else { input.bits }, to);
                Scalar::exact(result).only_if(
                    is_allowed && !self.breaks_wrap_flags([result != input.bits, sign_extend(result, to) != signed]),
                )
            }
        }
    }

    fn change_address_space(&self, input: Scalar) -> Scalar {
        let [from, to] =
            [self.operand_types[0], self.ty].map(|ty| self.cx.address_space(self.cx.scalar_type(ty)).unwrap_or(0));
        let aperture = |space| {
            match space {
                addrspace::LOCAL => Some(SHARED_APERTURE),
                addrspace::PRIVATE => Some(PRIVATE_APERTURE),
                _ => None,
            }
            .map(u128::from)
        };
        let segment_null = u32::MAX.into();
        let bits = match (aperture(from), aperture(to)) {
            (Some(high), None) if to == addrspace::FLAT => {
                Some(if input.bits == segment_null { 0 } else { high << 32 | input.bits })
            }
            (None, Some(_)) if from == addrspace::FLAT => {
                Some(if input.bits == 0 { segment_null } else { truncate(input.bits, 32) })
            }
            (None, None)
                if from != addrspace::CONSTANT_32BIT && from != addrspace::REGION && to != addrspace::REGION =>
            {
                Some(truncate(input.bits, self.result_bits()))
            }
            _ => None,
        };
        bits.map_or(Scalar::UNDEFINED, |bits| Scalar { bits, ..input })
    }

    pub fn needs_aperture(&self) -> bool {
        matches!(self.cx.address_space(self.operand_types[0]), Some(addrspace::LOCAL | addrspace::PRIVATE))
    }

    /// Where any lane can reach another's private memory, a flat pointer to it says whose it is.
    pub fn with_lane(&self, mut pointers: Data, lane: usize) -> Data {
        if self.cx.address_space(self.operand_types[0]) == Some(addrspace::PRIVATE) {
            pointers.iter_mut().filter(|it| it.bits >> 32 != 0).for_each(|it| it.bits |= (lane as u128) << 52);
        }
        pointers
    }

    fn address(&self, source: TypeId, inputs: &[Scalar]) -> Scalar {
        let (cx, bits, mut within, mut address) = (self.cx, self.bits(0), None, inputs[0].bits as i128);
        for (operand, index) in inputs.iter().enumerate().skip(1) {
            let Some(index) = index.known().map(|it| sign_extend(it, self.bits(operand))) else {
                return Scalar::UNDEFINED;
            };
            let member = within
                .map_or(Some(source), |ty| {
                    cx.member_type(ty, if matches!(cx[ty], Type::Struct { .. }) { index as u64 } else { 0 })
                })
                .unwrap_or(source);
            let offset = match within.filter(|&ty| matches!(cx[ty], Type::Struct { .. })) {
                Some(structure) => cx.field_offsets(structure)[index as usize].into(),
                None => index.wrapping_mul(cx.alloc_size(member).into()),
            };
            (address, within) = (address.wrapping_add(offset), Some(member));
            let wraps =
                address as u128 != truncate(address as u128, bits) || offset != sign_extend(offset as u128, bits);
            if wraps && self.rules.flags.intersects(Flags::INBOUNDS | Flags::NUSW | Flags::NUW)
                || offset < 0 && self.has(Flags::NUW)
            {
                return Scalar::UNDEFINED;
            }
        }
        Scalar { bits: truncate(address as u128, bits), ..inputs[0] }
    }
}
