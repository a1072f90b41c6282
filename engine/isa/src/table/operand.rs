//! What a row says about each of its operands.

use crate::{Bank, Feature, Limits, RegClass, Target};

/// What an operand is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Dst,
    /// A second result, usually a carry mask.
    Sdst,
    Src0,
    Src1,
    Src2,
    Src3,
    Vaddr,
    /// A scalar base address.
    Saddr,
    Soffset,
    /// What is stored.
    Vdata,
    Vdata1,
    Rsrc,
    Sampler,
    /// The result's earlier value, part of which survives.
    Old,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct OperandInfo {
    pub role: Role,
    pub ty: OperandType,
    /// May be `Off`.
    pub optional: bool,
    pub repeats: bool,
    pub tied: bool,
    pub early_clobber: bool,
}

bitflags::bitflags! {
    /// The kinds of value that an operand can be.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Accepts: u8 {
        const SGPR = 1;
        const VGPR = 2;
        const AGPR = 4;
        /// Memory data, which may be in AGPRs from gfx90a.
        const DATA = 8;
        const INLINE = 16;
        const LITERAL = 32;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits(u16),
    /// One bit per lane.
    Wave,
    /// Follows from the register given.
    Any,
}

/// How an operand's bits are read, which settles its inline constants and how an immediate is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    PackedI16,
    PackedF16,
    PackedBf16,
    /// Two 32-bit values, for which one constant serves.
    Packed32,
    LaneMask,
    /// A constant that always follows the instruction.
    Literal16,
    Literal32,
    Decimal,
    Hex16,
    Label,
    Endpgm,
    Waitcnt,
    Depctr,
    Delay,
    Hwreg,
    Sendmsg,
    GprIdx,
    InterpSlot,
    Unchecked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandType {
    pub accepts: Accepts,
    pub width: Width,
    pub value: ValueType,
    pub limits: Limits,
    /// Whether `neg` and `abs` apply, in encodings that have them.
    pub float_modifiers: bool,
}

macro_rules! operand_types {
    ($($($accepts:ident)|* => { $($name:ident $width:tt $value:ident $($limits:ident)|* $(+ $modifiers:literal)?,)* })*) => {
        impl OperandType {
            $(operand_types!(@group (0 $(| Accepts::$accepts.bits())*) $($name $width $value [$($limits)*] [$($modifiers)?])*);)*
        }
    };
    (@group $accepts:tt $($name:ident $width:tt $value:ident [$($limits:ident)*] [$($modifiers:literal)?])*) => {
        $(pub const $name: OperandType = OperandType {
            accepts: Accepts::from_bits_retain $accepts,
            width: operand_types!(@width $width),
            value: ValueType::$value,
            limits: Limits::from_bits_retain(0 $(| Limits::$limits.bits())*),
            float_modifiers: false $(|| $modifiers)?,
        };)*
    };
    (@width $bits:literal) => { Width::Bits($bits) };
    (@width $other:ident) => { Width::$other };
}

operand_types! {
    SGPR => {
        S32 32 I32, S32_XM0 32 I32 NO_M0, S32_XEXEC 32 I32 NO_EXEC, S32_XEXEC_HI 32 I32 NO_EXEC_HI,
        S32_XM0_XEXEC 32 I32 NO_M0 | NO_EXEC, S64 64 I64, S64_XEXEC 64 I64 NO_EXEC, S64_TAIL 64 I64 TAIL_CALL,
        S64_TAIL_GFX 64 I64 GFX_TAIL_CALL, S96 96 I32, S128 128 I32, S256 256 I32, S512 512 I32, SN Any I32,
        SM Wave LaneMask, SMX Wave LaneMask NO_M0 | NO_EXEC,
    }
    SGPR | INLINE => { SC32 32 I32, SSM Wave LaneMask NO_M0 | NO_EXEC, }
    SGPR | INLINE | LITERAL => { SS16 32 I16,
        SS32 32 I32, SS64 64 I64, SSF16 32 F16 + true, SSF32 32 F32 + true, }
    VGPR => {
        V16 16 I16, V32 32 I32, V64 64 I64, V128 128 I32, VN Any I32, VF16 16 F16 + true, VF32 32 F32 + true,
        VF64 64 F64 + true,
    }
    VGPR | INLINE => { VC32 32 I32, }
    VGPR | DATA => { D16 16 I16, D32 32 I32, D64 64 I64, D96 96 I32, D128 128 I32, DN Any I32, }
    AGPR => { A32 32 I32, }
    VGPR | AGPR => {
        AV32 32 I32, AV64 64 I64, AV128 128 I32, AV256 256 I32, AV512 512 I32, AV1024 1024 I32, AVN Any I32,
    }
    VGPR | AGPR | INLINE => { ACC Any F32,
        ACC16 Any F16,
        ACC64 Any F64,
         }
    SGPR | VGPR | INLINE | LITERAL => {
        I16 16 I16, I32 32 I32, I64 64 I64, B16 16 I16 + true, B32 32 I32 + true, F16 16 F16 + true,
        BF16 16 Bf16 + true, F32 32 F32 + true, F64 64 F64 + true, PI16 32 PackedI16, PF16 32 PackedF16 + true,
        PBF16 32 PackedBf16 + true, PI32 64 Packed32, PF32 64 Packed32 + true,
    }
    SGPR | VGPR | INLINE => { MIX 32 F16 + true, }
    => {
        K16 Any Literal16, K32 Any Literal32, K64 Any F64, IMM Any Decimal, HEX16 Any Hex16, LABEL Any Label, ENDPGM Any Endpgm,
        WAITCNT Any Waitcnt, DEPCTR Any Depctr, DELAY Any Delay, HWREG Any Hwreg, SENDMSG Any Sendmsg,
        GPR_IDX Any GprIdx, SLOT Any InterpSlot, ANY Any Unchecked,
    }
}

