//! The registers of one wave.
//!
//! Every dword of every register file has a slot in one space, the scalar ones first. A register that has never
//! been written holds noise.

use std::ops::Range;
use std::sync::LazyLock;

use wavebolt_isa::asm::Register;
use wavebolt_isa::{PhysReg, Target};

use super::counters::Counters;
use crate::model::float::Mode;
use crate::model::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::model::ones;
use crate::model::seed::mix;

/// One number for each lane.
pub type Lanes<T = u32> = [T; 64];

const SCALARS: usize = 256;
const SLOTS: usize = Register::UNITS / 2;

static NOISE: LazyLock<Vec<Lanes>> = LazyLock::new(|| {
    (0..SLOTS as u64).map(|slot| std::array::from_fn(|lane| mix([slot, lane as u64]) as u32)).collect()
});

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Running,
    AtBarrier,
    Ended,
}

#[derive(Clone)]
pub struct Wave {
    scalars: [u32; SCALARS],
    /// Up to the last that has been written.
    vectors: Vec<Lanes>,
    pub mode: Mode,
    /// The index in the program of the next instruction.
    pub next: usize,
    pub status: Status,
    /// Its first lane's number in the workgroup.
    pub first_lane: u16,
    pub size: u32,
    /// Which operands M0 offsets, while `s_set_gpr_idx_on` is in force.
    pub indexed_operands: u32,
    pub counters: Counters,
    exec: PhysReg,
}

pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

pub fn slots_of(register: Register) -> Range<usize> {
    register.units().start / 2..register.units().end.div_ceil(2).min(SLOTS)
}

pub fn slot_name(slot: usize) -> String {
    match slot.checked_sub(PhysReg::UNITS / 2) {
        Some(banked) => format!("v{}", 256 + banked),
        None => PhysReg::from_units(2 * slot, 2).to_string(),
    }
}

#[inline]
fn slot(register: Register, dword: u32) -> usize {
    (register.units().start / 2 + dword as usize).min(SLOTS - 1)
}

impl Wave {
    pub fn new(target: &Target, first_lane: u16, mode: Mode, next: usize) -> Wave {
        let mut scalars: [u32; SCALARS] = std::array::from_fn(|slot| NOISE[slot][0]);
        let constants = [
            (PhysReg::SCC, 0),
            (PhysReg::NULL64, 0),
            (PhysReg::SHARED_BASE, SHARED_APERTURE),
            (PhysReg::PRIVATE_BASE, PRIVATE_APERTURE),
            (PhysReg::FLAT_SCRATCH_BASE, PRIVATE_APERTURE),
        ];
        for (register, high) in constants {
            register.dword_slots().zip([0, high as u32]).for_each(|(slot, value)| scalars[slot] = value);
        }
        Wave {
            scalars,
            vectors: Vec::new(),
            mode,
            next,
            status: Status::Running,
            first_lane,
            size: target.wave_size(),
            indexed_operands: 0,
            counters: Counters::default(),
            exec: target.exec(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.status == Status::Ended
    }

    /// The slots that may have been written.
    pub fn slots(&self) -> Range<usize> {
        0..SCALARS + self.vectors.len()
    }

    /// A number for each lane, or one if the slot is scalar.
    #[inline]
    pub fn slot(&self, slot: usize) -> &[u32] {
        match slot.checked_sub(SCALARS) {
            Some(vector) => &self.vectors.get(vector).unwrap_or_else(|| &NOISE[slot])[..self.size as usize],
            None => &self.scalars[slot..=slot],
        }
    }

    /// One dword of a register or a tuple, as its slot holds it.
    #[inline]
    pub fn lanes(&self, register: Register, dword: u32) -> &[u32] {
        self.slot(slot(register, dword))
    }

    #[inline]
    pub fn lanes_mut(&mut self, register: Register, dword: u32) -> &mut [u32] {
        let slot = slot(register, dword);
        let Some(vector) = slot.checked_sub(SCALARS) else { return &mut self.scalars[slot..=slot] };
        if vector >= self.vectors.len() {
            self.vectors.extend_from_slice(&NOISE[SCALARS + self.vectors.len()..=slot]);
        }
        &mut self.vectors[vector][..self.size as usize]
    }

    /// One dword of a register or a tuple.
    #[inline]
    pub fn dword(&self, register: impl Into<Register>, dword: u32, lane: usize) -> u32 {
        let lanes = self.lanes(register.into(), dword);
        lanes[lane & (lanes.len() - 1)]
    }

    #[inline]
    pub fn set_dword(&mut self, register: impl Into<Register>, dword: u32, lane: usize, value: u32) {
        let register = register.into();
        if !register.name.is_constant() {
            let lanes = self.lanes_mut(register, dword);
            lanes[lane & (lanes.len() - 1)] = value;
        }
    }

    /// The first 64 bits of a register.
    #[inline]
    pub fn get(&self, register: impl Into<Register>, lane: usize) -> u64 {
        let register = register.into();
        let low = u64::from(self.dword(register, 0, lane));
        match register.name.halves() {
            1 => low >> if register.name.is_hi16() { 16 } else { 0 } & 0xffff,
            2 => low,
            _ => u64::from(self.dword(register, 1, lane)) << 32 | low,
        }
    }

    pub fn set(&mut self, register: impl Into<Register>, lane: usize, value: u64) {
        let register = register.into();
        if register.name.halves() == 1 {
            return self.set_field(register, lane, if register.name.is_hi16() { 16 } else { 0 }, 16, value);
        }
        (0..register.name.dwords().min(2))
            .for_each(|dword| self.set_dword(register, dword, lane, (value >> (32 * dword)) as u32));
    }

    /// Writes some bits of a register's first dword, and keeps the rest.
    pub fn set_field(&mut self, register: Register, lane: usize, offset: u32, width: u32, value: u64) {
        let kept = u64::from(self.dword(register, 0, lane)) & !(ones(width) << offset);
        self.set_dword(register, 0, lane, (kept | (value & ones(width)) << offset) as u32);
    }

    pub fn exec(&self) -> u64 {
        self.get(self.exec, 0)
    }

    pub fn set_exec(&mut self, mask: u64) {
        self.set(self.exec, 0, mask);
    }

    pub fn scc(&self) -> bool {
        self.get(PhysReg::SCC, 0) != 0
    }

    pub fn m0(&self) -> u32 {
        self.dword(PhysReg::M0, 0, 0)
    }
}
