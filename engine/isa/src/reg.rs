//! Registers, their parts and their classes, all measured in 16-bit halves.

use std::fmt;
use std::ops::Range;

use crate::{Bank, Limits, RegClass, Target};

/// A set of the 16-bit halves of one register: bit 0 is the low half of the first dword.
pub type LaneMask = u64;

fn low_lanes(halves: u32) -> LaneMask {
    u64::MAX.checked_shr(64 - halves).unwrap_or(0)
}

/// A contiguous part of a register, or all of it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubReg {
    offset: u8,
    halves: u8,
}

impl SubReg {
    /// The whole register.
    pub const NONE: SubReg = SubReg { offset: 0, halves: 0 };
    pub const LO16: SubReg = SubReg { offset: 0, halves: 1 };
    pub const HI16: SubReg = SubReg { offset: 1, halves: 1 };
    pub const SUB0: SubReg = SubReg::dwords(0, 1);
    pub const SUB1: SubReg = SubReg::dwords(1, 1);

    /// `count` dwords from dword `first`: `dwords(2, 2)` is LLVM's `sub2_sub3`.
    pub const fn dwords(first: u32, count: u32) -> SubReg {
        SubReg::halves_at(first * 2, count * 2)
    }

    pub const fn halves_at(offset: u32, halves: u32) -> SubReg {
        SubReg { offset: offset as u8, halves: halves as u8 }
    }

    pub fn is_none(self) -> bool {
        self.halves == 0
    }

    pub fn is_some(self) -> bool {
        self.halves != 0
    }

    /// Where it starts, in halves.
    pub fn offset(self) -> u32 {
        self.offset.into()
    }

    pub fn halves(self) -> u32 {
        self.halves.into()
    }

    pub fn bits(self) -> u32 {
        self.halves() * 16
    }

    /// Part `inner` of this part.
    pub fn compose(self, inner: SubReg) -> SubReg {
        if inner.is_none() { self } else { SubReg { offset: self.offset + inner.offset, halves: inner.halves } }
    }

    /// Its lanes; every lane for the whole register.
    pub fn lanes(self) -> LaneMask {
        // With no halves, the first shift is by nothing.
        u64::MAX.wrapping_shr(64u32.wrapping_sub(self.halves())) << self.offset
    }

    /// `lanes` of this part, as lanes of the whole register.
    pub fn lanes_in_whole(self, lanes: LaneMask) -> LaneMask {
        (lanes << self.offset) & self.lanes()
    }

    /// `lanes` of the whole register, as lanes of this part.
    pub fn lanes_in_part(self, lanes: LaneMask) -> LaneMask {
        (lanes & self.lanes()) >> self.offset
    }
}

impl fmt::Debug for SubReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.offset / 2;
        let half = if self.offset.is_multiple_of(2) { "lo16" } else { "hi16" };
        match self.halves {
            0 => f.write_str("whole"),
            1 if first == 0 => f.write_str(half),
            1 => write!(f, "sub{first}_{half}"),
            halves => {
                f.write_str(&(first..first + halves / 2).map(|n| format!("sub{n}")).collect::<Vec<_>>().join("_"))
            }
        }
    }
}

/// A hardware register or tuple: a run of units in one space that covers every register file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysReg {
    unit: u16,
    halves: u8,
}

const FIRST_TTMP: u32 = 108;
const FIRST_VGPR: u32 = 256;
const FIRST_AGPR: u32 = 512;

macro_rules! special_registers {
    ($($constant:ident $dword:literal $count:literal $name:literal,)*) => {
        impl PhysReg { $(pub const $constant: PhysReg = PhysReg::at($dword, $count);)* }
        const SPECIAL: &[(PhysReg, &str)] = &[$((PhysReg::$constant, $name),)*];
    };
}

