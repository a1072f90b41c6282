//! Loads, stores and atomics of every kind: the unit says how the address is formed, and the name what moves.

use wavebolt_isa::asm::{Register, Value};
use wavebolt_isa::{Feature, Flags, Generation, Unit, ValueType};

use super::{Result, SCRATCH_BASE, Step, set_bits};
use crate::model::float::Format;
use crate::model::memory::{Place, Space};
use crate::model::resource::{BufferAddress, STATUS};
use crate::model::{Kind, atomic, ones};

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
    #[inline]
    fn at(self, offset: Option<u32>) -> Option<Place> {
        match (self, offset) {
            (Reach::Memory(place), _) => Some(place.plus(offset.map_or(STATUS, u64::from))),
            (Reach::Buffer(address), Some(offset)) => address.place(offset),
            (Reach::Buffer(address) | Reach::Formatted(address), _) => {
                Some(address.channel(0).plus(offset.map_or(STATUS, u64::from)))
            }
        }
    }
}

/// What an instruction moves.
pub enum Plan {
    Nothing,
    Update,
    Transfer { is_store: bool, moves: Vec<Move> },
}

/// Up to four bytes between memory and some bits of a register's dword.
#[derive(Clone, Copy)]
pub struct Move {
    /// `None` is the status.
    offset: Option<u32>,
    /// The size in memory, and how a load extends it.
    kind: Kind,
    register: Register,
    dword: u32,
    shift: u32,
    width: u32,
}

