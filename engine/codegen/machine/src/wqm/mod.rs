//! `si-wqm`: whole quad mode. Derivatives need all four lanes of a quad, so what feeds them runs with the helper
//! lanes on, while stores and exports run exactly. The strict modes turn lanes on regardless of control flow.
//!
//! Needs are spread backwards from each such instruction, then each block is walked and EXEC switched as late or
//! as early as is safe. Kills, which change the mask that exact mode returns to, are lowered here too.

mod kills;
mod needs;
mod switches;

use wavebolt_mir::*;

use needs::Needs;

/// A set of the modes that an instruction can run in.
type Modes = u8;
const WQM: Modes = 1;
const STRICT_WWM: Modes = 2;
const STRICT_WQM: Modes = 4;
const EXACT: Modes = 8;
const STRICT: Modes = STRICT_WWM | STRICT_WQM;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    use Opcode::*;
    let is_relevant = |inst: &Inst| {
        inst.is(Flags::WQM)
            || inst.unit() == Unit::LdsDirect
            || kills::is_kill(inst)
            || needs::is_dual_source_export(inst)
            || is_marker(inst)
            || matches!(
                inst.opcode,
                SI_PS_LIVE
                    | SI_LIVE_MASK
                    | SI_INIT_EXEC
                    | SI_INIT_EXEC_FROM_INPUT
                    | SI_INIT_WHOLE_WAVE
                    | V_SET_INACTIVE_B32
            )
    };
    if !f.info.wqm_outputs && !f.all_insts().any(|id| is_relevant(&f[id])) {
        return Ok(());
    }
    let mut needs = Needs::of(f);
    let (entry, exec) = (lower_exec_setup(f), f.target.exec());
    let (queries, kills) = (f.find_opcodes(&[SI_PS_LIVE, SI_LIVE_MASK]), f.find_all(kills::is_kill));
    let has_modes = needs.all & !EXACT != 0;
    let mut live_mask = Reg::Phys(exec);
    if !kills.is_empty() || needs.all & self::WQM != 0 || (has_modes && !queries.is_empty()) {
        live_mask = f.new_vreg(f.target.bool_class()).into();
        f.build_copy(entry, live_mask, exec);
    }
    queries.into_iter().for_each(|id| f.replace(id, Inst::copy(&f.target, f[id].ops[0], live_mask)));
    for id in f.find_opcodes(&[V_SET_INACTIVE_B32]) {
        if !needs.settle_set_inactive(f, id) {
            f.edit(id, |inst| (inst.opcode, _) = (Opcode::WQM, inst.ops.drain(2..4)));
        }
    }
    f.find_all(is_marker).into_iter().for_each(|id| lower_marker(f, id));
    if needs.all == self::WQM {
        f.insert(entry, f.make(f.target.mask_ops().wqm, ops![exec, exec]).because(Reason::WholeQuadMode));
    }
    let modes = (has_modes && needs.all != self::WQM).then(|| switches::insert(f, &mut needs, live_mask));
    kills::let_empty_waves_leave(f, &kills);
    for id in kills {
        let is_wqm = modes.as_ref().map_or(has_modes, |modes| modes[id] == self::WQM);
        kills::lower(f, id, live_mask, is_wqm)?;
    }
    Ok(())
}

/// A copy that only says what mode its source needs.
fn is_marker(inst: &Inst) -> bool {
    matches!(inst.opcode, Opcode::WQM | Opcode::SOFT_WQM | Opcode::STRICT_WWM | Opcode::STRICT_WQM)
}

fn lower_marker(f: &mut MachineFunction, id: InstId) {
    let (to, from) = (f[id].ops[0], f[id].ops[1]);
    let is_strict = matches!(f[id].opcode, Opcode::STRICT_WWM | Opcode::STRICT_WQM);
    let bits = f.operand_class(&to).map_or(0, RegClass::bits);
    let lowered = match f.is_vgpr(&to) {
        true if (is_strict || !from.is_reg()) && bits == 32 => f.make(Opcode::V_MOV_B32, [to, from]).e32(),
        true if (is_strict || !from.is_reg()) && bits == 64 => f.make(Opcode::V_MOV_B64_PSEUDO, [to, from]),
        false if is_strict => Inst::copy(&f.target, to.without(OpFlags::EARLY_CLOBBER), from),
        _ => Inst::copy(&f.target, to, from).with_op(Operand::implicit_use(PhysReg::EXEC)),
    };
    f.replace(id, lowered);
}

/// Moves the instructions that give EXEC its first value to the top, and returns the place after them.
fn lower_exec_setup(f: &mut MachineFunction) -> Pos {
    let (masks, exec) = (f.target.mask_ops(), f.target.exec());
    let mut entry = f.anchored(Pos::Start(f.entry()));
    for id in f.find_all(|inst| {
        matches!(inst.opcode, Opcode::SI_INIT_EXEC | Opcode::SI_INIT_EXEC_FROM_INPUT | Opcode::SI_INIT_WHOLE_WAVE)
    }) {
        let (block, input) = (f.block_of(id), f[id].ops[0]);
        if block == f.entry() {
            entry = f.anchored(Pos::After(id));
        }
        if f[id].opcode == Opcode::SI_INIT_EXEC {
            f.insert(Pos::Start(block), f.make(masks.mov, ops![exec, input]).at(f[id].origin));
        } else if f[id].opcode == Opcode::SI_INIT_WHOLE_WAVE {
            f.insert(Pos::Start(block), f.make(masks.or_saveexec, ops![input, -1]).at(f[id].origin));
            f.info.owns_inactive_lanes = true;
        } else {
            let def = input.vreg().and_then(|reg| f.def(reg)).filter(|&def| f.block_of(def) == block);
            def.into_iter().for_each(|def| f.move_to(def, Pos::Start(block)));
            let (pos, count) = (f.anchored(def.map_or(Pos::Start(block), Pos::After)), f.new_vreg(RegClass::SGPR_32));
            let (lanes, shift) = (f.target.wave_size(), f[id].ops[1].imm().unwrap_or(0) as u32);
            f.build(
                pos,
                Opcode::S_BFE_U32,
                ops![count, input.without(OpFlags::KILL), shift & (2 * lanes - 1) | 7 << 16],
            );
            f.build(pos, masks.bfm, ops![exec, count, 0]);
            // A count of all the lanes wraps to none.
            f.build(pos, Opcode::S_CMP_EQ_U32, ops![count, lanes]);
            f.build(pos, masks.cmov, ops![exec, -1]);
        }
        f.erase(id);
    }
    entry
}
