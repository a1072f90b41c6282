//! The instruction table. The rows themselves are in `table/*.tbl`; this is their shape and their lookup.

mod operand;
mod sched;
mod summary;

use crate::{PhysReg, Predicate, Target, Term};
pub use operand::{Accepts, OperandInfo, OperandType, Role, ValueType, Width};
pub use sched::{Resource, SchedClass, SchedModel};

include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));

/// The part of the machine that runs an instruction, which also settles its assembly syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// Copies, phis and the like, which belong to no unit.
    Generic,
    Salu,
    Valu,
    /// Interpolation that reads LDS itself, before gfx11.
    Interp,
    /// Interpolation from registers, since gfx11.
    Vinterp,
    LdsDirect,
    Smem,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
    Mtbuf,
    Image,
    Export,
}

bitflags::bitflags! {
    /// What holds for every instance of an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u64 {
        /// Has no encoding of its own.
        const PSEUDO = 1 << 0;
        /// Takes no space and no time.
        const META = 1 << 1;
        const VARIADIC = 1 << 2;
        const LOAD = 1 << 3;
        const STORE = 1 << 4;
        const ATOMIC = 1 << 5;
        const SIDE_EFFECTS = 1 << 6;
        const TERMINATOR = 1 << 7;
        const BRANCH = 1 << 8;
        /// Control never falls through.
        const BARRIER = 1 << 9;
        const RETURN = 1 << 10;
        const CALL = 1 << 11;
        const INDIRECT = 1 << 12;
        const CONVERGENT = 1 << 13;
        const NOT_DUPLICABLE = 1 << 14;
        const COMMUTABLE = 1 << 15;
        const COMPARE = 1 << 16;
        const MOVE_IMM = 1 << 17;
        /// May be computed again instead of being kept.
        const REMAT = 1 << 18;
        /// As cheap as a move.
        const CHEAP = 1 << 19;
        /// Has the 64-bit VALU encoding.
        const VOP3 = 1 << 20;
        const SDWA = 1 << 21;
        const DPP = 1 << 22;
        const CLAMP = 1 << 23;
        const OMOD = 1 << 24;
        const OPSEL = 1 << 25;
        /// VOP3P: `op_sel_hi`, `neg_lo` and `neg_hi` apply.
        const PACKED = 1 << 26;
        const MIX = 1 << 27;
        /// Its 16-bit operands are register halves on true16 targets.
        const T16 = 1 << 28;
        const TRANS = 1 << 29;
        const DOT = 1 << 30;
        const MFMA = 1 << 31;
        const DGEMM = 1 << 32;
        const WMMA = 1 << 33;
        /// Accumulates into its result, and has a three-address twin.
        const MAC = 1 << 34;
        /// Tied sources are not written in assembly.
        const HIDE_TIED = 1 << 35;
        /// Printed without `_e32` or `_e64`.
        const NO_SUFFIX = 1 << 36;
        /// Rounds by the mode for doubles and halves.
        const DP_ROUNDING = 1 << 37;
        /// Still encodable, under another spelling, on targets where it is no longer selected.
        const LEGACY = 1 << 38;
        const WAIT = 1 << 39;
        const SPILL = 1 << 40;
        const LDS_M0 = 1 << 41;
        const TWO_OFFSETS = 1 << 42;
        const ALWAYS_GDS = 1 << 43;
        const GWS = 1 << 44;
        /// Loads into half of a register.
        const D16 = 1 << 45;
        /// Loads from memory straight into LDS.
        const LDS_DMA = 1 << 46;
        const CACHE_CONTROL = 1 << 47;
        const SAMPLER = 1 << 48;
        const GATHER = 1 << 49;
        const MSAA = 1 << 50;
        const BVH = 1 << 51;
        /// Its sources must be computed in whole quad mode.
        const WQM = 1 << 52;
        /// Must not run in helper lanes.
        const EXACT = 1 << 53;
        /// The last export of its kind.
        const DONE = 1 << 54;
        /// The assembler does not take the name that a renaming replaced.
        const NO_OLD_NAMES = 1 << 63;
    }
}

/// Everything that is known about one opcode.
#[derive(Debug)]
pub struct Row {
    pub opcode: Opcode,
    pub name: &'static str,
    pub(crate) mnemonic: &'static str,
    pub(crate) renamings: &'static [(Term, &'static str)],
    /// Further names that the assembler takes and never prints.
    pub(crate) aliases: &'static [(Predicate, &'static str)],
    /// Where the assembler takes it, if that is not where the compiler selects it.
    pub(crate) assembles: Option<Predicate>,
    pub unit: Unit,
    pub sched: SchedClass,
    pub flags: Flags,
    pub predicate: Predicate,
    /// Where a VALU instruction has a 32-bit encoding.
    pub e32: Option<Predicate>,
    /// The opcode with the first two sources swapped, if that is another one.
    pub reverse: Option<Opcode>,
    /// How many of `operands`, from the first, are results.
    pub defs: usize,
    pub operands: &'static [OperandInfo],
    pub implicit_defs: &'static [PhysReg],
    pub implicit_uses: &'static [PhysReg],
    /// The bytes that a pseudo instruction is taken to need.
    pub size: u8,
    pub description: &'static str,
}

impl Opcode {
    pub const COUNT: usize = ROWS.len();

    pub fn all() -> impl Iterator<Item = Opcode> {
        ROWS.iter().map(|row| row.opcode)
    }

    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    #[inline]
    pub fn unit(self) -> Unit {
        self.row().unit
    }

    /// Whether the row has any of `flags`.
    #[inline]
    pub fn is(self, flags: Flags) -> bool {
        self.row().flags.intersects(flags)
    }

