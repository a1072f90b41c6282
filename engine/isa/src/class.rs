//! Register classes: a bank, a width and limits, which together cover LLVM's named classes.

use std::fmt;

use crate::{Feature, LaneMask, PhysReg, SubReg, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Sgpr,
    Vgpr,
    Agpr,
    /// VGPRs or AGPRs, as the allocator likes.
    Av,
    /// A divergent `i1` (`vreg_1`), until it is lowered to a scalar mask.
    LaneMask,
}

bitflags::bitflags! {
    /// The registers of a bank that a class leaves out. A limit includes those that it implies.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Limits: u8 {
        const NO_M0 = 1;
        const NO_EXEC_HI = 2;
        const NO_EXEC = 4 | 2;
        /// Only `s0` and up: LLVM's `sgpr_*`, as against `sreg_*`.
        const NUMBERED = 8 | 7;
        /// The SGPRs that survive a function's epilogue, for the address of a tail call.
        const TAIL_CALL = 16 | 15;
        const GFX_TAIL_CALL = 32 | 15;
    }
}

/// The registers that a virtual register may be given. Tuple alignment follows from the target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegClass {
    pub bank: Bank,
    halves: u8,
    pub limits: Limits,
}

impl RegClass {
    pub const VGPR_16: RegClass = RegClass::vgpr(16);
    pub const VGPR_32: RegClass = RegClass::vgpr(32);
    pub const VREG_64: RegClass = RegClass::vgpr(64);
    pub const VREG_1: RegClass = RegClass::new(Bank::LaneMask, 32);
    pub const SGPR_32: RegClass = RegClass::sgpr(32);
    pub const SGPR_64: RegClass = RegClass::sgpr(64);
    pub const SREG_32: RegClass = RegClass::sreg(32);
    pub const SREG_32_XM0: RegClass = RegClass::SREG_32.limited(Limits::NO_M0);
    pub const SREG_32_XM0_XEXEC: RegClass = RegClass::SREG_32_XM0.limited(Limits::NO_EXEC);
    pub const SREG_64: RegClass = RegClass::sreg(64);
    pub const SREG_64_XEXEC: RegClass = RegClass::SREG_64.limited(Limits::NO_EXEC);

    /// The widest class of `bank`. Scalars are at least 32 bits wide.
    pub const fn new(bank: Bank, bits: u32) -> RegClass {
        let scalar = matches!(bank, Bank::Sgpr);
        let limits = match bits {
            65.. if scalar => Limits::NUMBERED,
            64 if scalar => Limits::NO_M0,
            _ => Limits::empty(),
        };
        RegClass { bank, halves: if scalar && bits < 32 { 2 } else { (bits / 16) as u8 }, limits }
    }

    pub const fn vgpr(bits: u32) -> RegClass {
        RegClass::new(Bank::Vgpr, bits)
    }

    pub const fn agpr(bits: u32) -> RegClass {
        RegClass::new(Bank::Agpr, bits)
    }

    /// Numbered SGPRs and the special registers of that width (`sreg_32`, `sreg_64`, `sgpr_128`...).
    pub const fn sreg(bits: u32) -> RegClass {
        RegClass::new(Bank::Sgpr, bits)
    }

    /// Numbered SGPRs only.
    pub const fn sgpr(bits: u32) -> RegClass {
        RegClass::sreg(bits).limited(Limits::NUMBERED)
    }

    pub const fn limited(self, limits: Limits) -> RegClass {
        if matches!(self.bank, Bank::Sgpr) { RegClass { limits: self.limits.union(limits), ..self } } else { self }
    }

    pub fn halves(self) -> u32 {
        self.halves.into()
    }

    pub fn bits(self) -> u32 {
        self.halves() * 16
    }

    pub fn dwords(self) -> u32 {
        self.halves().div_ceil(2)
    }

    pub fn lanes(self) -> LaneMask {
        SubReg::halves_at(0, self.halves()).lanes()
    }

    pub fn is_sgpr(self) -> bool {
        self.bank == Bank::Sgpr
    }

    pub fn is_vgpr(self) -> bool {
        self.bank == Bank::Vgpr
    }

    pub fn is_agpr(self) -> bool {
        self.bank == Bank::Agpr
    }

    /// VGPRs, AGPRs or either.
    pub fn is_vector(self) -> bool {
        matches!(self.bank, Bank::Vgpr | Bank::Agpr | Bank::Av)
    }

    /// The class of the same width in another bank.
    pub fn in_bank(self, bank: Bank) -> RegClass {
        RegClass::new(bank, self.bits())
    }

    /// The class of part `sub` of these registers.
    pub fn sub_class(self, sub: SubReg) -> RegClass {
        match sub.is_none() {
            true => self,
            false if self.limits.contains(Limits::NUMBERED) => RegClass::sgpr(sub.bits()),
            false => RegClass::new(self.bank, sub.bits()).limited(self.limits & Limits::NO_EXEC | Limits::NO_M0),
        }
    }

