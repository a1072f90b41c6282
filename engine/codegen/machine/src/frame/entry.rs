//! The prologue of a kernel or shader, which points the stack registers, FLAT_SCRATCH and the descriptor of private
//! memory at this wave's share.

use wavebolt_mir::{Opcode::*, *};

use super::registers::{members, named_registers, rename, unavailable};
use super::site::Site;
use super::{has_frame_pointer, scale};

/// The `hwreg` operands for the halves of FLAT_SCRATCH, and for the bit that lets XNACK replay many groups.
const FLAT_SCRATCH_FIELDS: [i32; 2] = [20 | 31 << 11, 21 | 31 << 11];
const REPLAY_MODE_FIELD: i32 = 1 | 25 << 6;

pub(super) fn add_prologue(f: &mut MachineFunction) -> Result<()> {
    let named = named_registers(f, true);
    let has_descriptor =
        !f.target.uses_flat_scratch() && (named.overlaps(f.info.scratch_rsrc) || f.frame.has_objects());
    let descriptor = has_descriptor.then(|| settle_descriptor(f));
    let sets_flat_scratch = f.info.input(Input::FlatScratchInit).is_some()
        && (named.overlaps(PhysReg::FLAT_SCR)
            || f.frame.has_calls
            || (f.frame.has_objects() && f.target.uses_flat_scratch()));
    let is_pal_flat_scratch = f.target.os() == Os::AmdPal
        && f.target.uses_flat_scratch()
        && !f.target.has(Feature::ArchitectedFlatScratch)
        && (named.overlaps(PhysReg::FLAT_SCR) || f.frame.has_calls || f.frame.has_objects());
    let (entry, pos) = (f.entry(), f.anchored(Pos::Start(f.entry())));
    let mut site = Site { origin: f.info.origin, f, pos, taken: RegSet::default(), base: None, borrowing: None };

    let mut wave_offset = site.f.info.input(Input::PrivateSegmentWaveByteOffset);
    if descriptor.is_some() || sets_flat_scratch || is_pal_flat_scratch {
        site.f[entry].live_ins.extend(wave_offset);
    }
    if let Some((given, _)) = wave_offset.zip(descriptor).filter(|(given, descriptor)| descriptor.overlaps(*given)) {
        let moved = after_inputs(site.f, RegClass::SGPR_32, &unavailable(site.f))?;
        site.emit(COPY, ops![moved, given]);
        wave_offset = Some(moved);
    }
    set_stack_registers(&mut site);
    if let Some(wave_offset) = wave_offset {
        if sets_flat_scratch || is_pal_flat_scratch {
            set_flat_scratch(&mut site, wave_offset)?;
        }
        descriptor.into_iter().for_each(|descriptor| set_descriptor(&mut site, descriptor, wave_offset));
    }
    if site.f.target.has(Feature::WaitXcnt) {
        site.emit(S_SETREG_IMM32_B32, ops![REPLAY_MODE_FIELD, 1]);
    }
    Ok(())
}

fn set_stack_registers(site: &mut Site) {
    /// The field of HW_ID2 that is not zero on a compute queue, where the wave may be preempted.
    const MICRO_ENGINE_FIELD: i32 = 24 | 8 << 6 | 1 << 11;
    let (info, frame) = (&site.f.info, &site.f.frame);
    let (stack, pointer, moves_stack) =
        (info.stack_pointer, info.frame_pointer, frame.has_calls || frame.has_variable_sized_objects());
    let (size, skipped) = (
        frame.size.wrapping_mul(scale(&site.f.target)) as i32,
        info.context_save_bytes().next_multiple_of(frame.align()) as i32,
    );
    if skipped != 0 {
        site.emit(S_GETREG_B32, ops![pointer, MICRO_ENGINE_FIELD]);
        site.insert(site.f.make(S_CMP_LG_U32, ops![0, pointer]));
        site.emit(S_CMOVK_I32, ops![pointer, skipped]);
    } else if has_frame_pointer(site.f) {
        site.emit(S_MOV_B32, ops![pointer, 0]);
    }
    if moves_stack && skipped != 0 && ValueType::I32.is_inline(size.into(), &site.f.target) {
        site.emit(S_CSELECT_B32, ops![stack, size + skipped, size]);
    } else if moves_stack {
        site.emit(S_MOV_B32, ops![stack, size]);
        if skipped != 0 {
            site.emit(S_CSELECT_B32, ops![stack, size.wrapping_add(skipped), stack]);
        }
    }
}

