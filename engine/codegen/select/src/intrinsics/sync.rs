//! Synchronization between waves through the global data share, counters and named barriers.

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
            "ds.append" => self.counter(call, Opcode::DS_APPEND),
            "ds.consume" => self.counter(call, Opcode::DS_CONSUME),
            "ds.add.gs.reg.rtn" | "ds.sub.gs.reg.rtn" => {
                let opcode =
                    if call.name.contains("add") { Opcode::DS_ADD_GS_REG_RTN } else { Opcode::DS_SUB_GS_REG_RTN };
                let instr =
                    graph.instr(opcode).arg(call.args[0]).fields(|fields| fields.offset = call.number(1) as i32);
                let access = Access::new(call.vt(), space::REGION, 4, MemFlags::LOAD | MemFlags::STORE);
                one(self.issue(call, instr.access(access), &[I64]).trunc(call.vt()))
            }
            "s.barrier.init" => self.named_barrier(call, Opcode::S_BARRIER_INIT),
            "s.barrier.join" => self.named_barrier(call, Opcode::S_BARRIER_JOIN),
            "s.barrier.signal.var" => self.named_barrier(call, Opcode::S_BARRIER_SIGNAL),
            "s.wakeup.barrier" => self.named_barrier(call, Opcode::S_WAKEUP_BARRIER),
            "s.get.barrier.state" | "s.get.named.barrier.state" => {
                self.named_barrier(call, Opcode::S_GET_BARRIER_STATE)
            }
            "s.wait.event.export.ready" => {
                self.issue(call, graph.instr(Opcode::S_WAIT_EVENT).imm(2), &[]);
                nothing()
            }
            "s.barrier.signal.isfirst" => {
                // With only one wave the instruction leaves SCC alone, so it is set first.
                let instr =
                    graph.instr(Opcode::S_BARRIER_SIGNAL_ISFIRST).imm(call.number(0) as i32).outputs(&[PhysReg::SCC]);
                let always =
                    graph.instr(Opcode::S_CMP_EQ_U32).imm(0).imm(0).outputs(&[PhysReg::SCC]).unique().value(I1);
                one(self.issue(call, instr.input(PhysReg::SCC, always), &[I1]))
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

    /// The counter's address is in M0, but for a constant that fits the offset field.
    fn counter(&mut self, call: &Call<'_, 'g>, opcode: Opcode) -> Built<'g> {
        let fits = |&(base, offset): &(Value, i64)| {
            (0..=0xffff).contains(&offset) && (self.has(Feature::CiInsts) || base.known().leading_zeros() > 0)
        };
        let (base, offset) = call.args[0].base_and_offset().filter(fits).unwrap_or((call.args[0], 0));
        let access = self.access_through(call.inst.operand(0), I32, 4, MemFlags::LOAD | MemFlags::STORE);
        let instr = self.graph.instr(opcode).input(PhysReg::M0, base).access(access);
        one(self.issue(
            call,
            instr.fields(|it| (it.offset, it.gds) = (offset as i32, access.space == space::REGION)),
            &[I32],
        ))
    }

    /// A named barrier's number is in bits 4 to 9 of its address. M0 has it, below the count of members if any.
    fn named_barrier(&mut self, call: &Call<'_, 'g>, opcode: Opcode) -> Built<'g> {
        let (graph, barrier) = (self.graph, call.args[0]);
        let six_bits = |value: Value<'g>| graph.instr(Opcode::S_AND_B32).arg(value).imm(0x3f).value(I32);
        let number = match () {
            () if call.name.ends_with("get.barrier.state") => barrier,
            () if barrier.is(Op::Const) => barrier.srl(4) & 0x3f,
            () => six_bits(barrier.srl(4)),
        };
        let object = crate::function::pointers::locate(self.ir, call.inst.operand(0)).0;
        let is_variable =
            object.as_const().is_some_and(|id| matches!(self.ir.cx[id], wavebolt_ir::Constant::Global(_)));
        let instr = match (number.signed_constant(), call.args.get(1)) {
            (Some(number), None) if !is_variable => graph.instr(opcode).imm(number as i32),
            (_, members) => {
                let m0 = members.map_or(number, |&members| (members & 0x3f).shl(16) | number);
                graph.instr(opcode).imm(PhysReg::M0).input(PhysReg::M0, m0)
            }
        };
        Ok(Some(self.issue(call, instr, &call.types).results().take(call.types.len()).collect()))
    }
}
