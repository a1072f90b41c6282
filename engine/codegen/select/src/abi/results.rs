//! Returning from a function.

use wavebolt_ir::{self as ir, TypeId};
use wavebolt_mir::{CallingConvention, MemFlags, Opcode, Result, space};

use super::{Places, extension_of, parts_of};
use crate::build::Builder;
use crate::function::Parts;
use crate::graph::*;

impl<'g> Builder<'_, '_, 'g> {
    /// Whether a result is too large for the registers, so that the caller passes an address for it.
    pub(super) fn returns_through_memory(&self, ty: TypeId, convention: CallingConvention) -> Result<bool> {
        let registers: u32 = self
            .function
            .leaves(ty, ir::Value::Arg(0))?
            .iter()
            .map(|leaf| Parts::for_call(self.target, leaf.vt).count)
            .sum();
        Ok(!convention.is_entry() && registers > Places::for_results(convention).vgprs.end)
    }

    pub fn give_results(&mut self, result: Option<ir::Value>) -> Result<()> {
        let (graph, convention) = (self.graph, self.function.machine.info.convention);
        let mut leaves = result.map_or(Ok(&[][..]), |result| self.leaves(result))?;
        let mut chain = self.control_root();
        if let Some((reg, result)) = self.function.result_address.zip(result) {
            let (address, align) = (self.read_register(reg, I32, true), self.ir.cx.preferred_align(self.ir.ret) as u32);
            let access = Access::new(I8, space::PRIVATE, align, MemFlags::STORE);
            let store = |(leaf, &value): (crate::function::Leaf, _)| {
                graph.store(chain, address.offset_by(leaf.offset, Flags::NUW), value, access.part(leaf.offset, leaf.vt))
            };
            chain = graph.token_factor(
                &self.function.leaves(self.ir.ret, result)?.into_iter().zip(leaves).map(store).collect::<Values>(),
            );
            leaves = &[];
        }
        let mut instr = match convention.is_entry() || convention.is_chain() {
            true if leaves.is_empty() => graph.instr(Opcode::S_ENDPGM).imm(0),
            true => graph.instr(Opcode::SI_RETURN_TO_EPILOG),
            false => graph.instr(Opcode::SI_RETURN),
        };
        let (mut places, extension) = (Places::for_results(convention), extension_of(&self.ir.ret_attrs));
        for part in leaves.iter().flat_map(|&leaf| parts_of(self.target, leaf.vt(), extension).split(leaf, extension)) {
            // A shader returns integers in SGPRs.
            let is_scalar = convention.is_entry() && part.vt().is_int();
            let reg = places
                .register(is_scalar)
                .ok_or_else(|| self.invalid("the results do not fit in a shader's registers"))?;
            instr = instr.input(reg, if is_scalar { crate::intrinsics::first_lane(part) } else { part });
        }
        graph.set_root(instr.chain(chain).effect());
        Ok(())
    }
}
