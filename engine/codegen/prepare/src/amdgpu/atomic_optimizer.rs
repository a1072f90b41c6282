//! `amdgpu-atomic-optimizer`: when all lanes update one address, one lane does it for the wave.
//!
//! Uniform operands are combined by counting the lanes, and divergent ones by a loop over them. Each lane then works out
//! the value that it would have seen from the first lane's result and the operands of the lanes before it.

use wavebolt_ir::RmwOp;

use crate::expand::atomics::operate;
use crate::prelude::*;
use crate::tools::cfg::reopen;

pub fn run(f: &mut Function, env: Environment<'_>) {
    let atomics: Vec<_> = f.all_insts().filter_map(|inst| Some((inst, operation(f, inst)?))).collect();
    if atomics.is_empty() {
        return;
    }
    let uniformity = Uniformity::of(f, env.target);
    let plan = |(inst, (op, position)): (InstId, (RmwOp, usize))| {
        let is_divergent = |index: usize| uniformity.is_divergent_in(f, f[inst].operand(index), f.block_of(inst));
        let is_one_address = (0..f[inst].operands().len()).all(|index| index == position || !is_divergent(index));
        let atomic = Atomic {
            inst,
            op,
            position,
            ty: f[inst].ty,
            is_divergent: is_divergent(position),
            is_used: !f.is_unused(inst),
        };
        (is_one_address && (!atomic.is_divergent || f.bits(inst.into()) >= 32)).then_some(atomic)
    };
    let plans: Vec<_> = atomics.into_iter().filter_map(plan).collect();
    plans.into_iter().for_each(|atomic| atomic.rewrite(f, env.target));
}

/// What an instruction does, if it can be combined, and which of its operands it does it with.
fn operation(f: &Function, inst: InstId) -> Option<(RmwOp, usize)> {
    use RmwOp::*;
    let (op, position) = match f[inst].op {
        Op::AtomicRmw(op, _) if matches!(f.space(f[inst].operand(0)), Some(GLOBAL | LOCAL)) => (op, 1),
        _ => {
            let name = f[inst].intrinsic_name()?;
            let name = name.strip_prefix("amdgcn.raw.").or(name.strip_prefix("amdgcn.struct."))?;
            let name = name.strip_prefix("ptr.").unwrap_or(name).strip_prefix("buffer.atomic.")?;
            (
                RmwOp::from_keyword(if matches!(name, "smin" | "smax") { &name[1..] } else { name })
                    .filter(|op| !op.is_float())?,
                0,
            )
        }
    };
    let is_number =
        matches!(f[inst].ty, TypeId::I8 | TypeId::I16 | TypeId::I32 | TypeId::I64 | TypeId::FLOAT | TypeId::DOUBLE);
    (is_number && matches!(op, Add | Sub | And | Or | Xor | Max | Min | UMax | UMin | FAdd | FSub | FMax | FMin))
        .then_some((op, position))
}

struct Atomic {
    inst: InstId,
    op: RmwOp,
    position: usize,
    ty: TypeId,
    is_divergent: bool,
    is_used: bool,
}

fn combine(b: &mut Build<'_>, op: RmwOp, left: Value, right: Value) -> Value {
    let keeps = match op {
        RmwOp::Min => b.icmp(Slt, left, right),
        RmwOp::UMin => b.icmp(Ult, left, right),
        _ => return operate(b, op, left, right),
    };
    b.select(keeps, left, right)
}

impl Atomic {
    /// How the lanes' operands add up.
    fn gathering(&self) -> RmwOp {
        match self.op {
            RmwOp::Sub => RmwOp::Add,
            RmwOp::FSub => RmwOp::FAdd,
            op => op,
        }
    }

    fn identity(&self, b: &mut Build<'_>) -> Value {
        let sign = 1i128 << (b.f.cx.scalar_bits(self.ty) - 1);
        match self.gathering() {
            RmwOp::FAdd => b.number(self.ty, -0.0),
            RmwOp::FMin | RmwOp::FMax => b.number(self.ty, f64::NAN),
            RmwOp::And | RmwOp::UMin => b.number(self.ty, -1),
            RmwOp::Max => b.number(self.ty, sign),
            RmwOp::Min => b.number(self.ty, sign - 1),
            _ => b.number(self.ty, 0),
        }
    }

