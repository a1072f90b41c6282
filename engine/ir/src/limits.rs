//! The largest inputs accepted. Past one of these, the answer is an error that states it.

pub const SOURCE_BYTES: usize = 16 << 20;
/// Levels of types, constants or metadata inside one another.
pub const NESTING: u32 = 64;
/// Levels of loops inside one another.
pub const LOOP_DEPTH: usize = 128;
pub const INTEGER_BITS: u32 = 4096;
pub const VECTOR_LANES: u32 = 4096;
/// The size of a value that an instruction takes or gives.
pub const VALUE_BYTES: u64 = 64 << 10;
