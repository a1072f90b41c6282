//! Simplification by demanded bits: an operand is replaced by anything that agrees in the bits that are read.
//!
//! [`narrow`] walks down from a node with the mask of bits that its user reads, and stops at the first change it
//! can make. A value with several users must keep all its bits, but one user may still bypass it
//! ([`cheaper_for`]).

use super::casts::{is_desirable, truncation_is_free, zero_extension_is_free};
use crate::facts::{Known, MAX_DEPTH, Question};
use crate::graph::*;

struct Change<'g> {
    old: Value<'g>,
    new: Value<'g>,
}

/// What is known of the value, or else the change that was found.
type Outcome<'g> = Result<Known, Change<'g>>;

fn change<'g>(old: Value<'g>, new: Value<'g>) -> Result<(), Change<'g>> {
    if old == new { Ok(()) } else { Err(Change { old, new }) }
}

fn change_if<'g>(condition: bool, old: Value<'g>, new: impl FnOnce() -> Value<'g>) -> Result<(), Change<'g>> {
    if condition { change(old, old.graph().at(old, new)) } else { Ok(()) }
}

fn commit<'g>(node: Value<'g>, outcome: Outcome<'g>) -> Option<Value<'g>> {
    let Change { old, new } = outcome.err()?;
    node.revisit();
    old.replace_with(new);
    Some(node)
}

pub fn simplify_demanded_bits(node: Value) -> Option<Value> {
    commit(node, narrow(node, node.vt().mask(), 0))
}

