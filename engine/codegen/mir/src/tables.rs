//! Side tables for a function's instructions, registers and blocks.

use crate::*;

fn sized<K: EntityRef, V: Clone + Default>(count: usize) -> SecondaryMap<K, V> {
    let mut map = SecondaryMap::new();
    map.resize(count);
    map
}

/// Each has its full size at once. A `SecondaryMap` left to itself grows by one entry at a time.
impl MachineFunction {
    pub fn inst_map<V: Clone + Default>(&self) -> SecondaryMap<InstId, V> {
        sized(self.inst_capacity())
    }

    pub fn vreg_map<V: Clone + Default>(&self) -> SecondaryMap<VReg, V> {
        sized(self.vreg_count())
    }

    pub fn block_map<V: Clone + Default>(&self) -> SecondaryMap<BlockId, V> {
        sized(self.block_capacity())
    }
}

/// A map from small numbers, for when few of them are present at a time. Clearing it costs only what it holds.
#[derive(Clone, Debug)]
pub struct SparseMap<V> {
    /// By key: where its entry is, if the entry there has that key.
    places: Vec<u32>,
    entries: Vec<(u32, V)>,
}

impl<V> Default for SparseMap<V> {
    fn default() -> Self {
        SparseMap { places: Vec::new(), entries: Vec::new() }
    }
}

impl<V> SparseMap<V> {
    #[inline]
    fn position(&self, key: usize) -> Option<usize> {
        let place = *self.places.get(key)? as usize;
        (self.entries.get(place)?.0 as usize == key).then_some(place)
    }

    #[inline]
    pub fn get(&self, key: usize) -> Option<&V> {
        Some(&self.entries[self.position(key)?].1)
    }

    #[inline]
    pub fn get_or_insert_with(&mut self, key: usize, new: impl FnOnce() -> V) -> &mut V {
        let place = self.position(key).unwrap_or_else(|| self.push(key, new()));
        &mut self.entries[place].1
    }

    #[inline]
    pub fn entry(&mut self, key: usize) -> &mut V
    where
        V: Default,
    {
        self.get_or_insert_with(key, V::default)
    }

    fn push(&mut self, key: usize, value: V) -> usize {
        if key >= self.places.len() {
            self.places.resize((key + 1).next_power_of_two().max(1024), 0);
        }
        self.places[key] = self.entries.len() as u32;
        self.entries.push((key as u32, value));
        self.entries.len() - 1
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }
}

/// A key for a [`SparseMap`] of registers: a physical one by its first dword, and the virtual ones after them all.
#[inline]
pub fn register_key(reg: Reg) -> usize {
    match reg {
        Reg::Phys(reg) => reg.dword_slots().start,
        Reg::Virt(reg) => PhysReg::UNITS / 2 + reg.index(),
    }
}
