//! Analyses that a function keeps until an edit makes them stale.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Function;

type Entries = Vec<Arc<dyn Any + Send + Sync>>;

/// At most one value of each type.
#[derive(Debug, Default)]
pub(crate) struct Cache(Mutex<Entries>);

impl Clone for Cache {
    fn clone(&self) -> Cache {
        Cache(Mutex::new(self.entries().clone()))
    }
}

impl Cache {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get_or<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> Arc<T> {
        let known = self.entries().iter().find(|entry| entry.is::<T>()).cloned();
        known.and_then(|entry| entry.downcast().ok()).unwrap_or_else(|| {
            let new = Arc::new(compute());
            self.entries().push(new.clone());
            new
        })
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.0.get_mut().is_ok_and(|entries| entries.is_empty()) {
            self.reset();
        }
    }

    #[cold]
    fn reset(&mut self) {
        *self = Cache::default();
    }
}

impl Function {
    /// The function's `T`, computed afresh only if blocks or the edges between them have changed since last time.
    pub fn flow_analysis<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> Arc<T> {
        self.flow_cache.get_or(compute)
    }

    /// The same for a `T` that any change to an instruction outdates, except attaching metadata to it.
    pub fn body_analysis<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> Arc<T> {
        self.body_cache.get_or(compute)
    }

    pub(crate) fn note_new_flow(&mut self) {
        self.flow_cache.clear();
        self.body_cache.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::{DomTree, parse};

    #[test]
    fn an_analysis_lasts_until_an_edit_outdates_it() {
        let module = parse("define i32 @f(i32 %x) {\n%y = add i32 %x, 1\n%z = add i32 %x, 2\nret i32 %y\n}").module;
        let mut f = module.functions.values().next().unwrap().clone();
        let count = |f: &crate::Function| *f.body_analysis(|| f.all_insts().count());
        let (tree, insts) = (DomTree::of(&f), f.all_insts().collect::<Vec<_>>());
        assert_eq!(count(&f), 3);

        f.erase(insts[1]);
        assert_eq!(count(&f), 2);
        assert!(Arc::ptr_eq(&tree, &DomTree::of(&f)));

        let tail = f.split_block(insts[2], "tail");
        assert_eq!(DomTree::of(&f).parent(tail), Some(f.entry()));
    }
}
