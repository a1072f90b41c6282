//! Loads, stores and atomics of every kind: the unit says how the address is formed, and the name what moves.

use wavebolt_isa::asm::Value;
use wavebolt_isa::{Feature, Flags, Generation, Unit};

use super::{Result, SCRATCH_BASE, Step};
use crate::model::float::Format;
use crate::model::memory::{Place, Space};
use crate::model::resource::BufferAddress;
use crate::model::{Kind, atomic};

/// The words for sizes in names: the bytes, and whether a load extends the sign.
const SIZES: [(&str, u32, bool); 18] = [
    ("UBYTE", 1, false),
    ("SBYTE", 1, true),
    ("BYTE", 1, false),
    ("USHORT", 2, false),
    ("SSHORT", 2, true),
    ("SHORT", 2, false),
    ("DWORD", 4, false),
    ("DWORDX2", 8, false),
    ("DWORDX3", 12, false),
    ("DWORDX4", 16, false),
    ("DWORDX8", 32, false),
    ("DWORDX16", 64, false),
    ("X", 4, false),
    ("XY", 8, false),
    ("XYZ", 12, false),
    ("XYZW", 16, false),
    ("X2", 8, false),
    ("B128", 16, false),
];

/// Where one lane's access goes.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    Memory(Place),
    Buffer(BufferAddress),
    Formatted(BufferAddress),
}

impl Reach {
    fn at(self, offset: u32) -> Option<Place> {
        match self {
            Reach::Memory(place) => Some(place.plus(offset.into())),
            Reach::Buffer(address) => address.place(offset),
            Reach::Formatted(address) => Some(address.channel(offset / 4)),
        }
    }
}

