//! Inserts the changes of EXEC that take each block from one mode to the next.

use wavebolt_mir::*;

use super::needs::Needs;
use super::{EXACT, Modes, STRICT, STRICT_WQM, STRICT_WWM, WQM};
use crate::masks::is_unsafe_without_lanes;

const ANY: Modes = EXACT | WQM | STRICT;

/// Returns the mode that each instruction is left to run in.
pub(super) fn insert(f: &mut MachineFunction, needs: &mut Needs, live_mask: Reg) -> SecondaryMap<InstId, Modes> {
    needs.blocks[f.entry()].on_entry |= needs.all & WQM;
    let mut modes = SecondaryMap::with_default(WQM);
    for block in f.block_list() {
        let (is_entry, wanted) = (block == f.entry(), needs.blocks[block]);
        if is_entry || wanted.own != WQM || wanted.on_exit == EXACT {
            let mode = if is_entry || wanted.on_entry & WQM == 0 { EXACT } else { WQM };
            let mut walk =
                Walk { f, block, live_mask, is_entry, mode, outer_mode: 0, saved_wqm: None, saved_outer: None };
            walk.run(needs, &mut modes);
        }
    }
    modes
}

struct Walk<'a> {
    f: &'a mut MachineFunction,
    block: BlockId,
    live_mask: Reg,
    /// Only in the entry block can the whole-quad mask be made from EXEC.
    is_entry: bool,
    mode: Modes,
    /// The mode to return to from a strict one.
    outer_mode: Modes,
    saved_wqm: Option<VReg>,
    saved_outer: Option<VReg>,
}

