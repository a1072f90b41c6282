//! `si-insert-waitcnts`: before each instruction, waits for just those outstanding operations that it depends on.
//!
//! Blocks are walked in reverse post-order, carrying what is outstanding, and again while a loop's back edge
//! brings something new. Soft waits, from the memory model, are kept only where something is outstanding.

use wavebolt_mir::{Opcode::*, *};

use super::brackets::{Brackets, LDS};
use super::emit;
use super::events::{Event, events, reaches_vmem, vmem_kind};
use crate::Usage;

const LOAD_COUNTERS: [Counter; 3] = [Counter::Load, Counter::Sample, Counter::Bvh];
const MESSAGE_DEALLOC_VGPRS: i64 = 3;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let (order, target) = (reverse_post_order(f), f.target);
    let mut incoming = SecondaryMap::<BlockId, Option<Brackets>>::new();
    if !f.info.convention.is_entry() {
        // The caller may have left anything in flight.
        let pos = f.before_or_end(f.entry(), f.insts(f.entry()).find(|&id| !f[id].is(Flags::META)));
        emit::write(f, &[], pos, everything(&target), Some(Reason::FunctionEntry));
        incoming[f.entry()].insert(Brackets::new(&target)).assume_unknown_stores();
    }
    wait_after_gds(f);
    let mut pass = Inserter {
        loops: Loops::of(f),
        f,
        flushes: SecondaryMap::new(),
        scalar_loads: Vec::new(),
        releases: Vec::new(),
    };
    let mut is_clean = SecondaryMap::<BlockId, bool>::new();
    while order.iter().any(|&block| !is_clean[block]) {
        for &block in &order {
            if std::mem::replace(&mut is_clean[block], true) {
                continue;
            }
            let mut brackets = incoming[block].clone().unwrap_or_else(|| Brackets::new(&target));
            pass.block(block, &mut brackets);
            for &succ in pass.f.succs(block).iter().filter(|_| !brackets.is_idle()) {
                let is_new = incoming[succ].is_none();
                is_clean[succ] &= !(incoming[succ].get_or_insert_with(|| brackets.clone()).merge(&brackets) || is_new);
            }
        }
    }
    pass.release_vgprs();
    Ok(())
}

/// An instruction that always goes to GDS is waited for at once, and the program must not end straight after that.
fn wait_after_gds(f: &mut MachineFunction) {
    let mut wait = Wait::NONE;
    wait.require(Counter::Ds, 0);
    for id in f.find_flagged(Flags::ALWAYS_GDS) {
        if f[id].opcode.name().starts_with("DS_GWS") {
            continue;
        }
        if f.next(id).is_some_and(|next| f[next].opcode == S_ENDPGM) {
            f.build(Pos::After(id), S_NOP, ops![0]);
        }
        emit::write(f, &[], Pos::After(id), wait, None);
    }
}

/// A wait for every counter but those of stores and translations.
fn everything(target: &Target) -> Wait {
    let counters = Counter::ALL
        .into_iter()
        .filter(|&counter| counter.exists_on(target) && !matches!(counter, Counter::Store | Counter::X));
    counters.fold(Wait::NONE, |mut wait, counter| (wait.require(counter, 0), wait).1)
}

/// A wait, and the first reason found for it.
struct Need {
    wait: Wait,
    reason: Option<Reason>,
}

impl Need {
    fn register(&mut self, brackets: &Brackets, counter: Counter, reg: PhysReg) {
        if let Some(count) = brackets.count_for(counter, reg) {
            self.wait.require(counter, count);
            self.reason.get_or_insert(Reason::Register(reg, counter));
        }
    }
}

struct Inserter<'a> {
    f: &'a mut MachineFunction,
    loops: Loops,
    /// Whether loads are waited for at the end of each block, once that is decided.
    flushes: SecondaryMap<BlockId, Option<bool>>,
    /// What scalar loads have read, which a vector store must not overtake.
    scalar_loads: Vec<(Location, i64)>,
    /// The ends of the program at which only stores are outstanding.
    releases: Vec<InstId>,
}

