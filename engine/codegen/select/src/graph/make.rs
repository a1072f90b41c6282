//! Short ways to build nodes: methods and operators on values.

use std::ops;

use super::{
    Access, Attr, CHAIN, Cond, Flags, Graph, I1, I32, I64, Op, V2I32, Value, Values, Vt, float_bits, low_bits,
};

/// A right-hand operand: a value, or a number that takes the type it needs.
pub trait Operand<'g> {
    fn into_value(self, graph: &'g Graph<'g>, vt: Vt) -> Value<'g>;
}

impl<'g> Operand<'g> for Value<'g> {
    fn into_value(self, _: &'g Graph<'g>, _: Vt) -> Value<'g> {
        self
    }
}

macro_rules! number_operands {
    ($($number:ty => $make:ident),*) => {$(
        impl<'g> Operand<'g> for $number {
            fn into_value(self, graph: &'g Graph<'g>, vt: Vt) -> Value<'g> {
                graph.$make(vt, self.into())
            }
        }
    )*};
}
number_operands!(i32 => signed, i64 => signed, u32 => constant, u128 => constant, f64 => float);

impl<'g> Graph<'g> {
    pub fn node(&'g self, op: Op, vt: Vt, operands: &[Value<'g>]) -> Value<'g> {
        self.make(op, vt, operands, Attr::None, Flags::empty())
    }

    /// A node with two results.
    pub fn node2(&'g self, op: Op, types: [Vt; 2], operands: &[Value<'g>]) -> [Value<'g>; 2] {
        let node = match *operands {
            [left, right] if op.is_commutative() && left.is_constant() => {
                self.intern(op, &types, &[right, left], Attr::None, Flags::empty())
            }
            _ => self.intern(op, &types, operands, Attr::None, Flags::empty()),
        };
        [node, node.result(1)]
    }

    /// An [`Op::AddChain`] or [`Op::SubChain`] of two pairs.
    pub fn carry_chain(&'g self, op: Op, low: [Value<'g>; 2], high: [Value<'g>; 2]) -> [Value<'g>; 2] {
        self.node2(op, [low[0].vt(), high[0].vt()], &[low[0], low[1], high[0], high[1]])
    }

    pub fn undef(&'g self, vt: Vt) -> Value<'g> {
        self.intern(Op::Undef, &[vt], &[], Attr::None, Flags::empty())
    }

    /// A constant from its bits, in every lane of a vector.
    pub fn constant(&'g self, vt: Vt, bits: u128) -> Value<'g> {
        if vt.is_vector() {
            return self.constant(vt.element(), bits).splat_to(vt);
        }
        if vt.bits() > 128 {
            return self.constant(Vt::int(128), bits).zext(vt);
        }
        let bits = bits & vt.mask();
        self.intern(Op::Const, &[vt], &[], Attr::Bits(bits as u64, (bits >> 64) as u64), Flags::empty())
    }

    pub fn signed(&'g self, vt: Vt, value: i128) -> Value<'g> {
        if vt.element_bits() > 128 {
            return self.constant(vt.with_element(Vt::int(128)), value as u128).sext(vt);
        }
        self.constant(vt, value as u128)
    }

    pub fn i32(&'g self, value: u32) -> Value<'g> {
        self.constant(I32, value.into())
    }

    pub fn float(&'g self, vt: Vt, value: f64) -> Value<'g> {
        self.constant(vt, float_bits(vt, value))
    }

    pub fn build_vector(&'g self, lanes: &[Value<'g>]) -> Value<'g> {
        self.node(Op::BuildVector, lanes[0].vt().vector(lanes.len() as u32), lanes)
    }

    /// A vector of the values, or the value itself if there is one.
    pub fn gather(&'g self, lanes: &[Value<'g>]) -> Value<'g> {
        if let [only] = lanes { *only } else { self.build_vector(lanes) }
    }

    pub fn concat(&'g self, parts: &[Value<'g>]) -> Value<'g> {
        let part = parts[0].vt();
        self.node(Op::Concat, part.vector(part.lanes() * parts.len() as u32), parts)
    }

    pub fn token_factor(&'g self, chains: &[Value<'g>]) -> Value<'g> {
        if chains.is_empty() { self.entry() } else { self.node(Op::TokenFactor, CHAIN, chains) }
    }

    pub fn load(&'g self, vt: Vt, chain: Value<'g>, address: Value<'g>, access: Access) -> Value<'g> {
        let attr = Attr::Memory(self.arena.alloc(access.fitted_to(vt)));
        self.intern(Op::Load, &[vt, CHAIN], &[chain, address], attr, Flags::empty())
    }

    /// `data` is the operand; for a compare-and-swap, the new value and then the expected one.
    pub fn atomic(&'g self, chain: Value<'g>, address: Value<'g>, data: &[Value<'g>], access: Access) -> Value<'g> {
        let operands: Values = [chain, address].iter().chain(data).copied().collect();
        self.intern(Op::Atomic, &[access.vt, CHAIN], &operands, Attr::Memory(self.arena.alloc(access)), Flags::empty())
    }

    pub fn store(&'g self, chain: Value<'g>, address: Value<'g>, value: Value<'g>, access: Access) -> Value<'g> {
        let attr = Attr::Memory(self.arena.alloc(access));
        self.intern(Op::Store, &[CHAIN], &[chain, address, value], attr, Flags::empty())
    }
}