impl Walk<'_> {
    fn run(&mut self, needs: &Needs, modes: &mut SecondaryMap<InstId, Modes>) {
        let saves_live_mask = |id: &InstId| {
            self.is_entry && self.f[*id].is_copy() && self.f[*id].ops[1].phys() == Some(self.f.target.exec())
        };
        let mut insts = self.f.inst_list(self.block);
        insts.drain(..usize::from(insts.first().is_some_and(saves_live_mask)));
        // The earliest places at which a switch to or from whole quad mode, and a strict mode, could go.
        let (mut first_wqm, mut first_strict) = (0, 0);
        for index in 0..=insts.len() {
            let starts_in_wqm = self.is_entry && index == 0 && needs.blocks[self.block].on_entry & WQM != 0;
            let (allowed, later) =
                self.allowed(needs, insts.get(index).copied(), if starts_in_wqm { WQM } else { EXACT | WQM });
            if allowed & self.mode == 0 {
                let first = if self.mode & STRICT != 0 || allowed & !STRICT == 0 { first_strict } else { first_wqm };
                self.switch(&insts[first..index], insts.get(index).copied(), allowed, later);
            }
            if allowed != ANY {
                first_strict = index + 1;
                first_wqm = if allowed == EXACT | WQM { first_wqm } else { index + 1 };
            }
            let Some(&id) = insts.get(index) else { return };
            modes[id] = self.mode;
            if let Some(active) = self.saved_outer.filter(|_| self.f[id].opcode == Opcode::V_SET_INACTIVE_B32) {
                self.f.constrain_class(active, self.f.target.wave_mask_class());
                self.f.set_operand(id, 3, active);
            }
        }
    }

    /// The modes that an instruction, or the end of the block, can be in, and what comes after needs.
    fn allowed(&self, needs: &Needs, id: Option<InstId>, default: Modes) -> (Modes, Modes) {
        let Some(id) = id else {
            let exit = needs.blocks[self.block].on_exit;
            return (
                if exit & WQM != 0 {
                    WQM
                } else if exit == EXACT {
                    EXACT
                } else {
                    EXACT | WQM
                },
                0,
            );
        };
        let (inst, own) = (&self.f[id], needs.insts[id]);
        if !inst.is_terminator() && !self.f.may_read_exec(inst) {
            return (ANY, 0);
        }
        let required = [STRICT_WWM, STRICT_WQM, WQM].into_iter().find(|mode| own.own & mode != 0);
        let free = Some(default & !own.forbidden).filter(|&modes| modes != 0).unwrap_or(EXACT);
        (if inst.is(Flags::BRANCH) && own.later == EXACT { EXACT } else { required.unwrap_or(free) }, own.later)
    }

    /// Switches to one of `allowed` before `next`, or before one of the instructions in `window`.
    fn switch(&mut self, window: &[InstId], next: Option<InstId>, allowed: Modes, later: Modes) {
        let clobbers_scc = if self.mode == WQM {
            allowed & WQM == 0
        } else {
            allowed & STRICT != 0 || (allowed & WQM != 0 && self.is_entry)
        };
        let start = if self.mode & STRICT != 0 { self.outer_mode } else { self.mode };
        let to_exact = start == WQM && allowed & (EXACT | WQM) == EXACT;
        let to_wqm = start == EXACT && allowed & (EXACT | WQM) == WQM;
        // An exact stretch may have no lanes, so keep out of it what cannot run without any.
        let is_risky =
            ((to_exact && later & WQM != 0) || to_wqm) && window.iter().any(|&id| is_unsafe_without_lanes(&self.f[id]));
        let pos = self.place(window, next, if is_risky { to_exact } else { allowed == WQM }, clobbers_scc);
        let (masks, exec, class) = (self.f.target.mask_ops(), self.f.target.exec(), self.f.target.bool_class());
        if let Some(saved) = self.saved_outer.take() {
            self.emit(
                pos,
                if self.mode == STRICT_WWM { Opcode::EXIT_STRICT_WWM } else { Opcode::EXIT_STRICT_WQM },
                &ops![exec, saved],
            );
            self.mode = self.outer_mode;
        }
        if allowed & STRICT != 0 {
            let saved = *self.saved_outer.insert(self.f.new_vreg(class));
            self.emit(
                pos,
                if allowed == STRICT_WWM { Opcode::ENTER_STRICT_WWM } else { Opcode::ENTER_STRICT_WQM },
                &ops![saved, -1],
            );
            (self.outer_mode, self.mode) = (self.mode, allowed);
        } else if to_exact {
            let ends_block =
                self.f.inst_at(pos).is_none() || self.f.inst_before(pos).is_some_and(|id| self.f[id].is_terminator());
            self.saved_wqm = (!self.is_entry && later & WQM != 0).then(|| self.f.new_vreg(class));
            match self.saved_wqm {
                Some(saved) => self.emit(
                    pos,
                    if ends_block { masks.and_saveexec_term } else { masks.and_saveexec },
                    &ops![saved, self.live_mask],
                ),
                None => self.emit(
                    pos,
                    if ends_block { masks.and_term } else { masks.and },
                    &ops![exec, exec, self.live_mask],
                ),
            }
            self.mode = EXACT;
        } else if to_wqm {
            match self.saved_wqm.take() {
                Some(saved) => self.emit(pos, Opcode::COPY, &ops![exec, saved]),
                None => self.emit(pos, masks.wqm, &ops![exec, exec]),
            }
            self.mode = WQM;
        }
    }

    fn emit(&mut self, pos: Pos, opcode: Opcode, ops: &[Operand]) {
        self.f.insert(pos, self.f.make(opcode, ops.iter().copied()).because(Reason::WholeQuadMode));
    }

    /// The first or last place in the window, or the nearest one where SCC is free; failing that, SCC is saved.
    fn place(&mut self, window: &[InstId], next: Option<InstId>, prefer_last: bool, clobbers_scc: bool) -> Pos {
        let f = &mut *self.f;
        let mut places: Vec<Option<InstId>> = window.iter().copied().map(Some).chain([next]).collect();
        if prefer_last {
            places.reverse();
        }
        if !clobbers_scc {
            return f.before_or_end(self.block, places[0]);
        }
        let onward = |from: Option<InstId>| std::iter::successors(from, |&id| f.next(id));
        let is_scc_live = |from| {
            onward(from)
                .find(|&id| f[id].reads(PhysReg::SCC) || f[id].writes(PhysReg::SCC))
                .is_some_and(|id| f[id].reads(PhysReg::SCC))
        };
        let free = places.iter().copied().find(|&place| !is_scc_live(place));
        let is_live = free.is_none() && is_scc_live(places[0]);
        let place = onward(free.unwrap_or(places[0])).find(|&id| Some(id) == next || !f[id].writes(PhysReg::EXEC));
        let pos = f.before_or_end(self.block, place);
        if !is_live {
            return pos;
        }
        let saved = f.new_vreg(RegClass::SREG_32_XM0);
        f.build_copy(pos, saved, PhysReg::SCC);
        Pos::Before(f.build_copy(pos, PhysReg::SCC, saved))
    }
}
