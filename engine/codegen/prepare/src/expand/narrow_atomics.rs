//! Atomic operations on one or two bytes, done on the dword around them.

use wavebolt_ir::RmwOp;

use super::atomics::{operate, outcome, swap_loop};
use crate::prelude::*;
use crate::tools::cfg::reopen;
use crate::tools::pattern::copy_access_metadata;

/// Where a narrow value lies in its dword.
pub struct Field {
    ty: TypeId,
    integer: TypeId,
    word: Value,
    shift: Value,
    mask: Value,
    others: Value,
}

impl Field {
    pub const WORD_BYTES: u64 = 4;

    fn new(b: &mut Build<'_>, inst: InstId, align: u64) -> Field {
        let (ty, mut word, mut shift) = (b.f.accessed_type(inst), b.f[inst].operand(0), b.i32(0));
        let bits = b.f.cx.size_in_bits(ty) as u32;
        if align < Field::WORD_BYTES {
            let (pointer, index_type) = (word, b.index_type(word));
            let low_bits_off = b.number(index_type, -4);
            word = b.apply("ptrmask", &[pointer, low_bits_off]);
            let address = b.cast(PtrToInt, pointer, index_type);
            let byte = b.and(address, 3);
            let bit = b.shl(byte, 3);
            shift = b.cast(Trunc, bit, TypeId::I32);
        }
        let ones = b.i32((1 << bits) - 1);
        let mask = b.shl(ones, shift);
        Field { ty, integer: b.f.cx.int_type(bits), word, shift, mask, others: b.xor(mask, -1) }
    }

    fn place(&self, b: &mut Build<'_>, value: Value, flags: Flags) -> Value {
        let integer = b.cast(BitCast, value, self.integer);
        let wide = b.cast(ZExt, integer, TypeId::I32);
        if b.f.is_zero(self.shift) { wide } else { b.binary_with(Shl, flags, wide, self.shift) }
    }

    fn extract(&self, b: &mut Build<'_>, word: Value) -> Value {
        let lowered = if b.f.is_zero(self.shift) { word } else { b.lshr(word, self.shift) };
        let integer = b.cast(Trunc, lowered, self.integer);
        b.cast(BitCast, integer, self.ty)
    }

    fn merge(&self, b: &mut Build<'_>, word: Value, placed: Value) -> Value {
        let kept = b.and(word, self.others);
        b.or(kept, placed)
    }
}

/// Returns a new dword operation, if that may need expanding in turn.
pub fn expand(f: &mut Function, inst: InstId) -> Option<InstId> {
    let (access, operand) = (f[inst].access()?, f[inst].operand(1));
    let mut b = Build::before(f, inst);
    let field = Field::new(&mut b, inst, access.align);
    let wide_access = MemoryAccess { align: access.align.max(Field::WORD_BYTES), ..access };
    let op = match b.f[inst].op {
        Op::AtomicRmw(op, _) => op,
        Op::CmpXchg { failure, weak, .. } => {
            compare_and_swap(f, inst, &field, Op::CmpXchg { access: wide_access, failure, weak });
            return None;
        }
        _ => return None,
    };
    let is_positional =
        matches!(op, RmwOp::Xchg | RmwOp::Add | RmwOp::Sub | RmwOp::Nand | RmwOp::And | RmwOp::Or | RmwOp::Xor);
    let placed = if is_positional { field.place(&mut b, operand, Flags::empty()) } else { operand };
    let old = if matches!(op, RmwOp::And | RmwOp::Or | RmwOp::Xor) {
        let placed = if op == RmwOp::And { b.or(placed, field.others) } else { placed };
        let wide = b.insert(Inst::new(Op::AtomicRmw(op, wide_access), TypeId::I32, &[field.word, placed]));
        copy_access_metadata(f, wide, inst);
        wide.into()
    } else {
        swap_loop(f, inst, field.word, TypeId::I32, false, |b, word| {
            let old = if is_positional { word } else { field.extract(b, word) };
            let new = match operate(b, op, old, placed) {
                new if op == RmwOp::Xchg => new,
                new if is_positional => b.and(new, field.mask),
                new => field.place(b, new, Flags::NUW),
            };
            field.merge(b, word, new)
        })
    };
    let result = field.extract(&mut Build::before(f, inst), old);
    f.replace(inst, result);
    old.as_inst().filter(|&wide| matches!(f[wide].op, Op::AtomicRmw(..)))
}

/// Tries again for as long as the swap fails only because the other bytes have changed.
fn compare_and_swap(f: &mut Function, inst: InstId, field: &Field, op: Op) {
    let (head, original) = (f.block_of(inst), f[inst].clone());
    let end = f.split_block(inst, "partword.cmpxchg.end");
    let [body, failed] = ["partword.cmpxchg.loop", "partword.cmpxchg.failure"].map(|name| f.add_block(name, Some(end)));
    let (pair, mut b) = (f.cx.struct_type(&[TypeId::I32, TypeId::I1]), reopen(f, head));
    let placed = [2, 1].map(|index| field.place(&mut b, original.operand(index), Flags::empty()));
    let volatile = original.access().is_some_and(|access| access.volatile);
    let first = b.load(TypeId::I32, field.word, MemoryAccess { volatile, ..MemoryAccess::plain(Field::WORD_BYTES) });
    let first = b.and(first.into(), field.others);
    b.br(body);
    b.enter(body);
    let rest = b.phi(TypeId::I32, &[(first, head)]);
    let [new, expected] = placed.map(|part| b.or(rest.into(), part));
    let swap = b.insert(Inst::new(op, pair, &[field.word, expected, new])).into();
    let (found, succeeded) = (b.member(swap, 0), b.member(swap, 1));
    _ = if matches!(op, Op::CmpXchg { weak: true, .. }) { b.br(end) } else { b.cond_br(succeeded, end, failed) };
    b.enter(failed);
    let found_rest = b.and(found, field.others);
    let has_changed = b.icmp(Ne, rest.into(), found_rest);
    b.cond_br(has_changed, body, end);
    f.add_incoming(rest, found_rest, failed);
    let mut b = Build::before(f, inst);
    let old = field.extract(&mut b, found);
    let result = outcome(&mut b, original.ty, old, succeeded);
    f.replace(inst, result);
}