    /// The total of `count` lanes with the same operand; `None` if repeating it changes nothing.
    fn repeated(
        &self,
        b: &mut Build<'_>,
        operand: Value,
        count: impl FnOnce(&mut Build<'_>) -> Value,
    ) -> Option<Value> {
        let op = Some(self.gathering()).filter(|op| matches!(op, RmwOp::Add | RmwOp::Xor | RmwOp::FAdd))?;
        let count = count(b);
        let count = b.resize(count, if op.is_float() { TypeId::I32 } else { self.ty }, false);
        let factor = if op == RmwOp::Xor { b.and(count, 1) } else { b.cast(UiToFp, count, self.ty) };
        Some(if b.f.int(operand) == Some(1) {
            factor
        } else {
            b.binary(if op.is_float() { FMul } else { Mul }, operand, factor)
        })
    }

    fn rewrite(&self, f: &mut Function, target: &Target) {
        let (inst, original, poison) = (self.inst, f[self.inst].clone(), f.poison(self.ty));
        // A pixel shader's helper lanes must not take part.
        let around = (f.conv == CallingConv::Ps).then(|| {
            let head = f.block_of(inst);
            let (live, end) = (f.split_block(inst, ""), f.next_inst(inst).map(|next| f.split_block(next, "")));
            let mut b = reopen(f, head);
            let is_live = b.call("amdgcn.ps.live", TypeId::I1, &[]);
            b.cond_br(is_live, live, end.unwrap_or(live));
            (head, end.unwrap_or(live))
        });
        let (mask_type, always, operand) =
            (f.cx.int_type(target.wave_size()), f.bool(true), original.operand(self.position));
        let mut head = f.block_of(inst);
        let join = f.split_block(inst, "");
        let (single, mut b) = (f.add_block("", Some(join)), reopen(f, head));
        let active = b.call("amdgcn.ballot", mask_type, &[always]);
        let rank = lanes_before(&mut b, active);
        let (total, before) = if self.is_divergent {
            let (total, before, end) = self.scan(&mut b, head, mask_type, operand);
            head = end;
            (total, before)
        } else {
            (self.repeated(&mut b, operand, |b| b.apply("ctpop", &[active])).unwrap_or(operand), None)
        };
        let is_first = b.icmp(Eq, rank, 0);
        b.cond_br(is_first, single, join);
        b.enter(single);
        let combined = b.insert(original);
        b.f.set_operand(combined, self.position, total);
        b.br(join);
        let mut result = poison;
        if self.is_used {
            let mut b = Build::before(f, inst);
            let old = b.phi(self.ty, &[(poison, head), (combined.into(), single)]).into();
            let wide = if b.f.bits(old) < 32 { b.cast(ZExt, old, TypeId::I32) } else { old };
            let wide = b.apply("amdgcn.readfirstlane", &[wide]);
            let old = b.cast(Trunc, wide, self.ty);
            let before = before.or_else(|| self.repeated(&mut b, operand, |_| rank)).unwrap_or_else(|| {
                let identity = self.identity(&mut b);
                b.select(is_first, identity, operand)
            });
            result = combine(&mut b, self.op, old, before);
            // Adding the identity could still quiet a NaN or flush a denormal.
            result = if self.op.is_float() { b.select(is_first, old, result) } else { result };
            if let Some((outer, end)) = around {
                b.position = Position::Start(end);
                result = b.phi(self.ty, &[(poison, outer), (result, join)]).into();
            }
        }
        f.replace(inst, result);
    }

    /// Loops over the active lanes. Returns their total, each one's total of those before it, and the block that follows.
    fn scan(
        &self,
        b: &mut Build<'_>,
        head: BlockId,
        mask_type: TypeId,
        operand: Value,
    ) -> (Value, Option<Value>, BlockId) {
        let [body, end] = ["ComputeLoop", "ComputeEnd"].map(|name| b.f.add_block(name, None));
        let (always, identity, poison) = (b.f.bool(true), self.identity(b), b.f.poison(self.ty));
        let active = b.call("amdgcn.ballot", mask_type, &[always]);
        b.br(body);
        b.enter(body);
        let sum = b.phi(self.ty, &[(identity, head)]);
        let partial = self.is_used.then(|| b.phi(self.ty, &[(poison, head)]));
        let waiting = b.phi(mask_type, &[(active, head)]);
        let first = b.apply("cttz", &[waiting.into(), always]);
        let lane = b.cast(Trunc, first, TypeId::I32);
        let value = b.apply("amdgcn.readlane", &[operand, lane]);
        let before = partial.map(|partial| b.apply("amdgcn.writelane", &[sum.into(), lane, partial.into()]));
        let (total, one) = (combine(b, self.gathering(), sum.into(), value), b.number(mask_type, 1));
        let bit = b.shl(one, first);
        let others = b.xor(bit, -1);
        let rest = b.and(waiting.into(), others);
        let is_done = b.icmp(Eq, rest, 0);
        b.cond_br(is_done, end, body);
        [(sum, total), (waiting, rest)]
            .into_iter()
            .chain(partial.zip(before))
            .for_each(|(phi, next)| b.f.add_incoming(phi, next, body));
        b.enter(end);
        (total, before, end)
    }
}

/// How many of the lanes in `mask` come before this one.
fn lanes_before(b: &mut Build<'_>, mask: Value) -> Value {
    let (zero, low) = (b.i32(0), b.cast(Trunc, mask, TypeId::I32));
    let high = (low != mask).then(|| b.lshr(mask, 32)).map(|high| b.cast(Trunc, high, TypeId::I32));
    let count = b.apply("amdgcn.mbcnt.lo", &[low, zero]);
    high.map_or(count, |high| b.apply("amdgcn.mbcnt.hi", &[high, count]))
}
