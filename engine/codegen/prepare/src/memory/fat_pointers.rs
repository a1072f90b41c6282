//! `amdgpu-lower-buffer-fat-pointers`: splits each pointer of address space 7 into a buffer resource and a 32-bit offset.
//!
//! Between functions the two travel as a structure, and in memory as one integer with the offset in its low bits.

use wavebolt_ir::Diagnostic;

use super::buffer_access::{self, Parts};
use crate::analysis::address::{Step, steps};
use crate::prelude::*;
use crate::tools::dead::erase_if_dead;
use crate::tools::simplify::simplify;

struct Splitter {
    parts: FxHashMap<Value, Parts>,
    resource: TypeId,
    pair: TypeId,
    integer: TypeId,
}

fn is_fat(f: &Function, ty: TypeId) -> bool {
    f.cx[ty] == Type::Ptr(BUFFER_FAT_POINTER)
}

fn touches(f: &Function, inst: InstId) -> bool {
    f[inst].operands().iter().copied().chain([inst.into()]).any(|value| f.space(value) == Some(BUFFER_FAT_POINTER))
}

pub fn run(f: &mut Function, _: Environment<'_>) -> Result<(), Diagnostic> {
    let is_used = || f.all_insts().any(|inst| touches(f, inst)) || f.params.iter().any(|param| is_fat(f, param.ty));
    if !f.cx.has_type(&Type::Ptr(BUFFER_FAT_POINTER)) || !is_used() {
        return Ok(());
    }
    let insts: Vec<_> =
        reverse_postorder(f).into_iter().flat_map(|block| f.insts(block)).filter(|&inst| touches(f, inst)).collect();
    let resource = f.cx.ptr_type(BUFFER_RESOURCE);
    let (pair, integer) = (f.cx.struct_type(&[resource, TypeId::I32]), f.cx.int_type(160));
    let mut splitter = Splitter { parts: FxHashMap::default(), resource, pair, integer };
    let first_new = f.inst_capacity();
    let mut params: Vec<u32> =
        (0..f.params.len() as u32).filter(|&index| is_fat(f, f.params[index as usize].ty)).collect();
    // A kernel's arguments have become loads, and keep their layout.
    params.retain(|&index| !f.conv.is_kernel() || !f.is_unused(Value::Arg(index)));
    let (position, loc) = (f.top(f.entry()), f.loc);
    for index in params {
        let (argument, mut b) = (Value::Arg(index), Build::at(f, position, loc));
        b.f.params[index as usize].ty = if b.f.conv.is_kernel() { b.ty(argument) } else { pair };
        let parts = if b.f.conv.is_kernel() {
            splitter.of_kernel_argument(&mut b, argument)
        } else {
            [0, 1].map(|at| b.member(argument, at))
        };
        splitter.parts.insert(argument, parts);
    }
    f.ret = if is_fat(f, f.ret) { pair } else { f.ret };
    let mut done = Vec::new();
    for &inst in &insts {
        let refusal = || Diagnostic::error(loc, "not built yet: this use of a buffer fat pointer");
        let is_replaced = splitter.split(f, inst).ok_or_else(|| Diagnostic { loc: f[inst].loc, ..refusal() })?;
        done.extend(is_replaced.then_some(inst));
    }
    for &phi in &insts {
        let (incoming, Some(&own)): (Vec<_>, _) =
            (f[phi].incoming().filter(|_| f[phi].is_phi()).collect(), splitter.parts.get(&phi.into()))
        else {
            continue;
        };
        for (value, from) in incoming {
            let parts = splitter.of(&mut Build::at_end(f, from), value).unwrap_or(own);
            own.iter()
                .zip(parts)
                .for_each(|(phi, part)| phi.as_inst().into_iter().for_each(|phi| f.add_incoming(phi, part, from)));
        }
    }
    done.into_iter().for_each(|inst| f.erase(inst));
    for inst in (first_new..f.inst_capacity()).map(|index| InstId::from_u32(index as u32)) {
        if !f.is_erased(inst) && f[inst].ty == resource {
            simplify(f, inst, None).into_iter().for_each(|value| f.replace(inst, value));
        }
        erase_if_dead(f, inst);
    }
    Ok(())
}

