//! A load, store or atomic operation on a buffer, as intrinsics on the types that those can move.

use wavebolt_ir::RmwOp;

use crate::expand::atomics::outcome;
use crate::prelude::*;
use crate::tools::pattern::copy_access_metadata;

/// A buffer's resource, and an offset into it.
pub type Parts = [Value; 2];

const VOLATILE: i128 = 1 << 31;
/// The most accesses that one is split into.
const MOST_PIECES: u64 = 1024;

struct Buffer<'b, 'a> {
    b: &'b mut Build<'a>,
    inst: InstId,
    parts: Parts,
    access: MemoryAccess,
}

/// The result of `inst`, computed ahead of it; `None` if no intrinsic does what it does.
pub fn lower(b: &mut Build<'_>, inst: InstId, parts: Parts) -> Option<Value> {
    use AtomicOrdering::*;
    let (original, access) = (b.f[inst].clone(), b.f[inst].access()?);
    (b.f.cx.store_size(b.f.accessed_type(inst)) <= 16 * MOST_PIECES).then_some(())?;
    let ordering =
        if let Op::CmpXchg { failure, .. } = original.op { access.ordering.max(failure) } else { access.ordering };
    let fence = |b: &mut Build<'_>, kind| {
        if [kind, AcqRel, SeqCst].contains(&ordering) {
            b.insert(Inst::new(Op::Fence(kind, access.scope), TypeId::VOID, &[]));
        }
    };
    fence(b, Release);
    let mut buffer = Buffer { b, inst, parts, access };
    let result = match original.op {
        Op::AtomicRmw(op, _) => buffer.call(update_name(op)?, original.ty, &[original.operand(1)], 0),
        Op::CmpXchg { .. } => {
            let (expected, new) = (original.operand(1), original.operand(2));
            let old = buffer.call("amdgcn.raw.ptr.buffer.atomic.cmpswap", buffer.b.ty(new), &[new, expected], 0);
            fence(b, Acquire);
            let succeeded = b.icmp(Eq, old, expected);
            return Some(outcome(b, original.ty, old, succeeded));
        }
        Op::Store(_) => buffer.transfer(buffer.b.ty(original.operand(0)), Some(original.operand(0)), 0),
        _ => buffer.transfer(original.ty, None, 0),
    };
    fence(b, Acquire);
    Some(result)
}

fn update_name(op: RmwOp) -> Option<&'static str> {
    use RmwOp::*;
    const RENAMED: [(RmwOp, &str); 7] = [
        (Xchg, "swap"),
        (Max, "smax"),
        (Min, "smin"),
        (UIncWrap, "inc"),
        (UDecWrap, "dec"),
        (USubCond, "cond.sub.u32"),
        (USubSat, "sub.clamp.u32"),
    ];
    let name = RENAMED.iter().find(|row| row.0 == op).map_or(op.keyword(), |row| row.1);
    Intrinsic::named(&format!("amdgcn.raw.ptr.buffer.atomic.{name}")).map(Intrinsic::name)
}

impl Buffer<'_, '_> {
    fn call(&mut self, name: &'static str, ty: TypeId, data: &[Value], at: u64) -> Value {
        let ([resource, base], b) = (self.parts, &mut *self.b);
        let offset = if at == 0 { base } else { b.binary_with(Add, Flags::NUW, base, i128::from(at)) };
        let place = [resource, offset, b.i32(0), b.i32(if self.access.volatile { VOLATILE } else { 0 })];
        let call = b.call_inst(name, ty, &[data, &place].concat());
        copy_access_metadata(b.f, call, self.inst);
        call.into()
    }

    /// Loads a `ty` from `at` bytes on, or stores one there.
    fn transfer(&mut self, ty: TypeId, stored: Option<Value>, at: u64) -> Value {
        let (cx, poison) = (&self.b.f.cx.clone(), self.b.f.poison(ty));
        if !cx.is_aggregate(ty) {
            return self.transfer_plain(ty, stored, at);
        }
        (0..cx.member_count(ty).filter(|_| cx.alloc_size(ty) > 0).unwrap_or(0)).fold(poison, |whole, index| {
            let member = cx.member_type(ty, index).unwrap_or(ty);
            let offset = cx.field_offsets(ty).get(index as usize).copied().unwrap_or(index * cx.alloc_size(member));
            let part = stored.map(|stored| self.b.member(stored, index as u32));
            let loaded = self.transfer(member, part, at + offset);
            if stored.is_some() { whole } else { self.b.with_member(whole, loaded, index as u32) }
        })
    }

