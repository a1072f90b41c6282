//! Instructions whose lanes read each other, or whose registers M0 picks.

use wavebolt_isa::asm::{Modifier, Suffix};
use wavebolt_isa::{Flags, Opcode, ValueType};

use super::operand::Source;
use super::state::{Lanes, set_bits};
use super::{Result, Step};
use crate::model::float::Format;
use crate::model::lanes::*;
use crate::model::matrix::{Product, Spread};

/// The DPP controls that are a name and perhaps a number, with the encoding that the number is added to.
const DPP_CONTROLS: [(&str, u32); 13] = [
    ("row_shl", 0x100),
    ("row_shr", 0x110),
    ("row_ror", 0x120),
    ("wave_shl", 0x12f),
    ("wave_rol", 0x133),
    ("wave_shr", 0x137),
    ("wave_ror", 0x13b),
    ("row_mirror", 0x140),
    ("row_half_mirror", 0x141),
    ("row_share", 0x150),
    ("row_newbcast", 0x150),
    ("row_xmask", 0x160),
    ("row_bcast", 0x142),
];

/// The encoding of a pattern such as `swizzle(SWAP,1)`.
fn swizzle_pattern(text: &str) -> Option<u32> {
    let mut words = text.strip_prefix("swizzle(")?.strip_suffix(')')?.split(',');
    let (mode, words): (_, Vec<&str>) = (words.next()?, words.collect());
    let numbers: Vec<u32> = words.iter().filter_map(|word| word.parse().ok()).collect();
    let bits = |letters: &str| {
        words[0].trim_matches('"').chars().fold(0, |high, letter| high << 1 | u32::from(letters.contains(letter)))
    };
    Some(match (mode, &numbers[..]) {
        ("QUAD_PERM", _) => 0x8000 | numbers.iter().rev().fold(0, |high, lane| high << 2 | lane),
        ("BITMASK_PERM", _) => bits("pi") | bits("1") << 5 | bits("i") << 10,
        ("BROADCAST", [size, lane]) => (32 - size) | lane << 5,
        ("SWAP", [size]) => 31 | size << 10,
        ("REVERSE", [size]) => 31 | (size - 1) << 10,
        _ => return None,
    })
}

