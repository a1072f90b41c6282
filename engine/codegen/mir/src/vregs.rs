//! Virtual registers: their classes, hints, definitions and uses.

use smallvec::SmallVec;

use crate::*;

/// Operands, as (instruction, index).
type Places = SmallVec<[(InstId, usize); 8]>;

#[derive(Clone, Debug)]
pub(crate) struct VRegData {
    class: RegClass,
    hint: Option<Reg>,
    /// One entry for each operand, oldest first.
    defs: SmallVec<[InstId; 4]>,
    uses: SmallVec<[InstId; 4]>,
    /// False if no use is marked as the last.
    pub(crate) may_be_killed: bool,
}

impl VRegData {
    pub(crate) fn users(&self) -> &[InstId] {
        &self.uses
    }

    pub(crate) fn clear(&mut self) {
        self.defs.clear();
        self.uses.clear();
    }

    pub(crate) fn add(&mut self, id: InstId, is_def: bool) {
        if is_def { self.defs.push(id) } else { self.uses.push(id) }
    }

    pub(crate) fn remove(&mut self, id: InstId, is_def: bool) {
        let list = if is_def { &mut self.defs } else { &mut self.uses };
        match list.iter().rposition(|&other| other == id) {
            Some(index) if index + 1 == list.len() => _ = list.pop(),
            Some(index) => _ = list.remove(index),
            None => {}
        }
    }
}

impl MachineFunction {
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.vregs.push(VRegData {
            class,
            hint: None,
            defs: SmallVec::new(),
            uses: SmallVec::new(),
            may_be_killed: false,
        })
    }

    /// Every virtual register made so far, used or not.
    pub fn vregs(&self) -> impl DoubleEndedIterator<Item = VReg> + use<> {
        self.vregs.keys()
    }

    pub fn vreg_count(&self) -> usize {
        self.vregs.len()
    }

    #[inline]
    pub fn class(&self, reg: VReg) -> RegClass {
        self.vregs[reg].class
    }

    pub fn set_class(&mut self, reg: VReg, class: RegClass) {
        self.vregs[reg].class = class;
    }

    /// Narrows `reg` to the registers also in `class`; false, with no change, if there are none.
    pub fn constrain_class(&mut self, reg: VReg, class: RegClass) -> bool {
        self.class(reg).common(class).map(|common| self.set_class(reg, common)).is_some()
    }

    /// The class of a virtual register, or the narrowest one that holds a physical register.
    pub fn reg_class(&self, reg: Reg) -> RegClass {
        match reg {
            Reg::Virt(reg) => self.class(reg),
            Reg::Phys(reg) => reg.class(),
        }
    }

    /// The class of the part of a register that `op` names.
    pub fn operand_class(&self, op: &Operand) -> Option<RegClass> {
        Some(self.reg_class(op.reg()?).sub_class(op.sub))
    }

    pub fn bank(&self, op: &Operand) -> Option<Bank> {
        Some(self.reg_class(op.reg()?).bank)
    }

    pub fn is_sgpr(&self, op: &Operand) -> bool {
        self.bank(op) == Some(Bank::Sgpr) && op.phys().is_none_or(PhysReg::is_scalar)
    }

    pub fn is_vgpr(&self, op: &Operand) -> bool {
        self.bank(op) == Some(Bank::Vgpr)
    }

    /// A VGPR or an AGPR.
    pub fn is_vector(&self, op: &Operand) -> bool {
        op.reg().is_some_and(|reg| self.reg_class(reg).is_vector())
    }

    /// The lanes of `reg` that part `sub` covers.
    #[inline]
    pub fn lanes(&self, reg: VReg, sub: SubReg) -> LaneMask {
        self.class(reg).lanes() & sub.lanes()
    }

    /// The register that the allocator should try to give `reg`.
    pub fn hint(&self, reg: VReg) -> Option<Reg> {
        self.vregs[reg].hint
    }

    pub fn set_hint(&mut self, reg: VReg, hint: impl Into<Reg>) {
        self.vregs[reg].hint = Some(hint.into());
    }

    /// The instructions that write `reg`, once for each operand, oldest first.
    #[inline]
    pub fn defs(&self, reg: VReg) -> &[InstId] {
        &self.vregs[reg].defs
    }

    /// The one instruction that writes `reg`, if there is exactly one.
    #[inline]
    pub fn def(&self, reg: VReg) -> Option<InstId> {
        let (&first, rest) = self.defs(reg).split_first()?;
        rest.iter().all(|&other| other == first).then_some(first)
    }

    /// The instructions that use `reg`, once for each operand, in the order that the uses were made.
    #[inline]
    pub fn users(&self, reg: VReg) -> &[InstId] {
        &self.vregs[reg].uses
    }

    /// A snapshot of the uses of `reg`, as (instruction, operand index), in the order of [`Self::users`].
    pub fn uses(&self, reg: VReg) -> Places {
        let mut found = Places::with_capacity(self.users(reg).len());
        self.find_operands(self.users(reg), reg, false, &mut found);
        found
    }

    /// A snapshot of the definitions (newest first) and then the uses of `reg`, as LLVM lists them.
    pub fn operands_of(&self, reg: VReg) -> Places {
        let mut found = Places::with_capacity(self.defs(reg).len() + self.users(reg).len());
        self.find_operands(self.defs(reg), reg, true, &mut found);
        found.reverse();
        self.find_operands(self.users(reg), reg, false, &mut found);
        found
    }

    /// An instruction is listed once for each operand, and its n-th entry stands for the n-th.
    fn find_operands(&self, insts: &[InstId], reg: VReg, is_def: bool, found: &mut Places) {
        let (start, is_wanted) = (found.len(), |op: &Operand| op.vreg() == Some(reg) && op.is_def() == is_def);
        for &id in insts {
            let ops = &self[id].ops[..];
            let Some(mut index) = ops.iter().position(is_wanted) else { continue };
            if ops[index + 1..].iter().any(is_wanted)
                && let Some(&(_, last)) = found[start..].iter().rfind(|entry| entry.0 == id)
            {
                index = (last + 1..ops.len()).find(|&index| is_wanted(&ops[index])).unwrap_or(last);
            }
            found.push((id, index));
        }
    }

    pub fn has_one_use(&self, reg: VReg) -> bool {
        self.users(reg).len() == 1
    }

    /// Whether nothing writes or uses `reg`.
    pub fn is_unreferenced(&self, reg: VReg) -> bool {
        self.defs(reg).is_empty() && self.users(reg).is_empty()
    }

    /// Renames every definition and use of `from`.
    pub fn replace_reg(&mut self, from: VReg, to: impl Into<Reg>) {
        let to = to.into();
        self.rewrite_operands(from, |_, _, op| Operand { flags: op.flags, mods: op.mods, ..(to, op.sub).into() });
    }
}
