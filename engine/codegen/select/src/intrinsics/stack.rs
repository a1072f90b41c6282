//! Stack space of varying size, and the addresses of the frame.

use wavebolt_ir::InstId;
use wavebolt_mir::{ObjectUse, Opcode, PhysReg, Result};

use super::{Built, Call, first_lane, nothing, one};
use crate::build::Builder;
use crate::graph::*;

const STACK_ALIGN: u32 = 16;

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn stack(&mut self, call: &Call<'_, 'g>) -> Built<'g> {
        let graph = self.graph;
        match call.name {
            "stacksave" => one(self.read_stack_pointer().srl(self.stack_scale())),
            "stackrestore" => {
                let address = if call.args[0].is_divergent() { first_lane(call.args[0]) } else { call.args[0] };
                self.set_stack_pointer(address.shl(self.stack_scale()));
                nothing()
            }
            "returnaddress" if !self.ir.conv.is_entry() && call.number(0) == 0 => {
                one(self.entry_value(PhysReg::sgprs(30, 2), I64))
            }
            "returnaddress" | "frameaddress" => one(graph.constant(call.vt(), 0)),
            _ => Ok(None),
        }
    }

    /// Without flat scratch, the stack pointer counts the bytes of the whole wave.
    fn stack_scale(&self) -> u32 {
        if self.target.uses_flat_scratch() { 0 } else { self.target.wave_size().ilog2() }
    }

    fn set_stack_pointer(&mut self, value: Value<'g>) {
        let (graph, pointer) = (self.graph, self.stack_pointer());
        self.ordered(|chain| graph.intern(Op::CopyToReg, &[CHAIN], &[chain, value], pointer, Flags::empty()));
    }

    fn stack_pointer(&self) -> Attr<'g> {
        Attr::Register { reg: self.function.machine.info.stack_pointer.into(), divergent: false }
    }

    fn read_stack_pointer(&mut self) -> Value<'g> {
        let (graph, pointer) = (self.graph, self.stack_pointer());
        self.ordered(|chain| graph.intern(Op::CopyFromReg, &[I32, CHAIN], &[chain], pointer, Flags::empty()))
    }

    /// Every lane gets as much as the one that asks for most.
    pub fn dynamic_alloca(&mut self, id: InstId, element_bytes: u32, align: u32) -> Result<Value<'g>> {
        let (graph, wave_bits) = (self.graph, self.target.wave_size().ilog2());
        let count = self.value(self.ir[id].operand(0))?.resize(Op::ZeroExtend, I32);
        let bytes = (count * element_bytes).with_flags(Op::Add, STACK_ALIGN - 1, Flags::NUW) & !(STACK_ALIGN - 1);
        self.function.machine.frame.add(ObjectUse::VariableSized, 0, if align > STACK_ALIGN { align } else { 1 });
        graph.env.frame_alignments.borrow_mut().push(1);
        self.ordered(|chain| graph.instr(Opcode::ADJCALLSTACKUP).imm(0).imm(0).chain(chain).effect());
        let mut base = self.read_stack_pointer();
        if align > STACK_ALIGN {
            let slack = align.saturating_mul(1 << wave_bits) - 1;
            base = (base + slack) & !slack;
        }
        let most = graph.instr(Opcode::WAVE_REDUCE_UMAX_B32).arg(bytes).divergent(bytes.is_divergent()).value(I32);
        let top = if bytes.is(Op::Const) { base + bytes.shl(wave_bits) } else { base + most.shl(wave_bits) };
        let top = if bytes.is_divergent() { first_lane(top) } else { top };
        self.set_stack_pointer(top);
        self.ordered(|chain| graph.instr(Opcode::ADJCALLSTACKDOWN).imm(0).imm(0).chain(chain).effect());
        Ok(base)
    }
}
