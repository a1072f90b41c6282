//! The intrinsics that compute a value from their arguments alone.

use std::f64::consts::TAU;

use wavebolt_ir::{BinaryOp, CastOp, Flags, IntPredicate, Op, sign_extend, truncate};

use super::float::{Rules, Slack};
use super::operation::{Site, compare_integers, elementwise, wrapping};
use super::value::{Data, Scalar, Trust, length, one, regroup};
use super::{Lanes, Result, Values};
use crate::model::float::{Format, exponent, extreme, extreme_or_nan, ldexp, mantissa};
use crate::model::integer_alu::{by_table, mixed_dot};
use crate::model::{self, Modifiers, division};

/// The target's intrinsics that are defined as an instruction. One on floats takes its type from the call.
const INSTRUCTIONS: [(&str, &str); 43] = [
    ("rcp", "RCP"),
    ("rsq", "RSQ"),
    ("sqrt", "SQRT"),
    ("exp2", "EXP"),
    ("log", "LOG"),
    ("sin", "SIN"),
    ("cos", "COS"),
    ("tanh", "TANH"),
    ("fract", "FRACT"),
    ("frexp.mant", "FREXP_MANT"),
    ("fmed3", "MED3"),
    ("fmul.legacy", "MUL_LEGACY"),
    ("fma.legacy", "FMA_LEGACY"),
    ("fmad.ftz", "MAD"),
    ("div.fixup", "DIV_FIXUP"),
    ("cubeid", "CUBEID"),
    ("cubesc", "CUBESC"),
    ("cubetc", "CUBETC"),
    ("cubema", "CUBEMA"),
    ("perm", "PERM_B32"),
    ("alignbyte", "ALIGNBYTE_B32"),
    ("lerp", "LERP_U8"),
    ("sad.u8", "SAD_U8"),
    ("sad.hi.u8", "SAD_HI_U8"),
    ("sad.u16", "SAD_U16"),
    ("msad.u8", "MSAD_U8"),
    ("mul.u24", "MUL_U32_U24"),
    ("mul.i24", "MUL_I32_I24"),
    ("mulhi.u24", "MUL_HI_U32_U24"),
    ("mulhi.i24", "MUL_HI_I32_I24"),
    ("ubfe", "BFE_U32"),
    ("sbfe", "BFE_I32"),
    ("sffbh", "FFBH_I32"),
    ("sdot2", "DOT2_I32_I16"),
    ("udot2", "DOT2_U32_U16"),
    ("sdot4", "DOT4_I32_I8"),
    ("udot4", "DOT4_U32_U8"),
    ("sdot8", "DOT8_I32_I4"),
    ("udot8", "DOT8_U32_U4"),
    ("cvt.pk.i16", "CVT_PK_I16_I32"),
    ("cvt.pk.u16", "CVT_PK_U16_U32"),
    ("cvt.pknorm.i16", "CVT_PKNORM_I16_F32"),
    ("cvt.pknorm.u16", "CVT_PKNORM_U16_F32"),
];

type Function = fn([f64; 3]) -> f64;

fn float_function(name: &str) -> Option<(Slack, Function)> {
    Some(match name {
        "floor" => (Slack::NONE, |[a, ..]| a.floor()),
        "ceil" => (Slack::NONE, |[a, ..]| a.ceil()),
        "trunc" => (Slack::NONE, |[a, ..]| a.trunc()),
        "round" => (Slack::NONE, |[a, ..]| a.round()),
        "rint" | "nearbyint" | "roundeven" => (Slack::NONE, |[a, ..]| a.round_ties_even()),
        "canonicalize" => (Slack::NONE, |[a, ..]| a),
        "minnum" | "minimumnum" => (Slack::NONE, |[a, b, _]| extreme(a, b, false)),
        "maxnum" | "maximumnum" => (Slack::NONE, |[a, b, _]| extreme(a, b, true)),
        "minimum" => (Slack::NONE, |[a, b, _]| extreme_or_nan(a, b, false)),
        "maximum" => (Slack::NONE, |[a, b, _]| extreme_or_nan(a, b, true)),
        "exp" => (Slack::APPROXIMATE, |[a, ..]| a.exp()),
        "exp2" => (Slack::APPROXIMATE, |[a, ..]| a.exp2()),
        "exp10" => (Slack::APPROXIMATE, |[a, ..]| 10f64.powf(a)),
        "log" => (Slack::APPROXIMATE, |[a, ..]| a.ln()),
        "log2" => (Slack::APPROXIMATE, |[a, ..]| a.log2()),
        "log10" => (Slack::APPROXIMATE, |[a, ..]| a.log10()),
        "sin" => (Slack::APPROXIMATE, |[a, ..]| a.sin()),
        "cos" => (Slack::APPROXIMATE, |[a, ..]| a.cos()),
        "pow" => (Slack::APPROXIMATE, |[a, b, _]| (b * a.log2()).exp2()),
        _ => return None,
    })
}

