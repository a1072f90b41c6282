//! The registers of one wave.

use wavebolt_isa::asm::Register;
use wavebolt_isa::{PhysReg, Target};

use super::counters::Counters;
use crate::model::float::Mode;
use crate::model::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::model::ones;
use crate::model::seed::mix;

/// One number for each lane.
pub type Lanes<T = u32> = [T; 64];

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Running,
    AtBarrier,
    Ended,
}

#[derive(Clone)]
pub struct Wave {
    /// By dword of the one space that all registers share. A scalar register has lane 0 only.
    /// One that has never been written holds noise.
    registers: Vec<Option<Box<Lanes>>>,
    pub scc: bool,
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

pub fn set_bits(mask: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |lane| mask >> lane & 1 != 0)
}

impl Wave {
    pub fn new(target: &Target, first_lane: u16, mode: Mode, next: usize) -> Wave {
        Wave {
            registers: vec![None; Register::UNITS / 2],
            scc: false,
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

    fn slot(register: Register, dword: u32) -> usize {
        (register.units().start / 2 + dword as usize) % (Register::UNITS / 2)
    }

    fn noise(slot: usize, lane: usize) -> u32 {
        mix([slot as u64, lane as u64]) as u32
    }

    /// One dword of a register or a tuple.
    pub fn dword(&self, register: impl Into<Register>, dword: u32, lane: usize) -> u32 {
        let register = register.into();
        let (slot, lane) = (Self::slot(register, dword), if register.name.is_scalar() { 0 } else { lane });
        self.registers[slot].as_ref().map_or_else(|| Self::noise(slot, lane), |lanes| lanes[lane])
    }

    pub fn set_dword(&mut self, register: impl Into<Register>, dword: u32, lane: usize, value: u32) {
        let register = register.into();
        let (slot, lane) = (Self::slot(register, dword), if register.name.is_scalar() { 0 } else { lane });
        self.registers[slot].get_or_insert_with(|| Box::new(std::array::from_fn(|lane| Self::noise(slot, lane))))
            [lane] = value;
    }

    /// The first 64 bits of a register.
    pub fn get(&self, register: impl Into<Register>, lane: usize) -> u64 {
        let register = register.into();
        let low = u64::from(self.dword(register, 0, lane));
        match (register.name, register.name.halves()) {
            (PhysReg::NULL, _) => 0,
            (PhysReg::SCC, _) => self.scc.into(),
            (PhysReg::SHARED_BASE, _) => SHARED_APERTURE << 32,
            (PhysReg::PRIVATE_BASE, _) => PRIVATE_APERTURE << 32,
            (name, 1) => low >> if name.is_hi16() { 16 } else { 0 } & 0xffff,
            (_, 2) => low,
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

    pub fn m0(&self) -> u32 {
        self.dword(PhysReg::M0, 0, 0)
    }
}
