//! A cursor that inserts instructions one after another and works out their types. It folds nothing.

use crate::{
    BinaryOp, BlockId, Callee, CastOp, Flags, FloatPredicate, Function, Inst, InstId, IntPredicate, Intrinsic, Loc,
    MemoryAccess, Op, Position, TypeId, Value,
};

pub struct Builder<'a> {
    pub func: &'a mut Function,
    pub position: Position,
    /// Given to every new instruction.
    pub loc: Loc,
    /// Given to every new floating-point operation.
    pub fast_math: Flags,
}

impl<'a> Builder<'a> {
    pub fn new(func: &'a mut Function, position: Position, loc: Loc) -> Builder<'a> {
        Builder { func, position, loc, fast_math: Flags::empty() }
    }

    /// Inserts ahead of `inst`, with its source location.
    pub fn before(func: &'a mut Function, inst: InstId) -> Builder<'a> {
        let loc = func[inst].loc;
        Builder::new(func, Position::Before(inst), loc)
    }

    pub fn insert(&mut self, mut inst: Inst) -> InstId {
        inst.loc = self.loc;
        let takes_fast_math = match inst.op {
            Op::FCmp(_) => true,
            Op::FNeg | Op::Binary(_) | Op::Select | Op::Call(_) => self.func.cx.is_float_or_float_vector(inst.ty),
            _ => false,
        };
        if takes_fast_math {
            inst.flags |= self.fast_math;
        }
        let id = self.func.insert(self.position, inst);
        if matches!(self.position, Position::After(_) | Position::Start(_)) {
            self.position = Position::After(id);
        }
        id
    }

    pub fn op(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        self.insert(Inst::new(op, ty, operands)).into()
    }

    pub fn int(&mut self, ty: TypeId, value: i128) -> Value {
        self.func.cx.const_int(ty, value).into()
    }

    pub fn poison(&mut self, ty: TypeId) -> Value {
        self.func.cx.poison(ty).into()
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.op(Op::Binary(op), self.func.type_of(left), &[left, right])
    }

    /// `value` itself if it already has type `ty`.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        if self.func.type_of(value) == ty { value } else { self.op(Op::Cast(op), ty, &[value]) }
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.compare(Op::ICmp(predicate), left, right)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.compare(Op::FCmp(predicate), left, right)
    }

    fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = self.func.cx.with_scalar(self.func.type_of(left), TypeId::I1);
        self.op(op, ty, &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.func.type_of(if_true), &[condition, if_true, if_false])
    }

    pub fn extract_element(&mut self, vector: Value, lane: u32) -> Value {
        let lane = self.int(TypeId::I64, lane.into());
        self.op(Op::ExtractElement, self.func.cx.scalar_type(self.func.type_of(vector)), &[vector, lane])
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, lane: u32) -> Value {
        let lane = self.int(TypeId::I64, lane.into());
        self.op(Op::InsertElement, self.func.type_of(vector), &[vector, element, lane])
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self.func.cx.member_type(self.func.type_of(aggregate), index.into()).unwrap_or(TypeId::VOID);
        let index = self.int(TypeId::I32, index.into());
        self.op(Op::ExtractValue, ty, &[aggregate, index])
    }

    pub fn insert_value(&mut self, aggregate: Value, member: Value, index: u32) -> Value {
        let index = self.int(TypeId::I32, index.into());
        self.op(Op::InsertValue, self.func.type_of(aggregate), &[aggregate, member, index])
    }

    pub fn load(&mut self, ty: TypeId, pointer: Value, align: u64) -> InstId {
        self.insert(Inst::new(Op::Load(MemoryAccess::plain(align)), ty, &[pointer]))
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: u64) -> InstId {
        self.insert(Inst::new(Op::Store(MemoryAccess::plain(align)), TypeId::VOID, &[value, pointer]))
    }

    /// `pointer` advanced by `offset` bytes.
    pub fn ptr_add(&mut self, pointer: Value, offset: Value, flags: Flags) -> Value {
        let gep = Inst::new(Op::GetElementPtr { source: TypeId::I8 }, self.func.type_of(pointer), &[pointer, offset]);
        self.insert(gep.with_flags(flags)).into()
    }

    /// Calls the intrinsic with this base name, which must exist.
    pub fn intrinsic(&mut self, name: &'static str, ty: TypeId, args: &[Value]) -> Value {
        let intrinsic = Intrinsic::named(name).expect("passes name only intrinsics of the table");
        self.op(Op::Call(Callee::Intrinsic(intrinsic)), ty, args)
    }

    /// A phi without incoming values.
    pub fn phi(&mut self, ty: TypeId) -> InstId {
        self.insert(Inst::new(Op::Phi, ty, &[]))
    }

    pub fn br(&mut self, destination: BlockId) -> InstId {
        self.insert(Inst::new(Op::Br, TypeId::VOID, &[]).with_blocks(&[destination]))
    }

    pub fn cond_br(&mut self, condition: Value, if_true: BlockId, if_false: BlockId) -> InstId {
        self.insert(Inst::new(Op::CondBr, TypeId::VOID, &[condition]).with_blocks(&[if_true, if_false]))
    }
}
