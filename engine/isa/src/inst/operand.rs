//! The operands of a machine instruction.

use cranelift_entity::entity_impl;

use crate::{PhysReg, SubReg};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// A virtual register.
    VReg "%";
    BlockId "bb.";
    /// An object in the stack frame.
    FrameIndex "stack.";
    /// A global's name, in the function's table of them.
    SymbolId "symbol.";
    /// The registers that a call preserves, in the function's table of them.
    MaskId "mask.";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reg {
    Phys(PhysReg),
    Virt(VReg),
}

impl Reg {
    #[inline]
    pub fn virt(self) -> Option<VReg> {
        if let Reg::Virt(reg) = self { Some(reg) } else { None }
    }

    #[inline]
    pub fn phys(self) -> Option<PhysReg> {
        if let Reg::Phys(reg) = self { Some(reg) } else { None }
    }

    /// The same virtual register, or physical registers with a part in common.
    #[inline]
    pub fn overlaps(self, other: Reg) -> bool {
        match (self, other) {
            (Reg::Phys(a), Reg::Phys(b)) => a.overlaps(b),
            _ => self == other,
        }
    }
}

impl From<VReg> for Reg {
    fn from(reg: VReg) -> Reg {
        Reg::Virt(reg)
    }
}

impl From<PhysReg> for Reg {
    fn from(reg: PhysReg) -> Reg {
        Reg::Phys(reg)
    }
}

/// Which bits of a symbol's address an operand takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reloc {
    None,
    Abs32Lo,
    Abs32Hi,
    Abs64,
    Rel32Lo,
    Rel32Hi,
    Rel64,
    GotPcRel,
    GotPcRel32Lo,
    GotPcRel32Hi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    /// An optional operand that is absent.
    Off,
    Reg(Reg),
    /// Sign-extended from the operand's width, floats as their bits.
    Imm(i64),
    Block(BlockId),
    Frame(FrameIndex),
    Symbol {
        symbol: SymbolId,
        offset: i32,
        reloc: Reloc,
    },
    /// The part that a `REG_SEQUENCE` or `INSERT_SUBREG` writes.
    SubIndex(SubReg),
    RegMask(MaskId),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct OpFlags: u8 {
        const DEF = 1;
        const IMPLICIT = 2;
        /// The last use of the value.
        const KILL = 4;
        /// A result that nothing uses.
        const DEAD = 8;
        /// A use whose value does not matter, or a partial definition that does not read the rest.
        const UNDEF = 16;
        const EARLY_CLOBBER = 32;
        /// The n-th tied use shares its register with the n-th tied definition.
        const TIED = 64;
        /// A physical register that the allocator chose, so another would do.
        const RENAMABLE = 128;
    }
}

bitflags::bitflags! {
    /// Source modifiers, with LLVM's values. On a result, `OP_SEL` writes the high half.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Mods: u8 {
        const NEG = 1;
        const ABS = 2;
        /// What the `ABS` bit means for packed operands.
        const NEG_HI = 2;
        const OP_SEL = 4;
        /// Set for the usual reading of a packed operand.
        const OP_SEL_HI = 8;
        const SEXT = 16;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub kind: OperandKind,
    /// The part of a virtual register that is meant.
    pub sub: SubReg,
    pub flags: OpFlags,
    pub mods: Mods,
    /// The dwords of a use whose value does not matter, although coalescing has put another in their place.
    pub ignored: u32,
}

/// A list of operands from registers, `(register, part)` pairs, integers, blocks and the like.
#[macro_export]
macro_rules! ops {
    ($($operand:expr),* $(,)?) => { [$($crate::Operand::from($operand)),*] };
}

macro_rules! operand_from {
    ($($type:ty => |$value:ident| $kind:expr,)*) => {$(
        impl From<$type> for Operand {
            #[inline]
            fn from($value: $type) -> Operand {
                Operand { kind: $kind, ..Operand::OFF }
            }
        }
    )*};
}

operand_from! {
    OperandKind => |kind| kind,
    Reg => |reg| OperandKind::Reg(reg),
    VReg => |reg| OperandKind::Reg(reg.into()),
    PhysReg => |reg| OperandKind::Reg(reg.into()),
    i64 => |value| OperandKind::Imm(value),
    i32 => |value| OperandKind::Imm(value.into()),
    u32 => |value| OperandKind::Imm(value.into()),
    BlockId => |block| OperandKind::Block(block),
    FrameIndex => |index| OperandKind::Frame(index),
    SubReg => |sub| OperandKind::SubIndex(sub),
    MaskId => |mask| OperandKind::RegMask(mask),
}

impl<R: Into<Reg>> From<(R, SubReg)> for Operand {
    fn from((reg, sub): (R, SubReg)) -> Operand {
        match reg.into() {
            Reg::Phys(reg) => reg.sub(sub).into(),
            reg => Operand { sub, ..reg.into() },
        }
    }
}

impl Operand {
    pub const OFF: Operand =
        Operand { kind: OperandKind::Off, sub: SubReg::NONE, flags: OpFlags::empty(), mods: Mods::empty(), ignored: 0 };

    pub fn implicit_use(reg: impl Into<Reg>) -> Operand {
        Operand::from(reg.into()).with(OpFlags::IMPLICIT)
    }

