//! The interned types, constants, names and metadata that a module's functions share.
//!
//! Each table has two layers: a frozen one behind an `Arc`, which makes cloning cheap, and a private one for what
//! a pass adds while it compiles one function.

use std::hash::Hash;
use std::sync::Arc;

use cranelift_entity::entity_impl;
use indexmap::{Equivalent, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::layout::Layout;
use crate::{Constant, MdNode, Type, TypeId};

/// An interned name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

#[derive(Clone, Debug)]
pub struct Context {
    pub(crate) types: Interner<Type>,
    /// Parallel to `types`.
    pub(crate) layouts: Layers<Layout>,
    pub(crate) constants: Interner<(TypeId, Constant)>,
    pub(crate) nodes: Layers<MdNode>,
    symbols: Interner<Box<str>>,
}

impl Default for Context {
    fn default() -> Context {
        let mut cx = Context {
            types: Interner::default(),
            layouts: Layers::default(),
            constants: Interner::default(),
            nodes: Layers::default(),
            symbols: Interner::default(),
        };
        cx.add_builtin_types();
        cx
    }
}

impl Context {
    pub fn symbol(&mut self, text: &str) -> Symbol {
        let index = self.symbols.find(text).unwrap_or_else(|| self.symbols.push(text.into()));
        Symbol(index as u32)
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        self.symbols.get(symbol.0 as usize)
    }

    /// Moves everything into the shared layer, so that clones cost nothing.
    pub(crate) fn freeze(&mut self) {
        self.types.freeze();
        self.layouts.freeze();
        self.constants.freeze();
        self.nodes.freeze();
        self.symbols.freeze();
    }
}

type Set<T> = IndexSet<T, FxBuildHasher>;

#[derive(Clone, Debug)]
pub(crate) struct Interner<T> {
    shared: Arc<Set<T>>,
    own: Set<T>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner { shared: Arc::default(), own: Set::default() }
    }
}

impl<T: Hash + Eq + Clone> Interner<T> {
    #[inline]
    pub fn get(&self, index: usize) -> &T {
        self.shared.get_index(index).unwrap_or_else(|| &self.own[index - self.shared.len()])
    }

    pub fn find<Q: Hash + Equivalent<T> + ?Sized>(&self, key: &Q) -> Option<usize> {
        self.shared.get_index_of(key).or_else(|| Some(self.shared.len() + self.own.get_index_of(key)?))
    }

    pub fn push(&mut self, item: T) -> usize {
        self.shared.len() + self.own.insert_full(item).0
    }

    fn freeze(&mut self) {
        let own = std::mem::take(&mut self.own);
        if self.shared.is_empty() {
            self.shared = Arc::new(own);
        } else if !own.is_empty() {
            Arc::make_mut(&mut self.shared).extend(own);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Layers<T> {
    shared: Arc<Vec<T>>,
    pub own: Vec<T>,
}

impl<T> Default for Layers<T> {
    fn default() -> Self {
        Layers { shared: Arc::default(), own: Vec::new() }
    }
}

impl<T: Clone> Layers<T> {
    #[inline]
    pub fn get(&self, index: usize) -> &T {
        self.shared.get(index).unwrap_or_else(|| &self.own[index - self.shared.len()])
    }

    pub fn len(&self) -> usize {
        self.shared.len() + self.own.len()
    }

    pub fn push(&mut self, item: T) -> usize {
        self.own.push(item);
        self.len() - 1
    }

    fn freeze(&mut self) {
        if !self.own.is_empty() {
            Arc::make_mut(&mut self.shared).append(&mut self.own);
        }
    }
}
