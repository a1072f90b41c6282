//! `amdgpu-insert-delay-alu`: from gfx11, tells the scheduler which recent ALU result an instruction needs, so that
//! it can run another wave instead of stalling. Each register carries how long ago it was written, and by what.

use smallvec::SmallVec;
use wavebolt_mir::*;

use crate::hazards::wait_states;
use crate::schedule::result_latency;

/// The instruction counts at which a result no longer needs a delay, and the most scalar cycles.
const VALU_LIMIT: u8 = 5;
const TRANS_LIMIT: u8 = 4;
const SALU_LIMIT: u8 = 4;
/// The most instructions between the two that one `s_delay_alu` serves.
const SKIP_LIMIT: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alu {
    Vector,
    Transcendental,
    Scalar,
}

/// For each ALU, the cycles still to go and the instructions issued since.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Delay {
    valu_cycles: u8,
    valu_age: u8,
    trans_cycles: u8,
    trans_age: u8,
    /// Ordinary vector instructions since the transcendental one.
    trans_valu_age: u8,
    salu_cycles: u8,
}

impl Delay {
    const NONE: Delay = Delay {
        valu_cycles: 0,
        valu_age: VALU_LIMIT,
        trans_cycles: 0,
        trans_age: TRANS_LIMIT,
        trans_valu_age: VALU_LIMIT,
        salu_cycles: 0,
    };

    fn new(alu: Alu, cycles: u8) -> Delay {
        match alu {
            Alu::Vector => Delay { valu_cycles: cycles, valu_age: 0, ..Delay::NONE },
            Alu::Transcendental => Delay { trans_cycles: cycles, trans_age: 0, trans_valu_age: 0, ..Delay::NONE },
            Alu::Scalar => Delay { salu_cycles: cycles.min(SALU_LIMIT), ..Delay::NONE },
        }
    }

    fn merge(&mut self, other: Delay) {
        *self = Delay {
            valu_cycles: self.valu_cycles.max(other.valu_cycles),
            valu_age: self.valu_age.min(other.valu_age),
            trans_cycles: self.trans_cycles.max(other.trans_cycles),
            trans_age: self.trans_age.min(other.trans_age),
            trans_valu_age: self.trans_valu_age.min(other.trans_valu_age),
            salu_cycles: self.salu_cycles.max(other.salu_cycles),
        };
    }

    /// Lets an instruction pass. False once nothing is left.
    fn advance(&mut self, alu: Option<Alu>, cycles: u8) -> bool {
        let (old, is_vector) = (std::mem::replace(self, Delay::NONE), u8::from(alu == Some(Alu::Vector)));
        let trans_age = old.trans_age + u8::from(alu == Some(Alu::Transcendental));
        if old.valu_age + is_vector < VALU_LIMIT && old.valu_cycles > cycles {
            (self.valu_age, self.valu_cycles) = (old.valu_age + is_vector, old.valu_cycles - cycles);
        }
        if trans_age < TRANS_LIMIT && old.trans_cycles > cycles {
            (self.trans_age, self.trans_cycles, self.trans_valu_age) =
                (trans_age, old.trans_cycles - cycles, old.trans_valu_age + is_vector);
        }
        self.salu_cycles = old.salu_cycles.saturating_sub(cycles);
        *self != Delay::NONE
    }

    /// The dependences to name, most important first.
    fn codes(&self) -> SmallVec<[i64; 3]> {
        let trans = (self.trans_age < TRANS_LIMIT).then_some(4 + self.trans_age);
        let valu = (self.valu_age < VALU_LIMIT && self.valu_age <= self.trans_valu_age).then_some(self.valu_age);
        trans
            .into_iter()
            .chain(valu)
            .chain((self.salu_cycles > 0).then_some(8 + self.salu_cycles))
            .map(i64::from)
            .collect()
    }
}

/// By register unit.
type State = Vec<(usize, Delay)>;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    if !f.info.options.delay_alu || !Opcode::S_DELAY_ALU.exists_on(&f.target) {
        return Ok(());
    }
    let mut outgoing = SecondaryMap::<BlockId, State>::new();
    let mut pending: Vec<BlockId> =
        f.layout().iter().rev().copied().filter(|&block| !f.succs(block).is_empty()).collect();
    // Waiting for a result makes it ready, so states need not only grow; the bound makes sure that this ends.
    for _ in 0..64 * f.layout().len() {
        let Some(block) = pending.pop() else { break };
        let state = walk(f, block, &outgoing, false);
        if std::mem::replace(&mut outgoing[block], state) != outgoing[block] {
            let stale: Vec<BlockId> = f.succs(block).iter().copied().filter(|succ| !pending.contains(succ)).collect();
            pending.extend(stale);
        }
    }
    f.block_list().into_iter().for_each(|block| _ = walk(f, block, &outgoing, true));
    Ok(())
}

fn alu_of(inst: &Inst) -> Option<Alu> {
    match () {
        _ if inst.is(Flags::TRANS) => Some(Alu::Transcendental),
        _ if inst.opcode.is_valu() || inst.is(Flags::LDS_DMA) => Some(Alu::Vector),
        _ => inst.opcode.is_salu().then_some(Alu::Scalar),
    }
}