    pub fn predicate(self) -> Predicate {
        self.row().predicate
    }

    pub fn exists_on(self, target: &Target) -> bool {
        self.row().predicate.holds(target)
    }

    pub fn has_e32(self, target: &Target) -> bool {
        self.row().e32.is_some_and(|predicate| predicate.holds(target))
    }

    /// The opcode that computes the same with the first two sources swapped.
    pub fn commuted(self, target: &Target) -> Option<Opcode> {
        let swapped = self.row().reverse.unwrap_or(self);
        (self.is(Flags::COMMUTABLE) && swapped.exists_on(target)).then_some(swapped)
    }

    /// How `target` spells it, without any encoding suffix.
    pub fn mnemonic(self, target: &Target) -> &'static str {
        let row = self.row();
        row.renamings.iter().rev().find(|(term, _)| term.holds(target)).map_or(row.mnemonic, |renaming| renaming.1)
    }

    /// Looks up LLVM's name, such as `V_ADD_F32`.
    pub fn by_name(name: &str) -> Option<Opcode> {
        BY_NAME.binary_search_by_key(&name, |opcode| opcode.name()).ok().map(|index| BY_NAME[index])
    }

    pub fn is_salu(self) -> bool {
        self.unit() == Unit::Salu
    }

    pub fn is_valu(self) -> bool {
        matches!(self.unit(), Unit::Valu | Unit::Interp | Unit::Vinterp)
    }

    /// A `flat_*`, `global_*` or `scratch_*` instruction.
    pub fn is_flat_family(self) -> bool {
        matches!(self.unit(), Unit::Flat | Unit::Global | Unit::Scratch)
    }

    /// A buffer or image instruction.
    pub fn is_buffer_or_image(self) -> bool {
        matches!(self.unit(), Unit::Mubuf | Unit::Mtbuf | Unit::Image)
    }

    /// Any vector memory instruction.
    pub fn is_vmem(self) -> bool {
        self.is_buffer_or_image() || self.is_flat_family()
    }
}

/// Each mask operation with the form of it that must end its block.
const TERMINATOR_FORMS: [(Opcode, Opcode); 12] = {
    use Opcode::*;
    [
        (S_MOV_B32, S_MOV_B32_term),
        (S_MOV_B64, S_MOV_B64_term),
        (S_AND_B32, S_AND_B32_term),
        (S_AND_B64, S_AND_B64_term),
        (S_OR_B32, S_OR_B32_term),
        (S_OR_B64, S_OR_B64_term),
        (S_XOR_B32, S_XOR_B32_term),
        (S_XOR_B64, S_XOR_B64_term),
        (S_ANDN2_B32, S_ANDN2_B32_term),
        (S_ANDN2_B64, S_ANDN2_B64_term),
        (S_AND_SAVEEXEC_B32, S_AND_SAVEEXEC_B32_term),
        (S_AND_SAVEEXEC_B64, S_AND_SAVEEXEC_B64_term),
    ]
};

impl Opcode {
    /// The `_term` form of a mask operation.
    pub fn as_terminator(self) -> Option<Opcode> {
        TERMINATOR_FORMS.iter().find(|forms| forms.0 == self).map(|forms| forms.1)
    }

    /// The ordinary form of a `_term` operation.
    pub fn without_terminator(self) -> Option<Opcode> {
        TERMINATOR_FORMS.iter().find(|forms| forms.1 == self).map(|forms| forms.0)
    }
}

macro_rules! mask_opcodes {
    ($($field:ident $wave32:ident $wave64:ident,)*) => {
        /// The scalar operations on a lane mask, at one wave size.
        #[derive(Clone, Copy, Debug)]
        pub struct MaskOpcodes { $(pub $field: Opcode,)* }

        impl Target {
            pub fn mask_ops(&self) -> &'static MaskOpcodes {
                if self.is_wave32() {
                    &MaskOpcodes { $($field: Opcode::$wave32,)* }
                } else {
                    &MaskOpcodes { $($field: Opcode::$wave64,)* }
                }
            }
        }
    };
}

mask_opcodes! {
    mov S_MOV_B32 S_MOV_B64, and S_AND_B32 S_AND_B64, or S_OR_B32 S_OR_B64, xor S_XOR_B32 S_XOR_B64,
    andn2 S_ANDN2_B32 S_ANDN2_B64, orn2 S_ORN2_B32 S_ORN2_B64, not S_NOT_B32 S_NOT_B64, wqm S_WQM_B32 S_WQM_B64,
    cselect S_CSELECT_B32 S_CSELECT_B64, cmov S_CMOV_B32 S_CMOV_B64, bfm S_BFM_B32 S_BFM_B64,
    and_saveexec S_AND_SAVEEXEC_B32 S_AND_SAVEEXEC_B64, or_saveexec S_OR_SAVEEXEC_B32 S_OR_SAVEEXEC_B64,
    xor_saveexec S_XOR_SAVEEXEC_B32 S_XOR_SAVEEXEC_B64, andn2_saveexec S_ANDN2_SAVEEXEC_B32 S_ANDN2_SAVEEXEC_B64,
    mov_term S_MOV_B32_term S_MOV_B64_term, and_term S_AND_B32_term S_AND_B64_term, or_term S_OR_B32_term S_OR_B64_term,
    xor_term S_XOR_B32_term S_XOR_B64_term, andn2_term S_ANDN2_B32_term S_ANDN2_B64_term,
    and_saveexec_term S_AND_SAVEEXEC_B32_term S_AND_SAVEEXEC_B64_term,
}
