//! Constants: literals in every spelling, aggregates, symbols and constant expressions.

use num_bigint::BigInt;

use super::lexer::{Kind, unescape};
use super::{Parser, Result, fail};
use crate::float::{convert_float, field_widths, parse_float};
use crate::{BinaryOp, CastOp, ConstId, Constant, Flags, Inst, Loc, Op, Type, TypeId, Value, limits};

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<ConstId> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: TypeId) -> Result<ConstId> {
        let loc = self.loc();
        let constant = self.constant_like(ty)?;
        let found = self.cx().constant_type(constant);
        if found == ty { Ok(constant) } else { self.type_mismatch(loc, "this constant", found, ty) }
    }

    pub(super) fn type_mismatch<T>(&self, loc: Loc, what: &str, found: TypeId, expected: TypeId) -> Result<T> {
        let (found, expected) = (self.func.cx.type_name(found), self.func.cx.type_name(expected));
        fail(loc, format!("{what} has type '{found}', but '{expected}' is expected"))
    }

    /// A constant, which has type `ty` unless it states a type of its own.
    pub(super) fn constant_like(&mut self, ty: TypeId) -> Result<ConstId> {
        let token = self.peek();
        if token.kind == Kind::Global {
            self.next();
            let symbol = self.symbols.get(&token.name()).copied();
            return symbol.map_or_else(|| fail(token.loc, format!("use of undefined value '{}'", token.text)), Ok);
        }
        let simple = match (self.word_at(0), self.func.cx[ty].clone()) {
            ("poison", _) => self.cx().poison(ty),
            ("undef", _) => self.cx().undef(ty),
            ("zeroinitializer", _) | ("null", Type::Ptr(_)) | ("none", Type::Token) => self.cx().const_zero(ty),
            ("true", _) => self.cx().const_int(TypeId::I1, 1),
            ("false", _) => self.cx().const_int(TypeId::I1, 0),
            ("<" | "[" | "{", _) => return self.nested(|p| p.aggregate(ty)),
            ("splat", Type::Vector { .. }) => return self.nested(|p| p.splat(ty)),
            ("c", _) => return self.byte_string(),
            (_, Type::Int(bits)) if let Some(value) = self.integer(ty, bits) => value,
            _ if let Some(bits) = self.float(ty)? => return Ok(self.cx().const_float_bits(ty, bits)),
            _ => return self.nested(|p| p.expression(ty)),
        };
        self.next();
        Ok(simple)
    }

    /// The value of the next token, if it is an integer. Like LLVM, it wraps one that is too large.
    fn integer(&mut self, ty: TypeId, bits: u32) -> Option<ConstId> {
        let token = self.peek();
        let (digits, radix) = match token.kind {
            Kind::Int => (token.text, 10),
            Kind::Word => (token.text.strip_prefix("u0x").or(token.text.strip_prefix("s0x"))?, 16),
            _ => return None,
        };
        if let (Ok(value), Kind::Int) = (digits.parse::<i64>(), token.kind) {
            return Some(self.cx().const_int(ty, value.into()));
        }
        let digits = Some(digits).filter(|digits| digits.len() <= limits::INTEGER_BITS as usize)?;
        let mut value = BigInt::parse_bytes(digits.as_bytes(), radix)?;
        if token.text.starts_with('s') {
            value -= BigInt::from(1) << value.bits();
        }
        let mut words = (value & ((BigInt::from(1) << bits) - 1u8)).to_u64_digits().1;
        words.resize(bits.div_ceil(64).max(2) as usize, 0);
        let constant = match words[..] {
            [low, high] => Constant::Int(u128::from(high) << 64 | u128::from(low)),
            _ => Constant::WideInt(words.into()),
        };
        Some(self.cx().intern_constant(ty, constant))
    }

    /// The bits of a floating-point literal, if `ty` is such a type and one comes next.
    fn float(&mut self, ty: TypeId) -> Result<Option<u128>> {
        let token = self.peek();
        if self.cx().scalar_type(ty) != ty || !self.cx().is_float_or_float_vector(ty) {
            return Ok(None);
        }
        let width = self.cx().scalar_bits(ty);
        let hex = |prefix| u128::from_str_radix(token.text.strip_prefix(prefix)?, 16).ok();
        let own_prefix = if ty == TypeId::BFLOAT { "0xR" } else { "0xH" };
        let bits = match token.kind {
            Kind::Word if token.text.starts_with("f0x") => hex("f0x"),
            Kind::Word => return self.special_float(ty),
            Kind::Float if ty == TypeId::FP128 && hex("0xL").is_some() => hex("0xL").map(|bits| bits.rotate_left(64)),
            Kind::Float if width == 16 && hex(own_prefix).is_some() => hex(own_prefix),
            Kind::Float if let Some(double) = hex("0x") => {
                u64::try_from(double).ok().map(|_| convert_float(double, TypeId::DOUBLE, ty))
            }
            Kind::Float if token.text.len() <= 1024 => parse_float(token.text, ty),
            _ => return Ok(None),
        };
        match bits.filter(|&bits| crate::truncate(bits, width) == bits) {
            Some(bits) => Ok(self.eat_kind(token.kind).map(|_| bits)),
            None => fail(token.loc, format!("this is not a constant of type '{}'", self.func.cx.type_name(ty))),
        }
    }

    /// The infinities and NaNs of newer IR: `-inf`, `+qnan`, `+nan(0x1)`, `-snan(0x1)`.
    fn special_float(&mut self, ty: TypeId) -> Result<Option<u128>> {
        let word = self.word_at(0);
        let (exponent, fraction) = field_widths(ty);
        let quiet = 1 << (fraction - 1);
        let mut bits = match word.trim_start_matches(['-', '+']) {
            "inf" | "snan" => 0,
            "qnan" | "nan" => quiet,
            _ => return Ok(None),
        };
        self.next();
        if self.at("(") {
            let payload = self.parenthesized(|p| p.expect_kind(Kind::Float, "a hexadecimal payload"))?;
            bits |= u128::from_str_radix(payload.text.trim_start_matches("0x"), 16).unwrap_or(1) & (quiet - 1);
        }
        let sign_and_exponent = u128::from(word.starts_with('-')) << exponent | ((1 << exponent) - 1);
        Ok(Some(sign_and_exponent << fraction | bits))
    }

    fn byte_string(&mut self) -> Result<ConstId> {
        self.next();
        let bytes = unescape(self.expect_kind(Kind::String, "a string")?.text);
        let ty = self.cx().array_type(TypeId::I8, bytes.len() as u64);
        let constant = if bytes.iter().all(|&byte| byte == 0) { Constant::Zero } else { Constant::Bytes(bytes.into()) };
        Ok(self.cx().intern_constant(ty, constant))
    }

    fn splat(&mut self, ty: TypeId) -> Result<ConstId> {
        self.next();
        let element = self.parenthesized(|p| p.member(ty, 0))?;
        Ok(self.cx().const_splat(ty, element))
    }

    fn member(&mut self, aggregate: TypeId, index: u64) -> Result<ConstId> {
        let loc = self.loc();
        let member = self.typed_constant()?;
        let found = self.cx().constant_type(member);
        match self.cx().member_type(aggregate, index) {
            Some(expected) if expected != found => self.type_mismatch(loc, "this element", found, expected),
            _ => Ok(member),
        }
    }

    fn aggregate(&mut self, ty: TypeId) -> Result<ConstId> {
        let loc = self.loc();
        let (open, close, packed) = match self.func.cx[ty] {
            Type::Vector { .. } => ("<", ">", false),
            Type::Array { .. } => ("[", "]", false),
            Type::Struct { packed, .. } => ("{", "}", packed),
            _ => return self.expected_value(ty),
        };
        if packed {
            self.expect("<")?;
        }
        self.expect(open)?;
        let mut indices = 0..;
        let members = self.list(close, |p| p.member(ty, indices.next().unwrap_or(0)))?;
        if packed {
            self.expect(">")?;
        }
        if self.cx().member_count(ty) != Some(members.len() as u64) {
            return fail(loc, format!("'{}' does not have {} elements", self.func.cx.type_name(ty), members.len()));
        }
        Ok(self.cx().const_aggregate(ty, &members))
    }

    fn expected_value<T>(&self, ty: TypeId) -> Result<T> {
        self.expected(&format!("a value of type '{}'", self.func.cx.type_name(ty)))
    }

    fn expression(&mut self, expected: TypeId) -> Result<ConstId> {
        let (loc, word) = (self.loc(), self.word_at(0));
        let op = match word {
            "getelementptr" => Op::GetElementPtr { source: TypeId::I8 },
            "dso_local_equivalent" | "no_cfi" => return self.expect(word).and_then(|()| self.constant(expected)),
            "blockaddress" => return fail(loc, "AMDGPU cannot take the address of a block"),
            _ if let Some(op) = CastOp::from_keyword(word) => Op::Cast(op),
            _ if let Some(op) = BinaryOp::from_keyword(word) => Op::Binary(op),
            _ => return self.expected_value(expected),
        };
        self.next();
        let flags = self.flags();
        if self.eat("inrange") {
            self.skip_parentheses()?;
        }
        self.expect("(")?;
        let inst = self.expression_operands(op)?.with_flags(flags);
        crate::verify::check_types(&self.func, &inst).or_else(|message| fail(loc, message))?;
        Ok(self.fold(&inst))
    }

    fn expression_operands(&mut self, mut op: Op) -> Result<Inst> {
        let loc = self.loc();
        if let Op::Cast(_) = op {
            let operand = self.typed_constant()?;
            self.expect("to")?;
            let ty = self.value_type()?;
            return self.expect(")").map(|()| Inst::new(op, ty, &[operand.into()]));
        }
        if let Op::GetElementPtr { source } = &mut op {
            *source = self.ty()?;
            self.expect(",")?;
        }
        let operands = self.list(")", |p| p.typed_constant().map(Value::Const))?;
        let ty = match (op, &operands[..]) {
            (Op::GetElementPtr { .. }, [_, ..]) => self.gep_type(&operands),
            (_, &[left, _]) => self.func.type_of(left),
            _ => return fail(loc, "this expression has the wrong number of operands"),
        };
        Ok(Inst::new(op, ty, &operands))
    }

    /// Interns an expression, after the simplifications that LLVM makes while it reads one.
    fn fold(&mut self, inst: &Inst) -> ConstId {
        let operands: Box<[ConstId]> = inst.operands().iter().filter_map(|operand| operand.as_const()).collect();
        let (cx, first, ty) = (&mut self.func.cx, operands[0], inst.ty);
        let keeps_type = cx.constant_type(first) == ty;
        let is_scalar = cx.vector_len(ty).is_none();
        let int =
            |index: usize| if let Constant::Int(value) = cx[operands[index]] { Some(value as i128) } else { None };
        match (inst.op, cx[first].clone()) {
            (Op::Cast(_), _) if keeps_type => first,
            (Op::GetElementPtr { .. }, _) if keeps_type && operands[1..].iter().all(|&index| cx.is_zero(index)) => {
                first
            }
            (_, Constant::Poison) => cx.poison(ty),
            (Op::Cast(_), Constant::Undef) => cx.undef(ty),
            (Op::Cast(op), _) if op != CastOp::AddrSpaceCast && cx.is_zero(first) => cx.const_zero(ty),
            (Op::Cast(CastOp::BitCast | CastOp::Trunc), Constant::Int(bits) | Constant::Float(bits)) if is_scalar => {
                if cx.int_bits(ty).is_some() {
                    cx.const_int(ty, bits as i128)
                } else {
                    cx.const_float_bits(ty, bits)
                }
            }
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor)), _)
                if let Some((left, right)) = int(0).zip(int(1)) =>
            {
                let sum = if op == BinaryOp::Add { left.wrapping_add(right) } else { left.wrapping_sub(right) };
                cx.const_int(ty, if op == BinaryOp::Xor { left ^ right } else { sum })
            }
            _ => cx.intern_constant(ty, Constant::Expr { op: inst.op, flags: inst.flags - Flags::FAST, operands }),
        }
    }
}
