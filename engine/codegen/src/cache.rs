//! The functions of one compilation, kept for the next with the same options.

use rustc_hash::FxHashMap;
use wavebolt_mir::{MachineFunction, RegSet};

use crate::emit::{Compiled, Spellings};
use crate::pipeline::Preserved;

#[derive(Default)]
pub struct Cache {
    printed: FxHashMap<String, (usize, Compiled)>,
    /// What it takes to print a function again, and to call it.
    machines: FxHashMap<String, (MachineFunction, Option<RegSet>)>,
}

impl Cache {
    /// Follows an edit of the source: forgets the functions that it may affect, and moves the others' lines.
    pub fn follow(&mut self, is_unaffected: impl Fn(&str) -> bool, new_line: impl Fn(u32) -> u32) {
        self.machines.retain(|name, _| is_unaffected(name));
        self.printed.retain(|name, _| is_unaffected(name));
        self.printed.values_mut().for_each(|(_, compiled)| compiled.move_lines(&new_line));
    }

    /// The function as the `number`th of the listing, if it has been kept.
    pub(crate) fn take(
        &mut self,
        name: &str,
        number: usize,
        spellings: &Spellings<'_>,
        preserved: &mut Preserved,
    ) -> Option<Compiled> {
        let ((old_number, mut compiled), (machine, registers)) = (self.printed.remove(name)?, self.machines.get(name)?);
        if old_number != number {
            compiled.renumber(machine.clone(), number, spellings).ok()?;
        }
        preserved.extend(registers.map(|registers| (name.to_owned(), registers)));
        Some(compiled)
    }

    /// Offers a function for keeping. One with a warning is not offered, so that the warning is given each time.
    pub(crate) fn offer(&mut self, name: &str, machine: &MachineFunction, preserved: &Preserved) {
        self.machines.insert(name.to_owned(), (machine.clone(), preserved.get(name).cloned()));
    }

    /// Keeps those of a finished listing's functions that were offered.
    pub(crate) fn keep(&mut self, listed: Vec<Compiled>) {
        let offered =
            listed.into_iter().enumerate().filter(|(_, compiled)| self.machines.contains_key(compiled.name()));
        self.printed = offered.map(|entry| (entry.1.name().to_owned(), entry)).collect();
    }
}
