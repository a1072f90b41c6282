//! LLVM IR: the data model, a parser for its text, a verifier and a printer.
//!
//! A [`Module`] is parsed once and then only read. To compile a function, clone it: the clone shares the module's
//! types and constants through its [`Context`] and can add its own.

#[macro_use]
mod keyword;

mod attribute;
mod cache;
mod constant;
mod context;
mod convention;
mod diagnostic;
mod dominators;
mod edit;
mod float;
mod function;
mod inst;
mod intrinsic;
mod layout;
pub mod limits;
mod metadata;
mod module;
mod op;
mod parse;
mod print;
mod types;
mod verify;

pub use attribute::{Access, AttrValue, Attribute, Attributes, MemoryEffects};
pub use constant::{ConstId, Constant, active_bits, low_bits, sign_extend, truncate};
pub use context::{Context, Symbol};
pub use convention::CallingConv;
pub use diagnostic::{Diagnostic, Loc, Severity};
pub use dominators::{DomTree, reverse_postorder};
pub use edit::Position;
pub use float::{convert_float, float_to_f64};
pub use function::{BlockId, Function, InstId, Insts, Param, Value};
pub use inst::{CallSite, Flags, Inst};
pub use intrinsic::Intrinsic;
pub use layout::{addrspace, index_bits, pointer_bits};
pub use metadata::{Attachments, Md, MdId, MdNode};
pub use module::{Alias, AliasId, FuncId, Global, GlobalId, Linkage, Module, SymbolProperties, Visibility};
pub use op::{
    AtomicOrdering, BinaryOp, Callee, CastOp, FloatPredicate, InlineAsm, IntPredicate, MemoryAccess, Op, RmwOp,
    SyncScope, TailKind,
};
pub use parse::{Parsed, decode_text, parse, parse_bytes};
pub use print::{print_function, print_module};
pub use types::{Type, TypeId};
pub use verify::verify_function;