    /// A type of the same bytes whose elements the intrinsics take.
    fn carrier(&mut self, ty: TypeId) -> TypeId {
        let cx = &mut self.b.f.cx;
        let (bytes, element_bits) = (cx.store_size(ty) as u32, cx.scalar_bits(ty));
        if element_bits.is_power_of_two() && (16..=128).contains(&element_bits) {
            return ty;
        }
        let unit = 1 << bytes.trailing_zeros().min(2);
        let element = cx.int_type(8 * unit);
        if bytes == unit { element } else { cx.vector_type(element, bytes / unit) }
    }

    fn convert(&mut self, value: Value, ty: TypeId) -> Value {
        let (from, b) = (self.b.ty(value), &mut *self.b);
        let [narrow, wide] = [from, ty].map(|ty| b.f.cx.int_type(b.f.cx.size_in_bits(ty) as u32));
        if narrow == wide {
            return b.reinterpret(value, ty);
        }
        let bits = b.reinterpret(value, narrow);
        let bits = b.resize(bits, wide, false);
        b.reinterpret(bits, ty)
    }

    fn transfer_plain(&mut self, ty: TypeId, stored: Option<Value>, at: u64) -> Value {
        let carrier = self.carrier(ty);
        let (element, len) = (self.b.f.cx.scalar_type(carrier), self.b.f.cx.vector_len(carrier).unwrap_or(1));
        let (size, mut first) = (self.b.f.cx.store_size(element) as u32, 0);
        let mut whole = stored.map_or(self.b.f.poison(carrier), |stored| self.convert(stored, carrier));
        while first < len {
            let fitting =
                [16, 12, 8, 4, 2, 1].into_iter().find(|bytes| bytes % size == 0 && bytes / size <= len - first);
            let count = fitting.map_or(1, |bytes| bytes / size);
            let piece = if count == 1 { element } else { self.b.f.cx.vector_type(element, count) };
            let moved = match (count * size, size) {
                (2, 1) => TypeId::I16,
                (4, 1) => TypeId::I32,
                (bytes @ 8.., 1) | (bytes @ 12, 2) => self.b.f.cx.vector_type(TypeId::I32, bytes / 4),
                _ => piece,
            };
            let (offset, is_all) = (at + u64::from(first * size), piece == carrier);
            if stored.is_some() {
                let part = match count {
                    _ if is_all => whole,
                    1 => self.b.extract(whole, first),
                    _ => self.b.shuffle(whole, first..first + count),
                };
                let part = self.b.reinterpret(part, moved);
                self.call("amdgcn.raw.ptr.buffer.store", TypeId::VOID, &[part], offset);
            } else {
                let name = if self.access.is_atomic() {
                    "amdgcn.raw.ptr.atomic.buffer.load"
                } else {
                    "amdgcn.raw.ptr.buffer.load"
                };
                let part = self.call(name, moved, &[], offset);
                let part = self.b.reinterpret(part, piece);
                whole = if is_all { part } else { self.place(whole, part, first, count) };
            }
            first += count;
        }
        if stored.is_some() { whole } else { self.convert(whole, ty) }
    }

    /// `whole` with the `count` lanes of `part` from lane `first` on.
    fn place(&mut self, whole: Value, part: Value, first: u32, count: u32) -> Value {
        let b = &mut *self.b;
        if count == 1 {
            return b.insert_lane(whole, part, first);
        }
        let (len, poison) = (b.f.cx.vector_len(b.ty(whole)).unwrap_or(1), b.f.poison(b.ty(part)));
        let padded = b.shuffle_pair(part, poison, (0..len).map(|lane| (lane < count).then_some(lane)));
        b.shuffle_pair(
            whole,
            padded,
            (0..len).map(|lane| Some(if (first..first + count).contains(&lane) { len + lane - first } else { lane })),
        )
    }
}