impl Inserter<'_> {
    fn block(&mut self, block: BlockId, brackets: &mut Brackets) {
        let (target, first_terminator) = (self.f.target, self.f.first_terminator(block));
        // Before gfx10, VCCZ can be stale after a write to half of VCC, or before gfx8 during a scalar load.
        let (has_partial_bug, has_load_bug) =
            (target.generation() < Generation::Gfx10, target.generation() < Generation::Gfx8);
        let (mut existing, mut is_vccz_stale) = (Vec::new(), has_partial_bug);
        for id in self.f.inst_list(block) {
            if emit::is_managed(&self.f[id], &target) {
                existing.push(id);
            }
            if self.f[id].is(Flags::META) || existing.last() == Some(&id) {
                continue;
            }
            let mut need = self.need(id, brackets);
            if Some(id) == first_terminator {
                self.flush_before_loop(block, brackets, &mut need);
            }
            self.wait(&std::mem::take(&mut existing), Pos::Before(id), need, brackets);
            let inst = &self.f[id];
            let refreshes_vccz =
                is_vccz_stale && matches!(inst.opcode, S_CBRANCH_VCCZ | S_CBRANCH_VCCNZ) && !inst.ops[1].is_undef();
            if let Some(written) =
                inst.defs().filter_map(Operand::phys).find(|reg| reg.overlaps(PhysReg::VCC)).filter(|_| has_partial_bug)
            {
                is_vccz_stale = written != PhysReg::VCC || (has_load_bug && brackets.has(Event::Smem));
            }
            is_vccz_stale |= has_load_bug && inst.unit() == Unit::Smem;
            self.advance(id, brackets);
            if refreshes_vccz {
                self.f.insert(
                    Pos::Before(id),
                    self.f
                        .make(S_MOV_B64, ops![PhysReg::VCC, PhysReg::VCC])
                        .because(Reason::Hazard("VCCZ may be stale")),
                );
                is_vccz_stale = false;
            }
        }
        let mut need = Need { wait: Wait::NONE, reason: None };
        if first_terminator.is_none() {
            self.flush_before_loop(block, brackets, &mut need);
        }
        self.wait(&existing, Pos::End(block), need, brackets);
    }

    fn wait(&mut self, existing: &[InstId], pos: Pos, Need { mut wait, reason }: Need, brackets: &mut Brackets) {
        if existing.is_empty() && wait.is_none() {
            return;
        }
        let f = &mut *self.f;
        wait = existing.iter().fold(wait, |wait, &id| wait.combined(emit::demand(&f[id], brackets, &f.target)));
        brackets.apply(wait);
        // An interpolation has a field of its own for waiting on parameter loads.
        let interpolation = f
            .inst_at(pos)
            .filter(|&id| f[id].unit() == Unit::Vinterp && existing.iter().all(|&id| f[id].opcode != S_WAITCNT));
        if let Some((id, count)) = interpolation.zip(wait.get(Counter::Exp)) {
            f.fields_mut(id).wait = f[id].fields.wait.min(count as u8);
            wait.clear(Counter::Exp);
        }
        emit::write(f, existing, pos, wait, reason);
    }

    /// What instruction `id` must wait for.
    fn need(&mut self, id: InstId, brackets: &mut Brackets) -> Need {
        let (inst, target) = (&self.f[id], &self.f.target);
        let (mut need, scalar) = (Need { wait: Wait::NONE, reason: None }, Counter::Km.on(target));
        let is_gs_done = matches!(inst.opcode, S_SENDMSG | S_SENDMSGHALT)
            && inst.ops[0].imm().is_some_and(|message| message & 15 == 3);
        match inst.opcode {
            BUFFER_WBINVL1 | BUFFER_WBINVL1_SC | BUFFER_WBINVL1_VOL | BUFFER_GL0_INV | BUFFER_GL1_INV => {
                need.wait.require(Counter::Load, 0)
            }
            SI_RETURN_TO_EPILOG | S_SETPC_B64_return => {
                need = Need { wait: everything(target), reason: Some(Reason::FunctionReturn) };
                if target.generation() >= Generation::Gfx12 && !brackets.has(Event::Vmem) {
                    need.wait.clear(Counter::Load);
                }
            }
            S_ENDPGM => {
                self.releases.retain(|&other| other != id);
                self.releases.extend(
                    (brackets.outstanding(Counter::Store) > 0 && !brackets.has(Event::ScratchWrite)).then_some(id),
                );
            }
            S_BARRIER if !target.has(Feature::AutoWaitcntBeforeBarrier) && !target.has(Feature::BackOffBarrier) => {
                need = Need { wait: everything(target), reason: Some(Reason::Barrier) };
                need.wait.require(Counter::Store, 0);
            }
            S_CBRANCH_VCCZ | S_CBRANCH_VCCNZ if target.generation() < Generation::Gfx8 && brackets.has(Event::Smem) => {
                need.wait.require(scalar, 0)
            }
            _ if is_gs_done && target.generation() < Generation::Gfx11 => need.wait.require(Counter::Load, 0),
            // The callee waits for everything else.
            _ if inst.is(Flags::CALL) => {
                inst.explicit().iter().filter_map(Operand::phys).for_each(|reg| need.register(brackets, scalar, reg))
            }
            _ if brackets.is_idle() => return need,
            _ => {
                self.need_for_memory(inst, brackets, &mut need);
                need_for_operands(inst, target, brackets, &mut need);
            }
        }
        brackets.simplify(&mut need.wait);
        // Vector accesses are translated in order.
        if let Some(count) = need.wait.get(Counter::X).filter(|_| inst.opcode.is_vmem()) {
            let mut implied = Wait::NONE;
            implied.require(Counter::X, count);
            brackets.apply(implied);
            need.wait.clear(Counter::X);
        }
        need
    }

    fn need_for_memory(&self, inst: &Inst, brackets: &Brackets, need: &mut Need) {
        let locks = [Event::ExportLock, Event::PositionExport, Event::ParameterExport, Event::GdsLock];
        if inst.writes(PhysReg::EXEC) && locks.into_iter().any(|event| brackets.has(event)) {
            need.wait.require(Counter::Exp, 0);
        }
        brackets
            .count_for_gds()
            .filter(|_| inst.is(Flags::ALWAYS_GDS))
            .into_iter()
            .for_each(|count| need.wait.require(Counter::Ds, count));
        for mem in &inst.mem {
            if mem.flags.contains(MemFlags::STORE) && self.scalar_loads.contains(&(mem.location, mem.offset)) {
                need.wait.require(Counter::Km.on(&self.f.target), 0);
            }
            if matches!(mem.space, space::LOCAL | space::FLAT) && !inst.is(Flags::LDS_DMA) {
                need.register(brackets, Counter::Load, LDS);
            }
        }
    }

    /// Whether `id` waits at a barrier whose signal is the only scalar operation outstanding.
    fn ends_signal(&self, id: InstId, brackets: &Brackets) -> bool {
        let f = &*self.f;
        let signal = || f.insts_before(id).map(|id| &f[id]).find(|inst| inst.opcode == S_BARRIER_SIGNAL_ISFIRST);
        f[id].opcode == S_BARRIER_WAIT
            && brackets.has(Event::SccWrite)
            && !brackets.has(Event::Smem)
            && !brackets.has(Event::Message)
            && signal().is_some_and(|signal| signal.ops[0].same_value(&f[id].ops[0]))
    }

    /// Accounts for what instruction `id` starts.
    fn advance(&mut self, id: InstId, brackets: &mut Brackets) {
        let inst = &self.f[id];
        let mut completed = if inst.is(Flags::CALL) { everything(&self.f.target) } else { Wait::NONE };
        let place = |mem: &MemOperand| (mem.location, mem.offset);
        match inst.unit() {
            Unit::Vinterp => completed.require(Counter::Exp, inst.fields.wait.into()),
            Unit::Smem => {
                let changing = inst.mem.iter().filter(|mem| {
                    !mem.flags.contains(MemFlags::INVARIANT) && matches!(mem.location, Location::Value { .. })
                });
                self.scalar_loads.extend(changing.map(place));
            }
            _ if self.ends_signal(id, brackets) => completed.require(Counter::Km, 0),
            _ if inst.may_store() && self.f.succs(self.f.block_of(id)).is_empty() => {
                self.scalar_loads.retain(|load| !inst.mem.iter().any(|mem| place(mem) == *load))
            }
            _ => {}
        }
        if !completed.is_none() {
            brackets.apply(completed);
        }
        if inst.is(Flags::CALL) {
            brackets.assume_unknown_stores();
        }
        brackets.start(inst, &events(self.f, inst));
    }

    /// Waits before a loop for loads that it would otherwise wait for on every trip, along with its own accesses.
    fn flush_before_loop(&mut self, block: BlockId, brackets: &Brackets, need: &mut Need) {
        let f = &*self.f;
        let entered = f
            .succs(block)
            .first()
            .and_then(|&succ| self.loops.innermost(succ))
            .filter(|&id| self.loops.preheader(f, id) == Some(block));
        if *self.flushes[block]
            .get_or_insert_with(|| entered.is_some_and(|id| is_worth_flushing(f, &self.loops[id], brackets)))
        {
            LOAD_COUNTERS
                .into_iter()
                .filter(|&counter| brackets.outstanding(counter) > 0)
                .for_each(|counter| need.wait.require(counter, 0));
        }
    }

    /// Lets another wave have the VGPRs while the last stores drain, if VGPRs are what limits occupancy.
    fn release_vgprs(&mut self) {
        let (target, f) = (self.f.target, &mut *self.f);
        if f.info.dynamic_vgpr_block != 0 && S_ALLOC_VGPR.exists_on(&target) {
            return f
                .find_opcodes(&[S_ENDPGM])
                .into_iter()
                .for_each(|end| _ = f.build(Pos::Before(end), S_ALLOC_VGPR, ops![0]));
        }
        if self.releases.is_empty() || target.generation() < Generation::Gfx11 {
            return;
        }
        if f.frame.has_calls || target.occupancy_with_vgprs(Usage::of(f).vgprs) < target.max_waves_per_eu() {
            for &end in &self.releases {
                if !target.has(Feature::Gfx1250Insts) {
                    f.build(Pos::Before(end), S_NOP, ops![0]);
                }
                f.build(Pos::Before(end), S_SENDMSG, ops![MESSAGE_DEALLOC_VGPRS]);
            }
        }
    }
}

