//! Splitting around a region: the blocks in which the value could stay in one register, with copies at the region's
//! edge placed where they run least.

use wavebolt_mir::*;

use super::edit::{Cuts, Piece, REMAINDER};
use super::placement::{Bundles, Network, Wish};
use super::shape::{Shape, Stretch};
use crate::allocate::greedy::{Greedy, Stage};
use crate::liveness::Slot;

/// The share of the cost of a broken hint that splitting around it may take.
const HINT_SHARE: f64 = 0.75;

struct Region {
    /// None for the compact region, which only leaves out the blocks that the value idles in.
    physical: Option<PhysReg>,
    network: Network,
    /// The blocks without uses that it borders or covers.
    through: Vec<BlockId>,
    cost: f64,
}

/// The first and last slot of a block at which a register is taken.
type Clash = Option<(Slot, Slot)>;

/// The piece that holds the value at one end of a block, and what is in its way.
type End = Option<(Piece, Clash)>;

impl Greedy<'_> {
    pub(super) fn split_by_region(&mut self, shape: &Shape, order: &[PhysReg]) -> bool {
        let bundles = self.bundles();
        let compact = self.region(shape, &bundles, None, f64::INFINITY).filter(|_| !shape.through.is_empty());
        let reloads =
            |stretch: &Stretch| if stretch.is_live_in && stretch.is_live_out && stretch.has_def { 2.0 } else { 1.0 };
        let by_block =
            shape.stretches.iter().map(|stretch| reloads(stretch) * self.frequencies.of(stretch.block)).sum();
        let (mut bound, mut best) = (if compact.is_some() { f64::INFINITY } else { by_block }, None);
        for &physical in order {
            if let Some(region) = self.region(shape, &bundles, Some(physical), bound) {
                (bound, best) = (region.cost, Some(region));
            }
        }
        self.cut_around(shape, &bundles, &best.into_iter().chain(compact).collect::<Vec<_>>())
    }

    /// Keeps `reg` in its hint where it is hot, if the copies that this adds are colder than those it removes.
    pub(in crate::allocate) fn split_around_hint(&mut self, reg: VReg, hint: PhysReg) -> bool {
        if self.f.info.optimize_for_size
            || self.states[reg].stage >= Stage::SplitAgain
            || self.intervals.only_block(reg).is_some()
        {
            return false;
        }
        let is_removable = |&id: &InstId| {
            let outlives =
                self.f[id].reads(reg) && self.intervals[reg].main.is_live_at(self.intervals.slots.of(id).register());
            !outlives && self.copy_partner(&self.f[id], reg).and_then(|partner| self.physical(partner)) == Some(hint)
        };
        let saved: f64 = self
            .accesses(reg)
            .into_iter()
            .filter(is_removable)
            .map(|id| self.frequencies.of(self.f.block_of(id)))
            .sum();
        let (shape, bundles) = (Shape::of(self, reg), self.bundles());
        self.region(&shape, &bundles, Some(hint), saved * HINT_SHARE)
            .is_some_and(|region| self.cut_around(&shape, &bundles, &[region]))
    }

    fn bundles(&mut self) -> std::rc::Rc<Bundles> {
        self.bundles.get_or_insert_with(|| Bundles::new(self.f).into()).clone()
    }

    fn clash(&self, physical: Option<PhysReg>, block: BlockId) -> Clash {
        let slots = &self.intervals.slots;
        self.matrix.extent(self.f, physical?, slots.start(block), slots.end(block))
    }

    fn has_prologue(&self, block: BlockId, reg: VReg, first: Slot) -> bool {
        first.base() < self.first_point(block, reg).slot.base()
    }

    /// What a stretch wants at its two ends, and the copies that it needs whatever it gets. None if it has no room for one.
    fn wishes(&self, reg: VReg, stretch: &Stretch, clash: Clash) -> Option<([Wish; 2], u32)> {
        let is_undefined =
            self.intervals.slots.inst_at(stretch.last).is_some_and(|id| self.f[id].opcode == Opcode::IMPLICIT_DEF);
        let mut wishes = [stretch.is_live_in, stretch.is_live_out && !is_undefined]
            .map(|is_live| if is_live { Wish::Register } else { Wish::None });
        let Some((first, last)) = clash else { return Some((wishes, 0)) };
        let blocked = [stretch.is_live_in && first < stretch.first, stretch.is_live_out && last > stretch.last];
        let ends = self.blocked_ends(stretch.block, (first, last));
        (0..2)
            .filter(|&side| blocked[side] || (side == 1 && stretch.is_live_out && ends[1] == Wish::MustSpill))
            .for_each(|side| wishes[side] = ends[side]);
        let copies = u32::from(stretch.is_live_in && first < stretch.last)
            + u32::from(stretch.is_live_out && last > stretch.first);
        (!blocked[0] || !self.has_prologue(stretch.block, reg, stretch.first)).then_some((wishes, copies))
    }

    fn blocked_ends(&self, block: BlockId, (first, last): (Slot, Slot)) -> [Wish; 2] {
        [first <= self.intervals.slots.start(block), last >= self.last_point(block).slot]
            .map(|is_full| if is_full { Wish::MustSpill } else { Wish::Stack })
    }

    /// The best region for `physical`, if it has one that costs less than `bound`.
    fn region(&self, shape: &Shape, bundles: &Bundles, physical: Option<PhysReg>, bound: f64) -> Option<Region> {
        let (mut region, mut wanted) =
            (Region { physical, network: Network::default(), through: Vec::new(), cost: 0.0 }, Vec::new());
        for stretch in &shape.stretches {
            let (wishes, copies) = self.wishes(shape.reg, stretch, self.clash(physical, stretch.block))?;
            let frequency = self.frequencies.of(stretch.block);
            bundles
                .of(stretch.block)
                .into_iter()
                .zip(wishes)
                .for_each(|(bundle, wish)| region.network.wish(bundle, wish, frequency));
            region.cost += f64::from(copies) * frequency;
            wanted.push(wishes);
        }
        if region.cost >= bound {
            return None;
        }
        self.grow(shape, bundles, &mut region)?;
        let held = |block| bundles.of(block).map(|bundle| region.network.wants_register(bundle));
        for (stretch, wishes) in shape.stretches.iter().zip(wanted) {
            let is_live = [stretch.is_live_in, stretch.is_live_out];
            let unmet =
                (0..2).filter(|&side| is_live[side] && held(stretch.block)[side] != (wishes[side] == Wish::Register));
            region.cost += unmet.count() as f64 * self.frequencies.of(stretch.block);
        }
        for &block in &region.through {
            region.cost += self.frequencies.of(block)
                * match held(block) {
                    [true, true] if self.clash(physical, block).is_some() => 2.0,
                    [entry, exit] => f64::from(entry != exit),
                };
        }
        (!region.network.is_all_stack() && region.cost < bound * (1.0 - 1e-9)).then_some(region)
    }

    /// Takes in the unused blocks next to each bundle that comes to want a register.
    fn grow(&self, shape: &Shape, bundles: &Bundles, region: &mut Region) -> Option<()> {
        let mut is_taken = vec![false; shape.through.len()];
        loop {
            let neighbours = region.network.settle().into_iter().flat_map(|bundle| bundles.blocks(bundle));
            let indices = neighbours.filter_map(|&block| {
                shape.through.binary_search_by_key(&self.f.position(block), |&other| self.f.position(other)).ok()
            });
            let added: Vec<BlockId> = indices
                .filter(|&index| !std::mem::replace(&mut is_taken[index], true))
                .map(|index| shape.through[index])
                .collect();
            if added.is_empty() {
                return Some(());
            }
            for &block in &added {
                let frequency = self.frequencies.of(block);
                let (wishes, weight) = match (region.physical, self.clash(region.physical, block)) {
                    (None, _) => ([Wish::Stack; 2], 2.0 * frequency),
                    (_, Some(_))
                        if self
                            .f
                            .first(block)
                            .is_some_and(|id| self.has_prologue(block, shape.reg, self.intervals.slots.of(id))) =>
                    {
                        return None;
                    }
                    (_, Some(clash)) => (self.blocked_ends(block, clash), frequency),
                    (_, None) => {
                        region.network.link(bundles.of(block), frequency);
                        continue;
                    }
                };
                bundles
                    .of(block)
                    .into_iter()
                    .zip(wishes)
                    .for_each(|(bundle, wish)| region.network.wish(bundle, wish, weight));
            }
            region.through.extend(added);
        }
    }

    /// Makes each of `regions` a piece; an earlier one wins a bundle that two want.
    fn cut_around(&mut self, shape: &Shape, bundles: &Bundles, regions: &[Region]) -> bool {
        if regions.is_empty() {
            return false;
        }
        let mut cuts = Cuts::new(shape.reg);
        regions.iter().for_each(|_| _ = cuts.new_piece());
        let ends = |block: BlockId| {
            let owner = |bundle| regions.iter().position(|region| region.network.wants_register(bundle));
            bundles
                .of(block)
                .map(|bundle| owner(bundle).map(|index| (index + 1, self.clash(regions[index].physical, block))))
        };
        for stretch in &shape.stretches {
            let [entry, exit] = ends(stretch.block);
            match (entry.filter(|_| stretch.is_live_in), exit.filter(|_| stretch.is_live_out)) {
                (None, None) => cuts.isolate(self, stretch),
                (Some((piece, clash)), None) => self.cut_entering(&mut cuts, shape.reg, stretch, piece, clash),
                (None, Some((piece, clash))) => self.cut_leaving(&mut cuts, shape.reg, stretch, piece, clash),
                (entry, exit) => self.cut_through(&mut cuts, shape.reg, stretch.block, entry, exit),
            }
        }
        for &block in &shape.through {
            let [entry, exit] = ends(block);
            self.cut_through(&mut cuts, shape.reg, block, entry, exit);
        }
        let blocks = self.intervals.live_blocks(self.f, shape.reg).len();
        self.apply(cuts, true, |greedy, piece, reg| match piece {
            REMAINDER => Stage::Spill,
            _ if piece <= regions.len() && greedy.intervals.live_blocks(greedy.f, reg).len() >= blocks => {
                Stage::SplitAgain
            }
            _ => Stage::Assign,
        })
    }

    fn cut_through(&self, cuts: &mut Cuts, reg: VReg, block: BlockId, entry: End, exit: End) {
        entry.into_iter().for_each(|(piece, _)| cuts.arrive(self, block, piece));
        match (entry, exit) {
            (None, None) => {}
            (Some(_), None) => cuts.pass(self.first_point(block, reg), REMAINDER),
            (None, Some((piece, _))) => cuts.pass(self.last_point(block), piece),
            (Some((from, Some((first, _)))), Some((to, Some((_, last)))))
                if from == to || first.base() <= last.dead() =>
            {
                cuts.pass(self.point_before(block, reg, first), REMAINDER);
                cuts.pass(self.point_after(block, reg, last), to);
            }
            (Some((_, clash)), Some((to, _))) => {
                cuts.pass(clash.map_or(self.last_point(block), |clash| self.point_before(block, reg, clash.0)), to)
            }
        }
    }

    /// The value arrives in `piece` and leaves, if at all, in the remainder.
    fn cut_entering(&self, cuts: &mut Cuts, reg: VReg, stretch: &Stretch, piece: Piece, clash: Clash) {
        cuts.arrive(self, stretch.block, piece);
        let is_in_the_way =
            |first: Slot| if stretch.is_live_out { first <= stretch.last.dead() } else { first < stretch.last };
        if let Some((first, _)) = clash.filter(|clash| is_in_the_way(clash.0)) {
            let local = cuts.new_piece();
            cuts.pass(self.point_before(stretch.block, reg, first), local);
        }
        cuts.leave_after(self, stretch.block, stretch.last, true);
    }

    /// The value leaves in `piece` and arrives, if at all, in the remainder.
    fn cut_leaving(&self, cuts: &mut Cuts, reg: VReg, stretch: &Stretch, piece: Piece, clash: Clash) {
        let is_in_the_way =
            |last: Slot| if stretch.is_live_in { last >= stretch.first.base() } else { last > stretch.first };
        let Some((_, last)) = clash.filter(|clash| is_in_the_way(clash.1)) else {
            return cuts.enter(self, stretch, piece);
        };
        let switch = self.point_after(stretch.block, reg, last);
        if switch.slot > stretch.first {
            let local = cuts.new_piece();
            cuts.enter(self, stretch, local);
        }
        cuts.pass(switch, piece);
    }
}
