//! Images, interpolation and exports.

use wavebolt_isa::{Flags, Opcode, Unit, ValueType};

use super::access::Reach;
use super::{Result, Step, set_bits};
use crate::model::float::Format;
use crate::model::float_alu;
use crate::model::memory::{Place, Space};
use crate::model::resource::{Image, PARAMETER_IN_QUAD, parameter_place};

/// The names of export targets, with the number of the first of each kind.
const EXPORT_TARGETS: [(&str, u64); 7] =
    [("mrtz", 8), ("mrt", 0), ("null", 9), ("pos", 12), ("prim", 20), ("dual_src_blend", 21), ("param", 32)];

impl Step<'_, '_, '_> {
    pub(super) fn graphics(&mut self) -> Result {
        match self.opcode.unit() {
            Unit::Image => self.image(),
            Unit::Export => self.export(),
            _ => self.interpolate(),
        }
    }

    fn image(&mut self) -> Result {
        let name = self.name.to_ascii_lowercase();
        let (image, data, has) =
            (Image(name.trim_end_matches("_g16")), self.register(0)?, |flag| self.operation.has_modifier(flag));
        let dmask = if self.opcode.is(Flags::BVH) { 15 } else { self.field("dmask") as u32 };
        let mut addresses = (0..64).map(|lane| self.dwords(1, lane)).collect::<Result<Vec<_>>>()?;
        if has("a16") || image.0 != name {
            let half_empty =
                self.machine.notes.half_empty.get(&(image.0.to_owned(), addresses[0].len())).copied().unwrap_or(0);
            addresses
                .iter_mut()
                .for_each(|address| set_bits(half_empty.into()).for_each(|dword| address[dword] &= 0xffff));
        }
        let descriptors =
            (2..self.operation.operands.len()).map(|index| self.dwords(index, 0)).collect::<Result<Vec<_>>>()?.concat();
        let moves = self.channel_moves(data, image.channels(dmask).map(|it| it as u32), has("d16"));
        for lane in self.active_lanes() {
            let neighbour = |corner: u32| addresses[lane & !3 | corner as usize].last().copied().unwrap_or(0);
            let reach =
                Reach::Memory(image.place(dmask, descriptors.iter().chain(&addresses[lane]).copied(), neighbour));
            match () {
                () if self.opcode.is(Flags::ATOMIC) => self.update(lane, reach)?,
                () if self.opcode.is(Flags::STORE) => self.store(lane, reach, &moves),
                () => self.load(lane, reach, &moves),
            }
        }
        Ok(())
    }

    fn export(&mut self) -> Result {
        let name = self.argument(0)?.text;
        let target = EXPORT_TARGETS
            .iter()
            .find_map(|&(kind, first)| Some(first + name.strip_prefix(kind)?.parse().unwrap_or(0)))
            .ok_or_else(|| self.not_modelled())?;
        for channel in 0..4 {
            let Some(&register) = self.argument(1 + channel)?.registers().first() else { continue };
            // A compressed export names each of its two registers twice.
            let slot = if self.operation.has_modifier("compr") { channel / 2 } else { channel } as u64;
            for lane in self.active_lanes() {
                self.machine.write(
                    Place::new(Space::Export(self.wave.first_lane + lane as u16), 16 * target + 4 * slot),
                    4,
                    self.wave.get(register, lane),
                );
            }
        }
        Ok(())
    }

    /// A slope or the base of the attribute that the last operand names, as in `attr2.y`.
    fn parameter(&self, which: u32) -> Result<u64> {
        let named = self.operation.operands.last().and_then(|it| it.text.strip_prefix("attr")?.split_once('.'));
        let (attribute, channel) = named
            .and_then(|(number, channel)| Some((number.parse().ok()?, "xyzw".find(channel)?)))
            .ok_or_else(|| self.not_modelled())?;
        Ok(self.machine.read(parameter_place(self.wave.m0(), attribute, channel as u32, which), 4))
    }

    fn interpolate(&mut self) -> Result {
        let (result, single, modifiers) = (self.register(0)?, Format::Single, self.modifiers());
        let fma = |[a, b, c]: [u64; 3]| {
            float_alu::output(single, modifiers, single.fma(single.decode(a), single.decode(b), single.decode(c)))
        };
        let source = |index, lane| {
            let mods = self.argument(index)?.mods;
            Ok::<_, crate::Stop>(super::vector::with_sign_modifiers(
                self.read(self.source_as(index, ValueType::F32)?, lane),
                mods,
                32,
            ))
        };
        let value = |lane: usize| {
            Ok(match self.name {
                "INTERP_P1_F32" | "INTERP_P1_F32_16bank" => {
                    fma([self.parameter(0)?, source(1, lane)?, self.parameter(2)?])
                }
                "INTERP_P2_F32" => fma([self.parameter(1)?, source(1, lane)?, self.wave.get(result, lane)]),
                "INTERP_MOV_F32" => self.parameter(
                    ["p10", "p20", "p0"].iter().position(|it| self.operation.operands[1].text == *it).unwrap_or(2)
                        as u32,
                )?,
                "PARAM_LOAD" => self.parameter(PARAMETER_IN_QUAD[lane % 4])?,
                _ if self.opcode == Opcode::V_INTERP_P10_F32_inreg => {
                    fma([source(1, lane & !3 | 1)?, source(2, lane)?, source(3, lane & !3)?])
                }
                _ if self.opcode == Opcode::V_INTERP_P2_F32_inreg => {
                    fma([source(1, lane & !3 | 2)?, source(2, lane)?, source(3, lane)?])
                }
                _ => return Err(self.not_modelled()),
            })
        };
        let exec = if self.opcode.unit() == Unit::LdsDirect {
            crate::model::integer_alu::whole_quads(self.wave.exec())
        } else {
            self.wave.exec()
        };
        let values = set_bits(exec).map(|lane| Ok((lane, value(lane)?))).collect::<Result<Vec<_>>>()?;
        values.into_iter().for_each(|(lane, value)| self.wave.set(result, lane, value));
        Ok(())
    }
}
