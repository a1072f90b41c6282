//! The symbolic operands of waits, delays, messages and hardware registers.

use std::fmt::{Result, Write};

use super::Printer;
use crate::Term::{self, *};
use crate::{AluCounter, Counter, Generation, Opcode, Target, Wait};

/// A number, where it has a name, and the name. The first that applies wins.
type Named = (i64, Option<Term>, &'static str);

#[rustfmt::skip]
const HARDWARE_REGISTERS: &[Named] = &[
    (1, Some(isGFX12Plus), "WAVE_MODE"), (2, Some(isGFX12Plus), "WAVE_STATUS"), (4, Some(isGFX12Plus), "WAVE_STATE_PRIV"),
    (5, Some(isGFX12Plus), "WAVE_GPR_ALLOC"), (6, Some(isGFX12Plus), "WAVE_LDS_ALLOC"),
    (17, Some(isGFX12Plus), "WAVE_EXCP_FLAG_PRIV"), (18, Some(isGFX12Plus), "WAVE_EXCP_FLAG_USER"),
    (19, Some(isGFX12Plus), "WAVE_TRAP_CTRL"), (20, Some(isGFX12Plus), "WAVE_SCRATCH_BASE_LO"),
    (21, Some(isGFX12Plus), "WAVE_SCRATCH_BASE_HI"), (23, Some(isGFX12Plus), "WAVE_HW_ID1"),
    (24, Some(isGFX12Plus), "WAVE_HW_ID2"), (26, Some(isGFX12Plus), "WAVE_SCHED_MODE"), (28, Some(isGFX1250Plus), "IB_STS2"),
    (29, Some(isGFX12Plus), "SHADER_CYCLES_LO"), (30, Some(isGFX12Plus), "SHADER_CYCLES_HI"),
    (1, None, "MODE"), (2, None, "STATUS"), (3, Some(isNotGFX12Plus), "TRAPSTS"), (4, Some(isGFX6GFX7GFX8GFX9), "HW_ID"),
    (5, None, "GPR_ALLOC"), (6, None, "LDS_ALLOC"), (7, None, "IB_STS"), (15, Some(isGFX9GFX10GFX11), "SH_MEM_BASES"),
    (16, Some(isGFX9GFX10), "TBA_LO"), (17, Some(isGFX9GFX10), "TBA_HI"), (18, Some(isGFX9GFX10), "TMA_LO"),
    (19, Some(isGFX9GFX10), "TMA_HI"), (20, Some(isGFX10GFX11), "FLAT_SCR_LO"), (21, Some(isGFX10GFX11), "FLAT_SCR_HI"),
    (20, Some(isGFX940Plus), "XCC_ID"), (23, Some(isGFX10Plus), "HW_ID1"), (24, Some(isGFX10Plus), "HW_ID2"),
    (25, Some(isGFX10Only), "POPS_PACKER"), (29, Some(isGFX10_3Plus), "SHADER_CYCLES"),
];

#[rustfmt::skip]
const MESSAGES: &[Named] = &[
    (1, None, "INTERRUPT"), (2, Some(isGFX11Plus), "HS_TESSFACTOR"), (3, Some(isGFX11Plus), "DEALLOC_VGPRS"), (2, None, "GS"),
    (3, None, "GS_DONE"), (4, Some(isGFX8GFX9GFX10), "SAVEWAVE"), (5, Some(isGFX9GFX10GFX11), "STALL_WAVE_GEN"),
    (6, Some(isGFX9GFX10GFX11), "HALT_WAVES"), (7, Some(isGFX9GFX10), "ORDERED_PS_DONE"),
    (8, Some(isGFX9GFX10), "EARLY_PRIM_DEALLOC"), (9, Some(isGFX9Plus), "GS_ALLOC_REQ"),
    (10, Some(isGFX9GFX10), "GET_DOORBELL"), (11, Some(isGFX10Only), "GET_DDID"), (128, None, "RTN_GET_DOORBELL"),
    (129, None, "RTN_GET_DDID"), (130, None, "RTN_GET_TMA"), (131, None, "RTN_GET_REALTIME"), (132, None, "RTN_SAVE_WAVE"),
    (133, None, "RTN_GET_TBA"), (134, None, "RTN_GET_TBA_TO_PC"), (135, Some(isGFX12Plus), "RTN_GET_SE_AID_ID"),
];

#[rustfmt::skip]
const DELAYS: [&str; 12] = [
    "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// False only for a name that is known, and that belongs to other targets.
fn may_name(table: &[Named], name: Option<&str>, target: &Target) -> bool {
    let mut entries = table.iter().filter(|entry| Some(entry.2) == name).peekable();
    entries.peek().is_none() || entries.any(|entry| entry.1.is_none_or(|term| term.holds(target)))
}

pub(crate) fn hardware_register_exists(name: &str, target: &Target) -> bool {
    may_name(HARDWARE_REGISTERS, name.strip_prefix("HW_REG_"), target)
}

pub(crate) fn message_exists(name: &str, target: &Target) -> bool {
    let is_retired = matches!(name, "MSG_GS" | "MSG_GS_DONE") && isGFX11Plus.holds(target);
    !is_retired && may_name(MESSAGES, name.strip_prefix("MSG_"), target)
}

impl Printer<'_> {
    fn name_of(&self, table: &[Named], id: i64) -> Option<&'static str> {
        table
            .iter()
            .find(|entry| entry.0 == id && entry.1.is_none_or(|term| term.holds(self.target)))
            .map(|entry| entry.2)
    }

    /// Writes `name(count)` for each counter below its limit, or for all if none is.
    fn counts(&mut self, prefix: &str, counts: &[(&str, i64, i64)]) -> Result {
        let all = counts.iter().all(|&(_, count, limit)| count == limit);
        let mut separator = "";
        for (name, count, _) in counts.iter().filter(|&&(_, count, limit)| all || count != limit) {
            write!(self.out, "{separator}{prefix}{name}({count})")?;
            separator = " ";
        }
        Ok(())
    }

    pub(super) fn waitcnt(&mut self, value: i64) -> Result {
        let decode = |value| Wait::decode(Opcode::S_WAITCNT, value, self.target).unwrap_or(Wait::NONE);
        let (wait, limits) = (decode(value), decode(-1));
        let count = |wait: Wait, counter| wait.get(counter).map_or(0, i64::from);
        let fields = [("vmcnt", Counter::Load), ("expcnt", Counter::Exp), ("lgkmcnt", Counter::Ds)];
        self.counts("", &fields.map(|(name, counter)| (name, count(wait, counter), count(limits, counter))))
    }

    pub(super) fn depctr(&mut self, value: i64) -> Result {
        let used = AluCounter::no_wait(self.target);
        if value & 0xffff & !used != 0 {
            return write!(self.out, "{:#x}", value as u16);
        }
        let present = AluCounter::ALL.into_iter().filter(|field| field.get(used) != 0);
        self.counts("depctr_", &present.map(|field| (field.name, field.get(value), field.limit())).collect::<Vec<_>>())
    }

    pub(super) fn delay(&mut self, value: i64) -> Result {
        let mut separator = "";
        for (name, id, names) in [
            ("instid0", value & 15, &DELAYS[..]),
            ("instskip", value >> 4 & 7, &SKIPS),
            ("instid1", value >> 7 & 15, &DELAYS),
        ] {
            if id != 0 {
                write!(self.out, "{separator}{name}({})", names.get(id as usize).unwrap_or(&"invalid"))?;
                separator = " | ";
            }
        }
        if separator.is_empty() { self.out.write_str("0") } else { Ok(()) }
    }

    pub(super) fn hwreg(&mut self, value: i64) -> Result {
        let (id, offset, width) = (value & 63, value >> 6 & 31, (value >> 11 & 31) + 1);
        match self.name_of(HARDWARE_REGISTERS, id) {
            Some(name) => write!(self.out, "hwreg(HW_REG_{name}")?,
            None => write!(self.out, "hwreg({id}")?,
        }
        if (offset, width) == (0, 32) { self.out.write_str(")") } else { write!(self.out, ", {offset}, {width})") }
    }

    pub(super) fn sendmsg(&mut self, value: i64) -> Result {
        let value = value & 0xffff;
        let (id, operation, stream) = match self.target.generation() >= Generation::Gfx11 {
            true => (value & 0xff, 0, 0),
            false => (value & 15, value >> 4 & 7, value >> 8 & 3),
        };
        match (self.name_of(MESSAGES, id), operation) {
            (Some("GS_DONE"), 0) if stream == 0 => self.out.write_str("sendmsg(MSG_GS_DONE, GS_OP_NOP)"),
            (Some(name @ ("GS" | "GS_DONE")), 1..=3) => {
                let operation = ["CUT", "EMIT", "EMIT_CUT"][operation as usize - 1];
                write!(self.out, "sendmsg(MSG_{name}, GS_OP_{operation}, {stream})")
            }
            (Some(name), 0) if name != "GS" && stream == 0 => write!(self.out, "sendmsg(MSG_{name})"),
            _ if id | operation << 4 | stream << 8 == value => write!(self.out, "sendmsg({id}, {operation}, {stream})"),
            _ => write!(self.out, "{value}"),
        }
    }

    pub(super) fn gpr_idx(&mut self, value: i64) -> Result {
        let modes = ["SRC0", "SRC1", "SRC2", "DST"].into_iter().enumerate().filter(|(bit, _)| value >> bit & 1 != 0);
        write!(self.out, "gpr_idx({})", modes.map(|(_, name)| name).collect::<Vec<_>>().join(","))
    }
}
