//! The vector unit's arithmetic: each active lane reads its sources through their modifiers, and writes a result.

use wavebolt_isa::asm::{Register, Suffix};
use wavebolt_isa::{Flags, Generation, Mods, Opcode, PhysReg, ValueType, Width};

use super::operand::{Source, format_of};
use super::state::{Lanes, set_bits};
use super::{Result, Step};
use crate::model::float::Format;
use crate::model::{self, Kind, Modifiers, Operation, division, float_alu, lanes, ones, split_name};

/// A lane's result and flag, from its number, its sources and its bit of the mask that the instruction reads.
type LaneOperation = Box<dyn Fn(u32, [u64; 3], bool) -> (u64, bool)>;

/// The offset and width that an SDWA selector names.
fn selected_bits(selector: Option<&str>) -> (u32, u32) {
    match selector.and_then(|it| it.split_once('_')).map(|(unit, index)| (unit, index.parse().unwrap_or(0))) {
        Some(("BYTE", index)) => (8 * index, 8),
        Some((_, index)) => (16 * index, 16),
        None => (0, 32),
    }
}

pub(super) fn with_sign_modifiers(value: u64, mods: Mods, bits: u32) -> u64 {
    let sign = |applies: Mods| u64::from(mods.contains(applies)) << (bits - 1);
    value & !sign(Mods::ABS) ^ sign(Mods::NEG)
}

