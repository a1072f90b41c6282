//! `post-RA-hazard-rec`: the dependences that the hardware does not check. Most need some instructions in
//! between, which `s_nop` makes up (`spacing`, `matrix`); the rest need a particular one (`remedies`).

mod matrix;
mod remedies;
mod spacing;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use wavebolt_mir::*;

/// The issue slots that `inst` counts for.
pub fn wait_states(inst: &Inst) -> u32 {
    match inst.opcode {
        Opcode::S_NOP => inst.ops[0].imm().unwrap_or(0) as u32 + 1,
        Opcode::BUNDLE => 0,
        _ => u32::from(!inst.is(Flags::META)),
    }
}

/// What was issued in the last few slots, latest first; `None` is an idle one.
pub struct Recent {
    slots: VecDeque<Option<InstId>>,
    depth: usize,
    has_matrix: bool,
    /// The results and accumulators of all the function's matrix and dot products.
    matrix_registers: RegSet,
    /// How many more slots the last of those stays among the recent ones.
    matrix_life: usize,
}

impl Recent {
    pub fn new(f: &MachineFunction) -> Recent {
        let has_cores = f.target.has(Feature::MaiInsts);
        let names_agpr = |id: InstId| f[id].ops.iter().any(|op| op.phys().is_some_and(PhysReg::is_agpr));
        let has_agprs = has_cores && f.all_insts().any(names_agpr);
        let products = if has_cores { f.find_flagged(Flags::MFMA | Flags::DOT) } else { Vec::new() };
        let held = |inst: &Inst| [0, inst.accumulator_index()].map(|index| inst.ops.get(index)?.phys());
        Recent {
            slots: VecDeque::new(),
            depth: if has_agprs { 19 } else { 5 },
            has_matrix: has_agprs || !products.is_empty(),
            matrix_registers: products.iter().flat_map(|&id| held(&f[id])).flatten().collect(),
            matrix_life: 0,
        }
    }

    pub fn clear(&mut self) {
        self.slots.clear();
    }

    pub fn issue(&mut self, f: &MachineFunction, id: InstId) {
        if let Some(extra) = wait_states(&f[id]).checked_sub(1) {
            self.slots.push_front(Some(id));
            self.matrix_life =
                if f[id].is(Flags::MFMA | Flags::DOT) { self.depth } else { self.matrix_life.saturating_sub(1) };
            self.idle(extra);
        }
    }

    pub fn idle(&mut self, count: u32) {
        (0..self.depth.min(count as usize)).for_each(|_| self.slots.push_front(None));
        self.slots.truncate(self.depth);
        self.matrix_life = self.matrix_life.saturating_sub(count as usize);
    }

    /// Whether `id` would need idle slots if it were issued next.
    pub fn has_hazard(&self, f: &MachineFunction, id: InstId) -> bool {
        self.slots.iter().any(Option::is_some) && Past { f, inst: &f[id], recent: self, placed: None }.shortfall().0 > 0
    }
}

/// What comes before one instruction.
struct Past<'a> {
    f: &'a MachineFunction,
    inst: &'a Inst,
    recent: &'a Recent,
    /// Once it has its final place, every path to it is searched instead of the recent slots.
    placed: Option<InstId>,
}