    /// The registers in both classes, if any.
    pub fn common(self, other: RegClass) -> Option<RegClass> {
        let bank = self.bank.common(other.bank)?;
        let limits = self.limits | other.limits;
        let disjoint = limits.contains(Limits::TAIL_CALL | Limits::GFX_TAIL_CALL);
        (self.halves == other.halves && !disjoint).then_some(RegClass { bank, halves: self.halves, limits })
    }

    pub fn is_subclass_of(self, other: RegClass) -> bool {
        self.common(other) == Some(self)
    }

    /// The number that the first register of a tuple must be a multiple of.
    pub fn alignment(self, target: &Target) -> u32 {
        match (self.bank, self.dwords()) {
            (_, 1) => 1,
            (Bank::Sgpr, 2) => 2,
            (Bank::Sgpr, _) => 4,
            _ => 1 + u32::from(target.has(Feature::VgprAlign2)),
        }
    }

    /// This class narrowed so that part `sub` of each register is in `part`, if that can be.
    pub fn with_sub_in(self, sub: SubReg, part: RegClass, target: &Target) -> Option<RegClass> {
        if sub.is_none() {
            return self.common(part);
        }
        let bank = self.bank.common(part.bank)?;
        let fits = sub.halves() == part.halves() && sub.offset() + sub.halves() <= self.halves();
        let aligned = sub.halves() == 1 || sub.offset().is_multiple_of(2 * part.alignment(target));
        let limits =
            part.limits & if part.limits.contains(Limits::NUMBERED) { Limits::NUMBERED } else { Limits::NO_EXEC };
        let limits = if limits.is_empty() { limits } else { limits | Limits::NO_EXEC };
        (fits && aligned).then_some(RegClass { bank, ..self }.limited(limits))
    }

    pub fn contains(self, reg: PhysReg, target: &Target) -> bool {
        let aligned = (reg.halves() == 1 || !reg.is_hi16()) && reg.index().is_multiple_of(self.alignment(target));
        if reg.halves() != self.halves() || !aligned || self.bank.common(reg.bank()).is_none() {
            return false;
        }
        let last = reg.index() + reg.dwords();
        match reg {
            _ if !self.is_sgpr() => last <= 256,
            _ if self.limits.contains(Limits::TAIL_CALL) => last <= 30,
            _ if self.limits.contains(Limits::GFX_TAIL_CALL) => reg.index() >= 36 && last <= 64,
            _ if reg.is_numbered_sgpr() => last <= 106,
            PhysReg::M0 => !self.limits.contains(Limits::NO_M0),
            PhysReg::EXEC | PhysReg::EXEC_LO => !self.limits.contains(Limits::NO_EXEC),
            PhysReg::EXEC_HI => !self.limits.contains(Limits::NO_EXEC_HI),
            PhysReg::PRIVATE_RSRC => true,
            _ => reg.is_scalar() && !self.limits.contains(Limits::NUMBERED),
        }
    }
}

impl Bank {
    pub fn common(self, other: Bank) -> Option<Bank> {
        match (self, other) {
            (Bank::Av, bank @ (Bank::Vgpr | Bank::Agpr)) | (bank @ (Bank::Vgpr | Bank::Agpr), Bank::Av) => Some(bank),
            _ => (self == other).then_some(self),
        }
    }
}

impl fmt::Debug for RegClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.bits();
        let has = |limits| self.limits.contains(limits);
        match self.bank {
            Bank::LaneMask => f.write_str("vreg_1"),
            Bank::Av => write!(f, "av_{bits}"),
            Bank::Vgpr => write!(f, "{}_{bits}", if bits > 32 { "vreg" } else { "vgpr" }),
            Bank::Agpr => write!(f, "{}_{bits}", if bits > 32 { "areg" } else { "agpr" }),
            Bank::Sgpr if has(Limits::TAIL_CALL) => f.write_str("ccr_sgpr_64"),
            Bank::Sgpr if has(Limits::GFX_TAIL_CALL) => f.write_str("gfx_ccr_sgpr_64"),
            Bank::Sgpr if has(Limits::NUMBERED) => write!(f, "sgpr_{bits}"),
            Bank::Sgpr => {
                let m0 = if has(Limits::NO_M0) && bits == 32 { "_xm0" } else { "" };
                let exec = [(Limits::NO_EXEC, "_xexec"), (Limits::NO_EXEC_HI, "_xexec_hi")];
                write!(f, "sreg_{bits}{m0}{}", exec.iter().find(|limit| has(limit.0)).map_or("", |limit| limit.1))
            }
        }
    }
}
