//! Hands what the IR says about aliasing on to the machine passes.

use std::collections::BTreeMap;

use wavebolt_mir::{Pointer, Pointers};

use super::Selection;

impl Selection<'_> {
    pub(super) fn describe_pointers(&self) -> Pointers {
        let located = self.located.borrow();
        if located.len() < 2 {
            return Pointers::default();
        }
        let (accesses, apart) = wavebolt_prepare::summarize_accesses(self.ir, self.module);
        let mut bases = BTreeMap::<u32, Pointer>::new();
        for (access, &(base, offset)) in
            accesses.iter().filter_map(|access| Some((access, located.get(&access.pointer)?)))
        {
            let (root, shape, stride, offset) =
                (access.root, access.shape, access.stride, access.offset.wrapping_sub(offset));
            let pointer = bases.entry(base).or_insert(Pointer { root, shape, offset, stride, ..Pointer::default() });
            if !pointer.classes.contains(&access.class) {
                pointer.classes.push(access.class);
            }
        }
        Pointers { bases: bases.into_iter().collect(), apart }
    }
}