impl Step<'_, '_, '_> {
    pub(super) fn access_memory(&mut self) -> Result {
        if self.opcode.is(Flags::CACHE_CONTROL)
            || ["DCACHE", "GL1_INV", "PREFETCH", "NOP"].iter().any(|it| self.name.contains(it))
            || self.move_across_lanes()?
        {
            return Ok(());
        }
        let is_unusual = ["_TR", "FORMAT_D16", "ADDTID", "ASYNC", "BLOCK"].iter().any(|it| self.name.contains(it))
            || self.operation.has_modifier("tfe");
        if is_unusual || self.operation.is_lds_dma() || !self.opcode.is(Flags::LOAD | Flags::STORE) {
            return Err(self.not_modelled());
        }
        let lanes: Vec<usize> = if self.opcode.unit() == Unit::Smem { vec![0] } else { self.active_lanes().collect() };
        // Every lane has its address before any result overwrites one.
        let reaches = lanes.iter().map(|&lane| self.reach(lane)).collect::<Result<Vec<_>>>()?;
        self.wave.counters.flat_reached_lds =
            reaches.iter().any(|it| matches!(it, Reach::Memory(Place { space: Space::Lds, .. })));
        for (lane, reach) in lanes.into_iter().zip(reaches) {
            if self.opcode.is(Flags::ATOMIC) { self.update(lane, reach)? } else { self.transfer(lane, reach)? }
        }
        Ok(())
    }

    fn size(&self) -> Option<(u32, bool)> {
        self.name.split('_').find_map(|word| match Kind::parse(word) {
            Some(Kind::Int { bits, signed }) => Some((bits / 8, signed)),
            Some(Kind::Float(format)) => Some((format.bits().max(32) / 8, false)),
            None => SIZES.iter().find(|size| size.0 == word).map(|size| (size.1, size.2)),
        })
    }

    /// The index of the operand that is stored, or that an atomic operation applies.
    fn data_operand(&self) -> usize {
        if matches!(self.opcode.unit(), Unit::Mubuf | Unit::Mtbuf | Unit::Image | Unit::Smem) {
            0
        } else {
            self.operation.result_count() + 1
        }
    }

    fn reach(&self, lane: usize) -> Result<Reach> {
        let (first, offset, own) =
            (self.operation.result_count(), self.field("offset") as u64, self.wave.first_lane + lane as u16);
        let number =
            |index| Ok::<_, crate::Stop>(self.read(self.source_as(index, wavebolt_isa::ValueType::I32)?, lane));
        let last = self.operation.operands.len() - 1;
        let scale =
            if self.operation.has_modifier("scale_offset") { self.size().map_or(4, |size| size.0).into() } else { 1 };
        Ok(Reach::Memory(match self.opcode.unit() {
            Unit::Ds => Place::new(
                if self.operation.has_modifier("gds") { Space::Gds } else { Space::Lds },
                number(first)? + offset,
            ),
            Unit::Scratch => {
                Place::new(Space::Private(own), (number(first)? * scale + number(last)?).wrapping_add(offset))
            }
            Unit::Flat | Unit::Global => {
                let base = self
                    .argument(last)?
                    .registers()
                    .first()
                    .filter(|it| it.name.is_scalar())
                    .map(|&it| self.wave.get(it, 0));
                let index = Kind::Int { bits: 32, signed: self.machine.target.has(Feature::Gfx1250Insts) }
                    .integer(number(first)?) as u64;
                let address = base.map_or(number(first)?, |base| base.wrapping_add(index.wrapping_mul(scale)));
                // The base alone decides which memory a flat address means.
                if self.opcode.unit() == Unit::Flat {
                    Place::flat(address, own)
                } else {
                    Place::new(Space::Global, address)
                }
                .plus(offset)
            }
            Unit::Smem => {
                let counts_dwords = self.machine.target.generation() <= Generation::Gfx7
                    && matches!(self.argument(2)?.value, Value::Integer(_));
                let offset = number(2)?.wrapping_mul(if counts_dwords { 4 } else { scale }).wrapping_add(offset);
                if self.name.starts_with("BUFFER") {
                    return Ok(Reach::Buffer(BufferAddress {
                        descriptor: self.descriptor(1)?,
                        index: None,
                        offset: offset as u32,
                        scalar_offset: 0,
                    }));
                }
                let alignment = self.size().map_or(4, |size| size.0.min(4));
                Place::new(Space::Global, number(1)?.wrapping_add(offset) & !u64::from(alignment - 1))
            }
            _ => return self.reach_in_buffer(lane, number(1)?, number(3)?),
        }))
    }

    fn descriptor(&self, index: usize) -> Result<[u32; 4]> {
        self.dwords(index, 0)?.try_into().map_err(|_| self.not_modelled())
    }

    fn reach_in_buffer(&self, lane: usize, vector: u64, scalar: u64) -> Result<Reach> {
        let has = |flag| self.operation.has_modifier(flag);
        let own_offset = if has("offen") { vector >> if has("idxen") { 32 } else { 0 } } else { 0 };
        let offset = (own_offset as u32).wrapping_add(self.field("offset") as u32);
        let address = BufferAddress {
            descriptor: self.descriptor(2)?,
            index: has("idxen").then_some(vector as u32),
            offset,
            scalar_offset: scalar as u32,
        };
        Ok(match address.base().checked_sub(SCRATCH_BASE).filter(|&it| it < 1 << 32) {
            // The base and the scalar offset count the bytes of a whole wave.
            Some(base) => Reach::Memory(Place::new(
                Space::Private(self.wave.first_lane + lane as u16),
                u64::from((base as u32).wrapping_add(scalar as u32) / self.wave.size) + u64::from(offset),
            )),
            None if has("addr64") => Reach::Memory(
                Place::new(Space::Global, address.base().wrapping_add(vector))
                    .plus(u64::from(offset) + u64::from(scalar as u32)),
            ),
            None if self.name.contains("FORMAT") => Reach::Formatted(address),
            None => Reach::Buffer(address),
        })
    }

    fn transfer(&mut self, lane: usize, reach: Reach) -> Result {
        let (bytes, signed) = self.size().ok_or_else(|| self.not_modelled())?;
        let (is_store, half) = (self.opcode.is(Flags::STORE), if self.name.ends_with("D16_HI") { 16 } else { 0 });
        let stride = bytes * if self.name.contains("ST64") { 64 } else { 1 };
        let starts = if self.opcode.is(Flags::TWO_OFFSETS) {
            ["offset0", "offset1"].map(|it| self.field(it) as u32 * stride).to_vec()
        } else {
            vec![0]
        };
        let table_slot = reach
            .at(0)
            .filter(|_| matches!(bytes, 4 | 8) && !is_store)
            .and_then(|place| self.machine.read_table_slot(place));
        for (part, start) in (0..).zip(starts) {
            let register = self.register(if is_store { self.data_operand() + part as usize } else { 0 })?;
            for dword in 0..bytes.div_ceil(4) {
                let (place, size) = (reach.at(start + 4 * dword), bytes.min(4));
                if is_store {
                    let value = if bytes < 4 {
                        self.wave.get(register, lane) >> if register.name.halves() == 1 { 0 } else { half }
                    } else {
                        self.wave.dword(register, dword, lane).into()
                    };
                    place.into_iter().for_each(|place| self.machine.write(place, size, value));
                    continue;
                }
                let loaded = table_slot.map_or_else(
                    || place.map_or(0, |place| self.machine.read(place, size)),
                    |slot| slot >> (32 * dword),
                );
                let value = Kind::Int { bits: 8 * size, signed }.integer(loaded) as u64;
                if self.name.contains("D16") {
                    self.wave.set_field(register, lane, half, 16, value)
                } else {
                    self.wave.set_dword(register, part * bytes / 4 + dword, lane, value as u32)
                }
            }
        }
        Ok(())
    }

    pub(super) fn update(&mut self, lane: usize, reach: Reach) -> Result {
        let (name, data) = (self.name.trim_start_matches("ATOMIC_"), self.data_operand());
        let mut dwords = self.dwords(data, lane)?;
        let compares = name.starts_with("CMPS");
        if compares && self.opcode.unit() == Unit::Ds {
            dwords.extend(self.dwords(data + 1, lane)?);
        }
        let width = dwords.len() / (1 + usize::from(compares));
        let operands: Vec<u64> = dwords
            .chunks(width)
            .map(|part| part.iter().rev().fold(0, |high, &low| high << 32 | u64::from(low)))
            .collect();
        let (place, bits) = (reach.at(0), 32 * width as u32);
        let old = place.map_or(0, |place| self.machine.read(place, bits / 8));
        let new = if compares {
            let expected = usize::from(!name.starts_with("CMPST_"));
            if old == operands[expected] { operands[1 - expected] } else { old }
        } else {
            let op = atomic::named(name).ok_or_else(|| self.not_modelled())?;
            match name.rsplit('_').next().and_then(Kind::parse) {
                _ if !op.is_float() => atomic::on_integers(op, bits, old, operands[0]),
                Some(Kind::Float(format)) => atomic::on_packed(op, format, bits, old, operands[0]),
                _ => atomic::on_packed(
                    op,
                    if bits == 64 { Format::Double } else { Format::Single },
                    bits,
                    old,
                    operands[0],
                ),
            }
        };
        place.into_iter().for_each(|place| self.machine.write(place, bits / 8, new));
        if self.operation.result_count() > 0 {
            let result = self.register(0)?;
            (0..width as u32).for_each(|dword| self.wave.set_dword(result, dword, lane, (old >> (32 * dword)) as u32));
        }
        Ok(())
    }
}
