//! The code generator: a parsed module and options in, an assembly listing out.

mod listing;

pub use listing::{FunctionListing, Listing, Resources};