impl Splitter {
    fn of_kernel_argument(&self, b: &mut Build<'_>, argument: Value) -> Parts {
        let bits = b.cast(PtrToInt, argument, self.integer);
        self.of_integer(b, bits)
    }

    fn of_integer(&self, b: &mut Build<'_>, bits: Value) -> Parts {
        let high = b.lshr(bits, 32);
        let high = b.resize(high, TypeId::I128, false);
        [b.cast(IntToPtr, high, self.resource), b.resize(bits, TypeId::I32, false)]
    }

    fn as_integer(&self, b: &mut Build<'_>, [resource, offset]: Parts, ty: TypeId) -> Value {
        if b.f.cx.scalar_bits(ty) <= 32 {
            return b.resize(offset, ty, false);
        }
        let high = b.cast(PtrToInt, resource, ty);
        let (high, low) = (b.shl(high, 32), b.cast(ZExt, offset, ty));
        b.or(high, low)
    }

    fn of(&self, b: &mut Build<'_>, pointer: Value) -> Option<Parts> {
        let types = [self.resource, TypeId::I32];
        match b.f.constant(pointer) {
            None => self.parts.get(&pointer).copied(),
            Some(Constant::Null) => Some(types.map(|ty| b.f.cx.const_zero(ty).into())),
            Some(Constant::Undef | Constant::Poison) => Some(types.map(|ty| b.f.poison(ty))),
            Some(_) => b.f.operation(pointer).and_then(|(op, flags, operands)| self.derive(b, op, flags, &operands)),
        }
    }

