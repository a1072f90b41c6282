//! A readable form of a machine function, close to LLVM's MIR.

use std::fmt::{self, Write};

use crate::*;

impl MachineFunction {
    /// One instruction, with virtual registers under the names that `name` gives them.
    pub fn show_with(&self, inst: &Inst, name: &mut dyn FnMut(VReg) -> usize) -> String {
        let results = inst.ops.iter().take_while(|op| op.is_def() && !op.is_implicit()).count();
        let mut list =
            |ops: &[Operand]| ops.iter().map(|op| self.show_operand(op, name)).collect::<Vec<_>>().join(", ");
        let (results, sources) = (list(&inst.ops[..results]), list(&inst.ops[results..]));
        let encoding = match inst.encoding {
            Encoding::Plain => String::new(),
            encoding => format!("_{encoding:?}").to_lowercase(),
        };
        let equals = if results.is_empty() { "" } else { " = " };
        let mut text = format!("{results}{equals}{}{encoding} {sources}", inst.opcode.name());
        if inst.fields != Fields::default() {
            let (fields, defaults) = (format!("{:#?}", inst.fields), format!("{:#?}", Fields::default()));
            let changed = fields.lines().filter(|line| !defaults.lines().any(|default| default == *line));
            text.extend(changed.map(|line| format!(" {}", line.replace([' ', ','], ""))));
        }
        text
    }

    pub fn show(&self, inst: &Inst) -> String {
        self.show_with(inst, &mut |reg| reg.index())
    }

    fn show_operand(&self, op: &Operand, name: &mut dyn FnMut(VReg) -> usize) -> String {
        let mut text = String::from(match (op.is_implicit(), op.is_def()) {
            (true, true) => "implicit-def ",
            (true, false) => "implicit ",
            _ => "",
        });
        let flags = [
            (op.is_dead(), "dead "),
            (op.is_kill(), "killed "),
            (op.is_undef(), "undef "),
            (op.is_early_clobber(), "early-clobber "),
        ];
        text.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
        // Writing to a string cannot fail.
        let _ = match op.kind {
            OperandKind::Off => write!(text, "off"),
            OperandKind::Reg(Reg::Phys(reg)) => write!(text, "{reg:?}"),
            OperandKind::Reg(Reg::Virt(reg)) => {
                let sub = if op.sub.is_some() { format!(".{:?}", op.sub) } else { String::new() };
                let class = if op.is_def() { format!(":{:?}", self.class(reg)) } else { String::new() };
                write!(text, "%{}{sub}{class}", name(reg))
            }
            OperandKind::Imm(value) => write!(text, "{value}"),
            OperandKind::Block(block) => write!(text, "%bb.{}", self.position(block)),
            OperandKind::Frame(index) => write!(text, "%{index}"),
            OperandKind::Symbol { symbol, offset, reloc } => {
                write!(text, "@{}{offset:+}:{reloc:?}", self.symbols[symbol])
            }
            OperandKind::SubIndex(sub) => write!(text, "%subreg.{sub:?}"),
            OperandKind::RegMask(_) => write!(text, "<regmask>"),
        };
        text.extend(op.mods.iter_names().map(|(name, _)| format!(":{}", name.to_lowercase())));
        text
    }
}

impl fmt::Display for MachineFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "function {}", self.name)?;
        for (position, &block) in self.layout().iter().enumerate() {
            write!(f, "bb.{position} {}:", self[block].name)?;
            self.edges(block)
                .try_for_each(|(succ, p)| write!(f, " -> bb.{} ({:.2})", self.position(succ), p.as_f64()))?;
            writeln!(f)?;
            if !self[block].live_ins.is_empty() {
                writeln!(f, "  liveins: {:?}", self[block].live_ins)?;
            }
            self.insts(block).try_for_each(|id| writeln!(f, "  {}", self.show(&self[id])))?;
        }
        Ok(())
    }
}
