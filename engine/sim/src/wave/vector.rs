//! The vector unit's arithmetic: each active lane reads its sources through their modifiers, and writes a result.

use wavebolt_isa::asm::{Register, Suffix};
use wavebolt_isa::{Flags, Generation, Mods, PhysReg, ValueType, Width};

use super::operand::{Source, format_of};
use super::state::{Lanes, set_bits};
use super::{Result, Step};
use crate::model::float::Format;
use crate::model::float_alu::plain;
use crate::model::{self, Kind, Modifiers, Operation, division, float_alu, integer_alu, lanes, ones, split_name};

/// All that follows from an instruction's text and the wave's mode.
pub struct Plan {
    inputs: [Input; 3],
    operation: Operation,
    /// A lane mask, and what the lanes that it has do instead.
    masked: Option<(Source, Operation)>,
    /// The register for the values, and the one for the flags.
    result: Option<(Register, Placement)>,
    flags: Option<Register>,
    writes_exec: bool,
}

enum Input {
    None,
    LaneNumber,
    /// Some bits of an operand, extended; then `mods` apply to a number of `bits` bits.
    Operand {
        source: Source,
        offset: u32,
        kind: Kind,
        mods: Mods,
        bits: u32,
        widens: Option<Format>,
    },
}

/// Where in its register a result goes.
#[derive(Clone, Copy)]
enum Placement {
    Whole,
    /// An offset and a width. The other bits stay.
    Field(u32, u32),
    /// Extended, and shifted left.
    Padded(u32, Kind),
}

