//! Synchronization between waves through the global data share, barriers with results, and loads straight into LDS.

use wavebolt_ir::CallingConv;
use wavebolt_mir::{Feature, MemFlags, Opcode, PhysReg, space};

use super::{Built, Call, first_lane, nothing, one};
use crate::build::Builder;
use crate::graph::*;

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn synchronize(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let graph = self.graph;
        match call.name.strip_prefix("amdgcn.").unwrap_or_default() {
            "ds.ordered.add" | "ds.ordered.swap" => self.ordered_count(call),
            "global.load.lds" | "load.to.lds" if call.args[0].vt() == I64 => self.global_to_lds(call),
            "s.barrier.signal.isfirst" => {
                // With only one wave the instruction leaves SCC alone, so it is set first.
                let instr =
                    graph.instr(Opcode::S_BARRIER_SIGNAL_ISFIRST).imm(call.number(0) as i32).outputs(&[PhysReg::SCC]);
                let always =
                    graph.instr(Opcode::S_CMP_EQ_U32).imm(0).imm(0).outputs(&[PhysReg::SCC]).unique().value(I1);
                one(self.issue(call, instr.input(PhysReg::SCC, always), &[I1]))
            }
            "s.get.barrier.state" if call.args[0].is(Op::Const) => {
                one(self.issue(call, graph.instr(Opcode::S_GET_BARRIER_STATE).imm(call.number(0) as i32), &[I32]))
            }
            name => match name
                .strip_prefix("ds.gws.")
                .and_then(|rest| opcode_named(&["DS_GWS_", &rest.replace('.', "_").to_ascii_uppercase()]))
            {
                Some(opcode) => self.wave_sync(call, opcode),
                None => Ok(None),
            },
        }
    }

    /// The resource's number is the sum of the offset field and bits 16 and up of M0.
    fn wave_sync(&mut self, call: &Call<'_, 'g>, opcode: Opcode) -> Built<'g> {
        let (data, resource) = call.args.split_at(call.args.len() - 1);
        if !self.has(Feature::Gfx9Insts) {
            return Err(self.not_built("global wave sync on processors that must retry it in a loop"));
        }
        let (base, offset) = match (resource[0].constant(), resource[0].base_and_offset()) {
            (Some(offset), _) => (None, offset as i64),
            (_, parts) => parts.map_or((Some(resource[0]), 0), |(base, offset)| (Some(base), offset)),
        };
        let m0 = base.map_or(self.graph.immediate(0), |base| {
            self.graph.instr(Opcode::S_LSHL_B32).arg(first_lane(base)).imm(16).value(I32)
        });
        let flags = if call.name.ends_with("barrier") { MemFlags::LOAD } else { MemFlags::STORE };
        let instr = self.graph.instr(opcode).args(data.iter().copied()).input(PhysReg::M0, m0).access(Access::new(
            I32,
            space::FLAT,
            4,
            flags,
        ));
        self.issue(call, instr.fields(|fields| fields.offset = offset as i32 & 0xffff), &[]);
        nothing()
    }

    fn ordered_count(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (index, release, done) = (call.number(5), call.number(6), call.number(7));
        let dwords = if self.has(Feature::Gfx10Insts) { index >> 24 & 15 } else { 1 };
        if !(1..=4).contains(&dwords) || done > release {
            return Err(self.invalid("an ordered count needs one to four dwords, and cannot be done without a release"));
        }
        let stage = [CallingConv::Ps, CallingConv::Vs, CallingConv::Gs]
            .iter()
            .position(|&conv| conv == self.ir.conv)
            .map_or(0, |it| it as u32 + 1);
        let stage = if self.has(Feature::Gfx11Insts) { 0 } else { stage };
        let control =
            release | done << 1 | stage << 2 | u32::from(call.name.ends_with("swap")) << 4 | (dwords - 1) << 6;
        let access = Access::new(I32, space::REGION, 4, MemFlags::LOAD | MemFlags::STORE);
        let instr = self
            .graph
            .instr(Opcode::DS_ORDERED_COUNT)
            .arg(call.args[1])
            .input(PhysReg::M0, call.args[0])
            .access(access);
        one(self.issue(
            call,
            instr.fields(|fields| fields.offset = ((index & 0x3f) << 2 | control << 8) as i32),
            &[I32],
        ))
    }

    fn global_to_lds(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let (graph, address) = (self.graph, call.args[0]);
        let size = super::buffer::size_name(8 * call.number(2).min(16), false);
        let opcode = size
            .and_then(|size| opcode_named(&["GLOBAL_LOAD_LDS_", size]))
            .ok_or_else(|| self.invalid("this size cannot be loaded into LDS"))?;
        // The offset field moves both addresses, so none of the address can go there.
        let indexed = address
            .binary(Op::PtrAdd)
            .filter(|[base, _]| !base.is_divergent())
            .and_then(|[base, index]| Some((index.unary(Op::ZeroExtend)?, base)));
        let (vector, scalar) = match indexed.filter(|it| it.0.vt() == I32) {
            Some((index, base)) => (index, Some(base)),
            None if address.is_divergent() => (address, None),
            None => (graph.vector_constant(0), Some(address)),
        };
        let access =
            self.access_through(call.inst.operand(1), Vt::int(8 * call.number(2)), 4, MemFlags::LOAD | MemFlags::STORE);
        let instr = graph.instr(opcode).arg(vector).maybe(scalar).input(PhysReg::M0, call.args[1]).access(access);
        self.issue(
            call,
            instr.fields(|fields| (fields.offset, fields.cpol) = (call.number(3) as i32, call.number(4) as u16 & 0x17)),
            &[],
        );
        nothing()
    }
}
