//! A place where frame code is inserted, with the registers that are free there.

use wavebolt_mir::{Opcode::*, *};

use super::registers::first_free;

/// Whether a `scratch_*` instruction can do with no address register.
pub(super) fn has_addressless_scratch(target: &Target) -> bool {
    target.has(Feature::Gfx103Insts) || target.has(Feature::Gfx940Insts)
}

pub(super) struct Site<'a> {
    pub f: &'a mut MachineFunction,
    pub pos: Pos,
    /// Live, reserved or already handed out.
    pub taken: RegSet,
    /// The register that offsets are from.
    pub base: Option<PhysReg>,
    /// The instruction that is being rewritten, and a slot in which a VGPR can sit it out.
    pub borrowing: Option<(InstId, FrameIndex)>,
    pub origin: Origin,
}

impl Site<'_> {
    pub fn insert(&mut self, inst: Inst) -> InstId {
        self.f.insert(self.pos, inst.at(self.origin))
    }

    /// VALU instructions take their short encoding where the operands allow.
    pub fn emit(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> InstId {
        let inst = self.f.make(opcode, operands).dead_scc();
        self.insert(if matches!(opcode, V_MOV_B32 | V_ADD_U32) { inst.e32() } else { inst })
    }

    pub fn try_take(&mut self, class: RegClass) -> Option<PhysReg> {
        first_free(class, &self.taken, &self.f.target).inspect(|&reg| self.taken.insert(reg))
    }

    /// A free register of `class`. A VGPR that is in use can be borrowed.
    pub fn take(&mut self, class: RegClass) -> Result<PhysReg> {
        let free = self.try_take(class).map(Ok).or_else(|| if class.is_vgpr() { self.borrow_vgpr() } else { None });
        free.unwrap_or_else(|| Err(Error::not_built(self.origin, "addressing the stack with no register free")))
    }

    fn borrow_vgpr(&mut self) -> Option<Result<PhysReg>> {
        let (id, slot) = self.borrowing.take()?;
        let mut needed = self.f.reserved_regs();
        self.f[id].ops.iter().filter_map(Operand::phys).for_each(|reg| needed.insert(reg));
        let (reg, pos) = (first_free(RegClass::VGPR_32, &needed, &self.f.target)?, self.pos);
        self.pos = self.f.anchored(Pos::After(id));
        let restored = self.access_slot(reg, slot, false, &[]);
        self.pos = pos;
        Some(restored.and_then(|()| self.access_slot(reg, slot, true, &[])).map(|()| reg))
    }

    pub fn is_scc_live(&self) -> bool {
        self.taken.overlaps(PhysReg::SCC)
    }
}