macro_rules! conversions {
    ($($name:ident => $op:ident),*) => {$(
        pub fn $name(self, vt: Vt) -> Value<'g> {
            self.convert(Op::$op, vt)
        }
    )*};
}

macro_rules! shifts {
    ($($name:ident => $op:ident),*) => {$(
        pub fn $name(self, amount: impl Operand<'g>) -> Value<'g> {
            self.shift(Op::$op, amount)
        }
    )*};
}

impl<'g> Value<'g> {
    conversions!(zext => ZeroExtend, sext => SignExtend, anyext => AnyExtend, trunc => Truncate, bitcast => Bitcast);
    shifts!(shl => Shl, srl => Srl, sra => Sra);

    /// A constant of this value's type.
    pub fn like(self, number: impl Operand<'g>) -> Value<'g> {
        number.into_value(self.graph(), self.vt())
    }

    /// A unary operation that keeps the type.
    pub fn apply(self, op: Op) -> Value<'g> {
        self.convert(op, self.vt())
    }

    pub fn convert(self, op: Op, vt: Vt) -> Value<'g> {
        self.graph().node(op, vt, &[self])
    }

    /// A binary operation that keeps the type.
    pub fn with(self, op: Op, other: impl Operand<'g>) -> Value<'g> {
        self.with_flags(op, other, Flags::empty())
    }

    pub fn with_flags(self, op: Op, other: impl Operand<'g>, flags: Flags) -> Value<'g> {
        self.graph().make(op, self.vt(), &[self, self.like(other)], Attr::None, flags)
    }

    /// A ternary operation that keeps the type.
    pub fn with2(self, op: Op, second: impl Operand<'g>, third: impl Operand<'g>) -> Value<'g> {
        self.graph().node(op, self.vt(), &[self, self.like(second), self.like(third)])
    }

    pub fn shift(self, op: Op, amount: impl Operand<'g>) -> Value<'g> {
        let amount_type = self.vt().shift_amount();
        self.with(op, amount.into_value(self.graph(), amount_type).resize(Op::ZeroExtend, amount_type))
    }

    /// Extends with `extension`, or truncates, as the widths require.
    pub fn resize(self, extension: Op, vt: Vt) -> Value<'g> {
        self.convert(if vt.element_bits() > self.vt().element_bits() { extension } else { Op::Truncate }, vt)
    }

    pub fn resize_float(self, vt: Vt) -> Value<'g> {
        self.convert(if vt.element_bits() > self.vt().element_bits() { Op::FpExtend } else { Op::FpRound }, vt)
    }

    /// The same bits as an integer, or a vector of integers.
    pub fn to_bits(self) -> Value<'g> {
        self.bitcast(self.vt().as_int())
    }

    /// An in-register extension or assertion from `bits` bits.
    pub fn inner(self, op: Op, bits: u32) -> Value<'g> {
        self.graph().make(op, self.vt(), &[self], Attr::Type(Vt::int(bits)), Flags::empty())
    }

    pub fn sext_in_reg(self, bits: u32) -> Value<'g> {
        self.inner(Op::SignExtendInReg, bits)
    }

    pub fn zext_in_reg(self, bits: u32) -> Value<'g> {
        let spare = self.vt().element_bits() - bits;
        if bits > 128 { self.shl(spare).srl(spare) } else { self & low_bits(bits) }
    }

    pub fn compare(self, cond: Cond, other: impl Operand<'g>) -> Value<'g> {
        let vt = self.vt().with_element(I1);
        self.graph().make(Op::SetCc, vt, &[self, self.like(other)], Attr::Cond(cond), Flags::empty())
    }

    pub fn select(self, yes: Value<'g>, no: impl Operand<'g>) -> Value<'g> {
        self.graph().node(Op::Select, yes.vt(), &[self, yes, yes.like(no)])
    }

    pub fn splat_to(self, vt: Vt) -> Value<'g> {
        self.graph().build_vector(&Values::from_elem(self, vt.lanes() as usize))
    }

    /// One lane of a vector. A scalar is its own lane 0.
    pub fn lane(self, index: u32) -> Value<'g> {
        if !self.vt().is_vector() {
            return self;
        }
        self.graph().node(Op::ExtractElement, self.vt().element(), &[self, self.graph().i32(index)])
    }

    pub fn lanes(self) -> impl Iterator<Item = Value<'g>> + use<'g> {
        (0..self.vt().lanes()).map(move |index| self.lane(index))
    }

    /// The lanes from `first` on, as many as `vt` has.
    pub fn slice(self, first: u32, vt: Vt) -> Value<'g> {
        if !vt.is_vector() {
            return self.lane(first);
        }
        self.graph().make(Op::ExtractSubvector, vt, &[self], Attr::Index(first), Flags::empty())
    }

    /// This vector with undefined lanes after its own, up to `lanes` in all.
    pub fn padded_to(self, lanes: u32) -> Value<'g> {
        self.convert(Op::Pad, self.vt().vector(lanes))
    }

    /// The low and high dword of a 64-bit value, taken as soon as it is computed.
    pub fn halves(self) -> [Value<'g>; 2] {
        self.graph().at(self, || self.halves_here())
    }

    pub fn halves_here(self) -> [Value<'g>; 2] {
        let pair = self.bitcast(V2I32);
        [pair.lane(0), pair.lane(1)]
    }

    /// The `i64` with this low dword.
    pub fn join(self, high: impl Operand<'g>) -> Value<'g> {
        self.graph().build_vector(&[self, self.like(high)]).bitcast(I64)
    }

    /// This value, hidden from the combiner until operations are legal.
    pub fn late(self) -> Value<'g> {
        self.apply(Op::Late)
    }

    /// The low or the high half of an integer.
    pub fn half(self, index: u32) -> Value<'g> {
        self.graph().make(Op::Half, Vt::int(self.bits() / 2), &[self], Attr::Index(index), Flags::empty())
    }

    /// The double-width integer with this low half.
    pub fn pair(self, high: Value<'g>) -> Value<'g> {
        self.graph().node(Op::BuildPair, Vt::int(2 * self.bits()), &[self, high])
    }

    /// An address plus a byte offset.
    pub fn offset_by(self, offset: impl Operand<'g>, flags: Flags) -> Value<'g> {
        self.with_flags(if self.vt() == I64 { Op::PtrAdd } else { Op::Add }, offset, flags)
    }

    /// The same operation, with the same flags, on other operands and with another type.
    pub fn remake_as(self, vt: Vt, operands: &[Value<'g>]) -> Value<'g> {
        self.graph().make(self.op(), vt, operands, self.attr(), self.flags())
    }

    /// The same operation on other operands. Returns its first result.
    pub fn remake(self, operands: &[Value<'g>]) -> Value<'g> {
        if self.results().len() == 1 {
            return self.remake_as(self.vt(), operands);
        }
        let types: smallvec::SmallVec<[Vt; 4]> = self.results().map(Value::vt).collect();
        self.graph().intern(self.op(), &types, operands, self.attr(), self.flags())
    }
}

impl Vt {
    /// The type of the amount by which this type is shifted.
    pub fn shift_amount(self) -> Vt {
        if self.is_vector() || self.bits() == 16 { self } else { I32 }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident => $int:ident $float:ident),*) => {$(
        impl<'g, Right: Operand<'g>> ops::$trait<Right> for Value<'g> {
            type Output = Value<'g>;

            fn $method(self, right: Right) -> Value<'g> {
                self.with(if self.vt().is_float() { Op::$float } else { Op::$int }, right)
            }
        }
    )*};
}
operators!(Add add => Add FAdd, Sub sub => Sub FSub, Mul mul => Mul FMul);
operators!(BitAnd bitand => And And, BitOr bitor => Or Or, BitXor bitxor => Xor Xor);

impl<'g> ops::Not for Value<'g> {
    type Output = Value<'g>;

    fn not(self) -> Value<'g> {
        self.with(Op::Xor, -1)
    }
}

impl<'g> ops::Neg for Value<'g> {
    type Output = Value<'g>;

    fn neg(self) -> Value<'g> {
        if self.vt().is_float() { self.apply(Op::FNeg) } else { self.like(0).with(Op::Sub, self) }
    }
}
