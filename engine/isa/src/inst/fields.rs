//! An instruction's named immediates, its memory operands and its origin.

use crate::{Counter, FrameIndex, Opcode, PhysReg};

/// The bits of `Fields::cpol`, as in LLVM.
pub mod cpol {
    pub const GLC: u16 = 1;
    pub const SLC: u16 = 2;
    pub const DLC: u16 = 4;
    pub const SCC: u16 = 16;
    // The same bits, as gfx940 names them.
    pub const SC0: u16 = GLC;
    pub const SC1: u16 = SCC;
    pub const NT: u16 = SLC;
    // From gfx12: a temporal hint and a scope.
    pub const TH: u16 = 7;
    pub const TH_NT: u16 = 1;
    pub const TH_LU: u16 = 3;
    pub const TH_ATOMIC_RETURN: u16 = 1;
    pub const SCOPE: u16 = 3 << 3;
    pub const SCOPE_SE: u16 = 1 << 3;
    pub const SCOPE_DEV: u16 = 2 << 3;
    pub const SCOPE_SYS: u16 = 3 << 3;
    pub const NV: u16 = 1 << 5;
    pub const SCALE_OFFSET: u16 = 1 << 11;
}

/// The part of a dword that an SDWA operand means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SdwaSel {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl SdwaSel {
    pub const ALL: [SdwaSel; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

/// What an SDWA result leaves in the rest of its dword. `Preserve` adds a tied implicit use of the old value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SdwaUnused {
    #[default]
    Pad,
    Sext,
    Preserve,
}

/// Named immediates. Each kind of instruction reads its own, and the rest stay zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fields {
    /// As encoded: bytes, but dwords for scalar loads before gfx8, and elements for `offset0`.
    pub offset: i32,
    pub offset1: u8,
    /// A scalar load has an immediate beside its register offset, although it is 0 (LLVM's `_SGPR_IMM`).
    pub zero_offset: bool,
    /// Cache policy: see [`cpol`].
    pub cpol: u16,
    pub gds: bool,

    pub clamp: bool,
    /// 1 doubles the result, 2 quadruples it, 3 halves it.
    pub omod: u8,
    pub bitop3: u8,
    pub dst_sel: SdwaSel,
    pub dst_unused: SdwaUnused,
    pub src_sel: [SdwaSel; 2],
    /// The DPP control, or the eight lane selects of DPP8. The `old` value is a tied implicit use.
    pub dpp_ctrl: u32,
    pub row_mask: u8,
    pub bank_mask: u8,
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
    pub cbsz: u8,
    pub abid: u8,
    pub blgp: u8,
    /// For each factor of a scaled matrix product: the part of its scale register in bits 0 and 1, then its format.
    pub scales: [u8; 2],
    /// One bit for each factor of a matrix product that the next product uses again.
    pub reuse: u8,
    /// The part of a packed register that is meant: `byte_sel`, `scale_sel` or `index_key`.
    pub part: u8,
    /// Where `op_sel` spells a number rather than the operands' halves: its bits, and how many are written.
    pub op_sel: (u8, u8),
    /// The two operations of a `V_DUAL`, whose operands are both results and then each one's sources.
    pub dual: Option<(Opcode, Opcode)>,

    pub offen: bool,
    pub idxen: bool,
    pub addr64: bool,
    pub swizzled: bool,
    pub format: u8,

    pub dmask: u8,
    /// 1D, 2D, 3D, cube, 1D array, 2D array, 2D MSAA, 2D MSAA array. Before gfx10, `da` says what is needed.
    pub dim: u8,
    pub unorm: bool,
    pub da: bool,
    pub r128: bool,
    pub a16: bool,
    /// With `tfe` or `lwe`, the result's initial value is a tied implicit use.
    pub tfe: bool,
    pub lwe: bool,
    pub d16: bool,

    pub export_target: u8,
    /// One bit for each source that is exported.
    pub export_mask: u8,
    pub compressed: bool,
    pub valid_mask: bool,

    pub attribute: u8,
    pub channel: u8,
    pub high: bool,
    /// `wait_exp` of an interpolation, or `wait_vdst` of a parameter load.
    pub wait: u8,
    pub wait_vsrc: u8,
}

/// LLVM's address spaces.
pub mod space {
    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const REGION: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
    pub const CONSTANT_32BIT: u32 = 6;
    pub const BUFFER_FAT_POINTER: u32 = 7;
    pub const BUFFER_RESOURCE: u32 = 8;
    pub const BUFFER_STRIDED_POINTER: u32 = 9;
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemFlags: u8 {
        const LOAD = 1;
        const STORE = 2;
        const VOLATILE = 4;
        const NONTEMPORAL = 8;
        const DEREFERENCEABLE = 16;
        const INVARIANT = 32;
        /// Nothing in the kernel writes the location before this load.
        const NO_CLOBBER = 64;
        const LAST_USE = 128;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AtomicOrdering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// Which threads an atomic operation synchronizes with, narrowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    SingleThread,
    Wavefront,
    Workgroup,
    Cluster,
    Agent,
    #[default]
    System,
}

/// What is known of the object that a pointer was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    /// An alloca or a `noalias` argument: nothing else that has a name points into it.
    Local,
    Global,
    /// An ordinary argument of the function.
    Argument,
    /// A loaded or otherwise opaque pointer.
    Unknown,
}

/// Where an access points, as far as alias queries can tell. Ids are the front end's, unique in a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Location {
    #[default]
    Unknown,
    /// Through an IR pointer.
    Value {
        /// The underlying object.
        object: u32,
        kind: ObjectKind,
        /// Equal for two pointers that differ by a constant; `MemOperand::offset` is then from this base.
        base: u32,
    },
    /// A spill slot or an incoming stack argument.
    Frame(FrameIndex),
    /// The outgoing arguments.
    Stack,
    /// The global offset table and other memory that the program cannot write.
    Constant,
}

/// One memory access of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemOperand {
    pub flags: MemFlags,
    pub space: u32,
    /// In bytes, if known.
    pub size: Option<u32>,
    pub align: u32,
    pub location: Location,
    pub offset: i64,
    pub ordering: AtomicOrdering,
    /// A compare-and-swap's ordering when it fails.
    pub failure_ordering: AtomicOrdering,
    pub scope: Scope,
    /// The scope is a `*-one-as` one, which orders only the address space accessed.
    pub one_address_space: bool,
}

impl MemOperand {
    /// Neither volatile nor ordered, so free to move.
    pub fn is_unordered(&self) -> bool {
        self.ordering <= AtomicOrdering::Unordered && !self.flags.contains(MemFlags::VOLATILE)
    }
}

/// Why a pass added an instruction that the program did not ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    FunctionEntry,
    FunctionReturn,
    /// A wait for a register that is about to be read or overwritten.
    Register(PhysReg, Counter),
    MemoryOrdering,
    Barrier,
    WholeQuadMode,
    Waterfall,
    Spill,
    Hazard(&'static str),
}

/// Where an instruction came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The IR line, from 1; 0 for none.
    pub line: u32,
    pub column: u32,
    /// The pass that made it; filled in when the instruction is inserted.
    pub pass: &'static str,
    pub reason: Option<Reason>,
}

impl Origin {
    pub fn at(line: u32, column: u32) -> Origin {
        Origin { line, column, ..Origin::default() }
    }
}