/// Simplifies one operand of `node`, of which only `demanded` is read.
pub fn simplify_operand(node: Value<'_>, index: usize, demanded: u128) -> Option<Value<'_>> {
    commit(node, narrow(node.arg(index), demanded, 0))
}

fn narrow(value: Value<'_>, demanded: u128, depth: u32) -> Outcome<'_> {
    let vt = value.vt();
    if value.is(Op::Const) || value.is(Op::Undef) || vt.element_bits() > 128 || depth >= MAX_DEPTH {
        return Ok(value.known_at(MAX_DEPTH));
    }
    let demanded = if value.has_one_use() { demanded & vt.mask() } else { vt.mask() };
    value.remembered(Question::Simplified, depth, || narrow_operation(value, demanded, depth))
}

fn narrow_operation(value: Value<'_>, demanded: u128, depth: u32) -> Outcome<'_> {
    let vt = value.vt();
    change_if(demanded == 0, value, || value.graph().undef(vt))?;
    let step = Step { node: value, demanded, depth: depth + 1 };
    let known = match value.op() {
        _ if value.result_index() > 0 => value.known_at(depth),
        Op::And | Op::Or | Op::Xor => step.logic()?,
        Op::Shl | Op::Srl | Op::Sra => step.shift()?,
        Op::Rotr | Op::Fshr | Op::Rotl | Op::Fshl => step.funnel()?,
        Op::Add | Op::Sub | Op::Mul | Op::PtrAdd => step.arithmetic()?,
        Op::ZeroExtend | Op::SignExtend | Op::AnyExtend => step.extension()?,
        Op::SignExtendInReg => step.sign_extension_in_register()?,
        Op::Truncate => step.truncation()?,
        Op::Select => step.select()?,
        Op::BuildPair => {
            let low = step.operand(0, demanded)?;
            low.concat(step.operand(1, demanded >> low.width)?)
        }
        Op::AssertZext => {
            let high = !value.inner_type().mask();
            step.operand(0, demanded | high)?.with_zeros(high)
        }
        Op::Bitcast => step.bitcast()?,
        Op::ExtractElement => step.extraction()?,
        _ => value.known_at(depth),
    };
    let is_settled = demanded & !(known.zero | known.one) == 0 && !vt.is_vector();
    change_if(is_settled, value, || value.like(known.one))?;
    Ok(known)
}

#[derive(Clone, Copy)]
struct Step<'g> {
    node: Value<'g>,
    demanded: u128,
    depth: u32,
}

impl<'g> Step<'g> {
    /// A change below may make the node's promises about overflow false.
    fn operand(self, index: usize, demanded: u128) -> Outcome<'g> {
        narrow(self.node.arg(index), demanded, self.depth)
            .inspect_err(|_| self.node.drop_flags(Flags::NUW | Flags::NSW | Flags::DISJOINT | Flags::EXACT))
    }

    fn to(self, condition: bool, new: impl FnOnce() -> Value<'g>) -> Result<(), Change<'g>> {
        change_if(condition, self.node, new)
    }

    fn reads_only(self, bits: u128) -> bool {
        self.demanded & !bits == 0
    }

    /// Rebuilds the node around any operands that can be bypassed, given the bits that are read of each.
    fn bypass(self, masks: &[u128]) -> Result<(), Change<'g>> {
        let mut operands = self.node.operand_list();
        for (operand, &mask) in operands.iter_mut().zip(masks) {
            *operand = cheaper_for(*operand, mask, self.depth).unwrap_or(*operand);
        }
        let node = self.node;
        self.to(!node.operands().eq(operands.iter().copied()), || {
            node.graph().make(node.op(), node.vt(), &operands, node.attr(), Flags::empty())
        })
    }

    /// Clears the bits of a constant operand that nobody reads.
    fn shrink_constant(self, read: u128) -> Result<(), Change<'g>> {
        let Some(constant) = self.node.arg(1).constant() else { return Ok(()) };
        let is_not = self.node.is(Op::Xor) && read & !constant == 0;
        self.to(constant & !read != 0 && !is_not && read != 0, || {
            self.node.arg(0).with(self.node.op(), constant & read)
        })
    }

    /// Does a 64-bit operation in 32 bits when the high half is not read.
    fn shrink_operation(self) -> Result<(), Change<'g>> {
        let node = self.node;
        let op = if node.is(Op::PtrAdd) { Op::Add } else { node.op() };
        let fits = truncation_is_free(node.vt(), I32) && zero_extension_is_free(I32, node.vt());
        self.to(fits && node.has_one_use() && active_bits(self.demanded) <= 32, || {
            let right = if op == Op::Shl { node.arg(1) } else { node.arg(1).trunc(I32) };
            node.arg(0).trunc(I32).with(op, right).anyext(node.vt())
        })
    }

    fn logic(self) -> Outcome<'g> {
        let (node, demanded) = (self.node, self.demanded);
        let [left, right] = node.args();
        if let Some(mask) = right.splat().filter(|_| node.is(Op::And)) {
            let possible = !left.known_at(self.depth - 1).zero & demanded;
            self.to(possible & !mask == 0, || left)?;
            self.shrink_constant(possible)?;
        }
        let b = self.operand(1, demanded)?;
        let decided = |known: Known| match node.op() {
            Op::And => known.zero,
            Op::Or => known.one,
            _ => 0,
        };
        let neutral = |known: Known| if node.is(Op::And) { known.one } else { known.zero };
        let a = self.operand(0, demanded & !decided(b))?;
        self.to(self.reads_only(decided(a) | neutral(b)), || left)?;
        self.to(self.reads_only(decided(b) | neutral(a)), || right)?;
        if node.is(Op::Xor) {
            self.to(self.reads_only(a.zero | b.zero), || left | right)?;
            self.to(right.is_constant() && self.reads_only(b.one) && !right.is_all_ones(), || !left)?;
        }
        self.shrink_constant(if node.is(Op::And) { demanded & !a.zero } else { demanded })?;
        self.shrink_operation()?;
        if demanded != node.vt().mask() {
            self.bypass(&[demanded, demanded])?;
        }
        Ok(match node.op() {
            Op::And => a.and(b),
            Op::Or => a.or(b),
            _ => a.xor(b),
        })
    }

    fn shift(self) -> Outcome<'g> {
        let (node, demanded) = (self.node, self.demanded);
        let (vt, width) = (node.vt(), node.vt().element_bits());
        let Some((value, amount)) = node.shift_by(node.op()) else {
            if node.is(Op::Shl) && active_bits(demanded) < width {
                self.operand(0, low_bits(active_bits(demanded)))?;
            }
            return Ok(node.known_at(self.depth - 1));
        };
        let shifted_in = if node.is(Op::Shl) { low_bits(amount) } else { vt.mask() & !(vt.mask() >> amount) };
        let reads_shifted_in = demanded & shifted_in != 0;
        let opposite = if node.is(Op::Shl) { Op::Srl } else { Op::Shl };
        if let Some((source, first)) = value.shift_by(opposite).filter(|_| !reads_shifted_in && !node.is(Op::Sra)) {
            let (op, net) = if amount >= first { (node.op(), amount - first) } else { (opposite, first - amount) };
            self.to(true, || source.shift(op, net))?;
        }
        let exact = if node.has(Flags::EXACT) { low_bits(amount) } else { 0 };
        let halves = vt == I64 && amount < 32 && value.has_one_use();
        let (read, known) = match node.op() {
            Op::Shl => {
                if let Some(inner) = value.unary(Op::AnyExtend) {
                    let fits = amount < inner.bits() && self.reads_only(inner.vt().mask());
                    self.to(fits && is_desirable(node, inner.vt()), || inner.shl(amount).anyext(vt))?;
                }
                let known = self.operand(0, demanded >> amount)?.shl(amount);
                (demanded >> amount, known)
            }
            Op::Srl => {
                let read = (demanded << amount | exact) & vt.mask();
                let narrows = halves && (read >> 32 == 0 || value.active_bits() <= 32);
                self.to(narrows, || value.trunc(I32).srl(amount).zext(vt))?;
                (read, self.operand(0, read)?.srl(amount))
            }
            _ => {
                self.to(value.sign_bits_at(self.depth) >= width - demanded.trailing_zeros(), || value)?;
                let read = (demanded << amount | exact | if reads_shifted_in { vt.sign_bit() } else { 0 }) & vt.mask();
                let known = self.operand(0, read)?.sra(amount);
                self.to(known.is_non_negative() || !reads_shifted_in, || value.srl(amount))?;
                self.to(demanded.is_power_of_two(), || value.srl(width - 1 - demanded.trailing_zeros()))?;
                (read, known)
            }
        };
        self.bypass(&[read])?;
        if node.is(Op::Shl) && amount < 32 {
            self.shrink_operation()?;
            self.to(halves && known.active_bits() <= 32, || value.trunc(I32).shl(amount).zext(vt))?;
        }
        Ok(known)
    }

    fn funnel(self) -> Outcome<'g> {
        let (node, width) = (self.node, self.node.vt().element_bits());
        let last = node.operands().len() - 1;
        let Some(amount) = node.arg(last).splat().map(|it| (it % u128::from(width)) as u32).filter(|&it| it != 0)
        else {
            if width.is_power_of_two() {
                self.operand(last, (width - 1).into())?;
            }
            return Ok(Known::unknown(width));
        };
        let up = if matches!(node.op(), Op::Fshl | Op::Rotl) { amount } else { width - amount };
        let masks = [self.demanded >> up, self.demanded << (width - up) & node.vt().mask()];
        self.to(masks[1] == 0, || node.arg(0).shl(up))?;
        self.to(masks[0] == 0, || node.arg(last - 1).srl(width - up))?;
        let (high, low) = if last == 1 {
            self.operand(0, masks[0] | masks[1]).map(|known| (known, known))?
        } else {
            (self.operand(0, masks[0])?, self.operand(1, masks[1])?)
        };
        if last == 2 {
            self.bypass(&masks)?;
        }
        Ok(high.shl(up).or(low.srl(width - up)))
    }

    fn arithmetic(self) -> Outcome<'g> {
        let node = self.node;
        if node.is(Op::PtrAdd) && self.demanded == node.vt().mask() {
            return Ok(node.known_at(self.depth - 1));
        }
        let read = low_bits(active_bits(self.demanded));
        let b = self.operand(1, read)?;
        let a = self
            .operand(0, if node.is(Op::Mul) { read & node.vt().mask() >> b.trailing_zeros().min(127) } else { read })?;
        self.shrink_operation()?;
        if read != node.vt().mask() {
            self.bypass(&[read, read])?;
            let constant = node.arg(1).splat().filter(|&it| it != 1 && it != node.vt().mask());
            self.to(constant.is_some_and(|it| it & read == read), || node.arg(0).with(node.op(), -1))?;
        }
        Ok(match node.op() {
            Op::Mul => a.mul(b),
            Op::Sub => a.sub(b),
            _ => a.add(b),
        })
    }

    fn extension(self) -> Outcome<'g> {
        let (node, value) = (self.node, self.node.arg(0));
        let (vt, inner) = (node.vt(), value.vt());
        let reads_extension = !self.reads_only(inner.mask());
        let allows = |op| node.graph().allows(op, vt);
        self.to(!reads_extension && !node.is(Op::AnyExtend) && allows(Op::AnyExtend), || value.anyext(vt))?;
        let read = self.demanded & inner.mask() | if node.is(Op::SignExtend) { inner.sign_bit() } else { 0 };
        let known = self.operand(0, read)?;
        self.to(node.is(Op::SignExtend) && known.is_non_negative() && allows(Op::ZeroExtend), || value.zext(vt))?;
        self.bypass(&[read])?;
        Ok(match node.op() {
            Op::ZeroExtend => known.zext(vt.element_bits()),
            Op::SignExtend => known.sext(vt.element_bits()),
            _ => known.resize(vt.element_bits()),
        })
    }

    fn sign_extension_in_register(self) -> Outcome<'g> {
        let (value, inner) = (self.node.arg(0), self.node.inner_type());
        self.to(self.reads_only(inner.mask()), || value)?;
        let known = self.operand(0, self.demanded & inner.mask() | inner.sign_bit())?.resize(inner.bits());
        self.to(known.is_non_negative(), || value.zext_in_reg(inner.bits()))?;
        Ok(known.sext(value.vt().element_bits()))
    }

    fn truncation(self) -> Outcome<'g> {
        let (node, value) = (self.node, self.node.arg(0));
        let width = node.vt().element_bits();
        let known = self.operand(0, self.demanded)?.resize(width);
        self.bypass(&[self.demanded])?;
        if let Some((source, amount)) = value.sole().and_then(|it| it.shift_by(Op::Srl)).filter(|it| it.1 < width) {
            let allowed = node.before(Stage::TypesLegal) || is_desirable(node, node.vt());
            self.to(allowed && self.reads_only(node.vt().mask() >> amount), || source.trunc(node.vt()).srl(amount))?;
        }
        Ok(known)
    }

    fn select(self) -> Outcome<'g> {
        Ok(self.operand(2, self.demanded)?.meet(self.operand(1, self.demanded)?))
    }

    fn bitcast(self) -> Outcome<'g> {
        let (node, source) = (self.node, self.node.arg(0));
        let element = source.vt().element_bits();
        if source.vt().is_vector() && !node.vt().is_vector() {
            let lane_bits = |lane: u32| self.demanded >> (lane * element) & low_bits(element);
            if source.is(Op::BuildVector) && source.has_one_use() && !source.is_constant() {
                let unread = |(value, lane): &(Value, u32)| lane_bits(*lane) == 0 && !value.is(Op::Undef);
                let first = source.arg(0);
                let is_splat = source.operands().all(|lane| lane == first);
                change_if(!is_splat && source.operands().zip(0..).any(|it| unread(&it)), source, || {
                    let keep = |it: (Value<'g>, u32)| if unread(&it) { node.graph().undef(first.vt()) } else { it.0 };
                    source.remake(&source.operands().zip(0..).map(keep).collect::<Values>())
                })?;
            }
        } else if element == node.vt().element_bits() && source.vt().is_float() && self.depth > 1 {
            // Only the sign of a float can be dropped.
            let keeps_magnitude =
                matches!(source.op(), Op::FNeg | Op::FAbs) && self.demanded & node.vt().sign_bit() == 0;
            self.to(keeps_magnitude, || source.arg(0).bitcast(node.vt()))?;
        }
        Ok(node.known_at(self.depth - 1))
    }

    /// A lane of a scalar seen as a vector reads only that part of the scalar.
    fn extraction(self) -> Outcome<'g> {
        if let Some((vector, lane)) = self.node.extracted_lane()
            && let Some(scalar) = vector.unary(Op::Bitcast).filter(|it| it.vt().is_scalar_int() && it.bits() <= 128)
        {
            let read = self.demanded << (lane * self.node.bits());
            if vector.has_one_use() {
                narrow(scalar, read, self.depth + 1)?;
            }
            if let Some(cheaper) = cheaper_for(scalar, read, self.depth + 1) {
                self.to(true, || cheaper.bitcast(vector.vt()).lane(lane))?;
            }
        }
        Ok(self.node.known_at(self.depth - 1))
    }
}

