//! The values of an instruction's operands: registers, constants and symbols.

use wavebolt_isa::asm::{Argument, Register, Setting, Value};
use wavebolt_isa::{Bank, ValueType, Width};

use super::state::Lanes;
use super::{OFFSET_TABLE, Result, SCRATCH_BASE, Step};
use crate::Skip;
use crate::model::float::Format;

/// An operand whose lanes can be read.
#[derive(Clone, Copy)]
pub enum Source {
    Register(Register),
    Constant(u64),
}

/// The format in which an operand of this type takes an inline float.
pub fn format_of(ty: ValueType) -> Format {
    match ty {
        ValueType::F16 | ValueType::PackedF16 => Format::Half,
        ValueType::Bf16 | ValueType::PackedBf16 => Format::BFloat,
        ValueType::F64 | ValueType::I64 => Format::Double,
        _ => Format::Single,
    }
}

impl<'m, 'a> Step<'_, 'm, 'a> {
    pub(super) fn argument(&self, index: usize) -> Result<&'m Argument<'a>> {
        self.operation.operands.get(index).ok_or_else(|| self.not_modelled())
    }

    pub(super) fn register(&self, index: usize) -> Result<Register> {
        self.argument(index)?.registers().first().copied().ok_or_else(|| self.not_modelled())
    }

    /// The operand at `index` as it is written, read as a `ty`.
    pub(super) fn source_as(&self, index: usize, ty: ValueType) -> Result<Source> {
        Ok(Source::Constant(match self.argument(index)?.value {
            Value::Register(register) => return Ok(Source::Register(register)),
            // A literal for a double gives its high half.
            Value::Integer(bits @ 65..=0xffff_ffff) if ty == ValueType::F64 => (bits as u64) << 32,
            Value::Integer(bits) => bits as u64,
            Value::Float(value) => format_of(ty).encode(value),
            Value::Symbol(expression) => self.evaluate(expression)?,
            Value::Off => 0,
            _ => return Err(self.not_modelled()),
        }))
    }

    /// The operand at `index`, which has the same place in the instruction's row.
    pub(super) fn source(&self, index: usize) -> Result<Source> {
        let ty = self.opcode.row().operands.get(index).map(|info| info.ty);
        self.source_as(
            index,
            ty.map_or(ValueType::I32, |ty| {
                if ty.width == Width::Bits(64) && ty.value != ValueType::F64 { ValueType::I64 } else { ty.value }
            }),
        )
    }

    pub(super) fn read(&self, source: Source, lane: usize) -> u64 {
        match source {
            Source::Register(register) => self.wave.get(register, lane),
            Source::Constant(bits) => bits,
        }
    }

    /// The same in as many lanes as `values` has.
    pub(super) fn read_all(&self, source: Source, values: &mut [u64]) {
        match source {
            Source::Register(register) if register.name.bank() != Bank::Sgpr => {
                let lanes = values.iter_mut().zip(self.wave.lanes(register, 0));
                match register.name.halves() {
                    1 => lanes.for_each(|(value, &both)| {
                        *value = u64::from(if register.name.is_hi16() { both >> 16 } else { both & 0xffff })
                    }),
                    2 => lanes.for_each(|(value, &low)| *value = low.into()),
                    _ => lanes
                        .zip(self.wave.lanes(register, 1))
                        .for_each(|((value, &low), &high)| *value = u64::from(high) << 32 | u64::from(low)),
                }
            }
            _ => values.fill(self.read(source, 0)),
        }
    }

    pub(super) fn all_lanes(&self, index: usize) -> Result<Lanes<u64>> {
        let mut values = [0; 64];
        self.read_all(self.source(index)?, &mut values);
        Ok(values)
    }

    pub(super) fn value(&self, index: usize, lane: usize) -> Result<u64> {
        Ok(self.read(self.source(index)?, lane))
    }

    /// Every dword of a register, a tuple or a list of them.
    pub(super) fn dwords(&self, index: usize, lane: usize) -> Result<Vec<u32>> {
        let registers = self.argument(index)?.registers().iter();
        Ok(registers.flat_map(|&it| (0..it.name.dwords()).map(move |dword| self.wave.dword(it, dword, lane))).collect())
    }

    pub(super) fn field(&self, name: &str) -> i64 {
        self.operation.field(name).unwrap_or(0)
    }

    pub(super) fn text(&self, name: &str) -> Option<&'m str> {
        if let Some(&Setting::Text(text)) = self.operation.modifier(name) { Some(text) } else { None }
    }

    /// A list of bits such as `op_sel:[0,1]`, as a mask.
    pub(super) fn bit_list(&self, name: &str) -> Option<u32> {
        self.packed_list(name, 1)
    }

    pub(super) fn packed_list(&self, name: &str, width: u32) -> Option<u32> {
        let Some(Setting::Integers(items)) = self.operation.modifier(name) else { return None };
        Some(items.iter().rev().fold(0, |high, &item| high << width | item as u32))
    }

    /// A symbol with its relocation and addend, as in `table@rel32@lo+4`.
    fn evaluate(&self, expression: &str) -> Result<u64> {
        if let Some(dword) = expression.strip_prefix("SCRATCH_RSRC_DWORD") {
            return Ok(SCRATCH_BASE >> if dword == "0" { 0 } else { 32 });
        }
        let unknown = || Skip::NotModelled(format!("the symbol in {expression}"));
        let (name, rest) = expression.split_once('@').ok_or_else(unknown)?;
        let (relocation, addend) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
        let variable = self
            .machine
            .symbols
            .get(name.trim_matches('"').trim_start_matches(".L").trim_end_matches("$local"))
            .copied();
        let address = variable.ok_or_else(unknown)?;
        let address = (address | if relocation.starts_with("got") { OFFSET_TABLE } else { 0 })
            .wrapping_add_signed(addend.parse().unwrap_or(0));
        let value =
            if relocation.contains("rel") { address.wrapping_sub(self.instruction.address + 4) } else { address };
        Ok(if relocation.ends_with("hi") { value >> 32 } else { value })
    }
}
