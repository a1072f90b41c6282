//! IR constants, and the addresses of functions and variables.

use wavebolt_ir::{self as ir, ConstId, Constant, Visibility};
use wavebolt_mir::{Feature, Opcode, OperandKind, Os, Reloc, Result, space};

use super::Builder;
use crate::graph::*;

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn constant(&mut self, id: ConstId) -> Result<Values<'g>> {
        let (graph, cx) = (self.graph, &self.ir.cx);
        let ty = cx.constant_type(id);
        let leaves = self.function.leaves(ty, id.into())?;
        let each = |make: &dyn Fn(Vt) -> Value<'g>| leaves.iter().map(|leaf| make(leaf.vt)).collect();
        Ok(match &cx[id] {
            &Constant::Int(bits) | &Constant::Float(bits) => each(&|vt| graph.constant(vt, bits)),
            Constant::WideInt(words) => {
                let words: Values = words.iter().map(|&word| graph.constant(I64, word.into())).collect();
                each(&|vt| graph.build_vector(&words).bitcast(Vt::int(64 * words.len() as u32)).trunc(vt))
            }
            Constant::Null | Constant::Zero => each(&|vt| graph.constant(vt, 0)),
            Constant::Undef | Constant::Poison | Constant::Metadata(_) => each(&|vt| graph.undef(vt)),
            Constant::Bytes(bytes) => bytes.iter().map(|&byte| graph.constant(I8, byte.into())).collect(),
            Constant::Aggregate(members) => {
                let mut all = Values::new();
                for &member in members {
                    all.extend_from_slice(self.leaves(member.into())?);
                }
                if cx.is_aggregate(ty) { all } else { Values::from_elem(graph.build_vector(&all), 1) }
            }
            Constant::Expr { op, flags, operands } => self.operation(
                *op,
                *flags,
                ty,
                &operands.iter().map(|&operand| operand.into()).collect::<Vec<ir::Value>>(),
            )?,
            &Constant::Global(global) if matches!(cx.address_space(ty), Some(space::LOCAL | space::REGION)) => {
                // Until legalization llc sees a symbol, not the number.
                let address = self.lds_variable(global)?;
                Values::from_elem(if address.is_constant() { address.late() } else { address }, 1)
            }
            symbol => Values::from_elem(self.symbol_address(symbol)?.resize(Op::ZeroExtend, leaves[0].vt), 1),
        })
    }

    fn lds_variable(&mut self, id: ir::GlobalId) -> Result<Value<'g>> {
        let global = &self.function.module.globals[id];
        if let Some(address) = self
            .function
            .fixed_lds_address(id)
            .filter(|_| !self.function.is_dynamic_lds(id) || !self.ir.conv.is_entry())
        {
            if let Some(offset) = address.checked_sub(wavebolt_prepare::BARRIER_ADDRESSES) {
                let (info, bytes) = (&mut self.function.machine.info, self.ir.cx.alloc_size(global.ty) as u32);
                info.named_barriers = info.named_barriers.max((offset.saturating_add(bytes) / 16).saturating_sub(1));
            }
            return Ok(self.graph.i32(address));
        }
        if !self.ir.conv.is_module_entry() {
            self.function.machine.info.uses_unallocated_lds = true;
            if let Some(trap) = self.trap_instruction(false)? {
                let trap = trap.chain(self.graph.entry()).effect();
                self.graph.set_root(self.graph.token_factor(&[trap, self.graph.root()]));
            }
            return Ok(self.graph.undef(I32));
        }
        let is_linked_later = global.initializer.is_none() && !matches!(self.target.os(), Os::AmdHsa | Os::AmdPal);
        if is_linked_later && !self.function.is_dynamic_lds(id) && global.properties.address_space == space::LOCAL {
            let symbol = self.symbol(&global.name, Reloc::Abs32Lo);
            return Ok(self.graph.instr(Opcode::S_MOV_B32).imm(symbol).value(I32));
        }
        let address = self.function.lds_address(id);
        self.graph.env.gds_bytes.set(self.function.machine.info.gds_bytes);
        Ok(if self.function.is_dynamic_lds(id) {
            self.graph.instr(Opcode::GET_GROUPSTATICSIZE).value(I32)
        } else {
            self.graph.i32(address)
        })
    }

    pub fn symbol(&mut self, name: &str, reloc: Reloc) -> OperandKind {
        OperandKind::Symbol { symbol: self.function.machine.symbol(name), offset: 0, reloc }
    }

    /// The 64-bit address of a function or variable: absolute for graphics drivers, relative to the program
    /// counter if the symbol is in this object, and otherwise read from the global offset table.
    pub fn symbol_address(&mut self, symbol: &Constant) -> Result<Value<'g>> {
        let graph = self.graph;
        let (name, properties) =
            self.function.module.symbol(symbol).ok_or_else(|| self.not_built("this kind of constant"))?;
        if properties.address_space == space::PRIVATE {
            return Err(self.invalid("a global variable cannot be in private memory"));
        }
        let is_wide = self.has(Feature::Literals64Bit);
        let is_local =
            properties.dso_local || properties.linkage.is_local() || properties.visibility != Visibility::Default;
        if matches!(self.target.os(), Os::AmdPal | Os::Mesa3d) {
            if is_wide {
                return Ok(graph.instr(Opcode::S_MOV_B64).imm(self.symbol(name, Reloc::Abs64)).value(I64));
            }
            let [low, high] = [Reloc::Abs32Lo, Reloc::Abs32Hi].map(|half| self.symbol(name, half));
            let [low, high] = [low, high].map(|half| graph.instr(Opcode::S_MOV_B32).imm(half).value(I32));
            return Ok(low.pair(high));
        }
        let relocations: &[Reloc] = match (is_local, is_wide) {
            (true, false) => &[Reloc::Rel32Lo, Reloc::Rel32Hi],
            (true, true) => &[Reloc::Rel64],
            (false, false) => &[Reloc::GotPcRel32Lo, Reloc::GotPcRel32Hi],
            (false, true) => &[Reloc::GotPcRel],
        };
        let instr = graph.instr(if is_wide { Opcode::SI_PC_ADD_REL_OFFSET64 } else { Opcode::SI_PC_ADD_REL_OFFSET });
        let address = relocations.iter().fold(instr, |instr, &reloc| instr.imm(self.symbol(name, reloc))).value(I64);
        Ok(if is_local { address } else { graph.load(I64, graph.entry(), address, Access::constant(I64, 8)) })
    }
}