impl Step<'_, '_, '_> {
    /// Gives each active lane of the result what `pick` says, if anything.
    fn fill(&mut self, index: usize, pick: impl Fn(u32) -> Option<u64>) -> Result {
        let register = self.register(index)?;
        for lane in self.active_lanes() {
            pick(lane as u32).into_iter().for_each(|value| self.wave.set(register, lane, value));
        }
        Ok(())
    }

    /// Moves a first source as the instruction's DPP control says, and gives the lanes that will be written.
    pub(super) fn shuffle_by_dpp(&self, values: &mut Lanes<u64>) -> Result<u64> {
        let exec = self.wave.exec();
        if !matches!(self.operation.suffix, Suffix::Dpp | Suffix::E64Dpp) {
            return Ok(exec);
        }
        let before = *values;
        let named = DPP_CONTROLS.iter().find(|control| self.operation.has_modifier(control.0));
        let numbered = named.map(|&(name, base)| {
            base + if name == "row_bcast" { self.field(name) / 16 } else { self.field(name) } as u32
        });
        let (control, selectors) = (self.packed_list("quad_perm", 2).or(numbered), self.packed_list("dpp8", 3));
        let [rows, banks] = ["row_mask", "bank_mask"].map(|name| self.operation.field(name).unwrap_or(15) as u32);
        let (readable, fills_zero) = (
            if self.field("fi") != 0 { !0 } else { exec },
            self.operation.has_modifier("bound_ctrl") || selectors.is_some(),
        );
        let mut written = 0;
        for lane in set_bits(exec).filter(|&lane| dpp_enables(rows, banks, lane as u32)) {
            let source = selectors
                .map(|it| dpp8_source(it, lane as u32))
                .or_else(|| dpp_source(control?, lane as u32))
                .filter(|source| readable >> source & 1 != 0);
            values[lane] = source.map_or(0, |source| before[source as usize]);
            written |= u64::from(source.is_some() || fills_zero) << lane;
        }
        Ok(written)
    }

    /// Runs the instruction if it is one of this kind, and says whether it was.
    pub(super) fn move_across_lanes(&mut self) -> Result<bool> {
        use Opcode::*;
        let (exec, size) = (self.wave.exec(), self.wave.size);
        let if_active = |values: &Lanes<u64>, lane: u32| (exec >> lane & 1 != 0).then(|| values[lane as usize]);
        match self.opcode {
            V_NOP => {}
            V_READFIRSTLANE_B32 => {
                self.wave.set(self.register(0)?, 0, self.value(1, exec.trailing_zeros() as usize % 64)?)
            }
            V_READLANE_B32 => {
                self.wave.set(self.register(0)?, 0, self.value(1, self.value(2, 0)? as usize % size as usize)?)
            }
            V_WRITELANE_B32 => {
                self.wave.set(self.register(0)?, self.value(2, 0)? as usize % size as usize, self.value(1, 0)?)
            }
            V_MOVRELS_B32 | V_MOVRELD_B32 => {
                let (mut result, mut source) = (self.register(0)?, self.source(1)?);
                if self.opcode == V_MOVRELD_B32 {
                    result = self.offset_by_m0(result)
                } else {
                    source = Source::Register(self.offset_by_m0(self.register(1)?))
                }
                self.active_lanes().for_each(|lane| self.wave.set(result, lane, self.read(source, lane)));
            }
            V_SWAP_B32 | V_SWAP_B16 | V_PERMLANE16_SWAP_B32 | V_PERMLANE32_SWAP_B32 => {
                let (values, run) = (
                    [self.all_lanes(0)?, self.all_lanes(1)?],
                    if self.opcode == V_PERMLANE16_SWAP_B32 { 16 } else { 32 },
                );
                let crosses = self.name.starts_with("PERMLANE");
                for index in 0..2 {
                    self.fill(index, |lane| {
                        Some(if crosses { swap_sources(run, lane)[index] } else { (1 - index, lane) })
                            .map(|(from, lane)| values[from][lane as usize])
                    })?;
                }
            }
            V_PERMLANE64_B32 => {
                let values = self.all_lanes(1)?;
                self.fill(0, |lane| (size == 64).then(|| values[lane as usize ^ 32]))?;
            }
            V_PERMLANE16_B32 | V_PERMLANEX16_B32 | V_PERMLANE16_VAR_B32 | V_PERMLANEX16_VAR_B32 => {
                let (values, crosses, options) =
                    (self.all_lanes(1)?, self.name.contains('X'), self.bit_list("op_sel").unwrap_or(0));
                let (low, high) =
                    (self.all_lanes(2)?, (!self.name.contains("VAR")).then(|| self.value(3, 0)).transpose()?);
                self.fill(0, |lane| {
                    let selectors = high.map_or((low[lane as usize] & 15) * 0x1111_1111_1111_1111, |high| {
                        high << 32 | low[0] & 0xffff_ffff
                    });
                    let source = row_permutation_source(selectors, crosses, lane);
                    if options & 1 != 0 {
                        Some(values[source as usize])
                    } else {
                        if_active(&values, source).or((options & 2 != 0).then_some(0))
                    }
                })?;
            }
            DS_SWIZZLE_B32 => {
                let pattern = self.text("offset").map_or(Some(self.field("offset") as u32), swizzle_pattern);
                let (values, pattern) = (
                    self.all_lanes(1)?,
                    pattern.filter(|&it| swizzle_source(it, 0).is_some()).ok_or_else(|| self.not_modelled())?,
                );
                self.fill(0, |lane| if_active(&values, swizzle_source(pattern, lane)?).or(Some(0)))?;
            }
            DS_BPERMUTE_B32 => {
                let (addresses, values, offset) = (self.all_lanes(1)?, self.all_lanes(2)?, self.field("offset") as u64);
                self.fill(0, |lane| {
                    if_active(&values, ((addresses[lane as usize] + offset) / 4) as u32 % size).or(Some(0))
                })?;
            }
            opcode if opcode.is(Flags::MFMA | Flags::WMMA) => self.multiply_matrices()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn multiply_matrices(&mut self) -> Result {
        let [low, high, halves] = ["neg_lo", "neg_hi", "op_sel"].map(|name| self.bit_list(name).unwrap_or(0));
        let is_known = |it: &Modifier| {
            matches!(it.name, "neg_lo" | "neg_hi" | "op_sel" | "clamp" | "matrix_a_reuse" | "matrix_b_reuse")
        };
        let product =
            Product::named(self.name).filter(|_| self.operation.modifiers.iter().all(is_known)).and_then(|it| match it
                .is_mixed()
            {
                true => it.with_options(&[low & 1 != 0, low & 2 != 0, self.operation.has_modifier("clamp")]),
                false => it.with_options(&[halves & 4 != 0]),
            });
        let (product, result) = (product.ok_or_else(|| self.not_modelled())?, self.register(0)?);
        let (ty, signs) = match product.result_format() {
            Some(Format::Half) => (ValueType::F16, 0x8000_8000),
            Some(Format::BFloat) => (ValueType::Bf16, 0x8000_8000),
            _ => (ValueType::F32, 0x8000_0000),
        };
        let spread = |index: usize| -> Result<Spread> {
            // The two masks negate the halves of a factor, and negate and take the magnitude of the addend.
            let [low, high] = [low, high].map(|mask| if product.is_mixed() { 0 } else { mask >> (index - 1) & 1 });
            let (cleared, flipped) = if index == 3 { (high * signs, low * signs) } else { (0, low << 15 | high << 31) };
            let lane = |lane| {
                let dwords = match self.source_as(index, ty)? {
                    Source::Constant(bits) if ty != ValueType::F32 => {
                        vec![(bits as u32 & 0xffff) * 0x1_0001; result.name.dwords() as usize]
                    }
                    Source::Constant(bits) => {
                        vec![bits as u32; if index == 3 { result.name.dwords() as usize } else { 1 }]
                    }
                    Source::Register(_) => self.dwords(index, lane)?,
                };
                Ok(dwords.into_iter().map(|it| it & !cleared ^ flipped).collect())
            };
            (0..self.wave.size as usize).map(lane).collect()
        };
        for (lane, dwords) in product.apply([&spread(1)?, &spread(2)?, &spread(3)?]).into_iter().enumerate() {
            (0..).zip(dwords).for_each(|(dword, value)| self.wave.set_dword(result, dword, lane, value));
        }
        Ok(())
    }
}