    pub fn implicit_def(reg: impl Into<Reg>) -> Operand {
        Operand::from(reg.into()).with(OpFlags::IMPLICIT | OpFlags::DEF)
    }

    #[must_use]
    pub fn with(mut self, flags: OpFlags) -> Operand {
        self.flags |= flags;
        self
    }

    #[must_use]
    pub fn with_if(self, flags: OpFlags, condition: bool) -> Operand {
        if condition { self.with(flags) } else { self }
    }

    #[must_use]
    pub fn without(mut self, flags: OpFlags) -> Operand {
        self.flags -= flags;
        self
    }

    #[must_use]
    pub fn with_mods(mut self, mods: Mods) -> Operand {
        self.mods = mods;
        self
    }

    /// What it names, as a source for another instruction: only `UNDEF`, `KILL` and `RENAMABLE` are kept.
    #[must_use]
    pub fn as_source(self) -> Operand {
        let kept = if self.is_def() { OpFlags::RENAMABLE } else { OpFlags::UNDEF | OpFlags::KILL | OpFlags::RENAMABLE };
        Operand { flags: self.flags & kept, mods: Mods::empty(), ignored: 0, ..self }
    }

    /// Part `sub` of this register operand.
    #[must_use]
    pub fn part(self, sub: SubReg) -> Operand {
        match self.phys() {
            Some(reg) => Operand { kind: OperandKind::Reg(reg.sub(sub).into()), ..self },
            None => Operand { sub: self.sub.compose(sub), ignored: 0, ..self },
        }
    }

    /// Makes it name what `other` names, keeping its place in the instruction and its modifiers.
    pub fn set_value(&mut self, other: impl Into<Operand>) {
        let other = other.into();
        let place = self.flags & (OpFlags::DEF | OpFlags::IMPLICIT | OpFlags::TIED | OpFlags::EARLY_CLOBBER);
        *self = Operand { flags: place | other.as_source().flags, mods: self.mods, ignored: 0, ..other };
    }

    /// Changes the register and nothing else.
    pub fn set_reg(&mut self, reg: impl Into<Reg>) {
        self.kind = OperandKind::Reg(reg.into());
    }

    #[inline]
    pub fn reg(&self) -> Option<Reg> {
        if let OperandKind::Reg(reg) = self.kind { Some(reg) } else { None }
    }

    #[inline]
    pub fn vreg(&self) -> Option<VReg> {
        self.reg()?.virt()
    }

    #[inline]
    pub fn phys(&self) -> Option<PhysReg> {
        self.reg()?.phys()
    }

    #[inline]
    pub fn imm(&self) -> Option<i64> {
        if let OperandKind::Imm(value) = self.kind { Some(value) } else { None }
    }

    pub fn block(&self) -> Option<BlockId> {
        if let OperandKind::Block(block) = self.kind { Some(block) } else { None }
    }

    pub fn frame_index(&self) -> Option<FrameIndex> {
        if let OperandKind::Frame(index) = self.kind { Some(index) } else { None }
    }

    pub fn sub_index(&self) -> Option<SubReg> {
        if let OperandKind::SubIndex(sub) = self.kind { Some(sub) } else { None }
    }

    pub fn reg_mask(&self) -> Option<MaskId> {
        if let OperandKind::RegMask(mask) = self.kind { Some(mask) } else { None }
    }

    #[inline]
    pub fn is_reg(&self) -> bool {
        self.reg().is_some()
    }

    pub fn is_off(&self) -> bool {
        self.kind == OperandKind::Off
    }

    #[inline]
    pub fn is_def(&self) -> bool {
        self.flags.contains(OpFlags::DEF)
    }

    #[inline]
    pub fn is_use(&self) -> bool {
        self.is_reg() && !self.is_def()
    }

    #[inline]
    pub fn is_implicit(&self) -> bool {
        self.flags.contains(OpFlags::IMPLICIT)
    }

    pub fn is_kill(&self) -> bool {
        self.flags.contains(OpFlags::KILL)
    }

    pub fn is_dead(&self) -> bool {
        self.flags.contains(OpFlags::DEAD)
    }

    #[inline]
    pub fn is_undef(&self) -> bool {
        self.flags.contains(OpFlags::UNDEF)
    }

    pub fn is_tied(&self) -> bool {
        self.flags.contains(OpFlags::TIED)
    }

    pub fn is_early_clobber(&self) -> bool {
        self.flags.contains(OpFlags::EARLY_CLOBBER)
    }

    pub fn is_renamable(&self) -> bool {
        self.flags.contains(OpFlags::RENAMABLE)
    }

    /// Whether it depends on the register's earlier value; a partial definition does.
    #[inline]
    pub fn reads_reg(&self) -> bool {
        self.is_reg() && !self.is_undef() && (!self.is_def() || self.sub.is_some())
    }

    /// The lanes of its register that matter to it.
    #[inline]
    pub fn lanes(&self) -> u64 {
        if self.ignored == 0 {
            return self.sub.lanes();
        }
        let ignored = (0..32 - self.ignored.leading_zeros()).filter(|dword| self.ignored >> dword & 1 != 0);
        self.sub.lanes_in_whole(!ignored.fold(0, |lanes, dword| lanes | 3 << (2 * dword)))
    }

    /// Whether both name the same thing, whatever their flags and modifiers.
    pub fn same_value(&self, other: &Operand) -> bool {
        self.kind == other.kind && self.sub == other.sub
    }
}