/// Whether the hardware holds `inst` until all vector ALU results are ready.
fn waits_for_vector_alu(inst: &Inst, target: &Target) -> bool {
    let is_explicit = inst.opcode == Opcode::S_WAITCNT_DEPCTR
        && inst.ops[0].imm().is_some_and(|value| AluCounter::VA_VDST.get(value) == 0);
    is_explicit
        || (inst.opcode.is_vmem() && (inst.unit() != Unit::Image || target.generation() < Generation::Gfx12))
        || matches!(inst.unit(), Unit::Ds | Unit::Export)
        || matches!(inst.opcode, Opcode::S_SENDMSG_RTN_B32 | Opcode::S_SENDMSG_RTN_B64)
}

/// The registers that the encoding names, with their operand's index.
fn named(inst: &Inst, are_defs: bool) -> impl Iterator<Item = (usize, PhysReg)> {
    let is_named = move |&(index, op): &(usize, &Operand)| {
        let is_implied =
            inst.is_implied_vcc(index) || (inst.opcode == Opcode::V_DUAL && op.phys() == Some(PhysReg::VCC_LO));
        let is_old_lanes = inst.opcode == Opcode::V_WRITELANE_B32 && op.is_tied() && op.is_use();
        let is_barrier_id = op.phys() == Some(PhysReg::M0) && inst.opcode.name().contains("BARRIER");
        op.is_def() == are_defs
            && !is_implied
            && !is_old_lanes
            && !is_barrier_id
            && (!op.is_implicit() || (op.is_tied() && inst.encoding.is_dpp()))
    };
    inst.ops.iter().enumerate().filter(is_named).filter_map(|(index, op)| Some((index, op.phys()?)))
}

fn walk(f: &mut MachineFunction, block: BlockId, outgoing: &SecondaryMap<BlockId, State>, emits: bool) -> State {
    let (model, mut state) = (SchedModel::of(&f.target), State::new());
    for &(unit, delay) in f.preds(block).iter().flat_map(|&pred| &outgoing[pred]) {
        match state.iter_mut().find(|entry| entry.0 == unit) {
            Some(entry) => entry.1.merge(delay),
            None => state.push((unit, delay)),
        }
    }
    // The delay instruction with room for a second dependence, and the last SGPR that the vector ALU wrote.
    let (mut open, mut last_sgpr) = (None, None);
    for id in f.inst_list(block) {
        let inst = &f[id];
        if inst.is(Flags::META) || matches!(inst.opcode, Opcode::BUNDLE | Opcode::SI_RETURN_TO_EPILOG) {
            continue;
        }
        let (alu, mut delay) = (alu_of(inst), Delay::NONE);
        // A scalar instruction is held until that write, and so everything older, is done.
        let waits_for_sgprs =
            inst.unit() == Unit::Smem || (inst.opcode.is_salu() && inst.ops.iter().any(Operand::is_reg));
        if let Some(&(_, written)) = state.iter().find(|entry| waits_for_sgprs && Some(entry.0) == last_sgpr) {
            state.retain(|(_, other)| other.valu_age < written.valu_age || other.valu_cycles == 0);
            last_sgpr = None;
        }
        if waits_for_vector_alu(inst, &f.target) {
            state.clear();
        } else if alu.is_some() {
            for (_, reg) in named(inst, false) {
                state.extract_if(.., |entry| reg.units().contains(&entry.0)).for_each(|entry| delay.merge(entry.1));
            }
            let scalar_result = named(inst, true).find(|(_, reg)| inst.opcode.is_valu() && reg.is_scalar());
            last_sgpr = scalar_result.map(|(_, reg)| reg.units().start).or(last_sgpr);
        }
        for (alu, (index, reg)) in alu.into_iter().flat_map(|alu| named(inst, true).map(move |def| (alu, def))) {
            let written = Delay::new(alu, result_latency(f, model, inst, index).min(255) as u8);
            state.retain(|entry| !reg.units().contains(&entry.0));
            state.extend(reg.units().map(|unit| (unit, written)));
        }
        let cycles = wait_states(inst) as u8;
        state.retain_mut(|entry| entry.1.advance(alu, cycles));
        if emits && !inst.flags.contains(InstFlags::BUNDLED) {
            open = emit(f, id, &delay.codes(), open);
        }
    }
    state.sort_unstable_by_key(|entry| entry.0);
    state
}

/// Names `codes` for instruction `id`, in the `open` delay if it is near enough. Returns the one now open.
fn emit(f: &mut MachineFunction, id: InstId, codes: &[i64], open: Option<InstId>) -> Option<InstId> {
    let is_real = |other: &InstId| !f[*other].is(Flags::META) && f[*other].opcode != Opcode::BUNDLE;
    let skip = |delay: InstId| f.insts_after(delay).filter(is_real).take(SKIP_LIMIT + 1).position(|other| other == id);
    match (codes, open.filter(|_| codes.len() == 1).and_then(|delay| Some((delay, skip(delay)?)))) {
        ([], _) => open,
        ([code], Some((delay, skip))) => {
            f.set_operand(delay, 0, f[delay].ops[0].imm()? | (skip as i64) << 4 | code << 7);
            None
        }
        ([code], None) => Some(f.build(Pos::Before(id), Opcode::S_DELAY_ALU, ops![*code])),
        ([first, second, ..], _) => {
            f.build(Pos::Before(id), Opcode::S_DELAY_ALU, ops![first | second << 7]);
            None
        }
    }
}
