//! A function's own arguments.

use wavebolt_ir::{self as ir, CallingConv};
use wavebolt_mir::{Error, FrameIndex, Location, MemFlags, ObjectUse, Os, PhysReg, Reg, RegClass, Result, space};

use super::{Place, Places, assume_extended, extension_of, parts_of};
use crate::build::Builder;
use crate::graph::*;

/// The pixel shader inputs that the hardware can be told to leave out.
const OPTIONAL_PIXEL_INPUTS: u32 = 16;

/// Whether a set of pixel inputs lacks the interpolation mode without which the hardware hangs.
fn lacks_interpolation(inputs: u32) -> bool {
    inputs & 0x7f == 0 || inputs & 0xf == 0 && inputs & 1 << 11 != 0
}

impl<'g> Builder<'_, '_, 'g> {
    pub fn receive_arguments(&mut self) -> Result<()> {
        let (conv, mut places) = (self.ir.conv, Places::for_arguments(self.function.machine.info.convention));
        if conv.is_shader() && self.target.os() == Os::AmdHsa {
            return Err(self.invalid("graphics shaders cannot be compiled for the amdhsa operating system"));
        }

        if conv.is_entry() {
            self.place_user_inputs(&mut places)
        } else {
            self.place_passed_inputs(&mut places)
        }
        if conv.is_kernel() {
            self.receive_kernel_arguments(&mut places)?;
        } else {
            self.receive_from_registers(&mut places)?;
        }
        if conv.is_entry() {
            self.place_system_inputs(&mut places);
        }
        self.function.stack_argument_bytes = places.stack_bytes;
        Ok(())
    }

    /// For each leaf of each argument, whether a pixel shader is started without it.
    fn skipped_pixel_inputs(&mut self, places: &mut Places) -> Result<Vec<bool>> {
        let (mut skipped, mut number) = (Vec::new(), 0);
        for (index, param) in (0..).zip(&self.ir.params).filter(|_| self.ir.conv == CallingConv::Ps) {
            let is_used = !self.ir.is_unused(ir::Value::Arg(index));
            for _ in self.function.leaves(param.ty, ir::Value::Arg(index))? {
                let info = &mut self.function.machine.info;
                let bit = if param.attrs.has("inreg") || number >= OPTIONAL_PIXEL_INPUTS { 0 } else { 1 << number };
                number += u32::from(bit != 0);
                info.ps_input_enable |= if is_used { bit } else { 0 };
                info.ps_input_addr |= info.ps_input_enable;
                skipped.push(bit & !info.ps_input_addr != 0);
            }
        }
        let info = &mut self.function.machine.info;
        if self.ir.conv == CallingConv::Ps && lacks_interpolation(info.ps_input_addr) {
            places.taken.insert(PhysReg::vgprs(0, 2));
            (info.ps_input_addr, info.ps_input_enable) = (info.ps_input_addr | 1, info.ps_input_enable | 1);
        }
        if self.ir.conv == CallingConv::Ps
            && self.target.os() == Os::AmdPal
            && lacks_interpolation(info.ps_input_addr & info.ps_input_enable)
        {
            info.ps_input_enable |= 1 << info.ps_input_addr.trailing_zeros();
        }
        Ok(skipped)
    }

