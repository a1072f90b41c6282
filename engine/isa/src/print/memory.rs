//! Memory instructions: addresses, offsets, formats and cache policies.

use std::fmt::{Result, Write};

use super::Printer;
use crate::{Feature, Flags, Generation, Opcode, Role, Target, Unit, ValueType, cpol};

#[rustfmt::skip]
const DATA_FORMATS: [&str; 16] = [
    "INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10", "8_8_8_8", "32_32",
    "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
];
const NUMBER_FORMATS: [&str; 8] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];
/// For each data format, the number formats that have a unified format, which counts them in order.
const UNIFIED_GFX10: [u8; 15] = [0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
const UNIFIED_GFX11: [u8; 15] = [0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
const DIMENSIONS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];

/// Whether `target` has the buffer format in `text`, which is `[BUF_FMT_…]` or a data and a number format.
pub(crate) fn format_exists(text: &str, target: &Target) -> bool {
    let generation = target.generation();
    let masks = if generation == Generation::Gfx10 { UNIFIED_GFX10 } else { UNIFIED_GFX11 };
    let is_unified = |data: &str, number: &str| {
        let mask = DATA_FORMATS.iter().position(|&name| name == data).and_then(|data| masks.get(data));
        mask.zip(NUMBER_FORMATS.iter().position(|&name| name == number))
            .is_some_and(|(mask, number)| mask >> number & 1 != 0)
    };
    let part = |prefix| text.split(['[', ']', ',', ' ']).find_map(|word| word.strip_prefix(prefix));
    let (data, number) = (part("BUF_DATA_FORMAT_").unwrap_or("8"), part("BUF_NUM_FORMAT_").unwrap_or("UNORM"));
    match (part("BUF_FMT_"), generation) {
        (Some(name), _) => {
            generation >= Generation::Gfx10
                && name.rsplit_once('_').is_none_or(|(data, number)| is_unified(data, number))
        }
        (None, Generation::Gfx6 | Generation::Gfx7) => number != "RESERVED_6",
        (None, Generation::Gfx8 | Generation::Gfx9) => number != "SNORM_OGL",
        (None, _) => data == "INVALID" || is_unified(data, number),
    }
}

impl Printer<'_> {
    pub(super) fn memory(&mut self) -> Result {
        self.out.push_str(self.half_adjusted_opcode().mnemonic(self.target));
        if self.inst.is(Flags::CACHE_CONTROL) {
            return self.cache_policy();
        }
        match self.inst.unit() {
            Unit::Smem => self.scalar_memory(),
            Unit::Ds => self.lds(),
            Unit::Mubuf | Unit::Mtbuf => self.buffer(),
            Unit::Image => self.image(),
            _ => self.flat(),
        }
    }

    /// A 16-bit access to the high half of a register is the `_D16_HI` instruction.
    fn half_adjusted_opcode(&self) -> Opcode {
        let inst = self.inst;
        let data = inst.get(Role::Dst).or(inst.get(Role::Vdata)).and_then(|op| op.phys());
        if !data.is_some_and(|reg| reg.is_hi16()) {
            return inst.opcode;
        }
        Opcode::by_name(&format!("{}_D16_HI", inst.opcode.name().trim_end_matches("_D16"))).unwrap_or(inst.opcode)
    }

    /// The operand with `role`, as `off` if it is absent but `always` written.
    fn role(&mut self, role: Role, always: bool) -> Result {
        match self.inst.index_of(role) {
            Some(index) if always || !self.inst.ops[index].is_off() => self.operand(index),
            _ => Ok(()),
        }
    }

    fn scalar_memory(&mut self) -> Result {
        let inst = self.inst;
        if inst.opcode.name().contains("PREFETCH") {
            let last = inst.explicit_count() - 1;
            (0..last - 2).try_for_each(|base| self.operand(base))?;
            self.separator();
            write!(self.out, "{:#x}", inst.ops[last - 2].imm().unwrap_or(0))?;
            return (last - 1..=last).try_for_each(|index| self.operand(index));
        }
        self.all_operands()?;
        if inst.index_of(Role::Soffset).is_none() {
            return Ok(());
        }
        let offset = inst.fields.offset;
        let (sign, magnitude) = match offset < 0 && self.target.generation() >= Generation::Gfx9 {
            true => ("-", offset.unsigned_abs()),
            false => ("", offset as u32),
        };
        if inst.get(Role::Soffset).is_none() {
            write!(self.out, ", {sign}{magnitude:#x}")?;
        } else if offset != 0 || inst.fields.zero_offset {
            write!(self.out, " offset:{sign}{magnitude:#x}")?;
        }
        self.cache_policy()
    }

    fn lds(&mut self) -> Result {
        let (inst, fields) = (self.inst, &self.inst.fields);
        [Role::Dst, Role::Vaddr, Role::Vdata, Role::Vdata1].into_iter().try_for_each(|role| self.role(role, false))?;
        if inst.is(Flags::TWO_OFFSETS) {
            self.field("offset0", fields.offset)?;
            self.field("offset1", fields.offset1)?;
        } else if inst.opcode == Opcode::DS_SWIZZLE_B32 && fields.offset != 0 {
            self.swizzle(fields.offset as u16)?;
        } else {
            self.field("offset", fields.offset as u16)?;
        }
        self.flag("gds", fields.gds || inst.is(Flags::ALWAYS_GDS));
        Ok(())
    }

    fn swizzle(&mut self, pattern: u16) -> Result {
        let (and, or, xor) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
        let has_rotate = self.target.generation() >= Generation::Gfx9;
        let mode = match pattern {
            0xe000.. if has_rotate => format!("FFT,{and}"),
            0xc000.. if has_rotate => format!("ROTATE,{},{or}", xor & 1),
            0x8000..=0x80ff => {
                format!("QUAD_PERM,{},{},{},{}", pattern & 3, pattern >> 2 & 3, pattern >> 4 & 3, pattern >> 6 & 3)
            }
            0x8100.. => return write!(self.out, " offset:{pattern}"),
            _ if and == 31 && or == 0 && xor.is_power_of_two() => format!("SWAP,{xor}"),
            _ if and == 31 && or == 0 && xor > 0 && (xor + 1).is_power_of_two() => format!("REVERSE,{}", xor + 1),
            _ if and < 31 && (32 - and).is_power_of_two() && or < 32 - and && xor == 0 => {
                format!("BROADCAST,{},{or}", 32 - and)
            }
            _ => {
                let effect = |bit: u16| {
                    ['0', 'p', 'i', '1'][usize::from((((or ^ xor) >> bit & 1) << 1) | (((and | or) ^ xor) >> bit & 1))]
                };
                format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(effect).collect::<String>())
            }
        };
        write!(self.out, " offset:swizzle({mode})")
    }

    fn flat(&mut self) -> Result {
        if self.inst.index_of(Role::Vaddr).is_none() {
            return self.all_operands().and_then(|()| self.cache_policy());
        }
        self.role(Role::Dst, false)?;
        // A copy into LDS names its destination first.
        let is_reversed = self.inst.index_of(Role::Vdata) == Some(0);
        for role in if is_reversed { [Role::Vdata, Role::Vaddr] } else { [Role::Vaddr, Role::Vdata] } {
            self.role(role, role == Role::Vaddr)?;
        }
        self.role(Role::Saddr, self.inst.unit() != Unit::Flat)?;
        self.field("offset", self.inst.fields.offset)?;
        self.cache_policy()?;
        self.flag("lds", self.inst.is(Flags::LDS_DMA) && !self.inst.opcode.mnemonic(self.target).contains("_lds_"));
        Ok(())
    }

    /// The data register, which an atomic both reads and writes.
    fn data(&mut self) -> Result {
        self.role(if self.inst.get(Role::Dst).is_some() { Role::Dst } else { Role::Vdata }, false)
    }

    fn buffer(&mut self) -> Result {
        let fields = &self.inst.fields;
        self.data()?;
        [Role::Vaddr, Role::Rsrc, Role::Soffset].into_iter().try_for_each(|role| self.role(role, true))?;
        if self.inst.unit() == Unit::Mtbuf && fields.format != 1 {
            self.format(usize::from(fields.format))?;
        }
        self.flag("idxen", fields.idxen);
        self.flag("offen", fields.offen);
        self.flag("addr64", fields.addr64);
        self.field("offset", fields.offset)?;
        self.cache_policy()?;
        self.flag("lds", self.inst.is(Flags::LDS_DMA));
        self.flag("tfe", fields.tfe);
        Ok(())
    }

    fn format(&mut self, format: usize) -> Result {
        let generation = self.target.generation();
        if generation < Generation::Gfx10 {
            let (data, number) = (format & 15, format >> 4 & 7);
            let name = if number == 6 && generation < Generation::Gfx8 { "SNORM_OGL" } else { NUMBER_FORMATS[number] };
            let data = (data != 1).then(|| format!("BUF_DATA_FORMAT_{}", DATA_FORMATS[data]));
            let parts: Vec<String> =
                data.into_iter().chain((number != 0).then(|| format!("BUF_NUM_FORMAT_{name}"))).collect();
            return write!(self.out, " format:[{}]", parts.join(","));
        }
        let masks = if generation == Generation::Gfx10 { UNIFIED_GFX10 } else { UNIFIED_GFX11 };
        let mut pairs =
            (0..15).flat_map(|data| (0..8).filter(move |n| masks[data] >> n & 1 != 0).map(move |n| (data, n)));
        match format.checked_sub(1).map(|index| pairs.nth(index)) {
            None => self.out.write_str(" format:[BUF_FMT_INVALID]"),
            Some(Some((data, number))) => {
                write!(self.out, " format:[BUF_FMT_{}_{}]", DATA_FORMATS[data], NUMBER_FORMATS[number])
            }
            Some(None) => write!(self.out, " format:{format}"),
        }
    }

    fn image(&mut self) -> Result {
        let (inst, fields, generation) = (self.inst, &self.inst.fields, self.target.generation());
        self.data()?;
        let addresses = &inst.ops[inst.address_indices()];
        self.out.push_str(if addresses.len() > 1 { ", [" } else { ", " });
        for (index, address) in addresses.iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { ", " });
            self.value(address, ValueType::I32)?;
        }
        self.out.push_str(if addresses.len() > 1 { "]" } else { "" });
        self.role(Role::Rsrc, true)?;
        self.role(Role::Sampler, true)?;
        if inst.is(Flags::BVH) {
            self.flag("a16", fields.a16);
            return Ok(());
        }
        if fields.dmask != 0 {
            write!(self.out, " dmask:{:#x}", fields.dmask)?;
        }
        if generation >= Generation::Gfx10 {
            write!(self.out, " dim:SQ_RSRC_IMG_{}", DIMENSIONS[usize::from(fields.dim & 7)])?;
        }
        self.flag("unorm", fields.unorm && (generation < Generation::Gfx12 || inst.is(Flags::SAMPLER | Flags::MSAA)));
        self.cache_policy()?;
        self.flag("r128", fields.r128 && generation != Generation::Gfx9);
        self.flag("a16", fields.a16 || (fields.r128 && generation == Generation::Gfx9));
        self.flag("tfe", fields.tfe);
        self.flag("lwe", fields.lwe);
        self.flag("da", fields.da && generation < Generation::Gfx10);
        self.flag("d16", fields.d16);
        Ok(())
    }

    fn cache_policy(&mut self) -> Result {
        let policy = self.inst.fields.cpol;
        if self.target.generation() >= Generation::Gfx12 {
            return self.hint_and_scope(policy);
        }
        let renamed = self.target.has(Feature::Gfx940Insts);
        self.flag(if renamed && self.inst.unit() != Unit::Smem { "sc0" } else { "glc" }, policy & cpol::GLC != 0);
        self.flag(if renamed { "nt" } else { "slc" }, policy & cpol::SLC != 0);
        self.flag("dlc", policy & cpol::DLC != 0 && self.target.generation() >= Generation::Gfx10);
        self.flag(
            if renamed { "sc1" } else { "scc" },
            policy & cpol::SCC != 0 && self.target.has(Feature::Gfx90aInsts),
        );
        Ok(())
    }

    fn hint_and_scope(&mut self, policy: u16) -> Result {
        let (hint, scope) = (usize::from(policy & cpol::TH), policy & cpol::SCOPE);
        let is_store = self.inst.may_store() && !self.inst.opcode.name().contains("_LOAD_");
        let last = if scope == cpol::SCOPE_SYS {
            "BYPASS"
        } else if is_store {
            "WB"
        } else {
            "LU"
        };
        let (kind, names) = match () {
            _ if self.inst.is(Flags::ATOMIC) => {
                ("ATOMIC", ["", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""])
            }
            _ if is_store => ("STORE", ["", "NT", "HT", last, "NT_RT", "RT_NT", "NT_HT", "NT_WB"]),
            _ => ("LOAD", ["", "NT", "HT", last, "NT_RT", "RT_NT", "NT_HT", ""]),
        };
        self.flag("scale_offset", policy & cpol::SCALE_OFFSET != 0);
        match names[hint] {
            "" if hint == 0 => {}
            "" => write!(self.out, " th:{hint:#x}")?,
            name => write!(self.out, " th:TH_{kind}_{name}")?,
        }
        self.out.push_str(["", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"][usize::from(scope >> 3)]);
        self.flag("nv", policy & cpol::NV != 0);
        Ok(())
    }
}
