//! The interned types, constants, names and metadata that a module's functions share.
//!
//! Each table has two layers: a frozen one behind an `Arc`, which makes cloning cheap, and a private one for what
//! a pass adds while it compiles one function.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use cranelift_entity::entity_impl;
use hashbrown::HashTable;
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
        let index = self.symbols.find(text).unwrap_or_else(|hash| self.symbols.push(hash, text.into()));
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

#[derive(Clone, Debug)]
pub(crate) struct Interner<T> {
    items: Layers<T>,
    /// The hash and the index of each item, for each layer.
    shared: Arc<HashTable<(u32, u32)>>,
    own: HashTable<(u32, u32)>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner { items: Layers::default(), shared: Arc::default(), own: HashTable::new() }
    }
}

/// The table looks at both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn enter(table: &mut HashTable<(u32, u32)>, entry: (u32, u32)) {
    table.insert_unique(spread(entry.0), entry, |entry| spread(entry.0));
}

impl<T: Clone> Interner<T> {
    #[inline]
    pub fn get(&self, index: usize) -> &T {
        self.items.get(index)
    }

    /// The index of the item, or else the hash with which to add it.
    pub fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Result<usize, u32>
    where
        T: Borrow<Q>,
    {
        let hash = FxBuildHasher.hash_one(key) as u32;
        let is_it = |entry: &(u32, u32)| entry.0 == hash && self.get(entry.1 as usize).borrow() == key;
        let found = [&*self.shared, &self.own].into_iter().find_map(|table| table.find(spread(hash), is_it));
        found.map(|entry| entry.1 as usize).ok_or(hash)
    }

    pub fn push(&mut self, hash: u32, item: T) -> usize {
        enter(&mut self.own, (hash, self.items.len() as u32));
        self.items.push(item)
    }

    fn freeze(&mut self) {
        self.items.freeze();
        let own = std::mem::take(&mut self.own);
        if self.shared.is_empty() {
            self.shared = Arc::new(own);
        } else {
            own.into_iter().for_each(|entry| enter(Arc::make_mut(&mut self.shared), entry));
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Layers<T> {
    shared: Arc<[T]>,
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
            self.own.splice(..0, self.shared.iter().cloned());
            self.shared = std::mem::take(&mut self.own).into();
        }
    }
}