/// Where PAL passes the low half of the address of its global information table.
fn table_register(f: &MachineFunction) -> Option<PhysReg> {
    let is_merged = matches!(f.info.convention, CallingConvention::Hull | CallingConvention::Geometry)
        && f.target.generation() >= Generation::Gfx9;
    (f.target.os() == Os::AmdPal).then_some(PhysReg::sgpr(if is_merged { 8 } else { 0 }))
}

/// The first register of `class` that lies beyond the hardware's inputs and outside `taken`.
fn after_inputs(f: &MachineFunction, class: RegClass, taken: &RegSet) -> Result<PhysReg> {
    let is_kernel = f.info.convention == CallingConvention::Kernel;
    let inputs = f.info.inputs.iter().filter(|entry| is_kernel || entry.input != Input::PrivateSegmentWaveByteOffset);
    let ends = inputs.filter(|entry| entry.reg.is_numbered_sgpr()).map(|entry| entry.reg.index() + entry.reg.dwords());
    let first = ends.fold(if is_kernel { f.info.user_sgprs + f.info.system_sgprs } else { 0 }, u32::max);
    let is_free = |reg: &PhysReg| {
        reg.index() >= first && !taken.overlaps(*reg) && table_register(f).is_none_or(|table| !reg.overlaps(table))
    };
    let free = members(class, &f.target).filter(|reg| reg.is_numbered_sgpr()).find(is_free);
    free.ok_or_else(|| Error::invalid(f.info.origin, "no SGPR is free to set up private memory"))
}

/// Moves the descriptor down from the top of the budget, if that is where it is.
fn settle_descriptor(f: &mut MachineFunction) -> PhysReg {
    let old = f.info.scratch_rsrc;
    if old == f.info.reserved_scratch_rsrc(&f.target)
        && !f.target.has(Feature::SgprInitBug)
        && let Ok(new) = after_inputs(f, RegClass::sgpr(128), &unavailable(f))
    {
        rename(f, old, new);
        f.info.scratch_rsrc = new;
    }
    let descriptor = f.info.scratch_rsrc;
    f.block_list().into_iter().skip(1).for_each(|block| f[block].live_ins.push(descriptor));
    descriptor
}

fn constant_load(site: &mut Site, opcode: Opcode, to: PhysReg, address: PhysReg, offset: i32) -> InstId {
    let flags = MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
    let mem =
        MemOperand { flags, space: space::CONSTANT, size: Some(to.bits() / 8), align: 4, ..MemOperand::default() };
    let offset = if site.f.target.generation() < Generation::Gfx8 { offset / 4 } else { offset };
    site.insert(
        site.f.make(opcode, ops![to, address]).with_fields(Fields { offset, ..Fields::default() }).with_mem(mem),
    )
}

/// Loads `to` from the descriptor of private memory in PAL's table.
fn load_from_table(site: &mut Site, opcode: Opcode, to: PhysReg) {
    let (address, entry) = (to.sub(SubReg::dwords(0, 2)), site.f.entry());
    match site.f.info.git_ptr_high {
        u32::MAX => drop(site.emit(S_GETPC_B64_pseudo, ops![address])),
        high => write_part(site, address, S_MOV_B32, ops![address.dword(1), high as i32]),
    }
    let low = table_register(site.f).unwrap_or(PhysReg::sgpr(0));
    site.f[entry].live_ins.push(low);
    site.emit(S_MOV_B32, ops![address.dword(0), low]);
    constant_load(site, opcode, to, address, if site.f.info.convention == CallingConvention::Compute { 16 } else { 0 });
}

/// An instruction that writes part of `whole`.
fn write_part(site: &mut Site, whole: PhysReg, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) {
    let inst = site.f.make(opcode, operands).with_op(Operand::implicit_def(whole));
    site.insert(if opcode == S_ADD_U32 { inst } else { inst.dead_scc() });
}

