//! Writes the scheduled nodes into a block as machine instructions on virtual registers.

use smallvec::SmallVec;
use wavebolt_mir::{
    Accepts, Bank, BlockId, Encoding, Flags as RowFlags, Inst, InstFlags, MachineFunction, OpFlags, Opcode, Operand,
    Origin, PhysReg, Pos, Reg, RegClass, Unit, VReg, Width,
};

use crate::classes::class_for;
use crate::graph::*;
use crate::schedule::{is_in_scc, scc_input};

struct Emitter<'a> {
    f: &'a mut MachineFunction,
    block: BlockId,
    /// Where the results of the nodes are. A node's mark is the index of its first.
    registers: Vec<Reg>,
    origin: Origin,
}

pub fn emit(f: &mut MachineFunction, block: BlockId, order: &[Value<'_>]) {
    let mut emitter = Emitter { f, block, registers: Vec::with_capacity(2 * order.len()), origin: Origin::default() };
    for &node in order {
        emitter.origin = Origin::at(node.site().line, node.site().column);
        node.mark.set(emitter.registers.len() as u32);
        match (node.op(), node.attr()) {
            (Op::CopyFromReg, Attr::Register { reg, .. }) => {
                let reg = emitter.read(node, reg);
                emitter.registers.push(reg);
            }
            (Op::CopyToReg, Attr::Register { reg, .. }) => emitter.write(reg, node.arg(1)),
            (_, Attr::Machine(machine)) => emitter.instruction(node, machine),
            _ => {}
        }
    }
}

/// The virtual register that `value` is only computed to be put in, if any.
fn export_of(value: Value) -> Option<VReg> {
    value.users().filter(|user| user.is(Op::CopyToReg)).find_map(|user| match user.attr() {
        Attr::Register { reg, .. } => reg.virt(),
        _ => None,
    })
}

const PROMISES: [(Flags, InstFlags); 7] = [
    (Flags::NO_NANS, InstFlags::NO_NANS),
    (Flags::NO_INFS, InstFlags::NO_INFS),
    (Flags::NO_SIGNED_ZEROS, InstFlags::NO_SIGNED_ZEROS),
    (Flags::CONTRACT, InstFlags::CONTRACT),
    (Flags::NUW, InstFlags::NO_UNSIGNED_WRAP),
    (Flags::NSW, InstFlags::NO_SIGNED_WRAP),
    (Flags::DISJOINT, InstFlags::DISJOINT),
];

impl Emitter<'_> {
    fn add(&mut self, mut inst: Inst) -> wavebolt_mir::InstId {
        inst.origin = self.origin;
        self.f.insert(Pos::End(self.block), inst)
    }

    fn copy(&mut self, to: impl Into<Operand>, from: impl Into<Operand>) {
        self.add(Inst::copy(&self.f.target, to, from));
    }

    fn copy_to_new(&mut self, class: RegClass, from: impl Into<Operand>) -> VReg {
        let reg = self.f.new_vreg(class);
        self.copy(reg, from);
        reg
    }

    fn usual_class(&self, value: Value) -> RegClass {
        class_for(&self.f.target, value.vt(), value.is_divergent())
    }

    /// An undefined value gets a fresh register at each use, so that it is never kept alive.
    fn operand(&mut self, value: Value) -> Operand {
        if value.is(Op::Undef) {
            let reg = self.f.new_vreg(self.usual_class(value));
            self.add(self.f.make(Opcode::IMPLICIT_DEF, [reg.into()]));
            return reg.into();
        }
        value
            .immediate()
            .map_or_else(|| self.registers[value.mark.get() as usize + value.result_index()].into(), Operand::from)
    }

    /// Moves a value that arrives in `reg` to a virtual register, unless it is one.
    fn read(&mut self, value: Value, reg: Reg) -> Reg {
        let Reg::Phys(physical) = reg else { return reg };
        if is_in_scc(value) && value.users().all(|user| scc_input(user) == Some(value)) {
            return reg;
        }
        let class = match export_of(value) {
            Some(export) => self.f.class(export),
            None if physical == PhysReg::SCC
                && !value.users().any(|user| {
                    user.opcode().is_some_and(|it| it.is_valu() && !it.row().implicit_uses.contains(&PhysReg::VCC))
                }) =>
            {
                self.f.target.bool_class()
            }
            None if physical == PhysReg::SCC => self.f.target.wave_mask_class(),
            None if physical.is_scalar() => class_for(&self.f.target, value.vt(), false),
            None if physical.is_agpr() => physical.class(),
            None => RegClass::vgpr(physical.bits()),
        };
        self.copy_to_new(class, physical).into()
    }

    fn write(&mut self, reg: Reg, value: Value) {
        if value.is(Op::Undef) && reg.virt().is_some() {
            self.add(self.f.make(Opcode::IMPLICIT_DEF, [reg.into()]));
        } else {
            let source = self.operand(value);
            if source.reg() != Some(reg) {
                self.copy(reg, source);
            }
        }
    }

    /// The class of result `index`: what both the instruction and the type allow, or else what the former does.
    fn result_class(&self, node: Value, machine: &Machine, index: usize) -> RegClass {
        let (target, opcode) = (&self.f.target, machine.opcode);
        let ty = opcode.row().operands[index].ty;
        let value = node.results().nth(index).filter(|value| value.vt() != CHAIN);
        let is_half = opcode.is(RowFlags::T16 | RowFlags::D16) && target.uses_real_true16();
        let bits = ty.bits(target, is_half).or(value.map(|value| value.bits().max(32))).unwrap_or(32);
        // An atomic operation's data and result must be in one file, so selection settles on the usual one.
        let is_atomic = opcode.is(RowFlags::LOAD) && opcode.is(RowFlags::STORE);
        let either = (ty.accepts_bank(Bank::Av, target) && !is_atomic).then_some(Bank::Av);
        let bank =
            either.or([Bank::Vgpr, Bank::Sgpr, Bank::Agpr].into_iter().find(|&bank| ty.accepts_bank(bank, target)));
        match (machine.result, bank, value) {
            (Destination::Class(class), ..) if index == 0 => class,
            (_, None, value) => self.usual_class(value.unwrap_or(node)),
            (_, Some(bank), value) => {
                let own = RegClass::new(bank, bits).limited(ty.limits);
                value
                    .and_then(|value| class_for(target, value.vt(), own.is_vector() || node.is_divergent()).common(own))
                    .unwrap_or(own)
            }
        }
    }

    fn result(&mut self, node: Value, machine: &Machine, index: usize) -> Operand {
        let is_extraction = machine.opcode == Opcode::COPY && machine.part.is_some();
        let reads_register = machine.opcode == Opcode::COPY && node.operands().any(|it| it.is(Op::Immediate));
        let class = self.result_class(node, machine, index);
        let takes_export = |export: &VReg| {
            machine.opcode != Opcode::REG_SEQUENCE
                && !reads_register
                && (is_extraction || self.f.class(*export) == class)
        };
        let export =
            node.results().nth(index).filter(|value| value.vt() != CHAIN).and_then(export_of).filter(takes_export);
        match (machine.result, index) {
            (Destination::Off, 0) => Operand::OFF,
            (Destination::Carrying, 1) => self.f.target.vcc().into(),
            (Destination::Register(reg), 0) => reg.into(),
            _ => export.unwrap_or_else(|| self.f.new_vreg(class)).into(),
        }
    }

    /// The operand, in a register of a class that its place in the instruction accepts.
    fn constrained(&mut self, inst: &Inst, index: usize, value: Value) -> Operand {
        let operand = self.operand(value);
        let (Some(reg), Some(ty)) = (operand.vreg(), self.f.operand_type(inst, index)) else { return operand };
        if !ty.accepts_register() {
            return operand;
        }
        let (class, target) = (self.f.class(reg), self.f.target);
        let is_half = ty.width == Width::Bits(16)
            && target.uses_real_true16()
            && (inst.is(RowFlags::T16)
                || !inst.opcode.is_valu() && value.bits() == 16 && inst.opcode.unit() != Unit::Mubuf);
        let bits = ty.bits(&target, is_half).unwrap_or(class.bits().max(32));
        let accepted = [class.bank, Bank::Vgpr, Bank::Sgpr, Bank::Agpr]
            .into_iter()
            .find(|&bank| bank != Bank::LaneMask && ty.accepts_bank(bank, &target));
        // A matrix instruction's accumulator is in the same file as its result.
        let is_accumulator = inst.is(RowFlags::MFMA) && index == 3;
        let accepted = if is_accumulator { self.f.bank(&inst.ops[0]) } else { accepted };
        let wanted = RegClass::new(accepted.unwrap_or(Bank::Vgpr), bits).limited(ty.limits);
        if self.f.constrain_class(reg, wanted) {
            return operand;
        }
        let takes_either = !is_accumulator && ty.accepts.contains(Accepts::VGPR) && ty.accepts_bank(Bank::Av, &target);
        self.copy_to_new(if takes_either { wanted.in_bank(Bank::Av) } else { wanted }, reg).into()
    }

    fn instruction(&mut self, node: Value, machine: &Machine) {
        let (opcode, defs) = (machine.opcode, machine.opcode.row().defs);
        let operands = &node.operand_list()[node.has_chain().into()..];
        let (sources, rest) = operands.split_at(machine.explicit_sources(operands.len()));
        let (tied, inputs) = rest.split_at(machine.has_tied_input.into());
        for (&reg, &value) in machine.inputs.iter().zip(inputs) {
            if reg == PhysReg::M0 && (opcode.unit() == Unit::Ds || opcode.is(RowFlags::LDS_DMA)) {
                let source = self.operand(value);
                self.add(self.f.make(Opcode::SI_INIT_M0, [source]));
            } else {
                self.write(reg.into(), value);
            }
        }

        // The instruction starts with stand-ins, as what its operands must be depends on it.
        let stand_in = |index: usize| match index.checked_sub(defs) {
            Some(source) => sources[source].immediate().map_or(0.into(), Operand::from),
            None if index == 0 && machine.result == Destination::Off => Operand::OFF,
            None => 0.into(),
        };
        let mut inst = self.f.make(opcode, (0..defs + sources.len()).map(stand_in));
        let fill = |slot: &mut Operand, operand| *slot = Operand { flags: slot.flags, ..operand };
        for index in 0..defs {
            let result = self.result(node, machine, index);
            result.reg().into_iter().for_each(|reg| self.registers.push(reg));
            fill(&mut inst.ops[index], result);
        }
        let is_short = opcode.is(RowFlags::DOT) && opcode.has_e32(&self.f.target) && !machine.fields.clamp;
        let usual = if is_short { Encoding::E32 } else { inst.encoding };
        (inst.encoding, inst.fields) = (machine.encoding.unwrap_or(usual), machine.fields);
        let old = tied.first().map(|&old| self.constrained(&inst, 0, old));
        for (position, &source) in sources.iter().enumerate() {
            let operand = self.constrained(&inst, defs + position, source).part(machine.part);
            fill(
                &mut inst.ops[defs + position],
                operand.with_mods(machine.mods.get(position).copied().unwrap_or_default()),
            );
        }
        if opcode == Opcode::INLINEASM {
            crate::build::mark_assembly_operands(&mut inst.ops[..defs + sources.len()]);
        }
        if let Some(old) = old {
            inst = inst.with_tied_input(old);
        }
        tie_accumulator(self.f, &mut inst);
        self.describe(node, machine, &mut inst);
        self.fit_classes(&mut inst);
        let id = self.add(inst);
        if self.f[id].encoding == Encoding::E64 {
            wavebolt_ssa::legalize_vop3(self.f, id);
        }

        for (&reg, value) in machine.outputs.iter().zip(node.results().skip(defs).filter(|value| value.vt() != CHAIN)) {
            let reg = if value.is_used() { self.read(value, reg.into()) } else { reg.into() };
            self.registers.push(reg);
        }
    }

    /// Adds the flags, the memory operand and the implicit operands for fixed registers.
    fn describe(&self, node: Value, machine: &Machine, inst: &mut Inst) {
        let promised = PROMISES.iter().filter(|promise| node.has(promise.0)).map(|promise| promise.1);
        inst.flags = InstFlags::from_bits_retain(machine.flags) | promised.collect();
        if let Some(access) = machine.access {
            inst.mem = [access.operand()].into();
        }
        if machine.result == Destination::EarlyClobber {
            inst.ops[0].flags |= OpFlags::EARLY_CLOBBER;
        }
        let own = inst.ops.len();
        let inputs = machine.inputs.iter().filter(|&&reg| !inst.reads(reg));
        if inst.opcode == Opcode::SI_RETURN_TO_EPILOG {
            return inst.ops.extend(inputs.map(|&reg| Operand::from(reg)).collect::<Vec<_>>());
        }
        if !machine.inputs.is_empty() || !machine.outputs.is_empty() {
            let outputs = machine.outputs.iter().filter(|&&reg| !inst.writes(reg));
            let fixed =
                inputs.map(|&reg| Operand::implicit_use(reg)).chain(outputs.map(|&reg| Operand::implicit_def(reg)));
            inst.ops.extend(fixed.collect::<SmallVec<[_; 4]>>());
        }
        for operand in inst.ops[..own].iter_mut().filter(|operand| operand.is_def() && operand.is_implicit()) {
            let is_read = operand.phys().is_some_and(|reg| {
                machine.outputs.contains(&reg) || !matches!(reg, PhysReg::SCC | PhysReg::VCC | PhysReg::VCC_LO)
            });
            operand.flags.set(OpFlags::DEAD, !is_read);
        }
    }

    /// Narrows the classes of tuples to those of their parts.
    fn fit_classes(&mut self, inst: &mut Inst) {
        let Some(result) = inst.ops.first().filter(|operand| operand.is_def()).and_then(Operand::vreg) else { return };
        if inst.opcode == Opcode::REG_SEQUENCE {
            for pair in inst.ops[1..].chunks(2) {
                let narrower = pair[0]
                    .vreg()
                    .zip(pair[1].sub_index())
                    .and_then(|(part, sub)| self.f.class(result).with_sub_in(sub, self.f.class(part), &self.f.target));
                narrower.into_iter().for_each(|class| self.f.set_class(result, class));
            }
        }
    }
}

/// A matrix product that takes several passes may overlap its accumulator entirely or not at all. It starts out
/// accumulating in place, and `twoaddressinstruction` may undo that.
fn tie_accumulator(f: &MachineFunction, inst: &mut Inst) {
    let bits = |index: usize| inst.ops[index].vreg().map(|reg| f.class(reg).bits());
    if inst.is(RowFlags::MFMA | RowFlags::WMMA)
        && !inst.ops[0].is_tied()
        && (inst.is(RowFlags::WMMA) || bits(0) > Some(128))
    {
        if bits(3) == bits(0) {
            [0, 3].into_iter().for_each(|index| inst.ops[index].flags |= wavebolt_mir::OpFlags::TIED);
        } else {
            inst.ops[0].flags |= wavebolt_mir::OpFlags::EARLY_CLOBBER;
        }
    }
}
