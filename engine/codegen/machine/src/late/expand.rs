//! `postrapseudos`: replaces copies and the remaining pseudo instructions by real ones.

use wavebolt_mir::{Opcode::*, *};

use super::expand_copy::{moves, packed_move, stage_agpr_writes};

pub fn run(f: &mut MachineFunction) -> Result<()> {
    // A global wave sync operation must complete before anything else is issued.
    for id in f.find_flagged(Flags::GWS) {
        f.insert(Pos::After(id), f.make(S_WAITCNT, ops![0]).with_flags(InstFlags::BUNDLED));
    }
    for id in f.find_all(|inst| inst.is(Flags::PSEUDO) && !inst.is(Flags::META)) {
        let inst = &f[id];
        let Some(mut expansion) = (if inst.is_copy() { expand_copy(f, id)? } else { expand(f, inst) }) else {
            continue;
        };
        let (origin, flags) = (inst.origin, inst.flags);
        let extra = inst
            .ops
            .iter()
            .filter(|op| op.is_implicit())
            .skip(inst.row().implicit_defs.len() + inst.row().implicit_uses.len());
        if let Some(last) = expansion.last_mut().filter(|last| last.opcode != KILL) {
            last.ops.extend(extra.filter(|op| !op.is_tied()).copied());
        }
        for inst in expansion {
            let new = f.insert(Pos::Before(id), inst.with_flags(flags));
            f.edit(new, |inst| inst.origin = origin);
        }
        f.erase(id);
    }
    Ok(())
}

fn expand_copy(f: &MachineFunction, id: InstId) -> Result<Option<Vec<Inst>>> {
    let copy = &f[id];
    let Some((to, from)) = copy.ops[0].phys().zip(copy.ops[1].phys()) else { return Ok(None) };
    Ok(Some(match () {
        _ if copy.ops[0].is_dead() || copy.ops[1].is_undef() || (to == from && copy.ops.len() > 2) => {
            vec![Inst { opcode: KILL, ..copy.clone() }]
        }
        _ if to == from => Vec::new(),
        _ => stage_agpr_writes(f, id, moves(f, to, from, copy.origin)?),
    }))
}

/// Dword `index` of a 64-bit register or constant.
fn half(op: Operand, index: u32) -> Operand {
    op.imm().map_or(op.as_source().part(SubReg::dwords(index, 1)), |value| ((value >> (32 * index)) as i32).into())
}

fn bundled(mut insts: Vec<Inst>) -> Vec<Inst> {
    insts.iter_mut().skip(1).for_each(|inst| inst.flags |= InstFlags::BUNDLED);
    insts
}

fn expand(f: &MachineFunction, inst: &Inst) -> Option<Vec<Inst>> {
    let (target, op) = (&f.target, inst.explicit());
    let (masks, exec) = (target.mask_ops(), target.exec());
    let renamed = |opcode| Some(vec![f.make(opcode, op.iter().copied())]);
    match inst.opcode {
        opcode if opcode.without_terminator().is_some() => renamed(opcode.without_terminator()?),
        ENTER_STRICT_WWM => renamed(masks.or_saveexec),
        ENTER_STRICT_WQM => Some(vec![f.make(masks.mov, ops![op[0], exec]), f.make(masks.wqm, ops![exec, exec])]),
        EXIT_STRICT_WWM | EXIT_STRICT_WQM => renamed(masks.mov),
        SI_SPILL_S32_TO_VGPR => renamed(V_WRITELANE_B32),
        SI_RESTORE_S32_FROM_VGPR => renamed(V_READLANE_B32),
        S_MUL_U64_U32_PSEUDO | S_MUL_I64_I32_PSEUDO => renamed(S_MUL_U64),
        V_SET_INACTIVE_B32 => Some(vec![f.make(V_CNDMASK_B32, [op[0], op[2], op[1], op[3]])]),
        SI_RETURN => {
            Some(vec![f.make(S_SETPC_B64_return, [Operand::from(PhysReg::sgprs(30, 2)).with(OpFlags::UNDEF)])])
        }
        S_MOV_B64_IMM_PSEUDO | V_MOV_B64_PSEUDO | AV_MOV_B32_IMM_PSEUDO | AV_MOV_B64_IMM_PSEUDO => {
            move_value(f, op[0].phys()?, op[1])
        }
        V_MOV_B64_DPP_PSEUDO => {
            let old = *inst.uses().find(|op| op.is_tied())?;
            let dpp = |opcode, to, from, old: Operand| {
                f.make(opcode, [to, from]).encoded(Encoding::Dpp).with_fields(inst.fields).with_tied_input(old)
            };
            let is_broadcast = (0x150..=0x15f).contains(&inst.fields.dpp_ctrl) && target.has(Feature::Dpp64bit);
            Some(match V_MOV_B64.exists_on(target) && is_broadcast {
                true => vec![dpp(V_MOV_B64, op[0], op[1], old)],
                false => (0..2)
                    .map(|index| dpp(V_MOV_B32, half(op[0], index), half(op[1], index), half(old, index)))
                    .collect(),
            })
        }
        S_GETPC_B64_pseudo => Some(program_counter(f, op[0].phys()?)),
        SI_PC_ADD_REL_OFFSET | SI_PC_ADD_REL_OFFSET64 => Some(bundled(symbol_address(f, op[0].phys()?, &op[1..]))),
        _ => expand_indexing(f, inst),
    }
}