special_registers! {
    VCC 106 2 "vcc", VCC_LO 106 1 "vcc_lo", VCC_HI 107 1 "vcc_hi", M0 124 1 "m0",
    EXEC 126 2 "exec", EXEC_LO 126 1 "exec_lo", EXEC_HI 127 1 "exec_hi", SCC 128 1 "scc", MODE 129 1 "mode",
    FLAT_SCR 130 2 "flat_scratch", FLAT_SCR_LO 130 1 "flat_scratch_lo", FLAT_SCR_HI 131 1 "flat_scratch_hi",
    XNACK_MASK 132 2 "xnack_mask", XNACK_MASK_LO 132 1 "xnack_mask_lo", XNACK_MASK_HI 133 1 "xnack_mask_hi",
    SHARED_BASE 134 2 "src_shared_base", SHARED_BASE_LO 134 1 "src_shared_base", SHARED_LIMIT 136 2 "src_shared_limit",
    PRIVATE_BASE 138 2 "src_private_base", PRIVATE_BASE_LO 138 1 "src_private_base",
    PRIVATE_LIMIT 140 2 "src_private_limit", FLAT_SCRATCH_BASE 142 2 "src_flat_scratch_base_lo",
    FLAT_SCRATCH_BASE_LO 142 1 "src_flat_scratch_base_lo", FLAT_SCRATCH_BASE_HI 143 1 "src_flat_scratch_base_hi",
    POPS_EXITING_WAVE_ID 144 1 "src_pops_exiting_wave_id", LDS_DIRECT 145 1 "src_lds_direct", VCCZ 146 1 "src_vccz",
    EXECZ 147 1 "src_execz", SRC_SCC 148 1 "src_scc", ASYNCCNT 149 1 "asynccnt", TENSORCNT 150 1 "tensorcnt",
    NULL 152 1 "null", NULL64 152 2 "null", TBA 154 2 "tba", TMA 156 2 "tma",
    // Stand-ins until the frame's registers are chosen.
    PRIVATE_RSRC 160 4 "private_rsrc", FP 164 1 "fp", SP 165 1 "sp",
}

impl PhysReg {
    /// The number of 16-bit units in all register files.
    pub const UNITS: usize = 768 * 2;

    const fn at(dword: u32, count: u32) -> PhysReg {
        PhysReg { unit: dword as u16 * 2, halves: count as u8 * 2 }
    }

    pub const fn from_units(unit: usize, halves: u32) -> PhysReg {
        PhysReg { unit: unit as u16, halves: halves as u8 }
    }

    pub const fn sgpr(index: u32) -> PhysReg {
        PhysReg::at(index, 1)
    }

    pub const fn sgprs(first: u32, count: u32) -> PhysReg {
        PhysReg::at(first, count)
    }

    pub const fn vgpr(index: u32) -> PhysReg {
        PhysReg::vgprs(index, 1)
    }

    pub const fn vgprs(first: u32, count: u32) -> PhysReg {
        PhysReg::at(FIRST_VGPR + first, count)
    }

    pub const fn agprs(first: u32, count: u32) -> PhysReg {
        PhysReg::at(FIRST_AGPR + first, count)
    }

    pub const fn ttmps(first: u32, count: u32) -> PhysReg {
        PhysReg::at(FIRST_TTMP + first, count)
    }

    /// A register that has a name instead of a number, by its spelling in assembly.
    pub fn special(name: &str) -> Option<PhysReg> {
        SPECIAL.iter().find(|special| special.1 == name).map(|special| special.0)
    }

    #[inline]
    pub fn units(self) -> Range<usize> {
        usize::from(self.unit)..usize::from(self.unit) + usize::from(self.halves)
    }

