//! Splitting a register that lives in one block.

use crate::allocate::classes;
use wavebolt_mir::*;

use super::edit::{Cuts, REMAINDER};
use super::shape::Shape;
use crate::allocate::greedy::{Greedy, Stage};
use crate::liveness::Slot;

/// A piece must outweigh what it evicts by a little, so that rounding cannot make them trade places for ever.
const HYSTERESIS: f32 = 2007.0 / 2048.0;

impl Greedy<'_> {
    /// Cuts out the run of uses that would outweigh its interference in some register by most.
    pub(super) fn split_locally(&mut self, shape: &Shape, order: &[PhysReg]) -> bool {
        // A tuple that is copied in parts counts as one use, or a piece could have more than the whole, for ever.
        let inst_at = |slot| self.intervals.slots.inst_at(slot);
        let runs =
            shape.uses.chunk_by(|&a, &b| inst_at(a).zip(inst_at(b)).is_some_and(|(a, b)| self.are_one_copy(a, b)));
        let (uses, ends): (Vec<Slot>, Vec<Slot>) = runs.map(|run| (run[0], run[run.len() - 1])).unzip();
        let (&[stretch], 3..) = (&shape.stretches[..], uses.len()) else { return false };
        let (gaps, must_shrink) = (uses.len() - 1, self.states[shape.reg].stage >= Stage::SplitAgain);
        let copies = |first: usize, last: usize| usize::from(first != 0) + usize::from(last != gaps);
        let (frequency, mut best) = (self.frequencies.of(stretch.block) as f32, (0.0, None));
        for &physical in order {
            let weights = self.gap_weights(&uses, physical);
            let (mut first, mut last, mut heaviest) = (0, 1, weights[0]);
            while last <= gaps && copies(first, last) > 0 {
                let new_gaps = copies(first, last) + last - first;
                let size = uses[last].scaled() - uses[first].scaled() + 16 * copies(first, last) as u32;
                let weight = frequency * (new_gaps + 1) as f32 / (size + 25 * 16) as f32;
                let fits = (!must_shrink || new_gaps < gaps) && weight * HYSTERESIS >= heaviest;
                if fits && weight - heaviest > best.0 {
                    best = (HYSTERESIS * (weight - heaviest), Some((first, last)));
                }
                if !fits {
                    first += 1;
                    if weights[first - 1] >= heaviest {
                        heaviest = weights[first..last].iter().copied().fold(0.0, f32::max);
                    }
                }
                if fits || first == last {
                    heaviest = weights.get(last).map_or(heaviest, |&next| heaviest.max(next));
                    last += 1;
                }
            }
        }
        let Some((first, last)) = best.1 else { return false };
        let mut cuts = Cuts::new(shape.reg);
        let piece = cuts.new_piece();
        cuts.pass(self.point_before(stretch.block, shape.reg, uses[first]), piece);
        cuts.leave_after(self, stretch.block, ends[last], false);
        let is_no_shorter = copies(first, last) + last - first >= gaps;
        self.apply(
            cuts,
            false,
            |_, piece, _| if piece != REMAINDER && is_no_shorter { Stage::SplitAgain } else { Stage::Assign },
        )
    }

    /// For each gap between uses, the greatest weight that occupies `physical` in it.
    fn gap_weights(&self, uses: &[Slot], physical: PhysReg) -> Vec<f32> {
        let mut weights = vec![0f32; uses.len() - 1];
        for (start, end, occupant) in self.matrix.occupation(self.f, physical, uses[0], uses[uses.len() - 1]) {
            let weight = occupant.map_or(f32::INFINITY, |reg| self.states[reg].weight);
            let from = uses[1..].partition_point(|slot| slot.dead() < start);
            let to = uses[1..].partition_point(|slot| slot.base() < end).min(weights.len() - 1);
            weights.iter_mut().take(to + 1).skip(from).for_each(|gap| *gap = gap.max(weight));
        }
        weights
    }

    /// Gives a piece to each instruction that needs a narrower class, or fewer lanes, than the rest.
    pub(super) fn split_around_instructions(&mut self, shape: &Shape) -> bool {
        let (f, reg, mut cuts) = (&*self.f, shape.reg, Cuts::new(shape.reg));
        let widest = classes::widest_class(self.f, reg);
        for (slot, id) in shape.uses.iter().filter_map(|&slot| Some((slot, self.intervals.slots.inst_at(slot)?))) {
            let (inst, own) = (&f[id], f[id].ops.iter().filter(|op| op.vreg() == Some(reg) && op.reads_reg()));
            let read = own.fold(0, |lanes, op| lanes | if op.is_def() { !op.sub.lanes() } else { op.sub.lanes() });
            let gains = match widest != f.class(reg) {
                true => classes::class_for(f, inst, reg, widest) != Some(widest),
                false => {
                    !self.intervals[reg].parts.is_empty()
                        && read & f.class(reg).lanes() & !self.intervals[reg].lanes_at(slot) != 0
                }
            };
            if gains && shape.uses.len() > 1 && !(inst.is_copy() && inst.ops[0].sub == inst.ops[1].sub) {
                let piece = cuts.new_piece();
                cuts.pass(self.point_before(f.block_of(id), reg, slot), piece);
                cuts.leave_after(self, f.block_of(id), slot, true);
            }
        }
        self.apply(cuts, true, |_, _, _| Stage::Spill)
    }
}
