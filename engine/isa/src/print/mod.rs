//! Prints an instruction as llc does.

mod control;
mod memory;
mod vector;

use std::fmt::{Result, Write};

use crate::{BlockId, Flags, Inst, Operand, OperandKind, Reg, Reloc, SymbolId, Target, Unit, ValueType};

pub(crate) use control::{hardware_register_exists, message_exists};

pub(crate) use memory::format_exists;

/// The labels that operands refer to.
pub trait Names {
    fn write_block(&self, block: BlockId, out: &mut String);
    fn symbol(&self, symbol: SymbolId) -> &str;
}

/// Appends `inst`, with no indentation and no newline.
pub fn print_inst(inst: &Inst, target: &Target, names: &dyn Names, out: &mut String) {
    // Writing to a string cannot fail.
    let _ = Printer { inst, target, names, out, operands: 0 }.instruction();
}

/// Appends one operand of `inst`, as inline assembly needs.
pub fn print_operand(inst: &Inst, op: &Operand, target: &Target, names: &dyn Names, out: &mut String) {
    let _ = Printer { inst, target, names, out, operands: 0 }.value(op, ValueType::Unchecked);
}

struct Printer<'a> {
    inst: &'a Inst,
    target: &'a Target,
    names: &'a dyn Names,
    out: &'a mut String,
    /// How many operands have been written.
    operands: usize,
}

impl Printer<'_> {
    fn instruction(&mut self) -> Result {
        match self.inst.unit() {
            Unit::Valu => self.vector_alu(),
            Unit::Interp | Unit::Vinterp | Unit::LdsDirect => self.interpolation(),
            Unit::Export => self.export(),
            Unit::Salu | Unit::Generic => {
                self.mnemonic();
                self.all_operands()
            }
            _ => self.memory(),
        }
    }

    fn mnemonic(&mut self) {
        self.out.push_str(self.inst.opcode.mnemonic(self.target));
    }

    fn separator(&mut self) {
        self.out.push_str(if self.operands == 0 { " " } else { ", " });
        self.operands += 1;
    }

    /// Writes ` name` if `set`.
    fn flag(&mut self, name: &str, set: bool) {
        if set {
            self.out.push(' ');
            self.out.push_str(name);
        }
    }

    /// Writes ` name:value` unless the value is zero.
    fn field(&mut self, name: &str, value: impl Into<i64>) -> Result {
        match value.into() {
            0 => Ok(()),
            value => write!(self.out, " {name}:{value}"),
        }
    }

    fn is_hidden(&self, index: usize) -> bool {
        let tied_source = index >= self.inst.row().defs && self.inst.info(index).is_some_and(|info| info.tied);
        self.inst.ops[index].is_off() || (tied_source && self.inst.is(Flags::HIDE_TIED))
    }

    fn all_operands(&mut self) -> Result {
        (0..self.inst.explicit_count())
            .try_for_each(|index| if self.is_hidden(index) { Ok(()) } else { self.operand(index) })
    }

    fn operand(&mut self, index: usize) -> Result {
        let op = &self.inst.ops[index];
        let ty = self.inst.info(index).map_or(ValueType::Unchecked, |info| info.ty.value);
        if ty == ValueType::Endpgm && op.imm() == Some(0) {
            return Ok(());
        }
        self.separator();
        self.modified_value(op, ty)
    }

    fn value(&mut self, op: &Operand, ty: ValueType) -> Result {
        match op.kind {
            OperandKind::Reg(Reg::Phys(reg)) => reg.write_to(self.out),
            OperandKind::Imm(value) => self.immediate(value, ty),
            OperandKind::Off => self.out.write_str("off"),
            OperandKind::Block(block) => {
                self.names.write_block(block, self.out);
                Ok(())
            }
            OperandKind::Symbol { symbol, offset, reloc } => {
                write!(self.out, "{}{}", self.names.symbol(symbol), reloc_suffix(reloc))?;
                if offset == 0 { Ok(()) } else { write!(self.out, "{offset:+}") }
            }
            other => write!(self.out, "{other:?}"),
        }
    }

    fn immediate(&mut self, value: i64, ty: ValueType) -> Result {
        use ValueType::*;
        match ty {
            Decimal | Endpgm | Label | Unchecked => write!(self.out, "{value}"),
            Hex16 | Literal16 => write!(self.out, "{:#x}", value as u16),
            Literal32 if self.inst.row().defs == 0 => self.constant(value, I32),
            Literal32 => write!(self.out, "{:#x}", value as u32),
            Waitcnt => self.waitcnt(value),
            Depctr => self.depctr(value),
            Delay => self.delay(value),
            Hwreg => self.hwreg(value),
            Sendmsg => self.sendmsg(value),
            GprIdx => self.gpr_idx(value),
            InterpSlot => self.out.write_str(["p10", "p20", "p0", "invalid"][value as usize & 3]),
            _ => self.constant(value, ty),
        }
    }

    fn constant(&mut self, value: i64, ty: ValueType) -> Result {
        use ValueType::*;
        if (-16..=64).contains(&ty.signed(value)) {
            return self.out.write_str(itoa::Buffer::new().format(ty.signed(value)));
        }
        if let Some(spelling) = ty.inline_float(value, self.target) {
            return self.out.write_str(spelling);
        }
        match ty {
            I16 | F16 | Bf16 => write!(self.out, "{:#x}", value as u16),
            F64 if value as u32 == 0 => write!(self.out, "{:#x}", value as u64 >> 32),
            I64 | F64 | LaneMask => write!(self.out, "{value:#x}"),
            _ => write!(self.out, "{:#x}", value as u32),
        }
    }
}

fn reloc_suffix(reloc: Reloc) -> &'static str {
    match reloc {
        Reloc::None => "",
        Reloc::Abs32Lo => "@abs32@lo",
        Reloc::Abs32Hi => "@abs32@hi",
        Reloc::Abs64 => "@abs64",
        Reloc::Rel32Lo => "@rel32@lo",
        Reloc::Rel32Hi => "@rel32@hi",
        Reloc::Rel64 => "@rel64",
        Reloc::GotPcRel => "@gotpcrel",
        Reloc::GotPcRel32Lo => "@gotpcrel32@lo",
        Reloc::GotPcRel32Hi => "@gotpcrel32@hi",
    }
}
