//! Calls and tail calls.

use wavebolt_ir::{self as ir, Callee, Constant, InstId, TailKind};
use wavebolt_mir::{
    CallingConvention, Input, InstFlags, Location, MemFlags, ObjectUse, Opcode, PhysReg, Reloc, Result, space,
};

use super::inputs::{CHAIN_DESCRIPTOR, PACKED_IDS, PASSED, WORKITEM_IDS, wants};
use super::{Place, Places, assume_extended, extension_of, parts_of};
use crate::build::Builder;
use crate::function::convention_of;
use crate::graph::*;

const SCRATCH_DESCRIPTOR: PhysReg = PhysReg::sgprs(0, 4);

/// What a call passes.
struct Outgoing<'g> {
    places: Places,
    registers: Vec<(PhysReg, Value<'g>)>,
    /// Values to store, each at its offset from the stack pointer.
    stack: Vec<(u32, Value<'g>)>,
    /// Objects passed by value: the offset, the source and the bytes.
    copies: Vec<(u32, ir::Value, u32)>,
}

fn uniform_address(address: Value) -> Value {
    let [low, high] = address.halves_here().map(crate::intrinsics::first_lane);
    low.join(high)
}

impl<'g> Outgoing<'g> {
    fn new(convention: CallingConvention) -> Self {
        Outgoing {
            places: Places::for_arguments(convention),
            registers: Vec::new(),
            stack: Vec::new(),
            copies: Vec::new(),
        }
    }

    fn fixed(&mut self, reg: PhysReg, value: Value<'g>) {
        self.places.taken.insert(reg);
        self.registers.push((reg, value));
    }

    fn pass(&mut self, value: Value<'g>, is_scalar: bool) {
        match self.places.next(is_scalar) {
            Place::Register(reg) if reg.is_scalar() && !value.is(Op::Const) => {
                self.registers.push((reg, crate::intrinsics::first_lane(value)))
            }
            Place::Register(reg) => self.registers.push((reg, value)),
            Place::Stack(offset) => self.stack.push((offset, value)),
        }
    }
}

impl<'g> Builder<'_, '_, 'g> {
    pub fn call(&mut self, id: InstId, callee: Callee) -> Result<Values<'g>> {
        let (graph, inst) = (self.graph, &self.ir[id]);
        let site = inst.call.as_deref();
        let convention = convention_of(site.map(|site| site.conv).unwrap_or_default(), inst.loc)?;
        if convention.is_shader() || convention.is_entry() {
            return Err(self.invalid("a kernel or shader cannot be called"));
        }
        let (address, name) = match callee {
            Callee::Function(function) => {
                let name = self.symbol(&self.function.module.functions[function].name, Reloc::None);
                (self.symbol_address(&Constant::Function(function))?, graph.immediate(name))
            }
            _ => (self.value(inst.operand(inst.args().len()))?, graph.immediate(0)),
        };
        if matches!(address.op(), Op::Undef | Op::Const) {
            return Ok(self.function.leaves(inst.ty, id.into())?.iter().map(|leaf| graph.undef(leaf.vt)).collect());
        }
        let result_slot = self.returns_through_memory(inst.ty, convention)?.then(|| {
            let (bytes, align) = (self.ir.cx.alloc_size(inst.ty) as u32, self.ir.cx.preferred_align(inst.ty) as u32);
            graph.env.frame_alignments.borrow_mut().push(align);
            let slot = self.function.machine.frame.add(ObjectUse::Local, bytes, align);
            (self.frame_address(slot), align)
        });
        let mut outgoing = self.outgoing(id, convention, result_slot.map(|slot| slot.0))?;
        let is_tail =
            result_slot.is_none() && !address.is_divergent() && self.can_be_tail_call(id, convention, &outgoing);
        if !is_tail && site.is_some_and(|site| site.tail == TailKind::MustTail) {
            return Err(self.invalid("this musttail call cannot be made as a tail call"));
        }

        let mut chain = if is_tail {
            self.root()
        } else {
            self.ordered(|chain| graph.instr(Opcode::ADJCALLSTACKUP).imm(0).imm(0).chain(chain).effect())
        };
        // A tail call leaves the descriptor where it is.
        outgoing.registers.retain(|entry| !is_tail || entry.0 != SCRATCH_DESCRIPTOR);
        for (_, descriptor) in outgoing.registers.iter_mut().filter(|entry| entry.0 == SCRATCH_DESCRIPTOR) {
            let own = Attr::Register { reg: self.function.machine.info.scratch_rsrc.into(), divergent: false };
            *descriptor = graph.intern(Op::CopyFromReg, &[V4I32, CHAIN], &[chain], own, Flags::empty());
            chain = descriptor.chain();
        }
        chain =
            if is_tail { self.overwrite_arguments(chain, &outgoing) } else { self.store_arguments(chain, &outgoing)? };
        let address = if is_tail && callee == Callee::Indirect { uniform_address(address) } else { address };
        let mask = self.function.machine.reg_masks.push(convention.callee_saved(self.target));
        let instr = match (is_tail, convention) {
            (false, _) => graph.instr(Opcode::SI_CALL_ISEL).args([address, name]),
            (true, CallingConvention::Gfx) => graph.instr(Opcode::SI_TCRETURN_GFX).args([address, name]).imm(0),
            (true, _) => graph.instr(Opcode::SI_TCRETURN).args([address, name]).imm(0),
        };
        let flags = if inst.is_convergent() { InstFlags::empty() } else { InstFlags::NO_CONVERGENT };
        let instr = outgoing
            .registers
            .iter()
            .fold(instr.imm(mask).marked(flags).chain(chain), |instr, &(reg, value)| instr.input(reg, value));
        if is_tail {
            (self.has_left, self.function.machine.frame.has_tail_call) = (true, true);
            graph.set_root(instr.effect());
            return Ok(Values::new());
        }
        self.function.machine.frame.has_calls = true;
        self.finish_call(id, instr, outgoing.places.stack_bytes, result_slot)
    }

    /// A jump that never returns, with a new EXEC mask. Its arguments are one scalar and one vector aggregate.
    pub fn chain_call(&mut self, id: InstId) -> Result<()> {
        let (graph, args) = (self.graph, self.ir[id].args());
        if args.len() > 5 {
            return Err(self.not_built("a chain call that changes the number of VGPRs"));
        }
        let (address, mask) = (self.value(args[0])?, self.value(args[1])?);
        if mask.bits() != self.target.wave_size() {
            return Err(self.invalid("the EXEC mask of a chain call must have a bit for each lane"));
        }
        let mut outgoing = Outgoing::new(CallingConvention::Chain);
        if !self.target.uses_flat_scratch() {
            let own = self.function.machine.info.scratch_rsrc;
            outgoing.fixed(CHAIN_DESCRIPTOR, self.read_register(own, V4I32, false));
        }
        for (argument, is_scalar) in [(args[2], true), (args[3], false)] {
            for &leaf in self.leaves(argument)? {
                let parts = parts_of(self.target, leaf.vt(), Op::AnyExtend).split(leaf, Op::AnyExtend);
                parts.into_iter().for_each(|part| outgoing.pass(part, is_scalar));
            }
        }
        if !outgoing.stack.is_empty() {
            return Err(self.invalid("the arguments of a chain call must fit in registers"));
        }
        let address = if args[0].as_const().is_some() { address } else { uniform_address(address) };
        let mask = mask.signed_constant().map_or(mask, |lanes| graph.immediate(lanes as i64));
        let jump = graph.instr(Opcode::SI_CS_CHAIN_TC).args([address, mask]).chain(self.root());
        graph.set_root(outgoing.registers.iter().fold(jump, |jump, &(reg, value)| jump.input(reg, value)).effect());
        (self.has_left, self.function.machine.frame.has_tail_call) = (true, true);
        Ok(())
    }

    fn outgoing(
        &mut self,
        id: InstId,
        convention: CallingConvention,
        result_address: Option<Value<'g>>,
    ) -> Result<Outgoing<'g>> {
        let inst = &self.ir[id];
        let mut outgoing = Outgoing::new(convention);
        if convention != CallingConvention::Gfx {
            self.pass_inputs(inst.call_attrs(), &mut outgoing)?;
        }
        if !self.target.uses_flat_scratch() {
            outgoing.fixed(SCRATCH_DESCRIPTOR, self.graph.undef(V4I32));
        }
        result_address.into_iter().for_each(|address| outgoing.pass(address, false));
        for (index, &argument) in inst.args().iter().enumerate() {
            let (attrs, cx) = (inst.arg_attrs(index), &self.ir.cx);
            if let Some(ty) = attrs.ty("byval") {
                let (bytes, align) = (cx.alloc_size(ty) as u32, attrs.int("align").unwrap_or(cx.abi_align(ty)) as u32);
                outgoing.copies.push((
                    outgoing.places.stack(bytes.max(4).next_multiple_of(4), align.max(4)),
                    argument,
                    bytes,
                ));
                continue;
            }
            let extension = extension_of(attrs);
            for &leaf in self.leaves(argument)? {
                if let Some(offset) = outgoing.places.forced_to_stack(leaf.vt()) {
                    outgoing.stack.push((offset, leaf));
                    continue;
                }
                parts_of(self.target, leaf.vt(), extension)
                    .split(leaf, extension)
                    .into_iter()
                    .for_each(|part| outgoing.pass(part, attrs.has("inreg")));
            }
        }
        Ok(outgoing)
    }

    /// Passes on the hardware's inputs, unless the callee is known not to use them.
    fn pass_inputs(&mut self, callee: &ir::Attributes, outgoing: &mut Outgoing<'g>) -> Result<()> {
        for &(input, reg, _) in PASSED.iter().filter(|entry| wants(callee, entry.0)) {
            let value = match input {
                Input::ImplicitArgPtr => self.implicit_arguments()?,
                Input::LdsKernelId => self.lds_kernel_id()?,
                _ => self.input(input)?,
            };
            outgoing.fixed(reg, value);
        }
        outgoing.places.taken.insert(PACKED_IDS);
        let needed: Vec<usize> = (0..3).filter(|&dimension| !callee.has(WORKITEM_IDS[dimension].1)).collect();
        let ids = match self.input_register(Input::WorkitemIdX) {
            _ if needed.is_empty() => return Ok(()),
            Some((_, u32::MAX)) if self.ir.conv.is_kernel() => {
                let site = self.graph.site();
                self.graph.set_site(Site { order: 0, ..site });
                let mut packed = self.graph.i32(0);
                for dimension in
                    needed.into_iter().filter(|&dimension| self.largest_workitem_id(dimension) != 0).collect::<Vec<_>>()
                {
                    packed = self
                        .input_register(WORKITEM_IDS[dimension].0)
                        .map_or(packed, |(id, _)| packed | id.shl(10 * dimension as u32));
                }
                self.graph.set_site(site);
                packed
            }
            packed => packed.map_or(self.graph.undef(I32), |(ids, _)| ids),
        };
        outgoing.registers.push((PACKED_IDS, ids));
        Ok(())
    }

    pub fn lds_kernel_id(&mut self) -> Result<Value<'g>> {
        let stated = self
            .ir
            .metadata
            .get(&self.ir.cx, "llvm.amdgcn.lds.kernel.id")
            .and_then(|node| self.ir.cx.md_int(*self.ir.cx.md_operands(node).first()?));
        if let Some(id) = stated { Ok(self.graph.i32(id as u32)) } else { self.input(Input::LdsKernelId) }
    }

    /// A call whose result is returned as it is, and which needs nothing of this function's frame.
    fn can_be_tail_call(&self, id: InstId, convention: CallingConvention, outgoing: &Outgoing) -> bool {
        let (ir, inst) = (self.ir, &self.ir[id]);
        let is_marked = inst.call.as_ref().is_some_and(|site| matches!(site.tail, TailKind::Tail | TailKind::MustTail));
        let returns_it = ir
            .next_inst(id)
            .is_some_and(|next| ir[next].op == ir::Op::Ret && ir[next].operands().iter().all(|&it| it == id.into()));
        let same_result = ir.ret == ir::TypeId::VOID || extension_of(&ir.ret_attrs) == extension_of(inst.ret_attrs());
        let preserved = convention.callee_saved(self.target);
        is_marked
            && returns_it
            && same_result
            && convention == self.function.machine.info.convention
            && !ir.attrs.is_true("disable-tail-calls")
            && !ir.params.iter().any(|param| param.attrs.has("byval"))
            && outgoing.places.stack_bytes <= self.function.stack_argument_bytes
            && outgoing.copies.is_empty()
            && !outgoing.registers.iter().any(|&(reg, _)| preserved.overlaps(reg))
    }

    /// A tail call's arguments take the place of this function's own, once those have been read.
    fn overwrite_arguments(&mut self, chain: Value<'g>, outgoing: &Outgoing<'g>) -> Value<'g> {
        let store = |&(offset, value): &(u32, Value<'g>)| {
            let slot = self.incoming_slot(offset, value.vt().bytes(), false);
            let mut access =
                Access::new(value.vt(), space::PRIVATE, 1 << (offset | 16).trailing_zeros(), MemFlags::STORE);
            // The place is that of another object too, so nothing is claimed about it.
            access.details.location = Location::Unknown;
            self.graph.store(chain, self.frame_address(slot), value, access)
        };
        let stores: Values = outgoing.stack.iter().map(store).collect();
        if stores.is_empty() { chain } else { self.graph.token_factor(&stores) }
    }

    fn store_arguments(&mut self, chain: Value<'g>, outgoing: &Outgoing<'g>) -> Result<Value<'g>> {
        let (graph, mut stores) = (self.graph, Values::new());
        let pointer = self.read_register(self.function.machine.info.stack_pointer, I32, false);
        let access = |offset: u32, vt| {
            let mut access = Access::new(vt, space::PRIVATE, 16, MemFlags::STORE);
            access.details.location = Location::Stack;
            access.part(offset, vt)
        };
        for &(offset, source, bytes) in &outgoing.copies {
            let from = (self.value(source)?, self.access_through(source, I8, 4, MemFlags::LOAD));
            for (at, vt) in crate::intrinsics::copy_steps(bytes, 4).map_err(|what| self.not_built(what))? {
                let load = graph.load(vt, chain, from.0.offset_by(at, Flags::NUW), from.1.part(at, vt));
                stores.push(graph.store(
                    load.chain(),
                    pointer.offset_by(offset + at, Flags::NUW),
                    load,
                    access(offset + at, vt),
                ));
            }
        }
        stores.extend(outgoing.stack.iter().map(|&(offset, value)| {
            graph.store(chain, pointer.offset_by(offset, Flags::NUW), value, access(offset, value.vt()))
        }));
        Ok(if stores.is_empty() { chain } else { graph.token_factor(&stores) })
    }

    /// Makes the call, and reads its results.
    fn finish_call(
        &mut self,
        id: InstId,
        instr: Instr<'g>,
        stack_bytes: u32,
        result_slot: Option<(Value<'g>, u32)>,
    ) -> Result<Values<'g>> {
        let (graph, extension) = (self.graph, extension_of(self.ir[id].ret_attrs()));
        let leaves = self.function.leaves(self.ir[id].ty, id.into())?;
        let parts: Vec<_> = leaves
            .iter()
            .filter(|_| result_slot.is_none())
            .map(|leaf| parts_of(self.target, leaf.vt, extension))
            .collect();
        let registers: Vec<PhysReg> = (0..parts.iter().map(|parts| parts.count).sum()).map(PhysReg::vgpr).collect();
        let call = instr.outputs(&registers).effect();
        let mut chain = graph.instr(Opcode::ADJCALLSTACKDOWN).imm(0).imm(stack_bytes).glued_to(call).effect();
        let (mut registers, mut results) = (registers.into_iter(), Values::new());
        for (leaf, parts) in leaves.iter().zip(parts) {
            let read = |reg: PhysReg| {
                let part = graph.read_after(chain, reg.into(), parts.vt, true);
                chain = part.chain();
                assume_extended(part, leaf.vt, extension)
            };
            results.push(
                parts.join(&registers.by_ref().take(parts.count as usize).map(read).collect::<Values>(), leaf.vt),
            );
        }
        graph.set_root(chain);
        if let Some((address, align)) = result_slot {
            let access = Access::new(I8, space::PRIVATE, align, MemFlags::LOAD);
            for leaf in leaves {
                results.push(self.reading(|chain| {
                    graph.load(
                        leaf.vt,
                        chain,
                        address.offset_by(leaf.offset, Flags::NUW),
                        access.part(leaf.offset, leaf.vt),
                    )
                }));
            }
        }
        Ok(results)
    }
}
