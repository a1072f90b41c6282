//! Integers wider than 64 bits, as two halves.

use super::Legalizer;
use crate::graph::*;

impl<'g> Legalizer<'g> {
    pub(super) fn halves(&self, value: Value<'g>) -> [Value<'g>; 2] {
        let parts = self.parts(value);
        [parts[0], parts[1]]
    }

    pub(super) fn expand_integer(&self, node: Value<'g>, half: Vt) -> [Value<'g>; 2] {
        use Op::*;
        let (graph, width) = (self.graph, half.bits());
        let of = |index| self.halves(node.arg(index));
        let zero = graph.constant(half, 0);
        match node.op() {
            Undef => [graph.undef(half); 2],
            Const => [0, width].map(|shift| graph.constant(half, node.constant().unwrap_or(0) >> shift)),
            BuildPair => node.args(),
            Half => self.halves(of(0)[node.index() as usize]),
            And | Or | Xor => [0, 1].map(|part| of(0)[part].with(node.op(), of(1)[part])),
            Freeze => of(0).map(|part| part.apply(Freeze)),
            Select => [0, 1].map(|part| node.arg(0).select(of(1)[part], of(2)[part])),
            AssertZext | AssertSext => of(0),
            ZeroExtend | SignExtend | AnyExtend if node.arg(0).bits() > width => {
                self.halves(self.extended(node.arg(0), node.op()))
            }
            ZeroExtend => [node.arg(0).zext(half), zero],
            AnyExtend => [node.arg(0).anyext(half), graph.undef(half)],
            SignExtend => [node.arg(0).sext(half), node.arg(0).sext(half).sra(width - 1)],
            SignExtendInReg => match (of(0), node.inner_type().bits()) {
                ([low, high], bits) if bits > width => [low, high.sext_in_reg(bits - width)],
                ([low, _], bits) => [low.sext_in_reg(bits), low.sext_in_reg(bits).sra(width - 1)],
            },
            Truncate => self.halves(self.truncated(node.arg(0), node.vt())),
            Bitcast => {
                let chunks = self.cut(node.arg(0), width);
                [chunks[0], chunks[1]]
            }
            ExtractElement => self.halves(self.extract(node)),
            Load => self.expand_load(node, half),
            Add | Sub if half == I64 => graph.carry_chain(
                if node.is(Add) { AddChain } else { SubChain },
                [of(0)[0], of(1)[0]],
                [of(0)[1], of(1)[1]],
            ),
            Add | Sub => self.expand_sum(node, half),
            Mul => {
                let ([a_low, a_high], [b_low, b_high]) = (of(0), of(1));
                let [low, high] = long_product(a_low, b_low);
                [low, high + (b_high * a_low + b_low * a_high)]
            }
            Shl | Srl | Sra => expand_shift(node.op(), of(0), node.arg(1)),
            Bswap | BitReverse => [of(0)[1].apply(node.op()), of(0)[0].apply(node.op())],
            Ctpop => [of(0)[0].apply(Ctpop) + of(0)[1].apply(Ctpop), zero],
            Ctlz | CtlzZeroUndef | Cttz | CttzZeroUndef => {
                let [low, high] = of(0);
                let leading = matches!(node.op(), Ctlz | CtlzZeroUndef);
                let (first, second, scan) =
                    if leading { (high, low, CtlzZeroUndef) } else { (low, high, CttzZeroUndef) };
                [first.compare(Cond::NE, 0).select(first.apply(scan), second.apply(node.op()) + width), zero]
            }
            _ => {
                let parts = self.parts_of_expansion(node);
                [parts[0], parts[1]]
            }
        }
    }

    fn expand_load(&self, node: Value<'g>, half: Vt) -> [Value<'g>; 2] {
        let ([chain, address], access) = (node.args(), node.access());
        let Some(rest) = access.vt.bits().checked_sub(half.bits()).filter(|&rest| rest > 0) else {
            let low = self.graph.load(half, chain, address, *access);
            self.record(node.chain(), low.chain());
            return self.halves(low.convert(access.extension.op(), node.vt()));
        };
        let low = self.graph.load(half, chain, address, access.part(0, half));
        let high_access = Access { extension: access.extension, ..access.part(half.bytes(), Vt::int(rest)) };
        let high = self.graph.load(half, chain, address.offset_by(half.bytes(), Flags::NUW), high_access);
        self.record(node.chain(), self.graph.token_factor(&[low.chain(), high.chain()]));
        [low, high]
    }