impl OperandType {
    pub fn accepts_register(&self) -> bool {
        self.accepts.intersects(Accepts::SGPR | Accepts::VGPR | Accepts::AGPR)
    }

    /// Whether it is a source that takes a register or a constant.
    pub fn accepts_constant(&self) -> bool {
        self.accepts.contains(Accepts::INLINE)
    }

    pub fn accepts_bank(&self, bank: Bank, target: &Target) -> bool {
        let agpr = self.accepts.contains(Accepts::AGPR)
            || (self.accepts.contains(Accepts::DATA) && target.has(Feature::Gfx90aInsts));
        match bank {
            Bank::Sgpr | Bank::LaneMask => self.accepts.contains(Accepts::SGPR),
            Bank::Vgpr => self.accepts.contains(Accepts::VGPR),
            Bank::Agpr => agpr,
            Bank::Av => agpr && self.accepts.contains(Accepts::VGPR),
        }
    }

    /// The width of a register here, if it is fixed. `true16` says whether 16-bit values take half a VGPR.
    pub fn bits(&self, target: &Target, true16: bool) -> Option<u32> {
        match self.width {
            Width::Bits(16) if !true16 => Some(32),
            Width::Bits(bits) => Some(bits.into()),
            Width::Wave => Some(target.wave_size()),
            Width::Any => None,
        }
    }

    /// The class for a new register here (a VGPR where there is a choice), if the width is fixed.
    pub fn class(&self, target: &Target, true16: bool) -> Option<RegClass> {
        let bank = [Bank::Vgpr, Bank::Sgpr, Bank::Agpr].into_iter().find(|&bank| self.accepts_bank(bank, target))?;
        Some(RegClass::new(bank, self.bits(target, true16)?).limited(self.limits))
    }
}

/// The floats that need no literal, with their patterns as half, bfloat, float and double.
const INLINE_FLOATS: [(&str, u16, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080, 0xc080_0000, 0xc010 << 48),
    ("0.15915494", 0x3118, 0x3e22, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

impl ValueType {
    /// `value` as the signed integer that an operand of this type sees.
    pub(crate) fn signed(self, value: i64) -> i64 {
        match self {
            Self::I64 | Self::F64 | Self::LaneMask => value,
            Self::F16 | Self::Bf16 => (value as i16).into(),
            _ => (value as i32).into(),
        }
    }

    /// How the assembler spells `value`, if it is one of the inline floats.
    pub(crate) fn inline_float(self, value: i64, target: &Target) -> Option<&'static str> {
        let usable = INLINE_FLOATS.len() - usize::from(!target.has(Feature::Inv2piInlineImm));
        let found = INLINE_FLOATS[..usable].iter().find(|&&(_, half, bfloat, float, double)| match self {
            Self::F16 => value as u16 == half,
            Self::Bf16 => value as u16 == bfloat,
            Self::PackedF16 => value as u32 == u32::from(half),
            Self::PackedBf16 => value as u32 == u32::from(bfloat),
            Self::I64 | Self::F64 | Self::LaneMask => value as u64 == double,
            _ => value as u32 == float,
        })?;
        let is_double = matches!(self, Self::I64 | Self::F64) && found.0 == "0.15915494";
        Some(if is_double { "0.15915494309189532" } else { found.0 })
    }

    /// Whether `value` is encoded in the operand's own field, with no literal.
    pub fn is_inline(self, value: i64, target: &Target) -> bool {
        let small = (-16..=64).contains(&self.signed(value));
        match self {
            Self::Literal16 | Self::Literal32 => false,
            Self::I16 | Self::LaneMask => small,
            Self::F16 | Self::Bf16 if !(-0x8000..=0xffff).contains(&value) || !target.has(Feature::Insts16Bit) => false,
            Self::I32 | Self::I64 | Self::F16 | Self::Bf16 | Self::F32 | Self::F64 => {
                small || self.inline_float(value, target).is_some()
            }
            Self::PackedI16 | Self::PackedF16 | Self::PackedBf16 | Self::Packed32 => {
                small || self.inline_float(value, target).is_some()
            }
            // The rest are fields of the instruction word.
            _ => true,
        }
    }

    /// Whether a 32-bit literal can stand for `value`: the high half of a double, the low half of an integer.
    pub fn fits_literal32(self, value: i64) -> bool {
        match self {
            Self::F64 => value as u32 == 0,
            Self::I64 | Self::Packed32 | Self::LaneMask => i32::try_from(value).is_ok() || u32::try_from(value).is_ok(),
            _ => true,
        }
    }
}
