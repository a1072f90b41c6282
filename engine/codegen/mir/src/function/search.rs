//! Finding instructions, with no walk where the function has never had one of the kind.

use crate::*;

impl MachineFunction {
    /// Whether an instruction has ever had one of `opcodes`, so that a pass with no work can leave at once.
    pub fn may_have(&self, opcodes: &[Opcode]) -> bool {
        opcodes.iter().any(|&opcode| self.opcodes_seen[opcode as usize])
    }

    /// Whether an instruction has ever had one of `flags`.
    pub fn may_have_flags(&self, flags: Flags) -> bool {
        self.flags_seen.intersects(flags)
    }

    /// Whether an instruction has ever belonged to `unit`.
    pub fn may_have_unit(&self, unit: Unit) -> bool {
        self.units_seen >> unit as u32 & 1 != 0
    }

    pub(super) fn note_opcode(&mut self, id: InstId) {
        let opcode = self.insts[id].opcode;
        self.opcodes_seen.insert(opcode as usize);
        self.flags_seen |= opcode.row().flags;
        self.units_seen |= 1 << opcode.unit() as u32;
    }

    /// A snapshot of the instructions that pass `filter`, in layout order.
    pub fn find_all(&self, filter: impl Fn(&Inst) -> bool) -> Vec<InstId> {
        let mut found = Vec::new();
        for &block in &self.layout {
            self.insts(block).filter(|&id| filter(&self[id])).for_each(|id| found.push(id));
        }
        found
    }

    /// Likewise, those with one of `opcodes`.
    pub fn find_opcodes(&self, opcodes: &[Opcode]) -> Vec<InstId> {
        if self.may_have(opcodes) { self.find_all(|inst| opcodes.contains(&inst.opcode)) } else { Vec::new() }
    }

    /// Likewise, those with one of `flags`.
    pub fn find_flagged(&self, flags: Flags) -> Vec<InstId> {
        if self.may_have_flags(flags) { self.find_all(|inst| inst.is(flags)) } else { Vec::new() }
    }

    /// A snapshot of the phis, in layout order.
    pub fn phis(&self) -> Vec<InstId> {
        self.layout.iter().flat_map(|&block| self.insts(block).take_while(|&id| self[id].is_phi())).collect()
    }
}
