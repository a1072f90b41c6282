//! What the hardware can do with memory, as far as the IR passes need to know.

use crate::prelude::*;

pub fn is_global_like(space: u32) -> bool {
    matches!(space, GLOBAL | CONSTANT | CONSTANT_32BIT) || space > BUFFER_STRIDED_POINTER
}

pub fn is_buffer(space: u32) -> bool {
    (BUFFER_FAT_POINTER..=BUFFER_STRIDED_POINTER).contains(&space)
}

/// Whether an LDS instruction's offset is safe with any base address.
pub fn has_usable_ds_offset(target: &Target) -> bool {
    target.generation() >= Generation::Gfx7
}

pub fn allows_unaligned(target: &Target, kind: Feature) -> bool {
    target.has(kind) && target.has(Feature::UnalignedAccessMode)
}

/// The widest private access, in bytes.
pub fn private_element_size(target: &Target) -> u64 {
    if target.uses_flat_scratch() { 16 } else { target.max_private_element_size().into() }
}

/// How fast a misaligned access of `bits` bits is, on a scale that only ranks accesses; `None` if it is not allowed.
pub fn misaligned_speed(target: &Target, bits: u64, space: u32, align: u64) -> Option<u64> {
    let natural = bits.div_ceil(8).next_power_of_two();
    match space {
        LOCAL | REGION => lds_speed(target, bits, align),
        PRIVATE | FLAT => {
            (align >= 4 || allows_unaligned(target, Feature::UnalignedScratchAccess)).then_some((align >= 4).into())
        }
        _ if is_global_like(space) => {
            (align >= 4 || allows_unaligned(target, Feature::UnalignedBufferAccess)).then_some(bits)
        }
        _ => (bits >= 32 && align >= 4 && (align >= natural || target.has(Feature::RelaxedBufferOobMode))).then_some(1),
    }
}

fn lds_speed(target: &Target, bits: u64, align: u64) -> Option<u64> {
    let (natural, is_free) =
        (bits.div_ceil(8).next_power_of_two(), allows_unaligned(target, Feature::UnalignedDsAccess));
    let has_bug = target.has(Feature::LdsMisalignedBug) && !target.has(Feature::CuMode);
    if (!is_free && align < 4) || (has_bug && bits > 32 && align < natural) {
        return None;
    }
    // Two-address instructions halve the alignment that 64 and 128 bits need.
    let required = match bits {
        64 if has_usable_ds_offset(target) || align >= 8 => 4,
        96 if has_usable_ds_offset(target) => natural,
        128 if has_usable_ds_offset(target) && target.has(Feature::EnableDs128) => 8,
        ..=32 => natural,
        _ => return None,
    };
    match () {
        _ if align >= required => Some(bits),
        _ if !is_free => None,
        _ if bits <= 32 => Some(0),
        _ => Some(if align < 4 { 32 } else { 1 }),
    }
}

/// `base + scale * index + offset`, each part optional.
#[derive(Clone, Copy, Default)]
pub struct AddressMode {
    pub has_base: bool,
    pub scale: i64,
    pub offset: i64,
}

/// Whether one instruction can reach `bytes` bytes (0 if unknown) at an address of this form.
pub fn is_legal_address(target: &Target, mode: AddressMode, bytes: u64, space: u32) -> bool {
    let generation = target.generation();
    let has_index = mode.scale == 0 || (mode.scale == 1 && mode.has_base);
    match space {
        GLOBAL => is_legal_global(target, mode),
        CONSTANT | CONSTANT_32BIT | BUFFER_FAT_POINTER..=BUFFER_STRIDED_POINTER => {
            if mode.offset % 4 != 0 {
                return is_legal_buffer(target, mode);
            } else if generation < Generation::Gfx12 && (1..4).contains(&bytes) {
                return is_legal_global(target, mode);
            }
            let limit: i64 = match generation {
                Generation::Gfx6 => 1 << 10,
                Generation::Gfx7 => 1 << 34,
                Generation::Gfx12 => 1 << 23,
                _ => 1 << 20,
            };
            let least = if is_buffer(space) && generation >= Generation::Gfx9 { -limit } else { 0 };
            (least..limit).contains(&mode.offset) && has_index
        }
        PRIVATE if target.uses_flat_scratch() => is_legal_flat(target, mode, space),
        PRIVATE => is_legal_buffer(target, mode),
        LOCAL => (0..1 << 16).contains(&mode.offset) && has_index,
        REGION if target.has(Feature::Gds) => (0..1 << 16).contains(&mode.offset) && has_index,
        _ => is_legal_flat(target, mode, FLAT),
    }
}

fn is_legal_global(target: &Target, mode: AddressMode) -> bool {
    match () {
        _ if target.has(Feature::FlatGlobalInsts) => is_legal_flat(target, mode, GLOBAL),
        _ if !target.has_addr64() || target.has(Feature::FlatForGlobal) => is_legal_flat(target, mode, FLAT),
        _ => is_legal_buffer(target, mode),
    }
}

fn is_legal_buffer(target: &Target, mode: AddressMode) -> bool {
    let limit = if target.generation() >= Generation::Gfx12 { 1 << 23 } else { 1 << 12 };
    (0..limit).contains(&mode.offset) && (matches!(mode.scale, 0 | 1) || (mode.scale == 2 && !mode.has_base))
}

fn is_legal_flat(target: &Target, mode: AddressMode, space: u32) -> bool {
    let limit: i64 = match target.generation() {
        _ if !target.has(Feature::FlatInstOffsets) || (space == FLAT && target.has(Feature::FlatSegmentOffsetBug)) => 0,
        Generation::Gfx12 => 1 << 23,
        Generation::Gfx10 => 1 << 11,
        _ => 1 << 12,
    };
    let is_signed = match space {
        FLAT => target.generation() >= Generation::Gfx12,
        PRIVATE => mode.offset % 4 == 0 || !target.has(Feature::NegativeUnalignedScratchOffsetBug),
        _ => true,
    };
    mode.scale == 0 && (mode.offset == 0 || (if is_signed { -limit } else { 0 }..limit).contains(&mode.offset))
}

/// Whether a cast between two address spaces leaves the bits alone.
pub fn is_noop_space_cast(from: u32, to: u32) -> bool {
    [from, to].iter().all(|&space| space == FLAT || (is_global_like(space) && space != CONSTANT_32BIT))
}

/// The least and greatest number of workitems in a workgroup.
pub fn workgroup_sizes(f: &Function, target: &Target) -> (u32, u32) {
    let is_graphics_stage = f.conv.is_entry() && !f.conv.is_compute();
    match f.attrs.numbers("amdgpu-flat-work-group-size").as_deref() {
        Some(&[least, most]) if 1 <= least && least <= most && most <= 1024 => (least, most),
        _ => (1, if is_graphics_stage { target.wave_size() } else { 1024 }),
    }
}

/// How much the runtime puts after a kernel's own arguments.
pub fn implicit_argument_bytes(f: &wavebolt_ir::Function, target: &Target, code_object_version: u32) -> u32 {
    let usual = if code_object_version >= 5 { 256 } else { 56 };
    match target.os() {
        _ if f.attrs.has("amdgpu-no-implicitarg-ptr") => 0,
        wavebolt_isa::Os::Mesa3d => 16,
        _ => f.attrs.number("amdgpu-implicitarg-num-bytes").unwrap_or(usual),
    }
}
