//! How many bytes an instruction takes.

use crate::{Encoding, Feature, Flags, Generation, Inst, Opcode, Target, Unit};

impl Inst {
    pub fn size(&self, target: &Target) -> u32 {
        let generation = target.generation();
        let wide = generation >= Generation::Gfx12;
        match self.unit() {
            _ if self.is(Flags::PSEUDO) => u32::from(self.row().size) + self.literal_size(target),
            _ if self.opcode == Opcode::V_DUAL && self.encoding == Encoding::E64 => 12,
            _ if self.opcode == Opcode::V_DUAL => 8 + self.dual_literal_size(target),
            Unit::Salu if self.is(Flags::BRANCH) && !self.is(Flags::INDIRECT) && target.has(Feature::Offset3fBug) => 8,
            Unit::Salu => 4 + self.literal_size(target),
            Unit::Valu | Unit::Interp => self.valu_size(target) + self.literal_size(target),
            Unit::LdsDirect | Unit::Generic => 4,
            Unit::Smem if generation < Generation::Gfx8 => 4 << u32::from(self.fields.offset as u32 > 0xff),
            Unit::Smem | Unit::Ds | Unit::Export | Unit::Vinterp => 8,
            Unit::Image if !wide => 8 + (self.address_indices().len() as u32 - 1).next_multiple_of(4),
            _ if wide => 12,
            _ => 8,
        }
    }

    fn valu_size(&self, target: &Target) -> u32 {
        let is_lane_move = matches!(self.opcode, Opcode::V_READLANE_B32 | Opcode::V_WRITELANE_B32);
        match self.encoding {
            _ if is_lane_move && target.generation() >= Generation::Gfx8 => 8,
            Encoding::Plain | Encoding::E32 => 4,
            Encoding::E64Dpp | Encoding::E64Dpp8 => 12,
            _ => 8,
        }
    }

    fn literal_size(&self, target: &Target) -> u32 {
        let literal = self
            .ops
            .iter()
            .take_while(|op| !op.is_implicit())
            .enumerate()
            .find(|(index, op)| self.needs_literal(*index, op, target));
        let Some((index, op)) = literal else { return 0 };
        let is_long = |value| self.info(index).is_some_and(|info| !info.ty.value.fits_literal32(value));
        if target.has(Feature::Literals64Bit) && op.imm().is_some_and(is_long) { 8 } else { 4 }
    }

    fn dual_literal_size(&self, target: &Target) -> u32 {
        self.dual_halves(target).into_iter().flatten().map(|half| half.literal_size(target)).max().unwrap_or(0)
    }

    /// The two operations of a `V_DUAL`.
    pub fn dual_halves(&self, target: &Target) -> Option<[Inst; 2]> {
        let (x, y) = self.fields.dual?;
        let mut sources = self.ops.iter().skip(2).copied();
        Some([(x, self.ops[0]), (y, self.ops[1])].map(|(opcode, result)| {
            let own = sources.by_ref().take(opcode.row().operands.len() - 1);
            Inst::new(target, opcode, std::iter::once(result).chain(own)).encoded(if self.encoding == Encoding::E64 {
                Encoding::E64
            } else {
                Encoding::E32
            })
        }))
    }
}
