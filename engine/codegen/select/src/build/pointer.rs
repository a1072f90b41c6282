//! Address arithmetic, and casts between address spaces.

use wavebolt_ir::{self as ir, Type, TypeId};
use wavebolt_mir::{EntityRef, Feature, FrameIndex, Input, PhysReg, Result, space};

use super::Builder;
use crate::graph::*;

/// The address that means "none" in each space.
fn null_in(space: u32) -> i32 {
    if matches!(space, space::LOCAL | space::PRIVATE | space::REGION) { -1 } else { 0 }
}

impl<'g> Builder<'_, '_, 'g> {
    pub fn frame_address(&self, index: FrameIndex) -> Value<'g> {
        self.graph.intern(Op::FrameIndex, &[I32], &[], Attr::Index(index.index() as u32), Flags::empty())
    }

    pub(super) fn alloca(&mut self, id: ir::InstId) -> Result<Value<'g>> {
        let (cx, inst) = (&self.ir.cx, &self.ir[id]);
        match (self.function.frame_slots.get(&id), inst.op) {
            _ if cx.address_space(inst.ty) != Some(space::PRIVATE) => {
                Err(self.invalid("an alloca must be in address space 5"))
            }
            (Some(&slot), _) => Ok(self.frame_address(slot)),
            (_, ir::Op::Alloca { allocated, align }) => {
                self.dynamic_alloca(id, cx.alloc_size(allocated) as u32, align.min(1 << 24) as u32)
            }
            _ => Err(self.invalid("this is not an alloca")),
        }
    }

    pub(super) fn element_address(
        &mut self,
        source: TypeId,
        flags: ir::Flags,
        vt: Vt,
        operands: &[ir::Value],
    ) -> Result<Value<'g>> {
        let cx = &self.ir.cx;
        if vt.element_bits() > 64 {
            return Err(self.not_built("address arithmetic on buffer pointers"));
        }
        let spread = |value: Value<'g>| {
            if vt.is_vector() && !value.vt().is_vector() { value.splat_to(vt.with_element(value.vt())) } else { value }
        };
        let has = |flag| flags.contains(flag);
        let (mut address, mut ty) = (spread(self.value(operands[0])?), None);
        for &index in &operands[1..] {
            let (offset, member) = match ty.map(|ty| (ty, &cx[ty])) {
                Some((ty, Type::Struct { fields, .. })) => {
                    let field = self.value(index)?.splat().unwrap_or(0) as usize;
                    (address.like(u128::from(cx.field_offsets(ty)[field])), fields[field])
                }
                whole => {
                    let element = whole.and_then(|(ty, _)| cx.member_type(ty, 0)).unwrap_or(source);
                    let (index, size) =
                        (spread(self.value(index)?).resize(Op::SignExtend, vt), u128::from(cx.alloc_size(element)));
                    let exact = if has(ir::Flags::NUW) { Flags::NUW } else { Flags::empty() };
                    let scaled = match size.is_power_of_two() {
                        true => index.with_flags(
                            Op::Shl,
                            self.graph.constant(vt.shift_amount(), size.ilog2().into()),
                            exact,
                        ),
                        false => index.with_flags(Op::Mul, size, exact),
                    };
                    (scaled, element)
                }
            };
            let stays_inside = has(ir::Flags::NUSW) || has(ir::Flags::INBOUNDS);
            let mut promises = Flags::empty();
            promises.set(
                Flags::NUW,
                has(ir::Flags::NUW) || stays_inside && offset.signed_constant().is_some_and(|offset| offset >= 0),
            );
            promises.set(Flags::IN_BOUNDS, has(ir::Flags::INBOUNDS));
            (address, ty) = (address.offset_by(offset, promises), Some(member));
        }
        Ok(address)
    }

    /// The high half of every flat address in the LDS or private space.
    pub fn aperture(&mut self, space: u32) -> Result<Value<'g>> {
        let (graph, is_lds) = (self.graph, space == space::LOCAL);
        if self.has(Feature::ApertureRegs) {
            let register = if is_lds { PhysReg::SHARED_BASE } else { PhysReg::PRIVATE_BASE };
            return Ok(self.read_register(register, V2I32, false).lane(1));
        }
        let (address, offset) = match self.function.machine.info.options.code_object_version {
            5.. => (self.implicit_arguments()?, if is_lds { 196 } else { 192 }),
            _ => (self.input(Input::QueuePtr)?, if is_lds { 0x40 } else { 0x44 }),
        };
        Ok(graph.load(I32, graph.entry(), address.offset_by(offset, Flags::NUW), Access::constant(I32, 4)))
    }

    /// All or half of the flat address of the wave's private memory.
    pub fn scratch_base(&self, register: PhysReg) -> Value<'g> {
        let opcode =
            if register.bits() == 64 { wavebolt_mir::Opcode::S_MOV_B64 } else { wavebolt_mir::Opcode::S_MOV_B32 };
        self.graph.instr(opcode).imm(register).value(Vt::int(register.bits()))
    }

    pub fn cast_address_space(&mut self, pointer: ir::Value, to: TypeId, is_not_null: bool) -> Result<Value<'g>> {
        let (cx, source, vt) = (&self.ir.cx, self.value(pointer)?, self.vt(to)?);
        let [from, to] = [self.ir.type_of(pointer), to].map(|ty| cx.address_space(cx.scalar_type(ty)).unwrap_or(0));
        let lanes =
            source.lanes().map(|lane| self.cast_pointer(lane, from, to, is_not_null)).collect::<Result<Values>>()?;
        Ok(if vt.is_vector() { self.graph.build_vector(&lanes) } else { lanes[0] })
    }

    fn cast_pointer(&mut self, source: Value<'g>, from: u32, to: u32, is_not_null: bool) -> Result<Value<'g>> {
        let is_global = |space| {
            matches!(space, space::FLAT | space::GLOBAL | space::CONSTANT) || space > space::BUFFER_STRIDED_POINTER
        };
        let is_segment = |space| matches!(space, space::LOCAL | space::PRIVATE);
        let is_swizzled = self.has(Feature::GloballyAddressableScratch);
        let converted = match (from, to) {
            _ if is_global(from) && is_global(to) => return Ok(source),
            (space::CONSTANT_32BIT, _) if is_global(to) => return Ok(source.join(self.graph.env.constant_high_bits)),
            (_, space::CONSTANT_32BIT) if is_global(from) => return Ok(source.trunc(I32)),
            (space::FLAT, space::PRIVATE) if is_swizzled => {
                source.trunc(I32) - self.scratch_base(PhysReg::FLAT_SCRATCH_BASE_LO)
            }
            (space::PRIVATE, space::FLAT) if is_swizzled => {
                // The lane's number goes in the bits from 52 up, or from 51 up in a wave of 64.
                let lane = self.lane_id().shl(25 - self.target.wave_size().ilog2());
                source.join(lane) + self.scratch_base(PhysReg::FLAT_SCRATCH_BASE)
            }
            (space::FLAT, _) if is_segment(to) => source.trunc(I32),
            (_, space::FLAT) if is_segment(from) => source.join(self.aperture(from)?),
            // No address is in both spaces.
            _ => return Ok(self.graph.undef(Vt::int(ir::pointer_bits(to)))),
        };
        Ok(if is_not_null { converted } else { source.compare(Cond::NE, null_in(from)).select(converted, null_in(to)) })
    }
}