/// An existing value that agrees with `value` in the `demanded` bits and is nearer the source.
pub fn cheaper_for(value: Value<'_>, demanded: u128, depth: u32) -> Option<Value<'_>> {
    let width = value.vt().element_bits();
    if depth >= MAX_DEPTH || width > 128 || value.is(Op::Undef) {
        return None;
    }
    let demanded = demanded & value.vt().mask();
    let only = |bits: u128| demanded & !bits == 0;
    let all_sign =
        |source: Value, spare: u32| source.sign_bits_at(depth + 1) >= spare + width - demanded.trailing_zeros();
    match value.op() {
        _ if demanded == 0 => Some(value.graph().undef(value.vt())),
        Op::And | Op::Or | Op::Xor => value.commuted().into_iter().find_map(|[kept, other]| {
            let other = other.known_at(depth + 1);
            let neutral = if value.is(Op::And) { other.one } else { other.zero };
            let decided = || match value.op() {
                Op::And => kept.known_at(depth + 1).zero,
                Op::Or => kept.known_at(depth + 1).one,
                _ => 0,
            };
            (only(neutral) || only(neutral | decided())).then_some(kept)
        }),
        Op::Shl => value.shift_by(Op::Shl).filter(|&(source, amount)| all_sign(source, amount)).map(|it| it.0),
        Op::SignExtendInReg => {
            let (source, inner) = (value.arg(0), value.inner_type());
            (only(inner.mask()) || source.signed_bits() <= inner.bits()).then_some(source)
        }
        _ => None,
    }
}
