//! Moves scalar instructions whose inputs have turned out to be in VGPRs to the vector ALU.
//!
//! Moving one puts its result in a VGPR, so its scalar users must follow; a queue spreads this. An instruction with no
//! vector form stays, and has its operands legalized instead.

mod conditions;
mod expand;
mod table;

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use wavebolt_mir::Opcode::*;
use wavebolt_mir::*;

use crate::build::{make_short_move, merge_regs, plain};
use crate::legalize::{first_lane_of, fit_true16, legalize, widen_half};
use crate::query::is_target_independent;

pub fn move_to_valu(f: &mut MachineFunction, roots: impl IntoIterator<Item = InstId>) -> Result<()> {
    let mut mover = Mover { f, queue: VecDeque::new(), queued: FxHashSet::default(), deferred: IndexSet::default() };
    roots.into_iter().for_each(|id| mover.enqueue(id));
    while let Some(id) = mover.queue.pop_front() {
        mover.queued.remove(&id);
        if !mover.f.is_erased(id) {
            mover.convert(id)?;
        }
    }
    mover.deferred.into_iter().try_for_each(|id| legalize(f, id))
}

struct Mover<'a> {
    f: &'a mut MachineFunction,
    queue: VecDeque<InstId>,
    queued: FxHashSet<InstId>,
    /// Buffer and image instructions wait until all their operands are settled, so that each needs one loop at most.
    deferred: IndexSet<InstId, FxBuildHasher>,
}

/// Whether it passes values on in whatever bank its result has.
pub fn takes_bank_from_result(inst: &Inst) -> bool {
    matches!(inst.opcode, COPY | PHI | REG_SEQUENCE | INSERT_SUBREG | WQM | SOFT_WQM | STRICT_WWM | STRICT_WQM)
}

impl Mover<'_> {
    fn enqueue(&mut self, id: InstId) {
        if self.f[id].opcode.is_buffer_or_image() {
            self.deferred.insert(id);
        } else if self.queued.insert(id) {
            self.queue.push_back(id);
        }
    }

    fn enqueue_def(&mut self, reg: VReg) {
        if let Some(def) = self.f.def(reg) {
            self.enqueue(def);
        }
    }

    /// Queues the users that cannot take `reg` as a vector register.
    fn enqueue_users(&mut self, reg: VReg) {
        for (user, index) in self.f.uses(reg) {
            let inst = &self.f[user];
            let takes_vector = match inst.info(index) {
                _ if takes_bank_from_result(inst) => self.f.bank(&inst.ops[0]) != Some(Bank::Sgpr),
                Some(info) if info.ty.accepts_register() => {
                    info.ty.accepts.intersects(!(Accepts::SGPR | Accepts::INLINE | Accepts::LITERAL))
                }
                _ => true,
            };
            if takes_vector { fit_true16(self.f, user, index) } else { self.enqueue(user) }
        }
    }

    /// Erases `old`, whose result is now computed into `new`.
    fn retire(&mut self, old: InstId, new: VReg) {
        self.f.erase(old);
        if let Some(result) = self.f[old].ops[0].vreg() {
            self.f.replace_reg(result, new);
        }
    }

    /// Inserts a vector instruction ahead of `anchor` and makes its operands legal.
    fn insert(&mut self, anchor: InstId, inst: Inst) -> Result<InstId> {
        let id = self.f.insert(Pos::Before(anchor), inst);
        (0..self.f[id].ops.len()).for_each(|index| fit_true16(self.f, id, index));
        legalize(self.f, id).map(|()| id)
    }

    /// Inserts `result = opcode sources` ahead of `anchor`, with the flags and modifiers of `anchor`.
    fn vector(&mut self, anchor: InstId, opcode: Opcode, sources: &[Operand]) -> Result<VReg> {
        let f = &mut *self.f;
        let is_true16 = opcode.is(Flags::T16) && f.target.uses_real_true16();
        let result = f.new_vreg(opcode.row().operands[0].ty.class(&f.target, is_true16).unwrap_or(RegClass::VGPR_32));
        let inst = make_short_move(f, opcode, [result.into()].into_iter().chain(sources.iter().copied()));
        let inst = if table::starts_short(opcode) { inst.e32() } else { inst };
        let inst = inst.with_flags(f[anchor].flags).with_fields(f[anchor].fields);
        self.insert(anchor, inst).map(|_| result)
    }

    fn sources(&self, id: InstId) -> Vec<Operand> {
        let inst = &self.f[id];
        inst.explicit()[inst.row().defs..].iter().map(|op| op.as_source().with_mods(op.mods)).collect()
    }

    fn convert(&mut self, id: InstId) -> Result<()> {
        let opcode = self.f[id].opcode;
        if takes_bank_from_result(&self.f[id]) {
            return self.retype(id);
        }
        if let Some(compare) = table::compare(opcode) {
            return self.compare(id, compare);
        }
        let sources = self.sources(id);
        let result = match (opcode, table::twin(opcode, &self.f.target), table::reversed(opcode)) {
            (S_CBRANCH_SCC0 | S_CBRANCH_SCC1, ..) => return self.branch(id),
            (S_CSELECT_B32 | S_CSELECT_B64, ..) => return self.select(id),
            (_, Some(twin), _) => self.vector(id, twin, &sources)?,
            (_, _, Some(shift)) => self.vector(id, shift, &[sources[1], sources[0]])?,
            _ => match self.expand(id, &sources)? {
                Some(result) => result,
                None => return self.keep_scalar(id),
            },
        };
        self.retire(id, result);
        self.enqueue_users(result);
        Ok(())
    }

    fn keep_scalar(&mut self, id: InstId) -> Result<()> {
        let inst = &self.f[id];
        if inst.ops.iter().any(|op| op.is_implicit() && op.vreg().is_some()) && !is_target_independent(inst) {
            return Err(Error::not_built(inst.origin, format!("moving {} to the vector ALU", inst.opcode.name())));
        }
        legalize(self.f, id)
    }

    /// Gives a copy, phi or the like a vector result.
    fn retype(&mut self, id: InstId) -> Result<()> {
        let (source, f) = (self.f[id].ops[1], &mut *self.f);
        let Some(old) = f[id].ops[0].vreg() else {
            if f.is_vector(&source) && f.is_sgpr(&f[id].ops[0]) {
                let scalar = first_lane_of(f, Pos::Before(id), plain(source));
                f.set_operand(id, 1, scalar);
            }
            return Ok(());
        };
        if !f.class(old).is_sgpr() {
            return Ok(());
        }
        let keeps_agprs =
            f.bank(&source) == Some(Bank::Agpr) && matches!(f[id].opcode, PHI | REG_SEQUENCE | INSERT_SUBREG);
        let class = f.class(old).in_bank(if keeps_agprs { Bank::Agpr } else { Bank::Vgpr });
        if f[id].is_copy()
            && source.sub.is_none()
            && let Some(same) = source.vreg().filter(|&reg| f.constrain_class(reg, class))
        {
            self.enqueue_users(old);
            self.f.erase(id);
            merge_regs(self.f, old, same);
            self.f.uses(same).into_iter().for_each(|(user, index)| fit_true16(self.f, user, index));
            return Ok(());
        }
        let new = if f[id].is_copy() && f.is_vgpr(&source) && f.operand_class(&source).is_some_and(|c| c.bits() == 16) {
            let whole = widen_half(f, Pos::Before(id), source);
            self.retire(id, whole);
            whole
        } else {
            let new = f.new_vreg(class);
            f.replace_reg(old, new);
            legalize(f, id)?;
            new
        };
        self.enqueue_users(new);
        Ok(())
    }
}