impl Step<'_, '_, '_> {
    pub(super) fn vector(&mut self) -> Result {
        if self.opcode == Opcode::V_NOP || self.move_across_lanes()? {
            return Ok(());
        }
        let (row, results) = (self.opcode.row(), self.operation.result_count());
        let (mut sources, mut mask) = ([[0; 64]; 3], self.wave.get(self.machine.target.vcc(), 0));
        for (position, info) in row.operands[row.defs..].iter().enumerate().take(3) {
            let index = results + position;
            match info.ty.width {
                Width::Wave if index < self.operation.operands.len() => mask = self.value(index, 0)?,
                Width::Wave => {}
                // A tied source is not written again.
                _ => {
                    sources[position] = self.lanes_of(
                        if index < self.operation.operands.len() { index } else { 0 },
                        position,
                        info.ty.value,
                    )?
                }
            }
        }
        let active = self.shuffle_by_dpp(&mut sources[0])?;
        let operation = self.lane_operation()?;
        let outcome =
            |lane: usize| (lane, operation(lane as u32, sources.each_ref().map(|it| it[lane]), mask >> lane & 1 != 0));
        let writes_scalar = results > 0 && self.register(0)?.name.is_scalar() && !self.name.starts_with("CMP");
        let outcomes: Vec<_> = set_bits(if writes_scalar { 1 } else { active }).map(outcome).collect();
        let flags = outcomes.iter().map(|&(lane, (_, flag))| u64::from(flag) << lane).sum();
        if self.name.starts_with("CMPX") {
            self.wave.set_exec(flags);
        }
        for index in 0..results {
            let register = self.register(index)?;
            if index == 1 || self.name.starts_with("CMP") {
                self.wave.set(register, 0, flags);
            } else {
                outcomes.iter().for_each(|&(lane, (value, _))| self.write_result(register, lane, value));
            }
        }
        Ok(())
    }

    /// The operand at `index` in every lane, as source number `position`.
    fn lanes_of(&self, index: usize, position: usize, ty: ValueType) -> Result<Lanes<u64>> {
        let mods = self.argument(index)?.mods;
        let is_half_mix = self.opcode.is(Flags::MIX) && self.bit_list("op_sel_hi").unwrap_or(0) >> position & 1 != 0;
        let ty = match ty {
            _ if self.opcode.is(Flags::MIX) => {
                if is_half_mix {
                    ValueType::F16
                } else {
                    ValueType::F32
                }
            }
            ValueType::Literal16 => ValueType::F16,
            ValueType::I16 if self.name.starts_with("ALIGN") => ValueType::I32,
            _ => ty,
        };
        let source = match self.source_as(index, ty)? {
            Source::Register(register)
                if register.name.is_vgpr() && self.wave.indexed_operands >> position & 1 != 0 =>
            {
                Source::Register(self.offset_by_m0(register))
            }
            source => source,
        };
        let bits = if matches!(ty, ValueType::I16) { 16 } else { format_of(ty).bits() };
        let is_whole = !matches!(source, Source::Register(register) if register.name.halves() == 1);
        let takes_high = bits == 16
            && is_whole
            && (is_half_mix || !self.opcode.is(Flags::PACKED))
            && self.bit_list("op_sel").unwrap_or(0) >> position & 1 != 0;
        let is_sdwa = self.operation.suffix == Suffix::Sdwa && position < 2;
        let (offset, width) = if is_sdwa {
            selected_bits(self.text(["src0_sel", "src1_sel"][position]))
        } else {
            (if takes_high { 16 } else { 0 }, 64)
        };
        Ok(std::array::from_fn(|lane| {
            let value = Kind::Int { bits: width, signed: mods.contains(Mods::SEXT) }
                .integer(self.read(source, lane) >> offset) as u64;
            let value = with_sign_modifiers(value, mods, bits);
            if is_half_mix { Format::Single.encode(Format::Half.decode(value)) } else { value }
        }))
    }

    pub(super) fn offset_by_m0(&self, register: Register) -> Register {
        Register { name: PhysReg::vgpr(register.name.index().wrapping_add(self.wave.m0()) % 256), ..register }
    }

    fn write_result(&mut self, register: Register, lane: usize, value: u64) {
        let register = if self.wave.indexed_operands & 8 != 0 { self.offset_by_m0(register) } else { register };
        let row = self.opcode.row();
        if self.operation.suffix == Suffix::Sdwa {
            let (offset, width) = selected_bits(self.text("dst_sel"));
            return match self.text("dst_unused") {
                Some("UNUSED_PRESERVE") => self.wave.set_field(register, lane, offset, width, value),
                unused => self.wave.set(
                    register,
                    lane,
                    (Kind::Int { bits: width, signed: unused == Some("UNUSED_SEXT") }.integer(value) << offset) as u64,
                ),
            };
        }
        let is_half = row.operands[0].ty.width == Width::Bits(16)
            || self.name.contains("MIXLO")
            || self.name.contains("MIXHI")
            || self.name.starts_with("ASHR_PK");
        if !is_half || register.name.halves() == 1 {
            return self.wave.set(register, lane, value);
        }
        let sources = self.operation.operands.len() - 1 - usize::from(self.name.starts_with("CNDMASK"));
        let is_high = self.name.contains("MIXHI")
            || !self.opcode.is(Flags::MIX) && self.bit_list("op_sel").unwrap_or(0) >> sources & 1 != 0;
        // The first 16-bit instructions cleared the other half.
        let is_newer = self.opcode.is(Flags::MIX)
            || self.opcode.is(Flags::OPSEL) && !self.opcode.is(Flags::SDWA) && row.e32.is_none();
        if is_newer || self.machine.target.generation() >= Generation::Gfx10 {
            self.wave.set_field(register, lane, if is_high { 16 } else { 0 }, 16, value);
        } else {
            self.wave.set(register, lane, value & 0xffff);
        }
    }

    pub(super) fn modifiers(&self) -> Modifiers {
        let scale = self.operation.field("mul").unwrap_or(1) as f64 / self.operation.field("div").unwrap_or(1) as f64;
        Modifiers { mode: self.wave.mode, clamp: self.operation.has_modifier("clamp"), scale }
    }

    fn lane_operation(&self) -> Result<LaneOperation> {
        let (name, modifiers) = (self.name.trim_start_matches("S_"), self.modifiers());
        let named = |name: &str| model::operation(name, modifiers).ok_or_else(|| self.not_modelled());
        let value = |compute: Box<dyn Fn(u32, [u64; 3], bool) -> u64>| -> LaneOperation {
            Box::new(move |lane, sources, bit| (compute(lane, sources, bit), false))
        };
        let alone = |operation: Operation| -> LaneOperation { Box::new(move |_, sources, _| operation(sources)) };
        let format = match split_name(name) {
            Some((_, Kind::Float(format), _)) => format,
            _ => Format::Single,
        };
        Ok(match name.split('_').next().unwrap_or_default() {
            "CNDMASK" => value(Box::new(|_, [no, yes, _], bit| if bit { yes } else { no })),
            "ADDC" | "SUBB" | "SUBBREV" => {
                let operation = named(name)?;
                Box::new(move |_, [a, b, _], carry| operation([a, b, carry.into()]))
            }
            "MBCNT" => {
                let is_high = name.contains("HI");
                value(Box::new(move |lane, [mask, base, _], _| {
                    base.wrapping_add(lanes::count_below(mask as u32, is_high, lane).into())
                }))
            }
            "BITOP3" => {
                let table = self.field("bitop3");
                let term = |row: u32, sources: [u64; 3]| {
                    (0..3).fold(!0, |all, at| all & if row >> (2 - at) & 1 != 0 { sources[at] } else { !sources[at] })
                };
                value(Box::new(move |_, sources, _| {
                    (0..8).filter(|row| table >> row & 1 != 0).fold(0, |any, row| any | term(row, sources))
                }))
            }
            "DIV" if name.starts_with("DIV_FMAS") => value(Box::new(move |_, sources, was_scaled| {
                float_alu::output(
                    format,
                    modifiers,
                    division::finish(format, sources.map(|it| format.decode(it)), was_scaled),
                )
            })),
            _ if self.opcode.is(Flags::MIX) && !name.ends_with("BF16") => {
                let single = model::operation(&format!("{}_F32", &name[..3]), Modifiers { clamp: false, ..modifiers })
                    .ok_or_else(|| self.not_modelled())?;
                value(Box::new(move |_, sources, _| {
                    float_alu::output(format, modifiers, Format::Single.decode(single(sources).0))
                }))
            }
            "DOT4" | "DOT8" if name.contains("_IU") => match self.bit_list("neg_lo").unwrap_or(0) & 3 {
                0 => alone(named(&name.replace("_IU", "_U"))?),
                3 => alone(named(&name.replace("_IU", "_I"))?),
                _ => return Err(self.not_modelled()),
            },
            "PK" => self.packed(named(&name[3..])?, name),
            _ if self.opcode.is(Flags::PACKED) => {
                let (operation, arrange) = (named(name)?, self.packed_sources(16));
                Box::new(move |_, sources, _| {
                    let [low, high] = [0, 1].map(|half| arrange(sources, half));
                    operation([high[0] << 16 | low[0], high[1] << 16 | low[1], sources[2]])
                })
            }
            _ => alone(named(name)?),
        })
    }

    /// Picks and negates the sources of the low or the high half of a packed operation.
    fn packed_sources(&self, bits: u32) -> impl Fn([u64; 3], usize) -> [u64; 3] + use<> {
        let choices = [self.bit_list("op_sel").unwrap_or(0), self.bit_list("op_sel_hi").unwrap_or(7)];
        let negations = ["neg_lo", "neg_hi"].map(|name| self.bit_list(name).unwrap_or(0));
        move |sources, half| {
            std::array::from_fn(|at| {
                sources[at] >> (bits * (choices[half] >> at & 1)) & ones(bits)
                    ^ u64::from(negations[half] >> at & 1) << (bits - 1)
            })
        }
    }

    fn packed(&self, operation: Operation, name: &str) -> LaneOperation {
        let bits = if name.ends_with("32") { 32 } else { 16 };
        let (arrange, is_move) = (self.packed_sources(bits), name == "PK_MOV_B32");
        Box::new(move |_, sources, _| {
            let [low, high] = if is_move {
                [arrange(sources, 0)[0], arrange(sources, 0)[1]]
            } else {
                [0, 1].map(|half| operation(arrange(sources, half)).0)
            };
            (high << bits | low, false)
        })
    }
}
