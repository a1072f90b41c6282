//! Passes on loads, stores and the objects that they reach.

pub mod annotate_uniform;
mod buffer_access;
pub mod fat_pointers;
pub mod kernel_arguments;
pub mod performance_hints;
pub mod preload;
pub mod promote_alloca;
pub mod promote_to_lds;
pub mod vectorizer;
