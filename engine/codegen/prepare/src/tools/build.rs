//! A cursor that inserts instructions and, as LLVM's does, folds those whose operands are all constants.

use wavebolt_ir::{Loc, convert_float};

use super::fold::fold;
use crate::prelude::*;

pub struct Build<'a> {
    pub f: &'a mut Function,
    pub position: Position,
    pub loc: Loc,
    /// Given to every new floating-point operation.
    pub fast_math: Flags,
}

/// A value, or a number that takes its type from the other operand.
pub trait Operand: Copy {
    fn typed(self, f: &mut Function, ty: TypeId) -> Value;
}

impl Operand for Value {
    fn typed(self, _: &mut Function, _: TypeId) -> Value {
        self
    }
}

impl Operand for i128 {
    fn typed(self, f: &mut Function, ty: TypeId) -> Value {
        f.cx.const_int(ty, self).into()
    }
}

impl Operand for f64 {
    fn typed(self, f: &mut Function, ty: TypeId) -> Value {
        let bits = convert_float(self.to_bits().into(), TypeId::DOUBLE, f.cx.scalar_type(ty));
        f.cx.const_float_bits(ty, bits).into()
    }
}

macro_rules! binary_methods {
    ($($name:ident $op:ident),*) => {
        $(pub fn $name(&mut self, left: Value, right: impl Operand) -> Value {
            self.binary($op, left, right)
        })*
    };
}

