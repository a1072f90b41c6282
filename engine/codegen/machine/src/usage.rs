//! What a finished function needs from the hardware, its callees aside.

use wavebolt_mir::*;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// One more than the highest register of each file that is named.
    pub vgprs: u32,
    pub agprs: u32,
    pub numbered_sgprs: u32,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    /// Bytes per lane of the function's own frame.
    pub scratch_bytes: u32,
    pub has_dynamic_stack: bool,
    pub code_bytes: u32,
    /// The functions that it calls by name, each once.
    pub callees: Vec<String>,
    pub has_indirect_call: bool,
}

impl Usage {
    pub fn of(f: &MachineFunction) -> Usage {
        let mut usage = Usage {
            scratch_bytes: f.frame.size + f.base_pointer().map_or(0, |_| f.frame.align()),
            has_dynamic_stack: f.frame.has_variable_sized_objects(),
            ..Usage::default()
        };
        let mut named = RegSet::default();
        let mut names_flat_scratch = false;
        for &block in f.layout() {
            usage.code_bytes = usage.code_bytes.next_multiple_of(1 << f[block].log2_align);
            for inst in f.insts(block).map(|id| &f[id]) {
                usage.code_bytes += inst_size(f, inst);
                // A VGPR that is only handed on to a callee counts as the callee's.
                let is_counted = |reg: &PhysReg| !reg.is_vgpr() || !inst.is(Flags::CALL);
                for reg in inst.ops.iter().filter_map(Operand::phys).filter(is_counted) {
                    named.insert(reg);
                    // Every flat instruction implies FLAT_SCRATCH, whether or not it can reach private memory.
                    names_flat_scratch |= reg.overlaps(PhysReg::FLAT_SCR) && !inst.opcode.is_flat_family();
                }
                if inst.is(Flags::CALL) {
                    usage.add_call(f, inst);
                }
            }
        }
        for reg in named.iter() {
            let count = match reg.bank() {
                Bank::Vgpr => &mut usage.vgprs,
                Bank::Agpr => &mut usage.agprs,
                _ if reg.is_numbered_sgpr() => &mut usage.numbered_sgprs,
                _ => continue,
            };
            *count = (*count).max(reg.index() + 1);
        }
        let mut masks =
            f.find_flagged(Flags::CALL).into_iter().filter_map(|id| f[id].ops.iter().find_map(Operand::reg_mask));
        usage.uses_vcc = named.overlaps(PhysReg::VCC) || masks.any(|mask| !f.reg_masks[mask].overlaps(PhysReg::VCC));
        let is_initialized = f.info.input(Input::FlatScratchInit).is_some();
        usage.uses_flat_scratch = names_flat_scratch
            || (is_initialized
                && (named.overlaps(PhysReg::FLAT_SCR)
                    || f.live_ins.iter().any(|r| Some(r.0) == f.info.input(Input::FlatScratchInit))));
        usage
    }

    fn add_call(&mut self, f: &MachineFunction, call: &Inst) {
        let callee = call.ops.iter().find_map(|op| match op.kind {
            OperandKind::Symbol { symbol, .. } => Some(&f.symbols[symbol]),
            _ => None,
        });
        match callee {
            Some(name) if !self.callees.contains(name) => self.callees.push(name.clone()),
            Some(_) => {}
            None => self.has_indirect_call = true,
        }
    }
}

/// The bytes that `inst` is taken to need. Each line of inline assembly counts as the longest instruction.
pub(crate) fn inst_size(f: &MachineFunction, inst: &Inst) -> u32 {
    match inst.ops.first().map(|op| op.kind) {
        Some(OperandKind::Symbol { symbol, .. }) if inst.opcode == Opcode::INLINEASM => {
            let longest = match f.target.generation() {
                _ if f.target.has(Feature::NsaEncoding) => 20,
                Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => 12,
                _ => 8,
            };
            let lines = f.symbols[symbol].lines().map(str::trim);
            lines.filter(|line| !line.is_empty() && !line.starts_with(';')).count() as u32 * longest
        }
        _ => inst.size(&f.target),
    }
}