    fn receive_from_registers(&mut self, places: &mut Places) -> Result<()> {
        let mut skipped = self.skipped_pixel_inputs(places)?.into_iter();
        if self.returns_through_memory(self.ir.ret, self.function.machine.info.convention)? {
            let (address, reg) =
                (self.receive_part(places, false, I32, I32)?, self.function.machine.new_vreg(RegClass::VGPR_32));
            self.function.result_address = Some(reg);
            self.graph.set_root(self.graph.intern(
                Op::CopyToReg,
                &[CHAIN],
                &[self.graph.root(), address],
                Attr::Register { reg: reg.into(), divergent: true },
                Flags::empty(),
            ));
        }
        let mut received = Vec::new();
        for (index, param) in (0..).zip(&self.ir.params) {
            let (extension, mut leaves) = (extension_of(&param.attrs), Values::new());
            if let Some(ty) = param.attrs.ty("byval") {
                let (bytes, align) = (
                    self.ir.cx.alloc_size(ty) as u32,
                    param.attrs.int("align").unwrap_or(self.ir.cx.abi_align(ty)) as u32,
                );
                let slot =
                    self.incoming_slot(places.stack(bytes.max(4).next_multiple_of(4), align.max(4)), bytes, false);
                received.push(Values::from_elem(self.frame_address(slot), 1));
                continue;
            }
            for leaf in self.function.leaves(param.ty, ir::Value::Arg(index))? {
                if skipped.next() == Some(true) {
                    leaves.push(self.graph.undef(leaf.vt));
                    continue;
                }
                let parts = parts_of(self.target, leaf.vt, extension);
                let part = |_| {
                    Ok(assume_extended(
                        self.receive_part(places, param.attrs.has("inreg"), parts.vt, leaf.vt)?,
                        leaf.vt,
                        extension,
                    ))
                };
                leaves.push(parts.join(&(0..parts.count).map(part).collect::<Result<Values>>()?, leaf.vt));
            }
            if param.attrs.has("sret") && leaves[0].vt() == I32 {
                leaves[0] = leaves[0].inner(Op::AssertZext, self.graph.env.frame_address_bits());
            }
            received.push(leaves);
        }
        let info = &mut self.function.machine.info;
        let count =
            |make: fn(u32) -> PhysReg| (0..136).take_while(|&index| places.taken.overlaps(make(index))).count() as u32;
        if self.ir.conv.is_shader() {
            (info.dispatch_sgprs, info.dispatch_vgprs) = (count(PhysReg::sgpr), count(PhysReg::vgpr));
        }
        (0..).zip(received).try_for_each(|(index, leaves)| self.define_argument(index, &leaves))
    }

    fn receive_part(&mut self, places: &mut Places, is_scalar: bool, vt: Vt, whole: Vt) -> Result<Value<'g>> {
        let place = if self.ir.conv.is_entry() {
            places.register(is_scalar).map(Place::Register)
        } else {
            Some(places.forced_to_stack(whole).map_or_else(|| places.next(is_scalar), Place::Stack))
        };
        match place
            .ok_or_else(|| Error::invalid(self.graph.origin(), "the arguments do not fit in a shader's registers"))?
        {
            Place::Register(reg) => Ok(self.entry_value(reg, vt)),
            Place::Stack(offset) => {
                let memory = if whole == I1 { I1 } else { vt };
                let makes_tail_call = |id| {
                    self.ir[id].call.as_ref().is_some_and(|site| site.tail != ir::TailKind::None)
                        && self.ir[id].intrinsic().is_none()
                };
                let slot = self.incoming_slot(offset, memory.bytes(), !self.ir.all_insts().any(makes_tail_call));
                let mut access =
                    Access::new(memory, space::PRIVATE, 1 << (offset | 16).trailing_zeros(), MemFlags::LOAD);
                access.details.location = Location::Frame(slot);
                let address = self.frame_address(slot);
                Ok(self.reading(|chain| chain.graph().load(vt, chain, address, access)))
            }
        }
    }

    /// The frame object for what a caller has put at `offset`.
    pub(super) fn incoming_slot(&mut self, offset: u32, bytes: u32, immutable: bool) -> FrameIndex {
        let (frame, align) = (&mut self.function.machine.frame, 1 << (offset | 16).trailing_zeros());
        let slot = frame.add(ObjectUse::Fixed { immutable }, bytes, align);
        frame.objects[slot].offset = offset as i32;
        self.graph.env.frame_alignments.borrow_mut().push(align);
        slot
    }

    /// Other blocks read an argument from its own register if it is just that, and otherwise from a copy.
    pub(super) fn define_argument(&mut self, index: u32, leaves: &[Value<'g>]) -> Result<()> {
        let (ir, argument) = (self.ir, ir::Value::Arg(index));
        let own = match leaves {
            [only] if crate::function::Parts::between_blocks(self.target, only.vt()).vt == only.vt() => {
                Some(only.attr())
            }
            _ => None,
        };
        if let Some(Attr::Register { reg: Reg::Virt(reg), .. }) = own {
            self.define(argument, leaves)?;
            self.function.registers.insert(argument, [reg].into_iter().collect());
            return Ok(());
        }
        if ir.users(argument).any(|user| ir.block_of(user) != ir.entry()) {
            self.function.give_registers(argument)?;
        }
        self.define(argument, leaves)
    }
}
