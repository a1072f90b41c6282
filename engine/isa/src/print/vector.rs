//! Vector ALU instructions in each encoding, interpolation and exports.

use std::fmt::{Result, Write};

use smallvec::SmallVec;

use super::Printer;
use crate::{
    Encoding, Feature, Flags, Generation, Mods, Opcode, Operand, PhysReg, Role, SdwaSel, Unit, ValueType, Width,
};

impl Printer<'_> {
    pub(super) fn vector_alu(&mut self) -> Result {
        let inst = self.inst;
        match inst.opcode {
            Opcode::V_DUAL => return self.dual(),
            Opcode::V_FMA_MIX_F16 if inst.ops[0].phys().is_some_and(PhysReg::is_hi16) => {
                self.out.push_str(Opcode::V_FMA_MIXHI_F16.mnemonic(self.target));
            }
            _ => self.mnemonic(),
        }
        self.out.push_str(self.encoding_suffix());
        self.all_operands()?;
        self.parts()?;
        self.half_selects()?;
        if inst.is(Flags::MFMA) {
            self.field("cbsz", inst.fields.cbsz)?;
            self.field("abid", inst.fields.abid)?;
            match inst.fields.blgp {
                // For doubles, the field negates each source.
                bits @ 1.. if inst.is(Flags::DGEMM) && self.target.has(Feature::Gfx940Insts) => {
                    write!(self.out, " neg:[{},{},{}]", bits & 1, bits >> 1 & 1, bits >> 2 & 1)?
                }
                pattern => self.field("blgp", pattern)?,
            }
        } else if inst.encoding == Encoding::E64 {
            self.field("bound_ctrl", inst.fields.bound_ctrl)?;
            self.field("fi", inst.fields.fetch_inactive)?;
        }
        match inst.fields.bitop3 {
            table @ 0..=10 => self.field("bitop3", table)?,
            table => write!(self.out, " bitop3:{table:#x}")?,
        }
        self.output_modifiers();
        match inst.encoding {
            Encoding::Sdwa => self.sdwa(),
            Encoding::Dpp | Encoding::E64Dpp => self.dpp(),
            Encoding::Dpp8 | Encoding::E64Dpp8 => self.dpp8(),
            _ => Ok(()),
        }
    }

    fn encoding_suffix(&self) -> &'static str {
        let inst = self.inst;
        // An instruction with only one encoding needs no suffix.
        let has_both = inst.opcode.has_e32(self.target) && inst.is(Flags::VOP3) && !inst.is(Flags::NO_SUFFIX);
        let is_compare = inst.is_vector_compare();
        match inst.encoding {
            Encoding::E32 if inst.is(Flags::DOT) && self.target.generation() >= Generation::Gfx10 => "",
            Encoding::E32 if has_both => "_e32",
            Encoding::E64 if has_both => "_e64",
            Encoding::Sdwa if !is_compare || self.target.generation() >= Generation::Gfx9 => "_sdwa",
            Encoding::Dpp | Encoding::Dpp8 if !is_compare => "_dpp",
            Encoding::E64Dpp | Encoding::E64Dpp8 => "_e64_dpp",
            _ => "",
        }
    }

    fn dual(&mut self) -> Result {
        for (index, half) in self.inst.dual_halves(self.target).into_iter().flatten().enumerate() {
            let is_bitwise = half.opcode == Opcode::V_BITOP3_B32;
            let name =
                if is_bitwise { "bitop2_b32" } else { half.opcode.mnemonic(self.target).trim_start_matches("v_") };
            write!(self.out, "{}v_dual_{name}", if index == 0 { "" } else { " :: " })?;
            let mut printer =
                Printer { inst: &half, target: self.target, names: self.names, out: self.out, operands: 0 };
            for index in 0..half.explicit_count() - usize::from(is_bitwise) {
                if !printer.is_hidden(index) && !half.is_implied_vcc(index) {
                    printer.operand(index)?;
                }
            }
            match self.inst.fields.bitop3 {
                table @ 1..=10 if is_bitwise => write!(self.out, " bitop3:{table}")?,
                table @ 11.. if is_bitwise => write!(self.out, " bitop3:{table:#x}")?,
                _ => {}
            }
        }
        Ok(())
    }

    /// An operand inside its `-`, `|..|` or `sext(..)`.
    pub(super) fn modified_value(&mut self, op: &Operand, ty: ValueType) -> Result {
        if let Some(reg) = op.phys().filter(|reg| op.mods.is_empty() && reg.halves() > 1) {
            return reg.write_to(self.out);
        }
        let listed = self.inst.is(Flags::PACKED) && !self.inst.is(Flags::MIX);
        let mods = if listed { Mods::empty() } else { op.mods };
        let (before, after) = match (mods.contains(Mods::NEG), mods.contains(Mods::ABS)) {
            _ if mods.contains(Mods::SEXT) => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (true, false) if !op.is_reg() => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, true) => ("|", "|"),
            (false, false) => ("", ""),
        };
        self.out.push_str(before);
        match op.phys() {
            Some(reg) if !self.names_halves() => reg.widened().write_to(self.out)?,
            _ => self.value(op, ty)?,
        }
        self.out.write_str(after)
    }

    /// Whether 16-bit registers are written `v0.l` here.
    fn names_halves(&self) -> bool {
        self.inst.opcode.is_valu() && !self.inst.is(Flags::MIX)
    }

    /// Which parts of packed operands are meant, and how a matrix's elements are to be read.
    fn parts(&mut self) -> Result {
        const FORMATS: [&str; 5] = ["FP8", "BF8", "FP6", "BF6", "FP4"];
        let (inst, fields) = (self.inst, &self.inst.fields);
        if let (bits @ 1.., count) = fields.op_sel {
            let list: Vec<String> = (0..count).map(|bit| (bits >> bit & 1).to_string()).collect();
            write!(self.out, " op_sel:[{}]", list.join(","))?;
        }
        if inst.is(Flags::MFMA) && inst.opcode.name().starts_with("V_MFMA_SCALE") {
            let [a, b] = fields.scales;
            if (a | b) & 1 != 0 {
                write!(self.out, " op_sel:[{},{},0]", a & 1, b & 1)?;
            }
            write!(self.out, " op_sel_hi:[{},{},0]", a >> 1 & 1, b >> 1 & 1)?;
        }
        if !inst.is(Flags::WMMA) {
            let is_scale = fields.part != 0 && inst.opcode.name().starts_with("V_CVT_SCALE_");
            return self.field(if is_scale { "scale_sel" } else { "byte_sel" }, fields.part);
        }
        self.field("index_key", fields.part)?;
        let lists: [(&str, [u8; 2], &[&str]); 3] = [
            ("fmt:MATRIX_FMT_", [fields.cbsz, fields.blgp], &FORMATS),
            ("scale:MATRIX_SCALE_", fields.scales.map(|scale| scale & 1), &["ROW0", "ROW1"]),
            ("scale_fmt:MATRIX_SCALE_FMT_", fields.scales.map(|scale| scale >> 2), &["E8", "E5M3", "E4M3"]),
        ];
        for (key, values, names) in lists {
            for (factor, value) in ['a', 'b'].into_iter().zip(values).filter(|entry| entry.1 != 0) {
                write!(self.out, " matrix_{factor}_{key}{}", names.get(usize::from(value)).unwrap_or(&"?"))?;
            }
        }
        self.flag("matrix_a_reuse", fields.reuse & 1 != 0);
        self.flag("matrix_b_reuse", fields.reuse & 2 != 0);
        Ok(())
    }

    /// `op_sel` and, for packed instructions, `op_sel_hi`, `neg_lo` and `neg_hi`.
    fn half_selects(&mut self) -> Result {
        let inst = self.inst;
        if !inst.encoding.is_vop3() && inst.unit() != Unit::Vinterp {
            return Ok(());
        }
        let is_selectable =
            |&index: &usize| inst.info(index).is_some_and(|info| !info.tied && info.ty.width != Width::Wave);
        let sources = inst.source_indices().filter(is_selectable).map(|index| inst.ops[index]);
        let mut ops: SmallVec<[Operand; 4]> = sources.take(if inst.is(Flags::WMMA) { 3 } else { 4 }).collect();
        if !inst.is(Flags::PACKED) {
            match inst.opcode {
                Opcode::V_PERMLANE16_B32 | Opcode::V_PERMLANEX16_B32 => ops.truncate(2),
                Opcode::V_PERMLANE16_VAR_B32 | Opcode::V_PERMLANEX16_VAR_B32 => {}
                _ => ops.extend(inst.ops.first().copied()),
            }
            return self.modifier_list("op_sel", &ops, Mods::OP_SEL, false);
        }
        self.modifier_list("op_sel", &ops, Mods::OP_SEL, false)?;
        if !inst.is(Flags::WMMA) {
            self.modifier_list("op_sel_hi", &ops, Mods::OP_SEL_HI, !inst.is(Flags::MIX))?;
        }
        if !inst.is(Flags::MIX) {
            self.modifier_list("neg_lo", &ops, Mods::NEG, false)?;
            self.modifier_list("neg_hi", &ops, Mods::NEG_HI, false)?;
        }
        Ok(())
    }

    fn modifier_list(&mut self, name: &str, ops: &[Operand], bit: Mods, default: bool) -> Result {
        if ops.iter().all(|op| op.mods.contains(bit) == default) {
            return Ok(());
        }
        let bits: Vec<&str> = ops.iter().map(|op| if op.mods.contains(bit) { "1" } else { "0" }).collect();
        write!(self.out, " {name}:[{}]", bits.join(","))
    }

    fn output_modifiers(&mut self) {
        self.flag("clamp", self.inst.fields.clamp);
        self.out.push_str(["", " mul:2", " mul:4", " div:2"][usize::from(self.inst.fields.omod & 3)]);
    }

    fn sdwa(&mut self) -> Result {
        let name = |sel: SdwaSel| ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"][sel as usize];
        let fields = &self.inst.fields;
        if !self.inst.is_vector_compare()
            && !self.inst.opcode.name().contains("_F32_FP8")
            && !self.inst.opcode.name().contains("_F32_BF8")
        {
            let unused = ["PAD", "SEXT", "PRESERVE"][fields.dst_unused as usize];
            write!(self.out, " dst_sel:{} dst_unused:UNUSED_{unused}", name(fields.dst_sel))?;
        }
        let sources = self.inst.source_indices().zip(fields.src_sel).enumerate();
        sources.into_iter().try_for_each(|(n, (_, sel))| write!(self.out, " src{n}_sel:{}", name(sel)))
    }

    fn dpp(&mut self) -> Result {
        let fields = &self.inst.fields;
        let (control, amount) = (fields.dpp_ctrl, fields.dpp_ctrl & 15);
        let share = if self.target.has(Feature::Gfx90aInsts) { "row_newbcast" } else { "row_share" };
        match control {
            0..=0xff => write!(
                self.out,
                " quad_perm:[{},{},{},{}]",
                control & 3,
                control >> 2 & 3,
                control >> 4 & 3,
                control >> 6
            )?,
            0x100..=0x12f => write!(self.out, " row_{}:{amount}", ["shl", "shr", "ror"][control as usize >> 4 & 3])?,
            0x130..=0x13f => write!(self.out, " wave_{}:1", ["shl", "rol", "shr", "ror"][amount as usize / 4])?,
            0x140..=0x143 => {
                write!(self.out, " row_{}", ["mirror", "half_mirror", "bcast:15", "bcast:31"][amount as usize])?
            }
            0x150..=0x15f => write!(self.out, " {share}:{amount}")?,
            _ => write!(self.out, " row_xmask:{amount}")?,
        }
        write!(self.out, " row_mask:{:#x} bank_mask:{:#x}", fields.row_mask, fields.bank_mask)?;
        self.field("bound_ctrl", fields.bound_ctrl)?;
        self.field("fi", fields.fetch_inactive)
    }

    fn dpp8(&mut self) -> Result {
        let lanes: Vec<String> = (0..8).map(|lane| (self.inst.fields.dpp_ctrl >> (3 * lane) & 7).to_string()).collect();
        write!(self.out, " dpp8:[{}]", lanes.join(","))?;
        self.field("fi", self.inst.fields.fetch_inactive)
    }

    fn attribute(&mut self) -> Result {
        let fields = &self.inst.fields;
        write!(self.out, ", attr{}.{}", fields.attribute, ["x", "y", "z", "w"][usize::from(fields.channel & 3)])
    }

    pub(super) fn interpolation(&mut self) -> Result {
        let (inst, generation) = (self.inst, self.target.generation());
        self.mnemonic();
        match inst.unit() {
            Unit::Vinterp => {
                self.all_operands()?;
                self.output_modifiers();
                self.half_selects()?;
                write!(self.out, " wait_exp:{}", inst.fields.wait)
            }
            Unit::LdsDirect => {
                self.all_operands()?;
                if inst.opcode == Opcode::LDS_PARAM_LOAD {
                    self.attribute()?;
                }
                match generation {
                    Generation::Gfx12 => {
                        write!(self.out, " wait_va_vdst:{} wait_vm_vsrc:{}", inst.fields.wait, inst.fields.wait_vsrc)
                    }
                    _ => write!(self.out, " wait_vdst:{}", inst.fields.wait),
                }
            }
            _ => {
                if !inst.is(Flags::VOP3) && generation >= Generation::Gfx8 {
                    self.out.push_str("_e32");
                }
                self.operand(0)?;
                inst.index_of(Role::Src0).map_or(Ok(()), |index| self.operand(index))?;
                self.attribute()?;
                inst.index_of(Role::Src2).map_or(Ok(()), |index| self.operand(index))?;
                self.flag("high", inst.fields.high);
                self.output_modifiers();
                Ok(())
            }
        }
    }

    pub(super) fn export(&mut self) -> Result {
        let (inst, fields) = (self.inst, &self.inst.fields);
        self.mnemonic();
        match fields.export_target {
            index @ 0..=7 => write!(self.out, " mrt{index}")?,
            8 => self.out.push_str(" mrtz"),
            9 => self.out.push_str(" null"),
            index @ 12..=16 => write!(self.out, " pos{}", index - 12)?,
            20 => self.out.push_str(" prim"),
            index @ 21..=22 => write!(self.out, " dual_src_blend{}", index - 21)?,
            index @ 32..=63 => write!(self.out, " param{}", index - 32)?,
            index => write!(self.out, " invalid_target_{index}")?,
        }
        for channel in 0..4 {
            self.separator();
            let source = &inst.ops[if fields.compressed { channel / 2 } else { channel }];
            self.value(if fields.export_mask >> channel & 1 != 0 { source } else { &Operand::OFF }, ValueType::I32)?;
        }
        self.flag("done", inst.is(Flags::DONE));
        let is_old = self.target.generation() < Generation::Gfx11;
        self.flag("compr", fields.compressed && is_old);
        self.flag("vm", fields.valid_mask && is_old);
        self.flag("row_en", matches!(inst.opcode, Opcode::EXP_ROW | Opcode::EXP_ROW_DONE));
        Ok(())
    }
}
