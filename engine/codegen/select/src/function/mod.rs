//! What selection keeps for a whole function: its blocks, and the registers of values that cross them.

mod attributes;
mod lds;
pub mod pointers;
mod probability;
mod types;

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavebolt_ir::{self as ir, BlockId, Callee, Function, InstId, Module};
use wavebolt_mir::{
    self as mir, EntityRef, FrameIndex, Inst, MachineFunction, ObjectUse, Opcode, Origin, PassOptions, PhysReg, Pos,
    Reg, RegClass, Result, SecondaryMap, Target, VReg,
};
use wavebolt_prepare::Uniformity;

pub use self::attributes::convention_of;
pub use self::types::{Leaf, Parts};
use crate::classes::class_for;
use crate::env::Env;
use crate::facts::Memo;
use crate::graph::{Attr, Graph, Op};

pub type Registers = SmallVec<[VReg; 2]>;

/// What is known of the top bits of an exported integer.
#[derive(Clone, Copy)]
pub struct TopBits {
    pub zeros: u32,
    pub signs: u32,
}

pub struct Selection<'a> {
    pub module: &'a Module,
    pub ir: &'a Function,
    pub uniformity: &'a Uniformity,
    pub machine: MachineFunction,
    blocks: SecondaryMap<BlockId, Option<mir::BlockId>>,
    /// The registers of each value that is used outside its block, one for each part of each leaf.
    pub registers: FxHashMap<ir::Value, Registers>,
    pub top_bits: FxHashMap<VReg, TopBits>,
    /// The allocas that have a fixed place in the frame.
    pub frame_slots: FxHashMap<InstId, FrameIndex>,
    /// Where each LDS variable that has been used lies.
    lds_offsets: FxHashMap<ir::GlobalId, u32>,
    /// Where a result too large for registers is to be stored.
    pub result_address: Option<VReg>,
    /// The bytes of arguments that arrive on the stack.
    pub stack_argument_bytes: u32,
    /// Numbers the IR instructions in the order of their selection.
    pub order: u32,
}

pub fn origin_of(loc: ir::Loc) -> Origin {
    Origin::at(loc.line, loc.column)
}