fn integer_function(name: &str, bits: u32, [a, b, c]: [u128; 3]) -> Option<Option<u128>> {
    let pick = |predicate| if compare_integers(predicate, bits, a, b) { a } else { b };
    let (unused, top, turn) = (128 - bits, 1 << (bits - 1), (c % u128::from(bits)) as u32);
    let saturated = |op, is_signed: bool, limit| {
        Some(wrapping(op, bits, a, b))
            .map(|(result, overflows)| if overflows[usize::from(is_signed)] { limit } else { result })
    };
    let signed_limit = top - u128::from(a < top);
    Some(
        match name {
            "smin" => Some(pick(IntPredicate::Slt)),
            "smax" => Some(pick(IntPredicate::Sgt)),
            "umin" => Some(a.min(b)),
            "umax" => Some(a.max(b)),
            "abs" => (a != top || b == 0).then(|| sign_extend(a, bits).unsigned_abs()),
            "ctpop" => Some(a.count_ones().into()),
            "ctlz" => (a != 0 || b == 0).then(|| (a.leading_zeros() - unused).into()),
            "cttz" => (a != 0 || b == 0).then(|| a.trailing_zeros().min(bits).into()),
            "bswap" => Some(a.swap_bytes() >> unused),
            "bitreverse" => Some(a.reverse_bits() >> unused),
            "fshl" => Some(a << turn | b.unbounded_shr(bits - turn)),
            "fshr" => Some(a.unbounded_shl(bits - turn) | b >> turn),
            "uadd.sat" => saturated(BinaryOp::Add, false, u128::MAX),
            "usub.sat" => saturated(BinaryOp::Sub, false, 0),
            "sadd.sat" => saturated(BinaryOp::Add, true, signed_limit),
            "ssub.sat" => saturated(BinaryOp::Sub, true, signed_limit),
            "ushl.sat" => (b < bits.into()).then(|| if truncate(a << b, bits) >> b == a { a << b } else { u128::MAX }),
            "sshl.sat" => (b < bits.into())
                .then(|| if sign_extend(a << b, bits) >> b == sign_extend(a, bits) { a << b } else { signed_limit }),
            "ptrmask" => Some(a & b),
            _ => return None,
        }
        .map(|result| truncate(result, bits)),
    )
}