/// What an operation gives in the lanes of `active`.
pub struct Computed {
    values: Lanes<u64>,
    flags: u64,
    active: u64,
}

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
        if !self.move_across_lanes()? {
            let computed = self.compute()?;
            self.commit(&computed)?;
        }
        Ok(())
    }

    pub(super) fn compute(&self) -> Result<Computed> {
        let plan = self.part.vector.get(self.wave.mode, || self.plan())?;
        let mut sources = [[0; 64]; 3];
        (0..3).for_each(|position| self.fetch(&plan.inputs[position], position, &mut sources[position]));
        let active = self.shuffle_by_dpp(&mut sources[0])?;
        let active = if plan.result.is_some_and(|it| it.0.name.is_scalar()) { 1 } else { active };
        let mut computed = Computed { values: [0; 64], flags: 0, active };
        let mut apply = |operation: &Operation, lanes: u64| {
            let (mut last, mut outcome) = (None, (0, false));
            for lane in set_bits(lanes) {
                let [a, b, c] = [sources[0][lane], sources[1][lane], sources[2][lane]];
                if last != Some((a, b, c)) {
                    (last, outcome) = (Some((a, b, c)), operation([a, b, c]));
                }
                computed.values[lane] = outcome.0;
                computed.flags |= u64::from(outcome.1) << lane;
            }
        };
        let mask = plan.masked.as_ref().map_or(0, |(mask, operation)| {
            let mask = self.read(*mask, 0);
            apply(operation, active & mask);
            mask
        });
        apply(&plan.operation, active & !mask);
        Ok(computed)
    }

    fn fetch(&self, input: &Input, position: usize, values: &mut Lanes<u64>) {
        let values = &mut values[..self.wave.size as usize];
        match *input {
            Input::None => {}
            Input::LaneNumber => values.iter_mut().zip(0..).for_each(|(value, lane)| *value = lane),
            Input::Operand { mut source, offset, kind, mods, bits, widens } => {
                if let Source::Register(register) = &mut source
                    && register.name.is_vgpr()
                    && self.wave.indexed_operands >> position & 1 != 0
                {
                    *register = self.offset_by_m0(*register);
                }
                self.read_all(source, values);
                if offset != 0 || kind.bits() < 64 || !mods.is_empty() {
                    values
                        .iter_mut()
                        .for_each(|it| *it = with_sign_modifiers(kind.integer(*it >> offset) as u64, mods, bits));
                }
                if let Some(format) = widens {
                    values.iter_mut().for_each(|it| *it = Format::Single.encode(format.decode(*it)));
                }
            }
        }
    }

    pub(super) fn commit(&mut self, Computed { values, flags, active }: &Computed) -> Result {
        let plan = self.part.vector.get(self.wave.mode, || self.plan())?;
        if plan.writes_exec {
            self.wave.set_exec(*flags);
        }
        if let Some((register, placement)) = plan.result {
            let register = if self.wave.indexed_operands & 8 != 0 { self.offset_by_m0(register) } else { register };
            for dword in 0..register.name.dwords().min(2) {
                let lanes = self.wave.lanes_mut(register, dword);
                for lane in set_bits(*active) {
                    let (old, value) = (u64::from(lanes[lane]), values[lane]);
                    lanes[lane] = match placement {
                        Placement::Whole => value >> (32 * dword),
                        Placement::Field(offset, width) => {
                            old & !(ones(width) << offset) | (value & ones(width)) << offset
                        }
                        Placement::Padded(offset, kind) => (kind.integer(value) as u64) << offset,
                    } as u32;
                }
            }
        }
        plan.flags.into_iter().for_each(|register| self.wave.set(register, 0, *flags));
        Ok(())
    }

    fn plan(&self) -> Result<Plan> {
        let (row, results, written) = (self.opcode.row(), self.operation.result_count(), self.operation.operands.len());
        let mut inputs = [Input::None, Input::None, Input::None];
        let mut mask = Source::Register(self.machine.target.vcc().into());
        for (position, info) in row.operands[row.defs..].iter().enumerate().take(3) {
            let index = results + position;
            match info.ty.width {
                Width::Wave if index < written => mask = self.source(index)?,
                Width::Wave => {}
                // A tied source is not written again.
                _ => inputs[position] = self.input(if index < written { index } else { 0 }, position, info.ty.value)?,
            }
        }
        if self.name.starts_with("MBCNT") {
            inputs[2] = Input::LaneNumber;
        }
        let (compares, (operation, alternative)) = (self.name.starts_with("CMP"), self.lane_operations()?);
        let register = |index: usize| (index < results).then(|| self.register(index)).transpose();
        Ok(Plan {
            inputs,
            operation,
            masked: alternative.map(|it| (mask, it)),
            result: register(0)?.filter(|_| !compares).map(|it| (it, self.placement(it))),
            flags: register(usize::from(!compares))?,
            writes_exec: self.name.starts_with("CMPX"),
        })
    }

    /// The operand at `index`, as source number `position`.
    fn input(&self, index: usize, position: usize, ty: ValueType) -> Result<Input> {
        let mods = self.argument(index)?.mods;
        let is_half_mix = self.opcode.is(Flags::MIX) && self.bit_list("op_sel_hi").unwrap_or(0) >> position & 1 != 0;
        let ty = match ty {
            _ if is_half_mix => {
                if self.name.ends_with("BF16") {
                    ValueType::Bf16
                } else {
                    ValueType::F16
                }
            }
            _ if self.opcode.is(Flags::MIX) => ValueType::F32,
            ValueType::Literal16 => ValueType::F16,
            ValueType::I16 if self.name.starts_with("ALIGN") => ValueType::I32,
            _ => ty,
        };
        let source = self.source_as(index, ty)?;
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
        let kind = Kind::Int { bits: width, signed: mods.contains(Mods::SEXT) };
        Ok(Input::Operand { source, offset, kind, mods, bits, widens: is_half_mix.then(|| format_of(ty)) })
    }

    pub(super) fn offset_by_m0(&self, register: Register) -> Register {
        Register { name: PhysReg::vgpr(register.name.index().wrapping_add(self.wave.m0()) % 256), ..register }
    }

    fn placement(&self, register: Register) -> Placement {
        let row = self.opcode.row();
        if register.name.halves() == 1 {
            return Placement::Field(if register.name.is_hi16() { 16 } else { 0 }, 16);
        }
        if self.operation.suffix == Suffix::Sdwa {
            let (offset, bits) = selected_bits(self.text("dst_sel"));
            return match self.text("dst_unused") {
                Some("UNUSED_PRESERVE") => Placement::Field(offset, bits),
                unused => Placement::Padded(offset, Kind::Int { bits, signed: unused == Some("UNUSED_SEXT") }),
            };
        }
        let is_half = row.operands[0].ty.width == Width::Bits(16)
            || self.name.contains("MIXLO")
            || self.name.contains("MIXHI")
            || self.name.starts_with("ASHR_PK");
        if !is_half {
            return Placement::Whole;
        }
        let sources = self.operation.operands.len() - 1 - usize::from(self.name.starts_with("CNDMASK"));
        let is_high = self.name.contains("MIXHI")
            || !self.opcode.is(Flags::MIX) && self.bit_list("op_sel").unwrap_or(0) >> sources & 1 != 0;
        // The first 16-bit instructions cleared the other half.
        let is_newer = self.opcode.is(Flags::MIX)
            || self.opcode.is(Flags::OPSEL) && !self.opcode.is(Flags::SDWA) && row.e32.is_none();
        if is_newer || self.machine.target.generation() >= Generation::Gfx10 {
            Placement::Field(if is_high { 16 } else { 0 }, 16)
        } else {
            Placement::Padded(0, Kind::Int { bits: 16, signed: false })
        }
    }

    pub(super) fn modifiers(&self) -> Modifiers {
        let scale = self.operation.field("mul").unwrap_or(1) as f64 / self.operation.field("div").unwrap_or(1) as f64;
        Modifiers { mode: self.wave.mode, clamp: self.operation.has_modifier("clamp"), scale }
    }

    /// What a lane does, and for an instruction that reads a lane mask, what it does if its bit is set.
    fn lane_operations(&self) -> Result<(Operation, Option<Operation>)> {
        let (name, modifiers) = (self.name.trim_start_matches("S_"), self.modifiers());
        let named = |name: &str| model::operation(name, modifiers);
        let format = match split_name(name) {
            Some((_, Kind::Float(format), _)) => format,
            _ => Format::Single,
        };
        let with_bit = |bit: bool| match name.split('_').next().unwrap_or_default() {
            "CNDMASK" => plain(move |sources| sources[usize::from(bit)]),
            "ADDC" | "SUBB" | "SUBBREV" => {
                let operation = named(name)?;
                Some(Box::new(move |[a, b, _]: [u64; 3]| operation([a, b, bit.into()])) as Operation)
            }
            "DIV" if name.starts_with("DIV_FMAS") => plain(move |sources| {
                float_alu::output(format, modifiers, division::finish(format, sources.map(|it| format.decode(it)), bit))
            }),
            _ => None,
        };
        let unmasked = || match name.split('_').next().unwrap_or_default() {
            "MBCNT" => {
                let is_high = name.contains("HI");
                plain(move |[mask, base, lane]| {
                    base.wrapping_add(lanes::count_below(mask as u32, is_high, lane as u32).into())
                })
            }
            "BITOP3" | "BITOP2" => {
                let (table, has_third) = (self.field("bitop3") as u8, name.starts_with("BITOP3"));
                plain(move |[a, b, c]| integer_alu::by_table(table, [a, b, if has_third { c } else { 0 }]))
            }
            _ if self.opcode.is(Flags::MIX) => {
                let single = model::operation(&format!("{}_F32", &name[..3]), Modifiers { clamp: false, ..modifiers })?;
                let format = if name.contains("MIX_") { Format::Single } else { format };
                plain(move |sources| float_alu::output(format, modifiers, Format::Single.decode(single(sources).0)))
            }
            "DOT4" | "DOT8" if name.contains("_IU") => {
                let signs = self.bit_list("neg_lo").unwrap_or(0);
                let bits = if name.starts_with("DOT4") { 8 } else { 4 };
                Some(integer_alu::mixed_dot(bits, [signs & 1 != 0, signs & 2 != 0], modifiers.clamp))
            }
            "PK" => Some(self.packed(named(&name[3..])?, name)),
            _ if self.opcode.is(Flags::PACKED) && name.starts_with("DOT2") => {
                let (operation, arrange) = (named(name)?, self.packed_sources(16));
                let negation = u64::from(self.bit_list("neg_lo").unwrap_or(0) >> 2 & 1) << 31;
                plain(move |sources| {
                    let [low, high] = [0, 1].map(|half| arrange(sources, half));
                    operation([high[0] << 16 | low[0], high[1] << 16 | low[1], sources[2] ^ negation]).0
                })
            }
            _ => named(name),
        };
        Ok((with_bit(false).or_else(unmasked).ok_or_else(|| self.not_modelled())?, with_bit(true)))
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

    fn packed(&self, operation: Operation, name: &str) -> Operation {
        let bits = if name.ends_with("32") { 32 } else { 16 };
        let (arrange, is_move) = (self.packed_sources(bits), name == "PK_MOV_B32");
        Box::new(move |sources| {
            let [low, high] = if is_move {
                [arrange(sources, 0)[0], arrange(sources, 0)[1]]
            } else {
                [0, 1].map(|half| operation(arrange(sources, half)).0)
            };
            (high << bits | low, false)
        })
    }
}