    /// The dwords that it touches, in the space of all register files.
    #[inline]
    pub fn dword_slots(self) -> Range<usize> {
        self.units().start / 2..self.units().end.div_ceil(2)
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

    /// Special registers count as scalar.
    pub fn bank(self) -> Bank {
        match u32::from(self.unit / 2) {
            ..FIRST_VGPR => Bank::Sgpr,
            FIRST_VGPR..FIRST_AGPR => Bank::Vgpr,
            _ => Bank::Agpr,
        }
    }

    pub fn is_vgpr(self) -> bool {
        self.bank() == Bank::Vgpr
    }

    pub fn is_agpr(self) -> bool {
        self.bank() == Bank::Agpr
    }

    /// An SGPR or a special register that an SGPR operand can name; so not SCC or MODE.
    pub fn is_scalar(self) -> bool {
        self.bank() == Bank::Sgpr && self != Self::SCC && self != Self::MODE
    }

    pub fn is_numbered_sgpr(self) -> bool {
        self.unit < Self::VCC.unit
    }

    pub fn is_hi16(self) -> bool {
        self.unit % 2 == 1
    }

    /// Whether it always reads the same.
    pub fn is_constant(self) -> bool {
        (Self::SHARED_BASE.unit..Self::POPS_EXITING_WAVE_ID.unit).contains(&self.unit) || self.overlaps(Self::NULL64)
    }

    /// The number of its first register within its file: 4 for `v[4:5]`.
    pub fn index(self) -> u32 {
        u32::from(self.unit / 2) % 256
    }

    #[expect(clippy::should_implement_trait, reason = "a subregister, not a difference")]
    pub fn sub(self, sub: SubReg) -> PhysReg {
        if sub.is_none() { self } else { PhysReg { unit: self.unit + u16::from(sub.offset), halves: sub.halves } }
    }

    pub fn dword(self, index: u32) -> PhysReg {
        self.sub(SubReg::dwords(index, 1))
    }

    /// The 32-bit register that a half lies in; any other register itself.
    pub fn widened(self) -> PhysReg {
        if self.halves == 1 { PhysReg { unit: self.unit & !1, halves: 2 } } else { self }
    }

    /// The register of `halves` whose part `sub` this is, if its file has room for one.
    pub fn containing(self, sub: SubReg, halves: u32) -> Option<PhysReg> {
        let whole = PhysReg { unit: self.unit.checked_sub(sub.offset.into())?, halves: halves as u8 };
        (whole.sub(sub) == self && whole.bank() == self.bank()).then_some(whole)
    }

    /// Which part of this register `part` is.
    pub fn sub_index_of(self, part: PhysReg) -> Option<SubReg> {
        let offset = part.unit.wrapping_sub(self.unit) as u8;
        self.contains(part).then_some(if self == part { SubReg::NONE } else { SubReg { offset, halves: part.halves } })
    }

    #[inline]
    pub fn overlaps(self, other: PhysReg) -> bool {
        self.units().start < other.units().end && other.units().start < self.units().end
    }

    #[inline]
    pub fn contains(self, other: PhysReg) -> bool {
        self.unit <= other.unit && other.units().end <= self.units().end
    }

    /// The narrowest class that holds it.
    pub fn class(self) -> RegClass {
        let class = RegClass::new(self.bank(), self.bits());
        if self.is_numbered_sgpr() { class.limited(Limits::NUMBERED) } else { class }
    }

    /// LLVM's name for it, which comments such as `implicit-def` use: `vgpr0_vgpr1`.
    pub fn long_name(self) -> String {
        if self.halves == 1 {
            return format!("{}_{}16", self.widened().long_name(), if self.is_hi16() { "hi" } else { "lo" });
        }
        let (file, first) = match self.numbering() {
            Some(("ttmp", first)) => ("ttmp".to_owned(), first),
            Some((letter, first)) => (format!("{letter}gpr"), first),
            None => return self.to_string().replace("flat_scratch", "flat_scr"),
        };
        (first..first + self.dwords()).map(|n| format!("{file}{n}")).collect::<Vec<_>>().join("_")
    }

    fn numbering(self) -> Option<(&'static str, u32)> {
        match self.bank() {
            Bank::Vgpr => Some(("v", self.index())),
            Bank::Agpr => Some(("a", self.index())),
            _ if self.is_numbered_sgpr() => Some(("s", self.index())),
            _ => (FIRST_TTMP..FIRST_TTMP + 16).contains(&self.index()).then(|| ("ttmp", self.index() - FIRST_TTMP)),
        }
    }
}

impl PhysReg {
    /// Writes its name in assembly. This is most of a listing, so it keeps clear of the formatting machinery.
    pub(crate) fn write_to(self, out: &mut impl fmt::Write) -> fmt::Result {
        let Some((file, first)) = self.numbering() else {
            return out.write_str(
                SPECIAL.iter().find(|special| special.0 == self.widened()).map_or("?", |special| special.1),
            );
        };
        let mut digits = itoa::Buffer::new();
        out.write_str(file)?;
        if self.halves > 2 {
            out.write_char('[')?;
            out.write_str(digits.format(first))?;
            out.write_char(':')?;
            out.write_str(digits.format(first + self.dwords() - 1))?;
            return out.write_char(']');
        }
        out.write_str(digits.format(first))?;
        match (self.halves, self.is_hi16()) {
            (1, true) => out.write_str(".h"),
            // Assembly has no name for the low half of an SGPR, which is what a 16-bit operand reads anyway.
            (1, false) if !self.is_scalar() => out.write_str(".l"),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for PhysReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_to(f)
    }
}

impl fmt::Debug for PhysReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${}", self.long_name())
    }
}

