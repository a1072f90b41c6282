//! `localstackalloc`: accesses to locals that lie further into the frame than an instruction's offset reaches share a
//! base register, made once in the entry block.

use wavebolt_mir::*;

pub fn run(f: &mut MachineFunction) -> Result<()> {
    let (mut offsets, mut end) = (SecondaryMap::<FrameIndex, Option<i64>>::new(), 0u64);
    for (index, object) in f.frame.objects.iter().filter(|entry| entry.1.kind == ObjectUse::Local) {
        end = end.next_multiple_of(object.align.max(1).into());
        offsets[index] = Some(end as i64);
        end += u64::from(object.size);
    }
    let far_access = |id: InstId| {
        let (position, index) =
            f[id].ops.iter().enumerate().find_map(|(position, op)| Some((position, op.frame_index()?)))?;
        let offset = offsets[index]? + i64::from(f[id].fields.offset);
        (matches!(f[id].unit(), Unit::Mubuf | Unit::Scratch) && !f.target.holds_private_offset(offset))
            .then_some((offset, index, id, position))
    };
    let mut accesses: Vec<_> = f.all_insts().filter(|_| end > 0).filter_map(far_access).collect();
    accesses.sort_by_key(|access| (offsets[access.1], access.1));
    let (target, mut base) = (f.target, None::<(i64, VReg)>);
    for (nth, &(offset, index, id, position)) in accesses.iter().enumerate() {
        if !base.is_some_and(|(start, _)| target.holds_private_offset(offset - start)) {
            // A base that only one access would use gains nothing.
            if !accesses.get(nth + 1).is_some_and(|next| target.holds_private_offset(next.0 - offset)) {
                continue;
            }
            base = Some((offset, make_base(f, index, f[id].fields.offset)));
        }
        if let Some((start, reg)) = base {
            f.set_operand(id, position, reg);
            f.fields_mut(id).offset = (offset - start) as i32;
        }
    }
    if base.is_some() {
        f.frame
            .objects
            .iter_mut()
            .for_each(|(index, object)| object.local_offset = offsets[index].map(|offset| offset as i32));
    }
    Ok(())
}

fn make_base(f: &mut MachineFunction, index: FrameIndex, offset: i32) -> VReg {
    let (pos, is_scalar) = (f.anchored(Pos::Start(f.entry())), f.target.uses_flat_scratch());
    let (class, mov) = if is_scalar {
        (RegClass::SREG_32.limited(Limits::NO_EXEC_HI), Opcode::S_MOV_B32)
    } else {
        (RegClass::VGPR_32, Opcode::V_MOV_B32)
    };
    let (base, address, addend) = (f.new_vreg(class), f.new_vreg(class), f.new_vreg(RegClass::SREG_32_XM0));
    if offset != 0 {
        f.build(pos, Opcode::S_MOV_B32, ops![addend, offset]);
    }
    let moved = f.make(mov, ops![if offset == 0 { base } else { address }, index]);
    f.insert(pos, if is_scalar { moved } else { moved.e32() });
    let sum = match () {
        _ if offset == 0 => return base,
        _ if is_scalar => f.make(Opcode::S_ADD_I32, ops![base, addend, address]).dead_scc(),
        _ if f.target.has(Feature::AddNoCarryInsts) => f.make(Opcode::V_ADD_U32, ops![base, addend, address]),
        _ => {
            let carry = f.new_vreg(f.target.bool_class());
            f.set_hint(carry, f.target.vcc());
            f.make(Opcode::V_ADD_CO_U32, ops![base, Operand::from(carry).with(OpFlags::DEAD), addend, address])
        }
    };
    f.insert(pos, sum);
    base
}
