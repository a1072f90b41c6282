//! Inline assembly that is only a comment.

use wavebolt_isa::asm::registers_in;

use super::{Instruction, Machine, Result, Wave, set_bits};
use crate::Stop;
use crate::model::notes::Use;

impl Machine<'_, '_> {
    pub(super) fn remark(&mut self, wave: &mut Wave, instruction: &Instruction) -> Result {
        let printed =
            instruction.text.lines().map(str::trim).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n");
        let known = self.notes.remarks.iter().find_map(|remark| Some((remark, remark.operands_in(&printed)?)));
        let Some((remark, operands)) = known else { return Ok(()) };
        // Every input is read before an output overwrites it.
        for usage in [Use::Observed, Use::Defined] {
            for (position, text) in operands.iter().enumerate().filter(|it| remark.operands[it.0] == usage) {
                let Some((_, register)) = registers_in(text).next() else { continue };
                if let Some(load) = wave.counters.writer_of(register) {
                    let load = &self.program.instructions[load];
                    return Err(Stop::Fault(format!("{instruction} touches {register} with no wait for {load}")));
                }
                let is_shared = usage == Use::Defined && register.name.is_scalar();
                for lane in set_bits(if is_shared { 1 } else { wave.exec() }) {
                    let own = usize::from(wave.first_lane) + lane;
                    if usage == Use::Observed {
                        let place = self.showings.next(remark, own);
                        self.write(place, 8, wave.get(register, lane));
                        for dword in 2..register.name.dwords() {
                            self.write(place.plus(4 * u64::from(dword)), 4, wave.dword(register, dword, lane).into());
                        }
                        continue;
                    }
                    let place = remark.source(position, (!is_shared).then_some(own));
                    wave.set(register, lane, self.read(place, 8));
                    for dword in 2..register.name.dwords() {
                        wave.set_dword(register, dword, lane, self.read(place.plus(4 * u64::from(dword)), 4) as u32);
                    }
                }
            }
        }
        Ok(())
    }
}