fn move_value(f: &MachineFunction, to: PhysReg, value: Operand) -> Option<Vec<Inst>> {
    let target = &f.target;
    let narrow = |to: PhysReg, value: Operand| match to.bank() {
        Bank::Sgpr => f.make(S_MOV_B32, ops![to, value]),
        Bank::Vgpr => f.make(V_MOV_B32, ops![to, value]).e32(),
        _ => f.make(V_ACCVGPR_WRITE_B32, ops![to, value]),
    };
    let fits = value.imm().is_none_or(|value| {
        u32::try_from(value).is_ok() || ValueType::I64.is_inline(value, target) || target.has(Feature::Literals64Bit)
    });
    let is_splat =
        value.is_reg() || (half(value, 0) == half(value, 1) && ValueType::I32.is_inline(value.imm()?, target));
    Some(match to.bank() {
        _ if to.bits() == 32 => vec![narrow(to, value)],
        Bank::Sgpr if fits => vec![f.make(S_MOV_B64, ops![to, value])],
        Bank::Vgpr if fits && V_MOV_B64.exists_on(target) => vec![f.make(V_MOV_B64, ops![to, value]).e32()],
        Bank::Vgpr if is_splat && V_PK_MOV_B32.exists_on(target) => {
            vec![packed_move(f, to, if value.is_reg() { value } else { half(value, 0) })]
        }
        _ => {
            (0..2).map(|index| narrow(to.dword(index), half(value, index)).with_op(Operand::implicit_def(to))).collect()
        }
    })
}

fn program_counter(f: &MachineFunction, to: PhysReg) -> Vec<Inst> {
    // gfx12 gives 48 bits with zeros above them, where addresses are sign-extended.
    let extension = predicate!(isGFX12PlusNot12_50)
        .holds(&f.target)
        .then(|| f.make(S_SEXT_I32_I16, ops![to.dword(1), to.dword(1)]));
    std::iter::once(f.make(S_GETPC_B64, ops![to])).chain(extension).collect()
}

fn symbol_address(f: &MachineFunction, to: PhysReg, parts: &[Operand]) -> Vec<Inst> {
    let mut insts = program_counter(f, to);
    // A relocation is relative to its own place, which lies some way past where the counter was read.
    let start = 4 * insts.len() as i32;
    let placed = |op: Operand, distance: i32| match op.kind {
        OperandKind::Symbol { symbol, offset, reloc } => {
            OperandKind::Symbol { symbol, offset: offset.wrapping_add(distance), reloc }.into()
        }
        _ => op,
    };
    match *parts {
        [low, high] => insts.extend([
            f.make(S_ADD_U32, ops![to.dword(0), to.dword(0), placed(low, start)]),
            f.make(S_ADDC_U32, ops![to.dword(1), to.dword(1), placed(high, start + 8)]),
        ]),
        _ => insts.push(f.make(S_ADD_U64, ops![to, to, placed(parts[0], start)])),
    }
    insts
}

/// Accesses to an element of a tuple at a variable index. The last operand is the element that index 0 means.
fn expand_indexing(f: &MachineFunction, inst: &Inst) -> Option<Vec<Inst>> {
    let op = inst.explicit();
    let tuple = op.get(1)?.phys()?;
    let first = Operand::from(tuple.sub(op.last()?.sub_index().unwrap_or(SubReg::SUB0))).with(OpFlags::UNDEF);
    let writing = |opcode| {
        let write =
            f.make(opcode, [first, op[2]]).with_op(Operand::implicit_def(tuple)).with_op(Operand::implicit_use(tuple));
        if write.opcode.is_valu() { write.e32() } else { write }
    };
    let indexed = |index: Operand, mode: i64, access: Inst| {
        let on = f.make(S_SET_GPR_IDX_ON, ops![index, mode]);
        Some(bundled(vec![on, access, f.make(S_SET_GPR_IDX_OFF, [])]))
    };
    match inst.opcode {
        S_INDIRECT_REG_WRITE_MOVREL_B32 => Some(vec![writing(S_MOVRELD_B32)]),
        S_INDIRECT_REG_WRITE_MOVREL_B64 => Some(vec![writing(S_MOVRELD_B64)]),
        V_INDIRECT_REG_WRITE_MOVREL_B32 => Some(vec![writing(V_MOVRELD_B32)]),
        V_INDIRECT_REG_WRITE_GPR_IDX_B32 => indexed(op[3], 8, writing(V_MOV_B32_indirect_write)),
        V_INDIRECT_REG_READ_GPR_IDX_B32 => indexed(
            op[2],
            1,
            f.make(V_MOV_B32_indirect_read, [op[0], first]).e32().with_op(Operand::implicit_use(tuple)),
        ),
        _ => None,
    }
}