impl<'a> Build<'a> {
    pub fn at(f: &'a mut Function, position: Position, loc: Loc) -> Build<'a> {
        Build { f, position, loc, fast_math: Flags::empty() }
    }

    /// Inserts ahead of `inst`, with its source location.
    pub fn before(f: &'a mut Function, inst: InstId) -> Build<'a> {
        let loc = f[inst].loc;
        Build::at(f, Position::Before(inst), loc)
    }

    /// Inserts ahead of a block's terminator.
    pub fn at_end(f: &'a mut Function, block: BlockId) -> Build<'a> {
        let end = f.end(block);
        Build::before(f, end)
    }

    /// Goes on at the end of an unfinished block.
    pub fn enter(&mut self, block: BlockId) {
        self.position = Position::End(block);
    }

    pub fn insert(&mut self, mut inst: Inst) -> InstId {
        inst.loc = self.loc;
        let takes_fast_math = match inst.op {
            Op::FCmp(_) => true,
            Op::FNeg | Op::Binary(_) | Op::Select | Op::Call(_) => self.f.cx.is_float_or_float_vector(inst.ty),
            _ => false,
        };
        if takes_fast_math {
            inst.flags |= self.fast_math;
        }
        let id = self.f.insert(self.position, inst);
        if matches!(self.position, Position::After(_) | Position::Start(_)) {
            self.position = Position::After(id);
        }
        id
    }

    pub fn op_with(&mut self, op: Op, flags: Flags, ty: TypeId, operands: &[Value]) -> Value {
        fold(self.f, op, flags, ty, operands)
            .unwrap_or_else(|| self.insert(Inst::new(op, ty, operands).with_flags(flags)).into())
    }

    pub fn op(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        self.op_with(op, Flags::empty(), ty, operands)
    }

    pub fn ty(&self, value: Value) -> TypeId {
        self.f.type_of(value)
    }

    pub fn number(&mut self, ty: TypeId, value: impl Operand) -> Value {
        value.typed(self.f, ty)
    }

    pub fn i32(&mut self, value: i128) -> Value {
        self.number(TypeId::I32, value)
    }

    pub fn binary_with(&mut self, op: BinaryOp, flags: Flags, left: Value, right: impl Operand) -> Value {
        let ty = self.ty(left);
        let right = right.typed(self.f, ty);
        self.op_with(Op::Binary(op), flags, ty, &[left, right])
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: impl Operand) -> Value {
        self.binary_with(op, Flags::empty(), left, right)
    }

    binary_methods!(add Add, sub Sub, mul Mul, shl Shl, lshr LShr, ashr AShr, and And, or Or, xor Xor, fadd FAdd, fmul FMul);

    /// A number minus `value`.
    pub fn sub_from(&mut self, number: i128, value: Value) -> Value {
        let number = self.number(self.ty(value), number);
        self.sub(number, value)
    }

    pub fn fneg(&mut self, value: Value) -> Value {
        self.op(Op::FNeg, self.ty(value), &[value])
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.insert(Inst::new(Op::Freeze, self.ty(value), &[value])).into()
    }

    /// `value` itself if it already has type `ty`.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        if self.ty(value) == ty { value } else { self.op(Op::Cast(op), ty, &[value]) }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: Value, ty: TypeId, is_signed: bool) -> Value {
        let extend = if is_signed { SExt } else { ZExt };
        self.cast(if self.f.bits(value) > self.f.cx.scalar_bits(ty) { Trunc } else { extend }, value, ty)
    }

    /// The same bits as another type of the same size, either of which may be a pointer.
    pub fn reinterpret(&mut self, mut value: Value, ty: TypeId) -> Value {
        if self.ty(value) == ty {
            return value;
        }
        let from = self.ty(value);
        let as_integer = |ty| {
            let scalar = self.f.cx.int_type(self.f.cx.scalar_bits(ty));
            self.f.cx.address_space(ty).map(|_| self.f.cx.with_scalar(ty, scalar))
        };
        let [from, to] = [from, ty].map(as_integer);
        if let Some(integer) = from {
            value = self.cast(PtrToInt, value, integer);
        }
        value = self.cast(BitCast, value, to.unwrap_or(ty));
        self.cast(IntToPtr, value, ty)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: impl Operand) -> Value {
        self.compare(Op::ICmp(predicate), left, right)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: impl Operand) -> Value {
        self.compare(Op::FCmp(predicate), left, right)
    }

    fn compare(&mut self, op: Op, left: Value, right: impl Operand) -> Value {
        let right = self.number(self.ty(left), right);
        let ty = self.f.cx.with_scalar(self.ty(left), TypeId::I1);
        self.op(op, ty, &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: impl Operand) -> Value {
        self.choose(self.ty(if_true), condition, if_true, if_false)
    }

    /// A `select` whose arms may both be numbers.
    pub fn choose(&mut self, ty: TypeId, condition: Value, if_true: impl Operand, if_false: impl Operand) -> Value {
        let operands = [condition, self.number(ty, if_true), self.number(ty, if_false)];
        self.op(Op::Select, ty, &operands)
    }

    pub fn extract_at(&mut self, vector: Value, index: Value) -> Value {
        self.op(Op::ExtractElement, self.f.cx.scalar_type(self.ty(vector)), &[vector, index])
    }

    pub fn insert_at(&mut self, vector: Value, element: Value, index: Value) -> Value {
        self.op(Op::InsertElement, self.ty(vector), &[vector, element, index])
    }

    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.number(TypeId::I64, i128::from(lane));
        self.extract_at(vector, index)
    }

    pub fn insert_lane(&mut self, vector: Value, element: Value, lane: u32) -> Value {
        let index = self.number(TypeId::I64, i128::from(lane));
        self.insert_at(vector, element, index)
    }

    /// A vector's elements; a scalar itself.
    pub fn lanes(&mut self, value: Value) -> Vec<Value> {
        let len = self.f.cx.vector_len(self.ty(value));
        len.map_or(vec![value], |len| (0..len).map(|lane| self.extract(value, lane)).collect())
    }

    /// The reverse of [`Build::lanes`].
    pub fn gather(&mut self, ty: TypeId, lanes: &[Value]) -> Value {
        if self.f.cx.vector_len(ty).is_none() {
            return lanes[0];
        }
        let poison = self.f.poison(ty);
        (0..).zip(lanes).fold(poison, |vector, (lane, &element)| self.insert_lane(vector, element, lane))
    }

    pub fn shuffle_pair(&mut self, left: Value, right: Value, mask: impl IntoIterator<Item = Option<u32>>) -> Value {
        let cx = &mut self.f.cx;
        let lane = |lane: Option<u32>| match lane {
            Some(lane) => cx.const_int(TypeId::I32, lane.into()),
            None => cx.poison(TypeId::I32),
        };
        let lanes: Vec<_> = mask.into_iter().map(lane).collect();
        let mask_type = cx.vector_type(TypeId::I32, lanes.len() as u32);
        let mask = cx.const_aggregate(mask_type, &lanes);
        let ty = self.f.cx.with_scalar(mask_type, self.f.cx.scalar_type(self.ty(left)));
        self.op(Op::ShuffleVector, ty, &[left, right, mask.into()])
    }

    pub fn shuffle(&mut self, vector: Value, lanes: impl IntoIterator<Item = u32>) -> Value {
        let poison = self.f.poison(self.ty(vector));
        self.shuffle_pair(vector, poison, lanes.into_iter().map(Some))
    }

    pub fn member(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self.f.cx.member_type(self.ty(aggregate), index.into()).unwrap_or(TypeId::VOID);
        let index = self.i32(index.into());
        self.op(Op::ExtractValue, ty, &[aggregate, index])
    }

    pub fn with_member(&mut self, aggregate: Value, member: Value, index: u32) -> Value {
        let index = self.i32(index.into());
        self.op(Op::InsertValue, self.ty(aggregate), &[aggregate, member, index])
    }

    pub fn load(&mut self, ty: TypeId, pointer: Value, access: MemoryAccess) -> InstId {
        self.insert(Inst::new(Op::Load(access), ty, &[pointer]))
    }

    pub fn store(&mut self, value: Value, pointer: Value, access: MemoryAccess) -> InstId {
        self.insert(Inst::new(Op::Store(access), TypeId::VOID, &[value, pointer]))
    }

    /// The integer type in which offsets from `pointer` are computed.
    pub fn index_type(&mut self, pointer: Value) -> TypeId {
        self.f.cx.int_type(wavebolt_ir::index_bits(self.f.space(pointer).unwrap_or(0)))
    }

    /// `pointer` advanced by `offset` bytes.
    pub fn ptr_add(&mut self, pointer: Value, offset: impl Operand, flags: Flags) -> Value {
        let ty = self.index_type(pointer);
        let offset = self.number(ty, offset);
        self.op_with(Op::GetElementPtr { source: TypeId::I8 }, flags, self.ty(pointer), &[pointer, offset])
    }

    pub fn call_inst(&mut self, name: &'static str, ty: TypeId, args: &[Value]) -> InstId {
        let intrinsic = Intrinsic::named(name).expect("passes name only intrinsics of the table");
        self.insert(Inst::new(Op::Call(Callee::Intrinsic(intrinsic)), ty, args))
    }

    pub fn call(&mut self, name: &'static str, ty: TypeId, args: &[Value]) -> Value {
        self.call_inst(name, ty, args).into()
    }

    /// Calls an intrinsic whose result has the type of its first argument.
    pub fn apply(&mut self, name: &'static str, args: &[Value]) -> Value {
        self.call(name, self.ty(args[0]), args)
    }

    pub fn phi(&mut self, ty: TypeId, incoming: &[(Value, BlockId)]) -> InstId {
        let phi = self.insert(Inst::new(Op::Phi, ty, &[]));
        incoming.iter().for_each(|&(value, block)| self.f.add_incoming(phi, value, block));
        phi
    }

    pub fn br(&mut self, destination: BlockId) -> InstId {
        self.insert(Inst::new(Op::Br, TypeId::VOID, &[]).with_blocks(&[destination]))
    }

    pub fn cond_br(&mut self, condition: Value, if_true: BlockId, if_false: BlockId) -> InstId {
        self.insert(Inst::new(Op::CondBr, TypeId::VOID, &[condition]).with_blocks(&[if_true, if_false]))
    }
}

/// `constant` as instructions, with the parts that `replace` gives values for; `None` if it gives none.
fn materialize(
    b: &mut Build<'_>,
    constant: ConstId,
    replace: &mut dyn FnMut(&mut Build<'_>, ConstId) -> Option<Value>,
) -> Option<Value> {
    let (ty, whole) = (b.ty(constant.into()), b.f.cx[constant].clone());
    let (Constant::Aggregate(parts) | Constant::Expr { operands: parts, .. }) = &whole else {
        return replace(b, constant);
    };
    let replaced: Vec<_> = parts.iter().map(|&part| materialize(b, part, replace)).collect();
    replaced.iter().find_map(|&part| part)?;
    let values: Vec<Value> = replaced.into_iter().zip(parts).map(|(new, &old)| new.unwrap_or(old.into())).collect();
    Some(match whole {
        Constant::Expr { op, flags, .. } => b.insert(Inst::new(op, ty, &values).with_flags(flags)).into(),
        _ if b.f.cx.is_aggregate(ty) => {
            values.into_iter().zip(0..).fold(b.f.poison(ty), |all, (one, at)| b.with_member(all, one, at))
        }
        _ => b.gather(ty, &values),
    })
}

/// Puts the values that `replace` gives in the place of constants, and makes instructions of the expressions around them.
pub fn replace_constants(f: &mut Function, replace: &mut dyn FnMut(&mut Build<'_>, ConstId) -> Option<Value>) {
    let mut made = FxHashMap::default();
    for inst in f.snapshot() {
        for index in 0..f[inst].operands().len() {
            let Some(constant) = f[inst].operand(index).as_const() else { continue };
            let user = if f[inst].is_phi() { f.end(f[inst].blocks()[index]) } else { inst };
            let key = (f.block_of(user), f[inst].is_phi(), constant);
            let value = *made.entry(key).or_insert_with(|| materialize(&mut Build::before(f, user), constant, replace));
            value.into_iter().for_each(|value| f.set_operand(inst, index, value));
        }
    }
}
