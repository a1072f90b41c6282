//! Branches, and the values that they carry into phis.

use rustc_hash::FxHashMap;
use wavebolt_ir::{self as ir, BlockId, InstId};
use wavebolt_mir::{Opcode, Result};

use super::Builder;
use crate::function::{Registers, TopBits};
use crate::graph::*;

impl<'g> Builder<'_, '_, 'g> {
    pub(super) fn terminator(&mut self, id: InstId) -> Result<()> {
        // The copies for phis count as part of the instruction before the branch.
        let site = self.graph.site();
        self.graph.set_site(Site { order: site.order - 1, ..site });
        self.feed_phis()?;
        self.graph.set_site(site);
        let inst = &self.ir[id];
        let next = self.function.machine.next_block(self.function.machine_block(self.block));
        let falls_into = |builder: &Self, block| Some(builder.function.machine_block(block)) == next;
        match (inst.op, inst.blocks()) {
            (ir::Op::Ret, _) => self.give_results(inst.operands().first().copied())?,
            (ir::Op::Br, &[to]) if !falls_into(self, to) || self.function.machine.info.skip_optimizations => {
                self.jump(to)
            }
            (ir::Op::CondBr, &[yes, no]) if !self.divergent_branch(inst.operand(0), yes, no)? => {
                let condition = self.value(inst.operand(0))?;
                if self.function.uniformity.has_divergent_terminator(self.block)
                    && self.ir.inst_metadata(id, "amdgpu.uniform").is_none()
                {
                    return Err(self.not_built("a divergent branch that was not structurized"));
                }
                let (condition, taken, otherwise) =
                    if falls_into(self, yes) { (!condition, no, yes) } else { (condition, yes, no) };
                let operands = [self.control_root(), condition, self.label(taken)];
                self.graph.set_root(self.graph.intern(Op::BranchIf, &[CHAIN], &operands, Attr::None, Flags::empty()));
                self.jump(otherwise);
            }
            (ir::Op::Switch, _) => return Err(self.not_built("a switch that was not lowered")),
            _ => {}
        }
        Ok(())
    }

    fn label(&self, block: BlockId) -> Value<'g> {
        self.graph.immediate(self.function.machine_block(block))
    }

    fn jump(&mut self, to: BlockId) {
        let chain = self.control_root();
        self.graph.set_root(self.graph.instr(Opcode::S_BRANCH).chain(chain).arg(self.label(to)).effect());
    }

    /// A branch on the result of `llvm.amdgcn.if`, `else` or `loop` is one pseudo instruction with that call.
    fn divergent_branch(&mut self, condition: ir::Value, yes: BlockId, no: BlockId) -> Result<bool> {
        let ir = self.ir;
        let call =
            ir.def(condition).filter(|inst| inst.op == ir::Op::ExtractValue).map_or(condition, |inst| inst.operand(0));
        let opcode = match ir.def(call).and_then(ir::Inst::intrinsic_name) {
            Some("amdgcn.if") => Opcode::SI_IF,
            Some("amdgcn.else") => Opcode::SI_ELSE,
            Some("amdgcn.loop") => Opcode::SI_LOOP,
            _ => return Ok(false),
        };
        let source = self.value(ir.def(call).map_or(call, |inst| inst.operand(0)))?;
        // The saved mask is written by the branch itself, straight into the register that later blocks read.
        let saved = ir
            .users(call)
            .find(|&user| self.is_saved_mask(user))
            .and_then(|user| self.function.registers.get(&user.into()));
        let result = saved.map_or(Destination::Usual, |registers| Destination::Register(registers[0]));
        let instr = self
            .graph
            .instr(opcode)
            .arg(source)
            .arg(self.label(no))
            .result(result)
            .divergent(false)
            .chain(self.control_root());
        self.graph.set_root(if opcode == Opcode::SI_LOOP {
            instr.effect()
        } else {
            instr.value(Vt::int(self.target.wave_size())).chain()
        });
        self.jump(yes);
        Ok(true)
    }

    /// Whether this reads the mask out of the result of `llvm.amdgcn.if` or `else`.
    pub(super) fn is_saved_mask(&self, id: InstId) -> bool {
        let source =
            matches!(self.ir[id].op, ir::Op::ExtractValue).then(|| self.ir.def(self.ir[id].operand(0))).flatten();
        matches!(source.and_then(ir::Inst::intrinsic_name), Some("amdgcn.if" | "amdgcn.else"))
            && self.ir[id].ty != ir::TypeId::I1
    }

    /// Gives each phi of each successor its operand from this block.
    fn feed_phis(&mut self) -> Result<()> {
        let (ir, from) = (self.ir, self.function.machine_block(self.block));
        let mut local: FxHashMap<ir::Value, Registers> = FxHashMap::default();
        let successors = ir.successors(self.block);
        for (_, &next) in successors.iter().enumerate().filter(|&(index, next)| !successors[..index].contains(next)) {
            for phi in ir.phis(next) {
                let (Some(results), Some(value)) =
                    (self.function.registers.get(&phi.into()).cloned(), ir[phi].incoming_from(self.block))
                else {
                    continue;
                };
                let sources = match self.function.registers.get(&value).or(local.get(&value)) {
                    Some(registers) => registers.clone(),
                    // A constant or a frame address is made where it is needed.
                    None => {
                        let (registers, leaves) = (self.function.new_registers(phi.into())?, self.leaves(value)?);
                        self.export(leaves, &registers, Op::ZeroExtend);
                        local.entry(value).or_insert(registers).clone()
                    }
                };
                let f = &mut self.function.machine;
                for (result, source) in results.into_iter().zip(sources) {
                    let Some(phi) = f.def(result) else { continue };
                    f.edit(phi, |inst| inst.ops.extend([source.into(), from.into()]));
                }
            }
        }
        Ok(())
    }

    /// What all of a phi's operands are known to have in common, if they have all been selected.
    pub(super) fn note_phi_facts(&mut self) {
        let (ir, function) = (self.ir, &mut *self.function);
        for phi in ir.phis(self.block).filter(|&phi| matches!(ir.cx.int_bits(ir[phi].ty), Some(2..=64))) {
            let Some(&reg) = function.registers.get(&phi.into()).and_then(|registers| registers.first()) else {
                continue;
            };
            let Some(inst) = function.machine.def(reg).map(|id| &function.machine[id]) else { continue };
            let facts: Option<Vec<TopBits>> =
                inst.uses().map(|source| function.top_bits.get(&source.vreg()?).copied()).collect();
            let is_complete = |facts: &Vec<TopBits>| facts.len() == ir[phi].operands().len();
            let meet = |a: TopBits, b: TopBits| TopBits { zeros: a.zeros.min(b.zeros), signs: a.signs.min(b.signs) };
            function.top_bits.extend(
                facts.filter(is_complete).and_then(|facts| facts.into_iter().reduce(meet)).map(|facts| (reg, facts)),
            );
        }
    }
}