impl Step<'_, '_, '_> {
    pub(super) fn access_memory(&mut self) -> Result {
        if self.move_across_lanes()? {
            return Ok(());
        }
        let plan = self.part.access.get(self.wave.mode, || self.access_plan())?;
        if matches!(*plan, Plan::Nothing) {
            return Ok(());
        }
        // Every lane has its address before any result overwrites one.
        let reaches = self.reaches(if self.opcode.unit() == Unit::Smem { 1 } else { self.wave.exec() })?;
        self.wave.counters.flat_reached_lds =
            reaches.iter().any(|it| matches!(it.1, Reach::Memory(Place { space: Space::Lds, .. })));
        for (lane, reach) in reaches {
            match &*plan {
                Plan::Transfer { is_store: true, moves } => self.store(lane, reach, moves),
                Plan::Transfer { moves, .. } => self.load(lane, reach, moves),
                _ => self.update(lane, reach)?,
            }
        }
        Ok(())
    }

    fn access_plan(&self) -> Result<Plan> {
        let has_word = |words: &[&str]| words.iter().any(|it| self.name.contains(it));
        if self.opcode.is(Flags::CACHE_CONTROL) || has_word(&["DCACHE", "GL1_INV", "PREFETCH", "NOP"]) {
            return Ok(Plan::Nothing);
        }
        if has_word(&["ADDTID", "ASYNC", "BLOCK"])
            || self.operation.is_lds_dma()
            || !self.opcode.is(Flags::LOAD | Flags::STORE)
        {
            return Err(self.not_modelled());
        }
        if self.opcode.is(Flags::ATOMIC) {
            return Ok(Plan::Update);
        }
        let ((bytes, signed), is_store) =
            (self.size().ok_or_else(|| self.not_modelled())?, self.opcode.is(Flags::STORE));
        if has_word(&["FORMAT"]) && !has_word(&["D16_HI"]) {
            return Ok(Plan::Transfer {
                is_store,
                moves: self.channel_moves(self.register(0)?, 0..bytes / 4, has_word(&["D16"])),
            });
        }
        let bytes = if has_word(&["_TR"]) {
            4 * self.register(0)?.name.dwords()
        } else if has_word(&["FORMAT"]) {
            2
        } else {
            bytes
        };
        let stride = bytes * if has_word(&["ST64"]) { 64 } else { 1 };
        let starts = if self.opcode.is(Flags::TWO_OFFSETS) {
            &["offset0", "offset1"].map(|it| self.field(it) as u32 * stride)[..]
        } else {
            &[0]
        };
        let mut moves = Vec::new();
        for (part, start) in (0..).zip(starts) {
            let register = self.register(if is_store { self.data_operand() + part as usize } else { 0 })?;
            let is_high = if register.name.halves() == 1 { register.name.is_hi16() } else { has_word(&["D16_HI"]) };
            moves.extend((0..bytes.div_ceil(4)).map(|dword| Move {
                offset: Some(start + 4 * dword),
                kind: Kind::Int { bits: 8 * bytes.min(4), signed },
                register,
                dword: if is_store { dword } else { part * bytes / 4 + dword },
                shift: if is_high { 16 } else { 0 },
                width: if has_word(&["D16"]) { 16 } else { 32 },
            }));
        }
        moves.extend(moves.last().and_then(|last| self.status_move(last.register, last.dword + 1)));
        Ok(Plan::Transfer { is_store, moves })
    }

    /// For the channels of a texel or a formatted element, which `register` holds in order.
    pub(super) fn channel_moves(
        &self,
        register: Register,
        channels: impl Iterator<Item = u32>,
        is_half: bool,
    ) -> Vec<Move> {
        let is_packed = is_half && !self.machine.target.has(Feature::UnpackedD16Vmem);
        let (kind, width) =
            (Kind::Int { bits: if is_half { 16 } else { 32 }, signed: false }, if is_packed { 16 } else { 32 });
        let first = if register.name.is_hi16() { 16 } else { 0 };
        let one = |(at, channel): (u32, u32)| Move {
            offset: Some(4 * channel),
            kind,
            register,
            dword: at / 32,
            shift: at % 32,
            width,
        };
        let mut moves: Vec<Move> = (first..).step_by(width as usize).zip(channels).map(one).collect();
        moves.extend(self.status_move(register, moves.last().map_or(0, |last| last.dword + 1)));
        moves.retain(|it| it.dword < register.name.dwords());
        moves
    }

    fn status_move(&self, register: Register, dword: u32) -> Option<Move> {
        let (kind, is_wanted) =
            (Kind::Int { bits: 32, signed: false }, ["tfe", "lwe"].iter().any(|it| self.operation.has_modifier(it)));
        is_wanted.then_some(Move { offset: None, kind, register, dword, shift: 0, width: 32 })
    }

    fn size(&self) -> Option<(u32, bool)> {
        self.name.split('_').filter(|&word| word != "D16").find_map(|word| match Kind::parse(word) {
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

    fn reaches(&self, lanes: u64) -> Result<Vec<(usize, Reach)>> {
        let (first, offset, last) =
            (self.operation.result_count(), self.field("offset") as u64, self.operation.operands.len() - 1);
        let numbers = |index| {
            let mut values = [0; 64];
            self.source_as(index, ValueType::I32).map(|source| self.read_all(source, &mut values)).map(|()| values)
        };
        let scale =
            if self.operation.has_modifier("scale_offset") { self.size().map_or(4, |size| size.0).into() } else { 1 };
        let own = |lane: usize| self.wave.first_lane + lane as u16;
        let each = |reach: &dyn Fn(usize) -> Reach| {
            let mut all = Vec::with_capacity(64);
            set_bits(lanes).for_each(|lane| all.push((lane, reach(lane))));
            Ok(all)
        };
        let places = |place: &dyn Fn(usize) -> Place| each(&|lane| Reach::Memory(place(lane).plus(offset)));
        match self.opcode.unit() {
            Unit::Ds => {
                let (space, addresses) =
                    (if self.operation.has_modifier("gds") { Space::Gds } else { Space::Lds }, numbers(first)?);
                places(&|lane| Place::new(space, addresses[lane]))
            }
            Unit::Scratch => {
                let (vector, scalar) = (numbers(first)?, numbers(last)?[0]);
                places(&|lane| Place::new(Space::Private(own(lane)), vector[lane] * scale + scalar))
            }
            unit @ (Unit::Flat | Unit::Global) => {
                let base = self
                    .argument(last)?
                    .registers()
                    .first()
                    .filter(|it| it.name.is_scalar())
                    .map(|&it| self.wave.get(it, 0));
                let (vector, index) =
                    (numbers(first)?, Kind::Int { bits: 32, signed: self.machine.target.has(Feature::Gfx1250Insts) });
                places(&|lane| {
                    let address = base.map_or(vector[lane], |base| {
                        base.wrapping_add((index.integer(vector[lane]) as u64).wrapping_mul(scale))
                    });
                    // The base alone decides which memory a flat address means.
                    if unit == Unit::Flat {
                        self.flat_place(address, own(lane))
                    } else {
                        Place::new(Space::Global, address)
                    }
                })
            }
            Unit::Smem => {
                let counts_dwords = self.machine.target.generation() <= Generation::Gfx7
                    && matches!(self.argument(2)?.value, Value::Integer(_));
                let offset = numbers(2)?[0].wrapping_mul(if counts_dwords { 4 } else { scale }).wrapping_add(offset);
                let reach = if self.name.starts_with("BUFFER") {
                    Reach::Buffer(BufferAddress {
                        descriptor: self.descriptor(1)?,
                        index: None,
                        offset: offset as u32,
                        scalar_offset: 0,
                    })
                } else {
                    let alignment = self.size().map_or(4, |size| size.0.min(4));
                    Reach::Memory(Place::new(
                        Space::Global,
                        self.value(1, 0)?.wrapping_add(offset) & !u64::from(alignment - 1),
                    ))
                };
                Ok(vec![(0, reach)])
            }
            _ => {
                // A load into LDS names no data.
                let at = usize::from(!self.operation.is_lds_dma());
                let (vector, descriptor, scalar_offset) =
                    (numbers(at)?, self.descriptor(at + 1)?, numbers(at + 2)?[0] as u32);
                let [has_offset, has_index, has_address] =
                    ["offen", "idxen", "addr64"].map(|it| self.operation.has_modifier(it));
                let is_formatted = self.name.contains("FORMAT");
                each(&|lane| {
                    let offset = (if has_offset { vector[lane] >> if has_index { 32 } else { 0 } } else { 0 } as u32)
                        .wrapping_add(offset as u32);
                    let address = BufferAddress {
                        descriptor,
                        index: has_index.then_some(vector[lane] as u32),
                        offset,
                        scalar_offset,
                    };
                    match address.base().checked_sub(SCRATCH_BASE).filter(|&it| it < 1 << 32) {
                        // The base and the scalar offset count the bytes of a whole wave.
                        Some(base) => Reach::Memory(Place::new(
                            Space::Private(own(lane)),
                            u64::from((base as u32).wrapping_add(scalar_offset) / self.wave.size) + u64::from(offset),
                        )),
                        None if has_address => Reach::Memory(
                            Place::new(Space::Global, address.base().wrapping_add(vector[lane]))
                                .plus(u64::from(offset) + u64::from(scalar_offset)),
                        ),
                        None if is_formatted => Reach::Formatted(address),
                        None => Reach::Buffer(address),
                    }
                })
            }
        }
    }

    /// Where any lane can reach another's private memory, the address says whose it is.
    fn flat_place(&self, address: u64, own: u16) -> Place {
        let named = || self.wave.first_lane + (address >> 52) as u16 % 32;
        Place::flat(address, if self.machine.target.has(Feature::GloballyAddressableScratch) { named() } else { own })
    }

    fn descriptor(&self, index: usize) -> Result<[u32; 4]> {
        self.dwords(index, 0)?.try_into().map_err(|_| self.not_modelled())
    }

    pub(super) fn store(&mut self, lane: usize, reach: Reach, moves: &[Move]) {
        for &Move { offset, kind, register, dword, shift, .. } in moves {
            if let Some(place) = reach.at(offset) {
                self.machine.write(place, kind.bits() / 8, (self.wave.dword(register, dword, lane) >> shift).into());
            }
        }
    }

    pub(super) fn load(&mut self, lane: usize, reach: Reach, moves: &[Move]) {
        let table_slot =
            reach.at(Some(0)).filter(|_| moves.len() <= 2).and_then(|place| self.machine.read_table_slot(place));
        for &Move { offset, kind, register, dword, shift, width } in moves {
            let loaded = table_slot.map_or_else(
                || reach.at(offset).map_or(0, |place| self.machine.read(place, kind.bits() / 8)),
                |slot| slot >> (32 * dword),
            );
            let field = (ones(width) << shift) as u32;
            let value =
                self.wave.dword(register, dword, lane) & !field | (kind.integer(loaded) as u32) << shift & field;
            self.wave.set_dword(register, dword, lane, value);
        }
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
        let (place, bits) = (reach.at(Some(0)), 32 * width as u32);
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