    /// One carry chain through all the dwords.
    fn expand_sum(&self, node: Value<'g>, half: Vt) -> [Value<'g>; 2] {
        let (first, rest) = if node.is(Op::Add) { (Op::UAddO, Op::UAddCarry) } else { (Op::USubO, Op::USubCarry) };
        let mut carry = None;
        let step = |(a, b)| {
            let [sum, out] = match carry {
                None => self.graph.node2(first, [I32, I1], &[a, b]),
                Some(carry) => self.graph.node2(rest, [I32, I1], &[a, b, carry]),
            };
            carry = Some(out);
            sum
        };
        let dwords: Values = self.cut(node.arg(0), 32).into_iter().zip(self.cut(node.arg(1), 32)).map(step).collect();
        let (low, high) = dwords.split_at(dwords.len() / 2);
        [low, high].map(|dwords| self.graph.build_vector(dwords).bitcast(half))
    }

    pub(super) fn compare_halves(&self, node: Value<'g>) -> Value<'g> {
        let ([a_low, a_high], [b_low, b_high], cond) =
            (self.halves(node.arg(0)), self.halves(node.arg(1)), node.cond());
        match (cond, node.arg(1).signed_constant()) {
            (Cond::EQ | Cond::NE, Some(-1)) => (a_low & a_high).compare(cond, -1),
            (Cond::EQ | Cond::NE, _) => ((a_low ^ b_low) | (a_high ^ b_high)).compare(cond, 0),
            (Cond::LT, Some(0)) | (Cond::GT, Some(-1)) => a_high.compare(cond, b_high),
            _ => a_high
                .compare(Cond::EQ, b_high)
                .select(a_low.compare(cond.unsigned(), b_low), a_high.compare(cond, b_high)),
        }
    }

    pub(super) fn store_halves(&self, node: Value<'g>) -> Value<'g> {
        let ([chain, address, value], access) = (node.args(), node.access());
        let [low, high] = self.halves(value);
        if access.vt.bits() <= low.bits() {
            return self.graph.store(chain, address, low, *access);
        }
        let (offset, rest) = (low.vt().bytes(), Vt::int(access.vt.bits() - low.bits()));
        let first = self.graph.store(chain, address, low, access.part(0, low.vt()));
        let second = self.graph.store(chain, address.offset_by(offset, Flags::NUW), high, access.part(offset, rest));
        self.graph.token_factor(&[first, second])
    }
}

fn expand_shift<'g>(op: Op, [low, high]: [Value<'g>; 2], amount: Value<'g>) -> [Value<'g>; 2] {
    let width = low.bits();
    // Bits move from `source` towards `sink`.
    let (source, sink, along, across) =
        if op == Op::Shl { (low, high, op, Op::Srl) } else { (high, low, Op::Srl, Op::Shl) };
    let fill = if op == Op::Sra { high.sra(width - 1) } else { low.like(0) };
    let short =
        || [source.shift(op, amount), sink.shift(along, amount) | source.shift(across, amount.like(width) - amount)];
    let long = || [fill, source.shift(op, amount - width)];
    let [new_source, new_sink] = match amount.constant() {
        Some(0) => [source, sink],
        Some(constant) if constant < width.into() => short(),
        Some(_) => long(),
        None if amount.known().one >= width.into() => [fill, source.shift(op, amount & (width - 1))],
        None if amount.known().max() < width.into() => [
            source.shift(op, amount),
            sink.shift(along, amount) | source.shift(across, 1).shift(across, amount ^ (width - 1)),
        ],
        None => {
            let (is_short, short, long) = (amount.compare(Cond::ULT, width), short(), long());
            [
                is_short.select(short[0], long[0]),
                amount.compare(Cond::EQ, 0).select(sink, is_short.select(short[1], long[1])),
            ]
        }
    };
    if op == Op::Shl { [new_source, new_sink] } else { [new_sink, new_source] }
}

/// Both halves of a product, by long multiplication with digits of half the width.
fn long_product<'g>(a: Value<'g>, b: Value<'g>) -> [Value<'g>; 2] {
    let digit = a.bits() / 2;
    let digits = |value: Value<'g>| [value.zext_in_reg(digit), value.srl(digit)];
    let ([a_low, a_high], [b_low, b_high]) = (digits(a), digits(b));
    let [lowest, carried] = digits(a_low * b_low);
    let [middle, first_carry] = digits(a_high * b_low + carried);
    let middle = a_low * b_high + middle;
    [lowest + middle.shl(digit), a_high * b_high + (first_carry + middle.srl(digit))]
}