fn need_for_operands(inst: &Inst, target: &Target, brackets: &mut Brackets, need: &mut Need) {
    for (op, reg) in inst.ops.iter().filter_map(|op| Some((op, op.phys()?))) {
        if reg.bank() == Bank::Sgpr {
            need.register(brackets, Counter::Km.on(target), reg);
        } else if (op.is_implicit() && inst.may_access_memory()) || (op.is_use() && op.is_tied() && inst.is(Flags::D16))
        {
            continue;
        } else {
            // A load may overwrite the result of an earlier one of its kind, as they return in order.
            let is_ordered =
                inst.opcode.is_vmem() && inst.unit() != Unit::Flat && target.has(Feature::VmemWriteVgprInOrder);
            if op.is_use() || !is_ordered || brackets.has_other_writer(reg, vmem_kind(inst)) {
                LOAD_COUNTERS.into_iter().for_each(|counter| need.register(brackets, counter, reg));
                brackets.forget_writers(reg);
            }
            if op.is_def() || brackets.has(Event::ParameterLoad) {
                need.register(brackets, Counter::Exp, reg);
            }
            need.register(brackets, Counter::Ds, reg);
        }
        if op.is_def() {
            need.register(brackets, Counter::X, reg);
        }
    }
}

fn is_worth_flushing(f: &MachineFunction, body: &Loop, brackets: &Brackets) -> bool {
    let (mut used, mut loaded, mut stores) = (RegSet::default(), RegSet::default(), false);
    for inst in body.blocks.iter().flat_map(|&block| f.insts(block)).map(|id| &f[id]) {
        inst.uses().filter(|op| f.is_vector(op)).filter_map(Operand::phys).for_each(|reg| used.insert(reg));
        if reaches_vmem(inst) {
            stores |= inst.may_store();
            inst.defs().filter_map(Operand::phys).for_each(|reg| loaded.insert(reg));
        }
    }
    let uses_earlier_load =
        used.iter().any(|reg| LOAD_COUNTERS.into_iter().any(|counter| brackets.count_for(counter, reg).is_some()));
    let would_wait_for_more = if loaded.is_empty() {
        stores && !f.target.has(Feature::Vscnt)
    } else {
        f.target.has(Feature::VmemWriteVgprInOrder)
    };
    uses_earlier_load && would_wait_for_more && !used.intersects(&loaded)
}