/// The idle slots still needed, and for what.
type Shortfall = (u32, &'static str);

/// The greater of two shortfalls; of equal ones, the first.
fn greater(a: Shortfall, b: Shortfall) -> Shortfall {
    if b.0 > a.0 { b } else { a }
}

impl Past<'_> {
    /// The most that any earlier instruction still needs, where `distance` says how far back it must be.
    fn worst(&self, limit: u32, distance: impl Fn(&Inst) -> Option<u32>) -> u32 {
        let Some(id) = self.placed else {
            let mut since = 0;
            for inst in self.recent.slots.iter().map(|slot| slot.map(|id| &self.f[id])) {
                if let Some(needed) = inst.and_then(&distance) {
                    return needed.saturating_sub(since);
                }
                since += u32::from(inst.is_none_or(|inst| inst.opcode != Opcode::INLINEASM));
                if since >= limit {
                    break;
                }
            }
            return 0;
        };
        let mut worst = 0;
        search(self.f, id, 0, |since: &mut u32, inst| {
            let found = distance(inst);
            worst = worst.max(found.map_or(0, |needed| needed.saturating_sub(*since)));
            *since += if inst.opcode == Opcode::INLINEASM { 0 } else { wait_states(inst) };
            if found.is_some() || *since >= limit { Step::Stop } else { Step::Continue }
        });
        worst
    }

    /// The slots missing for `needed` to lie between this instruction and the last that passes `test`.
    #[inline]
    fn after(&self, needed: u32, test: impl Fn(&Inst) -> bool) -> u32 {
        if needed == 0 { 0 } else { self.worst(needed, |inst| test(inst).then_some(needed)) }
    }

    /// Likewise, from a write of `reg` by an instruction that passes `test`.
    #[inline]
    fn after_write(&self, needed: u32, reg: PhysReg, test: impl Fn(&Inst) -> bool) -> u32 {
        self.after(needed, |inst| test(inst) && inst.writes(reg))
    }

    /// Whether a product that may still be running can have `reg`.
    fn may_be_held(&self, reg: PhysReg) -> bool {
        (self.placed.is_some() || self.recent.matrix_life > 0) && self.recent.matrix_registers.overlaps(reg)
    }

    fn shortfall(&self) -> Shortfall {
        if self.recent.has_matrix { greater(self.spacing(), self.matrix()) } else { self.spacing() }
    }
}

enum Step {
    Continue,
    /// This path is safe.
    Stop,
    Found,
}

/// Walks back from `from` along every path, each with its own copy of `state`. True if `visit` finds something.
fn search<S: Clone>(f: &MachineFunction, from: InstId, state: S, mut visit: impl FnMut(&mut S, &Inst) -> Step) -> bool {
    let (mut next, mut pending, mut seen) =
        (Some((f.block_of(from), f.prev(from), state)), Vec::new(), FxHashSet::default());
    'paths: while let Some((block, last, mut state)) = next.take().or_else(|| pending.pop()) {
        for id in std::iter::successors(last, |&id| f.prev(id)) {
            match visit(&mut state, &f[id]) {
                Step::Continue => {}
                Step::Stop => continue 'paths,
                Step::Found => return true,
            }
        }
        for &pred in f.preds(block) {
            if seen.insert(pred) {
                pending.push((pred, f.last(pred), state.clone()));
            }
        }
    }
    false
}

/// Inserts `inst` before `id`. Inside the sequence that reads the program counter, that moves its relocations.
pub fn insert_before(f: &mut MachineFunction, id: InstId, inst: Inst) {
    let (bundled, size) = (f[id].flags & InstFlags::BUNDLED, inst.size(&f.target) as i32);
    f.insert(Pos::Before(id), inst.with_flags(bundled));
    for member in crate::schedule::bundle(f, id).filter(|_| !bundled.is_empty()).collect::<Vec<_>>() {
        f.edit(member, |inst| {
            for op in &mut inst.ops {
                if let OperandKind::Symbol { offset, .. } = &mut op.kind {
                    *offset += size;
                }
            }
        });
    }
}

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let (mut recent, remedies) = (Recent::new(f), remedies::needed_by(f));
    for id in f.find_all(|inst| !inst.is(Flags::META)) {
        remedies.iter().for_each(|remedy| remedy(f, id));
        let (mut missing, why) = Past { f, inst: &f[id], recent: &recent, placed: Some(id) }.shortfall();
        recent.idle(missing);
        while missing > 0 {
            let count = missing.min(if f.target.generation() >= Generation::Gfx8 { 16 } else { 8 });
            insert_before(f, id, f.make(Opcode::S_NOP, ops![count - 1]).because(Reason::Hazard(why)));
            missing -= count;
        }
        recent.issue(f, id);
    }
    Ok(())
}