impl Site<'_> {
    pub fn intrinsic(&self, name: &str, lanes: &Lanes) -> Result<Values> {
        if let Some(plain) = name.strip_prefix("experimental.constrained.") {
            return self.unconstrained(plain, lanes);
        }
        let is_elementwise = float_function(name).is_some()
            || integer_function(name, 32, [1; 3]).is_some()
            || matches!(name, "fabs" | "fma" | "fmuladd" | "copysign" | "sqrt");
        if is_elementwise {
            lanes.map_elements(length(self.cx, self.ty), |inputs| self.scalar_intrinsic(name, inputs))
        } else {
            lanes.map(|operands| self.whole_intrinsic(name, operands))
        }
    }

    /// A constrained operation in the default rounding mode, which is the one that every launch has.
    fn unconstrained(&self, name: &str, lanes: &Lanes) -> Result<Values> {
        let count = self.operand_types.iter().take_while(|&&ty| self.cx.is_sized(ty)).count();
        let lanes = Lanes { operands: lanes.operands[..count].into(), ..*lanes };
        let op = BinaryOp::from_keyword(name).map(Op::Binary).or(CastOp::from_keyword(name).map(Op::Cast));
        let site = Site::new(self.cx, op.unwrap_or(self.op), self.ty, self.operand_types[..count].into(), self.rules);
        if op.is_some() { lanes.map(|operands| site.compute(operands)) } else { site.intrinsic(name, &lanes) }
    }

    fn whole_intrinsic(&self, name: &str, operands: &[&[Scalar]]) -> Result<Data> {
        let Some(first) = operands.first() else { return Err(self.not_modelled()) };
        let each =
            |compute: &dyn Fn(&[Scalar]) -> Scalar| elementwise(first.len(), operands, |inputs| Ok(compute(inputs)));
        if let Some(step) = name.strip_prefix("vector.reduce.") {
            return self.reduce(step, operands);
        }
        if let Some(kind) = name.strip_suffix(".with.overflow") {
            let op = match &kind[1..] {
                "add" => BinaryOp::Add,
                "sub" => BinaryOp::Sub,
                _ => BinaryOp::Mul,
            };
            let outcome = |inputs: &[Scalar]| Some(wrapping(op, self.bits(0), inputs[0].known()?, inputs[1].known()?));
            let overflows = each(&|inputs| outcome(inputs).map(|it| it.1[usize::from(kind.starts_with('s'))]).into())?;
            return Ok(each(&|inputs| outcome(inputs).map(|it| it.0).into())?.into_iter().chain(overflows).collect());
        }
        match (name, self.format(0)) {
            (
                "expect"
                | "arithmetic.fence"
                | "launder.invariant.group"
                | "strip.invariant.group"
                | "amdgcn.wqm"
                | "amdgcn.softwqm"
                | "amdgcn.strict.wqm"
                | "amdgcn.wwm"
                | "amdgcn.strict.wwm"
                | "amdgcn.set.inactive",
                _,
            ) => Ok(Data::from_slice(first)),
            ("frexp", Some(format)) => {
                let fractions = each(&|inputs| {
                    self.rules
                        .evaluate([format; 2], inputs, Slack::NONE, |[a, ..]| mantissa(a))
                        .only_if(self.exponent(format, inputs, 32).is_checked())
                })?;
                let bits = self.cx.member_type(self.ty, 1).map_or(32, |ty| self.cx.scalar_bits(ty));
                Ok(fractions.into_iter().chain(each(&|inputs| self.exponent(format, inputs, bits))?).collect())
            }
            ("amdgcn.div.scale" | "amdgcn.div.fmas", Some(format)) => Ok(self.division_step(format, operands)),
            ("amdgcn.bitop3", _) => {
                let sources =
                    operands[..3].iter().map(|it| it[0].known().map(|bits| bits as u64)).collect::<Option<Vec<_>>>();
                let table = operands[3][0].bits as u8;
                Ok(one(sources.map(|it| truncate(by_table(table, [it[0], it[1], it[2]]).into(), self.result_bits()))))
            }
            ("amdgcn.sudot4" | "amdgcn.sudot8", _) => {
                let [first, second, clamp] = [0, 2, 5].map(|index| operands[index][0].bits != 0);
                let dot = mixed_dot(if name.ends_with('4') { 8 } else { 4 }, [first, second], clamp);
                let [a, b, c] = [1, 3, 4].map(|index| operands[index][0].known().map(|bits| bits as u64));
                Ok(one(a.zip(b).zip(c).map(|((a, b), c)| dot([a, b, c]).0)))
            }
            ("amdgcn.cvt.pkrtz", _) => Ok(operands
                .iter()
                .map(|it| {
                    let slack = if it[0].known().is_some() { Slack::NONE } else { Slack::ROUNDING };
                    self.rules.evaluate([Format::Single, Format::Half], it, slack, |[a, ..]| {
                        Format::Half.decode(Format::Half.encode_toward_zero(a))
                    })
                })
                .collect()),
            _ => match INSTRUCTIONS.iter().find(|it| name.strip_prefix("amdgcn.") == Some(it.0)) {
                Some((_, instruction)) => self.as_instruction(instruction, operands),
                None => elementwise(length(self.cx, self.ty), operands, |inputs| self.scalar_intrinsic(name, inputs)),
            },
        }
    }

    /// `div.scale`, which has three operands, or `div.fmas`.
    fn division_step(&self, format: Format, operands: &[&[Scalar]]) -> Data {
        let (floats, flag) = operands.split_at(operands.len() - 1);
        let (inputs, is_set) = (floats.iter().map(|it| it[0]).collect::<Data>(), flag[0][0].bits != 0);
        let is_plain = |it: &Scalar| it.known().is_some_and(|bits| format.is_normal(format.decode(bits as u64)));
        let is_known = inputs.iter().all(is_plain) && flag[0][0].known().is_some();
        let value = |compute: &dyn Fn([f64; 3]) -> f64| {
            self.rules.evaluate([format; 2], &inputs, Slack::NONE, compute).only_if(is_known)
        };
        if floats.len() == 3 {
            return one(value(&|sources| division::finish(format, sources, is_set)));
        }
        let scale = |[dividend, divisor, _]: [f64; 3]| {
            division::scale(format, if is_set { dividend } else { divisor }, divisor, dividend)
        };
        let was_scaled = self.rules.decide(format, &inputs, |sources| Some(scale(sources).1.into()));
        Data::from_slice(&[value(&|sources| scale(sources).0), was_scaled.only_if(is_known)])
    }

    fn exponent(&self, format: Format, inputs: &[Scalar], bits: u32) -> Scalar {
        self.rules.decide(format, inputs, |[a, ..]| a.is_finite().then(|| truncate(exponent(a) as u128, bits)))
    }

    fn scalar_intrinsic(&self, name: &str, inputs: &[Scalar]) -> Result<Scalar> {
        let Some(format) = self.format(0) else {
            let result = integer_function(
                name,
                self.bits(0).max(1),
                [0, 1, 2].map(|index| inputs.get(index).map_or(0, |it| it.bits)),
            )
            .ok_or_else(|| self.not_modelled())?;
            return Ok(Scalar::from(result).only_if(inputs.iter().all(|it| it.known().is_some())));
        };
        let (rules, formats, first) = (self.rules, [format; 2], &inputs[..1]);
        let magnitude = format.decode(inputs[0].bits as u64).abs();
        Ok(match name {
            "fabs" => rules.with_sign(format, inputs[0], |_| false),
            "copysign" => {
                let sign = inputs[1].known().map(|bits| bits >> (format.bits() - 1)).or_else(|| {
                    rules
                        .decide(format, &inputs[1..], |[a, ..]| (!a.is_nan()).then(|| a.is_sign_negative().into()))
                        .known()
                });
                let is_settled = rules.moved(format, inputs[1]) == inputs[1];
                rules.with_sign(format, inputs[0], |_| sign == Some(1)).only_if(sign.is_some() && is_settled)
            }
            "fma" if format.bits() == 16 => {
                rules.evaluate(formats, inputs, Slack::ROUNDING, |[a, b, c]| a.mul_add(b, c))
            }
            "fma" => rules.evaluate(formats, inputs, Slack::NONE, |[a, b, c]| format.fma(a, b, c)),
            "fmuladd" => {
                let [a, b] = [0, 1].map(|index| format.decode(inputs[index].bits as u64));
                // Fusing changes nothing if the product needs no rounding.
                let is_exact = inputs[..2].iter().all(|it| it.known().is_some())
                    && a.mul_add(b, -format.round(a * b)) == 0.0
                    && (format.is_normal(a * b) || a == 0.0 || b == 0.0);
                let product = rules.evaluate(
                    formats,
                    &inputs[..2],
                    if is_exact { Slack::NONE } else { Slack::ROUNDING },
                    |[a, b, _]| a * b,
                );
                rules.evaluate(formats, &[product, inputs[2]], Slack::NONE, |[a, b, _]| a + b)
            }
            "sqrt" => rules.evaluate(
                formats,
                inputs,
                if self.may_approximate { Slack::APPROXIMATE } else { Slack::NONE },
                |[a, ..]| a.sqrt(),
            ),
            "ldexp" => inputs[1].known().map_or(Scalar::UNDEFINED, |by| {
                rules.evaluate(formats, first, Slack::NONE, |[a, ..]| {
                    ldexp(a, sign_extend(by, self.bits(1)).clamp(-9999, 9999) as i32)
                })
            }),
            "lrint" | "llrint" | "lround" | "llround" => rules.decide(format, inputs, |[a, ..]| {
                let (whole, bits) =
                    (if name.ends_with("rint") { a.round_ties_even() } else { a.round() }, self.result_bits());
                (whole.abs() < 2f64.powi(bits as i32 - 1)).then(|| truncate(whole as i128 as u128, bits))
            }),
            "amdgcn.frexp.exp" => self.exponent(format, inputs, self.result_bits()),
            "is.fpclass" | "amdgcn.class" => rules
                .moved(format, inputs[0])
                .known()
                .zip(inputs[1].known())
                .map(|(bits, mask)| format.class(bits as u64) & mask as u64 != 0)
                .into(),
            _ => {
                let (slack, function) = float_function(name).ok_or_else(|| self.not_modelled())?;
                // These two may give either zero.
                let flags = if matches!(name, "minnum" | "maxnum") { rules.flags | Flags::NSZ } else { rules.flags };
                let mut result = Rules { flags, ..rules }.evaluate(formats, inputs, slack, function);
                // The angle is first reduced to a fraction of a turn, so part of the error is absolute.
                if let ("sin" | "cos", Trust::Near { error, .. }) = (name, &mut result.trust) {
                    *error += TAU * format.ulp(1.0);
                }
                result.only_if(match name {
                    "sin" | "cos" => magnitude < 32.0,
                    "pow" => magnitude.is_normal() && magnitude != 1.0,
                    _ => true,
                })
            }
        })
    }

    fn as_instruction(&self, instruction: &str, operands: &[&[Scalar]]) -> Result<Data> {
        let clamp = operands.get(3).is_some_and(|it| it[0].bits != 0);
        let modifiers = Modifiers { mode: self.rules.mode, clamp, scale: 1.0 };
        if let Some(format) = self.result_format() {
            let compute = model::operation(
                &format!("{instruction}_{}F{}", if format == Format::BFloat { "B" } else { "" }, format.bits()),
                modifiers,
            )
            .ok_or_else(|| self.not_modelled())?;
            let slack =
                if model::float_alu::transcendental(instruction).is_some() { Slack::APPROXIMATE } else { Slack::NONE };
            let inputs: Vec<Scalar> = operands.iter().map(|it| it[0]).collect();
            let result = self.rules.evaluate([format; 2], &inputs, slack, |values| {
                format.decode(compute(values.map(|it| format.encode(it))).0)
            });
            // Where a function jumps or turns, the ends of a range say nothing about its inside.
            return Ok(one(result.only_if(match instruction {
                "SIN" | "COS" => format.decode(inputs[0].bits as u64).abs() < 8.0,
                "FRACT" | "FREXP_MANT" => inputs[0].known().is_some(),
                _ => true,
            })));
        }
        let compute = model::operation(instruction, modifiers)
            .filter(|_| self.cx.size_in_bits(self.ty) == 32 && self.cx.size_in_bits(self.operand_types[0]) == 32)
            .ok_or_else(|| self.not_modelled())?;
        let source = |index: usize| {
            operands
                .get(index)
                .map_or(Some(0), |data| regroup(data, self.bits(index), 32)[0].known())
                .map(|it| it as u64)
        };
        let result = source(0).zip(source(1)).zip(source(2)).map(|((a, b), c)| compute([a, b, c]).0 as u32);
        Ok(regroup(&[result.into()], 32, self.result_bits()))
    }

    fn reduce(&self, step: &str, operands: &[&[Scalar]]) -> Result<Data> {
        let mut inputs = operands.iter().flat_map(|data| data.iter().copied());
        let first = inputs.next().unwrap_or(Scalar::UNDEFINED);
        let combine = |a, b| match (BinaryOp::from_keyword(step), self.format(0)) {
            (Some(op), Some(format)) => Ok(self.on_floats(op, format, &[a, b])),
            (Some(op), None) => self.on_integers(op, a, b),
            _ => self.scalar_intrinsic(
                match step {
                    "fmin" => "minnum",
                    "fmax" => "maxnum",
                    _ => step.trim_start_matches('f'),
                },
                &[a, b],
            ),
        };
        inputs.try_fold(first, combine).map(one)
    }
}
