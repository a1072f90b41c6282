//! The names that nearly every pass uses.

pub use std::sync::Arc;

pub use rustc_hash::{FxHashMap, FxHashSet};
pub use smallvec::{SmallVec, smallvec};
pub use wavebolt_ir::BinaryOp::*;
pub use wavebolt_ir::CastOp::*;
pub use wavebolt_ir::IntPredicate::*;
pub use wavebolt_ir::addrspace::*;
pub use wavebolt_ir::{
    AtomicOrdering, BinaryOp, BlockId, Callee, CallingConv, CastOp, ConstId, Constant, DomTree, Flags, FloatPredicate,
    Function, Inst, InstId, IntPredicate, Intrinsic, MemoryAccess, Module, Op, Position, Type, TypeId, Value,
    reverse_postorder, sign_extend, truncate,
};
pub use wavebolt_isa::{Feature, Generation, Target};

pub use crate::tools::build::Build;
pub use crate::tools::pattern::{Pattern, common_align};
pub use crate::{Environment, Uniformity};

pub type IndexMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
pub type IndexSet<K> = indexmap::IndexSet<K, rustc_hash::FxBuildHasher>;

/// The flags of a `getelementptr inbounds`.
pub const IN_BOUNDS: Flags = Flags::INBOUNDS.union(Flags::NUSW);
