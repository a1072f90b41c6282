//! Compares, selects and branches, whose condition moves from SCC to a lane mask.
//!
//! When a compare moves, the implicit SCC operand of each of its users is made to name the mask until that user's turn.

use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use super::Mover;
use crate::build::Build;

fn scc_use(inst: &Inst) -> Option<usize> {
    inst.ops.iter().position(|op| op.is_use() && op.phys() == Some(PhysReg::SCC))
}

impl Mover<'_> {
    pub(super) fn compare(&mut self, id: InstId, opcode: Opcode) -> Result<()> {
        let mask = self.f.new_vreg(self.f.target.wave_mask_class());
        let inst = self.f.make(opcode, [mask.into()].into_iter().chain(self.sources(id))).with_flags(self.f[id].flags);
        self.insert(id, inst)?;
        let mut cursor = self.f.next(id);
        while let Some(user) = cursor {
            cursor = self.f.next(user).filter(|_| !self.f[user].writes(PhysReg::SCC));
            match scc_use(&self.f[user]) {
                Some(_) if self.f[user].is_copy() => self.retire(user, mask),
                Some(index) => {
                    self.f.edit(user, |inst| inst.ops[index] = Operand::implicit_use(mask));
                    self.enqueue(user);
                }
                None => {}
            }
        }
        self.f.erase(id);
        Ok(())
    }

    pub(super) fn branch(&mut self, id: InstId) -> Result<()> {
        let f = &mut *self.f;
        let (label, condition) = (f[id].ops[0], f[id].ops[1].as_source());
        f.build(Pos::Before(id), f.target.mask_ops().and, ops![f.target.vcc(), f.target.exec(), condition]);
        let opcode = if f[id].opcode == S_CBRANCH_SCC0 { S_CBRANCH_VCCZ } else { S_CBRANCH_VCCNZ };
        f.replace(id, f.make(opcode, [label]));
        Ok(())
    }

    pub(super) fn select(&mut self, id: InstId) -> Result<()> {
        let [if_true, if_false] = [1, 2].map(|index| self.f[id].ops[index].as_source());
        let mask = match self.f[id].ops[3].vreg() {
            Some(mask) if (if_true.imm(), if_false.imm()) == (Some(-1), Some(0)) && self.is_mask_wide(id) => {
                self.retire(id, mask);
                return Ok(());
            }
            Some(mask) => mask,
            None => self.scc_as_mask(id),
        };
        let opcode = if self.f[id].opcode == S_CSELECT_B32 { V_CNDMASK_B32 } else { V_CNDMASK_B64_PSEUDO };
        let result = self.vector(id, opcode, &ops![if_false, if_true, mask])?;
        self.retire(id, result);
        self.enqueue_users(result);
        Ok(())
    }

    fn is_mask_wide(&self, id: InstId) -> bool {
        self.f[id].opcode == self.f.target.mask_ops().cselect
    }

    fn scc_as_mask(&mut self, user: InstId) -> VReg {
        let f = &mut *self.f;
        let (pos, class) = (Pos::Before(user), f.target.wave_mask_class());
        let setter = f.insts_before(user).find(|&id| f[id].writes(PhysReg::SCC));
        match setter.filter(|&id| f[id].is_copy()) {
            Some(copy) => f.emit_copy(pos, class, crate::build::plain(f[copy].ops[1])),
            None => f.emit(pos, class, f.target.mask_ops().cselect, ops![-1, 0]),
        }
    }
}
