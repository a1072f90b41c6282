//! A kernel's arguments, which lie in constant memory, followed by the implicit ones.

use wavebolt_ir as ir;
use wavebolt_mir::{Feature, Input, Os, PhysReg, Result};

use super::Places;
use crate::build::Builder;
use crate::graph::*;

/// Where the next argument goes, and how large it is.
struct Slot {
    offset: u32,
    bytes: u32,
}

impl<'g> Builder<'_, '_, 'g> {
    /// Without a runtime, the segment starts with the grid's dimensions.
    fn first_argument_offset(&self) -> u32 {
        if self.target.os() == Os::Unknown { 36 } else { 0 }
    }

    pub(super) fn implicit_argument_bytes(&self) -> u32 {
        let version = self.function.machine.info.options.code_object_version;
        wavebolt_prepare::analysis::implicit_argument_bytes(self.ir, self.target, version)
    }

    pub fn implicit_arguments(&mut self) -> Result<Value<'g>> {
        if !self.ir.conv.is_kernel() {
            return self.input(Input::ImplicitArgPtr);
        }
        let offset = self.implicit_offset() + self.first_argument_offset();
        Ok(self.input(Input::KernargSegmentPtr)?.offset_by(offset, Flags::NUW | Flags::IN_BOUNDS))
    }

    /// Where the implicit arguments start, counting from the first explicit one.
    fn implicit_offset(&self) -> u32 {
        self.function.machine.info.explicit_kernarg_bytes.next_multiple_of(if self.target.os() == Os::AmdHsa {
            8
        } else {
            4
        })
    }

    fn next_slot(&mut self, param: &ir::Param, end: u32) -> Slot {
        let (cx, by_reference) = (&self.ir.cx, param.attrs.ty("byref"));
        let ty = by_reference.unwrap_or(param.ty);
        let align = by_reference.and(param.attrs.int("align")).unwrap_or(cx.abi_align(ty)) as u32;
        let is_hidden = param.attrs.has("amdgpu-hidden-argument");
        let end = if is_hidden { end.max(self.implicit_offset()) } else { end };
        let (start, bytes) = (end.next_multiple_of(align), cx.alloc_size(ty).min(1 << 24) as u32);
        let info = &mut self.function.machine.info;
        if !is_hidden {
            (info.explicit_kernarg_bytes, info.kernarg_align) = (start + bytes, info.kernarg_align.max(align));
        }
        Slot { offset: start + self.first_argument_offset(), bytes }
    }

    pub(super) fn receive_kernel_arguments(&mut self, places: &mut Places) -> Result<()> {
        let mut may_preload = self.has(Feature::KernargPreload);
        let (first_preloaded, mut used) = (self.function.machine.info.user_sgprs, 0);
        for (index, param) in (0..).zip(&self.ir.params) {
            let (argument, slot) = (ir::Value::Arg(index), self.next_slot(param, used));
            used = slot.offset + slot.bytes - self.first_argument_offset();

            let end = first_preloaded + (slot.offset + slot.bytes).div_ceil(4);
            may_preload &= param.attrs.has("inreg")
                && !param.attrs.has("byref")
                && !self.ir.cx.is_aggregate(param.ty)
                && end <= if self.has(Feature::Gfx1250Insts) { 32 } else { 16 };
            if may_preload {
                let info = &mut self.function.machine.info;
                (info.user_sgprs, info.preloaded_kernarg_sgprs) = (end, end - first_preloaded);
                places.taken.insert(PhysReg::sgprs(first_preloaded, end - first_preloaded));
            }
            if self.ir.is_unused(argument) {
                continue;
            }
            let mut leaves = Values::new();
            for leaf in self.function.leaves(param.ty, argument)? {
                let offset = slot.offset + leaf.offset;
                leaves.push(match () {
                    () if param.attrs.has("byref") => {
                        self.input(Input::KernargSegmentPtr)?.offset_by(offset, Flags::NUW | Flags::IN_BOUNDS)
                    }
                    () if may_preload => self.preloaded_argument(first_preloaded + offset / 4, offset % 4, leaf.vt),
                    () => self.load_argument(offset, leaf.vt)?,
                });
            }
            self.define_argument(index, &leaves)?;
        }
        Ok(())
    }

    fn preloaded_argument(&mut self, first: u32, byte: u32, vt: Vt) -> Value<'g> {
        let count = (byte + vt.bytes()).div_ceil(4);
        let is_tuple =
            count > 1 && first.is_multiple_of(count.next_power_of_two().min(4)) && (count <= 12 || count == 16);
        let all = match is_tuple {
            true => self.entry_value(PhysReg::sgprs(first, count), if count == 2 { I64 } else { Vt::dwords(count) }),
            false => self.graph.gather(
                &(first..first + count).map(|index| self.entry_value(PhysReg::sgpr(index), I32)).collect::<Values>(),
            ),
        };
        crate::intrinsics::from_register(if byte == 0 { all } else { all.srl(8 * byte) }, vt)
    }

    /// Anything smaller than a dword is cut from an aligned one, so that neighbours share a load.
    pub fn load_argument(&mut self, offset: u32, vt: Vt) -> Result<Value<'g>> {
        let (graph, segment) = (self.graph, self.input(Input::KernargSegmentPtr)?);
        let load = |offset: u32, vt| {
            let access = Access::constant(vt, 1 << (offset | 16).trailing_zeros());
            graph.load(vt, graph.entry(), segment.offset_by(offset, Flags::NUW | Flags::IN_BOUNDS), access)
        };
        let is_inside_dword = !offset.is_multiple_of(4) && offset % 4 + vt.bytes() <= 4;
        Ok(if is_inside_dword {
            load(offset & !3, I32).srl(8 * (offset % 4)).trunc(vt.as_wide_int()).bitcast(vt)
        } else {
            load(offset, vt)
        })
    }
}