impl Target {
    /// EXEC at the wave's width.
    pub fn exec(&self) -> PhysReg {
        if self.is_wave32() { PhysReg::EXEC_LO } else { PhysReg::EXEC }
    }

    /// VCC at the wave's width.
    pub fn vcc(&self) -> PhysReg {
        if self.is_wave32() { PhysReg::VCC_LO } else { PhysReg::VCC }
    }

    /// The class of a lane mask: `sreg_32` or `sreg_64`.
    pub fn bool_class(&self) -> RegClass {
        RegClass::sreg(self.wave_size())
    }

    /// The class of a lane mask that is not EXEC: `sreg_32_xm0_xexec` or `sreg_64_xexec`.
    pub fn wave_mask_class(&self) -> RegClass {
        self.bool_class().limited(Limits::NO_M0 | Limits::NO_EXEC)
    }
}

/// A set of physical registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegSet([u64; PhysReg::UNITS / 64 + 1]);

impl Default for RegSet {
    fn default() -> Self {
        RegSet([0; PhysReg::UNITS / 64 + 1])
    }
}

impl RegSet {
    /// The first word that `reg` lies in, and its bits in that word and the next.
    #[inline]
    fn locate(reg: PhysReg) -> (usize, u64, u64) {
        let (lanes, shift) = (low_lanes(reg.halves()), reg.unit % 64);
        (usize::from(reg.unit / 64).min(PhysReg::UNITS / 64 - 1), lanes << shift, lanes >> 1 >> (63 - shift))
    }

    pub fn insert(&mut self, reg: PhysReg) {
        let (word, low, high) = Self::locate(reg);
        self.0[word] |= low;
        self.0[word + 1] |= high;
    }

    /// Adds `count` registers from the single register `first` on.
    pub fn insert_run(&mut self, first: PhysReg, count: u32) {
        let (start, end) = (first.units().start, first.units().start + 2 * count as usize);
        (start..end).step_by(64).for_each(|unit| self.insert(PhysReg::from_units(unit, (end - unit).min(64) as u32)));
    }

    pub fn remove(&mut self, reg: PhysReg) {
        let (word, low, high) = Self::locate(reg);
        self.0[word] &= !low;
        self.0[word + 1] &= !high;
    }

    /// Whether any part of `reg` is in the set.
    #[inline]
    pub fn overlaps(&self, reg: PhysReg) -> bool {
        let (word, low, high) = Self::locate(reg);
        self.0[word] & low != 0 || self.0[word + 1] & high != 0
    }

    /// Whether all of `reg` is in the set.
    pub fn contains(&self, reg: PhysReg) -> bool {
        let (word, low, high) = Self::locate(reg);
        self.0[word] & low == low && self.0[word + 1] & high == high
    }

    pub fn union_with(&mut self, other: &RegSet) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }

    pub fn subtract(&mut self, other: &RegSet) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word &= !other);
    }

    /// Every register that is not in the set.
    #[must_use]
    pub fn complement(&self) -> RegSet {
        let mut rest = RegSet(self.0.map(|word| !word));
        rest.0[PhysReg::UNITS / 64] = 0;
        rest
    }

    pub fn intersects(&self, other: &RegSet) -> bool {
        self.0.iter().zip(other.0).any(|(word, other)| word & other != 0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// The members as single registers, or as halves where only half is in the set.
    pub fn iter(&self) -> impl Iterator<Item = PhysReg> + '_ {
        let words = self.0.iter().enumerate().filter(|(_, word)| **word != 0);
        words.flat_map(|(index, &word)| {
            (0..64).step_by(2).filter_map(move |bit| match word >> bit & 3 {
                0 => None,
                3 => Some(PhysReg::from_units(index * 64 + bit, 2)),
                half => Some(PhysReg::from_units(index * 64 + bit + (half as usize - 1), 1)),
            })
        })
    }
}

impl FromIterator<PhysReg> for RegSet {
    fn from_iter<I: IntoIterator<Item = PhysReg>>(regs: I) -> Self {
        let mut set = RegSet::default();
        regs.into_iter().for_each(|reg| set.insert(reg));
        set
    }
}