    /// The parts of a pointer that is computed without any effect.
    fn derive(&self, b: &mut Build<'_>, op: Op, flags: Flags, operands: &[Value]) -> Option<Parts> {
        Some(match op {
            Op::Cast(AddrSpaceCast) if b.ty(operands[0]) == self.resource => [operands[0], b.i32(0)],
            Op::Cast(IntToPtr) => self.of_integer(b, operands[0]),
            Op::Cast(BitCast) => self.of(b, operands[0])?,
            Op::Freeze => self.of(b, operands[0])?.map(|part| b.freeze(part)),
            Op::Select => {
                let (yes, no) = (self.of(b, operands[1])?, self.of(b, operands[2])?);
                [0, 1].map(|part| b.select(operands[0], yes[part], no[part]))
            }
            Op::GetElementPtr { source } => {
                let ([resource, base], mut wraps) = (self.of(b, operands[0])?, flags & Flags::NUW);
                wraps.set(Flags::NSW, flags.contains(Flags::NUSW));
                let mut offset = None;
                for step in steps(&b.f.cx, source, &operands[1..]) {
                    let term = match (step.constant(&b.f.cx), step) {
                        (Some(0), _) => continue,
                        (None, Step::Element(index, size)) => {
                            let index = b.resize(index, TypeId::I32, true);
                            if size == 1 { index } else { b.binary_with(Mul, wraps, index, i128::from(size)) }
                        }
                        (bytes, _) => b.i32(bytes?.into()),
                    };
                    offset = Some(offset.map_or(term, |sum| b.binary_with(Add, wraps, sum, term)));
                }
                let is_forward = offset
                    .and_then(|offset| b.f.signed(offset))
                    .is_some_and(|bytes| bytes >= 0 && flags.contains(Flags::NUSW));
                let wraps = if is_forward { Flags::NUW } else { flags & Flags::NUW };
                [
                    resource,
                    offset.map_or(base, |offset| {
                        if b.f.is_zero(base) { offset } else { b.binary_with(Add, wraps, base, offset) }
                    }),
                ]
            }
            Op::Call(Callee::Intrinsic(intrinsic)) => match intrinsic.name() {
                "amdgcn.make.buffer.rsrc" => [b.op(op, self.resource, operands), b.i32(0)],
                "launder.invariant.group" | "strip.invariant.group" => self.of(b, operands[0])?,
                "ptrmask" => {
                    self.of(b, operands[0]).map(|[resource, offset]| [resource, b.and(offset, operands[1])])?
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Says whether the instruction is to be erased; `None` if it cannot be handled.
    fn split(&mut self, f: &mut Function, inst: InstId) -> Option<bool> {
        let (original, mut b) = (f[inst].clone(), Build::before(f, inst));
        let (gives_pointer, operands) = (is_fat(b.f, original.ty), original.operands());
        let is_pointer = |b: &Build<'_>, value: Value| {
            is_fat(b.f, b.ty(value)) || value.as_const().is_none() && self.parts.contains_key(&value)
        };
        if original.access().is_some() {
            return self.split_access(&mut b, inst);
        }
        let result = match original.op {
            Op::Phi if gives_pointer => Err([self.resource, TypeId::I32].map(|ty| b.phi(ty, &[]).into())),
            Op::Cast(PtrToInt | PtrToAddr) => {
                self.of(&mut b, operands[0]).map(|parts| Ok(self.as_integer(&mut b, parts, original.ty)))?
            }
            Op::ICmp(predicate @ (Eq | Ne)) => {
                let (left, right) = (self.of(&mut b, operands[0])?, self.of(&mut b, operands[1])?);
                let [resources, offsets] = [0, 1].map(|part| b.icmp(predicate, left[part], right[part]));
                Ok(b.binary(if predicate == Eq { And } else { Or }, resources, offsets))
            }
            Op::Call(Callee::Intrinsic(intrinsic)) if intrinsic.name() == "amdgcn.load.to.lds" => {
                let ([resource, offset], zero) = (self.of(&mut b, operands[0])?, b.i32(0));
                let args = [resource, operands[1], operands[2], offset, zero, operands[3], operands[4]];
                Ok(b.call("amdgcn.raw.ptr.buffer.load.lds", TypeId::VOID, &args))
            }
            Op::Ret | Op::Call(Callee::Function(_) | Callee::Indirect) => {
                for (index, &operand) in operands.iter().enumerate() {
                    if is_pointer(&b, operand) {
                        let (parts, empty) = (self.of(&mut b, operand)?, b.f.poison(self.pair));
                        let pair =
                            parts.into_iter().zip(0..).fold(empty, |pair, (part, at)| b.with_member(pair, part, at));
                        b.f.set_operand(inst, index, pair);
                    }
                }
                if gives_pointer {
                    (b.f[inst].ty, b.position) = (self.pair, Position::After(inst));
                    self.parts.insert(inst.into(), [0, 1].map(|at| b.member(inst.into(), at)));
                }
                return Some(false);
            }
            op => Err(self.derive(&mut b, op, original.flags, operands).filter(|_| gives_pointer)?),
        };
        match result {
            Ok(value) => f.replace_all_uses(inst, value),
            Err(parts) => _ = self.parts.insert(inst.into(), parts),
        }
        Some(true)
    }

    fn split_access(&mut self, b: &mut Build<'_>, inst: InstId) -> Option<bool> {
        let (loads_pointer, first) = (is_fat(b.f, b.f[inst].ty), b.f[inst].operand(0));
        if matches!(b.f[inst].op, Op::Store(_))
            && let Some(parts) = self.of(b, first).filter(|_| first.as_const().is_none() || is_fat(b.f, b.ty(first)))
        {
            let bits = self.as_integer(b, parts, self.integer);
            b.f.set_operand(inst, 0, bits);
        }
        if loads_pointer {
            b.f[inst].ty = matches!(b.f[inst].op, Op::Load(_)).then_some(self.integer)?;
        }
        (b.f.cx.address_space(b.f.accessed_type(inst)) != Some(BUFFER_FAT_POINTER)).then_some(())?;
        let pointer = b.f[inst].pointer()?;
        let is_buffer = is_fat(b.f, b.ty(pointer)) || self.parts.contains_key(&pointer);
        let value = if is_buffer {
            self.of(b, pointer).and_then(|parts| buffer_access::lower(b, inst, parts))?
        } else {
            inst.into()
        };
        if loads_pointer {
            b.position = Position::After(inst);
            self.parts.insert(inst.into(), self.of_integer(b, value));
        } else if is_buffer {
            b.f.replace_all_uses(inst, value);
        }
        Some(is_buffer)
    }
}