fn set_flat_scratch(site: &mut Site, wave_offset: PhysReg) -> Result<()> {
    let (entry, generation) = (site.f.entry(), site.f.target.generation());
    let base = match site.f.info.input(Input::FlatScratchInit).filter(|_| site.f.target.os() != Os::AmdPal) {
        Some(given) => {
            site.f[entry].live_ins.push(given);
            site.f.live_ins.push((given, None));
            given
        }
        None => {
            let mut taken = site.f.reserved_regs();
            site.f[entry].live_ins.iter().for_each(|&reg| taken.insert(reg));
            let base = after_inputs(site.f, RegClass::SGPR_64, &taken)?;
            load_from_table(site, S_LOAD_DWORDX2, base);
            site.emit(S_AND_B32, ops![base.dword(1), base.dword(1), 0xffff]);
            base
        }
    };
    let (low, high) = (base.dword(0), base.dword(1));
    if generation < Generation::Gfx9 {
        // The halves hold a size in bytes and an offset in units of 256.
        site.emit(COPY, ops![PhysReg::FLAT_SCR_LO, high]);
        site.insert(site.f.make(S_ADD_I32, ops![low, low, wave_offset]));
        site.emit(S_LSHR_B32, ops![PhysReg::FLAT_SCR_HI, low, 8]);
        return Ok(());
    }
    let sum = if generation == Generation::Gfx9 { PhysReg::FLAT_SCR } else { base };
    site.insert(site.f.make(S_ADD_U32, ops![sum.dword(0), low, wave_offset]));
    site.emit(S_ADDC_U32, ops![sum.dword(1), high, 0]);
    if sum == base {
        FLAT_SCRATCH_FIELDS
            .into_iter()
            .zip([low, high])
            .for_each(|(field, half)| _ = site.emit(S_SETREG_B32, ops![field, half]));
    }
    Ok(())
}

/// The last word of a descriptor for private memory: swizzled by lane, in the target's default format.
fn last_descriptor_word(target: &Target) -> u32 {
    const ADD_LANE_ID: u32 = 1 << 23;
    let element_size = (target.max_private_element_size().ilog2() - 1) << 19;
    let format = match target.generation() {
        Generation::Gfx6 | Generation::Gfx7 => 0xf000 | element_size,
        Generation::Gfx8 => element_size,
        Generation::Gfx9 => 0,
        _ => 0x3101_6000,
    };
    format | ADD_LANE_ID | if target.is_wave32() { 2 << 21 } else { 3 << 21 }
}

fn set_descriptor(site: &mut Site, descriptor: PhysReg, wave_offset: PhysReg) {
    let (entry, address) = (site.f.entry(), descriptor.sub(SubReg::dwords(0, 2)));
    if site.f.target.os() == Os::AmdPal {
        load_from_table(site, S_LOAD_DWORDX4, descriptor);
        if site.f.target.is_wave32() {
            // PAL's descriptor strides over 64 lanes.
            site.emit(S_BITSET0_B32, ops![descriptor.dword(3), 21, descriptor.dword(3)]);
        }
    } else if let Some(given) = site.f.info.input(Input::PrivateSegmentBuffer) {
        site.f[entry].live_ins.push(given);
        if given != descriptor {
            site.emit(COPY, ops![descriptor, given]);
        }
    } else {
        let pointer = site.f.info.input(Input::ImplicitBufferPtr);
        site.f[entry].live_ins.extend(pointer);
        match pointer {
            Some(pointer) if site.f.info.convention == CallingConvention::Compute => {
                write_part(site, descriptor, S_MOV_B64, ops![address, pointer])
            }
            Some(pointer) => {
                let load = constant_load(site, S_LOAD_DWORDX2, address, pointer, 0);
                site.f.edit(load, |inst| inst.ops.push(Operand::implicit_def(descriptor)));
            }
            None => (0..2).for_each(|index| {
                let symbol = site.f.symbol(&format!("SCRATCH_RSRC_DWORD{index}"));
                write_part(
                    site,
                    descriptor,
                    S_MOV_B32,
                    ops![descriptor.dword(index), OperandKind::Symbol { symbol, offset: 0, reloc: Reloc::None }],
                );
            }),
        }
        write_part(site, descriptor, S_MOV_B32, ops![descriptor.dword(2), -1]);
        write_part(site, descriptor, S_MOV_B32, ops![descriptor.dword(3), last_descriptor_word(&site.f.target)]);
    }
    write_part(site, descriptor, S_ADD_U32, ops![descriptor.dword(0), descriptor.dword(0), wave_offset]);
    write_part(site, descriptor, S_ADDC_U32, ops![descriptor.dword(1), descriptor.dword(1), 0]);
}
