//! Passes on loads, stores and the objects that they reach.

pub mod annotate_uniform;
pub mod kernel_arguments;
pub mod preload;
pub mod promote_alloca;
pub mod vectorizer;
