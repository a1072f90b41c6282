//! What the runtime provides: the workgroup's shape, the dispatch packet and the kernel's arguments in memory.

use wavebolt_ir::{CallingConv, Function};
use wavebolt_isa::{Generation, Os};

use super::{Crowd, Launch};
use crate::Skip;
use crate::interpret::Values;
use crate::interpret::memory::for_each_stored;
use crate::interpret::value::{Scalar, Trust};
use crate::model::memory::{PRIVATE_APERTURE, Place, SHARED_APERTURE, Space};
use crate::model::seed::{Seed, Style};
use crate::wave::{CODE, SCRATCH_BASE};

pub const KERNEL_ARGUMENTS: u64 = 0x7b00_0000_0000;
pub const PACKET: u64 = 0x7c00_0000_0000;
pub const QUEUE: u64 = 0x7c01_0000_0000;
pub const DISPATCH_ID: u64 = 0x1234_5678_9abc;
/// The low half of the address of the table in which a graphics driver describes private memory.
const DRIVER_TABLE: u32 = 0x7700_0000;
const GROUPS: u32 = 8;

/// An attribute's value, in decimal or hexadecimal.
pub fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok())
}

pub fn workgroup_size(f: &Function, seed: Seed, crowd: Crowd) -> [u32; 3] {
    if let Some(node) = f.metadata.get(&f.cx, "reqd_work_group_size") {
        return [0, 1, 2].map(|dimension| {
            f.cx.md_operands(node)
                .get(dimension)
                .and_then(|&it| f.cx.md_int(it))
                .unwrap_or(1)
                .clamp(1, [1024, 32, 32][dimension]) as u32
        });
    }
    let stated = f
        .attrs
        .numbers("amdgpu-flat-work-group-size")
        .filter(|it| it.len() == 2 && it[0] <= it[1] && (1..=1024).contains(&it[1]));
    let (least, most) = stated.map_or((1, 128), |it| (it[0].max(1), it[1]));
    let count = match crowd {
        _ if !f.conv.is_kernel() => most,
        Crowd::All => most.min(if most == 1024 { 256 } else { most }),
        Crowd::Some => most.min(44),
        Crowd::One => 1,
    }
    .max(least);
    let uses_rows = f.all_insts().any(|id| f[id].intrinsic_name() == Some("amdgcn.workitem.id.y"));
    let width = if uses_rows { [16, 32, 4][seed.style as usize] } else { count };
    if count % width == 0 { [width, count / width, 1] } else { [count, 1, 1] }
}

