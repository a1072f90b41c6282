//! The syntax of each instruction. Whether its operands' types make sense is the verifier's concern.

use smallvec::SmallVec;

use super::lexer::Kind;
use super::{Parser, Result, fail};
use crate::{
    AtomicOrdering, BinaryOp, CastOp, FloatPredicate, Inst, IntPredicate, MemoryAccess, Op, RmwOp, SyncScope, TailKind,
    TypeId, Value,
};

type Values = SmallVec<[Value; 3]>;

const UNSUPPORTED: [&str; 7] =
    ["catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret", "indirectbr", "callbr"];

impl Parser<'_> {
    /// `None` for a call that carries only debug information.
    pub(super) fn instruction(&mut self) -> Result<Option<Inst>> {
        let tail = self.eat_keyword(TailKind::from_keyword);
        if tail.is_some() || self.at("call") || self.at("invoke") {
            if !self.eat("invoke") {
                self.expect("call")?;
            }
            return self.call(tail.unwrap_or_default());
        }
        let opcode = self.expect_kind(Kind::Word, "an instruction")?;
        let flags = self.flags();
        let inst = match opcode.text {
            "ret" if self.eat("void") => Inst::new(Op::Ret, TypeId::VOID, &[]),
            "ret" => Inst::new(Op::Ret, TypeId::VOID, &self.values(1)?),
            "br" => self.branch()?,
            "switch" => self.switch()?,
            "unreachable" => Inst::new(Op::Unreachable, TypeId::VOID, &[]),
            // Nothing unwinds on AMDGPU: an `invoke` is a call that goes on to its normal destination.
            "to" => {
                let normal = self.label()?;
                self.expect("unwind").and_then(|()| self.label())?;
                Inst::new(Op::Br, TypeId::VOID, &[]).with_blocks(&[normal])
            }
            "resume" => self.values(1).map(|_| Inst::new(Op::Unreachable, TypeId::VOID, &[]))?,
            "landingpad" => self.landing_pad()?,
            "fneg" => self.like_operand(Op::FNeg, 1, 0)?,
            "freeze" => self.like_operand(Op::Freeze, 1, 0)?,
            "select" => self.like_operand(Op::Select, 3, 1)?,
            "insertelement" => self.like_operand(Op::InsertElement, 3, 0)?,
            "extractelement" => {
                let inst = self.like_operand(Op::ExtractElement, 2, 0)?;
                Inst { ty: self.cx().scalar_type(inst.ty), ..inst }
            }
            "shufflevector" => {
                let inst = self.like_operand(Op::ShuffleVector, 3, 0)?;
                let (mask, element) = (self.func.type_of(inst.operand(2)), self.cx().scalar_type(inst.ty));
                Inst { ty: self.cx().with_scalar(mask, element), ..inst }
            }
            "icmp" => {
                let predicate = self.expect_keyword(IntPredicate::from_keyword, "a predicate such as 'eq'")?;
                self.compare(Op::ICmp(predicate))?
            }
            "fcmp" => {
                let predicate = self.expect_keyword(FloatPredicate::from_keyword, "a predicate such as 'oeq'")?;
                self.compare(Op::FCmp(predicate))?
            }
            "phi" => self.phi()?,
            "extractvalue" => self.aggregate_access(Op::ExtractValue, 1)?,
            "insertvalue" => self.aggregate_access(Op::InsertValue, 2)?,
            "getelementptr" => self.get_element_ptr()?,
            "alloca" => self.alloca()?,
            "load" => self.load()?,
            "store" => self.store()?,
            "atomicrmw" => self.atomic_rmw()?,
            "cmpxchg" => self.cmpxchg()?,
            "fence" => {
                self.synchronization().map(|(order, scope)| Inst::new(Op::Fence(order, scope), TypeId::VOID, &[]))?
            }
            "va_arg" => self.conversion(Op::VaArg, ",")?,
            word if let Some(op) = BinaryOp::from_keyword(word) => self.binary(Op::Binary(op))?,
            word if let Some(op) = CastOp::from_keyword(word) => self.conversion(Op::Cast(op), "to")?,
            word if UNSUPPORTED.contains(&word) => return fail(opcode.loc, format!("'{word}' is not supported")),
            word => return fail(opcode.loc, format!("unknown instruction '{word}'")),
        };
        Ok(Some(inst.with_flags(flags)))
    }

    /// Takes a comma, unless it leads to the instruction's metadata.
    fn eat_operand_comma(&mut self) -> bool {
        self.peek_at(1).kind != Kind::Metadata && self.eat(",")
    }

    fn values(&mut self, count: usize) -> Result<Values> {
        let mut values = Values::new();
        for index in 0..count {
            if index > 0 {
                self.expect(",")?;
            }
            values.push(self.typed_value()?);
        }
        Ok(values)
    }

    /// An instruction with `count` typed operands whose result has the type of operand `model`.
    fn like_operand(&mut self, op: Op, count: usize, model: usize) -> Result<Inst> {
        let operands = self.values(count)?;
        Ok(Inst::new(op, self.func.type_of(operands[model]), &operands))
    }

    fn binary(&mut self, op: Op) -> Result<Inst> {
        let ty = self.value_type()?;
        let left = self.value(ty)?;
        self.expect(",")?;
        Ok(Inst::new(op, ty, &[left, self.value(ty)?]))
    }

    fn compare(&mut self, op: Op) -> Result<Inst> {
        let inst = self.binary(op)?;
        Ok(Inst { ty: self.cx().with_scalar(inst.ty, TypeId::I1), ..inst })
    }

    fn conversion(&mut self, op: Op, separator: &str) -> Result<Inst> {
        let operand = self.typed_value()?;
        self.expect(separator)?;
        Ok(Inst::new(op, self.value_type()?, &[operand]))
    }

    fn branch(&mut self) -> Result<Inst> {
        if self.at("label") {
            return Ok(Inst::new(Op::Br, TypeId::VOID, &[]).with_blocks(&[self.label()?]));
        }
        let mut inst = Inst::new(Op::CondBr, TypeId::VOID, &self.values(1)?);
        for _ in 0..2 {
            self.expect(",")?;
            inst.blocks.push(self.label()?);
        }
        Ok(inst)
    }

    fn switch(&mut self) -> Result<Inst> {
        let mut inst = Inst::new(Op::Switch, TypeId::VOID, &self.values(1)?);
        self.expect(",")?;
        inst.blocks.push(self.label()?);
        self.expect("[")?;
        while !self.eat("]") {
            inst.operands.push(self.typed_constant()?.into());
            self.expect(",")?;
            inst.blocks.push(self.label()?);
        }
        Ok(inst)
    }

    fn landing_pad(&mut self) -> Result<Inst> {
        let ty = self.value_type()?;
        self.eat("cleanup");
        while self.eat("catch") || self.eat("filter") {
            self.typed_constant()?;
        }
        Ok(Inst::new(Op::Freeze, ty, &[self.cx().poison(ty).into()]))
    }

    fn phi(&mut self) -> Result<Inst> {
        let mut inst = Inst::new(Op::Phi, self.value_type()?, &[]);
        let mut more = self.at("[");
        while more {
            self.expect("[")?;
            inst.operands.push(self.value(inst.ty)?);
            self.expect(",")?;
            inst.blocks.push(self.block_reference()?);
            self.expect("]")?;
            more = self.eat_operand_comma();
        }
        Ok(inst)
    }

    fn aggregate_access(&mut self, op: Op, values: usize) -> Result<Inst> {
        let mut inst = self.like_operand(op, values, 0)?;
        let mut member = inst.ty;
        while self.eat_operand_comma() {
            let (loc, index) = (self.loc(), self.number::<u32>()?);
            let cx = &mut self.func.cx;
            match cx.member_type(member, index.into()) {
                Some(ty) if cx.is_aggregate(member) && Some(index.into()) < cx.member_count(member) => member = ty,
                _ => return fail(loc, format!("'{}' has no member {index}", cx.type_name(member))),
            }
            inst.operands.push(cx.const_int(TypeId::I32, index.into()).into());
        }
        if inst.operands.len() == values {
            return self.expected("',' and an index");
        }
        Ok(if op == Op::ExtractValue { Inst { ty: member, ..inst } } else { inst })
    }

    fn get_element_ptr(&mut self) -> Result<Inst> {
        let source = self.value_type()?;
        self.expect(",")?;
        let mut operands = self.values(1)?;
        while self.eat_operand_comma() {
            operands.push(self.typed_value()?);
        }
        Ok(Inst::new(Op::GetElementPtr { source }, self.gep_type(&operands), &operands))
    }

    /// The pointer's type, as a vector if any operand is one.
    pub(super) fn gep_type(&mut self, operands: &[Value]) -> TypeId {
        let pointer = self.func.cx.scalar_type(self.func.type_of(operands[0]));
        let lanes = operands.iter().find_map(|&operand| self.func.cx.vector_len(self.func.type_of(operand)));
        lanes.map_or(pointer, |lanes| self.cx().vector_type(pointer, lanes))
    }

    fn alloca(&mut self) -> Result<Inst> {
        while self.eat("inalloca") || self.eat("swifterror") {}
        let allocated = self.value_type()?;
        let mut count = self.cx().const_int(TypeId::I32, 1).into();
        let (mut align, mut space) = (self.cx().preferred_align(allocated), 0);
        while self.eat_operand_comma() {
            match self.address_space()? {
                Some(stated) => space = stated,
                None if self.eat("align") => align = self.alignment()?,
                None => count = self.typed_value()?,
            }
        }
        Ok(Inst::new(Op::Alloca { allocated, align }, self.cx().ptr_type(space), &[count]))
    }

    fn load(&mut self) -> Result<Inst> {
        let (atomic, volatile) = (self.eat("atomic"), self.eat("volatile"));
        let ty = self.value_type()?;
        self.expect(",")?;
        let operands = self.values(1)?;
        Ok(Inst::new(Op::Load(self.access(ty, atomic, volatile)?), ty, &operands))
    }

    fn store(&mut self) -> Result<Inst> {
        let (atomic, volatile) = (self.eat("atomic"), self.eat("volatile"));
        let operands = self.values(2)?;
        let access = self.access(self.func.type_of(operands[0]), atomic, volatile)?;
        Ok(Inst::new(Op::Store(access), TypeId::VOID, &operands))
    }

    fn atomic_rmw(&mut self) -> Result<Inst> {
        let volatile = self.eat("volatile");
        let op = self.expect_keyword(RmwOp::from_keyword, "an operation such as 'add'")?;
        let operands = self.values(2)?;
        let ty = self.func.type_of(operands[1]);
        Ok(Inst::new(Op::AtomicRmw(op, self.access(ty, true, volatile)?), ty, &operands))
    }

    fn cmpxchg(&mut self) -> Result<Inst> {
        let (weak, volatile) = (self.eat("weak"), self.eat("volatile"));
        let operands = self.values(3)?;
        let ty = self.func.type_of(operands[1]);
        let (ordering, scope) = self.synchronization()?;
        let failure = self.ordering()?;
        let access = MemoryAccess { align: self.access_alignment(ty, true)?, volatile, ordering, scope };
        Ok(Inst::new(Op::CmpXchg { access, failure, weak }, self.cx().struct_type(&[ty, TypeId::I1]), &operands))
    }

    fn access(&mut self, ty: TypeId, atomic: bool, volatile: bool) -> Result<MemoryAccess> {
        let (ordering, scope) = if atomic { self.synchronization()? } else { Default::default() };
        Ok(MemoryAccess { align: self.access_alignment(ty, atomic)?, volatile, ordering, scope })
    }

    fn access_alignment(&mut self, ty: TypeId, atomic: bool) -> Result<u64> {
        if self.eat_operand_comma() {
            self.expect("align")?;
            return self.alignment();
        }
        Ok(if atomic { self.cx().store_size(ty).next_power_of_two() } else { self.cx().abi_align(ty) })
    }

    fn synchronization(&mut self) -> Result<(AtomicOrdering, SyncScope)> {
        let loc = self.loc();
        let name = if self.eat("syncscope") { self.parenthesized(Self::string)? } else { "".into() };
        match SyncScope::from_keyword(&name) {
            Some(scope) => Ok((self.ordering()?, scope)),
            None => fail(loc, format!("AMDGPU has no synchronization scope \"{name}\"")),
        }
    }

    fn ordering(&mut self) -> Result<AtomicOrdering> {
        self.expect_keyword(AtomicOrdering::from_keyword, "an ordering such as 'monotonic'")
    }
}
