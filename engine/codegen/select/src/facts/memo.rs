//! Remembers what was found out about values with several users, for as long as the graph stays as it is.

use std::cell::Cell;

use super::Known;
use crate::graph::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    KnownBits,
    /// The known bits, if a search for something to simplify finds nothing.
    Simplified,
}

#[derive(Clone, Copy, PartialEq)]
struct Key {
    revision: u64,
    node: usize,
    depth: u32,
    question: Question,
}

/// A slot holds the last answer that fell on it.
pub struct Memo {
    revision: Cell<u64>,
    slots: [Cell<Option<(Key, Known)>>; 32],
}

impl Memo {
    pub fn new() -> Memo {
        Memo { revision: Cell::new(0), slots: [const { Cell::new(None) }; 32] }
    }

    pub fn forget(&self) {
        self.revision.update(|revision| revision + 1);
    }
}

impl Value<'_> {
    pub fn remembered<E>(
        self,
        question: Question,
        depth: u32,
        ask: impl FnOnce() -> Result<Known, E>,
    ) -> Result<Known, E> {
        if self.has_one_use() || self.result_index() > 0 {
            return ask();
        }
        let memo = &self.graph().env.memo;
        let key = Key { revision: memo.revision.get(), node: self.id(), depth, question };
        let slot = &memo.slots[(self.id() + 5 * depth as usize + 16 * question as usize) % memo.slots.len()];
        match slot.get() {
            Some((own, known)) if own == key => Ok(known),
            _ => ask().inspect(|&known| slot.set(Some((key, known)))),
        }
    }
}