impl Launch<'_> {
    pub(super) fn workitem_id(&self, lane: usize) -> [u32; 3] {
        let ([x, y, _], lane) = (self.size, lane as u32);
        [lane % x, lane / x % y, lane / x / y]
    }

    /// The value of an intrinsic that reads an input, by its name after `amdgcn.`.
    pub fn input(&self, name: &str, lane: usize) -> Option<Scalar> {
        let (f, dimension) = (self.function, name.chars().last().and_then(|axis| "xyz".find(axis)).unwrap_or(0));
        let value = match name {
            "wavefrontsize" => return Some(Scalar::exact(self.target.wave_size())),
            "s.getpc" => return Some(Scalar { bits: CODE.into(), trust: Trust::HighHalf }),
            "groupstaticsize" | "s.memtime" | "s.memrealtime" | "s.getreg" | "lds.kernel.id" => {
                return Some(Scalar::UNDEFINED);
            }
            "workitem.id.x" | "workitem.id.y" | "workitem.id.z" => self.workitem_id(lane)[dimension].into(),
            "workgroup.id.x" | "workgroup.id.y" | "workgroup.id.z" => self.group[dimension].into(),
            "wave.id" => lane as u64 / u64::from(self.target.wave_size()),
            "dispatch.ptr" => PACKET,
            "queue.ptr" => QUEUE,
            "dispatch.id" => DISPATCH_ID,
            "kernarg.segment.ptr" if f.conv.is_kernel() && !f.params.is_empty() => KERNEL_ARGUMENTS,
            "implicitarg.ptr" => self.implicit_arguments,
            _ => return None,
        };
        let is_always_set = f.conv.is_kernel() && name.ends_with(".x");
        Some(Scalar::exact(value).only_if(
            is_always_set || !f.conv.is_graphics() && !f.attrs.has(&format!("amdgpu-no-{}", name.replace('.', "-"))),
        ))
    }

    /// Whether the code can find where LDS and private memory lie among flat addresses.
    pub fn has_apertures(&self) -> bool {
        self.target.generation() >= Generation::Gfx9
            || ["implicitarg", "queue"].iter().any(|it| !self.function.attrs.has(&format!("amdgpu-no-{it}-ptr")))
    }

    /// Under PAL, the SGPR with the low half of the driver's table, and any that has the wave's offset into private memory.
    pub(super) fn driver_registers(&self) -> Option<(u32, Option<u32>)> {
        let conv = self.function.conv;
        let is_merged =
            matches!(conv, CallingConv::Hs | CallingConv::Gs) && self.target.generation() >= Generation::Gfx9;
        (self.target.os() == Os::AmdPal && conv.is_entry()).then_some(if is_merged { (8, Some(5)) } else { (0, None) })
    }

    pub(super) fn driver_table(&self) -> u64 {
        let high =
            self.function.attrs.string("amdgpu-git-ptr-high").and_then(number).filter(|&it| it != u32::MAX.into());
        // A kernel has the address of one of its inputs in that register.
        high.unwrap_or(CODE >> 32) << 32 | if self.function.conv.is_kernel() { 0 } else { DRIVER_TABLE.into() }
    }

    /// Fills in the driver's table, and the arguments that share the driver's registers.
    pub(super) fn write_driver_table(&mut self) {
        let (f, table) = (self.function, Place::new(Space::Global, self.driver_table()));
        [0, 16].into_iter().for_each(|offset| self.contents.given.write(table.plus(offset), 8, SCRATCH_BASE));
        let (Some((low, offset)), mut next) = (self.driver_registers(), 0) else { return };
        for (param, values) in f.params.iter().zip(&mut self.arguments).filter(|it| it.0.attrs.has("inreg")) {
            let bits = f.cx.size_in_bits(param.ty) as u32;
            if values.scalars.len() == 1 && bits == 32 && (next == low || Some(next) == offset) {
                values.scalars[0].bits = if next == low { DRIVER_TABLE.into() } else { 0 };
            }
            next += bits.div_ceil(32);
        }
    }

    pub(super) fn write_dispatch(&mut self) -> Result<(), Skip> {
        let (f, os, contents) = (self.function, self.target.os(), &mut self.contents);
        let (start, mut end) = (KERNEL_ARGUMENTS + if os == Os::Unknown { 36 } else { 0 }, 0u64);
        for (param, values) in f.params.iter().zip(&mut self.arguments).filter(|_| f.conv.is_kernel()) {
            let referred = param.attrs.ty("byref");
            let ty = referred.unwrap_or(param.ty);
            let at = end.next_multiple_of(referred.and(param.attrs.int("align")).unwrap_or(f.cx.abi_align(ty)));
            end = at + f.cx.alloc_size(ty);
            if referred.is_some() {
                *values = Values::shared(&[Scalar::exact(start + at).only_if(f.cx.scalar_bits(param.ty) == 64)]);
                continue;
            }
            for_each_stored(&f.cx, ty, values.of(0), |offset, size, scalar| {
                scalar.write_to(&mut contents.given, Place::new(Space::Global, start + at + offset), size);
                Ok(())
            })?;
        }
        self.implicit_arguments = start + end.next_multiple_of(if os == Os::AmdHsa { 8 } else { 4 });
        let style = contents.seed.style;
        let mut put = |address: u64, words: &[u32], size: u32| {
            for (at, &word) in (address..).step_by(size as usize).zip(words) {
                contents.given.write(Place::new(Space::Global, at), size, word.into());
            }
        };
        let apertures = [SHARED_APERTURE as u32, PRIVATE_APERTURE as u32];
        put(PACKET + 4, &[self.size[0], self.size[1], self.size[2], 0], 2);
        put(PACKET + 12, &self.size.map(|size| size * GROUPS), 4);
        if os == Os::Unknown {
            put(KERNEL_ARGUMENTS, &[[GROUPS; 3], self.size.map(|size| size * GROUPS), self.size].concat(), 4);
        }
        put(QUEUE + 0x40, &apertures, 4);
        put(self.implicit_arguments, &[GROUPS; 3], 4);
        put(self.implicit_arguments + 12, &[self.size, [0; 3]].concat(), 2);
        put(self.implicit_arguments + 192, &[apertures[1], apertures[0], QUEUE as u32, (QUEUE >> 32) as u32], 4);
        if style != Style::Wild {
            put(self.implicit_arguments + 40, &[0; 6], 4);
        }
        Ok(())
    }
}
