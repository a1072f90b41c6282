//! The offsets that memory instructions can hold, and the alignments that they can handle.

use wavebolt_mir::{Feature, Generation, Target, space};

use crate::graph::Access;

/// The three kinds of instruction in the flat encoding.
#[derive(Clone, Copy, PartialEq)]
pub enum Segment {
    Flat,
    Global,
    Scratch,
}

pub trait Offsets {
    fn max_buffer_offset(&self) -> i64;
    /// Splits an offset into the part that a flat instruction holds and the rest.
    fn split_flat_offset(&self, segment: Segment, offset: i64) -> (i64, i64);
    /// The field for a scalar load's byte offset, if it fits.
    fn scalar_offset_field(&self, offset: i64, from_buffer: bool) -> Option<i64>;
    /// Whether the instruction that will make this access can hold `offset`.
    fn allows_offset(&self, access: &Access, offset: i64) -> bool;
    /// How well the access does at its alignment: `None` if it cannot be made, 0 if slowly, 1 if no better than
    /// narrower ones, and otherwise the width in bits at which it runs.
    fn speed_of(&self, access: &Access) -> Option<u32>;

    fn allows_alignment(&self, access: &Access) -> bool {
        access.align >= access.vt.bytes() || self.speed_of(access).is_some()
    }

    fn alignment_is_fast(&self, access: &Access) -> bool {
        access.align >= access.vt.bytes() || self.speed_of(access).is_some_and(|speed| speed > 0)
    }
}

impl Offsets for Target {
    fn max_buffer_offset(&self) -> i64 {
        if self.generation() >= Generation::Gfx12 { 0x7f_ffff } else { 0xfff }
    }

    fn split_flat_offset(&self, segment: Segment, offset: i64) -> (i64, i64) {
        if !self.has(Feature::FlatInstOffsets) || segment == Segment::Flat && self.has(Feature::FlatSegmentOffsetBug) {
            return (0, offset);
        }
        let range: i64 = match self.generation() {
            Generation::Gfx10 => 1 << 11,
            Generation::Gfx12 => 1 << 23,
            _ => 1 << 12,
        };
        let is_signed = match segment {
            Segment::Flat => self.generation() >= Generation::Gfx12,
            Segment::Global => true,
            Segment::Scratch => !self.has(Feature::NegativeScratchOffsetBug),
        };
        let mut held = match offset {
            _ if offset < 0 && !is_signed => 0,
            _ if offset == -range => offset,
            _ => offset % range,
        };
        if held < 0 && segment == Segment::Scratch && self.has(Feature::NegativeUnalignedScratchOffsetBug) {
            held -= held % 4;
        }
        (held, offset - held)
    }

    fn scalar_offset_field(&self, offset: i64, from_buffer: bool) -> Option<i64> {
        let dwords = (offset % 4 == 0).then_some(offset / 4);
        match self.generation() {
            _ if offset < 0 && (from_buffer || self.generation() < Generation::Gfx9) => None,
            Generation::Gfx6 => dwords.filter(|&dwords| dwords < 256),
            Generation::Gfx7 => dwords.filter(|&dwords| dwords < 1 << 32),
            Generation::Gfx12 => Some(offset).filter(|offset| (-1 << 23..1 << 23).contains(offset)),
            _ => Some(offset).filter(|offset| (-1 << 20..1 << 20).contains(offset)),
        }
    }

    fn allows_offset(&self, access: &Access, offset: i64) -> bool {
        let flat = |segment| self.split_flat_offset(segment, offset).1 == 0;
        let buffer = (0..=self.max_buffer_offset()).contains(&offset);
        let global = || match () {
            () if self.has(Feature::FlatGlobalInsts) => flat(Segment::Global),
            () if self.has(Feature::FlatForGlobal) || !self.has_addr64() => flat(Segment::Flat),
            () => buffer,
        };
        match access.space {
            space::CONSTANT | space::CONSTANT_32BIT if offset % 4 != 0 => buffer,
            space::CONSTANT | space::CONSTANT_32BIT if access.vt.bytes() >= 4 => {
                offset >= 0 && self.scalar_offset_field(offset, false).is_some()
            }
            space::GLOBAL | space::CONSTANT | space::CONSTANT_32BIT => global(),
            space::PRIVATE if self.uses_flat_scratch() => flat(Segment::Scratch),
            space::LOCAL | space::REGION => (0..=0xffff).contains(&offset),
            space::FLAT => flat(Segment::Flat),
            _ => buffer,
        }
    }

    fn speed_of(&self, access: &Access) -> Option<u32> {
        let (bits, align) = (access.vt.bits(), access.align);
        let unaligned = |feature| self.has(feature) && self.has(Feature::UnalignedAccessMode);
        match access.space {
            space::LOCAL | space::REGION => lds_speed(self, bits, align, unaligned(Feature::UnalignedDsAccess)),
            space::PRIVATE | space::FLAT => {
                (align >= 4 || unaligned(Feature::UnalignedScratchAccess)).then_some((align >= 4).into())
            }
            _ => (align >= 4 || unaligned(Feature::UnalignedBufferAccess)).then_some(bits),
        }
    }
}

fn lds_speed(target: &Target, bits: u32, align: u32, unaligned: bool) -> Option<u32> {
    let natural = (bits / 8).next_power_of_two();
    let has_bug = target.has(Feature::LdsMisalignedBug) && target.is_wgp_mode();
    if align < 4 && !unaligned || has_bug && bits > 32 && align < natural {
        return None;
    }
    // Two narrower elements can be moved by one `read2` or `write2`.
    let required = match bits {
        ..=32 => return if align >= natural { Some(bits) } else { unaligned.then_some(0) },
        64 if target.has(Feature::CiInsts) || align >= 8 => 4,
        96 if target.has(Feature::CiInsts) => 16,
        128 if target.has(Feature::CiInsts) && target.has(Feature::EnableDs128) => 8,
        _ => return None,
    };
    if align >= required { Some(bits) } else { unaligned.then_some(if align < 4 { 32 } else { 1 }) }
}
