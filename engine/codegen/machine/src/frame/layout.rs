//! Gives each object its offset: after the incoming arguments come the callee saves, then everything else.

use wavebolt_mir::*;

pub(super) fn assign_offsets(
    f: &mut MachineFunction,
    saves: &[FrameIndex],
    emergency: Option<FrameIndex>,
) -> Result<()> {
    let objects = &f.frame.objects;
    let saves: Vec<FrameIndex> = saves.iter().copied().filter(|&slot| objects[slot].kind != ObjectUse::Dead).collect();
    let is_fixed = |object: &&FrameObject| matches!(object.kind, ObjectUse::Fixed { .. });
    let start = objects
        .values()
        .filter(is_fixed)
        .map(|object| (object.offset as u64) + u64::from(object.size))
        .max()
        .unwrap_or(0);
    let is_placed_here = |(index, object): &(FrameIndex, &FrameObject)| {
        !is_fixed(object) && object.kind != ObjectUse::Dead && !saves.contains(index) && Some(*index) != emergency
    };
    let mut rest: Vec<FrameIndex> = objects.iter().filter(is_placed_here).map(|entry| entry.0).collect();
    // Locals that a base register points into keep their distances.
    rest.sort_by_cached_key(|&index| objects[index].local_offset.is_none());
    let estimate = saves.iter().chain(&rest).chain(&emergency).fold(start, |end, &index| {
        end.next_multiple_of(objects[index].align.max(1).into()) + u64::from(objects[index].size)
    });
    // The slot that frees a register for a far offset must not need one itself.
    let is_large = !f.target.holds_private_offset(estimate as i64 - 1);
    let (early, late) = if is_large { (emergency, None) } else { (None, emergency) };
    let block_align = objects.values().filter(|object| object.local_offset.is_some()).map(|object| object.align).max();
    let (mut end, mut block) = (start, None);
    for index in saves.iter().rev().copied().chain(early).chain(rest).chain(late) {
        let object = &mut f.frame.objects[index];
        let offset = match object.local_offset {
            Some(local) => *block.get_or_insert(end.next_multiple_of(block_align.unwrap_or(1).into())) + local as u64,
            None => end.next_multiple_of(object.align.max(1).into()),
        };
        object.offset = offset as i32;
        end = end.max(offset + u64::from(object.size));
    }
    let is_stack_moved = f.frame.has_calls || f.frame.has_variable_sized_objects() || f.base_pointer().is_some();
    let align = f.frame.align().max(if is_stack_moved { Frame::STACK_ALIGN } else { 4 });
    let size = i32::try_from(end.next_multiple_of(align.into()));
    f.frame.size = size.map_err(|_| Error::invalid(f.info.origin, "the stack frame is larger than 2 GiB"))? as u32;
    Ok(())
}