impl<'a> Selection<'a> {
    pub fn new(
        module: &'a Module,
        ir: &'a Function,
        uniformity: &'a Uniformity,
        target: &Target,
        options: PassOptions,
    ) -> Result<Selection<'a>> {
        let mut machine = MachineFunction::new(ir.name.clone(), *target, convention_of(ir.conv, ir.loc)?);
        machine.current_pass = "amdgpu-isel";
        machine.info.options = options;
        machine.reserve(4 * ir.inst_capacity());
        attributes::read(ir, &mut machine);
        let (blocks, registers, top_bits, frame_slots, lds_offsets) = Default::default();
        let mut selection = Selection {
            module,
            ir,
            uniformity,
            machine,
            blocks,
            registers,
            top_bits,
            frame_slots,
            lds_offsets,
            result_address: None,
            stack_argument_bytes: 0,
            order: 1,
        };
        selection.place_allocas()?;
        for id in ir.all_insts() {
            let home = ir.block_of(id);
            let is_shared = ir.users(id).any(|user| ir.block_of(user) != home || ir[user].is_phi());
            if (is_shared || ir[id].is_phi() && !ir.is_unused(id)) && !selection.frame_slots.contains_key(&id) {
                selection.give_registers(id.into())?;
            }
        }
        selection.create_blocks();
        Ok(selection)
    }

    pub fn environment<'t>(&self, target: &'t Target) -> Env<'t> {
        let (info, attrs) = (&self.machine.info, &self.ir.attrs);
        let lacks_scratch =
            attrs.has("amdgpu-no-flat-scratch-init") || !matches!(target.os(), mir::Os::AmdHsa | mir::Os::Mesa3d);
        Env {
            target,
            mode: info.mode,
            choices: info.options.explain.then(RefCell::default),
            float_flags: attributes::float_flags(attrs),
            flat_may_reach_scratch: !info.convention.is_entry() || !lacks_scratch,
            optimizes: !info.skip_optimizations,
            scratch_rsrc: info.scratch_rsrc,
            constant_high_bits: attrs.number("amdgpu-32bit-address-high-bits").unwrap_or(0),
            gds_bytes: Cell::new(info.gds_bytes),
            frame_alignments: RefCell::new(self.machine.frame.objects.values().map(|object| object.align).collect()),
            error: RefCell::default(),
            memo: Memo::new(),
            pointers: pointers::describe(self.ir, self.module),
        }
    }

    fn place_allocas(&mut self) -> Result<()> {
        let ir = self.ir;
        for id in ir.insts(ir.entry()) {
            if let ir::Op::Alloca { allocated, align } = ir[id].op
                && let Some(count) = ir.as_u64(ir[id].operand(0))
            {
                let bytes = ir.cx.alloc_size(allocated).checked_mul(count).and_then(|bytes| i32::try_from(bytes).ok());
                let bytes = bytes.ok_or_else(|| {
                    mir::Error::invalid(origin_of(ir[id].loc), "this alloca is larger than private memory")
                })?;
                self.frame_slots
                    .insert(id, self.machine.frame.add(ObjectUse::Local, bytes.max(1) as u32, align as u32));
            }
        }
        Ok(())
    }

    fn create_blocks(&mut self) {
        let ir = self.ir;
        for &block in ir.blocks() {
            let new = self.machine.new_block();
            self.machine[new].name = ir.block_name(block).unwrap_or_default().to_owned();
            self.blocks[block] = Some(new);
            for phi in ir.phis(block) {
                for &reg in self.registers.get(&phi.into()).into_iter().flatten() {
                    self.machine
                        .insert(Pos::End(new), self.machine.make(Opcode::PHI, [reg.into()]).at(origin_of(ir[phi].loc)));
                }
            }
        }
        probability::add_edges(self);
    }

    pub fn machine_block(&self, block: BlockId) -> mir::BlockId {
        self.blocks[block].expect("every block has been created")
    }

    /// Reverse post-order, so that a value's block is selected before those that use it.
    pub fn block_order(&self) -> Vec<BlockId> {
        let order = mir::reverse_post_order(&self.machine);
        order.into_iter().map(|block| self.ir.blocks()[block.index()]).collect()
    }

    /// Masks that steer control flow are scalar, whatever the analysis says of the conditions in them.
    fn must_be_scalar(&self, value: ir::Value) -> bool {
        let ir = self.ir;
        let is_mask_type = |value| {
            let ty = ir.type_of(value);
            ir.cx.int_bits(ty) == Some(self.machine.target.wave_size()) || ir.cx.is_aggregate(ty)
        };
        if let Some(ir::Op::Call(Callee::Asm(asm))) = ir.def(value).map(|inst| inst.op) {
            return ir
                .cx
                .text(asm.constraints)
                .split(',')
                .any(|it| it.starts_with('=') && it.trim_start_matches(['=', '&', '{']).starts_with('s'));
        }
        let (mut pending, mut seen) = (SmallVec::from_buf([value]), SmallVec::<[ir::Value; 8]>::new());
        while let Some(value) = pending.pop().filter(|&value| value.as_inst().is_some() && is_mask_type(value)) {
            for user in ir.users(value) {
                match (ir[user].intrinsic_name(), ir[user].op) {
                    (Some("amdgcn.if.break" | "amdgcn.loop" | "amdgcn.end.cf" | "amdgcn.else"), _) => return true,
                    (_, ir::Op::Phi) if !seen.contains(&user.into()) && seen.len() < 64 => {
                        seen.push(user.into());
                        pending.push(user.into());
                    }
                    _ => {}
                }
            }
        }
        false
    }

    /// New registers for a value.
    pub fn new_registers(&mut self, value: ir::Value) -> Result<Registers> {
        let (target, divergent) =
            (self.machine.target, self.uniformity.is_divergent(value) && !self.must_be_scalar(value));
        let mut registers = Registers::new();
        for leaf in &self.leaves(self.ir.type_of(value), value)? {
            let parts = Parts::between_blocks(&target, leaf.vt);
            (0..parts.count)
                .for_each(|_| registers.push(self.machine.new_vreg(class_for(&target, parts.vt, divergent))));
        }
        Ok(registers)
    }

    pub fn give_registers(&mut self, value: ir::Value) -> Result<()> {
        let registers = self.new_registers(value)?;
        self.registers.insert(value, registers);
        Ok(())
    }

    /// The virtual register that holds what `reg` held on entry.
    pub fn live_in(&mut self, reg: PhysReg) -> VReg {
        let class = match reg.bank() {
            mir::Bank::Sgpr if reg.is_numbered_sgpr() => RegClass::sgpr(reg.bits()),
            bank => RegClass::new(bank, reg.bits()),
        };
        let known = self.machine.live_ins.iter().find(|entry| entry.0 == reg).and_then(|entry| entry.1);
        known.unwrap_or_else(|| {
            let copy = self.machine.new_vreg(class);
            self.machine.live_ins.push((reg, Some(copy)));
            copy
        })
    }

    /// Remembers what later blocks may assume of the values that this one exports.
    pub fn note_exported_facts<'g>(&mut self, graph: &'g Graph<'g>) {
        for node in graph.nodes_where(|node| node.is(Op::CopyToReg) && node.arg(1).vt().is_scalar_int()) {
            if let Attr::Register { reg: Reg::Virt(reg), .. } = node.attr() {
                self.top_bits.insert(
                    reg,
                    TopBits { zeros: node.arg(1).known().leading_zeros(), signs: node.arg(1).sign_bits() },
                );
            }
        }
    }

    /// Copies the arguments that are used out of the registers that they arrive in.
    pub fn finish(mut self) -> MachineFunction {
        self.place_dynamic_lds();
        let (mut f, origin) = (self.machine, origin_of(self.ir.loc));
        let entry = f.entry();
        for (reg, copy) in f.live_ins.clone() {
            match copy {
                Some(copy) if f.users(copy).is_empty() => continue,
                Some(copy) => _ = f.insert(Pos::Start(entry), Inst::copy(&f.target, copy, reg).at(origin)),
                None => {}
            }
            f[entry].live_ins.push(reg);
        }
        f
    }
}
